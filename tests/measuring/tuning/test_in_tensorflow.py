"""The bench and the command, on real TensorFlow. Nothing here depends on what is fastest."""

import fcntl
import json
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import tfsession
from tests.measuring import models
from tests.measuring.models import constant, floats, node, placeholder
from tests.support.hosts import libtensorflow
from tests.support.servers import TFSESSION
from tests.support.tools import JUDGES, tensorflow_python
from tfsession import graphs
from tfsession.core import situation
from tfsession.measuring import workload
from tfsession.measuring.child import TensorFlow, started
from tfsession.measuring.feeding import Inputs
from tfsession.measuring.tuning.assembling import Configs
from tfsession.measuring.tuning.bench import DriverBench
from tfsession.measuring.tuning.cores import Cores
from tfsession.measuring.tuning.search import Timing
from tfsession.measuring.tuning.space import CALLER, DEFAULT, NO_GRAPPLER, XLA, Variant

PATIENCE = 300
CORES = Cores(2, (), 2, False, [])
INTRA, INTER = "intra_op_parallelism_threads", "inter_op_parallelism_threads"
# Grappler adds the two constants first. Without it, x is lost in rounding.
FOLDED = (
    placeholder("x", 2)
    + constant("up", "FLOAT", [], "float_val: 1e10")
    + constant("down", "FLOAT", [], "float_val: -1e10")
    + floats("high", "Add", "x", "up")
    + floats("back", "Add", "high", "down")
    + floats("y", "Tanh", "back")
)
RANDOM = constant("count", "INT32", [1], "int_val: 8") + node(
    "noise", "RandomUniform", "count", T="type: DT_INT32", dtype="type: DT_FLOAT"
)
ECHO = placeholder("text", -1, dtype="STRING") + node(
    "y", "StringJoin", "text", "text", N="i: 2", separator='s: ""'
)


def left_behind(folder):
    """List the living processes that were started in a test's folder."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.fsencode(folder) in (process / "cmdline").read_bytes():
                found.append(process.name)
    return found


@contextmanager
def bench_for(text, folder, tensorflow=None, inputs=None, **options):
    work = workload.to_time(graphs.load(models.saved(text, folder)), inputs or Inputs(), folder)
    tensorflow = tensorflow or TensorFlow(lib=str(libtensorflow()))
    settings = {"goal": "latency", "callers": 1, "seconds": 0.01, "tolerance": 0.001}
    configs = Configs(tfsession.compose(), "text", situation.UNSTATED, CORES)
    with started(tensorflow, folder, vars(work), PATIENCE) as child:
        child.version(time.monotonic() + PATIENCE, needs_c_api=True)
        yield DriverBench(child, configs, work, **settings | options)
    assert left_behind(folder) == []


@pytest.mark.parametrize("release", JUDGES)
def test_each_release_times_each_kind_of_candidate(release, tmp_path):
    tensorflow = TensorFlow(python=tensorflow_python(release))
    with bench_for(models.DENSE, tmp_path, tensorflow, callers=2, goal="throughput") as bench:
        for setting in DEFAULT, Variant(1, CALLER), Variant(2, 1, NO_GRAPPLER), Variant(graph=XLA):
            timing = bench.trial(setting, PATIENCE)
            assert isinstance(timing, Timing), timing
            assert len(timing.times) >= 2
            assert timing.cost == pytest.approx(1 / timing.per_second)


@pytest.mark.parametrize("release", JUDGES)
def test_strings_go_in_and_come_out(release, tmp_path):
    words = [b"a", b"b" * 200]
    data = b"".join(each.ljust(200, b"\0") for each in words)
    inputs = Inputs(files=(str(models.npy(tmp_path / "text.npy", "|S200", (2,), data)),))
    with bench_for(ECHO, tmp_path, TensorFlow(python=tensorflow_python(release)), inputs) as bench:
        assert isinstance(bench.trial(DEFAULT, PATIENCE), Timing)
        ((_, _, output),) = bench.expected
    assert all(each * 2 in output for each in words)


def test_a_crash_or_an_error_is_reported_and_the_next_trial_runs(tmp_path):
    with bench_for(models.DENSE, tmp_path) as bench:
        crash = bench.trial(Variant(-1), PATIENCE)
        assert crash.status == "abort"
        assert "Check failed: num_threads >= 1" in crash.reason
        assert isinstance(bench.trial(DEFAULT, PATIENCE), Timing)
        no_cpu = tfsession.read('device_count { key: "CPU" value: 0 }')
        bench.configs = Configs(no_cpu, "text", situation.UNSTATED, CORES)
        assert bench.trial(DEFAULT, PATIENCE).status == "error"


def test_a_hang_is_stopped(tmp_path):
    with bench_for(models.STUCK, tmp_path) as bench:
        assert [bench.trial(DEFAULT, 0.5).status for _ in range(2)] == ["timeout", "timeout"]
        assert len(left_behind(tmp_path)) == 1


def test_changed_outputs_rule_a_candidate_out_unless_they_change_by_themselves(tmp_path):
    with bench_for(FOLDED + RANDOM, tmp_path, inputs=Inputs(fetches=("y", "noise"))) as bench:
        assert isinstance(bench.trial(DEFAULT, PATIENCE), Timing)
        assert isinstance(bench.trial(Variant(1, CALLER), PATIENCE), Timing)
        assert bench.unsteady == {"noise:0"}
        wrong = bench.trial(Variant(graph=NO_GRAPPLER), PATIENCE)
        assert wrong == ("wrong", "It changes the output y:0 by 1, past the tolerance of 0.001.")


def test_the_trials_get_the_cores_and_the_variables(tmp_path):
    core = min(os.sched_getaffinity(0))
    tensorflow = TensorFlow(lib=str(libtensorflow()), cores=(core,), env={"A": "b c"})
    with bench_for(models.DENSE, tmp_path, tensorflow) as bench:
        driver = bench.child.process.pid
        assert os.sched_getaffinity(driver) == {core}
        assert b"A=b c" in Path(f"/proc/{driver}/environ").read_bytes().split(b"\0")


@pytest.mark.parametrize(
    ("base", "to", "host", "setting", "words"),
    [
        ({}, "text", None, Variant(1, CALLER), None),
        ({"operation_timeout_in_ms": 5000}, "text", None, Variant(1, CALLER), "no timeout"),
        ({"operation_timeout_in_ms": 5000}, "text", None, Variant(1, 1), None),
        ({}, "text", "serving", Variant(1, 1), "--tensorflow_intra_op_parallelism"),
        ({}, "serving-flags", None, Variant(1, 1), None),
        ({}, "csharp", None, Variant(1, CALLER), None),
        ({}, "cppflow", None, Variant(1, CALLER), "never reaches it"),
        ({}, "scala", None, Variant(graph=NO_GRAPPLER), "no parameter"),
    ],
)
def test_a_setting_that_would_not_work_where_it_goes_is_ruled_out(base, to, host, setting, words):
    configs = Configs(tfsession.compose(base), to, situation.parse(host=host), CORES)
    objection = configs.objection(setting, has_gpu=False)
    assert objection is None if words is None else words in objection


@pytest.fixture
def command(tmp_path):
    """Start `tune` on a graph. Afterwards it must have left no process and no file."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    def start(text, *words, stderr=subprocess.PIPE):
        line = [*TFSESSION, "tune", models.saved(text, tmp_path), "--lib", libtensorflow(), *words]
        env = os.environ | {"TMPDIR": str(scratch)}
        return subprocess.Popen(
            line, stdout=subprocess.PIPE, stderr=stderr, text=True, cwd=tmp_path, env=env
        )

    # A shell's background job ignores Ctrl-C, and would pass that on to the command.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield start
    signal.signal(signal.SIGINT, inherited)
    assert left_behind(scratch) == []
    assert list(scratch.iterdir()) == []


def test_the_pick_keeps_what_is_fixed_and_is_written_in_any_format(command, tmp_path):
    words = ["--set", f"{INTRA}=1", "--data", "allow_soft_placement: true", "--cpus", "1"]
    running = command(models.DENSE, *words, "--batch=3", "--seconds=8", "--json", "-o", "pick.c")
    report = json.loads(running.communicate(timeout=PATIENCE)[0])
    assert running.returncode == 0
    assert (report["tf"][:4], report["cpus"], report["shapes"]) == ("2.19", 1, {"x:0": [3, 4]})
    for config in (each["config"] for each in report["candidates"]):
        assert (config[INTRA], config["allow_soft_placement"]) == (1, True)
        assert config[INTER] in (CALLER, 1)
    assert report["confirmed"] == (report["pick"]["name"] != "default")
    written = (tmp_path / "pick.c").read_text()
    assert "TensorFlow 2.19" in written
    assert bytes(tfsession.read(written)).hex() == report["pick"]["hex"]


@contextmanager
def on_a_terminal(command):
    """Start a long run, and wait until its progress bar shows that the default has been timed."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
    with command(models.DENSE, "--seconds=200", "--to=json", stderr=theirs) as running:
        os.close(theirs)
        shown = b""
        while b"timing intra" not in shown:
            assert select.select([ours], [], [], PATIENCE)[0]
            shown += os.read(ours, 4096)
        yield running, ours
    os.close(ours)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_gives_the_chart_and_the_best_so_far(command, number):
    with on_a_terminal(command) as (running, screen):
        running.send_signal(number)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
        assert set(json.loads(running.stdout.read())) <= {INTRA, INTER, "graph_options"}
    assert running.returncode == 130
    assert b"shorter is better" in shown


def test_the_driver_ends_when_tfsession_is_killed(command, tmp_path):
    with on_a_terminal(command) as (running, _):
        running.kill()
    end = time.monotonic() + PATIENCE
    while left_behind(tmp_path / "scratch") and time.monotonic() < end:
        time.sleep(0.1)
    assert left_behind(tmp_path / "scratch") == []
    # Only the folder is beyond saving.
    (folder,) = (tmp_path / "scratch").iterdir()
    folder.rename(tmp_path / "folder")


@pytest.mark.parametrize(
    ("text", "words", "status", "said"),
    [
        (models.IMAGE, [], 2, "--shape image=1,SIZE,SIZE,3"),
        (models.DENSE, ["-o", "missing/pick.c"], 2, "cannot write it"),
        (models.DENSE, ["--fetch", "z"], 2, "no output or tensor"),
        (models.DENSE, ["--python", "python"], 2, "Give one"),
        (models.DENSE, ["--message", "RunOptions"], 2, "searches a ConfigProto"),
        (models.DENSE, ["--set", "device_count[CPU]=0"], 1, "Refused"),
        (models.DENSE, ["--lib", "missing.so"], 3, "cannot load TensorFlow"),
        (models.NUMERALS, [], 1, "give them with --feed"),
        (models.STUCK, ["--seconds", "2"], 3, "time"),
    ],
)
def test_what_cannot_be_tuned_says_why(command, text, words, status, said):
    running = command(text, *words)
    output, errors = running.communicate(timeout=PATIENCE)
    assert (running.returncode, output) == (status, "")
    assert said in errors
