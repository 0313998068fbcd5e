"""Editors for TF Serving's flags and files, and for variables, in a deployment of any kind."""

from functools import lru_cache

from google.protobuf import text_format

from tfsession.composing.editing import documents, entries
from tfsession.composing.editing.changes import changed_leaves, leaves, refusal
from tfsession.composing.editing.deployment_words import ProcessText
from tfsession.core import limits
from tfsession.core.config import Config, source_of, stated, type_of
from tfsession.core.dialects import environment, serving
from tfsession.core.dialects.environment import INTER, INTRA
from tfsession.core.dialects.serving import BOTH_POOLS, FLAGS
from tfsession.core.findings import Change
from tfsession.core.hosts import AS_FLAGS, AS_VARIABLES
from tfsession.core.input_text import EntrySpan, Replacement
from tfsession.core.schema.releases import version
from tfsession.core.schema.types import MessageType
from tfsession.deployments.flags import SINCE
from tfsession.deployments.process import Process
from tfsession.readers import surveys
from tfsession.readers.inputs import Input
from tfsession.readers.process_variables import PATHS
from tfsession.readers.serving_flags import serving_version


def edit_flags(text: str, old: Config, new: Config) -> list[Replacement]:
    """Give a server the flags of another config."""
    source, values = source_of(old), leaves(new)
    taken = source.situation.flags or {}
    if taken.get(serving.PLATFORM_FILE):
        reason = f"Beside {serving.PLATFORM_FILE}, TF Serving ignores its flags for the session."
        raise refusal(reason, source.line_of(serving.PLATFORM_FILE), "Edit that file.")
    for path in changed_leaves(old, new).keys() - FLAGS.keys():
        put = f"Set it in the file of {serving.SESSION_FILE}, or of {serving.PLATFORM_FILE}."
        raise refusal("TF Serving has no flag for this field.", source.line_of(""), put, path)
    still_open = {gap.path for gap in source_of(new).gaps}
    changed = changed_leaves(old, new).keys() | ({gap.path for gap in source.gaps} - still_open)
    if changed & {INTRA, INTER}:
        # Each count decides whether the other one is read.
        changed |= {INTRA, INTER} - still_open
    wanted = {FLAGS[x]: values[x].text if x in values else None for x in FLAGS if x in changed}
    counts = [int(wanted.get(FLAGS[path]) or 0) for path in (INTRA, INTER)]
    if taken.get(BOTH_POOLS) and changed & {INTRA, INTER}:
        is_one_count = counts[0] == counts[1] != 0 and taken.keys().isdisjoint(
            map(FLAGS.get, (INTRA, INTER))
        )
        if is_one_count:
            del wanted[FLAGS[INTRA]], wanted[FLAGS[INTER]]
        wanted[BOTH_POOLS] = str(counts[0]) if is_one_count else None
    elif max(counts) <= 0 and any(counts) and not still_open:
        raise refusal("TF Serving reads its two counts only if one of them is positive.")
    if environment.SAGEMAKER_THREADS[INTRA] in source.situation.env:
        names = {FLAGS[path]: name for path, name in environment.SAGEMAKER_THREADS.items()}
        variables = {names[flag]: wanted.pop(flag) for flag in names if flag in wanted}
        return apply(text, old, Change(flags=wanted, variables=variables))
    return apply(text, old, Change(flags=wanted))


def edit_variables(text: str, old: Config, new: Config) -> list[Replacement]:
    """Give a process the variables of another config."""
    before, after = _variables(old), _variables(new)
    carried = {
        path
        for each in environment.assignments(stated(new), version(new.tf))
        for path in each.paths
    }
    for path, leaf in changed_leaves(old, new).items():
        if leaf and leaf.value and path not in carried:
            put = "Set it in the program's own config."
            raise refusal("TensorFlow has no variable for this value.", put=put, path=path)
    wanted = {
        name: after.get(name) for name in before | after if before.get(name) != after.get(name)
    }
    closed = {gap.path for gap in source_of(old).gaps} - {gap.path for gap in source_of(new).gaps}
    wanted |= {name: after.get(name) for name, paths in PATHS.items() if paths[0] in closed}
    for name in wanted.keys() & source_of(old).situation.env.keys():
        reason = f"{name} has a value that no field stands for, and that would be lost."
        put = f"Join it with {wanted[name]} by hand."
        raise refusal(reason, source_of(old).line_of(name), put)
    return apply(text, old, Change(variables=wanted))


def _variables(config: Config) -> dict[str, str]:
    found = environment.assignments(stated(config), version(config.tf))
    # The variable, unlike the field, can say no.
    growth = {environment.FORCE_GROWTH: "false"} if environment.GROWTH in leaves(config) else {}
    return growth | {each.name: each.value for each in found}


def apply(text: str, config: Config, change: Change) -> list[Replacement]:
    """Set or remove the flags and variables of a Change, in the process that `config` is of."""
    source = source_of(config)
    processes = _processes(text, source.given_name, type_of(config))
    place = source.spans[""].start
    found = [x for x in processes if x.place == place and x.is_server == (config.form == AS_FLAGS)]
    if len(found) != 1:
        raise refusal("This command is run in several ways, or takes its values from another file.")
    process = found[0]
    if change.flags and not process.is_server:
        raise refusal("This is not the command of TF Serving.")
    release = serving_version(process, type_of(config).release)
    for name, value in change.flags.items():
        if value is not None and release < SINCE.get(name, release):
            reason = f"This release of TF Serving has no flag {name}."
            raise refusal(reason, source.line_of(""), "Use a later image.")
    for name in (change.variables.keys() & source.spans.keys()) - process.variables.keys():
        raise refusal(f"{name} is set in another file.", source.line_of(name), "Change it there.")
    written = ProcessText(text, process, [each for each in processes if each is not process])
    return written.edited({**change.flags, **change.variables})


@lru_cache(maxsize=1)
def _processes(text: str, name: str, of: MessageType) -> list[Process]:
    """Survey a text. A scan asks for the edits of each of its findings in turn."""
    return surveys.survey_of(Input(text, of, limits.SCANNED_FILE, name)).processes


def edit_block(text: str, old: Config, new: Config) -> list[Replacement]:
    """Edit the config in a platform file, or in an entry of a ConfigMap."""
    span = source_of(old).spans[""]
    if isinstance(span, EntrySpan):
        return documents.edit(text, old, new)
    if span.start < span.end:
        reason = "The config is written as a string of bytes."
        raise refusal(reason, span.line, "Write the file anew, in the format serving-platform.")
    if source_of(old).situation.host != "serving-platform":
        raise refusal("Batching parameters hold no session's settings.", span.line)
    block = f"\n  session_config {{\n{text_format.MessageToString(stated(new), indent=4)}  }}"
    margin = "\n" + entries.indentation_at(text, span.start)
    return [Replacement(span.start, span.end, block.replace("\n", margin))]


EDITORS = {
    AS_FLAGS: edit_flags,
    AS_VARIABLES: edit_variables,
    "serving-platform": edit_block,
    "configmap": edit_block,
}
PROCESS_EDITORS = dict.fromkeys((AS_FLAGS, AS_VARIABLES), apply)
