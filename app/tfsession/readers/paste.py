"""What surrounds a paste: fences, prompts, line numbers and prose.

All of it is blanked and not removed, so that every line and column stays.
"""

import re

from tfsession.readers import prose

# Such as "```python" or "> ~~~".
_FENCE = r"^[ \t>]*+(?:`{3,}+|~{3,}+)[ \t]*+[\w+#.-]*+[ \t]*+$"
# Such as `>>>` or `In [1]:`. Only where one of these shows is `...` a prompt too.
_FIRST_PROMPT = r">>>|In ?\[[\d ]*+\]:|\(Pdb\)|scala>|jshell>"
_PROMPT = rf"[ \t]*+(?:{_FIRST_PROMPT}|\.\.\.+:?)(?: |$)"
# Such as `Out[1]:`.
_RESULT = r"(?m)^[ \t]*+Out ?\[\d*+\]:"
# Such as `$ `, `me@box:~/src$ `, `PS C:\> ` or `(gdb) `.
_SHELL = r"[ \t]*+(?:[\w.-]++@[\w.:~/-]++ ?[$#%]|\$|PS [^>\n]*+>|\(gdb\)) "
_COLOURS = r"\x1b\[[\d;]*+m"
# As editors, `cat -n` and tracebacks print it: `  12 `, `12 | ` or `---> 12 `. But `12: ` is a key.
_LINE_NUMBER = r"[ \t]*+(?:-*+> *+)?([1-9][0-9]{0,5})(?: \| ?|[ \t]|(?![^\n]))"
_NUMBERED_LINE = rf"(?m)^(?P<gutter>{_LINE_NUMBER})(?P<code>.*+)"
_NUMBERED_LINES = rf"(?m)^{_LINE_NUMBER}.*+(?:(?:\n[ \t]*+)++{_LINE_NUMBER}.*+)++"
# Such as `cat > config.yaml <<'EOF'`.
_HEREDOC = r"""(?m)^[ \t]*+(?:\$ )?cat [^<\n]*+<<-? ?['"]?(\w++).*+"""
_ONE_WORD = r"(?m)^[ \t]*+(\w++)[ \t]*+$"


def blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def blanked(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda match: blank(match[0]), text)


def code(text: str) -> str:
    """Blank a text's Markdown and its prompts."""
    text = _unmarked(text)
    if _has_prompts(text):
        return blanked(f"(?m)^{_PROMPT}", text)
    return text


def body(text: str) -> str:
    """Blank all but the data: also the commands that printed it, and the prose around it."""
    text = _heredoc_content(_unmarked(text))
    if "\n" not in text:
        return text
    command = f"{_PROMPT}|{_SHELL}" if _has_prompts(text) else _SHELL
    text = blanked(f"(?m)^(?:{command}).*+", text)
    lines = text.split("\n")
    kept = prose.data_lines(lines)
    if not kept:
        return text
    start = sum(len(line) + 1 for line in lines[: kept.start])
    data = "\n".join(lines[kept.start : kept.stop])
    return _only(text, start, start + len(data))


def _has_prompts(text: str) -> bool:
    return bool(re.search(rf"(?m)^[ \t]*+(?:{_FIRST_PROMPT})", text))


def _only(text: str, start: int, end: int) -> str:
    return blank(text[:start]) + text[start:end] + blank(text[end:])


def _heredoc_content(text: str) -> str:
    """Keep the file that a shell script writes with `cat <<EOF`, if it writes only one."""
    if text.count("<<") != 1:
        return text
    start = re.search(_HEREDOC, text)
    if start is None:
        return text
    end = re.compile(_ONE_WORD).search(text, start.end())
    if end is None or end[1] != start[1]:
        return text
    return _only(text, start.end(), end.start())


def _unmarked(text: str) -> str:
    """Blank what a terminal, an editor, a notebook or Markdown has added."""
    if "\x1b" in text:
        text = blanked(_COLOURS, text)
    is_quotation = re.match(r"\s*+> ", text) and not re.search(r"(?m)^[ \t]*+[^>\s]", text)
    if is_quotation:
        text = blanked(r"(?m)^[ \t]*+>", text)
    text = re.sub(_NUMBERED_LINES, _without_numbers, text)
    if "Out" in text:
        text = blanked(_RESULT, text)
    if "`" in text or "~~~" in text:
        text = _unfenced(text)
    return text


def _without_numbers(lines: re.Match[str]) -> str:
    """Remove the numbers before lines of code, if they count up. The code stays aligned."""
    rows = list(re.finditer(_NUMBERED_LINE, lines[0]))
    numbers = [int(row[2]) for row in rows]
    counts_up = numbers == list(range(numbers[0], numbers[0] + len(rows)))
    # Rows of bytes may count up by chance, but have no name before a bracket, a colon or an =.
    if not counts_up or not re.search(r"[A-Za-z_\]] ?[=({:]", lines[0]):
        return lines[0]
    narrowest = min(len(row["gutter"]) for row in rows if row["code"])

    def unnumbered(row: re.Match[str]) -> str:
        margin = " " * min(narrowest, len(row["gutter"]))
        return (margin + row["code"]).ljust(len(row[0]))

    return re.sub(_NUMBERED_LINE, unnumbered, lines[0])


def _unfenced(text: str) -> str:
    inline = re.fullmatch(r"\s*+(`++)([^`\n]++)\1\s*+", text)
    if inline:
        return _only(text, *inline.span(2))
    # The parts come in fours: outside, a fence, inside, and a fence.
    parts = re.split(f"({_FENCE})", text, flags=re.MULTILINE)
    is_fenced = len(parts) > 1 and len(parts) % 4 == 1
    has_statements_outside = re.search(r"\w\.\w++ ?=|\);", "".join(parts[::4]))
    kept = (2,) if is_fenced and not has_statements_outside else (0, 2)
    return "".join(part if index % 4 in kept else blank(part) for index, part in enumerate(parts))
