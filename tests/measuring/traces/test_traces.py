import json
from collections import Counter
from itertools import pairwise
from random import Random

import pytest

import tfsession
from tests.graphs.support import serialized
from tests.support.hosts import compile_host
from tests.support.tools import in_tensorflow, run
from tfsession import InputError
from tfsession.cli.command import parse
from tfsession.cli.trace import trace as command
from tfsession.core import limits, wire
from tfsession.core.findings import TooLargeError
from tfsession.core.schema.releases import NEWEST
from tfsession.graphs.protos import message_class
from tfsession.measuring import traces

CPU, GPU = (f"/job:localhost/replica:0/task:0/device:{kind}:0" for kind in ("CPU", "GPU"))
FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
GRAPH = f"""
node {{ name: "x" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}
node {{ name: "left" op: "MatMul" input: "x" input: "x" {FLOAT} }}
node {{ name: "right" op: "Tanh" input: "x" {FLOAT} }}
node {{ name: "y" op: "MatMul" input: "left" input: "right" {FLOAT} }}
"""
HOST = r"""
#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
    static char bytes[4096];
    size_t size = fread(bytes, 1, sizeof bytes, fopen(argv[1], "rb"));
    TF_Status *status = TF_NewStatus();
    TF_Graph *graph = TF_NewGraph();
    TF_Buffer *file = TF_NewBufferFromString(bytes, size), *metadata = TF_NewBuffer();
    TF_GraphImportGraphDef(graph, file, TF_NewImportGraphDefOptions(), status);
    TF_Session *session = TF_NewSession(graph, TF_NewSessionOptions(), status);
    TF_Output in = {TF_GraphOperationByName(graph, "x"), 0};
    TF_Output out = {TF_GraphOperationByName(graph, "y"), 0};
    int64_t shape[] = {256, 256};
    TF_Tensor *x = TF_AllocateTensor(TF_FLOAT, shape, 2, 256 * 256 * 4), *y;
    memset(TF_TensorData(x), 0, 256 * 256 * 4);
    if (run_session(session, &in, &x, 1, &out, &y, 1, metadata, status)) return 1;
    FILE *saved = fopen(argv[2], "wb");
    fwrite(metadata->data, 1, metadata->length, saved);
    return fclose(saved);
}
"""
TIMELINE = """
from tensorflow.core.protobuf import config_pb2
from tensorflow.python.client import timeline
stats = config_pb2.RunMetadata.FromString(bytes.fromhex(given)).step_stats
result = json.loads(timeline.Timeline(stats).generate_chrome_trace_format())["traceEvents"]
"""


def record(name, op, start, micros, *changes):
    made = {"node_name": name, "all_start_micros": 10**15 + start, "all_end_rel_micros": micros}
    if op:
        made["timeline_label"] = f"[cpu 0.5MB 0.5MB] {name} = {op}(a, b)"
    if changes:
        records = [{"alloc_micros": 10**15 + at, "alloc_bytes": size} for at, size in changes]
        total = sum(size for _, size in changes if size > 0)
        used = {"allocator_name": "cpu", "total_bytes": total, "allocation_records": records}
        made["memory"] = [used]
    return made


def metadata(rows):
    devices = [{"device": device, "node_stats": records} for device, records in rows.items()]
    return message_class("RunMetadata")(step_stats={"dev_stats": devices})


LOOP = metadata(
    {
        CPU: [
            record("body/mul", "Mul", 50, 30),
            record("conv", "Conv2D", 0, 40, (1, 100), (60, -100)),
            record("body/mul", "Mul", 10, 20, (11, 70), (29, -70)),
            record("tail", "Mul", 90, 10, (91, 120)),
        ]
    }
)
SAVED = LOOP.SerializeToString()


def events(timeline):
    ran = (each for each in timeline if each["ph"] == "X")
    return [(each["args"]["name"], each["name"], each["ts"], each["dur"]) for each in ran]


def test_a_real_c_hosts_trace_has_the_times_of_tensorflows_timeline(tmp_path):
    (tmp_path / "graph.pb").write_bytes(serialized("GraphDef", GRAPH))
    options = tfsession.compose(message="RunOptions", presets=["full-trace"])
    host = compile_host(tfsession.render(options, "c").decode() + HOST, tmp_path)
    run(host, "graph.pb", "saved.pb", cwd=tmp_path)
    saved = (tmp_path / "saved.pb").read_bytes()

    theirs = events(in_tensorflow(NEWEST, TIMELINE, saved.hex()))
    trace = traces.read(saved)
    assert {(op.name, op.op, op.micros) for op in trace.ops} == {
        (name, op, micros) for name, op, _, micros in theirs
    }
    assert {"left", "y"} <= {op.name for op in trace.ops if op.micros and op.bytes}
    origin = min(start for _, _, start, _ in theirs)
    ours = events(json.loads(traces.perfetto(trace))["traceEvents"])
    assert Counter(ours) == Counter((n, op, at - origin, micros) for n, op, at, micros in theirs)


def test_ops_types_devices_and_memory_are_summed_with_the_largest_first():
    data = traces.as_data(traces.read(SAVED))
    assert [tuple(op.values()) for op in data.pop("ops")] == [
        ("body/mul", "Mul", CPU, 50, 2, 70),
        ("conv", "Conv2D", CPU, 40, 1, 100),
        ("tail", "Mul", CPU, 10, 1, 120),
    ]
    busy = {"micros": 100, "busy_micros": 80, "runs": 4, "lanes": 2, "counted": True}
    assert data == {
        "micros": 100,
        "op_types": [
            {"op": "Mul", "micros": 60, "runs": 3},
            {"op": "Conv2D", "micros": 40, "runs": 1},
        ],
        "devices": [{"device": CPU, **busy}],
        "memory": [{"allocator": "cpu", "peak_bytes": 170, "total_bytes": 290}],
        "notes": [],
    }


def test_the_spans_of_a_lane_never_overlap():
    random = Random(1)
    runs = [record("n", "Op", random.randrange(500), random.randrange(40)) for _ in range(300)]
    trace = traces.read(metadata({CPU: runs}).SerializeToString())
    assert len(trace.spans) == 300
    for lane in range(trace.devices[0].lanes):
        own = [span for span in trace.spans if span.lane == lane]
        assert own
        assert all(a.start + a.micros <= b.start for a, b in pairwise(own))


def test_a_kernel_counts_once_though_tracers_list_it_several_times():
    kernel = record("conv:Conv2D", None, 5, 900)
    labelled = record("sgemm", None, 905, 50) | {"timeline_label": "sgemm@@fc:MatMul#id=7#"}
    rows = {
        GPU: [record("conv", "Conv2D", 0, 8)],
        "/device:GPU:0/stream:7": [kernel, labelled],
        "/device:GPU:0/stream:all": [kernel, labelled],
        "/host:CPU": [record("conv:Conv2D", None, 0, 7), record("Executor::Run", None, 0, 9)],
    }
    trace = traces.read(metadata(rows).SerializeToString())
    assert [(op.name, op.op, op.device, op.micros) for op in trace.ops] == [
        ("conv", "Conv2D", "/device:GPU:0/stream:all", 900),
        ("fc", "MatMul", "/device:GPU:0/stream:all", 50),
        ("conv", "Conv2D", GPU, 8),
    ]
    assert len(trace.spans) == 7
    assert "Executor::Run" in {span.name for span in trace.spans}
    assert "launching" in trace.notes[0]


@pytest.mark.parametrize(
    "data",
    [
        LOOP.step_stats.SerializeToString(),
        str(LOOP).encode(),
        str(LOOP.step_stats).encode(),
        ("\n" + str(LOOP)).replace("\n", "\r\n").encode("utf-8-sig"),
        str(LOOP).encode("utf-16"),
        SAVED + wire.delimited_field(3, b"\xff" * 50),
    ],
)
def test_every_way_to_save_a_trace_gives_the_same_report(data):
    assert traces.is_trace(data)
    assert traces.read(data) == traces.read(SAVED)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty.*full-trace"),
        (b"\x32\x02\x20\x01", "is a config, not a trace"),
        (b"gpu_options { allow_growth: true }", "is a config, not a trace"),
        (GRAPH.encode(), "is a GraphDef, not a trace"),
        (b"partition_graphs { }", "no times.*full-trace"),
        (traces.perfetto(traces.read(SAVED)), "is a timeline"),
        (SAVED[:-20], "cut off"),
        (str(LOOP).encode()[:-40], "cut off"),
        (b"hello", "not a trace"),
    ],
)
def test_what_is_no_trace_is_named_for_what_it_is(data, words):
    with pytest.raises(InputError, match=words):
        traces.read(data)


@pytest.mark.slow
def test_a_damaged_trace_is_read_or_refused_but_never_crashes():
    random, outcomes = Random(2), set()
    for _ in range(1500):
        data = bytearray(SAVED)
        data[random.randrange(len(data))] = random.randrange(256)
        try:
            json.loads(traces.perfetto(traces.read(bytes(data))))
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_only_an_upload_is_held_to_the_services_limits(monkeypatch):
    monkeypatch.setattr(limits, "TRACE_RECORDS", 10)
    monkeypatch.setattr(limits, "TRACE_TEXT_BYTES", 100)
    for data, words in (SAVED, "more records"), (str(LOOP).encode(), "text format"):
        with pytest.raises(TooLargeError, match=words):
            traces.read(data, uploaded=True)
        assert traces.read(data).micros == 100


def test_the_command_prints_tables_and_writes_a_timeline(tmp_path, capsys):
    hostile = metadata({CPU: [record("a\x1b[2Jb", "Mul", 0, 1250), record("c", "Add", 0, 1)]})
    (tmp_path / "saved.pb").write_bytes(hostile.SerializeToString())
    words = [str(tmp_path / "saved.pb"), "--top", "1", "-o", str(tmp_path / "trace.json")]
    assert command.run(parse(command, words)) == 0
    shown = capsys.readouterr().out
    assert "1.25 ms  99.9%" in shown
    assert "\x1b" not in shown
    assert "Add" not in shown
    assert len(events(json.loads((tmp_path / "trace.json").read_text())["traceEvents"])) == 2


def test_the_command_names_a_models_folder(tmp_path):
    (tmp_path / "saved_model.pb").touch()
    with pytest.raises(InputError, match="SavedModel, not a trace"):
        command.run(parse(command, [str(tmp_path)]))
