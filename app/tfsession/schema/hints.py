"""What to say about a field name that a message lacks."""

from collections.abc import Iterator, Sequence
from functools import cache

from tfsession import paths
from tfsession.findings import Problem, nearest
from tfsession.messages import MESSAGES
from tfsession.schema import releases
from tfsession.schema.types import Field, MessageType, across_releases, type_in


def no_such_field(root: MessageType, trail: Sequence[Field], parent: str, name: str) -> Problem:
    """`trail` leads from `root` to the message at the path `parent`, which has no field `name`."""
    path = paths.child(parent, name)
    names = [field.name for field in trail]
    if having := releases_with(root, [*names, name]):
        detail = f"TensorFlow {root.release} has no such field."
        fix = f"It is in {releases.describe_releases(having)}. Choose such a release, or remove it."
        return Problem(path, detail, fix)
    owner = (trail[-1].type if trail else None) or root
    siblings = {_squashed(each): paths.child(parent, each) for each in owner.fields}
    word, everywhere = _squashed(name), _places(root)
    if word in siblings:
        return Problem(path, "no such field.", f"Did you mean {siblings[word]}?")
    if word in everywhere:
        return Problem(path, "no such field at this level.", f"Its path is {everywhere[word][0]}.")
    if elsewhere := next(_elsewhere(root, word), None):
        return Problem(path, f"no such field in this {root.name}.", elsewhere)
    if close := nearest(word, siblings, cutoff=0.75):
        return Problem(path, "no such field.", f"Did you mean {siblings[close]}?")
    if close := nearest(word, everywhere, cutoff=0.75):
        return Problem(path, "no such field.", f"Did you mean {everywhere[close][0]}?")
    partial = (full for short, full in siblings.items() if len(word) > 3 and word in short)
    if guess := next(partial, None) or siblings.get(nearest(word, siblings) or ""):
        return Problem(path, "no such field.", f"Did you mean {guess}?")
    return Problem(path, "no such field.", "Search for the right one with `tfsession fields WORD`.")


def releases_with(root: MessageType, names: Sequence[str]) -> list[str]:
    """The releases in which the field at the end of `names` exists."""
    return [each.release for each in across_releases(root) if field_at(each, names)]


def field_at(root: MessageType, names: Sequence[str]) -> Field | None:
    field: Field | None = None
    owner: MessageType | None = root
    for name in names:
        field = owner.by_spelling.get(name) if owner else None
        owner = field.type if field else None
    return field


def _elsewhere(root: MessageType, word: str) -> Iterator[str]:
    for name, message in MESSAGES.items():
        other = type_in(message.full_name, root.release)
        if other and other is not root and word in _places(other):
            yield f"{name} has {_places(other)[word][0]}. Choose that message, or remove the field."
    newest = type_in(root.full_name, releases.NEWEST)
    if newest and word in _places(newest):
        path = _places(newest)[word][0]
        having = releases_with(root, path.replace("[0]", "").split("."))
        yield f"Its path is {path}, in {releases.describe_releases(having)}."


def _squashed(name: str) -> str:
    return name.replace("_", "").replace("-", "").replace(" ", "").lower()


@cache
def _places(root: MessageType) -> dict[str, list[str]]:
    """Where each name occurs, shallowest first. Graphs and attribute values are left out."""
    places: dict[str, list[str]] = {}
    queue = [("", root)]
    for parent, owner in queue:
        for field in owner.fields.values():
            path = paths.child(parent, field.name)
            places.setdefault(_squashed(field.name), []).append(path)
            if field.type and not field.key and not field.type.holds_graph:
                seen = sum(each is field.type for _, each in queue)
                if seen < 2:
                    queue.append((path + "[0]" * (field.shape == "list"), field.type))
    return places
