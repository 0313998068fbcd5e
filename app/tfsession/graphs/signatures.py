"""A model's inputs and outputs: as its signatures state them, or else as its graph suggests."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from tfsession.core import budget, limits
from tfsession.core.model import Signature, Tensor, node_name, reachable
from tfsession.core.schema.types import Proto
from tfsession.graphs import ops, protos

_INT64 = 9
_STEPS_FOR_A_TENSOR = 4
# AssignVariableOp, ApplyAdam, SaveV2, ScalarSummary
_TRAINING_OP = re.compile(
    r"Assign|Save|Restore|(?:Resource)?(?:Sparse)?Apply|.*Summary(?:V2)?$"
    r"|(?:Resource)?Scatter(?:Nd)?(?:Add|Sub|Mul|Div|Min|Max|Update)"
)
# gradients/dense/MatMul_grad/MatMul, training/Adam/gradients_1/Shape
_TRAINING_SCOPE = re.compile(
    r"(?:^|/)(?:gradients|gradient_tape|assert_broadcastable)(?:_[0-9]+)?/"
)
# In a graph of an older version, a placeholder without dimensions takes any shape.
_SCALAR_PLACEHOLDERS_SINCE = 22


def stated(meta: Proto) -> dict[str, Signature]:
    """Return a MetaGraphDef's signatures by name, apart from TensorFlow's own, which start `__`."""
    return {
        name: Signature(_by_key(each.inputs), _by_key(each.outputs))
        for name, each in sorted(meta.signature_def.items())
        if not name.startswith("__")
    }


def dense(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Replace each sparse or ragged value by its components, under the keys KEY.0, KEY.1, ..."""
    found: dict[str, Tensor] = {}
    for key, whole in tensors.items():
        if whole.components:
            found |= dense({f"{key}.{i}": each for i, each in enumerate(whole.components)})
        else:
            found[key] = whole
    return found


def guessed(graph: Proto, saver: Proto) -> Signature:
    """Take the placeholders as inputs, and as outputs what is computed from them and not read.

    The parts of a graph that train or save it are passed over.
    """
    filename = node_name(saver.filename_tensor_name)
    # By name and position, since a large graph's nodes are slow to hold on to.
    placeholders, computing = {}, {}
    readers: defaultdict[str, list[str]] = defaultdict(list)
    for index, node in enumerate(graph.node):
        name = node.name
        if name == filename or not _is_forward(node):
            continue
        if node.op in ops.PLACEHOLDERS:
            placeholders[name] = _input(node, graph.versions.producer)
        for source in node.input[:]:
            readers[node_name(source)].append(name)
            computing[name] = index
    ends = [graph.node[index] for name, index in computing.items() if name not in readers]
    if placeholders:
        computed = reachable(placeholders, readers.__getitem__)
        ends = [node for node in ends if node.name in computed]
    else:
        # Nothing else tells a result from a variable's first value.
        read = {node_name(name) for node in graph.node for name in node.input}
        ends = [node for node in ends if node.name not in read and "VarIs" not in node.op]
    return Signature(placeholders, dict(pair for node in ends for pair in _outputs(node)))


def _is_forward(node: Proto) -> bool:
    is_training = _TRAINING_OP.match(node.op) or _TRAINING_SCOPE.search(node.name)
    return not is_training and node.op != "NoOp"


def _input(node: Proto, producer: int) -> Tensor:
    dtype = ops.attribute(node, "dtype").type
    shape = _shape(node.attr["shape"].shape) if "shape" in node.attr else None
    if shape == () and producer < _SCALAR_PLACEHOLDERS_SINCE:
        shape = None
    return _tensor(f"{node.name}:0", dtype, shape)


def _outputs(node: Proto) -> Iterator[tuple[str, Tensor]]:
    """Yield a node's outputs with their keys: NODE for the first, then NODE:1 and so on."""
    types, shapes = ops.output_types(node), ops.attribute(node, "_output_shapes").list.shape
    # An op that is not known has an output of some type, presumably.
    for index, dtype in enumerate([0] if types is None else types[: limits.LIKELY_OUTPUTS]):
        name = f"{node.name}:{index}"
        shape = _shape(shapes[index]) if index < len(shapes) else None
        yield name.removesuffix(":0"), _tensor(name, dtype % ops.REF, shape)


def _by_key(infos: Mapping[str, Proto]) -> dict[str, Tensor]:
    return {key: _from_info(info) for key, info in sorted(infos.items())}


def _from_info(info: Proto) -> Tensor:
    shape = _shape(info.tensor_shape) if info.HasField("tensor_shape") else None
    whole = _tensor(info.name, info.dtype, shape)
    if info.HasField("coo_sparse"):
        sparse, rank = info.coo_sparse, -1 if shape is None else len(shape)
        components = (
            _tensor(sparse.indices_tensor_name, _INT64, (-1, rank)),
            _tensor(sparse.values_tensor_name, info.dtype, (-1,)),
            _tensor(sparse.dense_shape_tensor_name, _INT64, (rank,)),
        )
        return whole._replace(components=components)
    return whole._replace(components=tuple(map(_from_info, info.composite_tensor.components)))


def _tensor(name: str, dtype: int, shape: tuple[int, ...] | None) -> Tensor:
    budget.spend(_STEPS_FOR_A_TENSOR + len(shape or ()))
    return Tensor(name, protos.dtype_name(dtype), dtype, shape)


def _shape(shape: Proto) -> tuple[int, ...] | None:
    return None if shape.unknown_rank else tuple(dim.size for dim in shape.dim)
