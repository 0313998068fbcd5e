"""The REST routes that only look things up, and the health check."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from tfsession import diagnosing
from tfsession.composing import lookups
from tfsession.core.findings import Finding, as_data
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema.models import json_schema_of
from tfsession.core.schema.releases import NEWEST, RELEASES, release_findings
from tfsession.core.schema.types import message_type, type_in
from tfsession.web import assets, problems
from tfsession.web.rest import parameters, rest_calls

router = APIRouter(tags=["Look up"], generate_unique_id_function=lambda route: route.name)

_Message = Annotated[str, Path(json_schema_extra={"enum": [*MESSAGES]})]
_Release = Annotated[str, Query(description=f"The TensorFlow release, by default {NEWEST}.")]
_Words = Annotated[str, Query(description="Words to search the names and the help for.")]
_FAILURES = parameters.failures(404, 413, 422)


@dataclass(frozen=True)
class Fields:
    message: str
    tf: str
    fields: list[lookups.FieldRow]
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Releases:
    """`messages` has the releases that have each message."""

    releases: tuple[str, ...]
    default: str
    messages: dict[str, list[str]]


@router.get("/api/v1/messages/{message}/fields", response_model=Fields, responses=_FAILURES)
def fields(message: _Message, tf: _Release = "", q: _Words = "") -> Response:
    """The field catalogue."""
    of = message_type(rest_calls.message_in_path(message), tf or None)
    found = Fields(of.name, of.release, lookups.fields(of, q), release_findings(tf or None))
    return JSONResponse(as_data(found))


@router.get("/api/v1/messages/{message}/schema", responses=_FAILURES)
def schema(response: Response, message: _Message, tf: _Release = "") -> dict[str, Any]:
    """The message's JSON Schema."""
    of = message_type(rest_calls.message_in_path(message), tf or None)
    response.headers.update(problems.findings_header(release_findings(tf or None)))
    return json_schema_of(of)


@router.get("/api/v1/releases", summary="The TensorFlow releases")
def releases() -> Releases:
    having = {
        name: [each for each in RELEASES if type_in(message.full_name, each)]
        for name, message in MESSAGES.items()
    }
    return Releases(RELEASES, NEWEST, having)


@router.get("/api/v1/forms", summary="The input forms, in detection order")
async def forms() -> dict[Literal["forms"], list[lookups.FormRow]]:
    return {"forms": lookups.forms()}


@router.get("/api/v1/formats", summary="The output formats")
async def formats() -> dict[Literal["formats"], list[lookups.FormatRow]]:
    return {"formats": lookups.formats()}


@router.get("/api/v1/presets", summary="The presets")
async def presets() -> dict[Literal["presets"], list[lookups.PresetRow]]:
    return {"presets": lookups.preset_rows()}


@router.get("/api/v1/hosts", summary="The hosts, and what reaches their sessions")
async def hosts() -> dict[Literal["hosts"], list[lookups.HostRow]]:
    return {"hosts": lookups.hosts()}


@router.get("/api/v1/rules", summary="The rules behind findings")
async def rules() -> dict[Literal["rules"], list[lookups.RuleRow]]:
    return {"rules": lookups.rules(*diagnosing.RULES)}


@router.get("/rules", include_in_schema=False)
async def rules_page(request: Request) -> Response:
    """Show every rule under an anchor, which findings link to."""
    return _page(request, "rules.html", rules=lookups.rules(*diagnosing.RULES))


@router.get("/docs", include_in_schema=False)
async def docs(request: Request) -> Response:
    return _page(request, "docs.html")


# OpenAPI would list HEAD as a second operation of the same name, so GET is declared again for it.
@router.get("/healthz", summary="Whether the service is up", response_model=dict[str, str])
@router.api_route("/healthz", methods=["GET", "HEAD"], include_in_schema=False)
async def health() -> Response:
    return JSONResponse({"status": "ok"})


def _page(request: Request, name: str, **values: object) -> Response:
    root = request.scope.get("root_path", "")
    return HTMLResponse(assets.templates.get_template(name).render(root=root, **values))
