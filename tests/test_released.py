"""What the releases at commits 0780543, cb3aa94 and 88f2362 wrote, which later ones must honour."""

import base64
import html
import io
import json
import pickle
import re
import sys

import pytest

import tfsession
from tests.support.tools import ROOT, run
from tfsession.cli import main

RELEASED = json.loads((ROOT / "tests/data/released.json").read_text())


@pytest.mark.parametrize("file", RELEASED["files"], ids=lambda x: f"{x['format']}-{x['message']}")
def test_a_stored_file_opens_whole(file):
    data = file["text"] if "text" in file else base64.b64decode(file["base64"])
    config = tfsession.read(data, message=file["message"], tf=file["tf"])
    assert bytes(config).hex() == file["hex"]
    assert [each for each in config.findings if each.severity != "note"] == []


@pytest.mark.parametrize("stored", RELEASED["pickles"], ids=lambda x: x["hex"])
def test_a_pickled_config_opens_whole_and_works(stored):
    config = pickle.loads(base64.b64decode(stored["base64"]))
    assert (config.message, config.tf) == (stored["message"], stored["tf"])
    assert tfsession.render(config, "hex").decode().strip() == stored["hex"]
    assert [each.rule for each in tfsession.check(config)] == stored["rules"]
    assert config.form == stored.get("form", config.form)
    assert config.to_dict() == stored.get("data", config.to_dict())
    lines = [each.line for each in tfsession.check(config)]
    assert lines == stored.get("lines", lines)

    again = pickle.loads(pickle.dumps(config))
    assert (again, again.original, again.to_dict()) == (config, config.original, config.to_dict())
    assert tfsession.check(again) == tfsession.check(config)
    assert tfsession.render(again, "c", force=True) == tfsession.render(config, "c", force=True)


def test_a_new_pickle_names_one_public_function_and_holds_no_input():
    config = tfsession.read("# my note\nsession:\n  intra_op_parallelism_threads: 2\n")
    named = []

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            named.append(f"{module}.{name}")
            return super().find_class(module, name)

    data = pickle.dumps(config)
    assert config.findings and Noting(io.BytesIO(data)).load().findings == config.findings
    assert named == ["tfsession.restore"]
    assert b"my note" not in data


def test_an_old_pickle_opens_in_a_process_that_has_not_imported_tfsession():
    stored = RELEASED["pickles"][-1]
    program = "import pickle, sys; print(bytes(pickle.load(sys.stdin.buffer)).hex())"
    output = run(
        sys.executable, "-c", program, input=base64.b64decode(stored["base64"]), text=False
    )
    assert output.decode().strip() == stored["hex"]


@pytest.mark.parametrize("link", RELEASED["links"], ids=lambda x: x["query"][:30])
def test_a_link_gives_the_same_bytes_in_the_api_and_on_the_page(link, client):
    answer = client.get(f"/api/v1/compose/{link['message']}?{link['query']}")
    assert answer.content.hex() == link["hex"]
    page = client.get(f"/?message={link['message']}&{link['query']}&to=hex")
    assert re.search(rf">\s*{link['hex']}\s*<", html.unescape(page.text))


@pytest.mark.parametrize("call", RELEASED["commands"], ids=lambda x: " ".join(x["words"])[:40])
def test_a_command_prints_and_exits_as_before(call, capsys):
    assert main(call["words"]) == call["status"]
    output = capsys.readouterr().out
    if "--json" in call["words"]:
        assert still_has(json.loads(output), json.loads(call["output"]))
    else:
        assert output == call["output"]


def still_has(now, then):
    """Compare JSON, whose objects may have gained keys."""
    if isinstance(then, dict):
        return all(still_has(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return all(still_has(*pair) for pair in zip(now, then, strict=True))
    return now == then


def test_the_library_takes_its_released_keywords():
    config = tfsession.compose(
        {"use_per_session_threads": False},
        presets=["gpu-growth"],
        values=["placement_period=0"],
        message="ConfigProto",
        tf="2.15",
        context="client",
        force=False,
    )
    found = tfsession.check(config, session=None, context="local")
    assert (tfsession.render(config, "hex", variables=(), force=False), found) == (
        b"32022001\n",
        [],
    )


def test_render_writes_for_the_context_that_the_config_was_composed_for():
    config = tfsession.compose(values=["device_count[CPU]=0"], context="client")
    command = re.search("tfsession compose .*", tfsession.render(config, "c").decode())[0]
    assert "--context client" in command
    assert "--force" not in command
    assert b"--force" in tfsession.render(config, "c", context="local")
