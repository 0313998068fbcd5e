"""The OpenAPI document: what FastAPI says of the routes, and `/compose` for each message."""

from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse
from pydantic import TypeAdapter

from tfsession.composing import composer
from tfsession.core.config import stated, type_of, walk
from tfsession.core.message_table import MESSAGES, Message
from tfsession.core.schema.models import model_for
from tfsession.core.schema.releases import NEWEST
from tfsession.core.schema.types import message_type
from tfsession.web import answers, query
from tfsession.web.problems import ProblemDocument
from tfsession.web.rest import file_routes, lookup_routes, parameters
from tfsession.web.rest.parameters import FILE, Json, in_query

router = APIRouter()

_DESCRIPTION = (
    "Compose, read and check TensorFlow session configs. The schemas show TensorFlow "
    f"{NEWEST}; `/messages/{{message}}/schema?tf=` has those of other releases."
)


@router.get("/openapi.json")
def openapi(request: Request) -> JSONResponse:
    return JSONResponse(document() | {"servers": [{"url": request.scope.get("root_path") or "/"}]})


@cache
def document() -> Json:
    routes = [*file_routes.router.routes, *lookup_routes.router.routes]
    described = get_openapi(
        title="tfsession", version=version("tfsession"), description=_DESCRIPTION, routes=routes
    )
    composing = {f"/api/v1/compose/{name}": _compose(each) for name, each in MESSAGES.items()}
    described["paths"] = composing | described["paths"]
    models = (model_for(message_type(name)) for name in MESSAGES)
    adapters: list[Any] = [(x, "validation", TypeAdapter(x)) for x in (ProblemDocument, *models)]
    _, schemas = TypeAdapter.json_schemas(adapters, ref_template="#/components/schemas/{model}")
    described["components"]["schemas"] |= file_routes.ENVELOPES | schemas["$defs"]
    release, *_ = described["paths"]["/api/v1/backport"]["post"]["parameters"]
    release.update(required=True, example="1.15")
    return described


def _compose(message: Message) -> Json:
    """Describe the two operations that compose a message."""
    name, example = (
        message.name,
        composer.build(composer.Recipe(message.name, layers=[message.example])),
    )
    formats = [each for each in composer.FORMATS.values() if name in each.messages]
    to = parameters.one_of(each.name for each in formats) | {"default": "binary"}
    shared = [in_query("to", description="The output format.", schema=to)]
    shared += (
        in_query(x) for x in query.RESERVED if x not in ("message", "to", "from", "set", "kept")
    )
    kinds, rules = map(answers.media_type, formats), "The rules of its findings."
    output = parameters.download("The config in the chosen format.", kinds, Findings=rules)
    values = [f"{leaf.path}={leaf.text}" for leaf in walk.leaves(type_of(example), stated(example))]

    fields = type_of(example).fields.values()
    files = {each.name: FILE for each in fields if each.type and each.shape == "single"}
    # Without a default, Swagger UI starts the list with an item that holds the word "string".
    files = {"input": {"type": "array", "items": FILE, "default": []}, "model": FILE, **files}
    text = composer.produce(example, "text").data.decode()
    post = {
        "operationId": f"compose{name}",
        "summary": f"{name} from JSON or any input form",
        "parameters": [*shared, in_query("set"), in_query("from")],
        "requestBody": parameters.body(files, text, name, message.example),
    }
    get = {
        "operationId": f"compose{name}FromQuery",
        "summary": f"{name} from paths in the query",
        "parameters": [*shared, in_query("set", example=values)],
    }
    both = {"tags": ["Compose"], "responses": {200: output, **parameters.failures()}}
    return {"post": post | both, "get": get | both}
