"""The table of symptoms, as symptoms.toml has it."""

import re
import tomllib
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tfsession.core.findings import Evidence, Rule, Severity
from tfsession.core.schema.releases import NEWEST

UNKNOWN = Rule(
    "unknown-error", "warning", "input", "A log holds no failure that tfsession can explain."
)
HARMLESS = Rule(
    "harmless-notices", "note", "input", "A log holds TensorFlow's usual, harmless notices."
)


@dataclass(frozen=True, kw_only=True)
class Symptom:
    """Messages that have the same causes, and the answer to them.

    It is reported if one of `messages` is in a log, with all that it `needs` and nothing that
    `unless` names, which would explain it better. Each of `cases` is the same symptom with another
    answer, and the first whose `when` all hold replaces it.
    """

    id: str
    severity: Severity
    evidence: Evidence
    messages: Sequence[str]
    cause: str
    fix: str
    needs: Sequence[str] = ()
    unless: Sequence[str] = ()
    when: Sequence[str] = ()
    cases: Sequence["Symptom"] = ()
    # The name of the Cure that {setting} in `fix` stands for.
    setting: str = ""
    # What `fix` says to set, where that is the same in every host.
    variables: Mapping[str, str] = field(default_factory=dict)
    flags: Mapping[str, str] = field(default_factory=dict)

    @property
    def rule(self) -> Rule:
        worst = "error" if any(each.severity == "error" for each in self.cases) else self.severity
        summary = shown(f'A log says "{self.messages[0]}". {self.cause}', {"newest": NEWEST})
        return Rule(self.id, worst, self.evidence, summary)

    def case_for(self, known: Container[str]) -> "Symptom":
        return next((each for each in self.cases if all(x in known for x in each.when)), self)


@dataclass(frozen=True, kw_only=True)
class Cure:
    """A setting in each of its forms: a config's fields, variables, Serving's flags, and words."""

    session: str
    eager: str = ""
    presets: Sequence[str] = ()
    values: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    flags: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class HostSigns:
    """What shows a host in a log, and its own names for two calls."""

    messages: Sequence[str] = ()
    load_library: str = "TF_LoadLibrary or your binding's call for it"
    load_model: str = "TF_LoadSessionFromSavedModel or your binding's call for it"


@dataclass(frozen=True, kw_only=True)
class Proof:
    """Messages that prove a fact. `again` is what the very same message proves a second time."""

    id: str
    messages: Sequence[str]
    detail: str
    again: str = ""


def shown(message: str, parts: Mapping[str, str] | None = None) -> str:
    """Fill in the parts of a message. One that is not given is named in capitals."""
    given = parts or {}
    return re.sub(r"\{(\w+)\}", lambda name: given.get(name[1], name[1].upper()), message)


def _symptom(row: dict[str, Any]) -> Symptom:
    plain = Symptom(**{**row, "cases": ()})
    return replace(plain, cases=[replace(plain, **each) for each in row.get("cases", ())])


_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
SYMPTOMS = [_symptom(row) for row in _TABLE["symptoms"]]
CURES = {name: Cure(**row) for name, row in _TABLE["settings"].items()}
HOST_SIGNS = {name: HostSigns(**row) for name, row in _TABLE["hosts"].items()}
PROOFS = {row["id"]: Proof(**row) for row in _TABLE["facts"]}
CLUES: dict[str, list[str]] = _TABLE["clues"]
NOTICES: dict[str, list[str]] = _TABLE["notices"]
FAILURE_SIGNS: list[str] = _TABLE["failure_signs"]
LINE_PREFIXES: list[str] = _TABLE["line_prefixes"]
PARTS: dict[str, str] = _TABLE["parts"]
CARD_GB = {word: int(size) for size, words in _TABLE["cards"].items() for word in words}
EXPLAINED = {*NOTICES, *(each.id for each in SYMPTOMS)}
RULES = (*(each.rule for each in SYMPTOMS), UNKNOWN, HARMLESS)
