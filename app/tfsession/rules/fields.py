"""Single fields that are unused in a context, deprecated, or given a value that means nothing."""

import math
from typing import Any

from tfsession.core import limits
from tfsession.core.findings import Finding, Severity, quoted
from tfsession.core.schema.types import Enum, Proto
from tfsession.rules.declaring import Hit, Hits, Place, also, newer, removing, rule, setting
from tfsession.rules.threads import MANY_THREADS

COMPRESSIONS = ("deflate", "gzip")
# Each is a connection to every other task.
MANY_CHANNELS = 1000
DEFERRED_DELETION_GONE_IN = (2, 3)

_FOR_GRPC = ("A local session ignores it.", "Remove it, or choose the context client or server.")
_FOR_SERVER = ("A client cannot change this for its server.", "Put it in the server's config.")
_FOR_LOCAL = ("A gRPC session ignores it.", "Remove it, or choose the context local.")
_LOCAL, _CLIENT, _REMOTE = ("local",), ("client",), ("client", "server")
_UNUSED: dict[str, tuple[tuple[str, ...], tuple[str, str], Severity]] = {
    "ConfigProto.cluster_def": (_LOCAL, _FOR_GRPC, "warning"),
    "ConfigProto.device_filters": (_LOCAL, _FOR_GRPC, "warning"),
    "ConfigProto.rpc_options": (_LOCAL, _FOR_GRPC, "note"),
    "ConfigProto.isolate_session_state": (_LOCAL, _FOR_GRPC, "note"),
    "ConfigProto.share_cluster_devices_in_session": (_LOCAL, _FOR_GRPC, "note"),
    "GraphOptions.enable_recv_scheduling": (_LOCAL, _FOR_GRPC, "note"),
    "ConfigProto.intra_op_parallelism_threads": (_CLIENT, _FOR_SERVER, "warning"),
    "ConfigProto.inter_op_parallelism_threads": (_CLIENT, _FOR_SERVER, "warning"),
    "ConfigProto.device_count": (_CLIENT, _FOR_SERVER, "warning"),
    "ConfigProto.gpu_options": (_CLIENT, _FOR_SERVER, "warning"),
    "ConfigProto.Experimental.executor_type": (_REMOTE, _FOR_LOCAL, "warning"),
    "ConfigProto.Experimental.use_tfrt": (_REMOTE, _FOR_LOCAL, "warning"),
    "GraphOptions.place_pruned_graph": (_REMOTE, _FOR_LOCAL, "warning"),
    "RunOptions.inter_op_thread_pool": (_REMOTE, _FOR_LOCAL, "warning"),
    "RunOptions.Experimental.use_run_handler_pool": (_REMOTE, _FOR_LOCAL, "warning"),
}
_NOT_READ = ("TensorFlow does not read it.", "Remove it.")
_DEPRECATED = {
    "ConfigProto.placement_period": _NOT_READ,
    "GPUOptions.polling_inactive_delay_msecs": _NOT_READ,
    "GraphOptions.timeline_step": (
        "The released builds deliver no such timeline, in any context.",
        "Trace a run with trace_level in its RunOptions.",
    ),
    "RegisterGraphRequest.has_control_flow": _NOT_READ,
}
_NOT_NEGATIVE = (
    "GraphOptions.build_cost_model",
    "GraphOptions.build_cost_model_after",
    "GraphOptions.timeline_step",
    "OptimizerOptions.max_folded_constant_in_bytes",
    "GPUOptions.deferred_deletion_bytes",
    "GPUOptions.polling_active_delay_usecs",
    "RPCOptions.num_channels_per_target",
)


@rule("unused-in-context", "warning", "observed", *_UNUSED)
def unused(value: Any, at: Place) -> Hits:
    """A field has no effect in this context. A local session reads no cluster, filter or RPC
    option, and a client cannot change the threads or devices of its server.
    """
    contexts, words, severity = _UNUSED[at.key]
    if at.context in contexts and not _is_empty_message(value):
        yield Hit(at.path, *words, severity, removing(at.path))


def _is_empty_message(value: Any) -> bool:
    return hasattr(value, "ListFields") and not value.ListFields()


@rule("deprecated-field", "warning", "source", *_DEPRECATED)
def deprecated(_: object, at: Place) -> Hits:
    """A field is no longer read. One that is deprecated but still works gets a note."""
    yield Hit(at.path, *_DEPRECATED[at.key], change=removing(at.path))


@also(deprecated, "GPUOptions.deferred_deletion_bytes")
def _deferred_deletion(_: int, at: Place) -> Hits:
    if at.release >= DEFERRED_DELETION_GONE_IN:
        detail = "TensorFlow does not read it from 2.3 on."
        yield Hit(at.path, detail, "Remove it.", change=removing(at.path))


@also(deprecated, "ConfigProto.use_per_session_threads")
def _own_threads(_: bool, at: Place) -> Hits:
    fix = "One entry in session_inter_op_thread_pool does the same."
    yield Hit(at.path, "It is deprecated, though it still works.", fix, "note")


@also(deprecated, "RewriterConfig.auto_mixed_precision_mkl")
def _renamed_mixed_precision(_: int, at: Place) -> Hits:
    successor = "auto_mixed_precision_onednn_bfloat16"
    if hasattr(at.parent, successor):
        detail = "It is deprecated from 2.10 on, though it still works."
        yield Hit(at.path, detail, f"Use {successor}.", "note")


@rule("odd-value", "warning", "observed", *_NOT_NEGATIVE)
def odd_value(count: int, at: Place) -> Hits:
    """A value has no meaning for TensorFlow, as a negative count or a number outside an enum."""
    if count < 0:
        detail = "TensorFlow accepts a negative number here, but has no meaning for it."
        yield Hit(at.path, detail, "Remove it, or use a positive one.", change=removing(at.path))


def unnamed_number(enum: Enum, value: int, path: str) -> Finding:
    detail = f"{value} is not a value of this enum. TensorFlow accepts it, with no defined effect."
    return odd_value.at(path, detail, f"Use {' or '.join(enum.numbers)}.")


@also(odd_value, "RPCOptions")
def _rpc(options: Proto, at: Place) -> Hits:
    name, channels = options.compression_algorithm, newer(options, "num_channels_per_target")
    if name and name not in COMPRESSIONS:
        detail = f"TensorFlow has no compression {quoted(name)}, and goes on without any."
        fix = f"Use {' or '.join(COMPRESSIONS)}."
        yield Hit(at.child("compression_algorithm"), detail, fix)
    if channels and channels >= MANY_CHANNELS:
        detail = f"A server makes {channels:,} channels to each task, and may run out of memory."
        yield Hit(at.child("num_channels_per_target"), detail, "Use a handful.")


@rule("needs-other-field", "warning", "observed", "GraphOptions.build_cost_model_after")
def needs_other(steps: int, at: Place) -> Hits:
    """A field has no effect unless another one is set too."""
    if steps > 0 >= at.parent.build_cost_model:
        detail = "No cost model is built unless build_cost_model is positive."
        yield Hit(at.path, detail, "Set that too.")


@also(needs_other, "ConfigProto.Experimental.disable_functional_ops_lowering")
def _functional_ops(_: bool, at: Place) -> Hits:
    if not at.session.graph_options.rewrite_options.disable_meta_optimizer:
        detail = "Grappler still expands If and While into Switch and Merge nodes."
        fix = "Also set graph_options.rewrite_options.disable_meta_optimizer."
        yield Hit(at.path, detail, fix)


@also(needs_other, "RunOptions.Experimental.run_handler_pool_options")
def _priority(options: Proto, at: Place) -> Hits:
    if options.priority and not at.parent.use_run_handler_pool:
        detail, fix = "Only the run-handler pool has priorities.", "Set use_run_handler_pool too."
        change = setting(at.beside("use_run_handler_pool"), "true")
        yield Hit(at.child("priority"), detail, fix, change=change)


@rule("odd-autotune-budget", "warning", "source", "OptimizationParams")
def odd_budget(params: Proto, _: Place) -> Hits:
    """A budget of tf.data's autotuner is negative, or in the wrong unit: cpu_budget counts threads
    and ram_budget bytes. Or model_input_time is not a length of time.
    """
    cpu, ram, time = params.cpu_budget, params.ram_budget, params.model_input_time
    if not 0 <= cpu < MANY_THREADS:
        effect = "is used up from the start" if cpu < 0 else "is more than any machine has"
        detail = f"A budget of {cpu:,} threads {effect}."
        yield Hit("cpu_budget", detail, "Use the number of cores.")
    if ram and ram < limits.MIB:
        detail = f"A budget of {ram:,} bytes leaves the autotuner no room to grow any buffer."
        yield Hit("ram_budget", detail, "Give bytes: 1073741824 for 1 GB.")
    if not (math.isfinite(time) and time >= 0):
        detail = f"{time:g} is not a length of time, and spoils the autotuner's estimates."
        fix = "Give the time between two requests for an element, or 0."
        yield Hit("model_input_time", detail, fix)
