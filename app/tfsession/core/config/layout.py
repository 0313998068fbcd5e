"""Which range of a message's bytes is which field."""

import json
from collections import Counter, deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from tfsession.core import limits, paths, wire
from tfsession.core.schema import scalars
from tfsession.core.schema.types import Field, MessageType

_WIRE_TYPES = {
    **dict.fromkeys(("string", "bytes", "message"), wire.DELIMITED),
    "double": wire.FIXED64,
    "fixed64": wire.FIXED64,
    "float": wire.FIXED32,
}


class Piece(NamedTuple):
    """Bytes `start` to `end`. A submessage's piece is only its tag and length, and has no value."""

    start: int
    end: int
    depth: int
    path: str
    field: Field | None
    value: str | None
    size: int


class Outline(NamedTuple):
    """The pieces of some bytes up to their fault, if they have one. Of many, the last are kept."""

    pieces: list[Piece]
    fault: wire.WireError | None


def wire_type(field: Field) -> int:
    """Tell how one value of the field is written. A list of numbers may also be packed."""
    return _WIRE_TYPES.get(field.kind, wire.VARINT)


def fits(field: Field, written_as: int) -> bool:
    """Tell whether protobuf takes a value of this wire type for the field, and not as unknown."""
    if field.shape != "single" and written_as == wire.DELIMITED:
        return True
    return not field.key and written_as == wire_type(field)


def spelled(data: bytes) -> str:
    """Spell bytes as the items of an array: `0x10, 0x04`."""
    return ", ".join(f"0x{byte:02x}" for byte in data)


def outline(of: MessageType, data: bytes) -> Outline:
    """List the pieces of bytes that may be broken."""
    last: deque[Piece] = deque(maxlen=limits.REPAIR_BYTES)
    try:
        last.extend(pieces(of, data))
    except wire.WireError as fault:
        return Outline(list(last), fault)
    return Outline(list(last), None)


def pieces(of: MessageType, data: bytes) -> Iterator[Piece]:
    """Yield the pieces in order, covering every byte once. A fault is raised with its path."""
    return _message(of, data, 0, len(data), "", 0)


def _message(
    of: MessageType, data: bytes, start: int, end: int, parent: str, depth: int
) -> Iterator[Piece]:
    seen: Counter[int] = Counter()
    try:
        for span in wire.spans(data, start, end):
            field = of.by_number.get(span.number)
            if field is None or not fits(field, span.wire_type):
                path, size = paths.child(parent, f"#{span.number}"), span.end - span.payload
                yield Piece(span.start, span.end, depth, path, None, "unknown field", size)
                continue
            path = paths.child(parent, field.name)
            if field.shape == "list" and span.wire_type == wire_type(field):
                path = paths.item(path, seen[span.number])
                seen[span.number] += 1
            yield from _field(field, data, span, path, depth)
    except wire.WireError as error:
        field = of.by_number.get(error.number)
        error.path = error.path or (paths.child(parent, field.name) if field else parent)
        raise


def _field(
    field: Field, data: bytes, span: wire.WireField, path: str, depth: int
) -> Iterator[Piece]:
    value: wire.WireField | None = span
    if field.key:
        try:
            parts = {(x.number, x.wire_type): x for x in wire.spans(data, span.payload, span.end)}
        except wire.WireError as error:
            error.path = path
            raise
        key, value = parts.get((1, wire_type(field.key))), parts.get((2, wire_type(field)))
        path = paths.item(path, _parsed(field.key, data, key, path))
    if field.type and value:
        yield Piece(span.start, value.payload, depth, path, field, None, value.end - value.payload)
        yield from _message(field.type, data, value.payload, value.end, path, depth + 1)
        if value.end < span.end:
            yield Piece(value.end, span.end, depth + 1, path, field, "(the key)", 0)
        return
    parsed = _parsed(field.inside[2] if field.key else field, data, value, path)
    if field.shape == "list":
        shown = ", ".join(_text(field, each) for each in parsed)
        shown = shown if span.wire_type == wire_type(field) else f"[{shown}]"
    else:
        shown = "{}" if field.type else _text(field, parsed)
    yield Piece(span.start, span.end, depth, path, field, shown, span.end - span.payload)


def _parsed(field: Field, data: bytes, span: wire.WireField | None, path: str) -> Any:
    """Let protobuf read one field by itself. One that is left out has its default."""
    if span is None:
        return getattr(field.owner.stated(), field.name)
    try:
        if field.kind == "string":
            data[span.payload : span.end].decode()
        return getattr(field.owner.stated.FromString(data[span.start : span.end]), field.name)
    except UnicodeDecodeError as error:
        offset = span.payload + error.start
        raise wire.WireError("the string is not UTF-8", offset, path=path) from None
    except DecodeError:
        detail = "a number in the list is cut off"
        raise wire.WireError(detail, span.start, is_cut_off=True, path=path) from None


def _text(field: Field, value: scalars.Scalar) -> str:
    text = scalars.to_text(field, value)
    return json.dumps(text) if isinstance(value, str | bytes) else text
