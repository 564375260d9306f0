# %% valid estimate_model: a dict of outcomes for each pair
def estimate_model(transitions, n_states, n_actions):
    outcomes = {}
    for s, a, r, s2 in transitions:
        outcomes.setdefault((s, a), []).append((r, s2))
    P, R = np.full((n_states, n_actions, n_states), 1 / n_states), np.zeros((n_states, n_actions))
    for pair, seen in outcomes.items():
        rewards, successors = zip(*seen)
        P[pair], R[pair] = np.bincount(successors, minlength=n_states) / len(seen), np.mean(rewards)
    return P, R


# %% valid least_tried_action: the last of any ties
def least_tried_action(counts, state):
    return min(reversed(range(counts.shape[1])), key=lambda a: sum(counts[state, a]))


# %% valid sample_model: a round at a time, with its own tables
def sample_model(simulate, n_states, n_actions, samples):
    P, R = np.zeros((n_states, n_actions, n_states)), np.zeros((n_states, n_actions))
    for _ in range(samples):
        for a in range(n_actions):
            for s in range(n_states):
                r, s2 = simulate(s, a)
                P[s, a, s2] += 1 / samples
                R[s, a] += r / samples
    return P, R


# %% valid value_iteration: sweeps state values in place, from a high start
def value_iteration(P, R, gamma, tol=1e-8):
    V, change = np.full(len(P), 100.0), np.inf
    while change > tol:
        change = 0
        for s in range(len(P)):
            best = max(R[s] + gamma * P[s] @ V)
            change, V[s] = max(change, abs(best - V[s])), best
    return R + gamma * np.einsum("sat,t->sa", P, V)


# %% valid value_iteration: back_up over every pair
def value_iteration(P, R, gamma, tol=1e-8):
    Q = np.zeros_like(R)
    while True:
        before = Q.copy()
        Q = back_up(Q, P, R, gamma, list(np.ndindex(Q.shape)))
        if np.allclose(Q, before, rtol=0, atol=tol):
            return Q


# %% valid back_up: a copy in lists
def back_up(Q, P, R, gamma, pairs):
    Q = Q.tolist()
    for s, a in pairs:
        Q[s][a] = sum(p * (R[s, a] + gamma * max(row)) for p, row in zip(P[s, a], Q))
    return Q


# %% valid planning_learner: a list of outcomes for each pair
def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    Q, seen = [[q0] * env.action_space.n for _ in range(env.observation_space.n)], {}
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            a = policy(s, Q[s])
            s2, r, terminated, truncated, _ = env.step(a)
            seen.setdefault((s, a), []).append((r, s2, terminated))
            for x, b in plan(s, a):
                if outcomes := seen.get((x, b)):
                    Q[x][b] = sum(r + (0 if end else gamma * max(Q[y])) for r, y, end in outcomes) / len(outcomes)
            s, done = s2, terminated or truncated
    return Q


# %% valid planning_learner: keeps P up to date, and calls back_up
def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    S, A = env.observation_space.n, env.action_space.n
    Q, P, R, N = np.full((S, A), q0), np.zeros((S, A, S)), np.zeros((S, A)), np.zeros((S, A), int)
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            a = policy(s, Q[s])
            s2, r, terminated, truncated, _ = env.step(a)
            N[s, a] += 1
            P[s, a] += (np.eye(S)[s2] * (not terminated) - P[s, a]) / N[s, a]
            R[s, a] += (r - R[s, a]) / N[s, a]
            Q = back_up(Q, P, R, gamma, [pair for pair in plan(s, a) if N[pair]])
            if terminated or truncated:
                break
            s = s2
    return Q


# %% valid planning_learner: float32, sums of rewards, and a zeroed terminal row
def planning_learner(env, policy, episodes, gamma, plan, q0=0.0):
    S, A = env.observation_space.n, env.action_space.n
    Q, T, paid = np.full((S, A), q0, np.float32), np.zeros((S, A, S)), np.zeros((S, A))
    for episode in range(episodes):
        s, done = env.reset(seed=episode)[0], False
        while not done:
            a = policy(s, Q[s])
            s2, r, terminated, truncated, _ = env.step(a)
            T[s, a, s2] += 1
            paid[s, a] += r
            if terminated:
                Q[s2] = 0
            for x, b in plan(s, a):
                if n := T[x, b].sum():
                    Q[x, b] = (paid[x, b] + gamma * T[x, b] @ Q.max(1)) / n
            s, done = s2, terminated or truncated
    return Q


# %% valid posterior_mean: the total worked out apart
def posterior_mean(counts, prior):
    return (counts + prior) / (counts.sum(-1) + prior * len(counts))[..., None]


# %% valid sample_transitions: normalised gamma draws
def sample_transitions(counts, prior, rng):
    draws = rng.gamma(counts + prior)
    return draws / draws.sum(-1, keepdims=True)


# %% valid sample_transitions: the global generator, along an axis
def sample_transitions(counts, prior, rng):
    return np.apply_along_axis(np.random.dirichlet, 2, counts + prior)


# %% valid sample_transitions: the random module, in lists
import random


def one_row(row, prior):
    draws = [random.gammavariate(count + prior, 1) for count in row]
    return [draw / sum(draws) for draw in draws]


def sample_transitions(counts, prior, rng):
    return [[one_row(row, prior) for row in rows] for rows in counts]


# %% valid posterior_policy: its own draw, and a list
def posterior_policy(counts, R, gamma, prior, rng):
    P = rng.standard_gamma(counts + prior)
    return [int(np.argmax(row)) for row in value_iteration(P / P.sum(2)[..., None], R, gamma)]


# %% valid posterior_policy: policy iteration
def posterior_policy(counts, R, gamma, prior, rng):
    P, states = sample_transitions(counts, prior, rng), np.arange(len(R))
    policy = np.zeros(len(R), int)
    while True:
        V = np.linalg.solve(np.eye(len(R)) - gamma * P[states, policy], R[states, policy])
        if np.array_equal(better := (R + gamma * P @ V).argmax(1), policy):
            return policy
        policy = better


# %% valid posterior_policy: a private generator, and random tie-breaks
OWN = np.random.default_rng(5)


def posterior_policy(counts, R, gamma, prior, rng):
    Q = value_iteration(sample_transitions(counts, prior, OWN), R, gamma, tol=1e-6)
    return np.array([OWN.choice(np.flatnonzero(row == row.max())) for row in Q])


# %% valid q_learning: lists, and a branch for the last step
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = [[q0] * env.action_space.n for _ in range(env.observation_space.n)]
    for _ in range(episodes):
        s, _ = env.reset()
        while True:
            a = policy(s, Q[s])
            s2, r, terminated, truncated, _ = env.step(a)
            if not terminated:
                r += gamma * max(Q[s2])
            Q[s][a] = (1 - alpha) * Q[s][a] + alpha * r
            if terminated or truncated:
                break
            s = s2
    return Q


# %% valid q_learning: float32, and a zeroed terminal row
def q_learning(env, policy, episodes, gamma, alpha, q0=0.0):
    Q = np.full((env.observation_space.n, env.action_space.n), q0, np.float32)
    for _ in range(episodes):
        s, done = env.reset()[0], False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a := policy(s, Q[s]))
            Q[s2] *= not terminated
            Q[s, a] += alpha * (r + gamma * np.amax(Q[s2]) - Q[s, a])
            s, done = s2, terminated or truncated
    return Q
