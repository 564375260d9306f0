"""One run of `grade`: find what is new or changed, grade it, and bring the outputs up to date."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import filelock

from grader.course.assignment import Assignment, built_in, titles
from grader.errors import UserError
from grader.feedback import files
from grader.gradebook.store import FILE, Gradebook
from grader.gradebook.workers import Graded, Job, grade_all
from grader.intake.discover import discover
from grader.results import Result


@dataclass(frozen=True)
class Run:
    results: list[Result]  # everyone in the gradebook
    graded: int
    ignored: list[str]  # loose files that are not notebooks
    outdated: list[str]  # students whose grade is from older checks, and who were not in this run
    absent: list[str]  # students who keep an earlier grade, as this run had no notebook of theirs


def run(
    assignment: Assignment,
    paths: Sequence[Path],
    out: Path,
    jobs: int,
    confined: bool = True,
    progress: Callable[[Iterator[Graded], int], Iterable[Graded]] = lambda results, total: results,
) -> Run:
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        if path.resolve() == out.resolve():
            raise UserError("--out must not be the folder of submissions itself.")
    checks = assignment.fingerprint()
    job = Job(assignment.folder, (assignment.folder.parent, built_in(), out, *paths), confined)
    with _opened(out, assignment.name) as book:
        settled, known = book.settled(), book.handed_in()
        submissions, ignored = discover(paths, titles(assignment.folder), out, known)
        if not submissions:
            raise UserError(f"There are no notebooks in {', '.join(map(str, paths))}.")
        # An empty folder does not take away a mark.
        submissions = [s for s in submissions if s.notebooks or s.student not in known]
        due = [s for s in submissions if s.student not in settled or settled[s.student] != (s.fingerprint(), checks)]
        try:
            with contextlib.closing(grade_all(assignment, job, due, jobs)) as graded:
                for result, fingerprint in progress(graded, len(due)):
                    files.withdraw(out, result.student)
                    book.add(result, fingerprint, checks)
                    files.publish(out, result)
        finally:
            # Also after Ctrl-C, and for whatever a killed run recorded but did not write out.
            results = list(book.results())
            files.complete(out, results, [task.name for task in assignment.tasks])
        outdated = [student for student, (_, version) in book.settled().items() if version != checks]
    return Run(results, len(due), ignored, outdated, sorted(known - {s.student for s in submissions}))


@contextlib.contextmanager
def _opened(out: Path, assignment: str) -> Iterator[Gradebook]:
    out.mkdir(parents=True, exist_ok=True)
    try:
        with (
            filelock.FileLock(out / ".lock", timeout=2),
            contextlib.closing(Gradebook(out, assignment)) as book,
        ):
            yield book
    except filelock.Timeout:
        raise UserError(f"Another rlgrade is grading into {out}. Wait for it to finish.") from None
    except sqlite3.DatabaseError as error:
        raise UserError(f"Cannot use {out / FILE}: {error}. What it already held is unchanged.") from None
