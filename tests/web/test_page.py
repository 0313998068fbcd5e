"""The page as a plain form, driven without a browser."""

from html.parser import HTMLParser
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

import tfsession
from tests.support.random_configs import AWKWARD_STRINGS, random_config
from tfsession.messages import MESSAGES
from tfsession.schema.catalogue import catalogue, is_opaque
from tfsession.schema.releases import RELEASES
from tfsession.schema.types import message_type, type_in

POOL = "session_inter_op_thread_pool"


class Form(HTMLParser):
    """What a browser would submit."""

    def __init__(self, response):
        super().__init__()
        self.pairs, self.names, self.ids, self.tags, self.link = [], set(), [], set(), None
        self.feed(response.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.tags.add(tag)
        self.ids += [given["id"]] if "id" in given else []
        self.names.add(given.get("name"))
        kind = given.get("type")
        if given.get("id") == "link":
            self.link = given["href"]
        elif tag == "select":
            self.pairs.append([given["name"], None])
        elif tag == "option" and ("selected" in given or self.pairs[-1][1] is None):
            self.pairs[-1][1] = given.get("value", ...)
        elif (
            tag == "input"
            and kind != "file"
            and (kind not in ("checkbox", "radio") or "checked" in given)
        ):
            self.pairs.append([given["name"], given.get("value", "on")])

    def handle_data(self, data):
        if self.pairs and self.pairs[-1][1] is ...:
            self.pairs[-1][1] = data

    def __getitem__(self, name):
        return dict(self.pairs)[name]

    def submit(self, client, action="update", typed=None):
        typed = typed or {}
        pairs = [(k, v) for k, v in self.pairs if k not in typed] + [
            *typed.items(),
            ("action", action),
        ]
        headers = {"content-type": "application/x-www-form-urlencoded"}
        return client.post("/", content=urlencode(pairs), headers=headers, follow_redirects=True)

    def download(self, client):
        response = self.submit(client, "download-binary-anyway")
        assert response.headers["content-type"] == "application/octet-stream"
        return response.content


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
        "preset.timeout.ms": "a while",
        "gpu_options.visible_device_list": "0",
    }
    response = Form(client.get("/")).submit(client, "download", typed)
    form = Form(response)
    assert response.status_code == 422
    assert form["other.gpu_options.allow_grow"] == typed.pop("gpu_options.allow_grow")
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
    ],
)
@pytest.mark.parametrize("value", ["zz", "ff", "0801", "{}"])
def test_a_tampered_form_gets_no_500(client, name, value):
    for action in ("update", f"add:{name}", f"remove:{name}", "download"):
        assert client.post("/", data={name: value, "action": action}).status_code in (200, 303, 422)


def test_another_message_and_its_clear_button_leave_half_typed_input_alone(client):
    typed = {
        "device_count[0].key": "GPU",
        "device_count[1].value": "2",
        "preset.gpu-memory.mb": "1234",
        "variable": "placement_period",
        "preset": "latency",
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
