"""The command that writes a copy of a model for an older release."""

import sys
from argparse import Namespace
from dataclasses import replace

from tfsession.cli import terminal
from tfsession.cli.command import JSON, Status, command, option, release
from tfsession.cli.inspection import model_operand
from tfsession.cli.situations import TAGS
from tfsession.core.findings import InputError, Problem, as_data, printable
from tfsession.graphs import copying
from tfsession.graphs.backporting import Backport, UnmendableError


@command(
    "MODEL --tf RELEASE -o OUT",
    "tfsession backport models/resnet --tf 2.9 -o models/resnet-2.9",
    release("the release that must run it", required=True),
    option("-o --output", "OUT", "a new folder or file, or - for standard output", required=True),
    TAGS,
    JSON,
)
def backport(arguments: Namespace) -> Status:
    """Write a copy of a model that an older release opens."""
    is_piped = arguments.output == "-"
    if is_piped and (arguments.json or sys.stdout.isatty()):
        detail = "standard output cannot take the model, since it is a terminal or carries JSON."
        raise InputError(Problem("output", detail, "Name a file or a folder."))
    model, output = model_operand(arguments), None if is_piped else arguments.output
    try:
        result = copying.backport_to(model, arguments.tf, output, tags=arguments.tags)
    except UnmendableError as refusal:
        terminal.report(refusal.findings)
        terminal.say("Nothing was written.")
        if arguments.json:
            terminal.show_json({"oldest": refusal.oldest, "findings": as_data(refusal.findings)})
        return Status.FAILED
    terminal.report(result.findings)
    if is_piped:
        sys.stdout.buffer.write(result.data)
        terminal.say(_described(result, "standard output"))
    elif arguments.json:
        terminal.show_json(as_data(replace(result, data=b"")))
    else:
        terminal.show(_described(result, arguments.output))
    return Status.FINE


def _described(result: Backport, output: str) -> str:
    title = f"Wrote a {result.kind} for TensorFlow {result.tf} to {printable(output)}."
    if not result.changes:
        return f"{title} Nothing had to change."
    rows = (f"{each.count:>7,}  {printable(each.detail)}" for each in result.changes)
    return "\n".join([title, *rows])
