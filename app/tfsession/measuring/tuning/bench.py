"""Runs the search's trials in the driver, and checks their outputs."""

import math
import pickle
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from tfsession.measuring import confinement, dtypes
from tfsession.measuring.child import Child
from tfsession.measuring.dtypes import RawTensor
from tfsession.measuring.tuning.assembling import Configs
from tfsession.measuring.tuning.search import Failure, Timing
from tfsession.measuring.tuning.space import DEFAULT, XLA, Variant
from tfsession.measuring.workload import Workload

# XLA runs a cluster without compiling it, until it has seen it a few times.
_RUNS_TO_COMPILE = 3
# A model that is slow to load is measured for at least this share of that time.
_SHARE_OF_LOADING = 0.15


def percentile_99(times: Sequence[float]) -> float:
    """Give the time that 99 runs in 100 keep to. Of fewer than 100 runs, that is the longest."""
    return sorted(times)[math.ceil(0.99 * len(times)) - 1]


@dataclass
class DriverBench:
    """`seconds` is how long each trial measures."""

    child: Child
    configs: Configs
    work: Workload
    goal: str
    callers: int
    seconds: float
    tolerance: float

    # The largest change of an output that each setting has made.
    changes: dict[Variant, float] = field(default_factory=dict)
    # The outputs that change by themselves, as random numbers and counters do.
    unsteady: set[str] = field(default_factory=set)
    # The outputs of the very first run, which is the default's.
    expected: list[RawTensor] = field(default_factory=list)
    has_gpu: bool = False
    # To compare large outputs is slow, and a setting mostly gives the same ones again.
    _last_passed: dict[Variant, int] = field(default_factory=dict)

    def now(self) -> float:
        return time.monotonic()

    def objection(self, setting: Variant) -> str | None:
        return self.configs.objection(setting, self.has_gpu)

    def trial(self, setting: Variant, timeout: float) -> Timing | Failure:
        started = self.now()
        config, _, _ = confinement.confined(bytes(self.configs.of(setting)), b"", self.child.folder)
        job = {"config": config, "callers": self.callers, "seconds": self.seconds}
        job["first_runs"] = _RUNS_TO_COMPILE if setting.graph == XLA else 1
        outcome, reason = self.child.trial(job, timeout)
        notes = self.child.notes()
        if outcome != "ok":
            doubts = self.work.doubts(reason) if setting == DEFAULT and "ran" in notes else []
            return Failure(outcome, " ".join([reason, *doubts]))
        result = pickle.loads((self.child.folder / "result").read_bytes())
        times, runs, elapsed = result["times"], result["runs"], result["elapsed"]
        if not self.expected:
            self.expected = result["early_outputs"]
            self.has_gpu = any("/device:GPU:" in name for name in notes["devices"])
            self.seconds = max(self.seconds, _SHARE_OF_LOADING * (self.now() - started - elapsed))
        cost = elapsed / runs if self.goal == "throughput" else statistics.median(times)
        timing = Timing(cost, percentile_99(times), times, runs, runs / elapsed, result["start_up"])
        return self._wrong(setting, result["outputs"]) or timing

    def _wrong(self, setting: Variant, outputs: list[RawTensor]) -> Failure | None:
        fingerprint = hash(pickle.dumps(outputs))
        if self._last_passed.get(setting) == fingerprint:
            return None
        for name, before, after in zip(self.work.fetches, self.expected, outputs, strict=True):
            change = 0 if name in self.unsteady else dtypes.difference(before, after)
            if change <= self.tolerance:
                self.changes[setting] = max(self.changes.get(setting, 0), change)
            elif setting == DEFAULT:
                self.unsteady.add(name)
            else:
                by = f" by {change:.2g}, past the tolerance of {self.tolerance:g}"
                how_much = by if math.isfinite(change) else ""
                return Failure("wrong", f"It changes the output {name}{how_much}.")
        self._last_passed[setting] = fingerprint
        return None
