"""The route `/compose`.

Any path may be a name in its query, so openapi.py describes it, once for each message.
"""

import re
from dataclasses import dataclass, field, replace
from functools import partial

from fastapi import APIRouter, Request
from fastapi.responses import Response

from tfsession.composing import composer
from tfsession.composing.layers import File
from tfsession.core import budget, limits
from tfsession.core.findings import InputError, Problem, quoted, too_large, too_many_values
from tfsession.core.message_table import find_message
from tfsession.core.schema.types import field_at, message_type
from tfsession.web import answers, bodies, guards, query
from tfsession.web.rest import calls

router = APIRouter(prefix="/api/v1", include_in_schema=False)

_STEPS_FOR_A_PAIR = 8
# The start of a form, up to the end of its first line or pair: gpu_options.allow_growth=true
_FIRST_PAIR = re.compile(rb"(?P<name>\w+)[\w.%\[\]:/-]*+=[^&\n]*+(?:&|\s*+\Z)")
# Pairs that cannot be base64, code or FFmpeg's option: allow_growth=true&a_b=1
_PLAIN_PAIRS = re.compile(rb"(?!.*sess_config)(?:[\w.%\[\]:/-]++=[\w.%,:/+-]++(?:&|\Z))++")
# The start of a JSON list that is not empty: [50, 2
_LIST = re.compile(rb"\s*\[\s*[^\]\s]")


@dataclass
class _Given:
    """What the query and the body hold together."""

    pairs: bodies.Pairs
    inputs: list[bytes] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    model: bytes | None = None


@router.api_route("/compose/{message}", methods=["GET", "HEAD", "POST"])
async def compose(request: Request) -> Response:
    message = calls.message_in_path(request.path_params["message"])
    kind = bodies.media_type(request)
    work = partial(_compose, request, message, kind)
    if kind == bodies.MULTIPART:
        return await guards.answer(request, bodies.UPLOAD_BYTES, work)
    most = query.service_limits(message).binary_bytes
    return await guards.answer(request, most, work, is_light=True)


def _compose(request: Request, message: str, kind: str, body: bytes) -> Response:
    given = _take_apart(request, message, kind, body)
    asked = query.parse(given.pairs)
    _check_query(asked, message)
    budget.spend(_STEPS_FOR_A_PAIR * len(given.pairs))
    to = composer.find_format(asked.get("to", "binary"))
    stated = {**asked.options, "env": asked.env, "model": given.model}
    call = calls.Call(stated, kind if given.inputs else "")
    situation = call.situation()
    recipe = query.recipe(asked, message, given.inputs, given.files, situation)
    config = call.build(replace(recipe, stays_open=to is composer.SAME))
    if to.name not in answers.CHEAP_FORMATS:
        answers.check_renderable(config)
    output = composer.produce(
        config,
        to.name,
        situation,
        variables=asked.variables,
        prefix=asked.get("prefix", ""),
        force=asked.force,
        service_url=answers.service_url(request),
    )
    return answers.download(config, to, output)


def _check_query(asked: query.Query, message: str) -> None:
    other = asked.get("message", message)
    if find_message(other).name != message:
        detail = f"the query says {quoted(other)}, but the address says {message}."
        raise InputError(Problem("message", detail, "Remove it from the query."))
    if any(path == "model" for path, _ in asked.values):
        raise calls.model_as_path()


def _take_apart(request: Request, message: str, kind: str, body: bytes) -> _Given:
    given = _Given(bodies.pairs(request.scope["query_string"]))
    if not body:
        return given
    if kind == bodies.MULTIPART:
        _add_parts(given, bodies.parts(request, body), message)
    elif kind == bodies.FORM and _is_form(body, message):
        given.pairs += bodies.pairs(body)
    else:
        given.inputs.append(body)
        # A list of bytes is a literal, even when it is sent as JSON.
        if kind == bodies.JSON and not _LIST.match(body):
            given.pairs.insert(0, ("from", "json"))
    return given


def _add_parts(given: _Given, parts: list[bodies.Part], message: str) -> None:
    """Sort the parts into layers, message fields, the model, and pairs as in a query."""
    given.model = bodies.only_part(parts, "model")
    pairs = []
    for part in parts:
        if part.name == "input":
            if not part.is_blank:
                given.inputs.append(part.data)
        elif _is_message_field(message, part.name):
            if not part.is_blank:
                given.files.append(File(part.name, part.data))
        elif part.name != "model":
            pairs.append((part.name, part.text))
    given.pairs += pairs

    sizes = sorted([*map(len, given.inputs), *(len(file.data) for file in given.files)])
    if len(sizes) > limits.INPUTS:
        raise too_many_values(limits.INPUTS, "parts")
    # The largest input may be a graph, and has a limit of its own. The rest shares that on text.
    text_size = sum(sizes[:-1]) + sum(len(name) + len(text) for name, text in pairs)
    if text_size > limits.TEXT_BYTES:
        raise too_large("The text", limits.TEXT_BYTES)


def _is_message_field(message: str, name: str) -> bool:
    found = field_at(message_type(message), name.split(".", limits.DEPTH))
    return bool(found and found.type and found.shape == "single")


def _is_form(body: bytes, message: str) -> bool:
    """Tell from a body whether it is a form, since `curl -d` labels every body as one."""
    first = _FIRST_PAIR.match(body)
    if first is None:
        return False
    name = first["name"].decode()
    if name in query.RESERVED or name in message_type(message).by_spelling:
        return True
    return "_" in name and bool(_PLAIN_PAIRS.fullmatch(body))
