"""A systemd unit to the processes that it starts."""

import re
from dataclasses import replace

from tfsession.deployments import programs, shell, words
from tfsession.deployments.bindings import assigned, filled, values_of
from tfsession.deployments.process import Inlet, Process, Survey
from tfsession.deployments.traced import Traced

_SETTING = re.compile(r"(?m)^[ \t]*+(?P<key>\w++)[ \t]*+=[ \t]*+(?P<value>.*+)")
# A line that is a comment, or the end of one that is continued.
_SKIPPED = re.compile(r"(?m)^[ \t]*+[#;].*+\n|\\\n")
# ${N}, an escaped $, or a specifier such as %i.
_REFERENCE = re.compile(r"\$\{\w++\}|\$\$|%[%a-zA-Z]")
# $N counts only as a word of its own, and is then split.
_WHOLE_WORD = re.compile(r"\$\w++")


def read(text: Traced, survey: Survey) -> None:
    process, first = Process(place=text.start), len(survey.processes)
    text = text.sub(_SKIPPED, " ")
    commands: list[Traced] = []
    for match in _SETTING.finditer(text.chars):
        key, value = match["key"], text.group(match, "value")
        if key == "Environment":
            given = assigned(words.split(value))
            process = process.having(given) if given else replace(process, variables={})
        elif key == "EnvironmentFile":
            process = process.lacking("A file of variables", value.start)
        elif key == "CPUQuota":
            percent = re.fullmatch(r"([0-9]{1,6})%\s*+", value.chars)
            process = replace(process, cpus=str(int(percent[1]) / 100) if percent else None)
        elif key == "ExecStart":
            commands = [*commands, value] if value else []
    # A file's variables win over those of the unit.
    lookup = values_of({} if process.has_unread_variables else process.variables)
    for command in commands or [text[:0]]:
        line: list[Traced] = []
        for word in words.split(command):
            if _WHOLE_WORD.fullmatch(word.chars):
                line += words.split(filled(word, _WHOLE_WORD, lookup))
            else:
                line.append(filled(word, _REFERENCE, lookup))
        started = replace(process, place=command.start, words=tuple(line), inlet=Inlet(command.end))
        shell.launch(started, survey)
    programs.assign_strays(survey, first, [text])
