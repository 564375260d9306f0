"""The guest's side of the stage. Its text is sent as a driver, so each function first gets an answer, unused."""

import sys
from typing import Any

import torch

from grader.arcade.learner import Learner, Parts
from grader.arcade.play import weights_of
from grader.arcade.recipe import Recipe

learners: list[Learner] = []


class Crowded(Exception):
    """The GPU ran out of memory, with less of it to be had than a student is promised."""


def advance(
    _: object, parts: dict[str, str], recipe: dict[str, Any], device: str, quota: int, threads: int, seed: int, to: int
) -> tuple[Any, Any]:
    """Trains up to step `to`. Returns the weights, and the games that have ended on the way."""
    try:
        if not learners:
            if device == "cuda":
                torch.cuda.set_per_process_memory_fraction(min(quota / torch.cuda.mem_get_info()[1], 1.0))
            answers = {role: getattr(sys.modules["__main__"], name) for role, name in parts.items()}
            learners.append(Learner(Parts(**answers), Recipe(**recipe), device, seed, threads))
        learner = learners[0]
        learner.curve.clear()
        learner.run(to)
    except torch.OutOfMemoryError as error:
        if device == "cuda" and torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() < quota:
            raise Crowded(error) from None
        raise
    return weights_of(learner.net), learner.curve
