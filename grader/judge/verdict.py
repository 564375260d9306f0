"""Turns an exercise's findings into points and words, naming the known mistakes that explain them."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

from grader.course.declare import Finding, Function, Variant
from grader.course.exercise import Exercise
from grader.judge.answer import Answer
from grader.results import CheckResult, ExerciseResult
from grader.sandbox.protocol import Call, Outcome, Raised


def judge(
    exercise: Exercise, seed: int, perform: Callable[[Call], Outcome], explain: Callable[[Raised], str]
) -> ExerciseResult:
    forms = [(), *((form,) for form in exercise.forms)]
    right = [version for form in forms if (version := exercise.version(form))]
    answer = Answer(exercise.name, right, seed, perform, explain)
    findings = {check.name: list(check.run(answer)) for check in exercise.checks}
    for check in exercise.checks:
        if not findings[check.name] or not all(map(callable, findings[check.name])):
            raise ValueError(f"{check.where}: the check {check.name} must yield findings, and only those")

    faults = _faults(findings, right[0])
    for version in right[1:]:
        faults = faults and min(faults, _faults(findings, version), key=len)
    mistakes, unexplained = _Diagnosis(exercise, forms, findings).of(list(faults)) if faults else ([], [])

    backs = {check.name: check.backs for check in exercise.checks}
    # Each entry is the checks that one fault costs, and what to say about it.
    losses = [
        (
            mistake.costs,
            f"{faults[next((c for c in mistake.costs if c in faults), next(iter(faults)))]}\n{mistake.hint}",
        )
        for mistake in mistakes
    ]
    unexplained = [name for name in faults if name in unexplained]
    for reason in dict.fromkeys(faults[name] for name in unexplained if not backs[name]):
        losses.append((tuple(name for name in unexplained if faults[name] == reason and not backs[name]), reason))
    if not losses:
        losses = [((backs[name] or name,), faults[name]) for name in unexplained[:1]]
    if len(unexplained) == 1:
        advice = next(check.advice for check in exercise.checks if check.name == unexplained[0])
        losses = [
            (names, f"{words}\n{advice}".strip() if words == faults[unexplained[0]] else words)
            for names, words in losses
        ]
    return _result(exercise, losses, mistakes)


def _faults(findings: dict[str, list[Finding]], version: Function) -> dict[str, str]:
    firsts = {name: next(filter(None, (find(version) for find in found)), None) for name, found in findings.items()}
    return {name: fault for name, fault in firsts.items() if fault}


class _Diagnosis:
    """Looks for known mistakes that, put into the reference, make it behave just as the answer did."""

    def __init__(
        self, exercise: Exercise, forms: Sequence[tuple[Variant, ...]], findings: dict[str, list[Finding]]
    ) -> None:
        self.exercise, self.forms, self.findings = exercise, forms, findings

    def of(self, failed: list[str]) -> tuple[list[Variant], list[str]]:
        """The mistakes, and the failed checks that they leave unexplained."""
        # Most versions fall at their first check, and a light check is usually a quick one.
        weights = {check.name: check.weight or math.inf for check in self.exercise.checks}
        failed = sorted(failed, key=weights.__getitem__)
        passed = [name for name in self.findings if name not in failed]
        suspects = self.exercise.mistakes
        for size in (1, 2):
            for mistakes in combinations(suspects, size):
                if any(self._agrees(version, failed + passed) for version in self._versions(mistakes)):
                    return list(mistakes), []
            if size == 1:
                suspects = [m for m in suspects if any(self._agrees(v, passed) for v in self._versions([m]))]
        # Failing that, take in turn each mistake that explains its own check and upsets no other.
        chosen: list[Variant] = []
        while True:
            options = [
                (rest, mistake)
                for mistake in suspects
                if mistake not in chosen and (own := [name for name in mistake.costs if name in failed])
                for version in self._versions([*chosen, mistake])
                if self._agrees(version, [*own, *(name for name in self.findings if name not in failed)])
                for rest in [[name for name in failed if not self._agrees(version, [name])]]
            ]
            if not options:
                return chosen, failed
            failed, mistake = min(options, key=lambda option: len(option[0]))
            chosen.append(mistake)

    def _versions(self, mistakes: Sequence[Variant]) -> Iterable[Function]:
        return filter(None, (self.exercise.version([*form, *mistakes]) for form in self.forms))

    def _agrees(self, version: Function, names: Iterable[str]) -> bool:
        try:
            return not any(find(version) for name in names for find in self.findings[name])
        except Exception:  # a wrong version may well crash on someone else's experience
            return False


def _result(exercise: Exercise, losses: list[tuple[tuple[str, ...], str]], mistakes: list[Variant]) -> ExerciseResult:
    worth, titles = exercise.worth(), {check.name: check.title for check in exercise.checks}
    lost: list[str] = []
    paragraphs = []
    for names, words in losses:
        cost = sum(worth[name] for name in names if name not in lost)
        lost += [name for name in names if name not in lost]
        title = "Every check" if len(names) == len(worth) > 1 else "; ".join(titles[name] for name in names)
        paragraphs.append(f"{title}{f' (-{cost})' * bool(cost)}\n{words}")
    score = max(0, exercise.points - sum(worth[name] for name in lost)) if len(lost) < len(worth) else 0
    return ExerciseResult(
        name=exercise.name,
        status="passed" if not lost else "partial" if score else "failed",
        message="\n\n".join(paragraphs) or "All checks passed.",
        score=score,
        max_score=exercise.points,
        checks=tuple(CheckResult(titles[name], name not in lost) for name in worth),
        mistakes=tuple(mistake.name for mistake in mistakes),
    )
