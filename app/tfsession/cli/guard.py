"""Decides, before any work is done, whether a command may write the file that `-o` names.

A file that the command reads is edited in place or refused. One that it does not read is replaced,
unless it is of a kind that nobody means to replace with a config. Nothing overrides a refusal.
"""

import os
import re
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tfsession import readers, writers
from tfsession.composing.editing.changes import CannotEditError, refusal
from tfsession.core import limits
from tfsession.core.config import with_source
from tfsession.core.findings import InputError
from tfsession.core.input_text import decoded
from tfsession.core.message_table import CONFIG
from tfsession.core.schema.types import message_type
from tfsession.graphs import kinds
from tfsession.readers import header_facts
from tfsession.writers.job import Job

_MODEL_PARTS = (
    *kinds.MODELS,
    *(kinds.KERAS, kinds.HDF5, kinds.TFLITE, kinds.ONNX),
    *(kinds.CHECKPOINT, kinds.SIDE_FILE, kinds.LFS_POINTER),
)
# What shows each kind: `kind: Pod` or `containers:`, `services:`, and `FROM image` at the top.
_DEPLOYMENTS = {
    "a manifest": r"""(?m)(?:^|[{,])[ \t-]*+["']?(?:apiVersion|kind|containers)["']?[ \t]*+:""",
    "a Compose file": r"""(?m)(?:^|[{,]|^[ \t]++(?="))["']?services["']?[ \t]*+:""",
    "a Dockerfile": r"(?i)\A(?:\s++|#.*+|ARG .*+)*+FROM[ \t]++(?!\S++ import )\S",
}
_PLATFORM_FILE = r"(?m)^[ \t]*+platform_configs\s*+:?\s*+[{<]"
# From `# ConfigProto for TensorFlow 2.15` down to the command that wrote the file.
_OWN_HEADER = r"\A# \w++ for TensorFlow .*+\n(?:#.*+\n)*?# ++tfsession compose .*+"
_WORD = re.compile(r"#.*+|\w++")
_PLATFORM = "serving-platform"


def protect(target: str | None, reads: Iterable[str]) -> None:
    """Refuse to replace a file that is read, or that is a model or a deployment.

    `reads` are files, folders with all that is in them, and `-` for standard input.
    """
    if target is None or not _is_file(target):
        return
    refuse_if_read(target, reads)
    data = _head(Path(target), limits.SCAN_CODE_BYTES)
    kind = kinds.other_than_config(data, target)
    if kind and kind in _MODEL_PARTS:
        raise refused(f"{target} is {kind.what}, and would be lost.")
    deployment = _kind_of_deployment(decoded(data))
    if deployment:
        advice = "Give it as an input too, to edit it in place, or write to another file."
        raise refused(f"{target} is {deployment}, and would be lost.", advice)


def refuse_if_read(target: str, reads: Iterable[str]) -> None:
    if any(is_same(target, each) or _lies_in(Path(target), Path(each)) for each in reads):
        raise refused(f"{target} is read by this command, and would be lost.")


def refused(reason: str, advice: str = "") -> CannotEditError:
    return refusal(reason, put=advice or "Write to another file.")


def edited_input(arguments: Namespace, contents: Iterable[bytes | str]) -> int | None:
    """Find the input that `-o` names, by its place among the inputs, whose contents are given.

    A pipe or `--data` has no name, and counts as the file if it has the same content.
    """
    if not _is_file(arguments.output or "-"):
        return None
    for index, ((flag, name), content) in enumerate(zip(arguments.operands, contents, strict=True)):
        is_nameless = flag == "--data" or not _is_file(0 if name == "-" else name)
        if _holds(arguments.output, content) if is_nameless else is_same(arguments.output, name):
            return index
    return None


def is_same(target: str, name: str) -> bool:
    try:
        return os.path.samefile(target, 0 if name == "-" else name)  # noqa: PTH121
    except (OSError, ValueError):
        return False


def _is_file(name: str | int) -> bool:
    return name != "-" and os.path.isfile(name)  # noqa: PTH113


def _holds(target: str, content: bytes | str) -> bool:
    """Tell whether a file has this content, but for the line ends that `$(cat FILE)` drops."""
    wanted = (os.fsencode(content) if isinstance(content, str) else content).rstrip(b"\n")
    return _head(Path(target), len(wanted) + kinds.HEAD_BYTES).rstrip(b"\n") == wanted


def _head(file: Path, size: int) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(size)
    except OSError:
        return b""


def _lies_in(target: Path, folder: Path) -> bool:
    """Tell whether a file is in a model's folder, by any link. A config may be kept beside it."""
    if not folder.is_dir():
        return False
    real = target.resolve()
    is_config = kinds.kind_of(_head(real, kinds.HEAD_BYTES), real.name) is kinds.CONFIG
    if real.parent.samefile(folder) and (
        is_config or header_facts.find(_head(real, kinds.HEAD_BYTES))
    ):
        return False
    names = [str(each) for each in (real, *real.parents)]
    return any(is_same(name, str(each)) for each in folder.rglob("*") for name in names)


def _kind_of_deployment(text: str) -> str | None:
    if re.search(_PLATFORM_FILE, text):
        return "a platform file with other content" if _has_more_than_config(text) else None
    return next((kind for kind, sign in _DEPLOYMENTS.items() if re.search(sign, text)), None)


def _has_more_than_config(platform_file: str) -> bool:
    """Tell whether a platform file has a word or a comment that a new one would lack."""
    platform_file = re.sub(_OWN_HEADER, "", platform_file)
    with suppress(InputError):
        config = readers.read(platform_file, message_type(CONFIG.name), _PLATFORM)
        fresh = writers.write(Job(with_source(config, platform_file=None)), _PLATFORM, force=True)
        ours, theirs = (set(_WORD.findall(each)) for each in (fresh.data.decode(), platform_file))
        return not theirs <= ours
    return True
