"""Graph optimization: the classic optimizer, Grappler and XLA."""

from tfsession.core import limits
from tfsession.core.dialects.environment import CPU_JIT_FLAG, TF_XLA_FLAGS
from tfsession.core.findings import Change, Severity, nearest, quoted
from tfsession.core.schema.types import Proto
from tfsession.rules import xla_flags
from tfsession.rules.declaring import Hit, Hits, Place, also, newer, rule, setting
from tfsession.rules.devices import without_gpus
from tfsession.rules.runs import is_single_threaded

# Grappler's passes, by the name that `optimizers` takes, and the field that otherwise rules each.
PASSES = {
    "pruning": "disable_model_pruning",
    "function": "function_optimization",
    "constfold": "constant_folding",
    "shape": "shape_optimization",
    "remap": "remapping",
    "layout": "layout_optimizer",
    "memory": "memory_optimization",
    "arithmetic": "arithmetic_optimization",
    "autoparallel": "auto_parallel",
    "loop": "loop_optimization",
    "dependency": "dependency_optimization",
    "debug_stripper": "debug_stripper",
    "scoped_allocator": "scoped_allocator_optimization",
    "pin_to_host": "pin_to_host_optimization",
    "common_subgraph_elimination": "common_subgraph_elimination",
    "auto_mixed_precision": "auto_mixed_precision",
    "auto_mixed_precision_cpu": "auto_mixed_precision_cpu",
    "auto_mixed_precision_mkl": "auto_mixed_precision_mkl",
    "auto_mixed_precision_onednn_bfloat16": "auto_mixed_precision_onednn_bfloat16",
}
_SWITCHES = {*PASSES.values(), "implementation_selector"}
# Registered by the builds that have TensorRT.
_TENSORRT = "TensorRTOptimizer"
_ON = ("ON", "AGGRESSIVE")


@rule("xla-not-on-cpu", "warning", "observed", "OptimizerOptions.global_jit_level")
def not_on_cpu(level: int, at: Place) -> Hits:
    """global_jit_level alone compiles only for GPUs. The CPU also needs cpu_global_jit, or before
    2.7 a flag in the environment.
    """
    variables = at.situation.env
    if level < 0 or newer(at.parent, "cpu_global_jit") or xla_flags.compiles_for_cpu(variables):
        return
    if hasattr(at.parent, "cpu_global_jit"):
        fix = "For the CPU, also set cpu_global_jit."
        change = setting(at.beside("cpu_global_jit"), "true")
    else:
        fix = f"For the CPU, also set {TF_XLA_FLAGS}={CPU_JIT_FLAG} in the environment."
        flags = f"{variables.get(TF_XLA_FLAGS, '')} {CPU_JIT_FLAG}"
        change = Change(variables={TF_XLA_FLAGS: flags.strip()})
    severity: Severity = "warning" if without_gpus(at.session) else "note"
    yield Hit(at.path, "Alone, this compiles only ops on a GPU.", fix, severity, change)


@rule("xla-conflict", "warning", "observed", "OptimizerOptions.cpu_global_jit")
def xla_conflict(_: bool, at: Place) -> Hits:
    """cpu_global_jit compiles despite the level OFF, or for an executor that cannot run that."""
    if at.parent.global_jit_level < 0:
        detail = "XLA compiles for the CPU although global_jit_level is OFF."
        yield Hit(at.path, detail, "To switch XLA off, remove this.")
    if is_single_threaded(at):
        detail = "A run fails as soon as XLA compiles a part, which that executor cannot run."
        yield Hit(at.path, detail, "Remove either this or experimental.executor_type.")


@rule("grappler-still-on", "note", "observed", "GraphOptions.optimizer_options")
def still_optimized(options: Proto, at: Place) -> Hits:
    """opt_level L0 does not switch Grappler off, so the graph is still optimized."""
    is_considered = at.parent.HasField("rewrite_options") or at.parent.place_pruned_graph
    if options.opt_level < 0 and not is_considered:
        detail = "L0 stops only the classic optimizer. Grappler still folds and rewrites the graph."
        fix = "To stop that too, set rewrite_options.disable_meta_optimizer."
        change = setting(at.beside("rewrite_options.disable_meta_optimizer"), "true")
        yield Hit(at.child("opt_level"), detail, fix, change=change)


def _switched_off_by(rewriter: Proto, at: Place) -> str:
    """Name the field that switches all of Grappler off, if one does."""
    if rewriter.disable_meta_optimizer:
        return "disable_meta_optimizer"
    return "place_pruned_graph" if at.local and at.session.graph_options.place_pruned_graph else ""


@rule("auto-parallel-replicas", "error", "observed", "RewriterConfig")
def too_few_replicas(rewriter: Proto, at: Place) -> Hits:
    """Grappler's auto-parallel pass is on with fewer than two replicas, which kills the process."""
    listed, parallel = rewriter.optimizers, rewriter.auto_parallel
    named = [*listed, *(each.name for each in rewriter.custom_optimizers)]
    is_on = "autoparallel" in named or (parallel.enable and not listed)
    if is_on and parallel.num_replicas < 2 and not _switched_off_by(rewriter, at):
        detail = "The first run kills the process (Check failed: num_replicas_ >= 2)."
        fix = "Use 2 or more, or do not ask for the auto-parallel pass."
        yield Hit(at.child("auto_parallel.num_replicas"), detail, fix)


@rule("unknown-optimizer", "warning", "observed", "RewriterConfig.optimizers")
def unknown(listed: Proto, at: Place) -> Hits:
    """Grappler skips an optimizer whose name is not registered, and says nothing."""
    custom = {each.name for each in at.parent.custom_optimizers}
    named = {at.item(index): name for index, name in enumerate(listed) if name not in custom}
    return _unknown(named, "warning", at)


@also(unknown, "RewriterConfig.custom_optimizers")
def _unknown_custom(custom: Proto, at: Place) -> Hits:
    # A name that is like no built-in one is what this field is for.
    return _unknown({f"{at.item(i)}.name": each.name for i, each in enumerate(custom)}, "note", at)


def _unknown(named: dict[str, str], if_unlike_all: Severity, at: Place) -> Hits:
    known = {field: name for name, field in PASSES.items() if hasattr(at.parent, field)}
    odd = [path for path, name in named.items() if name not in (*known.values(), _TENSORRT)]
    for path in () if _switched_off_by(at.parent, at) else odd[: limits.PROBLEMS]:
        name = named[path]
        detail = f"Grappler skips {quoted(name)} in silence, unless your program registers it."
        if meant := known.get(name) or nearest(name, known.values(), cutoff=0.7):
            yield Hit(path, detail, f"Did you mean {meant}?", change=setting(path, meant))
        else:
            fix = f"The built-in names are {', '.join(known.values())}."
            yield Hit(path, detail, fix, if_unlike_all if name else "warning")


@rule("optimizer-option-ignored", "warning", "observed", "RewriterConfig")
def ignored(rewriter: Proto, at: Place) -> Hits:
    """An optimizer's option has no effect: Grappler is off, a list of optimizers replaces the
    switches, level L1 overrides false, or mixed precision has no GPU.
    """
    switch = _switched_off_by(rewriter, at)
    listed = {PASSES.get(name) for name in rewriter.optimizers}
    if not (switch or listed or rewriter.auto_mixed_precision):
        return
    for field, value in rewriter.ListFields():
        if not value or field.name == "disable_meta_optimizer":
            continue
        name, word = field.name, _word(field, value)
        # A pass that is listed still reads how hard it should try.
        is_read = name in listed and word in (*_ON, "") and value is not True
        if switch:
            detail = f"It has no effect, since {switch} switches all of Grappler off."
            agrees = name.startswith("disable_") or word == "OFF"
            yield Hit(at.child(name), detail, "Remove one of the two.", "note" if agrees else None)
        elif listed:
            if name in _SWITCHES and not is_read:
                detail = "It has no effect, since optimizers alone lists the passes that run."
                yield Hit(at.child(name), detail, "Remove it, and edit that list.")
        elif name == "auto_mixed_precision" and word in _ON and without_gpus(at.session):
            detail = "This pass rewrites ops for GPUs, and device_count[GPU] is 0."
            yield Hit(at.child(name), detail, "Remove one of the two.")


def _word(field: Proto, value: object) -> str:
    named = field.enum_type and field.enum_type.values_by_number.get(value)
    return named.name if named else ""


@also(ignored, "OptimizerOptions")
def _classic(options: Proto, at: Place) -> Hits:
    for name in ("do_common_subexpression_elimination", "do_constant_folding"):
        if options.HasField(name) and not getattr(options, name) and options.opt_level >= 0:
            detail = "At opt_level L1, the default, this pass runs whatever the flag says."
            fix = "Set opt_level to L0. Grappler has a pass of its own, under rewrite_options."
            yield Hit(at.child(name), detail, fix, change=setting(at.child("opt_level"), "L0"))
