"""A service of a Compose file to its process."""

import posixpath
import re

from tfsession.core import limits
from tfsession.deployments import docker, programs, shell, words
from tfsession.deployments.bindings import Binding, Bindings, filled, values_of
from tfsession.deployments.process import Process, Survey
from tfsession.deployments.traced import OPEN, Traced, implied
from tfsession.deployments.yaml_nodes import YamlNode, documents

# Compose fills in $N and ${N:-4} from the shell that it is run in. $$ is a $.
_REFERENCE = re.compile(r"\$\$|\$[A-Za-z_]\w*+|\$\{(?:[^{}]|\{[^{}]*+\})*+\}")
# A string, or a backslash with what follows it.
_QUOTED = re.compile(r"""(?s)"(?:[^"\\]|\\.)*+"|'[^']*+'|\\.""")
# What it splits into words: a command up to the first operator of a shell.
_BEFORE_OPERATOR = re.compile(r"""(?s)\A(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\\.|[^;&|<>])*+""")
_LIMIT_KEYS = ("cpus", "cpu_quota", "cpu_period", "cpuset")


def start_all(services: YamlNode, survey: Survey) -> None:
    """Add each service, but for those that are there to be extended and serve on no port."""
    bases = (each["extends"] for each in services.members.values())
    extended = {each.string or each["service"].string for each in bases if not each["file"]}
    for name, service in services.members.items():
        if service.members and (name not in extended or service["ports"]):
            start(service, services, survey)


def start(service: YamlNode, services: YamlNode, survey: Survey) -> None:
    """Add what a service starts. `services` holds those that it may extend."""
    layers = _layers(service, services, survey)
    own = {key: each for layer, _ in layers for key, each in layer.members.items()}
    image, command = own.get("image", service["image"]), own.get("command", service["command"])
    entry = own.get("entrypoint", service["entryPoint"])
    place = next((service[x] for x in ("image", "command") if service.writes(x)), service).place
    written = {key: _filled(own[key], place).chars for key in _LIMIT_KEYS if key in own}
    for deployed in (layer["deploy"]["resources"]["limits"]["cpus"] for layer, _ in layers):
        written |= {"cpus": _filled(deployed, place).chars} if deployed else {}
    container = Process(
        place=place,
        image=_filled(image, place).chars,
        cpus=docker.limit(written),
        inlet=service.inlet("command") if command is service["command"] or not command else None,
    )
    if layers[0][0]["extends"]:
        container = container.lacking("A service", service["extends"].place)
    for layer, folder in layers:
        files = [each["path"] or each for each in layer["env_file"].items or [layer["env_file"]]]
        paths = (_filled(each, place) for each in files if each)
        container = docker.with_env_files(container, paths, survey, folder)
    for layer, _ in layers:
        container = container.having(_variables(layer["environment"], place))
    entry_words = _words(entry, place) if entry else None
    started = programs.in_container(container, entry_words, _words(command, place))
    values = (each.value for each in container.variables.values())
    shell.launch(started, survey, [*entry.texts, *command.texts, *values])


def _layers(service: YamlNode, services: YamlNode, survey: Survey) -> list[tuple[YamlNode, str]]:
    """List the services that one extends, and last itself, each with the folder of its file."""
    layers, folder = [(service, "")], ""
    while (base := layers[0][0]["extends"]) and len(layers) < limits.DEPTH:
        if base["file"]:
            text = survey.beside(base["file"].text, folder) or Traced()
            folder = posixpath.join(folder, posixpath.dirname(base["file"].string))
            root = next(documents(text, survey, re.compile(r"\S")), base)
            services = root["services"] or root
        found = services[base.string or base["service"].string]
        if not found:
            break
        layers.insert(0, (found, folder))
    return layers


def _filled(node: YamlNode, place: int) -> Traced:
    return filled(node.seen_from(place), _REFERENCE, values_of({}))


def _words(node: YamlNode, place: int) -> list[Traced]:
    more = [implied(OPEN, node.place)] if node.has_hole else []
    if not node.is_a("scalar"):
        return [*(_filled(each, place) for each in node.items), *more]
    text = _filled(node, place)
    kept = text.findall(_BEFORE_OPERATOR)[0]
    detail = "Compose starts no shell, and ends a command at the first ; & | < or >."
    programs.lose(node.survey, [text[len(kept) :]], detail, "Put the command into sh -c '...'.")
    return [*words.split(kept.sub(_QUOTED, _kept_line_end)), *more]


def _kept_line_end(escape: Traced) -> Traced:
    """Spell an escaped line end so that it survives `words.split`, as it survives Compose."""
    return escape if escape.chars != "\\\n" else implied("'\n'", escape.end - 1)


def _variables(node: YamlNode, place: int) -> Bindings:
    """Read `environment`: a mapping, or a list of NAME=VALUE."""
    found: Bindings = {}
    for name, each in node.members.items():
        value = _filled(each, place) if each else each.name.opened()
        if each.raw.tag.endswith(":bool") and value.chars.lower() in ("true", "false"):
            value = Traced(value.chars.lower(), value.places)
        found[name] = Binding(each.name, value)
    for item in node.items:
        # In a branch of a template, the name is known, but not whether it is set.
        key, _ = item.text.partition("=")
        _, given = _filled(item, place).partition("=")
        found[key.chars] = Binding(key, key.opened() if given is None else given)
    return found
