# %% [markdown]
# # Monte Carlo: learning from whole episodes
#
# The value of a state is the return that you can expect from it. The most direct way to estimate an expectation is to
# sample it: play to the end, see what you got, and average. That is all that a Monte Carlo method does. It needs no
# model of the world, only episodes that end.
#
# By the end you will be able to
#
# - estimate the state values and action values of a policy from its episodes;
# - say what it costs to count a state twice in one episode;
# - turn estimation into control, and learn to play blackjack.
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

from grader.envs import Blackjack, Corridor, Loop

# %% [markdown]
# ## 1. Episodes
#
# An environment follows the Gymnasium API:
#
# ```python
# state, info = env.reset()
# next_state, reward, terminated, truncated, info = env.step(action)
# n_states, n_actions = env.observation_space.n, env.action_space.n
# ```
#
# An episode is over when a step is `terminated` (the task has ended) or `truncated` (a time limit cut it off). Monte
# Carlo has nothing to go on but the rewards that it saw, so in this assignment the two are treated alike.
#
# **Task.** Reset `env`, and follow `policy(state)` to the end of one episode. Return three lists of the same length $T$:
# the states $s_0, \dots, s_{T-1}$ in which the agent acted, the actions $a_t$ that it took there, and the rewards $r_t$
# that those actions earned. The state in which the episode ends is left out. You need not seed `env`, and grading ignores any seed.


# %% points=10
def generate_episode(env: gym.Env, policy: Callable[[int], int]) -> tuple[list[int], list[int], list[float]]:
    """Returns (states, actions, rewards)."""
    # BEGIN SOLUTION
    states, actions, rewards = [], [], []
    s, _ = env.reset()
    done = False
    while not done:
        a = policy(s)
        s2, r, terminated, truncated, _ = env.step(a)
        states.append(s)
        actions.append(a)
        rewards.append(r)
        s, done = s2, terminated or truncated
    return states, actions, rewards
    # END SOLUTION


# %% [markdown]
# The **return** from step $t$ is the discounted sum of the rewards from there on:
#
# $$G_t = r_t + \gamma\, r_{t+1} + \gamma^2 r_{t+2} + \dots + \gamma^{T-1-t}\, r_{T-1} = r_t + \gamma\, G_{t+1},
# \qquad G_T = 0.$$
#
# The second form gives all $T$ returns in one pass, if you go in the right direction.
#
# **Task.** Return $G_0, \dots, G_{T-1}$. `rewards` is a list or an array, of floats or of ints, and is never empty.


# %% points=12
def discounted_returns(rewards: Sequence[float], gamma: float) -> np.ndarray:
    """0 < gamma <= 1."""
    # BEGIN SOLUTION
    returns, G = np.zeros(len(rewards)), 0.0
    for t in reversed(range(len(rewards))):
        G = rewards[t] + gamma * G
        returns[t] = G
    return returns
    # END SOLUTION


# %% [markdown]
# The self-checks use `Corridor`: states 0, 1 and 2 in a row. Action 0 stays and pays −1. Action 1 moves right, and pays
# −1 into state 1 and +10 into state 2, which is terminal. `dawdler()` makes a policy that stays once and then goes right
# twice, over and over.


# %%
def dawdler() -> Callable[..., int]:
    moves = iter([0, 1, 1] * 100)
    return lambda state, q=None: 1 if state == 2 else next(moves)


# %% tags=["self-check"]
np.testing.assert_allclose(generate_episode(Corridor(), dawdler()), [[0, 0, 1], [0, 1, 1], [-1, -1, 10]])
np.testing.assert_allclose(generate_episode(Corridor(limit=2), dawdler()), [[0, 0], [0, 1], [-1, -1]])
np.testing.assert_allclose(discounted_returns([-1, -1, 9], 0.5), [0.75, 3.5, 9])
print("generate_episode and discounted_returns pass their self-check.")

# %% [markdown]
# ## 2. Prediction
#
# Each return $G_t$ is a sample of $V^\pi(s_t)$. After each episode, move the estimates towards their samples:
#
# $$N(s_t) \leftarrow N(s_t) + 1, \qquad V(s_t) \leftarrow V(s_t) + \alpha_{N(s_t)}\,\big(G_t - V(s_t)\big).$$
#
# With $\alpha_k = 1/k$ the estimate is the plain average. It converges for any steps with $\sum_k \alpha_k = \infty$ and
# $\sum_k \alpha_k^2 < \infty$.
#
# A state may come up more than once in an episode. The **first-visit** rule uses only the return from its earliest
# visit. The **every-visit** rule uses them all, although they share rewards and so are not independent.
#
# > **Where the lectures differ.** Schmidt-Thieme's listing uses $\alpha_k$ before it adds 1 to $k$, so $1/k$ divides by
# > zero at the first update: count first. The listing is every-visit, while the text recommends first-visit: you will
# > write both. The slides also ask only that $\alpha_k \to 0$, which is too weak without the two sums.
#
# **Task.** Start every value at `v0`, and run exactly `episodes` episodes, each to its end, asking `policy` at each
# step. After each, apply the update to the visits that count. `step_size(k)` is $\alpha_k$ for the $k$-th *update* of
# that one state, from $k = 1$ and across episodes. You may go through an episode forwards or backwards, though under
# every-visit the two can give different numbers. What the
# entries of terminal states hold does not matter.


# %% points=22
def mc_prediction(
    env: gym.Env,
    policy: Callable[[int], int],
    episodes: int,
    gamma: float,
    step_size: Callable[[int], float],
    first_visit: bool = True,
    v0: float = 0.0,
) -> np.ndarray:
    """Returns V[S]."""
    # BEGIN SOLUTION
    table = np.full(env.observation_space.n, v0, dtype=float)
    N = np.zeros(table.shape, dtype=int)
    for _ in range(episodes):
        visits, _, rewards = generate_episode(env, policy)
        G = discounted_returns(rewards, gamma)
        for t, entry in enumerate(visits):
            if not first_visit or visits.index(entry) == t:
                N[entry] += 1
                table[entry] += step_size(N[entry]) * (G[t] - table[entry])
    return table
    # END SOLUTION


# %% tags=["self-check"]
# The returns are 1 and 4 from state 0, and 10 from state 1.
np.testing.assert_allclose(mc_prediction(Corridor(), dawdler(), 2, 0.5, lambda k: 1 / k)[:2], [1, 10])
np.testing.assert_allclose(mc_prediction(Corridor(), dawdler(), 2, 0.5, lambda k: 1 / k, False)[:2], [2.5, 10])
np.testing.assert_allclose(mc_prediction(Corridor(), dawdler(), 1, 0.5, lambda k: 0.5, True, 6.0)[:2], [3.5, 8])
print("mc_prediction passes its self-check.")

# %% [markdown]
# ### Experiment: the bias of the two rules
#
# `Loop` has one state besides its terminal one. Each step pays 1, and ends the episode with probability 0.1, so with $\gamma = 1$ the true value
# is 10. We run each rule 1,000 times over, and look at the mean of its estimates and at their error.

# %% tags=["experiment"]
BUDGETS = [1, 2, 4, 8, 16, 32]
estimates, env = {}, Loop()
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
for first, name in ((True, "First-visit"), (False, "Every-visit")):
    env.reset(seed=0)
    runs = [[mc_prediction(env, lambda s: 0, n, 1.0, lambda k: 1 / k, first)[0] for n in BUDGETS] for _ in range(1000)]
    estimates[name] = np.array(runs)
    left.plot(BUDGETS, estimates[name].mean(axis=0), "o-", label=name)
    right.plot(BUDGETS, np.sqrt(((estimates[name] - 10) ** 2).mean(axis=0)), "o-", label=name)
left.axhline(10, color="grey", linestyle=":", label="True value")
for ax, label in ((left, "Mean estimate"), (right, "Root-mean-square error")):
    ax.set(xscale="log", xlabel="Episodes", ylabel=label)
    ax.set_xticks(BUDGETS, BUDGETS)
    ax.minorticks_off()
    ax.legend()
figure.suptitle("Two visit rules on one looping state")
plt.show()

# %% tags=["staff"]
np.testing.assert_allclose(estimates["First-visit"].mean(axis=0), 10, atol=0.7)
np.testing.assert_allclose(estimates["Every-visit"].mean(axis=0)[[0, -1]], [5.5, 9.7], atol=0.4)

# %% [markdown] question="bias_question" points=6
# Suppose that there is a single episode, of $T$ steps. What does each rule estimate? Use that to explain where the
# two curves of the left-hand plot start. Is the unbiased rule always the more accurate?
#
# BEGIN SOLUTION
# First-visit estimates T. Every-visit averages T, T − 1, ..., 1, which is (T + 1) / 2 (2 points). T is 10 on average,
# so the means are 10 and 5.5 (2 points). No: after one episode every-visit has the smaller error, since its variance is
# a quarter as large. With more episodes its bias fades, and first-visit ends slightly ahead (2 points).
# END SOLUTION

# %% [markdown]
# ## 3. Action values
#
# To improve a policy from $V$ you would need a model, to see where each action leads. Action values $Q^\pi(s, a)$ need
# none. They are estimated in just the same way, with the pair $(s_t, a_t)$ in place of the state.
#
# **Task.** As `mc_prediction`, but return `Q[S, A]`, starting from `q0`. Counts and first visits now belong to pairs.
# Here and in `mc_control`, you may again go through an episode in either direction.


# %% points=10
def mc_action_values(
    env: gym.Env,
    policy: Callable[[int], int],
    episodes: int,
    gamma: float,
    step_size: Callable[[int], float],
    first_visit: bool = True,
    q0: float = 0.0,
) -> np.ndarray:
    """Returns Q[S, A]."""
    # BEGIN SOLUTION
    table = np.full((env.observation_space.n, env.action_space.n), q0, dtype=float)
    N = np.zeros(table.shape, dtype=int)
    for _ in range(episodes):
        states, actions, rewards = generate_episode(env, policy)
        visits, G = list(zip(states, actions)), discounted_returns(rewards, gamma)
        for t, entry in enumerate(visits):
            if not first_visit or visits.index(entry) == t:
                N[entry] += 1
                table[entry] += step_size(N[entry]) * (G[t] - table[entry])
    return table
    # END SOLUTION


# %% [markdown]
# If the table holds the optimal values $Q^*$, the optimal state values and an optimal policy can be read off it:
#
# $$V^*(s) = \max_a Q^*(s, a), \qquad \pi^*(s) = \arg\max_a Q^*(s, a).$$
#
# **Task.** Return both, as arrays of shape `[S]`, the second of ints. Where actions tie, any of them will do.


# %% points=8
def values_and_policy(Q: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Q[S, A] -> (V[S], actions[S])."""
    # BEGIN SOLUTION
    return Q.max(axis=1), Q.argmax(axis=1)
    # END SOLUTION


# %% tags=["self-check"]
Q = np.asarray(mc_action_values(Corridor(), dawdler(), 2, 0.5, lambda k: 1 / k, q0=12.0))
np.testing.assert_allclose(Q[:2], [[1, 4], [12, 10]])
np.testing.assert_allclose(values_and_policy(Q[:2]), [[4, 12], [1, 0]])
print("mc_action_values and values_and_policy pass their self-check.")

# %% [markdown]
# ## 4. Control
#
# Now let the policy depend on the table that is being learned. It must keep trying every action, or an unlucky first
# return would bury a good one. It must also become greedy in the end, or it would learn the values of a policy that
# makes mistakes. So exploration has to fall to 0, slowly. Two common policies each have one dial for it:
#
# - **ε-greedy** picks uniformly among *all* the actions with probability $\varepsilon$, and otherwise a best one.
# - **Softmax** picks $a$ with probability proportional to $e^{q_a / \tau}$. As the temperature $\tau$ falls, $q / \tau$
#   grows until $e^{q / \tau}$ overflows. Adding one constant to all the values leaves the probabilities as they are.
#
# Some states come up far more rarely than others, so each state keeps its own clock.
#
# **Task.** Return a function `policy(state, q)`, where `q` is that state's row of action values. On its $k$-th call *for
# that state*, from $k = 1$, it uses `schedule(k)`: as $\tau$ if `softmax` is true, and as $\varepsilon$ if not. Each
# policy that you return has its own counts. It must work when $q / \tau$ is in the thousands. Break ties as you like.


# %% points=12
def falling_policy(
    n_states: int, schedule: Callable[[int], float], softmax: bool, rng: np.random.Generator
) -> Callable[[int, np.ndarray], int]:
    # BEGIN SOLUTION
    calls = np.zeros(n_states, dtype=int)

    def policy(state: int, q: np.ndarray) -> int:
        calls[state] += 1
        dial = schedule(calls[state])
        if softmax:
            weights = np.exp((q - q.max()) / dial)
            return int(rng.choice(len(q), p=weights / weights.sum()))
        return int(rng.integers(len(q)) if rng.random() < dial else np.argmax(q))

    return policy
    # END SOLUTION


# %% [markdown]
# **Task.** As `mc_action_values`, but get each action from `policy(state, Q[state])`, with that state's values as they
# are at that moment. The table changes only between episodes.


# %% points=16
def mc_control(
    env: gym.Env,
    policy: Callable[[int, np.ndarray], int],
    episodes: int,
    gamma: float,
    step_size: Callable[[int], float],
    first_visit: bool = True,
    q0: float = 0.0,
) -> np.ndarray:
    """Returns Q[S, A]."""
    # BEGIN SOLUTION
    table = np.full((env.observation_space.n, env.action_space.n), q0, dtype=float)
    N = np.zeros(table.shape, dtype=int)
    for _ in range(episodes):
        states, actions, rewards = generate_episode(env, lambda s: policy(s, table[s]))
        visits, G = list(zip(states, actions)), discounted_returns(rewards, gamma)
        for t, entry in enumerate(visits):
            if not first_visit or visits.index(entry) == t:
                N[entry] += 1
                table[entry] += step_size(N[entry]) * (G[t] - table[entry])
    return table
    # END SOLUTION


# %% tags=["self-check"]
rng = np.random.default_rng(0)
for soft, (early, late) in ((False, (1.0, 0.0)), (True, (1000.0, 0.001))):
    policy = falling_policy(2, lambda k, early=early, late=late: early if k <= 50 else late, soft, rng)
    for state in (0, 1):
        picks = [int(policy(state, np.array([0.0, 3.0, 1.0]))) for _ in range(100)]
        assert set(picks[:50]) == {0, 1, 2} and set(picks[50:]) == {1}, f"softmax={soft}, state {state}"
Q = np.asarray(mc_control(Corridor(), falling_policy(3, lambda k: min(1, 20 / k), False, rng), 500, 0.5, lambda k: 0.1))
np.testing.assert_allclose(Q[:2, 1], [4, 10], atol=1.0)
print("falling_policy and mc_control pass their self-check.")

# %% [markdown]
# ## 5. Experiment: blackjack
#
# You hold cards that total 12 to 21, and see one of the dealer's. You may **hit** for another card, and lose at once if
# that takes you past 21, or **stick**. The dealer then draws up to 17 or more, and the higher hand wins. A win pays 1, a
# loss −1 and a draw 0. An ace is **usable** while it can count as 11.
#
# The first pair of maps shows the values of a poor policy, which sticks only on 20 or 21. The others show what control
# learns in 500,000 games, and the values that it expects. This takes about twenty seconds.


# %% tags=["experiment"]
def maps(table: np.ndarray, title: str, label: str, **style: object) -> None:
    grids = np.asarray(table)[:200].reshape(10, 10, 2)
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    for ace, ax in enumerate(axes):
        image = ax.imshow(grids[:, :, ace], origin="lower", extent=(0.5, 10.5, 11.5, 21.5), aspect="auto", **style)
        ax.set(title=("No usable ace", "Usable ace")[ace], xlabel="Dealer shows", ylabel="Your total")
        ax.set_xticks(range(1, 11), ["A", *range(2, 11)])
        ax.set_yticks(range(12, 22))
    figure.colorbar(image, ax=axes, label=label, ticks=[-1, 0, 1])
    figure.suptitle(title)
    plt.show()


def sticks_on_20(state: int) -> int:
    return int(state < 200 and Blackjack.STATES[state][0] < 20)


env = Blackjack()
env.reset(seed=0)
V_poor = mc_prediction(env, sticks_on_20, 200_000, 1.0, lambda k: 1 / k)
maps(V_poor, "Values when sticking only on 20 or 21", "Expected reward", cmap="RdBu", vmin=-1, vmax=1)

# %% tags=["experiment"]
explorer = falling_policy(203, lambda k: 300 / (300 + k), False, np.random.default_rng(0))
V_best, moves = values_and_policy(np.asarray(mc_control(env, explorer, 500_000, 1.0, lambda k: 1 / k)))
maps(moves, "The learned policy", "0 is stick, 1 is hit", cmap=plt.get_cmap("Blues", 2), vmin=-0.5, vmax=1.5)
maps(V_best, "The values that control has learned", "Expected reward", cmap="RdBu", vmin=-1, vmax=1)

# %% tags=["staff"]
exact = np.zeros((203, 2))
for _ in range(30):
    exact = env.R + env.P @ exact.max(axis=1)
assert env.start @ (exact.max(axis=1) - exact[np.arange(203), moves]) < 0.005
assert np.mean(moves[:200] == exact.argmax(axis=1)[:200]) > 0.9

# %% [markdown] question="blackjack_question" points=4
# Why does the learned policy go on hitting to a higher total when it has a usable ace? And why are the maps for a usable
# ace the more ragged ones?
#
# BEGIN SOLUTION
# With a usable ace the next card cannot bust the hand, as the ace drops to 1, so hitting risks much less (2 points).
# Those hands are much rarer, so each estimate averages fewer returns and is noisier (2 points).
# END SOLUTION

# %% [markdown]
# ## Handing in
#
# Restart the kernel, run all cells, save, and hand in this `.ipynb` file. Answers are found by their function's name,
# and if you define one twice the last definition counts. The experiments are not run again for grading.
#
# Before you do, run `rlgrade check` in a terminal. It reads the saved file as real grading will, and tells you of any
# answer that is not there. In Colab, run all cells and look at each check, then use File > Download > Download .ipynb.
