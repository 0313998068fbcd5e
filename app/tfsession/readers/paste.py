"""What surrounds a paste: fences, prompts and prose. Blanking them keeps every line and column."""

import re

_FENCE = r"(?m)^[ \t>]*+(?:`{3,}+|~{3,}+)[ \t]*+[\w+#.-]*+[ \t]*+$"
_PROMPT = r"[ \t]*+(?:>>>|\.\.\.+:?|In ?\[[\d ]*+\]:|\(Pdb\)|scala>|jshell>)(?: |$)"
_RESULT = r"(?m)^[ \t]*+Out ?\[\d*+\]:"
_SHELL = r"[ \t]*+(?:[\w.-]++@[\w.:~/-]++ ?[$#%]|\$|PS [^>\n]*+>|\(gdb\)) "
_COLOURS = r"\x1b\[[\d;]*+m"
# Sentences and titles have no brackets, and no colon or = with a value after it.
_PROSE = r"[ \t]*+(?:\*\*)?[^\W\d_](?:[^={}\[\]<>\\;:]|:(?=//|\d))*+:?\**+\s*+|\s*+[-=*_]{4,}+\s*+"

# `threads 4` has no marks either, but it is a setting that has lost its colon.
# `Example 1` is a title.
_SETTING = r"""(?x) [A-Za-z][a-zA-Z\d.]*+_\S++ [ ] \S++
    | (?:\S++[ ]){1,4} (?:(?i:true|false|yes|no|on|off) | ["']\S*+) \.?
    | (?!.*\b(?i:tf|tensorflow|version)[ ]\d)
      (?=.*(?i:thread|core|memory|fraction|[gc]pu|timeout|int(?:ra|er)|device|limit|count|level))
      (?:\S++[ ]){1,4} -?\d[\d.,]*+%? \.?"""
# As editors, `cat -n` and tracebacks print it: `  12 `, `12 | ` or `---> 12 `.
_LINE_NUMBER = r"[ \t]*+(?:-*+> *+)?(?P<number>[1-9][0-9]{0,5})(?: \| ?|[.:]? |\t|(?![^\n]))"
_NUMBERED_LINE = _LINE_NUMBER.replace("?P<number>", "") + ".*+"
_NUMBERED_LINES = rf"(?m)^{_NUMBERED_LINE}(?:\n{_NUMBERED_LINE})++"
# Such as `cat > config.yaml <<'EOF'`.
_HEREDOC = r"""(?m)^[ \t]*+(?:\$ )?cat [^<\n]*+<<-? ?['"]?(\w++).*+"""


def blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def blanked(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda match: blank(match[0]), text)


def code(text: str) -> str:
    """The text without its Markdown and its prompts."""
    text = _unfenced(text)
    return blanked(f"(?m)^{_PROMPT}", text) if _has_prompts(text) else text


def body(text: str) -> str:
    """The data alone: also without the commands that printed it, and the prose around it."""
    text = _unwrapped(_unfenced(text))
    command = f"{_PROMPT}|{_SHELL}" if _has_prompts(text) else _SHELL
    if "\n" not in text:
        return text
    text = blanked(f"(?m)^(?:{command}).*+", text)
    lines = text.split("\n")
    first, last = 0, len(lines)
    while first < last and (not lines[first].strip() or _is_prose(lines[first])):
        first += 1
    for index in range(last - 1, first, -1):
        if not lines[index].strip():
            last = index
        elif not _is_prose(lines[index]):
            break
    if first == len(lines):
        return text
    return "\n".join(line if first <= i < last else blank(line) for i, line in enumerate(lines))


def _has_prompts(text: str) -> bool:
    return bool(re.search(r"(?m)^[ \t]*+(?:>>>|In ?\[[\d ]*+\]:|\(Pdb\)|scala>|jshell>)", text))


def _is_prose(line: str) -> bool:
    if not re.fullmatch(_PROSE, line):
        return False
    words, line = line.split(), line.strip(" \t*")
    if len(words) == 1:
        return bool(re.fullmatch(r"[A-Z][a-z]+:|[-=_]*", line))
    if line[-1:] != ":" and re.fullmatch(_SETTING, " ".join(words)):
        return False
    is_sentence = line[0].isupper() or line[-1] in ".:?!" or "_" not in line
    return is_sentence and bool(re.search(r"(?i)\b[a-f]*+[^\W\d_a-f][^\W\d_]++\b", line))


def _unwrapped(text: str) -> str:
    """The file that a shell script writes with `cat <<EOF`, if it writes only one."""
    start = re.search(_HEREDOC, text) if text.count("<<") == 1 else None
    end = start and re.compile(r"(?m)^[ \t]*+(\w++)[ \t]*+$").search(text, start.end())
    if not start or not end or end[1] != start[1]:
        return text
    inside = text[start.end() : end.start()]
    return blank(text[: start.end()]) + inside + blank(text[end.start() :])


def _without_numbers(lines: re.Match[str]) -> str:
    """Remove the numbers before lines of code, if they count up. The code stays aligned."""
    rows = list(re.finditer(f"({_LINE_NUMBER})(.*+)", lines[0]))
    numbers = [int(row["number"]) for row in rows]
    counts_up = numbers == list(range(numbers[0], numbers[0] + len(rows)))
    if not counts_up or not re.search(r"[A-Za-z_\]] ?[=({:]", lines[0]):
        return lines[0]
    margin = " " * min(len(row[1]) for row in rows if row[3])
    return "\n".join((margin + row[3]).ljust(len(row[0]))[: len(row[0])] for row in rows)


def _unfenced(text: str) -> str:
    if "\x1b" in text:
        text = blanked(_COLOURS, text)
    text = re.sub(_NUMBERED_LINES, _without_numbers, text)
    if re.match(r"\s*+> ", text) and not re.search(r"(?m)^[ \t]*+[^>\s]", text):
        text = blanked(r"(?m)^[ \t]*+>", text)
    if "Out" in text:
        text = blanked(_RESULT, text)
    if "`" not in text and "~~~" not in text:
        return text
    if inline := re.fullmatch(r"\s*+(`++)([^`\n]++)\1\s*+", text):
        return blank(text[: inline.start(2)]) + inline[2] + blank(text[inline.end(2) :])
    parts = re.split(f"({_FENCE.removeprefix('(?m)')})", text, flags=re.MULTILINE)
    # With a fence missing, or statements outside the fences, what is outside may count too.
    outside = "".join(parts[::4])
    keep = len(parts) % 4 != 1 or len(parts) == 1 or re.search(r"\w\.\w++ ?=|\);", outside)
    return "".join(
        part if index % 4 == 2 or (keep and index % 4 == 0) else blank(part)
        for index, part in enumerate(parts)
    )
