"""What keeps a model from running in a session of any release, although it opens."""

from collections.abc import Iterable, Iterator

from tfsession.core.findings import Finding, Rule, counted, quoted
from tfsession.core.model import Model, node_name
from tfsession.core.schema.types import Proto
from tfsession.graphs import kinds, libraries, ops, stages

PYTHON_CALLBACK = Rule(
    "python-callback", "warning", "observed", "The model calls Python code, which it does not hold."
)
MISSING_VARIABLES = Rule(
    "missing-variables", "warning", "observed", "A SavedModel's folder lacks its variables' files."
)
UNRESTORED_VARIABLES = Rule(
    "unrestored-variables",
    "warning",
    "observed",
    "A signature uses variables that only Python's loader restores, as with Keras 3 models.",
)
RESOURCE_INPUT = Rule(
    "resource-input",
    "error",
    "observed",
    "An input is a resource, which cannot be fed. Freezing a model with a lookup table leaves one.",
)
EMPTY_VERSION = Rule(
    "empty-version", "warning", "source", "The highest version, which Serving tries, has no model."
)
RULES = (PYTHON_CALLBACK, MISSING_VARIABLES, UNRESTORED_VARIABLES, RESOURCE_INPUT, EMPTY_VERSION)


def of_model(model: Model) -> list[Finding]:
    return [*_callbacks(model), *_resource_inputs(model), *_unrestored(model), *model.findings]


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)}, and {last}" if others else last


def _callbacks(model: Model) -> Iterator[Finding]:
    if used := [op for op in libraries.PYTHON_CALLBACKS if op in model.ops]:
        detail = (
            f"The model calls Python through {listed(used)}. The function is not saved "
            "with it, so a run that gets there fails in any other process."
        )
        fix = "Write that step with TensorFlow's ops, or do it outside the model."
        yield PYTHON_CALLBACK.at("", detail, fix)


def _resource_inputs(model: Model) -> Iterator[Finding]:
    handles = [each.node for each in model.inputs.values() if each.dtype == "resource"]
    if not handles:
        return
    needed = stages.needed_for(model, (each.tensor for each in model.outputs.values()))
    if name := next((each for each in handles if each in needed), None):
        detail = (
            f"The input {quoted(name)} is a resource, which no caller can feed, so a run fails. "
            "Freezing leaves one in place of a lookup table, or of a variable that it cannot fold."
        )
        fix = "Use the SavedModel itself. For an older release, try `tfsession backport` on that."
        yield RESOURCE_INPUT.at("", detail, fix)


def _unrestored(model: Model) -> Iterator[Finding]:
    if model.kind != kinds.SAVED_MODEL.name or "VarHandleOp" not in model.ops:
        return
    running = stages.needed_for(model, stages.tensors(model, "outputs")).values()
    assigned = {node_name(x.input[0]) for x in running if x.op == "AssignVariableOp" and x.input}
    starting = stages.needed_for(model, [*model.initializers, *assigned]).values()
    restored = {_variable(node) for node in starting if node.op == "VarHandleOp"}
    unset = [x.name for x in running if x.op == "VarHandleOp" and _variable(x) not in restored]
    if unset:
        detail = (
            f"Opening the model does not restore {counted(len(unset), 'variable')} of its "
            f'signatures, such as {quoted(min(unset))}, so a session fails with "Could not find '
            'variable". tf.saved_model.save does that to a Keras 3 model.'
        )
        fix = "Save it with model.export(FOLDER), or through keras.export.ExportArchive."
        yield UNRESTORED_VARIABLES.at("", detail, fix)


def _variable(handle: Proto) -> bytes:
    """Name the variable of a VarHandleOp. Several handles can share one."""
    return bytes(ops.attribute(handle, "shared_name").s or handle.name.encode())
