"""Ranks pairs of submissions by how much of their uncommon work is alike. It never changes a grade.

copydetect makes the fingerprints, which ignore names, comments and layout. Those of the starter code
are left out, and so are those that much of the class has. The rest weigh more the rarer they are.
"""

import hashlib
import io
import math
import re
from collections import Counter
from collections.abc import Sequence
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from grader.gradebook import store
from grader.gradebook.standing import Standing
from grader.gradebook.term import Term

CODE_RUN, PROSE_RUN = 25, 50  # the shortest likeness that counts, in characters once names and spaces are gone
MAX_LENGTH = 50_000  # of one student's work
MIN_WEIGHT = 150  # less uncommon work than this says too little, even if all of it is alike
MIN_SHARE = 0.3
MAX_PAIRS = 100

Span = tuple[int, int]


class Pair(Struct, frozen=True):
    students: tuple[str, str]
    share: float
    parts: tuple[str, ...]
    spans: tuple[dict[str, list[Span]], dict[str, list[Span]]]  # for each student, what to highlight in each part


class Similarity(Struct, frozen=True):
    """Kept in the gradebook until another attempt counts."""

    basis: str = ""
    pairs: tuple[Pair, ...] = ()


def basis_of(standings: Sequence[Standing]) -> str:
    counted = sorted((s.student, s.attempt.submission, s.attempt.checks) for s in standings if s.attempt.id)
    return hashlib.sha256(repr(counted).encode()).hexdigest()


def work_of(standing: Standing) -> dict[str, tuple[str, bool]]:
    """For each part, the student's text and whether it is code. A helper is given with the first part that uses it."""
    work, seen, room = {}, set[object](), MAX_LENGTH
    for exercise in standing.attempt.result.exercises:
        text = exercise.written or "\n\n".join(excerpt.text for excerpt in exercise.code if excerpt not in seen)
        seen.update(exercise.code)
        if text := text[:room].strip("\n"):
            work[exercise.name] = text, not exercise.written
            room -= len(text)
    return work


def update(folder: Path) -> Similarity:
    with store.opened(folder) as book:
        term = Term(book)
        standings = term.standings()
        if (report := book.get(Similarity)).basis != (basis := basis_of(standings)):
            book.put(report := Similarity(basis, tuple(rank(standings, term.sheet.starter))))
        return report


def rank(standings: Sequence[Standing], starter: Sequence[str]) -> list[Pair]:
    import numpy as np
    from scipy.sparse import csr_array, triu

    given = {mark for text in starter for mark in _fingerprint(text, True).hashes}
    works = {standing.student: work for standing in standings if (work := work_of(standing))}
    students, size = list(works), len(works)
    marks = [{mark for part in work.values() for mark in _fingerprint(*part).hashes} - given for work in works.values()]
    counts = Counter(mark for own in marks for mark in own)
    common = max(2, min(size // 3, max(5, size // 10)))
    weights = {mark: 1 / (1 + math.log(max(count - 1, 1))) for mark, count in counts.items() if count <= common}
    shared = {mark: column for column, mark in enumerate(mark for mark in weights if counts[mark] > 1)}
    if not shared:
        return []
    cells = [(row, shared[mark], weights[mark]) for row, own in enumerate(marks) for mark in own if mark in shared]
    rows, columns, values = zip(*cells)
    matrix = csr_array((np.sqrt(values), (rows, columns)), shape=(size, len(shared)))
    overlap = triu(matrix @ matrix.T, k=1, format="coo")
    totals = np.array([sum(weights.get(mark, 0) for mark in own) for own in marks])
    # Of the one who has less, so that padding a copy hides nothing.
    shares = overlap.data / np.maximum(np.minimum(totals[overlap.row], totals[overlap.col]), MIN_WEIGHT)
    pairs = []
    for number in np.lexsort((overlap.col, overlap.row, -overlap.data.round(), -shares.round(2)))[:MAX_PAIRS]:
        if shares[number] >= MIN_SHARE:
            one, other = overlap.row[number], overlap.col[number]
            both = {mark for mark in marks[one] & marks[other] if mark in shared}
            left, right = (_spans(works[students[side]], both) for side in (one, other))
            names = students[one], students[other]
            pairs.append(Pair(names, round(float(shares[number]), 2), tuple(left | right), (left, right)))
    return pairs


@cache
def _fingerprint(text: str, is_code: bool) -> Any:
    from copydetect import CodeFingerprint

    if is_code:
        # The library miscounts its offsets at a class's name, so it is shown a function's of the same length.
        text = re.sub(r"(?m)^([ \t]*)class ", r"\1def   ", text)
        return CodeFingerprint("", CODE_RUN, 1, language="python", fp=io.StringIO(text))
    plain = "".join(letter.lower()[0] for letter in text if letter.isalnum())
    return CodeFingerprint("", PROSE_RUN, 1, filter=False, fp=io.StringIO(plain))


def _spans(work: dict[str, tuple[str, bool]], marks: set[int]) -> dict[str, list[Span]]:
    from copydetect import compare_files

    spans = {}
    for name, (text, is_code) in work.items():
        whole = _fingerprint(text, is_code)
        (part := copy(whole)).hashes = whole.hashes & marks
        if part.hashes:
            found = [(int(start), int(end)) for start, end in compare_files(whole, part)[2][0].T]
            places = [place for place, letter in enumerate(text) if letter.isalnum()]
            spans[name] = found if is_code else [(places[start], places[end - 1] + 1) for start, end in found]
    return spans
