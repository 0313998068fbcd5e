"""The whole page, from a Draft and its Outcome."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import islice

from markupsafe import Markup

from tfsession import limits, presets, writers
from tfsession.messages import MESSAGES
from tfsession.schema import catalogue, releases
from tfsession.web import query
from tfsession.web.assets import templates
from tfsession.web.page import (
    choices,
    fields,
    layout,
    links,
    listing,
    notes,
    pasting,
    state,
    values,
)
from tfsession.web.page.draft import MARK, Draft, Receipt
from tfsession.web.page.fields import View
from tfsession.web.page.notes import Note
from tfsession.web.page.outcome import Outcome
from tfsession.writers import Format

_BEST_MATCHES = 4


@dataclass(frozen=True)
class Site:
    """Where the page is served, and whether to its script."""

    origin: str
    root: str
    is_live: bool


@dataclass(frozen=True)
class Page:
    """What `page.html` shows."""

    site: Site
    outcome: Outcome
    state: str
    # The bytes of the files that the browser lacks, in base64, by their parts' names.
    blobs: dict[str, str]
    address: str
    # The query of the form's action, from which the form comes back if its body is refused.
    fallback: str
    link: str | None
    # Every problem and finding, and the same by the control that each is shown beside.
    notes: list[Note]
    beside: dict[str, list[Note]]
    receipt: Receipt | None
    goals: Markup
    common: list[tuple[str, Markup]]
    groups: Markup
    # The names of the fields that match best, each with its control.
    best_matches: dict[str, str]
    nothing_shown: bool
    model: Markup
    trace: Markup
    format: Format | None
    code: listing.Code | None
    ranges: list[tuple[listing.Range, str]]
    more_bytes: int
    # The path of each value that can be marked for run time, by its checkbox's value.
    variables: dict[str, str]

    @property
    def size(self) -> int:
        return len(bytes(self.outcome.config or b""))

    @property
    def summary(self) -> str:
        """Say it in one line, for a screen reader, and for a screen too narrow for the output."""
        counts = {"byte": self.size} if self.outcome.config else {}
        counts |= Counter(each.severity for each in self.notes)
        return ", ".join(f"{n:,} {name}{'' if n == 1 else 's'}" for name, n in counts.items())


def render(draft: Draft, outcome: Outcome, site: Site) -> str:
    of, root, chosen = draft.type, draft.sheet.fields, writers.FORMATS.get(draft.format)

    def control_for(path: str) -> str:
        return values.control_for(of, outcome.values, path)

    reported = [
        *(each for each in draft.remarks if each.severity != "error"),
        *outcome.problems,
        *(notes.of_finding(each, control_for(each.path)) for each in outcome.findings),
    ]
    receipt = _receipt(draft)
    found = layout.search(of, draft.search) if draft.search.strip() else None
    view = _view(draft, outcome, reported, found)
    if receipt and receipt.control != "paste":
        view.notes.setdefault(receipt.control, []).extend(receipt.notes)
        view.marked.add(receipt.control)
        receipt = None
    common, groups = fields.common(view, root), fields.groups(view, root)
    ranges, more_bytes = listing.ranges(outcome.config) if outcome.config else ([], 0)
    link = links.of_draft(draft, outcome)
    encoded, address = links.short_enough(link), links.address(draft, link)
    code = None
    if outcome.output and chosen and chosen.lexer and not outcome.is_too_large:
        code = listing.code(outcome.output, chosen.lexer)
    page = Page(
        site=site,
        outcome=outcome,
        state=state.dump(draft),
        blobs=_blobs(draft),
        address=f"{site.root}/?{address}",
        fallback=links.as_fallback(address),
        link=encoded and f"{site.root}/?{encoded}",
        notes=reported,
        beside=view.notes,
        receipt=receipt,
        goals=choices.goal_list(draft, view.notes),
        common=common,
        groups=groups,
        best_matches={}
        if draft.changed_only
        else _best(found or [], draft, outcome, common, groups),
        nothing_shown=view.matches == set()
        or (view.changed_only and not view.marked - {""} and not root.changes()),
        model=_model(draft, outcome),
        trace=_trace(draft),
        format=chosen,
        code=code,
        ranges=[(each, control_for(each.path)) for each in ranges],
        more_bytes=more_bytes,
        variables=_variables(draft, outcome),
    )
    html = templates.get_template("page.html").render(page=page, draft=draft, **_tables(of.name))
    if draft.focus and not site.is_live:
        # Without the script, only this makes a new page open where the user was.
        anchor = Markup(' id="at-{}"').format(draft.focus)
        html = html.replace(anchor, f'{anchor} tabindex="-1" autofocus', 1)
    return html


def _receipt(draft: Draft) -> Receipt | None:
    receipt = draft.inbox.receipt
    if receipt and receipt.message == draft.message:
        return receipt
    if draft.inbox.too_long:
        return Receipt(draft.message, notes=(notes.of_problem(pasting.too_long()),))
    return None


def _blobs(draft: Draft) -> dict[str, str]:
    shelf = draft.shelf
    elsewhere = shelf.in_browser | {each.id for each in state.in_state(draft)}
    missing = {each.id for each in draft.files() if each.id in shelf.data} - elsewhere
    return {state.BLOB + each: query.to_base64(shelf.data[each]) for each in sorted(missing)}


def _view(
    draft: Draft, outcome: Outcome, reported: list[Note], found: list[catalogue.Entry] | None
) -> View:
    given = outcome.values
    view = View(
        draft.type,
        from_goals=given.from_goals,
        goal_rows=given.goal_rows,
        changed_only=draft.changed_only,
        graph=draft.sheet.graph,
    )
    for note in reported:
        view.notes.setdefault(note.control, []).append(note)
    view.opened = fields.to_open(draft.message, [*view.notes, *given.goal_rows, draft.focus])
    for name in (*view.notes, draft.focus, draft.editing, draft.unfolded):
        view.pinned |= fields.enclosing(name)
    view.marked |= view.pinned
    for name in view.from_goals:
        view.marked |= fields.enclosing(name)
    if draft.sheet.graph:
        view.marked.add(MESSAGES[draft.message].graph_field or "")
    if found is not None:
        view.matches = {name for entry in found for name in fields.enclosing(entry.path)}
    return view


def _best(
    found: list[catalogue.Entry],
    draft: Draft,
    outcome: Outcome,
    common: list[tuple[str, Markup]],
    groups: Markup,
) -> dict[str, str]:
    """Pick the best matches that have a control on show. Each name comes once."""
    if not found:
        return {}
    html = "".join([groups, *(controls for _, controls in common)])
    best: dict[str, str] = {}
    for entry in found:
        for control in (entry.path, values.control_for(draft.type, outcome.values, entry.path)):
            if len(best) < _BEST_MATCHES and f' id="at-{control}"' in html:
                best.setdefault(entry.field.name, control)
    return best


def _variables(draft: Draft, outcome: Outcome) -> dict[str, str]:
    """List the first values that are set, and all that are marked."""
    given = outcome.values.paths
    offered = {MARK + name: path for name, path in islice(given.items(), limits.VARIABLES)}
    for each in draft.sheet.variables:
        name = each.removeprefix(MARK)
        offered.setdefault(each, given.get(name, name))
    return offered


def _model(draft: Draft, outcome: Outcome) -> Markup:
    if not (draft.whole and outcome.situation.model):
        return Markup()
    from tfsession.web.page import reports

    return reports.of_model(outcome.situation.model)


def _trace(draft: Draft) -> Markup:
    if not (draft.trace and draft.trace.id in draft.shelf.data):
        return Markup()
    from tfsession.web.page import reports

    return reports.of_trace(draft.trace, draft.shelf.data[draft.trace.id])


@cache
def _tables(message: str) -> dict[str, object]:
    formats = writers.formats_for(message)
    return {
        "messages": tuple(MESSAGES),
        "choices": choices,
        "limits": limits,
        "releases": releases,
        "is_shared": links.is_shared,
        "has_goals": any(message in each.messages for each in presets.PRESETS.values()),
        "variable_formats": ", ".join(each.title for each in formats if each.takes_variables),
        "binary": writers.FORMATS["binary"],
    }
