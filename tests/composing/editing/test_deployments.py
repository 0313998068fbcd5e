import random
import re

import pytest

import tfsession
from tfsession import RefusedError
from tfsession.cli import main
from tfsession.composing import editing
from tfsession.core.config import edits, source_of
from tfsession.core.findings import Change
from tfsession.core.input_text import replaced

INTRA, INTER = "intra_op_parallelism_threads", "inter_op_parallelism_threads"
FRACTION, GROWTH = "gpu_options.per_process_gpu_memory_fraction", "gpu_options.allow_growth"
A, E = "--tensorflow_intra_op_parallelism", "--tensorflow_inter_op_parallelism"
SERVER, IMAGE = "tensorflow_model_server", "image: tensorflow/serving"
POD = f"kind: Pod # keep\nspec:\n  containers:\n  - name: s\n    {IMAGE}\n"
CHART = POD + "    resources:\n      {{- toYaml .Values.resources | nindent 6 }}\n"
SERVICE = f"services: # keep\n  s:\n    {IMAGE}\n"
SERVERS = [
    f"#!/bin/sh\n# keep\n{SERVER} {A}=4 --port=1 {E}='2' > log &\n",
    f'#!/bin/sh\nexec {SERVER} \\\n  --port=1 \\\n  "{A}=4" \\\n  {E}=2 \\\n  "$@" # keep\n',
    "docker run tensorflow/serving \\\n\t--port=1 \\\n\t--tensorflow_session_parallelism=4\n# keep",
    "docker run -p 1:1 tensorflow/serving # keep\n",
    f'FROM tensorflow/serving\n# keep\nCMD ["{A}=4", "{E}=2", "--port=1"]\n',
    f'FROM a\n# keep\nENTRYPOINT ["{SERVER}", \\\n  "--port=1", \\\n  "{A}=4"]\n',
    f"FROM a\n# keep\nCMD {SERVER} {A}=4\n",
    "FROM tensorflow/serving\n# keep\nCOPY m /m\n",
    f"[Service]\n# keep\nExecStart=/bin/{SERVER} {E}=2 --port=1\nUser=a\n",
    f"{POD}    args:\n    - --port=1\n    - {A}=4\n    - {E}=2\n    ports: []\n",
    f'{POD}    args: ["--port=1", "{A}=4"]\n',
    f"{POD}    command: [sh, -c]\n    args:\n      - |\n        {SERVER} \\\n          {A}=4\n",
    f"{POD}    ports:\n    - containerPort: 1\n  - name: other\n    image: envoy\n",
    f"kubectl apply -f - <<EOF\n{POD}EOF\n",
    '{"name": "# keep", "image": "tensorflow/serving", "resources": {}}',
    f"{SERVICE}    command: --port=1 {A}=4\n",
    f"{SERVICE}    command: >\n      --port=1\n      {A}=4\n      {E}=2\n    init: true\n",
    f"{SERVICE}    init: true\n",
    f"{{{{ if .A }}}}\n{POD}    args:\n    - --port=1\n{{{{ end }}}}\n",
    f"docker run --entrypoint {SERVER} -- $IMAGE --rest_api_port=1\n# keep",
]
VARIABLES = [
    "# keep\nKEY='a b'\nTF_NUM_INTRAOP_THREADS=4\nTF_NUM_INTEROP_THREADS=\"2\"\n",
    "# keep\nexport TF_NUM_INTRAOP_THREADS=4\nexport TF_FORCE_GPU_ALLOW_GROWTH=true",
    "FROM a\n# keep\nENV A=1 \\\n  TF_NUM_INTRAOP_THREADS=4\nENV TF_NUM_INTEROP_THREADS 2\n",
    "kind: Pod # keep\nspec:\n  containers:\n  - image: a\n    env:\n    - {name: A, value: b}\n"
    "    - name: TF_NUM_INTRAOP_THREADS\n      value: '4'\n",
    "services: # keep\n  s:\n    image: a\n    environment:\n      A: b\n"
    "      TF_NUM_INTRAOP_THREADS: 4\n",
]
LEGACY = "# keep\nplatform_configs {\n  value {\n    legacy_config {\n%s    }\n  }\n}\n"
CONFIG_MAP = "kind: ConfigMap # keep\ndata:\n  a: b\n  s.pbtxt: |\n"
BLOCKS = [
    LEGACY % f"      session_config {{\n        {INTRA}: 4\n      }}\n",
    LEGACY % "      enable_model_warmup: true\n",
    f"{CONFIG_MAP}    allow_soft_placement: true\n    {INTRA}: 4\n  z: b\n",
]
COUNTS = {INTRA: ("1", "16", None), INTER: ("3", "12", None)}


def edited(given, **values):
    config = edits.apply(tfsession.read(given), [edits.Edit(*each) for each in values.items()])
    return config, tfsession.render(config, "same")


def other_words(data):
    """List what a file holds besides the settings, and what they need around them."""
    text = re.sub(r"--(tensorflow|per_process)\S*|TF_\w+|[\w.]*[0-9][\w.]*", "", data.decode())
    ours = "args command CMD ENV export name value true session_config gpu_options allow_growth"
    return [x for x in re.findall(r"[\w#]+", text) if x not in (*ours.split(), INTRA, INTER)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "choices"),
    [(each, {**COUNTS, FRACTION: ("0.25", None)}) for each in SERVERS]
    + [(each, {**COUNTS, GROWTH: ("true", None)}) for each in VARIABLES + BLOCKS],
)
def test_random_edits_read_back_and_leave_the_rest(text, choices):
    chance = random.Random(text)
    for line_end in ("\n", "\r\n"):
        data = before = text.replace("\n", line_end).encode()
        for _ in range(4):
            values = {path: chance.choice(options) for path, options in choices.items()}
            # Without any of its variables, a file is no longer one of ours.
            values[INTRA] = values[INTRA] or (None if values[INTER] else "2")
            wanted, data = edited(data, **values)
            assert tfsession.read(data) == wanted
            assert other_words(data) == other_words(before)
            assert not re.search("[\r\n]", data.decode().replace(line_end, "")) or "\n" not in text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{SERVER} \\\n  --port=1 \\\n  {E}=2\n", f"{SERVER} \\\n  --port=1 \\\n  {A}=8\n"),
        (f'{SERVER} \\\n  --port=1 "$@"', f'{SERVER} \\\n  --port=1 \\\n  {A}=8 "$@"'),
        (f"N=4\n{SERVER} {A}=$N", f"N=8\n{SERVER} {A}=$N"),
        (f"# Set N.\nN=4\n{SERVER} {A}=$N", f"# Set N.\nN=8\n{SERVER} {A}=$N"),
        (f"{CHART}    args: [--a]\n", f'{CHART}    args: [--a, "{A}=8"]\n'),
        (POD, f"{POD}    args:\n      - {A}=8\n"),
        (f'{POD}    args:\n    - "--a"\n', f'{POD}    args:\n    - "--a"\n    - "{A}=8"\n'),
        (
            "#!/bin/sh\nexport TF_XLA_FLAGS=--a\nB[0]=1\nrun",
            "#!/bin/sh\nexport TF_XLA_FLAGS=--a\nexport TF_NUM_INTRAOP_THREADS=8\nB[0]=1\nrun",
        ),
        ("TF_XLA_FLAGS = --a\n", "TF_XLA_FLAGS = --a\nTF_NUM_INTRAOP_THREADS = 8\n"),
        ("TF_NUM_INTRAOP_THREADS='4' # four\n", "TF_NUM_INTRAOP_THREADS='8' # four\n"),
    ],
)
def test_an_edit_keeps_the_style_around_it(text, expected):
    assert edited(text, **{INTRA: "8", INTER: None})[1].decode() == expected


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (f"N=4\n{SERVER} {A}=$N {E}=$N", "other uses"),
        (f"x-a: &a [{A}=4]\n{SERVICE}    command: *a\n  t: {{{IMAGE}, command: *a}}", "shares"),
        (f"{POD}    args:\n    {{{{- toYaml .Values.args | nindent 4 }}}}\n", "template"),
        (
            f"{POD}    args:\n    - --a\n    {{{{ if .A }}}}\n    - --b\n    {{{{ end }}}}\n",
            "template",
        ),
        (
            f"{POD}    {{{{ if .A }}}}\n    args: [--a]\n    {{{{ end }}}}\n    tty: true\n",
            "template",
        ),
        (f"{POD}    {{{{ if .A }}}}\n    tty: true\n    {{{{ end }}}}\n", "template"),
        (f"{SERVER} --platform_config_file=p", "ignores its flags"),
        (f"{SERVER} {A} 4", "lacks its ="),
        ("max_batch_size { value: 8 }", "not edited in place"),
    ],
)
def test_a_shared_value_or_a_template_is_refused(text, why):
    with pytest.raises(RefusedError, match=why):
        edited(text, **{INTRA: "8"})


def test_a_flag_that_the_images_release_lacks_is_refused():
    with pytest.raises(RefusedError, match="has no flag"):
        edited("docker run tensorflow/serving:1.12.0", **{INTRA: "8"})


def test_a_field_without_a_flag_or_a_variable_is_refused():
    for text in (f"{SERVER} {A}=2", "TF_NUM_INTRAOP_THREADS=2"):
        with pytest.raises(RefusedError, match=r"has no (flag|variable) for"):
            edited(text, allow_soft_placement="true")


def test_a_server_without_any_variable_is_not_given_one():
    with pytest.raises(RefusedError, match="Add TF_XLA_FLAGS=--a"):
        editing.fix(tfsession.read(POD), Change(variables={"TF_XLA_FLAGS": "--a"}))


@pytest.mark.parametrize(
    "text",
    [
        f"#!/bin/sh\nexport M=m # keep\n{SERVER} --port=1\n",
        f"M=m {SERVER} --port=1",
        "docker run -e M= tensorflow/serving",
        "docker run \\\n  --env 'M=m' \\\n  tensorflow/serving",
        "FROM tensorflow/serving\nENV M=m\n",
        f'[Service]\nEnvironment="M=m"\nExecStart=/bin/{SERVER}\n',
        f"{POD}    env:\n    - name: M\n      value: m\n",
        f"{POD}    env: [{{name: M, value: m}}]\n",
        f"{SERVICE}    environment:\n      M: m\n",
        f"{SERVICE}    environment:\n      - M=m\n",
        f'{SERVICE}    environment: ["M=m"]\n',
    ],
)
def test_a_variable_is_added_to_a_server_changed_and_removed(text):
    for value in ("--tf_xla_auto_jit=1", "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit", None):
        config = tfsession.read(text)
        text = replaced(text, editing.fix(config, Change(variables={"TF_XLA_FLAGS": value})))
        assert tfsession.read(text) == config
        assert source_of(tfsession.read(text)).situation.env.get("TF_XLA_FLAGS") == value


def test_a_variable_of_an_env_file_is_mended_there_and_not_overridden(tmp_path):
    service = f"{SERVICE}    env_file: tf.env\n"
    (tmp_path / "compose.yaml").write_text(service)
    (tmp_path / "tf.env").write_text("TF_XLA_FLAGS=--tf_xla_autojit=-1\n")
    main(["scan", "--fix", str(tmp_path)])
    assert (tmp_path / "compose.yaml").read_text() == service
    assert (tmp_path / "tf.env").read_text() == "TF_XLA_FLAGS=--tf_xla_auto_jit=-1\n"


def test_scan_adds_a_pods_thread_flags_and_respells_a_variable_once(tmp_path):
    file = tmp_path / "pod.yaml"
    rest = "    env: [{name: TF_FORCE_GPU_ALOW_GROWTH, value: 'true'}]\n"
    rest += "    resources: {limits: {cpu: 2}}\n"
    file.write_text(POD + rest)
    for _ in range(2):
        assert main(["scan", "--fix", "--strict", str(file)]) == 0
        flags = f"    args:\n      - {A}=2\n      - {E}=2\n"
        assert file.read_text() == POD + rest.replace("ALOW", "ALLOW") + flags


def test_a_count_that_the_image_gives_is_not_written_out():
    text = "docker run -e TENSORFLOW_INTRA_OP_PARALLELISM=6 tensorflow/serving:2.15.1-mkl"
    assert edited(text, **{INTRA: "7"})[1].decode() == text.replace("=6", "=7")
