"""Calls, the ones that the reader knows by name, and what a mention may do to an object.

A call's key is its name in lower case and without underscores.
"""

import re
from typing import Literal, NamedTuple

from tfsession.code.names import squashed
from tfsession.code.reader.index import Index
from tfsession.code.syntax.nodes import Node
from tfsession.code.syntax.statements import IMPORTED
from tfsession.core.message_table import CONFIG, RUN

# For each call that takes bytes: the message that it expects, and where, if that is fixed.
TAKERS: dict[str, tuple[str, int | None]] = {
    **dict.fromkeys(("tfsetconfig", "tfecontextoptionssetconfig"), (CONFIG.name, 1)),
    **dict.fromkeys(("setconfigprotobytes", "withconfigproto"), (CONFIG.name, 0)),
    **dict.fromkeys(("setconfig", "setconfigproto", "session"), (CONFIG.name, None)),
    **dict.fromkeys(("tfsessionrun", "tfloadsessionfromsavedmodel"), (RUN.name, 1)),
    **dict.fromkeys(("setrunoptions", "withrunoptions"), (RUN.name, 0)),
    "setoptions": (RUN.name, None),
}
# Calls that open a session: Session, TF_NewSession, TFE_NewContext, LoadSavedModel.
SESSIONS = re.compile(
    r"(?:tfe?)?(?:new|create|interactive|monitored\w*|managed|client|\w*waitfor|set|test|cached)?"
    r"(?:eager)?(?:session|context)|(?:tf)?load(?:savedmodel|sessionfromsavedmodel)"
)
# Calls that only look at what they get: printf, LOG, assertEqual, TF_DeleteBuffer.
LOOKERS = re.compile(
    r"[fpe]?print\w*|v?log(?:[a-z]|info|debug|error)?|debug|info|warn(?:ing)?|error|repr|type"
    r"|isinstance|display|format|f?write(?:line|allbytes|file)?|messageto\w+|free|str|assert\w*"
    r"|d?check(?:eq|ne|[gl][te])?|expect(?:eq|true|that)|dumps?|tfe?delete\w+|b64encode"
    r"|encodetostring|hexlify|tohex\w*"
)
SIZES = ("size", "len", "length", "count", "sizeof", "strlen", "arraysize", "countof")
# Methods that do not change their object.
LOOKS = (
    *("hex", "tostring", "mkstring", "free", "reserve", "isempty", "empty", "decode", "equals"),
    *("debugstring", "shortdebugstring", "bytesize", "bytesizelong", "hasfield", "listfields"),
    *("isinitialized", "calculatesize", "getserializedsize", "string", "containskey", *SIZES),
)
# Calls that make something longer from their arguments, or reach into them by a string.
_CHANGERS = ("append", "concat", "join", "plus", "chain", "concatenate", "setattr", "getattr")
# Methods that leave their arguments as they are: set_threads, addFeed, parseFrom.
_SETTERS = re.compile(
    r"(?:set|add|put|with|Set|Add)(?!_?(?i:option|flag|value|arg))[_A-Z]"
    r"|[pP]arse(?:From|_from)|FromString|extend$"
)
# Functions and classes that do: max, TF_Buffer, GPUOptions.
_READERS = re.compile(
    r"m(?:in|ax)|to_string|string|vector|TFE?_\w+|\w+Proto|(?:Rewriter|Session|Run)Config"
    r"|(?:GPU|Graph|Optimizer|Session|Run|Callable)Options"
)
_LONGEST_PATH = 12


class Call(NamedTuple):
    node: Node
    callee: Node
    name: str
    key: str
    # The callee's dotted name, with imports spelled out.
    path: str
    # The object before the dot.
    receiver: Node | None
    arguments: list[Node]
    keywords: dict[str, Node]
    # Whether the file defines a function by this name.
    is_local: bool

    @property
    def given(self) -> list[Node]:
        return [*self.arguments, *self.keywords.values()]

    @property
    def only_reads(self) -> bool:
        """Whether it is known to leave its arguments as they are."""
        is_setter = self.receiver is not None and _SETTERS.match(self.name)
        is_named = any(each.fullmatch(self.key) for each in (LOOKERS, SESSIONS))
        is_known = self.key in (*TAKERS, *SIZES) or is_named or _READERS.fullmatch(self.name)
        return bool(is_setter or is_known) and not self.is_local

    def argument(self, index: int, keyword: str = "") -> Node | None:
        return self.arguments[index] if index < len(self.arguments) else self.keywords.get(keyword)


def call_at(ix: Index, node: Node) -> Call:
    """Describe a call. Some languages leave out its brackets, as in `builder.build`."""
    callee, *given = node.parts if node.kind == "call" else [node]
    path = path_of(ix, callee)
    name = path.rpartition(".")[2] or (callee.text if callee.kind == "member" else "")
    is_method = callee.kind == "member" and callee.parts[0].text not in ("self", "cls")
    receiver = callee.parts[0] if is_method else None
    arguments = [each for each in given if each.kind != "keyword"]
    keywords = {each.text: each.parts[0] for each in given if each.kind == "keyword"}
    is_local = not is_method and name in ix.functions and squashed(name) not in TAKERS
    return Call(node, callee, name, squashed(name), path, receiver, arguments, keywords, is_local)


def call_with(ix: Index, argument: Node) -> Call | None:
    """Find the call that a node is an argument of."""
    node = argument.parent if argument.parent.kind == "keyword" else argument
    return call_at(ix, node.parent) if node.parent.kind == "call" and not node.is_callee else None


def path_of(ix: Index, node: Node, depth: int = 0) -> str:
    """Spell a dotted name, through Python's imports and other names. Anything else gives ""."""
    if node.kind == "member" and depth < _LONGEST_PATH:
        base = path_of(ix, node.parts[0], depth + 1)
        return base and f"{base}.{node.text}"
    variable = ix.variable(node) if ix.language.is_python else None
    if variable and len(variable.writes) == 1 and depth < _LONGEST_PATH:
        value = variable.writes[0].parent.parts[1]
        if value.text == IMPORTED:
            return re.sub(r"^tensorflow\b", "tf", str(value.value))
        if value.kind == "member":
            return path_of(ix, value, depth + 1) or node.text
    return node.text if node.kind == "name" else ""


def effect(ix: Index, mention: Node) -> Literal["reads", "lends", "changes"]:
    """Tell what a mention may do to an object. One that is lent may be changed somewhere else."""
    parent = mention.parent
    if call := call_with(ix, mention):
        if call.key in _CHANGERS:
            return "changes"
        return "reads" if call.only_reads else "lends"
    if parent.kind == "member":
        return "reads" if squashed(parent.text) in LOOKS else "changes"
    if parent.kind == "operator":
        return "changes" if parent.text in ("+", "++", ">>") else "reads"
    if mention.is_statement or parent.kind == "if":
        return "reads"
    is_kept = parent.kind in ("assign", "declare", "return", "list", "pair", "keyword", "nothing")
    return "lends" if is_kept and not mention.is_target else "changes"
