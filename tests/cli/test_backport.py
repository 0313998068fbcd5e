"""The command writes a whole copy in a new place, or nothing at all."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.graphs.support import serialized
from tests.graphs.test_backporting import AT_DEFAULT, NOT_AT_DEFAULT, graph, model
from tests.support.servers import TFSESSION
from tfsession import graphs
from tfsession.cli import main

PARTS = ("variables/variables.index", "variables/variables.data-00000-of-00001", "assets/words.txt")


@pytest.fixture(autouse=True)
def original(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (*PARTS, "fingerprint.pb", "notes.txt"):
        Path("m/7", name).parent.mkdir(parents=True, exist_ok=True)
        Path("m/7", name).write_text(name)
    Path("m/7/assets.extra").mkdir()
    Path("m/7/saved_model.pb").write_bytes(model(AT_DEFAULT))


def tree(folder="."):
    paths = Path(folder).rglob("*")
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in paths}


def backport(source, output, *words):
    return main(["backport", source, "--tf", "2.4", "-o", output, *words])


def test_a_folder_is_copied_whole_but_for_its_stale_fingerprint(capsys):
    before = tree("m/7")
    assert backport("m/7", "old") == 0
    assert tree("m/7") == before
    assert {name for name, data in before.items() if tree("old").get(name) != data} == {
        "saved_model.pb",
        "fingerprint.pb",
    }
    assert not Path("old/fingerprint.pb").exists()
    assert graphs.load("old").signatures == graphs.load("m").signatures
    printed = capsys.readouterr().out
    assert "bad_indices_policy of GatherNd" in printed
    assert "fingerprint.pb" in printed
    assert main(["inspect", "old", "--tf", "2.4"]) == 0


def test_a_folder_of_versions_keeps_its_number(capsys):
    Path("m/8").mkdir()
    assert backport("m", "old", "--json") == 0
    assert graphs.load("old").location == "old/7"
    result = json.loads(capsys.readouterr().out)
    assert result["changes"][0]["adapter"] == "default-attribute"
    assert [each["rule"] for each in result["findings"]] == ["empty-version"]


def test_the_one_file_gives_a_file_or_the_folder_with_only_the_models_parts():
    assert backport("m/7/saved_model.pb", "old.pb") == backport("m/7/saved_model.pb", "old") == 0
    assert {name for name, data in tree("old").items() if data} == {"saved_model.pb", *PARTS}
    assert Path("old.pb").read_bytes() == Path("old/saved_model.pb").read_bytes()


def test_linked_parts_are_copied_so_that_the_copy_stands_alone():
    Path("m/7/variables").rename("blobs")
    Path("m/7/variables").symlink_to("../../blobs")
    assert backport("m/7", "blobs/old") == 2
    assert backport("m/7", "old") == 0
    shutil.rmtree("blobs")
    assert Path("old", PARTS[0]).read_text() == PARTS[0]


@pytest.mark.parametrize("source", ["m", "m/7", "m/7/saved_model.pb", "link"])
@pytest.mark.parametrize(
    "output",
    [
        *("m", "m/7", "m/7/", "m/7/saved_model.pb", "m/7/old", "m/7/old.pb", "m/7/assets.extra"),
        *("m/7/variables/old", "link", "link/old", "dangling", "hard.pb", "x/../m/7/old"),
        *(".", "", "other.txt", "other.txt/old", "pipe", "loop", "missing/old", "old.pbtxt/x"),
    ],
)
def test_nothing_is_replaced_and_nothing_is_put_inside_the_model(source, output, capsys):
    for name, target in (("link", "m/7"), ("dangling", "m/7/new"), ("loop", "loop")):
        Path(name).symlink_to(target)
    Path("hard.pb").hardlink_to("m/7/saved_model.pb")
    Path("other.txt").write_text("mine")
    os.mkfifo("pipe")
    before = tree()
    assert backport(source, output) == 2
    assert tree() == before
    assert capsys.readouterr().err.startswith("error: ")


def test_an_empty_folder_or_file_is_a_free_place():
    Path("old").mkdir()
    Path("old.pb").touch()
    assert backport("m/7", "old") == backport("m/7/saved_model.pb", "old.pb") == 0


def test_a_copy_that_fails_halfway_leaves_nothing(monkeypatch, capsys):
    def full(*_):
        raise OSError(28, "No space left on device")

    before = tree()
    monkeypatch.setattr(shutil, "copyfile", full)
    assert backport("m/7", "old") == 2
    assert tree() == before
    assert "No space left" in capsys.readouterr().err


def test_a_loop_of_links_in_the_model_is_refused(capsys):
    Path("m/7/assets/again").symlink_to("..")
    assert backport("m/7", "old") == 2
    assert "loop" in capsys.readouterr().err


def test_what_cannot_be_mended_is_named_with_the_oldest_release(capsys):
    Path("m/7/saved_model.pb").write_bytes(model(NOT_AT_DEFAULT))
    before = tree()
    assert backport("m/7", "old", "--json") == 1
    assert tree() == before
    printed = capsys.readouterr()
    assert json.loads(printed.out)["oldest"] == "2.17"
    assert "bad_indices_policy" in printed.err
    assert "--force" not in printed.err


def test_only_a_graph_is_written_as_text_and_without_fields_that_the_release_lacks():
    Path("g.pb").write_bytes(
        graph(AT_DEFAULT.replace('op: "GatherNd"', 'op: "GatherNd" experimental_type { }'))
    )
    assert backport("g.pb", "old.pbtxt") == 0
    assert "experimental_type" not in Path("old.pbtxt").read_text()
    assert len(serialized("GraphDef", Path("old.pbtxt").read_text())) > 100
    assert backport("m/7/saved_model.pb", "model.pbtxt") == 2


@pytest.mark.slow
def test_it_works_in_a_pipe():
    command = [*TFSESSION, "backport", "-", "--tf", "2.4", "-o", "-"]
    done = subprocess.run(command, input=graph(AT_DEFAULT), capture_output=True, check=True)
    assert "bad_indices_policy" not in graphs.from_bytes(done.stdout).nodes["y"].attr
    assert b"bad_indices_policy" in done.stderr
