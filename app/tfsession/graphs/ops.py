"""The ops that each release has, as scripts/update_ops.py recorded them, and the types of a node.

Each line of the file is a name, a tab and a JSON value, so that only the ops in use are parsed.
An op has its distinct "definitions" and "kernels" in base64, each with the releases that have it.
Under GRAPH_VERSIONS is each release's version of GraphDef.
"""

import base64
import gzip
import json
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

from tfsession.core import limits
from tfsession.core.schema.releases import RELEASES, version
from tfsession.core.schema.types import Proto
from tfsession.graphs import protos

FILE = Path(__file__).parent / "data" / "ops.tsv.gz"
GRAPH_VERSIONS = "#graph-versions"
PLACEHOLDERS = ("Placeholder", "PlaceholderV2")
CALLS = ("PartitionedCall", "StatefulPartitionedCall")
# DT_FLOAT_REF is DT_FLOAT plus this.
REF = 100
# Every release has the types up to DT_UINT64.
LAST_COMMON_TYPE = 23

Releases = frozenset[str]
EVERY_RELEASE = Releases(RELEASES)


@cache
def lines() -> dict[str, bytes]:
    """Return the file's JSON values by name, still unparsed."""
    pairs = (line.split(b"\t") for line in gzip.decompress(FILE.read_bytes()).splitlines())
    return {name.decode(): value for name, value in pairs}


@cache
def graph_version(release: str) -> int:
    """Return the release's tf.version.GRAPH_DEF_VERSION."""
    return int(json.loads(lines()[GRAPH_VERSIONS])[release])


@lru_cache(maxsize=4096)
def _recorded(op: str, part: str) -> list[tuple[Proto, Releases]]:
    recorded = json.loads(lines().get(op, "{}")).get(part, {})
    message = protos.message_class("KernelList" if part == "kernels" else "OpDef")
    newest_first = sorted(recorded.items(), key=lambda pair: version(pair[1][-1]), reverse=True)
    return [
        (message.FromString(base64.b64decode(x)), Releases(having)) for x, having in newest_first
    ]


def definitions(op: str) -> list[Proto]:
    """List the distinct OpDefs of all releases, the newest first."""
    return [each for each, _ in _recorded(op, "definitions")]


def variants(
    op: str, releases: Releases, part: str = "definitions"
) -> Iterator[tuple[Proto | None, Releases]]:
    """Yield each OpDef with those of the releases that have it, and None with the rest.

    The part "kernels" has the op's KernelLists instead, on a machine without a GPU.
    """
    for each, having in _recorded(op, part):
        if having & releases:
            yield each, having & releases
            releases -= having
    if releases:
        yield None, releases


def in_release(op: str, release: str, part: str = "definitions") -> Proto | None:
    return next((each for each, having in _recorded(op, part) if release in having), None)


def releases_with(op: str, attribute: str = "") -> set[str]:
    """Return the releases that have an op, or this attribute of it."""
    found: set[str] = set()
    for definition, having in _recorded(op, "definitions"):
        if not attribute or any(each.name == attribute for each in definition.attr):
            found |= having
    return found


@lru_cache(maxsize=4096)
def function_attributes(op: str) -> frozenset[str]:
    """Name the attributes in which an op takes functions, such as the branches of If."""
    return frozenset(a.name for each in definitions(op) for a in each.attr if "func" in a.type)


def attribute(node: Proto, name: str, definition: Proto | None = None) -> Proto:
    """Return a node's AttrValue, or else the definition's default, or else an empty one."""
    # Indexing a map with a key that it lacks would add the key.
    if name in node.attr:
        return node.attr[name]
    known = definition.attr if definition else ()
    defaults = (each.default_value for each in known if each.name == name)
    return next(defaults, protos.message_class("AttrValue")())


def types_in(value: Proto) -> list[int]:
    return [value.type] if value.HasField("type") else value.list.type[: limits.ARGUMENT_TENSORS]


def argument_types(node: Proto, definition: Proto, argument: Proto) -> list[int]:
    if argument.type:
        return [argument.type]
    return types_in(attribute(node, argument.type_attr or argument.type_list_attr, definition))


def tensor_types(node: Proto, definition: Proto, arguments: Iterable[Proto]) -> list[int] | None:
    """List the DataType of each tensor of these arguments, if the node tells them."""
    found: list[int] = []
    for argument in arguments:
        count, types = 1, argument_types(node, definition, argument)
        if name := argument.number_attr or argument.type_list_attr:
            length = attribute(node, name, definition)
            if not (length.HasField("i") or length.HasField("list")):
                return None
            count = length.i or len(length.list.type)
        if count > limits.ARGUMENT_TENSORS or (count and not types):
            return None
        if argument.is_ref:
            types = [number % REF + REF for number in types]
        found += types * count if argument.number_attr else types
    return found


def input_types(node: Proto) -> list[int] | None:
    """Do as `tensor_types` for a node's inputs, by the newest definition of its op."""
    known = definitions(node.op)
    return tensor_types(node, known[0], known[0].input_arg) if known else None


def output_types(node: Proto) -> list[int] | None:
    known = definitions(node.op)
    return tensor_types(node, known[0], known[0].output_arg) if known else None
