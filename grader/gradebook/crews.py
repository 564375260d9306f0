"""Who does a run's work: this machine, or a cluster."""

import contextlib
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from grader.course.assignment import Assignment
from grader.errors import NotInstalled, UserError
from grader.gradebook import trainers
from grader.gradebook.trainers import Waiting
from grader.gradebook.workers import Graded, Job, grade_all, use
from grader.intake.discover import Submission


@dataclass(frozen=True)
class Where:
    devices: tuple[str, ...] = ()  # for training; by default, every GPU
    scheduler: str = ""


class Crew(Protocol):
    def grade(self, submissions: Sequence[Submission]) -> Generator[Graded]: ...
    def train(self, queue: Sequence[Waiting]) -> Generator[Graded]: ...


@dataclass(frozen=True)
class Local:
    assignment: Assignment
    job: Job
    cores: int
    devices: tuple[str, ...]

    def grade(self, submissions: Sequence[Submission]) -> Generator[Graded]:
        return grade_all(self.assignment, self.job, submissions, self.cores)

    def train(self, queue: Sequence[Waiting]) -> Generator[Graded]:
        use(self.job, self.assignment)
        if devices := self.devices or trainers.gpus():
            yield from trainers.train_all(self.job, queue, devices, self.cores)


@contextlib.contextmanager
def crew_for(assignment: Assignment, job: Job, cores: int, where: Where) -> Iterator[Crew]:
    if not where.scheduler:
        yield Local(assignment, job, cores, where.devices)
        return
    if not job.confined or {*where.devices} - {"cpu"}:
        raise UserError("A cluster's workers always use the sandbox, and their own GPU: drop --no-sandbox or --device.")
    try:
        from grader.gradebook.cluster import connected
    except ModuleNotFoundError as error:
        if error.name != "distributed":
            raise
        raise NotInstalled("--scheduler needs rlgrade's extra `cluster`, as in: pip install '.[cluster]'") from None
    with connected(where.scheduler, assignment, "cpu" if where.devices else "") as cluster:
        yield cluster
