"""What the API and the page share: work within the service's limits, and downloads."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response

from tfsession import diagnosing, graphs
from tfsession.core import limits
from tfsession.core.config import Config, parsing, type_of
from tfsession.core.findings import TooLargeError, too_large
from tfsession.core.limits import UPLOADED_GRAPH
from tfsession.core.schema.releases import means_all
from tfsession.graphs import backporting
from tfsession.web import guards
from tfsession.web.problems import findings_header
from tfsession.writers import Format
from tfsession.writers.job import SERVICE_URL, Output

BYTES = "application/octet-stream"
CHEAP_FORMATS = ("binary", "delimited", "hex", "base64")
# A name or an address with its port: example.org, 10.0.0.1:8000, [::1]:8000.
_HOST_HEADER = re.compile(r"[\w.:\[\]-]{1,260}", re.ASCII)
# Before each capital but the first: Config|Proto.
_BETWEEN_WORDS = re.compile(r"(?<!^)(?=[A-Z])")


def model_from(data: bytes, signature: str | None, tags: str | list[str] | None) -> graphs.Model:
    """Read an uploaded model."""
    chosen = signature or None
    return graphs.from_bytes(data, name="model", signature=chosen, tags=tags, limits=UPLOADED_GRAPH)


def diagnosis(
    log: str | bytes, tf: str | None, host: str | None, model: graphs.Model | None
) -> diagnosing.Diagnosis:
    """Diagnose a log. As a part, it was not held to its limit while it streamed in."""
    if len(log) > limits.LOG_BYTES:
        raise guards.past_limit("log", limits.LOG_BYTES)
    return diagnosing.diagnose(log, tf=None if means_all(tf) else tf, host=host, model=model)


def backported(data: bytes, tf: str, tags: str | None) -> Response:
    """Answer with the copy of an uploaded model that the release `tf` opens."""
    copy = backporting.backport(data, tf, name="model", tags=tags, limits=UPLOADED_GRAPH)
    applied: Counter[str] = Counter()
    for each in copy.changes:
        applied[each.adapter] += each.count
    changes = ", ".join(f"{adapter}={count}" for adapter, count in applied.items())
    headers = {"Tfsession-Changes": changes, **findings_header(copy.findings)}
    name = {"SavedModel": "saved_model.pb", "GraphDef": "graph.pb"}.get(copy.kind, "model.meta")
    return attachment(name, copy.data, headers)


def check_renderable(config: Config) -> None:
    """Refuse a config that is too large to write as text or code, as only a graph can be."""
    data = bytes(config)
    try:
        if len(data) > limits.RENDERED_BYTES:
            raise too_large("The config", limits.RENDERED_BYTES)
        if len(data) > limits.RENDERED_VALUES:
            parsing.survey(type_of(config), data, limits.RENDERED_VALUES, weights=True)
    except TooLargeError as error:
        fix = f"Compose it as {', '.join(CHEAP_FORMATS)}, or use the command line."
        raise TooLargeError(replace(error.problems[0], path="to", suggestion=fix)) from None


def service_url(request: Request) -> str:
    """Give the address that the client used, without a final slash."""
    host = request.headers.get("host", "")
    origin = f"{request.scope['scheme']}://{host}" if _HOST_HEADER.fullmatch(host) else SERVICE_URL
    return f"{origin}{request.scope.get('root_path', '')}"


def attachment(name: str, data: bytes | str, headers: Mapping[str, str] | None = None) -> Response:
    spelled = quote(name, safe="", errors="replace")
    disposition = f'attachment; filename="{spelled}"'
    return Response(data, 200, {"Content-Disposition": disposition, **(headers or {})}, BYTES)


def download(config: Config, to: Format, output: Output, attach: bool = False) -> Response:
    """Answer with an output, under a name like config_proto.pb."""
    name = _BETWEEN_WORDS.sub("_", config.message).lower()
    if to.name == "delimited":
        name += ".delimited"
    name += to.suffixes[0] if to.suffixes else ".txt"
    disposition = "attachment" if attach or to.lexer is None else "inline"
    headers = {"Content-Disposition": f'{disposition}; filename="{name}"'}
    return Response(output.data, 200, headers | findings_header(output.findings), media_type(to))


def media_type(to: Format) -> str:
    if to.lexer is None:
        return BYTES
    return "application/json" if to.name == "json" else "text/plain"
