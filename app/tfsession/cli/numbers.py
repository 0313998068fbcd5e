"""Types for the options that take a number."""

import math
from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress


def between(low: int, high: int) -> Callable[[str], int]:
    """Make the type of a whole number from `low` to `high`."""

    def number(text: str) -> int:
        if not (text.isascii() and text.isdigit() and low <= int(text[:20]) <= high):
            raise ArgumentTypeError(f"{text!r} is not a whole number from {low} to {high}")
        return int(text)

    return number


SECONDS = between(1, 86400)


def share(text: str) -> float:
    """Read a number from 0 up, such as 0.001 or 1e-3."""
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a number from 0 up, such as 0.001")
