"""Where a command's config goes, and in which format."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from tfsession import writers
from tfsession.cli import guard, operands, saving, terminal
from tfsession.composing import composer
from tfsession.composing.composer import SAME, Recipe
from tfsession.core.findings import InputError, Problem, printable
from tfsession.core.hosts import HOSTS, find_host
from tfsession.core.schema.types import message_type
from tfsession.readers import header_facts
from tfsession.readers.binary import looks_like_text


def planned(arguments: Namespace, recipe: Recipe) -> tuple[str, Recipe]:
    """Choose the format, `same` for an input, or refuse an -o that would lose something."""
    target, reads = arguments.output, list(operands.other_reads(arguments))
    contents = [each for each in recipe.layers if isinstance(each, bytes | str)]
    index = guard.edited_input(arguments, contents)
    if index is not None:
        # The whole file counts, whatever part of it has come through standard input.
        contents[index] = operands.read_file(target, message_type(recipe.message))
    # An empty file has nothing to lose, and no format to keep.
    if index is None or not contents[index]:
        guard.protect(target, reads)
        to = _chosen_format(arguments)
        return to, replace(recipe, stays_open=to == SAME.name)
    guard.refuse_if_read(target, reads)
    recipe = replace(recipe, layers=contents, stays_open=True, edited_layer=index)
    if arguments.to not in (None, SAME.name):
        _refuse_other_format(arguments, recipe, contents[index])
    return SAME.name, recipe


def write(data: bytes, arguments: Namespace, recipe: Recipe) -> None:
    """Write the output. An input that needs no change is not touched."""
    if recipe.edited_layer is not None:
        before = recipe.layers[recipe.edited_layer]
        if data == before:
            terminal.say(f"{printable(arguments.output)} needs no change.")
            return
        if operands.read_file(arguments.output, message_type(recipe.message)) != before:
            reason = f"{arguments.output} has changed meanwhile, and that would be lost."
            raise guard.refused(reason, "Run the command again.")
    if recipe.stays_open and not looks_like_text(data):
        _refuse_terminal(arguments, SAME.name)
    saving.write(data, arguments.output)


def _refuse_other_format(arguments: Namespace, recipe: Recipe, content: bytes | str) -> None:
    """Let --to on an input name only the format that the input has."""
    to, own = _chosen_format(arguments), header_facts.find(content)
    (config,) = composer.read_each(replace(recipe, layers=[content], names=[arguments.output]))
    if ((own and own.to) or config.form) not in (to, arguments.to):
        reason = f"{arguments.output} is an input, and as {to} it would lose its form and its rest."
        raise guard.refused(reason, "Leave --to out to edit it in place, or write to another file.")


def _chosen_format(arguments: Namespace) -> str:
    """Choose the format by --to, or else by the suffix of -o."""
    suffix = Path(arguments.output or "").suffix.lower()
    chosen = composer.find_format(arguments.to or _implied_format(arguments, suffix))
    if chosen.name == "c" and suffix == ".h":
        return "c-header"
    if chosen.lexer is None:
        _refuse_terminal(arguments, chosen.name)
    return chosen.name


def _implied_format(arguments: Namespace, suffix: str) -> str:
    fitting = [each.name for each in writers.FORMATS.values() if suffix in each.suffixes]
    host = find_host(arguments.host) if arguments.host else None
    for_host = [each for each in fitting if host and each in host.formats]
    name = next(iter(for_host or fitting), "text")
    # A platform file is text too, and the only text file that this host loads.
    if name == "text" and arguments.output and host is HOSTS["serving-platform"]:
        return "serving-platform"
    return name


def _refuse_terminal(arguments: Namespace, to: str) -> None:
    if arguments.output in (None, "-") and sys.stdout.isatty():
        fix = "Add -o FILE, redirect the output, or use --to hex."
        raise InputError(Problem("to", f"{to} would garble the terminal.", fix))
