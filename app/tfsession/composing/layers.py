"""Whatever a user gives as a layer or a value, as a Config or an Edit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from tfsession import readers
from tfsession.composing.gaps import OpenFieldsError
from tfsession.core.config import (
    Config,
    diagnosis,
    edits,
    source_of,
    stated,
    type_of,
    with_source,
    with_values,
)
from tfsession.core.findings import InputError, Problem, quoted
from tfsession.core.limits import Limits
from tfsession.core.schema.types import MessageType

if TYPE_CHECKING:
    from pydantic import BaseModel

Layer: TypeAlias = "Mapping[str, Any] | BaseModel | Config | str | bytes"


class File(NamedTuple):
    """An input in any form, which fills the message field at `path`."""

    path: str
    data: bytes


def own_type(layer: Layer) -> MessageType | None:
    """Find the message and release of a Config, or of a generated model's instance."""
    if isinstance(layer, Config):
        return type_of(layer)
    return getattr(type(layer), "__message_type__", None)


def as_config(
    layer: Layer,
    of: MessageType,
    form: str | None = None,
    within: Limits | None = None,
    name: str = "",
) -> Config:
    """Turn one layer into a Config. `form` and `name` concern only text and bytes."""
    if isinstance(layer, str):
        return readers.read(layer, of, form, within, name)
    if isinstance(layer, bytes | bytearray | memoryview):
        return readers.read(bytes(layer), of, form, within, name)
    own = own_type(layer) or of
    if own.name != of.name:
        detail = f"a layer is a {own.name}, but the message is {of.name}."
        raise InputError(Problem("message", detail, f'Pass message="{own.name}".'))
    if isinstance(layer, Config):
        return _in_release(layer, of)
    if isinstance(layer, Mapping):
        return _from_mapping(layer, of, within)
    if own_type(layer):
        return _from_mapping(layer.model_dump(exclude_unset=True, warnings=False), of, within)
    fix = "Give a mapping, a generated model, a Config, or text or bytes in any input form."
    raise InputError(Problem("", f"A layer cannot be {quoted(layer)}.", fix))


def as_edit(value: str | edits.Edit | File, of: MessageType, within: Limits | None) -> edits.Edit:
    """Turn `PATH=VALUE`, or a file for a message field, into an Edit."""
    if isinstance(value, str):
        return edits.parse(value)
    path, given = value
    if given is None or isinstance(given, str):
        return edits.Edit(path, given)
    step = edits.resolve(of, path)[-1]
    if step.field.type is None:
        detail = "only a message field can be filled from a file."
        raise InputError(Problem(step.path, detail, "Give the value itself."))
    try:
        config = as_config(given, step.field.type, within=within)
        if source_of(config).gaps:
            raise InputError(*OpenFieldsError(config).problems)
    except InputError as error:
        problems = (replace(p, path=edits.below(step.path, p.path)) for p in error.problems)
        raise type(error)(*problems) from None
    return edits.Edit(path, config)


def _from_mapping(layer: Mapping[str, Any], of: MessageType, within: Limits | None) -> Config:
    """Read plain data, in which a message field may also be a Config or a file's bytes."""
    from tfsession.core.config.data import from_data

    data = dict(layer)
    wholes = []
    for name, value in list(data.items()):
        field = of.by_spelling.get(name)
        if isinstance(value, bytes | Config) and field and field.type and field.shape == "single":
            del data[name]
            if isinstance(value, Config):
                wholes.append(edits.Edit(name, as_config(value, field.type)))
            else:
                wholes.append(as_edit(File(name, value), of, within))
    config = from_data(of, data, values=(within or readers.limits_for(of)).text_values)
    if wholes:
        config = edits.apply(config, wholes)
    return config


def _in_release(config: Config, of: MessageType) -> Config:
    """Move a Config to another release, which must have each of its named fields.

    Unknown fields travel as bytes.
    """
    if type_of(config) is of:
        return config
    from tfsession.core.config.data import from_data

    within = readers.limits_for(of)
    from_data(of, config.to_dict(), values=within.text_values)
    moved = diagnosis.from_bytes(of, stated(config).SerializeToString(), within)
    return with_source(with_values(config, stated(moved), of), findings=moved.findings)
