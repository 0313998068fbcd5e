"""Opens and runs a session through the C API, with the calls that a C program makes."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from . import note, raw_tensors
from .c_api import Api

# The status codes from 1 on, as TensorFlow's Python exceptions name them.
_CODES = (
    "Cancelled",
    "Unknown",
    "InvalidArgument",
    "DeadlineExceeded",
    "NotFound",
    "AlreadyExists",
    "PermissionDenied",
    "ResourceExhausted",
    "FailedPrecondition",
    "Aborted",
    "OutOfRange",
    "Unimplemented",
    "Internal",
    "Unavailable",
    "DataLoss",
    "Unauthenticated",
)


class StatusError(Exception):
    """TensorFlow refused something. The text is its reason."""


@contextmanager
def noting_outcome() -> Iterator[None]:
    try:
        yield
    except StatusError as error:
        note(outcome="error", reason=str(error))
    else:
        note(outcome="ok", reason="")


class _Output(ctypes.Structure):
    _fields_: ClassVar = [("operation", ctypes.c_void_p), ("index", ctypes.c_int)]


def _check(api: Api, status: int) -> None:
    code = api.GetCode(status)
    if code:
        said = api.Message(status).decode(errors="replace").strip().rstrip(".")
        raise StatusError(f"{_CODES[code - 1]}Error: {said}.")


class ApiSession:
    """A session with a job's model and config. Nothing is freed, since a process opens only one."""

    def __init__(self, api: Api, job: dict[str, Any]) -> None:
        self.api, self.status, self.graph = api, api.NewStatus(), api.NewGraph()
        note(stage=f"loading {job['title']} through the C API")
        try:
            self.handle = self._load(job["config"], job["path"], job["tags"])
        except StatusError as error:
            loader = "The C API" if job["tags"] is None else "The SavedModel loader of the C API"
            raise StatusError(f"{loader} refuses it: {error}") from None
        listed = self._call(api.SessionListDevices, self.handle)
        indexes = range(api.DeviceListCount(listed))
        devices = [self._call(api.DeviceListName, listed, index).decode() for index in indexes]
        # TensorFlow puts off placing the graph until the first run, even one of nothing.
        note(stage=f"placing {job['title']}", devices=devices)
        try:
            SessionCall(self, {}, []).run()
        except StatusError as error:
            if "at least one target" not in str(error):
                raise
        note(stage=f"running {job['title']}", ran=True)

    def _load(self, config: bytes, path: str, tags: list[str] | None) -> Any:
        api, options = self.api, self.api.NewSessionOptions()
        self._call(api.SetConfig, options, config, len(config))
        if tags is not None:
            names = (ctypes.c_char_p * len(tags))(*map(str.encode, tags))
            arguments = (options, None, os.fsencode(path), names, len(tags), self.graph, None)
            return self._call(api.LoadSessionFromSavedModel, *arguments)
        data = Path(path).read_bytes()
        buffer = api.NewBufferFromString(data, len(data))
        self._call(api.GraphImportGraphDef, self.graph, buffer, api.NewImportGraphDefOptions())
        return self._call(api.NewSession, self.graph, options)

    def close(self) -> None:
        note(stage="closing the session")
        self._call(self.api.CloseSession, self.handle)

    def find(self, names: list[str]) -> ctypes.Array[_Output]:
        """Look up tensors by names such as `x:0`."""
        found = (_Output * len(names))()
        for output, name in zip(found, names):  # noqa: B905 (Python 3.7 has no `strict`)
            node, _, index = name.partition(":")
            output.operation = self.api.GraphOperationByName(self.graph, node.encode())
            output.index = int(index or 0)
            count = self.api.OperationNumOutputs(output.operation) if output.operation else 0
            if output.index >= count:
                raise StatusError(f"The graph has no tensor {name}.")
        return found

    def _call(self, function: Any, *arguments: object) -> Any:
        result = function(*arguments, self.status)
        _check(self.api, self.status)
        return result


class SessionCall:
    """One caller's TF_SessionRun, with its arguments made once so that a run costs little more."""

    def __init__(
        self, session: ApiSession, feeds: dict[str, Any], fetches: list[str], options: bytes = b""
    ) -> None:
        api = self.api = session.api
        self.status = api.NewStatus()
        self.results: Any = (ctypes.c_void_p * len(fetches))()
        tensors = [raw_tensors.allocate(api, each) for each in feeds.values()]
        values = (ctypes.c_void_p * len(feeds))(*tensors)
        self.arguments = (
            ctypes.c_void_p(session.handle),
            ctypes.c_void_p(api.NewBufferFromString(options, len(options)) if options else None),
            *(session.find(list(feeds)), values, ctypes.c_int(len(feeds))),
            *(session.find(fetches), self.results, ctypes.c_int(len(fetches))),
            *(None, ctypes.c_int(0)),  # No targets.
            None,  # No RunMetadata.
            ctypes.c_void_p(self.status),
        )

    def run(self) -> None:
        """Free the last run's results, and run again."""
        api = self.api
        for result in self.results[:]:
            api.DeleteTensor(result)
        api.SessionRun(*self.arguments)
        _check(api, self.status)

    def outputs(self) -> list[Any]:
        """The results of the last run."""
        return [raw_tensors.copy_out(self.api, result) for result in self.results]
