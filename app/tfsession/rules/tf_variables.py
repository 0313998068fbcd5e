"""The environment variables of the process that loads a config, against that config."""

from collections.abc import Iterator, Mapping
from itertools import islice

from tfsession.core import limits
from tfsession.core.dialects import environment as env
from tfsession.core.dialects.environment import INTER, INTRA
from tfsession.core.findings import Change, quoted
from tfsession.core.hosts import AS_VARIABLES
from tfsession.core.schema.types import Proto
from tfsession.rules import xla_flags
from tfsession.rules.declaring import Hit, Hits, Place, newer, rule
from tfsession.rules.devices import without_gpus
from tfsession.rules.gpus import ON_GPUS, gpu_ids
from tfsession.rules.threads import NEGATIVE_IS_DEFAULT_SINCE

_THREAD_VARIABLES = {env.INTRA_THREADS: INTRA, env.INTER_THREADS: INTER}
_ALLOCATORS = (env.ASYNC_ALLOCATOR, "cuda_malloc", "memory_guard")
_Variables = Mapping[str, str]


def _known(given: _Variables) -> _Variables:
    return {name: value for name, value in given.items() if not env.is_decided_later(value)}


def _thread_variables(given: _Variables, at: Place) -> Iterator[tuple[str, str, int | None]]:
    """Yield each variable that sizes a pool, with its field, and its count if it holds one."""
    for name, field in _THREAD_VARIABLES.items():
        value = given.get(name, "")
        if value.strip() and not env.is_decided_later(value) and at.context != "client":
            yield name, field, env.count_in(value)


def _unset(name: str) -> Change:
    return Change(variables={name: None})


@rule("unknown-variable", "warning", "observed", "ConfigProto with env")
def misspelt(given: _Variables, at: Place) -> Hits:
    """A variable's name is close to one that TensorFlow reads, and so does nothing."""
    # The reader of variables has turned the right ones into fields.
    taken = {*given, *(each.name for each in env.assignments(at.root, at.release))}
    near = ((name, meant) for name in given if (meant := env.misspelling_of(name)))
    for name, meant in islice(near, limits.PROBLEMS):
        detail = "TensorFlow reads no variable of this name."
        if name in env.MKL_THREADS.values():
            detail += " Only the MKL image of TF Serving does."
        is_safe = env.is_slip(name, meant) and meant not in taken
        change = Change(variables={name: None, meant: given[name]}, is_safe=is_safe)
        yield Hit(name, detail, f"Did you mean {meant}?", change=change)
    is_sized = at.root.intra_op_parallelism_threads or env.INTRA_THREADS in given
    if env.OPEN_MP in given and not is_sized and at.context != "client":
        detail = (
            "It sizes no pool of TensorFlow's own builds. In those with OpenMP, such as "
            "intel-tensorflow, a lower value even gives the inter-op pool more threads."
        )
        fix = f"To limit TensorFlow, set {env.INTRA_THREADS} and {env.INTER_THREADS}."
        yield Hit(env.OPEN_MP, detail, fix, "note")


@rule("bad-variable", "error", "observed", "ConfigProto with env")
def bad_value(given: _Variables, at: Place) -> Hits:
    """A variable's value is ignored, or kills the process, as an unknown flag in TF_XLA_FLAGS."""
    yield from islice(xla_flags.faults(_known(given), at.release), limits.PROBLEMS)
    for name, field, count in _thread_variables(given, at):
        fix = "Remove it, or give a positive number."
        if count is None:
            detail = f"{quoted(given[name])} is not a whole number, so TensorFlow ignores it."
            yield Hit(name, detail, "Give a number of threads, such as 2.", "warning")
        elif count >= 0 or getattr(at.root, field):
            continue
        elif field == INTRA and at.release < NEGATIVE_IS_DEFAULT_SINCE:
            detail = "A negative count kills the process (Check failed: num_threads >= 1)."
            yield Hit(name, detail, fix, "error", _unset(name))
        elif field == INTRA:
            detail = "TensorFlow ignores a negative count, and up to 2.21 it was killed by one."
            yield Hit(name, detail, fix, "warning", _unset(name))
        elif at.release < env.CALLER_THREAD_SINCE:
            detail = "This release ignores a negative count in the variable."
            yield Hit(name, detail, f"Set {INTER} to -1 in the config.", "warning")


@rule("variable-conflict", "warning", "observed", "ConfigProto with env")
def conflict(given: _Variables, at: Place) -> Hits:
    """A variable and the config disagree. The config's thread counts win, as does TF_XLA_FLAGS."""
    for name, field, count in _thread_variables(given, at):
        own = getattr(at.root, field)
        if own and count and count != own and at.situation.carrier != AS_VARIABLES:
            detail = f"The config wins: its {own} counts, and {name}={count} has no effect."
            yield Hit(field, detail, "Remove one of the two.", change=_unset(name))
    options = at.root.graph_options.optimizer_options
    own, flagged = options.global_jit_level, xla_flags.jit_level(given)
    if own * flagged < 0 and at.context != "client":
        state = "on" if flagged > 0 else "off"
        detail = f"{env.TF_XLA_FLAGS} wins: its {env.AUTO_JIT_FLAG} switches XLA {state}."
        if flagged < 0 and newer(options, "cpu_global_jit"):
            detail += " Only for the CPU does cpu_global_jit still compile."
        yield Hit(env.JIT_LEVEL, detail, "Remove one of the two.")


@rule("gpu-variable", "error", "source", "ConfigProto with env")
def gpu_variable(given: _Variables, at: Place) -> Hits:
    """A GPU variable is ignored, overrides the config, or hides a GPU that the config names."""
    if at.context != "client" and not without_gpus(at.root):
        options, known = at.root.gpu_options, _known(given)
        yield from _gpu_memory(options, known)
        if options.visible_device_list and env.CUDA_DEVICES in known:
            yield from _hidden_gpus(options.visible_device_list, known[env.CUDA_DEVICES], at)


def _gpu_memory(options: Proto, known: _Variables) -> Hits:
    growth, allocator = known.get(env.FORCE_GROWTH), known.get(env.ALLOCATOR)
    if growth is not None and growth not in ("true", "false"):
        detail = f"TensorFlow takes exactly true or false, and ignores {quoted(growth)}."
        meant = "false" if growth.lower() in ("false", "0", "no", "off") else "true"
        change = Change(variables={env.FORCE_GROWTH: meant}, is_safe=growth.lower() == meant)
        yield Hit(env.FORCE_GROWTH, detail, f"Write {meant}, in lower case.", "warning", change)
    elif growth and options.HasField("allow_growth") and options.allow_growth != (growth == "true"):
        detail = f"The variable wins: {env.FORCE_GROWTH}={growth} overrides this."
        yield Hit(env.GROWTH, detail, "Remove one of the two.", "warning")
    if allocator and allocator not in _ALLOCATORS and allocator.lower() != "bfc":
        detail = f"TensorFlow has no allocator {quoted(allocator)}, and keeps its usual one."
        yield Hit(env.ALLOCATOR, detail, f"Use {' or '.join(_ALLOCATORS)}.", "warning")


def _hidden_gpus(listed: str, value: str, at: Place) -> Hits:
    left = len(value.split(","))
    if env.hides_every_gpu(value):
        detail = f"It has no effect, since {env.CUDA_DEVICES} hides every GPU."
        yield Hit(env.VISIBLE, detail, "Remove one of the two.", "warning")
    elif any(each is not None and each >= left for each in gpu_ids(listed, at.release)):
        detail = (
            f"These numbers count from 0 among the {left} that {env.CUDA_DEVICES}={value[:80]} "
            f"leaves, so {quoted(listed)} names a GPU that is not there. {ON_GPUS}."
        )
        yield Hit(env.VISIBLE, detail, "Pick the GPUs in only one of the two places.")
