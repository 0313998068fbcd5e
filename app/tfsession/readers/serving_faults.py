"""The flags that do not reach TF Serving, that it ignores, or that make it exit."""

import re
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from tfsession.core.dialects import serving
from tfsession.core.dialects.environment import INTER, INTRA, count_in
from tfsession.core.dialects.serving import BOTH_POOLS, FLAGS, PLATFORM_FILE
from tfsession.core.findings import Change, Rule, Severity, nearest, quoted
from tfsession.deployments import programs
from tfsession.deployments.flags import KINDS, SINCE, CommandLine, ServingFlag
from tfsession.deployments.process import Process
from tfsession.deployments.traced import Traced

BAD_FLAG = Rule(
    "bad-serving-flag",
    "error",
    "source",
    "A flag never reaches TF Serving, or Serving ignores it: it is misspelt, lacks its =, or is "
    "overridden. It is an error where Serving does not start, as with a bad number.",
)
COUNTS = (FLAGS[INTRA], FLAGS[INTER], BOTH_POOLS)
# A name that is meant to concern the session, such as --intra_op_parallelism_threads.
_MEANT_FOR_SESSION = re.compile(
    r"--?(?:tensorflow[_-](?:int|sess|para)|int(?:ra|er)[_-]op|per[_-]process|allow_growth)"
)
_DOCKER_OPTION = re.compile(r"--(?:cpus|cpuset-cpus|cpu-quota|gpus|env|env-file)|-e")
_NOWHERE = "It is no part of its command, as in a variable that nothing passes on.", "Put it there."


class ServingFault(NamedTuple):
    """What is the matter with the flag `name`, and what to do."""

    name: Traced
    detail: str
    fix: str
    severity: Severity = "warning"
    change: Change | None = None


def faults(process: Process, line: CommandLine) -> Iterator[ServingFault]:
    """List the faults of a server's command."""
    yield from (ServingFault(each.name, *_why_refused(each), "error") for each in line.refused)
    misnamed = [ServingFlag(name, None) for name, _ in process.strays if name.chars not in KINDS]
    for flag in (*line.ignored, *misnamed):
        if why := _why_ignored(flag):
            yield ServingFault(flag.name, *why, change=_respelt(flag, line))
    known = {each.name.start for each in line.refused} | {each.start for each in line.unparsed}
    for name in programs.flags_in(x[1:] for x in process.arguments if x.start not in known):
        detail = f"{name.chars} shares one argument with other text, so TF Serving does not see it."
        yield ServingFault(
            name, detail, "Make each flag an item of its own, with no quote or \\ in it."
        )
    for name in programs.flags_in(line.unparsed):
        detail = f"TF Serving reads nothing after a bare --, as {name.chars}."
        yield ServingFault(name, detail, "Remove the --.")
    for name, cause in process.strays:
        if name.chars in KINDS and (cause or not has_open_argument(process)):
            detail, fix = (cause.detail, cause.fix) if cause else _NOWHERE
            yield ServingFault(name, f"{name.chars} never reaches TF Serving. {detail}", fix)
    for overruled, detail, fix, severity in _overridden(line.taken):
        removal = Change(flags={overruled: None})
        yield ServingFault(line.taken[overruled].name, detail, fix, severity, removal)


def has_open_argument(process: Process) -> bool:
    return any(map(programs.may_be_any_flag, process.arguments))


def meant_by(name: str) -> str | None:
    """Find the flag on the session or on batching that a wrong name stands for."""
    if name in KINDS:
        return name
    if _MEANT_FOR_SESSION.match(name):
        return nearest(name, serving.KEPT, cutoff=0.7)
    close = nearest(name, KINDS, cutoff=0.85) if name.startswith("-") else None
    return close if close in serving.KEPT else None


def _why_refused(flag: ServingFlag) -> tuple[str, str]:
    name, value = flag.name.chars, (flag.value or Traced()).chars
    exits = "so TF Serving refuses to start."
    if name not in KINDS:
        switch = next(each for each in KINDS if name.startswith(each) and KINDS[each] == "switch")
        return f"More text follows {switch} in its argument, {exits}", f"Write {switch}=true."
    if re.search(r"\s--", value):
        detail = f"More flags stand in the same argument as {name}, {exits}"
        return detail, "Make each flag an item of its own in a list, since no shell splits them."
    if re.match(r"\$[\w{(]", value):
        detail = f"Nothing fills in the variable that is the value of {name}, {exits}"
        fix = "A shell fills in $N, Compose ${N}, and Kubernetes $(N) from the container's env."
        return detail, fix
    # A longer value may hold anything, and so a secret.
    shown = quoted(value) if len(value) <= 12 else "Its value"
    kind = KINDS[name]
    if kind == "switch":
        return f"{name}: {shown} is neither true nor false, {exits}", f"Write {name}=true."
    example = "0.5" if kind == "number" else "8500" if name.endswith("port") else "4"
    return f"{name}: {shown} is not a {kind}, {exits}", f"Write it like {name}={example}."


def _why_ignored(flag: ServingFlag) -> tuple[str, str] | None:
    # What follows a space may be a value, and so a secret.
    name = re.split(r"\s", flag.name.chars)[0]
    if flag.name.is_open:
        return None
    if _DOCKER_OPTION.fullmatch(name):
        detail = f"{name} stands behind the image's name, so TF Serving gets it, and ignores it."
        return detail, "Move it before the image's name."
    meant = meant_by(name)
    if meant not in serving.KEPT and not _MEANT_FOR_SESSION.match(name):
        return None
    if meant != name:
        fix = f"Did you mean {meant}?" if meant else "`tfsession hosts` says what reaches Serving."
        return f"TF Serving has no flag {quoted(name)}, and starts without it.", fix
    if name in SINCE and (flag.value is not None or KINDS[name] == "switch"):
        release = ".".join(map(str, SINCE[name]))
        fix = f"Use Serving {release} or later."
        if name == serving.SESSION_FILE:
            fix += f" Or write the format serving-platform, for {PLATFORM_FILE}."
        return f"Before {release}, TF Serving has no flag {name}, and starts without it.", fix
    detail = f"TF Serving reads {name} only with an = before its value, and ignores this."
    return detail, f"Write {name}=VALUE, without spaces."


def _respelt(flag: ServingFlag, line: CommandLine) -> Change | None:
    """Make the fix for a misspelt flag. It is safe where only one can be meant."""
    name, meant = flag.name.chars, meant_by(flag.name.chars)
    if meant in (None, name, *line.taken) or not (flag.value and flag.value.chars.isdecimal()):
        return None
    # The part that tells the flags apart, such as tensorflow_intra, must be right.
    is_plain = name.strip("-").replace("-", "_").startswith(str(meant)[2:18])
    return Change(flags={name: None, str(meant): flag.value.chars}, is_safe=is_plain)


def _overridden(taken: dict[str, ServingFlag]) -> Iterator[tuple[str, str, str, Severity]]:
    """List the flags that others overrule, each with what happens and what to do."""
    if PLATFORM_FILE in taken:
        for name in filter(taken.__contains__, (*FLAGS.values(), BOTH_POOLS, serving.SESSION_FILE)):
            detail = f"Beside {PLATFORM_FILE}, TF Serving ignores this flag, {name}."
            yield name, detail, "Set the field in that file.", "warning"
        return
    intra, inter, both = (count_in(taken[x].setting) if x in taken else 0 for x in COUNTS)
    if intra is None or inter is None:
        return
    if min(intra, inter, both or 0) > 0:
        detail = f"TF Serving refuses to start with {BOTH_POOLS} beside both of the other counts."
        yield BOTH_POOLS, detail, "Remove it.", "error"
    elif max(intra, inter) > 0 and both:
        detail = f"TF Serving ignores {BOTH_POOLS} beside a count of one pool's own."
        yield BOTH_POOLS, detail, f"Give both {COUNTS[0]} and {COUNTS[1]} in its place.", "warning"
    elif max(intra, inter) <= 0:
        for name in compress(COUNTS, (intra, inter)):
            detail = f"TF Serving ignores {name} unless one of the two counts is positive."
            yield name, detail, "Give the other pool a positive count too.", "warning"
