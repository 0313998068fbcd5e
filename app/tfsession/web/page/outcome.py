"""What a Draft comes to: its output, or the reasons why there is none."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from tfsession.composing import checking, composer, editing
from tfsession.composing.layers import File
from tfsession.core import limits, situation
from tfsession.core.config import Config, edits, source_of, with_source
from tfsession.core.findings import Finding, InputError, RefusedError, TooLargeError
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema import releases
from tfsession.core.situation import Situation
from tfsession.core.source import Gap
from tfsession.deployments.bindings import typed_variables
from tfsession.web import answers, query
from tfsession.web.page import goals, notes, pasting, shelves, stating
from tfsession.web.page.draft import WHERE, Draft
from tfsession.web.page.notes import Note
from tfsession.web.page.sheets import MARK
from tfsession.web.page.shelves import ChosenFile
from tfsession.writers.job import Output

# What a link's `force` accepts: the errors that it has when it is opened.
ALL_ERRORS = "on"
# The problems' paths that name a control of the page, and not a field.
_CONTROLS = (*WHERE, "to", "signature", "tags", "variable")
_STAYS_OPEN = "It stays as it is in your file, unless you give it a value."


@dataclass(kw_only=True)
class Outcome:
    """With `problems` there is no output. A refusal has a config and findings, and no output."""

    situation: Situation
    goals: Config | None
    values: stating.Values
    # The paths of the run-time values.
    variables: list[str]
    problems: list[Note]
    # The large files that the output needs, and that did not come with this request.
    awaited: list[ChosenFile]
    # The format of `output`. It is binary if the config is too large for the one asked for.
    to: str = ""
    config: Config | None = None
    output: Output | None = None
    findings: list[Finding] = field(default_factory=list)
    # The fields that the user's own file leaves open, and that stay so.
    left_open: list[Note] = field(default_factory=list)
    # The stamps of the errors that hold the output back, or would but for the user's say.
    errors: str = ""

    @property
    def is_forced(self) -> bool:
        return bool(self.errors and self.output)


def settle(draft: Draft) -> Outcome:
    """Make a Draft's parts agree with each other, and find all that needs no Config."""
    sheet = draft.sheet
    sheet.strays = [(name, text) for name, text in sheet.strays if text.strip()]
    problems = [each for each in draft.remarks if each.severity == "error"]
    where = situation.UNSTATED
    for name in ("context", "host", "cpus", "env", "model"):
        try:
            where = situation.parse(**{name: _part(draft, name)}).filled_from(where)
        except InputError as error:
            problems += notes.of_error(error, name)
    layer, goal_faults = goals.combine(sheet, draft.type, where)
    # While the model is away, a goal that needs it is not at fault.
    if draft.model is None or where.model is not None:
        problems += goal_faults
    values = stating.of_tree(draft.type, sheet.fields, layer)
    needed = [each for each in (sheet.graph, draft.model_file) if each]
    return Outcome(
        situation=where,
        goals=layer,
        values=values,
        variables=_tie_variables(draft, values),
        problems=problems + values.faults[: limits.PROBLEMS],
        awaited=[each for each in needed if draft.shelf.is_awaited(each)],
    )


def work_out(draft: Draft, service_url: str, to: str, despite: str = "") -> Outcome:
    """Compose, check and write a Draft. `despite` has the stamps of accepted errors."""
    outcome = replace(settle(draft), to=to)
    questions = [each for each in outcome.problems if each.is_question]
    if to == composer.SAME.name:
        outcome.problems = [each for each in outcome.problems if not each.is_question]
        for each in questions:
            outcome.left_open.append(Note(each.detail, _STAYS_OPEN, "note", each.path))
    try:
        # Even with a part missing, this finds the faults in the others.
        config = _build(draft, outcome)
        if not (outcome.problems or outcome.awaited):
            outcome.config = config
            _write(draft, outcome, config, service_url, despite)
        elif outcome.problems == questions and not outcome.awaited:
            # These findings hold whatever the user puts into the open fields.
            gaps = tuple(Gap(each.path, each.detail) for each in questions)
            outcome.findings = checking.check(with_source(config, gaps=gaps), outcome.situation)
    except editing.CannotEditError as error:
        outcome.problems += map(notes.of_finding, error.findings)
    except InputError as error:
        for each in notes.of_error(error):
            control = each.path if each.path in _CONTROLS else outcome.values.control_for(each.path)
            outcome.problems.append(replace(each, control=control))
    if outcome.config and outcome.problems:
        with suppress(InputError):
            outcome.findings = checking.check(outcome.config, outcome.situation)
    _remember_findings(draft, outcome)
    return outcome


def _part(draft: Draft, name: str) -> Any:
    """Read one part of the situation. Code for a model names the user's file, or its folder."""
    if name != "model":
        text = draft.where(name).strip()
        return typed_variables(text) if name == "env" else text
    file = draft.model_file
    if draft.model is None or file is None or draft.shelf.is_awaited(file):
        return None
    model = answers.model_from(draft.shelf.need(file), draft.signature, draft.tags)
    path = draft.model.name.rpartition("/")[0] if model.kind == "SavedModel" else draft.model.name
    return replace(model, location=path or None)


def _tie_variables(draft: Draft, values: stating.Values) -> list[str]:
    """Tie each run-time value to its control, and list the paths. A blank field keeps its mark."""
    controls = {path: MARK + name for name, path in values.paths.items()}
    tied: dict[str, str | None] = {}
    for each in draft.sheet.variables:
        with suppress(InputError):
            if not each.startswith(MARK):
                each = controls.get(edits.resolve(draft.type, each)[-1].path, each)
        name = each.removeprefix(MARK)
        is_blank_row = each.startswith(MARK) and "[" in name and name not in values.paths
        tied[each] = None if is_blank_row else values.paths.get(name, name)
    draft.sheet.variables = list(tied)
    return list(dict.fromkeys(path for path in tied.values() if path is not None))


def _build(draft: Draft, outcome: Outcome) -> Config:
    sheet, typed = draft.sheet, outcome.values.typed
    asked = query.parse([*sheet.strays, ("tf", draft.where("tf"))])
    graphs, graph_field = [], MESSAGES[draft.message].graph_field
    if graph_field and sheet.graph and sheet.graph not in outcome.awaited:
        graphs.append(File(graph_field, draft.shelf.need(sheet.graph, graph_field)))
    recipe = query.recipe(asked, draft.message, [], graphs, outcome.situation)
    recipe = replace(
        recipe,
        presets=[*(goals.specs(sheet) if outcome.goals else ()), *asked.presets],
        layers=[*(each.value for each in typed if each.value and not each.path), *recipe.layers],
        values=[*(each for each in typed if each.path), *recipe.values],
        names=(),
    )
    config = composer.build_to_check(recipe)
    if outcome.to != composer.SAME.name:
        return with_source(config, platform_file=sheet.platform_file or None)
    source, given = source_of(pasting.read_source(draft)), outcome.values.paths.values()
    gaps = tuple(gap for gap in source.gaps if gap.path not in given)
    return with_source(config, **vars(replace(source, gaps=gaps, findings=config.findings)))


def _write(draft: Draft, outcome: Outcome, config: Config, service_url: str, despite: str) -> None:
    if composer.find_format(outcome.to).name not in answers.CHEAP_FORMATS:
        try:
            answers.check_renderable(config)
        except TooLargeError:
            outcome.to = "binary"
    where = outcome.situation
    if variables := source_of(config).situation.env:
        # What the user's own file sets holds for it, whatever the form's box says.
        where = replace(where, env={**where.env, **variables})
    produce = partial(
        composer.produce,
        config,
        outcome.to,
        where,
        variables=outcome.variables if composer.FORMATS[outcome.to].takes_variables else (),
        service_url=service_url,
        also_in=releases.RELEASES if releases.means_all(draft.where("tf")) else (),
    )
    try:
        outcome.output = produce()
    except editing.CannotEditError:
        raise
    except RefusedError as refusal:
        outcome.findings, outcome.errors = list(refusal.findings), _stamps(refusal.findings)
        accepted = {*draft.sheet.accepted.split(), *despite.split()}
        if ALL_ERRORS in accepted or accepted.issuperset(outcome.errors.split()):
            outcome.output = produce(force=True)
    if outcome.output:
        outcome.findings = list(outcome.output.findings)


def _remember_findings(draft: Draft, outcome: Outcome) -> None:
    """Keep the findings on a large file, and show them for as long as it is not checked again."""
    model = None if draft.outline and draft.outline.packed else draft.model
    draft.large = [each.id for each in (draft.sheet.graph, model) if each and not each.packed]
    if outcome.awaited:
        outcome.findings, outcome.errors = draft.last_findings, _stamps(draft.last_findings)
    else:
        draft.last_findings = outcome.findings[: limits.PROBLEMS] if draft.large else []


def _stamps(findings: Iterable[Finding]) -> str:
    errors = ((each.rule, each.path) for each in findings if each.severity == "error")
    return " ".join(dict.fromkeys(map(shelves.stamp, errors)))
