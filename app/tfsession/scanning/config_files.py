"""Config files: which files are one, and of which message.

Most JSON, YAML and text in a repository belongs to other programs, and some of it shares a key or
two with TensorFlow. So a file counts only if it reads as a message, or if half of its keys are
that message's fields.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import PurePath

from tfsession.code.code_rules import BROKEN_CONFIG
from tfsession.composing import composer
from tfsession.core import limits, wire
from tfsession.core.config import Config, empty, notices, stated, with_source
from tfsession.core.config.diagnosis import repair
from tfsession.core.config.parsing import after_length, is_clean
from tfsession.core.findings import InputError, nearest
from tfsession.core.input_text import decoded
from tfsession.core.message_table import CONFIG, MESSAGES, RUN
from tfsession.core.schema import releases
from tfsession.core.schema.types import MessageType, message_type
from tfsession.core.source import Gap
from tfsession.graphs import kinds
from tfsession.readers import binary
from tfsession.readers.inputs import Input

# The key in `"gpuOptions": {`, `gpu_options {`, `trace_level: 1` or `gpu_options.allow_growth=1`.
# Values and comments have none.
_KEY = re.compile(
    r"""(?P<quote>["']?) \b (?P<key>[A-Za-z]\w*+) (?P=quote) [ \t]*+
      (?: [:{<=] | (?=[.\[][\w.\[\]]++[ ]?=) )
    | "(?:[^"\\\n]++|\\.)*+"? | '[^'\n]*+'? | \#.*+ | \w++""",
    re.ASCII | re.VERBOSE,
)
# Some users name their text files .proto, like the schemas, which start `message GPUOptions {`.
_SCHEMA = re.compile(r"^message \w++ *+\{", re.MULTILINE)
_ONE_WORD = re.compile(r"\s*+[\w+/-]++=*+\s*+")
# A name of several words, which another program is unlikely to have too.
_TELLING = re.compile("[a-z][_A-Z]")
# In another program's file, one of these holds a config.
_HOLDERS = ("session_config", "sessionConfig")
# A file with more keys that are no field is not a config with some slips of the pen.
_MOST_MISSPELT = 8
# Finding the keys of a longer text is slow, so a quick search for a field's name comes first.
SHORT_CHARS = 4000
# Any list of strings parses as CallableOptions, so bytes of the rarer messages need a file's name.
_COMMON = (CONFIG.name, RUN.name)

_ReadAs = Callable[[str], Config]


def read(data: bytes, file: str, tf: str | None, within: limits.Limits) -> Config | None:
    """Read a file as `check` does, if it is a config, and as the message that it holds."""

    def read_as(message: str) -> Config:
        recipe = composer.Recipe(message, tf, layers=[data], names=[file], limits=within)
        return composer.build_to_check(recipe)

    if kinds.other_than_config(data[: limits.TEXT_BYTES], file):
        return None
    # As in `run_options.pb` or `tf.config`.
    words = [each.title() for each in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", PurePath(file).name)]
    named = [each for each in MESSAGES if re.findall(r"[A-Z][a-z]+", each)[0] in words]
    if binary.is_binary(Input(data[: limits.TEXT_BYTES], message_type(CONFIG.name), within)):
        # A line of text such as "8" or "H" is a ConfigProto by chance.
        is_chance = binary.looks_like_text(data) and not file.lower().endswith((".pb", ".binpb"))
        return None if is_chance and not named else _from_bytes(data, named, tf, read_as)
    text = decoded(data)
    if (named and _ONE_WORD.fullmatch(text)) or file.lower().endswith((".hex", ".b64", ".base64")):
        for message in _COMMON:
            with suppress(InputError):
                if _is_exactly(message, (config := read_as(message)).original):
                    return config
        return None
    return _from_text(text, read_as)


def _from_bytes(data: bytes, named: list[str], tf: str | None, read_as: _ReadAs) -> Config | None:
    """Read bytes, if they are exactly those of a message, or the file is named for it."""
    if not data or kinds.other_than_config(data):
        return None
    of = message_type((named or _COMMON)[0], None if releases.means_all(tf) else tf)
    may_be_damaged = named and len(data) <= limits.REPAIR_BYTES and not binary.looks_like_text(data)
    if may_be_damaged and (change := repair(of, data)) and change.is_safe:
        detail, fix = "TensorFlow refuses these bytes.", f"These were meant: {change.mended}."
        findings = (BROKEN_CONFIG.at("", detail, fix, change=change),)
        gaps = (Gap("", "The bytes are damaged."),)
        return with_source(empty(of), form="binary", findings=findings, gaps=gaps)
    for message in (*named, *_COMMON):
        if _is_exactly(message, data) or _is_exactly(message, after_length(data)):
            return read_as(message)
    if not named or not _starts_like(of, data):
        return None
    config = read_as(named[0])
    return config if stated(config).ListFields() else None


def _starts_like(of: MessageType, data: bytes) -> bool:
    try:
        return is_clean(of, data[: next(wire.spans(data)).end])
    except wire.WireError:
        return data[0] >> 3 in of.by_number


def _is_exactly(message: str, data: bytes | None) -> bool:
    """Tell whether bytes hold only fields of the message, each as protobuf would write it."""
    of = message_type(message)
    return bool(data and is_clean(of, data) and of.stated.FromString(data).ByteSize() == len(data))


def _from_text(text: str, read_as: _ReadAs) -> Config | None:
    """Read JSON, YAML or the text format as the message whose fields it has, if there is one."""
    telling = (name for each in MESSAGES for name in _telling_fields(each))
    if len(text) > SHORT_CHARS and not any(name in text for name in {*telling, "fetch"}):
        return None
    keys = {key for _, key in _KEY.findall(text) if key}
    shares = {each: share for each in MESSAGES if (share := _share_of_fields(each, keys))}
    if not shares or _SCHEMA.search(text):
        return None
    for message in shares:
        with suppress(InputError):
            if _is_convincing(config := read_as(message)):
                return config
    likeliest = max(shares, key=shares.__getitem__)
    if shares[likeliest] >= 0.5 or not keys.isdisjoint(_HOLDERS):
        # This raises what is wrong with it, if anything is.
        read_as(likeliest)
    return None


def _is_convincing(config: Config) -> bool:
    """Tell a config from another program's setting, such as a `timeoutInMs` deep in its file."""
    if config.form not in ("json", "yaml", "text", "paths") or not stated(config).ListFields():
        return False
    is_part = any(each.rule == notices.PART_OF_INPUT.id for each in config.findings)
    return config.message == CONFIG.name or not is_part


def _share_of_fields(message: str, keys: set[str]) -> float:
    """Count the keys that are a message's fields, if one is likely to be of no other program."""
    fields, telling = _all_fields(message), _telling_fields(message)
    others = keys - fields
    slips = list(filter(_TELLING.search, others)) if len(others) <= _MOST_MISSPELT else []
    own = keys & message_type(message).by_spelling.keys()
    # `feed` with `fetch`, or `experimental` with `use_tfrt`, but not a lone `target`.
    is_whole = own and not others and (len(own) > 1 or any(map(_TELLING.search, keys)))
    if not (keys & telling or is_whole or any(nearest(each, telling, 0.9) for each in slips)):
        return 0
    return (len(keys & fields) + sum(bool(nearest(x, fields, 0.8)) for x in slips)) / len(keys)


@cache
def _telling_fields(message: str) -> frozenset[str]:
    return frozenset(filter(_TELLING.search, message_type(message).by_spelling))


@cache
def _all_fields(message: str) -> frozenset[str]:
    """Gather the spellings of the fields at every depth, and the keys that maps usually have."""
    names = (name for each in message_type(message).reachable for name in each.by_spelling)
    return frozenset((*names, "key", "value", "CPU", "GPU"))
