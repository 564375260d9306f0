import numpy as np
import pytest
from gymnasium import make
from gymnasium.utils.env_checker import check_env

from grader import envs


@pytest.mark.parametrize("name", [name for name in envs.__all__ if name != "TabularEnv"])
def test_gymnasiums_checker(name):
    check_env(getattr(envs, name)(), skip_render_check=True)


def test_steps_follow_the_tables():
    env, counts = envs.Studentbot(limit=None), np.zeros((48, 4, 48))
    state = env.reset(seed=0)[0]
    for action in np.random.default_rng(0).integers(4, size=100_000):
        successor, reward, terminated, truncated, _ = env.step(action)
        assert (reward, terminated, truncated) == (env.rewards[state, action, successor], False, False)
        counts[state, action, successor] += 1
        state = successor
    often = counts.sum(axis=2) > 1000
    assert often.sum() > 10
    np.testing.assert_allclose((counts[often].T / counts[often].sum(axis=1)).T, env.P[often], atol=0.06)


def test_the_cliff_is_gymnasiums():
    ours, theirs = envs.Cliff(), make("CliffWalking-v1").unwrapped.P
    for state, action in np.ndindex(37, 4):
        [(_, successor, reward, terminated)] = theirs[state][action]
        assert (ours.P[state, action, successor], ours.R[state, action]) == (1, reward)
        assert (successor in ours.terminal) == terminated


def test_studentbots_best_policy_uses_every_action():
    env, Q = envs.Studentbot(), np.zeros((48, 4))
    for _ in range(200):
        Q = env.R + env.GAMMA * env.P @ Q.max(axis=1)
    assert set(Q.argmax(axis=1)) == {0, 1, 2, 3}
    assert set(env.rewards.flat) == {0, 2, 20, 22}


@pytest.mark.parametrize("action", [-1, 4, 1.0, None])
def test_a_bad_action_is_named(action):
    env = envs.Cliff()
    env.reset()
    with pytest.raises(ValueError, match="int from 0 to 3"):
        env.step(action)


def test_bairds_features_can_fit_any_values_and_the_true_ones_are_0():
    env = envs.Baird()
    assert np.linalg.matrix_rank(env.FEATURES) == 7
    assert (env.FEATURES @ env.WEIGHTS).tolist() == [3] * 6 + [12]
    assert not env.rewards.any() and not env.terminal
    np.testing.assert_allclose([6 / 7, 1 / 7] @ env.P, 1 / 7)
