"""Serialized bytes, bare or after their length."""

import codecs
import re

from tfsession.core.config import Config, layout, noted, notices, with_source
from tfsession.core.config.diagnosis import from_bytes
from tfsession.core.config.parsing import after_length, is_clean, parsed, survey
from tfsession.core.findings import InputError, Problem
from tfsession.core.input_text import decoded, encoding_of
from tfsession.readers.inputs import HEAD, Input

# What no text has. A colour's escape, and a form feed at the start of a line, are let through.
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]|\x1b(?!\[)|(?<!\n)\x0c")
_SHORT = 16


def from_text(source: Input, data: bytes, position: int, end: int | None = None) -> Config:
    """Read bytes that are written from `position` to `end`, so that errors have their line too."""
    with source.locating(position):
        config = from_bytes(source.type, data, source.limits)
    return with_source(config, spans={"": source.span(position, end or position)})


def read_binary(source: Input) -> Config:
    data = _raw(source)
    config = from_bytes(source.type, data, source.limits)
    rest = after_length(data)
    if rest and not config.findings and is_clean(source.type, rest):
        detail = "The first byte is also the length of the rest, which is a config too."
        fix = "If the file is length-prefixed, read it as delimited."
        return noted(config, notices.AMBIGUOUS_INPUT.at("", detail, fix))
    return config


def read_delimited(source: Input) -> Config:
    data = _raw(source)
    rest = after_length(data)
    if rest is None:
        detail = f"The input does not start with the length of the rest ({len(data)} bytes in all)."
        fix = "Copy exactly one message, or read it as binary if it has no length prefix."
        raise InputError(Problem("", detail, fix, offset=0))
    return from_bytes(source.type, rest, source.limits)


def is_delimited(source: Input) -> bool:
    data = source.given
    rest = after_length(data) if isinstance(data, bytes) else None
    if rest is None or _reads_cleanly(source, _raw(source)):
        return False
    if _reads_cleanly(source, rest):
        return True
    if looks_like_text(_raw(source)):
        return False
    return bool(source.attempt(read_delimited) and not source.attempt(read_binary))


def is_binary(source: Input) -> bool:
    data = source.given
    if isinstance(data, str):
        return False
    return not data or not looks_like_text(data) or _reads_cleanly(source, data)


def starts_like_bytes(source: Input) -> bool:
    """Tell whether printable bytes that no text form takes begin with one of the message's tags."""
    data = source.given
    if isinstance(data, str) or re.match(rb"\s|[A-Za-z]{2}", data):
        return False
    field = source.type.by_number.get(data[0] >> 3)
    return field is not None and layout.fits(field, data[0] & 7)


def may_be_text(source: Input) -> bool:
    """Tell whether bytes that parse are also short and printable."""
    data = source.given
    if isinstance(data, str) or not 0 < len(data) <= HEAD:
        return False
    return data.isascii() and not _CONTROL.search(data)


def looks_like_text(data: bytes) -> bool:
    head = data[:HEAD]
    if not _CONTROL.search(head):
        # Bytes above 127 are an old encoding in a long input, and a broken number in a short one.
        return head.isascii() or len(head) > _SHORT or head.startswith(codecs.BOM_UTF8)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return True
    # Without its mark, UTF-16 shows in four plain characters, and then in no control character.
    is_wide = encoding_of(head) != "utf-8" and re.search("[\t\n -~]{4}", decoded(head))
    return bool(is_wide) and not _CONTROL.search(decoded(head).encode())


def _reads_cleanly(source: Input, data: bytes) -> bool:
    """Tell whether bytes are clean. Unlike `is_clean`, this takes a graph, within its limits."""
    if len(data) > source.limits.binary_bytes:
        return False
    has_unknown = survey(source.type, data, source.limits.binary_values)
    return not has_unknown and parsed(source.type, data) is not None


def _raw(source: Input) -> bytes:
    given = source.given
    return given.encode(errors="surrogatepass") if isinstance(given, str) else given
