"""A model as the driver needs it: how to load it, what to feed, and what to fetch."""

from dataclasses import dataclass, field
from pathlib import Path

from google.protobuf import text_format

from tfsession import diagnosing
from tfsession.core.findings import InputError, Problem, quoted
from tfsession.core.input_text import decoded
from tfsession.core.model import Model, split_name
from tfsession.graphs import kinds, protos
from tfsession.measuring import feeding
from tfsession.measuring.dtypes import RawTensor
from tfsession.measuring.feeding import Inputs

_MADE_UP = "The inputs were made up. If the model needs real ones, give them with --feed."
# The known failures that wrong inputs cause, and the statuses that no input brings about.
_OF_INPUTS = ("index-out-of-range", "input-not-an-example", "input-of-wrong-shape")
_NOT_THE_INPUTS = ("Unimplemented", "FailedPrecondition", "Internal", "Unavailable", "DataLoss")


@dataclass(frozen=True)
class Workload:
    """`path` is a SavedModel's folder, or without `tags` a GraphDef's file.

    `feeds` and `fetches` go by tensor names. Without fetches the model is only loaded.
    """

    path: str
    tags: list[str] | None
    feeds: dict[str, RawTensor] = field(default_factory=dict)
    fetches: list[str] = field(default_factory=list)
    title: str = "the model"
    is_made_up: bool = False
    remarks: tuple[str, ...] = ()

    def doubts(self, reason: str) -> list[str]:
        """Say that made-up inputs may be why a run failed, unless its reason shows otherwise."""
        if not self.is_made_up or reason.startswith(_NOT_THE_INPUTS):
            return []
        has_other_cause = any(each.rule not in _OF_INPUTS for each in diagnosing.causes(reason))
        return [] if has_other_cause else [_MADE_UP]


def to_time(model: Model, inputs: Inputs, folder: Path) -> Workload:
    """Prepare a model to be run. Whatever is missing for that is an InputError."""
    model.require_signature()
    if model.kind == kinds.META_GRAPH.name and model.saver is not None:
        detail = "A .meta file holds no weights, so its graph cannot be run."
        raise InputError(Problem("model", detail, "Give a SavedModel, or a frozen GraphDef."))
    feeds, made_up = feeding.feeds(model, inputs)
    fetches = [_tensor(model, name) for name in inputs.fetches or model.outputs]
    if not fetches:
        fix = "Name a tensor with --fetch NAME:0."
        raise InputError(Problem("fetch", "the model shows no outputs.", fix))
    empty = ", ".join(key for key in made_up if model.inputs[key].dtype == "string")
    return Workload(
        *_loadable(model, folder),
        feeds={model.inputs[key].tensor: each for key, each in feeds.items()},
        fetches=fetches,
        is_made_up=bool(made_up),
        remarks=(f"Empty strings were fed to {empty}. --feed gives real ones.",) if empty else (),
    )


def to_verify(model: Model, inputs: Inputs, folder: Path) -> Workload:
    """Prepare a model to be run if that needs no guess, and else only to be loaded."""
    if inputs != Inputs():
        return to_time(model, inputs, folder)
    why = "it takes strings. Give some with --feed."
    if all(each.dtype != "string" for each in model.inputs.values()):
        try:
            return to_time(model, inputs, folder)
        except InputError as error:
            why = str(error.problems[0])
    remark = f"The model was loaded, but not run: {why}"
    return Workload(*_loadable(model, folder), remarks=(remark,))


def _tensor(model: Model, name: str) -> str:
    if name in model.outputs:
        return model.outputs[name].tensor
    node, index = split_name(name)
    if node not in model.nodes or not 0 <= index < 2**31:
        detail = f"{quoted(name)} is no output or tensor of the model."
        raise InputError(Problem("fetch", detail, "`tfsession inspect` lists the outputs."))
    return f"{node}:{index}"


def _loadable(model: Model, folder: Path) -> tuple[str, list[str] | None]:
    """Give the path and the tags. The C API loads only a SavedModel or a binary GraphDef."""
    assert model.location, "only a model on disk can be run"
    path = Path(model.location).absolute()
    if model.kind == kinds.SAVED_MODEL.name:
        return str(path), list(model.tags)
    if model.kind == kinds.GRAPH.name and not model.is_text:
        return str(path), None
    # `model.graph` lacks the weights, so the file is read again.
    message, data = protos.message_class(model.kind)(), path.read_bytes()
    if model.is_text:
        text_format.Parse(decoded(data), message, allow_unknown_field=True)
    else:
        message.ParseFromString(data)
    graph = message if model.kind == kinds.GRAPH.name else message.graph_def
    (folder / "graph.pb").write_bytes(graph.SerializeToString())
    return str(folder / "graph.pb"), None
