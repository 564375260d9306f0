# %% [markdown]
# # Control: SARSA and Q-learning
#
# An agent is dropped into a world whose rules it does not know, and has to find a good way to act from rewards
# alone. In this assignment you build four such agents. Their updates differ by one term, and on the edge of a
# cliff that term decides who falls.
#
# By the end you will be able to
#
# - trade exploration against exploitation, and shift the balance as learning goes on;
# - write SARSA, Q-learning and two of their relatives, and say what each one learns;
# - tell an episode that *ended* from one that was *cut off*, and treat each correctly.
#
# **How to work.** Replace each `raise NotImplementedError` with your code, and keep the functions' names and
# parameters. Any style is fine: helpers in cells of your own, any source of random numbers, NumPy ints for ints. You
# may use the standard library, NumPy, SciPy, pandas, Matplotlib, tqdm and Gymnasium. **Leave the arrays that you are
# given unchanged.** A parameter that is typed `float` always gets a float, and numbers are compared to about four digits.
# The self-checks try a small case or two; grading tries many more. Allow about three hours. There are 100 points.
#
# **Checking.** The `grader.kit.check` cell after each exercise tries the code that you last ran on public cases, and
# names your mistake if it is a common one. It is not your grade: real grading uses other cases.

# %%
from collections.abc import Callable

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

from grader.envs import Cliff, Corridor, Studentbot

# policy(state, q) returns an action. q holds that one state's current action values.
Policy = Callable[[int, np.ndarray], int]

# %% [markdown]
# ## 1. Acting on action values
#
# The action value $Q(s, a)$ estimates the discounted return from taking action $a$ in state $s$ and carrying on from
# there. We keep the estimates in a table `Q[S, A]`, with a row for each state and a column for each action. Such a
# table is all that an agent needs in order to act. The **greedy policy** takes the action that looks best,
#
# $$\pi(s) = \arg\max_a Q(s, a),$$
#
# and, unlike a policy made from state values $V(s)$, it needs no model of where actions lead.
#
# **Task.** Return the greedy action of every state, as an array of `S` ints. Where several actions tie for best,
# any of them will do. Leave `Q` unchanged.


# %% points=5
def greedy_policy(Q: np.ndarray) -> np.ndarray:
    """Q[S, A] -> the greedy action of each state, [S]."""
    # BEGIN SOLUTION
    return np.argmax(Q, axis=1)
    # END SOLUTION


# %% tags=["self-check"]
np.testing.assert_array_equal(greedy_policy(np.array([[0.0, 2.0, 1.0], [-1.0, -3.0, -2.0]])), [1, 0])
print("greedy_policy passes its self-check.")

# %% [markdown]
# An agent that is always greedy never finds out that it was wrong about the actions that it avoids. The
# **ε-greedy** policy explores: with probability $\varepsilon$ it picks uniformly among *all* $|A|$ actions, the greedy
# one included, and otherwise it is greedy. With a single best action $a^*$,
#
# $$\pi(a \mid s) = \frac{\varepsilon}{|A|} + (1 - \varepsilon)\,[a = a^*].$$
#
# > **Where the lectures differ.** Schmidt-Thieme writes the greedy policy as an indicator that is 1 for every best
# > action. Under ties that sums to more than 1. The greedy share $1 - \varepsilon$ must go to one of the tied
# > actions, or be split among them.
#
# **Task.** Return one action, as an int, drawn from the ε-greedy policy for the values `q`. Break ties as you like,
# and leave `q` unchanged. `rng.random()` is uniform on $[0, 1)$, and `rng.integers(n)` is uniform on
# $0, \dots, n - 1$.


# %% points=10
def epsilon_greedy(q: np.ndarray, epsilon: float, rng: np.random.Generator) -> int:
    """q[A] holds one state's action values, and 0 <= epsilon <= 1."""
    # BEGIN SOLUTION
    if rng.random() < epsilon:
        return int(rng.integers(len(q)))
    return int(np.argmax(q))
    # END SOLUTION


# %% tags=["self-check"]
rng = np.random.default_rng(0)
picks = [epsilon_greedy(np.array([1.0, 5.0, 2.0, 0.0]), 0.4, rng) for _ in range(10_000)]
np.testing.assert_allclose(np.bincount(picks, minlength=4) / 10_000, [0.1, 0.7, 0.1, 0.1], atol=0.03)
print("epsilon_greedy passes its self-check.")

# %% [markdown]
# ## 2. Exploring less as you learn more
#
# At first the values mean nothing, so exploring costs little. Later, each random action throws reward away. A
# **schedule** gives the $\varepsilon$ for step $k = 0, 1, 2, \dots$ A common one falls in a straight line for $D$ steps
# and then stays level:
#
# $$\varepsilon_k = \varepsilon_\text{start} + \min\left(\frac{k}{D},\, 1\right)
# (\varepsilon_\text{end} - \varepsilon_\text{start}).$$
#
# **Task.** Return $\varepsilon_k$ for $k$ = `step` and $D$ = `duration`.


# %% points=5
def linear_schedule(step: int, start: float, end: float, duration: int) -> float:
    """step >= 0, duration >= 1 and start >= end."""
    # BEGIN SOLUTION
    progress = min(step / duration, 1.0)
    return start + progress * (end - start)
    # END SOLUTION


# %% tags=["self-check"]
np.testing.assert_allclose([linear_schedule(k, 1.0, 0.2, 4) for k in (0, 1, 4, 9)], [1.0, 0.8, 0.2, 0.2], atol=1e-6)
print("linear_schedule passes its self-check.")

# %% [markdown]
# The learners below know nothing about exploration. They call `policy(state, q)` and do as it says. A policy that
# follows a schedule therefore has to count its own calls.
#
# **Task.** Return a function `policy(state, q)`. Its first call is ε-greedy on `q` with $\varepsilon$ = `schedule(0)`,
# its second with `schedule(1)`, and so on, whatever the state. Each policy that you return keeps a count of its own:
# a `nonlocal` variable or a small class will do.


# %% points=7
def decaying_policy(schedule: Callable[[int], float], rng: np.random.Generator) -> Policy:
    """schedule(k) is the epsilon for call number k, counting from 0."""
    # BEGIN SOLUTION
    calls = 0

    def policy(state: int, q: np.ndarray) -> int:
        nonlocal calls
        epsilon = schedule(calls)
        calls += 1
        return epsilon_greedy(q, epsilon, rng)

    return policy
    # END SOLUTION


# %% tags=["self-check"]
policy = decaying_policy(lambda k: 1.0 if k < 100 else 0.0, np.random.default_rng(0))
picks = [int(policy(0, np.array([0.0, 1.0, 0.0]))) for _ in range(200)]
assert set(picks[:100]) == {0, 1, 2}, "the first 100 calls should explore"
assert set(picks[100:]) == {1}, "the later calls should be greedy"
asked = []
decaying_policy(lambda k: asked.append(k) or 0.5, np.random.default_rng(0))(0, np.zeros(3))
assert 0 in asked, "a new policy's first call should use schedule(0)"
print("decaying_policy passes its self-check.")

# %% [markdown]
# ## 3. SARSA
#
# After one step the agent has seen $(s, a, r, s')$, and picks its next action $a'$. Those five letters name the
# algorithm. The reward, plus the discounted value of what comes next, is a fresh estimate of $Q(s, a)$. We call it the
# **target**, and move the old estimate a fraction $\alpha$ of the way there:
#
# $$Q(s, a) \leftarrow Q(s, a) + \alpha\,\big(\underbrace{r + \gamma\, Q(s', a')}_\text{target} - Q(s, a)\big).$$
#
# Using one estimate to improve another is called **bootstrapping**. Because $a'$ is the action that the agent really
# takes next, SARSA learns the values of the policy that it follows, random slips and all: it is **on-policy**.
#
# ### Two ways for an episode to stop
#
# ```python
# state, info = env.reset()
# next_state, reward, terminated, truncated, info = env.step(action)
# n_states, n_actions = env.observation_space.n, env.action_space.n
# ```
#
# | The step is | What happened | Its target |
# |---|---|---|
# | `terminated` (whether or not it is also `truncated`) | The task is over, and nothing follows. | $r$ |
# | only `truncated` | A time limit cut the episode off. The world would have gone on. | bootstraps as usual |
#
# Either way, the update is made and the episode is over.
#
# > **Where the lectures differ.** Hoey's listings run for ever, and have no terminal case. Schmidt-Thieme's starts
# > the terminal state at $q_0$ like any other and bootstraps from it, which biases the values unless $q_0 = 0$.
#
# **Task.** Write SARSA. These rules hold for all the learners:
#
# - Start every entry of the table at `q0`. Run exactly `episodes` episodes, each from `env.reset()` to its end.
# - Get every action from `policy(state, Q[state])`, with that state's values as they are at that moment.
# - Update after every step, and return the table. What the rows of terminal states hold does not matter.
#
# Asking the policy at a terminal state does no harm. You need not seed the environment, and grading ignores any seed.
#
# For SARSA, ask the policy for $a'$ *before* the update, and carry out that same $a'$ at the next step. After a
# truncated step, ask for $a'$ all the same: the target needs it, though it is never carried out.


# %% points=25
def sarsa(env: gym.Env, policy: Policy, episodes: int, gamma: float, alpha: float, q0: float = 0.0) -> np.ndarray:
    """Returns Q[S, A]."""
    # BEGIN SOLUTION
    Q = np.full((env.observation_space.n, env.action_space.n), q0, dtype=float)
    for _ in range(episodes):
        s, _ = env.reset()
        a = policy(s, Q[s])
        done = False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            a2 = None if terminated else policy(s2, Q[s2])
            future = 0.0 if terminated else Q[s2, a2]
            Q[s, a] += alpha * (r + gamma * future - Q[s, a])
            s, a = s2, a2
            done = terminated or truncated
    return Q
    # END SOLUTION


# %% [markdown]
# The self-checks use `Corridor`: states 0, 1 and 2 in a row. Action 1 moves right, and pays −1 into state 1 and +10
# into state 2, which is terminal. Take $q_0 = 4$, $\gamma = 0.5$ and $\alpha = 0.5$, and always go right. In the first
# episode, $Q(0, 1)$ moves halfway from 4 to $-1 + 0.5 \times 4$, to 2.5, and $Q(1, 1)$ halfway from 4 to 10, to 7.
# Work out the next two episodes by hand before you run the cell.


# %%
def always_right(state: int, q: np.ndarray) -> int:
    return 1


# %% tags=["self-check"]
Q = np.asarray(sarsa(Corridor(), always_right, episodes=3, gamma=0.5, alpha=0.5, q0=4.0))
np.testing.assert_allclose(Q[:2], [[4, 2.875], [4, 9.25]], err_msg="three whole episodes")
Q = np.asarray(sarsa(Corridor(limit=1), always_right, episodes=1, gamma=0.5, alpha=0.5, q0=4.0))
np.testing.assert_allclose(Q[:2], [[4, 2.5], [4, 4]], err_msg="one episode, truncated after a step")
choices = iter([0, 1, 1])  # stay once, then go right; a loop that asks twice for one step runs out
Q = np.asarray(sarsa(Corridor(limit=3), lambda s, q: next(choices, 0), episodes=1, gamma=0.5, alpha=0.5, q0=4.0))
np.testing.assert_allclose(Q[:2], [[2.5, 2.5], [4, 7]], err_msg="the last step is terminated and truncated")
print("sarsa passes its self-check.")

# %% [markdown]
# ## 4. Q-learning
#
# Q-learning bootstraps from the *best* action in $s'$, whatever the agent goes on to do:
#
# $$Q(s, a) \leftarrow Q(s, a) + \alpha\,\big(r + \gamma \max_{a'} Q(s', a') - Q(s, a)\big).$$
#
# It follows one policy and learns the values of another, the greedy one, so it is **off-policy**. Its table converges
# to the optimal values $Q^*$ under any policy that keeps trying every action in every state, provided that each
# entry's step sizes satisfy $\sum_k \alpha_k = \infty$ and $\sum_k \alpha_k^2 < \infty$. We keep $\alpha$ constant, so in
# a random world the values hover around $Q^*$ and never quite settle.
#
# > **Where the lectures differ.** Hoey states convergence without the condition on step sizes. Schmidt-Thieme
# > suggests $\alpha_k = 1/k$, which meets it so long as $k$ counts from 1.
#
# **Task.** Write Q-learning, under the same three rules and with the same two ways to stop. You may ask for the next
# action before the update or after it, and need not ask once the episode is over.


# %% points=20
def q_learning(env: gym.Env, policy: Policy, episodes: int, gamma: float, alpha: float, q0: float = 0.0) -> np.ndarray:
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
# With q0 = 20, the action that is never tried stays the best, and Q-learning bootstraps from it.
Q = np.asarray(q_learning(Corridor(), always_right, episodes=2, gamma=0.5, alpha=0.5, q0=20.0))
np.testing.assert_allclose(Q[:2], [[20, 11.75], [20, 12.5]], err_msg="two whole episodes")
Q = np.asarray(q_learning(Corridor(limit=1), always_right, episodes=1, gamma=0.5, alpha=0.5, q0=20.0))
np.testing.assert_allclose(Q[0], [20, 14.5], err_msg="one episode, truncated after a step")
print("q_learning passes its self-check.")

# %% [markdown]
# ## 5. Expected SARSA
#
# SARSA's target is noisy because $a'$ is a random draw. If we know the probabilities behind that draw, we can average
# over it:
#
# $$Q(s, a) \leftarrow Q(s, a) + \alpha\,\Big(r + \gamma \sum_{a'} \pi(a' \mid s')\, Q(s', a') - Q(s, a)\Big).$$
#
# Here $\pi$ is ε-greedy on the current `Q[s']`, as in section 1. When the agent follows $\pi$, this learns the same
# values as SARSA with less noise: those of the best ε-greedy policy. With $\varepsilon = 0$ it is Q-learning.
#
# **Task.** Write Expected SARSA, under the same rules as Q-learning. `epsilon` sets $\pi$ in the target, and nothing
# else: the actions still come from `policy`.


# %% points=10
def expected_sarsa(
    env: gym.Env, policy: Policy, episodes: int, gamma: float, alpha: float, epsilon: float, q0: float = 0.0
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
            expected = (1 - epsilon) * Q[s2].max() + epsilon * Q[s2].mean()
            future = 0.0 if terminated else expected
            Q[s, a] += alpha * (r + gamma * future - Q[s, a])
            s = s2
            done = terminated or truncated
    return Q
    # END SOLUTION


# %% tags=["self-check"]
Q = np.asarray(expected_sarsa(Corridor(), always_right, episodes=2, gamma=0.5, alpha=0.5, epsilon=0.4, q0=20.0))
np.testing.assert_allclose(Q[:2], [[20, 11.5], [20, 12.5]], atol=1e-5)
print("expected_sarsa passes its self-check.")

# %% [markdown]
# ## 6. Double Q-learning
#
# The max of several noisy estimates is too high on average, and Q-learning bootstraps from that max. Double Q-learning
# keeps two tables. The one being updated, $Q_i$, picks the best action, and the other, $Q_j$, says what it is worth:
#
# $$Q_i(s, a) \leftarrow Q_i(s, a) + \alpha\,\big(r + \gamma\, Q_j(s', \arg\max_{a'} Q_i(s', a')) - Q_i(s, a)\big).$$
#
# A fair coin decides, at each step, which table is updated. Taking turns looks the same but is not: if every episode has
# an even length, each state can end up training only one of the tables.
#
# **Task.** Write it under the rules of Q-learning, starting from a copy of the two `tables`, which hold no ties. They
# are picked by a fair coin, from any source of random numbers: `env.np_random.integers(2)` is one. Ask for each
# action *after* the update before it, and show the policy the mean of the two tables. Return that mean too.


# %% points=8
def double_q_learning(
    env: gym.Env, policy: Policy, episodes: int, gamma: float, alpha: float, tables: np.ndarray
) -> np.ndarray:
    """tables[2, S, A] -> Q[S, A]."""
    # BEGIN SOLUTION
    Q = tables.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        done = False
        while not done:
            a = policy(s, Q[:, s].mean(axis=0))
            s2, r, terminated, truncated, _ = env.step(a)
            i = env.np_random.integers(2)
            future = 0.0 if terminated else Q[1 - i, s2, Q[i, s2].argmax()]
            Q[i, s, a] += alpha * (r + gamma * future - Q[i, s, a])
            s, done = s2, terminated or truncated
    return Q.mean(axis=0)
    # END SOLUTION


# %% tags=["self-check"]
start = np.array([[[0.0, 2], [8, 0], [5, 6]], [[0, 4], [2, 6], [5, 6]]])
Q = np.asarray(double_q_learning(Corridor(), always_right, episodes=400, gamma=0.5, alpha=0.5, tables=start))
# Going right is worth 10 in state 1, and -1 + 0.5 * 10 in state 0. The other action is never tried.
np.testing.assert_allclose(Q[:2], [[0, 4], [5, 10]], atol=1e-3, err_msg="both tables should learn in both states")
print("double_q_learning passes its self-check.")

# %% [markdown]
# ## 7. Experiment: the cliff
#
# The agent walks from S to G on a 4 × 12 grid. Every step costs 1, and a step off the cliff between them costs 100
# and sends it back to S. The shortest path runs along the very edge, and returns −13. The first three learners explore with
# $\varepsilon = 0.1$ throughout. The first plot shows what they earn *while learning*, over 20 runs. The maps show where
# each one's greedy policy leads afterwards. This takes about half a minute.

# %% tags=["experiment"]
LEARNERS = {
    "SARSA": lambda env, policy: sarsa(env, policy, 500, 1.0, 0.5),
    "Q-learning": lambda env, policy: q_learning(env, policy, 500, 1.0, 0.5),
    "Expected SARSA": lambda env, policy: expected_sarsa(env, policy, 500, 1.0, 0.5, 0.1),
}
returns, tables = {}, {}
for name, learn in LEARNERS.items():
    returns[name], tables[name] = [], []
    for seed in range(20):
        env = gym.wrappers.RecordEpisodeStatistics(Cliff(), buffer_length=500)
        tables[name].append(learn(env, decaying_policy(lambda k: 0.1, np.random.default_rng(seed))))
        returns[name].append(list(env.return_queue))

plt.figure(figsize=(8, 4))
for name, runs in returns.items():
    smooth = np.convolve(np.mean(runs, axis=0), np.ones(10) / 10, mode="valid")
    plt.plot(np.arange(10, 501), smooth, label=f"{name}: {np.mean(np.array(runs)[:, 300:]):.0f} after episode 300")
plt.axhline(-13, color="grey", linestyle=":", label="Shortest path: -13")
plt.ylim(-110, 0)
plt.xlabel("Episode")
plt.ylabel("Return (mean of 10 episodes)")
plt.title("Return while learning, with ε = 0.1")
plt.legend(loc="lower right")
plt.show()


# %% tags=["experiment"]
def greedy_walk(Q: np.ndarray) -> list[int]:
    """The states that the greedy policy visits, for at most 40 steps."""
    env, actions = Cliff(), greedy_policy(np.asarray(Q))
    path = [env.reset()[0]]
    while path[-1] != Cliff.GOAL and len(path) <= 40:
        path.append(env.step(int(actions[path[-1]]))[0])
    return path


walks = {name: [greedy_walk(Q) for Q in runs] for name, runs in tables.items()}
figure, axes = plt.subplots(3, 1, figsize=(7, 7.5), layout="constrained")
for number, (ax, (name, paths)) in enumerate(zip(axes, walks.items())):
    arrived = [path for path in paths if path[-1] == Cliff.GOAL]
    for path in arrived:
        ax.plot(np.array(path) % 12, np.array(path) // 12, color=f"C{number}", linewidth=4, alpha=0.25)
    ax.fill_between([0.5, 10.5], 2.5, 3.5, color="0.8")
    for column, label in ((0, "S"), (5.5, "the cliff"), (11, "G")):
        ax.text(column, 3.2, label, ha="center", va="center", weight="bold")
    steps = np.median([len(path) - 1 for path in arrived])
    ax.set(xlim=(-0.5, 11.5), ylim=(3.5, -0.5), xticks=range(12), yticks=range(4), xlabel="Column", ylabel="Row")
    ax.set_title(f"{name}: {len(arrived)} of 20 greedy policies arrive, typically in {steps:.0f} steps")
plt.show()

# %% tags=["staff"]
online = {name: np.mean(np.array(runs)[:, 300:]) for name, runs in returns.items()}
assert -32 < online["SARSA"] < -20 and -56 < online["Q-learning"] < -44, online
assert online["Expected SARSA"] > online["SARSA"], online
assert all(len(path) - 1 == 13 for path in walks["Q-learning"])
assert np.median([len(path) - 1 for path in walks["SARSA"]]) >= 15

# %% [markdown] question="cliff_question" points=6
# Q-learning finds the shortest path, and yet it earns less than SARSA while it learns. Use the two targets to explain
# both facts. What would happen to the two paths, and to the two curves, if $\varepsilon$ fell slowly to 0? Three to six
# sentences are enough.
#
# BEGIN SOLUTION
# Q-learning's target takes the max, so it values the edge as if the agent never slipped, and its greedy path is the
# shortest (2 points). It still acts ε-greedily, so on the edge it often falls. SARSA's target uses the action really
# taken, so those falls lower the values near the edge, and it takes a longer and safer path (2 points). As ε falls
# slowly to 0, with suitably falling step sizes, the policy that SARSA evaluates becomes the greedy one: both reach the
# shortest path, and both curves approach −13 (2 points).
# END SOLUTION

# %% [markdown]
# ## 8. Experiment: studentbot
#
# Studentbot, from Hoey's lecture, can **study**, **sleep**, **party** or **take the test**. Its state says how tired
# it is (3 levels), how much it knows (4), whether it has just passed a test (2) and whether it has just had a good time
# (2), which makes 48 states. Passing pays +20. A good time pays +2, unless studentbot is very tired.
#
# The lecture gives no probabilities and no discount, so these are ours. Studying usually teaches something and is often
# tiring. A party usually wipes out some knowledge. Passing takes knowledge and a clear head, and afterwards the course
# moves on to a new topic. Life has no terminal state: episodes are truncated after 50 steps.
#
# Q-learning runs twice below, patient ($\gamma = 0.8$) and impatient ($\gamma = 0.3$), with $\varepsilon$ falling from 1 to
# 0.2. Each map shows the greedy action, and its value, in the states that follow neither a pass nor a party.

# %% tags=["experiment"]
shown = np.array([[Studentbot.STATES.index((tired, 0, knows, 0)) for knows in range(4)] for tired in range(3)])
habits = {}
figure, axes = plt.subplots(1, 2, figsize=(11, 3.6), layout="constrained")
for ax, gamma in zip(axes, (0.8, 0.3)):
    env = Studentbot()
    env.reset(seed=0)
    policy = decaying_policy(lambda k: linear_schedule(k, 1.0, 0.2, 400_000), np.random.default_rng(0))
    Q = np.asarray(q_learning(env, policy, 10_000, gamma, 0.02))
    habits[gamma] = np.asarray(greedy_policy(Q), dtype=int)[shown]
    ax.imshow(habits[gamma], cmap="Pastel1", vmin=0, vmax=9, aspect="auto")
    for (tired, knows), action in np.ndenumerate(habits[gamma]):
        value = Q[shown[tired, knows], action]
        ax.text(knows, tired, f"{Studentbot.ACTIONS[action]}\n{value:.1f}", ha="center", va="center")
    ax.set_xticks(range(4), ["nothing", "a bit", "a lot", "everything"])
    ax.set_yticks(range(3), ["no", "a bit", "very"])
    ax.set(xlabel="Knows", ylabel="Tired", title=f"Studentbot's greedy policy at discount {gamma}")
plt.show()

# %% tags=["staff"]
assert set(habits[0.8].flat) == {0, 1, 2, 3}, habits
assert (habits[0.3] == 2).sum() > (habits[0.8] == 2).sum(), habits

# %% [markdown] question="studentbot_question" points=4
# Pick a state in which the two studentbots act differently, and explain the difference in terms of $\gamma$. Then
# suppose that your code had treated the 50-step time limit as terminal. Would the values in the maps be too high or too
# low, and why?
#
# BEGIN SOLUTION
# A rested studentbot that knows a bit studies at γ = 0.8 and parties at γ = 0.3. The +20 is several steps away, so it
# is multiplied by a power of γ, while the party's +2 comes at once (2 points). Treating the limit as terminal drops
# γ max Q(s′) from one target in 50. No reward is negative, so that term is positive and the values would be too low.
# The state does not show the time, so the error spreads over all the states (2 points).
# END SOLUTION

# %% [markdown]
# ## Handing in
#
# Restart the kernel, run all cells, save, and hand in this `.ipynb` file. Answers are found by their function's name,
# and if you define one twice the last definition counts. The experiments are not run again for grading.
#
# Before you do, run `rlgrade check` in a terminal. It reads the saved file as real grading will, and tells you of any
# answer that is not there. In Colab, run all cells and look at each check, then use File > Download > Download .ipynb.

# %% [markdown] tags=["withdrawn"]
# take turns: table 0 is updated at the first step, table 1 at the second, and so on across episodes. Ask for each
