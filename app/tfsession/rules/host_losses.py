"""Settings that do not take effect in the user's host."""

import shlex
from itertools import islice
from operator import attrgetter

from tfsession.core import limits
from tfsession.core.config import walk
from tfsession.core.dialects import environment, serving
from tfsession.core.findings import Change
from tfsession.core.hosts import AS_FLAGS, AS_VARIABLES, HOSTS, SERVING, Host, Loss, Setting
from tfsession.core.message_table import CONFIG
from tfsession.core.schema.types import message_type
from tfsession.rules import xla_flags
from tfsession.rules.declaring import Hit, Hits, Place, also, newer, rule


@rule("replaces-host-defaults", "warning", "source", "ConfigProto with host")
def replaces(name: str, at: Place) -> Hits:
    """The config takes the place of the host's built-in one, and lacks some of its settings."""
    missing = [path for path in HOSTS[name].built_in if not attrgetter(path)(at.root)]
    if missing and at.situation.carrier != AS_VARIABLES:
        detail = (
            f"Where {HOSTS[name].title} does use this config, it replaces a built-in one, "
            f"which switches on {' and '.join(missing)}."
        )
        change = Change(values=dict.fromkeys(missing, "true"))
        yield Hit(missing[0], detail, "Set that here too, unless you want it off.", change=change)


@rule("lost-in-host", "error", "source", "ConfigProto with host")
def lost(name: str, at: Place) -> Hits:
    """The host drops or overwrites a setting, or has no call for the message. It is an error where
    the host then fails.
    """
    if HOSTS[name].losses and at.situation.carrier != AS_VARIABLES:
        yield from islice(_losses(HOSTS[name], at), limits.PROBLEMS)


@also(lost, "RunOptions with host", "CallableOptions with host")
def _no_call(name: str, at: Place) -> Hits:
    if at.kind not in HOSTS[name].messages:
        title, message = HOSTS[name].title, at.kind.name
        takers = ", ".join(each.name for each in HOSTS.values() if at.kind in each.messages)
        detail = f"{title} has no call that takes {message}, so none of this reaches a run."
        yield Hit("", detail, f"These hosts have one: {takers}.", "warning")


@also(lost, "ConfigProto with env")
def _xla_in_serving(given: dict[str, str], at: Place) -> Hits:
    if at.context == "client" or not keeps_xla_off(at) or xla_flags.jit_level(given) <= 0:
        return
    detail = "TF Serving keeps XLA switched off, and a request that needs a compilation then fails."
    switch, fix = serving.XLA_SWITCH, f"Start it with {serving.XLA_SWITCH}, or remove the variable."
    if not xla_flags.compiles_for_cpu(given):
        detail = f"{detail} This variable asks for one on a GPU."
        switch = serving.XLA_GPU_SWITCH
        fix = f"Start Serving 2.18 or later with {switch}, or remove the variable."
    yield Hit(environment.TF_XLA_FLAGS, detail, fix, "warning", Change(flags={switch: "true"}))


def keeps_xla_off(at: Place) -> bool:
    """Whether the host is a TF Serving that is known to refuse every compilation."""
    has_switch = at.situation.host in SERVING and at.release >= serving.XLA_SWITCH_SINCE
    return has_switch and serving.xla_is_on(at.situation.flags) is False


def _losses(host: Host, at: Place) -> Hits:
    assignments = environment.assignments(at.root, at.release)
    variables = {path: each for each in assignments for path in each.paths}
    flags = serving.flags(at.root) if host.name in SERVING else {}
    for leaf in walk.leaves(message_type(CONFIG.name, at.tf), at.root):
        # A map's entry or a list's item always differs from TensorFlow's default.
        is_default = leaf.field.shape == "single" and not leaf.value
        loss = host.loss_of(Setting(leaf.path, leaf.value, at.release, at.situation.carrier))
        if is_default or loss is None:
            continue
        hit = Hit(leaf.path, loss.why, loss.instead, loss.severity)
        variable = variables.get(leaf.path) if loss.has_variables else None
        if loss.applies in ("xla", "xla-for-cpus"):
            yield from _without_xla(hit, at)
        elif leaf.path in flags:
            fix = f"Start it with {' '.join(flags.values())}, as the format serving-flags writes."
            values = dict(each.split("=") for each in flags.values())
            yield hit._replace(fix=fix, change=Change(flags=values, options={"to": AS_FLAGS}))
        elif variable is None:
            yield hit._replace(change=Change(options=loss.options) if loss.options else None)
        else:
            yield from _with_variable(hit, loss, variable, at)


def _without_xla(hit: Hit, at: Place) -> Hits:
    """Report XLA as lost, unless Serving has its switch and a compiler for the device."""
    options = at.root.graph_options.optimizer_options
    flags = at.situation.env.get(environment.TF_XLA_FLAGS, "")
    if newer(options, "cpu_global_jit") or environment.CPU_JIT_FLAG in flags:
        change = Change(flags={serving.XLA_SWITCH: "true"})
    elif at.release >= serving.XLA_GPU_SWITCH_SINCE:
        change = Change(flags={serving.XLA_GPU_SWITCH: "true"})
    else:
        # Without cpu_global_jit the level counts only on a GPU, where no switch helps.
        change = Change(values={hit.path: None})
    if change.values or serving.xla_is_on(at.situation.flags) is False:
        yield hit._replace(change=change)


def _with_variable(hit: Hit, loss: Loss, variable: environment.Assignment, at: Place) -> Hits:
    """Offer the variable that does the setting's job, unless it is set and all is well."""
    name, value, own = variable.name, variable.value, at.situation.env.get(variable.name, "")
    if set(value.split()) <= set(own.split()) and not loss.is_harmful:
        return
    assignment = f"{name}={shlex.quote(value)}"
    if name in loss.instead:
        fix = loss.instead.replace(name, assignment)
    else:
        fix = f"Set {assignment} in the host's environment. Or else: {loss.instead}"
    if name == environment.TF_XLA_FLAGS:
        # The flags that it has stay, and of two that clash the later one wins.
        value = f"{own} {value}".lstrip()
    removed = {hit.path: None} if loss.is_harmful else {}
    yield hit._replace(fix=fix, change=Change(values=removed, variables={name: value}))
