"""YAML and JSON as nodes that know their places, with merges followed and templates open."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tfsession.deployments.process import Inlet, Remark, Survey
from tfsession.deployments.templates import Template, template
from tfsession.deployments.traced import Traced

# One document of a stream, without its ---.
_DOCUMENT = re.compile(r"(?m)(?:\A(?!---\s)|(?<=^---)(?=\s))(?:(?!^---\s).*+\n?)*+")
# What stands before a value: an anchor, a tag, or the header of a block of text.
_PROPERTIES = re.compile(r"\A(?:[&!]\S*+\s++)*+(?:[|>].*+)?")
_TABS, _VISIBLE = re.compile(r"\t"), re.compile(r"\S")
# Characters that PyYAML refuses anywhere, even in a comment.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# What a paste may have at the margin: `...` for omitted lines, a command, or a sentence.
_AROUND = re.compile(
    r"""(?mx) ^[ \t]*+(?:-\ )?(?:\.\.\.|…)[ \t]*+$
    | ^(?! [\s\#\[\]{}-] | ["']?[\w./<-]++["']?:(?:\s|$) | .*--tensorflow ) .++"""
)


@dataclass(frozen=True)
class YamlNode:
    """A node of PyYAML's. A missing one is false, and has no members, items or text."""

    raw: Any
    document: Template
    survey: Survey
    key: Any = None

    def __bool__(self) -> bool:
        return self.exists and not self.raw.tag.endswith((":null", "!reset"))

    def __getitem__(self, key: str) -> "YamlNode":
        return self.members.get(key, YamlNode(None, self.document, self.survey))

    @property
    def exists(self) -> bool:
        return self.raw is not None

    def is_a(self, kind: str) -> bool:
        return self.exists and self.raw.id == kind

    @cached_property
    def members(self) -> dict[str, "YamlNode"]:
        """A mapping's values by key, with all that `<<` merges in."""
        pairs = self.raw.value if self.is_a("mapping") else []
        found = {k.value: replace(self, raw=x, key=k) for k, x in pairs if k.id == "scalar"}
        merged = found.pop("<<", None)
        for base in (merged.items or [merged]) if merged else ():
            found = base.members | found
        self.survey.spend(len(found) + 10 * bool(merged))
        return found

    @cached_property
    def items(self) -> list["YamlNode"]:
        raw = self.raw.value if self.is_a("sequence") else []
        self.survey.spend(len(raw))
        return [YamlNode(each, self.document, self.survey) for each in raw]

    @property
    def string(self) -> str:
        return str(self.raw.value) if self and self.is_a("scalar") else ""

    @cached_property
    def text(self) -> Traced:
        """A scalar's value, with each character traced to where it is written."""
        self.survey.spend(len(self.string) // 20)
        return (
            _aligned(self.string, self._written.sub(_PROPERTIES, "")) if self.string else Traced()
        )

    @property
    def texts(self) -> list[Traced]:
        """The values of a list, or that of a scalar."""
        return [each.text for each in self.items or [self]]

    @property
    def name(self) -> Traced:
        return replace(self, raw=self.key).text

    def seen_from(self, place: int) -> Traced:
        """Give the text, open where it is in a template's branch which `place` is not in."""
        return self.document.seen_from(place, self.text)

    @property
    def place(self) -> int:
        """Where its key, or else the node itself, starts in the file."""
        node = self.key or self.raw
        return self._in_file(node.start_mark.index if node else 0)

    @property
    def has_hole(self) -> bool:
        """Whether a template writes more lines into it."""
        if not self.exists:
            return False
        following = _VISIBLE.search(self.document.text.chars, self.raw.end_mark.index)
        end = self._in_file(following.start()) + 1 if following else self.document.text.end
        return self.document.has_hole(self.place, end)

    def writes(self, key: str) -> bool:
        """Tell whether a member is written in this very mapping, and not merged into it."""
        return any(each is self[key].key for each, _ in self.raw.value)

    def inlet(self, key: str) -> Inlet | None:
        """Find where a mapping takes flags for the list, or the line, that a key holds."""
        member = self[key]
        if member.exists:
            is_shared = not self.writes(key) or self._written.chars.startswith("&")
            if is_shared or self.document.is_conditional(member.place, self.place):
                return None
            return member.item_inlet()
        end = self._own_end()
        if end is None or self.raw.flow_style:
            return None if end is None else Inlet(end, f', "{key}": ["', '", "', '"]')
        return Inlet(end, f"{self._margin}{key}:{self._margin}  - ", f"{self._margin}  - ")

    def item_inlet(self) -> Inlet | None:
        end = self._own_end()
        if end is None or self.is_a("mapping"):
            return None
        if self.is_a("scalar"):
            return Inlet(self.text.rstrip().end) if self.string else None
        if self.raw.flow_style:
            return Inlet(end, ', "' if self.items else '"', '", "', '"')
        return Inlet(end, f"{self._margin}- ", f"{self._margin}- ")

    def _own_end(self) -> int | None:
        """Find the place behind its last item, unless an anchor or a template has a part in it."""
        if self.has_hole or self._written.chars.startswith("&"):
            return None
        if self.is_a("scalar") or self.raw.flow_style:
            end = self._written[: len(self._written.chars[:-1].rstrip(", \n"))].end
        else:
            # A block runs on to the next key, over any blank lines and comments.
            filled_line = rf"(?m)^(?! {{0,{len(self._margin) - 1}}}#) *+\S.*+"
            end = self._written.findall(re.compile(filled_line))[-1].end
        return None if self.document.is_conditional(end - 1, self.place) else end

    @property
    def _margin(self) -> str:
        """The start of a line for one more item of a block."""
        start: int = self.raw.end_mark.index - len(self._written.sub(_PROPERTIES, ""))
        return "\n" + " " * (start - self.document.text.chars.rfind("\n", 0, start) - 1)

    @property
    def _written(self) -> Traced:
        return self.document.text[self.raw.start_mark.index : self.raw.end_mark.index]

    def _in_file(self, index: int) -> int:
        places = self.document.text.places
        return places[min(index, len(places) - 1)]


def documents(text: Traced, survey: Survey, wanted: re.Pattern[str]) -> Iterator[YamlNode]:
    """Parse each document of a stream that holds `wanted`. A broken one is noted as not read."""
    whole = template(text.masked(_UNPRINTABLE))
    for part in whole.text.findall(_DOCUMENT):
        if not wanted.search(part.chars):
            continue
        # The parser in C would overflow the stack on deep nesting, and this one is slow.
        survey.spend(len(part) // 3)
        if part.chars.lstrip().startswith(("{", "[")):
            part = part.masked(_TABS)
        raw = _parsed(part)
        if isinstance(raw, Remark) or raw is None or raw.id == "scalar":
            part = part.masked(_AROUND)
            raw = _parsed(part)
        if isinstance(raw, Remark):
            survey.unread.append(raw)
        else:
            yield YamlNode(raw, replace(whole, text=part), survey)


def _parsed(text: Traced) -> Any:
    import yaml

    try:
        return yaml.compose(text.chars, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        at = error.problem_mark.index if error.problem_mark else 0
        # PyYAML's own message may quote a secret.
        fix = "Check its indentation and quotes. Render a template first."
        return Remark(text[: at + 1].end - 1, "This is not valid YAML, so it was not read.", fix)


def _aligned(value: str, written: Traced) -> Traced:
    """Find each character of a scalar in its quoted, escaped, indented or folded spelling."""
    start = written.chars.find(value, 0, len(value) + 1)
    if start >= 0:
        return written[start : start + len(value)]
    places, at = [], int(written.chars.startswith(("'", '"')))
    for char in value:
        if char == "\n" and written.chars.startswith("\\n", at):
            at += 2
        elif not char.isspace() or written.chars.startswith(char, at):
            at = written.chars.find(char, at, at + 200) + 1 or at
        places.append(written.places[max(0, min(at, len(written)) - 1)])
    return Traced(value, places)
