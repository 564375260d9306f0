"""What can be proved of an assignment by reading it: enough samples, a fresh release, and no answer given away."""

import ast
import inspect
import json
from collections.abc import Iterator

from grader.course.assignment import Assignment, folders
from grader.course.master import Master, parse
from grader.course.samples import answers_of
from grader.release import kit
from grader.sandbox.visible import INSTALLED_SOLUTIONS

MIN_TELLING = 22  # characters; a shorter line, such as `done = False`, gives nothing away


def too_few_samples(assignment: Assignment) -> Iterator[str]:
    answers = answers_of(assignment)
    for name, exercise in assignment.exercises.items():
        if not exercise.points:
            continue
        styles = {_shape(answer.source) for answer in answers if answer.valid and answer.exercise == name}
        needed = 3 if {"env", "rng"} & inspect.signature(exercise.reference).parameters.keys() else 1
        if len(styles - {_shape(exercise.source)}) < needed:
            yield f"{exercise.where}: {name} needs right answers in other styles in answers.py: at least {needed}."
        if not exercise.mistakes:
            yield f"{exercise.where}: {name} needs a known mistake in mistakes.py."


def stale_release(assignment: Assignment) -> Iterator[str]:
    path = kit.published(assignment.master)
    if assignment.folder.parent.name == INSTALLED_SOLUTIONS:
        return  # an installed copy has no assignments/
    if not path.exists() or path.read_text(encoding="utf-8") != kit.student_notebook(assignment.master)[1]:
        yield f"{path}:1: this is not a fresh release of its master. Run `rlgrade verify --refresh`."


def leaks(assignment: Assignment) -> Iterator[str]:
    """Lines of any assignment's answers that this one's student notebook, or its hints, would show."""
    cells = json.loads(kit.student_notebook(assignment.master)[1])["cells"]
    shown = {f"{assignment.master.path}:1: the student notebook": "".join("".join(cell["source"]) for cell in cells)}
    for exercise in assignment.exercises.values():
        shown |= {f"{mistake.where}: the hint": mistake.hint for mistake in exercise.mistakes}
    for folder in folders(assignment.folder.parent):
        master = parse(folder / "master.py")
        for number, line in _answer_lines(master):
            for place, text in shown.items():
                if line in text:
                    yield f"{place} gives away line {number} of {master.path}: {line}"


def _answer_lines(master: Master) -> Iterator[tuple[int, str]]:
    for cell in master.cells:
        for number, line in enumerate(cell.source.split("\n"), cell.line):
            if len(line := line.strip()) >= MIN_TELLING and line not in cell.released:
                yield number, line


def _shape(source: str) -> str:
    try:
        return ast.dump(ast.parse(source))
    except SyntaxError:  # it may hold magics
        return source
