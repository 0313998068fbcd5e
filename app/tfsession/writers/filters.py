"""FFmpeg's `dnn_processing` filter for the user's model, around its `sess_config`."""

import re
from collections.abc import Callable

from tfsession.graphs import Tensor
from tfsession.writers.job import Job, Output
from tfsession.writers.loading import NOT_LOADED, Loading, plan_loading

# FFmpeg reads a backslash before any character as that character.
_SPECIAL = re.compile(r"[^\w./\u0080-\U0010ffff-]")
_FIX = (
    "Export a graph from one float32 input of the shape [1, H, W, C] to one output, "
    "or write the filter yourself, with this as its backend_configs."
)


def write_filter(write_option: Callable[[Job], Output], job: Job) -> Output:
    """Write `sess_config` with `write_option`. With a model, write the whole filter."""
    option = write_option(job)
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
