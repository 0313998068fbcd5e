"""Keeps the comment above one of tfsession's own outputs true, when its values are edited."""

import re
from dataclasses import replace

from tfsession.composing.checking import check
from tfsession.core.config import Config, source_of, type_of
from tfsession.core.findings import has_errors
from tfsession.core.input_text import Replacement
from tfsession.core.situation import Situation
from tfsession.readers import header_facts
from tfsession.writers import header as header_writer
from tfsession.writers.job import Job

# A word of a shell, such as `a=1` or `'a[GPU]=0'`.
_WORD = r"""(?:[^\s'"]++|'[^'\n]*+'|"[^"\n]*+")++"""
# The whole comment: its title and a blank line, its settings, the rest, and its command.
_COMMENT = re.compile(
    rf"""(?x) (?P<marker>[ \t>]*+(?://|\#)) .*+\n (?P=marker).*+\n
    (?P<body> (?P<settings>(?:(?P=marker)[ ]{{3}}(?!tfsession).*+\n)*+) (?:(?P=marker).*+\n)*? )
    (?P=marker) [ ]*+ tfsession[ ]compose (?: [ ]--(?!set|data|to)[\w-]++ [ ]{_WORD} )*+
    (?P<values> (?: [ ]--set[ ](?!graph_def=@){_WORD} | [ ]--data[ ]{_WORD}[ ]--from[ ]hex
                  | [ ]config\.pb )*+ ) (?P<options>.*?)[ \t]*+(?m:$)"""
)
# The lines that we write, though another release may have worded them: `  FIELD = true`,
# `  (nothing is set)`, `WARNING: FIELD: ...` with the lines that continue it, `Regenerate it:`.
_OWN_LINES = r"""(?mx) ^MARKER[ ] (?:
      [ ]{2} (?!OPEN[ ]=) FIELD .*? [ ]=[ ] .*+\n
    | [ ]{2} \( (?: nothing[ ]is[ ]set | and[ ]more | left[ ]out:[ ]FIELD.* ) \) [ \t]*+\n
    | WARNING:[ ] FIELD \S*:[ ] .*+\n (?:MARKER[ ]{3}.*+\n)*+ (?:MARKER[ \t]*+\n)?
    | Regenerate[ ]it (?:,[ ]with[ ].*)? : [ \t]*+\n )"""


def updated(text: str, old: Config, new: Config, is_only_site: bool = True) -> list[Replacement]:
    """Rewrite the header's settings, warnings and command. Lines of the user's own stay.

    In a file with several sites, the header belongs to the one whose settings it lists.
    """
    found = header_facts.find(text)
    if found is None or found.message != new.message:
        return []
    comment = _COMMENT.match(text, len(text) - len(text.split("\n", found.line - 1)[-1]))
    if comment is None:
        return []
    situation = replace(source_of(old).situation, carrier=found.to)
    before, after = (_fresh(each, situation, comment["marker"]) for each in (old, new))
    if not is_only_site and before["settings"] not in comment["body"]:
        return []
    kept = _without_own_lines(comment["body"].replace(_closing(before), ""), comment["marker"], new)
    body = after["settings"] + kept + _closing(after)
    is_forced_now = "--force" in after["options"] and "--force" not in comment["options"]
    return [
        Replacement(*comment.span("body"), body),
        Replacement(*comment.span("values"), after["values"]),
        Replacement(comment.end("options"), comment.end("options"), " --force" * is_forced_now),
    ]


def _fresh(config: Config, situation: Situation, marker: str) -> re.Match[str]:
    """Write the comment that a new output would get."""
    findings = tuple(check(config, situation))
    job = Job(config, situation, (), findings, has_errors(findings))
    lines = header_writer.header(job, situation.carrier or "")
    comment = _COMMENT.match(header_writer.comment(lines, marker))
    assert comment
    return comment


def _closing(fresh: re.Match[str]) -> str:
    """Cut out the warnings of a fresh comment, and the words that introduce its command."""
    return fresh["body"].removeprefix(fresh["settings"]).partition("\n")[2]


def _without_own_lines(body: str, marker: str, new: Config) -> str:
    """Drop our lines, but for the settings that are known only at run time."""
    still_open = "|".join(re.escape(gap.path) for gap in source_of(new).gaps)
    pattern = _OWN_LINES.replace("MARKER", re.escape(marker)).replace("OPEN", f"(?:{still_open})")
    fields = "|".join(type_of(new).fields)
    return re.sub(pattern.replace("FIELD", rf"(?:\#|(?:{fields})\b)"), "", body)
