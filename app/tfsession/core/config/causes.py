"""How bytes came to be wrong. A cause is named only when undoing it gives a clean message."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfsession.core import limits, wire
from tfsession.core.config import layout, notices
from tfsession.core.config.layout import Outline, spelled
from tfsession.core.config.oddities import is_plausible
from tfsession.core.config.parsing import after_length, is_clean
from tfsession.core.findings import Change, Rule, counted
from tfsession.core.message_table import CONFIG, MESSAGES
from tfsession.core.schema.types import MessageType, type_in

# A wrong length shows soon after it, so only the last few before the fault are tried.
_PREFIXES_TRIED = 6


class Cause(NamedTuple):
    """`rule` reports it when TensorFlow accepts the bytes all the same."""

    path: str
    offset: int
    detail: str
    fix: str
    change: Change | None = None
    rule: Rule | None = None


def likeliest(of: MessageType, data: bytes, outline: Outline) -> Cause | None:
    """Find why TensorFlow refuses bytes, or why they hold what no program would write."""
    return next(_causes(of, data, outline), None)


def _causes(of: MessageType, data: bytes, outline: Outline) -> Iterator[Cause]:
    if outline.fault:
        yield from _padding(data, outline.fault.offset)
        yield from _text(data)
    if len(data) > limits.REPAIR_BYTES:
        return
    yield from _one_byte_slot(of, data)
    if outline.fault:
        yield from _framing(of, data)
        yield from _reversed(of, data)
        yield from _length_prefix(of, data, outline)
        yield from _other_message(of, data)
        return
    # FFmpeg reversed no other message.
    if of.message is CONFIG:
        yield from _reversed(of, data)
    if not is_clean(of, data):
        yield from _other_message(of, data)
        yield from _length_prefix(of, data, outline)


def _meant(data: bytes, *, is_certain: bool = False) -> Change:
    return Change(mended=data.hex(), is_safe=is_certain)


def _padding(data: bytes, size: int) -> Iterator[Cause]:
    rest = data[size:]
    if rest and not rest.strip(b"\0"):
        detail = (
            f"The config is followed by {counted(len(rest), 'trailing zero byte')}, as from an "
            "array that is larger than its contents, or the end of a C string."
        )
        yield Cause("", size, detail, f"Pass only the first {size} bytes.", _meant(data[:size]))


def _text(data: bytes) -> Iterator[Cause]:
    """Find text in the place of bytes: a field's name, base64, or a file with one zero byte."""
    if re.fullmatch(rb"[ -~\s]++\0?", data) and re.search(rb"[a-z_]{4}|\A[\w+/= ]{6}", data):
        detail = "These bytes are text, where binary is needed."
        yield Cause("", 0, detail, "Read the text by itself, and write it out as bytes.")
    start = re.fullmatch(rb"([ -~\s]{24,}+)\0[ -~\s]*+", data)
    if start:
        line = start[1].count(b"\n") + 1
        detail = f"The input is text but for a zero byte in line {line}, so it was read as bytes."
        yield Cause("", start.end(1), detail, "Remove that character.")


def _framing(of: MessageType, data: bytes) -> Iterator[Cause]:
    """Find what was added when the bytes were saved: a length, or line ends."""
    rest = after_length(data)
    if rest and is_clean(of, rest):
        detail = f"The bytes start with their own length, {len(rest)}."
        yield Cause("", 0, detail, "Leave that out, or pass only what follows it.", _meant(rest))
    for ending in (b"\r\n", b"\n"):
        before = data.removesuffix(ending)
        if before and before != data and is_clean(of, before):
            fix = "Remove it, and write the file in binary mode."
            yield Cause("", len(before), "A line end follows the config.", fix, _meant(before))
    before = data.replace(b"\r\n", b"\n")
    if before != data and is_clean(of, before):
        detail, fix = "Each 0x0a has become 0x0d 0x0a.", "Write the file in binary mode."
        yield Cause("", data.index(b"\r\n"), detail, fix, _meant(before, is_certain=True))


def _reversed(of: MessageType, data: bytes) -> Iterator[Cause]:
    if is_plausible(of, data[::-1]):
        detail = "The bytes are a config in reverse, as old FFmpeg builds took it."
        fix = f"First byte first, they are {data[::-1].hex()}."
        yield Cause("", 0, detail, fix, _meant(data[::-1], is_certain=True), notices.REVERSED_BYTES)


def _one_byte_slot(of: MessageType, data: bytes) -> Iterator[Cause]:
    """Read the bytes as their author did, with one byte for each number."""
    mended, position, slots = bytearray(), 0, []
    while position + 1 < len(data):
        tag, value = data[position : position + 2]
        field = of.by_number.get(tag >> 3)
        if field and tag < 0x80 and tag & 7 == wire.VARINT and value > 127:
            slots.append((field.name, position + 1, value))
            mended += bytes([tag]) + wire.varint(value)
            position += 2
            continue
        try:
            end = next(wire.spans(data, position)).end
        except wire.WireError:
            return
        mended += data[position:end]
        position = end
    meant = bytes(mended + data[position:])
    if slots and is_clean(of, meant):
        path, offset, value = slots[0]
        detail = f"One byte holds at most 127, so {value} runs on into the byte after it."
        fix = f"Write {value} as the two bytes {spelled(wire.varint(value))}."
        may_be_cut = offset == len(data) - 1
        if may_be_cut:
            fix = f"{fix} If {value} was not meant, the bytes are truncated: copy all of them."
        change = _meant(meant, is_certain=not may_be_cut)
        yield Cause(path, offset, detail, fix, change, notices.ONE_BYTE_SLOT)


def _length_prefix(of: MessageType, data: bytes, outline: Outline) -> Iterator[Cause]:
    """Try other values for the lengths in the bytes, the nearest first."""
    tries = sorted(
        (abs(size - data[offset]), path, offset, size)
        for path, offset in _prefixes(data, outline)[-_PREFIXES_TRIED:]
        for size in range(1, min(128, len(data) - offset))
    )
    for _, path, offset, size in tries:
        meant = data[:offset] + bytes([size]) + data[offset + 1 :]
        if is_clean(of, meant):
            detail = f"Its length prefix says {data[offset]}, but its contents take {size} bytes."
            fix = f"Write 0x{size:02x} at offset {offset}."
            if size < data[offset] and offset + 1 + size == len(data):
                fix = f"If the bytes are not truncated, write 0x{size:02x} at offset {offset}."
            yield Cause(path, offset, detail, fix, _meant(meant), notices.LENGTH_PREFIX)


def _prefixes(data: bytes, outline: Outline) -> list[tuple[str, int]]:
    """List the path and the offset of each length prefix, up to the fault."""
    found = []
    for piece in outline.pieces:
        if piece.field and layout.wire_type(piece.field) == wire.DELIMITED:
            # A submessage's piece ends with its length, and a string's with its contents.
            contents = piece.size if piece.value else 0
            found.append((piece.path, piece.end - contents - 1))
    fault = outline.fault
    if fault and fault.is_cut_off and fault.number and data[fault.offset] & 7 == wire.DELIMITED:
        _, after_tag = wire.read_varint(data, fault.offset, len(data))
        found.append((fault.path, after_tag))
    return found


def _other_message(of: MessageType, data: bytes) -> Iterator[Cause]:
    for name, message in MESSAGES.items():
        other = type_in(message.full_name, of.release)
        if other and is_plausible(other, data):
            detail = f"The bytes do not fit {of.name}, but they are a clean {name}."
            fix = f"Read them as {name}, and check which call they are passed to."
            yield Cause("", 0, detail, fix, rule=notices.OTHER_MESSAGE)
    # Programs often serialize their GPUOptions by itself.
    field = of.fields.get("gpu_options")
    if field and field.type and is_plausible(field.type, data):
        prefix = wire.tag(field.number, wire.DELIMITED) + wire.varint(len(data))
        detail = f"The bytes do not fit {of.name}, but they are a clean {field.type.name}."
        fix = f"Put {spelled(prefix)} before them."
        yield Cause(field.name, 0, detail, fix, _meant(prefix + data), notices.OTHER_MESSAGE)
