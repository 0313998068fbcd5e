"""Message types and their fields, loaded for each release into pools of its own.

Private pools let tfsession share a process with TensorFlow, and with its own other releases.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from threading import RLock
from typing import Any, Literal

from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto, FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from tfsession.core.findings import InputError, Problem
from tfsession.core.message_table import BY_FULL_NAME, Message, find_message
from tfsession.core.schema import releases

# An instance of a class made at run time, whose fields a type checker cannot know.
Proto = Any

GRAPH = "tensorflow.GraphDef"

_KINDS = {number: name[5:].lower() for name, number in FieldDescriptorProto.Type.items()}
# Two threads must never each get a pool, a class or a type of their own.
_LOADING = RLock()
_TYPES: dict[tuple[str, str], MessageType] = {}


@dataclass(frozen=True, eq=False)
class Enum:
    name: str
    numbers: dict[str, int]
    names: dict[int, str]


@dataclass(frozen=True, eq=False, repr=False)
class Field:
    """For a map, `kind`, `enum` and `type` describe its values, and `key` its keys."""

    owner: MessageType
    name: str
    json_name: str
    number: int
    shape: Literal["single", "list", "map"]
    kind: str  # as in a .proto file ("int32", "double"), or "enum", or "message"
    key: Field | None
    enum: Enum | None
    type: MessageType | None
    oneof: str | None
    deprecated: bool

    @property
    def needs_key(self) -> bool:
        """Whether a path must name one item of it: a map, or a list of messages."""
        return self.shape == "map" or (self.shape == "list" and self.type is not None)

    @cached_property
    def inside(self) -> dict[int, Field]:
        """By number, the fields in its bytes: a message's, or the key and the value of an entry."""
        holder = self.key.owner if self.key else self.type
        return holder.by_number if holder else {}


@dataclass(frozen=True, eq=False)
class MessageType:
    """One message of one release. There is one instance for each, so `is` compares them."""

    full_name: str
    release: str

    @cached_property
    def name(self) -> str:
        """The name that users know: `ConfigProto`, `GPUOptions.Experimental`."""
        if self.message:
            return self.message.name
        return self.full_name.removeprefix("tensorflow.")

    @cached_property
    def message(self) -> Message | None:
        """Its entry in the table of messages, unless it is only a part of one."""
        return BY_FULL_NAME.get(self.full_name)

    @cached_property
    def fields(self) -> dict[str, Field]:
        """By name, in the order of the .proto file."""
        return {each.name: _field(self, each) for each in _descriptor(self).fields}

    @cached_property
    def by_number(self) -> dict[int, Field]:
        return {field.number: field for field in self.fields.values()}

    @cached_property
    def by_spelling(self) -> dict[str, Field]:
        """By snake-case and by camel-case name."""
        return {field.json_name: field for field in self.fields.values()} | self.fields

    @cached_property
    def reserved_names(self) -> frozenset[str]:
        """The names of the fields that the message once had."""
        description = DescriptorProto()
        _descriptor(self).CopyToProto(description)
        return frozenset(description.reserved_name)

    @cached_property
    def plain(self) -> type[Proto]:
        """The class as TensorFlow has it, which drops defaults."""
        return _class(self, stated=False)

    @cached_property
    def stated(self) -> type[Proto]:
        """The same class, except that it tells a stated `0` or `false` from an unset field."""
        return _class(self, stated=True)

    @cached_property
    def reachable(self) -> tuple[MessageType, ...]:
        """This type, and every type that it can hold at any depth."""
        found = [self]
        for each in found:
            held = (field.type for field in each.fields.values() if field.type)
            found += [inner for inner in dict.fromkeys(held) if inner not in found]
        return tuple(found)

    @cached_property
    def holds_maps(self) -> bool:
        return any(field.key for each in self.reachable for field in each.fields.values())

    @cached_property
    def holds_graph(self) -> bool:
        """Whether this is a graph, or a message with a field for one."""
        return self.full_name == GRAPH or bool(self.message and self.message.graph_field)


def message_type(message: str, tf: str | None = None) -> MessageType:
    """Find one of the supported messages, as users name it and its release."""
    wanted, release = find_message(message), releases.find_release(tf)
    found = type_in(wanted.full_name, release)
    if found:
        return found
    having = (each for each in releases.RELEASES if type_in(wanted.full_name, each))
    detail = f"TensorFlow {release} has no {wanted.name}."
    raise InputError(Problem("message", detail, f"It is in {releases.describe_releases(having)}."))


@cache
def type_in(full_name: str, release: str) -> MessageType | None:
    of = MessageType(full_name, release)
    try:
        _descriptor(of)
    except KeyError:
        return None
    return _TYPES.setdefault((full_name, release), of)


def across_releases(root: MessageType) -> Iterator[MessageType]:
    """Yield the same message in every release that has it, oldest first."""
    return filter(None, (type_in(root.full_name, release) for release in releases.RELEASES))


def field_at(root: MessageType, names: Sequence[str]) -> Field | None:
    """Find the field at the end of a row of field names."""
    field: Field | None = None
    owner: MessageType | None = root
    for name in names:
        field = owner.by_spelling.get(name) if owner else None
        owner = field.type if field else None
    return field


def releases_with(root: MessageType, names: Sequence[str]) -> list[str]:
    """List the releases that have the field at the end of a row of field names."""
    return [each.release for each in across_releases(root) if field_at(each, names)]


def _descriptor(of: MessageType, *, stated: bool = False) -> Any:
    with _LOADING:
        return _pool(of.release, stated).FindMessageTypeByName(of.full_name)


def _class(of: MessageType, *, stated: bool) -> type[Proto]:
    with _LOADING:
        return GetMessageClass(_descriptor(of, stated=stated))


@cache
def _pool(release: str, stated: bool) -> Any:
    pool = DescriptorPool()
    data = (releases.FOLDER / f"{release}.binpb").read_bytes()
    for file in FileDescriptorSet.FromString(data).file:
        if stated and file.syntax == "proto3":
            for message in file.message_type:
                _track_presence(message)
        pool.AddSerializedFile(file.SerializeToString())
    return pool


def _track_presence(message: DescriptorProto) -> None:
    """Mark each singular scalar as `optional`, the way that protoc does."""
    if message.options.map_entry:
        return
    for nested in message.nested_type:
        _track_presence(nested)
    for field in message.field:
        singular_scalar = field.label == field.LABEL_OPTIONAL and field.type != field.TYPE_MESSAGE
        if singular_scalar and not field.HasField("oneof_index"):
            field.proto3_optional = True
            field.oneof_index = len(message.oneof_decl)
            message.oneof_decl.add(name=f"_{field.name}")


def _field(owner: MessageType, descriptor: Any) -> Field:
    value, key = descriptor, None
    if descriptor.message_type and descriptor.message_type.GetOptions().map_entry:
        entry = type_in(descriptor.message_type.full_name, owner.release)
        assert entry
        value, key = descriptor.message_type.fields_by_name["value"], entry.fields["key"]
    return Field(
        owner=owner,
        name=descriptor.name,
        json_name=descriptor.json_name,
        number=descriptor.number,
        shape="map" if key else _shape(descriptor),
        kind=_KINDS[value.type],
        key=key,
        enum=value.enum_type and _enum(value.enum_type),
        type=value.message_type and type_in(value.message_type.full_name, owner.release),
        oneof=descriptor.containing_oneof and descriptor.containing_oneof.name,
        deprecated=descriptor.GetOptions().deprecated,
    )


def _shape(descriptor: Any) -> Literal["single", "list"]:
    # protobuf 7 dropped `label`, and 4 lacks `is_repeated`.
    if hasattr(descriptor, "is_repeated"):
        return "list" if descriptor.is_repeated else "single"
    return "list" if descriptor.label == descriptor.LABEL_REPEATED else "single"


@cache
def _enum(descriptor: Any) -> Enum:
    numbers = {value.name: value.number for value in descriptor.values}
    names = {number: name for name, number in reversed(numbers.items())}
    return Enum(descriptor.full_name.removeprefix("tensorflow."), numbers, names)
