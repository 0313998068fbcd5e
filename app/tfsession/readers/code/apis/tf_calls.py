"""TensorFlow 2's `tf.config` calls, as the ConfigProto fields that they stand for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from tfsession import paths
from tfsession.config import notices
from tfsession.dialects import tf_config as api
from tfsession.findings import nearest, quoted
from tfsession.readers.code.state import classes, messages
from tfsession.readers.code.state.machine import Machine
from tfsession.readers.code.state.operators import unknown
from tfsession.readers.code.state.values import (
    Array,
    Call,
    Devices,
    Message,
    Slot,
    Table,
    Unknown,
    Value,
)
from tfsession.schema.releases import version

_OTHER_SETTER = r"(?:tf|tensorflow)\.config\.(?:\w+\.)*(?:set|enable|disable)_\w+"


@dataclass
class Context:
    """What the calls have set. The devices' fields depend on several of them."""

    config: Message
    visible: tuple[int, ...] | None = None
    virtual: dict[int, list[Value]] = field(default_factory=dict)
    growth: dict[tuple[int, ...] | None, Value] = field(default_factory=dict)


def call(m: Machine, call: Call) -> Value:
    if call.name in _CALLS:
        return _CALLS[call.name](m, call)
    if not re.fullmatch(_OTHER_SETTER, call.path):
        return NotImplemented
    m.spend(100)
    if meant := nearest(call.name, _CALLS, 0.9):
        m.fault(None, call.node, f"tf.config has no {call.name}.", f"Did you mean {meant}?")
    else:
        detail = f"Line {m.line(call.node)} calls {call.name}, which tfsession does not translate."
        m.findings.append(
            notices.UNFOLLOWED_CODE.at("", detail, "Keep that call, or set its field.")
        )
    return NotImplemented


def presume_gpus(m: Machine, called: set[str]) -> None:
    """A paste often leaves out the line that lists the GPUs, and keeps their customary name."""
    takers = (api.SET_MEMORY_GROWTH, *api.SET_VISIBLE_DEVICES, *api.SET_LOGICAL_DEVICES)
    if any(each.rpartition(".")[2] in called for each in takers):
        m.scopes[0] |= dict.fromkeys(("gpus", "physical_gpus", "gpu_devices"), Devices("GPU"))


def set_path(m: Machine, message: Message, path: str, value: Value, call: Call) -> None:
    *parents, last = paths.parse(path)
    target: Value = message
    for segment in parents:
        if (found := target.type.fields.get(segment.text)) is None:
            messages.put(m, target, segment.text, None, call.node)
            return
        target = messages.get(m, target, found, call.node)
    if isinstance(target, Slot):
        messages.put_item(m, target, last.text, value, call.node)
    else:
        messages.put(m, target, last.text, value, call.node)


def _context(m: Machine, call: Call) -> Context:
    if m.context is None:
        of = classes.config_class(m.source.type)
        guards = tuple(each for each in m.guards if each.rest)
        m.context = Context(m.track(Message(of, node=call.node, guards=guards, name="tf.config")))
    context: Context = m.context
    return context


def _set(m: Machine, call: Call, path: str, value: Value) -> None:
    set_path(m, _context(m, call).config, path, value, call)


def _refuse(m: Machine, call: Call, value: Value, path: str) -> None:
    m.unknown(_context(m, call).config, unknown(call.node, value), path)


def _setter(setter: api.Setter, m: Machine, call: Call) -> None:
    value = call.argument(0, setter.keyword)
    _set(m, call, setter.path, value if call.values or call.keywords else Unknown(call.node))


def _jit(m: Machine, call: Call) -> None:
    value = call.argument(0, api.JIT.keyword)
    if isinstance(value, bool | int | str):
        value = api.JIT_LEVELS[value in (True, "autoclustering")]
    _set(m, call, api.JIT.path, unknown(call.node, value) if isinstance(value, Unknown) else value)


def _optimizers(m: Machine, call: Call) -> None:
    options, config = call.argument(0, api.OPTIMIZERS.keyword), _context(m, call).config
    if not isinstance(options, Table):
        _refuse(m, call, options, api.OPTIMIZERS.path)
        return
    options.is_absorbed = True
    config.faults += options.faults[:5]
    for key, value in options.entries.items():
        path = f"{api.OPTIMIZERS.path}.{key}"
        if key in api.PLAIN_OPTIONS:
            _set(m, call, path, value)
        elif key in api.TOGGLES and version(api.TOGGLES[key]) <= version(config.type.release):
            is_plain = isinstance(value, bool | int | str)
            _set(m, call, path, api.TOGGLE_STATES[bool(value)] if is_plain else value)
        elif len(config.findings) < 10:
            detail = f"TensorFlow {config.type.release} ignores the optimizer option {quoted(key)}."
            config.findings.append(notices.UNUSED_CONFIG.at(path, detail, "Check its spelling."))


def _list_devices(m: Machine, call: Call) -> Value:
    kind = call.argument(0, "device_type")
    if not isinstance(kind, str | None):
        return unknown(call.node, kind)
    is_narrowed = "visible" in call.name and kind == "GPU" and m.context
    return Devices(kind or "", m.context.visible if is_narrowed else None)


def _flattened(value: Value) -> list[Devices] | None:
    items = value.items if isinstance(value, Array) and not value.faults else [value]
    return items if all(isinstance(each, Devices) for each in items) else None


def _visible(m: Machine, call: Call) -> None:
    given, kind = call.argument(0, "devices"), call.argument(1, "device_type")
    devices = _flattened(given)
    if kind == "CPU" and devices:
        return
    if devices is None or kind not in ("GPU", None) or any(not each.kind for each in devices):
        inner = given.items if isinstance(given, Array) else [given]
        _refuse(m, call, unknown(call.node, *inner, kind), api.VISIBLE_GPUS)
        return
    gpus, context = [each for each in devices if each.kind == "GPU"], _context(m, call)
    is_all = any(each.indexes is None for each in gpus)
    context.visible = None if is_all else tuple(sorted({i for g in gpus for i in g.indexes or ()}))
    counts = context.config.fields.get("device_count", {})
    counts.pop("GPU", None)
    if context.visible == ():
        _set(m, call, api.NO_GPUS, 0)
    if context.visible or "gpu_options" in context.config.fields:
        _set(m, call, api.VISIBLE_GPUS, ",".join(map(str, context.visible or ())) or None)
    _set_virtual(m, call)


def _growth(m: Machine, call: Call) -> None:
    config, value = _context(m, call).config, call.argument(1, "enable")
    _set(m, call, api.MEMORY_GROWTH, value)
    device = call.argument(0, "device")
    seen = m.context.growth
    seen[device.indexes if isinstance(device, Devices) else None] = value
    if None not in seen and len({each is True for each in seen.values()}) > 1:
        detail = "{} differs from the call for another GPU, which TensorFlow refuses."
        m.fault(config, call.node, detail, "Use one value for all GPUs.", api.MEMORY_GROWTH)


def _logical_device(m: Machine, call: Call) -> Value:
    names = enumerate(api.LOGICAL_DEVICE_ARGUMENTS.items())
    entries = {name: call.argument(index, keyword) for index, (keyword, name) in names}
    return Table(entries, node=call.node, guards=m.guards)


def _logical_devices(m: Machine, call: Call) -> None:
    device, given = call.argument(0, "device"), call.argument(1, "logical_devices")
    context = _context(m, call)
    items = given.items if isinstance(given, Array) and not given.faults else [given]
    if not isinstance(device, Devices) or device.kind not in ("CPU", "GPU"):
        _refuse(m, call, device, api.VIRTUAL_GPUS)
    elif not all(isinstance(each, Table) for each in items):
        _refuse(m, call, unknown(call.node, *items), api.VIRTUAL_GPUS)
    elif device.kind == "CPU":
        _set(m, call, api.CPU_COUNT, len(items))
    else:
        indexes = device.indexes or context.visible or (0,)
        context.virtual |= dict.fromkeys(indexes, items)
        if not (device.indexes or context.visible):
            detail = "The code sets every GPU, and the config was made for a machine with one."
            finding = notices.ASSUMED_VALUE.at(
                api.VIRTUAL_GPUS, detail, "Add an item for each GPU."
            )
            context.config.findings[:0] = [finding] * (finding not in context.config.findings)
        _set_virtual(m, call)


def _set_virtual(m: Machine, call: Call) -> None:
    """The list has an item for each visible GPU, in order."""
    context = _context(m, call)
    if not context.virtual:
        return
    order = range(max(context.virtual) + 1) if context.visible is None else context.visible
    gpus = []
    for index in order:
        rows = [each.entries for each in context.virtual.get(index, ())]
        m.spend(len(rows))
        names = api.LOGICAL_DEVICE_ARGUMENTS.values()
        columns = {name: [r[name] for r in rows if r.get(name) is not None] for name in names}
        gpus.append({name: values for name, values in columns.items() if values})
    _set(m, call, api.VIRTUAL_GPUS, gpus)


def pick(devices: Devices, index: Value) -> Devices | None:
    """`gpus[1]`, `gpus[:2]`, or `gpus[i]` in a loop over all of them."""
    if isinstance(index, Devices):
        return devices
    known = devices.indexes or range(api.MOST_GPUS)
    if isinstance(index, slice):
        ends = (index.start or 0, index.stop)
        is_known = all(type(each) is int and 0 <= each < api.MOST_GPUS for each in ends)
        return Devices(devices.kind, tuple(known[index])) if is_known else None
    is_known = type(index) is int and 0 <= index < len(known)
    return Devices(devices.kind, (known[index],)) if is_known else None


def _named(
    names: tuple[str, ...], function: Callable[..., Value]
) -> dict[str, Callable[..., Value]]:
    return {name.rpartition(".")[2]: function for name in names}


_CALLS: dict[str, Callable[[Machine, Call], Value]] = {
    **{each.function.rpartition(".")[2]: partial(_setter, each) for each in api.SETTERS},
    **_named((api.JIT.function,), _jit),
    **_named((api.OPTIMIZERS.function,), _optimizers),
    **_named((*api.LIST_DEVICES, *api.GET_VISIBLE_DEVICES), _list_devices),
    **_named(api.SET_VISIBLE_DEVICES, _visible),
    **_named((api.SET_MEMORY_GROWTH,), _growth),
    **_named(api.LOGICAL_DEVICE, _logical_device),
    **_named(api.SET_LOGICAL_DEVICES, _logical_devices),
}
NAMES = frozenset(_CALLS)
