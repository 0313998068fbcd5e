"""protobuf's text format.

protobuf's own parser stops at the first fault, and takes quadratic time on a run of backslashes.
This one yields plain data, so text gets the same checks and hints as every other form.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tfsession import limits
from tfsession.config import Config, noted, notices
from tfsession.findings import quoted, too_deep, too_many_values
from tfsession.readers import nested
from tfsession.readers.nested import Trail
from tfsession.readers.source import Source
from tfsession.schema.scalars import Word
from tfsession.schema.types import Field, MessageType

_TOKEN = re.compile(
    r"""(?:\s++|\#[^\n]*+)*+
    (?: (?P<string>"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')
      | (?P<word>[\w.+/-]++) | (?P<mark>.) | (?P<end>\Z) )""",
    re.VERBOSE,
)
_ESCAPE = re.compile(
    rb"""\\(?:x([0-9a-fA-F]{1,2})|([0-3]?[0-7]{1,2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))"""
)
_SIMPLE_ESCAPES = dict(zip(b"abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))
_CLOSERS = {"{": "}", "<": ">"}
_PREFIXED_INTEGER = re.compile(r"-?0(?:[xX](?P<hex>[0-9a-fA-F]{1,20})|[0-7]{1,30})")


class Entry(NamedTuple):
    """`name: value`. A quoted value is bytes, a bare one a Word, and a message a list of entries.

    `name: [a, b]` makes an entry for each item, and `name: []` one with the value None.
    """

    name: str
    value: "bytes | Word | list[Entry] | None"
    position: int


def is_text(source: Source) -> bool:
    if re.fullmatch(r"(?:\s++|#.*+)*+", source.code):
        return True
    return bool(re.match(r"(?:\s++|#.*+)*+\w++\s*+(?::(?!:)|[{<])", source.body))


def read_text(source: Source) -> Config:
    entries = parse(source)
    if len(entries) == 1 and isinstance(inner := entries[0].value, list):
        name, keys = entries[0].name, dict.fromkeys(each.name for each in inner)
        if nested.has_fields(source.type, keys) and not nested.is_field_like(source.type, name):
            return nested.noted_part(to_config(source, inner), name)
    if not entries and "#" in source.body:
        detail = "The input holds only comments, so the config is empty."
        finding = notices.UNUSED_CONFIG.at("", detail, "Remove the # before what should count.")
        return noted(to_config(source, entries), finding)
    return to_config(source, entries)


def parse(source: Source, view: str | None = None) -> list[Entry]:
    """The entries of `source.body` or of another view of the source, whatever their message."""
    return list(_Parser(source, source.body if view is None else view).entries("", 0, 0))


def to_config(source: Source, entries: list[Entry]) -> Config:
    places: dict[Trail, int] = {}
    data = _message(source, source.type, entries, (), places)

    def locate(trail: Trail) -> tuple[int, int] | None:
        position = nested.innermost(places, trail)
        return None if position is None else source.place(position)

    return source.config(data, locate)


class _Parser:
    def __init__(self, source: Source, view: str) -> None:
        self.source, self.count = source, 0
        self.tokens = _TOKEN.finditer(view)
        self.kind = self.text = ""
        self.position = 0
        self.take()

    def take(self) -> str:
        taken = self.text
        if (match := next(self.tokens, None)) and match.lastgroup:
            self.kind, self.text = match.lastgroup, match[match.lastgroup]
            self.position = match.start(match.lastgroup)
        return taken

    def accept(self, *marks: str) -> bool:
        return self.kind == "mark" and self.text in marks and bool(self.take())

    def unexpected(self, expected: str) -> Exception:
        if self.text in ("'", '"'):
            return self.source.error(self.position, "The string never ends.", "Close its quotes.")
        found = quoted(self.text) if self.text else "the end"
        detail = f"Expected {expected} in the text format, but found {found}."
        return self.source.error(self.position, detail, "Write `field: value` or `field { ... }`.")

    def entries(self, closer: str, opened: int, depth: int) -> Iterator[Entry]:
        if depth > limits.DEPTH:
            raise too_deep()
        while self.text != closer:
            if self.kind == "end":
                raise self.source.error(opened, "This bracket is never closed.", f"Add {closer}.")
            position, name = self.position, self.name()
            colon = self.accept(":")
            if self.accept("["):
                yield from self.items(name, position, depth)
            elif colon or self.text in _CLOSERS:
                yield Entry(name, self.value(depth), position)
            else:
                raise self.unexpected(f": or {{ after {name}")
            self.accept(",", ";")
        self.take()

    def name(self) -> str:
        bracketed = self.accept("[")
        if self.kind != "word":
            raise self.unexpected("a field name")
        name = self.take()
        if bracketed and not self.accept("]"):
            raise self.unexpected("]")
        return f"[{name}]" if bracketed else name

    def items(self, name: str, position: int, depth: int) -> Iterator[Entry]:
        if self.text == "]":
            yield Entry(name, None, position)
        while not self.accept("]"):
            position = self.position
            yield Entry(name, self.value(depth), position)
            if not self.accept(",") and self.text != "]":
                raise self.unexpected(", or ]")

    def value(self, depth: int) -> "bytes | Word | list[Entry]":
        self.count += 1
        if self.count > (most := self.source.limits.text_values):
            raise too_many_values(most)
        if self.text in _CLOSERS:
            opened = self.position
            return list(self.entries(_CLOSERS[self.take()], opened, depth + 1))
        if self.kind == "word":
            return Word(self.take())
        if self.kind != "string":
            raise self.unexpected("a value")
        parts = []
        while self.kind == "string":
            parts.append(self.string())
        return b"".join(parts)

    def string(self) -> bytes:
        position = self.position
        try:
            return _ESCAPE.sub(_unescape, self.take()[1:-1].encode())
        except (KeyError, ValueError, OverflowError):
            detail = "The string has a bad escape."
            raise self.source.error(position, detail, "Write \\\\ for a backslash.") from None


def _unescape(match: re.Match[bytes]) -> bytes:
    hexadecimal, octal, short, long, simple = match.groups()
    if short or long:
        return chr(int(short or long, 16)).encode()
    if simple:
        return bytes([_SIMPLE_ESCAPES[simple[0]]])
    return bytes([int(hexadecimal, 16) if hexadecimal else int(octal, 8)])


def _message(
    source: Source,
    of: MessageType,
    entries: list[Entry],
    trail: Trail,
    places: dict[Trail, int],
) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for entry in entries:
        field, here = of.by_spelling.get(entry.name), (*trail, entry.name)
        if field is None:
            data[entry.name] = None
        elif field.shape == "single":
            if entry.name in data:
                detail = "the field is given twice, which TensorFlow's parser refuses."
                raise source.error(entry.position, detail, "Join them into one.", entry.name)
            data[entry.name] = _value(source, field, entry, here, places)
        elif field.key:
            target = data.setdefault(entry.name, {})
            if entry.value is not None:
                key, value = _key_and_value(source, field, field.key, entry)
                here = (*here, key)
                target[key] = _value(source, field, value, here, places)
        else:
            target = data.setdefault(entry.name, [])
            if entry.value is not None:
                here = (*here, len(target))
                target.append(_value(source, field, entry, here, places))
        places[here] = entry.position
    return data


def _key_and_value(source: Source, field: Field, key: Field, entry: Entry) -> tuple[str, Entry]:
    parts = entry.value if isinstance(entry.value, list) else None
    named: dict[str, Entry] = {part.name: part for part in parts or ()}
    if parts is None or len(named) < len(parts) or named.keys() - {"key", "value"}:
        fix = f"Write {field.name} {{ key: ... value: ... }} for each entry."
        raise source.error(entry.position, "a map entry has a key and a value.", fix, field.name)

    def part(name: str, of: Field) -> Entry:
        default: Any = [] if of.type else b"" if of.kind in ("string", "bytes") else Word("0")
        return named.get(name, Entry(name, default, entry.position))

    return str(_value(source, key, part("key", key), (), {})), part("value", field)


def _value(
    source: Source,
    field: Field,
    entry: Entry,
    trail: Trail,
    places: dict[Trail, int],
) -> object:
    value = entry.value
    if isinstance(value, list):
        return _message(source, field.type, value, trail, places) if field.type else {}
    if value is None or field.type:
        return (
            [] if value is None else value if isinstance(value, Word) else value.decode("latin-1")
        )
    if isinstance(value, bytes) != (field.kind in ("string", "bytes")):
        fix = "Remove the quotes." if isinstance(value, bytes) else "Put the value in quotes."
        detail = "in the text format, strings have quotes and other values have none."
        raise source.error(entry.position, detail, fix, field.name)
    if isinstance(value, bytes):
        return value if field.kind == "bytes" else value.decode(errors="surrogateescape")
    if field.kind in ("float", "double"):
        return re.sub(r"(?<=[0-9.])[fF]\Z", "", value)
    if match := _PREFIXED_INTEGER.fullmatch(value):
        return int(value, 16 if match["hex"] else 8)
    return value
