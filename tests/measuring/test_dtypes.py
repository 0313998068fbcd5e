import struct
from math import inf, nan

import pytest

from tfsession.measuring.dtypes import difference


def floats(*values):
    return (1, (len(values),), struct.pack(f"{len(values)}f", *values))


@pytest.mark.parametrize(
    ("expected", "actual", "change"),
    [
        (floats(-8, 1e-9), floats(-8, 0.5), 0.0625),
        (floats(nan, inf, 4), floats(nan, inf, 5), 0.25),
        (floats(0.0), floats(-0.0), 0),
        (floats(1, 2), floats(1, nan), inf),
        (floats(nan, 2), floats(1, 2), inf),
        (floats(1, inf), floats(1, -inf), inf),
        (floats(0), floats(1e-9), inf),
        (floats(1), floats(1, 1), inf),
        (
            (3, (), struct.pack("i", 10**9)),
            (3, (), struct.pack("i", 10**9 + 1)),
            inf,
        ),
        ((7, (), [b"cat"]), (7, (), [b"dog"]), inf),
    ],
)
def test_a_change_is_measured_against_the_largest_value(expected, actual, change):
    assert difference(expected, actual) == pytest.approx(change)
