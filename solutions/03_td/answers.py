# %% valid mc_errors: straight from the definition
def mc_errors(V, states, rewards, gamma):
    return [sum(gamma**k * r for k, r in enumerate(rewards[t:])) - V[states[t]] for t in range(len(rewards))]


# %% valid mc_errors: by way of the TD errors
def mc_errors(V, states, rewards, gamma):
    return summed_td_errors(td_errors(V, states, rewards, True, gamma), gamma)


# %% valid td_errors: a loop with a mask
def td_errors(V, states, rewards, terminated, gamma):
    T = len(rewards)
    alive = [not (terminated and t == T - 1) for t in range(T)]
    return [rewards[t] + gamma * alive[t] * V[states[t + 1]] - V[states[t]] for t in range(T)]


# %% valid summed_td_errors: a triangular matrix of discounts
def summed_td_errors(deltas, gamma):
    t = np.arange(len(deltas))
    return np.triu(gamma ** np.abs(t[None] - t[:, None])) @ deltas


# %% valid td0: a dict, a weighted average and a seeded reset
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = {}
    for episode in range(episodes):
        s, _ = env.reset(seed=episode)
        while True:
            s2, r, terminated, truncated, _ = env.step(policy(s))
            target = r + gamma * (1 - terminated) * V.get(s2, v0)
            V[s] = (1 - alpha) * V.get(s, v0) + alpha * target
            if terminated or truncated:
                break
            s = s2
    return [V.get(s, v0) for s in range(env.observation_space.n)]


# %% valid td0: float32, a zeroed terminal entry, and a policy call at the last state
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, v0, dtype=np.float32)
    for _ in range(episodes):
        s, done = env.reset()[0], False
        a = policy(s)
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            if terminated:
                V[s2] = 0
            V[s] += alpha * (r + gamma * V[s2] - V[s])
            s, a, done = s2, policy(s2), terminated or truncated
    return V


# %% valid td0: td_errors on an episode of one step
def td0(env, policy, episodes, gamma, alpha, v0=0.0):
    V = v0 * np.ones(env.observation_space.n)
    for _ in range(episodes):
        s, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            s2, r, terminated, truncated, _ = env.step(policy(s))
            V[s] += alpha * td_errors(V, [s, s2], [r], terminated, gamma)[0]
            s = s2
    return V


# %% valid constant_mc: a backward pass into a table of changes
def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.full(env.observation_space.n, v0)
    for _ in range(episodes):
        s, steps, done = env.reset()[0], [], False
        while not done:
            s2, r, terminated, truncated, _ = env.step(policy(s))
            steps.append((s, r))
            s, done = s2, terminated or truncated
        G, change = 0, np.zeros_like(V)
        for s, r in reversed(steps):
            G = r + gamma * G
            change[s] += G - V[s]
        V += alpha * change
    return V


# %% valid constant_mc: an unbuffered add
def rollout(env, policy):
    states, rewards = [env.reset()[0]], []
    while True:
        s, r, *ends, _ = env.step(policy(states[-1]))
        states, rewards = [*states, s], [*rewards, r]
        if any(ends):
            return states, rewards


def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    V = np.zeros(env.observation_space.n) + v0
    for _ in range(episodes):
        states, rewards = rollout(env, policy)
        np.add.at(V, states[:-1], alpha * np.array(mc_errors(V, states, rewards, gamma)))
    return V


# %% valid constant_mc: eligibility traces, in lists
def constant_mc(env, policy, episodes, gamma, alpha, v0=0.0):
    n = env.observation_space.n
    V = [v0] * n
    for _ in range(episodes):
        s, done, trace, change = env.reset()[0], False, [0.0] * n, [0.0] * n
        while not done:
            trace = [gamma * z + (i == s) for i, z in enumerate(trace)]
            change[s] -= V[s]
            s, r, terminated, truncated, _ = env.step(policy(s))
            change, done = [c + r * z for c, z in zip(change, trace)], terminated or truncated
        V = [v + alpha * c for v, c in zip(V, change)]
    return V


# %% valid lookahead: three loops
def lookahead(V, P, R, gamma, terminal):
    S, A = R.shape
    live = [s for s in range(S) if s not in terminal]
    return [[R[s, a] + gamma * sum(P[s, a, t] * V[t] for t in live) for a in range(A)] for s in range(S)]


# %% valid greedy_from_values: einsum, and random tie-breaks
def greedy_from_values(V, P, R, gamma, terminal):
    Q = R + gamma * np.einsum("sat,t->sa", P, np.where(np.isin(np.arange(len(V)), terminal), 0, V))
    return [np.random.choice(np.flatnonzero(row == row.max())) for row in Q]
