"""Numbers and strings in each language's own types. What overflows, or is huge, is unknown."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from tfsession.code.languages import Language
from tfsession.code.syntax.literals import single
from tfsession.code.syntax.nodes import NOT_FOLLOWED, Char, Node, Single


class Uncertain(NamedTuple):
    """A value that the input does not give. `name` is its dotted name, if it has one."""

    node: Node
    why: str = "has no value that the input gives"
    name: str = ""


Value = int | float | str | bytes | None | Uncertain
NumberType = range | type[bool] | type[float]

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv},
    **{"//": operator.floordiv, "%": operator.mod, "<<": operator.lshift, ">>": operator.rshift},
    **{"|": operator.or_, "&": operator.and_, "**": operator.pow},
}
_OTHER_TYPES: dict[str, NumberType] = {
    **dict.fromkeys(("bool", "boolean"), bool),
    **dict.fromkeys(("double", "f64", "float64"), float),
    **dict.fromkeys(("float", "f32", "float32"), Single),
}
_BITS = {"char": 8, "byte": 8, "short": 16, "long": 64, "size": 64, "int": 32, "signed": 32}
# uint8_t, i64, ushort, size_t: its bits, or its word.
_INTEGER_TYPE = re.compile(
    rf"(?:un?|s(?=byte))?(?:(?:int|i|(?<=u))(8|16|32|64)|i?({'|'.join(_BITS)})(?:eger)?)(?:_?t)?"
)
# The words of a declaration that leave the type to its value.
_UNTYPED = re.compile(r"(?:\W|\b(?:auto|va[lr]|let|mut|const\w*|static|final|p[ru]\w+)\b)*+")


def unknown(node: Node, *operands: object) -> Uncertain:
    """Make the value of an expression that is not known, and blame its first unknown operand."""
    for each in operands:
        if isinstance(each, Uncertain):
            return Uncertain(each.node, each.why)
    return Uncertain(node, NOT_FOLLOWED)


@lru_cache(maxsize=512)
def number_type(text: str, language: Language) -> NumberType | None:
    """Find the kind of number that a type such as `const unsigned char` holds."""
    if language.is_python:
        return {"int": range(-(2**63), 2**63), "float": float}.get(text)  # type: ignore[return-value]
    sizes, is_unsigned = [], False
    for word in [] if re.search(r"[*\[]|(?<!Option)<", text) else re.findall(r"\w+", text.lower()):
        if word in _OTHER_TYPES:
            return _OTHER_TYPES[word]
        if found := _INTEGER_TYPE.fullmatch(word):
            sizes.append(int(found[1] or _BITS[found[2]]))
            is_unsigned |= word.startswith(("u", "size"))
            is_unsigned |= word == "byte" and language.host != "java"
    if not sizes:
        return None
    bits = next((each for each in sizes if each != 32), 32)
    return range(2**bits) if is_unsigned else range(-(2 ** (bits - 1)), 2 ** (bits - 1))


def converted(language: Language, value: Value, written: str, node: Node) -> Value:
    """Convert a value to a type, as a cast or a declaration does."""
    kind = number_type(written, language)
    if isinstance(value, Char) and kind:
        value = ord(value) & 0xFF
    if not isinstance(value, int | float) or (kind is None and _UNTYPED.fullmatch(written)):
        return unknown(node) if kind and isinstance(value, str | bytes) else value
    if kind is None or not abs(value) < 2**63:
        return Uncertain(node, "has a type that tfsession does not know")
    if not isinstance(kind, range):
        return single(value) if kind is Single else kind(value)
    number, size = int(value), kind.stop - kind.start
    # Arithmetic wraps on purpose, but a number that is merely too large is a mistake.
    is_arithmetic = any(each.kind == "operator" for each in node.walk())
    if not -size // 2 <= number < size and not (is_arithmetic and size == 256):
        return Uncertain(node, f"is {value}, which does not fit in its type")
    return (number - kind.start) % size + kind.start


def combined(language: Language, sign: str, operands: list[Value], node: Node) -> Value:
    """Apply an operator. Outside Python, the result must be the same in every integer type."""
    match [ord(each) if isinstance(each, Char) else each for each in operands]:
        case [int() | float() as only] if sign == "-":
            return Single(-only) if isinstance(only, Single) else -only
        case [int() | float() as left, int() | float() as right] if sign in _OPERATORS:
            try:
                result = _OPERATORS[sign](left, min(right, 64) if sign in ("<<", "**") else right)
            except (ArithmeticError, TypeError, ValueError):
                return unknown(node)
        case _:
            return unknown(node, *operands)
    if isinstance(result, complex) or not abs(result) < 2**63 or (sign == "**" and right > 64):
        return Uncertain(node, "is too large")
    reals = [type(each) for each in (left, right) if isinstance(each, float)]
    if Single in reals and (float not in reals or not language.has_int32):
        return single(_OPERATORS[sign](single(left), single(right)))
    if language.is_python or reals:
        return float(result) if isinstance(result, float) else int(result)
    if not all(0 <= each < 2**31 for each in (left, right, result)):
        return Uncertain(node, "depends on the sign and the width of its type")
    return int(result)
