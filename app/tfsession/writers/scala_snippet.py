"""TensorFlow Scala's `SessionConfig(...)`, whose strings and integers are spelled as JSON's are."""

import json
import re
from collections.abc import Callable
from typing import Any

from tfsession.core.dialects.scala import PARAMETERS, Parameter
from tfsession.writers.job import Job, Output
from tfsession.writers.losses import losses
from tfsession.writers.snippets import require_embeddable, write_snippet

# Numbers that fit an Int, without spaces or leading zeros, or none: 0,2,10
_INDEXES = re.compile("(?:0|[1-9][0-9]{0,8})(?:,(?:0|[1-9][0-9]{0,8}))*|")
_ARGUMENTS_WIDTH = 60
_FIX = "Remove it, accept the loss, or choose java and use the bytes."
# By the type of a parameter.
_NEEDS = {
    "Double": "a finite number",
    "Set[String]": "each filter only once",
    "Seq[Int]": "only numbers, such as 0,1",
    "ClusterConfig": "jobs with distinct names, and sorts them by name",
}


def write(job: Job) -> Output:
    """Write the fields that SessionConfig has a parameter for. The others are losses."""
    require_embeddable(job.config)
    data, arguments = job.config.to_dict(), {}
    for each in PARAMETERS:
        if code := _argument(data, each):
            arguments[each.path] = (each.name, f"Some({code})" if each.optional else code)
    lost = losses(job.config, arguments, _reasons(), _FIX, "java")
    has_cluster = "cluster_def" in arguments
    return write_snippet("scala", job, lost, arguments=arguments.values(), has_cluster=has_cluster)


def _reasons() -> dict[str, str]:
    """Say why each field can be lost."""
    reasons = {}
    for each in PARAMETERS:
        if needs := " or ".join(filter(None, each.objects.values())) or _NEEDS.get(each.type):
            reasons[each.path] = f"SessionConfig's {each.name} takes {needs}."
    return reasons | {"": "SessionConfig has no parameter for this."}


def _argument(data: dict[str, Any], parameter: Parameter) -> str | None:
    """Write a parameter's argument, or None if its field is not stated or does not fit it."""
    *parents, name = parameter.path.split(".")
    for parent in parents:
        data = data.get(parent, {})
    if data.get(name, []) == []:
        return None
    objects = {value: f"SessionConfig.{each}" for each, value in parameter.objects.items()}
    return objects.get(data[name]) if objects else _CODE[parameter.type](data[name])


def _call(name: str, items: list[str]) -> str:
    line = ", ".join(items)
    if len(line) <= _ARGUMENTS_WIDTH:
        return f"{name}({line})"
    rows = ",\n".join(items).replace("\n", "\n  ")
    return f"{name}(\n  {rows}\n)"


def _pool(pool: dict[str, Any]) -> str:
    names = ("global_name", "num_threads")
    options = (f"Some({json.dumps(pool[name])})" if name in pool else "None" for name in names)
    return f"({', '.join(options)})"


def _counts(counts: dict[str, int]) -> str:
    return _call("Map", [f"{json.dumps(kind)} -> {count}" for kind, count in counts.items()])


def _filters(filters: list[str]) -> str | None:
    return _call("Set", [*map(json.dumps, filters)]) if len(set(filters)) == len(filters) else None


def _cluster(cluster: dict[str, Any]) -> str | None:
    names, jobs = [], []
    for job in cluster.get("job", []):
        names.append(job.get("name", ""))
        tasks = [f"{key} -> {json.dumps(address)}" for key, address in job.get("tasks", {}).items()]
        jobs.append(f"{json.dumps(names[-1])} -> {_call('JobConfig', tasks)}")
    return f"ClusterConfig({_call('Map', jobs)})" if names == sorted(set(names)) else None


# By the type of a parameter. Each takes JSON data, and gives None if the type cannot hold that.
_CODE: dict[str, Callable[[Any], str | None]] = {
    "Boolean": json.dumps,
    "Int": str,
    "Long": "{}L".format,
    # As data, infinity and NaN are strings.
    "Double": lambda value: None if isinstance(value, str) else repr(value),
    "Map[String, Int]": _counts,
    "Seq[(Option[String], Option[Int])]": lambda pools: _call("Seq", [*map(_pool, pools)]),
    "Set[String]": _filters,
    "Seq[Int]": lambda text: (
        f"Seq({text.replace(',', ', ')})" if _INDEXES.fullmatch(text) else None
    ),
    "ClusterConfig": _cluster,
}
