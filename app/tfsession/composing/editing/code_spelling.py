"""How each language spells a field's new value, and the code that adds a field."""

import json
import math
import re
from typing import Any

from tfsession.code.languages import CSHARP, GO, RUST, SCALA
from tfsession.code.reader.state import BuiltMessage
from tfsession.code.syntax.nodes import Node
from tfsession.composing.editing.code_text import Target
from tfsession.core.config.walk import Leaf
from tfsession.core.dialects import scala, tf_config
from tfsession.core.input_text import Replacement
from tfsession.core.schema.types import Field, MessageType

# The names of fields, the keys of maps and the indexes of lists that lead to a value.
Steps = tuple[str | int, ...]
Additions = dict[Steps, Leaf]
_Tree = dict[str | int, Any]


def changed(t: Target, node: Node, leaf: Leaf) -> str:
    """Spell a value in the place of another. An enum keeps the way that its name is qualified."""
    code, enum = t.r.code.of(node), leaf.field.enum
    if node.kind == "call" and node.parts[0].text.startswith("set_"):
        raise t.refuse("This tf.config call has no argument that holds the value.", node)
    if enum is None:
        text = _literal(t, leaf)
        return f"'{text[1:-1]}'" if code[0] == "'" and text[0] == '"' and "'" not in text else text
    if code in ("True", "False") and leaf.text in ("ON", "ON_1", "OFF"):
        return str(leaf.text != "OFF")
    for name in sorted(enum.numbers, key=len, reverse=True):
        for spell in (str, _title):
            if found := re.search(rf"(?<![A-Za-z]){spell(name)}(?=['\"]?$)", code):
                return code[: found.start()] + spell(leaf.text) + code[found.end() :]
    if code.lstrip("-").isdigit():
        return str(leaf.value)
    if t.r.language.is_python or t.r.language.is_c:
        return _literal(t, leaf)
    raise t.refuse("The value is not spelled as a name of its enum.", node)


def _title(name: str) -> str:
    return name.title().replace("_", "")


def _camel(name: str) -> str:
    return "".join(each.capitalize() for each in name.split("_"))


def _literal(t: Target, leaf: Leaf) -> str:
    language, value, field = t.r.language, leaf.value, leaf.field
    if field.enum and language.is_python:
        owner = field.enum.name.rpartition(".")[0]
        known = re.search(rf"\b[\w.]*\b{re.escape(owner)}(?=\.[A-Z])", t.mask)
        # protobuf's constructors take the name too, but its assignments only in later releases.
        return (
            f"{known[0]}.{leaf.text}"
            if known and known[0] in ("tf." + owner, "tf.compat.v1." + owner)
            else str(value)
        )
    if field.enum and language.is_c:
        return f"tensorflow::{field.enum.name.replace('.', '_')}_{leaf.text}"
    if field.enum and language is CSHARP:
        return f"Tensorflow.{field.enum.name.replace('.', '.Types.')}.{_title(leaf.text)}"
    if isinstance(value, bool):
        return str(value) if language.is_python else str(value).lower()
    if isinstance(value, str) and value.isascii() and value.isprintable() and "$" not in value:
        return json.dumps(value) + (".to_string()" if language is RUST else "")
    if isinstance(value, int):
        return f"{value}L" if abs(value) >= 2**31 and language.has_int32 else str(value)
    if isinstance(value, float) and math.isfinite(value):
        is_single = field.kind == "float" and language.has_int32
        return f"{float(leaf.text)!r}{'f' if is_single else ''}"
    raise t.refuse(f"The value of {leaf.path} has no plain literal in this language.", t.made.node)


def added(
    t: Target, node: Node, message: BuiltMessage, new: Additions, removed: list[Replacement]
) -> list[Replacement]:
    """Add values to the constructor or the literal `node`, or in statements after it."""
    language, tree, owner = t.r.language, _tree(new), message.type
    if message.is_eager:
        return _tf_config_calls(t, node, new)
    if node.kind == "list":
        if not language.is_python and language is not GO:
            raise t.refuse("An item cannot be added to this literal.", node)
        items = [
            _python(t, x) if node.text == "[" else f"{json.dumps(key)}: {_python(t, x)}"
            for key, x in tree.items()
        ]
        return t.with_items(node.end - 1, items, removed)
    is_call = node.kind == "call" and not message.origin
    has_arguments = len(node.parts) > 1
    is_flat = all(len(keys) == 1 for keys in new)
    # An item of a list of messages has no statement of its own.
    has_items = any(isinstance(key, int) for keys in new for key in keys[:-1])
    suits_call = not message.name or has_items or (has_arguments and is_flat)
    if language.is_python and is_call and suits_call:
        items = [f"{key}={_python(t, each)}" for key, each in tree.items()]
        return t.with_items(node.end - 1, items, removed)
    if language is SCALA and t.r.code.of(node).partition("(")[0].endswith("SessionConfig"):
        return t.with_items(node.end - 1, [_scala(t, each) for each in new.values()], removed)
    if language.host == "java" and not message.origin:
        return _chained(t, node, _builder_calls(t, owner, tree))
    if language in (CSHARP, GO) and is_call:
        items = _members(t, node, owner, tree)
        if t.text[node.end - 1] == "}":
            return t.with_items(node.end - 1, items, removed)
        return [Replacement(node.end, node.end, f" {{ {', '.join(items)} }}")]
    return _statements(t, message, new)


def _tree(new: Additions) -> _Tree:
    tree: _Tree = {}
    for keys, leaf in new.items():
        *outer, last = keys
        inner = tree
        for key in outer:
            inner = inner.setdefault(key, {})
        inner[last] = leaf
    return tree


def _python(t: Target, value: _Tree | Leaf) -> str:
    if isinstance(value, Leaf):
        if value.value is None:
            return "{}"
        return json.dumps(value.text) if value.field.enum else _literal(t, value)
    if all(isinstance(key, int) for key in value) and next(iter(value)) == 0:
        return f"[{', '.join(_python(t, each) for each in value.values())}]"
    return f"{{{', '.join(f'{json.dumps(key)}: {_python(t, x)}' for key, x in value.items())}}}"


def _scala(t: Target, leaf: Leaf) -> str:
    for each in scala.PARAMETERS:
        if each.path == leaf.path and each.type in ("Int", "Long", "Boolean", "Double"):
            return f"{each.name} = Some({_literal(t, leaf)})"
    raise t.refuse(f"No simple parameter of SessionConfig sets {leaf.path}.", t.made.node)


def _plain_field(t: Target, of: MessageType, name: str | int) -> Field:
    field = of.fields[str(name)]
    if field.type and field.shape != "single":
        raise t.refuse(f"An item cannot be added to {name} here.", t.made.node)
    return field


def _builder_calls(t: Target, of: MessageType, tree: _Tree) -> list[str]:
    """Spell Java's setters. A class that the file does not import is named in full."""
    calls = []
    for name, value in tree.items():
        field = _plain_field(t, of, name)
        title = _camel(field.name)
        if field.type:
            package = re.search(r"([\w.]+\.)(?:ConfigProto|GPUOptions|RunOptions)\b", t.mask)
            is_known = re.search(rf"import [\w.]+\.{field.type.name.partition('.')[0]}\b", t.mask)
            prefix = package[1] if package and not is_known else ""
            inner = "".join(_builder_calls(t, field.type, value) if isinstance(value, dict) else [])
            calls.append(f".merge{title}({prefix}{field.type.name}.newBuilder(){inner}.build())")
        elif field.shape == "single":
            calls.append(f".set{title}{'Value' if field.enum else ''}({_literal(t, value)})")
        elif field.key:
            calls += (
                f".put{title}({json.dumps(key)}, {_literal(t, x)})" for key, x in value.items()
            )
        else:
            calls += (f".add{title}({_literal(t, each)})" for each in value.values())
    return calls


def _chained(t: Target, node: Node, calls: list[str]) -> list[Replacement]:
    """Add calls after the last setter of the chain that begins at `node`."""
    while node.parent.is_callee and node.parent.text.startswith(("set", "put", "add", "merge")):
        node = node.parent.parent
    dot = t.mask.rfind(".", 0, node.parts[0].end) if node.kind == "call" else 0
    between = "\n" + t.margin(dot) if t.starts_line(dot) else ""
    # A comment stays with the call that it follows.
    end = t.line_end(node.end) if between and t.ends_line(node.end) else node.end
    return [Replacement(end, end, "".join(between + each for each in calls))]


def _members(t: Target, node: Node, of: MessageType, tree: _Tree) -> list[str]:
    """Spell the members of C#'s initializer, or of Go's struct."""
    is_go, items = t.r.language is GO, []
    package = re.match(r"(?:new )?((?:\w+\.)*)", t.r.code.of(node))
    prefix = package[1] if package else ""
    for name, value in tree.items():
        field = _plain_field(t, of, name)
        if field.type:
            inner = ", ".join(
                _members(t, node, field.type, value) if isinstance(value, dict) else []
            )
            kind = field.type.name.replace(".", "_" if is_go else ".Types.")
            text = f"&{prefix}{kind}{{{inner}}}" if is_go else f"new {prefix}{kind} {{ {inner} }}"
        elif field.shape == "single":
            text = _literal(t, value)
        elif field.key and is_go:
            pairs = (f"{json.dumps(key)}: {_literal(t, each)}" for key, each in value.items())
            text = f"map[{field.key.kind}]{field.kind}{{{', '.join(pairs)}}}"
        elif field.key:
            pairs = (f"{{ {json.dumps(key)}, {_literal(t, x)} }}" for key, x in value.items())
            text = f"{{ {', '.join(pairs)} }}"
        else:
            listed = ", ".join(_literal(t, each) for each in value.values())
            text = f"[]{field.kind}{{{listed}}}" if is_go else f"{{ {listed} }}"
        items.append(f"{_camel(field.name)}{':' if is_go else ' ='} {text}")
    return items


def _statements(t: Target, message: BuiltMessage, new: Additions) -> list[Replacement]:
    """Add a statement for each value, after the last one that always sets the message."""
    certain = [x.moment.node for x in message.writes if x.moment.guards == message.born.guards]
    first_use = min((x.time for x in (*message.uses, *message.departures)), default=len(t.text) + 1)
    last = max(
        [message.node, *(x for x in certain if x.end < first_use)], key=lambda x: x.end
    ).statement
    language = t.r.language
    is_plain = last.kind in ("assign", "declare", "call") and last.parent.kind != "class"
    has_place = is_plain and message.name and t.starts_line(last.start)
    if not has_place or not (language.is_python or language.is_c or language is RUST):
        raise t.refuse("There is no place here for a statement that sets the value.", message.node)
    # The name as the code spells it, such as `self.config` or `options->config`.
    pattern = r"(?:\.|->)".join(map(re.escape, message.name.split(".")))
    subject = re.compile(rf"(?:\w+(?:\.|->))*\b{pattern}\b").search(
        t.mask, message.node.statement.start
    )
    name = subject[0] if subject else message.name
    is_pointer = re.search(rf"\b{re.escape(name)}->|\*\s*{re.escape(name)}\s*=", t.mask)
    name += "->" if is_pointer and language.is_c else "."
    lines = (_setting(t, message.type, name, keys, leaf) for keys, leaf in new.items())
    end, margin = t.line_end(last.end), t.margin(last.start)
    if end == len(t.text):
        return [Replacement(end, end, "".join(f"\n{margin}{each}" for each in lines))]
    return [Replacement(end + 1, end + 1, "".join(f"{margin}{each}\n" for each in lines))]


def _setting(t: Target, of: MessageType, subject: str, keys: Steps, leaf: Leaf) -> str:
    field, value = leaf.field, _literal(t, leaf)
    path, key = (keys, None) if field.shape == "single" else (keys[:-1], json.dumps(keys[-1]))
    for name in path[:-1]:
        inner = _plain_field(t, of, name).type
        assert inner
        of = inner
        part = "mutable_{}()->" if t.r.language.is_c else "mut_{}()."
        subject += f"{name}." if t.r.language.is_python else part.format(name)
    if t.r.language.is_python:
        forms = {"single": f" = {value}", "map": f"[{key}] = {value}", "list": f".append({value})"}
        return f"{subject}{field.name}{forms[field.shape]}"
    if t.r.language is RUST and (field.enum or key):
        raise t.refuse(f"{leaf.path} cannot be added to this code.", t.made.node)
    if field.key:
        return f"(*{subject}mutable_{field.name}())[{key}] = {value};"
    return f"{subject}{'add' if key else 'set'}_{field.name}({value});"


def _tf_config_calls(t: Target, node: Node, new: Additions) -> list[Replacement]:
    """Add calls before the outermost statement that has the function's first one."""
    setters = {each.path: each.function for each in tf_config.SETTERS}
    module = re.search(r"\b(\w+(?:\.compat\.v\d)?)\.(?:config|debugging)\.[\w.]+\(", t.mask)
    if module is None or not all(each.path in setters for each in new.values()):
        raise t.refuse("Only thread counts and placement can be added to tf.config calls.", node)
    top = node.function.parts[0].parts[-1] if node.function else t.r.root
    start = next(each.start for each in (node, *node.around()) if each.parent is top)
    calls = (f"{module[1]}.{setters[each.path]}({_literal(t, each)})" for each in new.values())
    return [Replacement(start, start, "".join(f"{x}\n{t.margin(start)}" for x in calls))]
