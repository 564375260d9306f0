# %% valid generate_episode: tuples of steps, unzipped
def generate_episode(env, policy):
    steps, (state, _) = [], env.reset()
    while True:
        action = policy(state)
        following, reward, *ends, _ = env.step(action)
        steps.append((state, action, reward))
        if any(ends):
            return tuple(map(list, zip(*steps)))
        state = following


# %% valid generate_episode: keeps the last state and then drops it, after an extra reset
def generate_episode(env, policy):
    env.reset(seed=3)
    S, A, R = [env.reset()[0]], [], []
    terminated = truncated = False
    while not (terminated or truncated):
        A.append(policy(S[-1]))
        s, r, terminated, truncated, _ = env.step(A[-1])
        S.append(s)
        R.append(r)
    return S[:-1], A, R


# %% valid generate_episode: a generator, which asks the policy at the last state too
def walk(env, policy):
    s, _ = env.reset()
    a, done = policy(s), False
    while not done:
        s2, r, terminated, truncated, _ = env.step(a)
        yield s, a, r
        s, a, done = s2, policy(s2), terminated | truncated


def generate_episode(env, policy):
    steps = list(walk(env, policy))
    return [[step[i] for step in steps] for i in range(3)]


# %% valid discounted_returns: straight from the definition, as a list
def discounted_returns(rewards, gamma):
    return [sum(gamma**k * r for k, r in enumerate(rewards[t:])) for t in range(len(rewards))]


# %% valid discounted_returns: a reversed cumulative sum
def discounted_returns(rewards, gamma):
    discounts = gamma ** np.arange(len(rewards))
    return np.cumsum((rewards * discounts)[::-1])[::-1] / discounts


# %% valid values_and_policy: the last of any ties, looked up
def values_and_policy(Q):
    actions = Q.shape[1] - 1 - Q[:, ::-1].argmax(1)
    return Q[np.arange(len(Q)), actions], actions


# %% valid falling_policy: a class with a Counter, and Gumbel noise
from collections import Counter


class Falling:
    def __init__(self, schedule, softmax, rng):
        self.schedule, self.softmax, self.rng, self.seen = schedule, softmax, rng, Counter()

    def __call__(self, state, q):
        self.seen[state] += 1
        x = self.schedule(self.seen[state])
        if self.softmax:
            return np.argmax(q / x + self.rng.gumbel(size=len(q)))
        return q.argmax() if self.rng.random() >= x else self.rng.choice(len(q))


def falling_policy(n_states, schedule, softmax, rng):
    return Falling(schedule, softmax, rng)


# %% valid falling_policy: one probability vector, from the global generator
def falling_policy(n_states, schedule, softmax, rng):
    k = [1] * n_states

    def policy(state, q):
        x = schedule(k[state])
        k[state] += 1
        best = q == q.max()
        p = np.exp(q / x - np.max(q / x)) if softmax else x / len(q) + (1 - x) * best / best.sum()
        return np.random.choice(len(q), p=p / p.sum())

    return policy


# %% valid falling_policy: an iterator for each state, and the random module
import itertools
import math
import random


def falling_policy(n_states, schedule, softmax, rng):
    clocks = [itertools.count(1) for _ in range(n_states)]

    def soft(state, q):
        tau = schedule(next(clocks[state]))
        return random.choices(range(len(q)), [math.exp((value - max(q)) / tau) for value in q])[0]

    def greedy(state, q):
        return random.randrange(len(q)) if random.random() < schedule(next(clocks[state])) else int(q.argmax())

    return soft if softmax else greedy


# %% valid mc_prediction: backwards, with dicts and a weighted average
from collections import defaultdict


def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    V, N = defaultdict(lambda: v0), defaultdict(int)
    for _ in range(episodes):
        states, _, rewards = generate_episode(env, policy)
        G = 0
        while states:
            s, G = states.pop(), rewards.pop() + gamma * G
            if not (first_visit and s in states):
                N[s] += 1
                alpha = step_size(N[s])
                V[s] = (1 - alpha) * V[s] + alpha * G
    return [V[s] for s in range(env.observation_space.n)]


# %% valid mc_prediction: a set of states seen, in float32, with a progress bar
from tqdm import tqdm


def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    V = np.full(env.observation_space.n, v0, np.float32)
    N = np.zeros_like(V)
    for _ in tqdm(range(episodes)):
        states, _, rewards = generate_episode(env, policy)
        seen = set()
        for s, G in zip(states, discounted_returns(rewards, gamma)):
            if first_visit and s in seen:
                continue
            seen.add(s)
            N[s] += 1
            V[s] += step_size(N[s]) * (G - V[s])
    return V


# %% valid mc_prediction: gathers every return first, and updates at the end
def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    samples = [[] for _ in range(env.observation_space.n)]
    for _ in range(episodes):
        states, _, rewards = generate_episode(env, policy)
        G = discounted_returns(rewards, gamma)
        for t in np.unique(states, return_index=True)[1] if first_visit else range(len(states)):
            samples[states[t]].append(G[t])
    V = np.full(len(samples), v0)
    for s, returns in enumerate(samples):
        for k, G in enumerate(returns, 1):
            V[s] += step_size(k) * (G - V[s])
    return V


# %% valid mc_action_values: control with a policy that ignores the values
def mc_action_values(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    return mc_control(env, lambda state, q: policy(state), episodes, gamma, step_size, first_visit, q0)


# %% valid mc_action_values: backwards, where a dict keeps each pair's earliest return
def mc_action_values(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    Q = np.zeros((env.observation_space.n, env.action_space.n)) + q0
    N = {}
    for _ in range(episodes):
        states, actions, rewards = generate_episode(env, policy)
        samples = list(zip(zip(states, actions), discounted_returns(rewards, gamma)))[::-1]
        for pair, G in dict(samples).items() if first_visit else samples:
            N[pair] = N.get(pair, 0) + 1
            Q[pair] += step_size(N[pair]) * (G - Q[pair])
    return Q


# %% valid mc_action_values: a flat table
def mc_action_values(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    S, A = env.observation_space.n, env.action_space.n
    Q, N = [q0] * (S * A), [0] * (S * A)
    for _ in range(episodes):
        states, actions, rewards = generate_episode(env, policy)
        cells = [s * A + a for s, a in zip(states, actions)]
        for t, G in enumerate(discounted_returns(rewards, gamma)):
            if not first_visit or cells[t] not in cells[:t]:
                N[cells[t]] += 1
                Q[cells[t]] += step_size(N[cells[t]]) * (G - Q[cells[t]])
    return np.reshape(Q, (S, A))


# %% valid mc_control: its own loop, backwards, with a dict of rows
import collections


def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    Q = collections.defaultdict(lambda: np.full(env.action_space.n, q0))
    N = collections.Counter()
    for episode in range(episodes):
        s, done, steps = env.reset(seed=episode)[0], False, []
        while not done:
            a = policy(s, Q[s])
            s2, r, terminated, truncated, _ = env.step(a)
            steps.append((s, a, r))
            s, done = s2, terminated or truncated
        G = 0.0
        for t, (s, a, r) in reversed(list(enumerate(steps))):
            G = gamma * G + r
            if not first_visit or all(step[:2] != (s, a) for step in steps[:t]):
                N[s, a] += 1
                Q[s][a] += step_size(N[s, a]) * (G - Q[s][a])
    return np.array([Q[s] for s in range(env.observation_space.n)])


# %% valid mc_control: a mask of pairs seen, and a copy of the table for each episode
def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    Q = np.ones((env.observation_space.n, env.action_space.n)) * q0
    N = np.zeros(Q.shape, int)
    for _ in range(episodes):
        frozen, seen = Q.copy(), np.zeros(Q.shape, bool)
        states, actions, rewards = generate_episode(env, lambda s, frozen=frozen: policy(s, frozen[s]))
        for s, a, G in zip(states, actions, discounted_returns(rewards, gamma)):
            if not seen[s, a]:
                seen[s, a] = first_visit
                N[s, a] += 1
                Q[s, a] = Q[s, a] + step_size(N[s, a]) * (G - Q[s, a])
    return Q


# %% valid mc_control: an agent class
class Agent:
    def __init__(self, env, policy, q0):
        self.policy = policy
        self.Q = [[q0] * env.action_space.n for _ in range(env.observation_space.n)]
        self.N = [[0] * env.action_space.n for _ in range(env.observation_space.n)]

    def __call__(self, state):
        return self.policy(state, np.array(self.Q[state]))

    def learn(self, s, a, G, step_size):
        self.N[s][a] += 1
        self.Q[s][a] -= step_size(self.N[s][a]) * (self.Q[s][a] - G)


def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    agent = Agent(env, policy, q0)
    for _ in range(episodes):
        states, actions, rewards = generate_episode(env, agent)
        pairs = list(zip(states, actions))
        for t, G in enumerate(discounted_returns(rewards, gamma)):
            if pairs.index(pairs[t]) == t or not first_visit:
                agent.learn(*pairs[t], G, step_size)
    return agent.Q
