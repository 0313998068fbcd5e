"""The values to feed a model: from .npy files, or made up to fit its signature."""

import math
import re
from dataclasses import dataclass
from random import Random

from tfsession.core import limits
from tfsession.core.findings import InputError, Problem, not_one_of, quoted
from tfsession.core.model import Model, Tensor
from tfsession.graphs.protos import dtype_number
from tfsession.measuring import dtypes, npy
from tfsession.measuring.dtypes import RawTensor

Shape = tuple[int, ...]

# Made-up values repeat after this many. It is prime, so that the rows of a batch differ.
_PERIOD = 10_007
# 1,224,224,3 or 1x224x224x3, in brackets or not. A scalar has no sizes.
_SHAPE = re.compile(r"[\[(]?\s*((?:[0-9]{1,10}(?:\s*[,x]\s*|\s*(?![0-9])))*)[\])]?")


@dataclass(frozen=True)
class Inputs:
    """What the user says of a run. `files` and `shapes` are `NAME=VALUE`, as typed."""

    batch: int | None = None
    files: tuple[str, ...] = ()
    shapes: tuple[str, ...] = ()
    fetches: tuple[str, ...] = ()


def feeds(model: Model, inputs: Inputs) -> tuple[dict[str, RawTensor], list[str]]:
    """Find a value for each input by its key, and list those that were made up.

    The error lists every shape that is missing.
    """
    found: dict[str, RawTensor] = {}
    shapes: dict[str, Shape] = {}
    for key, text in _by_key(model, "shape", inputs.shapes).items():
        shapes[key] = _fitting(key, model.inputs[key], _parsed_shape(key, text), "--shape")
    for key, name in _by_key(model, "feed", inputs.files).items():
        wanted = model.inputs[key]
        shape, data = npy.load(name, _dtype(key, wanted))
        shapes[key] = _fitting(key, wanted, shape, name)
        found[key] = (dtype_number(wanted.dtype), shape, data)
    batch = _batch(model, inputs.batch, shapes)

    made_up: dict[str, RawTensor] = {}
    problems: list[Problem] = []
    for key, wanted in model.inputs.items():
        if key in found or (key not in shapes and _has_default(model, wanted)):
            continue
        try:
            shape = shapes[key] if key in shapes else _shape(key, wanted, batch)
            made_up[key] = (
                dtype_number(wanted.dtype),
                shape,
                _made_up(key, _dtype(key, wanted), shape),
            )
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)
    return found | made_up, list(made_up)


def _by_key(model: Model, option: str, texts: tuple[str, ...]) -> dict[str, str]:
    """Split each `NAME=VALUE`. NAME is a key or a tensor, and the only input needs none."""
    keys = {name: key for key, each in model.inputs.items() for name in (each.node, each.tensor)}
    values = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals and len(model.inputs) == 1:
            values[next(iter(model.inputs))] = text
        elif equals and (name in model.inputs or name in keys):
            values[name if name in model.inputs else keys[name]] = value
        else:
            kind = "an input of the model" if equals else "NAME=VALUE, with an input's name"
            raise not_one_of(option, name, kind, list(model.inputs) or ["none"])
    return values


def _has_default(model: Model, wanted: Tensor) -> bool:
    """A switch such as `is_training` is best left as the model has it."""
    node = model.nodes.get(wanted.node)
    return node is not None and node.op == "PlaceholderWithDefault" and not wanted.shape


def _batch(model: Model, batch: int | None, known: dict[str, Shape]) -> int:
    """Take --batch, or else the first size of a given input that leaves it open, or else 1."""
    firsts = {key: each.shape[0] for key, each in model.inputs.items() if each.shape}
    given = {key: shape[0] for key, shape in known.items() if shape and firsts.get(key, -1) < 0}
    if batch is None:
        return next(iter(given.values()), 1)
    firsts |= given
    has_any_rank = any(each.shape is None for k, each in model.inputs.items() if k not in known)
    if not (has_any_rank or -1 in firsts.values() or batch in firsts.values() or batch == 1):
        sizes = ", ".join(f"{key} has {size}" for key, size in firsts.items()) or "none has one"
        detail = f"no input leaves its first size open: {sizes}."
        raise InputError(Problem("batch", detail, "Leave --batch out."))
    return batch


def _shape(key: str, wanted: Tensor, batch: int) -> Shape:
    """Fill in the batch. Any other open size is the user's to give."""
    if wanted.shape is None:
        detail, sizes = "The model does not state this input's shape.", "SIZE,SIZE,..."
    else:
        shape = wanted.shape
        if shape and shape[0] < 0:
            shape = (batch, *shape[1:])
        if all(size >= 0 for size in shape):
            return shape
        detail = f"The model leaves sizes open in this input's shape, {_worded(wanted.shape)}."
        sizes = ",".join("SIZE" if size < 0 else str(size) for size in shape)
    raise InputError(Problem(key, detail, f"Give --shape {key}={sizes} or --feed {key}=FILE.npy."))


def _parsed_shape(key: str, text: str) -> Shape:
    match = _SHAPE.fullmatch(text.strip())
    if match is None:
        fix = f"Write every size, as in --shape {key}=1,224,224,3."
        raise InputError(Problem("shape", f"{quoted(text)} is not a shape.", fix))
    return tuple(map(int, re.findall("[0-9]+", match[1])))


def _fitting(key: str, wanted: Tensor, shape: Shape, source: str) -> Shape:
    takes = shape if wanted.shape is None else wanted.shape
    sizes = zip(takes, shape, strict=False)
    if len(shape) != len(takes) or any(0 <= fixed != size for fixed, size in sizes):
        detail = f"{source} has {_worded(shape)}, but the model takes {_worded(takes)}."
        raise InputError(Problem(key, detail, "Give a shape that fits, with the batch."))
    return shape


def _worded(shape: Shape) -> str:
    return f"[{', '.join('?' if size < 0 else str(size) for size in shape)}]"


def _dtype(key: str, wanted: Tensor) -> str:
    if wanted.dtype not in (*dtypes.CODES, "string"):
        detail = f"An input of type {wanted.dtype} cannot be fed."
        raise InputError(Problem(key, detail, "Choose a signature that takes numbers or strings."))
    return wanted.dtype


def _made_up(key: str, dtype: str, shape: Shape) -> bytes | list[bytes]:
    """Make values that nearly any model takes, the same ones each time."""
    # The driver's strings take about this much room each.
    size = math.prod(shape) * (256 if dtype == "string" else dtypes.size(dtype))
    if size > limits.FEED_BYTES:
        most = limits.size_name(limits.FEED_BYTES)
        detail = f"An input of shape {_worded(shape)} is larger than the limit of {most}."
        raise InputError(Problem(key, detail, "Use a smaller batch."))
    if dtype == "string":
        return [b""] * math.prod(shape)
    random = Random(key)
    if dtype in dtypes.FLOATS:
        values = [random.random() for _ in range(_PERIOD)]
    elif not shape:
        # A flag such as `training` is off, and a count is the least that does anything.
        values = [0 if dtype == "bool" else 1]
    else:
        # Bytes are pixels. Wider integers are ids or masks, and a table is sure only of 0 and 1.
        values = [random.randrange(256 if dtype == "uint8" else 2) for _ in range(_PERIOD)]
    block = dtypes.pack(dtype, values)
    return block * (size // len(block)) + block[: size % len(block)]
