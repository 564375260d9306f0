"""One training run in a guest, and whose fault it is if the run stops."""

import dataclasses
import itertools
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from grader import wording
from grader.arcade.recipe import Training
from grader.intake.records import Program, SideCode
from grader.judge import crashes
from grader.judge.session import Session
from grader.sandbox.host import Stopped
from grader.sandbox.limits import MB, Limits
from grader.sandbox.props import Data
from grader.sandbox.protocol import Call, Raised

SIDE_CODE: tuple[SideCode, ...] = ("drop", "guard", "run")
STRETCHES = 40  # a run is this many calls, and each has the time limit of one call
KEPT = 4  # of the weights from those calls: a few unlucky updates can cost a good agent ten points a game
GPU_MEMORY = 6144 * MB
# CPU time counts the emulator's threads, and a wait for the GPU. It allows for a run with no GPU at all.
LIMITS = Limits(cpu=600, total_cpu=7200, idle=120, memory=8192 * MB, threads=128, open_files=512, reply=64 * MB)
# An index out of range is the one error of the student's that CUDA reports in its own name.
DRIVER_FAULT = re.compile(r"(?s)(?!.*device-side assert).*(CUDA (driver |unknown )?error|cuDNN|CUBLAS_STATUS|NVML)")


class DeviceFault(Exception):
    """The GPU or its driver failed, which says nothing about the student's code."""


@dataclass
class Run:
    weights: deque[tuple[int, list[Any]]] = field(default_factory=lambda: deque(maxlen=KEPT))  # after so many steps
    curve: list[tuple[float, float]] = field(default_factory=list)  # as the guest tells it: shown, and never marked
    steps: int = 0
    stopped: str = ""  # why it ended early


class Trainer(Session):
    def programs(self, training: Training) -> Iterator[Program]:
        """Ways to load all the parts at once, as `grade` tries them for each alone."""
        names, reading = training.parts.values(), self.reading
        plain = [reading.programs[name] for name in names]
        written = [reading.as_written.get(name, reading.programs[name]) for name in names]
        ways = (plain, list[int]()), (written, list[int]()), (plain, reading.own), (written, reading.own)
        # Side code may fail only in a long run, or print more than is allowed, so it is left out if it can be.
        for side_code, (programs, more) in itertools.product(SIDE_CODE, ways):
            statements = {number for program in programs for number in program.statements}.union(more)
            uses = {
                name: sorted({a for p in programs for a in p.uses.get(name, ())}) for q in programs for name in q.uses
            }
            yield Program(sorted(statements), uses, side_code=side_code)

    def train(self, training: Training, program: Program, threads: int, seed: int) -> Run:
        """Raises DeviceFault, or RuntimeError if the guest cannot start."""
        run, recipe, on_gpu = Run(), training.recipe, bool(self.sandbox.gpu)
        settings = {"parts": training.parts, "recipe": dataclasses.asdict(recipe), "threads": threads, "seed": seed}
        settings |= {"device": "cuda" if on_gpu else "cpu", "quota": GPU_MEMORY}
        driver = Path(__file__).with_name("driver.py").read_text(encoding="utf-8"), "advance"
        try:
            with self.loader.loaded(training.parts["network"], program) as loaded:
                for stretch in range(1, STRETCHES + 1):
                    to = recipe.steps * stretch // STRETCHES
                    args: Any = {name: Data(value) for name, value in (settings | {"to": to}).items()}
                    outcome = loaded.guest.ask(Call(training.parts["network"], args, seed + stretch, driver=driver))
                    if isinstance(outcome, Raised):
                        run.stopped = self._explained(outcome, program, on_gpu)
                        break
                    weights, games = msgspec.convert(outcome.value, tuple[list[Any], list[tuple[float, float]]])
                    run.weights.append((to, weights))
                    run.curve += games[: recipe.steps // STRETCHES]
                    run.steps = to
        except Stopped as stop:
            # The parts have already run on a CPU, so a crash or a hang here points at the driver.
            if on_gpu and stop.cause in ("crash", "idle"):
                raise DeviceFault(f"training {stop}") from None
            run.stopped = f"Your code {stop}."
        except msgspec.ValidationError:
            run.stopped = "Your code changed the training loop's report."
        return run

    def _explained(self, error: Raised, program: Program, on_gpu: bool) -> str:
        if error.kind == "OutOfMemoryError":
            return f"Your code went over the limit of {GPU_MEMORY // MB} MB of GPU memory."
        if on_gpu and (error.kind == "Crowded" or DRIVER_FAULT.match(error.text)):
            raise DeviceFault(crashes.headline(error))
        if limit := crashes.limit_behind(error):
            raise Stopped.by(limit, self.sandbox.limits)
        return wording.paragraph(crashes.explain(error, self.loader.code(program), self.loader.lost(), on_gpu))
