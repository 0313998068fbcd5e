"""TensorFlow Serving's `--platform_config_file`, with its `Any` expanded or escaped."""

import re
from collections.abc import Iterator
from itertools import islice

from tfsession import limits, wire
from tfsession.config import Config, noted, notices
from tfsession.readers import text, yaml_data
from tfsession.readers.binary import from_text
from tfsession.readers.source import Source, field_names
from tfsession.readers.text import Entry

# The field numbers that lead from each adapter's config to its ConfigProto.
_ROUTES = {
    "SavedModelBundleSourceAdapterConfig": (1000, 2),
    "SessionBundleSourceAdapterConfig": (1, 2),
}
_WRAPPERS = "platform_configs|source_adapter_config|legacy_config|session_config"


def is_serving(source: Source) -> bool:
    start = rf"(?:\s++|#.*+)*+(?:(?:{_WRAPPERS})\s*+:?\s*+[{{<]|\[type\.|type_url:)"
    if not re.match(start, source.body):
        return False
    # `session_config: {...}` may as well be a key of a YAML file.
    return bool(source.attempt(read_serving) or not source.attempt(yaml_data.read_yaml))


def read_serving(source: Source) -> Config:
    entries = text.parse(source)
    found = list(islice(_configs(source, entries, "session_config"), limits.PROBLEMS))
    if not found:
        fix = "Put the settings in legacy_config { session_config { ... } }."
        raise source.error(0, "The platform config has no session_config.", fix)
    return notices.only_one(found)


def _configs(
    source: Source, entries: list[Entry], name: str
) -> Iterator[tuple[str, tuple[int, int], Config]]:
    named = {each.name: each for each in entries}
    if "key" in named and isinstance(key := named["key"].value, bytes):
        name = f"the platform {key.decode(errors='replace')}"
    if "type_url" in named and "value" in named:
        place = source.place(named["value"].position)
        if config := _escaped(source, named["type_url"], named["value"]):
            yield name, place, config
    # Further down, Serving's batching parameters share their names with fields.
    misplaced = field_names(source.type) if "session_config" in named else ()
    for entry in entries:
        if entry.name in misplaced or entry.name in source.type.fields:
            detail = "this field is outside session_config."
            raise source.error(entry.position, detail, "Move it inside.", entry.name)
        if entry.name == "session_config" and isinstance(entry.value, list):
            config = text.to_config(source, entry.value)
            others = [each.name for each in entries if each is not entry]
            yield name, source.place(entry.position), _beside(config, others)
        elif isinstance(entry.value, list):
            yield from _configs(source, entry.value, name)


def _escaped(source: Source, url: Entry, value: Entry) -> Config | None:
    adapter = url.value.decode("latin-1").rpartition(".")[2] if isinstance(url.value, bytes) else ""
    if adapter not in _ROUTES or not isinstance(data := value.value, bytes):
        return None
    others: list[str] = []
    for number in _ROUTES[adapter]:
        try:
            spans = list(wire.spans(data))
        except wire.WireError as error:
            detail = f"The escaped value is broken: {error.detail}."
            fix = "Check its length prefixes, or write the file again as serving-platform."
            raise source.error(value.position, detail, fix) from None
        parts = [each for each in spans if (each.number, each.wire_type) == (number, 2)]
        if not parts:
            return None
        others += (f"field {each.number}" for each in spans if each.number != number)
        data = b"".join(data[each.payload : each.end] for each in parts)
    return _beside(from_text(source, data, value.position), others)


def _beside(config: Config, others: list[str]) -> Config:
    if not others:
        return config
    detail = f"Only session_config was read. Beside it, the file sets {', '.join(others[:5])}."
    fix = "Keep that if you write the file again."
    return noted(config, notices.PART_OF_INPUT.at("", detail, fix))
