"""Serialized bytes to a Config, with what misleads in them or why TensorFlow refuses them."""

from collections.abc import Iterator
from itertools import islice

from tfsession.core import limits
from tfsession.core.config import Config, causes, layout, notices, oddities, walk
from tfsession.core.config.parsing import is_clean, parsed, survey
from tfsession.core.findings import Change, Finding, InputError, Problem, too_large
from tfsession.core.schema import releases
from tfsession.core.schema.types import MessageType, across_releases, type_in
from tfsession.core.source import Source

_COPY_ALL = "The bytes are truncated: copy all of them."


def from_bytes(of: MessageType, data: bytes, within: limits.Limits) -> Config:
    """Read serialized bytes. If TensorFlow would refuse them, the error says where and why."""
    if len(data) > within.binary_bytes:
        raise too_large("The input", within.binary_bytes)
    has_unknown = survey(of, data, within.binary_values)
    message = parsed(of, data)
    if message is None:
        raise InputError(*_problems(of, data))
    findings = []
    if has_unknown:
        unknown = islice(walk.each_unknown_field(of, message), limits.PROBLEMS)
        findings = [_unknown_field(each) for each in unknown]
    if len(data) <= limits.REPAIR_BYTES:
        # Most bytes are as long as protobuf would write them, and no message in reverse.
        if findings or message.ByteSize() != len(data) or is_clean(of, data[::-1]):
            findings = list(_with_causes(of, data, findings))
        # A graph's constants may be any number or string.
        if not of.holds_graph:
            findings += oddities.damaged_values(of, message)
    return Config(of, message, (), Source(original=data, findings=tuple(findings)))


def repair(of: MessageType, data: bytes) -> Change | None:
    """Find the Change that mends bytes which TensorFlow refuses, if their cause shows one."""
    outline = layout.outline(of, data)
    cause = outline.fault and causes.likeliest(of, data, outline)
    return cause.change if cause else None


def cut_short(of: MessageType, data: bytes) -> Problem | None:
    """Say in which field bytes end too early. None means that they do not end inside a field."""
    fault = layout.outline(of, data).fault
    if fault is None or not fault.is_cut_off:
        return None
    detail = f"the bytes are cut short here: {fault.detail}."
    return Problem(fault.path, detail, _COPY_ALL, offset=fault.offset)


def _problems(of: MessageType, data: bytes) -> list[Problem]:
    """Say where bytes break, and then the likely cause."""
    outline = layout.outline(of, data)
    fault = outline.fault
    if fault is None:
        return [Problem("", f"The bytes are not a {of.name}.", "Check the message type.")]
    # Any file may have been taken for bytes, so a string of it is not shown.
    read = (each for each in outline.pieces if each.field and each.value)
    values = [x.path if x.value and x.value[0] == '"' else f"{x.path}={x.value}" for x in read]
    before = f"Before it came {', '.join(values[-3:])}." if values else "No value came before it."
    detail = f"{fault.detail}, so TensorFlow refuses the bytes. {before}"
    cause = causes.likeliest(of, data, outline)
    if cause is None:
        fix = _COPY_ALL if fault.is_cut_off else "Compose them afresh."
        return [Problem(fault.path, detail, fix, offset=fault.offset)]
    return [
        Problem(fault.path, detail, offset=fault.offset),
        Problem(cause.path, cause.detail, cause.fix, offset=cause.offset),
    ]


def _with_causes(of: MessageType, data: bytes, unknown: list[Finding]) -> Iterator[Finding]:
    """Yield what misleads in bytes that TensorFlow accepts: the likeliest cause, then its signs."""
    outline = layout.outline(of, data)
    if unknown:
        # The fields of a later release need no other explanation.
        is_suspect = not oddities.is_plausible(type_in(of.full_name, releases.NEWEST) or of, data)
    else:
        is_suspect = oddities.is_odd(outline.pieces, data)
    cause = causes.likeliest(of, data, outline) if is_suspect else None
    if cause and cause.rule:
        yield cause.rule.at(cause.path, cause.detail, cause.fix, change=cause.change)
    yield from unknown
    yield from oddities.set_twice(outline.pieces)


def _unknown_field(unknown: walk.Unknown) -> Finding:
    owner, number = unknown.owner, unknown.number
    detail = f"TensorFlow {owner.release} does not know this field, and ignores it."
    fix = "Check the message type and the bytes around it."
    if number in owner.by_number:
        name = owner.by_number[number].name
        detail = f"This has the number of {name} but not its type, so TensorFlow ignores it."
        return notices.UNKNOWN_FIELD.at(unknown.path, detail, fix)
    change = Change(values={unknown.path: None})
    having = [each for each in across_releases(owner) if number in each.by_number]
    if having:
        where = releases.describe_releases(each.release for each in having)
        fix = f"It is {having[-1].by_number[number].name} in {where}. Choose such a release."
        change = Change(options={"tf": having[-1].release})
    return notices.UNKNOWN_FIELD.at(unknown.path, detail, fix, change=change)
