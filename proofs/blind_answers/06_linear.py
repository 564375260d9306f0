# %% valid logistic_gradient: plain Python loops, returned as an array
import math


def sigmoid(z):
    if z < 0:
        return math.exp(z) / (1 + math.exp(z))
    return 1 / (1 + math.exp(-z))


def logistic_gradient(w, X, y):
    grad = [0.0] * len(w)
    for row, label in zip(X, y):
        p = sigmoid(sum(a * b for a, b in zip(w, row)))
        for i in range(len(w)):
            grad[i] -= 2 * (label - p) * p * (1 - p) * row[i]
    return np.array(grad)


# %% valid logistic_gradient: scipy expit and einsum
from scipy.special import expit


def logistic_gradient(w, X, y):
    z = X @ w
    return 2 * np.einsum("e,e,ei->i", expit(z) - y, expit(z) * expit(-z), X)


# %% wrong logistic_gradient: averages over the examples instead of summing
def logistic_gradient(w, X, y):
    p = 1 / (1 + np.exp(-X.dot(w)))
    terms = (y - p) * p * (1 - p)
    return -2 * np.mean(terms[:, None] * X, axis=0)


# %% wrong logistic_gradient: applies f' to the prediction, so the sigmoid is taken twice
def logistic_gradient(w, X, y):
    f = lambda z: 1 / (1 + np.exp(-z))
    df = lambda z: f(z) * (1 - f(z))
    p = f(X @ w)
    return -2 * X.T @ ((y - p) * df(p))


# %% valid radial_features: scipy cdist
from scipy.spatial.distance import cdist


def radial_features(state, centres, width):
    return np.exp(-cdist([state], centres, "sqeuclidean")[0] / (2 * width**2))


# %% valid radial_features: product of one-dimensional bumps
def radial_features(state, centres, width):
    out = np.ones(len(centres))
    for d, value in enumerate(state):
        out *= np.exp(-0.5 * ((centres[:, d] - value) / width) ** 2)
    return out


# %% wrong radial_features: squares the sum of the differences instead of summing their squares
def radial_features(state, centres, width):
    return np.exp(-(np.sum(state - centres, axis=1) ** 2) / (2 * width**2))


# %% wrong radial_features: subtracts the state from centres in place
def radial_features(state, centres, width):
    centres -= state
    return np.exp(-(centres**2).sum(axis=1) / (2 * width**2))


# %% valid tile_coordinates: scalar loops with min, max and math.floor
import math


def tile_coordinates(state, low, high, tiles, tilings):
    rows = []
    for k in range(tilings):
        row = []
        for s, lo, hi in zip(state, low, high):
            u = min(1.0, max(0.0, (s - lo) / (hi - lo)))
            row.append(math.floor(tiles * u + k / tilings))
        rows.append(row)
    return np.array(rows)


# %% valid tile_coordinates: Sutton's way: quantise finely, then integer division
def tile_coordinates(state, low, high, tiles, tilings):
    u = (np.clip(state, low, high) - low) / (high - low)
    fine = np.floor(u * tiles * tilings).astype(np.int32)
    return np.add.outer(np.arange(tilings, dtype=np.int32), fine) // tilings


# %% valid tile_coordinates: clips the coordinates to 0..tiles instead of clipping u, which is equivalent
def tile_coordinates(state, low, high, tiles, tilings):
    u = (state - low) / (high - low)
    shift = np.arange(tilings)[:, None] / tilings
    return np.clip(np.floor(tiles * u + shift), 0, tiles).astype(int)


# %% wrong tile_coordinates: caps the coordinates at tiles - 1
def tile_coordinates(state, low, high, tiles, tilings):
    u = np.clip((state - low) / (high - low), 0, 1)
    shift = np.arange(tilings)[:, None] / tilings
    return np.minimum(np.floor(tiles * u + shift), tiles - 1).astype(int)


# %% wrong tile_coordinates: clips the caller's state in place
def tile_coordinates(state, low, high, tiles, tilings):
    for d in range(len(state)):
        state[d] = min(max(state[d], low[d]), high[d])
    u = (state - low) / (high - low)
    shift = np.arange(tilings)[:, None] / tilings
    return np.floor(tiles * u + shift).astype(int)


# %% wrong tile_coordinates: shifts by k / tiles instead of k / tilings
def tile_coordinates(state, low, high, tiles, tilings):
    u = np.clip((state - low) / (high - low), 0, 1)
    shift = np.arange(tilings)[:, None] / tiles
    return np.floor(tiles * u + shift).astype(int)


# %% wrong tile_coordinates: shifts come from linspace with the end point included
def tile_coordinates(state, low, high, tiles, tilings):
    u = np.clip((state - low) / (high - low), 0, 1)
    shift = np.linspace(0, 1, tilings)[:, None]
    return np.floor(tiles * u + shift).astype(int)


# %% valid tile_features: marks an N-dimensional int grid and flattens it
def tile_features(state, low, high, tiles, tilings):
    grid = np.zeros([tilings] + [tiles + 1] * len(state), dtype=int)
    for k, c in enumerate(tile_coordinates(state, low, high, tiles, tilings)):
        grid[k][tuple(c)] = 1
    return grid.flatten()


# %% valid tile_features: Kronecker products of one-hot vectors
from functools import reduce


def tile_features(state, low, high, tiles, tilings):
    one_hot = np.eye(tiles + 1)
    coords = tile_coordinates(state, low, high, tiles, tilings)
    return np.concatenate([reduce(np.kron, [one_hot[c] for c in row]) for row in coords])


# %% wrong tile_features: the first dimension changes fastest
def tile_features(state, low, high, tiles, tilings):
    D, side = len(state), tiles + 1
    x = np.zeros(tilings * side**D)
    for k, c in enumerate(tile_coordinates(state, low, high, tiles, tilings)):
        x[k * side**D + sum(c[d] * side**d for d in range(D))] = 1
    return x


# %% wrong tile_features: keeps the two-dimensional offset of a tiling for every D
def tile_features(state, low, high, tiles, tilings):
    D, side = len(state), tiles + 1
    x = np.zeros(tilings * side**D)
    for k, c in enumerate(tile_coordinates(state, low, high, tiles, tilings)):
        x[k * side**2 + sum(c[d] * side ** (D - 1 - d) for d in range(D))] = 1
    return x


# %% valid linear_sarsa: textbook, with a separate terminal branch and features asked afresh
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = np.array(weights, dtype=float)

    def Q(s, a):
        return np.dot(W[a], features(s))

    def choose(s):
        return policy(s, np.array([Q(s, a) for a in range(env.action_space.n)]))

    for episode in range(episodes):
        state, info = env.reset()
        action = choose(state)
        while True:
            nxt, reward, terminated, truncated, info = env.step(action)
            if terminated:
                W[action] += alpha * (reward - Q(state, action)) * features(state)
                break
            nxt_action = choose(nxt)
            W[action] += alpha * (reward + gamma * Q(nxt, nxt_action) - Q(state, action)) * features(state)
            if truncated:
                break
            state, action = nxt, nxt_action
    return W


# %% valid linear_sarsa: an agent class, with a tqdm bar
from dataclasses import dataclass
from tqdm import trange


@dataclass
class LinearAgent:
    W: np.ndarray
    phi: object
    lr: float

    def values(self, s):
        return self.W.dot(self.phi(s))

    def learn(self, s, a, target):
        self.W[a, :] += self.lr * (target - self.values(s)[a]) * self.phi(s)


def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    agent = LinearAgent(weights.copy(), features, alpha)
    for _ in trange(episodes, desc="SARSA", leave=False):
        s = env.reset()[0]
        a = policy(s, agent.values(s))
        term = trunc = False
        while not (term or trunc):
            s_, r, term, trunc, _ = env.step(int(a))
            q_ = agent.values(s_)
            a_ = policy(s_, q_)
            agent.learn(s, a, r + gamma * (1 - term) * q_[a_])
            s, a = s_, a_
    return agent.W


# %% valid linear_sarsa: a lazy generator of transitions, and whole-matrix updates that rebind W
def transitions(env, act):
    s, _ = env.reset()
    a = act(s)
    while True:
        s2, r, term, trunc, _ = env.step(a)
        a2 = None if term else act(s2)
        yield s, a, r, s2, a2
        if term or trunc:
            return
        s, a = s2, a2


def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights + 0.0
    rows = np.eye(len(W))
    for _ in range(episodes):
        for s, a, r, s2, a2 in transitions(env, lambda s: policy(s, W @ features(s))):
            future = 0.0 if a2 is None else W[a2] @ features(s2)
            W = W + alpha * (r + gamma * future - W[a] @ features(s)) * np.outer(rows[a], features(s))
    return W


# %% valid linear_sarsa: one flat weight vector with stacked state-action features
import itertools


def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    A, F = weights.shape
    theta = weights.flatten()

    def phi(s, a):
        v = np.zeros(A * F)
        v[a * F : (a + 1) * F] = features(s)
        return v

    for ep in range(episodes):
        s, _ = env.reset(seed=None)
        a = policy(s, theta.reshape(A, F) @ features(s))
        for t in itertools.count():
            s2, r, term, trunc, _ = env.step(a)
            a2 = policy(s2, theta.reshape(A, F) @ features(s2))
            discount = 0.0 if term else gamma
            theta -= alpha * (theta @ (phi(s, a) - discount * phi(s2, a2)) - r) * phi(s, a)
            if term or trunc:
                break
            s, a = s2, a2
    return theta.reshape(A, F)


# %% valid linear_sarsa: one loop over steps that counts episodes, with sparse updates
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = np.copy(weights)
    finished, fresh = 0, True
    while finished < episodes:
        if fresh:
            s, _ = env.reset()
            x = features(s)
            a = policy(s, W @ x)
        s, r, term, trunc, _ = env.step(a)
        on = np.flatnonzero(x)
        delta = r - W[a, on] @ x[on]
        next_x = next_a = None
        if not term:
            next_x = features(s)
            next_a = policy(s, W @ next_x)
            delta += gamma * W[next_a] @ next_x
        W[a, on] += alpha * delta * x[on]
        x, a = next_x, next_a
        fresh = term or trunc
        finished += int(fresh)
    return W


# %% valid linear_sarsa: Python lists for the weights, and seeds each episode
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.tolist()

    def values(s):
        x = features(s)
        return np.array([sum(w * f for w, f in zip(row, x)) for row in W])

    for episode in range(episodes):
        s, _ = env.reset(seed=episode)
        a = policy(s, values(s))
        over = False
        while not over:
            s2, r, term, trunc, _ = env.step(a)
            a2 = policy(s2, values(s2))
            delta = r + (0 if term else gamma * values(s2)[a2]) - values(s)[a]
            for i, f in enumerate(features(s)):
                W[a][i] += alpha * delta * f
            s, a, over = s2, a2, term or trunc
    return np.array(W)


# %% wrong linear_sarsa: treats truncation as termination
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        a = policy(s, W @ x)
        done = False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            x2 = features(s2)
            a2 = policy(s2, W @ x2)
            target = r if done else r + gamma * (W[a2] @ x2)
            delta = target - W[a] @ x
            W[a] += alpha * delta * x
            s, x, a = s2, x2, a2
    return W


# %% wrong linear_sarsa: bootstraps from the terminal state
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        a = policy(s, W @ x)
        done = False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            x2 = features(s2)
            a2 = policy(s2, W @ x2)
            target = r + gamma * (W[a2] @ x2)
            delta = target - W[a] @ x
            W[a] += alpha * delta * x
            s, x, a = s2, x2, a2
    return W


# %% wrong linear_sarsa: bootstraps when a step is both terminated and truncated
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        a = policy(s, W @ x)
        done = False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            x2 = features(s2)
            a2 = policy(s2, W @ x2)
            target = r if terminated and not truncated else r + gamma * (W[a2] @ x2)
            delta = target - W[a] @ x
            W[a] += alpha * delta * x
            s, x, a = s2, x2, a2
    return W


# %% wrong linear_sarsa: keeps Q(s, a) from the step before
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        a = policy(s, W @ x)
        q = W[a] @ x
        done = False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            x2 = features(s2)
            a2 = policy(s2, W @ x2)
            q2 = W[a2] @ x2
            target = r if terminated else r + gamma * q2
            delta = target - q
            W[a] += alpha * delta * x
            s, x, a, q = s2, x2, a2, q2
    return W


# %% wrong linear_sarsa: asks again for the action instead of carrying out a'
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        done = False
        while not done:
            a = policy(s, W @ x)
            s2, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            x2 = features(s2)
            a2 = policy(s2, W @ x2)
            target = r if terminated else r + gamma * (W[a2] @ x2)
            delta = target - W[a] @ x
            W[a] += alpha * delta * x
            s, x = s2, x2
    return W


# %% wrong linear_sarsa: hands the policy the old state's values when choosing a'
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        a = policy(s, W @ x)
        done = False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            x2 = features(s2)
            a2 = policy(s2, W @ x)
            target = r if terminated else r + gamma * (W[a2] @ x2)
            delta = target - W[a] @ x
            W[a] += alpha * delta * x
            s, x, a = s2, x2, a2
    return W


# %% wrong linear_sarsa: updates the caller's weights
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = np.asarray(weights, dtype=float)
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        a = policy(s, W @ x)
        done = False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            x2 = features(s2)
            a2 = policy(s2, W @ x2)
            target = r if terminated else r + gamma * (W[a2] @ x2)
            delta = target - W[a] @ x
            W[a] += alpha * delta * x
            s, x, a = s2, x2, a2
    return W


# %% wrong linear_sarsa: updates as though the features were all 0 or 1
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        a = policy(s, W @ x)
        done = False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            x2 = features(s2)
            a2 = policy(s2, W @ x2)
            target = r if terminated else r + gamma * (W[a2] @ x2)
            delta = target - W[a] @ x
            W[a, x != 0] += alpha * delta
            s, x, a = s2, x2, a2
    return W


# %% wrong linear_sarsa: takes the full gradient, moving the target too
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        a = policy(s, W @ x)
        done = False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            x2 = features(s2)
            a2 = policy(s2, W @ x2)
            target = r if terminated else r + gamma * (W[a2] @ x2)
            delta = target - W[a] @ x
            W[a] += alpha * delta * x
            if not terminated:
                W[a2] -= alpha * delta * gamma * x2
            s, x, a = s2, x2, a2
    return W


# %% wrong linear_sarsa: reuses the old action in the target after a truncated step
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        a = policy(s, W @ x)
        done = False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            x2 = features(s2)
            a2 = a if done else policy(s2, W @ x2)
            target = r if terminated else r + gamma * (W[a2] @ x2)
            delta = target - W[a] @ x
            W[a] += alpha * delta * x
            s, x, a = s2, x2, a2
    return W


# %% wrong linear_sarsa: caps every episode at 1000 steps
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        a = policy(s, W @ x)
        for t in range(1000):
            s2, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            x2 = features(s2)
            a2 = policy(s2, W @ x2)
            target = r if terminated else r + gamma * (W[a2] @ x2)
            delta = target - W[a] @ x
            W[a] += alpha * delta * x
            if done:
                break
            s, x, a = s2, x2, a2
    return W


# %% valid linear_q_learning: textbook, choosing at the top of the loop
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            x = features(s)
            q = W @ x
            a = policy(s, q)
            s2, r, terminated, truncated, _ = env.step(a)
            q2 = W @ features(s2)
            target = r if terminated else r + gamma * np.max(q2)
            W[a] += alpha * (target - q[a]) * x
            if terminated or truncated:
                break
            s = s2
    return W


# %% valid linear_q_learning: edited from SARSA: asks for the next action before the update
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        a = policy(s, W @ x)
        done = False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            x2 = features(s2)
            a2 = policy(s2, W @ x2)
            target = r if terminated else r + gamma * max(W @ x2)
            delta = target - W[a] @ x
            W[a] += alpha * delta * x
            s, x, a = s2, x2, a2
    return W


# %% valid linear_q_learning: transposed weights, asking after the update even at the end
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    w = weights.T.copy()
    for _ in range(episodes):
        obs, _ = env.reset()
        act = policy(obs, features(obs) @ w)
        stop = [False]
        while not any(stop):
            new, rew, *stop, info = env.step(act)
            best = np.where(stop[0], 0.0, (features(new) @ w).max())
            w[:, act] += alpha * (rew + gamma * best - features(obs) @ w[:, act]) * features(obs)
            obs = new
            act = policy(obs, features(obs) @ w)
    return w.T


# %% valid linear_q_learning: pure helpers folded over the episodes
from copy import deepcopy
from functools import reduce


def q_step(W, x, a, target, alpha):
    gradient = np.zeros_like(W)
    gradient[a] = (W[a] @ x - target) * x
    return W - alpha * gradient


def q_episode(W, env, policy, features, gamma, alpha):
    s, _ = env.reset()
    while True:
        x = features(s)
        a = policy(s, W @ x)
        s, r, term, trunc, _ = env.step(a)
        W = q_step(W, x, a, r if term else r + gamma * np.amax(W @ features(s)), alpha)
        if term or trunc:
            return W


def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    return reduce(lambda W, _: q_episode(W, env, policy, features, gamma, alpha), range(episodes), deepcopy(weights))


# %% valid linear_q_learning: a dict of rows, a cache of features, and printed progress
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    rows = {a: row.copy() for a, row in enumerate(weights)}
    cache = {}

    def x(s):
        key = tuple(np.ravel(s))
        if key not in cache:
            cache[key] = np.array(features(s), dtype=float)
        return cache[key]

    for episode in range(1, episodes + 1):
        s, _ = env.reset()
        total, running = 0, True
        while running:
            a = int(policy(s, np.array([rows[b] @ x(s) for b in rows])))
            s2, r, term, trunc, _ = env.step(a)
            total += r
            target = float(r)
            if not term:
                target += gamma * max(row @ x(s2) for row in rows.values())
            rows[a] = rows[a] + alpha * (target - rows[a] @ x(s)) * x(s)
            s, running = s2, not (term or trunc)
        if episode % 100 == 0:
            print(f"episode {episode}: return {total}")
    return np.vstack(list(rows.values()))


# %% valid linear_q_learning: zero features for the terminal state, and the greedy row by argmax
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.astype(np.float64)
    for _ in range(episodes):
        state, _ = env.reset()
        x = features(state)
        terminated = truncated = False
        while not terminated and not truncated:
            action = policy(state, (W * x).sum(axis=1))
            state, reward, terminated, truncated, _ = env.step(action)
            x_next = np.zeros(W.shape[1]) if terminated else features(state)
            greedy = np.argmax(W @ x_next)
            W[action] += alpha * (reward + gamma * np.inner(W[greedy], x_next) - np.inner(W[action], x)) * x
            x = x_next
    return W


# %% wrong linear_q_learning: treats truncation as termination
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            x = features(s)
            q = W @ x
            a = policy(s, q)
            s2, r, terminated, truncated, _ = env.step(a)
            q2 = W @ features(s2)
            target = r if terminated or truncated else r + gamma * np.max(q2)
            W[a] += alpha * (target - q[a]) * x
            if terminated or truncated:
                break
            s = s2
    return W


# %% wrong linear_q_learning: skips the update on a truncated step
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            x = features(s)
            q = W @ x
            a = policy(s, q)
            s2, r, terminated, truncated, _ = env.step(a)
            if truncated and not terminated:
                break
            q2 = W @ features(s2)
            target = r if terminated else r + gamma * np.max(q2)
            W[a] += alpha * (target - q[a]) * x
            if terminated or truncated:
                break
            s = s2
    return W


# %% wrong linear_q_learning: the lecture's sign
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            x = features(s)
            q = W @ x
            a = policy(s, q)
            s2, r, terminated, truncated, _ = env.step(a)
            q2 = W @ features(s2)
            target = r if terminated else r + gamma * np.max(q2)
            W[a] += alpha * (q[a] - target) * x
            if terminated or truncated:
                break
            s = s2
    return W


# %% wrong linear_q_learning: carries the next state's values over, out of date
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        q = W @ features(s)
        while True:
            x = features(s)
            a = policy(s, q)
            s2, r, terminated, truncated, _ = env.step(a)
            q2 = W @ features(s2)
            target = r if terminated else r + gamma * np.max(q2)
            W[a] += alpha * (target - q[a]) * x
            if terminated or truncated:
                break
            s, q = s2, q2
    return W


# %% wrong linear_q_learning: ignores the policy and acts greedily
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            x = features(s)
            q = W @ x
            a = int(np.argmax(q))
            s2, r, terminated, truncated, _ = env.step(a)
            q2 = W @ features(s2)
            target = r if terminated else r + gamma * np.max(q2)
            W[a] += alpha * (target - q[a]) * x
            if terminated or truncated:
                break
            s = s2
    return W


# %% wrong linear_q_learning: the search for the best value starts from 0
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            x = features(s)
            q = W @ x
            a = policy(s, q)
            s2, r, terminated, truncated, _ = env.step(a)
            q2 = W @ features(s2)
            best = 0.0
            for value in q2:
                if value > best:
                    best = value
            target = r if terminated else r + gamma * best
            W[a] += alpha * (target - q[a]) * x
            if terminated or truncated:
                break
            s = s2
    return W


# %% wrong linear_q_learning: divides alpha by the number of active features
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            x = features(s)
            q = W @ x
            a = policy(s, q)
            s2, r, terminated, truncated, _ = env.step(a)
            q2 = W @ features(s2)
            target = r if terminated else r + gamma * np.max(q2)
            W[a] += alpha / max(1, np.count_nonzero(x)) * (target - q[a]) * x
            if terminated or truncated:
                break
            s = s2
    return W


# %% wrong linear_q_learning: bootstraps from the start weights instead of the copy
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            x = features(s)
            q = W @ x
            a = policy(s, q)
            s2, r, terminated, truncated, _ = env.step(a)
            q2 = weights @ features(s2)
            target = r if terminated else r + gamma * np.max(q2)
            W[a] += alpha * (target - q[a]) * x
            if terminated or truncated:
                break
            s = s2
    return W


# %% wrong linear_q_learning: hands the policy the features in place of the state
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            x = features(s)
            q = W @ x
            a = policy(x, q)
            s2, r, terminated, truncated, _ = env.step(a)
            q2 = W @ features(s2)
            target = r if terminated else r + gamma * np.max(q2)
            W[a] += alpha * (target - q[a]) * x
            if terminated or truncated:
                break
            s = s2
    return W


# %% wrong linear_q_learning: updates one weight at a time, working out delta anew for each
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            x = features(s)
            q = W @ x
            a = policy(s, q)
            s2, r, terminated, truncated, _ = env.step(a)
            q2 = W @ features(s2)
            target = r if terminated else r + gamma * np.max(q2)
            for i in range(len(x)):
                W[a, i] += alpha * (target - W[a] @ x) * x[i]
            if terminated or truncated:
                break
            s = s2
    return W


# %% valid policy_return: a rollout generator, with ties broken at random
import random
import statistics


def rewards_of(env, features, weights):
    s, _ = env.reset()
    while True:
        q = weights @ features(s)
        s, r, term, trunc, _ = env.step(random.choice(np.flatnonzero(q == q.max()).tolist()))
        yield r
        if term or trunc:
            return


def policy_return(env, features, weights, episodes):
    return statistics.fmean(sum(rewards_of(env, features, weights)) for _ in range(episodes))


# %% valid policy_return: lets Gymnasium's RecordEpisodeStatistics keep the score
def policy_return(env, features, weights, episodes):
    recorded = gym.wrappers.RecordEpisodeStatistics(env, buffer_length=episodes)
    for _ in range(episodes):
        s, _ = recorded.reset()
        term = trunc = False
        while not (term or trunc):
            x = features(s)
            s, _, term, trunc, _ = recorded.step(max(range(len(weights)), key=lambda a: weights[a] @ x))
    return np.mean(recorded.return_queue)


# %% valid policy_return: seeds every episode alike, which the course allows
def policy_return(env, features, weights, episodes):
    returns = []
    for episode in range(episodes):
        s, _ = env.reset(seed=0)
        total, done = 0.0, False
        while not done:
            s, r, term, trunc, _ = env.step(int(np.argmax(weights @ features(s))))
            total += r
            done = term or trunc
        returns.append(total)
    return float(np.mean(returns))


# %% wrong policy_return: returns the last episode's total (np.mean of the wrong variable)
def policy_return(env, features, weights, episodes):
    returns = []
    for episode in range(episodes):
        s, _ = env.reset()
        total, done = 0.0, False
        while not done:
            s, r, term, trunc, _ = env.step(int(np.argmax(weights @ features(s))))
            total += r
            done = term or trunc
        returns.append(total)
    return float(np.mean(total))


# %% valid sample_population: scales standard normal draws
def sample_population(mean, std, size, rng):
    return mean + std * rng.standard_normal((size, len(mean)))


# %% valid sample_population: the standard library's random.gauss, entry by entry
import random


def sample_population(mean, std, size, rng):
    return np.array([[random.gauss(m, s) for m, s in zip(mean, std)] for _ in range(size)])


# %% wrong sample_population: uses std as the covariance's diagonal
def sample_population(mean, std, size, rng):
    return rng.multivariate_normal(mean, np.diag(std), size)


# %% wrong sample_population: makes a newly seeded generator in each call
def sample_population(mean, std, size, rng):
    rng = np.random.default_rng(0)
    return rng.normal(mean, std, (size, len(mean)))


# %% valid refit: pandas nlargest
import pandas as pd


def refit(population, scores, elites):
    best = pd.DataFrame(population).loc[pd.Series(scores).nlargest(elites).index]
    return best.mean().to_numpy(), best.std(ddof=0).to_numpy()


# %% valid refit: heapq, with the formulas written out
import heapq


def refit(population, scores, elites):
    best = [population[i] for i in heapq.nlargest(elites, range(len(scores)), key=lambda i: (scores[i], i))]
    mu = sum(best) / elites
    return mu, np.sqrt(sum((theta - mu) ** 2 for theta in best) / elites)


# %% wrong refit: a threshold keeps every candidate that ties
def refit(population, scores, elites):
    best = population[scores >= np.sort(scores)[-elites]]
    return best.mean(axis=0), best.std(axis=0)


# %% wrong refit: finds elites by list.index, so a tie picks one candidate twice
def refit(population, scores, elites):
    top = sorted(scores, reverse=True)[:elites]
    best = population[[list(scores).index(s) for s in top]]
    return best.mean(axis=0), best.std(axis=0)


# %% valid cross_entropy_method: recursive, with apply_along_axis
def cross_entropy_method(sample, score, mean, std, generations, elites, min_std):
    if generations == 0:
        return mean
    population = sample(mean, std)
    mu, sigma = refit(population, np.apply_along_axis(score, 1, population), elites)
    return cross_entropy_method(sample, score, mu, np.clip(sigma, min_std, None), generations - 1, elites, min_std)


# %% valid cross_entropy_method: refits inline into its own copies, with a masked floor
def cross_entropy_method(sample, score, mean, std, generations, elites, min_std):
    mu, sigma = mean.copy(), std.copy()
    for _ in range(generations):
        ranked = sorted(sample(mu, sigma), key=score, reverse=True)
        mu[:] = np.mean(ranked[:elites], axis=0)
        sigma[:] = np.std(ranked[:elites], axis=0)
        sigma[sigma < min_std] = min_std
    return mu


# %% wrong cross_entropy_method: floors std before sampling, so the given std is floored too
def cross_entropy_method(sample, score, mean, std, generations, elites, min_std):
    for _ in range(generations):
        population = sample(mean, np.maximum(std, min_std))
        scores = np.array([score(theta) for theta in population])
        mean, std = refit(population, scores, elites)
    return mean


# %% wrong cross_entropy_method: adds min_std instead of flooring
def cross_entropy_method(sample, score, mean, std, generations, elites, min_std):
    for _ in range(generations):
        population = sample(mean, std)
        scores = np.array([score(theta) for theta in population])
        mean, std = refit(population, scores, elites)
        std = std + min_std
    return mean


# %% wrong cross_entropy_method: stores the scores in an int array
def cross_entropy_method(sample, score, mean, std, generations, elites, min_std):
    for _ in range(generations):
        population = sample(mean, std)
        scores = np.array([0] * len(population))
        for i, theta in enumerate(population):
            scores[i] = score(theta)
        mean, std = refit(population, scores, elites)
        std = np.maximum(std, min_std)
    return mean
