"""Writes a trace as a timeline in the Trace Event format."""

import json
from collections.abc import Iterator
from itertools import count
from typing import Any

from tfsession.measuring.traces.summary import Trace


def perfetto(trace: Trace) -> bytes:
    """Write the timeline that ui.perfetto.dev and chrome://tracing open."""
    events = ",\n".join(json.dumps(each, separators=(",", ":")) for each in _events(trace))
    return f'{{"traceEvents":[\n{events}\n]}}\n'.encode()


def duration(micros: float) -> str:
    """Word a time to three digits: `85 µs`, `1.25 ms`, `12 s`."""
    for unit, size in (("µs", 1), ("ms", 10**3), ("s", 10**6)):
        if micros < 999.5 * size:
            return f"{micros / size:.3g} {unit}"
    return f"{micros / 10**6:,.0f} s"


def _events(trace: Trace) -> Iterator[dict[str, Any]]:
    """Make a process of each device, with a thread for each lane, and one more for memory."""
    # Perfetto takes thread 0 for the idle one, and a number for the same thread in any process.
    threads = count(len(trace.devices) + 2)
    places = {}
    for process, row in enumerate(trace.devices, 1):
        yield {"ph": "M", "name": "process_name", "pid": process, "args": {"name": row.device}}
        for lane in range(row.lanes):
            place = places[row.device, lane] = {"pid": process, "tid": next(threads)}
            yield {"ph": "M", "name": "thread_name", **place, "args": {"name": "ops"}}
    for span in trace.spans:
        where = {**places[span.device, span.lane], "ts": span.start, "dur": span.micros}
        about = {"name": span.name, "op": span.op}
        yield {"ph": "X", "cat": "Op", "name": span.op, **where, "args": about}
    memory = len(trace.devices) + 1
    if trace.levels:
        yield {"ph": "M", "name": "process_name", "pid": memory, "args": {"name": "Memory"}}
    for allocator, levels in trace.levels.items():
        for time, held in levels:
            yield {"ph": "C", "name": allocator, "pid": memory, "ts": time, "args": {"bytes": held}}
