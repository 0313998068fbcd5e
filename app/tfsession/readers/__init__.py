"""An input in any form to a Config.

Every command imports this, so the readers themselves are imported only when there is an input.
"""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from tfsession import limits
from tfsession.config import Config
from tfsession.readers.other_files import too_large_input
from tfsession.schema.types import MessageType

if TYPE_CHECKING:
    from tfsession.readers.forms import FORMS, RULES

__all__ = ["FORMS", "RULES", "limits_for", "read", "too_large_input"]


def limits_for(of: MessageType) -> limits.Limits:
    if of.holds_graph:
        return limits.LOCAL_GRAPH
    return limits.CONFIG


def read(
    given: bytes | str,
    of: MessageType,
    form: str | None = None,
    within: limits.Limits | None = None,
    name: str = "",
) -> Config:
    """Read an input in the given form, or else in the one that is detected.

    `of` may be any message type, since a file can fill a field such as `graph_def`. `name` is
    that of the input's file, if it has one.
    """
    brace = "{" if isinstance(given, str) else b"{"
    if given[:1] == brace and form in (None, "json"):
        config = _json_shortcut()(given, of)
        if config is not None:
            return config
    from tfsession.readers import dispatch
    from tfsession.readers.source import Source

    return dispatch.read(Source(given, of, within or limits_for(of), name), form)


@cache
def _json_shortcut() -> Callable[[bytes | str, MessageType], Config | None]:
    """Import the reader of small JSON once. An import statement would add a tenth to its time."""
    from tfsession.readers.json_data import read_plain

    return read_plain


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Load the tables FORMS and RULES on first use."""
        if name not in ("FORMS", "RULES"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from tfsession.readers import forms

        return getattr(forms, name)
