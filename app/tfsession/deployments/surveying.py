"""Which kind of deployment a text is, and the files inside it."""

import posixpath
import re
from collections.abc import Container
from dataclasses import replace

from tfsession.core import limits
from tfsession.core.findings import too_deep
from tfsession.deployments import bindings, dockerfile, manifests, shell, templates, units
from tfsession.deployments.process import Process, Remark, Survey, Tree
from tfsession.deployments.programs import COMMENT, MENTION, SERVER
from tfsession.deployments.traced import OPEN, Traced, implied, whole

# A text that holds none of these says nothing about TensorFlow's settings.
_SETTINGS = re.compile(
    rf"{MENTION.pattern}|--per_process_gpu|(?i:TF_(?:NUM|INT|FORCE|GPU|ALLOW|MEMORY|XLA))"
    r"|TENSORFLOW_|(?i:CUDA_VIS)|XLA_FLAGS|OMP_NUM|\btensorflow\"?:|name\"?: [\"']?tensorflow\b"
)
# The first of these that a text holds says what it is.
_KIND = re.compile(
    r"""(?mx) (?P<script> <<-?[ ]?["']?[A-Za-z]
        | (?:^|[;&|] )[ \t]*+(?:sudo[ ])?(?:docker|podman)[ ]
        | ^[ \t]*+(?:exec[ ])?[\w/.]*tensorflow_model_server )
    | (?P<dockerfile> ^[ \t]*+(?: (?i:from)[ ](?:--\S++[ ])?\S++(?:[ ](?i:as)[ ]\S++)?[ \t]*+$
        | (?:CMD|ENTRYPOINT|RUN|ENV)[ ] ) )
    | (?P<unit> ^[ \t]*+(?:\[(?:Unit|Service)\]|ExecStart=|Environment=) )
    | (?P<yaml> (?:^[ \t-]*+|[{,]\s*+)"?(?:apiVersion|kind|services|spec|containers|image|args
        |command|entrypoint|env|environment|jobs|steps|script|run|data|extraArgs)(?::\s|":)
        | ^[ \t]*+-[ ]++["']?--tensorflow | \A\s*+\[\s*+["']-- )"""
)
# A flag in a language that is not read, with a number or what stands for one.
_BARE_FLAG = re.compile(r"""--tensorflow_\w++=(?:[-0-9.]++(?![\w$])|(?=["']?[$%{]))""")
# What a terminal puts before a command, and a sentence or a title around it.
_PROMPT = re.compile(r"(?m)^[ \t]*+(?:[\w.-]++@[\w.:~/-]++ ?[$#%]|\$|PS [^>\n]*+>) ")
_CONTINUATION_PROMPT = re.compile(r"(?<=\\\n)> ")
_SENTENCE = re.compile(r"(?m)^[A-Z](?:[a-z']++:?|'[a-z]++|)(?: [^\s=]++)++[ \t]*+$")
# PowerShell and cmd continue a line with these.
_OTHER_JOINT = re.compile(r"(?<=[ \t])[`^](?=\n)")
# What a manual wants filled in, such as <threads>.
_PLACEHOLDER = re.compile(r"(?<!<)<[A-Za-z][\w /.-]*+(?<! )>")
_HEREDOC = re.compile(r"""(?<!<)<<-? ?["']?([A-Z]++)\b""")
_MARGIN = re.compile(r"(?m)^\t")
_ENV_FILE = re.compile(r"(?:^|\.)env(?:\.|$)")

# A target such as `run:` looks like a key.
_MAKEFILE = re.compile(r"(?i)^(?:gnu)?makefile|\.mk$")
# As in `pod.yaml` or `values.yml.j2`. A command in one stands in a string, which is read later.
_YAML_FILE = re.compile(r"\.(?:ya?ml|json)(?:\.(?!sh$|bash$)\w++)?$")
# Protobuf's text format starts nothing, and may hold a large graph: `node { name: "a"`.
_PROTOBUF = re.compile(r"(?:\s++|#.*+|\w++: \S++$)*+(?:\w++ \{\s++)++\w++: ", re.MULTILINE)
# The body of a Kubernetes schema. An installer may hold megabytes of them in a here-document.
_SCHEMA = re.compile(
    r"(?m)(?<=^kind: CustomResourceDefinition\n)(?:(?:metadata:|spec:| ++(?!\{[{%])).*+\n|\n)++"
)
# Without one of these, a text that has no sign of a script is data.
_MAY_RUN = re.compile(rf"{_SETTINGS.pattern}|\b(?:echo|printf) |(?m:^)[ \t]*+--?[a-z]")


def survey(text: str, name: str = "", tree: Tree | None = None) -> Survey:
    """Read a deployment. `name` is its path, beside which `tree` has the files that it names."""
    result = Survey(name, tree, steps_left=limits.REQUEST_STEPS + 5 * len(text))
    try:
        _read(whole(text).sub(_SCHEMA, ""), result, posixpath.basename(name))
        while waiting := [x for x in result.inner.values() if x.start not in result.visited]:
            for file in waiting:
                if file.start not in result.visited and _SETTINGS.search(file.chars):
                    result.spend(len(file) // 10)
                    _read(file, result)
                result.visited.add(file.start)
    except RecursionError:
        raise too_deep() from None
    result.processes = _distinct(result.processes)
    return result


def _read(text: Traced, result: Survey, name: str = "") -> None:
    is_paste = not text.chars.startswith("#!")
    bare = text.masked(_PROMPT).masked(_CONTINUATION_PROMPT) if is_paste else text
    kind = _kind(bare, name) if is_paste else "script"
    if kind == "yaml":
        # A paste may be indented as a whole.
        text = text if re.search(r"(?m)^[^\t\n]", text.chars) else text.masked(_MARGIN)
        manifests.read(text.masked(re.compile(f"{_PROMPT.pattern}.*+")), result, _SETTINGS)
    elif kind == "unit":
        units.read(bare.masked(templates.ACTION, OPEN), result)
    elif kind == "dockerfile":
        dockerfile.read(bare.masked(templates.ACTION, OPEN), result)
    elif kind == "variables":
        found = bindings.in_file(bare.masked(_SENTENCE))
        result.processes += (Process(place=text.start, variables=found), *_of_bare_flags(bare))
    elif kind == "script":
        script = bare.masked(_SENTENCE) if is_paste else bare
        script = script.masked(_OTHER_JOINT, "\\\\").masked(templates.ACTION, OPEN)
        # A paste may stop short of the end of its here-document, which a shell accepts.
        for end in _HEREDOC.findall(script.chars)[-1:]:
            if not re.search(rf"(?m)^\t*+{end}$", script.chars):
                script += implied(f"\n{end}\n", script.end - 1)
        first, unread = len(result.processes), len(result.unread)
        shell.run(script.masked(_PLACEHOLDER, OPEN), Process(place=text.start), result)
        if any(each.is_server for each in result.processes[first:]):
            return
        # Where a shell fails on it, it may well be a program in another language.
        is_program = len(result.unread) > unread and not _KIND.search(bare.chars) and is_paste
        servers = _of_bare_flags(bare, () if is_program else result.causes)
        result.processes += servers
        if servers and is_program:
            del result.unread[unread:]


def _of_bare_flags(text: Traced, explained: Container[int] = ()) -> list[Process]:
    """Take flags that stand in no command, as in a program, for the arguments of Serving."""
    found = [x for x in text.masked(COMMENT).findall(_BARE_FLAG) if x.start not in explained]
    flags = [each + implied(OPEN * each.chars.endswith("="), each.end) for each in found]
    if not flags:
        return []
    detail = "Only the flags were read. They stand in no command, so they may not arrive."
    remark = Remark(flags[0].start, detail, "Give the command that starts TF Serving.")
    words = (implied(SERVER, remark.place), implied(OPEN, remark.place), *flags)
    return [Process(place=remark.place, words=words, is_server=True, remarks=(remark,))]


def _kind(text: Traced, name: str) -> str | None:
    """Tell what a text is, by its file's name or else by its content. None is for mere data."""
    sign = _KIND.search(text.masked(COMMENT).chars)
    kind = sign.lastgroup if sign else None
    if _PROTOBUF.match(text.chars):
        return None
    if _YAML_FILE.search(name):
        return "yaml"
    if _ENV_FILE.search(name):
        return "variables"
    if kind in ("yaml", "unit", "dockerfile") and not _MAKEFILE.search(name):
        return kind
    if _only_assigns(text.masked(_SENTENCE)):
        return "variables"
    return "script" if kind or _MAY_RUN.search(text.chars) else None


def _only_assigns(text: Traced) -> bool:
    """Tell a file of variables. A line such as `NAME`, or `NAME: value`, makes it no script."""
    others = (each.chars.strip() for each in bindings.other_lines(text))
    is_plain = all(re.fullmatch(r"[A-Z][A-Z0-9_]*+(?::.*+)?", each) for each in others)
    starts = rf"{SERVER}|\b(?:docker|podman) "
    return is_plain and not re.search(starts, text.masked(COMMENT).chars)


def _distinct(processes: list[Process]) -> list[Process]:
    """Keep each server once, and of the other processes those with a variable of their own."""
    servers = {
        (x.place, x.cpus, *(word.chars for word in x.words), repr(x.settings)): x
        for x in processes
        if x.is_server
    }
    kept = list(servers.values())
    seen = {(name, x.name.start) for each in kept for name, x in each.settings.items()}
    others = [each for each in processes if not each.is_server]
    for process in sorted(others, key=lambda each: -len(each.settings)):
        own = {(name, each.name.start) for name, each in process.settings.items()}
        if own - seen:
            kept.append(replace(process, place=min(place for _, place in own - seen)))
            seen |= own
    # A file of variables that holds none of TensorFlow's can still be given some.
    return sorted(kept, key=lambda each: each.place) or others[:1]
