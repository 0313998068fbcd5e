"""Finds TensorFlow's C API, in a libtensorflow or in a wheel, and declares its functions."""

from __future__ import annotations

import ctypes
import sys
from contextlib import suppress
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

_IN_WHEELS = ("libtensorflow_cc.so.2", "libtensorflow_cc.2.dylib")
# Older wheels have the C API in one of these extension modules.
_EXTENSIONS = ("_pywrap_tensorflow_internal", "_pywrap_tf_session")

_P = c_void_p
# Each function without its TF_ prefix: the type of its result, then those of its arguments.
_FUNCTIONS = {
    "Version": (c_char_p,),
    "NewStatus": (_P,),
    "GetCode": (c_int, _P),
    "Message": (c_char_p, _P),
    "NewBufferFromString": (_P, c_char_p, c_size_t),
    "NewSessionOptions": (_P,),
    "SetConfig": (None, _P, c_char_p, c_size_t, _P),
    "NewGraph": (_P,),
    "NewImportGraphDefOptions": (_P,),
    "GraphImportGraphDef": (None, _P, _P, _P, _P),
    "GraphOperationByName": (_P, _P, c_char_p),
    "OperationNumOutputs": (c_int, _P),
    "NewSession": (_P, _P, _P, _P),
    "LoadSessionFromSavedModel": (_P, _P, _P, c_char_p, _P, c_int, _P, _P, _P),
    "SessionRun": (None, _P, _P, _P, _P, c_int, _P, _P, c_int, _P, c_int, _P, _P),
    "CloseSession": (None, _P, _P),
    "SessionListDevices": (_P, _P, _P),
    "DeviceListCount": (c_int, _P),
    "DeviceListName": (c_char_p, _P, c_int, _P),
    "AllocateTensor": (_P, c_int, _P, c_int, c_size_t),
    "DeleteTensor": (None, _P),
    "TensorType": (c_int, _P),
    "NumDims": (c_int, _P),
    "Dim": (c_int64, _P, c_int),
    "TensorByteSize": (c_size_t, _P),
    "TensorData": (_P, _P),
}
# These can block, so they release the GIL. The rest keep it: concurrent callers would otherwise
# spend their time handing it over.
_BLOCKING = ("NewSession", "LoadSessionFromSavedModel", "SessionRun", "CloseSession")


class Api(SimpleNamespace):
    """The C API's functions, without their prefix: `api.NewStatus()`."""

    # Up to 2.3 a tensor of strings is a table of offsets. Since then it is an array of TF_TString.
    has_string_offsets: bool


def load(path: str) -> Api:
    """Load the C API from a shared library."""
    releasing, holding = ctypes.CDLL(path), ctypes.PyDLL(path)
    if not hasattr(holding, "TF_LoadSessionFromSavedModel"):
        raise OSError("it does not hold TensorFlow's C API")
    api = Api(has_string_offsets=hasattr(holding, "TF_StringEncode"))
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = getattr(releasing if name in _BLOCKING else holding, f"TF_{name}")
        function.restype, function.argtypes = result, arguments
        setattr(api, name, function)
    return api


def in_wheel() -> Api | None:
    """Load the C API of this Python's TensorFlow. None means that the build hides it."""
    spec = find_spec("tensorflow")
    if spec is not None and spec.origin is not None:
        # Newer wheels have a library that loads by itself, seconds sooner than the import.
        for name in _IN_WHEELS:
            with suppress(OSError):
                return load(str(Path(spec.origin).with_name(name)))
    import_module("tensorflow")
    for name, module in list(sys.modules.items()):
        if name.endswith(_EXTENSIONS):
            with suppress(OSError):
                return load(str(module.__file__))
    return None
