"""A config that was cut from a larger document together with the keys above it."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice, pairwise

from tfsession.core import limits
from tfsession.core.config import Config, noted, notices
from tfsession.core.config.trails import Trail
from tfsession.core.findings import Finding, nearest, quoted
from tfsession.core.message_table import CONFIG
from tfsession.core.schema.types import MessageType
from tfsession.readers.data_tree import Datum, to_config
from tfsession.readers.inputs import Input, field_names

# More warnings of one kind say nothing new.
_STRAYS_SHOWN = 5
# These keys show what their value is, even when it is empty.
_CONFIG_KEYS = ("session_config", "sessionConfig", "config_proto")

_ReadNode = Callable[[Input, Datum], Config]


def config_in(source: Input, root: Datum, read: _ReadNode = to_config) -> Config:
    """Read the config in a document: the whole of it, or else the part that has its fields."""
    names = source.type.by_spelling.keys()
    is_wrapper = isinstance(root.data, dict) and names.isdisjoint(root.data)
    parts = list(islice(_parts(source.type, root, ()), limits.PROBLEMS)) if is_wrapper else []
    if not parts or any(is_field_like(source.type, part.key) for _, part in parts):
        return read(source, root)
    config = notices.only_one(
        (name, source.place(part.first), _noted_part(read(source, part), name))
        for name, part in parts
    )
    return noted(config, *strays(source, _keys_outside(root, {id(part) for _, part in parts})))


def is_field_like(of: MessageType, parent: object) -> bool:
    """Tell whether a key is a field, perhaps misspelt, and so is no wrapper around a config."""
    is_field = parent in of.by_spelling or parent in field_names(of)
    return is_field or bool(nearest(str(parent), of.fields, 0.8))


def strays(source: Input, keys: Iterable[object]) -> Iterator[Finding]:
    """Warn of each key outside the config that has two words of a field's name in a row."""
    distinct = islice(dict.fromkeys(map(str, keys)), source.limits.text_values)
    known = _field_pairs(source.type)
    similar = (each for each in distinct if not known.isdisjoint(_pairs(each)))
    for key in islice(similar, _STRAYS_SHOWN):
        detail = f"{quoted(key)} looks like a setting, but it is outside the config that was read."
        yield notices.UNUSED_CONFIG.at("", detail, "If it is one, move it in as its field.")


def _noted_part(config: Config, name: str) -> Config:
    detail, fix = f"The config was found under {name}.", "Nothing outside it was read."
    return noted(config, notices.PART_OF_INPUT.at("", detail, fix))


def has_fields(of: MessageType, keys: object) -> bool:
    """Tell whether a mapping has a field of the message. `experimental` is in too many to count."""
    names = of.by_spelling
    return isinstance(keys, dict) and any(key in names and key != "experimental" for key in keys)


def _pairs(name: str) -> Iterator[str]:
    """Yield each two words in a row, whole and with one letter lost, so that a typo matches."""
    for words in pairwise(re.findall(r"[A-Z]?[a-z]++|[A-Z]++", name[:60])):
        pair = "".join(words).lower()
        yield pair
        if len(pair) > 8:
            yield from (pair[:index] + pair[index + 1 :] for index in range(len(pair)))


@cache
def _field_pairs(of: MessageType) -> frozenset[str]:
    return frozenset(pair for name in field_names(of) for pair in _pairs(name))


def _keys_outside(node: Datum, parts: set[int]) -> Iterator[str | int]:
    for child in node.children:
        if id(child) not in parts:
            yield child.key
            yield from _keys_outside(child, parts)


def _parts(of: MessageType, node: Datum, above: Trail) -> Iterator[tuple[str, Datum]]:
    """Yield each node that is a config, with the keys that lead to it."""
    is_empty_config = node.data == {} and of.message is CONFIG and node.key in _CONFIG_KEYS
    if has_fields(of, node.data) or is_empty_config:
        yield ".".join(map(str, above)), node
    # A misplaced field beside the part would be lost, so it rules the part out.
    elif field_names(of).isdisjoint(each.key for each in node.children):
        for child in node.children:
            yield from _parts(of, child, (*above, child.key))
