"""Problems and findings as the page shows them."""

import re
from dataclasses import dataclass, replace

from tfsession.core.findings import Change, Finding, InputError, Problem, Severity, printable
from tfsession.core.input_text import decoded
from tfsession.core.schema.releases import describe_releases

_AROUND = 40


@dataclass(frozen=True)
class Note:
    """A problem or a finding. `control` names what it is shown beside, and `path` is its label."""

    detail: str
    fix: str = ""
    severity: Severity = "error"
    path: str = ""
    control: str = ""
    rule: str = ""
    releases: str = ""
    change: Change | None = None
    # Where the input has it, and that line in three parts, of which the second is at fault.
    place: str = ""
    excerpt: tuple[str, ...] = ()
    # It asks for a field that pasted code left open, and the user may decline.
    is_question: bool = False
    # A stamp of what a paste's note is about. The note goes when that changes.
    about: str = ""


def of_error(error: InputError, control: str = "", given: str | bytes = "") -> list[Note]:
    """Make a note of each problem. With the input that has them, they show their places there."""
    lines = decoded(given).split("\n")
    return [_of_problem(each, control, lines) for each in error.problems]


def as_warnings(error: InputError) -> list[Note]:
    """Say why a button did nothing, without holding the output back."""
    return [replace(each, severity="warning") for each in of_error(error)]


def of_finding(each: Finding) -> Note:
    releases = describe_releases(each.releases) if each.releases else ""
    note = Note(each.detail, each.fix, each.severity, each.path, rule=each.rule, releases=releases)
    return replace(note, change=each.change, place=f"Line {each.line}" if each.line else "")


def _of_problem(problem: Problem, control: str, lines: list[str]) -> Note:
    detail = problem.detail
    if detail.partition(" ")[0].isalpha():
        detail = detail[0].upper() + detail[1:]
    note = Note(detail, problem.suggestion or "", path=problem.path, control=control)
    if problem.line:
        excerpt = _excerpt("".join(lines[problem.line - 1 : problem.line]), problem.column or 1)
        return replace(note, place=f"Line {problem.line}", excerpt=excerpt)
    if problem.offset is not None:
        return replace(note, place=f"At byte offset {problem.offset}")
    return note


def _excerpt(line: str, column: int) -> tuple[str, ...]:
    line, start = line.replace("\t", " "), column - 1
    word = re.match(r"\w{1,60}|.?", line[start:])
    end = start + (word.end() if word else 0)
    parts = line[max(0, start - _AROUND) : start], line[start:end] or " ", line[end : end + _AROUND]
    return tuple(map(printable, parts)) if line else ()
