import pytest

import tfsession
from tfsession import InputError
from tfsession.core.dialects.environment import relevant
from tfsession.deployments.bindings import typed_variables

SECRET = "s3cr3t"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('export CUDA_VISIBLE_DEVICES="0,1"', {"CUDA_VISIBLE_DEVICES": "0,1"}),
        (
            "A='--a=1 --b' B=2 # C=3\r\n\r\nexport C=; export D=4;",
            {"A": "--a=1 --b", "B": "2", "C": "", "D": "4"},
        ),
        ("A=--a=1 --b\nA2=0, 1", {"A": "--a=1 --b", "A2": "0, 1"}),
        ('A=--a="1" --b', {"A": '--a="1" --b'}),
        ("A = 2\nB=$N\nA=3 \\\n  C=a#b python train.py", {"A": "3", "B": "$N", "C": "a#b"}),
        ('KEY="a\nB=1"\nC=it\'s\nD="x\\"y"', {"KEY": "a\nB=1", "C": "it's", "D": 'x"y'}),
        ('A=""\nB="0",1', {"A": "", "B": "0,1"}),
    ],
)
def test_typed_variables_lose_their_quotes_and_comments(text, expected):
    assert typed_variables(text) == expected


@pytest.mark.parametrize("joint", [" ", ";", "; export ", ",", " # ", "\n", " && "])
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_secret_beside_a_variable_is_dropped(joint, quote):
    text = f"CUDA_VISIBLE_DEVICES={quote}0{joint}API_KEY={SECRET}{quote}"
    (value,) = relevant(typed_variables(text)).values()
    assert value.rstrip(" …") == "0"


def test_misspellings_are_kept_and_other_names_are_not():
    given = {"TF_NUM_INTRA_OP_THREADS": "2", "TF_TOKEN": SECRET, "TF_VAR_password": SECRET}
    assert relevant(given) == {"TF_NUM_INTRA_OP_THREADS": "2"}


def test_a_line_that_sets_nothing_is_refused_without_being_quoted():
    with pytest.raises(InputError, match="line 2") as typed:
        typed_variables(f"A=1\n{SECRET}")
    with pytest.raises(InputError, match="Entry 2") as listed:
        tfsession.compose(env=["A=1", SECRET])
    assert SECRET not in str(typed.value) + str(listed.value)
