"""Lets a trained network play, and moves its weights about as plain arrays."""

import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image

from grader.arcade.games import SIDE, open_games
from grader.arcade.learner import HISTORY, choose

EPSILON = 0.001  # enough to break a rally that would repeat for ever
CLIP_STEPS = 300


def scores(net: Any, stack: Callable[..., Any], game: str, count: int, seed: int, threads: int = 0) -> np.ndarray:
    """The score of each of `count` games."""
    totals, going = np.zeros(count), np.ones(count, dtype=bool)
    for _, rewards, over in _steps(net, stack, open_games(game, count, threads), seed):
        totals += rewards * going
        going &= ~over
        if not going.any():
            break
    return totals


def clip(net: Any, stack: Callable[..., Any], game: str, seed: int) -> bytes:
    """A GIF of twenty seconds of play. A second copy of the game takes the same actions, and shows them in colour."""
    shown, pictures = open_games(game, 1, 1, colour=True), []
    shown.reset(seed=seed)
    for _, (actions, _, _) in zip(range(CLIP_STEPS), _steps(net, stack, open_games(game, 1, 1), seed)):
        shown.send(actions)
        pictures.append(Image.fromarray(shown.recv()[0][0, 0]))
    file = io.BytesIO()
    pictures[0].save(file, "GIF", save_all=True, append_images=pictures[1:], duration=70, loop=0)
    return file.getvalue()


def weights_of(net: Any) -> list[Any]:
    """Sorted by their layers' shapes, so that it does not matter how the module was put together."""
    layers = [layer for layer in net.modules() if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear)]
    return [weights for layer in sorted(layers, key=lambda x: x.weight.shape) for weights in layer.parameters()]


def set_weights(net: Any, arrays: Sequence[Any]) -> None:
    own = weights_of(net)
    if [np.shape(array) for array in arrays] != [weights.shape for weights in own]:
        raise ValueError("the weights are not those of the network that the task describes")
    for weights, array in zip(own, arrays):
        weights.data = torch.tensor(np.asarray(array, dtype=np.float32))


def _steps(net: Any, stack: Callable[..., Any], games: Any, seed: int) -> Iterator[tuple[np.ndarray, ...]]:
    """The actions, the rewards and which games ended, at each step."""
    frames, random, device = games.reset(seed=seed)[0], np.random.default_rng(seed), next(net.parameters()).device
    states = torch.zeros(len(frames), HISTORY, SIDE, SIDE, dtype=torch.uint8, device=device)
    first, over = np.ones(len(frames), dtype=bool), np.zeros(len(frames), dtype=bool)
    while True:
        states = stack(states, torch.from_numpy(frames[:, 0]).to(device), torch.from_numpy(first).to(device))
        games.send(actions := choose(net, states, EPSILON, random))
        frames, rewards, terminated, truncated, _ = games.recv()
        first, over = over, terminated | truncated
        yield actions, rewards, over
