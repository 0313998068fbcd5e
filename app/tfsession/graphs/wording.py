"""A model's obstacles as findings: what a release lacks, and how to get around that."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from tfsession.core import limits
from tfsession.core.findings import Change, Finding, Rule, has_errors, nearest
from tfsession.core.model import Model
from tfsession.core.schema.releases import RELEASES, describe_releases, version
from tfsession.graphs import faults, flaws, judging, libraries, ops
from tfsession.graphs.faults import Effect
from tfsession.graphs.judging import Obstacle, free_of

# More reasons than this in one sentence bury each other.
_REASONS_IN_A_FINDING = 5

DOES_NOT_OPEN = Rule(
    "model-does-not-open",
    "error",
    "observed",
    "The release lacks an op, an attribute, a type or a kernel, or a node is on another task.",
)
FAILS_WHEN_RUN = Rule(
    "model-fails-when-run",
    "warning",
    "observed",
    "The release opens the model, but lacks something that a part of it needs in order to run.",
)
IGNORED_ATTRIBUTE = Rule(
    "ignored-attribute",
    "warning",
    "observed",
    "From 2.5 on, a release ignores an attribute that it lacks, whatever the graph sets it to.",
)
CUSTOM_OP = Rule(
    "custom-op",
    "error",
    "observed",
    "No release has an op of the model, as for TensorFlow Text. Its library must be loaded first.",
)
NO_BACKPORT = Rule(
    "no-backport",
    "error",
    "observed",
    "A backport cannot mend the model, since the release lacks something that it needs.",
)
RULES = (DOES_NOT_OPEN, FAILS_WHEN_RUN, IGNORED_ATTRIBUTE, CUSTOM_OP, NO_BACKPORT)


def of_obstacles(model: Model, release: str | None) -> Iterator[tuple[Finding, Obstacle]]:
    """Yield the findings in one release, or else in all, each with the first of its obstacles."""
    judgement = judging.judge(model)
    # These hold once any library of custom ops is loaded.
    own = [each for each in judgement.obstacles if not each.fault.is_custom]
    opening = free_of(each for each in own if each.effect is Effect.REFUSED)
    usable = free_of(each for each in own if each.effect is not Effect.IGNORED)
    # Of a model that a release refuses, it is of no interest how it would run, and of one that
    # fails, how its results would differ.
    of_interest = {Effect.REFUSED: RELEASES, Effect.FAILS_WHEN_RUN: opening, Effect.IGNORED: usable}
    telling = (
        each._replace(releases=each.releases.intersection(of_interest[each.effect]))
        for each in judgement.obstacles
    )
    groups = _grouped([x for x in telling if x.releases and release in (None, *x.releases)])
    backports_to = judgement.backports_to
    for group in islice(groups, limits.PROBLEMS):
        first, ways = group[0], []
        mended = first.releases.intersection(backports_to)
        if mended and release in (None, *mended):
            those = "" if release else f" for {describe_releases(mended)}"
            copy = f"a copy{those}, which gives the same results"
            ways.append(f"let `tfsession backport` write {copy}")
        if better := describe_releases(set(usable) - first.releases):
            ways.append(f"use {better.replace(' and later', ' or later')}")
        yield _finding(group, _fix(first.fault, ways)), first


def beyond_backport(model: Model, release: str) -> list[Finding]:
    """Say what keeps a model from a release, even after a backport."""
    judgement, found = judging.judge(model), []
    if has_errors(judgement.flaws):
        return judgement.flaws
    left = (each for each in judgement.unmended if release in each.releases)
    for each in islice(left, limits.PROBLEMS):
        part = f"the function {faults.shown(each.function)}" if each.function else "the graph"
        detail = f"In {release}, {each.fault}, and no change to {part} can mend that."
        fix, change = f"The model can reach no release. {_fix(each.fault, [])}", None
        if reached := judgement.reached:
            fix = f"The oldest release that the model can reach is {reached[0]}."
            change = Change(options={"tf": reached[0]})
        elif each.fault.is_custom:
            fix = "Only its own library has that op, so no release is sure to run a copy."
        found.append(NO_BACKPORT.at("", detail, fix, change=change))
    return found


@lru_cache(maxsize=limits.PROBLEMS)
def custom_op_fix(op: str) -> str:
    library = libraries.library_of(op)
    if library == libraries.TENSORRT:
        return (
            "It needs TensorRT, and a GPU build of 2.17 or earlier, since later ones lack it. "
            "Or use the model from before its conversion."
        )
    if library:
        return f"It comes from {library}. Load that library first, as with TF_LoadLibrary."
    fix = "Load its library first, as with TF_LoadLibrary, unless a later release has it."
    meant = nearest(op, ops.lines().keys() - {ops.GRAPH_VERSIONS}, cutoff=0.9)
    return f"Did you mean {meant}? {fix}" if meant else fix


def _grouped(found: list[Obstacle]) -> Iterator[list[Obstacle]]:
    """Group the obstacles that can share a sentence: refusals first, and the latest releases."""
    groups: defaultdict[tuple[object, ...], list[Obstacle]] = defaultdict(list)
    for each in sorted(found, key=_importance, reverse=True):
        library = each.fault.is_custom and libraries.library_of(each.fault.op)
        groups[each.effect, each.fault.kind, each.unused, library, each.releases].append(each)
    for group in groups.values():
        for start in range(0, len(group), _REASONS_IN_A_FINDING):
            yield group[start : start + _REASONS_IN_A_FINDING]


def _importance(obstacle: Obstacle) -> tuple[bool, tuple[int, int]]:
    return obstacle.effect is Effect.REFUSED, max(map(version, obstacle.releases))


def _finding(group: list[Obstacle], fix: str) -> Finding:
    first = group[0]
    releases = tuple(sorted(first.releases, key=version))
    where = "any release" if releases == RELEASES else describe_releases(releases)
    reasons = flaws.listed(dict.fromkeys(str(each.fault) for each in group))
    if first.effect is Effect.IGNORED:
        rule = IGNORED_ATTRIBUTE
        detail = f"In {where}, {reasons}. The model's setting is ignored, so results may differ."
    elif first.effect is Effect.FAILS_WHEN_RUN:
        rule = FAILS_WHEN_RUN
        detail = f"In {where}, the model opens, but fails when that part of it runs: {reasons}."
    else:
        rule, detail = DOES_NOT_OPEN, f"The model does not open in {where}: {reasons}."
        if first.unused:
            detail += " No signature runs that part, but the C API refuses it all the same."
    found = (CUSTOM_OP if first.fault.is_custom else rule).at("", detail, fix, rule.severity)
    return replace(found, releases=releases)


def _fix(fault: faults.Fault, ways: list[str]) -> str:
    """Say how to get around a fault. `ways` are the better ones that this model has."""
    if fault.is_custom:
        return custom_op_fix(fault.op)
    if fault.kind is faults.NO_KERNEL:
        ways.append("use a build for the GPU or TPU that it was made for")
    sentences = ". Or ".join([*ways, "export it from the release that must load it"])
    return fault.kind.fix or f"{sentences[0].upper()}{sentences[1:]}."
