"""Decides, on any CPU, whether a submission gets GPU time."""

import hashlib
from collections.abc import Mapping

from msgspec.structs import replace

from grader.arcade.recipe import Training
from grader.course.master import Task
from grader.results import ExerciseResult

WAITING = "Waiting for a GPU"


def gate(task: Task, training: Training, seed: int, marked: Mapping[str, ExerciseResult]) -> ExerciseResult:
    parts = [marked[name] for name in training.parts.values()]
    if not (wrong := [part.name for part in parts if part.status != "passed"]):
        message = f"{WAITING}. Your parts are right, and staff's next run on a GPU machine will train with them."
        code = sorted({excerpt.text for part in parts for excerpt in part.code})
        trained = hashlib.sha256(repr((training, task.points, seed, code)).encode()).hexdigest()
        return ExerciseResult(task.name, "pending", message, None, task.points, trained=trained)
    names = ", ".join(f"`{name}`" for name in wrong)
    if all(part.status == "passed" or part.needs_a_library for part in parts):
        message = f"Not trained, because the grader cannot judge {names}. Staff will mark this too."
        attention = "it was not trained, as a part could not be judged"
        return ExerciseResult(task.name, "pending", message, None, task.points, attention=attention)
    message = f"Not trained. Training runs on your own parts, and these are not right yet: {names}."
    blank = all(part.status == "blank" for part in parts)
    return ExerciseResult(task.name, "blank" if blank else "failed", message, 0, task.points)


def is_waiting(exercise: ExerciseResult) -> bool:
    return bool(exercise.trained) and exercise.score is None


def failed(waiting: ExerciseResult, cause: str) -> ExerciseResult:
    message = f"{WAITING}. The last try failed, which is not your fault. The next run tries again."
    return replace(waiting, message=message, attention=f"training failed through no fault of theirs: {cause[-300:]}")
