"""The number or the string that an expression certainly gives."""

import re
from collections.abc import Callable

from tfsession.code.languages import RUST
from tfsession.code.reader import aliases, arithmetic, calls
from tfsession.code.reader.arithmetic import Uncertain, Value, unknown
from tfsession.code.reader.index import CodeVariable, Index
from tfsession.code.syntax.nodes import STAR_IMPORT, Node

_CONSTANT = re.compile(r"\b(?:const|constexpr|final|readonly|val)\b")
# Python's ways to assign to a global without naming it.
_REFLECTION = ("globals", "locals", "exec", "f_globals")


def value(ix: Index, node: Node | None, measure: Callable[[Node], Value] | None = None) -> Value:
    """Work out an expression. One that is left out gives None, as `None` and `null` do.

    `measure` works out the expressions that give the size of an array, and gives None for others.
    """
    ix.spend(1)
    if node is None or node.kind == "constant":
        return node.value if node else None
    if measure and (size := measure(node)) is not None:
        return size
    call = calls.call_at(ix, node) if node.kind in ("call", "member") else None
    kind, subject = call.key.removeprefix("to") if call else "", None
    if call and len(call.given) < 2 and not call.is_local:
        subject = call.argument(0) or call.receiver
    match node:
        case Node("name") if (variable := ix.variable(node)) and variable.writes:
            return _of_variable(ix, variable, node, measure)
        case Node("member") if variable := _class_constant(ix, node):
            return _of_variable(ix, variable, node, measure)
        case Node("operator", sign, parts):
            operands = [value(ix, each, measure) for each in parts]
            return arithmetic.combined(ix.language, sign, operands, node)
        case Node("cast", written, [inner, *_]):
            return arithmetic.converted(ix.language, value(ix, inner, measure), written, node)
        case Node("choice", _, parts):
            test = parts[1] if ix.language.is_python and len(parts) == 3 else parts[0]
            return Uncertain(test, "decides at run time which value this is")
        case _ if kind not in aliases.CONVERTERS and (inner_ones := aliases.operands(ix, node)):
            return value(ix, inner_ones[0], measure)
        case Node("call") if subject and kind in ("str", "string", "valueof"):
            given = value(ix, subject)
            return str(given) if type(given) in (int, str) else unknown(node, given)
        case _ if subject and arithmetic.number_type(kind, ix.language):
            # Such as byte(n), int(n) or n.toByte.
            return arithmetic.converted(ix.language, value(ix, subject, measure), kind, node)
    if path := calls.path_of(ix, node):
        return Uncertain(node, name=path)
    return Uncertain(node, "is a call, which tfsession does not follow" if call else node.why)


def _class_constant(ix: Index, member: Node) -> CodeVariable | None:
    """Find the `N` of `self.N` or `Settings.N`, if nothing else in the file sets such a name."""
    ix.spend(len(ix.by_name[member.text]) // 8)
    match [each for each in ix.by_name[member.text] if each.is_target or each.parent.is_unknown]:
        case [only] if (variable := ix.variable(only)) and variable.scope.kind == "class":
            is_its_class = member.parts[0].text in ("self", "cls", variable.scope.text)
            is_reflected = any(ix.by_name[each] for each in ("setattr", "__dict__", "vars"))
            return variable if is_its_class and not is_reflected else None
    return None


def _of_variable(
    ix: Index, variable: CodeVariable, mention: Node, measure: Callable[[Node], Value] | None
) -> Value:
    write = variable.writes[0]
    if doubt := _doubt(ix, variable):
        return doubt
    is_earlier = write.parent.end <= mention.start or write.function is not mention.function
    if not is_earlier or not ix.guards(write) <= ix.guards(mention):
        return Uncertain(write, "may not have been set")
    given = write.parent.parts[1]
    if given.kind == "nothing":
        return Uncertain(write, given.why, calls.path_of(ix, mention))
    is_c_scalar = ix.language.is_c and "[" not in variable.type
    if is_c_scalar and given.kind == "list" and len(given.parts) == 1:
        # `int n{4}`
        given = given.parts[0]
    return arithmetic.converted(ix.language, value(ix, given, measure), variable.type, given)


def _doubt(ix: Index, variable: CodeVariable) -> Uncertain | None:
    """Tell why a variable may have another value than its first."""
    write, kind = variable.writes[0], variable.type
    ix.spend(len(variable.mentions) // 4)
    if again := [*variable.writes[1:], *(x for x in variable.mentions if x.is_target)]:
        return Uncertain(again[0], "is written more than once")
    is_fixed = _CONSTANT.search(kind) or (ix.language is RUST and "mut" not in kind)
    # In Python it has capitals, and no type, which would make it the field of a dataclass.
    is_customary = ix.language.is_python and re.match(r"[A-Z_\d]+ *=", ix.code.of(write.parent))
    if variable.scope.kind == "class" and not is_fixed and not is_customary:
        return Uncertain(write, "is a default, which other code may replace")
    # A name in code that is not understood may be another variable, which hides this one.
    changes = (x for x in variable.mentions if x.parent.is_unknown or not is_fixed)
    if changed := next((each for each in changes if may_change(ix, each)), None):
        return Uncertain(changed, "may be changed by other code")
    if ix.language.is_python and variable.scope is ix.root:
        others = [x for name in _REFLECTION for x in ix.by_name[name][:1]]
        others += (each for each in ix.by_name[STAR_IMPORT] if each.start > write.start)
        return Uncertain(others[0], "may give it another value") if others else None
    return None


def may_change(ix: Index, mention: Node) -> bool:
    """Whether a mention of a number or a string may give it another value."""
    parent = mention.parent
    if mention.is_target or parent.is_unknown:
        return True
    is_bracketed = (parent.kind, parent.text) == ("cast", "")
    is_pattern = parent.kind == "list" and parent.parent.kind in ("list", "assign", "other")
    if is_bracketed or is_pattern or parent.kind == "choice":
        return may_change(ix, parent)
    if (parent.kind, parent.text) == ("operator", "&") and len(parent.parts) == 1:
        return not all(_is_copied(ix, each) for each in aliases.trace(ix, parent).ends)
    if not ix.language.is_c and not (ix.language is RUST and parent.kind == "member"):
        return False
    if call := calls.call_with(ix, mention):
        # C++ may take it by reference, and so may a macro.
        is_cast = aliases.operands(ix, call.node) or arithmetic.number_type(call.key, ix.language)
        return not is_cast and not call.only_reads
    match parent:
        case Node("declare", kind):
            return "&" in kind and "const" not in kind
        case Node("operator", ">>", [_, right]):
            return right is mention
        case Node("index", _, [base, _]):
            return base is mention and may_change(ix, parent)
    return parent.kind == "member" and parent.text not in ("c_str", *calls.LOOKS)


def _is_copied(ix: Index, address: Node) -> bool:
    call = calls.call_with(ix, address)
    return call is not None and call.name == "memcpy" and call.argument(1) is address
