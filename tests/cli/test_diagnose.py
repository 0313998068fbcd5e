import json
import subprocess

import pytest

from tests.support.servers import TFSESSION
from tfsession.cli import main

LOG = "oneDNN custom operations are on.\nInternalError: Blas GEMM launch failed\n"


def test_a_file_gets_its_cause_its_line_and_its_facts(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pod.log").write_text(LOG, "utf-16")
    assert main(["diagnose", "pod.log", "--host", "go", "--tf", "2.15"]) == 1
    cause, place, fix, _, fact = capsys.readouterr().out.splitlines()
    assert cause.endswith("[cublas-cannot-start]")
    assert place == "  at: pod.log:2"
    assert "`tfsession compose --preset gpu-growth --tf 2.15 --to go`" in fix
    assert fact == "  line 1: oneDNN's kernels are on."


def test_standard_input_is_read_without_being_named():
    command = [*TFSESSION, "diagnose", "--json"]
    done = subprocess.run(command, input=LOG, capture_output=True, text=True)
    answer = json.loads(done.stdout)
    assert answer["findings"][0]["change"]["presets"] == ["gpu-growth"]
    assert answer["facts"] == [{"name": "onednn", "detail": "oneDNN's kernels are on.", "line": 1}]


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["--data", "oneDNN custom operations are on."], 0),
        (["--data", "KeyError: 'x'"], 1),
        (["--data", " "], 2),
        (["--data", LOG, "--host", "cobol"], 2),
        (["no-such-file"], 2),
        (["."], 2),
        (["a", "b"], 2),
    ],
)
def test_the_exit_status_tells_an_error_from_notices_and_from_bad_input(words, status):
    assert main(["diagnose", *words]) == status


def test_a_symptom_is_listed_as_a_rule(capsys):
    assert main(["rules", "cudnn-cannot-start"]) == 0
    assert "Could not create cudnn handle" in capsys.readouterr().out
