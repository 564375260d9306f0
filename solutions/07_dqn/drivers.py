"""The apparatus for the checks. Guests and students see this file, so it holds no answers."""

from collections import Counter
from itertools import pairwise

import gymnasium as gym
import numpy as np
import torch
from torch import nn


def layer(weights):
    """A network whose values are states @ weights.T."""
    net = nn.Linear(*np.shape(weights)[::-1], bias=False)
    net.weight.data = torch.tensor(np.array(weights), dtype=torch.float32)
    return net


def made(q_network, *sizes):
    torch.manual_seed(0)
    if not isinstance(net := q_network(*sizes), nn.Module):
        raise TypeError(f"q_network should return an nn.Module, and it returns a {type(net).__name__}")
    net(torch.zeros(2, sizes[0]))  # a lazy layer gets its weights here
    return net


def layers(q_network, inputs, hidden, actions):
    """For q_network({inputs}, {hidden}, {actions}),"""
    net = made(q_network, inputs, hidden, actions)
    return {
        "the number of weights and biases to train": sum(w.numel() for w in net.parameters() if w.requires_grad),
        "the shape of the values of 7 states": tuple(net(torch.zeros(7, inputs)).shape),
        "the shape of the values of a batch of 1 state": tuple(net(torch.zeros(1, inputs)).shape),
    }


def starting_weights(q_network, inputs, hidden, actions):
    """For a new q_network({inputs}, {hidden}, {actions}),"""
    matrices = [w for w in made(q_network, inputs, hidden, actions).parameters() if w.shape == (hidden, hidden)]
    return {
        "the middle layer's weights are all alike": any(w.std() == 0 for w in matrices),
        "the middle layer's weights are far wider than PyTorch's own": any(
            w.std() > 4 * hidden**-0.5 for w in matrices
        ),
    }


def outputs(q_network, states, hidden, actions, seed):
    """With known weights and biases in the three layers, and the states {states},"""
    net = made(q_network, states.shape[1], hidden, actions)
    for part in net.modules():
        if isinstance(part, nn.Linear):
            # Drawn by shape, so that the order in which the layers were made does not matter.
            known = np.random.default_rng([seed, *part.weight.shape])
            for weights in part.parameters():
                weights.data = torch.tensor(known.normal(size=weights.shape), dtype=torch.float32)
    given = torch.tensor(states, dtype=torch.float32)
    many = given.repeat(20, 1)
    return {
        "the values change from one call to the next, as they do with dropout": not torch.allclose(
            net(many), net(many)
        ),
        "the table of values": net(given),
    }


def add(buffer, k):
    """Step k has k in each of its fields, so that a row says where it came from. Step 1's reward is an int."""
    buffer.add(np.array([k, 0.25, -1]), k % 4, k if k % 5 == 1 else k + 0.5, np.array([k + 1, 0.75, 1]), k % 3 == 1)


def filled(ReplayBuffer, capacity, added):
    buffer = ReplayBuffer(capacity)
    for k in range(1, added + 1):
        add(buffer, k)
    return buffer


def apart(ReplayBuffer, capacity):
    """When one buffer is filled after another was made,"""
    empty = ReplayBuffer(capacity)
    before = len(empty)
    filled(ReplayBuffer, capacity, 2)
    return {"the other gets steps too: they share one store, as with a class attribute": before + len(empty) > 0}


def columns(batch):
    if not isinstance(batch, tuple | list) or len(batch) != 5:
        raise TypeError("sample should return five tensors: states, actions, rewards, next states and terminated")
    return map(np.asarray, batch)


def numbers(batch):
    return next(columns(batch)).astype(float).reshape(-1, 3)[:, 0].astype(int)


def lengths(ReplayBuffer, capacity, counts):
    """With a capacity of {capacity},"""
    return {f"len(buffer) after {count} steps": len(filled(ReplayBuffer, capacity, count)) for count in counts}


def drawn(buffer, capacity, rng):
    return {k for _ in range(40 * capacity) for k in numbers(buffer.sample(1, rng)).tolist()}


def contents(ReplayBuffer, capacity, added, rng):
    """After steps 1 to {added} were added to a buffer with a capacity of {capacity},"""
    seen = drawn(filled(ReplayBuffer, capacity, added), capacity, rng)
    return {"the list of steps that sampling ever gives": sorted(seen)}


def undisturbed(ReplayBuffer, capacity, added, rng):
    """After steps 1 to {added} were added to a buffer with a capacity of {capacity}, with a sample after each,"""
    buffer = ReplayBuffer(capacity)
    for k in range(1, added + 1):
        add(buffer, k)
        if len(buffer):
            buffer.sample(1, rng)
    seen, latest = drawn(buffer, capacity, rng), {*range(added - capacity + 1, added + 1)}
    # A buffer that is wrong without those samples too is the business of `contents`.
    upset = seen != latest and drawn(filled(ReplayBuffer, capacity, added), capacity, rng) == latest
    return {
        "the newest step is never drawn, though it is without those samples": upset and added not in seen,
        "it holds other steps than it does without those samples": upset,
    }


def batch_form(ReplayBuffer, batch_size, rng):
    """In a batch of {batch_size}, from states of 3 float64s,"""
    buffer = ReplayBuffer(9)
    for k in range(6):
        buffer.add(np.full(3, k / 7), k % 2, k, np.full(3, k / 9), k == 2)
    columns(batch := buffer.sample(batch_size, rng))
    seen = {}
    for name, column in zip(("states", "actions", "rewards", "next states", "terminated"), batch):
        seen[f"the shape of {name}"] = np.shape(column)
        seen[f"the type of {name}"] = str(column.dtype) if torch.is_tensor(column) else type(column).__name__
    return seen


def rows(ReplayBuffer, capacity, added, batch_size, rng):
    """In batches of {batch_size}, after {added} steps were added to a buffer with a capacity of {capacity},"""
    buffer, wrong = filled(ReplayBuffer, capacity, added), Counter()
    for _ in range(20):
        k = numbers(batch := buffer.sample(batch_size, rng))
        real = k > 0  # an empty slot is another check's business
        given = {
            "state": np.stack([k, 0 * k + 0.25, 0 * k - 1], axis=1),
            "action": k % 4,
            "reward": k + 0.5 * (k % 5 != 1),
            "next state": np.stack([k + 1, 0 * k + 0.75, 0 * k + 1], axis=1),
            "terminated flag": k % 3 == 1,
        }
        for (name, stored), column in zip(given.items(), columns(batch)):
            wrong[name] += column.size != stored.size or not np.allclose(
                column.reshape(stored.shape)[real], stored[real]
            )
    return {f"a row does not have its own step's {name}": bool(count) for name, count in wrong.items()}


def spread(ReplayBuffer, size, rng):
    """In a batch of {size} from 400 steps,"""
    k = np.sort(numbers(filled(ReplayBuffer, 400, 400).sample(size, rng)))
    return {
        "the steps are all the same": len({*k}) == 1,
        "the steps are all neighbours": np.diff(k).max(initial=0) == 1,
    }


def picks(ReplayBuffer, capacity, added, batch_size, draws, rng):
    """After steps 1 to {added} were added to a buffer with a capacity of {capacity}, a row of a batch of {batch_size}"""
    buffer, places = filled(ReplayBuffer, capacity, added), np.random.default_rng(0).random(draws).tolist()
    return [int((k := numbers(buffer.sample(batch_size, rng)))[int(place * len(k))]) for place in places]


def call_targets(function, values, rewards, terminated, gamma, next_actions):
    # The states are not the values themselves, so that the network has to be asked. A state of zeros is worth 3.
    net, states = layer((values.T - 3) / 2), 2 * torch.eye(len(values))
    net.bias = nn.Parameter(torch.full(values.shape[1:], 3.0))
    more = [] if next_actions is None else [torch.from_numpy(next_actions)]
    return function(net, torch.from_numpy(rewards), states, *more, torch.from_numpy(terminated), gamma), net


def targets(function, values, rewards, terminated, gamma):
    """With rewards={rewards}, terminated={terminated}, gamma={gamma}, and the next states' values {values},"""
    return {"the result": call_targets(function, values, rewards, terminated, gamma, None)[0]}


def chosen_targets(function, values, rewards, next_actions, terminated, gamma):
    """With rewards={rewards}, next_actions={next_actions}, terminated={terminated}, gamma={gamma}, and the next
    states' values {values},"""
    return {"the result": call_targets(function, values, rewards, terminated, gamma, next_actions)[0]}


def target_gradient(function, values, rewards, terminated, gamma, next_actions=None):
    """With a target network whose weights are trainable,"""
    result, net = call_targets(function, values, rewards, terminated, gamma, next_actions)
    switched_on = torch.is_grad_enabled()
    torch.set_grad_enabled(True)
    return {
        "nothing is returned": result is None,
        "the result requires a gradient": getattr(result, "requires_grad", False),
        "gradients are left switched off": not switched_on,
        "the network's weights are changed": not np.allclose(net.weight.detach(), (values.T - 3) / 2),
    }


def loss_value(td_loss, q, actions, targets):
    """With q={q}, actions={actions} and targets={targets},"""
    loss = td_loss(torch.from_numpy(q), torch.from_numpy(actions), torch.from_numpy(targets))
    return {"the loss (if squared)": loss.reshape(()) if torch.is_tensor(loss) and loss.numel() == 1 else loss}


def loss_gradient(td_loss, q, actions, targets):
    """With q={q}, actions={actions} and targets={targets},"""
    leaf = torch.tensor(q, requires_grad=True)
    loss = td_loss(leaf + 0, torch.from_numpy(actions), torch.from_numpy(targets))
    if getattr(loss, "requires_grad", False):
        loss.sum().backward()
    return {"no gradient reaches q": leaf.grad is None, "the gradient for q (if squared)": leaf.grad}


def pair(seed):
    nets = [nn.Sequential(nn.Linear(2, 2), nn.Tanh(), nn.Sequential(nn.Linear(2, 1))) for _ in range(2)]
    for net, numbers in zip(nets, np.random.default_rng(seed).permutation(18).reshape(2, 9) - 4):
        nn.utils.vector_to_parameters(torch.tensor(numbers).float(), net.parameters())
    return nets


def flat(net):
    return torch.cat([weights.detach().flatten() for weights in net.parameters()])


def copied(sync_target, seed):
    """After one copy between two small networks,"""
    source, goal = pair(seed)
    sync_target(source, goal)
    return {"the list of net's weights": flat(source), "the list of target_net's weights": flat(goal)}


def independent(sync_target, seed):
    """After a copy, and then a step of training on net,"""
    source, goal = pair(seed)
    own = flat(goal)
    sync_target(source, goal)
    before = flat(goal)
    with torch.no_grad():
        for weights in source.parameters():
            weights += 1
    return {
        "target_net still has its own weights": torch.equal(before, own),
        "target_net has moved too": not torch.equal(flat(goal), before),
        "net can no longer be trained": not all(weights.requires_grad for weights in source.parameters()),
    }


class Probe(gym.Env):
    """States are shown one-hot. moves[s][a] is (next state, reward, terminated, truncated)."""

    def __init__(self, moves, starts):
        self.moves, self.starts, self.episode, self.log = moves, starts, 0, []
        self.state, self.fresh, self.visits = None, False, Counter()
        self.observation_space = gym.spaces.Box(0, 1, (len(moves),))
        self.action_space = gym.spaces.Discrete(len(moves[0]), seed=0)

    def reset(self, *, seed=None, options=None):
        if not self.fresh:  # an extra reset changes nothing
            self.state, self.episode = self.starts[self.episode % len(self.starts)], self.episode + 1
        self.fresh = True
        return self.shown(), {}

    def step(self, action):
        if self.state is None:
            raise gym.error.ResetNeeded("env.step() was called before env.reset()")
        if len(self.log) > 2000:
            raise RuntimeError("the loop has taken 2,000 steps, which is far more than `steps`")
        self.log.append((self.state, int(action)))
        self.visits[self.state] += 1
        (self.state, *outcome), self.fresh = self.moves[self.state][int(action)], False
        return self.shown(), *outcome, {}

    def shown(self):
        return np.eye(len(self.moves), dtype=np.float32)[self.state]

    def take_turns(self, state, q):
        """A policy that tries each state's actions in turn, however often it is asked."""
        s = int(np.asarray(state).argmax())
        return (s + self.visits[s]) % self.action_space.n


class Latest:
    """Stands in for the buffer. It hands back the newest steps, so that a run has nothing random in it."""

    def __init__(self):
        self.kept, self.sizes = [], set()

    def __len__(self):
        return len(self.kept)

    def add(self, state, action, reward, next_state, terminated):
        here, there = (np.asarray(seen).astype(np.float32).ravel() for seen in (state, next_state))
        self.kept.append([here, np.int64(int(action)), np.float32(float(reward)), there, bool(terminated)])

    def sample(self, batch_size, rng=None):
        if len(self.kept) < batch_size:
            raise ValueError(f"sample({batch_size}) was called when the buffer held only {len(self.kept)}")
        self.sizes.add(batch_size)
        return tuple(torch.from_numpy(np.array(column)) for column in zip(*self.kept[-batch_size:]))


class Descent(torch.optim.SGD):
    """SGD without PyTorch's wrappers for its compiler and profiler, which cost more than so small a step."""

    def add_param_group(self, group):
        self.param_groups.append(self.defaults | group)

    def zero_grad(self, set_to_none=True):
        for weights in self.param_groups[0]["params"]:
            weights.grad = None if set_to_none or weights.grad is None else torch.zeros_like(weights)

    def step(self, closure=None):
        loss = closure and closure()
        self.move(self.param_groups[0])
        return loss

    step.hooked = True  # or PyTorch would wrap it

    def move(self, group):
        for weights in group["params"]:
            if weights.grad is not None:
                weights.data.sub_(weights.grad.data, alpha=group["lr"])


def train(train_dqn, env, rate, steps, gamma, batch_size, warm_up, sync_every):
    shape = env.action_space.n, len(env.moves)
    net, other, buffer = layer(np.full(shape, 0.25)), layer(np.full(shape, 0.25)), Latest()
    learning = net, other, Descent(net.parameters(), rate), buffer
    settings = steps, gamma, batch_size, warm_up, sync_every, np.random.default_rng(0)
    return train_dqn(env, env.take_turns, *learning, *settings), net, buffer


def learned(train_dqn, world, moves, starts, gamma, steps):
    """In a probe where {world}, after {steps} steps with gamma={gamma},"""
    # Each batch holds every state and action equally often, and this rate suits all three losses.
    env = Probe([[tuple(move) for move in state] for state in moves], starts)
    pairs = len(moves) * len(moves[0])
    net = train(train_dqn, env, 0.6 * pairs, steps, gamma, 2 * pairs, 2 * pairs, 2)[1]
    return {"no step was taken": not env.log, "the table Q[s][a]": net.weight.T.detach().double().round(decimals=3)}


def corridors(rewards):
    """Episodes of 3 steps (terminated), 2 steps (truncated) and 1 step (both), each in states of its own."""
    ends = {2: (True, False), 5: (False, True), 7: (True, True)}
    moves = [[((s + 1) % 9, rewards[s] + a, *ends.get(s, (False, False))) for a in range(3)] for s in range(9)]
    return Probe(moves, [0, 4, 7])


def episodes(train_dqn, rewards, steps, warm_up):
    """With steps={steps} and warm_up={warm_up}, where episodes go through the states 0 to 3, 4 to 6, and 7 to 8 in
    turn,"""
    returned, _, buffer = train(train_dqn, env := corridors(rewards), 0.0, steps, 0.5, 2, warm_up, 4)
    seen = {
        "the number of steps taken": len(env.log),
        "the list of states in which they were taken": [s for s, _ in env.log],
    }
    seen["the list of actions, which the policy chose,"] = [a for _, a in env.log]
    stored = [(here.argmax(), a, r, there.argmax()) for here, a, r, there, _ in buffer.kept]
    for n, name in enumerate(("states", "actions", "rewards", "next states")):
        seen[f"the list of stored {name}"] = [step[n].item() for step in stored]
    return seen | {"the list of returns": returned}


class Dated(nn.Module):
    """A network that knows how many updates its weights have had. Copies of it write to the same diary."""

    diary = None

    def __init__(self, date):
        super().__init__()
        self.values, self.date = nn.Parameter(torch.tensor([0.25, 0.5, 0.0])), nn.Parameter(torch.tensor([date]))

    def forward(self, states):
        date, ahead = self.date.item(), states.detach().numpy()[..., :1] < 0
        if ahead.any():
            Dated.diary.append(date)
        # A next state's best action changes with the date, and its best value does not. The last value shows the date
        # to the policy, and is never the best.
        shift = np.float32(ahead * (date % 2) * [0.25, -0.25, 0] + [0, 0, date - 1000])
        return self.values + torch.from_numpy(shift) + 0 * self.date


class Counting(Descent):
    """Leaves the values alone and moves the date on, noting the gradient and which weights gave the targets."""

    def __init__(self, net, env):
        super().__init__(net.parameters(), 0.0)
        self.net, self.env, self.updates = net, env, []

    def move(self, group):
        slope = 0.0 if self.net.values.grad is None else self.net.values.grad[0].item()
        self.updates.append((len(self.env.log), min(Dated.diary, default=np.nan), slope))
        Dated.diary.clear()
        self.net.date.data += 1


class Marked(Latest):
    """Every batch is the same, and its next states are negative, which shows where the targets are computed."""

    def __len__(self):
        return min(len(self.kept), 23)  # it fills up, as a real one does

    def sample(self, batch_size, rng=None):
        here, taken, paid, there, over = super().sample(batch_size)
        return here, 0 * taken, 0 * paid + 0.5, there - 2, over & False


def dated_run(train_dqn, steps, warm_up, sync_every, held=0):
    Dated.diary, env, net, buffer, ages = [], corridors([0.0] * 9), Dated(0.0), Marked(), set()
    optimizer = Counting(net, env)
    for _ in range(held):
        buffer.add(np.zeros(9), 0, 0.0, np.zeros(9), False)

    def policy(state, q):
        values = torch.as_tensor(q).flatten()
        ages.add(round(len(optimizer.updates) - values[2].item() - 1000) if len(values) == 3 else -1)
        return 0

    train_dqn(
        env, policy, net, Dated(-500.0), optimizer, buffer, steps, 0.5, 3, warm_up, sync_every, np.random.default_rng(0)
    )
    return optimizer, buffer, ages


def updates(train_dqn, steps, warm_up, held):
    """With steps={steps}, warm_up={warm_up} and batch_size=3, and {held} steps already in the buffer,"""
    optimizer, buffer, ages = dated_run(train_dqn, steps, warm_up, 1000, held)
    slopes = [abs(slope) for _, _, slope in optimizer.updates]
    grew = len(slopes) > 2 and all(after > 1.01 * before for before, after in pairwise(slopes[:3]))
    return {
        "no step was stored": len(buffer) == held,
        "the list of the steps after which an update was made": [step for step, _, _ in optimizer.updates],
        "the list of batch sizes asked for": sorted(buffer.sizes),
        "an update had no gradient": not all(slopes),
        "the gradient grew from one update to the next, though the batch was the same": grew,
        "the policy did not always get the values of net's latest weights": bool(ages - {0}),
        "every batch is the same, so the list of the updates whose gradient is unlike the first's": [
            n for n, slope in enumerate(slopes, 1) if not grew and abs(slope - slopes[0]) > 0.01 * slopes[0]
        ],
    }


def schedule(train_dqn, steps, warm_up, sync_every):
    """With steps={steps}, warm_up={warm_up} and sync_every={sync_every}, and a buffer that is full at 23 steps,"""
    optimizer, buffer, _ = dated_run(train_dqn, steps, warm_up, sync_every)
    dates = [date for _, date, _ in optimizer.updates]
    # Where in the cycle the copy falls is free, so the first and last stretches may be short.
    copies = [n for n, (before, after) in enumerate(pairwise(dates), 1) if after != before]
    return {
        "no step was stored": not buffer,
        "no update was made": not dates,
        "net's own weights were overwritten": optimizer.net.date.item() != len(dates),
        "the first targets did not come from a copy of net": dates[:1] != [0],
        "the list of the lengths of time for which a target network lasts": sorted(set(np.diff(copies).tolist())),
        "a copy was not of net's weights at that time": not all(n - 1 <= dates[n] <= n for n in copies),
        "the copies stopped before the end": len(dates) - max(copies, default=0) > sync_every,
    }
