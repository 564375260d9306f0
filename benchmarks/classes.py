"""Makes classes of varied notebooks, no two alike."""

import base64
import random
from collections.abc import Iterator
from pathlib import Path

from grader.course.assignment import Assignment
from grader.course.samples import Notebook, answers_of

WRONG, BLANK = 0.15, 0.03  # the chance for each exercise
OWN_EXPERIMENT = """
# My own sweep over the step size
sweep = {}
for my_alpha in (0.1, 0.3, 0.5, 0.9):
    my_rng = np.random.default_rng(0)
    my_policy = lambda s, q: int(my_rng.integers(4) if my_rng.random() < 0.1 else np.argmax(q))
    sweep[my_alpha] = [q_learning(Cliff(), my_policy, 1500, 1.0, my_alpha) for _ in range(10)]
"""


def notebooks(assignment: Assignment, count: int, seed: int = 0, plots: int = 200_000) -> Iterator[Notebook]:
    """Each answer is right in one of the sample styles, a known mistake, or blank. `plots` is bytes of saved output."""
    rng, right, blank = random.Random(seed), Notebook.of(assignment), Notebook.of(assignment, solved=False)
    styles = {name: [exercise.source] for name, exercise in assignment.exercises.items()}
    for answer in answers_of(assignment):
        styles[answer.exercise] += [answer.source] * answer.valid
    for _ in range(count):
        notebook = right.copy()
        for name, exercise in assignment.exercises.items():
            draw = rng.random()
            if draw < BLANK:
                notebook = notebook.answering(name, blank.cell(f"# Exercise: {name} ")["source"])
                continue
            if draw < BLANK + WRONG:
                source = exercise.edited([rng.choice(exercise.mistakes)]) or ""
            else:
                source = rng.choice(styles[name])
            # No cache can then know one student's answer from another's.
            notebook = notebook.answering(name, source.replace(":\n", f":  # {rng.random():.6f}\n"))
        picture = {"image/png": base64.b64encode(rng.randbytes(plots * 3 // 4)).decode()}
        notebook.cell("plt.show()")["outputs"] = [{"output_type": "display_data", "metadata": {}, "data": picture}]
        yield notebook


def as_handed_in(notebook: Notebook, number: int) -> Notebook:
    """One in five has a long experiment of the student's own. It is written for 04_control."""
    return notebook if number % 5 else notebook.plus(OWN_EXPERIMENT)


def write(folder: Path, every: Iterator[Notebook] | list[Notebook]) -> Path:
    folder.mkdir(parents=True)
    for number, notebook in enumerate(every):
        (folder / f"sample-{number:04}.ipynb").write_bytes(bytes(notebook))
    return folder
