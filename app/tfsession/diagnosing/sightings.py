"""Reads a log of any size in pieces, and notes where it has a message of the table."""

import codecs
import io
import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice, pairwise
from typing import BinaryIO, NamedTuple

import re2

from tfsession.core import limits
from tfsession.core.input_text import encoding_of
from tfsession.diagnosing import phrases, symptoms
from tfsession.diagnosing.phrases import SOFT_END

_PIECE_BYTES = limits.MIB
# A message that starts in one piece ends within this much of the next.
_OVERLAP = 8 * limits.KIB
# Of one fact's messages. A machine has fewer GPUs.
_MOST_REPEATS = 2 * limits.GPUS
_ERRORS = {x.id for x in symptoms.SYMPTOMS if all(y.severity == "error" for y in (x, *x.cases))}

# `\n`, `\u0027` or `\"` in JSON or a Python string, however often it was escaped.
_ESCAPE = re.compile(rb"""\\\\{0,7}+(?:u00([0-7][0-9a-fA-F])|x(1b)|([nrt"']))""")
_ESCAPED = {b"n": SOFT_END, b"r": b"", b"t": b" "}
# `&#39;` or `&quot;` in a copied web page, and syslog's `#012`.
_ENTITY = re.compile(rb"&(?:#x?[0-9]{2}|quot|apos|lt|gt);")
# A colour code, whose escape character may have been lost or spelled out: `[1;31m`.
_COLOUR = re.compile(rb"\[(?:[0-9;]{1,20}+[mK]|[mK](?<=\x1b..))")
_PREFIX = re.compile(rf"\n(?:{'|'.join(symptoms.LINE_PREFIXES)})".encode())
_FAILURE = re2.compile("|".join(symptoms.FAILURE_SIGNS).encode())
# Code that only names an error: `except ValueError:`, or `catch (IOException e)`.
_HANDLER = re.compile(rb"[^a-zA-Z]*+(?:except|catch|class|raise|throws?|import|case)\b")
# The rest of a line, with the lines that a terminal wrapped it into. The next entry of a log
# starts with a date, a level or the like.
_REST = re.compile(
    rb"[^\n\v]*+(?:\n(?![^a-zA-Z0-9]*+(?:\d{4}|[IWEF]\d{4}|[A-Z][a-zA-Z]*+:))[^\n]*+)*+"
)
_LONGEST_ENTRY = 300


class Sighting(NamedTuple):
    """A message of the table in a log, with the parts that it has there."""

    message: str
    line: int
    parts: Mapping[str, str]


class Sightings(dict[str, list[Sighting]]):
    """All that is kept of a log, by the names of the table's entries. Only facts repeat."""

    # The log's first piece, as it was given.
    head = b""
    # The first line that looks like an error, and holds no message of the table. It is not looked
    # for once a known error has been seen.
    unexplained: int | None = None
    is_blank = True


def search(log: str | bytes | BinaryIO) -> Sightings:
    if isinstance(log, str):
        log = log.encode(errors="replace")
    stream = io.BytesIO(log) if isinstance(log, bytes) else log
    found, line = Sightings(), 1
    found.head = stream.read(_PIECE_BYTES)
    pieces = map(_cleaned, _whole_lines(found.head, stream))
    for piece, following in pairwise(chain(pieces, [b""])):
        text = piece + following[:_OVERLAP]
        found.is_blank = found.is_blank and not piece.strip()
        new: dict[str, list[Sighting]] = {}
        for phrase in phrases.candidates(text):
            wanted = _MOST_REPEATS if phrase.name in symptoms.PROOFS else 1
            missing = max(0, wanted - len(found.get(phrase.name, ())))
            for start, parts in islice(phrase.matches(text, len(piece)), missing):
                sighting = Sighting(phrase.message, line + text.count(b"\n", 0, start), parts)
                new.setdefault(phrase.name, []).append(sighting)
        for name, sightings in new.items():
            # A message that names something comes first, and then the earliest.
            sightings.sort(key=lambda each: (not each.parts, each.line))
            found.setdefault(name, []).extend(sightings)
        if not found.unexplained and _ERRORS.isdisjoint(found):
            position = _unexplained(text, len(piece), symptoms.EXPLAINED & found.keys())
            if position is not None:
                found.unexplained = line + text.count(b"\n", 0, position)
        line += piece.count(b"\n")
    return found


def _unexplained(text: bytes, end: int, explained: set[str]) -> int | None:
    """Find the first sign of failure before `end` that no known message accounts for."""
    for match in _FAILURE.finditer(text):
        position = match.end() - 1
        if position >= end:
            break
        earliest = max(0, position - _LONGEST_ENTRY)
        start = max(earliest, text.rfind(b"\n", earliest, position))
        rest = _REST.match(text, position, position + _LONGEST_ENTRY)
        entry = text[start : rest.end() if rest else position]
        is_known = any(each.name in explained for each in phrases.candidates(entry))
        if not is_known and not _HANDLER.match(entry):
            return position
    return None


def _whole_lines(head: bytes, stream: BinaryIO) -> Iterator[bytes]:
    """Yield a log as ASCII, in pieces that end with a line unless it is very long."""
    characters = codecs.getincrementaldecoder(encoding_of(head))("replace")
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    rest, block = b"", head
    while block:
        data = rest + decoder.decode(block).removeprefix("\ufeff").encode("ascii", "replace")
        end = data.rfind(b"\n") + 1 or len(data)
        if data:
            yield data[:end]
        rest, block = data[end:], stream.read(_PIECE_BYTES)
    yield rest + decoder.decode(b"", final=True).encode("ascii", "replace") + b"\n"


def _cleaned(text: bytes) -> bytes:
    """Undo what happened to a log on its way here. Every line keeps its number."""
    text = _ESCAPE.sub(_unescaped, text.replace(b"\0", b""))
    text = _COLOUR.sub(b"", _ENTITY.sub(b"'", text))
    return _PREFIX.sub(b"\n", b"\n" + text)[1:]


def _unescaped(escape: re.Match[bytes]) -> bytes:
    if escape[3]:
        return _ESCAPED.get(escape[3], escape[3])
    return bytes.fromhex((escape[1] or escape[2]).decode()).replace(b"\n", SOFT_END)
