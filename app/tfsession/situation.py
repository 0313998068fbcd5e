"""All that lies outside a message, and decides what it does: where it runs, and with what."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfsession.findings import not_one_of

if TYPE_CHECKING:
    from tfsession.config import Config

LOCAL = "local"
CONTEXTS = {
    LOCAL: "A session in this process",
    "client": "A session that talks to a gRPC server",
    "server": "The config starts a gRPC server",
}


@dataclass(frozen=True, kw_only=True)
class Situation:
    """Where a config runs. Every part is optional. `parse` makes one from what users write."""

    # One of CONTEXTS.
    context: str | None = None
    # The ConfigProto that another message is used with.
    session: "Config | None" = None

    @property
    def context_in_effect(self) -> str:
        return self.context or LOCAL

    def options(self) -> list[tuple[str, str]]:
        """List the parts that a command's options or a query can state, as names and values."""
        options = []
        if self.context_in_effect != LOCAL:
            options.append(("context", self.context_in_effect))
        return options

    def filled_from(self, other: "Situation") -> "Situation":
        """Take from `other` each part that this one leaves out."""
        return Situation(
            context=self.context or other.context,
            session=self.session or other.session,
        )


UNSTATED = Situation()


def parse(*, context: str | None = None, session: "Config | None" = None) -> Situation:
    """Check the parts of a situation, as users write them."""
    if context is not None and context not in CONTEXTS:
        raise not_one_of("context", context, "a context", CONTEXTS)
    return Situation(context=context, session=session)
