"""The settings of a training run. They need neither torch nor the emulator."""

from dataclasses import dataclass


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
