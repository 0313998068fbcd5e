"""Lists and dicts, whichever way a language spells them."""

import re

from tfsession.code.reader import aliases, calls, constants
from tfsession.code.reader.arithmetic import Uncertain, Value
from tfsession.code.reader.state import CodeReader
from tfsession.code.syntax.nodes import Node

# The calls whose arguments are the items of a list, or the entries of a map.
_LISTS = re.compile(r"array|seq|set|(?:list|set|u?bytearray|intarray|array|map)of|aslist|of|map")
_DICTS = ("dict", "OrderedDict", "new", "make_pair", "JobConfig")


def items(r: CodeReader, node: Node) -> list[Node] | None:
    """List the items of a literal list or dict."""
    match node:
        case Node("list" | "pair", _, parts):
            return parts
        case Node("member", "empty", [Node("name", "Seq" | "Set" | "Map")]):
            return []
        case Node("call", _, [_, *given]):
            call = calls.call_at(r, node)
            is_list = _LISTS.fullmatch(call.key) and r.language.has_properties
            if (is_list or call.name in _DICTS) and not call.is_local and call.path:
                return given
    return None


def entries(r: CodeReader, node: Node) -> list[tuple[Value, Node]] | None:
    """List the keys and the values of a literal dict, or of a list of pairs."""
    found: list[tuple[Value, Node]] = []
    for each in (listed := items(r, node)) or ():
        match each.kind, items(r, each):
            case "keyword", _:
                found.append((each.text, each.parts[0]))
            case _, [key, value]:
                found.append((constants.value(r, key), value))
            case _:
                return None
    return None if listed is None else found


def cut_off(listed: list[Node]) -> Uncertain | None:
    """Find an item that stands for any number of them: `*more`, `...`, or a missing end."""
    return next((Uncertain(each, each.why) for each in listed if each.kind == "unread"), None)


def changed(r: CodeReader, maker: Node) -> Node | None:
    """Find a mention that may change what an expression makes."""
    ends = (each for each in aliases.trace(r, maker).ends if each not in r.understood)
    return next((each.parent for each in ends if calls.effect(r, each) != "reads"), None)


def settled(r: CodeReader, node: Node) -> Node:
    """Find the literal that a name stands for, if nothing changes it. Or else give the name."""
    maker = aliases.origin(r, node)
    r.understood.add(node)
    r.makers.add(maker)
    return node if changed(r, maker) else maker
