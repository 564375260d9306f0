# %% valid q_network: a class, with its layers made in another order and He's initialisation
class Values(nn.Module):
    def __init__(self, n_in, n_hidden, n_out):
        super().__init__()
        self.head = nn.Linear(n_hidden, n_out)
        self.body = nn.ModuleList([nn.Linear(n_in, n_hidden), nn.Linear(n_hidden, n_hidden)])
        for part in self.body:
            nn.init.kaiming_normal_(part.weight)

    def forward(self, x):
        for part in self.body:
            x = torch.relu(part(x))
        return self.head(x)


def q_network(n_in, n_hidden, n_out):
    return Values(n_in, n_hidden, n_out)


# %% valid ReplayBuffer: a deque of named tuples, drawn without replacement by the random module
import random
from collections import deque, namedtuple

Step = namedtuple("Step", "s a r s2 done")


class ReplayBuffer:
    def __init__(self, capacity):
        self.memory = deque(maxlen=capacity)

    def __len__(self):
        return len(self.memory)

    def add(self, *fields):
        self.memory.append(Step(*fields))

    def sample(self, batch_size, rng):
        b = Step(*zip(*random.sample(self.memory, batch_size)))
        floats = lambda x: torch.tensor(np.array(x)).float()
        return floats(b.s), torch.LongTensor(b.a), floats(b.r), floats(b.s2), torch.BoolTensor(b.done)


# %% valid ReplayBuffer: tensors made at the first step, and sorted rows from torch's generator
class ReplayBuffer:
    def __init__(self, capacity):
        self.capacity, self.n, self.data = capacity, 0, None

    def __len__(self):
        return min(self.n, self.capacity)

    def add(self, state, action, reward, next_state, terminated):
        if self.data is None:
            wide, long = (self.capacity, len(state)), (self.capacity,)
            self.data = [torch.empty(wide), torch.empty(long).long(), torch.empty(long), torch.empty(wide)]
            self.data.append(torch.zeros(long, dtype=torch.bool))
        for store, value in zip(self.data, (state, action, reward, next_state, terminated)):
            store[self.n % self.capacity] = torch.as_tensor(value)
        self.n += 1

    def sample(self, batch_size, rng):
        index = torch.randperm(len(self))[:batch_size].sort().values
        return [store[index] for store in self.data]


# %% valid td_targets: a float mask, and detach
def td_targets(target_net, rewards, next_states, terminated, gamma):
    return (rewards + (1 - terminated.float()) * gamma * target_net(next_states).max(1)[0]).detach()


# %% valid td_targets: only the live states go through the network, in eval mode
@torch.no_grad()
def td_targets(target_net, rewards, next_states, terminated, gamma):
    target_net.eval()
    y = rewards.clone()
    if (~terminated).any():
        y[~terminated] += gamma * target_net(next_states[~terminated]).amax(-1)
    return y


# %% valid td_targets: a loop over single states, in Python floats
def td_targets(net, r, s2, done, discount):
    out = [float(r[i]) + (0 if done[i] else discount * max(net(s2[i]).tolist())) for i in range(len(r))]
    return torch.tensor(out, dtype=torch.float64)


# %% valid td_targets: through NumPy
def td_targets(target_net, rewards, next_states, terminated, gamma):
    q = target_net(next_states).detach().cpu().numpy()
    q[terminated.numpy()] = 0
    return torch.from_numpy(rewards.numpy() + gamma * q.max(axis=1))


# %% wrong td_targets: gradient through the target
def td_targets(target_net, rewards, next_states, terminated, gamma):
    q = target_net(next_states).max(1)[0]
    q.detach()
    return rewards + gamma * q * ~terminated


# %% wrong td_targets: column against row
def td_targets(target_net, rewards, next_states, terminated, gamma):
    with torch.no_grad():
        return rewards + gamma * target_net(next_states).max(1, keepdim=True)[0] * (1 - terminated.float())


# %% wrong td_targets: adds to the rewards in place
def td_targets(target_net, rewards, next_states, terminated, gamma):
    with torch.no_grad():
        rewards += gamma * target_net(next_states).max(1)[0] * ~terminated
    return rewards


# %% valid sarsa_targets: a range of rows, in inference mode
def sarsa_targets(target_net, rewards, next_states, next_actions, terminated, gamma):
    with torch.inference_mode():
        q = target_net(next_states)[torch.arange(len(rewards)), next_actions]
    return rewards + gamma * q.masked_fill(terminated, 0)


# %% valid td_loss: a smooth L1 module on two columns
criterion = nn.SmoothL1Loss()


def td_loss(q, actions, targets):
    return criterion(q.gather(1, actions.unsqueeze(1)), targets.unsqueeze(1))


# %% valid td_loss: half the square, by a one-hot mask
def td_loss(q, actions, targets):
    chosen = (q * nn.functional.one_hot(actions, q.shape[1])).sum(1)
    return 0.5 * ((targets.detach() - chosen) ** 2).sum() / len(q)


# %% valid sync_target: parameter by parameter, and frozen
def sync_target(net, target_net):
    for source, goal in zip(net.parameters(), target_net.parameters()):
        goal.data.copy_(source.data)
        goal.requires_grad = False
    target_net.eval()


# %% valid train_dqn: episodes outside, steps inside, with a copy of its own and the Huber loss written out
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    frozen, history, n, updates = copy.deepcopy(net), [], 0, 0
    while n < steps:
        state, score, done = env.reset(seed=n)[0], 0, False
        while not done and n < steps:
            action = policy(state, net(torch.tensor(state)).detach().numpy())
            following, reward, terminated, truncated, _ = env.step(action)
            buffer.add(state=state, action=action, reward=reward, next_state=following, terminated=terminated)
            state, score, done, n = following, score + reward, terminated or truncated, n + 1
            if len(buffer) < warm_up:
                continue
            s, a, r, s2, d = buffer.sample(batch_size, rng)
            y = r + gamma * frozen(s2).max(1)[0].detach() * ~d
            nn.functional.smooth_l1_loss(net(s)[range(batch_size), a], y).backward()
            nn.utils.clip_grad_norm_(net.parameters(), 10)
            optimizer.step()
            net.zero_grad(set_to_none=False)
            updates += 1
            if updates % sync_every == 0:
                frozen = copy.deepcopy(net)
        if done:
            history.append(score)
    return np.array(history)


# %% valid train_dqn: the copy first, steps from 0, a progress bar, and a reset when it is needed
def learn_from(batch, net, target_net, optimizer, gamma):
    s, a, r, s2, d = batch
    optimizer.zero_grad()
    td_loss(q=net(s), actions=a, targets=td_targets(target_net, r, s2, d, gamma=gamma)).backward()
    optimizer.step()


def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    returns, rewards, done = [], [], True
    for step in tqdm(range(steps)):
        if step % sync_every == 0:
            sync_target(net, target_net)
        if done:
            state, rewards = env.reset()[0], []
        q = net(torch.FloatTensor(state).unsqueeze(0)).squeeze(0).detach().cpu().numpy()
        action = int(policy(state, q))
        after, reward, terminated, truncated, _ = env.step(action)
        buffer.add(state, action, reward, after, terminated)
        rewards.append(reward)
        if len(buffer) > warm_up:
            learn_from(buffer.sample(batch_size, rng), net, target_net, optimizer, gamma)
        state, done = after, terminated or truncated
        if done:
            returns.append(sum(rewards))
    return returns


# %% valid train_dqn: the copy before the update, with train and eval modes
def train_dqn(env, policy, net, target_net, optimizer, buffer, steps, gamma, batch_size, warm_up, sync_every, rng):
    device = next(net.parameters()).device
    target_net.load_state_dict(copy.deepcopy(net.state_dict()))
    env.reset()
    obs, out = env.reset()[0], [0.0]
    for i in range(steps):
        net.eval()
        with torch.inference_mode():
            act = policy(obs, net(torch.from_numpy(obs).to(device).view(1, -1)).numpy().ravel())
        net.train()
        new, pay, terminated, truncated, _ = env.step(act)
        buffer.add(obs, act, pay, new, terminated)
        out[-1] += pay
        obs = env.reset()[0] if terminated or truncated else new
        out += [0.0] * (terminated or truncated)
        if (i + 1) % sync_every == 0:
            sync_target(net, target_net)
        if len(buffer) >= max(warm_up, batch_size):
            s, a, r, s2, d = (x.to(device) for x in buffer.sample(batch_size, rng))
            loss = td_loss(net(s), a, td_targets(target_net, r, s2, d, gamma)) / 2
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return out[:-1]
