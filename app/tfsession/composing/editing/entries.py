"""Adds and removes entries among their neighbours, and keeps separators, layout and comments."""

import re
from collections.abc import Collection, Sequence

from tfsession.core.input_text import EntrySpan, Replacement

# What may follow an entry as its separator: a comma, a semicolon or a shell's backslash.
_SEPARATOR = re.compile(r"\s*+[,;]|[ \t]++\\$|", re.MULTILINE)
# The rest of a line that holds no more entries.
_REST_OF_LINE = re.compile(r"[ \t]*+[,;]?[ \t]*+(?:#.*+)?$", re.MULTILINE)
# A string to pass over, or a comment.
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\\n]++|\\.)*+"|'[^'\n]*+'|(#.*+)""")
# What stands before the first entry of a line: indentation, Markdown's `> `, or YAML's `- `.
_MARGIN = re.compile(r"[\s>-]*+")


def margin_of(text: str, position: int) -> str | None:
    """Give the indentation that lines up with an entry. None means that it starts no line."""
    before = text[text.rfind("\n", 0, position) + 1 : position]
    return before.replace("-", " ") if _MARGIN.fullmatch(before) else None


def indentation_at(text: str, position: int) -> str:
    margin = _MARGIN.match(text, text.rfind("\n", 0, position) + 1, position)
    return margin[0].replace("-", " ") if margin else ""


def rearranged(
    text: str,
    entries: Sequence[EntrySpan],
    removed: Collection[EntrySpan],
    added: Sequence[str],
    separator: str = "",
) -> list[Replacement]:
    """Remove some of a block's entries, and add others after the last that stays.

    `entries` are all of them, in order, and not none. A `separator` stands only between two.
    """
    kept = [each for each in entries if each not in removed]
    anchor = kept[-1] if kept else entries[0]
    margin = margin_of(text, anchor.first)
    rest = _REST_OF_LINE.match(text, anchor.last)
    has_own_line = margin is not None and bool(rest or "\\" in separator)
    between = separator + (f"\n{margin}" if has_own_line else " ")
    indentation = indentation_at(text, anchor.first)
    new = between.join(each.replace("\n", f"\n{indentation}") for each in added)

    found = [_erased(text, each) for each in entries if each in removed]
    if new and not kept:
        found[0] = Replacement(anchor.first, anchor.last, _comments(text, anchor) + new)
    elif new and rest and has_own_line and not separator:
        found.append(Replacement(rest.end(), rest.end(), between + new))
    elif new:
        found.append(Replacement(anchor.last, anchor.last, between + new))
    is_new_last = bool(kept or new) and anchor != entries[-1]
    if separator and is_new_last and not _separator(text, entries[-1]):
        found.append(Replacement(anchor.last, anchor.last + len(_separator(text, anchor)), ""))
    return _apart(found)


def filled(
    text: str, block: EntrySpan, added: Sequence[str], separator: str, step: str | None
) -> Replacement:
    """Add entries to brackets, or to a whole document, that hold at most comments."""
    if block.start == block.end:
        return Replacement(block.end, block.end, "\n" * bool(block.end) + "\n".join(added))
    start = block.start + len(text[block.start : block.end - 1].rstrip())
    if step is None and start == block.start + 1:
        return Replacement(start, start, f"{separator} ".join(added))
    line_break = "\n" + indentation_at(text, block.first)
    lines = ("\n" + f"{separator}\n".join(added)).replace("\n", line_break + (step or ""))
    return Replacement(start, block.end - 1, lines + line_break)


def _separator(text: str, entry: EntrySpan) -> str:
    found = _SEPARATOR.match(text, entry.last)
    return found[0] if found else ""


def _comments(text: str, entry: EntrySpan) -> str:
    """Gather the comments inside an entry, each on a line of its own."""
    line_break = "\n" + indentation_at(text, entry.first)
    found = _STRING_OR_COMMENT.findall(text, entry.first, entry.last)
    return "".join(each + line_break for each in found if each)


def _erased(text: str, entry: EntrySpan) -> Replacement:
    """Remove an entry with its separator, and its line if it has that to itself."""
    start, end = entry.first, entry.last + len(_separator(text, entry))
    while text.startswith((" ", "\t"), end):
        end += 1
    comments, line_start = _comments(text, entry), text.rfind("\n", 0, start) + 1
    is_last_on_line = end == len(text) or text[end] == "\n"
    if is_last_on_line and comments:
        return Replacement(start, end, comments.rpartition("\n")[0])
    if is_last_on_line and not text[line_start:start].strip(" \t>"):
        return Replacement(line_start, min(end + 1, len(text)), "")
    if is_last_on_line or text.startswith(("}", "]"), entry.last):
        start = line_start + len(text[line_start:start].rstrip(" \t"))
    return Replacement(start, end, comments)


def _apart(found: list[Replacement]) -> list[Replacement]:
    """Shorten each replacement that takes spaces which the one before it has taken already."""
    apart, done = [], 0
    for each in sorted(found, key=lambda each: (each.start, each.end)):
        start = max(each.start, done)
        done = max(start, each.end)
        apart.append(Replacement(start, done, each.text))
    return apart
