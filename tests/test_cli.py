import errno
import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pyseccomp
import pytest

ROOT = Path(__file__).parent.parent


def without_landlock():
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
    rules.load()


def test_without_a_sandbox_grade_refuses_until_told_to_trust(rlgrade, right, tmp_path):
    (notebook := tmp_path / "a.ipynb").write_bytes(bytes(right))
    arguments = ("grade", "04_control", notebook, "--out", tmp_path / "out")
    assert "--no-sandbox" in rlgrade(*arguments, code=2, preexec_fn=without_landlock)
    assert not (tmp_path / "out").exists()
    rlgrade(*arguments, "--no-sandbox", preexec_fn=without_landlock)
    assert json.loads((tmp_path / "out" / "a" / "result.json").read_text())["score"] == 90


@pytest.mark.long
def test_the_demo_runs_without_a_sandbox(rlgrade, tmp_path):
    output = rlgrade("demo", "--out", tmp_path, preexec_fn=without_landlock)
    assert "no sandbox here" in output and "All 30 samples got the mark they deserve" in output


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["nonsense", ".", "--out", "out"], "04_control"),
        (["control", "gone", "--out", "out"], "gone does not exist"),
        (["control", ".", "--out", "out"], "no notebooks"),
        (["control", ".", "--out", "."], "must not be the folder of submissions"),
    ],
)
def test_mistakes_on_the_command_line(rlgrade, tmp_path, arguments, message):
    assert message in rlgrade("grade", *arguments, code=2, cwd=tmp_path)


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.long)])
def test_an_installed_copy_runs_the_demo_and_hides_its_solutions(tmp_path, right, source):
    def run(*arguments, cwd=tmp_path):
        return subprocess.run(arguments, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout

    copy = shutil.copytree(
        ROOT, tmp_path / "copy", ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "demo", "dist")
    )
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", "dist", copy)
        package = next(tmp_path.glob("dist/*.whl"))
    else:
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *step, cwd=copy)
        package = f"git+{copy.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", "-q", "--no-deps", package)
    shutil.rmtree(copy)
    site = next(tmp_path.glob("venv/lib/*/site-packages"))
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    assert "All 30 samples got the mark they deserve" in run("venv/bin/rlgrade", "demo")

    master = site / "rlgrade_solutions" / "04_control" / "master.py"
    assert master.exists()
    (tmp_path / "thief.ipynb").write_bytes(bytes(right.plus(f"def sarsa(*args): open({str(master)!r})")))
    run("venv/bin/rlgrade", "grade", "control", "thief.ipynb", "--out", "out")
    assert "PermissionError" in (tmp_path / "out" / "thief" / "result.json").read_text()
