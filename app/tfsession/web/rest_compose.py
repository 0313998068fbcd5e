"""`/compose`. It reads its own body, since a typed FastAPI body would judge an older release's
fields by the newest model."""

import re
from functools import partial

from fastapi import APIRouter, Request
from fastapi.responses import Response

from tfsession import composer, limits, situation, writers
from tfsession.findings import InputError, Problem, quoted, too_large, too_many_values
from tfsession.messages import find_message
from tfsession.schema.hints import field_at
from tfsession.schema.types import message_type
from tfsession.web import answers, bodies, guards, query

router = APIRouter(prefix="/api/v1")

_FIRST_NAME = re.compile(rb"(\w+)[\w.%\[\]:/-]*+=")
# Not base64, code, or FFmpeg's option.
_PLAIN_PAIRS = re.compile(rb"(?!.*sess_config)(?:[\w.%\[\]:/-]++=[\w.%,:/+-]++(?:&|\Z))++")


@router.api_route("/compose/{message}", methods=["GET", "HEAD", "POST"])
async def compose(request: Request) -> Response:
    message = answers.message_in_path(request)
    most, graph = query.service_limits(message).binary_bytes, query.takes_graph(message)
    if bodies.media_type(request) == bodies.MULTIPART:
        most += limits.ENVELOPE_BYTES if graph else limits.HEAD_BYTES
    return await guards.answer(request, most, partial(_compose, request, message), graph)


def _compose(request: Request, message: str, body: bytes) -> Response:
    given, kind = bodies.pairs(request.scope["query_string"]), bodies.media_type(request)
    inputs: list[bytes] = []
    files: list[composer.File] = []
    if kind == bodies.MULTIPART and body:
        given += _sort_parts(bodies.parts(request, body), message, inputs, files)
    elif kind == bodies.FORM and _is_form(body, message):
        given += bodies.pairs(body)
    elif body:
        inputs.append(body)
        # A list of bytes is a literal, even when it is sent as JSON.
        if kind == bodies.JSON and not re.match(rb"\s*\[\s*[^\]\s]", body):
            given.insert(0, ("from", "json"))
    asked = query.parse(given)
    if find_message(other := asked.get("message", message)).name != message:
        detail = f"the query says {quoted(other)}, but the address says {message}."
        raise InputError(Problem("message", detail, "Remove it from the query."))
    to = writers.find_format(asked.get("to", "binary"))
    config = answers.build(query.recipe(asked, message, inputs, files), kind if inputs else "")
    output = answers.produce(
        request,
        config,
        to,
        asked.variables,
        situation.parse(context=asked.options.get("context") or None),
        asked.force,
    )
    return answers.download(config, to, output)


def _sort_parts(
    parts: list[bodies.Part], message: str, inputs: list[bytes], files: list[composer.File]
) -> bodies.Pairs:
    """Add the layers to `inputs` and the message fields to `files`. The rest is like a query."""
    rest = []
    for part in parts:
        if part.name == "input":
            inputs.append(part.data)
        elif _is_message_field(message, part.name):
            files.append(composer.File(part.name, part.data))
        else:
            rest.append((part.name, part.text))
    if len(inputs) + len(files) > limits.INPUTS:
        raise too_many_values(limits.INPUTS, "parts")
    # One input may be a graph. All the rest shares the limit on text.
    *others, _ = [0, *sorted(map(len, [*inputs, *(file.data for file in files)]))]
    if sum(others) + sum(len(name) + len(text) for name, text in rest) > limits.TEXT_BYTES:
        raise too_large("The text", limits.TEXT_BYTES)
    return rest


def _is_message_field(message: str, name: str) -> bool:
    field = field_at(message_type(message), name.split(".", limits.DEPTH))
    return bool(field and field.type and field.shape == "single")


def _is_form(body: bytes, message: str) -> bool:
    """`curl -d` labels every body as a form, so only the body can tell if it is one."""
    name = match[1].decode() if (match := _FIRST_NAME.match(body)) else ""
    if name in query.RESERVED or name in message_type(message).by_spelling:
        return True
    return "_" in name and bool(_PLAIN_PAIRS.fullmatch(body))
