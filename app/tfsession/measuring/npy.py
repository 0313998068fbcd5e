"""Reads a .npy file without NumPy."""

import ast
import math
import re
import struct
import sys
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import BinaryIO

from tfsession.core import limits
from tfsession.core.findings import InputError, Problem, quoted
from tfsession.measuring import dtypes

_MAGIC = b"\x93NUMPY"
# NumPy itself reads no longer header.
_HEADER_BYTES = 10_000
# A byte order, a kind and a size: <f4, |u1, |S12, <U5
_DESCRIPTION = re.compile(r"([<>|=])([biufcSU])([1-9][0-9]{0,8})")
_KINDS = {"i": "int", "u": "uint", "f": "float", "c": "complex"}
_NATIVE_ORDER = "<" if sys.byteorder == "little" else ">"


def load(name: str, dtype: str) -> tuple[tuple[int, ...], bytes | list[bytes]]:
    """Give an array's shape, and its values as a tensor of this type holds them."""
    try:
        with Path(name).open("rb") as file:
            description, is_fortran, shape = _header(file, name)
            parts = _DESCRIPTION.fullmatch(description)
            if parts is None:
                detail = f"An array of type {quoted(description)} cannot be fed."
                fix = "Save numbers, or strings as numpy.array(strings, dtype=bytes)."
                raise InputError(Problem(name, detail, fix))
            # Text has four bytes for each character.
            size = int(parts[3]) * (4 if parts[2] == "U" else 1)
            if math.prod(shape) * size > limits.FEED_BYTES:
                detail = f"The array is larger than {limits.size_name(limits.FEED_BYTES)}."
                raise InputError(Problem(name, detail, "Save a smaller batch."))
            data = file.read(math.prod(shape) * size)
    except OSError as error:
        detail = f"cannot read it: {error.strerror}."
        raise InputError(Problem(name, detail, "Name a .npy file.")) from None
    if len(data) < math.prod(shape) * size:
        raise InputError(Problem(name, "The file is cut off.", "Save or copy it again."))
    if is_fortran and data:
        data = _in_c_order(data, shape, size)
    values = _converted(data, ">" if parts[1] == ">" else "<", parts[2], size, dtype)
    if values is None:
        detail = f"It holds values of type {description} that do not fit {dtype}."
        raise InputError(Problem(name, detail, "Convert the array with astype."))
    return shape, values


def _header(file: BinaryIO, name: str) -> tuple[str, bool, tuple[int, ...]]:
    with suppress(ValueError, SyntaxError, LookupError, TypeError, RecursionError):
        if file.read(len(_MAGIC)) == _MAGIC:
            major, _ = file.read(2)
            length = int.from_bytes(file.read(2 if major == 1 else 4), "little")
            header = ast.literal_eval(file.read(min(length, _HEADER_BYTES)).decode("latin-1"))
            if all(isinstance(each, int) and each >= 0 for each in header["shape"]):
                return str(header["descr"]), bool(header["fortran_order"]), tuple(header["shape"])
    fix = "Save one array with numpy.save, not an archive with numpy.savez."
    raise InputError(Problem(name, "This is not a .npy file, or its header is damaged.", fix))


def _in_c_order(data: bytes, shape: tuple[int, ...], size: int) -> bytes:
    """Reorder an array in which the first index runs fastest, as a transposed one is saved."""
    strides = [size * math.prod(shape[:axis]) for axis in range(len(shape))]
    steps = (range(0, n * stride, stride) for n, stride in zip(shape, strides, strict=True))
    return b"".join(data[start : start + size] for start in map(sum, product(*steps)))


def _converted(
    data: bytes, order: str, kind: str, size: int, to: str
) -> bytes | list[bytes] | None:
    """Convert where that is safe, since NumPy makes float64 and int64 unless told otherwise."""
    if kind in "SU" and to == "string":
        items = (data[start : start + size] for start in range(0, len(data), size))
        if kind == "S":
            return [item.rstrip(b"\0") for item in items]
        encoding = "utf-32-be" if order == ">" else "utf-32-le"
        return [item.decode(encoding, "replace").rstrip("\0").encode() for item in items]
    source = "bool" if (kind, size) == ("b", 1) else f"{_KINDS.get(kind)}{8 * size}"
    if source == to and order == _NATIVE_ORDER:
        return data
    # `struct` refuses a float as an integer, but would take it as a bool.
    loses_fractions = source in dtypes.FLOATS and to not in dtypes.FLOATS
    if not loses_fractions and (kind == "c") == to.startswith("complex"):
        with suppress(KeyError, struct.error, OverflowError):
            return dtypes.pack(to, dtypes.unpack(source, data, order))
    return None
