"""What the user has done since the last answer, carried out in order on that answer's Draft.

A step is `VERB` or `VERB:ARGUMENT`. A button's value is one, and the script makes one of each edit.
Since the order is kept, the result never depends on how fast the answers came.
"""

from dataclasses import dataclass
from urllib.parse import unquote

from tfsession.composing.presets import PRESETS
from tfsession.core import budget, limits
from tfsession.core.message_table import MESSAGES
from tfsession.web.page import buttons, goals, pasting, shelves, tree, uploads
from tfsession.web.page.draft import WHERE, Draft, Inbox, load
from tfsession.web.page.sheets import BOXES, MARK
from tfsession.web.page.shelves import ChosenFile

# What any step takes from the request's budget.
_COST = 20
# Strays can share a name, so their controls go by position.
STRAY_AT = "other-at."


@dataclass
class Run:
    """A Draft while steps are carried out on it."""

    draft: Draft
    # The message whose controls the user saw. A switch to another shows only with the answer.
    shown: str
    # The files that came with the request, by the names of their parts.
    chosen: dict[str, ChosenFile]


def carry_out(run: Run, step: str) -> None:
    """Carry out one step. One that changes nothing, such as `update`, is passed over."""
    draft, (verb, _, argument) = run.draft, step.partition(":")
    # All but typing may go through the whole form, and one request can hold many steps.
    budget.spend(_COST if verb == "set" else _COST + draft.sheet.fields.changes() // 10)
    control, _, rest = argument.partition(":")
    match verb:
        case "set" | "untick":
            name, _, text = argument.partition("=")
            (edit if verb == "set" else untick)(run, unquote(name), text)
        case "add" | "remove" | "decline":
            _edit_cell(run, verb, argument)
        case "offer" | "read" | "merge":
            pasting.read(draft, verb, argument)
        case "fix":
            buttons.apply(draft, argument)
        case "show" if argument in MESSAGES:
            run.shown = argument
        case "check":
            draft.focus = "result"
        case "clear":
            _clear(draft, earlier=argument)
        case "forget":
            _forget(run, argument)
        case "undo":  # undo:CONTROL:STATE
            run.draft = load(rest, draft.shelf)
            run.draft.whole, run.draft.focus = True, control
        case "choose" if shelves.BLOB + rest in run.chosen:  # choose:CONTROL:ID
            choose(draft, run.chosen.pop(shelves.BLOB + rest), control, at_once=True)
        case "choose" | "refuse":  # refuse:CONTROL:REASON:NAME, for a file that was not sent
            reason, _, name = rest.partition(":")
            fault = uploads.REASONS.get(reason, uploads.REASONS["unreadable"])
            uploads.refuse(draft, name or "The file", control, [fault])


def edit(run: Run, name: str, text: str) -> None:
    """Change one control, and drop what was said about its old value."""
    draft, inbox = run.draft, run.draft.inbox
    if name == "message":
        uploads.switch_to(draft, text)
    elif name in (*WHERE, "to"):
        draft.say(name, text)
    elif name in ("paste", "too-long"):
        too_long = name == "too-long" or len(text.encode(errors="replace")) > limits.TEXT_BYTES
        text = "" if name == "too-long" else text.replace("\r\n", "\n")
        unread = too_long or bool(text.strip())
        draft.inbox = Inbox(text, too_long, unread=unread, last_read=inbox.last_read)
    elif name == "from":
        inbox.form, inbox.receipt = text, None
        inbox.unread = bool(inbox.file or inbox.text.strip())
    elif name == "q":
        draft.search = text
    elif name == "signature":
        draft.signature = text
    elif name == "tags":
        draft.tags, draft.signature = text, ""
    elif name == "changed":
        draft.changed_only = bool(text)
    else:
        _edit_sheet(run, name, text)


def untick(run: Run, name: str, text: str) -> None:
    sheet = run.draft.sheet_of(run.shown)
    if name == "preset":
        goals.drop(sheet, run.draft.type_of(run.shown), text)
    elif name == "variable":
        sheet.variables = [each for each in sheet.variables if each != text]
    else:
        edit(run, name, "")
    if name.endswith(tree.UNKNOWN):
        edit(run, name.removesuffix(tree.UNKNOWN) + tree.DROPPED, text)


def choose(draft: Draft, file: ChosenFile, control: str, at_once: bool) -> bool:
    """Take a file, and tell whether it is left to be read as a config, `at_once` or by a button."""
    inbox = draft.inbox
    if uploads.take(draft, file, control):
        return False
    if at_once and (inbox.file or inbox.text):
        inbox.form = ""
    inbox.file, inbox.unread, inbox.receipt = file, True, None
    if at_once:
        pasting.read(draft, "offer")
    return True


def _edit_sheet(run: Run, name: str, text: str) -> None:
    sheet, of = run.draft.sheet_of(run.shown), run.draft.type_of(run.shown)
    if name in goals.GROUPS or name == "preset":
        for other in goals.GROUPS[name].one_of if name in goals.GROUPS else ():
            goals.drop(sheet, of, other)
        if text in PRESETS:
            goals.add(sheet, of, text)
    elif name.startswith(STRAY_AT):
        for index, (stray, _) in enumerate(sheet.strays):
            if name == f"{STRAY_AT}{index}":
                sheet.strays[index] = stray, text
    else:
        sheet.put(of, name, text)
    if name in BOXES:
        # The goal gets its rows anew, and may now need fewer.
        sheet.fields.drop_spare_rows()


def _edit_cell(run: Run, verb: str, name: str) -> None:
    """Add a row or a message, remove a row, or go on without a field that code left open."""
    sheet = run.draft.sheet_of(run.shown)
    place = tree.find(run.draft.type_of(run.shown), sheet.fields, name)
    if place is None:
        return
    cell, run.draft.focus = place.cell, name
    if verb == "decline":
        cell.parts.pop(tree.QUESTION, None)
    elif verb == "remove":
        place.clear()
        sheet.variables = [each for each in sheet.variables if not each.startswith(MARK + name)]
        run.draft.focus = name.rpartition("[")[0]
    elif place.is_collection:
        if not cell.rows and not tree.is_endless(name):
            cell.add_row()  # The blank row that an empty list shows.
        cell.add_row()
        run.draft.focus = f"{name}[{next(reversed(cell.rows))}]"
    elif place.field and place.field.type:
        cell.text = tree.PRESENT


def _clear(draft: Draft, earlier: str) -> None:
    """Clear the form. If it is clear already, Undo still leads to the `earlier` state."""
    before = draft.dump()
    draft.clear_sheet()
    draft.inbox, draft.search, draft.changed_only, draft.implied = Inbox(), "", False, {}
    draft.own = {name: text for name, text in draft.own.items() if name not in ("cpus", "env")}
    if draft.dump() != before:
        draft.undo = "clear", before
    elif earlier and not draft.undo:
        draft.undo = "clear", earlier
    draft.focus = "clear"


def _forget(run: Run, what: str) -> None:
    draft, sheet = run.draft, run.draft.sheet_of(run.shown)
    draft.focus = "paste"
    if what == "graph":
        sheet.graph, draft.focus = None, MESSAGES[run.shown].graph_field or ""
    elif what == "platform-file":
        sheet.platform_file = ""
    elif what == "model":
        draft.model, draft.outline, draft.signature, draft.tags = None, None, "", ""
    elif what == "trace":
        draft.trace = None
    elif what == "file":
        draft.inbox.file, draft.inbox.receipt, draft.inbox.unread = None, None, False
