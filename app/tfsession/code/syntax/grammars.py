"""Runs tree-sitter's grammars. Each is loaded when its language is first met."""

import importlib
import re
import time
from functools import cache

import tree_sitter

from tfsession.code import languages
from tfsession.code.languages import CPP, CSHARP, JAVA, RUST, C
from tfsession.code.program_text import Code
from tfsession.code.syntax import directives
from tfsession.core import budget, limits
from tfsession.core.findings import Problem, TooLargeError, too_deep, too_many_values

# Some junk takes a grammar half a minute. Code needs a quarter of this for each token of the limit.
_SECONDS_PER_TOKEN = 6e-6
_CHUNK_BYTES = 4096
_WITH_SEMICOLONS = (C, CPP, CSHARP, JAVA, RUST)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# What reads the same without its mark, as a list, a call or a member: vec![1], hex!("01"), a?.b
_SUGAR = re.compile(
    r"\bvec!|\b(hex|e?print(?:ln)?|info|debug|warn|error|assert\w*)!|(?<=[\w)])\?(?=\.[a-zA-Z])"
)


def parsed(code: Code) -> tree_sitter.Node:
    tree = _run(code, stops_at_error=False)
    assert tree
    return tree


def accepts(code: Code) -> bool:
    """Whether a text has no error in a language."""
    tree = _run(code, stops_at_error=True)
    return tree is not None and not tree.has_error


def _closers(masked: str) -> str:
    """Give the brackets that a paste has left open."""
    still_open: list[str] = []
    for bracket in re.findall(r"[()\[\]{}]", masked):
        if bracket in _CLOSERS:
            still_open.append(_CLOSERS[bracket])
        elif still_open:
            still_open.pop()
        if len(still_open) > limits.DEPTH:
            raise too_deep()
    return "".join(reversed(still_open))


def _run(code: Code, *, stops_at_error: bool) -> tree_sitter.Node | None:
    """Parse an input. The tree counts in bytes, so each other character becomes one `_`."""
    language, most = code.language, code.limits.tokens
    tokens = languages.tokens(code.text, most + 1)
    if tokens > most:
        raise too_many_values(most, "tokens of code")
    # Most of the work comes after the parse, which alone costs little.
    budget.spend(tokens // 8 if stops_at_error else tokens)
    text = re.sub(r"[^\t\n -~]", "_", directives.blanked(code))
    text = _SUGAR.sub(lambda match: (match[1] or "").ljust(len(match[0])), text)
    end = "\n;\n" if language in _WITH_SEMICOLONS else "\n"
    source = f"{text}\n{_closers(code.masked)}{end}".encode()
    # In braces, C++ takes all that it takes in a file, and any statement too.
    source = b"{%b}" % source if language.is_c else source
    parser = tree_sitter.Parser(_grammar(language.grammar or language.name))
    deadline = time.thread_time() + most * _SECONDS_PER_TOKEN

    def read(offset: int, _point: object) -> bytes:
        return source[offset : offset + _CHUNK_BYTES]

    def should_stop(_offset: int, has_error: bool) -> bool:
        return (has_error and stops_at_error) or time.thread_time() > deadline

    try:
        tree = parser.parse(read, progress_callback=should_stop)
        tree.edit(0, int(language.is_c), 0, (0, 0), (0, int(language.is_c)), (0, 0))
        return tree.root_node
    except ValueError:
        if stops_at_error and time.thread_time() < deadline:
            return None
    detail = f"The input takes longer to parse as {language.title} than the limit."
    raise TooLargeError(Problem("", detail, "Give only the part that holds the config."))


@cache
def _grammar(name: str) -> tree_sitter.Language:
    return tree_sitter.Language(importlib.import_module(f"tree_sitter_{name}").language())
