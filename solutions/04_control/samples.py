"""The sample class of `rlgrade demo`. 90 points are automatic, and written answers wait for a marker."""

import json

from grader.course.samples import Notebook, sample_answers
from grader.demo import Sample


def samples(assignment):
    right = Notebook.of(assignment)
    sarsa, q_learning = (assignment.exercises[name].source for name in ("sarsa", "q_learning"))

    def sample(name, notebook, deserves):
        return Sample(name if "." in name else f"{name}.ipynb", bytes(notebook), deserves)

    yield sample("right-textbook", right, 90)
    styles = sample_answers(assignment.folder / "answers.py")
    for turn in range(3):
        notebook = right
        for name in assignment.exercises:
            own = [style for style in styles if style.valid and style.exercise == name]
            notebook = notebook.answering(name, own[turn % len(own)].source)
        yield sample(f"right-style-{turn + 1}", notebook, 90)

    for name, exercise, mistakes, deserves in [
        ("sarsa-uses-the-max", "sarsa", ["uses the max"], 80),
        ("sarsa-asks-the-old-state", "sarsa", ["next action chosen from the old state"], 86),
        ("sarsa-picks-twice", "sarsa", ["next action never carried out"], 80),
        ("sarsa-two-mistakes", "sarsa", ["no discount", "bootstraps past a terminal state"], 76),
        ("time-limit-is-terminal", "q_learning", ["time limit treated as terminal"], 87),
        ("bootstraps-past-the-end", "q_learning", ["bootstraps past a terminal state"], 87),
        ("never-decays", "decaying_policy", ["never decays"], 87),
        # decaying_policy calls the wrong epsilon_greedy, and is not charged for it.
        ("explores-without-greedy", "epsilon_greedy", ["exploration leaves out the greedy action"], 85),
        ("ties-counted-twice", "expected_sarsa", ["every tied action gets the greedy share"], 86),
    ]:
        yield sample(f"wrong-{name}", right.mistaken(exercise, *mistakes), deserves)
    yield sample("wrong-in-a-new-way", right.answering("sarsa", sarsa.replace("gamma *", "gamma**2 *")), 80)
    old_api = q_learning.replace("r, terminated, truncated, _", "r, terminated, _")
    yield sample("wrong-old-gym-api", right.answering("q_learning", old_api), 70)
    yield sample("blank", Notebook.of(assignment, solved=False), 0)

    colab = "!pip install gymnasium\n%matplotlib inline\nfrom google.colab import drive\ndrive.mount('/content')"
    magics = right.plus(colab, at=1).answering("sarsa", f"%%time\n{sarsa}")
    yield sample("awkward-colab/Copy of control (1).ipynb", magics, 90)
    yield sample("awkward-colab/.ipynb_checkpoints/control-checkpoint.ipynb", Notebook.of(assignment, False), 90)
    shuffled = right.copy()
    shuffled.node["cells"] = [{**cell, "id": "same", "metadata": {}} for cell in reversed(shuffled.node["cells"])]
    shuffled.node["metadata"] = {"kernelspec": {"name": "my-env", "display_name": "my-env"}}
    yield sample("awkward-reordered", shuffled, 90)
    windows = b"\xef\xbb\xbf" + bytes(right.plus("# naïve café")).replace(b"\n", b"\r\n")
    yield sample("awkward-windows-é", windows, 90)
    plots = right.copy()
    plots.cell("plt.show()")["outputs"] = [{"output_type": "display_data", "data": {"image/png": "A" * 20_000_000}}]
    yield sample("awkward-20-mb-of-plots", plots, 90)
    experiments = "Q = sarsa(Cliff(), always_right, 10**9, 1.0, 0.5)\nwhile True:\n    pass\nexit()"
    yield sample("awkward-endless-experiment", right.plus(experiments, at=3), 90)
    yield sample(
        "awkward-syntax-error",
        right.answering("sarsa", sarsa.replace("while not done:", "while not done")),
        65,
    )
    yield sample("awkward-answer-in-markdown", right.answering("q_learning", q_learning, kind="markdown"), 70)
    endless = q_learning.replace("done = terminated or truncated", "finished = terminated or truncated")
    yield sample("awkward-loop-never-ends", right.answering("q_learning", endless), 70)
    yield sample("awkward-exits", right.plus("import os\ndef sarsa(*args):\n    os._exit(0)"), 65)
    helpers = right.answering("sarsa", sarsa.replace("a2 = None", "a2 = NOTHING")).plus("NOTHING = None\nrange = 3")
    yield sample("awkward-reuses-names", helpers, 90)

    yield sample("unreadable-cut-short", bytes(right)[:9000], "unreadable")
    yield sample("unreadable-merge-conflict", bytes(right).replace(b"\n", b"\n<<<<<<< HEAD\n", 1), "unreadable")
    other = {"cells": [{"cell_type": "markdown", "source": "# Sorting"}, {"cell_type": "code", "source": "x = 1"}]}
    yield sample("unreadable-other-assignment", json.dumps(other).encode(), "unreadable")
    yield sample("missing-only-a-report/report.txt", b"The notebook is on its way.\n", "missing")
