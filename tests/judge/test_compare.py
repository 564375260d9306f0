"""`compare` goes by values, whatever holds them."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.course.declare import Check
from grader.course.exercise import Exercise
from grader.errors import CourseError
from grader.judge import compare
from grader.judge.verdict import examine
from grader.sandbox import wire
from grader.sandbox.calls import perform
from grader.sandbox.protocol import Outcome


def one_case(answer):
    yield compare(answer, x=1)


def is_right(theirs, ours, run=one_case):
    check = Check(("f",), "checks.py:1", "only", "The value", "", run, 1, None)
    exercise = Exercise("f", 4, Path("course/one"), "master.py:1", "", {"f": lambda x: ours}, [check])
    return examine(exercise, 0, lambda call: wire.decode(wire.encode(perform(lambda x: theirs, call)), Outcome)).right


RAGGED = [[n] * n for n in range(20)]


@pytest.mark.parametrize(
    "theirs, ours, expected",
    [
        ({"a": 1, "b": [2.00001, 3]}, {"b": np.array([2, 3.0]), "a": 1.0}, True),
        ({(0, np.int64(1)): 2}, {(0, 1): 2}, True),
        ({3, 1.00001, (2, 3)}, frozenset({1, (2, 3), 3}), True),
        ([np.array(row) for row in RAGGED], RAGGED, True),
        ({"a": 1}, {"a": 2}, False),
        ({"a": 1, "b": 2}, {"a": 1}, False),
        ({}, {"a": None}, False),
        ({1, 2}, {1, 3}, False),
        ([1, 2], {1, 2}, False),
        ([*RAGGED[:-1], [0]], RAGGED, False),
        (RAGGED[:-1], RAGGED, False),
        ("x" * 200 + "a", "x" * 200 + "b", False),
        ("None", None, False),
        (object(), "<a object>", False),
    ],
)
def test_containers(theirs, ours, expected):
    assert is_right(theirs, ours) == expected


LEAVES = st.integers(-9, 9) | st.text(max_size=3) | st.none()
VALUES = st.recursive(
    LEAVES | st.frozensets(LEAVES, max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(LEAVES, inner, max_size=3),
    max_leaves=6,
)


@given(VALUES, VALUES)
def test_it_agrees_with_equality_where_no_tolerance_is_needed(one, other):
    assert is_right(one, one) and is_right(one, other) == (one == other)


def test_the_author_is_told_of_a_type_that_cannot_be_compared():
    point = dataclasses.make_dataclass("Point", ["x"])(1)
    with pytest.raises(CourseError, match="Point, which cannot be compared"):
        is_right([point], [point])


def test_a_check_may_call_the_answer_itself():
    def own(answer):
        seen = answer.run(answer.call({"x": 1})).value
        yield lambda version: None if seen == version(1) else "It differs."

    assert is_right(3, 3, own) and not is_right(3, 4, own)
