"""Problems and findings as the page shows them: beside a control, and in the page's own words."""

import re
from dataclasses import dataclass

from tfsession import presets, readers
from tfsession.findings import Finding, Problem, Severity, printable
from tfsession.schema.releases import describe_releases

# "gpu-growth" anywhere, but a name that is a plain word only as in "the preset gpus".
_PRESET = re.compile(
    r"(?:\b(?P<article>[Tt]he) preset )?(?<![\w\"/.-])(?P<name>[a-z]+(?:-[a-z]+)*)"
)
# "read them as ffmpeg-reversed", "--from cpp".
_INPUT_FORM = re.compile(r"(?:(?<=read them as )|(?<=read it as )|--from[ =])([a-z0-9-]+)", re.I)
_AROUND = 40


@dataclass(frozen=True)
class Excerpt:
    """The place of a fault in a paste: its name, and its line split at the fault."""

    place: str
    before: str = ""
    at: str = ""
    after: str = ""


@dataclass(frozen=True)
class Note:
    """A problem or a finding. `control` names what it is shown beside, and `path` is its label."""

    detail: str
    fix: str = ""
    severity: Severity = "error"
    path: str = ""
    control: str = ""
    releases: str = ""
    excerpt: Excerpt | None = None
    # It asks for a field that pasted code left open, and the user may decline.
    is_question: bool = False
    # A stamp of what a paste's note is about. The note goes when that changes.
    about: str = ""


def of_problem(problem: Problem, control: str = "", text: str | None = None) -> Note:
    """Word a problem. Given the `text` that has it, the note shows its place there."""
    detail = problem.detail
    if problem.path and detail.partition(" ")[0].isalpha():
        detail = detail[0].upper() + detail[1:]
    return Note(
        in_page_words(detail),
        in_page_words(problem.suggestion or ""),
        path=problem.path,
        control=control,
        excerpt=None if text is None else _excerpt(text, problem),
    )


def of_finding(finding: Finding, control: str = "") -> Note:
    detail, fix = in_page_words(finding.detail), in_page_words(finding.fix)
    releases = describe_releases(finding.releases) if finding.releases else ""
    if releases in detail:
        releases = ""
    return Note(detail, fix, finding.severity, finding.path, control, releases)


def in_page_words(text: str) -> str:
    """Replace the command line's names for presets and input forms by the page's labels."""
    text = _INPUT_FORM.sub(_form_label, text)
    text = _PRESET.sub(_goal_label, text)
    return text.replace("as with --model FOLDER", "by dropping it on the page")


def _goal_label(match: re.Match[str]) -> str:
    name, article = match["name"], match["article"]
    if name not in presets.PRESETS or not (article or "-" in name):
        return match[0]
    label = f"“{presets.PRESETS[name].goal}”"
    return f"{article} goal {label}" if article else label


def _form_label(match: re.Match[str]) -> str:
    if match[1] not in readers.FORMS:
        return match[0]
    return f"“{readers.FORMS[match[1]].summary}” (choose it under the paste box)"


def _excerpt(text: str, problem: Problem) -> Excerpt | None:
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    if problem.line is None or problem.line > len(lines):
        if problem.offset is None:
            return None
        return Excerpt(f"At byte offset {problem.offset}")
    line, start = lines[problem.line - 1].replace("\t", " "), (problem.column or 1) - 1
    word = re.match(r"\w{1,60}|.?", line[start:])
    end = start + (word.end() if word else 0)
    parts = line[max(0, start - _AROUND) : start], line[start:end] or " ", line[end : end + _AROUND]
    return Excerpt(f"Line {problem.line}, column {start + 1}", *map(printable, parts))
