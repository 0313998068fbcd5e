"""Models, traces and other files that are given where a config belongs.

An input is looked at here only once it has failed, or has left a doubt.
"""

import codecs
import re

from tfsession.core.config import Config, stated, type_of
from tfsession.core.findings import InputError, Problem, TooLargeError, too_large
from tfsession.core.input_text import decoded
from tfsession.core.message_table import CONFIG
from tfsession.core.schema.types import GRAPH, MessageType
from tfsession.graphs import kinds
from tfsession.readers.inputs import HEAD


def explained(error: InputError, given: bytes | str, of: MessageType, name: str) -> InputError:
    """Say what an input is, if it is another kind of file. One that is too large stays so."""
    wrong = _wrong_kind(given, of, name) or _wrong_text(given[:HEAD], name) or error
    return TooLargeError(*wrong.problems) if isinstance(error, TooLargeError) else wrong


def too_large_input(name: str, head: bytes, of: MessageType, most: int) -> InputError:
    """Make the error for a file that is past the limit `most`, of which `head` was read."""
    return explained(too_large(name, most), head, of, name)


def refuse(config: Config, name: str) -> None:
    """Raise an error if bytes that parsed as a config are another kind of file."""
    if config.original and _leaves_doubt(config):
        wrong = _wrong_kind(config.original, type_of(config), name)
        if wrong:
            raise wrong


def _leaves_doubt(config: Config) -> bool:
    # The other messages start with a string, which takes a whole node without complaint.
    if config.findings or type_of(config).message is not CONFIG:
        return True
    # So does the name of a device, with a trace.
    return not all(name.isprintable() for name in stated(config).device_count)


def _wrong_text(head: bytes | str, name: str) -> InputError | None:
    """Recognise a notebook, and bytes that a shell has saved as text."""
    text = decoded(head)
    if re.match(r'\s*+\{\s*+"(?:cells|nbformat)"', text):
        fix = "Give it to `tfsession scan` or `tfsession check`, or paste the cell with the config."
        return InputError(Problem(name, "This is a notebook, not a config.", fix))
    has_mark = isinstance(head, bytes) and head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF8))
    if has_mark and re.search(r"[\x00-\x08\x0e-\x1a]", text):
        detail = "These are bytes that were saved as text, as by PowerShell's >, which alters them."
        fix = "Write the file again with tfsession's -o, and not through the shell."
        return InputError(Problem(name, detail, fix))
    return None


def _wrong_kind(given: bytes | str, of: MessageType, name: str) -> InputError | None:
    kind = kinds.other_than_config(given, name)
    if kind is None or (kind is kinds.GRAPH and of.full_name == GRAPH):
        return None
    wanted = "a config" if of.message is CONFIG else f"a {of.name}"
    return kinds.wrong_kind(kind, wanted, name)
