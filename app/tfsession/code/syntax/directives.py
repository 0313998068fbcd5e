"""The preprocessor's conditions. They may stand anywhere, so no grammar is shown them."""

import re

from tfsession.code.languages import CSHARP
from tfsession.code.program_text import Code
from tfsession.code.syntax.nodes import Node
from tfsession.core import limits
from tfsession.core.findings import too_deep

# `#ifdef GPU` or `# else`: its word, and its condition.
_CONDITION = re.compile(r"(?m)^[ \t]*+#[ \t]*+(if(?:n?def)?|elif|else|endif)\b((?:.*\\\n)*+.*+)")


def arms(code: Code) -> list[Node]:
    """List the stretches of code after each `#if`, `#elif` and `#else`, as branches of an "if"."""
    found: list[Node] = []
    opened: list[Node] = []
    for match in _directives(code):
        if opened and not match[1].startswith("if"):
            opened[-1].parts[-1].end = match.start()
        if match[1].startswith("if"):
            opened.append(
                Node("if", "", [Node("other", start=match.start(1) - 1, end=match.end())])
            )
        if match[1] == "endif":
            del opened[-1:]
        elif opened:
            found.append(Node("row", match[2].strip(), start=match.end(), end=len(code.text)))
            found[-1].parent = opened[-1]
            opened[-1].parts.append(found[-1])
        if len(opened) > limits.DEPTH:
            raise too_deep()
    return found


def blanked(code: Code) -> str:
    """Give the text without these directives, and without what `#if 0` leaves out."""
    characters = list(code.text)
    dead = [(each.start, each.end) for each in arms(code) if each.text == "0"]
    for start, end in (*dead, *(each.span() for each in _directives(code))):
        characters[start:end] = " " * (end - start)
    return "".join(characters)


def _directives(code: Code) -> list[re.Match[str]]:
    if "#" not in code.text or not (code.language.is_c or code.language is CSHARP):
        return []
    return list(_CONDITION.finditer(code.masked))
