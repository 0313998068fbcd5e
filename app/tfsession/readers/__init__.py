"""An input in any form to a Config."""

from dataclasses import replace

from tfsession import limits
from tfsession.config import Config, noted, notices
from tfsession.findings import InputError, Problem, not_one_of
from tfsession.readers import binary, code, header, json_data, other_files
from tfsession.readers.detection import detect
from tfsession.readers.forms import FORMS, Form
from tfsession.readers.other_files import too_large_input
from tfsession.readers.source import Source
from tfsession.schema.types import MessageType

__all__ = ["FORMS", "RULES", "Form", "limits_for", "read", "too_large_input"]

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
        config = _read_as(FORMS[form] if form else detect(source), source)
    except InputError as error:
        raise other_files.explained(source, error) from None
    other_files.refuse(source, config)
    return config


def _read_as(form: Form, source: Source) -> Config:
    if not form.holds(source.type):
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
