"""What the reader finds in a program: the configs that it makes, and what it does with them."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal, NamedTuple

from tfsession.code.program_text import Code
from tfsession.code.reader import calls
from tfsession.code.reader.arithmetic import Uncertain, Value
from tfsession.code.reader.index import Guards, Index, branches, excludes, repeating
from tfsession.code.syntax.nodes import ADRIFT, GOTO, Node
from tfsession.core.findings import Finding, Problem, Rule
from tfsession.core.schema.types import Field, MessageType

# What changes even a serialized message: b += more, b[1] = 8, b.append(more)
_CHANGES_BYTES = re.compile(
    r"^[\w.]+(?: ?\+=|\[.*\] ?=|\.(?:append|push|insert|extend|resize|erase))"
)
MAY_REPEAT = "may run any number of times"


class Moment(NamedTuple):
    """The end of a node, with the conditions and the choices of an object that lead there."""

    node: Node
    guards: Guards
    choices: Guards = frozenset()

    @property
    def time(self) -> int:
        return self.node.end

    def precedes(self, later: "Moment") -> bool:
        """Whether this has certainly happened whenever the other does."""
        return self.time < later.time and self.guards <= later.guards


class Given(NamedTuple):
    """A value, and the expression that gives it. For a submessage, None says that it is there."""

    value: Value
    node: Node


class Added(NamedTuple):
    """The key of an item in a list: the code that adds it, and its key where it comes from."""

    node: Node
    earlier: object = None


class Misspelt(NamedTuple):
    """The name of a field that there is not."""

    name: str


# A step on the way to a value. Strings and numbers are the keys of maps.
Keys = tuple[Field | Misspelt | Added | str | int, ...]
# To "share" a message is to set it and keep it the same object. To "lend" one is to give it to
# code that may change it.
Action = Literal["set", "share", "merge", "parse", "lend"]


class Write(NamedTuple):
    """One change to a message: it is given an expression or a value, or it is cleared."""

    action: Action
    keys: Keys
    moment: Moment
    given: Node | Given | None
    # When the code took the part that it writes through.
    since: int = 0

    @property
    def outside_items(self) -> Keys:
        """Its keys up to the first list that they go through."""
        return tuple(takewhile(lambda key: not isinstance(key, Added), self.keys))

    def detaches(self, other: "Write") -> bool:
        """Whether this replaces a part after the code has taken it, to make the other write."""
        is_around = other.keys[: len(self.keys)] == self.keys != other.keys
        return self.action == "set" and is_around and self.moment.time > other.since

    @property
    def only_touches(self) -> bool:
        """Whether it only says that a submessage is there, as `mutable_gpu_options()` does."""
        is_empty = isinstance(self.given, Given) and self.given.value is None
        return is_empty and self.action == "merge" and self.outside_items == self.keys


@dataclass(eq=False, kw_only=True)
class Made:
    """A message or an array that the code makes."""

    node: Node
    born: Moment
    name: str = ""
    # When TensorFlow takes it, and what makes the session options that hold it.
    uses: list[Moment] = field(default_factory=list)
    holder: Node | None = None
    # Whether it goes out of sight, and whether its variable gets another value.
    is_escaped: bool = False
    is_overwritten: bool = False
    # Whether C++'s session options hold it, and whether `tf.config` calls fill it.
    is_options: bool = False
    is_eager: bool = False
    # The first call that is given it, and may change it.
    lent: Node | None = None
    problems: list[Problem] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class Array(Made):
    """Bytes as they are at one moment. With a `gap`, it is not known which they are."""

    items: list[Given] = field(default_factory=list)
    gap: Uncertain | None = None
    # The expressions that stand for all of it.
    makers: list[Node] = field(default_factory=list)
    # The string that it was made from, and whether C puts a zero after that.
    text: str | None = None
    has_zero: bool = False
    # How many items its initializer has, where zeros follow them.
    written: int | None = None
    # The bytes past the length that a call passes.
    left_out: list[Value] = field(default_factory=list)
    # The message that a call takes it for.
    role: str = ""
    # The one literal that spells all of it, and the expressions that state its length.
    literal: Node | None = None
    lengths: list[Node] = field(default_factory=list)

    @property
    def values(self) -> list[Value]:
        return [each.value for each in self.items]


@dataclass(eq=False, kw_only=True)
class BuiltMessage(Made):
    """A protobuf message, as the list of what the code does to it."""

    type: MessageType
    writes: list[Write] = field(default_factory=list)
    # When it is returned or lent, and when it goes into another message.
    departures: list[Moment] = field(default_factory=list)
    copied: list[Moment] = field(default_factory=list)
    # What it is, if the input does not make it.
    origin: Uncertain | None = None
    is_frozen: bool = False

    @property
    def is_absorbed(self) -> bool:
        """Whether all that it holds has gone into another message, which stands for it."""
        if self.uses or not self.copied:
            return False
        return not self.name or not self.changes_after(self.copied)

    def changes_after(self, moments: list[Moment]) -> list[Write]:
        last = max((each.time for each in moments), default=0)
        return [x for x in self.writes if x.moment.time > last and x.action != "lend"]


class Ref(NamedTuple):
    """A message or a part of one, as an expression stands for it. C++'s options hold theirs."""

    message: BuiltMessage
    keys: Keys = ()
    choices: Guards = frozenset()
    since: int = 0
    is_options: bool = False

    @property
    def field(self) -> Field | None:
        return next((each for each in reversed(self.keys) if isinstance(each, Field)), None)

    @property
    def is_collection(self) -> bool:
        return bool(self.keys) and getattr(self.keys[-1], "shape", "single") != "single"

    @property
    def is_misspelt(self) -> bool:
        return bool(self.keys) and isinstance(self.keys[-1], Misspelt)

    @property
    def type(self) -> MessageType | None:
        """Its message type. A list, a map or a single value has none."""
        if self.is_collection or self.is_misspelt:
            return None
        return self.field.type if self.field else self.message.type

    def part(self, key: Field | Misspelt | Added | str | int) -> "Ref":
        return self._replace(keys=(*self.keys, key))


class Opening(NamedTuple):
    """A session that the code opens. It is bare if it is certainly given no config."""

    moment: Moment
    configs: list[Made]
    is_bare: bool
    context: str | None


class CodeReader(Index):
    """`type` is the message that is wanted, where a name fits several."""

    def __init__(self, code: Code, of: MessageType, follows_results: bool) -> None:
        super().__init__(code, follows_results)
        self.type = of
        self.calls = [calls.call_at(self, each) for each in self.by_kind["call"]]
        self.messages: list[BuiltMessage] = []
        self.arrays: list[Array] = []
        # The messages that each mention may stand for, and the expressions that make something.
        self.refs: dict[Node, list[Ref]] = defaultdict(list)
        self.makers: set[Node] = set()
        # The bytes that each call parses.
        self.parsed: dict[Node, Array] = {}
        # The expressions whose every effect is known, such as the values of fields.
        self.understood: set[Node] = set()
        self.sessions: list[Opening] = []
        # Each config that session options are given, with the call that does it.
        self.given: list[tuple[Made, Moment]] = []
        # What a session is given that is not known to be a config of this code.
        self.rivals: list[Uncertain] = []
        self.environment: list[tuple[str, Value, Moment]] = []
        # The errors and findings that are no one config's.
        self.problems: list[Problem] = []
        self.findings: list[Finding] = []

    def at(self, node: Node, choices: Guards = frozenset()) -> Moment:
        return Moment(node, self.guards(node), choices)

    def fault(self, made: Made | None, node: Node, detail: str, fix: str, path: str = "") -> None:
        (made or self).problems.append(self.code.problem(node, detail, fix, path))

    def warn(
        self, made: Made | None, rule: Rule, node: Node, detail: str, fix: str, path: str = ""
    ) -> None:
        (made or self).findings.append(self.code.finding(rule, node, detail, fix, path))

    def new(self, of: MessageType, node: Node) -> Ref:
        self.messages.append(BuiltMessage(type=of, node=node, born=self.at(node)))
        return Ref(self.messages[-1])

    def write(self, ref: Ref, action: Action, node: Node, given: Node | Given | None) -> None:
        self.spend(1 + len(ref.keys))
        moment = self.at(node, ref.choices)
        ref.message.writes.append(Write(action, ref.keys, moment, given, ref.since))

    def spoil(self, ref: Ref, node: Node, why: str = "") -> None:
        """Record a mention that is not understood: all that it stands for is open from there on."""
        if not ref.message.is_frozen or _CHANGES_BYTES.search(self.code.of(node.statement)):
            self.write(ref, "set", node, Given(Uncertain(node, why or node.why), node))
        ref.message.is_escaped = True

    def order(self, born: Moment, change: Moment, use: Moment) -> bool | Uncertain:
        """Tell whether a change to an object has come before a use, or why that is not known."""
        if change.node.statement is born.node.statement and change.time <= use.time:
            return undecided(change.guards - born.guards - use.guards) or True
        here = change.node.function
        if any(each.function is here for each in self.by_name[GOTO][:50]):
            return Uncertain(change.node, "may be jumped over")
        # What stands below a condition without a body may lie outside it, unlike the change.
        shared = {each for each in use.guards if each.parent.text != ADRIFT or each in born.guards}
        doubts = change.guards - shared - branches(born.guards)
        is_to_the_end = use.node is self.root
        if here is not use.node.function and not is_to_the_end:
            if here is not born.node.function or self.may_leave(born.node, change.node):
                return Uncertain(change.node, "may run at any time")
            doubts = frozenset(x for x in doubts if x.parent.kind != "function")
        elif (change.time >= use.time and not is_to_the_end) or excludes(change.guards, use.guards):
            return undecided(repeating(use.guards - born.guards)) or False
        if not is_to_the_end and (choices := change.choices - use.choices):
            return Uncertain(min(choices, key=lambda x: x.start), "may mean several configs")
        return undecided(doubts) or True


def undecided(guards: Guards) -> Uncertain | None:
    """Blame the outermost of the conditions that a value depends on."""
    if not guards:
        return None
    holder = min(guards, key=lambda each: each.start).parent
    if holder.kind in ("if", "choice", "call"):
        return Uncertain(holder.parts[0], "decides at run time whether this is set")
    return Uncertain(holder, holder.text if holder.kind == "other" and holder.text else MAY_REPEAT)
