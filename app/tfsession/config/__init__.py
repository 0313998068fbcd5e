"""Config: one message of one release. Its submodules build, edit, merge and compare Configs."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from operator import getitem
from typing import Any

from tfsession import paths
from tfsession.config import canonical, walk
from tfsession.config.origin import NOTHING_READ, Reading
from tfsession.findings import Finding
from tfsession.schema.types import MessageType, Proto, message_type


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Config:
    """An immutable message. Get one from `compose` or `read`.

    `bytes(config)` is what TensorFlow loads, and what `==` compares.
    """

    _type: MessageType
    _stated: Proto
    # Lists that a layer states as empty, which protobuf cannot tell from unset ones.
    _emptied: tuple[tuple[str, ...], ...]
    form: str | None
    """The input form that it, or its last layer, was read from."""
    original: bytes | None
    """The serialized message as the input had it, if the input held bytes."""
    findings: tuple[Finding, ...]
    """What reading it turned up. `check` returns these too."""
    _reading: Reading

    def __init__(
        self,
        _type: MessageType,
        _stated: Proto,
        _emptied: tuple[tuple[str, ...], ...] = (),
        form: str | None = None,
        original: bytes | None = None,
        findings: tuple[Finding, ...] = (),
        _reading: Reading = NOTHING_READ,
    ) -> None:
        # A frozen dataclass's own __init__ takes three times as long.
        own = self.__dict__
        own["_type"], own["_stated"], own["_emptied"] = _type, _stated, _emptied
        own["form"], own["original"], own["findings"] = form, original, findings
        own["_reading"] = _reading

    @property
    def message(self) -> str:
        """The message's name, such as `ConfigProto`."""
        return self._type.name

    @property
    def tf(self) -> str:
        """The TensorFlow release, such as `2.15`."""
        return self._type.release

    def to_dict(self) -> dict[str, Any]:
        """Return the stated fields as JSON data, in snake case. Unknown fields are left out."""
        data = walk.to_data(self._type, self._stated)
        for *parents, name in self._emptied:
            # The list's message may have been unset since.
            with suppress(KeyError):
                reduce(getitem, parents, data).setdefault(name, [])
        return data

    def __bytes__(self) -> bytes:
        # Cached by hand, since cached_property takes a lock in Python 3.11.
        data: bytes | None = self.__dict__.get("_bytes")
        if data is None:
            data = canonical.serialize(self._type, self._stated, self.original)
            self.__dict__["_bytes"] = data
        return data

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Config):
            return NotImplemented
        return (self.message, bytes(self)) == (other.message, bytes(other))

    def __hash__(self) -> int:
        return hash((self.message, bytes(self)))

    def __repr__(self) -> str:
        return f"<{self.message} for TensorFlow {self.tf}: {self.to_dict()}>"

    def __reduce__(self) -> tuple[object, ...]:
        notes: dict[str, object] = {"form": self.form, "original": self.original}
        notes |= {"findings": self.findings, "_reading": self._reading.stored()}
        state = (self.message, self.tf, self._stated.SerializeToString(), self._emptied, notes)
        return _restore, state


def empty(of: MessageType) -> Config:
    return Config(of, of.stated())


def type_of(config: Config) -> MessageType:
    return config._type


def stated(config: Config) -> Proto:
    """Return the message, in which `HasField` works on scalars too. Never change it."""
    return config._stated


def reading(config: Config) -> Reading:
    """Return what the config's input says besides its values."""
    return config._reading


def with_reading(config: Config, **parts: Any) -> Config:
    """Replace some parts of a config's Reading."""
    return replace(config, _reading=replace(config._reading, **parts))


def superseded(config: Config, places: Collection[str]) -> Config:
    """Drop what the input said about these paths and all inside them, as they have new values."""
    if not places or (not config.findings and config._reading is NOTHING_READ):
        return config

    def is_replaced(path: str) -> bool:
        return any(outer in places for outer in paths.enclosing(path))

    findings = tuple(each for each in config.findings if not is_replaced(each.path))
    return replace(config, findings=findings, _reading=config._reading.without(is_replaced))


def editable(config: Config) -> Proto:
    """Copy the stated message, so that it may be changed."""
    message = config._type.stated()
    message.CopyFrom(config._stated)
    return message


def noted(config: Config, *findings: Finding) -> Config:
    """Add findings to a config."""
    if not findings:
        return config
    return replace(config, findings=(*config.findings, *findings))


def merge(base: Config, layer: Config) -> Config:
    """Lay one config over another. What `layer` states wins: lists whole, and maps by key."""
    if base.findings or base._reading is not NOTHING_READ:
        base = superseded(base, set(_replaced_by(layer._type, layer._stated, "")))
    merged = editable(base)
    for *parents, name in layer._emptied:
        owner = reduce(getattr, parents, merged)
        if len(getattr(owner, name)):
            owner.ClearField(name)
    _clear_replaced_lists(base._type, merged, layer._stated)
    merged.MergeFrom(layer._stated)
    emptied = base._emptied + layer._emptied
    findings = base.findings + layer.findings
    both = base._reading.then(layer._reading)
    return Config(base._type, merged, emptied, layer.form, None, findings, both)


def _replaced_by(of: MessageType, layer: Proto, parent: str) -> Iterator[str]:
    """List the paths that get their whole value from a layer."""
    for each, value in walk.stated_fields(of, layer):
        path = paths.child(parent, each.name)
        if each.key:
            yield from (paths.item(path, key) for key in value)
        elif each.type and each.shape == "single":
            yield from _replaced_by(each.type, value, path)
        else:
            yield path


def _clear_replaced_lists(of: MessageType, target: Proto, layer: Proto) -> None:
    for each, value in walk.stated_fields(of, layer):
        if each.shape == "list":
            target.ClearField(each.name)
        elif each.shape == "single" and each.type and target.HasField(each.name):
            _clear_replaced_lists(each.type, getattr(target, each.name), value)


def _restore(message: str, tf: str, data: bytes, emptied: Any, notes: dict[str, Any]) -> Config:
    of = message_type(message, tf)
    return Config(of, of.stated.FromString(data), emptied, **notes)
