"""Searches for a small edit of the student's own code that makes it pass.

Such an edit shows that there is one fault, and on which line, with no need of a known mistake or of the reference's
text. The guest makes the edits (see grader/rewrite), and the judge checks each result as it would any answer. The
search is bounded by a count of the work done and not by the clock, so the same answer always gets the same line.
"""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from msgspec.structs import replace

from grader.course.declare import Check, Function
from grader.course.exercise import Exercise
from grader.judge import crashes
from grader.judge.answer import PUBLIC, Answer, Case
from grader.judge.faults import fits
from grader.judge.loading import Loaded, Undefined
from grader.judge.plans import cases_of
from grader.judge.verdict import Loss, Verdict, examine
from grader.sandbox import wire
from grader.sandbox.host import Stopped
from grader.sandbox.props import MAX_EVENTS, Env
from grader.sandbox.protocol import Attempt, Attempted, Call, Candidate, Outcome, Raised, Survey

Edits = tuple[int, ...]  # as in a Survey
# A unit of work is a turn of a loop or a call of a function, in the student's code: about 3 microseconds.
BUDGET, BUDGET_IN_A_KIT = 1_400_000, 400_000
CALL, DRIVEN_CALL, STEP, DRAW = 120, 700, 3, 10  # the work of each of these, besides the fuel that it uses
FUEL, FULL_FUEL = 12_000, 200_000  # for the first case that an edit must pass, and for the others
FIRST_SHARE = 0.65  # of the budget, for one edit; the rest is for a second fault
RIVALS = 100_000  # the work spent, once an edit passes, on other lines where an edit as small would pass too
PATIENCE = 120  # seconds. Only code that waits in every call gets here, and it must not hold up a class.
MAX_LINES, MAX_LEADS, MAX_GUESTS = 3, 4, 3


class _Rejected(Exception):
    """The edited answer is wrong, and there is no need to work out how."""


class _Ended(Exception):
    """An edit has ended the guest."""


@dataclass(eq=False)
class _Case:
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


class Search:
    def __init__(self, exercise: Exercise, seed: int | str, spared: list[int]) -> None:
        """The `spared` statements are known to be right."""
        self.exercise, self.seed, self.spared = exercise, seed, spared
        self.left = BUDGET_IN_A_KIT if seed == PUBLIC else BUDGET
        self.failed: set[tuple[Edits, int]] = set()  # with which first case; kept in case a guest has to be replaced
        self.fatal: set[Edits] = set()
        self.loaded: Loaded

    def mend(
        self, verdict: Verdict, load: Callable[[], contextlib.AbstractContextManager[Loaded]], max_rank: float
    ) -> Verdict:
        """The verdict, with each fault that an edit mends given its line and charged once."""
        self.max_rank, self.deadline = max_rank, time.monotonic() + PATIENCE
        for _ in range(MAX_GUESTS):
            with contextlib.suppress(_Ended, Stopped, Undefined), load() as self.loaded, self.loaded.guest.hurried(4):
                return self._explained((), verdict) or verdict
            if not self.fatal or () in self.fatal:
                break
        return verdict

    def _explained(self, edits: Edits, verdict: Verdict) -> Verdict | None:
        """`verdict` is that of the answer with `edits` made."""
        # An edit may leave the known mistakes as they are, or mend one of them too. The fewest left come first.
        known = verdict.mistakes if not verdict.explained else ()
        left = [some for size in range(len(known) + 1) for some in combinations(known, size)]
        versions = [version for mistakes in left for version in self.exercise.versions(mistakes)]
        cases = self._cases(edits, versions)
        if not (wrong := sorted((case for case in cases if not case.right), key=lambda case: case.used)):
            return None
        # If two faults are at work, the weightiest check may show only the general one, and another only the other.
        general = max(wrong, key=lambda case: case.check.weight)
        firsts = [general, *[case for case in wrong if case.check is not general.check and case.check.weight][:1]]
        firsts = [self._shortened(case, edits, versions) for case in firsts]
        cases += [case for case in firsts if case not in cases]
        calls = [call for case in dict.fromkeys([*firsts, *wrong[:2]]) for call in case.calls[:4]]
        survey = self._ask(Survey(edits, calls, FUEL, self.spared), list[Candidate] | Raised, edits)
        candidates = [each for each in survey if each.rank <= self.max_rank] if isinstance(survey, list) else []
        for first in firsts:
            reserve = self.left * (1 - FIRST_SHARE) if len(firsts) > 1 or len({c.check for c in wrong}) > 1 else 0
            whole, leads = self._sift(edits, candidates, first, cases, versions, reserve if first is firsts[0] else 0)
            for indices in [*([whole] if whole else []), *([lead] for lead in leads[: MAX_LEADS * (not edits)])]:
                if mended := self._with_edit(edits, indices, candidates, verdict):
                    return mended
        return None

    def _sift(
        self,
        edits: Edits,
        candidates: list[Candidate],
        first: _Case,
        cases: list[_Case],
        versions: list[Function],
        reserve: float,
    ) -> tuple[list[int], list[int]]:
        """The edits that pass every case, one a line; and those that pass the `first` one's check and upset none."""
        whole: list[int] = []
        leads: list[int] = []
        needed = [case for case in cases if case is not first and (case.right or case.check is first.check)]
        rest = [case for case in cases if case is not first and case not in needed]
        fuel, best = self._fuel_for(first), len(versions)
        for index, candidate in enumerate(candidates):
            if self.left <= reserve or (whole and candidate.rank > candidates[whole[0]].rank + 1):
                break
            tried, known_line = (*edits, index), any(candidates[other].lines == candidate.lines for other in whole)
            if (tried, cases.index(first)) in self.failed or tried in self.fatal or (known_line and not best):
                continue
            answer = self._answer(tried, fuel, first)
            alive = self._agreeing(answer, [first], versions)
            answer.perform = self._answer(tried, FULL_FUEL).perform
            if not (alive := self._agreeing(answer, needed, alive)):
                self.failed.add((tried, cases.index(first)))
            elif not (alive := self._agreeing(answer, rest, alive)):
                leads.append(index)
            elif (place := versions.index(alive[0])) <= best and self._holds_afresh(answer, alive):
                reserve = reserve if whole else max(self.left - RIVALS, 0)
                whole, best = [index] if place < best else whole if known_line else [*whole, index], place
        return whole, leads

    def _fuel_for(self, first: _Case) -> int:
        """A learner takes about as many steps however it is edited. Other loops may run far longer once right."""
        limits = [arg.tables[-1] or 0 for call in first.calls for arg in call.args.values() if isinstance(arg, Env)]
        if limits:
            return min(FUEL, 3 * (max(limits) + (0 if first.endless else first.used) + (200 if first.raised else 0)))
        # Most edits of a loop that never ends leave it so, and each would use all that it is given.
        return FUEL // 8 if first.endless else max(FUEL, min(2 * first.used, 3 * FUEL))

    def _with_edit(
        self, edits: Edits, indices: list[int], candidates: list[Candidate], before: Verdict
    ) -> Verdict | None:
        """The verdict if the first of these edits mends one fault, and all that is left can be explained too."""
        tried, chosen = (*edits, indices[0]), candidates[indices[0]]
        try:
            after = examine(
                self.exercise, self.seed, self._answer(tried, FULL_FUEL, strict=False).perform, self.loaded.explain
            )
        except Stopped:
            return None
        scored = {check.name: check.backs or check.name for check in self.exercise.checks}
        cured = {scored[name] for name in before.failed - after.failed}
        remaining = {mistake.name for mistake in after.mistakes}
        mended = [
            loss for loss in before.losses if cured.intersection(loss.checks) and loss.failure.mistake not in remaining
        ]
        # An edit that only turns one mistake into another mends nothing.
        if not mended or (before.explained and after.losses and chosen.kind != "global"):
            return None
        rest = after
        # The edit may itself have made a known mistake that shows only now. If it did not, another edit mends that.
        if not (after.explained and remaining <= {mistake.name for mistake in before.mistakes}):
            if edits or not (further := self._explained(tried, after)):
                return None
            rest = further
        worth = self.exercise.worth()
        loss = max(mended, key=lambda loss: (loss.explained, max(map(worth.__getitem__, loss.checks))))
        alike = [candidates[index] for index in indices if candidates[index].kind == chosen.kind][:MAX_LINES]
        lines = crashes.lines_at(sorted({line for each in alike for line in each.lines}), self.loaded.code)
        failure = replace(loss.failure, lines=lines, edit=chosen.kind)
        if chosen.kind == "global":
            failure = replace(failure, mistake="", hint="")  # it only behaved like that mistake
        checks = (
            loss.checks if failure.mistake else (max(filter(cured.__contains__, loss.checks), key=worth.__getitem__),)
        )
        # Two edits of one line mend one fault.
        others = [other for other in rest.losses if not lines or other.failure.lines != lines]
        one = Loss(failure, checks, "minor" if loss.size == "minor" else "slip", explained=True)
        return dataclasses.replace(before, losses=(one, *others), mistakes=rest.mistakes, slips=rest.slips)

    def _cases(self, edits: Edits, versions: list[Function]) -> list[_Case]:
        """After one case on which the answer runs out of fuel, the others are taken to be wrong and as slow."""
        cases, endless = self._untried(self.seed), False
        for case in cases:
            if endless:
                case.used = FULL_FUEL
            else:
                case.right = bool(self._agreeing(self._answer(edits, 4 * FUEL, watched=case), [case], versions))
                endless = case.endless
        return cases

    def _shortened(self, case: _Case, edits: Edits, versions: list[Function]) -> _Case:
        """Every edit is tried on this case, so it is cut down to the first episodes or draws that show the fault."""
        for shorter in getattr(case.case, "shorter", tuple)():
            short = _Case(case.check, shorter)
            if not self._agreeing(self._answer(edits, 4 * FUEL, watched=short), [short], versions):
                return short
        return case

    def _answer(
        self, edits: Edits, fuel: int, first: _Case | None = None, watched: _Case | None = None, strict: bool = True
    ) -> Answer:
        """The answer with these edits made. If `strict`, any exception rejects it."""

        def perform(call: Call) -> Outcome:
            reply = self._ask(Attempt(edits, call, fuel), Attempted | Raised, edits)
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

    def _agreeing(self, answer: Answer, cases: Sequence[_Case], versions: list[Function]) -> list[Function]:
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

    def _holds_afresh(self, answer: Answer, versions: list[Function]) -> bool:
        """Of some thousands of edits, one could pass by luck."""
        if not (again := answer.afresh()):
            return True
        return bool(self._agreeing(again, self._untried(again.course_seed), versions))

    def _untried(self, seed: int | str) -> list[_Case]:
        name, reference = self.exercise.name, self.exercise.reference
        return [_Case(check, case) for check in self.exercise.checks for case in cases_of(check, name, reference, seed)]

    def _ask(self, request: object, kind: Any, edits: Edits) -> Any:
        if time.monotonic() > self.deadline:
            self.fatal.add(())
            raise _Ended
        try:
            return self.loaded.ask(request, kind)
        except Stopped:
            self.fatal.add(edits)
            raise _Ended from None
