"""Python that builds the message with TensorFlow's own classes."""

import math
from contextlib import suppress
from typing import Any

from tfsession.core.config import stated, type_of, walk
from tfsession.core.schema import scalars
from tfsession.core.schema.types import Field, MessageType, Proto
from tfsession.writers.job import Job, Output
from tfsession.writers.quoting import python_string
from tfsession.writers.snippets import require_embeddable, write_snippet

_WIDTH = 88
_INDENT = "    "


class _NoLiteralError(Exception):
    """Some release of protobuf cannot take a value as a keyword argument."""


def write(job: Job) -> Output:
    """Write the message as keyword arguments or, where those cannot say it, as its bytes."""
    require_embeddable(job.config)
    of, message, arguments = type_of(job.config), stated(job.config), None
    # TensorFlow's wheels have no class for the request that holds a graph.
    if not (of.holds_graph or walk.has_unknown_fields(message)):
        with suppress(_NoLiteralError):
            arguments = [
                literal(v, f"{name}=", _INDENT) for name, v in _fields(of, message).items()
            ]
    return write_snippet("python", job, arguments=arguments)


def literal(value: object, prefix: str = "", margin: str = "") -> str:
    """Write plain data as Python, after `prefix`, on several lines where one would be too long."""
    inner = margin + _INDENT
    if isinstance(value, dict):
        opening, closing = "{", "}"
        items = [literal(each, f"{literal(key)}: ", inner) for key, each in value.items()]
    elif isinstance(value, list):
        opening, closing = "[", "]"
        items = [literal(each, "", inner) for each in value]
    elif isinstance(value, str):
        return prefix + python_string(value)
    else:
        return prefix + ascii(value)
    line = prefix + opening + ", ".join(items) + closing
    if len(margin + line) < _WIDTH and "\n" not in line:
        return line
    return "\n".join([prefix + opening, *(f"{inner}{each}," for each in items), margin + closing])


def _fields(of: MessageType, message: Proto) -> dict[str, object]:
    fields: dict[str, object] = {}
    for field, value in walk.stated_fields(of, message):
        if field.key:
            fields[field.name] = {key: _value(field, value[key]) for key in sorted(value)}
        elif field.shape == "list":
            fields[field.name] = [_value(field, each) for each in value]
        else:
            fields[field.name] = _value(field, value)
    return fields


def _value(field: Field, value: Any) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        raise _NoLiteralError
    if field.type:
        # Older releases take no dict for a message in a map, and drop a message that is `{}`.
        if field.key or (field.shape == "single" and not value.ListFields()):
            raise _NoLiteralError
        return _fields(field.type, value)
    if field.enum or field.kind == "float":
        return scalars.to_json(field, value)
    return value
