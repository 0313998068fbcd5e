"""All that a route can take, and how it can fail.

FastAPI describes the answers. The routes read their own query and body, since the tables behind
them know more spellings, give better errors, and judge an input by its own release.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from tfsession import readers
from tfsession.code.languages import LANGUAGES
from tfsession.core.hosts import HOSTS
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema.releases import NEWEST
from tfsession.core.situation import CONTEXTS
from tfsession.web import problems

Json = dict[str, Any]
STRING: Json = {"type": "string"}
_STRINGS: Json = {"type": "array", "items": STRING}
_OBJECT: Json = {"type": "object"}
_FAILURES = {
    404: "No such message.",
    408: "The body took too long.",
    413: "The input is past a limit.",
    415: "The body is compressed.",
    422: "Bad input (see `errors`), or a refusal (see `findings`).",
}


class Param(NamedTuple):
    """`others` are the schemas that it may also have in an envelope."""

    description: str
    schema: Json = STRING
    others: tuple[Json, ...] = ()


def one_of(choices: Iterable[str]) -> Json:
    return {**STRING, "enum": [*choices]}


def component(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


_CONFIGS = (*map(component, MESSAGES), _OBJECT)
_INPUT = Param("A string in any input form, or the message as an object.", STRING, _CONFIGS)
PARAMETERS = {
    **dict.fromkeys(("input", "left", "right"), _INPUT),
    "session": Param("The ConfigProto that the input is used with.", STRING, _CONFIGS),
    "message": Param("The message, by default ConfigProto.", one_of(MESSAGES)),
    "tf": Param(f"The TensorFlow release, such as {NEWEST}. /check and /scan also take `all`."),
    "from": Param("The input's form. Without it, it is detected.", one_of(readers.FORMS)),
    "context": Param("Where the config is used, by default `local`.", one_of(CONTEXTS)),
    "host": Param("The program that loads the config, or that wrote the log.", one_of(HOSTS)),
    "cpus": Param("The container's CPU limit, like 2 or 500m.", STRING, ({"type": "number"},)),
    "env": Param("`NAME=VALUE`, a variable of the host.", _STRINGS, (_OBJECT, STRING)),
    "signature": Param("The model's signature, where it has several."),
    "tags": Param("The tags of the model's graph, with commas.", STRING, (_STRINGS,)),
    "file": Param("The text's file name, whose suffix tells its language."),
    "language": Param("Its language, if no suffix tells it.", one_of(LANGUAGES)),
    "to": Param("The output format."),
    "preset": Param("`NAME[:k=v,...]`, from `/presets`.", _STRINGS),
    "set": Param("`PATH=VALUE`. A path may also be a parameter of its own.", _STRINGS),
    "unset": Param("A path to remove.", _STRINGS),
    "variable": Param("A path whose value the snippet takes at run time.", _STRINGS),
    "prefix": Param("What goes before every name that a snippet defines."),
    "base": Param("Serialized bytes to start from, as base64url."),
    "force": Param("Answer despite errors or losses.", {"type": "boolean"}),
}


def failures(*statuses: int) -> dict[int | str, Json]:
    """Describe some failures of a route, by default all."""
    content = {problems.MEDIA_TYPE: {"schema": component("ProblemDocument")}}
    return {x: {"description": _FAILURES[x], "content": content} for x in statuses or _FAILURES}
