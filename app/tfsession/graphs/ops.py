"""The ops that each release has, as scripts/update_ops.py recorded them from its wheel.

The file maps each op to its distinct definitions, and each of those to the releases that have it.
"""

import base64
import gzip
import json
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from tfsession.graphs import protos
from tfsession.schema.releases import version
from tfsession.schema.types import Proto

FILE = Path(__file__).parent / "data" / "ops.json.gz"


def definition(op: str, release: str) -> Proto | None:
    """Return the release's OpDef."""
    return next(variants(op, [release]))[0]


def newest_definition(op: str) -> Proto | None:
    return next(iter(definitions(op)), None)


def definitions(op: str) -> list[Proto]:
    """List the distinct OpDefs of all releases, the newest first."""
    recorded = _tables()["ops"].get(op, {})
    newest_first = sorted(recorded, key=lambda each: version(recorded[each][-1]), reverse=True)
    return [_decoded("OpDef", each) for each in newest_first]


def variants(op: str, releases: Sequence[str]) -> Iterator[tuple[Proto | None, list[str]]]:
    """Yield each OpDef with those of the releases that have it, and None with the rest."""
    lacking = list(releases)
    for content, having in _tables()["ops"].get(op, {}).items():
        if wanted := [each for each in releases if each in having]:
            lacking = [each for each in lacking if each not in having]
            yield _decoded("OpDef", content), wanted
    if lacking:
        yield None, lacking


def kernels(op: str, release: str) -> Sequence[Proto]:
    """Return the op's KernelDefs that the release has on a machine without a GPU."""
    for content, having in _tables()["kernels"].get(op, {}).items():
        if release in having:
            return list(_decoded("KernelList", content).kernel)
    return ()


@lru_cache(maxsize=4096)
def function_attributes(op: str) -> frozenset[str]:
    """Name the attributes in which an op takes functions, such as the branches of If."""
    return frozenset(a.name for each in definitions(op) for a in each.attr if "func" in a.type)


def releases_with(op: str, attribute: str = "") -> set[str]:
    """Return the releases that have an op, or this attribute of it."""
    found: set[str] = set()
    for content, having in _tables()["ops"].get(op, {}).items():
        if not attribute or any(each.name == attribute for each in _decoded("OpDef", content).attr):
            found.update(having)
    return found


def names() -> list[str]:
    """List the ops of all releases."""
    return list(_tables()["ops"])


def graph_version(release: str) -> int:
    """Return the release's tf.version.GRAPH_DEF_VERSION."""
    return int(_tables()["graph_versions"][release])


@cache
def _decoded(message: str, content: str) -> Proto:
    return protos.message_class(message).FromString(base64.b64decode(content))


@cache
def _tables() -> Any:
    return json.loads(gzip.decompress(FILE.read_bytes()))
