"""What `grade` and `regrade` grade again, with a stand-in for the judge that scores what helpers.py says."""

import contextlib
import dataclasses
import zlib

import msgspec
import pytest
from intake.test_discover import make
from made_up_class import DUE

from grader.gradebook import batch, cluster, deciding, receiving, store
from grader.gradebook.entries import TIME, TOTAL
from grader.gradebook.policy import Policy
from grader.gradebook.term import Term
from grader.intake import copies
from grader.intake.discover import discover
from grader.intake.helpers import sources
from grader.results import ExerciseResult, Result

NOTEBOOK = b'{"cells": [{"cell_type": "code", "source": "import helpers"}]}'


class Judge:
    def grade(self, submissions):
        for submission in submissions:
            score = int(sources(submission.helpers).get("helpers.py", 0))
            exercises = [ExerciseResult("sarsa", "partial", "", score, 90)]
            yield Result(submission.student, "04_control", "graded", "", 100).having(exercises), ""


@pytest.fixture
def run(control, tmp_path, monkeypatch):
    """Adds the files to the class and grades it or, given None, regrades."""
    monkeypatch.setattr(batch, "crew_for", lambda *args: contextlib.nullcontext(Judge()))

    def run(files):
        paths = [] if files is None else [make(tmp_path / "class", files)]
        return batch.run(control, paths, tmp_path / "out", 1, confined=False)

    return run


@pytest.fixture
def book(tmp_path):
    (tmp_path / "out").mkdir()
    with store.opened(tmp_path / "out", "04_control") as book:
        book.put(Policy().changed(**DUE))
        yield book


def store_as_released(book, folder):
    """As a release that read no helpers left it, with a time that is in time and a comment from a marker."""
    for found in discover([folder], [], book.folder)[0]:
        key = receiving.receive(book, [bare := dataclasses.replace(found, helpers=())], 1)[found.student]
        copy = copies.unpacked(book.copy(key)[0])
        book.keep(key, zlib.compress(msgspec.msgpack.encode((copy.texts, copy.others))), book.copy(key)[1])
        book.add(next(Judge().grade([bare]))[0], key, "older checks")
        term = Term(book)
        deciding.settle(term, term.standing(found.student), TIME, "2020-03-01 10:00", "", "marker-1")
        deciding.mark(term, term.standing(found.student), TOTAL, "", "Well done.", "", "marker-1")


def outdate(book):
    book.db.execute("UPDATE attempts SET checks = 'older checks'")


def test_a_changed_helper_is_graded_and_a_regrade_has_it(run, book):
    assert run({"a/w.ipynb": NOTEBOOK, "a/helpers.py": b"10"}).results[0].raw == 10
    assert run({}).graded == 0 and run({"a/helpers.py": b"20"}).results[0].raw == 20
    outdate(book)
    assert (again := run(None)).graded == 1 and again.results[0].raw == 20


@pytest.mark.parametrize("regraded_first", [False, True])
def test_a_submission_stored_without_its_helpers_keeps_its_time_and_marks(run, book, tmp_path, regraded_first):
    files = {"a/w.ipynb": NOTEBOOK, "a/helpers.py": b"10", "b/w.ipynb": NOTEBOOK, "b/helpers.py": b"20"}
    store_as_released(book, make(tmp_path / "class", files))
    if regraded_first:
        assert [result.score for result in run(None).results] == [0, 0]
    for given in ({}, None):
        if given is None:
            outdate(book)
        for one, score in zip(run(given).standings, (10, 20), strict=True):
            assert (one.result.score, one.result.remark, one.lateness.late) == (score, "Well done.", False)
            assert not one.others and not one.flags
    assert run({}).graded == 0

    (tmp_path / "class/b/helpers.py").unlink()
    for one, score in zip(run({"a/helpers.py": b"30"}).standings, (30, 0), strict=True):
        assert (one.result.raw, len(one.others), one.lateness.late) == (score, 2, None)
    outdate(book)
    assert [result.raw for result in run(None).results] == [30, 0]


@pytest.mark.parametrize("stored_by", ["an old release", "this one"])
def test_a_helper_that_comes_later_is_a_new_submission(run, book, tmp_path, stored_by):
    files = {"a/w.ipynb": NOTEBOOK}
    if stored_by == "this one":
        run(files)
    else:
        store_as_released(book, make(tmp_path / "class", files))
    (one,) = run({"a/helpers.py": b"10"}).standings
    assert (one.result.raw, len(one.others), one.lateness.late) == (10, 2, None)


def test_helpers_travel_to_a_cluster(tmp_path):
    (found,), _ = discover([make(tmp_path, {"a/w.ipynb": NOTEBOOK, "a/b/c.py": b"1"})], [], tmp_path / "out")
    fingerprint, packed = found.fingerprint(), cluster._packed(found)
    (tmp_path / "a/b/c.py").unlink()
    assert (sources(packed.helpers), packed.fingerprint()) == ({"b/c.py": b"1"}, fingerprint)
