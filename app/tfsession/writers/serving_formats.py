"""TF Serving's flags, and its `--platform_config_file`."""

from google.protobuf import text_format

from tfsession.core.config import source_of, stated
from tfsession.core.dialects import serving
from tfsession.core.dialects.serving import PLATFORM_FILE, SESSION_FILE, SLOT
from tfsession.core.findings import Change, Finding, Rule
from tfsession.core.schema.releases import version
from tfsession.writers.header import comment, header
from tfsession.writers.job import FORMAT_LOSS, Job, Output
from tfsession.writers.losses import losses, unknown_losses

OVERRIDES_FLAGS = Rule(
    "serving-overrides-flags",
    "warning",
    "source",
    "With a platform config file, TF Serving ignores its batching and parallelism flags.",
)

_NOT_POSITIVE = "TF Serving reads its two counts only if one of them is positive."
_WHY_NO_FLAG = dict.fromkeys(serving.FLAGS, _NOT_POSITIVE) | {
    "": "TF Serving has no flag for this."
}
_NEW_FILE = f"""\
#
# Give this file to tensorflow_model_server as {PLATFORM_FILE}.
# It overrides the batching and parallelism flags.

platform_configs {{
  key: "tensorflow"
  value {{
    source_adapter_config {{
      [type.googleapis.com/tensorflow.serving.SavedModelBundleSourceAdapterConfig] {{
        legacy_config {{
          {SLOT}
          # As without this file.
          enable_model_warmup: true
          remove_unused_fields_from_bundle_metagraph: true
        }}
      }}
    }}
  }}
}}
"""


def write_serving_flags(job: Job) -> Output:
    flags = serving.flags(stated(job.config))
    fix = "Write the format serving-platform, which carries every field."
    if version(job.config.tf) >= serving.SESSION_FILE_SINCE:
        fix += f" Or give the other fields to {SESSION_FILE} as text, and accept their loss here."
    lost = losses(job.config, flags, _WHY_NO_FLAG, fix, "serving-platform")
    return Output(f"{' '.join(flags.values())}\n".encode(), lost)


def write_serving_platform(job: Job) -> Output:
    """Put the config back into the file that it came from, or else into a new one."""
    lost, rest = unknown_losses(job.config), source_of(job.config).platform_file
    if rest and SLOT in rest and rest != _NEW_FILE:
        # No command could regenerate this file, so it gets no header.
        return Output(_filled(rest, job).encode(), lost)
    if rest and SLOT not in rest:
        lost += (_cannot_keep(),)
    above = comment(header(job, "serving-platform", lost), "#")
    text = f"{above}\n{_filled(_NEW_FILE, job)}"
    return Output(text.encode(), (*lost, _overrides_flags(job)))


def _filled(rest: str, job: Job) -> str:
    """Write the config into each slot, indented like the slot's line."""
    text, *parts = rest.split(SLOT, 8)
    for part in parts:
        line = text.rpartition("\n")[2]
        margin = min(len(line) - len(line.lstrip()), 80)
        fields = text_format.MessageToString(stated(job.config), as_utf8=False, indent=margin + 2)
        text += f"session_config {{\n{fields}{' ' * margin}}}{part}"
    return text


def _cannot_keep() -> Finding:
    detail = (
        "The input holds more than session_config, which can be kept only from one whole platform "
        "file that spells its fields out."
    )
    fix = "Edit that file by hand, or accept a new one that leaves the rest out."
    return FORMAT_LOSS.at("platform_configs", detail, fix)


def _overrides_flags(job: Job) -> Finding:
    detail = (
        "This file overrides Serving's batching and parallelism flags: --enable_batching, "
        "--batching_parameters_file, --tensorflow_*_parallelism and "
        "--per_process_gpu_memory_fraction do nothing beside it."
    )
    flags = serving.flags(stated(job.config))
    ways = [f"start it with {' '.join(flags.values())}"] if flags else []
    change: Change | None = Change(options={"host": "serving", "to": "serving-flags"})
    if write_serving_flags(job).findings or not flags:
        change = None
        if version(job.config.tf) < serving.SESSION_FILE_SINCE:
            return OVERRIDES_FLAGS.at("", detail, "Add batching_parameters to its legacy_config.")
        ways.append(
            f"give {'the other fields' if flags else 'the config'} to {SESSION_FILE} as text"
        )
    fix = f"Add batching_parameters to its legacy_config. Or do without it: {', and '.join(ways)}."
    return OVERRIDES_FLAGS.at("", detail, fix, change=change)
