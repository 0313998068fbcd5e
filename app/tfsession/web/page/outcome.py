"""What a State comes to: its link, and its output or the reasons why there is none."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import islice

import pygments
from markupsafe import Markup
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from starlette.requests import Request

from tfsession import composer, limits, situation, writers
from tfsession.config import Config, layout, type_of
from tfsession.findings import Finding, InputError, Problem, RefusedError, printable
from tfsession.web import answers
from tfsession.web.bodies import Pairs
from tfsession.web.page import state as states
from tfsession.web.page.state import State
from tfsession.writers.job import Output

# Longer code is all bytes, and a longer range all one string.
_HIGHLIGHTED_CHARS, _RANGE_BYTES = 8_000, 48
_FORMATTER = HtmlFormatter(nowrap=True)


@dataclass
class Outcome:
    """With `problems` there is no output. A refusal has a config, findings and no output."""

    link: Pairs
    config: Config | None = None
    output: Output | None = None
    findings: list[Finding] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def refused(self) -> bool:
        return self.output is None and not self.problems


@dataclass(frozen=True)
class Range:
    """One range of the byte view."""

    hex: str
    path: str
    meaning: str


def work_out(request: Request, state: State, to: str, force: bool) -> Outcome:
    problems = [*state.problems]
    outcome = Outcome(states.to_link(state, problems), problems=problems)
    try:
        outcome.config = states.build(state, outcome.link)
        if not problems:
            chosen = writers.find_format(to)
            variables = state.variables if chosen.takes_variables else ()
            outcome.output = answers.produce(
                request,
                outcome.config,
                chosen,
                variables,
                situation.parse(context=state.context),
                force,
            )
            outcome.findings = list(outcome.output.findings)
    except RefusedError as refusal:
        outcome.findings = list(refusal.findings)
    except InputError as error:
        problems += error.problems
        if outcome.config:
            with suppress(InputError):
                outcome.findings = composer.check(
                    outcome.config, situation.parse(context=state.context)
                )
    return outcome


def code(output: Output, lexer: str) -> tuple[Markup, bool]:
    """The output as HTML, and whether that is all of it."""
    text = output.data.decode()
    if lexer == "text" or len(text) > _HIGHLIGHTED_CHARS:
        return Markup.escape(text[: limits.SHOWN_CHARS]), len(text) <= limits.SHOWN_CHARS
    return Markup(
        "".join(_highlighted(each, lexer) for each in re.split(r"(?<=\n\n)", text) if each)
    ), True


@lru_cache(maxsize=256)
def _highlighted(paragraph: str, lexer: str) -> str:
    """No token of ours spans a blank line, and most of a snippet is the same for every config."""
    return pygments.highlight(paragraph, _lexer(lexer), _FORMATTER)


def ranges(config: Config) -> tuple[list[Range], int]:
    """The first ranges of the bytes, and how many bytes follow them."""
    data, shown, end = bytes(config), [], 0
    with suppress(layout.LayoutError):
        for piece in islice(layout.pieces(type_of(config), data), limits.SHOWN_RANGES):
            digits = data[piece.start : min(piece.end, piece.start + _RANGE_BYTES)].hex(" ")
            if piece.end - piece.start > _RANGE_BYTES:
                digits += " …"
            held = f"opens, {piece.size} bytes long" if piece.value is None else f"= {piece.value}"
            shown.append(Range(digits, piece.path, printable(held, 80)))
            end = piece.end
    return shown, len(data) - end


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, stripnl=False)
