"""The text format's bare words: what each means, and whether protobuf's C++ parser takes it."""

import math
import re
import struct

from tfsession.core.schema import scalars
from tfsession.core.schema.types import Field

# Such as `12`, `0x1F` or the octal `017`. Longer ones are out of every range.
_INTEGER = r"-?(?:(?P<hex>0[xX]0*[0-9a-fA-F]{1,20})|(?P<octal>0+[0-7]{0,30})|[1-9][0-9]{0,30})"
# Such as `-1`, `.5`, `1e-3f` or `inf`, but not `01` or `+1`.
_FLOAT = r"""(?x) -? (?: (?i:inf|infinity|nan)
    | (?: (?:0|[1-9][0-9]*+) (?:\.[0-9]*+)? | \.[0-9]++ ) (?:[eE][+-]?[0-9]++)? [fF]? )"""
_BOOLEANS = ("true", "True", "t", "false", "False", "f")


def meaning(field: Field, word: str) -> tuple[object, bool]:
    """Turn a word into what the checks on plain data take, and tell whether it is strict."""
    if field.kind in ("float", "double"):
        digits = re.sub(r"(?<=[0-9.])[fF]\Z", "", word)
        return (_number(field, digits), True) if re.fullmatch(_FLOAT, word) else (digits, False)
    integer = re.fullmatch(_INTEGER, word)
    if integer is None:
        return word, word in (field.enum.numbers if field.enum else _BOOLEANS)
    number = int(word, 8 if integer["octal"] else 0)
    if field.kind == "bool" and number in (0, 1):
        return bool(number), word[0] != "-"
    return number, word[0] != "-" or field.kind in ("enum", "int32", "int64")


def spelling(field: Field, value: object) -> str | None:
    """Spell a value as the C++ parser takes it. None means that it is no value of the field."""
    try:
        return scalars.to_text(field, scalars.checker(field)(value))
    except scalars.ScalarError:
        return None


def unstated(field: Field) -> bytes | str:
    """Give what a scalar's default looks like when it is parsed."""
    return b"" if field.kind in ("string", "bytes") else "0"


def _number(field: Field, digits: str) -> float:
    """Parse a number. One that is too large is infinite, as it is to the C++ parser."""
    number = float(digits)
    try:
        struct.pack("<f" if field.kind == "float" else "<d", number)
    except OverflowError:
        return math.copysign(math.inf, number)
    return number
