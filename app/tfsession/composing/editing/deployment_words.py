"""Changing, adding and removing the flags and variables of one process, where they are written."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tfsession.composing.editing.changes import CannotEditError, refusal
from tfsession.core.input_text import Replacement
from tfsession.deployments.bindings import Binding
from tfsession.deployments.flags import ServingFlag
from tfsession.deployments.process import Process
from tfsession.deployments.traced import Traced

# A flag or a variable, as its name and its value. A flag may lack a value.
_Setting = ServingFlag | Binding
# The value behind a name, as it is written: `="2"`, `=${N}`, `: 2` or a pod's `value: "2"`.
_WRITTEN_VALUE = re.compile(
    r"""(?x) (?P<mark> = | [ ]++=[ ]*+ | ["']?:[ ]++ | ["']?,?\s++"?value"?:[ ]*+ | [ ]++(?=\w) )
    (?: (?P<quote>\\?["']) [^"'\n]*? (?P=quote)
      | (?: \$\{[^}\n]*+\} | \$\([^)\n]*+\) | \{\{.*?\}\} | ,(?=\d) | [^\s"',\]}\\;)&|] )*+ )"""
)
# What belongs to a variable before its name, and what does if it is alone on its line.
_OPTION = re.compile(r"""(?:(?<=\s)(?:-e|--env)[ =]|(?P<brace>\{\s*+)?"?name"?:[ ]*+["']?)\Z""")
_LINE_START = re.compile(r"(?:\A|(?<!\\)\n)[ \t]*+(?:(?:-|export|(?i:env)|set) ++|Environment=)?\Z")
_LINE_END = re.compile(r";?[ \t]*+(?:#.*+)?(?=\n|\Z)")
_BLANKS = r"(?:[ \t]*+\\\n)?[ \t]*+"
# A line with a $ may stand in a here-document, which fills it in.
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*+#[^$\n]*+$")
_BETWEEN_ITEMS = re.compile(r"[\s,\\-]*+")
_PLAIN = re.compile(r"[\w.,:/=+-]++")
_NEARBY = 400


@dataclass
class ProcessText:
    """One process of a text. `others` are the rest, which an edit must leave as they are."""

    text: str
    process: Process
    others: Sequence[Process]

    def edited(self, wanted: Mapping[str, str | None]) -> list[Replacement]:
        """Give some flags or variables their values. None removes one."""
        flags = [ServingFlag(*each.partition("=")) for each in self.process.arguments]
        variables = [x for x in self.process.variables.values() if x.value or self._is_here(x.name)]
        settings: list[_Setting] = [*(x for x in flags if x.name.chars[:1] == "-"), *variables]
        last = {each.name.chars: each for each in settings}
        removed = [each for each in settings if wanted.get(each.name.chars, "") is None]
        found, new_flags = [], []
        for name, value in wanted.items():
            old, is_flag = last.get(name), name.startswith("-")
            if value is None or (old and old.value and old.value.chars == value):
                continue
            # A flag that the image adds is overridden by a new one.
            if old and (not is_flag or any(map(self._is_here, old))):
                found += self._changed(old, value)
            elif removed and self._is_here(removed[-1].value):
                # It takes the place of one that goes.
                old = removed.pop()
                found += (Replacement(*self._name_of(old), name), *self._changed(old, value))
            elif is_flag:
                new_flags.append(f"{name}={value}")
            else:
                found.append(self._new_variable(name, value))
        return [*found, *self._removed(removed), *self._new_flags(new_flags)]

    def _is_here(self, part: Traced | None) -> bool:
        """Tell whether the text spells something out, just as the process gets it."""
        return bool(part and self.text[part.start : part.end] == part.chars)

    def _refusal(self, place: int, reason: str, put: str = "") -> CannotEditError:
        return refusal(reason, self.text.count("\n", 0, place) + 1, put)

    def _claim(self, part: Traced, name: str) -> None:
        """Refuse to touch what another process uses too."""
        for other in self.others:
            used = (*other.words, *(each for pair in other.variables.values() for each in pair))
            if any(part.start in each.places for each in used):
                raise self._refusal(part.start, f"Another process shares this {name}.")

    def _name_of(self, setting: _Setting) -> tuple[int, int]:
        name = setting.name
        if not self._is_here(name):
            raise self._refusal(name.start, f"{name.chars} comes from the image or another file.")
        self._claim(name, name.chars)
        return name.start, name.end

    def _changed(self, old: _Setting, value: str) -> list[Replacement]:
        name, put = old.name, f"Give {old.name.chars} the value {value}."
        if old.value is not None and old.value.chars == value:
            return []
        self._claim(old.value or name, name.chars)
        written = _WRITTEN_VALUE.match(self.text, name.end)
        if old.value is None and written:
            raise self._refusal(name.start, f"{name.chars} lacks its =.", put)
        if old.value is None:
            return [Replacement(name.end, name.end, f"={value}")]
        if old.value == Traced() and written and "$" not in written[0]:
            start = end = written.end() - len(written["quote"] or "")
        elif old.value and self._is_here(old.value):
            start, end = old.value.start, old.value.end
        else:
            reason = f"The value of {name.chars} comes from a template, a variable or another file."
            raise self._refusal(name.start, reason, put)
        # As in `&threads 4`, or in `--flag=$N` where N is named more than twice.
        anchor = re.search(r"""&([\w-]++) ++["']?\Z""", self._before(start))
        reference = re.search(r"(?:\$[{(]?|\*)([\w-]++)", written[0] if written else "")
        uses = reference and re.findall(rf"\b{reference[1]}\b", _COMMENT_LINE.sub("", self.text))
        if anchor or (uses and len(uses) != 2):
            raise self._refusal(start, f"The value of {name.chars} has other uses.", put)
        return [Replacement(start, end, self._spelled(value, start))]

    def _spelled(self, value: str, start: int) -> str:
        """Quote a new value, if it needs quotes and stands in none."""
        line = self._before(start).rpartition("\n")[2]
        is_quoted = line.endswith(("'", '"')) or line.count('"') % 2 or line.count("'") % 2
        is_item = re.match(r"\s*+- [\w-]++=\Z", line)
        needs_quotes = line.endswith(": ") or not _PLAIN.fullmatch(value)
        return json.dumps(value) if needs_quotes and not (is_quoted or is_item) else value

    def _removed(self, settings: Sequence[_Setting]) -> list[Replacement]:
        extents: list[tuple[int, int]] = []
        for start, end in sorted(map(self._extent, settings)):
            if extents and _BETWEEN_ITEMS.fullmatch(self.text, extents[-1][1], start):
                start = extents.pop()[0]
            extents.append((start, end))
        return [Replacement(*self._with_separator(*each), "") for each in extents]

    def _extent(self, setting: _Setting) -> tuple[int, int]:
        """Find all that spells a flag or a variable, with its quotes and its option."""
        start, end = self._name_of(setting)
        value = setting.value
        if value is not None and (written := _WRITTEN_VALUE.match(self.text, end)):
            if "{{" in written[0]:
                raise self._refusal(start, f"A template fills in {setting.name.chars}.")
            end = written.end()
        if value and self._is_here(value) and start < value.start <= end:
            end = max(end, value.end)
        quote = self.text[start - 1 : start]
        if quote in ("'", '"') and self.text.startswith(quote, end):
            start, end = start - 1, end + 1
        if isinstance(setting, Binding) and (option := _OPTION.search(self._before(start))):
            start -= len(option[0])
            end = self.text.find("}", end) + 1 if option["brace"] else end
        return start, end

    def _before(self, position: int) -> str:
        return self.text[max(0, position - _NEARBY) : position]

    def _with_separator(self, start: int, end: int) -> tuple[int, int]:
        """Widen an item by the comma, the blanks or the line that go with it."""
        before, after = self._before(start), self.text[end : end + _NEARBY]
        if comma := re.search(r"""(?<=["'\w}]),\s*+\Z""", before):
            return start - len(comma[0]), end
        if comma := re.match(r"\s*+,\s*+", after):
            return start, end + len(comma[0])
        line, rest = _LINE_START.search(before), _LINE_END.match(after)
        if line and rest:
            # The first line goes with the line end behind it.
            is_first = not line[0].startswith("\n")
            return start - len(line[0]), min(end + len(rest[0]) + is_first, len(self.text))
        if not line and (blanks := re.search(rf"(?=\s){_BLANKS}\Z", before)):
            return start - len(blanks[0]), end
        return start, end + len(re.findall(rf"\A{_BLANKS}", after)[0])

    def _new_variable(self, name: str, value: str) -> Replacement:
        """Add a variable behind one that is there, in the same spelling."""
        here = [x for x in self.process.variables.values() if self._is_here(x.name)]
        models = [x for x in here if x.name.chars in self.process.settings] or here
        exported = [x for x in models if self._before(x.name.start).endswith("export ")]
        model = next(reversed(exported or models), None)
        written = model and _WRITTEN_VALUE.match(self.text, model.name.end)
        if not (model and written):
            reason = "No variable is spelt out here, beside which a new one could go."
            raise self._refusal(self.process.place, reason, f"Add {name}={value}.")
        (start, end), quote = self._extent(model), written["quote"] or ""
        spelled = quote + self._spelled(value, written.end("mark") + len(quote)) + quote
        # What closes the item: a quote around it, or a brace.
        closing = re.findall(r"""["']?(?:\s*+\})?\Z""", self.text[written.end() : end])[0]
        item = self.text[start : model.name.start] + name + written["mark"] + spelled + closing
        line, rest = _LINE_START.search(self._before(start)), _LINE_END.match(self.text, end)
        if line and rest:
            return Replacement(rest.end(), rest.end(), "\n" + line[0].lstrip("\n") + item)
        is_listed = re.match(r"\s*+[,\]}]", self.text[end : end + _NEARBY])
        return Replacement(end, end, f", {item}" if is_listed else f" {item}")

    def _new_flags(self, flags: list[str]) -> list[Replacement]:
        if not flags:
            return []
        inlet, put = self.process.inlet, f"Add {' '.join(flags)}."
        if inlet is None or not all(map(_PLAIN.fullmatch, flags)):
            reason = "The command is put together by a template, an anchor or an image."
            raise self._refusal(self.process.place, reason, put)
        if any(each.is_server and each.inlet == inlet for each in self.others):
            raise self._refusal(inlet.position, "Another server shares this command.", put)
        position, before, between, after = inlet
        # They are spelt like the item before them: on a line of their own, or in quotes.
        continued = re.search(r"\\\n[ \t]*+(?=-.*+\Z)", self._before(position))
        if continued and before == " ":
            before = between = f" {continued[0]}"
        elif before == between != " " and re.search(r'\n *+- ".*"\Z', self._before(position)):
            flags = [json.dumps(each) for each in flags]
        return [Replacement(position, position, before + between.join(flags) + after)]
