"""TF Serving's batching: its parameters, its switch, and the signatures that it can batch."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise

from google.protobuf.text_format import ParseBool, ParseInteger

from tfsession.core.dialects import serving
from tfsession.core.findings import Change, Severity, nearest, quoted
from tfsession.core.model import Model, Signature
from tfsession.graphs.signatures import dense
from tfsession.rules.declaring import Hit, Hits, Place, rule

_MOST, _SIZES, _THREADS = "max_batch_size", "allowed_batch_sizes", "num_batch_threads"
_TIMEOUT, _QUEUE = "batch_timeout_micros", "max_enqueued_batches"
_SPLITS, _MOST_AT_ONCE = "enable_large_batch_splitting", "max_execution_batch_size"
_PADS, _POOL = "pad_variable_length_inputs", "thread_pool_name"
_FIELDS = (_MOST, _SIZES, _THREADS, _TIMEOUT, _QUEUE, _SPLITS, _MOST_AT_ONCE, _PADS, _POOL)
_SPLITS_SINCE = (2, 4)
_DEFAULT_MOST = 1000

_Parameters = Mapping[str, tuple[str, ...]]


def _goes_by_flags(at: Place) -> bool:
    """A platform file takes the place of the flags, and its block alone turns batching on."""
    flags = at.situation.flags
    return flags is not None and flags.get(serving.PLATFORM_FILE, "") == ""


def _is_per_model(at: Place) -> bool:
    """Whether each model may bring its own parameters, or else is not batched."""
    return (at.situation.flags or {}).get(serving.PER_MODEL_BATCHING, "false") != "false"


@rule("batching-not-enabled", "error", "source", "ConfigProto with flags")
def switched_off(flags: Mapping[str, str | None], at: Place) -> Hits:
    """TF Serving is given a batching file without --enable_batching, and does not start."""
    switch, file = serving.BATCHING_SWITCH, flags.get(serving.BATCHING_FILE, "")
    if _goes_by_flags(at) and flags.get(switch, "false") == "false" and file != "":
        detail = f"TF Serving exits at once when it gets this without {switch}."
        fix = f"Add {switch}=true, or remove the file's flag."
        severity: Severity = "warning" if file is None else "error"
        yield Hit(serving.BATCHING_FILE, detail, fix, severity, Change(flags={switch: "true"}))


@rule("bad-batching", "error", "source", "ConfigProto with batching")
def bad_parameter(given: _Parameters, at: Place) -> Hits:
    """TF Serving refuses a batching parameter, such as sizes that do not end at the maximum."""
    if unreadable := list(_unreadable(given, at)):
        yield from unreadable
        return
    numbers = {name: _numbers(name, values) for name, values in given.items()}
    if numbers.get(_THREADS, [1])[0] < 1:
        yield _refused(_THREADS, "it must be positive", "Use about one for each core.")
    if not _is_per_model(at):
        yield from _queue(numbers)


@rule("unbatchable-signature", "error", "source", "ConfigProto with model")
def unbatchable(model: Model, at: Place) -> Hits:
    """With batching on, a tensor has no batch dimension, or requests cannot be joined."""
    flags, given = at.situation.flags or {}, at.situation.batching
    has_switch = flags.get(serving.BATCHING_SWITCH) == "true"
    is_on = has_switch if _goes_by_flags(at) else given is not None
    if not is_on or _is_per_model(at) or any(_unreadable(given or {}, at)):
        return
    knows_padding = given is not None or serving.BATCHING_FILE not in flags
    is_unpadded = knows_padding and not any(_numbers(_PADS, (given or {}).get(_PADS, ())))
    for name, signature in model.signatures.items():
        if model.signature in (None, name):
            yield from _signature(name, signature, is_unpadded)


def _unreadable(given: _Parameters, at: Place) -> Hits:
    """Yield what stops Serving's parser of the text."""
    for name, values in given.items():
        if name not in _FIELDS:
            meant = nearest(name, _FIELDS)
            fix = f"Did you mean {meant}?" if meant else f"The fields are {', '.join(_FIELDS)}."
            yield _refused(name, "there is no such field", fix)
        elif name in (_SPLITS, _MOST_AT_ONCE) and at.release < _SPLITS_SINCE:
            yield _refused(name, "the field came with 2.4", "Remove it, or use a later release.")
        elif len(values) > 1 and name != _SIZES:
            yield _refused(name, "it is given more than once", "Keep one.")
        elif len(_numbers(name, values)) < len(values):
            wanted = "true or false" if name in (_SPLITS, _PADS) else "a whole number"
            yield _refused(name, f"its value is not {wanted}", f"Write {wanted}, without quotes.")


def _numbers(name: str, values: tuple[str, ...]) -> list[int]:
    """Read a field's values as protobuf does, up to the first that it refuses."""
    found: list[int] = []
    with suppress(ValueError):
        for value in values:
            if name in (_SPLITS, _PADS):
                found.append(ParseBool(value))
            else:
                found.append(0 if name == _POOL else ParseInteger(value, True, True))
    # An empty wrapper, as in `max_batch_size {}`, holds 0.
    return found if values or name == _SIZES else [0]


def _queue(numbers: Mapping[str, list[int]]) -> Hits:
    single = {name: values[0] for name, values in numbers.items() if values}
    most, sizes = single.get(_MOST, _DEFAULT_MOST), numbers.get(_SIZES, [])
    maximum = f"{_MOST} is {most}" if _MOST in single else f"{_MOST} is {most} by default"
    if most == 0:
        yield _refused(_MOST, "it must be positive", "Give the size of the largest batch.")
    elif sizes and sizes[-1] != most:
        fix = f"End the sizes at {most}, or set {_MOST} to {sizes[-1]}."
        yield _refused(_SIZES, f"the last size is {sizes[-1]}, and {maximum}", fix)
    elif any(earlier >= later for earlier, later in pairwise(sizes)):
        detail = "The sizes do not rise. A batch is padded to the first that fits, not the least."
        yield Hit(f"batching_parameters.{_SIZES}", detail, "List each once, in order.", "warning")
    if single.get(_TIMEOUT, 0) < 0:
        yield _refused(_TIMEOUT, "it is negative", "Use 0 for no waiting.")
    if single.get(_SPLITS) and single.get(_QUEUE) == 0:
        yield _refused(_QUEUE, f"with {_SPLITS}, it must be positive", "Use 1 or more.")
    if single.get(_SPLITS) and single.get(_MOST_AT_ONCE, 0) > most > 0:
        yield _refused(_MOST_AT_ONCE, f"it is too large: {maximum}", f"Use at most {most}.")


def _signature(name: str, signature: Signature, is_unpadded: bool) -> Hits:
    inputs = dense(signature.inputs)
    fix = "Export it with a first dimension of any size on every input and output, or do not batch."
    for side, tensors in (("input", inputs), ("output", dense(signature.outputs))):
        for key, tensor in tensors.items():
            what = f"The {side} {quoted(key)} of the signature {quoted(name)}"
            if tensor.shape == ():
                yield Hit("", f"{what} is a scalar, so every batched request for it fails.", fix)
            elif tensor.shape and tensor.shape[0] >= 0:
                detail = f"{what} has the fixed first size {tensor.shape[0]}, so other sizes fail."
                yield Hit("", detail, fix, "warning")
    varying = [key for key, each in inputs.items() if -1 in (each.shape or ())[1:]]
    if varying and is_unpadded:
        detail = f"Requests fail when a batch joins different sizes of {quoted(varying[0])}."
        fix = f"Send one size, or set {_PADS} to true if padding leaves the results right."
        yield Hit("", detail, fix, "note")


def _refused(name: str, why: str, fix: str) -> Hit:
    detail = f"TF Serving refuses this, and serves nothing: {why}."
    return Hit(f"batching_parameters.{name}", detail, fix)
