"""Ranks pairs of submissions by how much of their uncommon work is alike. It never changes a grade.

Work is cut into overlapping runs of characters, once names, comments and layout are gone. The runs of the starter
code are left out, and so are those that much of the class has. The rest weigh more the rarer they are.
"""

import builtins
import hashlib
import keyword
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from grader.gradebook import store
from grader.gradebook.standing import Standing
from grader.gradebook.term import Term

CODE_RUN, PROSE_RUN = 25, 50  # the shortest likeness that counts, in characters once names and spaces are gone
MAX_LENGTH = 50_000  # of one student's work
MIN_WEIGHT = 150  # less uncommon work than this says too little, even if all of it is alike
MIN_SHARE = 0.3
MAX_PAIRS = 100

# A group's name stands for what it matches. A string need not end, so that broken code is read in one pass too.
# Pygments would give the same tokens, and take most of the command's time.
CODE = re.compile(
    r"""(?P<gap>\s+|\#.*)
    |(?P<S>[bfr]{0,2}(?:(?P<quote>"{3}|'{3})(?s:.*?)(?:(?P=quote)|\Z)|"(?:\\.|[^"\n])*"?|'(?:\\.|[^'\n])*'?))
    |(?P<V>[^\W\d]\w*)|\d\w*|.""",
    re.VERBOSE,
)
WORD = re.compile(r"[^\W_]+")
RESERVED = {*keyword.kwlist, *dir(builtins), "self"}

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

    given = {mark for text in starter for mark in _marks(text, True)}
    works = {standing.student: work for standing in standings if (work := work_of(standing))}
    students, size = list(works), len(works)
    if size < 2:
        return []
    marks = [
        np.fromiter({mark for part in work.values() for mark in _marks(*part)} - given, np.int64)
        for work in works.values()
    ]
    every, columns, counts = np.unique(np.concatenate(marks), return_inverse=True, return_counts=True)
    uncommon = counts <= max(2, min(size // 3, max(5, size // 10)))
    weights = uncommon / (1 + np.log(np.maximum(counts - 1, 1)))
    rows = np.repeat(range(size), [len(own) for own in marks])
    matrix = csr_array((np.sqrt(weights)[columns], (rows, columns)), shape=(size, len(every)))
    matrix.eliminate_zeros()
    product = matrix @ matrix.T
    totals, overlap = product.diagonal(), triu(product, k=1, format="coo")
    # Of the one who has less, so that padding a copy hides nothing.
    shares = overlap.data / np.maximum(np.minimum(totals[overlap.row], totals[overlap.col]), MIN_WEIGHT)
    pairs = []
    for number in np.lexsort((overlap.col, overlap.row, -overlap.data.round(), -shares.round(2)))[:MAX_PAIRS]:
        if shares[number] >= MIN_SHARE:
            one, other = overlap.row[number], overlap.col[number]
            both = set(every[np.intersect1d(matrix[[one]].indices, matrix[[other]].indices)].tolist())
            left, right = (_spans(works[students[side]], both) for side in (one, other))
            names = students[one], students[other]
            pairs.append(Pair(names, round(float(shares[number]), 2), tuple(left | right), (left, right)))
    return pairs


def _tokens(text: str, is_code: bool) -> list[tuple[str, Span]]:
    """What is compared of each word or symbol, and where it is."""
    return [
        (token.lastgroup if token.lastgroup and token[0] not in RESERVED else token[0].lower(), token.span())
        for token in (CODE if is_code else WORD).finditer(text)
        if token.lastgroup != "gap"
    ]


def _marks(text: str, is_code: bool) -> list[int]:
    """A hash of the run that starts at each character."""
    plain, run = "".join([symbol for symbol, _ in _tokens(text, is_code)]), CODE_RUN if is_code else PROSE_RUN
    return [hash(plain[start : start + run]) for start in range(len(plain) - run + 1)]


def _spans(work: dict[str, tuple[str, bool]], shared: set[int]) -> dict[str, list[Span]]:
    """For each part that has any, the stretches of its text that those runs cover."""
    spans: dict[str, list[Span]] = {}
    for name, (text, is_code) in work.items():
        places = [span for symbol, span in _tokens(text, is_code) for _ in symbol]
        for at in (at for at, mark in enumerate(_marks(text, is_code)) if mark in shared):
            found, start = spans.setdefault(name, []), places[at][0]
            if found and start <= found[-1][1]:
                start = found.pop()[0]
            found.append((start, places[at + (CODE_RUN if is_code else PROSE_RUN) - 1][1]))
    return spans
