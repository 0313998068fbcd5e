"""Where a config goes: into another message, to TensorFlow, or to code that may change it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfsession.code import code_rules
from tfsession.code.languages import JAVA, RUST
from tfsession.code.reader import aliases, arrays, calls, constants, sessions, shapes
from tfsession.code.reader.arithmetic import Uncertain
from tfsession.code.reader.calls import Call
from tfsession.code.reader.state import Array, CodeReader, Given, Made, Moment, Ref, Write
from tfsession.code.syntax.nodes import Node
from tfsession.core.message_table import CONFIG, RUN

# Calls that take a config, and open no session: Session.run, Estimator, RunConfig.
_USERS = re.compile(
    r"run|\w*runconfig|\w*estimator|server|makecallable\w*|registergraph|enableeagerexecution"
    r"|options|config|configuration|train|compile|load|\w*sessioncreator"
)
_MAY_CHANGE = "is given the config, and may change it"


class _Taking(NamedTuple):
    """A call or an assignment that gives TensorFlow bytes, or gives them to session options."""

    node: Node
    given: Node
    role: str = CONFIG.name
    length: Node | None = None
    options: Node | None = None


def find(r: CodeReader) -> None:
    """Account for each mention of a message that neither changes it nor takes a part of it."""
    for message, write in [(x, write) for x in r.messages for write in x.writes]:
        copied = message.copied[:]
        _take_in(r, write)
        # What goes into itself is still there.
        message.copied = copied
    for taking in sorted(_takings(r), key=lambda each: each.node.start):
        _take(r, taking)
    for end in [each for each in r.refs if each not in r.understood]:
        for ref in r.refs[end]:
            _mention(r, end, ref)


def take_in(r: CodeReader, node: Node, moment: Moment) -> None:
    """Note that a value, with all that is in its lists and dicts, goes into a message."""
    pending = [node]
    for each in pending:
        r.understood.add(each)
        for ref in r.refs.get(each, ()):
            ref.message.copied += [] if ref.keys else [moment]
        maker = aliases.origin(r, each.parts[0] if each.kind == "keyword" else each)
        if each not in r.refs and (listed := shapes.items(r, maker)) is not None:
            r.makers.add(maker)
            pending += (x for x in listed if x not in r.understood)
        pending += each.parts if each.kind == "keyword" else []


def _take_in(r: CodeReader, write: Write) -> None:
    if write.action == "parse" and isinstance(write.given, Node):
        call, data = calls.call_at(r, write.given), write.moment.node
        if data not in r.refs and "format" not in call.path.lower():
            r.understood.add(data)
            r.parsed[call.node] = arrays.held(r, data, write.moment, call.argument(1))
        else:
            take_in(r, data, write.moment)
    elif isinstance(write.given, Node):
        take_in(r, write.given, write.moment)


def _takings(r: CodeReader) -> Iterator[_Taking]:
    for call in r.calls:
        makes_options = sessions.makes_options(r, call.node)
        if makes_options and "Config" in call.keywords:
            yield _Taking(call.node, call.keywords["Config"], options=call.node)
        elif "configProtoBytes" in call.keywords:
            yield _Taking(call.node, call.keywords["configProtoBytes"])
        elif call.key in calls.TAKERS and call.receiver not in r.refs:
            yield from _argument_taken(r, call, *calls.TAKERS[call.key])
        elif makes_options and not r.language.is_c:
            listed = (each for each in call.arguments if _is_bytes(r, each))
            yield from (_Taking(call.node, each, options=call.node) for each in listed)
        elif call.key == "optoption" and constants.value(r, call.argument(0)) == CONFIG.name:
            _take_base64(r, call)
    for node in r.by_name["Config"]:
        if node.kind == "member" and node.is_target:
            options, given = node.parts[0], node.parent.parts[1]
            if _is_bytes(r, given) or sessions.makes_options(r, aliases.origin(r, options)):
                yield _Taking(node.parent, given, options=options)


def _take_base64(r: CodeReader, call: Call) -> None:
    """Read DJL's option."""
    if isinstance(constants.value(r, call.given[-1]), str):
        now = r.at(call.node)
        r.arrays.append(Array(node=call.node, born=now, uses=[now], is_escaped=True))
        r.arrays[-1].role = CONFIG.name
        arrays.decode(r, r.arrays[-1], call.given[-1], is_hex=False)


def _argument_taken(r: CodeReader, call: Call, role: str, index: int | None) -> Iterator[_Taking]:
    """Find the bytes among the arguments of a call that takes some."""
    listed = [*call.arguments, *(x for name, x in call.keywords.items() if name == "config")]
    sets_options = "setconfig" in call.key and call.key != "setconfigprotobytes"
    if index is None:
        found = (i for i, each in enumerate(listed) if _is_bytes(r, each))
        index = next(found, 0 if call.key == "setconfig" and len(listed) < 3 else len(listed))
    if index >= len(listed) or (listed[index] in r.refs and not sets_options):
        return
    if sets_options:
        options = listed[0] if index else call.receiver
        yield _Taking(call.node, listed[index], role, call.argument(index + 1), options)
    elif not call.key.startswith("tf") or not arrays.held(r, listed[index], r.at(call.node)).gap:
        yield _Taking(call.node, listed[index], role)


def _is_bytes(r: CodeReader, node: Node) -> bool:
    """Whether an argument holds a serialized message, or bytes that the code spells."""
    if node in r.refs:
        return True
    array = arrays.held(r, node, r.at(node))
    return bool(array.items) and arrays.is_bytes(r, array)


def _take(r: CodeReader, taking: _Taking) -> None:
    node, given, role, length, options = taking
    r.understood.update(filter(None, (given, options)))
    taken: list[tuple[Made, Moment]] = []
    for ref in r.refs.get(given, ()):
        taken.append((ref.message, r.at(node, ref.choices)))
        if length and isinstance(constants.value(r, length), int):
            cause = Uncertain(length, "is a fixed length for bytes that are serialized")
            r.write(ref, "set", length, Given(cause, length))
    if not taken and not aliases.origin(r, given).is_none:
        array = arrays.held(r, given, r.at(node), length)
        array.role, array.is_escaped = role, options is None
        for item in (each.parent for each in r.by_name["Config"] if each.parent.kind == "index"):
            array.gap = array.gap or Uncertain(item, "may change the bytes that the options hold")
        r.arrays.append(array)
        taken.append((array, r.at(node)))
    for made, moment in taken:
        made.uses.append(moment)
        if options:
            made.holder = aliases.origins(r, options)[0]
            r.given.append((made, moment))


def _mention(r: CodeReader, end: Node, ref: Ref) -> None:
    """Record what a mention does with a message."""
    parent, message = end.parent, ref.message
    effect, call = calls.effect(r, end), calls.call_with(r, end)
    # Code that is not understood may keep a message that has no name, but need not change it.
    is_fresh = end.kind == "call" and not message.name and parent.kind != "unread"
    if call and effect != "changes":
        _passed(r, end, ref, call)
    elif parent.kind == "return" or (effect != "reads" and is_fresh):
        message.departures.append(r.at(parent, ref.choices))
        message.is_escaped = True
    elif effect == "lends":
        _lend(r, ref, parent)
    elif effect == "changes":
        r.spoil(ref, call.node if call else parent)
    elif not end.is_statement or r.language.has_properties:
        # It may be written out, or be the result of its block.
        message.is_escaped |= parent.text not in ("print", "is", "is not", "==", "!=")


def _passed(r: CodeReader, end: Node, ref: Ref, call: Call) -> None:
    """Record that a message is an argument of a call."""
    message, moment = ref.message, r.at(call.node, ref.choices)
    is_session = sessions.opens(call)
    is_user = is_session or _USERS.fullmatch(call.key) or call.key in calls.TAKERS
    if not is_user and not call.is_local and calls.LOOKERS.fullmatch(call.key):
        message.is_escaped |= "print" not in call.key
        return
    # What is passed as `config=` is as good as used.
    is_named = end.parent.kind == "keyword" and re.search("(?i)config|options", end.parent.text)
    is_used = (not ref.keys or ref.type is r.type) and (is_user or is_named)
    if is_used:
        message.uses.append(moment)
        message.is_escaped |= not (is_session or call.key in ("run", "server"))
    if call.key == "compile" and message.type.message is RUN and r.language.is_python:
        detail = "Keras in TensorFlow 2 refuses options= in compile, with a TypeError."
        fix = "Pass the options to Session.run."
        if "run_metadata" not in call.keywords:
            fix += " Keras in 1.15 takes them, but may crash unless it gets run_metadata= too."
        r.warn(message, code_rules.OLD_API, call.node, detail, fix)
    if is_used and (is_session or (is_user and _is_of_tensorflow(r, call))):
        return
    # A builder, or an address, is passed only to be changed.
    is_address = r.code.of(end).startswith("&mut " if r.language is RUST else "&")
    is_changed = r.language is JAVA or (is_address and message.name and not ref.is_options)
    if is_changed or (call.is_local and message.name):
        r.spoil(ref, call.callee, _MAY_CHANGE)
    _lend(r, ref, call.node)


def _is_of_tensorflow(r: CodeReader, call: Call) -> bool:
    """Whether a call that takes a config is TensorFlow's. A `load` may be the program's own."""
    if r.language.is_python and call.name[:1].isupper():
        return not call.is_local
    if r.language.is_python and call.key in ("load", "train", "options", "config", "configuration"):
        return False
    return call.receiver is not None or call.key.startswith("tf")


def _lend(r: CodeReader, ref: Ref, node: Node) -> None:
    """Record that other code gets a message, and may use it or change it."""
    message = ref.message
    message.departures.append(r.at(node, ref.choices))
    message.is_escaped = True
    if not message.is_frozen:
        message.lent = message.lent or node
        r.write(ref, "lend", node, Given(Uncertain(node, _MAY_CHANGE), node))
