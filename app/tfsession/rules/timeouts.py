"""The time limits of a session and of a run."""

from tfsession.core.message_table import CALLABLE
from tfsession.rules.declaring import Hit, Hits, Place, also, removing, rule, setting
from tfsession.rules.runs import is_single_threaded
from tfsession.rules.threads import runs_in_caller

# Less is too little for a first run of even a tiny graph.
SHORT_MS = 10
# What a signed 64-bit count of nanoseconds has left above today's date.
ROOM_NS = 74 * 10**17
SECOND_NS = 10**9
OVERFLOW_FIXED_IN = (2, 16)
OVERFLOW_OVER_GRPC_SINCE = (2, 3)
SINGLE_THREADED_TIMES_OUT_SINCE = (2, 6)

_OF_RUN = "RunOptions.timeout_in_ms"
_TIMEOUTS = ("ConfigProto.operation_timeout_in_ms", _OF_RUN)
_UNSTOPPABLE = "ops run in the caller's thread, where no timeout stops them"
_USE_A_POOL = "Run the ops in a pool, if only of one thread."


def _is_dropped(at: Place) -> bool:
    return at.kind is CALLABLE and not at.local


def _in_caller(at: Place) -> str:
    """Say what makes the ops run in the caller's thread, if anything does."""
    if not at.local:
        return ""
    if at.key == _OF_RUN and at.parent.inter_op_thread_pool == -1:
        return "inter_op_thread_pool is -1"
    if runs_in_caller(at.session):
        return "the session's inter_op_parallelism_threads is negative"
    if at.release < SINGLE_THREADED_TIMES_OUT_SINCE and is_single_threaded(at):
        return "the session's executor is single-threaded"
    return ""


def _applies(at: Place) -> bool:
    return not (_is_dropped(at) or _in_caller(at))


@rule("timeout-ignored", "warning", "observed", *_TIMEOUTS)
def ignored(ms: int, at: Place) -> Hits:
    """No timeout stops ops in the caller's thread, and a callable's does not apply over gRPC."""
    if _is_dropped(at):
        detail = "A gRPC session does not apply the timeout of a callable."
        yield Hit(at.path, detail, "Set operation_timeout_in_ms in the session's config.")
    elif ms > 0 and (cause := _in_caller(at)):
        yield Hit(at.path, f"Since {cause}, {_UNSTOPPABLE}.", _USE_A_POOL)


@also(ignored, "RunOptions.inter_op_thread_pool")
def _sessions_timeout_ignored(index: int, at: Place) -> Hits:
    is_inherited = at.parent.timeout_in_ms <= 0 < at.session.operation_timeout_in_ms
    if is_inherited and at.local and index == -1:
        yield Hit(at.path, f"Since it is -1, {_UNSTOPPABLE}.", _USE_A_POOL)


@rule("negative-timeout", "warning", "observed", *_TIMEOUTS)
def negative(ms: int, at: Place) -> Hits:
    """A negative timeout is the same as none. For a run, the session's timeout still applies."""
    if ms < 0 and not _is_dropped(at):
        detail = "A negative timeout is the same as 0: it sets no limit, and lifts none."
        fix = "Remove it, or give a positive number of milliseconds."
        yield Hit(at.path, detail, fix, change=removing(at.path))


@rule("short-timeout", "warning", "observed", *_TIMEOUTS)
def short(ms: int, at: Place) -> Hits:
    """A timeout is under 10 ms, so runs are likely to fail. The unit is milliseconds."""
    if 0 < ms < SHORT_MS and _applies(at):
        detail = f"Any run that takes more than {ms} ms fails with DEADLINE_EXCEEDED."
        fix = f"For {ms} s, write {ms * 1000}. If these are bytes, check the kind of message."
        yield Hit(at.path, detail, fix, change=setting(at.path, ms * 1000))


@rule("timeout-overflow", "error", "observed", *_TIMEOUTS)
def overflow(ms: int, at: Place) -> Hits:
    """Up to 2.15, a timeout of over 230 years overflows. Depending on the value, runs time out at
    once, crash the process, or get another limit.
    """
    if ms * 10**6 <= ROOM_NS or at.release >= OVERFLOW_FIXED_IN or not _applies(at):
        return
    fix = "Use 0 for no limit, or TensorFlow 2.16 or later."
    # Only a server in the client's own process computes the deadline in this way.
    exposed = at.local or (
        at.release >= OVERFLOW_OVER_GRPC_SINCE
        and not at.session.rpc_options.use_rpc_for_inprocess_master
    )
    if exposed and not SECOND_NS < ms * 10**6 % 2**64 <= ROOM_NS:
        where = "" if at.local else ", when the server is in the same process"
        detail = f"The deadline overflows, so runs time out at once or crash the process{where}."
        yield Hit(at.path, detail, fix, "error", removing(at.path))
    else:
        detail = "The deadline overflows, and it is luck if runs get a usable limit."
        yield Hit(at.path, detail, fix, "warning", removing(at.path))
