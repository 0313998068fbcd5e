"""The names that generated code gives to message classes, to fields and to enum values."""

import re
from functools import cache

from tfsession.messages import BY_FULL_NAME
from tfsession.readers.code.state.values import squashed
from tfsession.schema.types import Field, MessageType, type_in

_FILLERS = ("Types", "Builder", "Parser", "PARSER", "parser", "Companion")


@cache
def roots(of: MessageType) -> tuple[MessageType, ...]:
    """The message that is wanted, then the other supported ones."""
    others = (type_in(name, of.release) for name in BY_FULL_NAME)
    return (of, *(each for each in others if each and each is not of))


def class_named(of: MessageType, path: str) -> MessageType | None:
    """The class that a name such as `tf.GPUOptions.Experimental` or `ConfigProto.Builder` means."""
    parts = [each for each in re.split(r"[._]|::", path[-200:]) if each not in _FILLERS]
    table = _classes(of)
    names = (".".join(parts[-size:]) for size in (3, 2, 1))
    return next((table[name] for name in names if name in table), None)


def config_class(of: MessageType) -> MessageType:
    """The ConfigProto of the same release, for code that makes one without naming it."""
    return class_named(of, "ConfigProto") or of


@cache
def fields_of(of: MessageType) -> dict[str, Field]:
    return {squashed(name): field for name, field in of.fields.items()}


@cache
def owners(of: MessageType) -> dict[str, MessageType]:
    """For each field name that is no ordinary word, the nearest message that has it."""
    found: dict[str, MessageType] = {}
    for owner in (of, *parts(of), *roots(of)):
        for name in owner.fields:
            if "_" in name or (owner is of and name in ("feed", "fetch")):
                found.setdefault(squashed(name), owner)
    return found


@cache
def parts(of: MessageType) -> dict[MessageType, tuple[str, ...]]:
    """The submessages that occur once, with the field names that lead to each."""
    found: dict[MessageType, tuple[str, ...]] = {}
    queue: list[tuple[MessageType, tuple[str, ...]]] = [(of, ())]
    for owner, names in queue:
        for field in owner.fields.values():
            inner = field.type
            if inner and field.shape == "single" and not inner.holds_graph and inner not in found:
                found[inner] = (*names, field.name)
                queue.append((inner, found[inner]))
    return found


def enum_value(field: Field, path: str) -> str | None:
    """The value that `OptimizerOptions.ON_1`, `GlobalJitLevel.On1` or `..._Level_L0` names."""
    assert field.enum
    qualifier, _, last = path.rpartition(".")
    enum_names = field.enum.name.split(".")
    is_qualified = any(squashed(name) in squashed(path) for name in enum_names)
    if not is_qualified and (qualifier or not last.isupper()):
        return None
    word = squashed(last)
    for name in enum_names:
        word = word.removeprefix(squashed(name))
    return next(
        (name for name in field.enum.numbers if squashed(name) in (word, squashed(last))), None
    )


@cache
def _classes(of: MessageType) -> dict[str, MessageType]:
    table: dict[str, MessageType] = {}
    for each in (inner for root in roots(of) for inner in root.reachable):
        table.setdefault(each.name, each)
        # Rust's generators write GPU as Gpu.
        table.setdefault(re.sub("^(?:GPU|RPC)", lambda m: m[0].title(), each.name), each)
        if (last := each.name.rpartition(".")[2]) != "Experimental":
            table.setdefault(last, each)
    return table
