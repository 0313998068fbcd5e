"""Which lines around some data are a title or a sentence."""

import re

# No brackets, and no colon or = with a value after it: `My config:`, `**Example 1**` or `-----`.
_WORDS = r"[ \t]*+(?:\*\*)?[^\W\d_](?:[^={}\[\]<>\\;:]|:(?=//|\d))*+:?\**+\s*+|\s*+[-=*_]{4,}+\s*+"
# Settings that have lost their colon: `allow_growth 1`, `soft placement on` or `threads 4`.
# `Example 1` and `GPU setup for TF 2` are titles.
_SETTING = r"""(?x) [A-Za-z][a-zA-Z\d.]*+_\S++ [ ] \S++
    | (?:\S++[ ]){1,4} (?:(?i:true|false|yes|no|on|off) | ["']\S*+) \.?
    | (?!.*\b(?i:tf|tensorflow|version)[ ]\d)
      (?=.*(?i:thread|core|memory|fraction|[gc]pu|timeout|int(?:ra|er)|device|limit|count|level))
      (?:\S++[ ]){1,4} -?\d[\d.,]*+%? \.?"""
# A word with a letter that hex lacks, and another after it: `config`, but not `de ad`.
_NOT_HEX = r"(?i)\b[a-f]*+[^\W\d_a-f][^\W\d_]++\b"


def data_lines(lines: list[str]) -> range:
    """Find the lines between the prose above and below. Prose below must follow a blank line."""
    first, end = 0, len(lines)
    while first < end and (not lines[first].strip() or _is_prose(lines[first])):
        first += 1
    for index in range(end - 1, first, -1):
        if not lines[index].strip():
            end = index
        elif not _is_prose(lines[index]):
            break
    return range(first, end)


def _is_prose(line: str) -> bool:
    if not re.fullmatch(_WORDS, line):
        return False
    words, line = line.split(), line.strip(" \t*")
    if len(words) == 1:
        return bool(re.fullmatch(r"[A-Z][a-z]+:|[-=_]*", line))
    if not line.endswith(":") and re.fullmatch(_SETTING, " ".join(words)):
        return False
    is_sentence = line[0].isupper() or line[-1] in ".:?!" or "_" not in line
    return is_sentence and bool(re.search(_NOT_HEX, line))
