"""Reading and writing the fields of a message, whichever way a language spells it."""

import re
from dataclasses import replace

from tfsession import limits, paths
from tfsession.config import notices
from tfsession.findings import too_deep
from tfsession.readers.code.state import classes
from tfsession.readers.code.state.machine import Machine
from tfsession.readers.code.state.values import (
    Array,
    Message,
    Options,
    Slot,
    Table,
    Unknown,
    Value,
    root,
    squashed,
)
from tfsession.readers.code.syntax.nodes import Node
from tfsession.schema.types import Field, MessageType

# Objects whose attributes are often named after fields, and are no configs.
_SETTINGS = r"(?i)(?:.*\.)?(?:self|this|cls|args|flags|hparams|params|cuda)"


def new(m: Machine, of: MessageType, node: Node) -> Message:
    return m.track(Message(of, node=node, guards=m.guards))


def implicit(m: Machine, base: Unknown, member: str) -> Message | None:
    """The config behind a name that the input never defines, once a field of it is touched."""
    owner = classes.owners(m.source.type).get(squashed(member))
    if owner is None or re.fullmatch(_SETTINGS, base.name):
        return None
    name = base.via or base.name
    if name not in m.implicit or not name:
        is_part = owner in classes.parts(m.source.type)
        if is_part and not re.fullmatch(r"(?i)\w*(?:gpu|opt|rewrit|builder)\w*", name):
            owner = m.source.type
        guards = tuple(each for each in m.guards if each.rest)
        made = Message(owner, node=base.node, guards=guards, name=name, origin=base)
        m.implicit[name] = m.track(made)
    return m.implicit[name]


def config_of(m: Machine, options: Options, node: Node) -> Message:
    if options.config is None:
        of = classes.config_class(m.source.type)
        options.config = m.track(Message(of, node=node, guards=options.guards))
        options.config.name = f"{options.name}.config"
    return options.config


def field_named(m: Machine, message: Message, name: str) -> Field | None:
    if m.language == "python":
        return message.type.fields.get(name)
    return classes.fields_of(message.type).get(squashed(name))


def path_of(message: Message, name: str = "") -> str:
    names, part = [name], message
    while part.parent:
        names.append(part.path)
        part = part.parent
    return ".".join(filter(None, reversed(names)))


def touch(m: Machine, message: Message, node: Node, name: str = "") -> None:
    top, path = root(message), path_of(message, name)
    if path.count(".") > limits.DEPTH:
        raise too_deep()
    m.change(top, node, path)
    if top.origin and not top.is_edited and top.name:
        m.bind(top.name, top)
    top.is_edited = True
    if top.used and path and len(top.findings) < limits.PROBLEMS:
        detail = f"Line {m.line(node)} sets this, but line {m.line(top.used)} has taken the config."
        top.findings.append(notices.SET_AFTER_USE.at(path, detail, "Set it before that."))
    part: Message | None = message
    while part:
        part.is_present, part = True, part.parent
    message.places[name] = node


def get(m: Machine, message: Message, field: Field, node: Node) -> Value:
    if field.shape != "single":
        return Slot(message, field)
    value = message.fields.get(field.name)
    if field.type is None:
        return Unknown(node) if value is None else value
    if value is None:
        value = message.fields[field.name] = _child(message, field.type, field.name, node)
        value.is_present = False
    return value


def put(
    m: Machine, message: Message, name: str, value: Value, node: Node, *, share: bool = False
) -> None:
    """Set a field. With `share`, a message stays the same object, as in C#, Go and pointers."""
    field = field_named(m, message, name)
    touch(m, message, node, field.name if field else name)
    if field is None:
        # The models name the field that was meant.
        message.fields[name] = None
    elif value is None:
        message.fields.pop(field.name, None)
    elif field.shape == "single":
        message.fields[field.name] = _stored(m, message, field, field.name, value, node, share)
    else:
        message.fields.pop(field.name, None)
        extend(m, Slot(message, field), value, node)


def contents(m: Machine, slot: Slot, node: Node) -> Value:
    """The list or dict of a slot, for changing it."""
    touch(m, slot.message, node, slot.field.name)
    return slot.message.fields.setdefault(slot.field.name, {} if slot.field.key else [])


def append(m: Machine, slot: Slot, value: Value, node: Node) -> Value:
    items = contents(m, slot, node)
    path = paths.item(slot.field.name, len(items))
    items.append(_stored(m, slot.message, slot.field, path, value, node, m.language == "other"))
    return items[-1]


def put_item(m: Machine, slot: Slot, key: Value, value: Value, node: Node) -> Value:
    items = contents(m, slot, node)
    key = key.text if isinstance(key, Array) else key
    fits = isinstance(key, str | int) if slot.field.key else key in range(len(items))
    if not fits:
        m.unfollowed(slot, node)
        return Unknown(node)
    path = paths.item(slot.field.name, key)
    items[key] = _stored(m, slot.message, slot.field, path, value, node, False)
    return items[key]


def item(m: Machine, slot: Slot, key: Value, node: Node) -> Value:
    items = slot.message.fields.get(slot.field.name, ())
    if slot.field.key and isinstance(key, str | int) and key in items:
        return items[key]
    if not slot.field.key and isinstance(key, int) and -len(items) <= key < len(items):
        return items[key]
    return put_item(m, slot, key, {}, node) if slot.field.type else Unknown(node)


def extend(m: Machine, slot: Slot, value: Value, node: Node) -> None:
    contents(m, slot, node)
    if isinstance(value, Slot):
        value = value.message.fields.get(value.field.name, {} if value.field.key else [])
    given = _opened(m, slot.message, value)
    if isinstance(given, dict) and slot.field.key:
        given = [[key, each] for key, each in given.items()]
    if not isinstance(given, list):
        _refuse(m, slot, value, node)
        return
    for each in list(given):
        m.spend(1)
        if not slot.field.key:
            append(m, slot, each, node)
        elif isinstance(pair := _opened(m, slot.message, each), list) and len(pair) == 2:
            put_item(m, slot, pair[0], pair[1], node)
        else:
            _refuse(m, slot, each, node)


def merge(m: Machine, target: Message, value: Value, node: Node) -> None:
    """As protobuf's MergeFrom does, from a message or from plain data."""
    touch(m, target, node)
    given = _opened(m, target, value)
    if isinstance(value, Message) and value.type is target.type:
        given = dict(value.fields)
        _absorb(m, value, target)
    if not isinstance(given, dict):
        _refuse(m, target, value, node)
        return
    places = value.places if isinstance(value, Message | Table) else {}
    for name, each in given.items():
        m.spend(1)
        place = places.get(name, node)
        field = target.type.by_spelling.get(name) or field_named(m, target, str(name))
        if field is None:
            put(m, target, str(name), each, place)
        elif each is None or (isinstance(each, Message) and not each.is_present):
            continue
        elif field.shape != "single":
            extend(m, Slot(target, field), each, place)
        elif field.type and isinstance(inner := get(m, target, field, place), Message):
            merge(m, inner, each, place)
        else:
            put(m, target, field.name, each, place)


def overwrite(m: Machine, target: Message, value: Value, node: Node) -> None:
    if value is not target:
        target.fields = {}
        merge(m, target, value, node)
        if isinstance(value, Message) and not (value.parent or target.parent):
            target.parsed, target.is_edited = value.parsed, value.is_edited


def copy(m: Machine, message: Message, node: Node) -> Message:
    made = new(m, message.type, node)
    overwrite(m, made, message, node)
    made.name, made.origin = "", root(message).origin
    return made


def _absorb(m: Machine, value: Message, target: Message) -> None:
    top = root(value)
    if top is not root(target):
        _inherit(root(target), top)
        value.is_absorbed = value is top or value.is_absorbed
        if top.parsed and top.parsed.findings and (target.parent or target.fields):
            m.unfollowed(target, top.node)


def _inherit(owner: Message, part: Message | Array | Table) -> None:
    owner.faults = [*owner.faults, *part.faults][: limits.PROBLEMS]
    owner.findings = [*owner.findings, *part.findings][: limits.PROBLEMS]


def _opened(m: Machine, owner: Message, value: Value) -> Value:
    """A list or dict from the code as a plain one. The message answers for it from now on."""
    if not isinstance(value, Array | Table):
        return value
    value.is_absorbed = True
    _inherit(root(owner), value)
    if isinstance(value, Array):
        for doubt in value.doubts[:1]:
            m.unfollowed(owner, doubt)
        return value.items if value.text is None else value.text
    return value.entries


def _refuse(m: Machine, owner: Message | Slot, value: Value, node: Node) -> None:
    if isinstance(value, Unknown):
        message = owner if isinstance(owner, Message) else owner.message
        path = path_of(message, owner.field.name if isinstance(owner, Slot) else "")
        m.unknown(root(message), value, path)
    else:
        m.unfollowed(owner, node)


def _child(parent: Message, of: MessageType, path: str, node: Node) -> Message:
    return Message(of, node=node, guards=(), parent=parent, path=path)


def _stored(
    m: Machine, owner: Message, field: Field, path: str, value: Value, node: Node, share: bool
) -> Value:
    if field.type is None:
        m.spend(len(value) // 64 if isinstance(value, str) else 0)
        m.spend(len(value.items) // 8 if isinstance(value, Array) else 0)
        return replace(value, items=value.items[:]) if isinstance(value, Array) else value
    is_free = isinstance(value, Message) and not value.parent and value is not root(owner)
    if share and is_free and value.type is field.type and not value.is_frozen:
        _absorb(m, value, owner)
        value.parent, value.path = owner, path
        return value
    child = _child(owner, field.type, path, node)
    merge(m, child, {} if isinstance(value, Array) and not value.items else value, node)
    return child
