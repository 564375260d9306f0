# %% valid estimate_model: np.add.at on columns, np.divide with out and where
def estimate_model(transitions, n_states, n_actions):
    data = np.array(transitions, dtype=float).reshape(-1, 4)
    s, a, s2 = (data[:, i].astype(int) for i in (0, 1, 3))
    T, total = np.zeros((n_states, n_actions, n_states)), np.zeros((n_states, n_actions))
    np.add.at(T, (s, a, s2), 1)
    np.add.at(total, (s, a), data[:, 2])
    N = T.sum(-1, keepdims=True)
    P = np.divide(T, N, out=np.full_like(T, 1 / n_states), where=N > 0)
    return P, total / np.maximum(N[..., 0], 1)


# %% valid estimate_model: pandas groupby with value_counts
import pandas as pd


def estimate_model(transitions, n_states, n_actions):
    P = np.ones((n_states, n_actions, n_states)) / n_states
    R = np.zeros((n_states, n_actions))
    df = pd.DataFrame(list(transitions), columns=["s", "a", "r", "s_next"])
    for (s, a), group in df.groupby(["s", "a"]):
        freq = group["s_next"].value_counts(normalize=True)
        P[s, a] = freq.reindex(range(n_states), fill_value=0.0).to_numpy()
        R[s, a] = group["r"].mean()
    return P, R


# %% valid estimate_model: divides 0 by 0 with a warning, then repairs with nan_to_num
def estimate_model(transitions, n_states, n_actions):
    T = np.zeros((n_states, n_actions, n_states), dtype=int)
    rewards = np.zeros((n_states, n_actions))
    for tr in transitions:
        T[tr[0]][tr[1]][tr[3]] += 1
        rewards[tr[0]][tr[1]] += tr[2]
    N = np.sum(T, axis=2)
    return np.nan_to_num(T / N[:, :, np.newaxis], nan=1.0 / n_states), np.nan_to_num(rewards / N)


# %% wrong estimate_model: guards the division but leaves untried rows at zero
def estimate_model(transitions, n_states, n_actions):
    P = np.zeros((n_states, n_actions, n_states))
    R = np.zeros((n_states, n_actions))
    N = np.zeros((n_states, n_actions))
    for s, a, r, sp in transitions:
        N[s, a] += 1
        P[s, a, sp] += 1
        R[s, a] += r
    N[N == 0] = 1
    return P / N[:, :, None], R / N


# %% wrong estimate_model: keeps the latest reward and not the mean
from collections import Counter, defaultdict


def estimate_model(transitions, n_states, n_actions):
    successors = defaultdict(Counter)
    R = np.zeros((n_states, n_actions))
    for state, action, reward, next_state in transitions:
        successors[state, action][next_state] += 1
        R[state, action] = reward
    P = np.full((n_states, n_actions, n_states), 1 / n_states)
    for pair, seen in successors.items():
        P[pair] = [seen[j] / sum(seen.values()) for j in range(n_states)]
    return P, R


# %% wrong estimate_model: zip(*transitions) crashes on the empty list
def estimate_model(transitions, n_states, n_actions):
    S, A, Rew, S2 = map(np.array, zip(*transitions))
    P = np.full((n_states, n_actions, n_states), 1 / n_states)
    R = np.zeros((n_states, n_actions))
    for s, a in set(zip(S, A)):
        mask = (S == s) & (A == a)
        P[s, a] = np.bincount(S2[mask], minlength=n_states) / mask.sum()
        R[s, a] = Rew[mask].mean()
    return P, R


# %% valid least_tried_action: shuffles the actions, then min with a key
import random


def least_tried_action(counts, state):
    actions = list(range(counts.shape[1]))
    random.shuffle(actions)
    return min(actions, key=lambda a: sum(counts[state][a]))


# %% wrong least_tried_action: sums over the actions and not the next states
def least_tried_action(counts, state):
    tries = counts[state].sum(axis=0)
    return int(np.argmin(tries))


# %% valid sample_model: round-robin over all pairs, then estimate_model
from itertools import product


def sample_model(simulate, n_states, n_actions, samples):
    data = [(s, a, *simulate(s, a)) for _, a, s in product(range(samples), range(n_actions), range(n_states))]
    return estimate_model(data, n_states, n_actions)


# %% valid sample_model: adds 1 / samples straight into the tables, with np.ndindex
def sample_model(simulate, n_states, n_actions, samples):
    P, R = np.zeros((n_states, n_actions, n_states)), np.zeros((n_states, n_actions))
    weight = 1.0 / samples
    for pair in np.ndindex(R.shape):
        for _ in range(samples):
            reward, successor = simulate(*pair)
            P[pair][successor] += weight
            R[pair] += weight * reward
    return P, R


# %% wrong sample_model: calls the simulator once for the reward and again for the next state
def sample_model(simulate, n_states, n_actions, samples):
    transitions = []
    for s in range(n_states):
        for a in range(n_actions):
            for i in range(samples):
                r = simulate(s, a)[0]
                s_prime = simulate(s, a)[1]
                transitions.append((s, a, r, s_prime))
    return estimate_model(transitions, n_states, n_actions)


# %% valid value_iteration: einsum, starts from R, itertools.count, prints the sweeps
import itertools


def value_iteration(P, R, gamma, tol=1e-8):
    Q = np.array(R, dtype=float)
    for sweep in itertools.count(1):
        previous, Q = Q, R + gamma * np.einsum("ijk,k->ij", P, Q.max(axis=1))
        if np.allclose(Q, previous, rtol=0, atol=tol):
            print(f"converged after {sweep} sweeps")
            return Q


# %% valid value_iteration: in-place Gauss-Seidel, one state's row at a time
def value_iteration(P, R, gamma, tol=1e-8):
    Q = np.zeros(R.shape)
    V = np.zeros(len(R))
    delta = float("inf")
    while delta > tol:
        delta = 0
        for s in range(len(R)):
            row = R[s] + gamma * P[s].dot(V)
            delta = max(delta, np.abs(row - Q[s]).max())
            Q[s], V[s] = row, row.max()
    return Q


# %% valid value_iteration: optimistic start, flattened sparse matrix, infinity norm
from scipy import sparse


def value_iteration(P, R, gamma, tol=1e-8):
    S, A = R.shape
    M = sparse.csr_matrix(P.reshape(S * A, S))
    q = np.full(S * A, R.max() / (1 - gamma))
    while True:
        new = R.ravel() + gamma * (M @ q.reshape(S, A).max(1))
        if np.linalg.norm(new - q, np.inf) <= tol:
            return new.reshape(S, A)
        q = new


# %% valid value_iteration: iterates on V, and reads Q off it with a last look-ahead
def one_step_lookahead(P, R, gamma, V):
    return R + gamma * np.sum(P * V[None, None, :], axis=2)


def value_iteration(P, R, gamma, tol=1e-8):
    V = np.zeros(P.shape[0])
    converged = False
    while not converged:
        V_new = np.amax(one_step_lookahead(P, R, gamma, V), axis=1)
        converged = np.all(np.abs(V_new - V) <= tol)
        V = V_new
    return one_step_lookahead(P, R, gamma, V)


# %% wrong value_iteration: no absolute value in the stopping test, so falling values stop it early
def value_iteration(P, R, gamma, tol=1e-8):
    Q = np.zeros(R.shape)
    while True:
        Q_new = R + gamma * P @ Q.max(axis=1)
        if np.max(Q_new - Q) < tol:
            return Q_new
        Q = Q_new


# %% wrong value_iteration: gives up after 1000 sweeps
MAX_ITERATIONS = 1000


def value_iteration(P, R, gamma, tol=1e-8):
    Q = np.zeros(P.shape[:2])
    for i in range(MAX_ITERATIONS):
        old = Q.copy()
        Q = R + gamma * np.tensordot(P, np.max(old, axis=1), axes=1)
        if abs(Q - old).max() <= tol:
            break
    return Q


# %% wrong value_iteration: the old table is an alias of the new, so it stops after one sweep
def value_iteration(P, R, gamma, tol=1e-8):
    n_states, n_actions = R.shape
    Q = np.zeros((n_states, n_actions))
    change = np.inf
    while change > tol:
        Q_old = Q
        V = Q_old.max(axis=1)
        for a in range(n_actions):
            Q[:, a] = R[:, a] + gamma * P[:, a, :] @ V
        change = np.max(np.abs(Q - Q_old))
    return Q


# %% wrong value_iteration: takes the max over actions after the expectation over next states
def value_iteration(P, R, gamma, tol=1e-8):
    Q, diff = np.zeros(R.shape), np.inf
    while diff > tol:
        updated = R + gamma * np.matmul(P, Q).max(axis=2)
        diff = np.abs(updated - Q).max()
        Q = updated
    return Q


# %% valid back_up: works on a copy, and keeps a V cache up to date
def back_up(Q, P, R, gamma, pairs):
    table = np.array(Q, dtype=float)
    V = table.max(axis=1)
    for s, a in pairs:
        table[s, a] = R[s, a] + gamma * np.inner(P[s, a], V)
        V[s] = table[s].max()
    return table


# %% valid back_up: in place, plain Python sum over the reachable next states
def back_up(Q, P, R, gamma, pairs):
    for i in range(len(pairs)):
        s, a = pairs[i]
        future = sum(p * max(Q[s2]) for s2, p in enumerate(P[s][a]) if p > 0)
        Q[s][a] = R[s][a] + gamma * future
    return Q


# %% wrong back_up: V is computed once, so later backups do not see earlier ones
def back_up(Q, P, R, gamma, pairs):
    V = np.max(Q, axis=1)
    for s, a in pairs:
        Q[s, a] = R[s, a] + gamma * P[s, a] @ V
    return Q


# %% wrong back_up: the V cache can only rise, so it goes stale when the best entry falls
def back_up(Q, P, R, gamma, pairs):
    best = Q.max(1)
    for state, action in pairs:
        new_value = R[state, action] + gamma * (P[state, action] * best).sum()
        Q[state, action] = new_value
        if new_value > best[state]:
            best[state] = new_value
    return Q


# %% valid planning_learner: keeps P and R tables up to date and hands the tried pairs to back_up
def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    S, A = env.observation_space.n, env.action_space.n
    Q = np.full((S, A), q0, dtype=float)
    N, R = np.zeros((S, A)), np.zeros((S, A))
    T, P = np.zeros((S, A, S)), np.zeros((S, A, S))
    for _ in range(episodes):
        s, _ = env.reset()
        done = False
        while not done:
            a = policy(s, Q[s])
            s2, r, terminated, truncated, _ = env.step(a)
            N[s, a] += 1
            T[s, a, s2] += not terminated
            R[s, a] += (r - R[s, a]) / N[s, a]
            P[s, a] = T[s, a] / N[s, a]
            Q = back_up(Q, P, R, gamma, [(x, u) for x, u in plan(s, a) if N[x, u]])
            s, done = s2, terminated or truncated
    return Q


# %% valid planning_learner: sparse model class with Counters, tqdm bar
from collections import Counter
from tqdm import trange


class PairStats:
    def __init__(self):
        self.n, self.reward, self.next = 0, 0.0, Counter()

    def record(self, reward, next_state):
        self.n += 1
        self.reward += reward
        if next_state is not None:
            self.next[next_state] += 1

    def target(self, Q, gamma):
        return (self.reward + gamma * sum(c * Q[s].max() for s, c in self.next.items())) / self.n


def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    Q = q0 * np.ones((env.observation_space.n, env.action_space.n))
    model = {}
    for _ in trange(episodes, leave=False):
        state = env.reset()[0]
        while True:
            action = int(policy(state, Q[state].copy()))
            nxt, reward, terminated, truncated, _ = env.step(action)
            model.setdefault((state, action), PairStats()).record(reward, None if terminated else nxt)
            for s, a in plan(state, action):
                if (s, a) in model:
                    Q[s, a] = model[s, a].target(Q, gamma)
            if terminated or truncated:
                break
            state = nxt
    return Q


# %% valid planning_learner: an extra absorbing end state worth 0, in one flat loop over steps
def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    nS, nA = env.observation_space.n, env.action_space.n
    END = nS
    Q = np.vstack([np.full((nS, nA), float(q0)), np.zeros(nA)])
    T = np.zeros((nS, nA, nS + 1), dtype=int)
    reward_sum = np.zeros((nS, nA))
    finished, s = 0, None
    while finished < episodes:
        if s is None:
            s, _ = env.reset()
        a = policy(s, Q[s])
        s_next, r, terminated, truncated, _ = env.step(a)
        T[s, a, END if terminated else s_next] += 1
        reward_sum[s, a] += r
        for ps, pa in plan(s, a):
            if T[ps, pa].any():
                Q[ps, pa] = reward_sum[ps, pa] / T[ps, pa].sum() + gamma * np.average(Q.max(1), weights=T[ps, pa])
        finished += int(terminated or truncated)
        s = None if terminated or truncated else s_next
    return Q[:nS]


# %% valid planning_learner: keeps raw experience per pair, and averages the one-step targets
from statistics import fmean


def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    n, m = env.observation_space.n, env.action_space.n
    Q = np.zeros((n, m)) + q0
    memory = [[[] for _ in range(m)] for _ in range(n)]
    for episode in range(episodes):
        obs, info = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            here, act = obs, policy(obs, Q[obs])
            obs, rew, terminated, truncated, info = env.step(act)
            memory[here][act].append((rew, obs, terminated))
            for s, a in plan(here, act):
                if len(memory[s][a]) == 0:
                    continue
                V = Q.max(axis=1).tolist()
                Q[s, a] = fmean(r if end else r + gamma * V[s2] for r, s2, end in memory[s][a])
    return Q


# %% valid planning_learner: experience generator, and running means of one-hot rows in place of counts T
def experience(env, choose, episodes):
    for _ in range(episodes):
        s, over = env.reset()[0], False
        while not over:
            a = choose(s)
            s2, r, terminated, truncated, _ = env.step(a)
            yield s, a, r, s2, terminated
            s, over = s2, terminated or truncated


def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    shape = int(env.observation_space.n), int(env.action_space.n)
    Q = np.full(shape, q0, dtype=np.float64)
    N, R_hat, P_hat = np.zeros(shape, int), np.zeros(shape), np.zeros(shape + shape[:1])
    for s, a, r, s2, terminated in experience(env, lambda s: policy(s, Q[s]), episodes):
        N[s, a] += 1
        lr = 1 / N[s, a]
        R_hat[s, a] = (1 - lr) * R_hat[s, a] + lr * r
        P_hat[s, a] *= 1 - lr
        if not terminated:
            P_hat[s, a, s2] += lr
        for i, j in filter(lambda pair: N[tuple(pair)] > 0, plan(s, a)):
            Q[i, j] = R_hat[i, j] + gamma * P_hat[i, j] @ np.max(Q, axis=1)
    return Q


# %% wrong planning_learner: terminated steps are added to T, so it bootstraps from q0 in terminal states
def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    nS, nA = env.observation_space.n, env.action_space.n
    Q = np.full((nS, nA), float(q0))
    N, Rsum, T = np.zeros((nS, nA)), np.zeros((nS, nA)), np.zeros((nS, nA, nS))
    for _ in range(episodes):
        state, _ = env.reset()
        while True:
            action = policy(state, Q[state])
            next_state, reward, terminated, truncated, _ = env.step(action)
            N[state, action] += 1
            T[state, action, next_state] += 1
            Rsum[state, action] += reward
            for s, a in plan(state, action):
                if N[s, a] > 0:
                    Q[s, a] = Rsum[s, a] / N[s, a] + gamma * (T[s, a] / N[s, a]) @ Q.max(axis=1)
            if terminated or truncated:
                break
            state = next_state
    return Q


# %% wrong planning_learner: treats a truncated step as terminal in the model
from collections import defaultdict


def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    Q = np.ones((env.observation_space.n, env.action_space.n)) * q0
    rewards, nexts = defaultdict(list), defaultdict(lambda: defaultdict(int))
    for ep in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, Q[s])
            s_, r, term, trunc, _ = env.step(a)
            done = term or trunc
            rewards[s, a].append(r)
            if not done:
                nexts[s, a][s_] += 1
            for x, u in plan(s, a):
                n = len(rewards[x, u])
                if n:
                    Q[x, u] = np.mean(rewards[x, u]) + gamma * sum(c / n * max(Q[y]) for y, c in nexts[x, u].items())
            s = s_
    return Q


# %% wrong planning_learner: does not skip untried pairs, so they are backed up to 0
def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    n_states, n_actions = env.observation_space.n, env.action_space.n
    Q = np.full((n_states, n_actions), q0, dtype=float)
    N, total = np.zeros_like(Q), np.zeros_like(Q)
    T = np.zeros((n_states, n_actions, n_states))
    for _ in range(episodes):
        s, _ = env.reset()
        terminated = truncated = False
        while not terminated and not truncated:
            a = policy(s, Q[s])
            s2, r, terminated, truncated, _ = env.step(a)
            N[s, a] += 1
            total[s, a] += r
            if not terminated:
                T[s, a, s2] += 1
            safe = np.maximum(N, 1)  # avoid 0/0
            Q = back_up(Q, T / safe[..., None], total / safe, gamma, plan(s, a))
            s = s2
    return Q


# %% wrong planning_learner: normalises T by its own sum and not by N, losing the chance of ending
class Model:
    def __init__(self, S, A):
        self.N, self.R, self.T = np.zeros((S, A)), np.zeros((S, A)), np.zeros((S, A, S))

    def update(self, s, a, r, s2, terminated):
        self.N[s, a] += 1
        self.R[s, a] += (r - self.R[s, a]) / self.N[s, a]
        if not terminated:
            self.T[s, a, s2] += 1

    def probs(self, s, a):
        return self.T[s, a] / max(self.T[s, a].sum(), 1)


def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0, dtype=float)
    model = Model(*Q.shape)
    for _ in range(episodes):
        state, done = env.reset()[0], False
        while not done:
            action = policy(state, Q[state])
            nxt, reward, terminated, truncated, _ = env.step(action)
            model.update(state, action, reward, nxt, terminated)
            for s, a in plan(state, action):
                if model.N[s, a] != 0:
                    Q[s, a] = model.R[s, a] + gamma * np.dot(model.probs(s, a), Q.max(axis=1))
            state, done = nxt, terminated or truncated
    return Q


# %% wrong planning_learner: moves on to the next state before calling plan
def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    S, A = env.observation_space.n, env.action_space.n
    Q = q0 + np.zeros((S, A))
    visits, gains, moves = np.zeros((S, A)), np.zeros((S, A)), np.zeros((S, A, S))
    for _ in range(episodes):
        state, info = env.reset()
        running = True
        while running:
            # 1. act
            action = policy(state, Q[state])
            new_state, reward, terminated, truncated, info = env.step(action)
            # 2. model
            visits[state, action] += 1
            gains[state, action] += reward
            moves[state, action, new_state] += 0 if terminated else 1
            state, running = new_state, not (terminated or truncated)
            # 3. plan
            for s, a in plan(state, action):
                if visits[s, a] >= 1:
                    Q[s, a] = (gains[s, a] + gamma * moves[s, a] @ Q.max(1)) / visits[s, a]
    return Q


# %% wrong planning_learner: the state values are computed once a step, so backups in a plan do not see each other
def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    dims = (env.observation_space.n, env.action_space.n)
    Q, N, R = np.full(dims, q0, float), np.zeros(dims), np.zeros(dims)
    T = np.zeros((*dims, dims[0]))
    for _ in range(episodes):
        x, _ = env.reset()
        while True:
            u = policy(x, Q[x])
            y, r, terminated, truncated, _ = env.step(u)
            R[x, u] = (R[x, u] * N[x, u] + r) / (N[x, u] + 1)
            N[x, u] += 1
            if not terminated:
                T[x, u, y] += 1
            V = Q.max(axis=1)
            for s, a in plan(x, u):
                if N[s, a] == 0:
                    continue
                Q[s, a] = R[s, a] + gamma * np.sum(T[s, a] / N[s, a] * V)
            if terminated or truncated:
                break
            x = y
    return Q


# %% valid q_learning: zeroes the terminal row on arrival, then one convex update for all cases
import itertools


def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full([env.observation_space.n, env.action_space.n], float(q0))
    for _ in range(episodes):
        s, _ = env.reset()
        for t in itertools.count():
            a = policy(s, Q[s])
            s2, r, terminated, truncated, _ = env.step(a)
            if terminated:
                Q[s2, :] = 0
            Q[s, a] = (1 - alpha) * Q[s, a] + alpha * (r + gamma * Q[s2, np.argmax(Q[s2])])
            if terminated or truncated:
                break
            s = s2
    return Q


# %% wrong q_learning: does not bootstrap after a truncated step
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.ones((env.observation_space.n, env.action_space.n)) * q0
    for episode in range(episodes):
        state, _ = env.reset()
        done = False
        while not done:
            action = policy(state, Q[state])
            next_state, reward, terminated, truncated, _ = env.step(action)
            done = terminated or truncated
            td_target = reward + gamma * np.max(Q[next_state]) * (1 - done)
            Q[state][action] += alpha * (td_target - Q[state][action])
            state = next_state
    return Q


# %% wrong q_learning: bootstraps from the terminal state's q0
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    q = np.full((env.observation_space.n, env.action_space.n), q0, dtype=float)
    for _ in range(episodes):
        s, flags = env.reset()[0], [False]
        while not any(flags):
            a = policy(s, q[s])
            s1, r, *flags, _ = env.step(a)
            q[s, a] += alpha * (r + gamma * q[s1].max() - q[s, a])
            s = s1
    return q


# %% valid posterior_mean: scipy's Dirichlet mean along the last axis
from scipy.stats import dirichlet


def posterior_mean(counts, prior):
    return np.apply_along_axis(lambda row: dirichlet.mean(row + float(prior)), 2, counts)


# %% wrong posterior_mean: adds the prior to the denominator once and not once per next state
def posterior_mean(counts, prior):
    N = counts.sum(axis=2, keepdims=True)
    return (counts + prior) / (N + prior)


# %% valid sample_transitions: normalised gamma draws, in logs so that tiny priors do not underflow
from scipy.special import softmax as _softmax


def sample_transitions(counts, prior, rng):
    alpha = counts + prior
    # Gamma(a) has the law of Gamma(a + 1) * U ** (1 / a)
    log_gamma = np.log(rng.standard_gamma(alpha + 1)) - rng.exponential(size=alpha.shape) / alpha
    return _softmax(log_gamma, axis=-1)


# %% valid sample_transitions: scipy.stats.dirichlet.rvs over flattened rows
import scipy.stats as st


def sample_transitions(counts, prior, rng):
    rows = counts.reshape(-1, counts.shape[-1])
    draws = [st.dirichlet.rvs(row + prior, size=1, random_state=rng)[0] for row in rows]
    return np.reshape(draws, counts.shape)


# %% wrong sample_transitions: zeros_like of int counts rounds every draw down
def sample_transitions(counts, prior, rng):
    P = np.zeros_like(counts)
    for s in range(counts.shape[0]):
        for a in range(counts.shape[1]):
            P[s, a] = rng.dirichlet(counts[s, a] + prior)
    return P


# %% wrong sample_transitions: draws from a Dirichlet of the posterior mean, which never narrows
def sample_transitions(counts, prior, rng):
    mean = posterior_mean(counts, prior)
    return np.array([[rng.dirichlet(row) for row in block] for block in mean])


# %% valid posterior_policy: own draw with legacy np.random, solved exactly by policy iteration
def posterior_policy(counts, R, gamma, prior, rng):
    S, A = R.shape
    P = np.array([[np.random.dirichlet(counts[s, a] + prior) for a in range(A)] for s in range(S)])
    idx, pi = np.arange(S), np.zeros(S, dtype=int)
    while True:
        V = np.linalg.solve(np.eye(S) - gamma * P[idx, pi], R[idx, pi])
        Q = R + gamma * P @ V
        better = Q.max(axis=1) > Q[idx, pi] + 1e-10
        if not better.any():
            return pi
        pi = np.where(better, Q.argmax(axis=1), pi)


# %% valid posterior_policy: the earlier functions by keyword, ties broken at random
def posterior_policy(counts, R, gamma, prior, rng):
    world = sample_transitions(counts=counts, prior=prior, rng=rng)
    q_star = value_iteration(P=world, R=R, gamma=gamma)
    return np.array([rng.choice(np.flatnonzero(row == row.max())) for row in q_star])


# %% wrong posterior_policy: solves the posterior mean and not a draw
def posterior_policy(counts, R, gamma, prior, rng):
    P = posterior_mean(counts, prior)
    Q = value_iteration(P, R, gamma)
    return np.argmax(Q, axis=1)


# %% wrong posterior_policy: adds the prior twice, here and again in sample_transitions
def posterior_policy(counts, R, gamma, prior, rng):
    alphas = counts + prior
    return value_iteration(sample_transitions(alphas, prior, rng), R, gamma).argmax(-1)


# %% valid estimate_model: outcomes grouped in a dictionary, bincount
def estimate_model(transitions, n_states, n_actions):
    groups = {}
    for s, a, r, n in transitions:
        groups.setdefault((s, a), []).append((r, n))
    P, R = np.ones((n_states, n_actions, n_states)) / n_states, np.zeros((n_states, n_actions))
    for key, rows in groups.items():
        rs, ns = zip(*rows)
        P[key], R[key] = np.bincount(ns, minlength=n_states) / len(ns), np.mean(rs)
    return P, R


# %% valid sample_model: rounds over itertools.product, reuses estimate_model
from itertools import product


def sample_model(simulate, n_states, n_actions, samples):
    data = [(s, a, *simulate(s, a)) for _, a, s in product(range(samples), range(n_actions), range(n_states))]
    return estimate_model(data, n_states, n_actions)


# %% valid value_iteration: in-place V state by state, Q at the end
def value_iteration(P, R, gamma, tol=1e-8):
    V, delta = np.zeros(len(R)), float("inf")
    while delta > tol:
        delta = 0
        for s in range(len(V)):
            old, V[s] = V[s], np.max(R[s] + gamma * P[s].dot(V))
            delta = max(delta, abs(old - V[s]))
    return R + gamma * P.dot(V)


# %% valid back_up: works on a copy with a cached V
def back_up(Q, P, R, gamma, pairs):
    Q = np.array(Q, dtype=float)
    V = Q.max(1)
    for s, a in pairs:
        Q[s, a] = R[s, a] + gamma * np.inner(P[s, a], V)
        V[s] = Q[s].max()
    return Q


# %% valid planning_learner: sparse model of logged outcomes
from collections import defaultdict


def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    Q, memory = np.full((env.observation_space.n, env.action_space.n), q0), defaultdict(list)
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, Q[s])
            n, r, term, trunc, _ = env.step(a)
            memory[s, a].append((r, None if term else n))
            for x, u in plan(s, a):
                if seen := memory.get((x, u)):
                    V = Q.max(axis=1).tolist()
                    Q[x, u] = sum(p + (0 if y is None else gamma * V[y]) for p, y in seen) / len(seen)
            s, done = n, term or trunc
    return Q


# %% valid planning_learner: incremental P and R, reuses back_up
def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    S, A = env.observation_space.n, env.action_space.n
    Q, N, R, P = np.full((S, A), q0), np.zeros((S, A)), np.zeros((S, A)), np.zeros((S, A, S))
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            a = policy(s, Q[s])
            n, r, term, trunc, _ = env.step(a)
            N[s, a] += 1
            R[s, a] += (r - R[s, a]) / N[s, a]
            P[s, a] += ((np.arange(S) == n) * (not term) - P[s, a]) / N[s, a]
            Q = back_up(Q, P, R, gamma, [(x, u) for x, u in plan(s, a) if N[x, u]])
            if term or trunc:
                break
            s = n
    return Q


# %% valid sample_transitions: apply_along_axis
def sample_transitions(counts, prior, rng):
    return np.apply_along_axis(rng.dirichlet, -1, counts + prior)


# %% valid posterior_policy: solves the drawn model by policy iteration
def posterior_policy(counts, R, gamma, prior, rng):
    P, rows = sample_transitions(counts, prior, rng), np.arange(len(R))
    pi = R.argmax(1)
    while True:
        Q = R + gamma * P @ np.linalg.solve(np.eye(len(R)) - gamma * P[rows, pi], R[rows, pi])
        if (Q.max(1) - Q[rows, pi]).max() < 1e-9:
            return pi
        pi = Q.argmax(1)


# %% wrong estimate_model: keeps the latest reward rather than the mean
def estimate_model(transitions, n_states, n_actions):
    T, R = np.zeros((n_states, n_actions, n_states)), np.zeros((n_states, n_actions))
    for s, a, r, n in transitions:
        T[s, a, n] += 1
        R[s, a] = r
    T[T.sum(2) == 0] = 1
    return T / T.sum(2, keepdims=True), R


# %% wrong estimate_model: unzipping fails on an empty list
def estimate_model(transitions, n_states, n_actions):
    s, a, r, n = map(np.array, zip(*transitions))
    T, total = np.zeros((n_states, n_actions, n_states)), np.zeros((n_states, n_actions))
    np.add.at(T, (s, a, n), 1)
    np.add.at(total, (s, a), r)
    N = T.sum(-1, keepdims=True)
    return np.where(N > 0, T / np.maximum(N, 1), 1 / n_states), total / np.maximum(N[..., 0], 1)


# %% wrong least_tried_action: counts distinct next states, not tries
def least_tried_action(counts, state):
    return int(np.count_nonzero(counts[state], axis=1).argmin())


# %% wrong sample_model: calls the simulator separately for reward and next state
def sample_model(simulate, n_states, n_actions, samples):
    P, R = np.zeros((n_states, n_actions, n_states)), np.zeros((n_states, n_actions))
    for s, a, _ in np.ndindex(n_states, n_actions, samples):
        R[s, a] += simulate(s, a)[0] / samples
        P[s, a, simulate(s, a)[1]] += 1 / samples
    return P, R


# %% wrong value_iteration: abs outside the max, so falling values can stop it early
def value_iteration(P, R, gamma, tol=1e-8):
    Q = np.zeros(R.shape)
    while True:
        new = R + gamma * P @ Q.max(axis=1)
        if abs(np.max(new - Q)) <= tol:
            return new
        Q = new


# %% wrong value_iteration: caps the sweeps at 1000
def value_iteration(P, R, gamma, tol=1e-8):
    V = np.zeros(P.shape[0])
    for sweep in range(1000):
        Q = R + gamma * np.tensordot(P, V, 1)
        V, old = Q.max(-1), V
        if np.linalg.norm(V - old, np.inf) <= tol:
            break
    return Q


# %% wrong back_up: max over actions taken outside the expectation
def back_up(Q, P, R, gamma, pairs):
    for s, a in pairs:
        Q[s, a] = R[s, a] + gamma * np.max(P[s, a] @ Q)
    return Q


# %% wrong planning_learner: normalises by the sum of T, losing the chance of ending
def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    S, A = env.observation_space.n, env.action_space.n
    Q, N, W, T = np.full((S, A), q0), np.zeros((S, A)), np.zeros((S, A)), np.zeros((S, A, S))
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, Q[s])
            n, r, term, trunc, _ = env.step(a)
            N[s, a] += 1
            W[s, a] += r
            T[s, a, n] += not term
            for x, u in plan(s, a):
                if N[x, u]:
                    Q[x, u] = W[x, u] / N[x, u] + gamma * T[x, u] @ Q.max(1) / max(T[x, u].sum(), 1)
            s, done = n, term or trunc
    return Q


# %% wrong planning_learner: stops the plan at an untried pair (break for continue)
from collections import Counter, defaultdict


def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0)
    tries, paid, went = Counter(), Counter(), defaultdict(Counter)
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, Q[s])
            n, r, term, trunc, _ = env.step(a)
            tries[s, a] += 1
            paid[s, a] += r
            if not term:
                went[s, a][n] += 1
            for x, u in plan(s, a):
                if tries[x, u] == 0:
                    break
                Q[x, u] = (paid[x, u] + gamma * sum(k * Q[y].max() for y, k in went[x, u].items())) / tries[x, u]
            s, done = n, term or trunc
    return Q


# %% wrong posterior_mean: adds the prior once to the denominator
def posterior_mean(counts, prior):
    return (counts + prior) / (counts.sum(axis=2)[:, :, None] + prior)


# %% wrong sample_transitions: draws from the normalised mean, losing the confidence
def sample_transitions(counts, prior, rng):
    return np.array([[rng.dirichlet(row) for row in block] for block in posterior_mean(counts, prior)])


# %% wrong posterior_policy: plans in the posterior mean instead of a draw
def posterior_policy(counts, R, gamma, prior, rng):
    return np.argmax(value_iteration(posterior_mean(counts, prior), R, gamma), axis=1)
