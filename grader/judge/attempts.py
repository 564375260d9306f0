"""Puts cases to edited versions of an answer, for repair.py, and counts the work that this takes."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from grader.course.declare import Check, Function
from grader.course.exercise import Exercise
from grader.judge.answer import PUBLIC, Answer, Case
from grader.judge.faults import fits
from grader.judge.loading import Loaded
from grader.judge.plans import cases_of
from grader.sandbox import wire
from grader.sandbox.host import Stopped
from grader.sandbox.props import MAX_EVENTS, Env
from grader.sandbox.protocol import Attempt, Attempted, Call, Outcome, Raised

Edits = tuple[int, ...]  # as in a Survey
# A unit of work is a turn of a loop or a call of a function, in the student's code: about 3 microseconds.
BUDGET, BUDGET_IN_A_KIT = 1_400_000, 400_000
CALL, DRIVEN_CALL, STEP, DRAW = 120, 700, 3, 10  # the work of each of these, besides the fuel that it uses
FUEL, FULL_FUEL = 12_000, 200_000  # for the first case that an edit must pass, and for the others
PATIENCE = 120  # seconds. Only code that waits in every call gets here, and it must not hold up a class.


class _Rejected(Exception):
    """The edited answer is wrong, and there is no need to work out how."""


class GuestEnded(Exception):
    """An edit has ended the guest."""


@dataclass(eq=False)
class Trial:
    """One case of a check, and what the answer did with it."""

    check: Check
    case: Case
    right: bool = False
    calls: list[Call] = field(default_factory=list)
    used: int = 0  # fuel
    raised: bool = False
    endless: bool = False
    rejections: int = 0
    wrong_outcomes: set[bytes] = field(default_factory=set)


class Attempts:
    loaded: Loaded  # the guest, which the search replaces if an edit ends it

    def __init__(self, exercise: Exercise, seed: int | str) -> None:
        self.exercise, self.seed = exercise, seed
        self.left = BUDGET_IN_A_KIT if seed == PUBLIC else BUDGET
        self.deadline = time.monotonic() + PATIENCE
        self.fatal: set[Edits] = set()  # those that ended a guest

    def fuel_for(self, first: Trial) -> int:
        """A learner takes about as many steps however it is edited. Other loops may run far longer once right."""
        limits = [arg.tables[-1] or 0 for call in first.calls for arg in call.args.values() if isinstance(arg, Env)]
        if limits:
            return min(FUEL, 3 * (max(limits) + (0 if first.endless else first.used) + (200 if first.raised else 0)))
        # Most edits of a loop that never ends leave it so, and each would use all that it is given.
        return FUEL // 8 if first.endless else max(FUEL, min(2 * first.used, 3 * FUEL))

    def cases(self, edits: Edits, versions: list[Function]) -> list[Trial]:
        """After one case on which the answer runs out of fuel, the others are taken to be wrong and as slow."""
        cases, endless = self._untried(self.seed), False
        for case in cases:
            if endless:
                case.used = FULL_FUEL
            else:
                case.right = bool(self.agreeing(self.answer(edits, 4 * FUEL, watched=case), [case], versions))
                endless = case.endless
        return cases

    def shortened(self, case: Trial, edits: Edits, versions: list[Function]) -> Trial:
        """Every edit is tried on this case, so it is cut down to the first episodes or draws that show the fault."""
        for shorter in getattr(case.case, "shorter", tuple)():
            short = Trial(case.check, shorter)
            if not self.agreeing(self.answer(edits, 4 * FUEL, watched=short), [short], versions):
                return short
        return case

    def answer(
        self, edits: Edits, fuel: int, first: Trial | None = None, watched: Trial | None = None, strict: bool = True
    ) -> Answer:
        """The answer with these edits made. If `strict`, any exception rejects it."""

        def perform(call: Call) -> Outcome:
            reply = self.ask(Attempt(edits, call, fuel), Attempted | Raised, edits)
            # An edit may not even compile.
            outcome, used = (
                (reply.outcome, min(max(reply.used, 0), fuel)) if isinstance(reply, Attempted) else (reply, 0)
            )
            self.left -= (DRIVEN_CALL if call.driver else CALL) + STEP * len(outcome.log)
            self.left -= used if outcome.log else 2 * used  # where no step is taken, a turn is mostly NumPy's work
            self.left -= DRAW * ((call.repeat or 0) + 2 * len(call.then))
            if watched:
                watched.calls.append(call)
                watched.used += used + (DRIVEN_CALL if call.driver else CALL)
                watched.raised |= isinstance(outcome, Raised)
                watched.endless |= used == fuel or len(outcome.log) >= MAX_EVENTS
            if strict and isinstance(outcome, Raised):
                raise _Rejected
            if first and len(first.calls) == 1:
                if (data := wire.encode(outcome)) in first.wrong_outcomes:
                    raise _Rejected
                answer.memo[b"outcome"] = data
            return outcome

        answer = Answer(self.exercise.name, self.exercise.reference, self.seed, perform)
        return answer

    def agreeing(self, answer: Answer, cases: Sequence[Trial], versions: list[Function]) -> list[Function]:
        """The versions that the answer agrees with on all these cases. The case that rejects most edits goes first."""
        for case in sorted(cases, key=lambda case: (case.used + 1) / (case.rejections + 1)) if versions else ():
            try:
                finding = answer.put(case.case)
                versions = [version for version in versions if fits(finding, version)]
            except (_Rejected, Stopped):
                versions = []
            outcome = answer.memo.pop(b"outcome", None)
            if not versions:
                case.rejections += 1
                case.wrong_outcomes.update([outcome] if outcome else [])
                break
        return versions

    def holds_afresh(self, answer: Answer, versions: list[Function]) -> bool:
        """Of some thousands of edits, one could pass by luck."""
        if not (again := answer.afresh()):
            return True
        return bool(self.agreeing(again, self._untried(again.course_seed), versions))

    def _untried(self, seed: int | str) -> list[Trial]:
        name, reference = self.exercise.name, self.exercise.reference
        return [Trial(check, case) for check in self.exercise.checks for case in cases_of(check, name, reference, seed)]

    def ask(self, request: object, kind: Any, edits: Edits) -> Any:
        if time.monotonic() > self.deadline:
            self.fatal.add(())
            raise GuestEnded
        try:
            return self.loaded.ask(request, kind)
        except Stopped:
            self.fatal.add(edits)
            raise GuestEnded from None
