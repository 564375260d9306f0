# %% [markdown]
# # Temporal differences: learning a guess from a guess
#
# Monte Carlo waits for the end of an episode to learn what a state was worth. But halfway home in a traffic jam, you
# already know that you will be late. Temporal-difference (TD) learning acts on such news at once: it corrects each
# estimate from the very next one.
#
# By the end you will be able to
#
# - compute TD errors, and show that they add up to the Monte Carlo error;
# - write TD(0), and compare it with Monte Carlo on equal terms;
# - get a policy from state values, and say why that takes a model.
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
from itertools import pairwise

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

from grader.envs import Corridor, RandomWalk

# %% [markdown]
# ## 1. Two kinds of error
#
# An episode of $T$ steps has $T + 1$ states $s_0, \dots, s_T$, and $T$ rewards: $r_t$ is earned on the way from $s_t$ to
# $s_{t+1}$. The **Monte Carlo error** compares an estimate with the discounted rewards that really followed:
#
# $$e_t = G_t - V(s_t), \qquad G_t = r_t + \gamma\, r_{t+1} + \dots + \gamma^{T-1-t}\, r_{T-1}.$$
#
# **Task.** Return $e_0, \dots, e_{T-1}$. Monte Carlo uses only the rewards that it saw, so $V(s_T)$ plays no part.
# Here and below, rewards may be ints.


# %% points=12
def mc_errors(V: np.ndarray, states: Sequence[int], rewards: Sequence[float], gamma: float) -> np.ndarray:
    """len(states) == len(rewards) + 1 >= 2, and 0 < gamma <= 1."""
    # BEGIN SOLUTION
    errors, G = np.zeros(len(rewards)), 0.0
    for t in reversed(range(len(rewards))):
        G = rewards[t] + gamma * G
        errors[t] = G - V[states[t]]
    return errors
    # END SOLUTION


# %% [markdown]
# The **TD error** looks one step ahead, and lets the estimate of the next state stand for all the rest. That is called
# **bootstrapping**:
#
# $$\delta_t = r_t + \gamma\, V(s_{t+1}) - V(s_t).$$
#
# The last step needs care, because an episode can stop in two ways.
#
# | The last step is | What happened | $V(s_T)$ counts as |
# |---|---|---|
# | **terminated** (whether or not also truncated) | The task is over, and nothing follows. | 0, whatever the table holds |
# | only **truncated** | A time limit cut the episode off. The world would have gone on. | its entry in the table |
#
# **Task.** Return $\delta_0, \dots, \delta_{T-1}$. `terminated` describes the last step.


# %% points=16
def td_errors(
    V: np.ndarray, states: Sequence[int], rewards: Sequence[float], terminated: bool, gamma: float
) -> np.ndarray:
    """len(states) == len(rewards) + 1 >= 2, and 0 < gamma <= 1."""
    # BEGIN SOLUTION
    now, following = V[states[:-1]], V[states[1:]]
    if terminated:
        following[-1] = 0.0
    return rewards + gamma * following - now
    # END SOLUTION


# %% [markdown]
# The two are closely tied. Add and subtract $\gamma\, V(s_{t+1})$:
#
# $$e_t = r_t + \gamma\, G_{t+1} - V(s_t) = \delta_t + \gamma\,\big(G_{t+1} - V(s_{t+1})\big) = \delta_t + \gamma\, e_{t+1}.$$
#
# In a terminated episode $e_T = 0$, so the Monte Carlo error is the discounted sum of the TD errors still to come:
#
# $$e_t = \delta_t + \gamma\, \delta_{t+1} + \dots + \gamma^{T-1-t}\, \delta_{T-1}.$$
#
# > **Where the lectures differ.** Schmidt-Thieme's derivation is off by one: it gives the last TD error the weight
# > $\gamma^{T-t}$, where it should be $\gamma^{T-1-t}$. It also leaves out that $V$ must stay fixed during the episode. If
# > $V$ is updated along the way, the terms no longer cancel exactly.
#
# **Task.** Return that sum for every $t$ from 0 to $T - 1$.


# %% points=10
def summed_td_errors(deltas: np.ndarray, gamma: float) -> np.ndarray:
    """deltas[T] -> [T], for T >= 1 and 0 < gamma <= 1."""
    # BEGIN SOLUTION
    sums, total = np.zeros(len(deltas)), 0.0
    for t in reversed(range(len(deltas))):
        total = deltas[t] + gamma * total
        sums[t] = total
    return sums
    # END SOLUTION


# %% tags=["self-check"]
V, path, paid = np.array([2.0, 6.0, 4.0]), [0, 0, 1, 2], [-1.0, -1.0, 10.0]
np.testing.assert_allclose(mc_errors(V, path, paid, 0.5), [-1, 2, 4])
np.testing.assert_allclose(td_errors(V, path, paid, True, 0.5), [-2, 0, 4])
np.testing.assert_allclose(td_errors(V, path, paid, False, 0.5), [-2, 0, 6])
np.testing.assert_allclose(summed_td_errors(np.array([-2.0, 0.0, 4.0]), 0.5), [-1, 2, 4])
print("The three functions pass their self-check.")

# %% [markdown]
# ### Experiment: the errors of one walk
#
# In the **random walk**, states 1 to 5 lie in a row between two terminal states. The agent starts in the middle and moves
# left or right at random. Leaving on the right pays 1, and everything else pays 0. Here is one such walk, judged by a
# rough table of values, with $\gamma = 0.9$. If your functions are right, each cross sits in its ring.

# %% tags=["experiment"]
rough = np.array([0.5, 0.1, 0.2, 0.5, 0.4, 0.7, 0.5])
path = [3, 2, 1, 2, 3, 4, 3, 4, 5, 4, 5, 6]
paid = [0.0] * 10 + [1.0]
surprises = np.asarray(td_errors(rough, path, paid, True, 0.9))
plt.figure(figsize=(8, 3.8))
plt.bar(range(11), surprises, color="0.8", label="TD error")
plt.plot(mc_errors(rough, path, paid, 0.9), "o", markersize=12, fillstyle="none", label="Monte Carlo error")
plt.plot(summed_td_errors(surprises, 0.9), "x", markersize=7, label="Discounted sum of the TD errors to come")
plt.axhline(0, color="black", linewidth=0.5)
plt.xticks(range(11), [f"{here}→{there}" for here, there in pairwise(path)])
plt.xlabel("Step")
plt.ylabel("Error")
plt.ylim(-0.5, 0.8)
plt.title("TD errors add up to the Monte Carlo error")
plt.legend(ncols=3, fontsize="small", loc="upper center")
plt.show()

# %% tags=["staff"]
np.testing.assert_allclose(summed_td_errors(surprises, 0.9), mc_errors(rough, path, paid, 0.9))

# %% [markdown]
# ## 2. TD(0)
#
# Why wait for the whole sum? TD(0) uses each TD error as soon as it is known:
#
# $$V(s) \leftarrow V(s) + \alpha\,\big(r + \gamma\, V(s') - V(s)\big).$$
#
# An environment follows the Gymnasium API:
#
# ```python
# state, info = env.reset()
# next_state, reward, terminated, truncated, info = env.step(action)
# n_states = env.observation_space.n
# ```
#
# > **Where the lectures differ.** Schmidt-Thieme's listing starts the terminal state at $v_0$ like any other, and
# > bootstraps from it. On the random walk with $v_0 = 0.5$, every value then ends up 0.5 too high.
#
# **Task.** Start every value at `v0`. Run exactly `episodes` episodes, each from `env.reset()` until it is terminated or
# truncated, and get each action from `policy(state)`. Update after *every* step, the last one too, treating the two ways
# to stop as in section 1. What the entries of terminal states hold does not matter. You need not seed `env`, and grading ignores any seed.


# %% points=24
def td0(
    env: gym.Env, policy: Callable[[int], int], episodes: int, gamma: float, alpha: float, v0: float = 0.0
) -> np.ndarray:
    """Returns V[S]."""
    # BEGIN SOLUTION
    V = np.full(env.observation_space.n, v0, dtype=float)
    for _ in range(episodes):
        s, _ = env.reset()
        done = False
        while not done:
            s2, r, terminated, truncated, _ = env.step(policy(s))
            future = 0.0 if terminated else V[s2]
            V[s] += alpha * (r + gamma * future - V[s])
            s = s2
            done = terminated or truncated
    return V
    # END SOLUTION


# %% [markdown]
# For a fair race we need Monte Carlo with the same constant step. It holds $V$ fixed during an episode. At the end it
# works out *all* of that episode's errors $e_t$, and only then adds $\alpha\, e_t$ to $V(s_t)$ for each $t$. A state that
# was visited three times gets three corrections.
#
# **Task.** Write it, under the same rules for running episodes. As in `mc_errors`, a truncated episode counts only the
# rewards that it saw.


# %% points=14
def constant_mc(
    env: gym.Env, policy: Callable[[int], int], episodes: int, gamma: float, alpha: float, v0: float = 0.0
) -> np.ndarray:
    """Returns V[S]."""
    # BEGIN SOLUTION
    V = np.full(env.observation_space.n, v0, dtype=float)
    for _ in range(episodes):
        states, rewards, done = [env.reset()[0]], [], False
        while not done:
            s2, r, terminated, truncated, _ = env.step(policy(states[-1]))
            states.append(s2)
            rewards.append(r)
            done = terminated or truncated
        for s, error in zip(states, mc_errors(V, states, rewards, gamma)):
            V[s] += alpha * error
    return V
    # END SOLUTION


# %% [markdown]
# The self-check uses `Corridor`: states 0, 1 and 2 in a row. Action 0 stays and pays −1. Action 1 moves right, and pays
# −1 into state 1 and +10 into state 2, which is terminal.

# %% tags=["self-check"]
np.testing.assert_allclose(td0(Corridor(), lambda s: 1, 2, 0.5, 0.5, 4.0)[:2], [2.5, 8.5], err_msg="two episodes")
np.testing.assert_allclose(td0(Corridor(limit=1), lambda s: 1, 1, 0.5, 0.5, 4.0)[0], 2.5, err_msg="truncated")
np.testing.assert_allclose(constant_mc(Corridor(), lambda s: 1, 1, 0.5, 0.5, 2.0)[:2], [3, 6], err_msg="one episode")
np.testing.assert_allclose(constant_mc(Corridor(limit=2), lambda s: 0, 1, 0.5, 0.5, 2.0)[0], -1.25, err_msg="revisits")
print("td0 and constant_mc pass their self-check.")

# %% [markdown]
# ## 3. Experiment: TD against Monte Carlo
#
# With $\gamma = 1$, a state's value in the random walk is its chance of leaving on the right: $1/6, 2/6, \dots, 5/6$. Both
# learners start from $v_0 = 0.5$, and see the very same walks. The left plot follows one run of TD(0). The right one shows
# the error of each method, averaged over 100 runs. This takes about twenty seconds.


# %% tags=["experiment"]
def after(learner: Callable, episodes: int, alpha: float, seed: int) -> np.ndarray:
    """The values of states 1 to 5. One seed always gives the same walks."""
    coin = np.random.default_rng(seed)
    return np.asarray(learner(RandomWalk(), lambda state: int(coin.random() < 0.5), episodes, 1.0, alpha, 0.5))[1:6]


TRUE, BUDGETS = np.arange(1, 6) / 6, [0, 3, 6, 10, 15, 20, 30, 40, 55, 70, 85, 100]
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
for episodes in (0, 1, 10, 100):
    left.plot(range(1, 6), after(td0, episodes, 0.1, 4), "o-", label=f"After {episodes}")
left.plot(range(1, 6), TRUE, "k:", label="True values")
left.set(title="TD(0) with step 0.1, by episodes seen", xlabel="State", ylabel="Value", xticks=range(1, 6))
left.legend()
error = {}
for name, learner, style, alphas in (
    ("TD", td0, "-", (0.05, 0.1, 0.15)),
    ("MC", constant_mc, "--", (0.01, 0.02, 0.04)),
):
    for alpha in alphas:
        gaps = np.array([[after(learner, n, alpha, seed) - TRUE for n in BUDGETS] for seed in range(100)])
        error[name, alpha] = np.sqrt((gaps**2).mean(axis=2)).mean(axis=0)
        right.plot(BUDGETS, error[name, alpha], style, label=f"{name}, step {alpha}")
right.set(title="Error over the five states", xlabel="Episodes", ylabel="Root-mean-square error", ylim=(0, 0.25))
right.legend(ncols=2)
plt.show()

# %% tags=["staff"]
best = {name: min(curve[-1] for (other, _), curve in error.items() if other == name) for name in ("TD", "MC")}
assert best["TD"] < 0.6 * best["MC"], best
assert error["TD", 0.15][4] < error["TD", 0.05][4] and error["TD", 0.15][-1] > error["TD", 0.05][-1]

# %% [markdown] question="race_question" points=6
# After one episode, TD(0) has changed the value of a single state. Which one, and why no other? Why does TD end with the
# lower error, although Monte Carlo's targets are unbiased? And why does the largest TD step lead early and trail late?
#
# BEGIN SOLUTION
# Only the state from which the walk left: everywhere else r = 0 and V(s′) = V(s) = 0.5, so the TD error is 0 (2 points).
# A Monte Carlo target is 0 or 1 and depends on the whole rest of the walk. A TD target depends on one step, and so has
# far less variance; its bias fades as the values improve (2 points). A large step forgets v0 sooner, but with a constant
# step the values go on following the latest walks, and that noise grows with the step (2 points).
# END SOLUTION

# %% [markdown]
# ## 4. From values to a policy
#
# State values say where it is good to be, and not how to get there. For that you need a **model**: `P[s, a, s']`, the
# chance that action $a$ leads from $s$ to $s'$, and `R[s, a]`, the reward to expect on the way. Then look one step ahead:
#
# $$Q(s, a) = R(s, a) + \gamma \sum_{s'} P(s' \mid s, a)\, V(s'), \qquad \pi(s) = \arg\max_a Q(s, a).$$
#
# **Task.** `lookahead` returns $Q$, and `greedy_from_values` returns $\pi$ as an array of `S` ints. Where actions tie, any
# of them will do. The states listed in `terminal` are worth 0, whatever `V` holds for them. The list may be empty. In the
# model a terminal state leads to itself and pays 0, so its own row of $Q$ comes out as 0.


# %% points=8
def lookahead(V: np.ndarray, P: np.ndarray, R: np.ndarray, gamma: float, terminal: list[int]) -> np.ndarray:
    """V[S], P[S, A, S], R[S, A] -> Q[S, A]."""
    # BEGIN SOLUTION
    worth = V.copy()
    worth[terminal] = 0.0
    return R + gamma * P @ worth
    # END SOLUTION


# %% points=6
def greedy_from_values(V: np.ndarray, P: np.ndarray, R: np.ndarray, gamma: float, terminal: list[int]) -> np.ndarray:
    """V[S], P[S, A, S], R[S, A] -> actions[S]."""
    # BEGIN SOLUTION
    return lookahead(V, P, R, gamma, terminal).argmax(axis=1)
    # END SOLUTION


# %% tags=["self-check"]
model, V = Corridor(), np.array([8.0, 4.0, 99.0])
np.testing.assert_allclose(lookahead(V, model.P, model.R, 0.5, [2]), [[3, 1], [1, 10], [0, 0]])
np.testing.assert_array_equal(greedy_from_values(V, model.P, model.R, 0.5, [2])[:2], [0, 1])
print("lookahead and greedy_from_values pass their self-check.")

# %% [markdown]
# The values below are those of *aimless* walking, as TD(0) learned them. See what being greedy on them does.

# %% tags=["experiment"]
model = RandomWalk()
V = np.array([0.5, *after(td0, 300, 0.05, 0), 0.5])
Q = np.asarray(lookahead(V, model.P, model.R, 1.0, [0, 6]))
moves = np.asarray(greedy_from_values(V, model.P, model.R, 1.0, [0, 6]), dtype=int)
plt.figure(figsize=(7, 3.6))
for action, name in enumerate(("Left", "Right")):
    plt.bar(np.arange(1, 6) + 0.36 * action - 0.18, Q[1:6, action], width=0.36, label=name)
plt.xticks(range(1, 6), [f"{state}: go {('left', 'right')[moves[state]]}" for state in range(1, 6)])
plt.xlabel("State, and its greedy action")
plt.ylabel("Value of the action")
plt.title("One step of lookahead on the random policy's values")
plt.legend()
plt.show()

# %% tags=["staff"]
assert moves[1:6].tolist() == [1] * 5

# %% [markdown] question="model_question" points=4
# TD(0) learned these values without a model. Why did the last step need one, and what could an agent learn instead, so as
# to do without? Are the bars the values of the greedy policy?
#
# BEGIN SOLUTION
# V does not say where an action leads, so comparing actions takes P and R. Learning action values Q(s, a) directly
# avoids that (2 points). No: they are the values of one chosen step followed by random walking. Always going right is
# worth 1 from every state (2 points).
# END SOLUTION

# %% [markdown]
# ## Handing in
#
# Restart the kernel, run all cells, save, and hand in this `.ipynb` file. Answers are found by their function's name,
# and if you define one twice the last definition counts. The experiments are not run again for grading.
#
# Before you do, run `rlgrade check` in a terminal. It reads the saved file as real grading will, and tells you of any
# answer that is not there. In Colab, run all cells and look at each check, then use File > Download > Download .ipynb.
