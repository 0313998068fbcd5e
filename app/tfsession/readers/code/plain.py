"""A message that code has filled, as the plain data that the models check."""

from contextlib import suppress

from tfsession import paths
from tfsession.config import Config, noted, notices, stated, walk
from tfsession.findings import Finding
from tfsession.readers.code.state import arrays, classes
from tfsession.readers.code.state.machine import Machine
from tfsession.readers.code.state.values import Array, Message, Unknown, Value
from tfsession.readers.code.syntax.nodes import Node
from tfsession.readers.nested import Trail, innermost
from tfsession.schema.types import Field


def to_config(m: Machine, message: Message) -> Config:
    """A submessage by itself, such as GPUOptions, is put where it belongs."""
    above = () if message.type is m.source.type else classes.parts(m.source.type)[message.type]
    findings = [*message.findings, *_partial(m, message, above)]
    if message.parsed and not message.is_edited and not above:
        m.raise_faults(message.faults)
        return noted(message.parsed, *findings)
    if message.parsed and walk.has_unknown_fields(stated(message.parsed)):
        detail = "{} is given bytes with unknown fields, and is then changed."
        m.fault(message, message.node, detail, "Read the bytes by themselves, and edit those.")
    converter = _Converter(m, message)
    data = converter.message(message, above, ".".join(above))
    m.raise_faults(message.faults)
    for name in reversed(above):
        data = {name: data}
    return noted(m.source.config(data, converter.locate), *findings)


def is_empty(message: Message) -> bool:
    held = (each for each in message.fields.values() if getattr(each, "is_present", True))
    return not message.faults and not message.parsed and not any(True for _ in held)


def _partial(m: Machine, message: Message, above: tuple[str, ...]) -> list[Finding]:
    if above:
        detail = f"The code makes a {message.type.name}, and no {m.source.type.name} around it."
        return [notices.PART_OF_CONFIG.at(".".join(above), detail, "It was put in an empty one.")]
    origin = message.origin
    if origin and not origin.name:
        detail = "The config starts as {}, whose settings the input does not give."
        m.fault(
            message, origin.node, detail, "Add the code that makes it, or start from an empty one."
        )
    elif origin:
        detail = f"The code does not show where {origin.name} is made, so it was taken as empty."
        return [notices.PART_OF_CONFIG.at("", detail, "Add any code that sets more of it.")]
    return []


class _Converter:
    def __init__(self, m: Machine, top: Message) -> None:
        self.m, self.top = m, top
        self.places: dict[Trail, Node] = {}

    def locate(self, trail: Trail) -> tuple[int, int]:
        return self.m.source.place((innermost(self.places, trail) or self.top.node).col_offset)

    def message(self, message: Message, trail: Trail, path: str) -> dict[str, object]:
        data: dict[str, object] = {}
        for name, value in message.fields.items():
            here, inner = (*trail, name), paths.child(path, name)
            if name in message.places:
                self.places[here] = message.places[name]
            field = message.type.fields.get(name)
            if field is None:
                # Camel case would pass for JSON's spelling, which code does not have.
                data[f"{name} " if name in message.type.by_spelling else name] = None
            elif field.key:
                data[name] = {
                    k: self.value(field, v, (*here, k), paths.item(inner, k))
                    for k, v in value.items()
                }
            elif field.shape == "list":
                data[name] = [
                    self.value(field, v, (*here, i), paths.item(inner, i))
                    for i, v in enumerate(value)
                ]
            elif not isinstance(value, Message) or value.is_present:
                data[name] = self.value(field, value, here, inner)
        return data

    def value(self, field: Field, value: Value, trail: Trail, path: str) -> object:
        self.m.spend(1)
        if isinstance(value, Message) and field.type:
            return self.message(value, trail, path)
        if isinstance(value, Unknown):
            if field.enum and (name := classes.enum_value(field, value.name)):
                return name
            self.m.unknown(self.top, value, path)
            return None
        if isinstance(value, Array) and (
            field.kind == "bytes" or value.text is not None or value.is_bytes
        ):
            if field.kind != "bytes" and value.text is not None and not value.left_out:
                return _mended(value.text)
            data = arrays.to_bytes(self.m, value)
            return data if field.kind == "bytes" else data.decode(errors="surrogateescape")
        if field.kind == "bool" and type(value) is int:
            return bool(value)
        if isinstance(value, str):
            return _mended(value)
        return float(value) if isinstance(value, float) else value if isinstance(value, int) else []


def _mended(text: str) -> str:
    """Join what escapes left in parts: the bytes of one character, or Java's surrogate pairs."""
    for encoding, errors in (("utf-16", "surrogatepass"), ("utf-8", "surrogateescape")):
        with suppress(UnicodeError):
            return text.encode(encoding, errors).decode(encoding)
    return str(text)
