"""The comment above tfsession's own outputs, which says what each was made for."""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from tfsession.core import limits, situation
from tfsession.core.config import Config, noted, notices, source_of, with_source
from tfsession.core.findings import Change, InputError
from tfsession.core.hosts import HOSTS
from tfsession.core.input_text import decoded
from tfsession.core.message_table import MESSAGES
from tfsession.readers import paste
from tfsession.readers.inputs import Input

_COMMENT = r"(?m)^[ \t>]*+(?://|#) ++"
# Such as `// RunOptions for TensorFlow 2.4`.
_TITLE = _COMMENT + r"(\w++) for TensorFlow ([0-9]{1,3}\.[0-9]{1,3})[ \t]*+$"
# Such as `#   tfsession compose --tf 2.4 --context client --to python`.
_COMMAND = _COMMENT + r"tfsession compose (.*+)"


@dataclass(frozen=True)
class Header:
    """What an output was made for, in the words that a user would give. None is not stated.

    `message` is one of the five. The rest is unchecked, since a user may have edited it.
    """

    message: str
    tf: str
    line: int
    to: str | None = None
    host: str | None = None
    context: str | None = None
    cpus: str | None = None


def find(given: bytes | str) -> Header | None:
    """Find the header in an input of any form. In a graph's file, only the start is searched."""
    text = paste.with_plain_spaces(decoded(given[: limits.TEXT_BYTES]))
    found = re.finditer(_TITLE, text) if " for TensorFlow " in text else ()
    titles = [each for each in found if each[1] in MESSAGES]
    # Several that disagree count as none.
    if len({each.groups() for each in titles}) != 1:
        return None
    title, options = titles[0], {}
    command = re.search(_COMMAND, text[title.end() :])
    with suppress(ValueError):
        options = dict(pairwise(shlex.split(command[1][: limits.COMMAND_CHARS] if command else "")))
    to, context, cpus = map(options.get, ("--to", "--context", "--cpus"))
    # A format that is named after a host implies it, so the command leaves --host out.
    host = options.get("--host", to if to in HOSTS else None)
    line = text.count("\n", 0, title.start()) + 1
    return Header(title[1], title[2], line, to, host, context, cpus)


def heeded(source: Input, config: Config) -> Config:
    """Take over the situation that a header states, and warn if it is for another release."""
    header = find(source.text)
    if header is None:
        return config
    # A user may have edited the command into nonsense, which only leaves the situation unknown.
    with suppress(InputError):
        stated = situation.parse(context=header.context, host=header.host, cpus=header.cpus)
        if stated != situation.UNSTATED:
            config = with_source(config, situation=stated.filled_from(source_of(config).situation))
    if header.tf == config.tf:
        return config
    detail = f"The input was written for TensorFlow {header.tf}, and is read for {config.tf}."
    fix = f"If it is to run on {header.tf}, choose that release."
    finding = notices.OTHER_RELEASE.at("", detail, fix, change=Change(options={"tf": header.tf}))
    return noted(config, replace(finding, line=header.line))
