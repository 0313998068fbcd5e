import pytest

import tfsession
from tests.writers.cases import OPTIMIZER, compose, one
from tfsession.core.limits import VARIABLES
from tfsession.core.schema.types import message_type
from tfsession.writers.variables import find_variables

POOL = "session_inter_op_thread_pool"


def names(*paths, message="ConfigProto"):
    return [each.name.snake for each in find_variables(message_type(message), paths).values()]


def test_an_argument_is_named_for_the_end_of_its_path():
    paths = ("gpu_options.allow_growth", "device_count.GPU", f"{POOL}[0].num_threads")
    assert names(*paths) == ["allow_growth", "device_count_gpu", "num_threads"]


def test_paths_that_end_alike_get_distinct_names():
    pools = names(f"{POOL}[0].num_threads", f"{POOL}[1].num_threads")
    assert pools == [f"{POOL}_0_num_threads", f"{POOL}_1_num_threads"]
    keys = ("a1", "a_1", "A1", "é", "ü", "2", "")
    found = find_variables(
        message_type("ConfigProto"), [f"device_count[{key}]" for key in keys]
    ).values()
    assert (
        len({each.name.snake for each in found})
        == len({each.name.camel for each in found})
        == len(keys)
    )


def test_no_name_is_a_single_word_that_could_be_a_keyword():
    assert names(f"{OPTIMIZER}[x].type") == ["parameter_map_x_type"]
    assert names("algorithm", message="OptimizationParams") == ["algorithm_value"]


def test_a_path_given_twice_is_one_argument():
    assert names("device_count.GPU", "deviceCount[GPU]") == ["device_count_gpu"]


def test_items_may_be_named_in_any_order():
    code = tfsession.render(compose(), "go", variables=["device_filters[1]", "device_filters[0]"])
    assert b"\tdeviceFilters1 string,\n\tdeviceFilters0 string,\n" in code


def test_the_comment_gives_the_numbers_of_an_enum():
    code = one("graph_options.optimizer_options.opt_level", ()).snippet("c")
    assert "opt_level = (an argument: -1 for L0, 0 for L1)" in code


def test_a_function_holds_only_the_helpers_that_it_needs():
    code = one("allow_soft_placement", ()).snippet("java")
    assert not any(helper in code for helper in ("varint", "sized", "fixed", "StandardCharsets"))


@pytest.mark.parametrize(
    ("paths", "words"),
    [
        (["gpu_options.allow_grow"], "Did you mean gpu_options.allow_growth?"),
        (["gpu_options"], "such as gpu_options.FIELD"),
        (["device_count"], "such as device_count[KEY]"),
        (["device_filters"], "such as device_filters[0]"),
        ([POOL], f"such as {POOL}[0].FIELD"),
        (["device_filters[1]"], "leaves a gap"),
        (["cluster_def.job[0].tasks[x]"], "not an integer"),
        ([""], "not a field path"),
        ([f"{OPTIMIZER}[x].i", f"{OPTIMIZER}[x].s"], "exclude each other"),
        ([f"{OPTIMIZER}[x].i", f"{OPTIMIZER}[x].func.name"], "exclude each other"),
        ([f"device_count[{n}]" for n in range(VARIABLES + 1)], "at most"),
    ],
)
def test_a_bad_variable_says_how_to_mend_it(paths, words):
    with pytest.raises(tfsession.InputError) as error:
        tfsession.render(compose(), "c", variables=paths)
    assert words in str(error.value)


def test_a_format_without_functions_refuses_variables():
    with pytest.raises(tfsession.InputError, match="Choose one of c, c-header, cpp"):
        tfsession.render(compose(), "hex", variables=["allow_soft_placement"])
