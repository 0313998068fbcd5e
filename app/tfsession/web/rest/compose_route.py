"""The route `/compose`. Any path may be a name in its query, so openapi.py describes it."""

import re
from dataclasses import replace
from functools import partial

from fastapi import APIRouter, Request, Response

from tfsession.composing import composer
from tfsession.composing.layers import File
from tfsession.core import budget, limits
from tfsession.core.findings import InputError, Problem, quoted, too_large, too_many_values
from tfsession.core.message_table import find_message
from tfsession.core.schema.types import field_at, message_type
from tfsession.web import answers, bodies, guards, query
from tfsession.web.rest import rest_calls

router = APIRouter()

_STEPS_FOR_A_PAIR = 8
# The start of a form, up to the end of its first line or pair: gpu_options.allow_growth=true
_FIRST_PAIR = re.compile(rb"(?P<name>\w+)[\w.%\[\]:/-]*+=[^&\n]*+(?:&|\s*+\Z)")
# Pairs that cannot be base64, code or FFmpeg's option: allow_growth=true&a_b=1
_PLAIN_PAIRS = re.compile(rb"(?!.*sess_config)(?:[\w.%\[\]:/-]++=[\w.%,:/+-]++(?:&|\Z))++")
# The start of a JSON list that is not empty: [50, 2
_LIST = re.compile(rb"\s*\[\s*[^\]\s]")


@router.api_route("/api/v1/compose/{message}", methods=["GET", "HEAD", "POST"])
async def compose(request: Request) -> Response:
    message = rest_calls.message_in_path(request.path_params["message"])
    kind = bodies.media_type(request)
    work = partial(_compose, request, message, kind)
    if kind == bodies.MULTIPART:
        return await guards.answer(request, bodies.UPLOAD_BYTES, work)
    most = query.service_limits(message).binary_bytes
    return await guards.answer(request, most, work, is_light=True)


def _compose(request: Request, message: str, kind: str, body: bytes) -> Response:
    pairs, model = bodies.pairs(request.scope["query_string"]), None
    inputs: list[bytes] = []
    files: list[File] = []
    if body and kind == bodies.MULTIPART:
        parts = bodies.parts(request, body)
        model = bodies.only_part(parts, "model")
        inputs, files, more = _sorted([part for part in parts if part.name != "model"], message)
        pairs += more
    elif kind == bodies.FORM and _is_form(body, message):
        pairs += bodies.pairs(body)
    elif body:
        inputs = [body]
        # A list of bytes is a literal, even when it is sent as JSON.
        if kind == bodies.JSON and not _LIST.match(body):
            pairs.insert(0, ("from", "json"))

    asked = _checked_query(pairs, message)
    to = composer.find_format(asked.get("to", "binary"))
    call = rest_calls.RestCall(
        {**asked.options, "env": asked.env, "model": model}, kind if inputs else ""
    )
    situation = call.situation()
    recipe = query.recipe(asked, message, inputs, files, situation)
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


def _checked_query(pairs: bodies.Pairs, message: str) -> query.Query:
    budget.spend(_STEPS_FOR_A_PAIR * len(pairs))
    asked = query.parse(pairs)
    other = asked.get("message", message)
    if find_message(other).name != message:
        detail = f"the query says {quoted(other)}, but the address says {message}."
        raise InputError(Problem("message", detail, "Remove it from the query."))
    if any(path == "model" for path, _ in asked.values):
        raise rest_calls.model_as_path()
    return asked


def _sorted(parts: list[bodies.Part], message: str) -> tuple[list[bytes], list[File], bodies.Pairs]:
    """Sort parts into layers, message fields, and pairs as in a query."""
    inputs, files, pairs = [], [], []
    for part in parts:
        field = field_at(message_type(message), part.name.split(".", limits.DEPTH))
        is_message = field and field.type and field.shape == "single"
        if part.name != "input" and not is_message:
            pairs.append((part.name, part.text))
        elif part.is_blank:
            continue
        elif is_message:
            files.append(File(part.name, part.data))
        else:
            inputs.append(part.data)
    sizes = sorted([*map(len, inputs), *(len(file.data) for file in files)])
    if len(sizes) > limits.INPUTS:
        raise too_many_values(limits.INPUTS, "parts")
    # The largest input may be a graph, and has a limit of its own. The rest shares that on text.
    if sum(sizes[:-1]) + sum(len(name) + len(text) for name, text in pairs) > limits.TEXT_BYTES:
        raise too_large("The text", limits.TEXT_BYTES)
    return inputs, files, pairs


def _is_form(body: bytes, message: str) -> bool:
    """Tell from a body whether it is a form, since `curl -d` labels every body as one."""
    first = _FIRST_PAIR.match(body)
    if first is None:
        return False
    name = first["name"].decode()
    if name in query.RESERVED or name in message_type(message).by_spelling:
        return True
    return "_" in name and bool(_PLAIN_PAIRS.fullmatch(body))
