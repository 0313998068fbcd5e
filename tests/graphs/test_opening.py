"""The releases that open a model, held against what real releases do."""

import json

import pytest

from tests.graphs import backports, faulty
from tests.graphs.support import export, opened_by
from tests.support.tools import EVERYTHING, JUDGES, in_tensorflow
from tfsession import graphs
from tfsession.core.schema.releases import NEWEST, RELEASES, describe_releases
from tfsession.graphs import inspecting, ops, outline

REFUSING = json.loads(faulty.RECORD.read_text())
EXPORTS = {
    "1.15": ("dense", "session", "sparse"),
    "2.15": ("convolution", "estimator", "vectorization", "transformer"),
    NEWEST: (
        *("affine", "stateless", "attention", "lstm", "lookup", "mutable_lookup", "text", "ragged"),
        *("examples", "compiled", "control_flow", "dataset", "callback", "stripped"),
        *("dense", "transformer", "mobilenet", "twins", "initialized"),
    ),
}
# All that a .meta holds may be run. 1.15 also lacks DenseBincount and ParseExampleV2, and the
# kernel of Keras 2's layer normalization.
BEYOND = {
    "2.9": set(),
    "2.4": {"initialized.meta"},
    "1.15": {
        *("initialized.meta", "text", "ragged", "vectorization", "examples", "estimator"),
        *("transformer", "transformer.pb"),
    },
}
SIGNATURES = """
from tensorflow.core.protobuf import saved_model_pb2
import tensorflow as tf

def side(infos):
    return {
        key: [each.name, tf.as_dtype(each.dtype).name, [d.size for d in each.tensor_shape.dim]]
        for key, each in infos.items() if each.dtype
    }

result = {}
for folder in given:
    with open(folder + "/saved_model.pb", "rb") as file:
        found = saved_model_pb2.SavedModel.FromString(file.read()).meta_graphs[0].signature_def
    result[folder] = {
        name: [side(each.inputs), side(each.outputs)]
        for name, each in found.items() if name != "__saved_model_init_op"
    }
"""


def opens_in(path):
    return inspecting.inspect(graphs.load(path)).opens_in


def may_be_missed(name):
    """Edges in functions are not checked, nor all that an initializer may or may not run."""
    if name.startswith(("wrong-edge", "no-reference")):
        return "@graph" not in name
    return name.endswith("+run") and ("branch" in name or name.startswith("no-kernel@direct"))


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    return faulty.write_all(tmp_path_factory.mktemp("faults"))


@pytest.fixture(scope="module")
def by_exporter(tmp_path_factory):
    return {tf: export(tf, tmp_path_factory.mktemp(f"tf{tf}-"), *EXPORTS[tf]) for tf in JUDGES}


@pytest.fixture(scope="module")
def exported(by_exporter):
    return [path for paths in by_exporter.values() for path in paths]


@pytest.fixture(scope="module")
def outputs(by_exporter):
    """What each model gives in a session of the release that exported it."""
    answers = (backports.outputs_of(tf, paths) for tf, paths in by_exporter.items())
    return {path: answer for each in answers for path, answer in each.items()}


@pytest.mark.slow
def test_each_fault_is_foreseen_in_exactly_the_releases_that_refused_it(faults):
    assert {path.name for path in faults} == set(REFUSING)
    wrong = {}
    for path in faults:
        refusing = describe_releases(set(RELEASES) - set(opens_in(path)))
        if refusing != REFUSING[path.name] and not (may_be_missed(path.name) and not refusing):
            wrong[path.name] = refusing
    assert wrong == {}


def test_the_newest_release_still_refuses_what_the_record_says(faults):
    for path, answer in opened_by(NEWEST, faults[::5]).items():
        assert (answer != "ok") == REFUSING[path.name].endswith(("later", NEWEST)), (path, answer)


@pytest.mark.parametrize("release", JUDGES)
def test_exported_models_open_where_that_is_foreseen(exported, release):
    for path, answer in opened_by(release, exported).items():
        assert (release in opens_in(path)) == (answer == "ok"), (path, answer)


@pytest.mark.parametrize("target", backports.TARGETS if EVERYTHING else ["2.9"])
def test_a_backport_gives_the_originals_outputs_in_its_release(exported, outputs, target, tmp_path):
    verdicts = backports.verdicts(target, exported, outputs, tmp_path)
    refused = {path.name for path, verdict in verdicts.items() if verdict == "refused"}
    assert refused <= BEYOND[target]
    assert {k: v for k, v in verdicts.items() if v not in ("right", "refused")} == {}


def test_exactly_the_models_that_fail_in_a_session_are_warned_of(outputs):
    failing = {path: answer for path, answer in outputs.items() if isinstance(answer, str)}
    warned = {
        path.name: finding.rule
        for path in outputs
        for finding in inspecting.findings_on(graphs.load(path), NEWEST)
    }
    assert warned == {"attention": "unrestored-variables", "callback": "python-callback"}
    assert {path.name for path in failing} == set(warned)
    assert any("Could not find variable" in each for each in failing.values())


def test_the_signatures_are_those_that_tensorflow_reads(exported):
    def side(tensors):
        return {
            k: [t.tensor, t.dtype, list(t.shape or ())]
            for k, t in tensors.items()
            if t.dtype_number
        }

    folders = [str(path) for path in exported if path.is_dir()]
    for folder, expected in in_tensorflow(NEWEST, SIGNATURES, folders).items():
        signatures = graphs.load(folder).signatures
        assert {name: list(map(side, each)) for name, each in signatures.items()} == expected


def test_an_outline_is_smaller_and_gets_the_same_report(exported, faults):
    for path in [*exported, *faults[::5]]:
        data = (path / "saved_model.pb" if path.is_dir() else path).read_bytes()
        short = outline.outline(data)
        assert inspecting.inspect(graphs.from_bytes(short)) == inspecting.inspect(
            graphs.from_bytes(data)
        )
        assert len(short) < len(data) or len(data) < 1000


def test_a_model_with_variables_names_the_op_that_old_releases_lack(exported):
    model = graphs.load(next(path for path in exported if path.name == "affine"))
    (finding,) = inspecting.findings_on(model, "2.9")
    assert (finding.rule, finding.severity) == ("model-does-not-open", "error")
    assert "DisableCopyOnRead" in finding.detail
    assert "2.10 or later" in finding.fix
    assert "backport" in finding.fix
    assert "freez" not in finding.fix
    assert inspecting.findings_on(model, "2.10") == []


def test_every_release_has_its_ops_in_under_a_megabyte():
    assert ops.releases_with("MatMul") == set(RELEASES)
    assert all(kernels for kernels, _ in ops.variants("MatMul", ops.EVERY_RELEASE, "kernels"))
    assert all(map(ops.graph_version, RELEASES))
    assert ops.FILE.stat().st_size < 10**6
    assert not any(each.summary or each.description for each in ops.definitions("MatMul"))
