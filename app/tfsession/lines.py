"""The line and column of a position in a text."""

import re
from bisect import bisect_right


class Lines:
    def __init__(self, text: str) -> None:
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def place(self, position: int) -> tuple[int, int]:
        """Give the line and column of a position, both counted from 1."""
        line = max(1, bisect_right(self._starts, position))
        return line, position - self._starts[line - 1] + 1
