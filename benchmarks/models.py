"""Reading, uploading and backporting a model, beside `saved_model_cli` and the model's size."""

import http.client
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import measure
from measure import MB, Row

from tfsession.core.schema.releases import NEWEST
from tfsession.graphs import protos

# The weights are random.
EXPORT = """
import sys
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

small = tf.keras.Sequential([tf.keras.Input((8,)), tf.keras.layers.Dense(3)])
small.export(sys.argv[1] + "/dense")
large = tf.keras.applications.ResNet50(weights=None)
large.export(sys.argv[1] + "/resnet")
function = tf.function(lambda x: large(x)).get_concrete_function(tf.TensorSpec(large.input_shape))
frozen = convert_variables_to_constants_v2(function).graph
tf.io.write_graph(frozen, sys.argv[1], "frozen.pb", as_text=False)
"""


def models(venv: Path) -> Iterator[Row]:
    python = measure.tensorflow_python(NEWEST)
    tfsession, saved_model_cli = venv / "bin/tfsession", python.with_name("saved_model_cli")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run(
            [python, "-c", EXPORT, folder], capture_output=True, check=True, env=measure.ENV
        )
        yield from _inspected("one dense layer", folder / "dense", tfsession, saved_model_cli)
        yield from _inspected("ResNet-50", folder / "resnet", tfsession, saved_model_cli)
        yield from _frozen(folder / "frozen.pb", tfsession)
        yield _backported(folder / "frozen.pb", tfsession)
    yield from _uploaded(tfsession)


def _inspected(title: str, model: Path, tfsession: Path, saved_model_cli: Path) -> Iterator[Row]:
    # With --all it would load the whole model, and take longer still.
    show = ("show", "--dir", model, "--tag_set=serve", "--signature_def=serving_default")
    own, other = measure.processes(
        ([tfsession, "inspect", "--json", model], b""), ([saved_model_cli, *show], b""), rounds=5
    )
    for tensor in json.loads(own.output)["outputs"].values():
        assert f"name: {tensor['tensor']}" in other.output.decode()
    yield Row(
        f"`inspect` of {title}",
        f"{own.seconds * 1000:.0f} ms",
        f"`saved_model_cli show`, {other.seconds:.1f} s",
        f"{other.seconds / own.seconds:.0f} times as fast",
        "at least 15 times",
        other.seconds >= 15 * own.seconds,
    )
    yield Row(
        "its peak memory",
        f"{own.memory / MB:.0f} MB",
        f"`saved_model_cli show`, {other.memory / MB:.0f} MB",
        f"{own.memory / other.memory:.2f}",
        "at most 0.1",
        own.memory <= other.memory / 10,
    )


def _frozen(graph: Path, tfsession: Path) -> Iterator[Row]:
    call = ("--message=CallableOptions", "--data", 'feed: "x:0" fetch: "Identity:0"')
    runs = measure.processes(
        ([tfsession, "inspect", graph], b""),
        ([tfsession, "check", *call, "--model", graph], b""),
        rounds=3,
    )
    size = graph.stat().st_size
    for command, run in zip(("inspect", "check --model"), runs, strict=True):
        yield measure.memory_beside_file(f"`{command}` of a frozen ResNet-50", run, size)


def _backported(graph: Path, tfsession: Path) -> Row:
    copy, size = graph.with_name("copy.pb"), graph.stat().st_size
    # A backport replaces nothing, so each round removes the last one's copy.
    script = 'rm -f "$2" && exec "$0" backport "$1" --tf 1.15 -o "$2" --json'
    (run,) = measure.processes((["sh", "-c", script, tfsession, graph, copy], b""), rounds=3)
    assert json.loads(run.output)["changes"] and copy.stat().st_size > 0.99 * size
    row = measure.memory_beside_file("`backport` of a frozen ResNet-50", run, size)
    return row._replace(target="under 4", met=run.memory < 4 * size)


def _uploaded(tfsession: Path) -> Iterator[Row]:
    with measure.server(tfsession) as (port, _):
        connection = http.client.HTTPConnection("127.0.0.1", port)

        def upload(data: bytes) -> None:
            connection.request("POST", "/api/v1/inspect", data)
            assert json.load(connection.getresponse())["opens_in"]

        uploads = (partial(upload, _chain(count)) for count in (90_000, 9_000))
        whole, tenth = measure.seconds(*uploads, calls=1, rounds=5)
        with ThreadPoolExecutor() as pool:
            running = pool.submit(upload, _chain(90_000))
            slowest = max(_small_requests(port, running))
            running.result()
    yield Row(
        "`/inspect` of 90,000 nodes",
        f"{whole:.2f} s",
        f"9,000 nodes, {tenth:.2f} s",
        f"{whole / tenth:.1f}",
        "at most 12",
        whole <= 12 * tenth,
    )
    yield Row(
        "the slowest small compose beside it",
        f"{slowest:.2f} s",
        f"the upload alone, {whole:.2f} s",
        f"{slowest / whole:.2f}",
        "at most 0.25",
        slowest <= whole / 4,
    )


def _small_requests(port: int, running: Future[None]) -> Iterator[float]:
    """Time one compose after another, for as long as other work runs."""
    connection = http.client.HTTPConnection("127.0.0.1", port)
    while not running.done():
        start = time.perf_counter()
        connection.request("POST", "/api/v1/compose/ConfigProto", '{"allow_soft_placement": true}')
        response = connection.getresponse()
        assert response.status == 200, response.status
        response.read()
        yield time.perf_counter() - start


def _chain(count: int) -> bytes:
    """Make a GraphDef in which each node passes on what the one before it gives."""
    graph = protos.message_class("GraphDef")()
    graph.node.add(name="n0", op="Placeholder", attr={"dtype": {"type": "DT_FLOAT"}})
    for index in range(1, count):
        node = graph.node.add(name=f"n{index}", op="Identity", input=[f"n{index - 1}"])
        node.attr["T"].type = graph.node[0].attr["dtype"].type
    return bytes(graph.SerializeToString())
