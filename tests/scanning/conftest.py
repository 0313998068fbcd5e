import subprocess

import pytest

from tests.support.servers import TFSESSION


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """Write files, given as text or bytes by their paths, into the working folder."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            file = tmp_path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)

    return write


@pytest.fixture
def scan(tmp_path):
    """Run the command, and give its status, its output and its messages."""

    def run(*words, given=""):
        command = [*TFSESSION, "scan", *words]
        done = subprocess.run(command, input=given, capture_output=True, text=True, cwd=tmp_path)
        assert "Traceback" not in done.stderr
        return done.returncode, done.stdout, done.stderr

    return run
