"""Errors as RFC 9457 problem documents."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tfsession.composing.gaps import OpenFieldsError
from tfsession.core.findings import (
    Finding,
    InputError,
    Problem,
    RefusedError,
    TooLargeError,
    as_data,
)
from tfsession.web.middleware import SECURITY_HEADERS

MEDIA_TYPE = "application/problem+json"
_REFUSAL = "Refused, since the findings hold errors. Add ?force to get the output anyway."
# Python has these phrases of RFC 9110 only from 3.13.
_TITLES = {413: "Content Too Large", 422: "Unprocessable Content"}


class NotFoundError(InputError):
    """The address names something that does not exist."""


@dataclass(frozen=True)
class ProblemDocument:
    """Bad input has `errors`. A refusal has the type `urn:tfsession:refused`, and `findings`.

    Code that leaves fields open has `errors`, what is known as `config`, and its `findings`.
    """

    type: str
    title: str
    status: int
    detail: str
    errors: tuple[Problem, ...] | None = None
    config: dict[str, Any] | None = None
    findings: tuple[Finding, ...] | None = None


def status_of(error: InputError) -> int:
    if isinstance(error, TooLargeError):
        return 413
    return 404 if isinstance(error, NotFoundError) else 422


def findings_header(found: Iterable[Finding]) -> dict[str, str]:
    rules = ", ".join(dict.fromkeys(each.rule for each in found))
    return {"Tfsession-Findings": rules} if rules else {}


def _document(status: int, detail: str, **more: Any) -> ProblemDocument:
    title = _TITLES.get(status) or HTTPStatus(status).phrase
    return ProblemDocument("about:blank", title, status, detail, **more)


def _response(document: ProblemDocument, headers: Mapping[str, str] | None = None) -> Response:
    headers = headers or findings_header(document.findings or ())
    return JSONResponse(as_data(document), document.status, headers, MEDIA_TYPE)


async def _refusal(_request: Request, error: RefusedError) -> Response:
    detail = _REFUSAL if error.can_be_forced else "Refused, for the reasons in findings."
    kind = "urn:tfsession:refused"
    return _response(ProblemDocument(kind, "Refused", 422, detail, findings=error.findings))


async def _bad_input(_request: Request, error: InputError) -> Response:
    first, *others = error.problems
    detail = f"{first} ({len(others)} more in errors.)" if others else str(first)
    known = {}
    if isinstance(error, OpenFieldsError):
        known = {"config": error.config.to_dict(), "findings": error.findings}
    return _response(_document(status_of(error), detail, errors=error.problems, **known))


async def _http_error(_request: Request, error: HTTPException) -> Response:
    hint = ". See /docs for the routes." if error.status_code in (404, 405) else ""
    return _response(_document(error.status_code, error.detail + hint), error.headers)


async def _our_fault(_request: Request, _error: Exception) -> Response:
    # This answer is sent from outside all middleware, so it needs the headers itself.
    document = _document(500, "tfsession failed on this request, which is a bug.")
    return _response(document, SECURITY_HEADERS)


HANDLERS: dict[Any, Any] = {
    RefusedError: _refusal,
    InputError: _bad_input,
    HTTPException: _http_error,
    Exception: _our_fault,
}
