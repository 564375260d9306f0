"""Training in a notebook: a progress bar, and a checkpoint to go on from."""

import dataclasses
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from grader.arcade.learner import Learner, Parts
from grader.arcade.recipe import Recipe

STRETCHES = 100  # between the bar's moves, and between checkpoints


def train(parts: Parts, recipe: Recipe, device: str, checkpoint: str | Path | None = None, seed: int = 0) -> Learner:
    """Trains to the recipe's last step. The checkpoint leaves out the replay store, which fills up again."""
    learner = Learner(parts, recipe, device, seed)
    kept = {name: getattr(learner, name) for name in ("net", "target_net", "optimizer")}
    settings = dataclasses.asdict(dataclasses.replace(recipe, steps=0))
    if checkpoint and Path(checkpoint).exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        if saved["settings"] != settings:
            raise ValueError(f"{checkpoint} is from a run with other settings. Delete it, or choose another name.")
        for name, part in kept.items():
            part.load_state_dict(saved[name])
        learner.steps, learner.curve = saved["steps"], saved["curve"]
        print(f"Going on from step {learner.steps:,}. To start again, as after a change of code, delete {checkpoint}.")
    with tqdm(total=recipe.steps, initial=learner.steps, unit=" steps", unit_scale=True) as bar:
        while learner.steps < recipe.steps:
            learner.run(learner.steps + max(recipe.steps // STRETCHES, 1))
            bar.update(min(learner.steps, recipe.steps) - bar.n)
            if learner.curve:
                bar.set_postfix(score=f"{np.mean([score for _, score in learner.curve[-30:]]):.1f}", refresh=False)
            if checkpoint:
                saved = {name: part.state_dict() for name, part in kept.items()}
                partial = Path(f"{checkpoint}.partial")
                torch.save(saved | {"settings": settings, "steps": learner.steps, "curve": learner.curve}, partial)
                partial.replace(checkpoint)
    return learner
