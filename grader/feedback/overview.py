"""The figures of the class at a glance, for the terminal and the review page alike."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from grader.gradebook.entries import Part, Sheet
from grader.gradebook.standing import Standing

BINS = 10


@dataclass(frozen=True)
class Spread:
    scores: list[int]
    bins: list[tuple[int, int, int]]  # the lowest and highest total of each, and how many students it has
    averages: str


@dataclass(frozen=True)
class Tally:
    part: Part
    statuses: Counter[str]
    mean: float | None

    @property
    def size(self) -> int:
        return self.statuses.total()


@dataclass(frozen=True)
class Mistake:
    exercise: str
    name: str
    hint: str
    students: list[Standing]


def spread(standings: Sequence[Standing], max_score: int) -> Spread:
    scores = [score for standing in standings if (score := standing.result.score) is not None]
    counts = Counter(min(score * BINS // max(max_score, 1), BINS - 1) for score in scores)
    starts = [-(-number * max_score // BINS) for number in range(BINS)]
    ends = [*(start - 1 for start in starts[1:]), max_score]
    bins = [(start, end, counts[number]) for number, (start, end) in enumerate(zip(starts, ends)) if start <= end]
    averages = f"mean {statistics.fmean(scores):.1f}, median {statistics.median(scores):g}" if scores else ""
    return Spread(scores, bins, averages)


def tallies(standings: Sequence[Standing], sheet: Sheet) -> list[Tally]:
    statuses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    scores = defaultdict(list)
    for standing in standings:
        for exercise in standing.result.exercises:
            statuses[exercise.name][exercise.status] += 1
            if exercise.score is not None:
                scores[exercise.name].append(exercise.score)
    return [
        Tally(p, statuses[p.name], statistics.fmean(scores[p.name]) if scores[p.name] else None) for p in sheet.parts
    ]


def mistakes(standings: Sequence[Standing], sheet: Sheet) -> list[Mistake]:
    made = defaultdict(list)
    for standing in standings:
        for exercise in standing.result.exercises:
            for name in exercise.mistakes:
                made[exercise.name, name].append(standing)
    hints = {(part.name, name): hint for part in sheet.parts for name, hint in part.hints.items()}
    return sorted((Mistake(*key, hints.get(key, ""), who) for key, who in made.items()), key=lambda m: -len(m.students))
