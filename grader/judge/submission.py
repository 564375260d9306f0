"""Grades one student's submission, from files to a Result."""

from msgspec.structs import replace

from grader.course.assignment import Assignment
from grader.course.master import Task
from grader.intake.choose import choose
from grader.intake.discover import Submission
from grader.intake.notebook import Unreadable
from grader.judge.session import Session
from grader.results import ExerciseResult, Result
from grader.sandbox.host import Sandbox
from grader.training.gate import gate


def grade(assignment: Assignment, submission: Submission, sandbox: Sandbox) -> Result:
    """Raises only for a fault of the grader's."""
    empty = Result(submission.student, assignment.name, "missing", "", assignment.max_score)
    if not submission.notebooks:
        others = f" There is only: {', '.join(submission.others)}." if submission.others else ""
        return replace(empty, message=f"No notebook (.ipynb file) was handed in; checkpoints do not count.{others}")
    try:
        reading, choice = choose(submission, assignment.outline, assignment.others, sandbox)
    except Unreadable as error:
        return replace(empty, status="unreadable", message=str(error))
    session = Session(assignment, reading, sandbox)
    marked = session.grade()
    marked |= {
        t.name: gate(t, assignment.trainings[t.name], assignment.seed, marked) for t in assignment.tasks if t.trains
    }
    exercises = tuple(marked.get(task.name) or _written(task, reading.written[task.name]) for task in assignment.tasks)
    return replace(
        empty.having(exercises),
        message="\n\n".join(filter(None, [choice, *session.notes()])),
        attention=choice,
    )


def _written(task: Task, text: str) -> ExerciseResult:
    if text:
        return ExerciseResult(task.name, "pending", "Waiting to be marked by staff.", None, task.points, written=text)
    return ExerciseResult(task.name, "blank", "Not answered.", 0, task.points)
