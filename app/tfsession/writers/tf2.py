"""The `tf.config` calls that do for TensorFlow 2 what a ConfigProto does for a session."""

import re
from itertools import chain
from typing import Any

from tfsession.core import paths
from tfsession.core.config import Config, stated, type_of, walk
from tfsession.core.dialects import tf_config as api
from tfsession.core.limits import GPUS
from tfsession.core.schema import scalars
from tfsession.writers.job import Job, Output
from tfsession.writers.losses import losses
from tfsession.writers.python import literal
from tfsession.writers.snippets import is_since, require_embeddable, write_snippet

# Numbers without spaces or leading zeros: 0,2,10
_INDEXES = re.compile("(?:0|[1-9][0-9]{0,3})(?:,(?:0|[1-9][0-9]{0,3}))*")
_FIX = "Remove it, accept the loss, or choose python to keep a session."
_REASONS = {
    "gpu_options.per_process_gpu_memory_fraction": (
        f"tf.config caps memory in MB, as {api.VIRTUAL_GPUS}[0].memory_limit_mb does."
    ),
    api.NO_GPUS: f"tf.config cannot count GPUs, only pick them, as {api.VISIBLE_GPUS} does.",
    api.CPU_COUNT: (
        f"this format takes 1 to {api.MOST_CPUS:,} CPUs, and none beside memory growth,"
        " which they would cancel."
    ),
    api.VISIBLE_GPUS: (
        f"this format takes GPUs below {GPUS} in rising order, such as 0,2,"
        f" and none when {api.NO_GPUS} is 0."
    ),
    api.MEMORY_GROWTH: "tf.config ignores memory growth beside virtual devices.",
    api.VIRTUAL_GPUS: (
        "tf.config needs a visible GPU for each item, with memory limits, and as many priorities"
        " and ordinals as limits if there are any."
    ),
    **dict.fromkeys(
        ("intra_op_parallelism_threads", "inter_op_parallelism_threads"),
        f"tf.config takes 0 to {api.THREAD_COUNTS[-1]:,} threads.",
    ),
    "graph_options.optimizer_options.cpu_global_jit": (
        "tf.config has no call for this, but TF_XLA_FLAGS=--tf_xla_cpu_global_jit does its job."
    ),
    api.JIT.path: "tf.config can choose only ON_1 or OFF.",
    **{
        f"{api.OPTIMIZERS.path}.{name}": f"tf.config can choose only ON or OFF, from {since} on."
        for name, since in api.TOGGLES.items()
    },
    "": "tf.config has no call for this.",
}


def write(job: Job) -> Output:
    """Write the settings that tf.config has a call for. The others are losses."""
    config = job.config
    require_embeddable(config)
    calls, devices = _calls(config), _devices(config)
    lost = losses(config, {*chain(*calls.values()), *devices}, _REASONS, _FIX, "python")
    return write_snippet("tf2", job, lost, calls=calls, devices=devices, api=api)


def _calls(config: Config) -> dict[str, list[str]]:
    """Write the calls for all but the devices, each with the paths that it carries."""
    leaves = walk.leaves(type_of(config), stated(config))
    values = {x.path: scalars.to_json(x.field, x.value) for x in leaves if x.value is not None}
    calls = {}
    for setter in api.SETTERS:
        if setter.path in values and _setter_takes(config, values[setter.path]):
            calls[f"tf.{setter.function}({values[setter.path]})"] = [setter.path]
    for enabled, level in api.JIT_LEVELS.items():
        if values.get(api.JIT.path) == level:
            calls[f"tf.{api.JIT.function}({enabled})"] = [api.JIT.path]
    if options := _optimizer_options(config, values):
        carried = [paths.child(api.OPTIMIZERS.path, name) for name in options]
        calls[literal(options, f"tf.{api.OPTIMIZERS.function}(") + ")"] = carried
    return calls


def _setter_takes(config: Config, value: object) -> bool:
    if isinstance(value, bool) or not is_since(config, api.THREADS_CHECKED_SINCE):
        return True
    return value in api.THREAD_COUNTS


def _optimizer_options(config: Config, values: dict[str, Any]) -> dict[str, object]:
    """Pick those of Grappler's settings that the release's set_experimental_options heeds."""
    switches = {state: switch for switch, state in api.TOGGLE_STATES.items()}
    options: dict[str, object] = {}
    for path, value in values.items():
        parent, _, name = path.rpartition(".")
        if parent != api.OPTIMIZERS.path:
            continue
        if name in api.PLAIN_OPTIONS:
            options[name] = value
        elif name in api.TOGGLES and is_since(config, api.TOGGLES[name]) and value in switches:
            options[name] = switches[value]
    return options


def _devices(config: Config) -> dict[str, object]:
    """Pick what tf.config can say of the config's devices, by path."""
    counts, gpu_options = stated(config).device_count, stated(config).gpu_options
    said: dict[str, object] = {}
    if counts.get("GPU") == 0:
        said[api.NO_GPUS] = 0
    else:
        if visible := _rising_indexes(gpu_options.visible_device_list):
            said[api.VISIBLE_GPUS] = visible
        # Virtual devices follow the visible GPUs, so they are lost together with that list.
        is_list_lost = gpu_options.visible_device_list and not visible
        if not is_list_lost and (virtual := _virtual_gpus(config, visible)):
            said[api.VIRTUAL_GPUS] = virtual
    if gpu_options.HasField("allow_growth") and api.VIRTUAL_GPUS not in said:
        said[api.MEMORY_GROWTH] = gpu_options.allow_growth
    # Any logical device, even on the CPU, makes TensorFlow drop memory growth.
    needs_growth = said.get(api.MEMORY_GROWTH) and api.NO_GPUS not in said
    if 0 < counts.get("CPU", 0) <= api.MOST_CPUS and not needs_growth:
        said[api.CPU_COUNT] = counts["CPU"]
    return said


def _rising_indexes(text: str) -> list[int]:
    """Read a list of GPUs that tf.config can pick. For any other text, the list is empty."""
    if not _INDEXES.fullmatch(text):
        return []
    indexes = [int(each) for each in text.split(",")]
    if indexes != sorted(set(indexes)) or indexes[-1] >= GPUS:
        return []
    return indexes


def _virtual_gpus(config: Config, visible: list[int]) -> dict[int, list[str]]:
    """Give each GPU its logical devices, or none any if tf.config cannot say them all."""
    experimental = config.to_dict().get("gpu_options", {}).get("experimental", {})
    items = experimental.get("virtual_devices", [])
    if len(items) > GPUS or (visible and len(items) != len(visible)):
        return {}
    devices = [_logical_devices(item) for item in items]
    if not all(devices):
        return {}
    return dict(zip(visible or range(len(items)), devices, strict=True))


def _logical_devices(item: dict[str, list[Any]]) -> list[str]:
    """Write the arguments of one GPU's logical devices, or none if tf.config cannot take them."""
    limits = item.get("memory_limit_mb", [])
    # As data, infinity and NaN are strings.
    if any(isinstance(limit, str) for limit in limits):
        return []
    columns = []
    for argument, field in api.LOGICAL_DEVICE_ARGUMENTS.items():
        if field in item:
            columns.append([f"{argument}={_number(value)}" for value in item[field]])
    if any(len(column) != len(limits) for column in columns):
        return []
    return [", ".join(row) for row in zip(*columns, strict=True)]


def _number(value: float) -> str:
    if value == 0:
        # Without its .0, -0.0 would lose its sign.
        return repr(value)
    return repr(value).removesuffix(".0")
