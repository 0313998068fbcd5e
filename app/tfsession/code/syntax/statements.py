"""The statements and the declarations of every grammar."""

import re
from collections.abc import Iterator
from contextlib import suppress

from tree_sitter import Node as Part

from tfsession.code.program_text import Code
from tfsession.code.syntax import expressions, literals, nodes
from tfsession.code.syntax.adapter import Adapter, after, mark, reads, role
from tfsession.code.syntax.nodes import Kind, Node

IMPORTED, PARAMETER, UNSET = "is imported", "is a parameter", "is left without a value"
_TRUTHS = {"True": True, "true": True, "1": True, "False": False, "false": False, "0": False}
_NAMES = ("identifier", "field_identifier")
_PARAMETER_LISTS = (
    *("parameters", "parameter_list", "formal_parameters", "function_value_parameters"),
    *("class_parameters", "primary_constructor"),
)
# `()`, `(int n)` or `(T* t)` announce a function, where `(options)` makes an object.
_PROTOTYPE = re.compile(r"^\(\)$|^\((?:void|int)\)|[\w>] ?[ *&]+[\w,)]")


def parse(code: Code) -> tuple[Node, list[tuple[int, str]], list[Node]]:
    """Give a program's tree, its comments with their positions, and the arms of each `#if`."""
    a = Adapter(code)
    parts = a.parts(a.tree)
    if code.language.is_c and parts and parts[0].type == "compound_statement":
        # These are the braces that it was put in.
        parts[:1] = a.parts(parts[0])
    root = Node("block", "", a.statements(parts), start=0, end=len(code.text))
    return root, sorted(a.comments.items()), a.arms


@reads(
    """global_statement nonlocal_statement statement_list else_clause labeled_statement
    const_declaration var_declaration var_spec_list local_declaration_statement with_clause
    with_item as_pattern template_declaration linkage_specification declaration_list class_body
    field_declaration_list template_body enum_body enum_body_declarations resource_specification
    function_body namespace_definition namespace_declaration file_scoped_namespace_declaration
    package_clause mod_item impl_item decorated_definition with_statement"""
)
def _row(a: Adapter, part: Part) -> Node | None:
    if part.type == "with_statement" and "suppress" in a.text(part, role(part, "body")):
        return None
    if part.type == "decorated_definition" and a.parts(part, "function_definition"):
        return None
    inner = [each for each in a.parts(part) if each != role(part, "name", "type")]
    is_global = a.language.is_python and mark(part) in ("global", "nonlocal")
    return Node("row", nodes.GLOBAL if is_global else "", a.statements(inner))


@reads(
    """block compound_statement constructor_body indented_block unsafe_block unsafe_statement
    using_statement fixed_statement lock_statement synchronized_statement static_initializer
    case_statement switch_block_statement_group switch_section"""
)
def _block(a: Adapter, part: Part) -> Node:
    block = a.at(part, Node("block", "", a.statements(a.parts(part))))
    return Node("other", "", [block]) if part.type == "case_statement" else block


@reads("if_statement if_expression elif_clause")
def _if(a: Adapter, part: Part, following: list[Part] | None = None) -> Node | None:
    """Read a branch. Python's `if` holds all its `elif`s, which are `following` for one of them."""
    test, setup = role(part, "condition"), role(part, "initializer")
    if test is None:
        return None
    others = [*(following or part.children_by_field_name("alternative")), after(part, "else")]
    body = [each for each in a.parts(part) if each not in (test, setup, *others)]
    first, *later = others
    if first and first.type == "elif_clause":
        otherwise = [a.at(first, _if(a, first, [*filter(None, later)]) or Node("other"))]
    else:
        otherwise = a.statements([first])
    branches = [a.at(part, Node("row", "", each)) for each in (a.statements(body), otherwise)]
    literal = re.sub("^__name__ ?== ?.__main__.$", "1", a.text(test).strip("()"))
    if literal in _TRUTHS and not setup:
        return branches[not _TRUTHS[literal]]
    found = a.at(part, Node("if", "", [a.node(test), *branches]))
    return Node("block", "", [a.node(setup), found]) if setup else found


@reads("for_statement")
def _loop(a: Adapter, part: Part) -> Node:
    """Read `for (int i = 0; i < 8; ++i) bytes[i + 3] = raw[i];` as the memcpy that it is."""
    parts = a.statements(a.parts(part))
    match parts[:-1] + (parts[-1].parts if parts[-1].kind == "block" else parts[-1:]):
        case [
            Node("declare", _, [name, Node("constant", value=0)]),
            Node("operator", "<", [tested, count]),
            Node("other") as step,
            Node("assign", _, [Node("index", _, [array, at]), Node("index", _, [source, read])]),
        ] if name.text == tested.text == read.text == a.code.of(step).strip("+") and at.text == "+":
            offsets = [each for each in at.parts if each.text != name.text]
            target = a.at(part, Node("operator", "+", [array, *offsets]))
            if len(offsets) == 1 and offsets[0].kind == "constant":
                return Node("call", "", [a.at(part, Node("name", "memcpy")), target, source, count])
    return Node("other", "", parts)


@reads("return_statement return_expression goto_statement")
def _jump(a: Adapter, part: Part) -> Node:
    if mark(part) == "goto":
        return Node("name", nodes.GOTO)
    return Node("return", "", a.nodes(a.parts(part)))


@reads("assignment assignment_expression assignment_statement short_var_declaration")
def _assignment(a: Adapter, part: Part) -> Node | None:
    """Read `a = b`. In Go's `data, err := f()`, only the first name gets a value."""
    left, right = role(part, "left"), role(part, "right")
    if left is None or right is None or not (after(part, "=") or after(part, ":=")):
        return None
    first, *others = a.parts(left) if left.type in ("expression_list", "pattern_list") else [left]
    kind: Kind = "declare" if after(part, ":=") else "assign"
    value = a.node(right)
    if others and [each.kind for each in value.parts] == ["constant"] * (len(others) + 1):
        pairs = zip(a.nodes([first, *others]), value.parts, strict=True)
        return Node("row", "", [a.at(part, Node(kind, "", [*each])) for each in pairs])
    if left.type == "pattern_list" or (others and value.kind == "list"):
        return None
    found = Node(kind, "", [a.node(first), value])
    if not others:
        return found
    return Node("row", "", [a.at(part, found), a.at(part, Node("other", "", a.nodes(others)))])


@reads("delete_statement")
def _deletion(a: Adapter, part: Part) -> Node | None:
    """Pass over Python's `del name`, which changes no object."""
    return Node("row") if a.parts(part, "identifier") else None


@reads("import_statement import_from_statement")
def _import(a: Adapter, part: Part) -> Node:
    """Declare each name that Python imports. Its value holds its dotted path."""
    module, found = role(part, "module_name"), []
    for each in part.children_by_field_name("name"):
        alias, path = role(each, "alias"), a.text(role(each, "name") or each)
        name = a.text(alias) if alias else path.partition(".")[0]
        path = (f"{a.text(module)}." if module else "") + (path if alias else name)
        parts = [Node("name", name), Node("nothing", IMPORTED, value=path)]
        found.append(a.at(each, Node("declare", "", [a.at(each, x) for x in parts])))
    return Node("row", "", found) if found else Node("name", nodes.STAR_IMPORT)


@reads("preproc_def preproc_function_def")
def _macro(a: Adapter, part: Part) -> Node | None:
    """Declare a macro that is one number or string. The words of any other may change anything."""
    name, body = role(part, "name"), role(part, "value")
    if name is None or body is None:
        return Node("row")
    value = a.words(body.start_byte, body.end_byte, nodes.MACRO)
    masked = a.code.masked[body.start_byte : body.end_byte]
    word = re.fullmatch(r'\(?(-?[\d.][\w.]*+|"++|true|false)\)?\s*+', masked)
    if word and part.type == "preproc_def":
        start, end = (body.start_byte + each for each in word.span(1))
        text = {"true": "1", "false": "0"}.get(word[1], a.code.text[start:end])
        with suppress(ValueError):
            known = literals.string(text, a.language) if '"' in text else literals.number(text)
            value = Node("constant", value=known, start=start, end=end)
    return Node("declare", "const auto", [a.node(name), value])


@reads(
    """declaration field_declaration local_variable_declaration constant_declaration resource
    variable_declaration property_declaration var_spec const_spec let_declaration const_item
    static_item val_definition var_definition"""
)
def _declaration(a: Adapter, part: Part) -> Node | None:
    """Declare each variable. Its type is all that is written around its name."""
    holder = next(iter(a.parts(part, "variable_declaration")), part)
    declarators = [x for name in ("declarator", "name", "pattern") for x in _all(holder, name)]
    declarators = declarators or a.parts(holder, "variable_declarator") or a.parts(holder, *_NAMES)
    written = role(holder, "type") or after(holder, ":")
    found = a.nodes(a.parts(part, "struct_specifier", "class_specifier", "accessor_list"))
    for each in declarators:
        name, given = _name_in(a, each), _initializer(each) or _initializer(part)
        if name.type not in (*_NAMES, "qualified_identifier"):
            return None
        kind = a.text(part, declarators[0]) + a.text(each, name)
        if written and written.start_byte > name.start_byte:
            kind += f" {a.text(written)}"
        kind = (kind + "[]" * a.code.text.startswith("[", name.end_byte))[-200:]
        if each.type == "function_declarator":
            given = role(each, "parameters")
        if given and given.type == "parameter_list" and _PROTOTYPE.search(a.text(given)):
            continue
        value = _initial(a, kind, given) if given else Node("nothing", UNSET)
        target = a.at(name, Node("name", a.text(name).rpartition(":")[2]))
        parts = [target, a.at(name, value), *expressions.sizes(a, [each, written or each])[:1]]
        found.append(a.at(part, Node("declare", kind, parts)))
    return found[0] if len(found) == 1 else Node("row", "", found)


def _all(part: Part, name: str) -> list[Part]:
    return [each for each in part.children_by_field_name(name) if each.is_named]


def _name_in(a: Adapter, declarator: Part) -> Part:
    """Find the name within `*name[4] = ...`, or the pattern that stands for it."""
    while declarator.type.endswith(("_declarator", "_splat_pattern")) and a.parts(declarator):
        if "binding" in declarator.type:
            break
        declarator = role(declarator, "declarator", "name") or a.parts(declarator)[0]
    return declarator


def _initializer(part: Part) -> Part | None:
    return role(part, "value", "default_value") or after(part, "=")


def _initial(a: Adapter, kind: str, given: Part) -> Node:
    """Read a variable's first value. Arguments, and C#'s `new()`, go to its type's constructor."""
    named = (re.findall(r"\w+", kind.partition("<")[0]) or ["new"])[-1]
    # `std::string s{"...", 4}` calls the constructor, as parentheses do.
    is_string = named == "string" and a.language.is_c and "[" not in kind and mark(given) == "{"
    if is_string or given.type in ("argument_list", "parameter_list"):
        callee = a.at(given, Node("name", named))
        return a.at(given, Node("call", "", [callee, *expressions.items(a, given)]))
    value = a.node(given)
    if given.type == "implicit_object_creation_expression" and value.kind == "call":
        value.parts[0].text = named
    return value


@reads("parameter_declaration")
def _argument(a: Adapter, part: Part) -> Node | None:
    """Read `options` or `Make(options)` in C++'s `Session s(...)`, which is parsed as a type."""
    name, *rest = a.parts(part)
    if not rest:
        return a.node(name)
    if mark(role(rest[0], "parameters") or rest[0]) != "(":
        return None
    return Node("call", "", a.nodes([name, *a.parts(role(rest[0], "parameters") or rest[0])]))


def _parameters(a: Adapter, part: Part) -> Iterator[Node]:
    """Declare the parameters of a function or of a class."""
    for each in a.parts(part):
        if each.type in _PARAMETER_LISTS or each.type.endswith("_declarator"):
            yield from _parameters(a, each)
        elif part.type in _PARAMETER_LISTS:
            names = [x for name in ("declarator", "name", "pattern") for x in _all(each, name)]
            for name in (_name_in(a, x) for x in names or a.parts(each, *_NAMES)[:1] or [each]):
                kind = a.text(each).partition("=")[0].replace(a.text(name), " ")[:200]
                value = a.at(name, Node("nothing", PARAMETER, a.nodes([_initializer(each)])))
                yield a.at(each, Node("declare", kind, [a.node(name), value]))


@reads(
    """function_definition function_declaration function_item method_declaration
    constructor_declaration local_function_statement secondary_constructor"""
)
def _function(a: Adapter, part: Part) -> Node:
    named = role(part, "name", "declarator")
    owner, name = re.split(r"\W+", f"::{a.text(_name_in(a, named)) if named else ''}")[-2:]
    others = a.parts(part, "field_initializer_list", "constructor_initializer", "function_body")
    body = [*_parameters(a, part), *a.statements([*others, role(part, "body")])]
    return Node("function", name, [a.at(part, Node("block", "", body))], owner)


@reads(
    """class_specifier struct_specifier class_declaration struct_declaration interface_declaration
    enum_declaration record_declaration class_definition object_definition trait_definition
    object_declaration companion_object package_object"""
)
def _class(a: Adapter, part: Part) -> Node:
    name = role(part, "name")
    inner = [x for x in a.parts(part) if x != name and x.type not in _PARAMETER_LISTS]
    return Node(
        "class", a.text(name) if name else "", [*_parameters(a, part), *a.statements(inner)]
    )
