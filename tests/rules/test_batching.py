"""TF Serving's batching, by the rules of its source."""

import pytest

import tfsession
from tests.graphs.support import meta_graph, placeholder, saved_model, serialized
from tests.rules.topics import rules_of
from tfsession import graphs, rules
from tfsession.cli import main
from tfsession.core.situation import Situation
from tfsession.rules import batching

SWITCH, FILE = "--enable_batching", "--batching_parameters_file"
ON = {SWITCH: "true"}
MOST, SIZES = "max_batch_size", "allowed_batch_sizes"
SPLITS = "enable_large_batch_splitting=true"


def model(inputs, outputs=([-1],)):
    def side(field, shapes):
        for index, shape in enumerate(shapes):
            dims = (
                "unknown_rank: true"
                if shape is None
                else "".join(f"dim {{ size: {n} }}" for n in shape)
            )
            info = f'name: "x:0" dtype: DT_FLOAT tensor_shape {{ {dims} }}'
            yield f'{field} {{ key: "t{index}" value {{ {info} }} }}'

    body = " ".join([*side("inputs", inputs), *side("outputs", outputs)])
    rest = f'signature_def {{ key: "serving_default" value {{ {body} }} }}'
    return serialized("SavedModel", saved_model(meta_graph(placeholder("x"), rest)))


def findings(parameters=None, flags=None, data=None, tf="2.20"):
    if parameters is not None:
        pairs = (each.split("=") for each in parameters.split())
        parameters = {name: tuple(filter(None, values.split(","))) for name, values in pairs}
    situation = Situation(
        host="serving", flags=flags, batching=parameters, model=data and graphs.from_bytes(data)
    )
    found = rules.check(tfsession.compose(tf=tf), situation)
    return [each for each in found if each.rule in {rule.id for rule in rules_of(batching)}]


@pytest.mark.parametrize(
    "parameters",
    [
        "",
        f"{MOST}=32 {SIZES}=8,16,32 batch_timeout_micros=0 num_batch_threads=4 thread_pool_name=b",
        f"{MOST}=0x20 {SIZES}=040 pad_variable_length_inputs=True",
        f"{SIZES}=10,1000",
        f"{MOST}=8 {SIZES}=",
        "max_enqueued_batches=0",
        f"{MOST}=8 max_execution_batch_size=16",
        f"{MOST}=16 {SIZES}=16 max_execution_batch_size=8 {SPLITS}",
    ],
)
def test_what_serving_takes_has_no_finding(parameters):
    assert findings(parameters) == []


@pytest.mark.parametrize(
    ("parameters", "field", "words"),
    [
        (f"{MOST}=32 {SIZES}=8,16", SIZES, "last size is 16"),
        (f"{SIZES}=8,16", SIZES, "1000 by default"),
        (f"{MOST}=32 {SIZES}=8,16 max_execution_batch_size=16 {SPLITS}", SIZES, "last size"),
        (f"{MOST}=0", MOST, "positive"),
        (f"{MOST}=", MOST, "positive"),
        (f"{MOST}=1.5", MOST, "whole number"),
        (f"{MOST}=8,16", MOST, "more than once"),
        ("max_batchsize=8", "max_batchsize", f"Did you mean {MOST}?"),
        ("num_batch_threads=0", "num_batch_threads", "positive"),
        ("batch_timeout_micros=-1", "batch_timeout_micros", "negative"),
        ("pad_variable_length_inputs=yes", "pad_variable_length_inputs", "true or false"),
        (f"max_enqueued_batches=0 {SPLITS}", "max_enqueued_batches", "positive"),
        (f"{MOST}=8 max_execution_batch_size=16 {SPLITS}", "max_execution_batch_size", "at most 8"),
    ],
)
def test_what_serving_refuses_is_an_error_at_its_field(parameters, field, words):
    (finding,) = findings(parameters)
    assert (finding.rule, finding.severity) == ("bad-batching", "error")
    assert finding.path == f"batching_parameters.{field}"
    assert words in str(finding)


def test_sizes_out_of_order_are_a_warning_and_splitting_needs_its_release():
    assert [each.severity for each in findings(f"{MOST}=32 {SIZES}=16,8,32")] == ["warning"]
    assert [each.severity for each in findings(SPLITS, tf="2.3")] == ["error"]


@pytest.mark.parametrize(
    ("flags", "severities"),
    [
        ({FILE: "b.config"}, ["error"]),
        ({FILE: "b.config", SWITCH: "false"}, ["error"]),
        ({FILE: None}, ["warning"]),
        ({FILE: "b.config", **ON}, []),
        ({FILE: "b.config", SWITCH: None}, []),
        ({FILE: "b.config", "--platform_config_file": "p.config"}, []),
        ({FILE: ""}, []),
    ],
)
def test_a_file_needs_the_switch(flags, severities):
    found = findings(flags=flags)
    assert [each.severity for each in found] == severities
    assert all(each.rule == "batching-not-enabled" and each.change.flags == ON for each in found)


@pytest.mark.parametrize(
    ("data", "severities"),
    [
        (model([[-1, 4], None]), []),
        (model([[-1, 4], []]), ["error"]),
        (model([[-1]], [[]]), ["error"]),
        (model([[1, 4]]), ["warning"]),
        (model([[-1]], [[3]]), ["warning"]),
        (model([[-1, -1]]), ["note"]),
    ],
    ids=range(6),
)
def test_a_signature_needs_a_batch_dimension_only_while_batching_is_on(data, severities):
    for found in (findings(flags=ON, data=data), findings(f"{MOST}=8", data=data)):
        assert [each.severity for each in found] == severities
        assert all(each.rule == "unbatchable-signature" for each in found)
    assert findings(data=data) == findings(flags={}, data=data) == []
    assert findings(flags={**ON, "--enable_per_model_batching_parameters": "true"}, data=data) == []


def test_sizes_that_vary_are_fine_where_they_are_or_may_be_padded():
    data = model([[-1, -1]])
    assert findings("pad_variable_length_inputs=true", data=data) == []
    assert findings(flags={**ON, FILE: "unread.config"}, data=data) == []


def test_a_batching_file_is_checked_alone_and_in_a_scan(tmp_path):
    file = tmp_path / "batching.config"
    file.write_bytes(b"# Ours\r\nmax_batch_size { value: 32 }\r\nallowed_batch_sizes: [8, 16]\r\n")
    (finding,) = tfsession.check(tfsession.read(file.read_bytes()))
    assert (finding.rule, finding.line) == ("bad-batching", 3)
    assert main(["scan", str(tmp_path)]) == 1
