"""Text for people: results on standard output, the rest on standard error."""

import errno
import io
import json
import os
import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import NoReturn, TextIO

from tfsession.core.findings import Finding, printable
from tfsession.core.schema.releases import describe_releases

_WIDTH = 100
_STYLES = {"error": "1;31", "warning": "1;33", "note": "1;36", "name": "1", "aside": "2"}


class _ClosedOutput(io.RawIOBase):
    def writable(self) -> bool:
        return True

    def write(self, _data: object) -> NoReturn:
        raise OSError(errno.EBADF, "Standard output is closed")


def replace_closed_streams() -> None:
    """Stand in for streams that Python leaves as None. A result then fails, and remarks vanish."""
    if sys.stdout is None:
        sys.stdout = io.TextIOWrapper(_ClosedOutput(), "utf-8", write_through=True)
    if sys.stderr is None:
        sys.stderr = io.StringIO()


def abandon_output() -> None:
    """Drop what standard output could not take, or Python would complain again at its exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def styled(text: str, style: str, stream: TextIO) -> str:
    plain = not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if plain else f"\x1b[{_STYLES[style]}m{text}\x1b[0m"


def say(text: str) -> None:
    print(text, file=sys.stderr)


def warn(text: str) -> None:
    say(f"{styled('warning', 'warning', sys.stderr)}: {text}")


def error(text: str) -> None:
    say(f"{styled('error', 'error', sys.stderr)}: {text}")


def show(text: str) -> None:
    """Print a result, even where the terminal's encoding lacks a character."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def show_json(data: object) -> None:
    print(json.dumps(data, indent=2))


def describe(finding: Finding, stream: TextIO, file: str | None = None) -> str:
    """Put a finding into lines. `file` is the input that its line counts in."""
    place = f"{styled(finding.path, 'name', stream)}: " if finding.path else ""
    severity = styled(finding.severity, finding.severity, stream)
    rule = styled(f"[{finding.rule}]", "aside", stream)
    lines = [f"{severity}: {place}{finding.detail} {rule}"]
    if file and finding.line:
        lines.append(f"  at: {printable(file)}:{finding.line}")
    if finding.releases:
        lines.append(f"  in: {describe_releases(finding.releases)}")
    lines.append(f"  fix: {finding.fix}")
    if finding.change and finding.change.options:
        lines.append(f"  try: {_as_options(finding.change.options)}")
    return "\n".join(lines)


def _as_options(options: Mapping[str, str]) -> str:
    """Spell options as they are typed. A blank one gets its name in capitals as a placeholder."""
    words = (f"--{name} {shlex.quote(value or name.upper())}" for name, value in options.items())
    return printable(" ".join(words))


def report(findings: Iterable[Finding], file: str | None = None) -> None:
    for finding in findings:
        say(describe(finding, sys.stderr, file))


def aligned(rows: Sequence[Sequence[str]], numbers: int = 0) -> list[str]:
    """Lay out a table whose first columns, as many as `numbers`, are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust] * numbers + [str.ljust] * (len(widths) - numbers)
    padded = ((pad(x, n) for pad, x, n in zip(pads, row, widths, strict=True)) for row in rows)
    return [f"  {'  '.join(row)}".rstrip() for row in padded]


def show_entry(name: str, aside: str, *paragraphs: str) -> None:
    """Print one entry of a listing."""
    show(f"{styled(name, 'name', sys.stdout)}  {styled(aside, 'aside', sys.stdout)}".rstrip())
    width = min(shutil.get_terminal_size((_WIDTH, 0)).columns, _WIDTH)
    for paragraph in filter(None, paragraphs):
        lines = textwrap.wrap(paragraph, max(width - 4, 20), break_on_hyphens=False)
        show(textwrap.indent("\n".join(lines), "    "))
