"""Ways to measure. Each takes its subjects in turns, so that a busy spell hits them alike."""

import os
import re
import socket
import statistics
import subprocess
import sys
import time
import tracemalloc
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

# Without cached bytecode, importing TensorFlow takes four times as long.
ENV = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
MB = 10**6
ROOT = Path(__file__).parents[1]

# The kernel charges a child with its parent's peak memory, so a bare Python starts each command.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(status, time.perf_counter() - start, usage.ru_maxrss * 1024, file=sys.stderr)
"""


class Row(NamedTuple):
    """One line of the table. `met` is None for a figure without a target."""

    work: str
    ours: str
    beside: str
    ratio: str
    target: str
    met: bool | None


class Run(NamedTuple):
    seconds: float
    memory: float
    output: bytes


class Load(NamedTuple):
    rate: float
    p99: float


def tensorflow_python(release: str) -> Path:
    """Return the Python of a release's virtualenv, which is installed if need be."""
    script = ROOT / "scripts/tensorflow-env"
    return Path(subprocess.check_output([script, release], text=True).strip())


def memory_beside_file(work: str, run: Run, size: int) -> Row:
    """Hold a run's peak memory against the size of the file that it read."""
    return Row(
        f"{work}, peak memory",
        f"{run.memory / MB:.0f} MB",
        f"its file, {size / MB:.0f} MB",
        f"{run.memory / size:.1f}",
        "under 3",
        run.memory < 3 * size,
    )


def seconds(*works: Callable[[], object], calls: int, rounds: int = 9) -> list[float]:
    """The best time for one call of each."""
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for index, work in enumerate(works):
            start = time.perf_counter()
            for _ in range(calls):
                work()
            best[index] = min(best[index], (time.perf_counter() - start) / calls)
    return best


def peak_memory(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def processes(*commands: tuple[Sequence[str | Path], bytes], rounds: int = 7) -> list[Run]:
    """The median time and peak memory of each command with its input, after a round to warm up."""
    runs = [[_process(*command) for command in commands] for _ in range(rounds + 1)][1:]
    return [
        Run(
            statistics.median(r.seconds for r in own),
            statistics.median(r.memory for r in own),
            own[0].output,
        )
        for own in zip(*runs, strict=True)
    ]


def _process(command: Sequence[str | Path], given: bytes) -> Run:
    launch = [sys.executable, "-IS", "-c", _LAUNCHER, *command]
    done = subprocess.run(launch, input=given, capture_output=True, env=ENV, check=True)
    status, elapsed, memory = done.stderr.splitlines()[-1].split()
    if int(status):
        raise RuntimeError(done.stderr.decode())
    return Run(float(elapsed), int(memory), done.stdout)


def loads(*arguments: Sequence[str | Path], rounds: int = 5) -> list[Load]:
    """The median rate and 99th percentile under wrk, with 16 connections."""
    runs = [[_wrk(each) for each in arguments] for _ in range(rounds)]
    return [
        Load(*map(statistics.median, zip(*own, strict=True))) for own in zip(*runs, strict=True)
    ]


def _wrk(arguments: Sequence[str | Path]) -> Load:
    report = subprocess.check_output(
        ["wrk", "-t1", "-c16", "-d3s", "--latency", *arguments], text=True
    )
    rate = re.search(r"Requests/sec:\s+([\d.]+)", report)
    p99 = re.search(r"99%\s+([\d.]+)(us|ms|s)", report)
    if not rate or not p99 or "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(report)
    return Load(float(rate[1]), float(p99[1]) * {"us": 1e-6, "ms": 1e-3, "s": 1}[p99[2]])


@contextmanager
def server(command: Path) -> Iterator[tuple[int, int]]:
    """One worker with its default settings, on loopback. Gives its port and process id."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        [command, "serve", f"--port={port}"], stdout=quiet, stderr=quiet, env=ENV
    ) as process:
        try:
            for _ in range(300):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield port, process.pid
        finally:
            process.terminate()


def transferred(url: str) -> int:
    request = urllib.request.Request(url, headers={"Accept-Encoding": "gzip"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return len(response.read()) + len(str(response.headers))


def resident_memory(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def installed_size(python: Path) -> int:
    """The bytes of a virtualenv's packages, without the ones that every virtualenv starts with."""
    (folder,) = python.parents[1].glob("lib/*/site-packages")
    own = (
        each
        for each in folder.iterdir()
        if not each.name.startswith(("pip", "setuptools", "pkg_resources"))
    )
    return sum(file.lstat().st_size for each in own for file in [each, *each.rglob("*")])
