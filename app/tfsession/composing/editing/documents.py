"""Editors for the text format, JSON, YAML and `PATH=VALUE` lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tfsession.composing.editing import entries
from tfsession.composing.editing.changes import changed_leaves, refusal
from tfsession.composing.editing.spelling import Branch, Style, fields_of
from tfsession.core import paths
from tfsession.core.config import Config, source_of, type_of
from tfsession.core.input_text import EntrySpan, Replacement

_Pair = tuple[Branch | None, Branch | None]
# A value of `PATH=VALUE` that needs no quotes, such as `-0.5`, `0,1` or `{}`.
_BARE_VALUE = re.compile(r"[\w./:+=-]++(?:,[\w./:+-]++)*+|\{\}")
# One in which a shell expands variables: `cat > a.yaml <<EOF`.
_HERE_DOCUMENT = re.compile(r"(?m)^[ \t$]*+cat [^<\n]*+<<-? ?\w")


def edit(text: str, old: Config, new: Config) -> list[Replacement]:
    """Edit JSON, YAML, or the text format, which Serving's files are in too."""
    spans = _entry_spans(old)
    margins = sorted(set(re.findall(r"(?m)^[ \t]*+(?=[^\s#])", text)), key=len)
    step = margins[1][len(margins[0]) :] if len(margins) > 1 else ""
    keys = (text[each.first : each.start] for path, each in spans.items() if path)
    is_camel = any(re.match(r"\W?[a-z]++[A-Z][a-z]", key) for key in keys)
    syntax = old.form if old.form in ("json", "yaml") else "text"
    document = _Document(text, spans, Style(syntax, step or "  ", is_camel))
    before, after = (fields_of(type_of(each), each.to_dict()) for each in (old, new))
    found = list(document.block("", before, after))
    if _HERE_DOCUMENT.search(text) and any(re.search(r"[$`\\]", each.text) for each in found):
        raise refusal("The shell that writes this here-document would alter the value.")
    return found


def edit_paths(text: str, old: Config, new: Config) -> list[Replacement]:
    """Edit `PATH=VALUE` lines. A new one is written like the last."""
    spans = _entry_spans(old)
    settings = sorted(spans.values(), key=lambda each: each.first)
    if not settings:
        raise refusal("The input has no setting that a new one could follow.")
    option = re.match("(?:--set[ =])?", text[settings[-1].first :])
    found, removed, added = [], [], []
    for path, leaf in changed_leaves(old, new).items():
        if leaf is None:
            removed.append(spans[path])
            continue
        value = leaf.text if _BARE_VALUE.fullmatch(leaf.text) else _quoted(leaf.text)
        span = spans.get(path)
        if span and (value == leaf.text or span.end == span.last):
            is_spaced_word = isinstance(leaf.value, str) and text[span.start - 1] == " "
            spelled = json.dumps(leaf.text) if is_spaced_word else value
            found.append(Replacement(span.start, span.end, spelled))
        elif span:
            # A shell's quotes around the whole setting cannot hold those of the value.
            found.append(Replacement(span.first, span.last, f"--set {path}={value}"))
        else:
            added.append(f"{option[0] if option else ''}{path}={value}")
    separator = " \\" if re.search(r"(?m)\\$", text) else ""
    return found + entries.rearranged(text, settings, removed, added, separator)


def _quoted(value: str) -> str:
    """Quote a value. Where they will do, single quotes keep it from a shell too."""
    return f"'{value}'" if value.isprintable() and "'" not in value else json.dumps(value)


def _entry_spans(config: Config) -> dict[str, EntrySpan]:
    spans = source_of(config).spans
    return {path: span for path, span in spans.items() if isinstance(span, EntrySpan)}


@dataclass
class _Document:
    """Compares two trees, and rewrites the smallest parts of the text that differ."""

    text: str
    spans: dict[str, EntrySpan]
    style: Style

    def span_to_change(self, path: str) -> EntrySpan:
        span = self.spans.get(path)
        if span is None:
            raise refusal("This value is not written here, but merged in.", path=path)
        anchor = re.compile(r"[&*](\S++)").match(self.text, span.start)
        if anchor and f"*{anchor[1]}" in self.text:
            reason = f"This value is shared with other places, through &{anchor[1]}."
            raise refusal(reason, span.line, path=path)
        return span

    def block(self, path: str, before: list[Branch], after: list[Branch]) -> Iterator[Replacement]:
        """Edit the entries of a message, a list or a map."""
        span, inside = self.span_to_change(path), self.entries_in(path)
        opener, syntax = self.text[span.start : span.start + 1], self.style.syntax
        is_yaml_block = syntax == "yaml" and opener not in ("{", "[")
        is_text_list = syntax == "text" and opener == "["
        # Keep to one line where the neighbours do, and in YAML's brackets.
        neighbours = inside or [span]
        is_inline = any(entries.margin_of(self.text, each.first) is None for each in neighbours)
        is_flow = syntax == "yaml" and not is_yaml_block
        style = replace(self.style, step=None) if is_flow or is_inline else self.style
        removed, added = [], []
        for old, new in self.pairs(before, after):
            if old and new and repr(old.data) != repr(new.data):
                yield from self.changed(old, new, style)
            elif old and not new:
                removed.append(self.spans.get(old.path) or self.span_to_change(old.path))
            elif new and not old and new.path in self.spans and new.key is None:
                # The document has the key already, with null or an empty list.
                yield self.rewritten(new, style)
            elif new and not old:
                added.append(style.entry(new))
        if is_text_list:
            # The field is named once, before the bracket.
            added = [each.partition(" ")[2] for each in added]
        if is_yaml_block and not added and len(removed) == len(inside):
            added = ["{}"]
        comma = "," if is_text_list or is_flow or syntax == "json" else ""
        if inside:
            yield from entries.rearranged(self.text, inside, removed, added, comma)
        elif added:
            yield entries.filled(self.text, span, added, comma, style.step)

    def changed(self, old: Branch, new: Branch, style: Style) -> Iterator[Replacement]:
        span = self.span_to_change(old.path)
        if span.start == span.end:
            # The value of this map entry is left out.
            yield self.rewritten(new, style)
        elif isinstance(old.data, dict | list):
            yield from self.block(old.path, old.children, new.children)
        else:
            yield Replacement(span.start, span.end, style.scalar(new))

    def rewritten(self, branch: Branch, style: Style) -> Replacement:
        span = self.spans[branch.path]
        line_break = "\n" + entries.indentation_at(self.text, span.first)
        return Replacement(span.first, span.last, style.entry(branch).replace("\n", line_break))

    def entries_in(self, path: str) -> list[EntrySpan]:
        """List the outermost entries within the value at a path, in the order of the text."""
        within = [x for each, x in self.spans.items() if each != path and paths.within(each, path)]
        found: list[EntrySpan] = []
        # Of a repeated field and its first item, which stand in one place, this takes the item.
        within.reverse()
        for span in sorted(within, key=lambda each: (each.first, -each.last)):
            if not found or span.first >= found[-1].last:
                found.append(span)
        return found

    def pairs(self, before: list[Branch], after: list[Branch]) -> Iterator[_Pair]:
        """Pair up the children. In the text format, a repeated field's items are among them."""
        for old, new in _matched(before, after):
            either = old or new
            assert either
            span = self.spans.get(either.path)
            has_brackets = span is not None and self.text.startswith("[", span.start)
            if self.style.syntax == "text" and either.is_collection and not has_brackets:
                yield from _matched(old.children if old else [], new.children if new else [])
            else:
                yield old, new


def _matched(old: list[Branch], new: list[Branch]) -> list[_Pair]:
    is_list = bool(old) and isinstance(old[0].key, int)
    # A list that has lost items keeps those at its end where they are.
    while is_list and 0 < len(new) < len(old) and repr(old[-1].data) == repr(new[-1].data):
        old, new = old[:-1], new[:-1]
    by_path = {each.path: each for each in new}
    kept: list[_Pair] = [(each, by_path.pop(each.path, None)) for each in old]
    return [*kept, *((None, each) for each in by_path.values())]
