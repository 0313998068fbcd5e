"""The command line's inputs and outputs."""

import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from tfsession import composer, readers
from tfsession.config import Config
from tfsession.findings import InputError, Problem, too_large
from tfsession.messages import CONFIG
from tfsession.schema.types import MessageType, message_type


def read_file(name: str, of: MessageType) -> bytes:
    most = readers.limits_for(of).binary_bytes
    try:
        with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
            data = bytearray()
            while len(data) <= most and (chunk := file.read(2**20)):
                data += chunk
    except OSError as error:
        fix = "Name a file, or - for standard input, or give the config itself with --data."
        raise InputError(Problem(name, f"cannot read it: {error.strerror}.", fix)) from None
    if len(data) > most:
        raise too_large("Standard input" if name == "-" else name, most)
    return bytes(data)


def inputs(arguments: Namespace) -> list[tuple[str, bytes | str]]:
    """The name and content of each input, in the order given."""
    of = message_type(arguments.message, arguments.tf)
    files = [value for flag, value in arguments.operands if flag != "--data"]
    files += (text.partition("=@")[2] for _, text in getattr(arguments, "edits", ()))
    if [*files, getattr(arguments, "session", None)].count("-") > 1:
        raise InputError(Problem("-", "standard input can be read only once.", "Use a file."))
    return [
        (f"input {number}", value) if flag == "--data" else (value, read_file(value, of))
        for number, (flag, value) in enumerate(arguments.operands, 1)
    ]


def configs(arguments: Namespace, count: int) -> list[Config]:
    """The inputs of a command that takes exactly `count`, each read by itself."""
    if len(arguments.operands) != count:
        detail = f"This command takes {count} input{'s' * (count > 1)}"
        fix = "An input is a file, - for standard input, or --data TEXT."
        raise InputError(Problem("", f"{detail}, and got {len(arguments.operands)}.", fix))
    names, layers = zip(*inputs(arguments), strict=True)
    recipe = composer.Recipe(
        arguments.message, arguments.tf, layers=layers, names=names, form=arguments.form
    )
    return composer.read_each(recipe)


def session(arguments: Namespace) -> Config | None:
    if arguments.session is None:
        return None
    data = read_file(arguments.session, message_type(CONFIG.name, arguments.tf))
    return composer.read_session(data, arguments.tf)


def write(data: bytes, name: str | None) -> None:
    if name is None or name == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        return
    try:
        _replace(Path(name), data)
    except OSError as error:
        detail = f"cannot write it: {error.strerror}."
        raise InputError(
            Problem(name, detail, "Check the folder, or choose another file.")
        ) from None


def _replace(path: Path, data: bytes) -> None:
    """A failure leaves the old file as it was, since the new one is complete before it moves in."""
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        # A pipe or a device takes the bytes as they come. Anything else raises the right error.
        path.write_bytes(data)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".tfsession-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
