"""Signs of TensorFlow's settings where no reader found any, so that silence means clean."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import re2

from tfsession.core.config import Config, source_of
from tfsession.core.findings import Problem
from tfsession.core.hosts import SERVING

_VARIABLE = (
    rb"(TF_NUM_INT(?:RA|ER)OP_THREADS|TF_XLA_FLAGS|TF_FORCE_GPU_ALLOW_GROWTH|TF_GPU_ALLOCATOR)"
)
# In any file, as in `env["TF_XLA_FLAGS"] =`, `setenv("TF_XLA_FLAGS"` or `name: TF_XLA_FLAGS`.
_OF_A_PROCESS = re2.compile(
    rb"""(?:^|[^\w{$])%b["'\]]*[ \t]*(?::|[:?+]?=(?:[^=]|$))""" % _VARIABLE
    + rb"|(?i:setenv|putenv|set_var|setdefault|SetEnvironmentVariable|\bname|\bENV)"
    + rb"[^\w\n]+%b\b" % _VARIABLE
    + rb"|(--tensorflow_)(?:int(?:ra|er)_op_parallelism|session_parallelism|session_config_file)"
)
# In a file that no reader took, also as in `tf$ConfigProto(` or `gpu_options {`.
_OF_ANYTHING = re2.compile(
    _OF_A_PROCESS.pattern + rb"|\bConfigProto(?:\(|\{|\.new)|\bTF_SetConfig\b|sess_config=0x"
    rb'|\b(?:gpu_options|int(?:ra|er)_op_parallelism_threads)"? ?[:={$]'
    rb"|\bimage[^\w\n]+[\w./-]*tensorflow/serving"
)
# A line that is a comment, or only prints.
_IDLE = re.compile(rb"\s*+(?:#(?!define)|//|/?\*|::|;|--\s|(?i:@?rem\s)|@?echo [^>|]*+$)")


def in_read_file(text: str, configs: Sequence[Config]) -> Iterator[Problem]:
    """List the lines that set a variable or a flag of which none of a file's sites knows."""
    sources = [source_of(each) for each in configs]
    known = {name for each in sources for name in (*each.spans, *each.situation.env)}
    if any(each.situation.host in SERVING for each in sources):
        known.add("--tensorflow_")
    for line in _lines(text, _OF_A_PROCESS, known):
        detail = "A setting of TensorFlow was not seen to reach a process, so it is not checked."
        yield Problem("", detail, "If it is right, add the comment `tfsession: ignore`.", line)


def in_other_file(text: str) -> Problem | None:
    """Find the first line that holds a setting, in a file of a kind that is not read."""
    for line in _lines(text, _OF_ANYTHING, set()):
        detail = "This kind of file is not read, and it holds settings of TensorFlow."
        return Problem("", detail, "Scan what is generated from it, or exclude it.", line)
    return None


def _lines(text: str, pattern: Any, known: set[str]) -> Iterator[int]:
    data = text.encode(errors="replace")
    if not pattern.search(data):
        return
    for number, line in enumerate(data.split(b"\n"), 1):
        is_idle = len(line) < len("gpu_options") or _IDLE.match(line)
        found = [] if is_idle else pattern.findall(line.partition(b" # ")[0])
        if {b"".join(each).decode() for each in found} - known:
            yield number
