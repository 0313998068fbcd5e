import pytest

from tfsession.scanning.silence import Silence


@pytest.mark.parametrize(
    ("text", "silenced"),
    [
        ("HERE  # tfsession: ignore[set-twice]", True),
        ("HERE  # noqa  #tfsession:ignore [other, Set-Twice] as measured", True),
        ("HERE; /* tfsession: ignore */", True),
        ("  // tfsession: ignore[set-twice]\nHERE", True),
        ("# tfsession: ignore\nserver \\\n  --port=1 \\\n  HERE", True),
        ("HERE  # tfsession: ignore[set]", False),
        ("HERE  # tfsession: ignore[]", False),
        ("HERE  # tfsession: ignored", False),
        ("HERE = 'tfsession: ignore'", False),
        ("other  # tfsession: ignore\nHERE", False),
        ("# tfsession: ignore\n\nHERE", False),
        ("HERE\n# tfsession: ignore", False),
    ],
)
def test_a_comment_silences_the_rules_that_it_names_on_its_line(text, silenced):
    line = text[: text.index("HERE")].count("\n") + 1
    assert Silence(text.split("\n")).covers("set-twice", line) is silenced
