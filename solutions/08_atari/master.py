# %% [markdown]
# # Atari: learning to play from pixels
#
# In 2015 one DQN, with one set of settings, learned dozens of Atari games from nothing but the screen and the score. You
# will build its parts, with three later improvements that make it learn many times faster, and train it to play Pong on the
# real emulator. The training loop is supplied. Everything that learns in it is yours.
#
# By the end you will be able to
#
# - turn a stream of pictures into states, and store a great many of them;
# - write n-step and double targets, and say which fault of plain DQN each mends;
# - train an agent on a GPU, and compare it with a linear one.
#
# **How to work.** Replace each `raise NotImplementedError` with your code, and keep the functions' names and
# parameters. Any style is fine: helpers in cells of your own, loops or whole-tensor operations. You may use the standard
# library, PyTorch, NumPy, SciPy, pandas, Matplotlib, Pillow, tqdm and Gymnasium, but not OpenCV. **Leave the arrays and
# tensors that you are given unchanged.** Numbers are compared to about four digits. The self-checks try a small case or two;
# grading tries many more. Allow about five hours. There are 100 points.
#
# **The GPU.** Only section 8 needs one, and a free Colab T4 should be enough (Runtime, Change runtime type). But your code must work
# there: make any new tensor on the device of one that you were given, as in `torch.zeros(3, device=rewards.device)`. Code
# that loops over a batch, or calls `.item()`, makes the CPU wait for the GPU each time. It is right, and far slower.
# The checks imitate a GPU, so a missing `device=` costs points, as does `.numpy()` with no `.cpu()` before it. A module's
# constant tensor needs `register_buffer`, or `.to()` leaves it behind. Still, run the self-checks on a real GPU once.
#
# **Checking.** The `grader.kit.check` cell after each exercise tries the code that you last ran on public cases, and
# names your mistake if it is a common one. It is not your grade: real grading uses other cases.

# %%
import dataclasses

import ale_py
import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import torch
from torch import Tensor, nn

from grader.arcade import play
from grader.arcade.learner import Parts
from grader.arcade.lesson import train
from grader.arcade.recipe import Recipe, Training, smoothed

# %% [markdown]
# ## 1. From screens to frames
#
# The screen has 210 × 160 pixels in colour, 60 times a second, which is far more than an agent needs. So it acts on every
# fourth screen, and sees it small and grey. The console draws some objects only on alternate screens, so each frame is made
# from the last *two*.
#
# **Task.** Turn each screen grey, as $0.299\,R + 0.587\,G + 0.114\,B$. Keep the brighter of the two at each pixel (or do that first, colour by colour). Shrink the
# whole picture to 84 × 84, with no cropping, by any method (see `nn.functional.interpolate`, or Pillow's `resize`). Return
# it as `uint8`, still from 0 to 255. Rounding either way is fine, but some methods overshoot, and 256 becomes 0.


# %% points=8
def preprocess(previous: np.ndarray, screen: np.ndarray) -> np.ndarray:
    """Two arrays [210, 160, 3] of uint8 -> [84, 84] of uint8."""
    # BEGIN SOLUTION
    shares = np.array([0.299, 0.587, 0.114])
    grey = np.maximum(previous @ shares, screen @ shares)
    small = nn.functional.interpolate(torch.tensor(grey)[None, None], (84, 84), mode="area")
    return small[0, 0].round().numpy().astype(np.uint8)
    # END SOLUTION


# %% [markdown]
# One frame shows where the ball is, but not where it is going. A **state** is therefore the last four frames, oldest first.
# We play $N$ games side by side, so that the GPU gets a whole batch at a time.
#
# **Task.** Return a new tensor of the games' states: without each one's oldest frame, and with its new frame last. Where `first` is true a
# new game has begun, and its three older frames must be all zeros.


# %% points=6
def push_frames(states: Tensor, frames: Tensor, first: Tensor) -> Tensor:
    """states[N, 4, H, W] and frames[N, H, W] of uint8, first[N] of bools -> [N, 4, H, W] of uint8."""
    # BEGIN SOLUTION
    older = states[:, 1:] * ~first[:, None, None, None]
    return torch.cat([older, frames[:, None]], dim=1)
    # END SOLUTION


# %% tags=["self-check"]
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def given(values, dtype=None) -> Tensor:
    """On the GPU if there is one, so that the self-checks try your code there."""
    return torch.tensor(values, dtype=dtype, device=DEVICE)


black, red = np.zeros((210, 160, 3), dtype=np.uint8), np.full((210, 160, 3), (200, 0, 0), dtype=np.uint8)
assert preprocess(red, black).shape == (84, 84) and preprocess(red, black).dtype == np.uint8
assert preprocess(red, black)[40, 40] in (59, 60)
before = given([[1, 2, 3, 4], [1, 2, 3, 4]], torch.uint8).view(2, 4, 1, 1)
after = push_frames(before, given([5, 6], torch.uint8).view(2, 1, 1), given([False, True]))
assert after.flatten(1).tolist() == [[2, 3, 4, 5], [0, 0, 0, 6]] and after.dtype == torch.uint8
print("preprocess and push_frames pass their self-check.")

# %% [markdown]
# Here is what your agent will see. In training, the emulator does the work of `preprocess` itself, in C++ and on all the cores.

# %% tags=["experiment"]
gym.register_envs(ale_py)
console = gym.make("ALE/Pong-v5", frameskip=1, repeat_action_probability=0.0)
console.reset(seed=0)
screens = [console.step(0)[0] for _ in range(112)]
state = torch.zeros(1, 4, 84, 84, dtype=torch.uint8)
for t in (75, 87, 99, 111):  # three times as far apart as in training, so that the movement shows
    state = push_frames(state, torch.tensor(preprocess(screens[t - 1], screens[t]))[None], torch.tensor([t == 75]))
figure, panels = plt.subplots(1, 5, figsize=(11, 2.9), layout="constrained")
for panel, picture, title in zip(
    panels, [screens[-1], *state[0]], ["The screen", "Oldest frame", "", "", "Newest frame"]
):
    panel.imshow(picture, cmap="gray", vmin=0, vmax=255)
    panel.set(title=title, xticks=[], yticks=[])
plt.show()

# %% [markdown]
# ## 2. The network
#
# The layers are those of Mnih and others (2015), whose width $w$ was 32. Half of that is plenty for Pong.
#
# | Step | What it does | Shape of the result |
# |---|---|---|
# | Input | floats; subtract the mean of that state's *newest* frame from all four; divide by 64 | `[B, 4, 84, 84]` |
# | Convolution, ReLU | 8 × 8, stride 4 | `[B, w, 20, 20]` |
# | Convolution, ReLU | 4 × 4, stride 2 | `[B, 2w, 9, 9]` |
# | Convolution, ReLU | 3 × 3, stride 1 | `[B, 2w, 7, 7]` |
# | Flatten, linear, ReLU | | `[B, 16w]` |
# | Two linear heads | the state's value $V$, and each action's advantage $A$ | `[B, 1]` and `[B, actions]` |
#
# Two things differ from the original. It only divided by 255, which leaves the ball a faint speck on a bright, constant
# background. And it had one head. In most states the action hardly matters, so a **dueling** network learns what they share
# once:
#
# $$Q(s, a) = V(s) + A(s, a) - \operatorname{mean}_b A(s, b).$$
#
# > **Where the lectures differ.** In Jesse Hoey's lecture, which this course follows, the listing draws the weights from $[-1, 1]$. With hundreds of inputs to a unit, and five
# > layers, the first values would be in the thousands. Keep PyTorch's own starting weights, or use another usual scheme.
#
# **Task.** Build it from three `nn.Conv2d` and three `nn.Linear` layers, with biases and no padding. It is given `uint8`.
# Flatten `[B, 2w, 7, 7]` in that order, since your weights will later play in the grader's copy of this network.


# %% points=12
class ConvNet(nn.Module):
    def __init__(self, actions: int, width: int) -> None:
        super().__init__()
        # BEGIN SOLUTION
        self.first = nn.Conv2d(4, width, 8, stride=4)
        self.second = nn.Conv2d(width, 2 * width, 4, stride=2)
        self.third = nn.Conv2d(2 * width, 2 * width, 3)
        self.hidden = nn.Linear(2 * width * 7 * 7, 16 * width)
        self.value, self.advantage = nn.Linear(16 * width, 1), nn.Linear(16 * width, actions)
        # END SOLUTION

    def forward(self, states: Tensor) -> Tensor:
        """states[B, 4, 84, 84] of uint8 -> values[B, actions]."""
        # BEGIN SOLUTION
        x = states.float()
        x = x.sub_(x[:, -1:].mean(dim=(1, 2, 3), keepdim=True)).div_(64)
        for convolution in self.first, self.second, self.third:
            x = convolution(x).relu()
        x = self.hidden(x.flatten(1)).relu()
        edges = self.advantage(x)
        return self.value(x) + edges - edges.mean(dim=1, keepdim=True)
        # END SOLUTION


# %% tags=["self-check"]
net = ConvNet(6, 16).to(DEVICE)
assert sum(weights.numel() for weights in net.parameters()) == 425_047
dark = torch.randint(100, (3, 4, 84, 84), dtype=torch.uint8, device=DEVICE)
assert net(dark).shape == (3, 6)
assert torch.allclose(net(dark), net(dark + 100), atol=1e-3), "a brighter background should change nothing"
print("ConvNet passes its self-check.")

# %% [markdown]
# ## 3. The replay store
#
# A buffer that kept each step's two states as floats would need 226 KB a step, or 36 GB for the 160,000 steps that we want.
# But neighbouring states share three of their four frames. Keep **each frame once, as `uint8`**, and the same steps take
# 1.1 GB. That fits on the GPU, so batches never have to travel.
#
# The store is a table with a column for each game. Each call of `add` writes one row: every game's newest frame, whether that
# frame is a game's `first`, the action taken there, and what came of it. The calls are numbered 0, 1, 2, ..., and that number
# is the row's **time**. When a game ends, its last frame still gets a row, which is never sampled as a step. The next game's
# first frame comes in the row after that. So $s_{t+1}$ is always there for a truncated step to bootstrap from.
#
# **Task.** Keep the latest `rows` rows and no more, with one byte for each pixel. For a batch of times, and the games that go with them:
#
# - `states` rebuilds each state, just as `push_frames` had it then: the frames of times $t - 3$ to $t$, with zeros for any
#   from before that game's latest first frame.
# - `steps` returns the action at time $t$, and the rewards and the two flags of times $t$ to $t + n - 1$, as they were stored.
#
# You can count on $t \ge 3$, and on every row from $t - 3$ (or $t$, for `steps`) being among those kept. Tensors arrive on
# `device`, and results go there too.


# %% points=16
class FrameStore:
    def __init__(self, rows: int, games: int, shape: tuple[int, int], device: torch.device) -> None:
        """`shape` is that of one frame, (H, W)."""
        # BEGIN SOLUTION
        self.rows, self.games, self.time = rows, games, 0
        self.frames = torch.zeros(rows, games, *shape, dtype=torch.uint8, device=device)
        kinds = (torch.bool, torch.int64, torch.float32, torch.bool, torch.bool)
        self.first, *self.fields = (torch.zeros(rows, games, dtype=kind, device=device) for kind in kinds)
        # END SOLUTION

    def add(
        self, frames: Tensor, first: Tensor, actions: Tensor, rewards: Tensor, terminated: Tensor, truncated: Tensor
    ) -> None:
        """frames[N, H, W] of uint8. The rest are [N]: bools, int64, float32, bools and bools."""
        # BEGIN SOLUTION
        tables = (self.frames, self.first, *self.fields)
        for table, row in zip(tables, (frames, first, actions, rewards, terminated, truncated)):
            table[self.time % self.rows] = row
        self.time += 1
        # END SOLUTION

    def states(self, times: Tensor, games: Tensor) -> Tensor:
        """times[B] and games[B] of int64 -> [B, 4, H, W] of uint8."""
        # BEGIN SOLUTION
        past = (times[:, None] + torch.arange(-3, 1, device=times.device)) % self.rows
        begun = self.first[past, games[:, None]].cumsum(dim=1)
        same_game = begun == begun[:, -1:]
        found = self.frames.flatten(0, 1).index_select(0, (past * self.games + games[:, None]).flatten())
        return found.unflatten(0, past.shape).mul_(same_game[:, :, None, None].to(torch.uint8))
        # END SOLUTION

    def steps(self, times: Tensor, games: Tensor, n: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """-> actions[B], rewards[B, n], terminated[B, n] and truncated[B, n], of the types that `add` gets."""
        # BEGIN SOLUTION
        ahead = (times[:, None] + torch.arange(n, device=times.device)) % self.rows
        taken, paid, ended, cut = (table[ahead, games[:, None]] for table in self.fields)
        return taken[:, 0], paid, ended, cut
        # END SOLUTION


# %% tags=["self-check"]
store = FrameStore(6, 2, (1, 1), torch.device(DEVICE))
for t in range(8):  # game 0 shows 10 + t. Game 1 shows 20 + t, and begins again at time 5
    shown, first = given([10 + t, 20 + t], torch.uint8).view(2, 1, 1), given([t == 0, t in (0, 5)])
    store.add(shown, first, given([t, 0]), given([t / 2, 0.0]), given([False, t == 3]), given([False, False]))
assert store.states(given([7, 6]), given([0, 1])).flatten(1).tolist() == [[14, 15, 16, 17], [0, 0, 25, 26]]
actions, rewards, terminated, truncated = store.steps(given([5, 3]), given([0, 1]), 2)
assert (actions.tolist(), rewards.tolist()) == ([5, 0], [[2.5, 3], [0, 0]])
assert terminated.tolist() == [[False, False], [True, False]] and not truncated.any()
print("FrameStore passes its self-check.")

# %% [markdown]
# ## 4. n-step returns
#
# In Pong a point comes dozens of steps after the shot that won it, and a one-step target carries the news back only one step
# for each copy of the target network. An **n-step** target uses $n$ real rewards before it bootstraps:
#
# $$y = \underbrace{r_t + \gamma\, r_{t+1} + \dots + \gamma^{k-1} r_{t+k-1}}_{\text{return}} \;+\; \underbrace{d}_{\text{discount}} \cdot\, (\text{the value of } s_{t+k}).$$
#
# Usually the **length** $k$ is $n$. But if the game ends among those steps, the first step that is terminated or truncated is
# the last to count: what follows it belongs to another game. The discount $d$ is 0 if that last step was terminated (even if also truncated), and
# $\gamma^k$ otherwise, since a truncated game would have gone on.
#
# **Task.** Return the returns, the discounts and the lengths.


# %% points=12
def n_step_returns(
    rewards: Tensor, terminated: Tensor, truncated: Tensor, gamma: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Three tensors [B, n] -> returns[B] and discounts[B] of float32, and lengths[B] of int64."""
    # BEGIN SOLUTION
    ends = (terminated | truncated).long()
    counted = ends.cumsum(dim=1) - ends == 0
    lengths = counted.sum(dim=1)
    powers = gamma ** torch.arange(rewards.shape[1], device=rewards.device)
    alive = ~(terminated & counted).any(dim=1)
    return (rewards * powers * counted).sum(dim=1), gamma**lengths * alive, lengths
    # END SOLUTION


# %% [markdown]
# ## 5. Double targets
#
# The largest of several noisy estimates is too large on average, and DQN bootstraps from just that. **Double DQN** lets the
# network that is being trained *choose* the action, and the target network *value* it. Their errors differ, so a lucky
# estimate seldom counts twice:
#
# $$y = \text{return} + \text{discount} \cdot Q_\text{target}\big(s', \arg\max_a Q_\text{net}(s', a)\big).$$
#
# **Task.** Return the targets, with no gradient. `next_states` are the states $s_{t+k}$. Break ties as you like.


# %% points=8
def double_targets(
    net: nn.Module, target_net: nn.Module, returns: Tensor, discounts: Tensor, next_states: Tensor
) -> Tensor:
    """returns[B], discounts[B], next_states[B, ...] -> [B]."""
    # BEGIN SOLUTION
    with torch.no_grad():
        choice = net(next_states).argmax(dim=1, keepdim=True)
        worth = target_net(next_states).gather(1, choice)[:, 0]
    return returns + discounts * worth
    # END SOLUTION


# %% [markdown]
# ## 6. The update
#
# **Task.** Take one step of `optimizer` on the mean **Huber** loss between the values of the actions taken and their targets.
# For an error $\delta$, that is $\tfrac12 \delta^2$ if $\lvert\delta\rvert \le 1$, and otherwise $\lvert\delta\rvert - \tfrac12$.
# Before the step, if the norm of the whole gradient is above 10, scale it down to 10 (see `nn.utils.clip_grad_norm_`). Both keep
# one surprising batch from undoing a lot of learning. No gradient from an earlier call may count. Nothing has to be returned.


# %% points=8
def update(net: nn.Module, optimizer: torch.optim.Optimizer, states: Tensor, actions: Tensor, targets: Tensor) -> None:
    """states[B, ...], actions[B] of int64, targets[B]."""
    # BEGIN SOLUTION
    estimates = net(states).gather(1, actions[:, None])[:, 0]
    optimizer.zero_grad()
    nn.functional.huber_loss(estimates, targets).backward()
    nn.utils.clip_grad_norm_(net.parameters(), 10.0)
    optimizer.step()
    # END SOLUTION


# %% tags=["self-check"]
paid, no = given([[1.0, 2.0, 4.0]] * 3), [False] * 3
found = n_step_returns(paid, given([no, [False, True, False], no]), given([no, no, [True, False, False]]), 0.5)
assert [part.tolist() for part in found] == [[3, 2, 1], [0.125, 0, 0.5], [3, 2, 1]]
chooser, valuer = nn.Linear(1, 2, bias=False).to(DEVICE), nn.Linear(1, 2, bias=False).to(DEVICE)
chooser.weight.data, valuer.weight.data = given([[1.0], [0.0]]), given([[4.0], [8.0]])
assert double_targets(chooser, valuer, given([1.0]), given([0.5]), given([[1.0]])).tolist() == [3]
for _ in range(2):
    update(valuer, torch.optim.SGD(valuer.parameters(), 0.5), given([[1.0]]), given([1]), given([0.0]))
assert valuer.weight.tolist() == [[4], [7]]
print("n_step_returns, double_targets and update pass their self-check.")

# %% [markdown] question="steps_question" points=5
# If five real rewards are better than one, why not use 500? Give two reasons. One of them should explain why one-step
# Q-learning can learn from any old step in the store, while the n-step target, strictly, cannot.
#
# BEGIN SOLUTION
# The sum of many rewards depends on many later actions and events, so the target's variance grows with n, as in Monte Carlo
# (2 points). And the actions after the first were chosen by an older, exploring policy, so the return is that policy's and not
# the greedy one's. A one-step target uses only the environment's reply to (s, a), which no policy affects. With a small n the
# bias is slight (3 points).
# END SOLUTION

# %% [markdown]
# ## 7. Experiment: a small game first
#
# In **Catch** a ball falls at a slant and bounces off the walls. The paddle earns +1 for meeting it and −1 for missing. It goes
# through the very loop that Pong will, and takes about a minute on a CPU. Your network races a **linear** Q function of the
# same four frames, which has one weight for each pixel and action.


# %% tags=["experiment"]
class LinearQ(nn.Module):
    def __init__(self, actions: int, width: int) -> None:
        super().__init__()
        self.layer = nn.Linear(4 * 84 * 84, actions)

    def forward(self, states: Tensor) -> Tensor:
        pixels = states.flatten(1).float()
        return self.layer((pixels - pixels.mean(dim=1, keepdim=True)) / 2048)  # small, as so many weights add up


yours = Parts(push_frames, ConvNet, FrameStore, n_step_returns, double_targets, update)
RIVALS = {"DQN": yours, "Linear Q": dataclasses.replace(yours, network=LinearQ)}


def race(recipe: Recipe, folder: str | None = None) -> dict:
    """Trains both rivals, plots their scores, and returns them. With a folder, each keeps a checkpoint there."""
    learners = {
        name: train(parts, recipe, DEVICE, folder and f"{folder}/{recipe.game} {name}.pt")
        for name, parts in RIVALS.items()
    }
    plt.figure(figsize=(7, 3.6))
    for name, learner in learners.items():
        plt.plot(*smoothed(learner.curve, recipe.steps), label=name)
    plt.xlabel("Steps of training")
    plt.ylabel("Mean score, while exploring")
    plt.title(recipe.game.title())
    plt.legend()
    plt.show()
    return learners


catch = Recipe(
    "catch", steps=32_000, games=16, width=8, batch=32, memory=8000, warm_up=320, exploring=3000, gamma=0.9, n=3,
    learning_rate=1e-3, sync_every=20,
)  # fmt: skip
caught = {name: play.scores(rival.net, push_frames, "catch", 500, 0).mean() for name, rival in race(catch).items()}
print("Mean score of 500 games:", *(f"{name} {score:+.2f}" for name, score in caught.items()), sep="\n  ")

# %% tags=["staff"]
assert caught["DQN"] > 0.75 and caught["Linear Q"] < caught["DQN"] - 0.2, caught

# %% [markdown]
# ## 8. Pong
#
# A game goes to 21 points, so a score is between −21 and +21. Mnih and others report −20.7 for random play, −19 for the best
# linear agent, and +18.9 for their DQN after 50 million steps.
#
# **How this is marked.** There is nothing more to write. If your six parts, which the next cell lists, are right, staff train with *your* parts on
# their GPU, by this recipe and from their own seed. Your network's weights then play 30 games. A mean score of −20 or less earns
# nothing, **+10 or more earns all 20 points**, and in between the points rise in a straight line. A run that falls short gets a
# second seed, and the better one counts. A run may take two hours of CPU time, which is ample even for code with loops. Your own run below does not count, and you hand in no weights.
# Luck is allowed for further: when the last weights fall short, three slightly earlier sets play too, and there is a third seed.

# %% training="pong" points=20
pong = Training(
    parts={
        "stack": "push_frames",
        "network": "ConvNet",
        "store": "FrameStore",
        "returns": "n_step_returns",
        "targets": "double_targets",
        "update": "update",
    },
    recipe=Recipe("pong"),
    games=30,
    floor=-20,
    full=10,
)

# %% [markdown]
# Now train it yourself. Each rival should take minutes on a T4; on a CPU, DQN takes most of an hour. A checkpoint is saved
# as it goes, so if the run is cut off, run the cell again and it goes on from there. Colab forgets its files when it
# disconnects: to keep them, mount your Drive and set `FOLDER` to a folder on it.
#
# On a GPU the loop records your network, returns, targets and update as CUDA graphs, and replays those in place of their Python.
# To watch a loss, keep `loss.item()`: code that waits for the GPU is left unrecorded, and runs every time.

# %% tags=["experiment"]
TRAIN_PONG, FOLDER = DEVICE == "cuda", "."
if TRAIN_PONG:
    from IPython.display import Image, display

    print(pong.recipe)
    trained = race(pong.recipe, FOLDER)
    for name, rival in trained.items():
        print(f"{name}: a mean of {play.scores(rival.net, push_frames, 'pong', pong.games, 0).mean():+.1f}")
    display(Image(play.clip(trained["DQN"].net, push_frames, "pong", 0), width=320))
else:
    print("There is no GPU here. To train on the CPU all the same, set TRAIN_PONG to True.")

# %% [markdown] question="linear_question" points=5
# The linear Q function sees the same four frames as your network, and gets the same targets. Why does it do so much worse? Give
# a pair of situations, in Catch or Pong, whose values it cannot get right together. What would you have to give it, to close the
# gap?
#
# BEGIN SOLUTION
# Its value is a sum of one term for each pixel, so the ball's place and the paddle's place contribute separately. But what
# matters is how they relate (2 points). Ball left with paddle left, and ball right with paddle right, are both good; the two
# crossed cases are both bad. Each pair lights the same pixels in total, so a linear function gives both pairs the same sum
# (2 points). It would need features made by hand, such as the paddle's distance from where the ball will land. The hidden layers
# learn such features (1 point).
# END SOLUTION

# %% [markdown]
# ## Handing in
#
# Save, and hand in this `.ipynb` file alone. Answers are found by their names, and if you define one twice the last definition
# counts. The experiments are not run again for grading.
#
# Before you do, run `rlgrade check` in a terminal. It reads the saved file as real grading will, and tells you of any
# answer that is not there. In Colab, run all cells and look at each check, then use File > Download > Download .ipynb.

# %% [markdown] tags=["withdrawn"]
# The checks run on a CPU and cannot see a missing `device=`, which would stop your Pong training. So run the self-checks on a GPU once.
