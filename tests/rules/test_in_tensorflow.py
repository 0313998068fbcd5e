"""The messages besides ConfigProto and RunOptions, put to their real use."""

import pytest

import tfsession
from tests.rules.replaying import case_of, replay
from tests.support.tools import JUDGES, in_tensorflow
from tfsession.graphs.ops import graph_version

CPU = "/job:worker/replica:0/task:0/device:CPU:0"
PARSE = """
import tensorflow as tf
result = [tf.version.GRAPH_DEF_VERSION]
if given:
    from tensorflow.core.framework import model_pb2
    params = model_pb2.ModelProto.OptimizationParams.FromString(bytes.fromhex(given))
    result += [params.algorithm, params.cpu_budget, params.ram_budget, params.model_input_time]
"""


@pytest.mark.parametrize("release", JUDGES)
def test_a_callable_returns_the_right_value_and_a_graph_gets_a_handle(release, tmp_path):
    call = {"feed": ["a:0", "b:0"], "fetch": ["y:0", "x:0"], "target": ["noop"]}
    nodes = [
        {"name": "first", "op": "NoOp", "device": CPU},
        {"name": "second", "op": "NoOp", "device": CPU, "input": ["^first"]},
    ]
    request = {"graph_def": {"node": nodes}, "graph_options": {"infer_shapes": True}}
    cases = [
        case_of(message, tfsession.compose(data, message=message, tf=release))
        for message, data in (("CallableOptions", call), ("RegisterGraphRequest", request))
    ]
    results = replay(release, cases, tmp_path)
    assert results["CallableOptions"]["seen"] == [[[5, 9], [13, 17]], [[2, 4], [6, 8]]]
    assert int(results["RegisterGraphRequest"]["seen"], 16) == 1


@pytest.mark.parametrize("release", JUDGES)
def test_tensorflow_has_our_graph_version_and_parses_optimization_params(release):
    data = {"algorithm": "HILL_CLIMB", "cpu_budget": 8, "ram_budget": 2**33}
    given, expected = "", [graph_version(release)]
    if release != "1.15":
        data["model_input_time"] = 0.25
        given = bytes(tfsession.compose(data, message="OptimizationParams", tf=release)).hex()
        expected += [1, 8, 2**33, 0.25]
    assert in_tensorflow(release, PARSE, given) == expected
