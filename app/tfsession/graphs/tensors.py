"""A model's inputs and outputs: those that its signatures state, or those that a graph suggests."""

from collections.abc import Mapping

from tfsession.graphs import protos
from tfsession.graphs.model import Signature, Tensor
from tfsession.schema.types import Proto

_INT64 = 9


def signatures(meta: Proto) -> dict[str, Signature]:
    """Return a MetaGraphDef's signatures by name, apart from TensorFlow's own, which start `__`."""
    return {
        name: Signature(_by_key(each.inputs), _by_key(each.outputs))
        for name, each in sorted(meta.signature_def.items())
        if not name.startswith("__")
    }


def dense(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Replace each sparse or ragged value by its components, under the keys KEY.0, KEY.1, ..."""
    found = {}
    for key, tensor in tensors.items():
        if tensor.components:
            found |= dense({f"{key}.{i}": each for i, each in enumerate(tensor.components)})
        else:
            found[key] = tensor
    return found


def guess_signature(graph: Proto) -> Signature:
    """Take the placeholders as inputs, and as outputs the nodes that no other node reads."""
    read = {name.lstrip("^").partition(":")[0] for node in graph.node for name in node.input}
    inputs, outputs = {}, {}
    for node in graph.node:
        if node.op == "Placeholder":
            number = node.attr["dtype"].type if "dtype" in node.attr else 0
            shape = _shape(node.attr["shape"].shape) if "shape" in node.attr else None
            inputs[node.name] = _tensor(f"{node.name}:0", number, shape)
        elif node.name not in read and node.op not in ("NoOp", "Const"):
            number = node.attr["T"].type if "T" in node.attr else 0
            outputs[node.name] = _tensor(f"{node.name}:0", number, None)
    return Signature(inputs, outputs)


def _by_key(infos: Mapping[str, Proto]) -> dict[str, Tensor]:
    return {key: _from_info(info) for key, info in sorted(infos.items())}


def _from_info(info: Proto) -> Tensor:
    shape = _shape(info.tensor_shape) if info.HasField("tensor_shape") else None
    tensor = _tensor(info.name, info.dtype, shape)
    if info.HasField("coo_sparse"):
        sparse, rank = info.coo_sparse, -1 if shape is None else len(shape)
        components = (
            _tensor(sparse.indices_tensor_name, _INT64, (-1, rank)),
            _tensor(sparse.values_tensor_name, info.dtype, (-1,)),
            _tensor(sparse.dense_shape_tensor_name, _INT64, (rank,)),
        )
        return tensor._replace(components=components)
    return tensor._replace(components=tuple(map(_from_info, info.composite_tensor.components)))


def _tensor(name: str, dtype: int, shape: tuple[int, ...] | None) -> Tensor:
    return Tensor(name, protos.dtype_name(dtype), dtype, shape)


def _shape(shape: Proto) -> tuple[int, ...] | None:
    return None if shape.unknown_rank else tuple(dim.size for dim in shape.dim)
