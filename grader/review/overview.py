"""The figures of the class at a glance, and the lists that marking goes through."""

import hashlib
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from grader.gradebook.entries import Part, Sheet
from grader.gradebook.standing import Standing

BINS = 10
POINTS = re.compile(r"\s*\((\d+)\s+points?\)[.,;]?")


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


def spread(standings: Sequence[Standing], max_score: int) -> dict[str, Any]:
    scores = [score for standing in standings if (score := standing.result.score) is not None]
    counts = Counter(min(score * BINS // max(max_score, 1), BINS - 1) for score in scores)
    starts = [-(-number * max_score // BINS) for number in range(BINS)]
    ends = [*(start - 1 for start in starts[1:]), max_score]
    return {
        "bins": [(start, end, counts[number]) for number, (start, end) in enumerate(zip(starts, ends)) if start <= end],
        "tallest": max(counts.values(), default=1),
        "mean": statistics.fmean(scores) if scores else None,
        "median": statistics.median(scores) if scores else None,
    }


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


def questions(standings: Sequence[Standing], sheet: Sheet) -> list[tuple[Part, int, int]]:
    """Each written question, how many answers it has, and how many of those wait."""
    waits: defaultdict[str, list[bool]] = defaultdict(list)
    for standing in standings:
        for exercise in standing.result.exercises:
            if exercise.written:
                waits[exercise.name].append(exercise.score is None)
    return [(p, len(waits[p.name]), sum(waits[p.name])) for p in sheet.parts if p.prompt or waits[p.name]]


def rubric(part: Part) -> list[tuple[str, int]]:
    """The model answer, cut at each `(2 points)`. Empty unless those add up to what the question is worth."""
    *pieces, rest = POINTS.split(part.model)
    items = [(text.strip() + ".", int(points)) for text, points in zip(pieces[::2], pieces[1::2])]
    if not items or sum(points for _, points in items) != part.points:
        return []
    return [*items[:-1], (f"{items[-1][0]} {rest.strip()}".strip(), items[-1][1])]


def alias(assignment: str, student: str) -> str:
    """What a student is called while names are hidden."""
    return "Student " + hashlib.sha256(f"{assignment}/{student}".encode()).hexdigest()[:5].upper()


def answer_state(standing: Standing, question: str) -> dict[str, Any] | None:
    """What the marking page knows of an answer, short of its text."""
    exercise = next((exercise for exercise in standing.result.exercises if exercise.name == question), None)
    if not exercise:
        return None
    mark, stale = standing.marks.get(question), standing.stale.get(question)
    note = ""
    if stale:
        given = f"{stale.marker} {'commented on' if stale.score is None else f'gave {stale.score} to'}"
        same = "This answer is the same: press Enter to confirm." if mark else f"It has changed. {stale.comment}"
        note = f"{given} the answer in another submission. {same}"
    return {
        "student": standing.student,
        "submission": standing.attempt.submission,
        "version": standing.version(question),
        "score": exercise.score,
        "comment": exercise.comment,
        "marker": mark.marker if mark else "",
        "blank": not exercise.written,
        "open": exercise.score is None or bool(stale),
        "note": note,
    }
