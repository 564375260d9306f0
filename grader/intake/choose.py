"""Picks the notebook to grade from a submission. pick.py does the work, and is shared with the student's kit."""

from grader.intake.discover import MAX_CANDIDATES, Submission
from grader.intake.helpers import sources
from grader.intake.notebook import Unreadable
from grader.intake.pick import Course, pick
from grader.intake.records import Outline, Reading
from grader.sandbox.host import Sandbox


def choose(submission: Submission, outline: Outline, course: Course, sandbox: Sandbox) -> tuple[Reading, str]:
    """The notebook to grade, and a note on any others. Raises Unreadable."""
    if (count := len(submission.notebooks)) > MAX_CANDIDATES:
        raise Unreadable(f"There are {count} notebooks, and the limit is {MAX_CANDIDATES}. Hand in one.")
    return pick(submission.notebooks, outline, course, sandbox, sources(submission.helpers))
