"""Runs the service on uvicorn."""

import logging
import os
import sys

import uvicorn
from fastapi import FastAPI

from tfsession.core import limits
from tfsession.web import create_app


def _without_query(record: logging.LogRecord) -> bool:
    """Cut the query off, since it can hold a config, and a config internal host names."""
    parts = record.args or ()
    record.args = tuple(x.partition("?")[0] if isinstance(x, str) else x for x in parts)
    return True


def worker() -> FastAPI:
    # The event loop gives up the GIL at every socket call. While a thread works on a heavy
    # request, this is how long the loop waits to get it back, and 5 ms is the default.
    sys.setswitchinterval(0.001)
    logging.getLogger("uvicorn.access").addFilter(_without_query)
    return create_app()


def run(host: str, port: int, workers: int, root_path: str) -> bool:
    """Serve until stopped. False means that it could not start."""
    os.environ["TFSESSION_ROOT_PATH"] = root_path
    try:
        uvicorn.run(
            f"{__name__}:worker",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            # httptools is faster, but would buffer a header of any size.
            http="h11",
            h11_max_incomplete_event_size=limits.HEAD_BYTES,
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=8,
        )
    except SystemExit as stop:
        return not stop.code
    return True
