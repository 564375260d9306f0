"""Code that the result does not depend on costs nothing, and what cannot be judged goes to staff."""

import ast
import textwrap

import pytest

from grader.intake.discover import of_one_student
from grader.judge import submission
from grader.rewrite.side_code import side_code


@pytest.fixture
def learner(control, mark):
    """Marks the reference Q-learning with code added above it, at its start, in each episode or at its end."""

    def learner(above="", start="pass", each="pass", end="pass", **options):
        source = control.exercises["q_learning"].source
        source = source.replace("    Q = np.full", f"{textwrap.indent(start, ' ' * 4)}\n    Q = np.full")
        source = source.replace("        s, _ = env", f"{textwrap.indent(each, ' ' * 8)}\n        s, _ = env")
        source = source.replace("    return Q", f"{textwrap.indent(end, ' ' * 4)}\n    return Q")
        return mark("q_learning", f"import copy, time\n{above}\n{source}", **options)

    return learner


@pytest.mark.parametrize(
    "code, line",
    [
        ({"end": "np.save('/content/drive/MyDrive/q.npy', Q)"}, "np.save("),
        ({"end": "with open('/tmp/q.txt', 'w') as file:\n    file.write(str(Q))"}, "with open("),
        ({"end": "policy = Q.argmax(1).reshape(4, 12)\nprint(policy)"}, "policy = Q.argmax"),
        ({"end": "print(Qq.max())"}, "print(Qq"),
        ({"each": "env.render()"}, "env.render()"),
        ({"each": "if _ % (episodes // 100) == 0:\n    print(_)"}, "if _ %"),
        ({"start": "assert env.observation_space.n == 48"}, "assert env"),
        ({"start": "import wandb\nrun = wandb.init()", "each": "run.log({'best': Q.max()})"}, "import wandb"),
        ({"above": "from os import sep, nothing\nimport seaborn as sns", "end": "sns.heatmap(Q)"}, "sns.heatmap"),
        ({"above": "def draw(Q):\n    grid = Q.reshape(4, 12)\n    return grid", "end": "draw(Q)"}, "draw(Q)"),
        ({"each": "HISTORY.append(Q.copy())"}, "HISTORY.append"),
    ],
)
def test_side_code_that_fails_is_left_out_and_named(learner, code, line):
    result = learner(**code)
    assert result.status == "passed" and line in result.notes[0]


def test_side_code_that_passes_a_limit_is_left_out(learner, impatient):
    result = learner(each="time.sleep(60)", within=impatient)
    assert result.status == "passed" and "time.sleep(60)" in result.notes[0] and "asleep" in result.notes[0]


def test_a_log_that_is_open_around_the_algorithm_is_side_code(mark):
    source = (
        "def greedy_policy(Q):\n    with open('/log', 'w') as log:\n        log.write('x')\n        return Q.argmax(1)"
    )
    assert mark("greedy_policy", source).status == "passed"


def test_side_code_hides_no_mistake(control, mark):
    source = control.exercises["sarsa"].source.replace("Q[s2, a2]", "Q[s2].max(); env.render()")
    result = mark("sarsa", source)
    assert (result.score, result.mistakes) == (15, ("uses the max",))


def test_a_loop_that_never_ends_is_no_side_code(learner, impatient):
    result = learner(start="while True:\n    print('x' * 2**20)", within=impatient)
    assert result.status != "passed" and result.failures[0].error == "output" and "never ends" in result.message


@pytest.mark.parametrize(
    "line, is_side",
    [
        ("row = Q[s]; row[0] = 1", False),
        ("np.add.at(Q, s, 1)", False),
        ("np.clip(Q, 0, 1, out=Q)", False),
        ("env.step(0)", False),
        ("change(Q)", False),
        ("loss = Q.sum(); loss.backward()", False),
        ("s = 0", True),
        ("other = Q.copy(); other[0] = 1", True),
        ("change(Q.copy())", True),
        ("seen = []; seen.append(s)", True),
    ],
)
def test_the_slicer(line, is_side):
    tree = ast.parse(f"import numpy as np\ndef change(x): x[0] = 1\ndef f(env, Q, s):\n    {line}\n    return Q")
    assert (tree.body[2].body[-2] in side_code(tree.body, [])) == is_side


WALK = "trial.reset()\nfor _ in range(9):\n    trial.step(0)"


@pytest.mark.parametrize(
    "code",
    [
        {"start": "trial = copy.deepcopy(env)", "end": WALK},
        {"each": f"trial = copy.copy(env)\n{WALK}"},
        {"above": "import pickle", "each": f"trial = pickle.loads(pickle.dumps(env))\n{WALK}"},
        {"start": "env = copy.deepcopy(env)"},
        {"start": "env, trial = copy.deepcopy(env), copy.deepcopy(env)", "end": WALK},
        {"start": "given = env", "each": "env = copy.deepcopy(given)"},
    ],
)
def test_a_copy_of_the_environment_is_private_unless_it_is_what_is_learned_from(learner, code):
    result = learner(**code)
    assert result.status == "passed" and not result.notes


@pytest.mark.parametrize("when", ["each", "end"])
def test_trying_the_policy_out_on_env_costs_only_the_loop(learner, when):
    result = learner(**{when: "env.reset()\nwhile not any(env.step(0)[2:4]):\n    pass"})
    assert [(failure.cause, failure.cost) for failure in result.failures] == [("loop", 3)]


@pytest.mark.parametrize(
    "source",
    [
        "from numba import njit\n@njit\ndef best(row): return row.argmax()\ngreedy_policy = lambda Q: [*map(best, Q)]",
        "import numba\n@numba.njit\ndef greedy_policy(Q): return Q.argmax(1)",
        "from jax.numpy import *\ndef greedy_policy(Q): return argmax(Q, 1)",
        "def greedy_policy(Q): return Q.argmax(1).astype(np.int)",
        "import pandas as pd\ndef greedy_policy(Q): return pd.DataFrame(Q).applymap(float).idxmax(axis=1)",
    ],
)
def test_what_needs_another_library_goes_to_staff(grade, right, source):
    result = grade(right.answering("greedy_policy", source))
    exercise = result.exercises[0]
    assert (result.status, exercise.score, exercise.failures[0].cause) == ("pending", None, "library")
    assert exercise.attention and exercise.code


def test_names_of_an_older_numpy_work(mark):
    result = mark("greedy_policy", "def greedy_policy(Q): return np.minimum(Q, np.Inf).astype(np.float_).argmax(1)")
    assert result.status == "passed" and result.attention


def test_staff_are_told_when_an_earlier_draft_was_marked(grade, right):
    drafts = right.mistaken("greedy_policy", "worst action").plus("def greedy_policy(Q): return Q.argmax(1")
    assert grade(drafts).exercises[0].attention


@pytest.mark.parametrize(
    "cell, files, score",
    [
        ("from helpers import best", {"helpers.py": "import seaborn\nbest = lambda Q: Q.argmax(1)\nwhile 0: pass"}, 5),
        ("%run helpers.py", {"helpers.py": "def best(Q): return Q.argmax(1)\nif __name__ == '__main__': best = 0"}, 5),
        ("from my.a import best", {"my/a.py": "from .b import best", "my/b.py": "def best(Q): return Q.argmax(1)"}, 5),
        ("from helpers import best", {"helpers.py": "def best(Q):\n    Q.plot()\n    return Q.argmax(1)"}, 5),
        ("from helpers import best", {"helpers.py": "def best(Q):\n    return (Q * Q).argmax(1)"}, 3),
        ("from helpers import best", {}, None),
    ],
)
def test_helper_files(control, right, sandbox, tmp_path, cell, files, score):
    notebook = right.answering("greedy_policy", "def greedy_policy(Q): return best(Q)").plus(cell)
    for name, text in (files | {"work.ipynb": bytes(notebook).decode()}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    result = submission.grade(control, of_one_student("sample", tmp_path), sandbox).exercises[0]
    assert result.score == score
    if score == 3:
        assert ("helpers.py", 2) in [(line.place, line.line) for line in result.failures[0].lines]
