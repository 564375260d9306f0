import numpy as np

from grader.judge import Drivers, check, compare

drive = Drivers()


def greys(answer, earlier, later):
    return compare(answer, via=drive.greys, tolerance=0.006, earlier=earlier, later=later)


@check("preprocess", weight=2)
def frame_form(answer):
    """84 x 84, as uint8"""
    yield compare(answer, via=drive.frame_form, level=45 if answer.public else int(answer.rng().integers(50, 200)))
    yield compare(answer, via=drive.edges, level=249 if answer.public else int(answer.rng().integers(250, 256)))


@check("preprocess", weight=3)
def grey(answer):
    """The whole screen, in grey"""
    level = int(answer.rng().integers(220, 256))
    colours = [[level, 0, 0], [0, level, 0], [0, 0, level], [level] * 3, [20, 90, 40 + 9 * answer.public]]
    yield greys(answer, colours, colours)


@check("preprocess", weight=3)
def brighter(answer):
    """The brighter of the two screens"""
    low, middle, high = (answer.rng().integers(20, size=3) + np.array([20, 140, 220])).tolist()
    dimmer, lighter = [[low] * 3, [high] * 3, [middle] * 3], [[high] * 3, [middle] * 3, [middle] * 3]
    # Both ways round, or keeping the screen that is brighter overall would look like always keeping the last.
    yield from (greys(answer, dimmer, lighter), greys(answer, lighter, dimmer))


def pushed(answer, first):
    numbers = (2 * answer.rng(str(first)).permutation(120)[: 5 * len(first)] + 2).astype(np.uint8).reshape(-1, 5)
    return compare(
        answer, via=drive.pushed, states=numbers[:, :4].copy(), frames=numbers[:, 4].copy(), first=np.array(first)
    )


@check("push_frames")
def shifting(answer):
    """The oldest frame goes, and the new one comes last"""
    yield from (pushed(answer, [False] * games) for games in (2, 1, 4))


@check("push_frames")
def new_games(answer):
    """A new game starts from zeros"""
    yield from (
        pushed(answer, first) for first in ([False, True], [True], [True, False, False], [False, True, True, False])
    )


@check("push_frames", backs="new_games", own_title=True)
def frames_device(answer):
    """Every tensor is on the right device"""
    frames = answer.rng().integers(256, size=(2, 5, 2, 3), dtype=np.uint8)
    states, first = frames[:, :4].copy(), np.array([False, True])
    yield compare(answer, via=drive.pushed_on_gpu, states=states, frames=frames[:, 4].copy(), first=first)


@check("ConvNet", weight=2)
def layers(answer):
    """The layers and their sizes"""
    for actions, width in (6, 16), answer.rng().permutation([3, 5 + 2 * answer.public]).tolist():
        yield compare(answer, via=drive.layers, actions=actions, width=width)


@check("ConvNet", weight=3)
def outputs(answer):
    """The values that it computes"""
    seed = int(answer.rng().integers(10**6))
    for batch, sign in (3, 1), (3, -1), (1, 1):
        yield compare(answer, via=drive.outputs, tolerance=1e-3, actions=3, width=4, batch=batch, seed=seed, sign=sign)


@check("ConvNet")
def starting_weights(answer):
    """The starting weights"""
    yield compare(answer, via=drive.starting_weights, actions=6 + answer.public, width=8)


@check("ConvNet", backs="starting_weights", own_title=True)
def network_device(answer):
    """Every tensor is on the right device"""
    # The width and batch of `outputs`, for which torch has already compiled its convolutions.
    yield compare(answer, via=drive.outputs_on_gpu, actions=3 + answer.public, width=4, batch=3)


def rebuilt(answer, added, firsts, times, asked, rows=9):
    times, asked = np.array(times), np.array(asked)
    return compare(
        answer,
        via=drive.rebuilt,
        rows=rows,
        games=3 + answer.public,
        added=added,
        firsts=firsts,
        times=times,
        asked=asked,
    )


@check("FrameStore", weight=4)
def states(answer):
    """States of four frames, oldest first"""
    yield rebuilt(answer, 8, [], answer.rng().permutation([3, 5, 7]), [2, 0, 2])
    yield rebuilt(answer, 9, [], [int(answer.rng().integers(4, 9))], [1])
    yield rebuilt(answer, 9, [], answer.rng().permutation([4, 4, 8, 6]), [1, 0, 2, 1])


@check("FrameStore", weight=4)
def beginnings(answer):
    """No frame from an earlier game"""
    t = int(answer.rng().integers(4, 7))
    yield rebuilt(answer, 12, [(t, 1)], [t + 1, t + 1], [1, 0], rows=12)
    yield rebuilt(answer, 12, [(t, 2), (t + 2, 2), (t + 1, 0)], range(t - 1, t + 6), [2] * 7, rows=12)


def recalled(answer, added, times, asked, n):
    return compare(
        answer,
        via=drive.recalled,
        rows=9,
        games=3 + answer.public,
        added=added,
        times=np.array(times),
        asked=np.array(asked),
        n=n,
    )


@check("FrameStore", weight=3)
def steps(answer):
    """The action, and the rewards and flags that follow"""
    yield recalled(answer, 9, answer.rng().permutation([3, 6]), [2, 0], 3)
    yield recalled(answer, 9, answer.rng().permutation([3, 4, 5]), [1, 2, 1], 3)
    yield recalled(answer, 9, [int(answer.rng().integers(3, 9))], [1], 1)


@check("FrameStore", weight=3)
def wrapping(answer):
    """The latest rows are kept, when the store is full"""
    added = int(answer.rng().integers(29, 32))
    yield rebuilt(answer, added, [], range(added - 6, added), [0, 1, 2] * 2)
    yield recalled(answer, added, range(added - 9, added - 3), [0, 1, 2] * 2, 4)


@check("FrameStore", weight=2)
def memory(answer):
    """Each frame is kept once, as uint8"""
    yield compare(answer, via=drive.weighed, rows=int(answer.rng().integers(30, 40)), games=2 + answer.public)


@check("FrameStore", backs="wrapping")
def wrapped_beginnings(answer):
    """Long games, and games that begin where the store wraps round"""
    yield rebuilt(answer, 21, [(7, 0), (8, 1), (17, 0), (18, 2)], [15, 17, 18, 19, 20, 17, 20], [0, 0, 0, 0, 0, 1, 2])
    yield rebuilt(answer, 260, [], range(254, 260), [0] * 6)


@check("FrameStore", backs="memory", own_title=True)
def store_device(answer):
    """Every tensor is on the right device"""
    times, asked = np.array([4, 5]), np.array([1, 0])
    yield compare(
        answer, via=drive.stored_on_gpu, rows=6, added=7, firsts=[(3 + answer.public, 1)], times=times, asked=asked
    )


def returned(answer, endings, gamma=0.5, via=drive.returned):
    """An ending has a letter for each step: . goes on, T is terminated, t truncated, and B both."""
    letters = np.array([list(ending) for ending in endings])
    rewards = answer.rng(str(endings)).choice([-3, -1, 1, 2, 5], letters.shape).astype(np.float32)
    flags = {"terminated": np.isin(letters, ["T", "B"]), "truncated": np.isin(letters, ["t", "B"])}
    return compare(answer, via=via, rewards=rewards, gamma=gamma, **flags)


@check("n_step_returns")
def discounting(answer):
    """n discounted rewards"""
    yield returned(answer, ["...", "..."])
    yield returned(answer, ["."], 0.9)
    yield returned(answer, ["....."] * 5, 0.99)


@check("n_step_returns")
def terminated(answer):
    """A game that is terminated"""
    yield returned(answer, [".T.", "..."])
    yield returned(answer, ["T...", "...T", ".T.T", "....", ".B..", "T.t."], 0.9)


@check("n_step_returns")
def truncated(answer):
    """A game that is truncated"""
    yield returned(answer, [".t.", "..."])
    yield returned(answer, ["t...", "...t", ".t.t", "....", ".t.T", "t.T."], 0.9)


@check("n_step_returns", backs="discounting", own_title=True)
def returns_device(answer):
    """Every tensor is on the right device"""
    yield returned(answer, ["...", ".T.", "t.."], via=drive.returned_on_gpu)


def next_values(answer, size, actions):
    """The two networks disagree about the best action, and about its value."""
    rng = answer.rng(f"{size} {actions}")
    online = rng.permuted(np.tile(np.arange(actions) - 6.0, (size, 1)), axis=1)
    return {
        "online": online,
        "target": 2 * np.roll(online, 1, axis=1) + 9 + rng.integers(1, 9, (size, 1)) / 4,
        "returns": rng.choice([-2.5, -1.5, 2, 3], size).astype(np.float32),
        "discounts": np.resize([0.5, 0.0, 0.25], size).astype(np.float32),
    }


@check("double_targets", weight=3)
def double(answer):
    """One network chooses, and the other values"""
    for shape in (3, 2), (4, 4), (1, 3), (40, 6):
        yield compare(answer, via=drive.doubled, **next_values(answer, *shape))


@check("double_targets")
def no_gradient(answer):
    """No gradient flows through the target"""
    yield compare(answer, via=drive.double_gradient, **next_values(answer, 3, 3))


@check("double_targets", backs="no_gradient", own_title=True)
def targets_device(answer):
    """Every tensor is on the right device"""
    states, discounts = answer.rng().random((3, 3), dtype=np.float32), np.float32([0.5, 0, 0.25])
    yield compare(answer, via=drive.doubled_on_gpu, returns=np.float32([1, -2, 3]), discounts=discounts, states=states)


def updated(answer, errors, scale=1, calls=1):
    values, actions = answer.rng().permutation(9).reshape(3, 3) / 2, np.array([1, 2, 0][: len(errors)])
    values[0, 1] -= 5  # so that the action taken is not always the best
    targets = (values[range(len(errors)), actions] - errors).astype(np.float32)
    return compare(answer, via=drive.updated, values=values, actions=actions, targets=targets, scale=scale, calls=calls)


@check("update", weight=2)
def huber(answer):
    """A step on the mean Huber loss"""
    yield updated(answer, [0.5, -3, 4])
    yield updated(answer, [-0.75])


@check("update")
def fresh_gradient(answer):
    """Each call starts from no gradient"""
    yield updated(answer, [0.25, -0.5, 0.75], calls=3)


@check("update")
def clipping(answer):
    """The gradient's norm is at most 10"""
    yield updated(answer, [0.75, -1, 1], scale=40)
    yield updated(answer, [0.75, -1, 1], scale=16)


@check("update", backs="clipping", own_title=True)
def update_device(answer):
    """Every tensor is on the right device"""
    states = 40 + answer.rng().random((3, 2), dtype=np.float32)  # large, so that the gradient is clipped
    targets = np.float32([0.5, -3, -4])
    yield compare(answer, via=drive.updated_on_gpu, states=states, actions=np.array([0, 1, 1]), targets=targets)
