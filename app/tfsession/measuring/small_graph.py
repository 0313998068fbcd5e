"""The graph that `verify` runs when it is given no model."""

import re
import struct
from pathlib import Path

from tfsession.core.message_table import RUN
from tfsession.core.schema.types import message_type
from tfsession.measuring.dtypes import RawTensor
from tfsession.measuring.workload import Workload

_FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
_DTYPE = 'attr { key: "dtype" value { type: DT_FLOAT } }'
_SHAPE = "{ dim { size: 2 } dim { size: 2 } }"
_TWOS = f"tensor {{ dtype: DT_FLOAT tensor_shape {_SHAPE} float_val: 2 }}"
# It gives Grappler a constant to fold and arithmetic to simplify, and XLA a cluster to compile.
_NODES = {
    "own/fed": f'op: "Placeholder" {_DTYPE} attr {{ key: "shape" value {{ shape {_SHAPE} }} }}',
    "own/two": f'op: "Const" {_DTYPE} attr {{ key: "value" value {{ {_TWOS} }} }}',
    "own/weights": f'op: "Mul" input: ["own/two", "own/two"] {_FLOAT}',
    "own/doubled": f'op: "Add" input: ["own/fed", "own/fed"] {_FLOAT}',
    "own/product": f'op: "MatMul" input: ["own/doubled", "own/weights"] {_FLOAT}',
    "own/result": f'op: "Relu" input: "own/product" {_FLOAT}',
}
_NODE_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_./-]*")


def save(options: bytes, folder: Path) -> Workload:
    """Write it as a SavedModel, with a node for each name that a RunOptions watches."""
    nodes, last = dict(_NODES), "own/result"
    debug = message_type(RUN.name).plain.FromString(options).debug_options
    for name in sorted({each.node_name for each in debug.debug_tensor_watch_opts} - nodes.keys()):
        if _NODE_NAME.fullmatch(name):
            nodes[name], last = f'op: "Mul" input: ["{last}", "own/fed"] {_FLOAT}', name
    graph = " ".join(f'node {{ name: "{name}" {rest} }}' for name, rest in nodes.items())
    # The version is that of TensorFlow 1.15, which every later release reads.
    meta = f'meta_info_def {{ tags: "serve" }} graph_def {{ {graph} versions {{ producer: 134 }} }}'
    (folder / "saved_model.pbtxt").write_text(f"meta_graphs {{ {meta} }}")
    feeds: dict[str, RawTensor] = {"own/fed:0": (1, (2, 2), struct.pack("4f", 1, 2, 3, 4))}
    return Workload(str(folder), ["serve"], feeds, [f"{last}:0"], title="a small graph")
