"""The format `same`: an input written back with only the changed values rewritten.

An editor proposes replacements. They count only if the result reads back as the wanted config.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from tfsession import readers
from tfsession.code.languages import LANGUAGES
from tfsession.composing import presets
from tfsession.composing.editing import deployed, documents, encodings, own_header
from tfsession.composing.editing.changes import (
    CANNOT_EDIT,
    CannotEditError,
    by_hand,
    changed_leaves,
    leaves,
    open_paths,
    refusal,
)
from tfsession.core import wire
from tfsession.core.config import Config, edits, merge, noted, source_of, type_of, with_source
from tfsession.core.config.diagnosis import from_bytes
from tfsession.core.findings import Change, InputError, Problem
from tfsession.core.input_text import Replacement, decoded, replaced
from tfsession.core.situation import UNSTATED, Situation

__all__ = ["CANNOT_EDIT", "CannotEditError", "changed", "edited", "fix", "unverified"]


def _edit_code(text: str, old: Config, new: Config) -> list[Replacement]:
    # This loads the code reader, which most commands do not need.
    from tfsession.composing.editing import code_sites

    return code_sites.edit(text, old, new)


# By input form: what takes the decoded input, the config that it holds, and the one that it should.
EDITORS: dict[str, Callable[[str, Config, Config], list[Replacement]]] = {
    **dict.fromkeys(("text", "json", "yaml"), documents.edit),
    "paths": documents.edit_paths,
    "hex": encodings.edit_hex,
    "base64": encodings.edit_base64,
    "ffmpeg": encodings.edit_ffmpeg,
    "ffmpeg-reversed": encodings.edit_ffmpeg,
    **deployed.EDITORS,
    **dict.fromkeys(("literal", "builder", *LANGUAGES), _edit_code),
}
# By input form: what applies the flags and variables of a Change.
PROCESS_EDITORS = deployed.PROCESS_EDITORS


def edited(config: Config) -> Config:
    """Write a config into the input that it came from, and return what the result reads as.

    The result's bytes are the `given` of its Source. Raises CannotEditError.
    """
    source = source_of(config)
    if source.given is None:
        advice = "Give the file that is to be edited, or choose another format."
        raise InputError(Problem("to", "same writes an input back, and there is none.", advice))
    old = _read(config, source.given)
    if old.form not in ("binary", "delimited"):
        with _advising(old, config):
            result = _after(old, _proposed(old, config, is_only_site=True))
            if result != config or open_paths(result) != open_paths(config):
                raise refusal("After the edit, the input would not hold the wanted config.")
    elif old == config and isinstance(source.given, bytes):
        result = old
    else:
        length = wire.varint(len(bytes(config))) if old.form == "delimited" else b""
        result = _read(old, length + bytes(config))
    # What was said of the other layers still holds.
    return noted(result, *(x for x in config.findings if x not in old.findings))


def fix(config: Config, change: Change, at: Situation = UNSTATED) -> list[Replacement]:
    """Find the replacements that apply a finding's Change to the input that a config was read from.

    Raises CannotEditError, or another InputError if the Change does not fit the config.
    """
    edited(changed(config, change, at))
    found = unverified(config, change, at)
    _after(config, found)
    return found


def unverified(config: Config, change: Change, at: Situation = UNSTATED) -> list[Replacement]:
    """Do as `fix` for one site of several. The caller reads the result back."""
    new = changed(config, change, at)
    with _advising(config, new):
        found = _proposed(config, new, is_only_site=False)
        if not (change.flags or change.variables):
            return found
        if config.form not in PROCESS_EDITORS:
            raise refusal("Flags and variables cannot be set in this file.")
        return found + PROCESS_EDITORS[config.form](_text(config), config, change)


def changed(config: Config, change: Change, situation: Situation = UNSTATED) -> Config:
    """Apply a Change's mended bytes, presets and values. Its other parts lie outside a Config."""
    source, of = source_of(config), type_of(config)
    if change.mended is not None:
        mended = from_bytes(of, bytes.fromhex(change.mended), readers.limits_for(of))
        kept = replace(source, findings=mended.findings, original=mended.original, gaps=())
        config = with_source(mended, **vars(kept))
    if change.presets:
        situation = situation.filled_from(source.situation)
        config = merge(config, presets.combine(list(change.presets), of, situation))
    if change.values:
        config = edits.apply(config, [edits.Edit(*each) for each in change.values.items()])
    return config


def _proposed(old: Config, new: Config, *, is_only_site: bool) -> list[Replacement]:
    # A default that the input leaves out need not be added.
    has_same_values = old == new and leaves(old).keys().isdisjoint(changed_leaves(old, new))
    if has_same_values and open_paths(old) == open_paths(new):
        return []
    if old.form not in EDITORS:
        raise refusal(f"An input in the form {old.form} is not edited in place.")
    text = _text(old)
    if not text:
        raise refusal("The input is empty, and so has no form to keep.")
    return EDITORS[old.form](text, old, new) + own_header.updated(text, old, new, is_only_site)


def _read(config: Config, given: bytes | str) -> Config:
    """Read something as the config's own input was read."""
    source = source_of(config)
    form = source.given_form or source.form
    return readers.read(given, type_of(config), form, name=source.given_name)


def _text(config: Config) -> str:
    return decoded(source_of(config).given or "")


def _after(old: Config, found: list[Replacement]) -> Config:
    """Apply replacements to a config's input, and read the result."""
    try:
        return _read(old, replaced(source_of(old).given or "", found))
    except InputError as error:
        reason = f"After the edit, the input could not be read: {error.problems[0].detail}"
    except ValueError as error:
        reason = f"The input cannot be written back, since {error}."
    raise refusal(reason)


@contextmanager
def _advising(old: Config, new: Config) -> Iterator[None]:
    """Add the line and the values to a refusal that lacks them."""
    try:
        yield
    except CannotEditError as error:
        (finding,) = error.findings
        path = finding.path or next(iter(changed_leaves(old, new)), "")
        line = finding.line or source_of(old).line_of(path) or source_of(old).line_of("")
        advised = refusal(finding.detail, line, finding.fix or by_hand(old, new), finding.path)
        advised.file = source_of(old).given_name or "input"
        raise advised from None
