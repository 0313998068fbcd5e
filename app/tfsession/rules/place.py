"""What a check knows, besides the message that it looks at."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tfsession import paths
from tfsession.findings import Finding
from tfsession.messages import Message
from tfsession.schema.types import Proto
from tfsession.situation import Situation

Findings = Iterator[Finding]


class Place(NamedTuple):
    """Where a checked message stands, in its config and in the world.

    `prefix` is its path, with a dot. `root` is the whole config, whose message is `kind`.
    `session` is the ConfigProto in effect. If none was given, it is empty and `assumed` is true.
    """

    prefix: str
    release: tuple[int, int]
    context: str
    session: Proto
    assumed: bool
    kind: Message
    root: Proto
    situation: Situation

    @property
    def local(self) -> bool:
        return self.context == "local"

    def path(self, name: str, key: str | int | None = None) -> str:
        return self.prefix + name if key is None else paths.item(self.prefix + name, key)

    def below(self, name: str, index: int | None = None) -> "Place":
        return Place(self.path(name, index) + ".", *self[1:])


Check = Callable[[Proto, Place], Iterable[Finding]]
Checks = tuple[tuple[str, Check], ...]

UNLESS_SESSION = (
    " No session config was given, so the default one is assumed. If yours differs, check against"
    " it (--session), and force the composing."
)


def newer(message: Proto, name: str) -> Any:
    """Get a field that older releases lack. There it is as good as unset."""
    return getattr(message, name, ())
