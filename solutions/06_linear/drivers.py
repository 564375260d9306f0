"""Puts to use the answers that take functions, and those whose results are judged row by row."""

import numpy as np

from grader.envs import Corridor


def corridor(answer, limit, features, weights, gamma, alpha):
    """Take one episode of Corridor(limit={limit}), always going right. States 0, 1 and 2 have the features
    {features}. From weights={weights}, with gamma={gamma} and alpha={alpha},"""
    env = Corridor(limit)
    return {"W": answer(env, lambda state, q: 1, lambda state: features[state].copy(), 1, gamma, alpha, weights.copy())}


class Road(Corridor):
    """Whatever the agent does, it stays in state 0 until its steps have run out."""

    def __init__(self, steps):
        super().__init__(steps)
        self.left = steps

    def step(self, action):
        self.left -= 1
        return 0, -1.0, self.left <= 0, self.left <= 0, {}


def long_road(answer, steps, learner):
    """In an episode that lasts {steps} steps,"""
    env, x, weights = Road(steps), np.ones(1), np.zeros((2, 1))
    if learner:
        answer(env, lambda state, q: 0, lambda state: x.copy(), 1, 0.5, 0.1, weights)
    else:
        answer(env, lambda state: x.copy(), weights, 1)
    return {"whether your loop gets to the end": env.left <= 0}


def rows(answer, mean, std, draws, rng):
    """Count each row of sample_population(mean={mean}, std={std}, size={draws}) as one call. A row"""
    drawn = np.atleast_1d(answer(mean, std, draws, rng)).tolist()
    return [None] * draws if drawn == drawn[:1] * draws else drawn


def search(answer, offsets, peaks, mean, std, elites, min_std):
    """From mean={mean} and std={std}, with elites={elites} and min_std={min_std},"""
    given = []

    def sample(mean, std):
        given.append((np.array(mean), np.array(std)))
        return given[-1][0] + given[-1][1] * offsets[(len(given) - 1) % len(offsets)]

    def score(theta):
        if np.shape(theta) != peaks[0].shape:
            raise ValueError(f"score(theta): theta must be one row of the population, but has shape {np.shape(theta)}")
        # The peak moves, and sinks, so that any candidate kept from an earlier generation shows.
        return 1 / (2 + float(np.abs(theta - peaks[(len(given) - 1) % len(peaks)]).sum())) - len(given)

    result, seen = answer(sample, score, mean, std, len(offsets), elites, min_std), {}
    for number, pair in enumerate(given[: len(offsets)], 1):
        seen |= {f"the {name} given to `sample` in generation {number}": x for name, x in zip(("mean", "std"), pair)}
    return {"the number of calls of `sample`": len(given), **seen, "the result": result}
