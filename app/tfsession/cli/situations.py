"""The options that say where a config runs, and the Situation that they make."""

import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from tfsession import graphs
from tfsession.cli.command import option, repeated
from tfsession.core import situation
from tfsession.core.findings import InputError, Problem
from tfsession.core.hosts import HOSTS
from tfsession.core.situation import CONTEXTS, Situation

CONTEXT = option(
    "--context", "CONTEXT", f"where the config is used: {', '.join(CONTEXTS)} (default: local)"
)
HOST = option("--host", "NAME", f"the program that loads the config: {', '.join(HOSTS)}")
CPUS = option("--cpus", "N", "the container's CPU limit: 2, 1.5, 500m, or auto for this process's")
ENV = repeated("--env", "NAME=VALUE", "a variable of the process that loads the config")
MODEL = option("--model", "PATH", "the model: a SavedModel, a GraphDef or a .meta")
SIGNATURE = option("--signature", "NAME", "the model's signature (default: serving_default)")
TAGS = option("--tags", "TAG,...", "the tags of the model's graph, if it has several")

SURROUNDINGS = (HOST, CPUS, ENV)
WITH_MODEL = (MODEL, SIGNATURE, TAGS)
EVERY_PART = (CONTEXT, *SURROUNDINGS, *WITH_MODEL)


def situation_of(arguments: Namespace) -> Situation:
    """Make the Situation from whichever of these options the command has."""
    given = vars(arguments)
    cpus = given.get("cpus")
    if cpus is not None and cpus.strip().lower() == "auto":
        cpus = own_cpus()
    return situation.parse(
        context=given.get("context"),
        host=given.get("host"),
        cpus=cpus,
        env=given.get("env"),
        model=_model(given.get("model"), given.get("signature"), given.get("tags")),
    )


def own_cpus(root: Path = Path("/")) -> float:
    """Find the CPUs that this process may use: its cores, or its quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return round(min([cores or 1, *_quotas(root)]), 3)


def _model(path: str | None, signature: str | None, tags: str | None) -> graphs.Model | None:
    if path is not None:
        return graphs.load(path, signature=signature, tags=tags)
    if signature is not None or tags is not None:
        detail = "--signature and --tags choose a part of a model, and none is given."
        raise InputError(Problem("model", detail, "Add --model PATH."))
    return None


def _quotas(root: Path) -> Iterator[float]:
    """List the quota of each control group that this process is in, and of those above them."""
    mount = root / "sys/fs/cgroup"
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        own = Path(group.lstrip("/"))
        for folder in (mount / controllers / each for each in (own, *own.parents)):
            # Version 2 has both numbers in one file, and version 1 a file for each.
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            numbers = " ".join(_text(folder / name) for name in names).split()
            if len(numbers) == 2 and all(each.isdigit() for each in numbers):
                yield int(numbers[0]) / int(numbers[1])


def _text(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
