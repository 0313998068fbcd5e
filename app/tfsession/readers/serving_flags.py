"""The session config that TF Serving makes from its flags, and from the files that they name."""

import posixpath
import re
from dataclasses import replace
from itertools import islice

from tfsession.core import limits
from tfsession.core.config import Config, edits, empty, noted, notices, source_of, with_source
from tfsession.core.dialects import environment, serving
from tfsession.core.dialects.environment import INTER, INTRA
from tfsession.core.dialects.serving import BOTH_POOLS, FLAGS, FRACTION, PLATFORM_FILE
from tfsession.core.findings import InputError, TooLargeError, has_errors, quoted
from tfsession.core.schema.releases import RELEASES, version
from tfsession.core.situation import Situation, cpus_in
from tfsession.core.source import Gap
from tfsession.deployments import flags, programs
from tfsession.deployments.flags import CommandLine, ServingFlag
from tfsession.deployments.process import Process
from tfsession.deployments.traced import OPEN, Traced, implied
from tfsession.readers import serving_faults, surveys
from tfsession.readers.inputs import Input
from tfsession.readers.serving_faults import BAD_FLAG as BAD_FLAG
from tfsession.readers.serving_faults import COUNTS, ServingFault

# A server with one of these is worth a check, though it sets no field.
NOTABLE = {*serving.KEPT} - {serving.REST_PORT}

# A text may also be nothing but a flag, right or wrong, or a manifest for KServe.
_MENTION = re.compile(rf"{programs.MENTION.pattern}|\A\s*+--?(?:tensorflow|int|per.pro)|predictor")


def is_flags(source: Input) -> bool:
    if not re.search("--|serving|_server|inference:|predictor", source.text):
        return False
    if not _MENTION.search(source.once(surveys.without_comments)):
        return False
    if not surveys.may_be_deployment(source):
        return False
    survey = source.once(surveys.survey_of)
    return bool(survey.unread) or any(each.is_server for each in survey.processes)


def read_flags(source: Input) -> Config:
    """Read the one server of a text. Its limit and its variables go into the Source."""
    survey = source.once(surveys.survey_of)
    surveys.refuse_unread(survey, source)
    found = [config_of(each, source) for each in survey.processes if each.is_server]
    if not found:
        fix = f"Give flags like {FLAGS[INTRA]}=4."
        raise source.error(0, "The text starts no TF Serving.", fix)
    notices.only_one(("the server", (source_of(x).spans[""].line, 1), x) for x in found)
    config = min(found, key=lambda each: source_of(each).situation.cpus or limits.CORES)
    return surveys.with_others_noted(config, found, "servers")


def config_of(process: Process, source: Input) -> Config:
    """Work out the config of one server."""
    line = command_line(process, source.type.release)
    faults = list(islice(serving_faults.faults(process, line), limits.PROBLEMS))
    findings = [
        source.placed(BAD_FLAG.at("", detail, fix, severity, change), name.start)
        for name, detail, fix, severity, change in faults
    ]
    if process.failure:
        findings = [surveys.finding(BAD_FLAG, process.failure, source)]
    findings += (surveys.finding(notices.PART_OF_CONFIG, x, source) for x in process.remarks)
    config = _mounted(process, line.taken.get(PLATFORM_FILE), source)
    is_whole = config.form is not None
    situation = source_of(config).situation
    if not is_whole:
        config = config if PLATFORM_FILE in line.taken else _from_files(process, line.taken, source)
        config = _with_flags(config, line.taken, source)
        situation = Situation(host="serving", batching=source_of(config).situation.batching)
    variables = surveys.variables_of(process, source)
    if process.has_unread_variables:
        threads = (environment.INTRA_THREADS, environment.INTER_THREADS)
        variables = {name: f"${name}" for name in threads} | variables
    # A platform file that was not read is what has to fit the limit. A failed start uses no CPU.
    is_limited = (is_whole or PLATFORM_FILE not in line.taken) and not has_errors(findings)
    cpus = cpus_in(process.cpus) if is_limited else None
    situation = replace(
        situation,
        cpus=cpus,
        has_open_limit=is_limited and cpus is None and process.cpus is not None,
        env=variables,
        flags=_kept_flags(process, line, faults) | dict(situation.flags or {}),
    )
    kept = line.taken.keys() & serving.KEPT
    spans = {name: surveys.span_of(line.taken[name].name, source) for name in sorted(kept)}
    spans |= {**source_of(config).spans, **surveys.spans_of(process, source)}
    return noted(with_source(config, situation=situation, spans=spans), *findings)


def serving_version(process: Process, release: str) -> tuple[int, int]:
    """Choose whose flags count. The oldest release stands for every 1.x, so there the tag tells."""
    tag = programs.release_in(process.image) if release == RELEASES[0] else None
    return min(version(release), version(tag or release))


def command_line(process: Process, release: str) -> CommandLine:
    """Parse a server's arguments. A flag that may arrive inside an open one is open itself."""
    line = flags.parse(process.arguments, serving_version(process, release))
    if serving_faults.has_open_argument(process):
        for name, cause in process.strays:
            if cause is None and name.chars in flags.KINDS:
                line.taken[name.chars] = ServingFlag(name, implied(OPEN, name.start))
    # An empty name is the default of each file.
    for file in serving.FILES:
        if file in line.taken and line.taken[file].setting == "":
            del line.taken[file]
    return line


def _kept_flags(
    process: Process, line: CommandLine, faults: list[ServingFault]
) -> dict[str, str | None]:
    """List the flags for a Situation. Of a file, only the last part of its name is safe to keep."""
    # A count that was meant and does not arrive stays at 0. To add another would hide the slip.
    slips = (each.name.chars.split(" ")[0] for each in faults if each.severity != "error")
    meant = set(map(serving_faults.meant_by, slips))
    kept: dict[str, str | None] = {name: "0" for name in COUNTS if name in meant}
    if serving_faults.has_open_argument(process) or process.failure:
        kept = dict.fromkeys(serving.KEPT)
    for name in filter(line.taken.__contains__, serving.KEPT):
        setting = line.taken[name].setting
        kept[name] = _file_name(setting) if setting and name in serving.FILES else setting
    return kept


def _file_name(path: str) -> str:
    return re.split(r"[?\s]", posixpath.basename(path))[0] or "/"


def _flags_by_path(taken: dict[str, ServingFlag]) -> dict[str, ServingFlag]:
    """Choose the flag that sets each field, as Serving does."""
    chosen = {path: taken[name] for path, name in FLAGS.items() if name in taken}
    own = [chosen[path] for path in (INTRA, INTER) if path in chosen]
    if any(int(each.setting or 0) > 0 for each in own):
        return chosen
    undecided = next((each for each in own if each.setting is None), None)
    if undecided and BOTH_POOLS not in taken:
        return chosen
    chosen = {path: flag for path, flag in chosen.items() if path == FRACTION}
    if BOTH_POOLS in taken:
        chosen |= dict.fromkeys((INTRA, INTER), undecided or taken[BOTH_POOLS])
    return chosen


def _with_flags(config: Config, taken: dict[str, ServingFlag], source: Input) -> Config:
    gaps, spans = [], {}
    for path, flag in _flags_by_path(taken).items():
        spans[path] = surveys.span_of(flag.value or flag.name, source)
        if flag.setting is None:
            reason = f"The value of {flag.name.chars} is known only at run time."
            gaps.append(Gap(path, reason, *source.place(flag.name.start)))
            continue
        # C reads a fraction in hex too.
        is_hex = "x" in flag.setting.lower()
        number = repr(float.fromhex(flag.setting[:50])) if is_hex else flag.setting
        with source.locating(flag.name.start):
            config = edits.apply(config, [edits.Edit(path, number)])
    return with_source(config, gaps=tuple(gaps), spans={**source_of(config).spans, **spans})


def _from_files(process: Process, taken: dict[str, ServingFlag], source: Input) -> Config:
    """Read the session config file and the batching file, if they are mounted."""
    config = _without_overwritten(_mounted(process, taken.get(serving.SESSION_FILE), source), taken)
    if serving.BATCHING_FILE not in taken or not _file_of(process, taken[serving.BATCHING_FILE]):
        return config
    batching = source_of(_mounted(process, taken[serving.BATCHING_FILE], source))
    spans = {**batching.spans, **source_of(config).spans}
    return noted(with_source(config, situation=batching.situation, spans=spans), *batching.findings)


def files_read(process: Process) -> list[Traced]:
    """List the mounted files that a server's flags name, as far as their text is certain."""
    taken = flags.parse(process.arguments, serving.SESSION_FILE_SINCE).taken
    files = (_file_of(process, taken[name]) for name in serving.FILES if name in taken)
    return [each for each in files if each and not each.is_open]


def _file_of(process: Process, flag: ServingFlag) -> Traced | None:
    return process.files.get(posixpath.normpath(flag.setting or ""))


def _mounted(process: Process, flag: ServingFlag | None, source: Input) -> Config:
    """Read the file that a flag names. Where that fails, an empty config says why."""
    if flag is None:
        return empty(source.type)
    file, name = _file_of(process, flag), flag.name.chars
    if file is None or file.is_open:
        named = quoted(_file_name(flag.setting)) if flag.setting else "a file"
        detail = f"{name} names {named}, which was not read."
        note = notices.PART_OF_CONFIG.at("", detail, "Check that file too, for the host serving.")
        return noted(empty(source.type), source.placed(note, flag.name.start))
    try:
        return next(surveys.configs_in(file, source))
    except TooLargeError:
        raise
    except InputError as error:
        first = error.problems[0]
        cause = replace(first, line=None, suggestion=None)
        detail = f"TF Serving exits on the file that {name} names. {cause}"
        found = replace(BAD_FLAG.at("", detail, first.suggestion or "Mend it."), line=first.line)
        return noted(empty(source.type), found)


def _without_overwritten(config: Config, taken: dict[str, ServingFlag]) -> Config:
    """Drop the three fields of a session config file that Serving overwrites with its flags."""
    data, findings = config.to_dict(), []
    fraction = data.get("gpu_options", {}).get("per_process_gpu_memory_fraction")
    values = {INTRA: data.get(INTRA), INTER: data.get(INTER), FRACTION: fraction}
    overwritten = [path for path, value in values.items() if value]
    for path in (each for each in overwritten if each not in _flags_by_path(taken)):
        detail = f"TF Serving overwrites {path} of a session config file with its flag, or 0."
        found = BAD_FLAG.at("", detail, f"Start it with {FLAGS[path]}={values[path]}.", "warning")
        findings.append(replace(found, line=source_of(config).line_of(path)))
    return noted(edits.apply(config, [edits.Edit(path, None) for path in overwritten]), *findings)
