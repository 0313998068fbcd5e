"""What a message or an array holds, as a Config with its gaps and the span of each value."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tfsession.code import code_rules, decoding, names, replay
from tfsession.code.reader import constants
from tfsession.code.reader.arithmetic import Uncertain, Value
from tfsession.code.reader.state import Added, Array, BuiltMessage, CodeReader, Keys, Made, Misspelt
from tfsession.code.syntax.nodes import Node
from tfsession.core import limits, paths
from tfsession.core.config import Config, edits, empty, noted, stated, type_of, walk, with_source
from tfsession.core.config.notices import PART_OF_CONFIG
from tfsession.core.findings import Finding, InputError, Problem, Rule, TooLargeError, too_deep
from tfsession.core.schema import scalars
from tfsession.core.schema.hints import no_such_field
from tfsession.core.schema.types import Field, MessageType
from tfsession.core.source import Gap

# What finding the field of a byte that is not known costs, in steps.
_OPEN_BYTE_COST = 50
# FLAGS.threads, args.threads, FLAGS_threads
_FLAG = re.compile(r"(?i)(?:.*\.)?(?:flags[._]|(?:args|opts?|options)\.)(\w+)")


class Contents(NamedTuple):
    """A config, and the errors in the code that makes it. It has no value where one is wrong."""

    config: Config
    # Where it is made.
    node: Node
    problems: tuple[Problem, ...] = ()
    # The expression that gives each value, and the array that spells them all, if one does.
    places: dict[str, Node] = {}  # noqa: RUF012
    array: Array | None = None


def convert(
    r: CodeReader, of: MessageType, made: Made, *, takes_defaults: bool = False
) -> Contents:
    """Convert a message or an array. With `takes_defaults`, a flag is taken to have its default."""
    try:
        if isinstance(made, Array):
            return _of_array(r, of, made)
        assert isinstance(made, BuiltMessage)
        if made.type is of and (array := _parsed_from(r, made)):
            return _of_array(r, of, array)
        if made.type is of or made.type in names.parts(of):
            return _Converter(r, of, made, takes_defaults).run()
    except RecursionError:
        raise too_deep() from None
    return Contents(empty(of), made.node)


def values(config: Config) -> dict[str, str]:
    """Spell each value of a config, by its path."""
    return {leaf.path: leaf.text for leaf in walk.leaves(type_of(config), stated(config))}


def _parsed_from(r: CodeReader, message: BuiltMessage) -> Array | None:
    """Find the array that is all that ever goes into a message."""
    writes = [each for each in message.writes if each.action != "lend" or message.uses]
    if len(writes) != 1 or writes[0].keys or message.origin:
        return None
    moment, given = writes[0].moment, writes[0].given
    ends = [*message.uses, *message.departures]
    if not isinstance(given, Node) or any(
        r.order(message.born, moment, x) is not True for x in ends
    ):
        return None
    match r.refs.get(given):
        case [source] if writes[0].action != "parse" and not (source.keys or source.choices):
            return _parsed_from(r, source.message) if source.message is not message else None
    return r.parsed.get(given)


def _of_array(r: CodeReader, of: MessageType, array: Array) -> Contents:
    r.spend(_OPEN_BYTE_COST * sum(isinstance(each, Uncertain) for each in array.values[:1000]))
    try:
        config = decoding.from_array(r.code, of, array)
    except TooLargeError:
        raise
    except InputError as error:
        config = with_source(empty(of), spans={"": r.code.span(array.node)})
        return Contents(config, array.node, error.problems, array=array)
    config = with_source(config, spans=decoding.spans(r.code, config, array))
    return Contents(config, array.node, array=array)


@dataclass
class _Converter:
    """Checks each value of a message, and collects the errors, the gaps and the remarks."""

    r: CodeReader
    of: MessageType
    top: BuiltMessage
    takes_defaults: bool
    problems: list[Problem] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    places: dict[str, Node] = field(default_factory=dict)
    # The index of each item, by the path of its list.
    indexes: dict[str, dict[Added, int]] = field(default_factory=dict)

    def run(self) -> Contents:
        """Convert the message. A submessage by itself, as GPUOptions, is put where it belongs."""
        top, code, player = self.top, self.r.code, replay.Replay(self.r)
        content = player.whole(top)
        self.problems += player.problems
        for message in player.seen:
            self.problems += message.problems
            self.findings += message.findings
        open_lists = {keys for keys, each in content.items() if isinstance(each.value, Uncertain)}
        settings: dict[str, str] = {}
        for keys, (value, node) in content.items():
            items = (keys[:i] for i, key in enumerate(keys) if isinstance(key, Added))
            if open_lists.isdisjoint(items):
                settings |= self.setting(keys, value, node)
        # A submessage that has only open fields is not known to be there.
        doubtful = {x for gap in self.gaps for x in paths.enclosing(gap.path) if x[-1:] != "]"}
        wanted = [edits.Edit(*each) for each in settings.items() if each[0] not in {"", *doubtful}]
        self.remark()
        try:
            config = edits.apply(empty(self.of), wanted)
        except TooLargeError:
            raise
        except InputError as error:
            config = empty(self.of)
            self.problems += (self.placed(each, top.node) for each in error.problems)
        spans = {path: code.span(node) for path, node in {**self.places, "": top.node}.items()}
        config = with_source(config, gaps=tuple(dict.fromkeys(self.gaps)), spans=spans)
        problems = tuple(dict.fromkeys(self.problems))
        return Contents(noted(config, *self.findings), top.node, problems, self.places)

    def path(self, keys: Keys) -> str:
        path = ".".join(names.parts(self.of).get(self.top.type, ()))
        for key in keys:
            if isinstance(key, Added):
                known = self.indexes.setdefault(path, {})
                path = paths.item(path, known.setdefault(key, len(known)))
            elif isinstance(key, Field | Misspelt):
                path = paths.child(path, key.name)
            else:
                path = paths.item(path, key)
        return path

    def setting(self, keys: Keys, value: Value, node: Node) -> dict[str, str]:
        """Spell a value for its path. One that is open, or wrong, is recorded instead."""
        path, fields = self.path(keys), [each for each in keys if isinstance(each, Field)]
        if keys and isinstance(keys[-1], Misspelt):
            above = edits.resolve(self.of, outer) if (outer := self.path(keys[:-1])) else []
            if len(self.problems) < limits.PROBLEMS:
                problem = no_such_field(self.of, [x.field for x in above], outer, keys[-1].name)
                self.problems.append(self.placed(problem, node))
            return {}
        if value is None:
            return {path: "{}"}
        is_collection = bool(keys) and getattr(keys[-1], "shape", "single") != "single"
        if not fields or fields[-1].type or is_collection:
            assert isinstance(value, Uncertain)
            fix = f"Unset {path}, and then set each of its items." if is_collection else None
            self.gaps.append(
                replace(decoding.gap(self.r.code, path, value, node if keys else None), fix=fix)
            )
            return {}
        self.places[path] = node
        return self.scalar(fields[-1], path, value, node)

    def scalar(self, field: Field, path: str, value: Value, node: Node) -> dict[str, str]:
        if isinstance(value, Uncertain):
            value = (field.enum and names.enum_value(field, value.name)) or self.flag(
                path, value, node
            )
        outer = path.rpartition("[")[0]
        if field.shape == "list" and any(x.path.startswith(f"{outer}[") for x in self.gaps[-1:]):
            value = (
                value if isinstance(value, Uncertain) else Uncertain(node, "follows an open item")
            )
        if isinstance(value, Uncertain):
            fix = (
                f"Write {value.name.title()} in Python."
                if value.name in ("true", "false")
                else None
            )
            self.gaps.append(replace(decoding.gap(self.r.code, path, value, node), fix=fix))
            return {}
        try:
            checked = scalars.stored(field, scalars.checker(field)(self.typed(field, value)))
        except scalars.ScalarError as error:
            self.problems.append(self.r.code.problem(node, error.detail, error.suggestion, path))
            return {}
        return {path: str(scalars.to_json(field, checked))}

    def typed(self, field: Field, value: Value) -> Value:
        """Convert a value as the language does on the way into a field."""
        if isinstance(value, int):
            is_number = field.enum or self.r.language.is_c
            is_bool = field.kind == "bool" or (isinstance(value, bool) and not is_number)
            return bool(value) if is_bool else int(value)
        if isinstance(value, bytes):
            return value if field.kind == "bytes" else value.decode(errors="surrogateescape")
        if isinstance(value, str):
            self.r.spend(len(value) // 64)
            # Join what escapes left in parts: the bytes of one character, or Java's surrogates.
            for encoding, errors in (("utf-16", "surrogatepass"), ("utf-8", "surrogateescape")):
                with suppress(UnicodeError):
                    value = value.encode(encoding, errors).decode(encoding)
            return value.encode(errors="replace") if field.kind == "bytes" else value
        return float(value) if isinstance(value, float) else value

    def flag(self, path: str, value: Uncertain, node: Node) -> Value:
        """Take the default of a flag of absl, gflags or argparse for its value."""
        found = _FLAG.fullmatch(value.name) if self.takes_defaults else None
        default = _default(self.r, found[1]) if found else None
        if found is None or default is None:
            return value
        detail = f"This is the default of the flag {found[1]}, which a run may change."
        self.note(
            code_rules.ASSUMED_VALUE, node, detail, "Check it, or write the value itself.", path
        )
        return default

    def remark(self) -> None:
        """Say what the code does not show of the message, and what it sets too late."""
        top, code, above = self.top, self.r.code, self.path(())
        if above:
            detail = f"The code makes a {top.type.name}, and no {self.of.name} around it."
            self.note(PART_OF_CONFIG, top.node, detail, "It was put in an empty one.", above)
        if top.origin and not top.origin.name:
            self.gaps.append(decoding.gap(code, "", top.origin))
        elif top.origin and not above:
            detail = (
                f"The code does not show where {top.origin.name} is made, so it was taken as empty."
            )
            self.note(PART_OF_CONFIG, top.node, detail, "Add any code that sets more of it.")
        for write in replay.too_late(self.r, top):
            node, line = write.moment.node, code.line(top.uses[-1].node)
            detail = f"Line {code.line(node)} sets this, but line {line} has taken the config."
            self.note(
                code_rules.SET_AFTER_USE, node, detail, "Set it before that.", self.path(write.keys)
            )

    def note(self, rule: Rule, node: Node, detail: str, fix: str, path: str = "") -> None:
        self.findings.append(self.r.code.finding(rule, node, detail, fix, path))

    def placed(self, problem: Problem, node: Node) -> Problem:
        return self.r.code.problem(node, problem.detail, problem.suggestion, problem.path)


def _default(r: CodeReader, flag: str) -> Value:
    """Find the default of a flag, unless the code assigns to the flag."""
    r.spend(len(r.calls) // 8)
    found: Value = None
    for call in (x for x in r.calls if re.match(r"DEFINE_|ABSL_FLAG|add_argument$", x.name)):
        place = int(call.name == "ABSL_FLAG")
        named = [call.keywords["dest"]] if "dest" in call.keywords else call.arguments[: place + 2]
        if flag in (r.code.of(each).strip("'\"-").replace("-", "_") for each in named):
            by_place = None if call.name == "add_argument" else call.argument(place + 1)
            found = constants.value(r, by_place or call.keywords.get("default"))
            action = constants.value(r, call.keywords.get("action"))
            if found is None and action in ("store_true", "store_false"):
                found = action == "store_false"
    places = [*(x for x in r.by_name[flag] if x.kind == "member"), *r.by_name[f"FLAGS_{flag}"]]
    is_assigned = any(each.is_target or each.parent.is_unknown for each in places)
    return None if is_assigned or isinstance(found, Uncertain) else found
