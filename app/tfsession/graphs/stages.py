"""How far TensorFlow goes with each part of a model, which decides what a fault there costs.

The C API validates the graph's own nodes. It looks into a function only as far as it must, so a
function can hold a fault that would be fatal in the graph, and the model still opens.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Flag, auto

from tfsession.core.model import Model, every_node, node_name, reachable
from tfsession.core.schema.types import Proto
from tfsession.graphs import kinds, ops, signatures, stand_ins

NO_SHAPES, LOWERED = "_disable_call_shape_inference", "_lower_using_switch_merge"


class Stage(Flag):
    NONE = 0
    # While the model opens, inputs are wired and shapes are inferred, in the graph and in the
    # functions that it calls.
    WIRED = auto()
    SHAPED = auto()
    # Each node needs a device and a kernel. A SavedModel's graph takes in its branches for this.
    PLACED = auto()
    # All of each node is checked: in the graph, and in what restores and initializes a SavedModel.
    VALIDATED = auto()
    # It runs: for a signature, or to restore and initialize the model.
    USED = auto()
    # It is sure never to run, so that a backport may put a stand-in in its place.
    SPARE = auto()


# A node, with the name of its function, which is empty for the graph's own, and with its stages.
Staged = Iterator[tuple[str, Proto, Stage]]


def of_model(model: Model) -> Staged:
    functions = {each.signature.name: each for each in model.graph.library.function}
    # Only a node with a function among its attributes, or as its op, leads to one.
    callers = [node for node in model.graph.node if functions and _named(node, functions)]
    stages = defaultdict[str, Stage](lambda: Stage.NONE)
    stages[""] = Stage.WIRED | Stage.SHAPED | Stage.VALIDATED | Stage.USED

    def mark(stage: Stage, nodes: Iterable[Proto], follows: Callable[[Proto], bool]) -> None:
        for name in _reached(nodes, functions, follows):
            stages[name] |= stage

    def is_call(node: Proto) -> bool:
        return node.op in ops.CALLS or node.op in functions

    def is_shaped_call(node: Proto) -> bool:
        return is_call(node) and not ops.attribute(node, NO_SHAPES).b

    def is_lowered(node: Proto) -> bool:
        return bool(ops.attribute(node, LOWERED).b)

    fetched = tensors(model, "outputs")
    needed = needed_for(model, [*tensors(model, "inputs"), *fetched, *model.initializers])
    mark(Stage.WIRED | Stage.SHAPED, callers, is_shaped_call)
    mark(Stage.USED, needed.values() if fetched else callers, lambda _: True)
    if model.kind == kinds.SAVED_MODEL.name:
        stages[""] |= Stage.PLACED
        mark(Stage.WIRED | Stage.PLACED, callers, is_lowered)
        starting = needed_for(model, model.initializers).values()
        mark(Stage.WIRED, starting, lambda node: is_call(node) or is_lowered(node))
        mark(Stage.VALIDATED, starting, is_call)
        mark(Stage.PLACED, starting, lambda node: node.op in ops.CALLS)
    # Only a SavedModel's signatures say all that will be run.
    spare = Stage.SPARE if fetched and model.kind == kinds.SAVED_MODEL.name else Stage.NONE
    for name, function in functions.items():
        if Stage.USED not in stages[name] and stand_ins.can_replace_function(function):
            stages[name] |= spare
    unneeded = stages[""] | spare
    for name, node in every_node(model.graph):
        yield name, node, stages[name] if name or node.name in needed else unneeded


def of_request(graph: Proto) -> Staged:
    """Do as `of_model` for a graph that a worker registers."""
    functions = {each.signature.name: each for each in graph.library.function}
    stages = dict.fromkeys(_reached(graph.node, functions, lambda _: True), Stage.USED)
    stages[""] = Stage.WIRED | Stage.VALIDATED | Stage.USED
    return ((name, node, stages[name]) for name, node in every_node(graph) if name in stages)


def tensors(model: Model, side: str) -> list[str]:
    """Name the "inputs" or the "outputs" of all signatures."""
    sides = (signatures.dense(getattr(each, side)) for each in model.signatures.values())
    return [tensor.tensor for each in sides for tensor in each.values()]


def needed_for(model: Model, names: Iterable[str]) -> dict[str, Proto]:
    """Find the graph's nodes that these tensors or nodes depend on, with themselves."""

    def nodes(names: Iterable[str]) -> list[str]:
        return [name for name in map(node_name, names) if name in model.nodes]

    found = reachable(nodes(names), lambda name: nodes(model.nodes[name].input))
    return {name: model.nodes[name] for name in found}


def _reached(
    nodes: Iterable[Proto], functions: Mapping[str, Proto], follows: Callable[[Proto], bool]
) -> set[str]:
    def called(nodes: Iterable[Proto]) -> list[str]:
        named = ((node, _named(node, functions)) for node in nodes)
        return [name for node, names in named if names and follows(node) for name in names]

    return reachable(called(nodes), lambda name: called(functions[name].node_def))


def _named(node: Proto, functions: Mapping[str, Proto]) -> list[str]:
    """List the functions that a node calls, branches to or maps over."""
    names = [node.op]
    for name in ops.function_attributes(node.op):
        value = ops.attribute(node, name)
        names += (each.name for each in (value.func, *value.list.func) if each.name)
    return [each for each in names if each in functions]
