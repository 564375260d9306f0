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
