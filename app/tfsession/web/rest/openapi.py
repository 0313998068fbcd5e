"""The OpenAPI document: FastAPI describes the answers, and this module what the routes read."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse
from pydantic import TypeAdapter

from tfsession.composing import composer
from tfsession.core.config import stated, type_of, walk
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema.models import model_for
from tfsession.core.schema.releases import NEWEST
from tfsession.core.schema.types import message_type
from tfsession.web import answers, bodies
from tfsession.web.problems import ProblemDocument
from tfsession.web.rest import file_routes, lookup_routes, parameters, rest_calls
from tfsession.web.rest.parameters import PARAMETERS, STRING, Json

router = APIRouter()

_ABOUT = (
    "Compose, read and check TensorFlow session configs. The schemas show TensorFlow "
    f"{NEWEST}; `/messages/{{message}}/schema?tf=` has those of other releases."
)
_FILE = {"type": "string", "format": "binary"}
_OF_COMPOSE = ("tf", "preset", "unset", "variable", "prefix", "base", "force", "signature", "tags")


@router.get("/openapi.json")
def openapi(request: Request) -> JSONResponse:
    return JSONResponse(document() | {"servers": [{"url": request.scope.get("root_path") or "/"}]})


@cache
def document() -> Json:
    routes = [*file_routes.router.routes, *lookup_routes.router.routes]
    whole = get_openapi(
        title="tfsession", version=version("tfsession"), description=_ABOUT, routes=routes
    )
    paths, schemas = whole["paths"], whole["components"]["schemas"]
    for path, route in file_routes.ROUTES.items():
        paths[f"/api/v1{path}"]["post"] |= _operation(route, schemas)
    backport = paths["/api/v1/backport"]["post"]
    backport["parameters"][0].update(required=True, example="1.15")
    changes = "How often each adapter was applied, as `ADAPTER=COUNT`."
    backport["responses"]["200"] = _download([answers.BYTES], "Tfsession-Changes", changes)

    models: list[Any] = [ProblemDocument, *(model_for(message_type(name)) for name in MESSAGES)]
    adapters: list[Any] = [(each, "validation", TypeAdapter(each)) for each in models]
    reference = parameters.component("{model}")["$ref"]
    schemas |= TypeAdapter.json_schemas(adapters, ref_template=reference)[1]["$defs"]
    return whole | {"paths": {f"/api/v1/compose/{x}": _compose(x) for x in MESSAGES} | paths}


def _operation(route: rest_calls.Route, schemas: Json) -> Json:
    """Describe a route. Its envelope is added to the document's `schemas`."""
    name = route.work.__name__
    shape = f"{name.title()}Request"
    if route.envelope:
        properties = {key: _in_envelope(key) for key in route.keys}
        schemas[shape] = {"type": "object", "properties": properties, "required": route.required}
    return {
        "operationId": name,
        "summary": route.work.__doc__,
        "tags": ["Read" if "message" in route.options else "Report"],
        "parameters": [_in_query(each) for each in route.options],
        "requestBody": _body(dict.fromkeys(route.inputs, _FILE), route.text, shape, route.envelope),
    }


def _compose(name: str) -> Json:
    """Describe the two operations that compose a message."""
    data = MESSAGES[name].example
    example = composer.build(composer.Recipe(name, layers=[data]))
    formats = [each for each in composer.FORMATS.values() if name in each.messages]
    to = parameters.one_of(each.name for each in formats) | {"default": "binary"}
    shared = [_in_query("to", schema=to), *map(_in_query, (*_OF_COMPOSE, *rest_calls.SITUATION))]
    values = [f"{leaf.path}={leaf.text}" for leaf in walk.leaves(type_of(example), stated(example))]
    # Without a default, Swagger UI starts the list with an item that holds the word "string".
    files = {"input": {"type": "array", "items": _FILE, "default": []}, "model": _FILE}
    for field in type_of(example).fields.values():
        if field.type and field.shape == "single":
            files[field.name] = _FILE
    post = {
        "operationId": f"compose{name}",
        "summary": f"{name} from JSON or any input form",
        "parameters": [*shared, _in_query("set"), _in_query("from")],
        "requestBody": _body(files, composer.produce(example, "text").data.decode(), name, data),
    }
    get = {
        "operationId": f"compose{name}FromQuery",
        "summary": f"{name} from paths in the query",
        "parameters": [*shared, _in_query("set", example=values)],
    }
    output = _download(map(answers.media_type, formats), "Tfsession-Findings", "Their rule ids.")
    both = {"tags": ["Compose"], "responses": {200: output, **parameters.failures()}}
    return {"post": post | both, "get": get | both}


def _in_query(name: str, **more: object) -> Json:
    description, schema, _ = PARAMETERS[name]
    return {"name": name, "in": "query", "description": description, "schema": schema, **more}


def _in_envelope(name: str) -> Json:
    description, schema, others = PARAMETERS[name]
    return {"description": description, **({"anyOf": [schema, *others]} if others else schema)}


def _body(files: Json, text: str, shape: str, data: object) -> Json:
    """Describe a body: JSON of some `shape` like `data`, one input like `text`, or parts."""
    content: Json = {}
    if data:
        content[bodies.JSON] = {"schema": parameters.component(shape), "example": data}
    if text:
        content["text/plain"] = {"schema": STRING, "example": text}
        content[answers.BYTES] = {"schema": _FILE}
    content[bodies.MULTIPART] = {"schema": {"type": "object", "properties": files}}
    return {"content": content}


def _download(kinds: Iterable[str], header: str, meaning: str) -> Json:
    headers = {header: {"description": meaning, "schema": STRING}}
    content = {kind: {"schema": _FILE} for kind in kinds}
    return {"description": "The file.", "headers": headers, "content": content}
