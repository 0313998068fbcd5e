"""Models for tests: written as text, or exported and opened by a real TensorFlow."""

import json
from pathlib import Path

from google.protobuf import text_format

from tests.support.tools import run, tensorflow_python
from tfsession.graphs import protos

HERE = Path(__file__).parent


def serialized(name, text):
    return text_format.Parse(text, protos.message_class(name)()).SerializeToString()


def attr(name, value):
    return f'attr {{ key: "{name}" value {{ {value} }} }} '


FLOAT = attr("T", "type: DT_FLOAT")


def node(name, op, *inputs, fields=FLOAT):
    listed = " ".join(f'input: "{each}"' for each in inputs)
    return f'node {{ name: "{name}" op: "{op}" {listed} {fields} }} '


def placeholder(name, dtype="DT_FLOAT"):
    shape = attr("shape", "shape { dim { size: -1 } dim { size: 2 } }")
    return node(name, "Placeholder", fields=attr("dtype", f"type: {dtype}") + shape)


def constant(name, values="float_val: 1"):
    value = attr("value", f"tensor {{ dtype: DT_FLOAT {values} }}")
    return node(name, "Const", fields=attr("dtype", "type: DT_FLOAT") + value)


def signature(name, inputs, outputs):
    def side(field, tensors):
        info = "dtype: DT_FLOAT tensor_shape { dim { size: -1 } dim { size: 2 } }"
        entries = (
            f'key: "{key}" value {{ name: "{each}" {info} }}' for key, each in tensors.items()
        )
        return " ".join(f"{field} {{ {entry} }}" for entry in entries)

    body = f"{side('inputs', inputs)} {side('outputs', outputs)}"
    return f'signature_def {{ key: "{name}" value {{ {body} }} }} '


X = placeholder("x")
SERVES_Y = signature("serving_default", {"x": "x:0"}, {"y": "y:0"})


def meta_graph(graph, rest="", tags=("serve",)):
    info = f'tags: {json.dumps(list(tags))} tensorflow_version: "2.15.1"'
    return f"meta_info_def {{ {info} }} graph_def {{ {graph} }} {rest}"


def saved_model(*metas):
    return "saved_model_schema_version: 1 " + " ".join(f"meta_graphs {{ {m} }}" for m in metas)


def export(release, folder, *kinds):
    """Export these kinds of exporter.py, and return the paths of the models."""
    run(tensorflow_python(release), HERE / "exporter.py", folder, *kinds)
    return sorted(path for path in folder.iterdir() if path.suffix != ".txt")


def opened_by(release, paths):
    """Map each path to "ok", or to the reason for which the release's C API refuses it."""
    return _answers(release, "opener.py", paths)


def run_by(release, paths):
    """Map each path to the model's outputs in a session of the release, or to its error."""
    return _answers(release, "runner.py", paths)


def _answers(release, script, paths):
    output = run(tensorflow_python(release), HERE / script, *paths)
    answers = json.loads(output.splitlines()[-1])
    return {path: answers[str(path)] for path in paths}
