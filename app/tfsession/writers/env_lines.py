"""The environment variables that do a config's job, for a host that takes no config."""

import shlex
from collections.abc import Iterator

from tfsession.core.config import source_of, stated
from tfsession.core.dialects import environment
from tfsession.core.findings import Finding, quoted
from tfsession.core.schema.releases import version
from tfsession.writers.header import comment, header
from tfsession.writers.job import FORMAT_LOSS, Job, Output
from tfsession.writers.losses import losses

_SOFT_PLACEMENT = "allow_soft_placement"
_FIX = "Remove it, accept the loss, or use a host that takes a config."
_REASONS = {
    "gpu_options.per_process_gpu_memory_fraction": (
        "no variable caps GPU memory. allow_growth is the nearest, and has one."
    ),
    environment.CPU_JIT: "its flag works only beside a global_jit_level of ON_1 or ON_2.",
    environment.INTER: "in this release, the variable cannot run ops in the caller's thread.",
    environment.INTRA: "its variable takes only a positive count.",
    environment.VISIBLE: "its variable takes numbers such as 0,2, and also hides every GPU.",
    "": "TensorFlow has no variable for this.",
}
_USAGE = (
    "Set these before the process starts: with docker run --env-file, Compose's env_file,",
    "or in a shell with: set -a; . ./FILE; set +a",
)
_QUOTES = "docker run --env-file keeps quotes, which kills TensorFlow: remove them for it."


def write(job: Job) -> Output:
    config = job.config
    assignments = environment.assignments(stated(config), version(config.tf))
    carried = [path for each in assignments for path in each.paths]
    lost = losses(config, carried, _REASONS, _FIX)
    if environment.GPU_COUNT in carried:
        lost = tuple(map(_beside_hidden_gpus, lost))
    comments = [*header(job, "env", lost), "", *_USAGE]
    if any(" " in each.value for each in assignments):
        comments.append(_QUOTES)
    lines = [comment(comments, "#")]
    lines += (f"{each.name}={shlex.quote(each.value)}" for each in assignments)
    return Output("\n".join([*lines, ""]).encode(), (*lost, *_earlier_values(job, assignments)))


def _earlier_values(job: Job, assignments: list[environment.Assignment]) -> Iterator[Finding]:
    """Warn of a variable whose present value says more than the config's fields can."""
    written = {each.name: each.value for each in assignments}
    of_input = source_of(job.config).situation.env
    for name in (environment.CUDA_DEVICES, environment.TF_XLA_FLAGS, environment.ALLOCATOR):
        value = job.situation.env.get(name) or of_input.get(name)
        if not value or written.get(name) == value:
            continue
        if name in written:
            detail = f"This replaces its value {quoted(value)}, and does not build on it."
            yield FORMAT_LOSS.at(name, detail, "Join the two values by hand.", "warning")
        elif name in of_input:
            detail = f"No field stands for the input's {quoted(value)}, so it is left out."
            yield FORMAT_LOSS.at(name, detail, "Copy its line over.", "warning")


def _beside_hidden_gpus(loss: Finding) -> Finding:
    """Soften the loss of soft placement, without which most models still run on the CPU."""
    if loss.path != _SOFT_PLACEMENT:
        return loss
    detail = "TensorFlow has no variable for this, so a model that is pinned to a GPU fails."
    fix = "Inspect your model to see whether it is."
    return FORMAT_LOSS.at(loss.path, detail, fix, "warning")
