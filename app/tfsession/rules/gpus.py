"""GPU memory, the choice of GPUs, and virtual ones. A machine without a GPU checks none of this."""

import math

from tfsession.core.dialects.environment import ALLOCATOR, ASYNC_ALLOCATOR
from tfsession.core.findings import Severity, counted, quoted
from tfsession.core.schema.types import Proto
from tfsession.rules import name_patterns
from tfsession.rules.declaring import Hit, Hits, Place, also, newer, removing, rule, setting
from tfsession.rules.devices import without_gpus

# Less is under 80 MB, even on a card of 80 GB.
TINY_FRACTION = 0.001
# Unified memory spills to the host, which seldom has more than this many times a GPU's memory.
UNIFIED_FRACTION = 10
MOST_COPY_STREAMS = 4
# Outside these, a virtual device's memory was meant in gigabytes or in bytes.
LEAST_MB, MOST_MB = 64, 2**20
# Each card has its own range of stream priorities. The common ones lie within this.
PRIORITIES = range(-5, 1)
TYPED_IDS_SINCE = (2, 19)
ASYNC_VARIABLE_SINCE = (2, 5)

ON_GPUS = "On a machine with a GPU, the session fails"
FRACTION, VISIBLE = "per_process_gpu_memory_fraction", "visible_device_list"
RESERVED, ASYNC = "gpu_system_memory_size_in_mb", "use_cuda_malloc_async"
_VIRTUAL = "GPUOptions.Experimental.virtual_devices"
_REMOVE_ONE = "Remove one of the two."
# Options of TensorFlow's own allocator, under `experimental`.
_OWN_ALLOCATOR = (
    "use_unified_memory",
    "disallow_retry_on_allocation_failure",
    "internal_fragmentation_fraction",
)


def gpu_ids(listed: str, release: tuple[int, int]) -> list[int | None]:
    """List the number in each entry, or None where TensorFlow cannot use it."""
    if release >= TYPED_IDS_SINCE:
        numbers = (name_patterns.integer(each.split(":", 1)[-1]) for each in listed.split(","))
        ids = [each for each in numbers if each != -1]
    else:
        ids = [name_patterns.integer(each) for each in listed.split(",")]
    return [each if each is not None and 0 <= each < 2**31 else None for each in ids]


def _is_read(at: Place) -> bool:
    """Whether these are the options that a process makes its GPU devices from."""
    return at.context != "client" and "pluggable_device_options" not in at.path


def _makes_gpus(at: Place) -> bool:
    return _is_read(at) and not without_gpus(at.session)


@rule("odd-gpu-fraction", "warning", "source", f"GPUOptions.{FRACTION}")
def odd_fraction(share: float, at: Place) -> Hits:
    """The memory fraction is NaN, negative, tiny, or above 1, which selects unified memory."""
    most = UNIFIED_FRACTION if at.parent.experimental.use_unified_memory else 1
    fix, change = "Use a fraction such as 0.5.", None
    if TINY_FRACTION <= share <= most:
        return
    if math.isnan(share) or share < 0:
        detail = f"{share:g} is no share of the memory, and the limit made from it is meaningless."
    elif share < TINY_FRACTION:
        detail = f"{share:g} leaves next to no memory, so ops on the GPU will run out of it."
    else:
        detail = (
            f"A fraction above 1 is no cap: TensorFlow takes {share:g} times the GPU's memory, as "
            "slow unified memory."
        )
    if 2 <= share <= 100:
        fix = f"For {share:g}%, write {share / 100:g}."
        change = setting(at.path, f"{share / 100:g}")
    yield Hit(at.path, detail, fix, change=change)


@rule("bad-gpu-list", "error", "source", f"GPUOptions.{VISIBLE}")
def bad_list(listed: str, at: Place) -> Hits:
    """visible_device_list is not a list of different GPU numbers with commas between them. From
    2.19 on, -1 is skipped and a prefix such as GPU: is allowed.
    """
    if not _makes_gpus(at):
        return
    ids = gpu_ids(listed, at.release)
    fix = "Write numbers and commas, like 0,1. For no GPU, set device_count[GPU] to 0."
    if None in ids:
        yield Hit(at.path, f"{quoted(listed)} is not a list of GPU numbers. {ON_GPUS}.", fix)
    elif len(set(ids)) < len(ids):
        detail = f"{quoted(listed)} names a GPU twice. {ON_GPUS}."
        yield Hit(at.path, detail, "Name each once. To split a GPU, use virtual_devices.")
    elif ":" in listed or len(ids) <= listed.count(","):
        detail = f"Releases before 2.19 refuse {quoted(listed)}: they take only plain numbers."
        yield Hit(at.path, detail, fix, "note")


@rule("bad-gpu-allocator", "error", "source", "GPUOptions.allocator_type")
def bad_allocator(name: str, at: Place) -> Hits:
    """allocator_type is neither empty nor BFC."""
    if name != "BFC" and _makes_gpus(at):
        detail = f"There is no allocator {quoted(name)}. {ON_GPUS}."
        yield Hit(at.path, detail, "Remove it, or write BFC.", change=removing(at.path))


@rule("gpu-option-ignored", "warning", "source", "ConfigProto.gpu_options")
def ignored(options: Proto, at: Place) -> Hits:
    """A GPU option has no effect, because device_count[GPU] is 0, another option overrides it, or
    its value is out of range. With CUDA's asynchronous allocator, no cap is enforced.
    """
    count, listed = at.parent.device_count.get("GPU", -1), options.visible_device_list
    if at.context == "client":
        return
    if "," in listed and 0 < count < len(gpu_ids(listed, at.release)):
        detail = f"device_count[GPU] is {count}, so the rest of {quoted(listed)} is dropped."
        yield Hit(at.child(VISIBLE), detail, "Remove the count, or shorten the list.")
    for name in (VISIBLE, FRACTION, "allow_growth", "allocator_type"):
        if count == 0 and getattr(options, name):
            detail = "It has no effect, since device_count[GPU] is 0."
            severity: Severity = "warning" if name == VISIBLE else "note"
            yield Hit(at.child(name), detail, _REMOVE_ONE, severity, removing(at.child(name)))


@also(ignored, "GPUOptions.experimental")
def _overridden(more: Proto, at: Place) -> Hits:
    if not 0 <= more.num_dev_to_dev_copy_streams <= MOST_COPY_STREAMS:
        detail, fix = "TensorFlow logs an error, and uses 1.", f"Use 1 to {MOST_COPY_STREAMS}."
        yield Hit(at.child("num_dev_to_dev_copy_streams"), detail, fix)
    reserved = newer(more, RESERVED)
    limited = more.virtual_devices and all(each.memory_limit_mb for each in more.virtual_devices)
    if reserved and limited:
        detail = "It has no effect, since every GPU has a memory_limit_mb."
        yield Hit(at.child(RESERVED), detail, _REMOVE_ONE)
    elif reserved and reserved > 0 and at.parent.per_process_gpu_memory_fraction:
        detail = f"{RESERVED} overrides it: TensorFlow takes all the rest."
        yield Hit(at.beside(FRACTION), detail, _REMOVE_ONE)
    if limited and newer(more, "num_virtual_devices_per_gpu"):
        detail = "It has no effect, since virtual_devices says how to split each GPU."
        yield Hit(at.child("num_virtual_devices_per_gpu"), detail, _REMOVE_ONE)


@also(ignored, "GPUOptions")
def _async_allocator(options: Proto, at: Place) -> Hits:
    more = options.experimental
    by_variable = at.situation.env.get(ALLOCATOR) == ASYNC_ALLOCATOR
    is_async = newer(more, ASYNC) or (by_variable and at.release >= ASYNC_VARIABLE_SINCE)
    if not (is_async and _makes_gpus(at)):
        return
    cause = ASYNC if newer(more, ASYNC) else f"{ALLOCATOR}={ASYNC_ALLOCATOR}"
    caps = [FRACTION] if options.per_process_gpu_memory_fraction else []
    for index, entry in enumerate(more.virtual_devices):
        if entry.memory_limit_mb:
            caps.append(f"experimental.virtual_devices[{index}].memory_limit_mb")
    for name in caps:
        detail = f"With {cause} this is no cap: it only says how much freed memory CUDA keeps."
        yield Hit(at.child(name), detail, f"For a cap that holds, remove {cause}.")
    unread = ["allow_growth"] if options.allow_growth else []
    unread += (f"experimental.{name}" for name in _OWN_ALLOCATOR if newer(more, name))
    for name in unread:
        detail = f"It belongs to TensorFlow's own allocator, which {cause} replaces."
        yield Hit(at.child(name), detail, _REMOVE_ONE)


@rule("two-gpu-caps", "error", "source", f"GPUOptions.{FRACTION}")
def two_caps(share: float, at: Place) -> Hits:
    """A memory fraction is combined with virtual devices."""
    if share > 0 and at.parent.experimental.virtual_devices and _is_read(at):
        detail = f"A fraction cannot be combined with virtual devices. {ON_GPUS}."
        fix = "Keep either the fraction or the MB limits."
        yield Hit(at.path, detail, fix, change=removing(at.path))


@rule("virtual-gpu-count", "error", "source", "ConfigProto.gpu_options")
def virtual_count(options: Proto, at: Place) -> Hits:
    """virtual_devices needs exactly one entry for each GPU in visible_device_list, or else in the
    machine, and device_count[GPU] may not be lower.
    """
    entries, listed = len(options.experimental.virtual_devices), options.visible_device_list
    if not entries or not _is_read(at):
        return
    allowed, ids = at.parent.device_count.get("GPU", -1), gpu_ids(listed, at.release)
    path, gpus = at.child("experimental.virtual_devices"), counted(entries, "GPU")
    if 0 <= allowed < entries:
        detail = f"It is {allowed}, but virtual_devices describes {gpus}. {ON_GPUS}."
        fix = "Remove the count, or the entries that exceed it."
        yield Hit(at.beside("device_count[GPU]"), detail, fix)
    elif not listed:
        detail = f"This works only where TensorFlow sees exactly {gpus}, or none."
        fix = f"Set {VISIBLE} to as many GPUs as there are entries, so that it works anywhere."
        yield Hit(path, detail, fix, "note")
    elif None not in ids and len(ids) != entries:
        detail = f"It describes {gpus}, but {VISIBLE} names {len(ids)}. {ON_GPUS}."
        fix = "Give one entry for each GPU. Several limits in one entry split that GPU."
        yield Hit(path, detail, fix)


@rule("virtual-gpu-lists", "error", "source", _VIRTUAL)
def uneven_lists(entries: Proto, at: Place) -> Hits:
    """Priorities or ordinals are given, but not one for each memory limit of every GPU."""
    for name in ("priority", "device_ordinal") if _is_read(at) else ():
        # TensorFlow goes by the first entry.
        in_use = bool(newer(entries[0], name))
        fix = f"Give one {name} for each memory limit of every entry, or none at all."
        for index, entry in enumerate(entries):
            given, limits = len(newer(entry, name)), len(entry.memory_limit_mb)
            if given and not in_use:
                detail = f"The first entry has no {name}, so no other may have one. {ON_GPUS}."
                yield Hit(f"{at.item(index)}.{name}", detail, fix)
            elif in_use and (given != limits or (not given and name == "device_ordinal")):
                detail = f"It has {given} items, and memory_limit_mb has {limits}. {ON_GPUS}."
                yield Hit(f"{at.item(index)}.{name}", detail, fix)


@rule("odd-virtual-gpu", "warning", "source", "GPUOptions.Experimental.VirtualDevices")
def odd_virtual(entry: Proto, at: Place) -> Hits:
    """A memory limit is under 64 MB or over a terabyte, or common cards lack a priority."""
    if not _is_read(at):
        return
    for index, limit in enumerate(entry.memory_limit_mb):
        if not LEAST_MB <= limit <= MOST_MB:
            fault = "more than any GPU has" if limit > MOST_MB else "no usable amount of memory"
            detail, fix = f"{limit:g} MB is {fault}.", "Give megabytes: 4096 for 4 GB."
            yield Hit(at.child(f"memory_limit_mb[{index}]"), detail, fix)
    for index, priority in enumerate(newer(entry, "priority")):
        if priority not in PRIORITIES:
            detail = f"The session fails unless the card has the stream priority {priority}."
            fix = "Use 0 for the normal priority, and -1 for a higher one."
            yield Hit(at.child(f"priority[{index}]"), detail, fix)
