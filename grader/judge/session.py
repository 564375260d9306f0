"""Grades the exercises of one notebook. No points are ever lost except in a guest of that exercise's own.

An answer that fails is given the benefit of each doubt in turn: its side code is left out, it gets the earlier meaning
of a name, it gets all the notebook's set-up, and it is lent a right helper. The best try counts. If a fault in that one
is still unexplained, repair.py looks for its line.
"""

import contextlib
import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from grader import wording
from grader.course.blame import blaming
from grader.course.exercise import Exercise
from grader.intake.records import Program, Reading, SideCode
from grader.judge import crashes, marks, remarks
from grader.judge.answer import PUBLIC, Afresh
from grader.judge.loading import MAX_FATAL_STATEMENTS, Loaded, Loader, Undefined
from grader.judge.repair import Search
from grader.judge.verdict import Verdict, examine, passes
from grader.results import ExerciseResult, Failure
from grader.sandbox.host import Sandbox, Stopped
from grader.sandbox.protocol import Forget, LeftOut, Settle, Skipped

SIDE_CODE_LIMITS = ("cpu", "total_cpu", "idle", "output", "files", "memory", "threads", "open_files", "processes")
MENDABLE_LIMITS = ("cpu", "output", "memory", "endless")  # those that a slip in a loop can pass


class Assignment(Protocol):
    """What a session needs of an assignment. The public checks in a kit have it too."""

    @property
    def folder(self) -> Path: ...

    @property
    def seed(self) -> int | str: ...

    @property
    def exercises(self) -> Mapping[str, Exercise]: ...


@dataclass(frozen=True)
class Try:
    """One way of running an answer, and how it did."""

    exercise: Exercise
    program: Program
    borrowed: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    verdict: Verdict = dataclasses.field(default_factory=Verdict)
    left_out: tuple[LeftOut, ...] = ()
    passed: str = ""  # the limit that it went over before its side code was dropped
    undefined: bool = False

    @property
    def score(self) -> int:
        return marks.score(self.exercise, self.verdict)

    @property
    def limit(self) -> str:
        """The one that stopped it, if any did."""
        return next((loss.failure.error for loss in self.verdict.losses if loss.failure.cause == "limit"), "")


class Session:
    def __init__(self, assignment: Assignment, reading: Reading, sandbox: Sandbox) -> None:
        self.assignment, self.reading, self.sandbox = assignment, reading, sandbox
        self.loader = Loader(reading, sandbox, assignment.exercises)
        self.skipped = reading.skipped

    def grade(self, only: str | None = None) -> dict[str, ExerciseResult]:
        exercises, programs = self.assignment.exercises, self.reading.programs
        wanted = [only] if only else [name for name, exercise in exercises.items() if exercise.points]
        answered = [name for name in wanted if name in programs]
        tries = {} if only else self._plainly_right(answered)
        tries |= {name: self._best(exercises[name]) for name in answered if name not in tries}
        wrong = [name for name in exercises if name not in tries or not tries[name].verdict.right]
        for name in filter(wrong.__contains__, answered):
            helpers = [h for h in wrong if exercises[h].lent and self._needs(name, h) and not self._needs(h, name)]
            if helpers:
                note = remarks.LENT.format(" and ".join(helpers))
                lent = self._tried(
                    dataclasses.replace(tries[name], borrowed=tuple(helpers), notes=(*tries[name].notes, note))
                )
                if lent.score >= tries[name].score and lent.verdict != tries[name].verdict:
                    tries[name] = lent
            tries[name] = self._mended(tries[name], [other for other in exercises if other not in wrong])
        return {
            name: self._result(tries[name]) if name in tries else self._unanswered(exercises[name]) for name in wanted
        }

    def is_right(self, exercise: Exercise, program: Program) -> bool:
        """Whether the answer passes when it is run just so."""
        return self._examined(Try(exercise, program)).verdict.right

    def notes(self) -> list[str]:
        """On the notebook as a whole."""
        own = [
            lost for number, lost in sorted(self.loader.failed.items()) if not self.reading.statements[number].supplied
        ]
        failures = [f"{lost.reason}\nGrading went on without that statement." for lost in own[:MAX_FATAL_STATEMENTS]]
        return [*failures, *self.reading.notes, self.skipped]

    def _plainly_right(self, names: list[str]) -> dict[str, Try]:
        """Most answers are right, and a guest costs as much as a check, so they all first try in one.

        One answer could upset another there. So whatever fails, in any way, is left for a guest of its own.
        """
        right, loader = {}, Loader(self.reading, self.sandbox, self.assignment.exercises)
        with contextlib.suppress(Exception), self.sandbox.guest(that_read=self.reading) as guest, guest.hurried():
            for name in names:
                program, exercise = self.reading.programs[name], self.assignment.exercises[name]
                loader.failed.clear()
                guest.ask(Forget())
                if not loader.run(guest, program.statements):
                    break
                guest.ask(Settle(program.uses, []))
                if not (loader.failed or program.trivial) and passes(exercise, self.assignment.seed, guest.ask):
                    right[name] = Try(exercise, program)
        return right

    def _best(self, exercise: Exercise) -> Try:
        def better(best: Try, program: Program, note: str) -> Try:
            failed = dict(self.loader.failed)
            other = self._tried(Try(exercise, program, notes=(note,)))
            if other.score > best.score:
                return other
            self.loader.failed = failed
            return best

        best = self._tried(Try(exercise, self.reading.programs[exercise.name]))
        if not best.verdict.right and exercise.name in self.reading.as_written:
            best = better(best, self.reading.as_written[exercise.name], remarks.AS_WRITTEN)
        # Some set-up, such as making a folder, leaves no trace in the names that the answer reads.
        whole = replace(best.program, statements=sorted({*best.program.statements, *self.reading.own}), side_code="run")
        if best.verdict.raised and not best.verdict.right and whole.statements != best.program.statements:
            best, before = better(best, whole, remarks.WHOLE), best
            self.skipped = self.skipped if best is before else ""
        return best

    def _tried(self, plan: Try) -> Try:
        """As it stands or, if side code makes it fail, without that."""

        def with_side_code(way: SideCode) -> Try:
            return dataclasses.replace(plan, program=replace(plan.program, side_code=way))

        best = last = self._examined(plan)
        if best.verdict.raised and not best.verdict.right and plan.program.side_code == "run":
            last = self._examined(with_side_code("guard"))
            if last.score >= best.score and (last.left_out or last.limit in MENDABLE_LIMITS):
                best = last
        if last.limit in SIDE_CODE_LIMITS and plan.program.side_code != "drop":
            dropped = self._examined(with_side_code("drop"), unless_unchanged=last)
            if dropped.score >= best.score and not dropped.limit:
                best = dataclasses.replace(dropped, passed=last.limit)
        return best

    def _examined(self, plan: Try, unless_unchanged: Try | None = None) -> Try:
        exercise, program, left_out = plan.exercise, plan.program, list[LeftOut]()
        try:
            with self.loader.loaded(exercise.name, program, plan.borrowed) as loaded, blaming(self.assignment.folder):
                if unless_unchanged and not loaded.ask(Skipped(), list[LeftOut]):
                    return unless_unchanged
                verdict = self._verdict(exercise, program, loaded)
                if program.side_code != "run":
                    left_out = loaded.ask(Skipped(), list[LeftOut])
        except Undefined:
            return dataclasses.replace(plan, verdict=Verdict.nothing(exercise, Failure("undefined")), undefined=True)
        except Stopped as stop:
            verdict = Verdict.nothing(exercise, crashes.explain_stop(stop))
        return dataclasses.replace(plan, verdict=verdict, left_out=tuple(left_out), undefined=False)

    def _verdict(self, exercise: Exercise, program: Program, loaded: Loaded) -> Verdict:
        verdict = examine(exercise, self.assignment.seed, loaded.call, loaded.explain)
        # What looks like a constant may be the work of a library that is missing. A TypeError is no sign of that.
        missing = any(loss.failure.cause == "library" and loss.failure.error != "TypeError" for loss in verdict.losses)
        if not program.trivial or missing:
            return verdict
        # An exercise could ask for a constant. Results that were copied from feedback fail on other cases.
        if not verdict.losses and (
            self.assignment.seed == PUBLIC or passes(exercise, Afresh(self.assignment.seed), loaded.call)
        ):
            return verdict
        shown = verdict.losses[0].failure if verdict.losses else Failure("trivial")
        if shown.cause != "crash":
            shown = replace(shown, cause="trivial", hint=f"{shown.hint}\n{remarks.TRIVIAL}".strip())
        return Verdict.nothing(exercise, shown)

    def _mended(self, best: Try, right: list[str]) -> Try:
        """With the lines of its faults, if they are not known mistakes. The exercises in `right` are left alone."""
        exercise, verdict, program = best.exercise, best.verdict, best.program
        causes = {loss.failure.cause for loss in verdict.losses}
        if (
            not causes
            or program.trivial
            or causes & {"undefined", "library"}
            or best.limit not in ("", *MENDABLE_LIMITS)
        ):
            return best
        max_rank = math.inf
        if verdict.explained and all(loss.size != "major" for loss in verdict.losses):
            # A helper that reads a global `gamma` can behave just like a known mistake. That edit has rank 0.
            # So can one common slip behave like two known mistakes.
            if len(verdict.losses) == 1 and exercise.parameters.isdisjoint(program.uses):
                return best
            max_rank = 0 if len(verdict.losses) == 1 else 2
        others = {*right, *best.borrowed}
        spared = [number for number in program.statements if others.intersection(self.reading.statements[number].binds)]
        load = partial(self.loader.loaded, exercise.name, program, best.borrowed, editable=True)
        with blaming(self.assignment.folder):
            mended = Search(exercise, self.assignment.seed, spared, max_rank).mend(verdict, load)
        return dataclasses.replace(best, verdict=mended)

    def _result(self, best: Try) -> ExerciseResult:
        if best.undefined:
            return self._unanswered(best.exercise)
        name, code = best.exercise.name, self.loader.code(best.program)
        notes = [*remarks.on_side_code(best.left_out, code, self.sandbox.limits, best.passed), *best.notes]
        attention = "the sandbox stopped it" if best.limit else ""
        if older := remarks.on_older_numpy(best.program):
            notes, attention = [*notes, older], attention or "it was written for an older NumPy"
        verdict, lost = best.verdict, self.loader.lost().get(name)
        if not verdict.right and lost and all(lost.source.cell >= part.cell for part in code):
            notes.append(f"An earlier definition was marked. {lost.reason}")
            attention = "its last definition cannot run, so an earlier one was marked"
            if lost.cause == "library":
                verdict = Verdict.nothing(best.exercise, Failure("library", detail=lost.reason))
        elif not verdict.right and name in self.reading.repeated:
            notes.append(remarks.REPEATED.format(name, "; ".join(self.reading.repeated[name])))
        result = marks.result(best.exercise, verdict, notes)
        if best.program.earnest and self.assignment.seed != PUBLIC:
            result = marks.held(result, verdict)
        return replace(result, code=code, attention=result.attention or attention)

    def _unanswered(self, exercise: Exercise) -> ExerciseResult:
        name, lost = exercise.name, self.loader.lost().get(exercise.name)
        blank = ExerciseResult(name, "blank", f"Not answered: `{name}` is still the stub.", 0, exercise.points)
        if lost and lost.cause == "library":
            unjudged = Verdict.nothing(exercise, Failure("library", detail=lost.reason))
            return replace(marks.result(exercise, unjudged), code=(lost.source,))
        if lost and lost.cause == "undefined":
            failures = (Failure("undefined", cost=exercise.points, detail=lost.reason),)
            failed = replace(blank, status="failed", message=wording.message(failures), failures=failures)
            return replace(failed, code=(lost.source,), attention="it cannot run")
        if name in self.reading.names:
            return blank
        message = f"Not answered: the notebook does not define `{name}`. Answers are found by that name."
        return replace(blank, message=message, attention="no function has that name")

    def _needs(self, name: str, other: str) -> bool:
        return name in self.reading.programs and other in self.reading.programs[name].uses
