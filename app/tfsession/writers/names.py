"""Identifiers for generated code, made from users' text."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Name(NamedTuple):
    """Two or more words in lower case, so that it is a keyword in no language."""

    words: list[str]

    @property
    def snake(self) -> str:
        return "_".join(self.words)

    @property
    def upper(self) -> str:
        return self.snake.upper()

    @property
    def pascal(self) -> str:
        return "".join(word.capitalize() for word in self.words)

    @property
    def camel(self) -> str:
        return self.words[0] + "".join(word.capitalize() for word in self.words[1:])


def words_of(text: str) -> list[str]:
    """Split a text into words of ASCII letters and digits."""
    return [word.lower() for word in re.findall("[A-Za-z0-9]+", text)]


def distinct(wanted: Iterable[list[str]]) -> list[Name]:
    """Make names that differ in every spelling, by adding a number to each that is taken."""
    names: dict[str, Name] = {}
    last_numbers: dict[str, int] = {}
    for words in wanted:
        stem, chosen = "".join(words), words
        while "".join(chosen) in names:
            last_numbers[stem] = last_numbers.get(stem, 1) + 1
            chosen = [*words, str(last_numbers[stem])]
        names["".join(chosen)] = Name(chosen)
    return list(names.values())
