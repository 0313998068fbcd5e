"""Tells an error or a log from a config, from code and from a manifest."""

import re

from tfsession.core import limits
from tfsession.core.input_text import decoded
from tfsession.diagnosing import sightings, symptoms

# Bare code with Python's complaint under it. The code's reader answers that, and reads the config.
_COMPLAINT = re.compile(r"(?m)^AttributeError: module 'tensorflow' has no attribute '(\w++)'")
_MESSAGES = symptoms.EXPLAINED | symptoms.PROOFS.keys()
# Of a text that is too long for a config, this much at each end decides.
_END_CHARS = limits.TEXT_BYTES // 2
# A serialized message has control characters that no terminal gets.
_BINARY = re.compile(r"[\x01-\x06\x0e-\x1a]")
# TensorFlow's `file.cc:226] `, a date with a time, a frame of Python's or Java's, or an error.
_LOG_LINE = re.compile(
    r"""\.(?:cc|h|py):\d{1,5}\] |(?<!["'])\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d"""
    r"""|File ".{1,300}?", line \d"""
    r"|^\s{1,20}at [\w.$]{1,200}\(|^(?:INFO|WARNING):|Error: [a-zA-Z]"
)
# How a program, a script or a manifest starts.
_PROGRAM = re.compile(r"(?m)^(?:#!/|#include|apiVersion:|(?:from \S++ )?import |package )")
# The code that a traceback quotes: the line after a frame, or a notebook's `----> 2 run()`.
_FRAME = re.compile(r'(?m)", line \d++, in .*+\n?.*+|^(?:-{1,4}> | {2,6})\d{1,5} .*+')
# A line of TensorFlow's, with the few that a terminal may have wrapped it into. Code is none.
_OWN_WORDS = re.compile(r"\.cc:\d{1,5}\] .*+(?:\n(?!>>>|.* = ).++){0,3}")
# What any input with settings has: a message's or a field's name, a call, a flag or a variable.
_SETTINGS = re.compile(
    r"(?i)config_?proto|(?<!'_)session_?config|sess_config|SetConfig|SessionOptions"
    r"|tf\.config\.(?!list)|(?:Run|Callable|GPU)_?Options|_parallelism|allow_?(?:growth|soft)"
    r"|memory_?fraction|device_?count|timeout_?in_?ms|trace_?level|graph_?options|device_?placement"
    r"|tensorflow/serving|tensorflow_model_server|0x[0-9a-f]{1,2}, ?0x|\bnode ?\{"
    r"|\bTF_(?!CPP_|ENABLE_ONEDNN)[A-Z_]{1,40}[\"'\]]{0,2} ?[=:]"
)
# A comment or a string, in which code can mention an error. The first branch is how a server's
# answer or a crash quotes one, and is kept.
_MENTION = re.compile(
    r"""(?mx) (?P<kept> (?: ["']?(?:error|message|log)["']?: | details[ ]= | panicked[ ]at ) .*+ )
    | (?: ^ | (?<=\s) ) (?: \#(?![0-9]) | // ) .*+
    | /\*\s (?s:.*?) (?: \*/ | \Z )
    | \"\"\" (?s:.*?) (?: \"\"\" | \Z ) | ''' (?s:.*?) (?: ''' | \Z )
    | (?: [(=,\[] | \b(?:if|or|and|in) ) \s{0,80}+ [a-z]? (?: "[^"\n]{12,}+" | '[^'\n]{12,}+' )
    """
)


def is_log(given: str | bytes) -> bool:
    """Tell whether a paste is for `diagnose`. With settings in it, it needs a known failure."""
    text = decoded(given[: limits.LOG_BYTES])
    is_long = len(text) > limits.TEXT_BYTES
    if is_long:
        text = text[:_END_CHARS] + text[-_END_CHARS:]
    if _BINARY.search(text, 0, 64):
        return False
    said = _MENTION.sub(lambda match: match["kept"] or " ", text)
    # An Estimator's log is read for its config, unless it is too long for that.
    is_estimators = "'_session_config" in text and not is_long
    has_log_line = any(map(_LOG_LINE.search, said.split("\n")))
    if is_estimators or _has_settings(text) or (_PROGRAM.search(text) and not has_log_line):
        # Faults of the settings themselves are left to reading them.
        seen = sightings.search(said).keys() - {"flag-as-compose-key"}
        complaint = _COMPLAINT.search(text)
        if complaint and f"tf.{complaint[1]}" in text and "```" not in text:
            seen.discard("tf1-name")
        return any(x.id in seen and x.case_for(seen).severity != "note" for x in symptoms.SYMPTOMS)
    if has_log_line or sightings.search(said).unexplained:
        return True
    return not _MESSAGES.isdisjoint(sightings.search(text))


def _has_settings(text: str) -> bool:
    """Tell whether settings are named outside TensorFlow's own lines and a traceback."""
    lines = _OWN_WORDS.sub("", _FRAME.sub("", text)).split("\n")
    named = (each for each in lines if _SETTINGS.search(each))
    return not all(map(_LOG_LINE.search, named))
