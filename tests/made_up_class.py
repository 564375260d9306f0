"""A gradebook filled with made-up results, for tests of what comes after grading."""

import contextlib
import json

import msgspec
import pytest

from grader.gradebook import deciding
from grader.gradebook.entries import Handin, Part, Sheet
from grader.gradebook.policy import Policy
from grader.gradebook.store import Gradebook
from grader.gradebook.term import Term
from grader.intake.copies import copy_of
from grader.intake.discover import Submission
from grader.intake.downloads import Origin
from grader.intake.files import File
from grader.intake.roster import read
from grader.results import Excerpt, ExerciseResult, Result

MODEL = r"It is $\frac{1}{1-\gamma}$ (6 points), as the series is geometric (4 points)."
PARTS = (Part("value", 90, hints={"too early": "Wait a step."}), Part("why", 10, "Why?", MODEL))
DUE = {"due": "2020-03-06 23:59", "timezone": "America/Toronto", "penalty": "10%/day"}


class Class:
    def __init__(self, folder):
        self.folder, self.book = folder, Gradebook(folder, "01_value")
        self.book.db.execute("PRAGMA synchronous = OFF")
        self.book.put(Sheet("01_value", "checks", PARTS))

    def __getitem__(self, student):
        return Term(self.book).standing(student)

    def hand_in(self, student, score=90, written="Because.", code="x = 1", cells=None, origin=None, **exercise):
        """A `score` that is text is the status of a submission without one."""
        submission = msgspec.json.encode([score, written, code]).hex()[:200]
        result = Result(student, "01_value", score, "It went wrong.", 100)
        if isinstance(score, int):
            fields = {"status": "passed" if score == 90 else "partial", "message": "Words.", **exercise}
            value = ExerciseResult("value", score=score, max_score=90, code=(Excerpt(1, 1, code),), **fields)
            why = ExerciseResult(
                "why", "pending" if written else "blank", "", None if written else 0, 10, written=written
            )
            result = Result(student, "01_value", "pending" if written else "graded", "", 100, (value, why))
        self.book.receive([Handin(student, submission, "2021-01-01T00:00:00+00:00", origin or Origin())])
        self.book.add(result, submission, "checks")
        if cells:
            (path := self.folder / "handed-in.ipynb").write_text(json.dumps({"cells": cells}))
            self.book.keep(submission, *copy_of(Submission(student, (File((student, "a.ipynb"), path),), ())))
        return submission

    def mark(self, student, subject, points, comment="", reason="A reason."):
        deciding.mark(Term(self.book), self[student], subject, str(points), comment, reason, "marker-1")

    def settle(self, student, subject, text):
        deciding.settle(Term(self.book), self[student], subject, text, "", "marker-1")

    def policy(self, **settings):
        self.book.put(self.book.get(Policy).changed(**settings))

    def roster(self, text):
        (path := self.folder / "roster.txt").write_text(text, encoding="utf-8")
        self.book.put(roster := read(path))
        return roster


@pytest.fixture
def room(tmp_path):
    with contextlib.closing((room := Class(tmp_path)).book):
        yield room
