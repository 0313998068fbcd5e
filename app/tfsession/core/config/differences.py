"""What differs between two configs, field by field."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tfsession.core import paths
from tfsession.core.config import Config, type_of, walk
from tfsession.core.findings import InputError, Problem
from tfsession.core.schema import releases, scalars
from tfsession.core.schema.types import MessageType, Proto

# As the number of an unknown field, this puts it after all others.
_UNKNOWN = 2**29


@dataclass(frozen=True)
class Difference:
    """`left` and `right` are JSON values. None means unset, which is also what a default is."""

    path: str
    left: Any
    right: Any


def differences(left: Config, right: Config) -> list[Difference]:
    if left.message != right.message:
        detail = f"A {left.message} cannot be compared with a {right.message}."
        raise InputError(Problem("", detail, "Give two configs of one message."))
    if left == right:
        return []
    of = max(type_of(left), type_of(right), key=lambda each: releases.version(each.release))
    messages = (of.plain.FromString(bytes(each)) for each in (left, right))
    found = list(_compare(of, "", *messages))
    # Bytes can differ where values do not: two kinds of NaN, or unknown fields in another order.
    return found or [Difference("", bytes(left).hex(), bytes(right).hex())]


def _compare(of: MessageType, parent: str, left: Proto, right: Proto) -> Iterator[Difference]:
    ours, theirs = _entries(of, parent, left), _entries(of, parent, right)
    for number, path in sorted(ours | theirs, key=lambda key: key[0]):
        pair = ours.get((number, path)), theirs.get((number, path))
        inner = of.by_number[number].type if number != _UNKNOWN else None
        if inner:
            found = list(_compare(inner, path, *(each or inner.plain() for each in pair)))
            if not found and None in pair:
                # An empty message differs from none.
                found = [Difference(path, *(None if each is None else {} for each in pair))]
            yield from found
        # To `==`, 0.0 and -0.0 are one value.
        elif repr(pair[0]) != repr(pair[1]):
            yield Difference(path, *pair)


def _entries(of: MessageType, parent: str, message: Proto) -> dict[tuple[int, str], Any]:
    """Map each field's number and path to a submessage, or else to JSON data.

    A list of scalars is one entry, and so is each item of any other list or map.
    """
    entries: dict[tuple[int, str], Any] = {}
    for field, value in walk.stated_fields(of, message):
        path = paths.child(parent, field.name)
        if field.shape == "list" and not field.type:
            entries[field.number, path] = walk.to_json(field, value)
            continue
        for where, each in walk.items(field, value, path):
            entries[field.number, where] = each if field.type else scalars.to_json(field, each)
    for path, data in walk.own_unknown_fields(of, message, parent):
        entries[_UNKNOWN, path] = entries.get((_UNKNOWN, path), "") + data.hex()
    return entries
