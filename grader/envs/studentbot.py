"""Studentbot, from Jesse Hoey's lecture on planning under uncertainty.

The lecture gives the state variables, the actions and the two rewards. The probabilities and the
discount are this course's own, chosen so that the best policy uses all four actions.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from grader.envs.tabular import TabularEnv


class State(NamedTuple):
    tired: int  # no, a bit, very
    passtest: int  # the last action was a test, and it was passed
    knows: int  # nothing, a bit, a lot, everything
    goodtime: int  # the last action was a party, and it was fun


class Studentbot(TabularEnv):
    """A student's life never ends, so no state is terminal: episodes are only ever truncated."""

    STATES = tuple(State(*values) for values in product(range(3), range(2), range(4), range(2)))
    ACTIONS = ("study", "sleep", "party", "take test")
    GAMMA = 0.8

    def __init__(self, limit: int | None = 50) -> None:
        P = np.zeros((48, 4, 48))
        for (s, state), (a, action) in product(enumerate(self.STATES), enumerate(self.ACTIONS)):
            for chance, successor in _outcomes(state, action):
                P[s, a, self.STATES.index(successor)] += chance
        rewards = [20 * to.passtest + 2 * (to.goodtime and to.tired < 2) for to in self.STATES]
        super().__init__(P, rewards, np.full(48, 1 / 48), limit=limit)


def _outcomes(state: State, action: str) -> list[tuple[float, State]]:
    tired, knows = state.tired, state.knows
    if action == "sleep":
        return [(0.8, State(0, 0, knows, 0)), (0.2, State(max(tired - 1, 0), 0, knows, 0))]
    if action == "take test":
        # After a pass the course moves on to a topic that studentbot knows nothing about.
        passes = (0.0, 0.05, 0.4, 0.95)[knows] * (1.0, 0.8, 0.3)[tired]
        return [(passes, State(tired, 1, 0, 0)), (1 - passes, State(tired, 0, knows, 0))]
    if action == "study":
        learns = (0.6, 0.5, 0.1)[tired]
        tires, effects = 0.5, [(learns, min(knows + 1, 3), 0), (1 - learns, knows, 0)]
    else:
        tires, effects = 0.15, [(0.7, max(knows - 1, 0), 1), (0.3, knows, 1)]
    return [
        (chance * weight, State(fatigue, 0, knowledge, fun))
        for chance, knowledge, fun in effects
        for weight, fatigue in ((tires, min(tired + 1, 2)), (1 - tires, tired))
    ]
