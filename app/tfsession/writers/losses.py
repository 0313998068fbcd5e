"""What a format leaves out."""

from collections.abc import Collection, Iterable, Mapping
from itertools import islice

from tfsession.core import limits, paths
from tfsession.core.config import Config, edits, empty, stated, type_of, walk
from tfsession.core.config.differences import differences
from tfsession.core.findings import Change, Finding
from tfsession.writers.job import FORMAT_LOSS

_ONLY_DEFAULTS = "this message is present but holds only defaults, which the format cannot say."


def unknown_losses(config: Config) -> tuple[Finding, ...]:
    """Report each unknown field as lost, for a format that writes fields by name."""
    detail = f"this format needs a name for the field, and TensorFlow {config.tf} has none."
    fix = "Choose a format that holds bytes, or accept the loss."
    unknown = islice(walk.unknown_fields(type_of(config), stated(config)), limits.PROBLEMS)
    change = Change(options={"to": "binary"})
    return tuple(FORMAT_LOSS.at(each.path, detail, fix, change=change) for each in unknown)


def losses(
    config: Config, carried: Collection[str], why: Mapping[str, str], fix: str, to: str = ""
) -> tuple[Finding, ...]:
    """Report as lost all that lies outside the paths in `carried`.

    `why` has the reasons by the start of a path. The first that fits explains a loss.
    `to` is a format that carries the rest. Without one, the fix is to remove each value.
    """
    kept = [
        leaf
        for leaf in walk.leaves(type_of(config), stated(config))
        if any(paths.within(leaf.path, outer) for outer in carried)
    ]
    findings = []
    for lost in islice(differences(config, rebuilt(config, kept)), limits.PROBLEMS):
        reason = next(why[outer] for outer in why if paths.within(lost.path, outer))
        detail = _ONLY_DEFAULTS if lost.left == {} else reason
        change = Change(options={"to": to}) if to else _removal(lost.path)
        findings.append(FORMAT_LOSS.at(lost.path, detail, fix, change=change))
    return tuple(findings)


def _removal(path: str) -> Change | None:
    """Remove a value, unless it is an unknown field, which has a number and no path."""
    return None if "#" in path else Change(values={path: None})


def rebuilt(config: Config, leaves: Iterable[walk.Leaf]) -> Config:
    """Build the config that `--set` makes of these leaves."""
    values = [edits.Edit(leaf.path, leaf.text) for leaf in leaves]
    return edits.apply(empty(type_of(config)), values)
