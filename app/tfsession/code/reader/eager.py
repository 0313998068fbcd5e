"""TensorFlow 2's `tf.config` calls, as the ConfigProto fields that they stand for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from tfsession.code import code_rules, names
from tfsession.code.reader import calls, constants, gpu_lists, methods, shapes
from tfsession.code.reader.arithmetic import Uncertain, Value, unknown
from tfsession.code.reader.calls import Call
from tfsession.code.reader.state import Added, CodeReader, Given, Moment, Ref, Write
from tfsession.code.syntax.nodes import Node
from tfsession.core import limits
from tfsession.core.config.notices import UNUSED_CONFIG
from tfsession.core.dialects import tf_config as api
from tfsession.core.dialects.environment import CUDA_DEVICES
from tfsession.core.findings import Rule, nearest, quoted
from tfsession.core.schema.releases import version

# tf.config.experimental, tf.compat.v1.config
_MODULE = r"tf(?:\.compat\.v\d)?\.config(?:\.\w+)*"
_OTHER_SETTER = re.compile(rf"{_MODULE}\.(?:set|enable|disable)_\w+")
# The calls that run an op at once, and so start TensorFlow 2.
_STARTER = re.compile(
    r"tf\.(?:constant|Variable|zeros|ones|convert_to_tensor|matmul|add|range|saved_model\.load"
    r"|random\.(?:normal|uniform)|config\.(?:experimental\.)?list_logical_devices"
    r"|distribute\.MirroredStrategy|keras\.models\.load_model|keras\.applications\.[A-Z]\w+"
    r"|data\.Dataset\.(?:range|from_tensor_slices))"
)
# Signs that such calls only build a graph.
_GRAPH_MODE = re.compile(r"disable_(?:eager|v2)|Session\(|Graph\(|placeholder\(|\.as_default\(")
# A loop, a comprehension, or a test for GPUs that has lost its body.
_FOR_GPUS = re.compile(r"for |\[|if (?:len\()?\w*(?:gpu|device)s\b")
# What finding the nearest name costs, in steps.
_SPELLING_COST = 100


@dataclass
class _Eager:
    """The config that the calls of one function fill, with what they have said of the GPUs."""

    r: CodeReader
    ref: Ref
    visible: tuple[int, ...] | None = None
    is_narrowed: bool = False
    growth: dict[tuple[int, ...] | None, Value] = field(default_factory=dict)
    virtual: dict[int, list[dict[str, Node]]] = field(default_factory=dict)

    def set(self, path: str, node: Node, value: Node | Value, *, for_gpus: bool = False) -> None:
        self.write(methods.part_at(self.ref, path), node, value, for_gpus)

    def write(self, ref: Ref, node: Node, value: Node | Given | Value, for_gpus: bool) -> None:
        """Set a field. These calls customarily stand in a `try`, and are taken to succeed.

        One for GPUs is made whenever there are any, so a loop or a test for them is no doubt.
        """
        guards = frozenset(x for x in self.r.guards(node) if not self._is_taken(x, for_gpus))
        exits = (x for x in self.r.by_kind["return"] if x.function is node.function)
        if not for_gpus and (early := next((x for x in exits if x.end < node.start), None)):
            guards |= self.r.guards(early)
        given = value if isinstance(value, Node | Given | None) else Given(value, node)
        ref.message.writes.append(Write("set", ref.keys, Moment(node, guards), given))

    def _is_taken(self, guard: Node, for_gpus: bool) -> bool:
        if guard.parent.kind == "if":
            return for_gpus and gpu_lists.tests_gpus(self.r, guard)
        head = self.r.code.of(guard.parent)
        is_attempt = head.startswith("try") and guard is guard.parent.parts[0]
        is_for_all = _FOR_GPUS.match(head) and not re.search(r"\b(?:continue|break)\b", head)
        return is_attempt or (for_gpus and bool(is_for_all))

    def warn(self, rule: Rule, node: Node, detail: str, fix: str, path: str = "") -> None:
        self.r.warn(self.ref.message, rule, node, detail, fix, path)


def find(r: CodeReader) -> None:
    found: dict[Node | None, _Eager] = {}

    def eager_at(node: Node) -> _Eager:
        if node.function not in found:
            found[node.function] = _start(r, node)
        return found[node.function]

    starts = [r.at(x.node) for x in r.calls if _STARTER.fullmatch(x.path)][: limits.PROBLEMS]
    starts = [] if _GRAPH_MODE.search(r.code.text) else starts
    made: set[str] = set()
    for call in r.calls:
        if call.name in CALLS and not call.is_local:
            path = CALLS[call.name](eager_at(call.node), call)
            # Repeating a setting is allowed.
            if path and path not in made:
                made.add(path)
                _check_order(eager_at(call.node), call, path, starts)
        elif _OTHER_SETTER.fullmatch(call.path):
            _unknown_call(r, call)
    for node in (each for each in r.by_kind["member"] if each.is_target):
        is_setting = node.text in CALLS or names.squashed(node.text) in names.owners(r.type)
        if is_setting and re.fullmatch(_MODULE, calls.path_of(r, node.parts[0])):
            detail = (
                f"Assigning {node.text} only sets an attribute of a Python module, "
                "and does nothing."
            )
            fix = "Call the tf.config function for it, or set it in a ConfigProto."
            eager_at(node).warn(UNUSED_CONFIG, node, detail, fix)
    for each in found.values():
        _check_growth(each)


def _start(r: CodeReader, node: Node) -> _Eager:
    ref, function = r.new(names.config_class(r.type), node), node.function
    ref.message.name = f"tf.config in {function.text}" if function else "tf.config"
    ref.message.born = r.at(function.parts[0] if function else r.root)
    ref.message.is_eager = True
    return _Eager(r, ref)


def _unknown_call(r: CodeReader, call: Call) -> None:
    r.spend(_SPELLING_COST)
    if meant := nearest(call.name, CALLS, 0.9):
        r.fault(None, call.node, f"tf.config has no {call.name}.", f"Did you mean {meant}?")
    else:
        detail = f"The code calls {call.name}, which tfsession does not translate."
        fix = "Keep that call, or set its field."
        r.warn(None, code_rules.UNFOLLOWED_CODE, call.node, detail, fix)


def _check_order(eager: _Eager, call: Call, path: str, starts: list[Moment]) -> None:
    """Report a call that comes after TensorFlow has started."""
    if start := next((x for x in starts if x.precedes(eager.r.at(call.node))), None):
        line = eager.r.code.line(start.node)
        where = "" if path.endswith("threads") else " on a machine with a GPU"
        detail = f"Line {line} has started TensorFlow, so {call.name} raises RuntimeError{where}."
        fix = f"Move the call above line {line}."
        eager.warn(code_rules.AFTER_START, call.node, detail, fix, path)


def _check_growth(eager: _Eager) -> None:
    """Report memory growth that is set for some of the visible GPUs."""
    grown = {i for indexes, value in eager.growth.items() for i in indexes or () if value is True}
    lists = [value for name, value, _ in eager.r.environment if name == CUDA_DEVICES]
    has_several = all(isinstance(each, str) and "," in each for each in lists)
    is_all = None in eager.growth or (eager.visible is not None and grown >= set(eager.visible))
    if grown and has_several and not is_all and not eager.is_narrowed:
        detail = (
            f"Growth is set only for GPU {', '.join(map(str, sorted(grown)))}. If another is "
            "visible, TensorFlow raises 'Memory growth cannot differ between GPU devices'."
        )
        node, fix = eager.ref.message.node, "Set it in a loop over all GPUs."
        eager.warn(code_rules.GROWTH_ON_SOME, node, detail, fix, api.MEMORY_GROWTH)


# Each function below gives the path that it sets, if that must come before TensorFlow starts.


def _setter(setter: api.Setter, eager: _Eager, call: Call) -> str | None:
    node = call.argument(0, setter.keyword) or call.node
    level = constants.value(eager.r, node)
    is_level = setter is api.JIT and isinstance(level, int | str)
    value = api.JIT_LEVELS[level in (True, "autoclustering")] if is_level else node
    eager.set(setter.path, node, value)
    return setter.path if setter.path.endswith("threads") else None


def _optimizers(eager: _Eager, call: Call) -> None:
    r, given = eager.r, call.argument(0, api.OPTIMIZERS.keyword) or call.node
    table = shapes.settled(r, given)
    options = shapes.entries(r, table)
    for key, node in [(unknown(given), given)] if options is None else options:
        path, value = f"{api.OPTIMIZERS.path}.{key!s}", constants.value(r, node)
        place = node if table is given else call.node
        if not isinstance(key, str):
            eager.set(api.OPTIMIZERS.path, call.node, unknown(given, key))
        elif key in api.PLAIN_OPTIONS:
            eager.set(path, place, node)
        elif key in api.TOGGLES and version(api.TOGGLES[key]) <= version(r.type.release):
            is_known = isinstance(value, int | str)
            eager.set(path, place, api.TOGGLE_STATES[bool(value)] if is_known else node)
        else:
            detail = f"TensorFlow {r.type.release} ignores the optimizer option {quoted(key)}."
            eager.warn(UNUSED_CONFIG, call.node, detail, "Check its spelling.", path)


def _visible(eager: _Eager, call: Call) -> str | None:
    r, given = eager.r, call.argument(0, "devices") or call.node
    kind = constants.value(r, call.argument(1, "device_type"))
    listed = shapes.items(r, shapes.settled(r, given))
    found = [gpu_lists.named(r, x, eager.visible) for x in ([given] if listed is None else listed)]
    if kind == "CPU" and found:
        return None
    is_in_loop = any(r.code.of(each.parent).startswith("for ") for each in r.guards(call.node))
    if not all(x and x.kind for x in found) or kind not in ("GPU", None) or is_in_loop:
        eager.is_narrowed = True
        eager.set(api.VISIBLE_GPUS, call.node, gpu_lists.blame(r, given))
        return api.VISIBLE_GPUS
    gpus = [each.indexes for each in found if each and each.kind == "GPU"]
    had_none, had_list = eager.visible == (), eager.visible or eager.is_narrowed
    eager.visible = None if None in gpus else tuple(sorted({i for x in gpus for i in x or ()}))
    if had_none or eager.visible == ():
        eager.set(api.NO_GPUS, call.node, 0 if eager.visible == () else None, for_gpus=True)
    if had_list or eager.visible:
        listing = ",".join(map(str, eager.visible or ())) or None
        eager.set(api.VISIBLE_GPUS, call.node, listing, for_gpus=True)
    _set_virtual(eager, call)
    return api.VISIBLE_GPUS


def _growth(eager: _Eager, call: Call) -> str:
    device = gpu_lists.named(eager.r, call.argument(0, "device"), eager.visible)
    node, seen = call.argument(1, "enable") or call.node, eager.growth
    is_cpu = device and device.kind == "CPU"
    value = Uncertain(call.node, "is for a CPU, which TensorFlow refuses") if is_cpu else node
    eager.set(api.MEMORY_GROWTH, node, value, for_gpus=True)
    seen[device.indexes if device else None] = constants.value(eager.r, node)
    if None not in seen and True in seen.values() and False in seen.values():
        detail = "This call differs from that for another GPU, which TensorFlow refuses."
        fix = "Use one value for all."
        eager.r.fault(eager.ref.message, call.node, detail, fix, api.MEMORY_GROWTH)
    return api.MEMORY_GROWTH


def _logical_devices(eager: _Eager, call: Call) -> str:
    device = gpu_lists.named(eager.r, call.argument(0, "device"), eager.visible)
    given = call.argument(1, "logical_devices") or call.node
    listed = gpu_lists.logical(eager.r, given)
    path = api.CPU_COUNT if device and device.kind == "CPU" else api.VIRTUAL_GPUS
    if not device or not device.kind or listed is None:
        culprit = given if device else call.argument(0, "device") or given
        eager.set(path, call.node, gpu_lists.blame(eager.r, culprit))
    elif device.kind == "CPU":
        eager.set(path, call.node, len(listed))
    else:
        if not (device.indexes or eager.visible or eager.virtual):
            detail = "The code sets every GPU, and the config was made for a machine with one."
            eager.warn(
                code_rules.ASSUMED_VALUE, call.node, detail, "Add an item for each GPU.", path
            )
        eager.virtual |= dict.fromkeys(device.indexes or eager.visible or (0,), listed)
        _set_virtual(eager, call)
    return path


def _set_virtual(eager: _Eager, call: Call) -> None:
    """Set the list that has an item for each visible GPU, in order."""
    if not eager.virtual:
        return
    eager.set(api.VIRTUAL_GPUS, call.node, None, for_gpus=True)
    for index in range(max(eager.virtual) + 1) if eager.visible is None else eager.visible:
        gpu = methods.part_at(eager.ref, api.VIRTUAL_GPUS).part(Added(call.node, index))
        eager.write(gpu, call.node, Given(None, call.node), for_gpus=True)
        for place, device in enumerate(eager.virtual.get(index, ())):
            for name, node in device.items():
                column = methods.part_at(gpu, name).part(Added(node, place))
                eager.write(column, call.node, node, for_gpus=True)


_FUNCTIONS: dict[str, Callable[[_Eager, Call], str | None]] = {
    **{each.function: partial(_setter, each) for each in (*api.SETTERS, api.JIT)},
    **dict.fromkeys(api.SET_VISIBLE_DEVICES, _visible),
    **dict.fromkeys(api.SET_LOGICAL_DEVICES, _logical_devices),
    api.OPTIMIZERS.function: _optimizers,
    api.SET_MEMORY_GROWTH: _growth,
}
CALLS = {path.rpartition(".")[2]: function for path, function in _FUNCTIONS.items()}
