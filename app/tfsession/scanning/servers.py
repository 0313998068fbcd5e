"""TF Serving's flags and files, and TensorFlow's variables, in a deployment of any kind."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial

from tfsession.core.config import Config, source_of, with_source
from tfsession.core.dialects import environment as env
from tfsession.core.findings import InputError, Problem, TooLargeError
from tfsession.core.hosts import AS_FLAGS, AS_VARIABLES
from tfsession.core.message_table import CONFIG
from tfsession.core.schema.types import message_type
from tfsession.deployments.process import Process, Tree
from tfsession.deployments.traced import Traced
from tfsession.readers import process_variables, serving_files, serving_flags, surveys
from tfsession.readers.inputs import LEAD, Input

# A file without any of these holds nothing for us.
_WORDS = (
    *("tensorflow_model_server", "tensorflow/serving", "tensorflow-serving", "tensorflow_serving"),
    *("tf_serving_entrypoint", "tfserving", "tf-serving", "tensorflow-inference", "--tensorflow_"),
    *("--per_process_gpu", "--rest_api_port", "--model_base_path", "extends:"),
    *("platform_config", "legacy_config", "session_config", *serving_files.OPENINGS),
    *("TF_NUM", "TF_INT", "TF_FORCE", "TF_GPU", "TF_ALLOW", "TF_MEMORY", "TF_XLA", "XLA_FLAGS"),
    *("tf_num_", "TENSORFLOW_INT", "TENSORFLOW_NUM", "CUDA_VIS", "cuda_visible"),
    *("_parallelism_threads", "gpu_options", "graph_options", "device_count", "_placement"),
)
# The first word of one of Serving's own files, or of a part of one.
_SERVING_FILE = re.compile(
    rf"{LEAD}(?:{'|'.join(serving_files.OPENINGS)}|source_adapter_config|legacy_config|session_config)\b"
)
# Programs without TensorFlow set these too.
_COMMON_VARIABLES = {env.CUDA_DEVICES, env.OPEN_MP, "XLA_FLAGS"}


def is_mentioned(text: str) -> bool:
    is_for_kserve = "predictor" in text and "tensorflow" in text
    return is_for_kserve or any(word in text for word in _WORDS)


def search(source: Input, tf: str | None, tree: Tree | None) -> Iterator[Config | Problem]:
    """List a file's configs, and its parts that were not read. Without `tf`, each image tells."""
    if _SERVING_FILE.match(source.text) and (own := _tried(partial(serving_files.configs, source))):
        yield from own
        return
    survey = surveys.survey_of(source, tree)
    yield from (surveys.problem(each, source) for each in survey.unread)
    in_release = cache(lambda release: replace(source, type=message_type(CONFIG.name, release)))
    for process in filter(_is_for_tensorflow, survey.processes):
        yield from _tried(partial(_of, process, in_release(tf or surveys.release_in(process))))
    # A file that a server has mounted is checked with that server.
    mounted = {x.start for each in survey.processes for x in serving_flags.files_read(each)}
    for file in survey.inner.values():
        if file.start not in mounted and surveys.is_config(file, source):
            yield from _tried(partial(_inside, file, source))


def _tried(read: Callable[[], Iterable[Config]]) -> list[Config | Problem]:
    """Give the problem of a part that cannot be read, so that the others still are."""
    try:
        return list(read())
    except TooLargeError:
        raise
    except InputError as error:
        return [error.problems[0]]


def _inside(file: Traced, source: Input) -> Iterator[Config]:
    for config in surveys.configs_in(file, source):
        yield with_source(config, form="configmap") if "ConfigMap" in source.text else config


def _is_for_tensorflow(process: Process) -> bool:
    if process.is_server or process.settings.keys() - _COMMON_VARIABLES:
        return True
    return any("--tf_" in each.value.chars for each in process.settings.values())


def _of(process: Process, source: Input) -> Iterator[Config]:
    """Give a process's config, unless it leaves nothing to check."""
    config = (serving_flags if process.is_server else process_variables).config_of(process, source)
    at, spans = source_of(config).situation, source_of(config).spans
    is_set = config.to_dict() or source_of(config).gaps or spans.keys() & serving_flags.NOTABLE
    is_checked = at.cpus or at.has_open_limit or at.env or at.batching is not None
    if is_set or is_checked or config.findings:
        yield with_source(config, form=AS_FLAGS if process.is_server else AS_VARIABLES)
