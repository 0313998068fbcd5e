"""From a file's content to the configs in it, by the readers that `check` uses too."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import re2

from tfsession.code import languages
from tfsession.code.languages import PYTHON, Language
from tfsession.code.sites import all_sites
from tfsession.core import limits
from tfsession.core.config import Config, source_of
from tfsession.core.findings import Problem, too_large
from tfsession.core.input_text import Lines, decoded
from tfsession.core.message_table import CONFIG
from tfsession.core.schema import releases
from tfsession.core.schema.types import message_type
from tfsession.deployments.process import Tree
from tfsession.readers import binary, ffmpeg, header_facts
from tfsession.readers.inputs import Input
from tfsession.scanning import config_files, notebooks, servers, unread
from tfsession.scanning.settings import ScanSettings
from tfsession.scanning.suffixes import FileKind

# All code is searched for these. One pass is six times as quick as a search for each.
_KEYWORD = re2.compile(b"|".join(map(re.escape, languages.KEYWORDS)))
_FFMPEG = "sess_config"
_NOTEBOOK = re.compile(r'\s*+\{\s*+"(?:cells|nbformat)"')

# A config with its line, and its language as its form. Or else a part that was not read.
Found = tuple[int, Config] | Problem


@dataclass
class Content:
    """A file's bytes, or those of a text in its place, and how they are searched and checked."""

    file: str
    data: bytes
    kind: FileKind
    settings: ScanSettings
    within: limits.Limits
    tree: Tree | None = None

    @cached_property
    def text(self) -> str:
        return decoded(self.data)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @property
    def is_notebook(self) -> bool:
        return (
            bool(_NOTEBOOK.match(self.text)) if self.kind == "unnamed" else self.kind == "notebook"
        )

    @cached_property
    def tf(self) -> str | None:
        """The release that was named, or that one of tfsession's own outputs states."""
        if self.settings.tf is not None:
            return releases.to_check(self.settings.tf)[-1]
        written_for = header_facts.find(self.text)
        return written_for.tf if written_for and written_for.tf in releases.RELEASES else None

    def source(self, text: str | bytes) -> Input:
        return Input(text, message_type(CONFIG.name, self.tf), self.within, self.file)

    def search(self) -> list[Found]:
        text, kind = self.text, self.kind
        if isinstance(kind, Language):
            return _or_unread(self._code(text, kind), text)
        if kind == "script":
            return _or_unread(self._commands(text), text)
        if self.is_notebook:
            is_worth_it = self._may_have_site(text) or servers.is_mentioned(text) or _FFMPEG in text
            code, shell = notebooks.read(text) if is_worth_it else ("", "")
            found = _or_unread(self._code(code, PYTHON), code)
            return found + _or_unread(self._commands(shell), shell)
        if kind == "other" and not text.startswith("#!"):
            if sign := unread.in_other_file(text):
                return self._config_file() or [sign]
            return self._config_file() if len(text) <= config_files.SHORT_CHARS else []
        # Code goes first, since a struct's fields look like the keys of a broken config file.
        if kind == "unnamed" and (found := self._guessed_code()):
            return found
        if binary.is_binary(self.source(self.data[: limits.TEXT_BYTES])):
            return self._config_file()
        if re.match("#!.*python", text):
            return _or_unread(self._code(text, PYTHON), text)
        return _or_unread(list(self._commands(text)) or self._config_file(), text)

    def _may_have_site(self, code: str) -> bool:
        """Tell, far quicker than reading could. Under a CPU limit, a bare session is a site too."""
        data = code.encode(errors="replace")
        if self.settings.at.cpus:
            return languages.may_hold_config(data, bare_sessions=True)
        return bool(_KEYWORD.search(data))

    def _guessed_code(self) -> list[Found]:
        source = self.source(self.text)
        if not self._may_have_site(self.text):
            return []
        if source.opens_with_field or source.body.lstrip().startswith("{"):
            return []
        return list(self._code(self.text, languages.guess(self.text).language))

    def _code(self, text: str, language: Language) -> Iterator[Found]:
        if self._may_have_site(text):
            if len(text) > self.within.text_bytes:
                raise too_large("The code", self.within.text_bytes)
            is_limited = bool(self.settings.at.cpus)
            sites = all_sites(text, language, self.tf, self.within, bare_sessions=is_limited)
            yield from ((each.line, each.config) for each in sites)
        if _FFMPEG in text:
            yield from map(_with_line, ffmpeg.each_option(self.source(text)))

    def _commands(self, text: str) -> Iterator[Found]:
        """Search shell commands, or a document that holds some, for FFmpeg and for Serving."""
        if _FFMPEG in text:
            yield from map(_with_line, ffmpeg.each_option(self.source(text)))
        if servers.is_mentioned(text):
            yield from map(_with_line, servers.search(self.source(text), self.tf, self.tree))

    def _config_file(self) -> list[Found]:
        # With all releases, an older one reads what the newest cannot.
        tf = self.settings.tf if releases.means_all(self.settings.tf) else self.tf
        config = config_files.read(self.data, self.file, tf, self.within)
        if config is None:
            return []
        lines = (span.line for path, span in source_of(config).spans.items() if path)
        return [(min(lines, default=1), config)]


def _with_line(part: Config | Problem) -> Found:
    return part if isinstance(part, Problem) else (source_of(part).spans[""].line, part)


def _or_unread(found: Iterable[Found], text: str) -> list[Found]:
    """Add the settings in a text that its reader has neither read nor named as unread."""
    parts = list(found)
    configs = [each[1] for each in parts if isinstance(each, tuple)]
    return [*parts, *unread.in_read_file(text, configs)] if len(configs) == len(parts) else parts
