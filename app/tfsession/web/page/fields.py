"""The controls for a message's fields, as HTML.

Nearly all of a form is untouched, and those parts are rendered once and then reused.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from markupsafe import Markup

from tfsession import paths
from tfsession.findings import Finding, Problem
from tfsession.messages import MESSAGES
from tfsession.schema import releases
from tfsession.schema.help import field_help, value_help
from tfsession.schema.hints import releases_with
from tfsession.schema.types import Field, MessageType
from tfsession.web.assets import templates
from tfsession.web.page import layout
from tfsession.web.page.tree import Cell, known_fields

Note = Finding | Problem
_INDEX = re.compile(r"\[[0-9]+\]")
_BLANK = Cell()


@dataclass
class View:
    """What to show besides the typed text, each by the name of its control.

    `marked` holds the controls that cannot come from the cache, with all that encloses them.
    `pinned` holds, likewise, those that show whatever the filter: with a note, or being edited.
    `matches` holds the catalogue's paths that the search found, likewise, or None without a search.
    """

    root: MessageType
    notes: dict[str, list[Note]] = field(default_factory=dict)
    from_goals: dict[str, str] = field(default_factory=dict)
    marked: set[str] = field(default_factory=set)
    pinned: set[str] = field(default_factory=set)
    opened: set[str] = field(default_factory=set)
    matches: set[str] | None = None
    changed_only: bool = False
    graph: bytes | None = None

    @property
    def filtered(self) -> bool:
        return self.matches is not None or self.changed_only


@dataclass(frozen=True)
class About:
    """What does not change about a control, whatever is typed into it."""

    name: str
    field: Field
    title: Markup
    explanation: Markup
    choices: tuple[str, ...]


def enclosing(name: str) -> set[str]:
    """A control's name, and those of the groups, lists and rows around it."""
    return {name[: match.start()] for match in re.finditer(r"[.\[]|\Z", name)}


def to_open(message: str, names: Iterable[str]) -> set[str]:
    """What must be open for these controls to show. A common field shows outside its group."""
    opened: set[str] = set()
    for name in names:
        around = enclosing(name)
        for path in around & _common_paths(message):
            around -= enclosing(path) - {path}
        opened |= around
    return opened


def common(view: View, root: Cell) -> list[tuple[str, Markup]]:
    """The sections of the common fields, each with its title."""
    sections = []
    for title, labels in MESSAGES[view.root.name].common_fields.items():
        controls = []
        for path, label in labels.items():
            owner, cell = view.root, root
            for name in path.split("."):
                found = known_fields(owner)[name]
                owner, cell = found.type or owner, cell.fields.get(name, _BLANK)
            controls.append(_field(view, found, path, cell, label))
        sections.append((title, Markup().join(controls)))
    return sections


def groups(view: View, root: Cell) -> Markup:
    """All the other fields: one group for the message's own, and one for each submessage."""
    fields = _fields_to_show(view, view.root, "", root)
    nested = [f for f in fields if f.type and f.shape == "single"]
    nested.sort(key=lambda each: [*layout.GROUPS, each.name].index(each.name))
    own = [f for f in fields if f not in nested]
    cell = Cell(fields={f.name: root.fields[f.name] for f in own if f.name in root.fields})
    body = _body(view, own, "", root)
    is_open = view.filtered or cell.changes() or any(f.name in view.opened for f in own)
    first = _macros().own_group(body, cell.changes(), is_open) if body else ""
    return Markup(first) + _body(view, nested, "", root)


def _fields_to_show(view: View, of: MessageType, parent: str, cell: Cell) -> list[Field]:
    """A field of another release shows only while it holds something, or is being edited."""

    def shows(each: Field) -> bool:
        name = paths.child(parent, each.name)
        if name in _common_paths(view.root.name):
            return False
        is_own = each.owner.release == view.root.release
        return is_own or name in view.pinned or bool(cell.fields.get(each.name, _BLANK).changes())

    return list(filter(shows, known_fields(of).values()))


def _body(view: View, fields: Iterable[Field], parent: str, cell: Cell) -> Markup:
    return Markup(
        "".join(
            _field(view, each, paths.child(parent, each.name), cell.fields.get(each.name, _BLANK))
            for each in fields
        )
    )


def _field(view: View, each: Field, name: str, cell: Cell, label: str = "") -> Markup:
    untouched = name not in view.marked and (cell is _BLANK or cell.is_blank())
    if view.filtered and not _passes_filter(view, each, name, cell):
        # What is typed stays in the form, out of sight.
        whole = View(view.root, graph=view.graph)
        return (
            Markup()
            if untouched
            else Markup(_macros().out_of_sight(_render(whole, each, name, cell, label)))
        )
    if untouched and not (view.filtered and each.type):
        return _untouched(view.root, each, name, label)
    return _render(view, each, name, cell, label)


def _passes_filter(view: View, each: Field, name: str, cell: Cell) -> bool:
    if name in view.pinned or "parameter_map[" in name:
        return True
    if view.changed_only and name not in view.marked and not _changes(view, name, cell):
        return False
    return view.matches is None or _INDEX.sub("[0]", name) in view.matches


def _changes(view: View, name: str, cell: Cell) -> int:
    """Without those of the common fields, which are counted where they show."""
    if not cell.fields:
        return cell.changes()
    inner = ((paths.child(name, key), each) for key, each in cell.fields.items())
    count = sum(
        _changes(view, *each) for each in inner if each[0] not in _common_paths(view.root.name)
    )
    return count + bool(cell.unknown) or int(cell.present)


@lru_cache(maxsize=2048)
def _untouched(root: MessageType, each: Field, name: str, label: str) -> Markup:
    return _render(View(root), each, name, _BLANK, label)


def _render(view: View, each: Field, name: str, cell: Cell, label: str) -> Markup:
    macros, about = _macros(), _about(view.root, each, name, label)
    notes = view.notes.get(name, ())
    if each.type and each.type.holds_graph:
        return Markup(macros.graph(about, view.graph, notes))
    if each.shape == "single" and not each.type:
        return Markup(macros.scalar(about, cell.text, notes, view.from_goals.get(name)))
    changes = _changes(view, name, cell)
    is_open = changes or name in view.opened or view.filtered
    if each.type and each.shape == "single":
        # An attribute value nests without end, so its messages appear when they are asked for.
        if "parameter_map[" in name and cell.is_blank():
            return Markup(macros.absent(about))
        body = _message(view, each.type, name, cell, keep_switch=cell.present)
        hidden = view.filtered and not body and not notes
        return Markup("" if hidden else macros.group(about, body, changes, notes, is_open))
    rows = list(cell.rows.values()) or ([] if "parameter_map[" in name else [_BLANK])
    shown = [
        _row(view, about, paths.item(name, index), index, row) for index, row in enumerate(rows)
    ]
    return Markup(macros.collection(about, shown, changes, notes, is_open))


def _row(view: View, about: About, name: str, index: int, cell: Cell) -> Markup:
    inner = about.field.type
    stated = any(each.changes() for each in cell.fields.values())
    body = _message(view, inner, name, cell, keep_switch=not stated) if inner else None
    return Markup(_macros().row(about, name, index, cell, body, view.notes.get(name, ())))


def _message(view: View, of: MessageType, name: str, cell: Cell, keep_switch: bool) -> Markup:
    body = _body(view, _fields_to_show(view, of, name, cell), name, cell)
    if keep_switch or cell.unknown:
        body += Markup(_macros().extras(name, cell, keep_switch))
    return body


@lru_cache(maxsize=2048)
def _about(root: MessageType, each: Field, name: str, label: str) -> About:
    """In a list of messages, the first item has the help, and the others do without."""
    macros, enum, explanation = _macros(), each.enum, Markup()
    if not re.search(r"\[[1-9]", name):
        having = releases.describe_releases(releases_with(root, _INDEX.sub("", name).split(".")))
        values = {value: value_help(enum, value) for value in enum.numbers} if enum else {}
        explanation = macros.help(name, each, field_help(each), having, values)
    title = macros.title(each, label or (each.type and layout.GROUPS.get(each.name)))
    choices = ("true", "false") if each.kind == "bool" else tuple(enum.numbers if enum else ())
    return About(name, each, title, explanation, choices)


@cache
def _common_paths(message: str) -> frozenset[str]:
    return frozenset(path for labels in MESSAGES[message].common_fields.values() for path in labels)


@cache
def _macros() -> Any:
    return templates.get_template("fields.html").module
