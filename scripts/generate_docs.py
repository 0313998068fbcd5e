"""Write the reference pages that come from tables: fields, presets, rules, errors and hosts."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tfsession.composing import lookups
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema import catalogue, releases
from tfsession.core.schema.help import value_help
from tfsession.core.schema.types import Enum, across_releases, message_type
from tfsession.diagnosing import cures, knowledge, symptoms
from tfsession.diagnosing.symptoms import shown

DOCS = Path(__file__).parents[1] / "docs"
_NOTICE = "<!-- scripts/generate_docs.py writes this page. -->"
_FROM_HERE = "<!-- scripts/generate_docs.py writes from here. -->"
_UP_TO_HERE = "<!-- It writes up to here. -->"
# Any < but those of our own anchors.
_NO_TAG = re.compile(r'<(?!a id="|/a>)')
_EVIDENCE = {
    "observed": "seen in a real TensorFlow on a CPU",
    "source": "read in the source, and not run",
    "reported": "known from users' logs, and not run",
}
# For the words that `diagnose` works out from a log or a model.
_STAND_INS = {
    "small_share": "a small share of the card",
    "room": "more memory left than it was asked for",
    "shortage": "the allocator had less left than it was asked for",
    "flag_advice": "The answer names the flag that was meant.",
    "tensor_names": "The answer names the right tensors.",
    "model_kind": "bare graph",
    "model_tags": "TAGS",
    "python_module": "MODULE",
}
_ABOUT_DIAGNOSE = """\
`tfsession diagnose` takes an error as you copied it: one line, a traceback in any language, or a
whole log of any size, from a file, standard input or `--data`. `check` and the page's box do the
same with such text.

```console
$ tfsession diagnose --data 'Task size 200 is larger than maximum input batch size 128' | head -1
error: One request has 200 rows, and a batch takes at most 128. The log says \
"Task size 200 is larger than maximum input batch size 128". [request-exceeds-batch]
```

It gives at most three findings, the likeliest cause first. Give it the whole log, since earlier
lines decide between causes. The fix is worded for the host that the log shows, or for `--host`.
`--tf` names the release that wrote the log. With `--model`, a wrong tensor name or tag gets the
right one. Only a known message is quoted, never the rest of its line.

<a id="unknown-error"></a>
An error that is not on this page is reported as `unknown-error`, with its line. The exit status is
1 for any error, known or not.

The [facts](#facts) say whether a config took effect: the pools' real sizes, a later session whose
counts were ignored, the GPU memory granted, XLA, and the model's load. TensorFlow logs its pools
and sessions only with `TF_CPP_VMODULE=local_device=1,process_util=1,session_factory=2`.

Below, a word in capitals stands for a value from your log, and … for any text."""


def pages() -> dict[str, str]:
    parts = {"fields.md": _fields(), "presets.md": _presets(), "rules.md": _rules()}
    parts["errors.md"] = _errors()
    whole = {name: "\n\n".join([_NOTICE, *blocks]) + "\n" for name, blocks in parts.items()}
    return whole | {"hosts.md": _with_hosts((DOCS / "hosts.md").read_text("utf-8"))}


def _with_hosts(page: str) -> str:
    """Renew the tables of hosts, in a page that is otherwise written by hand."""
    rows = lookups.hosts()
    reach = ((f"`{x.name}`", x.title, x.reach, x.evidence) for x in rows)
    losses = (
        (f"`{row.name}`", each.fields, each.why, each.instead)
        for row in rows
        for each in row.losses
    )
    tables = (
        _table(("host", "is", "what reaches it", "checked"), reach),
        _table(("host", "loses", "because", "use instead, where no variable does the job"), losses),
    )
    before, after = page.split(_FROM_HERE)[0], page.split(_UP_TO_HERE)[1]
    return "\n\n".join([before + _FROM_HERE, *tables, _UP_TO_HERE + after])


def _table(head: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    columns = list(head)
    lines = [columns, ["---"] * len(columns), *rows]
    cells = ([_NO_TAG.sub("&lt;", cell.replace("|", r"\|")) for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _fields() -> Iterator[str]:
    yield "# Fields"
    yield (
        "Every field of every release, by its path. `tfsession fields WORD` searches the same text."
        "\nA submessage that occurs twice is described once."
    )
    enums: dict[str, Enum] = {}
    described: dict[str, str] = {}
    for message in MESSAGES:
        newest_first = list(across_releases(message_type(message)))[::-1]
        entries: dict[str, catalogue.ListedField] = {}
        for entry in (each for of in newest_first for each in catalogue.catalogue(of)):
            entries.setdefault(entry.path, entry)
        described[message] = message
        yield f"## {message}"
        yield _table(
            ("path", "type", "what it does", "releases"), _rows(entries.values(), described)
        )
        for enum in filter(None, (each.field.enum for each in entries.values())):
            enums.setdefault(enum.name, enum)
    yield "## Enum values"
    for name, enum in enums.items():
        yield f"### {name}"
        rows = ((f"`{v}`", str(number), value_help(enum, v)) for v, number in enum.numbers.items())
        yield _table(("value", "number", "what it does"), rows)


def _rows(
    entries: Iterable[catalogue.ListedField], described: dict[str, str]
) -> Iterator[list[str]]:
    repeated: tuple[str, ...] = ()
    for entry in entries:
        if entry.path.startswith(repeated):
            continue
        text, inner = str(entry.help), entry.field.type
        if inner and inner.name in described:
            repeated += (f"{entry.path}.", f"{entry.path}[")
            text += f" Its fields are those of `{described[inner.name]}`."
        elif inner and not catalogue.is_opaque(entry.field):
            described[inner.name] = entry.path
        text += f" Scala: `{entry.scala_name}`." if entry.scala_name else ""
        having = releases.describe_releases(entry.releases)
        yield [f"`{entry.path}`", catalogue.type_name(entry.field), text, having]


def _presets() -> Iterator[str]:
    yield "# Presets"
    yield (
        "A preset is a goal: `--preset NAME[:k=v,...]`, `?preset=` or `compose(presets=[...])`.\n"
        "Presets combine in any order, and adapt to the release. Two that contradict each other\n"
        "are refused. Inputs and single values win over them."
    )
    for row in lookups.preset_rows():
        yield f"## `{row.name}`"
        yield f"**{row.goal}.** {row.summary}"
        yield f"For {', '.join(row.messages)}. Example: `{row.example}`."
        if arguments := row.arguments:
            rows = ((f"`{a.name}`", a.summary, a.default or "required") for a in arguments)
            yield _table(("argument", "meaning", "default"), rows)


def _rules() -> Iterator[str]:
    yield "# Rules"
    yield (
        "A finding has a rule, a severity, a path, what will happen, and the fix."
        " Rule ids are stable."
    )
    severities = (
        ("`error`", "TensorFlow fails or aborts. Composing refuses the config unless forced."),
        ("`warning`", "It runs, but not as meant, or the graph or the machine decides."),
        ("`note`", "A fact worth knowing."),
    )
    yield _table(("severity", "meaning"), severities)
    yield (
        "Findings depend on the release (`--tf`) and on the context (`--context`): `local` for a\n"
        "session in the process, `client` for one that talks to a gRPC server, and `server` for\n"
        "a config that starts one. Give `--session` to check RunOptions or CallableOptions\n"
        "against their ConfigProto, `--host`, `--cpus` and `--env` for [where it runs](hosts.md),\n"
        "and `--model` for [the model](models.md). The tables give each rule's worst severity.\n"
        "The findings of `diagnose` are on the [page of errors](errors.md)."
    )
    sections = {
        "observed": "Observed in a real TensorFlow",
        "source": "Inferred from the source of TensorFlow or a host, and not run",
        "input": "About the input or the output",
    }
    for evidence, title in sections.items():
        yield f"## {title}"
        own = (row for row in lookups.rules() if row.evidence == evidence)
        yield _table(
            ("rule", "severity", "when"),
            ((f"{_anchor(r.rule)}`{r.rule}`", r.severity, r.summary) for r in own),
        )


def _anchor(name: str) -> str:
    return f'<a id="{name}"></a>'


def _errors() -> Iterator[str]:
    yield "# TensorFlow's errors, with their causes and fixes"
    yield _ABOUT_DIAGNOSE
    for symptom in symptoms.SYMPTOMS:
        first, *others = dict.fromkeys(map(shown, symptom.messages))
        yield _anchor(symptom.id)
        yield f"## {_code(first)}"
        if others:
            yield "\n".join(f"- {_code(each)}" for each in others)
        yield _answer(symptom)
        if symptom.cases:
            yield "Other lines of the log, or the model, can change the answer:"
            yield "\n".join(f"- {_answer(each, symptom)}" for each in symptom.cases)
        yield f"`{symptom.id}`: {_EVIDENCE[symptom.evidence]}."
    yield _anchor(symptoms.HARMLESS.id)
    yield "## Harmless notices"
    notices = symptoms.NOTICES.items()
    rows = ((about, "; ".join(_code(shown(x)) for x in messages)) for about, messages in notices)
    yield _table(("about", "message"), rows)
    yield "## Facts"
    rows = ((f"`{each.id}`", _code(shown(each.messages[0]))) for each in symptoms.PROOFS.values())
    yield _table(("fact", "is proved by"), rows)


def _answer(symptom: symptoms.Symptom, after: symptoms.Symptom | None = None) -> str:
    """Word an answer for a log that shows no host, without what was said just before it."""
    words = knowledge.about({}, None, None) | cures.host_words(None) | _STAND_INS
    if symptom.setting:
        words["setting"], _ = cures.prescribe(symptoms.CURES[symptom.setting], None, None, False)
    said = (after.cause, after.fix) if after else ()
    return shown(" ".join(x for x in (symptom.cause, symptom.fix) if x not in said), words)


def _code(message: str) -> str:
    text = message.strip()
    return f"`` {text} ``" if "`" in text else f"`{text}`"


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, "utf-8")
