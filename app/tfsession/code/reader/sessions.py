"""The sessions that code opens, and the variables of the environment that it sets."""

import re
from collections.abc import Iterator

from tfsession.code.languages import RUST
from tfsession.code.reader import aliases, calls, constants, shapes
from tfsession.code.reader.arithmetic import Uncertain, Value, unknown
from tfsession.code.reader.calls import Call
from tfsession.code.reader.state import CodeReader, Made, Opening
from tfsession.code.syntax.nodes import Node

# What makes a host's session options: SessionOptions::new, TF_NewSessionOptions.
_OPTIONS = re.compile(r"(?:.*\.)?(?:(?:TF|TF_New)?SessionOptions(?:\.new)?|TFE_NewContextOptions)")
# tf.compat.v1.Session and InteractiveSession, but not requests.Session.
_PYTHON_SESSION = re.compile(
    r"(?:(?:[\w.]*\.)?(?:tf|v1|session)[\w.]*\.)?(?:Interactive|MonitoredTraining)?Session"
)
# For the calls of Go, Java and C#, the place from which on the arguments are options.
# Java's `load` takes none.
_FIRST_OPTION = {"Session": 1, "NewSession": 1, "LoadSavedModel": 2, "load": 99}
# options.target = "grpc://a:1", TF_SetTarget(options, "grpc://a:1")
_REMOTE_TARGET = re.compile(r"(?i)target\b[^;\n]{0,80}grpc://")
_VARIABLE_SETTERS = ("setenv", "putenv", "putenvs", "setvar", "setenvironmentvariable")


def makes_options(r: CodeReader, node: Node) -> bool:
    return node.kind == "call" and bool(_OPTIONS.fullmatch(calls.path_of(r, node.parts[0])))


def opens(call: Call) -> bool:
    """Whether a call has the name of one that opens a session."""
    is_static = call.path.endswith(("Session.new", "SavedModelBundle.load"))
    return bool(is_static or calls.SESSIONS.fullmatch(call.key)) and not call.is_local


def find(r: CodeReader) -> None:
    for call in r.calls:
        is_session = _PYTHON_SESSION.fullmatch(call.path) if r.language.is_python else opens(call)
        if is_session or call.key == "server":
            r.understood.update(call.given)
            configs = _configs(r, call)
            is_bare = not configs and call.key != "server" and _is_bare(r, call)
            r.sessions.append(Opening(r.at(call.node), configs, is_bare, _context(r, call)))
            if is_session and r.language.is_python:
                _check_python(r, call)
    for made, _ in r.given:
        made.is_escaped |= not _stays_here(r, made.holder)


def _configs(r: CodeReader, call: Call) -> list[Made]:
    """List the configs that a call is given, by themselves or in session options."""
    r.spend((len(r.arrays) + len(r.given)) // 8)
    refs = (ref for each in call.given for ref in r.refs.get(each, ()))
    found: list[Made] = [x.message for x in refs if x.message.writes or not x.is_options]
    found += (x for x in r.arrays if x.uses[0].node is call.node)
    options = {maker for each in call.given for maker in aliases.origins(r, each)}
    return found + [x for x, when in r.given if x.holder in options and when.time < call.node.end]


def _stays_here(r: CodeReader, options: Node | None) -> bool:
    """Whether the code makes these session options, and gives them to nothing unknown."""
    return bool(options and makes_options(r, options) and not shapes.changed(r, options))


def _is_bare(r: CodeReader, call: Call) -> bool:
    """Whether a session that is given no known config is given no other either."""
    if any(ref.is_options for each in call.given for ref in r.refs.get(each, ())):
        return True
    options = [x for x in (aliases.origin(r, each) for each in call.given) if makes_options(r, x)]
    if options:
        return _stays_here(r, options[0])
    if r.language.is_python:
        spread = (each for each in call.arguments if each.kind == "unread")
        rest = [*filter(None, [call.argument(2, "config")]), *spread]
    elif r.language.is_c or r.language is RUST or call.name not in _FIRST_OPTION:
        r.rivals += (Uncertain(each) for each in call.given[:1] if call.name == "NewSession")
        return False
    else:
        rest = call.given[_FIRST_OPTION[call.name] :]
    unknown_ones = [each for each in rest if not aliases.origin(r, each).is_none]
    r.rivals += (unknown(each, constants.value(r, each)) for each in unknown_ones)
    return not unknown_ones and (bool(rest) or call.name != "LoadSavedModel")


def _context(r: CodeReader, call: Call) -> str | None:
    """Tell from a call's target whether it starts a server, or is a server's client."""
    if call.key == "server":
        return "server"
    target = constants.value(r, call.argument(0, "target") or call.keywords.get("master"))
    if isinstance(target, Uncertain):
        # The address may be put together at run time.
        is_remote = target.name.endswith(".target") or "grpc://" in r.code.of(call.node)
    else:
        is_remote = str(target).startswith("grpc")
    has_remote_options = not r.language.is_python and _REMOTE_TARGET.search(r.code.text)
    return "client" if is_remote or has_remote_options else None


def _check_python(r: CodeReader, call: Call) -> None:
    """Record the ways of handing a config over on which Python's TensorFlow fails."""
    given = calls.path_of(r, call.keywords.get("config", call.node))
    if given.endswith(".ConfigProto"):
        detail = f"The session is given the class {given}, so this raises TypeError."
        r.fault(None, call.node, detail, f"Make a message of it: {given}().")
    for ref in (x for each in call.arguments[:2] for x in r.refs.get(each, ())):
        detail = "The first arguments are the target and the graph, so this raises TypeError."
        r.fault(ref.message, call.node, detail, "Pass the config by name, as config=.")


def find_variables(r: CodeReader) -> None:
    for name, given, node in sorted(_settings(r), key=lambda each: each[2].start):
        value = constants.value(r, given)
        if isinstance(name, str) and given is None:
            name, _, value = name.partition("=")
        if isinstance(name, str):
            r.environment.append((name, value, r.at(node)))


def _settings(r: CodeReader) -> Iterator[tuple[Value, Node | None, Node]]:
    """List the name, the value and the code of each setting. One that may not win is unknown."""
    for item in (each.parent for each in r.by_name["environ"]):
        if item.kind == "index" and item.is_target:
            yield constants.value(r, item.parts[1]), item.parent.parts[1], item.parent
    for call in r.calls:
        if call.path.endswith("environ.update"):
            listed = shapes.entries(r, call.arguments[0]) if call.arguments else None
            yield from ((name, x, x) for name, x in (*(listed or ()), *call.keywords.items()))
        elif call.key in _VARIABLE_SETTERS or call.path.endswith("environ.setdefault"):
            keeps_old = call.key == "setdefault" or constants.value(r, call.argument(2)) == 0
            given = call.node if keeps_old else call.argument(1)
            yield constants.value(r, call.argument(0)), given, call.node
