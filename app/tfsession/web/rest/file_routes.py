"""The REST routes that take a config, a log, a model, a trace or code, and report on it."""

from dataclasses import dataclass, replace
from typing import Any, get_type_hints

from fastapi import APIRouter, Response

from tfsession import diagnosing, scanning
from tfsession.composing import checking, composer
from tfsession.core import budget, limits
from tfsession.core.config.differences import Difference, differences
from tfsession.core.findings import Finding, InputError, Problem, printable, ranked
from tfsession.core.limits import LOG_BYTES
from tfsession.core.schema import releases
from tfsession.graphs import inspecting
from tfsession.measuring import traces
from tfsession.scanning.report import ScanReport
from tfsession.web import answers, bodies
from tfsession.web.bodies import UPLOAD_BYTES
from tfsession.web.rest import parameters
from tfsession.web.rest.rest_calls import SITUATION, RestCall, Route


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


def decode(call: RestCall) -> Decoded:
    """What an input holds"""
    recipe = call.recipe("input")
    config = call.build(recipe)
    answers.check_renderable(config)
    found, digits = checking.check(config, recipe.situation), bytes(config).hex()
    return Decoded(config.message, config.tf, config.form, config.to_dict(), digits, found)


def check(call: RestCall) -> Findings:
    """What TensorFlow will do with it"""
    recipe = call.recipe("input")
    (given,), at = recipe.layers, recipe.situation
    if isinstance(given, str | bytes) and diagnosing.is_log(given[:LOG_BYTES]):
        return Findings(list(answers.diagnosis(given, recipe.tf, at.host, at.model).findings))
    config, session = composer.build_to_check(recipe), None
    if "session" in call.given:
        session = composer.read_session(call.given["session"], config.tf)
    named = releases.to_check(recipe.tf)
    if len(named) > 1:
        # These weights come from the densest input of each kind.
        size = len(bytes(config)) + len(bytes(session or b"")) + sum(map(len, at.env.values()))
        budget.spend(len(named) * (100 + size // 3 + 5 * len(at.env)))
    return Findings(checking.check(config, at, session=session, releases=named))


def diff(call: RestCall) -> Differences:
    """How two inputs differ"""
    left, right = composer.read_each(replace(call.recipe("left", "right"), limits=limits.CONFIG))
    return Differences(differences(left, right), ranked([*left.findings, *right.findings]))


def inspect(call: RestCall) -> inspecting.ModelReport:
    """What a model holds, and which releases open it"""
    return inspecting.inspect(call.model(), call["tf"])


def backport(call: RestCall) -> Response:
    """A model's file, rewritten so that an older release opens it"""
    if not call["tf"]:
        raise InputError(Problem("tf", "it is missing.", "Name the release, as in ?tf=2.9."))
    return answers.backported(call["model"], call["tf"], call["tags"])


def diagnose(call: RestCall) -> diagnosing.Diagnosis:
    """The cause of an error, its fix, and what a log proves"""
    return answers.diagnosis(call["input"], call["tf"], call["host"], call.situation().model)


def trace(call: RestCall) -> traces.TraceData:
    """Where a traced run spent its time"""
    return traces.TraceData(**traces.as_data(traces.read(call["trace"], uploaded=True)))


def timeline(call: RestCall) -> Response:
    """A traced run as a timeline for Perfetto"""
    drawn = traces.perfetto(traces.read(call["trace"], uploaded=True))
    return Response(drawn, media_type=bodies.JSON)


def scan(call: RestCall) -> ScanReport:
    """Every config in one text, with its findings"""
    text, name = call.given["input"], printable(call["file"] or call["upload"] or "")
    if isinstance(text, dict):
        raise InputError(Problem("input", "it cannot be an object.", "Give a JSON string."))
    at = call.situation()
    return scanning.scan_text(text, call["tf"], at, name=name, language=call["language"])


_OF_MODEL = ("tf", "signature", "tags")
_OF_CONFIG = ("message", *_OF_MODEL, *SITUATION)
_OF_TEXT = ("tf", "file", "language", *SITUATION)
_RISKY = {"input": "intra_op_parallelism_threads: -1", "tf": "2.15"}
_SIDES = {"left": "32022001", "right": {"allow_soft_placement": True}}
_CODE = "config = tf.ConfigProto(inter_op_parallelism_threads=args.threads)"
_LOG = "Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR"
_MODEL = """node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "y" op: "Relu" input: "x" attr { key: "T" value { type: DT_FLOAT } } }"""
_TRACE = """step_stats { dev_stats { device: "/device:CPU:0"
  node_stats { node_name: "dense/MatMul" all_start_micros: 1 all_end_rel_micros: 40 } } }"""
ROUTES = {
    "/decode": Route(decode, ("input", "model"), (*_OF_CONFIG, "from"), "{0x32, 0x02, 0x20, 0x01}"),
    "/check": Route(check, ("input", "session", "model"), _OF_CONFIG, envelope=_RISKY),
    "/diff": Route(diff, ("left", "right"), ("message", "tf"), envelope=_SIDES),
    "/inspect": Route(inspect, ("model",), _OF_MODEL, _MODEL, most=UPLOAD_BYTES),
    "/backport": Route(backport, ("model",), ("tf", "tags"), _MODEL, most=UPLOAD_BYTES),
    "/diagnose": Route(diagnose, ("input", "model"), ("host", *_OF_MODEL), _LOG, most=LOG_BYTES),
    "/trace": Route(trace, ("trace",), (), _TRACE, most=UPLOAD_BYTES),
    "/trace/timeline": Route(timeline, ("trace",), (), _TRACE, most=UPLOAD_BYTES),
    "/scan": Route(scan, ("input",), _OF_TEXT, _CODE, {"input": _CODE, "file": "train.py"}),
}

router = APIRouter(prefix="/api/v1", responses=parameters.failures())
for path, route in ROUTES.items():
    result = get_type_hints(route.work)["return"]
    router.post(path, response_model=None if result is Response else result)(route.answer)
