"""What a Draft comes to: its output, or the reasons why there is none."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from tfsession import budget, composer, limits, situation, surveys, writers
from tfsession.config import Config, diagnosis, edits, stated, with_reading
from tfsession.findings import Finding, InputError, Problem, RefusedError, TooLargeError
from tfsession.messages import MESSAGES
from tfsession.schema import releases
from tfsession.situation import Situation
from tfsession.web import answers, query
from tfsession.web.bodies import Pairs
from tfsession.web.page import files, goals, notes, pasting, tree, uploads, values
from tfsession.web.page.draft import MARK, Draft
from tfsession.web.page.files import File
from tfsession.web.page.notes import Note
from tfsession.writers.job import Output

# What a link's `force` accepts: the errors that it has when it is opened.
ALL_ERRORS = "on"
# The problems' paths that name a control of the page, and not a field.
_CONTROLS = ("tf", "to", "context", "host", "cpus", "env", "signature", "tags", "variable")
_STEPS_FOR_A_CONTROL = 12


@dataclass
class Outcome:
    """With `problems` or `awaited` there is no output. A refusal has a config and no output."""

    values: values.Values
    # The typed values as edits, and the paths of the run-time values.
    settings: Pairs
    variables: list[str]
    situation: Situation
    goals: Config | None
    problems: list[Note]
    # The large files that the output needs, and that did not come with this request.
    awaited: list[File]
    config: Config | None = None
    output: Output | None = None
    findings: list[Finding] = field(default_factory=list)
    # The stamps of the errors that hold the output back, or would but for the user's say.
    errors: str = ""
    # The config is too large to write in the chosen format, so `output` is binary.
    is_too_large: bool = False

    @property
    def is_forced(self) -> bool:
        return bool(self.errors and self.output)

    @property
    def is_refused(self) -> bool:
        return bool(self.errors and not self.output)


def work_out(draft: Draft, service_url: str, to: str, anyway: bool = False) -> Outcome:
    """Compose, check and write a Draft. `anyway` writes it despite any errors."""
    outcome = settle(draft)
    try:
        outcome.config = _build(draft, outcome)
        answers.foresee_work_on(outcome.config)
        if not outcome.problems and not outcome.awaited:
            _write(draft, outcome, outcome.config, service_url, to, anyway)
    except InputError as error:
        outcome.problems += (_placed(draft, outcome, each) for each in error.problems)
    lacks_goals = draft.sheet.goals and outcome.goals is None
    if outcome.awaited or outcome.values.faults or lacks_goals or _has_lost_graph(draft):
        # Without all its parts, it is not the user's config.
        outcome.config = None
    elif outcome.config and outcome.problems:
        with suppress(InputError):
            outcome.findings = composer.check(outcome.config, outcome.situation)
    return outcome


def settle(draft: Draft) -> Outcome:
    """Make a Draft's parts agree with each other, and find all that needs no Config."""
    sheet, of = draft.sheet, draft.type
    draft.to = draft.format
    sheet.strays = [(name, text) for name, text in sheet.strays if text.strip()]
    budget.foresee(_STEPS_FOR_A_CONTROL * tree.size(of, sheet.fields, len(sheet.strays)))
    _name_unknown_fields(draft)
    pasting.drop_outdated_notes(draft)

    problems = [each for each in draft.remarks if each.severity == "error"]
    awaited = _absent_files(draft, problems)
    where = _situation(draft, problems)
    layer, goal_faults = goals.combine(sheet, of, where)
    if draft.model is None or where.model is not None:
        problems += goal_faults
    from_goals = goals.as_tree(layer) if layer else tree.BLANK
    values.add_goal_rows(sheet.fields, from_goals, of)
    found = values.of_tree(of, sheet.fields, from_goals)
    problems += found.faults[: limits.PROBLEMS]

    settings = found.typed
    if layer and found.unknown:
        # Nameless fields come with the lists around them, which would replace those of the goals.
        settings = [*goals.items(layer), *settings]
    variables = _tie_variables(draft, found, keep_loose=bool(goal_faults))
    return Outcome(found, settings, variables, where, layer, problems, awaited)


def _has_lost_graph(draft: Draft) -> bool:
    return draft.sheet.graph is not None and draft.shelf.is_lost(draft.sheet.graph)


def _name_unknown_fields(draft: Draft) -> None:
    """Turn bytes that one release could not name into fields, in a release that can."""
    for of, cell in tree.messages(draft.type, draft.sheet.fields):
        if cell.unknown and of.release == draft.type.release:
            with suppress(InputError):
                message = stated(diagnosis.from_bytes(of, cell.unknown, limits.CONFIG))
                cell.unknown = b""
                tree.put_message(of, cell, message)


def _absent_files(draft: Draft, problems: list[Note]) -> list[File]:
    """List the files that only the browser has. One that it has lost is a problem."""
    awaited = []
    graph_field = MESSAGES[draft.message].graph_field
    for file, control in ((draft.sheet.graph, graph_field), (draft.model, "model")):
        if file is None or control is None:
            continue
        if draft.shelf.is_lost(file):
            problems.append(notes.of_problem(replace(uploads.lost(file), path=control), control))
        elif file.id not in draft.shelf.data:
            awaited.append(file)
    return awaited


def _situation(draft: Draft, problems: list[Note]) -> Situation:
    """Take each part of the situation that is valid, and report the others."""
    given = {"context": draft.context, "host": draft.shown_host, "cpus": draft.cpus.strip()}
    parts: list[dict[str, object]] = [{name: text} for name, text in given.items() if text]
    if draft.env.strip():
        lines = [line.strip() for line in draft.env.splitlines()]
        parts.append({"env": [line for line in lines if not line.startswith("#")]})
    where = situation.UNSTATED
    for part in parts:
        try:
            where = situation.parse(**part).filled_from(where)  # type: ignore[arg-type]
        except InputError as error:
            problems += (notes.of_problem(each, *part) for each in error.problems)
    if draft.model and draft.model.id in draft.shelf.data:
        try:
            data = draft.shelf.data[draft.model.id]
            where = replace(where, model=answers.model_from(data, draft.signature, draft.tags))
        except InputError as error:
            problems += (notes.of_problem(each, "model") for each in error.problems)
    return where


def _tie_variables(draft: Draft, found: values.Values, keep_loose: bool) -> list[str]:
    """Tie each run-time value to its control, drop those whose value is gone, and list the paths.

    While a goal is faulty, its values are not known, and `keep_loose` keeps their marks.
    """
    sheet = draft.sheet
    controls = {path: name for name, path in found.paths.items()} if sheet.variables else {}
    tied: dict[str, str | None] = {}
    for each in sheet.variables:
        name = (
            each.removeprefix(MARK) if each.startswith(MARK) else controls.get(_usual(draft, each))
        )
        if name is None:
            tied[each] = each
        elif name in found.paths or keep_loose:
            tied[MARK + name] = found.paths.get(name)
    sheet.variables = list(tied)
    return list(dict.fromkeys(path for path in tied.values() if path is not None))


def _usual(draft: Draft, path: str) -> str:
    """Spell a link's path as the form does."""
    with suppress(InputError):
        return edits.resolve(draft.type, path)[-1].path
    return path


def _build(draft: Draft, outcome: Outcome) -> Config:
    sheet = draft.sheet
    tf = releases.NEWEST if releases.means_all(draft.tf) else draft.tf
    asked = query.parse([*sheet.strays, ("tf", tf)])
    if outcome.values.unknown:
        asked.options.setdefault("base", query.to_base64(outcome.values.unknown))
    asked.values[:0] = outcome.settings
    graph_field = MESSAGES[draft.message].graph_field
    graph = []
    if graph_field and sheet.graph and sheet.graph.id in draft.shelf.data:
        graph.append(composer.File(graph_field, draft.shelf.data[sheet.graph.id]))
    recipe = query.recipe(asked, draft.message, [], graph)
    if asked.presets:
        # A link's presets that fit no goal. They are judged together with the goals.
        recipe = replace(recipe, presets=[*goals.specs(sheet), *asked.presets])
    elif outcome.goals:
        recipe = replace(recipe, layers=[outcome.goals, *recipe.layers])
    config = composer.build(replace(recipe, names=(), situation=outcome.situation))
    if sheet.platform_file:
        config = with_reading(config, platform_file=sheet.platform_file)
    return config


def _write(
    draft: Draft, outcome: Outcome, config: Config, service_url: str, to: str, anyway: bool
) -> None:
    chosen = writers.find_format(to)
    if chosen.name not in answers.CHEAP_FORMATS:
        try:
            answers.check_renderable(config)
        except TooLargeError:
            outcome.is_too_large, chosen = True, writers.FORMATS["binary"]

    def produce(force: bool) -> Output:
        return composer.produce(
            config,
            chosen.name,
            outcome.situation,
            variables=outcome.variables if chosen.takes_variables else (),
            force=force,
            service_url=service_url,
        )

    try:
        outcome.output = produce(force=False)
    except RefusedError as refusal:
        outcome.findings = list(refusal.findings)
        errors = [files.stamp((f.rule, f.path)) for f in refusal.findings if f.severity == "error"]
        outcome.errors = " ".join(dict.fromkeys(errors))
        accepted = draft.sheet.accepted.split()
        if anyway or ALL_ERRORS in accepted or set(errors) <= set(accepted):
            outcome.output = produce(force=True)
    if outcome.output:
        outcome.findings = list(outcome.output.findings)
    if releases.means_all(draft.tf):
        outcome.findings = _in_all_releases(config, outcome)


def _in_all_releases(config: Config, outcome: Outcome) -> list[Finding]:
    """Check the bytes in every release, and add what only writing them has turned up."""
    budget.foresee(limits.LIGHT_STEPS)
    found = surveys.check_all(lambda _: config, outcome.situation)
    seen = {(each.rule, each.path) for each in found}
    written = [each for each in outcome.findings if (each.rule, each.path) not in seen]
    return composer.ranked([*found, *written])


def _placed(draft: Draft, outcome: Outcome, problem: Problem) -> Note:
    if problem.path in _CONTROLS:
        return notes.of_problem(problem, problem.path)
    return notes.of_problem(problem, values.control_for(draft.type, outcome.values, problem.path))
