from itertools import combinations

import pytest

import tfsession
from tests.rules.replaying import case_of, replay
from tests.support.tools import JUDGES
from tfsession import InputError
from tfsession.composing.presets import CONFLICTS, PRESETS, parse
from tfsession.core.schema.releases import RELEASES

CALL = {"feed": ["a:0", "b:0"], "fetch": ["y:0"]}
# `signature` needs a model, and is tested with those.
FITS = [
    (name, message)
    for name, preset in PRESETS.items()
    for message in preset.messages
    if name != "signature"
]


def example(name):
    return f"{name}:" + ",".join(f"{a.name}={a.example}" for a in PRESETS[name].arguments)


def compose(*presets, message="ConfigProto", tf=None):
    layer = CALL if message == "CallableOptions" else {}
    return tfsession.compose(layer, presets=presets, message=message, tf=tf)


@pytest.mark.parametrize(("name", "message"), FITS)
@pytest.mark.slow
def test_a_preset_sets_something_and_gets_no_warning_in_any_release(name, message):
    for release in RELEASES:
        config = compose(example(name), message=message, tf=release)
        assert config != compose(message=message, tf=release)
        assert [each for each in tfsession.check(config) if each.severity != "note"] == []


@pytest.mark.parametrize("message", ["ConfigProto", "RunOptions", "CallableOptions"])
def test_two_presets_combine_in_either_order_without_loss_or_are_refused(message):
    for one, other in combinations((name for name, fit in FITS if fit == message), 2):
        if (one, other) in CONFLICTS or (other, one) in CONFLICTS:
            with pytest.raises(InputError, match="contradict"):
                compose(example(other), example(one), message=message)
            continue
        both = compose(example(one), example(other), message=message)
        assert both == compose(example(other), example(one), message=message)
        expected = {"xla-own-threads"} if other == "xla" else set()
        if (one, other) == ("caller-thread", "timeout"):
            expected = {"timeout-ignored"}
        assert {each.rule for each in tfsession.check(both)} <= expected
        if (one, other) not in (("gpu-memory", "gpus"), ("container", "caller-thread")):
            for name in (one, other):
                assert (
                    tfsession.compose(
                        both, compose(example(name), message=message), message=message
                    )
                    == both
                )


def caps(config):
    options = config.to_dict()["gpu_options"]
    entries = options["experimental"]["virtual_devices"]
    return options["visible_device_list"], [each["memory_limit_mb"] for each in entries]


@pytest.mark.parametrize(
    ("presets", "expected"),
    [
        (["gpu-memory:4096"], ("0", [[4096]])),
        (["gpu-memory:mb=512,count=2"], ("0,1", [[512], [512]])),
        (["gpu-memory:mb=512", "gpus:ids=3, 1"], ("3,1", [[512], [512]])),
        (["gpu-memory:mb=4096,ids=1"], ("1", [[4096]])),
        (["gpu-memory:512,ids=2,0", "gpus:2,0"], ("2,0", [[512], [512]])),
        (["gpus:2", "gpu-memory:512,count=1"], ("2", [[512]])),
    ],
)
def test_a_cap_in_megabytes_has_one_entry_for_each_visible_gpu(presets, expected):
    assert caps(compose(*presets)) == expected


@pytest.mark.parametrize(
    ("spec", "intra", "inter"),
    [
        ("single-thread", 1, 1),
        ("latency:cores=6", 6, 1),
        ("throughput:6", 1, 6),
        ("container:cpus=4", 4, 4),
        ("container:2.5", 2, 2),
        ("container:500m", 1, 1),
    ],
)
def test_thread_presets_give_the_cores_to_the_right_pool(spec, intra, inter):
    assert compose(spec).to_dict() == {
        "intra_op_parallelism_threads": intra,
        "inter_op_parallelism_threads": inter,
    }


def test_arguments_split_only_at_a_comma_before_a_name():
    assert parse("gpus:ids=0,1")[1] == {"ids": "0,1"}
    assert parse("gpus:0,1")[1] == {"ids": "0,1"}
    assert parse(" gpu-memory: 512 , count = 2")[1] == {"mb": "512", "count": "2"}


def test_later_layers_win_over_a_preset():
    config = tfsession.compose({"allow_soft_placement": False}, presets=["cpu-only"])
    assert bytes(config).hex() == "0a070a034750551000"


@pytest.mark.parametrize(
    ("presets", "options", "words"),
    [
        (["gpu-grow"], {}, "Did you mean gpu-growth?"),
        (["latency"], {}, "Write it as latency:cores=4."),
        (["latency=4"], {}, "Write it as latency:cores=4."),
        (["latency:threads=4"], {}, 'no argument "threads"'),
        (["latency:cores=1,cores=2"], {}, "cores twice"),
        (["latency:0"], {}, "from 1 to"),
        (["latency:" + "9" * 5000], {}, "from 1 to"),
        (["latency:2", "latency:4"], {}, "given twice"),
        (["container"], {}, "CPU limit is not known"),
        (["container:2G"], {}, "not a CPU limit"),
        (["xla:on"], {}, "takes no arguments"),
        (["gpu-fraction:50"], {}, "write 0.5"),
        (["gpu-fraction:nan"], {}, "write 0.5"),
        (["gpu-memory:4"], {}, "write 4096"),
        (["gpu-memory:4GB"], {}, "write 4096"),
        (["gpu-memory:512,count=1", "gpus:0,1"], {}, "the numbers pick 2"),
        (["gpu-memory:512,ids=1", "gpus:0,1"], {}, "in one place only"),
        (["gpus:0,0"], {}, "twice"),
        (["gpus:-1"], {}, "on the CPU only"),
        (["full-trace"], {}, "RunOptions or CallableOptions, not for ConfigProto"),
        (["low-latency:3"], {"message": "RunOptions", "tf": "2.2"}, "2.3 and later"),
    ],
)
def test_a_misused_preset_is_refused_with_the_way_to_mend_it(presets, options, words):
    with pytest.raises(InputError) as caught:
        compose(*presets, **options)
    (problem,) = caught.value.problems
    assert problem.path == "preset"
    assert words in str(problem)


@pytest.fixture(scope="module", params=JUDGES)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def results(release, tmp_path_factory):
    def case(name, *presets, message="ConfigProto", **keys):
        return case_of(name, compose(*presets, message=message, tf=release), **keys)

    run = {"message": "RunOptions"}
    cases = [
        *(case(f"{name} {message}", example(name), message=message) for name, message in FITS),
        *(
            case(f"slow {m}", "timeout:50", message=m, graph="slow")
            for n, m in FITS
            if n == "timeout"
        ),
        case("one thread", "single-thread", measure="threads"),
        case("latency", "latency:6", measure="threads"),
        case("throughput", "throughput:7", measure="threads"),
        case("pinned", graph="gpu"),
        case("pinned, cpu-only", "cpu-only", graph="gpu"),
        case("optimized", measure="ops"),
        case("as written", "no-optimization", measure="ops"),
        case("compiled", "no-optimization", "xla", measure="ops"),
        case("quiet", measure="log"),
        case("logged", "debug-placement", measure="log"),
        case("untraced", **run, measure="metadata"),
        case("traced", "full-trace", **run, measure="metadata"),
        case("plain pool", **run, measure="threads"),
        case("handler pool", "low-latency", **run, measure="threads"),
    ]
    return replay(release, cases, tmp_path_factory.mktemp("presets"))


def test_every_preset_runs_in_tensorflow_with_the_right_result(results):
    for name, message in FITS:
        value = [[5, 9], [13, 17]]
        expected = [value] if message == "CallableOptions" else value
        assert results[f"{name} {message}"].get("seen") == expected, (name, message)


def test_thread_presets_start_that_many_threads(results, release):
    one, latency, throughput = (results[k]["seen"] for k in ("one thread", "latency", "throughput"))
    # In 1.15 the XLA_CPU device brings a second intra-op pool.
    assert (latency - one, throughput - one) == (10 if release == "1.15" else 5, 6)


def test_cpu_only_runs_a_graph_that_is_pinned_to_a_gpu(results):
    assert (results["pinned"]["verdict"], results["pinned, cpu-only"]["verdict"]) == ("error", "ok")


def test_timeout_stops_a_slow_run(results):
    for message in PRESETS["timeout"].messages:
        assert results[f"slow {message}"]["code"] == "DeadlineExceededError"


def test_no_optimization_keeps_the_constant_expression(results):
    assert "Mul" in results["as written"]["seen"]
    assert "Mul" not in results["optimized"]["seen"]


def test_xla_compiles_for_the_cpu_where_a_config_can_ask_for_that(results, release):
    assert "_XlaRun" not in results["as written"]["seen"]
    assert ("_XlaRun" in results["compiled"]["seen"]) == (release != "1.15")


def test_debug_placement_logs_each_op(results):
    assert "(MatMul)" in results["logged"]["seen"]
    assert "(MatMul)" not in results["quiet"]["seen"]


def test_full_trace_fills_the_step_stats(results):
    assert (results["untraced"]["seen"], results["traced"]["seen"]) == ([], ["step_stats"])


def test_low_latency_starts_the_run_handler_pool(results):
    assert results["handler pool"]["seen"] > results["plain pool"]["seen"]
