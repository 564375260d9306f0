import numpy as np

from grader.judge import chain_mdp, check, compare, lend, one_step_mdp, random_mdp, replay

LEARNERS = "td0 constant_mc"

lend("mc_errors td_errors summed_td_errors lookahead")


def episodes(answer, last):
    """Episodes with revisits and rewards all along, which end in a state that has the value `last`."""
    rng = answer.rng()
    for path, gamma in ([1, 0, 0, 2, 1], 0.5), ([2], 0.9), ([0, 2, 1], 1.0), (rng.integers(3, size=60).tolist(), 0.95):
        V = np.append(rng.permutation([1.5, -2.25, 4.0]), last)
        rewards = rng.choice([-3.0, -1.0, 2.0, 5.0], len(path)).tolist()
        yield {"V": V, "states": [*path, 3], "rewards": rewards, "gamma": gamma}
    yield {"V": V, "states": [2, 0, 1, 3], "rewards": [1, -2, 3], "gamma": 0.7}


def one_step_episode(answer):
    """With no discount, so that only the ending is on trial. The values differ, and none is 0."""
    here, there, reward = (answer.rng().uniform([1, 5, -9], [3, 9, -4])).round(2).tolist()
    return {"V": np.array([here, there]), "states": [0, 1], "rewards": [reward], "gamma": 1.0}


@check("mc_errors", weight=9)
def against_returns(answer):
    """The return minus the estimate, at each step"""
    yield from (compare(answer, **episode) for episode in episodes(answer, 0.0))
    if answer.public:
        yield compare(answer, V=np.array([0.25, -1.5, 0.0]), states=[1, 0, 2], rewards=[2, -1], gamma=0.6)


@check("mc_errors", weight=3)
def last_state(answer):
    """The last state plays no part"""
    yield compare(answer, **one_step_episode(answer))


@check("mc_errors", backs="last_state")
def any_last_state(answer):
    """Longer episodes"""
    yield from (compare(answer, **episode) for episode in episodes(answer, 6.5))


@check("td_errors", weight=8)
def one_step(answer):
    """The TD error of each step"""
    for terminated in (True, False):
        yield from (compare(answer, terminated=terminated, **episode) for episode in episodes(answer, 0.0))
    if answer.public:
        V = np.array([0.25, -1.5, 0.0])
        yield compare(answer, V=V, states=[1, 0, 2], rewards=[2, -1], terminated=True, gamma=0.6)


@check("td_errors", weight=4)
def terminated(answer):
    """A terminated episode"""
    yield compare(answer, terminated=True, **one_step_episode(answer))


@check("td_errors", weight=4)
def truncated(answer):
    """A truncated episode"""
    yield compare(answer, terminated=False, **one_step_episode(answer))


@check("td_errors", backs="one_step")
def any_ending(answer):
    """Longer episodes"""
    for terminated in (True, False):
        yield from (compare(answer, terminated=terminated, **episode) for episode in episodes(answer, 6.5))
    yield compare(answer, V=np.array([1.0, 3.0]), states=[1, 0, 1, 1], rewards=[1.0] * 3, terminated=False, gamma=0.5)


@check("summed_td_errors")
def discounted_sums(answer):
    """The discounted sum from each step on"""
    for deltas, gamma in ([1.5, -2.0, 0.0, 4.0], 0.5), ([3.0], 0.9), ([2.0, 2.0, -1.0], 1.0):
        yield compare(answer, deltas=np.array(deltas), gamma=gamma)
    yield compare(answer, deltas=answer.rng().normal(size=120).round(2), gamma=0.95)
    if answer.public:
        yield compare(answer, deltas=np.array([-1.0, 0.0, 2.5, 6.0]), gamma=0.25)


def learn(answer, env, **args):
    return replay(answer, env, control=False, updates="step" if answer.name == "td0" else "episode", **args)


def mixed(answer):
    """Episodes that are terminated, truncated or both, with self-loops and a start value that matters."""
    return learn(answer, random_mdp(answer.rng(), 4, ending=0.4, limit=3), episodes=70, gamma=0.8, alpha=0.05, v0=2.5)


def long(answer):
    env = random_mdp(answer.rng("long"), 6, 2, ending=0, limit=210)
    return learn(answer, env, episodes=1, gamma=0.95, alpha=0.01, v0=-7.0)


@check(LEARNERS, weight=3)
def loop(answer):
    """Running the episodes and returning the table"""
    yield mixed(answer).loop


@check(LEARNERS, weight=2)
def policy(answer):
    """Carrying out what the policy chose"""
    yield mixed(answer).policy


@check(LEARNERS, weight=11)
def update(answer):
    """The update rule"""
    yield learn(answer, chain_mdp(answer.rng()), episodes=10, gamma=0.9, alpha=0.25).values


@check(LEARNERS, weight=4)
def terminal(answer):
    """Start values and terminal states"""
    yield learn(answer, random_mdp(answer.rng(), 3, ending=1), episodes=8, gamma=1.0, alpha=0.25, v0=7.0).values


@check(LEARNERS, weight=4)
def time_limit(answer):
    """Time limits"""
    yield learn(answer, one_step_mdp(answer.rng()), episodes=8, gamma=1.0, alpha=0.25, v0=6.0).values


@check(LEARNERS, backs="update")
def together(answer):
    """Everything at once"""
    yield from (run.values for run in (mixed(answer), long(answer)))


@check(LEARNERS, backs="loop")
def long_loops(answer):
    """Long episodes"""
    yield long(answer).loop


def looking(answer, states, actions, terminal, mean=0):
    """A model in which the reward, the discount and the successor each decide some state's best action."""
    rng = answer.rng(f"{states} {actions}")
    P = rng.dirichlet(np.full(states, 0.3), (states, actions))
    R, V = rng.normal(mean, 1.5, (states, actions)).round(2), rng.normal(0, 6, states).round(2)
    P[terminal], R[terminal], V[terminal] = np.eye(states)[terminal, None], 0, 40
    ties = (R + 0.4 * P @ np.where(V == 40, 0, V)) if answer.name == "greedy_from_values" else None
    return compare(answer, ties=ties, V=V, P=P, R=R, gamma=0.4, terminal=terminal)


@check("lookahead greedy_from_values", weight=2)
def expectation(answer):
    """Reward plus the discounted expected value"""
    for states, actions, mean in (3, 2, 0), (3, 3, -20), (4, 4, 0), (60, 5, 0):
        yield looking(answer, states, actions, [], mean)


@check("lookahead greedy_from_values")
def terminal_states(answer):
    """Terminal states are worth 0"""
    yield looking(answer, 4, 2, [0])
    yield looking(answer, 30, 4, [3, 7, 8, 29])
