"""RegisterGraphRequest: its graph's nodes, held against the release's ops."""

import re
from typing import TYPE_CHECKING

from tfsession import paths
from tfsession.findings import Finding, Rule, quoted
from tfsession.graphs import notices
from tfsession.messages import REQUEST
from tfsession.rules import names
from tfsession.rules.graphs import BAD_INPUT, OP_NAME, REFUSED, node_path
from tfsession.rules.place import Checks, Findings, Place
from tfsession.schema.releases import describe_releases
from tfsession.schema.types import Proto

if TYPE_CHECKING:
    from tfsession.graphs.opening import Obstacle

RULES = (
    BAD_OP := Rule(
        "bad-node-op",
        "error",
        "observed",
        "The release lacks a node's op, or the node's attributes or inputs do not fit the op.",
    ),
)


def _ops(request: Proto, at: Place) -> Findings:
    """Each fault is reported once, at the first node that has it."""
    from tfsession.graphs import opening, stages

    graph = request.graph_def
    found = opening.obstacles_in(graph, stages.of_request(graph), [names.release_name(at.release)])
    for each in found:
        # Other checks say more about a malformed op, and about the versions, which have no op.
        if re.fullmatch(OP_NAME, each.fault.op):
            yield _on_obstacle(each, graph, at)


def _on_obstacle(obstacle: "Obstacle", graph: Proto, at: Place) -> Finding:
    from tfsession.graphs import ops, wording
    from tfsession.graphs.nodes import Kind
    from tfsession.graphs.opening import Effect

    fault = obstacle.fault
    path = _obstacle_path(obstacle, graph, at)
    fix = "Mend the node, or build the graph with the worker's release."
    having = ops.releases_with(fault.op, fault.attribute)
    if wording.is_custom(fault):
        fix = wording.custom_op_fix(fault.op)
    elif having and fault.kind in (Kind.UNKNOWN_OP, Kind.UNKNOWN_ATTRIBUTE):
        fix = f"It is in {describe_releases(having)}. Build the graph with the worker's release."
    reason = f"In this release, {wording.reason(fault)}"
    if obstacle.effect is Effect.IGNORED:
        return notices.IGNORED_ATTRIBUTE.at(path, f"{reason}, so the worker ignores it.", fix)
    if obstacle.effect is Effect.FAILS_WHEN_RUN:
        return BAD_OP.at(path, f"{reason}, so a run that calls the function fails.", fix, "warning")
    return BAD_OP.at(path, f"{reason}, {REFUSED}.", fix)


def _obstacle_path(obstacle: "Obstacle", graph: Proto, at: Place) -> str:
    from tfsession.graphs.nodes import Kind

    nodes, path = graph.node, at.path("graph_def.node")
    for index, function in enumerate(graph.library.function):
        if obstacle.function and function.signature.name == obstacle.function:
            nodes, path = function.node_def, at.path("graph_def.library.function", index)
            path += ".node_def"
    index = next((i for i, node in enumerate(nodes) if node.name == obstacle.node), 0)
    if obstacle.fault.attribute:
        return paths.item(f"{path}[{index}].attr", obstacle.fault.attribute)
    return f"{path}[{index}].{'input' if obstacle.fault.kind is Kind.INPUT_COUNT else 'op'}"


def _outputs(request: Proto, at: Place) -> Findings:
    from tfsession.graphs import nodes, ops

    graph = request.graph_def
    by_name = {node.name: node for node in graph.node}
    for index, node in enumerate(graph.node):
        for position, name in enumerate(node.input):
            source, output = names.tensor(name)
            # Nearly every input is a first output, and looking each of those up would be slow.
            if output <= 0 or source not in by_name:
                continue
            definition = ops.definition(by_name[source].op, names.release_name(at.release))
            count = definition and nodes.output_count(by_name[source], definition)
            if count and output >= count:
                detail = f"{quoted(source)} has no output {output}, {REFUSED}."
                path = node_path(at, index, f"input[{position}]")
                yield BAD_INPUT.at(path, detail, f"Its last output is {count - 1}.")


CHECKS: Checks = tuple((f"{REQUEST.name}.graph_def", check) for check in (_ops, _outputs))
