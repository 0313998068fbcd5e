"""Patterns in the syntax of `.gitignore`. They match bytes, as in git, and in linear time."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import re2

from tfsession.core import limits

# One part of a pattern: `**/`, `[^a-z[:digit:]]`, `\#`, or any other byte.
_TOKEN = re.compile(rb"(?s)(?<![^/])\*\*++(?:/|\Z)|\[[!^]?+\]?+(?:\[:\w++:\]|\\.|[^\]])*+\]|\\.|.")
# One member of a set in brackets: `[:digit:]`, `a-z` or `a`.
_MEMBER = re.compile(rb"(?s)(\[:\w++:\])|\\?+(.)(?:-\\?+(.))?")
# An unclosed bracket or escape matches nothing.
_WILDCARDS = {b"*": b"[^/]*", b"?": b"[^/]", b"[": rb"\z.", b"\\": rb"\z."}
_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1  # type: ignore[attr-defined]
_OPTIONS.dot_nl, _OPTIONS.log_errors, _OPTIONS.max_mem = True, False, 256 * limits.MIB


class Patterns:
    """The lines of one ignore file. They hold below `folder`, which is blank or ends in a slash."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        self.folder = folder
        self._all: Any = re2.Set.FullMatchSet(_OPTIONS)
        self._leaves_out: list[bool] = []
        for line in (os.fsencode(each) for each in lines if not each.startswith("#")):
            with suppress(re2.error):
                self._all.Add(_translated(line.removeprefix(b"!")))
                self._leaves_out.append(not line.startswith(b"!"))
        self._all.Compile()

    def verdict(self, path: str) -> bool | None:
        """Tell whether a path is left out, if a line says so. That of a folder ends in a slash."""
        name = os.fsencode(path.removeprefix(self.folder))
        # A NUL ends the name, so that no star takes a folder's slash for the start of another.
        matching = self._all.Match(name[:-1] + b"\0/" if name.endswith(b"/") else name + b"\0")
        return self._leaves_out[max(matching)] if matching else None

    def covers(self, path: str) -> bool:
        """Tell whether a path, or one of the folders on the way to it, is left out."""
        ends = [each.end() for each in re.finditer("/", path) if each.end() > len(self.folder)]
        return any(self.verdict(path[:end]) for end in (*ends, len(path)))


def _translated(line: bytes) -> bytes:
    line = re.sub(rb"(?<![\\ ]) ++\Z|(?<=\\ ) ++\Z", b"", line)
    names, end = (line[:-1], rb"\x00/") if line.endswith(b"/") else (line, rb"\x00/?")
    anchored = names.removeprefix(b"/") if b"/" in names else b"**/" + names
    return b"".join(map(_token, _TOKEN.findall(anchored))) + end


def _token(token: bytes) -> bytes:
    if token.startswith(b"**"):
        return b"(?:.*/)?" if token.endswith(b"/") else b".*"
    if token in _WILDCARDS or not token.startswith(b"["):
        return _WILDCARDS.get(token, rb"\x%02x" % token[-1])
    is_negated = token.startswith((b"[!", b"[^"))
    members = b"^/" if is_negated else b""
    for name, first, last in _MEMBER.findall(token[1 + is_negated : -1]):
        members += name or rb"\x%02x-\x%02x" % (first[0], max(first, last)[0])
    return b"[%b]" % members
