# %% valid preprocess: Pillow, with the brighter colours first
from PIL import Image


def preprocess(previous, screen):
    return np.array(Image.fromarray(np.maximum(previous, screen)).convert("L").resize((84, 84), Image.BILINEAR))


# %% valid preprocess: the nearest pixel, rounded down
def preprocess(previous, screen):
    grey = [0.299 * s[..., 0] + 0.587 * s[..., 1] + 0.114 * s[..., 2] for s in (previous, screen)]
    rows, columns = np.arange(84) * 210 // 84, np.arange(84) * 160 // 84
    return np.max(grey, axis=0)[rows][:, columns].astype("uint8")


# %% valid preprocess: SciPy's zoom
from scipy.ndimage import zoom


def preprocess(a, b):
    grey = np.maximum(np.dot(a, [0.299, 0.587, 0.114]), np.dot(b, [0.299, 0.587, 0.114]))
    return np.rint(zoom(grey, (84 / 210, 84 / 160), order=1)).clip(0, 255).astype(np.uint8)


# %% valid push_frames: roll, and assign
def push_frames(states, frames, first):
    new = torch.roll(states, -1, dims=1)
    new[first] = 0
    new[:, -1] = frames
    return new


# %% valid ConvNet: the heads first, and a Sequential body with a lazy layer
class ConvNet(nn.Module):
    def __init__(self, actions, w):
        super().__init__()
        self.a, self.v = nn.Linear(16 * w, actions), nn.Linear(16 * w, 1)
        sizes = [(4, w, 8, 4), (w, 2 * w, 4, 2), (2 * w, 2 * w, 3, 1)]
        body = [part for size in sizes for part in (nn.Conv2d(*size), nn.ReLU(inplace=True))]
        self.body = nn.Sequential(*body, nn.Flatten(), nn.LazyLinear(16 * w), nn.ReLU())

    def forward(self, x):
        x = x.to(torch.float32)
        h = self.body((x - x[:, 3].flatten(1).mean(1).view(-1, 1, 1, 1)) / 64.0)
        return self.v(h) + (self.a(h) - self.a(h).mean(-1, True))


# %% valid FrameStore: a dict of rows, and loops
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.keep, self.table, self.now = rows, {}, 0

    def add(self, *fields):
        self.table[self.now] = [field.clone() for field in fields]
        self.table.pop(self.now - self.keep, None)
        self.now += 1

    def states(self, times, games):
        out = []
        for t, g in zip(times.tolist(), games.tolist()):
            state = torch.stack([self.table[u][0][g] for u in range(t - 3, t + 1)])
            for place, u in enumerate(range(t - 3, t + 1)):
                if self.table[u][1][g]:
                    state[:place] = 0
            out.append(state)
        return torch.stack(out)

    def steps(self, times, games, n):
        def field(k):
            pairs = zip(times.tolist(), games.tolist())
            return torch.stack([torch.stack([self.table[t + i][k][g] for i in range(n)]) for t, g in pairs])

        return field(2)[:, 0], field(3), field(4), field(5)


# %% valid FrameStore: a column for each game first, and each frame's age
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.pixels = torch.empty((games, rows, *shape), dtype=torch.uint8, device=device)
        self.facts = torch.zeros(games, rows, 5, device=device)
        self.size, self.at, self.device = rows, 0, device

    def add(self, frames, first, actions, rewards, terminated, truncated):
        age = torch.where(first, 0, self.facts[:, self.at - 1, 0] + 1)
        self.pixels[:, self.at] = frames
        self.facts[:, self.at] = torch.stack([x.float() for x in (age, actions, rewards, terminated, truncated)], 1)
        self.at = (self.at + 1) % self.size

    def states(self, times, games):
        age = self.facts[games, times % self.size, 0]
        frames = [self.pixels[games, (times - k) % self.size] * (age >= k)[:, None, None] for k in (3, 2, 1, 0)]
        return torch.stack(frames, 1)

    def steps(self, times, games, n):
        x = torch.stack([self.facts[games, (times + i) % self.size] for i in range(n)], 1)
        return x[:, 0, 1].long(), x[..., 2], x[..., 3].bool(), x[..., 4].bool()


# %% valid n_step_returns: backwards, one step at a time
def n_step_returns(rewards, terminated, truncated, gamma):
    G, d = torch.zeros_like(rewards[:, 0]), torch.ones_like(rewards[:, 0])
    k = torch.zeros_like(G, dtype=torch.long)
    for i in reversed(range(rewards.size(1))):
        over = terminated[:, i] | truncated[:, i]
        G = rewards[:, i] + gamma * G * ~over
        d = gamma * torch.where(over, (~terminated[:, i]).float(), d)
        k = 1 + k * ~over
    return G, d, k


# %% valid double_targets: indexing, and detach
def double_targets(net, target_net, returns, discounts, next_states):
    best = net(next_states).max(1).indices
    return (returns + discounts * target_net(next_states)[torch.arange(len(best)), best]).detach()


# %% valid update: the loss and the clipping written out, and the gradients cleared afterwards
def update(net, optimizer, states, actions, targets):
    delta = net(states)[range(len(actions)), actions] - targets
    loss = torch.where(delta.abs() <= 1, delta**2 / 2, delta.abs() - 0.5).mean()
    loss.backward()
    norm = torch.sqrt(sum((p.grad**2).sum() for p in net.parameters()))
    for p in net.parameters():
        p.grad *= min(1, 10 / norm)
    optimizer.step()
    optimizer.zero_grad()
    return loss.item()
