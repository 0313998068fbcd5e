"""The format `same` on data: only the changed values are rewritten."""

import codecs
import json
import random
import re
import textwrap

import pytest
import yaml

import tfsession
from tests.support.random_configs import random_config
from tfsession.composing import editing
from tfsession.composing.editing.changes import changed_leaves, leaves
from tfsession.core.config import edits, source_of
from tfsession.core.input_text import decoded

INTRA, INTER = "intra_op_parallelism_threads", "inter_op_parallelism_threads"
GROWTH = "gpu_options.allow_growth"


def with_changes(given, *changes):
    """Apply `PATH=VALUE`, or a bare path to remove it."""
    made = [edits.parse(each) if "=" in each else edits.Edit(each, None) for each in changes]
    return edits.apply(tfsession.read(given), made)


def same(given, *changes):
    return tfsession.render(with_changes(given, *changes), "same").decode()


@pytest.mark.parametrize(
    ("given", "changes", "wanted"),
    [
        (f"# why\n{INTRA}: 4  # four\n", [f"{INTRA}=8"], f"# why\n{INTRA}: 8  # four\n"),
        (f"{INTRA}: 4  # four\n", [f"{INTER}=1"], f"{INTRA}: 4  # four\n{INTER}: 1\n"),
        (f"{INTRA}: 4  # four\n{INTER}: 1\n", [INTRA], f"# four\n{INTER}: 1\n"),
        (
            f"{INTRA}: 4 {INTER}: 1",
            [INTER, f"{GROWTH}=true"],
            f"{INTRA}: 4 gpu_options {{ allow_growth: true }}",
        ),
        (
            f"gpu_options {{\n\t# why\n\tallow_growth: true\n}}\n{INTRA}: 4\n",
            [GROWTH],
            f"# why\n{INTRA}: 4\n",
        ),
        (
            "gpu_options {\n    allow_growth: true\n}\n",
            ["gpu_options.experimental.use_unified_memory=true"],
            "gpu_options {\n    allow_growth: true\n    experimental {\n"
            "        use_unified_memory: true\n    }\n}\n",
        ),
        ("gpu_options {}\n", [f"{GROWTH}=true"], "gpu_options {\n  allow_growth: true\n}\n"),
        (
            "gpu_options {\n  # none yet\n}\n",
            [f"{GROWTH}=true"],
            "gpu_options {\n  # none yet\n  allow_growth: true\n}\n",
        ),
        (
            f'{{"a": 1, "session_config": {{"{INTRA}": 4}}}}',
            [INTRA],
            '{"a": 1, "session_config": {}}',
        ),
        (f"a: 1\nsession_config:\n  {INTRA}: 4\n", [INTRA], "a: 1\nsession_config:\n  {}\n"),
        (
            f"--set {INTRA}=4",
            ["device_filters=$(id)"],
            f"--set {INTRA}=4\n--set device_filters[0]='$(id)'",
        ),
        ("# empty so far\n", [f"{INTRA}=2"], f"# empty so far\n{INTRA}: 2\n"),
        ('device_filters: ["a", "b", "c"]', ["device_filters[1]"], 'device_filters: ["a", "c"]'),
        ('device_filters: ["a"]', ["device_filters[1]=b"], 'device_filters: ["a", "b"]'),
        ("device_filters: []", ["device_filters=a"], 'device_filters: "a"'),
        (
            'device_count { key: "GPU" value: 0 }',
            ["device_count[GPU]=2"],
            'device_count { key: "GPU" value: 2 }',
        ),
        (
            'device_count { key: "GPU" }',
            ["device_count[GPU]=2"],
            'device_count {\n  key: "GPU"\n  value: 2\n}',
        ),
        (
            f'{{"owner": "me", "session_config": {{"{INTRA}": 4}}, "z": [1]}}',
            [f"{GROWTH}=true"],
            f'{{"owner": "me", "session_config": {{"{INTRA}": 4, '
            '"gpu_options": {"allow_growth": true}}, "z": [1]}',
        ),
        (
            '{\n\t"allowSoftPlacement": true,\n\t"logDevicePlacement": true\n}\n',
            ["log_device_placement", f"{GROWTH}=true"],
            '{\n\t"allowSoftPlacement": true,\n'
            '\t"gpuOptions": {\n\t\t"allowGrowth": true\n\t}\n}\n',
        ),
        (f'{{"{INTRA}": 4, "{INTER}": 1}}', [INTER], f'{{"{INTRA}": 4}}'),
        (f'{{"{INTRA}": null}}', [f"{INTRA}=2"], f'{{"{INTRA}": 2}}'),
        (f'"{INTRA}": 4,\n', [f"{INTER}=1"], f'"{INTRA}": 4,\n"{INTER}": 1,\n'),
        (
            f"name: é😀\njobs:\n  - config:\n      {INTRA}: 4 # é\n    retries: 2\n",
            [f"{INTRA}=8", "device_count[GPU]=0"],
            f"name: é😀\njobs:\n  - config:\n      {INTRA}: 8 # é\n      device_count:\n"
            "        GPU: 0\n    retries: 2\n",
        ),
        (
            "device_filters:\n# first\n- a\n- b # second\n- c\n",
            ["device_filters[0]"],
            "device_filters:\n# first\n- b # second\n- c\n",
        ),
        ("device_count: {GPU: 0}\n", ["device_count[CPU]=2"], "device_count: {GPU: 0, CPU: 2}\n"),
        (
            "gpu_options:\n  allow_growth: true\n",
            ["gpu_options.visible_device_list=0"],
            "gpu_options:\n  allow_growth: true\n  visible_device_list: '0'\n",
        ),
        (
            f"# Notes\n\n```\n{INTRA}: 4\n```\n\nMore for the team.\n",
            [f"{INTER}=1"],
            f"# Notes\n\n```\n{INTRA}: 4\n{INTER}: 1\n```\n\nMore for the team.\n",
        ),
        (f"> {INTRA}: 4\n", [f"{INTER}=1"], f"> {INTRA}: 4\n> {INTER}: 1\n"),
        (f"{INTRA}=4 # why\n", [f"{INTER}=1"], f"{INTRA}=4 # why\n{INTER}=1\n"),
        (
            f"--set {INTRA}=4 \\\n  --set {INTER}=1\n",
            [INTER, f"{GROWTH}=true"],
            f"--set {INTRA}=4 \\\n--set {GROWTH}=true\n",
        ),
        ("# four\n0x10, 0x04\n", [f"{INTER}=10"], "# four\n0x10, 0x04, 0x28, 0x0a\n"),
        ('CONFIG="280A"\n', [f"{INTRA}=11"], 'CONFIG="100B280A"\n'),
        ("\\x10\\x04", [f"{INTER}=1"], "\\x10\\x04\\x28\\x01"),
        ("config: EAQ=\n", [f"{INTER}=1"], "config: EAQoAQ==\n"),
        ("EAQ\n", [f"{INTER}=1"], "EAQoAQ\n"),
        (
            "# mine\nffmpeg -vf 'dnn_processing=options=sess_config=0x3801' out\n",
            [f"{INTRA}=4"],
            "# mine\nffmpeg -vf 'dnn_processing=options=sess_config=0x10043801' out\n",
        ),
        ("sess_config=0x01200232\n", [f"{INTRA}=4"], "sess_config=0x012002320410\n"),
    ],
)
def test_only_the_changed_values_are_rewritten(given, changes, wanted):
    assert same(given, *changes) == wanted


@pytest.mark.parametrize(
    ("given", "line", "reason"),
    [
        (f"n: &n 4\nconfig:\n  {INTRA}: *n\n", 3, "shared"),
        (f"config:\n  {INTRA}: &n 4\nworkers: *n\n", 2, "shared"),
        (f"a:\n  {INTRA}: 4\nb:\n  {INTRA}: 4\n", 2, "several configs"),
        (f"x\nUsing config: {{'_session_config': {INTRA}: 4\n, '_keep': 5}}\n", 2, "form log"),
        ("00000000: 1004  ..\n", 1, "dump"),
        ("10 04 # four\n38 01 # soft\n", 1, "comments"),
    ],
)
def test_what_cannot_be_edited_safely_is_refused_with_its_line_and_values(given, line, reason):
    with pytest.raises(editing.CannotEditError) as refusal:
        tfsession.render(with_changes(given, f"{INTRA}=9"), "same", force=True)
    (finding,) = refusal.value.findings
    assert (finding.line, reason in finding.detail) == (line, True), finding
    assert f"{INTRA} to 9" in finding.fix or "10 09" in finding.fix


def test_a_value_that_a_shell_would_expand_is_not_put_in_a_here_document():
    script = f"cat > c.pbtxt <<EOF\n{INTRA}: 4\nEOF\n"
    assert '"$(id)"' in same(script.replace("<<EOF", "<<'EOF'"), "device_filters=$(id)")
    with pytest.raises(editing.CannotEditError, match="here-document"):
        same(script, "device_filters=$(id)")


def test_a_config_without_an_input_has_nothing_to_write_back():
    with pytest.raises(tfsession.InputError, match="there is none"):
        tfsession.render(tfsession.compose({INTRA: 2}), "same")


@pytest.mark.parametrize(("given", "wanted"), [(b"\x10\x04", b""), (b"\x02\x10\x04", b"\x04")])
def test_bytes_keep_their_length_prefix_or_their_lack_of_one(given, wanted):
    config = with_changes(given, f"{INTER}=1")
    assert tfsession.render(config, "same") == wanted + b"\x10\x04\x28\x01"


def commented(text):
    return "".join(f"{line}  # note {n}\n" for n, line in enumerate(text.splitlines()))


def as_yaml(config, **options):
    # PyYAML writes a key with a line break after a `?`, as no person does.
    data = json.loads(re.sub(r"\\n|\\u2028", "_", json.dumps(config.to_dict())))
    return yaml.safe_dump({"owner": "é", "tf": data, "z": 1}, width=2**30, **options)


def rendered(config, to):
    return tfsession.render(config, to, force=True).decode()


def as_paths(config):
    return "".join(f"{path}={json.dumps(leaf.text)}\n" for path, leaf in leaves(config).items())


FILES = {
    "text": lambda config: "# é\n" + commented(rendered(config, "text")),
    "text on a line": lambda config: " ".join(
        map(str.strip, rendered(config, "text").splitlines())
    ),
    "text in a block": lambda config: f"session {{\n{rendered(config, 'text')}}}\n",
    "markdown": lambda config: f"# Title\n\n```\n{rendered(config, 'text')}```\n\nSome prose.\n",
    "json": lambda config: json.dumps({"a": [1], "tf": config.to_dict(), "z": 1}, indent=4),
    "json on a line": lambda config: json.dumps(config.to_dict()),
    "yaml": lambda config: "# note é\n" + as_yaml(config),
    "yaml in brackets": lambda config: as_yaml(config, default_flow_style=True),
    "yaml, mixed": lambda config: as_yaml(config, default_flow_style=None),
    "paths": lambda config: commented(as_paths(config)),
    "hex": lambda config: "# note\n" + bytes(config).hex(" ") + "\n",
    "base64": lambda config: textwrap.fill(rendered(config, "base64"), 20) + "\n",
    "ffmpeg": lambda config: f"# note\nffmpeg -vf dnn_x={rendered(config, 'ffmpeg')}",
    "ffmpeg-reversed": lambda config: f"ffmpeg -vf dnn_x={rendered(config, 'ffmpeg-reversed')}",
}
SAVINGS = (
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: codecs.BOM_UTF8 + text.encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
)


def random_edit(rng, config):
    """Remove some values, change some, and add some. The first field stays."""
    own = [path for path in leaves(config) if path != INTRA]
    other = leaves(random_config(rng.random()))
    steps = [edits.Edit(path, None) for path in rng.sample(own, min(len(own), rng.randint(0, 3)))]
    steps += [edits.Edit(path, leaf.text) for path, leaf in other.items() if rng.random() < 0.3]
    steps += [edits.Edit(INTRA, str(rng.randint(1, 300)))] * rng.randint(0, 1)
    for step in steps:
        try:
            config = edits.apply(config, [step])
        except tfsession.InputError:
            continue
    return config


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 30), marks=pytest.mark.slow)])
def test_random_edits_read_back_and_leave_the_rest_as_it_was(kind, seeds):
    for seed in seeds:
        rng = random.Random(f"{kind} {seed}")
        text = FILES[kind](edits.apply(random_config(seed), [edits.Edit(INTRA, "4")]))
        save = rng.choice(SAVINGS)
        old = tfsession.read(save(text))
        new = random_edit(rng, old)
        data = tfsession.render(new, "same")
        result = tfsession.read(data)
        assert (result, result.form) == (new, old.form), seed
        # The encoding, the line ends and every comment are as they were.
        after = decoded(data)
        assert data == save(after) or "\n" not in text, seed
        assert re.findall("# note.*", after) == re.findall("# note.*", text), seed
        assert _outside(after, result) == _outside(text, old), seed
        for path in leaves(old).keys() - changed_leaves(old, new).keys():
            assert _written(after, result, path) == _written(text, old, path), (seed, path)


def _outside(text, config):
    span = source_of(config).spans.get("")
    parts = span and (text[: span.start], text[span.end :])
    return parts and [re.sub(r"\s*# note.*|\s", "", each) for each in parts]


def _written(text, config, path):
    span = source_of(config).spans.get(path)
    return span and "".join(text[span.start : span.end].split())


def test_an_empty_config_in_a_line_of_json_is_filled_on_that_line():
    config = tfsession.compose('{"a": 1, "session_config": {}}', values=["placement_period=7"])
    assert (
        tfsession.render(config, "same") == b'{"a": 1, "session_config": {"placement_period": 7}}'
    )
