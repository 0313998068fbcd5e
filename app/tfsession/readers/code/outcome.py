"""Follow a program, then say which of the things that it made is the config."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from tfsession import limits
from tfsession.config import Config, diagnosis, noted, notices, stated, type_of, walk
from tfsession.findings import Finding, InputError, Problem, TooLargeError, too_deep
from tfsession.readers import binary, encoded, nested
from tfsession.readers.code import candidates, comments, plain
from tfsession.readers.code.apis import calls, tf_calls
from tfsession.readers.code.follow import execute
from tfsession.readers.code.state import arrays, classes, messages
from tfsession.readers.code.state.machine import MISSING, Machine
from tfsession.readers.code.state.values import Array, Message, Table, Tracked, Unknown, tracked
from tfsession.readers.code.syntax import python, statements, tokens
from tfsession.readers.code.syntax.nodes import Function, Program
from tfsession.readers.source import Source, field_names

_C_SIGNS = r"""(?x) \bTFE?_[A-Z] | \b(?:char|u?int8_t|sizeof|auto)\b | std:: | \bvector< | [\w)]->\w
    | \btensorflow::[A-Z]\w++[ ]\w | \.(?:set|mutable)_\w++\("""
_NOT_C = r"\blet \w|\bfn \w|\[\]byte|\bbyte\[\]|\bval \w|\bfunc |&\[|\bvar \w|\w!\("
# More configs than this are not told apart one by one.
_MOST_NAMED = 12


def read_code(source: Source, *, curly: bool, skeleton: str) -> Config:
    is_c = curly and bool(re.search(_C_SIGNS, skeleton)) and not re.search(_NOT_C, skeleton)
    m = Machine(source, "c" if is_c else "other" if curly else "python", execute.run)
    try:
        program = statements.parse(source, is_c=is_c) if curly else python.parse(source)
        _refuse_templates(source, program)
        _follow(m, program)
        config = _choose(m)
    except RecursionError:
        raise too_deep() from None
    if config.original is not None:
        config = noted(config, *comments.disagreements(config, program.comments))
    return noted(config, *m.findings[: limits.PROBLEMS], *islice(_idle_names(m, skeleton), 5))


def read_escapes(source: Source, text: str, position: int) -> Config:
    """A byte string that has lost its quotes."""
    try:
        data = tokens.unescaped(text).encode(errors="surrogateescape")
    except (KeyError, ValueError):
        raise source.error(position, "An escape is cut off or wrong.", "Write \\xNN.") from None
    return binary.from_text(source, data, position)


def _refuse_templates(source: Source, program: Program) -> None:
    for position, text in program.comments:
        if found := re.fullmatch(r"// {3}(\S++) = \(an argument[:)].*+", text):
            detail = f"This code takes {found[1]} at run time, so it holds no one config."
            raise source.error(position, detail, "Run its `tfsession compose` without --variable.")


def _idle_names(m: Machine, skeleton: str) -> Iterator[Finding]:
    """A variable that has a field's name and is never read was probably meant as that field."""
    names = sorted(field_names(m.source.type).intersection(m.scopes[0]))
    mentions = Counter(re.findall(r"\w++", skeleton if names else ""))
    for name in names:
        if mentions[name] == 1 and not tracked(m.scopes[0][name]):
            detail = f"{name} is only a variable here, and the code never gives it to the config."
            yield notices.UNUSED_CONFIG.at("", detail, "Set it on the config, as a field.")


def _follow(m: Machine, program: Program) -> None:
    """After the statements come the functions that they did not reach, callers first."""
    tf_calls.presume_gpus(m, program.called)
    for node in program.body:
        if isinstance(node, Function):
            execute.define(m, node)
    for node in program.body:
        if not isinstance(node, Function):
            execute.run(m, [node])
    while True:
        known = [each for named in m.functions.values() for each in named]
        m.spend(len(known))
        pending = [each for each in known if each[0] not in m.entered]
        if not pending:
            return
        for function, scopes in sorted(pending, key=lambda each: each[0].name in program.called):
            if function not in m.entered:
                _enter_uncalled(m, function, scopes)


def _enter_uncalled(m: Machine, function: Function, scopes: list[dict[str, object]]) -> None:
    defaults = {
        name: default.value
        for name, _, default in function.parameters
        if isinstance(default, ast.Constant) and isinstance(default.value, str | int | float)
    }
    m.entry, m.guards, made = function.name, (), len(m.made)
    m.holders.clear()
    values = {each.name: defaults.get(each.name, MISSING) for each in function.parameters}
    before = dict(m.scopes[0])
    m.spend(len(before) // 16)
    calls.enter(m, function, scopes, values)
    # Whether it runs is not known, nor so which value another function sees.
    for name, old in before.items():
        if isinstance(old, str | int | float) and m.scopes[0][name] != old:
            m.scopes[0][name] = Unknown(function, why="may change it")
    if defaults:
        detail = (
            f"{function.name} is never called, so its defaults were used: {', '.join(defaults)}."
        )
        finding = notices.ASSUMED_VALUE.at("", detail, "Add the call, if it gives other values.")
        for each in m.made[made:]:
            each.findings.append(finding)


def _choose(m: Machine) -> Config:
    m.raise_faults(m.faults)
    found, stray = candidates.find(m)
    if not found:
        return _from_strings(m)
    used = [each for each in found if (each.used or each.is_contested) and not each.replaced_at]
    # Calls to tf.config take effect by themselves.
    used += [each for each in found if m.context and each is m.context.config]
    chosen = used or [each for each in found if not each.is_overwritten] or found
    outside = list(candidates.keys_outside(m, found)) if isinstance(found[0], Table) else []
    config = noted(_only_one(m, chosen), *nested.strays(m.source, outside))
    others = [
        each
        for each in (*found, *stray)
        if not any(each is kept for kept in chosen[: _MOST_NAMED * 4])
    ]
    return noted(config, *(f for each in others[:_MOST_NAMED] for f in _left_out(m, each, config)))


def _from_strings(m: Machine) -> Config:
    """With nothing better, a string may hold the config as hex or base64."""
    found = [
        ("a string", m.place(node), binary.from_text(m.source, data, node.col_offset))
        for node, text in m.strings[:100]
        for data in islice(_clean_decodings(m, text), 1)
    ]
    if found:
        return notices.only_one(found)
    for node, text in m.strings[:100]:
        if re.match(r"\s*+(\w++)\s*+[:{]", text) and classes.owners(m.source.type).keys() & set(
            re.findall(r"[a-z]+", text[:200].replace("_", ""))
        ):
            detail = "This string is in the text format, where TensorFlow's calls need binary."
            raise m.source.error(
                node.col_offset, detail, "Give the text by itself, without quotes."
            )
    for node in m.unread:
        if "\\x" in (code := m.text(node)) or "0x" in code:
            raise m.source.error(node.col_offset, f"{code} cannot be read.", "Copy all of it.")
    fix = "Include the lines that make it. Code in comments does not count."
    causes = (Problem("", each.detail, each.fix) for each in m.findings)
    raise InputError(Problem("", f"The code holds no {m.source.type.name}.", fix), *causes)


def _clean_decodings(m: Machine, text: str) -> Iterator[bytes]:
    m.spend(len(text) // 64)
    raw = (
        [text.encode("latin-1", "ignore")] if not text.isprintable() and max(text) <= "\xff" else []
    )
    options = [*encoded.decodings(text), *raw]
    return (data for data in options if data and diagnosis.is_clean(m.source.type, data))


def _config(m: Machine, found: Tracked) -> Config:
    m.spend(100)
    if isinstance(found, Array):
        config = arrays.to_config(m, m.source, found)
        if found.doubts and not found.used:
            detail = f"The bytes are given to {m.text(found.doubts[0])}, which may change them."
            return noted(config, notices.UNFOLLOWED_CODE.at("", detail, "Add that function."))
        return config
    if isinstance(found, Table):
        m.guards, m.entry = (), ""
        table, found = found, messages.new(m, m.source.type, found.node)
        messages.merge(m, found, table, table.node)
    assert isinstance(found, Message)
    return plain.to_config(m, found)


def _label(m: Machine, found: Tracked) -> str:
    return found.name or m.text(found.node)[:40]


def _only_one(m: Machine, chosen: list[Tracked]) -> Config:
    if len(chosen) == 1:
        return _config(m, chosen[0])
    if len(chosen) > _MOST_NAMED * 4:
        raise notices.several(
            [Problem("", _label(m, e), None, *m.place(e.node)) for e in chosen[:_MOST_NAMED]]
        )
    return notices.only_one((_label(m, e), m.place(e.node), _config(m, e)) for e in chosen)


def _left_out(m: Machine, found: Tracked, config: Config) -> Iterator[Finding]:
    """A finding for each setting that `found` has and the chosen config lacks."""
    try:
        other = _config(m, found)
    except TooLargeError:
        raise
    except InputError:
        lost = [""]
    else:
        kept = {(leaf.path, leaf.text) for leaf in walk.leaves(type_of(config), stated(config))}
        leaves = walk.leaves(type_of(other), stated(other))
        lost = list(islice((e.path for e in leaves if (e.path, e.text) not in kept), 5))
    what = f"{_label(m, found)} on line {m.line(found.node)}"
    for path in lost:
        if found.replaced_at:
            detail = (
                f"Line {m.line(found.replaced_at)} sets a second config, which replaces {what}."
            )
            yield notices.REPLACED_CONFIG.at(path, detail, "Join them, and make one call.")
        else:
            detail = f"{what} is not a part of the config that was read, which the code uses."
            yield notices.UNUSED_CONFIG.at(path, detail, "To read it, give it by itself.")
