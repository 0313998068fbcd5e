"""A file that holds TensorFlow's settings is checked or listed as skipped."""

import json

import pytest

import tfsession
from tfsession import scanning
from tfsession.core import limits

POD = """kind: Pod
spec:
  containers:
  - image: tensorflow/serving
    args: ["--tensorflow_intra_op_parallelism=2"]
    env: [{name: TF_XLA_FLAGS, value: "--tf_xla_auto_jit=-1"}]
---
"""
FATAL = POD.replace("auto_jit=-1", "autojit=2")
PADDING = "# padding\n" * (limits.SCAN_CODE_BYTES // 9)
FILES = {
    "many.yaml": POD * 60 + FATAL,
    "long.yaml": PADDING + FATAL,
    "wide.yaml": (PADDING + FATAL).encode("utf-16"),
    "long.py": PADDING + "tf.config.threading.set_intra_op_parallelism_threads(-1)",
    "tab.yaml": POD.replace("    env", "\tenv"),
    "pod.yaml.j2": FATAL,
    ".env": "TF_XLA_FLAGS=--tf_xla_autojit=2\n",
    ".env.production": "TF_XLA_FLAGS=--tf_xla_autojit=2\n",
    "Dockerfile": "FROM python\nENV TF_XLA_FLAGS=--tf_xla_autojit=2\n",
    "ci.yml": "env: {TF_XLA_FLAGS: --tf_xla_autojit=2}\n---\n" + POD.replace("TF_XLA_FLAGS", "A"),
    "main.tf": 'args = ["--tensorflow_intra_op_parallelism=2"]\n',
    "app.js": 'process.env.TF_XLA_FLAGS = "--tf_xla_autojit=2";\n',
    "host.c": 'void f() { setenv("TF_XLA_FLAGS", "--tf_xla_autojit=2", 1); }\n',
    "train.py": 'import os\nos.environ["TF_XLA_FLAGS"] = "--tf_xla_autojit=2"\n',
    "train.R": "config <- tf$ConfigProto(intra_op_parallelism_threads = -1L)\n",
    "session.settings": "intra_op_parallelism_threads: -1\n",
    "map.yaml": "kind: ConfigMap\ndata:\n  session.pbtxt: |\n"
    "    device_count { key: 'CPU' value: 0 }\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_with_a_fatal_or_unread_setting_does_not_pass(tree, scan, name):
    tree({name: FILES[name]})
    status, output, messages = scan("--strict")
    assert status == 1
    assert ": error: " in output or f"{name}: skipped: " in messages


def test_what_was_not_read_is_in_every_output_with_its_line(tree, scan):
    tree({"main.tf": "\n" + FILES["main.tf"]})
    assert scan()[::2] == (0, f"main.tf: skipped: {tfsession.scan()['skipped'][0]['reason']}\n")
    assert json.loads(scan("--json")[1])["skipped"][0]["line"] == 2
    (invocation,) = json.loads(scan("--sarif")[1])["runs"][0]["invocations"]
    (notification,) = invocation["toolExecutionNotifications"]
    assert notification["locations"][0]["physicalLocation"]["region"] == {"startLine": 2}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("main.tf", "# " + FILES["main.tf"]),
        ("main.tf", "# tfsession: ignore\n" + FILES["main.tf"]),
        ("NOTES.md", FATAL),
        ("show.sh", 'echo "TF_XLA_FLAGS: $TF_XLA_FLAGS"\n'),
        ("read.py", 'flags = os.environ.get("TF_XLA_FLAGS", "")\n'),
        (
            "BUILD",
            'a(name = "tensorflow_model_server", deps = ["//tensorflow_serving/a"] + b([\n]))',
        ),
        ("lib.so", b"\x7fELF\0\0TF_XLA_FLAGS=\0"),
        ("long.yaml", PADDING),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_mere_mention_is_no_setting(tree, scan, name, content):
    tree({name: content})
    assert scan("--strict") == (0, "", "")


SECRETS = {
    ".env": "DB_PASSWORD=s3cr3t\nTF_NUM_INTRA_THREADS=2 API_KEY=s3cr3t\n",
    "b.env": "DB_PASSWORD=s3cr3t\n",
    "a.service": '[Service]\nEnvironment="TF_NUM_INTRAOP_THREADS=2 TOKEN=s3cr3t"\n'
    "ExecStart=/usr/bin/tensorflow_model_server --port=8500\n",
    "a.sh": "TOKEN=s3cr3t tensorflow_model_server --tensorflow_intra_op_paralelism=2 --k=s3cr3t\n",
    "b.sh": "ffmpeg -vf dnn_processing=backend_configs=sess_config=$A rtmp://a/live/s3cr3t\n",
    "c.sh": "tensorflow_model_server --tensorflow_intra_op_parallelism=$(get --token s3cr3t)\n",
    "a.py": 'c = tf.ConfigProto(intra_op_parallelism_threads=get("n", token="s3cr3t"))\n',
    "b.py": 'os.environ.update(TF_NUM_INTRAOP_THREADS="2", TOKEN="s3cr3t")\n',
    "a.yaml": POD.replace("env: [", "env: [{name: TOKEN, value: s3cr3t}, "),
    "b.yaml": POD.replace("    env: [", "\tenv: [{name: TOKEN, value: s3cr3t}, "),
    "a.json": '{"allow_soft_placement": true, "gpu_options": {}, "token" "s3cr3t"}',
    "a.pbtxt": 'allow_soft_placement: true\ngpu_options {}\ntoken: "s3cr3t"',
    "a.js": 'env = {TF_XLA_FLAGS: "--tf_xla_autojit=2", TOKEN: "s3cr3t"}\n',
}


@pytest.mark.parametrize("name", SECRETS)
def test_no_secret_reaches_any_output(tree, scan, name):
    tree({name: SECRETS[name]})
    for output in ("--sites", "--json", "--sarif"):
        assert "s3cr3t" not in "".join(scan(output, "--cpus", "1")[1:])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"a": 1, "b": 2, "session_config": {"allow_soft_placement": true,, }'),
        ("a.yaml", "a: 1\nsession_config:\n  allow_soft_placement: true\n b: [\n"),
    ],
)
def test_a_broken_file_of_another_program_that_holds_a_config_is_listed(name, text):
    (skipped,) = scanning.scan_text(text, name=name).skipped
    assert "not valid" in skipped.reason


def test_a_variable_in_a_comment_behind_a_setting_is_no_setting(tree, scan):
    tree({".env": "TF_NUM_INTEROP_THREADS=1 # not TF_NUM_INTRAOP_THREADS=8\n"})
    assert scan("--strict")[0] == 0
