"""The kit in a student's hands: each test runs a released copy in a process of its own."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
import yaml
from nbclient import NotebookClient

from grader.errors import UserError
from grader.kit import install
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
    assert hint in done.stdout and "Public checks: 50 of 90 points." in done.stdout
    assert "No module named 'mine'" in done.stdout, "as in real grading, which gets only the notebook"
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


def test_the_check_in_a_real_kernel_in_colab(student, tmp_path, monkeypatch):
    """Only the notebook was uploaded. The zip has a folder at its top, as GitHub's has."""
    archive = shutil.make_archive(tmp_path / "download", "zip", student.folder.parent, student.folder.name)
    (content := tmp_path / "content").mkdir()
    zipfile.ZipFile(content / "another.zip", "w").close()
    wrong, hint = student.mistaken("sarsa", "uses the max")
    set_up, imports = [cell["source"] for cell in student.solve()["cells"] if cell["cell_type"] == "code"][:2]
    colab = (
        "import shutil, sys, types\n"
        f"files = types.SimpleNamespace(upload=lambda: [shutil.copy({archive!r}, '.')])\n"
        "sys.modules['google.colab'] = types.SimpleNamespace(files=files)"
    )
    check, right = 'grader.kit.check("sarsa")', student.assignment.exercises["sarsa"].source
    right = right.replace("    return Q", "    __import__('os').environ['SET_UP']\n    return Q")
    endless = (
        "def sarsa(*args, **kwargs):\n    while True:\n        try: calls.append(1); calls.pop()\n        except: pass"
    )
    crash = "def sarsa(*args, **kwargs):\n    calls.append(np.random.rand())\n    return 1 / 0"
    sources = [
        colab,
        set_up,
        imports.replace("import matplotlib.pyplot as plt", ""),
        check,
        f"calls = []\nnp.random.seed(3)\nopen({str(tmp_path / 'once')!r}, 'a').write('x')",
        "import dataclasses\nstarted = sys.modules['grader.kit.live']._started['04_control']\n"
        "started.warming.join()\nsandbox = started.checker.sandbox\n"
        "sandbox.limits = dataclasses.replace(sandbox.limits, cpu=0.7)\nsandbox.last.end()",
        "import os\nos.environ['SET_UP'] = 'done'",
        *(cell for source in (endless, crash, f"%%time\n{wrong}", right) for cell in (source, check)),
        "assert not calls and np.random.rand() == np.random.RandomState(3).rand()\n"
        "assert 'kit' in grader.__file__ and 'check' not in dir()",
    ]
    node = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)])
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    NotebookClient(node, timeout=300, resources={"metadata": {"path": content}}).execute()
    early, loop, crashed, hinted, passed = [cell.outputs[0].data for cell in node.cells if cell.source == check]
    assert "is not defined yet" in early["text/plain"]
    assert "a loop that never ends" in loop["text/plain"]
    assert "cell 10, line 3: return 1 / 0" in crashed["text/plain"]
    assert hint in hinted["text/plain"] and "✗ The update rule" in hinted["text/html"]
    assert "sarsa: passes its public checks" in passed["text/html"]
    assert (tmp_path / "once").read_text() == "x"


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
