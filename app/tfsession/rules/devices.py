"""Device counts and device filters."""

import re

from tfsession.core.findings import Change, quoted
from tfsession.core.schema.types import Proto
from tfsession.rules import name_patterns
from tfsession.rules.declaring import Hit, Hits, Place, removing, rule

LOCAL_FILTERS_PARSED_SINCE = (2, 11)


def cpu_count(session: Proto) -> int:
    return int(session.device_count.get("CPU", 1))


def without_gpus(session: Proto) -> bool:
    return bool(session.device_count.get("GPU") == 0)


@rule("no-cpu-device", "error", "observed", "ConfigProto.device_count")
def no_cpu(_: Proto, at: Place) -> Hits:
    """device_count[CPU] is below 1. No session or server starts without a CPU device."""
    if cpu_count(at.parent) < 1 and at.context != "client":
        detail = "TensorFlow needs a CPU device, and fails to start with NOT_FOUND."
        fix = "Remove the entry. Ops go to the GPU by themselves wherever they can."
        yield Hit(at.item("CPU"), detail, fix, change=removing(at.item("CPU")))


@rule("cpu-count-is-not-cores", "note", "observed", "ConfigProto.device_count")
def not_cores(_: Proto, at: Place) -> Hits:
    """device_count[CPU] is above 1, which is often meant as a number of cores."""
    count = cpu_count(at.parent)
    if count > 1 and at.context != "client":
        detail = f"This makes {count:,} logical devices. It adds or limits no threads or cores."
        fix = "For cores, set intra_op_parallelism_threads and inter_op_parallelism_threads."
        yield Hit(at.item("CPU"), detail, fix)


@rule("negative-gpu-count", "warning", "source", "ConfigProto.device_count")
def negative_gpus(counts: Proto, at: Place) -> Hits:
    """A negative device_count[GPU] means every GPU, not none."""
    if counts.get("GPU", 0) < 0:
        detail = "TensorFlow reads a negative count as a huge one, and uses every GPU."
        yield Hit(at.item("GPU"), detail, "Use 0 for no GPU, or remove the entry for all of them.")


@rule("unknown-device-type", "warning", "observed", "ConfigProto.device_count")
def unknown_type(counts: Proto, at: Place) -> Hits:
    """A key of device_count is not exactly CPU or GPU, so only a device plugin reads it."""
    for key in sorted(set(counts) - {"CPU", "GPU"}):
        match = re.search("CPU|GPU", key.upper())
        if match is None:
            detail = f"TensorFlow ignores {quoted(key)}, unless a device plugin has this type."
            fix = "The built-in types are CPU and GPU."
            yield Hit(at.item(key), detail, fix, "note" if key.isupper() else "warning")
            continue
        meant, change = match[0], None
        # Spelled rightly, a count of no CPUs would stop the session.
        least = 1 if meant == "CPU" else 0
        if meant not in counts and counts[key] >= least:
            values = {at.item(key): None, at.item(meant): str(counts[key])}
            change = Change(values=values, is_safe=key.upper() == meant)
        detail = f"TensorFlow looks for exactly {meant}, and ignores {quoted(key)}."
        yield Hit(at.item(key), detail, f"Write the key as {meant}.", change=change)


@rule("bad-device-filter", "error", "observed", "ConfigProto.device_filters")
def bad_filter(filters: Proto, at: Place) -> Hits:
    """A device filter is not a device name. From a client it kills the gRPC server, which also
    refuses the short form CPU:0. A local session fails from 2.11 on.
    """
    for index, name in enumerate(filters):
        is_short = name_patterns.is_short_device(name)
        if name_patterns.device(name) or (at.local and is_short):
            continue
        path, fault = at.item(index), f"{quoted(name)} is not a full device name"
        like = f"/device:{name[:40].upper()}" if is_short else "/job:worker/task:0 or /device:GPU:0"
        fix = f"Write it like {like}, one name to an entry."
        if not at.local:
            yield Hit(path, f"{fault}, and kills the process of the gRPC server.", fix)
        elif at.release >= LOCAL_FILTERS_PARSED_SINCE:
            yield Hit(path, f"{fault}, so the session fails with INVALID_ARGUMENT.", fix)
        else:
            yield Hit(path, f"{fault}. From 2.11 on, the session fails.", fix, "warning")


@rule("filter-keeps-own-devices", "note", "observed", "ConfigProto.device_filters")
def own_devices(filters: Proto, at: Place) -> Hits:
    """Without a cluster_def, a filter hides only the devices of other tasks."""
    if at.local or at.parent.cluster_def.job:
        return
    for index, device in enumerate(map(name_patterns.device, filters)):
        if device and device.type:
            detail = "The session keeps every device of the server that it connects to."
            yield Hit(at.item(index), detail, "Set device_count in that server's config.")
