"""Turns the tree of any grammar into Nodes.

`expressions` and `statements` say how each kind of part is read. Any other kind is not understood,
and nor is a statement on a line that has an error.
"""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from tree_sitter import Node as Part

from tfsession.code.program_text import Code
from tfsession.code.syntax import directives, grammars
from tfsession.code.syntax.nodes import ADRIFT, Node
from tfsession.core.findings import too_many_values

# It gives None for a shape that it does not know.
PartReader = Callable[["Adapter", Part], Node | None]
_F = TypeVar("_F", bound=PartReader)
_READERS: dict[str, PartReader] = {}
# Kinds that hold no code that runs: `import_declaration`, `type_alias`, `modifiers`.
_IDLE = re.compile(
    r"^(?:import_d|import$|package_h|use_|using_d|type_|template_param|delete_e|empty|preproc_inc)"
    r"|(?:_type|modifiers?|_specifier|annotation|attribute_\w+|(?:struct|enum|signature)_item)$"
)
# Rust builds the next statement only under this condition.
_FEATURE = re.compile(r"#\[cfg\(")
_OPTIONAL = "decides whether this is built"
_PYTHON_HEAD = re.compile(r"\s*+(?:if (?!__name__)|elif |else|for |while |except)")
# Three words in a row are prose, where only a name beside a mark is code: `.name`, `name =`.
_PROSE = re.compile(r"\b[a-z]{2,}+,? [a-z']{2,}+,? [a-z']{2,}+\b")
_MARKED_WORD = re.compile(r"(?<=[.(&=])\w++|\b\w++(?=\(|\[|->|\.\w|\s?=)")
_CONDITION = re.compile(r"\b(?:(?:if|for|while) ?\(|else\b)")
# Recovering from an error costs as much as this many tokens.
_TOKENS_FOR_AN_ERROR = 100
_LINE_END = re.compile(r"[ \t]*+(?:\n|\Z)")
_WORD = re.compile(r"\b[A-Za-z_]\w*+")


def reads(kinds: str) -> Callable[[_F], _F]:
    """Declare a function as the reader of some kinds of part. Each grammar has its own names."""

    def enter(function: _F) -> _F:
        _READERS.update(dict.fromkeys(kinds.split(), function))
        return function

    return enter


def mark(part: Part) -> str:
    """Give a part's first operator, bracket or keyword."""
    return next((each.type for each in part.children if not each.is_named), "")


def after(part: Part, sign: str) -> Part | None:
    """Find what follows a sign such as `=` or `else`."""
    found = next((each for each in part.children if each.type == sign), None)
    while found and (found.is_extra or not found.is_named):
        found = found.next_sibling
    return found


def role(part: Part, *names: str) -> Part | None:
    return next(filter(None, map(part.child_by_field_name, names)), None)


class Adapter:
    def __init__(self, code: Code) -> None:
        self.code, self.language = code, code.language
        self.comments: dict[int, str] = {}
        self.tree = grammars.parsed(code)
        self.arms = directives.arms(code)
        # A condition of the preprocessor within a statement is no better than an error.
        edges = {code.place(edge)[0] for each in self.arms for edge in (each.start, each.end)}
        self._bad_lines = self._lines_with_errors() | (edges - {code.place(len(code.text))[0]})

    def parts(self, part: Part | None, *kinds: str) -> list[Part]:
        """List the parts within one, or those of some kinds. Comments are put aside."""
        found = []
        for each in part.named_children if part else ():
            if each.type.endswith("comment"):
                self.comments[each.start_byte] = self.text(each)
            elif each.type in kinds or (not kinds and (each.is_error or not each.is_extra)):
                found.append(each)
        return found

    def text(self, part: Part, until: Part | None = None) -> str:
        return self.code.text[part.start_byte : until.start_byte if until else part.end_byte]

    def at(self, part: Part, node: Node) -> Node:
        """Give a node the place of a part, unless it has one."""
        if node.start < 0:
            node.start, node.end = part.start_byte, min(part.end_byte, len(self.code.text))
        return node

    def node(self, part: Part) -> Node:
        read = _READERS.get(part.type)
        if part.is_error:
            return self.at(part, Node("unread", "", self.statements(self.parts(part))))
        if read and (node := read(self, part)):
            return self.at(part, node)
        if not read and _IDLE.search(part.type):
            return self.at(part, Node("row"))
        return self.at(part, Node("other", "", self.nodes(self.parts(part))))

    def nodes(self, parts: Iterable[Part | None]) -> list[Node]:
        return list(map(self.node, filter(None, parts)))

    def statements(self, parts: Iterable[Part | None]) -> list[Node]:
        found = self.nodes(parts)
        found = [self._checked(each) for each in found] if self._bad_lines else found
        for index in reversed(range(len(found) - 1)):
            head, following = found[index : index + 2]
            if _FEATURE.match(self.code.text, head.start):
                found[index + 1] = Node(
                    "other", _OPTIONAL, [following], None, head.start, following.end
                )
            elif self._has_lost_its_body(head):
                rest = Node("row", "", found[index + 1 :], None, head.end, found[-1].end)
                found[index + 1 :] = [Node("other", ADRIFT, [rest], None, head.start, rest.end)]
        return found

    def _has_lost_its_body(self, node: Node) -> bool:
        """Whether a condition may hold for what follows, as in Python that has lost its indents."""
        code = self.code.masked
        if self.language.is_python:
            is_head = code.endswith(":", 0, node.end)
            return is_head and bool(_PYTHON_HEAD.match(self.code.line_around(node.end - 1)))
        return node.kind == "unread" and bool(_CONDITION.search(code, node.start, node.end))

    def words(self, start: int, end: int, why: str = "") -> Node:
        """Give up on some code. Each word in it counts as a name that it may change."""
        line = self.code.line_around(start)
        is_prose = _PROSE.search(line) and not re.search("[;{#]", line)
        names = [
            Node("name", each[0], start=each.start(), end=each.end())
            for each in (_MARKED_WORD if is_prose else _WORD).finditer(self.code.masked, start, end)
        ]
        return Node("unread", why, names, start=start, end=end)

    def _checked(self, node: Node) -> Node:
        """Give up on a statement that touches an error. One that holds others is checked there."""
        first, last = (self.code.place(each)[0] for each in (node.start, node.end - 1))
        if self._bad_lines.isdisjoint(range(first, last + 1)):
            return node
        has_block = any(x.kind in ("block", "row", "class") and x.parts for x in node.walk())
        return node if has_block else self.words(node.start, node.end)

    def _lines_with_errors(self) -> set[int]:
        found: set[int] = set()
        pending = [self.tree]
        for part in pending:
            pending += (each for each in part.children if each.has_error)
            # A paste may lack the semicolon at the end of a line.
            is_harmless = part.type == ";" and _LINE_END.match(self.code.masked, part.end_byte)
            if part.is_error or (part.is_missing and not is_harmless):
                found.update(self.code.place(x)[0] for x in (part.start_byte, part.end_byte))
            if len(found) > self.code.limits.tokens // _TOKENS_FOR_AN_ERROR:
                raise too_many_values(len(found) - 1, f"lines that are not {self.language.title}")
        return found
