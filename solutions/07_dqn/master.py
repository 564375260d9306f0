# %% [markdown]
# # Deep Q-networks: Q-learning with a neural network
#
# A linear Q function is only as good as the features that someone made for it. A neural network learns its own. But put
# one into Q-learning as it stands and it often learns, forgets, and falls apart. The **deep Q-network** (DQN) steadies it
# with two devices: a replay buffer and a target network. You will build every part, and then take those two away again to
# see what each was for.
#
# By the end you will be able to
#
# - turn the Q-learning update into a loss, and say where its gradient must not flow;
# - write a whole DQN, and test it on problems so small that you know the answer;
# - say what replay and the target network each prevent.
#
# **How to work.** Replace each `raise NotImplementedError` with your code, and keep the functions' names and
# parameters. Any style is fine: helpers in cells of your own, any source of random numbers, NumPy ints for ints. You
# may use the standard library, PyTorch, NumPy, SciPy, pandas, Matplotlib, tqdm and Gymnasium. **Leave the tensors that
# you are given unchanged**, unless a task says otherwise. Everything here runs on a CPU, which is quicker than a GPU for
# networks this small. Numbers are compared to about four digits. The self-checks try a small case or two; grading tries
# many more. Allow about four hours. There are 100 points.
#
# **Checking.** The `grader.kit.check` cell after each exercise tries the code that you last ran on public cases, and
# names your mistake if it is a common one. It is not your grade: real grading uses other cases.

# %%
import copy
from collections.abc import Callable

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

# %% [markdown]
# ## 1. The Q network
#
# The network takes a state of $D$ numbers and gives the values of all $A$ actions at once, so one pass is enough to find
# the best. It works on **batches**: a tensor of shape `[B, D]` goes in, and one of shape `[B, A]` comes out.
#
# > **Where the lectures differ.** In Jesse Hoey's lecture, which this course follows, the listing draws every weight from $[-1, 1]$. A unit with hundreds of inputs then
# > starts with a huge output. PyTorch's layers scale their starting weights to their number of inputs, so keep those.
#
# **Task.** Return a module of three `nn.Linear` layers with biases: from `inputs` to `hidden`, from `hidden` to `hidden`,
# and from `hidden` to `actions`. Put a ReLU after each of the first two, and nothing after the last: a value can be any
# number. Start the weights as PyTorch does, or by any other usual scheme.


# %% points=8
def q_network(inputs: int, hidden: int, actions: int) -> nn.Module:
    """A module from states[B, inputs] to values[B, actions]."""
    # BEGIN SOLUTION
    first, second, last = nn.Linear(inputs, hidden), nn.Linear(hidden, hidden), nn.Linear(hidden, actions)
    return nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), last)
    # END SOLUTION


# %% tags=["self-check"]
net = q_network(4, 8, 2)
assert net(torch.zeros(5, 4)).shape == (5, 2)
assert sum(weights.numel() for weights in net.parameters()) == 130
print("q_network passes its self-check.")

# %% [markdown]
# ## 2. The replay buffer
#
# Gradient descent expects samples that have little to do with each other. An agent's steps are the opposite: each state
# is almost the one before. So DQN stores its steps, and learns from random batches of them. Each step also gets used many
# times.
#
# **Task.** The buffer keeps the latest `capacity` steps, and `len(buffer)` says how many it holds. `sample` draws
# `batch_size` of them, uniformly and afresh at each call, with or without replacement. It is never asked for more than it
# holds. It returns five tensors, in which row $i$ of each comes from the same step:
#
# | states | actions | rewards | next states | terminated |
# |---|---|---|---|---|
# | `[B, D]`, float32 | `[B]`, int64 | `[B]`, float32 | `[B, D]`, float32 | `[B]`, bool |
#
# A state arrives as a NumPy array of $D$ floats, which may be float64, and a reward may be an int. Nobody changes the
# array afterwards, so you need not copy it.


# %% points=16
class ReplayBuffer:
    def __init__(self, capacity: int) -> None:
        # BEGIN SOLUTION
        self.capacity, self.steps, self.added = capacity, [], 0
        # END SOLUTION

    def __len__(self) -> int:
        # BEGIN SOLUTION
        return len(self.steps)
        # END SOLUTION

    def add(self, state: np.ndarray, action: int, reward: float, next_state: np.ndarray, terminated: bool) -> None:
        # BEGIN SOLUTION
        step = (state, action, reward, next_state, terminated)
        if len(self.steps) < self.capacity:
            self.steps.append(step)
        else:
            self.steps[self.added % self.capacity] = step
        self.added += 1
        # END SOLUTION

    def sample(self, batch_size: int, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        # BEGIN SOLUTION
        rows = rng.integers(len(self.steps), size=batch_size).tolist()
        fields = zip(*(self.steps[row] for row in rows))
        kinds = (np.float32, np.int64, np.float32, np.float32, bool)
        return tuple(torch.from_numpy(np.array(field, dtype=kind)) for field, kind in zip(fields, kinds))
        # END SOLUTION


# %% tags=["self-check"]
buffer = ReplayBuffer(3)
for k in range(5):
    buffer.add(np.array([k, 0.0]), k, 10 * k, np.array([k + 1, 0.0]), k == 4)
assert len(buffer) == 3
states, actions, rewards, next_states, ended = buffer.sample(3, np.random.default_rng(0))
assert states.shape == (3, 2) and states.dtype == rewards.dtype == torch.float32 and ended.dtype == torch.bool
assert actions.min() >= 2, "steps 0 and 1 should have been dropped"
assert torch.equal(rewards, 10 * states[:, 0]), "the fields of a row should come from one step"
print("ReplayBuffer passes its self-check.")

# %% [markdown]
# ## 3. Targets
#
# Tabular Q-learning moves $Q(s, a)$ towards a target. A network is moved the same way, by regression. But a step that
# raises $Q_w(s, a)$ raises the values of the states nearby too, $s'$ among them, so the target runs away from its own
# pursuer. DQN therefore takes its targets from a **target network** $Q_{\bar w}$, an older copy that stands still:
#
# $$y = \begin{cases} r & \text{if the step was terminated,} \\ r + \gamma \max_{a'} Q_{\bar w}(s', a') & \text{otherwise.} \end{cases}$$
#
# A step that was only **truncated** by a time limit is not terminated: the world would have gone on, so it bootstraps.
#
# The target is a label, as in supervised learning. **No gradient may flow through it.** Compute it under
# `torch.no_grad()`, or `.detach()` it.
#
# **Task.** Return the targets of a batch, with the shape `[B]`, also when $B = 1$.


# %% points=14
def td_targets(target_net: nn.Module, rewards: Tensor, next_states: Tensor, terminated: Tensor, gamma: float) -> Tensor:
    """rewards[B], next_states[B, D], terminated[B] of bools -> [B], with no gradient."""
    # BEGIN SOLUTION
    with torch.no_grad():
        best = target_net(next_states).max(dim=1).values
    return rewards + gamma * torch.where(terminated, 0.0, best)
    # END SOLUTION


# %% [markdown]
# > **Where the lectures differ.** Hoey's "DQN" stores the next action $a'$ with each step, and bootstraps from
# > $Q_{\bar w}(s', a')$. That is SARSA's target, and it has no case for a terminal state.
#
# **Task.** Write that form too. It is the same as `td_targets`, with the value of the stored action in place of the best.


# %% points=10
def sarsa_targets(
    target_net: nn.Module, rewards: Tensor, next_states: Tensor, next_actions: Tensor, terminated: Tensor, gamma: float
) -> Tensor:
    """As td_targets, with next_actions[B] of int64."""
    # BEGIN SOLUTION
    with torch.no_grad():
        taken = target_net(next_states).gather(1, next_actions[:, None])[:, 0]
    return rewards + gamma * torch.where(terminated, 0.0, taken)
    # END SOLUTION


# %% [markdown]
# ## 4. The loss
#
# Only the action that was taken has a target. With $\delta_i = Q_w(s_i, a_i) - y_i$, the loss is the mean over the batch
# of any one of these:
#
# | Squared | Half squared | Huber |
# |---|---|---|
# | $\delta^2$ | $\tfrac12 \delta^2$ | $\tfrac12 \delta^2$ if $\lvert\delta\rvert \le 1$, and otherwise $\lvert\delta\rvert - \tfrac12$ |
#
# For the half-squared loss, a step of gradient descent is $w \leftarrow w + \alpha\,(y - Q_w(s, a))\,\nabla_w Q_w(s, a)$:
# the Q-learning update.
#
# > **Where the lectures differ.** Hoey's update rule has $Q_w(s, a) - y$ in that place. It climbs the
# > error, and diverges.
#
# Mind the shapes. A `[B, 1]` tensor minus a `[B]` tensor is no error: it is a `[B, B]` tensor that compares every value
# with every target. The network then learns the same value for all states, and nothing warns you.
#
# **Task.** `q` holds the network's values for the batch's states. Return the loss as a tensor of one number, through which
# the gradient can flow back to `q`.


# %% points=12
def td_loss(q: Tensor, actions: Tensor, targets: Tensor) -> Tensor:
    """q[B, A], actions[B] of int64, targets[B] -> a scalar."""
    # BEGIN SOLUTION
    errors = q.gather(1, actions[:, None])[:, 0] - targets
    return errors.square().mean()
    # END SOLUTION


# %% [markdown]
# Every so often the target network catches up: $\bar w \leftarrow w$.
#
# **Task.** Give `target_net` the weights that `net` has now. The two have the same layers. Change `target_net` in place,
# and make it a real copy: training `net` afterwards must not move it.


# %% points=6
def sync_target(net: nn.Module, target_net: nn.Module) -> None:
    # BEGIN SOLUTION
    target_net.load_state_dict(net.state_dict())
    # END SOLUTION


# %% tags=["self-check"]
mirror = nn.Linear(2, 2)  # a network whose values are the state itself
mirror.load_state_dict({"weight": torch.eye(2), "bias": torch.zeros(2)})
paid, ahead, ended = torch.tensor([1.0, 1.0]), torch.tensor([[2.0, 6.0], [4.0, 0.0]]), torch.tensor([False, True])
assert td_targets(mirror, paid, ahead, ended, 0.5).tolist() == [4, 1]
assert not td_targets(mirror, paid, ahead, ended, 0.5).requires_grad
assert sarsa_targets(mirror, paid, ahead, torch.tensor([0, 0]), ended, 0.5).tolist() == [2, 1]
assert td_loss(mirror(ahead), torch.tensor([1, 0]), torch.tensor([6.0, 4.0])) == 0
assert td_loss(mirror(ahead), torch.tensor([1, 0]), torch.tensor([6.0, 5.0])).item() in (0.5, 0.25)
other = nn.Linear(2, 2)
sync_target(mirror, other)
nn.init.zeros_(mirror.weight)
assert torch.equal(other.weight, torch.eye(2))
print("The targets, the loss and the copy pass their self-check.")

# %% [markdown]
# ## 5. The training loop
#
# An environment follows the Gymnasium API, and a state is a NumPy array of $D$ float32s:
#
# ```python
# state, info = env.reset()
# next_state, reward, terminated, truncated, info = env.step(action)
# ```
#
# **Task.** `target_net` arrives with weights of its own, so first copy `net` to it. Then reset `env`, and take exactly
# `steps` steps. At each:
#
# 1. Get the action from `policy(state, q)`, where `q` is a NumPy array of the $A$ values that `net` now gives that state.
# 2. Take it, and add the step to `buffer`.
# 3. If the buffer holds at least `warm_up` steps (or more than that, if you prefer), make one update: sample `batch_size` steps, and take one step of
#    `optimizer` on their loss. PyTorch adds each new gradient to the old, so clear it for each update.
#    The targets are section 3's, and not Double DQN's. The first update may come one step late, and no later.
# 4. Once in every `sync_every` steps, copy `net` to `target_net`. Where in the cycle that falls is up to you, and a
#    fresh `copy.deepcopy` will also do.
# 5. If the episode was terminated or truncated, reset `env`.
#
# Return a list of the undiscounted returns of the episodes that ended. Grading brings a buffer and networks of its own, so
# ask no more of `buffer` than `add`, `sample` and `len`. It may already hold steps. Use your functions from above, or not, as
# you like.


# %% points=24
def train_dqn(
    env: gym.Env,
    policy: Callable[[np.ndarray, np.ndarray], int],
    net: nn.Module,
    target_net: nn.Module,
    optimizer: torch.optim.Optimizer,
    buffer: ReplayBuffer,
    steps: int,
    gamma: float,
    batch_size: int,
    warm_up: int,
    sync_every: int,
    rng: np.random.Generator,
) -> list[float]:
    """Trains `net` in place. warm_up >= batch_size."""
    # BEGIN SOLUTION
    sync_target(net, target_net)
    finished, total = [], 0.0
    s, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            values = net(torch.as_tensor(s)[None])[0].numpy()
        a = policy(s, values)
        s2, r, terminated, truncated, _ = env.step(a)
        buffer.add(s, a, r, s2, terminated)
        if len(buffer) >= warm_up:
            S, A, R, S2, ends = buffer.sample(batch_size, rng)
            loss = td_loss(net(S), A, td_targets(target_net, R, S2, ends, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        s, total = s2, total + r
        if terminated or truncated:
            finished.append(total)
            s, total = env.reset()[0], 0.0
    return finished
    # END SOLUTION


# %% [markdown]
# A DQN with a bug often still learns a little, so a learning curve is a poor test. A better one is a **probe**: an
# environment so small that you can work out its values. This one has one state, one action, and a reward of 1. If every step
# is terminated, $Q = 1$. If every step is only truncated, $Q = 1 + \gamma Q$, which is 2 at $\gamma = 0.5$.


# %% tags=["self-check"]
class OneState(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(1)

    def __init__(self, terminal: bool) -> None:
        self.terminal = terminal

    def reset(self, *, seed=None, options=None):
        return np.ones(1, dtype=np.float32), {}

    def step(self, action):
        return np.ones(1, dtype=np.float32), 1.0, self.terminal, not self.terminal, {}


for terminal, value in (True, 1), (False, 2):
    net, spare = nn.Linear(1, 1, bias=False), nn.Linear(1, 1, bias=False)
    learning = net, spare, torch.optim.SGD(net.parameters(), 0.5), ReplayBuffer(10)
    scores = train_dqn(OneState(terminal), lambda state, q: 0, *learning, 60, 0.5, 2, 4, 3, np.random.default_rng(0))
    assert list(scores) == [1] * 60, "each of the 60 steps is an episode with a return of 1"
    assert abs(net.weight.item() - value) < 0.01, f"Q should be {value}, and it is {net.weight.item():.3f}"
print("train_dqn passes its self-check.")

# %% [markdown] question="sarsa_question" points=4
# Suppose that `train_dqn` stored the next action with each step, and used `sarsa_targets`. The buffer holds steps from long
# ago, when $\varepsilon$ was large. The values of which policy would the network learn? Why does the max not have this
# trouble?
#
# BEGIN SOLUTION
# The stored a′ were chosen by older, more random policies, so it would learn the values of a mixture of those, and not of
# the present policy or the best one (2 points). The max asks the target network what is best now. It needs from the buffer
# only what the environment did after (s, a), which does not go out of date: Q-learning is off-policy (2 points).
# END SOLUTION

# %% [markdown]
# ## 6. Experiment: CartPole
#
# A pole is hinged on a cart, and the agent pushes the cart left or right. The state is the cart's position and speed, and
# the pole's angle and rate of turn. Each step pays 1. An episode is terminated when the pole leans too far or the cart runs
# off the track, and truncated after 500 steps. The task counts as **solved** at a mean return of 475 over 100 episodes.
#
# `rounds` trains for 1,000 steps at a time, with $\varepsilon$ falling from 1 to 0.05. After each round, `evaluate` lets the
# greedy policy play. Training stops when the task is solved, which usually takes under a minute.

# %% tags=["experiment"]
torch.set_num_threads(1)  # more only get in each other's way on so small a network


def evaluate(net: nn.Module, episodes: int, seed: int) -> tuple[float, float]:
    """The greedy policy's mean return, and the mean value that the network gives the starting states."""
    carts = gym.make_vec("CartPole-v1", episodes, vectorization_mode="vector_entry_point")
    seen, standing, lasted = carts.reset(seed=seed)[0], np.ones(episodes, dtype=bool), 0
    with torch.no_grad():
        promised = net(torch.as_tensor(seen)).max(dim=1).values.mean().item()
        while standing.any():
            lasted += standing.sum()
            seen, _, fell, timed_out, _ = carts.step(net(torch.as_tensor(seen)).argmax(dim=1).numpy())
            standing &= ~(fell | timed_out)
    return lasted / episodes, promised


def rounds(count: int, seed: int, capacity: int = 50_000, sync_every: int = 100):
    """Yields the network after each round."""
    torch.manual_seed(seed)
    env, rng, net = gym.make("CartPole-v1"), np.random.default_rng(seed), q_network(4, 64, 2)
    env.reset(seed=seed)
    learning = net, copy.deepcopy(net), torch.optim.Adam(net.parameters(), 1e-3, fused=True), ReplayBuffer(capacity)
    for done in range(count):

        def policy(state: np.ndarray, q: np.ndarray, epsilon: float = max(1 - done / 5, 0.05)) -> int:
            return int(rng.integers(2) if rng.random() < epsilon else q.argmax())

        batch_size = min(64, capacity)
        train_dqn(env, policy, *learning, 1000, 0.99, batch_size, batch_size, sync_every, rng)
        yield net


curve = []
for net in tqdm(rounds(100, seed=0), desc="Rounds"):
    curve.append(evaluate(net, 100, seed=len(curve))[0])
    if curve[-1] >= 475:
        break
plt.figure(figsize=(7, 3.6))
plt.plot(1000 * np.arange(1, len(curve) + 1), curve, "o-")
plt.axhline(475, color="black", linestyle=":", label="Solved")
plt.xlabel("Steps of training")
plt.ylabel("Mean return of 100 greedy episodes")
plt.title("DQN on CartPole")
plt.legend()
plt.show()

# %% tags=["staff"]
assert evaluate(net, 100, seed=1000)[0] >= 450 and curve[-1] >= 475, curve

# %% [markdown]
# ## 7. Experiment: what replay and the target network add
#
# The same code can do without either. With a buffer of one step there is **no replay**: each step is learned
# from once, as it happens. A target network that is copied after every step is **no target network** at all.
#
# The left plot shows how well each variant plays. The right one shows how much it *expects* to earn from the start. With a
# reward of 1 a step and $\gamma = 0.99$, no true value can be above $1 / (1 - \gamma) = 100$. Thin lines are single runs,
# and thick ones their median. This takes about four minutes.

# %% tags=["experiment"]
VARIANTS = {
    "DQN": {},
    "No target network": {"sync_every": 1},
    "No replay": {"capacity": 1},
    "Neither": {"capacity": 1, "sync_every": 1},
}
runs = {
    name: np.array([[evaluate(net, 20, seed) for net in rounds(12, seed, **change)] for seed in range(3)])
    for name, change in tqdm(VARIANTS.items(), desc="Variants")
}
figure, axes = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
taken = 1000 * np.arange(1, 13)
for colour, (name, results) in enumerate(runs.items()):
    for which, panel in enumerate(axes):
        panel.plot(taken, results[..., which].T, color=f"C{colour}", linewidth=0.6, alpha=0.4)
        panel.plot(taken, np.median(results[..., which], axis=0), color=f"C{colour}", linewidth=2.2, label=name)
axes[0].set(title="What the greedy policy earns", xlabel="Steps of training", ylabel="Mean return of 20 episodes")
axes[1].set(title="What the network expects", xlabel="Steps of training", ylabel="Value of the start", yscale="log")
axes[1].axhline(100, color="black", linestyle=":", label="The most that is possible")
figure.legend(*axes[1].get_legend_handles_labels(), loc="outside lower center", ncols=5)
plt.show()

# %% tags=["staff"]
worst = {name: np.median(results[:, 2:, 0].min(axis=1)) for name, results in runs.items()}
boldest = {name: np.median(results[..., 1].max(axis=1)) for name, results in runs.items()}
assert worst["DQN"] > 3 * max(worst["No replay"], worst["Neither"]), worst
assert boldest["No target network"] > 300 and boldest["DQN"] < 120, boldest

# %% [markdown] question="ablation_question" points=6
# Use the two plots. What goes wrong without a target network, and by what mechanism? What goes wrong without replay, and
# why? A classmate's right-hand plot stays under 100, so they conclude that their DQN is right. What do you tell them?
#
# BEGIN SOLUTION
# Without a target network the values shoot far past 100. Raising Q(s, a) also raises Q(s′, ·), which raises the next
# target at once, and the max picks up every upward error (2 points). Without replay each update is on one state, nearly the same as the last, so
# the network fits where the cart is now and forgets the rest, such as how a fall begins; the return is lower, and swings
# widely (2 points). Staying under 100 is necessary and not sufficient: a network that outputs 0 does so too. Probes with
# known values test each part of the target (2 points).
# END SOLUTION

# %% [markdown]
# ## Handing in
#
# Restart the kernel, run all cells, save, and hand in this `.ipynb` file. Answers are found by their function's name,
# and if you define one twice the last definition counts. The experiments are not run again for grading.
#
# Before you do, run `rlgrade check` in a terminal. It reads the saved file as real grading will, and tells you of any
# answer that is not there. In Colab, run all cells and look at each check, then use File > Download > Download .ipynb.
