"""What is wrong with bytes. A cause is named only when undoing it gives a clean message."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from google.protobuf.message import DecodeError

from tfsession import limits, wire
from tfsession.config import layout, walk
from tfsession.findings import Finding, Problem, Rule, quoted
from tfsession.messages import MESSAGES
from tfsession.readers import notices
from tfsession.schema import releases
from tfsession.schema.types import MessageType, Proto, across_releases, type_in

# Repairs are for bytes that were edited by hand, and each one tried costs a parse.
REPAIR_BYTES = 1024


class Cause(NamedTuple):
    """`rule` reports it when TensorFlow accepts the bytes all the same."""

    path: str
    offset: int
    detail: str
    fix: str
    rule: Rule | None = None


def parsed(of: MessageType, data: bytes) -> Proto | None:
    try:
        return of.stated.FromString(data)
    except DecodeError:
        return None


def is_clean(of: MessageType, data: bytes) -> bool:
    """Whether the bytes parse, and hold no unknown field."""
    if len(data) > limits.TEXT_BYTES:
        return False
    message = parsed(of, data)
    return message is not None and not walk.has_unknown_fields(message)


def after_length(data: bytes) -> bytes | None:
    """The rest of the bytes, if they start with its length."""
    for size in range(1, 6):
        if len(data) - size < 128**size:
            fits = len(data) >= size and data.startswith(wire.varint(len(data) - size))
            return data[size:] if fits else None
    return None


def problems(of: MessageType, data: bytes) -> list[Problem]:
    """Why TensorFlow refuses the bytes: where they break, then the likely cause."""
    pieces, fault = _walk(of, data)
    if fault is None:
        return [Problem("", f"The bytes are not a {of.name}.", "Check the message type.")]
    values = [f"{each.path}={each.value}" for each in pieces if each.field and each.value]
    before = f"Before it came {', '.join(values[-3:])}." if values else "No value came before it."
    cause = next(_causes(of, data, pieces, fault), None)
    is_cut = "follow" in fault.detail or "cut off" in fault.detail
    guess = "The bytes are truncated: copy all of them." if is_cut else "Compose them afresh."
    detail = f"{fault.detail}, so TensorFlow refuses the bytes. {before}"
    broken = Problem(fault.path, detail, None if cause else guess, offset=fault.offset)
    if cause is None:
        return [broken]
    return [broken, Problem(cause.path, cause.detail, cause.fix, offset=cause.offset)]


def findings(of: MessageType, data: bytes, message: Proto) -> tuple[Finding, ...]:
    """What misleads in bytes that TensorFlow accepts."""
    unknown = islice(walk.unknown_fields(of, message), limits.PROBLEMS)
    found = [_unknown_field(each) for each in unknown]
    if len(data) > REPAIR_BYTES or (not found and message.ByteSize() == len(data)):
        return tuple(found)
    pieces = _walk(of, data)[0]
    causes = _causes(of, data, pieces, None) if found else ()
    likely = (each.rule.at(each.path, each.detail, each.fix) for each in causes if each.rule)
    return (*islice(likely, 1), *found, *_set_twice(pieces))


def _walk(of: MessageType, data: bytes) -> tuple[list[layout.Piece], layout.LayoutError | None]:
    pieces: deque[layout.Piece] = deque(maxlen=REPAIR_BYTES)
    try:
        pieces.extend(layout.pieces(of, data))
    except layout.LayoutError as error:
        return list(pieces), error
    return list(pieces), None


def _unknown_field(unknown: walk.Unknown) -> Finding:
    owner, number = unknown.owner, unknown.number
    detail = f"TensorFlow {owner.release} does not know this field, and ignores it."
    fix = "Check the message type and the bytes around it."
    if known := owner.by_number.get(number):
        detail = f"This has the number of {known.name} but not its type, so TensorFlow ignores it."
    elif having := [each for each in across_releases(owner) if number in each.by_number]:
        where = releases.describe_releases(each.release for each in having)
        fix = f"It is {having[-1].by_number[number].name} in {where}. Choose such a release."
    return notices.UNKNOWN_FIELD.at(unknown.path, detail, fix)


def _set_twice(pieces: list[layout.Piece]) -> Iterator[Finding]:
    seen: dict[str, str] = {}
    for piece in pieces:
        if piece.field and piece.value and piece.field.shape == "single" and "[" not in piece.path:
            if (earlier := seen.get(piece.path, piece.value)) != piece.value:
                detail = f"The bytes set this to {earlier} and then to {piece.value}, which wins."
                fix = f"Check the tag at offset {piece.start}, or remove one of the two."
                yield notices.SET_TWICE.at(piece.path, detail, fix)
            seen[piece.path] = piece.value


def _causes(
    of: MessageType, data: bytes, pieces: list[layout.Piece], fault: layout.LayoutError | None
) -> Iterator[Cause]:
    """The likeliest first."""
    if fault:
        yield from _padding(data, fault)
        yield from _text(data)
    if len(data) > REPAIR_BYTES:
        return
    yield from _one_byte_slot(of, data)
    if fault:
        yield from _framing(of, data)
        yield from _length_prefix(of, data, pieces, fault)
        yield from _other_message(of, data)
    else:
        yield from _other_message(of, data)
        yield from _length_prefix(of, data, pieces, fault)


def _padding(data: bytes, fault: layout.LayoutError) -> Iterator[Cause]:
    size, rest = fault.offset, data[fault.offset :]
    if rest and not rest.strip(b"\0"):
        detail = (
            f"The config is followed by {len(rest)} trailing zero byte{'s' * (len(rest) > 1)}, as "
            "from an array that is larger than its contents, or the end of a C string."
        )
        yield Cause("", size, detail, f"Pass only the first {size} bytes.")


def _text(data: bytes) -> Iterator[Cause]:
    has_words = re.search(rb"[a-z_]{4}|\A[\w+/= ]{6}", data)
    if has_words and re.fullmatch(rb"[ -~\s]++\0?", data):
        detail = f"These bytes are the text {quoted(data.decode())}, where binary is needed."
        yield Cause("", 0, detail, "Read the text by itself, and write it out as bytes.")
    elif start := re.fullmatch(rb"([ -~\s]{24,}+)\0[ -~\s]*+", data):
        line = start[1].count(b"\n") + 1
        detail = f"The input is text but for a zero byte in line {line}, so it was read as bytes."
        yield Cause("", start.end(1), detail, "Remove that character.")


def _framing(of: MessageType, data: bytes) -> Iterator[Cause]:
    if (rest := after_length(data)) and is_clean(of, rest):
        detail = f"The bytes start with their own length, {len(rest)}."
        yield Cause("", 0, detail, "Leave that out, or pass only what follows it.")
    for ending in (b"\r\n", b"\n"):
        if data.endswith(ending) and is_clean(of, data.removesuffix(ending)):
            fix = "Remove it, and write the file in binary mode."
            yield Cause("", len(data) - len(ending), "A line end follows the config.", fix)
    if b"\r\n" in data and is_clean(of, data.replace(b"\r\n", b"\n")):
        detail = "Each 0x0a has become 0x0d 0x0a."
        yield Cause("", data.index(b"\r\n"), detail, "Write the file in binary mode.")
    if is_clean(of, data[::-1]):
        detail = "The bytes are a config in reverse, as old FFmpeg builds took it."
        yield Cause("", 0, detail, f"First byte first, they are {data[::-1].hex()}.")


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
    if slots and is_clean(of, bytes(mended + data[position:])):
        path, offset, value = slots[0]
        detail = f"One byte holds at most 127, so {value} runs on into the byte after it."
        fix = f"Write {value} as the two bytes {spelled(wire.varint(value))}."
        yield Cause(path, offset, detail, fix, notices.ONE_BYTE_SLOT)


def _length_prefix(
    of: MessageType, data: bytes, pieces: list[layout.Piece], fault: layout.LayoutError | None
) -> Iterator[Cause]:
    prefixes = [
        (each.path, each.end - 1 - (each.size if each.value else 0))
        for each in pieces
        if each.field and layout.wire_type(each.field) == wire.DELIMITED
    ]
    if fault and "follow" in fault.detail and data[fault.offset] & 7 == wire.DELIMITED:
        prefixes.append((fault.path, wire.read_varint(data, fault.offset, len(data))[1]))
    tries = (
        (abs(size - data[offset]), path, offset, size)
        for path, offset in prefixes[-6:]
        for size in range(1, min(128, len(data) - offset))
    )
    for _, path, offset, size in sorted(tries):
        if is_clean(of, data[:offset] + bytes([size]) + data[offset + 1 :]):
            detail = f"Its length prefix says {data[offset]}, but its contents take {size} bytes."
            fix = f"Write 0x{size:02x} at offset {offset}."
            if size < data[offset] and offset + 1 + size == len(data):
                fix = f"If the bytes are not truncated, write 0x{size:02x} at offset {offset}."
            yield Cause(path, offset, detail, fix, notices.LENGTH_PREFIX)


def _other_message(of: MessageType, data: bytes) -> Iterator[Cause]:
    for name, message in MESSAGES.items():
        if (other := type_in(message.full_name, of.release)) and is_clean(other, data):
            detail = f"The bytes do not fit {of.name}, but they are a clean {name}."
            fix = f"Read them as {name}, and check which call they are passed to."
            yield Cause("", 0, detail, fix, notices.OTHER_MESSAGE)
    for field in of.fields.values():
        if field.name == "gpu_options" and field.type and is_clean(field.type, data):
            detail = f"The bytes do not fit {of.name}, but they are a clean {field.type.name}."
            fix = f"Put {spelled(wire.tag(field.number, 2) + wire.varint(len(data)))} before them."
            yield Cause(field.name, 0, detail, fix, notices.OTHER_MESSAGE)


def spelled(data: bytes) -> str:
    return ", ".join(f"0x{byte:02x}" for byte in data)
