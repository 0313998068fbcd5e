"""Models that TF Serving cannot serve."""

import pytest

import tfsession
from tests.graphs import faulty
from tests.graphs.support import attr, meta_graph, node, saved_model, serialized, signature
from tfsession import graphs, rules
from tfsession.core.situation import Situation
from tfsession.graphs import outline

CPU, GPU, TAGS = (
    "--xla_cpu_compilation_enabled",
    "--xla_gpu_compilation_enabled",
    "--saved_model_tags",
)
MUST_COMPILE = attr("_XlaMustCompile", "b: true")


def model(fields="", output="n:0", tags=("serve",)):
    inner = faulty.function("f", faulty.node(*faulty.FAULTS["none"]))
    text = faulty.graph(faulty.call("g"), inner, faulty.function("g", *faulty.call("f", fields)))
    text += node("other", "Neg", "x")
    rest = signature("serving_default", {}, {"y": output})
    return serialized("SavedModel", saved_model(meta_graph(text, rest, tags)))


def findings(data, flags=None, host="serving", tf="2.20"):
    situation = Situation(host=host, flags=flags, model=graphs.from_bytes(outline.outline(data)))
    found = rules.check(tfsession.compose(tf=tf), situation)
    return [each for each in found if each.rule in ("model-not-servable", "model-needs-xla")]


def brief(found):
    return [f"{each.severity} {each.rule}" for each in found]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["warning model-needs-xla"]),
        ({"flags": {}}, ["error model-needs-xla"]),
        ({"flags": {CPU: "false"}}, ["error model-needs-xla"]),
        ({"flags": {"--platform_config_file": "p.config"}}, ["warning model-needs-xla"]),
        ({"flags": {CPU: "true"}}, []),
        ({"flags": {GPU: "true"}}, []),
        ({"flags": {CPU: None}}, []),
        ({"host": "c"}, []),
        ({"tf": "2.4"}, []),
    ],
)
def test_a_compiled_model_needs_the_switch(options, expected):
    found = findings(model(MUST_COMPILE), **options)
    assert brief(found) == expected
    assert all(each.change.flags == {CPU: "true"} and CPU in each.fix for each in found)


def test_only_what_a_signature_compiles_counts():
    assert findings(model(MUST_COMPILE, "other:0")) == []
    assert findings(model(MUST_COMPILE.replace("true", "false"))) == []


def test_a_frozen_graph_cannot_be_served():
    frozen = serialized("GraphDef", faulty.graph([]))
    assert brief(findings(frozen)) == ["error model-not-servable"]
    assert findings(frozen, host="c") == []


@pytest.mark.parametrize(
    ("tags", "flags", "expected"),
    [
        (["serve"], {}, []),
        (["train"], None, ["warning model-not-servable"]),
        (["serve", "gpu"], {}, ["error model-not-servable"]),
        (["serve", "gpu"], {TAGS: "gpu,serve"}, []),
        (["serve"], {TAGS: "serve,gpu"}, ["error model-not-servable"]),
        (["serve"], {TAGS: ""}, []),
        (["train"], {TAGS: None}, []),
    ],
)
def test_the_model_needs_exactly_the_tags_that_serving_asks_for(tags, flags, expected):
    found = findings(model(tags=tags), flags)
    assert brief(found) == expected
    for each in found:
        assert findings(model(tags=tags), each.change.flags) == []
