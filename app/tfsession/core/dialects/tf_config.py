"""The `tf.config` calls of TensorFlow 2, and the ConfigProto fields that they stand for.

Function names leave out the leading `tf.`. Where one has several, the first is today's.
"""

from typing import NamedTuple

from tfsession.core.dialects.environment import INTER, INTRA, JIT_LEVEL


class Setter(NamedTuple):
    """A function of one argument, which is the field's value. `keyword` names that argument."""

    function: str
    keyword: str
    path: str


SETTERS = (
    Setter("config.threading.set_intra_op_parallelism_threads", "num_threads", INTRA),
    Setter("config.threading.set_inter_op_parallelism_threads", "num_threads", INTER),
    Setter("config.set_soft_device_placement", "enabled", "allow_soft_placement"),
    Setter("debugging.set_log_device_placement", "enabled", "log_device_placement"),
)
# From this release on, the two thread setters raise ValueError for any other count.
THREADS_CHECKED_SINCE = "2.22"
THREAD_COUNTS = range(10_001)

# "autoclustering" is another way to say True.
JIT = Setter("config.optimizer.set_jit", "enabled", JIT_LEVEL)
JIT_LEVELS = {True: "ON_1", False: "OFF"}

# The argument is a dict, whose keys are fields at this path. TensorFlow ignores any other key.
OPTIMIZERS = Setter(
    "config.optimizer.set_experimental_options", "options", "graph_options.rewrite_options"
)
TOGGLE_STATES = {True: "ON", False: "OFF"}
# Each key that takes True or False for ON or OFF, with the first release that heeds it.
TOGGLES = {
    "layout_optimizer": "1.15",
    "constant_folding": "1.15",
    "shape_optimization": "1.15",
    "remapping": "1.15",
    "arithmetic_optimization": "1.15",
    "dependency_optimization": "1.15",
    "loop_optimization": "1.15",
    "function_optimization": "1.15",
    "debug_stripper": "1.15",
    "scoped_allocator_optimization": "1.15",
    "pin_to_host_optimization": "1.15",
    "implementation_selector": "1.15",
    "auto_mixed_precision": "1.15",
    "use_plugin_optimizers": "2.5",
    "auto_mixed_precision_mkl": "2.9",
    "auto_mixed_precision_onednn_bfloat16": "2.10",
}
# The keys whose value goes into the field as it is, in every release.
PLAIN_OPTIONS = ("disable_model_pruning", "disable_meta_optimizer", "min_graph_nodes")

# Releases before this one have only the second name of each pair below.
STABLE_NAMES_SINCE = "2.1"
# (device_type=None)
LIST_DEVICES = ("config.list_physical_devices", "config.experimental.list_physical_devices")
# (device_type=None): those that SET_VISIBLE_DEVICES left.
GET_VISIBLE_DEVICES = ("config.get_visible_devices", "config.experimental.get_visible_devices")
# (devices, device_type=None): no GPUs is NO_GPUS=0, and some GPUs is VISIBLE_GPUS.
SET_VISIBLE_DEVICES = ("config.set_visible_devices", "config.experimental.set_visible_devices")
# (device, logical_devices): on the CPU, their number is CPU_COUNT. On the nth visible GPU, they
# fill the nth item of VIRTUAL_GPUS.
SET_LOGICAL_DEVICES = (
    "config.set_logical_device_configuration",
    "config.experimental.set_virtual_device_configuration",
)
LOGICAL_DEVICE = (
    "config.LogicalDeviceConfiguration",
    "config.experimental.VirtualDeviceConfiguration",
)
# LOGICAL_DEVICE's arguments in order, each with its list in an item of VIRTUAL_GPUS.
LOGICAL_DEVICE_ARGUMENTS = {
    "memory_limit": "memory_limit_mb",
    "experimental_priority": "priority",
    "experimental_device_ordinal": "device_ordinal",
}
# (device, enable): it must be the same for every visible GPU.
SET_MEMORY_GROWTH = "config.experimental.set_memory_growth"

# More than any machine has, so that a list of devices stays small.
MOST_CPUS = 1000

NO_GPUS = "device_count[GPU]"
CPU_COUNT = "device_count[CPU]"
VISIBLE_GPUS = "gpu_options.visible_device_list"
VIRTUAL_GPUS = "gpu_options.experimental.virtual_devices"
MEMORY_GROWTH = "gpu_options.allow_growth"
