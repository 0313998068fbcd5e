"""The REST routes that only look things up, and the health check."""

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from tfsession import lookups
from tfsession.findings import as_data
from tfsession.messages import MESSAGES
from tfsession.schema import releases
from tfsession.schema.models import model_for
from tfsession.schema.types import MessageType, message_type, type_in
from tfsession.web import answers, problems

router = APIRouter()


@router.api_route("/healthz", methods=["GET", "HEAD"])
async def healthz() -> JSONResponse:
    return JSONResponse({"status": "ok"})


@router.get("/api/v1/messages/{message}/fields")
def fields(request: Request) -> JSONResponse:
    of, options = _message(request), request.query_params
    notes = releases.release_findings(options.get("tf") or None)
    return JSONResponse(
        {
            "message": of.name,
            "tf": of.release,
            "fields": lookups.fields(of, options.get("q", "")),
            "findings": [as_data(each) for each in notes],
        }
    )


@router.get("/api/v1/messages/{message}/schema")
def schema(request: Request) -> JSONResponse:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    notes = releases.release_findings(request.query_params.get("tf") or None)
    headers = problems.findings_header(notes)
    return JSONResponse(dialect | model_for(_message(request)).model_json_schema(), headers=headers)


@router.get("/api/v1/releases")
def release_list() -> JSONResponse:
    having = {
        name: [each for each in releases.RELEASES if type_in(message.full_name, each)]
        for name, message in MESSAGES.items()
    }
    return JSONResponse(
        {"releases": releases.RELEASES, "default": releases.NEWEST, "messages": having}
    )


@router.get("/api/v1/forms")
async def forms() -> JSONResponse:
    return JSONResponse({"forms": lookups.forms()})


@router.get("/api/v1/formats")
async def formats() -> JSONResponse:
    return JSONResponse({"formats": lookups.formats()})


@router.get("/api/v1/presets")
async def presets() -> JSONResponse:
    return JSONResponse({"presets": lookups.preset_rows()})


@router.get("/api/v1/rules")
async def rules() -> JSONResponse:
    return JSONResponse({"rules": lookups.rules()})


def _message(request: Request) -> MessageType:
    return message_type(answers.message_in_path(request), request.query_params.get("tf") or None)
