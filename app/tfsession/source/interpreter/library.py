"""The casts, containers and decoders of each language's own library, by their squashed names."""

import ast
import re
from collections.abc import Callable

from tfsession.schema.scalars import from_base64
from tfsession.source.interpreter import arrays, messages, methods, numbers, operators, python
from tfsession.source.interpreter import values as v
from tfsession.source.interpreter.machine import Machine
from tfsession.source.interpreter.values import (
    MISSING,
    Array,
    Call,
    Message,
    Table,
    Unknown,
    Value,
    unknown,
)
from tfsession.source.syntax.nodes import Char, dotted

_POINTER_BYTES = 8
# On another object than these, a name such as `set` or `size` means something else.
_LIBRARIES = r"""(?x) [A-Z] | (?:tf\.compat|std|unsafe|struct|bytes|bytearray|binascii|base64|hex
    |np|numpy|copy|proto|java|google|collections|tf\.train|absl|os|env)\b"""


def call(m: Machine, call: Call) -> Value:
    if re.match(r"DEFINE_|ABSL_FLAG|add_argument$", call.name):
        _define_flag(m, call)
        return None
    if call.receiver is not MISSING and not re.match(_LIBRARIES, call.path or m.text(call.node)):
        return MISSING
    shadow = m.lookup(call.name) if call.receiver is MISSING else MISSING
    if m.language.is_python and isinstance(shadow, Unknown) and "." not in shadow.name:
        return MISSING
    if m.language.is_python and (result := python.call(m, call)) is not MISSING:
        return result
    kind = numbers.number_type(call.name, m.language)
    if kind and len(call.values) == 1 and not m.language.is_python and call.key != "size":
        return _number(m, call.values[0], kind, call)
    function = _FUNCTIONS.get(call.key)
    return function(m, call) if function else MISSING


def _define_flag(m: Machine, call: Call) -> None:
    """Note the default of a flag of absl, gflags or argparse."""
    spellings = [each for each in call.values if isinstance(each, str)]
    default = call.argument(1, "default")
    if call.name == "add_argument":
        actions: dict[Value, Value] = {"store_true": False, "store_false": True}
        action = call.keywords.get("action")
        default = call.keywords.get("default", actions.get(action if action in actions else None))
        spellings = [max(spellings, key=len, default="")]
        spellings = [str(call.keywords.get("dest", spellings[0]))]
    elif not m.language.is_python:
        spellings, default = [dotted(call.place)], call.argument(1)
    if spellings and isinstance(default, int | float | str):
        m.flags[spellings[0].lstrip("-").replace("-", "_")] = default


def on_table(m: Machine, table: Table, call: Call) -> Value:
    entries, node = m.entries(table), call.node
    match call.key, call.values:
        case "asclusterdef", []:
            return table
        case "get", [str() | int() as key, *_] if entries is not None:
            return entries.get(key, call.argument(1))
        case "items", [] if entries is not None:
            return messages.lifted(m, [list(each) for each in entries.items()], node)
        case "update", [] | [Table()] if (more := m.entries(call.argument(0) or table)) is not None:
            guards = m.conditions(table)
            for key, value in (*(more.items() if call.values else ()), *call.keywords.items()):
                table.entries[key], table.places[key] = m.conditional(value, guards), node
            if isinstance(other := call.argument(0), Table) and other is not table:
                other.is_absorbed = True
        case "get" | "items" | "values", _:
            for value in table.entries.values():
                m.unfollowed(value, node)
        case key, _ if key != "keys":
            m.unfollowed(table, node)
    return Unknown(node)


def on_scalar(m: Machine, value: str | float, call: Call) -> Value:
    """Follow a method of a string or a number."""
    node = call.node
    kind = numbers.number_type(call.key.removeprefix("to"), m.language)
    match value, call.key, call.values:
        case _, "into" | "toowned" | "cstr", []:
            return value
        case str() | int(), "tostring", []:
            return str(value)
        case float(), "tolebytes", []:
            return arrays.as_array(m, value, node)
        case _ if kind and call.key.startswith("to"):
            return _number(m, value, kind, call)
        case str(text), "concat", [str(more)]:
            return operators.joined(m, [text, more], node)
        case str(text), "format", given if m.language.is_python:
            return operators.filled(m, text, r"\{(\d?)\}", given, node)
        case str(text), "split", [","] if m.language.is_python:
            return arrays.interim(m, list(text.split(",")), node)
        case str(text), "join", [given] if text or not arrays.is_binary(m.text(node)):
            items = m.items(given)
            if items is None or not all(isinstance(each, str) for each in items):
                return unknown(node, given, *items or ())
            return operators.joined(m, list(map(str, items)), node, text)
        case str(text), key, _:
            if m.language.is_c and key not in (*arrays.SIZES, "data", "empty"):
                # A std::string can change itself.
                m.forget(call.path.rpartition(".")[0], node)
            array = arrays.as_array(m, text, node)
            return arrays.on_array(m, array, call)
    return Unknown(node)


def _number(m: Machine, value: Value, kind: numbers.NumberType, call: Call) -> Value:
    if not isinstance(value, int | float | Char):
        return unknown(call.node, value)
    return numbers.converted(m, value, kind, call.node)


def _same(_m: Machine, call: Call) -> Value:
    return call.values[0] if call.values else Unknown(call.node)


def _string(m: Machine, call: Call) -> Value:
    match call.values:
        case [str()] if call.key == "hex":
            return _decoded(m, call)
        case [int(number)] if not isinstance(number, bool) or m.language.is_python:
            return hex(number) if call.key == "hex" else str(number)
        case [str(text)] if not (m.language.is_c and arrays.is_binary(text)):
            return text
        case [str() | Array() | v.Pointer() as start, *end] if m.language.is_c:
            array = arrays.between(m, start, call.argument(1), call.node)
            return array if end else arrays.c_string(array)
    return unknown(call.node, *call.values)


def _vector(m: Machine, call: Call) -> Value:
    """Make a C++ container or a TF_Buffer."""
    match call.values:
        case [Array() | v.Serialized() as given] | [v.Serialized() as given, _]:
            return given
        case [str() | Array() | v.Pointer() as start, end, *_]:
            return arrays.between(m, start, end, call.node)
    return unknown(call.node, *call.values)


def _bytes(m: Machine, call: Call) -> Value:
    value, size = call.argument(0), call.argument(1)
    if isinstance(value, str):
        value = arrays.as_array(m, value, call.node)
    elif isinstance(value, int | None):
        value, size = arrays.new(m, [], call.node), value
    elif isinstance(value, Array) and value.name:
        value = arrays.derived(m, value.items[:], value.node, value)
    if not isinstance(value, Array):
        return value if isinstance(value, v.Serialized) else unknown(call.node, value)
    value.is_bytes = value.is_bytes or call.key != "array"
    value.is_constant = value.is_constant and call.key != "bytearray"
    if isinstance(size, int) or (isinstance(size, Unknown) and not m.language.is_python):
        arrays.resize(m, value, size, call.node.args[-1])
    return value


def _items(m: Machine, call: Call) -> Value:
    if call.name in ("list", "tuple", "array") or (call.key == "from" and len(call.values) == 1):
        if isinstance(call.argument(0), v.Devices):
            return call.values[0]
        return _bytes(m, call._replace(key="array"))
    if m.language.is_python:
        return MISSING
    v.hand_on(*call.values)
    is_bytes = "byte" in m.text(call.node.func).lower()
    return arrays.new(m, list(call.values), call.node, is_bytes=is_bytes)


def _table(m: Machine, call: Call) -> Value:
    """Make a dict. So does C#'s `new() { ... }`, which takes its class from the field."""
    if call.key == "new" and (call.path != "new" or call.values):
        return MISSING
    table = m.track(Table({}, node=call.node))
    for given in call.values:
        entries, pair = m.entries(given), m.items(given)
        if isinstance(given, Table) and entries is not None:
            table.entries, given.is_absorbed = entries, True
        elif pair and len(pair) == 2 and isinstance(pair[0], v.Key):
            table.entries[pair[0]] = pair[1]
        else:
            table.gap = unknown(call.node, given, *pair or ())
    table.entries.update(call.keywords.items())
    v.hand_on(*table.entries.values())
    return table


def _of(m: Machine, call: Call) -> Value:
    if call.path.endswith("HexFormat.of"):
        return Unknown(call.node)
    if "Map" not in call.path:
        return _items(m, call)
    pairs = zip(call.values[::2], call.values[1::2], strict=False)
    return arrays.new(m, [arrays.new(m, list(pair), call.node) for pair in pairs], call.node)


def _extreme(m: Machine, call: Call) -> Value:
    given = [each for each in call.values if isinstance(each, int | float)]
    if len(given) < max(2, len(call.values)) or call.keywords:
        return MISSING
    if not m.language.is_python and any(isinstance(each, float) for each in given):
        given = list(map(float, given))
    return max(given) if call.key == "max" else min(given)


def _size(m: Machine, call: Call) -> Value:
    value = _same(m, call)
    if isinstance(value, v.Devices):
        return Unknown(call.node, is_positive=True)
    if isinstance(value, str) and call.key == "strlen":
        value = arrays.as_array(m, value, call.node)
    if isinstance(value, str):
        return len(value) if m.language.is_python else len(value.encode(errors="replace"))
    pointer = arrays.span(value)
    if pointer and call.key == "strlen":
        items = [*pointer.array.items[pointer.offset :], 0]
        return unknown(call.node, value) if pointer.array.gap else items.index(0)
    return (
        arrays.length(value, call.node) if isinstance(value, Array) else unknown(call.node, value)
    )


def _sizeof(m: Machine, call: Call) -> Value:
    value, name = _same(m, call), dotted(call.place)
    declared = m.scope_of(name).types.get(name, name)
    # The type of the items, for `sizeof(items)`, `sizeof(items[0])` and `sizeof(*items)`.
    name = re.findall(r"\w+|$", m.text(call.place))[0]
    inner = re.sub(r"[*\[\]]|.*<|[,>].*", " ", m.scope_of(name).types.get(name, "char"))
    item = numbers.number_type(inner, m.language)
    is_item = isinstance(call.place, ast.Subscript | ast.Call) and isinstance(value, int | float)
    if kind := item if is_item else numbers.number_type(declared, m.language):
        return numbers.size_of(kind)
    if isinstance(value, float):
        return len(arrays.as_array(m, value, call.node).items)
    if isinstance(value, v.Pointer) or "*" in declared:
        return _POINTER_BYTES
    if isinstance(value, v.Serialized) or (isinstance(value, Array) and value.storage == "object"):
        detail = f"{m.text(call.node)} is the size of the object, not of the bytes in it."
        m.fault(value, call.node, detail, "Pass its size() instead.")
    if isinstance(value, str):
        value = arrays.as_array(m, value, call.node)
    if not isinstance(value, Array) or value.gap or not item:
        return unknown(call.node, value)
    return numbers.size_of(item) * len(value.items) + (value.storage == "string")


def _packed(m: Machine, call: Call) -> Value:
    """Follow Python's `struct.pack` and C#'s `GetBytes`, of a double."""
    match call.key, call.values:
        case "pack", ["<d" | "d" | "=d", int() | float() as number]:
            return arrays.as_array(m, float(number), call.node)
        case "pack", ["<d" | "d" | "=d", Unknown() as blamed]:
            return arrays.interim(m, [blamed] * 8, call.node, is_bytes=True)
        case "getbytes", [float(number)]:
            return arrays.as_array(m, number, call.node)
    return unknown(call.node, *call.values)


def _dereference(m: Machine, call: Call) -> Value:
    value = _same(m, call)
    if isinstance(value, v.Reference):
        return m.doubted(value.scope.names[value.name], call.node, "reads it through a pointer")
    if m.language.is_c and (pointer := arrays.span(value)):
        items = m.items(pointer.array) or []
        return next(iter(items[pointer.offset :]), Unknown(call.node))
    return value


def _memcpy(m: Machine, call: Call) -> Value:
    target, given, count = (call.argument(index) for index in range(3))
    pointer = arrays.span(target)
    if pointer is None:
        return MISSING
    source, offset = arrays.span(given) or (arrays.as_array(m, given, call.node), 0)
    source.is_absorbed = source is not pointer.array
    if not isinstance(count, int) or not 0 <= count <= len(pointer.array.items):
        arrays.write(m, pointer, unknown(call.node, given, count), [], call.node)
        return target
    items = source.items[offset:][:count]
    if len(items) < count or source.gap or source.passed or source.storage == "wide":
        items = [unknown(call.node, source)] * count
    arrays.write(m, pointer, 0, items, call.node)
    return target


def _decoded(m: Machine, call: Call) -> Value:
    """Follow a decoder of hex or base64."""
    given, context = _same(m, call), m.text(call.node.func).lower()
    if isinstance(given, Array) and all(isinstance(each, int) for each in given.items):
        given.is_absorbed = True
        given = "".join(chr(each & 0xFF) for each in given.items if isinstance(each, int))
    if not isinstance(given, str) or not re.search("hex|64", context):
        return unknown(call.node, given)
    array = arrays.new(m, [], call.node, is_bytes=True)
    array.is_constant = m.language.is_python and "bytearray" not in context
    m.spend(len(given) // 16)
    try:
        array.items += bytes.fromhex(given) if "hex" in context else from_base64(given)
    except ValueError:
        array.gap = Unknown(call.node, "cannot be decoded")
    return array


def _append(m: Machine, call: Call) -> Value:
    first = _same(m, call)
    if not isinstance(first, Array):
        return MISSING
    array = arrays.derived(m, [*first.items, *call.values[1:]], call.node, first)
    if isinstance(call.node.args[-1], ast.Starred) and isinstance(call.values[-1], Unknown):
        array.gap = call.values[-1]
    return array


def _copy(m: Machine, call: Call) -> Value:
    match call.values:
        case [Array() as array, 0, _, length] if call.path.endswith("Marshal.Copy"):
            name = dotted(call.node.args[-2])
            m.store(m.scope_of(name).names, name, arrays.taken(m, array, length, call.node))
            return None
        case [Message() as message] if call.key == "marshal":
            return methods.serialize(m, message, call)
        case [Message() as message]:
            return messages.copy(m, message, call.node)
    return MISSING


def _set_variable(m: Machine, call: Call) -> Value:
    """Note a variable of the environment. One that may be set already is not known."""
    name, value = call.argument(0), call.argument(1)
    if isinstance(name, str) and len(call.values) == 1:
        name, _, value = name.partition("=")
    if call.key == "setdefault" or call.argument(2) == 0:
        value = Unknown(call.node)
    if isinstance(name, str):
        m.variables.append((name, value, m.now(call.node)))
    return Unknown(call.node)


_NAMES: dict[Callable[[Machine, Call], Value], str] = {
    _same: "some option ok move intptr pointer bytepointer alloc asstr unchecked getflag",
    _string: "str string tostring valueof hex",
    _vector: "vector tfbuffer tfnewbufferfromstring",
    _bytes: "bytes bytearray uint8array copyfrom copyfromutf8 asbytes",
    _items: "list tuple array seq set listof setof arrayof bytearrayof ubytearrayof aslist"
    " intarrayof singletonlist from makepair pair mappair valuetype",
    _table: "dict map mapof dictionary ordereddict new",
    _of: "of singletonmap",
    _extreme: "min max",
    _size: "len size strlen arraysize countof",
    _sizeof: "sizeof",
    _packed: "pack getbytes",
    _dereference: "*",
    _memcpy: "memcpy memmove",
    _decoded: "fromhex unhexlify decodestring decode b64decode urlsafeb64decode decodehex"
    " frombase64string fromhexstring parsehex parsehexbinary",
    _append: "append",
    _copy: "copy deepcopy marshal",
    _set_variable: "setenv putenv putenvs setvar setenvironmentvariable setdefault",
}
_FUNCTIONS = {name: function for function, listed in _NAMES.items() for name in listed.split()}
