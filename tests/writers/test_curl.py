import os
import socket
import threading

import pytest
import uvicorn

import tfsession
from tests.support.random_configs import AWKWARD_STRINGS, random_config
from tests.support.tools import run, tool
from tests.writers.cases import compose
from tfsession import writers
from tfsession.web import create_app
from tfsession.writers.job import Job


@pytest.fixture(scope="module")
def service_url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(), log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


@pytest.mark.parametrize(
    "config",
    [
        compose(),
        compose("device_count[GPU]=0", tf="1.15"),
        compose(*(f"device_filters={text}" for text in AWKWARD_STRINGS)),
        tfsession.read("1004c03e07", form="hex"),
        tfsession.read("320909010000000000f8ff", form="hex"),  # A NaN that JSON cannot spell.
        compose(message="RegisterGraphRequest"),
        *(random_config(1, message) for message in ("RunOptions", "RegisterGraphRequest")),
    ],
)
def test_the_command_fetches_the_same_bytes(config, service_url, tmp_path):
    tool("curl")
    script = writers.write(
        Job(config, force=True, service_url=service_url), "curl", False
    ).data.decode()
    run("sh", "-c", script, cwd=tmp_path, env=os.environ | {"no_proxy": "127.0.0.1"})
    (file,) = tmp_path.iterdir()
    assert file.read_bytes() == bytes(config)
