import struct

import pytest

from tests.measuring.models import DENSE, IMAGE, constant, floats, node, placeholder, saved
from tests.support.tools import in_tensorflow
from tfsession import InputError, graphs
from tfsession.core.schema.releases import NEWEST
from tfsession.measuring import dtypes, npy
from tfsession.measuring.feeding import Inputs, feeds

SAVE = """
import numpy as np
table = np.arange(8).reshape(2, 4)
arrays = {
    "f4": table.astype("f4"), "f8": table.astype("f8"), "f2": table.astype("f2"), "i8": table,
    "big": table.astype(">f4"), "fortran": np.asfortranarray(table.astype("f4")),
    "huge": table * 2**40, "objects": table.astype(object), "wide": np.zeros((2, 5), "f4"),
    "text": np.array(["né", ""]), "bytes": np.array(["né".encode(), b""]),
}
for name, array in arrays.items():
    np.save(f"{given}/{name}.npy", array)
np.savez(f"{given}/several.npz", a=table)
result = None
"""
TWO = placeholder("ids", -1, 4, dtype="INT32") + placeholder("mask", -1, 3, dtype="BOOL")


@pytest.fixture(scope="module")
def arrays(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arrays")
    in_tensorflow(NEWEST, SAVE, str(folder))
    (folder / "short.npy").write_bytes((folder / "f4.npy").read_bytes()[:-1])
    return folder


@pytest.fixture
def fed(tmp_path, arrays, monkeypatch):
    monkeypatch.chdir(arrays)

    def tensors(text, **given):
        return feeds(graphs.load(saved(text, tmp_path)), Inputs(**given))[0]

    return tensors


@pytest.mark.parametrize("name", ["f4", "f8", "f2", "i8", "big", "fortran"])
def test_an_array_is_fed_as_the_model_takes_it(fed, name):
    expected = (1, (2, 4), struct.pack("8f", *range(8)))
    assert fed(DENSE, files=(f"{name}.npy",)) == {"x": expected}


@pytest.mark.parametrize("name", ["text", "bytes"])
def test_strings_are_fed_as_utf_8(fed, name):
    tensors = fed(placeholder("s", -1, dtype="STRING"), files=(f"s:0={name}.npy",))
    assert tensors["s"] == (7, (2,), ["né".encode(), b""])


def test_made_up_inputs_take_the_batch_of_a_given_one(fed):
    assert fed(TWO, files=("ids=i8.npy",))["mask"][1] == (2, 3)


@pytest.mark.parametrize("dtype", ["HALF", "FLOAT", "DOUBLE", "BFLOAT16", "COMPLEX64", "INT64"])
def test_made_up_values_fill_the_shape_and_lie_from_0_to_1(fed, dtype):
    ((_, _, data),) = fed(placeholder("x", -1, 3, dtype=dtype), batch=5000).values()
    name = {"HALF": "float16", "FLOAT": "float32", "DOUBLE": "float64"}.get(dtype, dtype.lower())
    values = dtypes.unpack(name, data)
    assert len(values) == (30000 if dtype == "COMPLEX64" else 15000)
    assert 0 <= min(values) < 0.1 < 0.9 < max(values) <= 1


def test_a_switch_with_a_default_is_left_alone(fed):
    switch = constant("off", "FLOAT", [], "") + node("rate", "PlaceholderWithDefault", "off")
    assert list(fed(DENSE + switch + floats("z", "Mul", "y", "rate"))) == ["x"]


@pytest.mark.parametrize("text", ["image=1,8,9,3", "1x8x9x3", "image:0=[1, 8, 9, 3]"])
def test_an_open_shape_can_be_given(fed, text):
    assert fed(IMAGE, shapes=(text,))["image"][1] == (1, 8, 9, 3)


@pytest.mark.parametrize(
    ("text", "given", "words"),
    [
        (IMAGE, {}, r"image: .*\[1, \?, \?, 3\].*--shape image=1,SIZE,SIZE,3"),
        (IMAGE + placeholder("b", -1, -1), {}, r"(?s)--shape image=.*--shape b=1,SIZE"),
        (node("x", "Placeholder", dtype="type: DT_FLOAT"), {}, "does not state.*--shape x="),
        (IMAGE, {"shapes": ("image=8,9,3",)}, r"has \[8, 9, 3\], but the model takes"),
        (IMAGE, {"shapes": ("image=1,-1,9,3",)}, "not a shape"),
        (IMAGE, {"shapes": ("imag=1,8,9,3",)}, "Did you mean image"),
        (IMAGE, {"batch": 4}, "image has 1.*Leave --batch out"),
        (DENSE, {"batch": 2**30}, "larger than the limit"),
        (DENSE, {"files": ("wide.npy",)}, r"has \[2, 5\], but the model takes \[\?, 4\]"),
        (DENSE, {"files": ("objects.npy",)}, "cannot be fed"),
        (DENSE, {"files": ("several.npz",)}, "archive"),
        (DENSE, {"files": ("short.npy",)}, "cut off"),
        (DENSE, {"files": ("missing.npy",)}, "cannot read it"),
        (TWO, {"files": ("i8.npy",)}, "not NAME=VALUE.*ids, mask"),
        (TWO, {"files": ("ids=f4.npy",)}, "do not fit int32"),
        (TWO, {"files": ("ids=huge.npy",)}, "do not fit int32"),
        (placeholder("x", dtype="RESOURCE"), {}, "type resource cannot be fed"),
    ],
)
def test_what_is_missing_or_does_not_fit_is_named(fed, text, given, words):
    with pytest.raises(InputError, match=words):
        fed(text, **given)


def test_a_file_cut_off_anywhere_is_refused(arrays, tmp_path):
    whole = (arrays / "f4.npy").read_bytes()
    for length in range(len(whole)):
        (tmp_path / "cut.npy").write_bytes(whole[:length])
        with pytest.raises(InputError):
            npy.load(str(tmp_path / "cut.npy"), "float32")
