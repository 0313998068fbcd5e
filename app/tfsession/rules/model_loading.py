"""The model that a config is used with: whether the host opens it, and has what it needs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tfsession.core.dialects import environment, serving
from tfsession.core.findings import Change, Finding, Severity, quoted
from tfsession.core.hosts import SERVING
from tfsession.core.message_table import CONFIG
from tfsession.core.model import Model
from tfsession.graphs import faults, judging, kinds, libraries, wording
from tfsession.rules import name_patterns
from tfsession.rules.declaring import Hit, Hits, Place, also, rule
from tfsession.rules.devices import cpu_count
from tfsession.rules.host_losses import keeps_xla_off

_WITH_MODEL = ("ConfigProto with model", "RunOptions with model", "CallableOptions with model")
# These load a SavedModel through C++, which looks into a function only when it runs.
_WITHOUT_C_API = ("cpp", *SERVING)


class _Bound(NamedTuple):
    """The most devices that a session can have, with the path and the words for why."""

    most: int
    path: str
    cause: str


@also(wording.DOES_NOT_OPEN, *_WITH_MODEL)
def _opening(model: Model, at: Place) -> Iterator[Finding]:
    """Give what `inspect` finds. That was observed in the C API on a CPU, so some is softened."""
    for finding, first in wording.of_obstacles(model, at.tf):
        finding, host = replace(finding, releases=()), at.situation.host
        is_error, kind = finding.severity == "error", first.fault.kind
        library = libraries.library_of(first.fault.op) if first.fault.is_custom else None
        may_have_kernel = kind is faults.NO_KERNEL and all(each.most for each in _gpu_bounds(at))
        if is_error and host in SERVING and library in libraries.BUILT_INTO_SERVING:
            detail = f"The model uses ops of {library}, such as {first.fault.op}."
            fix = "TensorFlow Serving's own builds include them. Another build may not."
            yield wording.CUSTOM_OP.at("", detail, fix, "note")
        elif may_have_kernel or (first.unused and host in _WITHOUT_C_API):
            yield replace(finding, severity="warning")
        elif at.local or kind is not faults.OTHER_TASK:
            yield finding
    yield from judging.judge(model).flaws


@rule("pinned-device-missing", "error", "observed", *_WITH_MODEL)
def missing_device(model: Model, at: Place) -> Hits:
    """Without soft placement, the model pins a node to a device that the session lacks or hides."""
    if not at.local or at.session.allow_soft_placement:
        return
    # A function, or a pruned graph, is placed only if it runs.
    is_certain = not (at.assumed or at.session.graph_options.place_pruned_graph)
    placed = {node.device for node in model.graph.node if is_certain}
    reported = set()
    for name in sorted(model.devices, key=lambda each: each not in placed):
        device = name_patterns.device(name)
        if device and device.type and (device.type, device.id) not in reported:
            reported.add((device.type, device.id))
            yield from _pin(name, device, "error" if name in placed else "warning", at)


def _pin(name: str, device: name_patterns.Device, severity: Severity, at: Place) -> Hits:
    pinned = f"The model pins nodes to {quoted(name)}"
    fix = "Set allow_soft_placement to true in the session's config"
    bound = _most_devices(device.type, at)
    if bound is None:
        # Whoever sets the options of a GPU has one.
        expects_gpu = device.type == "GPU" and at.session.HasField("gpu_options")
        if at.kind is CONFIG and not expects_gpu:
            detail = f"{pinned}, so it fails on a machine without that device."
            yield Hit("allow_soft_placement", detail, f"{fix}.", "warning")
    elif (device.id or 0) >= bound.most:
        detail = f"{pinned}, which the session lacks, since {bound.cause}. TensorFlow refuses that."
        path = bound.path if at.kind is CONFIG else ""
        yield Hit(path, detail, f"{fix}, or give it that device.", severity)


def _most_devices(kind: str | None, at: Place) -> _Bound | None:
    """Find how many devices of a type the session can have, unless the machine decides that."""
    if kind == "CPU":
        count = cpu_count(at.session)
        return _Bound(count, "device_count[CPU]", f"device_count[CPU] is {count}")
    if kind != "GPU":
        return None
    bound = min(_gpu_bounds(at), default=None)
    # Virtual devices make several GPUs of one.
    if bound and bound.most and at.session.gpu_options.experimental.virtual_devices:
        return None
    return bound


def _gpu_bounds(at: Place) -> Iterator[_Bound]:
    count = at.session.device_count.get("GPU", -1)
    if count >= 0:
        yield _Bound(count, environment.GPU_COUNT, f"{environment.GPU_COUNT} is {count}")
    if listed := at.session.gpu_options.visible_device_list:
        cause = f"visible_device_list is {quoted(listed)}, and its GPUs are numbered from 0"
        yield _Bound(listed.count(",") + 1, environment.VISIBLE, cause)
    visible = at.situation.env.get(environment.CUDA_DEVICES)
    if visible is not None and not environment.is_decided_later(visible):
        count = 0 if visible.strip() in ("", environment.NO_GPUS) else visible.count(",") + 1
        yield _Bound(count, "", f"{environment.CUDA_DEVICES} is {quoted(visible)}")


@rule("model-not-servable", "error", "source", "ConfigProto with model")
def not_servable(model: Model, at: Place) -> Hits:
    """The model is no SavedModel, or has no graph with the tags that TF Serving asks for."""
    if at.situation.host not in SERVING:
        return
    flags = at.situation.flags or {}
    is_open, asked = flags.get(serving.TAGS, "") is None, flags.get(serving.TAGS) or "serve"
    if model.kind != kinds.SAVED_MODEL.name:
        detail = f"The model is a {model.kind}, and TF Serving loads only SavedModels."
        yield Hit("", detail, "Export it as a SavedModel, with a signature.")
    elif not is_open and set(asked.split(",")) not in map(set, model.tag_sets):
        detail = f"TF Serving loads the graph tagged exactly {quoted(asked)}, and finds none."
        own, fix, change = ",".join(model.tags), "Export it with those tags.", None
        if own and (serving.PLATFORM_FILE in flags or at.situation.host == "serving-platform"):
            fix = f"In the platform file, give saved_model_tags each of {quoted(own)}."
        elif own:
            fix = f"Start it with {serving.TAGS}={own}, or export the model with those tags."
            change = Change(flags={serving.TAGS: own})
        yield Hit(serving.TAGS if serving.TAGS in flags else "", detail, fix, _severity(at), change)


@rule("model-needs-xla", "error", "observed", "ConfigProto with model")
def needs_xla(model: Model, at: Place) -> Hits:
    """The model needs XLA, as with jit_compile or jax2tf, and TF Serving keeps that off."""
    is_servable = model.kind == kinds.SAVED_MODEL.name
    if is_servable and keeps_xla_off(at) and judging.judge(model).is_compiled:
        detail = (
            "The model must be compiled by XLA, which TF Serving keeps switched off by default. A "
            'request then fails with "XLA compilation disabled".'
        )
        on_gpu = f"On a GPU, use {serving.XLA_GPU_SWITCH}, which needs Serving 2.18 or later."
        fix = f"Start it with {serving.XLA_SWITCH}=true. {on_gpu}"
        yield Hit("", detail, fix, _severity(at), Change(flags={serving.XLA_SWITCH: "true"}))


def _severity(at: Place) -> Severity:
    """What mends it may be there already: in a command line or platform file that was not read."""
    flags = at.situation.flags
    return "warning" if flags is None or serving.PLATFORM_FILE in flags else "error"
