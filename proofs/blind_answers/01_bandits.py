# %% valid update_stored: appends in place, statistics.fmean
import statistics


def update_stored(values, value):
    values.append(value)
    return values, statistics.fmean(values)


# %% valid update_stored: new list by unpacking, pandas mean
import pandas as pd


def update_stored(values: list[float], value: float) -> tuple[list[float], float]:
    longer = [*values, value]
    return (longer, pd.Series(longer).mean())


# %% wrong update_stored: takes the mean before appending the new value
def update_stored(values, value):
    avg = np.mean(values) if len(values) > 0 else value
    values.append(value)
    return values, avg


# %% valid update_sum: augmented assignment and a needless zero guard
def update_sum(total, length, value):
    length += 1
    total += value
    return total, length, (total / length if length else 0.0)


# %% wrong update_sum: divides by the old length, guarded with max
def update_sum(total, length, value):
    new_total = total + value
    return new_total, length + 1, new_total / max(length, 1)


# %% valid update_mean: weighted np.average of the old mean and the value
def update_mean(mean, value, count):
    return np.average([mean, value], weights=[count - 1, 1])


# %% valid update_mean: special first value, then reuses update_fixed_step
def update_mean(mean: float, value: float, count: int) -> float:
    if count == 1:
        return value
    return update_fixed_step(mean=mean, value=value, alpha=1.0 / count)


# %% wrong update_mean: counts the new value a second time
def update_mean(mean, value, count):
    count += 1
    return mean + (1 / count) * (value - mean)


# %% wrong update_mean: takes a mean of 0 to say that there is no data yet
def update_mean(mean, value, count):
    if mean == 0:  # first value
        return value
    return ((count - 1) * mean + value) / count


# %% valid update_fixed_step: convex combination with an assert
def update_fixed_step(mean, value, alpha):
    assert 0 < alpha <= 1, "bad step size"
    return (1 - alpha) * mean + alpha * value


# %% wrong update_fixed_step: weights swapped, as in a momentum average
def update_fixed_step(mean, value, alpha):
    return alpha * mean + (1 - alpha) * value


# %% valid uniform_action: standard library randint, ignores rng
from random import randint


def uniform_action(q, rng):
    return randint(0, len(q) - 1)


# %% valid uniform_action: first of a shuffled list of arms
def uniform_action(q, rng):
    order = list(range(q.size))
    rng.shuffle(order)
    return order[0]


# %% wrong uniform_action: thinks the upper bound is inclusive, so never picks the last arm
def uniform_action(q, rng):
    return int(rng.integers(0, len(q) - 1))


# %% valid greedy_action: ties broken at random with the global NumPy generator
def greedy_action(q):
    return np.random.choice(np.where(q == np.amax(q))[0])


# %% wrong greedy_action: best value starts at 0, so fails when all estimates are negative
def greedy_action(q):
    best_arm, best_value = 0, 0
    for arm, estimate in enumerate(q):
        if estimate > best_value:
            best_arm, best_value = arm, estimate
    return best_arm


# %% valid epsilon_greedy: full distribution, greedy share split among ties, multinomial draw
def epsilon_greedy(q, epsilon, rng):
    is_best = q == q.max()
    pi = epsilon / len(q) + (1 - epsilon) * is_best / is_best.sum()
    return rng.multinomial(1, pi / pi.sum()).argmax()


# %% valid epsilon_greedy: own seeded generator in the cell, exploit branch first, last tied arm
import random

_coin = random.Random(42)


def epsilon_greedy(q, epsilon, rng):
    if _coin.uniform(0, 1) >= epsilon:
        return max((value, arm) for arm, value in enumerate(q))[1]
    return _coin.choice(range(len(q)))


# %% valid epsilon_greedy: binomial coin and the earlier two functions
def epsilon_greedy(q: np.ndarray, epsilon: float, rng: np.random.Generator) -> int:
    options = [greedy_action(q), uniform_action(q, rng)]
    return options[rng.binomial(1, epsilon)]


# %% wrong epsilon_greedy: explores only among the non-greedy arms
def epsilon_greedy(q, epsilon, rng):
    best = int(np.argmax(q))
    others = [a for a in range(len(q)) if a != best]
    if others and rng.random() < epsilon:
        return int(rng.choice(others))
    return best


# %% wrong epsilon_greedy: comparison reversed, so it explores with probability 1 - epsilon
def epsilon_greedy(q, epsilon, rng):
    p = np.random.rand()
    if p > epsilon:
        action = np.random.randint(len(q))
    else:
        action = np.argmax(q)
    return action


# %% wrong epsilon_greedy: gives every tied arm the whole greedy share, then renormalises
def epsilon_greedy(q, epsilon, rng):
    probs = np.ones(len(q)) * epsilon / len(q)
    probs[q == np.max(q)] += 1 - epsilon
    probs /= probs.sum()
    return rng.choice(len(q), p=probs)


# %% valid softmax_action: Gumbel-max trick
def softmax_action(q, temperature, rng):
    return int(np.argmax(q / temperature + rng.gumbel(size=q.shape)))


# %% valid softmax_action: SciPy softmax and the legacy global generator
from scipy.special import softmax


def softmax_action(q, temperature, rng):
    return np.random.choice(np.arange(len(q)), p=softmax(q / temperature))


# %% valid softmax_action: pure Python roulette wheel in a helper class
import math


class Wheel:
    def __init__(self, weights):
        self.weights = weights

    def spin(self, u):
        left = u * sum(self.weights)
        for i, w in enumerate(self.weights):
            left -= w
            if left < 0:
                return i
        return self.weights.index(max(self.weights))


def softmax_action(q, temperature, rng):
    top = max(q)
    return Wheel([math.exp((x - top) / temperature) for x in q]).spin(rng.random())


# %% valid softmax_action: log-probabilities by logaddexp, drawn with random.choices
import random


def softmax_action(q, temperature, rng):
    z = np.asarray(q, dtype=float) / temperature
    (arm,) = random.choices(range(len(z)), weights=np.exp(z - np.logaddexp.reduce(z)))
    return arm


# %% wrong softmax_action: formula as it stands, which overflows
def softmax_action(q, temperature, rng):
    e = np.exp(q / temperature)
    return int(rng.choice(len(q), p=e / np.sum(e)))


# %% wrong softmax_action: subtracts the mean, which overflows when the arms are far apart
def softmax_action(q, temperature, rng):
    centred = q - q.mean()
    w = np.exp(centred / temperature)
    return int(rng.choice(len(w), p=w / w.sum()))


# %% wrong softmax_action: clips the exponents, so large ones all become equal
LIMIT = 700


def softmax_action(q, temperature, rng):
    weights = np.exp(np.clip(q / temperature, -LIMIT, LIMIT))
    cdf = np.cumsum(weights / weights.sum())
    return min(int(np.searchsorted(cdf, rng.random())), len(q) - 1)


# %% wrong softmax_action: temperature divides outside the exponential, so it cancels
def softmax_action(q, temperature, rng):
    prefs = [np.exp(v - max(q)) / temperature for v in q]
    return rng.choice(len(q), p=[p / sum(prefs) for p in prefs])


# %% wrong softmax_action: shifts the caller's q in place
def softmax_action(q, temperature, rng):
    q -= np.max(q)
    probs = np.exp(q / temperature)
    probs /= np.sum(probs)
    return int(rng.choice(len(q), p=probs))


# %% valid ucb_action: infinite bonus through np.where, warnings silenced
def ucb_action(q, counts, c, use_log=True):
    N = counts.sum()
    with np.errstate(divide="ignore", invalid="ignore"):
        bonus = np.where(counts > 0, c * np.sqrt((np.log(N) if use_log else N) / counts), np.inf)
    return (q + bonus).argmax()


# %% valid ucb_action: random untried arm, then a dict of bounds with math
import math, random


def ucb_action(q, counts, c, use_log=True):
    untried = [a for a, n in enumerate(counts) if n == 0]
    if untried:
        return random.choice(untried)
    f = math.log if use_log else float
    bounds = {a: q[a] + c * math.sqrt(f(sum(counts))) / math.sqrt(counts[a]) for a in range(len(q))}
    return max(bounds, key=bounds.get)


# %% valid ucb_action: pandas table with idxmin and idxmax
import pandas as pd


def ucb_action(q, counts, c, use_log=True):
    arms = pd.DataFrame({"q": q, "n": counts})
    if arms.n.min() == 0:
        return int(arms.n.idxmin())
    total = arms.n.sum()
    if use_log:
        total = np.log(total)
    return int((arms.q + c * (total / arms.n) ** 0.5).idxmax())


# %% wrong ucb_action: keeps the factor 2 of UCB1 under the root
def ucb_action(q, counts, c, use_log=True):
    if 0 in counts:
        return list(counts).index(0)
    t = np.sum(counts)
    if use_log:
        ucb = q + c * np.sqrt(2 * np.log(t) / counts)
    else:
        ucb = q + c * np.sqrt(t / counts)
    return int(np.argmax(ucb))


# %% wrong ucb_action: tiny constant in the denominator instead of handling untried arms
def ucb_action(q, counts, c, use_log=True):
    N = max(counts.sum(), 1)
    top = np.log(N) if use_log else N
    return int(np.argmax(q + c * np.sqrt(top / (counts + 1e-5))))


# %% wrong ucb_action: ln(N + 1) in place of ln N
def ucb_action(q, counts, c, use_log=True):
    scores = []
    N = sum(counts)
    for a in range(len(q)):
        if counts[a] == 0:
            return a
        scores.append(q[a] + c * np.sqrt((np.log(N + 1) if use_log else N) / counts[a]))
    return scores.index(max(scores))


# %% wrong ucb_action: c is inside the square root
def ucb_action(q, counts, c, use_log=True):
    zero = np.flatnonzero(counts == 0)
    if zero.size:
        return int(zero[0])
    n = np.log(counts.sum()) if use_log else counts.sum()
    return greedy_action(q + np.sqrt(c * n / counts))


# %% valid thompson_action: scipy.stats beta with random_state
from scipy import stats


def thompson_action(successes, failures, rng):
    return np.argmax(stats.beta.rvs(successes + 1, failures + 1, size=len(successes), random_state=rng))


# %% valid thompson_action: random.betavariate as the key of max
import random


def thompson_action(successes, failures, rng):
    return max(range(len(successes)), key=lambda a: random.betavariate(1 + successes[a], 1 + failures[a]))


# %% wrong thompson_action: floors the counts at 1 instead of adding the prior
def thompson_action(successes, failures, rng):
    theta = rng.beta(np.maximum(successes, 1), np.maximum(failures, 1))
    return int(theta.argmax())


# %% wrong thompson_action: makes a freshly seeded generator on every call
def thompson_action(successes, failures, rng):
    rng = np.random.default_rng(0)
    samples = [rng.beta(s + 1, f + 1) for s, f in zip(successes, failures)]
    return int(np.argmax(samples))


# %% valid run_bandit: agent class, tqdm bar, copies handed to the policy
from tqdm import trange


class Agent:
    def __init__(self, k, start, step):
        self.Q, self.N, self.step = np.ones(k) * start, np.zeros(k, dtype=np.int64), step

    def learn(self, a, r):
        self.N[a] += 1
        self.Q[a] += (r - self.Q[a]) * (1 / self.N[a] if self.step is None else self.step)


def run_bandit(pull, policy, arms, steps, q0=0.0, alpha=None):
    agent = Agent(arms, q0, alpha)
    for _ in trange(steps, leave=False):
        a = policy(agent.Q.copy(), agent.N.copy())
        agent.learn(a, pull(a))
    return agent.Q, agent.N


# %% valid run_bandit: running sums, float counts, while loop and a print
def run_bandit(pull, policy, arms, steps, q0=0.0, alpha=None):
    q, counts, sums = np.zeros(arms) + q0, np.zeros(arms), [0.0] * arms
    while counts.sum() < steps:
        arm = policy(q, counts)
        reward = pull(arm)
        sums[arm] += reward
        counts[arm] += 1
        q[arm] = update_fixed_step(q[arm], reward, alpha) if alpha else sums[arm] / counts[arm]
    print("total reward:", sum(sums))
    return q, counts


# %% wrong run_bandit: running mean uses the global step number, not the arm's count
def run_bandit(pull, policy, arms, steps, q0=0.0, alpha=None):
    q = np.full(arms, q0, dtype=float)
    counts = np.zeros(arms, dtype=int)
    for k in range(1, steps + 1):
        a = policy(q, counts)
        r = pull(a)
        counts[a] += 1
        if alpha is None:
            q[a] = update_mean(q[a], r, k)
        else:
            q[a] = update_fixed_step(q[a], r, alpha)
    return q, counts


# %% valid run_bandit: np.full without a dtype, which is right as q0 is always a float
def run_bandit(pull, policy, arms, steps, q0=0.0, alpha=None):
    estimates = np.full(arms, q0)
    n = np.zeros(arms, dtype=int)
    for _ in range(steps):
        arm = policy(estimates, n)
        n[arm] += 1
        step = 1 / n[arm] if alpha is None else alpha
        estimates[arm] += step * (pull(arm) - estimates[arm])
    return estimates, n


# %% wrong run_bandit: overwrites alpha, so the running mean sticks at a step of 1
def run_bandit(pull, policy, arms, steps, q0=0.0, alpha=None):
    Q, N = np.array([float(q0)] * arms), np.array([0] * arms)
    for t in range(steps):
        A = policy(Q, N)
        R = pull(A)
        N[A] += 1
        if alpha is None:
            alpha = 1 / N[A]
        Q[A] = Q[A] + alpha * (R - Q[A])
    return Q, N


# %% valid update_mean: weighted average of old mean and new value
def update_mean(mean, value, count):
    w = 1 / count
    return (1 - w) * mean + w * value


# %% valid epsilon_greedy: stdlib random.choices, greedy share split among ties
import random


def epsilon_greedy(q, epsilon, rng):
    best = [a for a, v in enumerate(q) if v == max(q)]
    weights = [epsilon / len(q) + ((1 - epsilon) / len(best) if a in best else 0) for a in range(len(q))]
    return random.choices(range(len(q)), weights)[0]


# %% valid softmax_action: Gumbel-max trick
def softmax_action(q, temperature, rng):
    return np.argmax(q / temperature + rng.gumbel(size=len(q)))


# %% valid softmax_action: logsumexp and one multinomial draw
from scipy.special import logsumexp


def softmax_action(q, temperature, rng):
    z = np.asarray(q, dtype=float) / temperature
    p = np.exp(z - logsumexp(z))
    return rng.multinomial(1, p / p.sum()).argmax()


# %% valid ucb_action: plain loop with math, last untried arm first
import math


def ucb_action(q, counts, c, use_log=True):
    for a in reversed(range(len(q))):
        if not counts[a]:
            return a
    total = int(sum(counts))
    top = math.log(total) if use_log else total
    return sorted((q[a] + c * math.sqrt(top / counts[a]), a) for a in range(len(q)))[-1][1]


# %% valid thompson_action: scipy.stats with its global random state
from scipy import stats


def thompson_action(successes, failures, rng):
    return int(np.argmax(stats.beta.rvs(successes + 1, failures + 1)))


# %% valid run_bandit: agent class, sums for the running mean
class Agent:
    def __init__(self, k, init, lr):
        self.Q, self.N, self.S, self.lr = init * np.ones(k), np.zeros(k), np.zeros(k), lr

    def observe(self, a, r):
        self.N[a] += 1
        self.S[a] += r
        self.Q[a] = self.S[a] / self.N[a] if self.lr is None else (1 - self.lr) * self.Q[a] + self.lr * r


def run_bandit(pull, policy, arms, steps, q0=0.0, alpha=None):
    agent = Agent(arms, q0, alpha)
    for t in range(steps):
        a = policy(agent.Q, agent.N)
        agent.observe(a, pull(a))
    return agent.Q, agent.N


# %% valid update_stored: in place, statistics.fmean
from statistics import fmean


def update_stored(values, value):
    values += [value]
    return values, fmean(values)


# %% wrong update_sum: mean from the total before the value was added
def update_sum(total, length, value):
    length += 1
    return total + value, length, total / length


# %% wrong update_mean: counts the new value a second time
def update_mean(mean, value, count):
    return (mean * count + value) / (count + 1)


# %% wrong update_fixed_step: alpha weights the old estimate
def update_fixed_step(mean, value, alpha):
    return alpha * mean + (1 - alpha) * value


# %% wrong greedy_action: best so far starts at 0, so fails on all-negative values
def greedy_action(q):
    best, best_value = 0, 0
    for arm, value in enumerate(q):
        if value > best_value:
            best, best_value = arm, value
    return best


# %% wrong epsilon_greedy: reuses the exploration coin to pick the arm without rescaling
def epsilon_greedy(q, epsilon, rng):
    u = rng.random()
    return int(u * len(q)) if u < epsilon else int(q.argmax())


# %% wrong softmax_action: clips the exponents instead of shifting them
def softmax_action(q, temperature, rng):
    e = np.exp(np.clip((q - q.mean()) / temperature, -700, 700))
    return int(rng.choice(len(q), p=e / e.sum()))


# %% wrong softmax_action: subtracts the max from the caller's array in place
def softmax_action(q, temperature, rng):
    prefs = np.asarray(q, dtype=float)
    prefs -= prefs.max()
    cdf = np.cumsum(np.exp(prefs / temperature))
    return int(np.searchsorted(cdf, rng.random() * cdf[-1]))


# %% wrong ucb_action: ln(N + 1) instead of ln N
def ucb_action(q, counts, c, use_log=True):
    if counts.min() == 0:
        return int(counts.argmin())
    t = np.log(counts.sum() + 1) if use_log else counts.sum()
    return int((q + c * np.sqrt(t / counts)).argmax())


# %% wrong ucb_action: small constant in the denominator instead of treating untried arms
EPS = 1e-5


def ucb_action(q, counts, c, use_log=True):
    N = max(np.sum(counts), 1)
    return np.argmax(q + c * np.sqrt((np.log(N) if use_log else N) / (counts + EPS)))


# %% wrong thompson_action: floors the counts at 1 instead of adding 1
def thompson_action(successes, failures, rng):
    draws = [rng.beta(max(s, 1), max(f, 1)) for s, f in zip(successes, failures)]
    return draws.index(max(draws))


# %% wrong run_bandit: running mean divides by the step number, not the arm's count
def run_bandit(pull, policy, arms, steps, q0=0.0, alpha=None):
    q, n = np.full(arms, q0), np.zeros(arms, int)
    for t in range(1, steps + 1):
        a = policy(q, n)
        r = pull(a)
        n[a] += 1
        q[a] = update_mean(q[a], r, t) if alpha is None else update_fixed_step(q[a], r, alpha)
    return q, n


# %% wrong run_bandit: overwrites alpha at the first pull, so the step stays 1
def run_bandit(pull, policy, arms, steps, q0=0.0, alpha=None):
    estimates = np.zeros(arms) + q0
    counts = np.zeros(arms, dtype=int)
    for _ in range(steps):
        arm = policy(estimates, counts)
        counts[arm] += 1
        if alpha is None:
            alpha = 1 / counts[arm]
        estimates[arm] += alpha * (pull(arm) - estimates[arm])
    return estimates, counts
