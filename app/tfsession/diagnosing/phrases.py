"""Turns the table's messages into patterns, and tells quickly which of them a text may hold.

RE2 runs every pattern, so none can take more than linear time.
"""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import cast

import re2

from tfsession.diagnosing import symptoms

# A line end that was escaped inside a line, as in JSON. It does not count as a line of the log.
SOFT_END = b"\v"
# A shorter message could turn up by chance in the letters of other words.
_SHORTEST_LOOSE = 12
_PLACEHOLDER = re.compile(r"(\{\w+\}|…)")
_BETWEEN = r"[^a-zA-Z0-9]*?"
_GAP = r"[^\n\v]*?(?:[\n\v][^\n\v]*?){0,4}?"
_LOWER = bytes(range(256)).lower()
_NOT_ALNUM = bytes(set(range(256)) - set((string.ascii_letters + string.digits).encode()))


@dataclass(frozen=True)
class Phrase:
    """One message of the table's entry `name`."""

    name: str
    message: str
    is_exact: bool = False

    @property
    def stretches(self) -> list[str]:
        """The words between its parts and gaps."""
        return _PLACEHOLDER.split(self.message)[::2]

    @cached_property
    def literals(self) -> list[bytes]:
        return [squeezed(each.encode()) for each in self.stretches]

    @cached_property
    def pattern(self) -> "re2._Regexp[bytes]":
        pieces = _PLACEHOLDER.split(self.message)
        is_short = " " not in self.message or sum(map(len, self.literals)) < _SHORTEST_LOOSE
        is_exact = self.is_exact or is_short
        pieces[::2] = map(re.escape if is_exact else _loose, pieces[::2])
        pieces[1::2] = map(_part, pieces[1::2])
        start = r"\b" if is_exact and self.message[0].isalnum() else ""
        joint = "" if is_exact else _BETWEEN
        return re2.compile((start + joint.join(filter(None, pieces))).encode())

    def matches(self, text: bytes, end: int) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield each place before `end` at which it starts, with the parts that it has there."""
        for match in self.pattern.finditer(text):
            if match.start() >= end:
                return
            groups = match.groupdict().items()
            yield match.start(), {name.decode(): _unwrapped(part) for name, part in groups}


def _unwrapped(part: bytes) -> str:
    return re.sub(r"\n[ >]*+", "", part.decode()).rstrip("'\"]")


def squeezed(text: bytes) -> bytes:
    """Keep only the letters and digits, in lower case."""
    return text.translate(_LOWER, _NOT_ALNUM)


def candidates(text: bytes) -> list[Phrase]:
    """List the phrases whose longest stretch of words is in a text, in the table's order."""
    phrases, keys = _index()
    numbers = cast(list[int] | None, keys.Match(squeezed(text)))
    return [phrases[number] for number in sorted(numbers or ())]


def every_phrase() -> Iterator[Phrase]:
    lists = {each.id: each.messages for each in symptoms.SYMPTOMS}
    lists |= {name: each.messages for name, each in symptoms.PROOFS.items()}
    for name, messages in (lists | symptoms.CLUES | symptoms.NOTICES).items():
        yield from (Phrase(name, each) for each in messages)
    for name, signs in symptoms.HOST_SIGNS.items():
        yield from (Phrase(name, each, is_exact=True) for each in signs.messages)


@cache
def _index() -> tuple[list[Phrase], re2.Set]:
    # Without the memory to keep all its states, RE2 is many times slower.
    options = re2.Options()
    options.max_mem = 32 * 2**20
    phrases, keys = list(every_phrase()), re2.Set.SearchSet(options)
    for each in phrases:
        keys.Add(max(each.literals, key=len))
    keys.Compile()
    return phrases, keys


def _loose(words: str) -> str:
    letters = squeezed(words.encode()).decode()
    return letters and f"(?i:{_BETWEEN.join(letters)})"


def _part(placeholder: str) -> str:
    name = placeholder.strip("{}")
    return _GAP if name == "…" else f"(?P<{name}>{symptoms.PARTS[name]})"
