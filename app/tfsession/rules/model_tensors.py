"""A callable's feeds, fetches, targets and connections, held against the model's graph."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from tfsession.core import budget, limits
from tfsession.core.findings import nearest, quoted
from tfsession.core.model import CONTROL, Endpoint, Model, split_name
from tfsession.core.schema.types import Proto
from tfsession.graphs import ops
from tfsession.graphs.protos import dtype_name
from tfsession.graphs.signatures import dense
from tfsession.rules.callables import FED, READ, WRAPS_AT, Mention, connections, mentions
from tfsession.rules.declaring import Hit, Hits, Place, rule

# The optimizer can find their results without running what they read, or with only a part of it.
_MAY_SKIP_INPUTS = (
    *("Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike", "Merge", "Switch", "IdentityN"),
    *("If", "StatelessIf", "Case", "StatelessCase", "While", "StatelessWhile"),
)
# The node that TensorFlow adds at the end of every graph.
_SINK = "_SINK"

# For each tensor that is replaced, the tensor that is connected to it, or None if it is fed.
_Replaced = dict[Endpoint, Endpoint | None]


@rule("unknown-tensor", "error", "observed", "CallableOptions with model")
def unknown(model: Model, at: Place) -> Hits:
    """A callable names a node or an output that the model lacks, such as a signature's key."""
    for each in () if _wraps(at.root) else _lacking(at.root, model):
        node, output = each.tensor
        if node not in model.nodes:
            detail = f"The model has no node {quoted(node)}, so making the callable fails."
            fix = mend_name(node, "inputs" if each.field in FED else "outputs", model)
        else:
            detail = f"{quoted(node)} has no output {output}, so making the callable fails."
            fix = "It has no output at all. To run it, put it in target."
            if count := _output_count(model, node):
                fix = f"Its last output is {quoted(f'{node}:{count - 1}')}."
        yield Hit(each.path, detail, fix)


@rule("unfit-connection", "error", "observed", "CallableOptions with model")
def unfit_connection(model: Model, at: Place) -> Hits:
    """A connection closes a cycle in the model, or joins tensors of different types."""
    fed: _Replaced = dict.fromkeys(map(split_name, at.root.feed))
    for source, end in connections(at.root) if _has_all(at.root, model) else ():
        given, taken = _dtype(model, source.tensor), _dtype(model, end.tensor)
        before = _needed([source.tensor], fed, model)
        budget.spend(len(before))
        first, second = quoted(source.name), quoted(end.name)
        if source.tensor.node != end.tensor.node and end.tensor.node in before:
            detail = f"{first} is computed from {second}: that is a cycle."
            yield Hit(end.path, detail, "Connect from a tensor that comes earlier.")
        elif given and taken and given != taken:
            detail = f"{first} is {given}, and {second} is {taken}, so making the callable fails."
            yield Hit(end.path, detail, "Connect tensors of one type.")


@rule("placeholder-not-fed", "error", "observed", "CallableOptions with model")
def not_fed(model: Model, at: Place) -> Hits:
    """A fetch or a target needs a placeholder of the model that nothing feeds."""
    if not _has_all(at.root, model):
        return
    replaced: _Replaced = dict.fromkeys(map(split_name, at.root.feed))
    replaced |= {end.tensor: source.tensor for source, end in connections(at.root)}
    wanted = [each.tensor for each in mentions(at.root, "fetch", "target")]
    needed = _needed(wanted, replaced, model)
    unsure = {name for name, outputs in needed.items() if _may_skip_inputs(name, outputs, model)}
    certain = _needed(wanted, replaced, model, ending_at=unsure)
    for name in sorted(each for each in needed if model.nodes[each].op in ops.PLACEHOLDERS):
        tensor = quoted(f"{name}:0")
        fault, fix = f"Nothing feeds the placeholder {tensor}", "Add it to feed."
        if Endpoint(name, 0) in replaced:
            fault = f"A fetch, target or connection reads the placeholder {tensor}, not its value"
            fix = "Use a node that comes after it, such as an Identity."
        if name in certain:
            yield Hit("feed", f"{fault}, so every call fails.", fix)
        else:
            detail = f"{fault}, so every call fails unless the optimizer finds it unneeded."
            yield Hit("feed", detail, fix, "warning")


def mend_name(name: str, side: str, model: Model) -> str:
    """Say what to write for a name that is no node's. `side` is "inputs" or "outputs"."""
    own = getattr(model, side)
    others = [dense(getattr(each, side)) for each in model.signatures.values()]
    for tensors in (own, *others, model.inputs, model.outputs):
        budget.spend(1 + len(tensors))
        if name in tensors:
            return f"That is a signature's key. Write its tensor, {quoted(tensors[name].tensor)}."
    budget.spend(min(len(model.nodes), limits.COMPARED_NODES))
    choices = {key: each.tensor for key, each in own.items()}
    choices |= {each.node: each.tensor for each in own.values()}
    if meant := nearest(name, islice(choices, limits.COMPARED_NODES)):
        return f"Did you mean {quoted(choices[meant])}?"
    if meant := nearest(name, islice(model.nodes, limits.COMPARED_NODES), cutoff=0.8):
        return f"Did you mean {quoted(meant)}?"
    if own:
        return f"The model's {side} are {', '.join(quoted(each.tensor) for each in own.values())}."
    return "`tfsession inspect` lists the model's tensors."


def is_past_outputs(model: Model, name: str, output: int) -> bool:
    count = _output_count(model, name)
    return count is not None and output >= count


def _output_count(model: Model, name: str) -> int | None:
    """Count a node's outputs, if its op is known."""
    types = ops.output_types(model.nodes[name])
    return None if types is None else len(types)


def _wraps(options: Proto) -> bool:
    """Whether an output's number is so large that old releases take it for another."""
    return any(each.tensor.number >= WRAPS_AT for each in mentions(options, *FED, *READ))


def _lacking(options: Proto, model: Model) -> Iterator[Mention]:
    for each in mentions(options, *FED, *READ):
        node, output = each.tensor
        if node not in model.nodes or is_past_outputs(model, node, output):
            yield each
    for each in mentions(options, "target"):
        if each.tensor.node not in model.nodes and each.tensor.node != _SINK:
            yield each


def _has_all(options: Proto, model: Model) -> bool:
    """Whether every name is right. Any other finding would only follow from a wrong one."""
    return not _wraps(options) and not any(_lacking(options, model))


def _dtype(model: Model, tensor: Endpoint) -> str | None:
    types = ops.output_types(model.nodes[tensor.node])
    if types is None or tensor.number == CONTROL:
        return None
    return dtype_name(types[tensor.number]).removesuffix("_ref")


def _may_skip_inputs(name: str, outputs: set[int], model: Model) -> bool:
    op = model.nodes[name].op
    if op in ops.CALLS:
        # The function is inlined, and what only its other outputs need is dropped.
        return len(outputs - {CONTROL}) != _output_count(model, name)
    return op in _MAY_SKIP_INPUTS or _output_count(model, name) is None


def _needed(
    wanted: Iterable[Endpoint], replaced: _Replaced, model: Model, ending_at: Collection[str] = ()
) -> dict[str, set[int]]:
    """Find the nodes that must run for these tensors, each with the outputs that are read."""
    waiting = list(wanted)
    found: dict[str, set[int]] = {}
    while waiting:
        name, output = waiting.pop()
        if name not in model.nodes:
            continue
        if name not in found and name not in ending_at:
            waiting += _sources(model.nodes[name], replaced, model)
        found.setdefault(name, set()).add(output)
    return found


def _sources(node: Proto, replaced: _Replaced, model: Model) -> Iterator[Endpoint]:
    """Yield what a node reads, once the feeds and the connections are in place."""
    for tensor in map(split_name, node.input):
        source = model.nodes.get(tensor.node)
        # Feeding a placeholder takes over its control edges too.
        if source and source.op.startswith("Placeholder") and tensor.number == CONTROL:
            tensor = Endpoint(tensor.node, 0)
        if read := replaced.get(tensor, tensor):
            yield read
