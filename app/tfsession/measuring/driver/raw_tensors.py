"""Copies tensors into and out of the C API."""

from __future__ import annotations

import ctypes
import struct
from typing import TYPE_CHECKING, Any

from .c_api import Api

if TYPE_CHECKING:
    from tfsession.measuring.dtypes import RawTensor

_STRING = 7
# A TF_TString has 24 bytes. The lowest two bits say how it holds its characters.
_TSTRING_BYTES = 24
_INLINE, _ON_HEAP, _AT_OFFSET, _VIEW = range(4)

# What the views in string tensors point at. It lives as long as the process.
_viewed: list[Any] = []


def allocate(api: Api, tensor: RawTensor) -> int:
    """Make a TF_Tensor."""
    dtype, shape, data = tensor
    if isinstance(data, list):
        data = _with_offsets(data) if api.has_string_offsets else _as_views(data)
    sizes = (ctypes.c_int64 * len(shape))(*shape)
    made: int = api.AllocateTensor(dtype, sizes, len(shape), len(data))
    if data:
        ctypes.memmove(api.TensorData(made), data, len(data))
    return made


def copy_out(api: Api, pointer: int) -> RawTensor:
    """Read a TF_Tensor. Older releases' strings stay in their table, which compares as well."""
    dtype = api.TensorType(pointer)
    shape = tuple(api.Dim(pointer, index) for index in range(api.NumDims(pointer)))
    start, size = api.TensorData(pointer), api.TensorByteSize(pointer)
    if size and dtype == _STRING and not api.has_string_offsets:
        return dtype, shape, [_string_at(at) for at in range(start, start + size, _TSTRING_BYTES)]
    return dtype, shape, ctypes.string_at(start, size)


def _with_offsets(strings: list[bytes]) -> bytes:
    offsets, body = bytearray(), bytearray()
    for string in strings:
        offsets += struct.pack("Q", len(body))
        size = len(string)
        while size > 0x7F:
            body.append(size & 0x7F | 0x80)
            size >>= 7
        body.append(size)
        body += string
    return bytes(offsets + body)


def _as_views(strings: list[bytes]) -> bytes:
    # TF_StringCopy would do this, but 2.4 does not export it.
    views = bytearray()
    for string in strings:
        _viewed.append(ctypes.create_string_buffer(string))
        views += struct.pack("QQ8x", len(string) << 2 | _VIEW, ctypes.addressof(_viewed[-1]))
    return bytes(views)


def _string_at(address: int) -> bytes:
    raw = ctypes.string_at(address, _TSTRING_BYTES)
    kind = raw[0] & 3
    if kind == _INLINE:
        return raw[1 : 1 + (raw[0] >> 2)]
    if kind == _AT_OFFSET:
        size, offset = struct.unpack_from("II", raw)
        return ctypes.string_at(address + offset, size >> 2)
    size, viewed, on_heap = struct.unpack("QQQ", raw)
    return ctypes.string_at(on_heap if kind == _ON_HEAP else viewed, size >> 2)
