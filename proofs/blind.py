"""Grades the answers in blind_answers/, which were written from the student notebooks alone.

Name assignments to grade only theirs.
"""

import sys
from collections import Counter
from pathlib import Path

from grader.course.assignment import built_in, load, titles
from grader.course.samples import Notebook, sample_answers
from grader.gradebook.workers import Job, assignment_for, pool_of, sandbox_for
from grader.intake.pick import read
from grader.judge.session import Session
from grader.results import ExerciseResult
from grader.verify.report import job_for


def marks(job: Job, notebook: bytes) -> dict[str, ExerciseResult]:
    assignment, sandbox = assignment_for(job), sandbox_for(job)
    return Session(assignment, read(notebook, assignment.outline, {}, sandbox), sandbox).grade()


def main() -> int:
    tally = Counter[str]()
    every = sorted(Path(__file__).with_name("blind_answers").glob("*.py"))
    for path in [path for path in every if titles(built_in() / path.stem) & {*sys.argv}] or every:
        folder, answers = built_in() / path.stem, sample_answers(path)
        right, job = Notebook.of(load(folder)), job_for(folder)
        with pool_of(2) as pool:
            results = list(pool.map(marks, [job] * len(answers), [bytes(right.plus(a.source)) for a in answers]))
        for answer, result in zip(answers, results):
            own = result.pop(answer.exercise)
            if any(other.status != "passed" for other in result.values()):
                outcome = "FAULT: cost another exercise points"
            elif answer.valid:
                outcome = "right, full marks" if own.status == "passed" else "FAULT: right, but refused"
            elif own.status == "passed":
                outcome = "FAULT: wrong, but accepted"
            else:
                outcome = "wrong, with a named mistake" if own.mistakes else "wrong, with a general message"
            tally[outcome] += 1
            if outcome.startswith("FAULT") or ("-v" in sys.argv and not answer.valid):
                print(f"{answer.where}: {answer.label}: {outcome}\n    {own.mistakes or own.message!r}")
    print(*(f"{count} {outcome}" for outcome, count in sorted(tally.items())), sep="\n")
    return int(any(outcome.startswith("FAULT") for outcome in tally))


if __name__ == "__main__":
    sys.exit(main())
