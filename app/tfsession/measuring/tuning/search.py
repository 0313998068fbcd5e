"""Finds the fastest setting within a time limit. It knows nothing of TensorFlow or of processes.

Settings race in interleaved rounds, and the leader's neighbours race next. That favours whichever
was lucky, so the leader then meets the default in fresh trials, which alone decide.
"""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple, Protocol

from tfsession.measuring.tuning import intervals
from tfsession.measuring.tuning.intervals import LEAST_PAIRS, Gain
from tfsession.measuring.tuning.space import DEFAULT, Space, Variant

MOST_ROUNDS = 7
MOST_PAIRS = 40
# The least share of the time that is kept for the confirmation.
_RESERVE = 0.35
# The share of the search's remaining time that one race may take.
_RACE_SHARE = 0.6
# A newcomer must be this much faster to take the lead, so that a tie goes to the plainer config.
# A change to the graph has side effects, and must earn them.
_TO_TAKE_THE_LEAD, _TO_CHANGE_THE_GRAPH = 1.03, 1.1
# A trial hangs if it takes this many times as long as the default's, and at least these seconds.
HANG_FACTOR, HANG_SECONDS = 10, 5


class Timing(NamedTuple):
    """One trial, in seconds. `cost` is what the goal wants low.

    `times` are a fair sample of its `runs`, and `start_up` is how long the first ones took.
    """

    cost: float
    p99: float
    times: Sequence[float] = ()
    runs: int = 0
    per_second: float = 0
    start_up: float = 0


class Failure(NamedTuple):
    """`status` is `error`, `abort`, `timeout`, `wrong`, `skipped` or `unfinished`."""

    status: str
    reason: str


class Bench(Protocol):
    def now(self) -> float:
        """Read a clock, in seconds."""

    def objection(self, setting: Variant) -> str | None:
        """Say why a setting must not be picked, if that is known without a trial."""

    def trial(self, setting: Variant, timeout: float) -> Timing | Failure:
        """Time a setting in a fresh process."""


class DefaultFailedError(Exception):
    """The user's own config cannot be timed, so there is nothing to compare with."""

    def __init__(self, failure: Failure) -> None:
        self.lacks_time = failure.status == "unfinished"
        if self.lacks_time:
            detail = "The time ran out before the default had been timed once."
            super().__init__(f"{detail} {failure.reason} Give more --seconds.")
        else:
            super().__init__(f"The model fails before anything is tuned. {failure.reason}")


@dataclass
class Candidate:
    """`durations` are how long its trials took in all, loading included."""

    setting: Variant
    timings: list[Timing] = field(default_factory=list)
    durations: list[float] = field(default_factory=list)
    failure: Failure | None = None

    @property
    def is_untried(self) -> bool:
        return not self.timings and self.failure is None

    @property
    def can_be_picked(self) -> bool:
        return bool(self.timings) and self.failure is None

    @property
    def cost(self) -> float:
        return statistics.median(each.cost for each in self.timings)


@dataclass
class Search:
    """Searches until `end` on the bench's clock at the latest. `on_step` is told each trial."""

    bench: Bench
    space: Space
    end: float
    random: Random
    on_step: Callable[[str], None]

    candidates: dict[Variant, Candidate] = field(default_factory=dict)
    leader: Variant = DEFAULT
    # The best setting other than the default, and the fresh timings of the default and of it.
    challenger: Variant | None = None
    pairs: list[tuple[Timing, Timing]] = field(default_factory=list)
    was_interrupted: bool = False

    def run(self) -> None:
        """Explore, and then confirm. Ctrl-C leaves the best so far."""
        self.candidates[DEFAULT] = Candidate(DEFAULT)
        try:
            self._explore()
            self._confirm()
        except KeyboardInterrupt:
            if not self.candidates[DEFAULT].timings:
                raise
            self.was_interrupted = True
        self._choose_challenger()

    @property
    def gain(self) -> Gain | None:
        """The challenger's over the default, if time allowed."""
        return intervals.gain([(before.cost, after.cost) for before, after in self.pairs])

    @property
    def p99_gain(self) -> Gain | None:
        return intervals.gain([(before.p99, after.p99) for before, after in self.pairs])

    @property
    def is_confirmed(self) -> bool:
        return self.gain is not None and self.gain.is_real

    @property
    def pick(self) -> Variant:
        if self.challenger is None:
            return DEFAULT
        cost = self.candidates[self.challenger].cost * _handicap(self.challenger, DEFAULT)
        is_best_so_far = self.was_interrupted and cost < self.candidates[DEFAULT].cost
        return self.challenger if self.is_confirmed or is_best_so_far else DEFAULT

    def _explore(self) -> None:
        """Race the first settings, then the leader's neighbours, for as long as any is new."""
        total = self.end - self.bench.now()
        first = self._trial(DEFAULT, self.end, "timing")
        assert first, "a first trial of the default that fails has raised"
        # A pick needs its confirmation, so that comes before more candidates. If there is no time
        # for even one candidate and its pairs, the chart is all that can be had.
        trial = self._expected(DEFAULT)
        can_confirm = self.bench.now() + (1 + 2 * LEAST_PAIRS) * trial <= self.end
        stop = self.end
        if can_confirm:
            stop = max(self.end - self._reserve(total), self.bench.now() + 2 * trial)
        self._race(self._untried(self.space.first()), stop, [first.cost])
        while True:
            if can_confirm:
                stop = self.end - self._reserve(total)
            newcomers = self._untried([*self.space.around(self.leader), *self.space.first()])
            if not newcomers or not self._fits(newcomers[:1], stop):
                return
            self._race(newcomers, stop, [])

    def _confirm(self) -> None:
        """Time the best other setting against the default, in pairs.

        Of every two pairs each goes first once, in random order, so that no rhythm in the load
        favours one. Only the time decides how many pairs there are: to stop once a gain showed
        would make false ones likelier.
        """
        default_is_first = True
        while len(self.pairs) < MOST_PAIRS:
            self._choose_challenger()
            if self.challenger is None:
                return
            wanted = 1 if self.pairs else LEAST_PAIRS
            if not self._fits([DEFAULT, self.challenger] * wanted, self.end):
                return
            if len(self.pairs) % 2:
                default_is_first = not default_is_first
            else:
                default_is_first = self.random.random() < 0.5
            order = [DEFAULT, self.challenger] if default_is_first else [self.challenger, DEFAULT]
            timings = {each: self._trial(each, self.end, "confirming") for each in order}
            before, after = timings[DEFAULT], timings[self.challenger]
            if before and after:
                self.pairs.append((before, after))

    def _choose_challenger(self) -> None:
        """Keep the challenger, unless there is none yet or it has failed."""
        if self.challenger is None or not self.candidates[self.challenger].can_be_picked:
            self.challenger, self.pairs = self._best_other(), []

    def _reserve(self, total: float) -> float:
        """Decide how long the confirmation gets: one pair more than it needs, since they vary."""
        pair = self._expected(DEFAULT) + self._expected(self._best_other() or DEFAULT)
        return max((LEAST_PAIRS + 1) * pair, _RESERVE * total)

    def _race(self, newcomers: list[Variant], stop: float, leaders_costs: list[float]) -> None:
        """Run rounds until one setting is left, or the race's time is up.

        Only costs from this race are compared, since the machine's load may have changed.
        """
        holder = self.leader
        costs: dict[Variant, list[float]] = {each: [] for each in newcomers}
        costs[holder] = leaders_costs
        now = self.bench.now()
        end = now + _RACE_SHARE * (stop - now)
        for number in range(1, MOST_ROUNDS + 1):
            due = [each for each, own in costs.items() if len(own) < number]
            # The first round keeps its order, so that a lack of time hits the least likely.
            if number > 1:
                self.random.shuffle(due)
            for setting in due:
                is_first = number == 1 and setting == due[0]
                if not is_first and not self._fits([setting], end):
                    return
                timing = self._trial(setting, stop, "timing")
                if timing is None:
                    del costs[setting]
                else:
                    costs[setting].append(timing.cost)
                self.leader = self._fastest(costs, holder)
            costs = _without_losers(costs, self.leader, number)
            if len(costs) < 2:
                return

    def _fastest(self, costs: dict[Variant, list[float]], holder: Variant) -> Variant:
        medians = {each: statistics.median(own) for each, own in costs.items() if own}
        if not self.candidates[holder].can_be_picked:
            holder = DEFAULT
        # Until the holder has run in this race, its earlier trials stand in.
        medians.setdefault(holder, self.candidates[holder].cost)
        return min(medians, key=lambda each: medians[each] * _handicap(each, holder))

    def _best_other(self) -> Variant | None:
        if self.leader != DEFAULT and self.candidates[self.leader].can_be_picked:
            return self.leader
        others = (c for c in self.candidates.values() if c.can_be_picked and c.setting != DEFAULT)
        best = min(others, key=lambda c: c.cost * _handicap(c.setting, DEFAULT), default=None)
        return None if best is None else best.setting

    def _untried(self, settings: list[Variant]) -> list[Variant]:
        """Enter new settings as candidates, and list those that still wait for a trial."""
        for setting in settings:
            if setting not in self.candidates:
                objection = self.bench.objection(setting)
                failure = None if objection is None else Failure("skipped", objection)
                self.candidates[setting] = Candidate(setting, failure=failure)
        return [each for each in dict.fromkeys(settings) if self.candidates[each].is_untried]

    def _expected(self, setting: Variant) -> float:
        """Guess how long a trial will take. The very first read from disk, and says little."""
        durations = self.candidates[setting].durations
        if setting == DEFAULT:
            durations = durations[1:]
        if not durations:
            plain = (each for each in self.candidates.values() if each.setting.graph is None)
            durations = [duration for each in plain for duration in each.durations]
        return statistics.median_low(durations)

    def _fits(self, settings: list[Variant], end: float) -> bool:
        return self.bench.now() + sum(map(self._expected, settings)) <= end

    def _trial(self, setting: Variant, end: float, doing: str) -> Timing | None:
        """Run a trial and record it. None means that it failed, or was stopped at `end`."""
        candidate, started = self.candidates[setting], self.bench.now()
        self.on_step(f"{doing} {setting.name}")
        remaining = patience = max(end - started, 0)
        if setting != DEFAULT:
            patience = max(HANG_SECONDS, HANG_FACTOR * self._expected(DEFAULT))
        outcome = self.bench.trial(setting, min(patience, remaining))
        if isinstance(outcome, Timing):
            candidate.timings.append(outcome)
            candidate.durations.append(self.bench.now() - started)
            return outcome
        if outcome.status == "timeout" and remaining <= patience:
            # It was our time that ran out, which says nothing against earlier trials.
            if candidate.timings:
                return None
            outcome = Failure("unfinished", outcome.reason)
        if setting == DEFAULT:
            raise DefaultFailedError(outcome)
        candidate.failure = outcome
        return None


def _handicap(setting: Variant, holder: Variant) -> float:
    if setting == holder:
        return 1
    return _TO_TAKE_THE_LEAD if setting.graph == holder.graph else _TO_CHANGE_THE_GRAPH


def _without_losers(
    costs: dict[Variant, list[float]], leader: Variant, rounds: int
) -> dict[Variant, list[float]]:
    """Drop each setting whose best trial is well behind the leader's usual one.

    Noise only ever adds time, so the best trial is the fair one to judge by. "Well behind" narrows
    with the rounds: 4 times after one, 1.75 after two, 1.33 after three.
    """
    if not costs.get(leader):
        return costs
    bar = statistics.median(costs[leader]) * (1 + 3 / rounds**2)
    return {each: own for each, own in costs.items() if min(own) <= bar}
