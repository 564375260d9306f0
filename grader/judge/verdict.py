"""Puts an exercise's checks to an answer, and sorts what fails into separate faults. marks.py gives them their cost."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from grader.course.blame import blaming
from grader.course.declare import Check, Finding, Function, Variant
from grader.course.exercise import Exercise
from grader.judge import crashes
from grader.judge.answer import Answer, Perform
from grader.judge.diagnosis import Diagnosis
from grader.judge.faults import Fault, fits, resolved
from grader.judge.plans import findings_of
from grader.judge.replay import learns_something
from grader.results import Failure
from grader.sandbox.protocol import Raised

Explain = Callable[[Raised], Failure]
SHARES = {
    "minor": 1 / 4,
    "slip": 1 / 2,
    "major": 1,
}  # of an exercise's points: the most that a fault of each size costs
RARE = 1 / 5  # an answer that is wrong on no more of the cases than this has only minor faults
UNSEEN = "It is right on the cases that feedback can show, but wrong on others of the same kind."


@dataclass(frozen=True)
class Loss:
    """One fault, and the checks that it costs."""

    failure: Failure
    checks: tuple[str, ...]
    size: str = "major"
    explained: bool = False  # by a known mistake or by one edit, so that it is surely a single fault


@dataclass(frozen=True)
class Verdict:
    losses: tuple[Loss, ...] = ()
    failed: frozenset[str] = frozenset()  # every check that the answer fails, whether or not it is charged
    mistakes: tuple[Variant, ...] = ()
    rare: bool = False
    raised: bool = False  # whether any call ended in an exception
    slips: dict[str, Failure] = field(default_factory=dict)  # as in an Answer

    @classmethod
    def nothing(cls, exercise: Exercise, failure: Failure) -> "Verdict":
        """For an answer that passes no check, all for one reason."""
        return cls((Loss(failure, tuple(exercise.worth())),), frozenset(check.name for check in exercise.checks))

    @property
    def right(self) -> bool:
        return not (self.losses or self.slips)

    @property
    def explained(self) -> bool:
        return all(loss.explained for loss in self.losses)


def passes(exercise: Exercise, seed: int | str, perform: Perform) -> bool:
    """Whether `examine` would find nothing. It stops at the first check that shows otherwise."""
    answer, versions = Answer(exercise.name, exercise.reference, seed, perform), exercise.versions()
    findings: list[Finding] = []
    for check in exercise.checks:
        if not (more := findings_of(check, answer)):
            return False
        # Another right form is tried only once the reference has been ruled out.
        unseen, findings = more, findings + more
        while versions and any(find(versions[0]) for find in unseen):
            unseen, versions = findings, versions[1:]
        if not versions or answer.slips:
            return False
    return True


def examine(exercise: Exercise, seed: int | str, perform: Perform, explain: Explain = crashes.explain) -> Verdict:
    return _Examination(exercise, Answer(exercise.name, exercise.reference, seed, perform), explain).verdict()


class _Examination:
    def __init__(self, exercise: Exercise, answer: Answer, explain: Explain) -> None:
        self.exercise, self.answer, self.explain = exercise, answer, explain
        self.findings = {check.name: findings_of(check, answer) for check in exercise.checks}
        self.faults = self._faults(exercise.reference)
        for version in exercise.versions()[1:]:
            self.faults = self.faults and min(self.faults, self._faults(version), key=len)

    def verdict(self) -> Verdict:
        answer, failed = self.answer, set(self.faults)
        if not failed:
            return Verdict(slips=answer.slips)
        diagnosis = Diagnosis(self.exercise, answer, self.findings)
        mistakes, unexplained = diagnosis.of(list(self.faults))
        losses = [*(self._known(mistake, mistakes) for mistake in mistakes), *self._unknown(unexplained, mistakes)]
        rare = sum(map(len, self.faults.values())) <= RARE * sum(map(len, self.findings.values()))
        # Feedback prints a failing case with its result, and a student could write that into the answer.
        for check in self.exercise.checks if not mistakes else ():
            charged = any(check.name in loss.checks for loss in losses)
            if not (check.backs or charged or check.name in failed or diagnosis.holds_afresh(check)):
                losses, rare = [*losses, Loss(Failure("value", detail=UNSEEN), (check.name,))], False
                failed.add(check.name)
        return Verdict(self._merged(losses), frozenset(failed), tuple(mistakes), rare, answer.raised, answer.slips)

    def _faults(self, version: Function) -> dict[str, list[object]]:
        faults = {}
        for check in self.exercise.checks:
            with blaming(self.exercise.folder, otherwise=check.where):
                if not self.findings[check.name] or not all(map(callable, self.findings[check.name])):
                    raise TypeError("a check must yield findings, and only those")
                if found := [*filter(None, (find(version) for find in self.findings[check.name]))]:
                    faults[check.name] = found
        return faults

    def _failure(self, found: object) -> Failure:
        if (fault := resolved(found)).error:
            return replace(self.explain(fault.error), case=fault.case)
        return Failure(fault.cause, case=fault.case, detail=fault.detail)

    def _known(self, mistake: Variant, mistakes: list[Variant]) -> Loss:
        """Its example is a case that every right form gets otherwise, and that shows this mistake if any does."""
        names, right = [*mistake.costs, *self.faults], self.exercise.versions()
        wrong = [(name, find) for name in names for find in self.findings[name] if not fits(find, right[0])]
        wrong.sort(key=lambda pair: (pair[0] not in mistake.costs, any(fits(pair[1], form) for form in right[1:])))
        found = wrong[0][1](right[0]) if wrong else next(iter(self.faults.values()))[0]
        others = self.exercise.version([other for other in mistakes if other is not mistake])
        if others and not any(name in mistake.costs for name, _ in wrong):  # another mistake hides it
            masked = (find for name in mistake.costs for find in self.findings[name] if not fits(find, others))
            found = next((find(others) for find in masked), found)
        failure = replace(self._failure(found), mistake=mistake.name, hint=mistake.hint)
        return Loss(failure, mistake.costs, mistake.size, explained=True)

    def _unknown(self, unexplained: list[str], mistakes: list[Variant]) -> Iterator[Loss]:
        failed = [check for check in self.exercise.checks if check.name in unexplained]
        counted = [check for check in failed if not (check.backs or self._follows_a_fault(check))]
        lost = {*(name for mistake in mistakes for name in mistake.costs), *(check.name for check in counted)}
        for check in (check for check in failed if check.backs and check.backs not in lost):
            # Wrong values there may come of any other fault. A fault of the loop or the policy stands by itself.
            if not lost or check.own_title or resolved(self.faults[check.name][0]).cause in ("loop", "policy"):
                counted.append(check)
                lost.add(check.backs or "")
        for check in counted:
            failure = self._failure(self.faults[check.name][0])
            if len(failed) == 1 and failure.cause != "library":
                failure = replace(failure, hint=f"{failure.hint}\n{check.advice}".strip())
            yield Loss(failure, (check.backs or check.name,))

    def _follows_a_fault(self, check: Check) -> bool:
        """If all that it follows fail too, there is no sign that the fault is a single one."""
        return 0 < sum(name in self.faults for name in check.follows) < len(check.follows)

    def _nearly_right(self) -> bool:
        """Whether it is a learner that does learn, or is right or near it on most cases, and near it on some."""
        near = [isinstance(found, Fault) and found.near for each in self.faults.values() for found in each]
        cases = sum(map(len, self.findings.values()))
        return learns_something(self.answer) or (any(near) and 2 * near.count(False) < cases)

    def _merged(self, losses: list[Loss]) -> tuple[Loss, ...]:
        """Checks that fail alike show one fault. So do all the wrong values of an answer that is nearly right."""
        worth, nearly = self.exercise.worth(), self._nearly_right()
        groups: dict[object, list[Loss]] = {}
        for loss in losses:
            failure = loss.failure
            if loss.explained:
                groups[loss] = [loss]
            elif nearly and failure.cause == "value":
                groups.setdefault("values", []).append(loss)
            else:
                groups.setdefault((failure.error, failure.trace) if failure.trace else failure, []).append(loss)
        merged = []
        for key, group in groups.items():
            first = max(group, key=lambda loss: math.fsum(map(worth.__getitem__, loss.checks)))
            checks = tuple(name for loss in group for name in loss.checks)
            merged.append(Loss(first.failure, checks, "slip" if key == "values" else first.size, first.explained))
        return tuple(merged)
