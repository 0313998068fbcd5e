"""The languages that are read, and how to tell which one a text is in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from tfsession.core import limits


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    """A language, with all in which its meaning differs from that of the others."""

    name: str
    title: str
    suffixes: tuple[str, ...]
    # The host that runs TensorFlow in it, unless the code names a library that has its own.
    host: str
    # The package of its grammar, after `tree_sitter_`, unless that is its name.
    grammar: str = ""
    # Blocks by indentation, true division, and fields by their exact names.
    is_python: bool = False
    # Objects that assignment copies, pointers, strings that end at a zero, and a preprocessor.
    is_c: bool = False
    # Arithmetic on plain whole numbers has 32 bits.
    has_int32: bool = False
    # A submessage that is assigned to a field stays the same object.
    shares_parts: bool = False

    @property
    def has_properties(self) -> bool:
        """Whether a method may be called without brackets, as in `x.toByte` or `a.Length`."""
        return not (self.is_python or self.is_c)


PYTHON = Language(name="python", title="Python", suffixes=(".py",), host="python", is_python=True)
JAVA = Language(name="java", title="Java", suffixes=(".java",), host="java", has_int32=True)
CPP = Language(
    name="cpp",
    title="C++",
    suffixes=(".cc", ".cpp", ".cxx", ".c++", ".h", ".hh", ".hpp", ".hxx", ".cu", ".mm"),
    host="cpp",
    is_c=True,
    has_int32=True,
)
C = Language(
    name="c", title="C", suffixes=(".c",), host="c", grammar="cpp", is_c=True, has_int32=True
)
CSHARP = Language(
    name="csharp",
    title="C#",
    suffixes=(".cs",),
    host="csharp",
    grammar="c_sharp",
    has_int32=True,
    shares_parts=True,
)
GO = Language(name="go", title="Go", suffixes=(".go",), host="go", shares_parts=True)
RUST = Language(name="rust", title="Rust", suffixes=(".rs",), host="rust", shares_parts=True)
KOTLIN = Language(
    name="kotlin", title="Kotlin", suffixes=(".kt", ".kts"), host="java", has_int32=True
)
SCALA = Language(
    name="scala", title="Scala", suffixes=(".scala", ".sc"), host="java", has_int32=True
)
# Where the signs are even, the first one wins.
LANGUAGES = {each.name: each for each in (PYTHON, JAVA, CPP, C, CSHARP, GO, RUST, KOTLIN, SCALA)}

# A file that has none of these holds no site.
KEYWORDS = (
    *(b"ConfigProto", b"configProto", b"GPUOptions", b"RewriterConfig", b"SessionConfig("),
    *(b"RunOptions", b"set_run_options(", b"CallableOptions", b"RegisterGraphRequest"),
    *(b"OptimizationParams", b"SessionOptions", b"new Session(", b".set_config(", b".SetConfig("),
    *(b"TF_SetConfig", b"OptionsSetConfig", b"gpu_options", b"GpuOptions", b"_parallelism_threads"),
    *(b"ParallelismThreads", b"_soft_placement", b"log_device_placement", b"soft_device_placement"),
    *(b"set_memory_growth", b"set_visible_devices", b"_device_configuration", b"set_jit("),
    *(b"set_experimental_options", b"set_timeout_in_ms", b"set_trace_level"),
    *(b"XLA_FLAGS", b"TF_NUM_", b"TF_FORCE_", b"TF_GPU_A", b"CUDA_VISIBLE_DEVICE"),
)
# With these, a file may open a session that has no config.
_SESSION_WORDS = (b"Session(", b"LoadSavedModel(", b"SavedModelBundle.load(")
# What C and C++ cannot make a config without: a setter, bytes for it, or a variable.
_SETS_IN_C = re.compile(
    r"[.>](?:set|mutable|add)_\w++\(|SetConfig|(?:Parse|Merge)From|TextFormat|env(?:_s)?\("
    r"|TF_(?:SessionRun|LoadSession)|(?i:conf|cfg|sess)\w*+(?:\[\w*+\])?\s*+=?\s*+[{\"]"
)

# A string (group 1), a comment to the end of its line (group 2), or a comment in /* */.
_STRING_OR_COMMENT = (
    r'''(?s)(""".*?(?:"""|\Z)|'''
    r"""'''.*?(?:'''|\Z)|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?)"""
    r"|(//|\#)[^\n]*+|/\*.*?(?:\*/|\Z)"
)
# Signs are patterns with a weight. Those of one language come from the ways that it spells things.
_STRONG, _WEAK = 4, 1
_C_SIGNS = {
    r"\bTFE?_[A-Z]\w*+\(": 2,  # TF_SetConfig(
    r"\b(?:char|u?int(?:8|16|32|64)_t|size_t|sizeof|memcpy)\b": _STRONG,
    r"[\w)]->\w": 2,  # options->config
}
_SIGNS: dict[Language, dict[str, int]] = {
    PYTHON: {
        r"^[ \t]*+(?:from [\w.]++ import |import (?:tensorflow\b|[\w.]++ as ))": 8,
        r"^[ \t]*+(?:def|with|for|if|elif|class|try)\b.*:[ ]*+#?$": 8,  # if gpus:
        r"^[ \t]*+[\w.]++ ?= ?tf\.[\w.]++\(": _STRONG,  # config = tf.ConfigProto(
        r"\btf\.\w++\(\w++=": _STRONG,  # tf.Session(config=
        r"[=(:][ ]*+(?:True|False)\b|, (?:True|False)\)": 3,
        r"\btf\.(?:compat|config)\.|_pb2\b": 3,
    },
    JAVA: {
        r"\b(?:final|throws|extends|implements) \w|^import (?:org|java|static)\b": _STRONG,
        r"\bbyte\[\]|newBuilder\(|\.(?:set|put|add)[A-Z]": _WEAK,
    },
    CPP: {
        **_C_SIGNS,
        r"\bstd::(?:[a-z]\w*+[<( ]|byte)|\b(?:auto|constexpr|nullptr)\b|\bvector<": _STRONG,
        r"\btensorflow::[A-Z]\w++[ *&]++\w|\bmutable_\w++\(": _STRONG,  # tensorflow::Session* s
        r"\.set_\w++\([^;\n]{0,80}+;|^[ \t]*+(?:SessionOptions|ConfigProto) \w++[;,]": 2,
    },
    C: _C_SIGNS,
    CSHARP: {
        r"^using [A-Z]|\b(?:readonly|IntPtr|foreach|unchecked)\b|\bvar \w++ = new\b": 5,
        r"\.[A-Z][a-z]\w*+ = |\bnew\(\)|\bnew [\w.]++(?:\(\))?\s*+\{|\.Length\b": 2,  # a.B = 1
    },
    GO: {r"\bfunc[ (]|:=|\[[\w.]*+\](?:byte|uint8|string)\b|&\w++\.[A-Z]\w++\{": 8},
    RUST: {r"\b(?:let|fn) \w|&\[|\w![(\[]|::new\(|\[u8\b|&mut ": 8},
    KOTLIN: {r"\bval \w++ ?[=:]": 7, r"\bfun \w|[aA]rrayOf\(|\.(?:apply|also) \{": 8},
    SCALA: {
        r"\bval \w++ ?[=:]": 7,
        r"\bArray\[|\b(?:Some|Seq|SessionConfig)\(|^[ \t]*+def \w.*= ?\{?$|_\.to[A-Z]": 8,
    },
}
# These speak for every language but Python.
_CURLY_SIGNS = {
    r";[ \t]*+(?://)?$": _WEAK,
    r"(?:^|[,;{)\]])[ \t]*+//|/\*|::": _WEAK,
    r"\b(?:new|var|const|static|void)[ ]++\w|\(byte\)": 2,
    r"[\w>\]][ ]*+\{|\bArray\b|\.from\(|newBuilder": _WEAK,
}
# A sign counts this often at most, so that one habit does not outweigh all else.
_MOST_REPEATS = 3
# A language this close behind the best one is a rival.
_MARGIN = 4


class Guess(NamedTuple):
    """The likeliest language. It is unsure if there are `rivals`, which fit nearly as well."""

    language: Language
    rivals: tuple[Language, ...] = ()


def by_suffix(file_name: str) -> Language | None:
    lower = file_name.lower()
    return next((each for each in LANGUAGES.values() if lower.endswith(each.suffixes)), None)


def may_hold_config(data: bytes, bare_sessions: bool = False) -> bool:
    words = KEYWORDS + _SESSION_WORDS if bare_sessions else KEYWORDS
    return any(word in data for word in words)


def may_set_something(text: str, language: Language, bare_sessions: bool) -> bool:
    """Whether a file is worth parsing. Most C++ that names a config only declares a parameter."""
    opens_session = bare_sessions and "Session" in text
    return not language.is_c or opens_session or bool(_SETS_IN_C.search(text))


def skeleton(text: str) -> str:
    """Reduce each string to its quotes, and each comment to the mark that opens it."""

    def reduced(match: re.Match[str]) -> str:
        if match[1]:
            return '""'
        return match[2] or "/*"

    return re.sub(_STRING_OR_COMMENT, reduced, text)


def tokens(text: str, most: int) -> int:
    """Count the strings, comments, words and marks, up to `most`."""
    return re.subn(rf"{_STRING_OR_COMMENT}|\w++|\S", "", text, count=most)[1]


def masked(text: str, language: Language) -> str:
    """Blank the comments, and fill the strings, so that all else keeps its position."""

    def blanked(match: re.Match[str]) -> str:
        return (
            '"' * len(match[0])
            if match[1]
            else "\n".join(" " * len(x) for x in match[0].split("\n"))
        )

    # `//` divides in Python, and elsewhere `#` begins no comment.
    return re.sub(
        _STRING_OR_COMMENT.replace("//|" if language.is_python else r"|\#", ""), blanked, text
    )


def guess(text: str, among: Iterable[Language] = LANGUAGES.values()) -> Guess:
    """Weigh the signs of each language. With none at all, the text is taken for Python's data."""
    code = skeleton(text)
    if len(code) > 2 * limits.GUESS_CHARS:
        code = code[: limits.GUESS_CHARS] + "\n" + code[-limits.GUESS_CHARS :]
    curly = _weight(_CURLY_SIGNS, code)
    scores = {}
    for language in among:
        scores[language] = _weight(_SIGNS[language], code)
        if not language.is_python:
            scores[language] += curly
    best, *others = sorted(scores, key=lambda each: -scores[each])
    rivals = (each for each in others if scores[each] >= scores[best] - _MARGIN)
    return Guess(best, tuple(rivals) if len(text) <= limits.DOUBTED_CHARS else ())


def _weight(signs: dict[str, int], code: str) -> int:
    total = 0
    for pattern, weight in signs.items():
        found = re.finditer(pattern, code, re.MULTILINE)
        total += weight * len(list(islice(found, _MOST_REPEATS)))
    return total
