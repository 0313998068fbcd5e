"""The command that fetches the same bytes from a tfsession service."""

import json
import re
import shlex
from urllib.parse import urlencode

from tfsession.core import limits
from tfsession.core.config import Config, stated, type_of, walk
from tfsession.core.findings import Problem, TooLargeError
from tfsession.writers.header import header
from tfsession.writers.job import Job, Output
from tfsession.writers.snippets import render

# Between a small letter and a capital: Run|Options
_WORD_BREAK = re.compile("(?<=[a-z])(?=[A-Z])")


def write(job: Job) -> Output:
    """Write a shell script that posts the config to the service, and saves the answer."""
    config = job.config
    query = [("tf", config.tf), *job.situation.options()]
    if job.force:
        query.append(("force", "true"))
    url = f"{job.service_url.rstrip('/')}/api/v1/compose/{config.message}?{urlencode(query)}"
    media_type, body = _body(config)
    stem = _WORD_BREAK.sub("_", config.message.removesuffix("Proto")).lower()
    values = {"url": shlex.quote(url), "body": shlex.quote(body), "media_type": media_type}
    return Output(render("curl", job, header(job, "curl"), file=f"{stem}.pb", **values))


def _body(config: Config) -> tuple[str, str]:
    """Choose the request's media type and body.

    JSON is easier to edit, but hex is shorter, and holds unknown fields and every NaN.
    """
    most_bytes = limits.CURL_BODY_BYTES // 2
    if len(bytes(config)) > most_bytes:
        detail = f"a command holds a message of at most {limits.size_name(most_bytes)}."
        fix = "Choose binary, and send that file with curl --data-binary @FILE."
        raise TooLargeError(Problem("to", detail, fix))
    if not type_of(config).holds_graph and not walk.has_unknown_fields(stated(config)):
        text = json.dumps(config.to_dict())
        if len(text) <= limits.CURL_BODY_BYTES and '"NaN"' not in text:
            return "application/json", text
    return "text/plain", bytes(config).hex()
