import re

import pytest

import tfsession
from tfsession import InputError, RefusedError
from tfsession.composing import checking, composer, editing
from tfsession.core.hosts import HOSTS
from tfsession.core.situation import Situation
from tfsession.rules import host_losses

INTRA, INTER = "intra_op_parallelism_threads", "inter_op_parallelism_threads"
FRACTION, VISIBLE = "gpu_options.per_process_gpu_memory_fraction", "gpu_options.visible_device_list"
JIT = "graph_options.optimizer_options"
WHOLE = [name for name, host in HOSTS.items() if not host.losses]


def lost(host, *presets, tf=None, **options):
    found = tfsession.check(tfsession.compose(presets=presets, tf=tf), host=host, **options)
    return {each.path: each for each in found if each.rule == "lost-in-host"}


@pytest.mark.parametrize(
    ("host", "presets", "expected"),
    [
        ("cppflow", ["latency:2", "gpu-growth"], {INTER: "TF_NUM_INTEROP_THREADS=1"}),
        (
            "cppflow",
            ["cpu-only"],
            {"device_count[GPU]": "CUDA_VISIBLE_DEVICES=-1", "allow_soft_placement": "C API"},
        ),
        ("cppflow", ["timeout:5000"], {"operation_timeout_in_ms": "C API"}),
        ("cppflow", ["gpus:1"], {VISIBLE: "CUDA_VISIBLE_DEVICES=1"}),
        ("cppflow", ["gpus:0,1", "gpu-memory:512"], {}),
        ("csharp", ["latency:2"], {INTRA: "TF_NUM_INTRAOP_THREADS=2"}),
        ("csharp", ["cpu-only", "timeout:5000"], {}),
        ("spark-nlp", ["gpu-growth"], {"gpu_options.allow_growth": "TF_FORCE_GPU_ALLOW_GROWTH"}),
        (
            "scala",
            ["xla", "gpu-growth"],
            {f"{JIT}.cpu_global_jit": "TF_XLA_FLAGS", "gpu_options.allow_growth": "modifyDefault"},
        ),
        ("serving", ["gpu-growth", "timeout:5000"], {}),
        ("serving", ["gpu-fraction:0.4"], {FRACTION: "--per_process_gpu_memory_fraction=0.4"}),
        (
            "serving",
            ["latency:4"],
            {
                INTRA: "--tensorflow_intra_op_parallelism=4",
                INTER: "--tensorflow_inter_op_parallelism=1",
            },
        ),
        ("serving-platform", ["latency:4", "gpu-fraction:0.4"], {}),
        (
            "serving-platform",
            ["xla"],
            dict.fromkeys(
                (f"{JIT}.global_jit_level", f"{JIT}.cpu_global_jit"),
                "--xla_cpu_compilation_enabled",
            ),
        ),
    ],
)
def test_each_setting_that_a_host_loses_is_named_with_its_remedy(host, presets, expected):
    found = lost(host, *presets)
    assert found.keys() == expected.keys()
    for path, remedy in expected.items():
        assert remedy in found[path].fix


@pytest.mark.parametrize("host", WHOLE)
def test_a_host_that_passes_the_bytes_on_adds_no_finding(host):
    config = tfsession.compose(presets=["gpu-growth", "gpus:1", "latency:2", "timeout:5000"])
    assert tfsession.check(config, host=host) == []


def test_a_stated_default_is_not_lost():
    config = tfsession.compose(values=["allow_soft_placement=false", f"{INTER}=0"])
    assert tfsession.check(config, host="cppflow") == []


def test_a_variable_that_already_does_the_job_ends_the_warning():
    assert lost("cppflow", "latency:2", env={"TF_NUM_INTEROP_THREADS": 1}) == {}
    assert INTER in lost("cppflow", "latency:2", env={"TF_NUM_INTEROP_THREADS": 3})


def test_serving_before_2_8_has_no_session_config_file():
    assert "serving-platform" in lost("serving", "gpu-growth", tf="2.7").popitem()[1].fix
    assert lost("serving", "gpu-growth", tf="2.8") == {}


def test_the_format_implies_the_host_and_the_snippet_repeats_the_warning():
    output = composer.produce(tfsession.compose(presets=["latency:2"]), "cppflow")
    assert [each.rule for each in output.findings] == ["lost-in-host"]
    comment = " ".join(re.findall(r"(?m)^// +(.*)", output.data.decode()))
    assert output.findings[0].fix in comment
    assert "--host" not in comment


def test_cppflow_is_refused_a_list_of_gpus_that_makes_it_throw():
    with pytest.raises(RefusedError, match="CUDA_VISIBLE_DEVICES=1,0"):
        composer.produce(tfsession.compose(presets=["gpus:1,0"]), "cppflow")


@pytest.mark.parametrize("to", ["serving-flags", "serving-platform", "env"])
def test_a_format_that_does_reach_serving_gets_no_warning_of_its_file(to):
    config = tfsession.compose(presets=["latency:2"])
    output = composer.produce(config, to, Situation(host="serving"))
    assert "lost-in-host" not in {each.rule for each in output.findings}


def test_spark_nlp_is_told_which_built_in_settings_a_config_drops():
    def dropped(*values):
        found = tfsession.check(tfsession.compose(values=values), host="spark-nlp")
        return [each.path for each in found if each.rule == host_losses.replaces.id]

    assert dropped("gpu_options.allow_growth=true") == ["allow_soft_placement"]
    assert dropped("gpu_options.allow_growth=true", "allow_soft_placement=true") == []


def test_a_message_that_the_host_has_no_call_for_is_reported_once():
    options = tfsession.compose(presets=["full-trace"], message="RunOptions")
    (finding,) = tfsession.check(options, host="go")
    assert (finding.severity, finding.path) == ("warning", "")
    assert tfsession.check(options, host="rust") == []


def test_a_host_is_found_in_any_case_and_a_wrong_one_gets_a_hint():
    assert lost(" CPPflow ", "latency:2")
    with pytest.raises(InputError, match="Did you mean cppflow"):
        lost("cpflow")


def test_xla_for_a_gpu_needs_serving_2_18():
    def finding(tf, *values, flags=None):
        config = tfsession.compose(values=[f"{JIT}.global_jit_level=ON_1", *values], tf=tf)
        found = checking.check(config, Situation(host="serving-platform", flags=flags))
        return next((each for each in found if each.rule == "lost-in-host"), None)

    cpu, gpu = "--xla_cpu_compilation_enabled", "--xla_gpu_compilation_enabled"
    assert "needs 2.18" in finding("2.17", flags={cpu: "true"}).fix
    assert finding("2.17").change.flags == {}
    assert finding("2.18").change.flags == {gpu: "true"}
    assert finding("2.18", flags={gpu: "true"}) is None
    on_cpu = f"{JIT}.cpu_global_jit=true"
    assert finding("2.17", on_cpu).change.flags == {cpu: "true"}
    assert finding("2.17", on_cpu, flags={cpu: "true"}) is None


@pytest.mark.parametrize("host", ["cppflow", "csharp", "djl", "spark-nlp", "tfjs-node", "scala"])
def test_the_variables_and_values_of_a_change_end_its_finding(host):
    config = tfsession.compose(presets=["latency:2", "gpu-growth", "gpus:1", "xla"])
    before = {"TF_XLA_FLAGS": "--tf_xla_min_cluster_size=2"}
    found = tfsession.check(config, host=host, env=before)
    settable = [each for each in found if each.change and not each.change.options]
    assert settable
    for each in settable:
        env = before | dict(each.change.variables)
        assert before["TF_XLA_FLAGS"] in env["TF_XLA_FLAGS"]
        assert each not in tfsession.check(editing.changed(config, each.change), host=host, env=env)


def test_a_list_of_gpus_stays_wrong_beside_the_variable_that_replaces_it():
    finding = lost("djl", "gpus:1", env={"CUDA_VISIBLE_DEVICES": "1"})[VISIBLE]
    assert finding.change.values == {VISIBLE: None}


def test_servings_thread_counts_become_flags():
    change = lost("serving", "latency:4")[INTRA].change
    assert change.flags == {
        "--tensorflow_intra_op_parallelism": "4",
        "--tensorflow_inter_op_parallelism": "1",
    }
