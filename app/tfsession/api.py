"""The functions of the public Python API."""

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tfsession import composer, situation
from tfsession.composer import Layer, Recipe
from tfsession.config import Config
from tfsession.config.differences import Difference, differences
from tfsession.findings import Finding, InputError, Problem, RefusedError, quoted
from tfsession.messages import CONFIG
from tfsession.schema.releases import release_findings
from tfsession.schema.types import message_type

if TYPE_CHECKING:
    from pydantic import BaseModel


def compose(
    *layers: Layer,
    presets: Iterable[str] = (),
    values: Iterable[str] = (),
    message: str = CONFIG.name,
    tf: str | None = None,
    context: str = "local",
    force: bool = False,
) -> Config:
    """Merge presets, then layers from left to right, then `PATH=VALUE` strings.

    A layer is a mapping, a generated model, a Config, or text or bytes in any input form.
    Without `tf`, the release is that of the first Config or model, or else the newest.
    Raises InputError for bad input, and its subclass RefusedError for a config that TensorFlow
    would fail on, unless forced.
    """
    if tf is None:
        tf = next((own.release for own in map(composer.own_type, layers) if own), None)
    recipe = Recipe(message, tf, _strings(presets), layers, values=_strings(values))
    config = composer.build(recipe)
    findings = composer.check(config, situation.parse(context=context))
    if composer.has_errors(findings) and not force:
        raise RefusedError(*findings)
    return config


def read(
    data: str | bytes,
    *,
    form: str | None = None,
    message: str = CONFIG.name,
    tf: str | None = None,
) -> Config:
    """Read text or bytes in any input form. The result's `form` says which it was."""
    if isinstance(data, (str, bytes)):
        return composer.read(data, message, tf, form)
    return composer.build(Recipe(message, tf, layers=[data], form=form))


def check(
    config: Config, *, session: Config | None = None, context: str = "local"
) -> list[Finding]:
    """What TensorFlow will do with a config, the worst first.

    `session` is the ConfigProto that a RunOptions or CallableOptions is used with.
    """
    if session is not None:
        session = composer.read_session(session, _config(config).tf)
    return composer.check(_config(config), situation.parse(context=context, session=session))


def render(config: Config, to: str, *, variables: Iterable[str] = (), force: bool = False) -> bytes:
    """Write a config in an output format. `variables` are paths whose values come at run time.

    Raises RefusedError when the format cannot carry a part of the config, unless forced.
    """
    output = composer.produce(
        _config(config), to, variables=_strings(variables), force=force, despite_errors=True
    )
    return output.data


def diff(left: Layer, right: Layer) -> list[Difference]:
    """The fields in which two configs differ. Text or a mapping is read like the other side."""
    of = composer.own_type(left) or composer.own_type(right) or message_type(CONFIG.name)

    def as_config(side: Layer) -> Config:
        own = composer.own_type(side) or of
        return composer.build(Recipe(own.name, own.release, layers=[side]))

    return differences(as_config(left), as_config(right))


def model(message: str, *, tf: str | None = None) -> type["BaseModel"]:
    """The Pydantic model of a message in a release."""
    from tfsession.schema.models import model_for

    for finding in release_findings(tf):
        warnings.warn(finding.detail, stacklevel=2)
    return model_for(message_type(message, tf))


def _strings(given: Iterable[str]) -> list[str]:
    """One string stands for itself, not for its letters."""
    return [given] if isinstance(given, str) else [str(each) for each in given or ()]


def _config(given: object) -> Config:
    if isinstance(given, Config):
        return given
    raise InputError(Problem("", f"{quoted(given)} is not a Config.", "Pass it to read() first."))
