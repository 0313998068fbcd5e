"""The commands that work on configs: compose, decode, check and diff."""

import json
import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from tfsession import composer, situation, writers
from tfsession.cli import files, terminal
from tfsession.cli.command import JSON, READING, WRITING, Command, Status, in_order, option
from tfsession.config import edits
from tfsession.config.differences import differences
from tfsession.findings import InputError, Problem, as_data, printable
from tfsession.schema.types import MessageType, message_type

SESSION = option("--session", "CONFIG", "a file with the ConfigProto that the input is used with")


def compose(arguments: Namespace) -> Status:
    to, of = _format(arguments), message_type(arguments.message, arguments.tf)
    given = files.inputs(arguments)
    recipe = composer.Recipe(
        arguments.message,
        arguments.tf,
        presets=arguments.preset,
        layers=[data for _, data in given],
        values=[_value(of, flag, text) for flag, text in arguments.edits],
        names=[name for name, _ in given],
        form=arguments.form,
    )
    config = composer.build(recipe)
    output = composer.produce(
        config,
        to,
        situation.parse(context=arguments.context),
        variables=arguments.variable,
        force=arguments.force,
    )
    terminal.report(output.findings)
    files.write(output.data, arguments.output)
    return Status.FINE


def decode(arguments: Namespace) -> Status:
    to, (config,) = _format(arguments), files.configs(arguments, 1)
    output = composer.produce(config, to, situation.parse(context=arguments.context), force=True)
    size = f"{len(bytes(config))} bytes" if bytes(config) else "empty"
    terminal.say(f"Read as {config.form}: {config.message} for TensorFlow {config.tf}, {size}.")
    files.write(output.data, arguments.output)
    sys.stdout.flush()
    terminal.report(output.findings)
    return Status.FINE


def check(arguments: Namespace) -> Status:
    (config,) = files.configs(arguments, 1)
    findings = composer.check(
        config, situation.parse(context=arguments.context, session=files.session(arguments))
    )
    if arguments.json:
        terminal.show_json({"findings": [as_data(each) for each in findings]})
    elif findings:
        terminal.show("\n".join(terminal.describe(each, sys.stdout) for each in findings))
    else:
        terminal.say(f"No findings for TensorFlow {config.tf}.")
    failing = ("error", "warning") if arguments.strict else ("error",)
    return Status.FAILED if any(each.severity in failing for each in findings) else Status.FINE


def diff(arguments: Namespace) -> Status:
    left, right = files.configs(arguments, 2)
    terminal.report(dict.fromkeys(left.findings + right.findings))
    found = differences(left, right)
    if arguments.json:
        terminal.show_json({"differences": [asdict(each) for each in found]})
    for each in () if arguments.json else found:
        sides = ("unset" if side is None else json.dumps(side) for side in (each.left, each.right))
        terminal.show(f"{printable(each.path)}: {' -> '.join(sides)}")
    return Status.FAILED if found else Status.FINE


def _format(arguments: Namespace) -> str:
    suffix = Path(arguments.output or "").suffix.lower()
    by_suffix = (each.name for each in writers.FORMATS.values() if suffix in each.suffixes)
    chosen = writers.find_format(arguments.to or next(by_suffix, "text"))
    if chosen.lexer is None and arguments.output in (None, "-") and sys.stdout.isatty():
        fix = "Add -o FILE, redirect the output, or use --to hex."
        raise InputError(Problem("to", f"{chosen.name} would garble the terminal.", fix))
    return chosen.name


def _value(of: MessageType, flag: str, text: str) -> str | edits.Edit | composer.File:
    """`@` starts a file's name only for a message field, so a string may start with it."""
    if flag == "--unset":
        return edits.Edit(text, None)
    if "=@" not in text:
        return text
    try:
        path, value = edits.parse(text)
        inner = edits.resolve(of, path)[-1].field.type
    except InputError:
        return text  # Reported with the problems of the other values.
    if inner and isinstance(value, str) and value.startswith("@"):
        return composer.File(path, files.read_file(value[1:], inner))
    return text


COMPOSE = Command(
    "compose",
    "[INPUT...]",
    "merge presets, inputs and single values into one config",
    "tfsession compose --preset gpu-growth --set intra_op_parallelism_threads=2 -o config.pb",
    compose,
    (
        option(
            "--preset", "NAME[:k=v,...]", "see `tfsession presets`", action="append", default=[]
        ),
        in_order("--set", "PATH=VALUE", "set a field; PATH=@FILE fills a message field", "edits"),
        in_order("--unset", "PATH", "remove a field, a list item or a map entry", "edits"),
        option(
            "--variable", "PATH", "make a field a run-time argument", action="append", default=[]
        ),
        option("--force", None, "write the output despite errors or losses"),
        *WRITING,
        *READING,
    ),
)
DECODE = Command(
    "decode",
    "INPUT",
    "show what an input holds, and its findings",
    "tfsession decode --data '{0x32, 0x02, 0x20, 0x01}' --to explain",
    decode,
    (*WRITING, *READING),
)
CHECK = Command(
    "check",
    "INPUT",
    "predict what TensorFlow will do with a config",
    "tfsession check --data 'intra_op_parallelism_threads: -1' --tf 2.15",
    check,
    (SESSION, option("--strict", None, "fail on warnings too"), JSON, *READING),
)
DIFF = Command(
    "diff",
    "LEFT RIGHT",
    "compare two inputs of any forms, field by field",
    "tfsession diff --data 32022001 --data 'gpu_options { allow_growth: false }'",
    diff,
    (JSON, *READING),
)
