"""The `tf.config` calls that do for TensorFlow 2 what a ConfigProto does for a session."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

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
# By the start of a path. The first that fits explains a loss.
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
}


class _Call(NamedTuple):
    """A line of code, and the paths of the settings that it carries."""

    paths: list[str]
    code: str


class _Devices(NamedTuple):
    """What tf.config can say of the config's devices."""

    hidden: bool
    visible: list[int]
    # The arguments of each logical device, by the index of its GPU.
    virtual: dict[int, list[str]]
    growth: bool | None
    cpus: int

    @property
    def paths(self) -> list[str]:
        """The paths of the settings that it carries."""
        said = {
            api.NO_GPUS: self.hidden,
            api.VISIBLE_GPUS: self.visible,
            api.VIRTUAL_GPUS: self.virtual,
            api.MEMORY_GROWTH: self.growth is not None,
            api.CPU_COUNT: self.cpus,
        }
        return [path for path, is_said in said.items() if is_said]


def write(job: Job) -> Output:
    """Write the settings that tf.config has a call for. The others are losses."""
    config = job.config
    require_embeddable(config)
    calls, devices = list(_calls(config)), _devices(config)
    carried = {path for call in calls for path in call.paths} | set(devices.paths)
    lost = losses(config, carried, _why, _FIX, "python")
    return write_snippet("tf2", job, lost, calls=calls, devices=devices, api=api)


def _why(path: str) -> str:
    """Say why a setting is lost."""
    for outer, reason in _REASONS.items():
        if paths.within(path, outer):
            return reason
    return "tf.config has no call for this."


def _calls(config: Config) -> Iterator[_Call]:
    """Yield the calls for all settings but those of devices."""
    values = {}
    for leaf in walk.leaves(type_of(config), stated(config)):
        if leaf.value is not None:
            values[leaf.path] = scalars.to_json(leaf.field, leaf.value)
    for setter in api.SETTERS:
        if setter.path in values and _setter_takes(config, values[setter.path]):
            yield _Call([setter.path], f"tf.{setter.function}({values[setter.path]})")
    for enabled, level in api.JIT_LEVELS.items():
        if values.get(api.JIT.path) == level:
            yield _Call([api.JIT.path], f"tf.{api.JIT.function}({enabled})")
    options = _optimizer_options(config, values)
    if options:
        carried = [paths.child(api.OPTIMIZERS.path, name) for name in options]
        yield _Call(carried, literal(options, f"tf.{api.OPTIMIZERS.function}(") + ")")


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


def _devices(config: Config) -> _Devices:
    counts, gpu_options = stated(config).device_count, stated(config).gpu_options
    hidden = counts.get("GPU") == 0
    visible, virtual = [], {}
    if not hidden:
        visible = _rising_indexes(gpu_options.visible_device_list)
        # Virtual devices follow the visible GPUs, so they are lost together with that list.
        if visible or not gpu_options.visible_device_list:
            virtual = _virtual_gpus(config, visible)
    growth = None
    if gpu_options.HasField("allow_growth") and not virtual:
        growth = gpu_options.allow_growth
    cpus = counts.get("CPU", 0)
    # Any logical device, even on the CPU, makes TensorFlow drop memory growth.
    if (growth and not hidden) or not 0 < cpus <= api.MOST_CPUS:
        cpus = 0
    return _Devices(hidden, visible, virtual, growth, cpus)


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
