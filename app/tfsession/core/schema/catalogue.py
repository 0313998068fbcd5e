"""Every field of a message, with its path, type, help and releases, and a search over them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from tfsession.core import limits, paths
from tfsession.core.dialects import scala
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema.help import Help, field_help, value_help
from tfsession.core.schema.types import Field, MessageType, releases_with

_SCALA_NAMES = {parameter.path: parameter.name for parameter in scala.PARAMETERS}
# By field name, the labels of the groups of fields, in the order in which a form shows them.
GROUPS = {
    "gpu_options": "GPU",
    "graph_options": "Graph optimization",
    "optimizer_options": "XLA and the classic optimizer",
    "rewrite_options": "Grappler",
    "rpc_options": "gRPC",
    "cluster_def": "Cluster",
    "experimental": "Experimental",
    "debug_options": "Debugger",
    "run_options": "Run options",
    "config_proto": "Session config",
    "pluggable_device_options": "Plug-in devices",
}


@cache
def common_labels(message: str) -> dict[str, str]:
    """Give the label of each common field, by its path."""
    sections = MESSAGES[message].common_fields.values()
    return {path: label for labels in sections for path, label in labels.items()}


@dataclass(frozen=True, eq=False)
class ListedField:
    """A field of `root`. Inside a list, `path` goes through the first item, and can be set."""

    root: MessageType
    path: str
    field: Field

    @property
    def help(self) -> Help:
        return field_help(self.field)

    @cached_property
    def releases(self) -> list[str]:
        return releases_with(self.root, self.path.replace("[0]", "").split("."))

    @property
    def values(self) -> dict[str, str]:
        """For an enum, the help of each value."""
        enum = self.field.enum
        return {name: value_help(enum, name) for name in enum.numbers} if enum else {}

    @property
    def scala_name(self) -> str | None:
        return _SCALA_NAMES.get(self.path.removeprefix("config_proto."))

    @property
    def label(self) -> str:
        """What a form calls it. Most fields have no label, and go by their name."""
        label = common_labels(self.root.name).get(self.path, "")
        if not label and self.field.type:
            return GROUPS.get(self.field.name, "")
        return label

    @cached_property
    def names(self) -> str:
        """The lower-case names that a search matches first."""
        # People write inter-op for inter_op.
        hyphenated = self.field.name.replace("_", "-")
        return f"{self.path} {hyphenated} {self.field.json_name} {self.scala_name or ''}".lower()

    @cached_property
    def words(self) -> str:
        """All that a search looks at."""
        # A form gathers the message's own single values under this word.
        group = "" if "." in self.path or self.label or self.field.type else "General"
        texts = (self.names, self.label, group, self.help.text, self.help.words, *self.values)
        return " ".join(texts).lower()


@cache
def catalogue(root: MessageType) -> tuple[ListedField, ...]:
    return tuple(ListedField(root, path, field) for path, field in fields_by_path(root).items())


@cache
def fields_by_path(root: MessageType) -> dict[str, Field]:
    return dict(_fields((root,), ""))


def search(root: MessageType, query: str) -> list[ListedField]:
    """Find the fields that match every word: anywhere in a name, or at a word's start elsewhere."""
    words = query.lower().split()[: limits.SEARCH_WORDS]
    if not words:
        return list(catalogue(root))
    starts = [re.compile(rf"(?<![a-z]){re.escape(word[:100])}") for word in words]
    found = (
        entry
        for entry in catalogue(root)
        if all(
            word in entry.names or start.search(entry.words)
            for word, start in zip(words, starts, strict=True)
        )
    )
    return sorted(found, key=lambda entry: _rank(entry, words))


def _rank(entry: ListedField, words: list[str]) -> tuple[bool, bool, bool, int, int]:
    """Make the key that sorts a search's results, the best first."""
    field = entry.field
    own = f"{field.name} {field.json_name} {entry.scala_name or ''} {entry.help.words}".lower()
    score = sum(2 for word in words if word.replace("-", "_") in own)
    if "-" in words[0] and field.name.startswith(words[0].replace("-", "_")):
        score += 1
    is_labelled = all(f" {word}" in f" {entry.label.lower()}" for word in words)
    if field.type and field.shape == "single":
        # A group comes before the fields in it only for its whole label.
        is_labelled = words == entry.label.lower().split()
    # TensorFlow Scala has a parameter for the fields that people usually set.
    if entry.scala_name:
        score += 2
    if "experimental" in entry.path:
        score -= 1
    # This repeats every field of gpu_options, and few need it.
    twin = "pluggable_device_options" in entry.path
    mentions = sum(entry.words.count(word) for word in words)
    return twin, field.name not in words, not is_labelled, -score, -mentions


def is_opaque(field: Field) -> bool:
    """Tell whether a field's own fields go unlisted: a graph's, or an attribute value's."""
    return field.type is not None and field.type.name in ("GraphDef", "AttrValue")


def type_name(field: Field) -> str:
    """Name a field's type for users: `int32`, `list of string`, `GPUOptions`."""
    named = field.type or field.enum
    name = named.name if named else field.kind
    if field.key:
        return f"map of {field.key.kind} to {name}"
    if field.shape == "list":
        return f"list of {name}"
    return name


def _fields(owners: tuple[MessageType, ...], parent: str) -> Iterator[tuple[str, Field]]:
    """Yield the fields of the last of some nested messages, and those inside them."""
    for field in owners[-1].fields.values():
        path = paths.child(parent, field.name)
        yield path, field
        if field.type and field.type not in owners and not is_opaque(field):
            inside = paths.item(path, 0) if field.shape == "list" else path
            yield from _fields((*owners, field.type), inside)
