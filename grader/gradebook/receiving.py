"""Enters what a run was given, before any of it is graded: the assignment, the roster, and each submission."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures.process import BrokenProcessPool

from grader.course.assignment import Assignment, built_in
from grader.gradebook.entries import PICK, Handin, Part, Sheet, now
from grader.gradebook.standing import is_unjudged, value_of
from grader.gradebook.store import Gradebook
from grader.gradebook.term import Term
from grader.gradebook.workers import pool_of
from grader.intake.copies import copy_of, restored
from grader.intake.discover import Submission

AT_A_TIME = 32  # copies in memory


def sheet_of(assignment: Assignment, checks: str) -> Sheet:
    cells, parts = assignment.master.cells, []
    for task in assignment.tasks:
        if task.anchors:
            prompt, model = (
                next(cell.source.removeprefix(start).strip() for cell in cells if cell.source.startswith(start))
                for start in task.anchors
            )
            parts.append(Part(task.name, task.points, prompt, model))
        else:
            mistakes = assignment.exercises[task.name].mistakes if task.name in assignment.exercises else []
            parts.append(Part(task.name, task.points, hints={mistake.name: mistake.hint for mistake in mistakes}))
    starter = tuple(cell.released for cell in cells if cell.kind == "code" and "staff" not in cell.tags)
    course = assignment.folder.parent
    return Sheet(assignment.name, checks, tuple(parts), starter, "" if course == built_in() else str(course))


def receive(book: Gradebook, submissions: Sequence[Submission], jobs: int) -> dict[str, str]:
    """Notes the submissions that are new, and keeps a copy of each. Returns every student's hash."""
    hashes = {submission.student: submission.fingerprint() for submission in submissions}
    # For each source apart: the LMS's unchanged file must not displace one that has since come by email.
    last = {(handin.student, handin.origin.lms): (handin.submission, handin.origin) for handin in book.handins()}
    book.receive(
        Handin(s.student, hashes[s.student], now(), s.origin)
        for s in submissions
        if last.get((s.student, s.origin.lms)) != (hashes[s.student], s.origin)
    )
    kept, aliases = book.kept(), book.aliases()
    by_files = {aliases.get((s.student, hashes[s.student]), hashes[s.student]): s for s in submissions}
    waiting = [(fingerprint, s) for fingerprint, s in by_files.items() if fingerprint not in kept]
    size = AT_A_TIME
    while waiting:
        try:
            with pool_of(min(jobs, size, len(waiting))) as pool:
                while turn := waiting[:size]:
                    copies = list(pool.map(copy_of, [submission for _, submission in turn]))
                    with book.writing():
                        for (fingerprint, _), copy in zip(turn, copies):
                            if copy:
                                book.keep(fingerprint, *copy)
                    del waiting[:size]
        except BrokenProcessPool:
            # Go one at a time to find the file that is past the limits. It is graded, but has no copy.
            del waiting[: size == 1]
            size = 1 if size > 1 else AT_A_TIME
    return hashes


def outdated(term: Term, given: dict[str, str] | None = None) -> list[list[Submission]]:
    """The kept submissions that could count and lack a grade by today's checks, in rounds of one a student.

    With `given`, only the other submissions of those students. Without it, which is a regrade, also those with code
    that could not be judged: what was missing may have been installed since.
    """
    attempts = {(a.result.student, a.submission): a for a in term.book.attempts()}
    theirs: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for handin in term.book.handins():
        theirs[handin.student].pop(handin.submission, None)
        theirs[handin.student][handin.submission] = None
    rounds: defaultdict[int, list[Submission]] = defaultdict(list)
    for student, hashes in theirs.items():
        if student in term.dropped or (given is not None and student not in given):
            continue
        wanted = list(hashes)
        if len(wanted) > 1 and term.policy.counts == "latest":
            counted = term.standing(student).attempt.submission
            # What counts now is about to be replaced, unless it was picked or the newcomer is an old download.
            stays = (student, wanted[-1]) in attempts or value_of(term.decisions[student], PICK)
            wanted = [one for one in wanted if one == wanted[-1] or (one == counted and stays)]
        for turn, one in enumerate(reversed(wanted)):
            attempt = attempts.get((student, one))
            current = attempt and attempt.checks == term.sheet.checks and attempt.result.status != "error"
            if given is None and attempt and any(map(is_unjudged, attempt.result.exercises)):
                current = False
            if not current and one != (given or {}).get(student) and (copy := term.book.copy(one, student)):
                rounds[turn].append(restored(student, one, copy[0]))
    return [rounds[turn] for turn in sorted(rounds, reverse=True)]
