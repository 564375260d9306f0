"""The same grading on a Dask cluster. Submissions and results travel in the tasks, so no disk is shared.

Each worker, now or later, is vetted when it joins. One that passes is given a resource named after the
course's fingerprint, and tasks ask for that resource: so no task reaches a worker that was refused, and
each worker process runs one at a time.
"""

import asyncio
import contextlib
import functools
import itertools
import os
import sys
import uuid
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import distributed

from grader.course.assignment import Assignment, built_in, load, solutions
from grader.errors import UserError
from grader.gradebook import trainers, workers
from grader.gradebook.trainers import Waiting
from grader.gradebook.workers import Graded, Job
from grader.intake.copies import Kept, KeptFile, in_memory
from grader.intake.discover import MAX_CANDIDATES, Submission
from grader.intake.helpers import sources
from grader.intake.notebook import Unreadable
from grader.processes import cores

AHEAD = 3  # tasks sent for each worker
AHEAD_BYTES = 100 << 20
GPU = "GPU"  # the resource that a worker declares


class Vetting(distributed.WorkerPlugin):  # type: ignore[misc]
    def __init__(self, assignment: str, fingerprint: str) -> None:
        self.name, self.assignment, self.fingerprint = f"rlgrade-{uuid.uuid4().hex}", assignment, fingerprint
        self.refusal: str | None = None

    async def setup(self, worker: Any) -> None:
        self.refusal = await asyncio.to_thread(self._refusal)
        if not self.refusal:
            await worker.set_resources(**{self.fingerprint: 1})

    def _refusal(self) -> str:
        try:
            job = _own_job(self.assignment, self.fingerprint)
            assignment = load(job.folder)
            if assignment.fingerprint() != self.fingerprint:
                return "it has another version of the course or of rlgrade"
            workers.use(job, assignment)
            workers.sandbox_for(job)
        except Exception as error:
            return str(error).partition("\n")[0]
        return ""


class Cluster:
    def __init__(self, client: Any, assignment: Assignment, device: str) -> None:
        self.client, self.assignment, self.device = client, assignment, device
        self.vetting, self.told = Vetting(assignment.name, assignment.fingerprint()), set[str]()
        client.register_plugin(self.vetting)

    def grade(self, submissions: Sequence[Submission]) -> Generator[Graded]:
        def lost(submission: Submission, cause: str) -> Graded:
            return workers.error(self.assignment, submission, cause), ""

        yield from self._run(_grade, ((_packed(submission),) for submission in submissions), {}, lost)

    def train(self, queue: Sequence[Waiting]) -> Generator[Graded]:
        def lost(submission: Submission, result: Any, fingerprint: str, device: str, cause: str) -> Graded:
            return trainers.not_trained((submission, result, fingerprint), cause)

        tasks = ((_packed(submission), *rest, self.device) for submission, *rest in queue)
        yield from self._run(_train, tasks, {GPU: 1}, lost)

    def admitted(self, needs: dict[str, int]) -> int:
        """How many workers can take such a task. Says once why each of the others was refused."""
        present = self.client.scheduler_info(n_workers=-1)["workers"]
        fit = {address for address, worker in present.items() if self.vetting.fingerprint in worker["resources"]}
        if unfit := [address for address in present if address not in fit | self.told]:
            for address, why in self.client.run(_refusal, self.vetting.name, workers=unfit, on_error="ignore").items():
                if why:
                    self.told.add(address)
                    print(f"The worker {address} is refused: {why.rstrip('.')}.", file=sys.stderr)
        if present and self.told >= present.keys():
            raise UserError("Every worker was refused. Each needs this rlgrade, this course and a working sandbox.")
        return sum(all(name in present[address]["resources"] for name in needs) for address in fit)

    def _run(
        self, task: Callable[..., Graded], every: Iterator[Any], needs: dict[str, int], lost: Callable[..., Graded]
    ) -> Iterator[Graded]:
        names, resources = (self.assignment.name, self.vetting.fingerprint), needs | {self.vetting.fingerprint: 1}
        submit = functools.partial(self.client.submit, task, *names, resources=resources, pure=False)
        running, said = dict[Any, Any](), False
        while True:
            if not (count := self.admitted(needs)):
                if needs:
                    return  # with no GPU, those parts stay pending
                if not said:
                    print("Waiting for a worker.", file=sys.stderr)
                said = True
            for args in itertools.islice(every, max(AHEAD * count + 1 - len(running), 0)):
                running[submit(*args)] = args
                if sum(len(file.content) for held, *_ in running.values() for file in held.notebooks) > AHEAD_BYTES:
                    break
            if not running:
                return
            try:
                distributed.wait(list(running), timeout=2, return_when="FIRST_COMPLETED")
            except TimeoutError:
                # Dask does not look again at a task that had no worker, when one gains the resource.
                placed = {key for keys in self.client.processing().values() for key in keys}
                running = {f if f.key in placed or f.done() or not count else submit(*a): a for f, a in running.items()}
            for future in [future for future in running if future.done()]:
                args = running.pop(future)
                try:
                    yield future.result()
                except Exception as error:  # Dask has already tried it on other workers
                    yield lost(*args, f"{type(error).__name__}: {error}")


@contextlib.contextmanager
def connected(address: str, assignment: Assignment, device: str) -> Iterator[Cluster]:
    try:
        client = distributed.Client(address)
    except (OSError, TypeError, ValueError) as error:
        raise UserError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        cluster = Cluster(client, assignment, device)
        try:
            cluster.admitted({})  # a refusal then comes before anything is entered in the gradebook
            yield cluster
        finally:
            with contextlib.suppress(Exception):
                client.unregister_worker_plugin(cluster.vetting.name)


def _packed(submission: Submission) -> Submission:
    """With its files' contents in it. The hash comes first: if a file changes meanwhile, the next run sees it."""
    fingerprint, files = submission.fingerprint(), []
    for number, file in enumerate(submission.notebooks):
        try:
            content = zlib.compress(file.read() if number < MAX_CANDIDATES else b"", 0)
            files.append(KeptFile(file.parts, Path(), content=content))
        except Unreadable as error:
            files.append(KeptFile(file.parts, Path(), problem=str(error)))
    helpers = in_memory(submission.student, sources(submission.helpers))
    return Kept(submission.student, tuple(files), submission.others, helpers=helpers, original=fingerprint)


def _own_job(assignment: str, fingerprint: str) -> Job:
    """On a worker, whose course is the built-in one or that of RLGRADE_COURSE."""
    course = solutions(Path(given) if (given := os.environ.get("RLGRADE_COURSE")) else None)
    return Job(course / assignment, (course, built_in()), confined=True, version=fingerprint)


def _refusal(plugin: str, dask_worker: Any) -> str | None:
    return dask_worker.plugins[plugin].refusal if plugin in dask_worker.plugins else None


def _grade(assignment: str, fingerprint: str, submission: Submission) -> Graded:
    return workers.grade_one(_own_job(assignment, fingerprint), submission)


def _train(assignment: str, fingerprint: str, *args: Any) -> Graded:
    """A GPU worker has one GPU: the first that it can see."""
    submission, result, own, device = args
    if not (devices := [device] if device else trainers.gpus()):
        return trainers.not_trained((submission, result, own), "a worker declares a GPU, and has none")
    return trainers.train(_own_job(assignment, fingerprint), (submission, result, own), devices[0], cores())
