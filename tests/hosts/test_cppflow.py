"""The cppflow snippet, with a stand-in whose model takes no config, on a real libtensorflow."""

import os

import pytest

from tests.support.hosts import LIBRARY_RELEASE, compile_host, fake_cores
from tests.support.tools import run
from tests.writers.cases import for_model
from tests.writers.compilers import STAND_INS
from tests.writers.languages import WARNINGS, example

MAIN = """
#include <cstdio>
#include <memory>
#include "count_threads.h"

int main() {
  LOAD;
  std::printf("%d", count_threads());
}
"""


def threads(snippet, statements, folder):
    source = snippet + MAIN.replace("LOAD", statements)
    host = compile_host(source, folder, "-std=c++17", *WARNINGS, f"-I{STAND_INS}", language="c++")
    return int(run(host, env=os.environ | fake_cores(64, folder)))


@pytest.mark.parametrize("name", ["saved", "frozen.pb"])
def test_both_thread_counts_reach_a_model(name, models, tmp_path):
    snippet = for_model(models / name, "cppflow", presets=["latency:cores=2"], tf=LIBRARY_RELEASE)
    assert threads(snippet, "load_model()", tmp_path) < 20


def test_the_example_of_a_function_does_as_much(models, tmp_path):
    variables = ["intra_op_parallelism_threads", "inter_op_parallelism_threads"]
    snippet = for_model(models / "saved", "cppflow", variables=variables, tf=LIBRARY_RELEASE)
    assert threads(snippet, example(snippet, "2, 2") + "\nload_model()", tmp_path) < 20
