# %% [markdown]
# # Bandits: explore or exploit?
#
# You face a row of slot machines. Each **arm** pays a random reward with a mean that you do not know, and you have a
# limited number of pulls. Every pull spent finding out about a doubtful arm is a pull not spent on the best one so far.
# This is reinforcement learning with a single state, so the dilemma can be studied on its own.
#
# By the end you will be able to
#
# - keep a running average without storing the data, in the form that every later algorithm uses;
# - choose actions in seven ways, from blind luck to Bayesian sampling;
# - compare them by their **regret**: the reward lost by not always pulling the best arm.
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
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np

from grader.envs import Bandit

# %% [markdown]
# ## 1. The mean of a stream
#
# Rewards $x_1, x_2, \dots$ arrive one at a time, and after each we want their mean $\mu_k$. The plainest way stores
# them all.
#
# **Task.** Return the list with `value` added at its end, and the mean of that list. You may change `values` in place,
# or make a new list. It may be empty to begin with.


# %% points=4
def update_stored(values: list[float], value: float) -> tuple[list[float], float]:
    """Returns (the longer list, its mean)."""
    # BEGIN SOLUTION
    longer = [*values, value]
    return longer, sum(longer) / len(longer)
    # END SOLUTION


# %% [markdown]
# That takes more memory, and more time, with every reward. Two numbers are enough: the sum and the length.
#
# **Task.** `total` and `length` describe the values so far, and both start at 0. Take in `value`, and return the new
# total, the new length and the new mean.


# %% points=4
def update_sum(total: float, length: int, value: float) -> tuple[float, int, float]:
    """Returns (total, length, mean), each including value."""
    # BEGIN SOLUTION
    total, length = total + value, length + 1
    return total, length, total / length
    # END SOLUTION


# %% [markdown]
# Since $k\,\mu_k = (k - 1)\,\mu_{k-1} + x_k$, we can keep the mean itself:
#
# $$\mu_k = \mu_{k-1} + \frac{1}{k}\,(x_k - \mu_{k-1}).$$
#
# Read it as *new estimate = old estimate + step size × error*. Almost every update in this course has that shape.
#
# > **Where the lectures differ.** Schmidt-Thieme's Monte Carlo listing uses the step $1/k$ before it adds 1 to $k$, so
# > its first update divides by zero. Count the new value first: $k$ starts at 1.
#
# **Task.** Return $\mu_k$. `count` is $k$: it already includes `value`.


# %% points=8
def update_mean(mean: float, value: float, count: int) -> float:
    """mean is that of the first count - 1 values, and count >= 1."""
    # BEGIN SOLUTION
    return mean + (value - mean) / count
    # END SOLUTION


# %% [markdown]
# If the world drifts, old rewards should fade. Replace $1/k$ by a fixed step $\alpha$:
#
# $$\mu_k = \mu_{k-1} + \alpha\,(x_k - \mu_{k-1}).$$
#
# A reward that is $j$ steps old then has the weight $\alpha\,(1 - \alpha)^j$.
#
# **Task.** Return the new estimate.


# %% points=5
def update_fixed_step(mean: float, value: float, alpha: float) -> float:
    """0 < alpha <= 1."""
    # BEGIN SOLUTION
    return mean + alpha * (value - mean)
    # END SOLUTION


# %% tags=["self-check"]
stored, so_far, seen, running, fading = [], 0.0, 0, 0.0, 0.0
for k, x in enumerate([4.0, 8.0, 0.0], start=1):
    stored, first = update_stored(stored, x)
    so_far, seen, second = update_sum(so_far, seen, x)
    running, fading = update_mean(running, x, k), update_fixed_step(fading, x, 0.25)
np.testing.assert_allclose([first, second, running, fading], [4, 4, 4, 2.0625], atol=1e-6)
print("The four means pass their self-check.")

# %% [markdown]
# ## 2. Choosing an arm
#
# Let `q[a]` be the estimated mean of arm $a$, for $a = 0, \dots, |A| - 1$. Each function in this section returns one
# arm, as an int. **Wherever arms tie, any of them will do.** `rng.random()` is uniform on $[0, 1)$, `rng.integers(n)` is
# uniform on $0, \dots, n - 1$, and `rng.choice(n, p=p)` draws from those with the probabilities `p`.
#
# The two extremes only explore, and only exploit.
#
# **Task.** `uniform_action` picks every arm equally often. `greedy_action` picks the one with the highest estimate.


# %% points=4
def uniform_action(q: np.ndarray, rng: np.random.Generator) -> int:
    # BEGIN SOLUTION
    return int(rng.integers(len(q)))
    # END SOLUTION


# %% points=5
def greedy_action(q: np.ndarray) -> int:
    # BEGIN SOLUTION
    return int(np.argmax(q))
    # END SOLUTION


# %% [markdown]
# **ε-greedy** mixes them. With probability $\varepsilon$ it picks uniformly among *all* the arms, the greedy one
# included, and otherwise it is greedy. With a single best arm $a^*$,
#
# $$\pi(a) = \frac{\varepsilon}{|A|} + (1 - \varepsilon)\,[a = a^*].$$
#
# > **Where the lectures differ.** Schmidt-Thieme writes the greedy policy as an indicator that is 1 for every best
# > action. Under ties that sums to more than 1. The greedy share must go to one of the tied arms, or be split.
#
# **Task.** Return an arm drawn from $\pi$.


# %% points=10
def epsilon_greedy(q: np.ndarray, epsilon: float, rng: np.random.Generator) -> int:
    """0 <= epsilon <= 1."""
    # BEGIN SOLUTION
    if rng.random() < epsilon:
        return int(rng.integers(len(q)))
    return int(np.argmax(q))
    # END SOLUTION


# %% [markdown]
# When ε-greedy explores, a dreadful arm is as likely as a promising one. **Softmax** grades its choice by value:
#
# $$\pi(a) = \frac{e^{q_a / \tau}}{\sum_b e^{q_b / \tau}}.$$
#
# A high **temperature** $\tau$ makes it nearly uniform, and a low one nearly greedy. Written as it stands, the formula
# breaks: $e^x$ overflows above $x \approx 709$, which $q = 8$ reaches at $\tau = 0.01$, and it rounds to 0 far below.
# Adding one constant to every $q_a$ leaves $\pi$ as it is, so pick a constant that makes the exponents safe.
#
# **Task.** Return an arm drawn from $\pi$. It must work when $q / \tau$ is in the thousands, of either sign or of both.


# %% points=14
def softmax_action(q: np.ndarray, temperature: float, rng: np.random.Generator) -> int:
    """temperature > 0."""
    # BEGIN SOLUTION
    weights = np.exp((q - q.max()) / temperature)
    return int(rng.choice(len(q), p=weights / weights.sum()))
    # END SOLUTION


# %% tags=["self-check"]
rng, q = np.random.default_rng(0), np.log([1.0, 5.0, 2.0, 2.0])
for choose, expected in [
    (lambda: uniform_action(q, rng), [0.25, 0.25, 0.25, 0.25]),
    (lambda: greedy_action(q), [0, 1, 0, 0]),
    (lambda: epsilon_greedy(q, 0.4, rng), [0.1, 0.7, 0.1, 0.1]),
    (lambda: softmax_action(2 * q + 5000, 2.0, rng), [0.1, 0.5, 0.2, 0.2]),
]:
    np.testing.assert_allclose(np.bincount([choose() for _ in range(8000)], minlength=4) / 8000, expected, atol=0.03)
print("The four choices pass their self-check.")

# %% [markdown]
# ## 3. Exploring where you are unsure
#
# Random exploration goes on paying for arms that are already known to be bad. The **upper confidence bound** (UCB) rule
# gives each arm a bonus for how little it has been tried, and is then greedy. With $n_a$ pulls of arm $a$ and
# $N = \sum_a n_a$ in all, it picks
#
# $$\arg\max_a \left[ q_a + c \sqrt{\frac{\ln N}{n_a}} \right].$$
#
# An arm with $n_a = 0$ has an infinite bonus, so untried arms come first.
#
# > **Where the lectures differ.** Hoey has $\sqrt{N / n_a}$, with no logarithm. That bonus depends only on an arm's
# > *share* of the pulls, so it never fades. You will write both forms, and measure the difference.
#
# **Task.** Return an untried arm if there is one. Otherwise return the arm with the highest bound, using $\ln N$ if
# `use_log` and $N$ if not.


# %% points=14
def ucb_action(q: np.ndarray, counts: np.ndarray, c: float, use_log: bool = True) -> int:
    """counts[a] is the number of pulls of arm a, and c > 0."""
    # BEGIN SOLUTION
    if counts.min() == 0:
        return int(np.argmin(counts))
    spread = np.log(counts.sum()) if use_log else counts.sum()
    return int(np.argmax(q + c * np.sqrt(spread / counts)))
    # END SOLUTION


# %% [markdown]
# **Thompson sampling** keeps a belief about each arm, draws one plausible mean from each belief, and pulls the arm
# whose draw is highest. An arm is thus pulled with the probability that it is the best. For arms that pay 0 or 1, start
# from a uniform belief. After $s$ successes and $f$ failures it has become
#
# $$\theta_a \sim \text{Beta}(1 + s_a,\; 1 + f_a).$$
#
# **Task.** Draw a $\theta_a$ for each arm, and return the arm with the highest. `rng.beta(a, b)` takes arrays.


# %% points=10
def thompson_action(successes: np.ndarray, failures: np.ndarray, rng: np.random.Generator) -> int:
    # BEGIN SOLUTION
    draws = rng.beta(1 + successes, 1 + failures)
    return int(np.argmax(draws))
    # END SOLUTION


# %% tags=["self-check"]
q, counts = np.array([1.0, 0.0]), np.array([90, 10])
assert ucb_action(q, counts, 1.0) == 0, "the bounds are 1.23 and 0.68"
assert ucb_action(q, counts, 1.0, use_log=False) == 1, "the bounds are 2.05 and 3.16"
assert ucb_action(q, np.array([3, 0]), 1.0) == 1, "arm 1 is untried"
picks = [thompson_action(np.array([0, 1]), np.array([0, 0]), rng) for _ in range(8000)]
np.testing.assert_allclose(np.mean(picks), 2 / 3, atol=0.03)
print("ucb_action and thompson_action pass their self-check.")

# %% [markdown]
# ## 4. The whole agent, and an optimistic start
#
# The agent asks its policy for an arm, pulls it, and updates that arm's estimate. The starting estimate $q_0$ offers one
# more way to explore. Set it higher than any arm can pay, and even a greedy agent is disappointed by each arm in turn
# and moves on to the next. This **optimistic start** wants a fixed step: with $1/k$, the first pull wipes $q_0$ out.
#
# **Task.** Start every estimate at `q0` and every count at 0. Then, `steps` times: get an arm from
# `policy(q, counts)`, get its reward from one call of `pull(arm)`, and update its count and its estimate. Use the
# running mean if `alpha` is `None`, and the fixed step otherwise. Return the estimates and the counts.


# %% points=12
def run_bandit(
    pull: Callable[[int], float],
    policy: Callable[[np.ndarray, np.ndarray], int],
    arms: int,
    steps: int,
    q0: float = 0.0,
    alpha: float | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns (q[arms], counts[arms])."""
    # BEGIN SOLUTION
    q, n = np.full(arms, q0, dtype=float), np.zeros(arms, dtype=int)
    for _ in range(steps):
        a = policy(q, n)
        r = pull(a)
        n[a] += 1
        q[a] = update_mean(q[a], r, n[a]) if alpha is None else update_fixed_step(q[a], r, alpha)
    return q, n
    # END SOLUTION


# %% tags=["self-check"]
# Arm 0 always pays 1 and arm 1 pays 3. From q0 = 8 a greedy agent tries each, then goes back to arm 1.
q, counts = run_bandit(lambda arm: 1.0 + 2 * arm, lambda q, counts: greedy_action(q), 2, 3, q0=8.0, alpha=0.5)
np.testing.assert_allclose([q, counts], [[4.5, 4.25], [1, 2]])
print("run_bandit passes its self-check.")

# %% [markdown]
# ## 5. Experiment: the 10-armed testbed
#
# Each run draws ten arm means from a standard normal, and rewards have standard normal noise. The regret after $t$ pulls
# is $\sum_{i \le t} (\mu^* - \mu_{a_i})$. A straight line means that the agent goes on losing at a steady rate; a curve
# that flattens means that it has found the best arm. Thompson sampling, as you wrote it, needs rewards of 0 or 1, so the
# right-hand plot uses ten such arms. This takes about half a minute.


# %% tags=["experiment"]
def pulls_of(env: Bandit, policy: Callable, steps: int, seed: int, **options: float) -> np.ndarray:
    """The arms that the agent pulls, in order."""
    env.reset(seed=seed)
    pulled = []
    run_bandit(lambda arm: pulled.append(arm) or env.step(arm)[1], policy, len(env.means), steps, **options)
    return np.array(pulled)


def thompson(q: np.ndarray, counts: np.ndarray) -> int:
    wins = np.rint(np.multiply(q, counts)).astype(int)
    return thompson_action(wins, counts - wins, rng)


rng = np.random.default_rng(0)
AGENTS = {
    "Uniform": (lambda q, counts: uniform_action(q, rng), {}),
    "Greedy": (lambda q, counts: greedy_action(q), {}),
    "ε-greedy, ε = 0.1": (lambda q, counts: epsilon_greedy(q, 0.1, rng), {}),
    "UCB, c = 1": (lambda q, counts: ucb_action(q, counts, 1.0), {}),
    "Softmax, τ = 0.2": (lambda q, counts: softmax_action(q, 0.2, rng), {}),
    "Greedy from 5, step 0.1": (lambda q, counts: greedy_action(q), {"q0": 5.0, "alpha": 0.1}),
    "Thompson": (thompson, {}),
}
TESTBEDS = {
    "Normal rewards": (Bandit(), list(AGENTS)[:6], 450),
    "Rewards of 0 or 1": (
        Bandit(np.roll(np.linspace(0.1, 0.8, 10), 4), bernoulli=True),
        [*list(AGENTS)[:4], "Thompson"],
        220,
    ),
}
regret = {}
figure, axes = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
for ax, (title, (env, names, top)) in zip(axes, TESTBEDS.items()):
    for name in names:
        losses = []
        for seed in range(100):
            pulled = pulls_of(env, AGENTS[name][0], 1000, seed, **AGENTS[name][1])
            losses.append(env.means.max() - env.means[pulled])
        regret[title, name] = np.cumsum(np.mean(losses, axis=0))
        ax.plot(regret[title, name], label=name, color=f"C{list(AGENTS).index(name)}")
    ax.set(title=f"{title}, mean of 100 runs", xlabel="Pulls", ylabel="Regret", ylim=(0, top))
    ax.legend(loc="upper left", fontsize="small", framealpha=1)
plt.show()

# %% tags=["staff"]
late = {name: curve[-1] - curve[-301] for (title, name), curve in regret.items() if title == "Normal rewards"}
assert late["UCB, c = 1"] < late["ε-greedy, ε = 0.1"] < late["Greedy"] < late["Uniform"], late
assert late["Greedy from 5, step 0.1"] < late["ε-greedy, ε = 0.1"], late
assert min(TESTBEDS["Rewards of 0 or 1"][1], key=lambda name: regret["Rewards of 0 or 1", name][-1]) == "Thompson"

# %% [markdown] question="regret_question" points=6
# In the left-hand plot, the greedy and the ε-greedy curves both end as rising straight lines, for different reasons.
# Give each reason. Why does the optimistic agent's curve start so steeply, and then flatten?
#
# BEGIN SOLUTION
# The greedy agent settles on the first arm that looks good, and in many runs that is not the best, so it loses the same
# gap at every pull (2 points). The ε-greedy agent does find the best arm, but still spends a tenth of its pulls at
# random (2 points). The optimistic agent must pull every arm many times to wear its estimate down from 5, which is as
# costly as acting uniformly; after that it is greedy on good estimates (2 points).
# END SOLUTION

# %% [markdown]
# ## 6. Experiment: does the logarithm matter?
#
# Two arms pay 1 with probabilities 0.75 and 0.25. The plot shows the share of all pulls so far that went to the worse
# arm, with $c = 1$.

# %% tags=["experiment"]
share = {}
plt.figure(figsize=(7, 4))
for use_log in (True, False):
    pulled = pulls_of(
        Bandit([0.75, 0.25], bernoulli=True), lambda q, counts, log=use_log: ucb_action(q, counts, 1.0, log), 100_000, 0
    )
    share[use_log] = np.cumsum(pulled) / np.arange(1, len(pulled) + 1)
    label = f"{'With' if use_log else 'Without'} the logarithm: {share[use_log][-1]:.3%} at the end"
    plt.loglog(np.arange(10, len(pulled) + 1), share[use_log][9:], label=label)
plt.xlabel("Pulls")
plt.ylabel("Share given to the worse arm")
plt.title("UCB on two arms with a gap of 0.5")
plt.legend()
plt.show()

# %% tags=["staff"]
assert abs(share[False][-1] - 0.335) < 0.005 and share[True][-1] < 0.001, share

# %% [markdown] question="ucb_question" points=4
# In the long run UCB pulls each arm just enough to keep their bounds level. Write that condition for the form without
# the logarithm, with $p$ for the worse arm's share. Use it to explain why that share never falls, and why it does fall
# with the logarithm.
#
# BEGIN SOLUTION
# The bounds are level when 1/√p − 1/√(1 − p) = 0.5. N has cancelled, so p is a constant, about 0.335 (2 points). With
# the logarithm the worse arm needs √(ln N / n) ≈ 0.5, so n ≈ 4 ln N, and n / N falls to 0 (2 points).
# END SOLUTION

# %% [markdown]
# ## Handing in
#
# Restart the kernel, run all cells, save, and hand in this `.ipynb` file. Answers are found by their function's name,
# and if you define one twice the last definition counts. The experiments are not run again for grading.
#
# Before you do, run `rlgrade check` in a terminal. It reads the saved file as real grading will, and tells you of any
# answer that is not there. In Colab, run all cells and look at each check, then use File > Download > Download .ipynb.
