"""The containers in a stream of YAML or JSON, wherever it nests them."""

import re

from tfsession.deployments import compose, kubernetes, programs, shell
from tfsession.deployments.kubernetes import Cluster
from tfsession.deployments.process import Process, Remark, Survey
from tfsession.deployments.traced import OPEN, Traced, implied
from tfsession.deployments.yaml_nodes import YamlNode, documents

# What these keys hold serves nothing: a pod's status, copies of it, and Compose's fragments.
_IDLE_KEY = re.compile(r"status|annotations|managedFields|x-.*")
_POD_KEYS = {"args", "extraArgs", "env", "envFrom", "resources", "volumeMounts", "limits"}
_COMPOSE_KEYS = {"environment", "entrypoint", "entryPoint", "extends", "build", "env_file"}


def read(text: Traced, survey: Survey, settings: re.Pattern[str]) -> None:
    """Add what the documents that speak of `settings` start."""
    unread = len(survey.unread)
    wanted = re.compile(f"{settings.pattern}|{kubernetes.CONFIG_MAP.pattern}|extends:")
    roots = list(documents(text, survey, wanted))
    if not settings.search(text.chars):
        del survey.unread[unread:]
    cluster = Cluster(survey, [*roots, *(each for root in roots for each in root["items"].items)])
    for root in roots:
        cluster.namespace = root["metadata"]["namespace"].string
        _search(root, cluster, survey)


def _search(root: YamlNode, cluster: Cluster, survey: Survey) -> None:
    # Each node comes with its key, and the mapping that holds it or its list.
    pending, seen = [(root, "", root["no parent"])], set()
    while pending:
        node, key, parent = pending.pop()
        # An alias can repeat a node, or make it hold itself.
        if id(node.raw) in seen or _IDLE_KEY.fullmatch(key):
            continue
        seen.add(id(node.raw))
        if key == "initContainers" and node.members and node["restartPolicy"].string != "Always":
            continue
        if key == "services" and node.members and not _is_container(node):
            compose.start_all(node, survey)
        elif key == "predictor" and kubernetes.is_for_serving(node):
            cluster.start_predictor(node)
        elif _is_container(node) and _is_of_pod(node, key):
            cluster.start(node, parent)
        elif _is_container(node):
            compose.start(node, parent, survey)
        elif any(programs.OWN_FLAG.match(each.string) for each in node.items):
            _start_fragment(node, survey)
        elif key == "resources" and _is_astray(node, parent, root):
            detail = "This CPU limit belongs to no container, so it was not read."
            survey.unread.append(Remark(node.place, detail, "Check its indentation."))
        elif node.string:
            survey.inner[node.text.start] = node.seen_from(node.place)
        else:
            if node["kind"].string == "ConfigMap":
                variables = kubernetes.entries_of(node)
                shell.launch(Process(place=node.place, variables=variables), survey)
            inner = [(each, name, node) for name, each in node.members.items()]
            pending += reversed([*inner, *((each, key, parent) for each in node.items)])


def _is_astray(resources: YamlNode, parent: YamlNode, root: YamlNode) -> bool:
    """Tell a limit that has lost its indentation from that of a pod, or of a container's patch."""
    is_workload = root["kind"].string in ("Pod", "Deployment", "StatefulSet", "DaemonSet")
    has_owner = parent["containers"] or parent["name"]
    return is_workload and bool(resources["limits"]["cpu"]) and not has_owner


def _start_fragment(node: YamlNode, survey: Survey) -> None:
    """Take a list of Serving's flags, as in a patch or a paste, for its arguments."""
    flags = tuple(each.seen_from(node.place) for each in node.items)
    if flags[0].chars.startswith("-"):
        flags = (implied(programs.SERVER, node.place), *flags)
    shell.launch(
        Process(place=node.place, words=flags, inlet=node.item_inlet()), survey, node.texts
    )


def _is_container(node: YamlNode) -> bool:
    keys = ("command", "entrypoint", "args")
    has_command = any(node[key].string or node[key].items for key in keys)
    has_variables = any(each["name"] for each in node["env"].items)
    is_more = node["containers"] or node["steps"] or node["script"] or node["predictor"]
    return bool(node["image"].string or has_command or has_variables) and not is_more


def _is_of_pod(node: YamlNode, key: str) -> bool:
    if _COMPOSE_KEYS & node.members.keys() or node["command"].string.strip(OPEN):
        return False
    return key.lower().endswith("containers") or bool(_POD_KEYS & node.members.keys())
