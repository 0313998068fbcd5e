"""Stand-ins for the parts of a SavedModel that an older release refuses, and no signature needs.

A stand-in keeps the part's name and types, so that whatever refers to it stays valid. It is made of
placeholders, so a run that reaches it fails with their name, and never gives another result.
"""

from collections.abc import Sequence

from tfsession.core.schema.types import Proto
from tfsession.graphs import ops, protos

_NAME = "removed_by_backport"
_FLOAT = 1


def can_replace_node(node: Proto) -> bool:
    types = ops.output_types(node)
    return types is not None and all(map(_is_plain, types))


def can_replace_function(function: Proto) -> bool:
    signature = function.signature
    arguments = [*signature.input_arg, *signature.output_arg]
    return not signature.attr and all(_is_plain(x.type) and not x.is_ref for x in arguments)


def replace_node(node: Proto) -> list[Proto]:
    """Turn a node of the graph into its stand-in, and return the nodes to add for it."""
    # What has no output is run for its effect, and must fail rather than do nothing.
    types = ops.output_types(node) or [_FLOAT]
    placeholders = _placeholders(f"{node.name}/{_NAME}", types)
    stand_in = type(node)(name=node.name, op="IdentityN", input=[p.name for p in placeholders])
    stand_in.attr["T"].list.type.extend(types)
    node.CopyFrom(stand_in)
    return placeholders


def replace_function(function: Proto) -> None:
    outputs = function.signature.output_arg
    *results, effect = _placeholders(_NAME, [*(each.type for each in outputs), _FLOAT])
    for field in ("node_def", "ret", "control_ret"):
        function.ClearField(field)
    function.node_def.extend([*results, effect])
    for output, result in zip(outputs, results, strict=True):
        function.ret[output.name] = f"{result.name}:output:0"
    function.signature.control_output[:] = [effect.name]
    function.control_ret[effect.name] = effect.name
    # The optimizer may otherwise choose it in place of another function that does the same job.
    for name in ("api_implements", "api_preferred_device"):
        if name in function.attr:
            del function.attr[name]


def _is_plain(dtype: int) -> bool:
    """Whether a placeholder can have this type in every release."""
    return 0 < dtype <= ops.LAST_COMMON_TYPE


def _placeholders(name: str, types: Sequence[int]) -> list[Proto]:
    node_def, shape = protos.message_class("NodeDef"), {"shape": {"unknown_rank": True}}
    attrs = ({"dtype": {"type": each}, "shape": shape} for each in types)
    return [node_def(name=f"{name}_{i}", op="Placeholder", attr=x) for i, x in enumerate(attrs)]
