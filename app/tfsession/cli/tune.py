"""The command that measures configs on a model, with its progress bar and its chart."""

import os
import sys
import time
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from tfsession.cli import configs, destination, processes, situations, terminal
from tfsession.cli.command import JSON, READING, WRITING, Status, command, option
from tfsession.cli.numbers import SECONDS, between, share
from tfsession.composing import composer, editing
from tfsession.core.config import edits, stated
from tfsession.core.dialects.environment import INTER, INTRA
from tfsession.core.findings import InputError, Problem, as_data, counted, printable
from tfsession.measuring import tuning
from tfsession.measuring.child import UnavailableError
from tfsession.measuring.traces import duration
from tfsession.measuring.tuning.search import DefaultFailedError
from tfsession.measuring.tuning.verdicts import Measurement, Tuning

_GOALS = ("latency", "throughput")
_CALLERS = "threads that run the model at once (default: 1, or the CPUs for throughput)"
_TOLERANCE = "how far outputs may change, as a share of their largest value (default: 0.001)"
_PROGRESS = "{bar:24} {n:.0f}/{total:.0f} s  {desc}"
_BAR_CELLS = 24


@command(
    "MODEL [INPUT...]",
    "tfsession tune models/ranker/1 --lib /usr/local/lib/libtensorflow.so --batch 32 -o config.c",
    option("--goal", "GOAL", "latency (default) or throughput", choices=_GOALS, default="latency"),
    option("--seconds", "N", "the most time to take (default: 60)", default=60, type=SECONDS),
    option("--callers", "N", _CALLERS, type=between(1, 1024)),
    option("--tolerance", "SHARE", _TOLERANCE, default=0.001, type=share),
    *processes.TENSORFLOW,
    *processes.MODEL_INPUTS,
    situations.SIGNATURE,
    situations.TAGS,
    *configs.EDITING,
    option("--force", None, "go on despite errors in the inputs, or losses in the format"),
    JSON,
    *WRITING,
    *READING,
    situations.CONTEXT,
    *situations.SURROUNDINGS,
)
def tune(arguments: Namespace) -> Status:
    """Measure configs on your model, and write the fastest."""
    began = time.monotonic()
    _sort_operands(arguments)
    if arguments.output not in (None, "-"):
        _check_folder(arguments.output)
    recipe = configs.edited_recipe(arguments, situations.situation_of(arguments))
    to, recipe = destination.planned(arguments, recipe)
    if to == composer.SAME.name:
        recipe = _for_editing(recipe)
    request = tuning.Request(
        goal=arguments.goal,
        callers=arguments.callers,
        inputs=processes.model_inputs(arguments),
        tolerance=arguments.tolerance,
        seconds=arguments.seconds,
        began=began,
        tensorflow=processes.tensorflow(arguments),
        own_cpus=situations.own_cpus(),
        to=to,
        force=arguments.force,
    )
    # The bar shows only on a terminal.
    bar = tqdm(total=request.seconds, bar_format=_PROGRESS, leave=False, disable=None)

    def show(step: str) -> None:
        bar.n = min(time.monotonic() - began, request.seconds)
        bar.set_description_str(step)

    try:
        with processes.ending_gently(), bar:
            report, pick = tuning.tune(recipe, request, show)
    except (UnavailableError, DefaultFailedError) as error:
        terminal.error(str(error))
        has_failed = isinstance(error, DefaultFailedError) and not error.lacks_time
        return Status.FAILED if has_failed else Status.COULD_NOT_RUN

    output = composer.produce(pick, to, recipe.situation, force=arguments.force)
    if arguments.json:
        terminal.show_json(as_data(report))
    else:
        terminal.say("\n\n".join(_summary(report)) + "\n")
    terminal.report(output.findings)
    if not arguments.json or arguments.output not in (None, "-"):
        destination.write(output.data, arguments, recipe)
    if report.interrupted:
        sys.stdout.flush()
        raise KeyboardInterrupt
    return Status.FINE


def _sort_operands(arguments: Namespace) -> None:
    """Take the model, which is the first file, and any .npy files out of the operands."""
    names = [value for flag, value in arguments.operands if flag != "--data"]
    if not names:
        fix = "Give a SavedModel's folder, or a frozen GraphDef."
        raise InputError(Problem("", "This command takes a model, and got none.", fix))
    arguments.model = names[0]
    arrays = [name for name in names[1:] if name.lower().endswith(".npy")]
    arguments.feed = [*arguments.feed, *arrays]
    arguments.operands = [
        (flag, value)
        for flag, value in arguments.operands
        if flag == "--data" or value not in (arguments.model, *arrays)
    ]


def _for_editing(recipe: composer.Recipe) -> composer.Recipe:
    """Keep the release that the input is for, and refuse now if it could take no thread count."""
    # What is timed is the whole config, so no field may stay open.
    recipe = composer.with_release(replace(recipe, stays_open=False))
    base = composer.build(recipe)
    unset = (path for path in (INTRA, INTER) if not getattr(stated(base), path, True))
    editing.edited(edits.apply(base, [edits.Edit(path, "2") for path in unset]))
    return recipe


def _check_folder(name: str) -> None:
    """Refuse an -o that cannot be written before the measuring, not after it."""
    path = Path(name)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        fix = "Check the folder, or choose another file."
        raise InputError(Problem(name, "cannot write it.", fix))


def _summary(report: Tuning) -> Iterator[str]:
    cpus, callers = counted(report.cpus, "CPU"), counted(report.callers, "caller")
    shapes = ", ".join(f"{name} {shape}" for name, shape in report.shapes.items())
    yield (
        f"TensorFlow {report.tf}, {cpus}, {report.goal} with {callers}, "
        f"{report.seconds:.0f} s\nFed: {printable(shapes) or 'nothing'}"
    )
    yield _chart(report)
    others = "\n".join(_left_out(report.candidates))
    if others:
        yield others
    lines = [terminal.styled(report.verdict, "name", sys.stderr)]
    lines += (f"cost: {each}" for each in report.costs)
    lines += (f"note: {printable(each, 1000)}" for each in report.notes)
    yield "\n".join(lines)


def _chart(report: Tuning) -> str:
    """Draw a bar for each timed candidate: its median, or its rate if that is the goal."""
    rows = [each for each in report.candidates if each.status == "ok"]
    is_rate = report.goal == "throughput"
    sizes = [(each.runs_per_second if is_rate else each.median_micros) or 0 for each in rows]
    cell = "█" if "utf" in (sys.stderr.encoding or "").lower() else "#"
    width = max(len(each.name) for each in rows)
    hint = "longer is better" if is_rate else "shorter is better"
    head = f"  {'':{width}}  {hint:{_BAR_CELLS}} {'median':>8} {'p99':>8} {'runs/s':>8}  trials"
    lines = [terminal.styled(head, "aside", sys.stderr)]
    for row, size in zip(rows, sizes, strict=True):
        bar = cell * max(1, round(_BAR_CELLS * size / max(sizes)))
        median, p99 = duration(row.median_micros or 0), duration(row.p99_micros or 0)
        rate = row.runs_per_second or 0
        figures = f"{median:>8} {p99:>8} {rate:8,.{0 if rate >= 100 else 2}f}  {row.trials:6}"
        mark = ">" if row is report.pick else " "
        lines.append(f"{mark} {row.name:{width}}  {bar:{_BAR_CELLS}} {figures}")
    return "\n".join(lines)


def _left_out(rows: list[Measurement]) -> Iterator[str]:
    """List the candidates that are not in the chart, together where the cause is the same."""
    by_cause = defaultdict(list)
    for row in rows:
        if row.status != "ok":
            by_cause[row.status, row.reason.partition(". ")[0]].append(row)
    for (status, _), alike in by_cause.items():
        names = "; ".join(each.name for each in alike)
        yield f"{status}: {names}. {alike[0].reason}"
