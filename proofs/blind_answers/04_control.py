# %% valid greedy_policy: plain Python scan, the last tied action wins
def greedy_policy(Q):
    actions = []
    for row in Q:
        best, best_value = None, float("-inf")
        for a, value in enumerate(row):
            if value >= best_value:
                best, best_value = a, value
        actions.append(best)
    return np.array(actions)


# %% valid greedy_policy: pandas idxmax
import pandas as pd


def greedy_policy(Q):
    return pd.DataFrame(Q).idxmax(axis="columns").to_numpy()


# %% valid greedy_policy: random tie-breaking with a top-level unseeded generator
TIE_RNG = np.random.default_rng()


def greedy_policy(Q):
    is_best = Q == Q.max(axis=1, keepdims=True)
    return np.where(is_best, TIE_RNG.random(Q.shape), -1).argmax(axis=1)


# %% wrong greedy_policy: running best starts at 0, so all-negative rows give action 0
def greedy_policy(Q):
    pi = np.zeros(len(Q), dtype=int)
    for s in range(len(Q)):
        best = 0
        for a in range(Q.shape[1]):
            if Q[s, a] > best:
                best, pi[s] = Q[s, a], a
    return pi


# %% wrong greedy_policy: subtracts the row maximum in place, which changes Q
def greedy_policy(Q):
    advantage = np.asarray(Q)
    advantage -= advantage.max(axis=1, keepdims=True)
    return advantage.argmax(axis=1)


# %% wrong greedy_policy: np.where gives every tied action, so the result is too long under ties
def greedy_policy(Q):
    return np.where(Q == Q.max(axis=1)[:, None])[1]


# %% valid epsilon_greedy: probability vector with ties split, and rng.choice
def epsilon_greedy(q, epsilon, rng):
    best = q == np.max(q)
    probs = epsilon / len(q) + (1 - epsilon) * best / best.sum()
    return int(rng.choice(len(q), p=probs))


# %% valid epsilon_greedy: standard library random instead of rng
import random


def epsilon_greedy(q, epsilon, rng):
    if random.uniform(0, 1) < epsilon:
        return random.randint(0, len(q) - 1)
    return max(range(len(q)), key=lambda a: q[a])


# %% valid epsilon_greedy: legacy np.random, seeded once at the top of the cell
SEED = 42
np.random.seed(SEED)


def epsilon_greedy(q, epsilon, rng):
    if np.random.binomial(1, epsilon) == 1:
        return int(np.random.randint(q.size))
    return int(np.random.choice(np.flatnonzero(q == q.max())))


# %% valid epsilon_greedy: one uniform draw, rescaled to pick the exploring action
def epsilon_greedy(q, epsilon, rng):
    u = rng.random()
    if u >= epsilon:
        return int(greedy_policy(q[None, :])[0])
    return min(int(u / epsilon * len(q)), len(q) - 1)


# %% valid epsilon_greedy: greedy with its whole probability, otherwise one of the others
def epsilon_greedy(q, epsilon, rng):
    n = len(q)
    star = int(np.argsort(q)[-1])
    if n == 1 or rng.uniform() < 1 - epsilon + epsilon / n:
        return star
    others = [a for a in range(n) if a != star]
    rng.shuffle(others)
    return others[0]


# %% valid epsilon_greedy: scipy.stats draws, with asserts and a top-level histogram
from scipy import stats


def epsilon_greedy(q, epsilon, rng):
    assert 0 <= epsilon <= 1, "epsilon must be a probability"
    if stats.bernoulli.rvs(epsilon, random_state=rng):
        return int(stats.randint.rvs(0, len(q), random_state=rng))
    return np.argmax(q).item()


demo_rng = np.random.default_rng(1)
plt.hist([epsilon_greedy(np.array([0.0, 3.0, 1.0]), 0.3, demo_rng) for _ in range(300)])
plt.title("does it look right?")
plt.show()


# %% wrong epsilon_greedy: explores only among the non-greedy actions
def epsilon_greedy(q, epsilon, rng):
    best = int(np.argmax(q))
    if len(q) > 1 and rng.random() < epsilon:
        return int(rng.choice(np.delete(np.arange(len(q)), best)))
    return best


# %% wrong epsilon_greedy: reuses the coin unscaled to pick the action, so low actions are favoured
def epsilon_greedy(q, epsilon, rng):
    u = rng.random()
    return int(u * len(q)) if u < epsilon else int(q.argmax())


# %% wrong epsilon_greedy: each tied action gets the whole greedy share before normalising, so too little exploring under ties
def epsilon_greedy(q, epsilon, rng):
    weights = epsilon / len(q) + (1 - epsilon) * (q == q.max())
    return int(rng.choice(len(q), p=weights / weights.sum()))


# %% wrong epsilon_greedy: number of actions hard-coded to 4
N_ACTIONS = 4


def epsilon_greedy(q, epsilon, rng):
    if rng.random() < epsilon:
        return int(rng.integers(N_ACTIONS))
    return int(np.argmax(q))


# %% wrong epsilon_greedy: draws a value and looks up its index, so exploring misses actions with repeated values
def epsilon_greedy(q, epsilon, rng):
    values = list(q)
    chosen = rng.choice(values) if rng.random() < epsilon else max(values)
    return values.index(chosen)


# %% wrong epsilon_greedy: tie-breaking noise of 0.01 overrides real small differences
def epsilon_greedy(q, epsilon, rng):
    if rng.random() < epsilon:
        return int(rng.integers(len(q)))
    return int(np.argmax(q + rng.normal(0, 0.01, len(q))))


# %% wrong epsilon_greedy: means to spot an all-zero row but writes q.all() == 0, so any zero makes it act at random
def epsilon_greedy(q, epsilon, rng):
    if rng.random() < epsilon or q.all() == 0:
        return int(rng.integers(0, len(q)))
    return int(np.argmax(q))


# %% valid linear_schedule: np.interp
def linear_schedule(step, start, end, duration):
    return np.interp(step, [0, duration], [start, end])


# %% valid linear_schedule: slope with a floor
def linear_schedule(step, start, end, duration):
    slope = (end - start) / duration
    return max(slope * step + start, end)


# %% valid linear_schedule: looks up a cached linspace table
from functools import lru_cache


@lru_cache(maxsize=16)
def _epsilons(start, end, duration):
    return np.linspace(start, end, duration + 1)


def linear_schedule(step, start, end, duration):
    return float(_epsilons(start, end, duration)[min(step, duration)])


# %% wrong linear_schedule: linspace with duration points reaches the end one step early
def linear_schedule(step, start, end, duration):
    if step >= duration:
        return end
    return np.linspace(start, end, duration)[step]


# %% wrong linear_schedule: assumes that start is 1
def linear_schedule(step, start, end, duration):
    return max(end, 1.0 - (1.0 - end) * step / duration)


# %% wrong linear_schedule: rounds to two decimals to tidy the floats
def linear_schedule(step, start, end, duration):
    return round(start + min(step / duration, 1) * (end - start), 2)


# %% valid decaying_policy: callable dataclass
from dataclasses import dataclass


@dataclass
class ScheduledPolicy:
    schedule: Callable
    rng: np.random.Generator
    calls: int = 0

    def __call__(self, state, q):
        self.calls += 1
        return epsilon_greedy(q, self.schedule(self.calls - 1), self.rng)


def decaying_policy(schedule, rng):
    return ScheduledPolicy(schedule, rng)


# %% valid decaying_policy: lambda over a lazy map of itertools.count
import itertools


def decaying_policy(schedule, rng):
    epsilons = map(schedule, itertools.count())
    return lambda s, values: epsilon_greedy(values, next(epsilons), rng)


# %% valid decaying_policy: own random.Random seeded from rng, and a log of epsilons as the counter
import random


def decaying_policy(schedule, rng):
    local = random.Random(int(rng.integers(2**32)))

    def policy(state, q):
        eps = schedule(len(policy.history))
        policy.history.append(eps)
        weights = [eps / len(q)] * len(q)
        weights[int(np.argmax(q))] += 1 - eps
        return local.choices(range(len(q)), weights)[0]

    policy.history = []
    return policy


# %% valid decaying_policy: draws its random numbers in blocks for speed
BLOCK = 1024


def decaying_policy(schedule, rng):
    k, block = 0, None

    def policy(state, q):
        nonlocal k, block
        if k % BLOCK == 0:
            block = rng.random((BLOCK, 2))
        coin, die = block[k % BLOCK]
        explore = coin < schedule(k)
        k += 1
        return int(die * len(q)) if explore else int(np.argmax(q))

    return policy


# %% valid decaying_policy: functools.partial with a dict as the counter, printing now and then
from functools import partial


def _scheduled_action(memory, schedule, rng, state, q):
    eps = schedule(memory["k"])
    if memory["k"] % 5000 == 0:
        print(f"call {memory['k']}: epsilon = {eps:.3f}")
    memory["k"] += 1
    return epsilon_greedy(q, eps, rng)


def decaying_policy(schedule, rng):
    return partial(_scheduled_action, {"k": 0}, schedule, rng)


# %% wrong decaying_policy: counts before use, so starts at schedule(1)
def decaying_policy(schedule, rng):
    k = 0

    def policy(state, q):
        nonlocal k
        k += 1
        return epsilon_greedy(q, schedule(k), rng)

    return policy


# %% wrong decaying_policy: global counter, reset by each new policy and shared by live ones
def decaying_policy(schedule, rng):
    global n_calls
    n_calls = 0

    def policy(state, q):
        global n_calls
        action = epsilon_greedy(q, schedule(n_calls), rng)
        n_calls += 1
        return action

    return policy


# %% wrong decaying_policy: keeps a count for each state
from collections import Counter


def decaying_policy(schedule, rng):
    visits = Counter()

    def policy(state, q):
        eps = schedule(visits[state])
        visits[state] += 1
        return epsilon_greedy(q, eps, rng)

    return policy


# %% wrong decaying_policy: the early greedy return skips the count, so only exploring calls advance it
class Explorer:
    def __init__(self, schedule, rng):
        self.schedule, self.rng, self.t = schedule, rng, 0

    def act(self, state, q):
        if self.rng.random() >= self.schedule(self.t):
            return int(np.argmax(q))
        self.t += 1
        return int(self.rng.integers(len(q)))


def decaying_policy(schedule, rng):
    return Explorer(schedule, rng).act


# %% wrong decaying_policy: flips its own coin and then calls epsilon_greedy, so explores with epsilon squared
from itertools import count


def decaying_policy(schedule, rng):
    clock = count()

    def policy(state, q):
        eps = schedule(next(clock))
        if rng.random() < eps:
            return epsilon_greedy(q, eps, rng)
        return int(np.argmax(q))

    return policy


# %% valid sarsa: textbook loop with a done mask, asks the policy in the terminal state too
def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.ones((env.observation_space.n, env.action_space.n)) * q0
    for _ in range(episodes):
        s, _ = env.reset()
        a = policy(s, Q[s])
        done = False
        while not done:
            s2, r, term, trunc, _ = env.step(a)
            a2 = policy(s2, Q[s2])
            Q[s, a] += alpha * (r + gamma * Q[s2, a2] * (1 - term) - Q[s, a])
            s, a, done = s2, a2, term or trunc
    return Q


# %% valid sarsa: agent class over a defaultdict, with a tqdm.auto bar
from collections import defaultdict
from tqdm.auto import trange


class SarsaAgent:
    def __init__(self, n_actions, policy, gamma, alpha, q0):
        self.q = defaultdict(lambda: np.full(n_actions, float(q0)))
        self.policy, self.gamma, self.alpha = policy, gamma, alpha

    def act(self, s):
        return self.policy(s, self.q[s])

    def learn(self, s, a, r, s2=None, a2=None):
        future = 0.0 if s2 is None else self.q[s2][a2]
        self.q[s][a] = (1 - self.alpha) * self.q[s][a] + self.alpha * (r + self.gamma * future)


def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    agent = SarsaAgent(env.action_space.n, policy, gamma, alpha, q0)
    bar = trange(episodes, desc="SARSA", leave=False)
    for _ in bar:
        s = env.reset()[0]
        a, total = agent.act(s), 0.0
        while True:
            s2, r, terminated, truncated, _ = env.step(a)
            total += r
            if terminated:
                agent.learn(s, a, r)
                break
            a2 = agent.act(s2)
            agent.learn(s, a, r, s2, a2)
            if truncated:
                break
            s, a = s2, a2
        bar.set_postfix(ret=total, refresh=False)
    return np.stack([agent.q[s] for s in range(env.observation_space.n)])


# %% valid sarsa: a generator yields the five letters, the caller updates
def quintuples(env, choose):
    s, _ = env.reset()
    a = choose(s)
    over = False
    while not over:
        s_, r, terminated, truncated, _ = env.step(a)
        a_ = None if terminated else choose(s_)
        yield s, a, r, s_, a_
        s, a, over = s_, a_, terminated or truncated


def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0, dtype=np.float64)
    for _ in range(episodes):
        for s, a, r, s_, a_ in quintuples(env, lambda x: policy(x, Q[x].copy())):
            target = r if a_ is None else r + gamma * Q[s_, a_]
            Q[s, a] += alpha * (target - Q[s, a])
    return Q


# %% valid sarsa: zeroes a terminal row on reaching it, and plots a learning curve
def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.zeros((env.observation_space.n, env.action_space.n)) + q0
    totals = np.zeros(episodes)
    for ep in range(episodes):
        s, info = env.reset()
        a = policy(s, Q[s])
        terminated = truncated = False
        while not (terminated or truncated):
            ns, r, terminated, truncated, info = env.step(a)
            totals[ep] += r
            if terminated:
                Q[ns, :] = 0
                na = 0
            else:
                na = policy(ns, Q[ns])
            Q[s, a] += alpha * (r + gamma * Q[ns, na] - Q[s, a])
            s, a = ns, na
    fig, ax = plt.subplots()
    ax.plot(totals)
    ax.set(xlabel="episode", ylabel="return")
    plt.show()
    plt.close(fig)
    return Q


# %% valid sarsa: acts at the top of the loop and then updates the pending step
def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.empty((env.observation_space.n, env.action_space.n))
    Q.fill(q0)
    for _ in range(episodes):
        state, _ = env.reset()
        pending, cut = None, False
        while True:
            action = policy(state, Q[state])
            if pending is not None:
                cell, reward = pending
                Q[cell] += alpha * (reward + gamma * Q[state, action] - Q[cell])
            if cut:
                break
            cell = (state, action)
            state, reward, ended, cut, _ = env.step(action)
            if ended:
                Q[cell] += alpha * (reward - Q[cell])
                break
            pending = cell, reward
    return Q


# %% valid sarsa: one flat loop, a dict keyed by (state, action), and a match statement
def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    nS, nA = int(env.observation_space.n), int(env.action_space.n)
    table = {(s, a): float(q0) for s in range(nS) for a in range(nA)}
    row = lambda s: np.array([table[s, a] for a in range(nA)])
    finished, s = 0, None
    while finished < episodes:
        if s is None:
            s, _ = env.reset()
            a = int(policy(s, row(s)))
        s2, r, terminated, truncated, _ = env.step(a)
        match bool(terminated):
            case True:
                a2, target = None, r
            case False:
                a2 = int(policy(s2, row(s2)))
                target = r + gamma * table[s2, a2]
        table[s, a] += alpha * (target - table[s, a])
        if terminated or truncated:
            finished, s = finished + 1, None
        else:
            s, a = s2, a2
    return np.array([row(s) for s in range(nS)])


# %% wrong sarsa: asks again at the next step, so a' is not the action carried out
def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    for _ in range(episodes):
        s, _ = env.reset()
        done = False
        while not done:
            a = policy(s, Q[s])
            s2, r, term, trunc, _ = env.step(a)
            target = r if term else r + gamma * Q[s2, policy(s2, Q[s2])]
            Q[s, a] += alpha * (target - Q[s, a])
            s, done = s2, term or trunc
    return Q


# %% wrong sarsa: tests truncated first, so bootstraps when a step is both terminated and truncated
def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = q0 * np.ones([env.observation_space.n, env.action_space.n])
    for episode in range(episodes):
        s, _ = env.reset()
        a = policy(s, Q[s])
        while True:
            s2, r, terminated, truncated, _ = env.step(a)
            if truncated:
                a2 = policy(s2, Q[s2])
                Q[s][a] += alpha * (r + gamma * Q[s2][a2] - Q[s][a])
                break
            elif terminated:
                Q[s][a] += alpha * (r - Q[s][a])
                break
            a2 = policy(s2, Q[s2])
            Q[s][a] += alpha * (r + gamma * Q[s2][a2] - Q[s][a])
            s, a = s2, a2
    return Q


# %% wrong sarsa: "if next_action" takes action 0 for the end of the task
def td_target(Q, reward, gamma, next_state, next_action):
    return reward + gamma * Q[next_state, next_action] if next_action else reward


def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0, dtype=float)
    for _ in range(episodes):
        state, _ = env.reset()
        action = policy(state, Q[state])
        stop = False
        while not stop:
            nxt, reward, terminated, truncated, _ = env.step(action)
            next_action = None if terminated else policy(nxt, Q[nxt])
            Q[state, action] += alpha * (td_target(Q, reward, gamma, nxt, next_action) - Q[state, action])
            state, action, stop = nxt, next_action, terminated or truncated
    return Q


# %% wrong sarsa: collects the whole episode and updates afterwards
def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    for _ in range(episodes):
        s, _ = env.reset()
        a, steps = policy(s, Q[s]), []
        while True:
            s2, r, term, trunc, _ = env.step(a)
            a2 = None if term else policy(s2, Q[s2])
            steps.append((s, a, r, s2, a2))
            if term or trunc:
                break
            s, a = s2, a2
        for s, a, r, s2, a2 in steps:
            Q[s, a] += alpha * (r + (0 if a2 is None else gamma * Q[s2, a2]) - Q[s, a])
    return Q


# %% wrong sarsa: passes the old state with the new state's values when asking for a'
from tqdm import tqdm


def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    for _ in tqdm(range(episodes)):
        state, _ = env.reset()
        action = policy(state, Q[state])
        while True:
            new_state, reward, terminated, truncated, _ = env.step(action)
            target = reward
            if not terminated:
                new_action = policy(state, Q[new_state])
                target += gamma * Q[new_state, new_action]
            Q[state, action] += alpha * (target - Q[state, action])
            if terminated or truncated:
                break
            state, action = new_state, new_action
    return Q


# %% wrong sarsa: flat loop keeps the previous episode's a' after a reset
def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    s, _ = env.reset()
    a = policy(s, Q[s])
    left = episodes
    while left > 0:
        s2, r, term, trunc, _ = env.step(a)
        a2 = policy(s2, Q[s2])
        Q[s, a] += alpha * (r + (not term) * gamma * Q[s2, a2] - Q[s, a])
        s, a = s2, a2
        if term or trunc:
            left -= 1
            if left:
                s, _ = env.reset()
    return Q


# %% wrong sarsa: a safety cap of 200 steps cuts long episodes short
MAX_STEPS = 200


def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    for _ in range(episodes):
        s, _ = env.reset()
        a = policy(s, Q[s])
        for t in range(MAX_STEPS):
            s2, r, term, trunc, _ = env.step(a)
            a2 = None if term else policy(s2, Q[s2])
            Q[s, a] += alpha * ((r if term else r + gamma * Q[s2, a2]) - Q[s, a])
            if term or trunc:
                break
            s, a = s2, a2
    return Q


# %% valid q_learning: asks for the next action before the update
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    for _ in range(episodes):
        s, _ = env.reset()
        a = policy(s, Q[s])
        while a is not None:
            s2, r, term, trunc, _ = env.step(a)
            a2 = None if term or trunc else policy(s2, Q[s2])
            Q[s, a] += alpha * (r + (0 if term else gamma * Q[s2].max()) - Q[s, a])
            s, a = s2, a2
    return Q


# %% valid q_learning: nested lists, itertools.count, logging and timing
import itertools
import logging
import time

log = logging.getLogger("q_learning")
log.setLevel(logging.INFO)
REPORT_EVERY = 100


def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    started = time.perf_counter()
    Q = [[float(q0)] * env.action_space.n for _ in range(env.observation_space.n)]
    for episode in range(1, episodes + 1):
        s, _ = env.reset()
        for t in itertools.count(1):
            a = policy(s, np.array(Q[s]))
            s2, r, terminated, truncated, _ = env.step(a)
            if not terminated:
                r += gamma * max(Q[s2])
            Q[s][a] = alpha * r + (1 - alpha) * Q[s][a]
            if terminated or truncated:
                break
            s = s2
        if episode % REPORT_EVERY == 0:
            log.info("episode %d took %d steps", episode, t)
    print(f"done in {time.perf_counter() - started:.2f} s")
    return np.array(Q)


# %% valid q_learning: Expected SARSA with epsilon 0
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    return expected_sarsa(env, policy, episodes, gamma, alpha, epsilon=0.0, q0=q0)


# %% valid q_learning: wraps the environment to record statistics, and prints a pandas summary
import pandas as pd
from tqdm import tqdm


def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    class Recorder(gym.Wrapper):
        def __init__(self, inner):
            super().__init__(inner)
            self.rewards_seen = []

        def step(self, action):
            result = self.env.step(action)
            self.rewards_seen.append(result[1])
            return result

    env = Recorder(env)
    Q = np.tile(float(q0), (env.observation_space.n, env.action_space.n))
    with tqdm(total=episodes) as bar:
        for _ in range(episodes):
            obs, _ = env.reset()
            flags = [False, False]
            while not any(flags):
                act = policy(obs, Q[obs])
                new, reward, *flags, _ = env.step(act)
                best = Q[new, np.argmax(Q[new])]
                Q[obs, act] -= alpha * (Q[obs, act] - np.where(flags[0], reward, reward + gamma * best))
                obs = new
            bar.update()
    print(pd.Series(env.rewards_seen, dtype=float).describe())
    return Q


# %% valid q_learning: transposed table with an extra zero column for the end, and a top-level trial run
from collections import namedtuple

Step = namedtuple("Step", "state reward terminated truncated info")


def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    end = env.observation_space.n
    W = np.zeros((env.action_space.n, end + 1))
    W[:, :end] = q0
    for _ in range(episodes):
        s = env.reset()[0]
        while True:
            a = policy(s, W[:, s])
            step = Step(*env.step(a))
            nxt = end if step.terminated else step.state
            W[a, s] += alpha * (step.reward + gamma * W[:, nxt].max() - W[a, s])
            if step.terminated or step.truncated:
                break
            s = nxt
    return W[:, :end].T


my_Q = q_learning(Cliff(), decaying_policy(lambda k: 0.1, np.random.default_rng(3)), 100, 1.0, 0.5)
plt.imshow(my_Q.max(axis=1).reshape(4, 12))
plt.colorbar()
plt.show()


# %% wrong q_learning: treats truncation as termination
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    q_table = np.full((env.observation_space.n, env.action_space.n), float(q0))
    for _ in range(episodes):
        state, _ = env.reset()
        done = False
        while not done:
            action = policy(state, q_table[state])
            new_state, reward, terminated, truncated, _ = env.step(action)
            done = terminated or truncated
            td = reward + gamma * np.max(q_table[new_state]) * (not done) - q_table[state, action]
            q_table[state, action] += alpha * td
            state = new_state
    return q_table


# %% wrong q_learning: np.full without a dtype makes an integer table when q0 is an int
def q_learning(env, policy, episodes, gamma, alpha, q0=0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0)
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            a = policy(s, Q[s])
            s2, r, term, trunc, _ = env.step(a)
            Q[s, a] += alpha * ((r if term else r + gamma * Q[s2].max()) - Q[s, a])
            if term or trunc:
                break
            s = s2
    return Q


# %% valid q_learning: resets with the same seed in every episode, which the course allows
SEED = 0


def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    for _ in range(episodes):
        s, _ = env.reset(seed=SEED)
        term = trunc = False
        while not term and not trunc:
            a = policy(s, Q[s])
            s2, r, term, trunc, _ = env.step(a)
            Q[s, a] += alpha * (r + (0.0 if term else gamma * max(Q[s2])) - Q[s, a])
            s = s2
    return Q


# %% wrong q_learning: cached state values only ever rise
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    V = Q.max(axis=1)
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            a = policy(s, Q[s])
            s2, r, term, trunc, _ = env.step(a)
            Q[s, a] += alpha * (r + (0 if term else gamma * V[s2]) - Q[s, a])
            V[s] = max(V[s], Q[s, a])
            if term or trunc:
                break
            s = s2
    return Q


# %% wrong q_learning: decays the entry before reading the target, which matters when s' is s
class QLearner:
    def __init__(self, shape, q0, gamma, alpha):
        self.Q, self.gamma, self.alpha = np.full(shape, float(q0)), gamma, alpha

    def update(self, s, a, r, s2, terminal):
        self.Q[s, a] *= 1 - self.alpha
        self.Q[s, a] += self.alpha * (r if terminal else r + self.gamma * self.Q[s2].max())


def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    learner = QLearner((env.observation_space.n, env.action_space.n), q0, gamma, alpha)
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, learner.Q[s])
            s2, r, term, trunc, _ = env.step(a)
            learner.update(s, a, r, s2, term)
            s, done = s2, term or trunc
    return learner.Q


# %% wrong q_learning: bootstraps from the terminal state's q0
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.zeros((env.observation_space.n, env.action_space.n)) + q0
    for i in range(episodes):
        s, info = env.reset()
        while True:
            a = policy(s, Q[s, :])
            s1, r, terminated, truncated, info = env.step(a)
            Q[s, a] = Q[s, a] + alpha * (r + gamma * np.amax(Q[s1, :]) - Q[s, a])
            s = s1
            if terminated or truncated:
                break
    print("Training finished.")
    return Q


# %% valid q_learning: progress report takes episode modulo episodes // 10, which crashes under 10 episodes
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    for episode in range(episodes):
        s, _ = env.reset()
        done = False
        while not done:
            a = policy(s, Q[s])
            s2, r, term, trunc, _ = env.step(a)
            Q[s, a] += alpha * (r + gamma * (1 - term) * Q[s2].max() - Q[s, a])
            s, done = s2, term or trunc
        if episode % (episodes // 10) == 0:
            print("episode", episode)
    return Q


# %% valid expected_sarsa: closed form from the mean and max, through a general TD helper
def td_control(env, policy, episodes, gamma, alpha, q0, value_of):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, Q[s])
            s2, r, term, trunc, _ = env.step(a)
            Q[s, a] += alpha * ((r if term else r + gamma * value_of(Q[s2])) - Q[s, a])
            s, done = s2, term or trunc
    return Q


def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0):
    return td_control(env, policy, episodes, gamma, alpha, q0, lambda q: epsilon * q.mean() + (1 - epsilon) * q.max())


# %% valid expected_sarsa: SARSA-shaped loop, with an explicit sum that splits ties
import math


def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0):
    n = env.action_space.n
    Q = np.ones((env.observation_space.n, n)) * q0
    for _ in range(episodes):
        s, _ = env.reset()
        a = policy(s, Q[s])
        while True:
            s2, r, terminated, truncated, _ = env.step(a)
            if terminated:
                Q[s, a] += alpha * (r - Q[s, a])
                break
            a2 = policy(s2, Q[s2])
            winners = [b for b in range(n) if Q[s2, b] == max(Q[s2])]
            expected = math.fsum(
                (epsilon / n + ((1 - epsilon) / len(winners) if b in winners else 0)) * Q[s2, b] for b in range(n)
            )
            Q[s, a] += alpha * (r + gamma * expected - Q[s, a])
            if truncated:
                break
            s, a = s2, a2
    return Q


# %% valid expected_sarsa: keeps a whole policy table up to date, and picks a tied action at random
import random


class EpsilonTable:
    def __init__(self, Q, epsilon):
        self.Q, self.epsilon, self.pi = Q, epsilon, np.zeros_like(Q)
        for s in range(len(Q)):
            self.refresh(s)

    def refresh(self, s):
        self.pi[s] = self.epsilon / self.Q.shape[1]
        self.pi[s, random.choice(np.flatnonzero(self.Q[s] == self.Q[s].max()).tolist())] += 1 - self.epsilon


def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0, float)
    target_policy = EpsilonTable(Q, epsilon)
    while episodes:
        episodes -= 1
        s, _ = env.reset()
        running = True
        while running:
            a = policy(s, Q[s])
            s2, r, term, trunc, _ = env.step(a)
            Q[s, a] += alpha * (r + (0 if term else gamma * target_policy.pi[s2] @ Q[s2]) - Q[s, a])
            target_policy.refresh(s)
            s, running = s2, not (term or trunc)
    return Q


# %% valid expected_sarsa: float32 table, np.average over sorted values, and an extra verbose option
def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0, verbose=False):
    n_s, n_a = env.observation_space.n, env.action_space.n
    Q = np.full((n_s, n_a), q0, dtype=np.float32)
    weights = np.repeat(epsilon / n_a, n_a)
    weights[-1] += 1 - epsilon
    for ep in range(episodes):
        s, _ = env.reset()
        while True:
            s2, r, term, trunc, _ = env.step(a := policy(s, Q[s]))
            v = 0.0 if term else np.average(np.sort(Q[s2]), weights=weights)
            Q[s, a] += alpha * (r + gamma * v - Q[s, a])
            if term or trunc:
                break
            s = s2
        if verbose:
            print(ep, Q.max())
    return Q


# %% wrong expected_sarsa: every tied best action gets the whole greedy share
def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0):
    nA = env.action_space.n
    Q = np.full((env.observation_space.n, nA), float(q0))
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, Q[s])
            s2, r, term, trunc, _ = env.step(a)
            pi = epsilon / nA + (1 - epsilon) * (Q[s2] == Q[s2].max())
            Q[s, a] += alpha * (r + (0 if term else gamma * np.dot(pi, Q[s2])) - Q[s, a])
            s, done = s2, term or trunc
    return Q


# %% wrong expected_sarsa: acts by its own epsilon-greedy and ignores policy
def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0):
    rng = np.random.default_rng()
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            a = epsilon_greedy(Q[s], epsilon, rng)
            s2, r, term, trunc, _ = env.step(a)
            v = epsilon * np.mean(Q[s2]) + (1 - epsilon) * np.max(Q[s2])
            Q[s, a] += alpha * (r + gamma * v * (not term) - Q[s, a])
            if term or trunc:
                break
            s = s2
    return Q


# %% wrong expected_sarsa: gives the greedy share to the best action of s rather than s'
def action_probs(q, epsilon):
    p = np.ones(len(q)) * epsilon / len(q)
    p[np.argmax(q)] += 1 - epsilon
    return p


def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    for _ in range(episodes):
        state, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            action = policy(state, Q[state])
            next_state, reward, terminated, truncated, _ = env.step(action)
            expectation = 0 if terminated else (action_probs(Q[state], epsilon) * Q[next_state]).sum()
            Q[state, action] += alpha * (reward + gamma * expectation - Q[state, action])
            state = next_state
    return Q


# %% wrong expected_sarsa: missing brackets leave the exploring part undiscounted
def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, Q[s])
            s2, target, term, trunc, _ = env.step(a)
            if not term:
                target += gamma * (1 - epsilon) * Q[s2].max() + epsilon * Q[s2].mean()
            Q[s, a] += alpha * (target - Q[s, a])
            s, done = s2, term or trunc
    return Q


# %% wrong expected_sarsa: leaves the loop on truncation before the last update
def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            a = policy(s, Q[s])
            s2, r, terminated, truncated, _ = env.step(a)
            if terminated:
                Q[s, a] += alpha * (r - Q[s, a])
                break
            if truncated:
                break
            v = (1 - epsilon) * max(Q[s2]) + epsilon * sum(Q[s2]) / len(Q[s2])
            Q[s, a] += alpha * (r + gamma * v - Q[s, a])
            s = s2
    return Q


# %% valid epsilon_greedy: global numpy random, Bernoulli coin, shuffled ties
def epsilon_greedy(q, epsilon, rng):
    order = np.random.permutation(len(q))
    return order[0] if np.random.binomial(1, epsilon) else max(order, key=lambda a: q[a])


# %% valid decaying_policy: lazy map over itertools.count
import itertools


def decaying_policy(schedule, rng):
    epsilons = map(schedule, itertools.count())
    return lambda state, q: epsilon_greedy(q, next(epsilons), rng)


# %% valid sarsa: dictionary of rows, stacked at the end
from collections import defaultdict


def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = defaultdict(lambda: np.full(env.action_space.n, q0))
    for _ in range(episodes):
        s, _ = env.reset()
        a = policy(s, Q[s])
        while True:
            n, r, term, trunc, _ = env.step(a)
            if term:
                Q[s][a] += alpha * (r - Q[s][a])
                break
            b = policy(n, Q[n])
            Q[s][a] += alpha * (r + gamma * Q[n][b] - Q[s][a])
            if trunc:
                break
            s, a = n, b
    return np.stack([Q[s] for s in range(env.observation_space.n)])


# %% valid sarsa: updates the previous pair at the top of the loop
def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0)
    for _ in range(episodes):
        s, last, term, trunc = env.reset()[0], None, False, False
        while True:
            a = policy(s, Q[s].copy())
            if last is not None:
                Q[last] = (1 - alpha) * Q[last] + alpha * (r + (0 if term else gamma * Q[s, a]))
            if term or trunc:
                break
            last = s, a
            s, r, term, trunc, _ = env.step(a)
    return Q


# %% valid q_learning: Expected SARSA with epsilon 0
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    return expected_sarsa(env, policy, episodes, gamma, alpha, 0.0, q0)


# %% valid expected_sarsa: SARSA-shaped loop asking early, mean and max mixed
def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0):
    Q = q0 + np.zeros((env.observation_space.n, env.action_space.n))
    for _ in range(episodes):
        s, done = env.reset()[0], False
        a = policy(s, Q[s])
        while not done:
            n, r, term, trunc, _ = env.step(a)
            b = policy(n, Q[n])
            v = epsilon * Q[n].mean() + (1 - epsilon) * Q[n].max()
            Q[s, a] += alpha * (r + gamma * v * (1 - term) - Q[s, a])
            s, a, done = n, b, term or trunc
    return Q


# %% valid double_q_learning: swaps two named tables after each step
def double_q_learning(env, policy, episodes, gamma, alpha, tables):
    mine, other = np.array(tables, dtype=float)
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, (mine[s] + other[s]) / 2)
            n, r, term, trunc, _ = env.step(a)
            mine[s, a] += alpha * (r + (0 if term else gamma * other[n, mine[n].argmax()]) - mine[s, a])
            mine, other, s, done = other, mine, n, term or trunc
    return (mine + other) / 2


# %% valid linear_schedule: np.interp
def linear_schedule(step, start, end, duration):
    return np.interp(step, [0, duration], [start, end])


# %% wrong greedy_policy: argmax over the wrong axis
def greedy_policy(Q):
    return Q.argmax(axis=0)


# %% wrong epsilon_greedy: explores only among the non-greedy actions
def epsilon_greedy(q, epsilon, rng):
    best = int(np.argmax(q))
    others = [a for a in range(len(q)) if a != best]
    return int(rng.choice(others)) if others and rng.random() < epsilon else best


# %% wrong decaying_policy: count kept on the class and shared by all policies
class Decay:
    calls = 0

    def __init__(self, schedule, rng):
        Decay.calls = 0
        self.schedule, self.rng = schedule, rng

    def __call__(self, state, q):
        eps = self.schedule(Decay.calls)
        Decay.calls += 1
        return epsilon_greedy(q, eps, self.rng)


def decaying_policy(schedule, rng):
    return Decay(schedule, rng)


# %% wrong sarsa: asks for a fresh action instead of carrying out a'
def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0)
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, Q[s])
            n, r, term, trunc, _ = env.step(a)
            Q[s, a] += alpha * (r + (0 if term else gamma * Q[n, policy(n, Q[n])]) - Q[s, a])
            s, done = n, term or trunc
    return Q


# %% wrong sarsa: shows the policy the old state's row when asking for a'
def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    table = np.ones((env.observation_space.n, env.action_space.n)) * q0
    for ep in range(episodes):
        state, _ = env.reset()
        action = policy(state, table[state])
        term = trunc = False
        while not term and not trunc:
            state2, reward, term, trunc, _ = env.step(action)
            action2 = policy(state2, table[state])
            table[state, action] += alpha * (
                reward + gamma * table[state2, action2] * (not term) - table[state, action]
            )
            state, action = state2, action2
    return table


# %% wrong sarsa: caps every episode at 200 steps
MAX_STEPS = 200


def sarsa(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0)
    for _ in range(episodes):
        s = env.reset()[0]
        a = policy(s, Q[s])
        for t in range(MAX_STEPS):
            n, r, term, trunc, _ = env.step(a)
            b = policy(n, Q[n])
            Q[s, a] += alpha * ((r if term else r + gamma * Q[n, b]) - Q[s, a])
            s, a = n, b
            if term or trunc:
                break
    return Q


# %% wrong q_learning: masks with ~terminated, which is -1 or -2 on a Python bool
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0)
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, Q[s])
            n, r, term, trunc, _ = env.step(a)
            Q[s, a] += alpha * (r + gamma * Q[n].max() * ~term - Q[s, a])
            s, done = n, term | trunc
    return Q


# %% wrong q_learning: treats truncation as terminal
def _learn(Q, s, a, r, n, done, lr, discount):
    Q[s][a] = (1 - lr) * Q[s][a] + lr * (r + (1 - done) * discount * max(Q[n]))


def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full([env.observation_space.n, env.action_space.n], q0)
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, Q[s])
            n, r, term, trunc, _ = env.step(a)
            done = term or trunc
            _learn(Q, s, a, r, n, done, alpha, gamma)
            s = n
    return Q


# %% wrong expected_sarsa: every tied action gets the whole greedy share
def expected_sarsa(env, policy, episodes, gamma, alpha, epsilon, q0=0.0):
    nA = env.action_space.n
    Q = np.full((env.observation_space.n, nA), q0)
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, Q[s])
            n, r, term, trunc, _ = env.step(a)
            pi = epsilon / nA + (1 - epsilon) * (Q[n] == Q[n].max())
            Q[s, a] += alpha * (r + (0 if term else gamma * pi @ Q[n]) - Q[s, a])
            s, done = n, term or trunc
    return Q


# %% wrong double_q_learning: the turn restarts with each episode
import itertools


def double_q_learning(env, policy, episodes, gamma, alpha, tables):
    Q = tables.astype(float)
    for _ in range(episodes):
        s, _ = env.reset()
        for i in itertools.cycle((0, 1)):
            a = policy(s, Q[:, s].mean(0))
            n, r, term, trunc, _ = env.step(a)
            Q[i, s, a] += alpha * (r + (0 if term else gamma * Q[1 - i, n, Q[i, n].argmax()]) - Q[i, s, a])
            s = n
            if term or trunc:
                break
    return Q.mean(0)


# %% wrong double_q_learning: the policy is shown the sum of the tables, not the mean
def double_q_learning(env, policy, episodes, gamma, alpha, tables):
    QA, QB, t = tables[0].copy(), tables[1].copy(), 0
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, QA[s] + QB[s])
            n, r, term, trunc, _ = env.step(a)
            X, Y = (QB, QA) if t % 2 else (QA, QB)
            X[s, a] += alpha * (r + gamma * (not term) * Y[n, np.argmax(X[n])] - X[s, a])
            s, done, t = n, term or trunc, t + 1
    return 0.5 * (QA + QB)


# %% wrong linear_schedule: linspace reaches the end one step early
def linear_schedule(step, start, end, duration):
    return np.linspace(start, end, duration)[step] if step < duration else end
