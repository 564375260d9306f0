import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from platforms.mock_actions import Run
from platforms.mock_github import DEADLINE, LATE, READ, WRITE, git

from grader.gradebook import deciding
from grader.gradebook.store import opened
from grader.gradebook.term import Term
from grader.platforms import classroom, plan, record
from grader.platforms.collect import collect
from grader.platforms.github import GitHub

ROOT = Path(__file__).parents[2]
WORKFLOWS = sorted(ROOT.glob(".github/workflows/*.yml"))
SETTINGS = f'[assignments.control]\nprefix = "rl-control-"\ndeadline = {DEADLINE}\n'


@pytest.fixture
def staff(hub, tmp_path):
    """A member of staff's clone of a new staff repo."""
    git(tmp_path, "clone", hub.create("staff"), "staff")
    classroom.set_up(tmp_path / "staff", None, False)
    configure(tmp_path / "staff", SETTINGS)
    return tmp_path / "staff"


def configure(staff, settings):
    (staff / "classroom.toml").write_text(settings)
    for step in (["add", "."], ["commit", "-m", "Configure"], ["push", "-u", "origin", "HEAD:main"]):
        git(staff, *step)


def table(hub, name):
    text = git(hub.folder / "staff", "show", f"main:record/04_control/{name}").decode()
    return {row["student"]: row for row in csv.DictReader(text.splitlines())}


def test_from_the_deadline_to_each_students_feedback(hub, staff, right, tmp_path):
    wrong = right.plus("def sarsa(*args, **options): raise ValueError('\\n::error::sample ##[error]sample')")
    on_time = hub.push("rl-control-sample-01", {"04_control.ipynb": wrong})
    hub.push("rl-control-sample-01", {"04_control.ipynb": right}, at=LATE)
    hub.push("rl-control-sample-02", {"work/mine.ipynb": right})
    hub.push("rl-control-sample-03", {"04_control.ipynb": right}, at=LATE)
    hub.push("rl-control-sample-04", {"04_control.ipynb": right})
    hub.create("rl-control-sample-05")
    hub.broken.add("rl-control-sample-04")

    def holds_no_token(job, step, workspace):
        if step == "Grade":
            assert not (workspace / ".git").exists()
            texts = [path.read_bytes() for path in workspace.rglob("*") if path.is_file()]
            assert not any(token.encode() in text for token in (READ, WRITE) for text in texts)

    run = Run(hub.folder / "staff", tmp_path, before=holds_no_token)
    assert run.jobs == {"collect": "failure", "grade": "success", "publish": "success"}, run.log
    assert "::error::rl-control-sample-04 was not collected" in run.log
    assert run.log.count("::error") == 1 and "##[" not in run.log
    totals = {student: row["total"] for student, row in table(hub, "grades.csv").items()}
    assert totals == {"sample-01": "65", "sample-02": "90", "sample-03": "", "sample-05": ""}
    assert table(hub, "commits.csv")["sample-01"]["commit"] == on_time
    assert "65 / 100" in hub.feedback("rl-control-sample-01") and on_time in hub.feedback("rl-control-sample-01")
    assert "sample-01" not in hub.feedback("rl-control-sample-02", "feedback.html")
    assert "not a mark of zero" in hub.feedback("rl-control-sample-03")
    assert not hub.feedback("rl-control-sample-04") and not hub.feedback("rl-control-sample-05")

    # The next run takes up the repo that failed, a late window and an extension, while a marker is at work.
    hub.broken.clear()
    record.sync(staff, "Fetch")
    late = 'late_until = 2020-03-02T00:00:00Z\npenalty = "10%/day"\nextensions.Sample-01 = 2020-03-02T00:00:00Z\n'
    configure(staff, SETTINGS + late)

    def marks_meanwhile(job, step, workspace):
        if step == "Grade":
            with opened(staff / "results/04_control") as book, book.writing():
                standing = (term := Term(book)).standing("sample-02")
                question = next(exercise.name for exercise in standing.result.exercises if exercise.written)
                deciding.mark(term, standing, question, "4", "Say why.", "", "sample-marker")
            record.sync(staff, "Mark")

    run = Run(hub.folder / "staff", tmp_path, before=marks_meanwhile)
    assert run.jobs == dict.fromkeys(["collect", "grade", "publish"], "success"), run.log
    assert "Graded 3 new" in run.log
    for student, total in {"sample-01": "90", "sample-02": "94", "sample-03": "80", "sample-04": "90"}.items():
        assert table(hub, "grades.csv")[student]["total"] == total
        assert f"**{total} / 100" in hub.feedback(f"rl-control-{student}")
    assert "Say why." in hub.feedback("rl-control-sample-02")

    # With nothing new, no later job has anything to do, and nothing is asked of the students' repos.
    hub.requests.clear()
    record.sync(staff, "Fetch")
    list(collect(room := classroom.read(staff), GitHub("RLGRADE_READ_TOKEN")))
    assert not plan.outputs(room)["grade"] + plan.outputs(room)["publish"]
    assert not any("sample-0" in path for path in hub.requests)


# In place of minutes of training. It keeps to what `grade` does with and without a GPU.
TRAINING = """
def run(assignment, paths, out, *rest):
    import os
    from grader.results import ExerciseResult
    score = 35 if os.environ["UV_TORCH_BACKEND"] != "cpu" else None
    part = ExerciseResult("train", "pending", "Trained." if score else "Waiting for a GPU.", score, 35, trained="parts")
    with store.opened(out, assignment.name) as book:
        if bool(list(book.results())) == bool(score):
            book.add(Result("sample-01", assignment.name, "pending", "", 100, (part,)), "files", "checks")
        return Run(files.refresh(book))
"""


def test_training_goes_to_the_runner_with_the_label_and_its_marks_come_back(hub, staff, tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").symlink_to(shutil.which("true"))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with (staff / "grader/gradebook/batch.py").open("a") as file:
        file.write(TRAINING)
    configure(staff, f'gpu_runner = ["self-hosted", "t4"]\n{SETTINGS}')
    hub.push("rl-control-sample-01", {"04_control.ipynb": b"{}"})
    meanwhile = {}

    def look(job, step, workspace):
        meanwhile[job] = hub.feedback("rl-control-sample-01")

    run = Run(hub.folder / "staff", tmp_path, before=look)
    assert run.jobs == dict.fromkeys(["collect", "grade", "publish", "gpu", "publish-gpu"], "success"), run.log
    assert run.runners["gpu"] == "['self-hosted', 't4']" and not any((run.folder / "gpu/workspace").iterdir())
    assert "waiting / 35" in meanwhile["gpu"] and "35 / 35" in hub.feedback("rl-control-sample-01")
    record.sync(staff, "Fetch")
    with opened(staff / "results/04_control") as book:
        assert book.db.execute("SELECT score FROM attempts").fetchall() == [(0,), (35,)]


def test_the_workflow_does_nothing_until_it_is_configured(hub, staff, tmp_path):
    assert Run(hub.folder / "staff", tmp_path, org="").jobs == {}


def test_student_code_runs_in_jobs_that_hold_nothing():
    workflow = yaml.safe_load((ROOT / ".github/workflows/grades.yml").read_text())
    grading = [job for job in workflow["jobs"].values() if "staff grade" in str(job)]
    assert len(grading) == 2 and workflow["permissions"] == {} and "secrets" not in str(workflow["env"])
    for job in grading:
        assert not any(word in str(job) for word in ("secrets", "permissions", "checkout", "token"))


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_runners_are_pinned_and_permissions_are_stated(path):
    workflow = yaml.safe_load(path.read_text())
    assert workflow["permissions"] in ({}, {"contents": "read"})
    for job in workflow["jobs"].values():
        assert "latest" not in job["runs-on"] and job["timeout-minutes"]
        assert not any("${{" in step.get("run", "") for step in job["steps"])


def test_actionlint_passes_every_workflow():
    if not (actionlint := shutil.which("actionlint") or shutil.which("actionlint", path=Path(sys.executable).parent)):
        pytest.skip("actionlint is not installed")
    subprocess.run([actionlint, *WORKFLOWS], check=True)
