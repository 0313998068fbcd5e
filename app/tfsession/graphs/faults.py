"""One NodeDef, held against each release's definition of its op, and against its kernels."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from tfsession.core.findings import quoted
from tfsession.core.schema.releases import NEWEST, RELEASES, version
from tfsession.core.schema.types import Proto, type_in
from tfsession.graphs import ops, protos
from tfsession.graphs.ops import Releases
from tfsession.graphs.stages import Stage

# These label a node, check it, or tune its speed or its gradient. No result depends on them.
HARMLESS = (
    *("debug_name", "metadata", "allowed_devices", "validate_shape"),
    *("grad_a", "grad_b", "grad_x", "grad_y", "sparse_gradient"),
    *("force_synchronous", "use_unbounded_threadpool", "parallel_copy", "buffer_size_min"),
)
_MUST_COMPILE = "_XlaMustCompile"
# It holds a compiled module, as jax2tf writes it.
_MODULE_OP = "XlaCallModule"
# From which release on it takes which versions, as its own errors say. 2.12 does not look, and
# cannot read the bytecode that came with version 4.
_MODULE_VERSIONS_SINCE = {
    (2, 20): range(4, 11),
    (2, 16): range(4, 10),
    (2, 14): range(4, 9),
    (2, 13): range(2, 6),
    (2, 12): range(4),
}
_IGNORING_UNKNOWN_ATTRIBUTES = Releases(each for each in RELEASES if version(each) >= (2, 5))
# Keras 2 computes a layer normalization so.
_WITHOUT_CHANNELS_FIRST_NORM = Releases(each for each in RELEASES if version(each) < (2, 1))
# /job:ps, /task:1. Soft placement changes a device's type and number, but never its task.
_OTHER_TASK = re.compile(r"/job:(?!localhost\b)\w|/(?:replica|task):0*[1-9]")
_LONGEST_NAME = 60


class FaultType(NamedTuple):
    """`words` end a sentence such as "The model does not open in 2.4: ...".

    TensorFlow refuses the fault at the stages in `noticed`, and otherwise only as the node runs.
    tests/graphs/faulty.py has the cases. With a `fix` of its own, no other release is of any help.
    """

    words: str
    noticed: Stage = Stage.NONE
    fix: str = ""


UNKNOWN_OP = FaultType("there is no op {op}", Stage.WIRED)
REMOVED_OP = FaultType("the op {op} was removed", Stage.VALIDATED)
UNKNOWN_ATTRIBUTE = FaultType("{op} has no attribute {attribute}", Stage.VALIDATED)
# An attribute that the release lacks gives an input or output another type than it has there.
ARGUMENT_TYPE = FaultType("{op} has no attribute {attribute}, and so no {value}", Stage.WIRED)
MISSING_ATTRIBUTE = FaultType("{op} needs the attribute {attribute}", Stage.VALIDATED)
# A missing attribute that gives the type or the number of inputs or outputs.
MISSING_TYPE = MISSING_ATTRIBUTE._replace(noticed=Stage.WIRED)
INPUT_COUNT = FaultType("the number of inputs of {op} must be {value}", Stage.WIRED)
BAD_VALUE = FaultType("the attribute {attribute} of {op} cannot be {value}", Stage.VALIDATED)
# A padding or a data format that the release lacks, on which the output's shape depends.
BAD_LAYOUT = BAD_VALUE._replace(noticed=Stage.SHAPED | Stage.VALIDATED)
UNKNOWN_TYPE = FaultType("there is no type {value}, which {op} uses", Stage.VALIDATED)
NO_KERNEL = FaultType("{op} has no CPU kernel{value}", Stage.PLACED)
CPU_LAYOUT = FaultType("{op} takes no {value} on a CPU")
MODULE_VERSION = FaultType("{op} takes no module of version {value}")
MODULE_PLATFORM = FaultType(
    "the module of {op} is compiled for {value} alone, not for a CPU",
    fix="Run it on that device, or convert it again with the CPU among its platforms.",
)
OTHER_TASK = FaultType(
    "a node is pinned to {value}, which only a cluster has",
    Stage.PLACED,
    "Export it again with clear_devices=True.",
)
# Those of a whole graph, which `judging` finds.
GRAPH_VERSION = FaultType("the graph's versions rule that out")
_REMAKE = "The graph was cut or frozen badly. Make it again, from the model in inference mode."
NAME_TAKEN = FaultType("two nodes are named {value}", fix=_REMAKE)
NO_SUCH_NODE = FaultType("{op} reads the node {value}, which the graph lacks", fix=_REMAKE)
NO_SUCH_OUTPUT = FaultType("{op} reads {value}, and that node has no such output", fix=_REMAKE)
EDGE_TYPE = FaultType("{op} is given {value}", fix=_REMAKE)


class Fault(NamedTuple):
    """`is_default` says that the attribute has the value that it would have if it were left out."""

    kind: FaultType
    op: str
    attribute: str = ""
    value: str = ""
    is_default: bool = False

    @property
    def is_custom(self) -> bool:
        return self.kind is UNKNOWN_OP and not ops.definitions(self.op)

    @property
    def is_harmless(self) -> bool:
        return self.kind is UNKNOWN_ATTRIBUTE and (self.is_default or self.attribute in HARMLESS)

    def __str__(self) -> str:
        op, attribute, value = map(shown, (self.op, self.attribute, self.value))
        return self.kind.words.format(op=op, attribute=attribute, value=value)


class Effect(Enum):
    REFUSED = auto()
    FAILS_WHEN_RUN = auto()
    IGNORED = auto()


_Faults = Iterator[tuple[Fault, Releases]]


def shown(name: str) -> str:
    """Show a name from the graph as it is, or quoted and cut short if it is odd."""
    return name if len(name) <= _LONGEST_NAME and name.isprintable() else quoted(name)


def sort_of(node: Proto) -> Hashable:
    """Return a value that is equal for nodes that every release judges alike."""
    attributes = node.attr
    names = frozenset(attributes)
    values: list[bytes | bool] = []
    for name, default in judged_attributes(node.op).items():
        if name in names:
            given = attributes[name].SerializeToString()
            values.append(given if default is None else given == default)
    return node.op, node.device, _data_inputs(node), names, *values


@lru_cache(maxsize=4096)
def judged_attributes(op: str) -> dict[str, bytes | None]:
    """Name the attributes of an op whose value can be a fault. A constant's is not among them.

    Some are merely newer than the op, or than its older twin, and come with their serialized
    default: all that matters is whether a node has that value.
    """
    definitions = ops.definitions(op)
    counts = Counter(attribute.name for each in definitions for attribute in each.attr)
    is_new = len(ops.releases_with(op)) < len(RELEASES)
    found: dict[str, bytes | None] = {_MUST_COMPILE: None}
    if op == _MODULE_OP:
        found |= dict.fromkeys(("version", "platforms", "disabled_checks"))
    for each in (attribute for definition in definitions for attribute in definition.attr):
        may_be_lacking = counts[each.name] < len(definitions)
        if each.has_minimum or each.HasField("allowed_values") or "type" in each.type:
            found[each.name] = None
        elif may_be_lacking or (is_new and each.HasField("default_value")):
            found.setdefault(each.name, each.default_value.SerializeToString())
    return found


def is_compiled(node: Proto) -> bool:
    return bool(node.op == _MODULE_OP or ops.attribute(node, _MUST_COMPILE).b)


def effects(fault: Fault, stage: Stage, releases: Releases) -> Iterator[tuple[Effect, Releases]]:
    """Yield what a fault costs at a stage, if anything, with the releases in which it does."""
    if fault.kind is UNKNOWN_ATTRIBUTE:
        lenient = releases & _IGNORING_UNKNOWN_ATTRIBUTES
        releases -= lenient
        if lenient and Stage.USED in stage and not fault.is_harmless:
            yield Effect.IGNORED, lenient
    if releases and stage & fault.kind.noticed:
        yield Effect.REFUSED, releases
    elif releases and Stage.USED in stage:
        yield Effect.FAILS_WHEN_RUN, releases


def of_node(node: Proto, stage: Stage, producer: int, releases: Releases) -> _Faults:
    """Yield each fault of a node with its releases. `producer` is the version of its graph."""
    if Stage.PLACED in stage and _OTHER_TASK.search(node.device):
        yield Fault(OTHER_TASK, "", value=node.device), releases
    for definition, having in ops.variants(node.op, releases):
        found = [(fault, having) for fault in against(node, definition, producer)]
        if definition is None:
            yield from found
            continue
        found += _newer_types(node, definition, having)
        yield from found
        if Stage.USED in stage:
            yield from _as_it_runs(node, having)
        if Stage.PLACED in stage or (Stage.USED in stage and _runs_in_newest(node)):
            # A node that is refused anyway has no kernel either, which is not worth saying.
            for fault, those in found:
                having -= dict(effects(fault, stage, those)).get(Effect.REFUSED, Releases())
            for kernels, those in ops.variants(node.op, having, "kernels"):
                if missing := _missing_kernel(node, definition, kernels):
                    yield missing, those


def against(node: Proto, definition: Proto | None, producer: int = 0) -> Iterator[Fault]:
    """Yield what TensorFlow's validation finds in a release with this definition of the op."""
    if definition is None:
        yield Fault(UNKNOWN_OP, node.op)
        return
    if definition.HasField("deprecation") and producer >= definition.deprecation.version:
        yield Fault(REMOVED_OP, node.op)
    known = {each.name: each for each in definition.attr}
    for name in sorted(node.attr):
        if name in known:
            yield from _bad_values(node, known[name])
        elif not name.startswith("_"):
            yield _unknown_attribute(node, name, definition)
    arguments = [*definition.input_arg, *definition.output_arg]
    for name, attribute in known.items():
        if name not in node.attr and not attribute.HasField("default_value"):
            wires = any(name in (x.type_attr, x.type_list_attr, x.number_attr) for x in arguments)
            yield Fault(MISSING_TYPE if wires else MISSING_ATTRIBUTE, node.op, name)
    expected = ops.tensor_types(node, definition, definition.input_arg)
    if expected is not None and len(expected) != _data_inputs(node):
        yield Fault(INPUT_COUNT, node.op, value=str(len(expected)))


def _data_inputs(node: Proto) -> int:
    # A slice is made in C, and is several times as fast to go through as the field.
    return len([name for name in node.input[:] if not name.startswith("^")])


def _bad_values(node: Proto, attribute: Proto) -> Iterator[Fault]:
    name = attribute.name
    given, allowed = node.attr[name], attribute.allowed_values.list
    for number in sorted(set(ops.types_in(given))) if allowed.type else ():
        if number not in allowed.type:
            yield Fault(BAD_VALUE, node.op, name, protos.dtype_name(number))
    if allowed.s and given.HasField("s") and given.s not in allowed.s:
        kind = BAD_LAYOUT if name in ("padding", "data_format") else BAD_VALUE
        yield Fault(kind, node.op, name, given.s.decode(errors="replace"))
    if attribute.has_minimum and given.HasField("i") and given.i < attribute.minimum:
        yield Fault(BAD_VALUE, node.op, name, str(given.i))


def _unknown_attribute(node: Proto, name: str, definition: Proto) -> Fault:
    """Judge an attribute that `definition` lacks by the newest definition that has it."""
    given = node.attr[name]
    having = ((each, a) for each in ops.definitions(node.op) for a in each.attr if a.name == name)
    for other, attribute in having:
        inputs = zip(other.input_arg, definition.input_arg, strict=False)
        for theirs, own in (*inputs, *zip(other.output_arg, definition.output_arg, strict=False)):
            expected = ops.argument_types(node, definition, own)
            if theirs.type_attr == name and expected and ops.types_in(given) not in ([], expected):
                return Fault(ARGUMENT_TYPE, node.op, name, protos.dtype_name(given.type))
        # The node's message may come from another pool than the definition, so == would say no.
        default = attribute.default_value.SerializeToString()
        is_default = bool(default) and given.SerializeToString() == default
        return Fault(UNKNOWN_ATTRIBUTE, node.op, name, is_default=is_default)
    return Fault(UNKNOWN_ATTRIBUTE, node.op, name)


def _newer_types(node: Proto, definition: Proto, releases: Releases) -> _Faults:
    for name in (each.name for each in definition.attr if each.name in node.attr):
        for number in set(ops.types_in(node.attr[name])):
            if number % ops.REF > ops.LAST_COMMON_TYPE:
                lacking = Releases(each for each in releases if number not in _types_of(each))
                yield Fault(UNKNOWN_TYPE, node.op, name, protos.dtype_name(number)), lacking


@cache
def _types_of(release: str) -> set[int]:
    value = type_in("tensorflow.AttrValue", release)
    assert value
    return set(value.plain.DESCRIPTOR.fields_by_name["type"].enum_type.values_by_number)


def _missing_kernel(node: Proto, definition: Proto, kernels: Proto | None) -> Fault | None:
    """Give a fault if no kernel in a KernelList takes the node's types."""
    # TensorFlow rewrites the first into other ops. The second names a kernel that is not recorded.
    if node.op == "AccumulateNV2" or "_kernel" in node.attr:
        return None
    constrained: set[int] = set()
    for kernel in kernels.kernel if kernels else ():
        fits = True
        for each in kernel.constraint:
            types = set(ops.types_in(ops.attribute(node, each.name, definition)))
            allowed = each.allowed_values.list.type
            fits &= not allowed or types.issubset(allowed)
            constrained |= types
        if fits:
            return None
    names = ", ".join(sorted(map(protos.dtype_name, constrained)))
    return Fault(NO_KERNEL, node.op, value=names and f" for {names}")


def _runs_in_newest(node: Proto) -> bool:
    """Whether a missing kernel would be a matter of the release, and not of the device."""
    definition, kernels = (
        ops.in_release(node.op, NEWEST),
        ops.in_release(node.op, NEWEST, "kernels"),
    )
    return definition is not None and not _missing_kernel(node, definition, kernels)


def _as_it_runs(node: Proto, releases: Releases) -> _Faults:
    """Yield what a kernel refuses only as it runs on a CPU."""
    if node.op.startswith("FusedBatchNorm") and _strings(node, "data_format") == ["NCHW"]:
        yield Fault(CPU_LAYOUT, node.op, value="NCHW"), releases & _WITHOUT_CHANNELS_FIRST_NORM
    if node.op != _MODULE_OP:
        return
    if "version" in node.attr:
        own = node.attr["version"].i
        refusing = Releases(each for each in releases if own not in _module_versions(each))
        yield Fault(MODULE_VERSION, node.op, value=str(own)), refusing
    platforms = _strings(node, "platforms")
    if platforms and "CPU" not in platforms and "platform" not in _strings(node, "disabled_checks"):
        yield Fault(MODULE_PLATFORM, node.op, value=", ".join(platforms)), releases


def _module_versions(release: str) -> range:
    taken = (each for since, each in _MODULE_VERSIONS_SINCE.items() if since <= version(release))
    return next(taken, range(0))


def _strings(node: Proto, attribute: str) -> list[str]:
    value = ops.attribute(node, attribute)
    return [each.decode(errors="replace") for each in (value.s, *value.list.s) if each]
