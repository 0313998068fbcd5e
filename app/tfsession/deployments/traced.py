"""Text that remembers where in its file each character stood.

A flag may be part of a shell word, in a YAML string, in a here-document. Each layer unquotes it,
and its findings and edits still need its place in the file.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

# Stands for text that is known only at run time. It is a character that YAML takes in a word.
OPEN = "\ue000"


@dataclass(frozen=True)
class Traced:
    """A string, and for each of its characters a position in the file that is being read."""

    chars: str = ""
    places: Sequence[int] = field(default=(), repr=False)

    def __getitem__(self, part: slice) -> "Traced":
        return Traced(self.chars[part], self.places[part])

    def __add__(self, other: "Traced") -> "Traced":
        return joined([self, other])

    def __len__(self) -> int:
        return len(self.chars)

    @property
    def start(self) -> int:
        return self.places[0] if self.places else 0

    @property
    def end(self) -> int:
        return self.places[-1] + 1 if self.places else 0

    @property
    def is_open(self) -> bool:
        return OPEN in self.chars

    def group(self, match: re.Match[str], name: str | int = 0) -> "Traced":
        """Cut out what a match in `chars` has captured."""
        return self[match.start(name) : match.end(name)]

    def findall(self, pattern: re.Pattern[str]) -> list["Traced"]:
        return [self.group(each) for each in pattern.finditer(self.chars)]

    def partition(self, mark: str) -> tuple["Traced", "Traced | None"]:
        """Split at the first `mark`. Without one, the second part is None."""
        at = self.chars.find(mark)
        return (self, None) if at < 0 else (self[:at], self[at + len(mark) :])

    def rstrip(self) -> "Traced":
        return self[: len(self.chars.rstrip())]

    def sub(self, pattern: re.Pattern[str], new: Callable[["Traced"], "Traced"] | str) -> "Traced":
        """Replace each match of a pattern: by a string, or by what a function makes of it."""
        parts, done = [], 0
        for match in pattern.finditer(self.chars):
            old = self.group(match)
            parts.append(self[done : match.start()])
            parts.append(implied(new, old.start) if isinstance(new, str) else new(old))
            done = match.end()
        return joined([*parts, self[done:]])

    def masked(self, pattern: re.Pattern[str], filler: str = " ") -> "Traced":
        """Overwrite each match of a pattern. Line ends and places stay."""
        chars = pattern.sub(lambda match: re.sub(".", filler, match[0]), self.chars)
        return Traced(chars, self.places)

    def opened(self) -> "Traced":
        """Make the stand-in for whatever this text turns into at run time."""
        return Traced(OPEN * len(self), self.places)


def whole(text: str) -> Traced:
    """Trace the text of the file itself."""
    return Traced(text, range(len(text)))


def implied(text: str, place: int) -> Traced:
    """Trace text that the file does not hold to the place that brings it in."""
    return Traced(text, (place,) * len(text))


def joined(parts: Iterable[Traced]) -> Traced:
    kept = [each for each in parts if each]
    if len(kept) == 1:
        return kept[0]
    places = tuple(chain.from_iterable(each.places for each in kept))
    return Traced("".join(each.chars for each in kept), places)


def spaced(words: Iterable[Traced], mark: str = " ") -> Traced:
    """Join words, each with a mark after it."""
    return joined(each + implied(mark, max(each.end - 1, 0)) for each in words)
