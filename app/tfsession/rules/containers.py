"""A container's CPU limit, against the threads that a config starts."""

import math

from tfsession.core import limits
from tfsession.core.dialects import environment, serving
from tfsession.core.dialects.environment import INTER, INTRA
from tfsession.core.findings import Change
from tfsession.core.hosts import AS_FLAGS, AS_VARIABLES
from tfsession.core.schema.types import Proto
from tfsession.core.situation import Situation
from tfsession.rules import xla_flags
from tfsession.rules.declaring import Hit, Hits, Place, also, newer, rule, setting
from tfsession.rules.threads import POOLS, runs_in_caller

# Inter-op threads mostly wait for the intra-op ones, so this many are fine under any limit.
_HARMLESS_INTER_THREADS = 2
XLA_THREADS_SINCE = (2, 5)
_VARIABLES = {INTRA: environment.INTRA_THREADS, INTER: environment.INTER_THREADS}


@rule("exceeds-cpu-limit", "warning", "observed", "ConfigProto with cpus")
def exceeds_limit(_: float, at: Place) -> Hits:
    """A pool has more threads than the container's CPU limit, or one for each core of the node, as
    it has by default. A limit hides no core.
    """
    yield from _each_pool(at.root, at)


@also(exceeds_limit, "ConfigProto with has_open_limit")
def _under_open_limit(_: bool, at: Place) -> Hits:
    if at.situation.cpus or at.context == "client":
        return
    detail = "The CPU limit is not spelt out, so the thread counts were not compared with it."
    note = Hit("", detail, "Give the limit.", "note", Change(options={"cpus": ""}))
    yield from list(_each_pool(at.root, at)) or [note]


@also(exceeds_limit, "OptimizationParams with cpus")
def _autotuning(cpus: float, at: Place) -> Hits:
    if at.root.cpu_budget > math.ceil(cpus):
        cause = f"{at.root.cpu_budget:,} threads are more than {_limit(at)} can run"
        yield _too_many("cpu_budget", cause, at)


def _each_pool(config: Proto, at: Place) -> Hits:
    if at.context == "client":
        return
    most = math.ceil(at.situation.cpus or limits.CORES)
    yield from _pool(config.intra_op_parallelism_threads, INTRA, INTRA, most, at)
    if runs_in_caller(config):
        return
    most = max(most, _HARMLESS_INTER_THREADS)
    inter, pools = config.inter_op_parallelism_threads, config.session_inter_op_thread_pool
    for index, pool in enumerate(pools):
        if pool.num_threads > 0:
            yield from _pool(pool.num_threads, f"{POOLS}[{index}].num_threads", INTER, most, at)
    if not pools or any(pool.num_threads == 0 for pool in pools):
        yield from _pool(max(inter, 0), INTER, INTER, most, at)


def _pool(count: int, path: str, kind: str, most: int, at: Place) -> Hits:
    """Check one pool. Without a count of its own, it takes its variable's."""
    name, limit = _VARIABLES[kind], _limit(at)
    value = at.situation.env.get(name, "")
    if count == 0 and environment.is_decided_later(value):
        return
    flagged = environment.count_in(value) or 0
    if count > most:
        yield _too_many(path, f"{count:,} threads are more than {limit} can run", at)
    elif count == 0 and flagged > most:
        yield _too_many(path, f"{name}={flagged} makes more threads than {limit} can run", at)
    elif count == 0 and flagged == 0 and _may_get_flag(kind, at):
        detail = f"Unless its flag arrives at run time, it has a thread a core, despite {limit}."
        yield Hit(path, detail, f"Make sure that {serving.FLAGS[kind]} is given.", "note")
    elif count == 0 and flagged == 0:
        cause = f"Unset, it gives this pool a thread for each core of the node, despite {limit}"
        yield _too_many(path, cause, at)


def _may_get_flag(path: str, at: Place) -> bool:
    flags = at.situation.flags or {}
    return at.situation.host == "serving" and flags.get(serving.FLAGS[path], "") is None


def _limit(at: Place) -> str:
    cpus = at.situation.cpus
    if cpus is None:
        return "the CPU limit"
    return "a limit of 1 CPU" if cpus == 1 else f"a limit of {cpus:g} CPUs"


def _too_many(path: str, cause: str, at: Place) -> Hit:
    detail = f"{cause}. They use the quota up in bursts, and the container is throttled."
    fix, change = _remedy(path, at.situation)
    return Hit(path, detail, fix, change=change if at.situation.cpus else None)


def _remedy(path: str, situation: Situation) -> tuple[str, Change]:
    """Say how a pool is fitted to the limit, in the way that the config reaches its host."""
    cpus, flags = situation.cpus, situation.flags
    fitting = str(max(1, int(cpus))) if cpus else "LIMIT"
    change = setting(path, fitting)
    if path not in _VARIABLES:
        return f"Use at most {fitting}.", change
    if (name := environment.SAGEMAKER_THREADS[path]) in situation.env:
        return f"Set {name}={fitting}.", Change(variables={name: fitting})
    if situation.host == "serving" or (situation.carrier == AS_FLAGS and not situation.host):
        given = {serving.FLAGS[path], serving.BOTH_POOLS, _VARIABLES[path]}
        # Only where nothing says otherwise is the limit the one right count.
        if flags is not None and given.isdisjoint([*flags, *situation.env]):
            change = Change(flags={serving.FLAGS[path]: fitting}, is_safe=True)
        return f"Start TF Serving with {serving.FLAGS[path]}={fitting}.", change
    if situation.carrier == AS_VARIABLES:
        return f"Set {_VARIABLES[path]}={fitting}.", change
    return f"Set it to {fitting}.", change


@rule("serving-own-threads", "note", "source", "ConfigProto with flags")
def serving_threads(flags: dict[str, str | None], at: Place) -> Hits:
    """TF Serving sizes its pools for REST and gRPC by the node's cores, whatever the CPU limit."""
    cpus, has_rest = at.situation.cpus, flags.get(serving.REST_PORT) not in (None, "0")
    # TensorFlow's own pools come first.
    if not (cpus and has_rest) or at.context == "client" or any(_each_pool(at.root, at)):
        return
    names = [serving.REST_THREADS]
    if at.release >= serving.GRPC_THREADS_SINCE:
        names.append(serving.GRPC_THREADS)
    if missing := {name: str(4 * math.ceil(cpus)) for name in names if name not in flags}:
        detail = "For requests, TF Serving may also start 4 threads for each core of the node."
        fix = f"To bound them, add {' '.join(map('='.join, missing.items()))}."
        yield Hit("", detail, fix, change=Change(flags=missing))


@rule("xla-own-threads", "warning", "observed", "ConfigProto")
def xla_threads(config: Proto, at: Place) -> Hits:
    """XLA for the CPU starts threads by the node's cores, whatever the config's counts."""
    is_limited = config.intra_op_parallelism_threads > 0 or at.situation.cpus
    if not is_limited or at.path or at.context == "client" or at.release < XLA_THREADS_SINCE:
        return
    if at.situation.flags is not None and serving.xla_is_on(at.situation.flags) is False:
        return
    options, variables = config.graph_options.optimizer_options, at.situation.env
    is_flagged = variables and xla_flags.compiles_for_cpu(variables)
    if newer(options, "cpu_global_jit"):
        path = environment.CPU_JIT
    elif is_flagged and (xla_flags.jit_level(variables) or options.global_jit_level) > 0:
        path = environment.TF_XLA_FLAGS
    else:
        return
    detail = (
        "XLA for the CPU starts threads of its own, which no thread count limits: "
        "from 15 to some 175 more on a node of 64 cores, depending on the release."
    )
    fix = "To bound them, give the process fewer cores (taskset, --cpuset-cpus), or leave XLA off."
    yield Hit(path, detail, fix, "warning" if at.situation.cpus else "note")
