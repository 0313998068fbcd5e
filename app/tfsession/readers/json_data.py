"""protobuf's JSON mapping, in snake or camel case."""

import json
import re
from collections import UserList
from decimal import Decimal
from functools import cached_property

from tfsession.core import budget, limits
from tfsession.core.config import Config
from tfsession.core.findings import too_deep
from tfsession.readers import nested
from tfsession.readers.data_tree import Datum, mapping
from tfsession.readers.inputs import Input

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
# An object, perhaps under `//` comments: `{"`, `{}`, or `{` and a typographic quote.
_START = r"""(?:\s++|//.*+)*+\{\s*+(?:["}\u201c]|//|/\*|\Z)"""
# Passes over all that JSON has, so it stops only at something else.
_PLAIN = rf"(?:[\s\d{{}}\[\]:.+eE-]++|{_STRING}|true|false|null|,(?![ \t]*+\n\s*+[}}\]]))*+"
# Where JSON stops, the start of Python: `True`, `'a'`, `dict(` or `args.n`.
_PYTHON = r"True|False|None|['#(*,]|\w+[.(]"
# In valid JSON, what comes before a value or a closing bracket: `, "key": `.
_BEFORE = re.compile(rf"[\s,]*+(?P<all>(?:(?P<key>{_STRING})\s*+:\s*+)?)")
# An entry that was cut from a larger object: `"key":`.
_ENTRY = r'\s*+"\w++"\s*+:'


def is_json(source: Input) -> bool:
    """Tell whether the input is JSON, even if broken, and is not a dict of Python's."""
    body = source.body
    if not re.match(_START, body):
        return bool(re.match(_ENTRY, body) and source.attempt(read_json))
    plain = re.match(_PLAIN, body)
    if plain is None or plain.end() == len(body):
        return True
    has_json_words = re.search(r"\b(?:true|false|null)\b", re.sub(_STRING, "", body))
    return bool(has_json_words or not re.compile(_PYTHON).match(body, plain.end()))


def read_json(source: Input) -> Config:
    body = source.body.rstrip()
    start, is_cut = len(body) - len(body.lstrip()), bool(re.match(_ENTRY, body))
    children = _Children(source, start if is_cut else start + 1)
    try:
        data = _DECODER.decode("{" + body.removesuffix(",") + "}" if is_cut else body)
    except json.JSONDecodeError as error:
        cause, fix = _cause(error)
        raise source.error(error.pos - is_cut, f"This is not valid JSON: {cause}.", fix) from None
    except RecursionError:
        raise too_deep() from None
    except (ValueError, ArithmeticError):
        raise source.error(start, "A number is far out of range.", "Correct it.") from None
    except KeyError:
        # The nodes say where the key is repeated.
        data = mapping(source, children)
    budget.spend(min(body.count(","), source.limits.text_values))
    is_scalar = not isinstance(data, dict | list)
    root = Datum("", data, start, start, len(body), () if is_scalar else children)
    return nested.config_in(source, root)


def _cause(error: json.JSONDecodeError) -> tuple[str, str]:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("//", "/*", "#")):
        return "it has a comment", "Remove the comment."
    if "trailing comma" in error.msg or before[-1:] + after[:1] in (",}", ",]"):
        return "a comma follows the last item", "Remove that comma."
    return error.msg.removesuffix(" at").lower(), "Check the quotes, commas and brackets."


class _Children(UserList[Datum]):
    """The outermost nodes. `json` keeps no places, and most configs need none, so they wait."""

    def __init__(self, source: Input, position: int) -> None:
        self.source, self.position = source, position

    @cached_property
    def data(self) -> list[Datum]:  # type: ignore[override]
        return _nodes(self.source, self.source.body + "}", self.position, 0)[0]


def _nodes(source: Input, text: str, position: int, depth: int) -> tuple[list[Datum], int]:
    """Read the entries or items from a position on. With them comes the end of their bracket."""
    if depth > limits.DEPTH:
        raise too_deep()
    nodes: list[Datum] = []
    while before := _BEFORE.match(text, position):
        first, start = before.span("all")
        if text[start] in "}]":
            break
        budget.spend(1)
        children: list[Datum] = []
        if text[start] in "{[":
            children, position = _nodes(source, text, start + 1, depth + 1)
            data = mapping(source, children) if text[start] == "{" else [x.data for x in children]
        else:
            data, position = _DECODER.raw_decode(text, start)
        key = _DECODER.raw_decode(text, first)[0] if before["key"] else len(nodes)
        nodes.append(Datum(key, data, first, start, position, children))
    return nodes, start + 1


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    data = dict(pairs)
    if len(data) < len(pairs):
        raise KeyError
    return data


# A float keeps its digits, since it may be meant for a 64-bit integer.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=Decimal)
