"""Gives the gradebook's late policy the deadlines of classroom.toml, and GitHub's times for the pushes."""

from msgspec.structs import replace

from grader.course.assignment import titles
from grader.gradebook import store, upgrade
from grader.gradebook.entries import BY_WORKFLOW, EXTENSION, TIME, Decision
from grader.gradebook.policy import Policy
from grader.gradebook.term import Term
from grader.intake.discover import discover
from grader.platforms.classroom import SETTINGS, Homework
from grader.platforms.collect import collected

REASONS = {TIME: "From GitHub's log of pushes.", EXTENSION: f"From {SETTINGS}."}


def enter(work: Homework) -> None:
    """Only what is new to the gradebook, so that what staff have since decided in `review` stands."""
    rules = work.rules
    work.results.mkdir(parents=True, exist_ok=True)
    found, _ = discover([work.submissions], titles(work.folder), work.results)
    with store.opened(work.results, work.name) as book, book.writing():
        policy = book.get(Policy)
        terms = {"due": rules.deadline.isoformat(), "penalty": rules.penalty, "cap": rules.cap, "counts": "latest"}
        book.put(replace(policy, timezone=policy.timezone or "UTC", **terms))
        term, rows = Term(book), collected(work).values()
        times = ((row, d) for row in rows for d in term.decisions[row.student].get(TIME, ()))
        same_push = {(d.student, d.submission) for row, d in times if d.value == row.pushed_at}
        hashes = {s.student: s.fingerprint() for s in upgrade.recognised(book, found, same_push)}
        for row in rows:
            made, due = term.decisions[row.student], rules.due(row.student)
            ours = {(s, d.submission): d.value for s in REASONS for d in made.get(s, ()) if d.marker == BY_WORKFLOW}
            # A later push that a new deadline has shut out loses its time, or it would still count as the latest.
            wanted = {key: "" for key, value in ours.items() if key[0] == TIME and value > row.pushed_at}
            wanted[TIME, hashes.get(row.student, "")] = row.pushed_at
            wanted[EXTENSION, ""] = due.isoformat() if due > rules.deadline else ""
            for key, value in wanted.items():
                if value != ours.get(key, ""):
                    book.decide(Decision(row.student, *key, value=value, reason=REASONS[key[0]], marker=BY_WORKFLOW))
