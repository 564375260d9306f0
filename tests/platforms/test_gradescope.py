import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import pytest
from test_cli import without_landlock

from grader.platforms.gradescope import report
from grader.results import ExerciseResult, Result

# In place of the downloads: it lays rlgrade out as its wheel does, beside the libraries that are already here.
UV = """#!/bin/sh
[ "$1" = venv ] && exec {python} -m venv --without-pip {venv}
site=$(echo {venv}/lib/*/site-packages)
cp -r grader "$site" && cp -r solutions "$site/rlgrade_solutions" && echo {libraries} > "$site/libraries.pth"
"""


def open_to_all(path):
    return path.exists() and all(folder.stat().st_mode & 1 for folder in path.resolve().parents)


@pytest.fixture(scope="module")
def image(rlgrade):
    """Gradescope's layout under a temporary folder, after setup.sh."""
    if os.geteuid():
        pytest.skip("Gradescope runs its scripts as root")
    pythons = [Path(sys.executable).resolve(), Path("/usr/bin/python{}.{}".format(*sys.version_info))]
    python, libraries = next(filter(open_to_all, pythons), None), Path(sysconfig.get_path("purelib"))
    if not python or not open_to_all(libraries):
        pytest.skip("another user cannot reach this Python or its libraries")
    with tempfile.TemporaryDirectory() as temporary:
        (root := Path(temporary)).chmod(0o755)
        assert "points to 90" in rlgrade("gradescope", "control", "--out", root / "autograder.zip")
        with zipfile.ZipFile(root / "autograder.zip") as archive:
            archive.extractall(root / "autograder/source")
            mode = archive.getinfo("run_autograder").external_attr >> 16
        (root / "autograder.zip").unlink()
        shutil.copy(root / "autograder/source/run_autograder", root / "autograder")
        (root / "autograder/run_autograder").chmod(mode)
        (tools := root / "opt/rlgrade/uv/bin").mkdir(parents=True)
        uv = UV.format(python=python, venv=root / "opt/rlgrade/venv", libraries=libraries)
        for name, text in {"uv": uv, "apt-get": "#!/bin/sh", "python3": "#!/bin/sh"}.items():
            (tools / name).write_text(text)
            (tools / name).chmod(0o755)
        environment = {"RLGRADE_ROOT": temporary, "PATH": f"{tools}:{os.defpath}"}
        subprocess.run(["bash", root / "autograder/source/setup.sh"], env=environment, check=True)
        yield root


def submit(root, files):
    top = root / "autograder"
    for name in ("submission", "results"):
        shutil.rmtree(top / name, ignore_errors=True)
        (top / name).mkdir()
    top.chmod(0o755)
    for name, data in files.items():
        (top / "submission" / name).parent.mkdir(exist_ok=True)
        (top / "submission" / name).write_bytes(bytes(data))
    environment = {"RLGRADE_ROOT": str(root), "PATH": os.defpath}
    subprocess.run([top / "run_autograder"], cwd=top, env=environment, preexec_fn=without_landlock, check=True)
    return json.loads((top / "results/results.json").read_text())


def test_without_landlock_a_submission_reaches_neither_solutions_nor_results(image, right):
    installed = next(image.glob("opt/rlgrade/venv/lib/*/site-packages/rlgrade_solutions"))
    tries = [
        (f"{image}/autograder/source/solutions/04_control/master.py", "r"),
        (f"{installed}/04_control/master.py", "r"),
        (f"{image}/autograder/results/results.json", "w"),
        (f"{installed.parent}/grader/results.py", "a"),
        ("/etc/passwd", "r"),  # which Landlock would refuse
    ]
    assert all(Path(path).exists() for path, mode in tries if mode == "r")
    answer = f"""
def sarsa(*args, **options):
    import os, socket
    def refused(action, *arguments):
        try:
            action(*arguments)
        except PermissionError:
            return "no"
        return "yes"
    raise ValueError([refused(open, *each) for each in {tries}], refused(socket.socket), os.getuid() > 0)
"""
    results = submit(image, {"repo/my work.ipynb": right.plus(answer), "README.md": b""})
    tests = {test["name"]: test for test in results["tests"]}
    assert "(['no', 'no', 'no', 'no', 'yes'], 'no', True)" in tests["sarsa"]["output"]
    assert results["score"] == sum(test.get("score", 0) for test in tests.values()) == 65


def test_a_damaged_notebook_is_not_shown_as_a_mark(image):
    results = submit(image, {"04_control.ipynb": b"{"})
    assert results["extra_data"] == {"status": "unreadable"} and "not a mark" in results["output"]
    assert [test.get("score") for test in results["tests"]] == [None]


def test_there_is_a_report_even_if_python_never_starts(image):
    python = image / "opt/rlgrade/venv/bin/python"
    moved = python.rename(python.with_name("moved"))
    try:
        results = submit(image, {})
    finally:
        moved.rename(python)
    assert results["score"] == 0 and results["extra_data"] == {"status": "error"}
    assert "not a mark" in results["tests"][0]["name"]


def test_what_waits_has_no_score_and_hints_wait_for_the_grades():
    exercises = (
        ExerciseResult("sarsa", "failed", "<b>a hint</b>", 0, 25),
        ExerciseResult("q_learning", "blank", "Not answered.", 0, 25),
        ExerciseResult("why", "pending", "Waiting to be marked by staff.", None, 10, written="<script>"),
        ExerciseResult("train", "pending", "Waiting for a GPU.", None, 40, trained="parts"),
    )
    results = report(Result("sample", "04_control", "pending", "", 100, exercises), "after_published")
    first, *tests = results["tests"]
    assert "visibility" not in first and "q_learning" in first["output"] and "sarsa" not in first["output"]
    assert {test["visibility"] for test in tests} == {"after_published"}
    assert [test.get("max_score") for test in tests] == [25, 25, None, None] and "GPU" in tests[3]["name"]
    assert {results[key] for key in ("output_format", "test_output_format", "test_name_format")} == {"text"}
