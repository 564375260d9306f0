import pytest

from grader.course.assignment import built_in, folders, load
from grader.judge import marks
from grader.judge.verdict import examine
from grader.sandbox.calls import perform


@pytest.mark.parametrize("folder", folders(built_in()), ids=lambda folder: folder.name)
def test_an_answer_that_does_nothing_earns_nothing(folder):
    """Neither by passing a check that only forbids things, nor by looking like a cheap known mistake."""
    assignment = load(folder)
    for name, exercise in assignment.exercises.items():
        stub = next(cell.released for cell in assignment.master.cells if cell.source == exercise.source)
        exec(stub.replace("raise NotImplementedError", "pass"), names := dict(exercise.namespace))
        verdict = examine(exercise, assignment.seed, lambda call, idle=names[name]: perform(idle, call))
        result = marks.result(exercise, verdict)
        assert result.score == 0, (name, result.message)
