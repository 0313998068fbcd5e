"""What kind of file this is, and the error for one that was given in the wrong place.

Protobuf parses nearly any message as any other, so a kind is told by its structure: by fields that
only this kind nests in this way. The first HEAD_BYTES of a file are enough.
"""

import re
import shlex
from typing import NamedTuple, cast

from google.protobuf.message import DecodeError

from tfsession.core import wire
from tfsession.core.config import walk
from tfsession.core.findings import InputError, Problem
from tfsession.core.input_text import decoded
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema.types import message_type

HEAD_BYTES = 4096
# Each kind shows itself within the first few fields of a message.
_FIELDS = 8
_NOTHING = memoryview(b"")


class Kind(NamedTuple):
    """`what` ends the sentence "This is ...". In `advice`, FILE stands for the file's name.

    `name` is that of the message in the file, if tfsession parses it.
    """

    what: str
    advice: str
    name: str = ""


_AS_MODEL = "Read it with `tfsession inspect FILE`, or give it as the model of a config."
_AS_GRAPH = "To send it to a worker, use --message RegisterGraphRequest --set graph_def=@FILE."
_EXPORT = "Only Python can load it. Export a SavedModel from there, with model.export(FOLDER)."

SAVED_MODEL = Kind("a SavedModel", _AS_MODEL, "SavedModel")
META_GRAPH = Kind("a MetaGraphDef", _AS_MODEL, "MetaGraphDef")
GRAPH = Kind("a GraphDef", f"{_AS_MODEL} {_AS_GRAPH}", "GraphDef")
TRACE = Kind("a trace (RunMetadata)", "Read it with `tfsession trace FILE`.", "RunMetadata")
TIMELINE = Kind("a timeline for Perfetto", "Open it at ui.perfetto.dev, or give its RunMetadata.")
CONFIG = Kind("a config", "Read it with `tfsession decode FILE` or `tfsession check FILE`.")
KERAS = Kind("a Keras archive (.keras)", _EXPORT)
HDF5 = Kind("an HDF5 file (.h5) of Keras", _EXPORT)
TFLITE = Kind(
    "a TensorFlow Lite model (.tflite)",
    "The Lite interpreter takes no session config. Give the SavedModel that it was converted from.",
)
ONNX = Kind(
    "an ONNX model (.onnx)",
    "It runs in ONNX Runtime, which has options of its own. For TensorFlow, give a SavedModel.",
)
CHECKPOINT = Kind(
    "part of a checkpoint (weights without a graph)",
    "To inspect the model, give the .meta file beside it, or the saved_model.pb above it.",
)
SIDE_FILE = Kind("a side file of a SavedModel", "To inspect the model, give its folder.")
LFS_POINTER = Kind("a Git LFS pointer", "Fetch the real file with `git lfs pull`, and try again.")
ARCHIVE = Kind("a compressed archive", "Unpack it, and give what is inside.")
IMAGE = Kind("an image", "Choose another file.")
PDF = Kind("a PDF document", "Choose another file.")
MODELS = (SAVED_MODEL, META_GRAPH, GRAPH)
BY_SUFFIX = {".index": CHECKPOINT, ".keras": KERAS, ".h5": HDF5, ".tflite": TFLITE, ".onnx": ONNX}

_MAGIC = (
    # A zip file starts with the name of its first member, 30 bytes in.
    (KERAS, rb"PK\x03\x04.{26}(?:metadata\.json|config\.json|model\.weights\.)"),
    (ARCHIVE, rb"PK\x03\x04|\x1f\x8b\x08"),
    (IMAGE, rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff[\xdb-\xfe]|GIF8[79]a|RIFF....WEBP"),
    (PDF, rb"%PDF-[0-9]"),
    (HDF5, rb"\x89HDF\r\n\x1a\n"),
    (TFLITE, rb"..\x00\x00TFL3"),
    # An index starts with its header, under the empty key.
    (CHECKPOINT, rb"\x00\x00.\x08.{1,4}\x1a\x02\x08\x01"),
    # Schema version 1, a MetaGraphDef's length, and any of its fields: writers differ in order.
    (SAVED_MODEL, rb"\x08\x01\x12[\x80-\xff]{0,4}[\x01-\x7f][\x0a\x12\x1a\x22\x2a\x32\x3a]"),
)
# What may stand above a text's first field: blank lines and comments.
_LEAD = r"(?:\s++|#.*+)*+"
_OPENS = rf"\s*+:?\s*+[{{<]{_LEAD}"
_FIRST_WORDS = (
    (LFS_POINTER, r"version https://git-lfs\.github\.com/spec/"),
    (TIMELINE, r'\{[^{]{0,200}"traceEvents"\s*:'),
    (CHECKPOINT, r"(?:all_)?model_checkpoint_paths?\s*:"),
    (SAVED_MODEL, rf"saved_model_schema_version\s*:|meta_graphs{_OPENS}"),
    (META_GRAPH, f"meta_info_def{_OPENS}"),
    (GRAPH, rf"node{_OPENS}(?:name|op|input)\s*:|versions{_OPENS}producer|library{_OPENS}function"),
    (TRACE, f"(?:step_stats|cost_graph|partition_graphs|function_graphs){_OPENS}"),
)
# model.ckpt-1000.data-00000-of-00001 holds bare numbers, so only its name tells.
_SHARD = r".*\.data-[0-9]{5}-of-[0-9]{5}"
_SIDE_FILES = r"(?:.*[/\\])?(?:fingerprint|keras_metadata)\.pb"
_NAME = rb"[ -~]+"
_OP = rb"[A-Za-z_][\w>./-]*"
# /job:localhost/replica:0/task:0/device:CPU:0, /device:GPU:0/stream:all, /host:CPU
_DEVICE = rb"/(?:job|device|host|cpu|gpu):[ -~]+"


def kind_of(data: bytes | str, name: str = "") -> Kind | None:
    """Tell a file's kind from its bytes, or the first of them. `name` is the file's, if known."""
    kind = other_than_config(data, name)
    if kind is None and _is_config(_head(data)):
        return CONFIG
    return kind


def other_than_config(data: bytes | str, name: str = "") -> Kind | None:
    """Do as `kind_of`, but give None for a config. This is quick enough for every input."""
    head = _head(data)
    for marked, magic in _MAGIC:
        if re.match(magic, head, re.DOTALL):
            return marked
    # Some writers put a message's fields in another order, and then the head may not be enough.
    kind = _text_kind(head) or _binary_kind(memoryview(head if isinstance(data, str) else data))
    if kind is None and re.fullmatch(_SHARD, name):
        return CHECKPOINT
    if kind is None and re.fullmatch(_SIDE_FILES, name):
        return SIDE_FILE
    return kind


def wrong_kind(kind: Kind, wanted: str, name: str = "") -> InputError:
    """Make the error for a file of `kind` where `wanted` belongs: "a config", "a model"."""
    advice = kind.advice.replace("FILE", shlex.quote(name or "FILE"))
    return InputError(Problem(name, f"This is {kind.what}, not {wanted}.", advice))


def is_text(data: bytes) -> bool:
    """Whether a model or a trace is in protobuf's text format."""
    return _text_kind(_head(data)) is not None


def _head(data: bytes | str) -> bytes:
    head = data[:HEAD_BYTES]
    return head.encode(errors="replace") if isinstance(head, str) else head


def _first_words(head: bytes) -> str:
    return re.sub(_LEAD, "", decoded(head), count=1)


def _text_kind(head: bytes) -> Kind | None:
    text = _first_words(head)
    return next((kind for kind, start in _FIRST_WORDS if re.match(start, text)), None)


def _binary_kind(data: memoryview) -> Kind | None:
    fields = _fields(data)
    if _is_graph(data):
        return GRAPH
    if _is_trace(data):
        return TRACE
    if _is_meta_graph(data):
        return META_GRAPH
    if _is_meta_graph(fields.get(2, _NOTHING)):
        return SAVED_MODEL
    # An IR version, and a graph. Nine bytes that start like this are a config after its length.
    if bytes(data[:1]) == b"\x08" and len(data) > 9 and _fields(fields.get(7, _NOTHING)):
        return ONNX
    return None


def _is_graph(data: memoryview) -> bool:
    """A node has a name and an op. In a ConfigProto's device_count, field 2 is a number."""
    return _has(_NAME, data, 1, 1) and _has(_OP, data, 1, 2)


def _is_meta_graph(data: memoryview) -> bool:
    """A RegisterGraphRequest has its graph in field 2 as well, but a mere string in field 1."""
    fields = _fields(data)
    lists_ops = _has(_OP, data, 1, 2, 1, 1)
    if lists_ops:
        return True
    has_tags_or_version = _has(_NAME, data, 1, 4) or _has(_NAME, data, 1, 5)
    is_string = re.fullmatch(_NAME, fields.get(1, _NOTHING))
    return has_tags_or_version and not is_string and _is_graph(fields.get(2, _NOTHING))


def _is_trace(data: memoryview) -> bool:
    """Tell a RunMetadata, or its bare StepStats: a device, and the statistics of a named node."""
    fields = _fields(data)
    return (
        _has(_DEVICE, data, 1, 1, 1)
        or (_has(_DEVICE, data, 1, 1) and _has(_NAME, data, 1, 2, 1))
        # A request's node has its op where a cost graph's has its device.
        or (_has(rb"/job:.+/device:.+", data, 2, 1, 2) and 1 not in fields)
        or _is_graph(fields.get(3, _NOTHING))
        or any(map(_is_graph, _fields(fields.get(4, _NOTHING)).values()))
    )


def _has(pattern: bytes, data: memoryview, *numbers: int) -> bool:
    """Whether the string that these field numbers lead to matches the pattern."""
    for number in numbers:
        data = _fields(data).get(number, _NOTHING)
    return bool(re.fullmatch(pattern, data))


def _fields(data: memoryview) -> dict[int, memoryview]:
    """Return the first string or message under each number. The last may be cut off."""
    found: dict[int, memoryview] = {}
    position = 0
    for _ in range(_FIELDS):
        try:
            tag, position = wire.read_varint(cast(bytes, data), position, len(data))
            value, position = wire.read_varint(cast(bytes, data), position, len(data))
        except wire.WireError:
            break
        if tag & 7 == wire.DELIMITED:
            found.setdefault(tag >> 3, data[position : position + value])
            position += value
        elif tag & 7 != wire.VARINT:
            break
    return found


def _is_config(head: bytes) -> bool:
    types = [message_type(name) for name in MESSAGES]
    first = re.match(r"""[{\s"']*(\w+)["']?\s*[:{<=.]""", _first_words(head))
    if first and any(first[1] in of.by_spelling for of in types):
        return True
    if _is_graph(_fields(memoryview(head)).get(2, _NOTHING)):
        return True
    for of in types:
        try:
            message = of.plain.FromString(head)
        except DecodeError:
            continue
        if message.ListFields() and not walk.has_unknown_fields(message):
            return True
    return False
