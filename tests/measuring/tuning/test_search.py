"""The search on simulated timings, with a simulated clock."""

import math
from random import Random

import pytest

from tfsession.measuring.tuning.search import DefaultFailedError, Failure, Search, Timing
from tfsession.measuring.tuning.space import CALLER, DEFAULT, NO_GRAPPLER, XLA, Space, Variant

TWO = Space(cpus=2, default_threads=2)
FASTEST = Variant(1, CALLER)


def quiet(random, _now):
    return random.lognormvariate(0, 0.03)


def jittery(random, _now):
    return random.lognormvariate(0, 0.25)


def spiky(random, _now):
    return random.lognormvariate(0, 0.05) * random.choice([1, 1, 1, 1, 2, 5])


def drifting(random, now):
    """The load falls all the time, which flatters whatever runs later."""
    return random.lognormvariate(0, 0.03) * (3 - now / 30)


def in_spells(random, now):
    return random.lognormvariate(0, 0.08) * (2.5 if now % 7 < 3 else 1)


NOISES = [quiet, jittery, spiky, drifting, in_spells]


class Machine:
    """`truth` gives a setting's cost, or its Failure. A timeout stands for a hang."""

    def __init__(self, truth, noise=quiet, seed=0, duration=0.4, interrupt_at=math.inf):
        self.truth, self.noise, self.random = truth, noise, Random(seed)
        self.duration, self.interrupt_at = duration, interrupt_at
        self.clock, self.tried, self.objections = 0, [], {}

    def now(self):
        return self.clock

    def objection(self, setting):
        return self.objections.get(setting)

    def trial(self, setting, timeout):
        if self.clock >= self.interrupt_at:
            raise KeyboardInterrupt
        self.tried.append(setting)
        truth, duration = self.truth(setting), self.duration * self.random.uniform(0.9, 1.2)
        if duration > timeout or truth == Failure("timeout", "hangs"):
            self.clock += timeout
            return Failure("timeout", "hangs")
        self.clock += duration
        if isinstance(truth, Failure):
            return truth
        cost = truth * self.noise(self.random, self.clock)
        return Timing(cost, 2 * cost)

    def search(self, space=TWO, seconds=60):
        result = Search(self, space, seconds, self.random, lambda _: None)
        result.run()
        assert self.clock <= seconds + 1e-9
        return result


def small_model(setting):
    threads = {FASTEST[:2]: 24, (2, CALLER): 135, (1, 1): 123, (2, 1): 238}.get(setting[:2], 264)
    return threads * {None: 1, XLA: 1.5, NO_GRAPPLER: 1.02}[setting.graph]


def statuses(result):
    return {setting: x.failure.status for setting, x in result.candidates.items() if x.failure}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("duration", [0.4, 4])
@pytest.mark.slow
def test_among_equals_at_most_one_run_in_20_claims_a_gain(noise, duration):
    results = [Machine(lambda _: 1, noise, seed, duration).search() for seed in range(200)]
    assert sum(each.gain is not None for each in results) > 180
    assert sum(each.pick != DEFAULT for each in results) <= 10


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.slow
def test_a_clear_winner_is_found_and_its_interval_is_true(noise):
    results = [Machine(small_model, noise, seed).search() for seed in range(60)]
    assert all(each.pick[:2] == FASTEST[:2] and each.is_confirmed for each in results)
    true = [264 / small_model(each.pick) for each in results]
    assert (
        sum(r.gain.low <= gain <= r.gain.high for r, gain in zip(results, true, strict=True)) > 52
    )


@pytest.mark.parametrize(("noise", "least"), [(quiet, 60), (drifting, 60), (jittery, 54)])
@pytest.mark.slow
def test_the_pick_is_nearly_always_within_a_quarter_of_the_best(noise, least):
    def truth(setting):
        return {(2, CALLER): 1, (2, 1): 1.15, (None, None): 1.4}.get(setting[:2], 1.8)

    picks = [Machine(truth, noise, seed).search().pick for seed in range(60)]
    assert sum(truth(each) <= 1.25 for each in picks) >= least


def test_it_climbs_to_a_count_that_is_no_corner_and_then_to_xla():
    def truth(setting):
        distance = abs(math.log2((setting.intra or 64) / 16))
        return (1 + distance) * (1 if setting.inter == 2 else 1.3) / (1 + (setting.graph == XLA))

    machine = Machine(truth)
    assert machine.search(Space(cpus=64, default_threads=64), 200).pick == Variant(16, 2, XLA)
    assert max(max(each.intra or 0, each.inter or 0) for each in machine.tried) == 64


def test_rounds_are_interleaved_and_losers_are_dropped_early():
    machine = Machine(small_model)
    result = machine.search()
    assert len(set(machine.tried[:6])) == 6
    assert machine.tried.count(Variant(2, 1)) == 1
    fresh = machine.tried[-2 * result.gain.pairs :]
    assert {frozenset(fresh[i : i + 2]) for i in range(0, len(fresh), 2)} == {
        frozenset({DEFAULT, FASTEST})
    }
    assert {fresh[i] for i in range(0, len(fresh), 2)} == {DEFAULT, FASTEST}


@pytest.mark.parametrize("status", ["abort", "error", "wrong", "timeout"])
@pytest.mark.parametrize("good_trials", [0, 1, 12])
def test_a_candidate_that_ever_fails_is_reported_and_never_picked(status, good_trials):
    def truth(setting):
        if setting == FASTEST and machine.tried.count(FASTEST) > good_trials:
            return Failure(status, "hangs")
        return small_model(setting)

    machine = Machine(truth)
    result = machine.search()
    assert statuses(result) == {FASTEST: status}
    assert result.is_confirmed
    assert result.pick != FASTEST


def test_what_is_ruled_out_or_fixed_is_never_run():
    machine = Machine(small_model)
    machine.objections[Variant(None, CALLER)] = "no"
    result = machine.search(Space(cpus=2, default_threads=2, graphs=(), is_intra_fixed=True))
    assert set(machine.tried) == {DEFAULT, Variant(None, 1)}
    assert statuses(result) == {Variant(None, CALLER): "skipped"}


def test_with_nothing_to_search_the_default_stays():
    space = Space(cpus=2, default_threads=2, graphs=(), is_intra_fixed=True, is_inter_fixed=True)
    result = Machine(small_model).search(space)
    assert (result.pick, result.challenger, result.gain) == (DEFAULT, None, None)


def test_under_a_quota_the_pools_of_its_size_are_a_candidate():
    assert Variant(2, 2) in Space(cpus=2, default_threads=64).first()
    assert Variant(2, 2) not in TWO.first()


@pytest.mark.parametrize("duration", [4, 6, 9, 25, 45])
def test_a_slow_model_keeps_to_the_time_and_claims_only_what_it_confirmed(duration):
    result = Machine(small_model, duration=duration).search()
    assert result.is_confirmed == (result.pick != DEFAULT)
    assert result.is_confirmed or duration > 6


@pytest.mark.parametrize(
    ("truth", "duration", "lacks_time"), [(Failure("error", ""), 1, False), (1, 99, True)]
)
def test_without_a_default_there_is_no_answer(truth, duration, lacks_time):
    with pytest.raises(DefaultFailedError) as caught:
        Machine(lambda _: truth, duration=duration).search()
    assert caught.value.lacks_time == lacks_time


@pytest.mark.parametrize(("at", "is_confirmed"), [(2, False), (20, True)])
def test_an_interrupt_gives_the_best_so_far(at, is_confirmed):
    result = Machine(small_model, interrupt_at=at).search()
    assert (result.pick, result.is_confirmed, result.was_interrupted) == (
        FASTEST,
        is_confirmed,
        True,
    )


def test_an_interrupt_before_any_timing_is_only_an_interrupt():
    with pytest.raises(KeyboardInterrupt):
        Machine(small_model, interrupt_at=0).search()
