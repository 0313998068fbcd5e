"""protobuf's text format. It becomes plain data, and so gets the checks of every other form.

tfsession reads more than the C++ parser in TensorFlow and TF Serving does, since people write
`yes` and `1.0`, but says where that one would stop.
"""

import codecs
import math
import re
import struct
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from tfsession.core import limits, paths
from tfsession.core.config import Config, noted, notices
from tfsession.core.findings import Finding, Rule, quoted
from tfsession.core.input_text import decoded, encoding_of
from tfsession.core.schema import scalars
from tfsession.core.schema.types import Field, MessageType
from tfsession.readers import data_tree, nested, paste
from tfsession.readers.data_tree import Datum
from tfsession.readers.inputs import LEAD, Input
from tfsession.readers.text_syntax import parse

# Such as `name:`, `name {` or `name [{`, but not `name::`.
_START = rf"{LEAD}\w++\s*+(?::(?!:)|(?:\[\s*+)?[{{<])"
# Such as `12`, `0x1F` or the octal `017`. Longer ones are out of every range.
_INTEGER = r"-?(?:(?P<hex>0[xX]0*[0-9a-fA-F]{1,20})|(?P<octal>0+[0-7]{0,30})|[1-9][0-9]{0,30})"
# Such as `-1`, `.5`, `1e-3f` or `inf`, but not `01` or `+1`.
_FLOAT = r"""(?x) -? (?: (?i:inf|infinity|nan)
    | (?: (?:0|[1-9][0-9]*+) (?:\.[0-9]*+)? | \.[0-9]++ ) (?:[eE][+-]?[0-9]++)? [fF]? )"""
_BOOLEANS = ("true", "True", "t", "false", "False", "f")
# What the default of each kind looks like when it is parsed, unless it is a 0.
_UNSTATED: dict[str, object] = {"string": b"", "bytes": b"", "message": {}}
_STRINGS = ("string", "bytes")
_COMMA = re.compile(f"{LEAD},")
_REFUSED = "The C++ parser in TensorFlow and TF Serving refuses"


def is_text(source: Input) -> bool:
    return bool(re.fullmatch(LEAD, source.code) or re.match(_START, source.body))


def read_text(source: Input) -> Config:
    root = parse(source)
    # It may be one field of some larger message, with the config as its value.
    is_wrapped = len(root.children) == 1 and nested.has_fields(source.type, root.children[0].data)
    config = nested.config_in(source, root, to_config) if is_wrapped else to_config(source, root)
    if root.children:
        return with_unseen_noted(source, config)
    if "#" in source.body:
        detail = "The input holds only comments, so the config is empty."
        fix = "Remove the # before what should count."
        return noted(config, notices.UNUSED_CONFIG.at("", detail, fix))
    return config


def to_config(source: Input, block: Datum) -> Config:
    """Check a parsed block as a config, with a warning wherever the C++ parser would stop."""
    reader = _FieldReader(source)
    return noted(
        data_tree.to_config(source, reader.message(source.type, block, "")), *reader.findings
    )


def with_unseen_noted(source: Input, config: Config) -> Config:
    """Name what an editor or a web page has added to a text, which its user cannot see."""
    if source.given.isascii():
        return config
    start = source.given[:4]
    start = start.encode(errors="replace") if isinstance(start, str) else start
    uncommented = re.sub(r"(?m)^[ \t]*+#.*+", "", decoded(source.given))
    additions = {
        "UTF-16": encoding_of(start) != "utf-8",
        "the byte-order mark at its start": start.startswith(codecs.BOM_UTF8),
        "its no-break spaces": paste.with_plain_spaces(uncommented) != uncommented,
    }
    found = " and ".join(name for name, is_there in additions.items() if is_there)
    fix = "Before they load this very file, save it as plain UTF-8."
    note = notices.LOOSE_TEXT.at("", f"{_REFUSED} {found}.", fix, "note")
    return noted(config, note) if found else config


class _FieldReader:
    """Gives parsed nodes the shape and the data of their fields, and gathers findings."""

    def __init__(self, source: Input) -> None:
        self.source = source
        self.findings: dict[Finding, None] = {}

    def message(self, of: MessageType, block: Datum, path: str) -> Datum:
        children = []
        for name, entries in _by_name(block).items():
            field = of.by_spelling.get(name)
            if field:
                children.append(self.field(field, entries, paths.child(path, field.name)))
            elif name in of.reserved_names:
                detail = f"TensorFlow {of.release} has retired this field, and skips it."
                here = paths.child(path, name)
                self.report(notices.UNKNOWN_FIELD, here, entries[0], detail, "Remove it.")
            else:
                # The checks on plain data find the best words for it.
                children.append(entries[0])
        return block._replace(data={each.key: each.data for each in children}, children=children)

    def field(self, field: Field, entries: list[Datum], path: str) -> Datum:
        """Join all the entries of one field."""
        head = entries[0]
        if head.key != field.name:
            self.report_loose(path, head, f"the name {head.key}", f"Write {field.name}.")
        if field.shape == "single":
            return self.single(field, entries, path)._replace(key=head.key)
        items = [item for each in entries for item in self.items(field, each, path)]
        if field.key:
            pairs = (self.map_entry(field, field.key, each, path) for each in items)
            # Of a key that is repeated, the last counts.
            items = list({each.key: each for each in pairs}.values())
            return head._replace(data={each.key: each.data for each in items}, children=items)
        items = [
            self.value(field, each._replace(key=index), paths.item(path, index))
            for index, each in enumerate(items)
        ]
        return head._replace(data=[each.data for each in items], children=items)

    def items(self, field: Field, entry: Datum, path: str) -> Sequence[Datum]:
        """List what one entry adds to a list or a map: `name: a`, or `name: [a, b]`."""
        if not isinstance(entry.data, list):
            return [entry]
        if entry.children and _COMMA.match(self.source.text, entry.children[-1].end):
            self.report_loose(path, entry, "a comma after the last item", "Remove it.")
        if not (field.type or field.key or ":" in self.source.text[entry.first : entry.start]):
            self.report_loose(path, entry, "this list without a colon", "Put : before [.")
        return entry.children

    def single(self, field: Field, entries: list[Datum], path: str) -> Datum:
        """Read one value. Another may follow only the default, which to protobuf is unset."""
        values: list[Datum] = []
        for entry in entries:
            items = entry.children if isinstance(entry.data, list) else ()
            if items:
                self.report_loose(path, entry, "a list for a single value", "Remove the brackets.")
            values += (self.value(field, each, path) for each in items or [entry])
        for earlier, later in pairwise(values):
            if field.type or field.oneof or not _is_default(field, earlier.data):
                detail = "the field is given twice, which TensorFlow's parser refuses."
                raise self.source.error(later.first, detail, "Join them into one.", field.name)
            if not _is_default(field, later.data):
                detail = "The text gives this field its default, and then a value, which wins."
                self.report(notices.SET_TWICE, path, later, detail, "Remove one of them.")
        return values[-1]

    def map_entry(self, field: Field, key_field: Field, entry: Datum, path: str) -> Datum:
        parts = _by_name(entry)
        if not isinstance(entry.data, dict) or parts.keys() - {"key", "value"}:
            fix = f"Write {field.name} {{ key: ... value: ... }} for each entry."
            raise self.source.error(entry.first, "a map entry has a key and a value.", fix, path)
        # What the entry leaves out is a default that takes no room.
        absent = Datum("", None, entry.first, entry.end, entry.end)
        keys = parts["key"] or [absent._replace(data=_UNSTATED.get(key_field.kind, "0"))]
        values = parts["value"] or [absent._replace(data=_UNSTATED.get(field.kind, "0"))]
        key = str(self.single(key_field, keys, path).data)
        value = self.single(field, values, paths.item(path, key))
        return value._replace(key=key, first=entry.first, last=entry.end)

    def value(self, field: Field, node: Datum, path: str) -> Datum:
        """Read a value. One of the wrong shape stays, for the checks on plain data to refuse."""
        data = node.data
        if field.type and isinstance(data, dict):
            return self.message(field.type, node, path)
        if field.type or isinstance(data, dict | list):
            return node
        if isinstance(data, bytes) != (field.kind in _STRINGS):
            fix = "Remove the quotes." if isinstance(data, bytes) else "Put the value in quotes."
            detail = "in the text format, strings have quotes and other values have none."
            raise self.source.error(node.first, detail, fix, field.name)
        if field.kind == "bytes":
            return node
        if field.kind == "string":
            return node._replace(data=data.decode(errors="surrogateescape"))
        value, is_strict = _meaning(field, data)
        if not is_strict:
            fix = f"Write {_spelling(field, value)}."
            self.report_loose(path, node, f"{quoted(data)} here", fix)
        return node._replace(data=value)

    def report_loose(self, path: str, node: Datum, what: str, fix: str) -> None:
        detail = f"{_REFUSED} {what}, so they cannot load this text."
        self.report(notices.LOOSE_TEXT, path, node, detail, fix)

    def report(self, rule: Rule, path: str, node: Datum, detail: str, fix: str) -> None:
        if len(self.findings) < limits.PROBLEMS:
            self.findings.setdefault(self.source.placed(rule.at(path, detail, fix), node.first))


def _by_name(block: Datum) -> defaultdict[str, list[Datum]]:
    entries = defaultdict(list)
    for entry in block.children:
        entries[str(entry.key)].append(entry)
    return entries


def _meaning(field: Field, word: str) -> tuple[object, bool]:
    """Turn a word into what the checks on plain data take, and tell whether it is strict."""
    if field.kind in ("float", "double"):
        digits = re.sub(r"(?<=[0-9.])[fF]\Z", "", word)
        return (_number(field, digits), True) if re.fullmatch(_FLOAT, word) else (digits, False)
    integer = re.fullmatch(_INTEGER, word)
    if integer is None:
        return word, word in (field.enum.numbers if field.enum else _BOOLEANS)
    number = int(word, 8 if integer["octal"] else 0)
    if field.kind == "bool" and number in (0, 1):
        return bool(number), word[0] != "-"
    return number, word[0] != "-" or field.kind in ("enum", "int32", "int64")


def _spelling(field: Field, value: object) -> str | None:
    """Spell a value as the C++ parser takes it. None means that it is no value of the field."""
    try:
        return scalars.to_text(field, scalars.checker(field)(value))
    except scalars.ScalarError:
        return None


def _is_default(field: Field, value: object) -> bool:
    return _spelling(field, value) == _spelling(field, "" if field.kind in _STRINGS else "0")


def _number(field: Field, digits: str) -> float:
    """Parse a number. One that is too large is infinite, as it is to the C++ parser."""
    number = float(digits)
    try:
        struct.pack("<f" if field.kind == "float" else "<d", number)
    except OverflowError:
        return math.copysign(math.inf, number)
    return number
