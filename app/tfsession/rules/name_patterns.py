"""TensorFlow's grammars for the names of devices and nodes, and for numbers."""

import re
from typing import NamedTuple

from tfsession.core import model

_WORD = "[A-Za-z][A-Za-z0-9_]*+"
_NUMBER = "[0-9]++"
# The parts come in any order, and a later one overrides an earlier one.
_DEVICE_PART = (
    rf"/job:(?P<job>\*|{_WORD})|/replica:(?P<replica>\*|{_NUMBER})|/task:(?P<task>\*|{_NUMBER})"
    rf"|/device:(?P<type>\*|{_WORD})(?::(?P<id>\*|{_NUMBER}))?"
    rf"|/(?P<legacy>cpu|CPU|gpu|GPU):(?P<legacy_id>\*|{_NUMBER})"
)
_INTEGER = re.compile(rf"[ \t-\r]*+([+-]?)({_NUMBER})[ \t-\r]*+")
_NAME_REST = "[A-Za-z0-9_./-]*+"
_NODE = f"[A-Za-z0-9._]{_NAME_REST}"
_SCOPED_NODE = f"{_NODE}(?:>[A-Za-z0-9.]{_NAME_REST})*+"
_SCOPES_SINCE = (2, 0)

JOB_NAMES = "Start it with a letter, and use only letters, digits and _."
NODE_NAMES = "A node's name has letters, digits and _ . / - only, and does not start with / or -."


class Device(NamedTuple):
    """None stands for a part that is left out, or is `*`."""

    job: str | None = None
    replica: int | None = None
    task: int | None = None
    type: str | None = None
    id: int | None = None


def device(name: str) -> Device | None:
    """Parse a full device name, such as `/job:worker/task:0/device:GPU:1`, or any part of one."""
    parts: dict[str, str] = {}
    position = 1 if name == "/" else 0
    while position < len(name):
        match = re.compile(_DEVICE_PART).match(name, position)
        if match is None:
            return None
        position = match.end()
        given = {key: text for key, text in match.groupdict().items() if text}
        if "legacy" in given:
            given = {"type": given["legacy"].upper(), "id": given["legacy_id"]}
        if any(text.isdigit() and model.number(text) >= 2**64 for text in given.values()):
            return None
        if "type" in given:
            # A new type forgets the number of the one before.
            parts["id"] = "*"
        parts |= given
    job, replica, task, kind, index = (parts.get(key, "*").strip("*") for key in Device._fields)
    return Device(job or None, _index(replica), _index(task), kind or None, _index(index))


def is_short_device(name: str) -> bool:
    """Whether a name is like `GPU:0`, which only some parts of TensorFlow take."""
    return bool(re.fullmatch(f"{_WORD}:{_NUMBER}", name))


def is_job(name: str) -> bool:
    return bool(re.fullmatch(_WORD, name))


def is_node(name: str, release: tuple[int, int]) -> bool:
    return bool(re.fullmatch(_SCOPED_NODE if release >= _SCOPES_SINCE else _NODE, name))


def integer(text: str) -> int | None:
    """Read an integer as TensorFlow does, which allows a sign, and blanks around it."""
    match = _INTEGER.fullmatch(text)
    if match is None:
        return None
    return -model.number(match[2]) if match[1] == "-" else model.number(match[2])


def _index(digits: str) -> int | None:
    return model.number(digits) % 2**32 if digits else None
