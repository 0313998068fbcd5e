"""A document in the text format, JSON or YAML as a tree of nodes, and the Config that it gives."""

from collections import UserDict
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from tfsession.core import limits
from tfsession.core.config import Config, with_source
from tfsession.core.config.trails import Trail, follow
from tfsession.core.input_text import EntrySpan
from tfsession.readers.inputs import Input


class Datum(NamedTuple):
    """An entry or an item. It starts at `first`, and its value runs from `start` to `end`.

    `data` is that value as plain data, and `children` are the parts of it that are written here.
    Only a map's entry in the text format goes on after its value, up to `last`.
    """

    key: str | int
    data: Any
    first: int
    start: int
    end: int
    children: Sequence["Datum"] = ()
    last: int | None = None


def mapping(source: Input, entries: Sequence[Datum]) -> dict[str | int, Any]:
    """Gather the data of some entries, whose keys must differ."""
    data = {}
    for entry in entries:
        if entry.key in data:
            raise source.error(entry.first, "the key is given twice.", "Keep one.", str(entry.key))
        data[entry.key] = entry.data
    return data


def to_config(source: Input, root: Datum) -> Config:
    """Check a node's data as a config, and note the span of each field."""
    # Its Pydantic takes a tenth of a second to import, which bytes are spared.
    from tfsession.core.config.data import from_data

    config = from_data(
        source.type,
        root.data,
        values=source.limits.text_values,
        locate=lambda trail: source.place(_nearest(root, trail).first),
    )
    return with_source(config, spans=_Spans(source, root))


class _Spans(UserDict[str, EntrySpan]):
    """The span of each field, by path. A config without findings never needs them."""

    def __init__(self, source: Input, root: Datum) -> None:
        self.source, self.root = source, root

    @cached_property
    def data(self) -> dict[str, EntrySpan]:  # type: ignore[override]
        spans: dict[str, EntrySpan] = {}
        pending: list[tuple[Trail, Datum]] = [((), self.root)]
        for trail, node in islice(pending, limits.LOCATED_PATHS):
            line = self.source.place(node.first)[0]
            span = EntrySpan(node.start, node.end, line, node.first, node.last or node.end)
            spans.setdefault(follow(self.source.type, trail)[1], span)
            pending += (((*trail, each.key), each) for each in node.children)
        return spans


def _nearest(node: Datum, trail: Trail) -> Datum:
    """Find the node at the end of a trail or, failing that, the nearest one around it."""
    for child in node.children:
        if trail and child.key == trail[0]:
            return _nearest(child, trail[1:])
    return node
