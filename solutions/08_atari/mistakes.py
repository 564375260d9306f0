from grader.judge import mistake

mistake(
    "preprocess",
    "only the last screen",
    costs="brighter",
    edits={"np.maximum(previous @ shares, screen @ shares)": "screen @ shares"},
    hint="You use only the last screen, so anything drawn on the previous one is lost. Keep the brighter of the two.",
)
mistake(
    "preprocess",
    "only the previous screen",
    costs="brighter",
    edits={"np.maximum(previous @ shares, screen @ shares)": "previous @ shares"},
    hint="You use only the previous screen. Keep the brighter of the two at each pixel.",
)
mistake(
    "preprocess",
    "mean of the screens",
    costs="brighter",
    edits={"np.maximum(previous @ shares, screen @ shares)": "(previous @ shares + screen @ shares) / 2"},
    hint="You average the two screens, which dims whatever is on only one. Keep the brighter.",
)
mistake(
    "preprocess",
    "darker of the screens",
    costs="brighter",
    edits={"np.maximum": "np.minimum"},
    hint="You keep the darker of the two screens. Keep the brighter.",
)
mistake(
    "preprocess",
    "plain mean of the colours",
    costs="grey",
    edits={"[0.299, 0.587, 0.114]": "[1 / 3] * 3"},
    hint="You weigh the three colours equally. Use the weights given.",
)
mistake(
    "preprocess",
    "red and blue swapped",
    costs="grey",
    edits={"[0.299, 0.587, 0.114]": "[0.114, 0.587, 0.299]"},
    hint="You have the weights of red and blue swapped. The last axis is red, green, blue.",
)
mistake(
    "preprocess",
    "other grey weights",
    costs="grey",
    edits={"[0.299, 0.587, 0.114]": "[0.2126, 0.7152, 0.0722]"},
    hint="These are the weights of another standard for grey. Use the ones given.",
)
mistake(
    "preprocess",
    "one colour only",
    costs="grey",
    edits={"[0.299, 0.587, 0.114]": "[1.0, 0, 0]"},
    hint="You keep only the red of each pixel. Mix all three colours.",
)
mistake(
    "preprocess",
    "scaled to 0 and 1",
    costs="grey",
    edits={"small[0, 0].round().numpy().astype(np.uint8)": "(small[0, 0] / 255).numpy().astype(np.uint8)"},
    hint="You scale to [0, 1] and then convert to uint8, which leaves a black frame. Keep the range 0 to 255.",
)
mistake(
    "preprocess",
    "floats from 0 to 1",
    costs="frame_form grey",
    edits={"small[0, 0].round().numpy().astype(np.uint8)": "(small[0, 0] / 255).numpy()"},
    hint="""You return floats from 0 to 1. Frames are stored as uint8, from 0 to 255, which takes a quarter of the
    memory.""",
)
mistake(
    "preprocess",
    "left as float64",
    costs="frame_form",
    edits={".astype(np.uint8)": ""},
    hint="You return floats. Convert to uint8: the store has to hold a great many frames.",
)
mistake(
    "preprocess",
    "left as float32",
    costs="frame_form",
    edits={"np.uint8": "np.float32"},
    hint="You return floats. Convert to uint8, which takes a quarter of the memory.",
)
mistake(
    "preprocess",
    "extra axis",
    costs="frame_form",
    edits={"small[0, 0]": "small[0]"},
    hint="Your frame has an extra axis. Return [84, 84].",
)
mistake(
    "preprocess",
    "cropped to the court",
    costs="grey",
    edits={"torch.tensor(grey)": "torch.tensor(grey[34:194])"},
    hint="You crop the screen. Shrink all of it, as the emulator does in training.",
)
mistake(
    "preprocess",
    "cut to size",
    costs="grey",
    edits={"torch.tensor(grey)": "torch.tensor(grey[:84, :84])"},
    hint="You cut out a corner of the screen. Shrink all of it.",
)
mistake(
    "preprocess",
    "pixels repeated by np.resize",
    costs="grey",
    edits={"torch.tensor(grey)": "torch.tensor(np.resize(grey, (84, 84)))"},
    hint="np.resize does not shrink a picture: it refills the new shape from the first pixels. Use an image resize.",
)
mistake(
    "preprocess",
    "transposed",
    costs="grey",
    edits={"torch.tensor(grey)": "torch.tensor(grey.T)"},
    hint="Your frame's rows and columns are swapped.",
)
mistake(
    "preprocess",
    "resized and then cropped",
    costs="grey",
    edits={'(84, 84), mode="area")': '(110, 84), mode="area")[..., 18:102, :]'},
    hint="You shrink to 110 rows and crop, as the first DQN paper did. Shrink the whole screen to 84 x 84.",
)
mistake(
    "preprocess",
    "overshoot wraps round",
    costs="frame_form",
    edits={'"area"': '"bicubic"', ".numpy()": ".long().numpy()"},
    hint="""Your way of shrinking overshoots at sharp edges, and in uint8 -1 becomes 255. Clip to 0 and 255 before
    converting.""",
)

mistake(
    "push_frames",
    "no reset",
    costs="new_games",
    edits={" * ~first[:, None, None, None]": ""},
    hint="Where a new game begins, its state still shows the end of the last one. Zero the three older frames.",
)
mistake(
    "push_frames",
    "mask inverted",
    costs="shifting new_games",
    edits={"~first": "first"},
    hint="You zero the older frames of the games that are going on, and keep those of the new ones.",
)
mistake(
    "push_frames",
    "all games reset",
    costs="new_games",
    edits={"first[:, None, None, None]": "first.any()"},
    hint="One new game clears the states of all of them. Each has a flag of its own.",
)
mistake(
    "push_frames",
    "reset only if all begin",
    costs="new_games",
    edits={"first[:, None, None, None]": "first.all()"},
    hint="You clear the older frames only when every game is new. Each has a flag of its own.",
)
mistake(
    "push_frames",
    "new frame zeroed too",
    costs="new_games",
    edits={"frames[:, None]": "(frames * ~first[:, None, None])[:, None]"},
    hint="A new game's state is all zeros. Its first frame must stay, in the last place.",
)
mistake(
    "push_frames",
    "first frame repeated",
    costs="new_games",
    edits={
        "states[:, 1:] * ~first[:, None, None, None]": "torch.where(first[:, None, None, None], frames[:, None], states[:, 1:])"
    },
    hint="""You fill a new game's state with copies of its first frame. Some libraries do, but here the older three are
    zeros.""",
)
mistake(
    "push_frames",
    "drops the newest",
    costs="shifting",
    edits={"states[:, 1:]": "states[:, :-1]"},
    hint="You drop the newest of the old frames, so the three oldest stay for ever. Drop the first.",
)
mistake(
    "push_frames",
    "new frame first",
    costs="shifting",
    edits={"states[:, 1:]": "states[:, :-1]", "[older, frames[:, None]]": "[frames[:, None], older]"},
    hint="You put the new frame first. The order is oldest first.",
)
mistake(
    "push_frames",
    "rolled the wrong way",
    costs="shifting",
    edits={"states[:, 1:]": "states.roll(1, 1)[:, :3]"},
    hint="You roll the frames the wrong way. The older ones move towards the front.",
)
mistake(
    "push_frames",
    "nothing dropped",
    costs="shifting",
    edits={"states[:, 1:]": "states"},
    hint="Your states grow to five frames. Drop the oldest.",
)
mistake(
    "push_frames",
    "becomes floats",
    costs="shifting",
    edits={"~first[:, None, None, None]": "(1 - first.float())[:, None, None, None]"},
    hint="Multiplying by floats has made your states floats. Keep them uint8: mask with bools.",
)

mistake(
    "ConvNet",
    "only divided by 255",
    costs="outputs",
    edits={"x.sub_(x[:, -1:].mean(dim=(1, 2, 3), keepdim=True)).div_(64)": "x / 255"},
    hint="You divide by 255, as the original did. This task subtracts the newest frame's mean, and divides by 64.",
)
mistake(
    "ConvNet",
    "not scaled",
    costs="outputs",
    edits={"x.sub_(x[:, -1:].mean(dim=(1, 2, 3), keepdim=True)).div_(64)": "x"},
    hint="The pixels go in as they are, up to 255. Subtract the newest frame's mean, and divide by 64.",
)
mistake(
    "ConvNet",
    "not divided",
    costs="outputs",
    edits={".div_(64)": ""},
    hint="You subtract the mean, but do not divide by 64.",
)
mistake(
    "ConvNet",
    "not centred",
    costs="outputs",
    edits={"x.sub_(x[:, -1:].mean(dim=(1, 2, 3), keepdim=True)).div_(64)": "x / 64"},
    hint="You divide by 64, but do not subtract the newest frame's mean first.",
)
mistake(
    "ConvNet",
    "centred, then divided by 255",
    costs="outputs",
    edits={"div_(64)": "div_(255)"},
    hint="You divide by 255. The task divides by 64.",
)
mistake(
    "ConvNet",
    "divided by 255 as well",
    costs="outputs",
    edits={"div_(64)": "div_(255 * 64)"},
    hint="You divide by 255 as well as by 64, which leaves almost nothing. Divide by 64 alone.",
)
mistake(
    "ConvNet",
    "only the mean is divided",
    costs="outputs",
    edits={"keepdim=True)).div_(64)": "keepdim=True) / 64)"},
    hint="Only the mean is divided by 64, as in `x - mean / 64`. Subtract first, and divide the difference.",
)
mistake(
    "ConvNet",
    "mean of all four frames",
    costs="outputs",
    edits={"x[:, -1:].mean": "x.mean"},
    hint="""You subtract the mean of all four frames. Use the newest alone: at the start of a game the others are zeros.""",
)
mistake(
    "ConvNet",
    "mean of the oldest frame",
    costs="outputs",
    edits={"x[:, -1:]": "x[:, :1]"},
    hint="You subtract the mean of the oldest frame. The newest is the last.",
)
mistake(
    "ConvNet",
    "each frame's own mean",
    costs="outputs",
    edits={"x[:, -1:].mean(dim=(1, 2, 3), keepdim=True)": "x.mean(dim=(2, 3), keepdim=True)"},
    hint="You subtract from each frame its own mean. Subtract the newest frame's from all four.",
)
mistake(
    "ConvNet",
    "mean over the batch",
    costs="outputs",
    edits={"x[:, -1:].mean(dim=(1, 2, 3), keepdim=True)": "x[:, -1:].mean()"},
    hint="""You take one mean over the whole batch, so a state's values depend on its neighbours. Each state has its
    own.""",
)
mistake(
    "ConvNet",
    "left as uint8",
    costs="outputs",
    edits={"states.float()": "states"},
    hint="The states are uint8. Convert them to floats before any arithmetic.",
)
mistake(
    "ConvNet",
    "no ReLU after the convolutions",
    costs="outputs",
    edits={"convolution(x).relu()": "convolution(x)"},
    hint="Your convolutions have no ReLU after them.",
)
mistake(
    "ConvNet",
    "no ReLU after the last convolution",
    costs="outputs",
    edits={"convolution(x).relu()": "convolution(x) if convolution is self.third else convolution(x).relu()"},
    hint="The third convolution has no ReLU after it.",
)
mistake(
    "ConvNet",
    "no ReLU after the linear layer",
    costs="outputs",
    edits={"flatten(1)).relu()": "flatten(1))"},
    hint="The hidden linear layer has no ReLU after it.",
)
mistake(
    "ConvNet",
    "flattened with the channels last",
    costs="outputs",
    edits={"x.flatten(1)": "x.permute(0, 2, 3, 1).flatten(1)"},
    hint="""You move the channels last before flattening. That learns as well, but your trained weights play in the
    course's own network, which flattens [B, 2w, 7, 7] as it stands. Leave the axes in that order.""",
)
mistake(
    "ConvNet",
    "ReLU on the output",
    costs="outputs",
    edits={
        "return self.value(x) + edges - edges.mean(dim=1, keepdim=True)": "return (self.value(x) + edges - edges.mean(dim=1, keepdim=True)).relu()"
    },
    hint="A ReLU on the output means that no value can be negative, and most in Pong are.",
)
mistake(
    "ConvNet",
    "mean advantage not subtracted",
    costs="outputs",
    edits={" - edges.mean(dim=1, keepdim=True)": ""},
    hint="You add V and A without subtracting the mean advantage, so nothing settles which head learns what.",
)
mistake(
    "ConvNet",
    "mean advantage over the batch",
    costs="outputs",
    edits={"edges.mean(dim=1, keepdim=True)": "edges.mean()"},
    hint="You subtract one mean over the whole batch. Take it over each state's own actions.",
)
mistake(
    "ConvNet",
    "mean advantage down the batch",
    costs="outputs",
    edits={"edges.mean(dim=1,": "edges.mean(dim=0,"},
    hint="Your mean runs down the batch. The actions are along dim=1.",
)
mistake(
    "ConvNet",
    "largest advantage subtracted",
    costs="outputs",
    edits={"edges.mean(": "edges.amax("},
    hint="You subtract the largest advantage. This form subtracts their mean.",
)
mistake(
    "ConvNet",
    "value head unused",
    costs="outputs",
    edits={"return self.value(x) + edges - edges.mean(dim=1, keepdim=True)": "return edges"},
    hint="You return the advantages alone. Combine the two heads as the formula says.",
)
mistake(
    "ConvNet",
    "no value head",
    costs="layers",
    edits={
        "self.value, self.advantage = nn.Linear(16 * width, 1), ": "self.advantage = ",
        "return self.value(x) + edges - edges.mean(dim=1, keepdim=True)": "return edges",
    },
    hint="Your network has one head. Add one for the state's value.",
)
mistake(
    "ConvNet",
    "width ignored",
    costs="layers",
    edits={"super().__init__()": "super().__init__()\n        width = 16"},
    hint="Your layers' sizes do not follow `width`.",
)
mistake(
    "ConvNet",
    "the original's width",
    costs="layers",
    edits={"super().__init__()": "super().__init__()\n        width = 32"},
    hint="Your layers have the original's sizes whatever `width` is.",
)
mistake(
    "ConvNet",
    "actions ignored",
    costs="layers",
    edits={"16 * width, actions": "16 * width, 6"},
    hint="Your network always has six outputs. Use `actions`.",
)
mistake(
    "ConvNet",
    "weights from -1 to 1",
    costs="starting_weights",
    edits={
        "16 * width, actions)\n": "16 * width, actions)\n        for weights in self.parameters():\n            nn.init.uniform_(weights, -1, 1)\n"
    },
    hint="""Your starting weights are as wide as the lecture's [-1, 1], or wider, which gives huge values. Keep
    PyTorch's own.""",
)
mistake(
    "ConvNet",
    "subtracted as uint8",
    costs="outputs",
    edits={
        "x = x.sub_(x[:, -1:].mean(dim=(1, 2, 3), keepdim=True)).div_(64)": "x = (states - x[:, -1:].mean(dim=(1, 2, 3), keepdim=True).byte()) / 64"
    },
    hint="""You subtract while the pixels are still uint8, so those below the mean wrap round to bright. Convert to
    floats first.""",
)
mistake(
    "ConvNet",
    "mean advantage detached",
    costs="outputs",
    edits={"edges.mean(": "edges.detach().mean("},
    hint="Your values are right, but the mean advantage is cut off from the gradient. It is part of the network.",
)

mistake(
    "FrameStore",
    "frames kept as floats",
    costs="memory",
    edits={"dtype=torch.uint8, device": "device", "return found.unflatten": "return found.to(torch.uint8).unflatten"},
    hint="""You keep four bytes for each pixel. Either the frames are floats, or each is stored in all four of its
    states.""",
)
mistake(
    "FrameStore",
    "floats in and out",
    costs="memory",
    edits={"dtype=torch.uint8, device": "device"},
    hint="Your frames are floats, which take four times the memory. Make the table with dtype=torch.uint8.",
)
mistake(
    "FrameStore",
    "never drops a row",
    costs="memory",
    edits={"= rows, games, 0": "= (rows := 3 * rows), games, 0"},
    hint="Your store keeps every row that it was ever given. Keep only the latest `rows`.",
)
mistake(
    "FrameStore",
    "no wrapping on writing",
    costs="wrapping",
    edits={"table[self.time % self.rows]": "table[self.time]"},
    hint="Once the store is full, the write runs off its end. The row to write is the time modulo `rows`.",
)
mistake(
    "FrameStore",
    "stops writing when full",
    costs="wrapping",
    edits={"table[self.time % self.rows]": "table[min(self.time, self.rows - 1)]"},
    hint="Once the store is full, every add overwrites its last row. Wrap round to the first.",
)
mistake(
    "FrameStore",
    "no wrapping in states",
    costs="wrapping",
    edits={
        "past = (times[:, None] + torch.arange(-3, 1, device=times.device)) % self.rows": "past = times[:, None] + torch.arange(-3, 1, device=times.device)"
    },
    hint="`states` uses times as row numbers. Times go on growing, so take them modulo `rows`.",
)
mistake(
    "FrameStore",
    "wraps before the offsets",
    costs="wrapping",
    edits={
        "ahead = (times[:, None] + torch.arange(n, device=times.device)) % self.rows": "ahead = times[:, None] % self.rows + torch.arange(n, device=times.device)"
    },
    hint="`steps` runs off the end of the table. Take the modulo after adding the offsets.",
)
mistake(
    "FrameStore",
    "time never advanced",
    costs="states steps",
    edits={"self.time += 1": "pass"},
    hint="Every add writes to the same row. Count the calls.",
)
mistake(
    "FrameStore",
    "time advanced first",
    costs="states steps",
    edits={"table[self.time % self.rows]": "table[(self.time + 1) % self.rows]"},
    hint="Everything is one row late. The first add has time 0.",
)
mistake(
    "FrameStore",
    "newest frame first",
    costs="states",
    edits={
        "return found.unflatten(0, past.shape).mul_(same_game[:, :, None, None].to(torch.uint8))": "return (found.unflatten(0, past.shape) * same_game[:, :, None, None]).flip(1)"
    },
    hint="Your states have the newest frame first. The order is oldest first, as in push_frames.",
)
mistake(
    "FrameStore",
    "state ends a step early",
    costs="states",
    edits={"arange(-3, 1,": "arange(-4, 0,"},
    hint="Your states end at time t - 1. The newest frame is that of time t itself.",
)
mistake(
    "FrameStore",
    "state looks ahead",
    costs="states",
    edits={"arange(-3, 1,": "arange(0, 4,"},
    hint="Your states are the frames from t onwards. They are those up to t.",
)
mistake(
    "FrameStore",
    "frames of an earlier game",
    costs="beginnings",
    edits={"begun == begun[:, -1:]": "begun >= 0"},
    hint="Your states reach back into the previous game. Frames from before the latest first frame must be zeros.",
)
mistake(
    "FrameStore",
    "first frame zeroed too",
    costs="beginnings",
    edits={"begun == begun[:, -1:]": "self.first[past, games[:, None]].flip(1).cumsum(1).flip(1) == 0"},
    hint="You zero the game's first frame along with those before it. That one belongs to the new game.",
)
mistake(
    "FrameStore",
    "only the frame just before is zeroed",
    costs="beginnings",
    edits={"begun == begun[:, -1:]": "begun.diff(dim=1, append=begun[:, -1:]) == 0"},
    hint="You zero only the frame just before a game's first. All the earlier ones must go too.",
)
mistake(
    "FrameStore",
    "earliest beginning used",
    costs="beginnings",
    edits={"begun == begun[:, -1:]": "(begun > 0) | (begun[:, -1:] == 0)"},
    hint="When two games begin within one state, you go by the earlier. Only the latest beginning counts.",
)
mistake(
    "FrameStore",
    "only the newest flag is read",
    costs="beginnings",
    edits={
        "begun == begun[:, -1:]": "(torch.arange(4, device=times.device) == 3) | ~self.first[past[:, -1:], games[:, None]]"
    },
    hint="You look only at whether frame t is a first. A game may also have begun at t - 1 or t - 2.",
)
mistake(
    "FrameStore",
    "frames after the beginning zeroed",
    costs="beginnings",
    edits={"begun == begun[:, -1:]": "begun == 0"},
    hint="You zero the frames from the new game's first onwards. It is the ones before it that must go.",
)
mistake(
    "FrameStore",
    "always game 0",
    costs="states",
    edits={"+ games[:, None]).flatten()": "+ 0).flatten()"},
    hint="Your states all come from game 0. Pair each time with its own game.",
)
mistake(
    "FrameStore",
    "steps start a step late",
    costs="steps",
    edits={"torch.arange(n, ": "torch.arange(1, n + 1, "},
    hint="Your steps start at time t + 1. The reward for the action at t is stored in row t.",
)
mistake(
    "FrameStore",
    "all n actions",
    costs="steps",
    edits={"taken[:, 0]": "taken"},
    hint="You return n actions for each time. Only the first is wanted.",
)
mistake(
    "FrameStore",
    "last action",
    costs="steps",
    edits={"taken[:, 0]": "taken[:, -1]"},
    hint="You return the last of the n actions. The one being valued is that at time t.",
)
mistake(
    "FrameStore",
    "flags swapped",
    costs="steps",
    edits={"paid, ended, cut\n": "paid, cut, ended\n"},
    hint="You return `truncated` where `terminated` belongs.",
)
mistake(
    "FrameStore",
    "rewards kept as ints",
    costs="steps",
    edits={"torch.int64, torch.float32": "torch.int64, torch.int64"},
    hint="Your rewards lose their fractions. Keep them as float32.",
)
mistake(
    "FrameStore",
    "actions kept as floats",
    costs="steps",
    edits={"torch.bool, torch.int64": "torch.bool, torch.float32"},
    hint="Your actions are floats, which cannot index a tensor. Keep them as int64.",
)
mistake(
    "FrameStore",
    "flags kept as floats",
    costs="steps",
    edits={"torch.bool, torch.bool)": "torch.float32, torch.float32)"},
    hint="Your flags are floats. Keep them as bools.",
)
mistake(
    "FrameStore",
    "rewards blanked after an ending",
    costs="steps",
    edits={"taken[:, 0], paid,": "taken[:, 0], paid * ((ended | cut).cumsum(1) <= (ended | cut)),"},
    hint="""You zero the rewards that follow a game's end. Return them as they were stored: n_step_returns deals with
    endings.""",
)
mistake(
    "FrameStore",
    "one table for both flags",
    costs="steps",
    edits={"for kind in kinds)\n": "for kind in kinds)\n        self.fields[2] = self.fields[3]\n"},
    hint="`terminated` and `truncated` are one tensor, as after `a = b = torch.zeros(...)`. Make two.",
)
mistake(
    "FrameStore",
    "steps stop at the table's end",
    costs="wrapping",
    edits={
        "ahead = (times[:, None] + torch.arange(n, device=times.device)) % self.rows": "ahead = (times[:, None] % self.rows + torch.arange(n, device=times.device)).clamp(max=self.rows - 1)"
    },
    hint="`steps` stops at the table's last row. The steps after it are in the first rows: wrap round.",
)

mistake(
    "n_step_returns",
    "rewards undiscounted",
    costs="discounting",
    edits={"rewards * powers": "rewards"},
    hint="Your rewards are not discounted. The i-th, from 0, is multiplied by gamma to the power i.",
)
mistake(
    "n_step_returns",
    "powers from one",
    costs="discounting",
    edits={"rewards * powers": "rewards * gamma * powers"},
    hint="Every reward is discounted once too often. The first is not discounted at all.",
)
mistake(
    "n_step_returns",
    "powers reversed",
    costs="discounting",
    edits={"rewards * powers": "rewards * powers.flip(0)"},
    hint="You discount the first reward most. Later rewards count less.",
)
mistake(
    "n_step_returns",
    "discount of one step",
    costs="discounting",
    edits={"gamma**lengths": "torch.full(lengths.shape, gamma, device=rewards.device)"},
    hint="Your discount is gamma, as for one step. The state that you bootstrap from is k steps on.",
)
mistake(
    "n_step_returns",
    "discount one power short",
    costs="discounting",
    edits={"gamma**lengths": "gamma ** (lengths - 1)"},
    hint="Your discount is one power short. After k rewards it is gamma to the power k.",
)
mistake(
    "n_step_returns",
    "lengths one short",
    costs="discounting",
    edits={"alive, lengths\n": "alive, lengths - 1\n"},
    hint="Your lengths are the index of the last step. They count the steps, so the least is 1.",
)
mistake(
    "n_step_returns",
    "lengths as floats",
    costs="discounting",
    edits={"alive, lengths\n": "alive, lengths.float()\n"},
    hint="Your lengths are floats. They are added to times, so they must be int64.",
)
mistake(
    "n_step_returns",
    "float64 results",
    costs="discounting",
    edits={
        "return (rewards * powers * counted).sum(dim=1), gamma**lengths * alive": "return (rewards * powers * counted).sum(dim=1).double(), (gamma**lengths * alive).double()"
    },
    hint="Your results are float64, which the loss will not mix with float32.",
)
mistake(
    "n_step_returns",
    "runs into the next game",
    costs="terminated truncated",
    edits={"ends.cumsum(dim=1) - ends == 0": "ends >= 0"},
    hint="You go on past the end of the game, and count rewards from the next one.",
)
mistake(
    "n_step_returns",
    "rewards from the next game",
    costs="terminated truncated",
    edits={"powers * counted": "powers"},
    hint="""Your returns include rewards from after the game's end. Stop at the first step that is terminated or
    truncated.""",
)
mistake(
    "n_step_returns",
    "last reward dropped",
    costs="terminated truncated",
    edits={"powers * counted": "powers * (ends.cumsum(dim=1) == 0)"},
    hint="""You leave out the reward of the step that ends the game. It is the last to count, and in Pong it is a point.""",
)
mistake(
    "n_step_returns",
    "ending step not counted",
    costs="terminated truncated",
    edits={
        "ends.cumsum(dim=1) - ends == 0": "ends.cumsum(dim=1) == 0",
        "(terminated & counted)": "(terminated & (ends.cumsum(dim=1) - ends == 0))",
    },
    hint="You stop just before the step that ends the game. That step still counts, with its reward.",
)
mistake(
    "n_step_returns",
    "only the next step is masked",
    costs="terminated truncated",
    edits={"ends.cumsum(dim=1) - ends == 0": "nn.functional.pad(ends, (1, -1)) == 0"},
    hint="You leave out only the step just after an ending. Everything after it must go.",
)
mistake(
    "n_step_returns",
    "bootstraps past a terminal state",
    costs="terminated",
    edits={" * alive": ""},
    hint="Your discount is not 0 after a terminated step, so the target would bootstrap from beyond the end.",
)
mistake(
    "n_step_returns",
    "time limit treated as terminal",
    costs="truncated",
    edits={"(terminated & counted)": "((terminated | truncated) & counted)"},
    hint="Your discount is 0 after a truncated step. That game would have gone on, so it still bootstraps.",
)
mistake(
    "n_step_returns",
    "truncation ignored",
    costs="truncated",
    edits={"(terminated | truncated).long()": "terminated.long()"},
    hint="You go on past a truncated step, into the next game. It ends the sum as a terminated one does.",
)
mistake(
    "n_step_returns",
    "a later game's termination counts",
    costs="truncated",
    edits={"(terminated & counted)": "terminated"},
    hint="A terminated step from after the truncation zeroes your discount. It belongs to the next game.",
)
mistake(
    "n_step_returns",
    "only the last flag is read",
    costs="terminated",
    edits={"(terminated & counted).any(dim=1)": "terminated[:, -1]"},
    hint="You look for termination only at the n-th step. It is the last step that counts that matters.",
)
mistake(
    "n_step_returns",
    "discount always of n steps",
    costs="truncated",
    edits={"gamma**lengths": "gamma ** rewards.shape[1]"},
    hint="Your discount is gamma to the power n even where the game was cut short. Use the length.",
)
mistake(
    "n_step_returns",
    "lengths always n",
    costs="terminated truncated",
    edits={"alive, lengths\n": "alive, 0 * lengths + rewards.shape[1]\n"},
    hint="Your lengths are n even where the game ended sooner.",
)
mistake(
    "n_step_returns",
    "no ending taken for the first step",
    costs="discounting",
    edits={
        "ends.cumsum(dim=1) - ends == 0": "torch.arange(ends.shape[1], device=ends.device) <= ends.argmax(dim=1, keepdim=True)"
    },
    hint="Where no step ends the game, argmax gives 0, and you stop after one step. Those rows have the length n.",
)
mistake(
    "n_step_returns",
    "truncation wins over termination",
    costs="terminated",
    edits={"(terminated & counted)": "(terminated & ~truncated & counted)"},
    hint="A step that is both terminated and truncated is still terminated, so its discount is 0.",
)

mistake(
    "double_targets",
    "plain DQN target",
    costs="double",
    edits={"choice = net(": "choice = target_net("},
    hint="The target network both chooses and values, which is plain DQN. Let `net` choose.",
)
mistake(
    "double_targets",
    "no target network",
    costs="double",
    edits={"worth = target_net(": "worth = net("},
    hint="`net` both chooses and values. Take the value from `target_net`.",
)
mistake(
    "double_targets",
    "roles swapped",
    costs="double",
    edits={"choice = net(": "choice = target_net(", "worth = target_net(": "worth = net("},
    hint="You have the roles swapped: `net` chooses the action, and `target_net` values it.",
)
mistake(
    "double_targets",
    "smaller of the two",
    costs="double",
    edits={"[:, 0]\n": "[:, 0].minimum(net(next_states).amax(dim=1))\n"},
    hint="You take the smaller of the two networks' values, which is another method. Use the target network's.",
)
mistake(
    "double_targets",
    "worst action",
    costs="double",
    edits={"argmax": "argmin"},
    hint="You choose the action with the lowest value.",
)
mistake(
    "double_targets",
    "no discount",
    costs="double",
    edits={"discounts * worth": "worth"},
    hint="You leave out the discounts, which also carry the ends of games.",
)
mistake(
    "double_targets",
    "discounted twice",
    costs="double",
    edits={"discounts * worth": "0.99 * discounts * worth"},
    hint="You multiply by gamma again. The discounts already hold it.",
)
mistake(
    "double_targets",
    "no return",
    costs="double",
    edits={"returns + discounts": "discounts"},
    hint="The returns are missing from your targets.",
)
mistake(
    "double_targets",
    "column against row",
    costs="double",
    edits={"choice)[:, 0]": "choice)"},
    hint="A [B, 1] tensor met a [B] tensor, and broadcasting made them [B, B]. Drop the extra axis after gather.",
)
mistake(
    "double_targets",
    "every row with every action",
    costs="double",
    edits={".gather(1, choice)[:, 0]": "[:, choice[:, 0]]"},
    hint="Indexing the columns alone takes them from every row, which gives [B, B]. Pair row i with action i.",
)
mistake(
    "double_targets",
    "gradient through the target",
    costs="no_gradient",
    edits={"torch.no_grad()": "torch.enable_grad()"},
    hint="""A gradient can flow through your targets. Compute them under torch.no_grad(), or assign the result of
    .detach().""",
)

mistake(
    "update",
    "squared loss",
    costs="huber",
    edits={"huber_loss": "mse_loss"},
    hint="You use the squared error. This task asks for the Huber loss, which is gentler on large errors.",
)
mistake(
    "update",
    "half squared loss",
    costs="huber",
    edits={"nn.functional.huber_loss(estimates, targets)": "(nn.functional.mse_loss(estimates, targets) / 2)"},
    hint="Your loss is half the square even for large errors. Beyond 1, Huber's is a straight line.",
)
mistake(
    "update",
    "absolute loss",
    costs="huber",
    edits={"huber_loss": "l1_loss"},
    hint="Your loss is the absolute error even for small errors. Within 1, Huber's is half the square.",
)
mistake(
    "update",
    "sum for mean",
    costs="huber",
    edits={"estimates, targets)": "estimates, targets, reduction='sum')"},
    hint="You add the losses up. Take their mean.",
)
mistake(
    "update",
    "column against row",
    costs="huber",
    edits={"None])[:, 0]": "None])"},
    hint="""Your values have the shape [B, 1] and the targets [B], so every value is compared with every target. Drop
    the extra axis after gather.""",
)
mistake(
    "update",
    "best action for the one taken",
    costs="huber",
    edits={".gather(1, actions[:, None])[:, 0]": ".amax(dim=1)"},
    hint="You move each state's best value. The target belongs to the action that was taken.",
)
mistake(
    "update",
    "climbs the loss",
    costs="huber",
    edits={"nn.functional.huber_loss(estimates, targets)": "(-nn.functional.huber_loss(estimates, targets))"},
    hint="Your step makes the errors larger. The optimiser already goes downhill, so do not negate the loss.",
)
mistake(
    "update",
    "nothing is learned",
    costs="huber fresh_gradient clipping",
    size="major",
    edits={"    optimizer.step()\n": ""},
    hint="The weights do not move. It takes backward() and then step(), with the gradients cleared before both.",
)
mistake(
    "update",
    "gradients never cleared",
    costs="fresh_gradient",
    edits={"    optimizer.zero_grad()\n": ""},
    hint="Each call's gradient is added to the earlier ones. Clear them in every call.",
)
mistake(
    "update",
    "no clipping",
    costs="clipping",
    edits={"    nn.utils.clip_grad_norm_(net.parameters(), 10.0)\n": ""},
    hint="Your gradient is not clipped. That has to happen after backward() and before step().",
)
mistake(
    "update",
    "each entry clipped",
    costs="clipping",
    edits={"clip_grad_norm_": "clip_grad_value_"},
    hint="You clip each entry of the gradient, which changes its direction. Scale the whole of it down.",
)
mistake(
    "update",
    "each layer clipped",
    costs="clipping",
    edits={
        "    nn.utils.clip_grad_norm_(net.parameters(), 10.0)\n": "    for weights in net.parameters():\n        nn.utils.clip_grad_norm_(weights, 10.0)\n"
    },
    hint="You clip each tensor's gradient separately. The norm is that of all of them together.",
)
mistake(
    "update",
    "clipped to 1",
    costs="clipping",
    edits={"10.0": "1.0"},
    hint="You clip the norm at 1. The task says 10.",
)
mistake(
    "update",
    "always scaled to norm 10",
    costs="clipping",
    edits={
        "    nn.utils.clip_grad_norm_(net.parameters(), 10.0)\n": "    norm = nn.utils.clip_grad_norm_(net.parameters(), 1e9)\n    for weights in net.parameters():\n        weights.grad *= 10 / norm\n"
    },
    hint="You scale every gradient to a norm of 10, small ones too. Only scale down those that are above it.",
)

# Every answer that raises the same error gets the same hint, so these hints name no line. The error does.
mistake(
    "push_frames",
    "a new tensor on the CPU",
    costs="new_games",
    edits={"~first[:, None, None, None]": "(torch.ones(len(first), dtype=torch.bool) & ~first)[:, None, None, None]"},
    hint="A new tensor is on the CPU unless you say otherwise. Give it `device=states.device`, or use `zeros_like`.",
)
mistake(
    "push_frames",
    "the result on the CPU",
    costs="new_games",
    edits={"frames[:, None]], dim=1)": "frames[:, None]], dim=1).cpu()"},
    hint="The new states must be where the old ones are. Make them with `device=states.device`, or move them there.",
)
mistake(
    "ConvNet",
    "a constant that .to() leaves behind",
    costs="starting_weights",
    edits={
        "        self.first = ": "        self.scale = torch.tensor([64.0])\n        self.first = ",
        ".div_(64)": ".div_(self.scale)",
    },
    hint="`net.to(device)` moves only parameters and buffers. Keep a constant as a plain number, or with "
    "`register_buffer`. A tensor that `forward` makes needs `device=states.device`.",
)
mistake(
    "FrameStore",
    "a new tensor on the CPU",
    costs="memory",
    edits={"torch.arange(-3, 1, device=times.device)": "torch.arange(-3, 1)"},
    hint="Your tables need the `device` that `__init__` is given, and so does each new tensor, such as an `arange`. "
    "If you keep the tables on the CPU on purpose, index them with `times.cpu()` and `games.cpu()`.",
)
mistake(
    "FrameStore",
    "a result on the CPU",
    costs="memory",
    edits={"return taken[:, 0], paid": "return taken[:, 0].cpu(), paid"},
    hint="All that `states` and `steps` return must be on `device`. Make it there, or finish with `.to(device)`.",
)
mistake(
    "n_step_returns",
    "a new tensor on the CPU",
    costs="discounting",
    edits={", device=rewards.device": ""},
    hint="`arange`, `zeros` and `ones` make their tensors on the CPU. Give each `device=rewards.device`.",
)
mistake(
    "n_step_returns",
    "a result on the CPU",
    costs="discounting",
    edits={"* alive, lengths": "* alive, torch.tensor(lengths.tolist())"},
    hint="All three results must be where `rewards` is. Make each with `device=rewards.device`.",
)
mistake(
    "double_targets",
    "a new tensor on the CPU",
    costs="no_gradient",
    edits={"discounts * worth": "discounts * torch.tensor(worth.tolist())"},
    hint="A tensor that you build, from a list or from zeros, is on the CPU. Give it `device=returns.device`.",
)
mistake(
    "double_targets",
    "NumPy without .cpu()",
    costs="no_gradient",
    edits={"net(next_states).argmax(dim=1, keepdim=True)": "torch.tensor(net(next_states).numpy().argmax(1))[:, None]"},
    hint="You do not need NumPy here: tensors have `argmax` and `gather`, and those stay on the GPU.",
)
mistake(
    "update",
    "a new tensor on the CPU",
    costs="clipping",
    edits={"huber_loss(estimates, targets)": "huber_loss(estimates - targets, torch.zeros(len(targets)))"},
    hint="A new tensor is on the CPU unless you say otherwise. Give it `device=states.device`, or use `zeros_like`.",
)
