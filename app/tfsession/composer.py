"""The main job: layers in, a checked Config out. Python, the CLI and the service all call this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from tfsession import gaps, hosts, presets, readers, rules, writers
from tfsession.config import (
    Config,
    edits,
    empty,
    merge,
    noted,
    notices,
    reading,
    superseded,
    type_of,
)
from tfsession.findings import (
    SEVERITIES,
    Finding,
    InputError,
    Problem,
    RefusedError,
    Rule,
    TooLargeError,
    not_one_of,
)
from tfsession.layers import File, Layer, as_config, as_edit
from tfsession.limits import Limits
from tfsession.messages import CONFIG
from tfsession.schema import releases
from tfsession.schema.types import MessageType, message_type
from tfsession.situation import UNSTATED, Situation
from tfsession.writers.job import SERVICE_URL, Job, Output

BINARY_AS_FORM = Rule(
    "binary-as-form",
    "warning",
    "input",
    "Bytes were posted with a form's content type, as by `curl -d`, which strips newlines.",
)


@dataclass(frozen=True)
class Recipe:
    """All that a config is made from. Presets come first, then layers, then values.

    A string among `values` is `PATH=VALUE`. `form` and `limits` hold for every layer that is text
    or bytes. `names` says what to call each layer when there are several. `problems` were found
    on the way here, and are reported with the others. `variables` are the paths that a snippet
    takes at run time, which an input may therefore leave open.
    """

    message: str = CONFIG.name
    tf: str | None = None
    presets: Sequence[str] = ()
    layers: Sequence[Layer] = ()
    values: Sequence[str | edits.Edit | File] = ()
    names: Sequence[str] = ()
    form: str | None = None
    limits: Limits | None = None
    problems: Sequence[Problem] = ()
    situation: Situation = UNSTATED
    variables: Sequence[str] = ()


def build(recipe: Recipe) -> Config:
    """Merge a recipe into one config, not yet checked. An error lists every part's problems."""
    of = message_type(recipe.message, recipe.tf)
    problems = [*recipe.problems]
    if recipe.form is not None and recipe.form not in readers.FORMS:
        raise not_one_of("from", recipe.form, "an input form", readers.FORMS)
    unreadable: list[Problem] = []
    layers = _read_layers(recipe, of, unreadable)
    if recipe.presets:
        # A preset may need what an input implies, such as a manifest's CPU limit.
        situation = recipe.situation
        for each in reversed(layers):
            situation = situation.filled_from(reading(each).situation)
        with _Collect(problems):
            layers.insert(0, presets.combine(list(recipe.presets), of, situation))
    problems += unreadable
    changes: list[edits.Edit] = []
    for value in recipe.values:
        with _Collect(problems):
            changes.append(as_edit(value, of, recipe.limits))
    config, *later = layers or [empty(of)]
    for each in later:
        config = merge(config, each)
    if changes:
        with _Collect(problems):
            config = edits.apply(config, changes)
    if problems:
        raise InputError(*problems)
    return _complete(config, recipe)


def read(given: str | bytes, message: str, tf: str | None, form: str | None) -> Config:
    """Read one input as a Config, without the cost of a Recipe."""
    config = readers.read(given, message_type(message, tf), form)
    if tf is not None:
        config = noted(config, *releases.release_findings(tf))
    return _closed(config, UNSTATED)


def read_each(recipe: Recipe) -> list[Config]:
    """Read each of a recipe's layers as a Config of its own."""
    problems: list[Problem] = []
    configs = _read_layers(recipe, message_type(recipe.message, recipe.tf), problems)
    if problems:
        raise InputError(*problems)
    return [_complete(each, recipe) for each in configs]


def read_session(layer: Layer, tf: str | None) -> Config:
    """Read the ConfigProto that another message is checked against."""
    problems: list[Problem] = []
    with _Collect(problems, "the session"):
        return _closed(as_config(layer, message_type(CONFIG.name, tf)), UNSTATED)
    raise InputError(*problems)


def check(config: Config, situation: Situation = UNSTATED) -> list[Finding]:
    """List what reading turned up and what the rules find, the worst first."""
    origin = reading(config)
    # Without a format to rewrite it in, it is this very input that the host parses.
    is_parsed_by_serving = situation.host in hosts.SERVING and not situation.carrier
    situation = situation.filled_from(origin.situation)
    if situation.host and not situation.carrier:
        situation = replace(situation, carrier=config.form)
    if origin.gaps:
        found = [*config.findings, *gaps.certain_findings(config, situation)]
    else:
        found = [*config.findings, *rules.check(config, situation)]
    if is_parsed_by_serving:
        found = [_for_strict_parser(each) for each in found]
    if origin.lines:
        found = [replace(each, line=each.line or origin.line_of(each.path)) for each in found]
    return ranked(found)


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(each.severity == "error" for each in findings)


def produce(
    config: Config,
    to: str,
    situation: Situation = UNSTATED,
    *,
    variables: Iterable[str] = (),
    force: bool = False,
    despite_errors: bool = False,
    service_url: str = SERVICE_URL,
) -> Output:
    """Check a config, then write it. The output has the findings of both, and so has a refusal.

    `despite_errors` overrides the errors of the rules, and `force` also a format's losses.
    """
    situation = _delivered(config, writers.find_format(to), situation)
    findings = check(config, situation)
    if to == "serving-platform" and reading(config).platform_file:
        # This format keeps the other parts, or says itself that it cannot.
        findings = [each for each in findings if each.rule != notices.PART_OF_INPUT.id]
    failing = has_errors(findings)
    job = Job(config, situation, tuple(variables), tuple(findings), failing, service_url)
    try:
        output = writers.write(job, to, force)
    except RefusedError as refusal:
        reasons = [] if despite_errors else findings
        raise RefusedError(*ranked([*reasons, *refusal.findings])) from None
    if output.findings:
        findings = ranked([*findings, *output.findings])
    if failing and not (force or despite_errors):
        raise RefusedError(*findings)
    return Output(output.data, tuple(findings))


def ranked(findings: list[Finding]) -> list[Finding]:
    """Sort findings, the worst first, and drop repeats."""
    return sorted(dict.fromkeys(findings), key=lambda each: SEVERITIES.index(each.severity))


def _for_strict_parser(finding: Finding) -> Finding:
    if finding.rule == notices.LOOSE_TEXT.id:
        return replace(finding, severity="warning")
    return finding


def _delivered(config: Config, to: writers.Format, situation: Situation) -> Situation:
    """Complete a situation with what the output format implies, and then the input."""
    host = hosts.host_for(situation.host, to.host)
    if host != situation.host:
        situation = replace(situation, host=host)
    situation = situation.filled_from(reading(config).situation)
    if situation is UNSTATED or situation.carrier:
        return situation
    return replace(situation, carrier=to.name)


def _complete(config: Config, recipe: Recipe) -> Config:
    """Add what holds for the whole recipe, and refuse a config that is still open."""
    if reading(config).gaps and recipe.variables:
        taken = {edits.resolve(type_of(config), path)[-1].path for path in recipe.variables}
        config = superseded(config, taken)
    return _closed(noted(config, *releases.release_findings(recipe.tf)), recipe.situation)


def _closed(config: Config, situation: Situation) -> Config:
    if reading(config).gaps:
        raise gaps.OpenFieldsError(config, check(config, situation))
    return config


class _Collect:
    """Keeps an InputError's problems, so that the other parts of the input are read too."""

    def __init__(self, problems: list[Problem], name: str | None = None) -> None:
        self.problems = problems
        self.note = f" (In {name}.)" if name else ""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, InputError) and not isinstance(error, TooLargeError):
            self.problems += (replace(p, detail=p.detail + self.note) for p in error.problems)
            return True
        return False


def _read_layers(recipe: Recipe, of: MessageType, problems: list[Problem]) -> list[Config]:
    configs = []
    is_one_of_several = len(recipe.names) > 1
    for layer, name in zip_longest(recipe.layers, recipe.names, fillvalue=""):
        with _Collect(problems, name if is_one_of_several else None):
            configs.append(as_config(layer, of, recipe.form, recipe.limits, name))
    return configs
