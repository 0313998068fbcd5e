"""A message's bytes, cut into constants, variables and the lengths that depend on them.

Each variable gets a stand-in value, and the canonical bytes are cut where those lie. So a
constant at a variable's path is gone, and everything else keeps its place.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfsession import wire
from tfsession.config import Config, edits, layout, stated, type_of
from tfsession.schema.types import Proto
from tfsession.writers.variables import Variable, find_variables

# Any other kind takes "1". A default would not show in the bytes.
_STAND_INS = {"bytes": "AA=="}


class Part(NamedTuple):
    """The constant `data`, then either a variable's value or the length and bytes of `inner`."""

    data: bytes
    path: str = ""
    variable: Variable | None = None
    inner: tuple["Part", ...] = ()


class Plan(NamedTuple):
    """`filled` is the config with the stand-ins."""

    filled: Config
    variables: list[Variable]
    parts: tuple[Part, ...]

    @property
    def kinds(self) -> set[str]:
        return {each.kind for each in self.variables}

    @property
    def has_strings(self) -> bool:
        return bool(self.kinds & {"string", "bytes"})

    @property
    def has_floats(self) -> bool:
        return bool(self.kinds & {"float", "double"})

    @property
    def has_lengths(self) -> bool:
        return self.has_strings or any(part.inner for part in self.parts)

    @property
    def has_integers(self) -> bool:
        return bool(self.kinds & {"int32", "int64", "uint32", "uint64"})


class _Hop(NamedTuple):
    """One of the fields with this tag, counted from 0. A packed list's items have the number 0."""

    number: int
    wire_type: int
    position: int
    path: str


_Routes = list[tuple[list[_Hop], Variable]]


def make_plan(config: Config, paths: Iterable[str]) -> Plan:
    """Cut the config's bytes around the variables at these paths."""
    variables = find_variables(type_of(config), paths)
    # Items are added in the order of their indexes, whatever the order of the arguments.
    ordered = sorted(variables, key=lambda v: [(s.field.number, s.key) for s in v.steps])
    stand_ins = [edits.Edit(each.path, _STAND_INS.get(each.kind, "1")) for each in ordered]
    filled = edits.apply(config, stand_ins)
    data = bytes(filled)
    routes = [(list(_route(stated(filled), each)), each) for each in variables]
    return Plan(filled, variables, tuple(_cut(data, wire.spans(data), routes)))


def _route(message: Proto, variable: Variable) -> Iterator[_Hop]:
    for field, key, path in variable.steps:
        value, wire_type = getattr(message, field.name), layout.wire_type(field)
        if field.key:
            yield _Hop(field.number, wire.DELIMITED, sorted(value).index(key), path)
            yield _Hop(2, wire_type, 0, path)
        elif key is not None and wire_type != wire.DELIMITED:
            yield _Hop(field.number, wire.DELIMITED, 0, path.rpartition("[")[0])
            yield _Hop(0, wire_type, int(key), path)
        else:
            yield _Hop(field.number, wire_type, int(key or 0), path)
        message = value if key is None else value[key]


def _cut(data: bytes, spans: Iterable[wire.Span], routes: _Routes) -> Iterator[Part]:
    ahead: dict[tuple[int, int, int], _Routes] = {}
    for hops, variable in routes:
        ahead.setdefault(hops[0][:3], []).append((hops, variable))
    seen: Counter[tuple[int, int]] = Counter()
    constant = bytearray()
    for span in spans:
        through = ahead.get((span.number, span.wire_type, seen[span[:2]]))
        seen[span[:2]] += 1
        if not through:
            constant += data[span.start : span.end]
            continue
        if constant:
            yield Part(bytes(constant))
            constant.clear()
        yield _part(data, span, through)
    if constant:
        yield Part(bytes(constant))


def _part(data: bytes, span: wire.Span, routes: _Routes) -> Part:
    tag = wire.tag(span.number, span.wire_type) if span.number else b""
    (hop, *rest), variable = routes[0]
    if not rest:
        return Part(tag, hop.path, variable)
    if rest[0].number:
        spans = wire.spans(data, span.payload, span.end)
    else:
        spans = wire.packed(data, span, rest[0].wire_type)
    inner = _cut(data, spans, [(hops[1:], each) for hops, each in routes])
    return Part(tag, hop.path, inner=tuple(inner))
