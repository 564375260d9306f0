"""Gives the gradebook's late policy the deadlines of classroom.toml, and GitHub's times for the pushes."""

from msgspec.structs import replace

from grader.course.assignment import titles
from grader.gradebook import store
from grader.gradebook.entries import EXTENSION, TIME, Decision
from grader.gradebook.policy import Policy
from grader.gradebook.term import Term
from grader.intake.discover import discover
from grader.platforms.classroom import SETTINGS, Homework
from grader.platforms.collect import collected

MARKER = "the staff workflow"


def enter(work: Homework) -> None:
    """Only what is new to the gradebook, so that what staff have since decided in `review` stands."""
    rules = work.rules
    work.results.mkdir(parents=True, exist_ok=True)
    found, _ = discover([work.submissions], titles(work.folder), work.results)
    with store.opened(work.results, work.name) as book, book.writing():
        policy = book.get(Policy)
        # With no late window, a late submission is one that was collected before the deadline was moved back.
        counts = "latest" if rules.late_until else "on-time"
        terms = {"due": rules.deadline.isoformat(), "penalty": rules.penalty, "cap": rules.cap, "counts": counts}
        book.put(replace(policy, timezone=policy.timezone or "UTC", **terms))
        term, hashes = Term(book), {submission.student: submission.fingerprint() for submission in found}
        for row in collected(work).values():
            due = rules.due(row.student)
            for subject, submission, value, reason in (
                (TIME, hashes.get(row.student, ""), row.pushed_at, "From GitHub's log of pushes."),
                (EXTENSION, "", due.isoformat() if due > rules.deadline else "", f"From {SETTINGS}."),
            ):
                made = term.decisions[row.student].get(subject, ())
                ours = [d.value for d in made if d.marker == MARKER and d.submission == submission]
                if value != (ours[-1] if ours else ""):
                    book.decide(Decision(row.student, subject, submission, value=value, reason=reason, marker=MARKER))
