"""The REST routes that report on one file: a model, a trace or source code."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from tfsession import traces
from tfsession.web import bodies, guards, options, problems, schemas

router = APIRouter(prefix="/api/v1", tags=["Report"], responses=problems.OF_BODY)

_TRACE_EXAMPLE = """step_stats { dev_stats {
  device: "/device:CPU:0"
  node_stats { node_name: "dense/MatMul" all_start_micros: 1 all_end_rel_micros: 40 }
} }"""
_TRACE_BODY = schemas.body(schemas.text(_TRACE_EXAMPLE), schemas.BYTES, schemas.files("trace"))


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
