"""The presets, in the order in which users need them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations

from tfsession.composing.presets import arguments
from tfsession.composing.presets.arguments import AUTO, Argument, refusal
from tfsession.core import limits
from tfsession.core.message_table import CALLABLE, CONFIG, MESSAGES
from tfsession.core.schema.releases import describe_releases
from tfsession.core.schema.types import MessageType, field_at, releases_with
from tfsession.core.situation import Situation

_RUNS = tuple(each.name for each in MESSAGES.values() if each.run_prefix is not None)
_OPTIMIZER = "graph_options.optimizer_options"
_PLUG_INS = "From 2.18 on, a plug-in's devices read pluggable_device_options instead."
_CORES = Argument("cores", "Cores", "4", read=arguments.whole(1, limits.CORES))

# From a path to its value, as in `PATH=VALUE`.
Values = dict[str, str]


@dataclass(frozen=True)
class Order:
    """What the presets are asked to make."""

    # The checked arguments of every preset in use, by the preset's name.
    chosen: Mapping[str, Mapping[str, str]]
    type: MessageType
    situation: Situation


@dataclass(frozen=True)
class Preset:
    """A named set of values.

    `goal` is a short phrase for the page. `why` says what it sets, and why that works.
    """

    name: str
    goal: str
    why: str
    values: Callable[[Order], Values]
    messages: tuple[str, ...] = (CONFIG.name,)
    arguments: tuple[Argument, ...] = ()


def _gpu_memory(order: Order) -> Values:
    given, ids = order.chosen["gpu-memory"], _capped_gpus(order)
    if given["count"] not in (AUTO, str(len(ids))):
        detail = f"The cap is for {given['count']} of the GPUs, but the numbers pick {len(ids)}."
        raise refusal(detail, "Leave the count out, to cap each picked GPU.")
    entry = "gpu_options.experimental.virtual_devices[{}].memory_limit_mb[0]"
    caps = {entry.format(index): given["mb"] for index in range(len(ids))}
    return {"gpu_options.visible_device_list": ",".join(ids), **caps}


def _capped_gpus(order: Order) -> list[str]:
    """List the GPUs that either preset names, or else the first ones."""
    named = {order.chosen[name]["ids"] for name in ("gpu-memory", "gpus") if name in order.chosen}
    named.discard(AUTO)
    if len(named) > 1:
        detail = "The GPUs to cap are not the GPUs to use, and TensorFlow wants a cap for each."
        raise refusal(detail, "Name the GPUs in one place only.")
    if named:
        return named.pop().split(",")
    count = order.chosen["gpu-memory"]["count"]
    return [str(each) for each in range(1 if count == AUTO else int(count))]


def _threads(*, intra: str, inter: str) -> Values:
    return {"intra_op_parallelism_threads": intra, "inter_op_parallelism_threads": inter}


def _container(order: Order) -> Values:
    given = order.chosen["container"]["cpus"]
    cpus = order.situation.cpus if given == AUTO else float(given)
    if cpus is None:
        detail = "The container's CPU limit is not known."
        raise refusal(detail, "Give the CPU limit (cpus), such as 2 or 500m.")
    threads = str(max(1, int(cpus)))
    if "caller-thread" in order.chosen:
        return {"intra_op_parallelism_threads": threads}
    return _threads(intra=threads, inter=threads)


def _signature(order: Order) -> Values:
    model = order.situation.model
    if model is None:
        detail = "A signature's tensors come from a model, and none is given."
        raise refusal(detail, "Give the model too.")
    model.require_signature()
    if not model.outputs:
        raise refusal("No output was found in the model.", "Set feed and fetch yourself.")
    # Two keys may name one tensor, and TensorFlow refuses a tensor that is fed twice.
    feeds = dict.fromkeys(each.tensor for each in model.inputs.values())
    values = {f"feed[{index}]": name for index, name in enumerate(feeds)}
    for index, each in enumerate(model.outputs.values()):
        values[f"fetch[{index}]"] = each.tensor
    return values


def _xla(order: Order) -> Values:
    values = {f"{_OPTIMIZER}.global_jit_level": "ON_1"}
    on_cpu = f"{_OPTIMIZER}.cpu_global_jit"
    if field_at(order.type, on_cpu.split(".")):
        values[on_cpu] = "true"
    return values


def _in_run(order: Order, name: str) -> str:
    return f"{MESSAGES[order.type.name].run_prefix}{name}"


def _timeout(order: Order) -> Values:
    path = "operation_timeout_in_ms"
    if order.type.name in _RUNS:
        path = _in_run(order, "timeout_in_ms")
    return {path: order.chosen["timeout"]["ms"]}


def _low_latency(order: Order) -> Values:
    values = {_in_run(order, "experimental.use_run_handler_pool"): "true"}
    priority = order.chosen["low-latency"]["priority"]
    if priority == "0":
        return values
    path = _in_run(order, "experimental.run_handler_pool_options.priority")
    if not field_at(order.type, path.split(".")):
        having = describe_releases(releases_with(order.type, path.split(".")))
        detail = f"A run has a priority in TensorFlow {having}, not in {order.type.release}."
        raise refusal(detail, "Leave the priority out.")
    return values | {path: priority}


_ALL = (
    Preset(
        "gpu-growth",
        "Take GPU memory only as needed",
        "Sets gpu_options.allow_growth. Without it, TensorFlow reserves nearly all the memory of "
        "every GPU at the start. Memory once taken is not given back, so only a cap gives an upper "
        "limit. " + _PLUG_INS,
        lambda _: {"gpu_options.allow_growth": "true"},
    ),
    Preset(
        "gpu-fraction",
        "Cap GPU memory at a fraction",
        "Sets gpu_options.per_process_gpu_memory_fraction, the share of each GPU's total memory "
        "that TensorFlow may hold for tensors. CUDA's own overhead comes on top. " + _PLUG_INS,
        lambda order: {
            "gpu_options.per_process_gpu_memory_fraction": order.chosen["gpu-fraction"]["fraction"]
        },
        arguments=(Argument("fraction", "Fraction, up to 1", "0.5", read=arguments.fraction),),
    ),
    Preset(
        "gpu-memory",
        "Cap GPU memory in MB",
        "Gives each GPU in use one entry of gpu_options.experimental.virtual_devices with this "
        "limit. TensorFlow wants exactly one entry for each visible GPU, so it also sets "
        "gpu_options.visible_device_list: to the GPUs that you name, or else to the first one. "
        "CUDA's own overhead comes on top. " + _PLUG_INS,
        _gpu_memory,
        arguments=(
            Argument("mb", "MB on each GPU", "4096", read=arguments.megabytes),
            arguments.automatic("ids", "On GPU (0 is the first)", AUTO, arguments.gpu_ids),
            arguments.automatic("count", "How many GPUs", AUTO, arguments.whole(1, limits.GPUS)),
        ),
    ),
    Preset(
        "single-thread",
        "Use one thread",
        "Sets intra_op_parallelism_threads and inter_op_parallelism_threads to 1, so that ops run "
        "one at a time and each on one core. It suits one process for each core. Each run is still "
        "handed to that one thread, so a small model is faster in the calling thread.",
        lambda _: _threads(intra="1", inter="1"),
    ),
    Preset(
        "latency",
        "Use N cores for one run at a time",
        "Sets intra_op_parallelism_threads to the number of cores and inter_op_parallelism_threads "
        "to 1. Ops run one after another, and each may spread over all the cores. That suits a "
        "model whose time goes on large ops. A small model gains little, and can be slower than "
        "with no config: try the calling thread, or measure with tfsession tune.",
        lambda order: _threads(intra=order.chosen["latency"]["cores"], inter="1"),
        arguments=(_CORES,),
    ),
    Preset(
        "throughput",
        "Use N cores for many runs at once",
        "Sets inter_op_parallelism_threads to the number of cores and intra_op_parallelism_threads "
        "to 1. Each op keeps to one core, so no time goes on splitting it up, but a lone run of a "
        "large model takes longer. Call the session from at least as many threads as there are "
        "cores. tfsession tune --goal throughput measures whether it pays.",
        lambda order: _threads(intra="1", inter=order.chosen["throughput"]["cores"]),
        arguments=(_CORES,),
    ),
    Preset(
        "container",
        "Fit a container's CPU limit",
        "Sets both thread counts to the limit, rounded down, and to at least 1. TensorFlow sizes "
        "its pools by the cores that it sees, and a CPU limit hides none of them, so on a large "
        "node the default pools use the quota up in bursts and the container is throttled.",
        _container,
        arguments=(arguments.automatic("cpus", "CPU limit", "2", arguments.cpu_limit),),
    ),
    Preset(
        "caller-thread",
        "Run ops in the calling thread",
        "Sets inter_op_parallelism_threads to -1, so that no op waits for a pool's thread to wake "
        "up. That can make a small model several times faster at a small batch, and gains nothing "
        "once a run takes milliseconds. Ops of one run no longer overlap, and no timeout can stop "
        "them. It works only for a local session. tfsession tune measures it on your model.",
        lambda _: {"inter_op_parallelism_threads": "-1"},
    ),
    Preset(
        "gpus",
        "Use only these GPUs",
        "Sets gpu_options.visible_device_list. The numbers count from 0 among the GPUs that "
        "CUDA_VISIBLE_DEVICES leaves, and the first one listed becomes /device:GPU:0. " + _PLUG_INS,
        lambda order: {"gpu_options.visible_device_list": order.chosen["gpus"]["ids"]},
        arguments=(Argument("ids", "GPU numbers", "0,1", read=arguments.gpu_ids),),
    ),
    Preset(
        "cpu-only",
        "Run on the CPU only",
        "Sets device_count[GPU] to 0, so that the session makes no GPU device, and "
        "allow_soft_placement, so that ops which the model pins to a GPU move to the CPU "
        "instead of failing.",
        lambda _: {"device_count[GPU]": "0", "allow_soft_placement": "true"},
    ),
    Preset(
        "signature",
        "Call the model's signature",
        "Feeds the signature's inputs and fetches its outputs, each in the order of their keys. A "
        "graph without signatures gets its placeholders and its likely outputs.",
        _signature,
        (CALLABLE.name,),
    ),
    Preset(
        "timeout",
        "Stop a run that takes too long",
        "Sets operation_timeout_in_ms for every run of a session, or timeout_in_ms for one run or "
        "callable. A run past the limit fails with DEADLINE_EXCEEDED, once the ops that have "
        "already started are done. Allow for the first run, which is the slowest.",
        _timeout,
        (CONFIG.name, *_RUNS),
        (Argument("ms", "Milliseconds", "30000", read=arguments.milliseconds),),
    ),
    Preset(
        "full-trace",
        "Trace every op of a run",
        "Sets trace_level to FULL_TRACE. The run's RunMetadata then holds the time and memory of "
        "each op, in step_stats. Tracing slows the run, so use it for a few runs only.",
        lambda order: {_in_run(order, "trace_level"): "FULL_TRACE"},
        _RUNS,
    ),
    Preset(
        "low-latency",
        "Keep concurrent runs from slowing each other",
        "Sets experimental.use_run_handler_pool. This pool serves the oldest run first, instead "
        "of mixing the ops of all runs, which shortens the slowest runs of a busy server. From "
        "2.3 on, runs with a higher priority go ahead of the rest.",
        _low_latency,
        _RUNS,
        (Argument("priority", "Priority", "0", "0", arguments.whole(-(2**63), 2**63 - 1)),),
    ),
    Preset(
        "xla",
        "Compile with XLA",
        "Sets global_jit_level to ON_1, which covers GPUs, and from 2.7 on cpu_global_jit, which "
        "covers the CPU. Older releases compile for the CPU only with "
        "TF_XLA_FLAGS=--tf_xla_cpu_global_jit in the environment. Each new input shape is "
        "compiled on its first run.",
        _xla,
    ),
    Preset(
        "no-optimization",
        "Run the graph as it is written",
        "Sets opt_level to L0 and disable_meta_optimizer. TensorFlow has two graph optimizers, "
        "the classic one and Grappler, and each has its own switch. The first run starts sooner, "
        "and later ones may be slower. XLA is a separate choice.",
        lambda _: {
            f"{_OPTIMIZER}.opt_level": "L0",
            "graph_options.rewrite_options.disable_meta_optimizer": "true",
        },
    ),
    Preset(
        "debug-placement",
        "Log the device of every op",
        "Sets log_device_placement. TensorFlow then logs its devices, and the device that it "
        "gives each op, which shows whether the GPU is used at all.",
        lambda _: {"log_device_placement": "true"},
    ),
)
PRESETS = {preset.name: preset for preset in _ALL}

_WITH_POOL = ("single-thread", "latency", "throughput")
_NO_GPU = "on the CPU only, there is no GPU to configure"
_THREADS = "each sets both thread counts"
# Pairs that cannot be used together, and why.
CONFLICTS = {
    ("gpu-fraction", "gpu-memory"): "TensorFlow refuses two kinds of cap on GPU memory",
    ("cpu-only", "gpu-growth"): _NO_GPU,
    ("cpu-only", "gpu-fraction"): _NO_GPU,
    ("cpu-only", "gpu-memory"): _NO_GPU,
    ("cpu-only", "gpus"): _NO_GPU,
    **dict.fromkeys(combinations((*_WITH_POOL, "container"), 2), _THREADS),
    **{(name, "caller-thread"): "each sets the inter-op count" for name in _WITH_POOL},
}
