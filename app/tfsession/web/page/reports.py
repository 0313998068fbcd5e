"""The reports on a model and on a trace, as HTML."""

import heapq
from collections.abc import Mapping
from functools import cache
from itertools import islice
from typing import Any

from markupsafe import Markup

from tfsession.core import limits
from tfsession.core.findings import InputError
from tfsession.core.schema.releases import RELEASES, describe_releases
from tfsession.graphs import Model, Tensor, inspecting
from tfsession.measuring import traces
from tfsession.web.assets import templates
from tfsession.web.page import notes

# The page shows as much as a person reads or picks from. The command line has the rest.
_ROWS, _SPANS, _LANES, _NAMES = 15, 1000, 12, 200
# The slowest op types each get a colour, and all others share one.
_COLOURS = 6


def of_model(model: Model) -> Markup:
    data = inspecting.inspect(model)
    spans = (describe_releases(each) if each else "" for each in (data.opens_in, data.backports_to))
    nodes = list(islice(model.nodes, _NAMES))
    offers = {
        "inputs": _offered(model.inputs, nodes),
        "outputs": _offered(model.outputs, nodes),
        "nodes": dict.fromkeys(nodes, ""),
    }
    findings = [notes.of_finding(each) for each in data.findings]
    is_everywhere = len(data.opens_in) == len(RELEASES)
    return Markup(_macros().model(data, *spans, is_everywhere, findings, offers, _NAMES))


def of_trace(data: bytes) -> Markup:
    try:
        trace = traces.read(data, uploaded=True)
    except InputError as error:
        return Markup(_macros().faults(notes.of_error(error)))
    colours = {each.op: index for index, each in enumerate(trace.op_types[:_COLOURS])}
    devices = [each.device for each in trace.devices[:_ROWS]]
    fitting = (each for each in trace.spans if each.lane < _LANES and each.device in devices)
    drawn = heapq.nlargest(_SPANS, fitting, key=lambda each: each.micros)
    tracks = {device: [each for each in drawn if each.device == device] for device in devices}
    return Markup(_macros().trace(trace, tracks, len(trace.spans) - len(drawn), colours, _ROWS))


def _offered(by_key: Mapping[str, Tensor], nodes: list[str]) -> dict[str, str]:
    """List tensor names for a text box, each with its key. Those of the signature come first."""
    offered = {each.tensor: key for key, each in islice(by_key.items(), _NAMES)}
    return offered | {f"{name}:0": "" for name in nodes if f"{name}:0" not in offered}


@cache
def _macros() -> Any:
    helpers = {"duration": traces.duration, "size_name": limits.size_name}
    return templates.get_template("reports.html", globals=helpers).module
