"""`docker run`, and the ways in which Docker limits a container's CPUs."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping

from tfsession.core import budget
from tfsession.core.dialects.environment import count_in
from tfsession.deployments import bindings, programs
from tfsession.deployments.process import Process, Survey
from tfsession.deployments.traced import OPEN, Traced

# The options that take no value.
_SWITCH = re.compile(
    r"-[ditPq]++|--(?:rm|init|privileged|read-only|detach|interactive|tty|publish-all|quiet|replace"
    r"|no-healthcheck|oom-kill-disable|sig-proxy|disable-content-trust|use-api-socket)"
)
# A short option, perhaps after switches and with its value attached: -e, -itp, -eN=2.
_SHORT = re.compile(r"-[ditPq]*+(?P<letter>[a-zA-Z])=?")
# The microseconds that Docker grants a quota for, unless it is given a period.
_PERIOD = "100000"
# Such as 0-3,8.
_CPU_RANGE = re.compile(r"([0-9]{1,4})(?:-([0-9]{1,4}))?")


def contained(process: Process, survey: Survey) -> Process | None:
    """Find the process inside the container that a command runs, if it runs one."""
    start = [each.chars for each in process.words[:4]]
    verb = next((at for at, word in enumerate(start) if word in ("run", "create")), None)
    if process.program not in programs.ENGINES or verb is None or "compose" in start[:verb]:
        return None
    rest = list(reversed(process.words[verb + 1 :]))
    options = list(_options(rest))
    image, *arguments = reversed(rest or [Traced()])
    given = dict(options)
    written = {name.lstrip("-").replace("-", "_"): value.chars for name, value in options}
    container = Process(
        place=process.place,
        image=image.chars,
        cpus=limit(written),
        has_unread_variables=OPEN in given,
        inlet=process.inlet,
    )
    files = (value for name, value in options if name == "--env-file")
    container = with_env_files(container, files, survey)
    for name, value in options:
        if name in ("-e", "--env") and value.chars in process.variables:
            container = container.having({value.chars: process.variables[value.chars]})
        elif name in ("-e", "--env"):
            container = container.having(bindings.assigned([value]))
        elif programs.SESSION_FLAG.match(name):
            detail = f"{name} stands before the image's name, so Docker refuses the command."
            programs.excuse(survey, process.words)
            return programs.failed(container, value.start, detail, "Move it behind that name.")
    entry = [given["--entrypoint"]] if "--entrypoint" in given else None
    return programs.in_container(container, entry, arguments)


def _options(rest: list[Traced]) -> Iterator[tuple[str, Traced]]:
    """Take the options off the end of a reversed list of words, which leaves the image last."""
    while rest:
        word = rest[-1]
        if not word.chars.startswith("-") and not _is_open_options(rest):
            return
        rest.pop()
        if word.chars == "--":
            return
        short, (name, value) = _SHORT.match(word.chars), word.partition("=")
        if _SWITCH.fullmatch(word.chars):
            continue
        if not word.chars.startswith("-"):
            yield OPEN, word
        elif short:
            yield f"-{short['letter']}", word[short.end() :] or (rest.pop() if rest else Traced())
        elif value is None:
            yield name.chars, rest.pop() if rest else word
        else:
            yield name.chars, value


def _is_open_options(rest: list[Traced]) -> bool:
    """Tell $OPTIONS from $IMAGE by what follows it."""
    if rest[-1].chars.strip(OPEN) or len(rest) == 1:
        return False
    budget.spend(len(rest))
    if any(programs.is_serving_image(each.chars) and "=" not in each.chars for each in rest):
        return True
    is_flag = programs.OWN_FLAG.match(rest[-2].chars) or rest[-2].chars.startswith("--port")
    return rest[-2].chars.startswith(("-", OPEN)) and not is_flag


def with_env_files(
    process: Process, paths: Iterable[Traced], survey: Survey, folder: str = ""
) -> Process:
    """Give a process the variables of some files, as far as they are in the tree."""
    for path in paths:
        text = survey.beside(path, folder)
        if text is None:
            process = process.lacking("A file of variables", path.start)
        else:
            process = process.having(bindings.in_file(text))
    return process


def limit(written: Mapping[str, str]) -> str | None:
    """Work out a CPU limit from options or keys. A cpuset that fits it leaves nothing to check."""
    cpus, quota = written.get("cpus") or written.get("limit_cpu"), written.get("cpu_quota", "")
    granted, period = count_in(quota), count_in(written.get("cpu_period") or _PERIOD)
    if not cpus and granted and period and granted > 0:
        cpus = f"{granted / period:.3f}"
    cpuset = written.get("cpuset") or written.get("cpuset_cpus", "")
    if not cpus or OPEN in cpuset:
        return None
    if not re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]*+)?", cpus):
        return cpus
    cores = sum(int(last or first) - int(first) + 1 for first, last in _CPU_RANGE.findall(cpuset))
    return None if float(cpus) == 0 or 0 < cores <= math.ceil(float(cpus)) else cpus
