"""The comment above a snippet: its settings, and the command that regenerates it.

Every line is printable ASCII that is inert in a line comment of any language. None ends in a
backslash, or holds a trigraph, a comment's bracket, or a `\\u` that Java would act on.
"""

import re
import shlex
import textwrap
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from tfsession.core import limits
from tfsession.core.config import Config, edits, stated, type_of, walk
from tfsession.core.findings import Finding, has_errors
from tfsession.core.message_table import CONFIG
from tfsession.writers.job import Job
from tfsession.writers.losses import rebuilt
from tfsession.writers.quoting import octal_escapes
from tfsession.writers.variables import Plan

_SHOWN_CHARS = 100
_SHOWN_WARNINGS = 10
_WIDTH = 92
_TRAVELLING_RULES = ("lost-in-host", "replaces-host-defaults", "exceeds-cpu-limit")

# What would not be inert: a line break, a backslash, or the second half of ??, */ or /*.
_ACTIVE = re.compile(r"[^ -~]|\\|(?<=\?)\?|(?<=\*)/|(?<=/)\*")
_ESCAPES = {"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"}


def header(job: Job, to: str, lost: Sequence[Finding] = (), plan: Plan | None = None) -> list[str]:
    """Write the lines of the comment, without their markers."""
    config, arguments = job.config, plan.by_path if plan else {}
    settings = list(_settings(plan.filled if plan else config, arguments))
    settings += (f"{inert(path)} = {each.description}" for path, each in arguments.items())
    settings = settings or ["(nothing is set)"]
    job = replace(job, variables=tuple(arguments), force=job.force or has_errors(lost))
    settings += (f"(left out: {inert(each.path)})" for each in lost)
    return [
        f"{config.message} for TensorFlow {config.tf}",
        # Python would take `coding: x` on the second line for the file's encoding.
        "",
        *(f"  {line}" for line in settings),
        "",
        *_warnings(job.findings),
        *_regeneration(job, to),
    ]


def comment(lines: Iterable[str], marker: str) -> str:
    """Join lines, with a comment's marker before each."""
    return "\n".join(f"{marker} {line}".rstrip() for line in lines)


def inert(text: str) -> str:
    """Shorten a user's text, and escape it as protobuf's text format does."""
    shown = _ACTIVE.sub(_escape, text[:_SHOWN_CHARS])
    return f"{shown}..." if len(text) > _SHOWN_CHARS else shown


def _escape(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[0]) or octal_escapes(match[0])


def _settings(config: Config, arguments: Container[str]) -> Iterator[str]:
    config, has_graph = _without_graph(config)
    leaves = walk.leaves(type_of(config), stated(config))
    for leaf in islice(leaves, limits.COMMENT_SETTINGS):
        if leaf.path not in arguments:
            yield f"{inert(leaf.path)} = {_shown(leaf)}"
    if next(leaves, None):
        yield "(and more)"
    if has_graph:
        yield "graph_def = (a graph)"
    unknown = walk.unknown_fields(type_of(config), stated(config))
    for each in islice(unknown, limits.COMMENT_SETTINGS):
        yield f"{inert(each.path)} = (an unknown field)"


def _shown(leaf: walk.Leaf) -> str:
    if len(leaf.text) > _SHOWN_CHARS:
        return f"({len(leaf.text):,} characters)"
    if isinstance(leaf.value, str | bytes):
        return '"' + inert(leaf.text).replace('"', r"\"") + '"'
    return leaf.text


def _warnings(findings: Iterable[Finding]) -> Iterator[str]:
    """Repeat the findings on settings that will not take effect, for whoever gets only the file."""
    relevant = (each for each in findings if each.rule in _TRAVELLING_RULES)
    for each in islice(relevant, _SHOWN_WARNINGS):
        place = f"{each.path}: " if each.path else ""
        text = _ACTIVE.sub(_escape, f"WARNING: {place}{each.detail} {each.fix}")
        yield from textwrap.wrap(
            text, _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
        )
        yield ""


def _regeneration(job: Job, to: str) -> list[str]:
    config, has_graph = _without_graph(job.config)
    before = ["tfsession", "compose", "--tf", config.tf]
    if config.message != CONFIG.name:
        before += ["--message", config.message]
    before += _situation_words(job)
    after = ["--to", to]
    for path in job.variables:
        after += ["--variable", path]
    if job.prefix:
        after += ["--prefix", job.prefix]
    if job.force:
        after.append("--force")
    intro, graph = "Regenerate it:", []
    if has_graph:
        intro = "Regenerate it, with the graph in graph.pb:"
        graph = ["--set", "graph_def=@graph.pb"]
    for values in _ways_to_give(config):
        command = " ".join(map(_quote, [*before, *values, *graph, *after]))
        if len(command) <= limits.COMMAND_CHARS:
            return [intro, f"  {command}"]
    command = " ".join(map(_quote, [*before, "config.pb", *after]))
    return ["Regenerate it, with these bytes in config.pb:", f"  {command}"]


def _situation_words(job: Job) -> list[str]:
    """Spell the options that say where the config runs, but for the host that --to implies."""
    options = [pair for pair in job.situation.options() if pair != ("host", job.format_host)]
    model = job.situation.model
    if model is not None:
        options.append(("model", model.path or "MODEL"))
        if len(model.signatures) > 1 and model.signature:
            options.append(("signature", model.signature))
        if len(model.tag_sets) > 1:
            options.append(("tags", ",".join(model.tags)))
    return [word for name, value in options for word in (f"--{name}", value)]


def _ways_to_give(config: Config) -> Iterator[list[str]]:
    """List the arguments that can state the config, the more readable first."""
    if len(bytes(config)) > limits.COMMAND_CHARS:
        return
    leaves = list(islice(walk.leaves(type_of(config), stated(config)), limits.COMMENT_SETTINGS))
    values = [f"{leaf.path}={leaf.text}" for leaf in leaves]
    if not any(map(_ACTIVE.search, values)) and rebuilt(config, leaves) == config:
        yield [word for value in values for word in ("--set", value)]
    yield ["--data", stated(config).SerializeToString(deterministic=True).hex(), "--from", "hex"]


def _quote(word: str) -> str:
    """Quote a word for a POSIX shell. What a comment cannot hold is spelled out by printf."""
    if not _ACTIVE.search(word):
        return shlex.quote(word)
    pattern = _ACTIVE.sub(_escape, word.replace("%", "%%"))
    return f'"$(printf {shlex.quote(pattern)})"'


def _without_graph(config: Config) -> tuple[Config, bool]:
    if type_of(config).holds_graph and stated(config).HasField("graph_def"):
        return edits.apply(config, [edits.Edit("graph_def", None)]), True
    return config, False
