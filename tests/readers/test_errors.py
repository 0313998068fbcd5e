"""An error names the cause of a failure, and shows nothing that may be a secret."""

import base64
import json

import pytest

import tfsession
from tfsession.readers import FORMS

SECRET = "s3cr3tTOKEN"
OTHER_FILES = [
    f"DB_PASSWORD={SECRET}\nOTHER=2\n",
    f"password: {SECRET} {SECRET}\n",
    f"password: *{SECRET}\nuser:\n  name: a\n",
    f"password: !{SECRET}\nuser:\n  name: a\n",
    f'user "{SECRET}"\n',
    f'{{"password": {SECRET}}}',
    f"allow_soft_placement=true\ntoken is {SECRET}!\n=",
    f"ffmpeg -vf dnn_x=sess_config={SECRET} rtmp://host/{SECRET}",
    f'"\x0b{SECRET}\xff',
    base64.b64encode(f"{SECRET} and more".encode()).decode(),
]


def error_of(given, **options):
    with pytest.raises(tfsession.InputError) as error:
        tfsession.read(given, **options)
    return str(error.value)


@pytest.mark.parametrize("text", OTHER_FILES)
def test_no_error_quotes_another_file(text):
    forms = ("binary", "json", "paths", "ffmpeg", "hex", "base64", "yaml", "text")
    assert set(forms) <= set(FORMS)
    for form in (None, *forms):
        try:
            tfsession.read(text.encode("latin-1"), form=form)
        except tfsession.InputError as error:
            assert SECRET[1:] not in str(error), form


@pytest.mark.parametrize(
    "log",
    [
        "2024-01-31 12:00:00.123456: I tensorflow/core/platform/cpu_feature_guard.cc:182] Hello",
        "2024-01-31 12:00:00",
        "\x1b[32m2024/01/31T12:00:00\x1b[0m shape = [16, 4]",
        "E0131 12:00:00.1 7 main.cc:3] got {0x10, 0x04}",
        # These 50 bytes are also a GPUOptions with its tag and length, `2` and `0`.
        "2024-01-31 12:00:00.123456: F started the servers\n",
    ],
)
def test_a_log_that_starts_with_a_date_is_never_taken_for_bytes(log):
    assert "This is a log" in error_of(log.encode())


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize(
    "text",
    [
        "# für 日本\nintra_op_parallelism_threads: 4\n",
        '{"intra_op_parallelism_threads": 4}',
        "c = tf.ConfigProto(intra_op_parallelism_threads=4)  # é\r\n",
        "1004",
    ],
)
def test_wide_text_without_a_mark_is_read(text, encoding):
    assert bytes(tfsession.read(text.encode(encoding))) == b"\x10\x04"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
@pytest.mark.parametrize("digits", ["1004", "32022001", "0a070a034750551000", "10c801"])
def test_bytes_that_powershell_saved_as_text_are_named(digits, encoding):
    saved = "".join(f"{line}\r\n" for line in bytes.fromhex(digits).decode("cp437").split("\n"))
    assert "PowerShell" in error_of(saved.encode(encoding))


def test_a_notebook_is_named():
    assert "This is a notebook" in error_of(json.dumps({"cells": [], "nbformat": 4}))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"device_filters": ["a",]}', "JSON: a comma follows the last item"),
        ('{"device_filters": [] // none\n}', "JSON: it has a comment"),
        ('{"allow_soft_placement": 1.5}', "1.5 is not a boolean"),
    ],
)
def test_an_error_in_json_names_its_own_cause(text, cause):
    assert cause in error_of(text, form="json")
