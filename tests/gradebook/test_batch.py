import contextlib
import csv
import functools
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import filelock
import psutil
import pytest

from grader.course.assignment import built_in, load
from grader.errors import UserError
from grader.gradebook import batch, workers
from grader.gradebook.store import FILE, Gradebook
from grader.results import ExerciseResult, Result


@pytest.fixture
def folder(tmp_path, right):
    (folder := tmp_path / "class").mkdir()
    (folder / "a.ipynb").write_bytes(bytes(right))
    (folder / "b.ipynb").write_bytes(bytes(right.mistaken("sarsa", "uses the max")))
    (folder / "c.ipynb").write_bytes(b"")
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def attempts(out):
    with contextlib.closing(sqlite3.connect(out / FILE)) as db:
        return db.execute("SELECT student, score FROM attempts ORDER BY student, id").fetchall()


def table(out):
    with open(out / "grades.csv", newline="", encoding="utf-8") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def test_outputs(control, folder, out):
    batch.run(control, [folder], out, 2)
    rows = table(out)
    assert [(row["status"], row["total"], row["sarsa"]) for row in rows.values()] == [
        ("pending", "90", "25"),
        ("pending", "80", "15"),
        ("unreadable", "", ""),
    ]
    assert rows["a"]["cliff_question"] == ""
    result = json.loads((out / "b" / "result.json").read_text())
    assert list(result) == ["student", "assignment", "status", "message", "score", "max_score", "exercises"]
    assert list(result["exercises"][4]) == ["name", "status", "message", "score", "max_score"]
    assert (result["score"], result["max_score"]) == (80, 100)
    assert "which is Q-learning" in (out / "b" / "feedback.html").read_text()


def test_only_what_changed_is_graded_and_every_attempt_is_kept(control, folder, out, right, tmp_path):
    assert batch.run(control, [folder], out, 2).graded == 3
    shutil.rmtree(out / "a")
    assert batch.run(control, [folder], out, 2).graded == 0
    assert (out / "a" / "feedback.html").exists()
    (folder / "b.ipynb").write_bytes(bytes(right))
    assert batch.run(control, [folder], out, 2).graded == 1
    assert attempts(out) == [("a", 90), ("b", 80), ("b", 90), ("c", None)]

    course = shutil.copytree(built_in(), tmp_path / "course")
    with open(course / "04_control" / "checks.py", "a") as checks:
        checks.write("# changed\n")
    run = batch.run(load(course / "04_control"), [folder / "a.ipynb"], out, 2)
    assert (run.graded, sorted(run.outdated), len(table(out))) == (1, ["b", "c"], 3)


@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: os._exit(1)])
def test_a_fault_of_the_graders_is_no_zero_and_is_retried(control, folder, out, monkeypatch, fault):
    def fine(student):
        return Result(student, control.name, "graded", "", 100, (ExerciseResult("sarsa", "passed", "", 90, 90),))

    with monkeypatch.context() as patch:
        patch.setattr(workers, "sandbox_for", functools.cache(lambda job: None))
        patch.setattr(workers, "grade", lambda _, given, __: fault() if given.student == "b" else fine(given.student))
        batch.run(control, [folder], out, 2)
    assert [(row["status"], row["total"]) for row in table(out).values()][:2] == [("graded", "90"), ("error", "")]
    assert batch.run(control, [folder], out, 2).graded == 1
    assert table(out)["b"]["total"] == "80"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_loses_nothing_and_leaves_nothing(command, control, folder, out, right, tmp_path, how):
    for number in range(6):
        (folder / f"d{number}.ipynb").write_bytes(bytes(right))
    (folder / "b2.ipynb").write_bytes(bytes(right.plus("def sarsa(*args):\n    while True: pass")))
    (scratch := tmp_path / "tmp").mkdir()
    arguments = [command, "grade", "control", folder, "--out", out, "-j", "2"]
    with subprocess.Popen(arguments, env={**os.environ, "TMPDIR": str(scratch)}) as process:
        while len(finished := list(out.glob("*/result.json"))) < 3:
            assert process.poll() is None
            time.sleep(0.01)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(how)
    for _ in range(500):
        if not (alive := [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]):
            break
        time.sleep(0.02)
    assert not alive and not list(scratch.iterdir())
    assert {path.parent.name for path in finished} <= dict(attempts(out)).keys()
    (folder / "b2.ipynb").unlink()
    batch.run(control, [folder], out, 2)
    expected = [("a", 90), ("b", 80), ("c", None), *((f"d{number}", 90) for number in range(6))]
    assert [attempt for attempt in attempts(out) if attempt[0] != "b2"] == expected


def test_an_empty_folder_takes_no_mark_away(control, folder, out):
    batch.run(control, [folder], out, 2)
    (folder / "a.ipynb").unlink()
    (folder / "a").mkdir()
    assert batch.run(control, [folder], out, 2).absent == ["a"]
    assert table(out)["a"]["total"] == "90"


def test_a_notebook_that_came_by_email_outlasts_the_next_download(control, tmp_path, out):
    (download := tmp_path / "download").mkdir()
    (download / "sample_101_901_work.ipynb").write_bytes(b"")
    (emailed := tmp_path / "101.ipynb").write_bytes(b"<html>")
    for path in (download, emailed, download):
        (result,) = batch.run(control, [path], out, 1).results
    assert "an HTML page" in result.message


def test_two_runs_do_not_share_a_folder(control, folder, out, monkeypatch):
    monkeypatch.setattr(batch, "PATIENCE", 0)
    with filelock.FileLock(out / ".lock"), pytest.raises(UserError, match="Another rlgrade"):
        batch.run(control, [folder], out, 1)


@pytest.mark.parametrize(
    "sql, message",
    [
        ("PRAGMA user_version = 99", "newer rlgrade"),
        ("PRAGMA application_id = 1", "not an rlgrade gradebook"),
        ("UPDATE attempts SET assignment = 'other'", "holds the grades of other"),
    ],
)
def test_a_gradebook_that_is_not_ours_is_left_alone(control, folder, out, sql, message):
    batch.run(control, [folder / "c.ipynb"], out, 1)
    with contextlib.closing(sqlite3.connect(out / FILE)) as db:
        db.executescript(sql)
    before = (out / FILE).read_bytes()
    with pytest.raises(UserError, match=message):
        batch.run(control, [folder], out, 1)
    assert (out / FILE).read_bytes() == before


def test_format_1_opens_whole(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / FILE)) as db:
        db.executescript((Path(__file__).parent / "format_1.sql").read_text(encoding="utf-8"))
    with contextlib.closing(Gradebook(tmp_path, "04_control")) as book:
        unreadable, wrong = book.results()
    assert (unreadable.status, unreadable.score, wrong.score, wrong.waiting) == ("unreadable", None, 80, 10)
    assert wrong.exercises[4].mistakes == ("uses the max",)
    assert wrong.exercises[4].code[0].text.startswith("def sarsa") and wrong.exercises[-1].written
