"""The start of `compose`, beside that of the first release, which knew no hosts and no models."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import measure
from measure import ROOT, Row

FIRST_RELEASE = "0780543"
COMPOSE = ("compose", "--to=hex", "--set=gpu_options.allow_growth=true")


def start_up(venv: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        first = _install_first_release(Path(name))
        own, other = measure.processes(
            ([venv / "bin/tfsession", *COMPOSE], b""), ([first, *COMPOSE], b""), rounds=101
        )
    assert own.output == other.output
    yield Row(
        "`compose` of one field, time",
        f"{own.seconds * 1e3:.0f} ms",
        f"the first release, {other.seconds * 1e3:.0f} ms",
        f"{own.seconds / other.seconds:.2f}",
        "at most 1",
        own.seconds <= other.seconds,
    )


def _install_first_release(folder: Path) -> Path:
    """Install that commit in a virtualenv of its own, and return its command."""
    archive, venv = folder / "source.tar.gz", folder / "venv"
    subprocess.run(["git", "archive", "--output", archive, FIRST_RELEASE], cwd=ROOT, check=True)
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/pip", "install", "--quiet", archive], check=True)
    return venv / "bin/tfsession"
