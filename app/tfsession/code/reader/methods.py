"""The fields and methods of generated classes: x = 1, setX, mutable_x, putX, CopyFrom and so on."""

import re

from tfsession.code import names
from tfsession.code.reader import aliases, calls, constants, shapes
from tfsession.code.reader.calls import Call
from tfsession.code.reader.state import Added, CodeReader, Given, Misspelt, Ref
from tfsession.code.syntax.nodes import Node
from tfsession.core import paths
from tfsession.core.schema.types import Field

# The expressions that a mention gives, each with what it stands for.
Onward = list[tuple[Node, Ref]]
_SERIALIZERS = ("serialize", "tobyte", "toproto", "toconfigproto", "write", "encode", "marshal")
_ADDERS = ("add", "append", "push", "put", "insertorassign", "insert", "emplace")
_EXTENDERS = ("extend", "addrange", "addall", "putall", "update", "mergefrom")


def field_of(r: CodeReader, ref: Ref, name: str) -> Field | Misspelt:
    """Find a field by the language's name for it."""
    assert ref.type
    if r.language.is_python:
        return ref.type.fields.get(name, Misspelt(name))
    return names.fields_of(ref.type).get(names.squashed(name), Misspelt(name))


def part_at(ref: Ref, path: str) -> Ref:
    """Refer to a field, or to the value of a map's key, by its path."""
    for name, is_key in paths.parse(path):
        fields = ref.type.fields if ref.type else {}
        ref = ref.part(name if is_key else fields.get(name, Misspelt(name)))
    return ref


def fill(r: CodeReader, ref: Ref, call: Call) -> None:
    """Set the arguments of a constructor. Those with a name count, whatever the others are."""
    for each in call.arguments:
        if not r.code.of(each).startswith("..Default"):
            r.write(ref, "merge", call.callee, each)
    for name, each in call.keywords.items():
        _assign(r, ref.part(field_of(r, ref, name)), each)


def parse(r: CodeReader, ref: Ref, call: Call) -> None:
    """Record a call that parses bytes, the text format or JSON into a message."""
    if call.key.startswith("parsefrom") and ref.message.writes:
        r.write(ref, "set", call.callee, None)
    r.write(ref, "parse", call.argument(0, "text") or call.callee, call.node)


def copy(r: CodeReader, ref: Ref, node: Node, how: str = "") -> Ref:
    """Copy the message that `node` stands for. A whole one's copy takes its original's place."""
    assert ref.type
    made, source = r.new(ref.type, node), ref.message
    r.write(made, "merge", node, node)
    if not ref.keys:
        made.message.node, made.message.name = source.node, source.name
        made.message.origin = source.origin
    if how.startswith(_SERIALIZERS):
        made.message.uses.append(r.at(node.parent, ref.choices))
    made.message.is_frozen = how.startswith(("build", *_SERIALIZERS))
    return made


def member(r: CodeReader, ref: Ref, node: Node) -> Onward:
    """Follow a field or a method of a message, of a list or of a map."""
    if ref.type and not node.is_callee:
        field = field_of(r, ref, node.text)
        is_misspelt = node.is_target or re.fullmatch("[a-z]+(?:_[a-z]+)+", node.text)
        if isinstance(field, Field) or is_misspelt:
            return _part(r, ref.part(field), node)
    if not node.is_callee and not r.language.has_properties:
        r.spoil(ref, node)
        return []
    call = calls.call_at(r, node.parent if node.is_callee else node)
    return _method(r, ref, call) if ref.type else _on_items(r, ref, call)


def item(r: CodeReader, ref: Ref, node: Node) -> Onward:
    """Follow `map[key]`. Even where it is only read, that adds the key."""
    assert ref.field
    key = constants.value(r, node.parts[1])
    if ref.field.key and isinstance(key, str | int) and (ref.field.type or node.is_target):
        return _part(r, ref.part(key), node)
    r.spoil(ref, node)
    return []


def _assign(r: CodeReader, ref: Ref, value: Node) -> None:
    r.write(ref, "share" if r.language.shares_parts else "set", value, value)


def _part(r: CodeReader, ref: Ref, node: Node) -> Onward:
    """Follow a field or an item, which is assigned to, or changed, or only read."""
    has_parts = ref.type or ref.is_collection
    if node.is_target and has_parts and r.language.is_python and node.kind == "member":
        detail = f"Python refuses an assignment to {node.text}, with an AttributeError."
        how = "CopyFrom" if ref.type else "extend or update"
        r.fault(ref.message, node, detail, f"Call its {how} instead.")
    if node.is_target:
        _assign(r, ref, node.parent.parts[1])
    elif has_parts:
        return [(node, ref)]
    elif ref.is_misspelt or constants.may_change(r, node):
        r.spoil(ref, node.parent, "depends on an earlier value")
    elif node.parent.text == "==" and node.parent.is_statement:
        r.fault(ref.message, node, "This compares, and sets nothing.", "Write = for ==.")
    return []


def _method(r: CodeReader, ref: Ref, call: Call) -> Onward:
    assert ref.type
    fields, first = names.fields_of(ref.type), call.argument(0)
    match call.key:
        case "apply" | "also" if first and first.kind == "block":
            return [*_applied(r, ref, first), (call.node, ref)]
        case "build" | "buildpartial" | "tobuilder" | "clone" if call.receiver:
            return [(call.node, copy(r, ref, call.receiver, call.key))]
        case "copyfrom" | "mergefrom" if first:
            r.write(ref, "set" if call.key == "copyfrom" else "merge", first, first)
        case "clear":
            r.write(ref, "set", call.callee, Given(None, call.node))
        case "clearfield" if isinstance(name := constants.value(r, first), str):
            r.write(ref.part(field_of(r, ref, name)), "set", call.callee, None)
        case key if found := names.accessor(key, fields):
            is_look = found.suffix in ("count", "size") or found.prefix == "has"
            return [] if is_look else _access(r, ref, fields[found.field], found.prefix, call)
        case key if key.startswith(_SERIALIZERS) and call.receiver:
            made = copy(r, ref, call.receiver, key)
            # C++ writes the bytes into its first argument.
            makers = aliases.origins(r, first) if first and r.language.is_c else [call.node]
            r.understood.update(call.arguments)
            return [(each, made) for each in makers]
        case key if key.startswith(("parsefrom", "mergefrom")):
            parse(r, ref, call)
        case _ if first and (setter := re.match("(?i)(?:set|add|put)_?(?!attr)", call.name)):
            r.write(ref.part(Misspelt(call.name[setter.end() :])), "set", first, first)
        case key:
            if key not in calls.LOOKS:
                r.spoil(ref, call.node)
            return []
    return _chained(r, ref, call)


def _applied(r: CodeReader, ref: Ref, block: Node) -> Onward:
    """Follow the names in Kotlin's `apply { ... }`, which are the builder's members, and `it`."""
    assert ref.type
    found: Onward = []
    for node in (each for each in block.walk() if each.kind == "name"):
        r.spend(1)
        inner = next(x for x in node.around() if x.kind == "block" and x.parent.kind == "call")
        is_member = names.accessor(names.squashed(node.text), names.fields_of(ref.type))
        variable = r.variable(node)
        if inner is block and node.text in ("it", "this"):
            found.append((node, ref))
        elif inner is block and variable and not variable.declaration and node.text[0].islower():
            r.understood.update([node] if node.is_target else [])
            found += member(r, ref, node) if is_member or node.is_callee else []
    return found


def _chained(r: CodeReader, ref: Ref, call: Call) -> Onward:
    """Go on with the result of a setter, which outside Python and C++ is its builder again."""
    is_dropped = call.node.is_statement or call.node.parent.kind == "other"
    is_kept = not is_dropped or not (ref.message.name or ref.keys)
    return [(call.node, ref)] if r.language.has_properties and is_kept else []


def _access(r: CodeReader, ref: Ref, field: Field, prefix: str, call: Call) -> Onward:
    """Follow a method that is named after a field."""
    if call.receiver and (prefix == "with" or (ref.message.is_frozen and prefix == "add")):
        ref = copy(r, ref, call.receiver)
    inner, is_single = ref.part(field), field.shape == "single"
    is_mutable = "mut" in prefix or call.key.endswith("builder")
    match prefix, call.arguments:
        case "clear", _:
            r.write(inner, "set", call.callee, None)
        case "set" | "with" | "setallocated", [given]:
            r.write(inner, "share" if prefix == "setallocated" else "set", given, given)
        case "addall" | "putall" | "merge", [given] if field.type or not is_single:
            r.write(inner, "merge", given, given)
        case "add" | "put", arguments if not is_single:
            added = _add(r, inner, call)
            return _chained(r, ref, call) if arguments else added
        case "get" | "getmutable" | "mutable" | "mut" | "", [] if field.type or not is_single:
            if is_mutable and is_single:
                r.write(inner, "merge", call.callee, Given(None, call.node))
            return [(call.node, inner)]
        case "get" | "", _ if not is_mutable and (call.name[0].islower() or not call.arguments):
            return []
        case _:
            r.spoil(inner, call.node)
            if is_mutable:
                return []
    return _chained(r, ref, call)


def _on_items(r: CodeReader, ref: Ref, call: Call) -> Onward:
    if call.key in _ADDERS:
        return _add(r, ref, call)
    if call.key in _EXTENDERS and len(call.given) == len(call.arguments) == 1:
        r.write(ref, "merge", call.arguments[0], call.arguments[0])
    elif call.key not in (*calls.LOOKS, "keys"):
        r.spoil(ref, call.node)
    return []


def _add(r: CodeReader, ref: Ref, call: Call) -> Onward:
    """Add a pair to a map, or an item to a list. A new message is given, to be filled."""
    assert ref.field
    added, arguments = ref.part(Added(call.node)), call.arguments
    if ref.field.key and len(arguments) == 1:
        arguments = shapes.items(r, arguments[0]) or []
    key = constants.value(r, arguments[0]) if ref.field.key and arguments else None
    match arguments:
        case [_, value] if isinstance(key, str | int):
            # C++'s insert leaves a key that is there alone.
            is_there = any(x.keys in (ref.part(key).keys, (), ref.keys) for x in ref.message.writes)
            r.write(ref.part(key), "set", value, value)
            if call.key in ("insert", "emplace") and is_there:
                r.spoil(ref, call.node)
        case [value] if not ref.field.key:
            _assign(r, added, value)
        case [] if ref.field.type and not ref.field.key:
            r.write(added, "merge", call.callee, Given(None, call.node))
            fill(r, added, call)
            return [(call.node, added)]
        case _:
            r.spoil(ref, call.node)
    return []
