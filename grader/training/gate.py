"""Decides, on any CPU, whether a submission gets GPU time."""

from collections.abc import Mapping

from grader.arcade.recipe import Training
from grader.course.master import Task
from grader.results import ExerciseResult

WAITING = "Waiting for a GPU"


def gate(task: Task, training: Training, marked: Mapping[str, ExerciseResult]) -> ExerciseResult:
    parts = [marked[name] for name in training.parts.values()]
    if not (wrong := [part.name for part in parts if part.status != "passed"]):
        message = f"{WAITING}. Your parts are right, and staff's next run on a GPU machine will train with them."
        return ExerciseResult(task.name, "pending", message, None, task.points)
    names = ", ".join(f"`{name}`" for name in wrong)
    message = f"Not trained. Training runs on your own parts, and these are not right yet: {names}."
    blank = all(part.status == "blank" for part in parts)
    return ExerciseResult(task.name, "blank" if blank else "failed", message, 0, task.points)
