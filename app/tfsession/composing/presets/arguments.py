"""The arguments of presets, and the checks on their values."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tfsession.core.findings import InputError, Problem, quoted
from tfsession.core.situation import parse_cpus

AUTO = "auto"


@dataclass(frozen=True)
class Argument:
    """An argument of a preset.

    `default` is None when it is required. `example` is a value that works.
    `read` returns the value in its plain spelling, or raises InputError.
    """

    name: str
    label: str
    example: str
    default: str | None = None
    read: Callable[[str], str] = str


def automatic(name: str, label: str, example: str, read: Callable[[str], str]) -> Argument:
    """Make an argument that the preset works out itself, unless it is given."""
    return Argument(name, label, example, AUTO, lambda x: AUTO if x.lower() == AUTO else read(x))


def refusal(detail: str, fix: str | None) -> InputError:
    return InputError(Problem("preset", detail, fix))


def whole(low: int, high: int, hint: str = "") -> Callable[[str], str]:
    def read(text: str) -> str:
        if re.fullmatch("[+-]?[0-9]{1,20}", text) and low <= int(text) <= high:
            return str(int(text))
        detail = f"{quoted(text)} is not a whole number from {low} to {high}."
        raise refusal(detail, hint or "Write it in digits, without a unit.")

    return read


# Less cannot hold a GPU's working memory, so it is a number of gigabytes. No machine has more.
megabytes = whole(64, 2**20, "For 4 GB, write 4096.")
# About 31 years. TensorFlow overflows at about seven times as much.
milliseconds = whole(1, 10**12)


def fraction(text: str) -> str:
    if re.fullmatch(r"[0-9]++\.?[0-9]*+|\.[0-9]++", text) and 0 < float(text) <= 1:
        return repr(float(text))
    raise refusal(f"{quoted(text)} is not above 0 and at most 1.", "For 50%, write 0.5.")


def cpu_limit(text: str) -> str:
    return f"{parse_cpus(text):g}"


def gpu_ids(text: str) -> str:
    parts = [part.strip() for part in text.split(",")]
    if not all(re.fullmatch("[0-9]{1,3}", part) for part in parts):
        fix = "Separate the numbers with commas, as in 0,1. For no GPU, run on the CPU only."
        raise refusal(f"{quoted(text)} is not a list of GPU numbers.", fix)
    ids = [str(int(part)) for part in parts]
    if len(set(ids)) < len(ids):
        raise refusal(f"{quoted(text)} names a GPU twice.", "Name each one once.")
    return ",".join(ids)
