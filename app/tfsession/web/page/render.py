"""The whole page, from a State and its Outcome."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice

from markupsafe import Markup

from tfsession import limits, presets, writers
from tfsession.config import stated, walk
from tfsession.findings import InputError, Problem
from tfsession.messages import MESSAGES
from tfsession.schema import catalogue
from tfsession.web import query
from tfsession.web.assets import templates
from tfsession.web.page import choices, fields, tree, values
from tfsession.web.page import outcome as outcomes
from tfsession.web.page import state as states
from tfsession.web.page.fields import Note, View
from tfsession.web.page.outcome import Outcome
from tfsession.web.page.state import State
from tfsession.writers import Format

_BEST_MATCHES = 4


@dataclass(frozen=True)
class Excerpt:
    """The line of a paste that has a fault, split at the fault."""

    before: str
    at: str
    after: str


@dataclass(frozen=True)
class Page:
    """What `page.html` shows. `notes` pairs each problem and finding with its control's name."""

    root: str
    state: State
    outcome: Outcome
    common: list[tuple[str, Markup]]
    groups: Markup
    notes: list[tuple[Note, str]]
    faults: list[tuple[Problem, Excerpt | None]]
    format: Format | None
    code: tuple[Markup, bool] | None
    ranges: list[tuple[outcomes.Range, str]]
    more_bytes: int
    variables: list[str]
    link: str | None
    address: str
    query: str
    origin: str
    best_matches: list[catalogue.Entry]
    nothing_shown: bool

    @property
    def size(self) -> int:
        return len(bytes(self.outcome.config or b""))

    @property
    def summary(self) -> str:
        """One line for a screen reader, and for a screen too narrow to show the output."""
        severities = ["error"] * len(self.outcome.problems) + [
            f.severity for f in self.outcome.findings
        ]
        counts = {"byte": self.size} if self.outcome.config else {}
        counts |= Counter(severities)
        return ", ".join(f"{count:,} {name}{'s' * (count != 1)}" for name, count in counts.items())


def render(state: State, outcome: Outcome, root: str, origin: str) -> str:
    tree.check_size(state.type, state.fields, len(state.strays) + len(state.variables))
    of, config, chosen = state.type, outcome.config, writers.FORMATS.get(state.to)
    reported: list[Note] = [*outcome.problems, *outcome.findings]
    notes = [(note, values.control_for(of, state.fields, note.path)) for note in reported]
    found = catalogue.search(of, state.search) if state.search.strip() else None
    view = _view(state, notes, found)
    ranges, more_bytes = outcomes.ranges(config) if config else ([], 0)
    reading = state.reading
    page = Page(
        root=root,
        state=state,
        outcome=outcome,
        common=fields.common(view, state.fields),
        groups=fields.groups(view, state.fields),
        notes=notes,
        faults=[(p, _excerpt(reading.text, p)) for p in reading.problems] if reading else [],
        format=chosen,
        code=outcomes.code(outcome.output, chosen.lexer)
        if outcome.output and chosen and chosen.lexer
        else None,
        ranges=[(each, values.control_for(of, state.fields, each.path)) for each in ranges],
        more_bytes=more_bytes,
        variables=_variables(state, outcome),
        link=_short_enough(root, query.encode(outcome.link)),
        address=address(state, outcome, root),
        query=whole_query(state, outcome),
        origin=origin,
        best_matches=_best(found) if found and not state.changed_only else [],
        nothing_shown=view.matches == set()
        or (view.changed_only and not view.marked - {""} and not state.fields.changes()),
    )
    return templates.get_template("page.html").render(page=page, state=state, **_tables(of.name))


def whole_query(state: State, outcome: Outcome) -> str:
    """The share link's, with what is typed for other messages so that a reload keeps that too."""
    kept = [("kept", f"{message}:{link}") for message, link in state.kept.items()]
    return query.encode(outcome.link + kept)


def address(state: State, outcome: Outcome, root: str) -> str:
    """As much of the whole query as an address can take."""
    shorter = (query.encode(outcome.link[:count]) for count in (None, 3, 1))
    queries = chain([whole_query(state, outcome)], shorter)
    return next(filter(None, (_short_enough(root, each) for each in queries)))


def _short_enough(root: str, encoded: str) -> str | None:
    return f"{root}/?{encoded}" if len(encoded) <= limits.LINK_CHARS else None


def _view(state: State, notes: list[tuple[Note, str]], found: list[catalogue.Entry] | None) -> View:
    of = state.type
    view = View(of, changed_only=state.changed_only, graph=state.graph)
    for note, control in notes:
        view.notes.setdefault(control, []).append(note)
    view.from_goals = _from_goals(state)
    view.opened = fields.to_open(of.name, [*view.notes, state.focus])
    for name in (*view.notes, state.focus, state.editing):
        view.pinned |= fields.enclosing(name)
    view.marked = view.pinned | ({"graph_def"} if state.graph is not None else set())
    for name in view.from_goals:
        view.marked |= fields.enclosing(name)
    if found is not None:
        view.matches = {name for entry in found for name in fields.enclosing(entry.path)}
    return view


def _best(found: list[catalogue.Entry]) -> list[catalogue.Entry]:
    """The links show only a field's name, so each name comes once."""
    by_name: dict[str, catalogue.Entry] = {}
    for entry in found:
        by_name.setdefault(entry.field.name, entry)
    return list(by_name.values())[:_BEST_MATCHES]


def _from_goals(state: State) -> dict[str, str]:
    with suppress(InputError):
        if state.goals:
            layer = presets.combine(
                [states.preset_spec(state, name) for name in state.goals], state.type
            )
            leaves = walk.leaves(state.type, stated(layer))
            return {leaf.path: leaf.text for leaf in leaves if "[" not in leaf.path}
    return {}


def _variables(state: State, outcome: Outcome) -> list[str]:
    """The paths on offer: those with a value, and those that are chosen already."""
    leaves = walk.leaves(state.type, stated(outcome.config)) if outcome.config else ()
    first = islice(leaves, limits.VARIABLES)
    offered = (
        each.path
        for each in first
        if each.value is not None and not each.path.startswith("graph_def")
    )
    return list(dict.fromkeys([*offered, *state.variables]))


def _excerpt(text: str, problem: Problem) -> Excerpt | None:
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    if problem.line is None or problem.line > len(lines):
        return None
    line, start = lines[problem.line - 1], (problem.column or 1) - 1
    word = re.match(r"\w{1,60}|.?", line[start:])
    end = start + (word.end() if word else 0)
    return Excerpt(line[max(0, start - 40) : start], line[start:end] or " ", line[end : end + 40])


@cache
def _tables(message: str) -> dict[str, object]:
    formats = writers.formats_for(message)
    return {
        "messages": tuple(MESSAGES),
        "choices": choices,
        "has_goals": any(message in each.messages for each in presets.PRESETS.values()),
        "variable_formats": ", ".join(each.title for each in formats if each.takes_variables),
        "binary": writers.FORMATS["binary"],
        "to_base64": query.to_base64,
    }
