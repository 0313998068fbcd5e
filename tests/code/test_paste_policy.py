"""What a paste gives: one site, with its open fields and its situation."""

import json
import pickle

import pytest

import tfsession
from tests.support.tools import ROOT
from tfsession import readers
from tfsession.composing.gaps import OpenFieldsError
from tfsession.core.config import source_of
from tfsession.core.schema.types import message_type
from tfsession.readers.pasted_code import SeveralConfigsError

INTRA = "intra_op_parallelism_threads"
CASES = json.loads((ROOT / "tests/data/more-inputs.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_shape_from_public_reports_is_read_as_labelled(case):
    given = case["input"] if "input" in case else bytes.fromhex(case["input_hex"])
    if "error" in case:
        with pytest.raises(tfsession.InputError) as raised:
            tfsession.read(given, message=case["message"])
        assert [word for word in case["error"]["mentions"] if word not in str(raised.value)] == []
        return
    config = tfsession.read(given, message=case["message"])
    assert bytes(config).hex() == case["hex"]
    findings = " ".join(map(str, tfsession.check(config)))
    assert [word for word in case.get("flags", ()) if word not in findings] == []


def test_name_that_is_written_twice_is_open_until_its_field_is_set():
    text = f"n = 2\nn = 4\nc = tf.ConfigProto(allow_soft_placement=True)\nc.{INTRA} = n"
    with pytest.raises(OpenFieldsError) as raised:
        tfsession.read(text)
    assert [(gap.path, gap.line) for gap in raised.value.gaps] == [(INTRA, 4)]
    closed = tfsession.compose(text, values=[f"{INTRA}=4"])
    assert closed.to_dict() == {"allow_soft_placement": True, INTRA: 4}


def test_open_byte_opens_only_its_field():
    text = "void f(int n) { uint8_t c[] = {0x10, n, 0x38, 1}; TF_SetConfig(o, c, 4, s); }"
    with pytest.raises(OpenFieldsError) as raised:
        tfsession.read(text)
    assert [gap.path for gap in raised.value.gaps] == [INTRA]
    assert raised.value.config.to_dict() == {"allow_soft_placement": True}
    assert "run-time-slot" in [each.rule for each in raised.value.findings]


def test_several_configs_are_offered_as_choices():
    text = f"a = tf.ConfigProto({INTRA}=n)\nb = tf.ConfigProto(allow_soft_placement=True)"
    with pytest.raises(SeveralConfigsError) as raised:
        readers.read(text, message_type("ConfigProto"))
    first, second = pickle.loads(pickle.dumps(raised.value)).choices
    assert (first.name, first.line, source_of(first.config).gaps[0].path) == ("a", 1, INTRA)
    assert (second.name, bytes(second.config)) == ("b", b"8\x01")


CONFIG = "tf.ConfigProto(allow_soft_placement=True)"
TAKEN = "uint8_t c[] = {0x38, 1};\nTFE_ContextOptionsSetConfig(o, c, 2, s);"


@pytest.mark.parametrize(
    ("text", "host", "context"),
    [
        (f"print({CONFIG}.SerializeToString())", None, None),
        (f"tf.Session(config={CONFIG})", "python", None),
        (f"tf.Session('grpc://a:1', config={CONFIG})", "python", "client"),
        (f"tf.train.Server(cluster, config={CONFIG})", "python", "server"),
        (f"tf.Session('grpc://' + host, config={CONFIG})", "python", "client"),
        (TAKEN, "c", None),
        (f"#include <cppflow/cppflow.h>\n{TAKEN}", "cppflow", None),
        ("ner.setConfigProtoBytes([56, 1])", "spark-nlp", None),
        ("var s = tf.Session(new ConfigProto { AllowSoftPlacement = true });", "csharp", None),
    ],
)
def test_code_implies_its_host_and_context(text, host, context):
    situation = source_of(tfsession.read(text)).situation
    assert (situation.host, situation.context) == (host, context)


def test_only_tensorflows_variables_that_are_certainly_set_before_the_session_count():
    text = f"""\
os.environ["TF_NUM_INTRAOP_THREADS"] = "4"
os.environ["PASSWORD"] = "secret"
if small:
    os.environ["TF_NUM_INTEROP_THREADS"] = "1"
tf.Session(config={CONFIG})
os.environ["CUDA_VISIBLE_DEVICES"] = "0"
"""
    assert source_of(tfsession.read(text)).situation.env == {"TF_NUM_INTRAOP_THREADS": "4"}


@pytest.mark.parametrize(
    "text",
    [
        "opts := &tf.SessionOptions{Config: []byte{16, 2}}\ns, err := tf.NewSession(g, nil)",
        "let mut o = SessionOptions::new();\no.set_config(&[16, 2])?;\n"
        "let s = Session::new(&SessionOptions::new(), &g)?;",
        "byte[] c = ConfigProto.newBuilder().setIntraOpParallelismThreads(2).build().toByteArray();"
        "\nSession s = new Session(g);",
        "TF_SessionOptions* o = TF_NewSessionOptions();\nTF_NewSession(g, o, s);\n"
        "uint8_t c[] = {16, 2};\nTF_SetConfig(o, c, 2, s);",
    ],
)
def test_session_without_the_config_is_noticed_in_every_host(text):
    findings = tfsession.read(text).findings
    assert [(each.rule, each.path) for each in findings] == [("config-reaches-no-session", INTRA)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("uint8_t config[] = {0x32, 0x09, 0x09, 0x00, 0x00,", "gpu_options: .* cut short"),
        (
            "uint8_t c[11] = {0x32, 9, 9, 0x9a, 0x99, 0x99};\nTF_SetConfig(o, c, 11, s);",
            "cut short",
        ),
    ],
)
def test_array_that_ends_inside_a_field_is_refused(text, words):
    with pytest.raises(tfsession.InputError, match=words):
        tfsession.read(text)


TRACEBACK = """Traceback (most recent call last):
  File "train.py", line 3, in <module>
    sess = tf.Session(config=tf.ConfigProto(placement_period=2))
RuntimeError: it failed
"""


@pytest.mark.parametrize(
    "post",
    [
        "I tried tf.ConfigProto(placement_period=2) but it's still slow.",
        "I tried `tf.Session(config=tf.ConfigProto(placement_period=2))`, and it didn't help.",
        "With `c = tf.ConfigProto()` and then `c.placement_period = 2` nothing changes. Why?",
        "I set config.placement_period = 2 and nothing happens.",
        "`config.placement_period = 2`",
        "In Java I use ConfigProto.newBuilder().setPlacementPeriod(2).build() for this.",
        "We call `options.config.set_placement_period(2);` before the session.",
        TRACEBACK,
        f"{TRACEBACK}\nMy code:\n\nsess = tf.Session(config=tf.ConfigProto(placement_period=2))",
        "c = tf.ConfigProto()\nc.placement_period = 2\n\nTraceback (most recent call last):\n"
        '  File "a.py", line 1, in <module>\n    c = tf.ConfigProto()\nKeyboardInterrupt',
    ],
)
def test_code_in_a_post_is_read_as_it_was_posted(post):
    assert tfsession.read(post).to_dict() == {"placement_period": 2}


def test_run_options_imply_their_message_only_where_they_are_alone():
    alone = "sess.run(op, options=tf.RunOptions(timeout_in_ms=5))"
    assert readers.pasted_code.implied_message(alone.encode()) == "RunOptions"
    assert readers.pasted_code.implied_message(f"{CONFIG}\n{alone}") is None


MADE = f"c = tf.ConfigProto({INTRA}=2)\n{{}}\ntf.Session(config=c)"
COUNT = "int n = 2; {}\nuint8_t c[] = {{0x10, n}}; TF_SetConfig(o, c, 2, s);"
OPTIONS = f"tensorflow::SessionOptions o;\no.config.set_{INTRA}(2);\n{{}}\nNewSession(o);"
MAKER = f"def make(k):\n  {{}}\n  return tf.ConfigProto({INTRA}=2)\ntf.Session(config=make(x))"


@pytest.mark.parametrize(
    ("program", "line"),
    [
        *((MADE, each) for each in ("train(c)", "update(config=c)", "load(c)")),
        (MADE, f"holder['a'] = c\nholder['a'].{INTRA} = 8"),
        (MADE, f"def g():\n  yield c\nfor x in g():\n  x.{INTRA} = 8"),
        (MADE, f"d = e\nif k:\n  d = c\nelif d:\n  pass\nd.{INTRA} = 8"),
        (MADE, f"d = e\nif j:\n  d = g\nif k:\n  d = c\nelif d:\n  pass\nd.{INTRA} = 8"),
        (MAKER, "if k: return None"),
        *((COUNT, each) for each in ("GET(n);", 'app.add_option("n", n);', "load(n);")),
        *((OPTIONS, each) for each in ("o = Make();", "Config(&o.config);", "Tune(o);")),
    ],
)
def test_line_that_may_change_the_config_leaves_it_open(program, line):
    assert tfsession.read(program.format("")).to_dict() == {INTRA: 2}
    with pytest.raises(tfsession.InputError):
        tfsession.read(program.format(line))
