"""Grades the answers in blind_answers/, which were written from the student notebooks alone.

Name assignments to grade only theirs, and add --unlisted to grade them as if no mistake were known.
"""

import sys
from collections import Counter
from itertools import repeat
from pathlib import Path

from grader.course.assignment import built_in, load, titles
from grader.course.samples import Notebook, sample_answers
from grader.gradebook.workers import Job, assignment_for, pool_of, sandbox_for
from grader.intake.pick import read
from grader.judge.session import Session
from grader.results import ExerciseResult
from grader.verify.report import job_for


def marks(job: Job, notebook: bytes, unlisted: bool) -> dict[str, ExerciseResult]:
    assignment, sandbox = assignment_for(job), sandbox_for(job)
    for exercise in assignment.exercises.values() if unlisted else ():
        exercise.mistakes.clear()
    return Session(assignment, read(notebook, assignment.outline, {}, sandbox), sandbox).grade()


def main() -> int:
    tally = Counter[str]()
    every = sorted(Path(__file__).with_name("blind_answers").glob("*.py"))
    for path in [path for path in every if titles(built_in() / path.stem) & {*sys.argv}] or every:
        folder, answers = built_in() / path.stem, sample_answers(path)
        right, job = Notebook.of(load(folder)), job_for(folder)
        with pool_of(2) as pool:
            notebooks = [bytes(right.plus(answer.source)) for answer in answers]
            results = list(pool.map(marks, repeat(job), notebooks, repeat("--unlisted" in sys.argv)))
        for answer, result in zip(answers, results):
            own = result.pop(answer.exercise)
            if any(other.status != "passed" for other in result.values()):
                outcome = "FAULT: cost another exercise points"
            elif answer.valid:
                outcome = "right, full marks" if own.status == "passed" else "FAULT: right, but refused"
            elif own.status == "passed":
                outcome = "FAULT: wrong, but accepted"
            elif all(each.mistake or each.lines or each.cause in ("argument", "type") for each in own.failures):
                outcome = "wrong, and told each mistake or its line"
            else:
                outcome = "wrong, with a general message"
            tally[outcome] += 1
            if outcome.startswith("FAULT") or ("-v" in sys.argv and not answer.valid):
                print(f"{answer.where}: {answer.label}: {outcome}\n    {own.mistakes or own.message!r}")
    print(*(f"{count} {outcome}" for outcome, count in sorted(tally.items())), sep="\n")
    return int(any(outcome.startswith("FAULT") for outcome in tally))


if __name__ == "__main__":
    sys.exit(main())
