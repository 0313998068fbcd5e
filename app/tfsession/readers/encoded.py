"""Bytes written as hex, as base64, or as bare numbers and escapes with no code around them."""

import re
from collections.abc import Callable
from contextlib import suppress

from tfsession import budget
from tfsession.config import Config, notices
from tfsession.config.parsing import is_clean, parsed
from tfsession.findings import InputError, quoted
from tfsession.messages import CONFIG
from tfsession.readers import dumps, ffmpeg, paste
from tfsession.readers.binary import from_text
from tfsession.readers.source import Source, field_names
from tfsession.schema.scalars import from_base64

_LABEL = r"\s*+(?:export )?([A-Za-z][\w .()-]{0,60}+)[:=][ \t]*+(?=[^\s=])"
_HEX = r"(?i)(?:[\s,:|-]++|(?:0x)?[0-9a-f]++)++|(?:(?:\\x|%)[0-9a-f]{2}|\n\s*+)++"
_NUMBERS = r"(?i)[\s,]*+(?:(?:0x[0-9a-f]{1,2}|-?[0-9]{1,3})(?:[\s,;]++|\Z))++"
_BASE64 = r"(?:[A-Za-z0-9+/_-]++[ \t]*+(?:\n\s*+|(?==)|\Z))++(?:=|%3[dD]){0,2}"


def is_hex(source: Source) -> bool:
    if dumps.is_dump(source.body):
        return True
    text, _, labelled = _data(source)
    if not re.fullmatch(_HEX, text) or not re.search("[0-9a-fA-F]", text):
        return False
    if _clean(source, _hex, text):
        return True
    if labelled or _clean(source, _numbers, text) or _clean(source, _base64, text):
        return False
    # Neither reading is clean, so the shape decides which one is diagnosed.
    sizes = set(map(len, re.findall(r"\w+", text)))
    return sizes <= {2} or not re.fullmatch(r"[\s,-]*+(?:\d{1,3}+(?:[\s,-]++|\Z)){2,}+", text)


def read_hex(source: Source) -> Config:
    if dumps.is_dump(source.body):
        return from_text(source, dumps.to_bytes(source), _data(source)[1])
    text, start, _ = _data(source)
    try:
        data = _hex(text)
    except ValueError:
        raise _not_hex(source, text, start) from None
    config = from_text(source, data, start)
    if source.type.message is CONFIG and ffmpeg.is_bare_value(source):
        return ffmpeg.noted_order(config)
    # A number with a leading zero is not decimal.
    if _clean(source, _numbers, text) and _numbers(text) != data and not re.search(r"\b0", text):
        detail = "The numbers were read as hex, but in decimal they are a config too."
        return notices.in_doubt(config, detail, "If so, put them in [ ].")
    return config


def is_base64(source: Source) -> bool:
    text, _, labelled = _data(source)
    if not re.fullmatch(_BASE64, text) or _clean(source, _numbers, text):
        return False
    if labelled or is_numbers(source):
        return _clean(source, _base64, text)
    try:
        return text.endswith("=") or len(text) > 12 or bool(parsed(source.type, _base64(text)))
    except ValueError:
        return False


def read_base64(source: Source) -> Config:
    text, start, _ = _data(source)
    try:
        data = _base64(text)
    except ValueError:
        raise source.error(start, "This is not whole base64.", "Copy all of it.") from None
    return from_text(source, data, start)


def is_numbers(source: Source) -> bool:
    """Numbers in a row, as `od`, Go's Println and many loops print them."""
    text, _, labelled = _data(source, "[]{}()<>")
    if labelled:
        return _clean(source, _numbers, text) or ("[" in source.body and _clean(source, _hex, text))
    return bool(re.fullmatch(_NUMBERS, text)) or _clean(source, _hex, text)


def read_numbers(source: Source) -> Config:
    text, start, _ = _data(source, "[]{}()<>")
    is_padded = re.search(r"\b0\d", text) and not _clean(source, _numbers, text)
    if (is_padded or not re.fullmatch(_NUMBERS, text)) and _clean(source, _hex, text):
        return from_text(source, _hex(text), start)
    try:
        data = _numbers(text)
    except ValueError:
        fix = "Each must be from -128 to 255. In a config, a number above 127 takes two bytes."
        words = (each for each in re.finditer(r"[^\s,;]++", text) if not _is_byte(each[0]))
        word, offset = next(((each[0], each.start()) for each in words), (text, 0))
        raise source.error(start + offset, f"{quoted(word)} is not a byte.", fix) from None
    return from_text(source, data, start)


def decodings(text: str) -> list[bytes]:
    """What a string in code stands for, if it is hex or base64."""
    found = []
    for decode in (_hex, _base64):
        try:
            found.append(decode(text))
        except ValueError:
            continue
    return found


def _data(source: Source, brackets: str = "") -> tuple[str, int, bool]:
    """The data without its quotes, its position, and whether a label such as `hex:` led it."""
    body = source.once(_without_comments)
    label = re.match(_LABEL, body)
    if label and (
        label[1].strip() in field_names(source.type) or label[1].strip() in source.type.fields
    ):
        return "", 0, True
    labelled = bool(label and not re.fullmatch("[0-9a-fA-F]{2}", label[1]))
    text = body[label.end() if label and labelled else 0 :].lstrip()
    start, text = len(body) - len(text), text.rstrip()
    if not brackets and re.fullmatch(r"b'[\w+/=-]{4,}+'", text):
        return text[2:-1], start + 2, True
    pairs = ['""', "''", *(brackets[i : i + 2] for i in range(0, len(brackets), 2))]
    if len(text) > 1 and text[0] + text[-1] in pairs:
        return text[1:-1].strip(), start + 1, labelled
    return text, start, labelled


def _without_comments(source: Source) -> str:
    if " " not in source.body:
        return source.body
    return paste.blanked(r"(?<!\S)(?:#|//) .*+", source.body)


def _clean(source: Source, decode: Callable[[str], bytes], text: str) -> bool:
    try:
        data = decode(text)
    except ValueError:
        return False
    return bool(data) and is_clean(source.type, data)


def _not_hex(source: Source, text: str, start: int) -> InputError:
    stray = re.search(r"(?i)[^0-9a-f\s,:|%-]", paste.blanked(r"(?i)\b0x|\\x", text))
    if stray:
        fix = "Use the digits 0 to 9 and a to f."
        return source.error(start + stray.start(), f"{quoted(stray[0])} is not a hex digit.", fix)
    fix = "Write two digits for each byte. Look for a lost leading zero, or an end that is cut off."
    return source.error(start, "The hex has an odd number of digits.", fix)


def _hex(text: str) -> bytes:
    with suppress(ValueError):
        return bytes.fromhex(text)
    if not re.fullmatch(_HEX, text):
        raise ValueError(text)
    groups = re.sub(r"(?i)\b0x|\\x|[,:|%-]", " ", text).split()
    budget.spend(len(groups) // 4)
    # Bytes that are set apart may lack their leading zeros.
    is_bytewise = len(groups) > 1 and max(map(len, groups)) == 2
    return bytes.fromhex("".join(each.zfill(2) if is_bytewise else each for each in groups))


def _numbers(text: str) -> bytes:
    if not re.fullmatch(_NUMBERS, text):
        raise ValueError(text)
    words = re.findall(r"[\w-]+", text.lower())
    budget.spend(len(words) // 4)
    numbers = (int(each, 16 if "x" in each else 10) for each in words)
    return bytes(each + 256 if -128 <= each < 0 else each for each in numbers)


def _is_byte(word: str) -> bool:
    return bool(re.fullmatch(_NUMBERS, word)) and ("x" in word.lower() or -128 <= int(word) < 256)


def _base64(text: str) -> bytes:
    # Looking for single characters is far quicker than a pattern on a graph's base64.
    if any(each in text for each in " \t\n%"):
        text = "".join(text.split()).replace("%3d", "").replace("%3D", "")
    return from_base64(text.rstrip("=") if len(text) % 4 else text)
