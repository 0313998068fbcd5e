import os
from pathlib import Path

import pytest

from tests.support.tools import run, tool
from tfsession import InputError
from tfsession.scanning import walk
from tfsession.scanning.report import Skipped

NAMES = """a.py top.py a.log keep.log #odd build/a.py build/back.py deep/x.c deep/a/b/x.c deep/y.c
    all/a.py all/in/a.py all/out/a.py sub/a.log sub/top.py sub/own.py sub/a.c sub/build/a.py
    sub/more/own.py sub/more/build sub/private.py"""
IGNORING = {
    ".gitignore": "\ufeffbuild/\r\n*.log\r\n!keep.log\r\n/top.py\r\ndeep/**/x.c\r\n!\r\n\\#odd\r\n"
    "all/*\r\n!all/in/\r\n!build/back.py\r\nbroken\\\r\n",
    "sub/.gitignore": "!*.log\n/own.py\n# *.c\n",
    **dict.fromkeys(NAMES.split(), ""),
}


def listed(*paths, exclude=()):
    return list(walk.files(paths, exclude))


@pytest.mark.parametrize("start", [".", "sub", "sub/more", "deep", "all"])
def test_the_files_are_those_that_git_does_not_ignore(tree, start):
    tree(IGNORING)
    run(tool("git"), "init", "--quiet")
    tree({".git/info/exclude": "private.py\n"})
    by_git = run("git", "-c", "core.excludesFile=", "ls-files", "-o", "--exclude-standard", start)
    assert sorted(listed(start)) == sorted(by_git.split()) != []


def test_gitignore_holds_without_a_repository_too(tree):
    tree({".gitignore": "b.py", "a.py": "", "b.py": ""})
    assert listed(".") == [".gitignore", "a.py"]


def test_an_ignored_path_is_scanned_when_it_is_named(tree):
    tree({".git/HEAD": "", "env/.gitignore": "*", "env/lib/a.py": "", "env/b.py": ""})
    assert listed(".") == []
    assert listed("env/lib", "env/b.py") == ["env/lib/a.py", "env/b.py"]


def test_a_repository_inside_another_has_only_its_own_patterns(tree):
    tree({".gitignore": "*.c", "a.c": "", "inner/.git": "gitdir: elsewhere", "inner/a.c": ""})
    assert "inner/a.c" in listed(".")
    assert "a.c" not in listed(".")


def test_a_virtualenv_is_entered_only_when_it_is_named(tree):
    tree({"env/pyvenv.cfg": "", "env/a.py": ""})
    assert listed(".") == []
    assert "env/a.py" in listed("env")


def test_links_and_pipes_are_passed_over_but_a_named_link_is_followed(tree):
    tree({"real/a.py": ""})
    Path("real/loop").symlink_to("..")
    Path("linked").symlink_to("real")
    Path("dangling.py").symlink_to("nowhere")
    os.mkfifo("pipe.py")
    assert listed(".") == ["real/a.py"]
    assert listed("linked") == ["linked/a.py"]


def test_a_file_that_is_named_twice_is_listed_once(tree):
    tree({"src/a.py": ""})
    assert listed("src/", "./src/a.py", ".", str(Path("src").resolve())) == ["src/a.py"]


def test_exclude_holds_for_named_files_too(tree):
    tree({"a.py": "", "vendor/a.py": "", "src/a_test.py": ""})
    assert listed(".", "vendor/a.py", exclude=["vendor", "*_test.py"]) == ["a.py"]


def test_a_folder_that_cannot_be_listed_is_skipped(tree, monkeypatch):
    tree({"closed/a.py": "", "open/a.py": ""})
    scandir = os.scandir

    def refusing(folder):
        # Permissions would not stop root.
        if str(folder).endswith("/closed/"):
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    assert listed(".") == [Skipped("closed/", "Cannot list it: Permission denied."), "open/a.py"]


def test_a_path_that_does_not_exist_is_an_error(tree):
    with pytest.raises(InputError, match="scr: no such file or folder"):
        listed("scr")
