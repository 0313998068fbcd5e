"""A model cut down to what tfsession reads of it, for the page to send along with each edit."""

from tfsession.core.limits import LOCAL_GRAPH, Limits
from tfsession.core.schema.types import Proto
from tfsession.graphs import faults, ops, reading, signatures, stages, stand_ins, unpacking

# The attributes that are read beside those that an op's definition constrains.
_READ = {"shape", "shared_name", "_kernel", stages.NO_SHAPES, stages.LOWERED}


def outline(data: bytes, *, name: str = "", limits: Limits = LOCAL_GRAPH) -> bytes:
    """Return a small binary model of the same kind, which gets the same report and findings.

    TensorFlow cannot load it.
    """
    _, message, graphs = unpacking.unpack(data, name, limits)
    for meta in graphs:
        _cut_meta_graph(meta)
    message.DiscardUnknownFields()
    return bytes(message.SerializeToString(deterministic=True))


def _cut_meta_graph(meta: Proto) -> None:
    _cut_graph(meta.graph_def, meta.saver_def)
    # One op stays, since the list is how a MetaGraphDef is told from other messages.
    del meta.meta_info_def.stripped_op_list.op[:]
    meta.meta_info_def.stripped_op_list.op.add(name="NoOp")
    meta.meta_info_def.ClearField("function_aliases")
    for name in set(meta.collection_def) - set(reading.INIT_COLLECTIONS):
        del meta.collection_def[name]


def _cut_graph(graph: Proto, saver: Proto) -> None:
    graph.ClearField("debug_info")
    ends = {each.node for each in signatures.guessed(graph, saver).outputs.values()}
    for node in graph.node:
        # A likely output keeps its shapes.
        _cut_node(node, ("_output_shapes",) if node.name in ends else ())
    for function in graph.library.function:
        distinct: dict[object, Proto] = {}
        for node in function.node_def:
            _cut_node(node)
            names = sorted(ops.function_attributes(node.op) & set(node.attr))
            callees = [node.attr[name].SerializeToString() for name in names]
            node.input[:] = ["" for name in node.input if not name.startswith("^")]
            distinct.setdefault((faults.sort_of(node), *callees), node)
        # Of its signature, only the name is read, and whether it can have a stand-in.
        kept = type(function)(node_def=distinct.values())
        kept.signature.name = function.signature.name
        if not stand_ins.can_replace_function(function):
            kept.signature.attr.add()
        function.CopyFrom(kept)


def _cut_node(node: Proto, also: tuple[str, ...] = ()) -> None:
    node.ClearField("experimental_debug_info")
    node.ClearField("experimental_type")
    kept = _READ.union(faults.judged_attributes(node.op), ops.function_attributes(node.op), also)
    for name in set(node.attr) - kept:
        if name.startswith("_"):
            del node.attr[name]
        else:
            node.attr[name].Clear()
