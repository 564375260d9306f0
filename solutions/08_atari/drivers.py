"""The apparatus for the checks. Guests and students see this file, so it holds no answers."""

import gc
from collections import deque

import numpy as np
import torch
from torch import nn

from grader.arcade.device_check import leaves_on_cpu

CPU = torch.device("cpu")


def kind(value):
    return str(value.dtype) if torch.is_tensor(value) else type(value).__name__


def sent(device, *arrays):
    return [torch.from_numpy(array) if device is CPU else torch.tensor(array, device=device) for array in arrays]


def painted(colours):
    """A screen of 7 x 4 blocks, whose colours repeat."""
    return np.resize(np.array(colours, dtype=np.uint8), (7, 4, 3)).repeat(40, axis=1).repeat(30, axis=0)


def shrunk(preprocess, earlier, later):
    screens = painted(earlier), painted(later)
    frame = preprocess(*screens)
    return np.asarray(frame), not all(map(np.array_equal, screens, (painted(earlier), painted(later))))


def frame_form(preprocess, level):
    """For two screens that are all grey {level},"""
    frame, changed = shrunk(preprocess, [level], [level])
    return {"the frame's shape": frame.shape, "its dtype": str(frame.dtype), "a screen was changed in place": changed}


def greys(preprocess, earlier, later):
    """For screens of 7 x 4 blocks, whose colours are {earlier} in turn on the previous one and {later} on the last,"""
    frame, changed = shrunk(preprocess, earlier, later)
    if frame.size != 84 * 84:
        return {"the frame's shape": frame.shape}
    levels = frame.reshape(84, 84).astype(float)
    # Three pixels in from two corners of each block, where every way of shrinking agrees. Rounding moves them by 1/255.
    seen = [(levels[3::12, 3::21] / 255).ravel(), (levels[8::12, 17::21] / 255).ravel()]
    return {
        "the frame's shape": (84, 84),
        "the brightness of the first blocks, out of 1,": seen[0][: max(len(earlier), len(later))],
        "the brightness of each block's top left": seen[0],
        "the brightness of each block's bottom right": seen[1],
        "a screen was changed in place": changed,
    }


def edges(preprocess, level):
    """For screens that are black on the left and grey {level} on the right,"""
    screen = painted([[0] * 3] * 2 + [[level] * 3] * 2)
    row = np.asarray(preprocess(screen, screen.copy()), dtype=float).ravel()[:84]
    return {"the frame has a white speck on the black side, or a black one on the other": np.diff(row).min() < -100}


def pushed(push_frames, states, frames, first):
    """With states={states}, frames={frames} and first={first}, where each number stands for a frame,"""
    tint = torch.arange(6, dtype=torch.uint8).view(2, 3)
    given = torch.from_numpy(states)[..., None, None] + tint, torch.from_numpy(frames)[:, None, None] + tint
    before = [tensor.clone() for tensor in given]
    result = push_frames(*given, torch.from_numpy(first))
    return {
        "the result's shape": np.shape(result),
        "its type": kind(result),
        "the result": np.asarray(result)[..., 0, 0] if np.ndim(result) == 4 else result,
        "the result, pixel by pixel,": result,
        "`states` or `frames` was changed in place": not all(map(torch.equal, given, before)),
    }


def layers_of(net):
    return [part for part in net.modules() if isinstance(part, nn.Conv2d | nn.Linear)]


def made(ConvNet, actions, width):
    torch.default_generator.manual_seed(0)  # torch.manual_seed is slow, as it seeds every kind of device
    net = ConvNet(actions, width)
    if any(isinstance(weights, nn.UninitializedParameter) for weights in net.parameters()):
        net(torch.zeros(1, 4, 84, 84, dtype=torch.uint8))
    return net


def layers(ConvNet, actions, width):
    """For ConvNet({actions}, {width}),"""
    net = made(ConvNet, actions, width)
    shapes = sorted(list(part.weight.shape) for part in layers_of(net))
    return {
        "the list of the convolutions' weight shapes": [shape for shape in shapes if len(shape) == 4],
        "the list of the linear layers' weight shapes": [shape for shape in shapes if len(shape) == 2],
        "the number of weights and biases to train": sum(w.numel() for w in net.parameters() if w.requires_grad),
    }


def fan(weights):
    """The usual schemes scale a layer's weights by the inputs of a unit or by its outputs. This is the fewer."""
    return min(weights[0].numel(), weights[:, 0].numel())


def starting_weights(ConvNet, actions, width):
    """For a new ConvNet({actions}, {width}),"""
    spreads = [p.weight.std() * fan(p.weight) ** 0.5 for p in layers_of(made(ConvNet, actions, width))]
    return {
        "there are no layers": not spreads,
        "a layer's weights are far wider than PyTorch's own": any(spread > 4 for spread in spreads),
        "most layers' weights are all alike": sum(spread == 0 for spread in spreads) > 2,
    }


def outputs(ConvNet, actions, width, batch, seed, sign):
    """With known weights in ConvNet({actions}, {width}), and a batch of {batch} whose frames differ in brightness,"""
    net, random = made(ConvNet, actions, width), np.random.default_rng(seed)
    for part in layers_of(net):
        # Drawn by shape, so that the order in which the layers were made does not matter.
        known = np.random.default_rng([seed, *part.weight.shape])
        for weights in part.parameters():
            scale = 1.6 * weights[0].numel() ** -0.5 if weights.ndim > 1 else 0.3
            weights.data = torch.tensor(known.normal(0, scale, weights.shape), dtype=torch.float32)
            weights.data *= sign if len(weights) in (1, actions) else 1  # the heads, so that values have both signs
    pixels = sum(random.integers(128, size=(batch, 4, side, side), dtype=np.uint8) for side in (84, 1))
    states = torch.tensor(pixels)
    seen = {"the table of values": (values := net(states))}
    if getattr(values, "requires_grad", False):
        values.square().sum().backward()
    return seen | {
        "`states` was changed in place": not np.array_equal(states, pixels),
        "no gradient reaches one of the layers": any(part.weight.grad is None for part in layers_of(net)),
        "the gradient of the sum of their squares, for the advantages' biases,": next(
            (part.bias.grad for part in layers_of(net) if part.bias is not None and len(part.bias) == actions), None
        ),
    }


def filled(FrameStore, rows, games, added, firsts, shape=(2, 3), device=CPU):
    """Game g shows 10 + t + 50 g at time t. Its action is t + g, and its reward t / 2 - 4 g."""
    FrameStore(rows, games, shape, device)  # one store must not touch another
    store, (t, g) = FrameStore(rows, games, shape, device), np.indices((added, games), dtype=np.int64)
    tint = (np.arange(shape[0] * shape[1]).reshape(shape) % 7).astype(np.uint8)
    frames, first = (10 + t + 50 * g).astype(np.uint8)[..., None, None] + tint, t == 0
    for time, game in firsts:
        first[time, game] = True
    for row in zip(frames, first, t + g, (t / 2 - 4 * g).astype(np.float32), (t + g) % 3 == 0, (t + g) % 4 == 1):
        store.add(*sent(device, *row))
    return store


def rebuilt(FrameStore, rows, games, added, firsts, times, asked):
    """In a store of {rows} rows, after {added} adds in which game g showed 10 + t + 50 g at time t, and began at 0 and
    at each (t, g) of {firsts}: for times={times} and games={asked},"""
    store, indices = filled(FrameStore, rows, games, added, firsts), (torch.from_numpy(times), torch.from_numpy(asked))
    result = store.states(*indices)
    seen = {
        "the shape of the states": np.shape(result),
        "their type": kind(result),
        "the states' first pixels": np.asarray(result).copy()[..., 0, 0] if np.ndim(result) == 4 else result,
        "the states, pixel by pixel,": np.asarray(result).copy(),
    }
    # Every state of those games, a second time: zeros must not have been written into the store.
    again = torch.arange(max(added - rows, 0) + 3, added)
    return seen | {"each of a game's states, asked for afterwards,": store.states(again, 0 * again + int(asked[0]))}


def recalled(FrameStore, rows, games, added, times, asked, n):
    """In a store of {rows} rows, after {added} adds in which game g took action t + g for a reward of t / 2 - 4 g at time
    t: for times={times}, games={asked} and n={n},"""
    found = filled(FrameStore, rows, games, added, []).steps(torch.from_numpy(times), torch.from_numpy(asked), n)
    if not isinstance(found, tuple | list) or len(found) != 4:
        raise TypeError("steps should return four tensors: actions, rewards, terminated and truncated")
    seen = {}
    for name, column in zip(("actions", "rewards", "terminated", "truncated"), found):
        seen |= {f"`{name}`": column, f"the type of `{name}`": kind(column)}
    return seen


def weighed(FrameStore, rows, games):
    """In a store of {rows} rows that has had three times as many adds,"""
    waiting, met, sizes = [filled(FrameStore, rows, games, 3 * rows, [], (40, 50))], set(), {}
    while waiting:
        if id(item := waiting.pop()) in met or isinstance(item, type):
            continue
        met.add(id(item))
        if isinstance(item, np.ndarray):
            sizes[item.ctypes.data] = item.nbytes
        elif isinstance(item, bytes | bytearray):
            sizes[id(item)] = len(item)
        elif torch.is_tensor(item):
            sizes[item.untyped_storage().data_ptr()] = item.untyped_storage().nbytes()
        elif isinstance(item, dict | list | tuple | deque) or type(item).__module__ != "builtins":
            waiting += gc.get_referents(item)
    each = max(round(sum(sizes.values()) / (rows * games * 2000)), 1)
    return {"no frame is kept": not sizes, "the number of bytes kept for each pixel of those rows": each}


def returned(n_step_returns, rewards, terminated, truncated, gamma):
    """With rewards={rewards}, terminated={terminated}, truncated={truncated} and gamma={gamma},"""
    found = n_step_returns(*map(torch.from_numpy, (rewards, terminated, truncated)), gamma)
    if not isinstance(found, tuple | list) or len(found) != 3:
        raise TypeError("n_step_returns should return three tensors: returns, discounts and lengths")
    names = "`returns`", "`discounts`", "`lengths`"
    return dict(zip(names, found)) | {"the list of their types": [kind(column) for column in found]}


def layer(weights):
    """A network whose values are states @ weights.T."""
    net = nn.Linear(*weights.shape[::-1], bias=False)
    net.weight.data = torch.tensor(weights, dtype=torch.float32)
    return net


def call_double(double_targets, online, target, returns, discounts):
    nets = layer(online.T / 2), layer(target.T / 2)
    return double_targets(*nets, torch.from_numpy(returns), torch.from_numpy(discounts), 2 * torch.eye(len(online)))


def doubled(double_targets, online, target, returns, discounts):
    """With returns={returns} and discounts={discounts}, where net gives the next states the values {online} and
    target_net gives them {target},"""
    result = call_double(double_targets, online, target, returns, discounts)
    return {"the result": result, "its type": kind(result)}


def double_gradient(double_targets, online, target, returns, discounts):
    """With networks whose weights are trainable,"""
    result, switched_on = call_double(double_targets, online, target, returns, discounts), torch.is_grad_enabled()
    torch.set_grad_enabled(True)
    return {
        "nothing is returned": result is None,
        "the result requires a gradient": getattr(result, "requires_grad", False),
        "gradients are left switched off": not switched_on,
    }


def updated(update, values, actions, targets, scale, calls):
    """With actions={actions} and targets={targets}, a table of values {values}, one-hot states times {scale}, and
    SGD at a rate of 0.1, after call {calls},"""
    # Two layers side by side, so that the norm of the whole gradient is not that of either.
    halves = [layer(part.T / scale) for part in (values[:1], values[1:])]
    net = nn.ModuleList(halves)
    net.forward = lambda states: halves[0](states[:, :1]) + halves[1](states[:, 1:])
    optimizer, states = torch.optim.SGD(net.parameters(), 0.1), scale * torch.eye(len(values))
    for _ in range(calls):
        update(net, optimizer, states[: len(actions)], torch.from_numpy(actions), torch.from_numpy(targets))
    return {"the table afterwards": net(scale * torch.eye(len(values)))}


def placement(trial):
    return {"a result would be on the CPU, and the training loop needs it on the GPU": leaves_on_cpu(trial)}


def pushed_on_gpu(push_frames, states, frames, first):
    """With its arguments on a GPU,"""
    return placement(lambda device: [push_frames(*sent(device, states, frames, first))])


def outputs_on_gpu(ConvNet, actions, width, batch):
    """With the network moved to a GPU by `.to`, and its input there too,"""

    def trial(device):
        return [ConvNet(actions, width).to(device)(torch.ones(batch, 4, 84, 84, dtype=torch.uint8, device=device))]

    return placement(trial)


def stored_on_gpu(FrameStore, rows, added, firsts, times, asked):
    """With a GPU as `device`,"""

    def trial(device):
        store, indices = filled(FrameStore, rows, 2, added, firsts, device=device), sent(device, times, asked)
        return [store.states(*indices), *store.steps(*indices, 2)]

    return placement(trial)


def returned_on_gpu(n_step_returns, rewards, terminated, truncated, gamma):
    """With its arguments on a GPU,"""
    return placement(lambda device: n_step_returns(*sent(device, rewards, terminated, truncated), gamma))


def doubled_on_gpu(double_targets, returns, discounts, states):
    """With the networks and the tensors on a GPU,"""

    def trial(device):
        nets = (nn.Linear(states.shape[1], 2, device=device) for _ in range(2))
        return [double_targets(*nets, *sent(device, returns, discounts, states))]

    return placement(trial)


def updated_on_gpu(update, states, actions, targets):
    """With the network and the tensors on a GPU,"""

    def trial(device):
        net = layer(np.zeros((2, states.shape[1]))).to(device)
        update(net, torch.optim.SGD(net.parameters(), 0.1), *sent(device, states, actions, targets))
        return []

    return placement(trial)
