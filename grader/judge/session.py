"""Grades the exercises of one notebook. No points are ever lost except in a guest of that exercise's own."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from grader.course.blame import blaming
from grader.course.exercise import Exercise
from grader.intake.records import Lost, Program, Reading
from grader.judge import crashes
from grader.judge.lending import Lender
from grader.judge.verdict import judge, passes
from grader.results import Excerpt, ExerciseResult
from grader.sandbox.host import Guest, Sandbox, Stopped
from grader.sandbox.protocol import Call, Execute, Forget, Outcome, Preload, Raised, Returned, Settle

MAX_FATAL_STATEMENTS = 8
AS_WRITTEN = "A name that this answer uses is given another meaning further down. It was marked with the earlier one."
WHOLE = "This answer needs set-up that it does not name, so all your top-level code was run first."
LENT = "Marked with a correct {} in place of yours, so that a mistake there is not charged twice."


class Undefined(Stopped):
    """The statements have run, and none of them defined the answer."""


class Assignment(Protocol):
    """What a session needs of an assignment. The public checks in a kit have it too."""

    @property
    def folder(self) -> Path: ...

    @property
    def seed(self) -> int | str: ...

    @property
    def exercises(self) -> Mapping[str, Exercise]: ...


class Session:
    def __init__(self, assignment: Assignment, reading: Reading, sandbox: Sandbox) -> None:
        self.assignment, self.reading, self.sandbox = assignment, reading, sandbox
        self.fatal: set[int] = set()  # top-level statements that ended a guest
        self.failed: dict[int, str] = {}  # those, and the ones that raised: what happened
        self.skipped = reading.skipped

    def grade(self, only: str | None = None) -> dict[str, ExerciseResult]:
        exercises = self.assignment.exercises
        wanted = [only] if only else [name for name, exercise in exercises.items() if exercise.points]
        right = Session(self.assignment, self.reading, self.sandbox)._plainly_right(wanted) if not only else {}
        results = {name: right.get(name) or self.grade_one(exercises[name]) for name in wanted}
        programs = dict(self.reading.programs)

        def wrong() -> list[str]:
            return [name for name in exercises if name not in results or results[name].status != "passed"]

        def worth_retrying() -> list[str]:
            return [name for name in wrong() if name in results and name in programs]

        def retry(name: str, program: Program, borrowed: list[str], note: str) -> bool:
            failed = dict(self.failed)
            again = self.grade_one(exercises[name], program, borrowed)
            if (again.score or 0) <= (results[name].score or 0):
                self.failed = failed
                return False
            results[name], programs[name] = replace(again, message=f"{again.message}\n\n{note}"), program
            return True

        for name in worth_retrying():
            if name in self.reading.as_written:
                retry(name, self.reading.as_written[name], [], AS_WRITTEN)
            # Some set-up, such as making a folder, leaves no trace in the names that the answer reads.
            whole = replace(programs[name], statements=sorted({*programs[name].statements, *self.reading.own}))
            if crashes.RAISED in results[name].message and whole != programs[name] and retry(name, whole, [], WHOLE):
                self.skipped = ""
        for name in worth_retrying():
            if helpers := [
                h for h in wrong() if exercises[h].lent and self._needs(name, h) and not self._needs(h, name)
            ]:
                retry(name, programs[name], helpers, LENT.format(" and ".join(helpers)))
        return results

    def _plainly_right(self, names: list[str]) -> dict[str, ExerciseResult]:
        """Most answers are right, and a guest costs as much as a check, so they all first try in one.

        One answer could upset another there. So whatever fails, in any way, is left for `grade_one`.
        """
        right = {}
        with contextlib.suppress(Exception), self.sandbox.guest(that_read=self.reading) as guest, guest.hurried():
            for name in filter(self.reading.programs.__contains__, names):
                program, exercise = self.reading.programs[name], self.assignment.exercises[name]
                self.failed.clear()
                guest.ask(Forget())
                if not self._load(guest, program.statements):
                    break
                guest.ask(Settle(program.uses, []))
                if not self.failed and (result := passes(exercise, self.assignment.seed, guest.ask)):
                    right[name] = replace(result, code=self._code(program))
        return right

    def notes(self) -> list[str]:
        own = [report for number, report in sorted(self.failed.items()) if not self.reading.statements[number].supplied]
        failures = [f"{report}\nGrading went on without that statement." for report in own[:MAX_FATAL_STATEMENTS]]
        return [*failures, *self.reading.notes, self.skipped]

    def _needs(self, name: str, other: str) -> bool:
        return name in self.reading.programs and other in self.reading.programs[name].uses

    def _lost(self) -> dict[str, Lost]:
        lost = dict(self.reading.lost)
        for number, report in self.failed.items():
            statement = self.reading.statements[number]
            lost |= {name: Lost(f"`{name}` was not defined. {report}", statement.source) for name in statement.binds}
        return lost

    def grade_one(
        self, exercise: Exercise, program: Program | None = None, borrowed: Sequence[str] = ()
    ) -> ExerciseResult:
        if not (program := program or self.reading.programs.get(exercise.name)):
            return self._unanswered(exercise)
        try:
            with self.running(exercise, program, borrowed) as grade:
                result = grade(self.assignment.seed)
        except Undefined:
            return self._unanswered(exercise)
        except Stopped as stop:
            message = f"Your code {str(stop).rstrip('. ')}."
            result = ExerciseResult(exercise.name, "failed", message, 0, exercise.points)
            result = replace(result, attention="the sandbox stopped it")
        if "ModuleNotFoundError" in result.message:
            result = replace(result, attention="it needs a library that is not installed")
        code, lost = self._code(program), self._lost().get(exercise.name)
        if lost and result.status != "passed" and all(lost.source.cell >= part.cell for part in code):
            result = replace(result, message=f"{result.message}\n\nAn earlier definition was marked. {lost.reason}")
        return replace(result, code=code)

    def _unanswered(self, exercise: Exercise) -> ExerciseResult:
        name = exercise.name
        blank = ExerciseResult(name, "blank", f"Not answered: `{name}` is still the stub.", 0, exercise.points)
        if lost := self._lost().get(name):
            return replace(blank, status="failed", message=lost.reason, code=(lost.source,), attention="it cannot run")
        if name in self.reading.names:
            return blank
        message = f"Not answered: the notebook does not define `{name}`. Answers are found by that name."
        return replace(blank, message=message, attention="no function has that name")

    @contextlib.contextmanager
    def running(
        self, exercise: Exercise, program: Program, borrowed: Sequence[str] = ()
    ) -> Iterator[Callable[[int | str], ExerciseResult]]:
        """Loads the answer into a guest, and gives a function that judges it under a course seed."""
        with self._loaded(program, borrowed) as guest, blaming(self.assignment.folder):
            lender = Lender(guest, {helper: self.assignment.exercises[helper] for helper in borrowed})
            explain = partial(crashes.explain, code=self._code(program), lost=self._lost())
            yield lambda seed: judge(exercise, seed, partial(self._call, guest, lender), explain)

    def _code(self, program: Program) -> tuple[Excerpt, ...]:
        statements = [self.reading.statements[number] for number in program.statements]
        return tuple(dict.fromkeys(statement.source for statement in statements if not statement.supplied))

    @contextlib.contextmanager
    def _loaded(self, program: Program, borrowed: Sequence[str]) -> Iterator[Guest]:
        """A guest that has run the program. A statement that ends it is left out, and a new guest starts."""
        while len(self.fatal.intersection(program.statements)) < MAX_FATAL_STATEMENTS:
            with self.sandbox.guest() as guest:
                if self._load(guest, [number for number in program.statements if number not in self.fatal]):
                    guest.ask(Settle(program.uses, list(borrowed)))
                    yield guest
                    return
        raise Stopped(f"depends on {MAX_FATAL_STATEMENTS} top-level statements that each hang or crash")

    def _load(self, guest: Guest, waiting: list[int]) -> bool:
        statements = self.reading.statements
        guest.ask(Preload(sorted({module for number in waiting for module in statements[number].imports})))
        last_bound: dict[str, int] = {}
        for _ in range(5):
            # Cells may be out of order, so a statement that missed a name gets another turn.
            again = []
            for number in waiting:
                statement = statements[number]
                if any(last_bound.get(name, -1) > number for name in statement.binds):
                    continue
                place = f"The top-level statement at cell {statement.source.cell}, line {statement.source.line}"
                try:
                    outcome = guest.ask(Execute(statement.code))
                except Stopped as stop:
                    self.fatal.add(number)
                    self.failed[number] = f"{place} {stop}."
                    return False
                if isinstance(outcome, Returned):
                    self.failed.pop(number, None)
                    last_bound |= dict.fromkeys(statement.binds, number)
                    continue
                self.failed[number] = f"{place} raised {crashes.headline(outcome)}."
                again += [number] * (outcome.kind == "NameError")
            if len(again) in (0, len(waiting)):
                break
            waiting = again
        return True

    def _call(self, guest: Guest, lender: Lender, call: Call) -> Outcome:
        outcome: Outcome = guest.ask(call, lend=lender.lend)
        if isinstance(outcome, Raised) and outcome.kind == "NameError" and not outcome.frames:
            raise Undefined
        if isinstance(outcome, Raised) and (limit := crashes.limit_behind(outcome)):
            raise Stopped(self.sandbox.limits.told(limit))
        return outcome
