"""A RegisterGraphRequest's graph, held against the release's ops and against a real worker."""

import re

import pytest

import tfsession
from tests.graphs import faulty
from tests.graphs.support import attr, constant, node
from tests.rules.replaying import case_of, replay
from tests.support.tools import JUDGES

DEVICE = 'device: "/job:worker/replica:0/task:0/device:CPU:0"'
COUNTS = "".join(attr(name, "i: 1") for name in ("group_size", "group_key", "instance_key"))
BROADCAST = attr("T", "type: DT_FLOAT") + COUNTS + attr("shape", "shape { }")
# An op list does not say which devices a worker has.
FAULTS = [name for name in faulty.FAULTS if name not in ("no-kernel", "other-job")]


def request(graph, rest="", tf=None):
    text = f"graph_def {{ {re.sub(r'node {', f'node {{ {DEVICE}', graph)} }} {rest}"
    return tfsession.read(text, form="text", message="RegisterGraphRequest", tf=tf)


def with_fault(fault, place="graph", tf=None):
    return request(faulty.PLACES[place](faulty.node(*faulty.FAULTS[fault])), tf=tf)


def brief(config):
    return [f"{each.severity} {each.rule} {each.path}" for each in tfsession.check(config)]


@pytest.mark.parametrize(
    ("fault", "tf", "expected"),
    [
        ("unknown-op", None, "error bad-node-op graph_def.node[1].op"),
        ("unknown-attribute", "2.4", "error bad-node-op graph_def.node[1].attr[new]"),
        ("unknown-attribute", "2.5", "warning ignored-attribute graph_def.node[1].attr[new]"),
        ("missing-attribute", None, "error bad-node-op graph_def.node[1].attr[message]"),
        ("wrong-type", None, "error bad-node-op graph_def.node[1].attr[T]"),
        ("extra-input", None, "error bad-node-op graph_def.node[1].input"),
    ],
)
def test_a_fault_is_reported_at_its_field(fault, tf, expected):
    assert brief(with_fault(fault, tf=tf)) == [expected]


def test_a_fault_in_a_function_matters_only_if_it_is_called():
    path = "graph_def.library.function[0].node_def[0].op"
    assert brief(with_fault("unknown-op", "call")) == [f"warning bad-node-op {path}"]
    assert brief(with_fault("unknown-op", "uncalled")) == []


def test_the_fix_names_the_op_that_was_meant_or_the_releases_that_have_it():
    (typo,) = tfsession.check(request(constant("c") + node("n", "Matmul", "c", "c")))
    (newer,) = tfsession.check(request(constant("c") + node("n", "Erfinv", "c"), tf="1.15"))
    assert "Did you mean MatMul?" in typo.fix
    assert "2.1 and later" in newer.fix


def test_a_collective_op_needs_a_key():
    fields = f'name: "n" op: "CollectiveBcastRecv" {BROADCAST}'
    in_function = f'library {{ function {{ signature {{ name: "f" }} node_def {{ {fields} }} }} }}'
    for graph in (f"node {{ {fields} }}", in_function):
        assert brief(request(graph)) == ["warning collective-key-missing collective_graph_key"]
        assert brief(request(graph, "collective_graph_key: 1")) == []


@pytest.mark.parametrize("release", JUDGES)
def test_a_worker_refuses_exactly_the_graphs_that_have_an_error(release, tmp_path):
    # An old release cannot read the name of a newer type.
    faults = [each for each in FAULTS if (release, each) != ("1.15", "newer-type")]
    configs = {fault: with_fault(fault, tf=release) for fault in faults}
    results = replay(release, [case_of(*pair) for pair in configs.items()], tmp_path)
    for fault, config in configs.items():
        foreseen = any(each.severity == "error" for each in tfsession.check(config))
        assert foreseen == (results[fault]["verdict"] != "ok"), (fault, results[fault])
