"""Errors as RFC 9457 problem documents."""

from collections.abc import Iterable
from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from tfsession.findings import Finding, InputError, RefusedError, TooLargeError, as_data
from tfsession.web import guards

MEDIA_TYPE = "application/problem+json"


class NotFoundError(InputError):
    """The address names something that does not exist."""


def status_of(error: InputError) -> int:
    return {TooLargeError: 413, NotFoundError: 404}.get(type(error), 422)


def findings_header(findings: Iterable[Finding]) -> dict[str, str]:
    rules = ", ".join(dict.fromkeys(each.rule for each in findings))
    return {"Tfsession-Findings": rules} if rules else {}


def _document(status: int, detail: str, **members: object) -> JSONResponse:
    title = HTTPStatus(status).phrase
    content = {"type": "about:blank", "title": title, "status": status, "detail": detail}
    return JSONResponse(content | members, status, media_type=MEDIA_TYPE)


async def _bad_input(_request: Request, error: InputError) -> JSONResponse:
    if isinstance(error, RefusedError):
        detail = "Refused, since the findings hold errors. Add ?force to get the output anyway."
        response = _document(422, detail, findings=[as_data(each) for each in error.findings])
        response.headers.update(findings_header(error.findings))
        return response
    errors = [{k: v for k, v in asdict(each).items() if v is not None} for each in error.problems]
    more = f" ({len(errors) - 1} more in errors.)" if errors[1:] else ""
    return _document(status_of(error), f"{error.problems[0]}{more}", errors=errors)


async def _http_error(_request: Request, error: HTTPException) -> JSONResponse:
    hint = ". See /docs for the routes." if error.status_code in (404, 405) else ""
    response = _document(error.status_code, error.detail + hint)
    response.headers.update(error.headers or {})
    return response


async def _our_fault(_request: Request, _error: Exception) -> JSONResponse:
    # This answer is sent from outside all middleware, so it needs the headers itself.
    response = _document(500, "tfsession failed on this request, which is a bug.")
    response.headers.update(guards.HEADERS)
    return response


HANDLERS: dict[Any, Any] = {
    InputError: _bad_input,
    HTTPException: _http_error,
    Exception: _our_fault,
}
