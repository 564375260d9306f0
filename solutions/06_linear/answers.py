# %% valid logistic_gradient: two loops, with the math module
import math


def logistic_gradient(w, X, y):
    gradient = [0.0] * len(w)
    for x, label in zip(X, y):
        p = 1 / (1 + math.exp(-sum(a * b for a, b in zip(w, x))))
        for i, feature in enumerate(x):
            gradient[i] += 2 * (p - label) * p * (1 - p) * feature
    return gradient


# %% valid logistic_gradient: SciPy's expit, in float32
from scipy.special import expit


def logistic_gradient(weights, data, labels):
    z = data.astype(np.float32) @ weights.astype(np.float32)
    return np.einsum("e,ei->i", 2 * (expit(z) - labels) * expit(z) * expit(-z), data).astype(np.float32)


# %% valid radial_features: a list, from a norm
def radial_features(state, centres, width):
    return [np.exp(-0.5 * (np.linalg.norm(centre - state) / width) ** 2) for centre in centres]


# %% valid tile_coordinates: shifts in the state's own units, and lists
def tile_coordinates(state, low, high, tiles, tilings):
    rows = []
    for k in range(tilings):
        rows.append([])
        for s, a, b in zip(state, low, high):
            width = (b - a) / tiles
            rows[-1].append(int((min(max(s, a), b) - a + k * width / tilings) // width))
    return rows


# %% valid tile_coordinates: whole-number arithmetic on a fine grid, in float32
def tile_coordinates(state, low, high, tiles, tilings):
    u = np.float32((state - low) / (high - low)).clip(0, 1)
    return np.add.outer(range(tilings), (u * tiles * tilings).astype(np.int16)) // tilings


# %% valid tile_features: a running index, and bools
def tile_features(state, low, high, tiles, tilings):
    x = np.zeros(tilings * (tiles + 1) ** len(state), dtype=bool)
    for index, row in enumerate(tile_coordinates(state, low, high, tiles=tiles, tilings=tilings)):
        for coordinate in row:
            index = index * (tiles + 1) + coordinate
        x[index] = True
    return x


# %% valid linear_sarsa: float32, a mask, and the policy asked at terminal states
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.astype(np.float32)
    for episode in range(episodes):
        state = env.reset(seed=episode)[0]
        action = policy(state, W @ features(state).astype(np.float32))
        while True:
            after, reward, terminated, truncated, info = env.step(action)
            q = W @ features(after).astype(np.float32)
            following = policy(after, q)
            error = reward + gamma * (1 - terminated) * q[following] - np.dot(W[action], features(state))
            W += alpha * error * np.outer(np.eye(len(W))[action], features(state))
            if terminated or truncated:
                break
            state, action = after, following
    return W


# %% valid linear_sarsa: lists, and a branch for the terminal step
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    W = weights.tolist()

    def values(s):
        return [sum(w * x for w, x in zip(row, features(s))) for row in W]

    def nudge(s, a, target):
        step = alpha * (target - values(s)[a])
        W[a] = [w + step * x for w, x in zip(W[a], features(s))]

    for _ in range(episodes):
        s, _ = env.reset()
        a, truncated = policy(s, values(s)), False
        while not truncated:
            s2, r, terminated, truncated, _ = env.step(a)
            if terminated:
                nudge(s, a, r)
                break
            a2 = policy(s2, values(s2))
            nudge(s, a, r + gamma * values(s2)[a2])
            s, a = s2, a2
    return W


# %% valid linear_sarsa: one flat loop, with transposed weights and a last reset
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    theta, finished, a = weights.T.copy(), 0, None
    s, _ = env.reset()
    while finished < episodes:
        if a is None:
            a = policy(state=s, q=features(s) @ theta)
        s2, r, terminated, truncated, _ = env.step(a)
        x2 = np.zeros(len(theta)) if terminated else features(s2)
        a2 = policy(s2, x2 @ theta)
        theta[:, a] -= alpha * (features(s) @ theta[:, a] - r - gamma * x2 @ theta[:, a2]) * features(s)
        s, a = s2, a2
        if terminated or truncated:
            s, a, finished = env.reset()[0], None, finished + 1
    return theta.T


# %% wrong linear_sarsa: learns in the caller's array
def linear_sarsa(env, policy, features, episodes, gamma, alpha, weights):
    for _ in range(episodes):
        s, _ = env.reset()
        a, done = policy(s, weights @ features(s)), False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            a2 = policy(s2, weights @ features(s2))
            target = r + gamma * (not terminated) * weights[a2] @ features(s2)
            weights[a] += alpha * (target - weights[a] @ features(s)) * features(s)
            s, a, done = s2, a2, terminated or truncated
    return weights


# %% valid linear_q_learning: picks before its update, in float32
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = np.array(weights, dtype=np.float32)
    for _ in range(episodes):
        s, _ = env.reset()
        a, done = policy(s, W @ features(s)), False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            q2 = W @ features(s2)
            a2 = policy(s2, q2)
            W[a] += alpha * (r + gamma * (not terminated) * max(q2) - W[a] @ features(s)) * features(s)
            s, a, done = s2, a2, terminated or truncated
    return W


# %% valid linear_q_learning: a class, with a dict of rows
class LinearQ:
    def __init__(self, weights, features):
        self.rows, self.features = dict(enumerate(weights)), features

    def __call__(self, state):
        return [row @ self.features(state) for row in self.rows.values()]

    def move(self, state, action, step):
        self.rows[action] = self.rows[action] + step * self.features(state)


def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    Q = LinearQ(weights, features)
    for _ in range(episodes):
        state, _ = env.reset()
        while True:
            q = Q(state)
            action = policy(state, q)
            after, target, terminated, truncated, _ = env.step(action)
            if not terminated:
                target += gamma * max(Q(after))
            Q.move(state, action, alpha * (target - q[action]))
            state = after
            if terminated or truncated:
                break
    return list(Q.rows.values())


# %% valid linear_q_learning: asks after its update, even when the episode is over
def linear_q_learning(env, policy, features, episodes, gamma, alpha, weights):
    W = weights + 0
    for _ in range(episodes):
        s, _ = env.reset(seed=1)
        a, over = policy(s, W.dot(features(s))), False
        while not over:
            x = features(s)
            s, r, *ends, _ = env.step(a)
            target = r if ends[0] else r + gamma * np.max(W.dot(features(s)))
            W[a, :] = W[a, :] + alpha * x * (target - W[a].dot(x))
            a, over = policy(s, W.dot(features(s))), any(ends)
    return W


# %% valid policy_return: a helper for one episode
def rollout(env, act):
    state, rewards = env.reset()[0], []
    while True:
        state, reward, terminated, truncated, _ = env.step(act(state))
        rewards.append(reward)
        if terminated or truncated:
            return sum(rewards)


def policy_return(env, features, weights, episodes):
    return np.mean([rollout(env, lambda s: weights.dot(features(s)).argmax()) for _ in range(episodes)])


# %% valid policy_return: a running mean, and random tie-breaks from the environment's generator
def policy_return(env, features, weights, episodes):
    mean = 0
    for n in range(1, episodes + 1):
        (s, _), G, ends = env.reset(), 0, ()
        while not any(ends):
            q = weights @ features(s)
            s, r, *ends, _ = env.step(env.np_random.choice(np.flatnonzero(q == q.max())))
            G += r
        mean += (G - mean) / n
    return mean


# %% valid policy_return: one flat loop, with spare resets
def policy_return(env, features, weights, episodes):
    env.reset()
    returns, s = [np.float32(0)], env.reset()[0]
    while len(returns) <= episodes:
        s, r, terminated, truncated, _ = env.step(max(range(len(weights)), key=lambda a: weights[a] @ features(s)))
        returns[-1] += r
        if terminated or truncated:
            returns.append(np.float32(0))
            s = env.reset()[0]
    return sum(returns) / episodes


# %% valid sample_population: the random module, and lists
import random


def sample_population(mean, std, size, rng):
    return [[random.gauss(m, s) for m, s in zip(mean, std)] for _ in range(size)]


# %% valid sample_population: a diagonal covariance
def sample_population(mean, std, size, rng):
    return rng.multivariate_normal(mean, np.diag(std**2), size)


# %% valid sample_population: column by column from the global generator, in float32
def sample_population(mean, std, size, rng):
    return np.column_stack([np.random.normal(m, s, size) for m, s in zip(mean, std)]).astype(np.float32)


# %% valid refit: a stable sort from the top, and lists
import statistics


def refit(population, scores, elites):
    ranked = sorted(zip(scores, population.tolist()), key=lambda pair: -pair[0])
    columns = list(zip(*(theta for _, theta in ranked[:elites])))
    return [statistics.fmean(c) for c in columns], [statistics.pstdev(c) for c in columns]


# %% valid refit: a partition, and one stacked array in float32
def refit(population, scores, elites):
    top = population[np.argpartition(-scores, elites - 1)[:elites]].astype(np.float32)
    return np.stack([top.mean(0), np.sqrt(top.var(0))])


# %% valid cross_entropy_method: its own refit in float32, scoring as it sorts
def cross_entropy_method(sample, score, mean, std, generations, elites, min_std):
    for generation in range(generations):
        top = np.float32(sorted(sample(mean=mean, std=std), key=score, reverse=True)[:elites])
        print(generation, score(top[0]))
        mean, std = top.mean(axis=0), top.std(axis=0).clip(min=min_std)
    return mean.tolist()


# %% valid cross_entropy_method: recursion
def cross_entropy_method(sample, score, mean, std, generations, elites, min_std):
    if not generations:
        return mean
    population = sample(mean, std)
    mean, std = refit(population, np.apply_along_axis(score, 1, population), elites=elites)
    std[std < min_std] = min_std
    return cross_entropy_method(sample, score, mean, std, generations - 1, elites, min_std)
