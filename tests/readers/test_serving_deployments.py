"""Deployments as their shell, Docker and Kubernetes read them."""

import json
import pickle
import textwrap

import pytest

import tfsession
from tfsession import InputError, scanning
from tfsession.core.config import source_of
from tfsession.deployments import shell

INTRA, INTER = "intra_op_parallelism_threads", "inter_op_parallelism_threads"
A, E = "--tensorflow_intra_op_parallelism", "--tensorflow_inter_op_parallelism"
BOTH, SERVER = "--tensorflow_session_parallelism", "tensorflow_model_server"
IMAGE, FROM = "image: tensorflow/serving", "FROM tensorflow/serving\n"
FATAL = "TF_XLA_FLAGS=--tf_xla_autojit=2"
UNSET = [("exceeds-cpu-limit", INTRA), ("exceeds-cpu-limit", INTER)]
SECRET = "s3cr3t"


def pod(*lines, image="tensorflow/serving", spec=""):
    container = textwrap.indent("\n".join([f"image: {image}", *lines]), "    ")
    return f"apiVersion: v1\nkind: Pod\nspec:\n  containers:\n  - name: s\n{container}\n{spec}"


def service(*lines):
    return "services:\n  s:\n" + textwrap.indent("\n".join([IMAGE, *lines, ""]), "    ")


def config_map(**entries):
    data = "".join(f"  {key}: |-\n{textwrap.indent(x, '    ')}\n" for key, x in entries.items())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c}}\ndata:\n{data}"


LIMIT = "resources:\n  limits:\n    cpu: 2"
LIMITED = pod(LIMIT)
MOUNT = "volumeMounts: [{name: v, mountPath: /c}]"
VOLUME = "  volumes: [{name: v, configMap: {name: c}}]\n"


def findings(text, **options):
    """List the errors and warnings of `check`, which must be those of `scan` too."""
    found = tfsession.check(tfsession.read(text, **options))
    (site,) = scanning.scan_text(text, options.get("tf")).sites
    found = [each for each in found if each.severity != "note"]
    assert [str(x) for x in site.findings if x.severity != "note"] == list(map(str, found))
    return found


def rules(text, **options):
    return [(each.rule, each.path) for each in findings(text, **options)]


@pytest.mark.parametrize(
    ("text", "why", "line"),
    [
        (f"{SERVER} --port=1\n  {A}=4\n", "command of its own", 2),
        (f"{SERVER} --port=1 \\ \n  {A}=4\n", "command of its own", 2),
        (f"{SERVER} --port=1 \\\n  # --x \\\n  {A}=4\n", "command of its own", 3),
        (f"{SERVER} --port=1 \\\n\n  {A}=4\n", "command of its own", 3),
        (f"{SERVER} --port=1 & {A}=4\n", "command of its own", 1),
        (f"{SERVER} --port=1 | tee log {A}=4\n", "argument of tee", 1),
        (f'OPTS="{A}=4"\n{SERVER} --port=1\n', "nothing passes on", 1),
        (f"docker run -e OPTS={A}=4 tensorflow/serving\n", "nothing passes on", 1),
        (f"sh -c '{SERVER} --port=1' {A}=4\n", "sh -c", 1),
        (f"{SERVER} -- {A}=4\n", "bare --", 1),
        (f'{SERVER} "--model_name=m {A}=4"\n', "shares one argument", 1),
        (pod("command: [sh, -c]", f"args: [{SERVER}, {A}=4]"), "sh -c", 8),
        (pod("command: [sh, -c]", f"args:\n- |\n  {SERVER}\n  {A}=4"), "of its own", 11),
        (pod(f"args: [“{A}=4”]"), "shares one argument", 7),
        (service(f"command: >\n  --port=1 \\\n  {A}=4"), "shares one argument", 6),
        (service(f"command: --port=1 && true {A}=4"), "starts no shell", 4),
        (f'{FROM}CMD ["{A}=4"]\nCMD ["--port=1"]\n', "last CMD", 2),
        (f'{FROM}CMD ["{A}=4"]\n{FROM}', "last stage", 2),
        (f'{FROM}ENTRYPOINT {SERVER}\nCMD ["{A}=4"]\n', "ignores CMD", 3),
        (f"{FROM}CMD ['{A}=4']\n", "shares one argument", 2),
        (f"FROM ubuntu\nCMD {SERVER} --port=1\n  {A}=4\n", "for an instruction", 3),
        (f"[Service]\nEnvironment=O={A}=4\nExecStart=/bin/{SERVER}\n", "nothing passes on", 2),
    ],
)
def test_a_flag_that_does_not_arrive_sets_nothing_and_says_why(text, why, line):
    assert tfsession.read(text).to_dict() == {}
    (finding,) = findings(text)
    assert (finding.rule, finding.severity, finding.line) == ("bad-serving-flag", "warning", line)
    assert why in finding.detail


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (pod(f'args: ["{A}=2 {E}=2"]'), "same argument"),
        (f"{FROM}CMD {A}=2 {E}=2\n", "same argument"),
        (f"{SERVER} {A}=", "not a whole number"),
        (f"{SERVER} {A}=abc {A}=2", "not a whole number"),
        (f"{SERVER} --port=http {A}=2", "not a whole number"),
        (f"{SERVER} --per_process_gpu_memory_fraction=0.5f", "not a number"),
        (pod(f'args:\n- {A}="2"'), "not a whole number"),
        (pod("args: [--enable_batching=True]", image="tensorflow/serving:2.9.1"), "neither"),
        (pod("args: [--enable_batching true]", image="tensorflow/serving:2.9.1"), "More text"),
        (f"N=4\n{SERVER} {A}='$N'", "Nothing fills in"),
        (pod("env: [{name: N, value: '2'}]", f"args: ['{A}=${{N}}']"), "Nothing fills in"),
        (pod(f"args: ['{A}=$(M)']"), "Nothing fills in"),
        (f'{FROM}ENV N=2\nCMD ["{A}=$N"]', "Nothing fills in"),
        (service("environment: [N=2]", f"command: {A}=$$N"), "Nothing fills in"),
        (service("environment: [N=2]", f"command: ['{A}=$(N)']"), "Nothing fills in"),
        (pod(f"command: [{A}=2]"), "entry point"),
        (f"docker run {A}=2 tensorflow/serving", "Docker refuses"),
        (f"docker run \\\n -e A=1 # a\n tensorflow/serving {A}=2", "never reaches `docker run`"),
    ],
)
def test_a_command_on_which_serving_does_not_start_is_an_error(text, why):
    (finding,) = findings(text)
    assert (finding.rule, finding.severity) == ("bad-serving-flag", "error")
    assert why in finding.detail


@pytest.mark.parametrize(
    "text",
    [
        f"N=4 {SERVER} {A}=$N",
        f"N=4\nread N\n{SERVER} {A}=$N",
        f'N=4\n[ -n "$BIG" ] && N=16\n{SERVER} {A}=$N',
        f"N=4\nfor N in 1 2; do\n{SERVER} {A}=$N\ndone",
        f"N=4\n. ./local.sh\n{SERVER} {A}=$N",
        f'O=\nif big; then O="{A}=16"; fi\n{SERVER} {A}=2 $O',
        f"{SERVER} {A}=<threads>",
        f"FLAGS := {A}=2\nserve:\n\t@{SERVER} $(FLAGS)",
        pod("envFrom: [{secretRef: {name: s}}]", f"args: ['{A}=$(N)']"),
        pod(f"args: ['{A}=${{N}}']", image="tensorflow/serving:${TAG}"),
        pod(
            "args:",
            "{{- if .Values.a }}",
            f"- {A}=2\n- {E}=2",
            "{{- else }}",
            f"- {BOTH}=2",
            "{{- end }}",
        ),
    ],
)
def test_a_count_that_depends_on_the_run_is_open_and_no_fault(text):
    (site,) = scanning.scan_text(text).sites
    assert INTRA in {each.path for each in site.open}
    assert (site.config, [x for x in site.findings if x.severity != "note"]) == ({}, [])


@pytest.mark.parametrize(
    "text",
    [
        f'O=({A}=6)\nO+=("{E}=3")\nexec {SERVER} "${{O[@]}}" "$@" > log 2>&1',
        f'serve() {{\n  {SERVER} {A}=$1 > log {E}="$2" &\n}}\nserve 6 3',
        f'C="{SERVER} {A}=6"\nC="$C {E}=3"\neval "$C"',
        f"ID=$(sudo docker run -itd -p1:1 --gpus all $MORE tensorflow/serving {A}=6 {E}=3)",
        f"docker run --entrypoint sh ubuntu -c '{SERVER} {A}=6 {E}=3'",
        f"kubectl run s --image=tensorflow/serving -- {A}=6 {E}=3",
        f"{FROM}ENTRYPOINT []\nCMD {SERVER} {A}=6 {E}=3",
        f"docker exec c {SERVER} {A}=6 {E}=3",
        f"docker run `\r\n  -v ${{PWD}}:/m `\r\n  tensorflow/serving {A}=6 `\r\n  {E}=3",
        f"It isn't slow.\n$ {SERVER} \\\n> {A}=6 {E}=3\nThat's all.",
        f"FROM ubuntu AS a\nENV N=6\nFROM a\nCMD {SERVER} \\\n # c\n {A}=$N {E}=3",
        f"FROM ubuntu\nENV N 6\nRUN echo '#!/bin/bash \\n\\\n{SERVER} {A}=${{N}} \"$@\"' > /e.sh\n"
        f'ENTRYPOINT ["/e.sh"]\nCMD ["{E}=3"]',
        f'[Service]\nEnvironment="O={A}=6 -x" N=3\nExecStart=/bin/{SERVER} $O \\\n {E}=${{N}}',
        f"jobs:\n  a:\n    steps:\n    - run: docker run tensorflow/serving {A}=6 {E}=3",
        pod("command: [/c/run]", MOUNT, spec=VOLUME)
        + "---\n"
        + config_map(run=f"{SERVER} {A}=6 {E}=3"),
        "docker run -e TENSORFLOW_INTRA_OP_PARALLELISM=6 -e OMP_NUM_THREADS=6 "
        f"tensorflow/serving:2.15.1-mkl {E}=3",
        "docker run -e SAGEMAKER_TFS_INTRA_OP_PARALLELISM=6 -e SAGEMAKER_TFS_INTER_OP_PARALLELISM=3"
        " aws/tensorflow-inference:2.14-cpu serve",
    ],
)
def test_flags_are_followed_through_variables_functions_scripts_and_images(text):
    assert (tfsession.read(text).to_dict(), findings(text)) == ({INTRA: 6, INTER: 3}, [])


@pytest.mark.parametrize(
    "text",
    [
        f"kubectl apply -f - <<EOF\n{LIMITED}EOF\n",
        f"N=2\ncat <<-EOF | kubectl apply -f -\n{LIMITED.replace('cpu: 2', 'cpu: $N')}EOF\n",
        f"kubectl apply -f - <<EOF\n{LIMITED}",
        pod(LIMIT, image="“tensorflow/serving:2.15.0”"),
        f"$ kubectl get pod -o yaml\n{LIMITED}",
        f"This is my pod:\n\n```yaml\n{LIMITED}```\nWhy is it slow?",
        f"pod.yaml\n{LIMITED}Why is it slow? It isn't big.\n",
        pod("...", LIMIT, "..."),
        LIMITED.replace("spec:", "...\nspec:"),
        LIMITED.replace("cpu: 2", "cpu: “2”"),
        LIMITED.replace("cpu: 2", "cpu: ${CPU}"),
        LIMITED.replace("  limits:", "limits:"),
        LIMITED.replace("cpu: 2", "cpu: 2e0"),
        LIMITED.replace("cpu: 2", "cpu: +2"),
        LIMITED.replace("containers", "initContainers") + "    restartPolicy: Always\n",
        pod(spec="  resources: {limits: {cpu: 2}}\n"),
        json.dumps(
            {"image": "tensorflow/serving", "resources": {"limits": {"cpu": 2}}}, indent="\t"
        ),
        "x-a: &a {cpus: 2}\nx-b: &b {<<: *a}\n" + service("<<: *b"),
        service("extends: base") + f"  base:\n    {IMAGE}\n    cpus: 2\n",
        service("cpus: 2", "cpuset: 0-31"),
        "docker run --cpus 2 --cpuset-cpus 0-31 tensorflow/serving",
        f"[Service]\nCPUQuota=200%\nExecStart=/usr/bin/{SERVER}",
        "kind: InferenceService\nspec:\n  predictor:\n    model:\n"
        "      modelFormat: {name: tensorflow}\n      resources: {limits: {cpu: 1}}\n",
        "kind: InferenceService\nspec:\n  predictor:\n    tensorflow: {storageUri: 'gs://m'}\n",
    ],
)
def test_a_limit_is_never_dropped_in_silence(text):
    assert rules(text) == UNSET


@pytest.mark.parametrize("slip", ["\tresources:", "     resources:", "resources:"])
def test_broken_yaml_is_reported_and_the_other_documents_are_read(slip):
    broken = LIMITED.replace("    resources:", slip)
    with pytest.raises(InputError, match=r"line 7: .*not read"):
        tfsession.read(broken)
    report = scanning.scan_text(f"{broken}---\n{LIMITED}")
    assert (len(report.sites), [each.line for each in report.skipped]) == (1, [7])


@pytest.mark.parametrize(
    ("text", "is_fatal"),
    [
        (f"export {FATAL}\n{SERVER} {A}=2", True),
        (f"{FATAL}\n{SERVER} {A}=2", False),
        (f"export {FATAL}\nunset TF_XLA_FLAGS\n{SERVER} {A}=2", False),
        (f"export {FATAL}\ndocker run -e TF_XLA_FLAGS tensorflow/serving {A}=2", True),
        (f'FROM a\nENV {FATAL}\n{FROM}CMD ["{A}=2"]', False),
        (f"FROM tensorflow/tensorflow:2.15.0\nENV {FATAL}\nCMD python app.py", True),
        (f"#!/bin/sh\nexport {FATAL}\npython app.py", True),
        (f"services:\n  a:\n    build: .\n    environment: [{FATAL}]", True),
        (f"PASSWORD=it's\n{FATAL}\n", True),
    ],
)
def test_a_variable_counts_where_it_reaches_the_process(text, is_fatal):
    assert rules(text) == [("bad-variable", "TF_XLA_FLAGS")] * is_fatal


def test_an_image_of_the_users_own_may_have_its_flags_built_in():
    found = tfsession.check(tfsession.read(pod(LIMIT, image="me/sgx_tensorflow_serving:1")))
    assert [(each.rule, each.severity) for each in found] == [("exceeds-cpu-limit", "note")] * 2


def test_services_that_merge_one_image_are_each_checked():
    services = "".join(f"  s{cpus}:\n    <<: *a\n    cpus: {cpus}\n" for cpus in (2, 4))
    sites = scanning.scan_text(f"x-a: &a\n  {IMAGE}\nservices:\n{services}").sites
    assert [(x.line, x.findings[0].change.flags) for x in sites] == [(4, {A: "2"}), (7, {A: "4"})]


def test_a_misspelt_variable_is_not_renamed_onto_one_that_is_set():
    (finding,) = findings("TF_NUM_INTRAOP_THREADS=8\nTF_NUM_INTRAOP_THREAD=2\n")
    assert not finding.change.is_safe


@pytest.mark.parametrize("name", ["", "values.yaml"])
def test_yaml_that_only_names_the_image_starts_nothing(name):
    text = "images:\n  - name: serving\n    newName: tensorflow/serving\n"
    assert scanning.scan_text(text, name=name).sites == ()


@pytest.mark.parametrize("name", ["values.yaml", "values.yml.j2", "a.env.yaml"])
def test_a_command_in_a_string_does_not_make_a_script_of_yaml(name):
    text = f"help: |\n  docker pull a\nserver:\n  {IMAGE}\n  args: [{A}=3]\n"
    (site,) = scanning.scan_text(text, name=name).sites
    assert (site.config, site.findings) == ({INTRA: 3}, ())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ops.pbtxt", 'op: { name: "device_count" }\n'),
        ("model.txt", 'version: 1\ngraph {\n  method_name: "tensorflow/serving/predict"\n}\n'),
        ("words.txt", "a (1) device_count\nb (2)\n"),
        ("values.yaml", "help: |\n  docker pull a\nrepository: b_placement\n"),
    ],
)
def test_data_never_goes_to_the_shell_reader(monkeypatch, name, text):
    monkeypatch.setattr(shell, "run", lambda *_: pytest.fail("read as a script"))
    assert scanning.scan_text(text, name=name).sites == ()


@pytest.mark.parametrize(
    "command",
    [
        f"env -i {SERVER}",
        f"cd /m\nmkdir a\nsudo {SERVER}",
        f"exec -c {SERVER}",
        f"env -uTF_XLA_FLAGS {SERVER}",
        f"env --unset=TF_XLA_FLAGS {SERVER}",
        "docker run tensorflow/serving",
    ],
)
def test_an_exported_variable_that_never_arrives_is_listed_and_not_checked(command):
    text = f"export {FATAL}\n{command} {A}=2\nexit 0\n"
    assert rules(text) == []
    assert [each.line for each in scanning.scan_text(text).skipped] == [1]


def test_a_schema_in_an_installer_is_passed_over_and_the_rest_keeps_its_lines(monkeypatch):
    schema = "kind: CustomResourceDefinition\nspec:\n" + "  a: b\n" * 500
    text = f"#!/bin/sh\nkubectl apply -f - <<EOF\n{schema}---\n{LIMITED}---\n{schema}EOF\n"
    sizes, run = [], shell.run
    monkeypatch.setattr(shell, "run", lambda x, *rest: sizes.append(len(x)) or run(x, *rest))
    (site,) = scanning.scan_text(text).sites
    assert (site.line, len(site.findings)) == (511, 2)
    assert max(sizes) < len(schema)


def test_a_makefiles_target_is_no_key_of_yaml():
    report = scanning.scan_text("run:\n\tTF_NUM_INTRAOP_THREADS=8 python a.py\n", name="Makefile")
    assert ([each.config for each in report.sites], report.skipped) == ([{INTRA: 8}], ())


def test_an_image_before_1_13_has_no_flag_for_one_pool():
    old, new = (f"tensorflow/serving:{tag}" for tag in ("1.12.0", "1.13.0"))
    assert tfsession.read(pod(f"args: [{A}=2]", image=new)).to_dict() == {INTRA: 2}
    (finding,) = findings(pod(f"args: [{A}=2]", image=old))
    assert "Before 1.13" in finding.detail
    for image in (old, new):
        (site,) = scanning.scan_text(pod(LIMIT, image=image)).sites
        assert any(each.fixable for each in site.findings) == (image == new)


def test_a_variable_that_only_the_client_gets_is_checked():
    report = scanning.scan_text(f"export {FATAL}\nenv -i {SERVER} &\npython client.py\n")
    assert [x.rule for site in report.sites for x in site.findings] == ["bad-variable"]


@pytest.mark.parametrize(
    "line", [f"B=1 {FATAL}", f"B=1 {FATAL} # c", f"{FATAL} >log", "2>&1 >/dev/null", ">a >b\nB=(1)"]
)
def test_a_line_without_a_command_ends_before_the_next(line):
    text = f"#!/bin/sh\n{line}\nN=3 M=4\n{SERVER} {A}=$N\n"
    assert tfsession.read(text).to_dict() == {INTRA: 3}
    assert rules(text) == []


def test_options_behind_the_image_go_to_serving():
    text = "docker run --cpus 2 tensorflow/serving -e TF_NUM_INTRAOP_THREADS=2"
    assert rules(text) == [("bad-serving-flag", ""), *UNSET]


def test_compose_lowers_booleans_and_leaves_null_open():
    text = service("environment:\n  TF_FORCE_GPU_ALLOW_GROWTH: True\n  CUDA_VISIBLE_DEVICES:")
    expected = {
        "TF_FORCE_GPU_ALLOW_GROWTH": "true",
        "CUDA_VISIBLE_DEVICES": "$CUDA_VISIBLE_DEVICES",
    }
    assert source_of(tfsession.read(text)).situation.env == expected


def test_the_tag_of_an_image_is_the_release_unless_one_is_named():
    text = pod("args: [--tensorflow_session_config_file=/s]", image="tensorflow/serving:2.7.0-gpu")
    assert (tfsession.read(text).tf, rules(text)) == ("2.7", [("bad-serving-flag", "")])
    assert rules(text, tf="2.15") == []
    stream = f"{text}---\n{text.replace('2.7.0', '2.15.1')}"
    assert [each.tf for each in scanning.scan_text(stream).sites] == ["2.7", "2.15"]


def test_sagemaker_is_told_of_its_own_variables():
    found = findings("docker run --cpus 2 aws/tensorflow-inference:2.14-cpu serve")
    assert found[0].fix == "Set SAGEMAKER_TFS_INTRA_OP_PARALLELISM=2."


def test_servings_own_pools_are_named_once_those_of_tensorflow_fit():
    text = f"docker run --cpus 2 tensorflow/serving {A}=2 {E}=2"
    (note,) = tfsession.check(tfsession.read(text))
    assert note.change.flags == {"--rest_api_num_threads": "8", "--grpc_max_threads": "8"}
    bounded = f"{text} --rest_api_num_threads=8 --grpc_max_threads=8"
    assert tfsession.check(tfsession.read(bounded)) == []


def test_xla_by_a_variable_needs_servings_switch():
    text = f"TF_XLA_FLAGS='--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit' {SERVER} --port=1"
    assert rules(text) == [("lost-in-host", "TF_XLA_FLAGS")]
    assert rules(f"{text} --xla_cpu_compilation_enabled") == []


def test_a_config_in_a_config_map_is_checked_on_its_own_line():
    (finding,) = findings(config_map(other="a: b", s='device_count { key: "CPU" value: 0 }'))
    assert (finding.severity, finding.path, finding.line) == ("error", "device_count[CPU]", 8)


def test_a_mounted_session_file_joins_the_flags_which_overwrite_its_counts():
    server = pod(f"args: [--tensorflow_session_config_file=/c/s, {E}=2]", MOUNT, spec=VOLUME)
    text = f"{server}---\n{config_map(s=f'allow_soft_placement: true {INTRA}: 4')}"
    assert tfsession.read(text).to_dict() == {INTER: 2, "allow_soft_placement": True}
    (finding,) = findings(text)
    assert (finding.line, finding.fix) == (16, f"Start it with {A}=4.")


def test_a_mounted_platform_file_has_to_fit_the_limit():
    platform = tfsession.render(tfsession.compose(presets=["latency:8"]), "serving-platform")
    platform = platform.decode().partition("flags.\n\n")[2]
    server = pod("args: [--platform_config_file=/c/p]", LIMIT, MOUNT, spec=VOLUME)
    assert rules(f"{server}---\n{config_map(p=platform)}") == UNSET[:1]


def test_batching_parameters_reach_the_rules_from_each_place():
    batching = "max_batch_size { value: 16 }\nallowed_batch_sizes: [8, 16]"
    server = pod("args: [--enable_batching, --batching_parameters_file=/c/b]", MOUNT, spec=VOLUME)
    block = f"platform_configs {{ legacy_config {{ batching_parameters {{ {batching} }} }} }}"
    for text in (batching, block, config_map(b=batching), f"{server}---\n{config_map(b=batching)}"):
        expected = {"max_batch_size": ("16",), "allowed_batch_sizes": ("8", "16")}
        assert source_of(tfsession.read(text)).situation.batching == expected
    with pytest.raises(InputError, match=r"line 2.*max_batch_size \{ value"):
        tfsession.read("num_batch_threads { value: 2 }\nmax_batch_size: 16")


def test_scan_follows_files_within_its_tree_and_no_further(tmp_path):
    sized = "TF_NUM_INTRAOP_THREADS=2\nTF_NUM_INTEROP_THREADS=8\n"
    files = {
        "outside.env": sized,
        "app/base/tf.env": sized,
        "app/base/base.yaml": "services:\n  base:\n    cpus: 2\n    env_file: tf.env\n",
        "app/a.yaml": service("extends: {file: base/base.yaml, service: base}"),
        "app/b.yaml": service("cpus: 2", "env_file: [../outside.env]"),
        "app/c.yaml": pod(LIMIT, "envFrom: [{configMapRef: {name: c}}]"),
        "app/base/map.yaml": config_map(TF_NUM_INTRAOP_THREADS="2", TF_NUM_INTEROP_THREADS="8"),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    sites = {x["file"][-6:]: x["findings"] for x in tfsession.scan(tmp_path / "app")["sites"]}
    for name in ("a.yaml", "c.yaml"):
        assert [each["detail"][:24] for each in sites[name]] == ["TF_NUM_INTEROP_THREADS=8"]
    assert "was not read" in sites["b.yaml"][0]["detail"]
    assert {each["severity"] for each in sites["b.yaml"]} == {"note"}


def test_every_server_of_a_long_stream_is_checked():
    stream = "---\n".join([pod(f"args: [{A}=2]")] * 60 + [pod(f"args: [{A}=x]")])
    assert [bool(each.findings) for each in scanning.scan_text(stream).sites] == [False] * 60 + [
        True
    ]


@pytest.mark.parametrize(
    "text",
    [
        f'[Service]\nEnvironment="TF_NUM_INTRAOP_THREADS=2 TOKEN={SECRET}"\nExecStart={SERVER}',
        f'TF_XLA_FLAGS="--tf_xla_auto_jit=2\nAPI_KEY={SECRET}"\n',
        f"TF_NUM_INTRAOP_THREADS=2\nPASSWORD: {SECRET}\nTF_TOKEN={SECRET}",
        f"{FROM}ENV TF_NUM_INTRAOP_THREADS 2 TOKEN {SECRET}\n",
        f"{SERVER} {A}=$(get --token {SECRET})",
        f"{SERVER} '{A}=2 --model_base_path=s3://k:{SECRET}@b'",
        f"{SERVER} '{A}s {SECRET}' --platform_config_file=s3://k:{SECRET}@b/p?{SECRET}",
        pod(f"args: [{A}=2]", f'env: [{{name: A, value: "{SECRET}}}]'),
    ],
)
def test_no_secret_reaches_a_situation_a_finding_or_an_error(text):
    try:
        config = tfsession.read(text)
        said = repr([tfsession.check(config), pickle.dumps(config)])
    except InputError as error:
        said = str(error)
    assert SECRET not in said + repr(scanning.scan_text(text))


@pytest.mark.parametrize(
    "start",
    [
        "A=xx\n" + "A=$A$A\n" * 200,
        "f0() { :; }\n" + "".join(f"f{n + 1}() {{ f{n}; f{n}; }}\n" for n in range(25)) + "f25\n",
        "(" * 5000 + "true" + ")" * 5000 + "\n",
        "C='eval $C'\neval $C\n",
        "echo 'sh a; sh a' > a\nsh a\n",
    ],
    ids=["doubling", "calls", "nesting", "eval", "recursion"],
)
def test_a_script_that_multiplies_its_work_is_read_or_refused(start):
    try:
        assert tfsession.read(f"#!/bin/sh\n{start}{SERVER} {A}=2").to_dict() == {INTRA: 2}
    except InputError as error:
        assert "limit" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        f'args = ["{A}=2"]',
        f'command = ["{SERVER}", "{A}=2"]',
        f"run(['{SERVER}', '{A}=2'])",
        f'resource "a" "b" {{\n  args = ["{A}=2"]\n}}\n',
        f'FLAGS="{A}=2"',
    ],
)
def test_flags_that_stand_in_no_command_are_read_with_a_note(text):
    config = tfsession.read(text)
    assert config.to_dict() == {INTRA: 2}
    assert "may not arrive" in config.findings[0].detail


def test_flags_that_are_only_printed_are_not_read():
    with pytest.raises(InputError):
        tfsession.read(f"echo {A}=2")


@pytest.mark.parametrize("line", ["IDS=[]", "for ((i=0; i<2; i+=1)); do :; done"])
def test_an_odd_assignment_is_no_fault_of_a_script(line):
    assert tfsession.read(f"#!/bin/sh\nN=2\n{line}\n{SERVER} {A}=$N").to_dict() == {INTRA: 2}
