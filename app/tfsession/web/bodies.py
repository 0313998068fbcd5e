"""Query strings, forms and JSON envelopes, taken apart."""

import json
import math
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser, parse_options_header
from starlette.requests import Request

from tfsession.core import limits
from tfsession.core.findings import InputError, Problem, too_deep, too_many_values

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
JSON = "application/json"
# The most for a body with a graph, a model or a trace, and the parts beside it.
UPLOAD_BYTES = limits.GRAPH_BYTES + limits.ENVELOPE_BYTES

Pairs = list[tuple[str, str]]


class Part(NamedTuple):
    name: str
    data: bytes
    is_file: bool
    file_name: str = ""

    @property
    def text(self) -> str:
        return self.data.decode(errors="surrogateescape")

    @property
    def is_blank(self) -> bool:
        """Whether this is a control that was left empty, which an empty file is not."""
        return not self.data and not self.is_file


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def pairs(encoded: bytes, most: int = limits.VALUES) -> Pairs:
    """Split a query or a form. Bytes that are not UTF-8 stay, for their field to refuse them."""
    if encoded.count(b"&") >= most:
        raise too_many_values(most)
    text = encoded.decode(errors="surrogateescape")
    return parse_qsl(text, keep_blank_values=True, errors="surrogateescape")


def parts(request: Request, body: bytes, most: int = limits.VALUES) -> list[Part]:
    """Split a multipart body, into bytes and in memory. Starlette's parser does neither."""
    found: list[Part] = []
    is_complete = False

    def add(part: Field | File) -> None:
        if len(found) == most:
            raise too_many_values(most)
        name = (part.field_name or b"").decode(errors="replace")
        if isinstance(part, Field):
            found.append(Part(name, part.value or b"", is_file=False))
        elif part.file_name or part.size:  # A browser sends an empty part for an unused file input.
            part.file_object.seek(0)
            file_name = (part.file_name or b"").decode(errors="replace")
            found.append(Part(name, part.file_object.read(), is_file=True, file_name=file_name))

    def finish() -> None:
        nonlocal is_complete
        is_complete = True

    try:
        boundary = parse_options_header(request.headers["content-type"])[1].get(b"boundary")
        config = {"MAX_MEMORY_FILE_SIZE": len(body)}
        parser = FormParser(MULTIPART, add, add, finish, boundary, config=config)
        parser.write(body)
    except InputError:
        raise
    except (FormParserError, ValueError):
        is_complete = False
    if not is_complete:
        detail = "The body is not complete multipart data."
        raise InputError(Problem("", detail, "Let the client set the boundary, as `curl -F` does."))
    return found


def only_part(given: list[Part], name: str) -> bytes | None:
    """Find the content of the part with this name, of which there may be one at most."""
    found = [part.data for part in given if part.name == name and not part.is_blank]
    if len(found) > 1:
        raise InputError(Problem(name, "the part is given twice.", "Keep one of them."))
    return found[0] if found else None


def envelope(body: bytes) -> dict[str, Any]:
    """Read a JSON object. A null counts as absent."""
    fix = "Send the inputs and the options as one JSON object."
    try:
        data = json.loads(body, object_pairs_hook=_object, parse_float=_number)
    except json.JSONDecodeError as error:
        detail = f"The body is not JSON: {error.msg.removesuffix(' at').lower()}."
        raise InputError(Problem("", detail, fix, error.lineno, error.colno)) from None
    except RecursionError:
        raise too_deep() from None
    except InputError:
        raise
    except ValueError:
        data = None
    if not isinstance(data, dict):
        raise InputError(Problem("", "The body is not a JSON object that can be read.", fix))
    return {key: value for key, value in data.items() if value is not None}


def _object(members: list[tuple[str, object]]) -> dict[str, object]:
    data: dict[str, object] = {}
    for key, value in members:
        if key in data:
            raise InputError(Problem(key, "the key is given twice.", "Keep one of them."))
        data[key] = value
    return data


def _number(text: str) -> float | str:
    """Read a float. One that overflows stays text, so that the range check refuses it."""
    number = float(text)
    return text if math.isinf(number) else number
