"""The query of `/compose`, which is also the page's share link.

Links are stored by users, so whatever this reads once it must read for ever.
"""

import base64
from dataclasses import dataclass, field, replace
from urllib.parse import quote, urlencode

from tfsession import composer, limits, paths, readers
from tfsession.config import edits
from tfsession.findings import InputError, Problem, quoted
from tfsession.messages import find_message
from tfsession.schema import scalars
from tfsession.schema.types import message_type
from tfsession.web.bodies import Pairs

_SINGLE = ("message", "tf", "context", "to", "from", "base", "force")
# Every other name is a field path. `kept` holds what the page remembers of other messages.
RESERVED = (*_SINGLE, "preset", "set", "unset", "variable", "kept")
_SWITCH = {"": True, "true": True, "1": True, "false": False, "0": False}


@dataclass
class Query:
    """`options` holds the names that take one value. In `values`, None unsets a path."""

    options: dict[str, str] = field(default_factory=dict)
    presets: list[str] = field(default_factory=list)
    values: list[tuple[str, str | None]] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def get(self, name: str, default: str) -> str:
        return self.options.get(name) or default

    @property
    def force(self) -> bool:
        return _SWITCH.get(self.options.get("force", "false").lower(), False)


def parse(given: Pairs) -> Query:
    query = Query()
    lists = {"preset": query.presets, "variable": query.variables, "kept": query.kept}
    for name, value in given:
        if name in _SINGLE:
            query.options[name] = value
        elif name in lists:
            lists[name].append(value)
        elif name == "unset":
            query.values.append((value, None))
        else:
            try:
                # An unescaped `=` inside brackets has split the pair too early.
                whole = value if name == "set" else f"{name}={value}" if "[" in name else None
                query.values.append(
                    (name, value) if whole is None else paths.split_assignment(whole)
                )
            except InputError as error:
                query.problems += error.problems
    if (force := query.options.get("force", "")).lower() not in _SWITCH:
        query.problems.append(
            Problem("force", f"{quoted(force)} is not a boolean.", "Write true or false.")
        )
    return query


def takes_graph(message: str) -> bool:
    return find_message(message).graph_field is not None


def service_limits(message: str) -> limits.Limits:
    return limits.UPLOADED_GRAPH if takes_graph(message) else limits.CONFIG


def recipe(
    query: Query, message: str, inputs: list[bytes], files: list[composer.File]
) -> composer.Recipe:
    """The layers are `base`, then the inputs."""
    tf, within = query.options.get("tf") or None, service_limits(message)
    layers: list[composer.Layer] = [*inputs]
    names = [f"input {number}" for number in range(1, len(inputs) + 1)]
    problems = [*query.problems]
    if base := query.options.get("base"):
        of = message_type(message, tf)
        try:
            layers.insert(0, readers.read(from_base64(base), of, "binary", within))
            names.insert(0, "base")
        except InputError as error:
            problems += (replace(each, path=each.path or "base") for each in error.problems)
    values: list[composer.File | edits.Edit] = [
        *files,
        *(edits.Edit(*each) for each in query.values),
    ]
    form = query.options.get("from") or None
    return composer.Recipe(
        message, tf, query.presets, layers, values, names, form, within, problems
    )


def from_base64(text: str, name: str = "base") -> bytes:
    try:
        return scalars.from_base64(text)
    except ValueError:
        raise InputError(Problem(name, "it is not base64url.", "Copy the whole link.")) from None


def to_base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def encode(given: Pairs) -> str:
    """Brackets are escaped too: curl, chat programs and Markdown all trip over them."""
    return urlencode(given, safe=":,/", errors="surrogateescape", quote_via=quote)
