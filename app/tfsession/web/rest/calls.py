"""The one way from a request to its inputs and options, in the query, an envelope or parts."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

from tfsession import graphs
from tfsession.composing import composer
from tfsession.core import limits, situation
from tfsession.core.config import Config, noted
from tfsession.core.findings import InputError, Problem, not_one_of, quoted, too_large
from tfsession.core.message_table import CONFIG, find_message
from tfsession.core.situation import Situation
from tfsession.web import answers, bodies, query
from tfsession.web.problems import NotFoundError
from tfsession.web.rest.parameters import PARAMETERS

SITUATION = ("context", "host", "cpus", "env")
_JSON_TYPES = {str: "string", list: "array", dict: "object", int: "number", float: "number"}
_MODEL_FIX = "Send the file as the multipart part `model`, as `curl -F model=@saved_model.pb` does."
_AS_FORM = "The bytes came labelled as a form, and `curl -d` strips 0x0a and 0x0d from them."
_CURL_FIX = "Use `curl --data-binary @FILE -H 'Content-Type: application/octet-stream'`."


@dataclass(frozen=True)
class Call:
    """What a request gives, by name. `kind` is the media type of its body."""

    given: dict[str, Any]
    kind: str

    def __getitem__(self, name: str) -> Any:
        """Give an input or an option. An option that is missing or blank is None."""
        value = self.given.get(name)
        return None if value == "" else value

    def model(self) -> graphs.Model:
        return answers.model_from(self["model"], self["signature"], self["tags"])

    def situation(self) -> Situation:
        model = None if self["model"] is None else self.model()
        for name in ("signature", "tags"):
            if self[name] and model is None:
                detail = "it chooses a part of a model, and the request holds none."
                raise InputError(Problem(name, detail, _MODEL_FIX))
        return situation.parse(**{name: self[name] for name in SITUATION}, model=model)

    def recipe(self, *names: str) -> composer.Recipe:
        """Make the Recipe of the inputs with these names."""
        message, layers = self["message"] or CONFIG.name, [self.given[name] for name in names]
        recipe = composer.Recipe(message, self["tf"], layers=layers, names=names, form=self["from"])
        return replace(recipe, situation=self.situation(), limits=query.service_limits(message))

    def build(self, recipe: composer.Recipe) -> Config:
        """Build a config, and warn if it came as bytes that may have lost their line ends."""
        try:
            config = composer.build(recipe)
        except InputError as error:
            is_in_bytes = any(x.offset is not None and x.line is None for x in error.problems)
            if is_in_bytes and self.kind == bodies.FORM:
                raise type(error)(*error.problems, Problem("", _AS_FORM, _CURL_FIX)) from None
            raise
        if self.kind == bodies.FORM and config.form in ("binary", "delimited"):
            return noted(config, composer.BINARY_AS_FORM.at("", _AS_FORM, _CURL_FIX))
        return config


def from_pairs(pairs: bodies.Pairs, names: Collection[str]) -> dict[str, Any]:
    """Read options, of which the last value counts. Only `env` is a list."""
    _check_names((name for name, _ in pairs), names, "a parameter of this route")
    if sum(len(value) for _, value in pairs) > limits.TEXT_BYTES:
        raise too_large("The text", limits.TEXT_BYTES)
    env = [value for name, value in pairs if name == "env"]
    return dict(pairs) | ({"env": env} if env else {})


def from_parts(
    parts: list[bodies.Part], inputs: tuple[str, ...], options: tuple[str, ...]
) -> dict[str, Any]:
    """Read inputs and options. The first input may come under any name."""
    parts = [part for part in parts if not part.is_blank]
    main = next((part for part in parts if part.name == inputs[0]), None)
    if main is None:
        named = inputs if len(parts) == 1 else (*inputs, *options)
        main = next((part for part in parts if part.name not in named), None)
    parts = [part._replace(name=inputs[0]) if part is main else part for part in parts]
    files = {name: bodies.only_part(parts, name) for name in inputs}
    pairs = [(part.name, part.text) for part in parts if part.name not in inputs]
    given = {name: data for name, data in files.items() if data is not None}
    return given | from_pairs(pairs, options) | {"upload": main and main.file_name}


def from_envelope(body: bytes, names: Collection[str]) -> dict[str, Any]:
    """Read the inputs and options of a JSON object, and check their types."""
    given = bodies.envelope(body)
    _check_names(given, names, "a key of this request")
    for name, value in given.items():
        _, schema, others = PARAMETERS[name]
        kinds = [each["type"] for each in (schema, *others) if "type" in each]
        has_odd_item = isinstance(value, list) and not all(isinstance(x, str) for x in value)
        if _JSON_TYPES.get(type(value)) not in kinds or has_odd_item:
            fix = f"Give a JSON {' or '.join(kinds)}."
            raise InputError(Problem(name, f"it cannot be {quoted(value)}.", fix))
    return given


def message_in_path(name: str) -> str:
    """Find the message that an address names."""
    try:
        return find_message(name).name
    except InputError as error:
        raise NotFoundError(*error.problems) from None


def model_as_path() -> InputError:
    return InputError(Problem("model", "the service opens no path.", _MODEL_FIX))


def _check_names(names: Iterable[str], known: Collection[str], kind: str) -> None:
    """Refuse a name that the route does not take, since it would do nothing."""
    for name in names:
        if name == "model" and "signature" in known:
            raise model_as_path()
        if name not in known:
            raise not_one_of(name, name, kind, known)
