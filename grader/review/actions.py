"""What the forms record. A refusal changes nothing, and the page keeps what was typed."""

import contextlib
import sqlite3

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from grader.errors import UserError
from grader.feedback import files
from grader.gradebook import deciding
from grader.gradebook.policy import Policy
from grader.gradebook.standing import Standing
from grader.gradebook.term import Term
from grader.review import written
from grader.review.desk import book, desk, marker, standing_of, term, who

routes = Blueprint("actions", __name__)


@routes.app_errorhandler(UserError)
@routes.app_errorhandler(OSError)
@routes.app_errorhandler(sqlite3.Error)
def refused(error: Exception) -> ResponseReturnValue:
    status = 409 if isinstance(error, deciding.Conflict) else 400 if isinstance(error, UserError) else 500
    return str(error), status, {"Content-Type": "text/plain; charset=utf-8"}


@routes.post("/marks")
def marks() -> ResponseReturnValue:
    """For one student, or for a group. Each is given as `version submission student`, as the marker saw them."""
    form, subject = request.form, request.form["subject"]
    if not (members := form.getlist("seen")):
        raise UserError("Tick at least one student.")
    points, comment, reason = (form.get(name, "") for name in ("points", "comment", "reason"))
    if "group" in form and comment.strip():
        reason = f"Marked with a group of {len(members)}."
    elif "group" in form and points.strip():
        raise UserError("Add a comment that says why the mark changes.")
    with book().writing():
        standings = [_as_seen(member, subject, named=len(members) > 1) for member in members]
        for standing in standings:
            deciding.mark(term(), standing, subject, points, comment, reason, marker())
        after = Term(book())
        standings = [after.standing(standing.student) for standing in standings]
    desk().refresh_soon()
    with contextlib.suppress(OSError), files.lock(book().folder):
        for standing in standings:
            files.hand_out(book(), standing)
    return written.answer_state(standings[0], subject) or {}


@routes.post("/settle")
def settle() -> ResponseReturnValue:
    form, subject = request.form, request.form["subject"]
    with book().writing():
        standing = _as_seen(form["seen"], subject)
        deciding.settle(term(), standing, subject, form.get("value", ""), form.get("reason", ""), marker())
    files.refresh(book())
    return {}


@routes.post("/policy")
def policy() -> ResponseReturnValue:
    with book().writing():
        if request.form["was"] != repr(term().policy):
            raise deciding.Conflict("The policy has been changed since this was shown. Reload the page.")
        book().put(term().policy.changed(**{name: request.form.get(name) for name in Policy.__struct_fields__}))
    files.refresh(book())
    return {}


@routes.post("/here")
def here() -> ResponseReturnValue:
    others = desk().others(request.form["tab"], request.form["question"], request.form["student"])
    return {"others": others, "edition": desk().edition()}


def _as_seen(seen: str, subject: str, named: bool = False) -> Standing:
    version, _, rest = seen.partition(" ")
    submission, _, student = rest.partition(" ")
    standing = standing_of(student)
    try:
        deciding.check_unchanged(standing, subject, submission, version)
    except deciding.Conflict as conflict:
        raise deciding.Conflict(f"{who(standing)}: " * named + str(conflict)) from None
    return standing
