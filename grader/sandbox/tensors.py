"""Tensors on their way to and from a lent reference. They cross the pipe as arrays."""

from typing import Any

import numpy as np
from msgspec import Struct


class Tensor(Struct, tag=True):
    array: Any
    gradient: bool  # whether the caller will want the result's gradient with respect to it


def as_tensors(value: Any) -> Any:
    """`value` with a tensor for each array in it."""
    import torch

    if isinstance(value, dict):
        return {key: as_tensors(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return tuple(map(as_tensors, value))
    return torch.tensor(value) if isinstance(value, np.ndarray) else value


def gradients(result: Any, inputs: list[Any]) -> list[Any]:
    """In the judge: the slope of a scalar result in each of the inputs that asked for it."""
    if not getattr(result, "requires_grad", False):
        return []
    result.backward()
    return [item.grad for item in inputs if getattr(item, "requires_grad", False)]


def connected(result: Any, slopes: list[Any], inputs: list[Any]) -> Any:
    """In the guest: the result, tied into the caller's graph so that it has those slopes."""
    for item, slope in zip((item for item in inputs if getattr(item, "requires_grad", False)), slopes):
        result = result + (0 if slope is None else ((item - item.detach()) * slope).sum())
    return result
