"""A finite Markov decision process, given by its tables."""

import operator
from bisect import bisect
from collections.abc import Iterable
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike


class TabularEnv(gym.Env[Any, Any]):
    """States and actions are ints.

    P[s, a, s'] is the chance of a move and rewards[s, a, s'] is what it pays; R[s, a] is the mean.
    start[s] is the chance of starting in s. An episode is terminated on reaching a state in
    `terminal`, and truncated after `limit` steps. Terminal states lead to themselves and pay nothing.
    """

    def __init__(
        self,
        P: ArrayLike,
        rewards: ArrayLike,
        start: ArrayLike,
        terminal: Iterable[int] = (),
        limit: int | None = None,
    ) -> None:
        self.P = np.array(P, dtype=float)
        self.rewards = np.array(np.broadcast_to(rewards, self.P.shape), dtype=float)
        self.start = np.array(start, dtype=float)
        self.terminal = tuple(int(state) for state in terminal)
        self.limit = limit
        for state in self.terminal:
            self.P[state] = self.rewards[state] = 0
            self.P[state, :, state] = 1
        if max(np.abs(self.P.sum(axis=2) - 1).max(), abs(self.start.sum() - 1)) > 1e-9:
            raise ValueError("TabularEnv: start, and P[s, a] for every s and a, must each sum to 1")
        self.R = (self.P * self.rewards).sum(axis=2)
        self.observation_space: gym.spaces.Discrete[Any] = gym.spaces.Discrete(self.P.shape[0])
        self.action_space: gym.spaces.Discrete[Any] = gym.spaces.Discrete(self.P.shape[1])
        self._moves: dict[tuple[int, int], list[float]] = {}
        self._starts = _cumulative(self.start)
        self._state: int | None = None
        self._steps = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._state = bisect(self._starts, self._draw())
        self._steps = 0
        return self._state, {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        state = self._state
        if state is None:
            raise gym.error.ResetNeeded("env.step() was called before env.reset()")
        action = index(action, self.P.shape[1], "env.step(action)", "action")
        if (moves := self._moves.get((state, action))) is None:
            moves = self._moves[state, action] = _cumulative(self.P[state, action])
        self._state = bisect(moves, self._draw())
        self._steps += 1
        truncated = self.limit is not None and self._steps >= self.limit
        reward = self.rewards.item(state, action, self._state)
        return self._state, reward, self._state in self.terminal, truncated, {}

    def _draw(self) -> float:
        return self.np_random.random()


def index(value: Any, count: int, call: str, name: str) -> int:
    """`value` as an int below `count`, or an error that names the call and its argument."""
    try:
        if 0 <= (number := operator.index(value)) < count:
            return number
    except TypeError:
        pass
    raise ValueError(f"{call}: {name} must be an int from 0 to {count - 1}, not {value!r}")


def _cumulative(chances: np.ndarray) -> Any:
    # Bisecting lists is many times quicker than Generator.choice. Dividing makes the last sum exactly 1.
    sums = chances.cumsum()
    return (sums / sums[-1]).tolist()
