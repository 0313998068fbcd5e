"""Files of variables, and variables as people type them.

Docker, Compose and a shell each read such a file a little differently. Here quotes count as in a
shell, and a value without them may hold spaces, as in Docker.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfsession.core import budget, limits
from tfsession.core.findings import InputError, Problem, too_many_values
from tfsession.core.input_text import decoded
from tfsession.deployments import words
from tfsession.deployments.traced import Traced, whole

_KEYWORD = r"(?:(?:export|ENV|set)[ \t]++)?"
# One of a line's assignments, such as `export TF_XLA_FLAGS="--tf_xla_auto_jit=1";`, or the rest.
_PIECE = re.compile(
    rf"""(?mx) \s++ | \#.*+ | \\$
    | {_KEYWORD} (?P<name>[A-Za-z_][\w.-]*+) (?:[ \t]++=[ \t]*+|=)
      (?: (?P<quoted> "(?:[^"\\]++|\\(?s:.))*+" | '[^']*+' ) (?![^\s;])
        | (?P<bare> (?: "[^"\n]*+" | '[^'\n]*+'
            | (?! ;$ | [ \t]\\$ | [ \t]\# | [; \t] {_KEYWORD} [A-Za-z_]\w*+= ) . )*+ ) ) ;?
    | (?P<other>.++)"""
)
# The command that the variables are set for: `N=2 node app.js`.
_COMMAND = re.compile(r"(?<=[^\s,])[ \t]++[A-Za-z./].*+")
_CLOSED_QUOTES = re.compile(r"""(?:[^"']++|"[^"]*+"|'[^']*+')*+""")


class Binding(NamedTuple):
    """A variable's name and value, each with its place."""

    name: Traced
    value: Traced


Bindings = dict[str, Binding]


def typed_variables(text: str) -> dict[str, str]:
    """Read variables as a user types or pastes them. The last value of a name wins."""
    traced = whole(decoded(text))
    for each in other_lines(traced):
        # The line may be a secret, so it is not quoted.
        line = traced.chars.count("\n", 0, each.start) + 1
        fix = "Write NAME=VALUE, like TF_NUM_INTRAOP_THREADS=2."
        raise InputError(Problem("env", "This does not set a variable.", fix, line))
    return {name: each.value.chars for name, each in in_file(traced).items()}


def in_file(text: Traced) -> Bindings:
    """Read the assignments of a file. A $ stays in its value, which marks that as decided later."""
    found = {}
    for match in _PIECE.finditer(text.chars):
        budget.spend(1)
        if match["name"]:
            found[match["name"]] = Binding(text.group(match, "name"), _value(text, match))
        if len(found) > limits.ENV_VARIABLES:
            raise too_many_values(limits.ENV_VARIABLES, "variables")
    return found


def other_lines(text: Traced) -> Iterator[Traced]:
    """List what a text holds besides assignments and comments."""
    return (text.group(each) for each in _PIECE.finditer(text.chars) if each["other"])


def assigned(given: Iterable[Traced]) -> Bindings:
    """Read words of the form NAME=VALUE. A bare NAME passes on a value from outside."""
    pairs = (word.partition("=") for word in given)
    return {x.chars: Binding(x, x.opened() if value is None else value) for x, value in pairs}


def filled(text: Traced, references: re.Pattern[str], lookup: words.Lookup) -> Traced:
    """Fill in references such as ${N} or $(N). A doubled mark, as in $$, stands for itself."""

    def value(reference: Traced) -> Traced:
        if reference.chars in ("$$", "%%"):
            return reference[1:]
        known = lookup(reference.chars.strip("${}()"))
        return reference.opened() if known is None else known

    return text.sub(references, value)


def values_of(variables: Bindings) -> words.Lookup:
    return lambda name: variables[name].value if name in variables else None


def _value(text: Traced, match: re.Match[str]) -> Traced:
    if match["quoted"]:
        return words.split(text.group(match, "quoted"))[0]
    value = text.group(match, "bare")
    start = len(value) - len(value.chars.lstrip())
    value = value[start : len(value.chars.rstrip("; \t"))]
    if value.chars.startswith(("'", '"')) and _CLOSED_QUOTES.fullmatch(value.chars):
        return words.split(value)[0]
    command = _COMMAND.search(value.chars)
    return value[: command.start()] if command else value
