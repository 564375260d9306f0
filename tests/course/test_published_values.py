"""The references reproduce the textbooks. The cliff and mountain car are asserted where their masters run."""

import numpy as np
import pytest

from grader.course.assignment import built_in, folders, load
from grader.envs import Baird, Blackjack, Cliff, Gridworld, Party, RandomWalk


@pytest.fixture(scope="module")
def reference():
    shallow = folders(built_in())[:6]
    return {name: exercise.reference for folder in shallow for name, exercise in load(folder).exercises.items()}


def test_the_party(reference):
    Q = reference["value_iteration"](Party().P, Party().R, 0.8)
    np.testing.assert_allclose(Q, [[35.0952, 35.7143], [23.8095, 22.0]], atol=1e-4)


def test_the_gridworld(reference):
    env = Gridworld()
    at_random = reference["value_iteration"](env.P.mean(axis=1, keepdims=True), env.R.mean(axis=1, keepdims=True), 0.9)
    assert at_random[:5, 0].round(1).tolist() == [3.3, 8.8, 4.4, 5.3, 1.5]
    best = reference["value_iteration"](env.P, env.R, 0.9).max(axis=1)
    assert best[:5].round(1).tolist() == [22.0, 24.4, 22.0, 19.4, 17.5]


@pytest.mark.parametrize("learner, step", [("td0", 0.002), ("constant_mc", 0.0005), ("mc_prediction", lambda k: 1 / k)])
def test_the_random_walk(reference, learner, step):
    rng = np.random.default_rng(0)
    V = reference[learner](RandomWalk(), lambda state: int(rng.random() < 0.5), 20_000, 1.0, step, v0=0.5)
    np.testing.assert_allclose(V[1:6], np.arange(1, 6) / 6, atol=0.03)


def test_blackjack(reference):
    env, start = Blackjack(start=(13, 2, True)), Blackjack.STATES.index((13, 2, True))
    hits = [int(total < 20) for total, _, _ in Blackjack.STATES] + [0] * 3
    exact = reference["value_iteration"](env.P[range(203), hits][:, None], env.R[range(203), hits][:, None], 1.0)
    assert exact[start, 0] == pytest.approx(-0.2772, abs=1e-4)
    env.reset(seed=0)
    V = reference["mc_prediction"](env, hits.__getitem__, 100_000, 1.0, lambda k: 1 / k)
    assert V[start] == pytest.approx(-0.2772, abs=0.01)


def test_the_cliffs_shortest_path(reference):
    assert reference["value_iteration"](Cliff().P, Cliff().R, 1.0)[Cliff.START].max() == -13


def test_the_lectures_ucb_never_stops_exploring(reference):
    for use_log, share in (False, 0.335), (True, 0.00045):
        _, counts = reference["run_bandit"](
            lambda arm: 0.5 * arm, lambda q, n, log=use_log: reference["ucb_action"](q, n, 1.0, log), 2, 100_000
        )
        assert counts[0] / 100_000 == pytest.approx(share, rel=0.02)


def test_bairds_counterexample_diverges_only_off_policy(reference):
    def weights(learner):
        env, rng, start = Baird(limit=1000), np.random.default_rng(0), np.array([np.zeros(8), Baird.WEIGHTS])
        env.reset(seed=0)
        return reference[learner](
            env, lambda s, q: int(rng.random() < 1 / 7), Baird.FEATURES.__getitem__, 7, 0.99, 0.01, start
        )

    # About 1,000 of the steps take action 1. The shared weight runs away first, and that of state 6 lags.
    *upper, lower, shared = weights("linear_q_learning")[1]
    assert 200 < shared < 500 and all(50 < weight < shared / 2 for weight in upper) and 0 < lower < 10
    assert abs(weights("linear_sarsa") @ Baird.FEATURES.T).max() < 2
