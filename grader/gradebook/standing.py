"""What one submission is worth, once the marks and the late policy are laid over the judge's result.

Every total in every view comes from here.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from msgspec.structs import replace

from grader.gradebook.entries import EXTENSION, TIME, TOTAL, Attempt, Decision, Handin
from grader.gradebook.policy import Lateness, Policy
from grader.intake.roster import Person
from grader.results import ExerciseResult, ExerciseStatus, Result

Decisions = Mapping[str, Sequence[Decision]]  # a student's, by subject, oldest first


@dataclass(frozen=True)
class Flag:
    """Something for staff to look at."""

    kind: str  # a key of feedback.attention.KINDS
    text: str
    holds: bool = False  # the grade is not final until it is settled


@dataclass
class Standing:
    result: Result
    attempt: Attempt  # with id 0 for a student who is only on the roster
    handin: Handin | None
    lateness: Lateness
    decisions: Decisions
    marks: dict[str, Decision]  # those in force
    stale: dict[str, Decision]  # those made on another submission; in force too if the answer is the same
    flags: list[Flag]
    person: Person | None = None
    others: list["Standing"] = field(default_factory=list)  # all the student's submissions, if there are several

    @property
    def student(self) -> str:
        return self.result.student

    @property
    def held(self) -> str:
        """Why the total cannot go to the LMS yet, if it cannot."""
        if self.result.score is None:
            return self.result.status
        if self.result.status == "pending":
            return f"{self.result.waiting} points are waiting"
        return next((flag.text for flag in self.flags if flag.holds), "")

    def version(self, subject: str) -> int:
        """Changes with each decision on the subject, so that a marker can tell what they have not seen."""
        return self.decisions[subject][-1].id if subject in self.decisions else 0


def answer_hash(exercise: ExerciseResult) -> str:
    """Empty if the result does not hold the answer, as that of a GPU part does not."""
    if not (exercise.written or exercise.code or exercise.status == "blank"):
        return ""
    answer = " ".join(exercise.written.split()), [excerpt.text for excerpt in exercise.code]
    return hashlib.sha256(repr(answer).encode()).hexdigest()[:16]


def is_unjudged(exercise: ExerciseResult) -> bool:
    """Code that the grader could not judge, as for want of a library. It waits for a marker or a regrade."""
    return exercise.score is None and not exercise.written and not exercise.trained


def value_of(decisions: Decisions, subject: str, submission: str | None = None) -> str:
    made = [d.value for d in decisions.get(subject, ()) if submission in (None, d.submission)]
    return made[-1] if made else ""


def weigh(attempt: Attempt, handin: Handin | None, decisions: Decisions, policy: Policy) -> Standing:
    result, submission = attempt.result, attempt.submission
    time, extension = value_of(decisions, TIME, submission), value_of(decisions, EXTENSION)
    lateness = policy.lateness(handin if result.status != "missing" else None, time, extension)
    standing = Standing(result, attempt, handin, lateness, decisions, {}, {}, [])
    if result.exercises and decisions:
        result = result.having(_marked(exercise, standing) for exercise in result.exercises)
    total = _in_force(standing, TOTAL, None) if TOTAL in decisions else None
    if total and total.score is not None:
        remark = f"Staff set the total to {total.score}. {total.comment}".strip()
        result = replace(result, status="graded", fixed=total.score, remark=remark)
        if total.automatic != attempt.result.raw:
            text = f"The total was set to {total.score}, and the automatic score has changed since."
            standing.flags.append(Flag("mark", text))
    elif result.status == "missing" and policy.missing == "zero":
        if not (extension and lateness.deadline and lateness.deadline > datetime.now(UTC)):
            result = replace(result, fixed=0)
    elif lateness.late is not False and (raw := result.raw) is not None:
        cost = policy.cost(lateness, result.max_score)
        if lateness.minutes is None:
            holds = cost is None or (policy.counts == "on-time" and lateness.late is None)
            late = "Canvas marks it late, but the" if handin and handin.origin.late else "The"
            standing.flags.append(Flag("time", f"{late} submission time is unknown.", holds))
        if cost is None:
            result = replace(result, remark="Any late penalty is still to be settled.")
        elif cost:
            when = f"{policy.shown(lateness.submitted)}, {lateness}" if lateness.submitted else "late"
            remark = f"Handed in {when}. The raw score is {raw}, and the late penalty is {min(cost, raw)}."
            result = replace(result, penalty=min(cost, raw), remark=remark)
    if total and total.score is None:
        result = replace(result, remark=f"{result.remark} {total.comment}".strip())
    standing.result = result
    return standing


def _in_force(standing: Standing, subject: str, exercise: ExerciseResult | None) -> Decision | None:
    """A mark holds for the submission that it was made on, and for the same answer in another."""
    made, submission = standing.decisions[subject], standing.attempt.submission
    answer = answer_hash(exercise) if exercise else ""
    fitting = [d for d in made if d.submission == submission or (answer and d.value == answer)]
    mark = (fitting or made)[-1]
    if mark.score is None and not mark.comment:
        return None
    if mark.submission != submission:
        standing.stale[subject] = mark
        what = f"{subject.lstrip(':')}: the {'comment' if mark.score is None else f'mark of {mark.score}'}"
        outcome = "The answer is the same, so it stands." if fitting else "It no longer counts."
        holds = not fitting and mark.score is not None
        standing.flags.append(Flag("stale", f"{what} was made on another submission. {outcome}", holds))
    if fitting:
        standing.marks[subject] = mark
    return mark if fitting else None


def _marked(exercise: ExerciseResult, standing: Standing) -> ExerciseResult:
    if exercise.name not in standing.decisions or not (mark := _in_force(standing, exercise.name, exercise)):
        return exercise
    if mark.score is None:
        return replace(exercise, comment=mark.comment)
    score = min(mark.score, exercise.max_score)
    if score < mark.score:
        text = f"{exercise.name}: the mark of {mark.score} is more than the {score} that it is now worth."
        standing.flags.append(Flag("mark", text, holds=True))
    elif mark.automatic != exercise.score and exercise.score not in (None, score):
        text = f"{exercise.name}: the mark of {score} stands, but the checks now give {exercise.score}."
        standing.flags.append(Flag("mark", text))
    status: ExerciseStatus = "passed" if score == exercise.max_score else "partial" if score else "failed"
    if exercise.score is None:
        message = "Marked by staff."
    elif score == exercise.score:
        message, status = exercise.message, exercise.status
    else:
        message = f"Staff changed this mark from {exercise.score} to {score}.\n\n{exercise.message}"
    return replace(exercise, score=score, status=status, message=message, comment=mark.comment, attention="")
