"""A model file's bytes as a message, without its weights and within the limits."""

import re
from contextlib import suppress
from typing import NamedTuple

from google.protobuf import text_format
from google.protobuf.message import DecodeError

from tfsession.core import wire
from tfsession.core.findings import InputError, Problem, TooLargeError
from tfsession.core.input_text import decoded
from tfsession.core.limits import MIB, NODE_VALUES, Limits, size_name
from tfsession.core.schema.types import Proto
from tfsession.graphs import kinds, protos, weights

WHAT_TO_GIVE = "Give a SavedModel's folder or its saved_model.pb, a frozen GraphDef, or a .meta."
# Taking a smaller message apart in Python costs more than its weights do.
_SMALL_BYTES = 512
# A smaller file keeps its weights, and is parsed several times as fast.
_LIGHT_BYTES = 4 * MIB
# The bytes that cannot be the tag of a string or a message.
_NO_TAGS = bytes(each for each in range(256) if each & 7 != wire.DELIMITED)
# What `decoded` gives for a byte that is not UTF-8.
_UNDECODED = re.compile("[\udc80-\udcff]")
_COPY_AGAIN = "Copy or download it again, in binary mode."


class ModelFile(NamedTuple):
    """`graphs` are the MetaGraphDefs in `message`, or one around it if it is a bare GraphDef."""

    kind: kinds.Kind
    message: Proto
    graphs: list[Proto]


def unpack(data: bytes, name: str, limits: Limits, mark: bytes = b"") -> ModelFile:
    """Parse a model's file. `data` may be a memory map, whose weights are then never read.

    With a `mark`, nothing is lost: `weights.put_back` finds their places by it, and an unknown
    field in text is an error.
    """
    kind = kinds.kind_of(data, name)
    if kind is None:
        detail = "This is not a TensorFlow model." if len(data) else "The file is empty."
        raise InputError(Problem(name, detail, WHAT_TO_GIVE))
    if kind not in kinds.MODELS:
        raise kinds.wrong_kind(kind, "a model that a session can load", name)
    check_size(len(data), name, limits)
    meta = protos.message_class("MetaGraphDef")()
    message = meta.graph_def if kind == kinds.GRAPH else protos.message_class(kind.name)()
    if kinds.is_text(data):
        _parse_text(data, message, name, limits, skips_unknown=not mark)
    else:
        _parse_binary(data, message, name, limits, mark)
    if kind == kinds.SAVED_MODEL:
        graphs = list(message.meta_graphs)
    else:
        graphs = [meta if kind == kinds.GRAPH else message]
    if not any(each.graph_def.node for each in graphs):
        detail = f"The {kind.name} holds no nodes."
        raise InputError(Problem(name, detail, "It may be cut off. Copy or export it again."))
    most = limits.binary_values // NODE_VALUES
    if sum(_parts(each.graph_def) for each in graphs) > most:
        raise weights.too_large(f"has more nodes than the limit of {most:,}", name)
    return ModelFile(kind, message, graphs)


def check_size(size: int, name: str, limits: Limits) -> None:
    if size > limits.binary_bytes:
        most = size_name(limits.binary_bytes)
        raise weights.too_large(f"is larger than the limit of {most}", name)


def _parts(graph: Proto) -> int:
    return 1 + len(graph.node) + sum(1 + len(each.node_def) for each in graph.library.function)


def _parse_binary(data: bytes, message: Proto, name: str, limits: Limits, mark: bytes) -> None:
    descriptor, most = message.DESCRIPTOR, limits.binary_values
    if len(data) <= _LIGHT_BYTES and _has_few_values(data[:], most):
        # If it is broken, the longer way below finds out where.
        with suppress(DecodeError):
            message.ParseFromString(data[:])
            return
    try:
        light = weights.Lightener(most, _SMALL_BYTES, mark).copy(descriptor, data, 0, len(data))
        if not _has_few_values(light, most):
            weights.Lightener(most, 0).copy(descriptor, light, 0, len(light))
        message.ParseFromString(light)
    except wire.WireError as error:
        detail = f"The {descriptor.name} is cut off or damaged: {error.detail}."
        raise InputError(Problem(name, detail, _COPY_AGAIN, offset=error.offset)) from None
    except DecodeError:
        raise InputError(Problem(name, f"The {descriptor.name} is damaged.", _COPY_AGAIN)) from None


def _has_few_values(data: bytes, most: int) -> bool:
    """Whether a message is sure to be within the limit, without a count of its fields in Python.

    Strings and messages are what parsing takes memory for, and each needs a byte for its tag.
    """
    return len(data) <= most or len(data.translate(None, _NO_TAGS)) <= most


def _parse_text(
    data: bytes, message: Proto, name: str, limits: Limits, *, skips_unknown: bool
) -> None:
    if len(data) > limits.text_bytes:
        detail = f"A model in text format is limited to {size_name(limits.text_bytes)}."
        raise TooLargeError(Problem(name, detail, "Save it in binary, with as_text=False."))
    text, pool = decoded(data[:]), message.DESCRIPTOR.file.pool
    if undecoded := _UNDECODED.search(text):
        line = text.count("\n", 0, undecoded.start()) + 1
        raise InputError(Problem(name, "The text is not UTF-8.", "Save it as UTF-8.", line))
    try:
        text_format.Parse(text, message, allow_unknown_field=skips_unknown, descriptor_pool=pool)
    except text_format.ParseError as error:
        detail, fix = "The text is cut off or damaged here.", "Mend it, or export the model again."
        if not skips_unknown:
            detail, fix = "A copy would lose this field.", "Save the model in binary."
        raise InputError(Problem(name, detail, fix, error.GetLine(), error.GetColumn())) from None
    except RecursionError:
        raise weights.too_deep() from None
