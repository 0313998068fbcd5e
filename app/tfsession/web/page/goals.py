"""The goals: how the page groups them, what choosing one does, and what they set."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tfsession.composing import presets
from tfsession.composing.presets import CONFLICTS, PRESETS, Preset
from tfsession.core.config import Config, stated, type_of, walk
from tfsession.core.findings import InputError
from tfsession.core.schema.types import MessageType
from tfsession.core.situation import Situation
from tfsession.web.page import tree
from tfsession.web.page.notes import Note
from tfsession.web.page.sheets import MARK, Sheet


class Group(NamedTuple):
    """Goals under one title. Those of `one_of` exclude each other."""

    title: str
    one_of: tuple[str, ...] = ()
    others: tuple[str, ...] = ()

    def chosen(self, sheet: Sheet) -> str:
        """Name the goal whose radio button is on. A second one from a link gets a checkbox."""
        return next((name for name in sheet.goals if name in self.one_of), "")

    def offered(self, sheet: Sheet, message: str) -> list[Preset]:
        members = (PRESETS[name] for name in (*self.one_of, *self.others))
        return [each for each in members if message in each.messages or each.name in sheet.goals]

    def matches(self, members: list[Preset], search: str) -> bool:
        """Tell whether one of these goals has every word of a search."""
        texts = (f"{self.title} {each.name} {each.goal} {each.why}".lower() for each in members)
        return any(all(word in text for word in search.lower().split()) for text in texts)


_THREADS = ("container", "single-thread", "latency", "throughput", "caller-thread")
# By the name of their radio buttons.
GROUPS = {
    "goal.memory": Group("GPU memory", ("gpu-memory", "gpu-fraction"), ("gpu-growth",)),
    "goal.devices": Group("Devices", ("gpus", "cpu-only")),
    "goal.threads": Group("Threads", _THREADS),
}
_GROUPED = {name for each in GROUPS.values() for name in (*each.one_of, *each.others)}
GROUPS["goal.rest"] = Group("More", others=tuple(name for name in PRESETS if name not in _GROUPED))
# Another control says the same, so these boxes show only while a link has filled them.
RARE_BOXES = ("preset.container.cpus", "preset.gpu-memory.count")


def add(sheet: Sheet, of: MessageType, name: str) -> None:
    """Choose a goal. It takes the place of those that it excludes, and of the values it sets."""
    for other in list(sheet.goals):
        if other == name or (name, other) in CONFLICTS or (other, name) in CONFLICTS:
            drop(sheet, of, other)
    sheet.goals.append(name)
    for path in paths_of(name, of):
        tree.clear(of, sheet.fields, path)


def drop(sheet: Sheet, of: MessageType, name: str) -> None:
    """Give a goal up, with its rows and the run-time marks on its values."""
    if name in sheet.goals:
        sheet.goals.remove(name)
        sheet.fields.drop_spare_rows()
        typed = dict(sheet.fields.controls())
        gone = {MARK + path for path in paths_of(name, of) if not typed.get(path)}
        sheet.variables = [each for each in sheet.variables if each not in gone]


def paths_of(name: str, of: MessageType) -> list[str]:
    """List the paths that a goal sets with its usual arguments."""
    examples = {each.name: each.example for each in PRESETS[name].arguments}
    with suppress(InputError):
        return list(settings(presets.combine([presets.spelled(name, examples)], of)))
    return []


def settings(layer: Config) -> dict[str, str]:
    """Give the value at each path of a config."""
    return {each.path: each.text for each in walk.leaves(type_of(layer), stated(layer))}


def specs(sheet: Sheet) -> list[str]:
    """Spell the chosen goals as the API takes them."""
    return [presets.spelled(name, _arguments(sheet, name)) for name in sheet.goals]


def combine(sheet: Sheet, of: MessageType, at: Situation) -> tuple[Config | None, list[Note]]:
    """Make the goals' layer. Without any goal, or with a faulty one, there is none."""
    layer, spelled = None, specs(sheet)
    if faults := list(_faulty_arguments(sheet)):
        return None, faults
    # They are added one by one, so that a problem stands beside the goal that brought it.
    for count, name in enumerate(sheet.goals, 1):
        try:
            layer = presets.combine(spelled[:count], of, at)
        except InputError as error:
            return None, [_note(name, each.detail, each.suggestion) for each in error.problems]
    return layer, []


def _arguments(sheet: Sheet, name: str) -> dict[str, str]:
    texts = {each.name: sheet.box(f"preset.{name}.{each.name}") for each in PRESETS[name].arguments}
    return {argument: text.strip() for argument, text in texts.items() if text.strip()}


def _faulty_arguments(sheet: Sheet) -> Iterator[Note]:
    for name in sheet.goals:
        for each in PRESETS[name].arguments:
            text = _arguments(sheet, name).get(each.name, each.default)
            if text is None:
                fix = f"Type a value, such as {each.example}."
                yield _note(name, f"“{each.label}” is blank.", fix)
                continue
            try:
                each.read(text)
            except InputError as error:
                (problem,) = error.problems
                yield _note(name, f"{each.label}: {problem.detail}", problem.suggestion)


def _note(name: str, detail: str, fix: str | None) -> Note:
    return Note(detail, fix or "", path=PRESETS[name].goal, control=f"preset.{name}")
