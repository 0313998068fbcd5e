"""A share link as a Draft, and a Draft as a share link.

A link is the query of `GET /compose`. What that query cannot say, such as a half-filled row or a
graph's name, stands in `draft`, which the API refuses rather than give another config. A link holds
values only: no pasted text, no log, no comment, and no variable that TensorFlow does not read.
"""

import re
from contextlib import suppress

from tfsession.composing import composer, presets
from tfsession.core import limits
from tfsession.core.config import stated
from tfsession.core.dialects import environment
from tfsession.core.findings import InputError
from tfsession.core.message_table import CONFIG, MESSAGES, find_message
from tfsession.core.situation import UNSTATED
from tfsession.deployments.bindings import typed_variables
from tfsession.web import bodies, query
from tfsession.web.bodies import Pairs
from tfsession.web.page import goals, notes, pasting, stating, tree
from tfsession.web.page.draft import WHERE, Draft
from tfsession.web.page.notes import Note
from tfsession.web.page.outcome import ALL_ERRORS, Outcome
from tfsession.web.page.sheets import Sheet

# What other sites add to a link that they pass on.
_TRACKING = ("utm_", "fbclid", "gclid")
# In the address that a form is posted to, it holds the link that the form had before.
FALLBACK = "last"
_EARLIER = Note(
    "The form is shown as it was before it was last sent.",
    "If you had typed more since, your browser's Back button has it.",
    "note",
)
# In protobuf's text format, a string or else a comment, as in `name: "a#b"  # ours`.
_STRING_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')|#.*+""")
# Half of a surrogate pair, which a JSON string such as "\ud800" can hold.
_HALF_PAIR = re.compile("[\ud800-\udfff]")


def to_draft(given: Pairs) -> Draft:
    draft = Draft(CONFIG.name, whole=True)
    if FALLBACK in dict(given):
        draft.remarks.append(_EARLIER)
        given = _decode(dict(given)[FALLBACK])
    named = dict(given)
    try:
        draft.message = find_message(named.get("message") or draft.message).name
    except InputError as error:
        draft.remarks += notes.of_error(error)
    # The API takes each value as it is, where the box takes a shell's quotes.
    variables = (text.partition("=") for name, text in given if name == "env" and text.strip())
    named["env"] = pasting.as_lines({name: value for name, _, value in variables})
    for name in filter(named.get, WHERE):
        draft.say(name, named[name])
    rest = [pair for pair in given if pair[0] not in (*WHERE, "message", "to", "draft")]
    rest = [pair for pair in rest if not pair[0].startswith(_TRACKING)]
    asked = query.parse([*rest, ("tf", draft.type.release)])
    if asked.problems:
        draft.sheet.strays += [pair for pair in rest if query.parse([pair]).problems]
    _put_values(draft, asked)
    draft.sheet.to, draft.sheet.accepted = named.get("to", ""), ALL_ERRORS if asked.force else ""
    own = [("variable", path) for path in asked.variables]
    own += _decode("&".join(text for name, text in given if name == "draft"))
    kept = {each.partition(":")[0]: _decode(each.partition(":")[2]) for each in asked.kept}
    for message, pairs in (kept | {draft.message: own}).items():
        for name, text in pairs if message in MESSAGES else ():
            draft.sheet_of(message).put(draft.type_of(message), name, text)
    return draft


def of_draft(draft: Draft, outcome: Outcome) -> Pairs:
    """Make the query that opens as the same config, with the same output or the same errors."""
    sheet, typed = draft.sheet, outcome.values.typed
    to = draft.hosts_format if draft.edits_source else draft.format
    link = [("message", draft.message), ("tf", draft.where("tf")), ("to", to)]
    where = ((name, draft.where(name)) for name in ("context", "host", "cpus"))
    link += [(name, text) for name, text in where if text != WHERE[name]]
    link += [("env", f"{name}={value}") for name, value in _shared_variables(draft).items()]
    settings = [(path, value) for path, value in typed if isinstance(value, str)]
    has_nameless = len(settings) < len(typed)
    is_beyond_the_api = outcome.values.faults or sheet.graph or sheet.platform_file
    if is_beyond_the_api or (has_nameless and not outcome.config):
        return [*link, ("draft", _encode(shared(sheet)))]
    if has_nameless and outcome.config:
        link.append(("base", query.to_base64(stated(outcome.config).SerializeToString())))
    else:
        specs = goals.specs(sheet)
        if "signature" in specs and outcome.goals:
            # The link has no model, so it names the tensors.
            specs.remove("signature")
            link += [pair for pair in goals.settings(outcome.goals).items() if "[" in pair[0]]
        link += [*(("preset", spec) for spec in specs), *settings, *sheet.strays]
    if to in composer.FORMATS and composer.FORMATS[to].takes_variables:
        link += [("variable", path) for path in outcome.variables]
    return [*link, ("force", "true")] if outcome.is_forced else link


def hides_variables(draft: Draft) -> bool:
    with suppress(InputError):
        return typed_variables(draft.where("env")) != _shared_variables(draft)
    return True


def address(draft: Draft, link: Pairs) -> str:
    """Encode as much as an address can take: with the other messages, without, or the settings."""
    others = {name: shared(each) for name, each in draft.sheets.items() if name != draft.message}
    kept = [("kept", f"{name}:{_encode(pairs)}") for name, pairs in others.items() if pairs]
    return next(filter(None, map(short_enough, ([*link, *kept], link, link[:3], link[:1]))))


def short_enough(link: Pairs) -> str:
    """Encode a link. One that is too long is blank."""
    if sum(len(name) + len(text) for name, text in link) > limits.LINK_CHARS:
        return ""
    encoded = _encode(link)
    return encoded if len(encoded) <= limits.LINK_CHARS else ""


def shared(sheet: Sheet) -> Pairs:
    """List a sheet's pairs, without anything of the text that the user pasted."""
    found = []
    for name, text in sheet.pairs():
        if name.endswith(tree.QUESTION):
            found.append((name, "The code that this came from sets it at run time."))
        elif name == "platform-file":
            found.append((name, _STRING_OR_COMMENT.sub(r"\1", text)))
        elif (name, text) != ("to", composer.SAME.name):
            found.append((name, text))
    return found


def _shared_variables(draft: Draft) -> dict[str, str]:
    """Pick the variables that go into links. Any other could be secret."""
    with suppress(InputError):
        return environment.relevant(typed_variables(draft.where("env")))
    return {}


def _encode(given: Pairs) -> str:
    """Encode pairs as a query. Text that is not Unicode stays so, as a byte that UTF-8 lacks."""
    spoil = _HALF_PAIR.sub
    return query.encode([(spoil("\udcff", name), spoil("\udcff", text)) for name, text in given])


def _decode(encoded: str) -> Pairs:
    return bodies.pairs(encoded.encode(errors="replace"))


def _put_values(draft: Draft, asked: query.Query) -> None:
    """Fill the sheet. If the link says what no control can, show the config that it gives."""
    sheet, of = draft.sheet, draft.type
    for spec in asked.presets:
        _put_preset(draft, spec)
    if base := asked.options.get("base"):
        sheet.strays.append(("base", base))
    if asked.presets:
        # This gives the goals' items their rows, which the values may fill.
        stating.of_tree(of, sheet.fields, goals.combine(sheet, of, UNSTATED)[0])
    for path, value in asked.values:
        if value is None:
            sheet.strays.append(("unset", path))
        elif not tree.put_value(of, sheet.fields, path, value):
            sheet.strays.append((path, value))
    if sheet.strays:
        # If the API makes no config of it either, the strays say why.
        with suppress(InputError):
            config, sheet = composer.build(query.recipe(asked, draft.message, [], [])), Sheet()
            pasting.lay_over(draft, sheet, config, "the link")
            draft.sheets[draft.message] = sheet


def _put_preset(draft: Draft, spec: str) -> None:
    sheet = draft.sheet
    with suppress(InputError):
        preset, arguments = presets.parse(spec)
        if draft.message in preset.messages and preset.name not in sheet.goals:
            sheet.goals.append(preset.name)
            for each in preset.arguments:
                box = f"preset.{preset.name}.{each.name}"
                sheet.put(draft.type, box, arguments.get(each.name, ""))
            return
    sheet.strays.append(("preset", spec))
