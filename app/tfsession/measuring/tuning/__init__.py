"""Measures configs on the user's model, and picks the fastest.

`space` has the candidates, `search` chooses what to time, `bench` times it, and `verdicts` says
what came of it.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from tfsession.composing import composer
from tfsession.core.config import Config, source_of
from tfsession.core.findings import InputError, Problem
from tfsession.core.message_table import CONFIG
from tfsession.core.schema import releases
from tfsession.measuring import confinement, workload
from tfsession.measuring.child import TensorFlow, UnavailableError, scratch_folder, started
from tfsession.measuring.feeding import Inputs
from tfsession.measuring.tuning import cores, verdicts
from tfsession.measuring.tuning.assembling import Configs
from tfsession.measuring.tuning.bench import DriverBench
from tfsession.measuring.tuning.search import Search
from tfsession.measuring.tuning.space import DEFAULT

# The share of the whole time for which one trial measures, and the bounds on that in seconds.
_TRIAL_SHARE = 1 / 300
_SHORTEST_TRIAL, _LONGEST_TRIAL = 0.03, 5
# Kept back for ending the driver and writing the pick.
_WRAP_UP_SECONDS = 0.3


@dataclass(frozen=True, kw_only=True)
class Request:
    """`began` is the `time.monotonic` from which `seconds` count. `own_cpus` are this process's.

    Without `callers` there is one for latency, and one for each CPU for throughput.
    """

    goal: str
    callers: int | None
    inputs: Inputs
    tolerance: float
    seconds: float
    began: float
    tensorflow: TensorFlow
    own_cpus: float
    to: str
    force: bool


def tune(
    recipe: composer.Recipe, request: Request, on_step: Callable[[str], None]
) -> tuple[verdicts.Tuning, Config]:
    """Tune the model of the recipe's situation, and give the report and the pick.

    What the recipe states stays as it is.
    """
    if not hasattr(os, "fork"):
        raise UnavailableError("tune needs a system that can fork. On Windows, run it in WSL.")
    base = _base(recipe, request)
    situation = recipe.situation.filled_from(source_of(base).situation)
    assert situation.model
    chosen = cores.choose(situation.cpus, request.own_cpus, situation.env)
    tensorflow = replace(request.tensorflow, env=situation.env, cores=chosen.pinned)
    callers = request.callers or (max(chosen.threads, 2) if request.goal == "throughput" else 1)
    seconds = min(max(request.seconds * _TRIAL_SHARE, _SHORTEST_TRIAL), _LONGEST_TRIAL)
    end = request.began + request.seconds - _WRAP_UP_SECONDS

    with scratch_folder() as folder:
        work = workload.to_time(situation.model, request.inputs, folder)
        on_step("loading TensorFlow")
        with started(tensorflow, folder, vars(work), request.seconds) as child:
            version = child.version(end, needs_c_api=True)
            release = releases.find_release(version)
            if recipe.tf is None:
                base = _base(replace(recipe, tf=version), request)
            configs = Configs(base, request.to, situation, chosen)
            bench = DriverBench(
                child, configs, work, request.goal, callers, seconds, request.tolerance
            )
            search = Search(bench, configs.space(), end, Random(), on_step)
            search.run()

    _, _, left_out = confinement.confined(bytes(configs.of(DEFAULT)), b"", folder)
    notes = [*chosen.notes, *work.remarks, *left_out]
    if base.tf != release:
        notes.append(f"The config is for TensorFlow {base.tf}, but was timed in {version}.")
    return verdicts.make(search, bench, version, request.began, notes), configs.of(search.pick)


def _base(recipe: composer.Recipe, request: Request) -> Config:
    """Build the user's config. Whatever would stop it from being written is better said now."""
    base = composer.build(recipe)
    if base.message != CONFIG.name:
        detail = f"tune searches a ConfigProto, not a {base.message}."
        raise InputError(Problem("message", detail, "Give the session's config."))
    composer.produce(base, request.to, recipe.situation, force=request.force)
    return base
