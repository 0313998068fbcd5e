"""Times configs, for `tune`. A process's first session fixes its pools, so each gets a fork."""

from __future__ import annotations

import ast
import gc
import multiprocessing
import os
import pickle
import select
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter
from typing import Any

from . import note
from .c_api import Api
from .session import ApiSession, SessionCall, noting_outcome

# A median needs three runs, unless they take this many times as long as was asked for.
_LEAST_RUNS = 3
_OVERRUN = 8
_WARM_UP_SHARE = 0.25
# A tiny model makes millions of runs. This many of their times give the median and the p99.
_KEPT_TIMES = 2000


def serve(api: Api, given: dict[str, Any], bell: int) -> None:
    """Run a trial for each line of standard input. Note its exit status, or None if it hung."""
    for line in sys.stdin:
        job = {**given, **ast.literal_eval(line)}
        trial = multiprocessing.get_context("fork").Process(target=_trial, args=(api, job))
        trial.start()
        # Standard input becomes readable only by its end, which means that tfsession has gone.
        readable, _, _ = select.select([trial.sentinel, 0], [], [], job["timeout"])
        has_ended = trial.sentinel in readable
        if not has_ended:
            trial.kill()
        trial.join()
        note(status=trial.exitcode if has_ended else None)
        os.write(bell, b".")


@noting_outcome()
def _trial(api: Api, job: dict[str, Any]) -> None:
    gc.disable()
    session = ApiSession(api, job)
    calls = [SessionCall(session, job["feeds"], job["fetches"]) for _ in range(job["callers"])]
    started = perf_counter()
    for _ in range(job["first_runs"]):
        calls[0].run()
    start_up = perf_counter() - started
    early_outputs = calls[0].outputs()
    _time_all(calls, _WARM_UP_SHARE * job["seconds"], least_runs=0)
    started = perf_counter()
    times = _time_all(calls, job["seconds"], least_runs=_LEAST_RUNS)
    elapsed = perf_counter() - started
    # The times that are kept are evenly spread over the sorted whole.
    ranked, kept = sorted(times), min(len(times), _KEPT_TIMES)
    result = {
        "runs": len(times),
        "times": [ranked[int((index + 0.5) * len(ranked) / kept)] for index in range(kept)],
        "elapsed": elapsed,
        "start_up": start_up,
        "early_outputs": early_outputs,
        "outputs": calls[0].outputs(),
    }
    Path("result").write_bytes(pickle.dumps(result))


def _time_all(calls: list[SessionCall], seconds: float, least_runs: int) -> list[float]:
    """Have each caller run back to back, and return how long every run took."""
    if len(calls) == 1:
        return _time(calls[0], seconds, least_runs)
    with ThreadPoolExecutor(len(calls)) as callers:
        each = callers.map(lambda call: _time(call, seconds, least_runs), calls)
        return [time for times in each for time in times]


def _time(call: SessionCall, seconds: float, least_runs: int) -> list[float]:
    times: list[float] = []
    before = perf_counter()
    end, latest = before + seconds, before + _OVERRUN * seconds
    while before < end or (len(times) < least_runs and before < latest):
        call.run()
        after = perf_counter()
        times.append(after - before)
        before = after
    return times
