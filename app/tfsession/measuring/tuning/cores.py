"""Which CPUs the trials run on, so that they meet the limit that the user's program will."""

import math
import os
from collections.abc import Mapping
from typing import NamedTuple

from tfsession.core.dialects.environment import INTER_THREADS, INTRA_THREADS, TF_XLA_FLAGS
from tfsession.core.findings import printable

# They size a pool that the config leaves at 0.
_POOL_VARIABLES = (INTRA_THREADS, INTER_THREADS, "OMP_NUM_THREADS")
_SPEED_VARIABLES = (*_POOL_VARIABLES, TF_XLA_FLAGS, "TF_ENABLE_ONEDNN_OPTS")


class Cores(NamedTuple):
    """`threads` is the most to try in a pool. The trials keep to `pinned`, if it has any.

    `default_threads` is the size of the default's pools, or 0 if a variable decides it. With
    `is_stated`, the default must say that size itself.
    """

    threads: int
    pinned: tuple[int, ...]
    default_threads: int
    is_stated: bool
    notes: list[str]


def choose(limit: float | None, own: float, env: Mapping[str, str]) -> Cores:
    """`limit` is the user's --cpus, and `own` what this process may use, by cores and by quota."""
    can_pin = hasattr(os, "sched_setaffinity")
    visible = sorted(os.sched_getaffinity(0) if can_pin else range(os.cpu_count() or 1))
    # Rounded down, as the preset `container` does: one more thread would be throttled.
    count = max(math.floor(min(limit or own, own)), 1)
    notes = []
    if limit is not None and limit > own:
        notes.append(f"Only {own:g} CPUs are at hand, so the pick may not suit {limit:g}.")

    pinned: tuple[int, ...] = ()
    seen = len(visible)
    is_limited = limit is not None and limit < own
    if is_limited and can_pin:
        pinned, seen = tuple(visible[:count]), count
        notes.append(
            f"The trials kept to {count} of {len(visible)} cores. A CPU quota throttles in "
            "bursts instead, so for exact figures run tune in the container."
        )
    elif is_limited:
        notes.append("This system cannot hold the trials to --cpus. Only their pools kept to it.")

    inherited = [name for name in _SPEED_VARIABLES if name in os.environ and name not in env]
    if inherited:
        listed = printable(", ".join(f"{name}={os.environ[name]}" for name in inherited))
        notes.append(f"The trials inherited {listed}. Your program needs the same.")
    if any(name in env or name in os.environ for name in _POOL_VARIABLES):
        return Cores(count, pinned, 0, False, notes)
    # Under a quota TensorFlow sees all of the node's cores. An empty config would then not give
    # the pools that were timed here.
    is_stated = limit is not None and seen == count
    return Cores(count, pinned, seen, is_stated, notes)
