"""Checks a random choice by how often it picks each action, so that any source of randomness will do."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike

from grader.course.declare import Finding
from grader.judge.answer import Answer
from grader.judge.drivers import Driver
from grader.judge.values import against
from grader.judge.words import kind_of, legend, settings, show
from grader.sandbox.protocol import Call, Returned

# The most that one call of `frequencies` can fail a right answer. A thousand calls stay under one in a million.
RISK = 1e-9
THOROUGH = 4  # times the draws, where they are the evidence for a hint
EXACT = Returned()  # stands for the reference, whose chances are known and need no sample


def frequencies(
    answer: Answer,
    *,
    chances: ArrayLike,
    tied: Iterable[int] = (),
    floor: float = 0,
    draws: int = 1000,
    then: Sequence[Sequence[Any]] = (),
    classify: Callable[[Any], int | str] | None = None,
    labels: Sequence[str] = (),
    via: Driver | None = None,
    **args: Any,
) -> Finding:
    """The answer must return action a with probability chances[a], independently at each of `draws` calls.

    Any tie-break is right, so the `tied` actions are counted as one. Each must still come up with
    probability at least `floor`.

    With `then`, the answer makes a function. Two are made, and each is called with each of these
    argument lists. The k-th call follows chances[k], which start over when they run out.

    With `classify`, the result is something other than an action. That function gives the number of
    its outcome, for which `labels` has words, or else text that completes "should ...".

    With `via`, that driver gets the answer, `draws` and the arguments, and returns the list of results.
    """
    table = np.atleast_2d(np.asarray(chances, dtype=float))
    tied = [int(action) for action in tied]
    draws *= THOROUGH if answer.thorough else 1
    args = {**args, "draws": draws} if via else args
    call = answer.call(args, via, repeat=2 if then else draws, then=[list(more) for more in then])
    title = via.title(args) if via else f"{answer.name}({settings(args)})"
    return answer.put(Count(call, title, table, list(tied), float(floor), draws, classify, list(labels), legend(args)))


class Count(Struct, tag=True):
    """A case of `frequencies`, as data that a kit can hold."""

    call: Call
    title: str
    table: Any
    tied: list[int]
    floor: float
    draws: int
    classify: Any  # a function; in a kit, the source of a module that calls it `classify`
    labels: list[str]
    legend: str = ""  # what the functions among the arguments give

    def put_to(self, answer: Answer) -> Finding:
        then, names = self.call.then, {"classify": self.classify}
        if isinstance(self.classify, str):
            exec(self.classify, names)
        rows = np.arange(2 * len(then) or self.draws) // (2 if then else 1) % len(self.table)
        test = _Test(self.table, rows, self.tied, self.floor, then, names["classify"], self.labels)

        def difference(theirs: Returned, ours: Returned) -> str | None:
            return (fault := test.difference(theirs, ours)) and f"{fault} {self.legend}".strip()

        return against(answer, self.call, self.title, difference, EXACT)

    def shorter(self) -> Iterator["Count"]:
        """The same with fewer draws, which are enough to show a gross fault."""
        call = self.call
        for draws in (48, 240):
            if call.then and len(call.then) > draws:
                yield replace(self, call=replace(call, then=call.then[: draws // 2]))
            elif not (call.then or call.driver) and self.draws > 2 * draws:
                yield replace(self, call=replace(call, repeat=draws), draws=draws)


class _Test:
    def __init__(
        self,
        table: np.ndarray,
        rows: np.ndarray,
        tied: list[int],
        floor: float,
        then: list[list[Any]],
        classify: Callable[[Any], int | str] | None,
        labels: Sequence[str],
    ) -> None:
        self.table, self.rows, self.tied, self.floor, self.then = table, rows, tied, floor, then
        self.actions = table.shape[1]
        self.theirs: tuple[np.ndarray, list[str]] | None = None
        self.classify, self.labels = classify or self._action, labels
        self.groups = [[action] for action in range(self.actions) if action not in tied] + [tied] * bool(tied)
        self.member = np.array([[action in group for group in self.groups] for action in range(self.actions)])
        # The risk is shared among two tails for each group in each row, one for each tie, and two for repeats.
        self.bar = math.log(RISK / (2 * len(self.groups) * len(table) + len(tied) + 2))

    def difference(self, theirs: Returned, ours: Returned) -> str | None:
        """Compares with the exact chances or, for a known mistake, with a sample of what it picks."""
        if not isinstance(theirs.value, list) or len(theirs.value) != len(self.rows):
            return "gave no result."
        self.theirs = self.theirs or self._sorted(theirs.value)
        (picks, odd), (sample, our_odd) = self.theirs, self._sorted(ours.value or [])
        if our_odd:
            return None if {*odd} & {*our_odd} else "gives another sort of result."
        if odd:
            return f"should {odd[0]}."
        if ours is EXACT:
            return self._wrong_count(picks) or self._wrong_tie(picks) or self._pattern(picks)
        # Tied actions are counted as one, which would hide a mistake that shows only among them.
        only_ties = [self._wrong_tie(made) and not self._wrong_count(made) for made in (sample, picks)]
        if only_ties[0] and not only_ties[1]:
            return "treats ties otherwise."
        return None if self._alike(picks, sample) else "picks at other rates."

    def _sorted(self, results: list[Any]) -> tuple[np.ndarray, list[str]]:
        """The number of each result's outcome, and the words for those that have none."""
        if {*map(type, results)} == {int}:  # the usual case, in which few of them differ
            outcomes = [*map({result: self.classify(result) for result in {*results}}.__getitem__, results)]
        else:
            outcomes = [*map(self.classify, results)]
        odd = [outcome for outcome in dict.fromkeys(outcomes) if isinstance(outcome, str)]
        return np.array([] if odd else outcomes, dtype=int), odd

    def _alike(self, picks: np.ndarray, others: np.ndarray) -> bool:
        """A G-test of two samples. It only chooses a hint, and never decides whether an answer is right."""
        counts = np.array([self._counts(picks), self._counts(others)])
        pooled = np.broadcast_to(counts.mean(axis=0), counts.shape)
        g = 2 * (counts[counts > 0] * np.log(counts[counts > 0] / pooled[counts > 0])).sum()
        freedom = np.count_nonzero(pooled[0]) - len(self.table)
        # Laurent and Massart's bound: chi-squared passes this with probability under exp(-16).
        return bool(g <= freedom + 8 * math.sqrt(freedom) + 32)

    def _action(self, value: Any) -> int | str:
        if isinstance(value, int) and 0 <= value < self.actions:
            return value
        return f"return an action, an int from 0 to {self.actions - 1}; yours returns {kind_of(value)}"

    def _counts(self, picks: np.ndarray) -> np.ndarray:
        """How often each group was picked in each row."""
        counts = np.bincount(self.rows * self.actions + picks, minlength=self.table.size)
        grouped: np.ndarray = counts.reshape(self.table.shape) @ self.member
        return grouped

    def _wrong_count(self, picks: np.ndarray) -> str | None:
        counts, chances, sizes = self._counts(picks), self.table @ self.member, np.bincount(self.rows)
        surprises = {at: _surprise(counts[at], sizes[at[0]], chances[at]) for at in np.ndindex(counts.shape)}
        row, group = at = min(surprises, key=surprises.__getitem__)
        if surprises[at] >= self.bar:
            return None
        period = len(self.table)
        when = f"On calls {row}, {row + period}, {row + 2 * period}, ..." if period > 1 else "There"
        opening = (
            f"makes a function, and call {row} gives it {show(tuple(self.then[row]))}. {when} it " if self.then else ""
        )
        label = self.labels[group] if self.labels else f"pick action {' or '.join(map(str, self.groups[group]))}"
        fixed = len(set(picks.tolist())) == 1 and bool(chances.max() < 0.99)
        return (
            f"{opening}should {label} in {chances[at]:.1%} of calls; "
            f"yours did so {counts[at]} times in {sizes[row]} ({counts[at] / sizes[row]:.1%})."
            + " It did the same at every call: either nothing is random, or a generator is seeded each time."
            * fixed
        )

    def _wrong_tie(self, picks: np.ndarray) -> str | None:
        for action in self.tied:
            count = int((picks == action).sum())
            if count < self.floor * len(picks) and _surprise(count, len(picks), self.floor) < self.bar:
                return (
                    f"should pick action {action} in at least {self.floor:.1%} of calls; "
                    f"yours picked it {count} times in {len(picks)}."
                )
        return None

    def _pattern(self, picks: np.ndarray) -> str | None:
        if len(self.table) > 1:
            return None
        pairs = self.member.argmax(axis=1)[picks[: len(picks) // 2 * 2]].reshape(-1, 2)
        repeats, chance = (
            int((pairs[:, 0] == pairs[:, 1]).sum()),
            float(((self.table @ self.member) ** 2).sum()),
        )
        if _surprise(repeats, len(pairs), chance) >= self.bar:
            return None
        return (
            f"should draw afresh at each call, so that two calls in a row agree {chance:.1%} of the time; "
            f"yours agreed {repeats} times in {len(pairs)}."
        )


def _surprise(count: Any, draws: Any, chance: Any) -> float:
    """The log of Chernoff's bound on a binomial count lying this far from its mean, on that side."""
    seen = count / draws
    terms = ((seen, chance), (1 - seen, 1 - chance))
    return -float(draws) * math.fsum(part * math.log(part / max(whole, 1e-300)) for part, whole in terms if part > 0)
