"""Models, traces and source code over REST."""

import json

import pytest

from tests.web.samples import MODEL, MODEL_TEXT, TRACE, TRACE_TEXT
from tests.web.test_rest import COMPOSE, errors
from tfsession.core import limits, wire
from tfsession.measuring import traces

CALLABLE = "/api/v1/compose/CallableOptions"
OPEN_CODE = """import tensorflow as tf
config = tf.ConfigProto(intra_op_parallelism_threads=-1)
config.inter_op_parallelism_threads = args.threads
session = tf.Session(config=config)
"""


def test_inspect_takes_a_model_as_the_body_or_as_a_part(client):
    report = client.post("/api/v1/inspect", content=MODEL).json()
    assert report["signatures"]["other"]["outputs"]["logits"]["tensor"] == "z:0"
    assert (report["kind"], report["tags"], report["signature"]) == (
        "SavedModel",
        ["serve"],
        "serving_default",
    )
    assert "2.15" in report["opens_in"]
    assert client.post("/api/v1/inspect", content=MODEL_TEXT).json() == report

    files = {"model": ("saved_model.pb", MODEL)}
    chosen = client.post("/api/v1/inspect", files=files, data={"signature": "other"}).json()
    assert chosen == client.post("/api/v1/inspect?signature=other", files=files).json()
    assert chosen["outputs"]["logits"]["tensor"] == "z:0"


def test_compose_makes_the_callable_of_the_chosen_signature(client):
    address = f"{CALLABLE}?preset=signature&to=json&signature=other&tags=serve"
    answer = client.post(address, files={"model": ("saved_model.pb", MODEL)})
    assert answer.json() == {"feed": ["x:0"], "fetch": ["z:0"]}


@pytest.mark.parametrize("route", [f"{CALLABLE}?", "/api/v1/check?", "/api/v1/decode?"])
def test_a_fetch_is_judged_against_the_model_part(client, route):
    files = {"input": (None, 'feed: "x:0" fetch: "logits"'), "model": ("saved_model.pb", MODEL)}
    findings = client.post(f"{route}message=CallableOptions", files=files).json()["findings"]
    assert [(each["path"], "y:0" in each["fix"]) for each in findings] == [("fetch[0]", True)]


def test_the_service_opens_no_path(client, tmp_path):
    path = tmp_path / "saved_model.pb"
    path.write_bytes(MODEL)
    answers = [
        client.get(COMPOSE, params={"model": str(path)}),
        client.post(COMPOSE, files={"model": (None, str(path))}),
        client.post(COMPOSE, files={"model": (str(path), b"")}),
        client.post("/api/v1/check", json={"input": "1001", "model": str(path)}),
        client.post("/api/v1/inspect", params={"model": str(path)}),
        client.post("/api/v1/inspect", content=str(path)),
    ]
    assert all(errors(each) for each in answers)


def test_a_trace_gives_its_slowest_ops_and_a_timeline(client):
    report = client.post("/api/v1/trace", content=TRACE).json()
    assert [(op["name"], op["micros"]) for op in report["ops"]] == [("slow", 40), ("fast", 4)]
    assert client.post("/api/v1/trace", files={"trace": ("a.pbtxt", TRACE_TEXT)}).json() == report
    timeline = client.post("/api/v1/trace/timeline", content=TRACE).json()
    assert timeline == json.loads(traces.perfetto(traces.read(TRACE)))


@pytest.mark.parametrize(
    ("route", "body", "said"),
    [
        ("/api/v1/inspect", TRACE, "RunMetadata"),
        ("/api/v1/inspect", bytes.fromhex("32022001"), "config"),
        ("/api/v1/trace", MODEL, "SavedModel"),
        ("/api/v1/decode", MODEL, "SavedModel"),
        (COMPOSE, TRACE, "RunMetadata"),
    ],
    ids=range(5),
)
def test_a_file_of_another_kind_is_named(client, route, body, said):
    assert said in errors(client.post(route, content=body))[0]["detail"]


@pytest.mark.parametrize(("route", "whole"), [("inspect", MODEL), ("trace", TRACE)], ids=range(2))
def test_a_cut_or_damaged_file_gets_no_500(client, route, whole):
    damaged = [whole[:end] for end in range(0, len(whole), 7)]
    damaged += [whole[:at] + b"\xff" + whole[at + 1 :] for at in range(0, len(whole), 3)]
    statuses = {client.post(f"/api/v1/{route}", content=each).status_code for each in damaged}
    assert {422} <= statuses <= {200, 422}


def test_a_model_past_the_limit_is_refused(client):
    graph = MODEL + wire.delimited_field(15, b"n" * limits.GRAPH_BYTES)
    assert "32 MiB" in errors(client.post("/api/v1/inspect", content=graph), 413)[0]["detail"]


@pytest.mark.parametrize("route", ["compose/ConfigProto", "decode", "check"])
def test_open_fields_fail_beside_what_is_known(client, route):
    answer = client.post(f"/api/v1/{route}", files={"input": (None, OPEN_CODE)})
    first = errors(answer)[0]
    assert (first["path"], first["line"]) == ("inter_op_parallelism_threads", 3)
    known = answer.json()
    assert known["config"] == {"intra_op_parallelism_threads": -1}
    assert [(each["rule"], each["line"]) for each in known["findings"]] == [("negative-threads", 2)]


@pytest.mark.parametrize(
    "closing", ["inter_op_parallelism_threads=2", "variable=interOpParallelismThreads"]
)
def test_a_value_or_a_variable_closes_an_open_field(client, closing):
    answer = client.post(f"{COMPOSE}?force&to=c&{closing}", content=OPEN_CODE)
    assert "TF_SetConfig" in answer.text


def test_scan_takes_one_text_as_the_body_as_a_part_or_in_an_envelope(client):
    answers = [
        client.post("/api/v1/scan?file=train.py", content=OPEN_CODE),
        client.post("/api/v1/scan", files={"input": ("train.py", OPEN_CODE)}),
        client.post("/api/v1/scan", json={"input": OPEN_CODE, "file": "train.py"}),
    ]
    (site,) = answers[0].json()["sites"]
    assert (site["file"], site["line"], site["language"]) == ("train.py", 2, "python")
    assert site["config"] == {"intra_op_parallelism_threads": -1}
    assert [each["path"] for each in site["open"]] == ["inter_op_parallelism_threads"]
    assert [each.json() for each in answers[1:]] == [answers[0].json()] * 2


def test_scan_reads_the_text_and_never_the_file_that_it_names(client, tmp_path):
    (tmp_path / "train.py").write_text(OPEN_CODE)
    answer = client.post("/api/v1/scan", params={"file": str(tmp_path / "train.py")}, content="x=1")
    assert answer.json() == {"sites": [], "skipped": []}


def test_scan_takes_a_release_and_a_situation(client):
    def rules(**options):
        code = "tf.Session(config=tf.ConfigProto(inter_op_parallelism_threads=64))"
        (site,) = client.post("/api/v1/scan", params=options, content=code).json()["sites"]
        return {(each["rule"], "releases" in each) for each in site["findings"]}

    assert {has_releases for _, has_releases in rules(cpus=1, tf="all") - rules()} == {True}
    assert errors(client.post("/api/v1/scan?language=cobol", content="x"))[0]["path"] == "language"


@pytest.mark.parametrize("route", ["decode", "check", "diagnose", "scan"])
def test_the_input_is_a_part_of_any_name_and_a_mistyped_option_is_named(client, route):
    address, text = f"/api/v1/{route}", (None, "intra_op_parallelism_threads: -1")
    assert "negative-threads" in client.post(address, files={"x": text, "tf": (None, "2.9")}).text
    (found,) = errors(client.post(address, files={"input": text, "hots": (None, "c")}))
    assert (found["path"], "Did you mean host?" in found["suggestion"]) == ("hots", True)
