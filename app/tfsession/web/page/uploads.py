"""Tells what a chosen file is, and puts it in its place. A wrong file changes nothing."""

from dataclasses import replace

from tfsession import readers, writers
from tfsession.core import limits
from tfsession.core.config import stated
from tfsession.core.findings import InputError, Problem, printable
from tfsession.core.message_table import MESSAGES
from tfsession.graphs import kinds, outline
from tfsession.measuring import traces
from tfsession.web.page import notes
from tfsession.web.page.draft import Draft, Receipt
from tfsession.web.page.notes import Note
from tfsession.web.page.shelves import ChosenFile

_LIMIT = limits.size_name(limits.GRAPH_BYTES)
# Why a file is not taken, by a word that the script can give too.
REASONS = {
    "large": Note(f"It is larger than the limit of {_LIMIT}.", "Use the command line."),
    "folder": Note("It is a folder without a saved_model.pb.", "Drop a file, or a SavedModel."),
    "several": Note("They were dropped together.", "Drop one file at a time."),
    "unreadable": Note("It could not be read.", "Check that it is a file, and choose it again."),
    "refused": Note("The server refused it.", "Use a smaller file, or the command line."),
    "empty": Note("It is empty.", "Check that it was saved."),
}


def take(draft: Draft, file: ChosenFile, control: str = "paste") -> bool:
    """Take a graph, a model or a trace. False means that the file may be a config or a log.

    `control` is where the file was chosen: the paste box, or the field for a graph.
    """
    data = draft.shelf.need(file)
    if not 0 < len(data) <= limits.GRAPH_BYTES:
        refuse(draft, file.name, control, [REASONS["large" if data else "empty"]])
        return True
    kind = kinds.other_than_config(data, file.name)
    try:
        if control != "paste" or (kind is kinds.GRAPH and draft.type.holds_graph):
            _take_graph(draft, file)
        elif kind in kinds.MODELS:
            cut = outline.outline(data, name=file.name, limits=limits.UPLOADED_GRAPH)
            draft.outline = draft.shelf.carried(draft.shelf.add("", cut), limits.PAGE_OUTLINE_BYTES)
            draft.model, draft.signature, draft.tags, draft.focus = file, "", "", "model"
        elif kind is kinds.TRACE:
            traces.read(data, name=file.name, uploaded=True)
            draft.trace, draft.focus = file, "trace"
        elif kind:
            raise kinds.wrong_kind(kind, "a config, a log, a model or a trace")
        else:
            return False
    except InputError as error:
        faults = [replace(each, path="") for each in notes.of_error(error)]
        refuse(draft, file.name, control, faults)
        return True
    if draft.inbox.receipt and draft.inbox.receipt.refused:
        draft.inbox.receipt = None
    return True


def refuse(draft: Draft, name: str, control: str, faults: list[Note]) -> None:
    """Say why a file was not taken, and which ones are still in use."""
    files = [draft.sheet.graph, *([draft.model, draft.trace] if control == "paste" else [])]
    kept = "".join(f" {each.name} is still in use." for each in files if each)
    refused = f"{printable(name)} was not taken.{kept}"
    draft.inbox.receipt = Receipt(draft.message, notes=tuple(faults), refused=refused)
    draft.focus = "paste"


def switch_to(draft: Draft, message: str) -> None:
    """Show another message. It takes over the format, and a frozen graph that is the model."""
    if message not in MESSAGES or message == draft.message:
        return
    to, draft.message = draft.sheet.to, message
    if any(each.name == to for each in writers.formats_for(message)):
        draft.sheet.to = draft.sheet.to or to
    if draft.model and draft.type.holds_graph and not draft.sheet.graph:
        model = draft.shelf.get(draft.model_file)
        if model and kinds.other_than_config(model) is kinds.GRAPH:
            draft.sheet.graph = draft.shelf.carried(draft.model, limits.PAGE_GRAPH_BYTES)


def _take_graph(draft: Draft, file: ChosenFile) -> None:
    field = draft.type.fields.get(MESSAGES[draft.message].graph_field or "")
    if field is None or field.type is None:
        raise InputError(Problem("", f"A {draft.message} holds no graph."))
    data = draft.shelf.need(file)
    kind = kinds.kind_of(data, file.name)
    if kind not in (None, kinds.GRAPH):
        raise InputError(Problem("", f"This is {kind.what}, not a graph.", "Choose a GraphDef."))
    if not stated(readers.read(data, field.type, within=limits.UPLOADED_GRAPH)).node:
        raise InputError(Problem("", "It holds no node, so it is no graph.", "Choose a GraphDef."))
    draft.sheet.graph, draft.focus = draft.shelf.carried(file, limits.PAGE_GRAPH_BYTES), field.name
