# %% valid update_stored: appends in place
def update_stored(values, value):
    values.append(value)
    return values, np.mean(values)


# %% valid update_sum: returns a list
def update_sum(total, length, value):
    return [total + value, length + 1, (total + value) / (length + 1)]


# %% valid update_mean: a weighted average
def update_mean(mean, value, count):
    return ((count - 1) * mean + value) / count


# %% valid update_mean: a fixed step of 1 / count
def update_mean(mean, value, count):
    return update_fixed_step(mean, value, 1 / count)


# %% valid update_fixed_step: a weighted average in float32
def update_fixed_step(mean, value, alpha):
    return np.float32((1 - alpha) * mean + alpha * value)


# %% valid uniform_action: the random module
import random


def uniform_action(q, rng):
    return random.randint(0, len(q) - 1)


# %% valid uniform_action: the head of a permutation
def uniform_action(q, rng):
    return rng.permutation(q.size)[0]


# %% valid uniform_action: a scaled draw from the global generator
def uniform_action(q, rng):
    return int(np.random.rand() * q.shape[0])


# %% valid greedy_action: random tie-breaks
def greedy_action(q):
    return np.random.choice(np.where(q == max(q))[0])


# %% valid softmax_action: the Gumbel-max trick
def softmax_action(q, temperature, rng):
    return np.argmax(q / temperature + rng.gumbel(size=len(q)))


# %% valid softmax_action: SciPy, and a search of the cumulative sums
from scipy.special import softmax


def softmax_action(q, temperature, rng):
    return min(np.searchsorted(softmax(q / temperature).cumsum(), rng.random()), len(q) - 1)


# %% valid softmax_action: plain Python
import math
import random


def softmax_action(q, temperature, rng):
    top = max(q)
    return random.choices(range(len(q)), [math.exp((value - top) / temperature) for value in q])[0]


# %% valid ucb_action: infinite bounds, and the last of any ties
import math


def ucb_action(q, counts, c, use_log=True):
    total = sum(counts)

    def bound(a):
        if counts[a] == 0:
            return math.inf
        return q[a] + c * math.sqrt((math.log(total) if use_log else total) / counts[a])

    return max(reversed(range(len(q))), key=bound)


# %% valid thompson_action: the random module, one arm at a time
import random


def thompson_action(successes, failures, rng):
    draws = [random.betavariate(s + 1, f + 1) for s, f in zip(successes, failures)]
    return draws.index(max(draws))


# %% valid thompson_action: a ratio of gamma draws
def thompson_action(successes, failures, rng):
    return greedy_action(rng.gamma(successes + 1) / rng.gamma(failures + 1))


# %% valid thompson_action: the least chance of failing, from the global generator
def thompson_action(successes, failures, rng):
    return np.random.beta(failures + 1, successes + 1).argmin()


# %% valid run_bandit: lists, and one rule for both step sizes
def run_bandit(pull, policy, arms, steps, q0=0.0, alpha=None):
    q, counts = [q0] * arms, [0] * arms
    while sum(counts) < steps:
        arm = policy(np.array(q), np.array(counts))
        counts[arm] += 1
        q[arm] += (alpha or 1 / counts[arm]) * (pull(arm) - q[arm])
    return q, counts
