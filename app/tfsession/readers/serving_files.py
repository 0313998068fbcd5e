"""TF Serving's platform file, with its `Any` expanded or escaped, and its batching parameters.

Serving's other files hold no session's settings. They are recognised, so as to say what they are.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from tfsession.core import limits, wire
from tfsession.core.config import Config, empty, noted, notices, source_of, with_source
from tfsession.core.dialects.serving import PLATFORM_FILE, SLOT, TAGS
from tfsession.core.situation import Situation
from tfsession.readers import text, yaml_data
from tfsession.readers.binary import from_text
from tfsession.readers.data_tree import Datum
from tfsession.readers.inputs import LEAD, Input, field_names
from tfsession.readers.text_syntax import parse

_PLATFORMS, _LEGACY, _SESSION = "platform_configs", "legacy_config", "session_config"
# The field numbers that lead from each adapter's config to its ConfigProto.
_ROUTES = {
    b"SavedModelBundleSourceAdapterConfig": (1000, 2),
    b"SessionBundleSourceAdapterConfig": (1, 2),
}
BATCHING_FORM, _BATCHING = "serving-batching", "batching_parameters"
# The fields of BatchingParameters that are written `name { value: 1 }`, and the others.
_WRAPPED = (
    "max_batch_size",
    "batch_timeout_micros",
    "max_enqueued_batches",
    "num_batch_threads",
    "thread_pool_name",
    "enable_large_batch_splitting",
    "max_execution_batch_size",
)
_BATCHING_FIELDS = (*_WRAPPED, "allowed_batch_sizes", "pad_variable_length_inputs")
# The first words of the files that are read here.
OPENINGS = (_PLATFORMS, *_BATCHING_FIELDS)
# Serving's other files, by the fields that they can open with.
_OTHER_FILES = {
    "model_config_list": "list of models, for --model_config_file",
    "prometheus_config": "monitoring config, for --monitoring_config_file",
}
# Our own file restores these, as Serving's flags would set them.
_DEFAULTS = ("enable_model_warmup", "remove_unused_fields_from_bundle_metagraph")
# How a platform file, or a part of one, starts: `legacy_config {` or `session_config: <`.
_WRAPPER = rf"{LEAD}(?:{_PLATFORMS}|source_adapter_config|{_LEGACY}|{_SESSION})\s*+:?\s*+[{{<]"
# From `# ConfigProto for TensorFlow 2.15` to the line with our command.
_OWN_HEADER = r"\A\s*+# ConfigProto for TensorFlow .*+\n(?:#.*+\n)*?#   tfsession compose .*+\n"


class _Platform(NamedTuple):
    """A session's config, the entry that holds it if there is one, and what stands beside that."""

    config: Config
    entry: Datum | None
    others: list[str]


def is_batching(source: Input) -> bool:
    """Tell a batching file. Other programs have a max_batch_size too, but not in a wrapper."""
    if _first_name(source) not in _BATCHING_FIELDS:
        return False
    names = set(re.findall(r"(?m)^[ \t]*+(\w++)", source.body))
    return bool(re.search(r"[{<]\s*+value\b", source.body)) or names <= {*_BATCHING_FIELDS}


def read_batching(source: Input) -> Config:
    """Read a batching file as the default config, in the situation that the file makes."""
    root = parse(source)
    config = with_source(_empty_at(source, root.first), situation=Situation(host="serving"))
    return _with_batching(source, config, root)


def is_serving(source: Input) -> bool:
    if _first_name(source) in ("[type", "type_url", *_OTHER_FILES):
        return True
    if not re.match(_WRAPPER, source.body):
        return False
    # `session_config: {...}` may as well be a key of a YAML file.
    return bool(source.attempt(read_serving) or not source.attempt(yaml_data.read_yaml))


def read_serving(source: Input) -> Config:
    """Read the one session config of a platform file, and keep the rest of the file with it."""
    name = _first_name(source)
    if name in _OTHER_FILES:
        detail = f"This file, with {name}, is TF Serving's {_OTHER_FILES[name]}."
        fix = f"A session's settings are in its flags, or in its platform config ({PLATFORM_FILE})."
        raise source.error(source.body.find(name), detail, fix)
    if is_batching(source):
        return read_batching(source)
    root = parse(source)
    found = _platforms(source, root)
    if not found:
        fix = "Put the settings in legacy_config { session_config { ... } }."
        raise source.error(0, "The platform config has no session_config.", fix)
    config = notices.only_one(
        (_SESSION, source.place(source_of(x.config).spans[""].start), x.config) for x in found
    )
    others = dict.fromkeys(name for each in found for name in each.others if name not in _DEFAULTS)
    if others:
        detail = f"Beside session_config, the file sets {', '.join(others)}."
        fix = "Of the output formats, only serving-platform can keep that."
        config = noted(config, notices.PART_OF_INPUT.at("", detail, fix))
    rest = _rest(source, root, found)
    return with_source(text.with_unseen_noted(source, config), platform_file=rest)


def configs(source: Input) -> list[Config]:
    """List the config of a batching file, or that of each platform. Other files have none."""
    if is_batching(source):
        return [with_source(read_batching(source), form=BATCHING_FORM)]
    if not is_serving(source) or _first_name(source) in _OTHER_FILES:
        return []
    found = _platforms(source, parse(source))
    return [with_source(each.config, form="serving-platform") for each in found]


def _first_name(source: Input) -> str:
    opening = re.match(rf"{LEAD}(\[?\w++)\s*+[:{{<.]", source.body)
    return opening[1] if opening else ""


def _empty_at(source: Input, position: int) -> Config:
    return with_source(empty(source.type), spans={"": source.span(position, position)})


def _platforms(source: Input, root: Datum) -> list[_Platform]:
    found = list(islice(_within(source, root), limits.PROBLEMS))
    # A bare session_config does not imply the host, since other files have one too.
    if root.data.keys() == {_SESSION}:
        return [x._replace(config=with_source(x.config, situation=Situation())) for x in found]
    # A platform that leaves the config at its default counts only if no other states one.
    return [each for each in found if each.entry] or found


def _within(source: Input, block: Datum) -> Iterator[_Platform]:
    if not isinstance(block.data, dict):
        return
    if block.key == _LEGACY and _SESSION not in block.data:
        # Its span is where a session_config would go.
        config = _in_serving(source, _empty_at(source, block.start + 1), block)
        yield _Platform(config, None, [])
    # Further down, Serving's batching parameters share their names with fields.
    misplaced = field_names(source.type) if _SESSION in block.data else ()
    for entry in block.children:
        if entry.key in misplaced or entry.key in source.type.fields:
            detail = "this field is outside session_config."
            raise source.error(entry.first, detail, "Move it inside.", str(entry.key))
        if entry.key == _SESSION and isinstance(entry.data, dict):
            config = _in_serving(source, text.to_config(source, entry), block)
            yield _Platform(config, entry, [str(x.key) for x in block.children if x is not entry])
        elif entry.key == "value" and isinstance(entry.data, bytes):
            yield from _escaped(source, block.data.get("type_url"), entry)
        else:
            for each in entry.children if isinstance(entry.data, list) else [entry]:
                yield from _within(source, each)


def _escaped(source: Input, url: object, entry: Datum) -> Iterator[_Platform]:
    """Find the config in an `Any` that is written as a string of bytes."""
    route = _ROUTES.get(url.rpartition(b".")[2]) if isinstance(url, bytes) else None
    if route is None:
        return
    data, others = entry.data, list[str]()
    for number in route:
        try:
            spans = list(wire.spans(data))
        except wire.WireError as error:
            fix = "Check its length prefixes, or write the file again as serving-platform."
            detail = f"The escaped value is broken: {error.detail}."
            raise source.error(entry.first, detail, fix) from None
        parts = [each for each in spans if (each.number, each.wire_type) == (number, 2)]
        if not parts:
            return
        others += (f"field {each.number}" for each in spans if each.number != number)
        data = b"".join(data[each.payload : each.end] for each in parts)
    situation = Situation(host="serving-platform", flags={PLATFORM_FILE: "platform", TAGS: None})
    config = from_text(source, data, entry.start, entry.end)
    yield _Platform(with_source(config, situation=situation), entry, others[:5])


def _in_serving(source: Input, config: Config, block: Datum) -> Config:
    """Give a config the host, the tags and the batching of the block around it."""
    flags = {PLATFORM_FILE: "platform"}
    tags = [tag for x in block.children if x.key == "saved_model_tags" for tag in _spelled(x.data)]
    if tags:
        flags[TAGS] = ",".join(tags)
    config = with_source(config, situation=Situation(host="serving-platform", flags=flags))
    for each in block.children:
        if each.key == _BATCHING and isinstance(each.data, dict):
            config = _with_batching(source, config, each)
    return config


def _with_batching(source: Input, config: Config, block: Datum) -> Config:
    values: dict[str, tuple[str, ...]] = {}
    spans = dict(source_of(config).spans)
    for entry in block.children:
        name = str(entry.key)
        is_wrapped = isinstance(entry.data, dict) and entry.data.keys() <= {"value"}
        if name in _BATCHING_FIELDS and is_wrapped != (name in _WRAPPED):
            form = " { value: ... }" if name in _WRAPPED else ": ..."
            detail = f"TF Serving cannot parse {name} in this form, and exits."
            raise source.error(entry.first, detail, f"Write {name}{form}.")
        if entry.data != []:
            values[name] = (*values.get(name, ()), *_spelled(entry.data))
        spans.setdefault(f"{_BATCHING}.{name}", source.span(entry.first, entry.end))
    situation = replace(source_of(config).situation, batching=values)
    return with_source(config, situation=situation, spans=spans)


def _spelled(data: object) -> list[str]:
    """Spell the values of an entry as they are written. An empty wrapper holds a 0."""
    if isinstance(data, dict):
        return _spelled(data.get("value", "0"))
    items = data if isinstance(data, list) else [data]
    return [x.decode(errors="replace") if isinstance(x, bytes) else str(x) for x in items]


def _rest(source: Input, root: Datum, found: list[_Platform]) -> str | None:
    """Cut the file down to what surrounds its configs, with a slot for each.

    None says that nothing is worth keeping. A text without a slot holds what cannot be kept.
    """
    rest, is_whole = source.body, _first_name(source) == _PLATFORMS
    if not is_whole or any(x.entry and x.entry.key != _SESSION for x in found):
        holds_more = any(each.others for each in found) or (is_whole and len(root.children) > 1)
        return rest.replace(SLOT, "") if holds_more else None
    for config, entry, _ in reversed(found):
        if entry:
            rest = rest[: entry.first] + SLOT + rest[entry.end :]
        else:
            inside = source_of(config).spans[""].start
            line = rest[:inside].rpartition("\n")[2]
            margin = " " * (len(line) - len(line.lstrip()) + 2)
            rest = f"{rest[:inside]}\n{margin}{SLOT}{rest[inside:]}"
    # An edit outdates our header's settings and command.
    lines = [line.rstrip() for line in re.sub(_OWN_HEADER, "", rest).split("\n")]
    return "\n".join(lines).strip("\n") + "\n"
