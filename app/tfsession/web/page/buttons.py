"""A finding's Change as a button: what it says, and what pressing it does."""

from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter

from tfsession.composing import editing, presets
from tfsession.composing.composer import FORMATS
from tfsession.composing.editing.changes import changed_leaves
from tfsession.core import hosts, limits, paths
from tfsession.core.config import diagnosis
from tfsession.core.findings import Change, InputError, printable
from tfsession.core.input_text import replaced
from tfsession.deployments.bindings import typed_variables
from tfsession.web.page import goals, notes, pasting, tree
from tfsession.web.page.draft import WHERE, Draft, Receipt

_NAMED_VALUES = 2


def button(draft: Draft, change: Change | None) -> tuple[str, str] | None:
    """Give the label and the step for as much of a Change as this form can do, and has not yet."""
    if change is None:
        return None
    is_only_options = change == Change(options=change.options, is_safe=change.is_safe)
    now = draft.places() | ({"to": draft.format} if is_only_options else {})
    options = {name: text for name, text in change.options.items() if now.get(name, text) != text}
    # A variable that is in neither the user's file nor the form is for the user to set.
    in_form = any(name in draft.where("env") for name in change.variables)
    rest = replace(
        change,
        values={path: text for path, text in change.values.items() if _is_new(draft, path, text)},
        presets=tuple(each for each in change.presets if _can_be_chosen(draft, each)),
        variables=change.variables if in_form or _edits_process(draft) else {},
        flags=change.flags if _edits_process(draft) else {},
        options={name: text for name, text in options.items() if text},
    )
    label = _label(rest)
    if is_only_options:
        label = ", ".join(_option_label(*each) for each in rest.options.items())
    elif draft.edits_source:
        # What a log shows of its host must not turn the user's own file into new code.
        rest = replace(rest, options={})
    spelled = _changes().dump_json(rest, exclude_defaults=True).decode()
    return (printable(label, 120), f"fix:{spelled}") if label else None


def apply(draft: Draft, spelled: str) -> None:
    """Carry out a button's Change. If its file cannot be edited so, a remark says why."""
    try:
        change = _changes().validate_json(spelled.encode(errors="replace"))
        for name, text in change.options.items():
            if name in (*WHERE, "to"):
                draft.say(name, text)
        if _edits_process(draft) and (change.flags or change.variables):
            _edit_process(draft, Change(flags=change.flags, variables=change.variables))
        if change.variables:
            _edit_variables(draft, change)
        if change.mended is not None:
            _take_mended(draft, bytes.fromhex(change.mended))
        _edit_fields(draft, change)
    except InputError as error:
        draft.remarks += notes.as_warnings(error)
    except ValueError:
        return  # No button of ours sent this.
    draft.focus = "result"


def _label(change: Change) -> str:
    if change.mended is not None:
        return "Use the mended bytes"
    words = [presets.parse(each)[0].goal for each in change.presets]
    named = [*change.values.items(), *change.flags.items(), *change.variables.items()]
    for path, text in named[:_NAMED_VALUES]:
        name = path.rpartition(".")[2] if path in change.values else path
        words.append(f"Remove {name}" if text is None else f"Set {name} to {text or 'nothing'}")
    if len(named) > _NAMED_VALUES:
        words.append(f"and {len(named) - _NAMED_VALUES} more")
    return ", ".join(words[:1] + [each[0].lower() + each[1:] for each in words[1:]])


def _option_label(name: str, text: str) -> str:
    if name == "to" and text in FORMATS:
        return f"Write it as {FORMATS[text].title}"
    if name == "host" and text in hosts.HOSTS:
        return f"Run it in {hosts.HOSTS[text].title}"
    return f"Choose TensorFlow {text}" if name == "tf" else f"Set {name} to {text}"


def _edits_process(draft: Draft) -> bool:
    return draft.edits_source and draft.sheet.source_form in editing.PROCESS_EDITORS


def _is_new(draft: Draft, path: str, text: str | None) -> bool:
    """Tell whether the form has a control for a path, which does not hold this text yet."""
    try:
        list(tree.follow(draft.type, path))
    except InputError:
        return False
    return dict(draft.sheet.fields.controls()).get(path, "") != text


def _can_be_chosen(draft: Draft, spec: str) -> bool:
    is_for_message = draft.message in presets.parse(spec)[0].messages
    return is_for_message and spec not in goals.specs(draft.sheet)


def _edit_process(draft: Draft, change: Change) -> None:
    """Put flags and variables into the user's file, and take over what it then says."""
    sheet, shelf, old = draft.sheet, draft.shelf, pasting.read_source(draft)
    assert sheet.source
    data = replaced(shelf.need(sheet.source), editing.fix(old, change))
    sheet.original = sheet.original or sheet.source
    sheet.source = shelf.carried(shelf.add(sheet.source.name, data), limits.TEXT_BYTES)
    new = pasting.read_source(draft)
    changed = {path: leaf and leaf.text for path, leaf in changed_leaves(old, new).items()}
    _edit_fields(draft, Change(values=changed))
    draft.implied = {**draft.implied, "env": "", **pasting.implied_by(new)}


def _edit_variables(draft: Draft, change: Change) -> None:
    """Change the variables in the form, unless the user's file has already done so."""
    now = typed_variables(draft.where("env"))
    wanted = {name: text for name, text in {**now, **change.variables}.items() if text is not None}
    if wanted != now:
        draft.say("env", pasting.as_lines(wanted))


def _take_mended(draft: Draft, data: bytes) -> None:
    mended = diagnosis.from_bytes(draft.type, data, limits.CONFIG)
    if draft.inbox.receipt and draft.inbox.receipt.refused:
        # These bytes were never read, so they take the place of all that was there.
        draft.undo = "paste", draft.dump()
        draft.clear_sheet()
    draft.sheet.fields, draft.inbox.receipt = tree.Cell(), Receipt(draft.message, "Read as mended.")
    pasting.lay_over(draft, draft.sheet, mended, "the mended bytes")


def _edit_fields(draft: Draft, change: Change) -> None:
    sheet, of = draft.sheet, draft.type
    for preset, given in map(presets.parse, change.presets):
        if given.get("cpus") == draft.where("cpus"):
            del given["cpus"]
        goals.add(sheet, of, preset.name)
        for argument, text in given.items():
            sheet.put(of, f"preset.{preset.name}.{argument}", text)
    # Later rows go first, so that each path still means its own row.
    for path in reversed([path for path, text in change.values.items() if text is None]):
        tree.clear(of, sheet.fields, path)
        for name in list(sheet.goals):
            if any(paths.within(each, path) for each in goals.paths_of(name, of)):
                goals.drop(sheet, of, name)
    for path, value in change.values.items():
        if value is not None:
            tree.put_value(of, sheet.fields, path, value)


@cache
def _changes() -> TypeAdapter[Change]:
    return TypeAdapter(Change)
