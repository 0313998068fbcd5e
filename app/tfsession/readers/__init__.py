"""Input forms to Configs. docs/input-forms.md describes them for users."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tfsession import limits
from tfsession.config import Config, notices
from tfsession.findings import InputError, Problem, not_one_of, quoted
from tfsession.messages import CONFIG, MESSAGES
from tfsession.readers import (
    binary,
    code,
    encoded,
    ffmpeg,
    json_data,
    log,
    serving,
    text,
    yaml_data,
)
from tfsession.readers.source import Reader, Source
from tfsession.schema.types import MessageType

_CONFIG = (CONFIG.name,)


@dataclass(frozen=True)
class Form:
    """`summary` completes "Read as ..."."""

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
        Form("json", "JSON", json_data.is_json, json_data.read_json),
        Form(
            "serving-platform",
            "a TF Serving platform config",
            serving.is_serving,
            serving.read_serving,
            _CONFIG,
        ),
        Form("scala", "a Scala SessionConfig", code.is_scala, code.read_curly, _CONFIG),
        Form("python", "Python code", code.is_python, code.read_python),
        Form("builder", "protobuf builder code", code.is_builder, code.read_curly),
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
    )
}
RULES = notices.RULES


def limits_for(of: MessageType) -> limits.Limits:
    return limits.LOCAL_GRAPH if of.holds_graph else limits.CONFIG


def read(
    given: bytes | str,
    of: MessageType,
    form: str | None = None,
    within: limits.Limits | None = None,
) -> Config:
    """`of` may be any message type, since a file can fill a field such as `graph_def`."""
    is_object = given[:1] == ("{" if isinstance(given, str) else b"{")
    if is_object and form in (None, "json") and (config := json_data.read_plain(given, of)):
        return config
    source = Source(given, of, within or limits_for(of))
    if form is not None and form not in FORMS:
        raise not_one_of("from", form, "an input form", FORMS)
    chosen = FORMS[form] if form else _detect(source)
    if chosen.messages != tuple(MESSAGES) and of.name not in chosen.messages:
        held = " or ".join(chosen.messages)
        detail = f"The input is {chosen.summary}, which holds a {held}, not {of.name}."
        raise InputError(Problem("message", detail, f"Read it as {held}."))
    # No bytes at all are a valid config, whichever form was expected.
    return replace(source.once(chosen.read if given else binary.read_binary), form=chosen.name)


def _detect(source: Source) -> Form:
    fitting = (each for each in FORMS.values() if each.detect(source))
    chosen = next(fitting, None)
    if chosen is None and binary.starts_like_bytes(source):
        return FORMS["binary"]
    if chosen is None:
        start = len(source.body) - len(source.body.lstrip())
        line = source.body[start : start + 200].partition("\n")[0]
        fix = "Give bytes, hex, base64, JSON, YAML, the text format, or the code that makes it."
        raise source.error(start, f"No config was found in {quoted(line)}.", fix)
    if chosen.name == "binary" and isinstance(given := source.given, bytes):
        # Some text parses as binary by chance: a quote and a digit start a string field.
        other = next(fitting, None) if binary.may_be_text(given) else None
        if other and (config := source.attempt(other.read)) is not None and bytes(config):
            return other
    return chosen
