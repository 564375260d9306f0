"""The path of docs/term.md: download, grade, mark, extend a deadline, fix a check, regrade, export."""

import csv
import json
import shutil
import signal
import subprocess
import zipfile

import httpx

from grader.course import scaffold
from grader.course.assignment import load
from grader.course.samples import Notebook

ROSTER = """Student,ID,SIS User ID,SIS Login ID,Section,Horizon (88)
    Points Possible,,,,,100.00
Sample,101,,one,A,
Sample,102,,two,A,
Sample Three,103,,three,A,
Sample Four,104,,four,A,
Sample Five,105,,five,A,
"""
UNFAIR = '''

@check("steady_value")
def unfair(answer):
    """Fewer than no steps"""
    yield compare(answer, reward=2.0, gamma=0.5, steps=-1)
'''


def table(path, key):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return {row[key]: row for row in csv.DictReader(file)}


def test_a_whole_term(rlgrade, command, tmp_path):
    def run(*arguments):
        return " ".join(rlgrade(*arguments, cwd=tmp_path).split())

    folder = scaffold.new("01_horizon", tmp_path / "course" / "solutions", None)
    fair = (folder / "checks.py").read_text()
    (folder / "checks.py").write_text(fair + UNFAIR)
    right = Notebook.of(load(folder))
    closed = right.answering("steady_value", (folder / "answers.py").read_text())
    retyped = closed.plus("answer 1: It levels off at the sum of the series.", "markdown")
    retyped.node["cells"].remove(retyped.cell("**Answer 1.**"))
    with zipfile.ZipFile(tmp_path / "submissions.zip", "w") as download:
        download.writestr("sample_101_901_horizon.ipynb", bytes(right))
        download.writestr("sample_LATE_102_902_horizon.ipynb", bytes(retyped))
        download.writestr("samplethree_103_903_horizon.ipynb", bytes(right)[:500])
        download.writestr("samplefour_LATE_104_904_horizon.ipynb", bytes(right))
    (tmp_path / "roster.csv").write_text(ROSTER)
    (tmp_path / "times.csv").write_text("login;submitted\ntwo;2020-03-08 10:00\nfour;2020-03-07 10:00\n")

    said = run("grade", "horizon", "submissions.zip", "--roster", "roster.csv", "--course", "course", "--out", "first")
    assert "Sample Five (105): missing" in said and "Sample Three (103): unreadable" in said
    (tmp_path / "submissions.zip").unlink()
    out = shutil.move(tmp_path / "first", tmp_path / "results")
    said = run("policy", out, "--due", "2020-03-06 23:59", "--timezone", "Europe/Paris", "--penalty", "10%/day")
    assert "Sample (102), Sample Four (104): Canvas marks it late, but the submission time is unknown" in said
    assert "Sample (102): 72 -> 52" in run("policy", out, "--times", "times.csv")

    with subprocess.Popen([command, "review", out, "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(line.strip() for line in server.stdout if "http://127.0.0.1:" in line)
            with httpx.Client(base_url=address, trust_env=False, timeout=120) as page:
                for answer in page.get("answers", params={"question": "horizon_question"}).json():
                    seen = "{version} {submission} {student}".format(**answer)
                    form = {"subject": "horizon_question", "seen": seen, "points": 8, "comment": "Name the series."}
                    page.post("marks", data=form).raise_for_status()
                    if answer["student"] == "102":
                        assert "It levels off" in page.get("notebook", params=answer).text

                assert "Sample (102): 60 -> 70" in run("extend", out, "two", "1 day", "--reason", "Illness")
                (folder / "checks.py").write_text(fair)
                said = run("regrade", out)
                assert "Sample (102): 70 -> 88. steady_value went from 72/90 to 90/90" in said
                assert "“Fewer than no steps” was dropped" in said and "(101)" not in said
                assert "was dropped" in page.get("changes").text
                shown = {student: page.get("student", params={"id": student}).text for student in ("101", "102", "104")}
        finally:
            server.send_signal(signal.SIGINT)

    said = run("export", out)
    assert "3 of 5 grades" in said
    totals = {"101": 98, "102": 88, "104": 88}
    canvas, plain = table(out / "export/canvas.csv", "ID"), table(out / "export/grades.csv", "student")
    records = {record["student"]: record for record in json.loads((out / "export/grades.json").read_text())}
    feedback = zipfile.ZipFile(out / "export/feedback.zip")
    for student, total in totals.items():
        assert canvas[student]["Horizon (88)"] == plain[student]["total"] == str(total)
        assert table(out / "grades.csv", "student")[student]["total"] == str(total)
        assert records[student]["score"] == json.loads((out / student / "result.json").read_text())["score"] == total
        letter = feedback.read(next(name for name in feedback.namelist() if f"_{student}_" in name)).decode()
        assert f"{total} / 100" in letter and "Name the series." in letter and "Illness" not in letter
        assert f">{total}<small> / 100" in shown[student]
    assert canvas.keys() - {""} == totals.keys()
    assert (plain["102"]["raw_score"], plain["102"]["late_penalty"]) == ("98", "10")
    assert [(plain[s]["status"], plain[s]["total"]) for s in ("103", "105")] == [("unreadable", ""), ("missing", "")]
