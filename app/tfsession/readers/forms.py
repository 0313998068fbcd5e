"""The table of input forms, and detection. docs/input-forms.md describes them for users."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from tfsession.core.config import notices
from tfsession.core.findings import InputError
from tfsession.core.hosts import AS_FLAGS, AS_VARIABLES
from tfsession.core.input_text import decoded
from tfsession.core.message_table import CONFIG, MESSAGES
from tfsession.core.schema.types import MessageType
from tfsession.readers import (
    binary,
    encoded,
    ffmpeg,
    json_data,
    log,
    pasted_code,
    path_lines,
    process_variables,
    serving_files,
    serving_flags,
    surveys,
    text,
    yaml_data,
)
from tfsession.readers.inputs import HEAD, Input, Reader, field_names

_CONFIG = (CONFIG.name,)


@dataclass(frozen=True)
class Form:
    """`summary` completes "Read as ...". `messages` are those that it can hold."""

    name: str
    summary: str
    detect: Callable[[Input], bool]
    read: Reader
    messages: tuple[str, ...] = tuple(MESSAGES)

    def holds(self, of: MessageType) -> bool:
        """Tell whether it can hold a type. A part, such as a GraphDef, needs a general form."""
        if of.message:
            return of.name in self.messages
        return self.messages == tuple(MESSAGES)


# In detection order: the first form whose `detect` holds reads the input.
FORMS = {
    form.name: form
    for form in (
        Form("delimited", "length-prefixed binary", binary.is_delimited, binary.read_delimited),
        Form("binary", "a binary message", binary.is_binary, binary.read_binary),
        Form("log", "an Estimator log", log.is_log, log.read_log, _CONFIG),
        Form(
            serving_files.BATCHING_FORM,
            "TF Serving's batching parameters",
            serving_files.is_batching,
            serving_files.read_batching,
            _CONFIG,
        ),
        Form(
            "serving-platform",
            "a TF Serving platform config",
            serving_files.is_serving,
            serving_files.read_serving,
            _CONFIG,
        ),
        Form(
            "serving-flags",
            "TF Serving's flags",
            serving_flags.is_flags,
            serving_flags.read_flags,
            _CONFIG,
        ),
        Form(
            "configmap",
            "a config in a ConfigMap",
            surveys.is_config_map,
            surveys.read_config_map,
            _CONFIG,
        ),
        Form("json", "JSON", json_data.is_json, json_data.read_json),
        Form(
            "env",
            "environment variables",
            process_variables.is_env,
            process_variables.read_env,
            _CONFIG,
        ),
        Form("paths", "PATH=VALUE lines", path_lines.is_paths, path_lines.read_paths),
        Form(
            "scala", "a Scala SessionConfig", pasted_code.is_scala, pasted_code.read_scala, _CONFIG
        ),
        Form("python", "Python code", pasted_code.is_python, pasted_code.read_python),
        Form("builder", "protobuf builder code", pasted_code.is_builder, pasted_code.read_builder),
        Form(
            "ffmpeg-reversed",
            "FFmpeg's sess_config, last byte first",
            ffmpeg.is_reversed,
            partial(ffmpeg.read_ffmpeg, backwards=True),
            _CONFIG,
        ),
        Form("ffmpeg", "FFmpeg's sess_config", ffmpeg.is_ffmpeg, ffmpeg.read_ffmpeg, _CONFIG),
        Form("hex", "hex", encoded.is_hex, encoded.read_hex),
        Form("base64", "base64", encoded.is_base64, encoded.read_base64),
        Form(
            "literal",
            "a byte array or byte string",
            pasted_code.is_literal,
            pasted_code.read_literal,
        ),
        Form("yaml", "YAML", yaml_data.is_yaml, yaml_data.read_yaml),
        Form("text", "protobuf text format", text.is_text, text.read_text),
        # These are never detected. They let the user name the language of some code.
        *(
            Form(
                each.name, f"{each.title} code", lambda _: False, partial(pasted_code.read_in, each)
            )
            for each in pasted_code.NAMED_LANGUAGES
        ),
    )
}
RULES = (*notices.RULES, *pasted_code.RULES)

_BINARY = FORMS["binary"]
# What a config can look like without a field's name: `sess_config`, `0x38` or `[56, 1]`.
_UNNAMED_CONFIG = re.compile(r"sess_config|ConfigProto|tf\.config\.|[0\\]x[0-9a-fA-F]|= ?\[\d++,")
# How a log starts, perhaps in colour: `2024-01-31 12:`, `[2024/01/31T12:` or `I0131 12:`.
_DATE = re.compile(
    r"(?:\s|\x1b\[[\d;]*+m)*+\[?(?:\d{4}[-/]\d\d[-/]\d\d(?![-\d])|[IWEF]\d{4} (?:\d\d:){2})"
)
_GRAPH_FORMS = ("json", "hex", "base64", "yaml", "text")
_BYTE_FORMS = ("delimited", "binary", "hex", "base64", "literal")


def detect(source: Input) -> Form:
    """Choose the first form that fits an input."""
    fitting = _fitting(source)
    chosen = next(fitting, None)
    if chosen is None:
        if binary.starts_like_bytes(source) and not _is_dated(source):
            return _BINARY
        raise _no_form(source)
    # Some text parses as binary by chance: a quote and a digit start a string field.
    is_doubtful = chosen is _BINARY and binary.may_be_text(source)
    # Variables, or a command that starts Serving, may only stand around a config.
    if is_doubtful or (chosen.name in (AS_FLAGS, AS_VARIABLES) and _may_hold_config(source)):
        other = next(fitting, None)
        if other and _finds_settings(other, source):
            return other
    return chosen


def _fitting(source: Input) -> Iterator[Form]:
    """Yield the forms that fit, in detection order."""
    skipped = _BYTE_FORMS if _is_dated(source) else ()
    for form in FORMS.values():
        if form.name not in skipped and form.detect(source):
            yield form
        # What is not binary is text. A graph's is too long for each form to search it in turn.
        if form is _BINARY and source.is_large_file:
            head = source.part(source.text[:HEAD])
            yield from (FORMS[name] for name in _GRAPH_FORMS if FORMS[name].detect(head))


def _is_dated(source: Input) -> bool:
    return bool(_DATE.match(decoded(source.given[:HEAD])))


def _may_hold_config(source: Input) -> bool:
    text = source.once(surveys.without_comments)
    # A word after a hyphen is a flag, such as --per_process_gpu_memory_fraction.
    words = re.findall(r"(?<![\w-])\w++", text)
    return bool(_UNNAMED_CONFIG.search(text)) or not field_names(source.type).isdisjoint(words)


def _finds_settings(form: Form, source: Input) -> bool:
    config = source.attempt(form.read)
    return config is not None and bool(bytes(config))


def _no_form(source: Input) -> InputError:
    start = len(source.body) - len(source.body.lstrip())
    if _is_dated(source):
        fix = "To have it explained, give it to `tfsession diagnose`."
        return source.error(start, "This is a log, and no config was found in it.", fix)
    # Of the line, only a field's name is shown, since anything else may be a secret.
    words = re.findall(r"\w++", source.body[start : start + HEAD].partition("\n")[0])
    field = next((each for each in words if each in field_names(source.type)), None)
    if field:
        detail = f"No config was found. This line names {field}, but in no known form."
        return source.error(start, detail, f"Write it like {field}: VALUE.")
    fix = "Give bytes, hex, base64, JSON, YAML, the text format, or the code that makes it."
    return source.error(start, "No config was found in the input.", fix)
