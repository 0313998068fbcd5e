"""Every limit, with its reason. docs/deployment.md lists those that users meet."""

from dataclasses import dataclass

KIB, MIB, GIB = 2**10, 2**20, 2**30

# A config that states every field is under 10 KiB. The rest is room for the code around it.
TEXT_BYTES = 256 * KIB
# A graph without its weights is a few MiB at most.
GRAPH_BYTES = 32 * MIB
# protobuf cannot hold a message of 2 GiB.
LOCAL_GRAPH_BYTES = 2 * GIB - 1
# The deepest field is 6 levels down, and graph attributes add a few more.
DEPTH = 32
# A cluster of a thousand tasks needs about a tenth of this.
VALUES = 10_000
# Tokens are what reading code costs. This is some 3,000 lines, and 0.4 s at worst.
TOKENS = 30_000
# About 100,000 nodes. Without it, 32 MiB of empty nodes would take gigabytes to parse.
GRAPH_VALUES = 2_000_000
# Well past any machine, so a larger number is a slip.
CORES = 999
GPUS = 64
# Of an environment. Kubernetes adds seven for each service that a pod can see.
ENV_VARIABLES = 2000
# More problems, or longer ones, bury the first, and echo large inputs back.
PROBLEMS = 50
PROBLEM_CHARS = 300

# Bytes up to this size may have been edited by hand, so repairs are tried. Each costs a parse.
REPAIR_BYTES = 1 * KIB
# The fields of a text whose lines are kept, the outer ones first. The rest get their message's.
LOCATED_PATHS = 500
# Of one value in `explain`. A tensor's contents would bury the fields around it.
EXPLAINED_ROWS = 16
# Of a search for fields. Each word is looked for in every help text.
SEARCH_WORDS = 20

# Of pasted or scanned code.
# The language of a long paste is guessed from this much at each end, without strings and comments.
GUESS_CHARS = 16_000
# Up to this size, each language that a paste may be in gets a parse.
DOUBTED_CHARS = 4000
# Telling whether an array or a string that no call takes is a config costs a parse.
LOOSE_ARRAYS = 250
# Comments about a config stand near it, and checking each word of a long file takes too long.
COMMENT_CHARS = 32_000
# More configs than this in one paste are not told apart one by one.
SITES = 48

# Of one file in a scan. Notebooks hold their pictures, so they are the largest.
SCAN_FILE_BYTES = 32 * MIB
# Of its code: some 30,000 lines, which take a few seconds and 100 MB to read.
SCAN_CODE_BYTES = 2 * MIB
SCAN_TOKENS = 300_000

# Of a model.
# Empty nodes would pass the limit on values in their millions, so each counts as this many.
NODE_VALUES = 20
# An attribute can claim billions. The tensors of an argument with more than this are not checked.
ARGUMENT_TENSORS = 1000
# A node with more outputs than this splits something up, and only its first ones are shown.
LIKELY_OUTPUTS = 16
# Comparing a mistaken name with every node of a large graph takes seconds.
COMPARED_NODES = 2000
# One input of `tune` or `verify`. It is copied for each caller.
FEED_BYTES = GIB

# Of the output.
# As source code, bytes take six times the room, and compilers labour past a few MiB.
SNIPPET_BYTES = MIB
# Linux takes no argument of 128 KiB.
CURL_BODY_BYTES = 120 * KIB
# A ConfigProto that states every field fits. Anything larger is better kept in a file.
COMMENT_SETTINGS = 250
COMMAND_CHARS = 16_000
# A C function is sure of 127 parameters, and a Java method of 127 that are long.
VARIABLES = 60

# The service alone has the limits below.
# Some 30,000 lines of a log. The command line streams one of any size.
LOG_BYTES = 4 * MIB
# /check and /diff take two inputs, and JSON's or a form's escapes make each longer.
ENVELOPE_BYTES = 1 * MIB
# Writing more than this as text or code takes seconds, and nobody reads the result.
RENDERED_BYTES = 1 * MIB
RENDERED_VALUES = 50_000
# The request line with all headers. A link that states every field is under 16 KiB.
HEAD_BYTES = 64 * KIB
# Common proxies refuse a longer address, so the page offers no link past this.
LINK_CHARS = 8000
# Runs of ops and their allocations in an uploaded trace. That many take a few seconds.
TRACE_RECORDS = 100_000
# A trace in text format is read at about a megabyte a second.
TRACE_TEXT_BYTES = 2 * MIB
# The layers of one request. Each costs a merge.
INPUTS = 32
# The form's controls, with room for a cluster of some thousand tasks.
PAGE_CONTROLS = 10_000
# The page sends a graph, or a model's outline, with each edit up to this size, and else on demand.
PAGE_GRAPH_BYTES = 64 * KIB
PAGE_OUTLINE_BYTES = 1 * MIB
# The page shows as much as a person reads or picks from. The download has the rest.
SHOWN_CHARS = 100_000
SHOWN_RANGES = 120
# Composing from this much takes a few milliseconds, less than it would lose by changing threads.
INLINE_BYTES = 2 * KIB
# A larger request goes to the thread for large ones, so that it holds up no small one.
SMALL_REQUEST_BYTES = 256 * KIB
# Reading all the inputs of one request, in the steps of budget.py. One input at its limits fits.
REQUEST_STEPS = 120_000
# An answer past this needs one of the UPLOADS turns until the client has read it.
ANSWER_BYTES = 1 * MIB
# A client that moves no byte for this long loses its turn, if another request is waiting for one.
STALL_SECONDS = 5
# Large requests and answers that one worker holds in memory at a time. Others wait their turn.
UPLOADS = 4
# A slow upload or download must not keep its turn for ever.
BODY_SECONDS = 120


@dataclass(frozen=True)
class Limits:
    """The limits on one input, which depend on who reads it and on whether it holds a graph."""

    text_bytes: int = TEXT_BYTES
    binary_bytes: int = TEXT_BYTES
    text_values: int = VALUES
    binary_values: int = VALUES
    tokens: int = TOKENS


CONFIG = Limits()
UPLOADED_GRAPH = Limits(binary_bytes=GRAPH_BYTES, binary_values=GRAPH_VALUES)
SCANNED_FILE = Limits(text_bytes=SCAN_CODE_BYTES, tokens=SCAN_TOKENS)
LOCAL_GRAPH = Limits(*[LOCAL_GRAPH_BYTES] * 5)


def size_name(size: int) -> str:
    for unit, name in ((GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")):
        if round(size / unit, 3) >= 1:
            return f"{size / unit:.4g} {name}"
    return f"{size} bytes"
