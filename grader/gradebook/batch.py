"""One run of `grade` or `regrade`: find what is new or changed, grade it, and bring the outputs up to date."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import filelock

from grader.course.assignment import Assignment, built_in, titles
from grader.errors import UserError
from grader.feedback import files
from grader.gradebook import changes, receiving, store, trainers, upgrade
from grader.gradebook.crews import Where, crew_for
from grader.gradebook.deciding import record_times
from grader.gradebook.entries import Change, Sheet, now
from grader.gradebook.standing import Standing
from grader.gradebook.term import Term
from grader.gradebook.workers import Graded, Job
from grader.intake.discover import discover
from grader.intake.roster import Roster
from grader.results import Result
from grader.sandbox.probe import require_sandbox
from grader.training.gate import is_waiting

PATIENCE = 2  # seconds for which to wait for the folder: a killed run's workers hold its lock until they notice
Progress = Callable[[Iterator[Graded], int, str], Iterable[Graded]]


@dataclass
class Run:
    standings: list[Standing] = field(default_factory=list)  # everyone in the class
    graded: int = 0
    trained: Counter[bool] = field(default_factory=Counter)  # by whether the training could be marked
    ignored: list[str] = field(default_factory=list)  # loose files that are not notebooks
    absent: list[str] = field(default_factory=list)  # students who keep a grade, as this run had no notebook of theirs
    strangers: list[str] = field(default_factory=list)  # rows of the table of times that match no submission
    dropped: list[str] = field(default_factory=list)  # students in this run whom staff have left out
    changes: list[Change] = field(default_factory=list)
    sheet: Sheet = field(default_factory=Sheet)
    started: str = field(default_factory=now)

    @property
    def results(self) -> list[Result]:
        """Without their figures."""
        return [standing.result for standing in self.standings]

    @property
    def outdated(self) -> list[str]:
        return [s.student for s in self.standings if any(flag.kind == "outdated" for flag in s.flags)]


def run(
    assignment: Assignment,
    paths: Sequence[Path],
    out: Path,
    jobs: int,
    confined: bool = True,
    progress: Progress = lambda results, total, doing: results,
    roster: Roster | None = None,
    times: Roster | None = None,
    where: Where = Where(),  # noqa: B008
) -> Run:
    """With no `paths`, it grades the gradebook's own copies again."""
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        if path.resolve() == out.resolve():
            raise UserError("--out must not be the folder of submissions itself.")
    if confined and not where.scheduler:
        require_sandbox()  # before anything is entered, so that a refusal changes nothing
    # The sandbox is told its secrets in one message, which a shell's `class/*` could overflow.
    hidden = paths if len(paths) < 500 else sorted({path.absolute().parent for path in paths})
    job, done = Job(assignment.folder, (assignment.folder.parent, built_in(), out, *hidden), confined), Run()
    with _locked(out), store.opened(out, assignment.name) as book, crew_for(assignment, job, jobs, where) as crew:
        known = book.handed_in()
        submissions, done.ignored = discover(paths, titles(assignment.folder), out, known)
        if paths and not submissions:
            raise UserError(f"There are no notebooks in {', '.join(map(str, paths))}.")
        # An empty folder does not take away a mark.
        submissions = upgrade.recognised(book, [s for s in submissions if s.notebooks or s.student not in known])
        checks, hashes = assignment.fingerprint(), receiving.receive(book, submissions, jobs)
        done.sheet = receiving.sheet_of(assignment, checks)
        with book.writing():
            book.put(done.sheet)
            if roster:
                book.put(roster)
            if table := times or roster:
                done.strangers = record_times(Term(book), table, hashes)
        term, settled = Term(book), book.settled()
        due = [s for s in submissions if settled.get(s.student) != (hashes[s.student], checks)]
        done.absent = sorted(known - hashes.keys() - term.dropped) if paths else []
        done.dropped = sorted(hashes.keys() & term.dropped)
        try:
            for turn in [*receiving.outdated(term, hashes if paths else None), due]:
                with contextlib.closing(crew.grade(turn)) as graded:
                    given = {submission.student: submission for submission in turn}
                    for result, fingerprint in progress(graded, len(turn), "Grading"):
                        result = trainers.with_earlier(book, result)
                        _record(term, done, result, fingerprint or given[result.student].fingerprint())
                        done.graded += 1
            if assignment.trainings:
                queue = trainers.waiting(Term(book), {(s.student, hashes[s.student]): s for s in submissions})
                with contextlib.closing(crew.train(queue)) as trained:
                    for result, fingerprint in progress(trained, len(queue), "Training"):
                        _record(term, done, result, fingerprint)
                        done.trained[all(not is_waiting(exercise) for exercise in result.exercises)] += 1
        finally:
            # Also after Ctrl-C, and for whatever a killed run recorded but did not write out.
            done.standings = files.refresh(book)
    return done


def _record(term: Term, done: Run, result: Result, fingerprint: str) -> None:
    book = term.book
    files.withdraw(book.folder, result.student)
    with book.writing():
        before = term.standing(result.student)
        book.add(result, fingerprint, term.sheet.checks)
        after = term.standing(result.student)
        if change := changes.between(before, after, done.started):
            book.note(change)
            done.changes.append(change)
    with files.lock(book.folder):
        files.hand_out(book, after)


@contextlib.contextmanager
def _locked(out: Path) -> Iterator[None]:
    out.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(out / ".lock", timeout=PATIENCE):
            yield
    except filelock.Timeout:
        raise UserError(f"Another rlgrade is grading into {out}. Wait for it to finish.") from None
