"""The user's model as a snippet sees it: how to load it, and what to call its tensors."""

import math
import re
from collections.abc import Container, Mapping
from typing import NamedTuple

from tfsession.core.findings import Change, Finding, Rule
from tfsession.core.message_table import CONFIG, MESSAGES
from tfsession.core.model import Model, Tensor
from tfsession.writers.identifiers import Name, distinct, words_of
from tfsession.writers.job import Job

NOT_LOADED = Rule(
    "model-not-loaded",
    "warning",
    "input",
    "The host cannot load the model as it is stored, so the output leaves the model out.",
)

_SAVED_MODEL, _GRAPH, _META_GRAPH = "a SavedModel", "a binary GraphDef", "a binary MetaGraphDef"
_IN_TEXT = ("a GraphDef in text format", "a MetaGraphDef in text format")
# By output format. A format that is not listed has nothing to do with models.
_LOADS = {
    "c": (_SAVED_MODEL, _GRAPH, _META_GRAPH),
    **dict.fromkeys(("cpp", "python"), (_SAVED_MODEL, _GRAPH, _META_GRAPH, *_IN_TEXT)),
    **dict.fromkeys(("cppflow", "go", "rust", "java", "csharp"), (_SAVED_MODEL, _GRAPH)),
    "djl": (_SAVED_MODEL,),
    "tf2": (_SAVED_MODEL,),
    "scala": (_GRAPH,),
    "ffmpeg": (_GRAPH,),
}
# How much of a key goes into a name.
_KEY_CHARS = 80
_TABLE_INITIALIZER = "init_all_tables"
# For a model that came without a path.
_USUAL_PATHS = {"SavedModel": "saved_model", "GraphDef": "graph.pb", "MetaGraphDef": "model.meta"}


class Port(NamedTuple):
    """An input or an output, with its key in the signature and its name in code."""

    key: str
    name: Name
    tensor: Tensor

    @property
    def description(self) -> str:
        """Its type and shape, such as `float32 [-1, 3]`."""
        shape = self.tensor.shape
        if shape is None:
            return f"{self.tensor.dtype}, of any shape"
        return f"{self.tensor.dtype} {list(shape)}"

    @property
    def trial_shape(self) -> list[int]:
        """A small shape for a trial run. An input of any rank is most often a scalar."""
        return [1 if size < 0 else size for size in self.tensor.shape or ()]

    @property
    def trial_size(self) -> int:
        return math.prod(self.trial_shape)


class Loading(NamedTuple):
    """What a template needs to load a model and to run it."""

    source: Model
    path: str
    inputs: list[Port]
    outputs: list[Port]

    @property
    def ports(self) -> list[Port]:
        return [*self.inputs, *self.outputs]

    @property
    def is_saved_model(self) -> bool:
        return self.source.kind == "SavedModel"

    @property
    def is_meta_graph(self) -> bool:
        return self.source.kind == "MetaGraphDef"

    @property
    def checkpoint(self) -> str | None:
        """Where a Saver puts the variables of a .meta file. None if there are none to restore."""
        if self.is_meta_graph and self.source.saver is not None:
            return re.sub(r"\.meta(\.\w+)?$", "", self.path)
        return None

    @property
    def table_initializer(self) -> str | None:
        """The op that fills the lookup tables, if any. A SavedModel's loader runs its own."""
        if not self.is_saved_model and _TABLE_INITIALIZER in self.source.nodes:
            return _TABLE_INITIALIZER
        return None

    def inputs_are(self, dtypes: Container[str]) -> bool:
        return all(each.tensor.dtype in dtypes for each in self.inputs)

    def reminder(self, marker: str) -> str:
        """Write a comment for the line of the path, if the model came without one."""
        return "" if self.source.location else f" {marker} Put the path of your model here."

    @property
    def title(self) -> str:
        """Say where the tensors come from."""
        if self.source.signature is None:
            return f"The {self.source.kind}'s placeholders and likely outputs"
        return f"The tensors of the signature {self.source.signature}"


def plan_loading(job: Job, to: str) -> tuple[Loading | None, tuple[Finding, ...]]:
    """Plan how the format loads the job's model. If it cannot, a finding says why."""
    model, message = job.situation.model, MESSAGES[job.config.message]
    is_for_a_session = message is CONFIG or message.run_prefix is not None
    if model is None or to not in _LOADS or not is_for_a_session:
        return None, ()
    storage = _storage(model)
    if storage not in _LOADS[to]:
        detail = f"this is {storage}, and {to} loads only {' or '.join(_LOADS[to])}."
        fix = "Convert it in Python, or choose the format python, which loads every kind."
        change = Change(options={"host": "python", "to": "python"})
        return None, (NOT_LOADED.at("model", detail, fix, change=change),)
    if to == "cppflow" and storage == _SAVED_MODEL and model.tags != ("serve",):
        detail = "cppflow loads only a graph whose one tag is serve."
        change = Change(options={"host": "c", "to": "c"})
        return None, (NOT_LOADED.at("model", detail, "Choose the format c or cpp.", change=change),)
    model.require_signature()
    inputs, outputs = _ports("input", model.inputs), _ports("output", model.outputs)
    return Loading(model, model.location or _USUAL_PATHS[model.kind], inputs, outputs), ()


def _storage(model: Model) -> str:
    if model.kind == "SavedModel":
        return _SAVED_MODEL
    return f"a {model.kind} in text format" if model.is_text else f"a binary {model.kind}"


def _ports(role: str, tensors: Mapping[str, Tensor]) -> list[Port]:
    names = distinct(_port_words(role, key) for key in tensors)
    return [Port(key, name, tensors[key]) for key, name in zip(tensors, names, strict=True)]


def _port_words(role: str, key: str) -> list[str]:
    """Begin with the role, but only once: `image` gives input_image, and `input_1` itself."""
    words = words_of(key[:_KEY_CHARS])
    if words[:1] == [role]:
        words = words[1:]
    return [role, *(words or ["tensor"])]
