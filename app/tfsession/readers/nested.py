"""A config that was cut from a larger document together with the keys above it."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice, pairwise
from typing import TypeVar

from tfsession import limits
from tfsession.config import Config, noted, notices
from tfsession.findings import Finding, nearest, quoted, too_deep
from tfsession.readers.source import Source, field_names
from tfsession.schema.types import MessageType

Trail = tuple[str | int, ...]
_T = TypeVar("_T")


def innermost(places: dict[Trail, _T], trail: Trail) -> _T | None:
    """The place of a value or, failing that, of the nearest value around it."""
    around = (trail[:size] for size in range(len(trail), 0, -1))
    return next((places[each] for each in around if each in places), None)


def to_config(
    source: Source, data: object, locate: Callable[[Trail], tuple[int, int] | None]
) -> Config:
    """The config in plain data: the data itself, or else the part that has a config's fields."""
    if not isinstance(data, dict) or not source.type.by_spelling.keys().isdisjoint(data):
        return source.config(data, locate)

    def read(above: Trail, part: object) -> tuple[str, tuple[int, int], Config]:
        name = ".".join(map(str, above))
        config = source.config(part, lambda trail: locate((*above, *trail)))
        return name, locate(above) or (1, 1), noted_part(config, name)

    parts = list(islice(_parts(source.type, data, ()), limits.PROBLEMS))
    if not parts or any(is_field_like(source.type, above[-1]) for above, _ in parts):
        return source.config(data, locate)
    config = notices.only_one(read(*each) for each in parts)
    return noted(config, *strays(source, _keys(data, {id(part) for _, part in parts})))


def is_field_like(of: MessageType, parent: object) -> bool:
    """Whether the key above some settings is a field, perhaps misspelt, and so not a wrapper."""
    return parent in field_names(of) or bool(nearest(str(parent), of.fields, 0.8))


def strays(source: Source, keys: Iterable[object]) -> Iterator[Finding]:
    """A warning for each key outside the config that has two words of a field's name in a row."""
    distinct = islice(dict.fromkeys(map(str, keys)), source.limits.text_values)
    known = _field_pairs(source.type)
    for key in islice((each for each in distinct if not known.isdisjoint(_pairs(each))), 5):
        detail = f"{quoted(key)} looks like a setting, but it is outside the config that was read."
        yield notices.UNUSED_CONFIG.at("", detail, "If it is one, move it in as its field.")


def noted_part(config: Config, name: str) -> Config:
    detail, fix = f"The config was found under {name}.", "Nothing outside it was read."
    return noted(config, notices.PART_OF_INPUT.at("", detail, fix))


def has_fields(of: MessageType, keys: object) -> bool:
    """`experimental` alone proves nothing, since several messages have it."""
    names = of.by_spelling
    return isinstance(keys, dict) and any(key in names and key != "experimental" for key in keys)


def _pairs(name: str) -> Iterator[str]:
    """Each two words in a row, whole and with any one letter lost, so that a typo still matches."""
    for words in pairwise(re.findall(r"[A-Z]?[a-z]++|[A-Z]++", name[:60])):
        yield (pair := "".join(words).lower())
        if len(pair) > 8:
            yield from (pair[:index] + pair[index + 1 :] for index in range(len(pair)))


@cache
def _field_pairs(of: MessageType) -> frozenset[str]:
    return frozenset(pair for name in field_names(of) for pair in _pairs(name))


def _keys(data: object, parts: set[int]) -> Iterator[object]:
    """The keys that are neither inside one of the parts nor right above it."""
    pending = [data]
    for each in pending:
        if isinstance(each, dict) and id(each) not in parts:
            yield from (key for key, value in each.items() if id(value) not in parts)
            pending += each.values()
        elif isinstance(each, list):
            pending += each


def _parts(of: MessageType, data: object, above: Trail) -> Iterator[tuple[Trail, object]]:
    if len(above) > limits.DEPTH:
        raise too_deep()
    if has_fields(of, data):
        yield above, data
    # A misplaced field beside the part would be lost, so it rules the part out.
    elif isinstance(data, dict) and field_names(of).isdisjoint(data):
        for key, value in data.items():
            yield from _parts(of, value, (*above, key))
    elif isinstance(data, list):
        for index, value in enumerate(data):
            yield from _parts(of, value, (*above, index))
