"""The output of xxd, hexdump, od, gdb and their kin: an offset, the bytes, perhaps their text."""

import re

from tfsession import budget
from tfsession.readers.source import Source

_ROW = r"(?m)^[ \t]*+(?P<offset>\S++)(?: <[^>\n]*+>:)?(?P<rest>.*+)"
# No config starts with a zero byte, so leading zeros are an offset.
_FIRST_ROW = r"\s*+(?:(?:0x)?0{4,16}:?[ \t]++[0-9a-fA-F]{2}|0x[0-9a-f]{6,16}(?: <.*>)?:\s++0x)"
_LAYOUTS = (
    # Whether the groups are little-endian words, their base, and the columns that hold them.
    ("bytes", 16, r"(?:\s++0x[0-9a-f]{2}\b)++"),
    ("bytes", 16, r"[ \t]++[0-9a-f]{2}\b(?:(?: {1,2}|-| - )[0-9a-f]{2}(?![^ -])){0,15}+"),
    ("xxd", 16, r"[ \t]++(?:[0-9a-f]{2})++(?: (?:[0-9a-f]{2})++)*+(?!\S)"),
    ("words", 16, r"(?:[ \t]++[0-9a-f]{4}\b)++(?=\s*+$)"),
    ("words", 8, r"(?:[ \t]++[01][0-7]{5}\b)++(?=\s*+$)"),
    ("bytes", 8, r"(?:[ \t]++[0-3][0-7]{2}\b)++(?=\s*+$)"),
)


def is_dump(body: str) -> bool:
    return bool(re.match(_FIRST_ROW, body))


def to_bytes(source: Source) -> bytes:
    """The offsets vouch for the bytes: a row that does not start where the last ended is lost."""
    rows = list(re.finditer(_ROW, source.body.lower()))
    has_colon = rows[0]["offset"].endswith(":")
    fitting = (
        (kind, base, pattern)
        for kind, base, pattern in _LAYOUTS
        if re.match(pattern, rows[0]["rest"]) and (kind != "xxd" or has_colon)
    )
    kind, base, pattern = next(fitting, _LAYOUTS[0])
    data, first = bytearray(), _offsets(rows[0]["offset"])
    for row in rows:
        budget.spend(8)
        offsets = [each - first[0] for each in _offsets(row["offset"]) if first]
        columns = re.match(pattern, row["rest"])
        is_last = row is rows[-1] and not row["rest"].strip()
        if is_last and kind == "words" and len(data) not in offsets and len(data) - 1 in offsets:
            data.pop()
        if len(data) not in offsets or not (columns or is_last):
            detail = f"This row of the dump does not follow from the {len(data)} bytes before it."
            fix = "Copy every row, or print plain hex with `xxd -p`."
            raise source.error(row.start("offset"), detail, fix)
        for group in re.findall(r"\w+", columns[0] if columns else ""):
            size = 2 if kind == "words" else len(group) // 2 if kind == "xxd" else 1
            data += int(group, base).to_bytes(size, "little" if kind == "words" else "big")
    return bytes(data)


def _offsets(text: str) -> list[int]:
    """What an offset may mean: od counts in octal, and the others in hex."""
    if not re.fullmatch(r"(?:0x)?[0-9a-f]{1,16}:?", text):
        return []
    digits = text.rstrip(":")
    return [int(digits, 16), *([int(digits, 8)] if re.fullmatch("[0-7]{7}", text) else [])]
