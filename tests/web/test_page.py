"""The page as a plain form, driven without a browser."""

import re
from urllib.parse import parse_qsl, urlsplit

import pytest

import tfsession
from tests.support.random_configs import AWKWARD_STRINGS, random_config
from tests.web.forms import Form
from tfsession.core import limits, wire
from tfsession.core.message_table import MESSAGES
from tfsession.core.schema.catalogue import catalogue, is_opaque
from tfsession.core.schema.releases import RELEASES
from tfsession.core.schema.types import message_type, type_in

pytestmark = pytest.mark.slow

POOL = "session_inter_op_thread_pool"


def from_api(client, link):
    text = urlsplit(link).query.partition("&variable=")[0]
    message = dict(parse_qsl(text)).get("message", "ConfigProto")
    response = client.get(f"/api/v1/compose/{message}?{text}&to=binary&force")
    assert response.status_code == 200, response.text
    return response.content


@pytest.mark.parametrize("message", MESSAGES)
def test_every_field_of_every_release_has_a_control(client, message):
    for release in (each for each in RELEASES if type_in(MESSAGES[message].full_name, each)):
        form = Form(client.get("/", params={"message": message, "tf": release}))
        assert len(form.ids) == len(set(form.ids))
        for entry in catalogue(message_type(message, release)):
            if not entry.field.type or is_opaque(entry.field):
                suffix = {"single": "", "list": "[0]", "map": "[0].key"}[entry.field.shape]
                assert entry.path + suffix in form.names


@pytest.mark.parametrize("message", MESSAGES)
def test_a_random_config_survives_the_paste_box_the_form_and_the_link(client, message):
    blank = Form(client.get("/", params={"message": message, "to": "hex"}))
    for seed in range(25):
        config = random_config(seed, message)
        form = Form(
            blank.submit(client, "read", {"paste": tfsession.render(config, "json").decode()})
        )
        assert form.download(client) == bytes(config), seed
        if form.link and "graph_def" not in config.to_dict():
            assert from_api(client, form.link) == bytes(config), seed
            assert Form(client.get(form.link)).download(client) == bytes(config), seed


# Links that users may have stored. They must open whole for ever.
@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("message=ConfigProto&tf=2.15&to=c&gpu_options.allow_growth=true", "32022001"),
        (
            "message=RunOptions&tf=1.15&to=go&preset=full-trace&timeout_in_ms=9000&variable=timeout_in_ms",
            "080310a846",
        ),
        ("tf=2.22&preset=gpu-memory:mb%3D4096", "320d2a01304a080a060a0400008045"),
        (
            "device_count%5BGPU%5D=0&device_count.CPU=2&context=server&force=true",
            "0a070a0343505510020a070a034750551000",
        ),
        ("device_filters=a&device_filters=&cluster_def=%7B%7D", "22016122007200"),
        (
            f"base=YgBiA_gHAQ&{POOL}.0.num_threads=1&{POOL}.1.num_threads=2",
            "6202080162050802f80701",
        ),
        ("base=EAIoAg&set=placement_period%3D3&unset=inter_op_parallelism_threads", "10021803"),
        ("preset=gpu-growth&unset=gpu_options&allowSoftPlacement=1", "3801"),
        (
            "preset=gpu-memory:mb%3D512&gpu_options.experimental.virtual_devices.0.memory_limit_mb.1=64",
            "32112a01304a0c0a0a0a080000004400008042",
        ),
        ("base=IgFhIgFi&device_filters=c", "220163"),
        ("preset=xla&preset=xla&tf=2.4", "52041a022801"),
        ("device_filters.0=a&device_filters=b", "220162"),
        (
            "preset=gpu-memory:512&gpu_options.experimental.virtual_devices.0.memory_limit_mb=64",
            "320d2a01304a080a060a0400008042",
        ),
        ("kept=RunOptions:to%3Dc%26timeout_in_ms%3D5&placement_period=1", "1801"),
    ],
)
def test_a_stored_link_gives_the_same_bytes_on_the_page_and_over_rest(client, link, expected):
    form = Form(client.get(f"/?{link}&utm_source=forum"))
    assert form.download(client).hex() == expected
    assert from_api(client, f"/?{link}").hex() == from_api(client, form.link).hex() == expected


def test_bad_values_come_back_as_typed_with_all_their_problems(client):
    typed = {
        "placement_period": "1,5",
        "device_count[0].value": "2",
        "allow_soft_placement": "perhaps",
        "gpu_options.allow_grow": "true",
        "preset": "timeout",
        "preset.timeout.ms": "a while",
        "gpu_options.visible_device_list": "0",
    }
    response = Form(client.get("/")).submit(client, "download", typed)
    form = Form(response)
    assert response.status_code == 422
    assert form["other-at.0"] == typed.pop("gpu_options.allow_grow")
    assert {name: form[name] for name in typed} == typed
    for words in (
        "not an integer",
        "has no key",
        "not a boolean",
        "Did you mean gpu_options.allow_growth",
    ):
        assert words in response.text


def test_two_rows_with_one_key_are_a_problem(client):
    rows = {
        f"cluster_def.job[0].tasks[{i}].{k}": v
        for i, key in enumerate(["1", "01"])
        for k, v in (("key", key), ("value", "a:1"))
    }
    assert "given twice" in Form(client.get("/")).submit(client, "download", rows).text


def test_unknown_fields_stay_with_their_row_and_get_a_name_in_a_release_that_has_one(client):
    form = Form(client.get(f"/?base=YgIIAWID-AcB&{POOL}.1.num_threads=2"))
    assert Form(form.submit(client, f"remove:{POOL}[0]")).download(client).hex() == "62050802f80701"
    old = Form(client.get("/?tf=1.15&base=ggEDkAEB"))
    assert Form(old.submit(client, typed={"tf": "2.15"}))["experimental.use_tfrt"] == "true"


def test_a_paste_replaces_the_fields_or_merges_with_them(client):
    form, paste = Form(client.get("/?preset=gpu-growth&placement_period=1")), {"paste": "3801"}
    assert Form(form.submit(client, "read", paste)).download(client).hex() == "3801"
    assert Form(form.submit(client, "merge", paste)).download(client).hex() == "1801320220013801"


def test_a_list_of_two_thousand_items_is_taken_but_offered_no_link(client):
    rows = {f"device_filters[{index}]": f"/task:{index}" for index in range(2000)}
    form = Form(Form(client.get("/")).submit(client, typed=rows))
    assert form.link is None
    assert tfsession.read(form.download(client)).to_dict() == {
        "device_filters": list(rows.values())
    }


@pytest.mark.parametrize(
    "text", [*AWKWARD_STRINGS[1:], '"><svg onload=alert(1)>', "</textarea><svg>"]
)
def test_users_text_stays_text_wherever_it_is_put(client, text):
    names = (
        "tf",
        "to",
        "context",
        "message",
        "preset",
        "variable",
        "base",
        "kept",
        "device_filters",
        text,
    )
    for link in [
        dict.fromkeys(names, text),
        {f"device_count[{text}]": text},
        {"device_filters": text, "force": ""},
    ]:
        response = client.get("/", params=link)
        again = Form(response).submit(client, "read", {"paste": text, "q": text})
        for each in (response, again):
            assert each.status_code in (200, 422)
            assert "svg" not in Form(each).tags and each.text.count("<script") == 1


@pytest.mark.parametrize(
    "name",
    [
        "#",
        "gpu_options.#",
        "device_count.key",
        "device_count[0]",
        "feed[x]",
        f"{POOL}[0]",
        f"{POOL}.#",
        "placement_period.#",
        "shown",
        "link",
        "graph",
        "kept",
        "state",
        "source",
        "goal.threads",
        "other-at.0",
        "model",
        "blob.a",
        "graph_def.node",
        "device_count.?",
    ],
)
def test_a_tampered_form_gets_no_500(client, name):
    verbs = (
        "add",
        "remove",
        "decline",
        "undo",
        "choose",
        "refuse",
        "read",
        "forget",
        "untick",
        "fix",
    )
    for value in ("zz", "ff", "{}", "a:1:b"):
        actions = [f"{verb}:{name}" for verb in verbs if verb != "undo" or value == "zz"]
        for action in ("download", actions):
            response = client.post("/", data={name: value, "action": action})
            assert response.status_code in (200, 303, 422)


def test_another_message_and_its_clear_button_leave_half_typed_input_alone(client):
    typed = {
        "device_count[0].key": "GPU",
        "device_count[1].value": "2",
        "preset.gpu-memory.mb": "1234",
        "variable": "placement_period",
        "goal.threads": "latency",
    }
    away = Form(
        Form(client.get("/?to=hex")).submit(client, typed=typed | {"message": "RunOptions"})
    )
    back = Form(Form(away.submit(client, "clear")).submit(client, typed={"message": "ConfigProto"}))
    assert {name: back[name] for name in typed} == typed
    assert back["preset.latency.cores"] == "4"


def test_a_paste_too_large_for_the_form_is_refused_in_place(client):
    form = Form(client.get("/?placement_period=1"))
    response = form.submit(client, "read", {"paste": f"{POOL} {{ num_threads: 1 }}\n" * 2000})
    assert "10,000 controls" in response.text
    assert Form(response)["placement_period"] == "1"


def test_a_bare_graph_in_the_paste_box_fills_graph_def(client):
    form = Form(client.get("/?message=RegisterGraphRequest&session_handle=s"))
    pasted = Form(form.submit(client, "read", {"paste": 'node { name: "n" }'}))
    assert pasted.download(client).hex() == "0a017312050a030a016e"


def test_what_a_link_kept_for_another_message_comes_back(client):
    kept = "ConfigProto:to=scala&preset=latency&preset.latency.cores=3&device_count%5B0%5D.key=GPU"
    kept += "&device_count%5B0%5D.value=0&%23=f80701"
    form = Form(client.get("/", params={"message": "RunOptions", "to": "c", "kept": kept}))
    back = form.live(client, "set:message=ConfigProto")
    assert back["to"] == "scala"
    assert back.download(client).hex() == "0a070a03475055100010032801f80701"


def test_a_link_keeps_its_run_time_values_in_order_with_or_without_a_value(client):
    names = ("placement_period", "inter_op_parallelism_threads", "intraOpParallelismThreads")
    link = "to=c&intra_op_parallelism_threads=1&inter_op_parallelism_threads=2"
    link += "".join(f"&variable={name}" for name in names)
    downloaded = Form(client.get(f"/?{link}")).submit(client, "download")
    assert downloaded.content == client.get(f"/api/v1/compose/ConfigProto?{link}").content


@pytest.mark.parametrize("query", ["variable=%FF", "to=c&variable=%FF", "env=%FF", "draft=%FF=%FF"])
def test_text_that_is_not_utf8_is_refused_on_the_page(client, query):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    assert client.get(f"/?{query}").status_code == 422
    assert client.post("/", content=query, headers=headers).status_code == 422


def test_half_a_surrogate_pair_is_an_error_in_the_form_and_in_its_link(client):
    form = Form(client.get("/")).live(client, 'set:gpu_options.visible_device_list="\\ud800"')
    assert "error" in form.words("notes-gpu_options.visible_device_list", "ul")
    assert client.get(form.link).status_code == 422


def test_the_last_item_of_a_long_list_can_be_changed(client):
    paste = 'device_filters: "/job:a"\n' * 3000
    form = Form(Form(client.get("/?to=hex")).submit(client, "read", {"paste": paste}))
    form = form.live(client, "set:device_filters%5B2999%5D=/job:b")
    assert form["device_filters[2999]"] == "/job:b"
    filters = tfsession.read(form.download(client)).to_dict()["device_filters"]
    assert filters == ["/job:a"] * 2999 + ["/job:b"]


def test_input_past_the_limits_does_not_cost_the_form(client):
    form = Form(client.get("/?placement_period=1"))
    address = form.action
    parts = {"state": form["state"], "placement_period": "2", "action": "read"}
    long_paste = client.post(
        address, data=parts | {"paste": "ab" * 2**20}, files={"file": ("", b"")}
    )
    assert Form(long_paste)["placement_period"] == "2"
    assert "ab" * 2**20 in long_paste.text and "larger than the limit" in long_paste.text
    for size, expected in ((limits.GRAPH_BYTES + 1, "2"), (2 * limits.GRAPH_BYTES, "1")):
        response = client.post(address, data=parts, files={"file": ("big.pb", bytes(size))})
        assert Form(response)["placement_period"] == expected
        assert "larger than the limit" in response.text


def test_a_graph_too_large_to_show_can_still_be_downloaded_anyway(client):
    graph = wire.delimited_field(1, b"\x0a\x01n\x12\x04NoOp\x1a\x04none") * 70_000
    parts = {"message": "RegisterGraphRequest", "to": "text"}
    response = client.post("/", data=parts, files={"graph_def": ("g.pb", graph)})
    assert "Download .pb anyway" in response.text and "<code>to</code>" not in response.text


def test_the_switch_for_unknown_fields_stays_when_it_is_off(client):
    off = Form(client.get("/?base=EAL4BwE")).live(client, "untick:%23=f80701")
    assert off.download(client).hex() == "1002" and "#" in off.names
    assert off.live(client, "set:%23=f80701").download(client).hex() == "1002f80701"


@pytest.mark.parametrize(
    ("link", "goal", "words"),
    [
        ("preset=gpu-memory", "gpu-memory", "“MB on each GPU” is blank"),
        ("preset=latency:cores=x", "latency", 'Cores: "x" is not a whole number'),
        ("preset=cpu-only&preset=gpus:0", "gpus", "“Run on the CPU only”"),
        ("preset=gpus:0&preset=gpu-memory:512,count=2", "gpu-memory", "the numbers pick 1"),
        ("message=CallableOptions&preset=signature", "signature", "Give the model"),
    ],
)
def test_a_goals_error_stands_beside_it_in_the_pages_words(client, link, goal, words):
    note = Form(client.get(f"/?{link}")).words(f"notes-preset.{goal}", "ul")
    assert words in note
    assert not re.search(r"gpu-memory|--\w", note)


def test_a_goals_map_shows_in_its_field(client):
    assert "A goal sets GPU to 0" in Form(client.get("/?preset=cpu-only")).words(
        "at-device_count", "fieldset"
    )


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("Threads within one op", "intra_op_parallelism_threads"),
        ("inter-op", "inter_op_parallelism_threads"),
        ("limits in MB", "virtual_devices"),
        ("num_threads", "num_threads"),
    ],
)
def test_search_knows_the_labels_and_each_best_match_leads_to_a_control(client, words, first):
    form = Form(client.get("/")).live(client, f"add:{POOL}", f"remove:{POOL}[0]", f"set:q={words}")
    assert form.words("best", "p").split()[2] == first
    assert set(re.findall(r'href="#(at-[^"]+)"', form.text)) <= set(form.ids)


def test_all_releases_can_be_checked_at_once(client):
    form = Form(client.get("/?tf=all&to=hex&gpu_options.experimental.node_id=4"))
    assert "In TensorFlow 1.15 to 2.16" in form.words("findings", "ul")
    assert form.download(client) == bytes(
        tfsession.compose(values=["gpu_options.experimental.node_id=4"])
    )


@pytest.mark.parametrize(
    ("env", "notices"),
    [("TF_NUM_INTRAOP_THREADS=2\n\nTF_NUM_INTEROP_THREADS=1", 0), ("PASSWORD=a\nTOKEN=b", 1)],
)
def test_the_page_says_once_that_the_link_leaves_variables_out(client, env, notices):
    form = Form(client.get("/")).live(client, f"set:env={env}")
    assert form.text.count("The link leaves out the variables") == notices
