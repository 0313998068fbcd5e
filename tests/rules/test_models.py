"""Configs, held against a model."""

import pytest

import tfsession
from tests.graphs import faulty
from tests.graphs.support import (
    FLOAT,
    attr,
    export,
    meta_graph,
    node,
    placeholder,
    saved_model,
    serialized,
    signature,
)
from tests.rules.topics import rules_of
from tests.support.tools import JUDGES, in_tensorflow
from tfsession.graphs import wording
from tfsession.rules import model_loading, model_tensors

PASSES_TWO = "".join(attr(name, "list { type: [DT_FLOAT, DT_FLOAT] }") for name in ("Tin", "Tout"))
GRAPH = (
    placeholder("in_a")
    + placeholder("in_b")
    + placeholder("count", "DT_INT32")
    + node("call", "PartitionedCall", "in_a", "in_b", fields=PASSES_TWO + faulty.func("f", "f"))
    + node("sum", "AddV2", "in_a", "in_b")
    + node("size", "Shape", "in_b")
    + node("after", "Neg", "in_a", "^in_b")
    + node("nothing", "NoOp", fields="")
)
SIGNATURES = signature(
    "serving_default", {"a": "in_a:0", "b": "in_b:0"}, {"first": "call:0", "second": "call:1"}
) + signature("add", {"a": "in_a:0", "again": "in_a:0", "b": "in_b:0"}, {"total": "sum:0"})
MODEL = serialized("SavedModel", saved_model(meta_graph(GRAPH, SIGNATURES)))
BOTH = "feed=in_a:0 feed=in_b:0"
WATCH = "debug_options.debug_tensor_watch_opts[0]"
WATCHING = f"{WATCH}.debug_ops=DebugIdentity {WATCH}.debug_urls=file:///tmp/dump {WATCH}.node_name="


def connection(source, end):
    return f"tensor_connection[0].from_tensor={source} tensor_connection[0].to_tensor={end}"


def with_node(op, fields=FLOAT):
    graph = placeholder("x") + node("y", op, "x", fields=fields)
    return serialized("SavedModel", saved_model(meta_graph(graph)))


def pinned(device):
    return with_node("Neg", f'device: "{device}" {FLOAT}')


def in_function(fault, place="call"):
    text = faulty.PLACES[place](faulty.node(*faulty.FAULTS[fault]))
    return faulty.saved_model(text).SerializeToString()


def findings(values, model=MODEL, message="ConfigProto", tf=None, **where):
    config = tfsession.compose(values=values.split(), message=message, tf=tf, force=True)
    return tfsession.check(config, model=model, **where)


def brief(found):
    return [f"{each.severity} {each.rule} {each.path}".strip() for each in found]


CALLS = {
    f"{BOTH} fetch=call:0 fetch=call:1 target=nothing": [],
    "feed=sum:0 fetch=count:0 feed=count": ["error placeholder-not-fed feed"],
    "feed=a feed=in_b fetch=first": [
        "error unknown-tensor feed[0]",
        "error unknown-tensor fetch[0]",
    ],
    f"{BOTH} fetch=call:2": ["error unknown-tensor fetch[0]"],
    f"{BOTH} fetch=nothing": ["error unknown-tensor fetch[0]"],
    f"{BOTH} target=nowhere": ["error unknown-tensor target[0]"],
    f"{BOTH} target=sum:7": [],
    "feed=in_a:0 fetch=sum:0": ["error placeholder-not-fed feed"],
    "feed=in_a:0 fetch=call:0 fetch=call:1": ["error placeholder-not-fed feed"],
    "feed=in_a:0 fetch=call:0": ["warning placeholder-not-fed feed"],
    "fetch=size:0": ["warning placeholder-not-fed feed"],
    "feed=in_a:0 fetch=after:0": ["error placeholder-not-fed feed"],
    f"{BOTH} fetch=after:0": [],
    f"feed=in_b:0 target=nothing {connection('size:0', 'in_a:0')}": [
        "error unfit-connection tensor_connection[0].to_tensor"
    ],
    f"{BOTH} fetch=sum:0 {connection('size:0', 'count:0')}": [],
}


@pytest.mark.parametrize(("values", "expected"), CALLS.items())
def test_a_callable_is_held_against_the_graph(values, expected):
    found = findings(values, message="CallableOptions")
    assert [each for each in brief(found) if "tensor-used-twice" not in each] == expected


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ("feed=a target=nothing", 'key. Write its tensor, "in_a:0"'),
        ("fetch=second:0", '"call:1"'),
        ("fetch=total", '"sum:0"'),
        ("fetch=Second", 'Did you mean "call:1"?'),
        ("target=nothin", 'Did you mean "nothing"?'),
        ("fetch=logits", 'outputs are "call:0", "call:1"'),
        ("fetch=call:2", 'last output is "call:1"'),
        ("fetch=nothing", "put it in target"),
    ],
)
def test_the_fix_names_the_tensor_that_was_meant(values, words):
    assert words in findings(values, message="CallableOptions")[0].fix


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (f"{WATCHING}sum", []),
        (f"{WATCHING}total", [f"warning idle-watch {WATCH}.node_name"]),
        (f"{WATCHING}sum {WATCH}.output_slot=1", [f"warning idle-watch {WATCH}.output_slot"]),
    ],
)
def test_a_watch_is_held_against_the_graph(values, expected):
    assert brief(findings(values, message="RunOptions")) == expected


NO_GPU, MISSING = "device_count[GPU]=0", "pinned-device-missing"
SPLIT = "gpu_options.experimental.virtual_devices[0].memory_limit_mb"
PINS = [
    ("/gpu:0", NO_GPU, f"error {MISSING} device_count[GPU]"),
    ("/device:GPU:*", NO_GPU, f"error {MISSING} device_count[GPU]"),
    ("/gpu:0", f"{NO_GPU} allow_soft_placement=true", None),
    (
        "/gpu:0",
        f"{NO_GPU} graph_options.place_pruned_graph=true",
        f"warning {MISSING} device_count[GPU]",
    ),
    ("/gpu:0", "gpu_options.visible_device_list=1", None),
    (
        "/gpu:1",
        "gpu_options.visible_device_list=1",
        f"error {MISSING} gpu_options.visible_device_list",
    ),
    ("/gpu:1", f"gpu_options.visible_device_list=0 {SPLIT}=512 {SPLIT}=512", None),
    ("/gpu:0", "gpu_options.allow_growth=true", None),
    ("/gpu:0", "", f"warning {MISSING} allow_soft_placement"),
    ("/cpu:0", "", None),
    ("/cpu:1", "", f"error {MISSING} device_count[CPU]"),
    ("/job:ps", "allow_soft_placement=true", "error model-does-not-open"),
]


@pytest.mark.parametrize(("device", "values", "expected"), PINS)
def test_a_pin_is_held_against_the_sessions_devices(device, values, expected):
    found = brief(each for each in findings(values, pinned(device)) if each.severity != "note")
    assert found == ([expected] if expected else [])


def test_a_variable_can_hide_the_pinned_gpu_too():
    found = findings("", pinned("/gpu:0"), env={"CUDA_VISIBLE_DEVICES": "-1"})
    assert f"error {MISSING}" in brief(found)


def test_a_cluster_has_the_devices_that_a_local_session_lacks():
    assert findings("", pinned("/job:ps/gpu:0"), context="client") == []


RUN = "feed=x target=y run_options.timeout_in_ms=9000"
NEWER = with_node("Neg", FLOAT + attr("faster", "b: true"))
SHAPELESS = in_function("unknown-op", "shapeless-call")
OPENING = [
    (NEWER, {"tf": "2.4"}, "error model-does-not-open", "Neg has no attribute faster"),
    (NEWER, {"tf": "2.5"}, "warning ignored-attribute", "results may differ"),
    (with_node("Erfinv"), {"tf": "2.0"}, "error model-does-not-open", "Use 2.1 or later"),
    (with_node("Addons>Gelu"), {}, "error custom-op", "TensorFlow Addons"),
    (with_node("CaseFoldUTF8"), {"host": "c"}, "error custom-op", "TensorFlow Text"),
    (with_node("CaseFoldUTF8"), {"host": "serving"}, "note custom-op", "include them"),
    (SHAPELESS, {}, "warning custom-op", "fails when"),
    (in_function("wrong-type"), {}, "warning model-fails-when-run", "cannot be float32"),
    (in_function("no-kernel", "graph"), {}, "warning model-does-not-open", "no CPU kernel"),
    (in_function("no-reference", "graph"), {}, "error model-does-not-open", "frozen badly"),
]


@pytest.mark.parametrize(
    ("model", "options", "expected", "words"), OPENING, ids=range(len(OPENING))
)
def test_what_a_release_makes_of_the_model_is_reported_once(model, options, expected, words):
    for message, values in (("ConfigProto", ""), ("CallableOptions", RUN)):
        found = findings(values, model, message, **options)
        found = [each for each in found if not each.path and each.rule != "lost-in-host"]
        assert brief(found) == [expected]
        assert words in str(found[0])


def test_every_rule_that_needs_a_model_has_its_listed_severity():
    found = [each for values in CALLS for each in findings(values, message="CallableOptions")]
    found += [each for device, values, _ in PINS for each in findings(values, pinned(device))]
    found += [each for model, options, *_ in OPENING for each in findings("", model, **options)]
    # tests/graphs and test_serving.py have the models that these need.
    elsewhere = ("no-backport", "model-not-servable", "model-needs-xla")
    rules = [x for x in rules_of(wording, model_loading, model_tensors) if x.id not in elsewhere]
    assert {(rule.id, rule.severity) for rule in rules} <= {(f.rule, f.severity) for f in found}


def composed(**options):
    return tfsession.compose(presets=["signature"], message="CallableOptions", **options)


def test_the_signature_preset_feeds_and_fetches_in_the_order_of_the_keys():
    feeds = ["in_a:0", "in_b:0"]
    assert composed(model=MODEL).to_dict() == {"feed": feeds, "fetch": ["call:0", "call:1"]}
    assert composed(model=MODEL, signature="add").to_dict() == {"feed": feeds, "fetch": ["sum:0"]}
    assert composed(model=with_node("Neg")).to_dict() == {"feed": ["x:0"], "fetch": ["y:0"]}
    with pytest.raises(tfsession.InputError, match="none is given"):
        composed()


CALL = """
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import config_pb2

with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    tf.compat.v1.saved_model.load(session, ["serve"], given["folder"])
    options = config_pb2.CallableOptions.FromString(bytes.fromhex(given["hex"]))
    values = session._make_callable_from_options(options)(np.array([[1, 2, 3, 4]], np.float32))
    result = [each.tolist() for each in values]
"""


@pytest.mark.parametrize("release", JUDGES)
def test_a_composed_callable_returns_the_right_values_in_tensorflow(release, tmp_path):
    (folder,) = export(release, tmp_path, "affine")
    given = {"folder": str(folder), "hex": bytes(composed(model=folder, tf=release)).hex()}
    assert in_tensorflow(release, CALL, given) == [24, [[3, 5, 7, 9]]]
