"""The commands that start other processes: serve and verify."""

import os
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tfsession.cli import operands, situations, terminal
from tfsession.cli.command import JSON, READING, Option, Status, command, option, repeated
from tfsession.cli.configs import SESSION
from tfsession.cli.numbers import SECONDS, between
from tfsession.composing import composer
from tfsession.core.findings import InputError, Problem, as_data
from tfsession.measuring import verification
from tfsession.measuring.child import TensorFlow, UnavailableError
from tfsession.measuring.feeding import Inputs

TENSORFLOW = (
    option("--python", "PATH", "a Python with TensorFlow (default: this one)"),
    option("--lib", "PATH", "a libtensorflow, in place of a Python"),
)
MODEL_INPUTS = (
    option("--batch", "N", "the inputs' first size (default: 1)", type=between(1, 2**31 - 1)),
    repeated("--shape", "NAME=SIZE,...", "an input's whole shape"),
    repeated("--feed", "NAME=FILE", "an input's values, in a .npy file"),
    repeated("--fetch", "NAME", "an output to compute (default: all)"),
)


def _setting(flag: str, metavar: str, help: str, default: str, **settings: Any) -> Option:
    """Make an option whose default comes from the environment."""
    variable = "TFSESSION_" + flag.removeprefix("--").replace("-", "_").upper()
    help += f" (default: {variable}, or {default or 'none'})"
    return option(flag, metavar, help, default=os.environ.get(variable) or default, **settings)


@command(
    "",
    "tfsession serve --port 8080",
    _setting("--host", "HOST", "the address to listen on", "127.0.0.1"),
    _setting("--port", "PORT", "the port to listen on", "8000", type=between(0, 65535)),
    _setting("--workers", "N", "the number of processes", "1", type=between(1, 256)),
    _setting("--root-path", "P", "the path prefix that a proxy serves it under", ""),
)
def serve(arguments: Namespace) -> Status:
    """Run the page and the REST API."""
    from tfsession.web import server

    started = server.run(arguments.host, arguments.port, arguments.workers, arguments.root_path)
    return Status.FINE if started else Status.COULD_NOT_RUN


@command(
    "INPUT",
    "tfsession verify config.pb --python ~/venvs/tf/bin/python",
    *TENSORFLOW,
    option("--timeout", "SECONDS", "the time limit (default: 120)", default=120, type=SECONDS),
    SESSION,
    *situations.WITH_MODEL,
    *MODEL_INPUTS,
    situations.ENV,
    JSON,
    *READING,
    situations.CONTEXT,
)
def verify(arguments: Namespace) -> Status:
    """Try a config in your own TensorFlow, in a child process."""
    situation = situations.situation_of(arguments)
    if situation.model and not arguments.operands:
        config = composer.build(operands.recipe_of(arguments, arguments.tf, situation))
    else:
        (config,) = operands.configs(arguments, 1, situation)
    terminal.report(config.findings)
    chosen = replace(tensorflow(arguments), env=situation.env)
    session, inputs = operands.session(arguments, arguments.tf), model_inputs(arguments)
    try:
        with ending_gently():
            report = verification.verify(
                config, chosen, arguments.timeout, session, situation.model, inputs
            )
    except UnavailableError as error:
        terminal.error(str(error))
        return Status.COULD_NOT_RUN
    if arguments.json:
        terminal.show_json(as_data(report))
    else:
        terminal.show("\n".join(_lines(report)))
    return Status.FINE if report.outcome == "ok" else Status.FAILED


def _lines(report: verification.Verification) -> Iterator[str]:
    style = "name" if report.outcome == "ok" else "error"
    yield f"TensorFlow {report.tf}: {terminal.styled(report.outcome, style, sys.stdout)}"
    if report.reason:
        yield report.reason
    yield from (terminal.describe(each, sys.stdout) for each in report.findings)
    yield from (f"  {device}" for device in report.devices)
    counts = {"intra-op": report.intra_op_threads, "inter-op": report.inter_op_threads}
    pools = [f"{name} {count}" for name, count in counts.items() if count is not None]
    if pools:
        yield (
            f"Threads in the pools: {', '.join(pools)}. In your own program, an earlier session "
            f"can decide them. Run it with TF_CPP_VMODULE={verification.POOL_MODULES}, and give "
            "its log to `tfsession diagnose`."
        )


def tensorflow(arguments: Namespace) -> TensorFlow:
    """Choose the TensorFlow to run. Beside --lib, our own Python runs the driver."""
    if arguments.python is None:
        return TensorFlow(lib=arguments.lib)
    if arguments.lib is not None:
        raise InputError(Problem("", "--python and --lib each name a TensorFlow.", "Give one."))
    return TensorFlow(python=arguments.python)


def model_inputs(arguments: Namespace) -> Inputs:
    lists = map(tuple, (arguments.feed, arguments.shape, arguments.fetch))
    given = Inputs(arguments.batch, *lists)
    if given != Inputs() and arguments.model is None:
        detail = "--batch, --shape, --feed and --fetch are for a model, and none is given."
        raise InputError(Problem("model", detail, "Add --model PATH."))
    return given


@contextmanager
def ending_gently() -> Iterator[None]:
    """Treat `kill` and a closed terminal as Ctrl-C, so that the child and its files are removed."""
    numbers = []
    if os.name == "posix" and threading.current_thread() is threading.main_thread():
        # One that is ignored, as SIGHUP is under nohup, stays so.
        wanted = (signal.SIGTERM, signal.SIGHUP)
        numbers = [each for each in wanted if signal.getsignal(each) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
