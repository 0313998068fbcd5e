"""YAML. Its scalars stay words until a field says what they are, so `OFF` is never false."""

import re
from collections import ChainMap
from collections.abc import Iterator
from typing import Any

from tfsession.core import budget, limits
from tfsession.core.config import Config, noted, notices
from tfsession.core.findings import Change, too_deep, too_many_values
from tfsession.core.schema.scalars import Word
from tfsession.readers import nested, paste, text
from tfsession.readers.data_tree import Datum, mapping
from tfsession.readers.inputs import Input

_START = r"(?:\s++|#.*+|%YAML.*+)*+"
# Such as `key: ` or `"a key": `.
_KEY = r"""(?:[\w./-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+:(?:\s|\Z)"""
# What only YAML has: a key alone on its line or before `|` or `&`, a list's `- `, or `---`.
_BLOCK = r"""(?m)^[ \t]*+(?:[\w"'./-]++:[ \t]*+(?:[&|>!].*+|\#.*+)?$(?!\s*+[{\["'<])|-[ \n]|---)"""
# A document marker, or a mapping in braces: `{key: `.
_MARKED = rf"{_START}(?:---|\{{{_START}(?:{_KEY}|\}}))"
# A comment with bytes that were not UTF-8.
_UNDECODED_COMMENT = r"""(?<!\S)#[^#\n"'\udc80-\udcff]*+[\udc80-\udcff].*+"""
# The dash before an item of a list, which is not one in a comment.
_DASH = re.compile(r"(?:[^#-]++|#.*+)*+(-)")
_CHARS_IN_VALUE = 256
_NULLS = ("", "~", "null", "Null", "NULL")


def is_yaml(source: Input) -> bool:
    body = source.body
    if re.match(_MARKED, body):
        return True
    if not re.match(rf"{_START}(?:- )?{_KEY}", body) or re.search(r"(?m)^[ \t]*+\w++ *+[{<]", body):
        return False
    if re.search(_BLOCK, body):
        return True
    # Flat lines can be both. Unless the file's name decides, the text format has the first claim.
    has_claim = _is_named_yaml(source) or not source.attempt(text.read_text)
    return has_claim and bool(source.attempt(read_yaml))


def read_yaml(source: Input) -> Config:
    documents, end = _documents(source), len(source.body.rstrip())
    root = Datum("", mapping(source, documents), end, end, end, documents)
    config = nested.config_in(source, documents[0] if len(documents) == 1 else root)
    is_plainly_yaml = _is_named_yaml(source) or re.match(_MARKED, source.body)
    if documents and not is_plainly_yaml and not re.search(_BLOCK, source.body):
        detail = "These lines are YAML and not the text format, so TF Serving cannot load them."
        fix = "If it is to load this very file, write the config in the text format."
        change = Change(options={"to": "text"})
        return noted(config, notices.LOOSE_TEXT.at("", detail, fix, "note", change))
    return config


def _is_named_yaml(source: Input) -> bool:
    return source.name.lower().endswith((".yaml", ".yml"))


def _documents(source: Input) -> list[Datum]:
    import yaml

    events = yaml.parse(_prepared(source.body), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    composer = _Composer(source, events)
    documents: list[Datum] = []
    try:
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                document = composer.node(event, f"document {len(documents) + 1}", 0)
                documents += [] if document.data is None else [document]
    except yaml.MarkedYAMLError as error:
        position = error.problem_mark.index if error.problem_mark else 0
        fix = "Check the quotes and the indentation, which must not mix tabs and spaces."
        raise source.error(position, f"This is not valid YAML: {error.problem}.", fix) from None
    except (UnicodeError, yaml.YAMLError):
        detail = "This is not valid YAML: it has a character that YAML does not allow."
        raise source.error(0, detail, "Save it as UTF-8, and escape control characters.") from None
    return documents


class _Composer:
    """Makes nodes of the parser's events, so that the limits hold before anything is expanded."""

    def __init__(self, source: Input, events: Iterator[Any]) -> None:
        self.source, self.events = source, events
        # The outermost mapping is no value.
        self.count = -1
        # The data of each anchor, and how many values it counts for.
        self.anchors: dict[str, tuple[object, int]] = {}

    def node(self, event: Any, key: str | int, depth: int) -> Datum:
        """Read the value that starts with an event."""
        if depth > limits.DEPTH:
            raise too_deep()
        start, before = event.start_mark.index, self.count
        # A block of text ends with its line break.
        end = start + len(self.source.body[start : event.end_mark.index].rstrip())
        node = Datum(key, None, start, start, end)
        if _kind(event) == "Alias":
            if event.anchor not in self.anchors:
                detail = "This alias names no anchor that ends before it."
                raise self.source.error(start, detail, "Write the value out.")
            data, count = self.anchors[event.anchor]
            self.spend(count)
            return node._replace(data=data)
        if event.tag and not re.fullmatch(r"tag:yaml.org,2002:(?!python)\w+", event.tag):
            raise self.source.error(start, "This tag is not followed.", "Write a plain value.")
        self.spend(1)
        if _kind(event) == "Scalar":
            # A long string counts for more, or its aliases would multiply it.
            self.spend(len(event.value) // _CHARS_IN_VALUE)
            node = node._replace(data=_scalar(event))
        else:
            node = self.collection(event, node, depth)
        if event.anchor:
            self.anchors[event.anchor] = node.data, self.count - before
        return node

    def collection(self, opening: Any, node: Datum, depth: int) -> Datum:
        is_list, end = _kind(opening) == "SequenceStart", node.start
        children: list[Datum] = []
        for event in self.events:
            first = event.start_mark.index
            if _kind(event).endswith("End"):
                break
            if is_list:
                child = self.node(event, len(children), depth + 1)
                dash = _DASH.match(self.source.body, end, first + 1)
                first = dash.start(1) if dash and not opening.flow_style else first
            elif _kind(event) == "Scalar":
                child = self.node(next(self.events), event.value, depth + 1)
            else:
                raise self.source.error(first, "A key must be a plain word.", "Write it out.")
            children.append(child._replace(first=first))
            end = child.end
        # A block's end is marked at whatever comes next.
        node = node._replace(end=event.end_mark.index if opening.flow_style else end)
        data = [x.data for x in children] if is_list else _merged(mapping(self.source, children))
        return node._replace(data=data, children=children)

    def spend(self, values: int) -> None:
        self.count += values
        if self.count > self.source.limits.text_values:
            raise too_many_values(self.source.limits.text_values)
        budget.spend(4 * values)


def _merged(data: dict[str | int, Any]) -> dict[str | int, Any]:
    """Add what `<<` merges in. Of several mappings, the first wins."""
    bases = data["<<"] if isinstance(data.get("<<"), list) else [data.get("<<")]
    if all(isinstance(each, dict) for each in bases):
        del data["<<"]
        return dict(ChainMap(data, *bases))
    return data


def _prepared(body: str) -> str:
    """Blank what libyaml would stop at: comments in an old encoding, and tabs for indentation."""
    if not body.isascii():
        body = paste.blanked(_UNDECODED_COMMENT, body)
    # Tabs beside spaces are left to be refused, since their width is not known.
    if "\t" not in body or re.search(r"(?m)^ ++\S", body):
        return body
    return paste.blanked(r"(?m)^\t++", body)


def _kind(event: object) -> str:
    return type(event).__name__.removesuffix("Event")


def _scalar(event: Any) -> object:
    if event.style or event.tag:
        return event.value
    if re.fullmatch(r"[+-]?\.(?:inf|Inf|INF|nan|NaN|NAN)", event.value):
        return Word(event.value.replace(".", ""))
    return None if event.value in _NULLS else Word(event.value)
