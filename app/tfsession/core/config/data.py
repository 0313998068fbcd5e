"""Plain data (JSON, YAML, parsed source code) to a Config, through the generated models."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tfsession.core import limits, paths
from tfsession.core.config import Config
from tfsession.core.config.trails import Trail, follow
from tfsession.core.findings import InputError, Problem, quoted, too_deep, too_many_values
from tfsession.core.schema import scalars
from tfsession.core.schema.hints import no_such_field
from tfsession.core.schema.models import Generated, model_for
from tfsession.core.schema.types import Field, MessageType, Proto

# Finds the line and the column of a value in the text that the data came from.
Locate = Callable[[Trail], tuple[int, int] | None]

_CONTAINERS = (dict, list, tuple)
_SHAPES = {
    "list_type": ("a list", "Put the items in [ ], even when there is only one."),
    "dict_type": ("a map", 'Write keys with their values, as in {"key": value}.'),
    "model_type": ("a message", 'Write its fields with their values, as in {"field": value}.'),
}


def from_data(
    of: MessageType, data: object, *, values: int = limits.VALUES, locate: Locate | None = None
) -> Config:
    """Check data and make its Config."""
    _check_size(data, values)
    try:
        model = model_for(of).model_validate(data)
    except ValidationError as error:
        details = error.errors(include_url=False)[: limits.PROBLEMS]
        problems = [_problem(of, each, locate) for each in details]
        raise InputError(*sorted(problems, key=lambda p: (p.line or 0, p.column or 0))) from None
    message = of.stated()
    _fill(message, model)
    return Config(of, message, tuple(_emptied(model)))


def _check_size(data: object, most: int) -> None:
    """Hold data to the limits. Counting level by level also stops data that holds itself."""
    level, count = [data], 0
    for _ in range(limits.DEPTH + 1):
        inner: list[object] = []
        for each in level:
            if isinstance(each, _CONTAINERS):
                inner += each.values() if isinstance(each, dict) else each
                if count + len(inner) > most:
                    raise too_many_values(most)
        if not inner:
            return
        level, count = inner, count + len(inner)
    raise too_deep()


def _fill(message: Proto, model: Generated) -> None:
    """Copy a checked model into a message."""
    fields = model.__message_type__.fields
    for name in model.model_fields_set:
        field, value = fields[name], getattr(model, name)
        if value is None:
            continue
        if field.shape != "single":
            _fill_collection(getattr(message, name), field, value)
        elif field.type:
            getattr(message, name).SetInParent()
            _fill(getattr(message, name), value)
        else:
            setattr(message, name, scalars.stored(field, value))


def _fill_collection(target: Proto, field: Field, value: Any) -> None:
    if field.key and field.type:
        for key, each in value.items():
            _fill(target[key], each)
    elif field.key:
        target.update(value)
    elif field.type:
        for each in value:
            _fill(target.add(), each)
    else:
        target.extend(scalars.stored(field, each) for each in value)


def _emptied(model: Generated) -> Iterator[tuple[str, ...]]:
    """Find the lists that are stated as empty. Those in a list or a map never merge."""
    for name in model.model_fields_set:
        value = getattr(model, name)
        if isinstance(value, Generated):
            yield from ((name, *inner) for inner in _emptied(value))
        elif value == []:
            yield (name,)


def _problem(root: MessageType, error: ErrorDetails, locate: Locate | None) -> Problem:
    problem = _describe(root, error)
    place = locate(error["loc"]) if locate else None
    if place is None:
        return problem
    return replace(problem, line=place[0], column=place[1])


def _describe(root: MessageType, error: ErrorDetails) -> Problem:
    if error["type"] in ("extra_forbidden", "invalid_key"):
        *parents, name = error["loc"]
        trail, parent = follow(root, parents)
        owner = (trail[-1].type if trail else None) or root
        field = owner.by_spelling.get(str(name))
        if field:
            detail = f"it is given twice, as {field.name} and as {field.json_name}."
            return Problem(paths.child(parent, field.name), detail, "Keep one of them.")
        return no_such_field(root, trail, parent, str(name))
    trail, path = follow(root, error["loc"])
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, scalars.ScalarError):
        return Problem(path, cause.detail, cause.suggestion)
    shape, fix = _SHAPES.get(error["type"], ("valid here", "Correct or remove it."))
    given = "a list" if isinstance(error["input"], list) else quoted(error["input"])
    if not path and isinstance(error["input"], str):
        # This may be a whole file of another kind, with its secrets.
        given = "The text"
    return Problem(path, f"{given} is not {shape}.", fix)
