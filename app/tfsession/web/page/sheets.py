"""What is typed for one message. Links hold it as named texts, so those names must stay."""

import re
from dataclasses import dataclass, field

from tfsession.composing.presets import PRESETS
from tfsession.core import limits
from tfsession.core.schema.types import MessageType
from tfsession.web.bodies import Pairs
from tfsession.web.page import tree
from tfsession.web.page.shelves import ChosenFile

# Starts a run-time value that is tied to a control, and so follows its row and goes with it.
MARK = "@"
# The boxes beside the goals, each with its text on a new page.
BOXES = {
    f"preset.{name}.{each.name}": each.example if each.default is None else ""
    for name, preset in PRESETS.items()
    for each in preset.arguments
}
_STRAY = "other."
# The names that hold one text, each with its attribute of a Sheet.
_TEXTS = {"force": "accepted", "to": "to", "platform-file": "platform_file"}
# Links of earlier releases may hold it. They name their host anyway.
_OBSOLETE = "implied-host"
# A file's id, size and name, as in 5fa151f368664fde:11:g.pb.
_FILE = re.compile(r"(\w{1,32}):([0-9]{1,9}):(.{0,200})", re.DOTALL)


@dataclass
class Sheet:
    # The chosen presets, and the BOXES that have another text than on a new page.
    goals: list[str] = field(default_factory=list)
    boxes: dict[str, str] = field(default_factory=dict)
    fields: tree.Cell = field(default_factory=tree.Cell)
    # A link's values that fit no control.
    strays: Pairs = field(default_factory=list)
    # MARK and a control's name, or a path that a link names without giving it a value.
    variables: list[str] = field(default_factory=list)
    # The stamps of the errors despite which the output is shown.
    accepted: str = ""
    graph: ChosenFile | None = None
    # The TF Serving platform file that the config came in, and goes back into.
    platform_file: str = ""
    # The format, if it is not simply the host's.
    to: str = ""
    # The user's own file and its form. Once a flag or a variable in it is mended, `original` is
    # the file as it came.
    source: ChosenFile | None = None
    source_form: str = ""
    original: ChosenFile | None = None

    def box(self, name: str) -> str:
        return self.boxes.get(name, BOXES[name])

    def pairs(self) -> Pairs:
        """List the named texts from which `put` rebuilds it, but for the user's own file."""
        found = [("preset", name) for name in self.goals]
        found += [*self.boxes.items(), *self.fields.controls()]
        found += [(_STRAY + name, text) for name, text in self.strays]
        found += [("variable", each) for each in self.variables]
        single = {name: getattr(self, attribute) for name, attribute in _TEXTS.items()}
        if self.graph:
            single["graph"] = f"{self.graph.id}:{self.graph.size}:{self.graph.name}"
        return found + [(name, text) for name, text in single.items() if text]

    def put(self, of: MessageType, name: str, text: str) -> None:
        """Store one named text."""
        if name == "preset" and text in PRESETS:
            self.goals = list(dict.fromkeys([*self.goals, text]))
        elif BOXES.get(name) == text:
            self.boxes.pop(name, None)
        elif name in BOXES:
            self.boxes[name] = text
        elif name == "variable":
            # One more than the limit is enough for the writer to say so.
            self.variables = list(dict.fromkeys([*self.variables, text]))[: limits.VARIABLES + 1]
        elif name in _TEXTS:
            setattr(self, _TEXTS[name], text)
        elif name == "graph" and (file := _FILE.fullmatch(text)):
            self.graph = ChosenFile(file[1], int(file[2]), file[3])
        elif name != _OBSOLETE and not tree.put_control(of, self.fields, name, text):
            self.strays.append((name.removeprefix(_STRAY), text))
