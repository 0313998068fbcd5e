"""Open models through the C API of the TensorFlow beside which this runs (Python 3.7 and later).

    python opener.py MODEL...

Prints a JSON object that maps each model to "ok", or to TensorFlow's reason for refusing it.
"""

import ctypes
import json
import os
import re
import sys
from pathlib import Path

from tensorflow.core.protobuf import meta_graph_pb2

SOFT_PLACEMENT = b"\x38\x01"


def load_library():
    maps = Path("/proc/self/maps").read_text()
    names = ("libtensorflow_cc.so.2", "_pywrap_tensorflow_internal.so")
    library = ctypes.CDLL(next(filter(None, (re.search(rf"/\S+/{n}", maps) for n in names)))[0])
    for made in ("Status", "SessionOptions", "Graph", "BufferFromString", "ImportGraphDefOptions"):
        # A subclass of c_void_p is returned as it is, and not as an int.
        getattr(library, f"TF_New{made}").restype = type(made, (ctypes.c_void_p,), {})
    library.TF_Message.restype = ctypes.c_char_p
    return library


def attempt(c, path):
    status, graph = c.TF_NewStatus(), c.TF_NewGraph()
    if path.is_dir():
        options, tags = c.TF_NewSessionOptions(), (ctypes.c_char_p * 1)(b"serve")
        c.TF_SetConfig(options, SOFT_PLACEMENT, ctypes.c_size_t(len(SOFT_PLACEMENT)), status)
        c.TF_LoadSessionFromSavedModel(options, None, bytes(path), tags, 1, graph, None, status)
    else:
        data = path.read_bytes()
        if path.suffix == ".meta":
            data = meta_graph_pb2.MetaGraphDef.FromString(data).graph_def.SerializeToString()
        buffer = c.TF_NewBufferFromString(data, ctypes.c_size_t(len(data)))
        c.TF_GraphImportGraphDef(graph, buffer, c.TF_NewImportGraphDefOptions(), status)
    return c.TF_Message(status).decode(errors="replace")[:600] or "ok"


def in_child(c, path):
    """A model may crash TensorFlow."""
    reading, writing = os.pipe()
    if os.fork() == 0:
        os.write(writing, attempt(c, path).encode())
        os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        answer = pipe.read()
    os.wait()
    return answer or "the process died"


if __name__ == "__main__":
    c = load_library()
    print(json.dumps({name: in_child(c, Path(name)) for name in sys.argv[1:]}))
