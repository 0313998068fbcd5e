"""A submitted form as a State, with its buttons' actions carried out."""

from contextlib import suppress
from dataclasses import replace

from google.protobuf.message import DecodeError

from tfsession import limits, presets, readers
from tfsession.config import stated
from tfsession.findings import InputError, too_large
from tfsession.messages import MESSAGES
from tfsession.web import bodies, query
from tfsession.web.bodies import Part
from tfsession.web.page import links, pasting, tree
from tfsession.web.page import state as states
from tfsession.web.page.state import Reading, State

# The page's own controls. Every other name is a field's.
CONTROLS = (
    *("message", "shown", "tf", "context", "to", "force", "preset", "variable", "kept"),
    *("paste", "file", "graph", "q", "changed", "action", "link", "editing"),
)
# Of those, the ones that each message has for itself.
_PER_MESSAGE = ("to", "force", "preset", "variable")
_STRAY = "other."


def from_form(parts: list[Part]) -> State:
    texts = [(part.name, part.text) for part in parts if not part.is_file and part.name != "graph"]
    if sum(len(name) + len(text) for name, text in texts) > limits.ENVELOPE_BYTES:
        raise too_large("The form", limits.ENVELOPE_BYTES)
    controls = {name: text for name, text in texts if name in CONTROLS}
    if "link" in controls:
        # Back and Forward open a link, and bring along what no link can hold.
        state = links.from_link(bodies.pairs(_encoded(controls["link"])))
        state.reading = Reading()
    else:
        state = _typed(texts, controls)
        state.editing = controls.get("editing", "")
    state.paste, state.search = controls.get("paste", ""), controls.get("q", "")
    state.changed_only = "changed" in controls
    _take_graph(state, parts)
    # Rows are named by position, so go by the names in the form before any of them changes.
    actions = [text for name, text in texts if name == "action"]
    for action in dict.fromkeys(a for a in actions if a.startswith("remove:")):
        _remove_row(state, action.removeprefix("remove:"))
    for action in (a for a in actions if a.startswith("add:")):
        _add_row(state, action.removeprefix("add:"))
    if "remove-graph" in actions or ("clear" in actions and state.type.holds_graph):
        state.graph = None
    if "clear" in actions:
        _take_over(state, State(state.message))
        state.paste = state.search = ""
        state.changed_only = False
    if "link" not in controls:
        _switch_message(state, controls.get("message", state.message), texts)
    dropped = next((part.data for part in parts if part.name == "file" and part.is_file), None)
    if dropped is not None or "read" in actions or "merge" in actions:
        pasting.read(state, state.paste if dropped is None else dropped, "merge" in actions)
    return state


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _typed(texts: bodies.Pairs, controls: dict[str, str]) -> State:
    state = State(force="force" in controls)
    state.choose(controls | {"message": controls.get("shown") or controls.get("message", "")})
    of = state.type
    for name, text in texts:
        if name == "preset" and text in presets.PRESETS:
            state.goals = list(dict.fromkeys([*state.goals, text]))
        elif name.startswith("preset."):
            preset, _, argument = name.removeprefix("preset.").partition(".")
            state.arguments.setdefault(preset, {})[argument] = text
        elif name == "variable":
            state.variables.append(text)
        elif name == "kept" and text.partition(":")[0] in MESSAGES:
            state.kept[text.partition(":")[0]] = text.partition(":")[2]
        elif name.startswith(_STRAY):
            if text.strip():
                state.strays.append((name.removeprefix(_STRAY), text))
        elif name in CONTROLS or name.startswith("graph_def") or not (text or "[" in name):
            continue
        elif not tree.put_control(of, state.fields, name, text) and text.strip():
            state.strays.append((name, text))
    for goal in state.goals:
        examples = {a.name: a.example for a in presets.PRESETS[goal].arguments if not a.default}
        state.arguments[goal] = examples | state.arguments.get(goal, {})
    _name_unknown_fields(state)
    return state


def _name_unknown_fields(state: State) -> None:
    """Bytes that one release could not name are fields like any other in a release that can."""
    for of, cell in tree.messages(state.type, state.fields):
        if cell.unknown and of.release == state.type.release:
            with suppress(InputError, DecodeError):
                tree.put_message(
                    of, cell, stated(readers.read(cell.unknown, of, "binary", limits.CONFIG))
                )


def _take_graph(state: State, parts: list[Part]) -> None:
    """A file input cannot be filled in again, so the form carries the graph in a hidden field."""
    for part in parts:
        if part.name == "graph" and state.graph is None:
            state.graph = query.from_base64(part.text, "graph_def")
    upload = next((part for part in parts if part.name == "graph_def" and part.is_file), None)
    if upload and len(upload.data) > limits.GRAPH_BYTES:
        (problem,) = too_large("the graph", limits.GRAPH_BYTES).problems
        state.problems.append(replace(problem, path="graph_def"))
    elif upload:
        state.graph = upload.data


def _add_row(state: State, name: str) -> None:
    field, cell, is_row = tree.find(state.type, state.fields, name) or (None, state.fields, False)
    if field and field.shape == "single" and field.type:
        cell.present, state.focus = True, name
    elif field and field.shape != "single" and not is_row:
        cell.rows[object()] = tree.Cell()
        state.focus = f"{name}[{len(cell.rows) - 1}]"


def _remove_row(state: State, name: str) -> None:
    parent, _, index = name.removesuffix("]").rpartition("[")
    if found := tree.find(state.type, state.fields, parent):
        found[1].rows.pop(index, None)
        state.focus = parent


def is_example(preset: str, argument: str, text: str) -> bool:
    """Whether a goal's argument is as a new form has it."""
    arguments = presets.PRESETS[preset].arguments if preset in presets.PRESETS else ()
    return any((a.name, "" if a.default else a.example) == (argument, text) for a in arguments)


def _switch_message(state: State, message: str, texts: bodies.Pairs) -> None:
    """Put what is typed aside, and bring back what was typed for the other message."""
    if message == state.message or message not in MESSAGES:
        return
    own = [(name, text) for name, text in texts if _is_worth_keeping(name, text)]
    if len(own) > 1 or not states.fits(state.to, message):
        state.kept[state.message] = query.encode(own)
    back = bodies.pairs(_encoded(state.kept.pop(message, "")))
    other = _typed(back, dict(back) | {"shown": message, "tf": state.tf})
    # A format that had to give way comes back with its message.
    if not states.fits(state.to, message) or (back and not states.fits(other.to, state.message)):
        state.to = other.to
    _take_over(state, other)


def _is_worth_keeping(name: str, text: str) -> bool:
    if name.startswith("preset."):
        preset, _, argument = name.removeprefix("preset.").partition(".")
        return not is_example(preset, argument, text)
    return bool(text) and (name in _PER_MESSAGE or name not in CONTROLS)


def _take_over(state: State, other: State) -> None:
    """All that belongs to one message."""
    state.message, state.fields, state.strays = other.message, other.fields, other.strays
    state.goals, state.arguments = other.goals, other.arguments
    state.variables, state.force, state.reading = other.variables, other.force, Reading()
