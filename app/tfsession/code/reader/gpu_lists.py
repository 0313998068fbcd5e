"""The devices that the arguments of `tf.config` calls stand for."""

from typing import NamedTuple

from tfsession.code.reader import aliases, calls, constants, shapes
from tfsession.code.reader.arithmetic import Uncertain, unknown
from tfsession.code.reader.state import CodeReader
from tfsession.code.syntax.nodes import Node
from tfsession.core import limits
from tfsession.core.dialects import tf_config as api

# The names of the list of GPUs, whose line a paste often leaves out.
_CUSTOMARY_NAMES = ("gpus", "physical_gpus", "gpu_devices")
_LISTS = {each.rpartition(".")[2] for each in (*api.LIST_DEVICES, *api.GET_VISIBLE_DEVICES)}
_LOGICAL = {each.rpartition(".")[2] for each in api.LOGICAL_DEVICE}


class Devices(NamedTuple):
    """Some of TensorFlow's list of the devices of a kind. No `indexes` means all of them."""

    kind: str
    indexes: tuple[int, ...] | None = None


def named(r: CodeReader, node: Node | None, visible: tuple[int, ...] | None) -> Devices | None:
    """Find the devices of a list, of an item of it, or of a loop's variable over it."""
    if node is None:
        return None
    match aliases.origin(r, node):
        case Node("call", _, [Node("name", "enumerate" | "range" | "len"), inner]):
            return named(r, inner, visible)
        case Node("call", _, [callee, *_]) as made if callee.text in _LISTS:
            kind = constants.value(r, calls.call_at(r, made).argument(0, "device_type"))
            is_narrowed = kind == "GPU" and "visible" in callee.text
            ends = aliases.trace(r, made).ends
            if isinstance(kind, str | None) and not any(x.parent.kind == "member" for x in ends):
                return Devices(kind or "", visible if is_narrowed else None)
        case Node("index", _, [base, index]) if found := named(r, base, visible):
            known, number = found.indexes or range(limits.GPUS), constants.value(r, index)
            if isinstance(number, int) and 0 <= number < len(known):
                return Devices(found.kind, (known[number],))
            return found if named(r, index, visible) else None
        case Node("name", name) as source if (
            variable := r.variable(source)
        ) and not variable.writes:
            for loop in (x for each in node.around() for x in (each, *each.parts[-1:])):
                is_loop = len(loop.parts) > 1 and r.code.of(loop).startswith("for ")
                if is_loop and any(each.text == name for each in loop.parts[0].walk()):
                    return named(r, loop.parts[1], visible)
            return Devices("GPU") if name in _CUSTOMARY_NAMES else None
    return None


def tests_gpus(r: CodeReader, branch: Node) -> bool:
    """Whether a branch is taken whenever there is a GPU: `if gpus`, or `if len(gpus) > 0`."""
    test, taken, otherwise = branch.parent.parts
    match test:
        case Node("operator", "not", [inner]):
            test, taken = inner, otherwise
        case Node("operator", sign, [inner, Node("constant", value=least)]):
            test = inner if (sign, least) in ((">", 0), ("!=", 0), (">=", 1)) else test
    return branch is taken and named(r, test, None) is not None


def logical(r: CodeReader, node: Node) -> list[dict[str, Node]] | None:
    """Read a list of LogicalDeviceConfiguration, as the fields that each one's arguments fill."""
    node = shapes.settled(r, node)
    is_repeated = (node.kind, node.text) == ("operator", "*") and len(node.parts) == 2
    count = constants.value(r, node.parts[1]) if is_repeated else 1
    listed = shapes.items(r, node.parts[0] if is_repeated else node) or [node]
    made = [calls.call_at(r, aliases.origin(r, each)) for each in listed]
    is_known = all(each.name in _LOGICAL and not shapes.cut_off(each.arguments) for each in made)
    if not is_known or not isinstance(count, int) or count > api.MOST_CPUS:
        return None
    found = []
    for call in made:
        arguments = enumerate(api.LOGICAL_DEVICE_ARGUMENTS.items())
        given = {name: call.argument(index, keyword) for index, (keyword, name) in arguments}
        found.append({name: each for name, each in given.items() if each and not each.is_none})
    return found * count


def blame(r: CodeReader, node: Node) -> Uncertain:
    """Say why it is not known which devices an argument stands for."""
    culprit = node.parts[1] if node.kind == "index" else node
    return unknown(culprit, constants.value(r, culprit))
