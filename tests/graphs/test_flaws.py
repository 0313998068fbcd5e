"""Models that open, and then cannot run. test_opening.py has those that a real release exports."""

import pytest

import tfsession
from tests.graphs.support import (
    FLOAT,
    SERVES_Y,
    X,
    attr,
    meta_graph,
    node,
    placeholder,
    saved_model,
    serialized,
)
from tests.support.tools import JUDGES, in_tensorflow
from tfsession import graphs
from tfsession.core.schema.releases import describe_releases
from tfsession.graphs import inspecting, outline

DTYPE = attr("dtype", "type: DT_FLOAT")


def found_in(data, tf=None):
    found = inspecting.findings_on(graphs.from_bytes(data), tf)
    assert found == inspecting.findings_on(graphs.from_bytes(outline.outline(data)), tf)
    return found


def module(version, platforms='"CPU"', rest=""):
    fields = "".join(attr(name, "list { type: DT_FLOAT }") for name in ("Tin", "Tout"))
    fields += attr("version", f"i: {version}") + attr("platforms", f"list {{ s: [{platforms}] }}")
    fields += attr("module", 's: ""') + attr("Sout", "list { shape { unknown_rank: true } }")
    text = X + node("y", "XlaCallModule", "x", fields=fields + rest)
    return serialized("GraphDef", text + "versions { producer: 1000 }")


def test_a_release_that_cannot_run_a_module_is_not_said_to_merely_differ():
    data = module(10, rest=attr("use_shardy_partitioner", "b: true"))
    for tf in ("2.15", "2.19"):
        (finding,) = found_in(data, tf)
        assert finding.rule == "model-fails-when-run"
        assert "version 10" in finding.detail
        assert finding.fix.startswith("Use 2.20 or later.")
    assert found_in(data, "2.20") == []


def test_a_module_for_other_platforms_fails_unless_that_check_is_off():
    (finding,) = found_in(module(9, '"TPU"'), "2.22")
    assert (finding.rule, "TPU" in finding.detail) == ("model-fails-when-run", True)
    assert found_in(module(9, '"CUDA", "CPU"'), "2.22") == []
    assert (
        found_in(module(9, '"TPU"', attr("disabled_checks", 'list { s: "platform" }')), "2.22")
        == []
    )


RUN_MODULES = """
import tensorflow as tf
from tensorflow.compiler.tf2xla.ops import gen_xla_ops

text = '''module @m {
  func.func public @main(%a: tensor<f32>) -> tensor<f32> { return %a : tensor<f32> }
}'''
result = []
for version, platform in given:
    try:
        gen_xla_ops.xla_call_module([1.0], version, text, [()], [tf.float32], platforms=[platform])
        result.append(True)
    except tf.errors.OpError:
        result.append(False)
"""


@pytest.mark.parametrize("release", [each for each in JUDGES if each != "1.15"])
def test_a_module_fails_in_tensorflow_exactly_where_that_is_foreseen(release):
    cases = [*((version, "CPU") for version in range(3, 12)), (8, "TPU")]
    foreseen = [not found_in(module(version, f'"{on}"'), release) for version, on in cases]
    assert foreseen == in_tensorflow(release, RUN_MODULES, cases)


def test_channels_first_normalization_fails_on_the_cpu_of_the_oldest_releases():
    fields = FLOAT + attr("U", "type: DT_FLOAT") + attr("data_format", 's: "NCHW"')
    (finding,) = found_in(
        serialized("GraphDef", X + node("y", "FusedBatchNormV3", *"xxxxx", fields=fields))
    )
    assert (finding.rule, finding.releases) == ("model-fails-when-run", ("1.15", "2.0"))


def test_an_attribute_that_gives_an_output_its_type_is_not_merely_ignored():
    best = node("y", "TopKV2", "x", "k", fields=FLOAT + attr("index_type", "type: DT_INT64"))
    model = graphs.from_bytes(serialized("GraphDef", X + placeholder("k", "DT_INT32") + best))
    assert describe_releases(inspecting.inspect(model).opens_in) == "2.13 and later"


def test_a_resource_among_the_inputs_is_an_error_if_an_output_needs_it():
    handle = placeholder("unknown", "DT_RESOURCE")
    data = serialized("GraphDef", handle + node("y", "ReadVariableOp", "unknown", fields=DTYPE))
    found = tfsession.check(tfsession.compose(), model=data, tf="2.8")
    assert [(each.rule, each.severity) for each in found] == [("resource-input", "error")]
    with pytest.raises(tfsession.RefusedError, match="resource"):
        tfsession.backport(data, "2.8")
    assert found_in(serialized("GraphDef", handle + X + node("y", "Neg", "x"))) == []


def variable(name, shared):
    fields = DTYPE + attr("shape", "shape { }") + attr("shared_name", f's: "{shared}"')
    return node(name, "VarHandleOp", fields=fields)


@pytest.mark.parametrize(
    ("restored", "read_after", "rules"),
    [
        ("v", (), []),
        ("alias", (), []),
        ("copy", (), ["unrestored-variables"]),
        ("copy", ("^set",), []),
    ],
)
def test_a_variable_that_a_signature_reads_must_be_restored_or_set(restored, read_after, rules):
    text = X + variable("v", "v") + variable("alias", "v") + variable("copy", "copy")
    text += node("restore", "AssignVariableOp", restored, "x", fields=DTYPE)
    text += node("set", "AssignVariableOp", "v", "x", fields=DTYPE)
    text += node("y", "ReadVariableOp", "v", *read_after, fields=DTYPE)
    rest = SERVES_Y + 'saver_def { restore_op_name: "restore" }'
    found = found_in(serialized("SavedModel", saved_model(meta_graph(text, rest))))
    assert [each.rule for each in found] == rules


def test_an_engine_of_tensorrt_needs_an_older_build_and_no_library():
    (finding,) = found_in(serialized("GraphDef", X + node("y", "TRTEngineOp", "x")), "2.21")
    assert "2.17 or earlier" in finding.fix
    assert "TF_LoadLibrary" not in finding.fix
