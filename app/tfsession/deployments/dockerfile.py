"""A Dockerfile to the process that its image starts."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from tfsession.deployments import programs, shell, words
from tfsession.deployments.bindings import Binding, Bindings, assigned, values_of
from tfsession.deployments.process import Inlet, Process, Remark, Survey
from tfsession.deployments.traced import Traced, implied, spaced

# The end of a continued line, with the comments and blank lines that follow it.
_JOINT = re.compile(r"\\[ \t]*+\n(?:[ \t]*+(?:#.*+)?\n)*+")
_INSTRUCTION = re.compile(
    rf"(?m)^[ \t]*+(?P<keyword>[^\s#]++)[ \t]*+(?P<rest>(?:.*{_JOINT.pattern})*+.*+)"
)
_HEREDOC = re.compile(r"""<<-?["']?(?P<end>[A-Za-z_]\w*+)["']?[ \t]*+(?P<target>\S*+)""")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_ESCAPE = re.compile(r"\\(?:u....|.)")
_OTHER_KEYWORDS = re.compile(
    "ADD|COPY|EXPOSE|HEALTHCHECK|LABEL|MAINTAINER|ONBUILD|SHELL|STOPSIGNAL|USER|VOLUME|WORKDIR"
)


@dataclass
class _BuildStage:
    """`entry` and `command` are the texts of the ENTRYPOINT and the CMD that count."""

    image: str = ""
    place: int = 0
    variables: Bindings = field(default_factory=dict)
    entry: Traced = field(default_factory=Traced)
    command: Traced = field(default_factory=Traced)


def read(text: Traced, survey: Survey) -> None:
    """Add the process of a Dockerfile's last stage."""
    stage, end = _BuildStage(place=text.start), text.end
    stages: dict[str, _BuildStage] = {}
    defaults: Bindings = {}
    commands: list[Traced] = []
    for keyword, rest, document in _instructions(text):
        # The end of a here-document is looked for in all that follows.
        survey.spend(len(text) // 200 if "<<" in rest.chars else 5)
        name, end = keyword.chars.upper(), (document or rest or keyword).end
        if name == "FROM":
            given = [each.chars for each in words.split(rest, values_of(defaults))]
            image, *naming = [each for each in given if not each.startswith("--")] or [""]
            stage = replace(stages.get(image.lower(), _BuildStage(image)), place=keyword.start)
            stages |= {each.lower(): stage for each in naming[1:]}
        elif name == "ARG":
            defaults |= assigned(words.split(rest, values_of(defaults), is_value=True))
        elif name == "ENV":
            stage.variables = stage.variables | _variables(rest, stage.variables)
        elif name in ("CMD", "ENTRYPOINT"):
            commands.append(rest)
            detail = "Only the last CMD and the last ENTRYPOINT of the last stage count."
            programs.lose(survey, [rest], detail, "Move it into that one.")
            if name == "CMD":
                stage.command = rest
            else:
                # It cancels the CMD of the stage that this one builds on.
                is_inherited = stage.command.start < stage.place
                stage.entry, stage.command = rest, Traced() if is_inherited else stage.command
        elif name == "RUN":
            # What it starts ends with the build, but the scripts that it writes stay.
            build = Survey(inner=survey.inner, steps_left=survey.steps_left)
            is_script = document and rest.chars.startswith("<<")
            shell.run(document if is_script else rest + document, Process(place=rest.start), build)
            survey.steps_left = build.steps_left
        elif name == "COPY" and document and (heredoc := _HEREDOC.search(rest.chars)):
            survey.inner[heredoc["target"]] = document[: document.chars.rfind("\n")]
        elif programs.SESSION_FLAG.match(keyword.chars):
            commands += (keyword, rest)
            detail = "The line above does not go on to it, so Docker takes it for an instruction."
            programs.lose(survey, [keyword, rest], detail, "End that line with a backslash.")
        elif not _OTHER_KEYWORDS.fullmatch(name):
            # A paste may go on with a command.
            survey.inner[keyword.start] = spaced([keyword, rest])
    _start(stage, commands, end, survey)


def _instructions(text: Traced) -> Iterator[tuple[Traced, Traced, Traced]]:
    """List each instruction's keyword, the rest of it as one line, and its here-document."""
    at = 0
    while match := _INSTRUCTION.search(text.chars, at):
        rest, at = text.group(match, "rest").sub(_JOINT, ""), match.end()
        heredoc = _HEREDOC.search(rest.chars)
        end = heredoc and re.compile(rf"(?m)^\t*+{heredoc['end']}$").search(text.chars, at)
        document = text[at : end.end()] if end else Traced()
        at += len(document)
        yield text.group(match, "keyword"), rest.rstrip(), document


def _variables(text: Traced, earlier: Bindings) -> Bindings:
    given = words.split(text, values_of(earlier), is_value=True)
    if given and "=" not in given[0].chars:
        # The older way: ENV NAME value.
        return {given[0].chars: Binding(given[0], spaced(given[1:])[:-1])}
    return assigned(given)


def _is_list(text: Traced) -> bool:
    """Tell a list of strings in JSON. To Docker, anything else is a command for a shell."""
    with suppress(ValueError):
        items = json.loads(text.chars)
        return isinstance(items, list) and all(isinstance(each, str) for each in items)
    return False


def _words(text: Traced) -> list[Traced]:
    def unescaped(escape: Traced) -> Traced:
        return implied(json.loads(f'"{escape.chars}"'), escape.end - 1)

    if text and not _is_list(text):
        return [implied("/bin/sh", text.start), implied("-c", text.start), text]
    return [each[1:-1].sub(_ESCAPE, unescaped) for each in text.findall(_STRING)]


def _start(stage: _BuildStage, commands: list[Traced], end: int, survey: Survey) -> None:
    entry, command = stage.entry, stage.command
    if entry and not _is_list(entry):
        detail = "An ENTRYPOINT that is no list in JSON ignores CMD."
        programs.lose(survey, [command], detail, 'Write ENTRYPOINT ["program", "--flag=1"].')
        command = Traced()
    for name in programs.flags_in([entry, command]):
        survey.causes.pop(name.start, None)
    inlet = None if command or entry else Inlet(end, '\nCMD ["', '", "', '"]')
    if _is_list(command or entry) and (strings := (command or entry).findall(_STRING)):
        inlet = Inlet(strings[-1].end, ', "', '", "', '"')
    container = Process(
        place=stage.place, image=stage.image, variables=stage.variables, inlet=inlet
    )
    has_entry_point = _words(entry) if entry else programs.is_serving_image(stage.image)
    if has_entry_point and programs.flags_in([command]) and not _is_list(command):
        detail = "This CMD is no list in JSON, so the entry point gets all of it as one argument."
        fix = 'Write CMD ["--one=1", "--other=2"], with double quotes.'
        container = replace(container, remarks=(Remark(command.start, detail, fix),))
    started = programs.in_container(container, _words(entry) if entry else None, _words(command))
    shell.launch(started, survey, commands)
