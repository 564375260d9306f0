"""Looks for known mistakes that, put into the reference, make it behave just as the answer did."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from grader.course.declare import Check, Finding, Function, Variant
from grader.course.exercise import Exercise
from grader.judge.answer import Answer
from grader.judge.faults import fits
from grader.judge.plans import findings_of
from grader.judge.replay import runs_of

# Where the search for two mistakes at once gives up. A count and not a time, so that hints always repeat.
MAX_STEPS_PLAYED = 300_000


class Diagnosis:
    def __init__(self, exercise: Exercise, answer: Answer, findings: dict[str, list[Finding]]) -> None:
        self.exercise, self.answer, self.findings = exercise, answer, findings
        self.again = answer.afresh()
        self._fresh: dict[str, list[Finding]] = {}

    def of(self, failed: list[str]) -> tuple[list[Variant], list[str]]:
        """The mistakes, and the failed checks that they leave unexplained."""
        # Most versions fall at their first check, and a light check is usually a quick one.
        # With drivers that does not hold, and the author's order is kept.
        weights = {check.name: check.weight or math.inf for check in self.exercise.checks}
        failed = failed if self.answer.driven else sorted(failed, key=weights.__getitem__)
        passed = [name for name in self.findings if name not in failed]
        for mistake in self.exercise.mistakes:
            if self._explains([mistake], failed + passed, failed):
                return [mistake], []
        suspects = [mistake for mistake in self.exercise.mistakes if self._explains([mistake], passed)]
        for pair in self._pairs(suspects, failed):
            if self.answer.steps_played > MAX_STEPS_PLAYED:
                break
            if self._explains(pair, failed + passed, failed):
                return list(pair), []
        return self._in_part(suspects, failed)

    def holds_afresh(self, check: Check) -> bool:
        """Whether the answer is right on other cases of this check, which no feedback shows."""
        findings = self._afresh(check.name)
        return any(all(fits(find, version) for find in findings) for version in self.exercise.versions())

    def _pairs(self, suspects: list[Variant], failed: list[str]) -> Iterator[tuple[Variant, Variant]]:
        """First those with a mistake that explains a check of its own, which may hide the other; then the simplest."""
        telling = [m for m in self.exercise.mistakes if any(self._explains([m], [c]) for c in m.costs if c in failed)]
        pairs = list(combinations([m for m in self.exercise.mistakes if m in suspects or m in telling], 2))
        return iter(sorted(pairs, key=lambda pair: (-sum(m in telling for m in pair), sum(len(m.edits) for m in pair))))

    def _in_part(self, suspects: list[Variant], failed: list[str]) -> tuple[list[Variant], list[str]]:
        """Takes in turn each mistake that explains its own checks and upsets no other."""
        chosen: list[Variant] = []
        settled = [name for name in self.findings if name not in failed]
        while True:
            options = [
                ([name for name in failed if name not in own and not self._agrees(version, [name])], mistake)
                for mistake in suspects
                if mistake not in chosen and (own := [name for name in mistake.costs if name in failed])
                for version in self.exercise.versions([*chosen, mistake])
                if self._nearly_agrees(version, own) and self._agrees(version, settled)
            ]
            if not options:
                return chosen, failed
            rest, mistake = min(options, key=lambda option: len(option[0]))
            settled += [name for name in failed if name not in rest and name not in mistake.costs]
            failed = rest
            chosen.append(mistake)

    def _explains(self, mistakes: Sequence[Variant], names: list[str], doubted: Sequence[str] = ()) -> bool:
        """A hint needs evidence, so the `doubted` checks are searched for a case on which it would be false."""
        return any(
            self._agrees(version, names) and all(fits(find, version) for find in self._evidence(doubted))
            for version in self.exercise.versions(mistakes)
        )

    def _agrees(self, version: Function, names: Iterable[str]) -> bool:
        return all(fits(find, version) for name in names for find in self.findings[name])

    def _nearly_agrees(self, version: Function, names: list[str]) -> bool:
        """Two writings of one mistake often part on an edge case, such as an empty list. One is let off."""
        findings = [find for name in names for find in self.findings[name]]
        misses = [find for find in findings if not fits(find, version)]
        if len(misses) == 1:
            failures = [find for find in findings if not fits(find, self.answer.reference)]
            # The first failure is the one that the feedback shows, so the hint must account for it.
            if misses == failures[:1] or sum(find not in misses for find in failures) < 2:
                return False
        return len(misses) <= 1 and sum(not fits(find, version) for find in self._evidence(names)) <= len(misses)

    def _evidence(self, names: Iterable[str]) -> Iterator[Finding]:
        """More cases. A learner's tables and a driver's observations are long enough to be evidence already."""
        if not (self.answer.driven or runs_of(self.answer)):
            for name in names:
                yield from self._afresh(name)

    def _afresh(self, name: str) -> list[Finding]:
        if self.again and name not in self._fresh:
            check = next(check for check in self.exercise.checks if check.name == name)
            self._fresh[name] = findings_of(check, self.again)
        return self._fresh.get(name, [])
