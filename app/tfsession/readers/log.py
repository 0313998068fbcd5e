"""Estimator's log line `Using config: {...}`, where the text format sits inside a Python dict."""

import re
from itertools import zip_longest

from tfsession.core import limits
from tfsession.core.config import Config, notices
from tfsession.core.findings import too_many_values
from tfsession.readers import paste, text
from tfsession.readers.inputs import Input
from tfsession.readers.text_syntax import parse

# `'_session_config': `, whose quotes a collector may have escaped.
_KEY = r"(?:(?<=[{\s])|\A)\\?'_session_config\\?':[ ]?"
# A string to pass over, the dict's next key such as `, '_master':`, or a brace.
_PART = r""""(?:[^"\\\n]++|\\.)*+"?|(?P<next>, \\?'\w++\\?':)|(?P<open>\{)|(?P<close>\})"""
# A time, a host and a process, as in syslog, take less than half of this.
_LONGEST_PREFIX = 200


def is_log(source: Input) -> bool:
    if "'_session_config" not in source.text:
        return False
    return not source.opens_with_field and bool(re.search(_KEY, source.code))


def read_log(source: Input) -> Config:
    keys = list(re.finditer(_KEY, source.code))
    if not keys:
        fix = "Copy the line that starts with `Using config:`, and those that continue it."
        raise source.error(0, "The log has no '_session_config'.", fix)
    if len(keys) > limits.PROBLEMS:
        raise too_many_values(limits.PROBLEMS, "entries of '_session_config'")
    # Each distinct text is read once, where it first stands.
    starts: dict[str, int] = {}
    for key, following in zip_longest(keys, keys[1:]):
        if not source.code.startswith("None", key.end()):
            stop = following.start() if following else len(source.code)
            starts.setdefault(_value(source, key.end(), stop).rstrip(), key.end())
    if not starts:
        detail = "'_session_config' is None, so this Estimator was given no config."
        raise source.error(keys[0].end(), detail, "Pass session_config to its RunConfig.")
    blocks = (parse(source, " " * start + value) for value, start in starts.items())
    return notices.only_one(
        ("'_session_config'", source.place(start), text.to_config(source, block))
        for start, block in zip(starts.values(), blocks, strict=True)
    )


def _value(source: Input, start: int, stop: int) -> str:
    """Cut out the text of the config, up to the dict's next key or its end."""
    depth = 0
    for part in re.compile(_PART).finditer(source.code, start, stop):
        if part.lastgroup == "open":
            depth += 1
        elif part.lastgroup == "close":
            depth -= 1
        if part.lastgroup == "next" or depth < 0:
            return _without_prefixes(source.code[start : part.start()])
    detail = "The log is cut off inside '_session_config'."
    raise source.error(start, detail, "Copy its lines up to the next key, which starts with , '_.")


def _without_prefixes(value: str) -> str:
    """Blank what a log collector has added to each line of the config."""
    if "\n" not in value:
        is_escaped = value.endswith(("\\n", "#012"))
        return paste.blanked(r"\\n|#012", value) if is_escaped else value
    # The config ends with a line break, so its last line holds only the collector's prefix.
    prefix = value.rpartition("\n")[2].strip()
    is_config = re.fullmatch(r"[\s}]*+|[a-z_]++: \S++", prefix)
    if is_config or len(prefix) > _LONGEST_PREFIX:
        return value
    # Its numbers, such as the time, differ from line to line.
    shape = re.sub(r"\d+", r"\\d++", r"[ \t]++".join(map(re.escape, prefix.split())))
    return paste.blanked(rf"(?<=\n)[ \t]*+{shape}", value)
