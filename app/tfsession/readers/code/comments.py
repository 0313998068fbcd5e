"""Comments that claim something else than the bytes beside them hold."""

import math
import re
from collections.abc import Iterator
from functools import cache

from tfsession import limits
from tfsession.config import Config, notices, stated, type_of, walk
from tfsession.findings import Finding
from tfsession.readers.code.state import classes
from tfsession.schema import scalars
from tfsession.schema.types import Field, MessageType

_CLAIM = r"""(?x) (?<![\w.]) ((?:\w++\.)*+) (\w++) (?:\[["']?(\w++)["']?\])?
    (?: (?:\s*+[=:(]\s*+|[ ](?=\d|true|false)) ([\w.+-]++ | "[^"]*+" | '[^']*+')? )?"""
# Other bytes that were commented out, and the lines of tfsession's header that hold free text.
_NO_CLAIM = r"""(?x) 0x\w++[ ]?, | \\x\w\w | \d,[ ]?-?\d++,[ ]?-?\d++, | tfsession[ ]compose
    | \(left[ ]out | ^(?://|\#)[ ]{3}[\w.]++(?:\[\w++\][\w.]*+)*+(?:\[|[ ]=[ ]")"""
_DOUBTFUL = r"""(?ix) n't | \b(?:no|not|without|disabled?|defaults?|unset|off|instead
    |todo|was|or|if|can|try|see)\b"""
# Comments about a config stand near it, and checking each word of a long file takes too long.
_MOST_CHARS = 32_000
_FRACTION = "gpu_options.per_process_gpu_memory_fraction"
_FIX = "The bytes count. Correct them, or the comment."


def disagreements(config: Config, comments: list[tuple[int, str]]) -> list[Finding]:
    of = type_of(config)
    text = "".join(f"{text}\n" for _, text in comments)[:_MOST_CHARS]
    lines = [each for each in text.split("\n")[:-1] if not re.search(_NO_CLAIM, each)]
    leaves: dict[str, list[walk.Leaf]] = {}
    for leaf in walk.leaves(of, stated(config)) if lines else ():
        leaves.setdefault(leaf.field.name, []).append(leaf)
    found = [finding for line in lines for finding in _claims(of, leaves, line)]
    return list(dict.fromkeys([*found, *_percentage(leaves, lines)]))[: limits.PROBLEMS]


def _claims(of: MessageType, leaves: dict[str, list[walk.Leaf]], line: str) -> Iterator[Finding]:
    for above, name, key, word in re.findall(_CLAIM, line):
        if (known := _places(of).get(name)) is None:
            continue
        path, field = known
        name, held = field.name, leaves.get(field.name, [])
        variable, _, rest = above.partition(".")
        if variable not in of.fields and not rest.startswith("experimental"):
            above = rest
        if (above.partition(".")[0] or name) in of.fields:
            path, held = above + name, [v for v in held if v.path.startswith(above + name)]
        if key:
            path, held = f"{path}[{key}]", [v for v in held if v.path.endswith(f"[{key}]")]
        claimed = _value(field, word) if field.shape == "single" or key else None
        if claimed is not None and not any(_same(claimed, each) for each in held[:50]):
            if held or claimed or key:
                actual = f"set it to {held[0].text}" if held else "do not set it"
                yield notices.COMMENT_DISAGREES.at(
                    path, f"A comment says {word}, but the bytes {actual}.", _FIX
                )
        elif claimed is None and not held and not word and not re.search(_DOUBTFUL, line[:500]):
            yield notices.COMMENT_DISAGREES.at(
                path, "A comment names this, but the bytes do not set it.", _FIX
            )


def _percentage(leaves: dict[str, list[walk.Leaf]], lines: list[str]) -> Iterator[Finding]:
    claims = set(re.findall(r"(?<![\d.])(\d{1,3}(?:\.\d{1,3})?) ?%(?!\w)", "\n".join(lines)))
    for leaf in leaves.get(_FRACTION.rpartition(".")[2], []) if len(claims) == 1 else ():
        claim = next(iter(claims))
        if isinstance(leaf.value, float) and not abs(leaf.value * 100 - float(claim)) < 1:
            detail = f"A comment says {claim}%, but the bytes set it to {leaf.text}."
            yield notices.COMMENT_DISAGREES.at(leaf.path, detail, _FIX)


def _value(field: Field, word: str) -> scalars.Scalar | None:
    """The value that a comment gives, or None if it is none of this field's."""
    if not word or (word[0] in "\"'") != (field.kind == "string") or "\\" in word:
        return None
    word = word[1:-1] if field.kind == "string" else word.rstrip(".")
    try:
        value = scalars.checker(field)(
            word.rpartition(".")[2] if field.enum and "." in word else word
        )
    except scalars.ScalarError:
        return None
    return field.enum.numbers.get(str(value), value) if field.enum else value


def _same(claimed: scalars.Scalar, leaf: walk.Leaf) -> bool:
    if isinstance(claimed, float) and isinstance(leaf.value, float):
        return math.isclose(claimed, leaf.value, rel_tol=0.01) or repr(claimed) == repr(leaf.value)
    return claimed == leaf.value


@cache
def _places(of: MessageType) -> dict[str, tuple[str, Field]]:
    """The scalar fields by each spelling, apart from those whose name is an ordinary word."""
    places: dict[str, tuple[str, Field]] = {}
    for owner, names in {of: (), **classes.parts(of)}.items():
        for name, field in owner.fields.items():
            if "_" in name and not field.type:
                camel = field.json_name[0].upper() + field.json_name[1:]
                short = name.removesuffix("_parallelism_threads")
                for spelling in (name, field.json_name, camel, f"set{camel}", short):
                    places.setdefault(spelling, (".".join((*names, name)), field))
    return places
