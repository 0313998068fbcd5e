"""The one config that a paste means."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tfsession.code import code_rules, converting, decoding, languages, sites, usage
from tfsession.code.languages import Guess
from tfsession.code.program_text import Code
from tfsession.code.reader import passes
from tfsession.code.reader.arithmetic import Uncertain
from tfsession.code.reader.index import branches
from tfsession.code.reader.state import CodeReader, Made, undecided
from tfsession.code.sites import Site
from tfsession.code.syntax import grammars
from tfsession.core import limits
from tfsession.core.config import Config, noted, source_of, with_source
from tfsession.core.config.notices import AMBIGUOUS_INPUT, UNUSED_CONFIG, summary
from tfsession.core.findings import Finding, InputError, Problem
from tfsession.core.message_table import CONFIG
from tfsession.readers.inputs import Input, field_names
from tfsession.readers.pasted_code import Choice, SeveralConfigsError, as_posted, candidates

# Of the configs that were not chosen, this many get warnings.
_MOST_NAMED = 12
_MOST_FIELDS = 5


def read(source: Input, guess: Guess) -> Config:
    if argument := sites.ARGUMENT.search(source.code):
        detail = f"This code takes {argument[1]} at run time, so it holds no one config."
        fix = "Compose it again, with a value for that field."
        raise source.error(argument.start(1), detail, fix)
    r = passes.read(code_of(source, guess), source.type, is_paste=True)
    fix = "Check its brackets and quotes, or simplify it."
    for node in passes.unread(r):
        r.fault(None, node, f"{r.code.excerpt(node)} {node.why}.", fix)
    if r.problems:
        raise InputError(*dict.fromkeys(r.problems))
    found = _chosen(source, r)
    if len(found) > 1:
        raise _several(found)
    if found[0].problems:
        raise InputError(*dict.fromkeys(found[0].problems))
    return noted(found[0].config, *_other_languages(r, guess))


def code_of(source: Input, guess: Guess) -> Code:
    """Give a paste's code. Where the guess is unsure, the first grammar that takes it decides."""
    likeliest = Code(source.once(as_posted), guess.language, source.limits)
    options = (replace(likeliest, language=each) for each in (guess.language, *guess.rivals))
    return next(filter(grammars.accepts, options), likeliest) if guess.rivals else likeliest


def _other_languages(r: CodeReader, guess: Guess) -> Iterator[Finding]:
    """Warn of an unsure guess where languages differ: in what `a = b` copies, and in `1 / 4`."""
    copies = r.messages and any(each.parts[1].kind == "name" for each in r.by_kind["declare"])
    divides = any(each.text == "/" for each in r.by_kind["operator"])
    for rival in guess.rivals:
        differs_in_copies = copies and rival.is_c != r.language.is_c
        differs = differs_in_copies or (divides and rival.is_python and not r.language.is_python)
        if differs and grammars.accepts(replace(r.code, language=rival)):
            detail = f"The code was read as {r.language.title}, and may differ as {rival.title}."
            yield AMBIGUOUS_INPUT.at("", detail, "Name its language as the input's form.")
            return


def _chosen(source: Input, r: CodeReader) -> list[Site]:
    """List the different configs among those that the code uses or, failing that, keeps."""
    found, stray = candidates.find(source, r)
    if not found:
        return [Site(line=1, column=1, name="", config=candidates.from_strings(source, r))]
    # Calls to tf.config take effect by themselves.
    used = [each for each in found if (each.uses or each.is_eager) and not _is_replaced(r, each)]
    chosen = used or [each for each in found if not each.is_overwritten] or found
    findings = [*dict.fromkeys(r.findings), *islice(_idle_names(r), _MOST_FIELDS)]
    distinct: dict[object, Site] = {}
    for made in chosen[: limits.SITES]:
        site = _site(source, r, made)
        gaps = frozenset(each.path for each in source_of(site.config).gaps)
        distinct.setdefault((site.config, gaps, site.problems), site)
    result = list(distinct.values())
    if len(result) == 1 and len(chosen) > limits.SITES:
        detail = f"The input makes more configs than the limit of {limits.SITES}."
        raise InputError(Problem("", detail, "Keep the one that you mean."))
    if len(result) == 1:
        others = [each for each in (*found, *stray) if each not in chosen]
        for other in others[:_MOST_NAMED]:
            findings += _left_out(source, r, other, result[0].config)
    return [replace(each, config=noted(each.config, *findings)) for each in result]


def _site(source: Input, r: CodeReader, made: Made) -> Site:
    held = converting.convert(r, r.type, made, takes_defaults=True)
    # A file that is named as code is checked as a scan checks it.
    site = sites.site_of(r, made, held, is_whole_file=bool(languages.by_suffix(source.name)))
    if rival := _rival(r, made):
        gaps = (*source_of(site.config).gaps, decoding.gap(r.code, "", rival))
        site = replace(site, config=with_source(site.config, gaps=gaps))
    if branch := max(branches(made.born.guards), key=lambda each: each.start, default=None):
        test, taken, *_ = branch.parent.parts
        word = "under" if branch is taken else "unless"
        return replace(site, name=f"{site.name} ({word} {r.code.excerpt(test)})")
    return site


def _rival(r: CodeReader, made: Made) -> Uncertain | None:
    """Find what a session may be given in place of this config, or what may have changed it."""
    for choice in (each for use in made.uses for each in use.choices):
        return Uncertain(choice, "may leave the session another config, or none")
    sessions = [each.moment for each in r.sessions if made in each.configs]
    settings = [when for config, when in r.given if config is made]
    for session in sessions if settings else ():
        if not any(each.guards <= session.guards for each in settings):
            return undecided(settings[0].guards - session.guards)
    alike = [x for x in r.messages if x.type is getattr(made, "type", None) and x.writes]
    held = [each for each in alike if each.is_escaped and not each.origin]
    unknown = [each for each in alike if each.origin]
    # A config that other code holds may be the one that is changed through an unknown object.
    if held and unknown and made in (*held, *unknown):
        return Uncertain((unknown if made in held else held)[0].node, "may be this config")
    if sessions or made.is_eager or (made.uses and not made.lent):
        return None
    if made.lent and made.is_overwritten:
        return Uncertain(made.lent, "is given the config, and its result takes the config's name")
    # What a session is opened with is no rival to the options of a run.
    return r.rivals[0] if r.rivals and r.type.message is CONFIG else None


def _several(found: list[Site]) -> SeveralConfigsError:
    fix = "Give only the one that you mean. `tfsession scan` takes them all."
    problems = [Problem("", "The input holds several configs.", fix)]
    for site in found:
        detail = f"{site.name} sets {summary(site.config)}"
        if gaps := source_of(site.config).gaps:
            open_paths = dict.fromkeys(each.path or "all else" for each in gaps[:3])
            detail += f" for certain, and leaves open {', '.join(open_paths)}"
        problems += (Problem("", f"{detail}.", None, site.line, site.column), *site.problems[:2])
    usable = (each for each in found if not each.problems)
    choices = (Choice(each.name, each.line, each.config) for each in usable)
    return SeveralConfigsError(choices, problems)


def _left_out(source: Input, r: CodeReader, made: Made, config: Config) -> Iterator[Finding]:
    """Make a finding for each setting that another config has, and the chosen one lacks."""
    site, kept = _site(source, r, made), converting.values(config)
    if _is_replaced(r, made):
        yield from (x for x in site.config.findings if x.rule == code_rules.REPLACED_CONFIG.id)
        return
    lost = [path for path, text in converting.values(site.config).items() if kept.get(path) != text]
    lost += [each.path for each in source_of(site.config).gaps]
    if site.problems:
        lost = [""]
    what = f"{site.name} on line {site.line}"
    for path in lost[:_MOST_FIELDS]:
        detail = f"{what} is not a part of the config that was read, which the code uses."
        yield r.code.finding(UNUSED_CONFIG, made.node, detail, "To read it, give it alone.", path)


def _is_replaced(r: CodeReader, made: Made) -> bool:
    found = usage.replacement(r, made)
    return bool(found and found[2])


def _idle_names(r: CodeReader) -> Iterator[Finding]:
    """Warn of a variable that has a field's name and is never read: it was meant as that field."""
    for name in sorted(field_names(r.type) & r.by_name.keys()):
        places = [each for each in r.by_name[name] if each.kind == "name"]
        is_idle = len(places) == 1 and places[0].is_target and places[0] not in r.understood
        if is_idle and places[0].parent.parts[1].kind == "constant":
            detail = f"{name} is only a variable here, and the code never gives it to the config."
            yield UNUSED_CONFIG.at("", detail, "Set it on the config, as a field.")
