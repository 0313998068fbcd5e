"""Every config in a tree of files, or in one text, with its findings. docs/scanning.md has more.

`walk` lists the files, `suffixes` says how to search each, and `contents` searches it.
"""

import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tfsession import budget, composer, limits, surveys
from tfsession.config import Config, reading
from tfsession.findings import (
    Finding,
    InputError,
    Problem,
    TooLargeError,
    not_one_of,
    printable,
    too_large,
)
from tfsession.readers import header
from tfsession.rules.place import UNLESS_SESSION
from tfsession.scanning import silence, suffixes
from tfsession.scanning.contents import Content
from tfsession.scanning.report import Report, Site, Skipped
from tfsession.scanning.suffixes import FileKind
from tfsession.schema import releases
from tfsession.situation import UNSTATED, Situation
from tfsession.source.languages import LANGUAGES

# Gets the files, and gives them back one by one, as `tqdm` does.
Progress = Callable[[Sequence[str]], Iterable[str]]

# What a site costs: to check it in one release, and to look for a header in its file.
_CHECK_STEPS = 50
_CHARS_IN_A_STEP = 500


def scan_paths(
    paths: Sequence[str],
    tf: str | None = None,
    at: Situation = UNSTATED,
    *,
    exclude: Sequence[str] = (),
    progress: Progress = iter,
) -> Report:
    """Scan files and folders. A file that cannot be read is skipped, and stops nothing."""
    from tfsession.scanning import walk

    _release(tf)
    listed = list(walk.files(paths, exclude))
    skipped = [each for each in listed if isinstance(each, Skipped)]
    sites: list[Site] = []
    for file in progress([each for each in listed if isinstance(each, str)]):
        try:
            sites += _sites_in_file(file, tf, at)
        except OSError as error:
            skipped.append(Skipped(file, f"Cannot read it: {error.strerror}."))
        except InputError as error:
            skipped.append(Skipped(file, _reason(error)))
        except Exception as error:
            # One odd file among thousands must not cost the findings of the others.
            skipped.append(Skipped(file, f"A fault in tfsession: {printable(repr(error))}"))
    return Report(_with_release_findings(sites, tf), tuple(skipped))


def scan_text(
    given: str | bytes,
    tf: str | None = None,
    at: Situation = UNSTATED,
    *,
    name: str = "",
    language: str | None = None,
    within: limits.Limits = limits.CONFIG,
) -> Report:
    """Scan one text, without touching the disk. Past a limit, it raises TooLargeError.

    It is read as `language`, or else as the suffix of `name` says, or else by a guess.
    """
    _release(tf)
    data = given if isinstance(given, bytes) else given.encode(errors="replace")
    if len(data) > within.text_bytes:
        raise too_large("The text", within.text_bytes)
    if not language:
        kind = (suffixes.kind_of(name) if "." in name else None) or suffixes.ANYTHING
    elif language in LANGUAGES:
        kind = suffixes.for_language(LANGUAGES[language])
    else:
        raise not_one_of("language", language, "a language", LANGUAGES)
    try:
        sites = list(_sites(kind, Content(name, data, _release(tf), within), tf, at))
    except TooLargeError:
        raise
    except InputError as error:
        return Report(skipped=(Skipped(name, _reason(error)),))
    return Report(_with_release_findings(sites, tf))


def _sites_in_file(file: str, tf: str | None, at: Situation) -> list[Site]:
    kind = suffixes.kind_of(file)
    if kind is None:
        return []
    path = Path(file)
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(Problem("", "It is not a regular file."))
    with path.open("rb") as opened:
        data = opened.read(min(status.st_size, kind.most) + 1)
    if len(data) > kind.most and not kind.may_be_large:
        raise too_large("The file", kind.most)
    return list(_sites(kind, Content(file, data, _release(tf), limits.SCANNED_FILE), tf, at))


def _sites(kind: FileKind, content: Content, tf: str | None, at: Situation) -> Iterator[Site]:
    found = sorted(kind.find(content), key=lambda each: each.line)
    if not found:
        return
    # The code of a notebook that was saved on one line has more lines than its file.
    last = content.text.count("\n") + 1
    source = content.source(content.text[: limits.TEXT_BYTES])
    budget.foresee(len(content.lines))
    silenced = silence.read(content.lines)
    for line, language, read in found:
        budget.spend(len(source.text) // _CHARS_IN_A_STEP)
        config = header.heeded(source, read)
        placed = (replace(each, line=each.line or line) for each in _check(config, tf, at))
        kept = (each for each in placed if not silenced.covers(each))
        findings = tuple(replace(each, line=min(each.line or line, last)) for each in kept)
        gaps = (replace(each, line=min(each.line or line, last)) for each in reading(config).gaps)
        yield Site(content.file, min(line, last), language, config, tuple(gaps), findings)


def _check(config: Config, tf: str | None, at: Situation) -> Iterator[Finding]:
    budget.spend(_CHECK_STEPS)
    if releases.means_all(tf):
        budget.spend(_CHECK_STEPS * len(releases.RELEASES))
        findings = surveys.check_all(lambda _: config, at)
    else:
        findings = composer.check(config, at)
    for each in findings:
        # Code that picks pool 1 has a session with that pool, wherever in the tree it is made.
        if UNLESS_SESSION in each.fix:
            fix = each.fix.replace(UNLESS_SESSION, " This holds only for a default session.")
            yield replace(each, severity="note", fix=fix)
        else:
            yield each


def _with_release_findings(sites: list[Site], tf: str | None) -> tuple[Site, ...]:
    """Say once, at the first site, if the release is newer than any that tfsession knows."""
    if not sites or releases.means_all(tf):
        return tuple(sites)
    first, *others = sites
    findings = (replace(each, line=first.line) for each in releases.release_findings(tf))
    return (replace(first, findings=(*first.findings, *findings)), *others)


def _release(tf: str | None) -> str | None:
    """Find the release to read in, if one is named. One that does not exist is refused."""
    if tf is None:
        return None
    return releases.NEWEST if releases.means_all(tf) else releases.find_release(tf)


def _reason(error: InputError) -> str:
    first, *others = error.problems
    if isinstance(error, TooLargeError):
        # The advice that follows is for a paste.
        return first.detail
    if others:
        return f"{first} There are {len(others)} more problems."
    return str(first)
