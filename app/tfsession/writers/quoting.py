"""Bytes and users' text as literals of each language. All of them are printable ASCII."""

import base64
import json
import re
from collections.abc import Callable, Iterable

_ITEMS_IN_ROW = 12
_ITEMS_ON_ONE_LINE = 8
# A Java class file holds no string of 64 KiB.
_JAVA_STRING_CHARS = 65_532
# All but printable ASCII, and the quote, the backslash and the ? of C's trigraphs.
_NEEDS_ESCAPE = re.compile(r'[^ -~]|["\\?]')


def hex_escapes(data: Iterable[int]) -> str:
    return "".join(f"\\x{byte:02x}" for byte in data)


def octal_escapes(text: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in text.encode(errors="surrogateescape"))


def listed(items: Iterable[object], brackets: str, margin: str = "", step: str = "    ") -> str:
    """Put items in brackets: on one line if they are few, or in rows a `step` in from `margin`."""
    texts = [str(item) for item in items]
    opening, closing = brackets[0], brackets[1]
    if len(texts) <= _ITEMS_ON_ONE_LINE:
        return opening + ", ".join(texts) + closing
    lines = [opening]
    for start in range(0, len(texts), _ITEMS_IN_ROW):
        row = ", ".join(texts[start : start + _ITEMS_IN_ROW])
        lines.append(f"{margin}{step}{row},")
    lines.append(margin + closing)
    return "\n".join(lines)


def java_base64(data: bytes) -> str:
    """Write a Java expression for bytes that are too many for an array literal."""
    text = base64.b64encode(data).decode()
    starts = range(0, len(text), _JAVA_STRING_CHARS)
    first, *rest = (f'"{text[start : start + _JAVA_STRING_CHARS]}"' for start in starts)
    joined = first + "".join(f".concat({each})" for each in rest)
    return f"java.util.Base64.getDecoder().decode({joined})"


def c_string(text: str) -> str:
    """Quote text for C, C++ or Go. A path keeps its bytes, even those that are not UTF-8."""
    escaped = _NEEDS_ESCAPE.sub(lambda match: octal_escapes(match[0]), text)
    return f'"{escaped}"'


def rust_string(text: str) -> str:
    """Quote text for Rust, whose strings hold only valid Unicode."""
    valid = text.encode(errors="replace").decode()
    escaped = _NEEDS_ESCAPE.sub(lambda match: f"\\u{{{ord(match[0]):x}}}", valid)
    return f'"{escaped}"'


def python_string(text: str) -> str:
    """Quote text for Python, in double quotes unless it holds one."""
    if '"' in text:
        return ascii(text)
    return f'"{ascii(text)[1:-1]}"'


# What the templates call them.
FILTERS: dict[str, Callable[..., object]] = {
    "hex": lambda data: [f"0x{byte:02x}" for byte in data],
    # As Java has bytes, from -128 to 127.
    "signed": lambda data: list(memoryview(data).cast("b")),
    "escaped": hex_escapes,
    "wrapped": lambda item, before, after="": f"{before}{item}{after}",
    # Java, Scala and C# all read JSON's escapes.
    "java_string": json.dumps,
    **{each.__name__: each for each in (listed, java_base64, c_string, rust_string, python_string)},
}
