"""RegisterGraphRequest: the graph that a worker is asked to keep."""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from tfsession.core import paths
from tfsession.core.findings import Finding, quoted
from tfsession.core.model import CONTROL, every_node, node_name, split_name
from tfsession.core.schema.releases import describe_releases
from tfsession.core.schema.types import Proto
from tfsession.graphs import faults, judging, ops, wording
from tfsession.graphs.faults import Effect
from tfsession.graphs.judging import Obstacle
from tfsession.rules import name_patterns
from tfsession.rules.declaring import Hit, Hits, Place, also, rule
from tfsession.rules.devices import cpu_count

_INDEX = "(?:0|[1-9][0-9]{0,8})"
# A worker looks a device up by these exact spellings, without parsing them:
# /job:worker/replica:0/task:0/device:CPU:0, /job:worker/replica:0/task:0/cpu:0, /device:CPU:0
_DEVICE = (
    rf"(?P<task>/job:[A-Za-z]\w*+/replica:{_INDEX}/task:{_INDEX})?"
    rf"/(?:device:(?P<type>[A-Z]\w*+)|(?(task)(?P<legacy>[a-z][a-z0-9_]*+)|(?!))):(?P<id>{_INDEX})"
)
_OP_NAME = "[A-Z][A-Za-z0-9>_]*+|_.*+"
_GRAPH = "RegisterGraphRequest.graph_def"
_REBUILD = "Build the graph with the worker's release."
_REFUSED = "so the worker refuses the graph"
# The rules on the graph's structure say more about these.
_OF_STRUCTURE = (faults.GRAPH_VERSION, faults.NAME_TAKEN, faults.NO_SUCH_NODE)


@rule("bad-node", "error", "observed", _GRAPH)
def bad_node(graph: Proto, at: Place) -> Hits:
    """A node's name is malformed or taken, its op cannot exist, or two functions have one name."""
    functions: dict[str, Proto] = {}
    for index, function in enumerate(graph.library.function):
        first = functions.setdefault(function.signature.name, function)
        if first is not function and first != function:
            path = f"graph_def.library.function[{index}].signature.name"
            yield Hit(path, f"Another function has this name, {_REFUSED}.", "Rename one.")
    seen = set()
    for index, node in enumerate(graph.node):
        name, op, path = node.name, node.op, f"graph_def.node[{index}]"
        if not name_patterns.is_node(name, at.release):
            detail = f"{quoted(name)} is malformed, {_REFUSED}."
            yield Hit(f"{path}.name", detail, name_patterns.NODE_NAMES)
        elif name in seen:
            detail = f"Another node is named {quoted(name)}, {_REFUSED}."
            yield Hit(f"{path}.name", detail, "Rename one of them.")
        seen.add(name)
        if op not in functions and not re.fullmatch(_OP_NAME, op):
            detail = f"{quoted(op)} is neither an op nor a function of the graph, {_REFUSED}."
            yield Hit(f"{path}.op", detail, "Name an op, such as MatMul.")


@rule("bad-node-device", "error", "observed", _GRAPH)
def bad_device(graph: Proto, at: Place) -> Hits:
    """A node's device is missing, is not spelled as a worker knows it, or is on another task."""
    first_with: dict[str, int] = {}
    for index, node in enumerate(graph.node):
        first_with.setdefault(node.device, index)
    task, cpus = None, cpu_count(at.session)
    for name, index in first_with.items():
        path, match = f"graph_def.node[{index}].device", re.fullmatch(_DEVICE, name, re.ASCII)
        if match is None:
            fault = f"No worker has the device {quoted(name)}" if name else "A node has no device"
            fix = (
                "In the program that writes the graph, give every node one like "
                "/job:worker/replica:0/task:0/device:CPU:0."
            )
            yield Hit(path, f"{fault}, {_REFUSED}.", fix)
            continue
        task = task or match["task"]
        if match["task"] not in (None, task):
            detail = f"Other nodes are on {quoted(task)}, and a worker is only one task."
            yield Hit(path, detail, "Send each worker its own part of the graph.")
        elif (match["type"] or match["legacy"].upper()) == "CPU" and int(match["id"]) >= cpus:
            whose = "By default a worker's" if at.assumed else "The worker's"
            detail = f"{whose} device_count[CPU] is {cpus}, so it lacks {quoted(name)}."
            fix = "Use CPU:0, or start the worker with more CPU devices."
            yield Hit(path, detail, fix, "warning" if at.assumed else "error")


@rule("bad-node-input", "error", "observed", _GRAPH)
def bad_input(graph: Proto, _: Place) -> Hits:
    """An input names no node, comes after a control input, passes data to or from a NoOp, or
    closes a cycle that is not a while loop.
    """
    op_of = {node.name: node.op for node in graph.node}
    for index, node in enumerate(graph.node):
        after_control = False
        for position, name in enumerate(node.input):
            source, output = split_name(name)
            path, is_data = f"graph_def.node[{index}].input[{position}]", output != CONTROL
            if source not in op_of:
                detail = f"{quoted(name)} names no node, {_REFUSED}."
                yield Hit(path, detail, "Write NODE, NODE:OUTPUT or ^NODE.")
            elif is_data and after_control:
                detail = f"{quoted(name)} comes after a control input, {_REFUSED}."
                yield Hit(path, detail, "Put the inputs with ^ last.")
            elif is_data and "NoOp" in (op_of[source], node.op):
                detail = f"{quoted(name)} passes data to or from a NoOp, {_REFUSED}."
                yield Hit(path, detail, "Make it a control input, with ^.")
            after_control |= not is_data


@also(bad_input, _GRAPH)
def _cycle(graph: Proto, _: Place) -> Hits:
    nodes, order = graph.node, TopologicalSorter[int]()
    index_of = {node.name: index for index, node in enumerate(nodes)}
    for index, node in enumerate(nodes):
        sources = [index_of[name] for name in map(node_name, node.input) if name in index_of]
        if node.op in ("Merge", "RefMerge", "_XlaMerge"):
            sources = [each for each in sources if not nodes[each].op.endswith("NextIteration")]
        order.add(index, *sources)
    try:
        order.prepare()
    except CycleError as error:
        first = min(error.args[1])
        detail = f"{quoted(nodes[first].name)} is in a cycle, {_REFUSED}."
        fix = "Only a while loop may lead back, from a NextIteration to a Merge."
        yield Hit(f"graph_def.node[{first}].input", detail, fix)


@rule("graph-version", "error", "observed", _GRAPH)
def bad_versions(graph: Proto, at: Place) -> Hits:
    """The graph's versions rule out this release of TensorFlow."""
    versions, own = graph.versions, ops.graph_version(at.tf)
    rules_out = {
        "producer": versions.producer < 0,
        "min_consumer": versions.min_consumer > own,
        "bad_consumers": own in versions.bad_consumers,
    }
    for name in filter(rules_out.get, rules_out):
        detail = f"This release reads graphs as version {own}, which this rules out, {_REFUSED}."
        fix = "Use the release that wrote the graph, or export the graph again."
        yield Hit(f"graph_def.versions.{name}", detail, fix)


@rule("bad-node-op", "error", "observed", _GRAPH)
def bad_op(graph: Proto, at: Place) -> Iterator[Hit | Finding]:
    """The release lacks a node's op, or the node's attributes or inputs do not fit the op."""
    for each in judging.in_request(graph, at.tf):
        fault = each.fault
        if fault.kind in _OF_STRUCTURE or not re.fullmatch(_OP_NAME, fault.op):
            continue
        path, reason = _path_of(each, graph), f"In this release, {fault}"
        fix = "Mend the node, or build the graph with the worker's release."
        having = ops.releases_with(fault.op, fault.attribute)
        if fault.is_custom:
            fix = wording.custom_op_fix(fault.op)
        elif having and fault.kind in (faults.UNKNOWN_OP, faults.UNKNOWN_ATTRIBUTE):
            fix = f"It is in {describe_releases(having)}. {_REBUILD}"
        if each.effect is Effect.IGNORED:
            yield wording.IGNORED_ATTRIBUTE.at(path, f"{reason}, so the worker ignores it.", fix)
        elif each.effect is Effect.FAILS_WHEN_RUN:
            yield Hit(path, f"{reason}, so a run that calls the function fails.", fix, "warning")
        else:
            yield Hit(path, f"{reason}, {_REFUSED}.", fix)


def _path_of(obstacle: Obstacle, graph: Proto) -> str:
    nodes, path = graph.node, "graph_def.node"
    for index, function in enumerate(graph.library.function):
        if obstacle.function and function.signature.name == obstacle.function:
            nodes, path = function.node_def, f"graph_def.library.function[{index}].node_def"
    index = next((i for i, node in enumerate(nodes) if node.name == obstacle.node), 0)
    if obstacle.fault.attribute:
        return paths.item(f"{path}[{index}].attr", obstacle.fault.attribute)
    if obstacle.fault.kind in (faults.UNKNOWN_OP, faults.REMOVED_OP):
        return f"{path}[{index}].op"
    return f"{path}[{index}].input"


@rule("collective-key-missing", "warning", "source", _GRAPH)
def no_key(graph: Proto, at: Place) -> Hits:
    """A graph with collective ops needs a positive collective_graph_key in order to run."""
    used = {node.op for _, node in every_node(graph)}
    # CollectivePermute is an op of XLA, which needs no key.
    found = {op for op in used if op.startswith("Collective")} - {"CollectivePermute"}
    if found and at.root.collective_graph_key <= 0:
        detail = f"The graph registers, but {quoted(min(found))} cannot run without a positive key."
        fix = "Give the same positive key to every worker that takes part."
        yield Hit("collective_graph_key", detail, fix)


@rule("worker-session", "note", "observed", "RegisterGraphRequest.session_handle")
def worker_session(_: str, at: Place) -> Hits:
    """With create_worker_session_called, the handle must be that of a session on the worker."""
    if at.root.create_worker_session_called:
        detail = "The request fails with ABORTED unless the worker has a session with this handle."
        fix = "Call CreateWorkerSession first, or remove create_worker_session_called."
        yield Hit(at.path, detail, fix)
