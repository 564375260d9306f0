import numpy as np

from grader.envs import TabularEnv
from grader.judge import Lookup, also_right, chain_mdp, check, compare, frequencies, lend, random_mdp, replay

LEARNERS = "mc_prediction mc_action_values mc_control"

lend("generate_episode discounted_returns values_and_policy")


def episode(answer, env):
    return compare(answer, env=env, policy=Lookup([1, 0, 2, 1, 0, 2, 2]))


@check("generate_episode", weight=7)
def to_the_end(answer):
    """The states, actions and rewards of an episode"""
    for label in "abcd":
        yield episode(answer, chain_mdp(answer.rng(label), 5, 3))
    yield episode(answer, random_mdp(answer.rng(), ending=1))


@check("generate_episode", weight=3)
def cut_off(answer):
    """Time limits

    An episode runs until a step is terminated or truncated, however long that takes, and that step is part of it.
    """
    for limit in (4, 1, 1010):
        yield episode(answer, random_mdp(answer.rng(), ending=0, limit=limit))


@check("discounted_returns", weight=9)
def sums(answer):
    """One discounted return for each step"""
    yield compare(answer, rewards=[1.5, -2.0, 0.0, 4.0], gamma=0.5)
    yield compare(answer, rewards=[3.0], gamma=0.9)
    yield compare(answer, rewards=[2.0, 2.0, -1.0, 2.0, 0.0], gamma=1.0)
    yield compare(answer, rewards=answer.rng().normal(size=120).round(2), gamma=0.95)
    if answer.public:
        yield compare(answer, rewards=[-1.0, 0.0, 2.5, 6.0], gamma=0.25)
        yield compare(answer, rewards=[3.0, -2.0, 3.0, 0.0], gamma=1.0)


@check("discounted_returns", weight=3)
def whole_numbers(answer):
    """Rewards that are ints

    Returns are floats even when rewards are ints. An array made like the rewards would round them.
    """
    yield compare(answer, rewards=[1, 0, -2, 3], gamma=0.9)
    yield compare(answer, rewards=np.array([0, 0, 1]), gamma=round(answer.rng().uniform(0.6, 0.8), 3))
    if answer.public:
        yield compare(answer, rewards=[2, -1, 0, 5], gamma=0.8)
        yield compare(answer, rewards=np.array([0, 3]), gamma=0.6)


@check("values_and_policy")
def reading_off(answer):
    """The best value and a best action of each state"""
    for shape, mean in [((3, 3), 0), ((5, 2), -9), ((2, 6), 9), ((1, 4), 0), ((30, 4), 0)]:
        Q = answer.rng().normal(mean, 2, shape).round(2)
        yield compare(answer, Q=Q, ties=Q)
    Q = np.array([[1.0, 3, 3], [2, 2, 0], [0, 0, 0], [-1, -2, -1]])
    yield compare(answer, Q=Q, ties=Q)
    if answer.public:
        Q = np.array([[4.0, 0, 4], [-2, -1, -1]])
        yield compare(answer, Q=Q, ties=Q)


def following(answer, softmax, dials, q, pairs):
    """Two new states take turns, each for len(dials) calls, and then two more. schedule(0) is a decoy."""
    pairs *= 4 if answer.thorough else 1
    q, decoy = np.array(q), 9.0 if softmax else 0.6
    turns = [(2 * pair + turn, np.roll(q, turn)) for pair in range(pairs) for _ in dials for turn in (0, 1)]
    chances = []
    for dial in dials:
        if softmax:
            row = np.exp(q / dial - np.logaddexp.reduce(q / dial))
        else:
            row = dial / len(q) + (1 - dial) * (q == q.max())
        chances += [row / row.sum(), np.roll(row / row.sum(), 1)]
    schedule = Lookup([decoy, *dials] if len(set(dials)) > 1 else dials)
    return frequencies(answer, n_states=2 * pairs, schedule=schedule, softmax=softmax, then=turns, chances=chances)


@check("falling_policy", weight=3)
def epsilon(answer):
    """Epsilon-greedy choice"""
    yield following(answer, False, [0.0], [-2.0, -1, -4], 10)
    yield following(answer, False, [0.4], [1.0, 3], 500)
    yield following(answer, False, [1.0], [1.0, 3, 0, 2, 2.5], 100)
    if answer.public:
        yield following(answer, False, [0.0], [-5.0, -3, -1, -2], 10)
        yield following(answer, False, [0.3], [4.0, 2], 500)
        yield following(answer, False, [1.0], [0.0, 1, 5, 2], 100)


@check("falling_policy", weight=3)
def temperature(answer):
    """Softmax choice"""
    yield following(answer, True, [0.4], [0.95, 1.0, 0.1], 250)
    if answer.public:
        yield following(answer, True, [0.3], [0.05, 0.8, 0.7], 250)


@check("falling_policy", weight=2)
def overflow(answer):
    """Low temperatures

    Ordinary temperatures work, so this is overflow in exp. Shift the values so that the largest is 0 first.
    """
    yield following(answer, True, [0.001], [2.0, 5.0, 3.0], 10)
    yield following(answer, True, [0.001], [-3.0, -2.0], 10)
    if answer.public:
        yield following(answer, True, [0.002], [9.0, 4.0], 10)
        yield following(answer, True, [0.002], [-7.0, -6.0, -5.0], 10)


@check("falling_policy", weight=4)
def falling(answer):
    """The k-th call for a state uses schedule(k)"""
    yield following(answer, False, [1.0, 0.0, 0.0, 1.0], [1.0, 3, 0, 2], 60)
    yield following(answer, True, [0.01, 50.0], [0.0, 0.5, -0.5], 40)
    if answer.public:
        yield following(answer, False, [0.0, 1.0, 1.0, 0.0], [4.0, 1, 2], 60)
        yield following(answer, True, [40.0, 0.02], [1.0, -1.0, 0.0, 0.5], 50)


# The first value is for k = 0, which a right answer never asks for.
STEPS = Lookup([0.15] + [0.2 + 0.7 / k for k in range(1, 400)])


def learn(answer, env, start=None, first_visit=None, **args):
    if start is not None:
        args |= {"first_visit": True, "v0" if answer.name == "mc_prediction" else "q0": start}
    if first_visit is not None:
        args["first_visit"] = first_visit
    return replay(answer, env, control=answer.name == "mc_control", updates="episode", **args)


def mixed(answer):
    env = random_mdp(answer.rng(), 3, 2, ending=0.2, limit=5)
    return learn(answer, env, 2.5, episodes=24, gamma=0.8, step_size=STEPS)


@check(LEARNERS, weight=2)
def loop(answer):
    """Running the episodes and returning the table"""
    yield mixed(answer).loop


@check(LEARNERS, weight=2)
def policy(answer):
    """Carrying out what the policy chose"""
    yield mixed(answer).policy


@check(LEARNERS, weight=6)
def returns(answer):
    """Moving towards the discounted return"""
    yield learn(answer, chain_mdp(answer.rng()), episodes=10, gamma=0.9, step_size=Lookup([0.5])).values


@check(LEARNERS, weight=5)
def steps(answer):
    """Start values and step sizes"""
    yield learn(answer, random_mdp(answer.rng(), 2, 2, ending=1), 3.0, episodes=12, gamma=1.0, step_size=STEPS).values


def revisiting(answer, first_visit):
    env = random_mdp(answer.rng(), 2, 2, ending=0.2)
    return learn(answer, env, None, first_visit, episodes=10, gamma=1.0, step_size=Lookup([0.5]))


@check(LEARNERS, weight=4)
def first_visits(answer):
    """The first-visit rule"""
    yield revisiting(answer, None).values


@check(LEARNERS, weight=3)
def every_visit(answer):
    """The every-visit rule"""
    yield revisiting(answer, False).values


def long(answer):
    env = random_mdp(answer.rng("long"), 4, 3, ending=0, limit=210)
    return learn(answer, env, -4.0, False, episodes=2, gamma=0.97, step_size=STEPS)


@check(LEARNERS, backs="steps")
def together(answer):
    """Everything at once"""
    yield mixed(answer).values
    yield long(answer).values
    corridor = TabularEnv(np.eye(261, k=1)[:, None], 1.0, np.eye(261)[0], [260])
    yield learn(answer, corridor, episodes=1, gamma=0.9, step_size=STEPS).values


@check(LEARNERS, backs="loop")
def long_loops(answer):
    """Long episodes"""
    yield long(answer).loop


also_right(LEARNERS, "goes backwards", edits={"in enumerate(visits)": "in reversed(list(enumerate(visits)))"})
