"""The three questions, and what the page answers: goals, fixes, edited files and diagnoses."""

import html
import re

import pytest

import tfsession
from tests.graphs.support import serialized
from tests.web import samples
from tests.web.forms import Form
from tfsession.composing.presets import CONFLICTS
from tfsession.core import wire
from tfsession.core.hosts import HOSTS
from tfsession.core.message_table import MESSAGES

INTRA, INTER = "intra_op_parallelism_threads", "inter_op_parallelism_threads"
DEVICES = "gpu_options.experimental.virtual_devices"
pytestmark = pytest.mark.slow

POD = """apiVersion: v1
kind: Pod
spec:
  containers:
  - name: serving
    image: tensorflow/serving:2.15.0
    args:
    - --model_name=resnet  # the canary
    resources:
      limits:
        cpu: "2"
"""
CUDNN = (
    "2024-03-01 10:00:00.1: I tensorflow/core/common_runtime/gpu/gpu_device.cc:1532] Created "
    "device /job:localhost/replica:0/task:0/device:GPU:0 with 7000 MB memory:  -> device: 0, name: "
    "RTX 3070, pci bus id: 0000:01:00.0, compute capability: 8.6\n"
    "2024-03-01 10:00:01.1: E tensorflow/stream_executor/cuda/cuda_dnn.cc:329] Could not create "
    "cudnn handle: CUDNN_STATUS_INTERNAL_ERROR for s3cr3t"
)


@pytest.fixture
def form(client):
    return Form(client.get("/"))


@pytest.mark.parametrize("message", MESSAGES)
@pytest.mark.parametrize("host", ["c", "serving"])
def test_no_tab_opens_with_an_error(client, form, message, host):
    tab = form.live(client, f"set:host={host}", f"set:message={message}")
    assert 'class="note error"><strong' not in tab.text and ".pb anyway" not in tab.text


def test_each_host_gives_a_format_that_it_loads(client, form):
    for name, host in HOSTS.items():
        chosen = form.live(client, f"set:host={name}", "set:preset=gpu-growth")
        assert chosen["to"] == host.format
        assert "format-not-for-host" not in chosen.text


def test_a_format_of_another_host_brings_that_host_and_a_plain_one_keeps_it(client, form):
    serving = form.live(client, "set:host=serving")
    assert serving.live(client, "set:to=go")["host"] == "go"
    assert serving.live(client, "set:to=text")["host"] == "serving"


def test_a_link_whose_host_cannot_load_its_format_offers_the_one_that_it_can(client):
    form = Form(client.get(f"/?host=serving&to=c&{INTRA}=2"))
    mended = form.live(client, form.fixes()["Write it as TF Serving (flags)"])
    assert "--tensorflow_intra_op_parallelism=2" in mended.words("code", "pre")


def test_a_goal_takes_the_place_of_each_that_it_excludes(client, form):
    for one, other in [*CONFLICTS, *(pair[::-1] for pair in CONFLICTS)]:
        both = form.live(client, "set:cpus=2", f"set:preset={one}", f"set:preset={other}")
        assert re.findall(r"preset=([\w-]+)", both.link) == [other]


def test_four_gigabytes_on_the_second_gpu_is_one_goal(client, form):
    capped = form.live(client, "set:goal.memory=gpu-memory", "set:preset.gpu-memory.ids=1")
    assert tfsession.read(capped.download(client)).to_dict()["gpu_options"] == {
        "visible_device_list": "1",
        "experimental": {"virtual_devices": [{"memory_limit_mb": [4096]}]},
    }


def test_fewer_gpus_leave_no_blank_rows(client):
    form = Form(client.get("/?preset=gpu-memory:512,count=3"))
    assert f"at-{DEVICES}[2]" in form.ids
    assert f"at-{DEVICES}[1]" not in form.live(client, "set:preset.gpu-memory.count=1").ids


def test_the_one_cpu_limit_serves_the_goal(client, form):
    fitted = form.live(client, "set:cpus=3", "set:goal.threads=container")
    assert fitted.download(client).hex() == "10032803"
    assert "preset.container.cpus" not in fitted.names


def test_the_later_of_a_goal_and_a_value_wins(client, form):
    goal, value = "set:goal.threads=single-thread", f"set:{INTRA}=9"
    assert form.live(client, value, goal).download(client).hex() == "10012801"
    assert form.live(client, goal, value).download(client).hex() == "10092801"


def test_search_finds_goals_and_hides_the_other_groups(client, form):
    found = form.live(client, "set:q=container")
    assert re.findall(r'id="goals-(\w+)">', found.text) == ["threads"]
    assert "at-placement_period" in form.live(client, "set:q=General").ids


def test_a_typed_tensor_neither_replaces_nor_repeats_one_of_the_signature(client):
    second = 'outputs { key: "more" value { name: "z:0" dtype: DT_FLOAT } } outputs {'
    model = serialized("SavedModel", samples.MODEL_TEXT.replace("outputs {", second, 1))
    form = Form(client.post("/", data={"message": "CallableOptions"}, files={"file": model}))
    for typed, fetched in (("z:0", ["y:0", "z:0"]), ("x:0", ["y:0", "z:0", "x:0"])):
        both = form.live(client, f"set:fetch%5B0%5D={typed}", "set:preset=signature")
        for each in (both, Form(client.get(both.link))):
            config = tfsession.read(each.download(client), message="CallableOptions")
            assert config.to_dict()["fetch"] == fetched


def test_a_mark_outlasts_the_retyping_of_its_value(client):
    form = Form(client.get(f"/?to=go&{INTRA}=2&variable={INTRA}"))
    retyped = form.live(client, f"set:{INTRA}=").live(client, f"set:{INTRA}=8")
    expected = tfsession.render(tfsession.compose({INTRA: 8}), "go", variables=[INTRA])
    assert retyped.download(client, "download") == expected


@pytest.mark.parametrize(
    "link",
    [
        "device_count.gpu=0",
        f"tf=2.15&{INTRA}=-1",
        "gpu_options.per_process_gpu_memory_fraction=50",
        f"cpus=2&{INTRA}=16&{INTER}=2",
        "env=TF_NUM_INTRAOP_THREAD%3D2",
        "preset=gpu-memory:512&gpu_options.per_process_gpu_memory_fraction=0.5",
    ],
)
def test_a_findings_button_removes_it_and_its_link_leads_to_its_rule(client, link):
    form = Form(client.get(f"/?{link}"))
    rule = re.search(r'href="/rules#([\w-]+)"', form.text)[1]
    assert f'id="{rule}"' in client.get("/rules").text
    mended = form.live(client, next(iter(form.fixes().values())))
    assert f"/rules#{rule}" not in mended.text and "code" in mended.ids


def test_a_pasted_manifest_comes_back_mended_with_the_change_marked(client, form):
    pasted = form.live(client, f"set:paste={POD}", "offer")
    assert (pasted["tf"], pasted.download(client, "download").decode()) == ("2.15", POD)
    mended = pasted.live(client, pasted.fixes()["Set --tensorflow_intra_op_parallelism to 2"])
    added = "    - --tensorflow_intra_op_parallelism=2\n"
    assert mended.download(client, "download").decode() == POD.replace("    res", added + "    res")
    assert mended.words("code", "ins").endswith(" ".join(added.split()))
    assert mended[INTRA] == "2" and "canary" not in mended.link


@pytest.mark.parametrize("wrapped", [f"kubectl apply -f - <<EOF\n{POD}EOF", f"$ cat a.yaml\n{POD}"])
def test_a_wrapped_manifest_gets_its_warnings(client, form, wrapped):
    assert "exceeds-cpu-limit" in form.live(client, f"set:paste={wrapped}", "offer").text


def test_a_manifest_that_cannot_be_read_is_said_to_be_unread(client, form):
    broken = form.live(client, "set:paste=" + POD.replace("    res", "\tres"), "offer")
    assert "was not read" in broken.words("unread", "p")


def test_the_box_for_variables_cannot_hide_a_fault_of_the_users_file(client, form):
    pasted = form.live(client, "set:paste=TF_NUM_INTRAOP_THREAD=2\n", "offer", "set:env=")
    assert "unknown-variable" in pasted.text
    retyped = form.live(
        client, "set:paste=TF_XLA_FLAGS=--no_such_flag\n", "offer", "set:env=TF_XLA_FLAGS="
    )
    assert "no_such_flag" in retyped.words("findings", "ul")


def test_open_fields_stay_open_in_the_users_own_code(client, form):
    code = f"c = tf.ConfigProto({INTRA}=args.n)  # mine\ntf.Session(config=c)\n"
    grown = form.live(client, f"set:paste={code}", "offer", "set:preset=gpu-growth")
    edited = grown.download(client, "download").decode()
    assert all(each in edited for each in ("args.n", "# mine", "allow_growth"))
    assert "It stays as it is" in grown.words("findings", "ul")


def test_a_chosen_file_keeps_its_name_and_every_other_byte(client):
    text = f"\ufeff# ours\r\n{INTRA}: 16  # many\r\n"
    form = Form(client.post("/", files={"file": ("my config.pbtxt", text.encode())}))
    answer = form.submit(client, "download", {INTRA: "2"})
    assert answer.content == text.replace("16", "2").encode()
    assert 'filename="my%20config.pbtxt"' in answer.headers["content-disposition"]


def test_a_pasted_file_is_written_anew_for_another_host_and_can_be_had_back(client, form):
    for_go = form.live(client, f"set:paste={INTRA}: 2 # ours", "offer", "set:host=go")
    assert for_go["to"] == "go"
    assert "# ours" in for_go.live(client, for_go.buttons["swap"]).words("code", "pre")


def test_bytes_that_tensorflow_refuses_are_mended_by_a_button(client, form):
    refused = form.live(client, "set:paste=3202200100", "offer")
    mended = refused.live(client, refused.fixes()["Use the mended bytes"])
    assert mended.download(client).hex() == "32022001" and "unread" not in mended.ids


def test_a_paste_of_another_message_opens_its_tab(client, form):
    pasted = form.live(client, "set:paste=tf.compat.v1.RunOptions(timeout_in_ms=9000)", "offer")
    assert (pasted["message"], pasted["timeout_in_ms"]) == ("RunOptions", "9000")


def test_a_log_is_diagnosed_with_its_facts_and_its_fix_is_one_button(client):
    form = Form(client.get(f"/?to=hex&{INTRA}=2")).live(client, f"set:paste={CUDNN}", "offer")
    assert "cuDNN" in form.words("causes", "ul") and "7000 MB" in form.words("facts", "ul")
    mended = form.live(client, form.fixes()["Take GPU memory only as needed"])
    assert mended.download(client).hex() == "100232022001"
    assert not mended.fixes() and "s3cr3t" not in mended.link + mended.action


def test_a_log_past_the_limit_of_the_box_is_diagnosed_as_a_file(client):
    log = ("2024-03-01 09:00:00.1: I step done\n" * 60_000 + CUDNN).encode()
    assert "cuDNN" in Form(client.post("/", files={"file": log})).words("causes", "ul")


@pytest.mark.parametrize(
    ("query", "verdict"),
    [
        ("gpu_options.experimental.node_id=4", "It works as written in 2.17 and later."),
        (f"to=serving-flags&{INTRA}=2", "It works as written in"),
        ("cpus=many", ""),
    ],
)
def test_a_check_of_all_releases_says_where_the_output_works(client, query, verdict):
    form = Form(client.get(f"/?tf=all&{query}"))
    assert verdict in form.words("all-releases", "p") and "overwrites" not in form.text
    assert ("all-releases" in form.ids) == bool(verdict)


def test_a_check_of_all_releases_takes_a_field_that_the_newest_lacks(client):
    form = Form(client.get("/?tf=all&experimental.coordination_config.coordinated_jobs=a"))
    assert "Checked in every release" in form.words("all-releases", "p")


def test_download_anyway_covers_only_the_errors_that_were_shown(client):
    form = Form(client.get(f"/?tf=2.15&{INTRA}=-1"))
    anyway = form.buttons["download-binary"]
    assert form.submit(client, anyway).status_code == 200
    more = form.submit(client, anyway, {"gpu_options.visible_device_list": "first"})
    assert more.status_code == 422 and "visible_device_list" in Form(more).words("findings", "ul")


def test_a_download_that_only_its_own_format_refuses_says_why(client):
    form = Form(client.get("/?host=cppflow&to=env&preset=gpus:1"))
    assert ".pb anyway" not in form.text
    held = form.submit(client, "download-binary")
    assert "Download .pb anyway" in held.text and "cppflow" in Form(held).words("findings", "ul")
    assert 'id="at-result" tabindex="-1" autofocus' in held.text


def test_the_address_after_a_held_back_download_opens_the_form(client):
    form = Form(client.get(f"/?to=hex&{INTRA}=2"))
    assert Form(client.get(form.action))[INTRA] == "2"


def test_an_empty_output_cannot_be_copied(client):
    assert "copy" not in Form(client.get("/?to=text")).ids


def test_a_flag_is_never_broken_after_its_dashes(client):
    text = client.get(f"/?to=serving-flags&{INTRA}=2").text
    assert '<span class="flag">--tensorflow_intra_op_parallelism</span>' in text


@pytest.mark.parametrize(("name", "path"), [("nets/7/saved_model.pb", "nets/7"), ("a.pb", "a.pb")])
def test_code_for_a_model_names_the_users_file(client, name, path):
    data = samples.MODEL if "/" in name else samples.GRAPH
    form = Form(client.post("/", files={"file": (name, data)}))
    assert f'"{path}"' in html.unescape(form.words("code", "pre"))
    assert "Put its path" in form.words("model-path", "p")


def test_a_frozen_graph_that_is_the_model_fills_a_request(client):
    form = Form(client.post("/", files={"file": ("a.pb", samples.GRAPH)}))
    request = Form(form.submit(client, typed={"message": "RegisterGraphRequest"}))
    assert request.download(client) == wire.delimited_field(2, samples.GRAPH)


def test_a_refused_model_offers_its_backport(client):
    form = Form(client.post("/", files={"file": ("new.pb", samples.NEW_GRAPH)}))
    assert "download-backport" not in form.ids
    old = Form(form.submit(client, typed={"tf": "2.4"}))
    answer = old.submit(client, "download-backport")
    assert 'filename="graph.pb"' in answer.headers["content-disposition"]
    again = Form(client.post("/", data={"tf": "2.4"}, files={"file": ("old.pb", answer.content)}))
    assert "code" in again.ids and "download-backport" not in again.ids


def test_the_page_for_a_model_of_ninety_thousand_nodes_is_small(client):
    def node(number):
        fields = {1: b"n%d" % number, 2: b"NoOp", 3: b"^n%d" % (number - 1)}
        parts = (wire.delimited_field(*each) for each in fields.items() if number or each[0] < 3)
        return wire.delimited_field(1, b"".join(parts))

    answer = client.post("/", files={"file": ("g.pb", b"".join(map(node, range(90_000))))})
    assert "opens-in" in Form(answer).ids
    assert len(answer.content) < 2 * len(client.get("/").content)
