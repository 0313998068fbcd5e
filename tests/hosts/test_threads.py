"""The threads of a C host on a machine with 64 cores."""

import os

import tfsession
from tests.support.hosts import LIBRARY_RELEASE, compile_host, fake_cores
from tests.support.tools import run

CORES = 64
MAIN = """
#include <stdio.h>
#include "count_threads.h"

int main(void) {
    TF_Status *status = TF_NewStatus();
    TF_NewSession(TF_NewGraph(), new_session_options(status), status);
    printf("%d", count_threads());
    return TF_GetCode(status);
}
"""


def threads(folder, *values, presets=()):
    config = tfsession.compose(values=values, presets=presets, tf=LIBRARY_RELEASE)
    host = compile_host(tfsession.render(config, "c").decode() + MAIN, folder)
    return int(run(host, env=os.environ | fake_cores(CORES, folder)))


def test_without_settings_both_pools_have_a_thread_for_each_core(tmp_path):
    assert threads(tmp_path) > 2 * CORES


def test_a_thread_preset_leaves_a_handful_of_threads(tmp_path):
    assert threads(tmp_path, presets=["latency:cores=2"]) < 10


def test_each_pool_gets_the_threads_that_the_config_asks_for(tmp_path):
    def with_pools(intra, inter):
        values = f"intra_op_parallelism_threads={intra}", f"inter_op_parallelism_threads={inter}"
        return threads(tmp_path, *values)

    fewest = with_pools(2, 2)
    assert with_pools(9, 2) == fewest + 7
    assert with_pools(2, 5) == fewest + 3
