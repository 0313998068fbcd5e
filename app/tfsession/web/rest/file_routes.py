"""The REST routes that take a config, a log, a model, a trace or code, and report on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, get_type_hints

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from tfsession import diagnosing, scanning
from tfsession.composing import checking, composer
from tfsession.core import budget, limits
from tfsession.core.config.differences import Difference, differences
from tfsession.core.findings import Finding, InputError, Problem, as_data, printable, ranked
from tfsession.core.schema import releases
from tfsession.graphs import inspecting
from tfsession.measuring import traces
from tfsession.scanning.report import ScanReport
from tfsession.web import answers, bodies, guards
from tfsession.web.rest import calls, parameters
from tfsession.web.rest.calls import SITUATION, Call
from tfsession.web.rest.parameters import FILE, Json

router = APIRouter(prefix="/api/v1", responses=parameters.failures())
# The schemas of the JSON bodies, for the document's components.
ENVELOPES: Json = {}

_Work = Callable[[Call], object]
_OF_MODEL = ("signature", "tags")
_CODE = "config = tf.ConfigProto(inter_op_parallelism_threads=args.threads)"
_LOG = "Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR"
_MODEL = """node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "y" op: "Relu" input: "x" attr { key: "T" value { type: DT_FLOAT } } }"""
_TRACE = """step_stats { dev_stats { device: "/device:CPU:0"
  node_stats { node_name: "dense/MatMul" all_start_micros: 1 all_end_rel_micros: 40 } } }"""
_CHANGES = "How often each adapter was applied, as `ADAPTER=COUNT`."


def _post(
    path: str,
    inputs: tuple[str, ...],
    options: tuple[str, ...] = (),
    *,
    text: str = "",
    envelope: Json | None = None,
    most: int = limits.ENVELOPE_BYTES,
    **more: Any,
) -> Callable[[_Work], None]:
    """Declare a function as a route. Its docstring is the summary, and its result the answer.

    With the example `text`, the body may be the first input, and with `envelope`, a JSON object of
    inputs and options. It has `most` bytes, unless it has parts and one of them may be a model.
    """
    required = [inputs[0], *(name for name in inputs[1:] if name not in ("session", "model"))]
    keys = [name for name in (*inputs, *options) if name != "model"]

    def from_body(request: Request, kind: str, body: bytes) -> Json:
        if kind == bodies.MULTIPART:
            return calls.from_parts(bodies.parts(request, body), inputs, options)
        if envelope and (kind == bodies.JSON or not text):
            return calls.from_envelope(body, keys)
        return {inputs[0]: body}

    def declare(work: _Work) -> None:
        async def endpoint(request: Request) -> Response:
            stated = calls.from_pairs(request.query_params.multi_items(), options)
            kind = bodies.media_type(request)

            def answer(body: bytes) -> Response:
                given = stated | from_body(request, kind, body)
                if missing := [name for name in required if name not in given]:
                    raise InputError(
                        *(Problem(name, "it is missing.", "Send it.") for name in missing)
                    )
                result = work(Call(given, kind))
                return result if isinstance(result, Response) else JSONResponse(as_data(result))

            has_model = kind == bodies.MULTIPART and "model" in inputs
            return await guards.answer(request, bodies.UPLOAD_BYTES if has_model else most, answer)

        shape, result = f"{work.__name__.title()}Request", get_type_hints(work)["return"]
        if envelope:
            properties = {name: parameters.in_envelope(name) for name in keys}
            ENVELOPES[shape] = {"type": "object", "properties": properties, "required": required}
        body = parameters.body(
            dict.fromkeys(inputs, FILE), text, shape if envelope else "", envelope
        )
        router.add_api_route(
            path,
            endpoint,
            methods=["POST"],
            operation_id=work.__name__,
            summary=work.__doc__,
            tags=["Read" if "message" in options else "Report"],
            response_model=None if result is Response else result,
            openapi_extra={"parameters": [*map(parameters.in_query, options)], "requestBody": body},
            **more,
        )

    return declare


@dataclass(frozen=True)
class Decoded:
    message: str
    tf: str
    form: str | None
    config: dict[str, Any]
    hex: str
    findings: list[Finding]


@dataclass(frozen=True)
class Findings:
    findings: list[Finding]


@dataclass(frozen=True)
class Differences:
    """A side that leaves the field unset, or at its default, is null."""

    differences: list[Difference]
    findings: list[Finding]


_OF_CONFIG = ("message", "tf", *SITUATION, *_OF_MODEL)


@_post("/decode", ("input", "model"), (*_OF_CONFIG, "from"), text="{0x32, 0x02, 0x20, 0x01}")
def decode(call: Call) -> Decoded:
    """What an input holds"""
    recipe = call.recipe("input")
    config = call.build(recipe)
    answers.check_renderable(config)
    found = checking.check(config, recipe.situation)
    return Decoded(
        config.message, config.tf, config.form, config.to_dict(), bytes(config).hex(), found
    )


_RISKY = {"input": "intra_op_parallelism_threads: -1", "tf": "2.15"}


@_post("/check", ("input", "session", "model"), _OF_CONFIG, envelope=_RISKY)
def check(call: Call) -> Findings:
    """What TensorFlow will do with it"""
    recipe = call.recipe("input")
    (given,), situation = recipe.layers, recipe.situation
    if isinstance(given, str | bytes) and diagnosing.is_log(given[: limits.LOG_BYTES]):
        found = answers.diagnosis(given, recipe.tf, situation.host, situation.model)
        return Findings(list(found.findings))
    config, session = composer.build_to_check(recipe), None
    if "session" in call.given:
        session = composer.read_session(call.given["session"], config.tf)
    named = releases.to_check(recipe.tf)
    if len(named) > 1:
        # These weights come from the densest input of each kind.
        size = (
            len(bytes(config)) + len(bytes(session or b"")) + sum(map(len, situation.env.values()))
        )
        budget.spend(len(named) * (100 + size // 3 + 5 * len(situation.env)))
    return Findings(checking.check(config, situation, session=session, releases=named))


@_post("/diff", ("left", "right"), ("message", "tf"), envelope={"left": "32022001", "right": {}})
def diff(call: Call) -> Differences:
    """How two inputs differ"""
    left, right = composer.read_each(replace(call.recipe("left", "right"), limits=limits.CONFIG))
    return Differences(differences(left, right), ranked([*left.findings, *right.findings]))


@_post("/inspect", ("model",), ("tf", *_OF_MODEL), text=_MODEL, most=bodies.UPLOAD_BYTES)
def inspect(call: Call) -> inspecting.ModelReport:
    """What a model holds, and which releases open it"""
    return inspecting.inspect(call.model(), call["tf"])


_COPY = {200: parameters.download("The model's new file.", [answers.BYTES], Changes=_CHANGES)}


@_post(
    "/backport",
    ("model",),
    ("tf", "tags"),
    text=_MODEL,
    most=bodies.UPLOAD_BYTES,
    response_class=Response,
    responses=_COPY,
)
def backport(call: Call) -> Response:
    """A model's file, rewritten so that an older release opens it"""
    if not call["tf"]:
        raise InputError(Problem("tf", "it is missing.", "Name the release, as in ?tf=2.9."))
    return answers.backported(call["model"], call["tf"], call["tags"])


@_post(
    "/diagnose", ("input", "model"), ("tf", "host", *_OF_MODEL), text=_LOG, most=limits.LOG_BYTES
)
def diagnose(call: Call) -> diagnosing.Diagnosis:
    """The cause of an error, its fix, and what a log proves"""
    return answers.diagnosis(call["input"], call["tf"], call["host"], call.situation().model)


@_post("/trace", ("trace",), text=_TRACE, most=bodies.UPLOAD_BYTES)
def trace(call: Call) -> traces.TraceData:
    """Where a traced run spent its time"""
    return traces.TraceData(**traces.as_data(traces.read(call["trace"], uploaded=True)))


@_post("/trace/timeline", ("trace",), text=_TRACE, most=bodies.UPLOAD_BYTES)
def timeline(call: Call) -> Response:
    """A traced run as a timeline for Perfetto"""
    drawn = traces.perfetto(traces.read(call["trace"], uploaded=True))
    return Response(drawn, media_type=bodies.JSON)


@_post(
    "/scan",
    ("input",),
    ("tf", "file", "language", *SITUATION),
    text=_CODE,
    envelope={"input": _CODE},
)
def scan(call: Call) -> ScanReport:
    """Every config in one text, with its findings"""
    text, name = call.given["input"], printable(call["file"] or call["upload"] or "")
    if isinstance(text, dict):
        raise InputError(Problem("input", "it cannot be an object.", "Give a JSON string."))
    at = call.situation()
    return scanning.scan_text(text, call["tf"], at, name=name, language=call["language"])
