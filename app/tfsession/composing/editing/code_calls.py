"""Edits the constructors, setters and assignments that make a message."""

import re

from tfsession.code import names
from tfsession.code.reader import aliases, shapes
from tfsession.code.reader.state import BuiltMessage, Write
from tfsession.code.syntax.nodes import Node
from tfsession.composing.editing import code_spelling
from tfsession.composing.editing.changes import changed_leaves, leaves
from tfsession.composing.editing.code_spelling import Additions, Steps
from tfsession.composing.editing.code_text import Target
from tfsession.core import paths
from tfsession.core.config import Config, edits, source_of, type_of
from tfsession.core.input_text import Replacement

_SETTER = re.compile(r"(?i)set.|put|add|append|extend|merge|copyfrom|insert|update")


def edit(t: Target, old: Config, new: Config) -> list[Replacement]:
    made, places = t.made, t.held.places
    assert isinstance(made, BuiltMessage)
    of, remaining = type_of(old), [*leaves(new), *(gap.path for gap in source_of(new).gaps)]
    above = () if made.type is of else names.parts(of)[made.type]
    closed = {gap.path: None for gap in source_of(old).gaps if gap.path not in remaining}
    found: list[Replacement] = []
    doomed: list[Node] = []
    added: dict[tuple[Node, BuiltMessage], Additions] = {}
    for path, leaf in {**closed, **changed_leaves(old, new)}.items():
        steps = _steps(old, path)
        if steps[: len(above)] != above:
            reason = f"The code makes only a {made.type.name}, which lacks {path}."
            raise t.refuse(reason, made.node)
        if leaf is None:
            # A submessage that is left empty goes too.
            around = sorted([*paths.enclosing(path), path], key=len)
            gone = [x for x in around if x and not any(paths.within(y, x) for y in remaining)]
            doomed += _entries(t, made, _steps(old, gone[0])[len(above) :]) if gone else []
            doomed += [places[path]] if path in places else []
        elif path in places:
            node = t.literal_of(places[path])
            found.append(Replacement(node.start, node.end, code_spelling.changed(t, node, leaf)))
        else:
            node, message, rest = _anchor(t, made, steps[len(above) :])
            added.setdefault((node, message), {})[rest] = leaf
    removed = _removed(t, doomed)
    inserted = []
    for (node, message), values in added.items():
        inserted += code_spelling.added(t, node, message, values, removed)
    touched = {each.start for each in inserted}
    commas = [x for x in t.without_last_comma(removed) if x.start + 1 not in touched]
    return [*found, *inserted, *removed, *commas]


def _steps(config: Config, path: str) -> Steps:
    resolved = edits.resolve(type_of(config), path)
    return tuple(x for step in resolved for x in (step.field.name, step.key) if x is not None)


def _steps_of(write: Write) -> tuple[object, ...]:
    return tuple(getattr(key, "name", key) for key in write.keys)


def _source(t: Target, write: Write) -> BuiltMessage | None:
    """Find the whole message that a write copies."""
    refs = t.r.refs.get(write.given, []) if isinstance(write.given, Node) else []
    return refs[0].message if len(refs) == 1 and not refs[0].keys else None


def _within(t: Target, node: Node, steps: Steps) -> tuple[Node, Steps]:
    """Follow steps into a literal dict as far as it has them, and give the steps that are left."""
    literal = aliases.origin(t.r, node)
    inner = dict(shapes.entries(t.r, literal) or ()).get(steps[0]) if steps else None
    return _within(t, inner, steps[1:]) if inner else (literal if steps else node, steps)


def _entries(t: Target, message: BuiltMessage, steps: Steps) -> list[Node]:
    """List the expressions that set something at or below these steps."""
    found = []
    for write in (each for each in message.writes if each.action != "lend"):
        own, source = _steps_of(write), _source(t, write)
        source = None if source is message else source
        if own[: len(steps)] == steps:
            found += [] if write.only_touches else [write.moment.node]
            found += [source.node, *_entries(t, source, ())] if source and source.name else []
        elif steps[: len(own)] == own and source:
            found += _entries(t, source, steps[len(own) :])
        elif steps[: len(own)] == own and isinstance(write.given, Node):
            node, rest = _within(t, write.given, steps[len(own) :])
            found += [] if rest else [node]
    return found


def _anchor(t: Target, message: BuiltMessage, steps: Steps) -> tuple[Node, BuiltMessage, Steps]:
    """Find the innermost constructor or literal that a value belongs in, and its steps there."""
    for write in sorted(message.writes, key=lambda each: (-len(each.keys), -each.moment.time)):
        size, source = len(write.keys), _source(t, write)
        is_around = steps[:size] == _steps_of(write) and write.moment.guards <= message.born.guards
        if not is_around or source is message or not isinstance(write.given, Node):
            continue
        if source and (size or source.node is message.node):
            return _anchor(t, source, steps[size:])
        literal, rest = _within(t, write.given, steps[size:])
        if literal.kind == "list":
            return literal, message, rest
    return message.node, message, steps


def _removed(t: Target, doomed: list[Node]) -> list[Replacement]:
    """Remove the argument, the item, the call in a chain or the statement that has each value."""
    found = {_without(t, each) for each in doomed}
    outermost = [
        each
        for each in found
        if not any(x != each and x.start <= each.start and each.end <= x.end for x in found)
    ]

    def is_gone(node: Node) -> bool:
        return any(each.start <= node.start < each.end for each in outermost)

    for node in filter(is_gone, t.r.by_kind["name"]):
        if node.is_target and not all(map(is_gone, t.mentions(node))):
            raise t.refuse("The variable that holds the value is used by other code too.", node)
    # A block must not be left without a statement, where the language needs one.
    bodies = [x.parts for x in (*t.r.by_kind["block"], *t.r.by_kind["row"]) if x is not t.r.root]
    emptied = {body[0].start for body in bodies if body and all(map(is_gone, body))}
    return [_with_pass(t, each, emptied) for each in outermost]


def _without(t: Target, node: Node) -> Replacement:
    for each in node.around():
        is_setter = each.kind == "call" and _SETTER.match(each.parts[0].text)
        if is_setter and each.parts[0].kind == "member":
            receiver = each.parts[0].parts[0]
            is_in_chain = receiver.kind == "call" and _SETTER.match(receiver.parts[0].text)
            if is_in_chain or not each.is_statement:
                return _without_link(t, receiver, each)
        is_whole = is_setter or each.kind in ("assign", "declare")
        if is_whole and each.is_statement:
            return t.without_item(each.start, each.end + t.text.startswith(";", each.end))
        is_pair = each.kind == "list" and each.parts[1:] == [node] and not t.r.language.is_python
        is_item = each.kind in ("list", "call") and not (is_pair or node.is_callee)
        if is_item and not aliases.operands(t.r, each):
            return t.without_item(node.start, node.end)
        if each.is_statement or each.is_unknown:
            break
        node = each
    raise t.refuse("The value is set in a way that cannot safely be taken out.", node)


def _without_link(t: Target, receiver: Node, call: Node) -> Replacement:
    """Take one call out of a chain."""
    start = t.mask.index(".", receiver.end)
    above = t.text.rfind("\n", 0, start)
    if t.starts_line(start) and t.ends_line(call.end):
        return Replacement(above, t.line_end(call.end), "")
    # What follows moves up, unless a comment would swallow it.
    moves_up = t.starts_line(start) and above == receiver.end
    return Replacement(above if moves_up else start, call.end, "")


def _with_pass(t: Target, removal: Replacement, emptied: set[int]) -> Replacement:
    is_python = t.r.language.is_python
    for start in (each for each in emptied if removal.start <= each < removal.end):
        if t.mask[:start].rstrip().endswith(":" if is_python else (")", "else")):
            ending = "\n" if t.text[removal.end - 1] == "\n" else ""
            return Replacement(start, removal.end, ("pass" if is_python else "{}") + ending)
    return removal
