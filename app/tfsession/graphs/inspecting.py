"""What `inspect` says of a model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from tfsession.core.findings import Finding
from tfsession.core.model import Model, Tensor
from tfsession.core.schema.releases import RELEASES, find_release, means_all, release_findings
from tfsession.graphs import judging, wording


@dataclass(frozen=True)
class ModelTensor:
    """In `shape`, -1 is any size, and null is any rank.

    A sparse or ragged value has an empty `tensor`, and `components` in its place.
    """

    tensor: str
    dtype: str
    shape: tuple[int, ...] | None
    components: tuple["ModelTensor", ...] = ()


@dataclass(frozen=True)
class ModelSignature:
    inputs: Mapping[str, ModelTensor]
    outputs: Mapping[str, ModelTensor]


@dataclass(frozen=True, kw_only=True)
class ModelReport:
    """`inputs` and `outputs` are the chosen signature's, or a bare graph's likely ones.

    `backports_to` lists the releases that refuse the model, and run its backport.
    """

    kind: str
    written_by: str | None
    tags: tuple[str, ...]
    tag_sets: tuple[tuple[str, ...], ...]
    signatures: Mapping[str, ModelSignature]
    signature: str | None
    inputs: Mapping[str, ModelTensor]
    outputs: Mapping[str, ModelTensor]
    devices: tuple[str, ...]
    opens_in: tuple[str, ...]
    backports_to: tuple[str, ...]
    findings: tuple[Finding, ...]


def inspect(model: Model, tf: str | None = None) -> ModelReport:
    """Report on a model. `tf` narrows the findings to one release."""
    judgement = judging.judge(model)
    return ModelReport(
        kind=model.kind,
        written_by=model.written_by,
        tags=model.tags,
        tag_sets=model.tag_sets,
        signatures={
            name: ModelSignature(_by_key(each.inputs), _by_key(each.outputs))
            for name, each in model.signatures.items()
        },
        signature=model.signature,
        inputs=_by_key(model.inputs),
        outputs=_by_key(model.outputs),
        devices=model.devices,
        opens_in=tuple(judgement.opens_in),
        backports_to=tuple(judgement.backports_to),
        findings=tuple(findings_on(model, tf)),
    )


def findings_on(model: Model, tf: str | None = None) -> list[Finding]:
    """List the findings in one release, or else in all. Only a chosen release has errors."""
    release = None if tf is None or means_all(tf) else find_release(tf)
    found = [each for each, _ in wording.of_obstacles(model, release)]
    found += (replace(each, releases=RELEASES) for each in judging.judge(model).flaws)
    if release is None:
        return [replace(each, severity="warning") for each in found]
    return [*found, *release_findings(tf)]


def _by_key(tensors: Mapping[str, Tensor]) -> dict[str, ModelTensor]:
    return {key: _tensor(each) for key, each in tensors.items()}


def _tensor(tensor: Tensor) -> ModelTensor:
    components = tuple(map(_tensor, tensor.components))
    return ModelTensor(tensor.tensor, tensor.dtype, tensor.shape, components)
