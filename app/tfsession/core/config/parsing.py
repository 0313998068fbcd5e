"""Bytes to a protobuf message, within the limits, and how well they fit its type."""

from contextlib import suppress
from itertools import islice

from google.protobuf.message import DecodeError

from tfsession.core import budget, limits, wire
from tfsession.core.config import layout, walk
from tfsession.core.findings import too_deep, too_many_values
from tfsession.core.schema.types import Field, MessageType, Proto

_CONTINUATION_BYTES = bytes(range(0x80, 0x100))


def parsed(of: MessageType, data: bytes) -> Proto | None:
    """Parse bytes as TensorFlow does. None means that it refuses them."""
    try:
        return of.stated.FromString(data)
    except DecodeError:
        return None


def is_clean(of: MessageType, data: bytes) -> bool:
    """Tell whether bytes parse and hold no unknown field. Those of a large graph are not tried."""
    if len(data) > limits.TEXT_BYTES:
        return False
    message = parsed(of, data)
    return message is not None and not walk.has_unknown_fields(message)


def after_length(data: bytes) -> bytes | None:
    """Return the rest of the bytes, if they start with its length."""
    with suppress(wire.WireError):
        _, start = wire.read_varint(data, 0, len(data))
        if data[:start] == wire.varint(len(data) - start):
            return data[start:]
    return None


def survey(of: MessageType, data: bytes, most: int, weights: bool = False) -> bool:
    """Hold bytes to the limits before protobuf spends memory on them. Faults are left to it.

    The result tells whether there may be an unknown field, which protobuf tells only from a copy
    of the message. The numbers in a graph's tensors count as values only with `weights`.
    """
    uncounted = "TensorProto" if of.holds_graph and not weights else None
    level: list[tuple[dict[int, Field], int, int]] = [(of.by_number, 0, len(data))]
    count = 0
    has_unknown = False
    for _ in range(limits.DEPTH + 1):
        below = []
        for fields, start, end in level:
            with suppress(wire.WireError):
                for number, wire_type, _start, payload, stop in wire.spans(data, start, end):
                    count += 1
                    field = fields.get(number)
                    if field is None or not layout.fits(field, wire_type):
                        has_unknown = True
                    elif field.type:
                        below.append((field.inside, payload, stop))
                    elif field.key:
                        has_unknown |= not _is_plain_entry(field, data, payload, stop)
                    elif field.shape == "list" and field.owner.name != uncounted:
                        count += _number_of_items(field, data[payload:stop]) - 1
                    if count > most:
                        raise too_many_values(most)
        if not below:
            # A graph is bounded by its own limits, which are far above any budget.
            if not of.holds_graph:
                budget.spend(2 * count)
            return has_unknown
        level = below
    raise too_deep()


def _is_plain_entry(field: Field, data: bytes, start: int, end: int) -> bool:
    """Tell whether a map's entry has no more than a key and a value, each of the right type."""
    fields = field.inside
    parts = list(islice(wire.spans(data, start, end), 3))
    return len(parts) < 3 and all(
        part.number in fields and layout.fits(fields[part.number], part.wire_type) for part in parts
    )


def _number_of_items(field: Field, payload: bytes) -> int:
    """Count the items of a list in one payload. Numbers may be packed there."""
    wire_type = layout.wire_type(field)
    if wire_type == wire.DELIMITED:
        return 1
    if wire_type == wire.VARINT:
        return max(1, len(payload.translate(None, _CONTINUATION_BYTES)))
    return max(1, len(payload) // wire.WIDTHS[wire_type])
