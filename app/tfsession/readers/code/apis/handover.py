"""Calls that the input does not define. Some take the config, and others might change it."""

import ast
import re

from tfsession.config import notices
from tfsession.readers.code.apis import methods
from tfsession.readers.code.state import arrays
from tfsession.readers.code.state.machine import Machine
from tfsession.readers.code.state.operators import unknown
from tfsession.readers.code.state.values import (
    Array,
    Call,
    Message,
    Serialized,
    Table,
    Unknown,
    Value,
    squashed,
    tracked,
)
from tfsession.readers.code.syntax.nodes import Node, dotted

# For each call that takes bytes: the message that it expects, and where, if that is fixed.
TAKERS: dict[str, tuple[str, int | None]] = {
    "tfsetconfig": ("ConfigProto", 1),
    "tfecontextoptionssetconfig": ("ConfigProto", 1),
    "setconfigprotobytes": ("ConfigProto", 0),
    "withconfigproto": ("ConfigProto", 0),
    "setconfig": ("ConfigProto", None),
    "setconfigproto": ("ConfigProto", None),
    "sessionoptions": ("ConfigProto", None),
    "session": ("ConfigProto", None),
    "setrunoptions": ("RunOptions", 0),
    "withrunoptions": ("RunOptions", 0),
    "setoptions": ("RunOptions", None),
    "tfsessionrun": ("RunOptions", None),
    "tfloadsessionfromsavedmodel": ("RunOptions", None),
}
_SESSIONS = re.compile(
    r"(?:tfe?)?(?:new|create|interactive|monitored\w*|managed|client|\w*waitfor|chief|set)?"
    r"(?:session(?:creator)?|context)|(?:tf)?load(?:savedmodel|sessionfromsavedmodel)?"
)
_USERS = re.compile(
    r"run|\w*runconfig|\w*estimator|server|makecallable\w*|registergraph|enableeagerexecution"
    r"|options|config|configuration|train|compile"
)
_LOOKERS = re.compile(
    r"[fpe]?print\w*|v?log(?:[a-z]|info|debug|error)?|debug|info|warn(?:ing)?|error|repr|type"
    r"|isinstance|display|format|f?write(?:line|allbytes|file)?|join|messageto\w+|free|enumerate"
    r"|assert\w*|expect(?:eq|true)|dumps?|tfdelete\w+|b64encode|encodetostring|hexlify|tohex\w*"
)
_VIEWS = ("data", "cstr", "asptr", "asslice")


def call(m: Machine, call: Call, *, is_statement: bool) -> Value:
    if call.key in _VIEWS and isinstance(call.receiver, Unknown):
        return unknown(call.node, call.receiver)
    if call.key in TAKERS:
        _take(m, call, *TAKERS[call.key])
    for name, value in call.keywords.items():
        if squashed(name) == "configprotobytes":
            take(m, call.node, value, None, "ConfigProto")
    if is_session := _SESSIONS.fullmatch(call.key):
        m.holders.clear()
    is_user = bool(is_session or call.key in TAKERS or _USERS.fullmatch(call.key))
    if is_user or not _LOOKERS.fullmatch(call.key):
        for name, value in (*(("", each) for each in call.values), *call.keywords.items()):
            # What is passed as `config=` to make something is as good as used.
            is_setting = not is_statement and bool(re.search("(?i)config|options", name))
            _pass(m, call, value, is_user or is_setting, is_statement)
        _forget_addressed(m, call)
    return Unknown(call.node, why="is a call whose result the input does not give")


def take(m: Machine, node: Node, given: Value, length: Value, role: str, holder: str = "") -> None:
    """Hand bytes to TensorFlow. Setting a config twice on one `holder` replaces the first."""
    taken = tracked(given) if isinstance(given, Serialized | Message) else None
    if isinstance(taken, Message):
        methods.use(taken, node)
    elif given is not None:
        unread = [unknown(node, given)]
        taken = arrays.taken(m, given, length, node) or arrays.new(m, unread, node)
        taken.used, taken.role = node, role
    if taken and holder:
        earlier, guards = m.holders.get(holder, (taken, ()))
        if earlier is not taken and guards == m.guards:
            earlier.replaced_at = node
        m.holders[holder] = taken, m.guards


def _take(m: Machine, call: Call, role: str, index: int | None) -> None:
    named = [value for name, value in call.keywords.items() if name.lower() == "config"]
    values, sets_config = [*call.values, *named], "setconfig" in call.key
    if index is None:
        is_first = "Config" in call.keywords or (call.key == "setconfig" and len(values) < 3)
        found = (i for i, each in enumerate(values) if _is_bytes(call, each))
        index = next(found, 0 if is_first else len(values))
    if index < len(values):
        holder = call.node.args[:1] if index else [getattr(call.node.func, "value", None)]
        name = m.text(holder[0]) if sets_config and holder and holder[0] else ""
        length = call.argument(index + 1) if sets_config else None
        take(m, call.node, values[index], length, role, name)


def _is_bytes(call: Call, value: Value) -> bool:
    found = arrays.span(value)
    if "config" in call.key:
        return bool(found) or isinstance(value, str | Serialized)
    # An empty buffer is how C says "no run options".
    is_none = call.key == "tfloadsessionfromsavedmodel" and found and not found[0].items
    return bool(found and found[0].is_bytes and not is_none) or isinstance(value, Serialized)


def _pass(m: Machine, call: Call, value: Value, is_safe: bool, is_statement: bool) -> None:
    owner = tracked(value)
    if isinstance(owner, Array) and not is_safe:
        owner.is_passed = not owner.name
        owner.doubts += [call.node] * bool(owner.name and not owner.is_constant)
    elif isinstance(owner, Table) and is_statement and not is_safe:
        m.unfollowed(owner, call.node)
    elif not isinstance(owner, Message) or owner.used:
        return
    elif is_safe or owner.is_frozen:
        methods.use(owner, call.node)
    elif is_statement:
        detail = "{} is given the config and may change it, but its code is not in the input."
        m.fault(owner, call.node, detail, "Add that function, or remove the call.")
    elif len(owner.findings) < 5:
        detail = f"Line {m.line(call.node)} gives the config to {call.name}, which may change it."
        owner.findings.append(notices.UNFOLLOWED_CODE.at("", detail, "Add that function."))


def _forget_addressed(m: Machine, call: Call) -> None:
    """`scanf("%d", &n)` gives `n` a value that the input does not hold."""
    for node in call.node.args:
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "&":
            m.forget(dotted(node.args[0]), call.node)
