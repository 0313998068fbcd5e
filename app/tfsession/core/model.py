"""What tfsession knows of a model."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tfsession.core.findings import Finding, InputError, Problem
from tfsession.core.schema.types import Proto

CONTROL = -1


class Endpoint(NamedTuple):
    """One output of a node. `number` is CONTROL for `^node`."""

    node: str
    number: int


class Tensor(NamedTuple):
    """`tensor` is a name such as `x:0`. In `shape`, -1 is any size, and None is any rank.

    `dtype` is a name such as `float32`, and `dtype_number` is its TF_DataType. A sparse or ragged
    value has no name of its own: its `components` are fed and fetched in its place.
    """

    tensor: str
    dtype: str
    dtype_number: int
    shape: tuple[int, ...] | None
    components: tuple["Tensor", ...] = ()

    @property
    def node(self) -> str:
        return node_name(self.tensor)

    @property
    def output(self) -> int:
        """Which of the node's outputs this is."""
        return split_name(self.tensor)[1]


class Signature(NamedTuple):
    """Tensors by key, in the order of the keys."""

    inputs: Mapping[str, Tensor]
    outputs: Mapping[str, Tensor]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model:
    """One graph of a model, with the signature that was chosen. `graphs.load` makes one."""

    kind: str
    """`SavedModel`, `GraphDef` or `MetaGraphDef`."""
    path: str | None = None
    """As the user gave it. None for a model that came as bytes."""
    location: str | None = None
    """What TensorFlow must be given: the folder of the SavedModel itself, or else the file."""
    is_text: bool = False
    """Whether the file is in protobuf's text format."""
    written_by: str | None
    """The TensorFlow that exported it, such as `2.15.1`, if the file says so."""
    tags: tuple[str, ...]
    tag_sets: tuple[tuple[str, ...], ...] = ()
    """The tags of every graph in a SavedModel, this one included."""
    signatures: Mapping[str, Signature]
    signature: str | None
    """The one asked for, else `serving_default`, else the only one."""
    inputs: Mapping[str, Tensor]
    """The chosen signature's, all dense. Without any signature, the graph's placeholders."""
    outputs: Mapping[str, Tensor]
    """Likewise. Without any signature, the likely outputs."""
    saver: Proto | None
    """The SaverDef, with `filename_tensor_name` and `restore_op_name`, if there is one."""
    initializers: tuple[str, ...]
    """The nodes that opening a SavedModel runs, to restore its variables and fill its tables."""
    graph: Proto
    """The GraphDef, without the values of its large constants. Never change it."""
    findings: tuple[Finding, ...] = ()
    """What reading it turned up."""

    @cached_property
    def nodes(self) -> Mapping[str, Proto]:
        """The NodeDefs that can be fed, fetched and run, by name. Those in functions cannot."""
        return {node.name: node for node in self.graph.node}

    @cached_property
    def devices(self) -> tuple[str, ...]:
        """The devices that nodes are pinned to, in functions too."""
        return tuple(sorted({node.device for _, node in every_node(self.graph)} - {""}))

    @cached_property
    def ops(self) -> frozenset[str]:
        """The ops of all nodes, in functions too."""
        return frozenset(node.op for _, node in every_node(self.graph))

    def require_signature(self) -> None:
        """Raise an InputError if the model has several signatures, and none is chosen."""
        if self.signatures and self.signature is None:
            detail = "the model has several, and none is named serving_default."
            fix = f"Choose one of {', '.join(self.signatures)}."
            raise InputError(Problem("signature", detail, fix))

    def __repr__(self) -> str:
        return f"<{self.kind} from {self.path or 'bytes'}>"


def number(digits: str) -> int:
    """Read digits, exactly up to 64 bits. Python would refuse a very long number."""
    return int(digits.lstrip("0")[:21] or "0")


def split_name(name: str) -> Endpoint:
    """Read `node:1` or `^node`. Like TensorFlow, this takes anything else as a node's name."""
    node, _, digits = name.rpartition(":")
    if node and digits.isascii() and digits.isdigit():
        return Endpoint(node, number(digits))
    return Endpoint(name[1:], CONTROL) if name.startswith("^") else Endpoint(name, 0)


def node_name(name: str) -> str:
    return split_name(name)[0]


def reachable(starts: Iterable[str], following: Callable[[str], Iterable[str]]) -> set[str]:
    """Find these names, and all that follow from them."""
    waiting, found = list(starts), set[str]()
    while waiting:
        name = waiting.pop()
        if name not in found:
            found.add(name)
            waiting += following(name)
    return found


def every_node(graph: Proto) -> Iterator[tuple[str, Proto]]:
    """Yield each NodeDef with the name of its function, which is empty for the graph's own."""
    for node in graph.node:
        yield "", node
    for function in graph.library.function:
        name = function.signature.name or "without a name"
        for node in function.node_def:
            yield name, node
