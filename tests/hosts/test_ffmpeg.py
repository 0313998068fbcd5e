"""A real FFmpeg with the TensorFlow backend, on a graph that halves every value of a frame."""

import shutil
import subprocess

import pytest

from tests.support.hosts import LIBRARY_RELEASE, ffmpeg
from tests.writers.cases import for_model

FRAME = bytes([200, 100, 50]) * 16
HALVED = bytes([100, 50, 25]) * 16


def filtered(model, preset, to="ffmpeg"):
    text = for_model(model, to, presets=[preset], tf=LIBRARY_RELEASE).strip()
    raw = ("-f", "rawvideo", "-pixel_format", "rgb24", "-video_size", "4x4")
    command = [ffmpeg(), "-loglevel", "error", *raw, "-i", "-", "-vf", text, "-f", "rawvideo", "-"]
    return subprocess.run(command, input=FRAME, capture_output=True, timeout=300, cwd=model.parent)


def test_the_filter_runs_the_model(models):
    assert filtered(models / "halve.pb", "gpu-growth").stdout == HALVED


def test_cpu_only_rescues_a_graph_that_is_pinned_to_a_gpu(models):
    assert filtered(models / "pinned.pb", "cpu-only").stdout == HALVED
    without = filtered(models / "pinned.pb", "single-thread")
    assert without.stdout == b""
    assert b"/device:GPU:0" in without.stderr


def test_the_other_byte_order_is_refused(models):
    result = filtered(models / "halve.pb", "gpu-growth", "ffmpeg-reversed")
    assert b"Failed to set config" in result.stderr


@pytest.mark.parametrize("name", ["a:b=c,d;[e].pb", 'it\'s \\ "é" %d.pb', " x .pb "])
def test_a_path_stays_a_path(name, models, tmp_path):
    shutil.copy(models / "halve.pb", tmp_path / name)
    assert filtered(tmp_path / name, "gpu-growth").stdout == HALVED
