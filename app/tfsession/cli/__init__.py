"""The command line: the table of commands, and how their errors become exit statuses."""

import atexit
import gc
import sys
from collections.abc import Sequence
from dataclasses import asdict
from importlib import import_module
from typing import NoReturn

from tfsession.cli import terminal
from tfsession.cli.command import Command, Status, parse, parser_for
from tfsession.core.findings import InputError, RefusedError, as_data, not_one_of

# The module of each command. Only the chosen one is loaded, which keeps the start short.
COMMANDS = {
    "compose": "configs",
    "decode": "configs",
    "check": "check",
    "diagnose": "diagnose",
    "diff": "configs",
    "inspect": "inspection",
    "backport": "backport",
    "scan": "scan",
    "verify": "processes",
    "tune": "tune",
    "trace": "trace",
    "fields": "listings",
    "schema": "listings",
    "presets": "listings",
    "formats": "listings",
    "hosts": "listings",
    "rules": "listings",
    "serve": "processes",
}
_EPILOG = """example:
  tfsession compose --preset gpu-growth --set intra_op_parallelism_threads=2 --to c

`tfsession COMMAND --help` has the options of each command.

exit status:
  0  fine
  1  findings of severity error, a refusal, or differences
  2  unreadable input or wrong usage
  3  could not run"""


def main(argv: Sequence[str] | None = None) -> int:
    # Spare a short process the searches for garbage while it loads code, and as it ends.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    terminal.replace_closed_streams()
    words = list(sys.argv[1:] if argv is None else argv)
    wants_json = False
    try:
        command = _choose(words)
        arguments = parse(command, words)
        wants_json = arguments.json
        if len(set(arguments.releases)) > 1 and command.name != "check":
            way_out = "To compare releases, use check --tf all."
            terminal.warn(
                f"{command.name} takes one release, so only the last --tf counts. {way_out}"
            )
        status = command.run(arguments)
        sys.stdout.flush()
    except RefusedError as refusal:
        terminal.report(refusal.findings, refusal.file)
        way_out = " Add --force to write it anyway." if refusal.can_be_forced else ""
        terminal.say(f"Refused, so nothing was written.{way_out}")
        return Status.FAILED
    except InputError as error:
        _report_bad_input(error, wants_json)
        return Status.BAD_INPUT
    except BrokenPipeError:
        # The reader has left, as `head` does.
        terminal.abandon_output()
        return Status.FINE
    except OSError as error:
        terminal.abandon_output()
        terminal.error(f"{error.strerror or error}.")
        return Status.COULD_NOT_RUN
    except MemoryError:
        terminal.error("There is not enough memory for this input.")
        return Status.COULD_NOT_RUN
    except KeyboardInterrupt:
        return 130
    return status


def find_command(name: str) -> Command:
    module = import_module(f"tfsession.cli.{COMMANDS[name]}")
    commands = (each for each in vars(module).values() if isinstance(each, Command))
    return next(each for each in commands if each.name == name)


def _report_bad_input(error: InputError, as_json: bool) -> None:
    from tfsession.composing.gaps import OpenFieldsError  # It loads the rules.

    for problem in error.problems:
        terminal.error(str(problem))
    document: dict[str, object] = {"errors": [asdict(each) for each in error.problems]}
    if isinstance(error, OpenFieldsError):
        terminal.report(error.findings)
        document |= {"config": error.config.to_dict(), "findings": as_data(error.findings)}
    if as_json:
        terminal.show_json(document)


def _choose(words: list[str]) -> Command:
    """Take the command's name out of `words`."""
    name = next((word for word in words if word in COMMANDS), None)
    if words and not words[0].startswith("-") and words[0] != name:
        raise not_one_of("", words[0], "a command", COMMANDS)
    if name is None:
        _show_overview(words)
    words.remove(name)
    return find_command(name)


def _show_overview(words: list[str]) -> NoReturn:
    from importlib.metadata import version

    listing = "".join(f"\n  {each.name:9}{each.summary}" for each in map(find_command, COMMANDS))
    description = f"Compose, read and check TensorFlow session configs.\n\ncommands:{listing}"
    parser = parser_for("COMMAND", description, _EPILOG)
    parser.add_argument("--version", action="version", version=f"tfsession {version('tfsession')}")
    parser.parse_args(words)
    parser.exit(Status.BAD_INPUT, parser.format_help())
