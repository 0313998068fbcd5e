"""Pasted code. This module only tells its forms apart, and loads the rest on first use.

`tfsession.code` finds the sites in the code, and `choice` picks the one that the paste means.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from tfsession.code import code_rules, languages
from tfsession.code.languages import LANGUAGES, PYTHON, SCALA, Guess, Language
from tfsession.code.syntax.literals import unescaped
from tfsession.core import limits
from tfsession.core.config import Config
from tfsession.core.dialects import tf_config
from tfsession.core.findings import InputError, Problem
from tfsession.core.input_text import decoded
from tfsession.core.message_table import RUN
from tfsession.core.schema.types import MessageType
from tfsession.readers import binary, encoded
from tfsession.readers.inputs import Input, field_names
from tfsession.readers.pasted_code import posts

RULES = code_rules.RULES
# The forms `python` and `scala` name the other two.
NAMED_LANGUAGES = tuple(each for each in LANGUAGES.values() if each not in (PYTHON, SCALA))

# A generated class that is called or declared: `ConfigProto(`, `RunOptions.new`, `GPUOptions* o;`
_CLASS_IN_USE = (
    r"\b(?:ConfigProto|GPUOptions|GraphOptions|OptimizerOptions|RewriterConfig|RPCOptions"
    r"|RunOptions|CallableOptions|RegisterGraphRequest|OptimizationParams|ThreadPoolOptionProto)"
    r"(?:\s*+(?:[({]|(?:\.|::)(?:[nN]ew|Builder|default|getDefault|From|[pP]arse))"
    r"|[ *&]++\w++ ?[;=({])"
)
# The names in Python's `x.name.`, `x.name[`, `x.name =` and `f(name=`.
_PYTHON_MEMBER = r"\w\.(\w++)(?:\.|\[|\s*+=(?!=))|[(,]\s*+(\w++)\s*+="
# The names in `.setName(`, `->mutable_name(` and `.Name =`.
_BUILDER_MEMBER = r"[.>](?:set|mutable|put|add)?_?(\w++)(?=\s*+[=(.\[])"
# Any sign of bytes: an escape, b'', 0x10, {16, a byte type, a call that takes or decodes them.
_BYTES = r"""(?x) \\x[0-9a-fA-F] | \\[0-3][0-7] | \\[0-7]\\ | \bb['"] | \b0[xX][0-9a-fA-F]++
    | [\[{(,]\s*+-?\d++\w*+\s*+[,\]}] | \b(?:[bB]ytes?|u8|u?int8_t|char)\b | &\[
    | [sS]et_?(?:[cC]onfig|run_options) | [bB]ase64|b64|[hH]ex|['"][0-9a-f]{2}['"],|['"]\(\\n"""
# `tf.RunOptions(`, `RunOptions.newBuilder`, `RunOptions options;`, and any sign of another message.
_MAKES_RUN_OPTIONS = r"\bRunOptions(?:\s*+[({]|\.newBuilder| \w++;)|\bset_run_options\(&?[b\[]"
_MAKES_ANOTHER = (
    r"ConfigProto\b|GPUOptions|gpu_options|[sS]et_?[cC]onfig|SessionConfig|CallableOptions"
    r"|\.config\.|_parallelism_threads"
)
# A byte string that has lost its quotes: 2\x02 \x01
_BARE_ESCAPES = r"""\s*+(?=\S*\\[x0-3])([\\(\dX@][^"'\n]*+)\s*+"""


class Choice(NamedTuple):
    """One of several configs in a paste. It may have open fields."""

    name: str
    line: int
    config: Config


class SeveralConfigsError(InputError):
    """The code makes several configs, and does not show which one is meant."""

    def __init__(self, choices: Iterable[Choice], problems: Iterable[Problem]) -> None:
        super().__init__(*problems)
        self.choices = tuple(choices)
        self.args = (self.choices, self.problems)


def implied_message(given: str | bytes) -> str | None:
    """Name RunOptions if that is all that pasted code makes."""
    if len(given) > limits.TEXT_BYTES:
        return None
    text = decoded(given)
    is_alone = re.search(_MAKES_RUN_OPTIONS, text) and not re.search(_MAKES_ANOTHER, text)
    return RUN.name if is_alone else None


def as_posted(source: Input) -> str:
    """Give the code of a post, at the same positions: without its sentences and tracebacks."""
    return posts.code(source.code, source.type)


def is_scala(source: Input) -> bool:
    if source.opens_with_field or languages.by_suffix(source.name) not in (None, SCALA):
        return False
    return bool(re.search(r"\bSessionConfig\s*+\(", source.once(_skeleton)))


def is_python(source: Input) -> bool:
    if source.opens_with_field or source.once(_guess).language is not PYTHON:
        return False
    skeleton = source.once(_skeleton)
    if re.search(_CLASS_IN_USE, skeleton) or re.search(_tf_config_call(), skeleton):
        return True
    keys = re.findall(r"""['"](\w++)['"]\s*+[:\]]""", source.code)
    is_json = re.search(r"[{:,]\s*+(?:true|false)\b", skeleton) and "=" not in skeleton
    if keys and is_json:
        return False
    if keys and re.match(r"[\s#]*+\{\s*+[#\s]*+\"", skeleton):
        return True
    members = (name for pair in re.findall(_PYTHON_MEMBER, skeleton) for name in pair)
    return not _names(source.type).isdisjoint({*keys, *members})


def is_builder(source: Input) -> bool:
    if source.opens_with_field or source.once(_guess).language is PYTHON:
        return False
    skeleton = source.once(_skeleton)
    fields = {each.replace("_", "").lower() for each in _names(source.type) if "_" in each}
    members = {each.replace("_", "").lower() for each in re.findall(_BUILDER_MEMBER, skeleton)}
    if fields & members:
        return True
    return bool(re.search(rf"{_CLASS_IN_USE}|\bconfigProto \{{|&\w++\.config\)", skeleton))


def is_literal(source: Input) -> bool:
    if encoded.is_numbers(source):
        return True
    skeleton = source.once(_skeleton)
    keys = re.findall(r"(?m)(?:^|\{)[ \t-]*+(\w++)[ \t]*+[:{<]", skeleton)
    has_fields = not _names(source.type).isdisjoint(keys) and ";\n" not in skeleton
    if source.opens_with_field or has_fields:
        return False
    is_quoted = skeleton.strip() == '""' and source.code.rstrip()[-1] in "'\""
    if is_quoted or re.search(r'[=(]\s*+""', skeleton):
        return True
    return bool(skeleton.strip(" \t\n#") and re.search(_BYTES, source.code))


def read_in(language: Language, source: Input) -> Config:
    return _read(source, Guess(language))


def read_python(source: Input) -> Config:
    guess = source.once(_guess)
    # Where the guess is another, the user has named the language.
    return _read(source, guess if guess.language is PYTHON else Guess(PYTHON))


def read_scala(source: Input) -> Config:
    return read_in(SCALA, source)


def read_builder(source: Input) -> Config:
    guess = source.once(_guess)
    if guess.language is PYTHON:
        guess = languages.guess(source.once(as_posted), NAMED_LANGUAGES)
    return _read(source, guess)


def read_literal(source: Input) -> Config:
    if encoded.is_numbers(source):
        return encoded.read_numbers(source)
    bare = re.fullmatch(_BARE_ESCAPES, source.body)
    if bare is None:
        return _read(source, source.once(_guess))
    try:
        data = unescaped(bare[1].rstrip()).encode(errors="surrogateescape")
    except ValueError:
        detail = "An escape is cut off or wrong."
        raise source.error(bare.start(1), detail, "Write \\xNN.") from None
    return binary.from_text(source, data, bare.start(1))


def _read(source: Input, guess: Guess) -> Config:
    # Most commands do not need the code reader.
    from tfsession.readers.pasted_code import choice

    return choice.read(source, guess)


def _guess(source: Input) -> Guess:
    if language := languages.by_suffix(source.name):
        return Guess(language)
    return languages.guess(source.once(as_posted))


def _skeleton(source: Input) -> str:
    return languages.skeleton(source.once(as_posted))


@cache
def _names(of: MessageType) -> frozenset[str]:
    return field_names(of) | of.fields.keys() - {"experimental"}


def _tf_config_call() -> str:
    """Make the pattern of a call that sets something through `tf.config`."""
    paths = (
        *(each.function for each in (*tf_config.SETTERS, tf_config.JIT, tf_config.OPTIMIZERS)),
        *tf_config.SET_VISIBLE_DEVICES,
        *tf_config.SET_LOGICAL_DEVICES,
        tf_config.SET_MEMORY_GROWTH,
    )
    known = "|".join(path.rpartition(".")[2] for path in paths)
    return rf"\b(?:{known}|tf\.config\.(?:\w++\.)?set_\w++)\s*+\("
