"""The REST routes that read configs: decode, check and diff."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response

from tfsession import composer, limits, situation
from tfsession.config import Config
from tfsession.config.differences import differences
from tfsession.findings import InputError, Problem, as_data, not_one_of, quoted
from tfsession.messages import CONFIG
from tfsession.web import answers, bodies, guards, query

router = APIRouter(prefix="/api/v1")

_INPUT_FIX = "Give a string in any input form, or the message as a JSON object."
_DECODE_OPTIONS = ("message", "tf", "context", "from")


@router.post("/decode")
async def decode(request: Request) -> Response:
    options = _options(request, _DECODE_OPTIONS)
    most = min(query.service_limits(options["message"]).binary_bytes, limits.RENDERED_BYTES)
    return await guards.answer(
        request, most, partial(_decode, request, options), query.takes_graph(options["message"])
    )


@router.post("/check")
async def check(request: Request) -> Response:
    return await _with_envelope(request, _check, ("input", "session"), ("message", "tf", "context"))


@router.post("/diff")
async def diff(request: Request) -> Response:
    return await _with_envelope(request, _diff, ("left", "right"), ("message", "tf"))


def _decode(request: Request, options: dict[str, str], body: bytes) -> Response:
    kind, message = bodies.media_type(request), options["message"]
    if kind == bodies.MULTIPART:
        parts = bodies.parts(request, body)
        if len(parts) != 1:
            detail = f"The body has {len(parts)} parts."
            raise InputError(Problem("", detail, "Send one input, as a part or as the body."))
        body = parts[0].data
    config = answers.build(query.recipe(query.Query(options), message, [body], []), kind)
    answers.check_renderable(config)
    findings = composer.check(config, situation.parse(context=options.get("context")))
    return JSONResponse(
        {
            "message": config.message,
            "tf": config.tf,
            "form": config.form,
            "config": config.to_dict(),
            "hex": bytes(config).hex(),
            "findings": [as_data(each) for each in findings],
        }
    )


def _check(given: dict[str, Any]) -> dict[str, Any]:
    (config,) = _read(given, "input")
    session = (
        composer.read_session(given["session"], given.get("tf")) if "session" in given else None
    )
    findings = composer.check(
        config, situation.parse(context=given.get("context"), session=session)
    )
    return {"findings": [as_data(each) for each in findings]}


def _diff(given: dict[str, Any]) -> dict[str, Any]:
    left, right = _read(given, "left", "right")
    return {
        "differences": [asdict(each) for each in differences(left, right)],
        "findings": [as_data(each) for each in composer.ranked([*left.findings, *right.findings])],
    }


def _read(given: dict[str, Any], *names: str) -> list[Config]:
    if missing := [
        Problem(name, "it is missing.", _INPUT_FIX) for name in names if name not in given
    ]:
        raise InputError(*missing)
    message, layers = given["message"], [given[name] for name in names]
    recipe = composer.Recipe(message, given.get("tf"), layers=layers, names=names)
    return composer.read_each(replace(recipe, limits=limits.CONFIG))


async def _with_envelope(
    request: Request,
    work: Callable[[dict[str, Any]], dict[str, Any]],
    inputs: tuple[str, ...],
    options: tuple[str, ...],
) -> Response:
    """The options may come in the body or in the query."""

    def run(body: bytes) -> Response:
        given = _options(request, options) | bodies.envelope(body, inputs + options)
        for name, value in given.items():
            if name != "tf" and not isinstance(value, str | dict if name in inputs else str):
                fix = _INPUT_FIX if name in inputs else "Give a string."
                raise InputError(Problem(name, f"it cannot be {quoted(value)}.", fix))
        return JSONResponse(work(given))

    return await guards.answer(request, limits.ENVELOPE_BYTES, run)


def _options(request: Request, names: tuple[str, ...]) -> dict[str, str]:
    given = dict(bodies.pairs(request.scope["query_string"]))
    for name in given.keys() - names:
        raise not_one_of(name, name, "a parameter of this route", names)
    return {"message": CONFIG.name} | {name: value for name, value in given.items() if value}
