"""The training loop. It only moves data about: the learning is in the parts that it is given."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from grader.arcade.games import SIDE, open_games
from grader.arcade.graphs import Graphed
from grader.arcade.recipe import Recipe

HISTORY = 4  # frames in a state


@dataclass(frozen=True)
class Parts:
    stack: Callable[..., Any]  # (states, frames, first) -> states
    network: Callable[..., Any]  # (actions, width) -> a module
    store: Callable[..., Any]  # (rows, games, shape, device) -> an object with add, states and steps
    returns: Callable[..., Any]  # (rewards, terminated, truncated, gamma) -> returns, discounts, lengths
    targets: Callable[..., Any]  # (net, target_net, returns, discounts, next_states) -> targets
    update: Callable[..., Any]  # (net, optimizer, states, actions, targets)


def choose(net: Any, states: torch.Tensor, epsilon: float, random: np.random.Generator) -> np.ndarray:
    """An action for each game. This is the one place where the CPU waits for the GPU."""
    with torch.no_grad():
        values = net(states).cpu().numpy()
    guesses = random.integers(values.shape[1], size=len(values))
    return np.where(random.random(len(values)) < epsilon, guesses, values.argmax(axis=1))


class Learner:
    def __init__(self, parts: Parts, recipe: Recipe, device: str, seed: int, threads: int = 0) -> None:
        self.parts, self.recipe, self.device = parts, recipe, torch.device(device)
        torch.manual_seed(seed)
        if on_gpu := self.device.type == "cuda":
            torch.cuda.synchronize()
            torch.cuda.set_stream(torch.cuda.Stream())  # graphs cannot be recorded on the default one
        # TensorFloat-32 where the GPU has it, and the same convolution algorithms in every run.
        torch.set_float32_matmul_precision("high" if on_gpu else "highest")
        torch.backends.cudnn.deterministic = True
        self.random = np.random.default_rng(seed)
        self.games = open_games(recipe.game, recipe.games, threads)
        self.net = parts.network(int(self.games.single_action_space.n), recipe.width).to(self.device)
        self.target_net = copy.deepcopy(self.net)
        self.optimizer = torch.optim.Adam(
            self.net.parameters(), recipe.learning_rate, eps=1e-5, fused=True, capturable=on_gpu
        )
        # The store is left out of the graphs, as it may keep its place in Python.
        self.values, self.update = Graphed(self.net), Graphed(self._update)
        self.targets = Graphed(lambda *batch: parts.targets(self.net, self.target_net, *batch))
        self.returns = Graphed(lambda *steps: parts.returns(*steps, recipe.gamma))
        self.rows = recipe.memory // recipe.games
        self.store = parts.store(self.rows, recipe.games, (SIDE, SIDE), self.device)
        self.is_dummy = np.zeros((self.rows, recipe.games), dtype=bool)
        self.time = self.steps = 0  # rows added to the store; steps taken, with those before a checkpoint
        self.curve: list[tuple[int, float]] = []  # the step at which each game ended, and its score
        self.frames = self.games.reset(seed=seed * recipe.games % (1 << 30))[0]
        self.states = torch.zeros(recipe.games, HISTORY, SIDE, SIDE, dtype=torch.uint8, device=self.device)
        self.first, self.over = np.ones(recipe.games, dtype=bool), np.zeros(recipe.games, dtype=bool)
        self.scores = np.zeros(recipe.games)

    def run(self, until: int) -> None:
        while self.steps < min(until, self.recipe.steps):
            frames, first = self._sent(self.frames[:, 0], self.first)
            self.states = self.parts.stack(self.states, frames, first)
            epsilon = max(1 - self.steps / self.recipe.exploring, self.recipe.epsilon)
            actions = choose(self.values, self.states, epsilon, self.random)
            # The emulator's threads take this step while the update is computed.
            self.games.send(actions)
            if self.time * self.recipe.games >= self.recipe.warm_up:
                self._learn()
            self.frames, rewards, terminated, truncated, _ = self.games.recv()
            clipped = np.sign(rewards).astype(np.float32)
            self.store.add(frames, first, *self._sent(actions, clipped, terminated, truncated))
            self.is_dummy[self.time % self.rows] = self.first = self.over
            self.over, self.scores = terminated | truncated, self.scores + rewards
            self.time, self.steps = self.time + 1, self.steps + self.recipe.games
            self.curve += [(self.steps, float(score)) for score in self.scores[self.over]]
            self.scores[self.over] = 0

    def _learn(self) -> None:
        times, games = self._sent(*self._draw())
        actions, rewards, terminated, truncated = self.store.steps(times, games, self.recipe.n)
        returns, discounts, lengths = self.returns(rewards, terminated, truncated)
        next_states = self.store.states(times + lengths, games)
        targets = self.targets(returns, discounts, next_states)
        self.update(self.store.states(times, games), actions, targets)
        if self.time % self.recipe.sync_every == 0:
            self.target_net.load_state_dict(self.net.state_dict())

    def _update(self, *batch: torch.Tensor) -> None:
        self.optimizer.zero_grad()  # a recording that was given up leaves gradients that were never computed
        self.parts.update(self.net, self.optimizer, *batch)

    def _draw(self) -> tuple[np.ndarray, np.ndarray]:
        """Real steps, uniformly from those whose whole history and n successors are in the store."""
        oldest, size = max(self.time - self.rows, 0) + HISTORY - 1, 2 * self.recipe.batch
        times = self.random.integers(oldest, self.time - self.recipe.n, size=size)
        games = self.random.integers(self.recipe.games, size=size)
        real = np.resize(np.flatnonzero(~self.is_dummy[times % self.rows, games]), self.recipe.batch)
        return times[real], games[real]

    def _sent(self, *arrays: np.ndarray) -> list[torch.Tensor]:
        return [torch.from_numpy(array).to(self.device, non_blocking=True) for array in arrays]
