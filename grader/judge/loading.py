"""Runs the statements that an answer needs in a guest, and keeps track of those that fail."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from grader.course.exercise import Exercise
from grader.intake.records import Lost, Program, Reading
from grader.judge import crashes
from grader.judge.lending import Lender
from grader.results import Excerpt, Failure
from grader.sandbox.host import Guest, Sandbox, Stopped
from grader.sandbox.protocol import Call, Execute, Outcome, Preload, Raised, Returned, Rewrite, Settle

MAX_FATAL_STATEMENTS = 8


class Undefined(Stopped):
    """The statements have run, and none of them defined the answer."""


@dataclass(frozen=True)
class Loaded:
    """A guest that is ready for calls of an answer."""

    guest: Guest
    lender: Lender
    code: tuple[Excerpt, ...]
    lost: Mapping[str, Lost]

    def ask(self, request: object, kind: Any) -> Any:
        return self.guest.ask(request, kind, lend=self.lender.lend)

    def call(self, call: Call) -> Outcome:
        outcome: Outcome = self.ask(call, Outcome)
        if isinstance(outcome, Raised) and outcome.name == call.name and not outcome.frames:
            raise Undefined("set-up", "does not define the answer")
        if isinstance(outcome, Raised) and (limit := crashes.limit_behind(outcome)):
            raise Stopped.by(limit, self.guest.sandbox.limits)
        return outcome

    def explain(self, error: Raised) -> Failure:
        return crashes.explain(error, self.code, self.lost)


class Loader:
    def __init__(self, reading: Reading, sandbox: Sandbox, exercises: Mapping[str, Exercise]) -> None:
        self.reading, self.sandbox, self.exercises = reading, sandbox, exercises
        self.fatal: set[int] = set()  # top-level statements that ended a guest
        self.failed: dict[int, Lost] = {}  # those, and the ones that raised

    def code(self, program: Program) -> tuple[Excerpt, ...]:
        """The student's own part of the program."""
        statements = [self.reading.statements[number] for number in program.statements]
        return tuple(dict.fromkeys(statement.source for statement in statements if not statement.supplied))

    def lost(self) -> dict[str, Lost]:
        """Why each name that should have been defined is not. "*" stands for those of a star import."""
        lost = dict(self.reading.lost)
        for number, failure in self.failed.items():
            statement = self.reading.statements[number]
            for name in statement.binds:
                lost[name] = Lost(f"`{name}` was not defined. {failure.reason}", failure.source, failure.cause)
            if statement.imports and not statement.binds:
                lost["*"] = failure
        return lost

    @contextlib.contextmanager
    def loaded(
        self, name: str, program: Program, borrowed: Sequence[str] = (), editable: bool = False
    ) -> Iterator[Loaded]:
        """A new guest that has run the program. A statement that ends it is left out, and another guest starts."""
        while len(self.fatal.intersection(program.statements)) < MAX_FATAL_STATEMENTS:
            with self.sandbox.guest() as guest:
                if not self.run(guest, [number for number in program.statements if number not in self.fatal]):
                    continue
                guest.ask(Settle(program.uses, list(borrowed)))
                if editable or program.side_code != "run":
                    sources = {number: self.reading.statements[number].source for number in program.statements}
                    own = [number for number in sources if not self.reading.statements[number].supplied]
                    self._rewrite(guest, Rewrite(name, sources, own, list(self.exercises), program.side_code))
                lender = Lender(guest, {helper: self.exercises[helper] for helper in borrowed})
                yield Loaded(guest, lender, self.code(program), self.lost())
                return
        raise Stopped("set-up", f"depends on {MAX_FATAL_STATEMENTS} top-level statements that each hang or crash")

    def _rewrite(self, guest: Guest, request: Rewrite) -> None:
        with contextlib.suppress(Stopped):
            if isinstance(guest.ask(request), Returned):
                return
        raise Stopped("set-up", "is too long or too tangled to be run without its side code")

    def run(self, guest: Guest, waiting: list[int]) -> bool:
        """Runs these statements. Returns whether the guest is still there."""
        statements = self.reading.statements
        guest.ask(Preload(sorted({module for number in waiting for module in statements[number].imports})))
        last_bound: dict[tuple[str, str], int] = {}
        for _ in range(5):
            # Cells may be out of order, so a statement that missed a name gets another turn.
            again = []
            for number in waiting:
                statement = statements[number]
                binds = [(statement.module, name) for name in statement.binds]
                if any(last_bound.get(name, number) > number for name in binds):
                    continue
                place = f"The top-level statement at {statement.source.place}, line {statement.source.line}"
                try:
                    outcome = guest.ask(Execute(statement.code, statement.module, number))
                except Stopped as stop:
                    self.fatal.add(number)
                    self.failed[number] = Lost(f"{place} {stop}. {stop.advice}".strip(), statement.source)
                    return False
                if isinstance(outcome, Returned):
                    self.failed.pop(number, None)
                    last_bound |= dict.fromkeys(binds, number)
                    continue
                of_a_library = crashes.explain(outcome, lost=self.lost()).cause == "library"
                reason = f"{place} raised {crashes.headline(outcome)}."
                self.failed[number] = Lost(reason, statement.source, "library" if of_a_library else "undefined")
                if outcome.kind == "NameError":
                    again.append(number)
            if len(again) in (0, len(waiting)):
                break
            waiting = again
        return True
