"""From the tree of typed text to paths and values, and from a path back to its control."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from tfsession.core import limits, paths
from tfsession.core.config import Config, diagnosis, stated
from tfsession.core.config.edits import Edit
from tfsession.core.findings import InputError, Problem, TooLargeError
from tfsession.core.schema import scalars
from tfsession.core.schema.types import Field, MessageType
from tfsession.web.page import tree
from tfsession.web.page.notes import Note
from tfsession.web.page.tree import BLANK, KEY, QUESTION, UNKNOWN, Cell, meant

# What to do about a field that pasted code left open: a single one, and one that holds others.
_GIVE_A_VALUE = "Give it a value, which you can then mark as known only at run time."
_ADD_THE_REST = "Fill in what the code sets there, then go on."


class _Spot(NamedTuple):
    """A place in the tree, with what the goals set there, its control and its path."""

    cell: Cell
    goal: Cell
    name: str
    path: str


@dataclass
class Values:
    """What a tree states, on top of what the goals set."""

    of: MessageType
    # A message's nameless fields are a Config at its path.
    typed: list[Edit] = field(default_factory=list)
    # Rows that are half filled, and fields that are still open. No path can say these.
    faults: list[Note] = field(default_factory=list)
    # The control of each row, by its path.
    rows: dict[str, str] = field(default_factory=dict)
    # The path of each value, typed or from a goal, by its control.
    paths: dict[str, str] = field(default_factory=dict)
    # What the goals set, by control: a value, or a map's entries as `KEY to VALUE`.
    from_goals: dict[str, str] = field(default_factory=dict)
    # The rows that stand for an item of a goal's list, and so keep their place.
    goal_rows: set[str] = field(default_factory=set)
    # The work of showing the controls. A message's field is three times a row's.
    size: int = 0

    def control_for(self, path: str) -> str:
        """Name the innermost control on the way to `path`. Empty if there is none."""
        name = reached = ""
        with suppress(InputError):
            for each, row in tree.follow(self.of, path):
                name, reached = paths.child(name, each.name), paths.child(reached, each.name)
                if row is not None:
                    reached = paths.item(reached, row)
                    if reached not in self.rows:
                        break
                    name = self.rows[reached]
        return name

    def _message(self, of: MessageType, at: _Spot) -> None:
        self._ask(at, _ADD_THE_REST)
        if at.cell[UNKNOWN].text:
            self._nameless(of, at)
        self._grow(3 * len(of.fields))
        for name, each in tree.known_fields(of).items():
            if name not in at.cell.parts and name not in at.goal.parts:
                continue
            names = paths.child(at.name, name), paths.child(at.path, name)
            inner = _Spot(at.cell.part(name), at.goal[name], *names)
            if each.shape == "single":
                self._item(each, inner)
                continue
            self._ask(inner, _ADD_THE_REST)
            self._grow(len(inner.cell.rows))
            if each.key:
                self._entries(each, each.key, inner)
            elif each.kind == "string" and inner.goal.rows:
                self._more_names(each, inner)
            else:
                self._items(each, inner)

    def _nameless(self, of: MessageType, at: _Spot) -> None:
        """Add a message's nameless fields. Those that this release can name get their controls."""
        try:
            config = diagnosis.from_bytes(of, bytes.fromhex(at.cell[UNKNOWN].text), limits.CONFIG)
        except ValueError:
            detail = f"TensorFlow {of.release} cannot read the fields that were kept as bytes."
            self._fault(at, detail, "Do not keep them, or choose another release.")
            return
        del at.cell.parts[UNKNOWN]
        tree.put_message(of, at.cell, stated(config))
        if at.cell[UNKNOWN].text:
            self.typed.append(Edit(at.path, config))

    def _item(self, each: Field, at: _Spot) -> bool:
        """Add a single field or a row, and tell whether it states anything."""
        count, text = len(self.typed), tree.value_of(each, at.cell).text
        if each.type:
            self._message(each.type, at)
            if text and len(self.typed) == count:
                self.typed.append(Edit(at.path, text))
            return len(self.typed) > count
        if at.goal.text:
            self.from_goals[at.name], self.paths[at.name] = at.goal.text, at.path
        if text.strip():
            self.typed.append(Edit(at.path, meant(each, text)))
            self.paths[at.name] = at.path
        elif not at.goal.text:
            self._ask(at, _GIVE_A_VALUE)
        return bool(text.strip())

    def _items(self, each: Field, at: _Spot) -> None:
        """Add a list's rows, each at its position. A blank one counts, if a goal fills it."""
        for _ in range(len(at.cell.rows), len(at.goal.rows)):
            at.cell.add_row()
        count, gap = 0, None
        for position, (number, cell) in enumerate(at.cell.rows.items()):
            goal, faults = at.goal.rows.get(position, BLANK), len(self.faults)
            row = _Spot(cell, goal, f"{at.name}[{number}]", f"{at.path}[{count}]")
            if goal is not BLANK:
                self.goal_rows.add(row.name)
            if self._item(each, row) or goal is not BLANK:
                self.rows[row.path] = row.name
                if gap:
                    detail = f"Item {count + 1} is blank, but item {position + 1} is not."
                    self._fault(gap, detail, "Fill it in, or remove it to move the later ones up.")
                count, gap = count + 1, None
            elif len(self.faults) == faults:
                gap = gap or row

    def _more_names(self, each: Field, at: _Spot) -> None:
        """Add typed names after a goal's, since names are not changed one by one."""
        names = [row.text for row in at.goal.rows.values()]
        self.from_goals[at.name] = ", ".join(names)
        more = [row.text for row in at.cell.rows.values() if row.text.strip() not in ("", *names)]
        for index, text in enumerate(more, len(names)):
            self.typed.append(Edit(f"{at.path}[{index}]", meant(each, text)))

    def _entries(self, each: Field, key_field: Field, at: _Spot) -> None:
        for number, cell in at.cell.rows.items():
            if not cell.changes():
                continue
            path = paths.item(at.path, _plain_key(key_field, cell[KEY].text))
            row, faults = _Spot(cell, BLANK, f"{at.name}[{number}]", path), len(self.faults)
            has_value = self._item(each, row) or len(self.faults) > faults
            if not cell[KEY].text.strip():
                self._fault(row, "The value has no key.", "Fill in the key, or remove the row.")
            elif path in self.rows:
                self._fault(row, "The key is given twice.", "Keep one of the rows.")
            elif not has_value:
                self._fault(row, "The key has no value.", "Fill in the value, or remove the row.")
            self.rows.setdefault(path, row.name)
        given = {row[KEY].text: row[tree.VALUE].text for row in at.goal.rows.values()}
        if given:
            self.from_goals[at.name] = ", ".join(map(" to ".join, given.items()))
        for key in given:
            if paths.item(at.path, key) not in self.rows:
                self.paths[paths.item(at.name, key)] = paths.item(at.path, key)

    def _ask(self, at: _Spot, fix: str) -> None:
        if question := at.cell[QUESTION].text:
            self.faults.append(Note(question, fix, path=at.path, control=at.name, is_question=True))

    def _fault(self, at: _Spot, detail: str, fix: str) -> None:
        self.faults.append(Note(detail, fix, path=at.path, control=at.name))

    def _grow(self, size: int) -> None:
        self.size += size
        if self.size > limits.PAGE_CONTROLS:
            detail = f"The form would be past its limit of {limits.PAGE_CONTROLS:,} controls."
            raise TooLargeError(Problem("", detail, "Use the command line or the REST API."))


def of_tree(of: MessageType, root: Cell, goals: Config | None = None) -> Values:
    """List what a tree states, and give it a row for each item that the goals set."""
    values, from_goals = Values(of), Cell()
    if goals:
        tree.put_message(of, from_goals, stated(goals))
    values._message(of, _Spot(root, from_goals, "", ""))
    return values


def _plain_key(key_field: Field, text: str) -> str:
    """Spell a key plainly, so that `01` and `1` count as one."""
    key = meant(key_field, text)
    with suppress(scalars.ScalarError):
        return str(scalars.checker(key_field)(key))
    return key
