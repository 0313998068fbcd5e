"""What to say about a field name that a message lacks."""

from collections.abc import Iterator, Sequence
from functools import cache

from tfsession.core import paths
from tfsession.core.findings import Problem, nearest
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema import releases
from tfsession.core.schema.catalogue import fields_by_path
from tfsession.core.schema.types import Field, MessageType, releases_with, type_in


def no_such_field(root: MessageType, trail: Sequence[Field], parent: str, name: str) -> Problem:
    """Describe a field `name` that the message at the path `parent` lacks.

    `trail` has the fields that lead from `root` to that message.
    """
    path = paths.child(parent, name)
    having = releases_with(root, [*(field.name for field in trail), name])
    if having:
        detail = f"TensorFlow {root.release} has no such field."
        fix = f"It is in {releases.describe_releases(having)}. Choose such a release, or remove it."
        return Problem(path, detail, fix)
    owner = (trail[-1].type if trail else None) or root
    siblings = {_squashed(each): paths.child(parent, each) for each in owner.fields}
    word, everywhere = _squashed(name), _places(root)
    if word not in siblings:
        if word in everywhere:
            return Problem(path, "no such field at this level.", f"Its path is {everywhere[word]}.")
        elsewhere = next(_elsewhere(root, word), None)
        if elsewhere:
            return Problem(path, f"no such field in this {root.name}.", elsewhere)
    guess = _meant(word, siblings, everywhere)
    if guess:
        return Problem(path, "no such field.", f"Did you mean {guess}?")
    return Problem(path, "no such field.", "Search for the right one with `tfsession fields WORD`.")


def _meant(word: str, siblings: dict[str, str], everywhere: dict[str, str]) -> str | None:
    """Guess the path that a name stands for. A close match anywhere beats a loose one nearby."""
    for known in (siblings, everywhere):
        close = nearest(word, known, cutoff=0.75)
        if close:
            return known[close]
    for short, full in siblings.items():
        if len(word) > 3 and word in short:
            return full
    return siblings.get(nearest(word, siblings) or "")


def _elsewhere(root: MessageType, word: str) -> Iterator[str]:
    """Say which other message, or which later release, has a field of this name."""
    for name, message in MESSAGES.items():
        other = type_in(message.full_name, root.release)
        if other and other is not root and word in _places(other):
            yield f"{name} has {_places(other)[word]}. Choose that message, or remove the field."
    newest = type_in(root.full_name, releases.NEWEST)
    if newest and word in _places(newest):
        path = _places(newest)[word]
        having = releases_with(root, path.replace("[0]", "").split("."))
        yield f"Its path is {path}, in {releases.describe_releases(having)}."


def _squashed(name: str) -> str:
    return name.replace("_", "").replace("-", "").replace(" ", "").lower()


@cache
def _places(root: MessageType) -> dict[str, str]:
    """Find the shallowest path at which each name occurs."""
    deepest_first = sorted(fields_by_path(root), key=lambda path: path.count("."))[::-1]
    return {_squashed(path.rpartition(".")[2]): path for path in deepest_first}
