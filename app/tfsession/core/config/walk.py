"""Ways to go through a message: as fields, as JSON data, as leaves with paths, as unknown bytes."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any, NamedTuple

from google.protobuf.unknown_fields import UnknownFieldSet

from tfsession.core import paths, wire
from tfsession.core.findings import InputError, Problem
from tfsession.core.schema import scalars
from tfsession.core.schema.types import Field, MessageType, Proto


class Leaf(NamedTuple):
    """One stated scalar, or (with `value` None) a submessage that is present and states nothing."""

    path: str
    field: Field
    value: scalars.Scalar | None

    @property
    def text(self) -> str:
        """The VALUE of `PATH=VALUE`."""
        if self.value is None:
            return "{}"
        return scalars.to_text(self.field, self.value)


class Unknown(NamedTuple):
    """A field that the release does not know, in the message `owner` at `parent`."""

    parent: str
    owner: MessageType
    number: int

    @property
    def path(self) -> str:
        return paths.child(self.parent, f"#{self.number}")


class UnknownBytes(NamedTuple):
    """The same as bytes, with its tag."""

    path: str
    data: bytes


def stated_fields(of: MessageType, message: Proto) -> list[tuple[Field, Any]]:
    fields = of.by_number
    return [(fields[descriptor.number], value) for descriptor, value in message.ListFields()]


def items(field: Field, value: Any, path: str) -> list[tuple[str, Any]]:
    """List the path and value of each item of a list or a map, or of the field itself."""
    if field.shape == "single":
        return [(path, value)]
    pairs = _entries(field, value) if field.key else enumerate(value)
    return [(paths.item(path, key), each) for key, each in pairs]


def to_data(of: MessageType, message: Proto) -> dict[str, Any]:
    return {field.name: to_json(field, value) for field, value in stated_fields(of, message)}


def to_json(field: Field, value: Any) -> Any:
    """Turn the whole value of a field into JSON data."""
    convert = partial(to_data, field.type) if field.type else partial(scalars.to_json, field)
    if field.key:
        return {str(key): convert(each) for key, each in _entries(field, value)}
    if field.shape == "list":
        return [convert(each) for each in value]
    return convert(value)


def leaves(of: MessageType, message: Proto, parent: str = "") -> Iterator[Leaf]:
    """Yield the leaves. Set in this order, they rebuild the message but for unknown fields."""
    for field, value in stated_fields(of, message):
        for path, each in items(field, value, paths.child(parent, field.name)):
            if field.type is None:
                yield Leaf(path, field, each)
            elif each.ListFields():
                yield from leaves(field.type, each, path)
            else:
                yield Leaf(path, field, None)


def unknown_fields(of: MessageType, message: Proto, parent: str = "") -> Iterator[Unknown]:
    """Yield the unknown fields at every depth."""
    if has_unknown_fields(message):
        yield from each_unknown_field(of, message, parent)


def each_unknown_field(of: MessageType, message: Proto, parent: str = "") -> Iterator[Unknown]:
    """Yield the same without asking protobuf first, which is quicker but copies the message."""
    yield from (Unknown(parent, of, number) for number in unknown_numbers(message))
    # Listing the stated fields would copy a tensor's contents.
    for _, field in sorted(of.by_number.items()):
        if field.type and (field.shape != "single" or message.HasField(field.name)):
            value = getattr(message, field.name)
            for path, each in items(field, value, paths.child(parent, field.name)):
                yield from each_unknown_field(field.type, each, path)


def unknown_numbers(message: Proto) -> list[int]:
    own = UnknownFieldSet(message)
    return [own[index].field_number for index in range(len(own))]


def own_unknown_fields(of: MessageType, message: Proto, parent: str) -> list[UnknownBytes]:
    """List the unknown fields of the message itself."""
    data, spans = _with_unknown_spans(message)
    return [UnknownBytes(Unknown(parent, of, x.number).path, data[x.start : x.end]) for x in spans]


def drop_unknown_fields(message: Proto, numbers: Collection[int]) -> bool:
    """Remove the message's own unknown fields with these numbers. Return whether it had any."""
    if set(numbers).isdisjoint(unknown_numbers(message)):
        return False
    data, spans = _with_unknown_spans(message)
    kept = (data[each.start : each.end] for each in spans if each.number not in numbers)
    message.ParseFromString(data[: spans[0].start] + b"".join(kept))
    return True


def _with_unknown_spans(message: Proto) -> tuple[bytes, list[wire.WireField]]:
    """Serialize a message and find its own unknown fields, which protobuf writes last."""
    count = len(UnknownFieldSet(message))
    data = message.SerializeToString() if count else b""
    return data, list(wire.spans(data))[-count:]


def has_unknown_fields(message: Proto) -> bool:
    """Tell whether there is an unknown field at any depth. This copies the message."""
    known = type(message)()
    known.CopyFrom(message)
    known.DiscardUnknownFields()
    return bool(known.ByteSize() != message.ByteSize())


def _entries(field: Field, mapping: Any) -> list[tuple[Any, Any]]:
    """List a map's keys and values in order."""
    try:
        return sorted(mapping.items())
    except UnicodeDecodeError:
        raise not_utf8(field.name) from None


def not_utf8(path: str) -> InputError:
    """Make the error for a key that protobuf parses but cannot hand out, as debug info may have."""
    detail = "a key in the graph's debug_info is not UTF-8, so it can be written only as bytes."
    return InputError(Problem(path, detail, "Choose binary, or unset graph_def.debug_info."))
