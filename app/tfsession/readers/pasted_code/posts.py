"""The code in a post: in a sentence, in backticks, or beside a traceback."""

import re

from tfsession.code import names
from tfsession.core.schema.types import MessageType
from tfsession.readers.paste import blank, blanked

# A frame of a traceback with the line that it quotes, which repeats a line of the program.
_PLACE = r'(?m)^[ \t]*+File "[^"\n]++", line \d++.*+'
_FRAME = rf'{_PLACE}(?:\n[ \t]++(?!File ")\S.*+)?(?:\n[ \t]++[~^]++$)?'
# What stands between the lines of a notebook: !ls, %time, a log's line, a result's type, a title.
_OUTPUT = r"""(?mx) ^[ \t]*+
    (?: (?:[!%][a-z%] | \d{4}-\d\d- | Traceback[ ]\( | \.{3}$ | [A-Z][a-z]++(?:[ ]\w++)*+:$) .*+
      | res\d++:[^=\n]*+= )"""
# A line that begins as a sentence does, with plain words: "I tried using ...", "With `...`".
_SENTENCE = re.compile(
    r"(?m)^[ \t]*+(?:[-*] )?(?:(?:[A-Z][a-z']*+|i|so|but|then|and|my|we|when|after|also),? "
    r"(?:[A-Za-z][a-z']*+[,:]? )++(?![=({<])|[A-Z][a-z']*+(?:,? [a-z']++){3}|"
    r"(?:[A-Z][a-z]*+:? )?(?=`)).*+"
)
# Code within it: in backticks, or a call or an assignment, whose brackets may nest three deep.
_BRACKETS = r"[({](?:[^(){}]|[({](?:[^(){}]|[({][^(){}]*+[)}])*+[)}])*+[)}]"
_CALL = rf"(?:[\w.]++ ?= ?)?(?:new )?[\w.]++{_BRACKETS}(?:(?:\.|->)\w++{_BRACKETS})*+"
_ASSIGNMENT = r"""\w++(?:\.\w++)++ ?= ?(?:\d*\.\d++|\w++|"[^"]*+"|'[^']*+')"""
_INLINE = re.compile(rf"`++(?P<quoted>[^`]++)`++|(?<![\w.])(?:{_CALL}|{_ASSIGNMENT})")
# What makes a line code after all: `Status s = ...;`, `Session session(options) {`.
_ENDS_AS_CODE = re.compile(r"[;{(,\\][ \t]*+(?://.*)?$|\*/|\"{3}|'{3}")
_LONGEST_LINE = 2000


def code(text: str, of: MessageType) -> str:
    """Blank the frames of tracebacks, and all but the code of each sentence."""

    def inline_code(sentence: re.Match[str]) -> str:
        line = sentence[0]
        pieces = list(_INLINE.finditer(line)) if len(line) < _LONGEST_LINE else []
        if _ENDS_AS_CODE.search(line):
            return line
        kept = list(blank(line))
        for each in pieces:
            start, end = each.span("quoted" if each["quoted"] else 0)
            if re.search("[(=]", line[start:end]):
                kept[start:end] = line[start:end]
                # Two pieces in one sentence are two statements.
                if end < len(line) and line[end - 1] != ";":
                    kept[end] = ";"
        return "".join(kept)

    without_frames = blanked(_FRAME, text)
    has_config = any(_is_ours(each, of) for each in set(re.findall(r"\w+", without_frames)))
    if not has_config:
        # The traceback's own line is all the code that there is.
        without_frames = blanked(_PLACE, text)
    return _completed(_SENTENCE.sub(inline_code, blanked(_OUTPUT, without_frames)))


def _completed(text: str) -> str:
    """Give a dict's entries their braces, and the rest of a chain its builder, in place."""
    if entry := re.match(r"""((?:\s++|#.*+)*+)(["']\w++["']:) """, text):
        return f"{entry[1]}{{{entry[2]}{text[entry.end() :]}\n}}"
    return re.sub(r"\A(\s*) (?=\.set[A-Z])", r"\1_", text)


def _is_ours(word: str, of: MessageType) -> bool:
    key = names.squashed(word)
    is_class = word[0].isupper() and word.endswith(("Proto", "Options"))
    return is_class or key == "setmemorygrowth" or bool(names.accessor(key, names.owners(of)))
