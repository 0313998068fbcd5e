"""What TensorFlow accepts in bytes, although no program would have written it."""

import struct
from collections.abc import Iterator

from tfsession import limits
from tfsession.config import layout, notices
from tfsession.config.layout import Piece
from tfsession.config.parsing import is_clean
from tfsession.findings import Finding
from tfsession.schema.types import MessageType

# Settings are shares, sizes and times, so a number outside these bounds was not meant.
_TINY, _HUGE = 1e-30, 1e30
# Such a number is taken for byte-swapped only if swapping gives one within these bounds.
_SMALL, _LARGE = 1e-4, 1e7


def is_plausible(of: MessageType, data: bytes) -> bool:
    """Tell whether bytes are clean, and also what a program would write for some config.

    Many a short string of bytes is clean by chance, but then a bool is 16 or a field comes twice.
    """
    if len(data) > limits.REPAIR_BYTES:
        return is_clean(of, data)
    return is_clean(of, data) and not is_odd(layout.outline(of, data).pieces, data)


def is_odd(pieces: list[Piece], data: bytes) -> bool:
    """Tell whether a field has two values, or a bool or an enum one that it has no name for."""
    return any(set_twice(pieces)) or any(_is_nameless(piece, data) for piece in pieces)


def set_twice(pieces: list[Piece]) -> Iterator[Finding]:
    seen: dict[str, str] = {}
    for piece in pieces:
        if piece.field and piece.value and piece.field.shape == "single" and "[" not in piece.path:
            earlier = seen.get(piece.path, piece.value)
            seen[piece.path] = piece.value
            if earlier != piece.value:
                detail = f"The bytes set this to {earlier} and then to {piece.value}, which wins."
                fix = f"Check the tag at offset {piece.start}, or remove one of the two."
                yield notices.SET_TWICE.at(piece.path, detail, fix)


def damaged_values(pieces: list[Piece], data: bytes) -> Iterator[Finding]:
    """Find numbers and strings whose last bytes are only padding, or whose bytes are swapped."""
    for piece in pieces:
        if piece.field is None or piece.field.key:
            continue
        payload = data[piece.end - piece.size : piece.end]
        if piece.field.kind == "double" and len(payload) == 8:
            yield from _damaged_double(piece, payload)
        elif piece.field.kind == "string" and payload.endswith(b"\0"):
            yield _padded(piece, payload)


def _damaged_double(piece: Piece, payload: bytes) -> Iterator[Finding]:
    (value,), (swapped,) = struct.unpack("<d", payload), struct.unpack(">d", payload)
    if value == 0 or _TINY <= abs(value) <= _HUGE:
        return
    if _SMALL <= swapped <= _LARGE:
        detail = f"TensorFlow reads {piece.value}. In reverse, the number's bytes are {swapped}."
        fix = f"Write its lowest byte first: {layout.spelled(payload[::-1])}."
        yield notices.REVERSED_BYTES.at(piece.path, detail, fix)
    elif payload.endswith(b"\0"):
        yield _padded(piece, payload)


def _padded(piece: Piece, payload: bytes) -> Finding:
    zeros = len(payload) - len(payload.rstrip(b"\0"))
    detail = (
        f"The bytes look cut off: zeros take the place of the last {zeros} of this value's "
        f"{len(payload)} bytes, so TensorFlow reads {piece.value}."
    )
    fix = "Copy the missing bytes. C fills an array with zeros when it has too few items."
    return notices.CUT_OFF_BYTES.at(piece.path, detail, fix)


def _is_nameless(piece: Piece, data: bytes) -> bool:
    field = piece.field
    if field is None or field.shape != "single":
        return False
    if field.enum:
        return piece.value not in field.enum.numbers
    return field.kind == "bool" and data[piece.end - piece.size] > 1
