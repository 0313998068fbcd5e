"""The one kind of tree that every language is turned into."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal[
    "name",  # with the value `this`, it means a member
    "constant",
    "member",  # the member's name, of [base]
    "index",  # [base, index]
    "call",  # [callee, *arguments]
    "keyword",  # an argument's name, for [value]
    "pair",  # [key, value]
    "list",  # its opening bracket, before [*items]. A dict is a list of pairs.
    "operator",  # one that only reads its [*operands], or the & or * of a pointer
    "choice",  # gives one of its [*operands]
    "cast",  # a type, for [value, *size]
    "assign",  # [target, value]
    "declare",  # a type, for [name, value, *size]
    "nothing",  # why a variable has no value here
    "function",  # its name, for [block], which begins with the parameters. Its class is its value.
    "class",  # [*members]
    "block",  # [*statements], whose declarations end with it
    "row",  # [*statements]
    "if",  # [condition, *branches]
    "return",  # [*values]
    "other",  # its [*parts] may run any number of times, and the names among them may change
    "unread",  # like "other", and it may stand for any number of items
]
NOT_FOLLOWED = "is code that tfsession does not follow"
ADRIFT = "does not show which of the lines below belong to it"
NEVER_CLOSED = "is never closed"
# The texts of the nodes whose names mean a variable of any scope.
GLOBAL, MACRO = "global", "is a macro that may change it"
# The name that stands for a `goto`, and for all that `import *` brings.
GOTO, STAR_IMPORT = "goto", "*"


@dataclass(eq=False, slots=True)
class Node:
    """`start` and `end` are positions in the input. The root is its own parent."""

    kind: Kind
    text: str = ""
    parts: list["Node"] = field(default_factory=list)
    value: int | float | str | bytes | None = None
    start: int = -1
    end: int = -1
    parent: "Node" = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.parent = self
        for each in self.parts:
            each.parent = self

    @property
    def is_target(self) -> bool:
        return self.parent.kind in ("assign", "declare") and self.parent.parts[0] is self

    @property
    def is_callee(self) -> bool:
        return self.parent.kind == "call" and self.parent.parts[0] is self

    @property
    def is_statement(self) -> bool:
        return self.parent.kind in ("block", "row", "class")

    @property
    def is_none(self) -> bool:
        return self.kind == "constant" and self.value is None

    @property
    def is_unknown(self) -> bool:
        return self.kind in ("other", "unread")

    @property
    def why(self) -> str:
        """Say why its value is not known."""
        has_reason = self.is_unknown or self.kind == "nothing"
        return self.text if has_reason and self.text else NOT_FOLLOWED

    @property
    def statement(self) -> "Node":
        return next(each for each in (self, *self.around()) if each.is_statement)

    @property
    def function(self) -> "Node | None":
        return next((each for each in self.around() if each.kind == "function"), None)

    def around(self) -> Iterator["Node"]:
        """List the nodes that this one is in, from its parent to the root."""
        node = self
        while node.parent is not node:
            node = node.parent
            yield node

    def walk(self) -> list["Node"]:
        """List this node and all within it, the outer ones first."""
        found = [self]
        for each in found:
            found += each.parts
        return found


class Char(str):
    """One character in single quotes, which is a number in C."""


class Single(float):
    """A 32-bit float, such as `0.3f`."""
