import numpy as np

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

LEARNERS = "sarsa q_learning expected_sarsa"
drive = Drivers()

lend("greedy_policy epsilon_greedy linear_schedule")


@check("greedy_policy", weight=3)
def best_actions(answer):
    """A best action for each state"""
    for shape, mean in [((3, 3), 0), ((5, 2), -9), ((2, 6), 9), ((1, 4), 0), ((4, 1), 0), ((30, 4), 0)]:
        Q = answer.rng().normal(mean, 2, shape).round(2)
        yield compare(answer, Q=Q, ties=Q)


@check("greedy_policy", weight=2)
def tied_actions(answer):
    """Ties"""
    for Q in (
        np.array([[1.0, 3, 3], [2, 2, 0], [0, 0, 0], [-1, -2, -1]]),
        answer.rng().integers(2, size=(12, 4)) - 3.0,
    ):
        yield compare(answer, Q=Q, ties=Q)


def chances(q, epsilon):
    return epsilon / len(q) + (1 - epsilon) * np.eye(len(q))[np.argmax(q)]


@check("epsilon_greedy", weight=3)
def exploiting(answer):
    """A best action when epsilon is 0"""
    for q in (
        [0.2, 0.9, 0.5],
        [-3003, -3002, -3004, -3001.5],
        [7, 1],
        answer.rng().permutation([-5, 2, 2.01, 0, 1]),
        [4],
    ):
        yield frequencies(answer, q=np.array(q, float), epsilon=0.0, chances=chances(q, 0), draws=40)
    yield frequencies(answer, q=np.array([1.0, 3, 0, 3]), epsilon=0.0, chances=[0, 1, 0, 0], tied=[1, 3], draws=60)
    if answer.public:
        for q in ([0.3, 0.1, 0.8], [-4001, -4006, -4002], [3, 3.01]):
            yield frequencies(answer, q=np.array(q, float), epsilon=0.0, chances=chances(q, 0), draws=40)
        yield frequencies(answer, q=np.array([5.0, 2, 5]), epsilon=0.0, chances=[1, 0, 0], tied=[0, 2], draws=60)


@check("epsilon_greedy", weight=7)
def exploring(answer):
    """A uniformly random action with probability epsilon"""
    for q, epsilon, draws in ([1, 4, 2], 1.0, 600), ([-2, -1], 0.3, 3000), ([0, 1, 3, 0.5, 2, 6], 0.7, 1200):
        yield frequencies(answer, q=np.array(q, float), epsilon=epsilon, chances=chances(q, epsilon), draws=draws)
    q = np.array([2.0, 2, 0, 2])
    yield frequencies(answer, q=q, epsilon=0.5, chances=chances(q, 0.5), tied=[0, 1, 3], floor=0.125, draws=2500)
    if answer.public:
        for q, epsilon, draws in ([3, 0, 1, 2], 1.0, 600), ([-1, -4], 0.25, 3000), ([1, 0, 7, 2, 4], 0.8, 1200):
            yield frequencies(answer, q=np.array(q, float), epsilon=epsilon, chances=chances(q, epsilon), draws=draws)
        q = np.array([0.0, 3, 3, 3])
        yield frequencies(answer, q=q, epsilon=0.6, chances=chances(q, 0.6), tied=[1, 2, 3], floor=0.15, draws=2500)


@check("linear_schedule", weight=3)
def falling(answer):
    """The straight line from start to end"""
    duration = int(answer.rng().integers(5, 12))
    for step in (0, 1, 3, duration - 1, duration):
        yield compare(answer, step=step, start=0.9, end=0.1, duration=duration)
    yield compare(answer, step=250, start=1.0, end=0.0, duration=1000)
    yield compare(answer, step=2, start=0.3, end=0.3, duration=5)
    if answer.public:
        yield from (compare(answer, step=step, start=0.7, end=0.2, duration=20) for step in (0, 1, 13, 20))


@check("linear_schedule", weight=2)
def level(answer):
    """Staying at the end value afterwards"""
    for step, end, duration in (9, 0.2, 8), (5000, round(answer.rng().uniform(0.03, 0.09), 3), 100), (3, 0.0, 1):
        yield compare(answer, step=step, start=0.8, end=end, duration=duration)
    if answer.public:
        yield from (compare(answer, step=step, start=0.6, end=0.15, duration=12) for step in (13, 900))


def following(answer, schedule, calls, states=3):
    # The best action moves from call to call, and the states come in no fixed order.
    q = [np.roll([3.0, 1, 0, 2], k) for k in range(len(schedule))]
    visits = answer.rng().integers(states, size=calls).tolist()
    then = [(state, q[k % len(q)]) for k, state in enumerate(visits)]
    return frequencies(answer, schedule=Lookup(schedule), then=then, chances=list(map(chances, q, schedule)))


@check("decaying_policy", weight=4)
def steady(answer):
    """Epsilon-greedy under a constant schedule"""
    yield following(answer, [0.0, 0.0, 0.0], 15)
    yield following(answer, [0.4], 500)


@check("decaying_policy", weight=6)
def counting(answer):
    """Call k uses schedule(k)"""
    yield following(answer, [1.0, 0.0, 0.0, 1.0], 200, states=1)
    yield following(answer, [0.0, 1.0, 0.5], 300)
    if answer.public:
        yield following(answer, [1.0, 1.0, 0.0], 180, states=1)


def learn(answer, env, epsilon=0.3, **args):
    if answer.name == "expected_sarsa":
        args["epsilon"] = epsilon
    return replay(answer, env, **args)


def mixed(answer):
    """Episodes that are terminated, truncated or both, with self-loops and a start value that matters."""
    return learn(answer, random_mdp(answer.rng(), 3, ending=0.3, limit=3), episodes=50, gamma=0.8, alpha=0.3, q0=2.5)


@check(LEARNERS, weight=3)
def loop(answer):
    """Running the episodes and returning the table"""
    yield mixed(answer).loop


@check(LEARNERS, weight=4)
def policy(answer):
    """Carrying out what the policy chose from the current values"""
    yield mixed(answer).policy


@check(LEARNERS, weight=10)
def update(answer):
    """The update rule"""
    # The default start value of 0, and no time limit in reach, keep mistakes about endings out of this.
    yield learn(answer, random_mdp(answer.rng(), 3, 2), episodes=16, gamma=0.9, alpha=0.5).values


@check(LEARNERS, weight=4)
def terminal(answer):
    """Start values and terminal states"""
    # Every step is terminal, so it does not matter what the learner would bootstrap from.
    yield learn(answer, random_mdp(answer.rng(), 2, 2, ending=1), episodes=8, gamma=1.0, alpha=0.5, q0=3.0).values


@check(LEARNERS, weight=4)
def time_limit(answer):
    """Time limits"""
    yield learn(answer, one_step_mdp(answer.rng()), episodes=8, gamma=1.0, alpha=0.5, q0=6.0).values


def varied(answer):
    wide = random_mdp(answer.rng("wide"), 2, 5, ending=0.1, limit=6)
    long = random_mdp(answer.rng("long"), 5, 2, ending=0, limit=210)
    yield learn(answer, wide, epsilon=0.8, episodes=12, gamma=0.5, alpha=0.9, q0=-7.0)
    yield learn(answer, long, epsilon=0.0, episodes=1, gamma=0.95, alpha=0.1, q0=1.0)


@check(LEARNERS, backs="update")
def together(answer):
    """Everything at once"""
    yield from (run.values for run in (mixed(answer), *varied(answer)))


@check(LEARNERS, backs="loop")
def other_loops(answer):
    """Short and long episodes"""
    yield from (run.loop for run in varied(answer))


@check(LEARNERS, backs="policy")
def other_policies(answer):
    """The policy, with few actions and with many"""
    yield from (run.policy for run in varied(answer))


also_right(
    "q_learning expected_sarsa",
    "picks the next action before the update",
    edits={
        "            a = policy(s, Q[s])\n": "",
        "done = False": "a = policy(s, Q[s])\n        done = False",
        "env.step(a)": "env.step(a)\n            a2 = None if terminated or truncated else policy(s2, Q[s2])",
        "s = s2": "s = s2; a = a2",
    },
)


def doubled(answer, episodes, ending, limit, label=""):
    env = random_mdp(answer.rng(label), 2, 3, ending, limit)
    # In each state, the two tables disagree about the best action. No value is 0, which would hide a wrong bootstrap.
    first = answer.rng(label).permuted(np.tile([-3.0, 2, 5], (4, 1)), axis=1)
    tables = np.stack([first, np.roll(first, 1, axis=1)]) + answer.rng(label).uniform(-0.9, 0.9, (2, 4, 3)).round(1)
    return replay(answer, env, updates="table", episodes=episodes, gamma=0.8, alpha=0.3, tables=tables)


def short_runs(answer):
    """The judge tries every way that the coin could fall, so these have four steps or fewer."""
    yield doubled(answer, 1, ending=0, limit=4)
    yield doubled(answer, 3, ending=0, limit=1, label="truncated")
    yield doubled(answer, 2, ending=1, limit=1, label="both")


@check("double_q_learning", weight=2)
def two_tables(answer):
    """Learning with two tables"""
    yield from (run.values for run in short_runs(answer))
    yield compare(answer, via=drive.shares, reward=float(answer.rng().integers(2, 9) + 10 * answer.public))


@check("double_q_learning")
def double_loop(answer):
    """Running the episodes as the policy says"""
    yield from (run.policy for run in short_runs(answer))
    yield doubled(answer, 12, ending=0.3, limit=3).loop
