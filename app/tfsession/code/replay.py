"""What a message holds when it is used, from the list of what the code does to it."""

from collections.abc import Iterator

from tfsession.code import decoding, names
from tfsession.code.reader import aliases, calls, constants, methods, shapes
from tfsession.code.reader.arithmetic import Uncertain, unknown
from tfsession.code.reader.index import repeating
from tfsession.code.reader.state import (
    Added,
    BuiltMessage,
    CodeReader,
    Given,
    Keys,
    Moment,
    Ref,
    Write,
    undecided,
)
from tfsession.code.syntax.nodes import Node
from tfsession.core import limits
from tfsession.core.config import stated, walk
from tfsession.core.findings import InputError, Problem, TooLargeError, too_deep
from tfsession.core.schema.types import Field, MessageType, Proto

# Each value by its keys. An Uncertain value for a submessage, a list or a map says that any part
# of it may differ.
Content = dict[Keys, Given]
# What parsing costs, in steps, before the first byte.
_PARSE_COST = 200


class Replay:
    """Works out one site. `seen` lists the messages that have gone into it."""

    def __init__(self, r: CodeReader) -> None:
        self.r = r
        self.seen: dict[BuiltMessage, None] = {}
        self.problems: list[Problem] = []

    def whole(self, message: BuiltMessage) -> Content:
        """Find what a message holds whenever it is handed over. What differs is open."""
        moments = [*message.uses, *message.departures]
        if not moments or (message.is_escaped and message.changes_after(moments)):
            moments.append(Moment(self.r.root, message.born.guards))
        return self._replayed(message, moments)

    def _replayed(self, message: BuiltMessage, moments: list[Moment]) -> Content:
        """Apply the writes that certainly come before these moments, and open what others set."""
        self.r.spend(1 + len(message.writes) * (len(moments) + len(message.writes) // 64))
        self.seen[message] = None
        home, content, doubted = message.born.node.function, Content(), Content()

        def turn(write: Write) -> tuple[bool, int]:
            return write.moment.node.function is not home, write.moment.time

        for write in sorted(message.writes, key=turn):
            has_run = self._has_run(message, write, moments)
            if has_run is True:
                self._apply(content, Ref(message, write.keys), write, moments)
            elif has_run and not write.only_touches:
                own = write.given.value if isinstance(write.given, Given) else None
                cause = own if isinstance(own, Uncertain) else has_run
                # A later write may settle this one, unless it can also come after that.
                is_early = all(write.moment.time < each.time for each in moments)
                is_once = not repeating(write.moment.guards - message.born.guards)
                self._clear(content, write.outside_items)
                target = content if is_early and is_once else doubted
                target[write.outside_items] = Given(cause, write.moment.node)
        for keys in doubted:
            self._clear(content, keys)
        return content | doubted

    def _apply(self, content: Content, ref: Ref, write: Write, uses: list[Moment]) -> None:
        if write.action in ("set", "share"):
            self._clear(content, ref.keys)
        for keys, each in self._given(ref, write, uses).items():
            if isinstance(each.value, Uncertain) and not _is_default(keys, each):
                self._clear(content, keys)
            # protobuf's MergeFrom passes over a value that is the default.
            is_stated = write.action == "parse" and each.value is not None
            if is_stated or keys not in content or not _is_default(keys, each):
                content[keys] = each

    def _has_run(self, message: BuiltMessage, write: Write, uses: list[Moment]) -> bool | Uncertain:
        """Tell whether a write comes before all the uses, or before none."""
        node = write.moment.node
        if write.action == "lend":
            # A call that is lent the config may be the one that uses it.
            lends = {self.r.root, *(x.moment.node for x in message.writes if x.action == "lend")}
            seeing = (x for x in uses if x in message.uses or x.node.function is node.function)
            uses = [each for each in seeing if each.node not in lends]
        verdicts = [self.r.order(message.born, write.moment, each) for each in uses]
        loops = undecided(repeating(write.moment.guards - message.born.guards))
        if loops and any(verdicts) and write.outside_items != write.keys:
            return loops
        if write.since and any(each.detaches(write) for each in message.writes):
            return Uncertain(node, "is set on a part that was cleared")
        if True in verdicts and False in verdicts:
            return Uncertain(node.statement, "comes between two uses of the config")
        return next((each for each in verdicts if isinstance(each, Uncertain)), any(verdicts))

    def _clear(self, content: Content, keys: Keys) -> None:
        content.pop(keys, None)
        last = keys[-1] if keys else None
        if not isinstance(last, Field) or last.type or last.shape != "single":
            self.r.spend(len(content) // 16)
            for inner in [each for each in content if each[: len(keys)] == keys]:
                del content[inner]

    def _given(self, ref: Ref, write: Write, uses: list[Moment]) -> Content:
        if not isinstance(write.given, Node):
            return {ref.keys: write.given} if write.given else {}
        if write.action == "parse":
            return self._parsed(ref, write.given, write.moment)
        moments = [self.r.at(write.given.parent)]
        if write.action == "share":
            # It is what it has become by then, unless it is changed under both its names.
            inner = (x for x in ref.message.writes if x.keys[: len(ref.keys)] == ref.keys != x.keys)
            moments = [*moments, *uses] if any(inner) else uses
        return self._data(ref, write.given, moments)

    def _data(self, ref: Ref, node: Node, moments: list[Moment]) -> Content:
        """Find what an expression gives the part that it goes into."""
        r = self.r
        if len(ref.keys) > limits.DEPTH:
            raise too_deep()
        if not ref.type and not ref.is_collection:
            value = constants.value(r, node)
            return {} if value is None and not ref.is_misspelt else {ref.keys: Given(value, node)}
        if node in r.refs:
            return self._copied(ref, node, moments)
        maker = aliases.origin(r, node)
        listed = shapes.items(r, maker)
        is_list = ref.is_collection and not (ref.field and ref.field.key)
        entries = [] if is_list else shapes.entries(r, maker)
        is_unordered = is_list and r.language.is_python and maker.text == "{"
        if maker.is_none:
            return {}
        if listed is None or entries is None or is_unordered:
            cause = shapes.cut_off(listed or []) or unknown(node, constants.value(r, node))
            return {ref.keys: Given(cause, node)}
        if culprit := shapes.changed(r, maker):
            return {ref.keys: Given(Uncertain(culprit, "may change it"), node)}
        if rest := shapes.cut_off(listed):
            return {ref.keys: Given(rest, node)}
        found: Content = {ref.keys: Given(None, maker)} if ref.type else {}
        for index, each in enumerate(listed if is_list else ()):
            found |= self._data(ref.part(Added(node, index)), each, moments)
        for key, each in entries:
            if not isinstance(key, str | int):
                return {ref.keys: Given(unknown(each.parent, key), node)}
            field = ref.type and ref.type.by_spelling.get(str(key))
            inner = ref.part((field or methods.field_of(r, ref, str(key))) if ref.type else key)
            if inner.keys in found:
                detail = "The dict has this key twice, and only the last one counts."
                self.problems.append(r.code.problem(each.parent, detail, "Remove one of them."))
            found |= self._data(inner, each, moments)
        return found

    def _copied(self, ref: Ref, node: Node, moments: list[Moment]) -> Content:
        """Move what a part of one message holds to the keys of another."""
        source, *others = self.r.refs[node]
        message, size = source.message, len(source.keys)
        is_copy = ref.message.born.node is node
        if source.type is not ref.type or ((others or source.choices) and not is_copy):
            return {ref.keys: Given(Uncertain(node, "may mean several things"), node)}
        found: Content = {}
        uses = [each._replace(choices=source.choices) for each in moments]
        for keys, each in self._replayed(message, uses).items():
            if keys[:size] == source.keys:
                inner = (Added(node, x) if isinstance(x, Added) else x for x in keys[size:])
                found[*ref.keys, *inner] = each
            elif keys == source.keys[: len(keys)] and isinstance(each.value, Uncertain):
                found[ref.keys] = each
        if message.origin and message.origin != ref.message.origin:
            return {ref.keys: Given(unknown(node, message.origin), node)} | found
        return {ref.keys: Given(None, node)} | found if ref.type else found

    def _parsed(self, ref: Ref, node: Node, moment: Moment) -> Content:
        """Follow a call that parses bytes, the text format or JSON into a message."""
        r, of = self.r, ref.type
        assert of
        if moment.node in r.refs:
            return self._copied(ref, moment.node, [r.at(node)])
        array, text = r.parsed.get(node), constants.value(r, moment.node)
        r.spend(_PARSE_COST)
        try:
            if array:
                config = decoding.from_array(r.code, of, array)
            elif isinstance(text, str):
                # protobuf's parser takes quadratic time on a run of backslashes.
                r.spend(len(text) // 4 + text.count("\\") ** 2 // 256)
                is_json = "json" in calls.call_at(r, node).path.lower()
                config = decoding.from_text(of, text, is_json=is_json)
            else:
                return {ref.keys: Given(unknown(node, text), node)}
        except TooLargeError:
            raise
        except InputError as error:
            for each in error.problems:
                self.problems.append(r.code.problem(node, each.detail, each.suggestion, each.path))
            return {}
        found = dict(_values(of, stated(config), ref.keys, node))
        if array and (array.gap or Uncertain in map(type, array.values)):
            found[ref.keys] = Given(unknown(node, array.gap, *array.values), node)
        elif walk.has_unknown_fields(stated(config)):
            found[ref.keys] = Given(Uncertain(node, "parses bytes with unknown fields"), node)
        return found


def _values(of: MessageType, proto: Proto, keys: Keys, node: Node) -> Iterator[tuple[Keys, Given]]:
    """List the contents of a parsed message."""
    yield keys, Given(None, node)
    for descriptor, held in proto.ListFields():
        field = of.fields[descriptor.name]
        items = [((*keys, field), held)]
        if field.key:
            items = [((*keys, field, key), held[key]) for key in held]
        elif field.shape == "list":
            items = [((*keys, field, Added(node, i)), each) for i, each in enumerate(held)]
        for inner, value in items:
            if field.type:
                yield from _values(field.type, value, inner, node)
            else:
                yield inner, Given(value, node)


def _is_default(keys: Keys, given: Given) -> bool:
    field, value = keys[-1] if keys else None, given.value
    if value is None or not isinstance(field, Field) or field.oneof:
        return value is None
    if field.enum:
        name = names.enum_value(field, value.name) if isinstance(value, Uncertain) else value
        value = field.enum.numbers.get(str(name), value)
    return value in (0, "", b"")


def too_late(r: CodeReader, message: BuiltMessage) -> Iterator[Write]:
    """List the values that are set after the last use of a message, which nothing then sees."""
    for write in message.changes_after(message.uses) if not message.is_escaped else ():
        is_value = write.action != "merge" and write.keys and isinstance(write.given, Node)
        is_sure = (x.guards <= write.moment.guards for x in message.uses)
        has_run = (r.order(message.born, write.moment, each) for each in message.uses)
        if is_value and any(is_sure) and not any(has_run):
            yield write
