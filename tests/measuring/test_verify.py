import os
import select
import socket
import sys
import tempfile
from pathlib import Path

import pytest

import tfsession
from tests.measuring import models
from tests.support.hosts import LIBRARY_RELEASE, libtensorflow
from tests.support.tools import JUDGES, tensorflow_python
from tfsession import InputError, graphs
from tfsession.core.schema.releases import NEWEST
from tfsession.graphs.protos import message_class
from tfsession.measuring import verification
from tfsession.measuring.child import TensorFlow, UnavailableError
from tfsession.measuring.feeding import Inputs
from tfsession.measuring.workload import Workload

POOL = 'session_inter_op_thread_pool {{ num_threads: {} global_name: "p" }} '


@pytest.fixture(autouse=True)
def leaves_nothing_behind(tmp_path_factory, monkeypatch):
    # These are found under the real home folder, and then remembered.
    for release in JUDGES:
        tensorflow_python(release)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TFSESSION_CACHE", str(Path(tensorflow_python()).parents[2]))
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert list(folder.iterdir()) == []


def verify(config, timeout, session=None, model=None, inputs=None, **tensorflow):
    return verification.verify(config, TensorFlow(**tensorflow), timeout, session, model, inputs)


def tried(text, release=NEWEST, message="ConfigProto", session=None):
    config = tfsession.read(text, message=message, form="text")
    session = session and tfsession.read(session, form="text")
    return verify(config, python=tensorflow_python(release), timeout=300, session=session)


def script(folder, body):
    path = folder / "python"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize("release", JUDGES)
def test_a_working_config_reports_the_version_and_the_devices(release):
    report = tried('device_count { key: "CPU" value: 3 }', release)
    assert (report.outcome, report.reason) == ("ok", "")
    assert report.tf.startswith(f"{release}.")
    assert sum("/device:CPU:" in name for name in report.devices) == 3


@pytest.mark.parametrize("release", JUDGES)
def test_a_fault_that_only_the_c_api_shows_is_found(release):
    report = tried(POOL.format(2) + POOL.format(3), release)
    assert report.outcome == "error"
    assert "cannot re-configure" in report.reason


@pytest.mark.parametrize("release", JUDGES)
def test_an_abort_is_reported_with_tensorflows_last_words(release):
    report = tried("graph_options { rewrite_options { auto_parallel { enable: true } } }", release)
    assert report.outcome == "abort"
    assert "while running a small graph: Check failed: num_replicas_ >= 2" in report.reason


def test_an_error_is_reported_with_tensorflows_reason():
    report = tried('device_count { key: "CPU" value: 0 }')
    assert (report.outcome, report.devices) == ("error", ())
    assert "No CPU devices" in report.reason


@pytest.mark.parametrize(("pools", "outcome"), [(1, "error"), (2, "ok")])
def test_run_options_are_tried_in_their_session(pools, outcome):
    report = tried("inter_op_thread_pool: 1", message="RunOptions", session=POOL.format(1) * pools)
    assert report.outcome == outcome


def test_no_address_is_dialled_and_no_folder_is_written(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        session = f"""
            cluster_def {{ job {{ name: "w" tasks {{ key: 0 value: "{address}" }} }} }}
            gpu_options {{ allow_growth: true }}
            experimental {{
              coordination_config {{ service_type: "standalone" service_leader: "{address}" }}
              tf2xla_dump_dir: "{tmp_path}/xla"
            }}"""
        options = f"""debug_options {{ debug_tensor_watch_opts {{
            node_name: "x" debug_ops: "DebugIdentity"
            debug_urls: "GRPC://{address}" debug_urls: "file://{tmp_path}/dump" }} }}"""
        report = tried(options, message="RunOptions", session=session)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert report.outcome == "ok"
    for words in ("cluster_def", "coordination_config", "tf2xla_dump_dir", "grpc://", "no GPU"):
        assert words in report.reason
    assert list(tmp_path.iterdir()) == []


def test_a_debug_watch_is_tried_on_a_node_of_its_name():
    watch = 'node_name: "dense/out" debug_ops: "Nonsense" debug_urls: "file:///unused"'
    report = tried(
        f"debug_options {{ debug_tensor_watch_opts {{ {watch} }} }}", message="RunOptions"
    )
    assert report.outcome == "error"
    assert "Nonsense" in report.reason


def test_fields_that_the_release_lacks_are_mentioned():
    config = tfsession.read(bytes.fromhex("1002f8ff0101"), form="binary")
    report = verify(config, python=tensorflow_python(NEWEST), timeout=300)
    assert report.outcome == "ok"
    assert "does not know" in report.reason


def test_a_hang_is_stopped_with_everything_that_it_started(tmp_path):
    notes = """'{"tf": "2.0.0", "stage": "opening the session"}'"""
    fifo = tmp_path / "held"
    os.mkfifo(fifo)
    reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    python = script(tmp_path, f'sleep 600 > {fifo} &\necho {notes} > "$2/notes"\nwait')
    report = verify(tfsession.compose(), python=python, timeout=2)
    assert (report.tf, report.outcome) == ("2.0.0", "timeout")
    assert "opening the session" in report.reason
    # The pipe reads as ended only when the process that holds it open is gone.
    assert select.select([reader], [], [], 60)[0]
    os.close(reader)


def test_a_python_that_cannot_run_tensorflow_is_not_a_verdict(tmp_path):
    config = tfsession.compose()
    with pytest.raises(UnavailableError, match=r"is not a program.*--python"):
        verify(config, python=str(tmp_path / "nothing"), timeout=60)
    bare = script(tmp_path, f'exec {sys.executable} -I -S "$@"')
    with pytest.raises(UnavailableError, match=r"No module named 'tensorflow'.*--python"):
        verify(config, python=bare, timeout=60)
    with pytest.raises(UnavailableError, match="had not loaded TensorFlow"):
        verify(config, python=script(tmp_path, "sleep 600"), timeout=0.2)


@pytest.mark.parametrize(
    ("message", "options", "path"),
    [
        ("OptimizationParams", {"timeout": 60}, "message"),
        ("ConfigProto", {"timeout": 60, "session": tfsession.compose()}, "session"),
    ],
)
def test_what_cannot_be_tried_is_bad_input(message, options, path):
    with pytest.raises(InputError) as caught:
        verify(tfsession.compose(message=message), python=sys.executable, **options)
    assert caught.value.problems[0].path == path


def in_library(text="", model=None, **options):
    model = model and graphs.load(model)
    config = tfsession.read(text, form="text")
    return verify(config, lib=str(libtensorflow()), timeout=300, model=model, **options)


@pytest.mark.parametrize(
    ("text", "outcome", "words"),
    [
        ("", "ok", ""),
        ('device_count { key: "CPU" value: 0 }', "error", "No CPU devices"),
        (POOL.format(2) + POOL.format(3), "error", "cannot re-configure"),
        ("intra_op_parallelism_threads: -1", "abort", "Check failed: num_threads >= 1"),
    ],
)
def test_a_library_gives_its_verdict_without_pythons_tensorflow(text, outcome, words):
    report = in_library(text)
    assert (report.tf[:4], report.outcome) == (LIBRARY_RELEASE, outcome)
    assert words in report.reason


def test_a_library_is_found_in_its_folder_and_another_file_is_no_verdict(tmp_path):
    config = tfsession.compose()
    assert verify(config, lib=str(libtensorflow().parents[1]), timeout=300).outcome == "ok"
    with pytest.raises(UnavailableError, match=r"does not hold TensorFlow's C API.*--lib"):
        verify(config, lib="libm.so.6", timeout=300)


@pytest.mark.parametrize("graph", [models.DENSE, models.IMAGE])
def test_a_model_is_placed_even_if_it_cannot_be_run(graph, tmp_path):
    model = models.saved(models.pinned(graph, "/device:GPU:0"), tmp_path)
    assert "Cannot assign a device" in in_library("", model).reason
    report = in_library("allow_soft_placement: true", model)
    assert report.outcome == "ok"
    assert ("--shape image=" in report.reason) == (graph == models.IMAGE)


def test_a_model_is_run_on_the_inputs_given(tmp_path):
    model = models.saved(models.NUMERALS, tmp_path)
    assert "not run: it takes strings" in in_library("", model).reason
    for data, outcome in (b"1225", "ok"), (b"12xy", "error"):
        inputs = Inputs(files=(str(models.npy(tmp_path / "text.npy", "|S2", (2,), data)),))
        assert in_library("", model, inputs=inputs).outcome == outcome


def test_every_kind_of_model_file_is_run(tmp_path):
    graph = message_class("GraphDef").FromString(models.saved(models.DENSE, tmp_path).read_bytes())
    meta = message_class("MetaGraphDef")(graph_def=graph, meta_info_def={"tags": ["eval"]})
    (tmp_path / "graph.pbtxt").write_text(models.DENSE)
    (tmp_path / "graph.meta").write_bytes(meta.SerializeToString())
    (tmp_path / "7").mkdir()
    whole = message_class("SavedModel")(meta_graphs=[meta])
    (tmp_path / "7/saved_model.pb").write_bytes(whole.SerializeToString())
    for model in tmp_path / "graph.pbtxt", tmp_path / "graph.meta", tmp_path:
        report = in_library("", model)
        assert (report.outcome, report.reason) == ("ok", "")


@pytest.mark.parametrize(
    ("text", "env", "sizes"),
    [
        ("intra_op_parallelism_threads: 3 inter_op_parallelism_threads: 5", {}, (3, 5)),
        ("", {"TF_NUM_INTRAOP_THREADS": "4", "TF_NUM_INTEROP_THREADS": "6"}, (4, 6)),
    ],
)
def test_the_pools_real_sizes_are_reported_even_if_the_log_is_silenced(text, env, sizes):
    env = {**env, "TF_CPP_MIN_LOG_LEVEL": "3", "TF_CPP_VMODULE": "a=1"}
    config = tfsession.read(text, form="text")
    report = verify(config, lib=str(libtensorflow()), timeout=300, env=env)
    assert (report.intra_op_threads, report.inter_op_threads) == sizes


@pytest.mark.parametrize(
    ("reason", "is_blamed"),
    [
        ("InvalidArgumentError: indices[0] = 1 is not in [0, 1).", True),
        (
            "InvalidArgumentError: XlaCallModuleOp with version 10 is not supported by this build.",
            False,
        ),
        ("InvalidArgumentError: Cannot deserialize computation: UNKNOWN: <unknown>:0.", False),
        ("NotFoundError: CPU is not among the platforms required by the module: [TPU].", False),
        ("UnimplementedError: Cast string to float is not supported.", False),
    ],
)
def test_made_up_inputs_are_not_blamed_for_what_the_release_cannot_run(reason, is_blamed):
    assert bool(Workload("", None, is_made_up=True).doubts(reason)) == is_blamed


def test_a_known_failure_comes_with_its_fix(tmp_path):
    report = in_library(model=models.saved(models.pinned(models.DENSE, "/gpu:0"), tmp_path))
    assert [each.change.values for each in report.findings] == [{"allow_soft_placement": "true"}]


@pytest.mark.parametrize("own", [None, "/fast/cache"])
def test_cudas_cache_stays_the_users(own, tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_CACHE_PATH", raising=False)
    if own:
        monkeypatch.setenv("CUDA_CACHE_PATH", own)
    python = script(tmp_path, 'echo "cache=${CUDA_CACHE_PATH-None}"')
    with pytest.raises(UnavailableError, match=f"cache={own}"):
        verify(tfsession.compose(), python=python, timeout=60)


def test_the_library_of_a_mac_wheel_is_loaded_without_importing_tensorflow(tmp_path, monkeypatch):
    (tmp_path / "tensorflow").mkdir()
    (tmp_path / "tensorflow/__init__.py").write_text("raise SystemExit('it was imported')")
    (tmp_path / "tensorflow/libtensorflow_cc.2.dylib").symlink_to(libtensorflow())
    model = graphs.load(models.saved(models.DENSE, tmp_path))
    env = {"PYTHONPATH": str(tmp_path), "LD_LIBRARY_PATH": str(libtensorflow().parent)}
    assert verify(tfsession.compose(), timeout=300, model=model, env=env).outcome == "ok"
