"""Numbers and strings. One that cannot be read raises ValueError."""

import re
import struct

from tfsession.code.languages import KOTLIN, Language
from tfsession.code.syntax.nodes import Char, Single

# 0x10, 16UL, 16u8
_INTEGER = re.compile(r"(-?(?:0x[0-9a-f]+|0b[01]+|0o[0-7]+|\d+))(?:[ul]{0,3}|[ui](?:\d+|size))")
# 0.5, 5e-1f, .5f32
_REAL = re.compile(r"(-?(?:\d++\.?\d*+|\.\d++)(?:e[+-]?\d++)?)(f|f32|f64|d|l|)")
# A prefix, the quotes, and what stands between them: b"a", '''a''', `a`
_STRING = re.compile(r"""([a-zA-Z8@]*)(\"\"\"|'''|["'`])(.*)\2""", re.DOTALL)
# \x10, \020, \u0010, \u{10}, \n
_ESCAPE = r"\\(?:x([0-9a-fA-F]{DIGITS})|([0-7]{1,3})|(u\w{4}|U\w{8}|u\{\w{1,6}\})|(\n|.))"
_SIMPLE_ESCAPES = dict(zip("abfnrtv\\'\"?$", "\a\b\f\n\r\t\v\\'\"?$", strict=True)) | {"\n": ""}


def single(number: float) -> Single:
    return Single(struct.unpack("<f", struct.pack("<f", number))[0])


def number(word: str) -> int | float:
    word = word[:400].lower().replace("_", "").replace("'", "")
    if whole := _INTEGER.fullmatch(word):
        is_octal = re.fullmatch(r"-?0\d+", whole[1])
        return int(whole[1], 8 if is_octal else 0)
    real = _REAL.fullmatch(word)
    if real is None or not abs(float(real[1])) < 1e38:
        raise ValueError(word)
    return single(float(real[1])) if real[2] in ("f", "f32") else float(real[1])


def string(word: str, language: Language) -> str | bytes:
    if raw := re.fullmatch(r'(?s)R"(\w*)\((.*)\)\1"', word) if language.is_c else None:
        return raw[2]
    found = _STRING.fullmatch(word)
    is_template = language is KOTLIN and re.search(r"(?<!\\)\$[\w{]", word)
    if found is None or is_template:
        raise ValueError(word)
    prefix, quote, text = found[1].lower(), found[2], found[3]
    if "f" in prefix and "{" in text:
        raise ValueError(word)
    is_long = len(quote) == 3 and not language.is_python
    if not (is_long or quote == "`" or "r" in prefix or "@" in prefix):
        text = unescaped(text, is_c=language.is_c)
    if quote == "'" and len(text) == 1 and not language.is_python:
        return Char(text)
    if "b" in prefix:
        return text.encode(errors="surrogateescape")
    if language.is_python:
        # Python's \xe9 is a character, and not a byte.
        return re.sub("[\udc80-\udcff]", lambda match: chr(ord(match[0]) & 0xFF), text)
    return text


def unescaped(text: str, *, is_c: bool = False) -> str:
    """Undo a string's escapes. A byte above 127 becomes the surrogate that encodes as it."""
    return re.sub(_ESCAPE.replace("DIGITS", "1,20" if is_c else "2"), _unescape, text)


def _unescape(match: re.Match[str]) -> str:
    hexadecimal, octal, unicode, simple = match.groups()
    if unicode:
        return chr(min(int(unicode[1:].strip("{}"), 16), 0x110000))
    if simple in _SIMPLE_ESCAPES:
        return _SIMPLE_ESCAPES[simple]
    if simple:
        raise ValueError(match[0])
    byte = int(hexadecimal, 16) if hexadecimal else int(octal, 8)
    return bytes([byte]).decode("ascii", "surrogateescape")
