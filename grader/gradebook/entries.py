"""What the gradebook holds besides the judge's results."""

from datetime import UTC, datetime

from msgspec import Struct, field

from grader.intake.downloads import Origin
from grader.results import Result

# The subjects of decisions, other than an exercise's name.
TOTAL, EXTENSION, TIME, PICK, PERSON, DROP = ":total", ":extension", ":time", ":pick", ":person", ":drop"
ALIAS = ":alias"  # no marker's: its value is the hash that the submission has with its helper files. See upgrade.py.
WAIVED = "waived"  # as an extension's value
# The markers of decisions that no person made. They are part of the format, and no person can go by them.
BY_TABLE, BY_WORKFLOW = "", "the staff workflow"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Attempt(Struct, frozen=True):
    """One grading of one submission. The result is without its figures."""

    id: int
    submission: str
    checks: str
    result: Result


class Handin(Struct, frozen=True):
    """A submission, as a run of `grade` found it."""

    student: str
    submission: str
    seen_at: str
    origin: Origin


class Decision(Struct, frozen=True):
    """Something that staff decided about a student. The newest on a subject stands; an empty one withdraws it."""

    student: str
    subject: str
    submission: str = ""  # the one that it was made on
    score: int | None = None
    value: str = ""  # for a mark, a hash of the answer
    automatic: int | None = None  # the judge's score at the time
    comment: str = ""  # for the student
    reason: str = ""  # for staff
    marker: str = ""
    made_at: str = field(default_factory=now)
    id: int = 0


class Change(Struct, frozen=True):
    """What a run did to a student's grade."""

    student: str
    run: str  # when it started
    before: str  # a total, or the status of what has none
    after: str
    why: tuple[str, ...]


class Part(Struct, frozen=True):
    """An exercise or, if it has a prompt, a written question."""

    name: str
    points: int
    prompt: str = ""
    model: str = ""
    hints: dict[str, str] = {}  # for each known mistake


class Sheet(Struct, frozen=True):
    """The assignment as it was last graded, so that the gradebook can be used without the course."""

    assignment: str = ""
    checks: str = ""
    parts: tuple[Part, ...] = ()
    starter: tuple[str, ...] = ()  # the released notebook's code cells
    course: str = ""  # its folder, unless it is the built-in one

    @property
    def max_score(self) -> int:
        return sum(part.points for part in self.parts)
