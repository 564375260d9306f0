"""Games that are played many at a time, and show one grey frame of 84 x 84 pixels a step."""

from typing import Any

import gymnasium as gym
import numpy as np

SIDE = 84
MAX_FRAMES = 18_000  # five minutes of play, after which a game is truncated


def open_games(name: str, count: int, threads: int = 0, colour: bool = False) -> Any:
    """A vector environment. The step after a game's last is a dummy: it ignores its action, and starts a new game."""
    if name == "catch":
        return Catch(count)
    from ale_py.vector_env import AtariVectorEnv

    options: dict[str, Any] = {"stack_num": 1, "reward_clipping": False, "max_num_frames_per_episode": MAX_FRAMES}
    if colour:
        options |= {"grayscale": False, "img_height": 210, "img_width": 160}
    return AtariVectorEnv(name, count, num_threads=min(threads, count), **options)


class Catch:
    """A ball falls at a slant and bounces off the walls. The paddle earns +1 for meeting it, and -1 for missing it.

    One frame does not show which way the ball is going. The interface is that of ale-py's AtariVectorEnv.
    """

    CELLS = 7
    single_action_space: gym.spaces.Discrete[Any] = gym.spaces.Discrete(3)  # left, stay, right

    def __init__(self, count: int) -> None:
        self.count = count

    def reset(self, *, seed: int) -> tuple[np.ndarray, dict[str, Any]]:
        self.random = np.random.default_rng(seed)
        self.row, self.column, self.slant, self.paddle = np.zeros((4, self.count), dtype=int)
        self._serve(np.ones(self.count, dtype=bool))
        return self._frames(), {}

    def send(self, actions: np.ndarray) -> None:
        over = self.row == self.CELLS - 1
        self.paddle = np.clip(self.paddle + actions - 1, 0, self.CELLS - 1)
        self.slant[(self.column + self.slant) % self.CELLS != self.column + self.slant] *= -1
        self.row, self.column = self.row + 1, self.column + self.slant
        self._serve(over)

    def recv(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        over = self.row == self.CELLS - 1
        return self._frames(), over * np.where(self.column == self.paddle, 1, -1), over, np.zeros_like(over), {}

    def _serve(self, which: np.ndarray) -> None:
        self.row[which], self.paddle[which] = 0, self.CELLS // 2
        self.column[which] = self.random.integers(self.CELLS, size=which.sum())
        self.slant[which] = self.random.integers(-1, 2, size=which.sum())

    def _frames(self) -> np.ndarray:
        cells, games = np.zeros((self.count, 1, self.CELLS, self.CELLS), dtype=np.uint8), np.arange(self.count)
        cells[games, 0, -1, self.paddle] = 160
        cells[games, 0, self.row, self.column] = 255
        return cells.repeat(SIDE // self.CELLS, axis=2).repeat(SIDE // self.CELLS, axis=3)
