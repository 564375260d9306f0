"""Environments in which the agent walks from square to square."""

import numpy as np

from grader.envs.tabular import TabularEnv

MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))


def neighbour(state: int, action: int, shape: tuple[int, int]) -> int:
    """The square up, right, down or left of `state`. A wall leaves the agent where it is."""
    row, column = np.clip(np.add(divmod(state, shape[1]), MOVES[action]), 0, np.subtract(shape, 1))
    return int(row * shape[1] + column)


class Cliff(TabularEnv):
    """Cliff walking (Sutton and Barto, example 6.6). A state is row * 12 + column.

    Each step pays -1. A step off the cliff pays -100 and leads back to the start; the episode goes on.
    """

    SHAPE = (4, 12)
    START = 36
    GOAL = 47
    ACTIONS = ("up", "right", "down", "left")

    def __init__(self, limit: int | None = 1000) -> None:
        P, rewards = np.zeros((2, 48, 4, 48))
        for state, action in np.ndindex(48, 4):
            target = neighbour(state, action, self.SHAPE)
            fell = self.START < target < self.GOAL
            P[state, action, self.START if fell else target] = 1
            rewards[state, action] = -100 if fell else -1
        super().__init__(P, rewards, np.eye(48)[self.START], [self.GOAL], limit)


class Corridor(TabularEnv):
    """States 0, 1 and 2 in a row, small enough to work by hand.

    The agent starts in 0. Action 0 stays and pays -1. Action 1 moves right, and pays -1 into
    state 1 and +10 into state 2, which is terminal.
    """

    def __init__(self, limit: int | None = 100) -> None:
        P = np.stack([np.eye(3), np.eye(3, k=1)], axis=1)
        super().__init__(P, [-1, -1, 10], [1, 0, 0], [2], limit)


class Gridworld(TabularEnv):
    """Sutton and Barto's 5 x 5 grid (example 3.5). A state is row * 5 + column, and none is terminal.

    Any action in state 1 leads to state 21 and pays 10; in state 3, to state 13 and pays 5.
    Walking into a wall pays -1.
    """

    ACTIONS = Cliff.ACTIONS

    def __init__(self, limit: int | None = 100) -> None:
        P, rewards = np.zeros((2, 25, 4, 25))
        for state, action in np.ndindex(25, 4):
            target = neighbour(state, action, (5, 5))
            target, reward = {1: (21, 10), 3: (13, 5)}.get(state, (target, -(target == state)))
            P[state, action, target], rewards[state, action] = 1, reward
        super().__init__(P, rewards, np.full(25, 1 / 25), limit=limit)
