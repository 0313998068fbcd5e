"""The tensor watches of TensorFlow's debugger."""

import re
from collections.abc import Container, Iterator

from tfsession.core.findings import Severity, quoted
from tfsession.core.message_table import REQUEST
from tfsession.core.schema.types import Proto
from tfsession.graphs import ops
from tfsession.rules import name_patterns
from tfsession.rules.declaring import Hit, Hits, Place, rule
from tfsession.rules.model_tensors import is_past_outputs, mend_name

RELATIVE_PATH_FIXED_IN = (2, 22)
SCHEMES = ("file://", "grpc://", "memcbk://")
# Each debug op, and the attributes that a watch may give it in parentheses.
DEBUG_OPS = {
    "DebugIdentity": {"gated_grpc"},
    "DebugNanCount": {"gated_grpc"},
    "DebugNumericSummary": {"gated_grpc", "lower_bound", "upper_bound", "mute_if_healthy"},
}
_SET_BY_TENSORFLOW = {"T", "device_name", "tensor_name", "debug_urls"}
_EVERY_NODE = "*"
# DebugNumericSummary(mute_if_healthy=true;lower_bound=0)
_WITH_ATTRIBUTES = r"([^()]*+)(?:\(((?:[^()=;]++=[^()=;]++|;)*+)\))?"
# Not from the root, from . or .., from a drive, or on another file system.
_RELATIVE = r"(?i)file://(?!/|\.\.?(?:/|$)|[a-z][a-z0-9]*+:)"
_WATCHES = "DebugOptions.debug_tensor_watch_opts"


def _each(watches: Proto, at: Place) -> Iterator[tuple[Proto, str, str]]:
    """Yield each watch with its path, and with what it lacks in order to apply, if anything."""
    model = at.situation.model
    nodes: Container[str] | None = model.nodes if model else None
    if at.kind is REQUEST:
        model, nodes = None, {node.name for node in at.root.graph_def.node}
        if not nodes:
            return
    any_named = any(each.node_name != _EVERY_NODE and _is_complete(each) for each in watches)
    for index, watch in enumerate(watches):
        name = watch.node_name
        exists = name_patterns.is_node(name, at.release) if nodes is None else name in nodes
        if not _is_complete(watch):
            lack = "op or URL"
        elif name == _EVERY_NODE:
            lack = "" if any_named else "watch on a named node"
        elif not exists:
            lack = "node"
        else:
            lack = "output" if model and is_past_outputs(model, name, watch.output_slot) else ""
        yield watch, at.item(index), lack


def _is_complete(watch: Proto) -> bool:
    return bool(watch.debug_ops and watch.debug_urls)


def _has_slot(watch: Proto) -> bool:
    slot: int = watch.output_slot
    return slot == -1 if watch.node_name == _EVERY_NODE else slot >= 0


@rule("bad-watch-slot", "error", "observed", _WATCHES)
def bad_slot(watches: Proto, at: Place) -> Hits:
    """A debug watch has the output_slot -1 if its node_name is *, and 0 or more otherwise."""
    for watch, path, _ in _each(watches, at):
        if _is_complete(watch) and not _has_slot(watch):
            slot, name = watch.output_slot, quoted(watch.node_name)
            detail = f"{slot} is no slot for the node {name}, so TensorFlow refuses the watch."
            yield Hit(f"{path}.output_slot", detail, "Use -1 with *, and otherwise 0 or more.")


@rule("idle-watch", "warning", "observed", _WATCHES)
def idle(watches: Proto, at: Place) -> Hits:
    """A debug watch records nothing: it lacks an op or a URL, or names no node or no output."""
    model = None if at.kind is REQUEST else at.situation.model
    for watch, path, lack in _each(watches, at):
        name, slot = watch.node_name, watch.output_slot
        if not _is_complete(watch):
            missing = "debug_urls" if watch.debug_ops else "debug_ops"
            fix = "Give an op such as DebugIdentity, and a URL such as file:///tmp/dump."
            yield Hit(f"{path}.{missing}", "Without any, the watch is skipped.", fix)
        elif lack == "output":
            detail = f"{quoted(name)} has no output {slot}, so nothing is recorded."
            yield Hit(f"{path}.output_slot", detail, "Count its outputs from 0.")
        elif lack == "node" and _has_slot(watch):
            fix = "Give the name of a node, and put the number of its output in output_slot."
            if model and ":" not in name:
                fix = f"{mend_name(name, 'outputs', model)} {fix}"
            yield Hit(f"{path}.node_name", f"No node is named {quoted(name)}.", fix)


@rule("bad-debug-op", "error", "observed", _WATCHES)
def bad_op(watches: Proto, at: Place) -> Hits:
    """A debug op is malformed, is not built in, or is given an attribute that it lacks."""
    for watch, path, lack in _each(watches, at):
        severity: Severity = "warning" if lack else "error"
        creation = "warning" if watch.tolerate_debug_op_creation_failures else severity
        for index, text in enumerate(watch.debug_ops):
            own, match = f"{path}.debug_ops[{index}]", re.fullmatch(_WITH_ATTRIBUTES, text)
            if match is None:
                fix = "Write it like DebugNumericSummary(mute_if_healthy=true;lower_bound=0)."
                yield Hit(own, f"{quoted(text)} is malformed.", fix, severity)
                continue
            op, given = match[1], {each.partition("=")[0] for each in (match[2] or "").split(";")}
            if op not in DEBUG_OPS:
                detail = f"{quoted(op)} is no built-in debug op, and an unknown op fails the run."
                fix = f"Use {' or '.join(DEBUG_OPS)}."
                yield Hit(own, detail, fix, "warning" if _may_exist(op, at) else creation)
            elif unknown := given - DEBUG_OPS[op] - _SET_BY_TENSORFLOW - {""}:
                detail = f"{op} has no attribute {quoted(min(unknown))}."
                yield Hit(own, detail, f"It takes {', '.join(sorted(DEBUG_OPS[op]))}.", creation)


def _may_exist(op: str, at: Place) -> bool:
    """With a graph, an op is held against the release's list, like the graph's own ops."""
    if at.kind is REQUEST or at.situation.model:
        return at.tf in ops.releases_with(op)
    # A program can register ops of its own, but only under names that start like this.
    return bool(re.match("[A-Z_]", op))


@rule("bad-debug-url", "error", "observed", _WATCHES)
def bad_url(watches: Proto, at: Place) -> Hits:
    """A debug URL is neither file:// nor grpc://, or up to 2.21 a relative path, which crashes."""
    for watch, path, lack in _each(watches, at):
        # A muted or gated op may never publish, and registering a graph runs no op.
        has_plain_op = any("(" not in op for op in watch.debug_ops)
        publishes = has_plain_op and not lack and at.kind is not REQUEST
        for index, url in enumerate(watch.debug_urls):
            own = f"{path}.debug_urls[{index}]"
            if not url.lower().startswith(SCHEMES):
                detail = f"{quoted(url)} has no known scheme, so a run fails at the watch."
                fix = "Write it like file:///tmp/dump or grpc://host:port."
                yield Hit(own, detail, fix, "error" if publishes else "warning")
            elif at.release < RELATIVE_PATH_FIXED_IN and re.match(_RELATIVE, url):
                detail = "Up to 2.21, a relative folder that is not there crashes the process."
                yield Hit(own, detail, "Give an absolute path, as in file:///tmp/dump.")
