# %% valid mc_errors: double sum straight from the formula
def mc_errors(V, states, rewards, gamma):
    T = len(rewards)
    return np.array([sum(gamma ** (k - t) * rewards[k] for k in range(t, T)) - V[states[t]] for t in range(T)])


# %% valid mc_errors: returns by scipy.signal.lfilter
import scipy.signal


def discount_cumsum(x, discount):
    return scipy.signal.lfilter([1.0], [1.0, -discount], np.asarray(x, dtype=float)[::-1])[::-1]


def mc_errors(V, states, rewards, gamma):
    return discount_cumsum(rewards, gamma) - np.take(V, states[:-1])


# %% valid mc_errors: sums the TD errors of the episode treated as terminated
def mc_errors(V, states, rewards, gamma):
    return summed_td_errors(td_errors(V, states, rewards, terminated=True, gamma=gamma), gamma)


# %% wrong mc_errors: builds the errors backwards and never reverses them
def mc_errors(V, states, rewards, gamma):
    G, errors = 0, []
    for t in reversed(range(len(rewards))):
        G = rewards[t] + gamma * G
        errors.append(G - V[states[t]])
    return np.array(errors)


# %% wrong mc_errors: discounts from the start of the episode, not from t
def mc_errors(V, states, rewards, gamma):
    discounted = np.array(rewards) * gamma ** np.arange(len(rewards))
    returns = np.cumsum(discounted[::-1])[::-1]
    return returns - V[list(states[:-1])]


# %% wrong mc_errors: zeros_like(rewards) truncates the returns when the rewards are ints
def mc_errors(V, states, rewards, gamma):
    returns = np.zeros_like(rewards)
    running = 0.0
    for t in range(len(rewards) - 1, -1, -1):
        running = running * gamma + rewards[t]
        returns[t] = running
    return returns - V[np.array(states)[:-1]]


# %% valid td_errors: vectorised with a not-done mask
def td_errors(V, states, rewards, terminated, gamma):
    s = np.asarray(states)
    dones = np.zeros(len(rewards))
    dones[-1] = terminated
    return np.asarray(rewards) + gamma * (1 - dones) * V[s[1:]] - V[s[:-1]]


# %% valid td_errors: bootstraps everywhere, then takes the last one back
def td_errors(V, states, rewards, terminated, gamma):
    out = [r + gamma * V[b] - V[a] for (a, b), r in zip(pairwise(states), rewards)]
    if terminated:
        out[-1] -= gamma * V[states[-1]]
    return np.array(out, dtype=float)


# %% valid td_errors: pandas shift with a fill value
import pandas as pd


def td_errors(V, states, rewards, terminated, gamma):
    df = pd.DataFrame({"v": [float(V[s]) for s in states[:-1]], "r": list(rewards)})
    df["next"] = df["v"].shift(-1, fill_value=0.0 if terminated else float(V[states[-1]]))
    return (df["r"] + gamma * df["next"] - df["v"]).to_numpy()


# %% valid td_errors: generator helper and np.fromiter
def _deltas(V, states, rewards, terminated, gamma):
    for t, r in enumerate(rewards, start=1):
        if terminated and t == len(rewards):
            yield r - V[states[t - 1]]
        else:
            yield r + gamma * V[states[t]] - V[states[t - 1]]


def td_errors(V, states, rewards, terminated, gamma):
    return np.fromiter(_deltas(V, states, rewards, terminated, gamma), dtype=float)


# %% wrong td_errors: terminated zeroes the next value at every step
def td_errors(V, states, rewards, terminated, gamma):
    deltas = np.zeros(len(rewards))
    for t in range(len(rewards)):
        next_value = 0 if terminated else V[states[t + 1]]
        deltas[t] = rewards[t] + gamma * next_value - V[states[t]]
    return deltas


# %% wrong td_errors: zeroes the terminal entry in the caller's V
def td_errors(V, states, rewards, terminated, gamma):
    if terminated:
        V[states[-1]] = 0
    return np.array([r + gamma * V[s2] - V[s] for s, r, s2 in zip(states, rewards, states[1:])])


# %% wrong td_errors: last-step test is off by one, so it never fires
def td_errors(V, states, rewards, terminated, gamma):
    errors = []
    for i in range(len(states) - 1):
        target = rewards[i]
        if not (terminated and i == len(states) - 1):
            target = target + gamma * V[states[i + 1]]
        errors.append(target - V[states[i]])
    return np.array(errors)


# %% wrong td_errors: now and next are views of one array, so gamma scales the current values too
def td_errors(V, states, rewards, terminated, gamma):
    values = V[list(states)].astype(float)
    now, nxt = values[:-1], values[1:]
    if terminated:
        nxt[-1] = 0
    nxt *= gamma
    return np.array(rewards) + nxt - now


# %% valid summed_td_errors: upper triangular matrix of discounts
from scipy.linalg import toeplitz


def summed_td_errors(deltas, gamma):
    return np.triu(toeplitz(gamma ** np.arange(len(deltas)))) @ deltas


# %% valid summed_td_errors: itertools.accumulate over the reversed errors
from itertools import accumulate


def summed_td_errors(deltas, gamma):
    return np.flip(list(accumulate(reversed(deltas), lambda later, d: d + gamma * later)))


# %% valid summed_td_errors: np.polyval of each tail
def summed_td_errors(deltas: np.ndarray, gamma: float) -> np.ndarray:
    return np.array([np.polyval(deltas[t:][::-1], gamma) for t in range(len(deltas))])


# %% wrong summed_td_errors: accumulates in the caller's array, as asarray does not copy
def summed_td_errors(deltas, gamma):
    e = np.asarray(deltas, dtype=float)
    for t in range(len(e) - 2, -1, -1):
        e[t] += gamma * e[t + 1]
    return e


# %% wrong summed_td_errors: backward loop stops before t = 0
def summed_td_errors(deltas, gamma):
    T = len(deltas)
    e = np.zeros(T + 1)
    for t in range(T - 1, 0, -1):
        e[t] = deltas[t] + gamma * e[t + 1]
    return e[:T]


# %% valid td0: defaultdict table, tqdm and a print, array at the end
from collections import defaultdict
from tqdm import tqdm


def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    table = defaultdict(lambda: v0)
    for _ in tqdm(range(episodes), desc="TD(0)"):
        s, _ = env.reset()
        while True:
            s2, r, term, trunc, _ = env.step(policy(s))
            table[s] += alpha * (r + gamma * table[s2] * (not term) - table[s])
            if term or trunc:
                break
            s = s2
    print(f"saw {len(table)} states")
    return np.array([table[s] for s in range(env.observation_space.n)], dtype=float)


# %% valid td0: writes 0 into a terminal entry on arrival, then always bootstraps
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = v0 * np.ones(env.observation_space.n)
    for ep in range(episodes):
        state = env.reset()[0]
        terminated = truncated = False
        while not terminated and not truncated:
            nxt, reward, terminated, truncated, info = env.step(policy(state))
            if terminated:
                V[nxt] = 0.0
            V[state] = (1 - alpha) * V[state] + alpha * (reward + gamma * V[nxt])
            state = nxt
    return V


# %% valid td0: reuses td_errors on each single step
from itertools import count


def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, float(v0))
    for _ in range(episodes):
        s, _ = env.reset()
        for t in count():
            s_, r, *stop, _ = env.step(policy(s))
            V[s] += alpha * td_errors(V, [s, s_], [r], stop[0], gamma)[0]
            s = s_
            if any(stop):
                break
    return V


# %% valid td0: dataclass learner fed by a generator of transitions
from dataclasses import dataclass
from typing import NamedTuple


class Transition(NamedTuple):
    s: int
    r: float
    s2: int
    terminal: bool


@dataclass
class TDLearner:
    values: list
    gamma: float
    alpha: float

    def observe(self, x):
        target = x.r if x.terminal else x.r + self.gamma * self.values[x.s2]
        self.values[x.s] += self.alpha * (target - self.values[x.s])


def experience(env, policy, n):
    for _ in range(n):
        (s, _), over = env.reset(), False
        while not over:
            s2, r, te, tr, _ = env.step(policy(s))
            yield Transition(s, r, s2, te)
            s, over = s2, te or tr


def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    learner = TDLearner([v0] * env.observation_space.n, gamma, alpha)
    for x in experience(env, policy, episodes):
        learner.observe(x)
    return np.array(learner.values, dtype=float)


# %% valid td0: one flat loop that resets lazily and counts finished episodes
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.zeros(env.observation_space.n) + v0
    finished, obs = 0, None
    while finished < episodes:
        if obs is None:
            obs, _ = env.reset()
        new, reward, terminated, truncated, _ = env.step(policy(obs))
        V[obs] -= alpha * (V[obs] - reward - (0 if terminated else gamma * V[new]))
        obs = new
        if terminated or truncated:
            finished, obs = finished + 1, None
    return V


# %% valid td0: SARSA-shaped loop that carries the next action, separate last update
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.empty(env.observation_space.n)
    V.fill(v0)
    for _ in range(episodes):
        s, _ = env.reset()
        a = policy(s)
        s2, r, terminated, truncated, _ = env.step(a)
        while not (terminated or truncated):
            a = policy(s2)
            V[s] = V[s] + alpha * (r + gamma * V[s2] - V[s])
            s = s2
            s2, r, terminated, truncated, _ = env.step(a)
        tail = 0.0 if terminated else V[s2]
        V[s] = V[s] + alpha * (r + gamma * tail - V[s])
    return V


# %% wrong td0: one done flag, so it does not bootstrap at truncation
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, v0, dtype=float)
    for _ in range(episodes):
        state, _ = env.reset()
        done = False
        while not done:
            next_state, reward, terminated, truncated, _ = env.step(policy(state))
            done = terminated or truncated
            V[state] += alpha * (reward + gamma * V[next_state] * (1 - done) - V[state])
            state = next_state
    return V


# %% wrong td0: bootstraps from the terminal state's v0
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    values = {s: float(v0) for s in range(env.observation_space.n)}
    for i in range(episodes):
        s, info = env.reset()
        while True:
            s_prime, r, terminated, truncated, info = env.step(policy(s))
            td_target = r + gamma * values[s_prime]
            values[s] += alpha * (td_target - values[s])
            s = s_prime
            if terminated or truncated:
                break
    return np.array(list(values.values()))


# %% wrong td0: forgets to advance the state
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.ones(env.observation_space.n) * v0
    for episode in range(episodes):
        state, info = env.reset()
        terminated, truncated = False, False
        while not (terminated or truncated):
            action = policy(state)
            next_state, reward, terminated, truncated, info = env.step(action)
            if terminated:
                V[state] += alpha * (reward - V[state])
            else:
                V[state] += alpha * (reward + gamma * V[next_state] - V[state])
    return V


# %% wrong td0: tests truncated first, so it bootstraps when a step is both truncated and terminated
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, float(v0))
    for _ in range(episodes):
        s, _ = env.reset()
        running = True
        while running:
            s1, r, terminated, truncated, _ = env.step(policy(s))
            if truncated:
                target, running = r + gamma * V[s1], False
            elif terminated:
                target, running = r, False
            else:
                target = r + gamma * V[s1]
            V[s] += alpha * (target - V[s])
            s = s1
    return V


# %% wrong td0: computes all TD errors with V frozen and applies them after the episode
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, float(v0))
    for _ in range(episodes):
        states, rewards = [env.reset()[0]], []
        term = trunc = False
        while not (term or trunc):
            s, r, term, trunc, _ = env.step(policy(states[-1]))
            states.append(s)
            rewards.append(r)
        for s, delta in zip(states, td_errors(V, states, rewards, term, gamma)):
            V[s] += alpha * delta
    return V


# %% valid td0: reseeds the environment at every reset, which the course allows
SEED = 42


def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.zeros(env.observation_space.n) + v0
    for _ in range(episodes):
        obs, _ = env.reset(seed=SEED)
        while True:
            nxt, rew, term, trunc, _ = env.step(policy(obs))
            V[obs] += alpha * (rew + (0 if term else gamma * V[nxt]) - V[obs])
            if term or trunc:
                break
            obs = nxt
    return V


# %% wrong td0: breaks on truncation before the last update
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.array([v0] * env.observation_space.n, dtype=float)
    for _ in range(episodes):
        s, _ = env.reset()
        terminated = False
        while not terminated:
            ns, r, terminated, truncated, _ = env.step(policy(s))
            if truncated and not terminated:
                break
            V[s] += alpha * (r + gamma * (0.0 if terminated else V[ns]) - V[s])
            s = ns
    return V


# %% valid constant_mc: rollout helper, mc_errors and np.bincount
def rollout(env, policy):
    states, rewards = [env.reset()[0]], []
    while True:
        s, r, terminated, truncated, _ = env.step(policy(states[-1]))
        states.append(s)
        rewards.append(r)
        if terminated or truncated:
            return states, rewards


def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    n = env.observation_space.n
    V = np.full(n, v0)
    for _ in range(episodes):
        states, rewards = rollout(env, policy)
        V = V + alpha * np.bincount(states[:-1], weights=mc_errors(V, states, rewards, gamma), minlength=n)
    return V


# %% valid constant_mc: pops a stack backwards against a frozen copy of V
def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.ones(env.observation_space.n) * v0
    for _ in range(episodes):
        stack, done = [], False
        s, _ = env.reset()
        while not done:
            s2, r, te, tr, _ = env.step(policy(s))
            stack.append((s, r))
            s, done = s2, te or tr
        old, G = V.copy(), 0.0
        while stack:
            s, r = stack.pop()
            G = gamma * G + r
            V[s] += alpha * (G - old[s])
    return V


# %% valid constant_mc: plays every episode first, then learns from each with returns grouped by state
from collections import defaultdict


def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    def play():
        s, _ = env.reset()
        while True:
            nxt, r, a, b, _ = env.step(policy(s))
            yield s, r
            if a or b:
                return
            s = nxt

    data = [list(play()) for _ in range(episodes)]
    V = np.full(env.observation_space.n, v0, dtype=np.float64)
    for episode in data:
        returns, g = defaultdict(list), 0
        for s, r in episode[::-1]:
            g = r + gamma * g
            returns[s].append(g)
        for s, gs in returns.items():
            V[s] += alpha * len(gs) * (np.mean(gs) - V[s])
    return V


# %% valid constant_mc: forward pass with a discounted visit trace, no stored episode
def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, float(v0))
    for _ in range(episodes):
        trace, visits, total = np.zeros((3, len(V)))
        s, _ = env.reset()
        term = trunc = False
        while not (term or trunc):
            trace *= gamma
            trace[s] += 1
            visits[s] += 1
            s, r, term, trunc, _ = env.step(policy(s))
            total += r * trace
        V += alpha * (total - visits * V)
    return V


# %% wrong constant_mc: textbook backward loop that changes V while working out the errors
def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, float(v0))
    for _ in range(episodes):
        state, _ = env.reset()
        episode = []
        while True:
            next_state, reward, terminated, truncated, _ = env.step(policy(state))
            episode.append((state, reward))
            state = next_state
            if terminated or truncated:
                break
        G = 0
        for state, reward in reversed(episode):
            G = reward + gamma * G
            V[state] += alpha * (G - V[state])
    return V


# %% wrong constant_mc: fancy-index += keeps only one correction for a revisited state
def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.ones(env.observation_space.n) * v0
    for _ in range(episodes):
        s, _ = env.reset()
        S, R, done = [s], [], False
        while not done:
            s, r, te, tr, _ = env.step(policy(s))
            S += [s]
            R += [r]
            done = te or tr
        V[S[:-1]] += alpha * mc_errors(V, S, R, gamma)
    return V


# %% wrong constant_mc: sums TD errors with the real terminated flag, so it bootstraps at truncation
def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, v0, dtype=float)
    for _ in range(episodes):
        path, paid = [env.reset()[0]], []
        terminated = truncated = False
        while not (terminated or truncated):
            here, r, terminated, truncated, _ = env.step(policy(path[-1]))
            path.append(here)
            paid.append(r)
        e = summed_td_errors(td_errors(V, path, paid, terminated, gamma), gamma)
        np.add.at(V, path[:-1], alpha * e)
    return V


# %% wrong constant_mc: the lists are made once, so earlier episodes are replayed and leak into the returns
def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.zeros(env.observation_space.n) + v0
    states, rewards = [], []
    for ep in range(episodes):
        s, info = env.reset()
        done = False
        while not done:
            states.append(s)
            s, r, terminated, truncated, info = env.step(policy(s))
            rewards.append(r)
            done = terminated or truncated
        errors = mc_errors(V, states + [s], rewards, gamma)
        for t in range(len(errors)):
            V[states[t]] += alpha * errors[t]
    return V


# %% valid lookahead: triple loop that skips terminal successors
def lookahead(V, P, R, gamma, terminal):
    nS, nA = R.shape
    Q = np.zeros((nS, nA))
    for s in range(nS):
        for a in range(nA):
            Q[s][a] = R[s][a]
            for s2 in range(nS):
                if s2 not in terminal:
                    Q[s][a] += gamma * P[s][a][s2] * V[s2]
    return Q


# %% valid lookahead: np.isin mask and einsum
def lookahead(V, P, R, gamma, terminal):
    worth = np.where(np.isin(np.arange(V.size), terminal), 0.0, V)
    return R + gamma * np.einsum("ijk,k->ij", P, worth)


# %% wrong lookahead: zeroes the terminal entries of the caller's V
def lookahead(V, P, R, gamma, terminal):
    for s in terminal:
        V[s] = 0
    return R + gamma * np.dot(P, V)


# %% wrong lookahead: zeroes the terminal rows of Q, but still bootstraps from terminal values
def lookahead(V, P, R, gamma, terminal):
    Q = R + gamma * (P * V).sum(axis=2)
    Q[terminal, :] = 0
    return Q


# %% wrong lookahead: np.array of an empty terminal list is a float index, which raises
def lookahead(V, P, R, gamma, terminal):
    values = V.astype(float)
    values[np.array(terminal)] = 0.0
    return R + gamma * P @ values


# %% valid greedy_from_values: ties broken at random, state by state
def greedy_from_values(V, P, R, gamma, terminal):
    rng = np.random.default_rng()
    return np.array([rng.choice(np.flatnonzero(row == row.max())) for row in lookahead(V, P, R, gamma, terminal)])


# %% valid greedy_from_values: own lookahead with np.delete, last column of argsort
def greedy_from_values(V, P, R, gamma, terminal):
    Q = R + gamma * np.delete(P, terminal, axis=2) @ np.delete(V, terminal)
    return np.argsort(Q, axis=1)[:, -1]


# %% wrong greedy_from_values: recomputes Q and forgets the terminal states
def greedy_from_values(V, P, R, gamma, terminal):
    return np.argmax(R + gamma * P.dot(V), axis=1)


# %% wrong greedy_from_values: best value starts at 0, so action 0 wins when every Q is negative
def greedy_from_values(V, P, R, gamma, terminal):
    Q = lookahead(V, P, R, gamma, terminal)
    pi = np.zeros(len(V), dtype=int)
    for s, row in enumerate(Q):
        best = 0
        for a, value in enumerate(row):
            if value > best:
                best, pi[s] = value, a
    return pi


# %% valid mc_errors: polyval of each tail
def mc_errors(V, states, rewards, gamma):
    return np.array([np.polyval(list(rewards[t:])[::-1], gamma) - V[states[t]] for t in range(len(rewards))])


# %% valid td_errors: vectorised with a per-step discount
def td_errors(V, states, rewards, terminated, gamma):
    v = np.take(V, states)
    discount = np.r_[[gamma] * (len(rewards) - 1), 0.0 if terminated else gamma]
    return np.add(rewards, discount * v[1:] - v[:-1])


# %% valid summed_td_errors: solves the bidiagonal system
def summed_td_errors(deltas, gamma):
    T = len(deltas)
    return np.linalg.solve(np.eye(T) - gamma * np.eye(T, k=1), deltas)


# %% valid td0: reuses td_errors on one-step episodes
from itertools import count


def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.repeat(v0, env.observation_space.n)
    for ep in range(episodes):
        s, _ = env.reset()
        for t in count():
            s2, r, term, trunc, _ = env.step(policy(s))
            V[s] += alpha * td_errors(V, [s, s2], [r], term, gamma)[0]
            if term or trunc:
                break
            s = s2
    return V


# %% valid td0: one flat loop, Python list, zeroes terminal entries on arrival
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V, finished, s = [v0] * env.observation_space.n, 0, None
    while finished < episodes:
        if s is None:
            s = env.reset()[0]
        nxt, r, term, trunc, _ = env.step(policy(s))
        if term:
            V[nxt] = 0.0
        V[s] = (1 - alpha) * V[s] + alpha * (r + gamma * V[nxt])
        s = nxt
        if term or trunc:
            finished, s = finished + 1, None
    return np.array(V)


# %% valid td0: records the episode, then replays its updates in order
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, v0)
    for _ in range(episodes):
        s, log, over = env.reset()[0], [], False
        while not over:
            n, r, term, trunc, _ = env.step(policy(s))
            log.append((s, r, n, term))
            s, over = n, term or trunc
        for s, r, n, term in log:
            V[s] += alpha * (r + gamma * V[n] * (not term) - V[s])
    return V


# %% valid constant_mc: forward accumulation with eligibility traces
def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, v0)
    for _ in range(episodes):
        z, total, visits = np.zeros((3, len(V)))
        s, term, trunc = env.reset()[0], False, False
        while not (term or trunc):
            z *= gamma
            z[s] += 1
            visits[s] += 1
            s, r, term, trunc, _ = env.step(policy(s))
            total += r * z
        V = V + alpha * (total - visits * V)
    return V


# %% valid lookahead: explicit triple loop
def lookahead(V, P, R, gamma, terminal):
    Q = np.zeros(R.shape)
    for s, a in np.ndindex(*R.shape):
        Q[s, a] = R[s, a] + gamma * sum(p * V[n] for n, p in enumerate(P[s, a]) if n not in terminal)
    return Q


# %% wrong mc_errors: starts the return from the last state's value
def mc_errors(V, states, rewards, gamma):
    G, errors = V[states[-1]], []
    for s, r in zip(states[-2::-1], rewards[::-1]):
        G = r + gamma * G
        errors.insert(0, G - V[s])
    return np.array(errors)


# %% wrong td_errors: zeroes the terminal entry in the caller's V
def td_errors(V, states, rewards, terminated, gamma):
    values = np.asarray(V)
    if terminated:
        values[states[-1]] = 0
    return np.array([r + gamma * values[n] - values[s] for (s, n), r in zip(pairwise(states), rewards)])


# %% wrong td_errors: writes into a copy of int rewards
def td_errors(V, states, rewards, terminated, gamma):
    delta = np.array(rewards)
    for t in range(len(delta)):
        nxt = 0 if terminated and t == len(delta) - 1 else V[states[t + 1]]
        delta[t] = delta[t] + gamma * nxt - V[states[t]]
    return delta


# %% wrong summed_td_errors: accumulates in the caller's array through a slice
def summed_td_errors(deltas, gamma):
    e = deltas[:]
    for t in range(len(e) - 2, -1, -1):
        e[t] += gamma * e[t + 1]
    return e


# %% wrong td0: bootstraps whenever truncated, even if also terminated
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, v0)
    for _ in range(episodes):
        s, _ = env.reset()
        done = False
        while not done:
            n, r, term, trunc, _ = env.step(policy(s))
            done = term or trunc
            target = r if done and not trunc else r + gamma * V[n]
            V[s] += alpha * (target - V[s])
            s = n
    return V


# %% wrong td0: holds V fixed for the episode and applies the errors afterwards
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, v0)
    for _ in range(episodes):
        S, R, term, trunc = [env.reset()[0]], [], False, False
        while not (term or trunc):
            n, r, term, trunc, _ = env.step(policy(S[-1]))
            S.append(n)
            R.append(r)
        np.add.at(V, S[:-1], alpha * td_errors(V, S, R, term, gamma))
    return V


# %% wrong td0: two-statement update reads the shrunken value on a self-loop
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    value = v0 * np.ones(env.observation_space.n)
    for episode in range(episodes):
        state, info = env.reset()
        while True:
            new, reward, ended, cut, info = env.step(policy(state))
            value[state] *= 1 - alpha
            value[state] += alpha * (reward + (0 if ended else gamma * value[new]))
            state = new
            if ended or cut:
                break
    return value


# %% wrong td0: assumes the first and last states are the terminal ones
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, v0)
    V[0] = V[-1] = 0
    for _ in range(episodes):
        s, stop = env.reset()[0], [False]
        while not any(stop):
            n, r, *stop, _ = env.step(policy(s))
            V[s] += alpha * (r + gamma * V[n] - V[s])
            s = n
    return V


# %% wrong constant_mc: fancy-index += gives a revisited state one correction
def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, v0)
    for _ in range(episodes):
        S, R, done = [env.reset()[0]], [], False
        while not done:
            n, r, term, trunc, _ = env.step(policy(S[-1]))
            S, R, done = S + [n], R + [r], term or trunc
        V[S[:-1]] += alpha * mc_errors(V, S, R, gamma)
    return V


# %% wrong constant_mc: summed TD errors bootstrap a truncated episode
def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, v0)
    for _ in range(episodes):
        path, paid = [env.reset()[0]], []
        while True:
            step = env.step(policy(path[-1]))
            path.append(step[0])
            paid.append(step[1])
            if step[2] or step[3]:
                break
        for s, e in zip(path, summed_td_errors(td_errors(V, path, paid, step[2], gamma), gamma)):
            V[s] += alpha * e
    return V


# %% wrong lookahead: zeroes the terminal rows of Q but still bootstraps from terminal V
def lookahead(V, P, R, gamma, terminal):
    Q = R + gamma * np.einsum("sat,t->sa", P, V)
    Q[terminal] = 0
    return Q


# %% wrong greedy_from_values: leaves out gamma
def greedy_from_values(V, P, R, gamma, terminal):
    v = np.where(np.isin(np.arange(len(V)), terminal), 0, V)
    return (R + P @ v).argmax(-1)
