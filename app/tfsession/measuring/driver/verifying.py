"""Tries one config, for `verify`."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from . import note
from .c_api import Api
from .session import ApiSession, SessionCall, StatusError, noting_outcome


def check(api: Api | None, given: dict[str, Any]) -> None:
    """Note the outcome. Python's Session and the C API each refuse configs that the other takes."""
    with noting_outcome():
        if given["in_python"]:
            _in_python(given)
        if api is not None:
            session = ApiSession(api, given)
            if given["fetches"]:
                SessionCall(session, given["feeds"], given["fetches"], given["options"]).run()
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
