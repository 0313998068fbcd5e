"""`PATH=VALUE` lines, as `--set` takes them."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from itertools import islice

from tfsession.core import budget, limits, paths
from tfsession.core.config import Config, edits, empty, notices, with_source
from tfsession.core.findings import InputError, Problem, too_many_values
from tfsession.core.input_text import EntrySpan, Span
from tfsession.core.source import Source
from tfsession.readers import nested
from tfsession.readers.inputs import LEAD, Input

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
# Such as `gpu_options.allow_growth` or `device_count["GPU"]`.
_PATH = rf"(?P<name>[A-Za-z]\w*+)(?:\.\w++|\[(?:{_STRING}|[^\]\n]*+)\])*+"
# What ends a value without quotes after a space: a comment, a shell's `\`, or the next setting.
_NEXT = r"(?:\#|\\$|--set\b|[a-z]++_[\w.\[\]]++=)"
# Such as `a.b=true`, `a.b = "0,1"` or `--set 'a[GPU]=0'`, after any comments. Or else the rest.
_SETTING = rf"""(?mx) (?:\s++|\#.*+|\\$)*+ (?:
    (?P<setting> (?:--set[ =])? (?P<shell>['"])? (?P<path>{_PATH})
      (?P<equals> [ \t]++=(?!=)[ \t]*+ | =(?!=)(?:[ \t]++(?!{_NEXT}))? )
      (?P<value> (?(shell) [^'"\n]*+
               | (?: (?P<quoted>{_STRING}|'[^'\n]*+') | (?:\S++(?:[ \t]++(?!{_NEXT})\S++)*+)? ) ) )
      (?(shell)(?P=shell)) ) (?!\S)
    | (?P<rest>(?s:.*+)) )"""
# Such as `true`, `-0.5`, `OFF` or `{}`: with spaces around its `=`, anything else is code.
_CONSTANT = r"(?i:true|false)|[-+.\d][\d.,eE+-]*+|[A-Z][A-Z\d_]*+|\{\}"


def is_paths(source: Input) -> bool:
    """Tell whether the input is nothing but settings of fields, none of which is plainly code."""
    first = re.match(rf"""{LEAD}(?:--set[ =]['"]?)?{_PATH}[ \t]*+=""", source.body)
    if first is None or not nested.is_field_like(source.type, first["name"]):
        return False
    settings = source.once(_settings)
    if any(map(_is_code, settings)):
        return False
    # In code, constants stand beside the fields: `N = 4`. A path that is misspelt has no spaces.
    names = dict.fromkeys(each["name"] for each in settings if each["equals"] != "=")
    return all(nested.is_field_like(source.type, x) for x in islice(names, limits.PROBLEMS))


def read_paths(source: Input) -> Config:
    changes, findings, problems = [], [], list[Problem]()
    spans: dict[str, Span] = {}
    earlier: defaultdict[str, list[str]] = defaultdict(list)
    for setting in source.once(_settings):
        if setting["rest"]:
            fix = "Write one on each line, such as gpu_options.allow_growth=true."
            raise source.error(setting.start("rest"), "This is not PATH=VALUE.", fix)
        line, column = source.place(setting.start("setting"))
        try:
            step = edits.resolve(source.type, setting["path"])[-1]
            path, value = step.path, _value(setting, step)
        except InputError as error:
            problems += (replace(each, line=line, column=column) for each in error.problems)
            if len(problems) >= limits.PROBLEMS:
                break
            continue
        if step.field.shape == "list" and step.key is None:
            # Without an index, each line gives one more item.
            spans.setdefault(path, Span(*setting.span("value"), line))
            path = paths.item(path, len(earlier[path]))
        elif earlier[path] and earlier[path][-1] != value:
            detail = f"Line {spans[path].line} sets this too, and line {line} wins."
            findings.append(notices.SET_TWICE.at(path, detail, "Remove one of the two."))
        earlier[step.path].append(value)
        changes.append(edits.Edit(step.path, value))
        spans[path] = EntrySpan(*setting.span("value"), line, *setting.span("setting"))
    if problems:
        raise InputError(*problems)
    try:
        config = edits.apply(empty(source.type), changes)
    except InputError as error:
        line_of = Source(spans=spans).line_of
        raise type(error)(*(replace(x, line=line_of(x.path)) for x in error.problems)) from None
    return with_source(config, spans=spans, findings=tuple(findings[: limits.PROBLEMS]))


def _settings(source: Input) -> list[re.Match[str]]:
    found = (each for each in re.finditer(_SETTING, source.body) if each["rest"] != "")
    settings = list(islice(found, source.limits.text_values + 1))
    if len(settings) > source.limits.text_values:
        raise too_many_values(source.limits.text_values)
    budget.spend(8 * len(settings))
    return settings


def _is_code(setting: re.Match[str]) -> bool:
    if setting["rest"] or setting["quoted"]:
        return not setting["quoted"]
    if setting["equals"] != "=" and not re.fullmatch(_CONSTANT, setting["value"]):
        return True
    return bool(re.search(r"[(\[]|\{(?!\})|[,;]\Z", setting["value"]))


def _value(setting: re.Match[str], step: edits.Step) -> str:
    """Take a value out of its quotes."""
    value = setting["value"]
    if setting["equals"] != "=" and step.field.kind == "string" and value.isidentifier():
        detail = f"{value} may be a string, or a constant of a program."
        raise InputError(Problem(step.path, detail, "Put the string itself here, in quotes."))
    if not setting["quoted"]:
        return value
    try:
        return value[1:-1] if value[0] == "'" else str(json.loads(value))
    except ValueError:
        detail = "the value in quotes is not a JSON string."
        raise InputError(Problem(step.path, detail, "Double each backslash in it.")) from None
