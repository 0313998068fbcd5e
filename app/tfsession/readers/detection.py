"""Which form an input is in."""

import re
from collections.abc import Iterator

from tfsession.findings import InputError
from tfsession.readers import binary
from tfsession.readers.forms import FORMS, Form
from tfsession.readers.source import HEAD, LEAD, Source

_BINARY = FORMS["binary"]
# How a large graph starts in each form: `{"`, `120a`, `Egoq`, `---` or `graph_def {`.
_STARTS = {
    "json": r'\s*+\{\s*+"',
    "hex": r"(?:[0-9a-fA-F]{2}|\n)*+[0-9a-fA-F]?\Z",
    "base64": r"[\w+/\n-]++\Z",
    "yaml": rf"{LEAD}(?:---|\w++:\n ++(?:- |\w++:\s))",
    "text": rf"""{LEAD}(?:\w++: (?:"[^\n]*+|\w++)\n)*+\w++ \{{\n""",
}


def detect(source: Source) -> Form:
    """Choose the first form that fits an input."""
    fitting = _fitting(source)
    chosen = next(fitting, None)
    if chosen is None:
        if binary.starts_like_bytes(source):
            return _BINARY
        raise _no_form(source)
    # Some text parses as binary by chance: a quote and a digit start a string field.
    if chosen is _BINARY and binary.may_be_text(source):
        other = next(fitting, None)
        if other and _finds_settings(other, source):
            return other
    return chosen


def _fitting(source: Source) -> Iterator[Form]:
    """Yield the forms that fit, in detection order."""
    for form in FORMS.values():
        if form.detect(source):
            yield form
        # What is not binary is text. A graph's is too long for each form to search it in turn.
        if form is _BINARY and source.is_large_file:
            head = source.text[:HEAD]
            yield from (FORMS[name] for name, start in _STARTS.items() if re.match(start, head))


def _finds_settings(form: Form, source: Source) -> bool:
    config = source.attempt(form.read)
    return config is not None and bool(bytes(config))


def _no_form(source: Source) -> InputError:
    start = len(source.body) - len(source.body.lstrip())
    fix = "Give bytes, hex, base64, JSON, YAML, the text format, or the code that makes it."
    return source.error(start, f"No config was found in {source.quoted_line(start)}.", fix)
