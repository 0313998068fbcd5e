"""The command `check`, for one config, for a file as `scan` sees it, and for a log."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import BinaryIO

from tfsession import scanning
from tfsession.cli import operands, terminal
from tfsession.cli.command import JSON, READING, Status, command, option
from tfsession.cli.configs import SESSION
from tfsession.cli.diagnose import show
from tfsession.cli.situations import EVERY_PART, situation_of
from tfsession.composing import checking, composer
from tfsession.core import limits
from tfsession.core.findings import Finding, as_data, printable
from tfsession.core.schema import releases
from tfsession.diagnosing import diagnose, is_log
from tfsession.scanning.report import ScanReport

_EXAMPLE = "tfsession check --data 'intra_op_parallelism_threads: -1' --tf 2.15"
_STRICT = option("--strict", None, "fail on warnings too")


@command("INPUT", _EXAMPLE, SESSION, _STRICT, JSON, *READING, *EVERY_PART)
def check(arguments: Namespace) -> Status:
    """Predict what TensorFlow will do with a config, in one release or with --tf all."""
    operands.expect(1, arguments)
    ((flag, value),) = arguments.operands
    file = None if flag == "--data" or value == "-" else value
    situation = situation_of(arguments)
    named = releases.to_check(*arguments.releases)
    tf = releases.ALL if len(named) > 1 else arguments.tf
    is_directed = arguments.form or arguments.message or arguments.session

    def explain(log: str | bytes | BinaryIO) -> Status:
        release = None if len(named) > 1 else tf
        found = diagnose(log, tf=release, host=situation.host, model=situation.model)
        return show(found, arguments.json, file)

    if file and Path(file).is_file() and os.access(file, os.R_OK) and not is_directed:
        with Path(file).open("rb") as opened:
            if is_log(opened.read(limits.LOG_BYTES)):
                opened.seek(0)
                return explain(opened)
        report = scanning.Scan([file], tf, situation).report()
        if report.sites:
            return _show_report(report, arguments, file, named)
    recipe = operands.recipe_of(arguments, tf, situation)
    (given,) = recipe.layers
    if not is_directed and isinstance(given, str | bytes) and is_log(given):
        return explain(given)
    config = composer.build_to_check(recipe)
    session = operands.session(arguments, config.tf)
    findings = checking.check(config, situation, session=session, releases=named)
    return _show(findings, arguments, file, list(named) or [config.tf])


def _show_report(
    report: ScanReport, arguments: Namespace, file: str | None, named: tuple[str, ...]
) -> Status:
    """Show the findings of a file's sites, and say what could not be checked."""
    names = [each.name for each in fields(Finding)]
    located = (each for _, each in report.located_findings())
    findings = [Finding(**{name: getattr(each, name) for name in names}) for each in located]
    if len(named) > 1:
        findings = list(_holding_in(named, findings))
    open_fields = [each for site in report.sites for each in site.open]
    for each in open_fields:
        name = each.path or "the config"
        terminal.warn(printable(f"line {each.line}: {name} was not checked: {each.reason}"))
    for skipped in report.skipped:
        terminal.warn(f"a part was not read: {skipped.reason}")
    checked = named or {site.tf for site in report.sites}
    unchecked = {"open": open_fields, "skipped": report.skipped}
    status = _show(findings, arguments, file, list(checked), **unchecked)
    return Status.FAILED if arguments.strict and report.skipped else status


def _holding_in(named: tuple[str, ...], findings: list[Finding]) -> Iterator[Finding]:
    """Narrow the findings of all releases to some, since a scan takes one release or all."""
    for each in findings:
        holding = tuple(release for release in each.releases if release in named)
        if holding or not each.releases:
            yield replace(each, releases=holding)


def _show(
    findings: list[Finding],
    arguments: Namespace,
    file: str | None,
    checked: list[str],
    **unchecked: object,
) -> Status:
    if arguments.json:
        rows = [as_data(each) | ({"file": file} if file and each.line else {}) for each in findings]
        terminal.show_json({"findings": rows} | {k: as_data(v) for k, v in unchecked.items() if v})
    elif findings:
        terminal.show("\n".join(terminal.describe(each, sys.stdout, file) for each in findings))
    else:
        terminal.say(f"No findings for TensorFlow {releases.describe_releases(checked)}.")
    failing = ("error", "warning") if arguments.strict else ("error",)
    return Status.FAILED if any(each.severity in failing for each in findings) else Status.FINE
