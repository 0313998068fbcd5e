"""Which expressions stand for one object: from where it is made, to where it is mentioned."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfsession.code.languages import GO, KOTLIN
from tfsession.code.names import squashed
from tfsession.code.reader.index import CodeVariable, Guards, Index
from tfsession.code.syntax.nodes import Node

# Methods that give their object again.
_VIEWS = (
    *("data", "cstr", "asptr", "asslice", "asref", "asbytes", "asspan", "get", "into", "iter"),
    *("collect", "unwrap", "expect", "addrofpinnedobject", "release", "tovec", "toowned"),
    *("toarray", "tolist", "toseq", "getbytes", "map"),
)
# The arguments that leave such a method a view: "a message", _.toByte, { it.toByte() }
_IDLE_ARGUMENT = re.compile(r'"[^"]* [^"]*"|\{? ?(?:_|it|(\w+) => \1)\.toByte(?:\(\))? ?\}?')
# Functions that give the items of their first argument, and those that give it again.
CONVERTERS = ("bytes", "bytearray", "array", "list", "from")
_WRAPPERS = (
    *("Some", "Option", "Ok", "move", "IntPtr", "BytePointer", "Alloc", "GetFlag", "as_bytes"),
    *("copyFromUtf8", "unique_ptr", "shared_ptr", *CONVERTERS),
)
# A declaration that gives a pointer: `T* p = `, `auto p = &c`, `auto p = c.mutable_x()`
_POINTER = re.compile(
    r"^[^=]*(?:\*|_ptr)"
    r"|^(?:[^=]*auto[^=]*| )= (?:&|new |[\w.>()-]*(?:mutable|add|make)_\w+[(<][^.-]*$)"
)


class Mentions(NamedTuple):
    """The mentions that do something with an object, and the writes that give it a name.

    Each mention comes with the choices that lead to it, as where a name may mean several things.
    """

    ends: dict[Node, Guards]
    names: list[Node]


def operands(ix: Index, node: Node) -> list[Node]:
    """List the operands that an expression may give as they are."""
    match node:
        case Node("cast", _, [inner, *_]) | Node("operator", "&" | "*", [inner]):
            return [inner]
        case Node("choice", _, parts):
            return parts
        case Node("member", name, parts) if squashed(name) in _VIEWS and not ix.variable(node):
            return parts
        case Node("call", _, [callee, first, *_]) if callee.text in _WRAPPERS:
            return [] if callee.text in ix.functions else [first]
        case Node("call", _, [Node("member") as callee, *given]) if operands(ix, callee):
            is_view = all(_IDLE_ARGUMENT.fullmatch(ix.code.of(each)) for each in given)
            return [callee] if is_view else []
    return []


def origins(ix: Index, node: Node) -> list[Node]:
    """List the expressions that may have made a value."""
    found, queue = [], [node]
    for each in queue:
        ix.spend(1 + len(queue) // 16)
        sources = operands(ix, each)
        if variable := ix.variable(each):
            values = [(x, x.parent.parts[1]) for x in ix.reaching(variable, each)]
            sources = [x if _copies(ix, variable, value) else value for x, value in values]
            # A variable that the input never sets has its first mention for an origin.
            sources = [x for x in sources or variable.mentions[:1] if x is not each]
        if not sources or (each.is_target and each is not node):
            found.append(each)
        else:
            queue += (x for x in sources if x not in queue)
    return found or [node]


def origin(ix: Index, node: Node) -> Node:
    """Find the one expression that has made a value. If there may be several, that is the node."""
    first, *others = origins(ix, node)
    return node if others else first


def trace(ix: Index, start: Node) -> Mentions:
    """Find every mention of what an expression makes, or of a variable that nothing sets."""
    found, variable = Mentions({}, []), ix.variable(start)
    queue = variable.mentions[:] if variable and not variable.writes else [start]
    choices: dict[Node, Guards] = dict.fromkeys(queue, frozenset())
    for node in queue:
        ix.spend(1)
        onward = list(_onward(ix, node))
        if _is_write(ix, node):
            found.names.append(node)
        elif not onward or node.parent.kind == "return":
            found.ends[node] = choices[node]
        for each, choice in onward:
            if each not in choices:
                choices[each] = choices[node] | {choice} if choice else choices[node]
                queue.append(each)
    return found


def _is_write(ix: Index, node: Node) -> bool:
    variable = ix.variable(node) if node.is_target else None
    return variable is not None and node in variable.writes


def _onward(ix: Index, node: Node) -> Iterator[tuple[Node, Node | None]]:
    """List the expressions that a value goes on to unchanged, each with what chooses it."""
    parent, variable = node.parent, ix.variable(node)
    if variable and _is_write(ix, node):
        for each in variable.mentions:
            if node in (writes := ix.reaching(variable, each)):
                yield each, writes[-1] if len(writes) > 1 else None
    elif node in operands(ix, parent):
        yield parent, parent if parent.kind == "choice" else None
    elif parent.kind == "return" and ix.follows_results:
        yield from ((each, None) for each in _callers(ix, parent))
    elif parent.kind in ("assign", "declare") and node is parent.parts[1]:
        target = ix.variable(parent.parts[0])
        # In Kotlin's `apply { ... }`, a name that is not declared is a field.
        is_field = ix.language is KOTLIN and target and not target.declaration
        is_named = _is_write(ix, parent.parts[0]) and not is_field
        if target and is_named and not _copies(ix, target, node):
            yield parent.parts[0], None
            # In `a = b = c`, the assignment has the value too.
            if not parent.is_statement:
                yield parent, None


def _callers(ix: Index, result: Node) -> list[Node]:
    """List the calls of a function that has one result. One with a decorator has none."""
    function = result.function
    if function is None or ix.functions[function.text] != [function] or not function.is_statement:
        return []
    ix.spend(len(ix.by_kind["return"]) // 8)
    results = [each for each in ix.by_kind["return"] if function.start < each.start < function.end]
    if results != [result] or ix.guards(result) != ix.guards(function.parts[0]):
        return []
    return [x.parent for x in ix.by_name[function.text] if x.is_callee and ix.variable(x)]


def _copies(ix: Index, variable: CodeVariable, value: Node) -> bool:
    """Whether a variable gets a copy of an object, as it may in C++ and Go."""
    if not (ix.language.is_c or ix.language is GO) or re.search(r"[*&]|_ptr", variable.type):
        return False
    other = ix.variable(value)
    match value:
        case Node("name") if other and other.declaration:
            # A pointer is copied, and not what it points at.
            return not _POINTER.search(f"{other.type} = {ix.code.of(other.declaration.parts[1])}")
        case Node("member") if ix.language is GO:
            return False
        case Node("call", _, [Node("member", name)]):
            # A getter, such as `config.gpu_options()`, gives a part that is copied.
            return not re.match(r"mutable_|add_|make_|data|c_str|[A-Z]", name)
    return value.kind in ("name", "member") or (value.kind, value.text) == ("operator", "*")
