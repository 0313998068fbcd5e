"""Input that would take without end, were it followed."""

import pytest

import tfsession

PYTHON, C = "c = tf.ConfigProto()\n", "ConfigProto c;\n"
ALIASES = "".join(f"k{i}: &a [*a, *a, *a, *a, *a, *a]\n" for i in range(40))
REFUSED = {
    "power": (PYTHON + "c.placement_period = 9**9**9", "placement_period"),
    "repeat": (PYTHON + 'c.device_filters.extend(["a"] * 10**9)', "device_filters"),
    "string doubling": (
        PYTHON + 's = "ab"\n' + "s += s\n" * 99 + "c.device_filters.append(s)",
        "device_filters",
    ),
    "self merge": (PYTHON + 'c.device_filters.append("a")\n' + "c.MergeFrom(c)\n" * 99, "limit"),
    "shared string": (
        PYTHON + f's = "{"a" * 200_000}"\n' + "c.device_filters.append(s)\n" * 99,
        "limit",
    ),
    "format doubling": (
        PYTHON + 's = "ab"\n' + 's = "%s%s" % (s, s)\n' * 99 + "c.device_filters.append(s)",
        "device_filters",
    ),
    "macro of many names": (
        C + "#define M(x) " + " ".join(f"a{i}" for i in range(9000)) + "\n" + "M(1);" * 9999,
        "limit",
    ),
    "declared size": ("char b[99999999999] = {56, 1}; TF_SetConfig(o, b, sizeof b, s);", "zeros"),
    "python brackets": (PYTHON + "[" * 5000, "deeper"),
    "python operators": (PYTHON + "x = " + "-" * 20_000 + "1", "deeper"),
    "c brackets": (C + "(" * 5000, "deeper"),
    "c operators": (C + "x = " + "- " * 20_000 + "1;", "deeper"),
    "tokens": (C + "a;" * 100_000, "tokens of code than the limit of 30,000"),
    "python tokens": (PYTHON + "a\n" * 100_000, "tokens of code than the limit of 30,000"),
    "yaml aliases": ("a: &a [x, x]\nb:\n" + ALIASES, "limit"),
    "yaml alias of itself": ("gpu_options: &a\n  experimental: *a", "anchor"),
    "yaml nesting": ("gpu_options:\n  a: " + "[" * 500 + "]" * 500, "deeper"),
    "json nesting": ('{"a":' * 5000 + "1" + "}" * 5000, "deeper"),
    "text nesting": ("gpu_options {" * 5000, "deeper"),
    "size": ("#" * 300_000, "256 KiB"),
    "bytes": ("3801" * 20_000, "limit"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", REFUSED)
def test_runaway_input_is_refused(name):
    text, words = REFUSED[name]
    with pytest.raises(tfsession.InputError, match=words):
        tfsession.read(text)


def test_endless_calls_and_loops_beside_the_config_are_passed_over():
    calls = "".join(f"def f{i + 1}():\n f{i}(); f{i}(); f{i}()\n" for i in range(50))
    loops = "".join(" " * i + "for i in range(30):\n" for i in range(10)) + " " * 10 + "step()\n"
    text = f"{PYTHON}{calls}f50()\n{loops}while True: pass\nc.placement_period = 1"
    assert tfsession.read(text).to_dict() == {"placement_period": 1}


def test_pasted_code_is_not_run(tmp_path):
    marker = tmp_path / "ran"
    tfsession.read(f"{PYTHON}open({str(marker)!r}, 'w').write('x')")
    assert not marker.exists()


def test_long_builder_chain_is_followed():
    text = "ConfigProto.newBuilder()" + '.addDeviceFilters("/job:a")' * 100 + ".build();"
    assert len(tfsession.read(text).to_dict()["device_filters"]) == 100
