"""Finding and opening the file of a model on this machine."""

import mmap
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, cast

from tfsession.core.findings import Finding, InputError, Problem
from tfsession.core.limits import LOCAL_GRAPH, MIB
from tfsession.core.model import Model
from tfsession.graphs import flaws, kinds, reading, unpacking

# In the order in which TensorFlow looks for them.
SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_VARIABLES = ("VarHandleOp", "VariableV2", "Variable")


def load(
    path: str | os.PathLike[str],
    *,
    signature: str | None = None,
    tags: str | Iterable[str] | None = None,
) -> Model:
    """Read a SavedModel's folder, a Serving folder of versions, or one model file.

    `tags` are strings, or one string with commas. The weights' files are never opened.
    """
    path = os.fspath(path)
    with opened(path) as (file, data):
        model = reading.read(data, name=str(file), signature=signature, tags=tags)
        if model.kind != kinds.SAVED_MODEL.name:
            return replace(model, path=path, location=str(file))
        findings = (*_missing_variables(model, file.parent), *empty_version(Path(path), file))
    return replace(model, path=path, location=str(file.parent), findings=findings)


@contextmanager
def opened(path: str) -> Iterator[tuple[Path, bytes]]:
    """Find the file of the model at a path, and give it with its content."""
    if not path or "\0" in path:
        raise InputError(Problem("model", "this is not a path.", unpacking.WHAT_TO_GIVE))
    try:
        file = _model_file(Path(path))
        with file.open("rb") as stream:
            yield file, content(stream, str(file))
    except OSError as error:
        detail = f"cannot read it: {error.strerror}."
        raise InputError(Problem(path, detail, unpacking.WHAT_TO_GIVE)) from None


def content(file: BinaryIO, name: str) -> bytes:
    """Map a large file into memory, so that its weights are never read. Read any other whole."""
    status = os.fstat(file.fileno())
    if stat.S_ISREG(status.st_mode) and status.st_size > MIB:
        return cast(bytes, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    data = bytearray(file.read(MIB))
    # What is no model, such as /dev/zero, is refused by its start.
    if kinds.kind_of(bytes(data)) in kinds.MODELS:
        while chunk := file.read(MIB):
            data += chunk
            unpacking.check_size(len(data), name, LOCAL_GRAPH)
    return bytes(data)


def _missing_variables(model: Model, folder: Path) -> Iterator[Finding]:
    """Look for the variables' files, without opening them."""
    if model.saver is None or not any(node.op in _VARIABLES for node in model.graph.node):
        return
    variables = folder / "variables"
    if not (variables / "variables.index").exists():
        detail = f"{variables} has no variables.index, so a run fails at the first variable."
    elif not any(variables.glob("variables.data-*")):
        detail = f"{variables} has no variables.data-* file, so restoring the variables fails."
    else:
        return
    yield flaws.MISSING_VARIABLES.at("", detail, "Copy the SavedModel's whole folder.")


def empty_version(given: Path, file: Path) -> Iterator[Finding]:
    """Warn if `file` is in a folder of versions, and Serving would try a higher one."""
    if not given.is_dir() or file.parent == given:
        return
    highest = _versions(given)[0]
    if highest != file.parent:
        detail = (
            f"TF Serving loads the highest number, {highest}, which holds no saved_model.pb. "
            f"{file.parent} was read instead."
        )
        yield flaws.EMPTY_VERSION.at("", detail, "Complete that version, or move it away.")


def _versions(folder: Path) -> list[Path]:
    """List a folder's versions, the highest first. Like Serving, this goes by their names alone."""
    numbered = (each for each in folder.iterdir() if each.name.isascii() and each.name.isdigit())
    return sorted(numbered, key=lambda each: -int(each.name))


def _model_file(path: Path) -> Path:
    if not path.exists() and Path(f"{path}.index").exists():
        raise kinds.wrong_kind(kinds.CHECKPOINT, "a model", str(path))
    if not path.is_dir():
        return path
    for folder in (path, *_versions(path)):
        for name in SAVED_MODEL_FILES:
            if (folder / name).is_file():
                return folder / name
    raise _no_saved_model(path)


def _no_saved_model(folder: Path) -> InputError:
    """Make the error for a folder without a SavedModel, naming what it holds instead."""
    detail = "The folder holds no saved_model.pb, and no numbered version with one."
    if (folder / "saved_model.cpb").exists():
        detail = "The model is split into chunks (saved_model.cpb), which tfsession cannot read."
        fix = "Export it without experimental_image_format, with its weights as variables."
        return InputError(Problem(str(folder), detail, fix))
    for pattern in ("*/saved_model.pb", "*/*/saved_model.pb", "*.meta", "*.pb", "*.pbtxt"):
        if found := sorted(folder.glob(pattern)):
            return InputError(Problem(str(folder), detail, f"Did you mean {found[-1]}?"))
    for suffix, kind in kinds.BY_SUFFIX.items():
        if found := sorted(folder.glob(f"*{suffix}")):
            return kinds.wrong_kind(kind, "a model that a session can load", str(found[-1]))
    return InputError(Problem(str(folder), detail, unpacking.WHAT_TO_GIVE))
