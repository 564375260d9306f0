"""Puts every sample answer, right form, known mistake and blind answer through the public checks.

With --unlisted, only the blind wrong answers, as if no mistake were known: that times the search for a faulty line.
"""

import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from grader.course.assignment import Assignment, built_in, find, folders, load
from grader.course.samples import Notebook, sample_answers
from grader.kit.checker import Checker, Text
from grader.release.freeze import freeze
from grader.results import ExerciseResult
from grader.verify.trials import Trial, trials


def every_trial(assignment: Assignment) -> Iterator[Trial]:
    yield from (trial for trial in trials(assignment) if trial.kind != "blank")
    right = Notebook.of(assignment)
    for answer in sample_answers(Path(__file__).with_name("blind_answers") / f"{assignment.name}.py"):
        kind = "right answer" if answer.valid else "blind wrong answer"
        yield Trial(kind, answer.exercise, answer.label, answer.where, bytes(right.plus(answer.source)))


def outcome(assignment: Assignment, trial: Trial, result: ExerciseResult) -> str:
    if trial.kind in ("reference", "right answer"):
        return "right answer: passes" if result.status == "passed" else "FAULT: a right answer fails"
    if result.status == "passed":
        return f"{trial.kind}: passes"
    hints = [each.hint for each in assignment.exercises[trial.exercise].mistakes if each.name == trial.mistake]
    if hints and result.mistakes and hints[0] not in result.message:
        return f"FAULT: a {trial.kind} gets another's hint"
    told = (
        "a hint"
        if result.mistakes
        else "a line"
        if any(each.lines for each in result.failures)
        else "a general message"
    )
    return f"{trial.kind}: fails, with {told}"


def main() -> int:
    names = [name for name in sys.argv[1:] if not name.startswith("-")]
    tally = Counter[str]()
    for folder in [find(name, built_in()) for name in names] or folders(built_in()):
        assignment, unlisted = load(folder), "--unlisted" in sys.argv
        for exercise in assignment.exercises.values() if unlisted else ():
            exercise.mistakes.clear()
        checker, seconds = Checker(freeze(assignment)), []
        with checker.sandbox:
            for trial in every_trial(assignment):
                if unlisted and trial.kind != "blind wrong answer":
                    continue
                start = time.perf_counter()
                result = checker.read([Text(trial.notebook)]).result(trial.exercise)
                seconds.append(time.perf_counter() - start)
                tally[said := outcome(assignment, trial, result)] += 1
                if "FAULT" in said or ("-v" in sys.argv and not said.endswith(("right answer: passes", "a hint"))):
                    print(f"{trial.where}: {trial.exercise}, {trial.label}: {said} {result.mistakes}", flush=True)
        print(
            f"{folder.name}: a median of {statistics.median(seconds):.2f} s, and at most {max(seconds):.1f} s",
            flush=True,
        )
    print(*(f"{count} {said}" for said, count in sorted(tally.items())), sep="\n")
    return int(any("FAULT" in said for said in tally))


if __name__ == "__main__":
    sys.exit(main())
