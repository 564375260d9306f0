"""What both platforms say of a result, in plain text."""

from grader.results import Result


def headline(result: Result) -> str:
    if result.score is None:
        return "Not graded. This is not a mark of zero."
    waiting = f" The total is not final: {result.waiting} points are waiting to be marked." if result.waiting else ""
    return f"{result.score} / {result.max_score}.{waiting}"
