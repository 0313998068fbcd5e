"""Input forms to Configs. docs/input-forms.md describes them for users."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from tfsession import limits
from tfsession.config import Config, noted, notices
from tfsession.findings import InputError, Problem, not_one_of, quoted
from tfsession.messages import CONFIG, MESSAGES
from tfsession.readers import (
    binary,
    code,
    encoded,
    environment,
    ffmpeg,
    header,
    json_data,
    log,
    other_files,
    path_lines,
    serving,
    serving_flags,
    text,
    yaml_data,
)
from tfsession.readers.other_files import too_large_input
from tfsession.readers.source import HEAD, LEAD, Reader, Source
from tfsession.schema.types import MessageType

__all__ = ["FORMS", "RULES", "Form", "limits_for", "read", "too_large_input"]

_CONFIG = (CONFIG.name,)


@dataclass(frozen=True)
class Form:
    """`summary` completes "Read as ...". `messages` are those that it can hold."""

    name: str
    summary: str
    detect: Callable[[Source], bool]
    read: Reader
    messages: tuple[str, ...] = tuple(MESSAGES)


# In detection order: the first form whose `detect` holds reads the input.
FORMS = {
    form.name: form
    for form in (
        Form("delimited", "length-prefixed binary", binary.is_delimited, binary.read_delimited),
        Form("binary", "a binary message", binary.is_binary, binary.read_binary),
        Form("log", "an Estimator log", log.is_log, log.read_log, _CONFIG),
        Form(
            "serving-platform",
            "a TF Serving platform config",
            serving.is_serving,
            serving.read_serving,
            _CONFIG,
        ),
        Form(
            "serving-flags",
            "TF Serving's flags",
            serving_flags.is_flags,
            serving_flags.read_flags,
            _CONFIG,
        ),
        Form("json", "JSON", json_data.is_json, json_data.read_json),
        Form("env", "environment variables", environment.is_env, environment.read_env, _CONFIG),
        Form("paths", "PATH=VALUE lines", path_lines.is_paths, path_lines.read_paths),
        Form("scala", "a Scala SessionConfig", code.is_scala, code.read_scala, _CONFIG),
        Form("python", "Python code", code.is_python, code.read_python),
        Form("builder", "protobuf builder code", code.is_builder, code.read_builder),
        Form(
            "ffmpeg-reversed",
            "FFmpeg's sess_config, last byte first",
            ffmpeg.is_reversed,
            ffmpeg.read_reversed,
            _CONFIG,
        ),
        Form("ffmpeg", "FFmpeg's sess_config", ffmpeg.is_ffmpeg, ffmpeg.read_ffmpeg, _CONFIG),
        Form("hex", "hex", encoded.is_hex, encoded.read_hex),
        Form("base64", "base64", encoded.is_base64, encoded.read_base64),
        Form("literal", "a byte array or byte string", code.is_literal, code.read_literal),
        Form("yaml", "YAML", yaml_data.is_yaml, yaml_data.read_yaml),
        Form("text", "protobuf text format", text.is_text, text.read_text),
        # These are never detected. They let the user name the language of some code.
        *(
            Form(each.name, f"{each.title} code", lambda _: False, partial(code.read_in, each))
            for each in code.NAMED_LANGUAGES
        ),
    )
}
# How a graph's text starts in each form. The first that matches reads it.
_STARTS = {
    "json": r'\s*+\{\s*+"',
    "hex": r"(?:[0-9a-fA-F]{2}|\n)*+[0-9a-fA-F]?\Z",
    "base64": r"[\w+/\n-]++\Z",
    "yaml": rf"{LEAD}(?:---|\w++:\n ++(?:- |\w++:\s))",
    "text": rf"""{LEAD}(?:\w++: (?:"[^\n]*+|\w++)\n)*+\w++ \{{\n""",
}
RULES = (*notices.RULES, *code.RULES)


def limits_for(of: MessageType) -> limits.Limits:
    return limits.LOCAL_GRAPH if of.holds_graph else limits.CONFIG


def read(
    given: bytes | str,
    of: MessageType,
    form: str | None = None,
    within: limits.Limits | None = None,
    name: str = "",
) -> Config:
    """Read an input in the given form, or else in the one that is detected.

    `of` may be any message type, since a file can fill a field such as `graph_def`. `name` is
    that of the input's file, if it has one.
    """
    is_object = given[:1] == ("{" if isinstance(given, str) else b"{")
    if is_object and form in (None, "json"):
        config = json_data.read_plain(given, of)
        if config is not None:
            return config
    if form is not None and form not in FORMS:
        raise not_one_of("from", form, "an input form", FORMS)
    source = Source(given, of, within or limits_for(of), name)
    try:
        config = _read_as(FORMS[form] if form else _detect(source), source)
    except InputError as error:
        raise other_files.explained(source, error) from None
    other_files.refuse(source, config)
    return config


def _read_as(form: Form, source: Source) -> Config:
    # A form that holds every message also holds their parts, such as a GraphDef.
    if source.type.name not in form.messages and len(form.messages) < len(MESSAGES):
        held = " or ".join(form.messages)
        detail = f"The input is {form.summary}, which holds a {held}, not {source.type.name}."
        raise InputError(Problem("message", detail, f"Read it as {held}."))
    # No bytes at all are a valid config, whichever form was expected.
    reader = form.read if source.given else binary.read_binary
    config = replace(source.once(reader), form=form.name)
    is_text = reader not in (binary.read_binary, binary.read_delimited)
    if not source.given or (is_text and (not source.text or source.text.isspace())):
        detail = "The input is empty, so every field has its default."
        fix = "If it should hold settings, check the step that wrote it."
        return noted(config, notices.EMPTY_INPUT.at("", detail, fix))
    return header.heeded(source, config) if is_text else config


def _detect(source: Source) -> Form:
    fitting = _fitting(source)
    chosen = next(fitting, None)
    if chosen is None and binary.starts_like_bytes(source):
        return FORMS["binary"]
    if chosen is None:
        start = len(source.body) - len(source.body.lstrip())
        line = source.body[start : start + 200].partition("\n")[0]
        fix = "Give bytes, hex, base64, JSON, YAML, the text format, or the code that makes it."
        raise source.error(start, f"No config was found in {quoted(line)}.", fix)
    if chosen.name == "binary" and binary.may_be_text(source):
        # Some text parses as binary by chance: a quote and a digit start a string field.
        other = next(fitting, None)
        config = source.attempt(other.read) if other else None
        if other and config is not None and bytes(config):
            return other
    return chosen


def _fitting(source: Source) -> Iterator[Form]:
    """Yield the forms that fit, in detection order."""
    for form in FORMS.values():
        if form.detect(source):
            yield form
        # What is not binary is text. A graph's is too long for each form to search it in turn.
        if form.name == "binary" and source.is_large_file:
            head = source.text[:HEAD]
            yield from (FORMS[name] for name, start in _STARTS.items() if re.match(start, head))
