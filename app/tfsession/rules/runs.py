"""How a session runs a graph: its kind, its executor, and the RunOptions that it is given."""

from tfsession.core.findings import quoted
from tfsession.core.message_table import RUN
from tfsession.core.schema.types import Proto
from tfsession.rules.declaring import Hit, Hits, Place, also, newer, removing, rule, unless_session
from tfsession.rules.threads import runs_in_caller

SINGLE_THREADED = "SINGLE_THREADED_EXECUTOR"
EXECUTORS = ("DEFAULT", SINGLE_THREADED)
TFRT_NEEDS_BUILD_SINCE = (2, 8)
SINGLE_THREADED_KEEPS_GRAPHS_SINCE = (2, 1)
CALLER_SKIPS_POOLS_SINCE = (2, 2)


def is_single_threaded(at: Place) -> bool:
    return at.local and at.session.experimental.executor_type == SINGLE_THREADED


@rule("unknown-executor", "error", "observed", "ConfigProto.Experimental.executor_type")
def unknown_executor(name: str, at: Place) -> Hits:
    """executor_type is not DEFAULT or SINGLE_THREADED_EXECUTOR, so every local run fails."""
    if at.local and name not in EXECUTORS:
        detail = f"The released builds have no executor {quoted(name)}, so every run fails."
        fix = f"Remove it, or write {' or '.join(EXECUTORS)}."
        yield Hit(at.path, detail, fix, change=removing(at.path))


@rule("single-threaded-executor-limit", "error", "observed", "GraphOptions.build_cost_model")
def executor_limit(steps: int, at: Place) -> Hits:
    """The single-threaded executor builds no cost model, and up to 2.0 no partition graphs."""
    if steps > 0 and is_single_threaded(at):
        detail = "The single-threaded executor measures nothing, so each run to be measured fails."
        yield Hit(at.path, detail, "Remove either this or experimental.executor_type.")


@also(executor_limit, "RunOptions.output_partition_graphs")
def _partitions_in_one_thread(_: bool, at: Place) -> Hits:
    if at.release < SINGLE_THREADED_KEEPS_GRAPHS_SINCE and is_single_threaded(at):
        detail = "With the session's single-threaded executor, this crashes the process."
        yield Hit(at.path, detail, "Remove it, or use TensorFlow 2.1 or later.")


@rule("tfrt-unavailable", "error", "observed", "ConfigProto.Experimental.use_tfrt")
def no_tfrt(_: bool, at: Place) -> Hits:
    """From 2.8 on, use_tfrt asks for a kind of local session that the released builds lack."""
    if at.local and at.release >= TFRT_NEEDS_BUILD_SINCE:
        detail = "The released builds have no TFRT session, and fail with NOT_FOUND."
        fix = "Remove it, unless your build has TFRT."
        yield Hit(at.path, detail, fix, change=removing(at.path))


@rule("negative-session-version", "error", "observed", "SessionMetadata.version")
def negative_version(version: int, at: Place) -> Hits:
    """A local session refuses a negative session_metadata.version."""
    if at.local and version < 0:
        yield Hit(at.path, "The session fails to open, with INVALID_ARGUMENT.", "Use 0 or more.")


@rule("no-such-pool", "error", "observed", "RunOptions.inter_op_thread_pool")
def no_pool(index: int, at: Place) -> Hits:
    """inter_op_thread_pool is neither -1 nor the index of a pool of the session. Without a session
    config to check against, the default one is assumed, which has only pool 0.
    """
    count = len(at.session.session_inter_op_thread_pool) or 1
    if not at.local or index == -1:
        return
    if runs_in_caller(at.session) and at.release >= CALLER_SKIPS_POOLS_SINCE:
        detail = "It has no effect, since the session runs every op in the caller's thread."
        yield Hit(at.path, detail, "Remove it.", "warning", removing(at.path))
    elif not 0 < index < count:
        pools = "only pool 0" if count == 1 else f"the pools 0 to {count - 1}"
        detail = f"The session has {pools}, so the run fails with INVALID_ARGUMENT."
        fix = "Use an index of its session_inter_op_thread_pool, or -1 for the caller's thread."
        hit = Hit(at.path, detail, fix)
        yield unless_session(hit) if at.assumed and index > 0 else hit


@rule("run-handler-unused", "warning", "observed", "RunOptions")
def handler_unused(options: Proto, at: Place) -> Hits:
    """The run-handler pool does not serve a session with use_per_session_threads, a run on a pool
    other than 0, or a run in the caller's thread.
    """
    if not (at.local and options.experimental.use_run_handler_pool):
        return
    if at.session.use_per_session_threads:
        cause = "the session has use_per_session_threads"
    elif runs_in_caller(at.session):
        cause = "the session's inter_op_parallelism_threads is negative"
    elif options.inter_op_thread_pool:
        cause = f"inter_op_thread_pool is {options.inter_op_thread_pool}"
    else:
        return
    detail = f"The run does not use the run-handler pool, since {cause}."
    yield Hit(at.child("experimental.use_run_handler_pool"), detail, "Remove one of them.")


@rule("partition-graphs-disabled", "error", "observed", "RunOptions.output_partition_graphs")
def no_partitions(_: bool, at: Place) -> Hits:
    """A run asks for partition graphs, which its session has disabled."""
    disabled = newer(at.session.experimental, "disable_output_partition_graphs")
    if disabled and (at.local or at.kind is RUN):
        detail = "The session has disable_output_partition_graphs, so the run fails."
        yield Hit(at.path, detail, "Remove one of the two.")
