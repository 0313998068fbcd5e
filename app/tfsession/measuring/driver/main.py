"""Loads TensorFlow, and does what FOLDER/given describes."""

import faulthandler
import os
import pickle
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from . import c_api, note, timing, verifying


def main(folder: str) -> None:
    """Verify the config that is given. Without one, time those that come on standard input."""
    given = pickle.loads(Path(folder, "given").read_bytes())
    # Should tfsession be killed, this ends a TensorFlow that hangs.
    faulthandler.dump_traceback_later(given["lifetime"], exit=True)
    with suppress(ImportError):
        resource = import_module("resource")
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if given["cores"]:
        os.sched_setaffinity(0, given["cores"])
    # Standard output is only for waking tfsession. What TensorFlow prints goes to the log.
    bell = os.dup(1)
    os.dup2(2, 1)
    if given.get("in_python"):
        import_module("tensorflow")
    api = c_api.load(given["lib"]) if given["lib"] else c_api.in_wheel()
    version = api.Version().decode() if api else sys.modules["tensorflow"].__version__

    os.chdir(folder)
    note(tf=version, has_c_api=api is not None)
    if "config" in given:
        verifying.check(api, given)
    elif api is not None:
        # The watchdog is a thread, which must not be there at a fork. `serve` needs none.
        faulthandler.cancel_dump_traceback_later()
        timing.serve(api, given, bell)
