"""Telling the forms apart, and naming one."""

import pickle
import subprocess
import sys

import pytest

import tfsession
from tfsession import readers
from tfsession.core.config import source_of
from tfsession.core.schema.releases import NEWEST
from tfsession.core.schema.types import type_in

SAMPLES = {
    "delimited": b"\x028\x01",
    "binary": b"8\x01",
    "log": "{'_session_config': allow_soft_placement: true\n, '_master': ''}",
    "json": '{"allowSoftPlacement": true}',
    "serving-platform": "session_config { allow_soft_placement: true }",
    "configmap": "kind: ConfigMap\ndata:\n  s.pbtxt: 'allow_soft_placement: true'",
    "paths": "allow_soft_placement=true",
    "scala": "SessionConfig(allowSoftPlacement = Some(true))",
    "python": "tf.ConfigProto(allow_soft_placement=True)",
    "builder": "new ConfigProto { AllowSoftPlacement = true };",
    "ffmpeg-reversed": "sess_config=0x0138",
    "ffmpeg": "sess_config=0x3801",
    "hex": "3801",
    "base64": "OAE=",
    "literal": "{0x38, 0x01}",
    "yaml": "---\nallow_soft_placement: true",
    "text": "allow_soft_placement: true",
}
THREAD_SAMPLES = {
    "serving-flags": "--tensorflow_intra_op_parallelism=2",
    "env": "TF_NUM_INTRAOP_THREADS=2",
}
DETECTED = SAMPLES | THREAD_SAMPLES


@pytest.mark.parametrize("form", SAMPLES)
def test_each_form_is_detected_and_can_be_named(form):
    languages = {each.name for each in readers.pasted_code.NAMED_LANGUAGES}
    assert readers.FORMS.keys() == {*SAMPLES, *THREAD_SAMPLES, "serving-batching", *languages}
    for named in (None, form):
        config = tfsession.read(SAMPLES[form], form=named)
        assert (config.form, bytes(config)) == (form, b"8\x01")


@pytest.mark.parametrize("form", THREAD_SAMPLES)
def test_each_form_for_a_few_fields_is_detected_and_can_be_named(form):
    for named in (None, form):
        config = tfsession.read(THREAD_SAMPLES[form], form=named)
        assert (config.form, bytes(config)) == (form, b"\x10\x02")


def test_unknown_form_is_refused_with_the_nearest():
    with pytest.raises(tfsession.InputError, match="Did you mean yaml"):
        tfsession.read("", form="yml")


@pytest.mark.parametrize("given", ["", b"", "\n", b" \r\n", "# nothing\n", "{}", b"\x00"])
def test_empty_input_is_the_empty_config(given):
    assert bytes(tfsession.read(given)) == b""


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"(\n", "ConfigProto"),
        (b"(0", "ConfigProto"),
        (b"(\x008\x00", "ConfigProto"),
        (b'"\x0a/job:train', "ConfigProto"),
        (b"\n\ninput_ab:0", "CallableOptions"),
        (b"\n#" + b"x" * 35, "CallableOptions"),
        (b"8\x01\xf8\x07\x01", "ConfigProto"),
        (b"(\nx\n", "ConfigProto"),
    ],
)
def test_binary_is_read_as_it_is_even_if_printable_or_unknown(data, message):
    config = tfsession.read(data, message=message)
    assert (config.form, config.original) == ("binary", data)


def test_text_that_parses_as_binary_by_chance_is_text():
    quoted = b'"' + b"3801" * 12 + b'"\n\n\n'
    assert tfsession.read(quoted, form="binary").findings == ()
    assert tfsession.read(quoted).to_dict() == {"allow_soft_placement": True}


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b'"(/job:ps', "truncated"),
        (b"X\xe0", "cut off"),
        (b"8\x01\n", "line end"),
        (b"\r\n\x07\r\n\x03GPU\x10\x00", "binary mode"),
        (b'"\x02\xff\xfe', "not UTF-8"),
    ],
)
def test_broken_binary_gets_a_diagnosis_of_its_bytes(data, words):
    with pytest.raises(tfsession.InputError, match=words) as raised:
        tfsession.read(data)
    assert raised.value.problems[0].offset is not None


@pytest.mark.parametrize(
    "text",
    [
        "# mémoire\nallow_soft_placement: true",
        "---\nallow_soft_placement: true  # mémoire",
        "# mémoire\nallow_soft_placement=true",
        "# mémoire\nc = tf.ConfigProto(allow_soft_placement=True)",
        "// mémoire\nuint8_t c[] = {0x38, 0x01};",
    ],
)
def test_comment_in_an_old_encoding_is_passed_over(text):
    assert bytes(tfsession.read(text.encode("cp1252"))) == b"8\x01"


@pytest.mark.parametrize(
    "text",
    [
        'device_filters: "/job:mémoire"',
        "device_filters:\n- /job:mémoire",
        '{"device_filters": ["/job:mémoire"]}',
        "device_filters=/job:mémoire",
    ],
)
def test_value_in_an_old_encoding_is_told_to_use_utf8(text):
    with pytest.raises(tfsession.InputError, match="Save it as UTF-8"):
        tfsession.read(text.encode("cp1252"))


def test_field_of_a_later_release_is_kept_and_named():
    data = bytes(tfsession.compose({"share_cluster_devices_in_session": True}))
    newer = bytes(tfsession.compose({"experimental": {"use_tfrt": True}}, force=True))
    config = tfsession.read(data + newer, tf="1.15")
    assert len(bytes(config)) == len(data + newer)
    assert any("use_tfrt in 2." in each.fix for each in config.findings)


def test_original_holds_the_bytes_as_the_code_had_them():
    assert tfsession.read("char c[] = {0x38, 1, 0x10, 0};").original == b"8\x01\x10\x00"
    assert tfsession.read(SAMPLES["python"]).original is None


def test_a_type_that_only_fills_a_field_is_read_as_binary_or_text():
    graph = type_in("tensorflow.GraphDef", NEWEST)
    text = 'node { name: "tf.ConfigProto() sess_config=0x38" op: "NoOp" }'
    from_text = readers.read(text.encode(), graph)
    from_binary = readers.read(bytes(from_text), graph)
    assert (from_text.form, from_binary.form) == ("text", "binary")
    assert from_binary.to_dict()["node"][0]["op"] == "NoOp"


def test_bytes_load_no_parser_and_odd_python_prints_no_warning():
    script = r"""
import sys, warnings, tfsession
tfsession.compose(presets=["gpu-growth"])
tfsession.read("3801")
assert not {"yaml", "pydantic", "tfsession.code.sites"} & set(sys.modules)
warnings.simplefilter("always")
tfsession.read('p = "\\d"; 1 is 1; 1if p else 2\nc = tf.ConfigProto()')
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize("form", readers.FORMS)
def test_no_input_is_the_empty_config_in_every_form(form):
    assert bytes(tfsession.read(b"", form=form)) == b""


def test_a_zero_byte_in_text_is_named_as_the_cause():
    with pytest.raises(tfsession.InputError, match="zero byte in line 2"):
        tfsession.read(b"// soft placement only\nuint8_t c[] = {0x38, 0x01};\0\n")


@pytest.mark.parametrize("given", ["", b"", " \r\n", b"\xef\xbb\xbf"])
def test_blank_input_gets_a_note_and_an_empty_object_does_not(given):
    (finding,) = tfsession.read(given).findings
    assert (finding.rule, finding.severity) == ("empty-input", "note")
    assert tfsession.read("{}").findings == ()


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000"])
@pytest.mark.parametrize(
    "text",
    [
        'c = tf.ConfigProto()\nif True:\n    c.device_filters.append("a_b")',
        'ConfigProto c; c.add_device_filters("a_b");',
        '{"device_filters": [ "a_b" ]}',
        'device_filters:\n  - "a_b"',
        'device_filters: "a_b"',
    ],
)
def test_spaces_from_a_web_page_are_spaces_except_in_a_string(text, space):
    copied = text.replace(" ", space).replace("a_b", f"a{space}b")
    assert tfsession.read(copied).to_dict() == {"device_filters": [f"a{space}b"]}


@pytest.mark.parametrize("gutter", ["{:>6}\t", "{} ", "{:>3} | "])
def test_line_numbers_are_passed_over(gutter):
    lines = ["c = tf.ConfigProto()", "if True:", "", "    c.allow_soft_placement = True"]
    numbered = (gutter.format(number) + line for number, line in enumerate(lines, 8))
    assert bytes(tfsession.read("\n".join(numbered))) == b"8\x01"


def test_numbers_in_data_that_count_up_are_not_line_numbers():
    job = tfsession.read("cluster_def:\n job:\n - tasks:\n    1: a:1\n    2: b:2").to_dict()
    assert job["cluster_def"]["job"] == [{"tasks": {"1": "a:1", "2": "b:2"}}]
    assert bytes(tfsession.read("16 4 40\n17 56 1")) == b"\x10\x04\x28\x11\x38\x01"


@pytest.mark.parametrize(
    "text",
    [
        '{\n"sessionInterOpThreadPool": [{"globalName": "{["},\n{\n"numThreads": -2}]}',
        "session_inter_op_thread_pool:\n- num_threads: 1\n- global_name: a\n  num_threads: -2",
        "session_inter_op_thread_pool [{},\n\n{\nnum_threads: -2 }]",
        "session_inter_op_thread_pool[0]={}\n\n\nsession_inter_op_thread_pool[1].num_threads=-2",
    ],
)
def test_each_field_keeps_its_line(text):
    lines = {path: span.line for path, span in source_of(tfsession.read(text)).spans.items()}
    assert lines["session_inter_op_thread_pool[1].num_threads"] == 4


@pytest.mark.parametrize(
    ("number", "value"),
    [("1e18", 10**18), ("1.5e17", 15 * 10**16), ("9007199254740993.0", 2**53 + 1)],
)
def test_large_integer_in_json_may_be_written_as_a_float(number, value):
    config = tfsession.read(f'{{"operation_timeout_in_ms": {number}}}')
    assert config == tfsession.compose({"operation_timeout_in_ms": value}, force=True)


def test_large_python_float_must_be_a_round_number():
    config = tfsession.compose({"operation_timeout_in_ms": 1e18}, force=True)
    assert config.to_dict() == {"operation_timeout_in_ms": str(10**18)}
    with pytest.raises(tfsession.InputError, match="may have been rounded"):
        tfsession.compose({"operation_timeout_in_ms": 2.0**53 + 1})


def test_lines_survive_a_pickle():
    config = pickle.loads(pickle.dumps(tfsession.read('{\n"placement_period": 1\n}')))
    assert [each.line for each in tfsession.check(config)] == [2]


@pytest.mark.parametrize("padding", [1, 20_000])
@pytest.mark.parametrize(("opening", "line"), [("{", 1), ("{\n", 2)])
def test_json_has_line_numbers(padding, opening, line):
    config = tfsession.read(opening + " " * padding + '"placement_period": 1}\n')
    assert [each.line for each in tfsession.check(config)] == [line]
