"""The model that a config is used with: whether it opens, and has the devices that it pins."""

from dataclasses import replace
from typing import TYPE_CHECKING

from tfsession.dialects import environment
from tfsession.findings import Finding, Rule, Severity, quoted
from tfsession.graphs import notices
from tfsession.messages import CALLABLE, CONFIG, RUN
from tfsession.rules import names
from tfsession.rules.devices import cpu_count
from tfsession.rules.place import Checks, Findings, Place
from tfsession.schema.types import Proto

if TYPE_CHECKING:
    from tfsession.graphs.opening import Obstacle

_SERVING = ("serving", "serving-platform")
# These load a SavedModel through C++, which looks into a function only when it runs.
_WITHOUT_C_API = ("cpp", *_SERVING)

RULES = (
    *notices.RULES,
    MISSING_DEVICE := Rule(
        "pinned-device-missing",
        "error",
        "observed",
        "The model pins a node to a device that the session lacks, such as a GPU that the config "
        "hides, and allow_soft_placement is off.",
    ),
)


def _model(_: Proto, at: Place) -> Findings:
    # A callable's run_options are checked as RunOptions too, and would repeat all this.
    if at.situation.model is not None and not at.prefix:
        yield from _opening(at)
        yield from _pins(at)


def _opening(at: Place) -> Findings:
    from tfsession.graphs import judging
    from tfsession.graphs.nodes import Kind

    assert at.situation.model
    for finding, obstacles in judging.judge(at.situation.model).findings:
        kinds = {each.fault.kind for each in obstacles}
        # A cluster has other tasks.
        if names.release_name(at.release) in finding.releases and (
            at.local or Kind.OTHER_TASK not in kinds
        ):
            yield _softened(replace(finding, releases=()), obstacles, at)


def _softened(finding: Finding, obstacles: "list[Obstacle]", at: Place) -> Finding:
    """Lower an error that was observed in the C API on a CPU, where this situation may differ."""
    from tfsession.graphs import libraries
    from tfsession.graphs.nodes import Kind

    if finding.severity != "error":
        return finding
    first, host = obstacles[0], at.situation.host
    library = finding.rule == notices.CUSTOM_OP.id and libraries.library_of(first.fault.op)
    if host in _SERVING and library in libraries.BUILT_INTO_SERVING:
        detail = f"The model uses ops of {library}, such as {first.fault.op}."
        fix = "TensorFlow Serving's own builds include them. Another build may not."
        return notices.CUSTOM_OP.at("", detail, fix, "note")
    may_have_kernel = first.fault.kind is Kind.NO_KERNEL and _gpus(at)[0] != 0
    if may_have_kernel or (first.unused and host in _WITHOUT_C_API):
        return replace(finding, severity="warning")
    return finding


def _pins(at: Place) -> Findings:
    model, session = at.situation.model, at.session
    if session.allow_soft_placement or not at.local:
        return
    assert model
    # A node that is never placed does no harm.
    prunes = session.graph_options.place_pruned_graph
    placed = set() if prunes or at.assumed else {node.device for node in model.graph.node}
    reported = set()
    for name in sorted(model.devices, key=lambda each: each not in placed):
        device = names.device(name)
        if device and device.type and (device.type, device.id) not in reported:
            reported.add((device.type, device.id))
            yield from _pin(name, device, "error" if name in placed else "warning", at)


def _pin(name: str, device: names.Device, severity: Severity, at: Place) -> Findings:
    count, path, cause = None, "", ""
    if device.type == "CPU":
        count, path = cpu_count(at.session), environment.GPU_COUNT.replace("GPU", "CPU")
        cause = f"device_count[CPU] is {count}"
    elif device.type == "GPU":
        count, path, cause = _gpus(at)
    pinned = f"The model pins nodes to {quoted(name)}"
    fix = "Set allow_soft_placement to true"
    if at.kind is not CONFIG:
        fix = "Set allow_soft_placement to true in the session's config"
    if count is not None and (device.id or 0) >= count:
        detail = f"{pinned}, which the session lacks, since {cause}. TensorFlow cannot place them."
        path = path if at.kind is CONFIG else ""
        yield MISSING_DEVICE.at(path, detail, f"{fix}, or give it that device.", severity)
    elif count is None and at.kind is CONFIG and not at.session.HasField("gpu_options"):
        detail = f"{pinned}, so it fails on a machine without that device."
        yield MISSING_DEVICE.at("allow_soft_placement", detail, f"{fix}.", "warning")


def _gpus(at: Place) -> tuple[int | None, str, str]:
    """Return the most GPUs that the session can have, with the path and the words for why."""
    options, bounds = at.session.gpu_options, []
    count = at.session.device_count.get("GPU", -1)
    if count >= 0:
        bounds.append((count, environment.GPU_COUNT, f"{environment.GPU_COUNT} is {count}"))
    if listed := options.visible_device_list:
        cause = f"visible_device_list is {quoted(listed)}, and its GPUs are numbered from 0"
        bounds.append((listed.count(",") + 1, environment.VISIBLE, cause))
    visible = at.situation.env.get(environment.CUDA_DEVICES)
    if visible is not None and not environment.is_decided_later(visible):
        count = 0 if visible.strip() in ("", environment.NO_GPUS) else visible.count(",") + 1
        bounds.append((count, "", f"{environment.CUDA_DEVICES} is {quoted(visible)}"))
    # Virtual devices make several GPUs of one.
    if not bounds or (options.experimental.virtual_devices and min(bounds)[0] > 0):
        return None, "", ""
    return min(bounds)


CHECKS: Checks = tuple((each.name, _model) for each in (CONFIG, RUN, CALLABLE))
