"""Small problems from the textbooks, whose values are published."""

from typing import Any

import gymnasium as gym
import numpy as np

from grader.envs.tabular import TabularEnv, index


class Bandit(gym.Env[Any, Any]):
    """A row of slot machines. There is one state, 0, and no episode ever ends.

    Arm a pays means[a] plus standard normal noise or, if `bernoulli`, 1 with probability means[a].
    Unless given, the means are drawn from a standard normal at each reset, as in Sutton and Barto's testbed.
    """

    def __init__(self, means: Any = None, bernoulli: bool = False) -> None:
        if bernoulli and (means is None or not all(0 <= mean <= 1 for mean in means)):
            raise ValueError("Bandit(bernoulli=True) needs means, each from 0 to 1")
        self.given, self.bernoulli = means is not None, bernoulli
        self.means = np.array(means if self.given else np.zeros(10), dtype=float)
        self.observation_space = gym.spaces.Discrete(1)
        self.action_space = gym.spaces.Discrete(len(self.means))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        if not self.given:
            self.means = self.np_random.normal(size=len(self.means))
        return 0, {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        mean = self.means.item(index(action, len(self.means), "env.step(action)", "action"))
        reward = float(self.np_random.random() < mean) if self.bernoulli else mean + self.np_random.standard_normal()
        return 0, reward, False, False, {}


class RandomWalk(TabularEnv):
    """Sutton and Barto's example 6.2. States 1 to 5 lie between terminal states 0 and 6, and the start is 3.

    Action 0 moves left and action 1 right. Reaching state 6 pays 1.
    """

    def __init__(self, limit: int | None = None) -> None:
        P = np.stack([np.eye(7, k=-1), np.eye(7, k=1)], axis=1)
        super().__init__(P, np.eye(7)[6], np.eye(7)[3], [0, 6], limit)


class Loop(TabularEnv):
    """One state and one action. Each step pays 1, and ends the episode with probability 0.1, so V[0] is 10."""

    def __init__(self, limit: int | None = None) -> None:
        super().__init__([[[0.9, 0.1]], [[0.0, 1.0]]], 1, [1, 0], [1], limit)


class Party(TabularEnv):
    """Poole and Mackworth's weekend: a person who is healthy or sick chooses to relax or to party."""

    STATES = ("healthy", "sick")
    ACTIONS = ("relax", "party")

    def __init__(self, limit: int | None = 50) -> None:
        healthy = np.array([[0.95, 0.7], [0.5, 0.1]])
        super().__init__(np.stack([healthy, 1 - healthy], axis=2), [[[7], [10]], [[0], [2]]], [1, 0], limit=limit)


class Baird(TabularEnv):
    """Baird's counterexample (Sutton and Barto, figure 11.1). No step pays anything, and no state is terminal.

    Action 0 leads to one of the states 0 to 5 at random, and action 1 to state 6. FEATURES[s] are the
    features of state s, and WEIGHTS the book's start weights, which go with action 1.
    """

    ACTIONS = ("scatter", "gather")
    FEATURES = np.column_stack([np.diag([2.0] * 6 + [1.0]), [1.0] * 6 + [2.0]])
    WEIGHTS = np.array([1.0, 1, 1, 1, 1, 1, 10, 1])

    def __init__(self, limit: int | None = 100) -> None:
        moves = [[1 / 6] * 6 + [0.0], [0.0] * 6 + [1.0]]
        super().__init__([moves] * 7, 0, [1 / 7] * 7, limit=limit)
