"""The variables of a process, as the config that they stand for."""

import re
from collections.abc import Iterator

from tfsession.core.config import Config, edits, empty, notices, with_source
from tfsession.core.dialects import environment as env
from tfsession.core.schema.releases import version
from tfsession.core.schema.types import MessageType, field_at
from tfsession.core.situation import Situation, cpus_in
from tfsession.core.source import Gap
from tfsession.deployments.process import Process
from tfsession.readers import surveys
from tfsession.readers.inputs import Input, field_names

# The fields whose job each variable does.
PATHS = {
    env.INTRA_THREADS: (env.INTRA,),
    env.INTER_THREADS: (env.INTER,),
    env.FORCE_GROWTH: (env.GROWTH,),
    env.CUDA_DEVICES: (env.VISIBLE, env.GPU_COUNT),
}
# Such as `--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit`, and no other flag.
_JIT = re.compile(rf"{env.AUTO_JIT_FLAG}=(?P<level>-1|1|2)(?P<cpu> {env.CPU_JIT_FLAG})?")


def is_env(source: Input) -> bool:
    if not re.search("(?i:TF_|CUDA_V)|TENSORFLOW_|XLA_|OMP_", source.text):
        return False
    assigned = re.findall(r"(?m)^\s*+(\w++)\s*+=", source.text)
    if not surveys.may_be_deployment(source) or field_names(source.type).intersection(assigned):
        return False
    survey = source.once(surveys.survey_of)
    return bool(survey.unread) or any(each.settings for each in survey.processes)


def read_env(source: Input) -> Config:
    """Read the variables of the one process that a text gives some."""
    survey = source.once(surveys.survey_of)
    surveys.refuse_unread(survey, source)
    if not survey.processes:
        fix = f"Write one on each line, like {env.INTRA_THREADS}=2."
        raise source.error(0, "The text sets no variable of TensorFlow.", fix)
    found = [(source.place(each.place), config_of(each, source)) for each in survey.processes]
    config = notices.only_one(("the process", place, each) for place, each in found)
    return surveys.with_others_noted(config, [each for _, each in found], "processes")


def config_of(process: Process, source: Input) -> Config:
    """Turn into fields the variables that have one. The others stay variables, to be checked."""
    changes: list[edits.Edit] = []
    others: dict[str, str] = {}
    gaps: list[Gap] = []
    spans = surveys.spans_of(process, source)
    for name, value in surveys.variables_of(process, source).items():
        if name in PATHS and env.is_decided_later(value):
            reason = f"The value of {name} is known only at run time."
            gaps.append(Gap(PATHS[name][0], reason, *source.place(spans[name].start)))
            continue
        settings = list(_settings(source.type, name, value))
        changes += settings
        written = process.variables[name].value or process.variables[name].name
        spans |= {each.path: surveys.span_of(written, source) for each in settings}
        if not settings:
            others[name] = value
    # The program's own config may size a pool that has no variable.
    sizes_both = {env.INTRA, env.INTER} <= {each.path for each in changes}
    situation = Situation(env=others, cpus=cpus_in(process.cpus) if sizes_both else None)
    config = edits.apply(empty(source.type), changes)
    return with_source(config, spans=spans, gaps=tuple(gaps), situation=situation)


def _settings(of: MessageType, name: str, value: str) -> Iterator[edits.Edit]:
    count, jit = env.count_in(value) or 0, _JIT.fullmatch(value)
    has_caller_thread = version(of.release) >= env.CALLER_THREAD_SINCE
    if name == env.INTRA_THREADS and 0 < count < 2**31:
        yield edits.Edit(env.INTRA, str(count))
    elif name == env.INTER_THREADS and 0 < abs(count) < 2**31 and (count > 0 or has_caller_thread):
        yield edits.Edit(env.INTER, str(count))
    elif name == env.FORCE_GROWTH and value in ("true", "false"):
        yield edits.Edit(env.GROWTH, value)
    elif name == env.CUDA_DEVICES and env.hides_every_gpu(value):
        yield edits.Edit(env.GPU_COUNT, "0")
    elif name == env.CUDA_DEVICES and env.GPU_LIST.fullmatch(value):
        yield edits.Edit(env.VISIBLE, value)
    elif (name, value) == (env.ALLOCATOR, env.ASYNC_ALLOCATOR) and _has(of, env.ASYNC_MALLOC):
        yield edits.Edit(env.ASYNC_MALLOC, "true")
    elif name == env.TF_XLA_FLAGS and jit and not jit["cpu"]:
        yield edits.Edit(env.JIT_LEVEL, jit["level"])
    elif name == env.TF_XLA_FLAGS and jit and jit["level"] != "-1" and _has(of, env.CPU_JIT):
        yield edits.Edit(env.JIT_LEVEL, jit["level"])
        yield edits.Edit(env.CPU_JIT, "true")


def _has(of: MessageType, path: str) -> bool:
    return field_at(of, path.split(".")) is not None
