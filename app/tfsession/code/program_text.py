"""A text in a known language, and the places in it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from tfsession.code import languages
from tfsession.code.languages import Language
from tfsession.code.syntax.nodes import Node
from tfsession.core.findings import Finding, Problem, Rule
from tfsession.core.input_text import Lines, Span
from tfsession.core.limits import Limits

_SHOWN_CHARS = 70
# Where code that may hold a secret begins: a string, a comment, arguments, or an assigned value.
_PRIVATE = re.compile(
    r"""["'`\u201c\u2018]|/[/*]|(?<=\s)#|(?<=[\w>\])]\()(?!\))|(?<=\{)|(?<=[^=!<>]=)(?!=)"""
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Code:
    text: str
    language: Language
    limits: Limits

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def masked(self) -> str:
        """The text with the same positions, but without its comments or what its strings hold."""
        return languages.masked(self.text, self.language)

    def place(self, position: int) -> tuple[int, int]:
        """Give the line and column of a position, both counted from 1."""
        return self._lines.place(position)

    def line(self, node: Node) -> int:
        return self.place(node.start)[0]

    def line_around(self, position: int) -> str:
        """Give the line that has a position, as far as one may need to search it."""
        start = max(position - 200, self.text.rfind("\n", max(0, position - 200), position) + 1)
        return self.text[start : position + 200].partition("\n")[0]

    def span(self, node: Node) -> Span:
        return self._lines.span(node.start, node.end)

    def of(self, node: Node) -> str:
        """Give a node's code, as far as one may need to search it."""
        return self.text[node.start : min(node.end, node.start + 1000)]

    def excerpt(self, node: Node) -> str:
        """Name a node's code for a message, without its strings and arguments: `get(…)`."""
        text = " ".join(self.of(node).partition("\n\n")[0].split())
        private = _PRIVATE.search(text, 0, _SHOWN_CHARS)
        shown = text[: private.start() if private else _SHOWN_CHARS]
        if shown == text:
            return text
        closers: list[str] = []
        for each in shown:
            if each in _CLOSERS:
                closers.insert(0, _CLOSERS[each])
            elif each in _CLOSERS.values():
                del closers[:1]
        return f"{shown}…{''.join(closers)}" if shown.strip("bfru") else "A string"

    def problem(self, node: Node, detail: str, fix: str | None, path: str = "") -> Problem:
        return Problem(path, detail, fix, *self.place(node.start))

    def finding(self, rule: Rule, node: Node, detail: str, fix: str, path: str = "") -> Finding:
        return replace(rule.at(path, detail, fix), line=self.line(node))
