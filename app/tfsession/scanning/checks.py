"""From the configs of one file to its sites: checked, with a line for each finding."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tfsession import budget, composer, limits, surveys
from tfsession.config import Config, reading
from tfsession.findings import Finding
from tfsession.readers import header
from tfsession.rules.place import UNLESS_SESSION
from tfsession.scanning import silence
from tfsession.scanning.contents import Content, Found
from tfsession.scanning.report import Site
from tfsession.schema import releases
from tfsession.situation import Situation

# What a site costs: to check it in one release, and to look for a header in its file.
_CHECK_STEPS = 50
_CHARS_IN_A_STEP = 500


def sites(content: Content, found: Iterable[Found], tf: str | None, at: Situation) -> list[Site]:
    """Check each config, and drop the findings that a comment silences."""
    by_line = sorted(found, key=lambda each: each.line)
    if not by_line:
        return []
    budget.foresee(len(content.lines))
    silenced = silence.read(content.lines)
    start = content.source(content.text[: limits.TEXT_BYTES])
    last_line = content.text.count("\n") + 1
    checked = []
    for line, language, read in by_line:
        budget.spend(len(start.text) // _CHARS_IN_A_STEP)
        config = header.heeded(start, read)
        findings = [replace(each, line=each.line or line) for each in _check(config, tf, at)]
        kept = tuple(each for each in findings if not silenced.covers(each))
        gaps = tuple(replace(each, line=each.line or line) for each in reading(config).gaps)
        checked.append(_up_to(last_line, Site(content.file, line, language, config, gaps, kept)))
    return checked


def _check(config: Config, tf: str | None, at: Situation) -> Iterator[Finding]:
    if releases.means_all(tf):
        budget.spend(_CHECK_STEPS * len(releases.RELEASES))
        findings = surveys.check_all(lambda _: config, at)
    else:
        budget.spend(_CHECK_STEPS)
        findings = composer.check(config, at)
    for each in findings:
        # Code that picks pool 1 has a session with that pool, wherever in the tree it is made.
        if UNLESS_SESSION in each.fix:
            fix = each.fix.replace(UNLESS_SESSION, " This holds only for a default session.")
            yield replace(each, severity="note", fix=fix)
        else:
            yield each


def _up_to(last_line: int, site: Site) -> Site:
    """Keep a site's lines inside its file. A notebook on one line has more lines of code."""

    def inside(line: int | None) -> int:
        return min(line or 1, last_line)

    return replace(
        site,
        line=inside(site.line),
        open=tuple(replace(each, line=inside(each.line)) for each in site.open),
        findings=tuple(replace(each, line=inside(each.line)) for each in site.findings),
    )
