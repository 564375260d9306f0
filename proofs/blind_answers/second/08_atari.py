# %% valid preprocess: Pillow throughout, with ImageChops.lighter and Lanczos
from PIL import Image, ImageChops


def preprocess(previous, screen):
    a, b = (Image.fromarray(s).convert("L") for s in (previous, screen))
    return np.array(ImageChops.lighter(a, b).resize((84, 84), Image.LANCZOS))


# %% valid preprocess: torch, colours first, area shrinking, rounded
import torch.nn.functional as F


def preprocess(previous, screen):
    both = torch.from_numpy(np.maximum(previous, screen)).float()
    grey = both @ torch.tensor([0.299, 0.587, 0.114])
    small = F.interpolate(grey[None, None], size=(84, 84), mode="area")
    return small.squeeze().round().clamp(0, 255).to(torch.uint8).numpy()


# %% valid preprocess: nearest pixels by linspace, in whole-number arithmetic
def preprocess(previous, screen):
    pick = np.ix_(np.linspace(0, 209, 84).astype(int), np.linspace(0, 159, 84).astype(int))

    def grey(s):
        s = s[pick].astype(np.int32)
        return (299 * s[..., 0] + 587 * s[..., 1] + 114 * s[..., 2]) // 1000

    return np.maximum(grey(previous), grey(screen)).astype(np.uint8)


# %% valid preprocess: SciPy's cubic zoom, clipped
from scipy import ndimage


def preprocess(previous, screen):
    grey = np.dot(np.stack([previous, screen]), [0.299, 0.587, 0.114]).max(0)
    return np.clip(np.rint(ndimage.zoom(grey, (84 / 210, 84 / 160))), 0, 255).astype("uint8")


# %% valid preprocess: max pooling, so that the ball never fades
def preprocess(previous, screen):
    grey = np.maximum(*[0.299 * s[:, :, 0] + 0.587 * s[:, :, 1] + 0.114 * s[:, :, 2] for s in (previous, screen)])
    return nn.AdaptiveMaxPool2d(84)(torch.tensor(grey)[None])[0].round().byte().numpy()


# %% valid preprocess: the mean of each block, by two loops
def preprocess(previous, screen):
    grey = np.maximum(np.average(previous, 2, [0.299, 0.587, 0.114]), np.average(screen, 2, [0.299, 0.587, 0.114]))
    out = np.empty((84, 84), np.uint8)
    for i in range(84):
        for j in range(84):
            out[i, j] = round(grey[i * 210 // 84 : (i + 1) * 210 // 84, j * 160 // 84 : (j + 1) * 160 // 84].mean())
    return out


# %% valid push_frames: roll, then assignment through a mask
def push_frames(states, frames, first):
    out = states.roll(-1, 1)
    out[first] = 0
    out[:, -1] = frames
    return out


# %% valid push_frames: a deque for each game
from collections import deque


def push_frames(states, frames, first):
    result = []
    for state, frame, new in zip(states, frames, first.tolist()):
        window = deque(torch.zeros_like(state) if new else state, maxlen=4)
        window.append(frame)
        result.append(torch.stack(list(window)))
    return torch.stack(result)


# %% valid push_frames: a chatbot's, with guards and an early test of first
@torch.no_grad()
def push_frames(states: Tensor, frames: Tensor, first: Tensor) -> Tensor:
    if states.ndim != 4 or states.shape[1] != 4:
        raise ValueError(f"expected [N, 4, H, W], got {tuple(states.shape)}")
    assert frames.dtype == torch.uint8 and first.dtype == torch.bool
    new = torch.empty_like(states)
    new[:, :3].copy_(states[:, 1:])
    new[:, 3].copy_(frames)
    if first.any():
        new[first.nonzero(as_tuple=True)[0], :3] = 0
    return new.contiguous()


# %% valid push_frames: by way of NumPy
def push_frames(states, frames, first):
    old = np.where(first.cpu().numpy().reshape(-1, 1, 1, 1), 0, states.cpu().numpy()[:, 1:])
    return torch.as_tensor(np.concatenate([old, frames.cpu().numpy()[:, None]], 1), device=states.device)


# %% valid ConvNet: heads declared first, advantage before value, convolutions last to first
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.adv = nn.Linear(16 * width, actions)
        self.val = nn.Linear(16 * width, 1)
        self.fc = nn.Linear(98 * width, 16 * width)
        self.c3 = nn.Conv2d(2 * width, 2 * width, 3)
        self.c2 = nn.Conv2d(width, 2 * width, 4, 2)
        self.c1 = nn.Conv2d(4, width, 8, 4)

    def forward(self, states):
        x = states.float()
        x = (x - x[:, 3].mean((1, 2)).view(-1, 1, 1, 1)) / 64
        x = self.fc(self.c3(self.c2(self.c1(x).relu()).relu()).relu().flatten(1)).relu()
        a = self.adv(x)
        return self.val(x) + a - a.mean(-1, keepdim=True)


# %% valid ConvNet: orthogonal weights, zero biases, a dummy pass for the size, a buffer for the scale
def layer_init(layer, std=2**0.5):
    nn.init.orthogonal_(layer.weight, std)
    nn.init.constant_(layer.bias, 0.0)
    return layer


class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.register_buffer("scale", torch.tensor(1 / 64))
        self.features = nn.Sequential(
            layer_init(nn.Conv2d(4, width, 8, stride=4)),
            nn.ReLU(inplace=True),
            layer_init(nn.Conv2d(width, width * 2, 4, stride=2)),
            nn.ReLU(inplace=True),
            layer_init(nn.Conv2d(width * 2, width * 2, 3, padding="valid")),
            nn.ReLU(inplace=True),
            nn.Flatten(),
        )
        with torch.no_grad():
            size = self.features(torch.zeros(1, 4, 84, 84)).shape[1]
        self.hidden = nn.Sequential(layer_init(nn.Linear(size, 16 * width)), nn.ReLU())
        self.heads = nn.ModuleDict(
            {"v": layer_init(nn.Linear(16 * width, 1), 1), "a": layer_init(nn.Linear(16 * width, actions), 0.01)}
        )

    def forward(self, states):
        x = states.to(torch.float32)
        h = self.hidden(self.features((x - x[:, -1:].mean(dim=(2, 3), keepdim=True)) * self.scale))
        v, a = self.heads["v"](h), self.heads["a"](h)
        return v.expand_as(a) + (a - a.mean(1, True))


# %% valid ConvNet: a lazy linear layer, and modules of its own in one Sequential
class Centre(nn.Module):
    def forward(self, x):
        x = x.float()
        return (x - x[:, [-1]].mean([1, 2, 3], keepdim=True)).div(64)


class Duel(nn.Module):
    def __init__(self, size, actions):
        super().__init__()
        self.v, self.a = nn.Linear(size, 1), nn.Linear(size, actions)

    def forward(self, h):
        return self.v(h) + self.a(h) - self.a(h).mean(1).unsqueeze(1)


class ConvNet(nn.Sequential):
    def __init__(self, actions, width):
        relu = nn.ReLU()
        super().__init__(
            Centre(),
            nn.Conv2d(4, width, 8, 4),
            relu,
            nn.Conv2d(width, 2 * width, 4, 2),
            relu,
            nn.Conv2d(2 * width, 2 * width, 3),
            relu,
            nn.Flatten(),
            nn.LazyLinear(16 * width),
            relu,
            Duel(16 * width, actions),
        )


# %% wrong ConvNet: flattens with the channels last, so its weights do not fit the course's network
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.convs = nn.ModuleList(
            nn.Conv2d(i, o, k, s)
            for i, o, k, s in [(4, width, 8, 4), (width, 2 * width, 4, 2), (2 * width, 2 * width, 3, 1)]
        )
        self.fc, self.v, self.a = (
            nn.Linear(7 * 7 * 2 * width, 16 * width),
            nn.Linear(16 * width, 1),
            nn.Linear(16 * width, actions),
        )

    def forward(self, states):
        x = states.float()
        x = (x - x[:, -1].flatten(1).mean(1)[:, None, None, None]) / 64.0
        for conv in self.convs:
            x = torch.relu(conv(x))
        h = torch.relu(self.fc(x.permute(0, 2, 3, 1).reshape(len(x), -1)))
        a = self.a(h)
        return self.v(h) + a - a.mean(dim=1, keepdim=True)


# %% valid ConvNet: Kaiming weights by apply, channels-last memory, scaling in place on a copy
import torch.nn.functional as F


class ConvNet(nn.Module):
    def __init__(self, actions: int, width: int = 32):
        super().__init__()
        self.conv1 = nn.Conv2d(4, width, kernel_size=(8, 8), stride=(4, 4))
        self.conv2 = nn.Conv2d(width, 2 * width, kernel_size=(4, 4), stride=(2, 2))
        self.conv3 = nn.Conv2d(2 * width, 2 * width, kernel_size=(3, 3))
        self.fc = nn.Linear(2 * width * 49, 16 * width)
        self.value = nn.Linear(16 * width, 1)
        self.advantage = nn.Linear(16 * width, actions)
        self.apply(self._init)
        self.to(memory_format=torch.channels_last)

    @staticmethod
    def _init(m):
        if isinstance(m, (nn.Conv2d, nn.Linear)):
            nn.init.kaiming_normal_(m.weight, nonlinearity="relu")
            nn.init.zeros_(m.bias)

    def forward(self, states):
        x = states.to(self.fc.weight.dtype, memory_format=torch.channels_last, copy=True)
        x.sub_(x[:, 3:].mean((1, 2, 3), keepdim=True)).div_(64)
        x = F.relu(self.conv3(F.relu(self.conv2(F.relu(self.conv1(x))))))
        x = F.relu(self.fc(torch.flatten(x, 1)))
        adv = self.advantage(x)
        return self.value(x) + adv - adv.sum(1, keepdim=True) / adv.shape[1]


# %% valid FrameStore: a dict by time, with loops
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.table, self.now = rows, {}, 0

    def add(self, frames, first, actions, rewards, terminated, truncated):
        self.table[self.now] = [x.clone() for x in (frames, first, actions, rewards, terminated, truncated)]
        self.table.pop(self.now - self.rows, None)
        self.now += 1

    def states(self, times, games):
        out = []
        for t, g in zip(times.tolist(), games.tolist()):
            state = torch.zeros(4, *self.table[t][0].shape[1:], dtype=torch.uint8, device=times.device)
            for back in range(4):
                state[3 - back] = self.table[t - back][0][g]
                if self.table[t - back][1][g]:
                    break
            out.append(state)
        return torch.stack(out)

    def steps(self, times, games, n):
        pairs = list(zip(times.tolist(), games.tolist()))

        def column(c):
            return torch.stack([torch.stack([self.table[t + k][c][g] for k in range(n)]) for t, g in pairs])

        return column(2)[:, 0], column(3), column(4), column(5)


# %% valid FrameStore: keeps each frame's age in its game, game-major, in torch.empty
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.count, self.device = rows, 0, device
        self.pixels = torch.empty((games, rows, *shape), dtype=torch.uint8, device=device)
        self.age = torch.zeros((games, rows), dtype=torch.long, device=device)
        self.rest = torch.empty((games, rows, 4), device=device)
        self.running = torch.full((games,), 3, device=device)

    def __len__(self):
        return min(self.count, self.rows)

    def add(self, frames, first, actions, rewards, terminated, truncated):
        i = self.count % self.rows
        self.running = torch.where(first, 0, self.running + 1)
        self.pixels[:, i], self.age[:, i] = frames, self.running
        self.rest[:, i] = torch.stack([actions.float(), rewards, terminated.float(), truncated.float()], 1)
        self.count += 1

    def states(self, times, games):
        back = torch.tensor([3, 2, 1, 0], device=self.device)
        got = self.pixels[games[:, None], (times[:, None] - back) % self.rows]
        got[back > self.age[games, times % self.rows][:, None]] = 0
        return got

    def steps(self, times, games, n):
        a, r, te, tr = self.rest[
            games[:, None], (times[:, None] + torch.arange(n, device=self.device)) % self.rows
        ].unbind(2)
        return a[:, 0].long(), r, te > 0, tr > 0


# %% valid FrameStore: NumPy rings, with results sent to the device
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.data = np.zeros(
            (rows, games),
            [("frame", "u1", tuple(shape)), ("first", "?"), ("a", "i8"), ("r", "f4"), ("term", "?"), ("trunc", "?")],
        )
        self.t, self.device = 0, device

    def add(self, frames, first, actions, rewards, terminated, truncated):
        for name, value in zip(self.data.dtype.names, (frames, first, actions, rewards, terminated, truncated)):
            self.data[name][self.t % len(self.data)] = value.cpu().numpy()
        self.t += 1

    def _get(self, name, times, games, offsets):
        return self.data[name][
            np.add.outer(times.cpu().numpy(), offsets) % len(self.data), games.cpu().numpy()[:, None]
        ]

    def states(self, times, games):
        frames, first = (self._get(k, times, games, np.arange(-3, 1)) for k in ("frame", "first"))
        for k in (1, 2, 3):
            frames[first[:, k], :k] = 0
        return torch.from_numpy(frames).to(self.device)

    def steps(self, times, games, n):
        a, *rest = (
            torch.tensor(self._get(k, times, games, np.arange(n)), device=self.device)
            for k in ("a", "r", "term", "trunc")
        )
        return (a[:, 0], *rest)


# %% valid FrameStore: an nn.Module of buffers that replays push_frames
class FrameStore(nn.Module):
    KINDS = dict(
        first=torch.bool, actions=torch.int64, rewards=torch.float32, terminated=torch.bool, truncated=torch.bool
    )

    def __init__(self, rows, games, shape, device):
        super().__init__()
        self.rows, self.games, self.shape, self.at = rows, games, shape, 0
        self.register_buffer("frames", torch.zeros(rows * games, *shape, dtype=torch.uint8))
        for name, kind in self.KINDS.items():
            self.register_buffer(name, torch.zeros(rows * games, dtype=kind))
        self.to(device)

    def add(self, frames, first, actions, rewards, terminated, truncated):
        for buffer, value in zip(self.buffers(), (frames, first, actions, rewards, terminated, truncated)):
            buffer.narrow(0, self.at * self.games, self.games).copy_(value)
        self.at = (self.at + 1) % self.rows

    def where(self, times, games):
        return times.remainder(self.rows) * self.games + games

    def states(self, times, games):
        s = self.frames.new_zeros(len(times), 4, *self.shape)
        for k in range(-3, 1):
            i = self.where(times + k, games)
            s = push_frames(s, self.frames[i], self.first[i])
        return s

    def steps(self, times, games, n):
        i = torch.stack([self.where(times + k, games) for k in range(n)], 1)
        return self.actions[i[:, 0]], self.rewards[i], self.terminated[i], self.truncated[i]


# %% valid FrameStore: a chatbot's, a deque of dataclass rows with range guards
from collections import deque


@dataclasses.dataclass(frozen=True, slots=True)
class Row:
    frames: Tensor
    first: Tensor
    actions: Tensor
    rewards: Tensor
    terminated: Tensor
    truncated: Tensor


class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.kept, self.total, self.device = deque(maxlen=rows), 0, device

    def add(self, frames, first, actions, rewards, terminated, truncated):
        self.kept.append(Row(*(x.detach().clone() for x in (frames, first, actions, rewards, terminated, truncated))))
        self.total += 1

    def _window(self, field, times, games, offsets):
        oldest = self.total - len(self.kept)
        if int(times.min()) + offsets[0] < oldest or int(times.max()) + offsets[-1] >= self.total:
            raise IndexError("that row is not kept")
        return torch.stack(
            [
                torch.stack([getattr(self.kept[t + k - oldest], field)[g] for k in offsets])
                for t, g in zip(times.tolist(), games.tolist())
            ]
        )

    def states(self, times, games):
        frames, first = (self._window(f, times, games, range(-3, 1)) for f in ("frames", "first"))
        episode = first.cumsum(1)
        return frames * (episode == episode[:, -1:])[..., None, None]

    def steps(self, times, games, n):
        return (
            self._window("actions", times, games, range(1)).squeeze(1),
            *(self._window(f, times, games, range(n)) for f in ("rewards", "terminated", "truncated")),
        )


# %% valid n_step_returns: Python lists, a row at a time
def n_step_returns(rewards, terminated, truncated, gamma):
    G, D, K = [], [], []
    for rs, tes, trs in zip(rewards.tolist(), terminated.tolist(), truncated.tolist()):
        g = 0
        for k, (r, te, tr) in enumerate(zip(rs, tes, trs), 1):
            g += gamma ** (k - 1) * r
            if te or tr:
                break
        G.append(g)
        D.append(0 if te else gamma**k)
        K.append(k)
    return rewards.new_tensor(G), rewards.new_tensor(D), torch.tensor(K, device=rewards.device)


# %% valid n_step_returns: backwards, by Horner's rule
def n_step_returns(rewards, terminated, truncated, gamma):
    g, d = torch.zeros_like(rewards[:, 0]), torch.ones_like(rewards[:, 0])
    k = torch.zeros_like(g, dtype=torch.long)
    for i in reversed(range(rewards.size(1))):
        go = ~(terminated[:, i] | truncated[:, i])
        g = rewards[:, i] + gamma * g * go
        d = gamma * torch.where(go, d, (~terminated[:, i]).float())
        k = 1 + k * go
    return g, d, k


# %% valid n_step_returns: argmax of the ends, in doubles, as a named tuple
from typing import NamedTuple


class NStep(NamedTuple):
    returns: Tensor
    discounts: Tensor
    lengths: Tensor


def n_step_returns(rewards, terminated, truncated, gamma):
    end = torch.logical_or(terminated, truncated)
    end[:, -1] = True
    last = end.byte().argmax(1, keepdim=True)
    powers = gamma ** torch.arange(rewards.shape[1] + 1, dtype=torch.float64, device=rewards.device)
    sums = (rewards * powers[:-1]).cumsum(1).gather(1, last)
    d = powers[last + 1].masked_fill(terminated.gather(1, last), 0)
    return NStep(sums[:, 0].float(), d[:, 0].float(), last[:, 0] + 1)


# %% valid n_step_returns: a padded cumprod and einsum
def n_step_returns(rewards, terminated, truncated, gamma):
    alive = nn.functional.pad((1 - (terminated + truncated).float()).cumprod(-1), (1, -1), value=1.0)
    powers = torch.tensor([gamma**i for i in range(rewards.shape[-1])], dtype=torch.float32).to(rewards.device)
    k = alive.sum(-1)
    return (
        torch.einsum("bn,bn,n->b", rewards, alive, powers),
        torch.pow(gamma, k) * (1 - (alive * terminated).amax(-1)),
        k.long(),
    )


# %% valid double_targets: eval mode and back, under inference_mode, cloned
def double_targets(net, target_net, returns, discounts, next_states):
    was = net.training
    net.eval()
    with torch.inference_mode():
        best = net(next_states).max(1).indices
        y = torch.addcmul(returns, discounts, target_net(next_states).take_along_dim(best[:, None], 1).view(-1))
    net.train(was)
    return y.clone()


# %% valid double_targets: runs the networks only where the discount is not zero
def double_targets(net, target_net, returns, discounts, next_states):
    y = returns.clone()
    live = discounts != 0
    if live.any():
        s = next_states[live]
        y[live] += discounts[live] * target_net(s)[range(len(s)), net(s).argmax(-1)]
    return y.detach()


# %% valid double_targets: one state at a time, with the last of any tied actions
def double_targets(net, target_net, returns, discounts, next_states):
    ys = []
    for g, d, s in zip(returns, discounts, next_states):
        q = net(s[None])[0].tolist()
        a = max(range(len(q)), key=lambda i: (q[i], i))
        ys.append(g.item() + d.item() * target_net(s[None])[0, a].item())
    return torch.tensor(ys, device=returns.device)


# %% valid double_targets: the mean over tied actions
@torch.no_grad()
def double_targets(net, target_net, returns, discounts, next_states):
    q = net.forward(next_states)
    top = (q == q.amax(1, keepdim=True)).float()
    return returns + discounts * (top * target_net.forward(next_states)).sum(1) / top.sum(1)


# %% valid update: Huber and clipping by hand, with autograd.grad
def update(net, optimizer, states, actions, targets):
    q = net(states)
    error = (q * nn.functional.one_hot(actions, q.shape[1])).sum(1) - targets
    loss = torch.where(error.abs() <= 1, error**2 / 2, error.abs() - 0.5).mean()
    weights = list(net.parameters())
    grads = torch.autograd.grad(loss, weights)
    norm = torch.sqrt(sum((g**2).sum() for g in grads))
    for w, g in zip(weights, grads):
        w.grad = g * (10 / norm) if norm > 10 else g
    optimizer.step()


# %% valid update: a closure, in columns
def update(net, optimizer, states, actions, targets):
    def closure():
        net.zero_grad(set_to_none=False)
        loss = nn.SmoothL1Loss()(net(states).gather(1, actions.view(-1, 1)), targets.view(-1, 1))
        loss.backward()
        nn.utils.clip_grad_norm_([p for group in optimizer.param_groups for p in group["params"]], 10.0)
        return loss

    optimizer.step(closure)


# %% valid update: a chatbot's, which logs, returns the loss and clears before and after
LOSSES = []


def update(net, optimizer, states, actions, targets, max_norm: float = 10.0):
    net.train()
    device = next(net.parameters()).device
    q = net(states.to(device))[torch.arange(len(actions), device=device), actions.long()]
    loss = nn.functional.huber_loss(targets.detach().float(), q, delta=1.0)
    if not torch.isfinite(loss):
        raise FloatingPointError("the loss is not finite")
    optimizer.zero_grad(set_to_none=True)
    loss.backward()
    torch.nn.utils.clip_grad_norm_(net.parameters(), max_norm=max_norm, error_if_nonfinite=True)
    optimizer.step()
    optimizer.zero_grad()
    LOSSES.append(loss.item())
    return LOSSES[-1]


# %% valid update: passes the clamped error back as the gradient
def update(net, optimizer, states, actions, targets):
    optimizer.zero_grad()
    q = net(states).gather(1, actions[:, None])[:, 0]
    q.backward((q.detach() - targets).clamp(-1, 1) / len(q))
    nn.utils.clip_grad_norm_(net.parameters(), 10)
    optimizer.step()


# %% wrong preprocess: averages the two screens
def preprocess(previous, screen):
    weights = np.array([0.299, 0.587, 0.114])
    grey = (previous @ weights + screen @ weights) / 2
    small = nn.functional.interpolate(torch.tensor(grey)[None, None], size=(84, 84), mode="bilinear")
    return small[0, 0].numpy().astype(np.uint8)


# %% wrong preprocess: weights in blue, green, red order
def preprocess(previous, screen):
    weights = np.array([0.114, 0.587, 0.299])
    grey = np.maximum(previous @ weights, screen @ weights)
    small = nn.functional.interpolate(torch.tensor(grey)[None, None], size=(84, 84), mode="bilinear")
    return small[0, 0].numpy().astype(np.uint8)


# %% wrong preprocess: bicubic, with no clipping
def preprocess(previous, screen):
    weights = np.array([0.299, 0.587, 0.114])
    grey = np.maximum(previous @ weights, screen @ weights)
    small = nn.functional.interpolate(torch.tensor(grey)[None, None], size=(84, 84), mode="bicubic")
    return small[0, 0].numpy().astype(np.uint8)


# %% wrong preprocess: crops to the playing field
def preprocess(previous, screen):
    weights = np.array([0.299, 0.587, 0.114])
    grey = np.maximum(previous @ weights, screen @ weights)[34:194]
    small = nn.functional.interpolate(torch.tensor(grey)[None, None], size=(84, 84), mode="bilinear")
    return small[0, 0].numpy().astype(np.uint8)


# %% wrong preprocess: np.resize, which repeats and cuts
def preprocess(previous, screen):
    weights = np.array([0.299, 0.587, 0.114])
    grey = np.maximum(previous @ weights, screen @ weights)
    small = np.resize(grey, (84, 84))
    return small.astype(np.uint8)


# %% wrong preprocess: takes the maximum into the given screen
def preprocess(previous, screen):
    weights = np.array([0.299, 0.587, 0.114])
    grey = np.maximum(previous, screen, out=screen) @ weights
    small = nn.functional.interpolate(torch.tensor(grey)[None, None], size=(84, 84), mode="bilinear")
    return small[0, 0].numpy().astype(np.uint8)


# %% wrong preprocess: keeps the whole screen that is brighter overall
def preprocess(previous, screen):
    weights = np.array([0.299, 0.587, 0.114])
    grey = max(previous @ weights, screen @ weights, key=np.sum)
    small = nn.functional.interpolate(torch.tensor(grey)[None, None], size=(84, 84), mode="bilinear")
    return small[0, 0].numpy().astype(np.uint8)


# %% wrong preprocess: stretches each frame to the full range
def preprocess(previous, screen):
    weights = np.array([0.299, 0.587, 0.114])
    grey = np.maximum(previous @ weights, screen @ weights)
    small = nn.functional.interpolate(torch.tensor(grey)[None, None], size=(84, 84), mode="bilinear")
    small = small / small.max().clamp(min=1) * 255
    return small[0, 0].numpy().astype(np.uint8)


# %% wrong push_frames: wipes the new frame too
def push_frames(states, frames, first):
    out = torch.cat([states[:, 1:], frames.unsqueeze(1)], dim=1)
    out[first] = 0
    return out


# %% wrong push_frames: wipes the given states before joining
def push_frames(states, frames, first):
    states[first] = 0
    out = torch.cat([states[:, 1:], frames.unsqueeze(1)], dim=1)
    return out


# %% wrong push_frames: repeats the first frame, as Gymnasium does
def push_frames(states, frames, first):
    out = torch.cat([states[:, 1:], frames.unsqueeze(1)], dim=1)
    out[first, :3] = frames[first].unsqueeze(1)
    return out


# %% wrong push_frames: drops the newest old frame
def push_frames(states, frames, first):
    out = torch.cat([states[:, :-1], frames.unsqueeze(1)], dim=1)
    out[first, :3] = 0
    return out


# %% wrong push_frames: a float mask turns the result into floats
def push_frames(states, frames, first):
    out = torch.cat([states[:, 1:] * (1 - first.float()).view(-1, 1, 1, 1), frames.unsqueeze(1)], dim=1)
    return out


# %% wrong push_frames: wipes every game when any begins
def push_frames(states, frames, first):
    out = torch.cat([states[:, 1:], frames.unsqueeze(1)], dim=1)
    if first.any():
        out[:, :3] = 0
    return out


# %% wrong push_frames: chained indexing wipes a copy
def push_frames(states, frames, first):
    out = torch.cat([states[:, 1:], frames.unsqueeze(1)], dim=1)
    out[first][:, :3] = 0
    return out


# %% wrong ConvNet: the mean advantage is over the whole batch
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(4, width, 8, 4),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 4, 2),
            nn.ReLU(),
            nn.Conv2d(2 * width, 2 * width, 3, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(98 * width, 16 * width),
            nn.ReLU(),
        )
        self.v = nn.Linear(16 * width, 1)
        self.a = nn.Linear(16 * width, actions)

    def forward(self, states):
        x = states.float()
        x = (x - x[:, -1:].mean(dim=(2, 3), keepdim=True)) / 64
        h = self.body(x)
        v, a = self.v(h), self.a(h)
        return v + a - a.mean()


# %% wrong ConvNet: the newest frame's mean is over the whole batch
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(4, width, 8, 4),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 4, 2),
            nn.ReLU(),
            nn.Conv2d(2 * width, 2 * width, 3, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(98 * width, 16 * width),
            nn.ReLU(),
        )
        self.v = nn.Linear(16 * width, 1)
        self.a = nn.Linear(16 * width, actions)

    def forward(self, states):
        x = states.float()
        x = (x - x[:, -1:].mean()) / 64
        h = self.body(x)
        v, a = self.v(h), self.a(h)
        return v + a - a.mean(dim=1, keepdim=True)


# %% wrong ConvNet: each frame loses its own mean
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(4, width, 8, 4),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 4, 2),
            nn.ReLU(),
            nn.Conv2d(2 * width, 2 * width, 3, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(98 * width, 16 * width),
            nn.ReLU(),
        )
        self.v = nn.Linear(16 * width, 1)
        self.a = nn.Linear(16 * width, actions)

    def forward(self, states):
        x = states.float()
        x = (x - x.mean(dim=(2, 3), keepdim=True)) / 64
        h = self.body(x)
        v, a = self.v(h), self.a(h)
        return v + a - a.mean(dim=1, keepdim=True)


# %% wrong ConvNet: takes frame 0 as the newest
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(4, width, 8, 4),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 4, 2),
            nn.ReLU(),
            nn.Conv2d(2 * width, 2 * width, 3, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(98 * width, 16 * width),
            nn.ReLU(),
        )
        self.v = nn.Linear(16 * width, 1)
        self.a = nn.Linear(16 * width, actions)

    def forward(self, states):
        x = states.float()
        x = (x - x[:, :1].mean(dim=(2, 3), keepdim=True)) / 64
        h = self.body(x)
        v, a = self.v(h), self.a(h)
        return v + a - a.mean(dim=1, keepdim=True)


# %% wrong ConvNet: no ReLU after the linear layer
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(4, width, 8, 4),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 4, 2),
            nn.ReLU(),
            nn.Conv2d(2 * width, 2 * width, 3, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(98 * width, 16 * width),
        )
        self.v = nn.Linear(16 * width, 1)
        self.a = nn.Linear(16 * width, actions)

    def forward(self, states):
        x = states.float()
        x = (x - x[:, -1:].mean(dim=(2, 3), keepdim=True)) / 64
        h = self.body(x)
        v, a = self.v(h), self.a(h)
        return v + a - a.mean(dim=1, keepdim=True)


# %% wrong ConvNet: divides by 255 and then by 64
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(4, width, 8, 4),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 4, 2),
            nn.ReLU(),
            nn.Conv2d(2 * width, 2 * width, 3, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(98 * width, 16 * width),
            nn.ReLU(),
        )
        self.v = nn.Linear(16 * width, 1)
        self.a = nn.Linear(16 * width, actions)

    def forward(self, states):
        x = states.float() / 255
        x = (x - x[:, -1:].mean(dim=(2, 3), keepdim=True)) / 64
        h = self.body(x)
        v, a = self.v(h), self.a(h)
        return v + a - a.mean(dim=1, keepdim=True)


# %% wrong ConvNet: brackets missing, so only the mean is divided
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(4, width, 8, 4),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 4, 2),
            nn.ReLU(),
            nn.Conv2d(2 * width, 2 * width, 3, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(98 * width, 16 * width),
            nn.ReLU(),
        )
        self.v = nn.Linear(16 * width, 1)
        self.a = nn.Linear(16 * width, actions)

    def forward(self, states):
        x = states.float()
        x = x - x[:, -1:].mean(dim=(2, 3), keepdim=True) / 64
        h = self.body(x)
        v, a = self.v(h), self.a(h)
        return v + a - a.mean(dim=1, keepdim=True)


# %% wrong ConvNet: detaches the mean advantage
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(4, width, 8, 4),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 4, 2),
            nn.ReLU(),
            nn.Conv2d(2 * width, 2 * width, 3, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(98 * width, 16 * width),
            nn.ReLU(),
        )
        self.v = nn.Linear(16 * width, 1)
        self.a = nn.Linear(16 * width, actions)

    def forward(self, states):
        x = states.float()
        x = (x - x[:, -1:].mean(dim=(2, 3), keepdim=True)) / 64
        h = self.body(x)
        v, a = self.v(h), self.a(h)
        return v + a - a.mean(dim=1, keepdim=True).detach()


# %% wrong ConvNet: a ReLU on the value head
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(4, width, 8, 4),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 4, 2),
            nn.ReLU(),
            nn.Conv2d(2 * width, 2 * width, 3, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(98 * width, 16 * width),
            nn.ReLU(),
        )
        self.v = nn.Linear(16 * width, 1)
        self.a = nn.Linear(16 * width, actions)

    def forward(self, states):
        x = states.float()
        x = (x - x[:, -1:].mean(dim=(2, 3), keepdim=True)) / 64
        h = self.body(x)
        v, a = self.v(h).relu(), self.a(h)
        return v + a - a.mean(dim=1, keepdim=True)


# %% wrong FrameStore: wipes the first frame too
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.t, self.device = rows, 0, device
        self.frames = torch.zeros(rows, games, *shape, dtype=torch.uint8, device=device)
        self.first = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.actions = torch.zeros(rows, games, dtype=torch.long, device=device)
        self.rewards = torch.zeros(rows, games, device=device)
        self.term = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.trunc = torch.zeros(rows, games, dtype=torch.bool, device=device)

    def add(self, frames, first, actions, rewards, terminated, truncated):
        i = self.t % self.rows
        self.frames[i], self.first[i], self.actions[i] = frames, first, actions
        self.rewards[i], self.term[i], self.trunc[i] = rewards, terminated, truncated
        self.t += 1

    def states(self, times, games):
        i = (times[:, None] + torch.arange(-3, 1, device=self.device)) % self.rows
        out, first = self.frames[i, games[:, None]], self.first[i, games[:, None]]
        for k in range(4):
            out[first[:, k], : k + 1] = 0
        return out

    def steps(self, times, games, n):
        i = (times[:, None] + torch.arange(n, device=self.device)) % self.rows
        g = games[:, None]
        return self.actions[times % self.rows, games], self.rewards[i, g], self.term[i, g], self.trunc[i, g]


# %% wrong FrameStore: looks only at whether time t is a first
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.t, self.device = rows, 0, device
        self.frames = torch.zeros(rows, games, *shape, dtype=torch.uint8, device=device)
        self.first = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.actions = torch.zeros(rows, games, dtype=torch.long, device=device)
        self.rewards = torch.zeros(rows, games, device=device)
        self.term = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.trunc = torch.zeros(rows, games, dtype=torch.bool, device=device)

    def add(self, frames, first, actions, rewards, terminated, truncated):
        i = self.t % self.rows
        self.frames[i], self.first[i], self.actions[i] = frames, first, actions
        self.rewards[i], self.term[i], self.trunc[i] = rewards, terminated, truncated
        self.t += 1

    def states(self, times, games):
        i = (times[:, None] + torch.arange(-3, 1, device=self.device)) % self.rows
        out, first = self.frames[i, games[:, None]], self.first[i, games[:, None]]
        out[first[:, 3], :3] = 0
        return out

    def steps(self, times, games, n):
        i = (times[:, None] + torch.arange(n, device=self.device)) % self.rows
        g = games[:, None]
        return self.actions[times % self.rows, games], self.rewards[i, g], self.term[i, g], self.trunc[i, g]


# %% wrong FrameStore: takes the earliest first in the window, not the latest
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.t, self.device = rows, 0, device
        self.frames = torch.zeros(rows, games, *shape, dtype=torch.uint8, device=device)
        self.first = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.actions = torch.zeros(rows, games, dtype=torch.long, device=device)
        self.rewards = torch.zeros(rows, games, device=device)
        self.term = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.trunc = torch.zeros(rows, games, dtype=torch.bool, device=device)

    def add(self, frames, first, actions, rewards, terminated, truncated):
        i = self.t % self.rows
        self.frames[i], self.first[i], self.actions[i] = frames, first, actions
        self.rewards[i], self.term[i], self.trunc[i] = rewards, terminated, truncated
        self.t += 1

    def states(self, times, games):
        i = (times[:, None] + torch.arange(-3, 1, device=self.device)) % self.rows
        out, first = self.frames[i, games[:, None]], self.first[i, games[:, None]]
        start = first.int().argmax(1)
        out[torch.arange(4, device=self.device) < start[:, None]] = 0
        return out

    def steps(self, times, games, n):
        i = (times[:, None] + torch.arange(n, device=self.device)) % self.rows
        g = games[:, None]
        return self.actions[times % self.rows, games], self.rewards[i, g], self.term[i, g], self.trunc[i, g]


# %% wrong FrameStore: wipes only the frame just before a first
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.t, self.device = rows, 0, device
        self.frames = torch.zeros(rows, games, *shape, dtype=torch.uint8, device=device)
        self.first = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.actions = torch.zeros(rows, games, dtype=torch.long, device=device)
        self.rewards = torch.zeros(rows, games, device=device)
        self.term = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.trunc = torch.zeros(rows, games, dtype=torch.bool, device=device)

    def add(self, frames, first, actions, rewards, terminated, truncated):
        i = self.t % self.rows
        self.frames[i], self.first[i], self.actions[i] = frames, first, actions
        self.rewards[i], self.term[i], self.trunc[i] = rewards, terminated, truncated
        self.t += 1

    def states(self, times, games):
        i = (times[:, None] + torch.arange(-3, 1, device=self.device)) % self.rows
        out, first = self.frames[i, games[:, None]], self.first[i, games[:, None]]
        for k in range(1, 4):
            out[first[:, k], k - 1] = 0
        return out

    def steps(self, times, games, n):
        i = (times[:, None] + torch.arange(n, device=self.device)) % self.rows
        g = games[:, None]
        return self.actions[times % self.rows, games], self.rewards[i, g], self.term[i, g], self.trunc[i, g]


# %% wrong FrameStore: keeps floats, and converts on the way out
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.t, self.device = rows, 0, device
        self.frames = torch.zeros(rows, games, *shape, device=device)
        self.first = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.actions = torch.zeros(rows, games, dtype=torch.long, device=device)
        self.rewards = torch.zeros(rows, games, device=device)
        self.term = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.trunc = torch.zeros(rows, games, dtype=torch.bool, device=device)

    def add(self, frames, first, actions, rewards, terminated, truncated):
        i = self.t % self.rows
        self.frames[i], self.first[i], self.actions[i] = frames, first, actions
        self.rewards[i], self.term[i], self.trunc[i] = rewards, terminated, truncated
        self.t += 1

    def states(self, times, games):
        i = (times[:, None] + torch.arange(-3, 1, device=self.device)) % self.rows
        out, first = self.frames[i, games[:, None]], self.first[i, games[:, None]]
        for k in range(1, 4):
            out[first[:, k], :k] = 0
        return out.to(torch.uint8)

    def steps(self, times, games, n):
        i = (times[:, None] + torch.arange(n, device=self.device)) % self.rows
        g = games[:, None]
        return self.actions[times % self.rows, games], self.rewards[i, g], self.term[i, g], self.trunc[i, g]


# %% wrong FrameStore: keeps rewards as whole numbers
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.t, self.device = rows, 0, device
        self.frames = torch.zeros(rows, games, *shape, dtype=torch.uint8, device=device)
        self.first = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.actions = torch.zeros(rows, games, dtype=torch.long, device=device)
        self.rewards = torch.zeros(rows, games, dtype=torch.long, device=device)
        self.term = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.trunc = torch.zeros(rows, games, dtype=torch.bool, device=device)

    def add(self, frames, first, actions, rewards, terminated, truncated):
        i = self.t % self.rows
        self.frames[i], self.first[i], self.actions[i] = frames, first, actions
        self.rewards[i], self.term[i], self.trunc[i] = rewards, terminated, truncated
        self.t += 1

    def states(self, times, games):
        i = (times[:, None] + torch.arange(-3, 1, device=self.device)) % self.rows
        out, first = self.frames[i, games[:, None]], self.first[i, games[:, None]]
        for k in range(1, 4):
            out[first[:, k], :k] = 0
        return out

    def steps(self, times, games, n):
        i = (times[:, None] + torch.arange(n, device=self.device)) % self.rows
        g = games[:, None]
        return self.actions[times % self.rows, games], self.rewards[i, g].float(), self.term[i, g], self.trunc[i, g]


# %% wrong FrameStore: the two flags share one tensor
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.t, self.device = rows, 0, device
        self.frames = torch.zeros(rows, games, *shape, dtype=torch.uint8, device=device)
        self.first = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.actions = torch.zeros(rows, games, dtype=torch.long, device=device)
        self.rewards = torch.zeros(rows, games, device=device)
        self.term = self.trunc = torch.zeros(rows, games, dtype=torch.bool, device=device)

    def add(self, frames, first, actions, rewards, terminated, truncated):
        i = self.t % self.rows
        self.frames[i], self.first[i], self.actions[i] = frames, first, actions
        self.rewards[i], self.term[i], self.trunc[i] = rewards, terminated, truncated
        self.t += 1

    def states(self, times, games):
        i = (times[:, None] + torch.arange(-3, 1, device=self.device)) % self.rows
        out, first = self.frames[i, games[:, None]], self.first[i, games[:, None]]
        for k in range(1, 4):
            out[first[:, k], :k] = 0
        return out

    def steps(self, times, games, n):
        i = (times[:, None] + torch.arange(n, device=self.device)) % self.rows
        g = games[:, None]
        return self.actions[times % self.rows, games], self.rewards[i, g], self.term[i, g], self.trunc[i, g]


# %% wrong FrameStore: steps clamps at the table's end, and does not wrap
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.t, self.device = rows, 0, device
        self.frames = torch.zeros(rows, games, *shape, dtype=torch.uint8, device=device)
        self.first = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.actions = torch.zeros(rows, games, dtype=torch.long, device=device)
        self.rewards = torch.zeros(rows, games, device=device)
        self.term = torch.zeros(rows, games, dtype=torch.bool, device=device)
        self.trunc = torch.zeros(rows, games, dtype=torch.bool, device=device)

    def add(self, frames, first, actions, rewards, terminated, truncated):
        i = self.t % self.rows
        self.frames[i], self.first[i], self.actions[i] = frames, first, actions
        self.rewards[i], self.term[i], self.trunc[i] = rewards, terminated, truncated
        self.t += 1

    def states(self, times, games):
        i = (times[:, None] + torch.arange(-3, 1, device=self.device)) % self.rows
        out, first = self.frames[i, games[:, None]], self.first[i, games[:, None]]
        for k in range(1, 4):
            out[first[:, k], :k] = 0
        return out

    def steps(self, times, games, n):
        i = (times[:, None] % self.rows + torch.arange(n, device=self.device)).clamp(max=self.rows - 1)
        g = games[:, None]
        return self.actions[times % self.rows, games], self.rewards[i, g], self.term[i, g], self.trunc[i, g]


# %% wrong n_step_returns: a termination after a truncation zeroes the discount
def n_step_returns(rewards, terminated, truncated, gamma):
    B, n = rewards.shape
    returns = torch.zeros(B, device=rewards.device)
    lengths = torch.zeros(B, dtype=torch.long, device=rewards.device)
    alive = torch.ones(B, dtype=torch.bool, device=rewards.device)
    dead = torch.zeros_like(alive)
    for k in range(n):
        returns += alive * gamma**k * rewards[:, k]
        lengths += alive
        dead |= terminated[:, k]
        alive = alive & ~(terminated[:, k] | truncated[:, k])
    return returns, gamma ** lengths.float() * ~dead, lengths


# %% wrong n_step_returns: truncation zeroes the discount
def n_step_returns(rewards, terminated, truncated, gamma):
    B, n = rewards.shape
    returns = torch.zeros(B, device=rewards.device)
    lengths = torch.zeros(B, dtype=torch.long, device=rewards.device)
    alive = torch.ones(B, dtype=torch.bool, device=rewards.device)
    dead = torch.zeros_like(alive)
    for k in range(n):
        returns += alive * gamma**k * rewards[:, k]
        lengths += alive
        dead |= alive & terminated[:, k]
        alive = alive & ~(terminated[:, k] | truncated[:, k])
    return returns, gamma ** lengths.float() * alive, lengths


# %% wrong n_step_returns: the discount is always gamma to the n
def n_step_returns(rewards, terminated, truncated, gamma):
    B, n = rewards.shape
    returns = torch.zeros(B, device=rewards.device)
    lengths = torch.zeros(B, dtype=torch.long, device=rewards.device)
    alive = torch.ones(B, dtype=torch.bool, device=rewards.device)
    dead = torch.zeros_like(alive)
    for k in range(n):
        returns += alive * gamma**k * rewards[:, k]
        lengths += alive
        dead |= alive & terminated[:, k]
        alive = alive & ~(terminated[:, k] | truncated[:, k])
    return returns, gamma**n * ~dead, lengths


# %% wrong n_step_returns: leaves out the reward of the last step of a game
def n_step_returns(rewards, terminated, truncated, gamma):
    B, n = rewards.shape
    returns = torch.zeros(B, device=rewards.device)
    lengths = torch.zeros(B, dtype=torch.long, device=rewards.device)
    alive = torch.ones(B, dtype=torch.bool, device=rewards.device)
    dead = torch.zeros_like(alive)
    for k in range(n):
        lengths += alive
        dead |= alive & terminated[:, k]
        alive = alive & ~(terminated[:, k] | truncated[:, k])
        returns += alive * gamma**k * rewards[:, k]
    return returns, gamma ** lengths.float() * ~dead, lengths


# %% wrong n_step_returns: truncation wins when both flags are set
def n_step_returns(rewards, terminated, truncated, gamma):
    B, n = rewards.shape
    returns = torch.zeros(B, device=rewards.device)
    lengths = torch.zeros(B, dtype=torch.long, device=rewards.device)
    alive = torch.ones(B, dtype=torch.bool, device=rewards.device)
    dead = torch.zeros_like(alive)
    for k in range(n):
        returns += alive * gamma**k * rewards[:, k]
        lengths += alive
        dead |= alive & terminated[:, k] & ~truncated[:, k]
        alive = alive & ~(terminated[:, k] | truncated[:, k])
    return returns, gamma ** lengths.float() * ~dead, lengths


# %% wrong n_step_returns: comes back to life after the step that follows an end
def n_step_returns(rewards, terminated, truncated, gamma):
    B, n = rewards.shape
    returns = torch.zeros(B, device=rewards.device)
    lengths = torch.zeros(B, dtype=torch.long, device=rewards.device)
    alive = torch.ones(B, dtype=torch.bool, device=rewards.device)
    dead = torch.zeros_like(alive)
    for k in range(n):
        returns += alive * gamma**k * rewards[:, k]
        lengths += alive
        dead |= alive & terminated[:, k]
        alive = ~(terminated[:, k] | truncated[:, k])
    return returns, gamma ** lengths.float() * ~dead, lengths


# %% wrong n_step_returns: lengths are floats
def n_step_returns(rewards, terminated, truncated, gamma):
    B, n = rewards.shape
    returns = torch.zeros(B, device=rewards.device)
    lengths = torch.zeros(B, device=rewards.device)
    alive = torch.ones(B, dtype=torch.bool, device=rewards.device)
    dead = torch.zeros_like(alive)
    for k in range(n):
        returns += alive * gamma**k * rewards[:, k]
        lengths += alive
        dead |= alive & terminated[:, k]
        alive = alive & ~(terminated[:, k] | truncated[:, k])
    return returns, gamma ** lengths.float() * ~dead, lengths


# %% wrong double_targets: the networks' roles are swapped
def double_targets(net, target_net, returns, discounts, next_states):
    with torch.no_grad():
        best = target_net(next_states).argmax(dim=1, keepdim=True)
        value = net(next_states).gather(1, best).squeeze(1)
    return returns + discounts * value


# %% wrong double_targets: the target network chooses too
def double_targets(net, target_net, returns, discounts, next_states):
    with torch.no_grad():
        best = target_net(next_states).argmax(dim=1, keepdim=True)
        value = target_net(next_states).gather(1, best).squeeze(1)
    return returns + discounts * value


# %% wrong double_targets: only the choice is under no_grad
def double_targets(net, target_net, returns, discounts, next_states):
    with torch.no_grad():
        best = net(next_states).argmax(dim=1, keepdim=True)
    value = target_net(next_states).gather(1, best).squeeze(1)
    return returns + discounts * value


# %% wrong double_targets: no squeeze, so the result is B by B
def double_targets(net, target_net, returns, discounts, next_states):
    with torch.no_grad():
        best = net(next_states).argmax(dim=1, keepdim=True)
        value = target_net(next_states).gather(1, best)
    return returns + discounts * value


# %% wrong double_targets: adds into the given returns
def double_targets(net, target_net, returns, discounts, next_states):
    with torch.no_grad():
        best = net(next_states).argmax(dim=1, keepdim=True)
        value = target_net(next_states).gather(1, best).squeeze(1)
    returns += discounts * value
    return returns


# %% wrong double_targets: discounts again by 0.99
def double_targets(net, target_net, returns, discounts, next_states):
    with torch.no_grad():
        best = net(next_states).argmax(dim=1, keepdim=True)
        value = target_net(next_states).gather(1, best).squeeze(1)
    return returns + 0.99 * discounts * value


# %% wrong update: clips before backward
def update(net, optimizer, states, actions, targets):
    q = net(states).gather(1, actions.unsqueeze(1)).squeeze(1)
    loss = nn.functional.smooth_l1_loss(q, targets)
    optimizer.zero_grad()
    nn.utils.clip_grad_norm_(net.parameters(), 10)
    loss.backward()
    optimizer.step()


# %% wrong update: clips each parameter's gradient by itself
def update(net, optimizer, states, actions, targets):
    q = net(states).gather(1, actions.unsqueeze(1)).squeeze(1)
    loss = nn.functional.smooth_l1_loss(q, targets)
    optimizer.zero_grad()
    loss.backward()
    for p in net.parameters():
        nn.utils.clip_grad_norm_(p, 10)
    optimizer.step()


# %% valid update: clears the gradient only after the step
def update(net, optimizer, states, actions, targets):
    q = net(states).gather(1, actions.unsqueeze(1)).squeeze(1)
    loss = nn.functional.smooth_l1_loss(q, targets)
    loss.backward()
    nn.utils.clip_grad_norm_(net.parameters(), 10)
    optimizer.step()
    optimizer.zero_grad()


# %% wrong update: a column of values is broadcast against the targets
def update(net, optimizer, states, actions, targets):
    q = net(states).gather(1, actions.unsqueeze(1))
    loss = nn.functional.smooth_l1_loss(q, targets)
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(net.parameters(), 10)
    optimizer.step()


# %% wrong update: Huber of the mean error
def update(net, optimizer, states, actions, targets):
    q = net(states).gather(1, actions.unsqueeze(1)).squeeze(1)
    loss = nn.functional.smooth_l1_loss((q - targets).abs().mean(), q.new_zeros(()))
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(net.parameters(), 10)
    optimizer.step()


# %% wrong update: the parameters' generator is spent before clipping
def update(net, optimizer, states, actions, targets):
    q = net(states).gather(1, actions.unsqueeze(1)).squeeze(1)
    loss = nn.functional.smooth_l1_loss(q, targets)
    optimizer.zero_grad()
    loss.backward()
    weights = net.parameters()
    norm = torch.stack([p.grad.norm() for p in weights]).norm()
    if norm > 10:
        for p in weights:
            p.grad *= 10 / norm
    optimizer.step()


# %% wrong update: zero_grad is named but not called
def update(net, optimizer, states, actions, targets):
    q = net(states).gather(1, actions.unsqueeze(1)).squeeze(1)
    loss = nn.functional.smooth_l1_loss(q, targets)
    optimizer.zero_grad
    loss.backward()
    nn.utils.clip_grad_norm_(net.parameters(), 10)
    optimizer.step()
