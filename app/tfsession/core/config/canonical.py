"""Canonical bytes: fields in number order, maps sorted by key, defaults dropped, unknowns kept."""

from functools import partial
from io import BytesIO
from itertools import groupby
from operator import attrgetter

from tfsession.core import wire
from tfsession.core.schema.types import Field, MessageType, Proto

_TAG = attrgetter("number", "wire_type")


def serialize(of: MessageType, stated: Proto, original: bytes | None = None) -> bytes:
    """Serialize a message. `original` is what it was parsed from, and spares a graph one copy."""
    if original is None or not of.holds_graph:
        original = stated.SerializeToString()
    # The class as TensorFlow has it drops the defaults that were stated.
    data = of.plain.FromString(original).SerializeToString(deterministic=True)
    out = BytesIO()
    _write_sorted(out, of.by_number, data, 0, len(data))
    return out.getvalue()


def _write_sorted(
    out: BytesIO, fields: dict[int, Field], data: bytes, start: int, end: int
) -> None:
    """Sort the maps in a message, since protobuf's `deterministic` order differs by runtime.

    Sorting only moves entries about, so every length prefix stays right.
    """
    view = memoryview(data)
    for (number, wire_type), run in groupby(wire.spans(data, start, end), _TAG):
        field = fields.get(number) if wire_type == wire.DELIMITED else None
        spans = list(run)
        if field and field.key:
            spans.sort(key=partial(_key, field.key, data))
        for span in spans:
            if field and field.type and field.type.holds_maps:
                out.write(view[span.start : span.payload])
                _write_sorted(out, field.inside, data, span.payload, span.end)
            else:
                out.write(view[span.start : span.end])


def _key(field: Field, data: bytes, entry: wire.WireField) -> tuple[int, bytes]:
    """Return what a map's entry is sorted by."""
    keys = [each for each in wire.spans(data, entry.payload, entry.end) if each.number == 1]
    if not keys:
        return 0, b""
    key = keys[-1]
    if key.wire_type == wire.FIXED64:
        return int.from_bytes(data[key.payload : key.end], "little"), b""
    if key.wire_type != wire.VARINT:
        return 0, data[key.payload : key.end]
    number, _ = wire.read_varint(data, key.payload, key.end)
    is_negative = field.kind.startswith("int") and number >= 2**63
    return number - 2**64 if is_negative else number, b""
