"""Marks one submission's training task: trains in the sandbox, then plays the weights in the judge."""

import io
import json
import math
import time
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader.arcade import play
from grader.arcade.games import open_games
from grader.arcade.recipe import Training, smoothed
from grader.course.assignment import Assignment
from grader.intake.records import Program, Reading
from grader.results import ExerciseResult, Figure
from grader.sandbox.host import Sandbox
from grader.training.runs import DeviceFault, Run, Trainer

SEEDS = 3  # a run that falls short of full marks gets another seed, and the best counts
TRIES = 3  # of a run that the GPU fails
PAUSE = 20  # seconds, for a neighbour to finish


@dataclass(frozen=True)
class Stage:
    assignment: Assignment
    name: str
    plain: Sandbox
    device: Sandbox
    threads: int

    @property
    def training(self) -> Training:
        return self.assignment.trainings[self.name]

    def mark(self, reading: Reading, waiting: ExerciseResult) -> ExerciseResult:
        """`waiting` with its mark. Raises only for a fault of the grader's, such as a GPU that keeps failing."""
        if not (program := self._program(reading)):
            message = (
                "Not trained. Your parts pass one at a time, but not together: two give one name different meanings."
            )
            return replace(waiting, status="failed", message=message, score=0, attention="its parts clash")
        results: list[ExerciseResult] = []
        for number in range(SEEDS):
            run = self._train(reading, program, self._seed(f"training {number}"))
            results.append(self._played(run, waiting))
            if results[-1].status == "passed" or run.stopped:
                break
        best = max(results, key=lambda result: result.score or 0)
        return replace(best, message=best.message + f" This is the best of {len(results)} runs." * (len(results) > 1))

    def _program(self, reading: Reading) -> Program | None:
        """The very code that will train has to pass the checks."""
        trainer = Trainer(self.assignment, reading, self.plain)
        parts = [self.assignment.exercises[name] for name in self.training.parts.values()]
        for program in trainer.programs(self.training):
            if all(trainer.is_right(part, program) for part in parts):
                return program
        return None

    def _train(self, reading: Reading, program: Program, seed: int, tries: int = TRIES) -> Run:
        try:
            return Trainer(self.assignment, reading, self.device).train(self.training, program, self.threads, seed)
        except (DeviceFault, RuntimeError):
            if tries == 1:
                raise
        time.sleep(PAUSE)
        return self._train(reading, program, seed, tries - 1)

    def _played(self, run: Run, waiting: ExerciseResult) -> ExerciseResult:
        training, recipe = self.training, self.training.recipe
        stopped = run.stopped and f"Training stopped after {run.steps:,} of {recipe.steps:,} steps. {run.stopped}\n\n"
        result = replace(waiting, status="failed", score=0, attention=stopped and "training stopped early")
        network, stack = (self.assignment.exercises[training.parts[role]].reference for role in ("network", "stack"))
        actions, seed = int(open_games(recipe.game, 1, 1).single_action_space.n), self._seed("games")
        played = []
        for steps, weights in reversed(run.weights):
            try:
                play.set_weights(net := network(actions, recipe.width), weights)
            except (TypeError, ValueError):
                break
            played.append((play.scores(net, stack, recipe.game, training.games, seed, self.threads), steps, net))
            if played[-1][0].mean() >= training.full:
                break
        if not played:
            return replace(result, message=stopped.strip() or "The weights that came back are not the network's.")
        scores, steps, net = max(played, key=lambda each: training.share(each[0].mean()))
        points = math.floor(training.share(scores.mean()) * waiting.max_score + 1e-9)
        message = (
            f"{stopped}After {steps:,} steps, your network's mean score over {training.games} games is "
            f"{scores.mean():+.2f} (from {scores.min():+g} to {scores.max():+g}). The points rise from none at "
            f"{training.floor:+g} to all at {training.full:+g}."
        )
        figures = (
            Figure("Scores during training, as your run reported them", "image/png", self._curves(run)),
            Figure("Your network at play", "image/gif", play.clip(net, stack, recipe.game, seed)),
        )
        status: Any = "passed" if points == waiting.max_score else "partial" if points else "failed"
        return replace(result, status=status, message=message, score=points, figures=figures)

    def _curves(self, run: Run) -> bytes:
        from matplotlib.figure import Figure as Plot

        plot, steps = Plot(figsize=(5.4, 3), dpi=100, layout="constrained"), self.training.recipe.steps
        axes, recorded = plot.subplots(), self.assignment.folder / f"{self.name}.json"
        for number, theirs in enumerate(json.loads(recorded.read_bytes())["runs"] if recorded.exists() else ()):
            axes.plot(*theirs["curve"], color="0.65", linewidth=1, label=None if number else "The reference's runs")
        sane = [game for game in run.curve if 0 < game[0] <= 2 * steps and abs(game[1]) < 1e9]
        axes.plot(*smoothed(sane, steps), color="#2457b5", linewidth=2, label="Yours")
        axes.axhline(self.training.full, color="black", linestyle=":", linewidth=1, label="Full marks")
        axes.set(xlabel="Steps of training", ylabel="Mean score", xlim=(0, steps), xticks=np.linspace(0, steps, 5))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.legend(fontsize="small")
        plot.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()

    def _seed(self, label: str) -> int:
        return zlib.crc32(f"{self.assignment.seed} {self.name} {label}".encode()) >> 2
