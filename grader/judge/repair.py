"""Searches for a small edit of the student's own code that makes it pass.

Such an edit shows that there is one fault, and on which line, with no need of a known mistake or of the reference's
text. The guest makes the edits (see grader/rewrite), and the judge checks each result as it would any answer. The
search is bounded by a count of the work done and not by the clock, so the same answer always gets the same line.
"""

import contextlib
import dataclasses
from collections.abc import Callable
from itertools import combinations

from msgspec.structs import replace

from grader.course.declare import Function
from grader.course.exercise import Exercise
from grader.judge import crashes
from grader.judge.attempts import FUEL, FULL_FUEL, Attempts, Edits, GuestEnded, Trial
from grader.judge.loading import Loaded, Undefined
from grader.judge.verdict import SHARES, Loss, Verdict, examine
from grader.sandbox.host import Stopped
from grader.sandbox.protocol import Candidate, Raised, Survey

FIRST_SHARE = 0.65  # of the budget, for one edit; the rest is for a second fault
RIVALS = 100_000  # the work spent, once an edit passes, on other lines where an edit as small would pass too
MAX_LINES, MAX_LEADS, MAX_GUESTS = 3, 4, 3


class Search:
    def __init__(self, exercise: Exercise, seed: int | str, spared: list[int], max_rank: float) -> None:
        """The `spared` statements are known to be right. Edits of a higher rank than `max_rank` are not tried."""
        self.exercise, self.seed, self.spared = exercise, seed, spared
        self.attempts, self.max_rank = Attempts(exercise, seed), max_rank
        self.failed: set[tuple[Edits, int]] = set()  # with which first case; kept in case a guest has to be replaced

    def mend(self, verdict: Verdict, load: Callable[[], contextlib.AbstractContextManager[Loaded]]) -> Verdict:
        """The verdict, with each fault that an edit mends given its line and charged once."""
        for _ in range(MAX_GUESTS):
            with contextlib.suppress(GuestEnded, Stopped, Undefined), load() as loaded, loaded.guest.hurried(4):
                self.attempts.loaded = loaded
                return self._explained((), verdict) or verdict
            if not self.attempts.fatal or () in self.attempts.fatal:
                break
        return verdict

    def _explained(self, edits: Edits, verdict: Verdict) -> Verdict | None:
        """`verdict` is that of the answer with `edits` made."""
        # An edit may leave the known mistakes as they are, or mend one of them too. The fewest left come first.
        known = verdict.mistakes if not verdict.explained else ()
        left = [some for size in range(len(known) + 1) for some in combinations(known, size)]
        versions = [version for mistakes in left for version in self.exercise.versions(mistakes)]
        cases = self.attempts.cases(edits, versions)
        if not (wrong := sorted((case for case in cases if not case.right), key=lambda case: case.used)):
            return None
        # If two faults are at work, the weightiest check may show only the general one, and another only the other.
        general = max(wrong, key=lambda case: case.check.weight)
        firsts = [general, *[case for case in wrong if case.check is not general.check and case.check.weight][:1]]
        firsts = [self.attempts.shortened(case, edits, versions) for case in firsts]
        cases += [case for case in firsts if case not in cases]
        calls = [call for case in dict.fromkeys([*firsts, *wrong[:2]]) for call in case.calls[:4]]
        survey = self.attempts.ask(Survey(edits, calls, FUEL, self.spared), list[Candidate] | Raised, edits)
        candidates = [each for each in survey if each.rank <= self.max_rank] if isinstance(survey, list) else []
        for first in firsts:
            reserve = (
                self.attempts.left * (1 - FIRST_SHARE) if len(firsts) > 1 or len({c.check for c in wrong}) > 1 else 0
            )
            whole, leads = self._sift(edits, candidates, first, cases, versions, reserve if first is firsts[0] else 0)
            for indices in [*([whole] if whole else []), *([lead] for lead in leads[: MAX_LEADS * (not edits)])]:
                if mended := self._with_edit(edits, indices, candidates, verdict):
                    return mended
        return None

    def _sift(
        self,
        edits: Edits,
        candidates: list[Candidate],
        first: Trial,
        cases: list[Trial],
        versions: list[Function],
        reserve: float,
    ) -> tuple[list[int], list[int]]:
        """The edits that pass every case, one a line; and those that pass the `first` one's check and upset none."""
        whole: list[int] = []
        leads: list[int] = []
        needed = [case for case in cases if case is not first and (case.right or case.check is first.check)]
        rest = [case for case in cases if case is not first and case not in needed]
        fuel, best = self.attempts.fuel_for(first), len(versions)
        for index, candidate in enumerate(candidates):
            if self.attempts.left <= reserve or (whole and candidate.rank > candidates[whole[0]].rank + 1):
                break
            tried, known_line = (*edits, index), any(candidates[other].lines == candidate.lines for other in whole)
            if (tried, cases.index(first)) in self.failed or tried in self.attempts.fatal or (known_line and not best):
                continue
            answer = self.attempts.answer(tried, fuel, first)
            alive = self.attempts.agreeing(answer, [first], versions)
            answer.perform = self.attempts.answer(tried, FULL_FUEL).perform
            if not (alive := self.attempts.agreeing(answer, needed, alive)):
                self.failed.add((tried, cases.index(first)))
            elif not (alive := self.attempts.agreeing(answer, rest, alive)):
                leads.append(index)
            elif (place := versions.index(alive[0])) <= best and self.attempts.holds_afresh(answer, alive):
                reserve = reserve if whole else max(self.attempts.left - RIVALS, 0)
                whole, best = [index] if place < best else whole if known_line else [*whole, index], place
        return whole, leads

    def _with_edit(
        self, edits: Edits, indices: list[int], candidates: list[Candidate], before: Verdict
    ) -> Verdict | None:
        """The verdict if the first of these edits mends one fault, and all that is left can be explained too."""
        tried, chosen = (*edits, indices[0]), candidates[indices[0]]
        try:
            after = examine(
                self.exercise,
                self.seed,
                self.attempts.answer(tried, FULL_FUEL, strict=False).perform,
                self.attempts.loaded.explain,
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

        def cost(loss: Loss) -> float:
            most = SHARES[loss.size] * self.exercise.points if loss.explained else self.exercise.points
            return min(max(map(worth.__getitem__, loss.checks)), most)

        # The dearest is charged, or mending the cheaper of two known mistakes would lower the mark.
        loss = max(mended, key=lambda loss: (loss.explained, cost(loss)))
        alike = [candidates[index] for index in indices if candidates[index].kind == chosen.kind][:MAX_LINES]
        lines = crashes.lines_at(sorted({line for each in alike for line in each.lines}), self.attempts.loaded.code)
        failure = replace(loss.failure, lines=lines, edit=chosen.kind)
        if chosen.kind == "global" or sum(each.explained for each in mended) > 1:
            failure = replace(failure, mistake="", hint="")  # it only behaved like those mistakes
        checks = (
            loss.checks if failure.mistake else (max(filter(cured.__contains__, loss.checks), key=worth.__getitem__),)
        )
        # Two edits of one line mend one fault.
        others = [other for other in rest.losses if not lines or other.failure.lines != lines]
        one = Loss(failure, checks, "minor" if loss.size == "minor" else "slip", explained=True)
        return dataclasses.replace(before, losses=(one, *others), mistakes=rest.mistakes, slips=rest.slips)
