"""Tries one config: on the user's model, or else on a small graph."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from google.protobuf.message import DecodeError

from tfsession import diagnosing
from tfsession.core.config import Config, walk
from tfsession.core.findings import Finding, InputError, Problem
from tfsession.core.message_table import CONFIG, RUN
from tfsession.core.model import Model
from tfsession.core.schema import releases
from tfsession.core.schema.types import message_type
from tfsession.measuring import confinement, small_graph, workload
from tfsession.measuring.child import TensorFlow, scratch_folder, started
from tfsession.measuring.feeding import Inputs

# With TF_CPP_VMODULE set to this, TensorFlow logs the sizes of its pools.
POOL_MODULES = "local_device=1,process_util=1,session_factory=2"


@dataclass(frozen=True)
class Verification:
    """`tf` is the version found, and `outcome` is `ok`, `error`, `abort` or `timeout`.

    `reason` is TensorFlow's, then whatever was not tried, and `findings` explain a known one. The
    counts are the pools' real sizes, or None for one that was not made or not logged.
    """

    tf: str
    outcome: str
    reason: str
    devices: tuple[str, ...]
    intra_op_threads: int | None
    inter_op_threads: int | None
    findings: tuple[Finding, ...]


def verify(
    config: Config,
    tensorflow: TensorFlow,
    timeout: float,
    session: Config | None = None,
    model: Model | None = None,
    inputs: Inputs | None = None,
) -> Verification:
    """Open a session and run it once. `session` is the ConfigProto for a RunOptions.

    `timeout` is in seconds, and includes the time that TensorFlow takes to load.
    """
    asked = _session_and_options(config, session)
    # The pools are logged, whatever the user has silenced.
    own = {**os.environ, **tensorflow.env}.get("TF_CPP_VMODULE")
    modules = f"{own},{POOL_MODULES}" if own else POOL_MODULES
    env = {**tensorflow.env, "TF_CPP_VMODULE": modules, "TF_CPP_MIN_LOG_LEVEL": "0"}
    with scratch_folder() as folder:
        local, options, remarks = confinement.confined(*asked, folder)
        if model is None:
            work = small_graph.save(options, folder)
        else:
            work = workload.to_verify(model, inputs or Inputs(), folder)
        in_python = model is None and tensorflow.lib is None
        given = {**vars(work), "config": local, "options": options, "in_python": in_python}
        with started(replace(tensorflow, env=env), folder, given, timeout) as child:
            end = time.monotonic() + timeout
            version = child.version(end, needs_c_api=model is not None)
            child.wait_for("outcome", end)
            outcome, reason = child.outcome(child.process.poll(), timeout)
            notes = child.notes()
            with (folder / "log").open("rb") as log:
                intra, inter = diagnosing.pool_sizes(log)

    minor = ".".join(version.split(".")[:2])
    release = minor if minor in releases.RELEASES else None
    remarks += _not_tried(*asked, release, notes)
    if outcome == "ok":
        remarks += work.remarks
    elif notes.get("ran"):
        remarks += work.doubts(reason)
    findings = diagnosing.causes(reason, release, model)
    reason = " ".join([reason, *remarks]).strip()
    return Verification(version, outcome, reason, tuple(notes["devices"]), intra, inter, findings)


def _session_and_options(config: Config, session: Config | None) -> tuple[bytes, bytes]:
    if config.message == RUN.name:
        return b"" if session is None else bytes(session), bytes(config)
    if config.message != CONFIG.name:
        detail = f"verify tries a ConfigProto or a RunOptions, not a {config.message}."
        raise InputError(Problem("message", detail, "Use check for this message."))
    if session is not None:
        detail = "a session is the ConfigProto that a RunOptions is used with."
        raise InputError(Problem("session", detail, "Choose these messages, or leave it out."))
    return bytes(config), b""


def _not_tried(
    config: bytes, options: bytes, release: str | None, notes: dict[str, Any]
) -> Iterator[str]:
    if notes.get("has_c_api") is False:
        yield "This build hides its C API, so only Python's Session was tried."
    # If the release cannot parse them, TensorFlow has said so itself.
    with suppress(DecodeError):
        session = message_type(CONFIG.name, release).plain.FromString(config)
        run = message_type(RUN.name, release).plain.FromString(options)
        if release and any(map(walk.has_unknown_fields, (session, run))):
            yield "This release does not know some of the fields, and ignores them."
        lacks_gpu = notes["devices"] and not any("/device:GPU:" in x for x in notes["devices"])
        if lacks_gpu and session.gpu_options.ByteSize():
            yield "The session has no GPU, so gpu_options were not put to the test."
