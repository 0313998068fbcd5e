import pydantic
import pytest

import tfsession
from tests.support.random_configs import random_data
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema.releases import RELEASES
from tfsession.core.schema.types import type_in


def attribute(value):
    return {
        "graph_options": {
            "rewrite_options": {"custom_optimizers": [{"parameter_map": {"k": value}}]}
        }
    }


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.slow
def test_a_model_of_any_release_carries_random_data_whole(release):
    for message in (name for name, each in MESSAGES.items() if type_in(each.full_name, release)):
        model, options = (
            tfsession.model(message, tf=release),
            {"message": message, "tf": release, "force": True},
        )
        for seed in range(3):
            data = random_data(seed, message, release)
            instance = model.model_validate(data)
            as_json = instance.model_dump_json(exclude_unset=True)
            assert tfsession.compose(instance, **options) == tfsession.compose(data, **options)
            assert tfsession.compose(as_json, **options) == tfsession.compose(data, **options)


def test_a_model_checks_what_it_is_built_from_and_what_is_assigned_later():
    config = tfsession.model("ConfigProto")(gpuOptions={"allowGrowth": True})
    assert config.gpu_options.allow_growth is True
    with pytest.raises(pydantic.ValidationError):
        config.gpu_options.per_process_gpu_memory_fraction = "half"


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"operationTimeoutInMs": str(2**63 - 1)}, "58ffffffffffffffff7f"),
        ({"placement_period": 1e3}, "18e807"),
        ({"placement_period": None}, ""),
        ({"gpu_options": {}}, "3200"),
        (
            {"gpu_options": {"per_process_gpu_memory_fraction": "-Infinity"}},
            "320909000000000000f0ff",
        ),
        (
            {"graph_options": {"optimizer_options": {"opt_level": -1}}},
            "520d1a0b18ffffffffffffffffff01",
        ),
        ({"graph_options": {"optimizer_options": {"global_jit_level": "on_2"}}}, "52041a022802"),
        (
            {"cluster_def": {"job": [{"tasks": {"10": "", 9: "", "-1": ""}}]}},
            "721d0a1b120d08ffffffffffffffffff0112001204080912001204080a1200",
        ),
        (attribute({"s": "_-8"}), "5210520ec20c0b12090a016b12041202ffef"),
        (attribute({"i": 0}), "520e520cc20c0912070a016b12021800"),
    ],
)
def test_values_become_the_right_bytes(data, expected):
    assert bytes(tfsession.compose(data, force=True)).hex() == expected


@pytest.mark.parametrize(
    ("data", "path", "words"),
    [
        (
            {"gpu_options": {"allow_grow": True}},
            "gpu_options.allow_grow",
            "Did you mean gpu_options.allow_growth?",
        ),
        ({"allowGrowth": True}, "allowGrowth", "Its path is gpu_options.allow_growth"),
        (
            {"gpu_options": {"allow_soft_placement": 1}},
            "gpu_options.allow_soft_placement",
            "Its path is allow_soft",
        ),
        ({"trace_level": 1}, "trace_level", "RunOptions has trace_level"),
        (
            {"experimental": {"coordination_service": ""}},
            "experimental.coordination_service",
            "2.6 to 2.7",
        ),
        ({"placement_period": 1, "placementPeriod": 1}, "placement_period", "given twice"),
        ({"placement_period": True}, "placement_period", "true is not an integer"),
        ({"placement_period": 1.5}, "placement_period", "not an integer"),
        ({"placement_period": float("nan")}, "placement_period", "not an integer"),
        ({"placement_period": 2**31}, "placement_period", "-2147483648 to 2147483647"),
        ({"placement_period": 10**5000}, "placement_period", "out of range"),
        ({"operation_timeout_in_ms": 2.0**60}, "operation_timeout_in_ms", "rounded"),
        ({"allow_soft_placement": "yes"}, "allow_soft_placement", "true or false"),
        (
            {"gpu_options": {"visible_device_list": 0}},
            "gpu_options.visible_device_list",
            "not a string",
        ),
        ({"gpu_options": {"allocator_type": "\ud800"}}, "gpu_options.allocator_type", "Unicode"),
        (
            {"gpu_options": {"per_process_gpu_memory_fraction": "1e999"}},
            "gpu_options.per_process_gpu_memory_fraction",
            "out of range",
        ),
        (
            {"gpu_options": {"experimental": {"gpu_host_mem_limit_in_mb": 1e39}}},
            "gpu_options.experimental.gpu_host_mem_limit_in_mb",
            "3.4e38",
        ),
        ({"gpu_options": True}, "gpu_options", "not a message"),
        ({"device_filters": "a"}, "device_filters", "not a list"),
        ({"device_filters": ["a", None]}, "device_filters[1]", "null is not a string"),
        ({"device_count": [1]}, "device_count", "not a map"),
        (
            {"cluster_def": {"job": [{"tasks": {"x": ""}}]}},
            "cluster_def.job[0].tasks[x]",
            "not an integer",
        ),
        (
            {"cluster_def": {"job": [{"tasks": {"1": "a", "01": "b"}}]}},
            "cluster_def.job[0].tasks",
            "twice",
        ),
        (
            {"graph_options": {"optimizer_options": {"opt_level": "L2"}}},
            "graph_options.optimizer_options.opt_level",
            "L1, L0",
        ),
        (
            {"graph_options": {"rewrite_options": {"remapping": False}}},
            "graph_options.rewrite_options.remapping",
            "DEFAULT, ON, OFF",
        ),
        (
            attribute({"i": 1, "b": True}),
            "graph_options.rewrite_options.custom_optimizers[0].parameter_map[k]",
            "exclude each other",
        ),
        ({1: 2}, "1", "no such field"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_value_is_named_with_its_path_cause_and_fix(data, path, words):
    with pytest.raises(tfsession.InputError) as caught:
        tfsession.compose(data)
    (problem,) = caught.value.problems
    assert (problem.path, words in str(problem), bool(problem.suggestion)) == (path, True, True), (
        problem
    )


def test_an_enum_value_of_another_release_names_that_release():
    with pytest.raises(
        tfsession.InputError, match=r"2\.5 has no STAGE_BASED; it is in 2\.\d+ and later"
    ):
        tfsession.compose({"algorithm": "STAGE_BASED"}, message="OptimizationParams", tf="2.5")
