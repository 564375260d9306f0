from functools import cache

import numpy as np

from grader.judge import Script, Stream, check, compare, frequencies, lend, reuse

reuse("04_control", "epsilon_greedy")
lend("update_mean update_fixed_step uniform_action greedy_action")


def numbers(answer, count, label=""):
    return answer.rng(label).uniform(-9, 9, count).round(2).tolist()


@check("update_stored")
def stored(answer):
    """The longer list and its mean"""
    for values in (numbers(answer, 3), [], [2.5, 2.5, 1.5], numbers(answer, 150)):
        yield compare(answer, in_place=True, values=values, value=2.5)
    if answer.public:
        yield compare(answer, in_place=True, values=[], value=4.5)
        yield compare(answer, in_place=True, values=[3.0, 1.0, 3.0], value=3.0)


@check("update_sum")
def summed(answer):
    """The total, the length and the mean"""
    for length, total, value in zip((2, 1, 40), numbers(answer, 3), (1.5, -4.25, 0.0)):
        yield compare(answer, total=total, length=length, value=value)
    yield compare(answer, total=0.0, length=0, value=-3.5)
    if answer.public:
        yield compare(answer, total=0.0, length=0, value=1.25)


@check("update_mean")
def running(answer):
    """The running mean"""
    for count, mean, value in zip((4, 1, 2, 3, 300), numbers(answer, 5), (10.5, -11.0, 0.0, 12.25, 950.0)):
        yield compare(answer, mean=mean, value=value, count=count)
    yield compare(answer, mean=0.0, value=3.0, count=5)
    if answer.public:
        yield compare(answer, mean=0.0, value=-2.0, count=4)


@check("update_fixed_step")
def fading(answer):
    """A fixed step towards the value"""
    for alpha, mean, value in zip((0.25, 1.0, 0.01, 0.7), numbers(answer, 4), (10.5, -11.0, 40.0, 0.0)):
        yield compare(answer, mean=mean, value=value, alpha=alpha)
    yield compare(answer, mean=0.0, value=3.0, alpha=0.1)
    if answer.public:
        yield compare(answer, mean=0.0, value=-2.0, alpha=0.2)


@check("uniform_action")
def uniform(answer):
    """Every arm equally often"""
    for q, draws in ([0.5, 4.5, -2.5], 900), ([1.5] * 11 + [0.5], 1500), ([7.5], 10):
        yield frequencies(answer, q=np.array(q), chances=np.full(len(q), 1 / len(q)), draws=draws)
    if answer.public:
        yield frequencies(answer, q=np.array([2.0, -1, 6, 0]), chances=[0.25] * 4, draws=1000)
        yield frequencies(answer, q=np.arange(13.0) % 5, chances=[1 / 13] * 13, draws=1500)


@check("greedy_action", weight=3)
def best(answer):
    """The arm with the highest estimate"""
    for q in ([0.5, 2.5, 1], [-3003, -3002, -3004, -3001.5], [7, 1], [-5, 2, 2.001, 0], [4], numbers(answer, 12)):
        q = np.array(q, float)
        yield frequencies(answer, q=q, chances=np.eye(len(q))[q.argmax()], tied=np.flatnonzero(q == q.max()), draws=20)
    if answer.public:
        for q in ([1.5, 0.5, 3], [-1.5, -6, -0.5, -2], [3, 3.001, -1]):
            yield frequencies(answer, q=np.array(q, float), chances=np.eye(len(q))[np.argmax(q)], draws=20)


@check("greedy_action", weight=2)
def tied(answer):
    """Ties"""
    for q in (
        [1.0, 3, 0, 3],
        [0.0, 0, 0],
        [-2.0, -1, -1],
        answer.rng().permutation([5.0, 5, *numbers(answer, 7)]).clip(max=5),
    ):
        q = np.array(q)
        yield frequencies(answer, q=q, chances=np.eye(len(q))[q.argmax()], tied=np.flatnonzero(q == q.max()), draws=20)
    if answer.public:
        yield frequencies(answer, q=np.array([2.0, 0, 5, 1, 5]), chances=np.eye(5)[2], tied=[2, 4], draws=20)
        yield frequencies(answer, q=np.zeros(4), chances=np.eye(4)[0], tied=range(4), draws=20)


def softmax(answer, q, temperature, draws):
    q = np.array(q, float)
    chances = np.exp(q / temperature - np.logaddexp.reduce(q / temperature))
    return frequencies(answer, q=q, temperature=temperature, chances=chances / chances.sum(), draws=draws)


@check("softmax_action", weight=9)
def proportions(answer):
    """Each arm in proportion to exp(q / temperature)"""
    yield softmax(answer, [0.55, 1.0, 0.1], 0.4, 1200)
    yield softmax(answer, [-9, 3, 3, 2], 5.0, 1200)
    if answer.public:
        yield softmax(answer, [0.8, 0.05, 0.45], 0.3, 1200)
        yield softmax(answer, [4, -10, 1, 4], 6.0, 1200)


@check("softmax_action", weight=5)
def overflow(answer):
    """Large values and low temperatures

    Ordinary values work, so this is overflow or underflow in exp. Shift the values so that the largest is 0 first.
    """
    yield softmax(answer, [8.0, 8.02, -30], 0.01, 300)
    yield softmax(answer, [-2003, -2000], 1.5, 300)
    if answer.public:
        yield softmax(answer, [-25, 18.03, 18.0], 0.02, 300)
        yield softmax(answer, [-3000, -3003], 2.0, 300)


def ucb(answer, q, counts, c, **form):
    q, counts = np.array(q, float), np.array(counts)
    spread = np.log(max(counts.sum(), 1)) if form.get("use_log", True) else counts.sum()
    bounds = q + c * np.sqrt(spread / counts) if counts.all() else counts == 0
    return compare(answer, ties=bounds, q=q, counts=counts, c=c, **form)


def close_calls(answer, **form):
    """Arm 0 leads or trails arm 1 by a ladder of margins, so the picks bracket the bonus that the answer gives."""
    rng, leads = answer.rng(), [0.02, 0.1, 0.24, 0.4, 0.8, 1.5]
    if answer.thorough or answer.public:  # a finer ladder, to tell one wrong bonus from another
        leads += [0.05, 0.15, 0.2, 0.27, 0.31, 0.36, 0.45, 0.52, 0.6, 0.7, 0.95, 1.2]
    for c, counts in (2.0, [12, 3, 7]), (0.5, [1, 2]), (1.0, [400, 9, 30, 5]):
        counts = np.array(counts)
        bonus = c * np.sqrt((np.log(counts.sum()) if form.get("use_log", True) else counts.sum()) / counts)
        for lead in (sign * size for size in leads for sign in (1, -1)):
            level = rng.uniform(-4, 4) + np.array([lead * abs(bonus[1] - bonus[0]), 0, -50, -60])[: len(counts)]
            yield ucb(answer, (level - bonus).round(4), counts, c, **form)


@check("ucb_action", weight=6)
def with_log(answer):
    """The bound with the logarithm"""
    yield from close_calls(answer)


@check("ucb_action", weight=4)
def without_log(answer):
    """The bound without the logarithm"""
    yield from close_calls(answer, use_log=False)


@check("ucb_action", weight=4)
def untried(answer):
    """Untried arms first

    An arm with a count of 0 must be picked whatever its estimate. Test for it before you divide or take a logarithm.
    """
    for use_log in (True, False):
        for q, counts in ([5, -3, 1], [4, 0, 2]), ([0, 1, 0], [0, 1, 0]), ([0, 0], [0, 0]), ([1e7, -1e7], [9, 0]):
            yield ucb(answer, q, counts, 0.5, use_log=use_log)
    yield ucb(answer, numbers(answer, 9), answer.rng().permutation(9), 0.5)
    if answer.public:
        for use_log in (True, False):
            for q, counts in (
                ([4, 2, -6], [3, 5, 0]),
                ([0, 0, 0], [0, 0, 0]),
                ([0, 2, 1], [0, 1, 0]),
                ([-2e7, 2e7], [0, 4]),
            ):
                yield ucb(answer, q, counts, 0.25, use_log=use_log)


@cache
def chance_of_being_best(successes, failures):
    x = (np.arange(20_000) + 0.5) / 20_000
    mass = np.array([x**s * (1 - x) ** f for s, f in zip(successes, failures)])
    mass /= mass.sum(axis=1, keepdims=True)
    below = mass.cumsum(axis=1) - mass / 2
    chances = (mass * below.prod(axis=0) / below).sum(axis=1)
    return chances / chances.sum()


@check("thompson_action")
def posterior(answer):
    """Each arm as often as it is the best under the posterior"""
    for wins, losses, draws in ((0, 2, 1), (0, 0, 3), 1000), ((1, 24), (0, 6), 900), ((3, 0), (9, 1), 500):
        chances = chance_of_being_best(wins, losses)
        yield frequencies(answer, successes=np.array(wins), failures=np.array(losses), chances=chances, draws=draws)
    if answer.public:
        for wins, losses in ((3, 0, 1), (1, 0, 4)), ((20, 1), (4, 0)), ((0, 4), (1, 11)):
            chances = chance_of_being_best(wins, losses)
            yield frequencies(answer, successes=np.array(wins), failures=np.array(losses), chances=chances)


def agent(answer, arms, steps, **options):
    rewards = answer.rng().choice([-3.0, -1.5, 0.0, 1.0, 2.5, 4.0, 6.0], (arms, steps))
    rewards[:, :2] = [2.5, -1.5]
    script = [1, 1, 0, 1, *answer.rng("arms").integers(arms - 1, size=steps - 4).tolist()]
    return compare(answer, pull=Stream(rewards.tolist()), policy=Script(script), arms=arms, steps=steps, **options)


@check("run_bandit", weight=5)
def averaging(answer):
    """Counts and running means"""
    yield agent(answer, 3, 5)
    yield agent(answer, 5, 40, q0=0.0, alpha=None)


@check("run_bandit", weight=4)
def fixed_step(answer):
    """A fixed step"""
    yield agent(answer, 3, 12, q0=0.0, alpha=0.25)


@check("run_bandit", weight=3)
def optimism(answer):
    """Starting from q0"""
    yield agent(answer, 3, 12, q0=5.5, alpha=0.25)
    yield agent(answer, 4, 12, q0=-2.0)
