"""A shell script to the processes that it starts.

It is read once, from top to bottom. What a branch, a loop or a function assigns is open after it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse

import tree_sitter
import tree_sitter_bash
from tree_sitter import Node

from tfsession.deployments import docker, programs, words
from tfsession.deployments.process import Inlet, Process, Remark, Survey
from tfsession.deployments.scope import ASSIGNMENT, ShellScope
from tfsession.deployments.traced import Traced, implied, joined, spaced

_GRAMMAR = tree_sitter.Language(tree_sitter_bash.language())
_COMMANDS = ("command", "declaration_command", "unset_command", "variable_assignment")
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement")
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_ALTERNATIVES = ("elif_clause", "else_clause", "case_item")
_DECLARING = ("export", "local", "declare", "typeset", "readonly", "unset")
# These assign to the variables that they name.
_ASSIGNING = ("read", "let", "getopts", "mapfile", "readarray")
# Such as ${N:=4} or $((N += 1)).
_ASSIGNING_PART = re.compile(r"\$\{\w++:?=|\$\(\([^()]{0,200}?(?:=|\+\+|--)[\w ]*+")
# A line with those that a backslash joins to it.
_LINE = re.compile(r"(?:.*\\\n)*+.++")
# tree-sitter gets these as plain letters. It ends a word at an escaped blank or line end, takes a
# lone $ for a variable, and runs on past a line that has only assignments or redirections.
_MISREAD = re.compile(
    r"""(?mx) (?<!\S)(?P<comment>\#.*+) | \\[\\ \t] | (?<=\S)\\\n(?=\S) | (?<!\$)\$(?=\s)
    | (?<![^\s;&|(])[\w-]++\+?=(?!\()(?:\[\])?
    | (?: (?<!\\\n)^ | (?<=[;|]) | (?<=&&) ) [ \t]*+\d?>[>&]?"""
)
_SPEAKS_OF_SETTINGS = re.compile(rf"{programs.MENTION.pattern}|\bTF_(?:NUM|XLA|FORCE|GPU)\w++=")
_BACKGROUND = re.compile(r"[ \t]*+&(?![&>])")
_NEW_LINE, _TABS = re.compile(r"\\n"), re.compile(r"(?m)^\t++")
# Functions that call each other multiply the work. Later calls leave every variable open.
_MOST_CALLS = 50
_ORPHAN = "It starts a command of its own, since the line above does not go on to it."
_JOIN_IT = (
    "End each line above it with a backslash, and leave no space, comment or blank line after one."
)


def launch(process: Process, survey: Survey, written: Iterable[Traced] = ()) -> None:
    """Follow a command through wrappers, containers and shells, and add what runs in the end.

    Serving's flags in the `written` texts are meant to reach it.
    """
    first = len(survey.processes)
    survey.spend(len(process.words) + len(process.variables))
    if inner := docker.contained(process, survey) or programs.unwrapped(process):
        launch(inner, survey)
    elif script := programs.script_of(process, survey):
        survey.visited.add(script[0].start)
        run(script[0], replace(process, words=script), survey)
    else:
        process = programs.identified(process, survey)
        if process.is_server or process.settings:
            survey.processes.append(process)
    programs.assign_strays(survey, first, written)


def run(text: Traced, parent: Process, survey: Survey) -> None:
    """Read a script. `parent` has its surroundings, and its arguments if they are known."""
    first, shell = len(survey.processes), _Shell(text, parent, survey)
    scope = ShellScope(dict(parent.variables), dict.fromkeys(parent.variables, True))
    if parent.words:
        scope.set_arguments(parent.arguments)
    shell.script(text, scope)
    for name in shell.functions.keys() - shell.calls.keys():
        shell.call(name, scope.copy(), None)
    if any(each.is_server for each in survey.processes[first:]):
        survey.processes[first:] = filterfalse(programs.is_chore, survey.processes[first:])
    else:
        # The script may be there only to be sourced, or be nothing but Serving's flags.
        shell.start(Process(place=text.start), scope)
        flags = [word for each in shell.orphans for word in each.words]
        is_bare = text.masked(programs.COMMENT).chars.lstrip().startswith("-")
        if flags and (is_bare or any(programs.OWN_FLAG.match(each.chars) for each in flags)):
            given = (implied(programs.SERVER, flags[0].start), *flags)
            shell.start(replace(shell.orphans[-1], place=flags[0].start, words=given), ShellScope())
    programs.assign_strays(survey, first, [text])


@dataclass
class _Shell:
    """Reads the statements of one script. `text` is what the nodes at hand were parsed from."""

    text: Traced
    parent: Process
    survey: Survey
    # By where a command ends: the redirections that follow it.
    redirections: dict[int, list[Node]] = field(default_factory=dict)
    functions: dict[str, tuple["_Shell", Node]] = field(default_factory=dict)
    calls: Counter[str] = field(default_factory=Counter)
    # Commands that start with a flag.
    orphans: list[Process] = field(default_factory=list)

    def script(self, text: Traced, scope: ShellScope, *, is_one_line: bool = False) -> None:
        """Read a script up to its first fault, and from there each line as a branch of its own."""
        self.survey.spend(20 + len(text) // 10)
        # With a byte for each character, the tree's offsets are positions in the text.
        plain = _MISREAD.sub(lambda match: match["comment"] or "_" * len(match[0]), text.chars)
        root = tree_sitter.Parser(_GRAMMAR).parse(f"{plain}\n".encode("ascii", "replace")).root_node
        inner = replace(self, text=text, redirections={})
        if not root.has_error:
            inner.statement(root, scope)
        elif not is_one_line:
            sound = [] if root.is_error else root.children
            fault = next((each.start_byte for each in sound if each.has_error), 0)
            lines = [each for each in _LINE.finditer(text.chars) if each.end() >= fault]
            start = lines[0].start() if lines else fault
            inner.sequence([each for each in sound if each.end_byte <= start], scope)
            for line in map(text.group, lines):
                branch = scope.copy()
                self.script(line, branch, is_one_line=True)
                scope.forget_written(line)
                scope.merge([branch])
        elif _SPEAKS_OF_SETTINGS.search(text.masked(programs.COMMENT).chars):
            fix = "Check its quotes and brackets."
            self.survey.unread.append(Remark(text.start, "This is not valid in a shell.", fix))
            programs.excuse(self.survey, [text])

    def of(self, node: Node) -> Traced:
        return self.text[node.start_byte : node.end_byte]

    def statement(self, node: Node, scope: ShellScope) -> None:
        self.survey.spend(20)
        kind, children = node.type, node.named_children
        if kind in _COMMANDS:
            self.simple(node, scope)
        elif kind == "list":
            self.chain(node, scope)
        elif kind == "redirected_statement":
            self.redirected(node, scope)
        elif kind == "function_definition":
            self.functions[self.of(children[0]).chars] = self, children[-1]
        elif kind == "pipeline":
            scope.merge([self.branch([each], scope) for each in children])
        elif kind in ("if_statement", "case_statement", *_LOOPS, *_SUBSHELLS):
            if kind in _LOOPS:
                scope.forget_written(self.of(node))
            first = [each for each in children if each.type not in _ALTERNATIVES]
            others = [[each] for each in children if each.type in _ALTERNATIVES]
            scope.merge([self.branch(each, scope) for each in (first, *others)])
        elif kind == "test_command" or self.text.chars.startswith("((", node.start_byte):
            scope.forget_written(self.of(node))
            programs.excuse(self.survey, [self.of(node)])
        else:
            # The patterns of a `case` may name flags.
            programs.excuse(self.survey, map(self.of, node.children_by_field_name("value")))
            self.sequence(children, scope)

    def sequence(self, nodes: Sequence[Node], scope: ShellScope) -> None:
        for node in nodes:
            if _BACKGROUND.match(self.text.chars, node.end_byte):
                self.statement(node, scope.copy())
            else:
                self.statement(node, scope)

    def branch(self, nodes: Sequence[Node], scope: ShellScope) -> ShellScope:
        scope = scope.copy()
        self.sequence(nodes, scope)
        return scope

    def chain(self, node: Node, scope: ShellScope) -> None:
        """Read `a && b || c`. Only what follows && can count on the commands before it."""
        links = []
        while node.type == "list":
            links.append(node)
            node = node.children[0]
        self.statement(node, scope)
        branch = scope.copy()
        for link in reversed(links):
            if any(each.type == "&&" for each in link.children):
                self.statement(link.children[-1], branch)
            else:
                scope.merge([branch])
                scope.merge([self.branch(link.children[-1:], scope)])
                branch = scope.copy()
        scope.merge([branch])

    def redirected(self, node: Node, scope: ShellScope) -> None:
        body, *redirections = node.named_children
        for document in (each for each in redirections if each.type == "heredoc_redirect"):
            redirections += document.named_children
        self.redirections[body.end_byte] = redirections
        self.statement(body, scope)
        parts = {each.type: each for each in redirections}
        if "heredoc_body" in parts:
            start = self.text.chars.rfind("\n", 0, parts["heredoc_body"].start_byte) + 1
            text = self.text[start : parts["heredoc_body"].end_byte]
            if self.of(parts["heredoc_redirect"]).chars.startswith("<<-"):
                text = text.sub(_TABS, "")
            programs.excuse(self.survey, [text])
            if self.of(parts["heredoc_start"]).chars.isidentifier():
                text = words.expanded(text, scope.lookup)
            if not self.write(text, redirections, scope):
                self.survey.inner[start] = text

    def write(self, text: Traced, redirections: list[Node], scope: ShellScope) -> bool:
        """Keep what a command prints under the name of the file that it goes to, if any."""
        for each in redirections:
            target = each.child_by_field_name("destination")
            if target and each.children[0].type in (">", ">>"):
                path = joined(words.split(self.of(target), scope.lookup)).chars.removeprefix("./")
                if each.children[0].type == ">>":
                    text = self.survey.inner.get(path, Traced()) + text
                self.survey.spend(len(text) // 10)
                self.survey.inner[path] = text
                return True
        return False

    def written(self, node: Node) -> list[Traced]:
        """List a command's words. tree-sitter takes those behind a redirection for its targets."""
        parts = [node] if node.type == "variable_assignment" else list(node.children)
        for each in self.redirections.get(node.end_byte, ()):
            parts += each.children_by_field_name("destination")[1:]
        starts = {each.start_byte for each in parts}
        ends = {each.end_byte for each in parts}
        # Parts that touch are one word.
        extents = zip(sorted(starts - ends), sorted(ends - starts), strict=True)
        return [self.text[start:end] for start, end in extents]

    def simple(self, node: Node, scope: ShellScope) -> None:
        """Read assignments, a command, or both."""
        self.sequence(list(_substitutions(node)), scope)
        for part in self.of(node).findall(_ASSIGNING_PART):
            scope.forget_written(part)
        written = self.written(node)
        has_program = not all(ASSIGNMENT.match(each.chars) for each in written)
        own = scope.copy() if has_program else scope
        while written and ASSIGNMENT.match(written[0].chars):
            own.assign(own.evaluate(written.pop(0)), exports=has_program)
        if written and written[0].chars in _DECLARING:
            if not scope.declare(written[0].chars, written[1:]):
                scope.lose_track()
        elif given := words.split(spaced(written), scope.lookup):
            # New flags go before the script's own arguments.
            is_passing_on = len(written) > 1 and written[-1].chars.strip('"') in ("$@", "${@}")
            inlet = Inlet(written[-2 if is_passing_on else -1].end)
            process = Process(place=written[0].start, words=tuple(given), inlet=inlet)
            self.command(process, node, scope, own)

    def command(self, process: Process, node: Node, scope: ShellScope, own: ShellScope) -> None:
        """Run a command. `own` has the variables that stand before it."""
        name, text = process.words[0].chars, spaced(process.arguments)
        if name in self.functions:
            scope.merge([self.call(name, own, process.arguments)])
        elif name in _ASSIGNING or (name == "printf" and text.chars.startswith("-v")):
            scope.forget_written(text)
        elif name == "set" and text.chars.startswith("-- "):
            scope.set_arguments(process.arguments[1:])
        elif name in ("set", "shift"):
            scope.run_set(spaced(process.words))
        elif name == "eval" and not text[:1].is_open:
            self.script(text, scope)
        elif name in ("eval", "source", "."):
            scope.lose_track()
        elif name in ("echo", "printf"):
            programs.excuse(self.survey, [self.of(node)])
            printed = spaced(each for each in process.arguments if each.chars not in ("-e", "-n"))
            printed = printed[:-1].sub(_NEW_LINE, "\n") + implied("\n", printed.end - 1)
            self.write(printed, self.redirections.get(node.end_byte, []), scope)
        elif programs.is_cut_off(process):
            detail = f"The image never reaches `docker run`. {_ORPHAN}"
            programs.excuse(self.survey, process.words)
            self.start(programs.failed(process, process.place, detail, _JOIN_IT), ShellScope())
        elif name.startswith("--"):
            programs.lose(self.survey, process.words, _ORPHAN, _JOIN_IT)
            self.orphans.append(process)
        else:
            self.start(process, own)

    def call(self, name: str, scope: ShellScope, given: Sequence[Traced] | None) -> ShellScope:
        """Run a function in a scope of its own. Without `given`, its arguments are open."""
        self.calls[name] += 1
        outer = scope.values.pop("@", None)
        if self.calls[name] > _MOST_CALLS:
            scope.forget(scope.values)
        else:
            # A call of itself is not followed.
            shell, body = self.functions.pop(name)
            if given is not None:
                scope.set_arguments(given)
            shell.statement(body, scope)
            self.functions[name] = shell, body
        scope.values.pop("@", None)
        scope.values |= {"@": outer} if outer else {}
        return scope

    def start(self, command: Process, scope: ShellScope) -> None:
        process = replace(
            self.parent,
            place=self.parent.place if self.parent.image else command.place,
            words=command.words,
            failure=command.failure,
            inlet=command.inlet,
            variables=scope.environment(),
            has_unread_variables=self.parent.has_unread_variables or scope.is_incomplete,
        )
        launch(process, self.survey)


def _substitutions(node: Node) -> Iterator[Node]:
    """List the outermost $(...) in a command."""
    for each in node.named_children:
        yield from [each] if each.type in _SUBSHELLS else _substitutions(each)
