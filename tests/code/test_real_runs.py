"""Programs are really run, and no value that was read as certain may be wrong.

Some are random, and TFSESSION_PROGRAMS says how many. Those in tricky_*.txt and in
tests/data/programs.json are model-written, to mislead a reader.
"""

import json
import os
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

import tfsession
from tests.code import programs
from tests.support.tools import ROOT, run, tool
from tfsession.code.languages import LANGUAGES
from tfsession.code.sites import all_sites
from tfsession.core import paths
from tfsession.core.config import source_of, walk
from tfsession.core.schema.types import message_type, type_in

pytestmark = pytest.mark.slow

COUNT = int(os.environ.get("TFSESSION_PROGRAMS", "150"))
CONFIG = message_type("ConfigProto")
# Each program is run in these ways. `outside(n)` gives (n * way + way) % 10.
WAYS = (1, 3, 4, 7)
HOST = """
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
typedef int TF_SessionOptions, TF_Status;
static int way;
static int outside(int n) { return (n * way + way) % 10; }
static void TF_SetConfig(int *options, const void *data, size_t size, int *status) {
    for (size_t i = 0; i < size; i++) printf("%02x", ((const uint8_t *)data)[i]);
    puts("");
}
"""


def values(data):
    """Spell the values that TensorFlow sees, without those that are defaults."""
    leaves = walk.leaves(CONFIG, CONFIG.stated.FromString(bytes(data)))
    return {x.path: x.text for x in leaves if x.value or (x.path[-1] == "]" and x.value == 0)}


def assert_right(config, doubtful, results, text):
    for result in results:
        read, real = values(config), values(result)
        wrong = [path for path in {*read, *real} if read.get(path) != real.get(path)]
        silent = [path for path in wrong if not any(paths.within(path, x) for x in doubtful)]
        assert not silent, f"{silent}: read {read}, really {real}, in\n{text}"


def count_certain(language, text, results):
    """Check a program as a file and as a paste, and count the values that were certain."""
    found = [each for each in all_sites(text, LANGUAGES[language]) if each.name == "config"]
    assert len(found) == 1, text
    config = found[0].config
    assert not found[0].problems, text
    assert_right(config, [gap.path for gap in source_of(config).gaps], results, text)
    try:
        pasted = tfsession.read(text, form=language)
    except tfsession.InputError:
        return len(values(config))
    assert_right(pasted, [], results, text)
    return len(values(config))


def run_python(text, way):
    """Run a program with protobuf's own classes, and give the bytes that its session gets."""
    given = []
    gpu_options = type_in("tensorflow.GPUOptions", CONFIG.release).plain
    tf = SimpleNamespace(ConfigProto=CONFIG.plain, GPUOptions=gpu_options)
    tf.Session = lambda config: given.append(config and config.SerializeToString())
    exec(text, {"tf": tf, "outside": lambda n: (n * way + way) % 10, "__name__": "__main__"})
    return given[0]


def test_no_certain_value_of_a_python_program_is_wrong():
    certain = 0
    for seed in range(COUNT):
        text = programs.Python(seed).program()
        try:
            results = [run_python(text, way) for way in WAYS]
        except (TypeError, ValueError):
            # protobuf refuses a value, so no session is made.
            continue
        certain += count_certain("python", text, results)
    assert certain > COUNT / 5


def test_no_certain_value_of_a_c_program_is_wrong(tmp_path):
    texts = [programs.C(seed).program() for seed in range(COUNT)]
    globals_ = r"\b(LIMIT|shared|helper|pick|fill|bump|run)\b"
    renamed = [re.sub(globals_, rf"\g<1>{index}", text) for index, text in enumerate(texts)]
    calls = "".join(f"run{index}(0, 0);" for index in range(COUNT))
    main = f"int main(int count, char **words) {{ way = atoi(words[1]); {calls} }}"
    (tmp_path / "all.c").write_text(HOST + "".join(renamed) + main)
    run(tool("gcc"), "-w", "-fwrapv", "all.c", cwd=tmp_path)
    runs = [run(tmp_path / "a.out", way) for way in WAYS]
    certain = 0
    for text, *results in zip(texts, *map(str.split, runs), strict=True):
        certain += count_certain("c", text, list(map(bytes.fromhex, results)))
    assert certain > COUNT / 5


def tricky(name):
    return (Path(__file__).parent / name).read_text(encoding="utf-8").split("---\n")


def is_misread(text, really):
    """`really` is None if the session gets no config, which a warning must then say."""
    try:
        config = tfsession.read(text)
    except tfsession.InputError:
        return False
    if really is None:
        return all(each.rule != "config-reaches-no-session" for each in config.findings)
    return values(config) != values(really)


def test_no_tricky_python_program_is_misread():
    session = r"tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=\1))"
    texts = [re.sub(r"THREADS\((.*)\)", session, each) for each in tricky("tricky_python.txt")]
    assert [each for each in texts if is_misread(each, run_python(each, 1))] == []


def test_no_tricky_cpp_program_is_misread(tmp_path):
    array = r"uint8_t config[] = {0x10, (uint8_t)(\1)};\nTAKE(config, sizeof(config));"
    texts = [re.sub(r"THREADS\((.*)\)", array, each) for each in tricky("tricky_cpp.txt")]
    texts = [re.sub(r"TAKE\((.*)\);", r"TF_SetConfig(NULL, \1, NULL);", each) for each in texts]
    headers = ("algorithm", "array", "sstream", "string", "tuple", "vector")
    code = HOST + "".join(f"#include <{each}>\n" for each in headers)
    code += "".join(f"void run{index}() {{\n{text}\n}}\n" for index, text in enumerate(texts))
    code += "int main() {" + "".join(f"run{index}();" for index in range(len(texts))) + "}"
    (tmp_path / "all.cc").write_text(code)
    run(tool("g++"), "-w", "-fpermissive", "-Wno-narrowing", "all.cc", cwd=tmp_path)
    results = map(bytes.fromhex, run(tmp_path / "a.out").splitlines())
    pairs = zip(texts, results, strict=True)
    assert [text for text, really in pairs if is_misread(text, really)] == []


RECORDED = json.loads((ROOT / "tests/data/programs.json").read_text())
# These need no call, loop or pointer to be followed, so they must be read.
DECIDED = (
    *("cpp-static-cast", "c-memcpy-float-arith", "py-mergefrom-default", "cpp-merge-default"),
    *("cpp-sub-copy", "cpp-assign-copy", "c-if-scope", "cpp-shadow", "py-class-attr-shadow"),
)


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["id"])
def test_recorded_program_is_read_rightly_or_left_open(case):
    really = case["really"] and bytes.fromhex(case["really"])
    assert not is_misread(case["input"], really)
    if case["id"] in DECIDED:
        assert bytes(tfsession.read(case["input"])) == really
