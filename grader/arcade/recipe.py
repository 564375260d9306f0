"""The settings of a training run. They need neither torch nor the emulator."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean


@dataclass(frozen=True)
class Recipe:
    game: str = "pong"  # a ROM's name in ale-py, or "catch"
    steps: int = 800_000  # in all the games together
    games: int = 32  # played side by side; one update follows each step of them all
    width: int = 16  # of the network's first layer
    batch: int = 128
    memory: int = 160_000  # frames in the replay store
    warm_up: int = 16_000  # steps before the first update
    exploring: int = 100_000  # steps over which epsilon falls from 1 to its last value
    epsilon: float = 0.01
    gamma: float = 0.99
    n: int = 5  # rewards in a target
    learning_rate: float = 5e-4
    sync_every: int = 200  # updates between copies to the target network


@dataclass(frozen=True)
class Training:
    """A task that is marked by training with the student's answers, and playing the result."""

    parts: dict[str, str]  # each field of learner.Parts -> the exercise that supplies it
    recipe: Recipe
    games: int  # played for the mark
    floor: float  # a mean score up to this earns nothing
    full: float  # from this up, every point; in between, the points rise in a straight line

    def share(self, score: float) -> float:
        return min(max((score - self.floor) / (self.full - self.floor), 0), 1)


def smoothed(curve: Sequence[Sequence[float]], steps: int, points: int = 40) -> tuple[list[float], list[float]]:
    """For a plot: the mean step and the mean score of the games that ended in each stretch of training."""
    stretches = [[*games] for _, games in groupby(curve, key=lambda game: (game[0] - 1) * points // steps)]
    return [fmean(game[0] for game in s) for s in stretches], [fmean(game[1] for game in s) for s in stretches]
