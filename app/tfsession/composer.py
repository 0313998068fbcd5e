"""The main job: layers in, a checked Config out. Python, the CLI and the service all call this."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from tfsession import gaps, hosts, presets, readers, rules, writers
from tfsession.config import (
    Config,
    diagnosis,
    edits,
    empty,
    merge,
    noted,
    reading,
    stated,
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
    quoted,
)
from tfsession.limits import Limits
from tfsession.messages import CONFIG
from tfsession.readers import serving_flags
from tfsession.schema import releases
from tfsession.schema.types import MessageType, message_type
from tfsession.situation import UNSTATED, Situation
from tfsession.writers.job import SERVICE_URL, Job, Output

if TYPE_CHECKING:
    from pydantic import BaseModel

Layer: TypeAlias = "Mapping[str, Any] | BaseModel | Config | str | bytes"

BINARY_AS_FORM = Rule(
    "binary-as-form",
    "warning",
    "input",
    "Bytes were posted with a form's content type, as by `curl -d`, which strips newlines.",
)
_OTHER_RULES = (serving_flags.BAD_FLAG, releases.NEWER_RELEASE, releases.ABSENT, BINARY_AS_FORM)
RULES = {rule.id: rule for rule in (*rules.RULES, *readers.RULES, *writers.RULES, *_OTHER_RULES)}


class File(NamedTuple):
    """An input in any form, which fills the message field at `path`."""

    path: str
    data: bytes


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
    """The merged config, not yet checked. The error lists the problems of every part."""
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
            changes.append(_as_edit(value, of, recipe.limits))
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
    """The recipe's layers, each as a Config of its own."""
    problems: list[Problem] = []
    configs = _read_layers(recipe, message_type(recipe.message, recipe.tf), problems)
    if problems:
        raise InputError(*problems)
    return [_complete(each, recipe) for each in configs]


def read_session(layer: Layer, tf: str | None) -> Config:
    """The ConfigProto that another message is checked against."""
    problems: list[Problem] = []
    with _Collect(problems, "the session"):
        return _closed(_as_config(layer, message_type(CONFIG.name, tf), Recipe()), UNSTATED)
    raise InputError(*problems)


def own_type(layer: Layer) -> MessageType | None:
    """A Config and a model's instance know their message and release."""
    if isinstance(layer, Config):
        return type_of(layer)
    return getattr(type(layer), "__message_type__", None)


def check(config: Config, situation: Situation = UNSTATED) -> list[Finding]:
    """List what reading turned up and what the rules find, the worst first."""
    origin = reading(config)
    is_for_serving = situation.host in ("serving", "serving-platform")
    situation = situation.filled_from(origin.situation)
    if situation.host and not situation.carrier:
        situation = replace(situation, carrier=config.form)
    if origin.gaps:
        found = [*config.findings, *gaps.certain_findings(config, situation)]
    else:
        found = [*config.findings, *rules.check(config, situation)]
    if is_for_serving and situation.carrier == config.form:
        # Serving parses this very text, so what is a note elsewhere keeps it from starting.
        found = [replace(x, severity="warning") if x.rule == "loose-text" else x for x in found]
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
        findings = [each for each in findings if each.rule != "part-of-input"]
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
    return sorted(dict.fromkeys(findings), key=lambda each: SEVERITIES.index(each.severity))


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
        self.problems, self.note = problems, f" (In {name}.)" if name else ""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, InputError) and not isinstance(error, TooLargeError):
            self.problems += (replace(p, detail=p.detail + self.note) for p in error.problems)
            return True
        return False


def _read_layers(recipe: Recipe, of: MessageType, problems: list[Problem]) -> list[Config]:
    configs = []
    for layer, name in zip_longest(recipe.layers, recipe.names, fillvalue=""):
        with _Collect(problems, name if len(recipe.names) > 1 else None):
            configs.append(_as_config(layer, of, recipe, name))
    return configs


def _as_edit(value: str | edits.Edit | File, of: MessageType, within: Limits | None) -> edits.Edit:
    if not isinstance(value, File):
        return edits.parse(value) if isinstance(value, str) else value
    step = edits.resolve(of, value.path)[-1]
    if step.field.type is None:
        detail = "only a message field can be filled from a file."
        raise InputError(Problem(step.path, detail, "Give the value itself."))
    try:
        config = readers.read(value.data, step.field.type, within=within)
        if reading(config).gaps:
            raise InputError(*gaps.OpenFieldsError(config).problems)
        return edits.Edit(value.path, config)
    except InputError as error:
        problems = (replace(p, path=edits.below(step.path, p.path)) for p in error.problems)
        raise type(error)(*problems) from None


def _as_config(layer: Layer, of: MessageType, recipe: Recipe, name: str = "") -> Config:
    if isinstance(layer, str):
        return readers.read(layer, of, recipe.form, recipe.limits, name)
    if isinstance(layer, bytes | bytearray | memoryview):
        return readers.read(bytes(layer), of, recipe.form, recipe.limits, name)
    own = own_type(layer) or of
    if own.name != of.name:
        detail = f"a layer is a {own.name}, but the message is {of.name}."
        raise InputError(Problem("message", detail, f'Pass message="{own.name}".'))
    if isinstance(layer, Config):
        return layer if own is of else _in_release(layer, of)
    if isinstance(layer, Mapping) or own_type(layer):
        return _from_mapping(layer, of, recipe.limits)
    fix = "Give a mapping, a generated model, a Config, or text or bytes in any input form."
    raise InputError(Problem("", f"A layer cannot be {quoted(layer)}.", fix))


def _from_mapping(layer: object, of: MessageType, within: Limits | None) -> Config:
    """A message field may be given as a Config or as a file's bytes, such as a graph."""
    from tfsession.config.data import as_data, from_data

    data = as_data(layer)
    wholes = []
    for name, value in list(data.items()):
        field = of.by_spelling.get(name)
        if isinstance(value, bytes | Config) and field and field.type and field.shape == "single":
            del data[name]
            if isinstance(value, Config):
                wholes.append(edits.Edit(name, _as_config(value, field.type, Recipe())))
            else:
                wholes.append(_as_edit(File(name, value), of, within))
    config = from_data(of, data, values=(within or readers.limits_for(of)).text_values)
    return edits.apply(config, wholes) if wholes else config


def _in_release(config: Config, of: MessageType) -> Config:
    """A named field that the release lacks is an error. Unknown fields travel as bytes."""
    from tfsession.config.data import from_data

    from_data(of, config.to_dict(), values=readers.limits_for(of).text_values)
    moved = diagnosis.from_bytes(of, stated(config).SerializeToString(), readers.limits_for(of))
    return replace(config, _type=of, _stated=stated(moved), original=None, findings=moved.findings)
