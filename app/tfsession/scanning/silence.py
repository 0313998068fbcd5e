"""Comments that silence findings: `tfsession: ignore[rule, ...]`, or without rules for all."""

import re
from collections.abc import Iterable

# As in `# tfsession: ignore[one-byte-slot, set-twice]` or `/* tfsession: ignore */`.
_COMMENT = re.compile(
    r"""(?: \# | // | /\* | :: | \bREM\b ) [ \t]*+ tfsession [ \t]*+ : [ \t]*+ ignore (?![\w-])
    (?: [ \t]*+ (\[ [^\]]*+) )?""",
    re.IGNORECASE | re.VERBOSE,
)
EVERY_RULE = "*"


class Silence:
    """A file's comments. Each holds on its own line or, if it stands alone, on the next one."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._rules: dict[int | None, tuple[set[str], set[str]]] = {}
        from_above: set[str] = set()
        for number, line in enumerate(lines, 1):
            named = " ".join(each or EVERY_RULE for each in _COMMENT.findall(line))
            own = set(re.findall(r"[^\s,\[]++", named.lower()))
            if own or from_above:
                self._rules[number] = own, from_above
            if _COMMENT.match(line.lstrip()):
                from_above = own
            # A continued line cannot hold a comment, so one above the command holds for all of it.
            elif not line.rstrip().endswith(("\\", "^")):
                from_above = set()

    def covers(self, rule: str, line: int | None) -> bool:
        return any(rule in each or EVERY_RULE in each for each in self._rules.get(line, ()))
