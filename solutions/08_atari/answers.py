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


# %% valid push_frames: a round trip through NumPy
def push_frames(states, frames, first):
    new = np.concatenate([states.cpu().numpy()[:, 1:], frames.cpu().numpy()[:, None]], axis=1)
    new[first.cpu().numpy(), :3] = 0
    return torch.from_numpy(new).to(states.device)


# %% valid push_frames: new_zeros, nonzero, and a CPU index
def push_frames(states, frames, first):
    new, going = states.new_zeros(states.shape), (~first).nonzero()[:, 0]
    new[going, :3] = states[going, 1:]
    new[torch.arange(len(new)), 3] = frames
    return new


# %% valid push_frames: moved only if there is a GPU
def push_frames(states, frames, first):
    keep = torch.tensor([not begins for begins in first.tolist()]).view(-1, 1, 1, 1)
    if states.is_cuda:
        keep = keep.cuda()
    return torch.cat([states[:, 1:] * keep, frames.unsqueeze(1)], 1)


# %% valid ConvNet: a buffer, and a CPU constant with no dimensions
class ConvNet(nn.Module):
    def __init__(self, actions, w):
        super().__init__()
        self.register_buffer("newest", torch.tensor([0.0, 0, 0, 1]).view(4, 1, 1))
        self.scale = torch.tensor(64.0)
        self.convs = nn.ModuleList([nn.Conv2d(4, w, 8, 4), nn.Conv2d(w, 2 * w, 4, 2), nn.Conv2d(2 * w, 2 * w, 3)])
        self.fc, self.v, self.a = nn.Linear(98 * w, 16 * w), nn.Linear(16 * w, 1), nn.Linear(16 * w, actions)

    def forward(self, x):
        x = x.type_as(self.newest)
        x = (x - (x.mean((2, 3), True) * self.newest).sum(1, True)) / self.scale
        for conv in self.convs:
            x = torch.relu(conv(x))
        x = torch.relu(self.fc(x.flatten(1)))
        return self.v(x) + self.a(x) - self.a(x).mean(1, True)


# %% valid FrameStore: kept on the CPU, with its results moved
class FrameStore:
    def __init__(self, rows, games, shape, device):
        self.rows, self.device, self.t, self.tables = rows, device, 0, []

    def add(self, *fields):
        self.tables = self.tables or [torch.zeros(self.rows, *x.shape, dtype=x.dtype) for x in fields]
        for table, x in zip(self.tables, fields):
            table[self.t % self.rows] = x
        self.t += 1

    def window(self, times, games, start, stop):
        at = (times.cpu()[:, None] + torch.arange(start, stop)) % self.rows
        return [table[at, games.cpu()[:, None]] for table in self.tables]

    def states(self, times, games):
        frames, first = self.window(times, games, -3, 1)[:2]
        frames[first.cumsum(1) < first.sum(1, keepdim=True)] = 0
        return frames.to(self.device)

    def steps(self, times, games, n):
        actions, *others = (x.to(self.device) for x in self.window(times, games, 0, n)[2:])
        return actions[:, 0], *others


# %% valid n_step_returns: a global device
device = "cuda" if torch.cuda.is_available() else "cpu"


def n_step_returns(rewards, terminated, truncated, gamma):
    G, d = torch.zeros(len(rewards), device=device), torch.ones(len(rewards)).to(device)
    k, going = torch.zeros_like(G).long(), torch.ones(len(rewards), dtype=torch.bool, device=device)
    for i in range(rewards.shape[1]):
        G[going] += (d * rewards[:, i])[going]
        d[going] *= gamma * ~terminated[going, i]
        k += going
        going = going & ~terminated[:, i] & ~truncated[:, i]
    return G, d, k


# %% valid double_targets: one item at a time, moved at the end
def double_targets(net, target_net, returns, discounts, next_states):
    chosen, values, out = net(next_states).argmax(1).tolist(), target_net(next_states), torch.zeros(len(returns))
    for i, a in enumerate(chosen):
        out[i] = returns[i].item() + discounts[i].item() * values[i, a].item()
    return out.to(returns.device)


# %% valid update: a CPU table of one-hot rows, moved by type_as
def update(net, optimizer, states, actions, targets):
    values = net(states)
    taken = torch.eye(values.shape[1]).type_as(values)[actions]
    optimizer.zero_grad()
    nn.SmoothL1Loss()((values * taken).sum(1), targets).backward()
    nn.utils.clip_grad_norm_(net.parameters(), torch.tensor(10.0))
    optimizer.step()


# %% valid ConvNet: Kaiming's scheme by the outputs of each unit
class ConvNet(nn.Module):
    def __init__(self, actions, width):
        super().__init__()
        sizes = [(4, width, 8, 4), (width, 2 * width, 4, 2), (2 * width, 2 * width, 3, 1)]
        self.convolutions = nn.ModuleList(nn.Conv2d(*size) for size in sizes)
        self.dense = nn.Linear(98 * width, 16 * width)
        self.v, self.a = nn.Linear(16 * width, 1), nn.Linear(16 * width, actions)
        for layer in (*self.convolutions, self.dense, self.v, self.a):
            nn.init.kaiming_normal_(layer.weight, mode="fan_out")

    def forward(self, states):
        h = (states.float() - states[:, 3].float().mean((1, 2)).view(-1, 1, 1, 1)) / 64
        for layer in self.convolutions:
            h = layer(h).relu()
        h = self.dense(h.flatten(1)).relu()
        return self.v(h) + self.a(h) - self.a(h).mean(1, keepdim=True)
