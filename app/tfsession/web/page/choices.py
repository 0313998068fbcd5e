"""The lists that the page offers, as HTML. Their usual states are rendered once."""

from functools import lru_cache
from typing import Any

from markupsafe import Markup

from tfsession import presets, writers
from tfsession.schema.releases import RELEASES
from tfsession.situation import CONTEXTS
from tfsession.web.assets import templates
from tfsession.web.page.state import State

Options = tuple[tuple[str, str], ...]
_RELEASES = tuple((each, each) for each in reversed(RELEASES))


def releases(chosen: str) -> Markup:
    return _options(_RELEASES, chosen)


def contexts(chosen: str) -> Markup:
    return _options(tuple(CONTEXTS.items()), chosen)


def formats(message: str, chosen: str) -> Markup:
    return _options(tuple((each.name, each.title) for each in writers.formats_for(message)), chosen)


def goals(state: State) -> Markup:
    return Markup().join(
        _macros().goal(each, name in state.goals, state.arguments[name])
        if name in state.arguments
        else _plain_goal(name, name in state.goals)
        for name, each in presets.PRESETS.items()
        if state.message in each.messages
    )


def _options(options: Options, chosen: str) -> Markup:
    """What a link names that is not on offer is shown too, but not worth remembering."""
    render = _usual_options if chosen in dict(options) else _macros().options
    return Markup(render(options, chosen))


@lru_cache(maxsize=256)
def _usual_options(options: Options, chosen: str) -> Markup:
    return Markup(_macros().options(options, chosen))


@lru_cache(maxsize=64)
def _plain_goal(name: str, chosen: bool) -> Markup:
    return Markup(_macros().goal(presets.PRESETS[name], chosen, {}))


def _macros() -> Any:
    return templates.get_template("choices.html").module
