from concurrent.futures import ThreadPoolExecutor

import pytest

import tfsession
from tests.graphs.support import FLOAT, constant, node, placeholder, serialized
from tests.rules.replaying import VERDICTS, replay
from tests.support.tools import EVERYTHING
from tfsession.core.config import edits, type_of
from tfsession.core.schema.releases import NEWEST

CONTEXTS = {None: "local", "grpc": "client", "server": "server"}
DECIDABLE = [case for case in VERDICTS if "depends_on" not in case]
# How long a step takes, and what the optimizers make of it, are not in the graph.
NEEDS_A_RUN = ("auto-parallel-min-nodes", "jit-single-threaded")
DECIDED_WITH_THE_GRAPH = [
    case
    for case in VERDICTS
    if case.get("depends_on", "graph") == "graph"
    and case.get("graph") != "slow"
    and case["id"] not in NEEDS_A_RUN
    and ("depends_on" in case or case["message"] in ("RunOptions", "CallableOptions"))
]
# Cases that get another severity than their verdict asks for, on one verdict or in one release.
EXCEPTIONS = {
    # Python's Session and the C API disagree on these. A failure in either is an error.
    # From 2.22 on, only Python refuses a negative intra-op count.
    ("intra-op-negative-saved-model", "ok"): "error",
    ("intra-minus-five-saved-model", "ok"): "error",
    # The C API's loader refuses two sizes for one pool, which Python accepts.
    ("named-pool-conflicting-sizes", "ok"): "error",
    # It refuses this too, but named-pool-zero-then-sized shows a working use of an unsized entry.
    ("named-pool-zero-and-two-saved-model", "error"): "warning",
    # tf.data's private optimizers abort when a session names them without their parameters.
    ("custom-tf-data-rebatcher", "abort"): "note",
    ("custom-slack", "abort"): "note",
    ("custom-map-fusion", "abort"): "note",
    # In 1.15 alone, a client's deadline overflows on this value and not on the next.
    ("timeout-9223372036854775806-slow-grpc", "1.15"): "warning",
    # It failed on a machine without a GPU, and would work on one with a GPU.
    ("gpu-op-without-soft-placement", "error"): "warning",
    # Old releases have these ops, but cannot use them as debug ops.
    ("run-watch-identity", "error"): "warning",
    ("run-watch-identity-v2", "2.2"): "warning",
}


def checked(case, model=None):
    """The release, verdict, config and findings, for each release that has the case's fields."""
    for release, verdict in case["observed"].items():
        if verdict != "absent":
            config = tfsession.read(case["text"], form="text", message=case["message"], tf=release)
            session = None
            if "session" in case:
                session = tfsession.read(case["session"], form="text", tf=release)
            context = CONTEXTS[case.get("target")]
            found = tfsession.check(config, session=session, context=context, model=model)
            yield release, verdict, config, found


@pytest.mark.slow
@pytest.mark.parametrize("case", DECIDABLE, ids=lambda case: case["id"])
def test_findings_predict_what_tensorflow_did(case):
    expect_verdicts(case)


@pytest.mark.slow
@pytest.mark.parametrize("case", DECIDED_WITH_THE_GRAPH, ids=lambda case: case["id"])
def test_with_the_model_they_predict_what_the_graph_decides(case):
    expect_verdicts(case, trial_graph(case.get("graph")))


def trial_graph(kind):
    """The nodes that cases name in the graph of replay/trial.py, connected as they are there."""
    device = 'device: "/device:GPU:0"' if kind == "gpu" else ""
    return serialized(
        "GraphDef",
        placeholder("a")
        + placeholder("b")
        + node("x", "Add", "a", "b", fields=FLOAT + device)
        + constant("Const")
        + node("w", "Mul", "Const", "Const")
        + node("m", "MatMul", "x", "w")
        + node("y", "Relu", "m")
        + node("noop", "NoOp", fields=""),
    )


def expect_verdicts(case, model=None):
    allowed = {"ok": (None, "warning", "note"), "ignored": ("warning", "note")}
    for release, verdict, _, found in checked(case, model):
        exception = EXCEPTIONS.get((case["id"], verdict)) or EXCEPTIONS.get((case["id"], release))
        expected = (exception,) if exception else allowed.get(verdict, ("error",))
        assert (found[0].severity if found else None) in expected, (release, verdict, found)


@pytest.mark.slow
def test_a_failure_is_reported_at_a_field_that_causes_it():
    for case in DECIDABLE:
        for _, verdict, config, found in checked(case):
            own = (
                each.path for each in found if each.path.partition(".")[0] not in ("", "session")
            )
            steps = (edits.resolve(type_of(config), path) for path in own)
            fields = [".".join(step.field.name for step in path) for path in steps]
            if verdict != "ok" and case.get("paths"):
                related = (
                    field.startswith(path) or path.startswith(field)
                    for field in fields
                    for path in case["paths"]
                )
                # The pass is asked for in one place, and mended in another.
                assert any(related) or found[0].rule == "auto-parallel-replicas", case["id"]


def test_ids_are_unique_and_exceptions_are_not_stale():
    ids = [case["id"] for case in VERDICTS]
    assert len(set(ids)) == len(ids)
    assert {name for name, _ in EXCEPTIONS} <= {
        case["id"] for case in DECIDABLE + DECIDED_WITH_THE_GRAPH
    }


def test_the_newest_tensorflow_still_does_what_the_verdicts_say(tmp_path):
    # Starting 20,000 threads takes minutes, and says more about the machine than the release.
    cases = [c for c in VERDICTS if c.get("evidence") != "source" and "timeout" not in c]
    assert all(NEWEST in case["observed"] for case in cases), "record the newest release"
    cases = cases if EVERYTHING else cases[::10]
    with ThreadPoolExecutor() as pool:
        # Most of a case's time is spent waiting, so three at once suit even a small machine.
        parts = pool.map(lambda n: replay(NEWEST, cases[n::3], tmp_path / str(n)), range(3))
        results = {name: result["verdict"] for part in parts for name, result in part.items()}
    assert results == {case["id"]: case["observed"][NEWEST] for case in cases}


def test_the_replayer_fails_on_a_stale_verdict(tmp_path):
    stale = {"id": "stale", "message": "ConfigProto", "text": "", "observed": {NEWEST: "abort"}}
    with pytest.raises(AssertionError, match="Recorded as abort"):
        replay(NEWEST, [stale], tmp_path)
