"""The `sess_config` option of FFmpeg's TensorFlow backend, in both of its byte orders."""

import re

from tfsession.core import wire
from tfsession.core.config import Config, layout, stated, type_of, walk
from tfsession.core.config.parsing import is_clean
from tfsession.core.findings import Finding, Rule
from tfsession.core.model import Tensor
from tfsession.writers.job import FORMAT_LOSS, Job, Output
from tfsession.writers.loading import NOT_LOADED, Loading, plan_loading

EITHER_ORDER = Rule(
    "ffmpeg-either-order",
    "note",
    "input",
    "The bytes mean something else in FFmpeg's other order, so a default was added to them.",
)
# FFmpeg reads a backslash before any character as that character.
_SPECIAL = re.compile(r"[^\w./\u0080-\U0010ffff-]")
_FIX = (
    "Export a graph from one float32 input of the shape [1, H, W, C] to one output, "
    "or write the filter yourself, with this as its backend_configs."
)


def write_forwards(job: Job) -> Output:
    """Write the first byte first. Readers try this order first, unless it has unknown fields."""
    if not walk.has_unknown_fields(stated(job.config)):
        return _in_filter(Output(_option(bytes(job.config))), job)
    data, findings = _one_way(job.config)
    return _in_filter(Output(_option(data), findings), job)


def write_backwards(job: Job) -> Output:
    """Write the last byte first, as FFmpeg 4.4 takes it."""
    data, findings = _one_way(job.config)
    detail = "with an unknown field, nothing shows in which order the bytes are to be read."
    fix = "Choose the release that has the field, or accept that and read it as ffmpeg-reversed."
    unknown = next(walk.unknown_fields(type_of(job.config), stated(job.config)), None)
    if unknown:
        findings += (FORMAT_LOSS.at(unknown.path, detail, fix),)
    return _in_filter(Output(_option(data[::-1]), findings), job)


def _option(data: bytes) -> bytes:
    return f"sess_config=0x{data.hex()}\n".encode()


def _one_way(config: Config) -> tuple[bytes, tuple[Finding, ...]]:
    """Serialize a config to bytes that are no other config when read backwards.

    A field at its default changes nothing, and ends in 0x00, with which no message can begin.
    """
    data = bytes(config)
    if data == data[::-1] or not is_clean(type_of(config), data[::-1]):
        return data, ()
    fields = type_of(config).fields.values()
    numbers = (f for f in fields if f.shape == "single" and layout.wire_type(f) == wire.VARINT)
    spare = next((f for f in numbers if not getattr(stated(config), f.name)), None)
    if spare is None:
        detail = "Read backwards, these bytes are another valid config."
        return data, (FORMAT_LOSS.at("", detail, "Check your FFmpeg's order, and accept that."),)
    detail = f"Read backwards, these bytes are another valid config, so {spare.name}=0 is added."
    fix = "That is its default. An FFmpeg of the other order now fails instead of misreading."
    return data + wire.tag(spare.number, wire.VARINT) + b"\0", (EITHER_ORDER.at("", detail, fix),)


def _in_filter(option: Output, job: Job) -> Output:
    """Put `sess_config` into a whole `dnn_processing` filter, if there is a model."""
    model, findings = plan_loading(job, "ffmpeg")
    if model is None:
        return Output(option.data, option.findings + findings)
    misfit = _misfit(model)
    if misfit:
        return Output(option.data, (*option.findings, NOT_LOADED.at("model", misfit, _FIX)))
    arguments = {
        "dnn_backend": "tensorflow",
        "model": model.path,
        "input": model.inputs[0].tensor.node,
        "output": model.outputs[0].tensor.node,
    }
    start = ":".join(f"{name}={_escaped(value)}" for name, value in arguments.items())
    text = f"dnn_processing={start}:backend_configs="
    return Output(text.encode(errors="surrogateescape") + option.data, option.findings)


def _misfit(model: Loading) -> str | None:
    """Say why the filter cannot run this graph, if it cannot."""
    if len(model.inputs) != 1 or len(model.outputs) != 1:
        counts = f"{len(model.inputs)} and {len(model.outputs)}"
        return f"dnn_processing takes one input and one output, and this graph has {counts}."
    if not _takes_frames(model.inputs[0].tensor):
        return f"dnn_processing feeds frames, but the input is {model.inputs[0].description}."
    return None


def _takes_frames(tensor: Tensor) -> bool:
    shape = tensor.shape or ()
    return tensor.dtype == "float32" and len(shape) == 4 and shape[0] in (1, -1)


def _escaped(value: str) -> str:
    """Escape a value twice: for the filter's options, and then for the filter graph."""
    for _ in range(2):
        value = _SPECIAL.sub(r"\\\g<0>", value)
    return value
