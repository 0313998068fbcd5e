"""Single values, set or unset by path."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tfsession.core import limits, paths
from tfsession.core.config import (
    Config,
    editable,
    merge,
    noted,
    stated,
    superseded,
    type_of,
    walk,
    with_values,
)
from tfsession.core.findings import Finding, InputError, Problem, quoted, too_deep, too_many_values
from tfsession.core.schema import scalars
from tfsession.core.schema.hints import no_such_field
from tfsession.core.schema.types import Field, MessageType, Proto

_INDEX = re.compile("[0-9]{1,30}")
# The path of an unknown field, such as gpu_options.#99.
_UNKNOWN = re.compile(r"(?:(.+)\.)?#([0-9]{1,9})")
_ZEROS = {"string": "", "bytes": b"", "bool": False}


class Edit(NamedTuple):
    """A change at a path: text sets a scalar, a Config merges into a message, and None unsets."""

    path: str
    value: str | Config | None


class Step(NamedTuple):
    """A field on a path, with its index or key if the path gives one, and the path up to there."""

    field: Field
    key: str | int | None
    path: str


def resolve(root: MessageType, path: str) -> list[Step]:
    """Follow a path through the schema, field by field."""
    segments = paths.parse(path)[::-1]
    if len(segments) > limits.DEPTH:
        raise too_deep()
    steps: list[Step] = []
    owner: MessageType | None = root
    while segments:
        segment = segments.pop()
        parent = steps[-1].path if steps else ""
        if owner is None or segment.bracketed:
            detail = f"{parent} is not a {'list or a map' if segment.bracketed else 'message'}."
            raise InputError(Problem(path, detail, f"Remove {quoted(segment.text)} from the path."))
        field = owner.by_spelling.get(segment.text)
        if field is None:
            trail = [step.field for step in steps]
            raise InputError(no_such_field(root, trail, parent, segment.text))
        here, key = paths.child(parent, field.name), None
        if field.shape != "single" and segments:
            key = _key(field, here, segments.pop().text)
            here = paths.item(here, key)
        steps.append(Step(field, key, here))
        owner = field.type
    return steps


def apply(config: Config, edits: Sequence[Edit]) -> Config:
    """Apply the edits in order. The error lists the problems of them all."""
    if len(edits) > limits.VALUES:
        raise too_many_values(limits.VALUES)
    root, message = type_of(config), editable(config)
    problems: list[Problem] = []
    added: list[Finding] = []
    renewed: set[str] = set()
    replaced: set[str] = set()
    chosen: dict[tuple[str, str], str] = {}
    for path, value in edits:
        try:
            if value is None:
                gone = _unset_path(root, message, path)
                added = [each for each in added if not paths.within(each.path, gone)]
                renewed.add(gone)
                continue
            steps = resolve(root, path)
            _choose_oneofs(steps, chosen)
            _set(message, steps, value, replaced)
            if isinstance(value, Config):
                prefix = steps[-1].path
                added += (replace(f, path=below(prefix, f.path)) for f in value.findings)
            elif steps[-1].field.type is None:
                added = [each for each in added if each.path != steps[-1].path]
                renewed.add(steps[-1].path)
        except InputError as error:
            problems += error.problems
            if len(problems) >= limits.PROBLEMS:
                break
    if problems:
        raise InputError(*dict.fromkeys(problems))
    config = superseded(config, renewed)
    return noted(with_values(config, message), *added)


def parse(assignment: str) -> Edit:
    return Edit(*paths.split_assignment(str(assignment)))


def below(prefix: str, path: str) -> str:
    return paths.child(prefix, path) if path else prefix


def _key(field: Field, path: str, text: str) -> Any:
    if field.key:
        return _checked(field.key, paths.item(path, text), text)
    if _INDEX.fullmatch(text):
        return int(text)
    detail = f"{quoted(text)} is not an index of this list."
    raise InputError(Problem(path, detail, f"Count its items from 0, as in {path}[0]."))


def _checked(field: Field, path: str, value: object) -> Any:
    try:
        return scalars.stored(field, scalars.checker(field)(value))
    except scalars.ScalarError as error:
        raise InputError(Problem(path, error.detail, error.suggestion)) from None


def _choose_oneofs(steps: list[Step], chosen: dict[tuple[str, str], str]) -> None:
    """Refuse a second member of a oneof, which protobuf would let push out the first."""
    parent = ""
    for field, _, path in steps:
        if field.oneof and chosen.setdefault((parent, field.oneof), field.name) != field.name:
            detail = f"{chosen[parent, field.oneof]} and {field.name} exclude each other."
            raise InputError(Problem(path, detail, "Keep one of them."))
        parent = path


def _set(message: Proto, steps: list[Step], value: str | Config, replaced: set[str]) -> None:
    field, key, path = steps[-1]
    if key is None and field.needs_key:
        example = paths.item(path, "KEY" if field.key else 0)
        if field.type:
            example += ".FIELD"
        detail = f"a {field.shape} is set one item at a time."
        raise InputError(Problem(path, detail, f"Write {example}=VALUE."))
    for step in steps[:-1]:
        message = _enter(message, step)
    if field.type:
        _set_message(_enter(message, steps[-1]), field.type, path, value)
    elif field.shape == "single":
        setattr(message, field.name, _checked(field, path, value))
    elif field.key:
        getattr(message, field.name)[key] = _checked(field, path, value)
    else:
        items = getattr(message, field.name)
        if key is None and path not in replaced:
            replaced.add(path)
            del items[:]
        index = len(items) if key is None else _index(items, steps[-1])
        if index == len(items):
            # Take the place first, so that a bad value does not turn later indexes into gaps.
            items.append(_ZEROS.get(field.kind, 0))
        items[index] = _checked(field, path, value)


def _set_message(message: Proto, of: MessageType, path: str, value: str | Config) -> None:
    if isinstance(value, Config):
        message.CopyFrom(stated(merge(Config(of, message), value)))
    elif value.strip() != "{}":
        example = paths.child(path, next(iter(of.fields), "FIELD"))
        fix = f"Set its fields, as in {example}=VALUE, or write {{}} for an empty message."
        raise InputError(Problem(path, f"{quoted(value)} is not a message.", fix))


def _enter(message: Proto, step: Step) -> Proto:
    value = getattr(message, step.field.name)
    if step.field.key:
        return value[step.key]
    if step.field.shape == "list":
        index = _index(value, step)
        return value.add() if index == len(value) else value[index]
    value.SetInParent()
    return value


def _index(items: Proto, step: Step) -> int:
    assert isinstance(step.key, int)
    if step.key > len(items):
        detail = f"this index leaves a gap, since the list has {len(items)} items."
        raise InputError(Problem(step.path, detail, f"Use [{len(items)}] to add the next one."))
    return step.key


def _unset_path(root: MessageType, message: Proto, path: str) -> str:
    """Remove what is at a path, and return the path as findings spell it.

    It may end in an unknown field's number: `gpu_options.#99`.
    """
    unknown = _UNKNOWN.fullmatch(path)
    if not unknown:
        steps = resolve(root, path)
        _unset(message, steps, None)
        return steps[-1].path
    steps = resolve(root, unknown[1]) if unknown[1] else []
    for field, key, where in steps[-1:]:
        if not field.type or (field.needs_key and key is None):
            detail = f"{where} is not a message."
            raise InputError(Problem(path, detail, "Copy the finding's path."))
    _unset(message, steps, int(unknown[2]))
    return path


def _unset(message: Proto, steps: list[Step], unknown: int | None) -> bool:
    """Remove a value, and any submessage that this leaves empty. Return whether it was there.

    With `unknown`, the steps lead to the message that holds the field of that number.
    """
    if not steps:
        return walk.drop_unknown_fields(message, {unknown or 0})
    (field, key, _), *rest = steps
    value, deeper = getattr(message, field.name), bool(rest) or unknown is not None
    if field.shape == "single":
        if not message.HasField(field.name) or (deeper and not _unset(value, rest, unknown)):
            return False
        if not deeper or not value.ByteSize():
            message.ClearField(field.name)
    elif key is None:
        message.ClearField(field.name)
    elif key not in (value if field.key else range(len(value))):
        return False
    elif deeper:
        return _unset(value[key], rest, unknown)
    else:
        del value[key]
    return True
