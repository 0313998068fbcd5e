"""Comments that silence findings: `tfsession: ignore[rule, ...]`, or without rules for all."""

import re
from collections.abc import Sequence

from tfsession.findings import Finding

# As in `# tfsession: ignore[one-byte-slot, set-twice]` or `/* tfsession: ignore */`.
_COMMENT = re.compile(
    r"""(?: \# | // | /\* | :: | \bREM\b ) [ \t]*+ tfsession [ \t]*+ : [ \t]*+ ignore (?![\w-])
    (?: [ \t]*+ \[ (?P<rules> [^\]]*+ ) )?""",
    re.IGNORECASE | re.VERBOSE,
)


def is_silenced(finding: Finding, lines: Sequence[str]) -> bool:
    """Tell whether a comment on the finding's line, or alone on the line above, silences it."""
    if finding.line is None or finding.line > len(lines):
        return False
    index = finding.line - 1
    comments = list(_COMMENT.finditer(lines[index]))
    # A continued line cannot hold a comment, so it goes above the whole command.
    while index and lines[index - 1].rstrip().endswith(("\\", "^")):
        index -= 1
    if index and (above := _COMMENT.match(lines[index - 1].strip())):
        comments.append(above)
    return any(_covers(each["rules"], finding.rule) for each in comments)


def _covers(rules: str | None, rule: str) -> bool:
    return rules is None or rule in re.split(r"[\s,]+", rules.lower())
