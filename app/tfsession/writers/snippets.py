"""Code that passes the bytes to TensorFlow, from the templates beside this module.

A format has one template, `NAME.jinja`, or a folder. In a folder, `MESSAGE.jinja` holds what
is particular to a message, and `file.jinja` the rest. That includes `function.jinja` when there
are variables, and `model.jinja` when there is a model. A § marks a name that takes the prefix.
"""

from functools import cache, partial
from pathlib import Path
from typing import Any

from tfsession.core import limits
from tfsession.core.config import Config, stated, type_of, walk
from tfsession.core.findings import Finding, Problem, TooLargeError
from tfsession.core.message_table import CONFIG, MESSAGES
from tfsession.core.schema.releases import version
from tfsession.writers import quoting
from tfsession.writers.header import comment, header, inert
from tfsession.writers.identifiers import with_prefix
from tfsession.writers.job import Job, Output
from tfsession.writers.loading import plan_loading
from tfsession.writers.variables import Plan


def write_snippet(to: str, job: Job, lost: tuple[Finding, ...] = (), **values: object) -> Output:
    """Write the message as a constant or, if it has variables, as a function that builds it.

    `lost` is what the format leaves out, and `values` go to its template.
    """
    require_embeddable(job.config)
    language = to.removesuffix("-header")
    model, not_loaded = plan_loading(job, language)
    findings = lost + not_loaded
    plan = Plan(job.config, job.variables) if job.variables else None
    config = plan.filled if plan else job.config
    lines = header(job, to, findings, plan)
    values |= {
        "data": bytes(config),
        "plan": plan,
        "is_header": to != language,
        "linkage": "static inline " if to != language else "",
        "model": model,
        "traced": _asks_for_a_trace(config),
        # Whether the file holds a whole session config, with which to load the model.
        "has_config": MESSAGES[config.message] is CONFIG and plan is None,
    }
    return Output(render(language, job, lines, **values), findings)


def require_embeddable(config: Config) -> None:
    """Refuse a message that is too large for source code."""
    if len(bytes(config)) > limits.SNIPPET_BYTES:
        detail = f"source code takes a message of at most {limits.size_name(limits.SNIPPET_BYTES)}."
        raise TooLargeError(Problem("to", detail, "Choose binary, and load the file at run time."))


def render(to: str, job: Job, header: list[str], **values: object) -> bytes:
    """Fill a format's template. It also gets the `Message`, and `since(RELEASE)`."""
    message = MESSAGES[job.config.message]
    names = (f"{to}.jinja", f"{to}/{message.name}.jinja", f"{to}/file.jinja")
    template = _environment().select_template(names)
    since = partial(is_since, job.config)
    code = template.render(message=message, header=header, since=since, **values)
    return with_prefix(code, job.prefix).encode()


def is_since(config: Config, release: str) -> bool:
    """Tell whether the config is for this release of TensorFlow, or a later one."""
    return version(config.tf) >= version(release)


def _asks_for_a_trace(config: Config) -> bool:
    prefix = MESSAGES[config.message].run_prefix
    if prefix is None:
        return False
    leaves = walk.leaves(type_of(config), stated(config))
    return any(leaf.path == f"{prefix}trace_level" and leaf.value for leaf in leaves)


@cache
def _environment() -> Any:
    """Load Jinja, which only snippets need."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(quoting.FILTERS, comment=comment, inert=inert)
    return environment
