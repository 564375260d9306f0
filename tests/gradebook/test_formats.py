"""Gradebooks as each format was released. Do not regenerate the .sql files."""

import contextlib
import sqlite3
from pathlib import Path

from grader.export.bundle import export
from grader.feedback import files
from grader.gradebook import deciding, store
from grader.gradebook.term import Term
from grader.intake.copies import unpacked


def opened(folder, number):
    with contextlib.closing(sqlite3.connect(folder / store.FILE)) as db:
        db.executescript(Path(__file__).with_name(f"format_{number}.sql").read_text(encoding="utf-8"))
    return store.opened(folder)


def test_format_1_can_be_marked_and_exported_without_grading_again(tmp_path):
    with opened(tmp_path, 1) as book:
        for question in ("cliff_question", "studentbot_question"):
            term = Term(book)
            deciding.mark(term, term.standing("wrong-sarsa-uses-the-max"), question, "4", "", "", "marker-1")
        export(book, tmp_path / "export")
    rows = [row.split(",")[:3] for row in (tmp_path / "grades.csv").read_text().splitlines()[1:]]
    assert rows == [["unreadable-cut-short", "unreadable", ""], ["wrong-sarsa-uses-the-max", "graded", "88"]]


def test_format_2_opens_whole(tmp_path):
    with opened(tmp_path, 2) as book:
        one, two = files.refresh(book)
        assert (one.result.name, one.result.raw, one.result.penalty, one.held) == ("Sample One", 87, 10, "")
        assert (len(one.others), one.result.exercises[1].comment, two.result.status) == (2, "Good.", "missing")
        assert next(book.history("101")).exercises[0].figures[0].data == b"curve"
        assert unpacked(book.copy(one.attempt.submission)[0]).texts[0].cells == [("code", "x = 2")]
        assert book.changes()[0].after == "80" and Term(book).sheet.parts[1].prompt == "Why?"
