"""What the readers of deployments share: the survey of a text, and the files inside it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tfsession.core import limits
from tfsession.core.config import Config, noted, notices, source_of, with_source
from tfsession.core.dialects import environment
from tfsession.core.findings import Finding, InputError, Problem, Rule, Severity, TooLargeError
from tfsession.core.input_text import Span, decoded
from tfsession.core.schema.releases import RELEASES
from tfsession.deployments import programs
from tfsession.deployments.process import Process, Remark, Survey, Tree
from tfsession.deployments.traced import Traced
from tfsession.readers import paste, serving_files, text
from tfsession.readers.inputs import Input

# Code that makes a config is read as code, whatever commands it also holds.
_MAKES_CONFIG = re.compile(
    r"(?<![\w-])(?:ConfigProto|SessionConfig)\b|TF_SetConfig|sess_config|tf\.config\."
)
_CONFIG_MAP = re.compile(r"""\bkind"?: *+["']?ConfigMap""")
# An image with a release as its tag, or KServe's key for one.
_TAGGED = re.compile(r"(?:serving|tensorflow|inference):v?[12]\.|runtimeVersion")


def survey_of(source: Input, tree: Tree | None = None) -> Survey:
    # This loads tree-sitter, which most inputs do not need.
    from tfsession.deployments import surveying

    return surveying.survey(source.code, source.name, tree)


def without_comments(source: Input) -> str:
    return paste.blanked(programs.COMMENT.pattern, source.code)


def may_be_deployment(source: Input) -> bool:
    """Rule out a config, and code that makes one. A manifest may hold such code in a string."""
    if source.opens_with_field or source.is_large_file:
        return False
    commands = source.once(without_comments)
    return "apiVersion" in commands or not _MAKES_CONFIG.search(commands)


def release_of(given: bytes | str) -> str | None:
    """Find the release that the images of a deployment agree on, if they name one."""
    if len(given) > limits.SCAN_CODE_BYTES or not _TAGGED.search(whole := decoded(given)):
        return None
    from tfsession.deployments import surveying

    try:
        processes = surveying.survey(paste.code(whole)).processes
    except InputError:
        return None
    servers = [each for each in processes if each.is_server]
    named = {release_in(each) for each in servers or processes}
    return named.pop() if len(named) == 1 else None


def release_in(process: Process) -> str | None:
    """Find the release of a process's image. 1.15 stands for every 1.x."""
    tag = programs.release_in(process.image)
    if tag and tag.startswith("1."):
        return RELEASES[0]
    return tag if tag in RELEASES else None


def variables_of(process: Process, source: Input) -> dict[str, str]:
    """Spell TensorFlow's variables for a Situation. An open one stands for itself, as $NAME."""
    # A process that is not known to be Serving may start its MKL image.
    for_mkl = () if process.is_server else environment.MKL_THREADS.values()
    used = source.once(_referred_to)
    found = {
        name: f"${name}" if each.value.is_open else each.value.chars
        for name, each in process.settings.items()
        # A variable that the text itself uses is its own, whatever its name is like.
        if not (environment.misspelling_of(name) and (name in used or name in for_mkl))
    }
    return environment.relevant(found)


def _referred_to(source: Input) -> set[str]:
    return set(re.findall(r"\$[{(]?(\w++)", source.text))


def span_of(part: Traced, source: Input) -> Span:
    return Span(part.start, max(part.start, part.end), source.place(part.start)[0])


def spans_of(process: Process, source: Input) -> dict[str, Span]:
    """Give the process itself a span, and each of TensorFlow's variables."""
    spans = {name: span_of(each.name, source) for name, each in process.settings.items()}
    return spans | {"": Span(process.place, process.place, source.place(process.place)[0])}


def finding(rule: Rule, remark: Remark, source: Input, severity: Severity | None = None) -> Finding:
    found = rule.at("", remark.detail, remark.fix, severity)
    return replace(found, line=source.place(remark.place)[0])


def with_others_noted(config: Config, found: list[Config], what: str) -> Config:
    """Say so, if of several processes with the same config not all are alike in the rest."""
    own = source_of(config)
    others = [source_of(each) for each in found]
    if all((x.situation, x.findings) == (own.situation, own.findings) for x in others):
        return config
    detail = (
        f"{len(found)} {what} have the same settings, but not the same limit, flags and variables. "
        f"Those of the one on line {own.spans[''].line} were read."
    )
    return noted(config, notices.PART_OF_INPUT.at("", detail, "`tfsession scan` checks each."))


def refuse_unread(survey: Survey, source: Input) -> None:
    if survey.unread:
        raise InputError(*(problem(each, source) for each in survey.unread))


def problem(remark: Remark, source: Input) -> Problem:
    return Problem("", remark.detail, remark.fix, source.place(remark.place)[0])


def is_config_map(source: Input) -> bool:
    if not _CONFIG_MAP.search(source.text):
        return False
    survey = source.once(survey_of)
    has_server = any(each.is_server for each in survey.processes)
    return not has_server and any(is_config(each, source) for each in survey.inner.values())


def read_config_map(source: Input) -> Config:
    """Read the one config among a ConfigMap's entries, with the batching parameters beside it."""
    survey = source.once(survey_of)
    refuse_unread(survey, source)
    files = [each for each in survey.inner.values() if is_config(each, source)]
    found = [config for each in files for config in configs_in(each, source)]
    if not found:
        raise source.error(
            0, "The text holds no ConfigMap with a config.", "Give the config itself."
        )
    sessions = [each for each in found if each.form != serving_files.BATCHING_FORM] or found[:1]
    lines = [source_of(each).line_of("") or 1 for each in sessions]
    config = notices.only_one(
        ("the entry", (line, 1), x) for line, x in zip(lines, sessions, strict=True)
    )
    situation, spans = source_of(config).situation, dict(source_of(config).spans)
    for each in (source_of(each) for each in found if each.form == serving_files.BATCHING_FORM):
        situation = replace(situation, batching=situation.batching or each.situation.batching)
        spans = {**each.spans, **spans}
    return with_source(config, situation=situation, spans=spans)


def is_config(file: Traced, source: Input) -> bool:
    """Tell whether a file inside the text is a config in text format, or one of Serving's files."""
    first = re.match(r"(?:\s++|#.*+)*+(\w++)\s*+(?::?\s*+[{<]|:)", file.chars)
    if first is None:
        return False
    is_field = first[1] in source.type.fields and "_" in first[1]
    # YAML has a line end after the colon of a message.
    is_yaml = re.search(r"(?m):[ \t]*+$", file.chars)
    return first[1] in serving_files.OPENINGS or (is_field and not is_yaml)


def configs_in(file: Traced, source: Input) -> Iterator[Config]:
    """Read a file inside the text, with the places of the outer one."""
    if file.is_open:
        detail = "A template or a variable fills in a part of this config, so it was not read."
        raise source.error(file.start, detail, "Scan what it renders.")
    inner = source.part(file.chars)

    def line(number: int | None) -> int:
        start = sum(len(each) + 1 for each in file.chars.split("\n")[: (number or 1) - 1])
        visible = len(file) - len(file.chars[start:].lstrip(" \t"))
        return source.place(file[: visible + 1].end - 1)[0]

    def moved(span: Span) -> Span:
        starts = {key: getattr(span, key) for key in ("start", "first") if hasattr(span, key)}
        ends = {key: getattr(span, key) for key in ("end", "last") if hasattr(span, key)}
        places = {key: file[at:].start or file.end for key, at in starts.items()}
        places |= {key: file[:at].end for key, at in ends.items()}
        return replace(span, line=line(span.line), **places)

    try:
        found = serving_files.configs(inner) or [with_source(text.read_text(inner), form="text")]
    except TooLargeError:
        raise
    except InputError as error:
        raise InputError(
            *(replace(x, line=line(x.line), column=None) for x in error.problems)
        ) from None
    for config in found:
        yield with_source(
            config,
            spans={path: moved(span) for path, span in source_of(config).spans.items()},
            findings=tuple(replace(each, line=line(each.line)) for each in config.findings),
        )
