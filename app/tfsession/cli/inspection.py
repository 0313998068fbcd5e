"""The command that says what is in a model, and which releases open it."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from dataclasses import replace

from tfsession import graphs
from tfsession.cli import terminal
from tfsession.cli.command import JSON, Status, command, only_operand, option
from tfsession.cli.situations import SIGNATURE, TAGS
from tfsession.core.findings import as_data, has_errors, printable
from tfsession.core.schema.releases import RELEASES, describe_releases
from tfsession.graphs import inspecting, locating
from tfsession.graphs.signatures import dense

# A bare graph can have thousands of loose ends. --json lists them all.
_SHOWN_TENSORS = 40


@command(
    "MODEL",
    "tfsession inspect models/resnet --tf 2.9",
    SIGNATURE,
    TAGS,
    option("--tf", "RELEASE", "report on this release alone, and fail if it refuses the model"),
    JSON,
)
def inspect(arguments: Namespace) -> Status:
    """Show a model's signatures and devices, and the releases that open it."""
    given, signature, tags = model_operand(arguments), arguments.signature, arguments.tags
    if isinstance(given, str):
        model = graphs.load(given, signature=signature, tags=tags)
    else:
        model = graphs.from_bytes(given, name="-", signature=signature, tags=tags)
    result = inspecting.inspect(model, arguments.tf)
    findings = result.findings
    if arguments.json:
        terminal.show_json(as_data(result))
    else:
        sections = [*_sections(model, signature), _placement_and_releases(result)]
        # Each names its releases itself.
        sections += (terminal.describe(replace(each, releases=()), sys.stdout) for each in findings)
        terminal.show("\n\n".join(sections))
    return Status.FAILED if has_errors(findings) else Status.FINE


def model_operand(arguments: Namespace) -> str | bytes:
    """Give the model's path, or the bytes on standard input."""
    _, path = only_operand(arguments, "model", "Give a folder, a file, or - for standard input.")
    return locating.content(sys.stdin.buffer, path) if path == "-" else path


def _sections(model: graphs.Model, only: str | None) -> Iterator[str]:
    yield _heading(model)
    for name, signature in model.signatures.items():
        if only in (None, "", name):
            yield _signature(f"signature {_strong(name)}", signature)
    if not model.signatures:
        title = "no signatures, so these are its placeholders and likely outputs"
        yield _signature(title, graphs.Signature(model.inputs, model.outputs))


def _heading(model: graphs.Model) -> str:
    title = _strong(model.kind)
    if model.location:
        title += f" {printable(model.location)}"
    if model.written_by:
        title += f", written by TensorFlow {printable(model.written_by)}"
    lines = [title]
    if model.tags:
        lines.append(printable(f"tags: {','.join(model.tags)}"))
    if others := [",".join(each) for each in model.tag_sets if each != model.tags]:
        lines.append(printable(f"other graphs, for --tags: {' or '.join(others)}"))
    return "\n".join(lines)


def _signature(title: str, signature: graphs.Signature) -> str:
    rows = [*_rows("input", signature.inputs), *_rows("output", signature.outputs)]
    return "\n".join([title, *terminal.aligned(rows)])


def _rows(side: str, tensors: Mapping[str, graphs.Tensor]) -> Iterator[tuple[str, ...]]:
    flat = list(dense(tensors).items())
    for key, each in flat[:_SHOWN_TENSORS]:
        shape = "any shape" if each.shape is None else str(list(each.shape))
        dtype = each.dtype if each.dtype_number else "any type"
        yield side, printable(key), printable(each.tensor), dtype, printable(shape)
    if len(flat) > _SHOWN_TENSORS:
        yield side, f"({len(flat) - _SHOWN_TENSORS:,} more in --json)", "", "", ""


def _placement_and_releases(result: inspecting.ModelReport) -> str:
    releases = describe_releases(result.opens_in) or "no release"
    if len(result.opens_in) == len(RELEASES):
        releases = f"every release ({releases})"
    devices = printable(", ".join(result.devices)) or "none"
    lines = [f"pinned devices: {devices}", f"opens in: {_strong(releases)}"]
    if result.backports_to:
        lines.append(f"backports to: {describe_releases(result.backports_to)}")
    return "\n".join(lines)


def _strong(text: str) -> str:
    return terminal.styled(printable(text), "name", sys.stdout)
