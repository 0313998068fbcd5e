"""A share link as a State."""

from contextlib import suppress
from dataclasses import replace

from tfsession import composer, presets
from tfsession.findings import InputError
from tfsession.messages import MESSAGES
from tfsession.web import query
from tfsession.web.bodies import Pairs
from tfsession.web.page import tree
from tfsession.web.page.state import State, build, replace_fields, to_link

# What other sites add to a link that they pass on.
_TRACKING = ("utm_", "fbclid", "gclid")


def from_link(given: Pairs) -> State:
    asked = query.parse([pair for pair in given if not pair[0].startswith(_TRACKING)])
    state = State(force=asked.force, variables=asked.variables, problems=[*asked.problems])
    state.choose(asked.options)
    for each in asked.kept:
        message, _, link = each.partition(":")
        if message in MESSAGES:
            state.kept[message] = link
    for spec in asked.presets:
        _put_preset(state, spec)
    for path, value in asked.values:
        if value is None:
            state.strays.append(("unset", path))
        elif path.startswith(("graph_def", "graphDef")) or not tree.put_value(
            state.type, state.fields, path, value
        ):
            state.strays.append((path, value))
    if base := asked.options.get("base"):
        state.strays.append(("base", base))
    if state.strays or _has_list(state):
        _follow_the_api(state, asked)
    return state


def _put_preset(state: State, spec: str) -> None:
    with suppress(InputError):
        preset, arguments = presets.parse(spec)
        if state.message in preset.messages and preset.name not in state.goals:
            state.goals.append(preset.name)
            state.arguments[preset.name] = {
                a.name: arguments.get(a.name, "") for a in preset.arguments
            }
            return
    state.strays.append(("preset", spec))


def _has_list(state: State) -> bool:
    return any(
        tree.known_fields(of)[name].shape == "list"
        for of, cell in tree.messages(state.type, state.fields)
        for name in cell.fields
    )


def _follow_the_api(state: State, asked: query.Query) -> None:
    """A link can say what no control can: `base`, `unset`, or a list that replaces a preset's.

    Unless the form already gives the API's config, show that config in the fields.
    """
    try:
        config = composer.build(query.recipe(asked, state.message, [], []))
    except InputError:
        return
    if state.strays:
        # Most often only `base` is in the way, and the goals can stay as they are.
        with suppress(InputError):
            goals, without_goals = state.goals, replace(asked, presets=[])
            replace_fields(
                state, composer.build(query.recipe(without_goals, state.message, [], []))
            )
            state.goals = goals
    with suppress(InputError):
        if not state.strays and build(state, to_link(state, [])) == config:
            return
    replace_fields(state, config)
