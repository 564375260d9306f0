import csv
import json
import zipfile

import pytest

from grader.errors import UserError
from grader.export.bundle import export
from grader.intake.downloads import Origin


def rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def test_no_grade_is_never_a_zero(room):
    cases = [(0, ""), (0, "Words."), (80, "Words."), ("unreadable", ""), ("error", ""), ("missing", "")]
    for number, (score, written) in enumerate(cases, 1):
        room.hand_in(str(number), score, written, origin=Origin("canvas", "=sample", 90 + number))
    done = export(room.book, out := room.folder / "export")
    assert [standing.student for standing, _ in done.held] == list("23456")
    assert rows(out / "canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "01_value"],
        ["Points Possible", "", "", "", "", "100"],
        ["'=sample", "1", "", "", "", "0"],
    ]
    header, *table = rows(out / "grades.csv")
    assert [[row[header.index(name)] for name in ("status", "total", "why", "unanswered")] for row in table] == [
        ["graded", "0", "0", "why"],
        ["pending", "0", "", ""],
        ["pending", "80", "", ""],
        *([status, "", "", ""] for status in ("unreadable", "error", "missing")),
    ]
    assert [record["score"] for record in json.loads((out / "grades.json").read_text())] == [0, 0, 80, None, None, None]
    assert "sample_1_91_feedback.html" in zipfile.ZipFile(out / "feedback.zip").namelist()
    export(room.book, out, unfinished=True)
    assert [(row[1], row[-1]) for row in rows(out / "canvas.csv")[2:]] == [("1", "0"), ("3", "80")]


def test_moodles_worksheet_keeps_its_scale_and_dates(room):
    room.hand_in("7", 85, "", origin=Origin("moodle", "Sample One"))
    room.roster(
        "Identifier,Full name,Grade,Maximum grade,Last modified (grade),Feedback comments\n"
        'Participant 7,Sample One,3,10.00,"Monday, 2 March 2020, 1:00 PM",Old\nParticipant 8,Sample Two,,10.00,-,\n'
    )
    export(room.book, out := room.folder / "export")
    assert rows(out / "moodle.csv") == [
        ["Identifier", "Full name", "Grade", "Maximum grade", "Last modified (grade)"],
        ["Participant 7", "Sample One", "8.5", "10", "Monday, 2 March 2020, 1:00 PM"],
    ]
    assert zipfile.ZipFile(out / "feedback.zip").namelist()[0] == "Sample One_7_assignsubmission_file_feedback.html"


def test_logins_need_a_roster_to_reach_an_lms(room):
    room.hand_in("one", written="")
    with pytest.raises(UserError, match="--roster"):
        export(room.book, out := room.folder / "export", ["canvas"])
    room.roster("Student,ID,SIS Login ID,Section,Value (5),Week 1 (6)\nPoints Possible,,,,100,50\nSample,11,one,A,,\n")
    export(room.book, out, ["canvas", "moodle"], column="week 1")
    assert [row[1::4] for row in rows(out / "canvas.csv")] == [["ID", "Week 1 (6)"], ["", "50"], ["11", "45"]]
    assert rows(out / "moodle.csv")[1] == ["Sample", "", "one", "", "90"]
