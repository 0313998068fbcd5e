"""Finds where code makes a message, and follows each mention of it to what that does."""

import re

from tfsession.code import names
from tfsession.code.languages import JAVA, SCALA
from tfsession.code.reader import aliases, calls, methods, session_config
from tfsession.code.reader.arithmetic import Uncertain
from tfsession.code.reader.calls import Call
from tfsession.code.reader.methods import Onward
from tfsession.code.reader.state import CodeReader, Made, Moment, Ref
from tfsession.code.syntax.nodes import Node
from tfsession.code.syntax.statements import IMPORTED, PARAMETER

# The static methods of a generated class that make a message, empty or from bytes.
_MAKERS = ("newBuilder", "new", "default", "getDefaultInstance", "default_instance")
_PARSERS = ("parsefrom", "fromstring", "parsefrombytes", "decode")
# Libraries with a ConfigProto, GraphOptions or RunOptions of their own.
_OTHER_LIBRARY = re.compile(r"(?i)intel_extension|itex\b|onnx|ort\.")
# A part of an imported name that leads to TensorFlow: tf, tf1, tensorflow_core, config_pb2.
_OUR_MODULE = re.compile(r"(?i)(?:^|[._])(?:tf|tensorflow|compat|v1|config_pb2)|^\.")
# Objects whose attributes are often named after fields, and are no configs.
_SETTINGS = re.compile(r"(?i)(?:.*\.)?(?:self|cls|args|flags|h?params|cuda)|tf\..*config\..*")
# The name of a variable that holds a submessage, such as `gpu_options`.
_PART = re.compile(r"(?i)\w*(?:gpu|opt|rewrit|builder)\w*")


def find(r: CodeReader) -> None:
    """Follow the messages that the code makes, and then those that it only changes."""
    bare = [calls.call_at(r, each) for each in r.by_name["newBuilder"] if not each.is_callee]
    for call in (*r.calls, *bare):
        if not call.is_local and (ref := _constructed(r, call)):
            follow(r, call.node, ref)
    for node in r.by_kind["declare"] if r.language.is_c else ():
        value, path = node.parts[1], re.findall(r"[\w:]+|^", node.text)[-1].replace("::", ".")
        is_blank = value.kind in ("nothing", "list") and not value.parts and value.text != PARAMETER
        if is_blank and not re.search("[*&<]", node.text) and (ref := _blank(r, path, node)):
            follow(r, value, ref)
    keys = {name: names.squashed(name) for name in {each.text for each in r.by_kind["member"]}}
    known = {name: names.accessor(key, names.owners(r.type)) for name, key in keys.items()}
    for node in r.by_kind["member"]:
        found = known[node.text]
        if found and keys[node.text] not in calls.TAKERS:
            _imply(r, node, found)


def follow(r: CodeReader, start: Node, first: Ref) -> None:
    """Record what each mention does, of what `start` makes and of each part that it gives."""
    queue, seen = [(start, first)], set()
    for maker, ref in queue:
        if (maker, ref.message, ref.keys) in seen:
            continue
        seen.add((maker, ref.message, ref.keys))
        r.makers.add(maker)
        found = aliases.trace(r, maker)
        if not ref.keys:
            describe(r, ref.message, found.names, ".config" if ref.is_options else "")
        elif found.names and not ref.since:
            ref = ref._replace(since=maker.end)
        for end, choices in found.ends.items():
            here = ref._replace(choices=ref.choices | choices)
            r.refs[end].append(here)
            queue += _mention(r, end, here)


def describe(r: CodeReader, made: Made, writes: list[Node], suffix: str = "") -> None:
    """Note what the variables that hold an object say of it."""
    for each in writes:
        variable = r.variable(each)
        assert variable
        made.name = made.name or variable.name + suffix
        made.is_escaped |= variable.declaration is None or variable.scope.kind == "class"
        later = (x for x in variable.writes if x.start > each.start)
        made.is_overwritten |= any(r.guards(x) <= r.guards(each) for x in later)


def _blank(r: CodeReader, path: str, node: Node) -> Ref | None:
    """Make an empty message, if the path names a class of TensorFlow's."""
    name = path.rpartition(".")[2]
    is_options = name == "SessionOptions" and r.language.is_c
    if not name[:1].isupper() or _OTHER_LIBRARY.match(path):
        return None
    of = names.config_class(r.type) if is_options else names.class_named(r.type, path)
    if of is None:
        return None
    imports = (str(x.value) for x in r.by_kind["nothing"] if x.text == IMPORTED)
    is_from_elsewhere = not _OUR_MODULE.search(path) and any(map(path.startswith, imports))
    if is_from_elsewhere:
        return None
    ref = r.new(of, node)
    ref.message.is_options = is_options
    return ref._replace(is_options=is_options)


def _constructed(r: CodeReader, call: Call) -> Ref | None:
    """Make the message of a call that makes one, with what its arguments set."""
    path = call.path
    if r.language is SCALA and call.name == "SessionConfig":
        return session_config.filled(r, r.new(names.config_class(r.type), call.node), call)
    if call.name in ("make_unique", "make_shared"):
        path = re.findall(r"<([\w:]+)>|$", r.code.of(call.node))[0].replace("::", ".")
    elif call.name in _MAKERS or call.key in _PARSERS:
        path = path.rpartition(".")[0]
    ref = _blank(r, path, call.node)
    if ref and call.key in _PARSERS:
        methods.parse(r, ref, call)
        ref.message.is_frozen = r.language.host == JAVA.host
    elif ref:
        methods.fill(r, ref, call)
    return ref


def _mention(r: CodeReader, end: Node, ref: Ref) -> Onward:
    """Follow a mention that changes a message, or gives a part or a copy of it."""
    parent, variable = end.parent, r.variable(end)
    match parent:
        case Node("member", "copy") if r.language is SCALA and parent.is_callee:
            call = calls.call_at(r, parent.parent)
            return [(call.node, session_config.filled(r, methods.copy(r, ref, end), call))]
        case Node("member", name):
            r.understood.add(end)
            if not ref.is_options:
                return methods.member(r, ref, parent)
            return [(parent, ref._replace(is_options=False))] if name == "config" else []
        case Node("index", _, [base, _]) if base is end and ref.is_collection:
            r.understood.add(end)
            return methods.item(r, ref, parent)
        case Node("assign", _, [target, value]) if target is end:
            # C++'s `auto` may be a pointer, and then this assigns to nothing else.
            if variable is None or "auto" not in variable.type:
                r.understood.add(end)
                r.write(ref, "set", value, value)
        case Node("declare", _, [name, _]) if ref.type and not ref.is_options:
            return [(name, methods.copy(r, ref, end))]
    if (argument_of := calls.call_with(r, end)) and ref.type:
        return _argument(r, end, ref, argument_of)
    return []


def _argument(r: CodeReader, end: Node, ref: Ref, call: Call) -> Onward:
    if re.search("(?i)(?:text|json)_?format", call.path) and call.argument(1, "message") is end:
        r.understood.add(end)
        methods.parse(r, ref, call)
        return [(call.node, ref)] if r.language.is_python else []
    if call.key in ("copy", "deepcopy", "marshal") and call.given == [end]:
        return [(call.node, methods.copy(r, ref, end, call.key))]
    return []


def _imply(r: CodeReader, node: Node, found: names.Accessor) -> None:
    """Take an object that the code does not make for a config, if a field of it is changed."""
    owner = names.owners(r.type)[found.field]
    field = names.fields_of(owner)[found.field]
    is_setter = found.prefix not in ("", "get", "has", "with") or found.suffix == "builder"
    is_ours = owner is r.type or owner in names.parts(r.type)
    is_part = is_ours and not found.prefix and (field.type or field.shape != "single")
    is_field = node.text in owner.fields or not r.language.is_python
    if not is_field or not (is_setter or is_part or node.is_target):
        return
    base = node.parts[0]
    is_options = r.language.is_c and (base.kind, base.text) == ("member", "config")
    subject = base.parts[0] if is_options else base
    source = aliases.origins(r, subject)[0]
    spelled = calls.path_of(r, subject) or r.code.excerpt(subject)
    made_by = calls.path_of(r, source.parts[0] if source.kind == "call" else source)
    is_class = node.text[0].isupper() and not is_setter and not re.search("(?i)conf|cfg", spelled)
    if r.refs.get(base) or is_class or _SETTINGS.fullmatch(spelled):
        return
    if owner in names.parts(r.type) and not _PART.fullmatch(spelled.rpartition(".")[2]):
        owner = r.type
    if not _OTHER_LIBRARY.match(made_by):
        ref = r.new(owner, node if source.kind == "nothing" else source)
        _describe_unseen(r, ref, source, spelled)
        for each in _namesakes(r, source):
            follow(r, each, ref._replace(is_options=is_options))


def _describe_unseen(r: CodeReader, ref: Ref, source: Node, name: str) -> None:
    """Note where a message comes from that the input does not make."""
    made, path = ref.message, calls.path_of(r, source)
    made.name, made.is_escaped = name, True
    is_part = source.kind == "call" and source.parts[0].text.startswith("mutable_")
    if is_part or source.kind in ("name", "member", "nothing"):
        made.origin = Uncertain(source, name=name)
        # It is older than every branch.
        outermost = source.function.parts[0] if source.function else r.root
        made.born = Moment(source, r.guards(outermost))
    else:
        made.origin = Uncertain(source, "is made by code that tfsession does not follow")
    if r.language.is_python and path == "tf.config":
        detail = "tf.config is a module, so Python raises AttributeError on a config's fields."
        r.fault(made, source, detail, "Call its functions, or make a ConfigProto().")
    elif r.language.is_python and names.class_named(r.type, path) and not path.islower():
        detail = f"{path} is the class, so Python raises AttributeError on its fields."
        r.fault(made, source, detail, f"Make a message of it: {path}().")


def _namesakes(r: CodeReader, source: Node) -> list[Node]:
    """List the places that take the same part of an unknown object, as `args.config` does."""
    member = source.parts[0] if source.kind == "call" and len(source.parts) == 1 else source
    if member.kind != "member" or r.variable(member):
        return [source]
    r.spend(len(r.by_name[member.text]))
    place = r.code.of(member), member.function
    same = [each for each in r.by_name[member.text] if (r.code.of(each), each.function) == place]
    # Only C++ copies what is assigned to it.
    same = [each for each in same if r.language.is_c or not each.is_target]
    return [each if member is source else each.parent for each in same]
