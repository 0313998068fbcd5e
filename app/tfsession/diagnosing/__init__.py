"""From an error or a log to its cause and its fix, and to what the log proves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import BinaryIO

from tfsession.composing import checking, composer
from tfsession.core import hosts, limits
from tfsession.core.findings import SEVERITIES, Change, Finding, InputError, Problem, ranked
from tfsession.core.limits import size_name
from tfsession.core.model import Model
from tfsession.core.schema import releases
from tfsession.core.situation import Situation
from tfsession.diagnosing import cures, knowledge, sightings, symptoms
from tfsession.diagnosing.recognizing import is_log
from tfsession.diagnosing.sightings import Sighting, Sightings
from tfsession.diagnosing.symptoms import HARMLESS, RULES, UNKNOWN, Symptom, shown

__all__ = ["RULES", "UNKNOWN", "Diagnosis", "Fact", "causes", "diagnose", "is_log", "pool_sizes"]

_MOST_FINDINGS = 3


@dataclass(frozen=True)
class Fact:
    """Something that a log proves, such as the size of a thread pool."""

    name: str
    detail: str
    line: int


@dataclass(frozen=True)
class Diagnosis:
    """One to three findings, the likeliest cause first, and the facts in the log's order."""

    findings: tuple[Finding, ...]
    facts: tuple[Fact, ...]


def diagnose(
    log: str | bytes | BinaryIO,
    *,
    tf: str | None = None,
    host: str | None = None,
    model: Model | None = None,
) -> Diagnosis:
    """Explain a log. Without `host`, the fixes are for the one that the log shows."""
    tf = releases.find_release(tf) if tf else None
    host = hosts.find_host(host).name if host else None
    seen = sightings.search(log)
    if seen.is_blank:
        raise InputError(Problem("", "There is no text to diagnose.", "Give the error or the log."))
    shown_hosts = (each for each in symptoms.HOST_SIGNS if each in seen)
    situation = Situation(host=host, model=model)
    host = host or next(shown_hosts, None)
    present = (each for each in symptoms.SYMPTOMS if _is_present(each, seen))
    findings = [_finding(each, seen, host, tf, model) for each in present]
    findings.sort(key=lambda each: (SEVERITIES.index(each.severity), each.line))
    if not findings and len(seen.head) <= limits.TEXT_BYTES and not is_log(seen.head):
        findings = _as_config(seen.head, tf, situation)
    facts = sorted(_facts(seen), key=lambda each: each.line)
    return Diagnosis(tuple(_completed(findings, seen, facts)[:_MOST_FINDINGS]), tuple(facts))


def causes(text: str, tf: str | None = None, model: Model | None = None) -> tuple[Finding, ...]:
    """Explain one message of a failure. An unknown one gets no finding."""
    found = diagnose(text, tf=tf, model=model).findings if text.strip() else ()
    return tuple(replace(each, line=None) for each in found if each.severity == "error")


def pool_sizes(log: BinaryIO) -> tuple[int | None, int | None]:
    """Find the sizes of the first intra-op and inter-op pool that a log states."""
    seen = sightings.search(log)
    intra, inter = (
        int(seen[name][0].parts["threads"]) if name in seen else None
        for name in ("intra-op-threads", "inter-op-threads")
    )
    return intra, inter


def _is_present(symptom: Symptom, seen: Sightings) -> bool:
    is_shown = all(each in seen for each in (symptom.id, *symptom.needs))
    return is_shown and not any(each in seen for each in symptom.unless)


def _finding(
    symptom: Symptom, seen: Sightings, host: str | None, tf: str | None, model: Model | None
) -> Finding:
    sighting = seen[symptom.id][0]
    parts = {**_shared_parts(seen), **sighting.parts}
    words = parts | knowledge.about(parts, tf, model) | cures.host_words(host)
    family = "serving" if host in hosts.SERVING else host or ""
    case = symptom.case_for({*words, *(seen.keys() - symptoms.HOST_SIGNS.keys()), family})
    change = Change(variables=case.variables, flags=case.flags)
    if case.setting:
        cure = symptoms.CURES[case.setting]
        words["setting"], change = cures.prescribe(cure, host, tf, "session" in seen)
    detail = f'{shown(case.cause, words)} The log says "{shown(sighting.message, parts).strip()}".'
    found = symptom.rule.at("", detail, shown(case.fix, words), case.severity)
    return replace(found, line=sighting.line, change=None if change == Change() else change)


def _as_config(given: bytes, tf: str | None, situation: Situation) -> list[Finding]:
    """Check settings that came in place of a log, since the fault may lie in them."""
    try:
        config = composer.build(composer.Recipe(tf=tf, layers=[given], situation=situation))
    except InputError:
        return []
    return [each for each in checking.check(config, situation) if each.severity != "note"]


def _shared_parts(seen: Sightings) -> dict[str, str]:
    """Collect the parts of the clues and the facts, which any symptom may go by."""
    names = (each for each in (*symptoms.CLUES, *symptoms.PROOFS) if each in seen)
    return {part: value for name in names for part, value in seen[name][0].parts.items()}


def _completed(findings: list[Finding], seen: Sightings, facts: list[Fact]) -> list[Finding]:
    """Add what there is to say of a log in which no known failure explains it all."""
    if findings and findings[0].severity == "error":
        return findings
    notices = [name for name in symptoms.NOTICES if name in seen]
    if seen.unexplained:
        detail = "This line looks like an error, but it is unknown to tfsession."
        fix = "Search for its exact words. Give the whole log, since the cause often comes earlier."
        # A known warning, such as a GPU that was skipped, may well be its cause.
        unknown = replace(UNKNOWN.at("", detail, fix), line=seen.unexplained)
        findings = ranked([*findings[: _MOST_FINDINGS - 1], unknown])
    if notices:
        line = min(seen[name][0].line for name in notices)
        detail = f"The usual notices are harmless, even at level E or W: {'; '.join(notices)}."
        return [*findings, replace(HARMLESS.at("", detail, "They need no change."), line=line)]
    if findings:
        return findings
    if facts:
        return [HARMLESS.at("", "No line of this log looks like an error.", "It needs no change.")]
    detail = "This text holds no message or fault that tfsession knows, so any cause is unknown."
    fix = "Give the error's own words, or the whole log."
    return [UNKNOWN.at("", detail, fix, "note")]


def _facts(seen: Sightings) -> Iterator[Fact]:
    for proof in symptoms.PROOFS.values():
        first: dict[str, Sighting] = {}
        met: list[Mapping[str, str]] = []
        for each in seen.get(proof.id, ()):
            sentence = proof.again if proof.again and each.parts in met else proof.detail
            first.setdefault(shown(sentence, _readable(each.parts)), each)
            met.append(each.parts)
        yield from (Fact(proof.id, detail, each.line) for detail, each in first.items())


def _readable(parts: Mapping[str, str]) -> dict[str, str]:
    sizes = (name for name in ("limit", "in_use") if name in parts)
    return {**parts, **{name: size_name(knowledge.size_of(parts[name])) for name in sizes}}
