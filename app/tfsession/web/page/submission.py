"""A posted form as a Draft.

The script sends the page's last state, and the steps since. A browser without it sends that state
with every control, and at most one step. Each control that has changed then counts as an edit.
"""

from tfsession.core import limits
from tfsession.core.findings import too_large
from tfsession.core.message_table import CONFIG, MESSAGES
from tfsession.web import query
from tfsession.web.bodies import Pairs, Part
from tfsession.web.page import goals, pasting, steps, tree
from tfsession.web.page.draft import Draft, load
from tfsession.web.page.notes import Note
from tfsession.web.page.sheets import BOXES
from tfsession.web.page.shelves import BLOB, Shelf
from tfsession.web.page.steps import Run

# The parts that are about the request, and name no control.
_ENVELOPE = ("state", "action", "editing", "held", "whole")
# A state, a second one to undo to, and a paste, each with its escapes.
TEXT_BYTES = 3 * limits.ENVELOPE_BYTES
_CHECKBOXES = ("preset", "variable", "force", "changed")
_LOOK_FIRST = Note(
    "Nothing was downloaded, since the form has changed more than it could show.",
    "Look it over, then press Download again.",
    "note",
)


def from_script(parts: list[Part]) -> Draft:
    run = _start(parts)
    for step in texts(parts, "action"):
        steps.carry_out(run, step)
    run.draft.editing = "".join(texts(parts, "editing"))
    return run.draft


def from_form(parts: list[Part]) -> Draft:
    """Take a plain form. Whatever it could not show before it was sent holds a download back."""
    run = _start(parts)
    draft, actions = run.draft, texts(parts, "action")
    draft.whole = True
    sent = [(part.name, part.text.replace("\r\n", "\n")) for part in parts if _is_control(part)]
    # The state has no text that is too long, so that seems new each time.
    shows_paste = texts(parts, "state") and not draft.inbox.too_long
    changed = _take_changes(run, [pair for pair in sent if pair[0] != "message"])
    steps.edit(run, "message", dict(sent).get("message", ""))
    is_unseen = draft.message != run.shown or (shows_paste and "paste" in changed)

    reading = [each for each in actions if each in pasting.VERBS]
    for name, file in run.chosen.items():
        if name in ("file", MESSAGES[run.shown].graph_field):
            if not steps.choose(draft, file, "paste" if name == "file" else name, not reading):
                # The button only served to send the file.
                actions = [each for each in actions if each not in reading]
            is_graph = draft.sheet.graph and draft.sheet.graph.id == file.id
            is_unseen = is_unseen or not (is_graph or "download-backport" in actions)
    for step in actions:
        steps.carry_out(run, step)
    if is_unseen and any(each.startswith("download") for each in actions):
        run.draft.remarks.append(_LOOK_FIRST)
    return run.draft


def controls(draft: Draft) -> set[tuple[str, str]]:
    """List what the form's controls hold, but for the blank ones."""
    sheet, inbox = draft.sheet, draft.inbox
    single = {"paste": inbox.text, "from": inbox.form, "q": draft.search, "to": draft.format}
    single |= draft.places() | {"signature": draft.signature, "tags": draft.tags}
    single |= {"force": sheet.accepted, "changed": "on" if draft.changed_only else ""}
    single |= BOXES | sheet.boxes | dict(sheet.fields.controls())
    single |= {f"{steps.STRAY_AT}{index}": text for index, (_, text) in enumerate(sheet.strays)}
    radios = {name: group.chosen(sheet) for name, group in goals.GROUPS.items()}
    ticked = [("preset", name) for name in sheet.goals if name not in radios.values()]
    ticked += [("variable", each) for each in sheet.variables]
    return {pair for pair in (*single.items(), *radios.items(), *ticked) if pair[1]}


def texts(parts: list[Part], name: str) -> list[str]:
    return [part.text for part in parts if part.name == name and not part.is_file]


def _take_changes(run: Run, sent: Pairs) -> list[str]:
    """Do what the script would have done at each change, and name the changed controls."""
    shown = controls(run.draft)
    for name, text in sorted(shown.difference(sent)):
        # A checkbox that is not ticked is not sent.
        if name in _CHECKBOXES or name.endswith(tree.UNKNOWN) or text == tree.PRESENT:
            steps.untick(run, name, text)
    filled = {name for name, _ in shown}
    changes = [pair for pair in sent if pair not in shown and (pair[1] or pair[0] in filled)]
    for name, text in changes:
        steps.edit(run, name, text)
    names = [name for name, _ in changes]
    # The new page opens where the user was, and not at its top.
    if names:
        is_goal = names[0].startswith(("goal.", "preset"))
        run.draft.focus = "q" if is_goal else names[0].removesuffix(".key").removesuffix(".value")
    return names


def _start(parts: list[Part]) -> Run:
    """Load the last state, and put the files that came with it on the shelf."""
    # A paste of any length is given back, with an error.
    typed = (part for part in parts if not part.is_file and not part.name.startswith(BLOB))
    if sum(len(part.name) + len(part.data) for part in typed if part.name != "paste") > TEXT_BYTES:
        raise too_large("The form", TEXT_BYTES)
    shelf, chosen = Shelf(in_browser=set(texts(parts, "held"))), {}
    if states := texts(parts, "state"):
        draft = load(states[0], shelf)
    else:
        # It is a program's form, whose controls are those of the message that it names.
        named = [each for each in texts(parts, "message") if each in MESSAGES]
        draft = Draft(named[-1] if named else CONFIG.name, shelf=shelf)
    draft.whole = bool(texts(parts, "whole"))
    for part in parts:
        known_as = part.name.removeprefix(BLOB) if part.name.startswith(BLOB) else ""
        if part.is_file:
            chosen[part.name] = shelf.add(part.file_name or "the file", part.data, known_as)
        elif known_as:
            shelf.data[known_as] = query.from_base64(part.text, "file")
    return Run(draft, draft.message, chosen)


def _is_control(part: Part) -> bool:
    return not (part.is_file or part.name in _ENVELOPE or part.name.startswith(BLOB))
