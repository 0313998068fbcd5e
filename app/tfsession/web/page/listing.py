"""The output as the page shows it: highlighted code, and the ranges of the bytes."""

import difflib
import re
from contextlib import suppress
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

import pygments
from markupsafe import Markup
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from tfsession.core import limits, wire
from tfsession.core.config import Config, layout, type_of

# Longer code is all bytes.
_HIGHLIGHTED_CHARS = 8_000
_FORMATTER, _lexer = HtmlFormatter(nowrap=True), cache(get_lexer_by_name)
# Comparing lines is quadratic. A longer file counts as new from end to end.
_COMPARED_LINES = 3000
# A browser would break a line after the dashes of --flag.
_TAG_OR_FLAG = re.compile(r"(<[^>]*+>)|(?<![\w-])--[\w-]{1,60}+")


class Listing(NamedTuple):
    html: Markup
    is_whole: bool
    # Whether it differs from the user's file.
    is_changed: bool = False


def code(text: str, lexer: str) -> Listing:
    if lexer == "text" or len(text) > _HIGHLIGHTED_CHARS:
        return _listing(Markup.escape(text[: limits.SHOWN_CHARS]), text)
    paragraphs = filter(None, re.split(r"(?<=\n\n)", text))
    return _listing("".join(_highlighted(each, lexer) for each in paragraphs), text)


def edited(before: str, after: str) -> Listing:
    """Show the user's file with its new lines marked. The style sheet draws the old ones."""
    old, new = (each[: limits.SHOWN_CHARS].splitlines(keepends=True) for each in (before, after))
    html = []
    compared = old if len(old) <= _COMPARED_LINES else []
    for tag, start, end, first, last in difflib.SequenceMatcher(None, compared, new).get_opcodes():
        gone, come = "".join(old[start:end]), "".join(new[first:last])
        if tag in ("delete", "replace"):
            html.append(Markup('<del data-was="{}"></del>').format(gone))
        if come:
            html.append(Markup("{}" if tag == "equal" else "<ins>{}</ins>").format(come))
    return _listing("".join(html), after, is_changed=before != after)


def ranges(config: Config) -> list[layout.Piece]:
    """List the first ranges of the bytes."""
    shown: list[layout.Piece] = []
    with suppress(wire.WireError):
        shown.extend(islice(layout.pieces(type_of(config), bytes(config)), limits.SHOWN_RANGES))
    return shown


def _listing(html: str, text: str, is_changed: bool = False) -> Listing:
    html = _TAG_OR_FLAG.sub(lambda match: match[1] or f'<span class="flag">{match[0]}</span>', html)
    return Listing(Markup(html), len(text) <= limits.SHOWN_CHARS, is_changed)


@lru_cache(maxsize=256)
def _highlighted(paragraph: str, lexer: str) -> str:
    """Highlight a paragraph. No token of ours spans two, and most are the same for every config."""
    return pygments.highlight(paragraph, _lexer(lexer, stripnl=False), _FORMATTER)
