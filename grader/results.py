"""The record of one graded submission. The gradebook stores it and every view is made from it."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Status = Literal["graded", "pending", "unreadable", "missing", "error"]
ExerciseStatus = Literal["passed", "partial", "failed", "blank", "pending"]
Cause = Literal[
    "value",  # a wrong result
    "loop",  # a learner's episodes, or the shape of what it returns
    "policy",  # a learner's use of the policy
    "argument",  # an argument is changed in place
    "type",  # the right numbers, of a type that cannot be used
    "trivial",  # nothing is worked out from the arguments
    "crash",
    "limit",  # the sandbox stopped it
    "undefined",  # its definition cannot run
    "library",  # a library is missing, or of another version, so staff must mark it
]
EditKind = Literal["change", "insert", "global"]  # the last makes a global name follow the argument of that name
# gc=False: these hold no cycles, and the collector would otherwise double the time to read a large class.


class Excerpt(Struct, frozen=True, gc=False):
    """Lines from the student's notebook. Cells and lines count from 1."""

    cell: int
    line: int
    text: str
    label: str = ""  # for what has no position in the notebook: a helper file, or a cell that a kernel ran

    @property
    def place(self) -> str:
        return self.label or f"cell {self.cell}"


class Failure(Struct, frozen=True, gc=False, omit_defaults=True):
    """One fault of an answer. Logic reads these fields; wording.py makes the student's message from them."""

    cause: Cause
    title: str = ""  # of the checks that it costs
    cost: int = 0
    case: str = ""  # the call that shows it
    detail: str = ""  # what should have happened, and what did
    error: str = ""  # the type of the exception, or the name of the limit
    trace: tuple[Excerpt, ...] = ()  # the lines that an exception came through
    mistake: str = ""  # the name of the known mistake that behaves just so
    hint: str = ""
    lines: tuple[Excerpt, ...] = ()  # where one small edit mends it
    edit: EditKind | None = None


class CheckResult(Struct, frozen=True, gc=False):
    title: str
    passed: bool


class Figure(Struct, frozen=True):
    """A picture that the grader made."""

    caption: str
    media_type: str
    data: bytes


class ExerciseResult(Struct, frozen=True, gc=False):
    name: str
    status: ExerciseStatus
    message: str
    score: int | None  # None while it waits for a marker or, if it has `trained`, for a GPU
    max_score: int
    checks: tuple[CheckResult, ...] = ()
    mistakes: tuple[str, ...] = ()
    code: tuple[Excerpt, ...] = ()
    written: str = ""
    attention: str = ""  # why staff may want to look at it
    figures: tuple[Figure, ...] = ()
    comment: str = ""  # from a marker
    trained: str = ""  # a hash of what a GPU training used, so that a regrade can keep its result
    failures: tuple[Failure, ...] = ()  # results of version 0.3 and earlier have only the message
    notes: tuple[str, ...] = ()  # on how it was marked; they cost nothing

    @property
    def needs_a_library(self) -> bool:
        return any(failure.cause == "library" for failure in self.failures)


class Result(Struct, frozen=True, gc=False):
    student: str
    assignment: str
    status: Status
    message: str
    max_score: int
    exercises: tuple[ExerciseResult, ...] = ()
    attention: str = ""
    # The judge leaves the rest alone. gradebook/standing.py fills them in from what staff have decided.
    name: str = ""
    penalty: int = 0
    fixed: int | None = None  # a total that replaces the sum
    remark: str = ""  # tells the student how the total came about

    def having(self, exercises: Iterable[ExerciseResult]) -> "Result":
        """With these exercises, and the status that follows from them."""
        every = tuple(exercises)
        return replace(self, exercises=every, status="pending" if any(e.score is None for e in every) else "graded")

    @property
    def raw(self) -> int | None:
        """The points earned so far, or None if nothing could be marked."""
        return sum(exercise.score or 0 for exercise in self.exercises) if self.exercises else None

    @property
    def score(self) -> int | None:
        """The total that every view shows."""
        if self.fixed is not None:
            return self.fixed
        return None if (raw := self.raw) is None else raw - self.penalty

    @property
    def waiting(self) -> int:
        """The points that wait for a marker."""
        return sum(e.max_score for e in self.exercises if e.score is None) if self.fixed is None else 0
