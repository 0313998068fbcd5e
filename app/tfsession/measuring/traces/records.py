"""Reads the records of a RunMetadata, or of its StepStats alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from google.protobuf import text_format
from google.protobuf.message import DecodeError

from tfsession.core import limits, wire
from tfsession.core.findings import InputError, Problem, TooLargeError, printable
from tfsession.core.input_text import decoded
from tfsession.core.schema.types import Proto
from tfsession.graphs import kinds, protos
from tfsession.measuring.traces.summary import Trace, summarize

# Field numbers: RunMetadata.step_stats, StepStats.dev_stats, and two of DeviceStepStats.
_STEP_STATS = _DEV_STATS = _DEVICE = 1
_NODE_STATS = 2
# A StepStats in binary starts with its first device: 0a LENGTH 0a LENGTH /job:localhost/...
_BARE_BINARY = re.compile(rb"\n[\x80-\xff]{0,4}[\0-\x7f]\n[\0-\x7f]/(?:job|device|host|[cg]pu):")
_BARE_TEXT = re.compile(r"\s*dev_stats\s*:?\s*[{<]")

_HOW_TO_TRACE = (
    "Run with the RunOptions of `tfsession compose --message RunOptions --preset full-trace`, and "
    "save the RunMetadata that the run fills in."
)


def is_trace(data: bytes) -> bool:
    """Tell from its first bytes whether a file is for `read`."""
    is_bare = _BARE_BINARY.match(data) or _is_bare_text(data)
    return bool(is_bare) or kinds.other_than_config(data) == kinds.TRACE


def read(data: bytes, *, name: str = "", uploaded: bool = False) -> Trace:
    """Read a trace in binary or text format. `uploaded` brings in the service's limits."""
    if not is_trace(data):
        kind = kinds.kind_of(data, name)
        if kind is not None:
            raise kinds.wrong_kind(kind, "a trace", name)
        empty = "The file is empty, as the RunMetadata of a run without tracing is."
        detail = "This is not a trace (RunMetadata)." if data.strip() else empty
        raise InputError(Problem(name, detail, _HOW_TO_TRACE))
    try:
        trace = summarize(_Reader(uploaded).records(data))
    except (wire.WireError, DecodeError, text_format.ParseError, RecursionError) as error:
        fix = "Save or copy it again, whole and in binary mode."
        line = error.GetLine() if isinstance(error, text_format.ParseError) else None
        raise InputError(Problem(name, "The trace is cut off or damaged.", fix, line)) from None
    if not trace.spans:
        raise InputError(Problem(name, "The RunMetadata holds no times of ops.", _HOW_TO_TRACE))
    return trace


def _is_bare_text(data: bytes) -> bool:
    return bool(_BARE_TEXT.match(decoded(data[: kinds.HEAD_BYTES])))


@dataclass
class _Reader:
    """Parses one record at a time, which bounds the memory and passes over the graphs."""

    uploaded: bool
    count: int = 0

    def records(self, data: bytes) -> Iterator[tuple[str, Proto]]:
        """Yield each NodeExecStats with its device."""
        self._limit(len(data), limits.GRAPH_BYTES, "bytes")
        is_bare = _BARE_BINARY.match(data) or _is_bare_text(data)
        if kinds.is_text(data) or _is_bare_text(data):
            self._limit(len(data), limits.TRACE_TEXT_BYTES, "bytes of text format")
            message = protos.message_class("StepStats" if is_bare else "RunMetadata")()
            # A name that is not UTF-8 does no harm here, but protobuf would refuse its surrogates.
            text = decoded(data).encode(errors="replace").decode()
            data = text_format.Merge(text, message, allow_unknown_field=True).SerializeToString()
        steps = [data] if is_bare else self._fields(data, _STEP_STATS)
        for row in (each for step in steps for each in self._fields(step, _DEV_STATS)):
            name = next(self._fields(row, _DEVICE), b"unknown")
            device = printable(name.decode(errors="replace"))
            for record in self._fields(row, _NODE_STATS):
                self._limit(len(record), limits.ENVELOPE_BYTES, "bytes in one record")
                stats = protos.message_class("NodeExecStats").FromString(record)
                self._spend(sum(1 + len(used.allocation_records) for used in stats.memory))
                yield device, stats

    def _fields(self, message: bytes, number: int) -> Iterator[bytes]:
        for span in wire.spans(message):
            self._spend(1)
            if (span.number, span.wire_type) == (number, wire.DELIMITED):
                yield message[span.payload : span.end]

    def _spend(self, count: int) -> None:
        self.count += count
        self._limit(self.count, limits.TRACE_RECORDS, "records")

    def _limit(self, amount: int, most: int, what: str) -> None:
        if self.uploaded and amount > most:
            fix = "Read it with `tfsession trace FILE`, which takes larger traces than the service."
            detail = f"The trace holds more {what} than the limit of {most:,}."
            raise TooLargeError(Problem("", detail, fix))
