"""All that the page holds, and the link and the config that it comes to."""

from contextlib import suppress
from dataclasses import dataclass, field

from tfsession import composer, presets, writers
from tfsession.config import Config, editable, type_of
from tfsession.findings import Finding, InputError, Problem
from tfsession.messages import CONFIG, MESSAGES, find_message
from tfsession.schema import releases
from tfsession.schema.types import MessageType, message_type, type_in
from tfsession.web import query
from tfsession.web.bodies import Pairs
from tfsession.web.page import tree, values


@dataclass
class Reading:
    """What came of the paste box. `text` is the input, if it was text, for showing a fault."""

    summary: str = ""
    findings: tuple[Finding, ...] = ()
    problems: tuple[Problem, ...] = ()
    text: str = ""


@dataclass
class State:
    """Text as it was typed, valid or not. `strays` are a link's values that fit no control.

    `goals` are the chosen presets, and `arguments` what is typed beside any preset.
    `kept` holds the controls of each other message, URL-encoded. `editing` names the control that
    has the focus, and `focus` the one that should get it.
    """

    message: str = CONFIG.name
    tf: str = releases.NEWEST
    context: str = "local"
    to: str = ""
    force: bool = False
    goals: list[str] = field(default_factory=list)
    arguments: dict[str, dict[str, str]] = field(default_factory=dict)
    fields: tree.Cell = field(default_factory=tree.Cell)
    strays: Pairs = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    graph: bytes | None = None
    kept: dict[str, str] = field(default_factory=dict)
    paste: str = ""
    search: str = ""
    changed_only: bool = False
    reading: Reading | None = None
    problems: list[Problem] = field(default_factory=list)
    editing: str = ""
    focus: str = ""

    @property
    def type(self) -> MessageType:
        """The message in the chosen release or, so that there is a form to show, in the newest."""
        with suppress(InputError):
            return message_type(self.message, self.tf)
        newest = type_in(MESSAGES[self.message].full_name, releases.NEWEST)
        assert newest
        return newest

    def choose(self, options: dict[str, str]) -> None:
        """Take the message, release, context and format, in their usual spelling where valid."""
        try:
            self.message = find_message(options.get("message") or self.message).name
        except InputError as error:
            self.problems += error.problems
        self.tf = options.get("tf") or self.tf
        with suppress(InputError):
            if not releases.release_findings(self.tf):
                self.tf = releases.find_release(self.tf)
        self.context = options.get("context") or self.context
        self.to = options.get("to") or ("c" if fits("c", self.message) else "text")


def fits(to: str, message: str) -> bool:
    return to in writers.FORMATS and message in writers.FORMATS[to].messages


def to_link(state: State, problems: list[Problem]) -> Pairs:
    """The query that gives the same output from `GET /compose`, but for an uploaded graph."""
    link = [("message", state.message), ("tf", state.tf), ("to", state.to)]
    if state.context != "local":
        link.append(("context", state.context))
    link += [("preset", preset_spec(state, name)) for name in state.goals]
    link += values.values(state.type, state.fields, "", problems)
    if unknown := values.unknown_bytes(state.type, state.fields):
        link.append(("base", query.to_base64(unknown)))
    link += state.strays
    if state.to in writers.FORMATS and writers.FORMATS[state.to].takes_variables:
        link += [("variable", path) for path in state.variables]
    return [*link, ("force", "true")] if state.force else link


def build(state: State, link: Pairs) -> Config:
    graph = state.graph if state.type.holds_graph else None
    files = [] if graph is None else [composer.File("graph_def", graph)]
    return composer.build(query.recipe(query.parse(link), state.message, [], files))


def replace_fields(state: State, config: Config) -> None:
    """Show a whole config in the fields, in place of goals and all else."""
    message, graph = editable(config), state.graph
    if type_of(config).holds_graph:
        graph = message.graph_def.SerializeToString() if message.HasField("graph_def") else None
        message.ClearField("graph_def")
    fields = tree.Cell()
    tree.put_message(type_of(config), fields, message)
    tree.check_size(type_of(config), fields)
    state.goals, state.strays, state.fields, state.graph = [], [], fields, graph


def preset_spec(state: State, name: str) -> str:
    typed = state.arguments.get(name, {}).items()
    return presets.spelled(name, {key: text.strip() for key, text in typed if text.strip()})
