"""The apparatus for the checks. Guests and students see this file, so it holds no answers."""

import numpy as np

from grader.envs import TabularEnv


def shares(learner, reward):
    """In 160 episodes of one step that pays {reward},"""
    env = TabularEnv([[[0, 1]], [[0, 1]]], reward, [1, 0], terminal=[1])
    env.reset(seed=0)
    # Table 0 starts 2 too high and table 1 starts right, so what is left of the gap counts the updates of table 0.
    tables = np.array([[[reward + 2], [0]], [[reward], [0]]])
    gap = np.ravel(learner(env, lambda state, q: 0, 160, 0.5, 0.01, tables))[0] - reward
    # A fair coin is this lopsided less than once in 10 ** 13 times.
    return {"one table gets over four fifths of the updates, or none is updated": not 0.99**128 < gap < 0.99**32}
