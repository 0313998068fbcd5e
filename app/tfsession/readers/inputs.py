"""What every reader starts from."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TypeVar, cast

from tfsession.core.config import Config
from tfsession.core.findings import Finding, InputError, Problem, TooLargeError, too_large
from tfsession.core.input_text import Lines, Span, decoded
from tfsession.core.limits import TEXT_BYTES, Limits
from tfsession.core.schema.types import MessageType
from tfsession.readers import paste

Reader = Callable[["Input"], Config]
# A pattern for the blank lines and comments above a text's first word.
LEAD = r"(?:\s++|#.*+)*+"
# Text shows what it is, and what surrounds it, within this many characters of its ends.
HEAD = 4096

_T = TypeVar("_T")


@dataclass
class Input:
    """An input exactly as it arrived, the message that it should hold, and its file's name.

    `text`, `code` and `body` are views of it that agree on every position.
    """

    given: bytes | str
    type: MessageType
    limits: Limits
    name: str = ""
    _results: dict[object, object] = field(default_factory=dict, init=False)

    @cached_property
    def text(self) -> str:
        """The input as text, with `\\n` line ends and plain spaces."""
        if len(self.given) > self.limits.text_bytes:
            raise too_large("The text", self.limits.text_bytes)
        return paste.with_plain_spaces(decoded(self.given))

    @cached_property
    def code(self) -> str:
        """The text without Markdown and prompts."""
        return self.text if self.is_large_file else paste.code(self.text)

    @cached_property
    def body(self) -> str:
        """The text without commands and prose either."""
        return self.text if self.is_large_file else paste.body(self.text)

    @cached_property
    def is_large_file(self) -> bool:
        """Whether this is a graph with nothing around it, which is then not searched for that."""
        if len(self.text) <= TEXT_BYTES:
            return False
        ends = self.text[:HEAD] + self.text[-HEAD:]
        return paste.body(ends) == ends == paste.code(ends)

    @cached_property
    def opens_with_field(self) -> bool:
        """Whether this is plainly data, whatever its strings and comments may mention."""
        first = re.match(r"(?:\s++|#.*+|---)*+(\w++)\s*+[:{<]", self.body)
        if first is None or first[1] not in self.type.by_spelling:
            return False
        # After a prompt, it is only the output of the code above it.
        return self.code.startswith(first[0])

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.text)

    def part(self, given: bytes | str) -> "Input":
        """Make a source of something inside this one, such as a string in code."""
        return Input(given, self.type, self.limits)

    def once(self, work: Callable[["Input"], _T]) -> _T:
        """Do work on this source, or recall its result or error. Several forms may need it."""
        if work not in self._results:
            try:
                self._results[work] = work(self)
            except InputError as error:
                self._results[work] = error
        result = self._results[work]
        if isinstance(result, InputError):
            raise result
        return cast(_T, result)

    def attempt(self, reader: Reader) -> Config | None:
        """Try a reader. None means that the input is not in its form."""
        try:
            return self.once(reader)
        except TooLargeError:
            raise
        except InputError:
            return None

    def place(self, position: int) -> tuple[int, int]:
        """Find the line and column of a position in `text`."""
        return self._lines.place(position)

    def span(self, start: int, end: int) -> Span:
        return self._lines.span(start, end)

    def placed(self, finding: Finding, position: int) -> Finding:
        return replace(finding, line=self.place(position)[0])

    @contextmanager
    def locating(self, position: int) -> Iterator[None]:
        """Give the errors of some work the line and column of a position."""
        try:
            yield
        except InputError as error:
            line, column = self.place(position)
            problems = (replace(each, line=line, column=column) for each in error.problems)
            raise type(error)(*problems) from None

    def error(self, position: int, detail: str, suggestion: str, path: str = "") -> InputError:
        return InputError(Problem(path, detail, suggestion, *self.place(position)))


@cache
def field_names(of: MessageType) -> frozenset[str]:
    """List the names of the fields at every level that no ordinary word could be taken for."""
    fields = (each for owner in of.reachable for each in owner.fields.values())
    return frozenset(n for each in fields if "_" in each.name for n in (each.name, each.json_name))
