"""Presets: named sets of values, each for one goal."""

import re

from tfsession.composing.presets.arguments import Argument, refusal
from tfsession.composing.presets.table import CONFLICTS, PRESETS, Order, Preset
from tfsession.core import limits
from tfsession.core.config import Config, edits, empty
from tfsession.core.findings import (
    InputError,
    Problem,
    collecting,
    not_one_of,
    quoted,
    too_many_values,
)
from tfsession.core.schema.types import MessageType
from tfsession.core.situation import UNSTATED, Situation

__all__ = ["CONFLICTS", "PRESETS", "Argument", "Preset", "combine", "parse", "spelled"]

# The second comma of `ids=0,1,count=2`.
_BEFORE_NAME = re.compile(r",(?=\s*+[A-Za-z_][\w-]*+\s*+=)")


def parse(spec: str) -> tuple[Preset, dict[str, str]]:
    """Split `NAME[:k=v,...]` into its preset and its arguments, which are still unchecked.

    A first value without a name is the first argument's.
    """
    name, _, rest = (part.strip() for part in spec.partition(":"))
    if name not in PRESETS:
        meant = PRESETS.get(re.split(r"[=\s]", name, maxsplit=1)[0])
        if meant:
            raise _misused(meant, f"{quoted(spec)} is not a preset.")
        raise not_one_of("preset", name, "a preset", PRESETS)
    preset, given = PRESETS[name], {}
    known = [argument.name for argument in preset.arguments]
    for part in _BEFORE_NAME.split(rest) if rest else ():
        if not known:
            raise _misused(preset, f"{name} takes no arguments.")
        key, equals, value = (each.strip() for each in part.partition("="))
        if not equals:
            key, value = known[0], key
        if key not in known:
            raise _misused(preset, f"{name} has no argument {quoted(key)}.")
        if key in given:
            raise _misused(preset, f"{name} is given {key} twice.")
        given[key] = value
    return preset, given


def spelled(name: str, arguments: dict[str, str]) -> str:
    """Write a preset with its arguments, as `parse` takes it."""
    given = ",".join(f"{key}={value}" for key, value in arguments.items())
    return f"{name}:{given}" if given else name


def combine(specs: list[str], of: MessageType, situation: Situation = UNSTATED) -> Config:
    """Make one layer of several presets. Their order makes no difference."""
    if len(specs) > limits.VALUES:
        raise too_many_values(limits.VALUES)
    chosen: dict[str, dict[str, str]] = {}
    problems: list[Problem] = []
    for spec in dict.fromkeys(specs):
        if len(problems) < limits.PROBLEMS:
            with collecting(problems):
                _choose(chosen, spec, of)
    for (one, other), reason in CONFLICTS.items():
        if one in chosen and other in chosen:
            named = (f"“{PRESETS[name].goal}” ({name})" for name in (one, other))
            detail = f"{' and '.join(named)} contradict each other: {reason}."
            problems.append(Problem("preset", detail, "Keep one of them."))
    if problems:
        raise InputError(*dict.fromkeys(problems))
    order = Order(chosen, of, situation)
    values = (pair for name in chosen for pair in PRESETS[name].values(order).items())
    return edits.apply(empty(of), [edits.Edit(*pair) for pair in values])


def _choose(chosen: dict[str, dict[str, str]], spec: str, of: MessageType) -> None:
    preset, given = parse(spec)
    if of.name not in preset.messages:
        detail = f"{preset.name} is a preset for {' or '.join(preset.messages)}, not for {of.name}."
        raise refusal(detail, "Choose that message, or leave the preset out.")
    checked = {each.name: _value(preset, each, given) for each in preset.arguments}
    if chosen.setdefault(preset.name, checked) != checked:
        detail = f"{preset.name} is given twice, with different arguments."
        raise refusal(detail, "Keep one of them.")


def _value(preset: Preset, argument: Argument, given: dict[str, str]) -> str:
    text = given.get(argument.name) or argument.default
    if text is None:
        raise _misused(preset, f"{preset.name} needs {argument.name}.")
    try:
        return argument.read(text)
    except InputError as error:
        (problem,) = error.problems
        detail = f"{argument.name} of {preset.name}: {problem.detail}"
        raise refusal(detail, problem.suggestion) from None


def _misused(preset: Preset, detail: str) -> InputError:
    usage = spelled(preset.name, {each.name: each.example for each in preset.arguments})
    return refusal(detail, f"Write it as {usage}.")
