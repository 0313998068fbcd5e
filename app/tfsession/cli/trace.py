"""The command that reads a trace."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence

from tfsession.cli import guard, saving, terminal
from tfsession.cli.command import JSON, Status, command, only_operand, opened, option
from tfsession.cli.numbers import between
from tfsession.core import limits
from tfsession.core.findings import printable
from tfsession.graphs import kinds
from tfsession.measuring import traces
from tfsession.measuring.traces import duration


@command(
    "FILE",
    "tfsession trace run_metadata.pb -o trace.json",
    option("-o --output", "FILE", "also write a timeline for Perfetto"),
    option("--top", "N", "the ops to list (default: 15)", default=15, type=between(1, 10**9)),
    JSON,
)
def trace(arguments: Namespace) -> Status:
    """Show where a traced run spent its time and memory."""
    _, name = only_operand(arguments, "file", "Give the RunMetadata of one traced run.")
    content = _content(name)
    if guard.edited_input(arguments, [content]) is not None:
        raise guard.refused(f"{arguments.output} is the trace itself, and would be lost.")
    guard.protect(arguments.output, [name])
    report = traces.read(content, name=name)
    if arguments.output is not None:
        saving.write(traces.perfetto(report), arguments.output)
        if arguments.output == "-":
            return Status.FINE
    if arguments.json:
        terminal.show_json(traces.as_data(report))
    else:
        terminal.show("\n\n".join(_sections(report, arguments.top)))
    if arguments.output is not None:
        name = printable(arguments.output)
        terminal.say(f"Wrote the timeline to {name}. Open it at ui.perfetto.dev.")
    return Status.FINE


def _content(name: str) -> bytes:
    """Read a trace whole. Of anything else, the head is enough to say what it is."""
    if os.path.exists(f"{name}/saved_model.pb"):  # noqa: PTH110
        raise kinds.wrong_kind(kinds.SAVED_MODEL, "a trace", name)
    fix = "Name the file that holds a run's RunMetadata, or - for standard input."
    with opened(name, fix) as file:
        head = file.read(kinds.HEAD_BYTES)
        return head + file.read() if traces.is_trace(head) else head


def _sections(report: traces.Trace, top: int) -> Iterator[str]:
    total = sum(each.micros for each in report.ops)
    several_devices = len({each.device for each in report.ops}) > 1

    def time(micros: int) -> tuple[str, str]:
        return duration(micros), f"{micros / max(total, 1):.1%}"

    yield (
        f"The run took {duration(report.micros)}. Its {len(report.ops):,} ops took "
        f"{duration(total)} in all."
    )
    ops = []
    for op in report.ops[:top]:
        device = op.device.removeprefix("/job:localhost/replica:0/task:0").removeprefix("/device:")
        name = f"{op.name} on {device}" if several_devices else op.name
        ops.append((*time(op.micros), f"{op.runs:,}", limits.size_name(op.bytes), op.op, name))
    yield _table("Slowest ops", ("time", "share", "runs", "allocated", "op", "name"), ops, 4)
    types = [(*time(each.micros), f"{each.runs:,}", each.op) for each in report.op_types[:top]]
    yield _table("By op type", ("time", "share", "runs", "op"), types, 3)
    devices = [
        (duration(each.micros), duration(each.busy_micros), f"{each.runs:,}", each.device)
        for each in report.devices
    ]
    yield _table("By device", ("time", "busy", "runs", "device"), devices, 3)
    memory = [
        (limits.size_name(each.peak_bytes), limits.size_name(each.total_bytes), each.allocator)
        for each in report.memory
    ]
    if memory:
        yield _table("Memory that the run allocated", ("peak", "in all", "allocator"), memory, 2)
    yield from report.notes


def _table(title: str, head: Sequence[str], rows: Sequence[Sequence[str]], numbers: int) -> str:
    lines = terminal.aligned([[printable(cell) for cell in row] for row in (head, *rows)], numbers)
    lines[0] = terminal.styled(lines[0], "aside", sys.stdout)
    return "\n".join([terminal.styled(title, "name", sys.stdout), *lines])
