"""The course's environments. Each follows the Gymnasium API and is seeded by `reset(seed=...)`."""

from grader.envs.blackjack import Blackjack
from grader.envs.classics import Baird, Bandit, Loop, Party, RandomWalk
from grader.envs.grids import Cliff, Corridor, Gridworld
from grader.envs.studentbot import Studentbot
from grader.envs.tabular import TabularEnv

__all__ = [
    "Baird",
    "Bandit",
    "Blackjack",
    "Cliff",
    "Corridor",
    "Gridworld",
    "Loop",
    "Party",
    "RandomWalk",
    "Studentbot",
    "TabularEnv",
]
