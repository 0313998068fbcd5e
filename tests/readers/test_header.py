"""What tfsession's own outputs say about themselves."""

import pytest

import tfsession
from tfsession.readers import header_facts

TITLE = "// RunOptions for TensorFlow 2.4\n"


@pytest.mark.parametrize("to", ["c", "python", "rust", "java"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_header_gives_the_message_and_the_release(to, encoding):
    config = tfsession.compose({"timeout_in_ms": 5000}, message="RunOptions", tf="2.4")
    text = tfsession.render(config, to).decode().replace("\n", "\r\n")
    found = header_facts.find(text.encode(encoding))
    assert (found.message, found.tf, found.context) == ("RunOptions", "2.4", None)


def test_command_gives_the_situation_but_a_quoted_value_does_not():
    command = "--host go --set 'a=b --context server' --cpus 500m --to go"
    found = header_facts.find(f"// Licence\n{TITLE}//\n//   tfsession compose {command}\n")
    assert found == header_facts.Header(
        "RunOptions", "2.4", line=2, to="go", host="go", cpus="500m"
    )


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
    assert header_facts.find(given) is None


def test_reading_for_another_release_gets_a_warning():
    snippet = tfsession.render(tfsession.compose(presets=["gpu-growth"], tf="2.4"), "c")
    assert tfsession.read(snippet, tf="2.4").findings == ()
    (finding,) = tfsession.read(snippet, tf="2.15").findings
    assert (finding.rule, finding.line) == ("other-release", 1)
    assert "for TensorFlow 2.4" in finding.detail


@pytest.mark.parametrize(
    ("options", "rule"),
    [("--context client", "unused-in-context"), ("--to cppflow", "lost-in-host")],
)
def test_check_follows_the_situation_in_the_command(options, rule):
    text = "device_count { key: 'GPU' value: 0 }"
    lines = f"# ConfigProto for TensorFlow 2.15\n#   tfsession compose {options}\n{text}"
    assert tfsession.check(tfsession.read(text, tf="2.15")) == []
    assert [each.rule for each in tfsession.check(tfsession.read(lines, tf="2.15"))] == [rule]
