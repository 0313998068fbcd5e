import os
import random
from pathlib import Path

import pytest

from tests.support.tools import run, tool
from tfsession import InputError
from tfsession.scanning import Scan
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
    tree = Scan(paths, exclude=exclude).tree
    return [*tree.files, *tree.skipped]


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


@pytest.mark.parametrize("pattern", ["vendor/", "/vendor", "vendor/*.py", "{}/vendor"])
def test_exclude_counts_from_a_folder_that_is_scanned_from_elsewhere(tree, monkeypatch, pattern):
    tree({"build/app/a.py": "", "build/app/vendor/a.py": "", "elsewhere/a.py": ""})
    app = Path("build/app").resolve()
    monkeypatch.chdir("elsewhere")
    assert listed(str(app), exclude=["build", pattern.format(app)]) == [f"{app}/a.py"]


def test_a_folder_that_cannot_be_listed_is_skipped(tree, monkeypatch):
    tree({"closed/a.py": "", "open/a.py": ""})
    scandir = os.scandir

    def refusing(folder):
        # Permissions would not stop root.
        if str(folder).endswith("/closed/"):
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    assert listed(".") == ["open/a.py", Skipped("closed/", "Cannot list it: Permission denied.")]


def test_a_path_that_does_not_exist_is_an_error(tree):
    with pytest.raises(InputError, match="scr: no such file or folder"):
        listed("scr")


WORDS = [
    "a",
    "b",
    "ab",
    "a.py",
    "b.py",
    "1n.py",
    "s",
    "A",
    "a b",
    "#a",
    "!a",
    "[a]",
    "é",
    "a-",
    "*",
]
GLOBS = [
    *WORDS,
    *("*", "*", "**", "**", "***", "?", "??", "*.py", "a*", "*b*", "a**b", "*.*", "[ab]", "[!a]"),
    *("[^a]*", "[a-c].py", "[c-a]", "[]a]", "[a-]*", "[[:digit:]]n.py", "[[:upper:][:digit:]]*"),
    *("[[:odd:]]", "[a", r"\#a", r"\!a", r"\[a]", r"\*", r"a\ b", "a ", "a\\", "", r"[\]a]"),
]


def random_tree(chance):
    def path(words):
        return "/".join(chance.choices(words, k=chance.choice((1, 1, 2, 2, 3, 4))))

    def line():
        before, after = chance.choice(("", "", "/", "!", "!", "!/")), chance.choice(("", "", "/"))
        return before + path(GLOBS) + after

    names = {path(WORDS) for _ in range(80)}
    folders = {str(each) for name in names for each in Path(name).parents}
    files = dict.fromkeys(sorted(names - folders), "")
    for folder in (".", *chance.sample(sorted(folders), 5)):
        files[f"{folder}/.gitignore"] = "\n".join(line() for _ in range(chance.randint(1, 10)))
    return files, line()


def kept_by_git(*paths):
    command = ("git", "--literal-pathspecs", "ls-files", "-zco", "--exclude-standard", *paths)
    return sorted(run(*command).split("\0")[:-1])


@pytest.mark.parametrize("seed", range(40))
def test_generated_trees_give_the_files_of_git_ls_files(tree, seed):
    chance = random.Random(seed)
    files, excluded = random_tree(chance)
    tree(files)
    run(tool("git"), "init", "-q", f"--object-format={chance.choice(('sha1', 'sha256'))}")
    tree({".git/info/exclude": excluded})
    for options in (["-f"], ["-f", "--intent-to-add"])[: chance.randint(1, 2)]:
        run("git", "--literal-pathspecs", "add", *options, "--", *chance.sample(list(files), 6))
    layout = chance.choice(("--index-version=4", "--split-index", "--refresh"))
    run("git", "update-index", "-q", *layout.split("="))
    assert sorted(listed(".")) == kept_by_git()


@pytest.mark.parametrize(
    "lines", ["*\n!*/\n!*.py", "s/**\n!s/b.py", "s/**/", "s\n!s/b.py", "**/t/*\n!c.py"]
)
def test_an_allow_list_holds_as_in_git(tree, lines):
    tree({".gitignore": lines, "a.py": "", "s/b.py": "", "s/t/c.py": "", "s/t/d.c": ""})
    run(tool("git"), "init", "-q")
    assert sorted(listed(".")) == kept_by_git()


def test_tracked_files_are_found_in_a_worktree_and_without_running_anything(tree, monkeypatch):
    long = "build/" + "x" * 200
    tree({"main/.gitignore": "build", f"main/{long}": "", "main/build/z/pyvenv.cfg": ""})
    git = (tool("git"), "-C", "main", "-c", "user.name=a", "-c", "user.email=a@localhost")
    for words in ("init -q", "config index.version 4", "add -f .", "commit -qm Add"):
        run(*git, *words.split())
    run(*git, "worktree", "add", "../other")
    run(*git, "config", "core.fsmonitor", f"touch {Path('ran').resolve()}")
    tree({"other/build/new.py": "", "other/b.py": "", "main/.git/info/exclude": "b.py"})
    monkeypatch.setenv("PATH", "")
    assert listed("other") == ["other/.gitignore", f"other/{long}", "other/build/z/pyvenv.cfg"]
    assert not Path("ran").exists()


def test_the_user_s_own_ignore_file_holds(tree, monkeypatch, tmp_path):
    tree({"home/git/ignore": "a.py", "home/mine": "b.py", "r/a.py": "", "r/b.py": ""})
    tree({"r/.git/HEAD": ""})
    for name in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    assert listed("r") == ["r/b.py"]
    tree({"home/.gitconfig": '[core]\n  excludesFile = "~/mine" # everywhere\n'})
    assert listed("r") == ["r/a.py"]


@pytest.mark.parametrize("index", [b"", b"DIRC\0\0\0\2\xff\xff\xff\xff", b"DIRC\0\0\0\5\0\0\0\0"])
def test_an_index_that_cannot_be_read_is_reported(tree, index):
    tree({".git/index": index, "a.py": ""})
    file, skipped = listed(".")
    assert (file, skipped.file) == ("a.py", ".git")


def test_a_pattern_with_many_stars_does_not_hang(tree):
    deep = "a/" * 60 + "a" * 200
    tree({".gitignore": "*a" * 40 + "*b\n" + "**/a/" * 30 + "b", deep: ""})
    assert deep in listed(".")


def test_a_reference_is_followed_only_within_what_is_scanned(tree):
    tree({"app/.env": "A=1\r\n", "app/sub/a": "", "apple/.env": "B=2", "secret": "C=3"})
    Path("app/link").symlink_to("../secret")
    Path("app/out").symlink_to("../apple")
    Path("app/loop").symlink_to("loop")
    os.mkfifo("app/pipe")
    checkout = Scan(["app"]).tree
    assert checkout.read("app/sub/../.env") == "A=1\n"
    outside = [
        "app/../secret",
        "app/link",
        "app/out/.env",
        "apple/.env",
        os.path.realpath("secret"),
    ]
    for file in (*outside, "app/loop", "app/pipe", "app/sub", "app/none", "app/\0"):
        assert checkout.read(file) is None
