"""Lists and byte arrays: how they are made, changed, measured and turned into a config."""

import ast
import re

from tfsession import limits, wire
from tfsession.config import Config, diagnosis, noted, notices, stated, walk
from tfsession.findings import InputError, Problem, TooLargeError, quoted
from tfsession.readers import binary
from tfsession.readers.code.state.machine import Machine
from tfsession.readers.code.state.values import Array, Call, Pointer, Unknown, Value
from tfsession.readers.code.syntax.nodes import Char, Node, Swallowed
from tfsession.readers.source import Source

_BINARY = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f-\x9f\udc80-\udcff]")
_SAME = (
    *("data", "cstr", "asptr", "asslice", "asref", "asbytes", "asspan", "begin", "cbegin", "get"),
    *("into", "iter", "collect", "unwrap", "expect", "cast", "addrofpinnedobject"),
)
_COPIES = ("clone", "copy", "tovec", "toowned", "toarray", "tolist", "toseq", "tobytes")
_LOOKS = ("hex", "tostring", "join", "mkstring", "free", "reserve", "isempty", "empty", "decode")
SIZES = ("size", "len", "length", "count")


def new(m: Machine, items: list[Value], node: Node, *, is_bytes: bool = False) -> Array:
    m.spend(len(items) // 8)
    return m.track(Array(items, is_bytes, node=node, guards=m.guards))


def is_binary(text: str) -> bool:
    return bool(_BINARY.search(text))


def from_string(m: Machine, text: str, node: Node) -> Array:
    """In Python 2 a character was a byte. Elsewhere source text is UTF-8."""
    try:
        items: list[Value] = list(
            text.encode("latin-1" if m.language == "python" else "utf-8", "surrogateescape")
        )
    except UnicodeEncodeError:
        items = [Unknown(node, why="has characters that are not bytes")]
    array = new(m, items, node, is_bytes=is_binary(text))
    array.text, array.storage = text, "string" * (m.language == "c")
    if isinstance(text, Swallowed):
        detail = "In C a \\x escape takes every hex digit after it, so a byte has gone missing."
        array.findings.append(notices.LONG_ESCAPE.at("", detail, "Write every byte as \\xNN."))
    return array


def derived(m: Machine, items: list[Value], node: Node, *sources: Array) -> Array:
    array = new(m, items, node, is_bytes=any(each.is_bytes for each in sources))
    for each in sources:
        each.is_absorbed = True
        array.faults = [*array.faults, *each.faults][: limits.PROBLEMS]
        array.findings = [*array.findings, *each.findings][: limits.PROBLEMS]
        array.doubts += each.doubts[:1]
    return array


def resize(m: Machine, array: Array, size: Value, node: Node, filler: Value = 0) -> None:
    """Give an array its declared size. C fills what the initializer leaves out with zeros."""
    if type(size) is not int:
        detail = f"The size {m.text(node)} is not in the input, and was taken to fit the bytes."
        fix = "A larger array ends in zeros, which TensorFlow refuses."
        array.findings.append(notices.ASSUMED_VALUE.at("", detail, fix))
    elif size < len(array.items):
        detail = f"The array is declared with {size} items, but has {len(array.items)}."
        m.fault(array, node, detail, "Leave the size out, or correct it.")
    elif size > limits.REPAIR_BYTES + len(array.items):
        array.items.append(Unknown(node, why="pads the array with zeros"))
    else:
        m.spend(size // 8)
        array.items += [filler] * (size - len(array.items))


def span(value: Value) -> tuple[Array, int] | None:
    return (value, 0) if isinstance(value, Array) else value if isinstance(value, Pointer) else None


def write(m: Machine, target: Value, index: Value, items: list[Value], node: Node) -> None:
    array, offset = span(target) or (target, 0)
    _change(m, array, node)
    start = offset + index if type(index) is int else -1
    if isinstance(index, Unknown):
        m.unknown(array, index)
    elif not 0 <= start <= len(array.items) - len(items):
        m.fault(array, node, "{} writes outside the array.", "Correct the index or the size.")
    else:
        m.spend(len(items) // 8)
        array.items[start : start + len(items)] = items


def on_array(m: Machine, array: Array, call: Call) -> Value:
    key, first, node = call.key, call.argument(0), call.node
    if key in SIZES and not call.values:
        return len(array.items)
    if key in ("tobytearray", "getbytes", "encode") or (key == "map" and _only_converts(m, call)):
        is_latin = re.search("(?i)8859|latin", m.text(node)[-40:]) or m.language == "python"
        if array.text and not array.text.isascii() and key != "map":
            array.items = [ord(c) & 0xFF if is_latin else Unknown(node) for c in array.text]
        array.is_bytes = True
        return array
    if key in _COPIES and not call.values:
        return derived(m, array.items[:], array.node, array)
    if key in _SAME and (not call.values or key == "expect"):
        return array
    if key == "concat" and isinstance(first, Array):
        return derived(m, array.items + first.items, node, array, first)
    if key in ("join", "concat") and (joined := _joined(m, array, call)):
        return joined
    if key == "end":
        return Pointer(array, len(array.items))
    if key in ("pushback", "emplaceback", "push", "append", "add") and len(call.values) == 1:
        _change(m, array, node)
        array.items.append(first)
    elif key in ("extend", "extendfromslice", "addrange", "addall") and isinstance(first, Array):
        _extend(m, array, first, node)
    elif (
        key == "insert" and first == Pointer(array, len(array.items)) and (more := _range(m, call))
    ):
        _extend(m, array, more, node)
    elif key not in _LOOKS:
        m.unfollowed(array, node)
    return Unknown(node)


def taken(m: Machine, given: Value, length: Value, node: Node) -> Array | None:
    """The bytes that a call takes now, which later writes no longer change."""
    found = span(from_string(m, given, node) if isinstance(given, str) else given)
    if found is None:
        return None
    array, offset = found
    result = derived(m, array.items[offset:], array.node, array)
    array.used = node
    result.name, result.is_bytes, size = array.name, True, len(result.items)
    if array.storage == "wide":
        detail = "The items of {} are wider than a byte, so zeros lie between them in memory."
        m.fault(result, array.node, detail, "Declare the array as uint8_t.")
    for doubt in result.doubts:
        m.unfollowed(result, doubt)
    if isinstance(length, Unknown):
        detail = f"The length {m.text(length.node)} is not in the input, and was taken as {size}."
        result.findings.append(notices.ASSUMED_VALUE.at("", detail, "Check that it is."))
    elif type(length) is int and length == size + 1 and array.storage == "string":
        result.items.append(0)
    elif type(length) is int and not 0 <= length <= size:
        detail = f"{{}} passes the length {length}, but there are {size} bytes."
        m.fault(result, node, detail, f"Pass {size}, so that TensorFlow reads nothing past them.")
    elif type(length) is int and length < size:
        result.left_out, result.items = result.items[length:], result.items[:length]
    result.left_out += array.left_out
    return result


def to_bytes(m: Machine, array: Array) -> bytes:
    data = bytearray()
    for index, each in enumerate(array.items):
        if isinstance(each, Unknown):
            m.unknown(array, each)
        elif (number := _number(m, array, each)) is None or not -128 <= number <= 255:
            detail, fix = _not_a_byte(m, array, each)
            m.fault(array, array.node, f"At offset {index}, {detail}".replace("{}", "{ }"), fix)
            if isinstance(each, str):
                break  # The other items are quoted too, and one repair mends them all.
        else:
            data.append(number & 0xFF)
        if len(array.faults) > 4:
            break
    m.raise_faults(array.faults)
    return bytes(data)


def to_config(m: Machine, source: Source, array: Array) -> Config:
    data, left_out = to_bytes(m, array), array.left_out
    whole = data + bytes(each & 0xFF for each in left_out if isinstance(each, int))
    is_short = any(left_out) or (bool(left_out) and diagnosis.is_clean(source.type, whole))
    detail = f"The call passes the length {len(data)}, but there are {len(whole)} bytes."
    fix = f"Pass {len(whole)}. Neither strlen nor the size of a pointer gives that."
    try:
        config = binary.from_text(source, data, array.node.col_offset)
    except TooLargeError:
        raise
    except InputError as error:
        causes = [(each.detail, each.fix) for each in array.findings] + [(detail, fix)] * is_short
        raise InputError(*(Problem("", *each) for each in causes), *error.problems) from None
    if not is_short:
        return noted(config, *array.findings)
    message = diagnosis.parsed(source.type, whole)
    kept = {leaf.path for leaf in walk.leaves(source.type, stated(config))}
    leaves = walk.leaves(source.type, message) if message else ()
    lost = [leaf.path for leaf in leaves if leaf.path not in kept][: limits.PROBLEMS] or [""]
    findings = (
        notices.LENGTH_ARGUMENT.at(path, f"{detail} The rest is lost.", fix) for path in lost
    )
    return noted(config, *array.findings, *findings)


def c_string(array: Array) -> Array:
    """What is left of a C string where its length is not given: all before its first zero."""
    if 0 in array.items:
        end = array.items.index(0)
        array.items, array.left_out = array.items[:end], array.items[end:]
    return array


def _change(m: Machine, array: Array, node: Node) -> None:
    m.change(array, node)
    array.text = None
    if array.whole:
        m.unfollowed(array, node)
    if array.used and len(m.findings) < limits.PROBLEMS:
        array.is_absorbed = True
        detail = f"Line {m.line(node)} changes the bytes after line {m.line(array.used)} took them."
        m.findings.append(notices.SET_AFTER_USE.at("", detail, "Change them before that."))


def _extend(m: Machine, array: Array, more: Array, node: Node) -> None:
    _change(m, array, node)
    m.spend(len(array.items + more.items) // 8)
    array.items = array.items + more.items
    array.faults = [*array.faults, *more.faults][: limits.PROBLEMS]
    more.is_absorbed = more is not array


def _range(m: Machine, call: Call) -> Array | None:
    """What C++'s `insert` is given after the place: a list in braces, or two pointers."""
    first, start, end = call.argument(1), span(call.argument(1)), span(call.argument(2))
    if len(call.values) == 2:
        return first if isinstance(first, Array) else None
    if start and end and start[0] is end[0] and 0 <= start[1] <= end[1] <= len(end[0].items):
        return derived(m, start[0].items[start[1] : end[1]], call.node, start[0])
    return None


def _joined(m: Machine, array: Array, call: Call) -> Array | None:
    """Python's `b"".join([a, b])`, or Rust's `[a, b].concat()`."""
    pieces = call.argument(0) if call.values else array
    if not isinstance(pieces, Array) or (call.values and array.items):
        return None
    if {*map(type, pieces.items)} != {Array}:
        m.spend(len(pieces.items) // 8)
        return None
    m.spend(sum(1 + len(each.items) // 8 for each in pieces.items))
    items = [item for each in pieces.items for item in each.items]
    return derived(m, items, call.node, array, pieces, *pieces.items)


def _only_converts(m: Machine, call: Call) -> bool:
    code = " ".join(map(m.text, call.node.args))
    return bool(re.fullmatch(r"\{? ?(?:_|it|(\w+) => \1)\.toByte(?:\(\))? ?\}?", code))


def _has_stray_quotes(m: Machine, array: Array) -> bool:
    return m.language != "python" and not isinstance(array.node, ast.List)


def _number(m: Machine, array: Array, value: Value) -> int | None:
    if isinstance(value, Char):
        return ord(value) & 0xFF if value < "\x80" or "\udc80" <= value <= "\udcff" else None
    if isinstance(value, str) and not _has_stray_quotes(m, array):
        is_hex = re.fullmatch("0[xX][0-9a-fA-F]{1,2}L?|[0-9a-fA-F]{2}", value)
        return int(value.removesuffix("L"), 16) if is_hex else None
    return value if isinstance(value, int) else None


def _not_a_byte(m: Machine, array: Array, value: Value) -> tuple[str, str]:
    if isinstance(value, str) and _has_stray_quotes(m, array):
        detail = f"{quoted(value)} still has Python's quotes, so it is not the byte that it spells."
        return detail, "Remove the quotes around each item."
    if isinstance(value, int) and 0 < value < 2**63:
        fix = f"Write it as the bytes {diagnosis.spelled(wire.varint(value))}."
        return f"{value} does not fit in a byte.", fix
    shown = quoted(value) if isinstance(value, str | int | float) else "the item"
    return f"{shown} is not a byte.", "Write numbers from -128 to 255."
