"""Says how a new attempt changed a student's grade, and why."""

from collections.abc import Iterator

from grader.gradebook.entries import Change
from grader.gradebook.standing import Standing
from grader.results import ExerciseResult, Result


def between(before: Standing, after: Standing, run: str) -> Change | None:
    if not before.attempt.id:
        return None
    old, new = ({e.name: e for e in standing.attempt.result.exercises} for standing in (before, after))
    resubmitted = before.attempt.submission != after.attempt.submission
    why = ["Another submission counts now."] if resubmitted else []
    for name in new | old if old and new else ():
        if name not in old:
            why.append(f"{name} was added, and is worth {new[name].max_score}.")
        elif name not in new:
            why.append(f"{name} was dropped. It had earned {_points(old[name])}.")
        elif (old[name].score, old[name].max_score) != (new[name].score, new[name].max_score):
            causes = "; ".join(_causes(old[name], new[name]))
            mark = after.marks.get(name)
            kept = f" The manual mark of {mark.score} is kept." if mark and mark.score is not None else ""
            why.append(f"{name} went from {_points(old[name])} to {_points(new[name])}: {causes}.{kept}")
    if before.result.penalty != after.result.penalty:
        why.append(f"The late penalty went from {before.result.penalty} to {after.result.penalty}.")
    if bool(old) != bool(new) or (not new and before.result.status != after.result.status):
        why.append("It can be graded now." if new else after.result.message)
    why += [flag.text for flag in after.flags if flag.kind == "stale" and resubmitted]
    return Change(after.student, run, total_of(before.result), total_of(after.result), tuple(why)) if why else None


def total_of(result: Result) -> str:
    return result.status if result.score is None else str(result.score)


def _points(exercise: ExerciseResult) -> str:
    return "waiting" if exercise.score is None else f"{exercise.score}/{exercise.max_score}"


def _causes(old: ExerciseResult, new: ExerciseResult) -> Iterator[str]:
    was, now = ({check.title: check.passed for check in exercise.checks} for exercise in (old, new))
    if not (was and now):
        yield (new.failures[0].detail if new.failures else new.message).partition("\n")[0].rstrip(".")
    elif was == now:
        yield "the same checks pass, and the points are shared differently"
    for title in now | was if was and now else ():
        if title not in now:
            yield f"the check “{title}” was dropped"
        elif now[title] != was.get(title):
            verb = "passes" if now[title] else "fails"
            yield f"“{title}” now {verb}" if title in was else f"the new check “{title}” {verb}"
