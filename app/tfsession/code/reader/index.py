"""A parsed program: the conditions around each node, and the variable of each name."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field

from tfsession.code.program_text import Code
from tfsession.code.syntax import nodes, statements
from tfsession.code.syntax.nodes import Kind, Node
from tfsession.core import budget
from tfsession.core.findings import too_many_values

# For each token that an input may have, the steps that reading it may take.
_STEPS_FOR_A_TOKEN = 3
# In the names of macros that always run their argument, and check its result.
_CHECKING_MACROS = ("CHECK", "ASSERT", "EXPECT", "RETURN", "OK")
# A guard is a node that may not run, or may run again, when its parent does.
Guards = frozenset[Node]


@dataclass(eq=False)
class CodeVariable:
    """`writes` are the names that give it a value, and `mentions` all the others."""

    name: str
    scope: Node
    declaration: Node | None = None
    writes: list[Node] = field(default_factory=list)
    mentions: list[Node] = field(default_factory=list)

    @property
    def type(self) -> str:
        return self.declaration.text if self.declaration else ""


def branches(guards: Guards) -> Guards:
    return frozenset(each for each in guards if each.parent.kind == "if")


def repeating(guards: Guards) -> Guards:
    """Pick the functions, the loops and whatever else may run again."""
    return frozenset(each for each in guards if each.parent.kind not in ("if", "choice"))


def excludes(first: Guards, second: Guards) -> bool:
    """Whether code under the first guards lies in another branch than that under the second."""
    return any(x.parent is y.parent for x in branches(first - second) for y in second - first)


def _is_scope(node: Node) -> bool:
    """Whether declarations end with a node. Those in the head of a loop hold for all of it."""
    if node.kind == "other":
        return node.parent.kind not in ("other", "if")
    return node.kind in ("block", "class", "if")


class Index:
    """With `follows_results`, a call stands for what its function returns, if that is one thing."""

    def __init__(self, code: Code, follows_results: bool) -> None:
        self.follows_results = follows_results
        self.code, self.language, self.steps = code, code.language, 0
        self.root, self.comments, self._arms = statements.parse(code)
        self.by_kind: dict[Kind, list[Node]] = defaultdict(list)
        # The names and members, in the order in which they end.
        self.by_name: dict[str, list[Node]] = defaultdict(list)
        for node in sorted(self.root.walk(), key=lambda each: each.end):
            self.by_kind[node.kind].append(node)
            if node.kind in ("name", "member"):
                self.by_name[node.text].append(node)
        self.functions: dict[str, list[Node]] = {}
        for node in self.by_kind["function"]:
            self.functions.setdefault(node.text, []).append(node)
        callers = (x for name in self.functions for x in self.by_name[name])
        self._exits = sorted(each.start for each in (*self.by_kind["return"], *callers))
        self._guards: dict[Node, Guards] = {self.root: frozenset()}
        self._variables: dict[str, dict[Node, CodeVariable]] = {}

    def spend(self, steps: int) -> None:
        self.steps += steps
        budget.spend(steps)
        most = _STEPS_FOR_A_TOKEN * self.code.limits.tokens
        if self.steps > most:
            raise too_many_values(most, "steps")

    def may_leave(self, first: Node, second: Node) -> bool:
        """Whether a return, or a call of the file's own code, lies between two nodes."""
        return bisect_left(self._exits, first.end) < bisect_left(self._exits, second.start)

    def guards(self, node: Node) -> Guards:
        if node not in self._guards:
            parent = node.parent
            is_branch = parent.kind == "if" and node is not parent.parts[0]
            is_guard = is_branch or parent.is_unknown or parent.kind in ("function", "choice")
            own = [node] if is_guard or self._is_in_macro(node) else []
            if node.is_statement:
                self.spend(len(self._arms) // 16)
                own += (each for each in self._arms if each.start <= node.start < each.end)
            self._guards[node] = self.guards(parent).union(own)
        return self._guards[node]

    def _is_in_macro(self, node: Node) -> bool:
        """Whether a node is an argument of a macro, which need not run it."""
        is_argument = node.parent.kind == "call" and not node.is_callee
        name = node.parent.parts[0].text if is_argument and self.language.is_c else ""
        return name.isupper() and not any(word in name for word in _CHECKING_MACROS)

    def variable(self, node: Node) -> CodeVariable | None:
        """Find the variable of a name, or of a member of `self`."""
        if node.kind not in ("name", "member"):
            return None
        if node.text not in self._variables:
            self._variables[node.text] = self._resolved(node.text)
        return self._variables[node.text].get(node)

    def _resolved(self, name: str) -> dict[Node, CodeVariable]:
        """Find the variable at each place that has this name."""
        places = self.by_name[name]
        self.spend(len(places) // 4)
        names = [each for each in places if each.kind == "name"]
        is_shared = any(each.parent.text in (nodes.GLOBAL, nodes.MACRO) for each in names)
        declared: dict[Node, CodeVariable] = {}
        for node in (each for each in names if each.is_target):
            if node.parent.kind == "declare" or self.language.is_python:
                scope = self.root if is_shared else self._scopes(node)[0]
                declared.setdefault(scope, CodeVariable(name, scope, node.parent))
        found, outside = {}, declared.get(self.root) or CodeVariable(name, self.root)
        for node in names:
            known = (declared[scope] for scope in self._scopes(node) if scope in declared)
            found[node] = next((each for each in known if self._is_visible(each, node)), outside)
        own = [x for x in places if x.parts and x.parts[0].text in ("self", "cls")]
        found |= dict.fromkeys(own, CodeVariable(name, self.root))
        for node, variable in found.items():
            # C++ assigns into an object, where the other languages give its name to another.
            is_object = self.language.is_c and variable.declaration and "*" not in variable.type
            is_write = node.is_target and not (is_object and node.parent.kind == "assign")
            (variable.writes if is_write else variable.mentions).append(node)
        return found

    def _scopes(self, node: Node) -> list[Node]:
        """List the scopes around a node, the innermost first."""
        if not self.language.is_python:
            *inner, root = (x for x in node.around() if _is_scope(x))
            inner = [each for each in inner if each.kind == "class" or node.value != "this"]
            # C++ defines a method outside its class.
            owner = node.function and node.function.value
            return [*inner, *(x for x in self.by_kind["class"] if owner and x.text == owner), root]
        first, *outer = *(x for x in node.around() if x.kind in ("function", "class")), self.root
        return [first, *(each for each in outer if each.kind != "class")]

    def _is_visible(self, variable: CodeVariable, node: Node) -> bool:
        is_local = variable.scope.kind != "class" and not self.language.is_python
        return not (is_local and variable.declaration and node.start < variable.declaration.start)

    def reaching(self, variable: CodeVariable, mention: Node) -> list[Node]:
        """List the writes whose value a variable may have at a mention."""
        if len(variable.writes) < 2:
            return variable.writes
        self.spend(len(variable.writes))
        guards, here = self.guards(mention), mention.function
        found: list[Node] = []
        sure = None
        for each in variable.writes:
            is_earlier = each.function is here and each.parent.end <= mention.start
            if is_earlier and self.guards(each) <= guards:
                sure, found = each, [each]
            elif is_earlier and not excludes(self.guards(each), guards):
                found.append(each)
        loops = repeating(guards - self.guards(sure or variable.scope))
        may_be_called = sure is None or self.may_leave(sure, mention)
        for each in variable.writes:
            if self.guards(each) & loops or (each.function is not here and may_be_called):
                found.append(each)
        return list(dict.fromkeys(found))
