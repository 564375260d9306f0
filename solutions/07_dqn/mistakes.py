from grader.judge import mistake

mistake(
    "q_network",
    "no ReLU",
    costs="outputs",
    edits={"first, nn.ReLU(), second, nn.ReLU(), last)": "first, second, last)"},
    hint="""There is nothing between your layers, so together they are one linear map. Put a ReLU after each hidden
    layer.""",
)
mistake(
    "q_network",
    "first ReLU missing",
    costs="outputs",
    edits={"first, nn.ReLU(), second, nn.ReLU(), last)": "first, second, nn.ReLU(), last)"},
    hint="The first hidden layer has no ReLU after it.",
)
mistake(
    "q_network",
    "second ReLU missing",
    costs="outputs",
    edits={"first, nn.ReLU(), second, nn.ReLU(), last)": "first, nn.ReLU(), second, last)"},
    hint="The second hidden layer has no ReLU after it.",
)
mistake(
    "q_network",
    "ReLU on the output",
    costs="outputs",
    edits={"nn.ReLU(), last)": "nn.ReLU(), last, nn.ReLU())"},
    hint="A ReLU after the last layer means that no value can be negative. Leave the output as it is.",
)
mistake(
    "q_network",
    "softmax on the output",
    costs="outputs",
    edits={"nn.ReLU(), last)": "nn.ReLU(), last, nn.Softmax(dim=-1))"},
    hint="A softmax makes the outputs sum to 1, but action values are not probabilities. Leave the output as it is.",
)
mistake(
    "q_network",
    "tanh on the output",
    costs="outputs",
    edits={"nn.ReLU(), last)": "nn.ReLU(), last, nn.Tanh())"},
    hint="A tanh after the last layer keeps every value between -1 and 1. Leave the output as it is.",
)
mistake(
    "q_network",
    "sigmoid on the output",
    costs="outputs",
    edits={"nn.ReLU(), last)": "nn.ReLU(), last, nn.Sigmoid())"},
    hint="A sigmoid after the last layer keeps every value between 0 and 1. Leave the output as it is.",
)
mistake(
    "q_network",
    "tanh for ReLU",
    costs="outputs",
    edits={"nn.ReLU()": "nn.Tanh()"},
    hint="Your hidden layers use tanh, and the task asks for ReLU.",
)
mistake(
    "q_network",
    "leaky ReLU",
    costs="outputs",
    edits={"nn.ReLU()": "nn.LeakyReLU()"},
    hint="Your hidden layers use a leaky ReLU, and the task asks for a plain one.",
)
mistake(
    "q_network",
    "one hidden layer",
    costs="layers",
    edits={"first, nn.ReLU(), second, nn.ReLU(), last)": "first, nn.ReLU(), last)"},
    hint="Your network has one hidden layer. The task asks for two.",
)
mistake(
    "q_network",
    "middle layer never called",
    costs="outputs",
    edits={"    return nn": "    second.forward = lambda x: x\n    return nn"},
    hint="Your network has a middle layer, but the states never pass through it. Call all three layers in turn.",
)
mistake(
    "q_network",
    "squeezes a batch of one",
    costs="layers",
    edits={"    return nn": "    last.register_forward_hook(lambda _, x, y: y.squeeze())\n    return nn"},
    hint="Your network squeezes its output, so a batch of one state loses its batch axis. Return [B, A] for every B.",
)
mistake(
    "q_network",
    "no biases",
    costs="layers",
    edits={"hidden), nn": "hidden, bias=False), nn", "actions)\n": "actions, bias=False)\n"},
    hint="Your layers have no biases.",
)
mistake(
    "q_network",
    "one output",
    costs="layers",
    edits={"hidden, actions)\n": "hidden, 1)\n"},
    hint="Your network gives one value for a state. It needs one for each action.",
)
mistake(
    "q_network",
    "layers in a plain list",
    costs="layers",
    edits={
        "return nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), last)": "net = nn.Module()\n    net.forward = lambda x: last(second(first(x).relu()).relu())\n    return net"
    },
    hint="""Your module has no parameters, so an optimiser would find nothing to train. Layers must be made in __init__
    and kept as attributes, or in an nn.Sequential or nn.ModuleList; a plain list hides them.""",
)
mistake(
    "q_network",
    "weights from -1 to 1",
    costs="starting_weights",
    edits={
        "    return nn": "    for part in first, second, last:\n        nn.init.uniform_(part.weight, -1, 1)\n    return nn"
    },
    hint="""Your starting weights are as wide as the lecture's [-1, 1], or wider, which gives huge values. Keep
    PyTorch's own.""",
)
mistake(
    "q_network",
    "weights all zero",
    costs="starting_weights",
    edits={"    return nn": "    for part in first, second, last:\n        nn.init.zeros_(part.weight)\n    return nn"},
    hint="""Your weights all start equal, so the units of a layer get the same gradient and never come to differ. Keep
    PyTorch's own random ones.""",
)

mistake(
    "ReplayBuffer",
    "never drops a step",
    costs="keeping",
    edits={"len(self.steps) < self.capacity": "True"},
    hint="Your buffer grows past its capacity. When it is full, a new step must replace the oldest.",
)
mistake(
    "ReplayBuffer",
    "one too many",
    costs="keeping",
    edits={
        "< self.capacity:\n            self.steps.append(step)\n        else:\n            self.steps[self.added % self.capacity] = step": "<= self.capacity:\n            self.steps.append(step)\n        else:\n            self.steps = [*self.steps[1:], step]"
    },
    hint="Your buffer holds one step more than its capacity.",
)
mistake(
    "ReplayBuffer",
    "stops adding when full",
    costs="keeping",
    edits={"self.steps[self.added % self.capacity] = step": "pass"},
    hint="Once your buffer is full it ignores new steps. They must replace the oldest.",
)
mistake(
    "ReplayBuffer",
    "drops the newest",
    costs="keeping",
    edits={"self.added % self.capacity": "-1"},
    hint="When your buffer is full it drops its newest step. Drop the oldest.",
)
mistake(
    "ReplayBuffer",
    "always overwrites the first slot",
    costs="keeping",
    edits={"self.added % self.capacity": "0"},
    hint="Every new step overwrites the same slot. The place to write must move on, and wrap round.",
)
mistake(
    "ReplayBuffer",
    "write position off by one",
    costs="keeping",
    edits={"self.added % self.capacity": "(self.added + 1) % self.capacity"},
    hint="Your write position is one ahead, so the step that you overwrite is not the oldest.",
)
mistake(
    "ReplayBuffer",
    "length counts every add",
    costs="keeping",
    edits={"return len(self.steps)": "return self.added"},
    hint="len(buffer) counts every step ever added. It should stop at the capacity.",
)
mistake(
    "ReplayBuffer",
    "length is the write position",
    costs="keeping",
    edits={"return len(self.steps)": "return self.added % self.capacity"},
    hint="len(buffer) is your write position, which goes back to 0 when the buffer fills. Count the steps held.",
)
mistake(
    "ReplayBuffer",
    "length is the capacity",
    costs="keeping",
    edits={"return len(self.steps)": "return self.capacity"},
    hint="len(buffer) is always the capacity. It should count only the steps that were stored.",
)
mistake(
    "ReplayBuffer",
    "samples empty slots",
    costs="keeping",
    edits={
        "rng.integers(len(self.steps), size=batch_size).tolist()": "rng.integers(self.capacity, size=batch_size).tolist()",
        "self.steps[row] for": "[*self.steps, (np.zeros(3), 0, 0, np.zeros(3), False)][min(row, len(self))] for",
    },
    hint="You sample from the whole capacity, and so get slots that were never filled. Draw only from the steps held.",
)
mistake(
    "ReplayBuffer",
    "never samples the last slot",
    costs="uniform",
    edits={"integers(len(self.steps),": "integers(max(len(self.steps) - 1, 1),"},
    hint="One stored step is never drawn. NumPy's upper bound is already left out, so do not subtract 1.",
)
mistake(
    "ReplayBuffer",
    "samples the latest steps",
    costs="uniform",
    edits={
        "rng.integers(len(self.steps), size=batch_size).tolist()": "[(self.added - 1 - back) % len(self) for back in range(batch_size)]"
    },
    hint="""Your batch is always the latest steps, which are just as alike as they would be with no buffer. Draw at
    random.""",
)
mistake(
    "ReplayBuffer",
    "samples the first slots",
    costs="uniform",
    edits={"rng.integers(len(self.steps), size=batch_size).tolist()": "range(batch_size)"},
    hint="Your batch is always the first slots of the buffer. Draw at random from all the steps held.",
)
mistake(
    "ReplayBuffer",
    "samples a run of neighbours",
    costs="uniform",
    edits={
        "rng.integers(len(self.steps), size=batch_size).tolist()": "rng.integers(len(self) - batch_size + 1) + np.arange(batch_size)"
    },
    hint="Your batch is a run of neighbouring steps, which are nearly the same. Draw each row separately.",
)
mistake(
    "ReplayBuffer",
    "one step for the whole batch",
    costs="uniform",
    edits={"rng.integers(len(self.steps), size=batch_size).tolist()": "[rng.integers(len(self))] * batch_size"},
    hint="Every row of your batch is the same step. Draw each row separately.",
)
mistake(
    "ReplayBuffer",
    "fields sampled independently",
    costs="together",
    edits={
        "zip(*(self.steps[row] for row in rows))": "[[self.steps[row][n] for row in rng.integers(len(self), size=batch_size)] for n in range(5)]"
    },
    hint="""Each field is drawn with its own random rows, so a state comes with another step's action and reward. Draw
    the rows once, and use them for all five.""",
)
mistake(
    "ReplayBuffer",
    "next state is the state",
    costs="together",
    edits={"reward, next_state, terminated)\n": "reward, state, terminated)\n"},
    hint="Your next states are copies of the states.",
)
mistake(
    "ReplayBuffer",
    "flag inverted",
    costs="together",
    edits={"reward, next_state, terminated)\n": "reward, next_state, not terminated)\n"},
    hint="You store the opposite of `terminated`. It is True where the episode ended.",
)
mistake(
    "ReplayBuffer",
    "rewards rounded to ints",
    costs="together",
    edits={"action, reward, next_state, terminated)\n": "action, int(reward), next_state, terminated)\n"},
    hint="Your rewards lose their fractions, as they would in an array of ints. Store them as floats.",
)
mistake(
    "ReplayBuffer",
    "float64 states",
    costs="batch_form",
    edits={"(np.float32, np.int64, np.float32, np.float32, bool)": "(float, np.int64, np.float32, float, bool)"},
    hint="Your states are float64, which a float32 network refuses. Convert them.",
)
mistake(
    "ReplayBuffer",
    "types left to chance",
    costs="batch_form",
    edits={"(np.float32, np.int64, np.float32, np.float32, bool)": "[None] * 5"},
    hint="Your tensors take whatever type the stored values had. Give each its dtype.",
)
mistake(
    "ReplayBuffer",
    "float flags",
    costs="batch_form",
    edits={"np.float32, bool)": "np.float32, np.float32)"},
    hint="`terminated` comes back as floats. The targets expect bools.",
)
mistake(
    "ReplayBuffer",
    "float actions",
    costs="batch_form",
    edits={"np.int64": "np.float32"},
    hint="Your actions are floats, which cannot index a tensor. Return int64.",
)
mistake(
    "ReplayBuffer",
    "arrays for tensors",
    costs="batch_form",
    edits={"torch.from_numpy(np.array(field, dtype=kind))": "np.array(field, dtype=kind)"},
    hint="You return NumPy arrays. The network needs tensors.",
)
mistake(
    "ReplayBuffer",
    "columns for vectors",
    costs="batch_form",
    edits={"dtype=kind))": "dtype=kind).reshape(batch_size, -1))"},
    hint="Actions, rewards and flags come back as [B, 1], which broadcasts against [B] without a warning. Return [B].",
)
mistake(
    "ReplayBuffer",
    "sampling reorders the steps",
    costs="keeping",
    edits={"        rows = rng": "        self.steps.reverse()\n        rows = rng"},
    hint="""Sampling changes the order of your stored steps, so the one that is dropped next is not the oldest. Shuffle
    a copy, or draw indices.""",
)
mistake(
    "ReplayBuffer",
    "samples only below the write position",
    costs="keeping",
    edits={"integers(len(self.steps),": "integers(self.added % self.capacity or self.capacity,"},
    hint="""Once the buffer has wrapped round, you draw only from the slots before the write position. Draw from all the
    steps held.""",
)

mistake(
    "td_targets",
    "bootstraps past a terminal state",
    costs="terminal",
    edits={"torch.where(terminated, 0.0, best)": "best"},
    hint="You bootstrap from terminated steps too. Nothing follows them, so their target is the reward alone.",
)
mistake(
    "td_targets",
    "mask inverted",
    costs="terminal bootstrap",
    edits={"torch.where(terminated, 0.0, best)": "torch.where(terminated, best, 0.0)"},
    hint="Your mask is the wrong way round: it keeps the next value only where the step was terminated.",
)
mistake(
    "td_targets",
    "reward masked too",
    costs="terminal",
    edits={"rewards + gamma * torch.where(terminated, 0.0, best)": "(rewards + gamma * best) * ~terminated"},
    hint="You zero the whole target of a terminated step. Its reward still counts; only the next value goes.",
)
mistake(
    "td_targets",
    "one flag for the whole batch",
    costs="terminal",
    edits={"torch.where(terminated, 0.0, best)": "best * ~terminated.any()"},
    hint="One terminated step stops the whole batch from bootstrapping. Each row has a flag of its own.",
)
mistake(
    "td_targets",
    "bitwise not of ints",
    costs="terminal bootstrap",
    edits={"torch.where(terminated, 0.0, best)": "best * ~terminated.long()"},
    hint="`~` on ints gives -1 and -2, not 1 and 0. Apply it to the bools, before any conversion.",
)
mistake(
    "td_targets",
    "one minus a bool tensor",
    costs="bootstrap terminal",
    edits={"torch.where(terminated, 0.0, best)": "best * (1 - terminated)"},
    hint="`terminated` holds bools, which PyTorch will not subtract. Use `~terminated`, or convert it to floats.",
)
mistake(
    "td_targets",
    "no discount",
    costs="bootstrap",
    edits={"gamma * ": ""},
    hint="The next value is not discounted. Multiply it by gamma.",
)
mistake(
    "td_targets",
    "fixed discount",
    costs="bootstrap",
    edits={"gamma * ": "0.99 * "},
    hint="You discount by 0.99 whatever `gamma` is. Use the parameter.",
)
mistake(
    "td_targets",
    "reward discounted too",
    costs="bootstrap",
    edits={"rewards + gamma": "gamma * rewards + gamma"},
    hint="You discount the reward as well. Only the next state's value is multiplied by gamma.",
)
mistake(
    "td_targets",
    "no reward",
    costs="bootstrap",
    edits={"rewards + gamma": "gamma"},
    hint="The reward is missing from your targets.",
)
mistake(
    "td_targets",
    "next value subtracted",
    costs="bootstrap",
    edits={"rewards + gamma": "rewards - gamma"},
    hint="You subtract the next value. The target is the reward plus the discounted next value.",
)
mistake(
    "td_targets",
    "reward clipped",
    costs="bootstrap",
    edits={"rewards + gamma": "rewards.clamp(-1, 1) + gamma"},
    hint="You clip the rewards to [-1, 1]. That is a choice made for Atari, and no part of this target.",
)
mistake(
    "td_targets",
    "gradient through the target",
    costs="no_gradient",
    edits={"torch.no_grad()": "torch.enable_grad()"},
    hint="""A gradient can flow through your targets, so training would also pull the target towards the estimate.
    Compute them under torch.no_grad(), or assign the result of .detach().""",
)
mistake(
    "td_targets",
    "column against row",
    costs="bootstrap",
    edits={"torch.where(terminated, 0.0, best)": "torch.where(terminated, 0.0, best)[:, None]"},
    hint="""A [B, 1] tensor met a [B] tensor, and broadcasting made them [B, B]. Drop the extra axis from the next
    values before you add the rewards.""",
)
mistake(
    "td_targets",
    "returns a column",
    costs="bootstrap",
    edits={
        "return rewards + gamma * torch.where(terminated, 0.0, best)": "return (rewards + gamma * torch.where(terminated, 0.0, best))[:, None]"
    },
    hint="Your targets have the shape [B, 1]. Against values of shape [B] they would broadcast to [B, B]. Return [B].",
)
mistake(
    "td_targets",
    "squeezes a batch of one",
    costs="bootstrap",
    edits={
        "return rewards + gamma * torch.where(terminated, 0.0, best)": "return (rewards + gamma * torch.where(terminated, 0.0, best)).squeeze()"
    },
    hint="squeeze() with no argument also removes the batch axis when B is 1. Name the axis to remove.",
)
mistake(
    "td_targets",
    "max over the batch",
    costs="bootstrap",
    edits={".max(dim=1).values": ".max()"},
    hint="You take one maximum over the whole batch. Each next state has its own best action: take it along dim=1.",
)
mistake(
    "td_targets",
    "max over the wrong axis",
    costs="bootstrap",
    edits={"dim=1": "dim=0"},
    hint="Your maximum runs down the batch. The actions are along dim=1.",
)
mistake(
    "td_targets",
    "argmax for max",
    costs="bootstrap",
    edits={".max(dim=1).values": ".argmax(dim=1).float()"},
    hint="""You use the number of the best action where its value belongs. max(dim=1) returns the values first, and then
    the indices.""",
)
mistake(
    "td_targets",
    "mean for max",
    costs="bootstrap",
    edits={".max(dim=1).values": ".mean(dim=1)"},
    hint="You average the next values, which is the value of acting at random. Q-learning takes the largest.",
)
mistake(
    "td_targets",
    "min for max",
    costs="bootstrap",
    edits={".max(": ".min("},
    hint="You take the smallest next value. Q-learning takes the largest.",
)
mistake(
    "td_targets",
    "max starts from zero",
    costs="bootstrap",
    edits={".max(dim=1).values": ".max(dim=1).values.clamp(min=0)"},
    hint="Your best next value is never below 0, though all the actions' values may be.",
)
mistake(
    "td_targets",
    "max gives a pair",
    costs="bootstrap terminal",
    edits={".max(dim=1).values": ".max(dim=1)"},
    hint="max(dim=1) returns a pair, the values and their indices. Take the values.",
)
mistake(
    "td_targets",
    "next state zeroed, and not its value",
    costs="terminal",
    edits={
        "target_net(next_states)": "target_net(next_states * ~terminated[:, None])",
        "torch.where(terminated, 0.0, best)": "best",
    },
    hint="You zero the terminal next states, but a network gives a state of zeros some value too. Zero the value.",
)

mistake(
    "sarsa_targets",
    "bootstraps past a terminal state",
    costs="terminal",
    edits={"torch.where(terminated, 0.0, taken)": "taken"},
    hint="You bootstrap from terminated steps too. Nothing follows them, so their target is the reward alone.",
)
mistake(
    "sarsa_targets",
    "mask inverted",
    costs="terminal bootstrap",
    edits={"torch.where(terminated, 0.0, taken)": "torch.where(terminated, taken, 0.0)"},
    hint="Your mask is the wrong way round: it keeps the next value only where the step was terminated.",
)
mistake(
    "sarsa_targets",
    "reward masked too",
    costs="terminal",
    edits={"rewards + gamma * torch.where(terminated, 0.0, taken)": "(rewards + gamma * taken) * ~terminated"},
    hint="You zero the whole target of a terminated step. Its reward still counts; only the next value goes.",
)
mistake(
    "sarsa_targets",
    "one flag for the whole batch",
    costs="terminal",
    edits={"torch.where(terminated, 0.0, taken)": "taken * ~terminated.any()"},
    hint="One terminated step stops the whole batch from bootstrapping. Each row has a flag of its own.",
)
mistake(
    "sarsa_targets",
    "bitwise not of ints",
    costs="terminal bootstrap",
    edits={"torch.where(terminated, 0.0, taken)": "taken * ~terminated.long()"},
    hint="`~` on ints gives -1 and -2, not 1 and 0. Apply it to the bools, before any conversion.",
)
mistake(
    "sarsa_targets",
    "one minus a bool tensor",
    costs="bootstrap terminal",
    edits={"torch.where(terminated, 0.0, taken)": "taken * (1 - terminated)"},
    hint="`terminated` holds bools, which PyTorch will not subtract. Use `~terminated`, or convert it to floats.",
)
mistake(
    "sarsa_targets",
    "no discount",
    costs="bootstrap",
    edits={"gamma * ": ""},
    hint="The next value is not discounted. Multiply it by gamma.",
)
mistake(
    "sarsa_targets",
    "fixed discount",
    costs="bootstrap",
    edits={"gamma * ": "0.99 * "},
    hint="You discount by 0.99 whatever `gamma` is. Use the parameter.",
)
mistake(
    "sarsa_targets",
    "reward discounted too",
    costs="bootstrap",
    edits={"rewards + gamma": "gamma * rewards + gamma"},
    hint="You discount the reward as well. Only the next state's value is multiplied by gamma.",
)
mistake(
    "sarsa_targets",
    "no reward",
    costs="bootstrap",
    edits={"rewards + gamma": "gamma"},
    hint="The reward is missing from your targets.",
)
mistake(
    "sarsa_targets",
    "next value subtracted",
    costs="bootstrap",
    edits={"rewards + gamma": "rewards - gamma"},
    hint="You subtract the next value. The target is the reward plus the discounted next value.",
)
mistake(
    "sarsa_targets",
    "reward clipped",
    costs="bootstrap",
    edits={"rewards + gamma": "rewards.clamp(-1, 1) + gamma"},
    hint="You clip the rewards to [-1, 1]. That is a choice made for Atari, and no part of this target.",
)
mistake(
    "sarsa_targets",
    "gradient through the target",
    costs="no_gradient",
    edits={"torch.no_grad()": "torch.enable_grad()"},
    hint="""A gradient can flow through your targets, so training would also pull the target towards the estimate.
    Compute them under torch.no_grad(), or assign the result of .detach().""",
)
mistake(
    "sarsa_targets",
    "column against row",
    costs="bootstrap",
    edits={"torch.where(terminated, 0.0, taken)": "torch.where(terminated, 0.0, taken)[:, None]"},
    hint="""A [B, 1] tensor met a [B] tensor, and broadcasting made them [B, B]. Drop the extra axis from the next
    values before you add the rewards.""",
)
mistake(
    "sarsa_targets",
    "returns a column",
    costs="bootstrap",
    edits={
        "return rewards + gamma * torch.where(terminated, 0.0, taken)": "return (rewards + gamma * torch.where(terminated, 0.0, taken))[:, None]"
    },
    hint="Your targets have the shape [B, 1]. Against values of shape [B] they would broadcast to [B, B]. Return [B].",
)
mistake(
    "sarsa_targets",
    "squeezes a batch of one",
    costs="bootstrap",
    edits={
        "return rewards + gamma * torch.where(terminated, 0.0, taken)": "return (rewards + gamma * torch.where(terminated, 0.0, taken)).squeeze()"
    },
    hint="squeeze() with no argument also removes the batch axis when B is 1. Name the axis to remove.",
)
mistake(
    "sarsa_targets",
    "uses the max",
    costs="bootstrap",
    edits={".gather(1, next_actions[:, None])[:, 0]": ".max(dim=1).values"},
    hint="You take the best next value, which is Q-learning. This form uses the value of the stored next action.",
)
mistake(
    "sarsa_targets",
    "every row with every action",
    costs="bootstrap",
    edits={".gather(1, next_actions[:, None])[:, 0]": "[:, next_actions]"},
    hint="""[:, next_actions] takes those columns from every row, which gives [B, B]. Pair row i with action i, using
    gather or a range of rows.""",
)
mistake(
    "sarsa_targets",
    "gathers from the first row",
    costs="bootstrap",
    edits={".gather(1, next_actions[:, None])[:, 0]": ".gather(1, next_actions[None])[0]"},
    hint="Every value comes from the first next state, as your index has the shape [1, B]. gather needs [B, 1].",
)
mistake(
    "sarsa_targets",
    "gathers down the batch",
    costs="bootstrap",
    edits={".gather(1,": ".gather(0,"},
    hint="You gather along the batch. The actions are along dim=1.",
)
mistake(
    "sarsa_targets",
    "next state zeroed, and not its value",
    costs="terminal",
    edits={
        "target_net(next_states)": "target_net(next_states * ~terminated[:, None])",
        "torch.where(terminated, 0.0, taken)": "taken",
    },
    hint="You zero the terminal next states, but a network gives a state of zeros some value too. Zero the value.",
)

mistake(
    "td_loss",
    "column against row",
    costs="loss_value",
    edits={"None])[:, 0]": "None])"},
    hint="""Your values have the shape [B, 1] and the targets [B], so every value is compared with every target. Drop
    the extra axis after gather.""",
)
mistake(
    "td_loss",
    "every row with every action",
    costs="loss_value",
    edits={"q.gather(1, actions[:, None])[:, 0]": "q[:, actions]"},
    hint="q[:, actions] takes those columns from every row, which gives [B, B]. Pair row i with action i.",
)
mistake(
    "td_loss",
    "best action for the one taken",
    costs="loss_value",
    edits={"q.gather(1, actions[:, None])[:, 0]": "q.max(dim=1).values"},
    hint="You use each state's best value. The target belongs to the action that was taken.",
)
mistake(
    "td_loss",
    "all the actions",
    costs="loss_value",
    edits={"q.gather(1, actions[:, None])[:, 0] - targets": "q - targets[:, None]"},
    hint="You move every action's value towards the target. Only the action that was taken has one.",
)
mistake(
    "td_loss",
    "mean over all the actions",
    costs="loss_value",
    size="minor",
    edits={
        "- targets\n": "- targets\n    errors = (errors[:, None] * nn.functional.one_hot(actions, q.shape[1])).flatten()\n"
    },
    hint="Your mean is over all B × A entries, of which only B have an error. Divide by the size of the batch.",
)
mistake(
    "td_loss",
    "gathers from the first row",
    costs="loss_value",
    edits={"q.gather(1, actions[:, None])[:, 0]": "q.gather(1, actions[None])[0]"},
    hint="Every value comes from the first state, as your index has the shape [1, B]. gather needs [B, 1].",
)
mistake(
    "td_loss",
    "sum for mean",
    costs="loss_value",
    edits={
        "- targets\n": "- targets\n    errors = errors.repeat(len(errors))\n",
        "    return ": "    return len(q) * ",
    },
    hint="You add the losses up, so a larger batch takes a larger step. Take their mean.",
)
mistake(
    "td_loss",
    "not reduced",
    costs="loss_value",
    edits={"errors.square().mean()": "errors.square()"},
    hint="You return a loss for each row. backward() needs one number: their mean.",
)
mistake(
    "td_loss",
    "errors not squared",
    costs="loss_value",
    edits={"errors.square().mean()": "errors.mean()"},
    hint="You average the errors themselves, which can be lowered for ever. Square them first.",
)
mistake(
    "td_loss",
    "absolute errors",
    costs="loss_value",
    edits={"errors.square().mean()": "errors.abs().mean()"},
    hint="You average the absolute errors, which learns a median and not a mean. Use one of the three losses listed.",
)
mistake(
    "td_loss",
    "mean before the square",
    costs="loss_value",
    edits={"errors.square().mean()": "errors.mean().square()"},
    hint="You square the mean error, so errors of opposite signs cancel. Square each first.",
)
mistake(
    "td_loss",
    "root of the mean",
    costs="loss_value",
    edits={"errors.square().mean()": "errors.square().mean().sqrt()"},
    hint="You take the square root of the mean. Use one of the three losses listed.",
)
mistake(
    "td_loss",
    "wrong sign",
    costs="loss_value",
    edits={"    return ": "    return -1 * "},
    hint="Your loss is negated, so descending it makes the errors grow, as the lecture's rule does.",
)
mistake(
    "td_loss",
    "cut off from the network",
    costs="loss_gradient",
    edits={"- targets\n": "- targets\n    errors = errors.detach()\n"},
    hint="""No gradient can flow from your loss to q. .item(), .detach(), NumPy, torch.tensor(...) and no_grad each cut
    the graph.""",
)
mistake(
    "td_loss",
    "Huber without the absolute value",
    costs="loss_value",
    edits={"    return ": "    return torch.where(errors <= 1, errors**2 / 2, errors.abs() - 0.5).mean() + 0 * "},
    hint="Your Huber loss is still a square for large negative errors. Compare the absolute error with 1.",
)

mistake(
    "sync_target",
    "rebinds the name",
    costs="copied independent",
    size="major",
    edits={"target_net.load_state_dict(net.state_dict())": "target_net = copy.deepcopy(net)"},
    hint="""The caller's target network is unchanged. Write into the network's own tensors: assigning to the name
    `target_net`, to a loop's variable or to the dict from state_dict() does not reach them.""",
)
mistake(
    "sync_target",
    "copies the wrong way",
    costs="copied",
    edits={"target_net.load_state_dict(net.state_dict())": "net.load_state_dict(target_net.state_dict())"},
    hint="You copy the target network onto `net`, which undoes its training. Copy the other way.",
)
mistake(
    "sync_target",
    "shares the tensors",
    costs="independent",
    edits={
        "target_net.load_state_dict(net.state_dict())": "for ours, theirs in zip(target_net.parameters(), net.parameters()):\n        ours.data = theirs.data"
    },
    hint="""The two networks now share their tensors, so the target moves with every update. Copy the numbers:
    assignment and .detach() do not.""",
)
mistake(
    "sync_target",
    "biases left out",
    costs="copied",
    edits={"net.state_dict())": "{k: v for k, v in net.state_dict().items() if 'weight' in k}, strict=False)"},
    hint="You copy the weights and leave the biases.",
)
mistake(
    "sync_target",
    "freezes the wrong network",
    costs="independent",
    edits={
        "target_net.load_state_dict(net.state_dict())": "target_net.load_state_dict(net.state_dict())\n    net.requires_grad_(False)"
    },
    hint="You switch off the gradients of `net`, which then cannot learn.",
)

mistake(
    "train_dqn",
    "time limit treated as terminal",
    costs="probe_truncated",
    edits={"s2, terminated)": "s2, terminated or truncated)"},
    hint="""You store a truncated step as terminated, so the agent learns that the world ends at the time limit. Reset
    on either, but store only `terminated`.""",
)
mistake(
    "train_dqn",
    "bootstraps past a terminal state",
    costs="probe_terminated",
    edits={"s2, terminated)": "s2, False)"},
    hint="""Your targets bootstrap from terminated steps. Store `terminated` with each step, and let it drop the next
    value.""",
)
mistake(
    "train_dqn",
    "flags swapped",
    costs="probe_terminated probe_truncated",
    edits={"s2, terminated)": "s2, truncated)"},
    hint="You store `truncated` where `terminated` belongs. env.step returns terminated first.",
)
mistake(
    "train_dqn",
    "flag inverted",
    costs="probe_terminated probe_truncated",
    edits={"s2, terminated)": "s2, not terminated)"},
    hint="Your targets bootstrap only from the steps that were terminated. The flag is the wrong way round.",
)
mistake(
    "train_dqn",
    "truncation wins over termination",
    costs="probe_terminated",
    edits={"s2, terminated)": "s2, terminated and not truncated)"},
    hint="A step that is both terminated and truncated is still terminated. Store `terminated` as it comes.",
)
mistake(
    "train_dqn",
    "no discount",
    costs="probe_discount",
    edits={"ends, gamma)": "ends, 1.0)"},
    hint="Your targets are not discounted. Pass `gamma` on.",
)
mistake(
    "train_dqn",
    "fixed discount",
    costs="probe_discount",
    edits={"ends, gamma)": "ends, 0.99)"},
    hint="You discount by 0.99 whatever `gamma` is. Pass the parameter on.",
)
mistake(
    "train_dqn",
    "targets from the old state",
    costs="probe_discount schedule",
    edits={"R, S2, ends, gamma": "R, S, ends, gamma"},
    hint="Your targets bootstrap from the states, and not from the next states.",
)
mistake(
    "train_dqn",
    "values of the next state",
    costs="probe_discount",
    edits={"net(S), A": "net(S2), A"},
    hint="Your loss is on the values of the next states. It belongs on the states in which the actions were taken.",
)
mistake(
    "train_dqn",
    "no target network",
    costs="schedule",
    edits={"td_targets(target_net,": "td_targets(net,"},
    hint="""Your targets always come from the latest weights, so in effect there is no target network. Either they are
    computed with `net`, or `target_net` is another name for it, or it is copied at every step.""",
)
mistake(
    "train_dqn",
    "not copied at the start",
    costs="schedule",
    edits={"sync_target(net, target_net)\n    finished": "finished"},
    hint="The first targets come from the weights that `target_net` arrived with. Copy `net` to it before the loop.",
)
mistake(
    "train_dqn",
    "never copied again",
    costs="schedule",
    edits={"t % sync_every == 0": "False"},
    hint="The target network is copied at the start and never again, so values cannot spread more than one step back.",
)
mistake(
    "train_dqn",
    "never copied",
    costs="schedule",
    edits={"sync_target(net, target_net)": "pass"},
    hint="The target network never gets the weights of `net`. Copy them at the start, and then on schedule.",
)
mistake(
    "train_dqn",
    "copied on all the other steps",
    costs="schedule",
    edits={"t % sync_every == 0": "t % sync_every"},
    hint="You copy on every step except the right ones. A remainder is true when it is not 0.",
)
mistake(
    "train_dqn",
    "copied after each episode",
    costs="schedule",
    edits={"t % sync_every == 0": "terminated or truncated"},
    hint="You copy at the end of each episode. The schedule is counted in steps.",
)
mistake(
    "train_dqn",
    "schedule counted in episodes",
    costs="schedule",
    edits={"t % sync_every == 0": "(terminated or truncated) and (len(finished) + 1) % sync_every == 0"},
    hint="You count `sync_every` in episodes. It is a number of steps.",
)
mistake(
    "train_dqn",
    "copied the wrong way",
    costs="schedule",
    edits={"sync_target(net, target_net)": "sync_target(target_net, net)"},
    hint="You copy the target network onto `net`, which undoes its training. Mind the order of the arguments.",
)
mistake(
    "train_dqn",
    "gradients never cleared",
    costs="updates",
    edits={"            optimizer.zero_grad()\n": ""},
    hint="Each gradient is added to all the earlier ones. Clear them once in every update.",
)
mistake(
    "train_dqn",
    "gradients cleared before the step",
    costs="updates",
    edits={"optimizer.zero_grad()\n            loss.backward()": "loss.backward()\n            optimizer.zero_grad()"},
    hint="""There is no gradient when the optimiser steps. Either backward() is missing, or the gradients are cleared
    after it and before the step.""",
)
mistake(
    "train_dqn",
    "never steps",
    costs="updates schedule",
    edits={"            optimizer.step()\n": ""},
    hint="The optimiser that you are given never takes a step. Call step() on that one, once in every update.",
)
mistake(
    "train_dqn",
    "warm-up ignored",
    costs="updates",
    edits={">= warm_up": ">= batch_size"},
    hint="Your updates start as soon as there is one batch. Wait until the buffer holds `warm_up` steps.",
)
mistake(
    "train_dqn",
    "one update an episode",
    costs="updates",
    edits={"len(buffer) >= warm_up": "(terminated or truncated) and len(buffer) >= warm_up"},
    hint="You update once an episode. Update after every step.",
)
mistake(
    "train_dqn",
    "updates only when copying",
    costs="updates",
    edits={"len(buffer) >= warm_up": "t % sync_every == 0 and len(buffer) >= warm_up"},
    hint="You update only on the steps at which you copy. Update after every step.",
)
mistake(
    "train_dqn",
    "acts on the target network",
    costs="updates",
    edits={"values = net(": "values = target_net("},
    hint="The policy gets the target network's values, which are out of date. Act on those of `net`.",
)
mistake(
    "train_dqn",
    "policy not used",
    costs="episodes",
    edits={"policy(s, values)": "int(values.argmax())"},
    hint="You always take the greedy action, so nothing is explored. Ask `policy`.",
)
mistake(
    "train_dqn",
    "state never advanced",
    costs="episodes",
    edits={"s, total = s2, total + r": "total += r"},
    hint="Your state stays at the episode's first. After each step, the next state becomes the state.",
)
mistake(
    "train_dqn",
    "state advanced before storing",
    costs="episodes",
    edits={"add(s, a": "add(s2, a"},
    hint="The step is stored after the state has moved on, so its state and next state are the same.",
)
mistake(
    "train_dqn",
    "next state from the reset",
    costs="episodes",
    edits={"r, s2, terminated)": "r, env.reset()[0] if terminated or truncated else s2, terminated)"},
    hint="The last step of an episode is stored with the next episode's first state. Store it before you reset.",
)
mistake(
    "train_dqn",
    "last step not stored",
    costs="episodes",
    edits={"        buffer.add(": "        if not (terminated or truncated):\n            buffer.add("},
    hint="The last step of each episode is never stored, and it is often the one that matters most.",
)
mistake(
    "train_dqn",
    "runs on after truncation",
    costs="episodes",
    edits={"        if terminated or truncated:": "        if terminated:"},
    hint="Your loop steps on after a truncated step. An episode is over when it is terminated or truncated.",
)
mistake(
    "train_dqn",
    "runs on after termination",
    costs="episodes",
    edits={"        if terminated or truncated:": "        if truncated:"},
    hint="Your loop steps on after a terminated step. An episode is over when it is terminated or truncated.",
)
mistake(
    "train_dqn",
    "new episode's state thrown away",
    costs="episodes",
    edits={"s, total = env.reset()[0], 0.0": "_, total = env.reset(), 0.0"},
    hint="You reset the environment but keep the old state. Start from the one that reset() returns.",
)
mistake(
    "train_dqn",
    "return never cleared",
    costs="episodes",
    edits={"s, total = env.reset()[0], 0.0": "s = env.reset()[0]"},
    hint="Each return includes those of all the earlier episodes. Start it from 0 at each reset.",
)
mistake(
    "train_dqn",
    "return is the last reward",
    costs="episodes",
    edits={"finished.append(total)": "finished.append(r)"},
    hint="You report each episode's last reward. Its return is the sum of them all.",
)
mistake(
    "train_dqn",
    "returns discounted",
    costs="episodes",
    edits={
        "finished, total = [], 0.0": "finished, total, k = [], 0.0, 0",
        "s, total = s2, total + r": "s, total, k = s2, total + gamma**k * r, k + 1",
        "s, total = env.reset()[0], 0.0": "s, total, k = env.reset()[0], 0.0, 0",
    },
    hint="Your returns are discounted. Report the plain sum of each episode's rewards.",
)
mistake(
    "train_dqn",
    "unfinished episode reported",
    costs="episodes",
    edits={"return finished": "return finished + [total] * (not (terminated or truncated))"},
    hint="You also report the episode that was still going at the end. Report only those that ended.",
)
mistake(
    "train_dqn",
    "one step short",
    costs="episodes",
    edits={"steps + 1": "steps"},
    hint="Your loop takes one step fewer than `steps`.",
)
mistake(
    "train_dqn",
    "one step over",
    costs="episodes",
    edits={"steps + 1": "steps + 2"},
    hint="Your loop takes one step more than `steps`.",
)
mistake(
    "train_dqn",
    "finishes the last episode",
    costs="episodes",
    edits={
        "for t in range(1, steps + 1):\n": "t, terminated, truncated = 0, False, False\n    while (t := t + 1) <= steps or not (terminated or truncated):\n"
    },
    hint="Your loop runs on to the end of the episode. Stop after exactly `steps` steps.",
)
mistake(
    "train_dqn",
    "schedule restarts with each episode",
    costs="schedule",
    edits={
        "t % sync_every == 0": "(t - began) % sync_every == 0",
        "finished, total = [], 0.0": "finished, total, began = [], 0.0, 0",
        "finished.append(total)": "finished.append(total)\n            began = t",
    },
    hint="""Your count towards the next copy starts again with each episode, so short episodes never reach it. Count all
    the steps.""",
)
mistake(
    "train_dqn",
    "warm-up counted in steps",
    costs="updates",
    edits={"if len(buffer) >": "if t >"},
    hint="You wait `warm_up` steps even when the buffer already holds that many. Go by len(buffer).",
)
mistake(
    "train_dqn",
    "schedule counted by the buffer's length",
    costs="schedule",
    edits={"t % sync_every == 0": "len(buffer) % sync_every == 0"},
    hint="You time the copies by len(buffer), which stops growing once the buffer is full. Count the steps.",
)
mistake(
    "train_dqn",
    "copied the wrong way in the loop",
    costs="schedule",
    edits={"            sync_target(net, target_net)": "            sync_target(target_net, net)"},
    hint="In the loop you copy the target network onto `net`, which undoes its training. Copy the other way.",
)
mistake(
    "train_dqn",
    "warm-up skips the reset",
    costs="episodes",
    edits={"        if terminated or truncated:": "        if (terminated or truncated) and len(buffer) >= warm_up:"},
    hint="""An episode that ends during the warm-up is not reset. Only the update waits for the buffer, so look for a
    `continue` or an indent that takes in more.""",
)
mistake(
    "train_dqn",
    "warm-up skips the rest of the step",
    costs="episodes",
    edits={"        if t % sync_every": "        else:\n            continue\n        if t % sync_every"},
    hint="""During the warm-up your state does not move on, and no episode ends. Only the update waits for the buffer, so
    look for a `continue` or an indent that takes in more.""",
)
mistake(
    "train_dqn",
    "no update at an episode's end",
    costs="updates",
    edits={
        "        if len(buffer)": "        if terminated or truncated:\n            finished, s, total = [*finished, total + r], env.reset()[0], 0.0\n            continue\n        if len(buffer)"
    },
    hint="The last step of each episode gets no update. Update, and copy if it is time, before you start the next one.",
)
mistake(
    "train_dqn",
    "Double DQN",
    costs="updates",
    edits={"td_targets(target_net,": "td_targets(lambda x: target_net(x).gather(1, net(x).argmax(1, keepdim=True)),"},
    hint="""You let `net` pick the next action, which is Double DQN. Here the target takes the largest of the target
    network's own values.""",
)
mistake(
    "train_dqn",
    "column against row",
    costs="probe_action",
    edits={"ends, gamma))": "ends, gamma)[:, None])"},
    hint="""Each value is moved towards the mean target of the whole batch. That is what happens when a [B, 1] tensor
    meets a [B] tensor in the loss.""",
)
mistake(
    "train_dqn",
    "the batch's flags end the episode",
    costs="episodes",
    edits={"            optimizer.step()\n": "            optimizer.step()\n            terminated = ends.any()\n"},
    hint="""You end an episode when a step of the sampled batch was terminated. Give the batch's flags a name of their
    own, so that they do not replace the one from env.step.""",
)
mistake(
    "train_dqn",
    "soft target",
    costs="schedule",
    edits={
        "        if t % sync_every == 0:\n            sync_target(net, target_net)": (
            "        for old, new in zip(target_net.parameters(), net.parameters()):\n"
            "            old.data.lerp_(new.data, 0.005)"
        )
    },
    hint="You blend a little of net's weights into target_net at each step. The task is a full copy, every `sync_every` steps.",
)
mistake(
    "train_dqn",
    "copies by episodes",
    costs="schedule",
    edits={"t % sync_every == 0": "(terminated or truncated) and len(finished) % sync_every == 0"},
    hint="You count episodes between the copies to target_net. `sync_every` counts steps.",
)
