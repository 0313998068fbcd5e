"""The steps from a request to a downloaded output, which several routes share."""

import re
from collections.abc import Iterable
from dataclasses import replace

from starlette.requests import Request
from starlette.responses import Response

from tfsession import composer, limits
from tfsession.config import Config, layout, noted, type_of
from tfsession.findings import InputError, Problem, TooLargeError, too_large
from tfsession.messages import find_message
from tfsession.situation import Situation
from tfsession.web import bodies
from tfsession.web.problems import NotFoundError, findings_header
from tfsession.writers import Format
from tfsession.writers.job import Output

_CURL_FIX = "Use `curl --data-binary @FILE -H 'Content-Type: application/octet-stream'`."
_CHEAP_FORMATS = ("binary", "delimited", "hex", "base64")


def message_in_path(request: Request) -> str:
    try:
        return find_message(request.path_params["message"]).name
    except InputError as error:
        raise NotFoundError(*error.problems) from None


def build(recipe: composer.Recipe, kind: str) -> Config:
    """Warns when `kind`, the body's media type, suggests that it has lost its newlines."""
    if kind != bodies.FORM:
        return composer.build(recipe)
    detail = "The bytes came labelled as a form, and `curl -d` strips 0x0a and 0x0d from them."
    try:
        config = composer.build(recipe)
    except InputError as error:
        if any(each.offset is not None and each.line is None for each in error.problems):
            raise type(error)(*error.problems, Problem("", detail, _CURL_FIX)) from None
        raise
    if config.form in ("binary", "delimited"):
        return noted(config, composer.BINARY_AS_FORM.at("", detail, _CURL_FIX))
    return config


def produce(
    request: Request,
    config: Config,
    to: Format,
    variables: Iterable[str],
    situation: Situation,
    force: bool,
) -> Output:
    if to.name not in _CHEAP_FORMATS:
        check_renderable(config)
    return composer.produce(
        config,
        to.name,
        situation,
        variables=variables,
        force=force,
        service_url=service_url(request),
    )


def check_renderable(config: Config) -> None:
    """Only a graph can be this large."""
    data = bytes(config)
    try:
        if len(data) > limits.RENDERED_BYTES:
            raise too_large("The config", limits.RENDERED_BYTES)
        if len(data) > limits.RENDERED_VALUES:
            layout.check_size(type_of(config), data, limits.RENDERED_VALUES, weights=True)
    except TooLargeError as error:
        fix = f"Compose it as {', '.join(_CHEAP_FORMATS)}, or use the command line."
        raise TooLargeError(replace(error.problems[0], path="to", suggestion=fix)) from None


def service_url(request: Request) -> str:
    """The address that the client used, without a final slash."""
    host = request.headers.get("host", "")
    if not re.fullmatch(r"[\w.:\[\]-]{1,260}", host, re.ASCII):
        host = "127.0.0.1:8000"
    return f"{request.scope['scheme']}://{host}{request.scope.get('root_path', '')}"


def file_name(message: str, to: Format) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", message).lower() + to.suffixes[0]


def download(config: Config, to: Format, output: Output, attach: bool = False) -> Response:
    disposition = "attachment" if attach or to.lexer is None else "inline"
    headers = {"Content-Disposition": f'{disposition}; filename="{file_name(config.message, to)}"'}
    headers |= findings_header(output.findings)
    return Response(output.data, headers=headers, media_type=media_type(to))


def media_type(to: Format) -> str:
    if to.lexer is None:
        return "application/octet-stream"
    return "application/json" if to.name == "json" else "text/plain"
