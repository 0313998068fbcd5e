"""The places that start TF Serving: in a script, a Dockerfile, a Compose file or a manifest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tfsession import budget, limits
from tfsession.findings import too_many_values
from tfsession.readers import paste
from tfsession.readers.source import Source

# Serving's program, its image or its entry point, such as tensorflow/serving:2.14.1.
MENTION = re.compile(r"tensorflow_model_server|tensorflow[/-]serving\b|tf_serving_entrypoint")
# A flag that concerns the session, or is meant to, such as --tensorflow_intra_op_parallelism=4.
SESSION_FLAG = re.compile(
    r"""(?x)(?<![\w-])
    (?P<name> --?(?: tensorflow[_-](?:int|sess|para)[\w-]++ | int(?:ra|er)[_-]op[\w-]++
                   | per[_-]process[\w-]++ | platform_config_file | allow_growth ) )
    (?: =\\?["']? (?P<value>
        (?:\$\{[^}\n]*+\}|\$\([^)\n]*+\)|\{\{[^\n}]*+\}\}|[^\s"'\\,;&|\]`)])*+ ) )?
    """
)
# A whole line, or the end of one: `# as before`.
_COMMENT = r"(?m)(?:^|(?<=\s))#.*+"
# A line with those that a backslash (or PowerShell's and cmd's marks) joins to it.
_STATEMENT = re.compile(r"(?:.*[\\`^][ \t]*+\n(?:[ \t]*+\n)*+)*+.*+\n?")
# NAME=VALUE, as after `export`, `ENV` or `-e`. Upper case tells it from a flag.
_ASSIGNMENT = re.compile(
    r"""(?<![\w$-])(?P<name>[A-Z][A-Z0-9_]*+)=(?P<value>"[^"\n]*+"|'[^'\n]*+'|[^\s"';]*+)"""
)
# A Dockerfile's older way: ENV NAME value.
_OLD_ENV = re.compile(r"ENV[ \t]++(?P<name>\w++)[ \t]++(?P<value>.*+)")
_SETS_FOR_LATER = re.compile(r"\s*+(?:export |ENV |Environment=|[A-Z][A-Z0-9_]*+=)")
_DOCKER_CPUS = re.compile(r"""--cpus[= ]["']?([\d.]++)""")
_DOCUMENT_KEY = re.compile(r"""(?m)(?:^|[\s{,])"?(?:image|args|command|entrypoint)"?:\s""")
_SHELLS = re.compile(r"(?:^|\s)-[a-z]*+(?<=c)\s")
# Where a container's entry keeps its CPU limit, in Kubernetes and in Compose.
_LIMITS = (("resources", "limits", "cpu"), ("deploy", "resources", "limits", "cpus"), ("cpus",))
# Stands for a value that the cluster fills in.
_LATER = "$(valueFrom)"


class Flag(NamedTuple):
    """`value` is None without an `=`. A flag `is_buried` inside another argument of a list."""

    name: str
    value: str | None
    position: int
    is_buried: bool = False


@dataclass
class Server:
    """One start of TF Serving."""

    position: int
    flags: list[Flag] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    cpus: str | None = None


def without_comments(source: Source) -> str:
    return paste.blanked(_COMMENT, source.code)


def find(source: Source) -> list[Server]:
    """List the servers that a text starts. If some have flags, the others only name Serving."""
    text = source.once(without_comments)
    if len(SESSION_FLAG.findall(text)) > limits.VALUES:
        raise too_many_values(limits.VALUES, "flags")
    if _DOCUMENT_KEY.search(text):
        containers = list(_in_documents(source))
        if containers:
            return containers
    servers = _in_commands(text)
    return [each for each in servers if each.flags] or servers[-1:]


def _flags(text: str, start: int, end: int) -> list[Flag]:
    return [Flag(x["name"], x["value"], x.start()) for x in SESSION_FLAG.finditer(text, start, end)]


def _in_commands(text: str) -> list[Server]:
    """Read the text as lines of a shell or a Dockerfile, or as a fragment that holds flags."""
    servers: list[Server] = []
    exported: dict[str, str] = {}
    for statement in _STATEMENT.finditer(text):
        budget.spend(1)
        line, flags = statement[0], _flags(text, *statement.span())
        if MENTION.search(line) or (flags and not servers):
            indent = len(line) - len(line.lstrip())
            cpus = _DOCKER_CPUS.search(line)
            # A container sees only the variables that its command passes on.
            inherited = {} if re.search(r"\b(?:docker|podman) ", line) else exported
            env = inherited | _assignments(line)
            servers.append(Server(statement.start() + indent, flags, env, cpus and cpus[1]))
        elif flags:
            servers[-1].flags += flags
        elif _SETS_FOR_LATER.match(line) and len(exported) < limits.ENV_VARIABLES:
            exported |= _assignments(line)
            if line.startswith("ENV ") and servers:
                servers[-1].env |= _assignments(line)
    return servers


def _assignments(line: str) -> dict[str, str]:
    old = _OLD_ENV.match(line)
    matches = [old] if old else _ASSIGNMENT.finditer(line)
    return {each["name"]: each["value"].strip().strip("\"'") for each in matches}


def _in_documents(source: Source) -> Iterator[Server]:
    """Read the text as YAML or JSON. A template that is neither gives nothing."""
    import yaml

    # The parser in C would overflow the stack on deep nesting.
    budget.spend(len(source.code) // 3)
    try:
        pending = list(yaml.compose_all(source.code, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError):
        return
    seen = set()
    for node in pending:
        # An alias can repeat a node, or make it hold itself.
        if id(node) in seen:
            continue
        seen.add(id(node))
        server = _container(source.once(without_comments), _members(node))
        if server:
            yield server
        else:
            pending += [*_members(node).values(), *_items(node)]


def _container(text: str, members: dict[str, Any]) -> Server | None:
    parts = [members[key] for key in ("image", "entrypoint", "command", "args") if key in members]
    words = [word for part in parts for word in _items(part) or [part] if word.id == "scalar"]
    budget.spend(len(words))
    command = " ".join(word.value for word in words)
    if not MENTION.search(command) and "--tensorflow_" not in command:
        return None
    server = Server(min(part.start_mark.index for part in parts), env=_container_env(members))
    has_shell = _SHELLS.search(command)
    for word in dict.fromkeys(words):
        flags = _flags(text, word.start_mark.index, word.end_mark.index)
        if not has_shell and word not in parts and len(word.value.split()) > 1:
            flags = [each._replace(is_buried=True) for each in flags]
        server.flags += flags
    if "cpuset" not in members:
        server.cpus = next(filter(None, (_scalar_at(members, keys) for keys in _LIMITS)), None)
    return server


def _container_env(members: dict[str, Any]) -> dict[str, str]:
    """Read `env` as Kubernetes has it, or `environment` in either of Compose's two ways."""
    node = members.get("env") or members.get("environment")
    env = {name: each.value for name, each in _members(node).items() if each.id == "scalar"}
    for item in _items(node):
        budget.spend(1)
        entry = _members(item)
        name = _scalar_at(entry, ("name",))
        if name:
            env[name] = _LATER if "valueFrom" in entry else _scalar_at(entry, ("value",)) or ""
        elif item.id == "scalar":
            name, equals, value = item.value.partition("=")
            env[name] = value if equals else _LATER
    return env


def _members(node: Any, may_merge: bool = True) -> dict[str, Any]:
    """Index a YAML mapping by key, with what `<<` merges in. Any other node has no members."""
    if node is None or node.id != "mapping":
        return {}
    budget.spend(len(node.value))
    own = {key.value: value for key, value in node.value if key.id == "scalar"}
    merged = own.pop("<<", None)
    if merged is not None and may_merge:
        for each in _items(merged) or [merged]:
            own = _members(each, may_merge=False) | own
    return own


def _items(node: Any) -> list[Any]:
    return node.value if node is not None and node.id == "sequence" else []


def _scalar_at(members: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    *outer, last = keys
    for key in outer:
        members = _members(members.get(key))
    node = members.get(last)
    return str(node.value) if node is not None and node.id == "scalar" else None
