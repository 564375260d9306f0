"""Turns an exercise's findings into points and words."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from grader.course.blame import blaming
from grader.course.declare import Fault, Finding, Function, Variant
from grader.course.exercise import Exercise
from grader.judge.answer import Answer
from grader.judge.diagnosis import Diagnosis
from grader.judge.plans import findings_of
from grader.results import CheckResult, ExerciseResult
from grader.sandbox.protocol import Call, Outcome, Raised

SLIP_SHARE = 1 / 4


@dataclass(frozen=True)
class Loss:
    """One fault: the checks that it costs, and what to say about it."""

    checks: tuple[str, ...]
    words: str


def judge(
    exercise: Exercise, seed: int | str, perform: Callable[[Call], Outcome], explain: Callable[[Raised], str]
) -> ExerciseResult:
    answer = Answer(exercise.name, exercise.reference, seed, perform, explain)
    findings = {check.name: findings_of(check, answer) for check in exercise.checks}
    faults = _faults(exercise, findings, exercise.reference)
    for version in filter(None, (exercise.version([form]) for form in exercise.forms)):
        faults = faults and min(faults, _faults(exercise, findings, version), key=len)
    mistakes, unexplained = Diagnosis(exercise, answer, findings).of(list(faults)) if faults else ([], [])
    losses = list(_losses(exercise, faults, mistakes, unexplained))
    return _result(exercise, losses, mistakes, answer.slips)


def passes(exercise: Exercise, seed: int | str, perform: Callable[[Call], Outcome]) -> ExerciseResult | None:
    """What `judge` gives if the answer is right. It stops at the first check that shows it is not."""
    answer, forms = Answer(exercise.name, exercise.reference, seed, perform, str), exercise.forms
    versions = [exercise.reference, *filter(None, (exercise.version([form]) for form in forms))]
    findings: list[Finding] = []
    for check in exercise.checks:
        if not (more := findings_of(check, answer)):
            return None
        # Another right form is tried only once the reference has been ruled out.
        unseen, findings = more, findings + more
        while versions and any(find(versions[0]) for find in unseen):
            unseen, versions = findings, versions[1:]
        if not versions or answer.slips:
            return None
    return _result(exercise, [], [], {})


def _faults(exercise: Exercise, findings: dict[str, list[Finding]], version: Function) -> dict[str, Fault]:
    """The first fault of each check that has one."""
    faults = {}
    for check in exercise.checks:
        with blaming(exercise.folder, otherwise=check.where):
            if not findings[check.name] or not all(map(callable, findings[check.name])):
                raise TypeError("a check must yield findings, and only those")
            if fault := next(filter(None, (find(version) for find in findings[check.name])), None):
                faults[check.name] = fault
    return faults


def _losses(
    exercise: Exercise, faults: dict[str, Fault], mistakes: list[Variant], unexplained: list[str]
) -> Iterator[Loss]:
    @cache
    def words(name: str) -> str:
        return fault if isinstance(fault := faults[name], str) else fault()

    for mistake in mistakes:
        shown = next(name for name in (*mistake.costs, *faults) if name in faults)
        yield Loss(mistake.costs, f"{words(shown)}\n{mistake.hint}")
    failed = [check for check in exercise.checks if check.name in unexplained]
    advice = failed[0].advice if len(failed) == 1 else ""
    counted = [check for check in failed if not check.backs] or ([] if mistakes else failed[:1])
    for fault in dict.fromkeys(words(check.name) for check in counted):
        names = tuple(check.backs or check.name for check in counted if words(check.name) == fault)
        yield Loss(names, f"{fault}\n{advice}".strip())


def _result(exercise: Exercise, losses: list[Loss], mistakes: list[Variant], slips: dict[str, str]) -> ExerciseResult:
    worth, titles = exercise.worth(), {check.name: check.title for check in exercise.checks}
    score, lost, paragraphs = exercise.points, set[str](), []

    def charge(title: str, cost: int, words: str) -> None:
        nonlocal score
        score -= (cost := min(cost, score))
        paragraphs.append(f"{title} ({-cost or 'no further cost'})\n{words}")

    for loss in losses:
        every = len(loss.checks) == len(worth) > 1
        title = "Every check" if every else "; ".join(titles[name] for name in loss.checks)
        charge(title, sum(worth[name] for name in set(loss.checks) - lost), loss.words)
        lost.update(loss.checks)
    checks = [CheckResult(titles[name], name not in lost) for name in worth]
    for title, words in slips.items():
        charge(title, math.ceil(SLIP_SHARE * exercise.points), words)
        checks.append(CheckResult(title, False))
    return ExerciseResult(
        name=exercise.name,
        status="passed" if not paragraphs else "partial" if score else "failed",
        message="\n\n".join(paragraphs) or "All checks passed.",
        score=score,
        max_score=exercise.points,
        checks=tuple(checks),
        mistakes=tuple(mistake.name for mistake in mistakes),
    )
