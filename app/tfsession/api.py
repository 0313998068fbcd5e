"""The functions of the public Python API."""

import io
import os
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias, TypedDict, Unpack

from tfsession import graphs
from tfsession.composing import checking, composer
from tfsession.composing.composer import Recipe
from tfsession.composing.layers import Layer, own_type
from tfsession.core.config import Config, source_of, with_source
from tfsession.core.config.differences import Difference, differences
from tfsession.core.findings import (
    Finding,
    InputError,
    Problem,
    RefusedError,
    as_data,
    has_errors,
    quoted,
    ranked,
)
from tfsession.core.message_table import CONFIG
from tfsession.core.schema import releases
from tfsession.core.schema.types import message_type
from tfsession.core.situation import UNSTATED, Situation, Variables
from tfsession.core.situation import parse as parse_situation
from tfsession.graphs import backporting, copying, inspecting

if TYPE_CHECKING:
    from pydantic import BaseModel

AnyPath: TypeAlias = str | os.PathLike[str]
# A model's path, or the content of its one file.
ModelSource: TypeAlias = AnyPath | bytes
Tags: TypeAlias = str | Iterable[str] | None


class Where(TypedDict, total=False):
    """The keywords that say where a config runs."""

    context: str | None
    host: str | None
    cpus: float | str | None
    env: Variables | None
    model: ModelSource | None
    signature: str | None
    tags: Tags


def compose(
    *layers: Layer,
    presets: Iterable[str] = (),
    values: Iterable[str] = (),
    message: str = CONFIG.name,
    tf: str | None = None,
    force: bool = False,
    **where: Unpack[Where],
) -> Config:
    """Merge presets, then layers from left to right, then `PATH=VALUE` strings.

    A layer is a mapping, a generated model, a Config, or text or bytes in any input form.
    Without `tf`, the release is that of the first Config or model, or else the newest.
    Raises InputError for bad input, and its subclass RefusedError for a config that TensorFlow
    would fail on, unless forced. The other keywords say where the config runs.
    """
    if tf is None:
        tf = next((own.release for own in map(own_type, layers) if own), None)
    situation = _situation(**where)
    config = composer.build(
        Recipe(message, tf, _strings(presets), layers, _strings(values), situation=situation)
    )
    findings = checking.check(config, situation)
    if has_errors(findings) and not force:
        raise RefusedError(*findings)
    return config if situation is UNSTATED else with_source(config, composed_for=situation)


def read(
    data: str | bytes, *, form: str | None = None, message: str = CONFIG.name, tf: str | None = None
) -> Config:
    """Read text or bytes in any input form. The result's `form` says which it was."""
    return composer.build(Recipe(message, tf, layers=[data], form=form))


def check(
    config: Config, *, session: Config | None = None, tf: str | None = None, **where: Unpack[Where]
) -> list[Finding]:
    """Predict what TensorFlow will do with a config, the worst first.

    `session` is the ConfigProto that a RunOptions or CallableOptions is used with. `tf` checks the
    same bytes in another release, and "all" in each. The other keywords say where the config runs.
    """
    config = _config(config)
    situation = _situation(**where)
    if session is not None:
        session = composer.read_session(session, config.tf)
    found = checking.check(config, situation, session=session, releases=releases.to_check(tf))
    return ranked([*found, *releases.release_findings(tf)])


def render(
    config: Config,
    to: str,
    *,
    variables: Iterable[str] = (),
    prefix: str = "",
    force: bool = False,
    **where: Unpack[Where],
) -> bytes:
    """Write a config in an output format. `variables` are paths whose values come at run time.

    `prefix` goes before every name that a snippet defines.
    It is written for where `compose` was told that it runs, unless the keywords say otherwise.
    Raises RefusedError when the format cannot carry a part of the config, unless forced.
    """
    situation = _situation(**where)
    situation = situation.filled_from(source_of(_config(config)).composed_for)
    paths = _strings(variables)
    return composer.produce(
        config, to, situation, variables=paths, prefix=prefix, force=force, despite_errors=True
    ).data


def diff(left: Layer, right: Layer) -> list[Difference]:
    """The fields in which two configs differ. Text or a mapping is read like the other side."""
    of = own_type(left) or own_type(right) or message_type(CONFIG.name)

    def as_config(side: Layer) -> Config:
        own = own_type(side) or of
        return composer.build(Recipe(own.name, own.release, layers=[side]))

    return differences(as_config(left), as_config(right))


def inspect(
    model: ModelSource, *, signature: str | None = None, tags: Tags = None, tf: str | None = None
) -> dict[str, Any]:
    """Describe a model: its signatures, its devices and the releases that open it, as JSON data."""
    return dict(as_data(inspecting.inspect(_load(model, signature, tags), tf)))


def backport(
    model: ModelSource, tf: str, output: AnyPath | None = None, *, tags: Tags = None
) -> backporting.Backport:
    """Make a copy of a model that the release `tf` opens, and write it to `output` if given.

    The result has the new file as `data`, and its `changes`. Raises RefusedError if the model
    cannot be mended.
    """
    _require_model(model)
    return copying.backport_to(model, tf, output, tags=tags)


def diagnose(
    log: str | bytes | BinaryIO,
    *,
    tf: str | None = None,
    host: str | None = None,
    model: ModelSource | None = None,
    signature: str | None = None,
    tags: Tags = None,
) -> dict[str, Any]:
    """Explain an error or a log, as JSON data: its `findings`, the likeliest first, and `facts`."""
    from tfsession import diagnosing

    if not isinstance(log, str | bytes | io.BufferedIOBase | io.RawIOBase):
        fix = "Give its text, its bytes, or a file that is open in binary mode."
        raise InputError(Problem("", f"{quoted(log)} is not a log.", fix))
    loaded = _situation(model=model, signature=signature, tags=tags).model
    return dict(as_data(diagnosing.diagnose(log, tf=tf, host=host, model=loaded)))


def scan(
    *paths: AnyPath | Iterable[AnyPath],
    tf: str | None = None,
    exclude: Iterable[str] = (),
    ignore: Iterable[str] = (),
    context: str | None = None,
    host: str | None = None,
    cpus: float | str | None = None,
    env: Variables | None = None,
) -> dict[str, Any]:
    """Find and check every config in some files and folders, by default the current one.

    The report is JSON data. `exclude` takes patterns as in .gitignore, `ignore` takes rules,
    and `tf` may be "all". The nearest tfsession.toml or pyproject.toml gives the defaults.
    """
    from tfsession import scanning

    names: list[str] = []
    for each in paths or (".",):
        group = [each] if isinstance(each, str | os.PathLike) else each
        names += [os.fspath(path) for path in group]
    situation = _situation(context=context, host=host, cpus=cpus, env=env)
    files = scanning.Scan(names, tf, situation, exclude=_strings(exclude), ignore=_strings(ignore))
    return dict(as_data(files.report()))


def model(message: str, *, tf: str | None = None) -> type["BaseModel"]:
    """The Pydantic model of a message in a release."""
    from tfsession.core.schema.models import model_for

    for finding in releases.release_findings(tf):
        warnings.warn(finding.detail, stacklevel=2)
    return model_for(message_type(message, tf))


def _situation(**where: Unpack[Where]) -> Situation:
    parts: dict[str, Any] = {name: part for name, part in where.items() if part is not None}
    signature, tags = parts.pop("signature", None), parts.pop("tags", None)
    if "model" in parts:
        parts["model"] = _load(parts["model"], signature, tags)
    elif signature or tags:
        detail = "signature and tags choose a part of a model, and none is given."
        raise InputError(Problem("model", detail, "Pass its path as model."))
    return parse_situation(**parts) if parts else UNSTATED


def _load(source: ModelSource, signature: str | None, tags: Tags) -> graphs.Model:
    _require_model(source)
    if isinstance(source, bytes):
        return graphs.from_bytes(source, signature=signature, tags=tags)
    return graphs.load(source, signature=signature, tags=tags)


def _require_model(given: object) -> None:
    if not isinstance(given, str | bytes | os.PathLike):
        fix = "Give its path, or the bytes of its saved_model.pb."
        raise InputError(Problem("model", f"{quoted(given)} is not a model.", fix))


def _strings(given: Iterable[str]) -> list[str]:
    """List some strings. A single one stands for itself, not for its letters."""
    return [given] if isinstance(given, str) else [str(each) for each in given or ()]


def _config(given: object) -> Config:
    if isinstance(given, Config):
        return given
    raise InputError(Problem("", f"{quoted(given)} is not a Config.", "Pass it to read() first."))
