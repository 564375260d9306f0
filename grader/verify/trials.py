"""Grades the reference, the blank, every other right answer and every known mistake, as submissions."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

from grader.course.assignment import Assignment
from grader.course.samples import Notebook, answers_of
from grader.gradebook.workers import Job, assignment_for, sandbox_for
from grader.intake.pick import read
from grader.judge.session import Session
from grader.results import ExerciseResult

SLIPS = ("NameError", "AttributeError", "UnboundLocalError")


@dataclass(frozen=True)
class Trial:
    kind: str  # "reference", "blank", "right answer", "known mistake" or "wrong answer"
    exercise: str
    label: str
    where: str
    notebook: bytes
    mistake: str = ""  # the one that it must be told

    def fault(self, result: ExerciseResult) -> str | None:
        if self.kind in ("reference", "right answer"):
            return None if result.score == result.max_score else f"earns {result.score} of {result.max_score}"
        if self.kind == "blank":
            return None if result.status == "blank" else "is taken for an answer"
        if self.kind == "known mistake" and any(failure.error in SLIPS for failure in result.failures):
            return "has a slip of its own in its edits"
        if result.needs_a_library:
            return "cannot be judged"
        if result.score == result.max_score:
            return "earns full marks: no check has a case that brings it out"
        if self.mistake and result.mistakes != (self.mistake,):
            told = " and ".join(map(repr, result.mistakes))
            return f"gets the hint of {told}: no case tells them apart" if told else "does not get its hint"
        return None


def trials(assignment: Assignment) -> Iterator[Trial]:
    right, blank = Notebook.of(assignment), bytes(Notebook.of(assignment, solved=False))
    bare = right.without_experiments()  # quicker to read, and the other trials have them
    graded = {name: exercise for name, exercise in assignment.exercises.items() if exercise.points}
    for name, exercise in graded.items():
        yield Trial("reference", name, name, exercise.where, bytes(right))
        yield Trial("blank", name, name, exercise.where, blank)
        for variant in exercise.forms + exercise.mistakes:
            exercise.version([variant])  # says where, if it does not compile
            notebook = bytes(bare.answering(name, exercise.edited([variant]) or ""))
            kind, mistake = ("known mistake", variant.name) if variant.costs else ("right answer", "")
            yield Trial(kind, name, variant.name, variant.where, notebook, mistake)
    for answer in answers_of(assignment):
        if answer.exercise in graded:
            known = not answer.valid and any(m.name == answer.label for m in graded[answer.exercise].mistakes)
            kind, notebook = "right answer" if answer.valid else "wrong answer", bytes(right.plus(answer.source))
            yield Trial(kind, answer.exercise, answer.label, answer.where, notebook, answer.label * known)


def results(job: Job, trial: Trial, seeds: range) -> Iterator[ExerciseResult]:
    """Runs in a worker."""
    assignment, sandbox = assignment_for(job), sandbox_for(job)
    reading = read(trial.notebook, assignment.outline, {}, sandbox)
    for seed in seeds:
        yield Session(dataclasses.replace(assignment, seed=seed), reading, sandbox).grade(trial.exercise)[
            trial.exercise
        ]


def faults(job: Job, trial: Trial, seeds: range) -> list[str]:
    return [
        f"{trial.where}: the {trial.kind} {trial.label!r} of {trial.exercise} {fault}, with seed {seed}."
        + "".join(f"\n    {line}" for line in result.message.split("\n") if line)
        for seed, result in zip(seeds, results(job, trial, seeds), strict=True)
        if (fault := trial.fault(result))
    ]
