"""Looks for known mistakes that, put into the reference, make it behave just as the answer did."""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations

from grader.course.declare import Finding, Function, Variant
from grader.course.exercise import Exercise
from grader.judge.answer import Answer

# Where the search for two mistakes at once gives up. A count and not a time, so that hints always repeat.
MAX_STEPS_PLAYED = 300_000


class Diagnosis:
    def __init__(self, exercise: Exercise, answer: Answer, findings: dict[str, list[Finding]]) -> None:
        self.exercise, self.answer, self.findings = exercise, answer, findings

    def of(self, failed: list[str]) -> tuple[list[Variant], list[str]]:
        """The mistakes, and the failed checks that they leave unexplained."""
        # Most versions fall at their first check, and a light check is usually a quick one.
        # With drivers that does not hold, and the author's order is kept.
        weights = {check.name: check.weight or math.inf for check in self.exercise.checks}
        failed = failed if self.answer.driven else sorted(failed, key=weights.__getitem__)
        passed = [name for name in self.findings if name not in failed]
        for mistake in self.exercise.mistakes:
            if self._explains([mistake], failed + passed):
                return [mistake], []
        suspects = [mistake for mistake in self.exercise.mistakes if self._explains([mistake], passed)]
        for pair in combinations(suspects, 2):
            if self.answer.steps_played > MAX_STEPS_PLAYED:
                break
            if self._explains(pair, failed + passed):
                return list(pair), []
        return self._in_part(suspects, failed)

    def _in_part(self, suspects: list[Variant], failed: list[str]) -> tuple[list[Variant], list[str]]:
        """Takes in turn each mistake that explains its own checks and upsets no other."""
        chosen: list[Variant] = []
        settled = [name for name in self.findings if name not in failed]
        while True:
            options = [
                ([name for name in failed if name not in own and not self._agrees(version, [name])], mistake)
                for mistake in suspects
                if mistake not in chosen and (own := [name for name in mistake.costs if name in failed])
                for version in self._versions([*chosen, mistake])
                if self._nearly_agrees(version, own) and self._agrees(version, settled)
            ]
            if not options:
                return chosen, failed
            rest, mistake = min(options, key=lambda option: len(option[0]))
            settled += [name for name in failed if name not in rest and name not in mistake.costs]
            failed = rest
            chosen.append(mistake)

    def _versions(self, mistakes: Sequence[Variant]) -> Iterable[Function]:
        forms = [(), *((form,) for form in self.exercise.forms)]
        return filter(None, (self.exercise.version([*form, *mistakes]) for form in forms))

    def _explains(self, mistakes: Sequence[Variant], names: list[str]) -> bool:
        return any(self._agrees(version, names) for version in self._versions(mistakes))

    def _agrees(self, version: Function, names: Iterable[str]) -> bool:
        return all(_fits(find, version) for name in names for find in self.findings[name])

    def _nearly_agrees(self, version: Function, names: list[str]) -> bool:
        """Two writings of one mistake often part on an edge case, such as an empty list. One is let off."""
        findings = [find for name in names for find in self.findings[name]]
        misses = [find for find in findings if not _fits(find, version)]
        if len(misses) != 1:
            return not misses
        failures = [find for find in findings if not _fits(find, self.answer.reference)]
        # The first failure is the one that the feedback shows, so the hint must account for it.
        return misses != failures[:1] and sum(find not in misses for find in failures) >= 2


def _fits(find: Finding, version: Function) -> bool:
    try:
        return not find(version)
    except Exception:  # a wrong version may well crash on someone else's experience
        return False
