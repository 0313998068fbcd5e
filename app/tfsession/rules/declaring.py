"""How a rule is written, and what its check knows besides the value that it looks at.

A check gets each value that one of its keys names, and yields a Hit for each fault in it:

    GPUOptions               each such message, at any depth
    GPUOptions.allow_growth  that field, wherever it has other than its default
    ConfigProto with model   that part of the situation, if it is given with such a config
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tfsession.core import paths
from tfsession.core.findings import Change, Evidence, Finding, Rule, Severity
from tfsession.core.message_table import Message
from tfsession.core.schema.types import Proto
from tfsession.core.situation import Situation


class Place(NamedTuple):
    """Where a checked value stands: at `path`, under `key`, and for a field in `parent`.

    `root` is the whole config, whose message is `kind`. `release` is `tf` as numbers.
    `session` is the ConfigProto in effect. If none was given, it is empty and `assumed` is true.
    """

    path: str
    key: str
    parent: Proto
    tf: str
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

    def child(self, name: str) -> str:
        return paths.child(self.path, name)

    def item(self, key: str | int) -> str:
        return paths.item(self.path, key)

    def beside(self, name: str) -> str:
        """Make the path of another field of `parent`."""
        return paths.child(self.path.rpartition(".")[0], name)


class Hit(NamedTuple):
    """One case in which a rule fires. Without a `severity`, it has the rule's."""

    path: str
    detail: str
    fix: str
    severity: Severity | None = None
    change: Change | None = None


Hits = Iterator[Hit]
# A whole Finding is one of another rule.
Check = Callable[[Any, Place], Iterable[Hit | Finding]]

DECLARED: list[Rule] = []
CHECKS: defaultdict[str, list[tuple[Rule, Check]]] = defaultdict(list)


def rule(name: str, severity: Severity, evidence: Evidence, *keys: str) -> Callable[[Check], Rule]:
    """Turn a function into a rule, whose summary is its docstring."""

    def declare(check: Check) -> Rule:
        made = Rule(name, severity, evidence, " ".join((check.__doc__ or "").split()))
        DECLARED.append(made)
        also(made, *keys)(check)
        return made

    return declare


def also(of: Rule, *keys: str) -> Callable[[Check], None]:
    """Give a rule one more check."""

    def add(check: Check) -> None:
        for key in keys:
            CHECKS[key].append((of, check))

    return add


def setting(path: str, value: object) -> Change:
    """Make the fix that gives a field a value."""
    return Change(values={path: str(value)})


def removing(path: str) -> Change:
    return Change(values={path: None})


def unless_session(hit: Hit) -> Hit:
    """Mark a hit that holds only for the default session, which had to be assumed."""
    fix = f"{hit.fix} This holds only for a default session, as no other was given."
    return hit._replace(fix=fix, change=Change(options={"session": ""}))


def newer(message: Proto, name: str) -> Any:
    """Get a field that older releases lack. There it is as good as unset."""
    return getattr(message, name, ())
