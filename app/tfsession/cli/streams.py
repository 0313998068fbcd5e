"""Standard streams that are closed, or that take nothing more."""

import errno
import io
import os
import sys
from typing import NoReturn


class _ClosedOutput(io.RawIOBase):
    def writable(self) -> bool:
        return True

    def write(self, _data: object) -> NoReturn:
        raise OSError(errno.EBADF, "Standard output is closed")


def replace_closed() -> None:
    """Stand in for streams that were closed at the start, which Python leaves as None.

    Writing a result then fails with a clear error, and remarks are dropped.
    """
    if sys.stdout is None:
        sys.stdout = io.TextIOWrapper(_ClosedOutput(), "utf-8", write_through=True)
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115


def abandon_output() -> None:
    """Drop what standard output could not take, or Python would complain again at its exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
