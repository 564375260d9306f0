"""Holds the marks to their rules, on generated faults of every reference.

    python -m proofs.marks [--faults N] [--seed N] [ASSIGNMENT...]

Each exercise gets N single faults that lose points, pairs of those on different lines, pairs of known mistakes, and
trivial answers.
"""

import argparse
import inspect
import itertools
import random
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.course.assignment import built_in, find, folders, load
from grader.course.declare import Variant
from grader.course.exercise import Exercise
from grader.course.samples import Notebook
from grader.gradebook.workers import Job, assignment_for, pool_of, sandbox_for
from grader.intake.pick import read
from grader.judge.session import Session
from grader.results import ExerciseResult
from grader.verify.report import job_for
from proofs.generated import Fault, bare, faults, trivial_answers, with_faults


@dataclass
class Tally:
    tried: Counter[str] = field(default_factory=Counter)
    broken: list[tuple[str, str]] = field(default_factory=list)  # the rule, and the answer that breaks it

    def expect(self, rule: str, holds: bool, example: str) -> None:
        self.tried[rule] += 1
        if not holds:
            self.broken.append((rule, example))


# These must always hold. The others rest on finding the fault, and are reported as shares.
STRICT = ("a trivial answer earns 0", "a learner with one slip keeps half", "mending a fault never lowers the mark")


def tally(job: Job, name: str, count: int, seed: int) -> Tally:
    """Runs in a worker."""
    assignment, sandbox = assignment_for(job), sandbox_for(job)
    exercise, notebook = assignment.exercises[name], Notebook.of(assignment).without_experiments()
    source, rng, found = bare(exercise.source), random.Random(f"{seed} {name}"), Tally()

    def marked(answer: str) -> ExerciseResult:
        reading = read(bytes(notebook.answering(name, answer)), assignment.outline, {}, sandbox)
        return Session(assignment, reading, sandbox).grade(name)[name]

    def shown(chosen: tuple[Fault, ...], *results: ExerciseResult) -> str:
        lines = with_faults(source, chosen).split("\n")
        return f"{name}: {[lines[fault.line - 1].strip() for fault in chosen]} earn {[r.score for r in results]}"

    def singles() -> Iterator[tuple[Fault, ExerciseResult]]:
        for fault in faults(source, rng):
            if _is_wrong(result := marked(with_faults(source, [fault]))):
                yield fault, result

    for answer in trivial_answers(exercise):
        found.expect("a trivial answer earns 0", marked(answer).score == 0, answer)
    alone = list(itertools.islice(singles(), count))
    for fault, result in alone:
        example, lines = shown((fault,), result), {line.line for each in result.failures for line in each.lines}
        found.expect("one fault is charged once", sum(bool(each.cost) for each in result.failures) == 1, example)
        found.expect("one fault is told its mistake or a line", bool(result.mistakes or lines), example)
        if lines:
            found.expect("a line that is told is the faulty one", fault.line in lines, example)
        if {"env", "policy"} <= inspect.signature(exercise.reference).parameters.keys():
            found.expect("a learner with one slip keeps half", 2 * (result.score or 0) >= result.max_score, example)
    pairs = [pair for pair in itertools.combinations(alone, 2) if pair[0][0].line != pair[1][0].line]
    for (one, first), (other, second) in rng.sample(pairs, min(count, len(pairs))):
        if _is_wrong(both := marked(with_faults(source, [one, other]))):
            example, lower = shown((one, other), first, second, both), min(first.score or 0, second.score or 0)
            found.expect("mending a fault never lowers the mark", (both.score or 0) <= lower, example)
            found.expect("a second fault costs more", (both.score or 0) < max(lower, 1), example)
    for one_known, other_known in _known_pairs(exercise, rng, count):
        first, second, both = (
            marked(exercise.edited(some) or "") for some in ([one_known], [other_known], [one_known, other_known])
        )
        if _is_wrong(both):
            scores = [result.score for result in (first, second, both)]
            example = f"{name}: {one_known.name}; {other_known.name} earn {scores}, and are told {both.mistakes}"
            lower = min(first.score or 0, second.score or 0)
            found.expect("mending a fault never lowers the mark", (both.score or 0) <= lower, example)
            found.expect("a second known mistake costs more", (both.score or 0) < max(lower, 1), example)
            found.expect(
                "a second known mistake hides no hint", {*both.mistakes} == {one_known.name, other_known.name}, example
            )
    return found


def _is_wrong(result: ExerciseResult) -> bool:
    """One that is left to staff because its fault was not found counts, and as a 0."""
    return result.status in ("partial", "failed", "pending") and not result.needs_a_library


def _known_pairs(exercise: Exercise, rng: random.Random, count: int) -> list[tuple[Variant, Variant]]:
    """Mistakes of different checks and different lines, neither of which leaves out the point of the exercise."""

    def lines(mistake: Variant) -> set[str]:
        return {*exercise.source.split("\n")} - {*(exercise.edited([mistake]) or "").split("\n")}

    slips = [mistake for mistake in exercise.mistakes if mistake.size != "major"]
    pairs = [
        (one, other)
        for one, other in itertools.combinations(slips, 2)
        if {*one.costs}.isdisjoint(other.costs)
        and lines(one).isdisjoint(lines(other))
        and exercise.edited([one, other])
    ]
    return rng.sample(pairs, min(count, len(pairs)))


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("assignments", nargs="*")
    parser.add_argument("--faults", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options, total = parser.parse_args(), Tally()
    for folder in [find(name, built_in()) for name in options.assignments] or folders(built_in()):
        names, job = list(load(folder).exercises), job_for(folder)
        with pool_of(2) as pool:
            for future in [pool.submit(tally, job, name, options.faults, options.seed) for name in names]:
                total.tried += future.result().tried
                total.broken += future.result().broken
                for rule, example in future.result().broken:
                    print(f"  not so that {rule}: {example}", flush=True)
    for rule, count in total.tried.items():
        print(f"{count - sum(broken == rule for broken, _ in total.broken)} of {count}: {rule}")
    return int(any(rule in STRICT for rule, _ in total.broken))


if __name__ == "__main__":
    sys.exit(main())
