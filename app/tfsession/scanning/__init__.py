"""Every config in a tree of files, or in one text, with its findings. docs/scanning.md has more.

`kept_files` lists the files, `suffixes` says how to search each, `contents` searches it, `checks`
turns what was found into sites, and `fixes` mends them.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tfsession.code import languages
from tfsession.code.languages import LANGUAGES, Language
from tfsession.core import limits
from tfsession.core.findings import InputError, Problem, TooLargeError, not_one_of, too_large
from tfsession.core.input_text import encoding_of
from tfsession.core.schema import releases
from tfsession.core.situation import UNSTATED, Situation
from tfsession.graphs import kinds
from tfsession.readers.binary import looks_like_text
from tfsession.scanning import fixes, settings, unread
from tfsession.scanning.contents import Content
from tfsession.scanning.kept_files import Checkout, short_name
from tfsession.scanning.patterns import Patterns
from tfsession.scanning.report import ScanFinding, ScanReport, ScanSite, Skipped
from tfsession.scanning.suffixes import FileKind, kind_of


class Scan:
    """Some files and folders, each file with its settings. They can be scanned again and again."""

    def __init__(
        self,
        paths: Sequence[str],
        tf: str | None = None,
        at: Situation = UNSTATED,
        *,
        exclude: Sequence[str] = (),
        ignore: Iterable[str] = (),
    ) -> None:
        self._settings = settings.SettingsFiles(settings.parse(tf, at, ignore))
        patterns = Patterns("", exclude)

        def is_excluded(path: str) -> bool:
            if exclude and patterns.verdict(path.lstrip("/")):
                return True
            if exclude and patterns.covers(short_name(path, paths) + "/" * path.endswith("/")):
                return True
            return self._settings.excludes(path)

        self.tree = Checkout(paths, is_excluded)

    def report(self, progress: Callable[[Sequence[str]], Iterable[str]] = iter) -> ScanReport:
        """Scan the files, as `progress` hands them out. One that cannot be read stops nothing."""
        sites: list[ScanSite] = []
        skipped = [*self.tree.skipped]
        for file in progress(self.tree.files):
            try:
                if content := self._content(file):
                    found = fixes.marked(content)
                    sites += found.sites if sites else _with_release_findings(found.sites, content)
                    skipped += found.skipped
            except OSError as error:
                skipped.append(Skipped(file, f"Cannot read it: {error.strerror}."))
            except InputError as error:
                skipped.append(_skipped(file, error))
            except Exception as error:
                # One odd file among thousands must not cost the findings of the others.
                skipped.append(Skipped(file, f"A fault in tfsession: {type(error).__name__}."))
        return ScanReport(tuple(sites), tuple(skipped))

    def mended(self, file: str) -> tuple[bytes, bytes]:
        """Read a file of the report anew. Give its bytes, and those with every fix applied."""
        content = self._content(file)
        return (content.data, fixes.mended(content)) if content else (b"", b"")

    def _content(self, file: str) -> Content | None:
        kind = kind_of(file)
        if kind and (data := _read(Path(file), kind)):
            return Content(
                file, data, kind, self._settings.of(file), limits.SCANNED_FILE, self.tree
            )
        return None


def scan_text(
    given: str | bytes,
    tf: str | None = None,
    at: Situation = UNSTATED,
    *,
    name: str = "",
    language: str | None = None,
    within: limits.Limits = limits.CONFIG,
    ignore: Iterable[str] = (),
) -> ScanReport:
    """Scan one text, without touching the disk. Past a limit, it raises TooLargeError.

    It is read as `language`, or else as the suffix of `name` says, or else by a guess.
    """
    if language and language not in LANGUAGES:
        raise not_one_of("language", language, "a language", LANGUAGES)
    kind = LANGUAGES[language] if language else kind_of(name)
    if kind is None or (kind == "data" and "." not in name):
        kind = "unnamed"
    data = given.encode(errors="replace") if isinstance(given, str) else given
    content = Content(name, data, kind, settings.parse(tf, at, ignore), within)
    if len(data) > within.text_bytes:
        raise too_large("The text", within.text_bytes)
    try:
        report = fixes.marked(content)
    except TooLargeError:
        raise
    except InputError as error:
        return ScanReport((), (_skipped(name, error),))
    return replace(report, sites=_with_release_findings(report.sites, content))


def _read(path: Path, kind: FileKind) -> bytes | None:
    """Read a file, unless it can hold no setting. One that is too large to search is refused."""
    size = path.stat().st_size
    if not size and not path.is_file():
        raise InputError(Problem("", "It is not a regular file."))
    most = limits.SCAN_FILE_BYTES if kind == "notebook" else limits.SCAN_CODE_BYTES
    with path.open("rb") as opened:
        if size <= most and kind != "other":
            return opened.read()
        head = piece = opened.read(kinds.HEAD_BYTES)
        if not looks_like_text(head) or kinds.other_than_config(head):
            return None
        if size <= most:
            return head + opened.read()
        is_code = kind == "notebook" or isinstance(kind, Language)
        while more := opened.read(limits.MIB):
            # The pieces overlap, so that no word is lost between two.
            piece = piece[-len(head) :] + more
            text = piece.decode(encoding_of(head), "replace")
            if (is_code and languages.may_hold_config(text.encode())) or unread.in_other_file(text):
                raise too_large("The file", most)
    return None


def _with_release_findings(sites: tuple[ScanSite, ...], content: Content) -> tuple[ScanSite, ...]:
    """Say once, at the first site, if the release is newer than any that tfsession knows."""
    if not sites:
        return ()
    chosen, first = content.settings, sites[0]
    found = (x for x in releases.release_findings(chosen.tf) if x.rule not in chosen.ignore)
    located = (ScanFinding(**vars(replace(each, line=first.line))) for each in found)
    return replace(first, findings=(*first.findings, *located)), *sites[1:]


def _skipped(file: str, error: InputError) -> Skipped:
    first, *others = error.problems
    if isinstance(error, TooLargeError):
        # The advice that follows is for a paste.
        return Skipped(file, first.detail)
    more = " `tfsession check` lists its other problems." if others else ""
    return Skipped(file, f"{first}{more}", first.line)
