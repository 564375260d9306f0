"""The course's environments. Each follows the Gymnasium API and is seeded by `reset(seed=...)`."""

from grader.envs.grids import Cliff, Corridor
from grader.envs.studentbot import Studentbot
from grader.envs.tabular import TabularEnv

__all__ = ["Cliff", "Corridor", "Studentbot", "TabularEnv"]
