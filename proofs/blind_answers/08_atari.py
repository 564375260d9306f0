# %% valid preprocess: Pillow convert, lighter and Lanczos
from PIL import Image, ImageChops


def preprocess(previous, screen):
    a, b = (Image.fromarray(x).convert("L") for x in (previous, screen))
    return np.asarray(ImageChops.lighter(a, b).resize((84, 84), Image.LANCZOS))


# %% valid preprocess: colour max first, nearest by linspace
def preprocess(a, b):
    rows, cols = np.linspace(0, 209, 84).astype(int), np.linspace(0, 159, 84).astype(int)
    return np.uint8(np.maximum(a, b)[np.ix_(rows, cols)] @ [0.299, 0.587, 0.114])


# %% valid preprocess: scipy zoom, linear, rounded up
from scipy import ndimage


def preprocess(previous, screen):
    grey = np.average(np.stack([previous, screen]), axis=-1, weights=[299, 587, 114]).max(0)
    return np.ceil(ndimage.zoom(grey, (84 / 210, 84 / 160), order=1, mode="nearest")).clip(0, 255).astype("uint8")


# %% valid preprocess: shrinks each screen with adaptive pooling after the max, in [0, 1] and back
def preprocess(previous, screen):
    x = torch.tensor(np.array([previous, screen])) / 255
    x = (x * torch.tensor([0.299, 0.587, 0.114])).sum(-1).amax(0, keepdim=True)
    return (nn.AdaptiveAvgPool2d(84)(x)[0] * 255).round().byte().numpy()


# %% wrong preprocess: max written into the screen it was given
from PIL import Image


def preprocess(previous, screen):
    np.maximum(previous, screen, out=screen)
    return np.array(Image.fromarray(screen).convert("L").resize((84, 84), Image.BILINEAR))


# %% wrong preprocess: resizes to 110 x 84 and crops, as in the 2013 paper
def preprocess(previous, screen):
    g = torch.from_numpy(np.maximum(previous, screen).dot([0.299, 0.587, 0.114]))
    return nn.functional.interpolate(g[None, None], (110, 84), mode="area")[0, 0, 18:102].numpy().astype(np.uint8)


# %% wrong preprocess: channels unpacked as BGR
def preprocess(previous, screen):
    def grey(x):
        b, g, r = x.transpose(2, 0, 1)
        return 0.299 * r + 0.587 * g + 0.114 * b

    return np.fmax(grey(previous), grey(screen))[np.arange(84) * 210 // 84][:, np.arange(84) * 160 // 84].astype(
        np.uint8
    )


# %% wrong preprocess: bicubic overshoot wraps round in uint8
import torch.nn.functional as F


def preprocess(previous, screen):
    w = np.array([0.299, 0.587, 0.114], np.float32)
    x = torch.tensor(np.maximum(previous @ w, screen @ w)).view(1, 1, 210, 160)
    return F.interpolate(x, size=84, mode="bicubic").squeeze().round().numpy().astype(np.int32).astype(np.uint8)


# %% valid push_frames: roll, then masks
def push_frames(states, frames, first):
    out = states.roll(-1, 1)
    out[first] = 0
    out[:, -1] = frames
    return out


# %% valid push_frames: a deque for each game
from collections import deque


def push_frames(stacks, new, restarted):
    games = []
    for stack, frame, fresh in zip(stacks, new, restarted.tolist()):
        q = deque(torch.zeros_like(stack) if fresh else stack, maxlen=4)
        q.append(frame)
        games.append(torch.stack(tuple(q)))
    return torch.stack(games)


# %% wrong push_frames: zeroes through a view of the given states
def push_frames(states, frames, first):
    older = states[:, 1:]
    older[first] = 0
    return torch.cat((older, frames.unsqueeze(1)), dim=1)


# %% wrong push_frames: a new game repeats its first frame, as Gym's FrameStack does
def push_frames(states, frames, first):
    new = frames[:, None]
    return torch.where(first.view(-1, 1, 1, 1), new.expand_as(states), torch.hstack([states[:, 1:], new]))


# %% wrong push_frames: float mask makes the result float
def push_frames(states, frames, first):
    keep = 1 - first.float().reshape(-1, 1, 1)
    return torch.stack([states[:, k] * keep for k in (1, 2, 3)] + [frames], 1)


# %% valid ConvNet: one fused Sequential trunk with a normalising module
class Centre(nn.Module):
    def forward(self, x):
        x = x.to(torch.float32)
        return (x - x[:, -1:].mean((2, 3), keepdim=True)) / 64


class ConvNet(nn.Module):
    def __init__(self, n_actions, w=32):
        super().__init__()
        layers = [Centre()]
        for spec in (4, w, 8, 4), (w, 2 * w, 4, 2), (2 * w, 2 * w, 3, 1):
            layers += [nn.Conv2d(*spec), nn.ReLU(True)]
        self.trunk = nn.Sequential(*layers, nn.Flatten(), nn.Linear(98 * w, 16 * w), nn.ReLU(True))
        self.heads = nn.ModuleDict({"advantage": nn.Linear(16 * w, n_actions), "value": nn.Linear(16 * w, 1)})

    def forward(self, x):
        h = self.trunk(x)
        a = self.heads["advantage"](h)
        return self.heads["value"](h).expand_as(a) + a - a.mean(-1, True)


# %% valid ConvNet: flat size found by a dummy pass, in-place scaling of its float copy
import torch.nn.functional as F


class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super(ConvNet, self).__init__()
        self.conv1 = nn.Conv2d(4, width, kernel_size=8, stride=4)
        self.conv2 = nn.Conv2d(width, width * 2, kernel_size=4, stride=2)
        self.conv3 = nn.Conv2d(width * 2, width * 2, kernel_size=3, padding="valid")
        with torch.no_grad():
            n = self._features(torch.zeros(1, 4, 84, 84)).shape[1]
        self.fc, self.V, self.A = nn.Linear(n, 16 * width), nn.Linear(16 * width, 1), nn.Linear(16 * width, actions)

    def _features(self, x):
        return F.relu(self.conv3(F.relu(self.conv2(F.relu(self.conv1(x)))))).reshape(x.size(0), -1)

    def forward(self, states):
        x = states.float()
        x -= x[:, 3].flatten(1).mean(1).view(-1, 1, 1, 1)
        x /= 64.0
        x = F.relu(self.fc(self._features(x)))
        adv = self.A(x)
        return self.V(x) + (adv - adv.sum(1, keepdim=True) / adv.size(1))


# %% valid ConvNet: dueling head as its own module, layers declared back to front, scale in a buffer
class Dueling(nn.Module):
    def __init__(self, n, actions):
        super().__init__()
        self.a, self.v = nn.Linear(n, actions), nn.Linear(n, 1)

    def forward(self, h):
        a = self.a(h).T
        return (a - a.mean(0) + self.v(h)[:, 0]).T


class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        w = width
        self.head, self.dense = Dueling(16 * w, actions), nn.Linear(2 * w * 49, 16 * w)
        self.convs = nn.ModuleList([nn.Conv2d(2 * w, 2 * w, 3), nn.Conv2d(w, 2 * w, 4, 2), nn.Conv2d(4, w, 8, 4)])
        self.register_buffer("scale", torch.tensor(1 / 64))

    def forward(self, states):
        x = states * self.scale
        x = x - nn.functional.adaptive_avg_pool2d(x[:, 3:], 1)
        for conv in reversed(self.convs):
            x = conv(x).relu()
        return self.head(self.dense(x.flatten(1)).relu())


# %% valid ConvNet: LazyLinear materialised in the constructor, per-state loop for the mean
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(4, width, 8, 4),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 4, 2),
            nn.ReLU(),
            nn.Conv2d(2 * width, 2 * width, 3),
            nn.ReLU(),
            nn.Flatten(),
            nn.LazyLinear(16 * width),
            nn.ReLU(),
        )
        self.body(torch.zeros(1, 4, 84, 84))
        self.value, self.advantage = nn.Linear(16 * width, 1), nn.Linear(16 * width, actions)

    def forward(self, states):
        h = self.body(torch.stack([(s - s[-1].mean()) / 64 for s in states.float()]))
        return self.value(h) + self.advantage(h) - self.advantage(h).mean(1).unsqueeze(1)


# %% valid ConvNet: channels_last, moves its input to its own device
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.c1, self.c2, self.c3 = (
            nn.Conv2d(4, width, (8, 8), (4, 4)),
            nn.Conv2d(width, 2 * width, (4, 4), (2, 2)),
            nn.Conv2d(2 * width, 2 * width, (3, 3)),
        )
        self.f, self.v, self.a = (
            nn.Linear(98 * width, 16 * width),
            nn.Linear(16 * width, 1),
            nn.Linear(16 * width, actions),
        )
        self.to(memory_format=torch.channels_last)

    def forward(self, obs):
        x = obs.to(self.f.weight.device, torch.float32, memory_format=torch.channels_last)
        x = x.sub(torch.einsum("bhw->b", x[:, -1])[:, None, None, None] / 7056).div(64)
        for c in self.c1, self.c2, self.c3:
            x = torch.relu_(c(x))
        x = torch.relu(self.f(torch.flatten(x, 1)))
        a = self.a(x)
        return a + (self.v(x) - a.mean(dim=1, keepdim=True))


# %% wrong ConvNet: advantage mean over the whole batch
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        w = width
        self.features = nn.Sequential(
            nn.Conv2d(4, w, 8, 4),
            nn.ReLU(),
            nn.Conv2d(w, 2 * w, 4, 2),
            nn.ReLU(),
            nn.Conv2d(2 * w, 2 * w, 3),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(98 * w, 16 * w),
            nn.ReLU(),
        )
        self.value, self.advantage = nn.Linear(16 * w, 1), nn.Linear(16 * w, actions)

    def forward(self, x):
        x = x.float()
        x = self.features((x - x[:, 3:].mean((1, 2, 3), True)) / 64)
        advantage = self.advantage(x)
        return self.value(x) + advantage - advantage.mean()


# %% wrong ConvNet: each frame loses its own mean
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.convs = nn.ModuleList(
            nn.Conv2d(i, o * width, k, s) for i, o, k, s in [(4, 1, 8, 4), (width, 2, 4, 2), (2 * width, 2, 3, 1)]
        )
        self.fc, self.v, self.a = (nn.Linear(i * width, o) for i, o in [(98, 16 * width), (16, 1), (16, actions)])

    def forward(self, states):
        x = states / 64
        x = x - x.mean(dim=(-2, -1), keepdim=True)
        for c in self.convs:
            x = c(x).relu()
        x = self.fc(x.flatten(1)).relu()
        return self.v(x) + self.a(x) - self.a(x).mean(1, keepdim=True)


# %% wrong ConvNet: newest frame's mean taken over the whole batch
import torch.nn.functional as F


class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.l1 = nn.Conv2d(4, width, 8, stride=4)
        self.l2 = nn.Conv2d(width, 2 * width, 4, stride=2)
        self.l3 = nn.Conv2d(2 * width, 2 * width, 3)
        self.l4 = nn.Linear(2 * width * 7 * 7, 16 * width)
        self.lv = nn.Linear(16 * width, 1)
        self.la = nn.Linear(16 * width, actions)

    def forward(self, states):
        newest = states[:, -1].float()
        x = F.relu(self.l1((states - newest.mean()) / 64))
        x = F.relu(self.l3(F.relu(self.l2(x))))
        x = F.relu(self.l4(x.view(len(x), -1)))
        a = self.la(x)
        return self.lv(x) + a - torch.mean(a, 1, True)


# %% wrong ConvNet: no ReLU after the dense layer
def block(i, o, k, s):
    return nn.Sequential(nn.Conv2d(i, o, k, s), nn.ReLU())


class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.net = nn.Sequential(
            block(4, width, 8, 4),
            block(width, 2 * width, 4, 2),
            block(2 * width, 2 * width, 3, 1),
            nn.Flatten(),
            nn.Linear(98 * width, 16 * width),
        )
        self.heads = nn.ModuleList([nn.Linear(16 * width, 1), nn.Linear(16 * width, actions)])

    def forward(self, s):
        s = s.float()
        z = self.net((s - s[:, [3]].mean([2, 3], keepdim=True)) / 64)
        v, a = [head(z) for head in self.heads]
        return v + a - a.mean(1)[:, None]


# %% wrong ConvNet: subtracts the largest advantage, not the mean
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        a, b, c = width, 2 * width, 16 * width
        self.stages = nn.ModuleList(
            [
                nn.Conv2d(4, a, 8, 4),
                nn.Conv2d(a, b, 4, 2),
                nn.Conv2d(b, b, 3),
                nn.Sequential(nn.Flatten(), nn.Linear(49 * b, c)),
            ]
        )
        self.V, self.A = nn.Linear(c, 1), nn.Linear(c, actions)

    def forward(self, states):
        h = (states - states[:, 3].float().mean((1, 2)).view(-1, 1, 1, 1)) / 64
        for stage in self.stages:
            h = torch.relu(stage(h))
        return self.V(h) + self.A(h) - self.A(h).amax(1, keepdim=True)


# %% wrong ConvNet: takes frame 0 for the newest
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.cnn = nn.Sequential(
            nn.Conv2d(4, width, 8, 4),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 4, 2),
            nn.ReLU(),
            nn.Conv2d(2 * width, 2 * width, 3, 1),
            nn.ReLU(),
        )
        self.mlp = nn.Sequential(nn.Flatten(), nn.Linear(98 * width, 16 * width), nn.ReLU())
        self.adv, self.val = nn.Linear(16 * width, actions), nn.Linear(16 * width, 1)

    @staticmethod
    def normalise(x):
        return (x - x[:, :1].mean(dim=(2, 3), keepdim=True)) / 64

    def forward(self, states):
        z = self.mlp(self.cnn(self.normalise(states.float())))
        adv = self.adv(z)
        return self.val(z) + adv - adv.mean(-1, keepdim=True)


# %% wrong ConvNet: the advantage mean is detached, so the gradient is off
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        self.p, self.q, self.r = (
            nn.Conv2d(4, width, 8, 4),
            nn.Conv2d(width, 2 * width, 4, 2),
            nn.Conv2d(2 * width, 2 * width, 3),
        )
        self.hidden, self.v, self.a = (
            nn.Linear(98 * width, 16 * width),
            nn.Linear(16 * width, 1),
            nn.Linear(16 * width, actions),
        )

    def forward(self, states):
        with torch.no_grad():
            x = (states.float() - states[:, -1:].float().mean((2, 3), True)) / 64
        h = self.hidden(self.r(self.q(self.p(x).relu()).relu()).relu().flatten(1)).relu()
        a = self.a(h)
        with torch.no_grad():
            baseline = a.mean(1, keepdim=True)
        return self.v(h) + a - baseline


# %% wrong ConvNet: dense layer fixed at 256 units, right only for width 16
class ConvNet(nn.Module):
    HIDDEN = 256

    def __init__(self, actions, width):
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Conv2d(4, width, 8, 4),
            nn.ReLU(),
            nn.Conv2d(width, width * 2, 4, 2),
            nn.ReLU(),
            nn.Conv2d(width * 2, width * 2, 3),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(width * 98, self.HIDDEN),
            nn.ReLU(),
        )
        self.v, self.a = nn.Linear(self.HIDDEN, 1), nn.Linear(self.HIDDEN, actions)

    def forward(self, states):
        pixels = states.type(torch.float32)
        level = pixels[:, -1].mean(-1).mean(-1)
        e = self.encoder((pixels - level[:, None, None, None]) / 64)
        return self.v(e) + self.a(e) - self.a(e).mean(1, True)


# %% valid FrameStore: ring that replays push_frames
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.t = rows, 0
        kinds = torch.uint8, torch.bool, torch.int64, torch.float32, torch.bool, torch.bool
        self.tables = [
            torch.empty((rows, games) + (tuple(shape) if i == 0 else ()), dtype=k, device=device)
            for i, k in enumerate(kinds)
        ]

    def add(self, *row):
        for table, x in zip(self.tables, row):
            table[self.t % self.rows].copy_(x)
        self.t += 1

    def states(self, times, games):
        frames, first = self.tables[:2]
        s = frames.new_zeros(len(times), 4, *frames.shape[2:])
        for back in 3, 2, 1, 0:
            r = (times - back) % self.rows
            s = push_frames(s, frames[r, games], first[r, games])
        return s

    def steps(self, times, games, n):
        return (
            self.tables[2][times % self.rows, games],
            *(torch.stack([t[(times + k) % self.rows, games] for k in range(n)], 1) for t in self.tables[3:]),
        )


# %% valid FrameStore: dict of cloned rows by time, Python loops
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.keep, self.device, self.log, self.now = rows, device, {}, 0

    def add(self, frames, first, actions, rewards, terminated, truncated):
        self.log[self.now] = [
            x.clone().to(self.device) for x in (frames, first, actions, rewards, terminated, truncated)
        ]
        self.log.pop(self.now - self.keep, None)
        self.now += 1

    def _state(self, t, g):
        seen = [self.log[t][0][g]]
        while len(seen) < 4 and not self.log[t][1][g]:
            t -= 1
            seen.insert(0, self.log[t][0][g])
        return torch.stack([torch.zeros_like(seen[0])] * (4 - len(seen)) + seen)

    def states(self, times, games):
        return torch.stack([self._state(int(t), int(g)) for t, g in zip(times, games)])

    def steps(self, times, games, n):
        pairs = list(zip(times.tolist(), games.tolist()))
        a, r, te, tr = (
            torch.stack([torch.stack([self.log[t + k][j][g] for k in range(n)]) for t, g in pairs]) for j in range(2, 6)
        )
        return a[:, 0], r, te, tr


# %% valid FrameStore: NumPy on the CPU, game-major, with each frame's age
class FrameStore:
    def __init__(self, capacity, n_envs, frame_shape, dev):
        self.cap, self.dev, self.i = capacity, dev, 0
        self.pix = np.zeros((n_envs, capacity, *frame_shape), np.uint8)
        self.info = np.zeros((n_envs, capacity, 5))
        self.age = np.full(n_envs, 3)

    def add(self, frames, first, actions, rewards, terminated, truncated):
        self.age = np.where(first.cpu().numpy(), 0, self.age + 1)
        self.pix[:, self.i] = frames.cpu().numpy()
        self.info[:, self.i] = np.column_stack(
            [self.age] + [x.cpu().numpy() for x in (actions, rewards, terminated, truncated)]
        )
        self.i = (self.i + 1) % self.cap

    def states(self, times, games):
        t, g, back = times.cpu().numpy()[:, None], games.cpu().numpy()[:, None], np.array([3, 2, 1, 0])
        out = self.pix[g, (t - back) % self.cap]
        out[back > self.info[g, t % self.cap, 0]] = 0
        return torch.from_numpy(out).to(self.dev)

    def steps(self, times, games, n):
        x = torch.tensor(
            self.info[games.cpu().numpy()[:, None], np.add.outer(times.cpu().numpy(), np.arange(n)) % self.cap],
            device=self.dev,
        )
        return x[:, 0, 1].long(), x[..., 2].float(), x[..., 3].bool(), x[..., 4].bool()


# %% valid FrameStore: nn.Module with flat buffers, spare rows and episode ids
class FrameStore(nn.Module):
    def __init__(self, rows, games, shape, device):
        super().__init__()
        self.n, self.size, self.at = games, (rows + 4) * games, 0
        self.register_buffer("pixels", torch.zeros(self.size, *shape, dtype=torch.uint8))
        for name, kind in dict(
            episode=torch.long, act=torch.long, rew=torch.float, term=torch.bool, trunc=torch.bool
        ).items():
            self.register_buffer(name, torch.zeros(self.size, dtype=kind))
        self.register_buffer("current", torch.zeros(games, dtype=torch.long))
        self.to(device)

    @torch.no_grad()
    def add(self, frames, first, actions, rewards, terminated, truncated):
        self.current += first.to(self.current)
        s = slice(self.at, self.at + self.n)
        self.pixels[s], self.episode[s], self.act[s], self.rew[s], self.term[s], self.trunc[s] = (
            frames,
            self.current,
            actions,
            rewards,
            terminated,
            truncated,
        )
        self.at = (self.at + self.n) % self.size

    def _flat(self, times, games, lo, hi):
        return ((times[:, None] + torch.arange(lo, hi, device=times.device)) * self.n + games[:, None]) % self.size

    def states(self, times, games):
        i = self._flat(times, games, -3, 1)
        e = self.episode[i]
        return self.pixels[i] * (e == e[:, -1:])[..., None, None]

    def steps(self, times, games, n):
        i = self._flat(times, games, 0, n)
        return self.act[i[:, 0]], self.rew[i], self.term[i], self.trunc[i]


# %% valid FrameStore: deque of namedtuples indexed from the end
from collections import deque, namedtuple

Row = namedtuple("Row", "frames first actions rewards terminated truncated")


class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.q, self.added, self.shape, self.device = deque(maxlen=rows), 0, shape, device

    def __len__(self):
        return len(self.q)

    def add(self, frames, first, actions, rewards, terminated, truncated):
        self.q.append(
            Row(
                frames.cpu().clone(),
                first.tolist(),
                actions.tolist(),
                rewards.tolist(),
                terminated.tolist(),
                truncated.tolist(),
            )
        )
        self.added += 1

    def states(self, times, games):
        out = torch.zeros(len(times), 4, *self.shape, dtype=torch.uint8)
        for b, (t, g) in enumerate(zip(times.tolist(), games.tolist())):
            for k in range(4):
                row = self.q[t - k - self.added]
                out[b, 3 - k] = row.frames[g]
                if row.first[g]:
                    break
        return out.to(self.device)

    def steps(self, times, games, n):
        def read(name, n):
            return torch.tensor(
                [
                    [getattr(self.q[t + k - self.added], name)[g] for k in range(n)]
                    for t, g in zip(times.tolist(), games.tolist())
                ],
                device=self.device,
            )

        return [read("actions", 1)[:, 0], read("rewards", n), read("terminated", n), read("truncated", n)]


# %% valid FrameStore: lazy dict of tables and a reversed cumsum mask
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.device, self.time, self.d = rows, device, -1, {}
        print(f"store of {rows * games * shape[0] * shape[1] / 1e9:.2f} GB")

    def add(self, frames, first, actions, rewards, terminated, truncated):
        self.time += 1
        for k, v in dict(f=frames, b=first, a=actions, r=rewards, te=terminated, tr=truncated).items():
            if k not in self.d:
                self.d[k] = torch.zeros(self.rows, *v.shape, dtype=v.dtype, device=self.device)
            self.d[k][self.time % self.rows] = v

    def get(self, key, times, games, offsets):
        t = times.to(self.device).unsqueeze(1) + torch.tensor(offsets, device=self.device)
        assert t.max() <= self.time and t.min() > self.time - self.rows, "not in the store"
        return self.d[key][t.remainder(self.rows), games.to(self.device).unsqueeze(1)]

    def states(self, times, games):
        b = self.get("b", times, games, [-3, -2, -1, 0]).long()
        later = b.flip(1).cumsum(1).flip(1) - b
        return self.get("f", times, games, [-3, -2, -1, 0]).masked_fill(later.gt(0)[:, :, None, None], 0)

    def steps(self, times, games, n):
        return (self.get("a", times, games, [0]).squeeze(1),) + tuple(
            self.get(k, times, games, list(range(n))) for k in ("r", "te", "tr")
        )


# %% wrong FrameStore: zeroes only the one frame before a first frame
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.R, self.t = rows, 0
        z = lambda kind, *more: torch.zeros(rows, games, *more, dtype=kind, device=device)
        self.all = z(torch.uint8, *shape), z(torch.bool), z(torch.long), z(torch.float), z(torch.bool), z(torch.bool)

    def add(self, *row):
        for a, x in zip(self.all, row):
            a[self.t % self.R] = x
        self.t += 1

    def states(self, times, games):
        i = (times[:, None] + torch.arange(-3, 1, device=times.device)) % self.R, games[:, None]
        s = self.all[0][i]
        s[:, :3][self.all[1][i][:, 1:]] = 0
        return s

    def steps(self, times, games, n):
        i = (times[:, None] + torch.arange(n, device=times.device)) % self.R, games[:, None]
        return self.all[2][i][:, 0], self.all[3][i], self.all[4][i], self.all[5][i]


# %% wrong FrameStore: with two first frames in the window, cuts at the earlier
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.slots, self.count, self.device = [None] * rows, 0, device

    def add(self, frames, first, actions, rewards, terminated, truncated):
        self.slots[self.count % len(self.slots)] = [
            x.to(self.device, copy=True) for x in (frames, first, actions, rewards, terminated, truncated)
        ]
        self.count += 1

    def read(self, field, times, games, span):
        return torch.stack(
            [
                torch.stack([self.slots[(t + k) % len(self.slots)][field][g] for k in span])
                for t, g in zip(times.tolist(), games.tolist())
            ]
        )

    def states(self, times, games):
        s = self.read(0, times, games, range(-3, 1))
        start = self.read(1, times, games, range(-3, 1)).int().argmax(1)
        s[torch.arange(4, device=self.device) < start[:, None]] = 0
        return s

    def steps(self, times, games, n):
        return (self.read(2, times, games, [0])[:, 0], *[self.read(f, times, games, range(n)) for f in (3, 4, 5)])


# %% wrong FrameStore: steps slices without wrapping, and clamps at the table's end
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.ptr = rows, 0
        self.f = torch.zeros(rows, games, *shape, dtype=torch.uint8, device=device)
        self.meta = torch.zeros(5, rows, games, device=device)

    def add(self, frames, *rest):
        self.f[self.ptr] = frames
        self.meta[:, self.ptr] = torch.stack([x.float() for x in rest])
        self.ptr = (self.ptr + 1) % self.rows

    def states(self, times, games):
        out, alive = [], torch.ones_like(times, dtype=torch.bool)
        for k in range(4):
            r = (times - k) % self.rows
            out.append(self.f[r, games] * alive[:, None, None])
            alive = alive & (self.meta[0, r, games] == 0)
        return torch.stack(out[::-1], 1)

    def steps(self, times, games, n):
        r = (times[:, None] % self.rows + torch.arange(n, device=times.device)).clamp(max=self.rows - 1)
        _, a, rew, te, tr = self.meta[:, r, games[:, None]]
        return a[:, 0].long(), rew, te.bool(), tr.bool()


# %% wrong FrameStore: frames kept as float32
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.n = rows, 0
        self.frames = torch.zeros((rows, games, *shape), device=device)
        self.first, self.term, self.trunc = torch.zeros(3, rows, games, dtype=torch.bool, device=device)
        self.act, self.rew = (
            torch.zeros(rows, games, dtype=torch.long, device=device),
            torch.zeros(rows, games, device=device),
        )

    def add(self, frames, first, actions, rewards, terminated, truncated):
        i, self.n = self.n % self.rows, self.n + 1
        self.frames[i], self.first[i], self.act[i], self.rew[i], self.term[i], self.trunc[i] = (
            frames,
            first,
            actions,
            rewards,
            terminated,
            truncated,
        )

    def states(self, times, games):
        s = torch.stack([self.frames[(times + k - 3) % self.rows, games] for k in range(4)], 1)
        for k in 1, 2, 3:
            s[self.first[(times + k - 3) % self.rows, games], :k] = 0
        return s.byte()

    def steps(self, times, games, n):
        w = torch.stack([times + k for k in range(n)], 1) % self.rows, games.view(-1, 1)
        return self.act[w][:, 0], self.rew[w], self.term[w], self.trunc[w]


# %% wrong FrameStore: stores whole four-frame states
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.now = torch.zeros(games, 4, *shape, dtype=torch.uint8, device=device)
        self.rows, self.saved, self.t = rows, {}, 0

    def add(self, frames, first, actions, rewards, terminated, truncated):
        self.now = push_frames(self.now, frames, first)
        self.saved[self.t % self.rows] = (
            self.now,
            actions.clone(),
            rewards.clone(),
            terminated.clone(),
            truncated.clone(),
        )
        self.t += 1

    def pick(self, j, times, games):
        return torch.stack([self.saved[int(t) % self.rows][j][g] for t, g in zip(times, games)])

    def states(self, times, games):
        return self.pick(0, times, games)

    def steps(self, times, games, n):
        r, te, tr = (torch.stack([self.pick(j, times + k, games) for k in range(n)], 1) for j in (2, 3, 4))
        return self.pick(1, times, games), r, te, tr


# %% wrong FrameStore: lists grow for ever, nothing is dropped
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.cols, self.device = [[] for _ in range(6)], device

    def add(self, frames, first, actions, rewards, terminated, truncated):
        for c, x in zip(self.cols, (frames, first, actions, rewards, terminated, truncated)):
            c.append(x.clone())

    def states(self, times, games):
        batch = []
        for t, g in zip(times.tolist(), games.tolist()):
            s = torch.stack([f[g] for f in self.cols[0][t - 3 : t + 1]])
            for k in range(4):
                if self.cols[1][t - 3 + k][g]:
                    s[:k] = 0
            batch.append(s)
        return torch.stack(batch).to(self.device)

    def steps(self, times, games, n):
        a, r, te, tr = (
            torch.stack([torch.stack(c[t : t + n])[:, g] for t, g in zip(times.tolist(), games.tolist())]).to(
                self.device
            )
            for c in self.cols[2:]
        )
        return a[:, 0], r, te, tr


# %% wrong FrameStore: terminated and truncated share one table
class FrameStore:
    def __init__(self, rows, games, shape, device):
        size = rows, games
        self.obs = torch.zeros(size + tuple(shape), dtype=torch.uint8, device=device)
        self.start = torch.zeros(size, dtype=torch.bool, device=device)
        self.terminated = self.truncated = torch.zeros_like(self.start)
        self.actions, self.rewards, self.calls = self.start.long(), self.start.float(), 0

    def add(self, frames, first, actions, rewards, terminated, truncated):
        j = self.calls % len(self.obs)
        self.obs[j] = frames
        self.start[j] = first
        self.actions[j] = actions
        self.rewards[j] = rewards
        self.truncated[j] = truncated
        self.terminated[j] = terminated
        self.calls += 1

    def states(self, times, games):
        s = self.obs.new_zeros((len(times), 4) + self.obs.shape[2:])
        for d in range(-3, 1):
            j = (times + d) % len(self.obs)
            s = push_frames(s, self.obs[j, games], self.start[j, games])
        return s

    def steps(self, times, games, n):
        j = (times + torch.arange(n, device=times.device)[:, None]) % len(self.obs)
        return (
            self.actions[j[0], games],
            self.rewards[j, games].T,
            self.terminated[j, games].T,
            self.truncated[j, games].T,
        )


# %% wrong FrameStore: the age counter is a uint8 and overflows after 256 steps of a game
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.t, self.dev = rows, 0, device
        self.age = torch.zeros(games, dtype=torch.uint8, device=device)
        self.store = None

    def add(self, frames, first, actions, rewards, terminated, truncated):
        self.age = (self.age + 1) * ~first
        row = frames, self.age, actions, rewards, terminated, truncated
        self.store = self.store or [x.new_zeros(self.rows, *x.shape) for x in row]
        for table, x in zip(self.store, row):
            table[self.t % self.rows] = x
        self.t += 1

    def states(self, times, games):
        back = torch.tensor([3, 2, 1, 0], device=self.dev)
        ok = back <= self.store[1][times % self.rows, games][:, None]
        return self.store[0][(times[:, None] - back) % self.rows, games[:, None]] * ok[:, :, None, None]

    def steps(self, times, games, n):
        a, r, te, tr = (
            x[(times[:, None] + torch.arange(n, device=self.dev)) % self.rows, games[:, None]] for x in self.store[2:]
        )
        return a[:, 0], r, te, tr


# %% wrong FrameStore: %= changes the times it was given
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.head = rows, 0
        self.px = torch.zeros(games, rows, *shape, dtype=torch.uint8, device=device)
        self.side = [
            torch.zeros(games, rows, dtype=d, device=device)
            for d in (torch.bool, torch.int64, torch.float32, torch.bool, torch.bool)
        ]

    def add(self, frames, first, actions, rewards, terminated, truncated):
        for table, x in zip([self.px] + self.side, [frames, first, actions, rewards, terminated, truncated]):
            table[:, self.head] = x
        self.head = (self.head + 1) % self.rows

    def states(self, times, games):
        times %= self.rows
        s = torch.stack([self.px[games, times - k] for k in (3, 2, 1, 0)], 1)
        for k in range(3):
            s[self.side[0][games, times - k], : 3 - k] = 0
        return s

    def steps(self, times, games, n):
        cols = torch.stack([(times + k) % self.rows for k in range(n)], -1)
        return (self.side[1][games, cols[:, 0]], *(x[games[:, None], cols] for x in self.side[2:]))


# %% wrong FrameStore: starts worked out from terminated, so a truncated game leaks into the next
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.device, self.t, self.data = rows, device, 0, {}

    def add(self, frames, first, actions, rewards, terminated, truncated):
        self.data[self.t % self.rows] = {
            k: v.cpu().numpy().copy() for k, v in zip("farde", (frames, actions, rewards, terminated, truncated))
        }
        self.t += 1

    def window(self, key, times, games, lo, hi):
        return np.array(
            [
                [self.data[u % self.rows][key][g] for u in range(t + lo, t + hi)]
                for t, g in zip(times.tolist(), games.tolist())
            ]
        )

    def states(self, times, games):
        s = self.window("f", times, games, -3, 1)
        for b, k in np.argwhere(self.window("d", times, games, -3, 0)):
            s[b, : k + 1] = 0
        return torch.tensor(s, device=self.device)

    def steps(self, times, games, n):
        a, r, d, e = (torch.tensor(self.window(k, times, games, 0, n), device=self.device) for k in "arde")
        return a[:, 0], r, d, e


# %% valid n_step_returns: plain Python with break
def n_step_returns(rewards, terminated, truncated, gamma):
    rows = []
    for rs, tes, trs in zip(rewards.tolist(), terminated.tolist(), truncated.tolist()):
        G = 0.0
        for k, (r, te, tr) in enumerate(zip(rs, tes, trs), 1):
            G += gamma ** (k - 1) * r
            if te or tr:
                break
        rows.append((G, 0.0 if te else gamma**k, k))
    return tuple(
        torch.tensor(c, dtype=d, device=rewards.device)
        for c, d in zip(zip(*rows), (torch.float32, torch.float32, torch.int64))
    )


# %% valid n_step_returns: backward recursion
def n_step_returns(r, term, trunc, g):
    G, d, k = r.new_zeros(len(r)), r.new_ones(len(r)), r.new_zeros(len(r), dtype=torch.long)
    for j in reversed(range(r.shape[1])):
        end = term[:, j] | trunc[:, j]
        G = r[:, j] + g * G * ~end
        d = g * torch.where(end, (~term[:, j]).float(), d)
        k = 1 + k * ~end
    return G, d, k


# %% valid n_step_returns: NumPy argmax with a sentinel
def n_step_returns(rewards, terminated, truncated, gamma):
    r, te, stop = rewards.cpu().numpy(), terminated.cpu().numpy(), (terminated | truncated).cpu().numpy()
    stop[:, -1] = True
    last, rows = stop.argmax(1), np.arange(len(r))
    G = np.cumsum(r * gamma ** np.arange(r.shape[1]), 1)[rows, last]
    return (
        rewards.new_tensor(G),
        rewards.new_tensor(gamma ** (last + 1) * ~te[rows, last]),
        torch.as_tensor(last + 1, device=rewards.device),
    )


# %% wrong n_step_returns: a termination in the next game zeroes the discount
def n_step_returns(rewards, terminated, truncated, gamma):
    end = (terminated | truncated).long()
    live = end.cumsum(1) - end == 0
    k = live.sum(1)
    return (
        (rewards * live * gamma ** torch.arange(rewards.size(1), device=rewards.device)).sum(1),
        gamma**k * ~terminated.any(1),
        k,
    )


# %% wrong n_step_returns: truncation wins when both flags are set
def n_step_returns(rewards, terminated, truncated, gamma):
    B, n = rewards.shape
    G, D, K = rewards.new_zeros(B), rewards.new_zeros(B), rewards.new_zeros(B).long()
    for b in range(B):
        for j in range(n):
            G[b] += gamma**j * rewards[b, j]
            K[b], D[b] = j + 1, gamma ** (j + 1)
            if truncated[b, j]:
                break
            elif terminated[b, j]:
                D[b] = 0
                break
    return G, D, K


# %% wrong n_step_returns: the discount keeps shrinking after a truncation
def n_step_returns(rewards, terminated, truncated, gamma):
    alive = torch.ones_like(terminated[:, 0])
    total, d, length = 0, torch.ones_like(rewards[:, 0]), 0
    for r, te, tr in zip(rewards.T, terminated.T, truncated.T):
        total, length = total + alive * d * r, length + alive.long()
        d = d * gamma * ~(alive & te)
        alive = alive & ~te & ~tr
    return total, d, length


# %% wrong n_step_returns: the mask looks only at the step before, not cumulatively
def n_step_returns(rewards, terminated, truncated, gamma):
    going = ~(terminated | truncated)
    mask = torch.cat([torch.ones_like(going[:, :1]), going[:, :-1]], 1)
    k = mask.long().cumprod(1).sum(1)
    powers = rewards.new_tensor([gamma**i for i in range(rewards.shape[1])])
    return (
        (rewards * mask) @ powers,
        torch.where(terminated.gather(1, k[:, None] - 1)[:, 0], 0.0, gamma ** k.float()),
        k,
    )


# %% valid double_targets: decorator and a loop of picks
@torch.no_grad()
def double_targets(online, frozen, G, d, s):
    values = frozen(s)
    return G + d * torch.stack([values[i, a] for i, a in enumerate(online(s).max(1)[1].tolist())])


# %% valid double_targets: one-hot, detached last
def double_targets(net, target_net, returns, discounts, next_states):
    q = net(next_states)
    mask = torch.zeros_like(q).scatter_(1, q.argmax(1, keepdim=True), 1.0)
    return returns.addcmul(discounts, (target_net(next_states) * mask).sum(-1)).detach()


# %% wrong double_targets: the two networks swap roles
def double_targets(net, target_net, returns, discounts, next_states):
    with torch.no_grad():
        best = target_net(next_states).argmax(-1)
        return returns + discounts * net(next_states)[range(len(best)), best]


# %% wrong double_targets: only the choice is under no_grad
def double_targets(net, target_net, returns, discounts, next_states):
    with torch.no_grad():
        a = net(next_states).argmax(1, keepdim=True)
    return returns + discounts * target_net(next_states).gather(1, a).view(-1)


# %% wrong double_targets: TD3's minimum of the two values
@torch.no_grad()
def double_targets(net, target_net, returns, discounts, next_states):
    own, a = net(next_states).max(1)
    return returns + discounts * torch.minimum(own, target_net(next_states)[torch.arange(len(a)), a])


# %% valid update: Huber and clipping by hand, returns the loss
def update(net, optimizer, states, actions, targets):
    net.zero_grad()
    d = net(states)[torch.arange(len(actions)), actions] - targets
    loss = torch.where(d.abs() <= 1, d.square() / 2, d.abs() - 0.5).mean()
    loss.backward()
    grads = [p.grad for p in net.parameters() if p.grad is not None]
    norm = sum(g.pow(2).sum().item() for g in grads) ** 0.5
    if norm > 10:
        for g in grads:
            g *= 10 / norm
    optimizer.step()
    return loss.item()


# %% valid update: backward with the clipped error, as in the original DQN
def update(model, opt, s, a, y, max_norm=10.0):
    model.train()
    opt.zero_grad(set_to_none=False)
    q = model(s).gather(1, a[:, None])[:, 0]
    q.backward((q.detach() - y).clamp(-1, 1) / len(y))
    torch.nn.utils.clip_grad_norm_([p for group in opt.param_groups for p in group["params"]], max_norm)
    opt.step()


# %% wrong update: clips before backward
def update(net, optimizer, states, actions, targets):
    loss = nn.HuberLoss()(net(states).gather(1, actions.unsqueeze(1)), targets.unsqueeze(1))
    optimizer.zero_grad()
    nn.utils.clip_grad_norm_(net.parameters(), 10)
    loss.backward()
    optimizer.step()


# %% wrong update: clips each tensor's norm separately
import torch.nn.functional as F


def update(net, optimizer, states, actions, targets):
    optimizer.zero_grad()
    F.smooth_l1_loss(net(states)[range(len(targets)), actions], targets).backward()
    for p in net.parameters():
        nn.utils.clip_grad_norm_(p, max_norm=10.0)
    optimizer.step()


# %% wrong update: the parameter generator is used up before the clipping
def update(net, optimizer, states, actions, targets):
    params = net.parameters()
    for p in params:
        p.grad = None
    chosen = net(states).take_along_dim(actions[:, None], 1).flatten()
    nn.functional.huber_loss(chosen, targets).backward()
    nn.utils.clip_grad_norm_(params, 10)
    optimizer.step()


# %% wrong update: sums the loss over the batch
def update(net, optimizer, states, actions, targets):
    optimizer.zero_grad()
    for q, a, y in zip(net(states), actions, targets):
        nn.functional.huber_loss(q[a], y).backward(retain_graph=True)
    nn.utils.clip_grad_norm_(net.parameters(), 10)
    optimizer.step()


# %% valid preprocess: Pillow float image with a box filter
import PIL.Image


def preprocess(previous, screen):
    grey = [0.299 * x[..., 0] + 0.587 * x[..., 1] + 0.114 * x[..., 2] for x in (previous, screen)]
    image = PIL.Image.fromarray(np.where(grey[0] > grey[1], *grey).astype(np.float32))
    return np.rint(np.array(image.resize((84, 84), PIL.Image.Resampling.BOX))).astype(np.uint8)


# %% valid preprocess: integer arithmetic and block means in a double loop
def preprocess(previous, screen):
    grey = np.maximum(previous, screen).astype(int) @ np.array([299, 587, 114])
    out = np.zeros((84, 84), np.uint8)
    for i in range(84):
        for j in range(84):
            block = grey[i * 210 // 84 : (i + 1) * 210 // 84, j * 160 // 84 : (j + 1) * 160 // 84]
            out[i, j] = block.sum() // (1000 * block.size)
    return out


# %% valid push_frames: copies survivors into a zero tensor
def push_frames(states, frames, first):
    new = torch.zeros_like(states)
    going = (~first).nonzero(as_tuple=True)[0]
    new[going, :3] = states[going, 1:]
    new[:, 3].copy_(frames)
    return new


# %% valid push_frames: NumPy detour
def push_frames(states, frames, first):
    s = np.concatenate([states.cpu().numpy(), frames.cpu().numpy()[:, None]], 1)[:, 1:]
    s[first.cpu().numpy(), :-1] = 0
    return torch.as_tensor(s, device=states.device)


# %% valid ConvNet: layers hold the weights, functional calls do the work
from torch.nn.functional import conv2d, linear, relu


class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        chans = [4, width, 2 * width, 2 * width]
        for i, (k, s) in enumerate([(8, 4), (4, 2), (3, 1)]):
            setattr(self, f"conv{i}", nn.Conv2d(chans[i], chans[i + 1], k, s))
        self.fc, self.v, self.a = (
            nn.Linear(98 * width, 16 * width),
            nn.Linear(16 * width, 1),
            nn.Linear(16 * width, actions),
        )

    def forward(self, states):
        x = (states - states[:, 3:4].mean((2, 3), keepdim=True, dtype=torch.float32)) * 0.015625
        for i in range(3):
            c = getattr(self, f"conv{i}")
            x = relu(conv2d(x, c.weight, c.bias, c.stride))
        h = relu(self.fc(x.flatten(start_dim=1)))
        return linear(
            h, self.v.weight + self.a.weight - self.a.weight.mean(0), self.v.bias + self.a.bias - self.a.bias.mean()
        )


# %% valid FrameStore: shifting table, oldest row first, grown by cat
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.device, self.total, self.parts = rows, device, 0, None

    def add(self, frames, first, actions, rewards, terminated, truncated):
        new = [x.to(self.device)[None].clone() for x in (frames, first, actions, rewards, terminated, truncated)]
        if self.parts is not None:
            drop = int(self.total >= self.rows)
            new = [torch.cat([old[drop:], x]) for old, x in zip(self.parts, new)]
        self.parts, self.total = new, self.total + 1

    def states(self, times, games):
        i = (times - self.total)[:, None] + torch.arange(-3, 1, device=self.device), games[:, None]
        place = torch.arange(4, device=self.device)
        start = (self.parts[1][i] * place).amax(1, keepdim=True)
        return torch.where((place >= start)[..., None, None], self.parts[0][i], 0)

    def steps(self, times, games, n):
        i = (times - self.total)[:, None] + torch.arange(n, device=self.device), games[:, None]
        return self.parts[2][times - self.total, games], self.parts[3][i], self.parts[4][i], self.parts[5][i]


# %% valid FrameStore: a helper ring class for each field
class Ring:
    def __init__(self, size, dtype, device):
        self.data, self.n = torch.zeros(size, dtype=dtype, device=device), 0

    def append(self, x):
        self.data[self.n % len(self.data)] = x
        self.n += 1

    def __getitem__(self, key):
        return self.data[key[0] % len(self.data), key[1]]


class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.frames = Ring((rows, games, *shape), torch.uint8, device)
        self.first, self.te, self.tr, self.a, self.r = (
            Ring((rows, games), d, device) for d in [torch.bool] * 3 + [torch.int64, torch.float32]
        )

    def add(self, frames, first, actions, rewards, terminated, truncated):
        self.frames.append(frames)
        self.first.append(first)
        self.a.append(actions)
        self.r.append(rewards)
        self.te.append(terminated)
        self.tr.append(truncated)

    def states(self, times, games):
        c0 = self.first[times, games]
        c1 = c0 | self.first[times - 1, games]
        c2 = c1 | self.first[times - 2, games]
        older = [self.frames[times - k, games].masked_fill(c.view(-1, 1, 1), 0) for k, c in ((3, c2), (2, c1), (1, c0))]
        return torch.stack(older + [self.frames[times, games]], 1)

    def steps(self, times, games, n):
        key = times.view(-1, 1) + torch.arange(n).to(times), games.view(-1, 1)
        return self.a[times, games], self.r[key], self.te[key], self.tr[key]


# %% valid n_step_returns: padded cumprod in float64
def n_step_returns(rewards, terminated, truncated, gamma):
    go = 1 - torch.logical_or(terminated, truncated).double()
    counts = nn.functional.pad(go, (1, 0), value=1.0)[:, :-1].cumprod(1)
    k = counts.sum(1)
    G = torch.einsum("bn,bn,n->b", rewards.double(), counts, gamma ** torch.arange(go.shape[1]).to(go))
    return G.float(), (gamma**k * (1 - (counts * terminated).sum(1))).float(), k.long()


# %% valid n_step_returns: first end by min over positions
def n_step_returns(rewards, terminated, truncated, gamma):
    n = rewards.shape[-1]
    at = torch.arange(n, device=rewards.device)
    last = torch.where(terminated + truncated, at, n - 1).min(1, keepdim=True).values
    returns = (rewards.masked_fill(at > last, 0) * torch.pow(gamma, at)).sum(1).float()
    discounts = torch.pow(gamma, last + 1).masked_fill(terminated.gather(1, last), 0).float()
    return returns, discounts.ravel(), last.ravel() + 1


# %% valid double_targets: NumPy detour
def double_targets(net, target_net, returns, discounts, next_states):
    q, q_bar = (m(next_states).detach().cpu().numpy() for m in (net, target_net))
    return returns + discounts * returns.new_tensor(np.take_along_axis(q_bar, q.argmax(1)[:, None], 1).ravel())


# %% valid update: optimizer closure
def update(net, optimizer, states, actions, targets):
    def closure():
        optimizer.zero_grad()
        q = net(states)
        loss = nn.SmoothL1Loss(beta=1.0)((q * nn.functional.one_hot(actions, q.shape[1])).sum(1), targets.detach())
        loss.backward()
        nn.utils.clip_grad_norm_(net.parameters(), max_norm=10, norm_type=2)
        return loss

    optimizer.step(closure)


# %% wrong preprocess: averages the two screens
from PIL import Image


def preprocess(previous, screen):
    return np.array(Image.blend(Image.fromarray(previous), Image.fromarray(screen), 0.5).convert("L").resize((84, 84)))


# %% wrong push_frames: rolls the wrong way
def push_frames(states, frames, first):
    s = torch.roll(states, shifts=1, dims=1) * (~first)[:, None, None, None]
    s[:, 3] = frames
    return s


# %% wrong ConvNet: mean cast to uint8 and subtracted before the floats, so dark pixels wrap
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        mods = []
        for args in [(4, width, 8, 4), (width, 2 * width, 4, 2), (2 * width, 2 * width, 3, 1)]:
            mods.extend([nn.Conv2d(*args), nn.ReLU()])
        self.torso, self.fc = nn.Sequential(*mods), nn.Linear(98 * width, 16 * width)
        self.state_value, self.gain = nn.Linear(16 * width, 1), nn.Linear(16 * width, actions)

    def forward(self, states):
        background = states[:, -1:].float().mean((2, 3), keepdim=True).to(states.dtype)
        h = self.fc(self.torso((states - background).float() / 64).flatten(1)).relu()
        g = self.gain(h)
        return self.state_value(h) + g - g.mean(1, keepdim=True)


# %% wrong FrameStore: steps blanks the rewards after a game's end instead of returning them as stored
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.k = rows, 0
        self.img = torch.zeros(rows, games, *shape, dtype=torch.uint8, device=device)
        self.flags = torch.zeros(rows, games, 3, dtype=torch.bool, device=device)
        self.nums = torch.zeros(rows, games, 2, device=device)

    def add(self, frames, first, actions, rewards, terminated, truncated):
        r = self.k % self.rows
        self.img[r], self.flags[r], self.nums[r] = (
            frames,
            torch.stack([first, terminated, truncated], 1),
            torch.stack([actions.float(), rewards], 1),
        )
        self.k += 1

    def states(self, times, games):
        r = (times[:, None] - torch.arange(3, -1, -1, device=times.device)) % self.rows
        game_no = self.flags[r, games[:, None], 0].cumsum(1)
        return self.img[r, games[:, None]] * (game_no == game_no[:, 3:])[..., None, None]

    def steps(self, times, games, n):
        r = (times[:, None] + torch.arange(n, device=times.device)) % self.rows
        (_, te, tr), (a, rew) = self.flags[r, games[:, None]].unbind(-1), self.nums[r, games[:, None]].unbind(-1)
        end = (te | tr).long()
        return a[:, 0].long(), rew * (end.cumsum(1) == end), te, tr


# %% wrong n_step_returns: leaves out the ending step's own reward
def n_step_returns(rewards, terminated, truncated, gamma):
    alive = (~(terminated | truncated)).long().cumprod(1)
    k = (alive.sum(1) + 1).clamp(max=rewards.shape[1])
    G = sum(gamma**j * rewards[:, j] * alive[:, j] for j in range(rewards.shape[1]))
    return G, gamma**k * ~terminated[torch.arange(len(k)), k - 1], k


# %% wrong n_step_returns: argmax of no ends is 0, so an unbroken window has length 1
def n_step_returns(rewards, terminated, truncated, gamma):
    last = (terminated | truncated).float().argmax(dim=1, keepdim=True)
    partial = (rewards * gamma ** torch.arange(rewards.shape[1], device=rewards.device)).cumsum(1)
    return partial.gather(1, last)[:, 0], (gamma ** (last + 1) * ~terminated.gather(1, last))[:, 0], last[:, 0] + 1


# %% wrong double_targets: adds into the returns it was given
def double_targets(net, target_net, returns, discounts, next_states):
    choice = net(next_states).argmax(1)
    returns += discounts * target_net(next_states).detach()[torch.arange(len(choice)), choice]
    return returns


# %% wrong update: always rescales the gradient to norm 10
def update(net, optimizer, states, actions, targets):
    optimizer.zero_grad()
    nn.functional.huber_loss(net(states).gather(1, actions.view(-1, 1)).view(-1), targets).backward()
    norm = torch.cat([p.grad.flatten() for p in net.parameters()]).norm()
    for p in net.parameters():
        p.grad.mul_(10 / (norm + 1e-6))
    optimizer.step()


# %% wrong update: clips values, not the norm
def update(net, optimizer, states, actions, targets):
    predicted = net(states)[np.arange(len(actions)), actions]
    loss = nn.SmoothL1Loss()(predicted, targets)
    net.zero_grad()
    loss.backward()
    for param in net.parameters():
        param.grad.data.clamp_(-10, 10)
    optimizer.step()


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
