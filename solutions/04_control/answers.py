# %% valid greedy_policy: a list, with the last of any tied actions
def greedy_policy(Q):
    return [max(range(len(row)), key=lambda a: (row[a], a)) for row in Q]


# %% valid greedy_policy: random tie-breaks from the global generator, in a loop
def greedy_policy(table):
    actions = np.zeros(len(table), dtype=np.int8)
    for s, row in enumerate(table):
        actions[s] = np.random.choice(np.flatnonzero(row == row.max()))
    return actions


# %% valid epsilon_greedy: the random module, with random tie-breaks
import random


def epsilon_greedy(q, epsilon, rng):
    if random.uniform(0, 1) >= epsilon:
        return random.choice([a for a, value in enumerate(q) if value == max(q)])
    return random.randrange(len(q))


# %% valid epsilon_greedy: a private generator with no seed, and one draw from a probability vector
MY_RNG = np.random.default_rng()


def epsilon_greedy(q, epsilon, rng):
    best = q == q.max()
    return MY_RNG.choice(len(q), p=epsilon / len(q) + (1 - epsilon) * best / best.sum())


# %% valid epsilon_greedy: one uniform draw, used twice
def epsilon_greedy(values, eps, generator):
    u = generator.random()
    return int(u / eps * len(values)) if u < eps else list(values).index(max(values))


# %% valid linear_schedule: interpolation, in float32
def linear_schedule(step, start, end, duration):
    return np.float32(np.interp(step, [0, duration], [start, end]))


# %% valid linear_schedule: a slope and a floor
def linear_schedule(step, start, end, duration):
    return max(end, start - (start - end) / duration * step)


# %% valid decaying_policy: a class
class Decaying:
    def __init__(self, schedule, rng):
        self.schedule, self.rng, self.k = schedule, rng, -1

    def __call__(self, state, q):
        self.k += 1
        return epsilon_greedy(q, self.schedule(self.k), self.rng)


def decaying_policy(schedule, rng):
    return Decaying(schedule, rng)


# %% valid decaying_policy: an iterator and a lambda
import itertools


def decaying_policy(schedule, rng):
    epsilons = map(schedule, itertools.count())
    return lambda state, q: epsilon_greedy(q=q, epsilon=next(epsilons), rng=rng)


# %% valid decaying_policy: a function attribute, and its own exploration
def decaying_policy(schedule, rng):
    def policy(state, q):
        explore = np.random.rand() < schedule(policy.calls)
        policy.calls += 1
        return np.random.randint(len(q)) if explore else q.argmax()

    policy.calls = 0
    return policy


# %% valid sarsa: float32, a mask, a seeded reset, and a policy call at the terminal state
def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = q0 * np.ones((env.observation_space.n, env.action_space.n), dtype=np.float32)
    env.reset(seed=0)
    for episode in range(episodes):
        state = env.reset(seed=episode)[0]
        action = policy(state, Q[state])
        while True:
            state2, reward, terminated, truncated, info = env.step(action)
            action2 = policy(state2, Q[state2])
            target = reward + gamma * (1 - terminated) * Q[state2, action2]
            Q[state, action] = (1 - alpha) * Q[state, action] + alpha * target
            if terminated or truncated:
                break
            state, action = state2, action2
    return Q


# %% valid sarsa: nested lists, a zeroed terminal row, a progress bar and prints
from tqdm.notebook import trange


def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    actions = env.action_space.n
    Q = [[q0] * actions for _ in range(env.observation_space.n)]
    for episode in trange(episodes):
        s, over = env.reset()[0], False
        a = policy(s, Q[s])
        while not over:
            t, r, end, cut, _ = env.step(a)
            if end:
                Q[t] = [0.0] * actions
            b = policy(state=t, q=Q[t])
            Q[s][a] += alpha * (r + gamma * Q[t][b] - Q[s][a])
            s, a, over = t, b, end or cut
        print("episode", episode, Q)
    return Q


# %% valid sarsa: one flat loop that resets as each episode ends
def sarsa(env, policy, n_episodes, discount, step_size, initial=0.0):
    Q = np.zeros((env.observation_space.n, env.action_space.n)) + initial
    s, _ = env.reset()
    a, finished = policy(s, Q[s].copy()), 0
    while finished < n_episodes:
        s2, r, terminated, truncated, _ = env.step(a)
        if not terminated:
            a2 = policy(s2, Q[s2].copy())
            r += discount * Q[s2, a2]
        Q[s, a] -= step_size * (Q[s, a] - r)
        if terminated or truncated:
            finished += 1
            s2, _ = env.reset()
            a2 = policy(s2, Q[s2].copy())
        s, a = s2, a2
    return Q


# %% valid q_learning: picks the next action before its update, with a dict keyed by pairs
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    table = {}

    def row(s):
        return [table.get((s, a), q0) for a in range(env.action_space.n)]

    for _ in range(episodes):
        s, _ = env.reset()
        a, done = policy(s, row(s)), False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            a2 = policy(s2, row(s2))
            target = r if terminated else r + gamma * max(row(s2))
            table[s, a] = alpha * target + (1 - alpha) * row(s)[a]
            s, a, done = s2, a2, terminated or truncated
    return [row(s) for s in range(env.observation_space.n)]


# %% valid q_learning: a dataclass agent, a generator of steps and a Gymnasium wrapper
from dataclasses import dataclass


@dataclass
class Agent:
    Q: np.ndarray
    gamma: float
    alpha: float

    def learn(self, s, a, r, s2, terminated):
        best = self.Q[s2, greedy_policy(self.Q)[s2]]
        self.Q[s, a] += self.alpha * (r + (0 if terminated else self.gamma * best) - self.Q[s, a])


def steps(env, act):
    s, _ = env.reset()
    while True:
        a = act(s)
        s2, r, terminated, truncated, _ = env.step(a)
        yield s, a, r, s2, terminated
        if terminated or truncated:
            return
        s = s2


def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    env = gym.wrappers.RecordEpisodeStatistics(env)
    agent = Agent(np.full((env.observation_space.n, env.action_space.n), q0), gamma, alpha)
    for _ in range(episodes):
        for step in steps(env, lambda s: policy(s, agent.Q[s])):
            agent.learn(*step)
    env.close()
    return agent.Q


# %% valid q_learning: Expected SARSA with epsilon 0
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    return expected_sarsa(env, policy, episodes, gamma, alpha, 0.0, q0)


# %% valid expected_sarsa: a probability vector that splits ties
def action_probabilities(q, epsilon):
    best = np.isclose(q, np.max(q))
    return epsilon / len(q) + (1 - epsilon) * best / best.sum()


def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0)
    for _ in range(episodes):
        s, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            a = policy(s, Q[s])
            s2, r, terminated, truncated, _ = env.step(a)
            Q[s, a] += alpha * (r + gamma * (not terminated) * action_probabilities(Q[s2], epsilon) @ Q[s2] - Q[s, a])
            s = s2
    return Q


# %% valid expected_sarsa: a shared loop filled in from a table of targets, picking before the update
TARGETS = {}
TARGETS["expected"] = lambda q, eps: sum(eps / len(q) * value for value in q) + (1 - eps) * max(q)


def td_control(env, policy, episodes, gamma, alpha, q0, target):
    Q = np.full((env.observation_space.n, env.action_space.n), q0)
    for _ in range(episodes):
        s, _ = env.reset()
        a = policy(s, Q[s])
        while a is not None:
            s2, r, terminated, truncated, _ = env.step(a)
            a2 = None if terminated or truncated else policy(s2, Q[s2])
            Q[s, a] += alpha * (r + (0 if terminated else gamma * target(Q[s2])) - Q[s, a])
            s, a = s2, a2
    return Q


def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0):
    return td_control(env, policy, episodes, gamma, alpha, q0, lambda q: TARGETS["expected"](q, epsilon))


# %% valid expected_sarsa: a table kept as Q[A, S], with a warning
import warnings


def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0):
    warnings.warn("the table is transposed", stacklevel=1)
    Q = np.full((env.action_space.n, env.observation_space.n), q0)
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, Q[:, s])
            s2, r, terminated, truncated, _ = env.step(a)
            weights = np.full(len(Q), epsilon / len(Q))
            weights[Q[:, s2].argmax()] += 1 - epsilon
            if not terminated:
                r += gamma * np.average(Q[:, s2], weights=weights)
            Q[a, s] += alpha * (r - Q[a, s])
            s, done = s2, terminated or truncated
    return Q.T


# %% valid double_q_learning: two arrays that swap places
def double_q_learning(env, policy, episodes, gamma, alpha, tables):
    A, B = np.array(tables)
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, (A[s] + B[s]) / 2)
            s2, r, terminated, truncated, _ = env.step(a)
            A[s, a] = (1 - alpha) * A[s, a] + alpha * (r + gamma * (not terminated) * B[s2, np.argmax(A[s2])])
            A, B, s, done = B, A, s2, terminated or truncated
    return (A + B) / 2


# %% valid double_q_learning: lists, and a count of steps
def double_q_learning(env, policy, episodes, gamma, alpha, tables):
    Q, t = tables.tolist(), 0
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            a = policy(s, [(x + y) / 2 for x, y in zip(Q[0][s], Q[1][s])])
            s2, r, terminated, truncated, _ = env.step(a)
            mine, other, t = Q[t % 2], Q[1 - t % 2], t + 1
            if not terminated:
                r += gamma * other[s2][mine[s2].index(max(mine[s2]))]
            mine[s][a] += alpha * (r - mine[s][a])
            if terminated or truncated:
                break
            s = s2
    return np.mean(Q, axis=0)


# %% valid double_q_learning: float32, a cycle of turns and a zeroed terminal row
import itertools


def double_q_learning(env, policy, episodes, gamma, alpha, tables):
    Q, turns = tables.astype(np.float32), itertools.cycle([(0, 1), (1, 0)])
    for _ in range(episodes):
        s, _ = env.reset()
        for i, j in turns:
            a = policy(s, Q.mean(0)[s])
            s2, r, terminated, truncated, _ = env.step(a)
            if terminated:
                Q[:, s2] = 0
            Q[i, s, a] += alpha * (r + gamma * Q[j, s2, greedy_policy(Q[i])[s2]] - Q[i, s, a])
            s = s2
            if terminated or truncated:
                break
    return Q.mean(0)


# %% valid double_q_learning: the textbook's two branches, with Python's own coin
import random


def double_q_learning(env, policy, episodes, gamma, alpha, tables):
    A, B = tables[0].copy(), tables[1].copy()
    for _ in range(episodes):
        here, over = env.reset()[0], False
        while not over:
            move = policy(here, (A[here] + B[here]) / 2)
            there, pay, ended, cut, _ = env.step(move)
            if random.random() < 0.5:
                A[here, move] += alpha * (pay + gamma * B[there, A[there].argmax()] * (not ended) - A[here, move])
            else:
                B[here, move] += alpha * (pay + gamma * A[there, B[there].argmax()] * (not ended) - B[here, move])
            here, over = there, ended or cut
    return (A + B) / 2
