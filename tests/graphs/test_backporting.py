"""What a backport changes, keeps and refuses. test_opening.py runs its copies in real releases."""

import random

import pytest

from tests.graphs import faulty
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
from tfsession import InputError, graphs
from tfsession.core import wire
from tfsession.graphs import adapters, inspecting, outline, protos
from tfsession.graphs.backporting import UnmendableError, backport

NEGATED = X + node("y", "Neg", "x")
AT_DEFAULT = X + node("y", "GatherNd", "x", "i", fields="@") + placeholder("i", "DT_INT32")
AT_DEFAULT = AT_DEFAULT.replace(
    "@",
    attr("Tparams", "type: DT_FLOAT")
    + attr("Tindices", "type: DT_INT32")
    + attr("bad_indices_policy", 's: ""'),
)
NOT_AT_DEFAULT = AT_DEFAULT.replace('s: ""', 's: "IGNORE"')
HANDLE = attr("dtype", "type: DT_FLOAT") + attr("shape", "shape { }") + attr("debug_name", 's: "v"')
VARIABLE = node("v", "VarHandleOp", fields=HANDLE)
# 2.1 is the first release with this op.
ERFINV = faulty.node("Erfinv", FLOAT)


def graph(text):
    return serialized("GraphDef", text)


def model(text, rest=SERVES_Y):
    return serialized("SavedModel", saved_model(meta_graph(text, rest)))


def product(*types):
    fields = (
        attr(name, f"type: DT_{t}") for name, t in zip(("Ta", "Tb", "Tout"), types, strict=True)
    )
    return X + node(
        "y", "BatchMatMulV3", "x", "x", fields="".join(fields) + attr("grad_x", "b: true")
    )


def nodes_of(result):
    return graphs.from_bytes(result.data).nodes


def refusal(data, tf):
    with pytest.raises(UnmendableError) as raised:
        backport(data, tf)
    return raised.value


def test_an_attribute_goes_only_if_it_has_its_default_or_cannot_matter():
    result = backport(graph(AT_DEFAULT + VARIABLE), "2.4")
    assert sorted(nodes_of(result)["y"].attr) == ["Tindices", "Tparams"]
    assert sorted(nodes_of(result)["v"].attr) == ["dtype", "shape"]
    assert [(each.adapter, each.op, each.count) for each in result.changes] == [
        ("default-attribute", "GatherNd", 1),
        ("idle-attribute", "VarHandleOp", 1),
    ]


@pytest.mark.parametrize("tf", ["2.4", "2.9"])
def test_an_attribute_that_matters_is_refused_even_where_the_release_would_ignore_it(tf):
    error = refusal(graph(NOT_AT_DEFAULT), tf)
    assert "bad_indices_policy" in str(error)
    assert error.oldest == "2.17"
    assert backport(graph(NOT_AT_DEFAULT), error.oldest).changes == ()


def test_a_model_that_needs_nothing_is_copied_byte_for_byte():
    result = backport(model(NEGATED), "1.15")
    assert (result.data, result.changes) == (model(NEGATED), ())


def test_disable_copy_on_read_keeps_its_name_and_its_place_in_the_order():
    disable = node("d", "DisableCopyOnRead", "v", "^x", "^v", fields="")
    changed = nodes_of(backport(graph(X + VARIABLE + disable), "2.9"))["d"]
    assert (changed.op, changed.input) == ("NoOp", ["^v", "^x"])
    inner = faulty.graph(
        faulty.call("f"), faulty.function("f", faulty.node("DisableCopyOnRead", ""))
    )
    (function,) = graphs.from_bytes(backport(graph(inner), "2.9").data).graph.library.function
    assert [(each.op, each.input) for each in function.node_def] == [("NoOp", [])]


def test_an_op_is_swapped_for_its_twin_only_where_the_two_agree():
    changed = nodes_of(backport(graph(product("FLOAT", "FLOAT", "FLOAT")), "2.4"))["y"]
    assert (changed.op, list(changed.attr)) == ("BatchMatMulV2", ["T"])
    assert refusal(graph(product("FLOAT", "FLOAT", "DOUBLE")), "2.4").oldest == "2.6"


def test_an_attribute_that_the_twin_lacks_is_judged_on_each_node():
    def quantized(name, axis):
        fields = FLOAT + attr("axis", f"i: {axis}")
        return node(name, "QuantizeAndDequantizeV4", "x", "x", "x", fields=fields)

    assert "axis" not in nodes_of(backport(graph(X + quantized("a", -1)), "1.15"))["a"].attr
    assert refusal(graph(X + quantized("a", -1) + quantized("b", 0)), "1.15").oldest == "2.1"


def test_a_node_that_no_signature_needs_gets_a_stand_in_only_in_a_saved_model():
    text = NEGATED + node("extra", "Erfinv", "x") + node("after", "Neg", "extra")
    result = backport(model(text), "1.15")
    assert [each.adapter for each in result.changes] == ["stand-in"]
    assert "removed_by_backport" in nodes_of(result)["extra"].input[0]
    assert inspecting.findings_on(graphs.from_bytes(result.data), "1.15") == []
    for data in (graph(text), model(text, ""), model(text, SERVES_Y.replace("y:0", "after:0"))):
        assert refusal(data, "1.15").oldest == "2.1"


def test_a_function_gets_a_stand_in_unless_a_signature_or_the_opening_runs_it():
    text = faulty.PLACES["call-in-call"](ERFINV) + node("y", "Neg", "x")
    copy = graphs.from_bytes(backport(model(text), "1.15").data)
    assert copy.ops == {"Const", "Neg", "StatefulPartitionedCall", "Placeholder"}
    assert inspecting.findings_on(copy, "1.15") == []
    for rest in (SERVES_Y.replace("y:0", "n:0"), SERVES_Y + 'saver_def { restore_op_name: "n" }'):
        assert "Erfinv" in str(refusal(model(text, rest), "1.15"))


def test_a_custom_op_is_never_replaced():
    called = faulty.PLACES["call"](faulty.node("Addons>Gelu", FLOAT)) + node("y", "Neg", "x")
    assert refusal(model(called), "2.9").oldest is None
    uncalled = faulty.PLACES["uncalled"](faulty.node("Addons>Gelu", FLOAT)) + node("y", "Neg", "x")
    assert backport(model(uncalled), "2.9").changes == ()


def test_a_missing_kernel_is_refused_although_the_graph_would_open():
    small = attr("T", "type: DT_INT8")
    data = graph(placeholder("x", "DT_INT8") + node("y", "Square", "x", fields=small))
    assert "2.4" in inspecting.inspect(graphs.from_bytes(data)).opens_in
    assert "no CPU kernel" in str(refusal(data, "2.4"))


def test_a_graph_whose_versions_rule_the_release_out_is_refused():
    assert "versions" in str(refusal(graph(NEGATED + "versions { min_consumer: 1000 }"), "2.4"))


def test_other_graphs_are_mended_where_they_can_be():
    metas = [
        meta_graph(text, SERVES_Y, tags=[tag])
        for text, tag in ((NOT_AT_DEFAULT, "tpu"), (AT_DEFAULT, "serve"), (AT_DEFAULT, "train"))
    ]
    data = serialized("SavedModel", saved_model(*metas))
    result = backport(data, "2.4")
    assert [each.count for each in result.changes] == [2]
    assert ['"tpu"' in each.detail for each in result.findings] == [True]
    with pytest.raises(UnmendableError):
        backport(data, "2.4", tags="tpu")


def test_the_list_of_ops_is_that_of_the_copy():
    listed = 'meta_info_def { stripped_op_list { op { name: "BatchMatMulV3" } }'
    text = meta_graph(product("FLOAT", "FLOAT", "FLOAT")).replace("meta_info_def {", listed)
    data = backport(serialized("MetaGraphDef", text), "2.4").data
    info = protos.message_class("MetaGraphDef").FromString(data).meta_info_def
    assert [each.name for each in info.stripped_op_list.op] == ["BatchMatMulV2", "Placeholder"]


def test_weights_and_unknown_fields_come_through_whole():
    numbers = random.Random(0)
    whole = protos.message_class("SavedModel").FromString(model(AT_DEFAULT))
    meta = whole.meta_graphs[0]
    for nodes in (meta.graph_def.node, meta.graph_def.library.function.add().node_def):
        for size in (10, 500, 520, 3_000_000):
            constant = nodes.add(name=f"w{size}", op="Const")
            constant.attr["dtype"].type = 1
            constant.attr["value"].tensor.tensor_content = numbers.randbytes(size)
    meta.MergeFromString(wire.delimited_field(7, numbers.randbytes(5000)))
    data = backport(whole.SerializeToString(), "2.4").data
    del meta.graph_def.node[1].attr["bad_indices_policy"]
    assert data == whole.SerializeToString(deterministic=True)


def test_text_becomes_binary_unless_that_would_lose_a_field():
    text = saved_model(meta_graph(AT_DEFAULT, SERVES_Y + "@"))
    assert backport(text.replace("@", "").encode("utf-16"), "2.4") == backport(
        model(AT_DEFAULT), "2.4"
    )
    with pytest.raises(InputError, match="would lose"):
        backport(text.replace("@", "object_graph_def { }").encode(), "2.4")


CASES = [
    *map(graph, (NEGATED, AT_DEFAULT, NOT_AT_DEFAULT, product("FLOAT", "FLOAT", "FLOAT"))),
    graph(AT_DEFAULT + node("z", "Erfinv", "x")),
    *(model(build(ERFINV) + node("y", "Neg", "x")) for build in faulty.PLACES.values()),
]


@pytest.mark.parametrize("data", CASES, ids=range(len(CASES)))
def test_a_backport_is_offered_exactly_where_it_is_needed_and_works(data):
    for tf in ("1.15", "2.4", "2.9"):
        found = inspecting.inspect(graphs.from_bytes(data), tf)
        assert found == inspecting.inspect(graphs.from_bytes(outline.outline(data)), tf)
        try:
            copy = graphs.from_bytes(backport(data, tf).data)
        except UnmendableError:
            copy = None
        assert copy is None or inspecting.findings_on(copy, tf) == []
        is_offered = any("backport" in each.fix for each in found.findings)
        assert is_offered == (tf in found.backports_to) == bool(copy and found.findings)


@pytest.mark.slow
def test_a_damaged_model_gets_a_copy_that_opens_or_an_input_error():
    text = faulty.PLACES["call"](ERFINV) + node("y", "Neg", "x") + node("z", "Erfinv", "x")
    whole, numbers, outcomes = model(text + VARIABLE), random.Random(0), set()
    for _ in range(250):
        data = bytearray(whole)
        data[numbers.randrange(len(data))] = numbers.randrange(128)
        try:
            copy = backport(bytes(data), "1.15").data
        except InputError as error:
            outcomes.add(type(error))
        else:
            outcomes.add("1.15" in inspecting.inspect(graphs.from_bytes(copy)).opens_in)
    assert outcomes == {True, InputError, UnmendableError}


def test_without_a_model_it_is_known_what_an_adapter_is_there_for():
    assert adapters.can_mend("DisableCopyOnRead")
    assert adapters.can_mend("MatMul", "grad_a")
    assert not adapters.can_mend("DenseBincount")
    assert not adapters.can_mend("MatMul", "T")
