"""Runs the public checks on a notebook, with the real grader's reader, guest and judge."""

import contextlib
import glob
import marshal
import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from grader import wording
from grader.course.exercise import Exercise
from grader.intake import helpers
from grader.intake.pick import Course, File, pick
from grader.judge.answer import PUBLIC
from grader.judge.session import Session
from grader.kit import CASES
from grader.kit.cases import Cases
from grader.results import ExerciseResult
from grader.sandbox import scratch
from grader.sandbox.host import Guest, Sandbox, Stopped
from grader.sandbox.limits import Limits
from grader.sandbox.protocol import Execute, Forget, Preload

CALLS = "It calls {}. If that fails its own check, mend it first: real grading does not charge twice for one mistake."
UNJUDGED = "The grader cannot judge this answer as it is, and would leave it to staff. Mend it if you can."
HAND_IN = "It uses {}. Hand that in with the notebook."
# An answer that picks a GPU if it can must find none, as in real grading. Windows takes an empty variable for unset.
NO_GPU = "import torch; torch.cuda.is_available = torch.backends.mps.is_available = lambda: False"


class OwnCode(Sandbox):
    """For students' checks of their own code. One guest serves until it has to be stopped, so imports are paid once."""

    def __init__(self, libraries: list[str], lesson: str) -> None:
        super().__init__([], confined=False, limits=Limits(total_cpu=math.inf, threads=1000))
        self.libraries = libraries
        self.imported = [*libraries, *re.findall(r"(?m)^(?:import|from) (\w+)", lesson)]

    @contextlib.contextmanager
    def guest(self, that_read: object = None) -> Iterator[Guest]:
        try:
            yield self._cleared()
        except BaseException:
            if self.last:
                self.last.end()  # it may be in the middle of a reply
            raise

    def close(self) -> None:
        with contextlib.suppress(PermissionError):  # Windows holds on to a folder until its last process is gone
            super().close()

    def _cleared(self) -> Guest:
        if (guest := self.last) and guest.exit_code is None:
            guest.output.seek(0)
            guest.output.truncate()
            # An interrupt that was meant for the notebook's kernel may have ended it.
            with contextlib.suppress(Stopped):
                guest.ask(Forget())
                scratch.empty(self.folder)
                return guest
        guest = self.start()
        guest.ask(_execute(f"from grader.kit.promised import allow_only; allow_only({self.imported!r})"))
        # The files beside the notebook are loaded as real grading loads them, and must not be found any other way.
        beside = [os.getcwd(), *(at for at in sys.path if glob.glob(CASES.format("*"), root_dir=at))]
        guest.ask(_execute(f"import sys; sys.path[:] = [at for at in sys.path if at not in {beside!r}]"))
        if "torch" in self.libraries:
            guest.ask(Preload(["torch", "torch._dynamo"]))  # the first optimiser would import the second
            guest.ask(_execute(NO_GPU))
        return guest


def _execute(source: str) -> Execute:
    """In a namespace of its own, or an answer would find its imports made."""
    return Execute(marshal.dumps(compile(f"exec({source!r}, {{}})", "<kit>", "exec")))


@dataclass(frozen=True)
class Text:
    """A notebook that is in no file."""

    data: bytes
    name: str = ""

    def read(self) -> bytes:
        return self.data


class Checker:
    """It stands for the assignment in a Session."""

    folder, seed = Path("grader", "kit"), PUBLIC

    def __init__(self, cases: Cases) -> None:
        self.cases, self.sandbox = cases, OwnCode(cases.libraries, cases.outline.prelude)
        self.exercises: dict[str, Exercise] = {}

    def warm_up(self) -> None:
        with contextlib.suppress(Stopped), self.sandbox.guest() as guest:
            guest.ask(Preload(["IPython.core.inputtransformer2"]))  # for the cells with magics

    def read(
        self, files: Sequence[File], others: Course | None = None, folder: Path | None = None, label: str = ""
    ) -> "Checked":
        """`folder` has the helper files, and `label` is as in a Read. Raises Unreadable."""
        course, found = self.cases.others if others is None else others, helpers.in_folder(folder) if folder else ()
        reading, choice = pick(files, self.cases.outline, course, self.sandbox, helpers.sources(found), label)
        return Checked(self, Session(self, reading, self.sandbox), choice)


@dataclass
class Checked:
    """A notebook that has been read. Each exercise is checked when it is first asked for."""

    checker: Checker
    session: Session
    choice: str
    _results: dict[str, ExerciseResult] = field(default_factory=dict)

    def result(self, name: str) -> ExerciseResult:
        if name not in self._results:
            if name not in self.checker.exercises:
                self.checker.exercises[name] = self.checker.cases.exercises[name].thawed(name)
            result, reading = self.session.grade(name)[name], self.session.reading
            used = reading.programs[name].uses if name in reading.programs else ()
            called = [f"`{other}`" for other in self.checker.cases.exercises if other in used and other != name]
            notes = [note for note in result.notes if note != wording.FOR_STAFF]
            if result.status == "pending":
                result, notes = replace(result, status="failed", score=0), [*notes, UNJUDGED]
            if called and result.status in ("partial", "failed"):
                notes.append(CALLS.format(" and ".join(called)))
            if files := sorted({part.label for part in result.code if part.cell < 0}):
                notes.append(HAND_IN.format(" and ".join(files)))
            if result.status != "blank":
                result = replace(result, message=wording.message(result.failures, notes), notes=tuple(notes))
            self._results[name] = result
        return self._results[name]
