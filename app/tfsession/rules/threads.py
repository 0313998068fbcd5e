"""Thread counts, and the pools of a session."""

from collections.abc import Iterator

from tfsession.core.dialects.environment import INTER, INTRA
from tfsession.core.findings import Severity, quoted
from tfsession.core.schema.types import Proto
from tfsession.rules.declaring import Hit, Hits, Place, removing, rule, setting

# No machine has the cores for this many.
MANY_THREADS = 1000
NEGATIVE_IS_DEFAULT_SINCE = (2, 22)
POOLS, OWN = "session_inter_op_thread_pool", "use_per_session_threads"


def runs_in_caller(session: Proto) -> bool:
    """Whether a local session runs its ops in the thread that calls it."""
    has_pool = session.use_per_session_threads or session.session_inter_op_thread_pool
    return session.inter_op_parallelism_threads < 0 and not has_pool


def _counts(config: Proto, at: Place) -> Iterator[tuple[str, int]]:
    """Yield the size of each pool that the config starts, with its field."""
    yield INTRA, config.intra_op_parallelism_threads
    yield INTER, config.inter_op_parallelism_threads
    pools, named = config.session_inter_op_thread_pool, set()
    for index, pool in enumerate(pools) if pools and at.local else ():
        if not pool.global_name or pool.global_name not in named:
            named.add(pool.global_name)
            yield f"{POOLS}[{index}].num_threads", pool.num_threads


@rule("negative-threads", "error", "observed", "ConfigProto")
def negative(config: Proto, at: Place) -> Hits:
    """A negative intra-op count or pool size kills the process up to 2.21, and so does a negative
    inter-op count in a server. In 2.22 the runtime accepts it, but Python's Session refuses a
    negative intra-op count.
    """
    for field, count in _counts(config, at):
        if count >= 0 or (field == INTER and at.context != "server"):
            continue
        path, fix = at.child(field), "Use 0 for one thread on each core, or a positive number."
        if at.release < NEGATIVE_IS_DEFAULT_SINCE:
            detail = (
                "A negative number of threads kills the process (Check failed: num_threads >= 1)."
            )
            if at.context != "client":
                yield Hit(path, detail, fix, "error", setting(path, 0))
        elif field == INTRA and at.situation.host in (None, "python"):
            detail = "Python's Session refuses a negative count with a ValueError."
            yield Hit(path, detail, fix, "error", setting(path, 0))
        else:
            detail = "A negative count means nothing, and up to 2.21 it killed the process."
            yield Hit(path, detail, fix, "warning", setting(path, 0))


@rule("too-many-threads", "warning", "observed", "ConfigProto")
def too_many(config: Proto, at: Place) -> Hits:
    """A pool has 1,000 threads or more, which start slowly, or kill the process."""
    for field, count in _counts(config, at):
        if count >= MANY_THREADS:
            detail = (
                f"TensorFlow starts all {count:,} threads at once. That is slow, and kills the "
                "process if the system refuses one."
            )
            fix = "Use at most the number of cores, or 0 for that number."
            yield Hit(at.child(field), detail, fix, change=setting(at.child(field), 0))


@rule("threads-overridden", "warning", "observed", "ConfigProto")
def overridden(config: Proto, at: Place) -> Hits:
    """session_inter_op_thread_pool takes the place of use_per_session_threads, and of the inter-op
    count if every pool has a size.
    """
    if not at.local:
        return
    count, pools = config.inter_op_parallelism_threads, config.session_inter_op_thread_pool
    if count < 0 and not runs_in_caller(config):
        detail = "The session has a pool of its own, so ops do not run in the caller's thread."
        yield Hit(INTER, detail, f"Remove {POOLS} and {OWN}, or this count.")
    if pools and config.use_per_session_threads:
        yield Hit(OWN, f"It has no effect beside {POOLS}.", "Remove it.", change=removing(OWN))
    if pools and count > 0 and all(pool.num_threads for pool in pools):
        detail = f"It has no effect, since every pool in {POOLS} has its own size."
        fix = "Remove it, or change the pools' num_threads."
        yield Hit(INTER, detail, fix, change=removing(INTER))


@rule("pool-name-clash", "error", "observed", f"ConfigProto.{POOLS}")
def name_clash(pools: Proto, at: Place) -> Hits:
    """Two pools have one global_name and different sizes, so loading a SavedModel fails."""
    # Only in Python is an entry without a size known to be a way to refer to the pool.
    host, model = at.situation.host, at.situation.model
    may_be_python = host == "python" or (host is None and model is None)
    sizes: dict[str, int] = {}
    for index, pool in enumerate(pools if at.local else ()):
        name, size = pool.global_name, pool.num_threads
        first = sizes.setdefault(name, size)
        if not name or size == first:
            continue
        detail = (
            f"The pool {quoted(name)} already has the size {first}. Loading a SavedModel fails "
            "with INVALID_ARGUMENT, and Python's Session keeps the first size in silence."
        )
        if 0 in (first, size):
            detail += " The loader compares the sizes as written, so 0 differs from any other."
        severity: Severity = "warning" if may_be_python and min(first, size) <= 0 else "error"
        fix = f"Use {max(first, size)} for both, or another global_name."
        yield Hit(f"{at.item(index)}.num_threads", detail, fix, severity)


@rule("pools-over-grpc", "error", "observed", f"ConfigProto.{OWN}", f"ConfigProto.{POOLS}")
def over_grpc(_: object, at: Place) -> Hits:
    """A gRPC session refuses pools of its own, whether its client or its server sets them."""
    if not at.local:
        detail = "A gRPC session has no pools of its own: every run fails with INVALID_ARGUMENT."
        fix = f"Remove it, and set {INTER} in the server's config."
        yield Hit(at.path, detail, fix, change=removing(at.path))
