# %% valid generate_episode: endless step generator, unzipped into three lists
def _steps(env, policy):
    obs = env.reset()[0]
    while True:
        act = policy(obs)
        nxt, rew, *flags, _ = env.step(act)
        yield obs, act, rew
        if any(flags):
            return
        obs = nxt


def generate_episode(env, policy):
    return tuple(map(list, zip(*_steps(env, policy))))


# %% valid generate_episode: keeps every state, pops the last one, NumPy scalars in the lists
def generate_episode(env, policy):
    first, info = env.reset()
    S, A, R = [np.int64(first)], [], []
    terminated = truncated = False
    while terminated == False and truncated == False:
        A.append(np.int64(policy(S[-1])))
        result = env.step(A[-1])
        S.append(np.int64(result[0]))
        R.append(np.float64(result[1]))
        terminated, truncated = result[2], result[3]
    S.pop()
    assert len(S) == len(A) == len(R)
    return S, A, R


# %% wrong generate_episode: ignores truncated, so plays on past the time limit
def generate_episode(env, policy):
    states, actions, rewards = [], [], []
    state, _ = env.reset()
    done = False
    while not done:
        action = policy(state)
        next_state, reward, done, _, _ = env.step(action)
        states.append(state)
        actions.append(action)
        rewards.append(reward)
        state = next_state
    return states, actions, rewards


# %% wrong generate_episode: overwrites the state before recording it, so lists the next states
def generate_episode(env, policy):
    log = {"s": [], "a": [], "r": []}
    obs, info = env.reset()
    while True:
        a = policy(obs)
        obs, r, term, trunc, info = env.step(a)
        log["s"] += [obs]
        log["a"] += [a]
        log["r"] += [r]
        if term or trunc:
            return log["s"], log["a"], log["r"]


# %% valid generate_episode: reseeds the environment with 42 at every reset, which the course allows
SEED = 42


def generate_episode(env, policy):
    s, _ = env.reset(seed=SEED)  # for reproducibility
    episode = []
    over = False
    while not over:
        a = policy(s)
        s2, r, terminated, truncated, _ = env.step(a)
        episode.append((s, a, r))
        over = terminated or truncated
        s = s2
    return [e[0] for e in episode], [e[1] for e in episode], [e[2] for e in episode]


# %% valid discounted_returns: scipy lfilter on the reversed rewards, as in Spinning Up
import scipy.signal


def discounted_returns(rewards, gamma):
    x = np.asarray(rewards, dtype=np.float64)
    return scipy.signal.lfilter([1], [1, float(-gamma)], x[::-1], axis=0)[::-1]


# %% valid discounted_returns: itertools.accumulate over the reversed rewards
from itertools import accumulate


def discounted_returns(rewards, gamma):
    tail_first = accumulate(map(float, reversed(rewards)), lambda g, r: r + gamma * g)
    return np.flip(np.fromiter(tail_first, dtype=float))


# %% valid discounted_returns: the definition, one dot product with powers of gamma for each t
def discounted_returns(rewards, gamma):
    T = len(rewards)
    powers = np.array([gamma**i for i in range(T)], dtype=float)
    return np.array([np.dot(powers[: T - t], rewards[t:]) for t in range(T)])


# %% wrong discounted_returns: zeros_like keeps an int dtype, so int rewards give truncated returns
def discounted_returns(rewards, gamma):
    discounted = np.zeros_like(rewards)
    running_add = 0
    for t in reversed(range(len(rewards))):
        running_add = running_add * gamma + rewards[t]
        discounted[t] = running_add
    return discounted


# %% wrong discounted_returns: reverse cumsum of gamma**t * r, so discounted from step 0 and not from t
def discounted_returns(rewards, gamma):
    weighted = np.array(rewards) * gamma ** np.arange(len(rewards))
    return np.cumsum(weighted[::-1])[::-1]


# %% wrong discounted_returns: asarray does not copy, so the caller's float array is overwritten
def discounted_returns(rewards, gamma):
    G = np.asarray(rewards, dtype=float)
    i = len(G) - 2
    while i >= 0:
        G[i] += gamma * G[i + 1]
        i -= 1
    return G


# %% valid mc_prediction: Sutton and Barto's backward loop with "not in states[:t]"
def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    V = np.ones(env.observation_space.n) * v0
    N = np.zeros(env.observation_space.n, dtype=int)
    for _ in range(episodes):
        states, _, rewards = generate_episode(env, policy)
        G = 0
        for t in range(len(states) - 1, -1, -1):
            G = gamma * G + rewards[t]
            s = states[t]
            if not first_visit or s not in states[:t]:
                N[s] += 1
                V[s] += step_size(N[s]) * (G - V[s])
    return V


# %% valid mc_prediction: np.unique picks first visits in state order, float counts, tqdm bar
from tqdm.auto import trange


def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    n = env.observation_space.n
    values, visits = np.zeros(n) + v0, np.zeros(n)
    for _ in trange(episodes, desc="MC prediction", leave=False):
        states, actions, rewards = generate_episode(env, policy)
        G = discounted_returns(rewards, gamma)
        times = np.unique(states, return_index=True)[1] if first_visit else np.arange(len(states))
        for t in times:
            visits[states[t]] += 1
            alpha = step_size(int(visits[states[t]]))
            values[states[t]] = (1 - alpha) * values[states[t]] + alpha * G[t]
    return values


# %% valid mc_prediction: a running-estimate object per state, own rollout, progress prints
from dataclasses import dataclass


@dataclass
class RunningEstimate:
    value: float
    k: int = 0

    def push(self, sample, step_size):
        self.k += 1
        self.value += step_size(self.k) * (sample - self.value)


def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    table = [RunningEstimate(float(v0)) for _ in range(env.observation_space.n)]
    for i_episode in range(1, episodes + 1):
        if i_episode % 1000 == 0:
            print(f"\rEpisode {i_episode}/{episodes}.", end="", flush=True)
        state, _ = env.reset()
        stack = []
        while True:
            next_state, reward, terminated, truncated, _ = env.step(policy(state))
            stack.append((state, reward))
            if terminated or truncated:
                break
            state = next_state
        G, samples = 0.0, []
        while stack:
            state, reward = stack.pop()
            G = reward + gamma * G
            samples.append((state, G))
        # going backwards, the earliest visit is the last one written to the dict
        for state, G in dict(samples).items() if first_visit else samples:
            table[state].push(G, step_size)
    return np.array([cell.value for cell in table])


# %% valid mc_prediction: gathers all returns first, then folds each state's list in order
from collections import defaultdict


def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    batch = [generate_episode(env, policy) for _ in range(episodes)]
    returns = defaultdict(list)
    for states, _, rewards in batch:
        G = discounted_returns(rewards, gamma)
        for t, s in enumerate(states):
            if first_visit and states.index(s) != t:
                continue
            returns[s].append(G[t])
    V = []
    for s in range(env.observation_space.n):
        v = v0
        for k, g in enumerate(returns[s], start=1):
            v = v + step_size(k) * (g - v)
        V.append(v)
    return np.array(V, dtype=float)


# %% valid mc_prediction: pandas frame per episode, drop_duplicates for first visits
import pandas as pd
from collections import Counter


def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    V = np.full(env.observation_space.n, v0, dtype=np.float64)
    N = Counter()
    played = 0
    while played < episodes:
        s, a, r = generate_episode(env, policy)
        df = pd.DataFrame({"state": s, "G": discounted_returns(r, gamma)})
        if first_visit:
            df = df.drop_duplicates("state", keep="first")
        for state, G in zip(df["state"], df["G"]):
            N[state] += 1
            V[state] -= step_size(N[state]) * (V[state] - G)
        played += 1
    return V


# %% wrong mc_prediction: seen-set while going backwards, which is last-visit
def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    V = np.full(env.observation_space.n, float(v0))
    N = np.zeros(env.observation_space.n, dtype=int)
    for ep in range(episodes):
        states, actions, rewards = generate_episode(env, policy)
        visited = set()
        G = 0.0
        for s, r in zip(states[::-1], rewards[::-1]):
            G = r + gamma * G
            if first_visit and s in visited:
                continue
            visited.add(s)
            N[s] += 1
            V[s] += step_size(N[s]) * (G - V[s])
    return V


# %% wrong mc_prediction: averages the returns and never uses step_size
from collections import defaultdict


def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    returns_sum, returns_count = defaultdict(float), defaultdict(int)
    V = np.ones(env.observation_space.n) * v0
    for _ in range(episodes):
        states, _, rewards = generate_episode(env, policy)
        G = discounted_returns(rewards, gamma)
        for t, s in enumerate(states):
            if not first_visit or s not in states[:t]:
                returns_sum[s] += G[t]
                returns_count[s] += 1
                V[s] = returns_sum[s] / returns_count[s]
    return V


# %% wrong mc_prediction: gives step_size the episode number and not the state's count
def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    V = [float(v0)] * env.observation_space.n
    for k in range(1, episodes + 1):
        S, A, R = generate_episode(env, policy)
        seen = []
        for s, G in zip(S, discounted_returns(R, gamma)):
            if s not in seen:
                V[s] = V[s] + step_size(k) * (G - V[s])
                if first_visit:
                    seen.append(s)
    return np.array(V)


# %% wrong mc_prediction: counts every visit even when first-visit skips the update
def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    nS = env.observation_space.n
    V, N = v0 * np.ones(nS), np.zeros(nS, int)
    for _ in range(episodes):
        states, _, rewards = generate_episode(env, policy)
        returns = discounted_returns(rewards, gamma)
        updated = np.zeros(nS, bool)
        for t in range(len(states)):
            s = states[t]
            N[s] += 1
            if first_visit and updated[s]:
                continue
            updated[s] = True
            V[s] += step_size(N[s]) * (returns[t] - V[s])
    return V


# %% wrong mc_prediction: the first-visit continue comes before G is accumulated, so repeats' rewards are lost
def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    value = np.full(env.observation_space.n, v0, dtype=float)
    count = {}
    for _ in range(episodes):
        states, actions, rewards = generate_episode(env, policy)
        G = 0
        for t, state in reversed(list(enumerate(states))):
            if first_visit and state in states[:t]:
                continue
            G = rewards[t] + gamma * G
            count[state] = count.get(state, 0) + 1
            value[state] += step_size(count[state]) * (G - value[state])
    return value


# %% wrong mc_prediction: fancy-indexed update, so repeats of a state collapse into one under every-visit
def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    V = np.full(env.observation_space.n, v0, dtype=float)
    N = np.zeros(len(V), dtype=int)
    for _ in range(episodes):
        s, _, r = generate_episode(env, policy)
        s, G = np.array(s), discounted_returns(r, gamma)
        if first_visit:
            s, where = np.unique(s, return_index=True)
            G = G[where]
        N[s] += 1
        V[s] += np.array([step_size(k) for k in N[s]]) * (G - V[s])
    return V


# %% valid mc_action_values: one line, through mc_control with a policy that ignores q
def mc_action_values(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    return mc_control(env, lambda s, _q: policy(s), episodes, gamma, step_size, first_visit, q0)


# %% valid mc_action_values: dicts keyed by pairs, a clock per pair, array built at the end
import itertools
from collections import defaultdict


def mc_action_values(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    q = defaultdict(lambda: q0)
    clock = defaultdict(lambda: itertools.count(1))
    for _ in range(episodes):
        states, actions, rewards = generate_episode(env, policy)
        pairs = [(int(s), int(a)) for s, a in zip(states, actions)]
        earliest = {}
        for t, (pair, G) in enumerate(zip(pairs, discounted_returns(rewards, gamma))):
            if earliest.setdefault(pair, t) == t or not first_visit:
                q[pair] += step_size(next(clock[pair])) * (G - q[pair])
    return np.array([[q[s, a] for a in range(env.action_space.n)] for s in range(env.observation_space.n)], dtype=float)


# %% valid mc_action_values: flat float32 table indexed by s * A + a, backwards with a countdown of visits
from collections import Counter


def mc_action_values(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    nS, nA = env.observation_space.n, env.action_space.n
    flat = np.full(nS * nA, q0, dtype=np.float32)
    n = [0] * (nS * nA)
    for _ in range(episodes):
        S, A, R = generate_episode(env, policy)
        keys = [s * nA + a for s, a in zip(S, A)]
        left = Counter(keys)
        for key, G in zip(keys[::-1], discounted_returns(R, gamma)[::-1]):
            left[key] -= 1
            if left[key] == 0 or not first_visit:
                n[key] += 1
                flat[key] += step_size(n[key]) * (G - flat[key])
    return flat.reshape(nS, nA)


# %% wrong mc_action_values: first visits still judged by state and not by pair
def mc_action_values(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    shape = (env.observation_space.n, env.action_space.n)
    Q, N = np.full(shape, q0, dtype=float), np.zeros(shape, dtype=int)
    for _ in range(episodes):
        states, actions, rewards = generate_episode(env, policy)
        G = discounted_returns(rewards, gamma)
        for t, (s, a) in enumerate(zip(states, actions)):
            if first_visit and s in states[:t]:
                continue
            N[s, a] += 1
            Q[s, a] += step_size(N[s, a]) * (G[t] - Q[s, a])
    return Q


# %% wrong mc_action_values: counts still kept per state and not per pair
def mc_action_values(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    Q = q0 * np.ones([env.observation_space.n, env.action_space.n])
    N = [0 for _ in range(env.observation_space.n)]
    for episode in range(episodes):
        states, actions, rewards = generate_episode(env, policy)
        seen = set()
        for s, a, g in zip(states, actions, discounted_returns(rewards, gamma)):
            if (s, a) not in seen or not first_visit:
                seen.add((s, a))
                N[s] += 1
                Q[s][a] = Q[s][a] + step_size(N[s]) * (g - Q[s][a])
    return Q


# %% valid values_and_policy: row loop that breaks ties with the random module
import random


def values_and_policy(Q):
    V, pi = [], []
    for row in Q:
        best = max(row)
        V.append(best)
        pi.append(random.choice([a for a, q in enumerate(row) if q == best]))
    return np.array(V), np.array(pi)


# %% valid values_and_policy: last column of argsort, then fancy indexing
def values_and_policy(Q):
    actions = np.argsort(Q, axis=-1)[:, -1].astype(np.int32)
    return Q[np.arange(len(Q)), actions], actions


# %% wrong values_and_policy: running best starts at 0, so all-negative rows are wrong
def values_and_policy(Q):
    n_states, n_actions = Q.shape
    V = np.zeros(n_states)
    policy = np.zeros(n_states, dtype=int)
    for s in range(n_states):
        for a in range(n_actions):
            if Q[s, a] > V[s]:
                V[s], policy[s] = Q[s, a], a
    return V, policy


# %% wrong values_and_policy: the actions are stored in a float array
def values_and_policy(Q):
    V = np.zeros(Q.shape[0])
    pi = np.zeros(Q.shape[0])
    for s, row in enumerate(Q):
        V[s] = np.max(row)
        pi[s] = np.argmax(row)
    return V, pi


# %% valid falling_policy: callable class, scipy softmax, explicit epsilon-greedy probabilities with shared ties
from scipy import special


class FallingPolicy:
    def __init__(self, n_states, schedule, use_softmax, rng):
        self.calls = np.zeros(n_states, dtype=np.int64)
        self.schedule, self.use_softmax, self.rng = schedule, use_softmax, rng

    def __call__(self, state, q):
        self.calls[state] += 1
        dial, q = self.schedule(self.calls[state]), np.asarray(q, dtype=float)
        if self.use_softmax:
            p = special.softmax(q / dial)
        else:
            best = q == q.max()
            p = dial / q.size + (1 - dial) * best / best.sum()
        return self.rng.choice(q.size, p=p)


def falling_policy(n_states, schedule, softmax, rng):
    return FallingPolicy(n_states, schedule, softmax, rng)


# %% valid falling_policy: standard library only, random.choices with math.exp, rng unused
import math
import random


def falling_policy(n_states, schedule, softmax, rng):
    clock = {}

    def policy(state, q):
        clock[state] = clock.get(state, 0) + 1
        x = schedule(clock[state])
        actions = list(range(len(q)))
        if softmax:
            top = max(q)
            return random.choices(actions, weights=[math.exp((v - top) / x) for v in q])[0]
        if random.random() < x:
            return random.randint(0, len(q) - 1)
        return max(actions, key=lambda a: q[a])

    return policy


# %% valid falling_policy: Gumbel-max trick and legacy np.random, two closures, counts start at 1
def falling_policy(n_states, schedule, softmax, rng):
    k = [1] * n_states

    def tick(state):
        dial = schedule(k[state])
        k[state] += 1
        return dial

    def boltzmann(state, q):
        return np.argmax(q / tick(state) + np.random.gumbel(size=len(q)))

    def eps_greedy(state, q):
        if np.random.binomial(1, tick(state)):
            return np.random.randint(len(q))
        return np.random.choice(np.flatnonzero(q == np.max(q)))

    return boltzmann if softmax else eps_greedy


# %% valid falling_policy: one uniform draw through a hand-made cumulative sum, log-sum-exp
from functools import partial


def _pick(counts, schedule, softmax, rng, state, q):
    counts[state] += 1
    param = schedule(counts[state])
    if softmax:
        z = np.array(q) / param
        probs = np.exp(z - np.logaddexp.reduce(z))
    else:
        probs = np.ones(len(q)) * param / len(q)
        probs[np.argmax(q)] += 1.0 - param
    u, total = rng.uniform(), 0.0
    for action, p in enumerate(probs):
        total += p
        if u < total:
            return action
    return int(np.argmax(probs))


def falling_policy(n_states, schedule, softmax, rng):
    return partial(_pick, [0] * n_states, schedule, softmax, rng)


# %% wrong falling_policy: softmax without subtracting the maximum, so it overflows
def falling_policy(n_states, schedule, softmax, rng):
    counts = np.zeros(n_states, dtype=int)

    def policy(state, q):
        counts[state] += 1
        if softmax:
            e = np.exp(q / schedule(counts[state]))
            return int(rng.choice(len(q), p=e / np.sum(e)))
        if rng.random() < schedule(counts[state]):
            return int(rng.integers(len(q)))
        return int(np.argmax(q))

    return policy


# %% wrong falling_policy: one clock shared by all states
def falling_policy(n_states, schedule, softmax, rng):
    k = 0

    def act(state, q):
        nonlocal k
        k += 1
        value = schedule(k)
        if not softmax:
            return rng.integers(0, len(q)) if rng.uniform() < value else q.argmax()
        weights = np.exp((q - q.max()) / value)
        return rng.choice(np.arange(len(q)), p=weights / weights.sum())

    return act


# %% wrong falling_policy: shifts q in place, which changes the caller's row of values
def falling_policy(n_states, schedule, softmax, rng):
    visits = dict.fromkeys(range(n_states), 0)

    def policy(state, q):
        visits[state] += 1
        param = schedule(visits[state])
        if softmax:
            q -= np.max(q)  # numerical stability
            probs = np.exp(q / param)
            probs /= probs.sum()
        else:
            probs = np.full(len(q), param / len(q))
            probs[np.argmax(q)] += 1 - param
        return int(rng.choice(len(q), p=probs))

    return policy


# %% wrong falling_policy: clips q / tau against overflow, so large values all look equal
def falling_policy(n_states, schedule, softmax, rng):
    n = [0] * n_states

    def choose(state, q):
        n[state] += 1
        dial = schedule(n[state])
        if softmax:
            prefs = np.exp(np.clip(q / dial, -500, 500))
            return int(rng.choice(len(q), p=prefs / prefs.sum()))
        explore = rng.random() < dial
        return int(rng.choice(len(q)) if explore else np.argmax(q))

    return choose


# %% valid mc_control: agent class with act and learn, hands the policy a copy of the row
class MCAgent:
    def __init__(self, env, policy, gamma, step_size, first_visit, q0):
        self.Q = np.full((env.observation_space.n, env.action_space.n), q0, dtype=float)
        self.N = np.zeros_like(self.Q, dtype=int)
        self.policy, self.gamma, self.step_size, self.first_visit = policy, gamma, step_size, first_visit

    def act(self, state):
        return self.policy(state, self.Q[state].copy())

    def learn(self, states, actions, rewards):
        fresh = np.ones(self.Q.shape, dtype=bool)
        for sa, G in zip(zip(states, actions), discounted_returns(rewards, self.gamma)):
            if fresh[sa]:
                self.N[sa] += 1
                self.Q[sa] += self.step_size(self.N[sa]) * (G - self.Q[sa])
                fresh[sa] = not self.first_visit


def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    agent = MCAgent(env, policy, gamma, step_size, first_visit, q0)
    for _ in range(episodes):
        agent.learn(*generate_episode(env, agent.act))
    return agent.Q


# %% valid mc_control: defaultdict of rows, own rollout, backward pass, tqdm and a closing print
from collections import defaultdict
from tqdm import tqdm


def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    nA = env.action_space.n
    Q = defaultdict(lambda: np.ones(nA) * q0)
    N = defaultdict(int)
    lengths = []
    for _ in tqdm(range(episodes)):
        pairs, rewards = [], []
        state, done = env.reset()[0], False
        while not done:
            action = int(policy(state, Q[state]))
            pairs.append((state, action))
            state, reward, terminated, truncated, info = env.step(action)
            rewards.append(reward)
            done = terminated or truncated
        lengths.append(len(pairs))
        G = 0.0
        while pairs:
            s, a = pairs.pop()
            G = rewards.pop() + gamma * G
            if first_visit and (s, a) in pairs:
                continue
            N[s, a] += 1
            Q[s][a] += step_size(N[s, a]) * (G - Q[s][a])
    print("played", len(lengths), "episodes,", sum(lengths), "steps")
    return np.vstack([Q[s] for s in range(env.observation_space.n)])


# %% valid mc_control: lazy generator of episodes, groups returns by pair, updates in sorted order
def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    Q = np.empty((env.observation_space.n, env.action_space.n))
    Q.fill(q0)
    N = np.zeros(Q.shape, dtype=int)
    stream = (generate_episode(env, lambda s: policy(s, Q[s, :])) for _ in range(episodes))
    for states, actions, rewards in stream:
        by_pair = {}
        for s, a, G in zip(states, actions, discounted_returns(rewards, gamma)):
            by_pair.setdefault((s, a), []).append(G)
        for pair in sorted(by_pair):
            for G in by_pair[pair][: 1 if first_visit else None]:
                N[pair] += 1
                alpha = step_size(N[pair].item())
                Q[pair] = alpha * G + (1 - alpha) * Q[pair]
    return Q


# %% valid mc_control: builds up each pending return forwards during the episode, applies them at its end
def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    Q = np.zeros((env.observation_space.n, env.action_space.n)) + q0
    N = np.zeros(Q.shape)
    for _ in range(episodes):
        s, _ = env.reset()
        pending = []  # [state, action, return so far, current discount]
        while True:
            a = policy(s, Q[s])
            if not (first_visit and any(p[0] == s and p[1] == a for p in pending)):
                pending.append([s, a, 0.0, 1.0])
            s, r, terminated, truncated, _ = env.step(a)
            for p in pending:
                p[2] += p[3] * r
                p[3] *= gamma
            if terminated or truncated:
                break
        for s, a, G, _ in pending:
            N[s, a] += 1
            Q[s, a] += step_size(N[s, a]) * (G - Q[s, a])
    return Q


# %% wrong mc_control: the seen set is made once, so each pair is updated only once ever
def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), float(q0))
    N = np.zeros(Q.shape, dtype=int)
    seen = set()
    for _ in range(episodes):
        states, actions, rewards = generate_episode(env, lambda s: policy(s, Q[s]))
        for s, a, G in zip(states, actions, discounted_returns(rewards, gamma)):
            if first_visit and (s, a) in seen:
                continue
            seen.add((s, a))
            N[s, a] += 1
            Q[s, a] += step_size(N[s, a]) * (G - Q[s, a])
    return Q


# %% wrong mc_control: starts from zeros and ignores q0
def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    n_states, n_actions = env.observation_space.n, env.action_space.n
    q_table = np.zeros((n_states, n_actions))
    counts = np.zeros((n_states, n_actions), dtype=int)

    def behaviour(state):
        return policy(state, q_table[state])

    for i in range(episodes):
        states, actions, rewards = generate_episode(env, behaviour)
        pairs = list(zip(states, actions))
        returns = discounted_returns(rewards, gamma)
        for t, pair in enumerate(pairs):
            if not first_visit or pairs.index(pair) == t:
                counts[pair] += 1
                q_table[pair] += step_size(counts[pair]) * (returns[t] - q_table[pair])
    return q_table


# %% wrong mc_control: own rollout stops only on terminated
def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    Q = np.ones((env.observation_space.n, env.action_space.n)) * q0
    N = {}
    for _ in range(episodes):
        state, _ = env.reset()
        trajectory, terminated = [], False
        while not terminated:
            action = policy(state, Q[state])
            next_state, reward, terminated, truncated, _ = env.step(action)
            trajectory.append((state, action, reward))
            state = next_state
        G = 0
        for t in reversed(range(len(trajectory))):
            s, a, r = trajectory[t]
            G = gamma * G + r
            if not first_visit or (s, a) not in [x[:2] for x in trajectory[:t]]:
                N[s, a] = N.get((s, a), 0) + 1
                Q[s, a] += step_size(N[s, a]) * (G - Q[s, a])
    return Q


# %% wrong mc_control: the counts are made afresh in each episode
from collections import Counter


def _learn_from(Q, episode, gamma, step_size, first_visit):
    states, actions, rewards = episode
    N = Counter()
    for s, a, G in zip(states, actions, discounted_returns(rewards, gamma)):
        if first_visit and N[s, a] > 0:
            continue
        N[s, a] += 1
        Q[s, a] += step_size(N[s, a]) * (G - Q[s, a])


def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0, dtype=float)
    for _ in range(episodes):
        _learn_from(Q, generate_episode(env, lambda s: policy(s, Q[s])), gamma, step_size, first_visit)
    return Q


# %% valid generate_episode: generator of triples, unzipped
def _rollout(env, policy):
    obs = env.reset()[0]
    while True:
        act = policy(obs)
        nxt, rew, *stop, _ = env.step(act)
        yield obs, act, rew
        if any(stop):
            return
        obs = nxt


def generate_episode(env, policy):
    return tuple(map(list, zip(*_rollout(env, policy))))


# %% valid discounted_returns: scipy lfilter on the reversed rewards
import scipy.signal


def discounted_returns(rewards, gamma):
    return scipy.signal.lfilter([1], [1, -gamma], np.array(rewards, float)[::-1])[::-1]


# %% valid mc_prediction: textbook backward pass with dictionaries
from collections import Counter, defaultdict


def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    V, N = defaultdict(lambda: v0), Counter()
    for _ in range(episodes):
        S, _, R = generate_episode(env, policy)
        G = 0
        for t in range(len(S) - 1, -1, -1):
            G = gamma * G + R[t]
            if not first_visit or S[t] not in S[:t]:
                N[S[t]] += 1
                V[S[t]] += step_size(N[S[t]]) * (G - V[S[t]])
    return np.array([V[s] for s in range(env.observation_space.n)])


# %% valid mc_prediction: returns grouped by state and then applied
def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    samples = [[] for _ in range(env.observation_space.n)]
    for _ in range(episodes):
        s, a, r = generate_episode(env, policy)
        G, s = discounted_returns(r, gamma), np.array(s)
        for state in np.unique(s):
            mine = G[s == state]
            samples[state].extend(mine[:1] if first_visit else mine)
    V = np.full(len(samples), v0)
    for state, gs in enumerate(samples):
        for k, g in enumerate(gs, 1):
            V[state] += step_size(k) * (g - V[state])
    return V


# %% valid mc_action_values: delegates to mc_control
def mc_action_values(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    return mc_control(env, lambda s, q: policy(s), episodes, gamma, step_size, first_visit, q0)


# %% valid falling_policy: callable class, scipy softmax under an alias
from scipy.special import softmax as boltzmann


class Explorer:
    def __init__(self, schedule, soft, rng):
        self.schedule, self.soft, self.rng, self.clock = schedule, soft, rng, {}

    def __call__(self, state, q):
        k = self.clock[state] = self.clock.get(state, 0) + 1
        dial = self.schedule(k)
        if self.soft:
            return self.rng.choice(len(q), p=boltzmann(q / dial))
        return self.rng.choice(len(q) if self.rng.random() < dial else np.flatnonzero(q == q.max()))


def falling_policy(n_states, schedule, softmax, rng):
    return Explorer(schedule, softmax, rng)


# %% valid mc_control: np.unique on flat pair indices, float counts, tqdm
from tqdm.auto import trange


def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    nA = env.action_space.n
    Q = np.full(env.observation_space.n * nA, q0)
    N = np.zeros_like(Q)
    for _ in trange(episodes, disable=True):
        s, a, r = generate_episode(env, lambda x: policy(x, Q[x * nA : (x + 1) * nA]))
        flat, G = np.array(s) * nA + np.array(a), discounted_returns(r, gamma)
        for t in np.unique(flat, return_index=True)[1] if first_visit else range(len(s)):
            i = flat[t]
            N[i] += 1
            Q[i] += step_size(int(N[i])) * (G[t] - Q[i])
    return Q.reshape(-1, nA)


# %% valid values_and_policy: pandas
import pandas as pd


def values_and_policy(Q):
    df = pd.DataFrame(Q)
    return df.max(axis=1).to_numpy(), df.idxmax(axis=1).to_numpy()


# %% wrong generate_episode: breaks before recording a truncated step
def generate_episode(env, policy):
    S, A, R = [], [], []
    s, _ = env.reset()
    done = False
    while not done:
        a = policy(s)
        s2, r, done, cut, _ = env.step(a)
        if cut and not done:
            break
        S.append(s)
        A.append(a)
        R.append(r)
        s = s2
    return S, A, R


# %% wrong discounted_returns: zeros_like keeps the int dtype
def discounted_returns(rewards, gamma):
    out, g = np.zeros_like(rewards), 0.0
    for t in reversed(range(len(rewards))):
        out[t] = g = rewards[t] + gamma * g
    return out


# %% wrong discounted_returns: discounts from the episode's start rather than from t
def discounted_returns(rewards, gamma):
    d = np.array(rewards) * gamma ** np.arange(len(rewards))
    return np.flip(np.cumsum(np.flip(d)))


# %% wrong mc_prediction: seen set on a backward pass gives last-visit
def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    V = np.full(env.observation_space.n, v0)
    N = [0] * len(V)
    for _ in range(episodes):
        states, _, rewards = generate_episode(env, policy)
        G, seen = 0, set()
        while states:
            s, G = states.pop(), rewards.pop() + gamma * G
            if not (first_visit and s in seen):
                seen.add(s)
                N[s] += 1
                V[s] += step_size(N[s]) * (G - V[s])
    return V


# %% wrong mc_prediction: counts skipped visits too
def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    V = v0 * np.ones(env.observation_space.n)
    N = np.zeros(len(V), int)
    for _ in range(episodes):
        S, A, R = generate_episode(env, policy)
        for t, (s, g) in enumerate(zip(S, discounted_returns(R, gamma))):
            N[s] += 1
            if first_visit and S.index(s) != t:
                continue
            V[s] += step_size(N[s]) * (g - V[s])
    return V


# %% wrong mc_prediction: fancy-index update loses repeated states under every-visit
def mc_prediction(env, policy, episodes, gamma, step_size, first_visit=True, v0=0.0):
    V = np.full(env.observation_space.n, v0)
    N = np.zeros(len(V), int)
    for _ in range(episodes):
        s, _, r = generate_episode(env, policy)
        G = discounted_returns(r, gamma)
        if first_visit:
            s, first = np.unique(s, return_index=True)
            G = G[first]
        N[s] += 1
        V[s] += np.array([step_size(k) for k in N[s]]) * (G - V[s])
    return V


# %% wrong mc_action_values: tests state and action separately for an earlier visit
def mc_action_values(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0)
    N = np.zeros(Q.shape, int)
    for _ in range(episodes):
        S, A, R = generate_episode(env, policy)
        for t, g in enumerate(discounted_returns(R, gamma)):
            s, a = S[t], A[t]
            if first_visit and s in S[:t] and a in A[:t]:
                continue
            N[s, a] += 1
            Q[s, a] += step_size(N[s, a]) * (g - Q[s, a])
    return Q


# %% wrong values_and_policy: actions stored in a float array
def values_and_policy(Q):
    V, pi = np.zeros(len(Q)), np.zeros(len(Q))
    for s, row in enumerate(Q):
        V[s], pi[s] = max(row), np.argmax(row)
    return V, pi


# %% wrong falling_policy: list multiplication shares one counter among states
import itertools


def falling_policy(n_states, schedule, softmax, rng):
    clocks = [itertools.count(1)] * n_states

    def policy(state, q):
        x = schedule(next(clocks[state]))
        if softmax:
            return int(np.argmax(q / x + rng.gumbel(size=len(q))))
        return int(rng.integers(len(q)) if rng.random() < x else np.argmax(q))

    return policy


# %% wrong falling_policy: shifts by max(q) after dividing by the temperature
def falling_policy(n_states, schedule, softmax, rng):
    k = np.zeros(n_states, int)

    def act(state, q):
        k[state] += 1
        x = schedule(k[state])
        if softmax:
            p = np.exp(q / x - np.max(q))
        else:
            p = np.full(len(q), x / len(q))
            p[np.argmax(q)] += 1 - x
        return rng.choice(len(q), p=p / p.sum())

    return act


# %% wrong mc_control: step size indexed by the episode number
def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0)
    for k in range(1, episodes + 1):
        S, A, R = generate_episode(env, lambda s: policy(s, Q[s]))
        pairs = list(zip(S, A))
        for t, G in enumerate(discounted_returns(R, gamma)):
            if not first_visit or pairs.index(pairs[t]) == t:
                Q[pairs[t]] += step_size(k) * (G - Q[pairs[t]])
    return Q


# %% wrong mc_control: skipped visits also skip the return's accumulation
def mc_control(env, policy, episodes, gamma, step_size, first_visit=True, q0=0.0):
    Q = np.ones((env.observation_space.n, env.action_space.n)) * q0
    visits = {}
    for ep in range(episodes):
        S, A, R = generate_episode(env, lambda s: policy(s, Q[s]))
        G = 0.0
        for t in reversed(range(len(S))):
            sa = S[t], A[t]
            if first_visit and sa in zip(S[:t], A[:t]):
                continue
            G = R[t] + gamma * G
            visits[sa] = visits.get(sa, 0) + 1
            Q[sa] += step_size(visits[sa]) * (G - Q[sa])
    return Q
