"""One config, checked in several releases."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice, pairwise

from tfsession import composer, limits, paths
from tfsession.config import Config, stated, type_of, walk
from tfsession.findings import Finding, InputError, TooLargeError
from tfsession.messages import MESSAGES
from tfsession.schema.releases import ABSENT, RELEASES, describe_releases
from tfsession.schema.types import MessageType, across_releases, type_in
from tfsession.situation import UNSTATED, Situation

# These say how the input fits the one release that it was read in.
_ABOUT_THE_RELEASE = ("unknown-field", "other-release")


def check_all(
    config_for: Callable[[str], Config],
    situation: Situation = UNSTATED,
    releases: Iterable[str] = RELEASES,
) -> list[Finding]:
    """Check the same bytes in each release. Every finding comes once, with its `releases`.

    `config_for` reads the config in a release. The newest one that can read it is used.
    """
    config = _read(config_for)
    # For each finding without its fix, the releases that call for each fix.
    seen: dict[Finding, dict[str, list[str]]] = {}
    for release in releases:
        for finding in check_in(config, release, situation):
            detail, fix = (_unnamed(text, release) for text in (finding.detail, finding.fix))
            fixes = seen.setdefault(replace(finding, detail=detail, fix=""), {})
            fixes.setdefault(fix, []).append(release)
    return composer.ranked([_joined(finding, fixes) for finding, fixes in seen.items()])


def check_in(config: Config, release: str, situation: Situation) -> list[Finding]:
    """Check a config's bytes in a release, which need not be its own."""
    of = type_in(type_of(config).full_name, release)
    if of is None:
        return [ABSENT.at("", f"The release has no {config.message}.", "Use a later release.")]
    moved = _moved(config, of)
    if situation.session is not None:
        session_type = type_in(type_of(situation.session).full_name, release)
        assert session_type, "every release has the session's message"
        situation = replace(situation, session=_moved(situation.session, session_type))
    absent = islice(_absent_fields(moved, type_of(config)), limits.PROBLEMS)
    return composer.check(replace(moved, findings=(*moved.findings, *absent)), situation)


def _read(config_for: Callable[[str], Config]) -> Config:
    try:
        return config_for(RELEASES[-1])
    except TooLargeError:
        raise
    except InputError as error:
        for release in _last_to_have_a_field():
            try:
                return config_for(release)
            except InputError:
                continue
        raise error from None


@cache
def _last_to_have_a_field() -> list[str]:
    """List the releases after which some field was removed, the newest first."""

    def names(release: str) -> set[tuple[str, str]]:
        roots = filter(None, (type_in(each.full_name, release) for each in MESSAGES.values()))
        return {(of.name, name) for root in roots for of in root.reachable for name in of.fields}

    return [old for new, old in pairwise(reversed(RELEASES)) if names(old) - names(new)]


def _moved(config: Config, of: MessageType) -> Config:
    message = stated(config)
    if of is not type_of(config):
        message = of.stated.FromString(message.SerializeToString())
    kept = tuple(each for each in config.findings if each.rule not in _ABOUT_THE_RELEASE)
    return replace(config, _type=of, _stated=message, original=None, findings=kept)


def _absent_fields(config: Config, read_as: MessageType) -> Iterator[Finding]:
    for unknown in walk.unknown_fields(type_of(config), stated(config)):
        having = [of for of in across_releases(unknown.owner) if unknown.number in of.by_number]
        if not having:
            detail = "No release knows this field, so it has no effect."
            yield ABSENT.at(unknown.path, detail, "Remove it.")
            continue
        named = next((of for of in having if of.release == read_as.release), having[-1])
        path = paths.child(unknown.parent, named.by_number[unknown.number].name)
        detail = "The release lacks this field: it ignores it in bytes, and refuses it in text."
        fix = f"It is in {describe_releases(of.release for of in having)}."
        yield ABSENT.at(path, detail, fix)


def _unnamed(text: str, release: str) -> str:
    """Take the release's own name out of a sentence, so that it reads the same in the others."""
    return re.sub(rf"\bTensorFlow {re.escape(release)}(?![0-9]|\.[0-9]| or )", "TensorFlow", text)


def _joined(finding: Finding, fixes: dict[str, list[str]]) -> Finding:
    holding = {release for releases in fixes.values() for release in releases}
    if len(fixes) == 1:
        (fix,) = fixes
    else:
        fix = " ".join(f"In {describe_releases(those)}: {text}" for text, those in fixes.items())
    return replace(finding, fix=fix, releases=tuple(each for each in RELEASES if each in holding))
