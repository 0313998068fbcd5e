"""Small rewrites of source code: an item among commas, a statement, a literal."""

import re
from dataclasses import dataclass

from tfsession.code.converting import Contents
from tfsession.code.reader import aliases, constants
from tfsession.code.reader.state import CodeReader, Made
from tfsession.code.syntax.nodes import Node
from tfsession.composing.editing.changes import refusal
from tfsession.core.input_text import Replacement


@dataclass
class Target:
    """The site that is being edited, in the program that has it."""

    r: CodeReader
    made: Made
    held: Contents

    @property
    def text(self) -> str:
        return self.r.code.text

    @property
    def mask(self) -> str:
        return self.r.code.masked

    def refuse(self, reason: str, node: Node) -> Exception:
        return refusal(reason, self.r.code.line(node))

    def mentions(self, node: Node) -> list[Node]:
        """List the other places that name the variable which a node names."""
        variable = self.r.variable(node)
        places = (*variable.writes, *variable.mentions) if variable else ()
        return [each for each in places if each is not node]

    def literal_of(self, node: Node) -> Node:
        """Find where a value is spelled. A constant is followed if nothing else uses it."""
        inner = node
        while operands := inner.kind != "choice" and aliases.operands(self.r, inner):
            inner = operands[0]
        for name in node.walk():
            others = self.mentions(name)
            if not others or not isinstance(constants.value(self.r, name), int | float | str):
                continue
            if len(others) > 1:
                raise self.refuse(
                    f"The value comes from {name.text}, which other code uses too.", node
                )
            if name is not inner:
                raise self.refuse(f"The value is worked out from {name.text}.", node)
            return self.literal_of(others[0].parent.parts[1])
        is_wrapped = node.kind == "call" and node.parts[0].text in ("Some", "Option")
        return node.parts[1] if is_wrapped else node

    def margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t>"))]

    def starts_line(self, position: int) -> bool:
        return not self.text[self.text.rfind("\n", 0, position) + 1 : position].strip(" \t>")

    def ends_line(self, position: int) -> bool:
        """Whether only a comment follows on this line, if anything."""
        return not self.mask[position : self.line_end(position)].strip()

    def line_end(self, position: int) -> int:
        return (self.text + "\n").index("\n", position)

    def without_item(self, start: int, end: int) -> Replacement:
        """Remove an item and the comma after it, and its line if it has that to itself."""
        after = re.compile(r"[ \t]*+,?[ \t]*+").match(self.text, end)
        end = after.end() if after else end
        if self.starts_line(start) and self.text[end : end + 1] == "\n":
            return Replacement(self.text.rfind("\n", 0, start) + 1, end + 1, "")
        return Replacement(start, end, "")

    def without_last_comma(self, removed: list[Replacement]) -> list[Replacement]:
        """Remove each comma that the removal of a last item would leave before the bracket."""
        kept = list(self.mask)
        for each in removed:
            kept[each.start : each.end] = "\0" * (each.end - each.start)
        found = []
        for comma in re.finditer(r",(\s*+\0[\s\0]*+)[)\]}]", "".join(kept)):
            if not self.mask[comma.start(1) : comma.end(1)].rstrip().endswith(","):
                space = re.match(r"[ \t]*+(?=\0)|", comma[1])
                found.append(
                    Replacement(comma.start(), comma.start(1) + len(space[0] if space else ""), "")
                )
        return found

    def with_items(
        self, close: int, items: list[str], removed: list[Replacement]
    ) -> list[Replacement]:
        """Add items before the bracket at `close`, in the layout of those that are there."""
        kept = list(self.mask[:close])
        for each in removed:
            kept[each.start : each.end] = " " * len(kept[each.start : each.end])
        before = "".join(kept).rstrip()
        end, is_first, has_comma = len(before), before[-1] in "([{", before[-1] == ","
        if (
            "\n" not in self.text[end:close]
            or is_first
            or any(x.end > end and x.start < close for x in removed)
        ):
            lead = "" if is_first else " " if has_comma else ", "
            tail = "," if has_comma and "\n" in self.text[end:close] else ""
            return [Replacement(end, end, lead + ", ".join(items) + tail)]
        margin, line_end = self.margin(end - 1), self.line_end(end)
        lines = ",".join(f"\n{margin}{each}" for each in items)
        if has_comma:
            return [Replacement(line_end, line_end, f"{lines},")]
        return [Replacement(end, end, ","), Replacement(line_end, line_end, lines)]
