import pickle
import re
import sys
from collections import Counter

import pytest

import tfsession
from tests.support.tools import ROOT, run

GRAPH = b'node { name: "n" op: "NoOp" device: "/device:CPU:0" }'


def test_the_public_names_are_these_and_no_more():
    types = {"Change", "Config", "Difference", "Finding", "InputError", "Problem", "RefusedError"}
    assert set(tfsession.__all__) == types | {
        "backport",
        "check",
        "diagnose",
        "compose",
        "diff",
        "inspect",
        "restore",
        "scan",
        "model",
        "read",
        "render",
    }
    public = {name for name in dir(tfsession.compose()) if not name.startswith("_")}
    assert public == {"message", "tf", "form", "original", "findings", "to_dict"}


def test_a_config_remembers_its_reading_but_only_its_bytes_count_for_equality():
    read = tfsession.read("3801 1002 1800")
    composed = tfsession.compose(
        {"intra_op_parallelism_threads": 2, "allow_soft_placement": True}, tf="1.15"
    )
    assert (read.form, read.original.hex(), bytes(read).hex()) == (
        "hex",
        "380110021800",
        "10023801",
    )
    assert len({read, composed}) == 1
    assert tfsession.read("1002") != tfsession.read("1002", message="RunOptions")


def test_configs_and_errors_can_cross_to_another_process():
    config = tfsession.read("placement_period: 0", tf="2.3")
    assert repr(pickle.loads(pickle.dumps(config))) == repr(config)
    for layer in ({"oops": 1}, {"device_count": {"CPU": 0}}):
        with pytest.raises(tfsession.InputError) as caught:
            tfsession.compose(layer)
        assert pickle.loads(pickle.dumps(caught.value)).problems == caught.value.problems


def test_composing_refuses_errors_unless_forced_and_reading_never_does():
    text = 'device_count { key: "CPU" value: 0 }'
    with pytest.raises(tfsession.RefusedError) as caught:
        tfsession.compose(text)
    assert list(caught.value.findings) == tfsession.check(tfsession.read(text))
    assert tfsession.compose(text, force=True) == tfsession.read(text)


def test_a_config_keeps_its_release_and_moves_to_another_only_if_it_fits():
    config = tfsession.compose({"experimental": {"coordination_service": ""}}, tf="2.7")
    assert tfsession.compose(config).tf == "2.7"
    assert tfsession.compose(config, tf="2.6").to_dict() == config.to_dict()
    with pytest.raises(tfsession.InputError, match=r"2\.6 to 2\.7"):
        tfsession.compose(config, tf="2.8")


def test_a_message_field_is_filled_from_a_file_or_a_config():
    layer = {"graph_def": GRAPH, "config_proto": tfsession.compose({"placement_period": 1})}
    data = tfsession.compose(layer, message="RegisterGraphRequest").to_dict()
    assert (data["graph_def"]["node"][0]["name"], data["config_proto"]) == (
        "n",
        {"placement_period": 1},
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda: tfsession.compose(5),
        lambda: tfsession.compose(None),
        lambda: tfsession.compose(tfsession.compose(message="RunOptions")),
        lambda: tfsession.compose(context="remote"),
        lambda: tfsession.compose(message="Config"),
        lambda: tfsession.read("1002", form="morse"),
        lambda: tfsession.check("1002"),
        lambda: tfsession.check(
            tfsession.compose(), session=tfsession.compose(message="RunOptions")
        ),
        lambda: tfsession.render(tfsession.compose(), "cobol"),
    ],
)
def test_wrong_arguments_raise_input_error(call):
    with pytest.raises(tfsession.InputError):
        call()


def test_data_that_holds_itself_is_refused():
    data = {}
    data["gpu_options"] = data
    with pytest.raises(tfsession.InputError, match="nested deeper"):
        tfsession.compose(data)


def test_a_plain_compose_loads_no_heavy_library():
    script = """
import sys
from tfsession.cli import main
main(["compose", "--set", "placement_period=1", "--to", "hex"])
print({"fastapi", "jinja2", "pydantic", "pygments", "tensorflow", "yaml"} & sys.modules.keys())
"""
    assert run(sys.executable, "-c", script).split() == ["1801", "set()"]


def test_no_two_modules_of_the_package_share_a_name():
    files = (ROOT / "app").rglob("*.py")
    names = Counter(x.parent.name if x.name == "__init__.py" else x.stem for x in files)
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []


def test_no_two_classes_of_the_package_share_a_name():
    files = (ROOT / "app").rglob("*.py")
    names = Counter(
        name for each in files for name in re.findall(r"(?m)^class (\w+)", each.read_text("utf-8"))
    )
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []
