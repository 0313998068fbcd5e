"""What a binding needs besides the bytes, against stand-ins that keep its behaviour."""

import pytest

from tests.writers import compilers, java_binding
from tests.writers.cases import Case, compose
from tests.writers.languages import example

CONFIG = ["intra_op_parallelism_threads=200"]
VARIABLE = ["intra_op_parallelism_threads"]
CONFIG_HEX = "10c801"


@pytest.mark.parametrize("tf", java_binding.APIS)
def test_java_has_the_api_of_its_release(tf, tmp_path):
    def snippet(*values, message="ConfigProto", variables=()):
        return Case(compose(*values, message=message, tf=tf), variables).snippet("java")

    function = snippet(message="RunOptions", variables=["trace_level"])
    session = "Session session = new Session(graph);"
    saving = 'TfRunOptions.saveTrace(TfRunOptions.runner(session).runAndFetchMetadata(), "one.pb");'
    pairs = [
        (snippet(*CONFIG), 'TfConfigProto.newSession(graph); TfConfigProto.loadModel("m");'),
        (snippet(variables=VARIABLE), example(snippet(variables=VARIABLE), "200")),
        (snippet("trace_level=FULL_TRACE", message="RunOptions"), session + saving),
        (function, session + example(function, "3")),
    ]
    printed = compilers.java(pairs, tmp_path, tf).split()
    assert printed == [CONFIG_HEX, b"m".hex(), b"serve".hex(), *[CONFIG_HEX] * 2, "0803", "0803"]
    for name in ("one.pb", "run_metadata.pb"):
        assert (tmp_path / name).read_bytes() == b"trace"


def test_rust_asks_for_its_trace_and_saves_it(tmp_path):
    constant = Case(compose("trace_level=FULL_TRACE", message="RunOptions")).snippet("rust")
    function = Case(compose(message="RunOptions"), ("trace_level",)).snippet("rust")
    pairs = [
        (constant, 'run_with_options(&session, &mut args)?; save_trace(&mut args, "one.pb")?;'),
        (function, example(function, "3")),
    ]
    assert compilers.rust(pairs, tmp_path).split() == ["0803", "0803"]
    for name in ("one.pb", "run_metadata.pb"):
        assert (tmp_path / name).read_bytes() == b"trace"


def test_csharp_comes_before_the_default_context_only_if_it_is_called_first(tmp_path):
    snippet = Case(compose(*CONFIG)).snippet("csharp")
    opening = "graph.as_default(); TfConfigProto.NewSession(graph);"
    pairs = [(snippet, f"TfConfigProto.Configure(); {opening}"), (snippet, opening)]
    assert compilers.csharp(pairs, tmp_path).lower().splitlines() == [CONFIG_HEX, ""]


@pytest.mark.parametrize("to", ["c", "cpp", "rust", "java", "python"])
def test_only_a_traced_run_shows_how_to_save_the_trace(to):
    traced = Case(compose("trace_level=FULL_TRACE", message="RunOptions")).snippet(to)
    untraced = Case(compose("trace_level=NO_TRACE", message="RunOptions")).snippet(to)
    assert "tfsession trace run_metadata.pb" in traced
    assert "run_metadata.pb" not in untraced
