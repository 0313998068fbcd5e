"""What tfsession reports: Problems in input that it cannot read, Findings in a config."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, Field, dataclass, field, fields, is_dataclass, replace
from decimal import Decimal
from itertools import islice
from typing import Any, Literal

from tfsession.core import limits

Severity = Literal["error", "warning", "note"]
# "observed" in a real TensorFlow, inferred from its "source", "reported" in users' logs, or a
# matter of the "input" alone.
Evidence = Literal["observed", "source", "reported", "input"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")

# Control characters, line separators, the marks that reorder text, and lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


@dataclass(frozen=True, kw_only=True)
class Change:
    """A fix as data, which each way in applies or words for itself. A value of None removes."""

    values: Mapping[str, str | None] = field(default_factory=dict)
    """Fields by path, with values as `--set` takes them."""
    presets: tuple[str, ...] = ()
    variables: Mapping[str, str | None] = field(default_factory=dict)
    """Environment variables of the process that loads the config."""
    flags: Mapping[str, str | None] = field(default_factory=dict)
    """Flags of TF Serving, with their dashes."""
    mended: str | None = None
    """The hex of the whole config that was meant, where its bytes are damaged."""
    options: Mapping[str, str] = field(default_factory=dict)
    """Options of tfsession itself, such as `to` or `tf`. A blank one is for the user to give."""
    is_safe: bool = False
    """Whether this is the one right answer, which `scan --fix` applies unasked."""


@dataclass(frozen=True)
class Finding:
    """Something that TensorFlow will do with a config, and how to avoid it."""

    rule: str
    severity: Severity
    path: str
    detail: str
    fix: str
    line: int | None = field(default=None, compare=False)
    """Where the input sets the field, if that is known."""
    releases: tuple[str, ...] = ()
    """The releases in which it holds, when all of them were checked."""
    change: Change | None = field(default=None, compare=False)
    """The fix as data, if it is a matter of settings."""

    def __str__(self) -> str:
        place = f"{self.path}: " if self.path else ""
        return f"{self.severity}: {place}{self.detail} {self.fix} [{self.rule}]"


@dataclass(frozen=True)
class Rule:
    """A kind of finding, as the rule reference lists it. `severity` is the worst that it gives."""

    id: str
    severity: Severity
    evidence: Evidence
    summary: str

    def at(
        self,
        path: str,
        detail: str,
        fix: str,
        severity: Severity | None = None,
        change: Change | None = None,
    ) -> Finding:
        """Make a finding of this rule."""
        # A finding explains more than a problem does, so it gets twice the room.
        path, detail, fix = (printable(x, 2 * limits.PROBLEM_CHARS) for x in (path, detail, fix))
        return Finding(self.id, severity or self.severity, path, detail, fix, change=change)


@dataclass(frozen=True)
class Problem:
    """One fault in an input. Text has a line and a column (from 1), bytes an offset (from 0)."""

    path: str
    detail: str
    suggestion: str | None = None
    line: int | None = None
    column: int | None = None
    offset: int | None = None

    def __str__(self) -> str:
        numbers = (("line", self.line), ("column", self.column), ("offset", self.offset))
        place = ", ".join(f"{name} {number}" for name, number in numbers if number is not None)
        text = ": ".join(part for part in (place, self.path, self.detail) if part)
        return f"{text} {self.suggestion}" if self.suggestion else text


class InputError(ValueError):
    """The input cannot be read. `problems` says where, why and how to mend it."""

    def __init__(self, *problems: Problem) -> None:
        self.problems = tuple(map(_bounded, islice(problems, limits.PROBLEMS)))
        super().__init__(*self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class RefusedError(InputError):
    """The config was read, but `findings` holds errors. `force=True` overrides the refusal."""

    # Whether it does: nothing overrides the refusal to damage a file or a model.
    can_be_forced = True
    # The input that the findings' lines count in, if they all count in one.
    file: str | None = None

    def __init__(self, *findings: Finding) -> None:
        errors = (each for each in findings if each.severity == "error")
        super().__init__(*(Problem(each.path, each.detail, each.fix, each.line) for each in errors))
        self.findings = self.args = findings


class TooLargeError(InputError):
    """The input is past a size limit."""


@contextmanager
def collecting(problems: list[Problem], name: str | None = None) -> Iterator[None]:
    """Keep an InputError's problems, so that the other parts of an input are read too."""
    try:
        yield
    except TooLargeError:
        raise
    except InputError as error:
        note = f" (In {name}.)" if name else ""
        problems += (replace(each, detail=each.detail + note) for each in error.problems)


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings, the worst first, and drop repeats."""
    return sorted(dict.fromkeys(findings), key=lambda each: SEVERITIES.index(each.severity))


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(each.severity == "error" for each in findings)


def as_data(result: Any) -> Any:
    """Turn a result into JSON data. A dataclass leaves out each field that has its default."""
    if is_dataclass(result):
        values = ((each, getattr(result, each.name)) for each in fields(result))
        return {each.name: as_data(value) for each, value in values if value != _default(each)}
    if isinstance(result, Mapping):
        return {key: as_data(value) for key, value in result.items()}
    if isinstance(result, list | tuple):
        return [as_data(each) for each in result]
    return result


def _default(of: Field[Any]) -> object:
    return of.default if of.default_factory is MISSING else of.default_factory()


def printable(text: str, length: int = limits.PROBLEM_CHARS) -> str:
    """One bounded line that is safe on a terminal and in JSON, whatever users put in it."""
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text[: length + 1])
    return text if len(text) <= length else text[: length - 1] + "…"


def quoted(value: object) -> str:
    """A user's value, short enough to leave room for the rest of the sentence."""
    if isinstance(value, str):
        return f'"{printable(value, 80)}"'
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    if isinstance(value, int) and value.bit_length() > 200:
        return "a huge number"
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, Decimal):
        return printable(str(value), 80)
    return "an object" if isinstance(value, dict) else f"a {type(value).__name__} value"


def counted(count: int, noun: str) -> str:
    """Spell a count with its noun, as in "1 byte" and "1,024 bytes"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lower = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word[:100].lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[matches[0]] if matches else None


def choose_from(word: object, choices: Iterable[str]) -> str:
    """Offer the choices to one who wrote none of them, the nearest first."""
    names = list(choices)
    close = nearest(word, names) if isinstance(word, str) else None
    hint = f"Did you mean {close}? " if close else ""
    return f"{hint}The choices are {', '.join(names)}."


def not_one_of(path: str, word: object, kind: str, choices: Iterable[str]) -> InputError:
    """The error for a name that a table lacks: an output format, a preset, a message."""
    return InputError(Problem(path, f"{quoted(word)} is not {kind}.", choose_from(word, choices)))


def too_large(what: str, most: int) -> TooLargeError:
    detail = f"{what} is larger than the limit of {limits.size_name(most)}."
    return TooLargeError(Problem("", detail, "Give only the part that holds the config."))


def too_many_values(most: int, what: str = "values") -> TooLargeError:
    detail = f"The input holds more {what} than the limit of {most:,}."
    return TooLargeError(Problem("", detail, "Give only the part that holds the config."))


def too_deep() -> InputError:
    detail = f"The input is nested deeper than the limit of {limits.DEPTH} levels."
    return InputError(Problem("", detail, "Give only the part that holds the config."))


def _bounded(problem: Problem) -> Problem:
    path, detail = printable(problem.path), printable(problem.detail)
    suggestion = problem.suggestion and printable(problem.suggestion)
    return replace(problem, path=path, detail=detail, suggestion=suggestion)
