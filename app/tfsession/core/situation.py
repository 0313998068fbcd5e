"""All that lies outside a message, and decides what it does: where it runs, and with what."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from tfsession.core import limits
from tfsession.core.findings import InputError, Problem, not_one_of, quoted, too_many_values
from tfsession.core.hosts import find_host
from tfsession.core.model import Model

LOCAL = "local"
CONTEXTS = {
    LOCAL: "A session in this process",
    "client": "A session that talks to a gRPC server",
    "server": "The config starts a gRPC server",
}

# Variables by name, or as `NAME=VALUE`.
Variables: TypeAlias = Mapping[str, object] | Iterable[str]

# 2, 1.5, .5, or in thousandths as Kubernetes has it, 500m. It also takes +2 and 2e0.
_CPUS = re.compile(
    r"\+?(?P<number>(?:[0-9]{1,9}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})(?:[eE][+-]?[0-9])?)(?P<milli>m)?"
)
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]{0,199}")
_LEAST_CPUS = 0.001


@dataclass(frozen=True, kw_only=True)
class Situation:
    """Where a config runs. Every part is optional. `parse` makes one from what users write."""

    # One of CONTEXTS.
    context: str | None = None
    # One of HOSTS.
    host: str | None = None
    # The output format, or the input form, in which the config reaches the host.
    carrier: str | None = None
    model: Model | None = None
    # The container's CPU limit.
    cpus: float | None = None
    # The variables of the process that loads the config. Our own are never read.
    env: Mapping[str, str] = field(default_factory=dict)
    # Whether the container has a CPU limit that the input does not spell out.
    has_open_limit: bool = False
    # TF Serving's flags, as it parses them, if its command line is known. One that is missing is
    # not given, and one that is None is open. Switches are "true" or "false".
    flags: Mapping[str, str | None] | None = None
    # The fields of TF Serving's BatchingParameters, each with its values, if they were read.
    batching: Mapping[str, tuple[str, ...]] | None = None

    @property
    def context_in_effect(self) -> str:
        return self.context or LOCAL

    def options(self) -> list[tuple[str, str]]:
        """List the parts that change a written config or its warnings, as a query names them.

        Variables are left out, since a whole environment can hold secrets.
        """
        options = []
        if self.context_in_effect != LOCAL:
            options.append(("context", self.context_in_effect))
        if self.host:
            options.append(("host", self.host))
        if self.cpus:
            options.append(("cpus", f"{self.cpus:g}"))
        return options

    def filled_from(self, other: "Situation") -> "Situation":
        """Take from `other` each part that this one leaves out."""
        if other is UNSTATED:
            return self
        given = {name: part for name, part in vars(self).items() if part not in (None, False, "")}
        given["env"] = {**other.env, **self.env}
        return replace(other, **given)


UNSTATED = Situation()


def parse(
    *,
    context: str | None = None,
    host: str | None = None,
    cpus: str | float | None = None,
    env: Variables | None = None,
    model: Model | None = None,
) -> Situation:
    """Check the parts of a situation, as users write them. A blank host or limit is none."""
    if context is not None and (not isinstance(context, str) or context not in CONTEXTS):
        raise not_one_of("context", context, "a context", CONTEXTS)
    return Situation(
        context=context,
        host=None if host in (None, "") else find_host(str(host)).name,
        cpus=None if cpus in (None, "") else parse_cpus(cpus),
        env=parse_env(env) if env else {},
        model=model,
    )


def cpus_in(given: object) -> float | None:
    """Read a CPU limit as Docker or Kubernetes writes it, if it is one."""
    match = _CPUS.fullmatch(str(given).strip())
    cpus = float(match["number"]) / (1000 if match["milli"] else 1) if match else 0
    return cpus if _LEAST_CPUS <= cpus <= limits.CORES else None


def parse_cpus(given: object) -> float:
    """Read a CPU limit that a user gives."""
    if cpus := cpus_in(given):
        return cpus
    fix = f"Write it like 2, 1.5 or 500m, above 0 and at most {limits.CORES}."
    if str(given).strip().lower() == "auto":
        fix = f"Only --cpus on the command line can look its own limit up. {fix}"
    raise InputError(Problem("cpus", f"{quoted(given)} is not a CPU limit.", fix))


def parse_env(given: Variables) -> dict[str, str]:
    """Read variables from a mapping, or from `NAME=VALUE` strings, of which the last one wins."""
    if isinstance(given, Mapping):
        given = [f"{name}={_spelled(value)}" for name, value in given.items()]
    elif isinstance(given, str) or not isinstance(given, Iterable):
        given = [str(given)]
    variables = {}
    for number, assignment in enumerate(given, 1):
        name, equals, value = str(assignment).partition("=")
        name = name.strip().removeprefix("export ").strip()
        if not (name or equals):
            continue
        if not equals or not _VARIABLE_NAME.fullmatch(name):
            # It may be a secret, so it is not quoted.
            detail = f"Entry {number} does not set a variable."
            fix = "Write NAME=VALUE, like TF_NUM_INTRAOP_THREADS=2."
            raise InputError(Problem("env", detail, fix))
        variables[name] = value
        if len(variables) > limits.ENV_VARIABLES:
            raise too_many_values(limits.ENV_VARIABLES, "variables")
    return variables


def _spelled(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
