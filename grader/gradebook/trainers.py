"""Runs the GPU stage: finds who is waiting for it, and keeps every device busy."""

import os
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool

from grader.gradebook.store import Gradebook
from grader.gradebook.term import Term
from grader.gradebook.workers import Graded, Job, assignment_for, pool_of, sandbox_for
from grader.intake.choose import choose
from grader.intake.copies import restored
from grader.intake.discover import Submission
from grader.results import Result
from grader.sandbox.host import Sandbox, Unavailable
from grader.training.gate import failed, is_waiting

STRIKES = 2  # submissions in a row that a device may fail, before it gets no more
Waiting = tuple[Submission, Result, str]  # with the submission's fingerprint


def gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES would name each."""
    import torch

    count, visible = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else list(map(str, range(count)))


def waiting(term: Term, given: Mapping[tuple[str, str], Submission]) -> list[Waiting]:
    """Only the submission that counts gets GPU time. `given` has this run's, by student and fingerprint."""
    found = []
    for standing in term.standings():
        student, attempt = standing.student, standing.attempt
        if attempt.checks == term.sheet.checks and any(map(is_waiting, standing.result.exercises)):
            copy, key = term.book.copy(attempt.submission, student), (student, attempt.submission)
            if submission := given.get(key) or (copy and restored(*key, copy[0])):
                found.append((submission, term.book.with_figures(attempt.result, attempt.id), attempt.submission))
    return found


def with_earlier(book: Gradebook, result: Result) -> Result:
    """A regrade, or a new submission with the same parts, keeps the result of a training that was paid for."""
    if not any(map(is_waiting, result.exercises)):
        return result
    earlier = (exercise for old in book.history(result.student) for exercise in old.exercises)
    done = {exercise.trained: exercise for exercise in earlier if exercise.trained and not is_waiting(exercise)}
    return result.having([done.get(exercise.trained, exercise) for exercise in result.exercises])


def train_all(job: Job, queue: Sequence[Waiting], devices: Sequence[str], cores: int) -> Generator[Graded]:
    left, strikes, threads = list(reversed(queue)), [0] * len(devices), max(cores // len(devices), 1)
    while left and min(strikes) < STRIKES:
        running: dict[Future[Graded], tuple[int, Waiting]] = {}
        try:
            with pool_of(len(devices)) as pool:
                while True:
                    for slot in sorted({*range(len(devices))} - {slot for slot, _ in running.values()}):
                        if left and strikes[slot] < STRIKES:
                            item = left.pop()
                            running[pool.submit(train, job, item, devices[slot], threads)] = slot, item
                    if not running:
                        break
                    future = wait(running, return_when=FIRST_COMPLETED).done.pop()
                    result, fingerprint = future.result()
                    slot = running.pop(future)[0]
                    strikes[slot] = strikes[slot] + 1 if any(map(is_waiting, result.exercises)) else 0
                    yield result, fingerprint
        except BrokenProcessPool:
            for slot, item in running.values():
                strikes[slot] += 1
                yield not_trained(item, "its process was killed")


def train(job: Job, item: Waiting, device: str, threads: int) -> Graded:
    """Runs in a worker."""
    from grader.training.runs import LIMITS
    from grader.training.stage import Stage

    submission, result, fingerprint = item
    try:
        assignment, plain = assignment_for(job), sandbox_for(job)
        reading = choose(submission, assignment.outline, assignment.others, plain)[0]
        with Sandbox(job.secrets, job.confined, LIMITS, assignment.libraries, device=device) as wide:
            exercises = [
                Stage(assignment, e.name, plain, wide, threads).mark(reading, e) if is_waiting(e) else e
                for e in result.exercises
            ]
    except Unavailable:
        raise
    except Exception as error:
        return not_trained(item, f"{type(error).__name__}: {error}")
    return result.having(exercises), fingerprint


def not_trained(item: Waiting, cause: str) -> Graded:
    _, result, fingerprint = item
    return result.having([failed(e, cause) if is_waiting(e) else e for e in result.exercises]), fingerprint
