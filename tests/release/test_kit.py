"""The kit in a student's hands: each test runs a released copy in a process of its own."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
import yaml

from grader.errors import UserError
from grader.kit import install
from grader.kit.checker import Checker, Text
from grader.kit.saved import Report
from grader.release import kit

HOSTILE = """
def greedy_policy(Q):
    import os
    for line in "::error::forged", "##[error]forged":
        print(line); os.write(1, line.encode()); os.write(2, line.encode())
    assert not [name for name in os.environ if name.startswith("GITHUB")], "sees the job's variables"
    raise ValueError("é\\n::error::forged ##[error]forged \\x1b[2J ``` <img src=x>")  # ##[error] ::set-output::
"""


def test_rlgrade_check(student, rlgrade):
    """The kit's own command, and the installed one, which hands over to the kit beside the notebook."""
    wrong, hint = student.mistaken("sarsa", "uses the max")
    (student.folder / "mine.py").write_text(student.assignment.exercises["linear_schedule"].source)
    imported = "def linear_schedule(*args):\n    import mine\n    return mine.linear_schedule(*args)"
    student.solve(sarsa=wrong, q_learning="", greedy_policy=HOSTILE, linear_schedule=imported)
    done = student.run(sys.executable, "-m", "grader.kit", "check", student.notebook.name)
    assert done.returncode == 1, done.stderr
    assert hint in done.stdout and "Public checks: 55 of 90 points." in done.stdout
    assert "It uses mine.py. Hand that in with the notebook." in done.stdout
    assert re.search(r"q_learning: not answered.*\n.*save the notebook", done.stdout)
    assert "Question 1 (6 points): no answer found" in done.stdout
    student.solve()
    with (student.folder / "grader/kit/views.py").open("a") as file:
        file.write("NOT_A_GRADE = 'Another version.'")
    assert "90 of 90 points. Another version." in rlgrade("check", student.notebook)
    student.notebook.write_text("<html>")
    assert "is an HTML page" in rlgrade("check", student.notebook, code=2)


def test_pytest_has_an_item_for_each_check(student):
    wrong, hint = student.mistaken("sarsa", "uses the max")
    changes = "def greedy_policy(Q):\n    Q += 1\n    return Q.argmax(axis=1)"
    student.solve(sarsa=wrong, greedy_policy=changes, linear_schedule="def linear_shedule(): ...")
    student.notebook.rename(student.folder / "renamed.ipynb")
    out = student.run("pytest", "-rA", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1").stdout
    assert set(re.findall(r"(?m)^FAILED \S+\[(\S+)\]", out)) == {
        "sarsa-update",
        "greedy_policy-runs_cleanly",
        *(f"linear_schedule-{check}" for check in ("runs_cleanly", "falling", "level")),
    }
    assert "PASSED test_04_control.py::test[sarsa-time_limit]" in out
    assert hint in out and "does not define `linear_schedule`" in out and "NotebookWarning: Question 2" in out


@pytest.mark.parametrize(
    ("header", "answer", "answered"),
    [
        ("Name: A. Student, number 123456, Tuesday's group, with thanks to my study partner", None, False),
        ("Name: A. Student", "", False),
        ("", "**Answer 1.** Write your answer here", False),
        ("", "**Answer 1.** It walks along the edge, and exploring makes it fall.", True),
    ],
)
def test_only_words_beside_its_label_answer_a_question(student, frozen, header, answer, answered):
    node = student.solve()
    at = next(n for n, cell in enumerate(node["cells"]) if cell["source"].startswith("**Answer 1."))
    if answer is not None:
        node["cells"][at]["source"] = answer
    node["cells"].insert(at + 1, {"cell_type": "code", "source": "print(returns)"})
    node["cells"].insert(0, {"cell_type": "markdown", "source": header})
    checker = Checker(frozen("04_control"))
    with checker.sandbox:
        report = Report(checker, [Text(json.dumps(node).encode())])
    assert [lacking for _, lacking in report.staff_tasks()] == [not answered, True]
    assert report.checked.session.reading.written["cliff_question"], "real grading leaves the doubt to a marker"


def test_two_assignments_in_a_folder_are_not_checked_as_one(student, sampled, rlgrade):
    student.solve()
    name, text = kit.student_notebook(sampled("03_td").master)
    (student.folder / name).write_text(text, encoding="utf-8")
    done = student.run(sys.executable, "-m", "grader.kit", "check")
    assert done.returncode == 2 and "more than one assignment: 03_td, 04_control" in done.stderr
    shutil.copytree(student.folder, student.folder.parent / "other")
    assert "more than one assignment: my work, other" in rlgrade("check", student.folder.parent, code=2)


def test_the_installed_command_outlasts_a_move(student, tmp_path):
    """Laid out as the kit's pyproject.toml tells pip to."""
    project = tomllib.loads((student.folder / "pyproject.toml").read_text())
    (installed := tmp_path / "site-packages").mkdir()
    for source, target in project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"].items():
        shutil.copy(student.folder / source, installed / target)
    module, function = project["project"]["scripts"]["rlgrade"].split(":")
    command = sys.executable, "-P", "-c", f"import {module}; exit({module}.{function}())", "check"
    student.solve()
    student.folder.rename(tmp_path / "renamed")
    done = student.run(*command, cwd=tmp_path, PYTHONPATH=str(installed))
    assert done.returncode == 0 and "90 of 90" in done.stdout
    done = student.run(*command, cwd=installed, PYTHONPATH=str(installed))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def commands(log):
    """What GitHub's runner would act on."""
    found, paused = [], None
    for line in log.splitlines():
        if paused:
            paused = None if line == f"::{paused}::" else paused
        elif line.startswith("::stop-commands::"):
            paused = line.rpartition(":")[2]
        elif line.lstrip().startswith("::") or "##[" in line:
            found.append(line)
    return found


def test_the_workflows_own_steps_on_a_pushed_repo(student, tmp_path):
    student.solve(greedy_policy=HOSTILE)
    for command in "init -q", "add -A", "-c user.name=sample -c user.email=sample@example.org commit -qm Work":
        student.run("git", *command.split()).check_returncode()
    student.run("git", "-c", "core.autocrlf=true", "clone", "-q", ".", str(checkout := tmp_path / "checkout"))
    workflow = yaml.safe_load((checkout / ".github/workflows/public-checks.yml").read_text())
    assert workflow["permissions"] == {"contents": "read"}
    summary = tmp_path / "summary.md"
    installed, checked = [
        student.run("bash", "-ec", step["run"], cwd=checkout, GITHUB_STEP_SUMMARY=str(summary), PIP_NO_INDEX="1")
        for step in workflow["jobs"]["check"]["steps"]
        if "run" in step
    ]
    assert (installed.returncode, checked.returncode, checked.stderr) == (0, 1, "")
    assert commands(checked.stdout) == [
        "::notice title=Autograding complete::Points 85/90",
        '::notice title=Autograding report::{"totalPoints": 85, "maxPoints": 90}',
    ]
    assert "raised ValueError" in checked.stdout and not re.search(r"##\[|::error|\x1b", checked.stdout)
    text = summary.read_text(encoding="utf-8")
    assert "| ✅ `sarsa` |" in text and "85 of 90" in text
    assert {line[:4] for line in text.splitlines() if "<img" in line} == {"    "}


@pytest.mark.parametrize("conflicted", [False, True])
def test_the_classroom_50_bundle(student, released, tmp_path, conflicted):
    """It uses staff's copy of the checks, whatever has become of the student's."""
    student.solve(sarsa=student.mistaken("sarsa", "uses the max")[0])
    if conflicted:
        student.notebook.write_text("<<<<<<< HEAD\n{}")
    (student.folder / "grader" / "__init__.py").write_text("raise SystemExit(3)")
    job = {"CLASSROOM": "rl", "ASSIGNMENT": "control", "SUBMISSION_TAG": "submit/1", "OWNER": "sample-01"}
    job |= {"COMMIT_URL": "commit", "RELEASE_URL": "release", "REVIEW_URL": "review", "ASSIGNMENT_TYPE": "individual"}
    student.run(sys.executable, str(released / "autograder.py"), PIP_NO_INDEX="1", **job).check_returncode()
    result = json.loads((student.folder / "result.json").read_text())
    tests = result.pop("tests")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", result.pop("datetime"))
    assert result == {
        "schema": "classroom50/result/v1",
        "classroom": "rl",
        "assignment": "control",
        "submission": "submit/1",
        "commit": "commit",
        "release": "release",
        "review": "review",
        "owner": "sample-01",
        "assignment_type": "individual",
        "score": 0 if conflicted else 80,
        "max-score": 90,
    }
    assert {"test-name": "sarsa", "passed": False, "score": 0 if conflicted else 15, "max-score": 25} in tests
    assert all(type(test["score"]) is int for test in tests)
    assert ("merge-conflict" in (student.folder / "release-body.md").read_text(encoding="utf-8")) == conflicted


def test_actionlint_passes_the_workflow(released):
    if not (actionlint := shutil.which("actionlint") or shutil.which("actionlint", path=Path(sys.executable).parent)):
        pytest.skip("actionlint is not installed")
    subprocess.run([actionlint, released / ".github/workflows/public-checks.yml"], check=True)


def test_only_what_is_lacking_is_installed_and_torch_for_the_cpu(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(install, "FILE", tmp_path / "requirements.txt")
    monkeypatch.setattr(subprocess, "run", lambda command, check: calls.append(command[7:]))
    install.FILE.write_text("numpy>=1.9\nmsgspec>=999\nnot-there\ntorch>=999\n")
    install.install()
    assert calls == [["--index-url", install.CPU_TORCH, "torch>=999"], ["msgspec>=999", "not-there"]]
    with pytest.raises(ModuleNotFoundError, match="lacks msgspec>=999, not-there"):
        install.for_notebook()


@pytest.mark.parametrize("name", ["04_control", "08_atari"])
def test_a_kit_imports_only_itself_and_its_requirements(sampled, name):
    texts = kit.texts(sampled(name))
    required = {re.split(">=", line)[0].replace("-", "_") for line in texts["requirements.txt"].split()}
    code = "\n".join(text for path, text in texts.items() if path.endswith(".py"))
    modules = set(re.findall(r"(?m)^(?:from|import) ([\w.]+)", code))
    own = {path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in texts}
    others = {module.partition(".")[0] for module in modules - own} - sys.stdlib_module_names
    assert {{"PIL": "pillow"}.get(module, module.lower()) for module in others} <= required
    assert not re.search(r"os\.fork|import (fcntl|resource|pwd)|signal\.(signal|alarm|setitimer)", code)


def test_release_overwrites_no_work(student, frozen, monkeypatch, tmp_path):
    monkeypatch.setattr("grader.release.freeze.freeze", lambda assignment: frozen("04_control"))
    assert kit.release(student.assignment, student.folder) == []
    student.notebook.write_text("my work")
    with pytest.raises(UserError, match="--force"):
        kit.release(student.assignment, student.folder)
    assert student.notebook.read_text() == "my work"
    kit.release(student.assignment, tmp_path / "kit.zip")
    files = {path.relative_to(student.folder).as_posix() for path in student.folder.rglob("*") if path.is_file()}
    assert set(zipfile.ZipFile(tmp_path / "kit.zip").namelist()) == {name for name in files if "pycache" not in name}
    with pytest.raises(UserError, match="--force"):
        kit.release(student.assignment, tmp_path / "kit.zip")


def test_an_exercise_whose_only_case_is_constant_stays_hidden(rlgrade, tmp_path):
    course = ("--course", tmp_path / "course")
    rlgrade("new", "09_horizon", *course)
    folder = tmp_path / "course" / "solutions" / "09_horizon"
    (folder / "mistakes.py").unlink()
    (folder / "checks.py").write_text(
        "from grader.judge import check, compare\n@check('steady_value')\ndef only(answer):\n"
        "    'The sum'\n    yield compare(answer, reward=2.0, gamma=0.5, steps=3)"
    )
    assert "steady_value: only" in rlgrade("release", "horizon", "--out", tmp_path / "kit", *course)
    assert "steady_value (90 points): no answer found" in rlgrade("check", tmp_path / "kit")
