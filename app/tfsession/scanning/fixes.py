"""The findings that can be mended unasked. An edit counts once a new scan of its result agrees."""

import base64
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile, zip_longest
from operator import eq
from typing import NamedTuple

from tfsession.composing import editing
from tfsession.composing.editing.changes import changed_leaves, leaves
from tfsession.core import limits, wire
from tfsession.core.config import Config
from tfsession.core.findings import InputError
from tfsession.core.input_text import Replacement, replaced
from tfsession.scanning import checks
from tfsession.scanning.contents import Content
from tfsession.scanning.report import BytesEdit, ScanFinding, ScanReport, ScanSite, TextEdit


class _Attempt(NamedTuple):
    """An edit that should mend a finding, and give its site the `wanted` config."""

    finding: ScanFinding
    wanted: Config
    # Of a binary file, all its new bytes.
    edit: list[Replacement] | bytes


# At most one edit of each site, by the site's index.
_Group = dict[int, _Attempt]


def marked(content: Content) -> ScanReport:
    """Scan one file, and give each finding that can be mended its edits."""
    report, configs = checks.examined(content)
    fixable = {
        id(each.finding): replace(each.finding, fixable=True, edits=_spelt(content, each.edit))
        for group, _ in _working(content, report, configs)
        for each in group.values()
    }
    sites = (
        replace(site, findings=tuple(fixable.get(id(each), each) for each in site.findings))
        for site in report.sites
    )
    return replace(report, sites=tuple(sites))


def mended(content: Content) -> bytes:
    """Mend a file, round by round, since one edit can settle another finding or bring it up."""
    for _ in range(limits.PROBLEMS):
        step = next(_working(content, *checks.examined(content)), None)
        if step is None:
            break
        content = replace(content, data=step[1])
    return content.data


def _working(
    content: Content, before: ScanReport, configs: list[Config]
) -> Iterator[tuple[_Group, bytes]]:
    """List groups of edits that work, each with the file that it gives.

    They are tried in groups, so that a long stream is not scanned again for each.
    """
    by_site = [_attempts(content, *each) for each in zip(before.sites, configs, strict=True)]
    pending = [[(at, x) for at, x in enumerate(each) if x] for each in zip_longest(*by_site)][::-1]
    while pending and not content.is_notebook:
        group = pending.pop()
        if result := _verified(content, before, configs, dict(group)):
            yield dict(group), result
        elif len(group) > 1:
            pending += (group[len(group) // 2 :], group[: len(group) // 2])


def _attempts(content: Content, site: ScanSite, config: Config) -> Iterator[_Attempt]:
    safe = [(x, x.change) for x in site.findings if x.change and x.change.is_safe]
    # What the user meant comes first. A missing flag may not be missing after that.
    for finding, change in sorted(safe, key=lambda each: bool(each[1].flags or each[1].presets)):
        with suppress(InputError):
            wanted = editing.changed(config, change, content.settings.at)
            if config.form in ("binary", "delimited"):
                length = wire.varint(len(bytes(wanted))) if config.form == "delimited" else b""
                yield _Attempt(finding, wanted, length + bytes(wanted))
            else:
                edit = editing.unverified(config, change, content.settings.at)
                yield _Attempt(finding, wanted, edit)


def _verified(
    content: Content, before: ScanReport, configs: list[Config], group: _Group
) -> bytes | None:
    """Apply edits. They must mend their findings, change no other value, and break nothing."""
    edits = [each.edit for each in group.values()]
    # Sites that share a YAML anchor ask for the very same replacement.
    distinct = dict.fromkeys(x for each in edits if isinstance(each, list) for x in each)
    try:
        data = edits[0] if isinstance(edits[0], bytes) else replaced(content.data, distinct)
        after, results = checks.examined(replace(content, data=data))
    except ValueError:
        return None
    if len(results) != len(configs) or len(after.skipped) > len(before.skipped):
        return None
    for at, (old, new) in enumerate(zip(before.sites, after.sites, strict=True)):
        if len(new.open) > len(old.open) or _counts(new, "error") - _counts(old, "error"):
            return None
        is_right = (
            _mends(group[at], old, new, results[at]) if at in group else results[at] == configs[at]
        )
        if not is_right:
            return None
    return data


def _mends(attempt: _Attempt, old: ScanSite, new: ScanSite, result: Config) -> bool:
    finding, wanted, _ = attempt
    if (finding.rule, finding.path) not in _counts(old) - _counts(new):
        return False
    if finding.change and (finding.change.flags or finding.change.variables):
        # These may fill in any field, but must not replace a value that was in effect.
        return changed_leaves(wanted, result).keys().isdisjoint(leaves(wanted))
    return result == wanted


def _counts(site: ScanSite, severity: str = "") -> Counter[tuple[str, str]]:
    return Counter((x.rule, x.path) for x in site.findings if severity in ("", x.severity))


def _spelt(content: Content, edit: list[Replacement] | bytes) -> tuple[TextEdit | BytesEdit, ...]:
    """Spell an edit for the report, without the text that stays, which may hold a secret."""
    if isinstance(edit, bytes):
        return (BytesEdit(len(content.data), base64.b64encode(edit).decode()),)
    found, place = [], content.lines.place
    for each in edit:
        old = content.text[each.start : each.end]
        head = sum(takewhile(bool, map(eq, old, each.text)))
        tail = sum(takewhile(bool, map(eq, reversed(old[head:]), reversed(each.text[head:]))))
        new = each.text[head : len(each.text) - tail]
        new = new.replace("\n", "\r\n") if b"\r" in content.data else new
        found.append(TextEdit(*place(each.start + head), *place(each.end - tail), new))
    return tuple(found)
