"""What the marking page goes through: the written questions, their rubrics, and each student's answer."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from grader.gradebook.entries import Part, Sheet
from grader.gradebook.standing import Standing

POINTS = re.compile(r"\s*\((\d+)\s+points?\)[.,;]?")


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
