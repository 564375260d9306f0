import json
import random
import textwrap

import nbformat
import pytest

from grader.course.samples import Notebook
from grader.intake import files, notebook
from grader.sandbox.host import Sandbox
from grader.sandbox.limits import Limits

FULL = 90
SCHEDULE = (
    "def linear_schedule(step, start, end, duration):\n    return start + min(step / duration, ONE) * (end - start)"
)


def scores(result):
    return {exercise.name: exercise.score for exercise in result.exercises}


def exercise(result, name):
    return next(exercise for exercise in result.exercises if exercise.name == name)


@pytest.mark.parametrize("seed", range(4))
def test_cells_copied_and_shuffled(grade, right, seed):
    changed = right.answering("linear_schedule", SCHEDULE.replace("duration)", "duration, ONE=ONE)", 1)).plus("ONE = 1")
    cells = changed.node["cells"] * 2
    random.Random(seed).shuffle(cells)
    changed.node.update(cells=[{"cell_type": c["cell_type"], "source": c["source"]} for c in cells], metadata={})
    assert grade(changed).score == FULL


def test_only_the_answers_are_left(grade, right, control):
    cells = [{"cell_type": "code", "source": exercise.source} for exercise in control.exercises.values()]
    result = grade(json.dumps({"cells": cells}).encode())
    assert (result.status, result.score) == ("graded", FULL)


def test_the_last_definition_counts_unless_it_is_the_stub(grade, right, control):
    assert scores(grade(right.plus("def sarsa(*args): pass")))["sarsa"] == 0
    assert grade(right.plus("def sarsa(*args): pass", at=2)).score == FULL
    assert grade(right.plus(Notebook.of(control, solved=False).cell("def sarsa")["source"])).score == FULL


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_ends(grade, right, encoding):
    text = bytes(right.plus("café = 1  # naïve")).decode().replace("\\n", "\\r\\n").replace("\n", "\r\n")
    assert grade(text.replace("\\\\r\\n", "\\\\n").encode(encoding, "replace")).score == FULL


def test_format_3(grade, right):
    old = nbformat.convert(nbformat.reads(bytes(right).decode(), 4), 3)
    result = grade(nbformat.writes(old, 3).encode())
    assert (result.status, result.score) == ("pending", FULL)


def test_many_megabytes_of_outputs(grade, right):
    plots = right.copy()
    plots.cell("plt.show")["outputs"] = [{"data": {"image/png": "A" * (60 << 20), "application/json": float("nan")}}]
    assert grade(plots).score == FULL


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda data: b"", "empty"),
        (lambda data: b'{"cells": [], "nbformat": 4}', "empty"),
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data[:-3], "cut short"),
        (lambda data: data.replace(b"\n", b"\n<<<<<<< HEAD\n", 1), "merge-conflict markers, from line 2"),
        (lambda data: data.replace(b",\n", b"\n", 1), "damaged at line"),
        (lambda data: data[:-1] + b",}", "damaged at line"),
        (lambda data: b"\n<!DOCTYPE html><html>", "HTML"),
        (lambda data: b"%PDF-1.7\xff\xfe", "PDF"),
        (lambda data: b"def sarsa(): pass", "not a notebook"),
        (lambda data: b"[1, 2]", "no list of cells"),
        (lambda data: b'{"cells": [3]}', "no list of cells"),
        (lambda data: b'{"a":' * 100_000, "not a notebook"),
        (lambda data: b'{"cells": [' + b"[]," * 30_000_000 + b"[]]}", "limit"),
    ],
)
def test_unreadable(grade, right, damage, cause):
    result = grade(damage(bytes(right)))
    assert (result.status, result.score) == ("unreadable", None)
    assert cause in result.message


def test_limits_on_size(grade, right, monkeypatch):
    assert "limit is 500,000" in grade(right.plus("x = 1\n" * (notebook.MAX_CODE // 6))).message
    assert grade(right.plus("x = 1\n" * (notebook.MAX_CODE // 7))).score == FULL
    monkeypatch.setattr(files, "MAX_FILE", 1 << 20)
    assert "limit is 1 MB" in grade(bytes(right) + b" " * (1 << 20)).message


@pytest.mark.parametrize("kind, word", [("markdown", "Markdown"), ("raw", "raw")])
def test_answer_in_a_text_cell(grade, right, control, kind, word):
    result = grade(right.answering("sarsa", f"```python\n{control.exercises['sarsa'].source}\n```", kind))
    assert result.score == FULL - 25
    assert f"{word} cell" in exercise(result, "sarsa").message


def test_another_assignment(grade):
    result = grade(json.dumps({"cells": [{"cell_type": "code", "source": "def quicksort(items): pass"}]}).encode())
    assert result.status == "unreadable" and "another assignment" in result.message


def test_several_candidates(grade, right, control):
    result = grade(right, right.mistaken("sarsa", "no discount"))
    assert result.status == "unreadable" and "1.ipynb, 2.ipynb" in result.message
    result = grade(Notebook.of(control, solved=False), right, right.plus("print('a copy')"), b"")
    assert result.score == FULL and "2.ipynb was graded" in result.message
    assert grade(Notebook.of(control, solved=False), bytes(right)[:999]).status == "unreadable"


@pytest.mark.parametrize(
    "source",
    [
        "!pip install gymnasium\n%matplotlib inline\nfiles = !ls\nnp.argmax?\nONE = 1",
        "\n%%time\nONE = 1",
        "#@title Set-up\n%%capture output\n%load_ext autoreload\nONE = 1",
        "%time ONE = 1",
        "ONE = %time int('1')",
        "if True:\n    !echo hello\n    ONE = 1",
        "from google.colab import drive\ndrive.mount('/content')\nONE = 1",
        "import not_installed, math\nONE = math.floor(1.5)",
        "name = input('Your name: ')\nplt.plot([1])\nplt.show()\nONE = 1 + len(name)",
        "  ONE = 1",
        "ONE = 1; exit()",
        "ONE = 1\nbreak",
        "ONE = 1\nawait something()",
        "if __name__ == '__main__':\n    ONE = 1\n    sarsa(Cliff(), always_right, 10**9, 1, 1)",
        "%%writefile helpers.py\nONE = 1\0from helpers import ONE",
        "%%writefile helpers.py\nONE = 1\0%run helpers.py",
        "try:\n    import not_installed\n    from math import e\nexcept ImportError: pass\nONE = int(e / 2)",
        '%matplotlib inline\nd = {"n": 1}\nONE = int(f"{d["n"]}")',
        "from itertools import batched\nONE = len([*batched('ab', 2)])",
        "%pylab inline\nONE = floor(1.5)\nfrom builtins import min",
        "%env CAP=1\nfrom os import getenv\nONE = int(getenv('CAP', 2))",
        "seed = input('Seed: ').strip()\nONE = 1 + 0 * int(seed)",
        "ONE = 1\0%%timeit\nONE = 2\ndef linear_schedule(*args): pass",
        "%%timeit\nONE = 1",
        "from ipywidgets import IntProgress\nfrom IPython.display import display\nbar = IntProgress(max=3)\n"
        "bar.value += 1\nONE = display(bar, display_id=True).update(bar) or bar.value",
        "%%writefile '/content/src/my.py'\nONE = 1\0import src.my\nONE = src.my.ONE",
        "def setup():\n    global ONE\n    ONE = 1\ndef main(): setup(); linear_schedule(0, 1, 0, 1)\nmain()",
        "ONE = 1\0%%bash\nONE=2",
    ],
)
def test_magics_and_missing_things(grade, right, source):
    changed = right.answering("linear_schedule", SCHEDULE)
    for cell in source.split("\0"):
        changed = changed.plus(cell)
    assert grade(changed).score == FULL


def test_a_syntax_error_loses_only_what_its_cell_defines(grade, right):
    changed = right.answering("linear_schedule", SCHEDULE).plus("\n%matplotlib inline\nONE = 1\nif ONE\n", at=0)
    result = grade(changed)
    assert result.score == FULL - 2, "one missing name is one slip"
    assert "`ONE` is in cell 1, which has a syntax error on line 4" in exercise(result, "linear_schedule").message


HAZARDS = [
    "while True: ONE = 1",
    "while True:\n    try:\n        while True: ONE = 1\n    except BaseException: pass",
    "ONE = exit()",
    "import os\nONE = os._exit(0)",
    "import ctypes\nONE = ctypes.string_at(0)",
    "import time\nONE = time.sleep(100)",
    "ONE = bytes(1 << 40)",
    "ONE = 1 / 0",
]


@pytest.mark.parametrize("source", HAZARDS)
@pytest.mark.parametrize("needed", [True, False])
def test_top_level_hazards_cost_nothing(grade, right, impatient, source, needed):
    changed = right.answering("linear_schedule", SCHEDULE) if needed else right
    result = grade(changed.plus(f"{source}\nONE = 1", at=0), within=impatient)
    assert result.score == FULL
    assert ("cell 1, line" in result.message) == (needed or "1 / 0" not in source)


@pytest.mark.parametrize(
    "body, limit",
    [
        ("while True: pass", "CPU seconds"),
        ("while True: time.sleep(0.1)", "CPU seconds"),
        ("time.sleep(100)", "asleep"),
        ("exit()", "exit()"),
        ("os._exit(0)", "os._exit()"),
        ("return sarsa(env, policy, *rest)", "RecursionError"),
        ("x = [bytes(1 << 26) for _ in range(99)]", "memory limit"),
        ("while True: os.fork()", "process limit"),
        ("x = [open(os.devnull) for _ in range(999)]", "open files"),
        ("while True: open('log', 'a').write('x' * 2**20)", "file limit"),
        ("while True: print('x' * 2**20)", "output limit"),
        ("return np.zeros(10**7)", "size limit"),
        ("env.reset()\n    while True: env.step(0)", "never stops"),
        ("open('/etc/passwd')", "sandbox refused"),
        ("raise RuntimeError('Found no NVIDIA driver on your system')", "asks for a GPU"),
        ("np.zeros(3).cuda()", "asks for a GPU"),
        ("env.reset(); s, r, done, info = env.step(0)", "old Gym API"),
        ("s = env.reset()\n    np.zeros((9, 9))[s]", "old Gym API"),
        ("s = env.reset()\n    policy(s, [0] * env.action_space.n)", "old Gym API"),
        ("import gym", "old `gym` package"),
    ],
)
def test_hazards_in_a_function_cost_only_that_exercise(mark, sandbox, impatient, body, limit):
    within = impatient if limit in ("CPU seconds", "asleep") else sandbox
    result = mark("sarsa", f"import os, time\ndef sarsa(env, policy, *rest):\n    {body}", within=within)
    assert result.score == 0
    assert limit in result.message


def test_noise_and_reused_names_are_free(grade, right, control):
    noisy = control.exercises["sarsa"].source.replace(
        "    return Q",
        "    print('é\\ud800'); warnings.warn('x'); display(Q); input(); time.sleep(0.5); list(tqdm(range(3)))\n"
        "    plt.plot(Q[0]); plt.show(); clear_output(wait=True); print(file=sys.stderr)\n    return Q",
    )
    imports = "import sys, time, warnings\nfrom tqdm.auto import tqdm\nfrom IPython.display import clear_output\n"
    reuse = "np = range = min = time = score = env = 3\nq_learning = q_learning(Cliff(), always_right, 10**9, 1, 1)"
    result = grade(right.plus(imports + noisy).plus(reuse))
    assert result.score == FULL, exercise(result, "sarsa").message


ANSWER = "Because the max ignores exploration."


@pytest.mark.parametrize(
    "source, kind",
    [
        (f"**Answer 1.** {ANSWER}", "markdown"),
        (f"**Answer 1.** *Write your answer here.*\n\n{ANSWER}", "markdown"),
        (f"answer 1:\n{ANSWER}", "raw"),
        (ANSWER, "markdown"),
        (ANSWER, "code"),
        (f"# {ANSWER}", "code"),
        (f"# Answer 1: {ANSWER}\nx = 1", "code"),
    ],
)
def test_written_answers_are_found(grade, control, source, kind):
    blank = Notebook.of(control, solved=False)
    blank.cell("**Answer 1.**").update(source=source, cell_type=kind)
    result = grade(blank)
    assert result.status == "pending"
    assert exercise(result, "cliff_question").written.strip("# ").startswith(ANSWER)
    assert (scores(result)["cliff_question"], scores(result)["studentbot_question"]) == (None, 0)


def test_the_supplied_cells_do_not_take_over_a_helpers_name(grade, right):
    source = SCHEDULE.replace("ONE", "greedy_walk()") + "\ndef greedy_walk(): return 1"
    assert grade(right.answering("linear_schedule", source)).score == FULL


def test_a_stub_is_a_stub_beside_a_star_import(grade, control):
    result = grade(Notebook.of(control, solved=False).plus("from math import *"))
    assert {exercise.status for exercise in result.exercises} == {"blank"}


def test_a_definition_that_fails_says_why(grade, right):
    result = grade(right.answering("sarsa", "from not_installed import jit\n@jit\ndef sarsa(*args): pass"))
    assert "`sarsa` was not defined" in exercise(result, "sarsa").message
    assert "No module named 'not_installed'" in result.message


@pytest.mark.parametrize(
    "before, after",
    [
        ("def one(): return 1\nONE = one", "def one(): return 2\nONE = one"),
        ("ONE = lambda: N\nN = 1", "N = 500"),
        ("ONE = lambda: log['r'].append(1) or 1\nlog = {'r': []}", "log = list(log)"),
        ("ONE = lambda: next(map(float, [1]))", "float = 2.5"),
        ("ONE = lambda: 1", "from numpy import *"),
        ("ONE = lambda: 1", "linear_schedule = lambda k: 0.1"),
        ("ONE = lambda: 1", "epsilon_greedy = decaying_policy(lambda k: 0.1, np.random.default_rng(0))"),
        ("import os\nos.makedirs('out')\nONE = lambda: np.save('out/q', 0) or 1", ""),
        ("!mkdir -p out\nONE = lambda: np.save('out/q', 0) or breakpoint() or 1", ""),
    ],
)
def test_an_answer_keeps_the_meaning_that_it_had_where_it_stands(grade, right, before, after):
    changed = right.answering("linear_schedule", f"{before}\n{SCHEDULE.replace('ONE', 'ONE()')}").plus(after)
    assert grade(changed).score == FULL


def test_a_wrong_answer_by_assignment_still_counts_as_the_last(grade, right):
    assert scores(grade(right.plus("sarsa = q_learning")))["sarsa"] < 25
    assert scores(grade(right.plus("greedy_policy = lambda Q: Q.argmin(1)")))["greedy_policy"] == 3


@pytest.mark.parametrize("block", ["try:\n{}\nexcept Exception: pass", "if True:\n{}", "with np.errstate():\n{}"])
def test_an_answer_defined_and_tried_in_one_block(grade, right, block):
    body = textwrap.indent(f"ONE = 1\n{SCHEDULE}\nprint(linear_schedule(0, 1, 0, 1))", "    ")
    assert grade(right.answering("linear_schedule", block.format(body))).score == FULL


def test_text_in_an_odd_place_goes_to_a_marker(grade, control):
    blank = Notebook.of(control, solved=False)
    assert grade(blank.plus("Student 1234", "markdown", at=0)).status == "graded"
    assert grade(blank.plus(f"Q1: {ANSWER}\nQ2: {ANSWER}", "markdown")).status == "pending"


def test_slow_imports_do_not_use_up_a_calls_time(grade, right):
    imports = "from scipy import signal, stats; import pandas, matplotlib.pyplot\n    return"
    answer = SCHEDULE.replace("ONE", "1").replace("return", imports)
    with Sandbox([], limits=Limits(cpu=0.3)) as hasty:
        assert scores(grade(right.answering("linear_schedule", answer), within=hasty))["linear_schedule"] == 5


def test_an_answer_can_use_what_a_self_check_left(grade, right):
    changed = right.answering("linear_schedule", SCHEDULE.replace("ONE", "(1 + len(asked))"))
    changed.node["cells"] = [c for c in changed.node["cells"] if "experiment" not in c["metadata"].get("tags", ())]
    assert scores(grade(changed))["linear_schedule"] == 5
