"""Byte arrays and strings of bytes: what they hold at a moment, and how many a call takes."""

import re
import struct
from functools import partial

from tfsession.code import code_rules
from tfsession.code.languages import CSHARP, GO, RUST
from tfsession.code.reader import aliases, arithmetic, calls, constants, makers, shapes
from tfsession.code.reader.arithmetic import Uncertain, Value, unknown
from tfsession.code.reader.state import Array, CodeReader, Given, Moment
from tfsession.code.syntax import statements
from tfsession.code.syntax.nodes import Node, Single
from tfsession.core import limits
from tfsession.core.schema.scalars import from_base64

BYTE_TYPE = re.compile(r"(?i)byte|\b(?:u?char|u?int8(?:_t)?|[iu]8)\b|\du8\b")
_BINARY = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f-\x9f\udc80-\udcff]")
# fromhex, hex.DecodeString, b64decode, Base64.getDecoder().decode, Convert.FromBase64String
_DECODER = re.compile(r"(?i)(?:hex|64).*decode|(?:from|un|parse|decode)(?:hex|base64)|^hex$")
# The calls that make bytes from a pointer and a length.
_BUFFERS = ("string", "vector", "TF_Buffer", "TF_NewBufferFromString")
_POINTER_BYTES = 8


def held(r: CodeReader, node: Node, use: Moment, length: Node | None = None) -> Array:
    """Find the bytes that an argument holds, as many as `length` says."""
    maker = aliases.origin(r, node)
    base, offset = _pointer(r, maker) or (maker, 0)
    array = made_by(r, aliases.origin(r, base), use)
    _cut(r, array, length, offset)
    return array


def made_by(r: CodeReader, maker: Node, use: Moment | None = None) -> Array:
    """Find what an array holds at a use, or else at the end of the code that makes it."""
    r.makers.add(maker)
    array = _initial(r, maker)
    array.makers.append(maker)
    found = aliases.trace(r, maker)
    makers.describe(r, array, found.names)
    for holder in (maker.parent, *(each.parent for each in found.names[:1])):
        if holder.kind in ("cast", "declare") and holder.parts[-1] not in array.lengths:
            _declare(r, array, holder)
    _follow(r, array, maker, use or Moment(r.root, array.born.guards))
    if maker.kind == "nothing" and not array.items:
        array.gap = array.gap or Uncertain(maker, maker.why)
    return array


def may_be_bytes(r: CodeReader, node: Node) -> bool:
    """Whether an expression is a literal that may spell bytes."""
    if isinstance(node.value, str | bytes) and node.kind == "constant":
        return isinstance(node.value, bytes) or bool(_BINARY.search(node.value))
    listed = shapes.items(r, node)
    if listed is None and node.kind == "call":
        is_buffer = node.parts[0].text in _BUFFERS and len(node.parts) == 3
        return _is_decoder(r, node) or (is_buffer and may_be_bytes(r, node.parts[1]))
    if node.text == statements.UNSET:
        return r.language.is_c and bool(re.search(r"vector|\[", node.parent.text))
    if listed is None or node.is_target or node.kind == "pair":
        return False
    is_plain = (x.kind != "keyword" and shapes.items(r, x) is None for x in listed[:1])
    is_whole = (not isinstance(x.value, float | bytes) for x in listed[:1])
    return _is_braced(r, listed) or (all(is_plain) and all(is_whole))


def is_bytes(r: CodeReader, array: Array) -> bool:
    """Whether the code says that the items are bytes, by a type or by its kind of literal."""
    if array.literal and array.literal.kind == "constant":
        return array.text is None or bool(_BINARY.search(array.text))
    statement = array.node.statement
    start, end = array.node.start - 200, array.node.end + 20
    return bool(BYTE_TYPE.search(r.code.text, max(statement.start, start), min(statement.end, end)))


def decode(r: CodeReader, array: Array, given: Node, *, is_hex: bool) -> None:
    """Fill an array from a string of hex or base64."""
    text, literal = constants.value(r, given), aliases.origin(r, given)
    if not isinstance(text, str):
        array.gap = unknown(given, text)
        return
    try:
        data = bytes.fromhex(text) if is_hex else from_base64(text)
    except ValueError:
        array.gap = Uncertain(given, "cannot be decoded")
        return
    array.node, array.items = literal, [Given(each, literal) for each in data]
    array.literal = literal if literal.kind == "constant" else None
    r.makers.add(literal)


def _is_braced(r: CodeReader, listed: list[Node]) -> bool:
    """Whether a list has only the second pair of braces of a std::array."""
    return r.language.is_c and len(listed) == 1 and listed[0].kind == "list"


def _is_decoder(r: CodeReader, call: Node) -> bool:
    return len(call.parts) == 2 and bool(_DECODER.search(r.code.of(call.parts[0])[-200:]))


def _initial(r: CodeReader, maker: Node) -> Array:
    """Make an array as its literal has it."""
    array, listed = Array(node=maker, born=r.at(maker), is_escaped=True), shapes.items(r, maker)
    match maker:
        case Node("constant", value=str() | bytes() as text):
            _spell(r, array, text)
        case _ if listed and _is_braced(r, listed):
            r.makers.add(listed[0])
            return _initial(r, listed[0])
        case _ if listed is not None:
            array.literal, array.gap = maker, shapes.cut_off(listed)
            array.items = [Given(constants.value(r, x), x) for x in listed if x.kind != "unread"]
        case Node("call", _, [callee, pointer, *length]) if callee.text in _BUFFERS:
            array = held(r, pointer, r.at(maker), length[0] if length else None)
            array.has_zero = False
        case Node("call", _, [callee, given]) if _is_decoder(r, maker):
            decode(r, array, given, is_hex="hex" in r.code.of(callee).lower())
        case Node("call", _, [Node(_, "AllocHGlobal"), _]) if copy := _copy_into(r, maker):
            r.understood.update(copy.arguments)
            array = held(r, copy.arguments[0], r.at(copy.node), copy.argument(3))
        case Node("nothing", statements.UNSET):
            # Its declaration may give it a size, and its items have no value.
            array.node = maker.parent
        case _:
            value = constants.value(r, maker)
            array.gap = value if isinstance(value, Uncertain) else unknown(maker)
    return array


def _copy_into(r: CodeReader, memory: Node) -> calls.Call | None:
    """Find C#'s `Marshal.Copy(bytes, 0, memory, length)`."""
    users = (calls.call_with(r, each) for each in aliases.trace(r, memory).ends)
    copies = [each for each in users if each and each.path.endswith("Marshal.Copy")]
    if len(copies) != 1:
        return None
    starts_at_zero = constants.value(r, copies[0].argument(1)) == 0
    return copies[0] if starts_at_zero else None


def _pointer(r: CodeReader, node: Node) -> tuple[Node, int] | None:
    """Split `bytes + 3`, which `&bytes[3]` is too."""
    match node:
        case Node("operator", "+", [base, at]) if r.language.is_c or r.language is CSHARP:
            offset = constants.value(r, at)
            return (base, offset) if isinstance(offset, int) and offset >= 0 else None
    return None


def _spell(r: CodeReader, array: Array, text: str | bytes) -> None:
    node = array.literal = array.node
    data = text
    if isinstance(text, str):
        array.text, array.has_zero = text, r.language.is_c
        if r.language.has_int32 and not r.language.is_c and not text.isascii():
            array.gap = Uncertain(node, "depends on an encoding")
        try:
            # In Python 2 a character was a byte. Elsewhere source text is UTF-8.
            data = text.encode("latin-1" if r.language.is_python else "utf-8", "surrogateescape")
        except UnicodeEncodeError:
            array.gap, data = Uncertain(node, "has characters that are not bytes"), b""
    r.spend(len(data) // 8)
    array.items = [Given(each, node) for each in data]
    if r.language.is_c and re.search(r"\\x[0-9a-fA-F]{3}", r.code.of(node)):
        detail = "In C a \\x escape takes every hex digit after it, so a byte has gone missing."
        r.warn(array, code_rules.LONG_ESCAPE, node, detail, "Write every byte as \\xNN.")


def _declare(r: CodeReader, array: Array, holder: Node) -> None:
    """Heed the type and the size in a declaration, or in `new byte[4] {...}`."""
    kind, is_c = holder.text, r.language.is_c
    if is_c and "string" in kind:
        _cut(r, array, None)
    is_wide = is_c and re.search(r"[\[<]", kind) and not BYTE_TYPE.search(kind)
    if is_wide and array.literal and "SetConfig" in r.code.text and not array.problems:
        detail = "The items are wider than a byte, so zeros lie between them in memory."
        r.fault(array, array.node, detail, "Declare the array as uint8_t.")
    for node in holder.parts[2 if holder.kind == "declare" else 1 :]:
        size, count = constants.value(r, node), len(array.items)
        array.lengths.append(node)
        if not isinstance(size, int):
            array.gap = array.gap or unknown(node, size)
        elif size > limits.REPAIR_BYTES + count:
            array.gap = Uncertain(node, "pads the array with zeros")
        elif size >= count:
            r.spend(size // 8)
            rest = Uncertain(holder, "is left without a value") if array.node is holder else 0
            array.items += [Given(rest, node)] * (size - count)
            array.written, array.has_zero = count if size > count else None, False
        elif not array.gap:
            detail = f"The array is declared with {size} items, but has {count}."
            r.fault(array, node, detail, "Leave the size out, or correct it.")


def _is_fixed(r: CodeReader, array: Array) -> bool:
    """Whether the language keeps a function that is given the array from changing it."""
    statement = array.node.statement
    if r.language.is_python:
        is_literal = array.literal and array.literal.kind == "constant"
        code = r.code.of(statement)
        return "bytearray" not in code and (bool(is_literal) or "bytes(" in code)
    kind = statement.text if statement.kind == "declare" else "mut"
    if r.language is RUST:
        return "mut" not in kind
    return r.language.is_c and "const" in kind


def _follow(r: CodeReader, array: Array, maker: Node, use: Moment, offset: int = 0) -> None:
    """Apply each mention that may change the array before the use."""
    found = aliases.trace(r, maker)
    for end, choices in sorted(found.ends.items(), key=lambda each: each[0].start):
        parent, pointer = end.parent, _pointer(r, end.parent)
        if pointer:
            _follow(r, array, parent, use, offset + pointer[1])
            continue
        change = _change(r, array, end)
        if change == "reads" or parent is use.node or end in r.understood:
            continue
        has_run = r.order(array.born, r.at(parent, choices), use)
        # Go's options keep the slice itself.
        if has_run is False and r.language is GO:
            array.gap = array.gap or Uncertain(parent, "changes the bytes that the options hold")
        elif has_run is False:
            if isinstance(change, tuple) and r.guards(parent) <= use.guards:
                detail = f"This changes the bytes after line {r.code.line(use.node)} took them."
                r.warn(None, code_rules.SET_AFTER_USE, parent, detail, "Change them before that.")
        elif change == "lends" and use.node is r.root:
            array.lent = array.lent or parent
        elif isinstance(change, str) or len(found.names) > 1:
            shown = parent.parent if parent.is_callee else parent
            why = "may change it" if change == "lends" else shown.why
            array.gap = array.gap or Uncertain(shown, why)
        else:
            start, items = change
            if isinstance(has_run, Uncertain):
                items = [Given(has_run, parent)] * len(items)
            _write(r, array, offset + start, items, parent)


def _change(r: CodeReader, array: Array, end: Node) -> tuple[int, list[Given]] | str:
    """Tell which bytes a mention writes, and where. Or else name its effect."""
    parent = end.parent
    match parent:
        case Node("index", _, [base, at]) if base is end:
            index = constants.value(r, at)
            if parent.is_target and isinstance(index, int) and index >= 0:
                value = parent.parent.parts[1]
                return index, [Given(constants.value(r, value), value)]
            return "changes" if constants.may_change(r, parent) else "reads"
        case Node("call", _, [Node(_, "memcpy"), target, source, length]):
            count = constants.value(r, length, partial(_measure, r, array))
            if end is target and isinstance(count, int) and 0 <= count <= len(array.items):
                return 0, _bytes_of_number(r, source, count)
            return "changes" if end is target else "reads"
        case Node("list"):
            # A table of configs leaves them whole, where a list that is passed on may join them.
            return "changes" if parent.parent.kind in ("call", "member") else "lends"
    effect = calls.effect(r, end)
    return "reads" if effect == "lends" and _is_fixed(r, array) else effect


def _bytes_of_number(r: CodeReader, pointer: Node, count: int) -> list[Given]:
    """Follow `memcpy(bytes + 3, &share, 8)`, which is how people set the memory fraction."""
    address, variable = pointer, r.variable(pointer)
    if variable and len(variable.writes) == 1:
        address = variable.writes[0].parent.parts[1]
    while address.kind == "cast":
        address = address.parts[0]
    value = constants.value(r, address.parts[0]) if address.text == "&" else unknown(pointer)
    if not isinstance(value, float) or isinstance(value, Single) or count > 8:
        return [Given(unknown(pointer, value), pointer)] * count
    return [Given(each, pointer) for each in struct.pack("<d", value)[:count]]


def _write(r: CodeReader, array: Array, start: int, items: list[Given], node: Node) -> None:
    array.text = array.written = array.literal = None
    if start + len(items) > len(array.items) and not array.gap:
        detail = f"{r.code.excerpt(node)} writes outside the array."
        r.fault(array, node, detail, "Correct the index or the size.")
    for index, (old, new) in enumerate(zip(array.items[start:], items, strict=False), start):
        # A change that may run at any time may also come after this one.
        is_lasting = isinstance(old.value, Uncertain) and old.value.why.startswith("may run")
        array.items[index] = old if is_lasting else new


def _cut(r: CodeReader, array: Array, length: Node | None, offset: int = 0) -> None:
    """Keep the bytes that a length takes. Without one, C ends a string at its first zero."""
    count = constants.value(r, length, partial(_measure, r, array))
    if offset:
        array.items, array.literal = array.items[offset:], None
    size = len(array.items)
    if length is None and array.has_zero:
        count, array.has_zero = [*array.values, 0].index(0), False
    if array.gap or count is None:
        return
    array.lengths += filter(None, [length])
    if not isinstance(count, int):
        array.gap = unknown(length or array.node, count)
    elif count == size + 1 and array.has_zero:
        array.items.append(Given(0, array.node))
    elif 0 <= count <= size:
        array.left_out, array.items = array.values[count:] + array.left_out, array.items[:count]
    else:
        detail = f"The call passes the length {count}, but there are {size} bytes."
        fix = f"Pass {size}, so that TensorFlow reads nothing past them."
        r.fault(array, length or array.node, detail, fix)


def _measure(r: CodeReader, array: Array, node: Node) -> Value:
    """Work out `sizeof bytes`, `bytes.size()`, `strlen(bytes)` or `bytes[0]`, of this array."""
    if node.kind == "index" and aliases.origin(r, node.parts[0]) in array.makers:
        index = constants.value(r, node.parts[1])
        return dict(enumerate(array.values)).get(index) if isinstance(index, int) else None
    call = calls.call_at(r, node) if node.kind in ("call", "member") else None
    subject = call and (call.argument(0) or call.receiver)
    if not call or not subject or call.key not in calls.SIZES:
        return None
    variable = next(filter(None, map(r.variable, subject.walk())), None)
    declared = (variable.type or variable.name) if variable else "[]"
    if call.key == "sizeof":
        is_item = re.search(r"[*\[]", r.code.of(subject))
        kind = re.sub(r"[*\[\]]|.*<|[,>].*", " ", declared) if is_item else declared
        if number := arithmetic.number_type(kind, r.language):
            return {float: 8, range(256): 1, range(-128, 128): 1}.get(number)
        if "*" in declared and "[" not in declared:
            return _POINTER_BYTES
        if re.search("vector|string", declared):
            detail = f"sizeof({array.name}) is the size of the object, not of the bytes in it."
            r.fault(array, node, detail, "Pass its size() instead.")
    if aliases.origin(r, subject) not in array.makers:
        return None
    if call.key == "strlen":
        return [*array.values, 0].index(0) if all(type(x) is int for x in array.values) else None
    return len(array.items) + (call.key == "sizeof" and array.has_zero)
