"""Each range of the bytes, with its field and value."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from tfsession.core import limits
from tfsession.core.config import layout, type_of
from tfsession.core.findings import counted, printable
from tfsession.core.wire import WireError
from tfsession.writers.job import Job, Output

_BYTES_IN_ROW = 12

# The offsets, the bytes, and what they mean.
_Row = tuple[str, str, str]


def write(job: Job) -> Output:
    config = job.config
    data = bytes(config) if config.original is None else config.original
    pieces: list[layout.Piece] = []
    # A graph's debug info may hold a string that is not UTF-8, where the explanation ends.
    with suppress(WireError):
        pieces += islice(layout.pieces(type_of(config), data), limits.VALUES)
    rows = [row for piece in pieces for row in _rows(piece, data)]
    if pieces and pieces[-1].end < len(data):
        end = pieces[-1].end
        rows.append((_range(end, len(data)), "...", f"{counted(len(data) - end, 'byte')} more"))
    lines = [f"{config.message} for TensorFlow {config.tf}, {counted(len(data), 'byte')}"]
    if rows:
        rows.insert(0, ("offset", "bytes", "field"))
        first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
        lines += ["", *(f"{a:<{first}}  {b:<{second}}  {c}".rstrip() for a, b, c in rows)]
    return Output("\n".join([*lines, ""]).encode())


def _rows(piece: layout.Piece, data: bytes) -> Iterator[_Row]:
    offsets = _range(piece.start, piece.end)
    meaning = "  " * piece.depth + printable(_meaning(piece))
    for number, start in enumerate(range(piece.start, piece.end, _BYTES_IN_ROW)):
        if number == limits.EXPLAINED_ROWS:
            yield "", "...", ""
            return
        yield offsets, data[start : min(start + _BYTES_IN_ROW, piece.end)].hex(" "), meaning
        offsets = meaning = ""


def _meaning(piece: layout.Piece) -> str:
    if piece.field is None:
        return f"{piece.path}: unknown field"
    if piece.value is None:
        return f"{piece.path}: a message of {counted(piece.size, 'byte')}"
    return f"{piece.path} = {piece.value}"


def _range(start: int, end: int) -> str:
    return f"{start}-{end - 1}"
