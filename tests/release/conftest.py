import compileall
import dataclasses
import json
import os
import shutil
import subprocess
import sys
from functools import cache

import pytest

from grader.course.assignment import built_in, find, load
from grader.release import kit
from grader.release.freeze import freeze

COMMON = ("uses the max", "next action never carried out", "time limit ignored")


@pytest.fixture(scope="session")
def sampled():
    """An assignment with only a few of its known mistakes, since recording them is most of a release's time."""

    @cache
    def sampled(name):
        assignment = load(find(name, built_in()))
        for exercise in assignment.exercises.values():
            exercise.mistakes[1:] = [mistake for mistake in exercise.mistakes[1:] if mistake.name in COMMON]
        return assignment

    return sampled


@pytest.fixture(scope="session")
def frozen(sampled):
    return cache(lambda name: freeze(sampled(name)))


@dataclasses.dataclass
class Kit:
    folder: object
    assignment: object

    @property
    def notebook(self):
        return self.folder / "04_control.ipynb"

    def solve(self, **sources):
        """Saves the notebook with the reference answers, or with these."""
        node = json.loads(kit.student_notebook(self.assignment.master)[1])
        for cell in node["cells"]:
            cell["source"] = "".join(cell["source"])
            for name, exercise in self.assignment.exercises.items():
                if cell["source"].startswith(f"# Exercise: {name} "):
                    cell["source"] = sources.get(name, exercise.source) or cell["source"]
        self.notebook.write_text(json.dumps(node, ensure_ascii=False), encoding="utf-8")
        return node

    def mistaken(self, exercise, name):
        exercise = self.assignment.exercises[exercise]
        mistake = next(mistake for mistake in exercise.mistakes if mistake.name == name)
        return exercise.edited([mistake]), mistake.hint

    def run(self, *command, cwd=None, **variables):
        """In a locale that is not UTF-8, and with no way to the project's own copy of the package."""
        ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        environment = {"PATH": path, "HOME": str(self.folder.parent), **ascii_only, **variables}
        return subprocess.run(command, cwd=cwd or self.folder, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="session")
def released(sampled, frozen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("grader.release.freeze.freeze", lambda assignment: frozen("04_control"))
        kit.release(sampled("04_control"), folder)
    compileall.compile_dir(folder / "grader", quiet=1)  # once, and not in each test's copy
    return folder


@pytest.fixture(scope="module")
def shared_student(released, sampled, tmp_path_factory):
    return Kit(shutil.copytree(released, tmp_path_factory.mktemp("shared") / "my work"), sampled("04_control"))


@pytest.fixture
def student(released, sampled, tmp_path):
    return Kit(shutil.copytree(released, tmp_path / "my work"), sampled("04_control"))
