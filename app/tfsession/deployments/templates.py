"""Helm's and Jinja's templates: open where they are filled in, and in each branch."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

from tfsession.core import budget
from tfsession.deployments.traced import OPEN, Traced

# Such as {{ .Values.tag }}, {{- end }}, {% if big %} or GitHub's ${{ inputs.n }}.
ACTION = re.compile(r"\$?\{\{(?![^{}]*+\}(?!\}))[^{}]*+\}\}|\{%[^{}%]*+%\}")
_KEYWORD = re.compile(
    r"\{[{%]-?\s*+(?:(?P<opens>if|range|with|define|block|for)\b|(?P<turns>else|elif)\b"
    r"|(?P<ends>end\w*+)|(?P<silent>/\*|\$\w++\s*+:?=|set\b))"
)
_VISIBLE = re.compile(r"[^\s\\]")


@dataclass
class Template:
    """`text` is without the actions. A hole is where one writes whole lines."""

    text: Traced
    holes: list[int] = field(default_factory=list)
    # Where each branch starts and ends.
    branches: list[tuple[int, int]] = field(default_factory=list)

    def has_hole(self, start: int, end: int) -> bool:
        return bisect_left(self.holes, start) < bisect_left(self.holes, end)

    def is_conditional(self, position: int, place: int) -> bool:
        """Tell whether a position is in a branch which `place` is not in."""
        return any(place < start <= position < end for start, end in self.branches)

    def seen_from(self, place: int, text: Traced) -> Traced:
        """Make open the parts of a text that are in a branch which `place` is not in."""
        budget.spend(len(self.branches) // 20)
        for start, end in self.branches:
            if start < text.end and text.start < end and not start <= place < end:
                first, last = (bisect_left(text.places, each) for each in (start, end))
                text = text[:first] + text[first:last].masked(_VISIBLE, OPEN) + text[last:]
        return text


def template(text: Traced) -> Template:
    """Take the actions out of a text, and leave every other character in its place."""
    result = Template(text)
    opened: list[int] = []

    def without(match: re.Match[str]) -> str:
        action, keyword = text.group(match), _KEYWORD.match(match[0])
        kind = keyword.lastgroup if keyword else None
        if kind in ("turns", "ends") and opened:
            result.branches.append((opened.pop(), action.start))
        if kind in ("opens", "turns"):
            opened.append(action.end)
        if kind is None and not _writes_lines(match):
            return re.sub(".", OPEN, match[0])
        if kind is None:
            result.holes.append(action.start)
        return re.sub(".", " ", match[0])

    result.text = Traced(ACTION.sub(without, text.chars), text.places)
    return result


def _writes_lines(action: re.Match[str]) -> bool:
    before = action.string[max(0, action.start() - 200) : action.start()].rpartition("\n")[2]
    after = action.string[action.end() : action.end() + 200].partition("\n")[0]
    return "indent" in action[0] or not ACTION.sub("", before + after).strip()
