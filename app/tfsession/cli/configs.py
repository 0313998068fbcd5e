"""The commands that work on configs: compose, decode and diff."""

import json
import sys
from argparse import Namespace
from dataclasses import replace

from tfsession.cli import destination, operands, terminal
from tfsession.cli.command import (
    JSON,
    READING,
    WRITING,
    Status,
    command,
    in_order,
    option,
    repeated,
)
from tfsession.cli.situations import CONTEXT, EVERY_PART, situation_of
from tfsession.composing import composer
from tfsession.composing.editing.changes import changed_leaves
from tfsession.composing.layers import File
from tfsession.core.config import Config, edits, source_of
from tfsession.core.config.differences import differences
from tfsession.core.findings import InputError, as_data, printable
from tfsession.core.hosts import HOSTS
from tfsession.core.schema.types import MessageType, message_type
from tfsession.core.situation import Situation

SESSION = option("--session", "CONFIG", "a file with the ConfigProto that the input is used with")
EDITING = (
    repeated("--preset", "NAME[:k=v,...]", "see `tfsession presets`"),
    in_order("--set", "PATH=VALUE", "set a field; PATH=@FILE fills a message field", "edits"),
    in_order("--unset", "PATH", "remove a field, a list item or a map entry", "edits"),
)
_SHARED = (*WRITING, *READING, *EVERY_PART)


@command(
    "[INPUT...]",
    "tfsession compose --preset gpu-growth --set intra_op_parallelism_threads=2 -o config.pb",
    *EDITING,
    repeated("--variable", "PATH", "make a field a run-time argument"),
    option("--prefix", "NAME", "put this before every name that a snippet defines", default=""),
    option("--force", None, "write the output despite errors or losses"),
    *_SHARED,
)
def compose(arguments: Namespace) -> Status:
    """Merge presets, inputs and single values into one config."""
    situation = situation_of(arguments)
    to, recipe = destination.planned(arguments, edited_recipe(arguments, situation))
    config = composer.build(replace(recipe, variables=arguments.variable))
    output = composer.produce(
        config,
        to,
        situation,
        variables=arguments.variable,
        prefix=arguments.prefix,
        force=arguments.force,
    )
    terminal.report(output.findings)
    if recipe.presets and to == composer.SAME.name:
        _name_overridden(recipe, config)
    destination.write(output.data, arguments, recipe)
    return Status.FINE


def _name_overridden(recipe: composer.Recipe, config: Config) -> None:
    """Name each value of a preset that an edit leaves out, because an input has its own."""
    situation = recipe.situation.filled_from(source_of(config).situation)
    alone = composer.Recipe(config.message, config.tf, recipe.presets, situation=situation)
    offered = composer.build(alone)
    stated = composer.build(replace(recipe, values=()))
    by_values = changed_leaves(stated, config)
    for path, leaf in changed_leaves(stated, offered).items():
        if leaf and path not in by_values:
            terminal.warn(f"{path} keeps the input's value. Only --set changes it to {leaf.text}.")


@command("INPUT", "tfsession decode --data '{0x32, 0x02, 0x20, 0x01}' --to explain", *_SHARED)
def decode(arguments: Namespace) -> Status:
    """Show what an input holds, and its findings."""
    situation = situation_of(arguments)
    operands.expect(1, arguments)
    to, recipe = destination.planned(
        arguments, operands.recipe_of(arguments, arguments.tf, situation)
    )
    config = composer.build(recipe)
    host = situation.host or source_of(config).situation.host
    is_for_host = arguments.host or (host and to in HOSTS[host].formats)
    if not (arguments.output or (arguments.to and is_for_host)):
        # The output is only for looking at. What reaches the host is still the input.
        situation = replace(situation, carrier=config.form)
    output = composer.produce(config, to, situation, force=True)
    size = f"{len(bytes(config))} bytes" if bytes(config) else "empty"
    terminal.say(f"Read as {config.form}: {config.message} for TensorFlow {config.tf}, {size}.")
    destination.write(output.data, arguments, recipe)
    sys.stdout.flush()
    terminal.report(output.findings)
    return Status.FINE


@command("LEFT RIGHT", "tfsession diff --data 32022001 --data '{}'", JSON, *READING, CONTEXT)
def diff(arguments: Namespace) -> Status:
    """Compare two inputs of any forms, field by field."""
    left, right = operands.configs(arguments, 2)
    terminal.report(dict.fromkeys(left.findings + right.findings))
    found = differences(left, right)
    if arguments.json:
        terminal.show_json({"differences": as_data(found)})
    else:
        for each in found:
            terminal.show(f"{printable(each.path)}: {_side(each.left)} -> {_side(each.right)}")
    return Status.FAILED if found else Status.FINE


def _side(value: object) -> str:
    return "unset" if value is None else json.dumps(value)


def edited_recipe(arguments: Namespace, situation: Situation) -> composer.Recipe:
    """Make the Recipe of a command that has the options READING and EDITING."""
    recipe = operands.recipe_of(arguments, arguments.tf, situation)
    of = message_type(recipe.message, recipe.tf)
    values = [_value(of, flag, text) for flag, text in arguments.edits]
    return replace(recipe, presets=arguments.preset, values=values)


def _value(of: MessageType, flag: str, text: str) -> str | edits.Edit | File:
    """Read one --set or --unset. Only for a message field does `@` start a file's name."""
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
        return File(path, operands.read_file(value[1:], inner))
    return text
