"""Which of the messages, arrays and dicts that a program made may be the config."""

from collections.abc import Iterator
from dataclasses import replace

from tfsession.config import diagnosis
from tfsession.findings import InputError, Problem, TooLargeError
from tfsession.readers import nested
from tfsession.readers.code import plain
from tfsession.readers.code.state import arrays, classes
from tfsession.readers.code.state.machine import Machine
from tfsession.readers.code.state.values import Array, Message, Table, Tracked, Unknown
from tfsession.readers.source import field_names

# Telling whether an array is a config costs a parse.
_MOST_ARRAYS = 250


def find(m: Machine) -> tuple[list[Tracked], list[Tracked]]:
    """What may be the config, and the parts of one that were never attached to it.

    Messages and the bytes that a call takes are surest. Dicts come next, and last loose arrays.
    """
    of, free = m.source.type, [each for each in m.made if not each.is_absorbed]
    made = [each for each in free if isinstance(each, Message) and not each.parent]
    filled = [each for each in made if each.is_contested or not plain.is_empty(each)]
    whole = [each for each in filled if each.type is of]
    parts = [each for each in filled if each.type in classes.parts(of)]
    empty = [e for e in made if e.type is of and not e.origin and plain.is_empty(e)]
    lists = [each for each in free if isinstance(each, Array)]
    has_message = bool(whole) or any(each.used for each in empty)
    taken = [e for e in lists if e.role == of.name and not (has_message and _is_buffer(e))]
    loose = [e for e in lists if not e.role and _may_be_bytes(m, e, bool(whole or taken))]
    clean = [each for each in loose[:_MOST_ARRAYS] if _is_clean(m, each)]
    if whole or taken:
        is_any_used = taken or m.context or any(each.used for each in whole)
        instead = [each for each in empty if each.used and not is_any_used]
        return [*whole, *taken, *instead, *clean], [*parts]
    if empty and (parts or not clean):
        return [*empty], [*parts]
    if found := parts or _tables(m, free):
        return [*found], []
    if not clean:
        _refuse_other_message(m, made, lists)
    return [*_loose(m, loose, clean)], []


def _loose(m: Machine, loose: list[Array], clean: list[Array]) -> list[Array]:
    """No call takes an array, so one that is no config may be a part of it."""
    if len(loose) > _MOST_ARRAYS:
        raise m.source.error(0, "The input holds too many arrays.", "Give only the config's.")
    broken = [each for each in loose if each not in clean and _is_spelled_as_bytes(m, each)]
    pieces = [each for each in broken if not _is_buffer(each)]
    if clean and pieces:
        detail = "The code has several byte arrays, and does not show how they make the config."
        places = (Problem("", m.text(each.node), None, *m.place(each.node)) for each in pieces[:5])
        fix = "Add the call that takes the bytes, or give the whole config as one array."
        raise InputError(Problem("", detail, fix, *m.place(clean[0].node)), *places)
    numeric = [each for each in loose if each.is_shown or int in map(type, each.items)]
    return clean or (pieces or broken or numeric)[:1]


def _is_buffer(array: Array) -> bool:
    """Room that something else is written into."""
    return not array.items or isinstance(array.items[0], Unknown) or not any(array.items)


def _is_spelled_as_bytes(m: Machine, array: Array) -> bool:
    return array.is_bytes or "0x" in m.text(array.node).lower()


def _may_be_bytes(m: Machine, array: Array, has_rivals: bool) -> bool:
    if array.items and isinstance(array.items[0], Array | Table | Message | float):
        return False
    if array.is_bytes or array.is_shown:
        return bool(array.items) or not has_rivals
    if has_rivals or array.text is not None or not array.items:
        return False
    return not array.is_passed or _is_spelled_as_bytes(m, array)


def _is_clean(m: Machine, array: Array) -> bool:
    """Judged by the items alone, so that an array with a fault is still found and reported."""
    try:
        return diagnosis.is_clean(m.source.type, arrays.to_bytes(m, replace(array, faults=[])))
    except TooLargeError:
        raise
    except InputError:
        return False


def _tables(m: Machine, free: list[Tracked]) -> list[Table]:
    tables = [each for each in free if isinstance(each, Table)]
    found: list[Table] = []
    inner: set[int] = set()
    # An outer dict is made before those inside it.
    for table in tables:
        if id(table) in inner or _holds_fields(m, table):
            found += [table] * (id(table) not in inner)
            inner.update(map(id, table.entries.values()))
    # A dict may hold the config's only field under a wrong name, or at the wrong level.
    names = field_names(m.source.type)
    misplaced = [t for t in tables if id(t) not in inner and not names.isdisjoint(t.entries)]
    shown = [each for each in tables if each.is_shown]
    return found or (shown or misplaced)[:1]


def _holds_fields(m: Machine, table: Table) -> bool:
    """Settings under a misspelt field are not a config under a name of its own."""
    of = m.source.type
    for key, value in table.entries.items():
        if isinstance(value, Table) and nested.has_fields(of, value.entries):
            m.spend(100)
            if nested.is_field_like(of, key):
                return True
    return nested.has_fields(of, table.entries)


def keys_outside(m: Machine, chosen: list[Tracked]) -> Iterator[object]:
    """The keys of the dicts that are no part of the chosen ones."""
    inside, pending = set(), list(chosen)
    for each in pending:
        if id(each) not in inside and isinstance(each, Table | Array):
            inside.add(id(each))
            pending += each.entries.values() if isinstance(each, Table) else each.items
    for table in m.made:
        if isinstance(table, Table) and not table.is_absorbed and id(table) not in inside:
            yield from (key for key, value in table.entries.items() if id(value) not in inside)


def _refuse_other_message(m: Machine, made: list[Message], lists: list[Array]) -> None:
    others = classes.roots(m.source.type)[1:]
    held = [(each.node, each.type.name) for each in made if each.type in others]
    held += [(each.used or each.node, each.role) for each in lists if each.role]
    for node, name in held:
        detail = f"The code makes a {name}, but the message is {m.source.type.name}."
        raise m.source.error(node.col_offset, detail, f"Read it as {name}.")
