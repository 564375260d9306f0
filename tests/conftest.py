import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from grader.course.assignment import built_in, find, load
from grader.course.samples import Notebook
from grader.intake.discover import Submission
from grader.intake.files import File
from grader.judge import submission
from grader.sandbox.host import Sandbox
from grader.sandbox.limits import Limits

os.environ["OMP_NUM_THREADS"] = "1"  # as the command sets it, before torch is imported
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def control():
    return load(find("control", built_in()))


@pytest.fixture(scope="session")
def right(control):
    return Notebook.of(control)


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox([built_in()]) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def impatient():
    """A sandbox for code that is meant to run out of time."""
    with Sandbox([built_in()], limits=Limits(cpu=0.7, idle=0.5, total_cpu=3)) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def grade(control, sandbox, tmp_path_factory):
    """Grades one student's notebooks, given as Notebook objects or bytes."""

    def grade(*notebooks, assignment=None, within=sandbox):
        folder, files = tmp_path_factory.mktemp("student"), []
        for number, notebook in enumerate(notebooks, 1):
            (path := folder / f"{number}.ipynb").write_bytes(bytes(notebook))
            files.append(File(("sample", path.name), path))
        assignment = assignment or getattr(notebooks[0], "assignment", control)
        return submission.grade(assignment, Submission("sample", tuple(files), ()), within)

    return grade


@pytest.fixture(scope="session")
def mark(grade, right):
    """The result of one exercise, with `source` pasted at the end of a right notebook."""

    def mark(name, source, **options):
        result = grade(right.plus(source), **options)
        others = [e for e in result.exercises if e.name != name and e.status not in ("passed", "pending")]
        assert not others, "no other exercise may suffer"
        return next(exercise for exercise in result.exercises if exercise.name == name)

    return mark


@pytest.fixture(scope="session")
def command():
    return str(Path(sys.executable).with_name("rlgrade"))


@pytest.fixture(scope="session")
def rlgrade(command):
    def run(*args, code=0, **options):
        done = subprocess.run([command, *map(str, args)], capture_output=True, text=True, **options)
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr

    return run
