"""The report of a scan as SARIF 2.1.0, which code hosts and editors show beside the code."""

from importlib.metadata import version
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from tfsession.composing import lookups
from tfsession.scanning.report import BytesEdit, ScanFinding, ScanReport, TextEdit
from tfsession.writers.job import SERVICE_URL

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def as_sarif(report: ScanReport) -> dict[str, Any]:
    located = list(report.located_findings())
    broken = {finding.rule for _, finding in located}
    rules = {each.rule: _rule(each) for each in lookups.rules() if each.rule in broken}
    driver = {"name": "tfsession", "version": version("tfsession"), "rules": [*rules.values()]}
    notifications = [
        _located("warning", f"Skipped: {x.reason}", x.file, x.line) for x in report.skipped
    ]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(file, x, [*rules].index(x.rule)) for file, x in located],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(rule: lookups.RuleRow) -> dict[str, Any]:
    name = rule.rule
    advice = (
        f"{rule.summary} `tfsession rules {name}` has more, as has this rule's link while "
        f"`tfsession serve` runs. To accept a finding, add the comment `tfsession: ignore[{name}]`."
    )
    return {
        "id": name,
        "name": name.title().replace("-", ""),
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": advice},
        "helpUri": f"{SERVICE_URL}/rules#{name}",
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(file: str, finding: ScanFinding, rule_index: int) -> dict[str, Any]:
    text = f"{finding.detail} {finding.fix}"
    if finding.path:
        text = f"{finding.path}: {text}"
    if finding.releases:
        text += f" Releases: {', '.join(finding.releases)}."
    result = {"ruleId": finding.rule, "ruleIndex": rule_index}
    result |= _located(finding.severity, text, file, finding.line)
    if finding.edits:
        replacements = [_replacement(each) for each in finding.edits]
        change = {"artifactLocation": {"uri": _uri(file)}, "replacements": replacements}
        result["fixes"] = [{"description": _message(finding.fix), "artifactChanges": [change]}]
    return result


def _replacement(edit: TextEdit | BytesEdit) -> dict[str, Any]:
    if isinstance(edit, BytesEdit):
        region = {"byteOffset": 0, "byteLength": edit.length}
        return {"deletedRegion": region, "insertedContent": {"binary": edit.base64}}
    region = {"startLine": edit.line, "startColumn": edit.column}
    region |= {"endLine": edit.end_line, "endColumn": edit.end_column}
    return {"deletedRegion": region, "insertedContent": {"text": edit.text}}


def _located(level: str, text: str, file: str, line: int | None) -> dict[str, Any]:
    region = {"region": {"startLine": line}} if line else {}
    place = {"artifactLocation": {"uri": _uri(file)}, **region}
    return {"level": level, "message": _message(text), "locations": [{"physicalLocation": place}]}


def _message(text: str) -> dict[str, str]:
    """Escape what SARIF takes for a link, `[text](target)`, or for a placeholder, `{0}`."""
    return {"text": text.replace("](", "\\](").replace("{", "{{").replace("}", "}}")}


def _uri(file: str) -> str:
    path = PurePath(file)
    return path.as_uri() if path.is_absolute() else quote(file, errors="surrogateescape")
