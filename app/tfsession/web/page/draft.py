"""All that the user has put into the page, as it was typed, valid or not."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from pydantic import TypeAdapter

from tfsession.composing.composer import FORMATS, SAME
from tfsession.composing.presets import PRESETS
from tfsession.core.findings import Finding, InputError, Problem
from tfsession.core.hosts import HOSTS
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema import releases
from tfsession.core.schema.types import MessageType, message_type, type_in
from tfsession.core.situation import LOCAL
from tfsession.web.page.notes import Note
from tfsession.web.page.sheets import Sheet
from tfsession.web.page.shelves import ChosenFile, Shelf

# The controls of "Where does it run?" that an input can fill, each with its text on a new page.
WHERE = {"tf": releases.NEWEST, "host": "", "cpus": "", "context": LOCAL, "env": ""}


@dataclass(frozen=True)
class Receipt:
    """What came of a paste or a file. It has a `summary`, or else was `refused`."""

    message: str
    summary: str = ""
    notes: tuple[Note, ...] = ()
    refused: str = ""
    # What a log proves. Only a log has these, and its notes are then its diagnosis.
    facts: tuple[str, ...] | None = None
    # If the input makes several configs, the step that chooses each, with its title.
    choices: dict[str, str] = field(default_factory=dict)


@dataclass
class Inbox:
    """The paste box, and the file that stands in for it."""

    text: str = ""
    # The text is too long to go with each edit, so it stays in the browser.
    too_long: bool = False
    file: ChosenFile | None = None
    # The input form to read it as. Blank detects it.
    form: str = ""
    unread: bool = False
    receipt: Receipt | None = None
    # A stamp of the sheet as the last reading left it. While it holds, there is nothing to lose.
    last_read: str = ""


@dataclass
class State:
    """What the page keeps from one answer to the next."""

    message: str
    sheets: dict[str, Sheet] = field(default_factory=dict)
    # By a name of WHERE: what the user has said, and what the last input said.
    own: dict[str, str] = field(default_factory=dict)
    implied: dict[str, str] = field(default_factory=dict)
    inbox: Inbox = field(default_factory=Inbox)
    # A model, and the same without its weights, which gives the same verdicts.
    model: ChosenFile | None = None
    outline: ChosenFile | None = None
    signature: str = ""
    tags: str = ""
    trace: ChosenFile | None = None
    search: str = ""
    changed_only: bool = False
    # The ids of the files that are too large to be checked with each edit, which the script sends
    # on demand, and what the last check found.
    large: list[str] = field(default_factory=list)
    last_findings: list[Finding] = field(default_factory=list)


@dataclass
class Draft(State):
    """The whole page. Its own parts last for one answer."""

    shelf: Shelf = field(default_factory=Shelf)
    # What there is to say about the request itself. Any of it holds a download back.
    remarks: list[Note] = field(default_factory=list)
    # The control to go to, and the one in which the user is.
    focus: str = ""
    editing: str = ""
    # Whether to draw the reports on a model and a trace, which the script otherwise keeps.
    whole: bool = False
    # A download was held back, so even an untouched message shows its errors.
    shows_all: bool = False
    # Beside which control to offer Undo, and the state that it brings back.
    undo: tuple[str, str] | None = None

    @property
    def sheet(self) -> Sheet:
        return self.sheet_of(self.message)

    @property
    def type(self) -> MessageType:
        return self.type_of(self.message)

    @property
    def format(self) -> str:
        return self.sheet.to or self.hosts_format

    @property
    def hosts_format(self) -> str:
        """The format in which the host takes the message. A new page is for C."""
        to = HOSTS.get(self.where("host"), HOSTS["c"]).format
        return to if self.message in FORMATS[to].messages else "text"

    @property
    def edits_source(self) -> bool:
        return self.format == SAME.name

    @property
    def formats_host(self) -> str:
        chosen = FORMATS.get(self.format)
        return (chosen and chosen.host) or ""

    @property
    def model_file(self) -> ChosenFile | None:
        """The file to read the model from: its outline, if that is here."""
        return self.model if self.shelf.get(self.outline) is None else self.outline

    def where(self, name: str) -> str:
        """Give one part of where it runs. The user's word wins over the input's."""
        own, implied = self.own.get(name), self.implied.get(name, "")
        if name == "env" and own and implied:
            return f"{implied}\n{own}"
        return (implied if own is None else own) or WHERE[name]

    def places(self) -> dict[str, str]:
        """Give the text of each control of WHERE. Without a host, the format's own shows."""
        texts = {name: self.where(name) for name in WHERE}
        return texts | {"host": texts["host"] or self.formats_host}

    def say(self, name: str, text: str) -> None:
        """Take the user's word on a control of WHERE, or on the format. Host and format agree."""
        if name == "to":
            self.sheet.to = text
            if self.edits_source and "host" in self.implied:
                self.own.pop("host", None)
            elif self.formats_host not in ("", self.where("host")):
                self.say("host", self.formats_host)
                self.sheet.to = text
            return
        self.own[name] = _usual_release(text) if name == "tf" else text
        if name == "env":
            # The box showed the input's variables too, so they are in the text.
            self.implied.pop(name, None)
        elif name == "host":
            for sheet in self.sheets.values():
                sheet.to = "" if text else "text"

    def sheet_of(self, message: str) -> Sheet:
        return self.sheets.setdefault(message, Sheet())

    def clear_sheet(self) -> None:
        self.sheets[self.message] = Sheet(to="" if self.edits_source else self.sheet.to)

    def type_of(self, message: str) -> MessageType:
        """Find a message in the chosen release or, so that there is a form, in the newest."""
        with suppress(InputError):
            return message_type(message, self.where("tf"))
        newest = type_in(MESSAGES[message].full_name, releases.NEWEST)
        assert newest
        return newest

    def dump(self) -> str:
        """Write the State as the one string that the page carries."""
        left_out = {"inbox": {"text"}} if self.inbox.too_long else None
        data = _states().dump_python(self, exclude=left_out, exclude_defaults=True)
        return json.dumps(data, separators=(",", ":"))


def load(text: str, shelf: Shelf) -> Draft:
    """Undo `Draft.dump`."""
    with suppress(ValueError, RecursionError):
        state = _states().validate_python(json.loads(text))
        goals = {name for sheet in state.sheets.values() for name in sheet.goals}
        if {state.message, *state.sheets} <= MESSAGES.keys() and goals <= PRESETS.keys():
            return Draft(**vars(state), shelf=shelf)
    raise InputError(Problem("", "The page's state is damaged.", "Open it anew."))


def _usual_release(text: str) -> str:
    """Spell a release as the list does. One that is not in the list stays as it is."""
    with suppress(InputError):
        if not releases.release_findings(text or None):
            return releases.find_release(text or None)
    return text


@cache
def _states() -> TypeAdapter[State]:
    return TypeAdapter(State)
