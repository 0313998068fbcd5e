"""Starts the driver in a child process, reads what it reports, and leaves nothing of it behind."""

import json
import os
import pickle
import re
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfsession.core.findings import printable

# Room for TensorFlow's longer statuses, which list the devices.
_REASON_CHARS = 1000
# The fatal line is among the last that a process logs.
_TAIL_BYTES = 2**18
# F0000 00:00:17.5 42 threadpool.cc:99] Check failed: ..., or C++'s `what():  std::bad_alloc`
_FATAL = re.compile(r"(?:^F\d{4} |: F ).*?\] (.+)|what\(\): +(.+)", re.MULTILINE)
_LIBRARY_NAMES = ("libtensorflow.so*", "libtensorflow.*dylib", "tensorflow.dll")
_POLL_SECONDS = 0.02
# How long after a time limit the driver must have answered, and how long it gets to end.
_DRIVER_SECONDS, _GRACE_SECONDS = 10, 2


class UnavailableError(RuntimeError):
    """TensorFlow could not be run at all, so nothing is known about the config."""


@dataclass(frozen=True, kw_only=True)
class TensorFlow:
    """Which one to run: the library at `lib`, or else the wheel of `python`.

    `env` is added to our own variables. `cores` are the CPUs to keep to, or none for all.
    """

    python: str = sys.executable
    lib: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    cores: tuple[int, ...] = ()

    def unavailable(self, fault: str, fix: str = "") -> UnavailableError:
        """Make the error whose sentence starts with the name of this TensorFlow."""
        usual = "Give --python a Python that has TensorFlow, or --lib the path of libtensorflow.so."
        return UnavailableError(f'"{printable(self.lib or self.python)}" {fault}. {fix or usual}')


@dataclass(frozen=True)
class Child:
    tensorflow: TensorFlow
    folder: Path
    process: subprocess.Popen[bytes]

    def notes(self) -> dict[str, Any]:
        """Read what the driver has noted, with the last value of each name."""
        notes: dict[str, Any] = {"devices": [], "stage": "reading the config"}
        for line in (self.folder / "notes").read_text().split("\n")[:-1]:
            notes |= json.loads(line)
        return notes

    def wait_for(self, name: str, end: float) -> bool:
        """Wait until the driver notes `name`. False means that it is gone, or `end` has come."""
        while name not in self.notes() and self.process.poll() is None and time.monotonic() < end:
            time.sleep(_POLL_SECONDS)
        return name in self.notes()

    def version(self, end: float, *, needs_c_api: bool) -> str:
        """Wait until the driver has loaded TensorFlow, and give its version."""
        if not self.wait_for("tf", end):
            if self.process.poll() is None:
                raise self.tensorflow.unavailable("had not loaded TensorFlow", "Allow more time.")
            last = printable(self._log().strip().rpartition("\n")[2])
            raise self.tensorflow.unavailable(f"cannot load TensorFlow ({last or 'no reason'})")
        if needs_c_api and not self.notes()["has_c_api"]:
            fix = "Give --lib the path of a libtensorflow."
            raise self.tensorflow.unavailable("hides the C API, which loads a model", fix)
        return str(self.notes()["tf"])

    def trial(self, job: Mapping[str, object], timeout: float) -> tuple[str, str]:
        """Have the driver time one config, and give the outcome. Notes and log start afresh."""
        assert self.process.stdin and self.process.stdout
        for name in ("notes", "log"):
            os.truncate(self.folder / name, 0)
        with suppress(BrokenPipeError):
            self.process.stdin.write(ascii({**job, "timeout": timeout}).encode() + b"\n")
        # To poll would disturb the trial, so the driver wakes us.
        while "status" not in self.notes():
            has_news = select.select([self.process.stdout], [], [], timeout + _DRIVER_SECONDS)[0]
            if not (has_news and self.process.stdout.read(4096)):
                raise self.tensorflow.unavailable("stopped answering", "It may lack memory.")
        return self.outcome(self.notes()["status"], timeout)

    def outcome(self, status: int | None, timeout: float) -> tuple[str, str]:
        """Say how a task ended, and why, given its exit status. None stands for one that hung."""
        notes = self.notes()
        if "outcome" in notes:
            outcome, reason = notes["outcome"], notes["reason"]
        elif status is None:
            outcome = "timeout"
            reason = f"TensorFlow was still {notes['stage']} after {timeout:.3g} s."
        else:
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            fatal = _FATAL.search(self._log())
            said = f": {(fatal[1] or fatal[2]).rstrip('. ')}" if fatal else ""
            outcome, reason = "abort", f"The process died ({how}) while {notes['stage']}{said}."
        return outcome, printable(" ".join(reason.split()), _REASON_CHARS)

    def _log(self) -> str:
        path = self.folder / "log"
        with path.open("rb") as log:
            log.seek(max(0, path.stat().st_size - _TAIL_BYTES))
            return log.read().decode(errors="replace")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Make the folder in which the driver works, and remove it afterwards."""
    with tempfile.TemporaryDirectory(prefix="tfsession-", ignore_cleanup_errors=True) as name:
        yield Path(name).absolute()


@contextmanager
def started(
    tensorflow: TensorFlow, folder: Path, given: Mapping[str, object], timeout: float
) -> Iterator[Child]:
    """Start the driver on what is `given`. On leaving, all that it began ends."""
    settings = {
        "lib": tensorflow.lib and _library(tensorflow.lib),
        "cores": tensorflow.cores,
        "lifetime": timeout + _DRIVER_SECONDS,
    }
    # Protocol 4 is the newest that Python 3.7 reads.
    (folder / "given").write_bytes(pickle.dumps({**given, **settings}, protocol=4))
    (folder / "notes").touch()
    # Keras would otherwise write to the home folder. CUDA's cache stays the user's, since without
    # it a card that is newer than the build compiles every kernel again, which takes minutes.
    elsewhere = dict.fromkeys(("TMPDIR", "KERAS_HOME"), str(folder))
    is_timing = "config" not in given
    with (folder / "log").open("ab") as log:
        try:
            process = subprocess.Popen(
                [tensorflow.python, Path(__file__).with_name("probe.py"), folder],
                bufsize=0,
                stdin=subprocess.PIPE if is_timing else subprocess.DEVNULL,
                stdout=subprocess.PIPE if is_timing else log,
                stderr=log,
                env={**os.environ, **elsewhere, **tensorflow.env},
                start_new_session=True,
            )
        except OSError as error:
            raise tensorflow.unavailable(f"is not a program ({error.strerror})") from None
    try:
        yield Child(tensorflow, folder, process)
    finally:
        _end(process)


def _library(given: str) -> str:
    """Take a file as it is, look into a folder, and leave a bare name to the system's loader."""
    path = Path(given)
    for folder in (path, path / "lib"):
        for pattern in _LIBRARY_NAMES:
            for found in sorted(folder.glob(pattern)):
                return str(found.absolute())
    return str(path.absolute()) if path.exists() else given


def _end(process: subprocess.Popen[bytes]) -> None:
    try:
        # Left to it, the driver reaps its trial. Killed, it would leave that to init.
        if process.stdin:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=_GRACE_SECONDS)
    finally:
        # The whole group, since `python` may be a script that starts the real one.
        if hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
