"""Bytes written as hex, as base64 or as bare numbers, with no code around them.

The same characters may fit several notations. Then the one that gives a clean message wins.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from tfsession.core.config import Config, notices
from tfsession.core.config.parsing import is_clean, parsed
from tfsession.core.findings import Change
from tfsession.core.schema import scalars
from tfsession.readers import dumps, ffmpeg, paste
from tfsession.readers.binary import from_text
from tfsession.readers.inputs import Input, field_names

# Such as `3801`, `38:01`, `0x38, 0x1`, `\x38\x01` or `%38%01`.
_HEX = r"(?i)(?=\W*+\w)(?:(?:[\s,:|-]++|(?:0x)?[0-9a-f]++)++|(?:(?:\\x|%)[0-9a-f]{2}|\n\s*+)++)"
# Such as `56 1`, `-104, 1` or `0x38; 1`.
_NUMBERS = r"(?i)[\s,]*+(?:(?:0x[0-9a-f]{1,2}|-?[0-9]{1,3})(?:[\s,;]++|\Z))++"
# Such as `OAE=` or `OAE%3D`, on one line or several.
_BASE64 = r"(?:[A-Za-z0-9+/_-]++[ \t]*+(?:\n\s*+|(?==)|\Z))++(?:=|%3[dD]){0,2}"
# Such as `hex: ` or `export CONFIG=`. In `ab:01`, the colon stands between bytes.
_LABEL = r"\s*+(?:export )?(?![a-fA-F][0-9a-fA-F]:)([A-Za-z][\w .()-]{0,60}+)[:=][ \t]*+(?=[^\s=])"
# Such as `16, 200` or `16 4 40`.
_DECIMALS = r"[\s,-]*+(?:\d{1,3}+(?:[\s,-]++|\Z)){2,}+"
# What marks numbers as hex: a letter, a leading zero or a long run.
_NOT_DECIMAL = r"(?i)[a-f]|\b0\d|\d{4}"
_BRACKETS = ("[]", "{}", "()", "<>")
# Any word is base64 to look at. Up to this length, it must also end in `=` or parse.
_WORD_CHARS = 12

# It raises _NotationError for a text in another notation.
_Decoder = Callable[[str], bytes]


class _NotationError(ValueError):
    """Its arguments are the place in the text, what is wrong there, and what to do."""


class _Encoded(NamedTuple):
    """The encoded bytes, without their quotes or brackets, and without a label such as `hex:`."""

    text: str
    start: int
    is_labelled: bool = False
    is_list: bool = False


def is_hex(source: Input) -> bool:
    if dumps.is_dump(source.body):
        return True
    return source.once(_notation) is _from_hex and not source.once(_encoded).is_list


def is_base64(source: Input) -> bool:
    return source.once(_notation) is _from_base64


def is_numbers(source: Input) -> bool:
    """Tell whether the input is numbers in a row, as Go's Println and many loops print bytes."""
    return source.once(_notation) in (_from_numbers, _from_hex)


def read_hex(source: Input) -> Config:
    text = source.once(_encoded).text
    if dumps.is_dump(source.body):
        return _read(source, lambda _: dumps.to_bytes(source))
    config = _read(source, _from_hex)
    if ffmpeg.is_bare_value(source):
        return ffmpeg.noted_order(config)
    # A number with a leading zero is not decimal.
    is_decimal_too = not re.search(r"\b0", text) and _is_clean(source, _from_numbers)
    if is_decimal_too and _from_numbers(text) != config.original:
        detail = "The numbers were read as hex, but in decimal they are a config too."
        change = Change(mended=_from_numbers(text).hex())
        return notices.in_doubt(config, detail, "If so, put them in [ ].", change)
    return config


def read_base64(source: Input) -> Config:
    return _read(source, _from_base64)


def read_numbers(source: Input) -> Config:
    return _read(source, source.once(_notation) or _from_numbers)


def decodings(text: str) -> list[bytes]:
    """List the bytes that a string in code stands for, if it is hex or base64."""
    found = (_attempt(each, text) for each in (_from_hex, _from_base64))
    return [data for data in found if data is not None]


def _read(source: Input, decode: _Decoder) -> Config:
    text, start, *_ = source.once(_encoded)
    try:
        data = decode(text)
    except _NotationError as error:
        offset, detail, fix = error.args
        raise source.error(start + offset, detail, fix) from None
    return from_text(source, data, start, start + len(text))


def _notation(source: Input) -> _Decoder | None:
    """Choose the first notation that gives a clean message, or else the one to be diagnosed."""
    text, _, is_labelled, is_list = source.once(_encoded)
    shapes = {_from_hex: _HEX, _from_numbers: _NUMBERS, _from_base64: _BASE64}
    if is_list:
        # After a name, round brackets are a part of an expression.
        is_hex_list = re.search(_NOT_DECIMAL, text) and (not is_labelled or "[" in source.body)
        shapes = {_from_numbers: _NUMBERS} | ({_from_hex: _HEX} if is_hex_list else {})
    fitting = [decode for decode, shape in shapes.items() if re.fullmatch(shape, text)]
    for decode in fitting:
        if _is_clean(source, decode):
            return decode
    if is_labelled:
        return None
    is_in_pairs = all(len(each) == 2 for each in re.findall(r"\w+", text))
    if _from_hex in fitting and not is_list and (is_in_pairs or not re.fullmatch(_DECIMALS, text)):
        return _from_hex
    if _from_numbers in fitting:
        return _from_numbers
    data = _attempt(_from_base64, text)
    parses = data is not None and len(text) <= _WORD_CHARS and parsed(source.type, data) is not None
    is_no_word = text.endswith("=") or len(text) > _WORD_CHARS or parses
    return _from_base64 if _from_base64 in fitting and is_no_word else None


def _encoded(source: Input) -> _Encoded:
    body = source.body
    if " " in body:
        body = paste.blanked(r"(?<!\S)(?:#|//) .*+", body)
    label = re.match(_LABEL, body)
    # After a field's name comes that field's value, and no message.
    if label and label[1].strip() in field_names(source.type).union(source.type.fields):
        return _Encoded("", 0, is_labelled=True)
    text = body[label.end() if label else 0 :].lstrip()
    start, text = len(body) - len(text), text.rstrip()
    # This is how Python prints the result of b64encode.
    if re.fullmatch(r"b'[\w+/=-]{4,}+'", text):
        return _Encoded(text[2:-1], start + 2, is_labelled=True)
    ends = text[:1] + text[-1:]
    if ends in ('""', "''", *_BRACKETS):
        inside = text[1:-1].lstrip()
        text, start = inside.rstrip(), start + len(text) - 1 - len(inside)
    return _Encoded(text, start, bool(label), ends in _BRACKETS)


def _is_clean(source: Input, decode: _Decoder) -> bool:
    data = _attempt(decode, source.once(_encoded).text)
    return bool(data and is_clean(source.type, data))


def _attempt(decode: _Decoder, text: str) -> bytes | None:
    with suppress(_NotationError):
        return decode(text)
    return None


def _from_hex(text: str) -> bytes:
    with suppress(ValueError):
        return bytes.fromhex(text)
    if not re.fullmatch(_HEX, text):
        raise _NotationError(0, "This is not hex.", "Use the digits 0 to 9 and a to f.")
    groups = re.sub(r"(?i)\b0x|\\x|[,:|%-]", " ", text).split()
    # Bytes that are set apart may lack their leading zeros.
    if len(groups) > 1 and max(map(len, groups)) == 2:
        groups = [each.zfill(2) for each in groups]
    with suppress(ValueError):
        return bytes.fromhex("".join(groups))
    fix = "Write two digits for each byte. Look for a lost leading zero, or an end that is cut off."
    raise _NotationError(0, "The hex has an odd number of digits.", fix)


def _from_numbers(text: str) -> bytes:
    if not re.fullmatch(_NUMBERS, text):
        raise _NotationError(0, "These are not numbers.", "Write one for each byte.")
    data = bytearray()
    for word in re.finditer(r"[\w-]+", text.lower()):
        number = int(word[0], 16 if "x" in word[0] else 10)
        # Java's bytes are signed.
        if not -128 <= number < 256:
            fix = "Each must be from -128 to 255. In a config, a number above 127 takes two bytes."
            raise _NotationError(word.start(), f'"{number}" is not a byte.', fix)
        data.append(number % 256)
    return bytes(data)


def _from_base64(text: str) -> bytes:
    # Looking for single characters is far quicker than a pattern on a graph's base64.
    if any(each in text for each in " \t\n%"):
        text = "".join(text.split()).replace("%3d", "").replace("%3D", "")
    with suppress(ValueError):
        return scalars.from_base64(text.rstrip("=") if len(text) % 4 else text)
    raise _NotationError(0, "This is not whole base64.", "Copy all of it.")
