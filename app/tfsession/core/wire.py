"""The protobuf wire format, one level at a time and without a schema."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

VARINT, FIXED64, DELIMITED, GROUP_START, GROUP_END, FIXED32 = range(6)
WIDTHS = {FIXED64: 8, FIXED32: 4}
_LARGEST_FIELD_NUMBER = 2**29 - 1
_LONGEST_VARINT = 10


class WireField(NamedTuple):
    """One field: `start` is its tag, `payload` its value (after any length), `end` just past it."""

    number: int
    wire_type: int
    start: int
    payload: int
    end: int


@dataclass(eq=False)
class WireError(ValueError):
    """The field at `offset` is broken. `number` is its number, when its tag could be read."""

    detail: str
    offset: int
    number: int = 0
    # Whether the bytes merely end too early.
    is_cut_off: bool = False
    # The field or the message, where a schema has told.
    path: str = ""

    def __str__(self) -> str:
        return self.detail


def varint(value: int) -> bytes:
    value &= 2**64 - 1
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)
    return bytes(out)


def tag(number: int, wire_type: int) -> bytes:
    return varint(number << 3 | wire_type)


def delimited_field(number: int, payload: bytes) -> bytes:
    return tag(number, DELIMITED) + varint(len(payload)) + payload


def read_varint(data: bytes, offset: int, end: int) -> tuple[int, int]:
    """Read the number at `offset`. It comes with the offset after it."""
    # Nearly every tag and length is one byte.
    if offset < end and data[offset] < 0x80:
        return data[offset], offset + 1
    value = shift = 0
    for position in range(offset, min(end, offset + _LONGEST_VARINT)):
        byte = data[position]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value & 2**64 - 1, position + 1
        shift += 7
    if end - offset < _LONGEST_VARINT:
        raise WireError("a number is cut off", offset, is_cut_off=True)
    raise WireError(f"a number runs past {_LONGEST_VARINT} bytes", offset)


def spans(data: bytes, start: int = 0, end: int | None = None) -> Iterator[WireField]:
    """Yield the fields in `data[start:end]`. A group, from its start to its end, is one field."""
    end = len(data) if end is None else end
    while start < end:
        span = _span(data, start, end)
        if span.wire_type == GROUP_START:
            span = span._replace(end=_group_end(data, span, end))
        elif span.wire_type == GROUP_END:
            raise WireError(f"0x{data[start]:02x} ends a group that never began", start)
        yield span
        start = span.end


def packed(data: bytes, span: WireField, wire_type: int) -> Iterator[WireField]:
    """Yield the items of a packed list. They have no tags, so their number is 0."""
    start = span.payload
    while start < span.end:
        if wire_type in WIDTHS:
            end = start + WIDTHS[wire_type]
        else:
            end = next((i + 1 for i in range(start, span.end) if data[i] < 0x80), span.end + 1)
        if end > span.end or end - start > _LONGEST_VARINT:
            raise WireError("a number in the list is cut off", start, span.number, is_cut_off=True)
        yield WireField(0, wire_type, start, start, end)
        start = end


def _span(data: bytes, start: int, end: int) -> WireField:
    key, payload = read_varint(data, start, end)
    number, wire_type = key >> 3, key & 7
    if not 0 < number <= _LARGEST_FIELD_NUMBER or wire_type > FIXED32:
        raise WireError(f"0x{data[start]:02x} cannot start a field", start)
    size = WIDTHS.get(wire_type, 0)
    try:
        if wire_type == VARINT:
            size = read_varint(data, payload, end)[1] - payload
        elif wire_type == DELIMITED:
            size, payload = read_varint(data, payload, end)
    except WireError as error:
        raise WireError(error.detail, start, number, error.is_cut_off) from None
    if size > end - payload:
        detail = f"it needs {size} bytes, and {end - payload} follow"
        raise WireError(detail, start, number, is_cut_off=True)
    return WireField(number, wire_type, start, payload, payload + size)


def _group_end(data: bytes, group: WireField, end: int) -> int:
    position, unclosed = group.end, [group.number]
    while unclosed and position < end:
        span = _span(data, position, end)
        position = span.end
        if span.wire_type == GROUP_START:
            unclosed.append(span.number)
        elif span.wire_type == GROUP_END and unclosed.pop() != span.number:
            break
        elif not unclosed:
            return position
    raise WireError(f"0x{data[group.start]:02x} begins a group that never ends", group.start)
