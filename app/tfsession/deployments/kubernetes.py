"""A pod's container, or KServe's predictor, to its process."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tfsession.deployments import programs, shell
from tfsession.deployments.bindings import Binding, Bindings, filled
from tfsession.deployments.process import Process, Remark, Survey
from tfsession.deployments.traced import OPEN, Traced, implied
from tfsession.deployments.yaml_nodes import YamlNode, documents

_REFERENCE = re.compile(r"\$\$|\$\([A-Za-z_][\w.-]*+\)")
# What envsubst fills in, and Kubernetes does not: ${N} or $N.
_FOR_ENVSUBST = re.compile(r"\$\{[^{}]*+\}|\$[A-Za-z_]\w*+")
# Kubernetes sets these for each service, such as RANKER_SERVICE_PORT.
_SERVICE_VARIABLE = re.compile(r"_SERVICE_|_PORT")
CONFIG_MAP = re.compile(r"""(?:(?m:^) {0,2}(?:- )?|")kind"?: *+["']?ConfigMap\b""")


@dataclass
class Cluster:
    """What a container gets from the documents around it, and behind them from the tree."""

    survey: Survey
    objects: list[YamlNode]
    namespace: str = ""
    # By the place that names a ConfigMap: the documents of the tree that may be it.
    in_tree: dict[int, list[YamlNode]] = field(default_factory=dict)

    def start(self, node: YamlNode, pod: YamlNode) -> None:
        """Add what a container starts."""
        self._launch(node, self._container(node, pod), None)

    def start_predictor(self, predictor: YamlNode) -> None:
        """Add the Serving that KServe starts. The predictor is the pod's spec."""
        node = predictor["tensorflow"] or predictor["model"]
        container = self._container(node, predictor)
        image = container.image or f"tensorflow/serving:{node['runtimeVersion'].string}"
        # KServe's runtime has a limit of its own, which a cluster may change.
        container = replace(container, image=image, cpus=container.cpus or OPEN)
        built_in = [programs.SERVER, "--rest_api_port=8080"]
        if node["runtime"].string not in ("", "kserve-tensorflow-serving"):
            built_in.append(OPEN)
        self._launch(node, container, [implied(each, container.place) for each in built_in])

    def _launch(self, node: YamlNode, container: Process, entry: list[Traced] | None) -> None:
        command, arguments = node["command"], node["args" if node["args"].exists else "extraArgs"]
        if command.items or command.has_hole:
            entry = _words(command, node, container)
        given = _words(arguments, node, container)
        if posixpath.basename(self.survey.name).startswith("values"):
            # The chart's templates may add any flag.
            given.append(implied(OPEN, container.place))
        values = (each.value for each in container.variables.values())
        started = programs.in_container(container, entry, given)
        shell.launch(started, self.survey, [*command.texts, *arguments.texts, *values])

    def _container(self, node: YamlNode, pod: YamlNode) -> Process:
        is_image = programs.is_serving_image(node["image"].string)
        commands = (node[key] for key in ("command", "args") if node[key] and not is_image)
        has_only_command = not node["args"].exists and len(node["command"].items) > 1
        key = "extraArgs" if node["extraArgs"] else "command" if has_only_command else "args"
        container = Process(
            place=next(commands, node["image"] or node).place,
            image=node["image"].string,
            cpus=_limit(node) or _limit(pod),
            files=dict(self._files(node, pod)),
            has_unread_variables=node["env"].has_hole or node["envFrom"].has_hole,
            inlet=None if node[key].string else node.inlet(key),
        )
        if node.has_hole:
            detail = "A template writes a part of this container, which was not read."
            fix = "Scan what it renders: `helm template CHART | tfsession scan -`."
            container = replace(container, remarks=(Remark(container.place, detail, fix),))
        for source in filter(lambda each: each["configMapRef"], node["envFrom"].items):
            data = self._data(source["configMapRef"])
            if data is None:
                container = container.lacking("A ConfigMap", source["configMapRef"].place)
            else:
                container = container.having({source["prefix"].string + x: data[x] for x in data})
        for entry in node["env"].items:
            name, reference = entry["name"].text, entry["valueFrom"]["configMapKeyRef"]
            value = _filled(entry["value"], node, container)
            if entry["valueFrom"] or entry.has_hole:
                known = (self._data(reference) or {}).get(reference["key"].string)
                value = known.value if known else name.opened()
            if entry["name"].seen_from(container.place) != name:
                value = name.opened()
            container = container.having({name.chars: Binding(name, value)})
        return container

    def _files(self, node: YamlNode, pod: YamlNode) -> Iterator[tuple[str, Traced]]:
        """List the entries of the ConfigMaps that a container mounts, each with its path."""
        volumes = {each["name"].string: each["configMap"] for each in pod["volumes"].items}
        for mount in node["volumeMounts"].items:
            volume = volumes.get(mount["name"].string, mount["configMap"])
            data = self._data(volume) or {}
            paths = {each["path"].string: each["key"].string for each in volume["items"].items}
            for path, key in (paths or {key: key for key in data}).items():
                if key in data and mount["subPath"].string in ("", path):
                    inside = "" if mount["subPath"] else path
                    full = posixpath.normpath(posixpath.join(mount["mountPath"].string, inside))
                    yield full, data[key].value

    def _data(self, reference: YamlNode) -> Bindings | None:
        """Find a ConfigMap's entries. Of several that differ, none is known to be the one."""
        name = reference["name"]

        def is_meant(node: YamlNode) -> bool:
            namespaces = {self.namespace, node["metadata"]["namespace"].string} - {""}
            found = node["kind"].string, node["metadata"]["name"].string
            return found == ("ConfigMap", name.string) and len(namespaces) < 2

        if not name.string or OPEN in name.string:
            return None
        found = list(filter(is_meant, self.objects)) or filter(is_meant, self._from_tree(name))
        entries = [entries_of(each) for each in found]
        contents = {tuple((key, x.value.chars) for key, x in each.items()) for each in entries}
        return entries[0] if len(contents) == 1 else None

    def _from_tree(self, name: YamlNode) -> list[YamlNode]:
        tree = self.survey.tree
        if tree and name.place not in self.in_tree:
            texts = (tree.read(file) or "" for file in tree.manifests())
            parts = (x for text in texts if name.string in text for x in re.split("(?m)^---", text))
            named = (implied(each, name.place) for each in parts if name.string in each)
            self.in_tree[name.place] = [
                x for y in named for x in documents(y, Survey(), CONFIG_MAP)
            ]
        return self.in_tree.get(name.place, [])


def entries_of(config_map: YamlNode) -> Bindings:
    data, found = config_map["data"], {}
    for key, each in data.members.items():
        more = implied(OPEN if each.has_hole else "", each.place)
        found[key] = Binding(each.name, each.seen_from(data.place) + more)
    return found


def is_for_serving(predictor: YamlNode) -> bool:
    """Tell whether KServe starts Serving for a predictor. Its other runtimes speak version 2."""
    node = predictor["tensorflow"] or predictor["model"]
    runtime = node["runtime"].string + node["protocolVersion"].string
    is_tensorflow = predictor["tensorflow"] or node["modelFormat"]["name"].string == "tensorflow"
    return bool(is_tensorflow) and not re.search("triton|ovms|mlserver|v2", runtime)


def _limit(node: YamlNode) -> str | None:
    resources = node["resources"]
    # A line that has lost its indentation was meant as a limit.
    is_misplaced = node["limits"] or (resources["cpu"] and resources["limits"].exists)
    return resources["limits"]["cpu"].string or (OPEN if is_misplaced else None)


def _words(part: YamlNode, node: YamlNode, container: Process) -> list[Traced]:
    given = [_filled(each, node, container) for each in part.items]
    return [*given, implied(OPEN, part.place)] if part.has_hole or part.string else given


def _filled(scalar: YamlNode, node: YamlNode, container: Process) -> Traced:
    """Fill in $(N). Kubernetes leaves one that names no variable as it is."""

    def lookup(name: str) -> Traced | None:
        if name in container.variables:
            node.survey.spend(len(container.variables[name].value) // 10)
            return container.variables[name].value
        may_exist = node["envFrom"] or node["env"].has_hole or _SERVICE_VARIABLE.search(name)
        return None if may_exist else implied(f"$({name})", scalar.place)

    text = scalar.seen_from(container.place)
    # Kubernetes would refuse a $ in these, so the manifest goes through envsubst first.
    if "$" in f"{container.image}{container.cpus}{node['name'].string}":
        text = text.masked(_FOR_ENVSUBST, OPEN)
    return filled(text, _REFERENCE, lookup)
