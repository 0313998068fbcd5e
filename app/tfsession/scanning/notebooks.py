"""The code of a Jupyter notebook as one Python text, with each line where the file has it."""

import json
import re
from collections.abc import Iterator

from tfsession.core import budget
from tfsession.core.findings import InputError, Problem

_CHARS_IN_A_STEP = 100
_SOURCE_KEY = re.compile(r'"source"\s*+:\s*+')
# As in `!pip install tensorflow`, `%load_ext tensorboard` or `files = !ls`.
_MAGIC = re.compile(r"([ \t]*+)(?:\w++ *+= *+)?(?:!(?!=)|%++(?=[a-z]))")
# The rest of such a cell is still Python.
_PYTHON_CELLS = ("%%time", "%%capture", "%%prun")


def read(text: str) -> tuple[str, str]:
    """Give the Python and the shell commands of the cells. Each is blank where the other is not."""
    pairs: list[tuple[str, str]] = []
    for first_line, lines in _code_cells(text):
        pairs += [("", "")] * (first_line - 1 - len(pairs))
        pairs += _split(lines)
    return "\n".join(code for code, _ in pairs), "\n".join(command for _, command in pairs)


def _code_cells(text: str) -> Iterator[tuple[int, list[str]]]:
    """List the lines of each code cell, after the line of the file that has the first of them."""
    keys = _SOURCE_KEY.finditer(text)
    line, counted = 1, 0
    try:
        for cell in json.loads(text)["cells"]:
            source = cell.get("source")
            if source is None:
                continue
            # Metadata and outputs may have such a key too.
            key = next(each for each in keys if _value_after(each) == source)
            start = text.find('"', key.end()) if source else key.end()
            line += text.count("\n", counted, start)
            counted = start
            if cell.get("cell_type") == "code":
                yield line, "".join(source).replace("\r", "").removesuffix("\n").split("\n")
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration, RecursionError):
        detail = "This is not a notebook in Jupyter's format 4."
        raise InputError(Problem("", detail, "Open it in Jupyter, and save it again.")) from None


def _value_after(key: re.Match[str]) -> object:
    value, end = json.JSONDecoder().raw_decode(key.string, key.end())
    budget.spend((end - key.end()) // _CHARS_IN_A_STEP)
    return value


def _split(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Give each line of a cell as Python and as a shell command."""
    is_shell = lines[0].startswith("%%") and not lines[0].startswith(_PYTHON_CELLS)
    is_continued = False
    for line in lines:
        magic = _MAGIC.match(line)
        if is_shell or is_continued:
            yield "", line
        elif magic:
            yield f"{magic[1]}pass", line[magic.end() :]
        else:
            yield line, ""
        is_continued = bool(is_continued or magic) and line.endswith("\\")
