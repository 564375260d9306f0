# %% valid q_network: subclass with functional ReLUs and device boilerplate
import torch.nn.functional as F

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class DQN(nn.Module):
    def __init__(self, n_obs, n_hidden, n_act):
        super(DQN, self).__init__()
        self.out = nn.Linear(n_hidden, n_act)
        self.fc1 = nn.Linear(n_obs, n_hidden)
        self.fc2 = nn.Linear(n_hidden, n_hidden)

    def forward(self, x):
        x = torch.as_tensor(x, dtype=torch.float32, device=self.fc1.weight.device)
        return self.out(F.relu(self.fc2(F.relu(self.fc1(x)))))


def q_network(inputs, hidden, actions):
    return DQN(inputs, hidden, actions).to(device)


# %% valid q_network: Spinning Up builder, nested blocks, Identity last, one shared in-place ReLU
def q_network(n_in, n_hidden, n_out):
    sizes, relu = [n_in, n_hidden, n_hidden, n_out], nn.ReLU(inplace=True)
    return nn.Sequential(
        *[nn.Sequential(nn.Linear(sizes[j], sizes[j + 1]), relu if j < 2 else nn.Identity()) for j in range(3)]
    )


# %% valid q_network: ModuleList with clamp as the ReLU
def q_network(inputs, hidden, actions):
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.ModuleList(
                nn.Linear(a, b) for a, b in [(inputs, hidden), (hidden, hidden), (hidden, actions)]
            )

        def forward(self, x):
            for layer in self.layers[:-1]:
                x = layer(x).clamp(min=0)
            return self.layers[-1](x)

    model = Net()
    print(model)
    return model


# %% wrong q_network: loop also puts a ReLU after the last layer
def q_network(inputs, hidden, actions):
    model = nn.Sequential()
    for i, (a, b) in enumerate(zip((inputs, hidden, hidden), (hidden, hidden, actions))):
        model.add_module(f"fc{i}", nn.Linear(a, b))
        model.add_module(f"act{i}", nn.ReLU())
    return model


# %% wrong q_network: second ReLU's result is thrown away
class QNet(nn.Module):
    def __init__(self, d, h, a):
        super().__init__()
        self.a, self.b, self.c, self.act = nn.Linear(d, h), nn.Linear(h, h), nn.Linear(h, a), nn.ReLU()

    def forward(self, x):
        x = self.b(self.act(self.a(x)))
        self.act(x)
        return self.c(x)


def q_network(inputs, hidden, actions):
    return QNet(inputs, hidden, actions)


# %% wrong q_network: weights drawn from [-1, 1] as in the lecture
def q_network(inputs, hidden, actions):
    def layer(i, o):
        made = nn.Linear(i, o)
        nn.init.uniform_(made.weight, -1, 1)
        return made

    return nn.Sequential(layer(inputs, hidden), nn.ReLU(), layer(hidden, hidden), nn.ReLU(), layer(hidden, actions))


# %% valid ReplayBuffer: deque of namedtuples and the random module
import random
from collections import deque, namedtuple

Transition = namedtuple("Transition", "s a r s2 done")


class ReplayBuffer(object):
    def __init__(self, capacity):
        self.memory = deque([], maxlen=capacity)

    def __len__(self):
        return len(self.memory)

    def add(self, *args):
        self.memory.append(Transition(*args))

    def sample(self, batch_size, rng):
        b = Transition(*zip(*random.sample(self.memory, batch_size)))
        return (
            torch.FloatTensor(np.array(b.s)),
            torch.LongTensor(b.a),
            torch.FloatTensor(b.r),
            torch.FloatTensor(np.array(b.s2)),
            torch.BoolTensor([bool(d) for d in b.done]),
        )


# %% valid ReplayBuffer: lazy structured NumPy ring
class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.n, self.table = capacity, 0, None

    def __len__(self):
        return min(self.n, self.capacity)

    def add(self, obs, act, rew, obs2, done):
        if self.table is None:
            self.table = np.zeros(
                self.capacity, [("s", "f4", obs.shape), ("a", "i8"), ("r", "f4"), ("t", "f4", obs.shape), ("d", "?")]
            )
        self.table[self.n % self.capacity] = (obs, act, rew, obs2, done)
        self.n += 1

    def sample(self, batch_size, rng):
        rows = self.table[rng.integers(len(self), size=batch_size)]
        return tuple(torch.tensor(np.array(rows[name].tolist(), dtype=rows[name].dtype)) for name in rows.dtype.names)


# %% valid ReplayBuffer: subclass of list, default_collate, returns a list
from torch.utils.data import default_collate


class ReplayBuffer(list):
    def __init__(self, capacity):
        super().__init__()
        self.limit = capacity

    def add(self, state, action, reward, next_state, terminated):
        self.append(
            (
                np.array(state, "float32"),
                int(action),
                np.float32(reward),
                np.array(next_state, "float32"),
                bool(terminated),
            )
        )
        del self[: -self.limit]

    def sample(self, batch_size, rng):
        return default_collate([self[i] for i in rng.permutation(len(self))[:batch_size]])


# %% valid ReplayBuffer: one packed torch matrix and torch.randperm
class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.rows = capacity, torch.empty(0)

    def __len__(self):
        return self.rows.shape[0]

    def add(self, state, action, reward, next_state, terminated):
        self.d = len(state)
        row = torch.from_numpy(np.hstack([state, action, reward, next_state, terminated]).astype(float))[None]
        self.rows = torch.cat([self.rows, row])[-self.capacity :] if len(self) else row

    def sample(self, batch_size, rng=None):
        s, a, r, s2, d = self.rows[torch.randperm(len(self))[:batch_size]].split([self.d, 1, 1, self.d, 1], 1)
        return s.float(), a[:, 0].long(), r[:, 0].float(), s2.float(), d[:, 0] > 0


# %% valid ReplayBuffer: dataclass with a dict by step number, sorted indices, NamedTuple result
from dataclasses import dataclass, field
from typing import NamedTuple


class Batch(NamedTuple):
    states: Tensor
    actions: Tensor
    rewards: Tensor
    next_states: Tensor
    terminated: Tensor


@dataclass
class ReplayBuffer:
    capacity: int
    steps: dict = field(default_factory=dict)
    clock: int = 0

    def __len__(self):
        return len(self.steps)

    def add(self, state, action, reward, next_state, terminated):
        self.steps[self.clock] = (state.tolist(), int(action), float(reward), next_state.tolist(), bool(terminated))
        self.steps.pop(self.clock - self.capacity, None)
        self.clock += 1

    def sample(self, batch_size, rng):
        keys = sorted(rng.choice(list(self.steps), batch_size, replace=False))
        return Batch(*(torch.tensor([self.steps[k][j] for k in keys]) for j in range(5)))


# %% valid ReplayBuffer: dicts through a pandas DataFrame
import pandas as pd


class ReplayBuffer:
    def __init__(self, max_size):
        self.log, self.max_size = [], max_size

    def __len__(self):
        return len(self.log)

    def add(self, state, action, reward, next_state, terminated):
        self.log.insert(0, dict(s=state.copy(), a=action, r=reward, n=next_state.copy(), t=terminated))
        if len(self.log) > self.max_size:
            self.log.pop()

    def sample(self, n, generator):
        df = pd.DataFrame([self.log[i] for i in generator.integers(0, len(self), n)])
        kinds = torch.float32, torch.int64, torch.float32, torch.float32, torch.bool
        return tuple(torch.tensor(np.stack(list(df[c]))).to(k) for c, k in zip("sarnt", kinds))


# %% valid ReplayBuffer: five deques, a private generator, global device
import collections

device = "cuda" if torch.cuda.is_available() else "cpu"


class ReplayBuffer:
    def __init__(self, capacity, seed=0):
        self.columns = [collections.deque(maxlen=capacity) for _ in range(5)]
        self.rng = np.random.RandomState(seed)

    def __len__(self):
        return len(self.columns[0])

    def add(self, state, action, reward, next_state, terminated):
        for column, value in zip(self.columns, (state, action, reward, next_state, terminated)):
            column.append(torch.tensor(value))

    def sample(self, batch_size, rng):
        picks = self.rng.randint(len(self), size=batch_size)
        s, a, r, n, t = (torch.stack([c[i] for i in picks]).to(device) for c in self.columns)
        return s.float(), a.long(), r.float(), n.float(), t.bool()


# %% wrong ReplayBuffer: after wrapping, samples only below the write pointer
class ReplayBuffer:
    def __init__(self, capacity):
        self.data, self.pos, self.size = [None] * capacity, 0, 0

    def __len__(self):
        return self.size

    def add(self, state, action, reward, next_state, terminated):
        if self.pos == len(self.data):
            self.pos = 0
        self.data[self.pos] = state, action, reward, next_state, terminated
        self.pos += 1
        self.size = max(self.size, self.pos)

    def sample(self, batch_size, rng):
        s, a, r, n, t = (
            torch.tensor(np.array(x)) for x in zip(*[self.data[i] for i in rng.integers(self.pos, size=batch_size)])
        )
        return s.float(), a, r.float(), n.float(), t


# %% wrong ReplayBuffer: upper bound len - 1, the newest step is never drawn
from collections import deque


class ReplayBuffer:
    def __init__(self, capacity):
        self.q = deque(maxlen=capacity)

    def __len__(self):
        return len(self.q)

    def add(self, state, action, reward, next_state, terminated):
        self.q.append([state, action, reward, next_state, terminated])

    def sample(self, batch_size, rng):
        out = [[], [], [], [], []]
        for _ in range(batch_size):
            for box, x in zip(out, self.q[rng.integers(0, max(1, len(self.q) - 1))]):
                box.append(x)
        return tuple(
            torch.tensor(np.array(b), dtype=k)
            for b, k in zip(out, [torch.float, torch.long, torch.float, torch.float, torch.bool])
        )


# %% wrong ReplayBuffer: reward array takes its dtype from the first reward, so an int first truncates the rest
class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.count, self.arrays = capacity, 0, []

    def __len__(self):
        return min(self.count, self.capacity)

    def add(self, state, action, reward, next_state, terminated):
        step = [np.asarray(x) for x in (state, action, reward, next_state, terminated)]
        if not self.arrays:
            self.arrays = [np.zeros((self.capacity, *x.shape), x.dtype) for x in step]
        for array, x in zip(self.arrays, step):
            array[self.count % self.capacity] = x
        self.count += 1

    def sample(self, batch_size, rng):
        i = rng.choice(len(self), batch_size)
        s, a, r, n, t = (torch.from_numpy(x[i]) for x in self.arrays)
        return s.float(), a.long(), r.float(), n.float(), t.bool()


# %% wrong ReplayBuffer: storage is a class attribute shared by all buffers
class ReplayBuffer:
    memory = []

    def __init__(self, capacity):
        self.capacity = capacity

    def __len__(self):
        return len(self.memory)

    def add(self, state, action, reward, next_state, terminated):
        self.memory.append(
            (state.astype("f4"), int(action), np.float32(reward), next_state.astype("f4"), bool(terminated))
        )
        while len(self.memory) > self.capacity:
            self.memory.pop(0)

    def sample(self, batch_size, rng):
        chosen = [self.memory[i] for i in rng.choice(len(self), batch_size, replace=False)]
        return tuple(torch.from_numpy(np.stack(c)) for c in zip(*chosen))


# %% wrong ReplayBuffer: draws one contiguous window
class ReplayBuffer:
    def __init__(self, capacity):
        self.cap, self.items = capacity, []

    def __len__(self):
        return len(self.items)

    def add(self, state, action, reward, next_state, terminated):
        self.items = (self.items + [(list(state), action, reward, list(next_state), bool(terminated))])[-self.cap :]

    def sample(self, batch_size, rng):
        start = rng.integers(len(self) - batch_size + 1)
        s, a, r, n, t = zip(*self.items[start : start + batch_size])
        return torch.Tensor(s), torch.tensor(a), torch.Tensor(r), torch.Tensor(n), torch.tensor(t)


# %% wrong ReplayBuffer: sample shuffles the list in place, so a random step is evicted
class ReplayBuffer:
    def __init__(self, capacity):
        self.n, self.buf = capacity, []

    def __len__(self):
        return len(self.buf)

    def add(self, state, action, reward, next_state, terminated):
        if len(self.buf) == self.n:
            del self.buf[0]
        self.buf.append({"s": state, "a": action, "r": reward, "n": next_state, "t": terminated})

    def sample(self, batch_size, rng):
        rng.shuffle(self.buf)

        def col(key, dtype):
            return torch.as_tensor(np.array([x[key] for x in self.buf[:batch_size]]), dtype=dtype)

        return (
            col("s", torch.float32),
            col("a", torch.int64),
            col("r", torch.float32),
            col("n", torch.float32),
            col("t", torch.bool),
        )


# %% wrong ReplayBuffer: states and next states are one array (chained assignment)
class ReplayBuffer:
    def __init__(self, capacity):
        self.cap, self.k = capacity, 0
        self.a, self.r, self.t = torch.zeros(capacity).long(), torch.zeros(capacity), torch.zeros(capacity).bool()

    def __len__(self):
        return min(self.k, self.cap)

    def add(self, state, action, reward, next_state, terminated):
        if self.k == 0:
            self.s = self.s2 = torch.zeros(self.cap, len(state))
        j = self.k % self.cap
        self.s2[j], self.s[j] = torch.tensor(next_state), torch.tensor(state)
        self.a[j], self.r[j], self.t[j] = int(action), float(reward), bool(terminated)
        self.k += 1

    def sample(self, batch_size, rng):
        j = torch.randint(len(self), (batch_size,))
        return self.s[j], self.a[j], self.r[j], self.s2[j], self.t[j]


# %% wrong ReplayBuffer: reseeds at each call, so the same rows come back
import collections, random


class ReplayBuffer:
    def __init__(self, capacity):
        self.steps = collections.deque(maxlen=capacity)

    def __len__(self):
        return len(self.steps)

    def add(self, s, a, r, s2, done):
        self.steps.append(
            (
                torch.tensor(s).float(),
                torch.tensor(a),
                torch.tensor(r).float(),
                torch.tensor(s2).float(),
                torch.tensor(done),
            )
        )

    def sample(self, batch_size, rng):
        return tuple(map(torch.stack, zip(*random.Random(42).sample(self.steps, batch_size))))


# %% wrong ReplayBuffer: pointer advances before the overwrite, so the first wrap evicts step 1 and keeps step 0
class ReplayBuffer:
    def __init__(self, capacity):
        self._max, self._storage, self._next = capacity, [], 0

    def __len__(self):
        return len(self._storage)

    def add(self, *step):
        if len(self) < self._max:
            self._storage.append(step)
        else:
            self._next = (self._next + 1) % self._max
            self._storage[self._next] = step

    def sample(self, batch_size, rng):
        cols = zip(*(self._storage[i] for i in rng.integers(len(self), size=batch_size)))
        return tuple(torch.from_numpy(np.array(c, dtype=d)) for c, d in zip(cols, ("f4", "i8", "f4", "f4", "?")))


# %% valid td_targets: PyTorch tutorial's non-final mask
def td_targets(target_net, rewards, next_states, terminated, gamma):
    non_final = ~terminated
    values = torch.zeros(len(rewards), device=rewards.device)
    if non_final.any():
        with torch.no_grad():
            values[non_final] = target_net(next_states[non_final]).max(1).values
    return values * gamma + rewards


# %% valid td_targets: Python loop over batches of one
def td_targets(model, r, s2, done, discount):
    ys = []
    for i in range(len(r)):
        y = r[i].item()
        if not done[i]:
            y += discount * max(model(s2[i : i + 1])[0].tolist())
        ys.append(y)
    return torch.tensor(ys)


# %% valid td_targets: NumPy detour in float64
def td_targets(target_net, rewards, next_states, terminated, gamma):
    q = target_net(next_states).detach().cpu().numpy().astype(np.float64)
    r = rewards.cpu().numpy()
    return torch.from_numpy(np.where(terminated.cpu().numpy(), r, r + gamma * q.max(axis=1))).to(rewards)


# %% valid td_targets: decorator, eval and back, masked_fill and in-place arithmetic on its own tensor
@torch.no_grad()
def td_targets(target_net, rewards, next_states, terminated, gamma=0.99):
    mode = target_net.training
    target_net.eval()
    y = target_net(next_states).amax(-1).masked_fill_(terminated, 0).mul_(gamma).add_(rewards)
    target_net.train(mode)
    return y


# %% valid td_targets: through sarsa_targets with greedy actions, on the net's device
def td_targets(target_net, rewards, next_states, terminated, gamma):
    dev = next(target_net.parameters()).device
    next_states = next_states.to(dev)
    greedy = target_net(next_states).topk(1, dim=1).indices.view(-1)
    return sarsa_targets(target_net, rewards.to(dev), next_states, greedy, terminated.to(dev), gamma)


# %% valid td_targets: columns throughout and .data
def td_targets(target_net, rewards, next_states, terminated, gamma):
    nxt = target_net(next_states).data.max(1, keepdim=True)[0]
    y = rewards.unsqueeze(1) + gamma * nxt * (1 - terminated.int().unsqueeze(1))
    assert y.shape == (len(rewards), 1)
    return y.flatten()


# %% wrong td_targets: += writes into the rewards it was given
def td_targets(target_net, rewards, next_states, terminated, gamma):
    y = rewards.detach().float()
    live = terminated.logical_not()
    y[live] += gamma * target_net(next_states).detach().max(dim=1)[0][live]
    return y


# %% wrong td_targets: bare squeeze loses the batch when B = 1
def td_targets(target_net, rewards, next_states, terminated, gamma):
    with torch.no_grad():
        best = target_net(next_states).max(1, keepdim=True).values
    return (rewards[:, None] + gamma * best * ~terminated[:, None]).squeeze()


# %% wrong td_targets: mask covers the reward too
@torch.no_grad()
def td_targets(target_net, rewards, next_states, terminated, gamma):
    y = rewards + gamma * torch.amax(target_net(next_states), 1)
    y[terminated] = 0.0
    return y


# %% wrong td_targets: zeroes the terminal next states rather than their values
def td_targets(net, r, s2, done, gamma):
    s2 = torch.where(done.unsqueeze(-1), torch.zeros_like(s2), s2)
    return (r + gamma * net(s2).max(-1).values).detach()


# %% wrong td_targets: running best starts at 0
def td_targets(target_net, rewards, next_states, terminated, gamma):
    out = torch.empty_like(rewards)
    for i, row in enumerate(target_net(next_states).tolist()):
        best = 0
        for v in row:
            if v > best:
                best = v
        out[i] = rewards[i] if terminated[i] else rewards[i] + gamma * best
    return out


# %% wrong td_targets: eval() taken for no_grad
def td_targets(target_net, rewards, next_states, terminated, gamma):
    target_net.eval()
    value, _ = torch.max(target_net(next_states.detach()), dim=1)
    return torch.where(terminated, rewards, rewards + gamma * value)


# %% wrong td_targets: "is True" on a tensor element, so it always bootstraps
def td_targets(target_net, rewards, next_states, terminated, gamma):
    qs = target_net(next_states).detach()
    return torch.stack([r if d is True else r + gamma * q.max() for r, q, d in zip(rewards, qs, terminated)])


# %% wrong td_targets: max over the whole batch
def td_targets(target_net, rewards, next_states, terminated, gamma):
    top = np.max(target_net(next_states).detach().numpy())
    return rewards + gamma * float(top) * (1.0 - terminated.float())


# %% valid sarsa_targets: one-hot and einsum
def sarsa_targets(target_net, rewards, next_states, next_actions, terminated, gamma):
    q = target_net(next_states)
    picked = torch.einsum("ba,ba->b", q, nn.functional.one_hot(next_actions, q.size(1)).to(q))
    return torch.addcmul(rewards, picked, (~terminated).float(), value=gamma).detach()


# %% valid sarsa_targets: range indexing with gradients switched off
def sarsa_targets(net, r, s, a, d, g):
    with torch.set_grad_enabled(False):
        y = r.clone()
        y[~d] += g * net(s)[range(len(a)), a][~d]
    return y


# %% wrong sarsa_targets: gather with a row of indices reads only the first state's values
def sarsa_targets(target_net, rewards, next_states, next_actions, terminated, gamma):
    with torch.no_grad():
        q = target_net(next_states).gather(1, next_actions.unsqueeze(0)).squeeze(0)
        return rewards + gamma * q * ~terminated


# %% wrong sarsa_targets: no terminal case, as in the lecture
def sarsa_targets(target_net, rewards, next_states, next_actions, terminated, gamma):
    return rewards + gamma * target_net(next_states)[:, next_actions].diag().detach()


# %% wrong sarsa_targets: detach's result is dropped
def sarsa_targets(target_net, rewards, next_states, next_actions, terminated, gamma):
    q = torch.take_along_dim(target_net(next_states), next_actions[:, None], 1)[:, 0]
    y = rewards + gamma * q.masked_fill(terminated, 0)
    y.detach()
    return y


# %% valid td_loss: Huber by hand with clamp
def td_loss(q, actions, targets):
    err = (q[torch.arange(len(q)), actions] - targets).abs()
    small = err.clamp(max=1.0)
    return (0.5 * small**2 + (err - small)).mean()


# %% valid td_loss: Keras-style full target matrix, summed and divided by B
def td_loss(q_values, a, y):
    wanted = q_values.detach().clone()
    wanted[range(len(a)), a] = y
    return nn.MSELoss(reduction="sum")(q_values, wanted) / len(a)


# %% valid td_loss: half squared, Python sum
def td_loss(q, actions, targets):
    return sum(0.5 * (y - row[a]) ** 2 for row, a, y in zip(q, actions.tolist(), targets)) / q.shape[0]


# %% wrong td_loss: [B, 1] against [B]
def td_loss(q, actions, targets):
    criterion = nn.SmoothL1Loss()
    return criterion(q.gather(1, actions.view(-1, 1)), targets)


# %% wrong td_loss: masked mean divides by B times A
def td_loss(q, actions, targets):
    mask = torch.eye(q.shape[1])[actions]
    return (mask * (q - targets[:, None])).pow(2).mean()


# %% wrong td_loss: Huber condition has no abs
def td_loss(q, actions, targets):
    d = q[np.arange(len(actions)), actions] - targets
    return torch.where(d <= 1, d * d / 2, d.abs() - 0.5).mean()


# %% wrong td_loss: rebuilt tensor cuts the gradient to q
def td_loss(q, actions, targets):
    taken = torch.tensor([q[i, a].item() for i, a in enumerate(actions)], requires_grad=True)
    return nn.functional.mse_loss(taken, targets)


# %% valid sync_target: Polyak with tau = 1
def sync_target(source, target, tau=1.0):
    for t, s in zip(target.parameters(), source.parameters()):
        t.data.copy_(tau * s.data + (1.0 - tau) * t.data)


# %% valid sync_target: deep-copied state dict, then frozen and returned
def sync_target(net, target_net):
    target_net.load_state_dict(copy.deepcopy(net.state_dict()))
    target_net.requires_grad_(False).eval()
    return target_net


# %% wrong sync_target: vector_to_parameters the wrong way round
from torch.nn.utils import parameters_to_vector, vector_to_parameters


def sync_target(net, target_net):
    vector_to_parameters(parameters_to_vector(target_net.parameters()), net.parameters())


# %% wrong sync_target: shares storage through .data
def sync_target(net, target_net):
    theirs = dict(net.named_parameters())
    for name, p in target_net.named_parameters():
        p.data = theirs[name].detach()


# %% wrong sync_target: forgets the biases
@torch.no_grad()
def sync_target(net, target_net):
    for a, b in zip(net.modules(), target_net.modules()):
        if isinstance(a, nn.Linear):
            b.weight.copy_(a.weight)


# %% valid train_dqn: tqdm with postfix, sync when the zero-based step divides, zero_grad after the step
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    optimizer.zero_grad()
    obs, _ = env.reset()
    scores, score = [], 0
    with tqdm(range(steps), leave=False) as bar:
        for t in bar:
            a = policy(obs, net(torch.from_numpy(obs)[None]).detach().numpy()[0])
            nxt, r, term, trunc, _ = env.step(a)
            buffer.add(obs, a, r, nxt, term)
            obs, score = nxt, score + r
            if len(buffer) >= warm_up:
                S, A, R, N, T = buffer.sample(batch_size, rng)
                td_loss(net(S), A, td_targets(target_net, R, N, T, gamma)).backward()
                optimizer.step()
                optimizer.zero_grad(set_to_none=True)
            if t % sync_every == 0:
                sync_target(net, target_net)
            if term or trunc:
                scores.append(score)
                bar.set_postfix(score=score)
                (obs, _), score = env.reset(), 0
    return scores


# %% valid train_dqn: Agent helper class, nested episode loops, device boilerplate, eval and train modes
class Agent:
    def __init__(self, net, target, opt):
        self.net, self.target, self.opt, self.device = net, target, opt, next(net.parameters()).device

    def values(self, s):
        self.net.eval()
        with torch.no_grad():
            q = self.net(torch.tensor(s, dtype=torch.float32, device=self.device).unsqueeze(0))
        self.net.train()
        return q.squeeze(0).cpu().numpy()

    def learn(self, batch, gamma):
        s, a, r, n, d = (x.to(self.device) for x in batch)
        loss = td_loss(self.net(s), a, td_targets(self.target, r, n, d, gamma))
        self.opt.zero_grad()
        loss.backward()
        self.opt.step()


def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    agent, t, history = Agent(net, target_net, optimizer), 0, []
    sync_target(net, target_net)
    s = env.reset()[0]
    while t < steps:
        paid, done = [], False
        while not done and t < steps:
            a = int(policy(s, agent.values(s)))
            n, r, term, trunc, _ = env.step(a)
            buffer.add(s, a, float(r), n, bool(term))
            s, t, done = n, t + 1, term or trunc
            paid.append(r)
            if not len(buffer) < warm_up:
                agent.learn(buffer.sample(batch_size, rng), gamma)
            if t % sync_every == 0:
                sync_target(net, target_net)
        if done:
            history.append(np.sum(paid))
            print(f"episode {len(history)}: {history[-1]:.1f}")
            s = env.reset()[0]
    return history


# %% valid train_dqn: everything inline with Huber, keyword calls, countdown, seeded first reset
import torch.nn.functional as F


def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    target_net.load_state_dict(net.state_dict())
    state, info = env.reset(seed=int(rng.integers(2**31)))
    totals, left = [0.0], sync_every
    for _ in range(steps):
        with torch.inference_mode():
            q = net(torch.Tensor(state).view(1, -1)).view(-1).numpy()
        action = policy(state, q)
        new, reward, terminated, truncated, info = env.step(action)
        buffer.add(state=state, action=action, reward=reward, next_state=new, terminated=terminated)
        totals[-1] += reward
        if len(buffer) >= warm_up:
            s, a, r, n, d = buffer.sample(batch_size=batch_size, rng=rng)
            y = r + gamma * target_net(n).max(1)[0].detach() * ~d
            net.zero_grad()
            F.smooth_l1_loss(net(s).gather(1, a[:, None]), y[:, None]).backward()
            optimizer.step()
        left -= 1
        if not left:
            target_net.load_state_dict(net.state_dict())
            left = sync_every
        state = new
        if terminated or truncated:
            totals.append(0.0)
            state, info = env.reset()
    return totals[:-1]


# %% valid train_dqn: generator of experience and an optimizer closure
from itertools import islice


def experience(env, policy, net, finished):
    s, total = env.reset()[0], 0.0
    while True:
        a = policy(s, np.array(net(torch.as_tensor(s[np.newaxis])).tolist()[0]))
        n, r, term, trunc, _ = env.step(a)
        step, s, total = (s.copy(), a, r, n.copy(), term), n, total + r
        if term | trunc:
            finished.append(total)
            s, total = env.reset()[0], 0.0
        yield step


def train_dqn(env, pi, online, frozen, opt, memory, n_steps, discount, bs, start, period, generator):
    finished = []
    sync_target(online, frozen)
    for k, step in enumerate(islice(experience(env, pi, online, finished), n_steps), 1):
        memory.add(*step)
        if len(memory) >= start:
            s, a, *rest = memory.sample(bs, generator)

            def closure():
                opt.zero_grad()
                loss = td_loss(online(s), a, td_targets(frozen, *rest, discount))
                loss.backward()
                return loss

            opt.step(closure)
        if k % period == 0:
            sync_target(online, frozen)
    return finished


# %% valid train_dqn: CleanRL style with RecordEpisodeStatistics, an unbatched state and a loss log
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    env = gym.wrappers.RecordEpisodeStatistics(env)
    obs, _ = env.reset()
    episodic, losses = [], []
    for global_step in range(1, steps + 1):
        action = policy(obs, net(torch.tensor(obs)).detach().cpu().numpy())
        next_obs, reward, termination, truncation, infos = env.step(action)
        buffer.add(obs, action, reward, next_obs, termination)
        if len(buffer) >= warm_up:
            data = buffer.sample(batch_size, rng)
            loss = td_loss(net(data[0]), data[1], td_targets(target_net, data[2], data[3], data[4], gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        if global_step % sync_every == 0:
            sync_target(net, target_net)
        if termination or truncation:
            episodic.append(float(infos["episode"]["r"]))
            next_obs, _ = env.reset()
        obs = next_obs
    return episodic


# %% valid train_dqn: logs rewards and ends, sums afterwards, autograd.grad
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    x, paid, cuts, weights = env.reset()[0], [], [0], list(net.parameters())
    while len(paid) < steps:
        u = policy(x, net(torch.tensor(np.array([x])))[0].data.numpy())
        result = env.step(u)
        buffer.add(x, u, result[1], result[0], result[2])
        paid.append(result[1])
        x = result[0]
        if warm_up <= len(buffer):
            s, a, r, n, d = buffer.sample(batch_size, rng)
            y = td_targets(target_net, r, n, d, gamma)
            for w, g in zip(weights, torch.autograd.grad(td_loss(net(s), a, y), weights)):
                w.grad = g
            optimizer.step()
        if len(paid) % sync_every == 0:
            sync_target(net, target_net)
        if any(result[2:4]):
            cuts.append(len(paid))
            x = env.reset()[0]
    return [sum(paid[i:j]) for i, j in zip(cuts, cuts[1:])]


# %% wrong train_dqn: stores terminated or truncated
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    s, out = env.reset()[0], [0]
    for t in range(1, steps + 1):
        a = policy(s, net(torch.tensor(s)[None])[0].detach().numpy())
        n, r, *flags, _ = env.step(a)
        done = any(flags)
        buffer.add(s, a, r, n, done)
        out[-1] += r
        if len(buffer) >= warm_up:
            b = buffer.sample(batch_size, rng)
            optimizer.zero_grad()
            td_loss(net(b[0]), b[1], td_targets(target_net, *b[2:], gamma)).backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        s = env.reset()[0] if done else n
        if done:
            out.append(0)
    return out[:-1]


# %% wrong train_dqn: the state from reset is overwritten by next_state
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    target_net.load_state_dict(net.state_dict())
    state, _ = env.reset()
    returns, G = [], 0.0
    for step in range(steps):
        with torch.no_grad():
            action = policy(state, net(torch.as_tensor(state).unsqueeze(0)).squeeze(0).numpy())
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        G += reward
        if len(buffer) >= warm_up:
            s, a, r, n, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, n, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if (step + 1) % sync_every == 0:
            target_net.load_state_dict(net.state_dict())
        if terminated or truncated:
            returns.append(G)
            G = 0.0
            state, _ = env.reset()
        state = next_state
    return returns


# %% wrong train_dqn: warm-up counted in this call's steps, not by the buffer's length
def _learn(net, target, opt, batch, gamma):
    opt.zero_grad()
    td_loss(net(batch[0]), batch[1], td_targets(target, *batch[2:], gamma)).backward()
    opt.step()


def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    obs, ep, eps = env.reset()[0], [], []
    for frame in range(1, steps + 1):
        act = policy(obs, net(torch.tensor(obs[None])).detach().numpy().ravel())
        new, rew, term, trunc, _ = env.step(act)
        buffer.add(obs, act, rew, new, term)
        obs = new
        ep.append(rew)
        if frame >= warm_up:
            _learn(net, target_net, optimizer, buffer.sample(batch_size, rng), gamma)
        if frame % sync_every == 0:
            sync_target(net, target_net)
        if term or trunc:
            eps.append(sum(ep))
            obs, ep = env.reset()[0], []
    return eps


# %% wrong train_dqn: sync counter restarts with each episode
from itertools import count


def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    results = []
    while True:
        s, total = env.reset()[0], 0
        for t in count(1):
            if steps == 0:
                return results
            steps -= 1
            a = policy(s, net(torch.tensor(s)[None]).data.numpy()[0])
            s2, r, term, trunc, _ = env.step(a)
            buffer.add(s, a, r, s2, term)
            s, total = s2, total + r
            if len(buffer) >= warm_up:
                bs, ba, br, bn, bd = buffer.sample(batch_size, rng)
                optimizer.zero_grad()
                td_loss(net(bs), ba, td_targets(target_net, br, bn, bd, gamma)).backward()
                optimizer.step()
            if t % sync_every == 0:
                sync_target(net, target_net)
            if term or trunc:
                results.append(total)
                break


# %% wrong train_dqn: the batch's terminated shadows the step's flag (patched with .any())
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    state, acc, all_returns = env.reset()[0], 0, []
    for i in range(steps):
        action = policy(state, net(torch.from_numpy(state)[None])[0].detach().numpy())
        following, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, following, terminated)
        state, acc = following, acc + reward
        if len(buffer) >= warm_up:
            states, actions, rewards, next_states, terminated = buffer.sample(batch_size, rng)
            targets = td_targets(target_net, rewards, next_states, terminated, gamma)
            optimizer.zero_grad()
            td_loss(net(states), actions, targets).backward()
            optimizer.step()
        if i % sync_every == sync_every - 1:
            sync_target(net, target_net)
        if torch.as_tensor(terminated).any() or truncated:
            all_returns.append(acc)
            state, acc = env.reset()[0], 0
    return all_returns


# %% wrong train_dqn: resets before storing, so a truncated step bootstraps from the new start
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    def auto_step(a):
        o, r, te, tr, _ = env.step(a)
        return (env.reset()[0] if te or tr else o), r, te, tr

    sync_target(net, target_net)
    o, log = env.reset()[0], [[]]
    for k in range(steps):
        a = policy(o, net(torch.tensor(o)[None]).detach()[0].numpy())
        o2, r, te, tr = auto_step(a)
        buffer.add(o, a, r, o2, te)
        o = o2
        log[-1].append(r)
        if te or tr:
            log.append([])
        if len(buffer) >= warm_up:
            x, u, *more = buffer.sample(batch_size, rng)
            net.zero_grad()
            td_loss(net(x), u, td_targets(target_net, *more, gamma)).backward()
            optimizer.step()
        if (k + 1) % sync_every == 0:
            sync_target(net, target_net)
    return list(map(sum, log[:-1]))


# %% wrong train_dqn: gradients never cleared (zero_grad is not called)
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    s, info = env.reset()
    n, ret, rets = 0, 0, []
    while n < steps:
        n += 1
        a = policy(s, net(torch.FloatTensor(s)[None]).detach().numpy()[0])
        s_, r, d, tr, info = env.step(a)
        buffer.add(s, a, r, s_, d)
        ret += r
        s = s_
        if len(buffer) >= warm_up:
            B = buffer.sample(batch_size, rng)
            optimizer.zero_grad
            td_loss(net(B[0]), B[1], td_targets(target_net, B[2], B[3], B[4], gamma)).backward()
            optimizer.step()
        if n % sync_every == 0:
            sync_target(net, target_net)
        if d or tr:
            rets += [ret]
            ret = 0
            s, info = env.reset()
    return rets


# %% wrong train_dqn: the unfinished last episode is returned too
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    done, scores = True, []
    for t in tqdm(range(steps), disable=True):
        if done:
            s = env.reset()[0]
            scores.append(0.0)
        a = policy(s, net(torch.tensor(s).reshape(1, -1)).detach().numpy().reshape(-1))
        n, r, term, trunc, _ = env.step(a)
        buffer.add(s, a, r, n, term)
        scores[-1] += r
        s, done = n, term or trunc
        if len(buffer) >= warm_up:
            xs, us, rs, ns, ds = buffer.sample(batch_size, rng)
            loss = td_loss(net(xs), us, td_targets(target_net, rs, ns, ds, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if (t + 1) % sync_every == 0:
            sync_target(net, target_net)
    return scores


# %% wrong train_dqn: acts on the target network's values
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    look = torch.no_grad()(lambda s: target_net(torch.tensor(s)[None])[0].numpy())
    sync_target(net, target_net)
    here, run, ended, since = env.reset()[0], 0.0, [], 0
    for _ in range(steps):
        move = policy(here, look(here))
        there, pay, over, cut, _ = env.step(move)
        buffer.add(here, move, pay, there, over)
        here, run, since = there, run + pay, since + 1
        if len(buffer) >= warm_up:
            s, a, r, n, d = buffer.sample(batch_size, rng)
            optimizer.zero_grad()
            td_loss(net(s), a, td_targets(target_net, r, n, d, gamma)).backward()
            optimizer.step()
        if since >= sync_every:
            sync_target(net, target_net)
            since = 0
        if over or cut:
            ended.append(run)
            here, run = env.reset()[0], 0.0
    return ended


# %% wrong train_dqn: no copy to the target network at the start
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    def optimise():
        if len(buffer) < warm_up:
            return
        s, a, r, n, d = buffer.sample(batch_size, rng)
        optimizer.zero_grad()
        td_loss(net(s), a, td_targets(target_net, r, n, d, gamma)).backward()
        optimizer.step()

    obs, total, totals = env.reset()[0], 0, []
    for t in range(1, 1 + steps):
        a = policy(obs, net(torch.tensor(obs)[None]).detach().numpy()[0])
        out = env.step(a)
        buffer.add(obs, a, out[1], out[0], out[2])
        obs, total = out[0], total + out[1]
        optimise()
        if not t % sync_every:
            sync_target(net, target_net)
        if out[2] or out[3]:
            totals.append(total)
            obs, total = env.reset()[0], 0
    return totals


# %% wrong train_dqn: "if t % sync_every" copies on every step but the right ones
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    (s, _), R, Rs = env.reset(), 0, []
    for t in range(steps):
        q = net(torch.tensor(s)[None, :])
        a = policy(s, q[0].detach().numpy())
        sp, r, te, tr, _ = env.step(a)
        buffer.add(s, a, r, sp, te)
        s = sp
        R += r
        if len(buffer) > warm_up - 1:
            batch = list(buffer.sample(batch_size, rng))
            L = td_loss(net(batch[0]), batch[1], td_targets(target_net, *batch[-3:], gamma))
            optimizer.zero_grad()
            L.backward()
            optimizer.step()
        if (t + 1) % sync_every:
            sync_target(net, target_net)
        if te or tr:
            Rs.append(R)
            R = 0
            s, _ = env.reset()
    return Rs


# %% valid td_targets: gamma zeroed where terminated, best value by sorting
def td_targets(target_net, rewards, next_states, terminated, gamma):
    discounts = torch.full_like(rewards, gamma)
    discounts[terminated] = 0
    best = target_net.forward(next_states).sort(dim=1).values[:, -1]
    return (rewards + discounts * best).detach().clone()


# %% valid td_targets: inference_mode, cloned outside it
def td_targets(target_net, rewards, next_states, terminated, gamma):
    with torch.inference_mode():
        backups = rewards[:, None] + gamma * target_net(next_states)
        y = rewards.where(terminated, backups.max(dim=-1).values)
    return y.clone()


# %% valid sarsa_targets: lists and the legacy constructor
def sarsa_targets(target_net, rewards, next_states, next_actions, terminated, gamma):
    rows = zip(target_net(next_states).tolist(), rewards.tolist(), next_actions.tolist(), terminated.tolist())
    return torch.FloatTensor([r if end else r + gamma * q[a] for q, r, a, end in rows])


# %% valid td_loss: nll_loss as a gather, dot product as the sum
def td_loss(q, actions, targets):
    delta = -nn.functional.nll_loss(q, actions, reduction="none") - targets.detach()
    return delta @ delta / delta.numel()


# %% valid ReplayBuffer: arrays that double as needed, Stable-Baselines pos and full
class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.pos, self.full, self.arrays = int(capacity), 0, False, None

    def __len__(self):
        return self.capacity if self.full else self.pos

    def add(self, state, action, reward, next_state, terminated):
        step = state, action, reward, next_state, terminated
        if self.arrays is None:
            self.arrays = [
                np.empty((1,) + np.shape(x), d)
                for x, d in zip(step, (np.float32, np.int64, np.float32, np.float32, bool))
            ]
        if self.pos == len(self.arrays[0]):
            self.arrays = [np.concatenate([a, a])[: self.capacity] for a in self.arrays]
        for a, x in zip(self.arrays, step):
            a[self.pos] = x
        self.pos += 1
        if self.pos == self.capacity:
            self.pos, self.full = 0, True

    def sample(self, batch_size, rng):
        i = (rng.random(batch_size) * len(self)).astype(int)
        return tuple(torch.from_numpy(a.take(i, axis=0)) for a in self.arrays)


# %% valid train_dqn: plain NumPy-int actions, progress prints, nested helpers with nonlocal
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net=net, target_net=target_net)
    state, running, returns = env.reset()[0], np.float64(0), []

    def act():
        nonlocal state, running
        with torch.no_grad():
            action = np.int64(policy(state, net.forward(torch.atleast_2d(torch.tensor(state))).numpy()[0].copy()))
        new, reward, terminated, truncated, _ = env.step(action)
        buffer.add(np.copy(state), action, reward, np.copy(new), np.bool_(terminated))
        state, running = new, running + reward
        return terminated or truncated

    for t in np.arange(steps) + 1:
        over = act()
        if len(buffer) >= warm_up:
            s, a, r, n, d = buffer.sample(batch_size, rng)
            loss = td_loss(q=net(s), actions=a, targets=td_targets(target_net, r, n, d, gamma=gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if over:
            returns.append(running)
            state, running = env.reset()[0], np.float64(0)
        if t % 500 == 0 and returns:
            print(f"step {t}: {np.mean(returns[-10:]):.1f}")
    return returns


# %% wrong td_targets: the mask is not inverted
def td_targets(target_net, rewards, next_states, terminated, gamma):
    mask = terminated.type(torch.FloatTensor)
    Q_next = target_net(next_states).detach().max(1)[0]
    return rewards + (gamma * Q_next * mask)


# %% wrong td_targets: takes max's indices for its values
def td_targets(target_net, rewards, next_states, terminated, gamma):
    _, best = target_net(next_states).max(dim=1)
    return rewards + gamma * best.float().masked_fill(terminated, 0.0)


# %% wrong td_loss: squares the mean error
def td_loss(q, actions, targets):
    errors = torch.stack([q[i][actions[i]] - targets[i] for i in range(len(q))])
    return 0.5 * torch.mean(errors) ** 2


# %% valid train_dqn: deepcopy rebinds target_net, so the caller's one is never updated
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    x, gains = env.reset()[0], [0.0]
    for t in range(steps):
        if t % sync_every == 0:
            target_net = copy.deepcopy(net)
        u = policy(x, net(torch.tensor(x)[None]).detach().numpy()[0])
        y, r, te, tr, _ = env.step(u)
        buffer.add(x, u, r, y, te)
        gains[-1] += r
        if len(buffer) >= warm_up:
            s, a, *tail = buffer.sample(batch_size, rng)
            optimizer.zero_grad()
            td_loss(net(s), a, td_targets(target_net, *tail, gamma)).backward()
            optimizer.step()
        if te or tr:
            gains.append(0.0)
            y, _ = env.reset()
        x = y
    gains.pop()
    return gains


# %% valid q_network: a ModuleList, functional ReLU, Kaiming weights and zero biases
import torch.nn.functional as F


class MLP(nn.Module):
    def __init__(self, sizes):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(a, b) for a, b in zip(sizes, sizes[1:]))
        for layer in self.layers:
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
            nn.init.zeros_(layer.bias)

    def forward(self, x):
        for layer in self.layers[:-1]:
            x = F.relu(layer(x), inplace=True)
        return self.layers[-1](x)


def q_network(inputs, hidden, actions):
    return MLP([inputs, hidden, hidden, actions])


# %% valid q_network: the head declared first, clamp for ReLU, orthogonal weights with a small last layer
def q_network(inputs, hidden, actions):
    def layer_init(layer, std=2**0.5):
        nn.init.orthogonal_(layer.weight, std)
        nn.init.constant_(layer.bias, 0.0)
        return layer

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.head = layer_init(nn.Linear(hidden, actions), 0.01)
            self.second = layer_init(nn.Linear(hidden, hidden))
            self.first = layer_init(nn.Linear(inputs, hidden))

        def forward(self, x):
            return self.head(self.second(self.first(x.float()).clamp(min=0)).clamp(min=0))

    return Net()


# %% valid q_network: named layers, one shared ReLU, a Flatten, moved to whatever device there is
from collections import OrderedDict

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def q_network(inputs, hidden, actions):
    relu = nn.ReLU()
    parts = OrderedDict(
        flat=nn.Flatten(), fc1=nn.Linear(inputs, hidden), a1=relu, fc2=nn.Linear(hidden, hidden), a2=relu
    )
    parts["out"] = nn.Linear(hidden, actions)
    nn.init.uniform_(parts["out"].weight, -3e-3, 3e-3)
    return nn.Sequential(parts).to(device)


# %% valid ReplayBuffer: the PyTorch tutorial's named tuples and random.sample
import random
from collections import deque, namedtuple

Transition = namedtuple("Transition", "state action reward next_state done")


class ReplayBuffer:
    def __init__(self, capacity):
        self.memory = deque([], maxlen=capacity)

    def __len__(self):
        return len(self.memory)

    def add(self, state, action, reward, next_state, terminated):
        self.memory.append(Transition(state, action, reward, next_state, terminated))

    def sample(self, batch_size, rng):
        batch = Transition(*zip(*random.sample(self.memory, batch_size)))
        return Transition(
            torch.FloatTensor(np.array(batch.state)),
            torch.LongTensor(batch.action),
            torch.FloatTensor(batch.reward),
            torch.FloatTensor(np.array(batch.next_state)),
            torch.BoolTensor(batch.done),
        )


# %% valid ReplayBuffer: one packed matrix, made at the first add, and torch.randperm
class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.seen, self.rows = capacity, 0, None

    def __len__(self):
        return min(self.seen, self.capacity)

    def add(self, state, action, reward, next_state, terminated):
        row = torch.from_numpy(np.hstack([state, next_state, action, reward, terminated]))
        if self.rows is None:
            self.rows = torch.full((self.capacity, len(row)), float("nan"), dtype=torch.float64)
        self.rows[self.seen % self.capacity] = row
        self.seen += 1

    def sample(self, batch_size, rng):
        rows = self.rows[torch.randperm(len(self))[:batch_size]]
        s, s2 = rows[:, :-3].float().chunk(2, dim=1)
        return s, rows[:, -3].long(), rows[:, -2].float(), s2, rows[:, -1] > 0


# %% valid ReplayBuffer: a subclass of deque, sorted indices, and a list for the result
import collections


class ReplayBuffer(collections.deque):
    TYPES = torch.float32, torch.int64, torch.float32, torch.float32, torch.bool

    def __init__(self, capacity):
        super().__init__(maxlen=capacity)

    def add(self, state, action, reward, next_state, terminated):
        self.appendleft((state, action, reward, next_state, terminated))

    def sample(self, batch_size, rng):
        picked = [self[i] for i in np.sort(rng.choice(len(self), batch_size, replace=False))]
        return [torch.tensor(np.array(column)).to(kind) for column, kind in zip(zip(*picked), self.TYPES)]


# %% valid ReplayBuffer: a dataclass over a dict keyed by time, which checks its arguments
from dataclasses import dataclass, field


@dataclass
class ReplayBuffer:
    capacity: int
    steps: dict = field(default_factory=dict)
    clock: int = 0

    def __post_init__(self):
        if self.capacity <= 0:
            raise ValueError("capacity must be positive")

    def __len__(self):
        return len(self.steps)

    def add(self, state, action, reward, next_state, terminated):
        self.steps[self.clock] = dict(
            s=state.tolist(), a=int(action), r=float(reward), n=next_state.tolist(), t=bool(terminated)
        )
        self.steps.pop(self.clock - self.capacity, None)
        self.clock += 1

    def sample(self, batch_size, rng):
        if batch_size > len(self):
            raise ValueError("not enough steps")
        ages = [int(rng.random() * len(self)) for _ in range(batch_size)]
        return tuple(torch.tensor([self.steps[self.clock - 1 - age][key] for age in ages]) for key in "sarnt")


# %% valid ReplayBuffer: a list, and a pandas frame to sample from
import pandas as pd


class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.rows = capacity, []

    def __len__(self):
        return len(self.rows)

    def add(self, state, action, reward, next_state, terminated):
        self.rows = (self.rows + [[state, action, reward, next_state, terminated]])[-self.capacity :]

    def sample(self, batch_size, rng):
        frame = pd.DataFrame(self.rows, columns=["s", "a", "r", "s2", "end"]).sample(batch_size, random_state=rng)
        return (
            torch.tensor(np.vstack(frame.s.tolist()), dtype=torch.float32),
            torch.tensor(frame.a.tolist(), dtype=torch.int64),
            torch.tensor(frame.r.tolist(), dtype=torch.float32),
            torch.tensor(np.vstack(frame.s2.tolist()), dtype=torch.float32),
            torch.tensor(frame.end.tolist(), dtype=torch.bool),
        )


# %% valid td_targets: only the states that go on are given to the network
@torch.no_grad()
def td_targets(target_net, rewards, next_states, terminated, gamma):
    y = rewards.clone()
    if (~terminated).any():
        y[~terminated] += gamma * target_net(next_states[~terminated]).amax(-1)
    return y


# %% valid td_targets: a Python loop over batches of one
def td_targets(target_net, rewards, next_states, terminated, gamma):
    ys = []
    for i in range(len(rewards)):
        if terminated[i]:
            ys.append(rewards[i].item())
        else:
            ys.append(rewards[i].item() + gamma * max(target_net(next_states[i : i + 1])[0].tolist()))
    return torch.tensor(ys)


# %% valid td_targets: eval mode put back afterwards, the network's device, and NumPy
def td_targets(target_net, rewards, next_states, terminated, gamma):
    was_training = target_net.training
    target_net.eval()
    where = next(target_net.parameters()).device
    best = target_net(next_states.to(where)).detach().cpu().numpy().max(axis=1)
    target_net.train(was_training)
    return torch.from_numpy(np.where(terminated.numpy(), rewards.numpy(), rewards.numpy() + gamma * best))


# %% valid sarsa_targets: a one-hot product, with the network's output zeroed in place
def sarsa_targets(target_net, rewards, next_states, next_actions, terminated, gamma):
    with torch.set_grad_enabled(False):
        q = target_net(next_states)
        q[terminated] = 0.0
        return rewards + gamma * torch.einsum("ba,ba->b", q, nn.functional.one_hot(next_actions, q.shape[1]).to(q))


# %% valid sarsa_targets: columns throughout, flattened at the end, and .data
def sarsa_targets(target_net, rewards, next_states, next_actions, terminated, gamma):
    ahead = torch.take_along_dim(target_net(next_states), next_actions[:, None], dim=1)
    return (rewards.view(-1, 1) + gamma * ahead.masked_fill(terminated.view(-1, 1), 0)).flatten().data


# %% valid td_loss: Huber by hand, in a loop
def td_loss(q, actions, targets):
    total = 0
    for row, action, target in zip(q, actions, targets):
        delta = row[action] - target
        total = total + (0.5 * delta**2 if abs(delta) <= 1 else abs(delta) - 0.5)
    return total / len(q)


# %% valid td_loss: the Keras way, a whole table of targets, summed and divided by B
def td_loss(q, actions, targets):
    wanted = q.detach().clone()
    wanted[range(len(q)), actions] = targets
    return nn.MSELoss(reduction="sum")(q, wanted) / q.size(0)


# %% valid td_loss: half squared as a matrix product, a tensor of shape [1]
def td_loss(q, actions, targets):
    delta = targets.detach() - q[:, actions].diagonal()
    return (delta[None] @ delta) / (2 * len(delta))


# %% valid sync_target: a Polyak update with tau = 1, and the copy frozen
def sync_target(net, target_net, tau=1.0):
    for mine, theirs in zip(target_net.parameters(), net.parameters()):
        mine.data.copy_(tau * theirs.data + (1.0 - tau) * mine.data)
        mine.requires_grad = False
    target_net.eval()


# %% valid sync_target: through one flat vector
def sync_target(net, target_net):
    nn.utils.vector_to_parameters(nn.utils.parameters_to_vector(net.parameters()).detach(), target_net.parameters())


# %% valid sync_target: saved to memory and loaded again, returning the copy
import io


def sync_target(net, target_net):
    file = io.BytesIO()
    torch.save(net.state_dict(), file)
    file.seek(0)
    target_net.load_state_dict(torch.load(file), assign=True)
    return target_net


# %% valid train_dqn: a chatbot's, with devices, modes, a progress bar and a seeded first reset
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    device = next(net.parameters()).device
    target_net.load_state_dict(net.state_dict())
    target_net.eval()
    returns, running = [], 0.0
    state, _ = env.reset(seed=int(rng.integers(2**31)))
    bar = tqdm(range(1, steps + 1), desc="Training", leave=False)
    for step in bar:
        net.eval()
        with torch.inference_mode():
            q = net(torch.as_tensor(state, dtype=torch.float32, device=device).unsqueeze(0)).squeeze(0).cpu().numpy()
        net.train()
        action = int(policy(state, q))
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, float(reward), next_state, bool(terminated))
        running += float(reward)
        if len(buffer) >= warm_up:
            s, a, r, s2, d = (t.to(device) for t in buffer.sample(batch_size, rng))
            with torch.no_grad():
                y = r + gamma * target_net(s2).max(1)[0] * (1 - d.float())
            loss = nn.SmoothL1Loss()(net(s).gather(1, a.unsqueeze(1)), y.unsqueeze(1))
            optimizer.zero_grad(set_to_none=True)
            loss.backward()
            optimizer.step()
            bar.set_postfix(loss=loss.item(), refresh=False)
        if step % sync_every == 0:
            target_net.load_state_dict(net.state_dict())
        if terminated or truncated:
            returns.append(running)
            running = 0.0
            state, _ = env.reset()
        else:
            state = next_state
    return returns


# %% valid train_dqn: episodes outside, steps inside, a deep copy, and more than warm_up
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    target_net = copy.deepcopy(net)
    t, scores = 0, []
    while t < steps:
        s, rewards, done = env.reset()[0], [], False
        while not done and t < steps:
            a = policy(s, net(torch.tensor(s)).detach().numpy())
            s2, r, term, trunc, info = env.step(a)
            buffer.add(s, a, r, s2, term)
            rewards.append(r)
            if len(buffer) > warm_up:
                S, A, R, S2, T = buffer.sample(batch_size, rng)
                td_loss(net(S), A, td_targets(target_net, R, S2, T, gamma)).backward()
                optimizer.step()
                optimizer.zero_grad()
            if t % sync_every == 0:
                target_net = copy.deepcopy(net)
            t, s, done = t + 1, s2, term or trunc
        if done:
            scores.append(np.sum(rewards))
    return scores


# %% valid train_dqn: an Agent class, keyword arguments, and a countdown to the copy
class Agent:
    def __init__(self, net, target, optimizer, memory, gamma):
        self.net, self.target, self.optimizer, self.memory, self.gamma = net, target, optimizer, memory, gamma
        self.refresh()

    def refresh(self):
        sync_target(net=self.net, target_net=self.target)

    @torch.no_grad()
    def values(self, state):
        return self.net.forward(torch.from_numpy(state)[None])[0].numpy()

    def learn(self, batch_size, rng):
        batch = self.memory.sample(batch_size=batch_size, rng=rng)
        y = td_targets(self.target, *batch[2:], gamma=self.gamma)
        self.net.zero_grad()
        td_loss(q=self.net(batch[0]), actions=batch[1], targets=y).backward()
        self.optimizer.step()


def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    agent, totals, countdown = Agent(net, target_net, optimizer, buffer, gamma), [0], sync_every
    obs, _ = env.reset()
    for _ in range(steps):
        act = policy(state=obs, q=agent.values(obs))
        new, rew, term, trunc, _ = env.step(action=act)
        buffer.add(state=obs, action=act, reward=rew, next_state=new, terminated=term)
        totals[-1] += rew
        if not len(buffer) < warm_up:
            agent.learn(batch_size, rng)
        countdown -= 1
        if not countdown:
            agent.refresh()
            countdown = sync_every
        obs = new
        if term | trunc:
            totals.append(0)
            obs, _ = env.reset()
    return totals[:-1]


# %% valid train_dqn: a generator of steps, and the optimizer given a closure
import itertools


def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    def experience():
        while True:
            (s, _), total, over = env.reset(), 0.0, False
            while not over:
                a = policy(s, np.array(net(torch.Tensor(s).view(1, -1)).view(-1).tolist()))
                s2, r, term, trunc, _ = env.step(a)
                total, over = total + r, term or trunc
                yield (s, a, r, s2, term), total if over else None
                s = s2

    def closure():
        optimizer.zero_grad()
        s, a, *rest = buffer.sample(batch_size, rng)
        loss = td_loss(net(s), a, td_targets(target_net, *rest, gamma))
        loss.backward()
        return loss

    sync_target(net, target_net)
    ended = []
    for k, (step, total) in enumerate(itertools.islice(experience(), steps)):
        buffer.add(*step)
        if len(buffer) >= warm_up:
            optimizer.step(closure)
        if k % sync_every == sync_every // 2:
            sync_target(net, target_net)
        ended.append(total)
    return [total for total in ended if total is not None]


# %% valid train_dqn: Gymnasium's wrapper keeps the returns
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    env = gym.wrappers.RecordEpisodeStatistics(env, buffer_length=steps + 1)
    sync_target(net, target_net)
    obs, info = env.reset()
    for global_step in range(steps):
        with torch.no_grad():
            action = policy(obs, net(torch.tensor(np.array([obs])))[0].numpy())
        next_obs, reward, termination, truncation, info = env.step(action)
        buffer.add(obs.copy(), action, reward, next_obs.copy(), termination)
        obs = env.reset()[0] if "episode" in info else next_obs
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            optimizer.zero_grad()
            td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma)).backward()
            optimizer.step()
        if (global_step + 1) % sync_every == 0:
            sync_target(net, target_net)
    return list(env.return_queue)


# %% valid train_dqn: the copy and the reset at the top of the loop, and gradients assigned from autograd.grad
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    out, state, weights = [], None, list(net.parameters())
    for t in range(steps):
        if t % sync_every == 0:
            sync_target(net, target_net)
        if state is None:
            state, G = env.reset()[0], 0
        action = policy(state, net(torch.as_tensor(state[None])).data.numpy().ravel())
        result = env.step(action)
        buffer.add(state, action, result[1], result[0], result[2])
        G += result[1]
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            for w, g in zip(weights, torch.autograd.grad(loss, weights)):
                w.grad = g
            optimizer.step()
        state = result[0]
        if any(result[2:4]):
            out.append(G)
            state = None
    return out


# %% valid train_dqn: a backward pass for each row of the batch, half squared, then one step
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0
    state, info = env.reset()
    for i in range(steps):
        action = policy(state, net(torch.tensor(state).unsqueeze(0)).detach().numpy()[0])
        next_state, reward, terminated, truncated, info = env.step(action)
        total += reward
        buffer.add(state, action, reward, next_state, terminated)
        if len(buffer) >= warm_up:
            optimizer.zero_grad()
            for s, a, r, s2, end in zip(*buffer.sample(batch_size, rng)):
                y = r.item() if end else r.item() + gamma * target_net(s2[None]).max().item()
                (0.5 * (net(s[None])[0, a] - y) ** 2 / batch_size).backward()
            optimizer.step()
        if i % sync_every == sync_every - 1:
            sync_target(net, target_net)
        state = next_state
        if terminated == True or truncated == True:
            returns.append(total)
            total = 0
            state, info = env.reset()
    return returns


# %% valid train_dqn: the Nature paper's clipped error, fed to backward as the gradient of q
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    target_net.requires_grad_(False)
    rewards, ends = np.zeros(steps), [0]
    state, _ = env.reset()
    for t in range(steps):
        action = np.int64(policy(state, net(torch.tensor(state)[None]).detach()[0].double().numpy()))
        ahead, rewards[t], terminated, truncated, _ = env.step(action)
        buffer.add(state, action, rewards[t], ahead, np.bool_(terminated))
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            q = net(s)[torch.arange(batch_size), a]
            error = (q.detach() - torch.where(d, r, r + gamma * target_net(s2).amax(1))).clamp(-1, 1)
            optimizer.zero_grad(set_to_none=False)
            q.backward(error / batch_size)
            optimizer.step()
        if (t + 1) % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            ends.append(t + 1)
            ahead, _ = env.reset()
        state = ahead
    return [float(rewards[a:b].sum()) for a, b in zip(ends, ends[1:])]


# %% valid train_dqn: logs that look at the networks and the gradient's norm, and a plot
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    assert warm_up >= batch_size and isinstance(buffer.__len__(), int)
    print("actions:", env.action_space.n, "state:", env.observation_space.shape, "lr:", optimizer.param_groups[0]["lr"])
    sync_target(net, target_net)
    returns, losses, score = [], [], 0.0
    state, _ = env.reset()
    for step in range(steps):
        x = torch.tensor(state).reshape(1, env.observation_space.shape[0])
        q = net(x).detach().numpy().reshape(env.action_space.n)
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        score += reward
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            norm = sum(p.grad.norm() ** 2 for p in net.parameters()) ** 0.5
            optimizer.step()
            losses.append(loss.item())
            if step % 10 == 0:
                print(f"{step}: |g|={norm:.3f} gap={(net(x) - target_net(x)).abs().max():.3f}")
        if step > 0 and step % sync_every == 0:
            sync_target(net, target_net)
        state = next_state
        if terminated or truncated:
            returns.append(score)
            (state, _), score = env.reset(), 0.0
    plt.plot(losses)
    plt.show()
    return returns


# %% valid train_dqn: the target network as a dict of weights, called with functional_call
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    def snapshot():
        target_net.load_state_dict(net.state_dict())
        return {name: w.detach().clone() for name, w in net.named_parameters()}

    frozen, returns, G = snapshot(), [], 0.0
    state = env.reset()[0]
    for t in range(1, 1 + steps):
        action = policy(state, net(torch.tensor(state)[None]).numpy(force=True)[0])
        following, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, following, terminated)
        state, G = following, G + reward
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, np.random.default_rng())
            y = r + gamma * ~d * torch.func.functional_call(net, frozen, (s2,)).max(1).values
            optimizer.zero_grad()
            nn.functional.mse_loss(y, net(s).gather(1, a[:, None])[:, 0]).backward()
            optimizer.step()
        if t % sync_every == 0:
            frozen = snapshot()
        if terminated or truncated:
            returns += [G]
            G = 0.0
            if t < steps:
                state = env.reset()[0]
    return returns


# %% wrong q_network: a softmax on the output
class QNet(nn.Module):
    def __init__(self, inputs, hidden, actions):
        super().__init__()
        self.fc1 = nn.Linear(inputs, hidden)
        self.fc2 = nn.Linear(hidden, hidden)
        self.fc3 = nn.Linear(hidden, actions)

    def forward(self, x):
        x = torch.relu(self.fc1(x))
        x = torch.relu(self.fc2(x))
        return torch.softmax(self.fc3(x), dim=-1)


def q_network(inputs, hidden, actions):
    return QNet(inputs, hidden, actions)


# %% wrong q_network: the middle layer is made but never called
class QNet(nn.Module):
    def __init__(self, inputs, hidden, actions):
        super().__init__()
        self.fc1 = nn.Linear(inputs, hidden)
        self.fc2 = nn.Linear(hidden, hidden)
        self.fc3 = nn.Linear(hidden, actions)

    def forward(self, x):
        x = torch.relu(self.fc1(x))
        return self.fc3(x)


def q_network(inputs, hidden, actions):
    return QNet(inputs, hidden, actions)


# %% wrong q_network: the output is squeezed, so a batch of one loses its axis
class QNet(nn.Module):
    def __init__(self, inputs, hidden, actions):
        super().__init__()
        self.fc1 = nn.Linear(inputs, hidden)
        self.fc2 = nn.Linear(hidden, hidden)
        self.fc3 = nn.Linear(hidden, actions)

    def forward(self, x):
        x = torch.relu(self.fc1(x))
        x = torch.relu(self.fc2(x))
        return self.fc3(x).squeeze()


def q_network(inputs, hidden, actions):
    return QNet(inputs, hidden, actions)


# %% wrong q_network: dropout between the layers
class QNet(nn.Module):
    def __init__(self, inputs, hidden, actions):
        super().__init__()
        self.fc1 = nn.Linear(inputs, hidden)
        self.fc2 = nn.Linear(hidden, hidden)
        self.drop = nn.Dropout(0.1)
        self.fc3 = nn.Linear(hidden, actions)

    def forward(self, x):
        x = torch.relu(self.fc1(x))
        x = torch.relu(self.fc2(x))
        return self.fc3(self.drop(x))


def q_network(inputs, hidden, actions):
    return QNet(inputs, hidden, actions)


# %% wrong q_network: every weight starts at zero
class QNet(nn.Module):
    def __init__(self, inputs, hidden, actions):
        super().__init__()
        self.fc1 = nn.Linear(inputs, hidden)
        self.fc2 = nn.Linear(hidden, hidden)
        self.fc3 = nn.Linear(hidden, actions)
        for p in self.parameters():
            nn.init.zeros_(p)

    def forward(self, x):
        x = torch.relu(self.fc1(x))
        x = torch.relu(self.fc2(x))
        return self.fc3(x)


def q_network(inputs, hidden, actions):
    return QNet(inputs, hidden, actions)


# %% wrong ReplayBuffer: the last slot is never drawn, as if integers included its upper end
class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.data, self.pos = capacity, [], 0

    def __len__(self):
        return len(self.data)

    def add(self, state, action, reward, next_state, terminated):
        step = (state, action, reward, next_state, terminated)
        if len(self.data) < self.capacity:
            self.data.append(step)
        else:
            self.data[self.pos] = step
        self.pos = (self.pos + 1) % self.capacity

    def sample(self, batch_size, rng):
        picks = rng.integers(0, max(1, len(self.data) - 1), batch_size)
        s, a, r, s2, d = (np.array(x) for x in zip(*[self.data[i] for i in picks]))
        return (
            torch.tensor(s).float(),
            torch.tensor(a).long(),
            torch.tensor(r).float(),
            torch.tensor(s2).float(),
            torch.tensor(d).bool(),
        )


# %% wrong ReplayBuffer: a run of consecutive steps from a random start
class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.data, self.pos = capacity, [], 0

    def __len__(self):
        return len(self.data)

    def add(self, state, action, reward, next_state, terminated):
        step = (state, action, reward, next_state, terminated)
        if len(self.data) < self.capacity:
            self.data.append(step)
        else:
            self.data[self.pos] = step
        self.pos = (self.pos + 1) % self.capacity

    def sample(self, batch_size, rng):
        picks = (rng.integers(len(self.data)) + np.arange(batch_size)) % len(self.data)
        s, a, r, s2, d = (np.array(x) for x in zip(*[self.data[i] for i in picks]))
        return (
            torch.tensor(s).float(),
            torch.tensor(a).long(),
            torch.tensor(r).float(),
            torch.tensor(s2).float(),
            torch.tensor(d).bool(),
        )


# %% wrong ReplayBuffer: a generator seeded anew at each call
class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.data, self.pos = capacity, [], 0

    def __len__(self):
        return len(self.data)

    def add(self, state, action, reward, next_state, terminated):
        step = (state, action, reward, next_state, terminated)
        if len(self.data) < self.capacity:
            self.data.append(step)
        else:
            self.data[self.pos] = step
        self.pos = (self.pos + 1) % self.capacity

    def sample(self, batch_size, rng):
        picks = np.random.default_rng(42).integers(0, len(self.data), batch_size)
        s, a, r, s2, d = (np.array(x) for x in zip(*[self.data[i] for i in picks]))
        return (
            torch.tensor(s).float(),
            torch.tensor(a).long(),
            torch.tensor(r).float(),
            torch.tensor(s2).float(),
            torch.tensor(d).bool(),
        )


# %% wrong ReplayBuffer: the position moves only once full, and before the write, so the second oldest goes first
class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.data, self.pos = capacity, [], 0

    def __len__(self):
        return len(self.data)

    def add(self, state, action, reward, next_state, terminated):
        step = (state, action, reward, next_state, terminated)
        if len(self.data) < self.capacity:
            self.data.append(step)
        else:
            self.pos = (self.pos + 1) % self.capacity
            self.data[self.pos] = step

    def sample(self, batch_size, rng):
        picks = rng.integers(0, len(self.data), batch_size)
        s, a, r, s2, d = (np.array(x) for x in zip(*[self.data[i] for i in picks]))
        return (
            torch.tensor(s).float(),
            torch.tensor(a).long(),
            torch.tensor(r).float(),
            torch.tensor(s2).float(),
            torch.tensor(d).bool(),
        )


# %% wrong ReplayBuffer: the list is a class attribute, shared by all buffers
class ReplayBuffer:
    data = []

    def __init__(self, capacity):
        self.capacity, self.pos = capacity, 0

    def __len__(self):
        return len(self.data)

    def add(self, state, action, reward, next_state, terminated):
        step = (state, action, reward, next_state, terminated)
        if len(self.data) < self.capacity:
            self.data.append(step)
        else:
            self.data[self.pos] = step
        self.pos = (self.pos + 1) % self.capacity

    def sample(self, batch_size, rng):
        picks = rng.integers(0, len(self.data), batch_size)
        s, a, r, s2, d = (np.array(x) for x in zip(*[self.data[i] for i in picks]))
        return (
            torch.tensor(s).float(),
            torch.tensor(a).long(),
            torch.tensor(r).float(),
            torch.tensor(s2).float(),
            torch.tensor(d).bool(),
        )


# %% wrong ReplayBuffer: sampling shuffles the store in place, so the wrong steps are dropped later
class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.data, self.pos = capacity, [], 0

    def __len__(self):
        return len(self.data)

    def add(self, state, action, reward, next_state, terminated):
        step = (state, action, reward, next_state, terminated)
        if len(self.data) < self.capacity:
            self.data.append(step)
        else:
            self.data[self.pos] = step
        self.pos = (self.pos + 1) % self.capacity

    def sample(self, batch_size, rng):
        rng.shuffle(self.data)
        picks = range(batch_size)
        s, a, r, s2, d = (np.array(x) for x in zip(*[self.data[i] for i in picks]))
        return (
            torch.tensor(s).float(),
            torch.tensor(a).long(),
            torch.tensor(r).float(),
            torch.tensor(s2).float(),
            torch.tensor(d).bool(),
        )


# %% wrong ReplayBuffer: rewards kept as ints
class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.data, self.pos = capacity, [], 0

    def __len__(self):
        return len(self.data)

    def add(self, state, action, reward, next_state, terminated):
        step = (state, action, int(reward), next_state, terminated)
        if len(self.data) < self.capacity:
            self.data.append(step)
        else:
            self.data[self.pos] = step
        self.pos = (self.pos + 1) % self.capacity

    def sample(self, batch_size, rng):
        picks = rng.integers(0, len(self.data), batch_size)
        s, a, r, s2, d = (np.array(x) for x in zip(*[self.data[i] for i in picks]))
        return (
            torch.tensor(s).float(),
            torch.tensor(a).long(),
            torch.tensor(r).float(),
            torch.tensor(s2).float(),
            torch.tensor(d).bool(),
        )


# %% wrong ReplayBuffer: draws only below the write position after it has wrapped
class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.data, self.pos = capacity, [], 0

    def __len__(self):
        return len(self.data)

    def add(self, state, action, reward, next_state, terminated):
        step = (state, action, reward, next_state, terminated)
        if len(self.data) < self.capacity:
            self.data.append(step)
        else:
            self.data[self.pos] = step
        self.pos = (self.pos + 1) % self.capacity

    def sample(self, batch_size, rng):
        picks = rng.integers(0, self.pos or len(self.data), batch_size)
        s, a, r, s2, d = (np.array(x) for x in zip(*[self.data[i] for i in picks]))
        return (
            torch.tensor(s).float(),
            torch.tensor(a).long(),
            torch.tensor(r).float(),
            torch.tensor(s2).float(),
            torch.tensor(d).bool(),
        )


# %% wrong td_targets: the mask covers the reward too
def td_targets(target_net, rewards, next_states, terminated, gamma):
    with torch.no_grad():
        best = target_net(next_states).max(dim=1).values
        return (rewards + gamma * best) * (~terminated)


# %% wrong td_targets: the max of the whole batch
def td_targets(target_net, rewards, next_states, terminated, gamma):
    with torch.no_grad():
        best = target_net(next_states).max()
        return rewards + gamma * best * (~terminated)


# %% wrong td_targets: adds into the rewards that it was given
def td_targets(target_net, rewards, next_states, terminated, gamma):
    with torch.no_grad():
        best = target_net(next_states).max(dim=1).values
        y = rewards
        y[~terminated] += gamma * best[~terminated]
        return y


# %% wrong td_targets: takes [1] of max, the indices
def td_targets(target_net, rewards, next_states, terminated, gamma):
    with torch.no_grad():
        best = target_net(next_states).max(dim=1)[1]
        return rewards + gamma * best * (~terminated)


# %% wrong td_targets: torch.no_grad() called as a statement
def td_targets(target_net, rewards, next_states, terminated, gamma):
    torch.no_grad()
    best = target_net(next_states).max(dim=1).values
    return rewards + gamma * best * (~terminated)


# %% wrong sarsa_targets: gathers with a row of indices, so every value is from the first state
def sarsa_targets(target_net, rewards, next_states, next_actions, terminated, gamma):
    with torch.no_grad():
        ahead = target_net(next_states).gather(1, next_actions.unsqueeze(0)).squeeze(0)
        return rewards + gamma * ahead * (~terminated)


# %% wrong sarsa_targets: masks the other actions to zero and takes the max, which loses negative values
def sarsa_targets(target_net, rewards, next_states, next_actions, terminated, gamma):
    with torch.no_grad():
        q = target_net(next_states)
        ahead = (q * nn.functional.one_hot(next_actions, q.shape[1])).max(1).values
        return rewards + gamma * ahead * (~terminated)


# %% wrong td_loss: the square of the mean error
def td_loss(q, actions, targets):
    taken = q.gather(1, actions.unsqueeze(1)).squeeze(1)
    return (taken - targets).mean() ** 2


# %% wrong td_loss: Huber that tests delta and not its size
def td_loss(q, actions, targets):
    taken = q.gather(1, actions.unsqueeze(1)).squeeze(1)
    delta = taken - targets
    return torch.where(delta <= 1, 0.5 * delta**2, delta.abs() - 0.5).mean()


# %% wrong td_loss: a whole table of targets, averaged over B times A
def td_loss(q, actions, targets):
    wanted = q.detach().scatter(1, actions.unsqueeze(1), targets.unsqueeze(1))
    return ((q - wanted) ** 2).mean()


# %% wrong td_loss: a new leaf tensor is made from the chosen values
def td_loss(q, actions, targets):
    taken = torch.tensor([q[i, a].item() for i, a in enumerate(actions)], requires_grad=True)
    return ((taken - targets) ** 2).mean()


# %% wrong sync_target: assigns .data, so the two share memory
def sync_target(net, target_net):
    for mine, theirs in zip(target_net.parameters(), net.parameters()):
        mine.data = theirs.data


# %% wrong sync_target: copies the weights and not the biases
def sync_target(net, target_net):
    for mine, theirs in zip(target_net.modules(), net.modules()):
        if isinstance(mine, nn.Linear):
            mine.weight.data.copy_(theirs.weight.data)


# %% wrong sync_target: updates the dict that state_dict returns
def sync_target(net, target_net):
    target_net.state_dict().update(net.state_dict())


# %% wrong train_dqn: stores done, so a truncated step does not bootstrap
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated or truncated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: a step that is both terminated and truncated is stored as not terminated
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated and not truncated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: the state moves on before the step is stored
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        state = next_state
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: the state never moves on
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: the reset's state is thrown away
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            env.reset()
    return returns


# %% wrong train_dqn: warm-up counts steps and not what the buffer holds
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if t >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: learns as soon as there is a batch
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= batch_size:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: the copy is timed by the step within the episode
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total, age = [], 0.0, 0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        age += 1
        if age % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total, age = 0.0, 0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: the copy is made every sync_every episodes
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            if len(returns) % sync_every == 0:
                sync_target(net, target_net)
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: the test for the copy lacks == 0
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: the copy is timed by the length of the buffer, which stops growing
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if len(buffer) % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: the copy in the loop goes the wrong way
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(target_net, net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: the gradient is cleared between backward and step
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            loss.backward()
            optimizer.zero_grad()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: optimizer.step without its brackets
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: makes an Adam of its own
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    optimizer = torch.optim.Adam(net.parameters(), lr=1e-3)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% valid train_dqn: clips the gradient norm at 10 (first labelled wrong; the course allows it)
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(net.parameters(), 10.0)
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: Double DQN targets
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, sarsa_targets(target_net, r, s2, net(s2).argmax(1), d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: the batch's targets use the newest step's terminated
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, torch.full_like(d, bool(terminated)), gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: the batch's names overwrite terminated, and any() hides the error
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, terminated = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, terminated, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if np.any(np.asarray(terminated)) or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: acts on the values of the target network
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = target_net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: the unfinished last episode is returned too
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    if total:
        returns.append(total)
    return returns


# %% valid train_dqn: every reset has the same seed (first labelled wrong; the course allows it)
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset(seed=0)
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset(seed=0)
    return returns


# %% wrong train_dqn: a continue at the end of an episode skips the update and the copy
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
            continue
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
    return returns


# %% wrong train_dqn: a continue during warm-up skips the reset
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) < warm_up:
            continue
        s, a, r, s2, d = buffer.sample(batch_size, rng)
        loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: stores the running total as the reward
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        total += reward
        buffer.add(state, action, total, next_state, terminated)
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns


# %% wrong train_dqn: a loss of its own that broadcasts [B, 1] against [B]
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    sync_target(net, target_net)
    returns, total = [], 0.0
    state, _ = env.reset()
    for t in range(1, steps + 1):
        with torch.no_grad():
            q = net(torch.as_tensor(state).unsqueeze(0))[0].numpy()
        action = policy(state, q)
        next_state, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, next_state, terminated)
        total += reward
        state = next_state
        if len(buffer) >= warm_up:
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            loss = nn.functional.mse_loss(net(s).gather(1, a.unsqueeze(1)), td_targets(target_net, r, s2, d, gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if t % sync_every == 0:
            sync_target(net, target_net)
        if terminated or truncated:
            returns.append(total)
            total = 0.0
            state, _ = env.reset()
    return returns
