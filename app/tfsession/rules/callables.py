"""CallableOptions: what a callable feeds, fetches and connects, and on which devices."""

from collections.abc import Iterator
from typing import NamedTuple

from tfsession.core.findings import Severity, quoted
from tfsession.core.model import CONTROL, Endpoint, split_name
from tfsession.core.schema.types import Proto
from tfsession.rules import name_patterns
from tfsession.rules.declaring import Hit, Hits, Place, rule, setting, unless_session
from tfsession.rules.devices import cpu_count

# Before, an output's number wrapped around at 32 bits, and a connection could end at `^node`.
STRICT_OUTPUTS_SINCE = (2, 22)
WRAPS_AT = 2**31
LOCAL_TASK = "/job:localhost/replica:0/task:0"
# The node that TensorFlow adds at the start of every graph.
_SOURCE = "_SOURCE"
FED, READ = ("feed", "to_tensor"), ("fetch", "from_tensor")
_FAILS = "so making the callable fails"
_FEED_DEVICES, _FETCH_DEVICES = "CallableOptions.feed_devices", "CallableOptions.fetch_devices"


class Mention(NamedTuple):
    """A tensor's name as it is written, and where."""

    name: str
    path: str
    field: str

    @property
    def tensor(self) -> Endpoint:
        return split_name(self.name)


def mentions(options: Proto, *fields: str) -> Iterator[Mention]:
    """Yield the names in these fields: feed, fetch, target, from_tensor or to_tensor."""
    for field in fields:
        if field.endswith("_tensor"):
            for index, each in enumerate(options.tensor_connection):
                yield Mention(getattr(each, field), f"tensor_connection[{index}].{field}", field)
        else:
            for index, name in enumerate(getattr(options, field)):
                yield Mention(name, f"{field}[{index}]", field)


def connections(options: Proto) -> Iterator[tuple[Mention, Mention]]:
    return zip(mentions(options, "from_tensor"), mentions(options, "to_tensor"), strict=True)


@rule("empty-callable", "error", "observed", "CallableOptions")
def empty(options: Proto, _: Place) -> Hits:
    """A callable has neither a fetch nor a target."""
    if not options.fetch and not options.target:
        detail = f"There is nothing to run, {_FAILS} with INVALID_ARGUMENT."
        yield Hit("fetch", detail, "Name a tensor in fetch, or a node in target.")


@rule("bad-tensor-name", "error", "observed", "CallableOptions")
def bad_name(options: Proto, at: Place) -> Hits:
    """A feed, fetch or connection is not NODE or NODE:OUTPUT, or a target names no node."""
    is_lenient = at.release < STRICT_OUTPUTS_SINCE
    for name, path, field in mentions(options, *FED, *READ, "target"):
        node, output = split_name(name)
        takes_control = field == "target" or (field == "to_tensor" and is_lenient)
        if not name_patterns.is_node(node, at.release) or node == _SOURCE:
            fix = f"Write it like scope/node:0. {name_patterns.NODE_NAMES}"
            yield Hit(path, f"No graph can have {quoted(name)}, {_FAILS}.", fix)
        elif output == CONTROL and not takes_control:
            fix = "Remove the ^. To just run a node, put it in target."
            yield Hit(path, f"{quoted(name)} is a control edge, {_FAILS}.", fix)
        elif output >= WRAPS_AT:
            detail = f"No node has an output with the number in {quoted(name)}."
            wraps = is_lenient and (takes_control or output % 2**32 < WRAPS_AT)
            severity: Severity = "warning" if wraps else "error"
            yield Hit(path, detail, "Count a node's outputs from 0.", severity)


@rule("tensor-used-twice", "error", "observed", "CallableOptions")
def used_twice(options: Proto, at: Place) -> Hits:
    """A tensor is fed twice, both fed and fetched, or over gRPC fetched twice. A connection's
    destination counts as a feed. TensorFlow overlooks a and a:0, which gets a warning.
    """
    written: dict[str, str] = {}
    fed: dict[Endpoint, str] = {}
    fetched: dict[Endpoint, str] = {}
    for name, path, field in mentions(options, *FED, "fetch"):
        tensor, is_fed = split_name(name), field != "fetch"
        fix = "Feed it once." if is_fed else "Do not fetch it, or fetch an Identity of it."
        if name in written:
            yield Hit(path, f"{quoted(name)} is fed by {written[name]}, {_FAILS}.", fix)
        elif tensor in fed:
            detail = (
                f"{quoted(name)} is fed by {fed[tensor]}, in another spelling. TensorFlow "
                "overlooks that, and a fed value may go unused."
            )
            yield Hit(path, detail, fix, "warning")
        if is_fed:
            written.setdefault(name, path)
            fed.setdefault(tensor, path)
        elif not at.local and fetched.setdefault(tensor, path) != path:
            detail = f"{fetched[tensor]} is the same tensor. Over gRPC, that fails every call."
            yield Hit(path, detail, "Fetch it once.")
    fed_nodes = {split_name(name).node for name in options.feed if options.target}
    for each in mentions(options, "target"):
        if each.tensor.node in fed_nodes:
            detail = f"{quoted(each.name)} is fed and still runs, which fails for a placeholder."
            yield Hit(each.path, detail, "Remove the target.", "warning")


@rule("bad-connection", "error", "observed", "CallableOptions.tensor_connection")
def bad_connection(_: Proto, at: Place) -> Hits:
    """A connection leads from a node to itself, or from a tensor whose fed value it cannot see."""
    fed = {each.tensor for each in mentions(at.parent, *FED)}
    for source, end in connections(at.parent):
        if source.name and source.tensor.node == end.tensor.node:
            detail = f"Connecting a node to itself makes a cycle, {_FAILS}."
            yield Hit(end.path, detail, "Connect two different nodes.")
        elif source.name and source.tensor in fed:
            detail = (
                "The connection reads the node's own output, not the value fed to "
                f"{quoted(source.name)}. If that is a placeholder, every call fails."
            )
            yield Hit(source.path, detail, "Feed the value to both tensors instead.", "warning")


@rule("fetch-devices-need-skip-sync", "error", "observed", _FETCH_DEVICES)
def needs_skip_sync(_: Proto, at: Place) -> Hits:
    """fetch_devices is implemented only together with fetch_skip_sync."""
    if at.local and not at.parent.fetch_skip_sync:
        detail = "Without it, fetch_devices makes the callable fail with UNIMPLEMENTED."
        fix = "Set it to true, and wait for the device yourself before you read a result."
        yield Hit("fetch_skip_sync", detail, fix, change=setting("fetch_skip_sync", "true"))


@rule("bad-callable-device", "error", "observed", _FEED_DEVICES, _FETCH_DEVICES)
def bad_device(devices: Proto, at: Place) -> Hits:
    """A feed or fetch device is not the full name of a device of the session, its key is not in
    the list, or the session is a gRPC one. Without a session config to check against, the default
    one is assumed, which has one CPU device.
    """
    if not at.local:
        detail = f"A gRPC session does not implement it, {_FAILS}."
        yield Hit(at.path, detail, "Remove it, or use a local session.")
        return
    field = at.path.removesuffix("_devices")
    tensors = set(getattr(at.parent, field))
    for key, name in sorted(devices.items()):
        if key in tensors:
            yield from _absent_device(name, at.item(key), at)
        else:
            detail = f"The entry is ignored, since {field} does not have exactly {quoted(key)}."
            yield Hit(at.item(key), detail, f"Spell the key as it is in {field}.", "warning")


def _absent_device(name: str, path: str, at: Place) -> Hits:
    """Report a name that no device of the local session has."""
    detail = f"The session has no device {quoted(name)}, {_FAILS}."
    full_name = f"/device:{name}" if name_patterns.is_short_device(name) else name
    device = name_patterns.device(full_name) or name_patterns.Device()
    kind, index = device.type or "GPU", device.id or 0
    if kind.upper() in ("CPU", "GPU"):
        kind = kind.upper()
    if device != ("localhost", 0, 0, kind, index):
        fix = f"Write the full name, like {LOCAL_TASK}/device:{kind[:40]}:{index}."
        yield Hit(path, detail, fix)
        return
    count = cpu_count(at.session) if kind == "CPU" else at.session.device_count.get(kind, -1)
    # Virtual devices can make more GPUs than the count allows.
    may_be_split = kind == "GPU" and count and at.session.gpu_options.HasField("experimental")
    if kind in ("CPU", "GPU") and 0 <= count <= index and not may_be_split:
        hit = Hit(path, detail, f"Its device_count[{kind}] is {count}.")
        yield unless_session(hit) if at.assumed else hit
