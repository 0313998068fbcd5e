"""The expressions of every grammar."""

import re

from tree_sitter import Node as Part

from tfsession.code.languages import CSHARP, RUST, SCALA
from tfsession.code.syntax import literals
from tfsession.code.syntax.adapter import Adapter, mark, reads, role
from tfsession.code.syntax.nodes import NEVER_CLOSED, Node

UNREADABLE = "is not a value that tfsession can read"
LISTS = (
    *("argument_list", "arguments", "value_arguments", "initializer_list", "array_initializer"),
    *("initializer_expression", "literal_value", "array_expression", "collection_expression"),
    *("field_initializer_list", "list", "tuple", "set", "dictionary", "tuple_expression"),
)
_NONE = dict.fromkeys(("null", "nullptr", "NULL", "nil", "None"))
_PYTHON_CONSTANTS = {"True": True, "False": False, "None": None}
_CONSTANTS = {"true": True, "false": False, **_NONE}
# One name of `a::b<c>::d`, with its type arguments.
_STEP = r"([\w$]++)(?:(?:::)?\s*+[<\[].*[>\]])?"
_PATH = re.compile(rf"(?:::)?{_STEP}(?:\s*+(?:\.|::)\s*+{_STEP})*+", re.DOTALL)
# The start of a Kotlin lambda that names its parameter.
_PARAMETER = re.compile(r"\{\s*\w+ ->")
_KEYED = (
    *("keyed_element", "field_initializer", "initializer_pair", "argument", "value_argument"),
    *("keyword_argument", "pair"),
)


@reads(
    """identifier field_identifier type_identifier this self true false none null nil null_literal
    boolean_literal primitive_type predefined_type qualified_identifier scoped_identifier
    scoped_type_identifier qualified_name qualified_type stable_type_identifier template_function
    template_type generic_name generic_type this_expression type_descriptor"""
)
def _path(a: Adapter, part: Part) -> Node | None:
    """Read a name, or `a::b<c>::d` as `a.b.d`."""
    text, start = a.text(part), part.start_byte
    constants = _PYTHON_CONSTANTS if a.language.is_python else _CONSTANTS
    if text in constants:
        return Node("constant", value=constants[text])
    if text.isidentifier():
        return Node("name", text)
    found = None
    for step in re.finditer(_STEP, text, re.DOTALL) if _PATH.fullmatch(text[:1000]) else ():
        found = Node("member", step[1], [found]) if found else Node("name", step[1])
        found.start, found.end = start, start + step.end()
    return found


@reads(
    """integer float number_literal integer_literal int_literal decimal_integer_literal real_literal
    hex_integer_literal octal_integer_literal binary_integer_literal float_literal
    floating_point_literal decimal_floating_point_literal"""
)
def _number(a: Adapter, part: Part) -> Node:
    try:
        return Node("constant", value=literals.number(a.text(part)))
    except ValueError:
        return Node("other", UNREADABLE)


@reads(
    """string string_literal interpreted_string_literal raw_string_literal verbatim_string_literal
    char_literal character_literal rune_literal concatenated_string"""
)
def _string(a: Adapter, part: Part) -> Node:
    pieces = a.parts(part) if part.type == "concatenated_string" else [part]
    if holes := [each for piece in pieces for each in a.parts(piece, "interpolation")]:
        return Node("operator", "format", a.nodes(holes))
    try:
        first, *rest = (literals.string(a.text(each), a.language) for each in pieces)
        for each in rest:
            first += each  # type: ignore[operator]
    except (ValueError, TypeError):
        return Node("other", UNREADABLE)
    return Node("constant", value=first)


@reads(
    """parenthesized_expression condition_clause literal_element collection_element argument
    expression_element value_argument subscript_argument_list bracketed_argument_list
    element_binding_expression checked_expression try_expression generic_function
    expression_statement arrow_expression_clause"""
)
def _wrapped(a: Adapter, part: Part) -> Node | None:
    inner = [each for each in a.parts(part) if each.type != "type_arguments"]
    is_attempt = part.type == "try_expression" and a.language is not RUST
    if not inner:
        return Node("row")
    if is_attempt or mark(part) in ("ref", "out"):
        return None
    if len(inner) > 1:
        # Python's `1, 2`, or a condition that declares a variable.
        return _list(a, part) if a.language.is_python else None
    node = a.node(inner[0])
    if part.type == "arrow_expression_clause":
        return Node("return", "", [node])
    return Node("cast", "", [node]) if part.type == "parenthesized_expression" else node


@reads(
    """attribute field_expression field_access member_access_expression selector_expression
    navigation_expression"""
)
def _member(a: Adapter, part: Part) -> Node:
    """Read `a.b`. A member of `this` is the variable that has its name."""
    base, name = part.children[0], role(part, "name") or a.parts(part)[-1]
    word = re.split(r"\s*<", a.text(name))[0]
    is_own = base.type in ("this", "this_expression")
    node = Node("name", word, value="this") if is_own else Node("member", word, [a.node(base)])
    node.start, node.end = part.start_byte, name.end_byte
    return node


@reads(
    """subscript subscript_expression array_access element_access_expression index_expression
    slice_expression"""
)
def _index(a: Adapter, part: Part) -> Node | None:
    base, *indexes = a.parts(part)
    if a.text(part).endswith(("[:]", "[..]")):
        return Node("cast", "", [a.node(base)])
    is_plain = len(indexes) == 1 and indexes[0].type not in ("slice", "range_expression")
    if is_plain and part.type != "slice_expression":
        return Node("index", "", a.nodes([base, *indexes]))
    return None


@reads(
    """unary_operator not_operator unary_expression prefix_unary_expression prefix_expression
    pointer_expression reference_expression sizeof_expression binary_operator comparison_operator
    binary_expression infix_expression boolean_operator conditional_expression ternary_expression
    interpolation assert_statement print_statement"""
)
def _operator(a: Adapter, part: Part) -> Node | None:
    parts, sign = [x for x in a.parts(part) if x.type != "mutable_specifier"], mark(part)
    if part.type == "infix_expression" and len(parts) == 3:
        sign = a.text(parts.pop(1))
    if sign in ("++", "--") or sign.endswith(("+=", "-=")) or not parts:
        return None
    operands = a.nodes(parts)
    match sign, operands:
        case "to" | "->", [_, _]:
            return Node("pair", "", operands)
        case "and" | "or" | "if" | "&&" | "||" | "?" | "??" | "?:", _:
            return Node("choice", "", operands)
        case "sizeof", _:
            return Node("call", "", [a.at(part, Node("name", sign)), *operands])
        case "&", [Node("index", _, [base, index])]:
            return Node("operator", "+", [base, index])
    is_infix_call = part.type == "infix_expression" and sign.isidentifier()
    return Node("other" if is_infix_call else "operator", "" if is_infix_call else sign, operands)


@reads("list_splat dictionary_splat variadic_argument spread_expression ellipsis")
def _spread(a: Adapter, part: Part) -> Node:
    return Node("unread", "" if a.parts(part) else "is not a value", a.nodes(a.parts(part)))


@reads("cast_expression type_cast_expression type_conversion_expression")
def _cast(a: Adapter, part: Part) -> Node | None:
    kind, value = role(part, "type"), role(part, "value", "operand")
    return Node("cast", a.text(kind)[-200:], [a.node(value)]) if kind and value else None


@reads("call call_expression invocation_expression method_invocation")
def _call(a: Adapter, part: Part) -> Node | None:
    parts = a.parts(part)
    if len(parts) < 2:
        return None
    callee = _member(a, part) if role(part, "object") else a.node(parts[0])
    given = items(a, parts[-1]) if parts[-1].type in LISTS else [a.node(parts[-1])]
    is_block = parts[-1].type == "annotated_lambda" and not _PARAMETER.match(a.text(parts[-1]))
    if is_block and re.search(r"(?<!\?)\.a(?:pply|lso)$", a.text(parts[0])):
        # Kotlin runs these statements at once.
        given = [a.at(parts[-1], Node("block", "", a.statements(a.parts(a.parts(parts[-1])[-1]))))]
    if callee.text.endswith("_cast") and len(given) == 1:
        return Node("cast", a.text(parts[0]).partition("<")[2].removesuffix(">"), given)
    return Node("call", "", [callee, *given])


@reads(
    """new_expression object_creation_expression implicit_object_creation_expression
    instance_expression array_creation_expression implicit_array_creation_expression
    composite_literal compound_literal_expression struct_expression"""
)
def _creation(a: Adapter, part: Part) -> Node | None:
    """Read `new T(...) {...}`, `T{...}`, `new byte[4] {...}`, `[]byte{...}` and their kin."""
    groups = a.parts(part, *LISTS)
    head = [each for each in a.parts(part) if each not in groups]
    kind = a.text(part, groups[0] if groups else None)[:200]
    if re.search(r"\[|\b(?:vector|array) *<", kind) and a.language is not SCALA:
        is_literal = len(groups) == 1 and mark(groups[0]) == "{"
        return Node("cast", kind, [a.node(groups[0]), *sizes(a, head)]) if is_literal else None
    if len(head) > 1:
        return None
    callee = a.node(head[0]) if head else a.at(part, Node("name", "new"))
    return Node("call", "", [callee, *(x for each in groups for x in items(a, each))])


def sizes(a: Adapter, parts: list[Part]) -> list[Node]:
    """Read the lengths in a type or a declarator: `name[4]`, `[u8; 4]`, `std::array<T, 4>`."""
    found: list[Node] = []
    for part in parts:
        inner = [each for each in a.parts(part) if each != role(part, "value")]
        if size := role(part, "size", "length"):
            found.append(a.node(size))
        elif part.type in ("dimensions_expr", "array_rank_specifier"):
            found += a.nodes(inner)
        elif part.type == "template_type" and a.text(part).startswith("array"):
            found += a.nodes(a.parts(inner[-1])[1:])
        elif part.type.endswith(("_type", "_declarator", "_descriptor", "_identifier")):
            found += sizes(a, inner)
    return found


@reads(f"{' '.join(LISTS)} expression_list")
def _list(a: Adapter, part: Part) -> Node | None:
    listed = items(a, part)
    if part.type == "expression_list" and len(listed) == 1 and not a.language.is_python:
        return listed[0]
    # Rust's `[0; 4]` repeats its item.
    return None if role(part, "length") else Node("list", mark(part), listed)


def items(a: Adapter, group: Part) -> list[Node]:
    """List what stands in brackets. If they are never closed, the last item says so."""
    found = [_item(a, each) for each in a.parts(group)]
    if group.end_byte > len(a.code.text):
        found.append(a.at(group, Node("unread", NEVER_CLOSED)))
    return found


def _item(a: Adapter, part: Part) -> Node:
    """Read an item, with its key if it has one: `name = v`, `name: v`, `[k] = v`."""
    is_named = part.type == "assignment_expression" and a.language in (SCALA, CSHARP)
    is_keyed = (is_named or part.type in _KEYED) and mark(part) in ("=", ":")
    if not is_keyed or len(a.parts(part)) != 2:
        return a.node(part)
    key, value = a.parts(part)
    word = a.text(key).lstrip(".")
    if word.isidentifier() and part.type != "pair":
        return a.at(part, Node("keyword", word, [a.node(value)]))
    return a.at(part, Node("pair", "", a.nodes([key, value])))
