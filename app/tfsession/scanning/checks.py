"""From the configs of one file to its sites: checked, with a line for each finding."""

from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

from tfsession.composing import checking
from tfsession.core import budget, limits
from tfsession.core.config import Config, source_of, with_source
from tfsession.core.findings import Finding, Problem
from tfsession.core.schema import releases
from tfsession.readers import header_facts
from tfsession.scanning import notebooks
from tfsession.scanning.contents import Content
from tfsession.scanning.report import OpenField, ScanFinding, ScanReport, ScanSite, Skipped
from tfsession.scanning.silence import EVERY_RULE, Silence

# What a site costs: to check it in one release, and to look for a header in its file.
_CHECK_STEPS, _BYTES_IN_A_STEP, _CHARS_IN_A_STEP = 100, 3, 500


def examined(content: Content) -> tuple[ScanReport, list[Config]]:
    """Search and check one file. The list has the config of each site, as it was read."""
    found = content.search()
    if not found:
        return ScanReport((), ()), []
    # In a notebook, comments are looked for in the cells, and not in the JSON around them.
    texts = notebooks.read(content.text) if content.is_notebook else [content.text]
    silence = Silence(map("".join, zip(*(each.split("\n") for each in texts), strict=True)))
    start = content.source(content.text[: limits.TEXT_BYTES])
    # A notebook on one line has more lines of code.
    last, _ = content.lines.place(len(content.text))
    sites, configs = [], []
    for line, read in sorted((x for x in found if isinstance(x, tuple)), key=itemgetter(0)):
        budget.spend(len(start.text) // _CHARS_IN_A_STEP)
        config = with_source(
            header_facts.heeded(start, read), given=content.data, given_name=content.file
        )
        findings = tuple(
            ScanFinding(**vars(replace(each, line=min(each.line or line, last))))
            for each in _check(content, config)
            if not silence.covers(each.rule, each.line or line)
        )
        gaps = (
            OpenField(x.path, min(x.line or line, last), x.reason) for x in source_of(config).gaps
        )
        read_as = (str(config.form), config.message, config.tf, config.to_dict())
        sites.append(ScanSite(content.file, min(line, last), *read_as, tuple(gaps), findings))
        configs.append(config)
    unread = (x for x in found if isinstance(x, Problem) and not silence.covers(EVERY_RULE, x.line))
    skipped = [Skipped(content.file, str(each), each.line) for each in unread]
    return ScanReport(tuple(sites), tuple(skipped[: limits.PROBLEMS])), configs


def _check(content: Content, config: Config) -> Iterator[Finding]:
    several = releases.RELEASES if releases.means_all(content.settings.tf) else ()
    env = content.settings.at.filled_from(source_of(config).situation).env
    size = len(bytes(config)) + sum(len(name) + len(value) for name, value in env.items())
    budget.spend((_CHECK_STEPS + size // _BYTES_IN_A_STEP) * max(1, len(several)))
    for each in checking.check(config, content.settings.at, releases=several):
        # Code that picks pool 1 has a session with that pool, wherever in the tree it is made.
        needs_session = each.change and "session" in each.change.options
        if each.rule not in content.settings.ignore:
            yield replace(each, severity="note", change=None) if needs_session else each
