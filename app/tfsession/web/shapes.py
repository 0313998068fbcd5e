"""The JSON that the REST API takes and gives, as OpenAPI describes it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tfsession.findings import Evidence, Finding, Severity
from tfsession.messages import CONFIG

Input = str | dict[str, Any]
_INPUT = "A string in any input form, or the message as a JSON object."


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Error(Shape):
    """One fault in the input. Text has a line and a column (from 1), bytes an offset (from 0)."""

    path: str
    detail: str
    suggestion: str | None = None
    line: int | None = None
    column: int | None = None
    offset: int | None = None


class ProblemDocument(Shape):
    """RFC 9457. Bad input has `errors`, and a refusal has `findings`."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[Error] = []
    findings: list[Finding] = []


class CheckRequest(Shape):
    input: Input = Field(description=_INPUT, examples=["intra_op_parallelism_threads: -1"])
    session: Input | None = Field(
        None, description="The ConfigProto that the input is used with.", examples=[None]
    )
    message: str = CONFIG.name
    tf: str | None = Field(None, examples=["2.15"])
    context: Literal["local", "client", "server"] = "local"


class DiffRequest(Shape):
    left: Input = Field(description=_INPUT, examples=["32022001"])
    right: Input = Field(description=_INPUT, examples=[{"allow_soft_placement": True}])
    message: str = CONFIG.name
    tf: str | None = Field(None, examples=["2.15"])


class Findings(Shape):
    findings: list[Finding]


class Decoded(Findings):
    message: str
    tf: str
    form: str
    config: dict[str, Any]
    hex: str


class Difference(Shape):
    """A side that leaves the field unset, or at its default, is null."""

    path: str
    left: Any
    right: Any


class Differences(Findings):
    differences: list[Difference]


class EnumValue(Shape):
    name: str
    number: int
    help: str


class FieldEntry(Shape):
    path: str
    number: int
    type: str
    help: str
    unit: str | None
    default: str | None
    values: list[EnumValue]
    releases: list[str]
    deprecated: bool
    scala_name: str | None


class Fields(Findings):
    message: str
    tf: str
    fields: list[FieldEntry]


class Releases(Shape):
    releases: list[str]
    default: str
    messages: dict[str, list[str]] = Field(description="The releases that have each message.")


class Form(Shape):
    name: str
    summary: str
    messages: list[str]


class Forms(Shape):
    forms: list[Form]


class Format(Form):
    variables: bool


class Formats(Shape):
    formats: list[Format]


class PresetArgument(Shape):
    name: str
    summary: str
    default: str | None
    example: str


class Preset(Form):
    goal: str
    arguments: list[PresetArgument]
    example: str


class Presets(Shape):
    presets: list[Preset]


class Rule(Shape):
    rule: str
    severity: Severity
    evidence: Evidence
    summary: str


class Rules(Shape):
    rules: list[Rule]


class Health(Shape):
    status: Literal["ok"]
