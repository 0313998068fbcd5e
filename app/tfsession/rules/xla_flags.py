"""The flags in TF_XLA_FLAGS, as each release parses them."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from tfsession.core.dialects.environment import AUTO_JIT_FLAG, CPU_JIT_FLAG, TF_XLA_FLAGS
from tfsession.core.findings import Change, nearest, quoted
from tfsession.core.schema.releases import describe_releases, version
from tfsession.rules.declaring import Hit, Hits

# The releases that have each flag, under "switches" and "values". scripts/update_xla_flags.py
# writes it.
FILE = Path(__file__).with_suffix(".json")
XLA_FLAGS = "XLA_FLAGS"
MISSING_FILE_KILLS_SINCE = (2, 5)
BAD_VALUE_KILLS_SINCE = (2, 17)
ALWAYS_READS_XLA_FLAGS_UNTIL = (2, 3)

# A flag, whose value may have quotes, or any other word: `--tf_xla_auto_jit="1"`.
_WORD = re.compile(r"""-[\w-]*+=(?:"[^"]*+"|'[^']*+')|\S++""")
_LEVEL = re.compile(r"-?[0-9]{1,9}|fusible|single-gpu\(-?[0-9]{1,9}\)")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def jit_level(variables: Mapping[str, str]) -> int:
    """Find the level that the flags set. 0 leaves it to the config."""
    level = dict(_flags(variables.get(TF_XLA_FLAGS, ""))).get(AUTO_JIT_FLAG)
    if level is None or not _LEVEL.fullmatch(level):
        return 0
    return 1 if level == "fusible" else int(level.removeprefix("single-gpu(").removesuffix(")"))


def compiles_for_cpu(variables: Mapping[str, str]) -> bool:
    """Whether the flags extend the level, if that is on, to the CPU."""
    value = dict(_flags(variables.get(TF_XLA_FLAGS, ""))).get(CPU_JIT_FLAG, "false")
    return _BOOLEANS.get((value or "true").lower(), False)


def faults(variables: Mapping[str, str], release: tuple[int, int]) -> Hits:
    """List what TensorFlow refuses or ignores in TF_XLA_FLAGS and XLA_FLAGS."""
    text = variables.get(TF_XLA_FLAGS, "")
    if not text.lstrip().startswith("-") and ("tf_xla_" in text or text.isspace()):
        detail = f"{quoted(text)} does not start with --, so TensorFlow takes it for a file's name"
        fix = "Start it with the flag's two hyphens, and no quote."
        if release >= MISSING_FILE_KILLS_SINCE:
            yield Hit(TF_XLA_FLAGS, f"{detail}, and is killed when it cannot open that.", fix)
        else:
            yield Hit(TF_XLA_FLAGS, f"{detail}, and ignores it.", fix, "warning")
    for name, value in _flags(text):
        yield from _of_flag(name, value, text, release)
    for name, _ in _flags(variables.get(XLA_FLAGS, "")):
        detail = f"It has no flag {quoted(name)}, which kills the process"
        fix = f"Move it to {TF_XLA_FLAGS}."
        if name.startswith("--tf_") and release <= ALWAYS_READS_XLA_FLAGS_UNTIL:
            yield Hit(XLA_FLAGS, f"{detail} at the first session.", fix)
        elif name.startswith("--tf_"):
            yield Hit(XLA_FLAGS, f"{detail} as soon as XLA is used.", fix, "warning")


def _flags(text: str) -> Iterator[tuple[str, str | None]]:
    """Yield each flag with its value. As in TensorFlow, the first other word ends them."""
    for word in _WORD.finditer(text):
        if not word[0].startswith("-"):
            return
        name, equals, value = word[0].partition("=")
        yield name, value.strip("\"'") if equals else None


def _of_flag(name: str, value: str | None, text: str, release: tuple[int, int]) -> Hits:
    switches, valued = _known("switches", release), _known("values", release)
    if name in switches:
        if value is not None and value.lower() not in _BOOLEANS:
            yield _bad_value(name, value, "true or false", release)
    elif name not in valued:
        detail = f"{quoted(name)} is no flag of it, which kills the process (Unknown flags)."
        fix, change = _remedy(name, [*switches, *valued], text)
        yield Hit(TF_XLA_FLAGS, detail, fix, change=change)
    elif value is None:
        detail = f"{name} lacks its value, which kills the process (Unknown flags)."
        yield Hit(TF_XLA_FLAGS, detail, f"Write {name}=VALUE, without spaces.")
    elif name == AUTO_JIT_FLAG and not _LEVEL.fullmatch(value):
        yield _bad_value(name, value, "-1, 1, 2 or fusible", release)


def _bad_value(name: str, value: str, expected: str, release: tuple[int, int]) -> Hit:
    detail = f"{quoted(value)} is no value of {name}"
    fix = f"Use {expected}, and put spaces between flags."
    if release >= BAD_VALUE_KILLS_SINCE:
        return Hit(TF_XLA_FLAGS, f"{detail}, which kills the process.", fix)
    return Hit(TF_XLA_FLAGS, f"{detail}, so TensorFlow ignores the flag.", fix, "warning")


def _remedy(name: str, known: list[str], text: str) -> tuple[str, Change | None]:
    """Advise on an unknown flag in `text`, and mend that if it is a misspelling."""
    for flags in _table().values():
        if having := flags.get(name.removeprefix("--")):
            return f"It is in {describe_releases(having.split())}.", None
    if name.startswith("--xla_"):
        return f"Move it to {XLA_FLAGS}.", None
    meant = nearest(name, known, cutoff=0.75)
    if meant is None:
        return "Remove it.", None
    mended = re.sub(rf"{re.escape(name)}(?![\w-])", meant, text)
    # A flag that differs only in its underscores and dashes has one right spelling.
    is_safe = re.sub("[_-]", "", meant) == re.sub("[_-]", "", name)
    return f"Did you mean {meant}?", Change(variables={TF_XLA_FLAGS: mended}, is_safe=is_safe)


@cache
def _known(kind: str, release: tuple[int, int]) -> list[str]:
    flags = _table()[kind]
    return [f"--{name}" for name in flags if release in map(version, flags[name].split())]


@cache
def _table() -> dict[str, dict[str, str]]:
    table: dict[str, dict[str, str]] = json.loads(FILE.read_text())
    return table
