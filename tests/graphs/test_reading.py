"""Finding a model, choosing its graph and signature, and refusing what is none."""

import os
import random
from dataclasses import replace

import pytest

from tests.graphs.support import (
    FLOAT,
    attr,
    constant,
    meta_graph,
    node,
    placeholder,
    saved_model,
    serialized,
    signature,
)
from tfsession import InputError, graphs
from tfsession.core import budget, limits, wire
from tfsession.core.findings import TooLargeError
from tfsession.graphs import inspecting

GRAPH = placeholder("in") + node("out", "Neg", "in")
DEFAULT = signature("serving_default", {"x": "in:0"}, {"y": "out:0"})
OTHER = signature("other", {"x": "in:0"}, {"same": "in:0"})
TEXT = saved_model(meta_graph(GRAPH, DEFAULT + OTHER))
MODEL = serialized("SavedModel", TEXT)


def write(path, data=MODEL):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def read(text, kind="SavedModel", **options):
    return graphs.from_bytes(serialized(kind, text), **options)


def refusal(work, *arguments, **options):
    with pytest.raises(InputError) as raised:
        work(*arguments, **options)
    return str(raised.value)


def test_a_saved_model_is_read_from_its_folder_its_file_or_its_bytes(tmp_path):
    file = write(tmp_path / "saved_model.pb")
    for model in (graphs.load(tmp_path), graphs.load(file), graphs.from_bytes(MODEL)):
        assert (model.kind, model.tags, model.written_by) == ("SavedModel", ("serve",), "2.15.1")
        assert model.inputs == {"x": graphs.Tensor("in:0", "float32", 1, (-1, 2))}
    assert (graphs.load(file).path, graphs.load(file).location) == (str(file), str(tmp_path))


def test_a_serving_folder_gives_its_highest_version(tmp_path):
    for version in ("9", "00000010", "tmp-11"):
        write(tmp_path / version / "saved_model.pb")
    model = graphs.load(tmp_path)
    assert (model.location, model.findings) == (str(tmp_path / "00000010"), ())


def test_a_higher_version_without_a_model_is_warned_of(tmp_path):
    write(tmp_path / "1/saved_model.pb")
    write(tmp_path / "2/saved_model.cpb")
    (finding,) = graphs.load(tmp_path).findings
    assert (finding.rule, str(tmp_path / "2") in finding.detail) == ("empty-version", True)
    assert graphs.load(tmp_path / "1").findings == ()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_text_reads_like_binary_however_it_was_saved(tmp_path, encoding, end):
    newer = "object_graph_def { nodes { } } any { [type.googleapis.com/x.Y] { z: 1 } }"
    text = f"# A model{end}{end}{saved_model(meta_graph(GRAPH, DEFAULT + OTHER + newer))}{end}"
    write(tmp_path / "saved_model.pbtxt", text.encode(encoding))
    assert inspecting.inspect(graphs.load(tmp_path)) == inspecting.inspect(graphs.from_bytes(MODEL))


def test_the_graph_to_serve_is_the_default_and_tags_must_match_exactly():
    tag_sets = (("train",), ("serve", "gpu"), ("serve",))
    text = saved_model(*(meta_graph(GRAPH, tags=tags) for tags in tag_sets))
    assert (read(text).tags, read(text).tag_sets) == (("serve",), tag_sets)
    assert (
        read(text, tags="gpu, serve").tags == read(text, tags=["gpu", "serve"]).tags == tag_sets[1]
    )
    assert "train or serve,gpu or serve" in refusal(read, text, tags="gpu")


def test_a_signature_is_chosen_by_name_by_default_or_by_being_the_only_one():
    assert read(TEXT).signature == "serving_default"
    assert list(read(TEXT, signature="other").outputs) == ["same"]
    assert read(saved_model(meta_graph(GRAPH, OTHER))).signature == "other"
    assert "Did you mean other?" in refusal(read, TEXT, signature="Others")
    assert "no signatures" in refusal(read, GRAPH, "GraphDef", signature="other")
    several = read(TEXT.replace("serving_default", "first"))
    assert "first, other" in refusal(several.require_signature)


def test_a_sparse_input_is_fed_through_its_components():
    names = 'values_tensor_name: "v:0" indices_tensor_name: "i:0" dense_shape_tensor_name: "s:0"'
    model = read(TEXT.replace('name: "in:0"', f"coo_sparse {{ {names} }}"))
    assert [(key, each.tensor, each.dtype) for key, each in model.inputs.items()] == [
        ("x.0", "i:0", "int64"),
        ("x.1", "v:0", "float32"),
        ("x.2", "s:0", "int64"),
    ]


def test_the_likely_outputs_leave_out_what_trains_and_saves():
    graph = (
        placeholder("x")
        + placeholder("saver_filename", "DT_STRING")
        + constant("w")
        + node("unrelated", "Neg", "w")
        + node("y", "Mul", "x", "w")
        + node("best", "TopKV2", "x", "w")
        + node("gradients/y_grad/Neg", "Neg", "y")
        + node("update", "ApplyGradientDescent", "w", "w", "gradients/y_grad/Neg")
        + node("train", "NoOp", "^update", fields="")
    )
    saver = 'saver_def { filename_tensor_name: "saver_filename:0" }'
    model = read(meta_graph(graph, saver), "MetaGraphDef")
    assert list(model.inputs) == ["x"]
    found = {each.tensor: each.dtype for each in model.outputs.values()}
    assert found == {"y:0": "float32", "best:0": "float32", "best:1": "int32"}


@pytest.mark.parametrize(("producer", "shape"), [(21, None), (22, ())])
def test_a_placeholder_without_dimensions_is_a_scalar_only_in_newer_graphs(producer, shape):
    graph = node("x", "Placeholder", fields=attr("shape", "shape { }"))
    model = read(f"{graph} versions {{ producer: {producer} }}", "GraphDef")
    assert model.inputs["x"].shape == shape


def test_weights_are_not_kept_and_their_files_are_never_opened(tmp_path):
    variable = node("v", "VariableV2", fields=attr("dtype", "type: DT_FLOAT"))
    weights = constant("w", f'tensor_content: "{"w" * 5 * limits.MIB}"')
    text = saved_model(meta_graph(GRAPH + variable + weights, DEFAULT + "saver_def { }"))
    write(tmp_path / "saved_model.pb", serialized("SavedModel", text))
    assert "no variables.index" in graphs.load(tmp_path).findings[0].detail
    (tmp_path / "variables").mkdir()
    # Opening a pipe that nobody writes to would never end.
    os.mkfifo(tmp_path / "variables/variables.index")
    assert "no variables.data" in graphs.load(tmp_path).findings[0].detail
    os.mkfifo(tmp_path / "variables/variables.data-00000-of-00001")
    model = graphs.load(tmp_path)
    assert model.findings == ()
    assert model.graph.ByteSize() < 1000


@pytest.mark.parametrize(
    ("name", "data", "given", "words"),
    [
        ("a", b"", "b", "No such file"),
        ("a.pb", b"", "a.pb", "empty"),
        ("a.pb", b"hello\n", "a.pb", "not a TensorFlow model"),
        ("a.pb", b"\x32\x02\x20\x01", "a.pb", "tfsession decode"),
        ("a.pb", MODEL[:-5], "a.pb", "cut off"),
        ("a.pb", MODEL.replace(b"Neg", b"N\xff\xff"), "a.pb", "damaged"),
        ("a.pbtxt", TEXT[:-5].encode(), "a.pbtxt", "line 1"),
        ("a.pbtxt", TEXT.encode().replace(b"Neg", b"\xff"), "a.pbtxt", "not UTF-8"),
        ("a.pbtxt", b"meta_graphs { }", "a.pbtxt", "no nodes"),
        ("a.pbtxt", b"meta_graphs { " + b"a { " * 5000, "a.pbtxt", "nested deeper"),
        ("saved_model.pb", b"version https://git-lfs.github.com/spec/v1\n", "", "git lfs pull"),
        ("saved_model.cpb", b"", "", "split into chunks"),
        ("models/a/1/saved_model.pb", MODEL, "models", "Did you mean"),
        ("model.ckpt.index", b"", "model.ckpt", "checkpoint"),
        ("model.keras", b"", "", "model.export"),
        ("notes.txt", b"", "", "holds no saved_model.pb"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_model_gets_an_error_that_says_why(tmp_path, name, data, given, words):
    write(tmp_path / name, data)
    assert words in refusal(graphs.load, tmp_path / given)


def test_a_small_file_is_read_although_its_functions_come_before_its_nodes(tmp_path):
    library = f'library {{ function {{ signature {{ name: "{"f" * 5000}" }} }} }}'
    data = serialized("GraphDef", library) + serialized("GraphDef", GRAPH)
    assert list(graphs.load(write(tmp_path / "graph.pb", data)).nodes) == ["in", "out"]


def test_an_endless_file_is_refused_by_its_head():
    assert "not a TensorFlow model" in refusal(graphs.load, "/dev/zero")


@pytest.mark.parametrize(
    ("data", "limit", "words"),
    [
        (MODEL, {"binary_bytes": 100}, "limit of 100 bytes"),
        (TEXT.encode(), {"text_bytes": 100}, "text format is limited"),
        (
            serialized("GraphDef", GRAPH + node("n", "NoOp", *[""] * 200)),
            {"binary_values": 200},
            "values",
        ),
        (serialized("GraphDef", GRAPH) + b"\x0a\x00" * 50, {"binary_values": 500}, "nodes"),
    ],
    ids=["bytes", "text", "values", "nodes"],
)
def test_a_model_past_a_limit_is_refused(data, limit, words):
    with pytest.raises(TooLargeError, match=words):
        graphs.from_bytes(data, limits=replace(limits.UPLOADED_GRAPH, **limit))


def test_a_model_that_is_nested_without_end_is_refused():
    value = b"\x12\x84\x08" + b"s" * 1028
    for _ in range(200):
        value = wire.delimited_field(10, wire.delimited_field(2, wire.delimited_field(2, value)))
    deep = wire.delimited_field(1, wire.delimited_field(5, wire.delimited_field(2, value)))
    assert "nested deeper" in refusal(graphs.from_bytes, serialized("GraphDef", GRAPH) + deep)


def test_only_distinct_sorts_of_nodes_use_up_a_requests_budget():
    alike, distinct = (
        read("".join(node(f"n{i}", op(i), fields="") for i in range(500)), "GraphDef")
        for op in (lambda _: "NoOp", "Op{}".format)
    )
    with budget.of(1000):
        assert inspecting.inspect(alike).opens_in
        with pytest.raises(TooLargeError):
            inspecting.inspect(distinct)


@pytest.mark.slow
def test_a_damaged_model_gets_a_report_or_an_input_error():
    split = node("parts", "Split", "in", "in", fields=FLOAT + attr("num_split", "i: 2"))
    whole = serialized("SavedModel", saved_model(meta_graph(GRAPH + split, DEFAULT)))
    rng, outcomes = random.Random(0), set()
    for _ in range(1500):
        data = bytearray(whole)
        data[rng.randrange(len(data))] = rng.randrange(128)
        try:
            outcomes.add(bool(inspecting.inspect(graphs.from_bytes(bytes(data))).opens_in))
        except InputError:
            outcomes.add(None)
    assert outcomes == {True, False, None}
