"""The page rewords advice that was written for the command line."""

import ast
from pathlib import Path

import tfsession
from tfsession.web.page import notes


def strings_of(file):
    nodes = ast.walk(ast.parse(file.read_text(encoding="utf-8")))
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    return [each for each in constants if isinstance(each, str)]


def test_each_reworded_phrase_is_still_in_a_message():
    files = set(Path(tfsession.__file__).parent.rglob("*.py")) - {Path(notes.__file__)}
    said = "\n".join(text for file in files for text in strings_of(file))
    assert [phrase for phrase in notes._PHRASES if phrase not in said] == []


def test_a_preset_is_named_by_its_goal():
    reworded = notes.in_page_words("Use the preset gpu-growth.")
    assert reworded.startswith("Use the goal “")
    assert "gpu-growth" not in reworded
