"""The syntax of protobuf's text format, parsed without a schema.

protobuf's own parser needs the message's type, stops at the first fault, and takes quadratic
time on a run of backslashes.
"""

import codecs
import re

from tfsession.core import budget, limits
from tfsession.core.findings import InputError, quoted, too_deep, too_many_values
from tfsession.core.schema.scalars import Word
from tfsession.readers.data_tree import Datum
from tfsession.readers.inputs import Input, field_names

# After any spaces and comments: `"a\"b"`, `-1.5e3`, `- 1`, `{`, or the end.
_TOKEN = re.compile(
    r"""(?:\s++|\#[^\n]*+)*+
    (?: (?P<string>"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')
      | (?P<word>(?:-\s++)?[\w.+/-]++) | (?P<mark>.) | (?P<end>\Z) )""",
    re.VERBOSE,
)
# A string with only the escapes that protobuf writes, such as `\n` and `\303`.
_USUAL_ESCAPES = re.compile(rb"""(?:[^\\]++|\\(?:[0-3][0-7][0-7]|[nrt\\'"]))*+""")
# Any escape: `\x41`, `\101`, `\ud83d\ude00`, `\U0001f600` or `\n`.
_ESCAPE = re.compile(
    rb"""\\[xX](?P<hex>[0-9a-fA-F]{1,2}) | \\(?P<octal>[0-7]{1,3})
      | (?P<unicode>(?:\\u[0-9a-fA-F]{4})++ | \\U[0-9a-fA-F]{8}) | \\(?P<letter>.)""",
    re.VERBOSE,
)
_LETTERS = dict(zip(b"abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))
_CLOSERS = {"{": "}", "<": ">"}


def parse(source: Input, view: str | None = None) -> Datum:
    """Parse `source.body`, or another view of the source, whatever its message.

    A quoted value is bytes, and a bare one a Word. A name that is repeated has several children.
    """
    text = source.body if view is None else view
    entries = _Parser(source, text).entries(closer="", opened=0, depth=0)
    end = entries[-1].end if entries else len(text.rstrip())
    start = entries[0].first if entries else end
    return _block("", start, start, end, entries)


def _block(key: str | int, first: int, start: int, end: int, entries: list[Datum]) -> Datum:
    return Datum(key, {each.key: each.data for each in entries}, first, start, end, entries)


class _Parser:
    """`kind`, `text` and `position` describe the next token. The last one ended at `end`."""

    def __init__(self, source: Input, view: str) -> None:
        self.source = source
        self.tokens = _TOKEN.finditer(view)
        self.kind = self.text = ""
        self.position = self.end = self.values = 0
        self.take()

    def take(self) -> str:
        taken, self.end = self.text, self.position + len(self.text)
        match = next(self.tokens, None)
        if match and match.lastgroup:
            self.kind, self.text = match.lastgroup, match[match.lastgroup]
            self.position = match.start(match.lastgroup)
        return taken

    def accept(self, *marks: str) -> str:
        return self.take() if self.text in marks else ""

    def unexpected(self, expected: str) -> InputError:
        if self.text in ("'", '"'):
            return self.source.error(self.position, "The string never ends.", "Close its quotes.")
        # A word or a string is not quoted, since any file may have been taken for this format.
        found = {"mark": quoted(self.text), "end": "the end"}.get(self.kind, f"a {self.kind}")
        detail = f"Expected {expected} in the text format, but found {found}."
        return self.source.error(self.position, detail, "Write `field: value` or `field { ... }`.")

    def entries(self, closer: str, opened: int, depth: int) -> list[Datum]:
        if depth > limits.DEPTH:
            raise too_deep()
        found = []
        while self.text != closer:
            if self.kind == "end":
                raise self.source.error(opened, "This bracket is never closed.", f"Add {closer}.")
            first, bracket = self.position, self.accept("[")
            if self.kind != "word":
                raise self.unexpected("a field name")
            name = bracket + self.take()
            if bracket and self.text != "]":
                raise self.unexpected("]")
            name += self.take() if bracket else ""
            if not self.accept(":") and self.text not in ("[", *_CLOSERS):
                shown = name if {name, name.lower()} & field_names(self.source.type) else "a name"
                raise self.unexpected(f": or {{ after {shown}")
            found.append(self.value(name, first, depth))
            self.accept(",", ";")
        self.take()
        return found

    def value(self, key: str | int, first: int, depth: int) -> Datum:
        budget.spend(4)
        start, self.values = self.position, self.values + 1
        if self.values > self.source.limits.text_values:
            raise too_many_values(self.source.limits.text_values)
        if self.text in _CLOSERS:
            entries = self.entries(_CLOSERS[self.take()], start, depth + 1)
            return _block(key, first, start, self.end, entries)
        if isinstance(key, str) and self.accept("["):
            items: list[Datum] = []
            while not self.accept("]"):
                items.append(self.value(len(items), self.position, depth))
                if not self.accept(",") and self.text != "]":
                    raise self.unexpected(", or ]")
            return Datum(key, [each.data for each in items], first, start, self.end, items)
        data = Word("".join(self.take().split())) if self.kind == "word" else self.string()
        return Datum(key, data, first, start, self.end)

    def string(self) -> bytes:
        if self.kind != "string":
            raise self.unexpected("a value")
        start, parts = self.position, []
        while self.kind == "string":
            parts.append(self.take()[1:-1])
        try:
            return b"".join(_unescaped(each.encode(errors="surrogateescape")) for each in parts)
        except (KeyError, ValueError):
            detail = "The string has a bad escape."
            raise self.source.error(start, detail, "Write \\\\ for a backslash.") from None


def _unescaped(escaped: bytes) -> bytes:
    # Python reads the usual escapes as protobuf does, and a graph's weights have millions.
    if _USUAL_ESCAPES.fullmatch(escaped):
        return codecs.decode(escaped, "unicode_escape").encode("latin-1")
    return _ESCAPE.sub(_escaped_bytes, escaped)


def _escaped_bytes(escape: re.Match[bytes]) -> bytes:
    if escape["hex"]:
        return bytes([int(escape["hex"], 16)])
    if escape["octal"]:
        # As in protobuf's C++, `\400` overflows its byte.
        return bytes([int(escape["octal"], 8) % 256])
    if escape["letter"]:
        return bytes([_LETTERS[escape["letter"][0]]])
    # The way through UTF-16 joins the two halves of a surrogate pair.
    units = escape[0].decode("unicode_escape").encode("utf-16", "surrogatepass")
    return units.decode("utf-16").encode()
