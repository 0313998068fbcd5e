"""The output of xxd, hexdump, od, gdb and their kin: an offset, the bytes, perhaps their text."""

import re

from tfsession.core import budget
from tfsession.readers.inputs import Input

# Such as `00000010: 3801` or gdb's `0x7ffe1000 <config>: 0x38`.
_ROW = r"(?m)^[ \t]*+(?P<offset>\S++)(?: <[^>\n]*+>:)?(?P<rest>.*+)"
# No config starts with a zero byte, so leading zeros are an offset.
_FIRST_ROW = r"\s*+(?:(?:0x)?0{4,16}:?[ \t]++[0-9a-fA-F]{2}|0x[0-9a-f]{6,16}(?: <.*>)?:\s++0x)"
# xxd: `3801`, after an offset with a colon. The others print their words little-endian.
_RUNS = r"[ \t]++(?:[0-9a-f]{2})++(?: (?:[0-9a-f]{2})++)*+(?!\S)"
# How each tool prints the bytes of a row, and in which base.
_COLUMNS = {
    # gdb: `0x38 0x01`
    r"(?:\s++0x[0-9a-f]{2}\b)++": 16,
    # hexdump -C and OpenSSL: `38 01`, with two spaces or a dash in the middle
    r"[ \t]++[0-9a-f]{2}\b(?:(?: {1,2}|-| - )[0-9a-f]{2}(?![^ -])){0,15}+": 16,
    _RUNS: 16,
    # hexdump: `0138`
    r"(?:[ \t]++[0-9a-f]{4}\b)++(?=\s*+$)": 16,
    # od: `000470`, or `070 001` with -b
    r"(?:[ \t]++(?:[01][0-7]{2})?[0-7]{3}(?<![ \t][4-7]..)\b)++(?=\s*+$)": 8,
}


def is_dump(body: str) -> bool:
    return bool(re.match(_FIRST_ROW, body))


def to_bytes(source: Input) -> bytes:
    """Read the bytes of a dump. Each row must start where the one before it ended."""
    rows = list(re.finditer(_ROW, source.body.lower()))
    possible = [x for x in _COLUMNS if x != _RUNS or rows[0]["offset"].endswith(":")]
    style = next((each for each in possible if re.match(each, rows[0]["rest"])), possible[0])
    origin, data, word = _offsets(rows[0]["offset"])[:1], bytearray(), b""
    for row in rows:
        budget.spend(8)
        offsets = [each - start for each in _offsets(row["offset"]) for start in origin]
        columns = re.match(style, row["rest"])
        is_length = row is rows[-1] and not row["rest"].strip()
        # An odd number of bytes is filled up to a word, and only the length at the end tells.
        is_filled = len(word) == 2 and len(data) not in offsets and len(data) - 1 in offsets
        if is_length and is_filled and style != _RUNS:
            data.pop()
        if len(data) not in offsets or not (columns or is_length):
            detail = f"This row of the dump does not follow from the {len(data)} bytes before it."
            fix = "Copy every row, or print plain hex with `xxd -p`."
            raise source.error(row.start("offset"), detail, fix)
        for digits in re.findall(r"(?:0x)?(\w+)", columns[0] if columns else ""):
            size = len(digits) // (2 if _COLUMNS[style] == 16 else 3)
            word = int(digits, _COLUMNS[style]).to_bytes(size)
            data += word if style == _RUNS else word[::-1]
    return bytes(data)


def _offsets(text: str) -> list[int]:
    """List what an offset may mean: od counts in octal, and the others in hex."""
    if not re.fullmatch(r"(?:0x)?[0-9a-f]{1,16}:?", text):
        return []
    if re.fullmatch("[0-7]{7}", text):
        return [int(text, 16), int(text, 8)]
    return [int(text.rstrip(":"), 16)]
