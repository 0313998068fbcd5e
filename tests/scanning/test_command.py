import json
import os
import pty
import subprocess
import termios

import pytest

import tfsession
from tests.support.servers import TFSESSION
from tfsession.core.schema.releases import NEWEST

ERROR = "allow_soft_placement: true\nintra_op_parallelism_threads: -1\n"
WARNING = "operation_timeout_in_ms: 5\n"
FINE = "intra_op_parallelism_threads: 8\n"


def rules(output):
    return [each["rule"] for site in json.loads(output)["sites"] for each in site["findings"]]


def test_a_finding_has_its_file_line_rule_and_fix(tree, scan):
    tree({"conf/a.pbtxt": ERROR, "b.pbtxt": "gpu_options { allow_grow: true }", "c.txt": "Hello"})
    status, output, messages = scan()
    first, second = output.splitlines()
    assert status == 1
    assert first.startswith("conf/a.pbtxt:2: error: intra_op_parallelism_threads: ")
    assert first.endswith("[negative-threads]")
    assert second.startswith("  fix: ")
    assert messages.startswith("b.pbtxt: skipped: line 1")
    assert messages.endswith("1 config in 1 file: 1 error. Skipped, wholly or in part: 1 file.\n")


def test_a_tree_without_a_config_gives_no_output(tree, scan):
    tree({"a.py": "print(1)"})
    assert scan(".") == (0, "", "")


@pytest.mark.parametrize(
    ("content", "usual", "strict"),
    [(FINE, 0, 0), (WARNING, 0, 1), (ERROR, 1, 1), ("gpu_options {", 0, 1)],
)
def test_errors_fail_and_strict_fails_on_warnings_and_skipped_files(
    tree, scan, content, usual, strict
):
    tree({"a.pbtxt": content})
    assert (scan("--json")[0], scan("--sarif", "--strict")[0]) == (usual, strict)


@pytest.mark.parametrize(
    "words", [["nowhere"], ["--tf", "0.1"], ["--host", "jav"], ["--json", "--sarif"]]
)
def test_wrong_usage_has_status_2(scan, words):
    assert scan(*words)[0] == 2


def test_a_comment_silences_a_finding_and_its_status(tree, scan):
    tree({"a.pbtxt": ERROR.replace("-1", "-1  # tfsession: ignore[negative-threads]")})
    assert scan()[:2] == (0, "")


def test_json_is_the_report_of_the_python_function(tree, scan):
    tree({"a.pbtxt": FINE})
    site = {"file": "a.pbtxt", "line": 1, "language": "text", "message": "ConfigProto"}
    site |= {
        "tf": NEWEST,
        "config": {"intra_op_parallelism_threads": 8},
        "open": [],
        "findings": [],
    }
    assert json.loads(scan("--json")[1]) == {"sites": [site], "skipped": []}
    assert tfsession.scan(".") == {"sites": [site], "skipped": []}


@pytest.mark.slow
@pytest.mark.parametrize(
    "words", [["--cpus", "2"], ["--context", "client"], ["--env", "TF_NUM_INTRAOP_THREADS=2"]]
)
def test_the_situation_gives_the_findings_of_check(tree, scan, words):
    tree({"a.pbtxt": FINE})
    command = [*TFSESSION, "check", "a.pbtxt", "--json", *words]
    checked = subprocess.run(command, stdout=subprocess.PIPE)
    expected = [each["rule"] for each in json.loads(checked.stdout)["findings"]]
    assert rules(scan("--json", *words)[1]) == expected != []


def test_under_a_cpu_limit_a_session_with_no_config_is_a_site(tree, scan):
    tree({"a.py": "import tensorflow.compat.v1 as tf\nsession = tf.Session()\n"})
    assert rules(scan("--json")[1]) == []
    assert rules(scan("--json", "--cpus", "2")[1]) == ["exceeds-cpu-limit"] * 2


def test_all_releases_name_those_in_which_a_finding_holds(tree, scan):
    tree({"a.pbtxt": "experimental { use_tfrt: true }"})
    (site,) = json.loads(scan("--json", "--tf", "all")[1])["sites"]
    assert len({tuple(each["releases"]) for each in site["findings"]}) > 1
    assert "1.15" in scan("--tf", "all")[1]


def test_sites_lists_known_and_open_fields_of_standard_input(scan):
    code = "config = tf.ConfigProto(placement_period=2, allow_soft_placement=args.soft)"
    place, known, unknown = scan("-", "--sites", given=code)[1].splitlines()[:3]
    assert (place, known) == ("-:1: ConfigProto (python)", "  placement_period = 2")
    assert unknown.startswith("  allow_soft_placement is open: ")


def test_a_file_s_name_cannot_steer_the_terminal(tree, scan):
    tree({"a\x1b[2J\udcff.pbtxt": ERROR})
    assert scan()[1].startswith("a\\x1b[2J\\udcff.pbtxt:2: ")


@pytest.mark.slow
def test_progress_shows_on_a_terminal_only(tree):
    tree({"a.pbtxt": FINE})
    program = "from tfsession.cli import main, scan; scan._PATIENCE = 0; main(['scan'])"
    command = [TFSESSION[0], "-c", program]
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run(command, stderr=theirs, check=True)
    assert b"Scanning" in os.read(ours, 4096)
    assert b"Scanning" not in subprocess.run(command, capture_output=True).stderr
    os.close(ours)
    os.close(theirs)
