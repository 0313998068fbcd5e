"""The OpenAPI document, typed by the generated models, and its page."""

from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from tfsession import readers, writers
from tfsession.messages import CONFIG, MESSAGES
from tfsession.schema import releases
from tfsession.schema.models import model_for
from tfsession.schema.types import message_type
from tfsession.situation import CONTEXTS
from tfsession.web import answers, assets, bodies, problems, shapes

router = APIRouter()

Json = dict[str, Any]
_STRING: Json = {"type": "string"}
_STRINGS: Json = {"type": "array", "items": _STRING}
_BYTES: Json = {"type": "string", "format": "binary"}
_ANY_FORM = {"text/plain": {"schema": _STRING}, "application/octet-stream": {"schema": _BYTES}}


@router.get("/openapi.json")
def openapi(request: Request) -> JSONResponse:
    return JSONResponse(document() | {"servers": [{"url": request.scope.get("root_path") or "/"}]})


@router.get("/docs")
async def docs(request: Request) -> HTMLResponse:
    page = assets.templates.get_template("docs.html")
    return HTMLResponse(page.render(root=request.scope.get("root_path", "")))


@cache
def document() -> Json:
    models: list[type[BaseModel]] = [model_for(message_type(name)) for name in MESSAGES]
    models += [*shapes.Shape.__subclasses__(), *shapes.Findings.__subclasses__()]
    _, schemas = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
    )
    description = (
        "Compose, read and check TensorFlow session configs. The schemas show TensorFlow "
        f"{releases.NEWEST}; `/messages/{{message}}/schema?tf=` has those of other releases."
    )
    api = {f"/compose/{name}": _compose(name) for name in MESSAGES} | _reading() | _lookups()
    health = {"get": _operation("health", "Service", "Whether the service is up", "Health")}
    return {
        "openapi": "3.1.0",
        "info": {"title": "tfsession", "version": version("tfsession"), "description": description},
        "paths": {f"/api/v1{path}": item for path, item in api.items()} | {"/healthz": health},
        "components": {"schemas": schemas["$defs"]},
    }


def _ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _parameter(name: str, description: str, schema: Json, place: str = "query") -> Json:
    return {
        "name": name,
        "in": place,
        "description": description,
        "schema": schema,
        "required": place == "path",
    }


def _choice(values: Any, default: str | None = None) -> Json:
    return {"type": "string", "enum": list(values), **({"default": default} if default else {})}


def _tf() -> Json:
    schema = {"type": "string", "default": releases.NEWEST, "examples": ["2.15"]}
    return _parameter("tf", "The TensorFlow release.", schema)


def _context() -> Json:
    return _parameter("context", "Where the config is used.", _choice(CONTEXTS, "local"))


def _from() -> Json:
    return _parameter(
        "from", "The body's form. Without it, the form is detected.", _choice(readers.FORMS)
    )


def _operation(
    name: str,
    tag: str,
    summary: str,
    answer: str | Json,
    *parameters: Json,
    body: Json | None = None,
) -> Json:
    """`answer` is the name of a shape, or a whole response."""
    if isinstance(answer, str):
        answer = {"description": "The answer.", "content": {bodies.JSON: {"schema": _ref(answer)}}}
    content = {problems.MEDIA_TYPE: {"schema": _ref("ProblemDocument")}}
    failures = {
        "404": "No such message.",
        "408": "The body took too long.",
        "413": "The input is past a size limit.",
        "415": "The body is compressed.",
        "422": "Bad input (see `errors`), or a refusal (see `findings`).",
    }
    possible = [code for code in failures if body or (parameters and code not in ("408", "415"))]
    responses = {code: {"description": failures[code], "content": content} for code in possible}
    return {
        "operationId": name,
        "tags": [tag],
        "summary": summary,
        "parameters": parameters,
        "responses": {"200": answer, **responses},
        **({"requestBody": {"content": body}} if body else {}),
    }


def _compose(message: str) -> Json:
    formats = writers.formats_for(message)
    parameters = (
        _tf(),
        _context(),
        _parameter("to", "The output format.", _choice((each.name for each in formats), "binary")),
        _parameter("preset", "`NAME[:k=v,...]`, from `/presets`.", _STRINGS),
        _parameter("set", "`PATH=VALUE`. A path may also be a parameter of its own.", _STRINGS),
        _parameter("unset", "A path to remove.", _STRINGS),
        _parameter("variable", "A path whose value the snippet takes at run time.", _STRINGS),
        _parameter("base", "Serialized bytes to start from, as base64url.", _STRING),
        _parameter("force", "Answer despite errors or losses.", {"type": "boolean"}),
    )
    output = {
        "description": "The config in the chosen format.",
        "headers": {
            "Tfsession-Findings": {
                "description": "The rules of its findings, if any.",
                "schema": _STRING,
            }
        },
        "content": {answers.media_type(each): {} for each in formats},
    }
    fields = message_type(message).fields.values()
    files = {field.name: _BYTES for field in fields if field.type and field.shape == "single"}
    parts = {"type": "object", "properties": {"input": {"type": "array", "items": _BYTES}, **files}}
    body = {
        bodies.JSON: {"schema": _ref(message), "example": MESSAGES[message].example},
        **_ANY_FORM,
        bodies.MULTIPART: {"schema": parts},
    }
    return {
        "post": _operation(
            f"compose{message}",
            "Compose",
            f"{message} from JSON or any input form",
            output,
            *parameters,
            _from(),
            body=body,
        ),
        "get": _operation(
            f"compose{message}FromQuery",
            "Compose",
            f"{message} from paths in the query",
            output,
            *parameters,
        ),
    }


def _reading() -> Json:
    message = _parameter("message", "The message.", _choice(MESSAGES, CONFIG.name))
    options = (message, _tf(), _context(), _from())
    any_form = _ANY_FORM | {
        "text/plain": {"schema": _STRING, "example": "{0x32, 0x02, 0x20, 0x01}"}
    }
    check, diff = ({bodies.JSON: {"schema": _ref(n)}} for n in ("CheckRequest", "DiffRequest"))
    return {
        "/decode": {
            "post": _operation(
                "decode", "Read", "What an input holds", "Decoded", *options, body=any_form
            )
        },
        "/check": {
            "post": _operation(
                "check", "Read", "What TensorFlow will do with it", "Findings", body=check
            )
        },
        "/diff": {
            "post": _operation("diff", "Read", "How two inputs differ", "Differences", body=diff)
        },
    }


def _lookups() -> Json:
    message = _parameter("message", "The message.", _choice(MESSAGES), "path")
    words = _parameter("q", "Words to search the names and the help for.", _STRING)
    schema = {
        "description": "A JSON Schema.",
        "content": {bodies.JSON: {"schema": {"type": "object"}}},
    }
    tables = {
        "releases": "The TensorFlow releases",
        "forms": "The input forms, in detection order",
        "formats": "The output formats",
        "presets": "The presets",
        "rules": "The rules behind findings",
    }
    operations = {
        "/messages/{message}/fields": _operation(
            "fields", "Look up", "The field catalogue", "Fields", message, _tf(), words
        ),
        "/messages/{message}/schema": _operation(
            "schema", "Look up", "The JSON Schema", schema, message, _tf()
        ),
        **{
            f"/{name}": _operation(name, "Look up", text, name.title())
            for name, text in tables.items()
        },
    }
    return {path: {"get": operation} for path, operation in operations.items()}
