"""How a command is declared and parsed, and the options that commands share."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, BinaryIO, NamedTuple

from tfsession.core.findings import InputError, Problem
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema import releases


class Status(IntEnum):
    FINE = 0
    FAILED = 1
    BAD_INPUT = 2
    COULD_NOT_RUN = 3


class Option(NamedTuple):
    """An option of a command. Without a `metavar` it is a switch. `settings` go to argparse."""

    flags: tuple[str, ...]
    metavar: str | None
    help: str
    settings: dict[str, Any]


Run = Callable[[argparse.Namespace], Status]


class Command(NamedTuple):
    """`operands` is for the usage line. They arrive as `operands`, a list of (flag, value)."""

    name: str
    operands: str
    summary: str
    example: str
    run: Run
    options: tuple[Option, ...] = ()


def command(operands: str, example: str, *options: Option) -> Callable[[Run], Command]:
    """Declare a function as the command of the same name. Its docstring is the help."""
    return lambda run: Command(run.__name__, operands, run.__doc__ or "", example, run, options)


def option(flags: str, metavar: str | None, help: str, **settings: Any) -> Option:
    return Option(tuple(flags.split()), metavar, help, settings)


def repeated(flag: str, metavar: str, help: str, **settings: Any) -> Option:
    return option(flag, metavar, help, action="append", default=[], **settings)


def in_order(flag: str, metavar: str, help: str, dest: str) -> Option:
    """Make an option that adds (flag, value) to `dest`, in which several keep their order."""
    return repeated(flag, metavar, help, dest=dest, type=lambda value: (flag, value))


def release(help: str, **settings: Any) -> Option:
    """Make the option --tf. All that it names arrive as `releases`, and the last as `tf`."""
    return repeated("--tf", "RELEASE", help, dest="releases", **settings)


_OPERAND = "--operand"
MESSAGE = option("--message", "NAME", f"{', '.join(MESSAGES)} (default: the first)")
TF = release(f"the TensorFlow release (default: {releases.NEWEST})")
JSON = option("--json", None, "print JSON")
DATA = in_order("--data", "TEXT", "give an input inline, in place of a file", "operands")
FROM = option("--from", "FORM", "the input's form (default: detected)", dest="form")
READING = (DATA, FROM, MESSAGE, TF)
WRITING = (
    option("--to", "FORMAT", "see `tfsession formats` (default: text, or by the suffix of -o)"),
    option("-o --output", "FILE", "write to a file, whole or not at all"),
)


def only_operand(arguments: argparse.Namespace, noun: str, fix: str) -> tuple[str, str]:
    """Give the flag and the value of a command's one operand, and refuse any other number."""
    if len(arguments.operands) != 1:
        detail = f"This command takes 1 {noun}, and got {len(arguments.operands)}."
        raise InputError(Problem("", detail, fix))
    flag, value = arguments.operands[0]
    return flag, value


@contextmanager
def opened(name: str, fix: str) -> Iterator[BinaryIO]:
    """Open a file to read, or standard input for `-`."""
    try:
        with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
            yield file
    except OSError as error:
        raise InputError(Problem(name, f"cannot read it: {error.strerror}.", fix)) from None


def parser_for(usage: str, description: str, epilog: str) -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    usage = f"tfsession {usage.strip()} [options]"
    return argparse.ArgumentParser(
        "tfsession", usage, description, epilog, formatter_class=layout, allow_abbrev=False
    )


def parse(command: Command, words: list[str]) -> argparse.Namespace:
    description, epilog = command.summary, f"example:\n  {command.example}"
    if FROM in command.options:
        description += "\nAn input is a file in any form, or - for standard input."
    parser = parser_for(f"{command.name} {command.operands}", description, epilog)
    parser.set_defaults(releases=[], tf=None, json=False)
    operand = in_order(_OPERAND, "OPERAND", argparse.SUPPRESS, "operands")
    for flags, metavar, help, settings in (operand, *command.options):
        kind: dict[str, Any] = {"metavar": metavar} if metavar else {"action": "store_true"}
        parser.add_argument(*flags, help=help, **kind, **settings)
    arguments = parser.parse_args(list(_attached(command, words)))
    if arguments.operands and not command.operands:
        parser.error(f"unrecognized argument: {arguments.operands[0][1]}")
    if arguments.releases:
        arguments.tf = arguments.releases[-1]
    return arguments


def _attached(command: Command, words: list[str]) -> Iterator[str]:
    """Write every operand and value as `--option=value`.

    argparse would lose the order of files and `--data`, and take `--data '-vf ...'` for an option.
    """
    with_value = {flag: o.flags[-1] for o in command.options if o.metavar for flag in o.flags}
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            yield from (f"{_OPERAND}={each}" for each in remaining)
        elif word in with_value:
            # Without a value, argparse says what is missing.
            value = next(remaining, None)
            yield word if value is None else f"{with_value[word]}={value}"
        elif word.startswith("-") and word != "-":
            yield word
        else:
            yield f"{_OPERAND}={word}"
