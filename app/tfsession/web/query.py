"""The query of `/compose`, which is also the page's share link.

Links are stored by users, so whatever this reads once it must read for ever.
"""

import base64
from dataclasses import dataclass, field, replace
from urllib.parse import quote, urlencode

from tfsession.composing import composer
from tfsession.composing.layers import File, Layer
from tfsession.core import limits, paths
from tfsession.core.config import diagnosis, edits
from tfsession.core.findings import InputError, Problem, quoted
from tfsession.core.message_table import find_message
from tfsession.core.schema import scalars
from tfsession.core.schema.types import message_type
from tfsession.core.situation import UNSTATED, Situation
from tfsession.web.bodies import Pairs

_SITUATION = ("context", "host", "cpus", "signature", "tags")
_SINGLE = ("message", "tf", "to", "from", "base", "force", "prefix", *_SITUATION)
# Every other name is a field path. `kept` holds what the page remembers of other messages.
RESERVED = (*_SINGLE, "preset", "set", "unset", "variable", "env", "kept")
_SWITCH = {"": True, "true": True, "1": True, "false": False, "0": False}


@dataclass
class Query:
    """What a query asks for.

    `options` holds the names that take one value. In `values`, None unsets a path.
    """

    options: dict[str, str] = field(default_factory=dict)
    presets: list[str] = field(default_factory=list)
    values: list[tuple[str, str | None]] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    env: list[str] = field(default_factory=list)

    def get(self, name: str, default: str) -> str:
        return self.options.get(name) or default

    @property
    def force(self) -> bool:
        return _SWITCH.get(self.options.get("force", "false").lower(), False)


def parse(given: Pairs) -> Query:
    """Sort the pairs of a query. What is wrong with them goes to `problems`."""
    query = Query()
    lists = {
        "preset": query.presets,
        "variable": query.variables,
        "env": query.env,
        "kept": query.kept,
    }
    for name, value in given:
        if name in _SINGLE:
            query.options[name] = value
        elif name in lists:
            lists[name].append(value)
        elif name == "unset":
            query.values.append((value, None))
        else:
            try:
                query.values.append(_assignment(name, value))
            except InputError as error:
                query.problems += error.problems
    force = query.options.get("force", "")
    if force.lower() not in _SWITCH:
        detail = f"{quoted(force)} is not a boolean."
        query.problems.append(Problem("force", detail, "Write true or false."))
    return query


def _assignment(name: str, value: str) -> tuple[str, str]:
    if name == "set":
        return paths.split_assignment(value)
    if "[" in name:
        # An unescaped `=` inside the brackets may have split the pair too early.
        return paths.split_assignment(f"{name}={value}")
    return name, value


def service_limits(message: str) -> limits.Limits:
    """Choose the limits on one input of this message."""
    return limits.UPLOADED_GRAPH if find_message(message).graph_field else limits.CONFIG


def recipe(
    query: Query,
    message: str,
    inputs: list[bytes],
    files: list[File],
    situation: Situation = UNSTATED,
) -> composer.Recipe:
    """Make the Recipe of a request. Its layers are `base`, then the inputs."""
    tf, within = query.options.get("tf") or None, service_limits(message)
    layers: list[Layer] = [*inputs]
    names = [f"input {number}" for number in range(1, len(inputs) + 1)]
    problems = [*query.problems]
    if base := query.options.get("base"):
        of = message_type(message, tf)
        try:
            layers.insert(0, diagnosis.from_bytes(of, from_base64(base), within))
            names.insert(0, "base")
        except InputError as error:
            problems += (replace(each, path=each.path or "base") for each in error.problems)
    return composer.Recipe(
        message=message,
        tf=tf,
        presets=query.presets,
        layers=layers,
        values=[*files, *(edits.Edit(path, value) for path, value in query.values)],
        names=names,
        form=query.options.get("from") or None,
        limits=within,
        problems=problems,
        situation=situation,
        variables=query.variables,
    )


def from_base64(text: str, name: str = "base") -> bytes:
    try:
        return scalars.from_base64(text)
    except ValueError:
        raise InputError(Problem(name, "it is not base64url.", "Copy the whole link.")) from None


def to_base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def encode(given: Pairs) -> str:
    """Write a query. Brackets are escaped, since curl, chats and Markdown trip over them."""
    return urlencode(given, safe=":,/", errors="surrogateescape", quote_via=quote)
