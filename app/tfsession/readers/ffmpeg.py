"""The `sess_config` option of FFmpeg's DNN filters, in either byte order."""

import re
from collections.abc import Iterator
from itertools import islice

from tfsession.code.code_rules import BROKEN_CONFIG
from tfsession.core import budget, limits
from tfsession.core.config import Config, empty, layout, noted, notices, type_of, with_source
from tfsession.core.config.diagnosis import from_bytes
from tfsession.core.config.oddities import is_plausible, set_twice
from tfsession.core.config.parsing import is_clean
from tfsession.core.findings import Change, InputError
from tfsession.core.message_table import CONFIG
from tfsession.core.situation import Situation
from tfsession.core.source import Gap
from tfsession.readers import header_facts, paste
from tfsession.readers.binary import from_text
from tfsession.readers.inputs import Input

# Such as `sess_config=0x3801`, `sess_config=\'0x3801\'` or `-sess_config 0x3801`.
_OPTION = r"""\bsess_config\\*+["']?(?:=|[ \t]++(?=["']?0[xX]))\\*+["']?([^\s&:,;'"\\\[\]`)]*+)"""
# Such as `0x3801` or `"3801"`.
_BARE = r"""\s*+["']?((?:0[xX])?[0-9a-fA-F]*+)["']?\s*+"""
_COMMENT = r"(?m)^[ \t]*+(?:#|//|/?\*|::|@?(?i:rem)\b).*+"
# In Python, `sess_config=` is also a common argument. A filter has it after `backend_configs='`,
# or after another option, as in `async=0&`.
_IN_FILTER = re.compile(r"""(?:(?:backend_configs|options)\\*+=\\*+["']?|=\w++\\*+[&:]["']?)\Z""")
# More is joined to the value, as in `0x10"$THREADS"` or `"...=0x10" + threads`.
_GOES_ON = re.compile(r"""["'](?:["']?\$|\s*+(?:\+|<<))""")
_IN_FFMPEG = Situation(host="ffmpeg")
_READ_STEPS = 150


def is_ffmpeg(source: Input) -> bool:
    if source.opens_with_field or "sess_config" not in source.code:
        return False
    # A snippet of ours may quote the option, in a string such as a model's path.
    if header_facts.find(source.text):
        return False
    # In Python, the name is a common one for a variable.
    is_command = re.search(r"dnn_|ffmpeg |backend_configs|options=sess_", source.code)
    return any(is_command or re.match(r"\d|[a-fA-F]\d", each[1]) for each in source.once(_options))


def is_reversed(source: Input) -> bool:
    is_option = is_bare_value(source) or (source.type.message is CONFIG and is_ffmpeg(source))
    return is_option and all(_is_reversed(source, each) for each in _values(source))


def is_bare_value(source: Input) -> bool:
    """Tell whether the input is one run of hex after `0x`, which is how FFmpeg's users have it."""
    is_one_run = re.fullmatch(r"\s*+0[xX][0-9a-fA-F]{4,}+\s*+", source.body)
    return source.type.message is CONFIG and bool(is_one_run)


def read_ffmpeg(source: Input, backwards: bool = False) -> Config:
    return notices.only_one(
        ("sess_config", source.place(each.start(1)), _read(source, each, backwards))
        for each in _values(source)
    )


def each_option(source: Input) -> Iterator[Config]:
    """Read each `sess_config` of a script or a program by itself. A broken one is a finding."""
    for option in re.finditer(_OPTION, paste.blanked(_COMMENT, source.text)):
        before = source.text[max(0, option.start() - 30) : option.start()]
        if not (_IN_FILTER.search(before) or option[1].lower().startswith("0x")):
            continue
        budget.spend(_READ_STEPS)
        form = "ffmpeg"
        try:
            form = "ffmpeg-reversed" if _is_reversed(source, option) else form
            config = _read(source, option, form == "ffmpeg-reversed")
        except InputError as error:
            broken = (
                BROKEN_CONFIG.at(x.path, x.detail, x.suggestion or "") for x in error.problems
            )
            config = noted(_unread(source, option), *broken)
        yield with_source(config, form=form, given=source.given, given_name=source.name)


def noted_order(config: Config) -> Config:
    """Warn if bytes in FFmpeg's notation are a config in its other order too."""
    data = config.original or b""
    if data == data[::-1] or not is_clean(type_of(config), data[::-1]):
        return config
    if any(each.rule != notices.REVERSED_BYTES.id for each in config.findings):
        return config
    backwards = notices.summary(from_bytes(type_of(config), data[::-1], limits.CONFIG))
    detail = f"The bytes were read first byte first. In reverse they set {backwards}."
    fix = f"If they were written for FFmpeg 4.4, give them in this order: {data[::-1].hex()}."
    return notices.in_doubt(config, detail, fix, Change(mended=data[::-1].hex()))


def _options(source: Input) -> list[re.Match[str]]:
    return list(islice(re.finditer(_OPTION, paste.blanked(_COMMENT, source.code)), limits.PROBLEMS))


def _values(source: Input) -> list[re.Match[str]]:
    """List the options, or else the bare value. Each has its value as its first group."""
    bare = re.fullmatch(_BARE, source.body)
    found = [bare] if bare else source.once(_options)
    if not found:
        raise source.error(0, "The input has no sess_config.", "Give sess_config=0x and its hex.")
    return found


def _read(source: Input, value: re.Match[str], backwards: bool) -> Config:
    if _is_open(value):
        variable = re.search(r"\$\w++|\$?\{\w++\}", value[1])
        reason = f"sess_config gets {variable[0] if variable else 'its value'} only at run time."
        gap = Gap("", reason, *source.place(value.start(1)), "Give the value itself, with 0x.")
        return with_source(_unread(source, value), gaps=(gap,))
    data = _bytes(source, value)
    config = from_text(source, data[::-1] if backwards else data, *value.span(1))
    config = with_source(config, situation=_IN_FFMPEG)
    if not backwards:
        return noted_order(config)
    detail = "The bytes were read in reverse order, last byte first, as old FFmpeg builds do."
    fix = f"FFmpeg 4.4 needs them so. For a later one, write sess_config=0x{data[::-1].hex()}."
    # Only the user knows their FFmpeg, so this is never changed unasked.
    change = Change(options={"to": "ffmpeg"})
    return noted(config, notices.REVERSED_BYTES.at("", detail, fix, "note", change))


def _unread(source: Input, value: re.Match[str]) -> Config:
    span = source.span(*value.span(1))
    return with_source(empty(source.type), spans={"": span}, situation=_IN_FFMPEG)


def _is_open(value: re.Match[str]) -> bool:
    """Tell whether a shell or a program makes the value, as of `$CONFIG`, `%s` or `{config}`."""
    return bool(re.search(r"[$%{]", value[1]) or _GOES_ON.match(value.string, value.end(1)))


def _is_reversed(source: Input, value: re.Match[str]) -> bool:
    if _is_open(value):
        return False
    of, data = source.type, _bytes(source, value)
    if not is_clean(of, data[::-1]):
        return False
    if not is_clean(of, data):
        return True
    # No serializer writes a field twice.
    return is_plausible(of, data[::-1]) and any(set_twice(layout.outline(of, data).pieces))


def _bytes(source: Input, value: re.Match[str]) -> bytes:
    digits = re.sub("^0[xX]", "", value[1])
    lacks_prefix = digits == value[1] and value.re.pattern != _BARE
    runs_on = re.compile(r"\\\n[0-9a-f]++\b").match(source.text, value.end())
    if lacks_prefix or runs_on or not re.fullmatch("[0-9a-fA-F]*+", digits):
        fix = "Give the value itself, with 0x, on one line."
        raise source.error(value.start(1), "sess_config is not 0x followed by hex digits.", fix)
    if len(digits) % 2:
        detail = f"sess_config has an odd number of hex digits, {len(digits)}."
        fix = "Write two digits for each byte, and look for a lost leading zero."
        raise source.error(value.start(1), detail, fix)
    return bytes.fromhex(digits)
