"""The REST routes that report on one file: a model, a trace or source code."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse

from tfsession import traces
from tfsession.graphs import report
from tfsession.web import answers, bodies, guards, options, problems, schemas

router = APIRouter(prefix="/api/v1", tags=["Report"], responses=problems.OF_BODY)

_MODEL_EXAMPLE = """node {
  name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
}
node {
  name: "y" op: "Relu" input: "x" attr { key: "T" value { type: DT_FLOAT } }
}"""
_TRACE_EXAMPLE = """step_stats { dev_stats {
  device: "/device:CPU:0"
  node_stats { node_name: "dense/MatMul" all_start_micros: 1 all_end_rel_micros: 40 }
} }"""
_TRACE_BODY = schemas.body(schemas.text(_TRACE_EXAMPLE), schemas.BYTES, schemas.files("trace"))


class InspectOptions(options.OfModel):
    tf: str = options.option("The release to judge the model for. Without it, all of them.")


@router.post(
    "/inspect",
    operation_id="inspect",
    summary="What a model holds, and which releases open it",
    response_model=report.ModelReport,
    openapi_extra=schemas.body(schemas.text(_MODEL_EXAMPLE), schemas.BYTES, schemas.files("model")),
)
async def inspect(request: Request, in_query: Annotated[InspectOptions, Query()]) -> Response:
    stated = in_query.stated(request)

    def work(body: bytes) -> Response:
        given = bodies.upload(request, body, InspectOptions.names())
        asked = InspectOptions.read(stated | given.options)
        model = answers.read_model(given.data, asked.signature, asked.tags)
        assert model is not None
        return JSONResponse(report.as_data(model, asked.tf or None))

    return await guards.answer(request, bodies.UPLOAD_BYTES, work, graph=True)


@router.post(
    "/trace",
    operation_id="trace",
    summary="Where a traced run spent its time",
    response_model=traces.TraceData,
    openapi_extra=_TRACE_BODY,
)
async def trace(request: Request) -> Response:
    options.Options().stated(request)

    def work(body: bytes) -> Response:
        return JSONResponse(traces.as_data(_read_trace(request, body)))

    return await guards.answer(request, bodies.UPLOAD_BYTES, work, graph=True)


@router.post(
    "/trace/timeline",
    operation_id="timeline",
    summary="A traced run as a timeline for Perfetto",
    openapi_extra=_TRACE_BODY,
)
async def timeline(request: Request) -> Response:
    options.Options().stated(request)

    def work(body: bytes) -> Response:
        return Response(traces.perfetto(_read_trace(request, body)), media_type=bodies.JSON)

    return await guards.answer(request, bodies.UPLOAD_BYTES, work, graph=True)


def _read_trace(request: Request, body: bytes) -> traces.Trace:
    return traces.read(bodies.upload(request, body).data, uploaded=True)
