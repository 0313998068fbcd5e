"""What a command reads: its inputs, as a Recipe, and the files that its options name."""

import io
import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from tfsession import readers
from tfsession.cli.command import opened
from tfsession.composing import composer
from tfsession.composing.composer import Recipe
from tfsession.core import limits
from tfsession.core.config import Config
from tfsession.core.findings import InputError, Problem, TooLargeError, counted
from tfsession.core.message_table import CONFIG
from tfsession.core.schema.types import MessageType, message_type
from tfsession.core.situation import UNSTATED, Situation
from tfsession.graphs import kinds
from tfsession.readers import header_facts
from tfsession.readers.pasted_code import implied_message

# In a SavedModel's folder, or in Serving's folder of its versions.
_MODEL_FILES = ("saved_model.pb*", "[0-9]*/saved_model.pb*")


def recipe_of(arguments: Namespace, tf: str | None, situation: Situation = UNSTATED) -> Recipe:
    """Read the inputs, in the order given. Unless one is named, they tell the message."""
    files = [value for flag, value in arguments.operands if flag != "--data"]
    if [*files, *other_reads(arguments)].count("-") > 1:
        raise InputError(Problem("-", "standard input can be read only once.", "Use a file."))
    of = message_type(arguments.message or CONFIG.name)
    names: list[str] = []
    layers: list[str | bytes] = []
    for number, (flag, value) in enumerate(arguments.operands, 1):
        is_inline = flag == "--data"
        names.append(f"input {number}" if is_inline else value)
        layers.append(value if is_inline else read_file(value, of))
    headers = filter(None, map(header_facts.find, layers))
    implied = (implied_message(each) for each in layers if len(layers) == 1)
    named = filter(None, (arguments.message, *(each.message for each in headers), *implied))
    message = next(named, CONFIG.name)
    return Recipe(message, tf, layers=layers, names=names, form=arguments.form, situation=situation)


def other_reads(arguments: Namespace) -> Iterator[str]:
    """List what a command's options read. Its inputs are not among these."""
    given = vars(arguments)
    yield from filter(None, map(given.get, ("model", "session", "python", "lib")))
    if given.get("model") and Path(arguments.model).name.startswith("saved_model.pb"):
        yield str(Path(arguments.model).parent)
    for each in given.get("feed", ()):
        yield from {each, each.partition("=")[2] or each}
    yield from (text.partition("=@")[2] for _, text in given.get("edits", ()) if "=@" in text)


def expect(count: int, arguments: Namespace) -> None:
    """Refuse any other number of inputs."""
    if len(arguments.operands) != count:
        detail = f"This command takes {counted(count, 'input')}, and got {len(arguments.operands)}."
        fix = "An input is a file, - for standard input, or --data TEXT."
        raise InputError(Problem("", detail, fix))


def configs(arguments: Namespace, count: int, situation: Situation = UNSTATED) -> list[Config]:
    """Read exactly `count` inputs, each by itself."""
    expect(count, arguments)
    return composer.read_each(recipe_of(arguments, arguments.tf, situation))


def session(arguments: Namespace, tf: str | None) -> Config | None:
    """Read the ConfigProto that `--session` names."""
    if arguments.session is None:
        return None
    return composer.read_session(read_file(arguments.session, message_type(CONFIG.name, tf)), tf)


def read_file(name: str, of: MessageType) -> bytes:
    """Read a file that should hold a message of this type. `-` is standard input."""
    if os.path.isdir(name) and any(any(Path(name).glob(x)) for x in _MODEL_FILES):  # noqa: PTH112
        raise kinds.wrong_kind(kinds.SAVED_MODEL, "a config", name)
    fix = "Name a file, or - for standard input, or give the config itself with --data."
    try:
        with opened(name, fix) as file:
            return _read(file, "Standard input" if name == "-" else name, of)
    except MemoryError:
        fix = "Check that it is the right file, and that it has an end."
        raise TooLargeError(Problem(name, "it does not fit in memory.", fix)) from None


def _read(file: BinaryIO, name: str, of: MessageType) -> bytes:
    most = readers.limits_for(of).binary_bytes
    if os.fstat(file.fileno()).st_size > most:
        raise readers.too_large_input(name, file.read(limits.TEXT_BYTES), of, most)
    # A pipe or a device has no size, and may have no end. BytesIO gives its bytes without a copy.
    content = io.BytesIO()
    while chunk := file.read(limits.MIB):
        content.write(chunk)
        if content.tell() > most:
            raise readers.too_large_input(name, content.getvalue()[: limits.TEXT_BYTES], of, most)
    return content.getvalue()
