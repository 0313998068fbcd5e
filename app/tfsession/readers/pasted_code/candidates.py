"""Which of the messages, arrays, dicts and strings in a paste may be the config.

A paste is there for its config, so it may be something that a scan would pass over.
"""

import re

from tfsession.code import decoding, names
from tfsession.code.reader import aliases, arrays, calls, handover, makers, shapes
from tfsession.code.reader.arithmetic import Value
from tfsession.code.reader.state import Array, BuiltMessage, CodeReader, Made
from tfsession.code.syntax.nodes import Node
from tfsession.core import limits
from tfsession.core.config import Config, notices
from tfsession.core.config.parsing import is_clean
from tfsession.core.findings import InputError, Problem
from tfsession.readers import binary, encoded, nested
from tfsession.readers.inputs import Input, field_names

# What comparing a key with the names of the fields costs, in steps.
_SPELLING_COST = 100


def find(source: Input, r: CodeReader) -> tuple[list[Made], list[BuiltMessage]]:
    """List what may be the config, and the parts of one that were never attached to it.

    Messages and the bytes that a call takes are surest. Dicts come next, and last loose arrays.
    """
    of = r.type
    free = [each for each in r.messages if not each.is_absorbed]
    filled = [each for each in free if each.writes or each.problems or each.findings]
    whole = [each for each in filled if each.type is of]
    parts = [each for each in filled if each.type in names.parts(of)]
    empty = [x for x in free if x.type is of and not (x.origin or x.is_options or x in filled)]
    taken = [each for each in r.arrays if each.role == of.name]
    if whole or any(each.uses for each in empty):
        taken = [each for each in taken if each.items]
    loose = [each for each in _untaken(r) if _may_be_bytes(r, each, bool(whole or taken))]
    clean = [each for each in loose if _is_clean(r, each)]
    if whole or taken:
        is_any_used = taken or any(each.uses or each.is_eager for each in whole)
        instead = [x for x in empty if x.uses and (not is_any_used or x.uses[0].choices)]
        return [*whole, *taken, *instead, *clean], parts
    if empty and (parts or not clean or any(each.uses for each in empty)):
        return [*empty], parts
    if found := parts or _dicts(source, r):
        return [*found], []
    if not clean:
        _refuse_other_message(r, free)
    return [*_loose(r, loose, clean)], []


def _loose(r: CodeReader, loose: list[Array], clean: list[Array]) -> list[Array]:
    """Pick among arrays that no call takes. One that is no config may be a part of it."""
    broken = [each for each in loose if each not in clean and _is_spelled_as_bytes(r, each)]
    # An array of zeros is only room that something else is written into.
    pieces = [each for each in broken if any(type(x) is int and x for x in each.values[:1])]
    if clean and pieces:
        detail = "The code has several byte arrays, and does not show how they make the config."
        fix = "Add the call that takes the bytes, or give the whole config as one array."
        places = (r.code.problem(each.node, r.code.excerpt(each.node), None) for each in pieces[:5])
        raise InputError(r.code.problem(clean[0].node, detail, fix), *places)
    numeric = [each for each in loose if each.node.is_statement or int in map(type, each.values)]
    return clean or (pieces or broken or numeric)[:1]


def _untaken(r: CodeReader) -> list[Array]:
    """List the arrays that nothing has taken. An outer literal takes those in it."""
    found: list[Array] = []
    for each in r.root.walk():
        if each not in r.makers and arrays.may_be_bytes(r, each):
            found.append(arrays.made_by(r, each))
        if len(found) > limits.LOOSE_ARRAYS:
            fix = "Give only the config's."
            raise InputError(Problem("", "The input holds too many arrays.", fix))
    return sorted(found, key=lambda each: each.node.start)


def _is_spelled_as_bytes(r: CodeReader, array: Array) -> bool:
    return arrays.is_bytes(r, array) or "0x" in r.code.of(array.node).lower()


def _may_be_bytes(r: CodeReader, array: Array, has_rivals: bool) -> bool:
    if has_rivals:
        return int in map(type, array.values) and array.text is None and arrays.is_bytes(r, array)
    # A list that is written straight into a call is that call's, such as a shape.
    is_own = bool(array.items) and (array.name or array.node.parent.kind != "call")
    return bool(
        is_own or array.node.is_statement or _is_spelled_as_bytes(r, array) or not array.lent
    )


def _is_clean(r: CodeReader, array: Array) -> bool:
    """Judge by the items alone, so that an array with a problem is still found and reported."""
    try:
        return not array.gap and is_clean(r.type, decoding.to_bytes(r.code, array))
    except InputError:
        return False


def _dicts(source: Input, r: CodeReader) -> list[BuiltMessage]:
    """Make a message of each outermost dict that has fields, and warn of the keys outside them."""
    listed = sorted([*r.by_kind["list"], *r.by_kind["call"]], key=lambda x: x.start)
    keys = {x: dict(pairs) for x in listed if x not in r.makers and (pairs := shapes.entries(r, x))}
    found: list[Node] = []
    for node in keys:
        if node not in r.makers and _holds_fields(r, keys[node], keys):
            found.append(node)
            handover.take_in(r, node, r.at(node))
    # A dict may hold the config's only field under a wrong name, or at the wrong level.
    misplaced = [x for x in keys if not field_names(r.type).isdisjoint(keys[x])]
    found = found or ([x for x in keys if x.is_statement] or misplaced)[:1]
    made = [_from_dict(r, each) for each in found]
    outer = (
        key for x in keys if x not in r.makers for key, y in keys[x].items() if y not in r.makers
    )
    r.findings += nested.strays(source, outer) if made else ()
    return made


def _from_dict(r: CodeReader, node: Node) -> BuiltMessage:
    ref, found = r.new(r.type, node), aliases.trace(r, node)
    makers.describe(r, ref.message, found.names)
    r.understood.update(each for each in found.ends if calls.effect(r, each) == "lends")
    r.write(ref, "merge", node, node)
    ref.message.is_escaped = True
    handover.take_in(r, node, ref.message.born)
    return ref.message


def _holds_fields(
    r: CodeReader, own: dict[Value, Node], keys: dict[Node, dict[Value, Node]]
) -> bool:
    """Whether a dict is a config. Settings under a misspelt field make it one too."""
    wrappers = [key for key, value in own.items() if nested.has_fields(r.type, keys.get(value))]
    r.spend(_SPELLING_COST * len(wrappers))
    return nested.has_fields(r.type, own) or any(nested.is_field_like(r.type, x) for x in wrappers)


def _refuse_other_message(r: CodeReader, made: list[BuiltMessage]) -> None:
    others = names.roots(r.type)[1:]
    held = [(each.node, each.type.name) for each in made if each.type in others]
    held += [(each.uses[0].node, each.role) for each in r.arrays]
    if held:
        node, name = held[0]
        detail = f"The code makes a {name}, but the message is {r.type.name}."
        raise InputError(r.code.problem(node, detail, f"Read it as {name}."))


def from_strings(source: Input, r: CodeReader) -> Config:
    """With nothing better, look for a string that holds the config as hex or base64."""
    constants = ((x, x.value) for x in r.by_kind["constant"])
    strings = [(x, text) for x, text in constants if isinstance(text, str)][: limits.LOOSE_ARRAYS]
    found = []
    for node, text in strings:
        if data := _clean_decoding(r, text):
            config = binary.from_text(source, data, node.start)
            found.append(("a string", source.place(node.start), config))
    if found:
        return notices.only_one(found)
    for node, text in strings:
        words = re.findall(r"[a-z]+", text[:200].replace("_", ""))
        has_field = not names.owners(r.type).keys().isdisjoint(words)
        if has_field and re.match(r"\s*+\w++\s*+[:{]", text):
            detail = "This string is in the text format, where TensorFlow's calls need binary."
            raise source.error(node.start, detail, "Give the text by itself, without quotes.")
    if cut := re.search(r"""(?m)^[ \t]*+b?['"].*\\x[0-9a-fA-F]*+$""", r.code.text):
        raise source.error(cut.start(), "The string is never closed.", "Copy all of it.")
    fix = "Include the lines that make it. Code in comments does not count."
    causes = [Problem("", each.detail, each.fix, each.line) for each in r.findings]
    detail = f"This is not {r.language.title} that can be parsed."
    unread = [each for each in r.by_kind["unread"] if not each.text and each.is_statement]
    causes += (r.code.problem(each, detail, None) for each in unread[:1])
    raise InputError(Problem("", f"The code holds no {r.type.name}.", fix), *causes)


def _clean_decoding(r: CodeReader, text: str) -> bytes | None:
    r.spend(len(text) // 64)
    options = encoded.decodings(text)
    if not text.isprintable() and max(text) <= "\xff":
        options.append(text.encode("latin-1"))
    return next((data for data in options if data and is_clean(r.type, data)), None)
