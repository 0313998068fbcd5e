"""The numbers of a tensor, without NumPy. A type goes by its name, such as `float32`."""

import math
import re
import struct
from collections.abc import Sequence

from tfsession.graphs.protos import dtype_name

# TensorFlow's number for its type, its shape, and its strings or else its bytes in C order.
RawTensor = tuple[int, tuple[int, ...], bytes | list[bytes]]

# `struct`'s codes. A complex number is two floats, and a bfloat16 is the upper half of a float32.
_INTEGERS = {"int8": "b", "int16": "h", "int32": "i", "int64": "q"}
_UNSIGNED = {f"u{name}": code.upper() for name, code in _INTEGERS.items()}
_COMPLEX = {"complex64": "f", "complex128": "d"}
FLOATS = {"float16": "e", "float32": "f", "float64": "d", "bfloat16": "H"} | _COMPLEX
CODES = FLOATS | _INTEGERS | _UNSIGNED | {"bool": "?"}


def size(dtype: str) -> int:
    """Give the bytes of one number, which its type's name states in bits."""
    return int(re.sub(r"\D", "", dtype) or 8) // 8


def pack(dtype: str, values: Sequence[float]) -> bytes:
    """Write numbers as a tensor holds them. One that does not fit is a `struct.error`."""
    if dtype == "bfloat16":
        values = [int(each) >> 16 for each in unpack("uint32", pack("float32", values))]
    return struct.pack(f"={len(values)}{CODES[dtype]}", *values)


def unpack(dtype: str, data: bytes, order: str = "=") -> Sequence[float]:
    """Read a tensor's numbers, in `struct`'s byte `order`. A complex one gives both its parts."""
    code = CODES[dtype]
    values = struct.unpack(f"{order}{len(data) // struct.calcsize(code)}{code}", data)
    if dtype == "bfloat16":
        return unpack("float32", pack("uint32", [each << 16 for each in values]))
    return values


def difference(expected: RawTensor, actual: RawTensor) -> float:
    """Measure the largest change of a value, as a share of the largest expected value.

    Only floats can be close. Any other change is infinite, as is one to or from NaN.
    """
    if actual == expected:
        return 0
    dtype = dtype_name(expected[0])
    (*before_type, before_data), (*after_type, after_data) = expected, actual
    if before_type != after_type or dtype not in FLOATS:
        return math.inf
    assert isinstance(before_data, bytes) and isinstance(after_data, bytes)
    before, largest = unpack(dtype, before_data), 0.0
    for old, new in zip(before, unpack(dtype, after_data), strict=True):
        change = abs(new - old)
        if change > largest:
            largest = change
        elif math.isnan(old) != math.isnan(new):
            return math.inf
    if not largest:
        return 0
    scale = max(map(abs, filter(math.isfinite, before)), default=0)
    return largest / scale if scale else math.inf
