"""The cluster that a gRPC session brings to its server. A local session does not read it."""

from collections.abc import Iterator

from tfsession.core.findings import Severity, quoted
from tfsession.core.schema.types import Proto
from tfsession.rules import name_patterns
from tfsession.rules.declaring import Hit, Hits, Place, rule

EMPTY_IS_UNSET_SINCE = (2, 8)
SERVER_MAY_HAVE_CLUSTER_SINCE = (2, 3)
_CLUSTER = "ConfigProto.cluster_def"


def _named_tasks(cluster: Proto) -> Iterator[tuple[str, int]]:
    """Yield the job and the number of each task whose devices have a name."""
    for job in cluster.job:
        if name_patterns.is_job(job.name):
            yield from ((job.name, number) for number in job.tasks if number >= 0)


def _of_nameless_task(cluster: Proto, at: Place) -> Severity:
    """Any filter hides a task that has no device name, so it is fatal only if no other is left."""
    return "warning" if at.parent.device_filters and any(_named_tasks(cluster)) else "error"


def _is_empty(cluster: Proto, at: Place) -> bool:
    is_set = bool(cluster.job) or at.release < EMPTY_IS_UNSET_SINCE
    return is_set and not any(job.tasks for job in cluster.job)


@rule("empty-cluster", "error", "observed", _CLUSTER)
def empty(cluster: Proto, at: Place) -> Hits:
    """A cluster has no task, not even the session's server. From 2.8 on, no job means unset."""
    if not at.local and _is_empty(cluster, at):
        detail = "The session's own server is not in the cluster, so every run fails."
        yield Hit(at.path, detail, "List that server as a task, or remove cluster_def.")


@rule("cluster-in-server-config", "error", "observed", _CLUSTER)
def in_server(cluster: Proto, at: Place) -> Hits:
    """Up to 2.2, a server adds its own config's cluster to the client's, and finds itself twice."""
    is_merged = at.context == "server" and at.release < SERVER_MAY_HAVE_CLUSTER_SINCE
    if is_merged and not _is_empty(cluster, at):
        detail = "The server merges this cluster with its client's, and finds itself in it twice."
        fix = "Give the cluster to the client only. From 2.3 on, both may have it."
        yield Hit(at.path, detail, fix)


@rule("bad-job-name", "error", "observed", _CLUSTER)
def bad_job(cluster: Proto, at: Place) -> Hits:
    """Two jobs have one name, or a job's name cannot be part of a device name."""
    seen, severity = set(), _of_nameless_task(cluster, at)
    for index, job in enumerate(() if at.local else cluster.job):
        path = at.child(f"job[{index}].name")
        if job.name in seen:
            detail = f"A second job is named {quoted(job.name)}, so every run fails."
            yield Hit(path, detail, "Put all the tasks of a job in one entry.")
        elif job.tasks and not name_patterns.is_job(job.name):
            detail = f"{quoted(job.name)} cannot be part of a device name, so its tasks are lost."
            yield Hit(path, detail, name_patterns.JOB_NAMES, severity)
        seen.add(job.name)


@rule("bad-task", "error", "observed", _CLUSTER)
def bad_task(cluster: Proto, at: Place) -> Hits:
    """A task's number is negative, its address is not host:port, or two tasks share an address."""
    seen, severity = set(), _of_nameless_task(cluster, at)
    addresses = {address for job in cluster.job for address in job.tasks.values()}
    for index, job in enumerate(() if at.local else cluster.job):
        for number, address in sorted(job.tasks.items()):
            path = at.child(f"job[{index}].tasks[{number}]")
            if number < 0:
                detail = "A negative number cannot be part of a device name, so the task is lost."
                yield Hit(path, detail, "Number the tasks from 0.", severity)
            if address in seen:
                detail = (
                    f"Another task also has the address {quoted(address)}. Runs fail: always if "
                    "it is the session's own server, and otherwise at random."
                )
                fix = "Give each task a server of its own."
                yield Hit(path, detail, fix, "error" if len(addresses) == 1 else "warning")
            elif not address.startswith("/bns/"):
                yield from _bad_address(address, path)
            seen.add(address)


def _bad_address(address: str, path: str) -> Hits:
    host, _, digits = address.rpartition(":")
    port = name_patterns.integer(digits)
    fix = "Write it like worker0.example.com:2222, without grpc:// or a path."
    if port is None or not 0 <= port < 2**32 or "/" in host:
        yield Hit(path, f"{quoted(address)} is not host:port, so every run fails.", fix)
    elif not host or not 0 < port < 2**16:
        detail = f"{quoted(address)} lacks a host, or a port from 1 to 65535."
        yield Hit(path, detail, fix, "warning")


@rule("filters-hide-cluster", "error", "observed", "ConfigProto.device_filters")
def all_filtered(filters: Proto, at: Place) -> Hits:
    """The device filters match the first CPU of no task in the cluster, which kills the server."""
    tasks, devices = (
        list(_named_tasks(at.parent.cluster_def)),
        list(map(name_patterns.device, filters)),
    )
    if at.local or not tasks or None in devices:
        return
    with_cpu = {
        (each.job, each.task)
        for each in filter(None, devices)
        if not each.replica and each.type in (None, "CPU") and not each.id
    }
    matching = ({(job, task), (job, None), (None, task), (None, None)} for job, task in tasks)
    if all(map(with_cpu.isdisjoint, matching)):
        detail = (
            "The filters leave no task of the cluster its CPU:0, which kills the process of the "
            "gRPC server (No client device found)."
        )
        fix = "Add a filter for the task that the session connects to, like /job:worker/task:0."
        yield Hit(at.path, detail, fix)
