import json
import re
from pathlib import Path

import pytest

from grader.course import scaffold
from grader.course.assignment import built_in, load
from grader.course.samples import Notebook
from grader.errors import CourseError, UserError
from grader.verify.report import verify


@pytest.fixture
def folder(tmp_path):
    return scaffold.new("09_horizon", tmp_path / "solutions", None)


def edit(path, old, new):
    """Returns the line of the change."""
    text = path.read_text()
    path.write_text(text.replace(old, new, 1))
    return text.count("\n", 0, text.index(old)) + 1


def test_a_course_of_ones_own_from_the_command_line(rlgrade, tmp_path):
    course = ("--course", tmp_path / "course")
    rlgrade("new", "09_horizon", *course)
    assert "09_horizon: ok" in rlgrade("verify", *course)
    rlgrade("release", "horizon", "--out", tmp_path / "a", *course)
    rlgrade("grade", "horizon", tmp_path / "a", "--out", tmp_path / "out", *course)
    result = json.loads((tmp_path / "out" / "a" / "result.json").read_text())
    assert (result["status"], result["score"], result["max_score"]) == ("graded", 0, 100)
    assert "already has that name" in rlgrade("new", "10_horizon", *course, code=2)


@pytest.mark.parametrize("name", ["../up", "two words", "09", ""])
def test_bad_names(tmp_path, name):
    with pytest.raises(UserError, match="cannot name"):
        scaffold.new(name, tmp_path, None)


def test_points_seed_and_dropping(tmp_path, grade):
    folder = scaffold.new("01_bandits", tmp_path / "solutions", "bandits")
    before = load(folder)
    edit(folder / "master.py", "points=8\ndef update_mean", "points=0\ndef update_mean")
    edit(folder / "master.py", "points=14", "points=1")
    (folder.parent / "course.toml").write_text("seed = 1")
    after = load(folder)
    assert after.fingerprint() != before.fingerprint()
    # The dropped exercise is left blank, and run_bandit, which calls it, loses nothing.
    notebook = Notebook.of(after).answering("update_mean", "").mistaken("softmax_action", "overflow")
    result = grade(notebook)
    assert "update_mean" not in [exercise.name for exercise in result.exercises]
    assert (result.score, result.max_score) == (90 - 8 - 14, 100 - 8 - 13)


@pytest.mark.parametrize(
    "file, old, new, words",
    [
        ("master.py", "points=90", "points=2.5", "whole number"),
        ("master.py", "points=90", "point=90", "The options are"),
        ("master.py", "# %% points=90", "# %%", "points=N"),
        ("master.py", "points=90", "points = 90", "no space around"),
        ("master.py", "[markdown]", "[markdwn]", "cannot read"),
        ("master.py", '["experiment"]', '["Staff"]', "no tag 'Staff'"),
        ("checks.py", '@check("steady_value")', "@check", "one string"),
        ("master.py", "    # BEGIN SOLUTION", "    # begin solution", "in pairs"),
        ("master.py", "return reward *", "return reward * )", "unmatched"),
        ("master.py", "import numpy as np", "import numpi", "No module named"),
        ("master.py", '[markdown] question="horizon_question"', "[markdown]", "needs a name"),
        ("checks.py", '@check("steady_value")', '@check("steady")', "no exercise named steady"),
        ("checks.py", "from grader.judge import check", "from grader.judge import chek", "ImportError"),
        ("checks.py", "def edges(answer):", "def edges(answer)", "SyntaxError"),
        ("mistakes.py", 'mistake(\n    "steady_value",', 'mistake(\n    "steady_value", "extra",', "TypeError"),
    ],
)
def test_faults_are_given_with_file_and_line(folder, file, old, new, words):
    line = edit(folder / file, old, new)
    with pytest.raises(CourseError, match=f"^{folder / file}:{line}: .*{words}"):
        load(folder)


@pytest.mark.parametrize(
    "file, old, new, place, words",
    [
        ("mistakes.py", '"gamma**t"', '"absent"', "mistakes.py:3", "no text"),
        ("mistakes.py", '"discounting"', '"absent"', "mistakes.py:3", "no check named"),
        ("mistakes.py", "(t + 1)", "(t + 1", "mistakes.py:3", "the edits leave"),
        ("checks.py", "reward=2.0, gamma=1.0", "prize=2.0, gamma=1.0", "checks.py:15", "argument"),
        ("checks.py", "gamma=1.0, steps=4", "gamma=1.0, steps=4.5", "master.py:21", "TypeError"),
        ("checks.py", "yield compare(answer, reward=-3.0", "compare(answer, reward=-3.0", "checks.py:4", "must yield"),
        ("answers.py", "valid steady_value:", "right steady_value:", "answers.py:1", "valid FUNCTION"),
    ],
)
def test_faults_that_show_when_the_checks_run(folder, file, old, new, place, words):
    edit(folder / file, old, new)
    with pytest.raises(CourseError, match=f"^{folder / place}: .*{words}"):
        verify(folder, 1, False, 1)


TWIN = 'mistake("steady_value", "twin", costs="edges", edits={"reward *": "gamma * reward *"}, hint="Twin.")\nmistake('


@pytest.mark.parametrize(
    "file, old, new, words",
    [
        ("answers.py", "if gamma == 1", "if gamma == 2", "the right answer 'the closed form' of steady_value earns"),
        ("answers.py", "valid", "wrong", "earns full marks"),
        ("answers.py", "valid", "wrong", "needs right answers in other styles"),
        ("mistakes.py", "(t + 1)", "(t + 0)", "earns full marks"),
        ("mistakes.py", "(t + 1)", "(tt + 1)", "a slip of its own"),
        ("mistakes.py", "mistake(", TWIN, "gets the hint of 'twin'"),
        ("mistakes.py", "You discount", "return reward * sum(gamma**t for t in range(steps))", "the hint gives away"),
        ("master.py", "A new assignment", "A newer assignment", "not a fresh release"),
        ("master.py", "plt.show()", "# return reward * sum(gamma**t for t in range(steps))", "notebook gives away"),
    ],
)
def test_verify_can_fail(folder, capsys, file, old, new, words):
    edit(folder / file, old, new)
    assert not verify(folder, 1, False, 1)
    assert words in capsys.readouterr().out


def test_the_authors_page_shows_the_real_exercise():
    page = (Path(__file__).parents[2] / "docs" / "authoring.md").read_text(encoding="utf-8")
    blocks = re.findall(r"`(\w+\.py)`[^`]*:\n\n```python\n(.*?)```", page, re.DOTALL)
    assert len(blocks) == 3
    for file, block in blocks:
        assert block in (built_in() / "04_control" / file).read_text(encoding="utf-8")
