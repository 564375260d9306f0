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
from grader.platforms.project import WORKFLOW

ROOT = Path(__file__).parents[2]
WORKFLOWS = sorted(ROOT.glob(".github/workflows/*.yml"))
SETTINGS = f'[assignments.control]\nprefix = "rl-control-"\ndeadline = {DEADLINE}\n'


@pytest.fixture
def staff(hub, tmp_path):
    """A member of staff's clone of a new staff repo."""
    git(tmp_path, "clone", hub.create("staff"), "staff")
    classroom.set_up(tmp_path / "staff", None, False)
    return tmp_path / "staff"


def configure(staff, settings):
    (staff / "classroom.toml").write_text(settings)
    for step in (["add", "."], ["commit", "-m", "Configure"], ["push", "-u", "origin", "HEAD:main"]):
        git(staff, *step)


def table(hub, name):
    text = git(hub.folder / "staff", "show", f"main:record/04_control/{name}").decode()
    return {row["student"]: row for row in csv.DictReader(text.splitlines())}


def mark(staff, student, question):
    with opened(staff / "results/04_control") as book, book.writing():
        deciding.mark(term := Term(book), term.standing(student), question, "4", "Say why.", "", "sample-marker")


def test_from_the_deadline_to_each_students_feedback(hub, staff, right, tmp_path):
    late = 'late_until = 2020-03-02T00:00:00Z\npenalty = "10%/day"\nextensions.Sample-02 = 2020-03-02T00:00:00Z\n'
    configure(staff, SETTINGS + late)
    wrong = right.plus("def sarsa(*args, **options): raise ValueError('\\n::error::sample ##[error]sample')")
    graded = hub.push("rl-control-sample-01", {"04_control.ipynb": wrong}, at=LATE)
    hub.push("rl-control-sample-01", {"04_control.ipynb": right}, at="2020-03-03T00:00:00Z")
    hub.push("rl-control-sample-02", {"work/mine.ipynb": right}, at=LATE)
    hub.push("rl-control-sample-03", {"04_control.ipynb": right}, at="2020-03-03T00:00:00Z")
    hub.push("rl-control-sample-04", {"04_control.ipynb": right})
    hub.broken.add("rl-control-sample-04")
    hub.create("rl-control-sample-05")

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
    assert totals == {"sample-01": "55", "sample-02": "90", "sample-03": "", "sample-05": ""}
    assert table(hub, "commits.csv")["sample-01"]["commit"] == graded
    assert all(text in hub.feedback("rl-control-sample-01") for text in ("55 / 100", "penalty is 10", graded))
    assert "sample-01" not in hub.feedback("rl-control-sample-02", "feedback.html")
    assert "not a mark of zero" in hub.feedback("rl-control-sample-03")
    assert not hub.feedback("rl-control-sample-04") and not hub.feedback("rl-control-sample-05")

    # What the next run would find: nothing to do, then a mark to publish, then the repo that failed.
    def work():
        record.sync(staff, "Sync")
        outputs = plan.outputs(room := classroom.read(staff), plan.due(room, by_hand=False)[0])
        return [job for job in ("grade", "publish") if outputs[job]]

    assert work() == []
    mark(staff, "sample-02", "cliff_question")
    assert work() == ["publish"]
    hub.broken.clear()
    hub.requests.clear()
    list(collect(classroom.read(staff), GitHub("RLGRADE_READ_TOKEN")))
    assert work() == ["grade"] and all("sample-04" in path for path in hub.requests if "sample-0" in path)


# In place of minutes of training. It keeps to what `grade` does with and without a GPU.
TRAINING = """
def run(assignment, paths, out, *rest):
    import os
    from grader.results import ExerciseResult
    score = 35 if os.environ["UV_TORCH_BACKEND"] != "cpu" else None
    part = ExerciseResult("train", "pending", "Trained." if score else "Waiting for a GPU.", score, 35, trained="parts")
    question = ExerciseResult("why", "pending", "Waiting.", None, 5, written="Because.")
    with store.opened(out, assignment.name) as book:
        if bool(list(book.results())) == bool(score):
            book.add(Result("sample-01", assignment.name, "pending", "", 100, (part, question)), "files", "checks")
        return Run(files.refresh(book))
"""


def test_training_goes_to_the_labelled_runner_and_marks_made_meanwhile_survive(hub, staff, tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").symlink_to(shutil.which("true"))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with (staff / "grader/gradebook/batch.py").open("a") as file:
        file.write(TRAINING)
    configure(staff, f'gpu_runner = ["self-hosted", "t4"]\n{SETTINGS}')
    hub.push("rl-control-sample-01", {"04_control.ipynb": b"{}"})

    def meanwhile(job, step, workspace):
        if (job, step) == ("gpu", "Grade"):
            assert "waiting / 35" in hub.feedback("rl-control-sample-01")
            record.sync(staff, "Fetch")
            mark(staff, "sample-01", "why")
            record.sync(staff, "Mark")

    run = Run(hub.folder / "staff", tmp_path, before=meanwhile)
    assert run.jobs == dict.fromkeys(["collect", "grade", "publish", "gpu", "publish-gpu"], "success"), run.log
    assert run.runners["gpu"] == "['self-hosted', 't4']" and not any((run.folder / "gpu/workspace").iterdir())
    assert all(text in hub.feedback("rl-control-sample-01") for text in ("**39 / 100.**", "35 / 35", "Say why."))
    record.sync(staff, "Fetch")
    with opened(staff / "results/04_control") as book:
        assert book.db.execute("SELECT score FROM attempts").fetchall() == [(0,), (35,)]


def test_the_workflow_does_nothing_until_it_is_configured(hub, tmp_path):
    hub.push("staff", {WORKFLOW: (ROOT / WORKFLOW).read_bytes()})
    assert Run(hub.folder / "staff", tmp_path, org="").jobs == {}


def test_student_code_runs_in_jobs_that_hold_nothing():
    workflow = yaml.safe_load((ROOT / WORKFLOW).read_text())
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
