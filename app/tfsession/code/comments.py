"""Comments that claim something else than the bytes beside them hold."""

import math
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tfsession.code import names
from tfsession.code.code_rules import COMMENT_DISAGREES
from tfsession.core import limits
from tfsession.core.config import Config, stated, type_of, walk
from tfsession.core.findings import Finding
from tfsession.core.schema import scalars
from tfsession.core.schema.types import Field, MessageType

# `config.gpu_options.allow_growth = True`, `device_count["GPU"]: 0`, `intra_op 4`
_CLAIM = r"""(?x) (?<![\w.]) ((?:\w++\.)*+) (\w++) (?:\[["']?(\w++)["']?\])?
    (?: (?:\s*+[=:(]\s*+|[ ](?=\d|true|false)) ([\w.+-]++ | "[^"]*+" | '[^']*+')? )?"""
# Other bytes that were commented out, and the lines of tfsession's header that hold free text.
_NO_CLAIM = r"""(?x) 0x\w++[ ]?, | \\x\w\w | \d,[ ]?-?\d++,[ ]?-?\d++, | tfsession[ ]compose
    | \(left[ ]out | ^(?://|\#)[ ]{3}[\w.]++(?:\[\w++\][\w.]*+)*+(?:\[|[ ]=[ ]")"""
# A warning in tfsession's header, with the indented lines that continue it.
_HEADER_WARNING = r"(?m)^(?://|#) WARNING: .*+(?:\n(?://|#)   .*+)*+"
# Words with which a comment may name a field that is not set.
_DOUBTFUL = r"""(?ix) n't | \b(?:no|not|without|disabled?|defaults?|unset|off|instead
    |todo|was|or|if|can|try|see)\b"""
_PERCENTAGE = r"(?<![\d.])(\d{1,3}(?:\.\d{1,3})?) ?%(?!\w)"
_FRACTION = "per_process_gpu_memory_fraction"
_FIX = "The bytes count. Correct them, or the comment."

_Leaves = dict[str, list[walk.Leaf]]


class _Claim(NamedTuple):
    """The groups of `_CLAIM`."""

    above: str
    name: str
    key: str
    word: str


def disagreements(config: Config, comments: list[str]) -> list[Finding]:
    of = type_of(config)
    text = "".join(f"{each}\n" for each in comments)[: limits.COMMENT_CHARS]
    lines = re.sub(_HEADER_WARNING, "", text).split("\n")[:-1]
    lines = [each for each in lines if not re.search(_NO_CLAIM, each)]
    if not lines:
        return []
    leaves = _by_name(config)
    found: list[Finding] = []
    for line in lines:
        for groups in re.findall(_CLAIM, line):
            if groups[1] in _places(of):
                found += _check(of, leaves, _Claim(*groups), line)
    return list(dict.fromkeys([*found, *_percentage(leaves, lines)]))[: limits.PROBLEMS]


def corrected(comment: str, old: Config, new: Config) -> str:
    """Give each value that a comment states of `old` its value in `new`."""
    of, (before, after) = type_of(old), (_by_name(old), _by_name(new))

    def correct(match: re.Match[str]) -> str:
        claim = _Claim(*match.groups(""))
        if claim.name not in _places(of) or not claim.word:
            return match[0]
        was_true = not any(_check(of, before, claim, ""))
        if not was_true or not any(_check(of, after, claim, "")):
            return match[0]
        field = _places(of)[claim.name][1]
        held = [
            x
            for x in after.get(field.name, [])
            if x.path.endswith(f"{claim.key}]" * bool(claim.key))
        ]
        zero = "false" if field.kind == "bool" else "" if field.kind == "string" else "0"
        word = held[0].text if held else zero
        if field.kind == "string":
            word = claim.word[0] + word + claim.word[0]
        elif field.kind == "bool" and claim.word[0].isupper():
            word = word.title()
        ending = claim.word[len(claim.word.rstrip(".")) :]
        return match[0].removesuffix(claim.word) + word + ending

    lines = comment.split("\n")
    text = "\n".join(x if re.search(_NO_CLAIM, x) else re.sub(_CLAIM, correct, x) for x in lines)
    fractions = [x.value for x in after.get(_FRACTION, []) if isinstance(x.value, float)]
    was_true = _FRACTION in before and not any(_percentage(before, lines))
    if fractions and was_true and any(_percentage(after, lines)):
        return re.sub(_PERCENTAGE, f"{fractions[0] * 100:.4g}%", text)
    return text


def _by_name(config: Config) -> _Leaves:
    leaves: _Leaves = {}
    for leaf in walk.leaves(type_of(config), stated(config)):
        leaves.setdefault(leaf.field.name, []).append(leaf)
    return leaves


def _check(of: MessageType, leaves: _Leaves, claim: _Claim, line: str) -> Iterator[Finding]:
    path, field = _places(of)[claim.name]
    held, above = leaves.get(field.name, []), claim.above
    variable, _, rest = above.partition(".")
    if variable not in of.fields and not rest.startswith("experimental"):
        above = rest
    if (above.partition(".")[0] or field.name) in of.fields:
        # The comment gives the whole path, which tells namesakes apart.
        path = above + field.name
        held = [each for each in held if each.path.startswith(path)]
    if claim.key:
        path = f"{path}[{claim.key}]"
        held = [each for each in held if each.path.endswith(f"[{claim.key}]")]
    claimed = None
    if field.shape == "single" or claim.key:
        claimed = _value(field, claim.word)
    if claimed is None:
        if not held and not claim.word and not re.search(_DOUBTFUL, line[:500]):
            detail = "A comment names this, but the bytes do not set it."
            yield COMMENT_DISAGREES.at(path, detail, _FIX)
    elif (held or claimed or claim.key) and not any(_same(claimed, each) for each in held[:50]):
        actual = f"set it to {held[0].text}" if held else "do not set it"
        detail = f"A comment says {claim.word}, but the bytes {actual}."
        yield COMMENT_DISAGREES.at(path, detail, _FIX)


def _percentage(leaves: _Leaves, lines: list[str]) -> Iterator[Finding]:
    """Compare the memory fraction with a percentage, if the comments have only one."""
    claims = set(re.findall(_PERCENTAGE, "\n".join(lines)))
    if len(claims) != 1:
        return
    claim = claims.pop()
    for leaf in leaves.get(_FRACTION, []):
        if isinstance(leaf.value, float) and not abs(leaf.value * 100 - float(claim)) < 1:
            detail = f"A comment says {claim}%, but the bytes set it to {leaf.text}."
            yield COMMENT_DISAGREES.at(leaf.path, detail, _FIX)


def _value(field: Field, word: str) -> scalars.Scalar | None:
    """Read the value that a comment gives. None means that it is none of this field's."""
    is_string = field.kind == "string"
    if not word or (word[0] in "\"'") != is_string or "\\" in word:
        return None
    word = word[1:-1] if is_string else word.rstrip(".")
    if field.enum:
        word = word.rpartition(".")[2]
    try:
        value = scalars.checker(field)(word)
    except scalars.ScalarError:
        return None
    return field.enum.numbers.get(str(value), value) if field.enum else value


def _same(claimed: scalars.Scalar, leaf: walk.Leaf) -> bool:
    if isinstance(claimed, float) and isinstance(leaf.value, float):
        return math.isclose(claimed, leaf.value, rel_tol=0.01) or repr(claimed) == repr(leaf.value)
    return claimed == leaf.value


@cache
def _places(of: MessageType) -> dict[str, tuple[str, Field]]:
    """Map each spelling of a scalar field that is no ordinary word to its path and the field."""
    places: dict[str, tuple[str, Field]] = {}
    for owner, above in {of: (), **names.parts(of)}.items():
        for name, field in owner.fields.items():
            if "_" in name and not field.type:
                camel = field.json_name[0].upper() + field.json_name[1:]
                short = name.removesuffix("_parallelism_threads")
                for spelling in (name, field.json_name, camel, f"set{camel}", short):
                    places.setdefault(spelling, (".".join((*above, name)), field))
    return places
