"""Records what staff decide, once it has been checked. Each function is for use within `Gradebook.writing`."""

import getpass
import re

from grader.errors import UserError
from grader.gradebook.entries import BY_TABLE, BY_WORKFLOW, DROP, EXTENSION, PERSON, PICK, TIME, TOTAL, Decision
from grader.gradebook.standing import Standing, answer_hash, is_unjudged
from grader.gradebook.term import Term
from grader.intake.dates import moment
from grader.intake.roster import Roster

MAX_TEXT = 10_000


class Conflict(UserError):
    """The grade has moved on since the marker saw it."""


def whoami() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "staff"


def check_unchanged(standing: Standing, subject: str, submission: str, version: str) -> None:
    if standing.attempt.submission != submission:
        raise Conflict("Another submission has come to count since this was shown.")
    if str(standing.version(subject)) != version:
        theirs = standing.decisions[subject][-1] if subject in standing.decisions else Decision("", "")
        what = "changed this" if theirs.score is None else f"gave this {theirs.score}"
        raise Conflict(f"{theirs.marker or 'Someone'} {what} in the meantime. {theirs.comment}".strip())


def mark(term: Term, standing: Standing, subject: str, points: str, comment: str, reason: str, marker: str) -> None:
    """For an exercise, or for the total. No points and no comment withdraws the mark."""
    result = standing.attempt.result
    exercise = next((exercise for exercise in result.exercises if exercise.name == subject), None)
    if not exercise and subject != TOTAL:
        raise UserError(f"This submission has no exercise called {subject}.")
    most, automatic = (exercise.max_score, exercise.score) if exercise else (result.max_score, result.raw)
    if points.strip() and not (re.fullmatch(r"[0-9]{1,6}", points.strip()) and int(points) <= most):
        raise UserError(f"Give a whole number of points, from 0 to {most}.")
    score = int(points) if points.strip() else None
    if score is not None and not (exercise and (exercise.written or is_unjudged(exercise))) and not reason.strip():
        raise UserError("An override needs a reason.")
    if max(len(comment), len(reason)) > MAX_TEXT:
        raise UserError(f"A comment or a reason can have {MAX_TEXT:,} characters at most.")
    answer, comment = answer_hash(exercise) if exercise else "", comment.replace("\r\n", "\n").strip()
    submission = standing.attempt.submission
    term.book.decide(
        Decision(standing.student, subject, submission, score, answer, automatic, comment, reason.strip(), marker)
    )


def settle(term: Term, standing: Standing, subject: str, text: str, reason: str, marker: str) -> None:
    """For an extension, a submission time, the submission that counts, the row of the roster, or dropping out."""
    if marker in (BY_TABLE, BY_WORKFLOW):
        raise UserError(f"A marker cannot be called {marker!r}. Give your own name.")
    text = text.strip()
    if subject == EXTENSION:
        text = term.policy.extension(text)
    elif subject == TIME:
        text = text and moment(text).isoformat()
    elif subject not in (PICK, PERSON, DROP):
        raise UserError(f"There is nothing called {subject} to decide.")
    elif subject == PICK and text not in ("", *(other.attempt.submission for other in standing.others)):
        raise UserError("The student has no such submission.")
    elif subject == PERSON and text not in ("", *(person.key for person in term.roster.people)):
        raise UserError(f"Nobody on the roster has the id {text!r}.")
    submission = standing.attempt.submission
    term.book.decide(Decision(standing.student, subject, submission, value=text, reason=reason.strip(), marker=marker))


def record_times(term: Term, table: Roster, submissions: dict[str, str]) -> list[str]:
    """Gives each of these submissions its student's time in the table. Returns the rows that match nobody."""
    people = term.matched(table)
    rows = {row.key.casefold(): row for row in table.people}
    for student, person in term.people.items():  # the table may use any id that the roster has
        for one in (person.number, person.login, person.email):
            if one.casefold() in rows:
                people.setdefault(student, rows[one.casefold()])
    for student, person in people.items():
        if student not in submissions or not person.submitted:
            continue
        earlier = [d for d in term.decisions[student].get(TIME, ()) if d.marker == BY_TABLE]
        if earlier and earlier[-1].value == person.submitted:
            # A table that is given again says nothing of a newer submission, and undoes no correction.
            *before, last = (d for d in earlier if d.submission == earlier[-1].submission)
            if not before or last.submission == submissions[student]:
                continue
            # Here, though, the table came ahead of the download, and its time replaced that of the older submission.
            term.book.decide(_from_table(student, last.submission, before[-1].value))
        term.book.decide(_from_table(student, submissions[student], person.submitted))
    used = set(people.values())
    return [person.key for person in table.people if person.submitted and person not in used]


def _from_table(student: str, submission: str, time: str) -> Decision:
    return Decision(student, TIME, submission, value=time, reason="From a table of times.", marker=BY_TABLE)
