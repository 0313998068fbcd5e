"""A scan's options, and their defaults in `tfsession.toml` or in `pyproject.toml`."""

import os
import posixpath
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfsession.composing import lookups
from tfsession.core import situation
from tfsession.core.findings import InputError, Problem, nearest, not_one_of, quoted
from tfsession.core.input_text import decoded
from tfsession.core.schema import releases
from tfsession.core.situation import UNSTATED, Situation
from tfsession.scanning import git
from tfsession.scanning.patterns import Patterns

_KEYS = ("tf", "host", "cpus", "exclude", "ignore")


@dataclass(frozen=True)
class ScanSettings:
    """How files are checked. `tf` may be "all". `exclude` is that of a settings file."""

    tf: str | None = None
    at: Situation = UNSTATED
    ignore: frozenset[str] = frozenset()
    exclude: Patterns | None = None


def parse(tf: str | None, at: Situation, ignore: Iterable[str] = ()) -> ScanSettings:
    """Check the release and the rules, as users name them."""
    releases.to_check(tf)
    rules = [each.strip().lower() for names in ignore for each in names.split(",")]
    known = {each.rule for each in lookups.rules()} if rules else set()
    for rule in rules:
        if rule not in known:
            meant = nearest(rule, known)
            fix = f"Did you mean {meant}?" if meant else "`tfsession rules` lists them."
            raise InputError(Problem("ignore", f"{quoted(rule)} is not a rule.", fix))
    return ScanSettings(tf, at, frozenset(rules))


class SettingsFiles:
    """Gives each file the options that were named, over those of the nearest settings file."""

    def __init__(self, named: ScanSettings) -> None:
        self._named = named
        self._by_folder: dict[str, ScanSettings] = {}

    def of(self, path: str) -> ScanSettings:
        """Search upwards from a path's folder, as far as the top of its repository."""
        folder = posixpath.dirname(_absolute(path))
        passed = []
        while folder not in self._by_folder:
            here = Path(folder)
            found = _in_folder(here, self._named)
            if found or git.is_top(here) or here == here.parent:
                self._by_folder[folder] = found or self._named
            else:
                passed.append(folder)
                folder = here.parent.as_posix()
        self._by_folder |= dict.fromkeys(passed, self._by_folder[folder])
        return self._by_folder[folder]

    def excludes(self, path: str) -> bool:
        """Tell whether a settings file leaves a path out. That of a folder ends in a slash."""
        patterns = self.of(path).exclude
        return bool(patterns and patterns.covers(_absolute(path) + "/" * path.endswith("/")))


def _absolute(path: str) -> str:
    return os.path.abspath(path).replace(os.sep, "/")  # noqa: PTH100 (pathlib is too slow)


def _in_folder(folder: Path, named: ScanSettings) -> ScanSettings | None:
    # pathlib would raise in a closed folder.
    for file in filter(os.path.isfile, (folder / "tfsession.toml", folder / "pyproject.toml")):
        try:
            if (table := _table(file)) is not None:
                return _filled(named, table, folder)
        except InputError as error:
            placed = (replace(x, path=f"{file}: {x.path}".rstrip(": ")) for x in error.problems)
            raise InputError(*placed) from None
    return None


def _table(file: Path) -> dict[str, Any] | None:
    """Read our table. Another project's pyproject.toml may be a template, and is left alone."""
    is_ours = file.name == "tfsession.toml"
    try:
        text = decoded(file.read_bytes())
        data = tomllib.loads(text) if is_ours or "tfsession" in text else {}
    except OSError as error:
        raise InputError(Problem("", f"Cannot read it: {error.strerror}.")) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(Problem("", f"This is not valid TOML: {error}.")) from None
    tools = data.get("tool")
    if isinstance(tools, dict) and isinstance(tools.get("tfsession"), dict):
        return dict(tools["tfsession"])
    return data if is_ours else None


def _filled(named: ScanSettings, table: dict[str, Any], folder: Path) -> ScanSettings:
    for key, value in table.items():
        if key not in _KEYS:
            raise not_one_of("", key, "a setting", _KEYS)
        is_list = isinstance(value, list) and all(isinstance(each, str) for each in value)
        if key in ("exclude", "ignore") and not is_list:
            fix = f'Write it like {key} = ["first", "second"].'
            raise InputError(Problem(key, "This is not a list of strings.", fix))
    at = situation.parse(host=table.get("host"), cpus=table.get("cpus"))
    own = parse(table.get("tf"), at, table.get("ignore", ()))
    exclude = Patterns(git.with_slash(folder), table.get("exclude", ()))
    at = named.at.filled_from(at)
    return ScanSettings(named.tf or own.tf, at, named.ignore | own.ignore, exclude)
