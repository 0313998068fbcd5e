"""The files below some paths that git would keep: tracked ones, and those it does not ignore."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tfsession.core import limits
from tfsession.core.findings import InputError, Problem
from tfsession.core.input_text import decoded
from tfsession.scanning import git
from tfsession.scanning.patterns import Patterns
from tfsession.scanning.report import Skipped

# Tools make these, so they count as ignored. So does a virtualenv.
_MADE_BY_TOOLS = (".hg/", ".svn/", ".ipynb_checkpoints/", "__pycache__/")


@dataclass(frozen=True)
class _Folder:
    """A folder with what git knows there. Its absolute path ends in a slash."""

    path: str
    # The strongest first.
    ignores: tuple[Patterns, ...] = ()
    tracked: set[str] = field(default_factory=set)
    is_ignored: bool = False

    def ignores_entry(self, name: str) -> bool:
        verdicts = (each.verdict(self.path + name) for each in self.ignores)
        return self.is_ignored or next((each for each in verdicts if each is not None), False)

    def keeps(self, name: str) -> bool:
        return self.path + name in self.tracked or not self.ignores_entry(name)

    def child(self, name: str) -> "_Folder":
        is_ignored = name in _MADE_BY_TOOLS or self.ignores_entry(name)
        return replace(self, path=self.path + name, is_ignored=is_ignored)


class Checkout:
    """The files of a scan, each once, and as `skipped` what hides some, such as a closed folder.

    `is_excluded` gets a path as it is listed. That of a folder ends in a slash.
    """

    def __init__(self, paths: Sequence[str], is_excluded: Callable[[str], bool]) -> None:
        if missing := [each for each in paths if not os.path.lexists(each)]:
            fix = "Name a folder or a file."
            raise InputError(*(Problem(each, "no such file or folder.", fix) for each in missing))
        self.paths, self._is_excluded = paths, is_excluded
        self.skipped: list[Skipped] = []
        found: dict[str, str] = {}
        for path in map(Path, paths):
            for file in self._below(path) if path.is_dir() else [path.as_posix()]:
                found.setdefault(os.path.abspath(file), file)  # noqa: PTH100 (pathlib is too slow)
        self.files = [each for each in found.values() if not is_excluded(each)]

    def read(self, file: str) -> str | None:
        """Read a file, if it lies within the scanned paths once every link is followed."""
        with suppress(OSError, ValueError, RuntimeError):
            real = Path(file).resolve()
            is_inside = any(real.is_relative_to(Path(each).resolve()) for each in self.paths)
            if is_inside and real.is_file() and real.stat().st_size <= limits.SCAN_CODE_BYTES:
                return decoded(real.read_bytes())
        return None

    def manifests(self) -> list[str]:
        return [each for each in self.files if each.lower().endswith((".yaml", ".yml", ".json"))]

    def _below(self, root: Path) -> Iterator[str]:
        start = self._start(root.resolve())
        # A stack, since a tree can be deeper than Python lets a function recurse.
        pending = [("" if root == Path() else git.with_slash(root), start)]
        while pending:
            shown, folder = pending.pop()
            try:
                entries = {each.name: each for each in os.scandir(folder.path)}
            except OSError as error:
                self.skipped.append(Skipped(shown or ".", f"Cannot list it: {error.strerror}."))
                continue
            if "pyvenv.cfg" in entries and folder is not start:
                folder = replace(folder, is_ignored=True)
            if entries.pop(".git", None) or ".gitignore" in entries:
                folder = self._entered(folder, shown)
            inner = []
            for name, entry in sorted(entries.items()):
                if entry.is_file(follow_symlinks=False) and folder.keeps(name):
                    yield shown + name
                elif entry.is_dir(follow_symlinks=False) and folder.keeps(f"{name}/"):
                    inner.append((f"{shown}{name}/", folder.child(f"{name}/")))
            pending += (each for each in reversed(inner) if not self._is_excluded(each[0]))

    def _start(self, real: Path) -> _Folder:
        """Go down to a named folder from the top of its repository."""
        top = next(filter(git.is_top, (real, *real.parents)), real)
        folder = _Folder(git.with_slash(top))
        for name in real.relative_to(top).parts:
            folder = self._entered(folder, "").child(f"{name}/")
        # Whoever names an ignored folder, such as an installed package, wants it scanned.
        return replace(folder, ignores=(), is_ignored=False) if folder.is_ignored else folder

    def _entered(self, folder: _Folder, shown: str) -> _Folder:
        """Add a folder's own patterns. A repository inside another starts afresh."""
        path, own = Path(folder.path), Path(folder.path, ".gitignore")
        if git.is_top(path):
            folder = _Folder(folder.path, (Patterns(folder.path, git.excludes(path)),))
            try:
                folder.tracked.update(folder.path + each for each in git.tracked(path))
            except (OSError, ValueError):
                reason = (
                    "git's index cannot be read, so tracked files that it ignores are left out."
                )
                self.skipped.append(Skipped(f"{shown}.git", reason))
        # pathlib would raise in a closed folder.
        lines = [] if os.path.islink(own) else git.text_of(own).split("\n")  # noqa: PTH114
        return replace(folder, ignores=(Patterns(folder.path, lines), *folder.ignores))


def short_name(file: str, paths: Sequence[str]) -> str:
    """Name a file from the working folder or, outside it, from the scanned folder that holds it."""
    for folder in (os.curdir, *paths):
        name = os.path.relpath(file, folder).replace(os.sep, "/")
        if name.partition("/")[0] not in (os.pardir, os.curdir):
            return name
    return Path(file).name
