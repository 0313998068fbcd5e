"""Edits the config that source code makes, where the reader has found it."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from warnings import catch_warnings

from tfsession.code import converting, languages, sites
from tfsession.code.languages import LANGUAGES, Guess
from tfsession.code.program_text import Code
from tfsession.code.reader import passes
from tfsession.code.syntax import grammars
from tfsession.composing.editing import code_arrays, code_calls, encodings
from tfsession.composing.editing.changes import refusal
from tfsession.composing.editing.code_text import Target
from tfsession.core import limits
from tfsession.core.config import Config, source_of, type_of
from tfsession.core.findings import InputError
from tfsession.core.input_text import Replacement, replaced
from tfsession.readers.inputs import Input
from tfsession.readers.pasted_code import as_posted, candidates, choice


def edit(text: str, old: Config, new: Config) -> list[Replacement]:
    target = next(_targets(text, old), None)
    if target is None:
        return _edit_plain(text, old, new)
    if whole := next((gap for gap in source_of(old).gaps if not gap.path), None):
        raise refusal(f"The config cannot be read whole: {whole.reason}", whole.line)
    if target.held.array:
        return code_arrays.edit(target, target.held.array, old, new)
    found, code = code_calls.edit(target, old, new), target.r.code
    edited = replace(code, text=replaced(text, found).decode())
    if _is_valid(replace(code, text=text)) and not _is_valid(edited):
        raise refusal(f"After the edit, the file would not be valid {code.language.title}.")
    return found


def _is_valid(code: Code) -> bool:
    """Ask Python itself, whose grammar in tree-sitter is lenient, or else the grammar."""
    if not code.language.is_python:
        return grammars.accepts(code)
    with suppress(SyntaxError, ValueError, RecursionError), catch_warnings(action="ignore"):
        return bool(ast.parse(code.text))
    return False


def _edit_plain(text: str, old: Config, new: Config) -> list[Replacement]:
    """Edit what is read as code, and is only a row of numbers or a string of hex or base64."""
    span = source_of(old).spans.get("")
    written = text[span.start : span.end] if span else ""
    if re.fullmatch(r"[\s\d,;-]++", written) and bytes(old).hex() != written:
        return encodings.edit_numbers(text, old, new)
    if re.fullmatch(r"[\s\da-fA-Fx,]++", written):
        return encodings.edit_hex(text, old, new)
    if re.fullmatch(r"[\w+/=-]++", written):
        return encodings.edit_base64(text, old, new)
    raise refusal("The code does not spell the config out in a way that can be edited.")


def _targets(text: str, old: Config) -> Iterator[Target]:
    """Read the code again, as a scan or as a paste did, to find what `old` was made from."""
    of, source = type_of(old), source_of(old)
    given = Input(text, of, limits.SCANNED_FILE)
    named = LANGUAGES.get(old.form or "") or languages.by_suffix(source.given_name)
    is_paste = old.form not in LANGUAGES or bool(source.given_form)
    with suppress(InputError):
        if named and not is_paste:
            r = passes.read(Code(text, named, given.limits), of, is_paste=False)
            found = [made for made, _ in sites.made_in_file(r)]
        else:
            guess = Guess(named) if named else languages.guess(as_posted(given))
            r = passes.read(choice.code_of(given, guess), of, is_paste=True)
            found = candidates.find(given, r)[0]
        for made in found:
            held = converting.convert(r, of, made, takes_defaults=is_paste)
            if r.code.span(held.node) == source.spans.get("") and held.config == old:
                yield Target(r, made, held)
