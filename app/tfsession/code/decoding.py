"""The bytes and the text that code holds, as Configs. A byte that is not known opens its field."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from google.protobuf import json_format, text_format

from tfsession.code import code_rules, names
from tfsession.code.program_text import Code
from tfsession.code.reader.arithmetic import Uncertain, Value
from tfsession.code.reader.state import Array, Given
from tfsession.code.syntax.nodes import NEVER_CLOSED, Char, Node
from tfsession.core import limits, wire
from tfsession.core.config import (
    Config,
    diagnosis,
    edits,
    empty,
    layout,
    noted,
    stated,
    type_of,
    walk,
    with_source,
)
from tfsession.core.config.parsing import is_clean, parsed
from tfsession.core.findings import Finding, InputError, Problem, TooLargeError, quoted
from tfsession.core.input_text import Span
from tfsession.core.schema.types import MessageType
from tfsession.core.source import Gap

# Two bytes that can each be a whole number, a digit, or a part of a double.
_STAND_INS = (0x31, 0x32)
_CONTINUES = 0x80
# Code that keeps a number within one byte, or writes the second: `n > 127`, `n & 0x7f`.
_KNOWS_THE_LIMIT = r"(?i)[<>&|,]=? *(?:\(\w+\))?(?:12[78]|0x7f|0x80|INT8_MAX|SCHAR_MAX)u?\b(?! *,)"
_MOST_PROBLEMS = 5


def gap(code: Code, path: str, cause: Uncertain, given_by: Node | None = None) -> Gap:
    """Describe an open field, on the line of the expression that gives it its value."""
    node, culprit = given_by or cause.node, code.excerpt(cause.node)
    reason = f"{culprit} {cause.why}"
    if code.line(node) != code.line(cause.node):
        reason += f" (line {code.line(cause.node)})"
    if node.kind in ("name", "member") and code.excerpt(node) != culprit:
        reason = f"{code.excerpt(node)} is not certain, since {reason}"
    return Gap(path, f"{reason}.", *code.place(node.start))


def without(config: Config, paths: list[str]) -> Config:
    """Unset fields. The last go first, so that the items of a list keep their places."""
    return edits.apply(config, [edits.Edit(each, None) for each in reversed(paths)])


def spans(code: Code, config: Config, array: Array) -> dict[str, Span]:
    """Find the items of an array that spell each value."""
    found = {"": code.span(array.node)}
    data = config.original
    if (
        data
        and len(data) == len(array.items) <= limits.REPAIR_BYTES
        and is_clean(type_of(config), data)
    ):
        for piece in layout.pieces(type_of(config), data):
            first, last = (code.span(array.items[at].node) for at in (piece.start, piece.end - 1))
            if piece.value is not None:
                found[piece.path] = (
                    replace(first, end=last.end) if first.start <= last.start else last
                )
    return found


def from_text(of: MessageType, text: str, *, is_json: bool) -> Config:
    """Parse a string as the code itself does, with protobuf's own parser."""
    message = of.stated()
    try:
        if is_json:
            json_format.Parse(text, message, max_recursion_depth=limits.DEPTH)
        else:
            text_format.Merge(text, message)
    except (json_format.ParseError, text_format.ParseError, ValueError) as error:
        detail = f"protobuf refuses the string: {error}"
        raise InputError(Problem("", detail, "Give the string by itself, for hints.")) from None
    return Config(of, message)


def from_array(code: Code, of: MessageType, array: Array) -> Config:
    """Read an array's bytes. The error for ones that TensorFlow refuses has the array's line."""
    if array.problems:
        raise InputError(*array.problems)
    if array.gap:
        _refuse_cut_off(code, of, array)
        return with_source(empty(of), gaps=(gap(code, "", array.gap),))
    if any(isinstance(each, Uncertain) for each in array.values):
        return _with_open_fields(code, of, array)
    data = to_bytes(code, array)
    if array.written and (problem := _cut_short(of, data, array.written)):
        raise InputError(_placed(code, array, problem))
    rest = bytes(each & 0xFF for each in array.left_out if isinstance(each, int))
    whole = data + rest
    is_short = any(rest) or (bool(rest) and is_clean(of, whole))
    detail = f"The call passes the length {len(data)}, but there are {len(whole)} bytes."
    fix = f"Pass {len(whole)}. Neither strlen nor the size of a pointer gives that."
    try:
        config = diagnosis.from_bytes(of, data, code.limits)
    except TooLargeError:
        raise
    except InputError as error:
        causes = [Problem("", each.detail, each.fix) for each in array.findings]
        known = names.owners(of)
        words = re.findall(r"\w+", (array.text or "")[: limits.REPAIR_BYTES])
        if named := next((each for each in words if names.squashed(each) in known), None):
            said = f"The string sets {named} in the text format."
            causes.append(Problem("", said, "The call needs the serialized bytes."))
        if is_short:
            causes.append(Problem("", detail, fix))
        raise InputError(*(_placed(code, array, p) for p in (*causes, *error.problems))) from None
    config = noted(config, *array.findings)
    if not is_short:
        return config
    call = array.uses[0].node if array.uses else array.node
    lost = _lost_paths(config, of, whole)
    detail += " The rest is lost."
    return noted(
        config, *(code.finding(code_rules.LENGTH_ARGUMENT, call, detail, fix, p) for p in lost)
    )


def to_bytes(code: Code, array: Array) -> bytes:
    """Turn an array's items into bytes, or raise the problems of those that are none."""
    data, problems = bytearray(), []
    for index, item in enumerate(array.values):
        number = _number(code, array, item)
        if number is not None and -128 <= number <= 255:
            data.append(number & 0xFF)
            continue
        detail, fix = _not_a_byte(code, array, item)
        problems.append(code.problem(array.node, f"At offset {index}, {detail}", fix))
        # If one item is quoted, the others are too, and one repair mends them all.
        if isinstance(item, str) or len(problems) == _MOST_PROBLEMS:
            break
    if problems:
        raise InputError(*problems)
    return bytes(data)


def _placed(code: Code, array: Array, problem: Problem) -> Problem:
    line, column = code.place(array.node.start)
    return replace(problem, line=line, column=column)


def _lost_paths(config: Config, of: MessageType, whole: bytes) -> list[str]:
    message = parsed(of, whole)
    kept = {leaf.path for leaf in walk.leaves(of, stated(config))}
    leaves = walk.leaves(of, message) if message else ()
    return [leaf.path for leaf in leaves if leaf.path not in kept][: limits.PROBLEMS] or [""]


def _cut_short(of: MessageType, data: bytes, written: int) -> Problem | None:
    """Find a double or a string that the zeros after an array's initializer would finish."""
    # A last zero alone is a value like any other, as in `config[2] = {0x10}`.
    if len(data) - written < 2 or not is_clean(of, data):
        return None
    return diagnosis.cut_short(of, data[:written])


def _refuse_cut_off(code: Code, of: MessageType, array: Array) -> None:
    """Say where the bytes end, in an array whose brace never closes."""
    if array.gap is None or array.gap.why != NEVER_CLOSED:
        return
    fix = "Copy all of the array."
    problems = [code.problem(array.node, f"{code.excerpt(array.node)} {NEVER_CLOSED}.", fix)]
    data = bytes(each & 0xFF for each in array.values if isinstance(each, int))
    if problem := diagnosis.cut_short(of, data):
        problems.append(_placed(code, array, problem))
    raise InputError(*problems)


def _with_open_fields(code: Code, of: MessageType, array: Array) -> Config:
    """Read bytes of which some are unknown. Two stand-ins for those must give one layout."""
    unknown = {i: (x, node) for i, (x, node) in enumerate(array.items) if isinstance(x, Uncertain)}
    for joins_runs in (False, True):
        trials = [_filled(code, array, each, joins_runs) for each in _STAND_INS]
        if len(array.items) > limits.REPAIR_BYTES or not all(is_clean(of, x) for x in trials):
            continue
        first, second = (list(layout.pieces(of, each)) for each in trials)
        if [each[:4] for each in first] != [each[:4] for each in second]:
            continue
        touched = {p: unknown[i] for p in first for i in range(p.start, p.end) if i in unknown}
        message = parsed(of, trials[0])
        if message is None or any(each.value is None for each in touched):
            continue
        config = without(Config(of, message), [each.path for each in touched])
        gaps = tuple(gap(code, piece.path, *item) for piece, item in touched.items())
        return noted(with_source(config, gaps=gaps), *array.findings, *_slots(code, touched))
    causes = list(unknown.values())[:_MOST_PROBLEMS]
    return with_source(empty(of), gaps=tuple(dict.fromkeys(gap(code, "", *x) for x in causes)))


def with_stand_ins(code: Code, array: Array) -> bytes:
    """Give an array's bytes, with a stand-in for each that is not known."""
    return _filled(code, array, _STAND_INS[0], joins_runs=False)


def _filled(code: Code, array: Array, stand_in: int, joins_runs: bool) -> bytes:
    """Put a stand-in for each unknown byte. With `joins_runs`, several in a row are one number."""
    items = list(array.items)
    for index, item in enumerate(array.values):
        if isinstance(item, Uncertain):
            following = items[index + 1 : index + 2]
            goes_on = joins_runs and any(isinstance(each.value, Uncertain) for each in following)
            items[index] = Given(stand_in | _CONTINUES if goes_on else stand_in, array.node)
    return to_bytes(code, replace(array, items=items))


def _slots(code: Code, touched: dict[layout.Piece, tuple[Uncertain, Node]]) -> Iterator[Finding]:
    """Warn of each number that is known only at run time, and has one byte for itself."""
    if re.search(_KNOWS_THE_LIMIT, code.text):
        return
    for piece, (_, node) in islice(touched.items(), _MOST_PROBLEMS):
        is_number = piece.field and re.fullmatch(r"u?int\d+", piece.field.kind)
        if is_number and piece.size == 1 and not node.is_statement:
            name = code.excerpt(node)
            detail = f"{name} has one byte here. From 128 on, it runs into the byte after it."
            fix = "Cap it at 127, or mark it as a run-time value, for code that takes any number."
            yield code.finding(code_rules.RUN_TIME_SLOT, node, detail, fix, piece.path)


def _has_stray_quotes(code: Code, array: Array) -> bool:
    return not code.language.is_python and array.node.text != "["


def _number(code: Code, array: Array, value: Value) -> int | None:
    if isinstance(value, Char):
        is_byte = value < "\x80" or "\udc80" <= value <= "\udcff"
        return ord(value) & 0xFF if is_byte else None
    if isinstance(value, str) and not _has_stray_quotes(code, array):
        is_hex = re.fullmatch("0[xX][0-9a-fA-F]{1,2}L?|[0-9a-fA-F]{2}", value)
        return int(value.removesuffix("L"), 16) if is_hex else None
    return value if isinstance(value, int) else None


def _not_a_byte(code: Code, array: Array, value: Value) -> tuple[str, str]:
    if isinstance(value, str) and _has_stray_quotes(code, array):
        detail = f"{quoted(value)} still has Python's quotes, so it is not the byte that it spells."
        return detail, "Remove the quotes around each item."
    if isinstance(value, int) and 0 < value < 2**63:
        fix = f"Write it as the bytes {layout.spelled(wire.varint(value))}."
        return f"{value} does not fit in a byte.", fix
    shown = quoted(value) if isinstance(value, str | int | float) else "the item"
    return f"{shown} is not a byte.", "Write numbers from -128 to 255."
