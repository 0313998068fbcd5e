"""Tries a config in the user's own TensorFlow, in a child process."""

import json
import math
import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tfsession.config import Config
from tfsession.findings import InputError, Problem, printable, quoted
from tfsession.messages import CONFIG, RUN

__all__ = ["Outcome", "Report", "UnavailableError", "verify"]

Outcome = Literal["ok", "error", "abort", "timeout"]

# Room for TensorFlow's longer statuses, which list the devices.
REASON_CHARS = 1000
# The fatal line is among the last that a process logs.
LOG_BYTES = 2**18

_PROBE = Path(__file__).with_name("probe.py")
_FATAL = re.compile(r"(?:^F\d{4} |: F ).*?\] (.+)|what\(\): +(.+)", re.MULTILINE)
_PYTHON_FIX = "Give --python the path of a Python that has TensorFlow installed."


@dataclass(frozen=True)
class Report:
    """`tf` is the version found. `reason` is TensorFlow's, then whatever was not tried."""

    tf: str
    outcome: Outcome
    reason: str
    devices: tuple[str, ...]


class UnavailableError(RuntimeError):
    """TensorFlow could not be run at all, so nothing is known about the config."""


def verify(config: Config, *, python: str, timeout: float, session: Config | None = None) -> Report:
    """Open a session and run a small graph. `session` is the ConfigProto for a RunOptions.

    `timeout` is in seconds, and includes the time that TensorFlow takes to load.
    """
    given = _request(config, session)
    if not (math.isfinite(timeout) and timeout > 0):
        detail = f"{quoted(timeout)} is not a time limit."
        raise InputError(Problem("timeout", detail, "Give a positive number of seconds."))
    with tempfile.TemporaryDirectory(prefix="tfsession-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "given").write_text(json.dumps(given))
        (folder / "notes").touch()
        status = _run(python, folder, timeout)
        notes, log = _notes(folder / "notes"), _tail(folder / "log")
    if "tf" not in notes:
        raise _unavailable(python, timeout if status is None else None, log)
    outcome, reason = _outcome(notes, status, log, timeout)
    texts = (printable(" ".join(text.split()), REASON_CHARS) for text in (reason, notes["remarks"]))
    return Report(notes["tf"], outcome, " ".join(filter(None, texts)), tuple(notes["devices"]))


def _request(config: Config, session: Config | None) -> dict[str, str]:
    if config.message == CONFIG.name and session is None:
        return {"config": bytes(config).hex(), "options": ""}
    if config.message not in (CONFIG.name, RUN.name):
        detail = f"verify tries a ConfigProto or a RunOptions, not a {config.message}."
        raise InputError(Problem("message", detail, "Use check for this message."))
    if session is not None and (config.message, session.message) != (RUN.name, CONFIG.name):
        detail = "a session is the ConfigProto that a RunOptions is used with."
        raise InputError(Problem("session", detail, "Choose these messages, or leave it out."))
    return {"config": bytes(session or b"").hex(), "options": bytes(config).hex()}


def _run(python: str, folder: Path, timeout: float) -> int | None:
    """The child's exit status, or None if its time ran out."""
    program = shutil.which(python)
    if program is None:
        raise UnavailableError(f"{quoted(python)} is not a program. {_PYTHON_FIX}")
    # Keras and CUDA would otherwise write to the home folder.
    elsewhere = dict.fromkeys(("TMPDIR", "KERAS_HOME", "CUDA_CACHE_PATH"), str(folder))
    with (folder / "log").open("wb") as log:
        try:
            child = subprocess.Popen(
                [program, _PROBE, folder],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | elsewhere,
                start_new_session=True,
            )
        except OSError as error:
            message = f"{quoted(python)} cannot be started: {error.strerror}. {_PYTHON_FIX}"
            raise UnavailableError(message) from None
    try:
        return child.wait(timeout)
    except subprocess.TimeoutExpired:
        return None
    finally:
        if child.returncode is None:
            _kill(child)


def _kill(child: subprocess.Popen[bytes]) -> None:
    # The whole group, since `python` may be a script that starts the real one.
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()


def _notes(path: Path) -> dict[str, Any]:
    notes: dict[str, Any] = {"devices": [], "remarks": "", "stage": "reading the config"}
    for line in path.read_text().split("\n")[:-1]:
        notes |= json.loads(line)
    return notes


def _tail(path: Path) -> str:
    with path.open("rb") as log:
        log.seek(max(0, path.stat().st_size - LOG_BYTES))
        return log.read().decode(errors="replace")


def _outcome(
    notes: dict[str, Any], status: int | None, log: str, timeout: float
) -> tuple[Outcome, str]:
    if "outcome" in notes:
        return notes["outcome"], notes["reason"]
    if status is None:
        return "timeout", f"TensorFlow was still {notes['stage']} after {timeout:g} s."
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    fatal = _FATAL.search(log)
    said = f": {(fatal[1] or fatal[2]).rstrip('. ')}" if fatal else ""
    return "abort", f"The process died ({how}) while {notes['stage']}{said}."


def _unavailable(python: str, timeout: float | None, log: str) -> UnavailableError:
    if timeout is not None:
        detail = f"{quoted(python)} had not loaded TensorFlow after {timeout:g} s."
        return UnavailableError(f"{detail} Allow it more time.")
    last = log.strip().rpartition("\n")[2]
    said = f" ({printable(last)})" if last else ""
    return UnavailableError(f"{quoted(python)} cannot load TensorFlow{said}. {_PYTHON_FIX}")
