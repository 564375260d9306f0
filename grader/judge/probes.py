"""Small random environments that bring out one side of a learner at a time."""

import numpy as np

from grader.envs import TabularEnv


def random_mdp(
    rng: np.random.Generator, states: int = 4, actions: int = 3, ending: float = 0.2, limit: int = 200
) -> TabularEnv:
    """States that all lead to each other and to themselves, and two more that are terminal.

    Each step is terminal with probability `ending`. Rewards are whole numbers of both signs, never 0.
    """
    P = np.zeros((states + 2, actions, states + 2))
    weights = rng.uniform(1, 2, (states + 2, actions, states))
    P[..., :states] = (1 - ending) * weights / weights.sum(axis=2, keepdims=True)
    P[..., states:] = ending / 2
    rewards = rng.choice([-4, -3, -2, -1, 1, 2, 3, 5], P.shape)
    return TabularEnv(P, rewards, [1 / states] * states + [0, 0], [states, states + 1], limit)


def one_step_mdp(rng: np.random.Generator, actions: int = 3) -> TabularEnv:
    """Every episode is truncated after one step, in a state whose values have never been updated.

    Whatever a learner bootstraps from there, it finds the start value, so only truncation is on trial.
    A loop that runs on reaches a terminal state.
    """
    P = np.zeros((5, actions, 5))
    P[:2, :, 2:4] = 0.5
    P[2:, :, 4] = 1
    return TabularEnv(P, rng.choice([-3, -2, -1, 1, 2, 3], P.shape), [0.5, 0.5, 0, 0, 0], [4], limit=1)


def chain_mdp(rng: np.random.Generator, states: int = 5, actions: int = 2) -> TabularEnv:
    """Every step leads on to a later state, the last of which is terminal, so no episode revisits any."""
    P = np.triu(rng.uniform(1, 2, (actions, states + 1, states + 1)) + 6 * np.eye(states + 1, k=1), 1).swapaxes(0, 1)
    P[states, :, states] = 1
    rewards = rng.choice([-4, -3, -2, -1, 1, 2, 3, 5], P.shape)
    return TabularEnv(P / P.sum(axis=2, keepdims=True), rewards, [0.7, 0.3] + [0] * (states - 1), [states], 200)
