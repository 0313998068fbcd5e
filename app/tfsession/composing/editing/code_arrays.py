"""Edits a byte array or a string of bytes, with its lengths and the comments that describe it."""

import base64
import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from tfsession.code import comments, decoding, sites
from tfsession.code.languages import KOTLIN
from tfsession.code.names import squashed
from tfsession.code.reader import shapes
from tfsession.code.reader.state import Array
from tfsession.code.syntax.nodes import Node
from tfsession.composing.editing.changes import changed_leaves, refusal
from tfsession.composing.editing.code_text import Target
from tfsession.core.config import Config, diagnosis, edits, layout, source_of, type_of
from tfsession.core.config.parsing import is_clean
from tfsession.core.input_text import Replacement
from tfsession.writers.quoting import hex_escapes

# An item with what stands around its number: 0x10, '0x10', (byte) 0xe0, 56.toByte, 0x10u8
_ITEM = re.compile(
    r"(?P<before>(?:[^\d]|8(?=_t))*?)(?P<number>0[xX][\da-fA-F]+|-?\d+)(?P<after>.*)"
)
# The header of one of our own snippets, which another editor keeps true.
_OWN_HEADER = re.compile(r"(?s)(?://|#) \w+ for TensorFlow \d.*?tfsession compose[^\n]*")


def edit(t: Target, array: Array, old: Config, new: Config) -> list[Replacement]:
    literal = array.literal
    if literal is None:
        raise t.refuse("The code puts the bytes together, or changes them afterwards.", array.node)
    was = decoding.with_stand_ins(t.r.code, array)
    data = bytes(new)
    if source_of(new).gaps:
        # The open fields keep their stand-ins, and so their items.
        filled = diagnosis.from_bytes(type_of(old), was, t.r.code.limits)
        changes = changed_leaves(old, new).items()
        data = bytes(edits.apply(filled, [edits.Edit(p, x and x.text) for p, x in changes]))
    if literal.kind == "constant":
        found = [_string(t, array, literal, data)]
    else:
        found = list(_items(t, array, literal, was, data))
    return [
        *found,
        *_lengths(t, array, literal, len(was), len(data)),
        *_comments(t, array, old, new),
    ]


def _string(t: Target, array: Array, literal: Node, data: bytes) -> Replacement:
    code = t.r.code.of(literal)
    prefix = code[: len(code) - len(code.lstrip("bBu8"))]
    quote = code[len(prefix)]
    if isinstance(literal.value, str) and array.text is None:
        is_hex = bytes(x for x in array.values if isinstance(x, int)).hex() == "".join(
            literal.value.lower().split()
        )
        spelled = data.hex(*" " * (" " in code)) if is_hex else base64.b64encode(data).decode()
        spelled = spelled.upper() if is_hex and code.isupper() else spelled
    elif t.r.language.has_int32 and not t.r.language.is_c:
        raise t.refuse("The bytes are those of a string, which depend on its encoding.", literal)
    else:
        spelled = hex_escapes(data)
    if quote not in "'\"":
        raise t.refuse("The bytes are in a raw string, which cannot hold every byte.", literal)
    return Replacement(literal.start, literal.end, f"{prefix}{quote}{spelled}{quote}")


def _items(
    t: Target, array: Array, literal: Node, was: bytes, data: bytes
) -> Iterator[Replacement]:
    """Rewrite the items of the fields that differ. The others stay as they are."""
    nodes = shapes.items(t.r, literal) or []
    if not data and t.r.language.is_c:
        raise refusal("C has no empty arrays.", put="Remove the array and the call that takes it.")
    if len(nodes) != len(was) and not array.left_out:
        was = was[: len(nodes)]
    if len(nodes) != len(was):
        raise t.refuse("The call takes only a part of the array.", literal)
    removed: list[Replacement] = []
    for first, last, start, stop in _differences(t, was, data):
        spelled = [_spelled(t, nodes, each) for each in data[start:stop]]
        paired = min(last - first, stop - start)
        for index in range(paired):
            if was[first + index] != data[start + index]:
                node = t.literal_of(nodes[first + index])
                text = (
                    spelled[index]
                    if node is nodes[first + index]
                    else _constant(t, node, data[start + index])
                )
                yield Replacement(node.start, node.end, text)
        removed += (t.without_item(x.start, x.end) for x in nodes[first + paired : last])
        more = ", ".join(spelled[paired:])
        if more and removed and removed[-1].end > nodes[last - 1].start:
            removed.pop()
            yield Replacement(nodes[last - 1].start, nodes[last - 1].end, more)
        elif more and last:
            yield Replacement(nodes[last - 1].end, nodes[last - 1].end, f", {more}")
        elif more:
            place = nodes[0].start if nodes else literal.end - 1
            yield Replacement(place, place, f"{more}, " if nodes else more)
    yield from removed
    yield from t.without_last_comma(removed)


def _differences(t: Target, was: bytes, data: bytes) -> list[tuple[int, int, int, int]]:
    """List the ranges of the old bytes and of the new that lie between the fields that stay."""
    of = type_of(t.held.config)
    before, after = (list(layout.pieces(of, x)) if is_clean(of, x) else [] for x in (was, data))
    matcher = SequenceMatcher(None, [x.path for x in before], [x.path for x in after], False)
    found, first, start = [], 0, 0
    for index, new_index, size in matcher.get_matching_blocks():
        for one, other in zip(before[index:][:size], after[new_index:], strict=False):
            found += [(first, one.start, start, other.start)]
            found += [(one.start, one.end, other.start, other.end)]
            first, start = one.end, other.end
    return [*found, (first, len(was), start, len(data))]


def _constant(t: Target, node: Node, byte: int) -> str:
    if byte > 127:
        raise t.refuse("The value needs more bytes than this constant has.", node)
    return f"{byte:#04x}" if "0x" in t.r.code.of(node) else str(byte)


def _spelled(t: Target, nodes: list[Node], byte: int) -> str:
    """Spell a byte as the array's other items are spelled, in a way that its type takes."""
    language = t.r.language
    items = [
        x for each in nodes if (x := _ITEM.fullmatch(t.r.code.of(each))) and x["before"][-1:] != "_"
    ]
    numbers = [each["number"] for each in items] or ["0x00"]
    wrappers = {(each["before"], each["after"]) for each in items}
    before, after = wrappers.pop() if len(wrappers) == 1 and len(items) == len(nodes) else ("", "")
    is_hex = "x" in numbers[0].lower() or (before[-1:] in ("'", '"') and bool(before))
    digits = f"{byte:02x}" if all(len(each) > 3 for each in numbers if "x" in each) else f"{byte:x}"
    number = (
        f"0x{digits.upper() if any(x[2:].isupper() for x in numbers) else digits}"
        if is_hex
        else str(byte)
    )
    if byte < 128 or before or after:
        return f"{before}{number}{after}"
    head = t.text[max(0, nodes[0].start - 80) : nodes[0].start].rpartition(";")[2] if nodes else ""
    if language.is_c and re.search(r"(?<!unsigned )\bchar\b|\bint8_t", head):
        return f"(char){number}"
    if language.host != "java":
        return number
    if is_hex and language.name == "java":
        return f"(byte) {number}"
    return f"{number}.toByte()" if is_hex and language is KOTLIN else str(byte - 256)


def _lengths(t: Target, array: Array, literal: Node, was: int, now: int) -> Iterator[Replacement]:
    """Correct each number that states the array's length. One that leaves room may stay."""
    if was == now:
        return
    arrays = [x for x in (array, *t.r.arrays, *t.r.parsed.values()) if x.literal is literal]
    stated = [node for each in arrays for node in each.lengths]
    for call in t.r.calls if array.name else ():
        has_number = any(type(each.value) is int and each not in stated for each in call.given)
        has_array = any(x.text == array.name for each in call.given for x in each.walk())
        if has_array and has_number and not set(stated) & set(call.given):
            raise t.refuse("This call takes the array too, perhaps with its old length.", call.node)
    stated += _length_constants(t, array.name, was, is_taken=any(each.uses for each in arrays))
    for node in {_sole_definition(t, each, stated) for each in stated}:
        if isinstance(node.value, int):
            room = int(literal.kind == "constant" and node.value == was + 1)
            if node.value == was + room or node.value < now:
                yield Replacement(node.start, node.end, str(now + room))


def _length_constants(t: Target, name: str, was: int, *, is_taken: bool) -> Iterator[Node]:
    """Find the constants that give the length to other files, as `config_pb_len` of xxd does."""
    for target, value, *_ in (each.parts for each in t.r.by_kind["declare"]):
        if value.value == was and re.search("(?i)len|size|count|bytes", target.text):
            if name and squashed(target.text).startswith(squashed(name)):
                yield value
            elif not is_taken:
                raise t.refuse(f"{target.text} may be the array's length.", target)


def _sole_definition(t: Target, node: Node, lengths: list[Node]) -> Node:
    """Find the number behind a length, which may be a constant that only lengths use."""
    match [each for each in t.mentions(node) if each not in lengths]:
        case []:
            return node
        case [only] if only.is_target:
            return only.parent.parts[1]
    raise t.refuse(f"The length comes from {node.text}, which other code uses too.", node)


def _comments(t: Target, array: Array, old: Config, new: Config) -> Iterator[Replacement]:
    header = _OWN_HEADER.search(t.text)
    is_alone = len({each.node for each in t.r.arrays}) < 2
    about = t.r.comments if is_alone else sites.comments_on(t.r, array.node)
    for start, comment in about:
        if header and header.start() <= start <= header.end():
            continue
        corrected = comments.corrected(comment, old, new)
        were_false = {each.path for each in comments.disagreements(old, [comment])}
        if any(x.path not in were_false for x in comments.disagreements(new, [corrected])):
            line = t.r.code.place(start)[0]
            raise refusal("This comment describes the bytes, and would no longer be true.", line)
        if corrected != comment:
            yield Replacement(start, start + len(comment), corrected)
