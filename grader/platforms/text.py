"""What both platforms say of a result, in plain text."""

from grader.gradebook.standing import is_unjudged
from grader.results import ExerciseResult, Result


def message(exercise: ExerciseResult) -> str:
    if is_unjudged(exercise):
        return f"The grader could not judge this code, so staff will mark it.\n\n{exercise.message}".strip()
    return exercise.message


def headline(result: Result) -> str:
    if result.score is None:
        return "Not graded. This is not a mark of zero."
    waiting = f" The total is not final: {result.waiting} points are waiting to be marked." if result.waiting else ""
    return f"{result.score} / {result.max_score}.{waiting}"
