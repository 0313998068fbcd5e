"""The controls for a message's fields, as HTML.

Nearly all of a form is untouched, and those parts are rendered once and then reused.
"""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from markupsafe import Markup

from tfsession.core import paths
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema import catalogue
from tfsession.core.schema.releases import describe_releases
from tfsession.core.schema.types import Field, MessageType
from tfsession.web.assets import templates
from tfsession.web.page import tree
from tfsession.web.page.draft import Draft
from tfsession.web.page.notes import Note
from tfsession.web.page.stating import Values
from tfsession.web.page.tree import BLANK, Cell

_BEST_MATCHES, _NAME_CHARS = 4, 1000
_ROW_NUMBER = re.compile(r"\[[0-9]+\]")
# By field name, which of a model's names its text box offers.
_OFFERS = {
    **dict.fromkeys(("feed", "feed_devices", "to_tensor"), "inputs"),
    **dict.fromkeys(("fetch", "fetch_devices", "from_tensor"), "outputs"),
    **dict.fromkeys(("target", "node_name"), "nodes"),
}
_described = lru_cache(maxsize=2048)(catalogue.ListedField)


class Panel:
    """The controls of all fields. Its sets of names hold all that encloses each, too."""

    def __init__(self, draft: Draft, values: Values, beside: dict[str, list[Note]]) -> None:
        self.draft, self.values, self.beside = draft, values, beside
        self.root, self.cell = values.of, draft.sheet.fields
        self.labels = catalogue.common_labels(draft.message)
        # The controls that show whatever the filter, and those that cannot come from the cache.
        self.pinned = _enclosing([*beside, draft.focus, draft.editing])
        self.marked = self.pinned | _enclosing(values.from_goals)
        if draft.sheet.graph:
            self.marked.add(MESSAGES[draft.message].graph_field or "")
        self.opened = set().union(*map(self._to_open, [*beside, *values.goal_rows, draft.focus]))
        self.is_searched = bool(draft.search.strip())
        self.is_filtered = self.is_searched or draft.changed_only
        self.found = catalogue.search(self.root, draft.search) if self.is_searched else []
        self.matches = _enclosing(each.path for each in self.found)

    def common(self) -> dict[str, Markup]:
        """Render the sections of the common fields, by their titles."""
        sections = MESSAGES[self.draft.message].common_fields.items()
        return {title: Markup().join(map(self._common_field, each)) for title, each in sections}

    def groups(self) -> Markup:
        """Render all other fields: one group for the message's own, and one for each submessage."""
        fields = self._fields_to_show(self.root, "", self.cell)
        nested = [each for each in fields if each.type and each.shape == "single"]
        nested.sort(key=lambda each: [*catalogue.GROUPS, each.name].index(each.name))
        own = [each for each in fields if each not in nested]
        changes = sum(self.cell[each.name].changes() for each in own)
        is_open = self.is_filtered or changes or any(each.name in self.opened for each in own)
        general = _macros().own_group(self._body(own, "", self.cell), changes, is_open)
        return Markup(general) + self._body(nested, "", self.cell)

    def message(self, of: MessageType, name: str, cell: Cell) -> Markup:
        """Render the fields of a submessage."""
        return self._body(self._fields_to_show(of, name, cell), name, cell)

    def best_matches(self) -> dict[str, str]:
        """Name the fields that match the search best, each with its control."""
        best: dict[str, str] = {}
        for each in self.found:
            is_group = each.field.type and each.field.shape == "single"
            if len(best) < _BEST_MATCHES and not is_group and not self.draft.changed_only:
                best.setdefault(each.field.name, self.values.control_for(each.path))
        return best

    def is_empty(self) -> bool:
        is_unchanged = not self.cell.changes() and not self.marked - {""}
        return (self.is_searched and not self.found) or (self.draft.changed_only and is_unchanged)

    def _to_open(self, name: str) -> list[str]:
        """List what must be open for a control to show. A common one shows outside its group."""
        around = paths.enclosing(name[:_NAME_CHARS])
        return around[next((n for n, each in enumerate(around) if each in self.labels), 0) :]

    def _common_field(self, path: str) -> Markup:
        owner, cell = self.root, self.cell
        for name in path.split("."):
            each = tree.known_fields(owner)[name]
            owner, cell = each.type or owner, cell[name]
        return self._field(each, path, cell)

    def _fields_to_show(self, of: MessageType, parent: str, cell: Cell) -> list[Field]:
        """List a message's fields. One of another release shows only while it is in use."""
        shown = []
        for each in tree.known_fields(of).values():
            name, is_own = paths.child(parent, each.name), each.owner.release == self.root.release
            is_wanted = is_own or name in self.pinned or cell[each.name].changes()
            if is_wanted and name not in self.labels:
                shown.append(each)
        return shown

    def _body(self, fields: list[Field], parent: str, cell: Cell) -> Markup:
        parts = (self._field(f, paths.child(parent, f.name), cell[f.name]) for f in fields)
        return Markup("".join(parts))

    def _field(self, each: Field, name: str, cell: Cell) -> Markup:
        is_blank = cell is BLANK or (cell.is_blank() and not tree.is_endless(name))
        untouched = is_blank and name not in self.marked
        # A row shows whole, or a new one would have nothing to fill in.
        is_filtered = self.is_filtered and "[" not in name
        if is_filtered and not self._passes_filter(name, cell):
            # A browser without the script sends only what is in the form.
            hidden = Markup("<div hidden>{}</div>")
            return Markup() if untouched else hidden.format(self.render(each, name, cell))
        if untouched and not (is_filtered and each.type):
            return _untouched(self.root, each, name)
        return self.render(each, name, cell, is_filtered)

    def _passes_filter(self, name: str, cell: Cell) -> bool:
        if name in self.pinned:
            return True
        if self.draft.changed_only and name not in self.marked and not self._changes(name, cell):
            return False
        return not self.is_searched or name in self.matches

    def _changes(self, name: str, cell: Cell) -> int:
        """Count a cell's settings, but for those of the common fields, which show elsewhere."""
        if not any(path.startswith(f"{name}.") for path in self.labels):
            return cell.changes()
        parts = {paths.child(name, part): each for part, each in cell.parts.items()}
        counts = (self._changes(path, parts[path]) for path in parts.keys() - self.labels.keys())
        return sum(counts) or int(bool(cell.text))

    def render(self, each: Field, name: str, cell: Cell, is_open: bool = False) -> Markup:
        macros, about = _macros(), _described(self.root, _ROW_NUMBER.sub("[0]", name), each)
        if each.type and each.type.holds_graph:
            return Markup(macros.graph(self, about, name))
        if each.shape == "single" and not each.type:
            return Markup(macros.scalar(self, about, name, cell.text))
        changes = self._changes(name, cell)
        is_open = is_open or changes > 0 or name in self.opened
        if each.shape != "single":
            rows = cell.rows or ({} if tree.is_endless(name) else {0: BLANK})
            return Markup(macros.collection(self, about, name, rows, changes, is_open))
        if tree.is_endless(name) and cell.is_blank():
            return Markup(macros.absent(about, name))
        return Markup(macros.group(self, about, name, cell, changes, is_open))


def _enclosing(names: Iterable[str]) -> set[str]:
    """Give these controls, and the groups, lists and rows around them."""
    return {each for name in names for each in paths.enclosing(name[:_NAME_CHARS])}


@lru_cache(maxsize=2048)
def _untouched(root: MessageType, each: Field, name: str) -> Markup:
    return Panel(Draft(root.name), Values(root), {}).render(each, name, BLANK)


@cache
def _macros() -> Any:
    helpers = {"describe_releases": describe_releases, "offers": _OFFERS}
    return templates.get_template("fields.html", globals=helpers).module
