import math
from functools import partial
from itertools import pairwise

import numpy as np

from grader.envs import TabularEnv
from grader.judge import (
    Drivers,
    Lookup,
    also_right,
    check,
    compare,
    frequencies,
    lend,
    one_step_mdp,
    random_mdp,
    replay,
)

LEARNERS = "linear_sarsa linear_q_learning"
drive = Drivers()

lend(
    "tile_coordinates",
    only_if=lambda state, low, high, tiles, tilings: (
        tilings <= 64 and all(np.ndim(x) == 1 for x in (state, low, high)) and np.ndim(tiles) == 0
    ),
)
lend("refit", only_if=lambda population, scores, elites: np.ndim(population) == 2 and np.ndim(scores) == 1)


def drawn(answer, low, high):
    return round(answer.rng().uniform(low, high), 3)


@check("logistic_gradient", weight=6)
def one_example(answer):
    """The gradient for one example"""
    for w, x, y in (
        ([0.5, -1.0], [1.0, 2.0], 1.0),
        ([0.3, 0.4, -0.2], [-2.0, 3.0, 0.5], 0.0),
        ([0.7], [drawn(answer, 1, 2)], 0.25),
    ):
        yield compare(answer, w=np.array(w), X=np.array([x]), y=np.array([y]))
    if answer.public:
        for w, x, y in ([-0.5, 0.8], [2.0, 1.5], 0.0), ([0.4], [-1.5], 0.75), ([0.2, 0.6], [3.0, -1.0], 1.0):
            yield compare(answer, w=np.array(w), X=np.array([x]), y=np.array([y]))


@check("logistic_gradient", weight=4)
def many_examples(answer):
    """The sum over the examples"""
    rng = answer.rng()
    for examples, size in (3, 2), (3, 3), (2, 5), (40, 4):
        X, y = rng.normal(size=(examples, size)).round(1), np.arange(examples) % 2
        yield compare(answer, w=rng.uniform(0.3, 0.9, size).round(1), X=X, y=y)
    yield compare(answer, w=np.zeros(2), X=np.array([[1.0, 3], [1, -2]]), y=np.array([0.9, 0.2]))


@check("radial_features")
def bumps(answer):
    """The bump around each centre, in one dimension"""
    for state, centres, width in (0.5, [0, 0.5, 2], 0.7), (-4, [1, -7.5], drawn(answer, 2.5, 3.5)):
        yield compare(answer, state=np.array([state], float), centres=np.array(centres)[:, None], width=width)
    if answer.public:
        yield compare(answer, state=np.array([-1.0]), centres=np.array([[-1.0], [0.5], [-3]]), width=1.25)


@check("radial_features")
def distances(answer):
    """Distances in several dimensions"""
    yield compare(answer, state=np.array([1.0, -1]), centres=np.array([[0.0, 0], [1, -1], [3, 0.5]]), width=1.5)
    rng = answer.rng()
    for count, size in (3, 3), (1, 2), (20, 4):
        state, centres = rng.normal(size=size).round(1), rng.normal(size=(count, size)).round(1)
        yield compare(answer, state=state, centres=centres, width=2.0)


def tiling(answer, state, low, high, tiles, tilings):
    state, low, high = (np.array(x, dtype=float) for x in (state, low, high))
    # Given `ties`, floats for ints cost a little. These make no two coordinates alike.
    ties = np.tile(np.arange(tiles + 1), (tilings, len(state), 1)) if answer.name == "tile_coordinates" else None
    return compare(answer, ties=ties, state=state, low=low, high=high, tiles=tiles, tilings=tilings)


def scattered(answer, size, tiles, tilings):
    """A state well clear of every tile's edge, so that no order of arithmetic can move it across one."""
    rng = answer.rng(f"{size} {tiles} {tilings}")
    low, span = rng.integers(-9, 4, size), rng.permutation([0.5, 3, 7, 20])[:size]
    u = (rng.integers(tiles * tilings, size=size) + rng.uniform(0.3, 0.7, size)) / (tiles * tilings)
    return tiling(answer, (low + span * u).round(4), low, low + span, tiles, tilings)


@check("tile_coordinates", weight=3)
def one_tiling(answer):
    """The state's tile in a single tiling"""
    yield tiling(answer, [3.7], [2], [4], 5, 1)
    yield tiling(answer, [-0.3, 0.05], [-1.2, -0.07], [0.6, 0.07], 7, 1)
    yield tiling(answer, [0.1, 7.0, -2.2], [0, -10, -3], [1, 10, -2], 4, 1)
    yield scattered(answer, 3, 9, 1)
    if answer.public:
        yield tiling(answer, [5.7], [3], [6], 4, 1)
        yield tiling(answer, [-0.9, 6.5, 0.3], [-2, -10, 0], [1, 10, 2], 5, 1)


@check("tile_coordinates", weight=4)
def shifted(answer):
    """The shift of each tiling"""
    yield tiling(answer, [0.4, 0.15], [0, 0], [1, 1], 4, 3)
    yield tiling(answer, [9.8, 0.3], [2, -1], [10, 1], 2, 4)
    yield from (scattered(answer, *sizes) for sizes in [(1, 3, 5), (2, 8, 8), (3, 4, 3), (4, 5, 2)])


@check("tile_coordinates", weight=2)
def edges(answer):
    """States on the bounds and beyond them"""
    # The tiles' widths are powers of 2, so that a state on an edge is exactly on it.
    for state in [-2, 5], [6, 1], [-9, 8.5], [30, -0.5]:
        yield tiling(answer, state, [-2, 1], [6, 5], 4, 2)
    if answer.thorough:
        yield tiling(answer, answer.rng().choice([-9.0, 9.0], 5), [0] * 5, [4] * 5, 4, 2)
    if answer.public:
        yield from (tiling(answer, state, [0, -4], [2, 4], 2, 4) for state in ([2, -4], [7, -11], [-0.3, 0.7]))


@check("tile_features", weight=3)
def blocks(answer):
    """A block of features for each tiling, in one dimension"""
    yield tiling(answer, [0.4], [0], [1], 2, 2)
    yield tiling(answer, [2.9], [-1], [3], 3, 4)
    yield tiling(answer, [7], [-1], [3], 4, 1)
    if answer.thorough:
        yield scattered(answer, 1, 7, 3)
    if answer.public:
        yield tiling(answer, [1.3], [0], [2], 2, 2)
        yield tiling(answer, [3.9], [-2], [4], 3, 4)
        yield tiling(answer, [9], [-2], [4], 5, 1)


@check("tile_features", weight=4)
def numbering(answer):
    """Numbering the tiles in several dimensions"""
    yield tiling(answer, [0.2, 0.7], [0, 0], [1, 1], 1, 2)
    yield tiling(answer, [0.9, 0.3], [0, 0], [1, 1], 3, 4)
    yield tiling(answer, [0.9, 0.1, 0.55], [0, 0, 0], [1, 1, 1], 2, 3)
    yield tiling(answer, [-5, 9], [-2, 1], [6, 5], 4, 2)
    yield from (scattered(answer, *sizes) for sizes in [(2, 8, 8), (4, 2, 2)])


def learn(answer, env, table, start, **args):
    """`table` has a row of features for each state, and `start` is broadcast to the weights' shape."""
    weights = start + np.zeros((env.P.shape[1], table.shape[1]))
    return replay(answer, env, updates="weights", features=Lookup(list(table)), weights=weights, **args)


def overlapping(rng, states, size):
    """Features of both signs. Each state's are about 1 long, which keeps a step of alpha below 1 stable."""
    table = rng.uniform(0.3, 1, (states, size)) * rng.choice([-1, 1, 1], (states, size))
    table[0, :2] = abs(table[0, :2]) * [1, -1]
    return (table * rng.uniform(0.7, 1.1, (states, 1)) / np.linalg.norm(table, axis=1, keepdims=True)).round(2)


def dense(answer, label, states, actions, size, ending, limit, **args):
    rng = answer.rng(label)
    env, table = random_mdp(rng, states, actions, ending, limit), overlapping(rng, states + 2, size)
    return learn(answer, env, table, rng.normal(0, 3, (actions, size)).round(1), **args)


def mixed(answer):
    """Episodes that are terminated or truncated, with self-loops and start weights that matter."""
    return dense(answer, "mixed", 2, 3, 4, ending=0.2, limit=2, episodes=26, gamma=0.8, alpha=0.3)


def by_example(answer, run, features, weights, gamma=0.9, limit=5):
    """The run decides. A step or two that can be worked by hand make better feedback, if they go wrong too."""
    if answer.public:
        return run.values  # a kit can hold only the judge's own kinds of finding
    case = {"features": np.array(features, float), "weights": np.array(weights, float), "gamma": gamma, "alpha": 0.25}

    def words(version, fault):
        return compare(answer, via=drive.corridor, limit=limit, **case)(version) or fault

    return lambda version: (fault := run.values(version)) and partial(words, version, fault)


@check(LEARNERS, weight=2)
def loop(answer):
    """Running the episodes and returning the weights"""
    yield mixed(answer).loop


@check(LEARNERS, weight=3)
def policy(answer):
    """Carrying out what the policy chose from the current values"""
    yield mixed(answer).policy


@check(LEARNERS, weight=5)
def update(answer):
    """The update, with a feature for each state"""
    # Terminal states with no features, and no time limit in reach, keep mistakes about endings out of this.
    env = random_mdp(answer.rng(), 3, 2)
    run = learn(answer, env, np.eye(5, 3), 0, episodes=8, gamma=0.9, alpha=0.4)
    yield by_example(answer, run, np.eye(3, 2), [[6, 8], [2, -4]])


@check(LEARNERS, weight=4)
def sharing(answer):
    """The update, with features that states share"""
    rng = answer.rng("sharing")
    table = np.vstack([overlapping(rng, 3, 2), np.zeros((2, 2))])
    run = learn(answer, random_mdp(rng, 3, 2), table, 0, episodes=8, gamma=0.9, alpha=0.4)
    yield by_example(answer, run, [[1, -0.5], [0.5, 2], [0, 0]], [[6, 8], [2, -4]])


@check(LEARNERS, weight=3)
def terminal(answer):
    """Start weights and terminal states"""
    # Every step is terminal, so it does not matter what the learner would bootstrap from.
    env = random_mdp(answer.rng(), 2, 2, ending=1)
    run = learn(answer, env, np.eye(4), 7, episodes=6, gamma=1.0, alpha=0.5)
    yield by_example(answer, run, np.eye(3), [[7] * 3] * 2, gamma=1.0)


@check(LEARNERS, weight=3)
def time_limit(answer):
    """Time limits"""
    run = learn(answer, one_step_mdp(answer.rng()), np.eye(5), 6, episodes=6, gamma=1.0, alpha=0.5)
    yield by_example(answer, run, np.eye(3), [[6] * 3] * 2, gamma=1.0, limit=1)


def varied(answer):
    yield dense(answer, "wide", 2, 5, 2, ending=0.1, limit=6, episodes=5, gamma=0.5, alpha=0.7)
    yield dense(answer, "both", 2, 2, 3, ending=1, limit=1, episodes=2, gamma=0.9, alpha=0.5)
    yield dense(answer, "long", 5, 2, 9, ending=0, limit=20, episodes=1, gamma=0.95, alpha=0.2)


@check(LEARNERS, backs="sharing")
def together(answer):
    """Everything at once"""
    yield from (run.values for run in (mixed(answer), *varied(answer)))


@check(LEARNERS, backs="loop")
def other_loops(answer):
    """Short and long episodes"""
    yield from (run.loop for run in varied(answer))
    yield compare(answer, via=drive.long_road, steps=1001 + answer.public, learner=True)


@check(LEARNERS, backs="policy")
def other_policies(answer):
    """The policy, with few actions and with many"""
    yield from (run.policy for run in varied(answer))


also_right(
    "linear_q_learning",
    "picks the next action before the update",
    edits={
        "            a = policy(s, W @ x)\n": "",
        "done = False": "a = policy(s, W @ x)\n        done = False",
        "x2 = features(s2)": "x2 = features(s2); a2 = None if terminated or truncated else policy(s2, W @ x2)",
        "s, x = s2, x2": "s, x = s2, x2; a = a2",
    },
)


def ladder(answer, episodes, limit=None):
    """Every action leads one state on, and pays its own reward. Nothing is random, and no values tie."""
    P = np.stack([np.eye(5, k=1)] * 3, axis=1)
    env = TabularEnv(P, answer.rng().permutation(15).reshape(5, 3, 1) + 1.5, np.eye(5)[0], [4], limit)
    table = np.array([[1.0, 0], [0, 1], [-1, -0.5], [0.5, 2], [1, 1]])
    weights = np.array([[1.0, 0.5], [3, -1], [0.5, 2]])
    return compare(answer, env=env, features=Lookup(list(table)), weights=weights, episodes=episodes)


@check("policy_return", weight=3)
def one_episode(answer):
    """The rewards of one episode of the greedy policy"""
    yield ladder(answer, 1)


@check("policy_return", weight=2)
def averaging(answer):
    """The mean over several episodes"""
    rng = answer.rng()
    env = random_mdp(rng, 4, 3, ending=0.3)
    env = TabularEnv(env.P, env.rewards + rng.uniform(5, 9, env.P.shape), env.start, env.terminal)
    weights = rng.permutation(9).reshape(3, 3) - 9.0
    yield compare(answer, env=env, features=Lookup(list(np.eye(3))), weights=weights, episodes=9)


@check("policy_return")
def cut_off(answer):
    """Time limits"""
    yield ladder(answer, 1, limit=2)


@check("policy_return", backs="cut_off")
def long_episodes(answer):
    """Long episodes"""
    yield compare(answer, via=drive.long_road, steps=1001 + answer.public, learner=False)


def spread(answer):
    """One narrow entry and one wide one, both far from 0."""
    return {"mean": answer.rng().uniform([3, -90], [40, -20]).round(1), "std": np.array([0.25, 4.0])}


def finite(result, shape):
    try:
        array = np.array(result, dtype=float)
    except (TypeError, ValueError):
        return None
    return array if array.shape == shape and np.isfinite(array).all() else None


@check("sample_population", weight=3)
def normal(answer):
    """Each entry's mean and standard deviation"""
    cuts = [-1.5, -0.5, 0, 0.5, 1.5]
    chances = np.diff([0, *((1 + math.erf(z / math.sqrt(2))) / 2 for z in cuts), 1])
    given = spread(answer)
    for d in range(2):
        marks = (given["mean"][d] + given["std"][d] * np.array(cuts)).round(3).tolist()

        def classify(row, d=d, marks=marks):
            if row is None:
                return "differ from the others; yours are all the same"
            if not (isinstance(row, list) and len(row) == 2 and isinstance(row[d], int | float)):
                return "hold 2 numbers"
            return sum(mark <= row[d] for mark in marks)

        spans = [f"below {marks[0]}", *(f"from {a} to {b}" for a, b in pairwise(marks)), f"above {marks[-1]}"]
        labels = [f"have entry {d} {span}" for span in spans]
        yield frequencies(answer, via=drive.rows, **given, classify=classify, labels=labels, chances=chances, draws=700)


@check("sample_population")
def independent(answer):
    """Independent draws"""

    def classify(result):
        if (drawn := finite(result, (3, 2))) is None:
            return "return finite numbers, in an array of shape (3, 2)"
        return int(2 * (drawn[0, 0] > drawn[1, 0]) + (drawn[0, 1] > drawn[1, 1]))

    # Comparing two rows leaves the mean and the spread out of it.
    labels = [
        f"put row 0 {a} row 1 in entry 0, and {b} it in entry 1,"
        for a in ("below", "above")
        for b in ("below", "above")
    ]
    yield frequencies(answer, **spread(answer), size=3, classify=classify, labels=labels, chances=[0.25] * 4, draws=200)


@check("sample_population")
def shapes(answer):
    """A row for each candidate, also when std is 0"""
    for mean, size in ([1.5, -2.0], 3), ([4.0, 0.0, -1.0], 2), ([1.0, 2.0, 3.0], 3):
        yield compare(answer, mean=np.array(mean) + drawn(answer, 0, 0.4), std=np.zeros(len(mean)), size=size)


@check("refit", weight=2)
def fitting(answer):
    """The mean and standard deviation of the elites"""
    yield compare(
        answer, population=np.array([[1.0, 0], [9, 8], [4, 3], [7, -6]]), scores=np.array([2.0, -8, 5, 1]), elites=2
    )
    rng = answer.rng()
    for count, size, elites, level in (5, 3, 3, -200), (4, 2, 1, 0), (3, 1, 3, 0), (30, 4, 7, 50):
        population = rng.normal(0, 3, (count, size)).round(1)
        yield compare(answer, population=population, scores=rng.permutation(count) + level - 0.5, elites=elites)


@check("refit")
def tied_scores(answer):
    """Tied scores"""
    # The candidates that tie for the last place are alike, so every tie-break gives the same numbers.
    population = np.array([[2.0, 5], [8, -1], [2, 5], [-4, 0], [0, drawn(answer, 2, 4)], [2, 5]])
    yield compare(answer, population=population, scores=np.array([1.0, 7, 1, -3, 7, 1]), elites=3)
    yield compare(answer, population=population, scores=np.array([1.0, 7, 1, 7, 7, 1]), elites=3)
    if answer.public:
        population = np.array([[1.0, 4], [7, -2], [1, 4], [-3, 0], [1, 4]])
        yield compare(answer, population=population, scores=np.array([2.0, 6, 2, 6, 2]), elites=3)


def searching(answer, generations, std, elites, min_std):
    """Cases are drawn until every generation's last elite is clear of the next, so that float32 picks the same."""
    rng, std = answer.rng(f"{generations} {elites}"), np.array(std)
    start = rng.integers(1, 6, len(std)) * 1.0
    mean, spread, offsets, peaks = start, std, [], []
    while len(offsets) < generations:
        offset = rng.normal(size=(8, len(std))).round(2)
        population, peak = mean + spread * offset, mean + spread * rng.normal(size=len(std))
        ranked = np.argsort(gaps := np.abs(population - peak).sum(axis=1))
        if np.diff(gaps[ranked]).min() > 0.01 * spread.max() and ranked[:elites].max() >= elites:
            offsets.append(offset)
            peaks.append(peak)
            mean, spread = population[ranked[:elites]].mean(axis=0), population[ranked[:elites]].std(axis=0)
            spread = np.maximum(spread, min_std)
    given = {"offsets": np.array(offsets), "peaks": np.array(peaks), "elites": elites, "min_std": min_std}
    return compare(answer, via=drive.search, mean=start, std=std, **given)


@check("cross_entropy_method", weight=5)
def generations(answer):
    """Sampling, scoring and refitting in each generation"""
    yield searching(answer, 1, [2.0, 1.0], 3, 0.0)
    yield searching(answer, 3, [3.0, 2.0, 4.0], 4, 0.0)


@check("cross_entropy_method", weight=2)
def floor(answer):
    """The floor under the standard deviation"""
    yield searching(answer, 4, [9.0, 0.1, 2.0], 3, 0.6)
    yield searching(answer, 2, [1.0, 2.0], 1, 0.25)
