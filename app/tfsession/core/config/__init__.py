"""Config: one message of one release. Its submodules build, edit, merge and compare Configs."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import getitem
from typing import Any

from tfsession.core import paths
from tfsession.core.config import canonical, pickles, walk
from tfsession.core.findings import Finding, InputError, Problem
from tfsession.core.schema.types import MessageType, Proto, message_type
from tfsession.core.source import NO_SOURCE, Source


@dataclass(frozen=True, eq=False, repr=False)
class Config:
    """An immutable message. Get one from `compose` or `read`.

    `bytes(config)` is what TensorFlow loads, and what `==` compares.
    """

    _type: MessageType
    _stated: Proto
    # Lists that a layer states as empty, which protobuf cannot tell from unset ones.
    _emptied: tuple[tuple[str, ...], ...] = ()
    _source: Source = NO_SOURCE

    @property
    def message(self) -> str:
        """The message's name, such as `ConfigProto`."""
        return self._type.name

    @property
    def tf(self) -> str:
        """The TensorFlow release, such as `2.15`."""
        return self._type.release

    @property
    def form(self) -> str | None:
        """The input form that it, or its last layer, was read from."""
        return self._source.form

    @property
    def original(self) -> bytes | None:
        """The serialized message as the input had it, if the input held bytes."""
        return self._source.original

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What reading it turned up. `check` returns these too."""
        return self._source.findings

    def to_dict(self) -> dict[str, Any]:
        """Return the stated fields as JSON data, in snake case. Unknown fields are left out."""
        data = walk.to_data(self._type, self._stated)
        for *parents, name in self._emptied:
            # The list's message may have been unset since.
            with suppress(KeyError):
                reduce(getitem, parents, data).setdefault(name, [])
        return data

    @cached_property
    def _bytes(self) -> bytes:
        return canonical.serialize(self._type, self._stated, self.original)

    def __bytes__(self) -> bytes:
        return self._bytes

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Config):
            return NotImplemented
        return (self.message, bytes(self)) == (other.message, bytes(other))

    def __hash__(self) -> int:
        return hash((self.message, bytes(self)))

    def __repr__(self) -> str:
        return f"<{self.message} for TensorFlow {self.tf}: {self.to_dict()}>"

    def __reduce__(self) -> tuple[object, ...]:
        values = (self.message, self.tf, self._stated.SerializeToString(), self._emptied)
        return restore, (pickles.VERSION, *values, pickles.to_plain(self._source))


def restore(version: int, message: str, tf: str, data: bytes, emptied: Any, source: Any) -> Config:
    """Open a pickled Config. Pickles name this function, so that it is all they depend on."""
    if version > pickles.VERSION:
        raise InputError(Problem("", "A later tfsession has pickled this Config.", "Update."))
    of = message_type(message, tf)
    return Config(of, of.stated.FromString(data), emptied, pickles.from_plain(source))


restore.__module__ = "tfsession"


def empty(of: MessageType) -> Config:
    return Config(of, of.stated())


def type_of(config: Config) -> MessageType:
    return config._type


def stated(config: Config) -> Proto:
    """Return the message, in which `HasField` works on scalars too. Never change it."""
    return config._stated


def source_of(config: Config) -> Source:
    """Return where the config's values came from."""
    return config._source


def emptied_lists(config: Config) -> list[str]:
    """List the paths of the lists that a config states as empty."""
    return [".".join(names) for names in config._emptied]


def with_source(config: Config, **parts: Any) -> Config:
    """Replace some parts of a config's Source."""
    return replace(config, _source=replace(config._source, **parts))


def with_values(config: Config, message: Proto, of: MessageType | None = None) -> Config:
    """Give a config other values, perhaps in another release. Its original bytes are dropped."""
    source = replace(config._source, original=None)
    return Config(of or config._type, message, config._emptied, source)


def superseded(config: Config, places: Collection[str]) -> Config:
    """Drop what the input said about these paths and all inside them, as they have new values."""
    if not places or config._source is NO_SOURCE:
        return config

    def is_replaced(path: str) -> bool:
        return any(outer in places for outer in paths.enclosing(path))

    return replace(config, _source=config._source.without(is_replaced))


def editable(config: Config) -> Proto:
    """Copy the stated message, so that it may be changed."""
    message = config._type.stated()
    message.CopyFrom(config._stated)
    return message


def noted(config: Config, *findings: Finding) -> Config:
    """Add findings to a config."""
    if not findings:
        return config
    return with_source(config, findings=(*config.findings, *findings))


def merge(base: Config, layer: Config) -> Config:
    """Lay one config over another. What `layer` states wins: lists whole, and maps by key."""
    merged = editable(base)
    for *parents, name in layer._emptied:
        owner = reduce(getattr, parents, merged)
        if len(getattr(owner, name)):
            owner.ClearField(name)
    base = superseded(base, set(_make_room(base._type, merged, layer._stated, "")))
    merged.MergeFrom(layer._stated)
    emptied = base._emptied + layer._emptied
    return Config(base._type, merged, emptied, base._source.then(layer._source))


def _make_room(of: MessageType, target: Proto, layer: Proto, parent: str) -> Iterator[str]:
    """Clear what protobuf's merge would add to, and yield the paths that a layer replaces."""
    walk.drop_unknown_fields(target, set(walk.unknown_numbers(layer)))
    for each, value in walk.stated_fields(of, layer):
        path = paths.child(parent, each.name)
        if each.key:
            yield from (paths.item(path, key) for key in value)
        elif each.type and each.shape == "single":
            yield from _make_room(each.type, getattr(target, each.name), value, path)
        else:
            target.ClearField(each.name)
            yield path
