"""The findings on a model by itself, each with the releases in which it holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tfsession import limits
from tfsession.findings import Finding, Rule, Severity
from tfsession.graphs import edges, libraries, notices, opening, wording
from tfsession.graphs.model import Model
from tfsession.graphs.nodes import Kind
from tfsession.graphs.opening import Effect, Obstacle
from tfsession.schema.releases import RELEASES, describe_releases

# More reasons than this in one sentence bury each other.
_REASONS_IN_A_FINDING = 5


class Judgement(NamedTuple):
    """`obstacles` are those that a finding reports. Each finding has its releases."""

    opens_in: list[str]
    findings: list[tuple[Finding, list[Obstacle]]]


_judged: WeakKeyDictionary[Model, Judgement] = WeakKeyDictionary()


def judge(model: Model) -> Judgement:
    """Judge a model in every release. That is done once, however many releases are checked."""
    if model not in _judged:
        found = opening.obstacles(model)
        opens_in = opening.opens_in(found)
        findings = [*_on_obstacles(found, opens_in)][: limits.PROBLEMS]
        for each in (*_callbacks(model), *model.findings):
            findings.append((replace(each, releases=RELEASES), []))
        _judged[model] = Judgement(opens_in, findings)
    return _judged[model]


def _on_obstacles(
    found: list[Obstacle], opens_in: list[str]
) -> Iterator[tuple[Finding, list[Obstacle]]]:
    """Report together the obstacles that hold in the same releases, the latest releases first."""
    groups: defaultdict[tuple[object, ...], list[Obstacle]] = defaultdict(list)
    for each in found:
        if each.effect is not Effect.REFUSED:
            # What a release would do with a model that it refuses is of no interest.
            each = each._replace(releases=[r for r in each.releases if r in opens_in])
        if each.releases:
            library = wording.is_custom(each.fault) and libraries.library_of(each.fault.op)
            key = each.effect, each.fault.kind, each.unused, library, *each.releases
            groups[key].append(each)
    for group in sorted(groups.values(), key=_importance):
        for start in range(0, len(group), _REASONS_IN_A_FINDING):
            part = group[start : start + _REASONS_IN_A_FINDING]
            yield _finding(part, opens_in), part


def _importance(group: list[Obstacle]) -> tuple[bool, int]:
    return group[0].effect is not Effect.REFUSED, -RELEASES.index(group[0].releases[-1])


def _finding(group: list[Obstacle], opens_in: list[str]) -> Finding:
    first = group[0]
    where = (
        "any release" if len(first.releases) == len(RELEASES) else describe_releases(first.releases)
    )
    reasons = _listed(dict.fromkeys(wording.reason(each.fault) for each in group))
    fix = _fix(group, opens_in)
    rule: Rule
    severity: Severity | None = None
    if first.effect is Effect.IGNORED:
        rule = notices.IGNORED_ATTRIBUTE
        detail = f"In {where}, {reasons}. The model's setting is ignored, so results may differ."
    elif first.effect is Effect.FAILS_WHEN_RUN:
        rule = notices.FAILS_WHEN_RUN
        detail = f"The model opens in {where}, but fails when that part of it runs: {reasons}."
    else:
        rule = notices.DOES_NOT_OPEN
        detail = f"The model does not open in {where}: {reasons}."
        if first.unused:
            detail += " No signature runs that part, but the C API refuses it all the same."
    if wording.is_custom(first.fault):
        rule, severity = notices.CUSTOM_OP, rule.severity
    return replace(rule.at("", detail, fix, severity), releases=tuple(first.releases))


def _fix(group: list[Obstacle], opens_in: list[str]) -> str:
    first = group[0]
    if wording.is_custom(first.fault):
        return wording.custom_op_fix(first.fault.op)
    if first.fault.kind is Kind.OTHER_TASK:
        return "Export it again with clear_devices=True."
    if first.fault.kind in edges.KINDS:
        return "The graph was cut or frozen badly. Make it again, from the model in inference mode."
    ways = []
    if better := [each for each in opens_in if each not in first.releases]:
        ways.append(f"use {describe_releases(better).replace(' and later', ' or later')}")
    if first.fault.kind is Kind.NO_KERNEL:
        ways.append("use a build for the GPU or TPU that it was made for")
    if all(each.fault.is_default for each in group):
        ways.append("export it with strip_default_attrs=True, since these are the default values")
    elif first.unused:
        ways.append("freeze it with convert_variables_to_constants_v2, which drops that part")
    ways.append("export it from the release that must load it")
    sentences = ". Or ".join(ways)
    return f"{sentences[0].upper()}{sentences[1:]}."


def _callbacks(model: Model) -> Iterator[Finding]:
    if used := [op for op in libraries.PYTHON_CALLBACKS if op in model.ops]:
        detail = (
            f"The model calls Python through {_listed(used)}. The function is not saved with it, "
            "so a run that gets there fails in any other process."
        )
        fix = "Write that step with TensorFlow's ops, or do it outside the model."
        yield notices.PYTHON_CALLBACK.at("", detail, fix)


def _listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)}, and {last}" if others else last
