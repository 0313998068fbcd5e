"""What surrounds a paste: fences, prompts, line numbers and prose.

All of it is blanked and not removed, so that every line and column stays.
"""

import re

# What web pages and word processors put where a space was typed, the no-break space above all.
_ODD_SPACES = "\xa0\u2028\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200C)))
# A string such as "a b", which is kept as it is, or else one odd space.
_STRING_OR_SPACE = rf"""("(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?)|[{_ODD_SPACES}]"""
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
# The content of `cat > config.yaml <<'EOF'`.
_HEREDOC = r"""(?mx) ^[ \t]*+ (?:\$[ ])? cat[ ] [^<\n]*+ <<-?[ ]? ['"]?(?P<end>\w++) .*+
    (?P<content> (?: \n (?![ \t]*+(?P=end)[ \t]*+$) .*+ )*+ ) \n"""
# No brackets, and no colon or = with a value after it: `My config:`, `**Example 1**` or `-----`.
_WORDS = r"[ \t]*+(?:\*\*)?[^\W\d_](?:[^={}\[\]<>\\;:]|:(?=//|\d))*+:?\**+\s*+|\s*+[-=*_]{4,}+\s*+"
# Settings that have lost their colon: `allow_growth 1`, `soft placement on` or `threads 4`.
# `Example 1` and `GPU setup for TF 2` are titles.
_SETTING = r"""(?x) [A-Za-z][a-zA-Z\d.]*+_\S++ [ ] \S++
    | (?:\S++[ ]){1,4} (?:(?i:true|false|yes|no|on|off) | ["']\S*+) \.?
    | (?!.*\b(?i:tf|tensorflow|version)[ ]\d)
      (?=.*(?i:thread|core|memory|fraction|[gc]pu|timeout|int(?:ra|er)|device|limit|count|level))
      (?:\S++[ ]){1,4} -?\d[\d.,]*+%? \.?"""
# A word with a letter that hex lacks, and another after it: `config`, but not `de ad`.
_NOT_HEX = r"(?i)\b[a-f]*+[^\W\d_a-f][^\W\d_]++\b"


def blank(text: str) -> str:
    if "\n" not in text:
        return " " * len(text)
    return "\n".join(map(blank, text.split("\n")))


def blanked(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda match: blank(match[0]), text)


def with_plain_spaces(text: str) -> str:
    """Put a space in the place of each odd one outside quotes."""
    if text.isascii() or not any(space in text for space in _ODD_SPACES):
        return text
    return re.sub(_STRING_OR_SPACE, lambda match: match[1] or " ", text)


def code(text: str) -> str:
    """Blank a text's Markdown and its prompts."""
    text = _unmarked(text)
    return blanked(f"(?m)^{_PROMPT}", text) if _has_prompts(text) else text


def body(text: str) -> str:
    """Blank all but the data: also the commands that printed it, and the prose around it."""
    text = _unmarked(text)
    heredoc = text.count("<<") == 1 and re.search(_HEREDOC, text)
    if heredoc:
        text = _only(text, *heredoc.span("content"))
    if "\n" not in text:
        return text
    command = f"{_PROMPT}|{_SHELL}" if _has_prompts(text) else _SHELL
    return _without_prose(blanked(f"(?m)^(?:{command}).*+", text))


def _has_prompts(text: str) -> bool:
    return bool(re.search(rf"(?m)^[ \t]*+(?:{_FIRST_PROMPT})", text))


def _only(text: str, start: int, end: int) -> str:
    return blank(text[:start]) + text[start:end] + blank(text[end:])


def _without_prose(text: str) -> str:
    """Blank the prose above the data, and the prose that follows a blank line below it."""
    lines = text.split("\n")
    first = next((n for n, line in enumerate(lines) if line.strip() and not _is_prose(line)), None)
    if first is None:
        return text
    end = len(lines)
    for index in range(end - 1, first, -1):
        if not lines[index].strip():
            end = index
        elif not _is_prose(lines[index]):
            break
    return "\n".join([*map(blank, lines[:first]), *lines[first:end], *map(blank, lines[end:])])


def _is_prose(line: str) -> bool:
    if not re.fullmatch(_WORDS, line):
        return False
    words, line = line.split(), line.strip(" \t*")
    if len(words) == 1:
        return bool(re.fullmatch(r"[A-Z][a-z]+:|[-=_]*", line))
    if not line.endswith(":") and re.fullmatch(_SETTING, " ".join(words)):
        return False
    is_sentence = line[0].isupper() or line[-1] in ".:?!" or "_" not in line
    return is_sentence and bool(re.search(_NOT_HEX, line))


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
