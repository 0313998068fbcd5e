"""What tfsession can add to the parts of a message: about ops, flags, a model and GPU memory.

Each function yields names with their values, for the table's sentences and conditions.
"""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from tfsession.core.dialects.environment import TF_XLA_FLAGS
from tfsession.core.findings import printable
from tfsession.core.limits import GIB, KIB, MIB, size_name
from tfsession.core.model import Model, Tensor, node_name
from tfsession.core.schema.releases import NEWEST, RELEASES, version
from tfsession.diagnosing.symptoms import CARD_GB
from tfsession.graphs import adapters, backporting, flaws, libraries, ops
from tfsession.rules import xla_flags

Names: TypeAlias = Iterator[tuple[str, str]]

_UNITS = {"K": KIB, "M": MIB, "G": GIB, "T": KIB * GIB}
# Windows keeps back up to 45% of a small card, and no card grants less than this unless it is held.
_USUAL_SHARE, _LEAST_USUAL = 0.5, 1000 * MIB
_PYTHON_MODULES = {
    libraries.TEXT: "tensorflow_text",
    libraries.DECISION_FORESTS: "tensorflow_decision_forests",
    "TensorFlow I/O": "tensorflow_io",
    "ScaNN": "scann",
    "Horovod": "horovod.tensorflow",
}
_LISTED_TENSORS = 3


def about(parts: Mapping[str, str], tf: str | None, model: Model | None) -> dict[str, str]:
    known = {"newest": NEWEST, "model": "MODEL", **dict(_memory(parts))}
    if "op" in parts:
        known.update(_op(parts["op"], parts.get("attribute", ""), tf))
    if "flag" in parts:
        faults = xla_flags.faults({TF_XLA_FLAGS: parts["flag"]}, version(tf or NEWEST))
        known.update(("flag_advice", each.fix) for each in faults)
    if model:
        known.update(_model(model, parts.get("tensor", "")))
    if model and "mendable" in known and known.get("older") not in backporting.reaches(model):
        del known["mendable"]
    return known


def _op(op: str, attribute: str, tf: str | None) -> Names:
    having = sorted(ops.releases_with(op, attribute), key=version)
    library = libraries.library_of(op)
    if having:
        yield "first", having[0]
        older = RELEASES[: RELEASES.index(having[0])]
        if older:
            yield "older", tf if tf in older else older[-1]
        if having[-1] != NEWEST:
            yield "last", having[-1]
        if adapters.can_mend(op, attribute):
            yield "mendable", ""
    elif library:
        yield "library", library
        if library in _PYTHON_MODULES:
            yield "python_module", _PYTHON_MODULES[library]


def _model(model: Model, wrong_name: str) -> Names:
    yield "model", shlex.quote(printable(model.path or "MODEL"))
    if model.kind == "SavedModel":
        yield "model_tags", " and ".join("{" + ", ".join(each) + "}" for each in model.tag_sets)
    else:
        yield "model_kind", model.kind
    rules = {each.rule for each in flaws.of_model(model)}
    if flaws.MISSING_VARIABLES.id in rules:
        yield "model_lacks_variables", ""
    if flaws.UNRESTORED_VARIABLES.id in rules:
        yield "model_never_restores", ""
    meant = {**model.outputs, **model.inputs}.get(node_name(wrong_name))
    if meant and meant.node != node_name(wrong_name):
        yield (
            "tensor_names",
            f"{wrong_name} is a signature's key, and its tensor is {meant.tensor}.",
        )
    elif model.inputs and model.outputs:
        yield "tensor_names", f"Feed {_listed(model.inputs)}, and fetch {_listed(model.outputs)}."


def _listed(tensors: Mapping[str, Tensor]) -> str:
    names = [each.tensor for each in tensors.values()]
    more = " and others" if len(names) > _LISTED_TENSORS else ""
    return ", ".join(names[:_LISTED_TENSORS]) + more


def _memory(parts: Mapping[str, str]) -> Names:
    """Tell a cap or another process from fragmentation, and both from a true shortage."""
    sizes = {name: size_of(parts[name]) for name in ("limit", "total", "free") if name in parts}
    if "granted" in parts:
        sizes.setdefault("limit", int(parts["granted"]) * MIB)
    limit = sizes.get("limit", sizes.get("free"))
    if limit is None:
        return
    whole = sizes.get("total") or _card_size(parts.get("card", ""))
    if whole and limit < whole * _USUAL_SHARE:
        yield "small_share", f"{size_name(limit)} of a card that has at least {size_name(whole)}"
    elif limit < _LEAST_USUAL:
        yield "small_share", size_name(limit)
    if "in_use" in parts and "request" in parts:
        left, asked = max(0, limit - size_of(parts["in_use"])), size_of(parts["request"])
        figures = f"{size_name(left)} of {size_name(limit)} left, and was asked for"
        if asked <= left:
            yield "room", f"{figures} only {size_name(asked)}"
        else:
            yield "shortage", f"it had {figures} {size_name(asked)}"


def _card_size(name: str) -> int:
    """Find the least memory of a card, or 0 if it is not known or is a slice of one."""
    words = re.findall(r"[A-Z0-9]+", name.upper())
    if "MIG" in words or "GRID" in words:
        return 0
    return next((CARD_GB[each] * GIB for each in words if each in CARD_GB), 0)


def size_of(text: str) -> int:
    """Read a size as the allocator writes it: `1024`, `256B` or `64.00MiB`."""
    number = text.rstrip("KMGTiB")
    return int(float(number) * _UNITS.get(text[len(number) :][:1], 1))
