"""Grades submissions on several cores. Each worker is a judge with a sandbox of its own."""

import contextlib
import gc
import multiprocessing
import multiprocessing.util
import os
import sys
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cache
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path

from grader.course.assignment import Assignment, load
from grader.intake.discover import Submission
from grader.judge.submission import grade
from grader.processes import follow_parent
from grader.results import Result
from grader.sandbox.host import Sandbox, Unavailable

Graded = tuple[Result, str]  # with the fingerprint of what was graded


@dataclass(frozen=True)
class Job:
    folder: Path
    secrets: tuple[Path, ...]
    confined: bool
    version: str = ""  # keeps a worker that outlives a run from using what it loaded for another


_assignments: dict[Job, Assignment] = {}  # a forked worker finds its assignment already loaded


def grade_all(assignment: Assignment, job: Job, submissions: Sequence[Submission], workers: int) -> Generator[Graded]:
    """Yields results as they finish. The death of a worker costs only the time to grade its notebook again."""
    use(job, assignment)
    waiting = {submission.student: submission for submission in submissions}
    suspects = False
    while waiting:
        # After a death, go one at a time until the notebook that causes it, if any does, is found.
        size = 1 if suspects else min(workers, len(waiting))
        turn = list(waiting.values())[: workers + 1 if suspects else None]
        with pool_of(size) as pool:
            try:
                for future in as_completed([pool.submit(grade_one, job, submission) for submission in turn]):
                    result, fingerprint = future.result()
                    del waiting[result.student]
                    yield result, fingerprint
                suspects = False
            except BrokenProcessPool:
                if suspects:
                    culprit = waiting.pop(next(iter(waiting)))
                    yield error(assignment, culprit, "its grading process was killed"), ""
                suspects = not suspects


@contextlib.contextmanager
def pool_of(size: int) -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    with ProcessPoolExecutor(size, context, _start, (context.Value("i", 0), size)) as pool:
        try:
            yield pool
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.kill()
            raise


def _start(started: "Synchronized[int]", size: int) -> None:
    with started.get_lock():
        number = started.value = started.value + 1
    if sys.platform == "linux" and size <= len(cores := sorted(os.sched_getaffinity(0))):
        # A judge and its guest take turns hundreds of times a notebook, which is quickest on one core.
        os.sched_setaffinity(0, cores[number - 1 :: size])
    follow_parent()
    gc.freeze()  # as in the zygote
    gc.set_threshold(20_000)


@cache
def sandbox_for(job: Job) -> Sandbox:
    sandbox = Sandbox(job.secrets, job.confined, libraries=assignment_for(job).libraries)
    multiprocessing.util.Finalize(sandbox, sandbox.close, exitpriority=0)
    return sandbox


def use(job: Job, assignment: Assignment) -> None:
    _assignments[job] = assignment


def assignment_for(job: Job) -> Assignment:
    if job not in _assignments:
        use(job, load(job.folder))
    return _assignments[job]


def grade_one(job: Job, submission: Submission) -> Graded:
    assignment = assignment_for(job)
    for _ in range(2):
        try:
            # Taken first: if a file changes meanwhile, the next run sees that it differs.
            fingerprint = submission.fingerprint()
            return grade(assignment, submission, sandbox_for(job)), fingerprint
        except Unavailable:
            raise
        except Exception as fault:
            cause = f"{type(fault).__name__}: {fault}"
            with contextlib.suppress(Exception):
                sandbox_for(job).close()
            sandbox_for.cache_clear()
    return error(assignment, submission, cause), ""


def error(assignment: Assignment, submission: Submission, cause: str) -> Result:
    # The cause is for staff alone, because an error in a check could quote the reference.
    message = "The grader failed on this submission, which is not the student's fault. The next run tries again."
    return Result(submission.student, assignment.name, "error", message, assignment.max_score, attention=cause)
