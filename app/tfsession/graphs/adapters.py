"""The changes that fit a node to an older release. None of them can alter a result."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass

from tfsession.core.schema.types import Proto
from tfsession.graphs import faults, ops
from tfsession.graphs.faults import Fault
from tfsession.graphs.ops import Releases

# For an op that a release may lack, the one that takes its place. Every release has that.
_TWINS = {
    "BatchMatMulV3": ("BatchMatMulV2", "agrees with it where all types are the same"),
    "QuantizeAndDequantizeV4": ("QuantizeAndDequantizeV2", "differs only in its gradient"),
    "StatelessCase": ("Case", "differs only in that it is never optimized away"),
}
_IDLE_OP = "DisableCopyOnRead"
_PRODUCT_TYPES = ("Ta", "Tb", "Tout")


@dataclass(frozen=True, order=True)
class Adaptation:
    """One kind of change, and the number of nodes, functions or files that it was made to."""

    adapter: str
    op: str
    detail: str
    count: int


def can_mend(op: str, attribute: str = "") -> bool:
    """Whether an adapter is there for an op that a release lacks, or for an attribute of one.

    Most attributes can go only where they have their default value.
    """
    if not attribute:
        return op in _TWINS or op == _IDLE_OP
    known = (each for definition in ops.definitions(op) for each in definition.attr)
    return any(each.name == attribute and each.HasField("default_value") for each in known)


def adapt(node: Proto, fault: Fault, in_function: bool) -> Adaptation | None:
    """Change a node so that it no longer has the fault, if that can be done."""
    op = fault.op
    if fault.is_harmless:
        del node.attr[fault.attribute]
        dropped = f"Dropped the attribute {fault.attribute} of {op}"
        if fault.is_default:
            detail = f"{dropped}, which has its default value."
            return Adaptation("default-attribute", op, detail, 1)
        return Adaptation("idle-attribute", op, f"{dropped}, on which no result depends.", 1)
    if fault.kind is not faults.UNKNOWN_OP:
        return None
    if op == _IDLE_OP:
        _keep_only_its_order(node, in_function)
        return Adaptation("idle-op", op, f"Replaced {op}, which only spares memory, by NoOp.", 1)
    if op not in _TWINS or (op == "BatchMatMulV3" and not _join_types(node)):
        return None
    node.op, likeness = _TWINS[op]
    return Adaptation("older-twin", op, f"Replaced {op} by {node.op}, which {likeness}.", 1)


def fitted(
    node: Proto, in_function: bool, releases: Releases
) -> Iterator[tuple[Proto, list[Fault], Releases]]:
    """Yield an adapted copy and its mended faults, for the releases that define the op alike."""
    for definition, having in ops.variants(node.op, releases):
        copy = deepcopy(node)
        mended = [
            each for each in faults.against(node, definition) if adapt(copy, each, in_function)
        ]
        if copy.op == node.op:
            yield copy, mended, having
        else:
            for twin, more, those in fitted(copy, in_function, having):
                yield twin, mended + more, those


def _keep_only_its_order(node: Proto, in_function: bool) -> None:
    awaited = []
    for name in node.input:
        source, has_output, _ = name.removeprefix("^").partition(":")
        is_argument = in_function and not has_output and not name.startswith("^")
        if not is_argument:
            awaited.append(f"^{source}")
    node.op, node.input[:] = "NoOp", dict.fromkeys(awaited)


def _join_types(node: Proto) -> bool:
    """Give a product the one type T in place of three. False means that they differ."""
    types = {ops.attribute(node, name).type for name in _PRODUCT_TYPES}
    if len(types) > 1 or 0 in types:
        return False
    node.attr["T"].type = types.pop()
    for name in _PRODUCT_TYPES:
        del node.attr[name]
    return True
