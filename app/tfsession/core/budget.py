"""One budget for all the work of a request, however many inputs it has.

The service opens a budget around the work, and whoever does the work reports it here. A step is
about 4 µs of Python, such as reading one token of code. Steps are counted, not timed, so that a
request gets the same answer on every machine. Without an open budget, as on the command line,
nothing is counted.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from tfsession.core.findings import Problem, TooLargeError


@dataclass
class _Budget:
    most: int
    spent: int = 0


_OPEN: ContextVar[_Budget | None] = ContextVar("budget", default=None)


@contextmanager
def of(most: int) -> Iterator[None]:
    """Open a budget: work past `most` steps is refused."""
    token = _OPEN.set(_Budget(most))
    try:
        yield
    finally:
        _OPEN.reset(token)


def spend(steps: int) -> None:
    """Count work on an input, which is refused once the request's budget is used up."""
    budget = _OPEN.get()
    if budget is None:
        return
    budget.spent += steps
    if budget.spent > budget.most:
        detail = f"The request takes more steps to read than the limit of {budget.most:,}."
        fix = "Send fewer or shorter inputs, or use the command line."
        raise TooLargeError(Problem("", detail, fix))
