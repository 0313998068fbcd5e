import os
import pickle
import re
import subprocess

import pytest

import tfsession
from tests.rules.topics import rules_of
from tests.support.hosts import LIBRARY_RELEASE, compile_host, fake_cores, libtensorflow
from tests.support.tools import run
from tfsession import InputError, RefusedError
from tfsession.composing import composer
from tfsession.core.dialects.environment import misspelling_of
from tfsession.core.findings import has_errors
from tfsession.rules import tf_variables

INTRA, INTER = "intra_op_parallelism_threads", "inter_op_parallelism_threads"
GROWTH, VISIBLE = "gpu_options.allow_growth", "gpu_options.visible_device_list"
LEVEL = "graph_options.optimizer_options.global_jit_level"
FLAGS = "TF_XLA_FLAGS"

# A config's values, one variable, and every finding that they get in 2.15.
EXAMPLES = [
    ("", "PATH=/usr/bin", []),
    ("", "TF_CPP_MIN_LOG_LEVEL=2", []),
    ("", "TF_NUM_INTRAOP_THREADS=4", []),
    (f"{INTRA}=4", "TF_NUM_INTRAOP_THREADS=4", []),
    (f"{INTRA}=4", "TF_NUM_INTRAOP_THREADS=2", [f"warning variable-conflict {INTRA}"]),
    (f"{INTER}=4", "TF_NUM_INTEROP_THREADS=2", [f"warning variable-conflict {INTER}"]),
    ("", "TF_NUM_INTRAOP_THREADS=500m", ["warning bad-variable TF_NUM_INTRAOP_THREADS"]),
    ("", "TF_NUM_INTRAOP_THREADS=-1", ["error bad-variable TF_NUM_INTRAOP_THREADS"]),
    ("", "TF_NUM_INTEROP_THREADS=-1", []),
    ("", "TF_NUM_INTRA_OP_THREADS=2", ["warning unknown-variable TF_NUM_INTRA_OP_THREADS"]),
    ("", "cuda_visible_devices=0", ["warning unknown-variable cuda_visible_devices"]),
    ("", "OMP_NUM_THREADS=2", ["note unknown-variable OMP_NUM_THREADS"]),
    (f"{INTRA}=2", "OMP_NUM_THREADS=2", []),
    ("", f"{FLAGS}=--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit", []),
    ("", f"{FLAGS}=--tf_xla_autojit=2", [f"error bad-variable {FLAGS}"]),
    ("", f"{FLAGS}=--tf_xla_auto_jit=on", [f"warning bad-variable {FLAGS}"]),
    ("", f"{FLAGS}=$FLAGS", []),
    ("", "XLA_FLAGS=--tf_xla_auto_jit=2", ["warning bad-variable XLA_FLAGS"]),
    (f"{LEVEL}=OFF", f"{FLAGS}=--tf_xla_auto_jit=2", [f"warning variable-conflict {LEVEL}"]),
    (f"{LEVEL}=ON_1", f"{FLAGS}=--tf_xla_cpu_global_jit", []),
    (f"{GROWTH}=true", "TF_FORCE_GPU_ALLOW_GROWTH=true", []),
    (f"{GROWTH}=true", "TF_FORCE_GPU_ALLOW_GROWTH=false", [f"warning gpu-variable {GROWTH}"]),
    ("", "TF_FORCE_GPU_ALLOW_GROWTH=True", ["warning gpu-variable TF_FORCE_GPU_ALLOW_GROWTH"]),
    (f"{VISIBLE}=0", "CUDA_VISIBLE_DEVICES=1", []),
    (f"{VISIBLE}=1", "CUDA_VISIBLE_DEVICES=1", [f"error gpu-variable {VISIBLE}"]),
    (f"{VISIBLE}=0", "CUDA_VISIBLE_DEVICES=", [f"warning gpu-variable {VISIBLE}"]),
    (
        f"{GROWTH}=true",
        "TF_GPU_ALLOCATOR=cuda_malloc_async",
        [f"warning gpu-option-ignored {GROWTH}"],
    ),
]
# It runs one op, since some variables are read no sooner, and prints its threads.
MAIN = """
#include <stdio.h>
#include "count_threads.h"

int main(void) {
    TF_Status *status = TF_NewStatus();
    TF_Graph *graph = TF_NewGraph();
    const TF_Operation *op = TF_FinishOperation(TF_NewOperation(graph, "NoOp", "n"), status);
    TF_Session *session = TF_NewSession(graph, new_session_options(status), status);
    TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, &op, 1, NULL, status);
    printf("%d", count_threads());
    return TF_GetCode(status);
}
"""


def findings(values, env, tf="2.15"):
    return tfsession.check(tfsession.compose(values=values.split(), tf=tf), env=env)


def host(folder, *values):
    config = tfsession.compose(values=values, tf=LIBRARY_RELEASE)
    return compile_host(tfsession.render(config, "c").decode() + MAIN, folder)


@pytest.mark.parametrize(("values", "variable", "expected"), EXAMPLES)
def test_a_variable_is_checked_against_the_config(values, variable, expected):
    assert [f"{f.severity} {f.rule} {f.path}" for f in findings(values, [variable])] == expected


def test_every_rule_has_a_case_with_its_worst_severity():
    seen = {tuple(each.split()[:2]) for *_, expected in EXAMPLES for each in expected}
    assert {(rule.severity, rule.id) for rule in rules_of(tf_variables)} <= seen


@pytest.mark.parametrize(
    ("variable", "tf", "words"),
    [
        (f"{FLAGS}=--tf_xla_autojit=2", "2.15", "Did you mean --tf_xla_auto_jit?"),
        (f"{FLAGS}=--xla_dump_to=/tmp/x", "2.15", "Move it to XLA_FLAGS"),
        (f"{FLAGS}=--tf_xla_persistent_cache_directory=/c", "1.15", "and later"),
        ("TF_INTRA_OP_PARALLELISM_THREADS=2", "2.15", "TF_NUM_INTRAOP_THREADS"),
        ("TF_NUM_INTEROP_THREAD=2", "2.15", "TF_NUM_INTEROP_THREADS"),
        ("TF_GPU_ALLOW_GROWTH=true", "2.15", "TF_FORCE_GPU_ALLOW_GROWTH"),
    ],
)
def test_the_fix_says_what_was_probably_meant(variable, tf, words):
    assert words in findings("", [variable], tf)[0].fix


def test_our_own_environment_is_never_read(monkeypatch):
    monkeypatch.setenv(FLAGS, "--no_such_flag")
    assert findings("", None) == []


def test_a_word_without_a_value_is_refused():
    with pytest.raises(InputError, match="NAME=VALUE"):
        findings("", ["TF_NUM_INTRAOP_THREADS"])


def test_no_name_in_tensorflow_is_taken_for_a_misspelling():
    (library,) = {each.resolve() for each in libtensorflow().parent.glob("*_framework.so*")}
    names = set(re.findall(rb"\0((?:TF|CUDA)_[A-Z0-9_]{3,})(?=\0)", library.read_bytes()))
    assert len(names) > 30
    assert [name for name in names if misspelling_of(name.decode())] == []


def test_tensorflow_dies_exactly_where_an_error_is_foreseen(tmp_path):
    program = host(tmp_path)
    values = (
        "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit",
        "--tf_xla_cpu_global_jit=False --tf_xla_min_cluster_size=4",
        "--tf_xla_auto_jit=fusible",
        '--tf_xla_auto_jit="1"',
        "--tf_xla_autojit=2",
        "--tf_xla_auto_jit",
        "--tf_xla_auto_jit 2",
        "--tf_xla_auto_jit=2,--tf_xla_cpu_global_jit",
        "--tf_xla_cpu_global_jit=yes",
        "--xla_dump_to=dump",
        "tf_xla_auto_jit=2",
        '"--tf_xla_auto_jit=2"',
    )
    cases = [{FLAGS: each} for each in values]
    cases += [{"TF_NUM_INTRAOP_THREADS": each} for each in ("-1", "two", "2")]
    for env in cases:
        done = subprocess.run([program], env=os.environ | env, capture_output=True, cwd=tmp_path)
        foreseen = has_errors(findings("", env, LIBRARY_RELEASE))
        assert foreseen == (done.returncode != 0), env


def test_written_variables_do_the_job_of_the_config_which_wins_over_them(tmp_path):
    def threads(program, script=""):
        command = f"set -a\n{script}\nexec {program}"
        return int(run("sh", "-c", command, env=os.environ | fake_cores(64, tmp_path)))

    def written(*values):
        return tfsession.render(tfsession.compose(values=values), "env").decode()

    values = f"{INTRA}=5", f"{INTER}=3"
    configured = host(tmp_path, *values).rename(tmp_path / "configured")
    plain = host(tmp_path)
    assert threads(plain, written(*values)) == threads(configured) < 15
    assert threads(configured, written(f"{INTRA}=20", f"{INTER}=20")) == threads(configured)
    assert threads(plain, "TF_NUM_INTRA_OP_THREADS=2 OMP_NUM_THREADS=2") == threads(plain) > 128


@pytest.mark.parametrize(
    ("presets", "expected"),
    [
        (
            ["gpu-growth", "gpus:2,0"],
            ["TF_FORCE_GPU_ALLOW_GROWTH=true", "CUDA_VISIBLE_DEVICES=2,0"],
        ),
        (["latency:4"], ["TF_NUM_INTRAOP_THREADS=4", "TF_NUM_INTEROP_THREADS=1"]),
        (["caller-thread"], ["TF_NUM_INTEROP_THREADS=-1"]),
        (["xla"], [f"{FLAGS}='--tf_xla_auto_jit=1 --tf_xla_cpu_global_jit'"]),
        ([], []),
    ],
)
def test_a_config_is_written_as_variables_that_read_back(presets, expected):
    config = tfsession.compose(presets=presets)
    text = tfsession.render(config, "env").decode()
    assert [line for line in text.splitlines() if not line.startswith("#")] == expected
    assert tfsession.read(text) == config


@pytest.mark.parametrize(
    ("preset", "tf", "path"),
    [
        ("gpu-fraction:0.5", "2.15", "per_process_gpu_memory_fraction"),
        ("timeout:5000", "2.15", "operation_timeout_in_ms"),
        ("caller-thread", "2.12", INTER),
    ],
)
def test_what_no_variable_carries_is_refused_by_name(preset, tf, path):
    with pytest.raises(RefusedError, match=path):
        tfsession.render(tfsession.compose(presets=[preset], tf=tf), "env")


def test_hiding_the_gpus_warns_only_of_pinned_models():
    output = composer.produce(tfsession.compose(presets=["cpu-only"]), "env")
    assert output.data.endswith(b"\nCUDA_VISIBLE_DEVICES=-1\n")
    assert [(f.severity, f.path) for f in output.findings] == [("warning", "allow_soft_placement")]


def test_a_file_of_variables_is_checked_and_its_other_lines_are_dropped():
    config = tfsession.read(
        '# prod\nPASSWORD=hunter2\nexport TF_NUM_INTRAOP_THREADS="2"\nTF_NUM_INTEROP_THREAD=1\n'
    )
    assert (config.form, config.to_dict()) == ("env", {INTRA: 2})
    assert [each.path for each in tfsession.check(config)] == ["TF_NUM_INTEROP_THREAD"]
    assert b"hunter2" not in pickle.dumps(config)


@pytest.mark.parametrize(
    "text",
    [
        "export TF_NUM_INTRAOP_THREADS=2 TF_NUM_INTEROP_THREADS=1",
        "export TF_NUM_INTRAOP_THREADS=2; export TF_NUM_INTEROP_THREADS='1';",
        "TF_NUM_INTRAOP_THREADS=2 TF_NUM_INTEROP_THREADS=1 node app.js",
        "http_proxy=a;b c\nTF_NUM_INTRAOP_THREADS=2 # TF_NUM_INTRAOP_THREADS=8\n"
        "TF_NUM_INTEROP_THREADS=1",
    ],
)
def test_variables_are_read_as_a_shell_or_a_file_sets_them(text):
    config = tfsession.read(text)
    assert (config.to_dict(), tfsession.check(config)) == ({INTRA: 2, INTER: 1}, [])


@pytest.mark.parametrize(
    ("text", "path"),
    [("CUDA_VISIBLE_DEVICES=$GPU", VISIBLE), ("TF_NUM_INTRAOP_THREADS=`nproc`", INTRA)],
)
def test_a_variable_that_a_shell_fills_in_is_an_open_field(text, path):
    with pytest.raises(InputError, match=f"{path}: .*run time"):
        tfsession.read(text)


@pytest.mark.parametrize("presets", [[], ["gpus:ids=1"]])
def test_a_variable_that_is_dropped_or_replaced_is_named(presets):
    config = tfsession.compose("CUDA_VISIBLE_DEVICES=GPU-1a,GPU-2b", presets=presets)
    found = composer.produce(config, "env").findings
    assert [(each.rule, each.path) for each in found] == [("format-loss", "CUDA_VISIBLE_DEVICES")]
