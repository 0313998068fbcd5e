"""Sums up the records of a trace. Times are in microseconds, and sizes in bytes."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import accumulate
from operator import itemgetter
from typing import Any

from tfsession.core import findings
from tfsession.core.schema.types import Proto

# The op in an executor's label: `[cpu 0.5MB 0.5MB] dense/MatMul = MatMul(x, w)`
_OP_IN_LABEL = re.compile(r" = ([^\s(]+)\(")
# The node in a GPU kernel's label: `volta_sgemm_128x64_nn@@dense/MatMul:MatMul#id=7#`
_NODE_IN_KERNEL = re.compile("@@([^#@]+)#")


@dataclass
class OpRun:
    """One run of one op. `start` counts from the first op. The spans of a lane never overlap."""

    name: str
    op: str
    device: str
    start: int
    micros: int
    bytes: int
    lane: int = 0


@dataclass(frozen=True)
class TraceOp:
    """A node of the graph, summed over its runs. `bytes` is what it allocated."""

    name: str
    op: str
    device: str
    micros: int
    runs: int
    bytes: int


@dataclass(frozen=True)
class TraceOpType:
    op: str
    micros: int
    runs: int


@dataclass(frozen=True)
class TraceDevice:
    """`micros` sums its ops, and `busy_micros` is the time in which at least one of them ran.

    A row that only repeats others is not `counted` among the ops and the op types.
    """

    device: str
    micros: int
    busy_micros: int
    runs: int
    lanes: int
    counted: bool


@dataclass(frozen=True)
class TraceAllocator:
    """What the run allocated: the most that it held at once, and the sum. Weights are not in it."""

    allocator: str
    peak_bytes: int
    total_bytes: int


@dataclass(frozen=True)
class TraceData:
    """Times are in microseconds, and each table has its largest row first.

    `micros` lasts from the first op's start to the last one's end.
    """

    micros: int
    ops: tuple[TraceOp, ...]
    op_types: tuple[TraceOpType, ...]
    devices: tuple[TraceDevice, ...]
    memory: tuple[TraceAllocator, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Trace(TraceData):
    """Adds the timeline: `spans`, and each allocator's `levels` as (time, bytes held)."""

    spans: tuple[OpRun, ...]
    levels: dict[str, list[tuple[int, int]]]


def as_data(trace: Trace) -> dict[str, Any]:
    """Give the tables as JSON data, without the timeline."""
    return {each.name: findings.as_data(getattr(trace, each.name)) for each in fields(TraceData)}


def summarize(records: Iterable[tuple[str, Proto]]) -> Trace:
    """Make the report of NodeExecStats, each with its device."""
    runs = []
    totals: Counter[str] = Counter()
    peaks: Counter[str] = Counter()
    changes: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for device, stats in records:
        start, micros = stats.all_start_micros, max(stats.all_end_rel_micros, 0)
        size = sum(used.total_bytes for used in stats.memory)
        runs.append(OpRun(*_name_and_op(stats), device, start, micros, size))
        for used in stats.memory:
            name = findings.printable(used.allocator_name)
            totals[name] += used.total_bytes
            peaks[name] = max(peaks[name], used.peak_bytes)
            changes[name] += ((x.alloc_micros, x.alloc_bytes) for x in used.allocation_records)

    origin = min((each.start for each in runs), default=0)
    spans = sorted(runs, key=lambda each: (each.start, each.micros))
    rows = defaultdict(list)
    for span in spans:
        span.start -= origin
        rows[span.device].append(span)
    repeating = _repeating(list(rows))
    devices = [_laid_out(name, own, name not in repeating) for name, own in rows.items()]
    devices.sort(key=lambda each: (not each.counted, -each.micros, each.device))
    ops = _ops(each for each in runs if each.device not in repeating)
    levels = {name: _levels(own, origin) for name, own in changes.items()}
    for name, own in levels.items():
        peaks[name] = max([peaks[name], *(held for _, held in own)])
    return Trace(
        micros=max((each.start + each.micros for each in spans), default=0),
        ops=ops,
        op_types=_op_types(ops),
        devices=tuple(devices),
        memory=tuple(TraceAllocator(x, peak, totals[x]) for x, peak in peaks.most_common()),
        notes=tuple(_notes(devices)),
        spans=tuple(spans),
        levels=levels,
    )


def _name_and_op(stats: Proto) -> tuple[str, str]:
    """An executor puts the op in the label. A tracer writes `name:op`, and an RPC only its own."""
    name, label = stats.node_name, stats.timeline_label
    if name == "RecvTensor":
        return name, name
    kernel = _NODE_IN_KERNEL.search(label)
    if kernel:
        name = kernel[1]
    elif ":" not in name:
        labelled = _OP_IN_LABEL.search(label)
        return name, labelled[1] if labelled else "unknown"
    # A C++ name such as `ExecutorState::Process` is no node.
    node, _, op = name.rpartition(":")
    return (node, op) if node and not node.endswith(":") else (name, "unknown")


def _repeating(devices: list[str]) -> set[str]:
    """Find the tracers' rows, as /host:CPU and /device:GPU:0/stream:7, that repeat other rows."""
    on_host = {name for name in devices if name.startswith("/host:")}
    repeating = on_host if len(on_host) < len(devices) else set()
    if any("/stream:all" in name for name in devices):
        repeating |= {name for name in devices if re.search("/stream:(?!all)", name)}
    return repeating


def _laid_out(device: str, spans: list[OpRun], is_counted: bool) -> TraceDevice:
    """Give each span, in order of their starts, the first lane that is free, and sum them up."""
    running: list[tuple[int, int]] = []  # A heap of (end, lane).
    free: list[int] = []
    busy = reached = 0
    for span in spans:
        while running and running[0][0] <= span.start:
            heapq.heappush(free, heapq.heappop(running)[1])
        span.lane = heapq.heappop(free) if free else len(running)
        end = span.start + span.micros
        heapq.heappush(running, (end, span.lane))
        if end > reached:
            busy, reached = busy + end - max(span.start, reached), end
    micros = sum(each.micros for each in spans)
    return TraceDevice(device, micros, busy, len(spans), len(running) + len(free), is_counted)


def _ops(runs: Iterable[OpRun]) -> tuple[TraceOp, ...]:
    by_node = defaultdict(list)
    for run in runs:
        by_node[run.name, run.op, run.device].append(run)
    ops = (
        TraceOp(*node, sum(x.micros for x in own), len(own), sum(x.bytes for x in own))
        for node, own in by_node.items()
    )
    return tuple(sorted(ops, key=lambda each: (-each.micros, each.name)))


def _op_types(ops: Iterable[TraceOp]) -> tuple[TraceOpType, ...]:
    micros: Counter[str] = Counter()
    runs: Counter[str] = Counter()
    for each in ops:
        micros[each.op] += each.micros
        runs[each.op] += each.runs
    return tuple(TraceOpType(op, total, runs[op]) for op, total in micros.most_common())


def _levels(changes: list[tuple[int, int]], origin: int) -> list[tuple[int, int]]:
    # The sort is stable, so an op's own changes within one microsecond keep their order.
    changes.sort(key=itemgetter(0))
    times = (max(time - origin, 0) for time, _ in changes)
    return list(zip(times, accumulate(size for _, size in changes), strict=True))


def _notes(devices: Sequence[TraceDevice]) -> Iterator[str]:
    if any("/stream:" in each.device for each in devices):
        yield (
            "On a GPU, an op's time is that of launching it. The time of its kernels is listed "
            "apart, under the GPU's stream."
        )
    elif any("gpu:" in each.device.lower() for each in devices):
        yield (
            "The trace has no GPU kernels, so an op's time on a GPU is only that of launching it. "
            "Trace with FULL_TRACE, and with CUPTI on the library path."
        )
    if not all(each.counted for each in devices):
        yield "Rows in which a tracer repeats other rows are left out of the ops' times."
