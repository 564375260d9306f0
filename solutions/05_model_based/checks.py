import math

import numpy as np

from grader.envs import Party
from grader.judge import Lookup, Stream, check, compare, frequencies, lend, one_step_mdp, random_mdp, replay, reuse

reuse("04_control", "q_learning")


def will_converge(P, R, gamma, tol=1e-8):
    return 0 <= gamma <= 0.99 and tol >= 1e-9 and np.abs(P).sum(axis=2).max() < 1.001 and np.abs(R).max() < 1000


lend("value_iteration", only_if=will_converge)
lend("estimate_model", only_if=lambda transitions, n_states, n_actions: max(n_states, n_actions) < 100)
lend("back_up posterior_mean sample_transitions")


def transitions(answer, states, actions, pairs):
    rng = answer.rng(f"{states} {actions}")
    return [(s, a, float(rng.integers(1, 9) * rng.choice([-1, 1])), int(rng.integers(states))) for s, a in pairs]


@check("estimate_model", weight=8)
def frequencies_and_means(answer):
    """Frequencies and mean rewards"""
    seen = [(0, 0, 3.0, 1), (1, 0, -1.0, 1), (0, 0, 0.0, 0), (0, 0, 1.5, 1), (0, 0, 3.0, 1)]
    yield compare(answer, transitions=seen, n_states=2, n_actions=1)
    for states, actions in (3, 3), (4, 2):
        pairs = [(s, a) for k in range(6) for s, a in np.ndindex(states, actions) if k <= (2 * s + a) % 6]
        yield compare(
            answer, transitions=transitions(answer, states, actions, pairs), n_states=states, n_actions=actions
        )


@check("estimate_model", weight=4)
def untried(answer):
    """Untried pairs"""
    yield compare(answer, transitions=[(0, 1, round(answer.rng().uniform(1, 3), 2), 0)], n_states=2, n_actions=2)
    yield compare(answer, transitions=[], n_states=3, n_actions=2)
    if answer.public:
        yield compare(answer, transitions=[(1, 0, -3.0, 1)], n_states=2, n_actions=3)
        yield compare(answer, transitions=[], n_states=4, n_actions=1)


@check("estimate_model", backs="untried")
def partly_tried(answer):
    """Tried and untried pairs together"""
    pairs = [(0, 0), (2, 1), (0, 0), (2, 1), (2, 1), (3, 0)]
    yield compare(answer, transitions=transitions(answer, 5, 2, pairs), n_states=5, n_actions=2)


@check("least_tried_action")
def least_tried(answer):
    """The action with the fewest tries in that state"""
    counts = np.array([[[0, 5, 0], [2, 1, 1]], [[3, 0, 0], [2, 2, 0]], [[9, 9, 9], [0, 0, 0]]])
    for table in (counts, answer.rng().integers(6, size=(8, 5, 8)), np.zeros((2, 3, 2), int)):
        for state in range(len(table)):
            yield compare(answer, ties=table[state].sum(axis=1), counts=table, state=state)


@check("sample_model")
def sampled(answer):
    """The model from `samples` calls for each pair"""
    for states, actions, samples in (2, 1, 3), (3, 3, 1), (4, 2, 5):
        draws = iter(transitions(answer, states, actions, [(0, 0)] * (states * actions * 16)))
        streams = [[[next(draws)[2:] for _ in range(16)] for _ in range(actions)] for _ in range(states)]
        yield compare(answer, simulate=Stream(streams), n_states=states, n_actions=actions, samples=samples)


def model(answer, states, actions, low=0.0, high=5.0):
    rng = answer.rng(f"{states} {actions}")
    weights = rng.multinomial(10, np.full(states, 1 / states), (states, actions))
    return {"P": weights / 10, "R": rng.uniform(low, high, (states, actions)).round(1)}


@check("value_iteration", weight=10)
def optimal(answer):
    """The optimal action values"""
    yield compare(answer, P=Party().P, R=Party().R, gamma=0.5)
    yield compare(answer, **model(answer, 5, 3), gamma=0.7)
    yield compare(answer, **model(answer, 3, 3), gamma=0.0)


@check("value_iteration", weight=3)
def costs(answer):
    """Negative rewards

    Values can fall as well as rise, and can all be below 0. Look at your test for stopping, and at your max.
    """
    yield compare(answer, **model(answer, 4, 2, -5, -1), gamma=0.6)
    yield compare(answer, P=np.eye(2)[:, None], R=np.array([[2.0], [-1.0]]), gamma=0.5)
    # State 0 is terminal, and its values never change.
    P = np.array([[[1.0, 0], [1, 0]], [[0.1, 0.9], [0, 1]]])
    yield compare(answer, P=P, R=np.array([[0.0, 0], [-1, -2]]), gamma=0.7)
    if answer.public:
        yield compare(answer, P=np.eye(2)[:, None], R=np.array([[-3.0], [1.0]]), gamma=0.6)
        yield compare(answer, P=P, R=np.array([[0.0, 0], [-2, -3]]), gamma=0.8)


@check("value_iteration", weight=3)
def patience(answer):
    """Sweeping until the values settle

    With gamma near 1 it takes thousands of sweeps. Stop only when the largest change is within `tol`.
    """
    yield compare(answer, **model(answer, 2, 2, 1, 5), gamma=0.995)
    yield compare(answer, **model(answer, 3, 2), gamma=0.5, tol=1e-3, tolerance=4e-3)


def backing_up(answer, states, actions, pairs, start=-30.0):
    Q = answer.rng().permutation(states * actions).reshape(states, actions) + start
    return compare(answer, in_place=True, Q=Q, **model(answer, states, actions), gamma=0.8, pairs=pairs)


@check("back_up", weight=6)
def one_backup(answer):
    """One backup"""
    for states, actions, pair in (2, 2, (0, 1)), (4, 4, (3, 0)), (5, 2, (2, 1)):
        yield backing_up(answer, states, actions, [pair])


@check("back_up", weight=4)
def in_turn(answer):
    """Each backup sees the earlier ones"""
    yield backing_up(answer, 2, 2, [(1, 0), (0, 1), (1, 0), (1, 1), (0, 1)])
    yield backing_up(answer, 4, 3, answer.rng().integers([4, 3], size=(25, 2)).tolist())
    yield backing_up(answer, 2, 2, [(0, 0), (0, 1), (1, 0), (1, 1), (0, 0)], start=60.0)
    yield backing_up(answer, 2, 2, [])


def planning(answer, env, others, **args):
    """The plan is the pair just taken, and then some others, terminal and untried ones among them."""
    states, actions, _ = env.P.shape
    extra = answer.rng("plan").integers([states, actions], size=(states, actions, others, 2)).tolist()
    plan = Lookup([[[(s, a), *extra[s][a]] for a in range(actions)] for s in range(states)])
    return replay(answer, env, updates="table", plan=plan, **args)


def mixed(answer):
    return planning(answer, random_mdp(answer.rng(), 3, ending=0.3, limit=3), 3, episodes=50, gamma=0.8, q0=9.0)


def long(answer):
    env = random_mdp(answer.rng("long"), 4, 2, ending=0, limit=210)
    return planning(answer, env, 1, episodes=1, gamma=0.95, q0=-7.0)


@check("planning_learner", weight=2)
def loop(answer):
    """Running the episodes and returning the table"""
    yield mixed(answer).loop
    yield long(answer).loop


@check("planning_learner", weight=2)
def policy(answer):
    """Carrying out what the policy chose from the current values"""
    yield mixed(answer).policy


@check("planning_learner", weight=7)
def estimated_backup(answer):
    """The model, and the backup of the pair just taken"""
    yield planning(answer, random_mdp(answer.rng(), 3, 2), 0, episodes=12, gamma=0.9).values


@check("planning_learner", weight=4)
def whole_plan(answer):
    """Backing up the whole plan, except untried pairs"""
    yield planning(answer, random_mdp(answer.rng(), 4, 3), 4, episodes=8, gamma=0.9).values


@check("planning_learner", weight=3)
def terminal(answer):
    """Start values and terminal states"""
    yield planning(answer, random_mdp(answer.rng(), 5, 2, ending=1), 0, episodes=8, gamma=1.0, q0=7.0).values


@check("planning_learner", weight=2)
def time_limit(answer):
    """Time limits"""
    yield planning(answer, one_step_mdp(answer.rng()), 0, episodes=8, gamma=1.0, q0=6.0).values


@check("planning_learner", backs="whole_plan")
def together(answer):
    """Everything at once"""
    yield mixed(answer).values
    yield long(answer).values


@check("posterior_mean")
def expected_model(answer):
    """The mean of the belief"""
    yield compare(answer, counts=np.array([[[3, 1]], [[0, 0]]]), prior=0.5)
    yield compare(answer, counts=answer.rng().integers(5, size=(3, 3, 3)), prior=2.0)
    yield compare(answer, counts=answer.rng().integers(5, size=(4, 2, 4)).astype(float), prior=0.1)


def beta_below(x, a, b):
    """The Beta(a, b) distribution function, for whole a and b."""
    n = int(a + b - 1)
    return sum(math.comb(n, k) * x**k * (1 - x) ** (n - k) for k in range(int(a), n + 1))


def drawing(answer, counts, prior, cuts, draws):
    """Each entry of `cuts` is on one side or the other of its value. One entry of a Dirichlet follows a Beta."""
    counts, belief = np.array(counts), np.array(counts) + prior
    below = [beta_below(x, belief[at], belief[at[:2]].sum() - belief[at]) for at, x in cuts.items()]
    sides = list(np.ndindex((2,) * len(cuts)))

    def classify(result):
        try:
            P = np.array(result, dtype=float)
        except (TypeError, ValueError):
            P = np.empty(0)
        if P.shape != counts.shape:
            return f"return an array of shape {counts.shape}"
        if not (P.min() >= 0 and abs(P.sum(axis=2) - 1).max() < 1e-4):
            ints = "; yours are whole numbers, as an array made like `counts` would hold" * bool((P.round() == P).all())
            return f"return probabilities that sum to 1 over the next states, the last axis{ints}"
        return sides.index(tuple(int(P[at] >= x) for at, x in cuts.items()))

    words = [[f"P{list(at)} {sign} {x}" for sign in ("<", ">=")] for at, x in cuts.items()]
    labels = ["give " + " and ".join(pair[side] for pair, side in zip(words, outcome)) for outcome in sides]
    chances = [math.prod(1 - p if side else p for p, side in zip(below, outcome)) for outcome in sides]
    return frequencies(
        answer, counts=counts, prior=prior, classify=classify, labels=labels, chances=chances, draws=draws
    )


@check("sample_transitions")
def dirichlet(answer):
    """A draw from each pair's Dirichlet"""
    yield drawing(
        answer, [[[3, 0], [0, 0]], [[0, 0], [1, 6]]], 1.0, {(0, 0, 0): 0.85, (0, 1, 0): 0.4, (1, 0, 0): 0.4}, 500
    )
    yield drawing(answer, [[[0, 0, 0]], [[0, 9, 2]], [[4, 0, 0]]], 6.0, {(0, 0, 2): 0.2, (2, 0, 0): 0.55}, 500)
    if answer.public:
        counts, cuts = [[[0, 0], [4, 0]], [[1, 7], [0, 0]]], {(0, 1, 0): 0.88, (0, 0, 0): 0.4, (1, 1, 0): 0.4}
        yield drawing(answer, counts, 1.0, cuts, 500)
        yield drawing(answer, [[[5, 0, 0]], [[0, 0, 0]], [[1, 8, 0]]], 7.0, {(1, 0, 2): 0.21, (0, 0, 0): 0.55}, 500)


def first_action(result):
    policy = result.tolist() if isinstance(result, np.ndarray) else result
    if policy not in ([0, 0], [1, 0]):
        return "return [0, 0] or [1, 0], since action 0 is the better one in state 1 in every world"
    return int(policy[0])


@check("posterior_policy", weight=4)
def sampling(answer):
    """Each policy as often as it is the best under the belief"""
    # State 1 is the good one. In state 0, the action with the higher drawn chance of leading there wins.
    R = np.array([[0.0, 0.0], [10.0, -10.0]])
    labels = ["take action 0 in state 0", "take action 1 in state 0"]
    for first, second, prior, chance in [
        ([0, 0], [0, 1], 1.0, 1 / 3),
        ([245 * 10**9, 755 * 10**9], [0, 30], 10.0, beta_below(0.755, 40, 10)),
    ]:
        belief = {"counts": np.array([[first, second], [[1, 0], [0, 1]]]), "R": R, "gamma": 0.01, "prior": prior}
        yield frequencies(
            answer, **belief, classify=first_action, labels=labels, chances=[chance, 1 - chance], draws=250
        )
    if answer.public:
        belief = {"counts": np.array([[[0, 1], [0, 0]], [[2, 0], [0, 2]]]), "R": 2 * R, "gamma": 0.02, "prior": 1.0}
        yield frequencies(answer, **belief, classify=first_action, labels=labels, chances=[2 / 3, 1 / 3], draws=250)
        belief |= {"counts": np.array([[[0, 33], [24 * 10**10, 76 * 10**10]], [[2, 0], [0, 2]]]), "prior": 11.0}
        chance = beta_below(0.76, 44, 11)
        yield frequencies(
            answer, **belief, classify=first_action, labels=labels, chances=[1 - chance, chance], draws=250
        )


@check("posterior_policy", weight=3)
def solving(answer):
    """The best policy of a model that is known well"""
    party = Party()
    for gamma in (0.3, 0.8, 0.95):
        yield compare(answer, counts=np.rint(party.P * 1e12).astype(int), R=party.R, gamma=gamma, prior=1.0)
    # The reward is three steps away, so it takes more than one sweep to see.
    counts = np.stack([np.eye(4), np.eye(4)[[1, 2, 3, 3]]], axis=1).astype(int) * 10**12
    yield compare(answer, counts=counts, R=np.array([[1.0, 0], [1, 0], [1, 0], [0, 9]]), gamma=0.7, prior=1.0)
    if answer.thorough:
        known = model(answer, 6, 3)
        yield compare(
            answer,
            counts=np.rint(known["P"] * 1e12).astype(int),
            R=known["R"] + answer.rng().uniform(0, 0.1, (6, 3)),
            gamma=0.5,
            prior=1.0,
        )
    if answer.public:
        R = np.array([[2.0, 0], [2, 0], [2, 0], [0, 11]])
        yield from (compare(answer, counts=2 * counts, R=R, gamma=gamma, prior=1.0) for gamma in (0.2, 0.6, 0.9))
