"""Tries one config, for `verify`."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from . import note
from .c_api import Api
from .session import ApiSession, SessionCall, StatusError


def check(api: Api | None, given: dict[str, Any]) -> None:
    """Note the outcome. Python's Session and the C API each refuse configs that the other takes."""
    try:
        if given["in_python"]:
            _in_python(given)
        if api is not None:
            _in_c(api, given)
    except StatusError as error:
        note(outcome="error", reason=str(error))
    else:
        note(outcome="ok", reason="")


def _in_c(api: Api, given: dict[str, Any]) -> None:
    """Load and run as C, Go, Java and Serving do."""
    note(stage=f"loading {given['title']} through the C API")
    try:
        session = ApiSession(api, given["config"], given["path"], given["tags"])
    except StatusError as error:
        loader = "The C API" if given["tags"] is None else "The SavedModel loader of the C API"
        raise StatusError(f"{loader} refuses it: {error}") from None
    note(stage=f"placing {given['title']}", devices=session.devices())
    session.place()
    if given["fetches"]:
        note(stage=f"running {given['title']}", ran=True)
        SessionCall(session, given["feeds"], given["fetches"], given["options"]).run()
        note(stage="closing the session")
        session.close()


def _in_python(given: dict[str, Any]) -> None:
    """Run the small graph, whose input is of floats, in Python's Session."""
    tf = import_module("tensorflow").compat.v1
    unreadable = import_module("google.protobuf.message").DecodeError
    ((fed, (_, shape, data)),) = given["feeds"].items()
    feeds = {fed: memoryview(data).cast("f", shape).tolist()}
    try:
        config = tf.ConfigProto.FromString(given["config"])
        options = tf.RunOptions.FromString(given["options"])
        note(stage="opening the session")
        with tf.Session(graph=tf.Graph(), config=config) as session:
            devices = [each.name for each in session.list_devices()]
            note(stage=f"running {given['title']}", devices=devices)
            tf.saved_model.load(session, given["tags"], given["path"])
            session.run(given["fetches"], feeds, options=options)
            note(stage="closing the session")
    except (tf.errors.OpError, ValueError, unreadable) as raised:
        # Python can fail while it words TensorFlow's error.
        error = raised.__context__ if isinstance(raised.__context__, tf.errors.OpError) else raised
        text = str(getattr(error, "message", None) or error)
        raise StatusError(f"{type(error).__name__}: {text.strip().rstrip('.')}.") from None
