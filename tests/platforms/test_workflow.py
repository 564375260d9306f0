import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from platforms.mock_actions import Run
from platforms.mock_github import DEADLINE, LATE, READ, WRITE, git

from grader.platforms import classroom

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
    assert totals == {"sample-01": "65", "sample-02": "90", "sample-03": ""}
    assert table(hub, "commits.csv")["sample-01"]["commit"] == on_time
    assert "65 / 100" in hub.feedback("rl-control-sample-01") and on_time in hub.feedback("rl-control-sample-01")
    assert "sample-01" not in hub.feedback("rl-control-sample-02", "feedback.html")
    assert "not a mark of zero" in hub.feedback("rl-control-sample-03")
    assert hub.feedback("rl-control-sample-04") is None

    # The next run takes up the repo that failed, and an extension. Nothing of the first run is left but the repo.
    hub.broken.clear()
    git(staff, "pull")
    configure(staff, f"{SETTINGS}extensions.Sample-01 = 2020-03-02T00:00:00Z\n")
    hub.requests.clear()
    run = Run(hub.folder / "staff", tmp_path)
    assert run.jobs == dict.fromkeys(["collect", "grade", "publish"], "success"), run.log
    assert "Graded 2 new" in run.log and not any("sample-02" in path for path in hub.requests)
    assert "90 / 100" in hub.feedback("rl-control-sample-01") and "90 / 100" in hub.feedback("rl-control-sample-04")

    assert Run(hub.folder / "staff", tmp_path).jobs == {"collect": "success"}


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
