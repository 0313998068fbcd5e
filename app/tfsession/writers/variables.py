"""Values that are known only at run time: their names, and the message's bytes around them.

Each variable gets a stand-in value, and the canonical bytes are cut where those lie. So a
constant at a variable's path is gone, and everything else keeps its place.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfsession.core import limits, paths, wire
from tfsession.core.config import Config, edits, layout, stated, type_of
from tfsession.core.config.edits import Step
from tfsession.core.findings import InputError, Problem, TooLargeError
from tfsession.core.schema.types import MessageType, Proto
from tfsession.writers.identifiers import Name, distinct, words_of

_LISTED_ENUM_VALUES = 8
# How much of a map's key goes into a name.
_KEY_CHARS = 30
# Field numbers. The items of a packed list have none.
_MAP_VALUE = 2
_PACKED_ITEM = 0

# A field's number and wire type, and which of the fields with that tag it is, counted from 0.
_Hop = tuple[int, int, int]


class RunTimeValue(NamedTuple):
    """One value that a function takes as an argument, and the steps that lead to its field."""

    steps: list[Step]
    name: Name

    @property
    def kind(self) -> str:
        """Its type in protobuf. An enum is passed as its number."""
        field = self.steps[-1].field
        return "int32" if field.enum else field.kind

    @property
    def description(self) -> str:
        """What the comment above a snippet shows in place of a value."""
        enum = self.steps[-1].field.enum
        if enum is None:
            return "(an argument)"
        if len(enum.names) > _LISTED_ENUM_VALUES:
            return f"(an argument: the number of a {enum.name})"
        choices = (f"{number} for {name}" for number, name in sorted(enum.names.items()))
        return f"(an argument: {', '.join(choices)})"


class BytesPart(NamedTuple):
    """The constant `data`, then either a variable's value or the length and bytes of `inner`."""

    data: bytes
    path: str = ""
    variable: RunTimeValue | None = None
    inner: tuple["BytesPart", ...] = ()


class _Branch(NamedTuple):
    """A field on the wire that is a variable, or else has branches `inside` that lead to some."""

    path: str
    inside: dict[_Hop, "_Branch"]


class Plan:
    """How a function builds a message. `filled` is the config with the stand-ins."""

    def __init__(self, config: Config, given: Iterable[str]) -> None:
        self.by_path = find_variables(type_of(config), given)
        self.variables = list(self.by_path.values())
        # Items are added in the order of their indexes, whatever the order of the arguments.
        self.filled = edits.apply(config, list(map(_stand_in, sorted(self.variables, key=_place))))
        data, root = bytes(self.filled), _Branch("", {})
        for variable in self.variables:
            branch = root
            for hop, path in _hops(stated(self.filled), variable):
                branch = branch.inside.setdefault(hop, _Branch(path, {}))
        self.parts = tuple(self._cut(data, wire.spans(data), root))

        self.kinds = {each.kind for each in self.variables}
        self.has_strings = bool(self.kinds & {"string", "bytes"})
        self.has_floats = bool(self.kinds & {"float", "double"})
        self.has_integers = bool(self.kinds & {"int32", "int64", "uint32", "uint64"})
        self.has_lengths = self.has_strings or any(part.inner for part in self.parts)

    def _cut(
        self, data: bytes, spans: Iterable[wire.WireField], at: _Branch
    ) -> Iterator[BytesPart]:
        """Make a part of each field that is a branch, and one of each run of others."""
        seen: Counter[tuple[int, int]] = Counter()
        constant = bytearray()
        for span in spans:
            tag = (span.number, span.wire_type)
            branch = at.inside.get((*tag, seen[tag]))
            seen[tag] += 1
            if branch is None:
                constant += data[span.start : span.end]
                continue
            if constant:
                yield BytesPart(bytes(constant))
                constant.clear()
            yield self._part(data, span, branch)
        if constant:
            yield BytesPart(bytes(constant))

    def _part(self, data: bytes, span: wire.WireField, branch: _Branch) -> BytesPart:
        tag = b"" if span.number == _PACKED_ITEM else wire.tag(span.number, span.wire_type)
        if not branch.inside:
            return BytesPart(tag, branch.path, self.by_path[branch.path])
        number, wire_type, _ = next(iter(branch.inside))
        if number == _PACKED_ITEM:
            spans = wire.packed(data, span, wire_type)
        else:
            spans = wire.spans(data, span.payload, span.end)
        return BytesPart(tag, branch.path, inner=tuple(self._cut(data, spans, branch)))


def find_variables(root: MessageType, given: Iterable[str]) -> dict[str, RunTimeValue]:
    """Make a variable of each path, in the order given, and only once."""
    found: dict[str, list[Step]] = {}
    for text in dict.fromkeys(given):
        steps = edits.resolve(root, text)
        field, key, path = steps[-1]
        is_whole = field.shape != "single" and key is None
        if is_whole or field.type:
            example = paths.item(path, "KEY" if field.key else 0) if is_whole else path
            fix = f"Name one, such as {example}{'.FIELD' if field.type else ''}."
            raise InputError(Problem(path, "a variable is one value, and this holds several.", fix))
        found[path] = steps
        if len(found) > limits.VARIABLES:
            detail = f"a function takes at most {limits.VARIABLES} variables."
            raise TooLargeError(Problem("variable", detail, "Make some of them constants."))
    endings = Counter("".join(_words(steps[-1:])) for steps in found.values())
    names = distinct(_name(steps, endings) for steps in found.values())
    return {path: RunTimeValue(found[path], name) for path, name in zip(found, names, strict=True)}


def _name(steps: list[Step], endings: Counter[str]) -> list[str]:
    """Name a variable for the end of its path, or for all of it where two would end alike."""
    words = _words(steps[-1:])
    if endings["".join(words)] > 1:
        words = _words(steps)
    # A single word could be a keyword.
    if len(words) == 1:
        words = _words(steps[-2:])
    return words if len(words) > 1 else [*words, "value"]


def _words(steps: list[Step]) -> list[str]:
    words = []
    for step in steps:
        words += words_of(step.field.name)
        if step.key is not None:
            words += words_of(str(step.key)[:_KEY_CHARS])
    return words


def _stand_in(variable: RunTimeValue) -> edits.Edit:
    """Give a variable a value that is no default, which would not show in the bytes."""
    return edits.Edit(variable.steps[-1].path, "AA==" if variable.kind == "bytes" else "1")


def _place(variable: RunTimeValue) -> list[tuple[int, object]]:
    return [(step.field.number, step.key) for step in variable.steps]


def _hops(message: Proto, variable: RunTimeValue) -> Iterator[tuple[_Hop, str]]:
    """Yield the fields on the wire that enclose a variable's value, the outermost first."""
    for field, key, path in variable.steps:
        value, wire_type = getattr(message, field.name), layout.wire_type(field)
        if field.key:
            # A map is a list of entries, which the canonical bytes sort by key.
            yield (field.number, wire.DELIMITED, sorted(value).index(key)), path
            yield (_MAP_VALUE, wire_type, 0), path
        elif key is not None and wire_type != wire.DELIMITED:
            yield (field.number, wire.DELIMITED, 0), path.rpartition("[")[0]
            yield (_PACKED_ITEM, wire_type, int(key)), path
        else:
            yield (field.number, wire_type, int(key or 0)), path
        message = value if key is None else value[key]
