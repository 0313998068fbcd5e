"""Reads the paste box, or the file that stands in for it: a config into the fields, or a log."""

import copy
import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from tfsession import diagnosing, readers
from tfsession.composing import composer, editing
from tfsession.core import budget, limits, paths
from tfsession.core.config import (
    Config,
    diagnosis,
    editable,
    emptied_lists,
    source_of,
    stated,
    type_of,
    walk,
)
from tfsession.core.findings import Change, InputError, Problem, printable
from tfsession.core.input_text import decoded
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema import releases
from tfsession.graphs import kinds
from tfsession.readers.pasted_code import SeveralConfigsError
from tfsession.web import answers, query
from tfsession.web.page import notes, shelves, stating, tree, uploads
from tfsession.web.page.draft import Draft, Receipt
from tfsession.web.page.sheets import Sheet

# `offer` reads only if that replaces nothing which the user has set.
VERBS = ("offer", "read", "merge")
# Enough that one request cannot have a large file read over and over.
_BYTES_FOR_A_STEP = 1000
_NAMED_SETTINGS = 6
_PARTS = {"tf": "release", "host": "host", "cpus": "CPU limit", "context": "context"}


def read(draft: Draft, verb: str, choice: str = "") -> None:
    """Replace the goals and fields, or merge with them. A faulty input changes nothing.

    `choice` is a config's number, for an input that makes several.
    """
    inbox, draft.focus = draft.inbox, "paste"
    given: str | bytes = ""
    try:
        given = draft.shelf.need(inbox.file) if inbox.file else inbox.text
        budget.spend(len(given) // _BYTES_FOR_A_STEP)
        if not (inbox.file or given.strip()):
            raise InputError(
                Problem("", "There is nothing to read.", "Paste it, or choose a file.")
            )
        if isinstance(given, str) and kinds.other_than_config(given):
            inbox.unread, inbox.receipt = False, None
            uploads.take(draft, draft.shelf.add("the pasted text", given.encode(errors="replace")))
        elif not inbox.form and diagnosing.is_log(given[: limits.LOG_BYTES]):
            _diagnose(draft, given)
        else:
            _read_config(draft, given, verb, choice)
    except InputError as error:
        start = given[: limits.TEXT_BYTES]
        named = [each for each in MESSAGES if each in decoded(start)]
        if len(named) == 1 and draft.message not in named:
            uploads.switch_to(draft, named[0])
            read(draft, "offer")
            return
        faults = notes.of_error(error, given=start)
        faults[-1] = replace(faults[-1], change=_repair(draft, start))
        refused = f"{inbox.file.name if inbox.file else 'The text'} was not read."
        inbox.receipt = Receipt(draft.message, notes=tuple(faults), refused=refused)
        inbox.file, inbox.unread = None, False


def read_source(draft: Draft) -> Config:
    """Read the user's own file again."""
    sheet = draft.sheet
    if sheet.source is None:
        fix = "Paste it, or choose another format."
        raise InputError(Problem("to", "There is no file of yours to edit.", fix))
    data, within = draft.shelf.need(sheet.source), query.service_limits(draft.message)
    return readers.read(data, draft.type, sheet.source_form or None, within, sheet.source.name)


def lay_over(draft: Draft, sheet: Sheet, config: Config, name: str) -> None:
    """Put a config on top of what a sheet holds. `name` says where a graph in it came from."""
    of, message, origin = type_of(config), editable(config), source_of(config)
    graph_field = MESSAGES[config.message].graph_field
    if graph_field and message.HasField(graph_field):
        data = getattr(message, graph_field).SerializeToString()
        graph = draft.shelf.add(f"the graph in {name}", data)
        sheet.graph = draft.shelf.carried(graph, limits.PAGE_GRAPH_BYTES)
        message.ClearField(graph_field)
    for path in emptied_lists(config):
        tree.clear(of, sheet.fields, path)
    tree.put_message(of, sheet.fields, message)
    for gap in origin.gaps:
        # The question goes to the open field, or to the nearest one around it that the form has.
        around = reversed(["", *paths.enclosing(gap.path)])
        places = (tree.find(of, sheet.fields, path, is_path=True) for path in around)
        cell = next(filter(None, places)).cell
        reason = gap.reason[:1].upper() + gap.reason[1:]
        cell.text = ""
        cell.part(tree.QUESTION).text = f"Line {gap.line}: {gap.reason}" if gap.line else reason
    stating.of_tree(of, sheet.fields)  # This refuses a form that is too large.
    sheet.platform_file = origin.platform_file or sheet.platform_file


def implied_by(config: Config) -> dict[str, str]:
    """Spell what an input says of where it runs, as the controls hold it."""
    said = source_of(config).situation
    return dict(said.options()) | ({"env": as_lines(said.env)} if said.env else {})


def as_lines(variables: Mapping[str, str]) -> str:
    return "\n".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())


def stamp_at(draft: Draft, path: str) -> str:
    """Make a stamp of what is typed in the field, the group or the list of a path."""
    place = tree.find(draft.type, draft.sheet.fields, path.partition("[")[0])
    return shelves.stamp(place and sorted(pair for pair in place.cell.controls() if pair[1]))


def _stamp(draft: Draft) -> str:
    """Make a stamp of all that reading a paste would replace. An untouched sheet has none."""
    sheet = draft.sheet
    typed = sorted(pair for pair in sheet.fields.controls() if pair[1])
    mended = sheet.original and sheet.source
    parts = [typed, sheet.goals, sheet.strays, sheet.variables, sheet.graph, mended]
    return shelves.stamp(parts) if any(parts) else ""


def _repair(draft: Draft, given: str | bytes) -> Change | None:
    """Find the Change that mends a binary file, or hex, which TensorFlow would refuse."""
    with suppress(ValueError):
        data = bytes.fromhex(given) if isinstance(given, str) else given
        return diagnosis.repair(draft.type, data)
    return None


def _diagnose(draft: Draft, log: str | bytes) -> None:
    tf, host = draft.own.get("tf"), draft.own.get("host")
    found = answers.diagnosis(log, tf if tf in releases.RELEASES else None, host, None)
    causes = tuple(map(notes.of_finding, found.findings))
    facts = tuple(f"Line {each.line}: {each.detail}" for each in found.facts)
    draft.inbox.receipt = Receipt(draft.message, "Read as an error or a log.", causes, facts=facts)
    draft.inbox.unread = False


def _read_config(draft: Draft, given: str | bytes, verb: str, choice: str) -> None:
    inbox, is_merged = draft.inbox, verb == "merge"
    name, within = inbox.file.name if inbox.file else "", query.service_limits(draft.message)
    made_for = composer.with_release(composer.Recipe(layers=[given])).tf
    release = {"tf": made_for} if made_for else {}
    of = replace(draft, implied=release).type
    try:
        config = readers.read(given, of, inbox.form or None, within, name)
    except SeveralConfigsError as error:
        step = "merge" if is_merged else "read"
        sites = {f"{step}:{n}": each for n, each in enumerate(error.choices[: limits.PROBLEMS])}
        if f"{step}:{choice}" not in sites:
            titles = {key: printable(f"{at.name}, line {at.line}") for key, at in sites.items()}
            summary = f"It makes {len(sites)} configs. Which one do you mean?"
            inbox.receipt = Receipt(draft.message, summary, choices=titles)
            return
        # Only a file with one config can be edited.
        config, given = sites[f"{step}:{choice}"].config, ""
    if verb == "offer" and _stamp(draft) not in ("", inbox.last_read):
        inbox.receipt = None
        return
    _fill(draft, config, given, name, is_merged)
    said = _take_situation(draft, implied_by(config) | release, is_merged)
    # The output reports unknown fields for as long as they last.
    found = [notes.of_finding(each) for each in config.findings if "#" not in each.path]
    warnings = [
        replace(each, about=stamp_at(draft, each.path)) for each in found[: limits.PROBLEMS]
    ]
    inbox.receipt = Receipt(draft.message, _summary(config, name) + said, tuple(warnings))
    inbox.unread, inbox.last_read = False, "" if is_merged else _stamp(draft)
    if inbox.file and inbox.file.size > limits.TEXT_BYTES:
        # Its graph is a file of its own now, and one request cannot take both.
        inbox.file = None


def _fill(draft: Draft, config: Config, given: str | bytes, name: str, is_merged: bool) -> None:
    """Put a config into the fields, and keep its text if that can be edited."""
    old = draft.sheet
    sheet = copy.deepcopy(old) if is_merged else Sheet(boxes=old.boxes, to=old.to)
    sheet.accepted = ""
    lay_over(draft, sheet, config, name or "the paste")
    data = given.encode(errors="replace") if isinstance(given, str) else given
    is_editable = config.form in editing.EDITORS and 0 < len(data) <= limits.TEXT_BYTES
    if is_editable and not sheet.source and not sheet.graph:
        sheet.source = draft.shelf.carried(draft.shelf.add(name, data), limits.TEXT_BYTES)
        sheet.source_form = config.form or ""
    if _stamp(draft) or draft.implied:
        draft.undo = "paste", draft.dump()
    draft.sheets[draft.message] = sheet


def _summary(config: Config, name: str) -> str:
    form = readers.FORMS.get(config.form or "")
    read_as = f"Read {name + ' ' if name else ''}as {form.summary if form else 'code'}"
    leaves = islice(walk.leaves(type_of(config), stated(config)), _NAMED_SETTINGS + 1)
    settings = [printable(f"{leaf.path} = {leaf.text}", 100) for leaf in leaves]
    if len(settings) > _NAMED_SETTINGS:
        settings[_NAMED_SETTINGS:] = ["and more"]
    return f"{read_as}: {', '.join(settings) or 'no field has a value'}."


def _take_situation(draft: Draft, implied: dict[str, str], is_merged: bool) -> str:
    """Put what the input says of where it runs in the place of the last one's, and say so."""
    takes_hosts_format = draft.formats_host or not draft.sheet.to or draft.edits_source
    draft.implied = draft.implied | implied if is_merged else implied
    draft.own = {name: text for name, text in draft.own.items() if text}
    host = implied.get("host")
    if takes_hosts_format:
        # Whoever has chosen another host wants code for that.
        is_converted = draft.own.get("host", host) != host
        if draft.sheet.source and not is_converted:
            draft.sheet.to = composer.SAME.name
        elif host or draft.edits_source:
            draft.sheet.to = ""
    named = [_PARTS.get(name, "variables") for name in implied if name not in draft.own]
    listed = " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]]))
    said = f" It also gave the {listed}." if named else ""
    for name, part in _PARTS.items():
        if name in implied and draft.where(name) != implied[name]:
            said += f" Its {part} is {implied[name]}, but yours is used."
    return said
