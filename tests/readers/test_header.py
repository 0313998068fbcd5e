"""What tfsession's own outputs say about themselves."""

import pytest

import tfsession
from tfsession.readers import header

TITLE = "// RunOptions for TensorFlow 2.4\n"


@pytest.mark.parametrize("to", ["c", "python", "rust", "java"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_header_gives_the_message_and_the_release(to, encoding):
    config = tfsession.compose({"timeout_in_ms": 5000}, message="RunOptions", tf="2.4")
    text = tfsession.render(config, to).decode().replace("\n", "\r\n")
    found = header.find(text.encode(encoding))
    assert (found.message, found.tf, found.context) == ("RunOptions", "2.4", None)


def test_command_gives_the_situation_but_a_quoted_value_does_not():
    command = "--host go --set 'a=b --context server' --cpus 500m --to go"
    found = header.find(f"// Licence\n{TITLE}//\n//   tfsession compose {command}\n")
    assert found == header.Header("RunOptions", "2.4", line=2, host="go", cpus="500m")


@pytest.mark.parametrize(
    "given",
    [
        b"\x10\x04",
        "// Bindings for TensorFlow 2.4\n",
        'device_filters: "// RunOptions for TensorFlow 2.4"',
        TITLE + TITLE.replace("2.4", "2.9"),
    ],
)
def test_other_inputs_have_no_header(given):
    assert header.find(given) is None
