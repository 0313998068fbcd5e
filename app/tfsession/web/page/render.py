"""The whole page, from a Draft and its Outcome."""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from markupsafe import Markup

from tfsession import readers
from tfsession.composing.composer import FORMATS, SAME
from tfsession.core import limits
from tfsession.core.findings import SEVERITIES, counted, printable
from tfsession.core.hosts import HOSTS
from tfsession.core.input_text import decoded
from tfsession.core.message_table import CONFIG, MESSAGES
from tfsession.core.schema import releases
from tfsession.core.situation import CONTEXTS
from tfsession.graphs import inspecting
from tfsession.web import query
from tfsession.web.assets import templates
from tfsession.web.page import buttons, controls, goals, links, listing, notes, pasting, reports
from tfsession.web.page.draft import Draft
from tfsession.web.page.notes import Note
from tfsession.web.page.outcome import Outcome
from tfsession.web.page.sheets import MARK
from tfsession.web.page.shelves import BLOB

# By control, the labels of its choices.
_CHOICES = {
    "tf": {each: each for each in reversed(releases.RELEASES)} | {releases.ALL: "Check all"},
    "host": {name: each.title for name, each in HOSTS.items()} | {"": "Something else"},
    "context": CONTEXTS,
    "from": {"": "whatever it looks like"} | {n: f.summary for n, f in readers.FORMS.items()},
}


class Visit(NamedTuple):
    """Where the page is served, and whether to its script."""

    origin: str
    root: str
    is_live: bool


def render(draft: Draft, outcome: Outcome, site: Visit) -> str:
    data, receipt = bytes(outcome.config or b""), draft.inbox.receipt
    # The message needs a value and has none yet, which is no error of the user's.
    needs_a_value = outcome.errors and not (outcome.output or data or outcome.awaited)
    is_untouched = needs_a_value and draft.message != CONFIG.name and not draft.shows_all
    shown = [] if is_untouched else _notes(draft, outcome)
    beside: dict[str, list[Note]] = {}
    for note in shown:
        beside.setdefault(note.control, []).append(note)
    counts = Counter(each.severity for each in shown) or {"byte": len(data)}
    link = links.of_draft(draft, outcome)
    address = links.address(draft, link)
    model, trace = outcome.situation.model, draft.shelf.get(draft.trace)
    html = templates.get_template("page.html").render(
        draft=draft,
        outcome=outcome,
        site=site,
        receipt=receipt if receipt and receipt.message == draft.message else None,
        is_untouched=is_untouched,
        findings=shown,
        beside=beside,
        status=", ".join(counted(count, noun) for noun, count in counts.items()),
        button_for=partial(buttons.button, draft),
        panel=controls.Panel(draft, outcome.values, beside),
        model=reports.of_model(model) if model and draft.whole else "",
        trace=reports.of_trace(trace) if trace else "",
        format=FORMATS.get(draft.format),
        code=_code(draft, outcome),
        data=data,
        ranges=listing.ranges(outcome.config) if outcome.config else [],
        variables=_variables(draft, outcome),
        verdict=_verdict(outcome) if releases.means_all(draft.where("tf")) else "",
        backports_to=inspecting.inspect(model).backports_to if model and outcome.errors else (),
        blobs=_blobs(draft),
        link=links.short_enough(link),
        address=address,
        fallback=links.short_enough([(links.FALLBACK, address)]),
        hides_variables=links.hides_variables(draft),
        choices=_CHOICES | {"to": _formats(draft)},
        goals=goals,
        messages=MESSAGES,
        limits=limits,
        printable=printable,
    )
    if draft.focus and not site.is_live:
        # Without the script, only this makes a new page open where the user was.
        anchor = Markup(' id="at-{}"').format(draft.focus)
        html = html.replace(anchor, f'{anchor} tabindex="-1" autofocus', 1)
    return html


def _notes(draft: Draft, outcome: Outcome) -> list[Note]:
    """List every problem and finding, the worst first."""
    found, receipt = [notes.of_finding(each) for each in outcome.findings], draft.inbox.receipt
    # The user's own file is read again, so its findings have what reading turned up.
    is_read_again = draft.edits_source and outcome.config and not outcome.problems
    if receipt and receipt.message == draft.message and not is_read_again:
        seen = {(each.rule, each.path) for each in found}
        unseen = [each for each in receipt.notes if (each.rule, each.path) not in seen]
        found += [each for each in unseen if each.about == pasting.stamp_at(draft, each.path)]
    found = [*sorted(found, key=lambda each: SEVERITIES.index(each.severity)), *outcome.left_open]
    placed = [replace(each, control=outcome.values.control_for(each.path)) for each in found]
    remarks = [each for each in draft.remarks if each.severity != "error"]
    return [*remarks, *outcome.problems, *placed]


def _formats(draft: Draft) -> dict[str, str]:
    fitting = (each for each in FORMATS.values() if draft.message in each.messages)
    return {each.name: each.title for each in fitting if each is not SAME or draft.sheet.source}


def _code(draft: Draft, outcome: Outcome) -> listing.Listing | None:
    chosen, sheet = FORMATS.get(draft.format), draft.sheet
    if not (outcome.output and outcome.to == draft.format and chosen and chosen.lexer):
        return None
    if chosen is SAME:
        before = draft.shelf.get(sheet.original or sheet.source) or b""
        return listing.edited(decoded(before), decoded(outcome.output.data))
    return listing.code(outcome.output.data.decode(), chosen.lexer)


def _verdict(outcome: Outcome) -> str:
    """After a check in all releases, say where the whole config works."""
    if outcome.problems or not outcome.config:
        return ""
    serious = [each for each in outcome.findings if each.severity != "note"]
    spoilt = {release for each in serious for release in each.releases or releases.RELEASES}
    clean = [each for each in releases.RELEASES if each not in spoilt]
    verdict = "It has an error or a warning in each."
    if clean:
        verdict = f"It works as written in {releases.describe_releases(clean)}."
    return f"Checked in every release. {verdict} The output is for {outcome.config.tf}."


def _variables(draft: Draft, outcome: Outcome) -> dict[str, str]:
    """Give the paths of the first values and of all marked ones, by their checkboxes' values."""
    paths = outcome.values.paths
    offered = {MARK + name: path for name, path in islice(paths.items(), limits.VARIABLES)}
    for each in draft.sheet.variables:
        name = each.removeprefix(MARK)
        offered.setdefault(each, paths.get(name, name))
    return offered


def _blobs(draft: Draft) -> dict[str, str]:
    """Encode the files that the browser lacks, for it to send back. A large model is left out."""
    files = [*(each.graph for each in draft.sheets.values()), draft.trace, draft.inbox.file]
    if draft.model and draft.model.size <= limits.PAGE_OUTLINE_BYTES:
        files.append(draft.model)
    missing = {each.id for each in files if each and not each.packed} - draft.shelf.in_browser
    data = draft.shelf.data
    return {BLOB + each: query.to_base64(data[each]) for each in sorted(missing & data.keys())}
