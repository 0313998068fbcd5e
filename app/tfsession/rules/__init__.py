"""Configs to Findings: what TensorFlow will do with them. See `declaring` for how to add a rule."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from tfsession.core import limits
from tfsession.core.config import Config, stated, type_of, walk
from tfsession.core.findings import Finding, InputError, Problem
from tfsession.core.message_table import CONFIG, MESSAGES
from tfsession.core.schema.releases import version
from tfsession.core.schema.types import Field, MessageType, Proto, message_type
from tfsession.core.situation import Situation
from tfsession.graphs import flaws, wording
from tfsession.rules import (  # noqa: F401 - each declares its rules
    batching,
    callables,
    clusters,
    containers,
    debugging,
    devices,
    fields,
    gpus,
    host_losses,
    model_loading,
    model_tensors,
    optimizers,
    requests,
    runs,
    tf_variables,
    threads,
    timeouts,
)
from tfsession.rules.declaring import CHECKS, DECLARED, Hit, Place

RULES = (*DECLARED, *wording.RULES, *flaws.RULES)

# A worker keeps these options of a request without acting on most of them.
_CARRIED = ("config_proto", "graph_options")


def check(config: Config, situation: Situation, session: Config | None = None) -> list[Finding]:
    """Run every check that the config's fields call for. `session` is what it is used with."""
    of, message = type_of(config), stated(config)
    if session is not None and type_of(session).message is not CONFIG:
        detail = f"the session's config is a {session.message}."
        raise InputError(Problem("session", detail, "Give a ConfigProto."))
    if of.message is CONFIG:
        session = config
    release, default_session = _defaults(of.release)
    root = Place(
        path="",
        key=of.name,
        parent=message,
        tf=of.release,
        release=release,
        context=situation.context_in_effect,
        session=default_session if session is None else stated(session),
        assumed=session is None,
        kind=MESSAGES[of.name],
        root=message,
        situation=situation,
    )
    found: list[Finding] = []
    for part, value in vars(situation).items():
        if value:
            _run(f"{of.name} with {part}", value, root, found)
    _visit(of, message, root, found)
    if session is not None and of.message is not CONFIG:
        found += _of_session(session, of, situation)
    return _capped(found) if len(found) > limits.PROBLEMS else found


def _of_session(session: Config, of: MessageType, situation: Situation) -> Iterator[Finding]:
    """Check the session that another message is used with, which has to start first."""
    # The session of a request is its worker's.
    context = "server" if of.holds_graph else situation.context
    for each in check(session, replace(situation, context=context, model=None)):
        if each.severity != "note":
            detail = f"In the session's config, {each.path}: {each.detail}"
            yield replace(each, severity="warning", path="session", detail=detail)


def _run(key: str, value: Any, at: Place, found: list[Finding]) -> None:
    """Run a key's checks, each up to so many errors, as a graph can have one a node."""
    for rule, hits in CHECKS.get(key, ()):
        errors = 0
        for hit in hits(value, at):
            found.append(rule.at(*hit) if isinstance(hit, Hit) else hit)
            errors += found[-1].severity == "error"
            if errors == limits.PROBLEMS:
                break


def _visit(of: MessageType, message: Proto, at: Place, found: list[Finding]) -> None:
    _run(of.name, message, at, found)
    plan = _plan(of)
    for descriptor, value in message.ListFields():
        if not value or descriptor.number not in plan:
            continue
        field, key, has_checked_items = plan[descriptor.number]
        inner = Place(at.child(field.name), key, message, *at[3:])
        _run(key, value, inner, found)
        if field.type and of.holds_graph and field.name in _CARRIED:
            found += _carried(field.type, value, inner)
        elif has_checked_items and field.type and field.shape == "single":
            _visit(field.type, value, inner, found)
        elif has_checked_items:
            for path, item in walk.items(field, value, inner.path):
                if field.type:
                    _visit(field.type, item, Place(path, *inner[1:]), found)
                elif field.enum and item not in field.enum.names:
                    found.append(fields.unnamed_number(field.enum, item, path))


def _carried(of: MessageType, message: Proto, at: Place) -> Iterator[Finding]:
    session = message if of.message is CONFIG else at.session
    found: list[Finding] = []
    _visit(of, message, at._replace(context="server", session=session), found)
    for each in found:
        if each.severity == "error":
            detail = f"{each.detail} A worker registers the graph all the same."
            each = replace(each, severity="warning", detail=detail)
        yield each


def _capped(findings: list[Finding]) -> list[Finding]:
    counts: Counter[str] = Counter()
    kept = []
    for finding in sorted(findings, key=lambda each: each.severity != "error"):
        counts[finding.rule] += 1
        if counts[finding.rule] <= limits.PROBLEMS:
            kept.append(finding)
    return kept


@cache
def _defaults(release: str) -> tuple[tuple[int, int], Proto]:
    return version(release), message_type(CONFIG.name, release).stated()


@cache
def _plan(of: MessageType) -> dict[int, tuple[Field, str, bool]]:
    """Find the fields to visit, by number, each with its key and `_has_checked_items`."""
    every = ((x, f"{of.name}.{x.name}", _has_checked_items(x)) for x in of.fields.values())
    return {field.number: (field, key, deep) for field, key, deep in every if deep or key in CHECKS}


def _has_checked_items(field: Field) -> bool:
    if field.type is None or field.type.holds_graph:
        return field.enum is not None
    return any(
        of.name in CHECKS or f"{of.name}.{name}" in CHECKS or inner.enum
        for of in field.type.reachable
        for name, inner in of.fields.items()
    )
