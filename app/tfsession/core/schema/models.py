"""Pydantic models, generated from the descriptors on first use."""

import sys
from collections.abc import Callable
from functools import cache, partial
from threading import RLock
from types import ModuleType
from typing import Annotated, Any, ClassVar, ForwardRef, Optional

import pydantic

from tfsession.core.schema import json_schema, scalars
from tfsession.core.schema.types import Field, MessageType

_PYTHON_TYPES = {"bool": bool, "double": float, "float": float, "string": str, "bytes": bytes}
_BUILDING = RLock()


class Generated(pydantic.BaseModel):
    # Deferred, a model's validator is built once, when the whole recursive family is known.
    model_config = pydantic.ConfigDict(
        extra="forbid", defer_build=True, validate_assignment=True, protected_namespaces=()
    )
    __message_type__: ClassVar[MessageType]


@cache
def model_for(root: MessageType) -> type[Generated]:
    """Return the model of a message. The first call builds it, with the models of its parts."""
    with _BUILDING:
        # Pydantic resolves a forward reference in the module of the model that makes it.
        name = f"tfsession.models_{root.release.replace('.', '_')}"
        module = sys.modules.setdefault(name, ModuleType(name))
        for each in root.reachable:
            if not hasattr(module, class_name(each)):
                setattr(module, class_name(each), _create(each, name))
        model: type[Generated] = getattr(module, class_name(root))
        model.model_rebuild()
        return model


def json_schema_of(root: MessageType) -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | model_for(root).model_json_schema()


def class_name(of: MessageType) -> str:
    """Name a model after its type and the one around it, since three are `Experimental`."""
    return of.name.replace(".", "")


def _create(of: MessageType, module: str) -> type[Generated]:
    fields: dict[str, Any] = {}
    for name, field in of.fields.items():
        spellings = pydantic.AliasChoices(*dict.fromkeys([name, field.json_name]))
        annotation: Any = Optional[_annotation(field)]  # noqa: UP045 (a ForwardRef has no `|`)
        fields[name] = annotation, pydantic.Field(None, validation_alias=spellings)
    has_oneof = any(field.oneof for field in of.fields.values())
    oneof: Any = pydantic.model_validator(mode="after")(_one_of_each)
    model = pydantic.create_model(
        class_name(of),
        __base__=Generated,
        __module__=module,
        __validators__={"_oneof": oneof} if has_oneof else {},
        __cls_kwargs__={"json_schema_extra": partial(json_schema.describe, of)},
        **fields,
    )
    model.__message_type__ = of
    return model


def _annotation(field: Field) -> Any:
    value = ForwardRef(class_name(field.type)) if field.type else _scalar(field)
    if field.key:
        mapping = dict.__class_getitem__((_scalar(field.key), value))
        if field.key.kind == "string":
            return mapping
        return Annotated[mapping, pydantic.WrapValidator(_distinct_keys)]
    if field.shape == "list":
        return list.__class_getitem__(value)
    return value


def _scalar(field: Field) -> Any:
    python_type = str | int if field.enum else _PYTHON_TYPES.get(field.kind, int)
    validator = pydantic.PlainValidator(scalars.checker(field))
    if python_type in (bytes, float):
        serializer = pydantic.PlainSerializer(lambda x: scalars.to_json(field, x), when_used="json")
        return Annotated[python_type, validator, serializer]
    return Annotated[python_type, validator]


def _distinct_keys(given: Any, validate: Callable[[Any], Any]) -> Any:
    """Refuse keys such as `1` and `01`, which are two in JSON and one in the map."""
    checked = validate(given)
    if len(checked) < len(given):
        raise scalars.ScalarError("a key is given twice, in two spellings.", "Keep one of them.")
    return checked


def _one_of_each(model: Generated) -> Generated:
    chosen: dict[str, str] = {}
    for name, field in model.__message_type__.fields.items():
        if field.oneof and getattr(model, name) is not None:
            if field.oneof in chosen:
                detail = f"{chosen[field.oneof]} and {name} exclude each other."
                raise scalars.ScalarError(detail, "Keep one of them.")
            chosen[field.oneof] = name
    return model
