"""What the release at commit 0780543 wrote or answered, which every later one must honour."""

import base64
import html
import json
import pickle
import re

import pytest

import tfsession
from tests.support.tools import ROOT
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
    assert pickle.loads(pickle.dumps(config)).findings == config.findings


@pytest.mark.parametrize("link", RELEASED["links"], ids=lambda x: x["query"][:30])
def test_a_link_gives_the_same_bytes_in_the_api_and_on_the_page(link, client):
    answer = client.get(f"/api/v1/compose/{link['message']}?{link['query']}")
    assert answer.content.hex() == link["hex"]
    page = client.get(f"/?message={link['message']}&{link['query']}&to=hex")
    assert re.search(rf">\s*{link['hex']}\s*<", html.unescape(page.text))


@pytest.mark.parametrize("call", RELEASED["commands"], ids=lambda x: " ".join(x["words"])[:40])
def test_a_command_prints_and_exits_as_before(call, capsys):
    assert (main(call["words"]), capsys.readouterr().out) == (call["status"], call["output"])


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
    assert tfsession.Finding("a", "note", "", "b", "c").fix == "c"


def test_render_writes_for_the_context_that_the_config_was_composed_for():
    config = tfsession.compose(values=["device_count[CPU]=0"], context="client")
    command = re.search("tfsession compose .*", tfsession.render(config, "c").decode())[0]
    assert "--context client" in command
    assert "--force" not in command
    assert b"--force" in tfsession.render(config, "c", context="local")
