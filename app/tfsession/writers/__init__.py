"""Configs to output formats."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tfsession.core.config import source_of
from tfsession.core.findings import (
    Change,
    Finding,
    InputError,
    Problem,
    RefusedError,
    Rule,
    has_errors,
)
from tfsession.core.hosts import HOSTS
from tfsession.core.message_table import MESSAGES
from tfsession.writers import (
    curl,
    env_lines,
    explain,
    ffmpeg_option,
    plain,
    python,
    scala_snippet,
    serving_formats,
    tf2,
)
from tfsession.writers.identifiers import check_prefix
from tfsession.writers.job import FORMAT_LOSS, Job, Output
from tfsession.writers.loading import NOT_LOADED
from tfsession.writers.snippets import write_snippet

WRONG_FORMAT = Rule(
    "format-not-for-host", "warning", "source", "The host cannot load the output format."
)


@dataclass(frozen=True)
class Format:
    """An output format.

    `suffixes` choose it for `-o FILE`, where the first format to list one wins.
    `lexer` is Pygments' name for the language, and None for bytes that are not text.
    """

    name: str
    title: str
    summary: str
    write: Callable[[Job], Output]
    suffixes: tuple[str, ...]
    lexer: str | None = "text"
    messages: tuple[str, ...] = tuple(MESSAGES)
    # The host that the output is for, if it is for just one.
    host: str | None = None
    takes_variables: bool = False
    takes_prefix: bool = False


_WRITERS: dict[str, Callable[[Job], Output]] = {
    "binary": plain.write_binary,
    "delimited": plain.write_delimited,
    "text": plain.write_text,
    "json": plain.write_json,
    "yaml": plain.write_yaml,
    "hex": plain.write_hex,
    "base64": plain.write_base64,
    "explain": explain.write,
    "python": python.write,
    "tf2": tf2.write,
    "scala": scala_snippet.write,
    "ffmpeg": ffmpeg_option.write_forwards,
    "ffmpeg-reversed": ffmpeg_option.write_backwards,
    "serving-flags": serving_formats.write_serving_flags,
    "serving-platform": serving_formats.write_serving_platform,
    "env": env_lines.write,
    "curl": curl.write,
}


def _format(name: str, row: dict[str, Any]) -> Format:
    return Format(
        name=name,
        write=_WRITERS.get(name, partial(write_snippet, name)),
        suffixes=tuple(row.pop("suffixes")),
        lexer=row.pop("lexer", "text") or None,
        messages=tuple(row.pop("messages", MESSAGES)),
        **row,
    )


_TABLE = tomllib.loads(Path(__file__).with_name("formats.toml").read_text("utf-8"))
FORMATS = {name: _format(name, row) for name, row in _TABLE.items()}


def rules() -> tuple[Rule, ...]:
    """List the rules behind the writers' findings."""
    return (
        FORMAT_LOSS,
        WRONG_FORMAT,
        ffmpeg_option.EITHER_ORDER,
        serving_formats.OVERRIDES_FLAGS,
        NOT_LOADED,
    )


def formats_for(message: str) -> list[Format]:
    return [each for each in FORMATS.values() if message in each.messages]


def write(job: Job, to: str, force: bool) -> Output:
    """Write a job's config in a format.

    It refuses when the format would lose something. With `force`, each loss is a warning.
    """
    chosen = FORMATS[to]
    _require_fit(job, chosen)
    output = chosen.write(replace(job, format_host=chosen.host))
    findings = (*output.findings, *_unloadable(job, chosen))
    if has_errors(findings) and not force:
        raise RefusedError(*findings)
    softened = (replace(f, severity="warning") if f.severity == "error" else f for f in findings)
    return Output(output.data, tuple(softened))


def _require_fit(job: Job, to: Format) -> None:
    """Refuse a message, variables or a prefix that the format does not take."""
    check_prefix(job.prefix)
    message, table = job.config.message, FORMATS.values()
    if message not in to.messages:
        option, detail = "to", f"takes {' or '.join(to.messages)}, not {message}"
        fitting = formats_for(message)
    elif job.variables and not to.takes_variables:
        option, detail = "variable", "cannot take values at run time"
        fitting = [each for each in table if each.takes_variables]
    elif job.prefix and not to.takes_prefix:
        option, detail = "prefix", "defines no names"
        fitting = [each for each in table if each.takes_prefix]
    else:
        return
    fix = f"Choose one of {', '.join(each.name for each in fitting)}."
    raise InputError(Problem(option, f"{to.name} {detail}.", fix))


def _unloadable(job: Job, to: Format) -> list[Finding]:
    """Warn if the output is meant for a host that cannot load it."""
    host = HOSTS.get(job.situation.host or "")
    if host is None or to.name in host.formats or to.name == "explain":
        return []
    # Whoever turns a host's input into plain data, or only looks at it, does not load the result.
    is_from_host = host.name == source_of(job.config).situation.host
    if to.host is None and (is_from_host or job.situation.carrier not in (None, to.name)):
        return []
    detail = f"{host.title} cannot load the format {to.name}."
    change = Change(options={"to": host.format})
    return [WRONG_FORMAT.at("", detail, f"Choose the format {host.format}.", change=change)]
