"""The command that finds every config in a repository: scan."""

import difflib
import os
import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tfsession.cli import sarif, saving, situations, terminal
from tfsession.cli.command import JSON, Status, command, option, release, repeated
from tfsession.composing import composer
from tfsession.core import limits
from tfsession.core.config import stated, type_of, walk
from tfsession.core.findings import SEVERITIES, InputError, Problem, as_data, counted, printable
from tfsession.core.schema import releases
from tfsession.readers.binary import looks_like_text
from tfsession.scanning import Scan, scan_text
from tfsession.scanning.kept_files import short_name
from tfsession.scanning.report import ScanReport, ScanSite, Skipped
from tfsession.scanning.settings import SettingsFiles, parse

# Linux takes no longer path, so none is cut.
_PATH_CHARS = 4096
# The seconds after which progress is shown.
_PATIENCE = 0.5
_EXCLUSIVE = (("json", "sarif"), ("diff", "json"), ("diff", "sarif"), ("diff", "fix"))


@command(
    "[PATH...]",
    "tfsession scan . --tf 2.15 --cpus 2",
    option("--sites", None, "list each config too, with its known and its open fields"),
    option("--fix", None, "apply each fix that has exactly one right answer"),
    option("--diff", None, "print what --fix would change, as a unified diff"),
    option("--strict", None, "fail on warnings and on skipped files too"),
    JSON,
    option("--sarif", None, "print SARIF 2.1.0"),
    repeated("--exclude", "PATTERN", "leave files out, as a line of .gitignore does"),
    repeated("--ignore", "RULE", "leave a rule's findings out"),
    release(f"the TensorFlow release, or all (default: {releases.NEWEST})"),
    situations.CONTEXT,
    *situations.SURROUNDINGS,
)
def scan(arguments: Namespace) -> Status:
    """Find and check every config in files and folders."""
    for one, other in _EXCLUSIVE:
        if getattr(arguments, one) and getattr(arguments, other):
            detail = f"--{one} and --{other} exclude each other."
            raise InputError(Problem("", detail, "Give one of them."))
    paths, ignore = [path for _, path in arguments.operands] or ["."], arguments.ignore
    at = situations.situation_of(arguments)
    if paths == ["-"]:
        if arguments.fix or arguments.diff:
            detail = "standard input is no file that could be mended."
            raise InputError(Problem("-", detail, "Scan the files that it is made from."))
        chosen, within = SettingsFiles(parse(arguments.tf, at, ignore)).of("-"), limits.SCANNED_FILE
        given = sys.stdin.buffer.read(within.text_bytes + 1)
        report = scan_text(
            given, chosen.tf, chosen.at, name="-", within=within, ignore=chosen.ignore
        )
        return _show(report, arguments)
    files = Scan(paths, arguments.tf, at, exclude=arguments.exclude, ignore=ignore)
    if arguments.diff:
        return _diff(files, arguments)
    return (
        _fix(files, arguments) if arguments.fix else _show(files.report(_with_progress), arguments)
    )


def _with_progress(files: Sequence[str]) -> Iterable[str]:
    if not sys.stderr.isatty():
        return files
    from tqdm import tqdm

    return tqdm(files, desc="Scanning", unit=" files", delay=_PATIENCE, leave=False)


def _fixable_files(report: ScanReport) -> list[str]:
    return list(dict.fromkeys(file for file, each in report.located_findings() if each.fixable))


def _fix(scanned: Scan, arguments: Namespace) -> Status:
    """Mend the files, and report what remains. Mending one file can bring up a fix in another."""
    tried: set[str] = set()
    report, failures = scanned.report(_with_progress), []
    while files := [each for each in _fixable_files(report) if each not in tried]:
        tried.update(files)
        for file in files:
            try:
                before, after = scanned.mended(file)
                if Path(file).read_bytes() != before:
                    failures.append(Skipped(file, "It changed meanwhile, and was left as it is."))
                elif after != before:
                    saving.save(file, after)
                    terminal.say(f"Fixed {_name(file)}")
            except OSError as error:
                failures.append(Skipped(file, f"Cannot mend it: {error.strerror}."))
        report = scanned.report(_with_progress)
    status = _show(replace(report, skipped=(*report.skipped, *failures)), arguments)
    return Status.COULD_NOT_RUN if failures else status


def _diff(scanned: Scan, arguments: Namespace) -> Status:
    report = scanned.report(_with_progress)
    files = _fixable_files(report)
    for file in files:
        before, after = scanned.mended(file)
        if looks_like_text(before) and b"\0" not in before:
            # No patch is applied through a link.
            name = short_name(os.path.realpath(file), [*map(os.path.realpath, scanned.tree.paths)])
            sys.stdout.buffer.writelines(_unified(name, before, after))
        else:
            terminal.say(f"{_name(file)}: --fix would mend it. A diff cannot show its bytes.")
    _sum_up(report)
    return Status.FAILED if files else _status(report, arguments)


def _unified(file: str, before: bytes, after: bytes) -> Iterator[bytes]:
    """Write a diff as git does. One line of context is enough, and shows little of a `.env`."""
    left, right = (_quoted_name(side + os.fsencode(file)) for side in (b"a/", b"b/"))
    old, new = (re.findall(rb"[^\n]*\n|[^\n]+", each) for each in (before, after))
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, left, right, n=1):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted_name(name: bytes) -> bytes:
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % match[0][0], name)
    return name if escaped == name and b" " not in name else b'"%b"' % escaped


def _show(report: ScanReport, arguments: Namespace) -> Status:
    if arguments.json or arguments.sarif:
        terminal.show_json(as_data(report) if arguments.json else sarif.as_sarif(report))
        return _status(report, arguments)
    for site in report.sites if arguments.sites else ():
        terminal.show(_describe(site))
    for file, finding in report.located_findings():
        described = terminal.describe(finding, sys.stdout)
        mark = "\n  fixable with --fix" if finding.fixable else ""
        terminal.show(f"{_name(file)}:{finding.line}: {described}{mark}")
    _sum_up(report)
    return _status(report, arguments)


def _status(report: ScanReport, arguments: Namespace) -> Status:
    severities = {finding.severity for _, finding in report.located_findings()}
    is_doubtful = "warning" in severities or report.skipped
    if "error" in severities or (arguments.strict and is_doubtful):
        return Status.FAILED
    return Status.FINE


def _sum_up(report: ScanReport) -> None:
    sys.stdout.flush()
    for each in report.skipped:
        terminal.say(f"{_name(each.file)}: skipped: {each.reason}")
    findings = [finding for _, finding in report.located_findings()]
    counts = Counter(each.severity for each in findings)
    found = ", ".join(counted(counts[each], each) for each in SEVERITIES if counts[each])
    files = {site.file for site in report.sites}
    text = f"{counted(len(report.sites), 'config')} in {counted(len(files), 'file')}"
    text += f": {found or 'no findings'}."
    if fixable := sum(each.fixable for each in findings):
        text += f" --fix mends {fixable:,}."
    if unsure := sum(1 for site in report.sites if site.open):
        text += f" Open fields, in {counted(unsure, 'config')}, were not checked."
    if unread := {each.file for each in report.skipped}:
        text += f" Skipped, wholly or in part: {counted(len(unread), 'file')}."
    if report.sites:
        terminal.say(text)


def _describe(site: ScanSite) -> str:
    lines = [f"{_name(site.file)}:{site.line}: {site.message} ({site.language})"]
    config = composer.build(composer.Recipe(site.message, site.tf, layers=[site.config]))
    for leaf in walk.leaves(type_of(config), stated(config)):
        lines.append(printable(f"  {leaf.path} = {leaf.text}"))
    for gap in site.open:
        lines.append(printable(f"  {gap.path or 'every field'} is open: {gap.reason}"))
    return "\n".join(lines)


def _name(file: str) -> str:
    return printable(file, _PATH_CHARS)
