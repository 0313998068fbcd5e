"""What is typed into the form's fields: a tree of text, valid or not.

A control is named by its field's path, except that a row goes by a number of its own, which it
keeps while other rows come and go. Links hold these names too, so they must stay.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from tfsession.core import limits, paths, wire
from tfsession.core.config import walk
from tfsession.core.findings import InputError
from tfsession.core.schema import scalars
from tfsession.core.schema.types import Field, MessageType, Proto, across_releases

# The two controls of a map's row, as in `device_count[3].key`.
KEY, VALUE = "key", "value"
# The hex of a message's nameless fields: in use, and switched off.
UNKNOWN, DROPPED = "#", "#dropped"
# Why pasted code left a field open.
QUESTION = "?"
# The text of a message that is kept though it states nothing.
PRESENT = "{}"
_ROW_NUMBER = re.compile("[0-9]{1,9}")


@dataclass(slots=True)
class Cell:
    """A control. Its `parts` are a message's fields, or KEY and the like. A list has `rows`."""

    text: str = ""
    parts: dict[str, "Cell"] = field(default_factory=dict)
    rows: dict[int, "Cell"] = field(default_factory=dict)

    def __getitem__(self, name: str) -> "Cell":
        """Look at a part. The result must not be changed."""
        return self.parts.get(name, BLANK)

    def part(self, name: str) -> "Cell":
        """Give a part, and make it if need be."""
        return self.parts.setdefault(name, Cell())

    def add_row(self) -> "Cell":
        return self.rows.setdefault(next(reversed(self.rows), -1) + 1, Cell())

    def controls(self, name: str = "") -> Iterator[tuple[str, str]]:
        """List the names and texts from which `put_control` rebuilds it."""
        if self.text:
            yield name, self.text
        for part, cell in self.parts.items():
            yield from cell.controls(paths.child(name, part))
        for number, row in self.rows.items():
            filled = list(row.controls(f"{name}[{number}]"))
            yield from filled
            # A new form has a blank row 0 too.
            if not filled and any(self.rows):
                yield f"{name}[{number}]", ""

    def is_blank(self) -> bool:
        return not any(self.controls())

    def changes(self) -> int:
        """Count the settings in it."""
        return self.inner_changes() or int(bool(self.text.strip() or self[KEY].text.strip()))

    def inner_changes(self) -> int:
        inner = [cell for name, cell in self.parts.items() if name not in (KEY, DROPPED, QUESTION)]
        return sum(each.changes() for each in (*inner, *self.rows.values()))

    def drop_spare_rows(self) -> None:
        """Drop the blank rows at the end of each list."""
        for inner in self.parts.values():
            inner.drop_spare_rows()
        while self.rows and next(reversed(self.rows.values())).is_blank():
            self.rows.popitem()


BLANK = Cell()


class Spot(NamedTuple):
    """A cell with its field, and for a row, its list. The root has no field."""

    field: Field | None
    cell: Cell
    holder: Cell | None = None

    @property
    def is_collection(self) -> bool:
        return bool(self.field and self.field.shape != "single" and not self.holder)

    def clear(self) -> None:
        """Unset a field, or remove a row. What the code left open is asked for again."""
        cell, holder = self.cell, self.holder
        cell.text, cell.parts, cell.rows = "", {QUESTION: cell.part(QUESTION)}, {}
        if holder:
            holder.rows = {number: row for number, row in holder.rows.items() if row is not cell}


@cache
def known_fields(of: MessageType) -> dict[str, Field]:
    """List the release's fields, then those of other releases, so that none vanishes once typed."""
    others = {name: f for each in across_releases(of) for name, f in each.fields.items()}
    return of.fields | {name: f for name, f in others.items() if name not in of.fields}


def is_endless(name: str) -> bool:
    """Tell whether a control is in an attribute value, whose parts appear when asked for."""
    return "parameter_map[" in name


def shown(field: Field, value: str) -> str:
    """Spell a value for its text box. Blank means unset, so some strings need JSON's quotes."""
    if field.kind in ("string", "bytes"):
        if value.strip() and value.isprintable() and meant(field, value) == value:
            return value
        return json.dumps(value)
    if field.kind == "bool" or field.enum:
        with suppress(scalars.ScalarError):
            return scalars.to_text(field, scalars.checker(field)(value))
    return value


def meant(field: Field, text: str) -> str:
    """Undo `shown`."""
    if field.kind not in ("string", "bytes"):
        return text.strip()
    if text.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(text))
    return text


def follow(of: MessageType, name: str) -> Iterator[tuple[Field, str | None]]:
    """Split a path or a control's name into fields, each with its row if it names one.

    Raises InputError where the form has no such control.
    """
    segments = paths.parse(name)[::-1] if name else []
    owner: MessageType | None = of
    while segments:
        segment = segments.pop()
        each = _by_spelling(owner).get(segment.text) if owner else None
        if each is None or segment.bracketed or len(segments) >= limits.DEPTH:
            raise InputError
        has_row = each.shape != "single" and segments
        yield each, segments.pop().text if has_row else None
        owner = each.type
        if owner and owner.holds_graph:
            raise InputError


def find(of: MessageType, root: Cell, name: str, is_path: bool = False) -> Spot | None:
    """Find the cell of a control or of a path. It is made, unless that would leave a gap."""
    place = Spot(None, root)
    try:
        for each, row in follow(of, name):
            place = Spot(each, place.cell.part(each.name))
            if row is not None:
                place = Spot(each, _row(each, place.cell, row, is_path), place.cell)
    except InputError:
        return None
    return place


def put_control(of: MessageType, root: Cell, name: str, text: str) -> bool:
    """Store what a control holds. False means that there is no such control."""
    owner, _, part = name.rpartition(".")
    if part not in (KEY, VALUE, UNKNOWN, DROPPED, QUESTION):
        return _put(find(of, root, name), text)
    if place := find(of, root, owner):
        place.cell.part(part).text = text
    return place is not None


def put_value(of: MessageType, root: Cell, path: str, value: str) -> bool:
    """Store `PATH=VALUE`. False means that no control can say it."""
    place = find(of, root, path, is_path=True)
    return bool(place and place.field and _put(place, shown(place.field, value)))


def clear(of: MessageType, root: Cell, path: str) -> None:
    if place := find(of, root, path, is_path=True):
        place.clear()


def value_of(each: Field, cell: Cell) -> Cell:
    """Give the control with the value of a field or a row."""
    return cell.part(VALUE) if each.key and not each.type else cell


def put_message(of: MessageType, cell: Cell, message: Proto) -> None:
    """Lay a parsed message over the tree: its values and lists win, and maps merge by key."""
    if unknown := b"".join(each.data for each in walk.own_unknown_fields(of, message, "")):
        cell.part(UNKNOWN).text = (_without(cell[UNKNOWN].text, unknown) + unknown).hex()
    for each, value in walk.stated_fields(of, message):
        inner = cell.part(each.name)
        if each.shape == "single":
            _put_item(each, inner, value)
        elif each.key:
            items = {shown(each.key, str(key)): value[key] for key in sorted(value)}
            kept = (pair for pair in inner.rows.items() if pair[1][KEY].text not in items)
            inner.rows = {number: row for number, row in kept if not row.is_blank()}
            for key, item in items.items():
                row = inner.add_row()
                row.part(KEY).text = key
                _put_item(each, row, item)
        else:
            inner.rows = {}
            for item in value:
                _put_item(each, inner.add_row(), item)


def _put(place: Spot | None, text: str) -> bool:
    if place is None or place.field is None or place.is_collection:
        return False
    if place.field.type and text not in ("", PRESENT):
        return False
    value_of(place.field, place.cell).text = text
    return True


def _put_item(each: Field, cell: Cell, value: Proto) -> None:
    if each.type is None:
        value_of(each, cell).text = shown(each, scalars.to_text(each, value))
        return
    put_message(each.type, cell, value)
    if not value.ByteSize():
        cell.text = PRESENT


def _row(each: Field, cell: Cell, text: str, is_path: bool) -> Cell:
    """Find a row by its number or, for a path, by its key or its position."""
    if is_path and each.key:
        key = shown(each.key, text)
        row = next((row for row in cell.rows.values() if row[KEY].text == key), None)
        row = row or cell.add_row()
        row.part(KEY).text = key
        return row
    if not _ROW_NUMBER.fullmatch(text) or (is_path and int(text) > len(cell.rows)):
        raise InputError
    if not is_path:
        return cell.rows.setdefault(int(text), Cell())
    return list(cell.rows.values())[int(text)] if int(text) < len(cell.rows) else cell.add_row()


def _without(earlier: str, later: bytes) -> bytes:
    """Decode the hex of nameless fields, without those whose numbers come again."""
    numbers = {span.number for span in wire.spans(later)}
    with suppress(ValueError):
        data = bytes.fromhex(earlier)
        kept = [span for span in wire.spans(data) if span.number not in numbers]
        return b"".join(data[span.start : span.end] for span in kept)
    return b""


@cache
def _by_spelling(of: MessageType) -> dict[str, Field]:
    return {each.json_name: each for each in known_fields(of).values()} | known_fields(of)
