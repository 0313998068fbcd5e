"""What a search found, as data and in sentences. Times are in microseconds."""

import statistics
import time
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from math import inf
from typing import Any

from tfsession.core.config import Config
from tfsession.measuring.traces import duration
from tfsession.measuring.tuning.bench import DriverBench, percentile_99
from tfsession.measuring.tuning.intervals import Gain
from tfsession.measuring.tuning.search import Candidate, Search
from tfsession.measuring.tuning.space import CALLER, DEFAULT, NO_GRAPPLER, XLA

# The machine is called noisy if the middle half of the default's trials spans this ratio.
_NOISY = 1.25
_WORTH_HAVING = 1.15


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """One candidate. `status` is `ok`, `untried`, or that of a Failure, which has a `reason`.

    The median and the rate are those of its middle trial, and the p99 is that of all its runs.
    """

    name: str
    config: dict[str, Any]
    hex: str
    status: str
    reason: str
    trials: int
    runs: int
    median_micros: float | None
    p99_micros: float | None
    runs_per_second: float | None


@dataclass(frozen=True)
class Challenger:
    """The best config other than the default, whether it is picked or not."""

    name: str
    gain: Gain | None
    p99_gain: Gain | None


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """What `tune` found. There is a `gain` only if the pick is `confirmed` to beat the default.

    `shapes` are those fed, and `seconds` is how long it all took.
    """

    tf: str
    goal: str
    callers: int
    cpus: int
    shapes: dict[str, list[int]]
    tolerance: float
    seconds: float
    pick: Measurement
    gain: Gain | None
    confirmed: bool
    interrupted: bool
    verdict: str
    costs: list[str]
    notes: list[str]
    challenger: Challenger | None
    candidates: list[Measurement]


def make(result: Search, bench: DriverBench, tf: str, began: float, notes: list[str]) -> Tuning:
    ranked = sorted(result.candidates.values(), key=lambda c: c.cost if c.can_be_picked else inf)
    rows = {each.setting: _measurement(each, bench.configs.of(each.setting)) for each in ranked}
    gains = _rounded(result.gain), _rounded(result.p99_gain)
    return Tuning(
        tf=tf,
        goal=bench.goal,
        callers=bench.callers,
        cpus=result.space.cpus,
        shapes={name: list(shape) for name, (_, shape, _) in bench.work.feeds.items()},
        tolerance=bench.tolerance,
        seconds=round(time.monotonic() - began, 1),
        pick=rows[result.pick],
        gain=_rounded(result.gain) if result.is_confirmed else None,
        confirmed=result.is_confirmed,
        interrupted=result.was_interrupted,
        verdict=_verdict(result),
        costs=[] if result.pick == DEFAULT else list(_costs(result, bench)),
        notes=[*notes, *_notes(result, bench)],
        challenger=Challenger(result.challenger.name, *gains) if result.challenger else None,
        candidates=list(rows.values()),
    )


def _rounded(gain: Gain | None) -> Gain | None:
    return gain and Gain(*(round(each, 3) for each in astuple(gain)))


def _measurement(candidate: Candidate, config: Config) -> Measurement:
    timings = candidate.timings
    status, reason = candidate.failure or ("ok" if timings else "untried", "")
    median = p99 = rate = None
    if timings:
        medians = (statistics.median(each.times) for each in timings)
        median = round(statistics.median(medians) * 1e6, 1)
        p99 = round(percentile_99([run for each in timings for run in each.times]) * 1e6, 1)
        rate = round(statistics.median(each.per_second for each in timings), 3)
    return Measurement(
        name=candidate.setting.name,
        config=config.to_dict(),
        hex=bytes(config).hex(),
        status=status,
        reason=reason,
        trials=len(timings),
        runs=sum(each.runs for each in timings),
        median_micros=median,
        p99_micros=p99,
        runs_per_second=rate,
    )


def _worded(gain: Gain) -> str:
    return f"{gain.ratio:.2f} times as fast (95% interval: {gain.low:.2f} to {gain.high:.2f})"


def _verdict(result: Search) -> str:
    if result.challenger is None:
        return "No other config was timed, so the default stays."
    name, gain = f'"{result.challenger.name}"', result.gain
    if result.pick != DEFAULT and not result.is_confirmed:
        return f"The best so far is {name}. Its gain is not confirmed."
    if gain is None:
        return f"The default stays, since there was no time to confirm the best other one, {name}."
    trials = f"in {gain.pairs} fresh pairs of trials"
    if result.is_confirmed:
        return f"The pick is {name}. Against the default it was {_worded(gain)}, {trials}."
    answer = "No config beats the default"
    if _is_open(gain):
        answer += " for certain"
    return f"{answer}. The best other one, {name}, was {_worded(gain)}, {trials}."


def _is_open(gain: Gain) -> bool:
    """Whether a gain worth having is neither shown nor ruled out."""
    return not gain.is_real and gain.high > _WORTH_HAVING


def _costs(result: Search, bench: DriverBench) -> Iterator[str]:
    """Say what the user gives up for the pick."""
    setting, cpus = result.pick, result.space.cpus
    if setting.inter == CALLER:
        yield (
            "Ops run one after another in the thread that calls the session, where no timeout "
            "stops them: operation_timeout_in_ms and a run's timeout_in_ms no longer fire."
        )
    elif setting.inter is not None and setting.inter < cpus:
        yield f"All callers share an inter-op pool of {setting.inter}, so concurrent runs wait."
    if setting.intra is not None and setting.intra < cpus:
        yield f"An op spreads over {setting.intra} of {cpus} CPUs, so larger inputs may lose."
    if setting.graph == XLA:
        times = " instead of ".join(_start_up(result.candidates[x]) for x in (setting, DEFAULT))
        yield f"XLA compiles again for each new input shape. The first runs took {times}."
    if setting.graph == NO_GRAPPLER:
        yield "Grappler no longer optimizes the graph, which other inputs or a GPU may miss."
    if result.p99_gain is not None and result.p99_gain.is_loss:
        yield f"Its slowest runs are slower: at the p99 it was {_worded(result.p99_gain)}."
    if bench.changes.get(setting):
        yield f"Outputs change by up to {bench.changes[setting]:.2g} of their largest value."


def _start_up(candidate: Candidate) -> str:
    return duration(statistics.median(each.start_up for each in candidate.timings) * 1e6)


def _notes(result: Search, bench: DriverBench) -> Iterator[str]:
    default = result.candidates[DEFAULT]
    costs = [each.cost for each in default.timings]
    if len(costs) >= 4:
        lower, _, upper = statistics.quantiles(costs, method="inclusive")
        if upper > _NOISY * lower:
            yield (
                f"The machine is noisy: the default's trials differ by {upper / lower - 1:.0%}. "
                "A config that wins under this load may not win without it."
            )
    if bench.unsteady:
        names = ", ".join(sorted(bench.unsteady))
        yield f"These outputs change by themselves, so they were not compared: {names}."
    is_untried = any(each.is_untried for each in result.candidates.values())
    is_unsure = result.challenger is not None and (result.gain is None or _is_open(result.gain))
    if (is_untried or is_unsure) and not result.was_interrupted:
        yield (
            f"One trial takes {statistics.median(default.durations):.2g} s. More --seconds would "
            "settle what is still open."
        )
    if result.pick.intra is not None or (result.pick.inter or 0) > 0:
        yield "A process's first session sizes the pools for all, so give this config to that one."
