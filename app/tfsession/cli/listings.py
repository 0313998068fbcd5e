"""The look-up commands: fields, schema, presets, formats, hosts and rules."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import TypeVar

from tfsession import diagnosing
from tfsession.cli import terminal
from tfsession.cli.command import JSON, MESSAGE, TF, Status, command, option
from tfsession.composing import lookups
from tfsession.core.findings import InputError, Problem, as_data, nearest, quoted
from tfsession.core.message_table import CONFIG, MESSAGES, find_message
from tfsession.core.schema import releases
from tfsession.core.schema.types import message_type

_Row = TypeVar("_Row")
_EVIDENCE = {
    "observed": "observed in TensorFlow",
    "source": "inferred from source",
    "reported": "seen in users' logs",
    "input": "about the input or output",
}
_ONLY_MESSAGE = option("--message", "NAME", "only those that fit this message")


@command("[QUERY]", "tfsession fields gpu memory --tf 2.15", MESSAGE, TF, JSON)
def fields(arguments: Namespace) -> Status:
    """Look up fields by name or by what they do."""
    of = message_type(arguments.message or CONFIG.name, arguments.tf)
    terminal.report(releases.release_findings(arguments.tf))
    query = " ".join(word for _, word in arguments.operands)
    rows = lookups.fields(of, query)
    if not rows:
        terminal.say(f"No field of {of.name} in TensorFlow {of.release} matches {quoted(query)}.")
    return _list("fields", rows, _field, arguments)


@command("[MESSAGE]", "tfsession schema ConfigProto --tf 2.15 > config.schema.json", TF)
def schema(arguments: Namespace) -> Status:
    """Print a message's JSON Schema, for an editor or a validator."""
    from tfsession.core.schema.models import json_schema_of  # It loads Pydantic.

    name, *others = [word for _, word in arguments.operands] or [CONFIG.name]
    if others:
        raise InputError(Problem("", "This command takes one message.", "Run it once for each."))
    terminal.report(releases.release_findings(arguments.tf))
    terminal.show_json(json_schema_of(message_type(name, arguments.tf)))
    return Status.FINE


@command("", "tfsession presets --message RunOptions", _ONLY_MESSAGE, JSON)
def presets(arguments: Namespace) -> Status:
    """List the presets."""
    rows = [row for row in lookups.preset_rows() if _fits(row.messages, arguments)]
    return _list("presets", rows, _preset, arguments)


@command("", "tfsession formats --message RunOptions", _ONLY_MESSAGE, JSON)
def formats(arguments: Namespace) -> Status:
    """List the output formats."""
    rows = [row for row in lookups.formats() if _fits(row.messages, arguments)]
    return _list("formats", rows, _format, arguments)


@command("", "tfsession hosts", JSON)
def hosts(arguments: Namespace) -> Status:
    """List the hosts, and which fields reach their sessions."""
    return _list("hosts", lookups.hosts(), _host, arguments)


@command("[ID...]", "tfsession rules negative-threads", JSON)
def rules(arguments: Namespace) -> Status:
    """Explain the rules behind findings."""
    by_id = {row.rule: row for row in lookups.rules(*diagnosing.RULES)}
    named = [word.strip("[]").lower() for _, word in arguments.operands]
    for name in named:
        if name not in by_id:
            close = nearest(name, by_id)
            fix = f"Did you mean {close}?" if close else "`tfsession rules` lists them."
            raise InputError(Problem("", f"{quoted(name)} is not a rule.", fix))
    return _list("rules", [by_id[name] for name in named or by_id], _rule, arguments)


def _list(
    name: str, rows: Sequence[_Row], show: Callable[[_Row], None], asked: Namespace
) -> Status:
    if asked.json:
        terminal.show_json({name: as_data(rows)})
    else:
        for row in rows:
            show(row)
    return Status.FINE


def _fits(messages: Sequence[str], arguments: Namespace) -> bool:
    return not arguments.message or find_message(arguments.message).name in messages


def _field(row: lookups.FieldRow) -> None:
    having = releases.describe_releases(row.releases)
    facts = {"Unit": row.unit, "Default": row.default, "Releases": having, "Scala": row.scala_name}
    known = " ".join(f"{name}: {fact}." for name, fact in facts.items() if fact)
    values = (f"{value.name}: {value.help}" for value in row.values)
    aside = f"{row.type}, deprecated" if row.deprecated else row.type
    terminal.show_entry(row.path, aside, row.help, *values, known)


def _preset(row: lookups.PresetRow) -> None:
    arguments = []
    for each in row.arguments:
        default = f" (default: {each.default})" if each.default else ""
        arguments.append(f"{each.name}: {each.summary}{default}")
    terminal.show_entry(row.example, _named(row.messages), f"{row.goal}. {row.summary}", *arguments)


def _format(row: lookups.FormatRow) -> None:
    variables = "; takes --variable" if row.variables else ""
    terminal.show_entry(row.name, _named(row.messages) + variables, row.summary)


def _host(row: lookups.HostRow) -> None:
    losses = (f"{each.fields}: {each.why} {each.instead}" for each in row.losses)
    terminal.show_entry(row.name, row.title, row.reach, *losses)


def _rule(row: lookups.RuleRow) -> None:
    terminal.show_entry(row.rule, f"{row.severity}, {_EVIDENCE[row.evidence]}", row.summary)


def _named(messages: Sequence[str]) -> str:
    return "any message" if len(messages) == len(MESSAGES) else ", ".join(messages)
