# %% [markdown]
# # Linear approximation: when the table no longer fits
#
# A car's position and speed are real numbers, so it is never in the same state twice. A table would need endless rows,
# and would learn nothing about any of them from its neighbours. In this assignment a few weights take the table's
# place. Experience then carries over between states. That is a great gain, and it has a price: an update now changes
# states that it was not meant for, and Q-learning can blow up.
#
# By the end you will be able to
#
# - work out the gradient of a squared error, and turn it into a learning rule;
# - turn a continuous state into features, and say how they decide what carries over;
# - write linear SARSA and Q-learning, and name the three things that together can make them diverge;
# - find a good policy with no values at all, by searching among its weights.
#
# **How to work.** Replace each `raise NotImplementedError` with your code, and keep the functions' names and
# parameters. Any style is fine: helpers in cells of your own, any source of random numbers, NumPy ints for ints, lists for
# arrays. You may use the standard library, NumPy, SciPy, pandas, Matplotlib, tqdm and Gymnasium. **Leave the arrays that you are
# given unchanged.** They hold floats unless a task says otherwise, a parameter that is typed `float` always gets a float,
# and numbers are compared to about four digits. The self-checks try a small case or two; grading tries many more. Allow
# about four hours. There are 100 points.
#
# **Checking.** The `grader.kit.check` cell after each exercise tries the code that you last ran on public cases, and
# names your mistake if it is a common one. It is not your grade: real grading uses other cases.

# %%
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

from grader.envs import Baird, Corridor

# features(state) returns the state's F features, as an array. A state may be an int or an array.
Features = Callable[[Any], np.ndarray]
# policy(state, q) returns an action. q holds that one state's current action values.
Policy = Callable[[Any, np.ndarray], int]

# %% [markdown]
# ## 1. Learning weights by gradient descent
#
# Start where the right answers are known. Example $e$ has the features $x_e$, a row of `X`, and the label $y_e$.
# **Logistic regression** predicts the label by squashing a weighted sum of the features into $(0, 1)$:
#
# $$p_e = f(w \cdot x_e), \qquad f(z) = \frac{1}{1 + e^{-z}}, \qquad f'(z) = f(z)\,\big(1 - f(z)\big).$$
#
# Following Hoey, we judge the weights by the sum of the squared errors. The chain rule gives its gradient:
#
# $$E(w) = \sum_e (y_e - p_e)^2, \qquad \frac{\partial E}{\partial w_i} = -2 \sum_e (y_e - p_e)\, f'(w \cdot x_e)\, x_{ei}.$$
#
# The gradient points uphill, so learning steps against it: $w \leftarrow w - \eta\, \nabla E(w)$. You may have met logistic
# regression with the cross-entropy loss, whose gradient has no $f'$. The squared error is the one that we need later.
#
# **Task.** Return $\nabla E(w)$. Add no bias term: where one is wanted, `X` already has a column of ones. The labels lie
# from 0 to 1, and may be ints.


# %% points=10
def logistic_gradient(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """w[F], X[N, F], y[N] -> [F]."""
    # BEGIN SOLUTION
    z = X @ w
    p = 1 / (1 + np.exp(-z))
    slope = p * (1 - p)
    return -2 * ((y - p) * slope) @ X
    # END SOLUTION


# %% [markdown]
# You can test any gradient without trusting your calculus: nudge one weight up and down, and see how the error changes.


# %% tags=["self-check"]
def squared_error(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> float:
    return float(np.sum((y - 1 / (1 + np.exp(-X @ w))) ** 2))


w, X, y = np.array([0.5, -1.0]), np.array([[1.0, 2.0], [1.0, -1.0], [1.0, 0.5]]), np.array([1, 0, 1])
measured = [(squared_error(w + nudge, X, y) - squared_error(w - nudge, X, y)) / 2e-5 for nudge in 1e-5 * np.eye(2)]
np.testing.assert_allclose(logistic_gradient(w, X, y), measured, atol=1e-5)
print("logistic_gradient passes its self-check.")

# %% [markdown]
# ### Experiment: walking downhill
#
# Two clouds of points overlap a little. The weights start with the boundary in the wrong place, and follow your gradient.

# %% tags=["experiment"]
y = np.arange(80) % 2
X = np.column_stack([np.ones(80), np.random.default_rng(0).normal(size=(80, 2)) + np.outer(2 * y - 1, [1.2, 1.0])])
descent = [np.array([1.0, -1.0, 0.6])]
while len(descent) <= 100:
    descent.append(descent[-1] - 0.01 * np.asarray(logistic_gradient(descent[-1], X, y)))
errors = [np.sum((y - 1 / (1 + np.exp(-X @ w))) ** 2) for w in descent]

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
left.plot(errors)
left.set(title="The error falls at every step", xlabel="Step", ylabel="Sum of squared errors", ylim=(0, None))
for label, marker in enumerate("xo"):
    right.plot(*X[y == label, 1:].T, marker, color="0.4", fillstyle="none", label=f"Label {label}")
for step in (0, 5, 100):
    bias, across, up = descent[step]
    right.plot([-4, 4], (-bias - across * np.array([-4, 4])) / up, label=f"After {step} steps")
right.set(title="Where the prediction is 0.5", xlabel="Feature 1", ylabel="Feature 2", xlim=(-4, 4), ylim=(-4, 4))
right.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

# %% tags=["staff"]
assert (np.diff(errors) < 0).all() and errors[-1] < errors[0] / 5, errors
assert np.mean((X @ descent[-1] > 0) == y) > 0.9

# %% [markdown]
# ## 2. Features
#
# A value that is linear in the raw state is a flat plane, which fits few problems. So we first turn the state into a
# longer vector of **features** $x(s)$, and are linear in those. Two states share what they learn in so far as they share
# features.
#
# A **radial** feature is a bump. It is 1 at its centre $c_i$ and fades with the distance from there, at a rate set by the
# width $\sigma$:
#
# $$x_i(s) = \exp\left(-\frac{\lVert s - c_i \rVert^2}{2\sigma^2}\right), \qquad
# \lVert s - c_i \rVert^2 = \sum_d (s_d - c_{id})^2.$$
#
# **Task.** Return one feature for each row of `centres`, with $\sigma$ = `width`.


# %% points=6
def radial_features(state: np.ndarray, centres: np.ndarray, width: float) -> np.ndarray:
    """state[D], centres[F, D] -> [F]."""
    # BEGIN SOLUTION
    squared = ((state - centres) ** 2).sum(axis=1)
    return np.exp(-squared / (2 * width**2))
    # END SOLUTION


# %% tags=["self-check"]
bumps = radial_features(np.array([1.0, 2.0]), np.array([[1.0, 2.0], [4.0, 2.0], [4.0, -1.0]]), 3.0)
np.testing.assert_allclose(bumps, np.exp([0, -0.5, -1]), atol=1e-6)
print("radial_features passes its self-check.")

# %% [markdown]
# ### Tile coding
#
# Lay a grid over the states, and give each of its tiles a feature: 1 if the state is in that tile, and 0 if not. That
# is a table again, and a coarse one. Now lay several such **tilings** on top of each other, each shifted by a fraction of
# a tile. A state is in one tile of every tiling. Near states share most of their tiles, and far ones share none.
#
# First scale each dimension $d$ of the state to run from 0 to 1, and clip whatever falls outside:
#
# $$u_d = \operatorname{clip}\left(\frac{s_d - \text{low}_d}{\text{high}_d - \text{low}_d},\ 0,\ 1\right).$$
#
# Let $n$ = `tiles` be the number of tile widths from `low` to `high`, and $K$ = `tilings`. In tiling $k = 0, \dots, K - 1$,
# the state's coordinate along dimension $d$ is
#
# $$c_{kd} = \left\lfloor n\, u_d + \frac{k}{K} \right\rfloor.$$
#
# Because of the shift, a coordinate runs from 0 to $n$ *inclusive*: a tiling has $n + 1$ tiles along each dimension.
#
# **Task.** Return the coordinates $c_{kd}$ as ints, with a row for each tiling. The state may have any number of dimensions.
# No graded state is so near to a tile's edge that rounding errors could move it across.


# %% points=9
def tile_coordinates(state: np.ndarray, low: np.ndarray, high: np.ndarray, tiles: int, tilings: int) -> np.ndarray:
    """state[D], low[D] < high[D] -> [tilings, D]."""
    # BEGIN SOLUTION
    u = np.clip((state - low) / (high - low), 0, 1)
    shifts = np.arange(tilings) / tilings
    return np.floor(tiles * u + shifts[:, None]).astype(int)
    # END SOLUTION


# %% [markdown]
# Each tile of each tiling gets a feature of its own, which makes $K\,(n + 1)^D$ of them in $D$ dimensions. Number them as
# NumPy numbers the entries of an array of shape $(K, n + 1, \dots, n + 1)$: tiling by tiling, with the last dimension
# changing fastest. In two dimensions, the state's tile in tiling $k$ is feature number
#
# $$k\,(n + 1)^2 + c_{k0}\,(n + 1) + c_{k1}.$$
#
# **Task.** Return the flat vector of all the features: 1 for the state's $K$ tiles, and 0 for the rest. Again, $D$ may be
# any number from 1 up.


# %% points=7
def tile_features(state: np.ndarray, low: np.ndarray, high: np.ndarray, tiles: int, tilings: int) -> np.ndarray:
    """state[D] -> [tilings * (tiles + 1) ** D]."""
    # BEGIN SOLUTION
    coordinates = np.asarray(tile_coordinates(state, low, high, tiles, tilings))
    x = np.zeros((tilings,) + (tiles + 1,) * len(state))
    x[np.arange(tilings), *coordinates.T] = 1
    return x.ravel()
    # END SOLUTION


# %% tags=["self-check"]
low, high = np.array([0.0, -1.0]), np.array([10.0, 1.0])
inside, outside = np.array([4.0, 0.2]), np.array([-3.0, 7.0])  # u = [0.4, 0.6] and [0, 1]
np.testing.assert_array_equal(tile_coordinates(inside, low, high, 2, 3), [[0, 1], [1, 1], [1, 1]])
np.testing.assert_array_equal(tile_coordinates(outside, low, high, 2, 3), [[0, 2]] * 3, err_msg="out of range")
np.testing.assert_array_equal(tile_features(inside, low, high, 2, 3), np.isin(range(27), [1, 13, 22]))
print("tile_coordinates and tile_features pass their self-check.")

# %% [markdown]
# ### Experiment: what one update touches
#
# Suppose that the weights are nudged along $x(s)$, just enough to raise the value of the marked state $s$ by 1. The value
# of any other state $s'$ then rises by $x(s') \cdot x(s) \,/\, x(s) \cdot x(s)$. The maps show that for three kinds of features.

# %% tags=["experiment"]
corner, far_corner, marked = np.zeros(2), np.ones(2), np.array([0.55, 0.4])
lattice = np.array(list(np.ndindex(9, 9))) / 8
CODES = {
    "1 tiling of 4 × 4": lambda state: tile_features(state, corner, far_corner, 4, 1),
    "8 tilings of 4 × 4": lambda state: tile_features(state, corner, far_corner, 4, 8),
    "81 bumps of width 0.08": lambda state: radial_features(state, lattice, 0.08),
}
spread, points = {}, (np.arange(64) + 0.5) / 64
figure, axes = plt.subplots(1, 3, figsize=(11, 3.5), layout="constrained", sharey=True)
for ax, (name, code) in zip(axes, CODES.items()):
    own = np.asarray(code(marked), dtype=float)
    spread[name] = np.array([[code(np.array([i, j])) for i in points] for j in points]) @ own / (own @ own)
    image = ax.imshow(spread[name], origin="lower", extent=(0, 1, 0, 1), cmap="Blues", vmin=0, vmax=1)
    ax.plot(*marked, "o", color="C1")
    ax.set(title=name, xlabel="Dimension 0")
axes[0].set_ylabel("Dimension 1")
figure.colorbar(image, ax=axes, label="Rise in value")
plt.show()

# %% tags=["staff"]
assert [len(np.unique(spread[name])) for name in list(CODES)[:2]] == [2, 9]
assert all(rise[25, 35] > 0.95 and rise[0, 0] < 1e-3 for rise in spread.values())

# %% [markdown]
# ## 3. Linear SARSA
#
# Each action gets a row of weights in `W[A, F]`, and its value is the weighted sum of the state's features:
#
# $$Q(s, a) = W_a \cdot x(s).$$
#
# We would like to descend a squared error as in section 1, but nobody supplies labels. So SARSA's target stands in for one,
# and the error is $\frac{1}{2}\delta^2$ with
#
# $$\delta = \underbrace{r + \gamma\, Q(s', a')}_\text{target} - Q(s, a).$$
#
# The target depends on the weights too, but we **hold it fixed**, as a label would be, and differentiate only $Q(s, a)$.
# That is called a **semi-gradient**. The gradient of $Q(s, a)$ is $x(s)$ for the row $W_a$, and 0 for the other rows, so
#
# $$W_a \leftarrow W_a + \alpha\,\delta\, x(s).$$
#
# With one feature for each state, this is tabular SARSA. As there, an episode can stop in two ways.
#
# ```python
# state, info = env.reset()
# next_state, reward, terminated, truncated, info = env.step(action)
# ```
#
# | The step is | What happened | Its target |
# |---|---|---|
# | `terminated` (whether or not it is also `truncated`) | The task is over, and nothing follows. | $r$ |
# | only `truncated` | A time limit cut the episode off. The world would have gone on. | bootstraps as usual |
#
# Either way, the update is made and the episode is over.
#
# > **Where the lectures differ.** Hoey's gradient holds the target fixed without saying so, and is not the whole gradient
# > of the error that he writes above it. His listing also runs for ever, and has no terminal case. A table can get by with a
# > row of zeros for the terminal state. Weights cannot, because that state shares its features with others.
#
# **Task.** Write linear SARSA. These rules hold for both learners:
#
# - Start from a copy of `weights`. Run exactly `episodes` episodes, each from `env.reset()` to its end.
# - Get a state's features from `features(state)`. Each call gives a new array, of any real numbers: not only 0 and 1.
# - Get every action from `policy(state, q)`, where `q` holds that state's `A` values under the weights as they are when you ask.
# - Update after every step, with `alpha` just as it is given, and return the weights.
# - Work out $\delta$ from the weights as they are just before the update. One update changes the values of many states, so a
#   value that you kept from the step before is out of date.
#
# Asking for the features or the policy at a terminal state does no harm. You need not seed `env`, and grading ignores any seed.
#
# For SARSA, ask the policy for $a'$ *before* the update, and carry out that same $a'$ at the next step. After a
# truncated step, ask for $a'$ all the same: the target needs it, though it is never carried out.


# %% points=20
def linear_sarsa(
    env: gym.Env, policy: Policy, features: Features, episodes: int, gamma: float, alpha: float, weights: np.ndarray
) -> np.ndarray:
    """weights[A, F] -> W[A, F]."""
    # BEGIN SOLUTION
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        a = policy(s, W @ x)
        done = False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            x2 = features(s2)
            a2 = None if terminated else policy(s2, W @ x2)
            future = 0.0 if terminated else W[a2] @ x2
            delta = r + gamma * future - W[a] @ x
            W[a] += alpha * delta * x
            x, a = x2, a2
            done = terminated or truncated
    return W
    # END SOLUTION


# %% [markdown]
# The self-checks use `Corridor`: states 0, 1 and 2 in a row. Action 1 moves right, and pays −1 into state 1 and +10 into
# state 2, which is terminal. Let $x(s) = (1, s)$, $W_1 = (4, 2)$, $\gamma = 0.5$ and $\alpha = 0.5$, and always go right. The
# first step has $\delta = -1 + 0.5 \times 6 - 4 = -2$, so $W_1$ becomes $(3, 2)$. That has also moved $Q(1, 1)$, from 6 to 5.
# Work out the second step by hand before you run the cell.


# %%
def always_right(state: int, q: np.ndarray) -> int:
    return 1


def line_features(state: int) -> np.ndarray:
    return np.array([1.0, state])


# %% tags=["self-check"]
start = np.array([[10.0, 0.0], [4.0, 2.0]])
W = linear_sarsa(Corridor(), always_right, line_features, episodes=1, gamma=0.5, alpha=0.5, weights=start)
np.testing.assert_array_equal(start, [[10, 0], [4, 2]], err_msg="`weights` should be left unchanged")
np.testing.assert_allclose(W, [[10, 0], [5.5, 4.5]], err_msg="one whole episode")
W = linear_sarsa(Corridor(limit=1), always_right, line_features, episodes=2, gamma=0.5, alpha=0.5, weights=start)
np.testing.assert_allclose(W, [[10, 0], [2.25, 2]], err_msg="two episodes, each truncated after a step")
print("linear_sarsa passes its self-check.")

# %% [markdown]
# ### Experiment: mountain car
#
# A car stands in a valley, and its engine is too weak to climb to the goal on the right. It has to back up the left slope
# first, and swing. The state is its position and velocity, the actions are to push left, coast and push right, and every step
# pays −1. Gymnasium cuts an episode off after 200 steps, before a beginner has ever seen the goal, so we lift that limit.
#
# Your SARSA learns for 500 episodes with 8 tilings of 8 × 8, and $\gamma = 1$. Eight features are on at a time, so
# $\alpha = 0.5 / 8$ moves a value halfway to its target. The weights start at 0 and the policy is purely greedy. The maps show
# the **cost-to-go**, $-\max_a Q(s, a)$: how many steps the car believes that it still needs. Where it has never been, that is still 0. This
# takes about ten seconds.

# %% tags=["experiment"]
LOW, HIGH = np.array([-1.2, -0.07]), np.array([0.6, 0.07])


def car_tiles(state: np.ndarray) -> np.ndarray:
    return np.asarray(tile_features(np.asarray(state, dtype=float), LOW, HIGH, 8, 8), dtype=float)


car = gym.wrappers.RecordEpisodeStatistics(gym.make("MountainCar-v0", max_episode_steps=5000), buffer_length=500)
car.reset(seed=0)
learned = {0: np.zeros((3, 8 * 9 * 9))}
for so_far, total in (0, 1), (1, 20), (20, 500):
    W = linear_sarsa(car, lambda s, q: int(np.argmax(q)), car_tiles, total - so_far, 1.0, 0.5 / 8, learned[so_far])
    learned[total] = np.asarray(W)
lengths = np.array(car.length_queue)

plt.figure(figsize=(8, 4))
plt.plot(np.arange(1, 501), lengths, ".", color="0.7", markersize=3, label="One episode")
plt.plot(np.arange(20, 501), np.convolve(lengths, np.ones(20) / 20, mode="valid"), label="Mean of the last 20")
plt.yscale("log")
plt.yticks([100, 200, 400, 800, 1600], [100, 200, 400, 800, 1600])
plt.minorticks_off()
plt.xlabel("Episode")
plt.ylabel("Steps to the goal")
plt.title(f"Linear SARSA on mountain car: {lengths[-100:].mean():.0f} steps over the last 100 episodes")
plt.legend()
plt.show()

# %% tags=["experiment"]
positions, velocities = np.linspace(-1.2, 0.5, 60), np.linspace(-0.07, 0.07, 60)
everywhere = np.array([[car_tiles(np.array([p, v])) for p in positions] for v in velocities])
costs = {total: -(everywhere @ learned[total].T).max(axis=2) for total in (1, 20, 500)}
figure, axes = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained", sharey=True)
for ax, (total, cost) in zip(axes, costs.items()):
    figure.colorbar(ax.pcolormesh(positions, velocities, cost))
    ax.set(
        title=f"Steps to go, after episode {total}", xlabel="Position (the goal is at 0.5)", xticks=[-1, -0.5, 0, 0.5]
    )
axes[0].set_ylabel("Velocity")
plt.show()

# %% tags=["staff"]
assert lengths[0] > 500 and lengths.max() < 5000 and 110 < lengths[-100:].mean() < 145, lengths
for cost in costs[20], costs[500]:
    row, column = np.unravel_index(cost.argmax(), cost.shape)
    assert -0.9 < positions[column] < -0.2 and abs(velocities[row]) < 0.025, "it is worst to be slow in the valley"
assert costs[1].max() < 20 and costs[1][0, 0] == 0, "where the car has not been, the cost is still 0"
assert 100 < costs[500].max() < 160 and costs[500][45, -1] < 10
assert costs[500][30, 6] < costs[500][30, 24] / 2, "high on the left slope is better than the bottom"

# %% [markdown] question="car_question" points=4
# The policy never picks an action at random, and yet the car finds the goal. Use the start weights and the first map to
# explain what makes it explore. Then look at the last map: why does standing still high on the left slope cost less than
# standing still at the bottom, which is nearer to the goal?
#
# BEGIN SOLUTION
# Every true value is negative, so weights of 0 are optimistic. Whatever the car tries loses value, and so do the states
# that share its tiles: those are the rings around the valley floor in the first map. The greedy policy then prefers the
# actions and states that it has not tried, and the swings widen (2 points). The cost counts steps, not distance. From high
# on the left, gravity and the engine give the car enough speed to reach the goal in one run; from the bottom it must first
# swing to and fro to get there (2 points).
# END SOLUTION

# %% [markdown]
# ## 4. Linear Q-learning
#
# Q-learning changes only the target. It bootstraps from the *best* action in $s'$, whatever the agent goes on to do:
#
# $$\delta = r + \gamma \max_{a'} Q(s', a') - Q(s, a), \qquad W_a \leftarrow W_a + \alpha\,\delta\, x(s).$$
#
# > **Where the lectures differ.** Hoey's rule for linear Q-learning *adds* $\alpha\,(Q(s, a) - \text{target})\, x$. That is the
# > wrong sign: it climbs the error, and the weights diverge. The same rule bootstraps from $Q(s', a')$ with no max, so with
# > the sign mended it is SARSA. He also says that linear Q-learning converges under the same conditions as the tabular
# > kind. It need not, as you are about to see.
#
# **Task.** Write linear Q-learning, under the same rules and with the same two ways to stop. You may ask for the next
# action before the update or after it, and need not ask once the episode is over.


# %% points=14
def linear_q_learning(
    env: gym.Env, policy: Policy, features: Features, episodes: int, gamma: float, alpha: float, weights: np.ndarray
) -> np.ndarray:
    """weights[A, F] -> W[A, F]."""
    # BEGIN SOLUTION
    W = weights.copy()
    for _ in range(episodes):
        s, _ = env.reset()
        x = features(s)
        done = False
        while not done:
            a = policy(s, W @ x)
            s2, r, terminated, truncated, _ = env.step(a)
            x2 = features(s2)
            future = 0.0 if terminated else (W @ x2).max()
            delta = r + gamma * future - W[a] @ x
            W[a] += alpha * delta * x
            s, x = s2, x2
            done = terminated or truncated
    return W
    # END SOLUTION


# %% tags=["self-check"]
# The action that is never tried is worth 10 everywhere, and Q-learning bootstraps from it.
start = np.array([[10.0, 0.0], [2.0, 2.0]])
W = linear_q_learning(Corridor(), always_right, line_features, episodes=1, gamma=0.5, alpha=0.5, weights=start)
np.testing.assert_array_equal(start, [[10, 0], [2, 2]], err_msg="`weights` should be left unchanged")
np.testing.assert_allclose(W, [[10, 0], [5.5, 4.5]], err_msg="one whole episode")
W = linear_q_learning(Corridor(limit=1), always_right, line_features, episodes=2, gamma=0.5, alpha=0.5, weights=start)
np.testing.assert_allclose(W, [[10, 0], [3.5, 2]], err_msg="two episodes, each truncated after a step")
print("linear_q_learning passes its self-check.")

# %% [markdown]
# ### Experiment: Baird's counterexample
#
# This world has seven states and two actions. **Scatter** leads to one of the states 0 to 5 at random, and **gather** leads to
# state 6. No step ever pays anything, so every true value is 0, and weights of 0 would be exactly right. There are eight
# features, of which the last is shared by all the states:
#
# $$Q(s, a) = 2\,W_{a,s} + W_{a,7} \quad \text{for } s = 0, \dots, 5, \qquad Q(6, a) = W_{a,6} + 2\,W_{a,7}.$$
#
# The agent gathers one time in seven, at random, so it is in each state equally often. Gather's weights start at
# $(1, 1, 1, 1, 1, 1, 10, 1)$ and scatter's at 0, with $\gamma = 0.99$ and $\alpha = 0.05$. Your Q-learning runs on that. Three more
# runs each change one thing. The one with a feature for each state is tabular Q-learning: it is slow at this discount, but
# it is on its way to 0.

# %% tags=["experiment"]
baird_start = np.array([np.zeros(8), Baird.WEIGHTS])
RUNS = {
    "Q-learning": (linear_q_learning, Baird.FEATURES, 0.99, baird_start),
    "Q-learning, a feature for each state": (linear_q_learning, np.eye(7), 0.99, baird_start @ Baird.FEATURES.T),
    "SARSA": (linear_sarsa, Baird.FEATURES, 0.99, baird_start),
    "Q-learning, discount 0": (linear_q_learning, Baird.FEATURES, 0.0, baird_start),
}
coin, history, largest = np.random.default_rng(0), {}, {}
for name, (learner, table, gamma, first) in RUNS.items():
    world, history[name] = Baird(limit=100), [first.copy()]
    world.reset(seed=0)
    while len(history[name]) <= 50:
        W = learner(
            world,
            lambda s, q: int(coin.random() < 1 / 7),
            partial(np.take, table, axis=0),
            1,
            gamma,
            0.05,
            history[name][-1],
        )
        history[name].append(np.array(W))
    largest[name] = np.abs(np.array(history[name]) @ table.T).max(axis=(1, 2))

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
clock, gathering = 100 * np.arange(51), np.array(history["Q-learning"])[:16, 1]
left.plot(clock[:16], gathering[:, :6], color="C9", linewidth=1, label=["Weights 0 to 5"] + [None] * 5)
left.plot(clock[:16], gathering[:, 6], color="C5", label="Weight 6")
left.plot(clock[:16], gathering[:, 7], color="C4", label="Weight 7, the shared one")
left.set(title="Q-learning: gather's weights, early on", xlabel="Step", ylabel="Weight")
left.legend()
for name, curve in largest.items():
    right.semilogy(clock, curve, label=name)
right.set(title="The largest error in any value", xlabel="Step", ylabel="Largest |Q(s, a)|", ylim=(1e-2, 1e8))
right.legend(loc="upper left")
plt.show()

# %% tags=["staff"]
diverging, *others = largest.values()
assert diverging[-1] > 1e4 and (np.diff(diverging[::10]) > 0).all(), diverging
assert all(curve[-1] < curve[0] and curve.max() < 1.5 * curve[0] for curve in others), others
assert gathering[-1].argmax() == 7

# %% [markdown] question="baird_question" points=6
# Only one of the four runs diverges. Name the three ingredients that it combines, and say which one each other run takes
# away. Then follow one update: the agent gathers in state 0, while $Q(6, \text{gather})$ is the largest value. What does that
# update do to its own target, and why is the damage not undone? Would a smaller $\alpha$ cure it?
#
# BEGIN SOLUTION
# It combines shared features, which the run with a feature for each state removes; off-policy targets, which SARSA removes;
# and bootstrapping, which a discount of 0 removes (3 points). The update raises Q(0, gather) towards γ Q(6, gather), partly
# through weight 7. That weight counts double in state 6, so the target rises too. Only gathering in state 6 would pull it down.
# The greedy policy would do that all the time, but this agent does it once for every six updates that push it up (2 points).
# No: the average update points the same way whatever its size, so the weights would only diverge more slowly (1 point).
# END SOLUTION

# %% [markdown]
# ## 5. Policy search
#
# Values were only ever a means to a policy. **Policy search** skips them: it treats the weights as the dials of a policy,
# tries a setting, and sees what it earns. Nothing bootstraps, and nothing needs a gradient. The policy is
#
# $$\pi(s) = \arg\max_a\; W_a \cdot x(s),$$
#
# as before, but $W_a \cdot x(s)$ no longer has to predict a return. It only has to rank the actions.
#
# **Task.** Run that policy for exactly `episodes` episodes, each from `env.reset()` until it is terminated or truncated.
# Return the mean, over the episodes, of the plain sum of their rewards. Break ties as you like. You need not seed `env`.


# %% points=6
def policy_return(env: gym.Env, features: Features, weights: np.ndarray, episodes: int) -> float:
    """weights[A, F], and episodes >= 1."""
    # BEGIN SOLUTION
    earned = 0.0
    for _ in range(episodes):
        s, _ = env.reset()
        done = False
        while not done:
            a = int(np.argmax(weights @ features(s)))
            s, r, terminated, truncated, _ = env.step(a)
            earned += r
            done = terminated or truncated
    return earned / episodes
    # END SOLUTION


# %% tags=["self-check"]
np.testing.assert_allclose(policy_return(Corridor(), line_features, np.array([[0.0, 0], [1, 0]]), 3), 9)
# These weights go right once, and then stay until the time is up.
np.testing.assert_allclose(policy_return(Corridor(limit=5), line_features, np.array([[0.0, 2], [1, 0]]), 2), -5)
print("policy_return passes its self-check.")

# %% [markdown]
# The **cross-entropy method** searches by breeding. It writes all the weights as one flat vector $\theta$ of length $D$, and
# keeps a normal distribution over each entry. In every generation it draws a population of candidates, scores them, and fits
# the distribution to the best few, the **elites**. You will write it in three parts.
#
# **Task.** Draw `size` candidates, one in each row. Entry $d$ of each is normal, with mean `mean[d]` and standard deviation
# `std[d]`, which may be 0. All the entries are independent, and each call makes new draws. `rng` is there for you to draw from.


# %% points=5
def sample_population(mean: np.ndarray, std: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """mean[D], std[D] -> [size, D], for size >= 2 and D >= 2."""
    # BEGIN SOLUTION
    noise = rng.standard_normal((size, len(mean)))
    return mean + std * noise
    # END SOLUTION


# %% [markdown]
# The normal distribution that fits the $m$ elites best, in the sense of cross-entropy, has their own mean and standard
# deviation, entry by entry:
#
# $$\mu_d = \frac{1}{m} \sum_{\theta \in \text{elites}} \theta_d, \qquad
# \sigma_d = \sqrt{\frac{1}{m} \sum_{\theta \in \text{elites}} (\theta_d - \mu_d)^2}.$$
#
# **Task.** Return $(\mu, \sigma)$ for the $m$ = `elites` candidates with the highest scores. Scores often tie. Keep exactly
# $m$ candidates all the same, and break ties as you like.


# %% points=6
def refit(population: np.ndarray, scores: np.ndarray, elites: int) -> tuple[np.ndarray, np.ndarray]:
    """population[N, D], scores[N] -> (mean[D], std[D]), for 1 <= elites <= N."""
    # BEGIN SOLUTION
    best = population[np.argsort(scores)[-elites:]]
    return best.mean(axis=0), best.std(axis=0)
    # END SOLUTION


# %% [markdown]
# The elites are few and alike, so $\sigma$ can shrink to nothing before the mean has got anywhere. A floor under it keeps the
# search alive.
#
# **Task.** Start from `mean` and `std` as they are given. In each of the `generations`:
#
# 1. Call `sample(mean, std)` once. It returns the population, as an array `[N, D]`.
# 2. Get each candidate's score from `score(theta)`, which takes one row and returns a float.
# 3. Refit `mean` and `std` to the elites of this population. Then raise any entry of `std` that is below `min_std` to `min_std`.
#
# Return the last `mean`.


# %% points=7
def cross_entropy_method(
    sample: Callable[[np.ndarray, np.ndarray], np.ndarray],
    score: Callable[[np.ndarray], float],
    mean: np.ndarray,
    std: np.ndarray,
    generations: int,
    elites: int,
    min_std: float,
) -> np.ndarray:
    """mean[D], std[D] -> [D], for generations >= 1."""
    # BEGIN SOLUTION
    for _ in range(generations):
        population = sample(mean, std)
        scores = np.array([score(theta) for theta in population])
        mean, std = refit(population, scores, elites)
        std = np.maximum(std, min_std)
    return mean
    # END SOLUTION


# %% tags=["self-check"]
drawn = np.asarray(sample_population(np.array([5.0, -1.0]), np.array([2.0, 0.5]), 20_000, np.random.default_rng(0)))
np.testing.assert_allclose([drawn.mean(axis=0), drawn.std(axis=0)], [[5, -1], [2, 0.5]], atol=0.1)
np.testing.assert_allclose(np.corrcoef(drawn.T)[0, 1], 0, atol=0.05, err_msg="the entries should be independent")
fitted = refit(np.array([[1.0, 0], [9, 9], [5, 2], [7, 7]]), np.array([-1.0, -8, -2, -5]), 2)
np.testing.assert_allclose(fitted, [[3, 1], [2, 1]])


def three_abreast(mean: np.ndarray, std: np.ndarray) -> np.ndarray:
    return np.asarray(mean) + np.outer([-1, 0, 1], std)


# The first generation gives the mean [2, 0.5] and the std [2, 0.5], which the floor raises to [2, 0.8].
found = cross_entropy_method(three_abreast, lambda theta: float(sum(theta)), np.zeros(2), np.array([4.0, 1]), 2, 2, 0.8)
np.testing.assert_allclose(found, [3, 0.9], atol=1e-6)
print("The three parts pass their self-check.")

# %% [markdown]
# ### Experiment: mountain car without values
#
# Back to the car, now with Gymnasium's limit of 200 steps. The features are just a constant, the position and the velocity, so
# there are 9 weights where SARSA had 1,944. That is far too few to draw the cost-to-go, but a policy can be much simpler than its
# values. Each generation tries 30 candidates for two episodes each, and keeps 6. This takes a few seconds.

# %% tags=["experiment"]
track, breeder, tried = gym.make("MountainCar-v0"), np.random.default_rng(0), []
track.reset(seed=0)


def car_line(state: np.ndarray) -> np.ndarray:
    """Scaled so that a weight matters about as much whichever feature it has."""
    return np.array([1.0, (state[0] + 0.5) / 0.5, state[1] / 0.01])


def breed(mean: np.ndarray, std: np.ndarray) -> np.ndarray:
    tried.append([])
    return np.asarray(sample_population(np.asarray(mean), np.asarray(std), 30, breeder))


def test_drive(theta: np.ndarray) -> float:
    tried[-1].append(policy_return(track, car_line, np.reshape(theta, (3, 3)), 2))
    return float(tried[-1][-1])


dials = np.reshape(cross_entropy_method(breed, test_drive, np.zeros(9), np.ones(9), 12, 6, 0.05), (3, 3))
needed = -policy_return(track, car_line, dials, 50)

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
for number, returns in enumerate(tried, 1):
    dots = left.plot([number] * len(returns), np.negative(returns), ".", color="0.6", alpha=0.6)
medians = [-np.median(returns) for returns in tried]
line = left.plot(np.arange(len(tried)) + 1, medians, "o-")
left.legend(dots + line, ["One candidate", "The median"], loc="upper right")
left.set(title="The cross-entropy method", xlabel="Generation", ylabel="Steps taken (200 is the limit)")
pushes = np.array([[np.argmax(dials @ car_line(np.array([p, v]))) for p in positions] for v in velocities])
image = right.pcolormesh(positions, velocities, pushes, cmap=plt.get_cmap("coolwarm", 3), vmin=-0.5, vmax=2.5)
figure.colorbar(image).set_ticks([0, 1, 2], labels=["Push left", "Coast", "Push right"])
right.set(title=f"The last mean's policy takes {needed:.0f} steps", xlabel="Position", ylabel="Velocity")
plt.show()

# %% tags=["staff"]
assert medians[0] == 200 and medians[-1] < 125 and needed < 125, (medians, needed)
assert (pushes[:15] == 0).mean() > 0.9 and (pushes[-15:] == 2).mean() > 0.9, "it pushes the way that it is moving"

# %% [markdown]
# The policy that it finds is close to "push the way that you are already moving". The search had luck on its side: some of the
# first candidates reached the goal. Had they all scored −200, the elites would have been an arbitrary few. It also learns only one
# number from a whole episode, where SARSA learns from every step, so it falls behind as the weights grow in number.

# %% [markdown]
# ## Handing in
#
# Restart the kernel, run all cells, save, and hand in this `.ipynb` file. Answers are found by their function's name,
# and if you define one twice the last definition counts. The experiments are not run again for grading.
#
# Before you do, run `rlgrade check` in a terminal. It reads the saved file as real grading will, and tells you of any
# answer that is not there. In Colab, run all cells and look at each check, then use File > Download > Download .ipynb.
