"""Writes a backported model to a new place: whole or not at all, and never over anything."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from google.protobuf import text_format

from tfsession.core.findings import InputError, Problem
from tfsession.core.schema.types import GRAPH, type_in
from tfsession.graphs import backporting, kinds, locating
from tfsession.graphs.adapters import Adaptation
from tfsession.graphs.backporting import Backport

_TEXT = ".pbtxt"
# An output with one of these is the model's one file. Any other is a SavedModel's folder.
_ONE_FILE = (".pb", _TEXT, ".meta")
# What is copied from a folder that was not given itself, and so may hold anything else.
_PARTS = ("variables", "assets", "assets.extra", "keras_metadata.pb", "fingerprint.pb")
_NO_FINGERPRINT = Adaptation("stale-file", "", "Left out fingerprint.pb, the original's hash.", 1)
_ELSEWHERE = "Choose a new name outside the model."


def backport_to(
    model: str | os.PathLike[str] | bytes,
    tf: str,
    output: str | os.PathLike[str] | None = None,
    *,
    tags: str | Iterable[str] | None = None,
) -> Backport:
    """Backport a model's folder, file or bytes, and write the copy to any `output`."""
    target = None if output is None else free_place(os.fspath(output))
    if isinstance(model, str | os.PathLike):
        with locating.opened(os.fspath(model)) as (file, data):
            result = backporting.backport(data, tf, name=str(file), tags=tags)
            warnings = tuple(locating.empty_version(Path(model), file))
        result = replace(result, findings=result.findings + warnings)
        if target and result.kind == kinds.SAVED_MODEL.name:
            return _write_saved_model(result, Path(model), file.parent, target)
    else:
        result = backporting.backport(model, tf, tags=tags)
    if target:
        write_file(result, target)
    return result


def free_place(name: str) -> Path:
    """Find where a name leads. Raises InputError if writing there would replace anything."""
    if not name or "\0" in name:
        raise InputError(Problem("output", "this is not a path.", _ELSEWHERE))
    target = Path(os.path.realpath(name))
    with _explained(target):
        if target.is_dir():
            is_taken = any(target.iterdir())
        elif target.is_file():
            is_taken = target.stat().st_size > 0
        else:
            is_taken = os.path.lexists(target)
    if is_taken:
        raise InputError(Problem(name, "it exists, and a backport replaces nothing.", _ELSEWHERE))
    return target


def write_file(result: Backport, target: Path) -> None:
    """Write the model's one file to a free place, as text if its name asks for that."""
    data = _as_text(result, target) if target.suffix == _TEXT else result.data
    with _drafted(target) as draft:
        draft.write_bytes(data)


def _as_text(result: Backport, target: Path) -> bytes:
    if result.kind != kinds.GRAPH.name:
        detail = f"a {result.kind} is written in binary, since older releases refuse newer text."
        raise InputError(Problem(str(target), detail, "Choose a name that ends in .pb."))
    # In text, unlike in binary, a release refuses a field that it lacks.
    of = type_in(GRAPH, result.tf)
    assert of, "every release has graphs"
    graph = of.plain.FromString(result.data)
    graph.DiscardUnknownFields()
    return text_format.MessageToString(graph).encode()


def _write_saved_model(result: Backport, given: Path, folder: Path, target: Path) -> Backport:
    """Write the copy of the SavedModel in `folder`, which `given` is, or holds, or is part of."""
    with _explained(target):
        if given.is_dir():
            _keep_out(target, given)
        if given.is_dir() or (folder / "variables").exists():
            _keep_out(target, folder)
        parts = [
            each
            for each in sorted(folder.iterdir())
            if each.name not in locating.SAVED_MODEL_FILES
            and (given.is_dir() or each.name in _PARTS)
        ]
        contents = list(_contents(parts, target, above=(folder.resolve(),)))
    if not given.is_dir() and target.suffix in _ONE_FILE:
        write_file(result, target)
        return result
    if result.changes and folder / "fingerprint.pb" in contents:
        contents.remove(folder / "fingerprint.pb")
        result = replace(result, changes=(*result.changes, _NO_FINGERPRINT))
    with _drafted(target) as draft:
        # Of Serving's folder of versions, the copy keeps the number.
        copy = draft / folder.relative_to(given) if given.is_dir() else draft
        copy.mkdir(parents=True)
        (copy / locating.SAVED_MODEL_FILES[0]).write_bytes(result.data)
        for each in contents:
            if each.is_dir():
                (copy / each.relative_to(folder)).mkdir()
            else:
                shutil.copyfile(each, copy / each.relative_to(folder))
    return result


def _contents(parts: Iterable[Path], target: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Yield these files and folders with all that they hold. Links are followed."""
    for part in parts:
        if part.is_file():
            yield part
        elif part.is_dir() and part.resolve() not in above:
            _keep_out(target, part)
            yield part
            yield from _contents(sorted(part.iterdir()), target, (*above, part.resolve()))
        else:
            detail = "it is a broken link, a loop or a special file, and cannot be copied."
            raise InputError(Problem(str(part), detail, "Mend or remove it."))


def _keep_out(target: Path, folder: Path) -> None:
    # By identity, since a mount or a disk that ignores case gives one folder several names.
    if any(each.exists() and each.samefile(folder) for each in (target, *target.parents)):
        raise InputError(Problem(str(target), "this is inside the model.", _ELSEWHERE))


@contextmanager
def _drafted(target: Path) -> Iterator[Path]:
    """Give a name to write a file or a folder at, and move that in once it is complete."""
    with _explained(target), tempfile.TemporaryDirectory("", ".tfsession-", target.parent) as aside:
        draft = Path(aside, "draft")
        yield draft
        draft.replace(target)


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        detail = f"cannot write the copy: {error.strerror}."
        fix = "Check that its folder is there, and that all of the model can be read."
        raise InputError(Problem(str(target), detail, fix)) from None
