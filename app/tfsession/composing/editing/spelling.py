"""A config's data as a tree of entries, and how the text format, JSON and YAML spell one."""

import base64
import json
import textwrap
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from google.protobuf import text_encoding

from tfsession.core import paths
from tfsession.core.schema.types import Field, MessageType


class Branch(NamedTuple):
    """A field, or with a `key` one item of it. Its `data` is as `to_dict` gives it."""

    path: str
    field: Field
    key: str | int | None
    data: Any

    @property
    def is_collection(self) -> bool:
        return self.field.shape != "single" and self.key is None

    @property
    def children(self) -> list["Branch"]:
        if not self.is_collection:
            return fields_of(self.field.type, self.data, self.path) if self.field.type else []
        items = self.data.items() if self.field.key else enumerate(self.data)
        return [Branch(paths.item(self.path, key), self.field, key, each) for key, each in items]


def fields_of(of: MessageType, data: dict[str, Any], path: str = "") -> list[Branch]:
    held = (name for name in data if data[name] != [])
    return [Branch(paths.child(path, name), of.fields[name], None, data[name]) for name in held]


@dataclass(frozen=True)
class Style:
    """How new entries are written. `step` is one level of indentation, and None keeps to a line."""

    syntax: str
    step: str | None = "  "
    is_camel: bool = False

    def entry(self, branch: Branch) -> str:
        """Spell a value with its key, or an item of a list."""
        if self.syntax == "text":
            return self._text_entry(branch)
        data = self._data(branch)
        spelled = self._dumped([data] if isinstance(branch.key, int) else {self._key(branch): data})
        is_yaml_block = self.syntax == "yaml" and self.step is not None
        return spelled if is_yaml_block else textwrap.dedent(spelled[1:-1]).strip()

    def scalar(self, branch: Branch) -> str:
        if self.syntax == "text":
            return _text_scalar(branch.field, branch.data)
        # As the one item of a list in brackets, it gets the quotes that it needs in any place.
        return replace(self, step=None)._dumped([branch.data])[1:-1]

    def _text_entry(self, branch: Branch) -> str:
        field, inside = branch.field, [self.entry(each) for each in branch.children]
        if branch.is_collection:
            return ("\n" if self.step else " ").join(inside)
        value = f" {self._braced(inside)}" if field.type else f": {self.scalar(branch)}"
        if field.key:
            key = _text_scalar(field.key, branch.key)
            value = f" {self._braced([f'key: {key}', f'value{value}'])}"
        return field.name + value

    def _braced(self, entries: list[str]) -> str:
        if self.step and entries:
            return "{\n" + textwrap.indent("\n".join(entries), self.step) + "\n}"
        return f"{{ {' '.join(entries)} }}" if entries else "{}"

    def _key(self, branch: Branch) -> str | int:
        name = branch.field.json_name if self.is_camel else branch.field.name
        return name if branch.key is None else branch.key

    def _data(self, branch: Branch) -> object:
        """Give a branch's data, with its names in the document's case."""
        if isinstance(branch.data, list):
            return [self._data(each) for each in branch.children]
        if isinstance(branch.data, dict):
            return {self._key(each): self._data(each) for each in branch.children}
        return branch.data

    def _dumped(self, data: object) -> str:
        if self.syntax == "json":
            return json.dumps(data, indent=self.step)
        import yaml

        layout: Any = {"indent": len(self.step)} if self.step else {"default_flow_style": True}
        return str(yaml.safe_dump(data, width=2**30, sort_keys=False, **layout)).rstrip("\n")


def _text_scalar(field: Field, data: Any) -> str:
    if field.kind in ("string", "bytes"):
        raw = data.encode() if field.kind == "string" else base64.b64decode(data)
        return f'"{text_encoding.CEscape(raw, False)}"'
    # Unlike an enum's names, True, NaN and Infinity are in lower case.
    return str(data) if field.enum else str(data).lower()
