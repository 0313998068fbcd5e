"""The table is whole, and every command in a fix runs."""

import re
import shlex
from itertools import product

import pytest

from tfsession import cli
from tfsession.composing import lookups
from tfsession.core.hosts import HOSTS
from tfsession.diagnosing import RULES, cures, diagnose, knowledge, phrases, symptoms
from tfsession.diagnosing.symptoms import CURES, SYMPTOMS, shown

SAMPLES = {
    "op": "MatMul",
    "attribute": "grad_a",
    "tensor": "x:0",
    "flag": "--tf_xla_a",
    "name": "Session",
    "library_file": "libcudnn.so.8",
    "task": "job:ps/task:0",
    "card": "T4",
    "pool": "0x1",
    "killed_job": " 12 Killed",
    "much": "1234567890",
    "tags": "serve",
    "level_on": " 1",
    "level_off": " -1",
    "placed": "): ",
    "device": "CPU:0",
    "request": "1B",
    "free": "1GiB",
    "total": "2GiB",
    "compose_key": "\n  tensorflow_session",
    "json_error": '"error": "',
}
PARTS = dict.fromkeys(symptoms.PARTS, "1") | SAMPLES
# What knowledge.py gives together with a name.
COMPANIONS = {"older": {"first"}, "python_module": {"library"}, "flag_advice": {"flag"}}
ANSWERS = [case for each in SYMPTOMS for case in (each, *each.cases)]


def names(text):
    return set(re.findall(r"\{(\w+)\}", text))


def commands(text):
    return [shlex.split(each) for each in re.findall(r"`tfsession ([^`]+)`", text)]


def test_no_two_rules_or_entries_share_an_id():
    entries = [*symptoms.CLUES, *symptoms.NOTICES, *symptoms.HOST_SIGNS, *symptoms.PROOFS]
    ids = [each.rule for each in lookups.rules(*RULES)] + entries
    assert [each for each in ids if ids.count(each) > 1] == []


@pytest.mark.slow
def test_every_message_is_found_in_its_own_words():
    for phrase in phrases.every_phrase():
        text = shown(phrase.message, PARTS).replace("…", " a, b ").encode()
        assert phrase in phrases.candidates(text)
        assert phrase.pattern.search(text), phrase


def test_a_condition_names_something_that_a_log_can_show():
    derived = re.findall(r'(?:yield |\(\()"(\w+)"', open(knowledge.__file__).read())  # noqa: PTH123, SIM115
    known = {*derived, *symptoms.PARTS, *(each.name for each in phrases.every_phrase())}
    assert {name for x in ANSWERS for name in (*x.when, *x.unless, *x.needs)} <= known


def test_an_answer_uses_only_words_that_it_is_sure_to_have():
    always = {*knowledge.about({}, None, None), *cures.host_words(None)}
    for each in ANSWERS:
        sure = always | set(each.when) | set.intersection(*map(names, each.messages))
        sure |= {name for when in each.when for name in COMPANIONS.get(when, ())}
        sure |= {"setting"} if each.setting else set()
        assert names(each.cause + each.fix) <= sure, each
        assert bool(each.setting) == ("{setting}" in each.fix), each


@pytest.mark.slow
def test_the_command_of_each_setting_runs_for_each_host(capsysbinary):
    for cure, host, tf in product(CURES.values(), [None, *HOSTS], [None, "1.15"]):
        words, change = cures.prescribe(cure, host, tf, has_session=False)
        assert bool(commands(words)) == bool(change.options)
        for each in commands(words):
            assert cli.main(each) == 0, each
            assert capsysbinary.readouterr().out


def test_the_other_commands_run_or_have_real_options(tmp_path, capsys):
    file = tmp_path / "train.py"
    file.write_text("config = tf.ConfigProto(intra_op_parallelism_threads=2)\n")
    words = {"code_format": "c", "older": "2.9", "model": "MODEL"}
    found = {tuple(x) for each in ANSWERS for x in commands(shown(each.fix, words))}
    for name, *rest in found:
        if "MODEL" in rest:
            cli.parse(cli.find_command(name), rest)
        else:
            assert cli.main([name, *(str(file) if x == "FILE" else x for x in rest)]) == 0, rest


@pytest.mark.parametrize(
    ("trace", "fix"),
    [
        ("\tat org.tensorflow.Session.run(Session.java:835)", "--to java"),
        ("goroutine 1 [running]:\nmain.main()\n\t/app/main.go:31 +0x1d", "--to go"),
        ("thread 'main' panicked at src/main.rs:9:5", "--to rust"),
        ("   at Tensorflow.Status.Check(Boolean throwException)", "--to env"),
        ('  File "/v/site-packages/keras/src/trainer.py", line 3, in fit', "--to tf2"),
        ('  File "/v/tensorflow/python/client/session.py", line 3, in run', "--to python"),
        ("I tensorflow_serving/core/loader_harness.cc:87] Loading", "--to env"),
        ("\tat com.johnsnowlabs.ml.tensorflow.Bert.tag(Bert.scala:3)", "--to env"),
    ],
)
def test_a_fix_is_in_the_terms_of_the_host_that_the_log_shows(trace, fix):
    log = f"Could not create cudnn handle\n{trace}"
    assert f"`tfsession compose --preset gpu-growth {fix}`" in diagnose(log).findings[0].fix
    assert "--to c`" in diagnose(log, host="c").findings[0].fix


def test_serving_gets_its_flags_as_data():
    log = "Thread tf_Compute creation via pthread_create() failed."
    change = diagnose(log, host="serving").findings[0].change
    assert change.flags["--tensorflow_inter_op_parallelism"] == "2"
    assert not change.values
