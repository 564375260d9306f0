"""Turns an error that came through a course's own files into one that starts with file and line."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.errors import CourseError
from grader.sandbox.host import Stopped


@contextmanager
def blaming(assignment: Path, otherwise: str = "") -> Iterator[None]:
    """Names the innermost line of the course. An error that touched none gets `otherwise`, or is left as it is."""
    try:
        yield
    except (CourseError, Stopped):
        raise
    except Exception as error:
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        own = [f"{file}:{line}" for file, line in places if Path(file).parent.parent == assignment.parent]
        if not (own or otherwise):
            raise
        raise CourseError(f"{own[-1] if own else otherwise}: {type(error).__name__}: {error}") from error
