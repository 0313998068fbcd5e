"""The main job: layers in, a checked Config out. Python, the CLI and the service all call this."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest

from tfsession import readers, writers
from tfsession.composing import checking, editing, gaps, presets
from tfsession.composing.checking import check
from tfsession.composing.editing.changes import leaves
from tfsession.composing.layers import File, Layer, as_config, as_edit
from tfsession.core import hosts, paths
from tfsession.core.config import (
    Config,
    edits,
    empty,
    merge,
    noted,
    notices,
    source_of,
    superseded,
    type_of,
    with_source,
)
from tfsession.core.findings import (
    InputError,
    Problem,
    RefusedError,
    Rule,
    TooLargeError,
    collecting,
    has_errors,
    not_one_of,
    ranked,
)
from tfsession.core.limits import Limits
from tfsession.core.message_table import CONFIG
from tfsession.core.schema import releases
from tfsession.core.schema.types import MessageType, message_type
from tfsession.core.situation import UNSTATED, Situation
from tfsession.readers import header_facts, surveys
from tfsession.writers.job import SERVICE_URL, Job, Output

BINARY_AS_FORM = Rule(
    "binary-as-form",
    "warning",
    "input",
    "Bytes were posted with a form's content type, as by `curl -d`, which strips newlines.",
)


def _write_same(job: Job) -> Output:
    given = source_of(job.config).given
    assert isinstance(given, bytes), "`produce` has edited the input"
    return Output(given)


SAME = writers.Format(
    name="same",
    title="Same as the input",
    summary="The input itself, with only the changed values rewritten.",
    write=_write_same,
    suffixes=(),
)
# Every output format. The writers make a new file, and know nothing of editing.
FORMATS = {**writers.FORMATS, SAME.name: SAME}


def find_format(name: str) -> writers.Format:
    if name not in FORMATS:
        raise not_one_of("to", name, "an output format", FORMATS)
    return FORMATS[name]


@dataclass(frozen=True)
class Recipe:
    """All that a config is made from. Presets come first, then layers, then values.

    Without `tf`, the release is the one that an input's header names, or else the newest.
    A string among `values` is `PATH=VALUE`. `form` and `limits` hold for every layer that is text
    or bytes. `names` says what to call each layer when there are several. `problems` were found
    on the way here, and are reported with the others. `variables` are the paths that a snippet
    takes at run time, which an input may therefore leave open. For the format `same`, `stays_open`
    lets every open field stay so, and `edited_layer` is the one to write into, if not the first.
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
    stays_open: bool = False
    edited_layer: int | None = None


def build(recipe: Recipe) -> Config:
    """Merge a recipe into one config, not yet checked. An error lists every part's problems."""
    recipe = with_release(recipe)
    of = message_type(recipe.message, recipe.tf)
    problems = [*recipe.problems]
    if recipe.form is not None and recipe.form not in readers.FORMS:
        raise not_one_of("from", recipe.form, "an input form", readers.FORMS)
    unreadable: list[Problem] = []
    layers = _read_layers(recipe, of, unreadable)
    edited = None if recipe.edited_layer is None or unreadable else layers[recipe.edited_layer]
    if recipe.presets:
        # A preset may need what an input implies, such as a manifest's CPU limit.
        situation = recipe.situation
        for each in reversed(layers):
            situation = situation.filled_from(source_of(each).situation)
        with collecting(problems):
            layers.insert(0, presets.combine(list(recipe.presets), of, situation))
    problems += unreadable
    changes: list[edits.Edit] = []
    for value in recipe.values:
        with collecting(problems):
            changes.append(as_edit(value, of, recipe.limits))
    config, *later = layers or [empty(of)]
    for each in later:
        config = merge(_without_open(config, each) if recipe.stays_open else config, each)
    if changes:
        with collecting(problems):
            config = edits.apply(config, changes)
    if problems:
        raise InputError(*problems)
    if edited is not None:
        config = with_source(config, **source_of(edited).its_input())
    return _complete(config, recipe)


def _without_open(base: Config, layer: Config) -> Config:
    """Remove the values whose fields a later layer leaves open, since it sets them at run time."""
    opened = [gap.path for gap in source_of(layer).gaps if gap.path]
    hidden = [path for path in leaves(base) if any(paths.within(path, each) for each in opened)]
    # From the back, so that the other items of a list keep their indices.
    return edits.apply(base, [edits.Edit(path, None) for path in hidden[::-1]]) if hidden else base


def read_each(recipe: Recipe) -> list[Config]:
    """Read each of a recipe's layers as a Config of its own."""
    recipe = with_release(recipe)
    problems: list[Problem] = []
    configs = _read_layers(recipe, message_type(recipe.message, recipe.tf), problems)
    if problems:
        raise InputError(*problems)
    return [_complete(each, recipe) for each in configs]


def build_to_check(recipe: Recipe) -> Config:
    """Build a config whose release may be "all". It is then the newest that can read it."""
    if not releases.means_all(recipe.tf):
        return build(recipe)
    try:
        return build(replace(recipe, tf=releases.NEWEST))
    except TooLargeError:
        raise
    except InputError:
        for release in checking.last_to_have_a_field():
            with suppress(InputError):
                return build(replace(recipe, tf=release))
        raise


def read_session(layer: Layer, tf: str | None) -> Config:
    """Read the ConfigProto that another message is checked against."""
    problems: list[Problem] = []
    with collecting(problems, "the session"):
        return _closed(as_config(layer, message_type(CONFIG.name, tf)), UNSTATED)
    raise InputError(*problems)


def produce(
    config: Config,
    to: str,
    situation: Situation = UNSTATED,
    *,
    variables: Iterable[str] = (),
    prefix: str = "",
    force: bool = False,
    despite_errors: bool = False,
    service_url: str = SERVICE_URL,
    also_in: Sequence[str] = (),
) -> Output:
    """Check a config, then write it. The output has the findings of both, and so has a refusal.

    `despite_errors` overrides the errors of the rules, and `force` also a format's losses.
    With `also_in`, the findings are those of these releases, though only its own can refuse it.
    """
    chosen = find_format(to)
    variables = tuple(variables)
    if chosen is SAME:
        if variables or prefix:
            detail = "same changes only values, and can add no argument and no prefix."
            raise InputError(Problem("to", detail, "Write a new snippet."))
        # It is the edited input that is checked.
        config = editing.edited(config)
    situation = _delivered(config, chosen, situation)
    if chosen is SAME or (to == "serving-platform" and source_of(config).platform_file):
        # These keep the other parts of the input, or say themselves that they cannot.
        kept = (each for each in config.findings if each.rule != notices.PART_OF_INPUT.id)
        config = with_source(config, findings=tuple(kept))
    findings = check(config, situation)
    failing = has_errors(findings)
    job = Job(config, situation, variables, tuple(findings), failing, service_url, prefix=prefix)
    if also_in:
        findings = check(config, situation, releases=also_in)
    try:
        output = SAME.write(job) if chosen is SAME else writers.write(job, to, force)
    except RefusedError as refusal:
        reasons = [] if despite_errors else findings
        raise RefusedError(*ranked([*reasons, *refusal.findings])) from None
    if output.findings:
        findings = ranked([*findings, *output.findings])
    if failing and not (force or despite_errors):
        raise RefusedError(*findings)
    return Output(output.data, tuple(findings))


def with_release(recipe: Recipe) -> Recipe:
    """Give a recipe without a release the one that its inputs' headers, or images, agree on."""
    if recipe.tf is not None:
        return recipe
    texts = [each for each in recipe.layers if isinstance(each, str | bytes)]
    named = {
        each.tf for each in map(header_facts.find, texts) if each and each.tf in releases.RELEASES
    }
    named = named or set(filter(None, map(surveys.release_of, texts)))
    return replace(recipe, tf=named.pop()) if len(named) == 1 else recipe


def _delivered(config: Config, to: writers.Format, situation: Situation) -> Situation:
    """Complete a situation with what the output format implies, and then the input."""
    host = hosts.host_for(situation.host, to.host)
    if host != situation.host:
        situation = replace(situation, host=host)
    situation = situation.filled_from(source_of(config).situation)
    if situation is UNSTATED or situation.carrier:
        return situation
    return replace(situation, carrier=config.form if to is SAME else to.name)


def _complete(config: Config, recipe: Recipe) -> Config:
    """Add what holds for the whole recipe, and refuse a config that is still open."""
    if source_of(config).gaps and recipe.variables:
        taken = {edits.resolve(type_of(config), path)[-1].path for path in recipe.variables}
        config = superseded(config, taken)
    config = noted(config, *releases.release_findings(recipe.tf))
    return config if recipe.stays_open else _closed(config, recipe.situation)


def _closed(config: Config, situation: Situation) -> Config:
    if source_of(config).gaps:
        raise gaps.OpenFieldsError(config, check(config, situation))
    return config


def _read_layers(recipe: Recipe, of: MessageType, problems: list[Problem]) -> list[Config]:
    configs = []
    is_one_of_several = len(recipe.names) > 1
    for layer, name in zip_longest(recipe.layers, recipe.names, fillvalue=""):
        with collecting(problems, name if is_one_of_several else None):
            configs.append(as_config(layer, of, recipe.form, recipe.limits, name))
    return configs
