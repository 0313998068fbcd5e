"""Takes out of a config whatever would dial an address or write outside the scratch folder."""

import re
from pathlib import Path

from tfsession.core import wire
from tfsession.core.message_table import CONFIG, RUN
from tfsession.core.schema.types import across_releases, message_type

# Fields of ConfigProto.experimental that name an address, a port or a folder.
_OUTWARD = (
    "coordination_config",
    "coordination_service",
    "backend_server_port",
    "enable_multi_host",
    "tf2xla_dump_dir",
)


def confined(config: bytes, options: bytes, folder: Path) -> tuple[bytes, bytes, list[str]]:
    """Give a ConfigProto and a RunOptions as they may be tried, and remarks on what was left out.

    Dumps go to `folder`.
    """
    left_out: set[str] = set()
    run = message_type(RUN.name).plain.FromString(options)
    for watch in run.debug_options.debug_tensor_watch_opts:
        for index, url in enumerate(watch.debug_urls):
            if url.lower().startswith(("grpc://", "file://")):
                # A relative path stays relative, since some releases crash on one.
                is_relative = re.match("file://[^/]", url, re.IGNORECASE)
                watch.debug_urls[index] = f"file://{'dump' if is_relative else folder / 'dump'}"
                left_out.add(f"the {url[:7].lower()} targets of debug_urls")
    config = _local(config, left_out)
    remarks = [f"Left out, to stay local: {', '.join(sorted(left_out))}."] if left_out else []
    return config, run.SerializeToString(), remarks


def _local(config: bytes, left_out: set[str]) -> bytes:
    """Go by field numbers, since the TensorFlow that runs may be any release."""
    fields = message_type(CONFIG.name).fields
    experimental = fields["experimental"]
    assert experimental.type
    ever = (each for of in across_releases(experimental.type) for each in of.fields.values())
    outward = {each.number: each.name for each in ever if each.name in _OUTWARD}
    kept = bytearray()
    for span in wire.spans(config):
        if span.number == fields["cluster_def"].number:
            left_out.add("cluster_def")
        elif span.number == experimental.number and span.wire_type == wire.DELIMITED:
            inner = list(wire.spans(config, span.payload, span.end))
            left_out |= {f"experimental.{outward[x.number]}" for x in inner if x.number in outward}
            rest = (config[each.start : each.end] for each in inner if each.number not in outward)
            kept += wire.delimited_field(span.number, b"".join(rest))
        else:
            kept += config[span.start : span.end]
    return bytes(kept)
