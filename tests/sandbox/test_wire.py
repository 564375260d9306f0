from collections import deque
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra import numpy as strategies
from msgspec import msgpack

from grader.sandbox import wire


def sent(value):
    return wire.decode(wire.encode(wire.plain(value)), Any)


@given(strategies.arrays(strategies.floating_dtypes() | strategies.integer_dtypes(), strategies.array_shapes()))
def test_arrays_arrive_whole(array):
    np.testing.assert_array_equal(sent(array.T), array.T, strict=True)


@pytest.mark.parametrize(
    "value",
    [[[1, 2]], ((1.0, 2.0),), [np.array([1, 2])], deque([range(1, 3)]), pd.DataFrame([[1, 2]]), [[Fraction(1), 2]]],
)
def test_any_array_like(value):
    assert np.array_equal(sent(value), [[1, 2]])


def test_objects_become_names():
    first, [second] = sent([object(), np.array([print])])
    assert (first.kind, second.kind) == ("object", "builtin_function_or_method")


@pytest.mark.parametrize("dtype, shape", [("|O", (0,)), ("<U9", (0,)), ("<f8", (10**12, 0)), ("<f8", (2,))])
def test_forged_arrays_are_refused(dtype, shape):
    with pytest.raises(ValueError):
        wire.decode(msgpack.encode(msgpack.Ext(1, msgpack.encode((dtype, shape, b"")))), Any)
