"""The classes of the messages that models and traces are made of.

They are those of the newest release, which reads the files of every older one.
"""

from functools import cache
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from tfsession.core.schema.types import Proto

DESCRIPTORS = Path(__file__).parent / "data" / "descriptors.binpb"


@cache
def message_class(name: str) -> type[Proto]:
    """Return the class of SavedModel, OpList, RunMetadata or a message that they hold."""
    return GetMessageClass(_pool().FindMessageTypeByName(f"tensorflow.{name}"))


@cache
def dtype_name(number: int) -> str:
    """Name a DataType as TensorFlow's Python does: `float32` for DT_FLOAT."""
    value = _pool().FindEnumTypeByName("tensorflow.DataType").values_by_number.get(number)
    if value is None:
        return f"type {number}"
    name: str = value.name.removeprefix("DT_").lower()
    base, ref, _ = name.partition("_ref")
    return {"half": "float16", "float": "float32", "double": "float64"}.get(base, base) + ref


def dtype_number(name: str) -> int:
    """Find the DataType that `dtype_name` gives this name."""
    numbers = _pool().FindEnumTypeByName("tensorflow.DataType").values_by_number
    return next(int(each) for each in numbers if dtype_name(each) == name)


@cache
def _pool() -> Any:
    pool = DescriptorPool()
    for file in FileDescriptorSet.FromString(DESCRIPTORS.read_bytes()).file:
        pool.AddSerializedFile(file.SerializeToString())
    return pool
