"""What a finding gives when the answer and a version of the solution differ."""

from dataclasses import dataclass

from grader.course.declare import Finding, Function
from grader.results import Cause
from grader.sandbox.protocol import Raised


@dataclass(frozen=True)
class Fault:
    detail: str = ""  # it follows `case` in a sentence
    case: str = ""
    cause: Cause = "value"
    error: Raised | None = None
    near: bool = False  # the numbers are wrong, but not by much


def resolved(found: object) -> Fault:
    """A finding may also give plain words, or a function that gives either, for words that are costly to make."""
    while callable(found):
        found = found()
    return found if isinstance(found, Fault) else Fault(str(found))


def fits(find: Finding, version: Function) -> bool:
    try:
        return not find(version)
    except Exception:  # a wrong version may well crash on someone else's experience
        return False
