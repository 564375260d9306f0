"""Turns a verdict into points, as a teaching assistant would: each fault is charged once, and in proportion."""

import math
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from grader import wording
from grader.course.exercise import Exercise
from grader.judge.verdict import SHARES, Loss, Verdict
from grader.results import CheckResult, ExerciseResult, Failure


def score(exercise: Exercise, verdict: Verdict) -> int:
    return exercise.points - sum(failure.cost for failure in _charged(exercise, verdict))


def result(exercise: Exercise, verdict: Verdict, notes: Sequence[str] = ()) -> ExerciseResult:
    failures: tuple[Failure, ...]
    if outside := [loss.failure for loss in verdict.losses if loss.failure.cause == "library"]:
        failures, notes = (outside[0],), [*notes, wording.FOR_STAFF]
        message, attention = wording.message(failures, notes), "it may need another library, or another version of one"
        return ExerciseResult(
            exercise.name,
            "pending",
            message,
            None,
            exercise.points,
            attention=attention,
            failures=failures,
            notes=tuple(notes),
        )
    failures = tuple(_charged(exercise, verdict))
    points = exercise.points - sum(failure.cost for failure in failures)
    not_right = verdict.failed.union(*(loss.checks for loss in verdict.losses))
    checks = [CheckResult(title, name not in not_right) for name, title in _titles(exercise, verdict).items()]
    return ExerciseResult(
        name=exercise.name,
        status="passed" if not failures else "partial" if points else "failed",
        message=wording.message(failures, notes),
        score=points,
        max_score=exercise.points,
        checks=(*checks, *(CheckResult(title, False) for title in verdict.slips)),
        mistakes=tuple(failure.mistake for failure in failures if failure.mistake),
        failures=failures,
        notes=tuple(notes),
    )


def held(marked: ExerciseResult, verdict: Verdict) -> ExerciseResult:
    """Leaves it to staff if it would earn 0 for wrong values that nothing explains: those may all be one slip."""
    if marked.score != 0 or not any(loss.failure.cause == "value" and not loss.explained for loss in verdict.losses):
        return marked
    failures = tuple(replace(failure, title="", cost=0) for failure in marked.failures)
    notes = (*marked.notes, wording.UNEXPLAINED)
    return replace(
        marked,
        status="pending",
        score=None,
        message=wording.message(failures, notes),
        failures=failures,
        notes=notes,
        attention="it is wrong, but its fault could not be found",
    )


def _titles(exercise: Exercise, verdict: Verdict) -> dict[str, str]:
    """Of the checks that have points. One that is lost only to a check with its own title goes by that title."""
    titles = {check.name: check.title for check in exercise.checks if not check.backs}
    for check in exercise.checks:
        if check.own_title and check.backs and check.name in verdict.failed and check.backs not in verdict.failed:
            titles[check.backs] = check.title
    return titles


def _charged(exercise: Exercise, verdict: Verdict) -> Iterator[Failure]:
    """Each failure with its title and cost. The dearest comes first, so that the order found makes no difference."""
    worth, titles = exercise.worth(), _titles(exercise, verdict)
    left, lost = exercise.points, set[str]()

    def cost(loss: Loss, checks: set[str], spent: int = 0) -> int:
        size = "minor" if verdict.rare else loss.size
        most = SHARES[size] * exercise.points
        most = math.ceil(most) if size == "minor" else math.floor(most)
        return max(1, min(round(sum(worth[name] for name in checks)), most - spent)) if checks else 0

    for loss in sorted(verdict.losses, key=lambda loss: -cost(loss, set(loss.checks))):
        # A general fault of the values that cannot be found may be what shows as a known mistake too.
        general = not loss.explained and loss.size == "slip" and max(worth, key=worth.__getitem__) in loss.checks
        known = [other for other in verdict.losses if general and other.explained and other.failure.cause == "value"]
        points = cost(loss, set(loss.checks) - lost, spent=sum(cost(other, set(other.checks)) for other in known))
        if loss.explained:  # a second fault in the same checks costs half as much again
            points = max(points, math.ceil(cost(loss, set(loss.checks)) / 2))
        every = len(loss.checks) == len(worth) > 1
        title = "Every check" if every else "; ".join(titles[name] for name in loss.checks)
        yield replace(loss.failure, title=title, cost=min(points, left))
        left -= min(points, left)
        lost.update(loss.checks)
    for title, failure in verdict.slips.items():
        points = min(math.ceil(SHARES["minor"] * exercise.points), left)
        yield replace(failure, title=title, cost=points)
        left -= points
