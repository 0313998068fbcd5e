"""The one way from a request to its inputs and options, in the query, an envelope or parts."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tfsession import graphs
from tfsession.composing import composer
from tfsession.core import limits, situation
from tfsession.core.config import Config, noted
from tfsession.core.findings import InputError, Problem, as_data, not_one_of, quoted, too_large
from tfsession.core.message_table import CONFIG, find_message
from tfsession.core.situation import Situation
from tfsession.web import answers, bodies, guards, query
from tfsession.web.problems import NotFoundError
from tfsession.web.rest.parameters import PARAMETERS

SITUATION = ("context", "host", "cpus", "env")
_JSON_TYPES = {str: "string", list: "array", dict: "object", int: "number", float: "number"}
_MODEL_FIX = "Send the file as the multipart part `model`, as `curl -F model=@saved_model.pb` does."
_AS_FORM = "The bytes came labelled as a form, and `curl -d` strips 0x0a and 0x0d from them."
_CURL_FIX = "Use `curl --data-binary @FILE -H 'Content-Type: application/octet-stream'`."


@dataclass(frozen=True)
class RestCall:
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


@dataclass(frozen=True)
class Route:
    """What a route does and takes. `text` and `envelope` are examples of its body, besides parts.

    With `text`, the body may be the first input, and with `envelope`, a JSON object of inputs and
    options. It has at most `most` bytes, unless it has parts of which one may be a model.
    """

    work: Callable[[RestCall], object]
    inputs: tuple[str, ...]
    options: tuple[str, ...] = ()
    text: str = ""
    envelope: dict[str, Any] | None = None
    most: int = limits.ENVELOPE_BYTES

    @property
    def required(self) -> list[str]:
        return [self.inputs[0], *(x for x in self.inputs[1:] if x not in ("session", "model"))]

    @property
    def keys(self) -> list[str]:
        """The names that an envelope may have."""
        return [name for name in (*self.inputs, *self.options) if name != "model"]

    async def answer(self, request: Request) -> Response:
        def work(body: bytes) -> Response:
            result = self.work(self._read(request, body))
            return result if isinstance(result, Response) else JSONResponse(as_data(result))

        has_model = bodies.media_type(request) == bodies.MULTIPART and "model" in self.inputs
        return await guards.answer(request, bodies.UPLOAD_BYTES if has_model else self.most, work)

    def _read(self, request: Request, body: bytes) -> RestCall:
        """Join the query and the body, which wins."""
        kind = bodies.media_type(request)
        given = self._from_pairs(request.query_params.multi_items())
        if kind == bodies.MULTIPART:
            given |= self._from_parts(bodies.parts(request, body))
        elif self.envelope and (kind == bodies.JSON or not self.text):
            given |= self._from_envelope(bodies.envelope(body))
        else:
            given[self.inputs[0]] = body
        for name in self.required:
            if name not in given:
                raise InputError(Problem(name, "it is missing.", "Send it under that name."))
        return RestCall(given, kind)

    def _from_pairs(self, pairs: bodies.Pairs) -> dict[str, Any]:
        """Read options, of which the last value counts. Only `env` is a list."""
        _check_names((name for name, _ in pairs), self.options)
        if sum(len(value) for _, value in pairs) > limits.TEXT_BYTES:
            raise too_large("The text", limits.TEXT_BYTES)
        env = [value for name, value in pairs if name == "env"]
        return dict(pairs) | ({"env": env} if env else {})

    def _from_parts(self, parts: list[bodies.Part]) -> dict[str, Any]:
        """Read inputs and options. The first input may come under any name."""
        parts, first = [part for part in parts if not part.is_blank], self.inputs[0]
        main = next((part for part in parts if part.name == first), None)
        if main is None:
            named = self.inputs if len(parts) == 1 else (*self.inputs, *self.options)
            main = next((part for part in parts if part.name not in named), None)
        parts = [part._replace(name=first) if part is main else part for part in parts]
        files = {name: bodies.only_part(parts, name) for name in self.inputs}
        given = self._from_pairs([(x.name, x.text) for x in parts if x.name not in self.inputs])
        given |= {name: data for name, data in files.items() if data is not None}
        return given | {"upload": main and main.file_name}

    def _from_envelope(self, given: dict[str, Any]) -> dict[str, Any]:
        _check_names(given, self.keys)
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


def _check_names(names: Iterable[str], known: Collection[str]) -> None:
    """Refuse a name that the route does not take, since it would do nothing."""
    for name in names:
        if name == "model" and "signature" in known:
            raise model_as_path()
        if name not in known:
            raise not_one_of(name, name, "a parameter of this route", known)
