"""The checks on a single value. The generated models and `PATH=VALUE` edits share them."""

import base64
import binascii
import json
import math
import re
import struct
from collections.abc import Callable
from decimal import Decimal
from functools import cache, partial
from typing import Any

from tfsession.core.findings import choose_from, quoted
from tfsession.core.schema import releases
from tfsession.core.schema.types import Field, across_releases

Scalar = bool | int | float | str | bytes

RANGES = {
    "int32": (-(2**31), 2**31 - 1),
    "int64": (-(2**63), 2**63 - 1),
    "uint32": (0, 2**32 - 1),
    "uint64": (0, 2**64 - 1),
    "fixed64": (0, 2**64 - 1),
}
# JavaScript, and so most JSON readers, round integers above this.
SAFE_INTEGER = 2**53 - 1

# Such as `-12`, `.5` or `1e3`.
_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]{1,4})?")
_NOT_FINITE = re.compile(r"[+-]?(?:inf|infinity|nan)", re.IGNORECASE)
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_WORDS = {"t": True, "yes": True, "on": True, "f": False, "no": False, "off": False}


class Word(str):
    """Unquoted text from YAML or the text format, where `on` or `t` may stand for `true`."""


class ScalarError(ValueError):
    def __init__(self, detail: str, suggestion: str) -> None:
        super().__init__(f"{detail} {suggestion}")
        self.detail, self.suggestion = detail, suggestion


@cache
def checker(field: Field) -> Callable[[object], Scalar]:
    """Make the function that returns a value as `field` stores it, or raises ScalarError."""
    if field.enum:
        return partial(_enum, field)
    if field.kind in RANGES:
        return partial(_integer, *RANGES[field.kind])
    return _CHECKERS[field.kind]


def stored(field: Field, checked: Any) -> Any:
    """Turn a checked value into what protobuf takes, which for an enum is its number."""
    return field.enum.numbers.get(checked, checked) if field.enum else checked


def to_json(field: Field, value: Scalar) -> bool | int | float | str:
    """Turn a stored value into one that JSON carries without loss."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, float):
        if not math.isfinite(value):
            return json.dumps(value)
        return _shortest_float32(value) if field.kind == "float" else value
    if isinstance(value, int) and field.enum:
        return field.enum.names.get(value, value)
    if isinstance(value, int) and abs(value) > SAFE_INTEGER:
        return str(value)
    return value


def to_text(field: Field, value: Scalar) -> str:
    """Spell a stored value as the VALUE of `PATH=VALUE`."""
    plain = to_json(field, value)
    return str(plain).lower() if isinstance(plain, bool) else str(plain)


def _boolean(value: object) -> bool:
    if value is True or value is False:
        return value
    if isinstance(value, str):
        words = _BOOLEANS | _WORDS if isinstance(value, Word) else _BOOLEANS
        word = value.strip().lower()
        if word in words:
            return words[word]
    raise ScalarError(f"{quoted(value)} is not a boolean.", "Write true or false.")


def _integer(low: int, high: int, value: object) -> int:
    if type(value) is int and low <= value <= high:
        return value
    number = _decimal(value)
    if number is None or not number.is_finite() or number != number.to_integral_value():
        fix = "Write a whole number in digits, without a unit or separators."
        raise ScalarError(f"{quoted(value)} is not an integer.", fix)
    if not low <= number <= high:
        raise ScalarError(f"{quoted(value)} is out of range.", f"Use {low} to {high}.")
    # A large float is taken only if it is exactly a round number, such as 1e18.
    is_large_float = isinstance(value, float) and abs(value) > SAFE_INTEGER
    if is_large_float and number != Decimal(f"{value:.15g}"):
        raise ScalarError(f"{quoted(value)} may have been rounded.", "Write all of its digits.")
    return int(number)


def _double(value: object) -> float:
    if type(value) is float:
        return value
    if isinstance(value, str) and _NOT_FINITE.fullmatch(value.strip()):
        return float(value)
    number = _decimal(value)
    if number is None:
        fix = "Write digits with a decimal point, such as 0.5, without a unit or a % sign."
        raise ScalarError(f"{quoted(value)} is not a number.", fix)
    result = float(number)
    if math.isinf(result) and number.is_finite():
        raise ScalarError(f"{quoted(value)} is out of range.", "Stay within ±1.79e308.")
    return result


def _float(value: object) -> float:
    number = _double(value)
    try:
        _float32(number)
    except OverflowError:
        raise ScalarError(f"{quoted(value)} is out of range.", "Stay within ±3.4e38.") from None
    return number


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise ScalarError(f"{quoted(value)} is not a string.", "Write one value, in quotes.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise ScalarError("the text is not valid Unicode.", "Save it as UTF-8.") from None
    return str(value)


def _bytes(value: object) -> bytes:
    if isinstance(value, bytes):
        return value
    try:
        return from_base64(_string(value))
    except ValueError:
        raise ScalarError(f"{quoted(value)} is not base64.", "Write bytes as base64.") from None


def from_base64(text: str) -> bytes:
    """Decode either alphabet, with or without the padding that links and JSON may leave out."""
    text = text.replace("-", "+").replace("_", "/")
    return binascii.a2b_base64(text + "=" * (-len(text) % 4), strict_mode=True)


def _enum(field: Field, value: object) -> int | str:
    assert field.enum
    name = value.strip().upper() if isinstance(value, str) else ""
    if name in field.enum.numbers:
        return name
    if _decimal(value) is not None:
        number = _integer(*RANGES["int32"], value)
        return field.enum.names.get(number, number)
    fields = (owner.fields.get(field.name) for owner in across_releases(field.owner))
    having = [x.owner.release for x in fields if x and x.enum and name in x.enum.numbers]
    detail = f"{quoted(value)} is not a value of this enum."
    if having:
        where = releases.describe_releases(having)
        detail = f"TensorFlow {field.owner.release} has no {name}; it is in {where}."
    raise ScalarError(detail, choose_from(value, field.enum.numbers))


def _decimal(value: object) -> Decimal | None:
    if isinstance(value, str):
        return Decimal(value) if _NUMBER.fullmatch(value.strip()) else None
    if isinstance(value, bool):
        return None
    if isinstance(value, float | Decimal):
        return Decimal(value)
    # NumPy's integers are no ints, but they can index.
    if hasattr(value, "__index__"):
        number = value.__index__()
        return Decimal(max(-(2**1024), min(number, 2**1024)))
    return None


def _float32(value: float) -> float:
    return float(struct.unpack("<f", struct.pack("<f", value))[0])


def _shortest_float32(value: float) -> float:
    """Find the fewest digits that give the same 32-bit float: 0.1, not 0.10000000149."""
    for digits in range(6, 10):
        rounded = float(f"{value:.{digits}g}")
        # Rounding may lift the largest float out of range.
        if abs(rounded) < 3.40282356e38 and _float32(rounded) == value:
            return rounded
    return value


_CHECKERS: dict[str, Callable[[object], Scalar]] = {
    "bool": _boolean,
    "double": _double,
    "float": _float,
    "string": _string,
    "bytes": _bytes,
}
