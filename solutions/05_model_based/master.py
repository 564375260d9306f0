# %% [markdown]
# # Model-based learning: think more, step less
#
# Q-learning uses each step once and throws it away. When steps are costly, as they are for a robot or a patient, it pays
# to keep them: build a **model** of the world from what you have seen, and **plan** in the model.
#
# By the end you will be able to
#
# - estimate a model from experience, and choose which experience to gather;
# - solve a model by value iteration, all at once or one entry at a time;
# - interleave acting and planning, and measure the steps that it saves;
# - keep a Bayesian belief about the model, and explore by sampling from it.
#
# **How to work.** Replace each `raise NotImplementedError` with your code, and keep the functions' names and
# parameters. Any style is fine: helpers in cells of your own, any source of random numbers, NumPy ints for ints. You
# may use the standard library, NumPy, SciPy, pandas, Matplotlib, tqdm and Gymnasium. **Leave the arrays that you are
# given unchanged**, unless a task says otherwise. A parameter that is typed `float` always gets a float, and numbers are
# compared to about four digits. The self-checks try a small case or two; grading tries many more. Allow about three
# hours. There are 100 points.
#
# **Checking.** The `grader.kit.check` cell after each exercise tries the code that you last ran on public cases, and
# names your mistake if it is a common one. It is not your grade: real grading uses other cases.

# %%
from collections.abc import Callable, Sequence

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

from grader.envs import Corridor, Party, Studentbot

# %% [markdown]
# ## 1. Learning a model
#
# A model is two tables. `P[s, a, s']` is the chance that action $a$ leads from $s$ to $s'$, and `R[s, a]` is the reward
# to expect on the way. If the pair $(s, a)$ was tried $N(s, a)$ times and led to $s'$ in $T(s, a, s')$ of them,
#
# $$\hat P(s' \mid s, a) = \frac{T(s, a, s')}{N(s, a)}, \qquad \hat R(s, a) = \text{the mean of those } N(s, a) \text{ rewards}.$$
#
# > **Where the lectures differ.** Hoey's learner divides by $N(s, a)$ for any pair. With prior counts of zero, an untried
# > pair gives $0 / 0$. Every method below has to say what it does about untried pairs.
#
# **Task.** Estimate the model from a list of transitions `(s, a, r, s')`, which may be empty. For an untried pair, make
# every next state equally likely and the reward 0.


# %% points=12
def estimate_model(
    transitions: Sequence[tuple[int, int, float, int]], n_states: int, n_actions: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns (P[S, A, S], R[S, A])."""
    # BEGIN SOLUTION
    T, paid = np.zeros((n_states, n_actions, n_states)), np.zeros((n_states, n_actions))
    for s, a, r, s2 in transitions:
        T[s, a, s2] += 1
        paid[s, a] += r
    N = T.sum(axis=2)
    T[N == 0] = 1
    return T / T.sum(axis=2, keepdims=True), paid / np.maximum(N, 1)
    # END SOLUTION


# %% [markdown]
# Where do the transitions come from? **Passive** sampling follows a fixed policy, such as acting at random, and takes
# what comes. **Active** sampling goes after what it knows least about. The simplest way is to take the action that has
# been tried least in the current state.
#
# **Task.** Return that action, as an int. `counts` is the table $T$. Where actions tie, any of them will do.


# %% points=4
def least_tried_action(counts: np.ndarray, state: int) -> int:
    """counts[S, A, S]."""
    # BEGIN SOLUTION
    return int(counts[state].sum(axis=1).argmin())
    # END SOLUTION


# %% [markdown]
# With a simulator you can be more active still, and choose the state too. `simulate(s, a)` returns one fresh sample
# `(r, s')`.
#
# **Task.** Call it exactly `samples` times for every pair, in any order, and return the estimated model.


# %% points=6
def sample_model(
    simulate: Callable[[int, int], tuple[float, int]], n_states: int, n_actions: int, samples: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns (P[S, A, S], R[S, A]), for samples >= 1."""
    # BEGIN SOLUTION
    seen = [(s, a, *simulate(s, a)) for s, a in np.ndindex(n_states, n_actions) for _ in range(samples)]
    return estimate_model(seen, n_states, n_actions)
    # END SOLUTION


# %% tags=["self-check"]
P, R = estimate_model([(0, 1, 3.0, 0), (0, 1, 0.0, 1), (0, 1, 2.0, 1), (0, 1, 3.0, 1), (1, 0, -1.0, 0)], 2, 2)
np.testing.assert_allclose(P, [[[0.5, 0.5], [0.25, 0.75]], [[1, 0], [0.5, 0.5]]])
np.testing.assert_allclose(R, [[0, 2], [-1, 0]])
assert least_tried_action(np.array([[[0, 5], [2, 2]], [[1, 0], [0, 9]]]), 0) == 1
P, R = sample_model(lambda s, a: (10.0 * s + a, a), 2, 2, 3)
np.testing.assert_allclose(P, [np.eye(2), np.eye(2)])
np.testing.assert_allclose(R, [[0, 1], [10, 11]])
print("The three functions pass their self-check.")

# %% [markdown]
# ### Experiment: three ways to sample studentbot
#
# Studentbot, from Hoey's lecture, can **study**, **sleep**, **party** or **take the test**. Its state says how tired it
# is (3 levels), how much it knows (4), whether it has just passed a test (2) and whether it has just had a good time (2),
# which makes 48 states. Passing pays +20, and a good time pays +2 unless studentbot is very tired. The lecture gives no
# probabilities and no discount, so those are ours. No state is terminal; here life restarts at random every 10 steps.
#
# The plot shows how much probability each estimate misplaces, averaged over all 192 pairs.


# %% tags=["experiment"]
def wander(steps: int, active: bool, seed: int) -> list[tuple[int, int, float, int]]:
    world, tally, diary = Studentbot(limit=10), np.zeros((48, 4, 48), dtype=int), []
    world.action_space.seed(seed)
    here = world.reset(seed=seed)[0]
    while len(diary) < steps:
        move = int(least_tried_action(tally, here) if active else world.action_space.sample())
        there, pay, _, restart, _ = world.step(move)
        tally[here, move, there] += 1
        diary.append((here, move, pay, there))
        here = world.reset()[0] if restart else there
    return diary


def simulator(state: int, action: int) -> tuple[float, int]:
    there = int(dice.choice(48, p=truth.P[state, action]))
    return float(truth.rewards[state, action, there]), there


truth, dice, EACH = Studentbot(), np.random.default_rng(0), np.array([1, 2, 4, 8, 16, 32])
SAMPLERS = {
    "Passive: random actions": lambda n, seed: estimate_model(wander(192 * n, False, seed), 48, 4),
    "Active: the least-tried action": lambda n, seed: estimate_model(wander(192 * n, True, seed), 48, 4),
    "Active: a simulator": lambda n, seed: sample_model(simulator, 48, 4, n),
}
misplaced = {}
plt.figure(figsize=(7, 4))
for name, sampler in SAMPLERS.items():
    models = np.array([[sampler(int(n), seed)[0] for n in EACH] for seed in range(5)])
    misplaced[name] = np.abs(models - truth.P).sum(axis=-1).mean(axis=(0, 2, 3)) / 2
    plt.semilogx(192 * EACH, misplaced[name], "o-", label=name)
plt.xticks(192 * EACH, 192 * EACH)
plt.minorticks_off()
plt.ylim(0)
plt.xlabel("Samples")
plt.ylabel("Probability misplaced")
plt.title("Error of the estimated transitions, mean of 5 runs")
plt.legend()
plt.show()

# %% tags=["staff"]
passive, active, simulated = misplaced.values()
assert (simulated < active).all() and (active[2:] < passive[2:]).all(), misplaced

# %% [markdown]
# ## 2. Planning in a model
#
# The optimal action values satisfy the Bellman equation. Turn it into an assignment, and you have a **backup**:
#
# $$Q(s, a) \leftarrow R(s, a) + \gamma \sum_{s'} P(s' \mid s, a)\, \max_{a'} Q(s', a').$$
#
# **Value iteration** backs up every pair, over and over. Each sweep shrinks the distance to $Q^*$ by a factor of $\gamma$,
# wherever it starts. In a model, a terminal state simply leads to itself and pays 0.
#
# **Task.** Sweep until no value changes by more than `tol`, up or down, and return $Q$. You may keep $V$ or $Q$
# as you go, and update it in place or not. Do not cap the number of sweeps. With $\gamma$ near 1 that can take
# thousands of sweeps, so use NumPy for each.


# %% points=16
def value_iteration(P: np.ndarray, R: np.ndarray, gamma: float, tol: float = 1e-8) -> np.ndarray:
    """P[S, A, S], R[S, A] -> Q[S, A], for 0 <= gamma < 1."""
    # BEGIN SOLUTION
    Q = np.zeros(R.shape)
    while True:
        new = R + gamma * P @ Q.max(axis=1)
        if np.abs(new - Q).max() <= tol:
            return new
        Q = new
    # END SOLUTION


# %% [markdown]
# Sweeps are not needed. **Asynchronous** value iteration backs up one pair at a time, in any order, and converges so long
# as no pair is neglected for ever. Each backup uses the newest values, so a good order carries news a long way at once.
#
# **Task.** Back up each of `pairs` in turn, and return the table. Each backup must see the results of the earlier ones.
# You may change `Q` in place.


# %% points=10
def back_up(Q: np.ndarray, P: np.ndarray, R: np.ndarray, gamma: float, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
    """Returns Q[S, A]. A pair may come up more than once."""
    # BEGIN SOLUTION
    for s, a in pairs:
        Q[s, a] = R[s, a] + gamma * P[s, a] @ Q.max(axis=1)
    return Q
    # END SOLUTION


# %% [markdown]
# The self-check uses two small models. `Party` is Poole and Mackworth's: each weekend you are healthy or sick, and relax or
# party. In `Corridor`, states 0, 1 and 2 lie in a row. Action 0 stays and pays −1. Action 1 moves right, and pays −1 into
# state 1 and +10 into state 2, which is terminal.

# %% tags=["self-check"]
party, corridor = Party(), Corridor()
np.testing.assert_allclose(value_iteration(party.P, party.R, 0.8), [[35.0952, 35.7143], [23.8095, 22.0]], atol=1e-3)
np.testing.assert_allclose(value_iteration(party.P, party.R - 20, 0.8)[1], [-76.1905, -78.0], atol=1e-3)
np.testing.assert_allclose(back_up(np.zeros((3, 2)), corridor.P, corridor.R, 0.5, [(1, 1), (0, 1)])[:2, 1], [4, 10])
np.testing.assert_allclose(back_up(np.zeros((3, 2)), corridor.P, corridor.R, 0.5, [(0, 1), (1, 1)])[:2, 1], [-1, 10])
print("value_iteration and back_up pass their self-check.")

# %% [markdown]
# ## 3. Planning between steps
#
# Now put the two together: after each real step, update the model and then do a few backups. An environment follows the
# Gymnasium API:
#
# ```python
# state, info = env.reset()
# next_state, reward, terminated, truncated, info = env.step(action)
# n_states, n_actions = env.observation_space.n, env.action_space.n
# ```
#
# Nothing follows a `terminated` step, so it counts in $N(s, a)$ and in the mean reward, but adds to no $T(s, a, s')$. The
# estimated chances then sum to less than 1, and what is missing is the chance of ending. A step that is only `truncated`
# was cut off by a time limit: the episode is over, but for the model it is an ordinary step.
#
# > **Where the lectures differ.** Hoey's listing runs for ever, with no terminal case, and tracks the reward with a fixed
# > step. We use the plain mean.
#
# **Task.** Start every entry of `Q` at `q0`. Run exactly `episodes` episodes, each from `env.reset()` to its end. At each
# step, in this order:
#
# 1. Get the action from `policy(state, Q[state])`, with that state's current values, and carry it out.
# 2. Update $N$, $T$ and the mean reward.
# 3. Back up, in turn, each pair in the list that `plan(s, a)` returns for the state and action just taken. Use the
#    estimated model, and *skip untried pairs*, which keep their values.
#
# Return `Q`. What the rows of terminal states hold does not matter. You need not seed `env`, and grading ignores any seed.


# %% points=20
def planning_learner(
    env: gym.Env,
    policy: Callable[[int, np.ndarray], int],
    episodes: int,
    gamma: float,
    plan: Callable[[int, int], Sequence[tuple[int, int]]],
    q0: float = 0.0,
) -> np.ndarray:
    """Returns Q[S, A]."""
    # BEGIN SOLUTION
    S, A = env.observation_space.n, env.action_space.n
    Q, N, T, R = np.full((S, A), q0, dtype=float), np.zeros((S, A)), np.zeros((S, A, S)), np.zeros((S, A))
    for _ in range(episodes):
        s, _ = env.reset()
        done = False
        while not done:
            a = policy(s, Q[s])
            s2, r, terminated, truncated, _ = env.step(a)
            N[s, a] += 1
            T[s, a, s2] += not terminated
            R[s, a] += (r - R[s, a]) / N[s, a]
            for pair in plan(s, a):
                if N[pair] > 0:
                    Q[pair] = R[pair] + gamma * T[pair] @ Q.max(axis=1) / N[pair]
            s = s2
            done = terminated or truncated
    return Q
    # END SOLUTION


# %% [markdown]
# Its rival keeps no model, and moves one entry a little at each step:
#
# $$Q(s, a) \leftarrow Q(s, a) + \alpha\,\big(r + \gamma \max_{a'} Q(s', a') - Q(s, a)\big).$$
#
# **Task.** Write Q-learning, or bring yours from the control assignment. The rules for the table, the episodes and the
# policy are the same. After a terminated step the target is $r$ alone; after a truncated one it is as usual.


# %% points=5
def q_learning(
    env: gym.Env, policy: Callable[[int, np.ndarray], int], episodes: int, gamma: float, alpha: float, q0: float = 0.0
) -> np.ndarray:
    """Returns Q[S, A]."""
    # BEGIN SOLUTION
    Q = np.full((env.observation_space.n, env.action_space.n), q0, dtype=float)
    for _ in range(episodes):
        s, _ = env.reset()
        done = False
        while not done:
            a = policy(s, Q[s])
            s2, r, terminated, truncated, _ = env.step(a)
            future = 0.0 if terminated else Q[s2].max()
            Q[s, a] += alpha * (r + gamma * future - Q[s, a])
            s = s2
            done = terminated or truncated
    return Q
    # END SOLUTION


# %% tags=["self-check"]
Q = np.asarray(planning_learner(Corridor(), lambda s, q: 1, 1, 0.5, lambda s, a: [(s, a), (0, 1), (0, 0)], q0=4.0))
np.testing.assert_allclose(Q[:2], [[4, 4], [4, 10]], err_msg="one whole episode")
Q = np.asarray(planning_learner(Corridor(limit=1), lambda s, q: 1, 1, 0.5, lambda s, a: [(s, a)], q0=4.0))
np.testing.assert_allclose(Q[:2], [[4, 1], [4, 4]], err_msg="one episode, truncated after a step")
Q = np.asarray(q_learning(Corridor(), lambda s, q: 1, 2, 0.5, 0.5, q0=20.0))
np.testing.assert_allclose(Q[:2], [[20, 11.75], [20, 12.5]])
print("planning_learner and q_learning pass their self-check.")

# %% [markdown]
# ### Experiment: how many steps does planning save?
#
# Every learner sees the same random life of studentbot, with $\gamma = 0.8$. The planners back up the pair just taken, and
# then 0 or 10 others at random. The error is the mean distance from $Q^*$, over the 12 states that follow neither a pass
# nor a party. This takes about half a minute.


# %% tags=["experiment"]
def error_after(learn: Callable, steps: int, seed: int) -> float:
    world = Studentbot(limit=10)
    world.reset(seed=seed)
    moves = iter(np.random.default_rng(seed).choice(4, 2 * steps).tolist())
    learned = np.asarray(learn(world, lambda state, q: next(moves), steps // 10))
    return float(np.abs(learned - Q_star)[PLAIN].mean())


def planner(extra: int) -> Callable:
    def plan(state: int, action: int) -> list[tuple[int, int]]:
        return [(state, action), *(divmod(pair, 4) for pair in dice.choice(192, extra).tolist())]

    return lambda world, policy, episodes: planning_learner(world, policy, episodes, 0.8, plan)


Q_star = np.asarray(value_iteration(truth.P, truth.R, 0.8))
PLAIN = [number for number, state in enumerate(Studentbot.STATES) if not (state.passtest or state.goodtime)]
STEPS = [250 * 2**k for k in range(8)]
RIVALS = {
    "Planning, 10 more backups": (planner(10), STEPS[:6]),
    "Planning, no more backups": (planner(0), STEPS[:6]),
    "Q-learning, step 0.5": (lambda world, policy, episodes: q_learning(world, policy, episodes, 0.8, 0.5), STEPS),
    "Q-learning, step 0.1": (lambda world, policy, episodes: q_learning(world, policy, episodes, 0.8, 0.1), STEPS),
}
needed = {}
plt.figure(figsize=(8, 4.4))
for name, (learn, budgets) in RIVALS.items():
    errors = [np.mean([error_after(learn, steps, seed) for seed in range(8)]) for steps in budgets]
    needed[name] = next((steps for steps, error in zip(budgets, errors) if error < 1), None)
    plt.semilogx(
        budgets, errors, "o-", label=f"{name}: " + (f"under 1 by {needed[name]:,}" if needed[name] else "never under 1")
    )
plt.axhline(1, color="grey", linestyle=":")
plt.ylim(0)
plt.xlabel("Steps in the real world")
plt.ylabel("Mean error in Q")
plt.title("Steps needed on studentbot, mean of 8 runs")
plt.legend()
plt.show()

# %% tags=["staff"]
assert 4 * needed["Planning, 10 more backups"] <= min(
    needed["Q-learning, step 0.5"] or 1e9, needed["Q-learning, step 0.1"]
)

# %% [markdown] question="planning_question" points=6
# Even with no extra backups, the planner beats Q-learning. Why? What do the extra backups add? Name a setting in which you
# would still choose Q-learning.
#
# BEGIN SOLUTION
# Its one backup uses all that the pair has ever shown, with the newest values of the successors, so it needs no step size;
# Q-learning uses one sample, and must trade speed against noise (2 points). Extra backups carry a change in one state's
# value to its predecessors without waiting to visit them again (2 points). Q-learning suits cheap steps or many states,
# where the S × A × S table and the backups cost more than they save (2 points).
# END SOLUTION

# %% [markdown]
# ## 4. Bayesian reinforcement learning
#
# One success in one try, and a thousand in a thousand, both give $\hat P = 1$. A **belief** keeps the difference. For each
# pair, start from a Dirichlet distribution with the same pseudo-count $c > 0$ for every next state. After counts $T$ the
# belief is again a Dirichlet, independently for each pair:
#
# $$P(\cdot \mid s, a) \sim \text{Dirichlet}\big(c + T(s, a, \cdot)\big), \qquad
# \mathbb{E}\,[P(s' \mid s, a)] = \frac{c + T(s, a, s')}{\sum_{s''} \big(c + T(s, a, s'')\big)}.$$
#
# There is no $0 / 0$ any more.
#
# **Task.** `posterior_mean` returns the expected `P`. `sample_transitions` returns one `P` drawn from the belief, with a
# draw of its own for each pair. `prior` is $c$. `rng.dirichlet(v)` draws one distribution from a 1-D array `v`.


# %% points=4
def posterior_mean(counts: np.ndarray, prior: float) -> np.ndarray:
    """counts[S, A, S] -> P[S, A, S]."""
    # BEGIN SOLUTION
    belief = counts + prior
    return belief / belief.sum(axis=2, keepdims=True)
    # END SOLUTION


# %% points=6
def sample_transitions(counts: np.ndarray, prior: float, rng: np.random.Generator) -> np.ndarray:
    """counts[S, A, S] -> P[S, A, S]."""
    # BEGIN SOLUTION
    return np.array([[rng.dirichlet(row + prior) for row in rows] for rows in counts])
    # END SOLUTION


# %% [markdown]
# Planning over beliefs themselves would explore optimally, but it is hopelessly expensive. **Posterior sampling** is a cheap
# stand-in: draw one world from the belief, act as if it were true for an episode, and draw again.
# To keep things short, the rewards are known.
#
# **Task.** Draw one `P` from the belief, solve that model, and return its greedy policy as an array of `S` ints. Where
# actions tie, any of them will do.


# %% points=7
def posterior_policy(
    counts: np.ndarray, R: np.ndarray, gamma: float, prior: float, rng: np.random.Generator
) -> np.ndarray:
    """counts[S, A, S], R[S, A] -> actions[S]."""
    # BEGIN SOLUTION
    P = sample_transitions(counts, prior, rng)
    return value_iteration(P, R, gamma).argmax(axis=1)
    # END SOLUTION


# %% tags=["self-check"]
rng, tally = np.random.default_rng(0), np.array([[[3, 1]], [[0, 0]]])
np.testing.assert_allclose(posterior_mean(tally, 0.5), [[[0.7, 0.3]], [[0.5, 0.5]]], atol=1e-6)
worlds = np.array([sample_transitions(tally, 0.5, rng) for _ in range(4000)])
np.testing.assert_allclose(worlds.mean(axis=0), [[[0.7, 0.3]], [[0.5, 0.5]]], atol=0.03)
np.testing.assert_allclose(worlds.std(axis=0)[:, 0, 0], [0.187, 0.354], atol=0.03)
np.testing.assert_array_equal(posterior_policy(np.rint(party.P * 1e7).astype(int), party.R, 0.8, 1.0, rng), [1, 0])
print("The three functions pass their self-check.")

# %% [markdown]
# ### Experiment: studentbot samples its way through life
#
# Each episode has 20 steps, and a freshly drawn policy. There is no ε anywhere. We try a light prior and a heavy one.


# %% tags=["experiment"]
def life(prior: float, seed: int, start: np.ndarray) -> list[float]:
    """The mean reward of each episode."""
    world, tally, dice, earned = Studentbot(limit=20), start.copy(), np.random.default_rng(seed), []
    world.reset(seed=seed)
    for _ in range(150):
        habit, here, income = posterior_policy(tally, truth.R, 0.8, prior, dice), world.reset()[0], 0.0
        for _ in range(20):
            there, pay, *_ = world.step(int(habit[here]))
            tally[here, int(habit[here]), there] += 1
            here, income = there, income + pay
        earned.append(income / 20)
    return earned


NOTHING = np.zeros((48, 4, 48), dtype=int)
BELIEFS = {
    "Knows the model": (0.05, np.rint(truth.P * 1e6).astype(int)),
    "Light prior, c = 0.05": (0.05, NOTHING),
    "Heavy prior, c = 5": (5.0, NOTHING),
}
income = {}
plt.figure(figsize=(8, 4))
for name, (prior, start) in BELIEFS.items():
    income[name] = np.mean([life(prior, seed, start) for seed in range(10)], axis=0)
    plt.plot(np.arange(10, 151), np.convolve(income[name], np.ones(10) / 10, mode="valid"), label=name)
plt.xlabel("Episode")
plt.ylabel("Reward per step (mean of 10 episodes)")
plt.title("Posterior sampling on studentbot, mean of 10 runs")
plt.legend()
plt.show()

# %% tags=["staff"]
known, light, heavy = (curve[100:].mean() for curve in income.values())
assert light > 0.9 * known and heavy < 0.9 * light, (known, light, heavy)

# %% [markdown] question="belief_question" points=4
# Nothing here takes a random action on purpose. Where does the exploration come from, and why does it fade? Why does the
# heavy prior do worse?
#
# BEGIN SOLUTION
# A pair with few counts has a wide belief, so some drawn worlds make it look good and it gets tried. As its counts grow the
# draws agree, and the policy settles (2 points). c = 5 is worth 240 imaginary steps for each pair, all saying that actions
# lead anywhere. Real counts take long to outweigh them, so the agent never learns that studying leads to
# passing, and rarely tried actions go on looking better than they are (2 points).
# END SOLUTION

# %% [markdown]
# ## Handing in
#
# Restart the kernel, run all cells, save, and hand in this `.ipynb` file. Answers are found by their function's name,
# and if you define one twice the last definition counts. The experiments are not run again for grading.
#
# Before you do, run `rlgrade check` in a terminal. It reads the saved file as real grading will, and tells you of any
# answer that is not there. In Colab, run all cells and look at each check, then use File > Download > Download .ipynb.
