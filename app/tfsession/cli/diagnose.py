"""The command `diagnose`."""

import sys
from argparse import Namespace
from dataclasses import replace

from tfsession import diagnosing
from tfsession.cli import situations, terminal
from tfsession.cli.command import JSON, Status, command, in_order, opened, release
from tfsession.core.findings import InputError, Problem, as_data, has_errors


@command(
    "[FILE]",
    "kubectl logs my-pod | tfsession diagnose",
    in_order("--data", "TEXT", "give the message inline, in place of a file", "operands"),
    release("the TensorFlow release that wrote the log"),
    situations.HOST._replace(help="the program that wrote the log (default: the one it shows)"),
    *situations.WITH_MODEL,
    JSON,
)
def diagnose(arguments: Namespace) -> Status:
    """Explain an error or a log, and give the fix."""
    if len(arguments.operands) > 1:
        fix = "Quote a message after --data, or join the files with cat."
        raise InputError(Problem("", "diagnose takes one log.", fix))
    flag, value = arguments.operands[0] if arguments.operands else (None, "-")
    situation = situations.situation_of(arguments)
    options = {"tf": arguments.tf, "host": situation.host, "model": situation.model}
    if flag == "--data":
        return show(diagnosing.diagnose(value, **options), arguments.json)
    if value == "-" and sys.stdin.isatty():
        terminal.say("Paste the error or the log, and then press Ctrl-D.")
    with opened(value, "Name a file, or give the message itself with --data.") as log:
        found = diagnosing.diagnose(log, **options)
    return show(found, arguments.json, None if value == "-" else value)


def show(diagnosis: diagnosing.Diagnosis, as_json: bool, file: str | None = None) -> Status:
    """Print a diagnosis. It fails if the log holds an error, whether known or not."""
    if as_json:
        terminal.show_json(as_data(diagnosis))
    else:
        for finding in diagnosis.findings:
            # The fix has its whole command, so the options of its Change would say it twice.
            plain = replace(finding, change=None)
            terminal.show(terminal.describe(plain, sys.stdout, file or "log"))
        if diagnosis.facts:
            terminal.show("The log shows:")
        for fact in diagnosis.facts:
            terminal.show(f"  line {fact.line}: {fact.detail}")
    has_unknown = any(x.rule == diagnosing.UNKNOWN.id and x.line for x in diagnosis.findings)
    return Status.FAILED if has_unknown or has_errors(diagnosis.findings) else Status.FINE
