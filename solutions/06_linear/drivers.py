"""Puts to use the answers that take functions, and those whose results are judged row by row."""

import numpy as np

from grader.envs import Corridor


def corridor(answer, limit, features, weights, gamma, alpha):
    """Take one episode of Corridor(limit={limit}), always going right. States 0, 1 and 2 have the features
    {features}. From weights={weights}, with gamma={gamma} and alpha={alpha},"""
    env = Corridor(limit)
    return {"W": answer(env, lambda s, q: 1, lambda s: features[s].copy(), 1, gamma, alpha, weights.copy())}


def rows(answer, mean, std, draws, rng):
    """Count each row of sample_population(mean={mean}, std={std}, size={draws}) as one call. A row"""
    return np.asarray(answer(mean, std, draws, rng)).tolist()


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
        return -float(np.abs(theta - peaks[(len(given) - 1) % len(peaks)]).sum()) - 50 * len(given)

    result, seen = answer(sample, score, mean, std, len(offsets), elites, min_std), {}
    for number, pair in enumerate(given[: len(offsets)], 1):
        seen |= {f"the {name} given to `sample` in generation {number}": x for name, x in zip(("mean", "std"), pair)}
    return {"the number of calls of `sample`": len(given), **seen, "the result": result}
