"""An input in any form to a Config: its way through detection and its reader."""

from tfsession.core import limits
from tfsession.core.config import Config, noted, notices, with_source
from tfsession.core.findings import InputError, Problem, not_one_of
from tfsession.core.schema.types import MessageType
from tfsession.readers import binary, header_facts, other_files
from tfsession.readers.forms import FORMS, RULES, Form, detect
from tfsession.readers.inputs import Input
from tfsession.readers.other_files import too_large_input

__all__ = ["FORMS", "RULES", "limits_for", "read", "too_large_input"]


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
    if form is not None and form not in FORMS:
        raise not_one_of("from", form, "an input form", FORMS)
    source = Input(given, of, within or limits_for(of), name)
    try:
        chosen = FORMS[form] if form else detect(source)
        config = _read_as(chosen, source)
    except InputError as error:
        raise other_files.explained(error, given, of, name) from None
    other_files.refuse(config, name)
    return with_source(
        config, form=chosen.name, given=given, given_form=chosen.name, given_name=name
    )


def _read_as(form: Form, source: Input) -> Config:
    if not form.holds(source.type):
        held = " or ".join(form.messages)
        detail = f"The input is {form.summary}, which holds a {held}, not {source.type.name}."
        raise InputError(Problem("message", detail, f"Read it as {held}."))
    # No bytes at all are a valid config, whichever form was expected.
    reader = form.read if source.given else binary.read_binary
    config = source.once(reader)
    is_text = reader not in (binary.read_binary, binary.read_delimited)
    if not source.given or (is_text and (not source.text or source.text.isspace())):
        detail = "The input is empty, so every field has its default."
        fix = "If it should hold settings, check the step that wrote it."
        return noted(config, notices.EMPTY_INPUT.at("", detail, fix))
    return header_facts.heeded(source, config) if is_text else config
